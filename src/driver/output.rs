//! Writes results, so that a failed run leaves earlier files as they were.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempPath;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::tools::interrupt::Guard;

/// Writes to standard output. A reader that has gone away is no error.
pub(crate) fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            fail(Place::NONE, format!("cannot write the output: {error}"))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere left to be told.
pub(crate) fn to_stderr(bytes: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(bytes.as_ref());
}

/// Replaces the file at `path`, whole or not at all.
pub(crate) fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let _guard = Guard::new();
    stage(path, write).and_then(commit).map_err(|error| unwritable(path, &error).into())
}

/// Writes each file under `folder`. None is replaced until all are written.
pub(crate) fn to_folder(folder: &Path, files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<()> {
    if let Some(twice) = files.iter().map(|(path, _)| path).duplicates().next() {
        return fail(Place::file(&folder.join(twice)), "two inputs would be written to this one file");
    }
    let _guard = Guard::new();
    let staged = files.iter().map(|(path, bytes)| {
        let path = folder.join(path);
        stage(&path, |out| out.write_all(bytes.as_ref())).map_err(|error| unwritable(&path, &error))
    });
    let staged: Vec<Staged> = staged.try_collect()?;
    Ok(staged.into_iter().try_for_each(commit).map_err(|error| unwritable(folder, &error))?)
}

/// A finished temporary file and the path that it will take; `None` if the bytes went straight to a device or pipe.
type Staged = Option<(TempPath, PathBuf)>;

fn stage(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Staged> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|about| !about.is_file()) {
        return write(&mut fs::OpenOptions::new().write(true).open(path)?).map(|()| None);
    }
    // A symbolic link is written through, not replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let permissions = existing.map_or(fs::Permissions::from_mode(0o666), |about| about.permissions());
    let mut file = tempfile::Builder::new().prefix(".pipeline-").permissions(permissions).tempfile_in(folder)?;
    write(&mut file)?;
    Ok(Some((file.into_temp_path(), path)))
}

fn commit(staged: Staged) -> io::Result<()> {
    staged.map_or(Ok(()), |(temporary, path)| Ok(temporary.persist(path)?))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Place::file(path), format!("cannot write this file: {error}"))
}

/// Fails if writing `path` would replace one of `inputs`.
pub(crate) fn spare_inputs(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let target = path.canonicalize().ok().filter(|target| target.is_file());
    if target.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == target) {
        return crate::diagnostic::fail(
            Place::file(path),
            "this is an input, and the output would replace it; choose another name",
        );
    }
    Ok(())
}
