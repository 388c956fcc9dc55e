//! What templates need to know of Java's syntax.

use minijinja::Environment;

/// Gives every back end the Java functions and filters.
pub(super) fn install(_environment: &mut Environment<'static>) {}
