//! The JVM, z3 and Daikon.
