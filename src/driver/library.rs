//! The pipeline as a library, for passes written in Rust.

use std::path::Path;

use super::check::Search;
use super::manager::Manager;
use super::{Context, back_ends, with_deep_stacks};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::Ir;
use crate::report;

/// A document on its way from sources to a back end or a verdict, with the command line's default settings.
pub struct Pipeline {
    ir: Ir,
    context: Context,
}

impl Pipeline {
    /// Reads files and folders, each with the front end that its extension picks.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut context = Context::default();
        Ok(Self { ir: with_deep_stacks(|| Manager::default().read(&paths, &mut context))?, context })
    }

    /// Starts from a tree that the caller has made.
    pub fn new(ir: Ir) -> Result<Self> {
        ir.verify().map(|()| Self { ir, context: Context::default() })
    }

    /// The tree as it stands.
    pub fn ir(&self) -> &Ir {
        &self.ir
    }

    /// Runs the caller's own pass, and verifies what it leaves.
    pub fn apply(mut self, pass: impl FnOnce(&mut Ir) -> Result<()>) -> Result<Self> {
        pass(&mut self.ir)?;
        self.ir.verify().map(|()| self)
    }

    /// Runs a built-in pass, named as for `--pass`.
    pub fn pass(mut self, spec: &str) -> Result<Self> {
        with_deep_stacks(|| Manager::default().run_all(&[spec], &mut self.ir, &mut self.context)).map(|()| self)
    }

    /// The warnings of the front ends and passes so far.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.context.warnings
    }

    /// Prints the tree with a back end, named as for `--emit`. Several files come one after another.
    pub fn emit(mut self, back_end: &str) -> Result<String> {
        Ok(with_deep_stacks(|| back_ends::emit(back_end, self.ir, &mut self.context))?
            .into_iter()
            .map(|file| file.text)
            .collect())
    }

    /// Checks with the embedded engine, and gives what `check --format json` prints.
    pub fn check(mut self) -> Result<String> {
        let found = with_deep_stacks(|| Search::default().check(self.ir, None, &mut self.context))?;
        Ok(format!("{:#}", report::json::report(&found)))
    }
}
