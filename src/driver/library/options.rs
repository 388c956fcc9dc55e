//! The command's options, for a program that uses the library.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};

use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::driver::Settings;
use crate::driver::check::{Engine, Flags, Search};
use crate::driver::manager::{Stage, Watch};
use crate::job::Job;

/// How to read sources, what to run over them, and how to search. The default is the command's.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) settings: Settings,
    pub(super) search: Search,
    pub(super) stages: Vec<Stage>,
    pub(super) watch: Watch,
    files: Vec<(PathBuf, Arc<[u8]>)>,
    interrupted: Arc<AtomicBool>,
}

#[derive(clap::Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Line {
    #[command(flatten)]
    flags: Flags,
}

impl Options {
    /// Reads the flags of `pipeline check`, as in `["--tags", "port.tags", "-DFPU"]`.
    ///
    /// It takes all but `--format`, `--report` and `--strict`, which say what the command does with its results.
    pub fn from_flags(flags: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Result<Self> {
        let matches = Line::command().try_get_matches_from(flags).map_err(misuse)?;
        let Flags { search, chain, watch, settings } = Flags::from_arg_matches(&matches).map_err(misuse)?;
        Ok(Self { settings, search, stages: chain.stages(&matches)?, watch, ..Self::default() })
    }

    /// As `--engine`.
    pub fn engine(mut self, engine: Engine) -> Self {
        self.search.engine = engine;
        self
    }

    /// As `--timeout`.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.search.timeout = Some(timeout);
        self
    }

    /// As `--max-states`.
    pub fn max_states(mut self, states: u64) -> Self {
        self.search.max_states = Some(states.max(1));
        self
    }

    /// As `--max-memory`.
    pub fn max_memory(mut self, megabytes: u32) -> Self {
        self.search.max_memory = Some(megabytes.max(1));
        self
    }

    /// Ends the work, as Ctrl-C ends the command's, once another thread sets `flag`.
    pub fn stop_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupted: flag, ..self }
    }

    /// Has `contents` read in place of the file at `path`, which need not exist: a source, a dump or a file of tags.
    ///
    /// Outside programs do not see it, so a header for the C preprocessor must be on the disk.
    pub fn file(mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) -> Self {
        self.files.push((path.into(), contents.into().into()));
        self
    }

    pub(super) fn job(&self) -> Arc<Job> {
        let job = Job::new(Arc::clone(&self.interrupted));
        for (path, contents) in &self.files {
            job.files.put_in_memory(path.clone(), Arc::clone(contents));
        }
        job
    }
}

fn misuse(error: clap::Error) -> Errors {
    let text = error.to_string();
    let cause = text.split_once('\n').map_or(text.as_str(), |(first, _)| first);
    Diagnostic::error(Place::NONE, cause.trim_start_matches("error: ")).into()
}
