//! Ctrl-C: work that has something to report or to clean up is asked to stop; otherwise the process ends.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// `timeout` signals the command and then its group, which is one request.
const SAME_REQUEST: Duration = Duration::from_millis(100);
/// What a shell reports for a command that Ctrl-C ended.
pub(crate) const INTERRUPTED_STATUS: u8 = 130;

static GUARDS: AtomicUsize = AtomicUsize::new(0);
/// The temporary files and folders that exist.
static LITTER: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Takes over SIGINT, SIGTERM and SIGHUP, to set `interrupted`. A second signal ends the process at once.
///
/// Only the command calls this: the library leaves a process's signals alone.
pub(crate) fn install(interrupted: Arc<AtomicBool>) {
    let mut last = None::<Instant>;
    // If the handler cannot be set, the default one still ends the process.
    let _ = ctrlc::set_handler(move || {
        if last.replace(Instant::now()).is_some_and(|last| last.elapsed() < SAME_REQUEST) {
            return;
        }
        if interrupted.swap(true, SeqCst) || GUARDS.load(SeqCst) == 0 {
            exit_now(INTERRUPTED_STATUS);
        }
    });
}

/// Ends the process without waiting for its work. Outside programs end with it: see [`super::group`].
pub(crate) fn exit_now(status: u8) -> ! {
    // The lock is never given back, so nothing new is made.
    let litter = litter();
    for path in litter.iter() {
        // Nothing can be done about a file that will not go.
        let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
    }
    std::process::exit(status.into())
}

fn litter() -> MutexGuard<'static, Vec<PathBuf>> {
    LITTER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While one lives, its owner asks [`crate::job::must_stop`] and stops by itself.
pub(crate) struct Guard(());

impl Guard {
    pub(crate) fn new() -> Self {
        GUARDS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        GUARDS.fetch_sub(1, SeqCst);
    }
}

/// While one lives, [`exit_now`] removes its temporary file or folder.
pub(crate) struct Litter(PathBuf);

impl Litter {
    pub(crate) fn new(path: &Path) -> Self {
        litter().push(path.to_owned());
        Self(path.to_owned())
    }
}

impl Drop for Litter {
    fn drop(&mut self) {
        let mut litter = litter();
        if let Some(index) = litter.iter().rposition(|path| *path == self.0) {
            litter.swap_remove(index);
        }
    }
}
