//! The JDK, Daikon and z3.

pub(crate) mod jdk;
pub(crate) mod z3;
