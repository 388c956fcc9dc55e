//! The claims of an assembler model: the register level's five checks, deadlock, labels and the user's formulas.

use rustc_hash::FxHashMap;

use super::cells::Cells;
use super::faults::{Finding, findings, title};
use super::table::{Group, Table};
use crate::analysis::asm::explore::{Failure, RowId};
use crate::analysis::asm::machine::{Cell, CellId, Check, Effect, Level, Machine, Stop, TASK_LINE, ValueId};
use crate::analysis::asm::tags::{Formula, FormulaKind};
use crate::analysis::asm::term::{Term, Type};
use crate::analysis::asm::value::{Base, Value};
use crate::diagnostic::{Place, Result};
use crate::ir::view::{BinaryOp, TemporalOp};
use crate::model::{Assertion, Expr, Form, Label, Model, Process, ProcessId, Step, Stmt};

const UNIVERSAL: &str =
    "a universal claim: if it holds, it carries over to the code; a counterexample may be one that only the model has";
const REACHABILITY: &str = "if it is unreachable, that carries over to the code; that the model reaches it does not";
const NEITHER: &str = "about the model only: the model adds behaviour, so this result does not carry over to the code";

fn claim(check: Check, place: Place, expr: Expr) -> Assertion {
    let (kind, name) = title(check);
    Assertion { undecided: check == Check::Undecided, ..Assertion::new(kind, name, place, Form::Always, expr) }
}

pub(super) struct Claims<'a> {
    machine: &'a Machine,
    table: &'a Table,
    cells: &'a Cells<'a>,
    failures: FxHashMap<Failure, Finding>,
}

fn failing(Finding { check, name, message }: &Finding, place: Place, expr: Expr) -> Assertion {
    Assertion { name: name.clone(), message: Some(message.clone()), ..claim(*check, place, expr) }
}

impl<'a> Claims<'a> {
    pub(super) fn new(machine: &'a Machine, table: &'a Table, cells: &'a Cells<'a>) -> Result<Self> {
        Ok(Self { machine, table, cells, failures: findings(machine, &table.space)? })
    }

    /// The assertions that a step makes of the state in which it starts.
    pub(super) fn before(&self, group: &Group, place: Place) -> Vec<Stmt> {
        let space = &self.table.space;
        let store = &self.table.space.store;
        let rows = || group.cases.iter().map(|case| space.row(case.row));
        let mut all = Vec::new();
        if let Some(ready) =
            self.machine.tags.ready.as_ref().filter(|_| rows().all(|row| row.makes(Check::Sleep) && row.stop.is_none()))
        {
            all.push(claim(Check::Sleep, place, self.cells.term(ready).negated()));
        }
        // A register that every case reads, and finds in order, must be in order whenever the step runs.
        let mut require = |check: Check, is_in_order: &dyn Fn(Value) -> bool| {
            if self.machine.level == Level::Register && rows().all(|row| row.makes(check)) {
                let is_read = |cell: &CellId| {
                    rows().all(|row| row.reads.iter().any(|read| read.0 == *cell && is_in_order(store.value(read.1))))
                };
                let registers = rows()
                    .take(1)
                    .flat_map(|row| &row.reads)
                    .map(|read| read.0)
                    .filter(|cell| matches!(store.cell(*cell), Cell::Register(_)));
                let tests = registers
                    .filter(is_read)
                    .filter_map(|cell| self.cells.holds_any(cell, |_, value| !is_in_order(value)));
                all.push(claim(check, place, Expr::all(tests.map(Expr::negated))));
            }
        };
        require(Check::Undefined, &|value| value != Value::Undefined);
        let alignment = self.machine.stack_alignment();
        require(
            Check::Alignment,
            &|value| matches!(value, Value::At(Base::Stack(_), offset) if offset % alignment == 0),
        );
        all.into_iter().filter(|assertion| assertion.expr != Expr::TRUE).map(Stmt::from).collect()
    }

