//! Passes over the model dialect.

pub(crate) mod inboxes;
pub(crate) mod range_checks;
pub(crate) mod slice;

use crate::diagnostic::{Place, Result, fail};
use crate::ir::Ir;
use crate::ir::view::{self, View};
use crate::model::Model;

/// The one model of a document.
pub(crate) fn the_model(ir: &Ir) -> Result<view::Model<'_>> {
    let mut models = ir.root().views::<view::Model<'_>>();
    match (models.next(), models.next()) {
        (Some(model), None) => Ok(model),
        (None, _) => fail(Place::NONE, "the input has no model; `--pass to-model` makes one"),
        (_, Some(second)) => {
            fail(second.place(), "this is a second model, and a run takes one; give the inputs one at a time")
        }
    }
}

/// Replaces the model by what `change` makes of it.
pub(crate) fn change(ir: &mut Ir, change: fn(&mut Model)) -> Result<()> {
    the_model(ir)?;
    change_each(ir, change)
}

/// As [`change`], for any number of models. One that is shaped or simplified for a back end is past all such changes.
pub(crate) fn change_each(ir: &mut Ir, change: fn(&mut Model)) -> Result<()> {
    let unshaped =
        ir.root().views::<view::Model<'_>>().filter(|unit| unit.shaped_for().is_none() && unit.simplified().is_none());
    let models = unshaped.map(|unit| Ok((unit.node_id(), Model::read(unit)?))).collect::<Result<Vec<_>>>()?;
    for (old, mut model) in models {
        change(&mut model);
        let new = model.write(ir);
        ir.replace(old, new);
    }
    Ok(())
}
