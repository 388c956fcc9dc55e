//! The logic level: the machine's steps, seen through the cells that tags name.
//!
//! Two states that agree on those cells become one, which can do whatever either can. So every run of the machine is
//! a run of the model, and a branch follows a tagged variable exactly when that variable decides it.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::table::{Case, Group, Table};
use crate::analysis::asm::explore::{Edge, Interrupts, RowId, Space};
use crate::analysis::asm::machine::{Action, Cell, CellId, Effect, Machine, Set, Stop, Store, ValueId};
use crate::analysis::asm::tags::{Domain, Variable};
use crate::diagnostic::Result;

/// The cells that stay. Guards are made of the earliest that will do.
fn visible_cells(machine: &Machine) -> Vec<Cell> {
    let tags = &machine.tags;
    let kept = |list: &[Variable]| {
        let stays = |variable: &Variable| match variable.domain {
            Domain::Range(..) | Domain::Task { .. } => true,
            Domain::Word => variable.initial.is_some(),
            _ => false,
        };
        (0..list.len()).filter(|index| stays(&list[*index])).collect::<Vec<_>>()
    };
    let members = kept(&tags.members);
    let mut cells = vec![Cell::Line];
    cells.extend(kept(&tags.variables).into_iter().map(Cell::Variable));
    cells.extend(machine.masks().map(|mask| mask.0));
    cells.extend(tags.all_tasks().flat_map(|task| members.iter().map(move |index| Cell::Member(task, *index))));
    cells.extend((0..tags.scenarios.len()).map(Cell::Scenario));
    cells.extend([Cell::Current, Cell::Creating, Cell::Exiting, Cell::Starting]);
    cells.extend(tags.all_tasks().map(Cell::Status));
    cells
}

/// What a step does, as far as can be seen: the values that it gives, and its fault if it has one.
type Outcome = (usize, Action, Vec<(CellId, ValueId)>, Option<Stop>);

pub(super) fn project(machine: &Machine) -> Result<Table> {
    // Numbered first, the visible cells are the start of every state.
    let mut store = Store::default();
    let width = visible_cells(machine).into_iter().map(|cell| store.cell_id(cell)).count();
    let mut views: Vec<Set<Vec<ValueId>>> = vec![Set::default(); machine.halt_line() + 1];
    let mut outcomes: IndexMap<Outcome, (RowId, BTreeSet<usize>)> = IndexMap::new();
    let observe = |Edge { before, after, id, row }: Edge<'_>| {
        let seen = &mut views[row.line];
        let view = seen.get_index_of(&before[..width]).unwrap_or_else(|| seen.insert_full(before[..width].to_vec()).0);
        let is_unseen =
            matches!(row.action, Action::Interrupt { .. }) && row.stop.is_none() && before[..width] == after[..width];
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
    let space = Space::explore(machine, Interrupts::Everywhere, store, observe)?;

    outcomes.sort_by(|a, _, b, _| (a.0, a.1).cmp(&(b.0, b.1)));
    let group = |((line, action, given, _), (row, possible)): (Outcome, (RowId, BTreeSet<usize>))| {
        let effects: Vec<Effect> = given.iter().map(|(cell, value)| Effect::Write(*cell, *value)).collect();
        let cases = cover(&views[line], &possible)
            .into_iter()
            .map(|guard| Case { guard, effects: effects.clone(), row })
            .collect();
        Group { line, action, cases, is_total: false }
    };
    Ok(Table { groups: outcomes.into_iter().map(group).collect(), space })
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
