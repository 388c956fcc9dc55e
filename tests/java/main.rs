//! Tests of Java: reading and printing, loop invariants, proofs and models.

#[path = "../common/mod.rs"]
mod common;
mod jdk;
mod round_trip;
mod syntax;
