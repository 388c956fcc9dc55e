//! What each state does about each thing that can happen: the cells of a machine, resolved for one instance.

use indexmap::IndexMap;
use itertools::Itertools;

use super::super::design::{Design, Machine};
use super::super::expr::Scope;
use super::super::outcomes::{self, Outcome};
use super::cover;
use super::parts::{Signal, awaited_end};
use super::tree::Kind;
use crate::diagnostic::{Diagnostic, Errors, MOST_SHOWN, Place, Result, fail};
use crate::ir::view::{self, CellKind, CellLine, EventTrigger, MachineUnlisted, View};
use crate::job;
use crate::model::{Expr, Stmt};

/// What can make a machine move.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Trigger {
    Always,
    Signal(Signal),
    /// The timer of this event has run out in this state.
    After(usize, usize),
}

#[derive(Clone)]
pub(super) struct Transition<'a> {
    pub(super) source: usize,
    pub(super) targets: Vec<usize>,
    /// All that is active inside this state is left. None, if there is no target.
    pub(super) domain: Option<usize>,
    /// The states inside this one are entered. It is the domain, but for a jump to a deep history from inside.
    pub(super) entered_from: usize,
    pub(super) actions: Vec<view::ActionRef<'a>>,
    pub(super) warnings: Vec<Stmt>,
    /// The positions of its lines in their cell.
    pub(super) lines: Box<[u16]>,
}

#[derive(Clone)]
pub(super) enum Reaction<'a> {
    /// The state leaves the matter to its parent.
    Pass,
    /// A `×`, or a choice with no way on.
    Fail,
    Fire(Transition<'a>),
}

/// One cell. Some reaction always holds.
pub(super) struct Handler<'a> {
    pub(super) state: usize,
    pub(super) place: Place,
    pub(super) reactions: Vec<(Expr, Reaction<'a>)>,
    /// Whether several reactions may hold at once.
    pub(super) is_open: bool,
}

#[derive(Default)]
pub(super) struct Handlers<'a> {
    /// In the order of their states.
    pub(super) all: Vec<Handler<'a>>,
    /// The states that put the event off.
    pub(super) deferring: Vec<(usize, Place)>,
}

impl Handler<'_> {
    /// The condition that it does something, where its state is active.
    pub(super) fn acts(&self) -> Expr {
        let acting = self.reactions.iter().filter(|(_, reaction)| !matches!(reaction, Reaction::Pass));
        if acting.clone().count() == self.reactions.len() {
            return Expr::TRUE;
        }
        Expr::any(acting.map(|(condition, _)| condition.clone()).unique())
    }
}

/// The states that a line enters.
pub(super) fn targets_of(machine: &Machine<'_>, line: CellLine<'_>) -> Result<Vec<usize>> {
    let names = line.next().into_iter().chain(line.further().map(view::NextState::name));
    let targets: Vec<usize> = names.map(|name| machine.states.find(name, line.place())).try_collect()?;
    let targets = targets.into_iter().unique().collect_vec();
    machine.tree.check_together(&targets, line.place(), &machine.states).map(|()| targets)
}

pub(super) fn of<'a>(design: &Design<'a>, instance: usize) -> Result<IndexMap<Trigger, Handlers<'a>>> {
    let machine = design.machine_of(instance);
    let signals = machine.events.all.iter().positions(|event| event.trigger().is_none());
    let mut all: IndexMap<Trigger, Handlers<'a>> =
        signals.map(|event| (Trigger::Signal(Signal::Event(event)), Handlers::default())).collect();
    let mut errors = Errors::default();
    let mut cells = IndexMap::<(Trigger, usize), view::Cell<'a>>::new();
    for cell in machine.table.cells() {
        let Some((trigger, state)) = errors.take(trigger_of(machine, cell)).flatten() else { continue };
        if cells.insert((trigger, state), cell).is_some() {
            let message = format!("`{}` has another cell that says the same as `{}`", cell.state(), cell.event());
            errors.push(Diagnostic::error(cell.place(), message));
        }
    }
    for (&(trigger, state), &cell) in &cells {
        job::go_on()?;
        if errors.diagnostics().len() > MOST_SHOWN {
            break;
        }
        let handlers = all.entry(trigger).or_default();
        match cell.kind() {
            CellKind::Ignored => {}
            CellKind::Deferred => handlers.deferring.push((state, cell.place())),
            CellKind::Impossible => handlers.all.push(impossible(state, cell.place())),
            CellKind::Lines => handlers.all.extend(errors.take(handler(design, instance, state, trigger, cell))),
        }
    }
    for (state, row) in machine.states.all.iter().enumerate() {
        if machine.tree[state].kind == Kind::Choice && !cells.contains_key(&(Trigger::Always, state)) {
            let error = Diagnostic::error(row.place(), format!("nothing leads out of the choice `{}`", row.name()));
            errors.push(error.hint("write its branches under the event `(always)`"));
        }
    }
    for (&trigger, handlers) in &mut all {
        if machine.table.unlisted() == Some(MachineUnlisted::Impossible)
            && let Trigger::Signal(Signal::Event(event)) = trigger
        {
            let unlisted = (0..machine.tree.root()).filter(|&state| !cells.contains_key(&(trigger, state)));
            handlers.all.extend(unlisted.map(|state| impossible(state, machine.events.all[event].place())));
        }
        handlers.all.sort_by_key(|handler| machine.tree[handler.state].order);
    }
    errors.or(all)
}

