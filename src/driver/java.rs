//! The registry entries and flags for Java.

use super::Context;
use super::registry::{FrontEnd, Pass};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::Ir;

/// The flags that `run` and `check` take for Java.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct JavaOptions {}

pub(super) const FRONT_ENDS: &[FrontEnd] = &[];

pub(super) const PASSES: &[Pass] = &[];

/// Replaces the Java in `ir` by one `model`.
pub(super) fn to_model(_ir: &mut Ir, _context: &mut Context) -> Result<()> {
    fail(Place::NONE, "Java cannot be lowered to a model")
}
