//! Finds the values that variables take in the states of a search.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;

use super::rules::Rules;
use crate::model::VarId;
use crate::search::{BLOCK, Store};

/// The most blocks that are swept before the variables that have shown all their values are dropped.
const BLOCKS_AT_ONCE: usize = 128;

/// For each of some variables, which of the values that its fields have room for it has taken.
pub(super) struct Seen(Vec<Option<(i64, Box<[AtomicBool]>)>>);

impl Seen {
    pub(super) fn of(store: &Store, rules: &Rules<'_>, wanted: impl Fn(VarId) -> bool) -> Self {
        let layout = &rules.program.layout;
        let flags = |(index, &(low, high)): (usize, &(i64, i64))| {
            wanted(VarId(index)).then(|| (low, (low..=high).map(|_| AtomicBool::new(false)).collect()))
        };
        let seen = Self(layout.bounds.iter().enumerate().map(flags).collect());
        let watched = seen.0.iter().enumerate().filter_map(|(index, flags)| Some((VarId(index), flags.as_ref()?)));
        let mut open = watched.collect_vec();
        let count = store.len();
        let mut next = 0;
        while !open.is_empty() && next < count {
            let states = next..count.min(next + next.clamp(BLOCK, BLOCK * BLOCKS_AT_ONCE));
            next = states.end;
            store.sweep(states, |_, words| {
                for (variable, (low, flags)) in &open {
                    for field in layout.elements(*variable) {
                        let flags = &flags[field.low.abs_diff(*low) as usize..];
                        let column = words[field.word as usize..].iter().step_by(layout.width());
                        let bits = column.map(|word| word >> field.shift & field.mask);
                        if field.mask < u64::BITS.into() {
                            let all = bits.fold(0_u64, |all, bits| all | 1 << bits);
                            (0..=field.mask).filter(|bits| all >> bits & 1 == 1).for_each(|bits| raise(flags, bits));
                        } else {
                            bits.for_each(|bits| raise(flags, bits));
                        }
                    }
                }
            });
            open.retain(|(_, (_, flags))| !flags.iter().all(|flag| flag.load(Relaxed)));
        }
        if let Some(symmetry) = rules.symmetry {
            let mut found = seen.all().collect_vec();
            while let Some((variable, value)) = found.pop() {
                let is_new = |&(other, value): &(VarId, i64)| {
                    seen.flag(other, value).is_some_and(|flag| !flag.swap(true, Relaxed))
                };
                found.extend(symmetry.like_values(variable, value).filter(is_new));
            }
        }
        seen
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (VarId, i64)> {
        let all = self.0.iter().enumerate().filter_map(|(index, flags)| Some((VarId(index), flags.as_ref()?)));
        let values = all.flat_map(|(variable, (low, flags))| (*low..).zip(flags).map(move |each| (variable, each)));
        values.filter(|(_, (_, flag))| flag.load(Relaxed)).map(|(variable, (value, _))| (variable, value))
    }

    fn flag(&self, variable: VarId, value: i64) -> Option<&AtomicBool> {
        let (low, flags) = self.0[variable.0].as_ref()?;
        flags.get(usize::try_from(value.checked_sub(*low)?).ok()?)
    }

    pub(super) fn has(&self, variable: VarId, value: i64) -> bool {
        self.flag(variable, value).is_some_and(|flag| flag.load(Relaxed))
    }
}

/// Reading first keeps the flag's cache line from bouncing between threads.
#[inline(always)]
fn raise(flags: &[AtomicBool], bits: u64) {
    let flag = &flags[bits as usize];
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}
