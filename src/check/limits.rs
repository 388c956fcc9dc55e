//! What ends a search early.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub(crate) states: usize,
    pub(crate) deadline: Option<Instant>,
    /// In bytes.
    pub(crate) memory: usize,
    pub(crate) interrupted: &'a AtomicBool,
    /// Told the number of states now and then.
    pub(crate) progress: &'a (dyn Fn(usize) + Sync),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Stop {
    #[error("the search stopped at the limit of {0} states (--max-states)")]
    States(usize),
    #[error("the search stopped at the time limit (--timeout)")]
    Time,
    #[error("the search stopped at the memory limit of {} MB (--max-memory)", .0 >> 20)]
    Memory(usize),
    #[error("the search was interrupted")]
    Interrupted,
    #[error("this is past the limit of {0} {1}")]
    Size(usize, &'static str),
    #[error("the search has had its turn")]
    Turn,
}

impl Limits<'_> {
    /// Fails if time is up, or `bytes` is more than may be used.
    pub(super) fn allow(&self, bytes: usize) -> Result<(), Stop> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Stop::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Time)
        } else if bytes > self.memory {
            Err(Stop::Memory(self.memory))
        } else {
            Ok(())
        }
    }
}
