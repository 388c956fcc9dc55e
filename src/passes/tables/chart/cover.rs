//! The cells that each trigger may meet, and their lines: what code names in its comments, and what tests must cover.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::design::Design;
use super::super::expr::Scope;
use super::super::outcomes::{Lines, is_idle};
use super::handlers::{Trigger, trigger_of};
use super::parts::Signal;
use super::tree::Kind;
use crate::diagnostic::{Place, Result};
use crate::ir::deeper;
use crate::ir::view::{self, CellKind, CellLine, MachineUnlisted, View};
use crate::model::{Expr, Stmt};

/// A trigger of an instance, and its cells.
#[derive(Default)]
pub(crate) struct Meetings {
    pub(crate) name: String,
    pub(crate) cells: Vec<Meeting>,
}

pub(crate) struct Meeting {
    pub(crate) state: String,
    pub(crate) event: String,
    pub(crate) place: Place,
    pub(crate) kind: CellKind,
    pub(crate) is_active: Expr,
    /// Its state is active, and no state inside that takes the trigger.
    pub(crate) is_met: Expr,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Line {
    /// What its [`mark`] holds, if it does something.
    pub(crate) mark: Option<i64>,
    pub(crate) place: Place,
    /// The guard as it is written.
    pub(crate) guard: Option<String>,
    /// None for a guard that may be true or false at any time.
    pub(crate) holds: Option<Expr>,
    pub(crate) moves: bool,
}

fn number_of(line: &CellLine<'_>) -> i64 {
    line.node_id().index() as i64
}

/// Stands where a line is taken. Code gives no warnings, so the statement is free for this.
pub(super) fn mark(line: &CellLine<'_>) -> Stmt {
    Stmt::Warn(Expr::Int(number_of(line)), String::new(), line.place())
}

pub(super) fn of(
    design: &Design<'_>,
    instance: usize,
    triggers: impl Iterator<Item = Trigger>,
) -> Result<Vec<Meetings>> {
    let machine = design.machine_of(instance);
    let tree = &machine.tree;
    let mut cells: FxHashMap<Trigger, Vec<(usize, view::Cell<'_>)>> = FxHashMap::default();
    for cell in machine.table.cells() {
        if let Some((trigger, state)) = trigger_of(machine, cell)? {
            cells.entry(trigger).or_default().push((state, cell));
        }
    }
    let meeting = |state: usize, event: &str, place: Place, kind: CellKind, lines: Vec<Line>| {
        let is_active = design.is_in(instance, state);
        let state = machine.states.name(state).to_owned();
        Meeting { state, event: event.to_owned(), place, kind, is_met: is_active.clone(), is_active, lines }
    };
    let mut all = Vec::new();
    for trigger in triggers {
        let mut own: Vec<Option<Meeting>> = std::iter::repeat_with(|| None).take(tree.root()).collect();
        for (state, cell) in cells.remove(&trigger).unwrap_or_default() {
            let lines = lines_of(Scope::new(design, Some(instance)), cell)?;
            own[state] = Some(meeting(state, cell.event(), cell.place(), cell.kind(), lines));
        }
        if let (Trigger::Signal(Signal::Event(event)), Some(unlisted)) = (trigger, machine.table.unlisted()) {
            let kind = if unlisted == MachineUnlisted::Impossible { CellKind::Impossible } else { CellKind::Ignored };
            let row = machine.events.all[event];
            for (state, cell) in own.iter_mut().enumerate().filter(|(state, _)| tree[*state].children.is_empty()) {
                cell.get_or_insert_with(|| meeting(state, row.name(), row.place(), kind, Vec::new()));
            }
        }
        for state in (0..tree.root()).filter(|&state| !tree[state].children.is_empty()) {
            let is_met = own[state].is_some().then(|| reaches(design, instance, &own, state));
            own[state].iter_mut().zip(is_met).for_each(|(cell, is_met)| cell.is_met = is_met);
        }
        // No event finds a machine in a choice.
        let is_real = |state: usize| {
            !tree[state].kind.is_history() && (tree[state].kind != Kind::Choice || trigger == Trigger::Always)
        };
        let cells = own.into_iter().enumerate().filter_map(|(state, cell)| cell.filter(|_| is_real(state)));
        let name = match trigger {
            Trigger::Always => "always".to_owned(),
            Trigger::Signal(Signal::Event(event)) => machine.events.name(event).to_owned(),
            Trigger::Signal(Signal::Done(state)) => format!("{} done", machine.states.name(state)),
            Trigger::After(event, state) => format!("{} {}", machine.states.name(state), machine.events.name(event)),
        };
        all.push(Meetings { name, cells: cells.collect() });
    }
    Ok(all)
}

fn lines_of<'a>(scope: Scope<'_, 'a>, cell: view::Cell<'a>) -> Result<Vec<Line>> {
    let line = |(line, holds): (CellLine<'_>, Option<&Expr>)| Line {
        mark: (!is_idle(line) && !line.impossible()).then(|| number_of(&line)),
        place: line.place(),
        guard: match (line.guard(), holds) {
            (Some(guard), _) if let Some(text) = guard.text() => Some(text.to_owned()),
            (Some(_), Some(holds)) => Some(super::super::spell::spell(&scope.design.model, holds)),
            (Some(_), None) => Some("maybe".to_owned()),
            (None, _) => line.otherwise().then(|| "else".to_owned()),
        },
        holds: holds.cloned(),
        moves: line.next().is_some(),
    };
    Ok(Lines::new(scope, cell)?.conditions().map(line).collect_vec())
}

/// The condition that a trigger gets out as far as `state`.
fn reaches(design: &Design<'_>, instance: usize, cells: &[Option<Meeting>], state: usize) -> Expr {
    let children = &design.machine_of(instance).tree[state].children;
    let acts = |cell: &Meeting| match cell.kind {
        CellKind::Ignored => Expr::FALSE,
        CellKind::Deferred | CellKind::Impossible => Expr::TRUE,
        CellKind::Lines => Expr::any(cell.lines.iter().map(|line| line.holds.clone().unwrap_or(Expr::TRUE))),
    };
    let passes = |&child: &usize| {
        let takes = cells[child].as_ref().map_or(Expr::FALSE, acts);
        deeper(|| reaches(design, instance, cells, child)).and(takes.negated())
    };
    if children.is_empty() { design.is_in(instance, state) } else { Expr::any(children.iter().map(passes)) }
}
