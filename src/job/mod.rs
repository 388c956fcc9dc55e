//! One command, or one use of the library: its threads, its limits, and the files that it reads.
//!
//! Every thread of a job knows that job, so any phase can ask [`must_stop`] without being handed anything, and several
//! jobs can run in one process.

mod files;
pub(crate) mod memory;
mod watch;

use std::cell::OnceCell;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use watch::{Allowance, Patience, Stop};

use crate::diagnostic::{Place, Result, fail};

/// What trees 10,000 deep need. Only the pages that are used cost memory.
const DEEP_STACK: usize = 256 << 20;

thread_local! {
    static CURRENT: OnceCell<Arc<Job>> = const { OnceCell::new() };
}

#[derive(Default)]
pub(crate) struct Job {
    /// Set by whoever wants the job to end: Ctrl-C, or the program that uses the library.
    pub(crate) interrupted: Arc<AtomicBool>,
    pub(crate) files: files::Files,
    watch: watch::Watch,
}

impl Job {
    pub(crate) fn new(interrupted: Arc<AtomicBool>) -> Arc<Self> {
        Arc::new(Self { interrupted, ..Self::default() })
    }

    /// Runs `work`, and all that it does in parallel, on threads of the job's own.
    pub(crate) fn run<T: Send>(self: &Arc<Self>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        // A stack counts in full against a cap on the address space, so under one there are fewer threads.
        let for_stacks = memory::address_space().map_or(usize::MAX, |room| room / 5);
        let threads = wanted_threads().min(for_stacks / DEEP_STACK).max(1);
        let job = Arc::clone(self);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(DEEP_STACK.min(for_stacks))
            .start_handler(move |_| CURRENT.with(|current| _ = current.set(Arc::clone(&job))))
            .build();
        pool.or_else(|error| fail(Place::NONE, format!("cannot start a thread: {error}")))?.install(work)
    }
}

fn wanted_threads() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse::<NonZero<usize>>().ok());
    asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// The job of this thread. A thread that belongs to none gets one without limits.
pub(crate) fn current() -> Arc<Job> {
    CURRENT.with(|current| current.get().cloned()).unwrap_or_default()
}

/// Runs `work` on the threads of this job, or on new ones if the caller is outside any: never on rayon's global pool.
pub(crate) fn in_parallel<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let is_inside = CURRENT.with(|current| current.get().is_some());
    if is_inside { work() } else { current().run(work) }
}

/// Why the work must end now, if it must. This costs a few loads, so a loop can ask on every round.
pub(crate) fn must_stop() -> Option<Stop> {
    CURRENT.with(|current| current.get()?.must_stop())
}

/// Fails if the work must end, for a phase that has nothing to show until it is done.
pub(crate) fn go_on() -> Result<()> {
    must_stop().map_or(Ok(()), |stop| fail(Place::NONE, stop.message("the work")))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::SeqCst;

    use rayon::prelude::*;

    use super::*;

    #[test]
    fn every_thread_of_a_job_hears_its_stop_and_no_other_job_does() {
        let stopped = Job::new(Arc::default());
        stopped.interrupted.store(true, SeqCst);
        let asks = || Ok((0..64).into_par_iter().filter(|_| must_stop().is_some()).count());
        assert_eq!(stopped.run(asks), Ok(64));
        assert_eq!(Job::new(Arc::default()).run(asks), Ok(0));
        assert_eq!(must_stop(), None);
    }
}
