//! Results, as text, JSON and HTML.

pub(crate) mod claims;
pub(crate) mod html;
pub(crate) mod infer;
pub(crate) mod json;
pub(crate) mod results;
pub(crate) mod text;
mod trace;
pub(crate) mod walk;
