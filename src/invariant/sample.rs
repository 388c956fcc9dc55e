//! Samples, and the bounded set of them that guesses are made from.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::java::points::Watched;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Result;

/// The values of a point's watched variables at one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sample {
    /// An integer, 0 or 1, the bits of a double, an object's number or 0 for null, or an array's length or -1 for null.
    pub(super) values: Vec<i64>,
    /// The number of each object or array, which only tells it from the others of this sample. Null is 0.
    pub(super) identities: Vec<i64>,
    pub(super) elements: Vec<Vec<i64>>,
    /// A bit for each variable whose value was not recorded.
    pub(super) absent: u64,
    /// A bit for each variable whose elements were recorded.
    pub(super) listed: u64,
    /// A bit for each variable that no claim may read here: a part of null, or a size that could not be asked for.
    pub(super) undefined: u64,
}

impl Sample {
    pub(super) fn reset(&mut self, width: usize) {
        self.values.clear();
        self.values.resize(width, 0);
        self.identities.clear();
        self.identities.resize(width, 0);
        self.elements.resize_with(width, Vec::new);
        self.elements.iter_mut().for_each(Vec::clear);
        (self.absent, self.listed, self.undefined) = (0, 0, 0);
    }

    /// Makes this the first `width` columns of another.
    pub(super) fn take_start(&mut self, other: &Self, width: usize) {
        self.reset(width);
        self.values.copy_from_slice(&other.values[..width]);
        self.identities.copy_from_slice(&other.identities[..width]);
        self.elements.clone_from_slice(&other.elements[..width]);
        let mask = (1 << width) - 1;
        self.absent = other.absent & mask;
        self.listed = other.listed & mask;
        self.undefined = other.undefined & mask;
    }

    /// The values of some columns in a new order, without the elements of arrays. `None` gives a column with no value.
    pub(super) fn select(&self, columns: &[Option<usize>]) -> Self {
        let mut selected = Self::default();
        selected.reset(columns.len());
        for (to, from) in columns.iter().enumerate() {
            let value = from.and_then(|from| self.value(from));
            selected.values[to] = value.unwrap_or(0);
            selected.identities[to] = from.map_or(0, |from| self.identities[from]);
            selected.absent |= u64::from(value.is_none()) << to;
        }
        selected
    }

    /// Numbers the objects in the order in which they appear, so that like samples are equal, and finds what is undefined.
    pub(super) fn settle(&mut self, watched: &[Watched]) {
        let mut numbers = FxHashMap::<i64, i64>::default();
        let mut renumber = |identity: &mut i64| {
            let next = numbers.len() as i64 + 1;
            *identity = if *identity == 0 { 0 } else { *numbers.entry(*identity).or_insert(next) };
        };
        for (column, own) in watched.iter().enumerate() {
            match &own.ty {
                Ty::Array(element) => {
                    renumber(&mut self.identities[column]);
                    self.elements[column].iter_mut().filter(|_| element.is_reference()).for_each(&mut renumber);
                }
                Ty::Class(_) => {
                    renumber(&mut self.identities[column]);
                    self.values[column] = self.identities[column];
                }
                _ => {}
            }
            let Some(base) = own.base else { continue };
            if self.value(base) == Some(0) || own.is_count() && self.values[column] < 0 {
                self.undefined |= 1 << column;
                self.absent |= 1 << column;
                self.values[column] = 0;
            }
        }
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

    /// What is known of a point beyond its samples.
    fn coverage(&self, _point: usize) -> Coverage {
        Coverage::default()
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Coverage {
    /// The program came here, even if the call never ended.
    pub(crate) is_reached: bool,
    /// How many samples were only screened.
    pub(crate) screened: u64,
    /// Some passes were not looked at.
    pub(crate) has_gaps: bool,
    /// In how many tests the program came here; 0 if it is no suite of tests.
    pub(crate) tests: u64,
}

/// Several traces, as one.
impl Trace for Vec<&dyn Trace> {
    fn each(&self, visit: &mut dyn FnMut(usize, &Sample)) -> Result<()> {
        self.iter().try_for_each(|trace| trace.each(visit))
    }

    fn coverage(&self, point: usize) -> Coverage {
        let join = |one: Coverage, other: Coverage| Coverage {
            is_reached: one.is_reached || other.is_reached,
            screened: one.screened.saturating_add(other.screened),
            has_gaps: one.has_gaps || other.has_gaps,
            tests: one.tests + other.tests,
        };
        self.iter().map(|trace| trace.coverage(point)).fold(Coverage::default(), join)
    }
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
