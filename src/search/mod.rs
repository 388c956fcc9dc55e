//! The breadth-first search, and [`System`], the one interface between it and whatever has states.
//!
//! Threads expand a batch of states and enter the new successors in a shared table; then each writes out those that it
//! was first to reach. States get the numbers that a sequential search would give them, however many threads there are.

pub(crate) mod orbits;
mod staging;
mod store;

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use staging::{Alone, Bidder, Full, Staging};
pub(crate) use store::{BLOCK, MOST_STATES, Store, hash};

/// The most states that one thread takes at a time; their successors stay in its cache.
const CHUNK: usize = 256;
/// About how many words of new states a batch should find for each thread.
const WORDS_IN_A_BATCH: usize = 1 << 15;
/// A batch with fewer successors than this does not pay for waking the other threads.
const LEAST_SHARED: usize = 2048;
/// A state's parent is known to be one of this many.
const FAMILY: usize = 16;

/// States of a fixed number of bits, and the steps between them.
pub(crate) trait System: Sync {
    /// What one thread keeps for itself: its buffers, and what it has seen.
    type Notes: Default + Send;

    /// Adds the successors of the state with this number to `next`, the same ones whenever it is asked.
    fn expand(&self, number: usize, state: &[u64], next: &mut Vec<u64>, notes: &mut Self::Notes);

    /// Is told the numbers of those successors, with [`store::ABSENT`] for those that have none yet.
    fn meet(&self, _number: usize, _successors: &[u32]) {}
}

pub(crate) struct Search<Notes> {
    pub(crate) store: Store,
    /// The states before this one have had their successors looked at.
    pub(crate) expanded: usize,
    /// How many successors there have been, new or not.
    pub(crate) transitions: usize,
    /// Whether a state was left out, because the store had as many as it may.
    pub(crate) is_full: bool,
    most: usize,
    /// For every [`FAMILY`]th state: how many states had been found when its turn came.
    births: Vec<u32>,
    workers: Vec<Alone<Worker<Notes>>>,
    staging: Staging,
    /// New states for each one that was expanded, of late.
    fertility: f64,
}

#[derive(Default)]
struct Worker<Notes> {
    notes: Notes,
    bidder: Bidder,
    chunks: Vec<Chunk>,
    /// Where the successors of each [`FAMILY`]th state start, among those of its chunk.
    families: Vec<u32>,
    states: Vec<u64>,
    successors: Vec<u64>,
    ends: Vec<u32>,
}

/// What a worker holds of one chunk.
struct Chunk {
    number: usize,
    successors: usize,
    bids: Range<usize>,
    families: Range<usize>,
}

/// Where the new states of one chunk go.
struct Share<'a> {
    first: usize,
    states: &'a mut [u8],
    births: &'a mut [u32],
}

struct Batch {
    states: Range<usize>,
    chunk: usize,
    workers: usize,
    /// How many new states it may find.
    room: usize,
    next_chunk: Alone<AtomicUsize>,
}

impl Batch {
    fn chunks(&self) -> usize {
        self.states.len().div_ceil(self.chunk)
    }

    fn take(&self) -> Option<(usize, Range<usize>)> {
        let number = self.next_chunk.0.fetch_add(1, Relaxed);
        let start = self.states.start + number * self.chunk;
        (start < self.states.end).then(|| (number, start..self.states.end.min(start + self.chunk)))
    }
}

