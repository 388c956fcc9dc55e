//! One step in the making: it reads and writes cells, makes choices, and keeps a record of all three.

use std::any::Any;

use super::{Action, Cell, CellId, Check, Effect, Fault, Flow, Level, Machine, Remark, Row, Stop, Store, ValueId};
use crate::analysis::asm::cpu::{Abi, Cpu, Masking};
use crate::analysis::asm::program::Program;
use crate::analysis::asm::tags::{Domain, Tags};
use crate::analysis::asm::value::{Reg, Relation, Stack, Task, Value, Word};
use crate::diagnostic::Diagnostic;

/// The record of a step, kept between steps for the sake of its allocations.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The state after the step.
    pub(crate) after: Vec<ValueId>,
    pub(crate) reads: Vec<(CellId, ValueId)>,
    /// The first expectation that the state did not meet, and whether that is for want of following arithmetic.
    pub(crate) unmet: Option<(CellId, bool)>,
    /// Whether something unmet is more than data, so that the task cannot be said to go on.
    pub(crate) is_fatal: bool,
    /// Whether the step is run once more, to go on as though the task had got its data back.
    pub(crate) forgives: bool,
    /// The cells whose value in the state before no longer needs recording.
    settled: Vec<bool>,
    effects: Vec<Effect>,
    /// Each choice to make, and how many there were.
    choices: Vec<(u16, u16)>,
    made: usize,
    pub(super) checks: u16,
    pub(super) executes: bool,
    note: Option<&'static str>,
    pub(super) untagged: Option<Value>,
}

impl Scratch {
    /// Forgiving counts as one more choice.
    pub(crate) fn choices(&self) -> impl Iterator<Item = u16> + '_ {
        self.choices.iter().map(|choice| choice.0).chain(self.forgives.then_some(u16::MAX))
    }

    /// Moves on to the next combination of choices. False, and ready for another action, if there is none.
    pub(crate) fn next_choice(&mut self) -> bool {
        while let Some((taken, count)) = self.choices.pop() {
            if taken + 1 < count {
                self.choices.push((taken + 1, count));
                return true;
            }
        }
        false
    }

    /// Sets the state after the step to what a row that was learnt earlier makes of `before`.
    pub(crate) fn repeat(&mut self, row: &Row, store: &Store, before: &[ValueId]) {
        let after = &mut self.after;
        after.clear();
        after.extend_from_slice(before);
        after.resize(before.len().max(store.cell_count()), ValueId::UNDEFINED);
        for effect in &row.effects {
            match *effect {
                Effect::Write(cell, value) => after[cell.0 as usize] = value,
                Effect::Wipe(stack, below) => {
                    store.words_below(stack, below).for_each(|index| after[index] = ValueId::UNDEFINED)
                }
                Effect::Forget(task) => store.forget(task, after),
                Effect::Expect(..) => {}
            }
        }
    }

    pub(crate) fn row(&self, line: usize, action: Action, stop: Option<Stop>) -> Row {
        let choices = self.choices().collect();
        let reads = self.reads.clone();
        let effects = self.effects.clone();
        Row {
            line,
            action,
            choices,
            reads,
            effects,
            checks: self.checks,
            executes: self.executes,
            note: self.note,
            stop,
            untagged: self.untagged,
        }
    }
}

