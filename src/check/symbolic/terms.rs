//! Expressions over the slots of a state. Each is made once and simplified as it is made, so that what is left of two
//! expressions after some slots are known is mostly one term if it means one thing.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::meter::Meter;
use crate::ir::deeper;
use crate::model::Op;

/// The top of a term that reads no slot.
pub(super) const NO_LEVEL: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Term(u32);

impl Term {
    pub(super) const FALSE: Self = Self(0);
    pub(super) const TRUE: Self = Self(1);
}

/// Constants are wider than a model's values, so that gathering them cannot overflow.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Constant(i128),
    Slot(u32),
    Offset(Term, i128),
    /// Arithmetic, `==` or `<`.
    Binary(Op, Term, Term),
    Not(Term),
    All(Box<[Term]>),
    Choice(Term, Term, Term),
}

impl Shape {
    fn operands(&self) -> impl Iterator<Item = Term> {
        let (few, many): ([Option<Term>; 3], &[Term]) = match *self {
            Self::Constant(_) | Self::Slot(_) => ([None; 3], &[]),
            Self::Offset(operand, _) | Self::Not(operand) => ([Some(operand), None, None], &[]),
            Self::Binary(_, left, right) => ([Some(left), Some(right), None], &[]),
            Self::Choice(condition, then, otherwise) => ([Some(condition), Some(then), Some(otherwise)], &[]),
            Self::All(ref parts) => ([None; 3], parts),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }
}

pub(super) struct Terms<'a> {
    meter: &'a Meter<'a>,
    shapes: IndexSet<Shape, FxBuildHasher>,
    /// By term: the first level that it reads.
    tops: Vec<u32>,
    /// By slot.
    levels: Vec<u32>,
    narrowed: FxHashMap<(Term, Term), Term>,
}

impl<'a> Terms<'a> {
    pub(super) fn new(slots: usize, meter: &'a Meter<'a>) -> Self {
        Self {
            meter,
            shapes: IndexSet::from_iter([Shape::Constant(0), Shape::Constant(1)]),
            tops: vec![NO_LEVEL; 2],
            levels: (0..slots as u32).collect(),
            narrowed: FxHashMap::default(),
        }
    }

    /// Gives each slot its level.
    pub(super) fn arrange(&mut self, levels: Vec<u32>) {
        self.levels = levels;
        self.narrowed.clear();
        for index in 0..self.tops.len() {
            self.tops[index] = self.top_of(&self.shapes[index]);
        }
    }

    pub(super) fn level(&self, slot: u32) -> u32 {
        self.levels[slot as usize]
    }

    fn top_of(&self, shape: &Shape) -> u32 {
        match shape {
            Shape::Slot(slot) => self.level(*slot),
            _ => shape.operands().map(|operand| self.top(operand)).min().unwrap_or(NO_LEVEL),
        }
    }

    #[inline]
    pub(super) fn top(&self, term: Term) -> u32 {
        self.tops[term.0 as usize]
    }

    fn shape(&self, term: Term) -> &Shape {
        &self.shapes[term.0 as usize]
    }

    fn make(&mut self, shape: Shape) -> Term {
        let (index, is_new) = self.shapes.insert_full(shape);
        if is_new {
            let shape = &self.shapes[index];
            self.meter.keep(size_of::<Shape>() + shape.operands().count() * size_of::<Term>());
            self.tops.push(self.top_of(shape));
        }
        Term(index as u32)
    }

    pub(super) fn constant(&mut self, value: impl Into<i128>) -> Term {
        self.make(Shape::Constant(value.into()))
    }

    pub(super) fn value(&self, term: Term) -> Option<i128> {
        if let Shape::Constant(value) = self.shape(term) { Some(*value) } else { None }
    }

    pub(super) fn slot(&mut self, slot: u32) -> Term {
        self.make(Shape::Slot(slot))
    }

    pub(super) fn not(&mut self, term: Term) -> Term {
        match *self.shape(term) {
            Shape::Constant(value) => Term(u32::from(value == 0)),
            Shape::Not(operand) => operand,
            _ => self.make(Shape::Not(term)),
        }
    }

    pub(super) fn conjuncts(&self, term: Term) -> Vec<Term> {
        if let Shape::All(parts) = self.shape(term) { parts.to_vec() } else { vec![term] }
    }

