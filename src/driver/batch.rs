//! Checks many designs at once, each in a process of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;

use super::asm::Finder;
use super::input::{classify, entries};
use crate::diagnostic::{Place, Result, fail};
use crate::job::{self, memory};
use crate::tools::interrupt::Guard;
use crate::tools::itself;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verb {
    #[default]
    Check,
    Prove,
}

pub(crate) struct Design {
    pub(crate) name: String,
    pub(crate) verb: Verb,
    /// What its inputs and flags are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) flags: Vec<OsString>,
}

/// What the process for one design left.
pub(crate) struct Outcome {
    /// `None` if it was stopped or died.
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Design {
    /// Its command line, with `more` flags after its own.
    pub(crate) fn words(&self, more: &[OsString]) -> Vec<OsString> {
        let verb = match self.verb {
            Verb::Check => "check",
            Verb::Prove => "prove",
        };
        let inputs = self.inputs.iter().map(OsString::from);
        [verb.into()].into_iter().chain([&self.flags, more].concat()).chain(["--".into()]).chain(inputs).collect()
    }
}

/// The designs that `inputs`, under `folder`, are for `--each`. A lone folder stands for what is in it.
pub(crate) fn each_of(inputs: &[PathBuf], folder: &Path, finder: &Finder) -> Result<Vec<PathBuf>> {
    let [only] = inputs else { return Ok(inputs.to_vec()) };
    let whole = folder.join(only);
    if !whole.is_dir() {
        return Ok(inputs.to_vec());
    }
    job::current().files.note_path(&whole);
    let holds_several = |path: &Path| classify(path, None).is_err() || !finder.ports_under(path, usize::MAX).is_empty();
    let within = |path: PathBuf| match path.is_dir() && holds_several(&path) {
        // What is not one design may still hold some, and none may go unchecked without a word.
        true if !path.is_symlink() => each_of(&[path], Path::new(""), finder).unwrap_or_default(),
        _ => vec![path],
    };
    let designs = match finder.is_for_one_kernel() || finder.is_port(&whole) {
        true => finder.ports_under(&whole, usize::MAX),
        false => entries(&whole).into_iter().flat_map(within).collect(),
    };
    let designs: Vec<PathBuf> =
        designs.into_iter().map(|path| only.join(path.strip_prefix(&whole).unwrap_or(&path))).collect();
    if designs.is_empty() { fail(Place::file(only), "this folder holds no design") } else { Ok(designs) }
}

/// Runs each design with `--format FORMAT`, as many at a time as the job has threads.
pub(crate) fn run(designs: &[Design], format: &str) -> Result<Vec<Outcome>> {
    let _guard = Guard::new();
    let at_once = designs.len().min(rayon::current_num_threads());
    let share = OsString::from(format!("--max-memory={}", (memory::default_limit() / at_once.max(1)) >> 20));
    let one = |design: &Design| {
        if job::must_stop().is_some() {
            return Ok(Outcome { code: None, stdout: String::new(), stderr: String::new() });
        }
        let mut words = design.words(&[format!("--format={format}").into()]);
        if design.verb == Verb::Check {
            // A later --max-memory, the user's own, wins.
            words.insert(1, share.clone());
        }
        let output = itself::captured(&words, &design.folder)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.and_then(|status| status.code());
        Ok(Outcome { code, stdout: text(&output.stdout), stderr: text(&output.stderr) })
    };
    designs.par_iter().with_max_len(1).map(one).collect()
}
