//! The set of states seen, in the order in which they were found.

/// Stands for a state that is not in the store.
pub(super) const ABSENT: u32 = u32::MAX;
/// Indices must leave room in 32 bits for [`ABSENT`] and for an empty slot.
pub(super) const MOST_STATES: usize = 3 << 30;
/// How many look-ups ahead a slot is fetched from memory.
const LOOKAHEAD: usize = 16;

pub(super) struct Store {
    width: usize,
    words: Vec<u64>,
    len: usize,
    /// Open addressing. A slot is 0, or an index plus one in its low bits, under as much of the hash as fits above them.
    slots: Vec<u32>,
}

#[inline(always)]
fn hash(state: &[u64]) -> u64 {
    let mix = |hash: u64, word: &u64| {
        let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    mix(state.iter().fold(0x243F_6A88_85A3_08D3, mix), &0)
}

impl Store {
    pub(super) fn new(width: usize) -> Self {
        Self { width, words: Vec::new(), len: 0, slots: vec![0; 1 << 10] }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The memory in use, counting the table as it will be once it has grown.
    pub(super) fn bytes(&self) -> usize {
        self.words.len() * size_of::<u64>() + 2 * self.slots.len() * size_of::<u32>()
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    /// The index of `state`, or the empty slot where it belongs. `W` is the width if that is known, and otherwise 0.
    #[inline(always)]
    fn probe<const W: usize>(&self, state: &[u64], hash: u64) -> Result<u32, usize> {
        let mask = self.slots.len() - 1;
        let width = if W == 0 { self.width } else { W };
        let tag = (hash >> 32) as u32 & !(mask as u32);
        let mut at = hash as usize & mask;
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            let index = (slot & mask as u32) - 1;
            if slot & !(mask as u32) == tag && self.words[index as usize * width..][..width] == state[..width] {
                return Ok(index);
            }
            at = (at + 1) & mask;
        }
    }

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        let slot = &self.slots[hash as usize & (self.slots.len() - 1)];
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing, and every x86-64 processor has it.
        unsafe {
            std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(slot).cast(), std::arch::x86_64::_MM_HINT_T0);
        }
        let _ = slot;
    }

    /// Sets `indices` to the index of each of `states`, or [`ABSENT`].
    pub(super) fn find_all(&self, states: &[u64], indices: &mut Vec<u32>) {
        match self.width {
            1 => self.find_each::<1>(states, indices),
            2 => self.find_each::<2>(states, indices),
            _ => self.find_each::<0>(states, indices),
        }
    }

    fn find_each<const W: usize>(&self, states: &[u64], indices: &mut Vec<u32>) {
        let width = if W == 0 { self.width } else { W };
        let mut ahead = Lookahead::new(states, width);
        indices.clear();
        indices
            .extend(states.chunks_exact(width).map(|state| self.probe::<W>(state, ahead.next(self)).unwrap_or(ABSENT)));
    }

    /// Adds those of `states` that are new, and tells `added` their positions in `states`.
    /// Says whether all found room under `most`.
    pub(super) fn add_all(&mut self, states: &[u64], most: usize, added: impl FnMut(usize)) -> bool {
        match self.width {
            1 => self.add_each::<1>(states, most, added),
            2 => self.add_each::<2>(states, most, added),
            _ => self.add_each::<0>(states, most, added),
        }
    }

    fn add_each<const W: usize>(&mut self, states: &[u64], most: usize, mut added: impl FnMut(usize)) -> bool {
        let width = if W == 0 { self.width } else { W };
        let mut ahead = Lookahead::new(states, width);
        for (position, state) in states.chunks_exact(width).enumerate() {
            let hash = ahead.next(self);
            let Err(at) = self.probe::<W>(state, hash) else { continue };
            if self.len >= most {
                return false;
            }
            self.words.extend_from_slice(state);
            self.len += 1;
            self.fill(at, hash, self.len);
            added(position);
            if self.len > self.slots.len() / 4 * 3 {
                self.grow();
            }
        }
        true
    }

    #[inline(always)]
    fn fill(&mut self, at: usize, hash: u64, count: usize) {
        self.slots[at] = (hash >> 32) as u32 & !((self.slots.len() - 1) as u32) | count as u32;
    }

    /// The table is rebuilt from the states, so the old one is freed first.
    #[cold]
    fn grow(&mut self) {
        let size = self.slots.len() * 2;
        self.slots = Vec::new();
        self.slots = vec![0; size];
        let words = std::mem::take(&mut self.words);
        let mut ahead = Lookahead::new(&words, self.width);
        for count in 1..=self.len {
            let hash = ahead.next(self);
            let mut at = hash as usize & (size - 1);
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.fill(at, hash, count);
        }
        self.words = words;
    }
}

/// Gives the hash of each state in turn, having asked for its slot some states earlier.
struct Lookahead<'a> {
    states: std::slice::ChunksExact<'a, u64>,
    hashes: [u64; LOOKAHEAD],
    given: usize,
}

impl<'a> Lookahead<'a> {
    #[inline(always)]
    fn new(states: &'a [u64], width: usize) -> Self {
        let mut states = states.chunks_exact(width);
        let mut hashes = [0; LOOKAHEAD];
        hashes.iter_mut().zip(&mut states).for_each(|(slot, state)| *slot = hash(state));
        Self { states, hashes, given: 0 }
    }

    #[inline(always)]
    fn next(&mut self, store: &Store) -> u64 {
        let slot = &mut self.hashes[self.given % LOOKAHEAD];
        let current = *slot;
        if let Some(state) = self.states.next() {
            *slot = hash(state);
            store.prefetch(*slot);
        }
        self.given += 1;
        current
    }
}
