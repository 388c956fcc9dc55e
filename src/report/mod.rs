//! Results, as text, JSON and HTML.

pub(crate) mod infer;
