//! Holds a job to its limits of time and memory.
//!
//! A thread looks at the clock and the process's size, so that the work itself only reads a flag.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Job, memory};

const LOOK_EVERY: Duration = Duration::from_millis(10);
/// What the process may hold beside a search that has all of its limit: the model, and the allocator's spare pages.
const OVERHEAD: usize = 32 << 20;

/// Why work must end before it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Time,
    /// With the limit, in bytes.
    Memory(usize),
    Interrupted,
}

impl Stop {
    /// A sentence about `work`, such as "the search".
    pub(crate) fn message(self, work: &str) -> String {
        match self {
            Self::Time => format!("{work} stopped at the time limit (--timeout)"),
            Self::Memory(bytes) => format!("{work} stopped at the memory limit of {} MB (--max-memory)", bytes >> 20),
            Self::Interrupted => format!("{work} was interrupted"),
        }
    }
}

/// What a job may spend.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(crate) deadline: Option<Instant>,
    /// In bytes, beyond what the process held at the start.
    pub(crate) memory: usize,
}

/// How long work that was told to stop is waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Patience {
    /// It has nothing to show yet.
    #[default]
    Short,
    /// It has findings to put in order.
    Long,
}

#[derive(Default)]
pub(super) struct Watch {
    /// Whether `state` has a stop.
    is_spent: AtomicBool,
    is_reprieved: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    allowance: Option<Allowance>,
    stop: Option<Stop>,
    patience: Patience,
    /// Since when the work has known that it must stop.
    told: Option<Instant>,
}

impl Job {
    fn state(&self) -> MutexGuard<'_, State> {
        self.watch.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn must_stop(&self) -> Option<Stop> {
        self.cause_to_stop().filter(|_| !self.watch.is_reprieved.load(Relaxed))
    }

    fn cause_to_stop(&self) -> Option<Stop> {
        if self.interrupted.load(Relaxed) {
            return Some(Stop::Interrupted);
        }
        self.watch.is_spent.load(Relaxed).then(|| self.state().stop)?
    }

    /// The limits that are in force.
    pub(crate) fn allowance(&self) -> Option<Allowance> {
        self.state().allowance
    }

    pub(crate) fn set_patience(&self, patience: Patience) {
        self.state().patience = patience;
    }

    /// Lets `work` finish though the job must stop. It is for the short way from a search that stopped to its report.
    pub(crate) fn reprieved<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.watch.is_reprieved.swap(true, Relaxed);
        let result = work();
        self.watch.is_reprieved.store(before, Relaxed);
        result
    }

    /// Runs `work` under limits. `overrun` is called, on another thread, if it goes on long after it must stop.
    pub(crate) fn within<T>(
        &self,
        allowance: Allowance,
        overrun: &(dyn Fn(Stop) + Sync),
        work: impl FnOnce() -> T,
    ) -> T {
        *self.state() = State { allowance: Some(allowance), ..State::default() };
        let at_start = memory::resident();
        let (working, done) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || {
                while done.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                    if let Some(stop) = self.look(allowance, memory::resident().saturating_sub(at_start)) {
                        return overrun(stop);
                    }
                }
            });
            let _working = working;
            work()
        });
        self.watch.is_spent.store(false, Relaxed);
        *self.state() = State::default();
        result
    }

    /// Notes a limit that has been reached, and gives it if the work has overrun it.
    fn look(&self, allowance: Allowance, used: usize) -> Option<Stop> {
        let now = Instant::now();
        let most = allowance.memory.saturating_add(OVERHEAD);
        let is_late = allowance.deadline.is_some_and(|deadline| now >= deadline);
        let reached = is_late.then_some(Stop::Time).or((used > most).then_some(Stop::Memory(allowance.memory)));
        if let Some(reached) = reached {
            self.state().stop.get_or_insert(reached);
            self.watch.is_spent.store(true, Relaxed);
        }
        let stop = self.cause_to_stop()?;
        let mut state = self.state();
        let waited = now - *state.told.get_or_insert(now);
        let has_overrun = match state.patience {
            Patience::Short => waited > Duration::from_secs(1) || used > most.saturating_add(most / 2),
            Patience::Long => waited > Duration::from_secs(10),
        };
        has_overrun.then_some(stop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: Allowance = Allowance { deadline: None, memory: 100 << 20 };

    #[test]
    fn work_is_told_to_stop_at_a_limit_and_given_up_far_past_it() {
        let job = Job::default();
        assert_eq!(job.look(ROOMY, 120 << 20), None);
        assert_eq!(job.must_stop(), None);
        assert_eq!(job.look(ROOMY, 140 << 20), None);
        assert_eq!(job.must_stop(), Some(Stop::Memory(100 << 20)));
        assert_eq!(job.reprieved(|| job.must_stop()), None);
        assert_eq!(job.look(ROOMY, 250 << 20), Some(Stop::Memory(100 << 20)));
    }

    #[test]
    fn a_limit_ends_with_the_work_that_it_was_for() {
        let job = Job::default();
        let late = Allowance { deadline: Some(Instant::now()), memory: usize::MAX };
        let heard = job.within(late, &|_| {}, || std::iter::repeat_with(|| job.must_stop()).flatten().next());
        assert_eq!(heard, Some(Stop::Time));
        assert_eq!(job.must_stop(), None);
    }
}
