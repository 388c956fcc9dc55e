//! The breadth-first search.
//!
//! Threads expand a batch of states and drop the successors that are known already; one thread then adds the rest in
//! order. States so get the numbers that a sequential search would give them, however many threads there are.

use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::limits::{Limits, Stop};
use super::program::{Program, raise};
use super::store::{ABSENT, MOST_STATES, Store};
use crate::model::Run;

/// The states that one thread takes at a time; their successors stay in its cache.
pub(super) const CHUNK: usize = 512;
const CHUNKS_IN_A_BATCH: usize = 64;
/// How many `stuck` claims share one word of [`Space::blocked`].
pub(super) const GROUP: usize = u16::BITS as usize;

/// Where a claim fails: in a state, or in a step from it.
#[derive(Clone, Copy)]
struct Fault {
    state: usize,
    step: Option<u32>,
}

/// The states that were reached.
pub(super) struct Space<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) store: Store,
    parents: Vec<u32>,
    /// The states before this one have had their successors looked at.
    pub(super) expanded: usize,
    /// The first fault of each claim in a state, and the first in a step.
    faults: FxHashMap<(u32, bool), Fault>,
    /// By group of `stuck` claims, then by state: the claims whose process is not known to be able to move again.
    pub(super) blocked: Vec<Vec<AtomicU16>>,
    /// By `stuck` claim: the first state where its process waits and no step at all is enabled.
    pub(super) deadlocks: FxHashMap<usize, usize>,
    pub(super) stopped: Option<Stop>,
}

/// What a thread found in one chunk.
#[derive(Default)]
struct Expansion {
    successors: Vec<u64>,
    parents: Vec<u32>,
    indices: Vec<u32>,
    faults: FxHashMap<(u32, bool), Fault>,
    deadlocks: FxHashMap<usize, usize>,
    /// By process: one more than the last state in which it could move.
    moved: Vec<usize>,
}

impl<'a> Space<'a> {
    pub(super) fn explore(program: &'a Program<'a>, limits: &Limits<'_>) -> Self {
        let mut space = Self {
            program,
            store: Store::new(program.width()),
            parents: vec![0],
            expanded: 0,
            faults: FxHashMap::default(),
            blocked: program.waits.chunks(GROUP).map(|_| Vec::new()).collect(),
            deadlocks: FxHashMap::default(),
            stopped: None,
        };
        space.store.add_all(&program.layout.initial, 1, |_| {});
        let mut expansions: Vec<Expansion> = (0..CHUNKS_IN_A_BATCH).map(|_| Expansion::default()).collect();
        let most = limits.states.min(MOST_STATES);
        let mut next_look = 0;
        while space.expanded < space.store.len() {
            if space.expanded >= next_look {
                next_look = space.expanded + CHUNK;
                (limits.progress)(space.store.len());
                if let Err(stop) = limits.allow(space.bytes()) {
                    space.stopped = Some(stop);
                    break;
                }
            }
            if !space.expand_batch(&mut expansions, most) {
                space.stopped = Some(Stop::States(most));
            }
        }
        space
    }

    pub(super) fn bytes(&self) -> usize {
        self.store.bytes() + self.parents.len() * (size_of::<u32>() + self.blocked.len() * size_of::<u16>())
    }

    /// Whether every reachable state was expanded, and no step was cut.
    pub(super) fn is_whole(&self) -> bool {
        self.stopped.is_none() && self.faults.is_empty()
    }

    /// Says whether every new state found room.
    fn expand_batch(&mut self, expansions: &mut [Expansion], most: usize) -> bool {
        let batch = self.expanded..self.store.len().min(self.expanded + CHUNK * CHUNKS_IN_A_BATCH);
        self.blocked.iter_mut().for_each(|group| group.resize_with(batch.end, AtomicU16::default));
        let expansions = &mut expansions[..batch.len().div_ceil(CHUNK)];
        let chunk = |index: usize| batch.start + index * CHUNK..batch.end.min(batch.start + (index + 1) * CHUNK);
        match expansions {
            [only] => self.expand(chunk(0), only),
            _ => expansions
                .par_iter_mut()
                .enumerate()
                .for_each(|(index, expansion)| self.expand(chunk(index), expansion)),
        }
        self.expanded = batch.end;
        let mut has_room = true;
        for expansion in expansions {
            expansion.faults.drain().for_each(|(key, fault)| _ = self.faults.entry(key).or_insert(fault));
            expansion.deadlocks.drain().for_each(|(claim, state)| _ = self.deadlocks.entry(claim).or_insert(state));
            has_room &= self
                .store
                .add_all(&expansion.successors, most, |position| self.parents.push(expansion.parents[position]));
        }
        has_room
    }

