//! `to-model` for tables: resolves a design's names, and gives its cells their meaning as steps.
//!
//! Each instance of a machine is a process. `docs/tables.md` states the meaning in the user's terms.

mod claims;
mod design;
mod effect;
mod expr;
mod outcomes;
mod steps;
mod variables;

use itertools::Itertools;

use crate::diagnostic::{Errors, Result};
use crate::ir::Node;
use crate::model::Model;

/// The model of a `tables` element, or all its faults.
pub(crate) fn lower(unit: Node<'_>) -> Result<Model> {
    let mut errors = Errors::default();
    let mut design = design::Design::new(unit, &mut errors)?;
    variables::declare(&mut design, &mut errors);
    design.connect(&mut errors);
    let busy = steps::add_processes(&mut design, &mut errors);
    claims::add(&mut design, &busy, &mut errors);
    // Each instance meets the faults of its machine's table again.
    Errors(errors.0.into_iter().unique().collect()).or(design.model)
}
