//! `fill-cells`: gives a long list of transitions a cell for each pair of a state and an event that it leaves out.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::rows::Rows;
use crate::diagnostic::{Errors, Result, fail};
use crate::front::table::MOST_CELLS;
use crate::ir::view::{self, CellKind, MachineUnlisted, View};
use crate::ir::{Attr, Ir, NodeId, Tag};

pub(crate) fn fill(ir: &mut Ir) -> Result<()> {
    let machines = ir.root().views::<view::Tables<'_>>().flat_map(|unit| unit.node().views::<view::Machine<'_>>());
    let sparse = machines.filter_map(|machine| Some((machine.node_id(), machine.unlisted()?))).collect_vec();
    sparse.into_iter().try_for_each(|(machine, meaning)| fill_machine(ir, machine, meaning))
}

fn fill_machine(ir: &mut Ir, id: NodeId, meaning: MachineUnlisted) -> Result<()> {
    let machine: view::Machine<'_> = ir.node(id).view().expect("it was found as a machine");
    let states: Rows<view::State<'_>> = Rows::of(machine, &mut Errors::default());
    let events: Rows<view::Event<'_>> = Rows::of(machine, &mut Errors::default());
    if states.all.len() * events.all.len() > MOST_CELLS {
        return fail(
            machine.place(),
            format!("as a table of states and events, this is past the limit of {MOST_CELLS} cells"),
        );
    }
    let mut listed = FxHashMap::default();
    for cell in machine.cells() {
        listed.insert(
            (states.find(cell.state(), cell.place())?, events.find(cell.event(), cell.place())?),
            cell.node_id(),
        );
    }
    let states = states.all.iter().map(|state| (state.name().to_owned(), state.place())).collect_vec();
    let events = events.all.iter().map(|event| event.name().to_owned()).collect_vec();
    let kind = match meaning {
        MachineUnlisted::Ignored => CellKind::Ignored,
        MachineUnlisted::Impossible => CellKind::Impossible,
    };
    for ((row, (state, place)), (column, event)) in
        states.iter().enumerate().cartesian_product(events.iter().enumerate())
    {
        let attrs =
            [(Attr::State, state.as_str()), (Attr::Event, event), (Attr::Kind, kind.spelling()), (Attr::Text, "")];
        let cell = listed.remove(&(row, column)).unwrap_or_else(|| ir.add(Tag::Cell, *place, &attrs, []));
        ir.append(id, cell);
    }
    ir.unset(id, Attr::Unlisted);
    Ok(())
}