fn impossible<'a>(state: usize, place: Place) -> Handler<'a> {
    Handler { state, place, reactions: vec![(Expr::TRUE, Reaction::Fail)], is_open: false }
}

/// What a cell answers, and its state; nothing, if the cell means nothing.
pub(super) fn trigger_of(machine: &Machine<'_>, cell: view::Cell<'_>) -> Result<Option<(Trigger, usize)>> {
    let place = cell.place();
    let state = machine.states.find(cell.state(), place)?;
    let event = machine.events.find(cell.event(), place)?;
    let is_active = matches!(cell.kind(), CellKind::Lines | CellKind::Deferred);
    let trigger = match machine.events.all[event].trigger() {
        _ if machine.tree[state].kind.is_history() && is_active => {
            let error = Diagnostic::error(place, format!("the history state `{}` takes no event", cell.state()));
            return Err(error
                .hint("give the state that it first leads to under `initial` in the `States` table")
                .into());
        }
        _ if machine.tree[state].kind.is_history() => return Ok(None),
        None => Trigger::Signal(Signal::Event(event)),
        Some(_) if cell.kind() == CellKind::Deferred => {
            return fail(place, format!("`{}` cannot be deferred", cell.event()));
        }
        Some(_) if !is_active => return Ok(None),
        Some(EventTrigger::Always) => Trigger::Always,
        Some(EventTrigger::After) => Trigger::After(event, state),
        Some(EventTrigger::Done) => Trigger::Signal(Signal::Done(awaited_end(machine, cell)?.unwrap_or(state))),
    };
    Ok(Some((trigger, state)))
}

fn handler<'a>(
    design: &Design<'a>,
    instance: usize,
    state: usize,
    trigger: Trigger,
    cell: view::Cell<'a>,
) -> Result<Handler<'a>> {
    let machine = design.machine_of(instance);
    let is_choice = machine.tree[state].kind == Kind::Choice && trigger == Trigger::Always;
    let lines = outcomes::Lines::new(Scope::new(design, Some(instance)), cell)?;
    let is_ordered = machine.table.ordered();
    let outcomes = if is_ordered { lines.in_order() } else { lines.outcomes(&design.model)? };
    let mut reactions = Vec::new();
    for Outcome { condition, lines: running, warnings } in outcomes {
        if running.iter().any(|line| line.impossible()) {
            reactions.push((condition, Reaction::Fail));
        } else if running.is_empty() {
            // A line that does nothing still keeps the event from the parent.
            let is_kept = if is_ordered { Expr::FALSE } else { lines.some_idle_line_holds() };
            let nothing = transitions(design, instance, state, &[], Vec::new())?.remove(0).1;
            reactions.push((condition.clone().and(is_kept.clone()), Reaction::Fire(nothing)));
            let unmet = condition.and(is_kept.negated());
            match (is_choice, lines.has_prose()) {
                (true, true) => {}
                (true, false) => reactions.push((unmet, Reaction::Fail)),
                (false, _) => reactions.push((unmet, Reaction::Pass)),
            }
        } else {
            let warnings = if design.purpose.is_code() { running.iter().map(cover::mark).collect() } else { warnings };
            for (case, transition) in transitions(design, instance, state, &running, warnings)? {
                reactions.push((condition.clone().and(case), Reaction::Fire(transition)));
            }
        }
    }
    reactions.retain(|(condition, _)| *condition != Expr::FALSE);
    Ok(Handler { state, place: cell.place(), reactions, is_open: lines.has_prose() || !is_ordered && lines.is_open() })
}

/// What the lines do together. There are several cases only where the history decides how much is left.
fn transitions<'a>(
    design: &Design<'a>,
    instance: usize,
    source: usize,
    lines: &[CellLine<'a>],
    warnings: Vec<Stmt>,
) -> Result<Vec<(Expr, Transition<'a>)>> {
    let machine = design.machine_of(instance);
    let tree = &machine.tree;
    let moving = lines.iter().find(|line| line.next().is_some());
    let targets = moving.map(|&line| targets_of(machine, line)).transpose()?.unwrap_or_default();
    let is_local = moving.is_some_and(|line| line.local());
    let widest = tree.domain(source, &targets, is_local);
    let whole = Transition {
        source,
        domain: moving.map(|_| widest),
        entered_from: widest,
        lines: outcomes::positions(lines),
        targets,
        actions: lines.iter().flat_map(|line| line.action_refs()).collect(),
        warnings,
    };
    let mut cases = Vec::new();
    let mut is_wider = Expr::TRUE;
    if let &[history] = &whole.targets[..]
        && tree[history].kind.is_history()
        && tree[history].parent == Some(widest)
    {
        // SCXML takes the domain from the states that the history stands for.
        let chain = is_local.then_some(source).into_iter().chain(tree.ancestors(source));
        let chain = chain.take_while(|&state| state != widest).collect_vec();
        let outermost = chain.iter().rposition(|&state| tree[state].kind != Kind::Compound).map_or(0, |at| at + 1);
        for &narrower in &chain[outermost..] {
            let leads_inside = super::microstep::leads_inside(design, instance, history, narrower);
            cases.push((
                is_wider.clone().and(leads_inside.clone()),
                Transition { domain: Some(narrower), ..whole.clone() },
            ));
            is_wider = is_wider.and(leads_inside.negated());
        }
    }
    cases.push((is_wider, whole));
    Ok(cases)
}
