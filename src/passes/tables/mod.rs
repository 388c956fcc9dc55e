//! `to-model` for tables: resolves a design's names, and gives its cells their meaning as steps.
//!
//! Each instance of a machine is a process. `docs/tables.md` states the meaning in the user's terms.

pub(crate) mod chart;
mod claims;
mod design;
pub(crate) mod dispatcher;
mod effect;
mod expr;
mod facts;
pub(crate) mod fit;
mod functions;
mod open;
mod outcomes;
mod parameters;
pub(crate) mod program;
mod resolve;
mod routines;
mod rows;
mod spell;
mod steps;
pub(crate) mod suite;
mod summary;
pub(crate) mod unlisted;
mod variables;
pub(crate) mod verify;
pub(crate) mod walk;

use itertools::Itertools;

use self::chart::{Progress, Purpose};
use self::dispatcher::{Dispatcher, Origin};
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::ir::view::{Tables, View};
use crate::model::Model;

/// The model of a `tables` element, or all its faults.
pub(crate) fn lower(unit: Tables<'_>, is_unfair: bool) -> Result<Model> {
    complete(unit, is_unfair, Purpose::Check).map(|design| design.model)
}

fn complete(unit: Tables<'_>, is_unfair: bool, purpose: Purpose) -> Result<design::Design<'_>> {
    let (mut design, progress) = resolve(unit, purpose)?;
    design.model.unfair |= is_unfair;
    design.model.read = Some(summary::of(&design));
    dispatcher::surround(&mut design)?;
    claims::state_fairness(&mut design);
    steps::add_waiting(&mut design);
    if design.is_chart {
        chart::finish(&mut design, &progress)?;
    }
    let warnings = design.warnings.take();
    design.model.notes.extend(warnings);
    Ok(design)
}

/// What code is generated from: a model without its surroundings, and the events of its first machine.
pub(crate) struct Machine {
    pub(crate) model: Model,
    pub(crate) dispatcher: Dispatcher,
    pub(crate) events: Vec<(String, Origin, Place)>,
}

pub(crate) fn lower_machine(unit: Tables<'_>) -> Result<Machine> {
    let (design, _) = resolve(unit, Purpose::Check)?;
    if design.is_chart {
        return fail(
            unit.place(),
            "assembler is generated from plain state tables, with no nested states, time or data",
        );
    }
    let origins = design.dispatcher.origins(&design);
    let events = design.machines[0].events.all.iter().map(|event| {
        (event.name().to_owned(), origins.get(event.name()).copied().unwrap_or(Origin::Task), event.place())
    });
    let events = events.collect();
    Ok(Machine { model: design.model, dispatcher: design.dispatcher, events })
}

fn resolve(unit: Tables<'_>, purpose: Purpose) -> Result<(design::Design<'_>, Vec<Progress>)> {
    let mut errors = Errors::default();
    let mut design = design::Design::new(unit, &mut errors)?;
    let is_chart = design.is_chart;
    // A plain table means the same as a statechart with no nesting, so code has one lowering.
    design.is_chart |= purpose.is_code();
    design.purpose = purpose;
    variables::declare(&mut design, &mut errors);
    chart::parts::declare_regions(&mut design);
    parameters::declare(&mut design, &mut errors);
    // Without `masked` and `context`, each use of them would be an error too.
    if let Err(fault) = dispatcher::declare(&mut design, &mut errors) {
        errors.push(fault);
        return Err(errors);
    }
    if is_chart && !design.dispatcher.primitives.is_empty() {
        return fail(
            unit.place(),
            "the statements of a dispatcher need a plain state table, with no nested states, time or data",
        );
    }
    design.connect(&mut errors);
    steps::check_size(&design)?;
    let add_processes = if design.is_chart { chart::add_processes } else { steps::add_processes };
    let progress = add_processes(&mut design, &mut errors);
    let progress = errors.take(progress).unwrap_or_default();
    if !progress.is_empty() {
        design.check_unused_rows(&mut errors);
        design.note_assumed_cells();
        claims::add(&mut design, &progress, &mut errors);
    }
    let warnings = design.warnings.take();
    design.model.notes.extend(warnings);
    // Each instance meets the faults of its machine's table again.
    Errors(errors.0.into_iter().unique().collect()).or((design, progress))
}
