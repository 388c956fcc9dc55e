//! Says what was read, so that a table that was taken for another machine shows at once.

use itertools::Itertools;

use super::design::{Design, Machine};
use crate::ir::view::{Cell, View};

const MOST_MACHINES: usize = 8;

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

fn origin(machine: &Machine<'_>) -> String {
    let source = machine.table.place().source;
    source.sheet_name().map_or(source.path().to_owned(), |sheet| format!("{}, sheet `{sheet}`", source.path()))
}

pub(super) fn of(design: &Design<'_>) -> String {
    let mut last_origin = None;
    let describe = |machine: &Machine<'_>| {
        let origin = origin(machine);
        let is_new = last_origin.replace(origin.clone()).is_none_or(|last| last != origin);
        let transitions = machine.table.cells().flat_map(Cell::lines).filter(|line| !line.impossible()).count();
        format!(
            "{}{}{}, {}, {}, starting in `{}`",
            if is_new && !origin.is_empty() { format!("{origin}: ") } else { String::new() },
            if design.machines.len() > 1 { format!("`{}` has ", machine.name) } else { String::new() },
            counted(machine.states.all.len(), "state"),
            counted(machine.events.all.len(), "event"),
            counted(transitions, "transition"),
            machine
                .tree
                .first_states()
                .into_iter()
                .filter(|&it| machine.tree[it].children.is_empty())
                .take(MOST_MACHINES)
                .map(|it| machine.states.name(it))
                .join("`, `"),
        )
    };
    let shown = design.machines.iter().take(MOST_MACHINES).map(describe);
    let more = design.machines.len().checked_sub(MOST_MACHINES + 1).map(|more| counted(more + 1, "more machine"));
    let passed = format!("passed over: {}", design.unit.passed_over().unwrap_or("nothing"));
    shown.chain(more).chain([passed]).join("; ")
}
