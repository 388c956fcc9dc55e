//! The files that a job has read, so that it writes over none, and those that it has only in memory.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(crate) struct Files(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By device and inode, which every link to a file and every spelling of its path share.
    inputs: FxHashSet<(u64, u64)>,
    /// The files and folders that were asked for, whether or not they were there.
    paths: FxHashSet<PathBuf>,
    may_replace_inputs: bool,
    in_memory: FxHashMap<PathBuf, Arc<[u8]>>,
}

impl Files {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts the file at `path` as an input, if there is one. `driver::input::Input` does so for all that it reads.
    pub(crate) fn note_input(&self, path: impl AsRef<Path>) {
        if let Ok(about) = std::fs::metadata(&path) {
            self.note_opened(&about);
            if about.is_file() {
                self.note_path(path.as_ref());
            }
        }
    }

    /// The job's result depends on what is at `path`.
    pub(crate) fn note_path(&self, path: &Path) {
        self.known().paths.insert(path.to_owned());
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.known().paths.iter().cloned().collect()
    }

    pub(crate) fn note_opened(&self, about: &Metadata) {
        if about.is_file() {
            self.known().inputs.insert((about.dev(), about.ino()));
        }
    }

    /// The user has asked for output in place.
    pub(crate) fn allow_replacing_inputs(&self) {
        self.known().may_replace_inputs = true;
    }

    /// Whether writing this file would lose an input.
    pub(crate) fn must_keep(&self, about: &Metadata) -> bool {
        let known = self.known();
        !known.may_replace_inputs && known.inputs.contains(&(about.dev(), about.ino()))
    }

    /// Makes `bytes` what is read for `path`, whatever the disk has.
    pub(crate) fn put_in_memory(&self, path: PathBuf, bytes: Arc<[u8]>) {
        self.known().in_memory.insert(path, bytes);
    }

    pub(crate) fn in_memory(&self, path: &Path) -> Option<Arc<[u8]>> {
        self.known().in_memory.get(path).cloned()
    }
}
