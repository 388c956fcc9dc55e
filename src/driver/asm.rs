//! The registry entries and flags for assembler.

use super::Context;
use super::registry::{FrontEnd, Pass};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::Ir;

/// The flags that `run` and `check` take for assembler.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct AsmOptions {}

pub(super) const FRONT_ENDS: &[FrontEnd] = &[];

pub(super) const PASSES: &[Pass] = &[];

/// Replaces the assembler in `ir` by one `model`.
pub(super) fn to_model(_ir: &mut Ir, _context: &mut Context) -> Result<()> {
    fail(Place::NONE, "assembler cannot be lowered to a model")
}

/// Takes assembler to its logic-level model, for the `abstract` pass, which then removes the data that no claim needs.
pub(super) fn to_logic_level(_ir: &mut Ir, _context: &mut Context) -> Result<()> {
    Ok(())
}

/// The runs that one `check` makes, each with the label that its results get. A lone run has an empty label.
pub(super) fn configurations(options: &AsmOptions) -> Vec<(String, AsmOptions)> {
    vec![(String::new(), options.clone())]
}
