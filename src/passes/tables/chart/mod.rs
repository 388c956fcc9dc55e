//! Lowers a design that has nested states, time, data in messages, or anything else of `docs/statecharts.md`.
//!
//! The meaning is that of the algorithm in SCXML's appendix D. Each of its microsteps is a step of the model or, where
//! other machines may run in between, a step for each action. Time is a process of its own.

mod checks;
mod clock;
pub(super) mod cover;
mod faults;
mod handlers;
mod microstep;
pub(super) mod parts;
mod process;
mod queue;
mod select;
mod settling;
mod sources;
pub(super) mod timers;
pub(crate) mod tree;

use itertools::Itertools;

pub(super) use self::sources::Rank;
use super::design::{Design, Machine};
use crate::diagnostic::{Errors, Place, Result};
use crate::ir::view::{self, CellKind, EffectStmt, Element, View};
use crate::model::{Expr, Model, Stmt, VarId, Variable};

/// What a model is made for.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    #[default]
    Check,
    /// One run. Queues have more room, timers count microseconds, and any event can come from outside.
    Walk {
        /// The greatest magnitude of an integer that has no declared range.
        widest: i64,
        /// How many of the events that a machine makes itself can wait in one queue, or for one timer.
        room: usize,
        /// Texts that the run has been found to make.
        texts: Vec<String>,
    },
    /// Code that runs by itself. The order of its statements says what goes first, so no step tests that, and the
    /// steps that answer a trigger are apart from those by which it comes.
    Code { widest: i64 },
}

impl Purpose {
    pub(super) fn is_code(&self) -> bool {
        matches!(self, Self::Code { .. })
    }
}

/// When a step of a statechart is taken.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub(super) cause: Cause,
    pub(super) rank: Rank,
    pub(super) event: Option<usize>,
    /// The position of its trigger among those of the instance.
    pub(super) trigger: Option<usize>,
    pub(super) part: Part,
}

/// How much of the answer to a trigger a step is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    /// The trigger comes, and one of its answers must follow.
    Source,
    Answer,
}

/// Why a step is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// An event from the environment.
    Outside,
    /// The machine goes on by itself.
    Own,
    /// This one of the instance's timers has run out.
    Timer(usize),
    /// Time passes, an inbox fails, or nothing comes.
    World,
}

/// What the claims need to know of an instance.
pub(super) struct Progress {
    /// It is inside a cell, where it may have to wait.
    pub(super) is_busy: Expr,
    /// It has not finished with its last event.
    pub(super) is_unsettled: Expr,
    /// It has something to do before time may pass.
    pub(super) is_urgent: Expr,
    pub(super) may_loop: bool,
}

/// Whether the design has anything that plain state tables lack.
pub(super) fn is_chart(unit: view::Tables<'_>) -> bool {
    unit.node().subtree().any(|node| match node.element() {
        Element::Machine(it) => it.ordered() || it.loses() || it.repeats() || it.reorders() || it.when_full().is_some(),
        Element::State(state) => state.parent().is_some() || state.kind().is_some(),
        Element::Event(event) => event.trigger().is_some(),
        Element::Cell(cell) => cell.kind() == CellKind::Deferred,
        Element::EventRule(rule) => rule.outside(),
        Element::Assertion(claim) => claim.within().is_some(),
        Element::Send(call) => call.message() == "In",
        Element::ByDefault(_) | Element::NextState(_) | Element::Parameter(_) => true,
        Element::Raise(_) | Element::StartTimer(_) | Element::StopTimer(_) => true,
        _ => false,
    })
}

/// Adds a process for each instance.
pub(super) fn add_processes(design: &mut Design<'_>, errors: &mut Errors) -> Result<Vec<Progress>> {
    let may_loop: Vec<bool> = design.machines.iter().map(|machine| settling::may_loop(design, machine)).collect();
    let may_loop = design.instances.iter().map(|instance| may_loop[instance.machine]).collect_vec();
    timers::declare(design)?;
    if design.purpose.is_code() {
        sources::declare_arguments(design);
    }
    for (instance, &may_loop) in may_loop.iter().enumerate() {
        parts::declare(design, instance, may_loop)?;
    }
    let mut all = Vec::new();
    for (instance, &may_loop) in may_loop.iter().enumerate() {
        all.push(Progress { may_loop, ..process::add(design, instance, errors)? });
    }
    Ok(all)
}

/// Adds what surrounds the machines, once they and their claims are complete.
pub(super) fn finish(design: &mut Design<'_>, progress: &[Progress]) -> Result<()> {
    faults::add(design);
    let view = checks::View::new(design, progress);
    checks::look_when_settled(design, &view);
    let deadlines = checks::deadlines(design, &view)?;
    let is_calm = Expr::any(progress.iter().map(|it| it.is_urgent.clone())).negated();
    let endless = settling::claims(design, progress, &is_calm, !deadlines.is_empty());
    clock::add(design, deadlines, &is_calm, endless.is_empty());
    design.model.assertions.extend(endless);
    Ok(())
}

/// How many times the statements that pass `test` stand in the cells and states of a machine.
fn uses(design: &Design<'_>, machine: &Machine<'_>, test: impl Fn(&EffectStmt<'_>) -> bool) -> usize {
    let actions =
        machine.table.node().descendants().filter_map(|it: view::ActionRef<'_>| design.actions.get(it.name()));
    let effects = actions.map(view::Action::effect).chain(machine.rules.iter().flatten().map(|rule| rule.effect()));
    effects.flat_map(|effect| effect.node().descendants()).filter(test).count()
}

/// The name, with as many primes as it takes to be free.
pub(super) fn fresh(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.push('\'');
    }
    name
}

pub(super) fn add_variable(model: &mut Model, variable: Variable) -> VarId {
    let name = fresh(&variable.name, |name| model.variables.iter().any(|other| other.name == name));
    model.add_variable(Variable { name, ..variable })
}

fn assign(variable: VarId, value: Expr, place: Place) -> Stmt {
    Stmt::Assign(Expr::Var(variable), value, place)
}

/// `body`, if the condition holds.
fn when(condition: Expr, body: Vec<Stmt>, place: Place) -> Vec<Stmt> {
    match condition {
        Expr::Bool(true) => body,
        _ if body.is_empty() || condition == Expr::FALSE => Vec::new(),
        _ => vec![Stmt::If(condition, body, Vec::new(), place)],
    }
}
