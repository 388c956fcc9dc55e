//! Analyses of Java: names, definite assignment, program points, and a small language that methods are lowered to.

pub(crate) mod flow;
pub(crate) mod points;
pub(crate) mod program;
pub(crate) mod shape;
pub(crate) mod ty;
