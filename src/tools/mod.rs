//! Outside programs. This is the only code that starts a process.

pub(crate) mod cpp;
pub(crate) mod cross;
pub(crate) mod filter;
pub(crate) mod group;
pub(crate) mod interrupt;
pub(crate) mod itself;
pub(crate) mod java;
pub(crate) mod nusmv;
pub(crate) mod process;
pub(crate) mod spin;
