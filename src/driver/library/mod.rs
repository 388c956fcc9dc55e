//! The pipeline as a library, for passes written in Rust and for tools that embed it.

mod options;
pub mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use options::Options;
use results::{File, Report};

use super::Context;
use super::back_ends::{Target, Variables};
use super::check::{Check, Search};
use super::manager::{Manager, Stage, admit};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::Ir;
use crate::job::Job;

/// A document on its way from sources to a back end or a verdict.
///
/// Its work runs on threads of its own, which end with each call. The process's signals are left alone.
pub struct Pipeline {
    ir: Ir,
    context: Context,
    manager: Manager,
    search: Search,
    job: Arc<Job>,
}

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}

impl Pipeline {
    /// Reads files and folders, each with the front end that its extension picks, with the default options.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::read_with(paths, &Options::default())
    }

    /// Reads files and folders, and runs the passes and filters that `options` name.
    pub fn read_with(paths: &[impl AsRef<Path>], options: &Options) -> Result<Self> {
        let paths = owned(paths);
        let read = Self::unverified(Ir::new(), options)
            .change(|pipeline| pipeline.manager.read(&paths, &mut pipeline.context).map(|ir| pipeline.ir = ir))?;
        options.stages.iter().try_fold(read, Self::stage)
    }

    /// Starts from a tree that the caller has made, with the default options.
    pub fn new(ir: Ir) -> Result<Self> {
        Self::new_with(ir, &Options::default())
    }

    /// Starts from a tree that the caller has made, and runs the passes and filters that `options` name.
    pub fn new_with(ir: Ir, options: &Options) -> Result<Self> {
        let admitted = Self::unverified(ir, options).change(|pipeline| admit(&pipeline.ir))?;
        options.stages.iter().try_fold(admitted, Self::stage)
    }

    fn unverified(ir: Ir, options: &Options) -> Self {
        Self {
            ir,
            context: Context { settings: options.settings.clone(), warnings: Vec::new() },
            manager: Manager::new(options.watch.clone()),
            search: options.search.clone(),
            job: options.job(),
        }
    }

    fn change(mut self, work: impl FnOnce(&mut Self) -> Result<()> + Send) -> Result<Self> {
        Arc::clone(&self.job).run(|| work(&mut self))?;
        Ok(self)
    }

    fn stage(self, stage: &Stage) -> Result<Self> {
        self.change(|pipeline| pipeline.manager.run(stage, &mut pipeline.ir, &mut pipeline.context))
    }

    /// The tree as it stands.
    pub fn ir(&self) -> &Ir {
        &self.ir
    }

    /// Runs the caller's own pass, and verifies the shape and the meaning of what it leaves.
    pub fn apply(mut self, pass: impl FnOnce(&mut Ir) -> Result<()>) -> Result<Self> {
        pass(&mut self.ir)?;
        self.change(|pipeline| admit(&pipeline.ir))
    }

    /// Runs a built-in pass, named as for `--pass`.
    pub fn pass(self, spec: &str) -> Result<Self> {
        self.stage(&Stage::pass(spec)?)
    }

    /// The warnings of the front ends and passes so far.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.context.warnings
    }

    /// Prints the tree with a back end, named as for `--emit`. Several files come one after another.
    pub fn emit(self, back_end: &str) -> Result<String> {
        Ok(self.emit_files(back_end)?.into_iter().map(|file| file.text).collect())
    }

    /// Prints the tree with a back end, named as for `--emit`, and gives each file apart.
    pub fn emit_files(self, back_end: &str) -> Result<Vec<File>> {
        let Self { mut ir, mut context, mut manager, job, .. } = self;
        job.run(|| {
            let target =
                Target::named(back_end, &Variables::default())?.prepare(&mut ir, &mut manager, &mut context)?;
            let files = target.files(ir, &mut context)?;
            Ok(files.into_iter().map(|file| File { path: file.path, text: file.text }).collect())
        })
    }

    /// Checks, and gives what `check --format json` prints.
    pub fn check(self) -> Result<String> {
        self.report().map(|report| report.json())
    }

    /// Checks, and gives the results as values. The limits of the options count from this call.
    pub fn report(self) -> Result<Report> {
        let Self { ir, mut context, mut manager, search, job } = self;
        let mut check = Check { search: &search, manager: &mut manager, context: &mut context, overrun: &drop };
        job.run(|| check.tree(ir)).map(Report::new)
    }
}

/// Does all that `pipeline check` does. The limits of `options` hold from the first byte read, and each `--config`
/// gets a run.
pub fn check(paths: &[impl AsRef<Path>], options: &Options) -> Result<Report> {
    let paths = owned(paths);
    let Pipeline { mut context, mut manager, search, job, .. } = Pipeline::unverified(Ir::new(), options);
    let mut check = Check { search: &search, manager: &mut manager, context: &mut context, overrun: &drop };
    job.run(|| check.paths(&paths, &options.stages, &mut |_| Ok(()))).map(Report::new)
}
