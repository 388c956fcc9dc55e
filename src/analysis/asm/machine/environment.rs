//! What can happen in a state: the actions, interrupts and events, and the conditions and effects of tags.

use itertools::Itertools;

use super::{Action, Cell, Check, Flow, Machine, Run, Stop, TASK_LINE};
use crate::analysis::asm::cpu::{Arrival, Masking};
use crate::analysis::asm::tags::{Entry, EntryKind, pointer};
use crate::analysis::asm::term::{NULL, Rule, Source, Target, Term, Type};
use crate::analysis::asm::value::{Task, Value};
use crate::ir::deeper;
use crate::ir::view::BinaryOp;

impl Machine {
    /// What the CPU and the running task may do at a line.
    pub(crate) fn own_actions(&self, in_task: bool) -> Vec<Action> {
        let by_task = |entry: &&Entry| in_task && !matches!(entry.kind, EntryKind::Interrupt | EntryKind::Start);
        let entries = self.tags.entries.iter().filter(by_task).map(|entry| Action::Enter(entry.index));
        let waiting = self.tags.entries.iter().filter(|entry| self.cpu.pending_flag(entry.kind).is_some());
        let pending = waiting.unique_by(|entry| entry.kind).map(|entry| Action::TakePending(entry.index));
        [Action::Proceed].into_iter().chain(entries).chain(pending).collect()
    }

    pub(crate) fn interrupts(&self) -> Vec<Action> {
        self.cpu.arrivals(&self.tags).into_iter().map(Action::Interrupt).collect()
    }
}

impl<'a> Run<'a> {
    pub(crate) fn act(&mut self, action: Action) -> Flow {
        let machine = self.machine;
        let tags = &self.machine.tags;
        for (index, _) in tags.scenarios.iter().enumerate().filter(|(_, scenario)| scenario.limit.is_none()) {
            self.write(Cell::Scenario(index), Value::ZERO);
        }
        match action {
            Action::Proceed | Action::Enter(_) if self.due_exception().is_some() => Err(Stop::Disabled),
            Action::Proceed if self.line == machine.boot_line() => self.boot(),
            Action::Proceed if self.line == TASK_LINE || self.line == machine.halt_line() => Ok(()),
            Action::Proceed => self.execute(),
            Action::Enter(entry) => self.enter(&tags.entries[entry]),
            Action::TakePending(index) => {
                let entry = self.due_exception().filter(|entry| entry.index == index).ok_or(Stop::Disabled)?;
                let resume = self.interrupt(Masking::OPEN)?;
                self.take_exception(entry, resume)
            }
            _ if self.is_sheltered() || machine.cpu.masks_all(self) => Err(Stop::Disabled),
            Action::Probe => Ok(()),
            Action::Interrupt(Arrival { entry, event }) => {
                self.take_interrupt(entry.map(|entry| &tags.entries[entry]), event)
            }
        }
    }

    /// Whether the code that runs is outside what interrupts are tried on.
    fn is_sheltered(&mut self) -> bool {
        self.line >= self.machine.boot_line()
            || self.read(Cell::Creating) != Value::Undefined
            || self.read(Cell::Starting) != Value::Undefined
    }

