//! The passes that shape a model for a back end, so that its templates need only print.

pub(crate) mod general;
pub(crate) mod guards;
pub(crate) mod java;
pub(crate) mod nusmv;
mod parentheses;
pub(crate) mod promela;
mod shaped;
mod step_tables;
mod symbolic;

pub(crate) use shaped::Shaped;

use super::model::{inboxes, range_checks, the_model};
use crate::diagnostic::{Result, fail};
use crate::ir::Ir;
use crate::ir::view::View;
use crate::model::Model;

/// Replaces the model by its shape for `target`, unless it has that shape already.
pub(crate) fn apply(ir: &mut Ir, target: &str, shape: fn(&Model) -> Result<Shaped>) -> Result<()> {
    let node = the_model(ir)?;
    match node.shaped_for() {
        Some(other) if other.spelling() == target => Ok(()),
        Some(other) => {
            fail(node.place(), format!("this model is shaped for {other}; use a dump from before that pass"))
        }
        None => {
            let old = node.node_id();
            let mut model = Model::read(node)?;
            range_checks::insert(&mut model);
            let new = shape(&model)?.write(ir, target);
            ir.replace(old, new);
            Ok(())
        }
    }
}

/// A copy of a model whose ranges are checked, with arrays for its inboxes.
fn without_inboxes(model: &Model) -> Model {
    let mut model = model.clone();
    inboxes::lower(&mut model);
    model
}
