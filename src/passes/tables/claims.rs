//! Adds the claims that are about states and runs: properties, `stuck` and the checks table.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::chart::Progress;
use super::chart::tree::Kind;
use super::design::{Design, Machine, target_name};
use super::expr::Scope;
use super::spell::spell;
use crate::diagnostic::{Errors, Result, fail};
use crate::ir::view::{self, AssertionExpect, AssertionForm, CellKind, EffectStmt, View};
use crate::model::{Assertion, Expr, Form, Note, NoteKind, ProcessId};

/// A result names this many of the events that it assumes; the report's remark names them all.
const MOST_NAMED: usize = 6;

/// A check with a limit of time is left to the clock.
pub(super) fn add(design: &mut Design<'_>, progress: &[Progress], errors: &mut Errors) {
    let unit = design.unit.node();
    let mut claims =
        unit.views().filter_map(|cell| errors.take(property(design, progress, cell))).flatten().collect_vec();
    claims.extend(progress.iter().enumerate().filter_map(|(instance, own)| stuck(design, instance, &own.is_busy)));
    let checks = unit.views().filter(|row: &view::Assertion<'_>| row.within().is_none());
    claims.extend(checks.filter_map(|row| errors.take(check(design, row))));
    design.model.assertions = claims;
    let warnings = design.machines.iter().flat_map(|machine| dead_ends(design, machine)).collect_vec();
    design.model.notes.extend(warnings);
}

fn stuck(design: &Design<'_>, instance: usize, busy: &Expr) -> Option<Assertion> {
    let machine = design.machine_of(instance);
    let name = &design.instances[instance].name;
    let marked = machine.states.all.iter().positions(|state| state.wait()).map(|state| design.is_in(instance, state));
    let waits = Some(busy.clone().or(Expr::any(marked))).filter(|waits| *waits != Expr::FALSE)?;
    let form = Form::Stuck(ProcessId(instance));
    let claim = Assertion::new("stuck", format!("{name} is never stuck"), machine.table.place(), form, waits);
    Some(Assertion { message: Some(format!("after this run, {name} can never move again")), ..claim })
}

fn property(design: &Design<'_>, progress: &[Progress], cell: view::Property<'_>) -> Result<Vec<Assertion>> {
    let place = cell.place();
    let machine = &design.machines[design.machine_rows.find(cell.machine(), place)?];
    let state = machine.states.find(cell.state(), place)?;
    let claim = |instance: usize| {
        let test = Scope::new(design, Some(instance)).test(cell.assertion().expr())?;
        let owner =
            if design.instances.len() > 1 { format!("{}: ", design.instances[instance].name) } else { String::new() };
        let name = format!("{owner}{} in {}", spell(&design.model, &test), machine.states.name(state));
        let applies = progress[instance].is_unsettled.clone().negated().and(design.is_in(instance, state));
        Ok(Assertion::new("property", name, place, Form::Always, applies.implies(test)))
    };
    machine.instances.clone().map(claim).collect()
}

pub(super) fn check(design: &Design<'_>, row: view::Assertion<'_>) -> Result<Assertion> {
    let place = row.place();
    let form = match row.form() {
        None | Some(AssertionForm::Always) => Form::Always,
        Some(AssertionForm::Reach) => Form::Reach,
        Some(AssertionForm::Ltl) => Form::Ltl,
        Some(AssertionForm::Ctl) => Form::Ctl,
        Some(AssertionForm::Stuck) => return fail(place, "in tables, `stuck` is claimed by marking a state `wait`"),
    };
    let name = row.name().map_or_else(|| place.to_string(), str::to_owned);
    let claim = Assertion::new(row.kind(), name, place, form, Scope::new(design, None).test(row.expr())?);
    claim.check_form()?;
    Ok(Assertion { expect_failure: row.expect() == Some(AssertionExpect::Fails), ..claim })
}

/// Says with each liveness check which events fairness makes the environment send.
pub(super) fn state_fairness(design: &mut Design<'_>) {
    let is_liveness = |claim: &Assertion| matches!(claim.form, Form::Ltl | Form::Ctl) && claim.expr.is_liveness();
    if design.model.unfair || !design.model.assertions.iter().any(is_liveness) {
        return;
    }
    let forced = design.model.steps().filter(|(_, step)| !step.idle && !step.optional);
    let events = forced.filter_map(|(process, step)| Some((process.0, step.label.event.as_deref()?))).unique();
    let from_outside = events.filter(|&(instance, name)| {
        let event = design.machine_of(instance).events.names.exact(name);
        event.is_some_and(|event| design.machine_of(instance).is_from_outside(event))
    });
    let names = from_outside.map(|(_, name)| format!("`{name}`")).unique().collect_vec();
    if names.is_empty() {
        return;
    }
    let more = if names.len() > MOST_NAMED { ", ..." } else { "" };
    let reason = format!("assuming that the environment sends {}{more}", names.iter().take(MOST_NAMED).join(", "));
    for claim in design.model.assertions.iter_mut().filter(|claim| is_liveness(claim)) {
        claim.reason = Some(reason.clone());
    }
    let text = format!(
        "the environment is fair: while a machine could take one of {}, some event that it takes does come. \
        If one may never come, write `yes` for it in the column `optional` of an `Events` table",
        names.join(", ")
    );
    design.model.notes.push(Note { kind: NoteKind::Assumption, text, place: design.unit.place() });
}

/// Warns of each state that no line leaves, unless something may assign the machine's variable there.
fn dead_ends(design: &Design<'_>, machine: &Machine<'_>) -> Vec<Note> {
    let assigns = |statement: EffectStmt<'_>| {
        let target = statement.node().view().and_then(target_name);
        target.and_then(|name| design.machine_rows.get(name)).is_some_and(|found| found.name() == machine.name)
    };
    let is_assigned = design.statements().any(assigns);
    let mut others = design.machines.iter().filter(|other| is_assigned && other.name != machine.name);
    if machine.states.all.len() == 1 || others.any(|other| design.statements_of(other).into_iter().any(assigns)) {
        return Vec::new();
    }
    let action_assigns = |action: view::ActionRef<'_>| {
        design.actions.get(action.name()).is_some_and(|row| row.effect().statements().any(assigns))
    };
    let event_assigns = |event: usize| machine.rules[event].is_some_and(|rule| rule.effect().statements().any(assigns));
    if machine.table.unlisted().is_some() && (0..machine.rules.len()).any(event_assigns) {
        return Vec::new();
    }
    let leaves = |cell: &view::Cell<'_>| {
        let may_occur = cell.kind() != CellKind::Impossible;
        cell.lines().any(|line| line.next().is_some_and(|next| next != cell.state()))
            || (is_assigned && cell.node().descendants().any(action_assigns))
            || (is_assigned && may_occur && machine.events.names.find(cell.event()).is_some_and(event_assigns))
    };
    let left: FxHashSet<&str> = machine.table.cells().filter(leaves).map(view::Cell::state).collect();
    let tree = &machine.tree;
    // A region may well stay as it is, and a parent's way out is its children's.
    let must_leave = |state: usize| {
        let has_way = |outer: usize| {
            tree[outer].kind == Kind::Parallel
                || machine.states.all.get(outer).is_some_and(|it| left.contains(it.name()))
        };
        tree[state].kind == Kind::Simple && !tree.ancestors(state).any(has_way)
    };
    let is_dead_end = |state: &&view::State<'_>| {
        !left.contains(state.name()) && !state.on_entry().is_some_and(|entry| entry.action_refs().any(action_assigns))
    };
    let note = |state: &view::State<'_>| Note {
        kind: NoteKind::Warning,
        text: format!("the state `{}` has no way out", state.name()),
        place: state.place(),
    };
    let states =
        machine.states.all.iter().enumerate().filter_map(|(number, state)| must_leave(number).then_some(state));
    states.filter(is_dead_end).map(note).collect()
}
