//! A model's claims, and what an engine can answer about each.

use indexmap::IndexMap;
use num_bigint::BigUint;

use super::verdict::{Method, Reduction};
use super::{Assertion, Expr, Form, Label, Model, Stmt};
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::deeper;

/// The claims of a model, in the order of its results. Each is shown by its first assertion.
pub(crate) struct Claims<'a>(IndexMap<Key<'a>, &'a Assertion>);

/// Formulas that share a name are still checked apart.
type Key<'a> = (&'a str, &'a str, Option<(Form, &'a Expr)>);

fn key(assertion: &Assertion) -> Key<'_> {
    (&assertion.kind, &assertion.name, (assertion.form != Form::Always).then_some((assertion.form, &assertion.expr)))
}

impl<'a> Claims<'a> {
    pub(crate) fn of(model: &'a Model) -> Self {
        let (always, others): (Vec<_>, Vec<_>) =
            model.assertions.iter().partition(|assertion| assertion.form == Form::Always);
        let inline = model
            .statements()
            .filter_map(|statement| if let Stmt::Assert(assertion) = statement { Some(&**assertion) } else { None });
        let mut claims = IndexMap::new();
        for assertion in always.into_iter().chain(inline).chain(others) {
            claims.entry(key(assertion)).or_insert(assertion);
        }
        Self(claims)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The number of the claim that an assertion of the model belongs to.
    pub(crate) fn number(&self, assertion: &Assertion) -> usize {
        let claims: &IndexMap<Key<'_>, &Assertion> = &self.0;
        claims.get_index_of(&key(assertion)).expect("every assertion of the model has a claim")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &'a Assertion> {
        self.0.values().copied()
    }
}

impl Model {
    /// The value of a condition or a number in the initial state. A bad index or divisor gives 0.
    pub(crate) fn at_start(&self, expr: &Expr) -> i64 {
        let value = |operand: &Expr| deeper(|| self.at_start(operand));
        let known = match expr {
            Expr::Bool(_) | Expr::Int(_) | Expr::Enum(..) => expr.constant(),
            Expr::Var(id) => Some(self[*id].initial[0]),
            Expr::Element(id, index) => self[*id].initial.get(value(index) as usize).copied(),
            Expr::Head(inbox, field) => Some(self[*inbox].fields[*field].initial[0]),
            Expr::Length(_) => Some(0),
            Expr::Not(operand) => Some(1 - value(operand)),
            Expr::Binary(op, left, right) => op.apply(value(left), value(right)),
            Expr::Choice(condition, then, otherwise) => {
                Some(value(if value(condition) != 0 { then } else { otherwise }))
            }
            Expr::Temporal(..) => unreachable!("a formula has no value in one state"),
        };
        known.unwrap_or(0)
    }

    /// The assertions that every state must meet, each with the condition to evaluate. Those that check another's
    /// indices and divisors come before it: where one of them fails, no other is judged.
    pub(crate) fn invariants(&self) -> Vec<(&Assertion, Expr)> {
        let always = || self.assertions.iter().filter(|assertion| assertion.form == Form::Always);
        let defined =
            Expr::all(always().filter(|assertion| assertion.generated).map(|assertion| assertion.expr.clone()));
        let condition = |assertion: &Assertion| {
            if assertion.generated { Expr::TRUE } else { defined.clone() }.implies(assertion.expr.clone())
        };
        always().map(|assertion| (assertion, condition(assertion))).collect()
    }
}

/// A run from the initial state, as numbers of steps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) steps: Vec<usize>,
    /// Where the part that repeats starts. At the end of the steps, it is the last state that repeats.
    pub(crate) cycle: Option<usize>,
}

impl Run {
    pub(crate) fn finite(steps: Vec<usize>) -> Self {
        Self { steps, cycle: None }
    }
}

/// Runs that share their beginnings. Node 0 is the initial state, and each edge makes the next node.
#[derive(Default)]
pub(crate) struct RunTree {
    /// The node that each edge leaves, and the number of its step.
    pub(crate) edges: Vec<(usize, usize)>,
    /// By claim: the node at which its run ends.
    pub(crate) ends: IndexMap<usize, usize>,
}

impl RunTree {
    /// Adds a run that goes on from `node`, and gives its last node.
    pub(crate) fn add(&mut self, node: usize, steps: impl IntoIterator<Item = usize>) -> usize {
        steps.into_iter().fold(node, |node, step| {
            self.edges.push((node, step));
            self.edges.len()
        })
    }
}

/// What an engine found of one claim, among the steps that were not cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    True(Option<Run>),
    False(Option<Run>),
    /// The engine could not tell, perhaps for a reason of this claim's own.
    Unknown(Option<String>),
    /// The engine cannot express the claim.
    Unchecked(String),
}

impl Answer {
    pub(crate) fn of(truth: bool, run: Option<Run>) -> Self {
        if truth { Self::True(run) } else { Self::False(run) }
    }

    pub(crate) fn run(&self) -> Option<&Run> {
        if let Self::True(run) | Self::False(run) = self { run.as_ref() } else { None }
    }
}

/// Once the runs of one check have this many steps, those of further claims about one state are replayed but not shown.
pub(crate) const MOST_SHOWN_STEPS: usize = 50_000;

/// All that an engine found.
#[derive(Default)]
pub(crate) struct Findings {
    /// One for each claim.
    pub(crate) answers: Vec<Answer>,
    /// The runs of the claims that one state settles, where they are too many to be shown. Their answers have none.
    pub(crate) unshown: RunTree,
    /// The claims whose run may not be a shortest one, in order.
    pub(crate) roundabout: Vec<usize>,
    pub(crate) states: BigUint,
    /// Which search of the embedded engine found them.
    pub(crate) method: Option<Method>,
    /// What made the states fewer than the model has.
    pub(crate) reductions: Vec<Reduction>,
    /// Why the search did not finish.
    pub(crate) stopped: Option<String>,
    /// What the user can do about a claim that was left open.
    pub(crate) advice: Vec<String>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// The places of expected steps that are never enabled.
    pub(crate) dead: Vec<(Place, Label)>,
}
