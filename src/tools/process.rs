//! Finds and runs an outside program, and ends it and its children at a time limit or Ctrl-C.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant};

use super::interrupt::{Guard, INTERRUPTED};
use crate::diagnostic::{Diagnostic, Place, Result};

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
    /// `None` if it was ended at the deadline or by Ctrl-C.
    pub(crate) status: Option<ExitStatus>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Output {
    pub(crate) fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// All that it printed: standard output, then standard error.
    pub(crate) fn text(&self) -> String {
        format!("{}{}", String::from_utf8_lossy(&self.stdout), String::from_utf8_lossy(&self.stderr))
    }
}

/// Runs `command` with `input` on its standard input. Only a failure to start it is an error.
pub(crate) fn run(command: &mut Command, input: &[u8], deadline: Option<Instant>) -> Result<Output> {
    let _guard = Guard::new();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let name = command.get_program().display().to_string();
    let mut child =
        command.spawn().map_err(|error| Diagnostic::error(Place::NONE, format!("cannot start `{name}`: {error}")))?;
    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    Ok(thread::scope(|scope| {
        // A program may stop reading early; its exit status says whether that was a fault.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        let stdout = scope.spawn(|| drain(stdout));
        let stderr = scope.spawn(|| drain(stderr));
        let start = Instant::now();
        let status = loop {
            match child.try_wait() {
                Ok(None) if !INTERRUPTED.load(SeqCst) && deadline.is_none_or(|deadline| Instant::now() < deadline) => {
                    thread::sleep((start.elapsed() / 50).clamp(Duration::from_micros(300), Duration::from_millis(20)));
                }
                ended => break ended.ok().flatten(),
            }
        };
        // SAFETY: `kill` takes no pointers. The group is the child's own, so this also ends whatever it started.
        unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
        let _ = child.wait();
        Output { status, stdout: stdout.join().unwrap_or_default(), stderr: stderr.join().unwrap_or_default() }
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
    _guard: Guard,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let _guard = Guard::new();
        let folder = tempfile::Builder::new().prefix("pipeline-").tempdir();
        Ok(Self {
            folder: folder
                .map_err(|error| Diagnostic::error(Place::NONE, format!("cannot make a temporary folder: {error}")))?,
            _guard,
        })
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

/// Why a program was ended before it had finished.
pub(crate) fn why_ended() -> String {
    if INTERRUPTED.load(SeqCst) {
        "the search was interrupted"
    } else {
        "the search stopped at the time limit (--timeout)"
    }
    .to_owned()
}
