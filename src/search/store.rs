//! The set of states seen, numbered in the order in which they were found.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use rayon::prelude::*;

/// Stands for a state that is not in the store.
pub(crate) const ABSENT: u32 = u32::MAX;
/// Numbers must leave room in 32 bits for [`ABSENT`] and for an empty slot.
pub(crate) const MOST_STATES: usize = 3 << 30;
/// How many look-ups ahead a slot is fetched from memory. The state that it names is fetched half way.
pub(super) const LOOKAHEAD: usize = 24;
/// The states that one thread reads at a time, in a sweep over all.
pub(crate) const BLOCK: usize = 1024;
const WORD: usize = size_of::<u64>();

/// Calls a function whose constant `W` is the width of a state if that is small, and otherwise 0.
macro_rules! by_width {
    ($width:expr, $owner:ident . $method:ident $arguments:tt) => {
        match $width {
            1 => $owner.$method::<1> $arguments,
            2 => $owner.$method::<2> $arguments,
            3 => $owner.$method::<3> $arguments,
            _ => $owner.$method::<0> $arguments,
        }
    };
}
pub(super) use by_width;

/// How a state's words lie in memory: without the unused bytes of the last.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub(super) width: usize,
    pub(super) size: usize,
    last_mask: u64,
}

impl Packing {
    fn new(bits: usize) -> Self {
        let size = bits.div_ceil(8).max(1);
        let width = size.div_ceil(WORD);
        Self { width, size, last_mask: u64::MAX >> (8 * (width * WORD - size)) }
    }

    #[inline(always)]
    pub(super) fn width<const W: usize>(self) -> usize {
        if W == 0 { self.width } else { W }
    }

    #[inline(always)]
    pub(super) fn write(self, state: impl Iterator<Item = u64>, place: &mut [u8]) {
        for (word, bytes) in state.zip(place.chunks_mut(WORD)) {
            bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
        }
    }
}

pub(crate) struct Store {
    pub(super) packing: Packing,
    /// The states, and one more word so that the last can be read in whole words.
    states: Vec<u8>,
    len: usize,
    pub(super) table: Table,
}

/// Open addressing. A slot is 0, or a number plus one in its low bits, under as much of the hash as fits above them.
pub(super) struct Table {
    pub(super) slots: Box<[AtomicU32]>,
    number_mask: u32,
}

#[inline(always)]
pub(crate) fn hash(state: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    mix(state.iter().fold(0x243F_6A88_85A3_08D3, mix), &0)
}

