//! Makes the checks of a lone machine look only at the moments when it has settled, and reads their limits of time.
//!
//! There is one exception, so that `never S` cannot hold of a state that is passed through: where a check waits for a
//! state to be entered, or forbids that, it sees every moment.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::super::claims;
use super::super::design::Design;
use super::Progress;
use crate::diagnostic::{Errors, Result, fail};
use crate::ir::view::{self, View as _};
use crate::ir::{deeper, duration};
use crate::model::{Assertion, Expr, Form, Op, Temporal};

/// What checks can see.
pub(super) struct View {
    is_hidden: Expr,
    /// The conditions that the machine is in one state.
    state_tests: FxHashSet<Expr>,
}

/// `begins` leads to `ends` within `limit` microseconds.
pub(super) struct Deadline {
    pub(super) claim: Assertion,
    pub(super) begins: Expr,
    pub(super) ends: Expr,
    pub(super) limit: i64,
}

fn binary(op: Op, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, left.into(), right.into())
}

impl View {
    /// Of several machines some may always be busy, so there every moment counts.
    pub(super) fn new(design: &Design<'_>, progress: &[Progress]) -> Self {
        let is_hidden = if let [only] = progress { only.is_unsettled.clone() } else { Expr::FALSE };
        let states = (0..design.machines[0].tree.root()).filter(|_| is_hidden != Expr::FALSE);
        Self { state_tests: states.map(|state| design.is_in(0, state)).collect(), is_hidden }
    }

    fn is_state_test(&self, condition: &Expr) -> bool {
        self.state_tests.contains(condition)
            || matches!(condition, Expr::Binary(Op::Or, ..)) && condition.operands().all(|it| self.is_state_test(it))
    }

    /// The condition, at a moment when it can be seen.
    fn seen(&self, condition: Expr) -> Expr {
        if self.is_state_test(&condition) { condition } else { self.is_hidden.clone().negated().and(condition) }
    }

    /// `formula`, with each condition that belongs to the nearest temporal operator made `if_hidden` at hidden moments.
    fn formula(&self, formula: &Expr, if_hidden: Option<bool>) -> Expr {
        let inner = |part: &Expr, if_hidden: Option<bool>| deeper(|| self.formula(part, if_hidden));
        let flipped = if_hidden.map(|truth| !truth);
        match formula {
            _ if !formula.is_temporal() => match if_hidden {
                Some(true) => self.seen(formula.clone().negated()).negated(),
                Some(false) => self.seen(formula.clone()),
                None => formula.clone(),
            },
            Expr::Not(operand) => Expr::Not(inner(operand, flipped).into()),
            Expr::Binary(Op::Iff, left, right) => inner(&crate::model::both_ways(left, right), if_hidden),
            Expr::Binary(Op::Implies, left, right) => {
                binary(Op::Implies, inner(left, flipped), inner(right, if_hidden))
            }
            Expr::Temporal(op, first, Some(goal)) => {
                Expr::Temporal(*op, inner(first, Some(true)).into(), Some(inner(goal, Some(false)).into()))
            }
            Expr::Temporal(op @ (Temporal::Next | Temporal::AllNext | Temporal::SomeNext), operand, _) => {
                let next = self.once_settled(inner(operand, None), *op).temporal(*op);
                match if_hidden {
                    Some(true) => binary(Op::Or, self.is_hidden.clone(), next),
                    Some(false) => binary(Op::And, self.is_hidden.clone().negated(), next),
                    None => next,
                }
            }
            Expr::Temporal(op, operand, _) => {
                let is_lasting = matches!(op, Temporal::Always | Temporal::AllAlways | Temporal::SomeAlways);
                inner(operand, Some(is_lasting)).temporal(*op)
            }
            _ => formula.rebuild(|operand| inner(operand, if_hidden)),
        }
    }

    /// `formula` at the first moment that can be seen, on the paths that `next` speaks of.
    fn once_settled(&self, formula: Expr, next: Temporal) -> Expr {
        let until = match next {
            Temporal::AllNext => Temporal::AllUntil,
            Temporal::SomeNext => Temporal::SomeUntil,
            _ => Temporal::Until,
        };
        let goal = binary(Op::And, self.is_hidden.clone().negated(), formula);
        Expr::Temporal(until, self.is_hidden.clone().into(), Some(goal.into()))
    }
}

pub(super) fn look_when_settled(design: &mut Design<'_>, view: &View) {
    if view.is_hidden == Expr::FALSE {
        return;
    }
    let starts_hidden = design.model.at_start(&view.is_hidden) != 0;
    for claim in design.model.assertions.iter_mut().filter(|claim| claim.kind != "property") {
        claim.expr = match claim.form {
            Form::Stuck(_) => continue,
            Form::Always => view.formula(&claim.expr, Some(true)),
            Form::Reach => view.formula(&claim.expr, Some(false)),
            Form::Ltl | Form::Ctl => {
                let formula = view.formula(&claim.expr, None);
                let has_next = claim.expr.temporal_operators().iter().any(|(op, _)| op.spelling().ends_with('X'));
                let next = if claim.form == Form::Ltl { Temporal::Next } else { Temporal::AllNext };
                let minds_start = starts_hidden && (has_next || claim.expr.has_bare_condition());
                if minds_start { view.once_settled(formula, next) } else { formula }
            }
        };
    }
}

pub(super) fn deadlines(design: &Design<'_>, view: &View) -> Result<Vec<Deadline>> {
    let mut errors = Errors::default();
    let rows = design.unit.node().views::<view::Assertion<'_>>();
    let all = rows.filter_map(|row| errors.take(deadline(design, view, row, row.within()?))).flatten().collect_vec();
    errors.or(all)
}

fn deadline(design: &Design<'_>, view: &View, row: view::Assertion<'_>, limit: i64) -> Result<Vec<Deadline>> {
    let claim = claims::check(design, row)?;
    let parts = match &claim.expr {
        Expr::Temporal(Temporal::Always, follows, _)
            if let Expr::Binary(Op::Implies, begins, later) = &**follows
                && let Expr::Temporal(Temporal::Eventually, ends, _) = &**later =>
        {
            Some(((**begins).clone(), (**ends).clone())).filter(|_| !begins.is_temporal() && !ends.is_temporal())
        }
        _ => None,
    };
    let Some((begins, ends)) = parts.filter(|_| (0..=duration::LONGEST).contains(&limit)) else {
        return fail(row.place(), "a limit of time goes with `P leads to Q`, where both are conditions");
    };
    let claim = Assertion {
        kind: "deadline".to_owned(),
        message: Some(format!("more than {} pass", duration::spell(limit))),
        ..claim
    };
    let is_stay = ends == begins.clone().negated();
    let name = row.node().descendants::<view::VarRef<'_>>().next().filter(|_| is_stay);
    // `at most 2 s in S` speaks of each instance, and not of the time for which one or another is there.
    let own = |instance: usize| {
        let state = design.machine_of(instance).states.names.find(name?.name())?;
        Some((instance, design.is_in(instance, state)))
    };
    let each = (0..design.instances.len()).filter_map(own).collect_vec();
    if each.len() > 1 && Expr::any(each.iter().map(|(_, is_in)| is_in.clone())) == begins {
        let deadline = |(instance, begins): (usize, Expr)| Deadline {
            claim: Assertion { name: format!("{}: {}", design.instances[instance].name, claim.name), ..claim.clone() },
            ends: begins.clone().negated(),
            begins,
            limit,
        };
        return Ok(each.into_iter().map(deadline).collect());
    }
    Ok(vec![Deadline { claim, begins: view.seen(begins), ends: view.seen(ends), limit }])
}