impl<Notes: Default + Send> Search<Notes> {
    /// A search that has found only `initial`, and will keep at most `most` states.
    pub(crate) fn new(bits: usize, initial: &[u64], threads: usize, most: usize) -> Self {
        let mut store = Store::new(bits);
        let packing = store.packing;
        packing.write(initial.iter().copied(), store.extend(1).0);
        store.rebuild(store.table.slots.len());
        Self {
            store,
            expanded: 0,
            transitions: 0,
            is_full: false,
            most: most.min(MOST_STATES),
            births: Vec::new(),
            workers: (0..threads).map(|_| Alone::default()).collect(),
            staging: Staging::default(),
            fertility: 4.0,
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.expanded == self.store.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.store.bytes() + size_of_val(self.births.as_slice())
    }

    /// Those of each thread.
    pub(crate) fn notes(&mut self) -> impl Iterator<Item = &mut Notes> {
        self.workers.iter_mut().map(|worker| &mut worker.0.notes)
    }

    /// The first of these states that leads to `state` is the one from which it was found.
    pub(crate) fn parents(&self, state: usize) -> Range<usize> {
        let family = self.births.partition_point(|&found| found as usize <= state).saturating_sub(1);
        family * FAMILY..state.min((family + 1) * FAMILY)
    }

    /// Expands the next batch of states, none of them past `end`.
    pub(crate) fn advance(&mut self, system: &impl System<Notes = Notes>, end: usize) {
        loop {
            let batch = self.plan(end);
            self.store.reserve(batch.room);
            self.staging.open(batch.room, self.store.width(), batch.chunks());
            let store = &self.store;
            let staging = (!self.is_full).then_some(&self.staging);
            let work = |worker: &mut Alone<Worker<Notes>>| worker.0.expand(system, store, staging, &batch).is_ok();
            let has_room = match &mut self.workers[..batch.workers] {
                [only] => work(only),
                all => all.par_iter_mut().map(work).reduce(|| true, |first, second| first && second),
            };
            if has_room {
                return self.number(&batch);
            }
            let bids = self.workers[..batch.workers].iter().flat_map(|worker| &worker.0.bidder.bids);
            bids.for_each(|bid| store.table.slots[bid.slot as usize].store(0, Relaxed));
            self.fertility = self.fertility.max(1.0) * 4.0;
        }
    }

    fn plan(&self, end: usize) -> Batch {
        let width = self.store.width();
        let branching = self.transitions.div_ceil(self.expanded.max(1)).max(1);
        let wanted = WORDS_IN_A_BATCH * self.workers.len() / (width + 1);
        let count = ((wanted as f64 / self.fertility.max(1.0)) as usize).max(self.workers.len());
        let states = self.expanded..self.store.len().min(end).min(self.expanded + count);
        let workers = if states.len() * branching * width < LEAST_SHARED { 1 } else { self.workers.len() };
        let chunk = (16 * CHUNK / (branching * width)).min(states.len() / (4 * workers)).clamp(1, CHUNK);
        let chunk = if workers == 1 { chunk.max(FAMILY) } else { chunk };
        let room = (states.len() as f64 * self.fertility * 1.5) as usize + (workers + 1) * staging::BLOCK;
        Batch { states, chunk, workers, room, next_chunk: Alone::default() }
    }

    /// Gives each new state of the batch its number and its place in the store.
    fn number(&mut self, batch: &Batch) {
        let staging = &self.staging;
        let workers = &mut self.workers[..batch.workers];
        let mut chunks: Vec<(usize, &Chunk)> = Vec::with_capacity(batch.chunks());
        for (owner, worker) in workers.iter().enumerate() {
            chunks.extend(worker.0.chunks.iter().map(|chunk| (owner, chunk)));
        }
        chunks.sort_by_key(|(_, chunk)| chunk.number);
        let won = |chunk: &Chunk| chunk.bids.len() - staging.lost(chunk.number);
        let found: usize = chunks.iter().map(|(_, chunk)| won(chunk)).sum();
        self.transitions += chunks.iter().map(|(_, chunk)| chunk.successors).sum::<usize>();

        let packing = self.store.packing;
        let mut first = self.store.len();
        let (mut states, table) = self.store.extend(found);
        self.births.resize(batch.states.end.div_ceil(FAMILY), 0);
        let mut births = &mut self.births[batch.states.start.div_ceil(FAMILY)..];
        let mut shares: Vec<Vec<Share<'_>>> = workers.iter().map(|_| Vec::new()).collect();
        for (owner, chunk) in chunks {
            let states = states.split_off_mut(..won(chunk) * packing.size).expect("there is room for each that won");
            let births = births.split_off_mut(..chunk.families.len()).expect("there is room for each family");
            shares[owner].push(Share { first, states, births });
            first += won(chunk);
        }

        let write = |(worker, shares): (&mut Alone<Worker<Notes>>, Vec<Share<'_>>)| {
            let Worker { bidder, chunks, families, .. } = &worker.0;
            for (chunk, share) in chunks.iter().zip(shares) {
                let mut starts = families[chunk.families.clone()].iter().zip(share.births).peekable();
                let bids = bidder.bids[chunk.bids.clone()].iter();
                let winners = bids.filter_map(|&bid| Some((bid, staging.won(chunk.number, bid)?)));
                let mut number = share.first;
                for ((bid, state), place) in winners.zip(share.states.chunks_exact_mut(packing.size)) {
                    while let Some((_, birth)) = starts.next_if(|(start, _)| **start <= bid.position) {
                        *birth = number as u32;
                    }
                    packing.write(state, place);
                    table.renumber(bid.slot as usize, number);
                    number += 1;
                }
                starts.for_each(|(_, birth)| *birth = number as u32);
            }
        };
        if batch.workers == 1 {
            workers.iter_mut().zip(shares).for_each(write);
        } else {
            workers.par_iter_mut().zip(shares).for_each(write);
        }

        self.expanded = batch.states.end;
        self.fertility = (found as f64 / batch.states.len() as f64).max(self.fertility * 0.8);
        if self.store.len() > self.most {
            self.store.truncate(self.most);
            self.is_full = true;
        }
    }
}

impl<Notes> Worker<Notes> {
    /// Takes chunks until none is left. With no `staging`, new states are left out.
    fn expand(
        &mut self,
        system: &impl System<Notes = Notes>,
        store: &Store,
        staging: Option<&Staging>,
        batch: &Batch,
    ) -> Result<(), Full> {
        let Self { notes, bidder, chunks, families, states, successors, ends } = self;
        let width = store.width();
        bidder.clear();
        chunks.clear();
        families.clear();
        while let Some((chunk, numbers)) = batch.take() {
            let first_bid = bidder.bids.len();
            let first_family = families.len();
            store.read(numbers.clone(), states);
            successors.clear();
            ends.clear();
            for (number, state) in numbers.clone().zip(states.chunks_exact(width)) {
                if number.is_multiple_of(FAMILY) {
                    families.push((successors.len() / width) as u32);
                }
                system.expand(number, state, successors, notes);
                ends.push(successors.len() as u32);
            }
            match staging {
                Some(staging) => staging.bid(store, chunk, successors, bidder)?,
                None => store.find_all(successors, &mut bidder.numbers),
            }
            let mut start = 0;
            for (number, &end) in numbers.zip(&*ends) {
                let end = (end / width as u32) as usize;
                system.meet(number, &bidder.numbers[std::mem::replace(&mut start, end)..end]);
            }
            chunks.push(Chunk {
                number: chunk,
                successors: bidder.numbers.len(),
                bids: first_bid..bidder.bids.len(),
                families: first_family..families.len(),
            });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexSet;

    use super::*;

    /// A random graph on `size` nodes, each spread over `bits` bits.
    struct Random {
        bits: usize,
        size: u64,
        seed: u64,
    }

    impl Random {
        fn state(&self, node: u64) -> Vec<u64> {
            let mut state = vec![node; self.bits.div_ceil(64)];
            *state.last_mut().unwrap() &= u64::MAX >> (state.len() * 64 - self.bits);
            state
        }
    }

    impl System for Random {
        type Notes = ();

        fn expand(&self, _: usize, state: &[u64], next: &mut Vec<u64>, (): &mut ()) {
            let mut rng = fastrand::Rng::with_seed(self.seed ^ state[0]);
            let degree = if state[0] == 0 || rng.u16(..2000) == 0 { 900 } else { rng.usize(..6) };
            (0..degree).for_each(|_| next.extend(self.state(rng.u64(..self.size))));
        }
    }

    #[test]
    fn states_get_the_numbers_and_parents_of_a_sequential_search() {
        for (seed, bits) in [17, 64, 65, 130, 300].into_iter().enumerate() {
            let system = Random { bits, size: 60_000, seed: seed as u64 };
            let mut plain = IndexSet::from([system.state(0)]);
            let mut parents = vec![0];
            let mut at = 0;
            while let Some(state) = plain.get_index(at).cloned() {
                let mut next = Vec::new();
                system.expand(at, &state, &mut next, &mut ());
                parents.extend(next.chunks(state.len()).filter(|next| plain.insert(next.to_vec())).map(|_| at));
                at += 1;
            }
            for (threads, most) in [(1, usize::MAX), (4, usize::MAX), (3, 20_000)] {
                let mut search = Search::new(bits, &system.state(0), threads, most);
                while !search.is_done() {
                    search.advance(&system, usize::MAX);
                }
                assert_eq!((search.store.len(), search.is_full), (plain.len().min(most), most < plain.len()));
                for number in 1..search.store.len() {
                    assert_eq!(search.store.get(number), plain[number]);
                    assert!(search.parents(number).contains(&parents[number]));
                }
            }
        }
    }
}
