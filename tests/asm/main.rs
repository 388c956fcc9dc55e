//! The tests of assembler: reading it, checking it at both levels, and generating it.

#[path = "../common/mod.rs"]
mod common;

mod addresses;
mod board;
mod chaining;
mod contract;
mod cores;
mod corpus;
mod dumps;
mod emulator;
mod forms;
mod generating;
mod logic;
mod model;
mod mutation;
mod packs;
mod reading;
mod register;
mod state;
mod support;
mod symmetry;
mod vendors;
