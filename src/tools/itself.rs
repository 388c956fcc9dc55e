//! Runs this same program again. In a process of its own, a check has its own folder, memory and limits.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use super::group::Group;
use super::process::{self, Output};
use crate::diagnostic::{Place, Result, fail};

fn command(words: &[OsString]) -> Result<Command> {
    let program = std::env::current_exe();
    let mut command =
        Command::new(program.or_else(|error| fail(Place::NONE, format!("cannot find this program: {error}")))?);
    command.args(words);
    Ok(command)
}

/// Runs it in `folder`, and takes what it prints.
pub(crate) fn captured(words: &[OsString], folder: &Path) -> Result<Output> {
    process::run(command(words)?.current_dir(folder), &[], None)
}

/// Runs it with a further variable of the environment, and lets it print, until it ends or the job must stop.
pub(crate) fn shown(words: &[OsString], variable: &str, value: &Path) -> Result<()> {
    _ = Group::start(command(words)?.env(variable, value).stdin(Stdio::null()))?.wait(None);
    Ok(())
}
