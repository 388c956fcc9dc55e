//! State tables, from the file to the verdict.

#[path = "../common/mod.rs"]
mod common;

mod cluster;
mod corpus;
mod design;
mod engines;
mod errors;
mod forms;
mod growth;
mod layouts;
mod loose;
mod meaning;
mod names;
mod random;
mod reductions;
mod strangers;
mod symbolic;
mod wording;
mod workbooks;
