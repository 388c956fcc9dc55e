//! Likely invariants from traces, and the proof of them.

mod arrays;
mod cases;
pub(crate) mod daikon;
pub(crate) mod dtrace;
pub(crate) mod fresh;
mod guess;
pub(crate) mod infer;
pub(crate) mod names;
mod objects;
mod order;
mod polynomial;
pub(crate) mod proof;
mod rings;
mod sample;
mod table;
mod term;
pub(crate) mod trace;
mod trust;
