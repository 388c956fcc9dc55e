//! Loads and stores: stacks exact to the byte, tagged variables and members, and the untagged rest.

use super::{Cell, Check, Flow, Run, Status, Store, ValueId};
use crate::analysis::asm::tags::{Argument, Domain, pointer};
use crate::analysis::asm::term::NULL;
use crate::analysis::asm::value::{Base, Label, Stack, Task, Token, Value};

/// A stack is taken to grow without bound once it has had room for this many contexts more than `##nesting` asks for.
const MOST_CONTEXTS: usize = 6;
/// A constant address below this is a null pointer plus an offset.
const NULL_PAGE: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Byte {
    Bits {
        value: u8,
        known: u8,
    },
    /// The byte with this index of a base plus an offset.
    Of(Base, i64, u8),
    Undefined,
    Mangled,
    Fresh,
}

impl Byte {
    const UNKNOWN: Self = Self::Bits { value: 0, known: 0 };
}

impl Store {
    /// The values that a value is made of: itself, unless it is mixed.
    pub(crate) fn parts(&self, value: Value) -> impl Iterator<Item = Value> + '_ {
        let bytes: &[Byte] = if let Value::Mixed(index) = value { &self.mixed[index as usize] } else { &[] };
        let parts = bytes.iter().filter_map(|byte| match *byte {
            Byte::Of(base, offset, _) => Some(Value::At(base, offset)),
            Byte::Undefined => Some(Value::Undefined),
            _ => None,
        });
        parts.chain(bytes.is_empty().then_some(value))
    }

    pub(super) fn is_undefined(&self, value: Value) -> bool {
        self.parts(value).any(|part| part == Value::Undefined)
    }

    pub(crate) fn belongs_to(&self, value: ValueId, task: Task) -> bool {
        value != ValueId::UNDEFINED && self.parts(self.value(value)).any(|part| part.belongs_to(task))
    }

    /// Each byte of a mixed value that is part of another: that value, and which byte of it.
    pub(super) fn pieces(&self, index: u32) -> impl Iterator<Item = Option<(Value, u8)>> + '_ {
        self.mixed[index as usize].iter().map(|byte| {
            if let Byte::Of(base, offset, index) = *byte { Some((Value::At(base, offset), index)) } else { None }
        })
    }
}

/// What an address points at.
enum Location {
    Stack(Stack, i64),
    Cell(Cell, Domain),
    Constant(Value),
    Device(u64),
    Untagged,
    /// Part of a frame that is taken to be right.
    Fresh,
    /// Something that the model cannot name.
    Lost,
}

