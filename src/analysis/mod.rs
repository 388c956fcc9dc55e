//! Facts about sources that several passes need.

pub(crate) mod asm;
pub(crate) mod java;
