//! Brings a plain JavaML document up to the Java dialect.

use xmltree::Element;

/// Rewrites `program`, the `java-source-program` at the root of a plain JavaML document. Its elements already
/// carry `at` attributes that point into the document.
pub(super) fn upgrade(_program: &mut Element) {}
