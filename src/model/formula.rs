//! What every engine needs to know of temporal formulas.

use super::{Assertion, Expr, Form, Op, Temporal};
use crate::diagnostic::{Result, fail};
use crate::ir::deeper;
use crate::ir::operator::Logic;

/// Those inside `<==>` count twice.
const MOST_OPERATORS: usize = 64;

impl Expr {
    /// The formula with `change` applied to each largest part that has no temporal operator. `change` is told whether
    /// the part stands under an even number of negations, with `positive` for the whole.
    pub(crate) fn map_atoms(&self, positive: bool, change: &mut dyn FnMut(&Self, bool) -> Self) -> Self {
        deeper(|| match self {
            _ if !self.is_temporal() => change(self, positive),
            Self::Not(operand) => Self::Not(operand.map_atoms(!positive, change).into()),
            Self::Binary(Op::Iff, left, right) => both_ways(left, right).map_atoms(positive, change),
            Self::Binary(op, left, right) => Self::Binary(
                *op,
                left.map_atoms(positive != (*op == Op::Implies), change).into(),
                right.map_atoms(positive, change).into(),
            ),
            other => other.map_operands(|operand| operand.map_atoms(positive, change)),
        })
    }

    /// The formula for a model in which `unknown` marks the states past a cut step. With `hopeful`, it is false only if
    /// no behaviour there could make it true; without, it is true only if none could make it false.
    pub(crate) fn with_unknown(&self, unknown: &Self, hopeful: bool) -> Self {
        self.map_atoms(hopeful, &mut |atom, hopeful| {
            if hopeful { unknown.clone().or(atom.clone()) } else { unknown.clone().negated().and(atom.clone()) }
        })
    }

    /// The temporal operators, each with whether it stands under an even number of negations.
    pub(crate) fn temporal_operators(&self) -> Vec<(Temporal, bool)> {
        let mut found = Vec::new();
        let mut stack = vec![(self, true)];
        while let Some((part, positive)) = stack.pop() {
            match part {
                Self::Not(operand) => stack.push((operand, !positive)),
                Self::Binary(Op::Implies, left, right) => stack.extend([(&**left, !positive), (right, positive)]),
                Self::Binary(Op::Iff, ..) if part.is_temporal() => {
                    stack.extend(part.operands().flat_map(|operand| [(operand, true), (operand, false)]))
                }
                Self::Temporal(op, ..) => {
                    found.push((*op, positive));
                    stack.extend(part.operands().map(|operand| (operand, positive)));
                }
                Self::Binary(Op::And | Op::Or, ..) => stack.extend(part.operands().map(|operand| (operand, positive))),
                _ => {}
            }
        }
        found
    }

    /// Whether some condition stands under no temporal operator.
    pub(crate) fn has_bare_condition(&self) -> bool {
        !self.is_temporal()
            || (self.is_joined_formula() && self.operands().any(|operand| deeper(|| operand.has_bare_condition())))
    }

    /// Whether fairness can make it true, because it says that something comes about on every run.
    pub(crate) fn is_liveness(&self) -> bool {
        self.temporal_operators().into_iter().any(|(op, positive)| match op {
            Temporal::Eventually | Temporal::Until | Temporal::AllEventually | Temporal::AllUntil => positive,
            Temporal::Always | Temporal::SomeAlways => !positive,
            Temporal::Next | Temporal::AllNext | Temporal::SomeNext => false,
            Temporal::AllAlways | Temporal::SomeEventually | Temporal::SomeUntil => false,
        })
    }

    fn is_joined_formula(&self) -> bool {
        let joins = matches!(self, Self::Not(_)) || matches!(self, Self::Binary(op, ..) if op.is_logical());
        joins && self.is_temporal()
    }

    /// Whether a CTL formula only says that runs exist, so that finding them settles it whatever else was left unexplored.
    pub(crate) fn is_existential(&self) -> bool {
        self.temporal_operators().into_iter().all(|(op, positive)| op.is_existential() == positive)
    }

    /// Whether every counterexample to an LTL formula shows itself in finitely many steps.
    pub(crate) fn is_safety(&self) -> bool {
        self.temporal_operators()
            .into_iter()
            .all(|(op, positive)| op == Temporal::Next || (op == Temporal::Always) == positive)
    }

    /// The number of temporal operators once each `<==>` is written as two implications.
    pub(crate) fn temporal_weight(&self) -> usize {
        let inner = deeper(|| self.operands().map(Self::temporal_weight).fold(0, usize::saturating_add));
        match self {
            Self::Binary(Op::Iff, ..) => inner.saturating_mul(2),
            Self::Temporal(..) => inner.saturating_add(1),
            _ => inner,
        }
    }
}

