//! The one place that writes results: whole or not at all, and never over a file that the job has read.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempPath;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::job;
use crate::tools::interrupt::{Guard, Litter};

/// The kernel's own limit.
const MOST_LINKS: usize = 40;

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

/// Replaces the file at `path`.
pub(crate) fn to_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    spare_inputs(path)?;
    stage(path, write).and_then(commit).map_err(|error| unwritable(path, &error).into())
}

/// Writes each file under `folder`. None is replaced until all are written.
pub(crate) fn to_folder(folder: &Path, files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<()> {
    if let Some(twice) = files.iter().map(|(path, _)| path).duplicates().next() {
        return fail(Place::file(&folder.join(twice)), "two inputs would be written to this one file");
    }
    files.iter().try_for_each(|(path, _)| spare_inputs(&folder.join(path)))?;
    let staged = files.iter().map(|(path, bytes)| {
        let path = folder.join(path);
        stage(&path, |out| out.write_all(bytes.as_ref())).map_err(|error| unwritable(&path, &error))
    });
    let staged: Vec<Option<Staged>> = staged.try_collect()?;
    // Ctrl-C must not leave some files new and others old.
    let _guard = Guard::new();
    Ok(staged.into_iter().rev().try_for_each(commit).map_err(|error| unwritable(folder, &error))?)
}

/// Fails if [`to_file`] is bound to, so that long work is not begun in vain.
pub(crate) fn try_out(path: &Path) -> Result<()> {
    spare_inputs(path)?;
    let attempt = || match fs::metadata(path) {
        Ok(about) if about.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(about) if !about.is_file() => Ok(()),
        _ => {
            let target = through_links(path)?;
            let nearest = target.ancestors().skip(1).find(|folder| folder.exists());
            tempfile::tempfile_in(nearest.ok_or(io::ErrorKind::NotFound)?).map(drop)
        }
    };
    attempt().map_err(|error: io::Error| unwritable(path, &error).into())
}

fn spare_inputs(path: &Path) -> Result<()> {
    // `new/../input` names no file until `new` has been made.
    let about = fs::metadata(path).or_else(|_| fs::metadata(through_links(path)?));
    if about.is_ok_and(|about| job::current().files.must_keep(&about)) {
        let error = Diagnostic::error(Place::file(path), "this is an input, and the output would replace it");
        return Err(error.hint("choose another name; `run` and `infer` take --in-place if that is meant").into());
    }
    Ok(())
}

/// A finished temporary file, and the path that it will take.
struct Staged {
    temporary: TempPath,
    path: PathBuf,
    _litter: Litter,
}

/// `None` if the bytes went straight to a device or a pipe.
fn stage(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Option<Staged>> {
    if fs::metadata(path).is_ok_and(|about| !about.is_file()) {
        return write(&mut fs::OpenOptions::new().write(true).open(path)?).map(|()| None);
    }
    let path = through_links(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let as_any_new_file = fs::Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().prefix(".pipeline-").permissions(as_any_new_file).tempfile_in(folder)?;
    let _litter = Litter::new(file.path());
    if let Ok(old) = fs::metadata(&path) {
        // Only root may give a file away, and only a member may choose its group.
        let _ = std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()))
            .or_else(|_| std::os::unix::fs::fchown(file.as_file(), None, Some(old.gid())));
        file.as_file().set_permissions(old.permissions())?;
    }
    write(&mut file)?;
    Ok(Some(Staged { temporary: file.into_temp_path(), path, _litter }))
}

fn commit(staged: Option<Staged>) -> io::Result<()> {
    staged.map_or(Ok(()), |staged| Ok(staged.temporary.persist(staged.path)?))
}

/// Where `path` leads, whether or not it or its folders exist yet. A symbolic link is written through, not replaced.
fn through_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                std::path::Component::ParentDir => _ = plain.pop(),
                name => plain.push(name),
            }
            plain = fs::canonicalize(&plain).unwrap_or(plain);
        }
        let Ok(target) = fs::read_link(&plain) else { return Ok(plain) };
        path = plain.with_file_name(target);
    }
    Err(io::Error::from_raw_os_error(libc::ELOOP))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Place::file(path), format!("cannot write this file: {error}"))
}
