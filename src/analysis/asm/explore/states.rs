//! Packs the states of the machine, which grow as cells are met, into a fixed number of words.

use crate::analysis::asm::machine::{CellId, Set, ValueId};

/// States share runs of this many cells. Cells are numbered as they are met, so a run is mostly one task's.
const RUN: usize = 32;
/// A state names this many runs itself, and then a list of the rest.
const HEAD: usize = 7;
pub(super) const WORDS: usize = HEAD.div_ceil(2);

pub(super) type Packed = [u64; WORDS];

/// Two cells share a word, which halves the work of hashing them.
#[derive(PartialEq, Eq)]
struct Cells([ValueId; RUN]);

impl std::hash::Hash for Cells {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0
            .as_chunks::<2>()
            .0
            .iter()
            .for_each(|[low, high]| hasher.write_u64(u64::from(high.0) << 32 | u64::from(low.0)));
    }
}

/// The parts that states are made of. The first of each kind holds nothing.
pub(super) struct Parts {
    runs: Set<Cells>,
    tails: Set<Box<[u32]>>,
    numbers: Vec<u32>,
}

impl Default for Parts {
    fn default() -> Self {
        let runs = Set::from_iter([Cells([ValueId::UNDEFINED; RUN])]);
        Self { runs, tails: Set::from_iter([Box::default()]), numbers: Vec::new() }
    }
}

impl Parts {
    pub(super) fn bytes(&self) -> usize {
        const PER_TAIL: usize = 96;
        self.runs.len() * (size_of::<Cells>() + 24) + self.tails.len() * PER_TAIL
    }

    /// The number of a state's run with this index.
    fn run(&self, state: &[u64], index: usize) -> u32 {
        if index < HEAD { half(state, index) } else { self.tail(state).get(index - HEAD).copied().unwrap_or(0) }
    }

    fn tail(&self, state: &[u64]) -> &[u32] {
        &self.tails[half(state, HEAD) as usize]
    }

    pub(super) fn value(&self, state: &[u64], CellId(cell): CellId) -> ValueId {
        self.runs[self.run(state, cell as usize / RUN) as usize].0[cell as usize % RUN]
    }

    /// Sets `cells` to the values of a state's first `count` cells, and a few more.
    pub(super) fn unpack(&self, state: &[u64], count: usize, cells: &mut Vec<ValueId>) {
        cells.clear();
        (0..count.div_ceil(RUN))
            .for_each(|index| cells.extend_from_slice(&self.runs[self.run(state, index) as usize].0));
    }

    /// Packs `cells`, most of whose runs are those of `near`, which is `unpacked`.
    pub(super) fn pack(&mut self, cells: &mut Vec<ValueId>, near: &[u64], unpacked: &[ValueId]) -> Packed {
        cells.resize(cells.len().next_multiple_of(RUN), ValueId::UNDEFINED);
        let old = unpacked.as_chunks::<RUN>().0;
        self.numbers.clear();
        for (index, run) in cells.as_chunks::<RUN>().0.iter().enumerate() {
            let is_same = old.get(index).is_some_and(|old| is_same(old, run));
            let number = if is_same { self.run(near, index) } else { self.runs.insert_full(Cells(*run)).0 as u32 };
            self.numbers.push(number);
        }
        let length = self.numbers.iter().rposition(|number| *number != 0).map_or(0, |last| last + 1);
        self.numbers.resize(length.max(HEAD), 0);
        let tail = &self.numbers[HEAD..];
        let tail = match tail {
            _ if tail == self.tail(near) => half(near, HEAD),
            _ => self.tails.get_index_of(tail).unwrap_or_else(|| self.tails.insert_full(tail.into()).0) as u32,
        };
        self.numbers.truncate(HEAD);
        self.numbers.push(tail);
        std::array::from_fn(|word| u64::from(self.numbers[2 * word + 1]) << 32 | u64::from(self.numbers[2 * word]))
    }
}

fn half(state: &[u64], index: usize) -> u32 {
    (state[index / 2] >> (32 * (index % 2))) as u32
}

/// With no early exit, this is a few vector instructions.
fn is_same(one: &[ValueId; RUN], other: &[ValueId; RUN]) -> bool {
    one.iter().zip(other).fold(0, |differences, (one, other)| differences | one.0 ^ other.0) == 0
}
