//! Front ends: each lowers one kind of source to its dialect of the IR.

pub(crate) mod asm;
pub(crate) mod chart;
pub(crate) mod expr;
pub(crate) mod java;
pub(crate) mod names;
pub(crate) mod table;
