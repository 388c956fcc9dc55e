//! Finds and runs an outside program, and ends it and its children when the job must stop.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Instant;

use super::group::Group;
use super::interrupt::{Guard, Litter};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::job::Stop;

/// A program that users install themselves.
pub(crate) struct Program {
    /// Its name on PATH.
    pub(crate) name: &'static str,
    /// The environment variable that may hold its path.
    pub(crate) variable: &'static str,
    /// How to get it, as in "install Debian's `spin` package".
    pub(crate) install: &'static str,
}

impl Program {
    pub(crate) fn locate(&self) -> Result<PathBuf> {
        let Self { name, variable, install } = self;
        let chosen = std::env::var_os(variable).filter(|path| !path.is_empty());
        let found = which::which(chosen.as_deref().unwrap_or(name.as_ref()))
            .ok()
            .and_then(|path| std::path::absolute(path).ok());
        found.ok_or_else(|| {
            let message = match &chosen {
                Some(path) => format!("{variable} is `{}`, but `{name}` is not there", path.display()),
                None => format!("`{name}` is not on PATH"),
            };
            Diagnostic::error(Place::NONE, message).hint(format!("{install}, or set {variable} to its path")).into()
        })
    }
}

/// What a program left.
pub(crate) struct Output {
    /// `None` if it was ended before it had finished.
    pub(crate) status: Option<ExitStatus>,
    /// Why it was ended.
    pub(crate) stopped: Option<Stop>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Output {
    pub(crate) fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Fails if the program died of a signal that was not ours. What it printed until then cannot be trusted.
    pub(crate) fn unless_crashed(self, program: &str) -> Result<Self> {
        // A shell reports its child's signal as 128 plus the signal's number.
        let is_crash = |status: &ExitStatus| status.signal().is_some() || matches!(status.code(), Some(129..=159));
        let Some(status) = self.status.filter(is_crash) else { return Ok(self) };
        let errors = String::from_utf8_lossy(&self.stderr);
        let last_words = errors.lines().rfind(|line| !line.trim().is_empty());
        let said = last_words.map_or(String::new(), |line| format!(", after saying: {}", line.trim()));
        let error = Diagnostic::error(Place::NONE, format!("{program} crashed or was killed ({status}){said}"));
        Err(error.hint("that is a fault of the program or a want of memory, not a result about your source").into())
    }

    /// All that it printed: standard output, then standard error.
    pub(crate) fn text(&self) -> String {
        format!("{}{}", String::from_utf8_lossy(&self.stdout), String::from_utf8_lossy(&self.stderr))
    }
}

/// Runs `command` with `input` on its standard input. Only a failure to start it is an error.
pub(crate) fn run(command: &mut Command, input: &[u8], deadline: Option<Instant>) -> Result<Output> {
    let _guard = Guard::new();
    let mut group = Group::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let stdin = group.child.stdin.take();
    let stdout = group.child.stdout.take();
    let stderr = group.child.stderr.take();
    Ok(thread::scope(|scope| {
        // A program may stop reading early; its exit status says whether that was a fault.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        let stdout = scope.spawn(|| drain(stdout));
        let stderr = scope.spawn(|| drain(stderr));
        let ending = group.wait(deadline);
        // The pipes stay open until the program's own children are gone too.
        drop(group);
        let stdout = stdout.join().expect("reading a pipe does not panic");
        let stderr = stderr.join().expect("reading a pipe does not panic");
        Output { status: ending.ok(), stopped: ending.err(), stdout, stderr }
    }))
}

fn drain(pipe: Option<impl Read>) -> Vec<u8> {
    let mut bytes = Vec::new();
    // What was read before an error is still worth showing.
    let _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
    bytes
}

/// A temporary folder, removed when dropped, also after Ctrl-C.
pub(crate) struct Scratch {
    folder: tempfile::TempDir,
    _litter: Litter,
    _guard: Guard,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let _guard = Guard::new();
        let folder = tempfile::Builder::new().prefix("pipeline-").tempdir();
        let folder = folder
            .map_err(|error| Diagnostic::error(Place::NONE, format!("cannot make a temporary folder: {error}")))?;
        Ok(Self { _litter: Litter::new(folder.path()), folder, _guard })
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file, and the folders above it, and gives its path.
    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, contents));
        written.map_err(|error| {
            Diagnostic::error(Place::file(&path), format!("cannot write a temporary file: {error}"))
        })?;
        Ok(path)
    }
}
