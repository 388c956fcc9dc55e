//! What the tests and assignments passed so far make sure, and expressions without the tests that this decides.

use super::code::variables_in;
use crate::ir::deeper;
use crate::model::{Domain, Expr, Interval, Model, Op, VarId};

#[derive(Clone)]
pub(super) struct Known<'m> {
    model: &'m Model,
    /// A condition has the interval 0 or 1. The last entry for an expression is the narrowest.
    facts: Vec<(Expr, Interval)>,
}

impl<'m> Known<'m> {
    pub(super) fn new(model: &'m Model) -> Self {
        Self { model, facts: Vec::new() }
    }

    pub(super) fn model(&self) -> &'m Model {
        self.model
    }

    fn about(&self, expr: &Expr) -> Option<Interval> {
        self.facts.iter().rfind(|(about, _)| about == expr).map(|(_, interval)| *interval)
    }

    pub(super) fn interval(&self, expr: &Expr) -> Interval {
        self.model.interval(expr, &mut |part, declared| self.about(part).unwrap_or(declared))
    }

    /// Runs `work` with `condition` known to be true, or to be false.
    pub(super) fn assuming<T>(&mut self, condition: &Expr, truth: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.facts.len();
        self.learn(condition, truth);
        let result = deeper(|| work(self));
        self.facts.truncate(count);
        result
    }

    pub(super) fn learn(&mut self, condition: &Expr, truth: bool) {
        match condition {
            Expr::Not(operand) => self.learn(operand, !truth),
            Expr::Binary(op @ (Op::And | Op::Or), left, right) if truth == (*op == Op::And) => {
                deeper(|| [left, right].into_iter().for_each(|operand| self.learn(operand, truth)));
            }
            Expr::Binary(op, ..) if !op.is_logical() && !truth => self.learn(&condition.clone().negated(), true),
            _ => {
                if let Expr::Binary(op, subject, bound) = condition
                    && let Some(bound) = bound.constant().filter(|_| !op.is_logical())
                {
                    self.narrow(subject, *op, bound.into());
                }
                self.facts.push((condition.clone(), Interval::point(truth.into())));
            }
        }
    }

    fn narrow(&mut self, subject: &Expr, op: Op, bound: i128) {
        let old = self.interval(subject);
        let Interval { low, high } = old;
        let new = match op {
            Op::Eq => Interval::point(bound),
            Op::Lt => Interval { low, high: bound - 1 },
            Op::Le => Interval { low, high: bound },
            Op::Gt => Interval { low: bound + 1, high },
            Op::Ge => Interval { low: bound, high },
            Op::Ne if bound == low => Interval { low: low + 1, high },
            Op::Ne if bound == high => Interval { low, high: high - 1 },
            _ => return,
        };
        self.facts.extend(old.meet(new).map(|both| (subject.clone(), both)));
    }

    pub(super) fn forget(&mut self, is_changed: impl Fn(VarId) -> bool) {
        self.facts.retain(|(about, _)| !variables_in(about).any(&is_changed));
    }

    pub(super) fn simplify(&mut self, expr: &Expr) -> Expr {
        let simple = deeper(|| self.with_simple_operands(expr));
        let is_condition = match &simple {
            Expr::Binary(op, ..) => !op.is_arithmetic(),
            Expr::Var(id) | Expr::Element(id, _) => self.model[*id].domain == Domain::Boolean,
            _ => false,
        };
        if is_condition { self.decide(&simple).map_or(simple, Expr::Bool) } else { simple }
    }

    /// Every index and divisor has been checked by a statement, so any operand may be dropped.
    fn with_simple_operands(&mut self, expr: &Expr) -> Expr {
        match expr {
            Expr::Binary(Op::Implies, left, right) => self.simplify(&(**left).clone().negated().or((**right).clone())),
            Expr::Binary(Op::Iff, left, right) => self.simplify(&(**left).clone().equals((**right).clone())),
            Expr::Binary(op @ (Op::And | Op::Or), left, right) => {
                let goes_on = *op == Op::And;
                let left = self.simplify(left);
                match self.assuming(&left, goes_on, |known| known.simplify(right)) {
                    Expr::Bool(truth) if truth != goes_on => Expr::Bool(truth),
                    right => left.binary(*op, right),
                }
            }
            Expr::Choice(condition, then, otherwise) => {
                let condition = self.simplify(condition);
                let then = self.assuming(&condition, true, |known| known.simplify(then));
                let otherwise = self.assuming(&condition, false, |known| known.simplify(otherwise));
                match (then, otherwise) {
                    (then, otherwise) if then == otherwise => then,
                    (Expr::Bool(truth), Expr::Bool(_)) => {
                        if truth {
                            condition
                        } else {
                            condition.negated()
                        }
                    }
                    (then, otherwise) => condition.choose(then, otherwise),
                }
            }
            _ => match expr.map_operands(|operand| self.simplify(operand)) {
                Expr::Binary(op @ (Op::Eq | Op::Ne), ref left, ref right)
                    if let (other, &Expr::Bool(truth)) | (&Expr::Bool(truth), other) = (&**left, &**right) =>
                {
                    if truth == (op == Op::Eq) { other.clone() } else { other.clone().negated() }
                }
                // A check before it has failed, and a compiler would warn of it.
                Expr::Binary(Op::Div | Op::Rem, _, divisor) if divisor.constant() == Some(0) => Expr::Int(0),
                Expr::Element(id, index) if let Some(at) = index.constant() => {
                    Expr::element(id, Expr::Int(at.clamp(0, self.model[id].initial.len() as i64 - 1)))
                }
                other => other,
            },
        }
    }

    fn decide(&self, condition: &Expr) -> Option<bool> {
        let truth = |condition: &Expr| self.about(condition)?.single().map(|value| value != 0);
        let Expr::Binary(op, left, right) = condition else { return truth(condition) };
        if op.is_logical() {
            return truth(condition);
        }
        let gap = match left == right {
            true => Interval::point(0),
            false => self.interval(left).combine(Op::Sub, self.interval(right)),
        };
        let mut truths = (gap.low.signum()..=gap.high.signum()).map(|sign| op.apply(sign as i64, 0) != Some(0));
        let first = truths.next()?;
        let by_range = truths.all(|other| other == first).then_some(first);
        by_range.or_else(|| truth(condition)).or_else(|| truth(&condition.clone().negated()).map(|truth| !truth))
    }
}
