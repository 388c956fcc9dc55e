//! Loads and stores: stacks exact to the byte, tagged variables and members, and the untagged rest.

use super::bytes::Byte;
use super::{Cell, Check, Flow, Run, Status};
use crate::analysis::asm::tags::{Argument, Domain, Variable, pointer};
use crate::analysis::asm::term::NULL;
use crate::analysis::asm::value::{Base, Label, Relation, Stack, Task, Token, Value};

/// A constant address below this is a null pointer plus an offset.
const NULL_PAGE: u64 = 256;

/// What an address points at.
enum Location {
    Stack(Stack, i64),
    Cell(Cell, Domain),
    Constant(Value),
    Device(u64),
    /// The bytes of instructions.
    Code,
    Untagged,
    /// Part of a frame that is taken to be right.
    Fresh,
    /// Something that the model cannot name.
    Lost,
}

impl Run<'_> {
    fn find(&mut self, address: Value, size: usize) -> Flow<Location> {
        self.uses(address, "as an address")?;
        let tags = self.tags();
        let layout = &self.program().layout;
        let word = self.word();
        // A pointer fills a word. Of a number, only the first byte is sure to be its own.
        let overlaps = |variable: &Variable, offset: i64| {
            let start = variable.address.1;
            let length = if matches!(variable.domain, Domain::Range(..)) { 1 } else { word.bytes() as i64 };
            offset < start.saturating_add(length) && start < offset.saturating_add(size as i64)
        };
        let (cell, variable, offset) = match address {
            Value::At(Base::Stack(stack), offset) => return self.in_stack(stack, offset),
            Value::At(Base::Block(task), offset) => {
                match tags.members.iter().position(|member| overlaps(member, offset)) {
                    Some(index) => (Cell::Member(task, index), &tags.members[index], offset),
                    None => return Ok(Location::Untagged),
                }
            }
            Value::At(Base::Label(Label::Symbol(symbol)), offset) => {
                let (base, at) = layout.canonical((symbol, offset));
                match tags.variables.iter().position(|variable| variable.address.0 == base && overlaps(variable, at)) {
                    Some(index) => (Cell::Variable(index), &tags.variables[index], at),
                    None => return self.find_untagged(symbol, offset, size),
                }
            }
            Value::At(base, _) if base.is_code() => return Ok(Location::Code),
            Value::At(Base::Token(task, Token::Register(_)), _) if self.is_arbitrary(task) => {
                let message =
                    "an interrupt may find anything in a task's register, and here that is used as an address";
                return self.blame(Check::Undefined, address, message).map(|()| Location::Lost);
            }
            Value::At(Base::Token(_, Token::Argument), _) => {
                let message = "a task's argument may be anything, and here it is used as an address";
                return self.blame(Check::Undefined, address, message).map(|()| Location::Lost);
            }
            Value::Fresh => return Ok(Location::Fresh),
            Value::Bits { .. } => return Ok(address.constant().map_or(Location::Untagged, Location::Device)),
            Value::At(..) | Value::Fields(_) | Value::Mixed(_) | Value::Mangled | Value::Undefined => {
                return Ok(Location::Lost);
            }
        };
        let is_whole = offset == variable.address.1 && size <= word.bytes();
        Ok(if is_whole { self.tagged(cell, variable.domain) } else { Location::Lost })
    }

    /// Whether a task's registers cannot be arguments for the code that runs.
    fn is_arbitrary(&mut self, task: Task) -> bool {
        let machine = self.machine;
        self.is_strict()
            && self.is_current(task)
            && self.status(task) == Status::Interrupted
            && machine.cpu.is_unasked(self)
    }

    fn find_untagged(&mut self, symbol: u32, offset: i64, size: usize) -> Flow<Location> {
        let layout = &self.program().layout;
        // What starts at the top of a stack, by a label of its own, is not in it.
        let is_inside = |(_, at): &(Stack, i64)| *at < 0 || self.tags().is_stack_end(symbol);
        match (self.tags().stack_at(layout, (symbol, offset)).filter(is_inside), layout.constant((symbol, offset))) {
            (Some((stack, offset)), _) => self.in_stack(stack, offset),
            (None, Some((term, length))) if *length >= size => Ok(Location::Constant(term.value(self.word()))),
            (None, _) => Ok(Location::Untagged),
        }
    }

    fn in_stack(&mut self, stack: Stack, offset: i64) -> Flow<Location> {
        self.stay_bounded(stack, offset).map(|()| Location::Stack(stack, offset))
    }

    fn tagged(&self, cell: Cell, domain: Domain) -> Location {
        match (cell, domain) {
            (_, Domain::Fixed(value)) => Location::Constant(value),
            (Cell::Member(task, _), Domain::Of(argument)) => Location::Constant(self.argument(task, argument)),
            _ => Location::Cell(cell, domain),
        }
    }

    pub(super) fn argument(&self, task: Task, argument: Argument) -> Value {
        match argument {
            Argument::Block => Value::At(Base::Block(task), 0),
            Argument::Stack => Value::top(Stack::Task(task)),
            Argument::Entry => self.word().function(Value::token(task, Token::Entry)),
            Argument::Limit => Value::token(task, Token::Limit),
            Argument::Parameter => Value::token(task, Token::Argument),
            Argument::Within(offset) => Value::At(Base::Block(task), offset),
            Argument::Below(bytes) => Value::At(Base::Stack(Stack::Task(task)), -bytes),
            Argument::Region(index) => Value::token(task, Token::Region(index)),
            Argument::Privileged | Argument::Unknown => Value::UNKNOWN,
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
            Location::Cell(cell, _) => self.fetch(cell),
            Location::Constant(value) => value,
            Location::Fresh => Value::Fresh,
            Location::Lost => Value::Mangled,
            Location::Code => return Ok(self.load_code(address, size)),
            Location::Device(number) if let Some(value) = self.machine.cpu.load_from_device(self, number) => value,
            // A vector table may lie at address 0, so a load from there is no fault in itself.
            Location::Device(number) if number < NULL_PAGE && self.has_run_a_task() => Value::Undefined,
            Location::Device(_) | Location::Untagged => {
                self.scratch.untagged = Some(address);
                Value::UNKNOWN
            }
        };
        Ok(if size == word { value } else { self.narrow(value, size) })
    }

    /// Reads something tagged. Code that takes part of a first frame from a control block is starting that task.
    pub(super) fn fetch(&mut self, cell: Cell) -> Value {
        let value = self.read(cell);
        if let (Value::Fresh, Cell::Member(task, _)) = (value, cell) {
            self.write(Cell::Starting, pointer(task.0.into()));
        }
        value
    }

    fn load_code(&mut self, address: Value, size: usize) -> Value {
        let word = self.word();
        let known: Vec<Option<Value>> =
            (0..size as i64).map(|at| self.machine.cpu.code_byte(self, word.offset(address, at))).collect();
        if size >= word.bytes() && known.contains(&None) {
            // It may be a literal, and so any address.
            return Value::Mangled;
        }
        let bytes: Vec<Byte> = known.into_iter().map(|byte| self.split(byte.unwrap_or(Value::UNKNOWN))[0]).collect();
        self.join(&bytes)
    }

    pub(crate) fn store(&mut self, address: Value, size: usize, value: Value) -> Flow {
        let machine = self.machine;
        let word = self.word().bytes();
        match self.find(address, size)? {
            Location::Stack(stack, offset) => {
                self.stay_within(address, stack, offset, offset + size as i64)?;
                let is_plain = matches!(value, Value::At(..) | Value::Undefined) && self.width(value) == word;
                if is_plain && size == word && offset % word as i64 == 0 {
                    self.write(Cell::Stack(stack, offset), value);
                    return Ok(());
                }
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
            Location::Cell(cell, Domain::Task { .. }) if size < word => {
                let name = self.machine.cell_name(cell);
                Err(Self::stop(Check::Range, format!("this store changes only part of the pointer {name}"), None))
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
            Location::Lost | Location::Code
                if self.is_strict() || matches!(address, Value::At(Base::Block(_) | Base::Label(_), _)) =>
            {
                let message = format!("a store goes to {}, which the model cannot follow", self.describe(address));
                Err(Self::stop(Check::Undecided, message, Some(address)))
            }
            Location::Untagged => self.miss_saved_sp(address, value),
            Location::Fresh | Location::Lost | Location::Code => Ok(()),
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
            let fits = |other: &Value| word.relate(Relation::Equal, value, *other) != Some(false);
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
