//! Tests of Java: reading and printing, loop invariants, proofs and models.

#[path = "../common/mod.rs"]
mod common;
mod contracts;
mod daikon;
mod damage;
mod differential;
mod hierarchy;
mod infer;
mod jdk;
mod layout;
mod logic;
mod models;
mod objects;
mod projects;
mod proofs;
mod random;
mod rewrites;
mod round_trip;
mod syntax;
