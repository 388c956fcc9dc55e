//! Where the new states of a batch wait for their numbers.
//!
//! The first thread to meet a new state puts it here and enters it in the table. All that meet it bid with their place in
//! the batch, and the least bid wins. That is the place at which a sequential search would have found the state.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::store::{ABSENT, Store, by_width};

/// A thread takes this many entries at a time.
pub(super) const BLOCK: usize = 32;

#[derive(Default)]
pub(super) struct Staging {
    /// For each entry, the least bid and then the state.
    entries: Vec<AtomicU64>,
    stride: usize,
    room: usize,
    taken: Alone<AtomicUsize>,
    /// By chunk: how many of its bids were beaten.
    lost: Vec<AtomicUsize>,
}

/// Has a cache line to itself, so that writing it does not slow the threads that read its neighbours.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Alone<T>(pub(super) T);

/// A bid that was the least when it was made.
#[derive(Clone, Copy)]
pub(super) struct Bid {
    /// Which successor of its chunk made it.
    pub(super) position: u32,
    entry: u32,
    pub(super) slot: u32,
}

/// One thread's part in a batch.
#[derive(Default)]
pub(super) struct Bidder {
    pub(super) bids: Vec<Bid>,
    /// By successor of the last chunk: its number, or [`ABSENT`] if it has none yet.
    pub(super) numbers: Vec<u32>,
    free: Range<usize>,
    hashes: Vec<u64>,
}

/// There were more new states than entries.
pub(super) struct Full;

impl Bidder {
    pub(super) fn clear(&mut self) {
        self.bids.clear();
        self.free = 0..0;
    }
}

fn amount(chunk: usize, position: usize) -> u64 {
    (chunk as u64) << 32 | position as u64
}

impl Staging {
    pub(super) fn open(&mut self, room: usize, width: usize, chunks: usize) {
        self.stride = width + 1;
        self.room = room;
        self.entries.resize_with(self.entries.len().max(room * self.stride), AtomicU64::default);
        *self.taken.0.get_mut() = 0;
        self.lost.clear();
        self.lost.resize_with(chunks, AtomicUsize::default);
    }

    pub(super) fn lost(&self, chunk: usize) -> usize {
        self.lost[chunk].load(Relaxed)
    }

    #[inline(always)]
    fn entry<const W: usize>(&self, entry: usize) -> (&AtomicU64, &[AtomicU64]) {
        let stride = if W == 0 { self.stride } else { W + 1 };
        let words = &self.entries[entry * stride..][..stride];
        (&words[0], &words[1..])
    }

    /// The state of a bid from `chunk`, if the bid won.
    #[inline(always)]
    pub(super) fn won(&self, chunk: usize, bid: Bid) -> Option<impl Iterator<Item = u64>> {
        let (least, state) = self.entry::<0>(bid.entry as usize);
        (least.load(Relaxed) == amount(chunk, bid.position as usize))
            .then(|| state.iter().map(|word| word.load(Relaxed)))
    }

    /// Bids for each of the successors of a chunk that `store` lacks.
    pub(super) fn bid(&self, store: &Store, chunk: usize, states: &[u64], bidder: &mut Bidder) -> Result<(), Full> {
        by_width!(store.width(), self.bid_for_each(store, chunk, states, bidder))
    }

    fn bid_for_each<const W: usize>(
        &self,
        store: &Store,
        chunk: usize,
        states: &[u64],
        bidder: &mut Bidder,
    ) -> Result<(), Full> {
        let Bidder { bids, numbers, free, hashes } = bidder;
        let table = &store.table;
        let known = store.len();
        store.hash_all::<W>(states, hashes);
        numbers.clear();
        numbers.resize(hashes.len(), ABSENT);
        for (position, (state, &hash)) in states.chunks_exact(store.packing.width::<W>()).zip(&*hashes).enumerate() {
            store.look_ahead(hashes, position);
            let amount = amount(chunk, position);
            let bid = |entry: usize, at: usize| Bid { position: position as u32, entry: entry as u32, slot: at as u32 };
            let mut at = table.home(hash);
            loop {
                let slot = table.slots[at].load(Acquire);
                if slot == 0 {
                    if free.start == free.end {
                        *free = self.take()?;
                    }
                    let (least, words) = self.entry::<W>(free.start);
                    least.store(amount, Relaxed);
                    words.iter().zip(state).for_each(|(word, value)| word.store(*value, Relaxed));
                    let filled = table.slot(hash, known + free.start);
                    if table.slots[at].compare_exchange(0, filled, Release, Relaxed).is_err() {
                        continue;
                    }
                    bids.push(bid(free.start, at));
                    free.start += 1;
                    break;
                }
                match table.candidate(slot, hash) {
                    Some(number) if number >= known => {
                        let (least, words) = self.entry::<W>(number - known);
                        if words.iter().zip(state).all(|(word, value)| word.load(Relaxed) == *value) {
                            if self.undercuts(least, amount) {
                                bids.push(bid(number - known, at));
                            }
                            break;
                        }
                    }
                    Some(number) if store.has_at::<W>(number, state) => {
                        numbers[position] = number as u32;
                        break;
                    }
                    _ => {}
                }
                at = table.after(at);
            }
        }
        Ok(())
    }

    fn take(&self) -> Result<Range<usize>, Full> {
        let start = self.taken.0.fetch_add(BLOCK, Relaxed);
        if start + BLOCK <= self.room { Ok(start..start + BLOCK) } else { Err(Full) }
    }

    #[inline(always)]
    fn undercuts(&self, least: &AtomicU64, amount: u64) -> bool {
        if least.load(Relaxed) < amount {
            return false;
        }
        let beaten = least.fetch_min(amount, Relaxed);
        if beaten > amount {
            self.lost[(beaten >> 32) as usize].fetch_add(1, Relaxed);
        }
        beaten > amount
    }
}
