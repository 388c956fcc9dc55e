//! Symmetry reduction: of the states that differ only in which of some like processes is which, one stands for all.
//!
//! Nothing is taken on trust from a front end. A swap of two processes is guessed from their steps, and used only if it
//! maps every step, claim and initial value of the model to another. What is found of one process is then found of all.

mod shape;
mod sorter;
mod swap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use shape::Judge;
pub(super) use sorter::{Sorter, Sorting};
use swap::{Sorts, Swap};

use super::layout::Slot;
use super::numbers::Numbers;
use crate::model::{Assertion, Form, Model, Temporal, VarId};

pub(super) struct Symmetry {
    classes: Vec<Class>,
    sorts: Sorts,
    processes: usize,
}

/// Processes that can be exchanged in every way.
struct Class {
    processes: Vec<usize>,
    /// Those of the first with each of the others.
    swaps: Vec<Swap>,
}

/// Whether the claim is decided by finite runs. A fair cycle of sorted states need not be fair to each process.
fn is_kept(claim: &Assertion) -> bool {
    let needs_cycles = |op| matches!(op, Temporal::AllEventually | Temporal::AllUntil | Temporal::SomeAlways);
    match claim.form {
        Form::Always | Form::Stuck(_) | Form::Reach => true,
        Form::Ltl => claim.goal(false).is_some(),
        Form::Ctl => !claim.expr.temporal_operators().into_iter().any(|(op, _)| needs_cycles(op)),
    }
}

impl Class {
    /// Whether `swap` does to the first member what the others do, and gives its partner things of its own.
    fn admits(&self, swap: &Swap) -> bool {
        let slots = |swap: &Swap| swap.slots.iter().map(|(own, _)| own).collect::<IndexSet<_>>();
        let names = |swap: &Swap| swap.names.iter().map(|(sort, (own, _))| (*sort, *own)).collect::<IndexMap<_, _>>();
        let is_apart = |other: &Swap| {
            swap.slots.iter().all(|(_, theirs)| other.slots.partner(theirs) == theirs)
                && swap.names.iter().all(|(sort, (_, theirs))| other.renamed(*sort, *theirs) == *theirs)
        };
        self.swaps.first().is_none_or(|first| slots(first) == slots(swap) && names(first) == names(swap))
            && self.swaps.iter().all(is_apart)
    }
}

impl Symmetry {
    /// `None` if no two processes are alike, or the reduction would not keep some claim.
    pub(super) fn find(model: &Model, numbers: &Numbers<'_>) -> Option<Self> {
        let sizes = model.processes.iter().map(|process| process.steps.len());
        if sizes.into_iter().all_unique() || !model.justice.is_empty() || !model.assertions.iter().all(is_kept) {
            return None;
        }
        let sorts = Sorts::of(model);
        let mut judge = Judge::new(model, numbers, &sorts);
        let mut classes: Vec<Class> = Vec::new();
        for process in 0..model.processes.len() {
            /// A process is tried in this many of the latest classes.
            const TRIED: usize = 3;
            let joined = classes.iter_mut().rev().take(TRIED).find_map(|class| {
                let swap = Swap::guess(model, numbers, &sorts, class.processes[0], process)?;
                Some(swap)
                    .filter(|swap| class.admits(swap))
                    .and_then(|swap| judge.confirm(swap))
                    .map(|swap| (class, swap))
            });
            match joined {
                Some((class, swap)) => {
                    class.processes.push(process);
                    class.swaps.push(swap);
                }
                None if judge.is_spent() => break,
                None => classes.push(Class { processes: vec![process], swaps: Vec::new() }),
            }
        }
        classes.retain(|class| !class.swaps.is_empty());
        (!classes.is_empty()).then_some(Self { classes, sorts, processes: model.processes.len() })
    }

    pub(super) fn alike(&self) -> Vec<&[usize]> {
        self.classes.iter().map(|class| class.processes.as_slice()).collect()
    }

    fn swaps(&self) -> impl Iterator<Item = &Swap> {
        self.classes.iter().flat_map(|class| &class.swaps)
    }

    /// The claims that are `claim` with some processes exchanged, itself first. With each, by process: the one that
    /// plays its part in `claim`.
    pub(super) fn kin(&self, claim: usize) -> IndexMap<usize, Vec<usize>> {
        let mut kin = IndexMap::from([(claim, (0..self.processes).collect_vec())]);
        let mut next = 0;
        while let Some((&known, parts)) = kin.get_index(next) {
            next += 1;
            let parts = parts.clone();
            for swap in self.swaps() {
                let swapped = || (0..parts.len()).map(|process| parts[swap.processes.partner(process)]).collect();
                kin.entry(swap.claims.partner(known)).or_insert_with(swapped);
            }
        }
        kin
    }

    /// Sets the marks of the steps and warnings that are like those that are set.
    pub(super) fn spread_marks(&self, marks: &mut [bool], model: &Model, numbers: &Numbers<'_>) {
        let steps = |(first, second): (usize, usize)| {
            let count = model.processes[first].steps.len();
            (numbers.first_steps[first]..).zip(numbers.first_steps[second]..).take(count)
        };
        let pairs = self.swaps().flat_map(|swap| swap.processes.iter().flat_map(steps).chain(swap.marks.iter()));
        let pairs = pairs.collect_vec();
        while pairs.iter().any(|&(first, second)| marks[first] != marks[second]) {
            for &(first, second) in &pairs {
                marks[first] |= marks[second];
                marks[second] = marks[first];
            }
        }
    }

    /// The values of variables that are reached just when `variable` reaches `value`.
    pub(super) fn like_values(&self, variable: VarId, value: i64) -> impl Iterator<Item = (VarId, i64)> {
        let sort = self.sorts.of_variable(variable);
        self.swaps()
            .map(move |swap| (swap.slots.partner(Slot { variable, index: 0 }).variable, swap.renamed(sort, value)))
    }
}