impl Run<'_> {
    fn width(&self, base: Base) -> usize {
        match base {
            Base::Token(_, Token::Register(register)) if register == self.abi().float_status => 4,
            Base::Token(_, Token::Register(register)) if self.abi().floating.contains(&register) => {
                self.abi().float_bytes
            }
            _ => self.word().bytes(),
        }
    }

    fn split(&self, value: Value) -> [Byte; 8] {
        match value {
            Value::Bits { value, known } => std::array::from_fn(|index| Byte::Bits {
                value: (value >> (8 * index)) as u8,
                known: (known >> (8 * index)) as u8,
            }),
            Value::At(base, offset) => {
                let width = self.width(base);
                std::array::from_fn(
                    |index| if index < width { Byte::Of(base, offset, index as u8) } else { Byte::UNKNOWN },
                )
            }
            Value::Mixed(index) => self.store.mixed[index as usize],
            Value::Undefined => [Byte::Undefined; 8],
            Value::Mangled => [Byte::Mangled; 8],
            Value::Fresh => [Byte::Fresh; 8],
        }
    }

    fn join(&mut self, bytes: &[Byte]) -> Value {
        if let Byte::Of(base, offset, 0) = bytes[0]
            && (0..self.width(base)).all(|index| bytes.get(index) == Some(&Byte::Of(base, offset, index as u8)))
        {
            return Value::At(base, offset);
        }
        let number = bytes.iter().rev().try_fold((0, u64::MAX), |(all, mask): (u64, u64), byte| match *byte {
            Byte::Bits { value, known } => Some((all << 8 | u64::from(value), mask << 8 | u64::from(known))),
            _ => None,
        });
        match number {
            Some((value, known)) if bytes.len() <= self.word().bytes() => self.word().partial(value, known),
            Some((value, known)) => Value::Bits { value, known },
            None if bytes.iter().all(|byte| *byte == Byte::Undefined) => Value::Undefined,
            None if bytes.contains(&Byte::Fresh) => Value::Fresh,
            None if bytes.contains(&Byte::Mangled) => Value::Mangled,
            None => {
                let padded = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(Byte::UNKNOWN));
                Value::Mixed(self.store.mixed.insert_full(padded).0 as u32)
            }
        }
    }

    fn narrow(&mut self, value: Value, size: usize) -> Value {
        let bytes = self.split(value);
        self.join(&bytes[..size])
    }

    /// Extends what a narrow load gave to a word.
    pub(crate) fn widen(&mut self, value: Value, size: usize, signed: bool) -> Value {
        if matches!(value, Value::Bits { .. }) { self.word().extend(value, 8 * size as u32, signed) } else { value }
    }

    /// An address, seen as part of a stack if it is from a symbol tagged as the top of one.
    pub(crate) fn on_stack(&self, address: Value) -> Option<(Stack, i64)> {
        match address {
            Value::At(Base::Stack(stack), offset) => Some((stack, offset)),
            Value::At(Base::Label(Label::Symbol(symbol)), offset) => {
                self.machine.tags.tops.get(&symbol).map(|stack| (*stack, offset))
            }
            _ => None,
        }
    }

    fn find(&mut self, address: Value, size: usize) -> Flow<Location> {
        self.uses(address, "as an address")?;
        let tags = &self.machine.tags;
        let word = self.word();
        // A pointer fills a word. Of a number, only the first byte is sure to be its own.
        let overlaps = |start: i64, domain: Domain, offset: i64| {
            let length = if matches!(domain, Domain::Range(..)) { 1 } else { word.bytes() as i64 };
            offset < start.saturating_add(length) && start < offset.saturating_add(size as i64)
        };
        let tagged = match address {
            _ if let Some((stack, offset)) = self.on_stack(address) => {
                return self.stay_bounded(stack, offset).map(|()| Location::Stack(stack, offset));
            }
            Value::At(Base::Block(task), offset) => (tags.members.iter().enumerate())
                .find(|(_, member)| overlaps(member.address.1, member.domain, offset))
                .map(|(index, member)| (Cell::Member(task, index), member, offset)),
            Value::At(Base::Label(Label::Symbol(symbol)), offset) => {
                let constant =
                    self.machine.program.constants.get(&(symbol, offset)).filter(|constant| constant.1 >= size);
                let variable = (tags.variables.iter().enumerate()).find(|(_, variable)| {
                    variable.address.0 == symbol && overlaps(variable.address.1, variable.domain, offset)
                });
                if let (None, Some((term, _))) = (variable, constant) {
                    return Ok(Location::Constant(term.value(word)));
                }
                variable.map(|(index, variable)| (Cell::Variable(index), variable, offset))
            }
            Value::Fresh => return Ok(Location::Fresh),
            Value::Bits { .. } => return Ok(address.constant().map_or(Location::Untagged, Location::Device)),
            _ => return Ok(Location::Lost),
        };
        Ok(match tagged {
            None => Location::Untagged,
            Some((_, variable, offset)) if offset != variable.address.1 || size > word.bytes() => Location::Lost,
            Some((cell, variable, _)) => self.tagged(cell, variable.domain),
        })
    }

    /// Refuses one word more to a stack that has too many. A word that is refused once is refused in every state.
    fn stay_bounded(&mut self, stack: Stack, offset: i64) -> Flow {
        let abi = self.abi();
        let word = self.word().bytes();
        let context = abi.general.len() + abi.floating.len() * abi.float_bytes.div_ceil(word);
        let most = (MOST_CONTEXTS + self.machine.tags.nesting) * context;
        let is_new = || self.store.find(Cell::Stack(stack, offset - offset.rem_euclid(word as i64))).is_none();
        let words =
            || self.store.cells().filter(|cell| matches!(cell.1, Cell::Stack(other, _) if other == stack)).count();
        if offset.unsigned_abs() > 1 << 31 || is_new() && words() >= most {
            let name = self.machine.stack_name(stack);
            if matches!(stack, Stack::Task(_)) && self.read(Cell::Creating) == Value::Undefined {
                self.fault(
                    Check::Resume,
                    format!("frames pile up on {name}, past {most} words: port code does not take them off"),
                )?;
            }
            return Err(
                self.undecided(format!("{name} is used past the limit of {most} words, and may grow without bound"))
            );
        }
        Ok(())
    }

    fn tagged(&self, cell: Cell, domain: Domain) -> Location {
        match (cell, domain) {
            (_, Domain::Fixed(value)) => Location::Constant(value),
            (Cell::Member(task, _), Domain::Of(argument)) => Location::Constant(Self::argument(task, argument)),
            _ => Location::Cell(cell, domain),
        }
    }

    pub(super) fn argument(task: Task, argument: Argument) -> Value {
        match argument {
            Argument::Block => Value::At(Base::Block(task), 0),
            Argument::Stack => Value::top(Stack::Task(task)),
            Argument::Entry => Value::token(task, Token::Entry),
            Argument::Parameter => Value::token(task, Token::Argument),
            Argument::Unknown => Value::UNKNOWN,
        }
    }

    pub(crate) fn load(&mut self, address: Value, size: usize) -> Flow<Value> {
        let word = self.word().bytes();
        let value = match self.find(address, size)? {
            Location::Stack(stack, offset) if size == word && offset % word as i64 == 0 => {
                return Ok(self.read(Cell::Stack(stack, offset)));
            }
            Location::Stack(stack, offset) => {
                let byte = |at: i64| {
                    let within = at.rem_euclid(word as i64);
                    let value = self.read(Cell::Stack(stack, at - within));
                    self.split(value)[within as usize]
                };
                let bytes: Vec<Byte> = (offset..offset + size as i64).map(byte).collect();
                return Ok(self.join(&bytes));
            }
            Location::Cell(cell, _) => {
                let value = self.read(cell);
                if let (Value::Fresh, Cell::Member(task, _)) = (value, cell) {
                    self.write(Cell::Starting, pointer(task.0.into()));
                }
                value
            }
            Location::Constant(value) => value,
            Location::Fresh => Value::Fresh,
            Location::Lost => Value::Mangled,
            // Cortex-M keeps its vector table at address 0, so a load from there is no fault in itself.
            Location::Device(number) if number < NULL_PAGE && self.has_run_a_task() => Value::Undefined,
            Location::Device(_) | Location::Untagged => {
                self.scratch.untagged = Some(address);
                Value::UNKNOWN
            }
        };
        Ok(if size == word { value } else { self.narrow(value, size) })
    }

    pub(crate) fn store(&mut self, address: Value, size: usize, value: Value) -> Flow {
        let machine = self.machine;
        let word = self.word().bytes();
        match self.find(address, size)? {
            Location::Stack(stack, offset) => {
                self.spare_task_data(stack, offset + size as i64)?;
                let bytes = self.split(value);
                let first = offset - offset.rem_euclid(word as i64);
                for start in (first..offset + size as i64).step_by(word) {
                    let cell = Cell::Stack(stack, start);
                    let is_covered = offset <= start && start + word as i64 <= offset + size as i64;
                    let old = if is_covered { Value::Undefined } else { self.read(cell) };
                    let mut merged = self.split(old);
                    for at in start.max(offset)..(start + word as i64).min(offset + size as i64) {
                        merged[(at - start) as usize] = bytes[(at - offset) as usize];
                    }
                    let merged = self.join(&merged[..word]);
                    self.write(cell, merged);
                }
                Ok(())
            }
            Location::Cell(cell, domain) => {
                let is_signed = matches!(domain, Domain::Range(low, _) if low < 0);
                let value = if size == word { value } else { self.narrow(value, size) };
                let value = if size == word { value } else { self.widen(value, size, is_signed) };
                self.assign(cell, domain, value)
            }
            Location::Constant(old) if old == value => Ok(()),
            Location::Constant(_) => Err(Self::stop(
                Check::Range,
                format!("this store changes the constant at {}", self.describe(address)),
                None,
            )),
            Location::Device(number) if number < NULL_PAGE => {
                self.blame(Check::Undefined, address, "a store goes through a null pointer")
            }
            Location::Device(number) => machine.cpu.store_to_device(self, number, size, value),
            Location::Lost if self.is_strict() || matches!(address, Value::At(Base::Block(_) | Base::Label(_), _)) => {
                let message = format!("a store goes to {}, which the model cannot follow", self.describe(address));
                Err(Self::stop(Check::Undecided, message, Some(address)))
            }
            Location::Untagged => self.miss_saved_sp(address, value),
            Location::Fresh | Location::Lost => Ok(()),
        }
    }

    /// Asks for the tags without which a task's stack pointer, being stored in untagged memory, would be lost.
    fn miss_saved_sp(&mut self, address: Value, value: Value) -> Flow {
        let tags = &self.machine.tags;
        let has_pointer = tags.variables.iter().any(|variable| matches!(variable.domain, Domain::Task { .. }));
        match (address, value) {
            (Value::At(Base::Block(_), offset), Value::At(Base::Stack(Stack::Task(_)), _))
                if tags.members.iter().all(|member| member.domain != Domain::Word) =>
            {
                Err(self.missing_tag(
                    "a task's stack pointer is saved in a member that no tag names",
                    &format!("##member tcb.sp {offset}"),
                ))
            }
            (Value::UNKNOWN, Value::At(Base::Stack(Stack::Task(_)), _))
                if tags.running.is_none() && (self.is_strict() || !has_pointer) =>
            {
                Err(Self::untagged(
                    address,
                    "a task's stack pointer is saved through an untagged pointer",
                    "task running",
                ))
            }
            _ => Ok(()),
        }
    }

    /// A stack is a suspended task's own from offset 0 up.
    pub(super) fn spare_task_data(&mut self, stack: Stack, end: i64) -> Flow {
        match stack {
            Stack::Task(task) if end > 0 && self.status(task) != Status::New => self.fault(
                Check::Resume,
                format!("task{}'s own stack is overwritten, up to {end} bytes above its stack pointer", task.0),
            ),
            _ => Ok(()),
        }
    }

    /// Stores into something tagged. Of a value that is not known, every one that the tag allows is tried.
    pub(super) fn assign(&mut self, cell: Cell, domain: Domain, value: Value) -> Flow {
        let word = self.word();
        let allowed: Vec<Value> = match domain {
            Domain::Range(low, high) => (low..=high).map(|number| word.number(number)).collect(),
            Domain::Task { nullable } => {
                (if nullable { NULL } else { 0 }..self.machine.tags.tasks as i64).map(pointer).collect()
            }
            _ => vec![value],
        };
        let mut fitting = vec![value];
        if !allowed.contains(&value) {
            self.uses(value, "as the value of a tagged variable")?;
            let fits =
                |other: &Value| word.relate(crate::analysis::asm::value::Relation::Equal, value, *other) != Some(false);
            let is_pointer = matches!(value, Value::At(base, _) if !matches!(base, Base::Token(..)));
            fitting = allowed.into_iter().filter(|other| !is_pointer && fits(other)).collect();
        }
        if fitting.is_empty() {
            let message =
                format!("{} gets {}, which its tag does not allow", self.machine.cell_name(cell), self.describe(value));
            return Err(Self::stop(Check::Range, message, None));
        }
        let value = fitting[self.choose(fitting.len())];
        self.checks(Check::Range);
        self.write(cell, value);
        Ok(())
    }

    fn named(&self, name: &str) -> Location {
        let tags = &self.machine.tags;
        tags.variable(name)
            .map_or(Location::Untagged, |index| self.tagged(Cell::Variable(index), tags.variables[index].domain))
    }

    /// A system register that is followed only if a tag declares a variable of its name.
    pub(crate) fn read_named(&mut self, name: &str) -> Value {
        match self.named(name) {
            Location::Cell(cell, _) => self.read(cell),
            Location::Constant(value) => value,
            _ => Value::UNKNOWN,
        }
    }

    pub(crate) fn write_named(&mut self, name: &str, value: Value) -> Flow {
        match self.named(name) {
            Location::Cell(cell, domain) => self.assign(cell, domain, value),
            Location::Constant(old) if old != value => {
                Err(self.undecided(format!("this changes {name}, which the model takes for a constant")))
            }
            _ => Ok(()),
        }
    }
}
