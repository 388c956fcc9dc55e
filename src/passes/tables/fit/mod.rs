//! `fit-scxml`, `fit-mermaid` and `fit-plantuml`: put a design in the form that one format can hold.
//!
//! What would change the design's behaviour is refused at its place. What only loses a claim or a name gets a warning.

mod names;
mod script;
mod scxml;

use itertools::Itertools;

use super::chart::tree::Kind;
use super::design::{Design, Machine};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::view::{self, CellKind, EventTrigger, Tables, View};
use crate::ir::{Attr, Ir, NodeId};

pub(crate) use scxml::scxml;

fn the_design(ir: &Ir) -> Result<Tables<'_>> {
    ir.root().views().exactly_one().or_else(|_| fail(Place::NONE, "this needs one design: tables or a diagram"))
}

fn cannot_hold<T>(format: &str, what: &str, place: Place) -> Result<T> {
    fail(place, format!("{format} cannot hold {what}"))
}

pub(crate) fn mermaid(ir: &mut Ir) -> Result<()> {
    if let Some(second) = the_design(ir)?.node().views::<view::Machine<'_>>().nth(1) {
        let error = Diagnostic::error(second.place(), "a Mermaid diagram cannot hold a second machine");
        return Err(error.hint("`--emit plantuml` writes a diagram for each").into());
    }
    diagram(ir, "Mermaid").map(drop)
}

pub(crate) fn plantuml(ir: &mut Ir) -> Result<()> {
    for state in diagram(ir, "PlantUML")? {
        ir.set(state, Attr::Undivided, "true");
    }
    Ok(())
}

/// Gives the states that are [`crossed`].
fn diagram(ir: &mut Ir, format: &str) -> Result<Vec<NodeId>> {
    let unit = the_design(ir)?;
    if unit
        .node()
        .views()
        .any(|machine: view::Machine<'_>| machine.unlisted() == Some(view::MachineUnlisted::Impossible))
    {
        super::unlisted::fill(ir)?;
    }
    let mut errors = Errors::default();
    let design = Design::new(the_design(ir)?, &mut errors)?;
    for machine in &design.machines {
        if let Some(event) = machine.events.all.iter().find(|event| event.name().contains('"')) {
            return cannot_hold(format, "an event with a quotation mark in its name", event.place());
        }
        for cell in machine.table.cells() {
            let state = machine.states.find(cell.state(), cell.place())?;
            let is_eventless =
                machine.events.get(cell.event()).and_then(view::Event::trigger) == Some(EventTrigger::Always);
            if machine.tree[state].kind == Kind::Choice && cell.kind() == CellKind::Lines && !is_eventless {
                return cannot_hold(format, "a choice that takes an event", cell.place());
            }
        }
    }
    errors.or(design.machines.iter().flat_map(crossed).map(View::node_id).collect())
}

/// The parallel states whose regions PlantUML cannot draw apart: past the first divider, it lets no arrow come or go.
fn crossed<'a>(machine: &Machine<'a>) -> impl Iterator<Item = view::State<'a>> {
    let Machine { tree, states, table, .. } = machine;
    let lines = table.cells().flat_map(|cell| cell.lines().map(move |line| (cell, line)));
    let moves = lines.filter_map(|(cell, line)| states.names.find(cell.state()).zip(states.names.find(line.next()?)));
    // The `[*]` of a state is inside it, as its first child is.
    let first = |state: usize| tree[state].children.first().copied().unwrap_or(state);
    let starts = (0..=tree.root()).filter_map(move |state| Some((first(state), *tree[state].defaults.first()?)));
    let regions_left = move |(here, there): (usize, usize)| {
        let outwards = [here].into_iter().chain(tree.ancestors(here));
        outwards.filter(move |&region| region == here || !tree.is_inside(there, region))
    };
    let regions = moves.chain(starts).flat_map(|(from, to)| [(from, to), (to, from)]).flat_map(regions_left);
    let owners = regions.filter_map(move |region| {
        tree[region].parent.filter(|&owner| tree[owner].kind == Kind::Parallel && tree[owner].children[0] != region)
    });
    owners.unique().map(move |owner| states.all[owner])
}
