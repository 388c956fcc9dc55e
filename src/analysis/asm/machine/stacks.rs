//! What the machine knows of addresses: which stack they are in, how they are aligned, and their order.

use super::{Cell, Check, Flow, Run, Status, Stop};
use crate::analysis::asm::value::{Alu, Base, Label, Relation, Stack, Task, Token, Value};

/// A stack is taken to grow without bound once it has had room for this many contexts more than `##nesting` asks for.
const MOST_CONTEXTS: usize = 6;

impl Run<'_> {
    /// An address as part of a stack: by the symbol that a tag makes its top, or by any label within it.
    pub(crate) fn on_stack(&self, address: Value) -> Option<(Stack, i64)> {
        match address {
            Value::At(Base::Stack(stack), offset) => Some((stack, offset)),
            Value::At(Base::Label(Label::Symbol(symbol)), offset) => {
                self.machine.tags.stack_at(&self.machine.program.layout, (symbol, offset))
            }
            _ => None,
        }
    }

    /// How far an address is known to lie above a multiple of `size`. What is not known is taken to be right.
    pub(crate) fn misalignment(&self, address: Value, size: usize) -> i64 {
        self.alignment(address, size).map_or(0, |(alignment, offset)| offset.rem_euclid(alignment.min(size as i64)))
    }

    /// An operation on two words, which also knows the low bits that the layout gives a label of data.
    pub(crate) fn compute(&self, op: Alu, left: Value, right: Value) -> Value {
        let word = self.word();
        let low_bits = |address: Value, mask: Value| {
            matches!(address, Value::At(Base::Label(Label::Symbol(_)), _)).then_some(())?;
            let mask = mask.constant()?;
            let keeps_high_bits = mask >> (word.bits - 1) == 1;
            let low = if keeps_high_bits { !mask & word.mask() } else { mask };
            let size = (low + 1).next_power_of_two();
            let (_, offset) = self.alignment(address, size as usize).filter(|known| known.0 as u64 >= size)?;
            let bits = offset & low as i64;
            Some(if keeps_high_bits { word.offset(address, -bits) } else { word.number(bits) })
        };
        if op == Alu::Add
            && let (Value::At(Base::Upper(high), _), Value::At(Base::Lower(low), offset)) = (left, right)
            && high == low
            && self.program().instructions.get(self.line.wrapping_sub(1)).is_some_and(|it| it.is_compiled)
        {
            // A compiler shares one upper half between the parts of a variable that it has aligned for that.
            return Value::At(Base::Label(low), offset);
        }
        let exact = (op == Alu::And).then(|| low_bits(left, right).or_else(|| low_bits(right, left)));
        exact.flatten().unwrap_or_else(|| word.apply(op, left, right))
    }

    /// What an address is a multiple of once so many bytes are taken off it: of `size` or more, if that is known.
    fn alignment(&self, address: Value, size: usize) -> Option<(i64, i64)> {
        let word = self.word();
        let laid_out = match address {
            Value::At(Base::Label(Label::Symbol(symbol)), offset) => {
                self.machine.program.layout.alignment((symbol, offset))
            }
            Value::At(Base::Block(_), offset) => Some((word.bytes() as i64, offset)),
            _ => address.constant().map(|number| (size as i64, number as i64)),
        };
        let stacked = self.on_stack(address).map(|(_, offset)| (word.stack_alignment as i64, offset));
        laid_out.filter(|(alignment, _)| *alignment as u64 >= size as u64).or(stacked).or(laid_out)
    }

    /// Checks an access that the CPU may refuse unless it is aligned.
    pub(crate) fn need_alignment(&mut self, address: Value, size: usize, consequence: &str) -> Flow {
        match self.misalignment(address, size) {
            0 => Ok(()),
            off => self.flaw(
                Check::Access,
                address,
                format!("this address is {off} bytes above a multiple of {size}, {consequence}"),
            ),
        }
    }

    /// Checks that C code or a frame has room below a stack pointer, where the source lays that stack out.
    pub(crate) fn need_room(&mut self, sp: Value, when: &str) -> Flow {
        let Some((stack, offset)) = self.on_stack(sp) else { return Ok(()) };
        match self.machine.tags.floor_of(stack).map(|floor| offset - floor) {
            Some(room) if room < self.word().stack_alignment as i64 => {
                let room = room.max(0);
                let message =
                    format!("{when} with {room} bytes of stack left: a stack grows down, from the end of its space");
                self.blame(Check::Room, sp, message)
            }
            _ => Ok(()),
        }
    }

    /// Checks a store to a stack, from `offset` up to `end`.
    pub(super) fn stay_within(&mut self, address: Value, stack: Stack, offset: i64, end: i64) -> Flow {
        if self.machine.tags.floor_of(stack).is_some_and(|floor| offset < floor) {
            self.blame(
                Check::Room,
                address,
                format!("this store falls below the space of {}", self.machine.stack_name(stack)),
            )?;
        }
        self.spare_task_data(stack, end)
    }

    /// A stack is a suspended task's own from its stack pointer up.
    pub(super) fn spare_task_data(&mut self, stack: Stack, end: i64) -> Flow {
        let abi = self.abi();
        let lowest = abi.least_stack_alignment as i64 - abi.word.stack_alignment as i64;
        let Stack::Task(task) = stack else { return Ok(()) };
        if end <= lowest || self.status(task) == Status::New {
            return Ok(());
        }
        match end - self.depth_of(task) {
            ..=0 => Ok(()),
            over => self.fault(
                Check::Resume,
                format!("task{}'s own stack is overwritten, up to {over} bytes above its stack pointer", task.0),
            ),
        }
    }

    /// The offset at which a task's stack pointer stood when its code stopped.
    pub(super) fn depth_of(&mut self, task: Task) -> i64 {
        if let Value::At(_, offset) = self.read(Cell::Kept(task, self.abi().stack_pointer)) { offset } else { 0 }
    }

    /// Refuses one word more to a stack that has too many. A word that is refused once is refused in every state.
    pub(super) fn stay_bounded(&mut self, stack: Stack, offset: i64) -> Flow {
        let abi = self.abi();
        let word = self.word().bytes();
        let context = abi.general.len() + abi.floating.len() * abi.float_bytes.div_ceil(word);
        let most = (MOST_CONTEXTS + self.machine.tags.nesting) * context;
        let is_new = || self.store.find(Cell::Stack(stack, offset - offset.rem_euclid(word as i64))).is_none();
        if offset.unsigned_abs() > 1 << 31 || is_new() && self.store.words_of(stack).len() >= most {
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

    /// Counts one more interrupted piece of port code on a stack, for a CPU that would nest them without end.
    pub(crate) fn count_nesting(&mut self, stack: Stack, offset: i64) -> Flow {
        let depth = self.end_nesting(stack, offset);
        if depth == self.machine.tags.nesting {
            return Err(Stop::Disabled);
        }
        self.write(Cell::Interrupted(stack, depth), Value::At(Base::Stack(stack), offset));
        Ok(())
    }

    /// How many interrupted pieces of port code a stack holds above an offset. Those below it are over.
    pub(super) fn end_nesting(&mut self, stack: Stack, offset: i64) -> usize {
        let mut depth = 0;
        for level in 0..self.machine.tags.nesting {
            match self.read(Cell::Interrupted(stack, level)) {
                Value::At(_, frame) if frame > offset => depth += 1,
                Value::Undefined => break,
                _ => self.write(Cell::Interrupted(stack, level), Value::Undefined),
            }
        }
        depth
    }

    /// Whether a relation holds, if the values or the layout of memory decide it.
    pub(crate) fn relate(&mut self, relation: Relation, left: Value, right: Value) -> Option<bool> {
        let [left, right] = [left, right].map(|value| match (self.on_stack(value), value) {
            (Some((stack, offset)), _) => Value::At(Base::Stack(stack), offset),
            (None, Value::At(Base::Label(Label::Symbol(symbol)), offset)) => {
                let (symbol, offset) = self.machine.program.layout.canonical((symbol, offset));
                Value::At(Base::Label(Label::Symbol(symbol)), offset)
            }
            (None, _) => value,
        });
        match (left, right) {
            (Value::At(Base::Stack(a), _), Value::At(Base::Stack(b), _)) if a != b && relation != Relation::Equal => {
                Some(self.lies_below(a.min(b), a.max(b), relation == Relation::Less) == (a < b))
            }
            _ => self.word().relate(relation, left, right),
        }
    }

    /// Stacks do not overlap, so one lies wholly below the other. Which is chosen once, until a task of theirs runs.
    fn lies_below(&mut self, first: Stack, second: Stack, is_signed: bool) -> bool {
        let cell = Cell::Order { first, second, is_signed };
        let answer = |is_below: bool| match first {
            Stack::Task(task) => Value::At(Base::Token(task, Token::Order), is_below.into()),
            Stack::System(_) => Value::number(is_below.into()),
        };
        if self.read(cell) == Value::Undefined {
            let is_below = self.choose(2) == 1;
            self.write(cell, answer(is_below));
        }
        self.read(cell) == answer(true)
    }
}
