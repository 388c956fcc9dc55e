//! Counts the work and the memory of a symbolic search, and ends it at a limit or at the end of its turn.

use std::cell::Cell;

use crate::check::limits::{Limits, Stop};

/// The limits are looked at once in this much work.
const LOOK: usize = 1 << 10;
/// What an entry of a hash table takes, with the room that the table needs to grow.
const ENTRY: usize = 48;

/// How much work a search may do, given how many states it knows of.
pub(in crate::check) type Allowance = Box<dyn Fn(f64) -> usize>;

pub(in crate::check) struct Meter<'a> {
    limits: Limits<'a>,
    allowance: Cell<Option<Allowance>>,
    work: Cell<usize>,
    /// The work at which a part of a turn ends.
    slice_end: Cell<usize>,
    next_look: Cell<usize>,
    bytes: Cell<usize>,
    /// The memory that others hold.
    taken: Cell<usize>,
    /// At least this many states are reachable.
    states: Cell<f64>,
}

impl<'a> Meter<'a> {
    pub(in crate::check) fn new(limits: &Limits<'a>) -> Self {
        Self {
            limits: *limits,
            allowance: Cell::default(),
            work: Cell::default(),
            slice_end: Cell::new(usize::MAX),
            next_look: Cell::default(),
            bytes: Cell::default(),
            taken: Cell::default(),
            states: Cell::default(),
        }
    }

    pub(super) fn start_turn(&self, allowance: Option<Allowance>, taken: usize) {
        self.allowance.set(allowance);
        self.taken.set(taken);
        self.next_look.set(0);
    }

    /// Lets `job` do about this much work. Gives `None` if it needs more, and the turn has more.
    pub(super) fn slice<T>(&self, work: usize, job: impl FnOnce() -> Result<T, Stop>) -> Result<Option<T>, Stop> {
        self.slice_end.set(self.work.get().saturating_add(work));
        let result = job();
        self.slice_end.set(usize::MAX);
        match result {
            Err(Stop::Turn) => self.look().map(|()| None),
            result => result.map(Some),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.get()
    }

    /// How much more work the memory allows.
    pub(super) fn affordable(&self) -> usize {
        self.limits.memory.saturating_sub(self.bytes.get() + self.taken.get()) / (2 * ENTRY)
    }

    pub(super) fn free(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() - bytes);
    }

    pub(super) fn work(&self) -> usize {
        self.work.get()
    }

    pub(in crate::check) fn states(&self) -> f64 {
        self.states.get()
    }

    pub(super) fn has_found(&self, states: f64) {
        self.states.set(self.states.get().max(states));
    }

    /// Counts a new entry of a table, which owns `bytes` more.
    #[inline]
    pub(super) fn keep(&self, bytes: usize) {
        self.bytes.set(self.bytes.get() + ENTRY + bytes);
        self.work.set(self.work.get() + 1 + bytes / ENTRY);
    }

    /// Counts work that leaves nothing behind.
    #[inline]
    pub(super) fn spend(&self, work: usize) -> Result<(), Stop> {
        self.work.set(self.work.get() + work);
        self.go_on()
    }

    /// Counts a walk along the edges of a node. A few are part of any operation.
    #[inline]
    pub(super) fn walk(&self, edges: usize) -> Result<(), Stop> {
        self.spend(edges / 16)
    }

    #[inline]
    fn go_on(&self) -> Result<(), Stop> {
        if self.work.get() < self.next_look.get() { Ok(()) } else { self.look() }
    }

    #[cold]
    fn look(&self) -> Result<(), Stop> {
        self.limits.allow(self.bytes.get() + self.taken.get())?;
        let allowance = self.allowance.take();
        let is_over = allowance.as_ref().is_some_and(|allowance| self.work.get() > allowance(self.states.get()));
        self.allowance.set(allowance);
        if is_over || self.work.get() >= self.slice_end.get() {
            return Err(Stop::Turn);
        }
        (self.limits.progress)(self.states.get() as usize);
        self.next_look.set(self.work.get() + LOOK);
        Ok(())
    }
}
