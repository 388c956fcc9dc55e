//! Checks state tables, assembler and Java through one XML IR, and explains each result in terms of the source.

mod analysis;
mod check;
mod cli;
pub mod diagnostic;
mod driver;
mod emit;
mod front;
mod invariant;
pub mod ir;
mod job;
mod model;
mod passes;
mod report;
mod search;
mod tools;

pub use cli::main;
pub use driver::check::Engine;
pub use driver::library::{Options, Pipeline, check, results};
/// The DOM that [`ir::Node::to_element`] and [`ir::Ir::add_element`] speak.
pub use xmltree;

#[cfg(doctest)]
#[doc = include_str!("../docs/passes.md")]
struct WritingAPass;
