//! Passes: functions from the tree to the tree. The driver's registry names them.

pub(crate) mod asm;
pub(crate) mod java;
pub(crate) mod model;
pub(crate) mod shape;
pub(crate) mod tables;
