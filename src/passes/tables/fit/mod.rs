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
    for (cell, region) in diagram(ir, "PlantUML")? {
        ir.set(cell, Attr::Region, &region);
    }
    Ok(())
}

/// Gives each cell that stays in one region, with that region.
fn diagram(ir: &mut Ir, format: &str) -> Result<Vec<(NodeId, String)>> {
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
    let mut regions = Vec::new();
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
            regions.extend(region_of(machine, state, cell).map(|region| (cell.node_id(), region.to_owned())));
        }
    }
    errors.or(regions)
}

/// The innermost child of a parallel state that has the state of a cell, and all that the cell goes to.
fn region_of<'a>(machine: &Machine<'a>, state: usize, cell: view::Cell<'a>) -> Option<&'a str> {
    let tree = &machine.tree;
    let targets = cell.lines().filter_map(|line| machine.states.names.find(line.next()?)).collect_vec();
    let is_region = |&it: &usize| tree[it].parent.is_some_and(|parent| tree[parent].kind == Kind::Parallel);
    let mut regions = [state].into_iter().chain(tree.ancestors(state)).filter(is_region);
    regions
        .find(|&region| targets.iter().all(|&target| tree.is_within(target, region)))
        .map(|it| machine.states.name(it))
}
