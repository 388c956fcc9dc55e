//! `to-model` for tables: resolves a design's names, and gives its cells their meaning as steps.
//!
//! Each instance of a machine is a process. `docs/tables.md` states the meaning in the user's terms.

mod claims;
mod design;
pub(crate) mod dispatcher;
mod effect;
mod expr;
mod facts;
mod outcomes;
mod resolve;
mod rows;
mod spell;
mod steps;
mod summary;
pub(crate) mod unlisted;
mod variables;
pub(crate) mod verify;

use itertools::Itertools;

use self::dispatcher::{Dispatcher, Origin};
use crate::diagnostic::{Errors, Place, Result};
use crate::ir::view::{Tables, View};
use crate::model::Model;

/// The model of a `tables` element, or all its faults.
pub(crate) fn lower(unit: Tables<'_>, is_unfair: bool) -> Result<Model> {
    let mut design = resolve(unit)?;
    design.model.unfair |= is_unfair;
    design.model.read = Some(summary::of(&design));
    dispatcher::surround(&mut design)?;
    claims::state_fairness(&mut design);
    steps::add_waiting(&mut design);
    Ok(design.model)
}

/// What code is generated from: a model without its surroundings, and the events of its first machine.
pub(crate) struct Machine {
    pub(crate) model: Model,
    pub(crate) dispatcher: Dispatcher,
    pub(crate) events: Vec<(String, Origin, Place)>,
}

pub(crate) fn lower_machine(unit: Tables<'_>) -> Result<Machine> {
    let design = resolve(unit)?;
    let origins = design.dispatcher.origins(&design);
    let events = design.machines[0].events.all.iter().map(|event| {
        (event.name().to_owned(), origins.get(event.name()).copied().unwrap_or(Origin::Task), event.place())
    });
    let events = events.collect();
    Ok(Machine { model: design.model, dispatcher: design.dispatcher, events })
}

fn resolve(unit: Tables<'_>) -> Result<design::Design<'_>> {
    let mut errors = Errors::default();
    let mut design = design::Design::new(unit, &mut errors)?;
    variables::declare(&mut design, &mut errors);
    // Without `masked` and `context`, each use of them would be an error too.
    if let Err(fault) = dispatcher::declare(&mut design, &mut errors) {
        errors.push(fault);
        return Err(errors);
    }
    design.connect(&mut errors);
    steps::check_size(&design)?;
    let busy = steps::add_processes(&mut design, &mut errors);
    if let Some(busy) = errors.take(busy) {
        claims::add(&mut design, &busy, &mut errors);
    }
    let warnings = design.warnings.take();
    design.model.notes.extend(warnings);
    // Each instance meets the faults of its machine's table again.
    Errors(errors.0.into_iter().unique().collect()).or(design)
}