    pub(super) fn all(&mut self, terms: &[Term]) -> Term {
        let mut parts = Vec::with_capacity(terms.len());
        for &term in terms {
            match self.shape(term) {
                Shape::Constant(0) => return Term::FALSE,
                Shape::Constant(_) => {}
                Shape::All(inner) => parts.extend(inner),
                _ => parts.push(term),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        let is_denied =
            |part: &Term| matches!(self.shape(*part), Shape::Not(other) if parts.binary_search(other).is_ok());
        match *parts {
            [] => Term::TRUE,
            [only] => only,
            _ if parts.iter().any(is_denied) => Term::FALSE,
            _ => self.make(Shape::All(parts.into())),
        }
    }

    pub(super) fn any(&mut self, terms: &[Term]) -> Term {
        let denied = terms.iter().map(|&term| self.not(term)).collect_vec();
        let none = self.all(&denied);
        self.not(none)
    }

    pub(super) fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.value(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.make(Shape::Choice(condition, then, otherwise)),
        }
    }

    /// As [`Self::choice`], between conditions.
    pub(super) fn branch(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let opposite = self.not(condition);
        match (then, otherwise) {
            (_, Term::FALSE) => self.all(&[condition, then]),
            (Term::FALSE, _) => self.all(&[opposite, otherwise]),
            _ if then == otherwise => then,
            _ => {
                let parts = [self.any(&[opposite, then]), self.any(&[condition, otherwise])];
                self.all(&parts)
            }
        }
    }

    /// A term as a part that is not constant, if it has one, and an amount that is added.
    fn split(&self, term: Term) -> (Option<Term>, i128) {
        match *self.shape(term) {
            Shape::Constant(value) => (None, value),
            Shape::Offset(rest, amount) => (Some(rest), amount),
            _ => (Some(term), 0),
        }
    }

    fn offset(&mut self, rest: Option<Term>, amount: i128) -> Term {
        match rest {
            None => self.constant(amount),
            Some(rest) if amount == 0 => rest,
            Some(rest) => self.make(Shape::Offset(rest, amount)),
        }
    }

    /// A division by zero or an overflow gives 0. The model's own checks cut each run that would see that.
    pub(super) fn binary(&mut self, op: Op, left: Term, right: Term) -> Term {
        let mut denied = |op: Op, left: Term, right: Term| {
            let opposite = self.compare(op, left, right);
            self.not(opposite)
        };
        match op {
            Op::Ne => denied(Op::Eq, left, right),
            Op::Le => denied(Op::Lt, right, left),
            Op::Ge => denied(Op::Lt, left, right),
            Op::Eq | Op::Iff => self.compare(Op::Eq, left, right),
            Op::Lt => self.compare(Op::Lt, left, right),
            Op::Gt => self.compare(Op::Lt, right, left),
            Op::And => self.all(&[left, right]),
            Op::Or => self.any(&[left, right]),
            Op::Implies => self.branch(left, right, Term::TRUE),
            Op::Add | Op::Sub => {
                let (left, first) = self.split(left);
                let (right, second) = self.split(right);
                let rest = match (left, right) {
                    (rest, None) => rest,
                    (None, rest) if op == Op::Add => rest,
                    (left, Some(right)) => Some(self.make(Shape::Binary(op, left.unwrap_or(Term::FALSE), right))),
                };
                self.offset(rest, if op == Op::Add { first + second } else { first - second })
            }
            Op::Mul | Op::Div | Op::Rem => match self.value(left).zip(self.value(right)) {
                Some((left, right)) => {
                    let operands = i64::try_from(left).ok().zip(i64::try_from(right).ok());
                    self.constant(operands.and_then(|(left, right)| op.apply(left, right)).unwrap_or(0))
                }
                None => self.make(Shape::Binary(op, left, right)),
            },
        }
    }

    /// `op` is `==` or `<`.
    fn compare(&mut self, op: Op, left: Term, right: Term) -> Term {
        let (first, before) = self.split(left);
        let (second, after) = self.split(right);
        match (first, second) {
            _ if first == second => Term(u32::from(if op == Op::Eq { before == after } else { before < after })),
            (Some(subject), None) => self.test(op, subject, after - before),
            (None, Some(subject)) if op == Op::Eq => self.test(op, subject, before - after),
            (None, Some(subject)) => {
                let is_at_most = self.test(op, subject, before - after + 1);
                self.not(is_at_most)
            }
            (first, second) => {
                let left = self.offset(first, 0);
                let right = self.offset(second, after - before);
                self.make(Shape::Binary(op, left, right))
            }
        }
    }

    /// Compares with a constant. Of an element that is known but for its index, only a test of the index is left.
    fn test(&mut self, op: Op, subject: Term, bound: i128) -> Term {
        let bound = self.constant(bound);
        match *self.shape(subject) {
            Shape::Choice(condition, then, otherwise) if self.value(then).or(self.value(otherwise)).is_some() => {
                let [then, otherwise] = [then, otherwise].map(|arm| deeper(|| self.compare(op, arm, bound)));
                self.branch(condition, then, otherwise)
            }
            _ => self.make(Shape::Binary(op, subject, bound)),
        }
    }

    /// The slot of which a condition asks one value, and that value.
    pub(super) fn as_test(&self, condition: Term) -> Option<(u32, Term)> {
        let (subject, value) = match *self.shape(condition) {
            Shape::Binary(Op::Eq, subject, value) if self.value(value).is_some() => (subject, value),
            Shape::Not(subject) => (subject, Term::FALSE),
            _ => (condition, Term::TRUE),
        };
        if let Shape::Slot(slot) = self.shape(subject) { Some((*slot, value)) } else { None }
    }

    /// The slots that any of `terms` reads, in order.
    pub(super) fn slots(&self, terms: impl IntoIterator<Item = Term>) -> Vec<u32> {
        let mut stack = Vec::from_iter(terms);
        let mut seen = FxHashSet::default();
        let mut slots = Vec::new();
        while let Some(term) = stack.pop() {
            match self.shape(term) {
                _ if !seen.insert(term) => {}
                Shape::Slot(slot) => slots.push(*slot),
                shape => stack.extend(shape.operands()),
            }
        }
        slots.sort_unstable();
        slots
    }

    /// What is left of `term` when the slot at `level` has `value`. It must read no earlier level.
    #[inline]
    pub(super) fn narrow(&mut self, term: Term, level: u32, value: Term) -> Term {
        if self.top(term) == level { self.narrow_top(term, value) } else { term }
    }

    fn narrow_top(&mut self, term: Term, value: Term) -> Term {
        if let Some(known) = self.narrowed.get(&(term, value)) {
            return *known;
        }
        let level = self.top(term);
        let shape = self.shape(term).clone();
        let operands = deeper(|| shape.operands().map(|operand| self.narrow(operand, level, value)).collect_vec());
        let left = match shape {
            Shape::Constant(_) | Shape::Slot(_) => value,
            Shape::Offset(_, amount) => {
                let (rest, more) = self.split(operands[0]);
                self.offset(rest, amount + more)
            }
            Shape::Binary(op, ..) => self.binary(op, operands[0], operands[1]),
            Shape::Not(_) => self.not(operands[0]),
            Shape::All(_) => self.all(&operands),
            Shape::Choice(..) => self.choice(operands[0], operands[1], operands[2]),
        };
        self.meter.keep(0);
        self.narrowed.insert((term, value), left);
        left
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::check::Limits;

    /// A random number or condition, and its value in `state`.
    fn random(terms: &mut Terms<'_>, rng: &mut fastrand::Rng, state: &[i64], depth: u32, truth: bool) -> (Term, i64) {
        use Op::*;
        let (ops, takes_truths): (&[Op], bool) = match (truth, rng.u8(..6)) {
            (false, pick) if depth == 0 || pick == 0 => {
                let slot = rng.usize(..state.len());
                let value = rng.i64(-3..4);
                return if rng.bool() {
                    (terms.slot(slot as u32), state[slot])
                } else {
                    (terms.constant(value), value)
                };
            }
            (_, 1) if depth > 0 => {
                let [test, a, b] = [true, truth, truth].map(|truth| random(terms, rng, state, depth - 1, truth));
                let term = if truth { terms.branch(test.0, a.0, b.0) } else { terms.choice(test.0, a.0, b.0) };
                return (term, if test.1 != 0 { a.1 } else { b.1 });
            }
            (false, _) => (&[Add, Add, Sub, Sub, Mul, Div, Rem], false),
            (true, 2..) if depth > 0 && rng.bool() => (&[And, Or, Implies, Iff], true),
            (true, _) => (&[Eq, Ne, Lt, Le, Gt, Ge], false),
        };
        let op = ops[rng.usize(..ops.len())];
        let [a, b] = [(); 2].map(|()| random(terms, rng, state, depth.saturating_sub(1), takes_truths));
        (terms.binary(op, a.0, b.0), op.apply(a.1, b.1).unwrap_or(0))
    }

    #[test]
    fn simplifying_keeps_the_value_in_any_order_of_slots() {
        let interrupted = AtomicBool::new(false);
        let limits = Limits { states: 0, deadline: None, memory: 0, interrupted: &interrupted, progress: &|_| {} };
        let meter = Meter::new(&limits);
        for seed in 0..4000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let state = [(); 4].map(|()| rng.i64(-2..4));
            let mut terms = Terms::new(state.len(), &meter);
            let (mut term, wanted) = random(&mut terms, &mut rng, &state, 4, seed % 2 == 0);
            let mut levels = vec![0, 1, 2, 3];
            rng.shuffle(&mut levels);
            terms.arrange(levels.clone());
            for (level, value) in levels.into_iter().zip(state).sorted() {
                let value = terms.constant(value);
                term = terms.narrow(term, level, value);
            }
            assert_eq!(terms.value(term), Some(wanted.into()), "seed {seed}");
        }
    }
}