    /// The assertions for a run of expectations. A cell that the search saw go wrong has the claim of its fault.
    pub(super) fn expectations(&self, row: RowId, run: &[&Effect], place: Place) -> Vec<Stmt> {
        let expected: Vec<(CellId, ValueId)> = run
            .iter()
            .filter_map(|effect| if let Effect::Expect(_, cell, value) = effect { Some((*cell, *value)) } else { None })
            .collect();
        let is_lost =
            |cell: CellId| self.cells.holds_any(cell, |_, value| value == Value::Mangled).unwrap_or(Expr::FALSE);
        let mut all = Vec::new();
        for lost in [false, true] {
            for (cell, value) in &expected {
                let Some(finding) = self.failures.get(&Failure::Unmet(row, *cell, lost)) else { continue };
                let expr =
                    if lost { is_lost(*cell).negated() } else { self.cells.holds(*cell, *value).or(is_lost(*cell)) };
                all.push(failing(finding, place, expr));
            }
        }
        // The model has interrupts at every unmasked line, so the one comparison settles both checks.
        let whole = Expr::all(expected.iter().map(|(cell, value)| self.cells.holds(*cell, *value)));
        all.extend([Check::Resume, Check::Interrupt].map(|check| claim(check, place, whole.clone())));
        all.into_iter().map(Stmt::from).collect()
    }

    /// The assertion that fails where a row ends in a fault.
    pub(super) fn fault(&self, row: RowId, place: Place) -> Option<Stmt> {
        let Some(Stop::Fault(fault)) = &self.table.space.row(row).stop else { return None };
        let unexplained =
            || Assertion { message: Some(fault.message.clone()), ..claim(fault.check, place, Expr::FALSE) };
        let finding = self.failures.get(&Failure::Fault(row));
        Some(finding.map_or_else(unexplained, |finding| failing(finding, place, Expr::FALSE)).into())
    }

    /// Adds the claims about states and runs.
    pub(super) fn write(&self, model: &mut Model) {
        let tags = &self.machine.tags;
        let cells = self.cells;
        let place = model.place;
        let reasoned = |reason: &str, assertion: Assertion| Assertion { reason: Some(reason.to_owned()), ..assertion };
        if self.machine.level == Level::Register {
            // These give each check its place in the report, also for code in which no step has to make it.
            let checks = [Check::Resume, Check::Undefined, Check::Alignment, Check::Interrupt, Check::Sleep];
            let can_be_made = |check: &Check| *check != Check::Sleep || !self.table.space.store.sleeps_unchecked();
            model
                .assertions
                .extend(checks.into_iter().filter(can_be_made).map(|check| claim(check, place, Expr::TRUE)));
            model.assertions.extend(self.tasks_that_never_run(place));
        }
        let deadlock = self.deadlock(model);
        model.assertions.push(reasoned(NEITHER, deadlock));
        for (name, (index, place)) in &tags.labels {
            let assertion =
                Assertion::new("reach", format!("{name} is reachable"), *place, Form::Reach, cells.at(index + 1));
            model.assertions.push(reasoned(REACHABILITY, assertion));
        }
        for (name, Formula { kind, term, expects_failure, place }) in &tags.checks {
            let (kind, form, reason) = match kind {
                FormulaKind::Reach => ("reach", Form::Reach, REACHABILITY),
                FormulaKind::Ltl => ("ltl", Form::Ltl, UNIVERSAL),
                FormulaKind::Ctl => ("ctl", Form::Ctl, if is_universal(term, true) { UNIVERSAL } else { NEITHER }),
            };
            let assertion = Assertion::new(kind, name, *place, form, cells.term(term));
            model.assertions.push(reasoned(reason, Assertion { expect_failure: *expects_failure, ..assertion }));
        }
        model.justice.extend(tags.justice.iter().map(|(condition, place)| (cells.term(condition), *place)));
        for scenario in tags.scenarios.iter().filter(|scenario| scenario.limit.is_none()) {
            let events = tags.events.iter().filter(|event| event.name == scenario.name).map(|event| &event.rule);
            let entries = tags
                .entries
                .iter()
                .filter(|entry| entry.name == scenario.name || entry.kind.spelling() == scenario.name);
            let is_possible = events
                .chain(entries.map(|entry| &entry.rule))
                .map(|rule| rule.guard.as_ref().map_or(Expr::TRUE, |guard| cells.term(guard)));
            let limits = tags.scenarios.iter().enumerate().filter(|(_, other)| other.name == scenario.name);
            let is_done = limits.map(|(index, other)| {
                cells.variable(Cell::Scenario(index)).equals(Expr::Int(other.limit.unwrap_or(1) as i64))
            });
            model.justice.push((Expr::any(is_done).or(Expr::any(is_possible).negated()), scenario.place));
        }
        if let Some(why) = &self.table.space.stopped {
            Self::leave_open(model, why);
        }
    }

