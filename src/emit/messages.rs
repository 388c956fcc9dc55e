//! `error` and `warn`: what a template has to say about the user's source, at a node's place.

use std::sync::{Arc, PoisonError};

use minijinja::value::Kwargs;
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::node::NodeValue;
use crate::diagnostic::{Diagnostic, Errors, Place};

pub(super) fn install(environment: &mut Environment<'static>) {
    environment.add_function("error", |state: &State<'_, '_>, text: String, options: Kwargs| {
        let (node, hint) = read(state, &options)?;
        Err::<Value, _>(wrap(Diagnostic { hint, ..Diagnostic::error(place_of(&node), text) }))
    });
    environment.add_function("warn", |state: &State<'_, '_>, text: String, options: Kwargs| {
        let (node, hint) = read(state, &options)?;
        let warning = Diagnostic { hint, ..Diagnostic::warning(place_of(&node), text) };
        node.page.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        Ok::<_, Error>("")
    });
}

fn read(state: &State<'_, '_>, options: &Kwargs) -> Result<(Arc<NodeValue>, Option<String>), Error> {
    let at = options.get::<Option<Value>>("at")?.or_else(|| state.lookup("node"));
    let hint = options.get("hint")?;
    options.assert_all_used()?;
    let node = at.and_then(|at| at.downcast_object());
    Ok((node.ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "`at` must be a node"))?, hint))
}

/// What a pass made up has no place of its own.
fn place_of(node: &NodeValue) -> Place {
    let around = [node.node()].into_iter().chain(node.node().ancestors());
    around.map(|node| node.place()).find(|place| *place != Place::NONE).unwrap_or(Place::NONE)
}

/// A fault of the source, and not of the template.
pub(super) fn raise(place: Place, message: String) -> Error {
    wrap(Diagnostic::error(place, message))
}

fn wrap(error: Diagnostic) -> Error {
    Error::new(ErrorKind::InvalidOperation, error.message.clone()).with_source(Errors::from(error))
}

/// The fault of the source that caused `error`, if one did.
pub(super) fn raised(error: &Error) -> Option<Errors> {
    let first: &(dyn std::error::Error + 'static) = error;
    std::iter::successors(Some(first), |&error| error.source())
        .find_map(|error| error.downcast_ref::<Errors>())
        .cloned()
}
