//! The JDK, Maven, Gradle, Daikon and z3.

pub(crate) mod builders;
pub(crate) mod jdk;
pub(crate) mod z3;
