//! From a design to its C and its tests, and from a device's log back to the design.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
mod board;
mod build;
#[path = "../tables/design.rs"]
mod design;
mod examples;
mod logs;
mod mutants;
#[path = "../tables/random.rs"]
mod plain;
#[path = "../charts/random_tables.rs"]
mod random_tables;
#[allow(dead_code)]
#[path = "../charts/support.rs"]
mod support;
