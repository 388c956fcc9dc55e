//! The steps of a model as tables over cells, and the register level's: the rows that a search of the machine met.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tasks;
use crate::analysis::asm::explore::{Interrupts, RowId, Space};
use crate::analysis::asm::machine::{Action, CellId, Effect, Machine, Stop, Store, ValueId};
use crate::diagnostic::Result;

/// What a step does when some cells have given values.
pub(super) struct Case {
    pub(super) guard: Vec<(CellId, ValueId)>,
    pub(super) effects: Vec<Effect>,
    /// A row that does this, and has any fault that ends it.
    pub(super) row: RowId,
}

/// One step of the model. At most one of its cases applies in a state, or they all do the same.
pub(super) struct Group {
    pub(super) line: usize,
    pub(super) action: Action,
    pub(super) cases: Vec<Case>,
    /// Whether some case applies in every state at the line.
    pub(super) is_total: bool,
}

pub(super) struct Table {
    pub(super) space: Space,
    pub(super) groups: Vec<Group>,
    /// Each slot of a stack is in the model, even if no step depends on it, so that the run to a fault shows whole frames.
    pub(super) keeps_frames: bool,
}

/// What a search that did not finish knows for sure: the runs to the faults that it met.
pub(super) fn runs_to_failures(space: Space) -> Table {
    let paths = space.failures.iter().flat_map(|(failure, state)| space.path(*state, failure.row()));
    let group = |id: RowId| {
        let row = space.row(id);
        let cases = vec![Case { guard: row.reads.clone(), effects: row.effects.clone(), row: id }];
        Group { line: row.line, action: row.action, cases, is_total: false }
    };
    Table { groups: paths.map(|step| step.1).unique().map(group).collect(), space, keeps_frames: false }
}

pub(super) fn learn(machine: &Machine, tasks: Tasks) -> Result<Table> {
    let reduced = (tasks == Tasks::Alike).then(|| Space::explore_orbits(machine)).flatten();
    let space = reduced.map_or_else(|| Space::explore(machine, Interrupts::Everywhere, Store::default(), None), Ok)?;
    if space.stopped.is_some() {
        return Ok(runs_to_failures(space));
    }
    // A cell that has one value wherever a line reads it tells that line's rows nothing.
    let mut seen = FxHashMap::default();
    let mut varies = FxHashSet::default();
    for (line, (cell, value)) in space.rows.iter().flat_map(|row| row.reads.iter().map(|read| (row.line, read))) {
        if seen.entry((line, *cell)).or_insert(value) != &value {
            varies.insert((line, *cell));
        }
    }
    let mut groups: IndexMap<(usize, Action, &[u16]), Vec<Case>> = IndexMap::new();
    let mut is_partial = FxHashSet::default();
    for (index, row) in space.rows.iter().enumerate() {
        let is_unseen = matches!(row.action, Action::Interrupt(_))
            && row.stop.is_none()
            && !space.felt.contains(&(row.line, row.action));
        if row.stop == Some(Stop::Disabled) || !row.choices.is_empty() {
            is_partial.insert((row.line, row.action));
        }
        if row.stop != Some(Stop::Disabled) && row.action != Action::Probe && !is_unseen {
            let guard = row.reads.iter().filter(|read| varies.contains(&(row.line, read.0))).copied().collect();
            let case = Case { guard, effects: row.effects.clone(), row: RowId(index as u32) };
            groups.entry((row.line, row.action, &row.choices)).or_default().push(case);
        }
    }
    groups.sort_keys();
    let group = |((line, action, _), cases)| Group {
        line,
        action,
        cases,
        is_total: action == Action::Proceed && !is_partial.contains(&(line, action)),
    };
    let groups = groups.into_iter().map(group).collect();
    // The other searches would pay for each variable more.
    let keeps_frames = tasks == Tasks::Alike && !space.failures.is_empty();
    Ok(Table { space, groups, keeps_frames })
}
