//! What the guards passed so far make sure. It only spares the outcomes that plainly cannot be.

use itertools::Itertools;

use crate::model::{Expr, Op};

#[derive(Default)]
pub(super) struct Facts {
    pub(super) assumed: Vec<Expr>,
    atoms: Vec<Expr>,
}

impl Facts {
    /// Runs `work` with `condition` known too, unless that contradicts these facts.
    pub(super) fn assuming<T>(&mut self, condition: &Expr, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let assumed = self.assumed.len();
        let atoms = self.atoms.len();
        let result = self.assume(condition).then(|| work(self));
        self.assumed.truncate(assumed);
        self.atoms.truncate(atoms);
        result
    }

    /// Adds `condition`, and says whether it could be true.
    pub(super) fn assume(&mut self, condition: &Expr) -> bool {
        if let Some(truth) = self.decide(condition) {
            return truth;
        }
        self.assumed.push(condition.clone());
        self.learn(condition.clone());
        true
    }

    fn learn(&mut self, part: Expr) {
        match &part {
            Expr::Binary(Op::And, ..) => part.operands().for_each(|operand| self.learn(operand.clone())),
            Expr::Not(any) if matches!(**any, Expr::Binary(Op::Or, ..)) => {
                any.operands().for_each(|operand| self.learn(operand.clone().negated()))
            }
            _ => {}
        }
        self.atoms.push(part);
    }

    pub(super) fn decide(&self, condition: &Expr) -> Option<bool> {
        let opposite = condition.clone().negated();
        let known = self
            .atoms
            .iter()
            .find_map(|atom| (atom == condition).then_some(true).or((*atom == opposite).then_some(false)));
        known.or_else(|| match condition {
            Expr::Bool(truth) => Some(*truth),
            Expr::Not(operand) => self.decide(operand).map(|truth| !truth),
            Expr::Binary(op @ (Op::And | Op::Or), left, right) => {
                match (*op == Op::Or, self.decide(left), self.decide(right)) {
                    (settles, left, right) if left == Some(settles) || right == Some(settles) => Some(settles),
                    (_, left, right) => left.and(right),
                }
            }
            Expr::Binary(op, subject, bound) if !op.is_logical() => self.compare(*op, subject, bound.constant()?),
            _ => None,
        })
    }

    fn compare(&self, op: Op, subject: &Expr, bound: i64) -> Option<bool> {
        let mut low = i64::MIN;
        let mut high = i64::MAX;
        for atom in &self.atoms {
            if let Expr::Binary(op, left, right) = atom
                && let Some(value) = right.constant().filter(|_| **left == *subject)
            {
                match op {
                    Op::Eq => {
                        low = value;
                        high = value;
                    }
                    Op::Lt | Op::Le => high = high.min(value.saturating_sub((*op == Op::Lt).into())),
                    Op::Gt | Op::Ge => low = low.max(value.saturating_add((*op == Op::Gt).into())),
                    _ => {}
                }
            }
        }
        let truths = [low, high, bound.max(low).min(high)].map(|value| op.apply(value, bound));
        truths.into_iter().all_equal_value().ok()?.map(|truth| truth != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::VarId;

    #[test]
    fn bounds_settle_comparisons_until_they_are_dropped() {
        let is = |op: Op, bound: i64| Expr::Var(VarId(0)).binary(op, Expr::Int(bound));
        let mut facts = Facts::default();
        let known = facts.assuming(&is(Op::Gt, 2).and(is(Op::Le, 5)), |facts| {
            [is(Op::Ge, 3), is(Op::Eq, 6), is(Op::Eq, 4)].map(|condition| facts.decide(&condition))
        });
        assert_eq!(known, Some([Some(true), Some(false), None]));
        assert_eq!(facts.decide(&is(Op::Ge, 3)), None);
    }
}
