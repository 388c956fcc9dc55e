//! Passes over Java.

pub(crate) mod attach;
pub(crate) mod checks;
pub(crate) mod edit;
pub(crate) mod extract_loops;
pub(crate) mod instrument;
pub(crate) mod jml;
pub(crate) mod label_loops;
pub(crate) mod parenthesize;
pub(crate) mod resolve;
pub(crate) mod to_model;
