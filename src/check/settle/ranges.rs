//! Evaluates expressions over a range of values for each slot, and narrows those ranges by conditions.

use rustc_hash::FxHashMap;

use crate::ir::deeper;
use crate::model::{Expr, Interval, Model, Op, VarId};

const EITHER: Interval = Interval { low: 0, high: 1 };
const ANY: Interval = Interval { low: i128::MIN / 2, high: i128::MAX / 2 };

pub(super) struct Ranges<'a> {
    pub(super) model: &'a Model,
    /// By variable: the index of its first slot.
    pub(super) starts: Vec<usize>,
    /// By slot.
    pub(super) now: Vec<Interval>,
    /// The slots that have changed, each with what it held before.
    trail: Vec<(usize, Interval)>,
    /// About how many operations have been done.
    pub(super) work: usize,
}

impl<'a> Ranges<'a> {
    /// Those of the initial state.
    pub(super) fn new(model: &'a Model) -> Self {
        let mut starts = Vec::new();
        let mut now = Vec::new();
        for variable in &model.variables {
            starts.push(now.len());
            now.extend(variable.initial.iter().map(|&value| Interval::point(value.into())));
        }
        Self { model, starts, now, trail: Vec::new(), work: 0 }
    }

    pub(super) fn set(&mut self, slot: usize, range: Interval) {
        self.trail.push((slot, std::mem::replace(&mut self.now[slot], range)));
    }

