//! The intermediate representation: one tree for every source, its vocabulary, and XML in and out.

mod dom;
pub(crate) mod duration;
mod escape;
pub(crate) mod extension;
mod inherit;
pub(crate) mod javaml;
pub(crate) mod operator;
mod outline;
mod schema;
mod tree;
mod verify;
pub(crate) mod view;
pub(crate) mod vocabulary;
mod xml_read;
mod xml_write;

pub(crate) use schema::{reference, schema};
pub use tree::{Ir, Node, NodeId};

include!(concat!(env!("OUT_DIR"), "/names.rs"));

/// The version of the dumps that this build writes.
pub(crate) const VERSION: &str = "1";

/// The deepest nesting of elements that a tree may have.
pub(crate) const MAX_DEPTH: usize = 10_000;

/// Runs one level of a recursion over the tree, on a fresh stack if this one is nearly used up.
pub(crate) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, level)
}
