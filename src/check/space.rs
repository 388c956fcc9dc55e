//! The states of a model that a search has reached, what failed in them, and the runs to them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::limits::{Limits, Stop};
use super::program::{Failure, Program};
use super::rules::{Rules, Scratch};
use super::stuck::Blocked;
use crate::model::Run;
use crate::search::{MOST_STATES, Search, Store, System};

/// Where a claim fails: in a state, or in a step from it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fault {
    state: usize,
    step: Option<u32>,
}

/// What one thread has met.
#[derive(Default)]
pub(super) struct Notes {
    scratch: Scratch,
    found: Found,
}

#[derive(Default)]
struct Found {
    /// The first fault of each claim in a state, and the first in a step.
    faults: FxHashMap<(u32, bool), Fault>,
    /// By `stuck` claim: the first state where its process waits and no step at all is enabled.
    deadlocks: FxHashMap<usize, usize>,
}

fn keep_least<Key: Eq + std::hash::Hash, T: Ord + Copy>(table: &mut FxHashMap<Key, T>, key: Key, value: T) {
    table.entry(key).and_modify(|least| *least = value.min(*least)).or_insert(value);
}

/// A model as the search sees it.
struct Explorer<'s, 'a> {
    rules: &'s Rules<'a>,
    blocked: &'s Blocked,
}

impl System for Explorer<'_, '_> {
    type Notes = Notes;

    #[inline(always)]
    fn expand(&self, number: usize, state: &[u64], next: &mut Vec<u64>, notes: &mut Notes) {
        self.rules.successors(state, next, &mut notes.scratch);
        let outcomes = &notes.scratch.outcomes;
        for &Failure { claim, step } in &outcomes.failures {
            keep_least(&mut notes.found.faults, (claim, step.is_some()), Fault { state: number, step });
        }
        // Past a cut, any process might move again.
        if !self.blocked.is_empty() && outcomes.failures.is_empty() {
            self.blocked.note(number, &outcomes.steps);
            if outcomes.steps.is_empty() {
                self.blocked.waiting(state).for_each(|claim| keep_least(&mut notes.found.deadlocks, claim, number));
            }
        }
        self.rules.thin(state, next, &outcomes.steps, |_| {});
    }

    /// What can move again from a successor can from here. Learning that now spares `stuck` a sweep.
    #[inline(always)]
    fn meet(&self, number: usize, successors: &[u32]) {
        if !self.blocked.is_empty() && self.rules.symmetry.is_none() {
            self.blocked.learn(number, successors);
        }
    }
}

pub(super) struct Space<'a> {
    pub(super) rules: Rules<'a>,
    search: Search<Notes>,
    found: Found,
    pub(super) blocked: Blocked,
    /// As [`super::numbers::Numbers`] numbers them.
    pub(super) marks: Vec<bool>,
    pub(super) stopped: Option<Stop>,
}

impl<'a> Space<'a> {
    pub(super) fn new(rules: Rules<'a>, limits: &Limits<'_>) -> Self {
        let program = &rules.program;
        let layout = &program.layout;
        Self {
            search: Search::new(layout.bits, &layout.initial, rayon::current_num_threads(), limits.states),
            found: Found::default(),
            blocked: Blocked::new(program),
            marks: vec![false; program.numbers.marks()],
            stopped: None,
            rules,
        }
    }

