//! The formats of `check` and `prove`.

use crate::diagnostic::Result;
use crate::driver::back_ends::{Target, built_in_only};
use crate::driver::{Context, output};
use crate::ir::Ir;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    /// JUnit's XML, for the test reports of CI systems
    Junit,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// The `results` of the IR
    Xml,
}

impl Format {
    /// Prints a document of `results`, if this format is made from one.
    pub(super) fn print_tree(self, results: Ir) -> Result<()> {
        let target = match self {
            Self::Text | Self::Json => return Ok(()),
            Self::Junit => Target::Templates(built_in_only("junit")?.into()),
            Self::Sarif => Target::Templates(built_in_only("sarif")?.into()),
            Self::Xml => Target::Xml,
        };
        target.write(results, None, &mut Context::default())
    }
}

pub(super) fn print_text(text: &str) -> Result<()> {
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}