    /// Runs `work`, and takes back what it set.
    pub(super) fn trying<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.trail.len();
        let result = deeper(|| work(self));
        self.trail.drain(mark..).rev().for_each(|(slot, old)| self.now[slot] = old);
        result
    }

    /// Follows the way for true and the way for false, and keeps all that either leaves. `way`, and the result, say
    /// whether there is a way through.
    pub(super) fn either(&mut self, mut way: impl FnMut(&mut Self, bool) -> bool) -> bool {
        let mut changes = |truth: bool| {
            self.trying(|ranges| {
                let mark = ranges.trail.len();
                let gets_through = way(ranges, truth);
                let changed = ranges.trail[mark..].iter().map(|&(slot, _)| (slot, ranges.now[slot]));
                gets_through.then(|| changed.collect::<FxHashMap<_, _>>())
            })
        };
        let ways: Vec<_> = [changes(true), changes(false)].into_iter().flatten().collect();
        let joined = |slot: usize| {
            let ends = ways.iter().map(|way| way.get(&slot).copied().unwrap_or(self.now[slot]));
            Some((slot, ends.reduce(Interval::join)?))
        };
        let ends: Vec<_> = ways.iter().flat_map(FxHashMap::keys).filter_map(|&slot| joined(slot)).collect();
        self.work += ends.len();
        ends.into_iter().for_each(|(slot, range)| self.set(slot, range));
        !ways.is_empty()
    }

    /// The slots that a variable or an element may be, and whether its index is sure to be good.
    pub(super) fn slots(&mut self, variable: VarId, index: Option<&Expr>) -> (std::ops::Range<usize>, bool) {
        let start = self.starts[variable.0];
        let wanted = index.map_or(Interval::point(0), |index| self.range(index));
        let present = wanted.meet(Interval { low: 0, high: self.model[variable].initial.len() as i128 - 1 });
        let slots = present.map_or(0..0, |found| start + found.low as usize..start + found.high as usize + 1);
        self.work += slots.len();
        (slots, present == Some(wanted))
    }

    /// As in the search, a bad index or divisor gives 0.
    pub(super) fn range(&mut self, expr: &Expr) -> Interval {
        self.work += 1;
        deeper(|| match expr {
            Expr::Var(id) => self.now[self.starts[id.0]],
            Expr::Element(array, index) => {
                let (slots, is_good) = self.slots(*array, Some(index));
                let bad = (!is_good).then_some(Interval::point(0));
                self.now[slots].iter().copied().chain(bad).reduce(Interval::join).unwrap_or(Interval::point(0))
            }
            Expr::Not(operand) => Interval::point(1).combine(Op::Sub, self.range(operand)),
            Expr::Binary(op, left, right) => {
                let left = self.range(left);
                let right = self.range(right);
                if op.is_arithmetic() { left.combine(*op, right) } else { truths(left, *op, right) }
            }
            Expr::Choice(condition, then, otherwise) => {
                let mut arm = |truth: bool, value: &Expr| {
                    self.trying(|ranges| ranges.assume(condition, truth).then(|| ranges.range(value)))
                };
                let arms = [arm(true, then), arm(false, otherwise)];
                arms.into_iter().flatten().reduce(Interval::join).unwrap_or(Interval::point(0))
            }
            _ => Interval::point(expr.constant().expect("inboxes are lowered, and a step has no formula").into()),
        })
    }

    /// Narrows the ranges to where `condition` has this truth. Returns false if that is nowhere.
    pub(super) fn assume(&mut self, condition: &Expr, truth: bool) -> bool {
        self.work += 1;
        deeper(|| match condition {
            Expr::Not(operand) => self.assume(operand, !truth),
            Expr::Binary(op @ (Op::And | Op::Or | Op::Implies), left, right) => {
                let left_truth = truth != (*op == Op::Implies);
                if truth == (*op == Op::And) {
                    self.assume(left, left_truth) && self.assume(right, truth)
                } else {
                    self.either(|ranges, is_left| match is_left {
                        true => ranges.assume(left, left_truth),
                        false => ranges.assume(right, truth),
                    })
                }
            }
            Expr::Binary(op @ (Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge), left, right) => {
                match (op, truth) {
                    (Op::Eq, true) | (Op::Ne, false) => self.at_most(left, right, 0) && self.at_most(right, left, 0),
                    (Op::Ne, true) | (Op::Eq, false) => self.apart(left, right) && self.apart(right, left),
                    (Op::Lt, true) | (Op::Ge, false) => self.at_most(left, right, 1),
                    (Op::Le, true) | (Op::Gt, false) => self.at_most(left, right, 0),
                    (Op::Gt, true) | (Op::Le, false) => self.at_most(right, left, 1),
                    _ => self.at_most(right, left, 0),
                }
            }
            other => self.restrict(other, Interval::point(truth.into())),
        })
    }

    /// Assumes that `small + gap <= large`.
    fn at_most(&mut self, small: &Expr, large: &Expr, gap: i128) -> bool {
        let high = self.range(large).high - gap;
        let low = self.range(small).low + gap;
        self.restrict(small, Interval { high, ..ANY }) && self.restrict(large, Interval { low, ..ANY })
    }

    /// Assumes that `subject != other`, which can take a value off an end of its range.
    fn apart(&mut self, subject: &Expr, other: &Expr) -> bool {
        let Some(value) = self.range(other).single() else { return true };
        let Interval { low, high } = self.range(subject);
        self.restrict(subject, Interval { low: low + i128::from(low == value), high: high - i128::from(high == value) })
    }

    fn restrict(&mut self, expr: &Expr, allowed: Interval) -> bool {
        let Some(range) = self.range(expr).meet(allowed) else { return false };
        match expr {
            Expr::Var(id) => self.set(self.starts[id.0], range),
            Expr::Element(array, index) => {
                let (slots, is_good) = self.slots(*array, Some(index));
                if is_good && slots.len() == 1 {
                    self.set(slots.start, range);
                }
            }
            Expr::Binary(op @ (Op::Add | Op::Sub), left, right) => {
                let undone = range.combine(if *op == Op::Add { Op::Sub } else { Op::Add }, self.range(right));
                return deeper(|| self.restrict(left, undone));
            }
            _ => {}
        }
        true
    }

    /// An expression that has the same value wherever the ranges hold.
    pub(super) fn simplify(&mut self, expr: &Expr) -> Expr {
        let given = |ranges: &mut Self, condition: &Expr, truth: bool, value: &Expr| {
            ranges.trying(|ranges| ranges.assume(condition, truth).then(|| ranges.simplify(value)))
        };
        deeper(|| match expr {
            Expr::Not(operand) => self.simplify(operand).negated(),
            Expr::Binary(op @ (Op::And | Op::Or | Op::Implies), left, right) => {
                let settled = Expr::Bool(*op != Op::And);
                match given(self, left, *op != Op::Or, right) {
                    Some(right) if right != settled => self.simplify(left).binary(*op, right),
                    _ => settled,
                }
            }
            Expr::Choice(condition, then, otherwise) => {
                match (given(self, condition, true, then), given(self, condition, false, otherwise)) {
                    (Some(then), Some(otherwise)) => self.simplify(condition).choose(then, otherwise),
                    (then, otherwise) => then.or(otherwise).unwrap_or_else(|| expr.clone()),
                }
            }
            _ => match (self.range(expr).single(), expr) {
                (Some(value), Expr::Var(id) | Expr::Element(id, _)) => Expr::of(self.model[*id].domain, value as i64),
                (Some(value), Expr::Binary(op, ..)) if op.is_arithmetic() => Expr::Int(value as i64),
                (Some(value), Expr::Binary(..)) => Expr::Bool(value != 0),
                _ => expr.map_operands(|operand| self.simplify(operand)),
            },
        })
    }
}

/// The truths that a comparison or a logical operator can give.
fn truths(left: Interval, op: Op, right: Interval) -> Interval {
    let between = |must: bool, may: bool| Interval { low: must.into(), high: may.into() };
    let are_same = left.single().is_some() && left == right;
    let overlap = left.meet(right).is_some();
    match op {
        Op::Eq | Op::Iff => between(are_same, overlap),
        Op::Ne => between(!overlap, !are_same),
        Op::Lt => between(left.high < right.low, left.low < right.high),
        Op::Le | Op::Implies => between(left.high <= right.low, left.low <= right.high),
        Op::Gt => truths(right, Op::Lt, left),
        Op::Ge => truths(right, Op::Le, left),
        Op::And => Interval { low: left.low.min(right.low), high: left.high.min(right.high) },
        Op::Or => Interval { low: left.low.max(right.low), high: left.high.max(right.high) },
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem => EITHER,
    }
}