/// What an instruction's meaning works on.
pub(crate) struct Run<'a> {
    pub(super) machine: &'a Machine,
    pub(super) store: &'a mut Store,
    pub(super) scratch: &'a mut Scratch,
    before: &'a [ValueId],
    /// The `asm_line` before the step.
    pub(super) line: usize,
    pub(super) jumped: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        machine: &'a Machine,
        store: &'a mut Store,
        scratch: &'a mut Scratch,
        before: &'a [ValueId],
        line: usize,
    ) -> Self {
        scratch.after.clear();
        scratch.after.extend_from_slice(before);
        scratch.settled.clear();
        scratch.settled.resize(before.len(), false);
        scratch.reads.clear();
        scratch.effects.clear();
        scratch.unmet = None;
        scratch.is_fatal = false;
        scratch.made = 0;
        scratch.checks = 0;
        scratch.executes = false;
        scratch.note = None;
        scratch.untagged = None;
        Self { machine, store, scratch, before, line, jumped: false }
    }

    pub(crate) fn abi(&self) -> &'a Abi {
        self.machine.cpu.abi()
    }

    pub(crate) fn word(&self) -> Word {
        self.abi().word
    }

    pub(crate) fn tags(&self) -> &'a Tags {
        &self.machine.tags
    }

    pub(crate) fn program(&self) -> &'a Program {
        &self.machine.program
    }

    /// The CPU, for the meanings of its own instructions.
    pub(crate) fn cpu<T: Cpu>(&self) -> &'a T {
        (self.machine.cpu.as_ref() as &dyn Any).downcast_ref().expect("a CPU's meanings run only on that CPU")
    }

    pub(super) fn is_strict(&self) -> bool {
        self.machine.level == Level::Register
    }

    fn locate(&mut self, cell: Cell) -> (CellId, usize) {
        let id = self.store.cell_id(cell);
        let index = id.0 as usize;
        if index >= self.scratch.after.len() {
            self.scratch.after.resize(index + 1, ValueId::UNDEFINED);
            self.scratch.settled.resize(index + 1, false);
        }
        (id, index)
    }

    pub(super) fn read(&mut self, cell: Cell) -> Value {
        let (id, index) = self.locate(cell);
        if !std::mem::replace(&mut self.scratch.settled[index], true) {
            self.scratch.reads.push((id, id.of(self.before)));
        }
        self.store.value(self.scratch.after[index])
    }

    pub(super) fn write(&mut self, cell: Cell, value: Value) {
        let (id, index) = self.locate(cell);
        let value = self.store.value_id(value);
        self.scratch.settled[index] = true;
        self.scratch.after[index] = value;
        self.scratch.effects.push(Effect::Write(id, value));
    }

    pub(super) fn cell_of(&mut self, register: Reg) -> Cell {
        let machine = self.machine;
        Cell::Register(machine.cpu.bank(self, register))
    }

    pub(crate) fn get(&mut self, register: Reg) -> Value {
        let cell = self.cell_of(register);
        self.read(cell)
    }

    pub(crate) fn set(&mut self, register: Reg, value: Value) {
        let cell = self.cell_of(register);
        self.write(cell, value);
    }

    pub(crate) fn copy(&mut self, to: Reg, from: Reg) {
        let value = self.get(from);
        self.set(to, value);
    }

    /// Makes a stack undefined below an offset.
    pub(super) fn wipe(&mut self, stack: Stack, below: i64) {
        for index in self.store.words_below(stack, below) {
            if let Some(value) = self.scratch.after.get_mut(index) {
                *value = ValueId::UNDEFINED;
                self.scratch.settled[index] = true;
            }
        }
        self.scratch.effects.push(Effect::Wipe(stack, below));
    }

    /// Makes every copy of a task's data undefined, so that an old copy cannot pass for a new one.
    pub(super) fn forget(&mut self, task: Task) {
        self.store.forget(task, &mut self.scratch.after);
        self.scratch.effects.push(Effect::Forget(task));
    }

    /// Claims what a cell holds. This is no read: the model makes the comparison.
    pub(super) fn expect(&mut self, task: Task, cell: Cell, value: Value) {
        if self.scratch.forgives {
            // The step is then one for just these values.
            self.read(cell);
        } else if self.is_strict() {
            let (id, index) = self.locate(cell);
            let value = self.store.value_id(value);
            if self.scratch.after[index] != value {
                let is_lost = self.store.value(self.scratch.after[index]) == Value::Mangled;
                self.scratch.unmet.get_or_insert((id, is_lost));
                self.scratch.is_fatal |= is_lost || !self.is_data(cell);
            }
            self.scratch.effects.push(Effect::Expect(task, id, value));
        }
    }

    fn is_data(&self, cell: Cell) -> bool {
        match cell {
            Cell::Register(register) => {
                self.abi().general.contains(&register) || self.abi().floating.contains(&register)
            }
            _ => self.machine.domain(cell) == Some(Domain::Context),
        }
    }

    pub(crate) fn expect_register(&mut self, task: Task, register: Reg, value: Value) {
        let cell = self.cell_of(register);
        self.expect(task, cell, value);
    }

    /// Notes that a task must find in a register what that holds now.
    pub(crate) fn keep(&mut self, task: Task, register: Reg) {
        let value = self.get(register);
        self.promise(task, register, value);
    }

    /// Notes that a task must find this in a register.
    pub(crate) fn promise(&mut self, task: Task, register: Reg, value: Value) {
        self.write(Cell::Kept(task, register), value);
    }

    pub(crate) fn is_promised(&mut self, task: Task, register: Reg) -> bool {
        self.read(Cell::Kept(task, register)) != Value::Undefined
    }

    /// Claims what [`Self::keep`] noted.
    pub(crate) fn expect_kept(&mut self, task: Task, register: Reg) {
        let value = self.read(Cell::Kept(task, register));
        self.expect_register(task, register, value);
        self.write(Cell::Kept(task, register), Value::Undefined);
    }

    /// A number below `count`. The step is run again for each.
    pub(crate) fn choose(&mut self, count: usize) -> usize {
        if count < 2 {
            return 0;
        }
        if self.scratch.made == self.scratch.choices.len() {
            self.scratch.choices.push((0, count as u16));
        }
        self.scratch.made += 1;
        self.scratch.choices[self.scratch.made - 1].0.into()
    }

    /// A number below `count` that stays the same for a whole run, and is kept in a register of the model's own.
    pub(crate) fn choose_once(&mut self, register: Reg, count: usize) -> usize {
        if count < 2 {
            return 0;
        }
        let chosen = self.get(register).constant().map(|chosen| chosen as usize);
        chosen.unwrap_or_else(|| {
            let chosen = self.choose(count);
            self.set(register, Value::number(chosen as u64));
            chosen
        })
    }

    pub(crate) fn masked(&mut self) -> bool {
        self.abi().masks.iter().any(|mask| self.get(mask.register) != mask.open)
    }

    pub(super) fn set_masks(&mut self, masking: Masking) {
        for (index, mask) in self.abi().masks.iter().enumerate() {
            self.set(mask.register, masking.value(index, mask));
        }
    }

    /// Tells the CPU, by [`Cpu::learn`], what the port has shown of its contract. The search then starts again.
    pub(crate) fn discover(&mut self, word: &'static str) {
        self.store.discovery.get_or_insert(word);
    }

    /// Notes that the step makes a check, whatever comes of it.
    pub(super) fn checks(&mut self, check: Check) {
        self.scratch.checks |= 1 << check as u16;
    }

    pub(crate) fn stop(check: Check, message: impl Into<String>, culprit: Option<Value>) -> Stop {
        Stop::Fault(Box::new(Fault { check, message: message.into(), culprit, wanted: None }))
    }

    /// A value that cannot be followed, perhaps for want of an `##extern` tag with this type.
    pub(super) fn untagged(culprit: Value, message: impl Into<String>, wanted: &'static str) -> Stop {
        Stop::Fault(Box::new(Fault {
            check: Check::Undecided,
            message: message.into(),
            culprit: Some(culprit),
            wanted: Some(wanted),
        }))
    }

    /// A fault of the register level, caused by a value.
    pub(crate) fn blame(&mut self, check: Check, culprit: Value, message: impl Into<String>) -> Flow {
        if self.is_strict() { Err(Self::stop(check, message, Some(culprit))) } else { Ok(()) }
    }

    /// A fault of the register level that need not stop the CPU. One choice ends in it, and the other goes on.
    pub(crate) fn flaw(&mut self, check: Check, culprit: Value, message: impl Into<String>) -> Flow {
        if self.is_strict() && self.choose(2) == 0 { self.blame(check, culprit, message) } else { Ok(()) }
    }

    /// Has an explanation say, if its run comes this way, what the CPU did unseen.
    pub(crate) fn note(&mut self, text: &'static str) {
        self.scratch.note = Some(text);
    }

    /// Has the report warn of something about the instruction that is being run.
    pub(crate) fn warn(&mut self, text: &'static str) {
        self.store.remarks.insert(Remark { line: self.line, text });
    }

    /// A fault of the register level.
    pub(crate) fn fault(&mut self, check: Check, message: impl Into<String>) -> Flow {
        if self.is_strict() { Err(Self::stop(check, message, None)) } else { Ok(()) }
    }

    /// A fault after which the CPU cannot go on, which the logic level sees as a deadlock.
    pub(crate) fn dead_end(&mut self, check: Check, message: impl Into<String>) -> Stop {
        self.fault(check, message).err().unwrap_or(Stop::Disabled)
    }

    /// Something that neither level can follow.
    pub(crate) fn undecided(&self, message: impl Into<String>) -> Stop {
        Self::stop(Check::Undecided, message, None)
    }

    /// An error at the instruction that is being run.
    pub(super) fn error(&mut self, message: impl Into<String>, hint: String) -> Stop {
        let instruction = self.machine.program.instructions.get(self.line.wrapping_sub(1));
        let via = instruction
            .and_then(|instruction| instruction.via.as_ref())
            .map(|via| format!(" (in the macro used at {via})"));
        let place = self.machine.place_of(self.line);
        self.store.errors.insert(Diagnostic::error(place, message.into() + &via.unwrap_or_default()).hint(hint));
        Stop::Disabled
    }

    pub(crate) fn missing_tag(&mut self, message: impl Into<String>, line: &str) -> Stop {
        self.error(message, format!("add the tag `{line}`"))
    }

    /// Checks a value on which the course of the code depends.
    pub(super) fn uses(&mut self, value: Value, how: &str) -> Flow {
        self.checks(Check::Undefined);
        if self.store.is_undefined(value) {
            self.blame(Check::Undefined, value, format!("an undefined value is used {how}"))
        } else {
            Ok(())
        }
    }

    /// Whether a relation holds. If the values do not decide it, both answers are tried.
    pub(crate) fn test(&mut self, relation: Relation, left: Value, right: Value) -> Flow<bool> {
        self.uses(left, "in a branch")?;
        self.uses(right, "in a branch")?;
        Ok(self.relate(relation, left, right).unwrap_or_else(|| self.choose(2) == 1))
    }

    /// Bits that steer the CPU. Each one that is not known is tried both ways.
    pub(crate) fn field(&mut self, value: Value, low: u32, width: u32) -> Flow<u64> {
        self.uses(value, "to steer the CPU")?;
        if value == Value::Mangled {
            self.blame(Check::Undecided, value, "a task's data went through arithmetic, and now steers the CPU")?;
        }
        // A wide field of unknown bits is an exception number, for which two values stand for all.
        let unknown = |bit: &u32| value.bit(low + bit).is_none();
        let open: Vec<u32> = (0..width).filter(unknown).take(2).collect();
        let known = (0..width).fold(0, |bits, bit| bits | u64::from(value.bit(low + bit) == Some(true)) << bit);
        Ok(open.into_iter().fold(known, |bits, bit| bits | (self.choose(2) as u64) << bit))
    }
}
