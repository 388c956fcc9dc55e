//! Passes over the model dialect.

pub(crate) mod inboxes;
pub(crate) mod range_checks;
pub(crate) mod slice;

use crate::diagnostic::{Place, Result, fail};
use crate::ir::{Attr, Ir, Node, Tag};
use crate::model::Model;

/// The one model of a document.
pub(crate) fn the_model(ir: &Ir) -> Result<Node<'_>> {
    let mut models = ir.root().all(Tag::Model);
    match (models.next(), models.next()) {
        (Some(model), None) => Ok(model),
        (None, _) => fail(Place::NONE, "the input has no model; `--pass to-model` makes one"),
        (_, Some(second)) => {
            fail(second.place(), "this is a second model, and a run takes one; give the inputs one at a time")
        }
    }
}

/// Replaces the model by what `change` makes of it. A model that is shaped for a back end is past all such changes.
pub(crate) fn change(ir: &mut Ir, change: fn(&mut Model)) -> Result<()> {
    let node = the_model(ir)?;
    if node.attr(Attr::ShapedFor).is_none() {
        let old = node.id();
        let mut model = Model::read(node)?;
        change(&mut model);
        let new = model.write(ir);
        ir.replace(old, new);
    }
    Ok(())
}