    /// Most of the model is missing, so only a fault at the end of a run counts.
    fn leave_open(model: &mut Model, why: &str) {
        let open = |assertion: Assertion| Assertion { undecided: true, message: Some(why.to_owned()), ..assertion };
        for assertion in model.assertions.iter_mut().filter(|assertion| assertion.form != Form::Always) {
            *assertion = open(Assertion { form: Form::Reach, expr: Expr::FALSE, ..assertion.clone() });
        }
        let place = model.place;
        let body = vec![open(Assertion::new("limit", "the search finishes", place, Form::Always, Expr::FALSE)).into()];
        let label = Label { text: Some("the search stops".to_owned()), ..Label::default() };
        let steps = vec![Step { place, label, body, ..Step::default() }];
        model.processes.push(Process { name: "search".to_owned(), place, fair: false, steps });
    }

    /// A deadlock is a state from which the CPU can neither run a task again nor wait, open to interrupts, for one to
    /// become ready. That is stated as a process that only watches, because `stuck` takes no notice of fairness.
    fn deadlock(&self, model: &mut Model) -> Assertion {
        let machine = self.machine;
        let cells = self.cells;
        let place = model.place;
        let none_is_ready = machine
            .tags
            .ready
            .as_ref()
            .map_or(Expr::Bool(!machine.tags.events.is_empty()), |ready| cells.term(ready).negated());
        let waits = none_is_ready.and(cells.term(&Term::Masked).negated());
        let halts = self
            .table
            .groups
            .iter()
            .any(|group| group.line == machine.halt_line())
            .then(|| cells.at(machine.halt_line()));
        let is_alive = Expr::any([cells.at(TASK_LINE), waits].into_iter().chain(halts));
        let label = Label { text: Some("a task runs, or the CPU waits for one".to_owned()), ..Label::default() };
        let step = Step { place, label, body: vec![Stmt::Await(is_alive, place)], ..Step::default() };
        model.processes.push(Process { name: "progress".to_owned(), place, fair: false, steps: vec![step] });
        let message = "from here no task can run again, and the CPU cannot wait for one with interrupts enabled";
        let form = Form::Stuck(ProcessId(model.processes.len() - 1));
        Assertion {
            message: Some(message.to_owned()),
            ..Assertion::new("stuck", "no deadlock", place, form, Expr::TRUE)
        }
    }

    /// Checks that hold because nothing switches must not pass for a proof.
    fn tasks_that_never_run(&self, place: Place) -> Vec<Assertion> {
        let space = &self.table.space;
        let has_run =
            |task| space.rows.iter().any(|row| row.stop.is_none() && row.effects.contains(&Effect::Forget(task)));
        let unrun = self
            .machine
            .tags
            .all_tasks()
            .filter(|task| space.failures.is_empty() && space.stopped.is_none() && !has_run(*task));
        let claim = |task: crate::analysis::asm::value::Task| {
            let runs =
                self.cells.term(&Term::binary(BinaryOp::Eq, Term::Current, Term::Constant(Type::Task, task.0.into())));
            let message = "no switch to this task was checked; a tag such as `##call FUNCTION : VARIABLE ← any task` says how one is chosen";
            Assertion {
                undecided: true,
                message: Some(message.to_owned()),
                ..Assertion::new("reach", format!("task{} runs", task.0), place, Form::Reach, runs)
            }
        };
        unrun.map(claim).collect()
    }
}

/// Whether a CTL formula speaks only of all runs, once its negations are pushed inward.
fn is_universal(term: &Term, positive: bool) -> bool {
    crate::ir::deeper(|| match term {
        Term::Temporal(op, left, right) => {
            use TemporalOp::*;
            let is_about_all_runs = match op {
                Always | Eventually | Next | Until | AllAlways | AllEventually | AllNext | AllUntil => true,
                SomeAlways | SomeEventually | SomeNext | SomeUntil => false,
            };
            is_about_all_runs == positive && [left].into_iter().chain(right).all(|side| is_universal(side, positive))
        }
        Term::Not(operand) => is_universal(operand, !positive),
        Term::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
            is_universal(left, positive) && is_universal(right, positive)
        }
        Term::Binary(BinaryOp::Implies, left, right) => is_universal(left, !positive) && is_universal(right, positive),
        // Any other operator may use an operand either way round.
        Term::Binary(_, left, right) => {
            [left, right].iter().all(|side| is_universal(side, true) && is_universal(side, false))
        }
        Term::Constant(..) | Term::Variable(_) | Term::Member(..) | Term::Current | Term::Masked | Term::Line => true,
    })
}
