//! Finds the states from which a waiting process can never move again, though others may.
//!
//! That is backward reachability, but the edges of a large space would take several times the memory of its states.
//! So sweeps over the states, last first, work the successors out again; only the few states that they leave in doubt
//! get stored edges.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use rayon::prelude::*;

use super::limits::{Limits, Stop};
use super::search::{CHUNK, GROUP, Space};
use crate::model::Answer;

/// The answer to each `stuck` claim, in order.
pub(super) fn answers(space: &Space<'_>, limits: &Limits<'_>) -> Vec<Result<Answer, Stop>> {
    let mut answers = Vec::new();
    for (group, (blocked, waits)) in space.blocked.iter().zip(space.program.waits.chunks(GROUP)).enumerate() {
        let settled = settle(space, blocked, limits);
        for (bit, (_, waits)) in waits.iter().enumerate() {
            let is_stuck =
                |&state: &usize| blocked[state].load(Relaxed) >> bit & 1 == 1 && waits.holds(space.store.get(state));
            let state = match &settled {
                Ok(left) => Ok(left.iter().map(|&state| state as usize).find(is_stuck)),
                Err(stop) => {
                    space.deadlocks.get(&(group * GROUP + bit)).map(|&state| Some(state)).ok_or_else(|| stop.clone())
                }
            };
            answers.push(
                state.map(|state| state.map_or(Answer::True(None), |state| Answer::False(Some(space.run_to(state))))),
            );
        }
    }
    answers
}

/// Clears each bit whose process can move again, and gives the states that keep a bit.
fn settle(space: &Space<'_>, blocked: &[AtomicU16], limits: &Limits<'_>) -> Result<Vec<u32>, Stop> {
    // A successor that was not stored or not expanded might lead anywhere.
    let bits = |state: u32| blocked.get(state as usize).map_or(0, |bits| bits.load(Relaxed));
    let narrow = |state: u32, successor: u32| {
        let old = bits(state);
        let new = bits(state) & bits(successor);
        blocked[state as usize].store(new, Relaxed);
        old != new
    };
    let mut left: Vec<u32> = (0..blocked.len() as u32).rev().filter(|&state| bits(state) != 0).collect();
    let mut before = usize::MAX;
    while left.len() > blocked.len() / 64 + CHUNK && left.len() < before / 4 * 3 {
        before = left.len();
        for batch in left.chunks(CHUNK * 32) {
            limits.allow(0)?;
            batch.par_chunks(CHUNK).for_each_init(Edges::default, |edges, states| {
                edges.of(space, states).for_each(|(from, to)| _ = narrow(from, to))
            });
        }
        left.retain(|&state| bits(state) != 0);
    }

    let mut backward = Vec::new();
    let mut edges = Edges::default();
    for states in left.chunks(CHUNK) {
        limits.allow(space.bytes() + backward.len() * size_of::<(u32, u32)>())?;
        for (from, to) in edges.of(space, states) {
            narrow(from, to);
            backward.extend((bits(from) != 0).then_some((to, from)));
        }
    }
    backward.sort_unstable();
    let mut changed = left.clone();
    while let Some(state) = changed.pop() {
        let predecessors =
            backward[backward.partition_point(|&(to, _)| to < state)..].iter().take_while(|&&(to, _)| to == state);
        changed.extend(predecessors.map(|&(_, from)| from).filter(|&from| narrow(from, state)));
    }
    Ok(left.into_iter().rev().filter(|&state| bits(state) != 0).collect())
}

/// Buffers for working out edges again.
#[derive(Default)]
struct Edges {
    successors: Vec<u64>,
    sources: Vec<u32>,
    targets: Vec<u32>,
}

impl Edges {
    fn of(&mut self, space: &Space<'_>, states: &[u32]) -> impl Iterator<Item = (u32, u32)> {
        self.successors.clear();
        self.sources.clear();
        for &state in states {
            space.program.successors(space.store.get(state as usize), &mut self.successors, &mut |_, outcome| {
                self.sources.extend(outcome.ok().map(|()| state))
            });
        }
        space.store.find_all(&self.successors, &mut self.targets);
        self.sources.iter().copied().zip(self.targets.iter().copied())
    }
}