    /// The exception that has been waiting, and that the CPU takes before anything else.
    fn due_exception(&mut self) -> Option<&'a Entry> {
        let cpu = &self.machine.cpu;
        self.tags().entries.iter().find(|entry| {
            let is_waiting = cpu.pending_flag(entry.kind).is_some_and(|flag| self.read_named(flag) != Value::ZERO);
            is_waiting && !self.is_sheltered() && cpu.admits(self, Some(entry))
        })
    }

    /// Stops whatever runs, and gives the address at which it must go on. A task has raised `mask`.
    fn interrupt(&mut self, mask: Masking) -> Flow<Value> {
        if self.line == TASK_LINE {
            return self.preempt(mask);
        }
        let sp = self.get(self.abi().stack_pointer);
        match self.on_stack(sp) {
            Some((stack, offset)) => self.machine.cpu.nest(self, stack, offset)?,
            None => self.off_stack(sp, "an interrupt comes", Check::Interrupt)?,
        }
        Ok(Value::code(self.line - 1))
    }

    fn take_interrupt(&mut self, entry: Option<&Entry>, event: Option<usize>) -> Flow {
        let machine = self.machine;
        // An urgent interrupt may find a task in a critical section, if its tag says so.
        let mut mask = Masking::OPEN;
        if self.line == TASK_LINE && entry.is_some_and(|entry| entry.masks.contains(&true)) && self.choose(2) == 1 {
            mask = machine.cpu.choose_masking(self, EntryKind::Interrupt)?;
            self.set_masks(mask);
        }
        // A handler that has no event to its name may be one that is more urgent than the kernel.
        if (entry.is_some() || event.is_some()) && !machine.cpu.admits(self, entry) {
            return Err(Stop::Disabled);
        }
        if let Some(event) = event.map(|event| &machine.tags.events[event]) {
            self.occur(&event.rule, &[&event.name])?;
        }
        match entry {
            Some(entry) => {
                let resume = self.interrupt(mask)?;
                self.arrive(entry, resume)
            }
            None if self.line == TASK_LINE => Ok(()),
            None => machine.cpu.pass_through_handler(self),
        }
    }

    fn arrive(&mut self, entry: &Entry, resume: Value) -> Flow {
        self.occur(&entry.rule, &[&entry.name, entry.kind.spelling()])?;
        if self.line == TASK_LINE {
            self.keep_assigned(entry);
        }
        self.take_exception(entry, resume)
    }

    /// Code asks for an exception, which a more urgent one may overtake.
    pub(super) fn raise(&mut self, entry: &Entry, resume: Value) -> Flow {
        let cpu = &self.machine.cpu;
        let urgent = cpu.late_arrivals(self, entry);
        let count = if urgent.is_empty() || self.is_sheltered() { 0 } else { urgent.len() };
        let Some(late) = self.choose(count + 1).checked_sub(1) else { return self.take_exception(entry, resume) };
        self.note("a more urgent interrupt arrives late, and its handler runs first");
        match cpu.pending_flag(entry.kind) {
            Some(flag) => self.write_named(flag, Value::number(1))?,
            None => cpu.defer(self, entry),
        }
        self.arrive(urgent[late], resume)
    }

    fn take_exception(&mut self, entry: &Entry, resume: Value) -> Flow {
        let machine = self.machine;
        machine.cpu.enter(self, entry, resume)?;
        if let Some(flag) = machine.cpu.pending_flag(entry.kind) {
            self.write_named(flag, Value::ZERO)?;
        }
        self.go(entry.target + 1)
    }

    pub(super) fn occur(&mut self, rule: &Rule, names: &[&str]) -> Flow {
        if !self.allows(rule)? {
            return Err(Stop::Disabled);
        }
        self.happens(names)?;
        self.perform(rule)
    }

    /// Counts something for the scenarios that name it. Disabled if one of them has had its fill.
    pub(super) fn happens(&mut self, names: &[&str]) -> Flow {
        let scenarios = self.machine.tags.scenarios.iter().enumerate();
        for (index, scenario) in scenarios.filter(|(_, scenario)| names.contains(&scenario.name.as_str())) {
            let count = self.read(Cell::Scenario(index)).constant().expect("a count starts as a number, and stays one");
            if Some(count) == scenario.limit {
                return Err(Stop::Disabled);
            }
            self.write(Cell::Scenario(index), Value::number(if scenario.limit.is_some() { count + 1 } else { 1 }));
        }
        Ok(())
    }

    pub(super) fn allows(&mut self, rule: &Rule) -> Flow<bool> {
        rule.guard.as_ref().map_or(Ok(true), |guard| Ok(self.evaluate(guard)? != 0))
    }

    pub(super) fn perform(&mut self, rule: &Rule) -> Flow {
        for assignment in &rule.effect {
            let value = match &assignment.source {
                Source::Copy(from) => self.cell_named(from).map(|cell| self.fetch(cell))?,
                Source::Terms(of, choices) => {
                    let choice = self.choose(choices.len());
                    let number = self.evaluate(&choices[choice])?;
                    if *of == Type::Task { pointer(number) } else { self.word().number(number) }
                }
            };
            let cell = self.cell_named(&assignment.target)?;
            match self.machine.domain(cell) {
                Some(domain) => self.assign(cell, domain, value)?,
                None => self.write(cell, value),
            }
        }
        Ok(())
    }

    fn cell_named(&mut self, target: &Target) -> Flow<Cell> {
        Ok(match target {
            Target::Variable(index) => Cell::Variable(*index),
            Target::Member(task, index) => Cell::Member(self.owner(task)?, *index),
            Target::Register(register) => self.cell_of(*register),
        })
    }

    fn owner(&mut self, task: &Term) -> Flow<Task> {
        match self.evaluate(task)? {
            NULL => Err(Self::stop(Check::Range, "a tag takes a member of a null pointer", None)),
            task => Ok(Task(task as u8)),
        }
    }

    /// The value of a term: a number, 0 or 1 for a condition, or the number of a task.
    pub(super) fn evaluate(&mut self, term: &Term) -> Flow<i64> {
        let cell = match term {
            Term::Constant(_, value) => return Ok(*value),
            Term::Masked => return Ok(self.masked().into()),
            Term::Line => return Ok(self.line as i64),
            Term::Not(operand) => return Ok((deeper(|| self.evaluate(operand))? == 0).into()),
            Term::Binary(op, left, right) => return deeper(|| self.binary(*op, left, right)),
            Term::Temporal(..) => return Err(self.undecided("a condition holds a temporal operator")),
            Term::Variable(index) => Cell::Variable(*index),
            Term::Member(task, index) => Cell::Member(self.owner(task)?, *index),
            Term::Current => Cell::Current,
        };
        let value = self.read(cell);
        Ok(self.machine.number_in(cell, value))
    }

    fn binary(&mut self, op: BinaryOp, left: &Term, right: &Term) -> Flow<i64> {
        let left = self.evaluate(left)?;
        if let Some(settled) = op.short_circuit(left != 0) {
            return Ok(settled.into());
        }
        let right = self.evaluate(right)?;
        let result = op.apply(left, right);
        result.ok_or_else(|| Self::stop(Check::Range, format!("in a tag, `{left} {op} {right}` has no value"), None))
    }
}
