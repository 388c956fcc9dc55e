//! What assembler means: typed views of a port and its tags, each CPU's instructions, and the machine that runs them.

pub(crate) mod code;
pub(crate) mod cpu;
pub(crate) mod diagnosis;
pub(crate) mod explore;
pub(crate) mod machine;
mod outline;
pub(crate) mod port;
pub(crate) mod program;
mod suggest;
pub(crate) mod tags;
pub(crate) mod term;
pub(crate) mod value;
