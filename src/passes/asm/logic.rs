//! The logic level: the machine's steps, seen through the cells that tags name.
//!
//! Two states that agree on those cells become one, which can do whatever either can. So every run of the machine is
//! a run of the model, and a branch follows a tagged variable exactly when that variable decides it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::table::{Case, Group, Table, runs_to_failures};
use crate::analysis::asm::explore::{Edge, Interrupts, RowId, Space};
use crate::analysis::asm::machine::{Action, Cell, CellId, Effect, Machine, Set, Stop, Store, ValueId};
use crate::analysis::asm::tags::Domain;
use crate::diagnostic::Result;

/// The tagged words that hold a task's data or an address in a stack, and so go the way of the registers.
fn words_of_data(machine: &Machine) -> Result<FxHashSet<Cell>> {
    let tags = &machine.tags;
    let saved_sp = tags.saved_sp().into_iter().flat_map(|sp| tags.all_tasks().map(move |task| Cell::Member(task, sp)));
    let mut cells: FxHashSet<Cell> = saved_sp.collect();
    let words = tags.variables.iter().chain(&tags.members).filter(|variable| variable.domain == Domain::Word);
    if words.count() > usize::from(!cells.is_empty()) {
        let space = Space::explore(machine, Interrupts::OutsidePort, Store::default(), None)?;
        for effect in space.rows.iter().flat_map(|row| &row.effects) {
            if let Effect::Write(cell, value) = *effect
                && tags.all_tasks().any(|task| space.store.belongs_to(value, task))
            {
                cells.insert(space.store.cell(cell));
            }
        }
    }
    Ok(cells)
}

/// The cells that stay. Guards are made of the earliest that will do.
fn visible_cells(machine: &Machine) -> Result<Vec<Cell>> {
    let tags = &machine.tags;
    let hidden = words_of_data(machine)?;
    let stays = |cell: &Cell| match machine.domain(*cell) {
        Some(Domain::Range(..) | Domain::Task { .. }) => true,
        Some(Domain::Word) => !hidden.contains(cell),
        _ => false,
    };
    let mut cells = vec![Cell::Line];
    cells.extend((0..tags.variables.len()).map(Cell::Variable).filter(stays));
    cells.extend(machine.masks().map(|mask| mask.0));
    cells.extend(
        tags.all_tasks()
            .flat_map(|task| (0..tags.members.len()).map(move |index| Cell::Member(task, index)))
            .filter(stays),
    );
    cells.extend((0..tags.scenarios.len()).map(Cell::Scenario));
    cells.extend([Cell::Current, Cell::Creating, Cell::Exiting, Cell::Starting]);
    cells.extend(tags.all_tasks().map(Cell::Status));
    Ok(cells)
}

/// What a step does, as far as can be seen: the values that it gives, and its fault if it has one.
type Outcome = (usize, Action, Vec<(CellId, ValueId)>, Option<Stop>);

pub(super) fn project(machine: &Machine) -> Result<Table> {
    // Numbered first, the visible cells are the start of every state.
    let mut store = Store::default();
    let width = visible_cells(machine)?.into_iter().map(|cell| store.cell_id(cell)).count();
    let mut views: Vec<Set<Vec<ValueId>>> = vec![Set::default(); machine.halt_line() + 1];
    let mut outcomes: IndexMap<Outcome, (RowId, BTreeSet<usize>)> = IndexMap::new();
    let mut observe = |Edge { before, after, id, row }: Edge<'_>| {
        let seen = &mut views[row.line];
        let view = seen.get_index_of(&before[..width]).unwrap_or_else(|| seen.insert_full(before[..width].to_vec()).0);
        let after = after.unwrap_or(before);
        let is_unseen =
            matches!(row.action, Action::Interrupt(_)) && row.stop.is_none() && before[..width] == after[..width];
        if row.stop == Some(Stop::Disabled) || is_unseen {
            return;
        }
        // Naming what is written, changed or not, lets one step serve many states.
        let is_written = |index: usize| {
            row.effects.iter().any(|effect| matches!(effect, Effect::Write(cell, _) if cell.0 as usize == index))
        };
        let given =
            (0..width).filter(|index| row.stop.is_none() && (before[*index] != after[*index] || is_written(*index)));
        let given = given.map(|index| (CellId(index as u32), after[index])).collect();
        outcomes.entry((row.line, row.action, given, row.stop.clone())).or_insert((id, BTreeSet::new())).1.insert(view);
    };
    let space = Space::explore(machine, Interrupts::Everywhere, store, Some(&mut observe))?;

    if space.stopped.is_some() {
        return Ok(runs_to_failures(space));
    }

    outcomes.sort_by(|a, _, b, _| (a.0, a.1).cmp(&(b.0, b.1)));
    let group = |((line, action, given, _), (row, possible)): (Outcome, (RowId, BTreeSet<usize>))| {
        let effects: Vec<Effect> = given.iter().map(|(cell, value)| Effect::Write(*cell, *value)).collect();
        let cases = cover(&views[line], &possible)
            .into_iter()
            .map(|guard| Case { guard, effects: effects.clone(), row })
            .collect();
        Group { line, action, cases, is_total: false }
    };
    Ok(Table { groups: outcomes.into_iter().map(group).collect(), space, keeps_frames: false })
}

/// Short guards that together hold in the `possible` views and in no others. Unreached views do not matter.
fn cover(views: &Set<Vec<ValueId>>, possible: &BTreeSet<usize>) -> Vec<Vec<(CellId, ValueId)>> {
    let others: Vec<&Vec<ValueId>> =
        views.iter().enumerate().filter(|(index, _)| !possible.contains(index)).map(|view| view.1).collect();
    let holds = |guard: &[(CellId, ValueId)], view: &[ValueId]| {
        guard.iter().all(|(cell, value)| view[cell.0 as usize] == *value)
    };
    let mut guards: Vec<Vec<(CellId, ValueId)>> = Vec::new();
    for view in possible.iter().map(|index| &views[*index]) {
        if guards.iter().any(|guard| holds(guard, view)) {
            continue;
        }
        let mut guard: Vec<_> =
            view.iter().enumerate().skip(1).map(|(index, value)| (CellId(index as u32), *value)).collect();
        for index in (0..guard.len()).rev() {
            let dropped = guard.remove(index);
            if others.iter().any(|other| holds(&guard, other)) {
                guard.insert(index, dropped);
            }
        }
        guards.push(guard);
    }
    guards
}
