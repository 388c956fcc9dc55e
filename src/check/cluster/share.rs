//! One process's share of a breadth-first search. A state belongs to the process that its hash names.
//!
//! All processes are at one depth at a time, and each knows only where each depth starts among its own states.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::link::{Link, Lost};
use crate::check::dispatch::Dispatch;
use crate::check::limits::{Limits, Stop};
use crate::check::program::Failure;
use crate::check::rules::{Rules, Scratch};
use crate::check::stuck::Blocked;
use crate::model::Goal;
use crate::search::{MOST_STATES, Store, hash};

/// About how many words a process sends in a round.
pub(super) const WORDS_IN_A_ROUND: usize = 1 << 16;

/// A state that settles a claim, or from which a step does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sighting {
    /// Of the run, with that step.
    pub(super) length: usize,
    pub(super) step: Option<usize>,
    pub(super) state: Vec<u64>,
}

impl Sighting {
    pub(super) fn depth(&self) -> usize {
        self.length - usize::from(self.step.is_some())
    }
}

pub(super) struct Share<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) store: Store,
    /// By depth: the states that were expanded.
    pub(super) depths: Vec<Range<usize>>,
    pub(super) blocked: Blocked,
    pub(super) scratch: Scratch,
    /// By claim: the first among this process's states.
    pub(super) sightings: FxHashMap<usize, Sighting>,
    /// The states of all processes.
    pub(super) total: u64,
    pub(super) stopped: Option<String>,
}

/// Which of `count` processes keeps `state`. It is not the part of the hash that says where in a table.
#[inline]
pub(super) fn owner(state: &[u64], count: usize) -> usize {
    (((hash(&[hash(state)]) >> 32) * count as u64) >> 32) as usize
}

impl<'a> Share<'a> {
    pub(super) fn search(
        rules: Rules<'a>,
        goals: &[(usize, Goal)],
        link: &mut Link<'_>,
        limits: &Limits<'_>,
    ) -> Result<Self, Lost> {
        let layout = &rules.program.layout;
        let mut store = Store::new(layout.bits);
        if owner(&layout.initial, link.count()) == link.peers.rank {
            store.insert_all(&layout.initial);
        }
        let goals = goals.iter().map(|(claim, goal)| (goal.condition.conjuncts(), *claim));
        let goals = Dispatch::new(goals.collect(), layout, 0);
        let mut share = Self {
            blocked: Blocked::new(&rules.program),
            rules,
            store,
            depths: Vec::new(),
            scratch: Scratch::default(),
            sightings: FxHashMap::default(),
            total: 0,
            stopped: None,
        };
        while share.stopped.is_none() && share.deepen(&goals, link, limits)? {}
        Ok(share)
    }

    /// Expands the states at the next depth, and says whether any process had one.
    fn deepen(&mut self, goals: &Dispatch<usize>, link: &mut Link<'_>, limits: &Limits<'_>) -> Result<bool, Lost> {
        let start = self.depths.last().map_or(0, |depth| depth.end);
        let mut left = start..self.store.len();
        let before = self.total;
        let own = left.end as u64;
        self.depths.push(start..start);
        loop {
            let stop = self.stop(limits);
            let mut outgoing = self.expand(&mut left, goals, link.count());
            let news = [own, self.store.len() as u64, left.len() as u64, stop.is_some().into()];
            outgoing.iter_mut().for_each(|words| words.extend(news));
            let mut sums = [0; 4];
            for words in link.exchange(outgoing)? {
                let (states, news) = words.split_at(words.len() - sums.len());
                sums.iter_mut().zip(news).for_each(|(sum, each)| *sum += each);
                self.store.insert_all(states);
            }
            let [at_start, found, waiting, stops] = sums;
            (limits.progress)(found as usize);
            let has_states = at_start > before;
            if has_states && (stops > 0 || found > limits.states as u64) {
                let stop = stop.or((stops == 0).then_some(Stop::States(limits.states)));
                let message = stop.map(|stop| stop.to_string()).unwrap_or_default();
                let all = link.gather(message.chars().map(u64::from).collect())?;
                let first = all.iter().find(|words| !words.is_empty()).into_iter().flatten();
                self.stopped = Some(first.filter_map(|&word| char::from_u32(word as u32)).collect());
                self.total = found;
                return Ok(false);
            }
            if waiting == 0 {
                self.total = at_start;
                return Ok(has_states);
            }
        }
    }

    fn stop(&self, limits: &Limits<'_>) -> Option<Stop> {
        let is_full = self.store.len() > MOST_STATES / 8 * 7;
        let full = is_full.then_some(Stop::Size(MOST_STATES / 8 * 7, "states in one process"));
        limits.allow(self.store.bytes() + self.blocked.bytes()).err().or(full)
    }

    /// Takes a round's worth of states from `left`, and gives their successors by owner.
    fn expand(&mut self, left: &mut Range<usize>, goals: &Dispatch<usize>, count: usize) -> Vec<Vec<u64>> {
        let Self { rules, store, depths, blocked, scratch, sightings, .. } = self;
        let depth = depths.len() - 1;
        let mut successors = Vec::new();
        let mut state = Vec::new();
        blocked.prepare(left.start, left.end);
        while successors.len() < WORDS_IN_A_ROUND
            && let Some(number) = left.next()
        {
            store.read(number..number + 1, &mut state);
            rules.successors(&state, &mut successors, scratch);
            let outcomes = &scratch.outcomes;
            let mut see = |claim: usize, step: Option<u32>| {
                let length = depth + usize::from(step.is_some());
                if sightings.get(&claim).is_none_or(|known| length < known.length) {
                    sightings
                        .insert(claim, Sighting { length, step: step.map(|step| step as usize), state: state.clone() });
                }
            };
            outcomes.failures.iter().for_each(|&Failure { claim, step }| see(claim as usize, step));
            if outcomes.failures.iter().all(|failure| failure.step.is_some()) {
                goals.each(&state, &mut |&claim| see(claim, None));
            }
            // Past a cut, any process might move again.
            if outcomes.failures.is_empty() {
                blocked.note(number, &outcomes.steps);
            }
        }
        depths[depth].end = left.start;
        let mut outgoing = (0..count).map(|_| Vec::with_capacity(successors.len() / count * 9 / 8)).collect_vec();
        for successor in successors.chunks_exact(store.width()) {
            outgoing[owner(successor, count)].extend(successor.iter().copied());
        }
        outgoing
    }
}
