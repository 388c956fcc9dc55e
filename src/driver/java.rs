//! The registry entries and flags for Java.

mod read;

use super::Context;
use super::registry::{FrontEnd, Pass};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::Ir;
use crate::passes::java::parenthesize;

/// The flags that `run` and `check` take for Java.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct JavaOptions {}

pub(super) const FRONT_ENDS: &[FrontEnd] =
    &[FrontEnd { name: "java", summary: "Java 21, with comments and JML", extensions: &["java"], read: read::read }];

pub(super) const PASSES: &[Pass] = &[Pass {
    name: "parenthesize",
    summary: "Add to Java the parentheses and braces that its printed form needs",
    options: &[],
    run: |ir, _, _| {
        parenthesize::run(ir);
        Ok(())
    },
}];

/// Replaces the Java in `ir` by one `model`.
pub(super) fn to_model(_ir: &mut Ir, _context: &mut Context) -> Result<()> {
    fail(Place::NONE, "Java cannot be lowered to a model")
}