    pub(super) fn program(&self) -> &Program<'a> {
        &self.rules.program
    }

    pub(super) fn store(&self) -> &Store {
        &self.search.store
    }

    /// The states before this one have had their successors looked at.
    pub(super) fn expanded(&self) -> usize {
        self.search.expanded
    }

    /// How many states and successors have been looked at.
    pub(super) fn work(&self) -> usize {
        self.search.expanded + self.search.transitions
    }

    pub(super) fn bytes(&self) -> usize {
        self.search.bytes() + self.blocked.bytes()
    }

    /// Whether the search can go on.
    pub(super) fn is_open(&self) -> bool {
        !self.search.is_done() && matches!(self.stopped, None | Some(Stop::States(_)))
    }

    /// Whether every reachable state was expanded, and no step was cut.
    pub(super) fn is_whole(&self) -> bool {
        self.stopped.is_none() && self.found.faults.is_empty()
    }

    /// Whether some state, and not only some step, fails a claim.
    pub(super) fn has_faulty_state(&self) -> bool {
        self.found.faults.keys().any(|(_, in_step)| !in_step)
    }

    /// Searches until the states before `end` are expanded, or a limit is reached.
    pub(super) fn explore(&mut self, end: usize, limits: &Limits<'_>) {
        /// The limits are looked at once in this much work.
        const LOOK: usize = 1 << 12;
        let mut next_look = 0;
        while self.is_open() && self.expanded() < end {
            if self.work() >= next_look {
                next_look = self.work() + LOOK;
                (limits.progress)(self.store().len());
                if let Err(stop) = limits.allow(self.bytes()) {
                    self.stopped = Some(stop);
                    break;
                }
            }
            self.blocked.prepare(self.search.expanded, self.search.store.len());
            self.search.advance(&Explorer { rules: &self.rules, blocked: &self.blocked }, end);
            if self.search.is_full {
                self.stopped = Some(Stop::States(limits.states.min(MOST_STATES)));
            }
        }
        for Notes { scratch, found } in self.search.notes() {
            found.faults.drain().for_each(|(key, fault)| keep_least(&mut self.found.faults, key, fault));
            found.deadlocks.drain().for_each(|(claim, state)| keep_least(&mut self.found.deadlocks, claim, state));
            self.marks.iter_mut().zip(&scratch.outcomes.marks).for_each(|(all, own)| *all |= own);
        }
    }

    /// A shortest run of this search that fails the claim with this number.
    pub(super) fn counterexample(&self, claim: usize) -> Option<Run> {
        let run = |in_step: bool| {
            let fault = |claim: usize| self.found.faults.get(&(claim as u32, in_step)).copied();
            let (Fault { state, step }, parts) = self.rules.first_of_kin(claim, fault)?;
            let mut steps = self.steps_to(state);
            steps.extend(step.map(|step| step as usize));
            Some(self.rules.lift(Run::finite(steps), parts.as_deref()))
        };
        let places = if self.found.faults.is_empty() { &[][..] } else { &[false, true] };
        places.iter().copied().filter_map(run).min_by_key(|run| run.steps.len())
    }

    /// By `stuck` claim: the first state where its process waits and no step at all is enabled.
    pub(super) fn deadlocks(&self) -> BTreeMap<usize, usize> {
        self.found.deadlocks.iter().map(|(claim, state)| (*claim, *state)).collect()
    }

    /// The state from which this one was first reached, and the step between them.
    pub(super) fn arrival(&self, state: usize, scratch: &mut Scratch) -> (usize, usize) {
        let wanted = self.store().get(state);
        let mut successors = Vec::new();
        let mut parents = Vec::new();
        let numbers = self.search.parents(state);
        self.store().read(numbers.clone(), &mut parents);
        let arrival = numbers.zip(parents.chunks_exact(wanted.len())).find_map(|(number, parent)| {
            successors.clear();
            self.rules.successors(parent, &mut successors, scratch);
            let leading = successors.chunks_exact(wanted.len()).positions(|next| next == wanted);
            Some((number, leading.map(|position| scratch.outcomes.steps[position] as usize).min()?))
        });
        arrival.expect("a state is a successor of its parent")
    }

    fn steps_to(&self, mut state: usize) -> Vec<usize> {
        let mut scratch = Scratch::default();
        let mut steps = Vec::new();
        while state != 0 {
            let (parent, step) = self.arrival(state, &mut scratch);
            steps.push(step);
            state = parent;
        }
        steps.reverse();
        steps
    }

    /// A shortest run of this search to the state with this number. `parts` is as [`Rules::first_of_kin`] gives it.
    pub(super) fn run_to(&self, state: usize, parts: Option<&[usize]>) -> Run {
        self.rules.lift(Run::finite(self.steps_to(state)), parts)
    }
}
