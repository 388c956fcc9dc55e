//! Statecharts: nested states, time and data, from tables, SCXML, Mermaid and PlantUML.

#[path = "../common/mod.rs"]
mod common;

mod diagrams;
mod engines;
mod meaning;
mod oracle;
#[path = "../tables/random.rs"]
mod plain;
mod random_scxml;
mod random_tables;
mod round_trip;
mod scxml;
mod simulate;
mod support;
mod time;
