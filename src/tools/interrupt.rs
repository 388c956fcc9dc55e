//! Ctrl-C: work that has something to report or to clean up is asked to stop; otherwise the process ends.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// Set once the user has asked to stop.
pub(crate) static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// Takes over SIGINT, SIGTERM and SIGHUP. A second signal ends the process at once.
pub(crate) fn install() {
    // If the handler cannot be set, the default one still ends the process.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, SeqCst) || GUARDS.load(SeqCst) == 0 {
            std::process::exit(130);
        }
    });
}

/// While one lives, its owner watches [`INTERRUPTED`] and stops by itself.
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
