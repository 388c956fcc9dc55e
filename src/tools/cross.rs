//! Runs a cross compiler as far as assembler.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::cpp::{Headers, output_of, run_on};
use super::process::Program;
use crate::analysis::asm::cpu::{Compiler, Profile};
use crate::diagnostic::Result;

/// Code in which each variable goes by its own name, and each function is there and keeps the calling convention.
const PLAIN_CODE: &str = "-O1 -g1 -fno-section-anchors -fno-jump-tables -fno-ipa-ra -fno-ipa-reference -fno-ipa-pure-const \
    -ffunction-sections -fno-common -fno-pic -fno-stack-protector -fno-asynchronous-unwind-tables";

pub(crate) struct CrossCompiler {
    pub(crate) name: &'static str,
    path: PathBuf,
    pub(crate) options: Vec<String>,
}

impl CrossCompiler {
    pub(crate) fn find(profile: &dyn Profile) -> Result<Self> {
        let Compiler { program: name, variable, install, options } = profile.compiler();
        Ok(Self { name, path: Program { name, variable, install }.locate()?, options })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.options).args(PLAIN_CODE.split_whitespace()).args(["-ffreestanding", "-std=gnu11"]);
        command
    }

    /// Preprocesses the C `text`, which is the file at `path`, after the header `prelude`.
    pub(crate) fn preprocess(
        &self,
        path: &Path,
        text: &str,
        prelude: Option<&Path>,
        headers: &Headers,
        macros: &[String],
    ) -> Result<String> {
        let mut command = self.command();
        command.args(["-E", "-fno-working-directory", "-ftrack-macro-expansion=0", "-x", "c"]);
        if let Some(prelude) = prelude {
            command.arg("-include").arg(prelude);
        }
        run_on(command, self.name, path, text, headers, macros)
    }

    /// The assembler for preprocessed C.
    pub(crate) fn compile(&self, path: &Path, preprocessed: &str) -> Result<String> {
        let mut command = self.command();
        command.args(["-S", "-o", "-", "-x", "cpp-output", "-"]);
        output_of(command, self.name, path, preprocessed)
    }
}