    fn expand(&self, states: Range<usize>, expansion: &mut Expansion) {
        let program = self.program;
        let width = self.program.width();
        let Expansion { successors, parents, indices, faults, deadlocks, moved } = expansion;
        successors.clear();
        parents.clear();
        moved.resize(program.processes, 0);
        for index in states {
            let state = self.store.get(index);
            if program.is_faulty(state, |claim| {
                _ = faults.entry((claim, false)).or_insert(Fault { state: index, step: None })
            }) {
                continue;
            }
            let mut is_cut = false;
            let before = parents.len();
            program.successors(state, successors, &mut |step, outcome| {
                raise(&program.fired[step.number as usize]);
                if !step.idle {
                    moved[step.process as usize] = index + 1;
                }
                match outcome {
                    Ok(()) => parents.push(index as u32),
                    Err(claim) => {
                        is_cut = true;
                        faults.entry((claim, true)).or_insert(Fault { state: index, step: Some(step.number) });
                    }
                }
            });
            // Past a cut, any process might move again.
            if is_cut {
                continue;
            }
            for (group, waits) in self.blocked.iter().zip(program.waits.chunks(GROUP)) {
                let bit = |(bit, (process, _)): (usize, &(crate::model::ProcessId, _))| {
                    u16::from(moved[process.0] != index + 1) << bit
                };
                group[index].store(waits.iter().enumerate().map(bit).sum(), Relaxed);
            }
            if parents.len() == before {
                let waiting = program.waits.iter().enumerate().filter(|(_, (_, waits))| waits.holds(state));
                waiting.for_each(|(claim, _)| _ = deadlocks.entry(claim).or_insert(index));
            }
        }

        self.store.find_all(successors, indices);
        let mut kept = 0;
        for (position, &found) in indices.iter().enumerate() {
            if found == ABSENT {
                match width {
                    1 => successors[kept] = successors[position],
                    _ => successors.copy_within(position * width..(position + 1) * width, kept * width),
                }
                parents[kept] = parents[position];
                kept += 1;
            } else if (found as usize) < self.expanded {
                // What can move again from a successor can from here. Learning that now spares `stuck` a sweep.
                for group in &self.blocked {
                    let own = &group[parents[position] as usize];
                    own.store(own.load(Relaxed) & group[found as usize].load(Relaxed), Relaxed);
                }
            }
        }
        successors.truncate(kept * width);
    }

    /// A shortest run that fails the claim with this number.
    pub(super) fn counterexample(&self, claim: usize) -> Option<Run> {
        let runs =
            [false, true].into_iter().filter_map(|in_step| self.faults.get(&(claim as u32, in_step))).map(|fault| {
                let mut run = self.run_to(fault.state);
                run.steps.extend(fault.step.map(|step| step as usize));
                run
            });
        runs.min_by_key(|run| run.steps.len())
    }

    /// The state from which this one was first reached, and the step between them.
    pub(super) fn arrival(&self, state: usize) -> (usize, usize) {
        let parent = self.parents[state] as usize;
        let mut successors = Vec::new();
        let mut numbers = Vec::new();
        self.program.successors(self.store.get(parent), &mut successors, &mut |step, outcome| {
            numbers.extend(outcome.ok().map(|()| step.number as usize))
        });
        let steps = successors.chunks_exact(self.program.width()).zip(numbers);
        let leading = steps.filter(|(next, _)| *next == self.store.get(state)).map(|(_, number)| number);
        (parent, leading.min().expect("a state is a successor of its parent"))
    }

    /// A shortest run to the state with this index.
    pub(super) fn run_to(&self, mut state: usize) -> Run {
        let mut steps = Vec::new();
        while state != 0 {
            let (parent, step) = self.arrival(state);
            steps.push(step);
            state = parent;
        }
        steps.reverse();
        Run::finite(steps)
    }
}
