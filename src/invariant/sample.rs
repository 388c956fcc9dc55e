//! Samples, and the bounded set of them that guesses are made from.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::diagnostic::Result;

/// The values of a point's watched variables at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sample {
    /// An integer, 0 or 1, the bits of a double, 1 for an object or 0 for null, or an array's length or -1 for null.
    pub(super) values: Vec<i64>,
    pub(super) elements: Vec<Vec<i64>>,
    /// A bit for each variable whose value was not recorded.
    pub(super) absent: u64,
    /// A bit for each variable whose elements were recorded.
    pub(super) listed: u64,
}

impl Sample {
    pub(super) fn reset(&mut self, width: usize) {
        self.values.clear();
        self.values.resize(width, 0);
        self.elements.resize_with(width, Vec::new);
        self.elements.iter_mut().for_each(Vec::clear);
        (self.absent, self.listed) = (0, 0);
    }

    pub(super) fn value(&self, column: usize) -> Option<i64> {
        (self.absent >> column & 1 == 0).then(|| self.values[column])
    }

    pub(super) fn array(&self, column: usize) -> Option<&[i64]> {
        (self.listed >> column & 1 == 1).then(|| &*self.elements[column])
    }

    fn weight(&self) -> usize {
        self.elements.iter().map(Vec::len).sum()
    }
}

/// Samples that can be read any number of times.
pub(crate) trait Trace {
    /// Gives `visit` each sample, with the number of its point.
    fn each(&self, visit: &mut dyn FnMut(usize, &Sample)) -> Result<()>;
}

/// The distinct samples with the least hashes: a fair choice that does not depend on their order.
pub(super) struct Reservoir {
    samples: BTreeMap<u64, Sample>,
    room: usize,
    weight: usize,
    /// No hash from here up is kept.
    bar: u64,
}

impl Reservoir {
    /// How many elements of arrays are kept, for each sample that there is room for.
    const ELEMENTS: usize = 200;
    const FEWEST: usize = 12;

    pub(super) fn new(room: usize) -> Self {
        Self { samples: BTreeMap::new(), room, weight: 0, bar: u64::MAX }
    }

    pub(super) fn offer(&mut self, sample: &Sample) {
        let hash = FxBuildHasher.hash_one(sample);
        let hash = (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        if hash >= self.bar || self.samples.contains_key(&hash) {
            return;
        }
        self.weight += sample.weight();
        self.samples.insert(hash, sample.clone());
        while self.samples.len() > if self.weight > self.room * Self::ELEMENTS { Self::FEWEST } else { self.room }
            && let Some((hash, last)) = self.samples.pop_last()
        {
            (self.bar, self.weight) = (hash, self.weight - last.weight());
        }
    }

    /// Whether every sample that was offered is here.
    pub(super) fn is_whole(&self) -> bool {
        self.bar == u64::MAX
    }

    pub(super) fn into_samples(self) -> impl Iterator<Item = Sample> {
        self.samples.into_values()
    }
}
