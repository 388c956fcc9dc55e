//! `shape-java`: a model as the methods of a class need it.

use super::{Shaped, guards, without_inboxes};
use crate::diagnostic::Result;
use crate::model::{Assertion, Claims, Form, Model};

pub(crate) fn shape(model: &Model) -> Result<Shaped> {
    model.check_width(64, "Java")?;
    let mut lowered = without_inboxes(model);
    guards::hoist(&mut lowered, true)?;
    let claims = Claims::of(&lowered);
    let mut shaped = Shaped::new(lowered.clone(), &claims);
    shaped.bits = if model.check_width(32, "Java").is_ok() { 32 } else { 64 };
    // Java stops at the first claim that fails, so those that guard the indices of others, which come first, suffice.
    let numbered = |assertion: &Assertion| (claims.number(assertion) + 1, assertion.clone());
    shaped.claims = lowered.assertions.iter().map(numbered).collect();
    shaped.claims.sort_by_key(|(_, claim)| claim.form != Form::Always);
    Ok(shaped)
}
