//! A model as diagrams see it: its levels, its steps as relations, and its conditions as terms.

use itertools::Itertools;

use super::diagrams::Diagrams;
use super::effects::{Effect, Slots};
use super::levels::{self, Support, Variant};
use super::meter::Meter;
use super::relations::Steps;
use super::terms::{Term, Terms};
use crate::check::layout::{Layout, Slot};
use crate::check::limits::Stop;
use crate::check::numbers::Numbers;
use crate::model::{Expr, Model};

/// Each level is a frame of the stack, and a node in the set of even one state.
pub(super) const MOST_LEVELS: usize = 50_000;

pub(super) struct Encoding<'a> {
    pub(super) model: &'a Model,
    pub(super) numbers: &'a Numbers<'a>,
    pub(super) diagrams: Diagrams<'a>,
    pub(super) slots: Slots<'a>,
    /// By level.
    pub(super) order: Vec<Slot>,
    /// In the order of their steps.
    pub(super) effects: Vec<Effect>,
    /// The claims that each state must meet, and their conditions.
    pub(super) invariants: Vec<(usize, Term)>,
    pub(super) steps: Steps,
    /// Those that write anything, which are all that saturation needs.
    pub(super) changes: Steps,
}

impl<'a> Encoding<'a> {
    /// `layout` has room for each value that a slot can take.
    pub(super) fn new(
        model: &'a Model,
        numbers: &'a Numbers<'a>,
        layout: &Layout,
        variant: Variant,
        meter: &'a Meter<'a>,
    ) -> Result<Self, Stop> {
        let slots = Slots::of(model);
        let count = slots.written.len();
        if count > MOST_LEVELS {
            return Err(Stop::Size(MOST_LEVELS, "variables and elements in a symbolic search"));
        }
        let mut terms = Terms::new(count, meter);
        let effects = slots.effects(numbers, layout, &mut terms, meter)?;
        let invariants = model.invariants().into_iter();
        let invariants =
            invariants.map(|(claim, holds)| (numbers.claims.number(claim), slots.term(&holds, &mut terms)));
        let invariants = invariants.collect_vec();

        let changing = || effects.iter().filter(|effect| effect.guard != Term::FALSE && !effect.writes.is_empty());
        let support = |effect: &Effect| {
            let read = terms.slots(effect.writes.iter().map(|(_, value)| *value).chain([effect.guard]));
            let touched = effect.writes.iter().map(|(slot, _)| *slot).chain(read).sorted().dedup();
            let process = numbers.steps[effect.step].process as usize;
            Support { process, slots: touched.collect(), indices: effect.indices.clone() }
        };
        let levels = levels::arrange(count, &changing().map(support).collect_vec(), variant, meter)?;
        let order = levels.iter().zip(&slots.written).sorted().map(|(_, slot)| *slot).collect();
        terms.arrange(levels);

        let mut diagrams = Diagrams::new(terms, meter);
        let steps = diagrams.relations.steps(effects.iter(), &diagrams.terms);
        let changes = diagrams.relations.steps(changing(), &diagrams.terms);
        Ok(Self { model, numbers, diagrams, slots, order, effects, invariants, steps, changes })
    }

    pub(super) fn term(&mut self, condition: &Expr) -> Term {
        self.slots.term(condition, &mut self.diagrams.terms)
    }

    /// By level: the first value.
    pub(super) fn initial(&mut self) -> Vec<Term> {
        self.order.iter().map(|&slot| self.diagrams.terms.constant(self.slots.initial(slot))).collect()
    }

    /// The positions in [`Self::effects`] of those of a process.
    pub(super) fn effects_of(&self, process: usize) -> std::ops::Range<usize> {
        let process_of = |effect: &Effect| self.numbers.steps[effect.step].process as usize;
        let before = |process: usize| self.effects.partition_point(|effect| process_of(effect) < process);
        before(process)..before(process + 1)
    }
}