/// Whether `expr` takes a temporal formula as a value, which no engine can evaluate.
fn computes_with_formula(expr: &Expr) -> bool {
    let joins =
        matches!(expr, Expr::Not(_) | Expr::Temporal(..)) || matches!(expr, Expr::Binary(op, ..) if op.is_logical());
    !joins && expr.operands().any(|operand| matches!(operand, Expr::Temporal(..)) || operand.is_joined_formula())
}

/// `left <==> right`, as two implications.
pub(crate) fn both_ways(left: &Expr, right: &Expr) -> Expr {
    let implies = |a: &Expr, b: &Expr| Expr::Binary(Op::Implies, a.clone().into(), b.clone().into());
    Expr::Binary(Op::And, implies(left, right).into(), implies(right, left).into())
}

/// A claim that one reachable state settles.
pub(crate) struct Goal {
    pub(crate) condition: Expr,
    /// Whether the claim is true or false if such a state exists; it is the opposite if none does.
    pub(crate) proves: bool,
}

impl Form {
    /// Whether its expression may have the operator.
    pub(crate) fn has(self, op: Temporal) -> bool {
        match self {
            Self::Ltl | Self::Reach => op.logic() == Logic::Linear,
            Self::Ctl => op.logic() == Logic::Branching,
            Self::Always | Self::Stuck(_) => false,
        }
    }
}

impl Assertion {
    /// Fails unless its temporal operators are those of its form, and few enough.
    pub(crate) fn check_form(&self) -> Result<()> {
        if self.expr.temporal_weight() > MOST_OPERATORS {
            return fail(self.place, format!("this formula is past the limit of {MOST_OPERATORS} temporal operators"));
        }
        let is_foreign = |part: &Expr| match part {
            Expr::Temporal(op, _, second) => !self.form.has(*op) || second.is_some() != op.has_two_operands(),
            _ => false,
        };
        let (origin, target) = self.route();
        if self.form == Form::Reach && (target.is_temporal() || origin.is_some_and(Expr::is_temporal)) {
            fail(self.place, "a `reach` assertion is a condition, or `a && F b`")
        } else if self.expr.parts().any(is_foreign) {
            fail(self.place, "this assertion has a temporal operator that its form cannot have")
        } else if self.expr.parts().any(computes_with_formula) {
            fail(self.place, "a temporal formula can be joined only by `and`, `or`, `not`, `->` and `<->`")
        } else {
            Ok(())
        }
    }

    /// For [`Form::Reach`]: the condition to pass through first, if any, and the one to reach.
    pub(crate) fn route(&self) -> (Option<&Expr>, &Expr) {
        match &self.expr {
            Expr::Binary(Op::And, origin, later) if let Expr::Temporal(Temporal::Eventually, target, _) = &**later => {
                (Some(origin), target)
            }
            Expr::Temporal(Temporal::Eventually, target, _) => (None, target),
            target => (None, target),
        }
    }

    /// For [`Form::Reach`]: the LTL formula whose counterexample is the run asked for.
    pub(crate) fn never_reached(&self) -> Expr {
        let (origin, target) = self.route();
        let never = target.clone().negated().temporal(Temporal::Always);
        origin.map_or(never.clone(), |origin| {
            Expr::Binary(Op::Implies, origin.clone().into(), never.into()).temporal(Temporal::Always)
        })
    }

    /// Whether it is a formula that no single state settles, so that it matters which runs count.
    pub(crate) fn is_about_runs(&self, model: &super::Model) -> bool {
        matches!(self.form, Form::Ltl | Form::Ctl) && self.goal(!model.justice.is_empty()).is_none()
    }

    /// The claim as a search for one state, if it is that simple. With `has_justice`, a formula is not: a state
    /// counts only if a just run goes on from it.
    pub(crate) fn goal(&self, has_justice: bool) -> Option<Goal> {
        match (self.form, &self.expr) {
            (Form::Reach, _) => {
                matches!(self.route(), (None, _)).then(|| Goal { condition: self.route().1.clone(), proves: true })
            }
            (Form::Ltl | Form::Ctl, Expr::Temporal(op, operand, _)) if !has_justice && !operand.is_temporal() => {
                match op {
                    Temporal::Always | Temporal::AllAlways => {
                        Some(Goal { condition: (**operand).clone().negated(), proves: false })
                    }
                    Temporal::SomeEventually => Some(Goal { condition: (**operand).clone(), proves: true }),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