#[inline(always)]
fn prefetch<T>(place: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(place.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = place;
}

/// Asks for large pages, without which nearly every look-up would also miss the processor's page cache.
fn use_large_pages<T>(start: *const T, count: usize) {
    const LARGE: usize = 2 << 20;
    const PAGE: usize = 4096;
    let bytes = count * size_of::<T>();
    #[cfg(target_os = "linux")]
    if bytes >= 2 * LARGE {
        // SAFETY: this advice changes no content, and a refusal costs only speed.
        unsafe {
            let lead = start.addr() % PAGE;
            libc::madvise(start.byte_sub(lead).cast_mut().cast(), lead + bytes, libc::MADV_HUGEPAGE);
        }
    }
    let _ = (start, bytes);
}

impl Table {
    fn new(size: usize) -> Self {
        // SAFETY: zero is a value of `AtomicU32`.
        let slots = unsafe { Box::<[AtomicU32]>::new_zeroed_slice(size).assume_init() };
        use_large_pages(slots.as_ptr(), size);
        Self { slots, number_mask: u32::MAX.unbounded_shr((size as u32).leading_zeros()) }
    }

    #[inline(always)]
    pub(super) fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub(super) fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    #[inline(always)]
    pub(super) fn slot(&self, hash: u64, number: usize) -> u32 {
        hash as u32 & !self.number_mask | (number as u32 + 1)
    }

    /// The number in a slot that is not empty, if its state may have this hash.
    #[inline(always)]
    pub(super) fn candidate(&self, slot: u32, hash: u64) -> Option<usize> {
        ((slot ^ hash as u32) & !self.number_mask == 0).then(|| (slot & self.number_mask) as usize - 1)
    }

    /// Gives the state in a slot another number.
    #[inline(always)]
    pub(super) fn renumber(&self, at: usize, number: usize) {
        let slot = &self.slots[at];
        slot.store(slot.load(Relaxed) & !self.number_mask | (number as u32 + 1), Relaxed);
    }
}

impl Store {
    pub(crate) fn new(bits: usize) -> Self {
        Self { packing: Packing::new(bits), states: vec![0; WORD], len: 0, table: Table::new(1 << 10) }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The words of one state.
    pub(crate) fn width(&self) -> usize {
        self.packing.width
    }

    /// The memory in use, counting the table as it will be once it has grown.
    pub(crate) fn bytes(&self) -> usize {
        self.states.len() + size_of_val(&*self.table.slots) / 2 * 3
    }

    #[inline(always)]
    fn words<const W: usize>(&self, number: usize) -> impl Iterator<Item = u64> {
        let Packing { size, last_mask, .. } = self.packing;
        let width = self.packing.width::<W>();
        let words = self.states[number * size..][..width * WORD].as_chunks().0.iter().enumerate();
        words.map(move |(at, bytes)| u64::from_le_bytes(*bytes) & if at + 1 == width { last_mask } else { u64::MAX })
    }

    pub(crate) fn get(&self, number: usize) -> Vec<u64> {
        self.words::<0>(number).collect()
    }

    /// Sets `states` to those with these numbers, one after another.
    pub(crate) fn read(&self, numbers: Range<usize>, states: &mut Vec<u64>) {
        states.clear();
        by_width!(self.packing.width, self.append(numbers, states));
    }

    /// Gives each block of `states` to `read`, with the number of its first, and keeps the results in order.
    pub(crate) fn sweep<T: Send>(&self, states: Range<usize>, read: impl Fn(usize, &[u64]) -> T + Sync) -> Vec<T> {
        let firsts = states.clone().into_par_iter().step_by(BLOCK).with_min_len(2);
        let blocks = firsts.map_init(Vec::new, |words, first| {
            self.read(first..states.end.min(first + BLOCK), words);
            read(first, words)
        });
        blocks.collect()
    }

    fn append<const W: usize>(&self, numbers: Range<usize>, states: &mut Vec<u64>) {
        numbers.for_each(|number| states.extend(self.words::<W>(number)));
    }

    #[inline(always)]
    pub(super) fn has_at<const W: usize>(&self, number: usize, state: &[u64]) -> bool {
        self.words::<W>(number).zip(state).fold(0, |differs, (own, other)| differs | own ^ other) == 0
    }

    /// Sets `hashes` to those of `states`, and asks for the first slots.
    #[inline(always)]
    pub(super) fn hash_all<const W: usize>(&self, states: &[u64], hashes: &mut Vec<u64>) {
        hashes.clear();
        hashes.extend(states.chunks_exact(self.packing.width::<W>()).map(hash));
        hashes.iter().take(LOOKAHEAD).for_each(|&hash| prefetch(&self.table.slots[self.table.home(hash)]));
    }

    /// Asks for what the look-ups some way after the one at `position` will read.
    #[inline(always)]
    pub(super) fn look_ahead(&self, hashes: &[u64], position: usize) {
        let table = &self.table;
        if let Some(&hash) = hashes.get(position + LOOKAHEAD) {
            prefetch(&table.slots[table.home(hash)]);
        }
        if let Some(&hash) = hashes.get(position + LOOKAHEAD / 2) {
            let slot = table.slots[table.home(hash)].load(Relaxed);
            let is_like = (slot ^ hash as u32) & !table.number_mask == 0;
            let next = std::hint::select_unpredictable(is_like, slot & table.number_mask, 0);
            prefetch(self.states.as_ptr().wrapping_add(next as usize * self.packing.size).wrapping_sub(WORD / 2));
        }
    }

    /// Sets `numbers` to the number of each of `states`, or [`ABSENT`].
    pub(crate) fn find_all(&self, states: &[u64], numbers: &mut Vec<u32>) {
        numbers.clear();
        by_width!(self.packing.width, self.find_each(states, numbers));
    }

    fn find_each<const W: usize>(&self, states: &[u64], numbers: &mut Vec<u32>) {
        let mut hashes = Vec::new();
        self.hash_all::<W>(states, &mut hashes);
        for (position, (state, &hash)) in states.chunks_exact(self.packing.width::<W>()).zip(&hashes).enumerate() {
            self.look_ahead(&hashes, position);
            numbers.push(self.probe::<W>(state, hash).map_or(ABSENT, |number| number as u32));
        }
    }

    /// Adds those of `states` that it lacks, on this thread.
    pub(crate) fn insert_all(&mut self, states: &[u64]) {
        self.reserve(states.len() / self.width() + 1);
        by_width!(self.packing.width, self.insert_each(states));
    }

    fn insert_each<const W: usize>(&mut self, states: &[u64]) {
        let packing = self.packing;
        let mut hashes = Vec::new();
        self.hash_all::<W>(states, &mut hashes);
        for (position, (state, &hash)) in states.chunks_exact(packing.width::<W>()).zip(&hashes).enumerate() {
            self.look_ahead(&hashes, position);
            if let Err(at) = self.probe::<W>(state, hash) {
                self.table.slots[at].store(self.table.slot(hash, self.len), Relaxed);
                packing.write(state.iter().copied(), self.extend(1).0);
            }
        }
    }

    /// The number of `state`, or the empty slot where it belongs.
    #[inline(always)]
    fn probe<const W: usize>(&self, state: &[u64], hash: u64) -> Result<usize, usize> {
        let table = &self.table;
        let mut at = table.home(hash);
        loop {
            match table.slots[at].load(Acquire) {
                0 => return Err(at),
                slot => match table.candidate(slot, hash) {
                    Some(number) if self.has_at::<W>(number, state) => return Ok(number),
                    _ => at = table.after(at),
                },
            }
        }
    }

    /// Makes room for `count` more states, and gives their bytes. The table must already name them, or be rebuilt.
    pub(super) fn extend(&mut self, count: usize) -> (&mut [u8], &Table) {
        let start = self.len * self.packing.size;
        let end = start + count * self.packing.size;
        if end + WORD > self.states.capacity() {
            self.states.reserve(end - start);
            use_large_pages(self.states.as_ptr(), self.states.capacity());
        }
        self.states.resize(end + WORD, 0);
        self.len += count;
        (&mut self.states[start..end], &self.table)
    }

    /// Forgets all but the first `count` states.
    pub(super) fn truncate(&mut self, count: usize) {
        self.len = count;
        self.states.truncate(count * self.packing.size + WORD);
        self.rebuild(self.table.slots.len());
    }

    /// Makes the table large enough for `count` more states.
    pub(super) fn reserve(&mut self, count: usize) {
        let needed = (self.len + count) / 4 * 5;
        let size = self.table.slots.len();
        if needed > size {
            // A small table grows in few steps, and a large one wastes little.
            let grown = if size < 1 << 18 { size * 4 } else { size / 2 * 3 };
            self.rebuild(grown.max(needed).min(u32::MAX as usize));
        }
    }

    /// The table is made from the states, so the old one is freed first.
    #[cold]
    pub(super) fn rebuild(&mut self, size: usize) {
        self.table = Table::new(0);
        self.table = Table::new(size);
        let blocks = (0..self.len.div_ceil(BLOCK)).into_par_iter().with_min_len(16);
        blocks.for_each_init(<[Vec<u64>; 2]>::default, |[states, hashes], block| {
            self.read(block * BLOCK..self.len.min((block + 1) * BLOCK), states);
            by_width!(self.packing.width, self.hash_all(states, hashes));
            self.enter(block * BLOCK, hashes);
        });
    }

    fn enter(&self, first: usize, hashes: &[u64]) {
        let table = &self.table;
        for (position, &hash) in hashes.iter().enumerate() {
            hashes.get(position + LOOKAHEAD).into_iter().for_each(|&hash| prefetch(&table.slots[table.home(hash)]));
            let slot = table.slot(hash, first + position);
            let takes = |place: &AtomicU32| {
                place.load(Relaxed) == 0 && place.compare_exchange(0, slot, Relaxed, Relaxed).is_ok()
            };
            let mut at = table.home(hash);
            while !takes(&table.slots[at]) {
                at = table.after(at);
            }
        }
    }
}
