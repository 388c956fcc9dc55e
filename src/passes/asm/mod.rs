//! Lowers assembler to a model, at the register level or the logic level.
//!
//! Both levels search the same abstract machine. The register level keeps every cell that a step reads, with a table
//! for each line of what it does to them. The logic level keeps only what tags name, and lets a line do whatever it
//! was seen to do.

mod cells;
mod claims;
mod coverage;
mod faults;
pub(crate) mod generate;
mod logic;
mod notes;
mod steps;
mod table;

use crate::analysis::asm::diagnosis;
use crate::analysis::asm::explore::Budget;
use crate::analysis::asm::machine::{Level, Machine};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::Ir;
use crate::ir::view::{self, View};
use crate::model::Model;
use crate::model::verdict::{ClaimResult, TraceStep};

/// Whether a search may take one state for all that differ only in the names of their tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tasks {
    Alike,
    Distinct,
}

/// Replaces the `assembly` elements of a document by one `model`.
pub(crate) fn to_model(ir: &mut Ir, level: Level, budget: Option<Budget>) -> Result<()> {
    let units: Vec<view::Assembly<'_>> = ir.root().views().collect();
    if units.is_empty() {
        return Ok(());
    }
    let model = lower(&units, level, budget, Tasks::Distinct)?;
    let units: Vec<_> = units.iter().map(|unit| unit.node_id()).collect();
    let model = model.write(ir);
    ir.insert_before(units[0], model);
    for unit in units {
        ir.detach(unit);
        if level == Level::Register {
            ir.append(model, unit);
        }
    }
    Ok(())
}

/// The model of one unit or more.
///
/// With a budget, a search that spends it gives a model of the faults found so far, of which nothing can be said to
/// hold. Without one, a search that does not finish is an error.
pub(crate) fn lower(units: &[view::Assembly<'_>], level: Level, budget: Option<Budget>, tasks: Tasks) -> Result<Model> {
    let first = units[0];
    let mut machine = Machine::new(units, level, budget.unwrap_or_default())?;
    let table = loop {
        let table = if level == Level::Logic { logic::project(&machine)? } else { table::learn(&machine, tasks)? };
        let Some(word) = table.space.store.discovery else { break table };
        machine.learn(word);
    };

    if let (Some(why), None) = (&table.space.stopped, budget) {
        return Err(Diagnostic::error(first.place(), why)
            .hint("try fewer tasks, a smaller `##nesting` or narrower ranges")
            .into());
    }

    let stem = std::path::Path::new(first.place().source.path()).file_stem();
    let name = stem.map_or("port".into(), |stem| stem.to_string_lossy());
    let mut model = Model { name: name.into_owned(), place: first.place(), ..Model::default() };
    let cells = cells::Cells::declare(&machine, &table, &mut model);
    let claims = claims::Claims::new(&machine, &table, &cells)?;
    steps::write(&machine, &table, &cells, &claims, &mut model);
    claims.write(&mut model);
    model.notes = notes::notes(&machine, &table);
    model.likeness = cells.likeness();
    Ok(model)
}

/// The steps of a run to a fault of the register level that matter: those that its explanation names, each way into
/// the port, and the last.
pub(crate) fn key_steps(result: &ClaimResult) -> Option<Vec<usize>> {
    let steps = &result.trace.as_ref()?.steps;
    let message = result.message.as_ref().filter(|_| faults::is_kind(&result.kind))?;
    let is_cited = |step: &TraceStep, text: &str| diagnosis::cites(message, step.place, steps::without_macro(text));
    let matters = |step: &TraceStep| step.event.is_some() || step.text.as_ref().is_none_or(|text| is_cited(step, text));
    let is_code = steps.iter().all(|step| step.text.is_some());
    is_code.then(|| (0..steps.len()).filter(|index| index + 1 == steps.len() || matters(&steps[*index])).collect())
}

/// Takes assembler, or a register-level model of it, to the logic level.
pub(crate) fn to_logic_level(ir: &mut Ir) -> Result<()> {
    let kept = ir.root().views().flat_map(|model: view::Model<'_>| {
        model.node().views().map(move |unit: view::Assembly<'_>| (model.node_id(), unit.node_id()))
    });
    let kept: Vec<_> = kept.collect();
    for (model, unit) in &kept {
        ir.detach(*unit);
        ir.insert_before(*model, *unit);
    }
    kept.into_iter().for_each(|(model, _)| ir.detach(model));
    to_model(ir, Level::Logic, None)
}
