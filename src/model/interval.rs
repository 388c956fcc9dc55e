//! The least and the greatest value that an expression can have.

use super::{Expr, Model, Op};
use crate::diagnostic::{Result, fail};
use crate::ir::deeper;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub(crate) low: i128,
    pub(crate) high: i128,
}

impl From<(i64, i64)> for Interval {
    fn from((low, high): (i64, i64)) -> Self {
        Self { low: low.into(), high: high.into() }
    }
}

impl Interval {
    pub(crate) const fn point(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// The value, if it has only one.
    pub(crate) fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The values of both, if there are any.
    pub(crate) fn meet(self, other: Self) -> Option<Self> {
        Some(Self { low: self.low.max(other.low), high: self.high.min(other.high) })
            .filter(|both| both.low <= both.high)
    }

    fn hull(values: impl IntoIterator<Item = i128>) -> Self {
        values.into_iter().fold(Self { low: i128::MAX, high: i128::MIN }, |all, value| Self {
            low: all.low.min(value),
            high: all.high.max(value),
        })
    }

    fn magnitude(self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs())
    }

    pub(crate) fn combine(self, op: Op, right: Self) -> Self {
        let corners = |op: fn(i128, i128) -> i128| {
            Self::hull([self.low, self.high].into_iter().flat_map(|x| [op(x, right.low), op(x, right.high)]))
        };
        match op {
            Op::Add => corners(i128::saturating_add),
            Op::Sub => corners(i128::saturating_sub),
            Op::Mul => corners(i128::saturating_mul),
            Op::Div if right.low > 0 || right.high < 0 => corners(i128::saturating_div),
            Op::Div if right.low == 0 => Self::hull([0, self.low, self.high]),
            Op::Div => Self::hull([-self.magnitude(), self.magnitude()]),
            Op::Rem => {
                let most = (right.magnitude() - 1).max(0);
                Self { low: self.low.clamp(-most, 0), high: self.high.clamp(0, most) }
            }
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::And | Op::Or | Op::Implies | Op::Iff => {
                Self { low: 0, high: 1 }
            }
        }
    }
}

impl Model {
    /// The interval of `expr` by the declared domains. `seen` may narrow that of each part.
    pub(crate) fn interval(&self, expr: &Expr, seen: &mut dyn FnMut(&Expr, Interval) -> Interval) -> Interval {
        let mut operands = [Interval { low: 0, high: 0 }; 3];
        for (slot, operand) in operands.iter_mut().zip(expr.operands()) {
            *slot = deeper(|| self.interval(operand, seen));
        }
        let [a, b, c] = operands;
        let declared = match *expr {
            Expr::Var(id) | Expr::Element(id, _) => self.bounds(self[id].domain).into(),
            Expr::Head(inbox, field) => self.bounds(self[inbox].fields[field].domain).into(),
            Expr::Length(inbox) => (0, self[inbox].capacity as i64).into(),
            Expr::Binary(op, ..) => a.combine(op, b),
            Expr::Choice(..) => Interval::hull([b.low, b.high, c.low, c.high]),
            Expr::Bool(_) | Expr::Int(_) | Expr::Enum(..) | Expr::Not(_) | Expr::Temporal(..) => {
                expr.constant().map_or((0, 1), |value| (value, value)).into()
            }
        };
        seen(expr, declared)
    }

    /// Fails unless every value that the model can compute fits in a signed integer of `bits` bits, as `user` needs.
    pub(crate) fn check_width(&self, bits: u32, user: &str) -> Result<()> {
        // The least integer is left out: it has no literal in C, and its negation overflows.
        let fits = |interval: Interval| {
            interval.magnitude() < 1 << (bits - 1)
                || (bits == 64 && interval.low == i64::MIN.into() && interval.high <= i64::MAX.into())
        };
        let declared = self
            .variables
            .iter()
            .filter(|variable| !fits(self.bounds(variable.domain).into()))
            .map(|variable| variable.place);
        let computed = self.exprs().filter_map(|(expr, place)| {
            let mut all_fit = true;
            self.interval(expr, &mut |_, interval| {
                all_fit &= fits(interval);
                interval
            });
            (!all_fit).then_some(place)
        });
        match declared.chain(computed).next() {
            Some(place) => fail(
                place,
                format!("a value here could be past the limit of {bits} bits that {user} has; narrow the ranges"),
            ),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_holds_every_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut range = || {
            let low = rng.i64(-6..6);
            (low, rng.i64(low..7))
        };
        for op in [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem].into_iter().cycle().take(2000) {
            let left = range();
            let right = range();
            let Interval { low, high } = Interval::from(left).combine(op, right.into());
            for (a, b) in itertools::iproduct!(left.0..=left.1, right.0..=right.1) {
                assert!(op.apply(a, b).is_none_or(|value| (low..=high).contains(&value.into())), "{a} {op:?} {b}");
            }
        }
    }
}
