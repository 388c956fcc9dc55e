//! Likely invariants from traces, and the proof of them.

mod arrays;
pub(crate) mod daikon;
pub(crate) mod dtrace;
mod guess;
pub(crate) mod infer;
pub(crate) mod names;
mod order;
mod polynomial;
pub(crate) mod proof;
mod sample;
mod term;
pub(crate) mod trace;
