//! Registries, the pass manager, and the reading and writing of files.

pub(crate) mod asm;
pub(crate) mod back_ends;
pub(crate) mod batch;
pub(crate) mod check;
pub(crate) mod input;
pub(crate) mod java;
pub(crate) mod library;
pub(crate) mod manager;
pub(crate) mod output;
pub(crate) mod project;
pub(crate) mod registry;
pub(crate) mod table;
pub(crate) mod verify;
pub(crate) mod watch;

use encoding_rs::Encoding;

use crate::diagnostic::Diagnostic;

/// How to read sources, for every command that does.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Settings {
    /// The front end to use, whatever the extension
    #[arg(long, value_name = "FRONT_END", value_parser = registry::front_end_names())]
    pub(crate) from: Option<String>,
    /// The encoding of sources that have no byte order mark, such as shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = input::encoding_named)]
    pub(crate) encoding: Option<&'static Encoding>,
    #[command(flatten, next_help_heading = "Tables")]
    pub(crate) table: table::TableOptions,
    #[command(flatten, next_help_heading = "Assembler")]
    pub(crate) asm: asm::AsmOptions,
    #[command(flatten, next_help_heading = "Java")]
    pub(crate) java: java::JavaOptions,
}

/// What a front end or a pass is given besides its input.
#[derive(Default)]
pub(crate) struct Context {
    pub(crate) settings: Settings,
    /// Printed when the command ends.
    pub(crate) warnings: Vec<Diagnostic>,
}
