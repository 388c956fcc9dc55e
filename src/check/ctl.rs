//! Checks a CTL formula under fairness, by labelling the state graph.
//!
//! Past a cut nothing is known, so a formula has two labellings: where it surely holds, and where it might.

use std::rc::Rc;

use super::limits::Stop;
use crate::ir::deeper;
use crate::model::{Answer, Expr, Op, Run, Temporal, both_ways};

/// A state graph with a sink, as CTL needs it: sets of nodes, and paths from the first.
pub(super) trait Structure {
    type Set;
    type Path;

    /// Where `condition` holds; at the sink, `unknown`.
    fn label(&mut self, condition: &Expr, unknown: bool) -> Result<Self::Set, Stop>;
    fn complement(&mut self, set: Self::Set) -> Result<Self::Set, Stop>;
    fn both(&mut self, first: Self::Set, second: Self::Set) -> Result<Self::Set, Stop>;
    fn either(&mut self, first: Self::Set, second: Self::Set) -> Result<Self::Set, Stop>;
    /// The nodes of `set` at which a fair run starts.
    fn fair(&mut self, set: Self::Set) -> Result<Self::Set, Stop>;
    /// The nodes with an edge into `goal`.
    fn next(&mut self, goal: &Self::Set) -> Result<Self::Set, Stop>;
    /// Adds to `goal` the nodes with a path to it through `allowed` ones, or through any.
    fn until(&mut self, allowed: Option<&Self::Set>, goal: Self::Set) -> Result<Self::Set, Stop>;
    /// The nodes from which a fair run stays `inside`.
    fn always(&mut self, inside: &Self::Set) -> Result<Self::Set, Stop>;

    fn start(&self) -> Self::Path;
    fn ends_in(&mut self, path: &Self::Path, set: &Self::Set) -> Result<bool, Stop>;
    /// Goes on as [`Self::next`] says that it can.
    fn cross(&mut self, path: &mut Self::Path, goal: &Self::Set) -> Result<(), Stop>;
    /// Goes on as [`Self::until`] says that it can.
    fn walk(&mut self, path: &mut Self::Path, allowed: Option<&Self::Set>, goal: &Self::Set) -> Result<(), Stop>;
    /// Goes on for ever as [`Self::always`] says that it can.
    fn circle(&mut self, path: &mut Self::Path, inside: &Self::Set) -> Result<(), Stop>;
    fn run(&self, path: &Self::Path) -> Run;
}

/// A formula over `EX`, `EU` and `EG`, with negation only on atoms and on those three.
#[derive(Clone)]
enum Formula {
    Atom(Expr),
    And(Rc<Formula>, Rc<Formula>),
    Or(Rc<Formula>, Rc<Formula>),
    Next(Rc<Formula>),
    /// With no left side, `EF`.
    Until(Option<Rc<Formula>>, Rc<Formula>),
    Always(Rc<Formula>),
    Not(Rc<Formula>),
}

impl Formula {
    fn new(expr: &Expr) -> Self {
        let of = |operand: &Expr| Rc::new(deeper(|| Self::new(operand)));
        match expr {
            _ if !expr.is_temporal() => Self::Atom(expr.clone()),
            Expr::Not(operand) => of(operand).negated(),
            Expr::Binary(Op::Iff, left, right) => Self::new(&both_ways(left, right)),
            Expr::Binary(Op::And, left, right) => Self::And(of(left), of(right)),
            Expr::Binary(Op::Or, left, right) => Self::Or(of(left), of(right)),
            Expr::Binary(Op::Implies, left, right) => Self::Or(of(left).negated().into(), of(right)),
            Expr::Temporal(op, first, second) => {
                let first = of(first);
                let second = second.as_deref().map(of);
                let not = |formula: &Self| Rc::new(formula.negated());
                match (op, second) {
                    (Temporal::SomeUntil, Some(second)) => Self::Until(Some(first), second),
                    (Temporal::AllUntil, Some(second)) => {
                        let gives_up = Self::Until(Some(not(&second)), Self::And(not(&first), not(&second)).into());
                        Self::Or(gives_up.into(), Self::Always(not(&second)).into()).negated()
                    }
                    (Temporal::SomeNext, _) => Self::Next(first),
                    (Temporal::SomeEventually, _) => Self::Until(None, first),
                    (Temporal::SomeAlways, _) => Self::Always(first),
                    (Temporal::AllNext, _) => Self::Next(not(&first)).negated(),
                    (Temporal::AllAlways, _) => Self::Until(None, not(&first)).negated(),
                    (Temporal::AllEventually, _) => Self::Always(not(&first)).negated(),
                    (Temporal::SomeUntil | Temporal::AllUntil, None)
                    | (Temporal::Always | Temporal::Eventually | Temporal::Next | Temporal::Until, _) => {
                        unreachable!("a CTL formula has no such `{op}`")
                    }
                }
            }
            _ => unreachable!("a model's temporal operators stand only under logical ones"),
        }
    }

    fn negated(&self) -> Self {
        match self {
            Self::Atom(condition) => Self::Atom(condition.clone().negated()),
            Self::And(left, right) => Self::Or(left.negated().into(), right.negated().into()),
            Self::Or(left, right) => Self::And(left.negated().into(), right.negated().into()),
            Self::Not(operand) => (**operand).clone(),
            other => Self::Not(other.clone().into()),
        }
    }

    /// Whether a run can show that it holds.
    fn has_witness(&self) -> bool {
        match self {
            Self::Atom(_) | Self::Not(_) => false,
            Self::And(left, right) | Self::Or(left, right) => left.has_witness() || right.has_witness(),
            _ => true,
        }
    }
}

pub(super) fn decide(graph: &mut impl Structure, formula: &Expr) -> Result<Answer, Stop> {
    let claimed = Formula::new(formula);
    for (formula, truth) in [(claimed.clone(), true), (claimed.negated(), false)] {
        let mut path = graph.start();
        let holds = label(graph, &formula, false)?;
        if graph.ends_in(&path, &holds)? {
            explain(graph, &formula, &mut path)?;
            return Ok(Answer::of(truth, formula.has_witness().then(|| graph.run(&path))));
        }
    }
    Ok(Answer::Unknown(None))
}

/// Where `formula` surely holds or, with `hopeful`, might.
fn label<S: Structure>(graph: &mut S, formula: &Formula, hopeful: bool) -> Result<S::Set, Stop> {
    deeper(|| match formula {
        Formula::Atom(condition) => graph.label(condition, hopeful),
        Formula::Not(operand) => {
            let operand = label(graph, operand, !hopeful)?;
            graph.complement(operand)
        }
        Formula::And(left, right) | Formula::Or(left, right) => {
            let left = label(graph, left, hopeful)?;
            let right = label(graph, right, hopeful)?;
            if matches!(formula, Formula::And(..)) { graph.both(left, right) } else { graph.either(left, right) }
        }
        Formula::Next(operand) => {
            let goal = fair_label(graph, operand, hopeful)?;
            graph.next(&goal)
        }
        Formula::Until(left, right) => {
            let left = left.as_deref().map(|left| label(graph, left, hopeful)).transpose()?;
            let goal = fair_label(graph, right, hopeful)?;
            graph.until(left.as_ref(), goal)
        }
        Formula::Always(operand) => {
            let inside = label(graph, operand, hopeful)?;
            graph.always(&inside)
        }
    })
}

fn fair_label<S: Structure>(graph: &mut S, formula: &Formula, hopeful: bool) -> Result<S::Set, Stop> {
    let nodes = label(graph, formula, hopeful)?;
    graph.fair(nodes)
}

/// Goes on from the end of `path`, where `formula` surely holds, as far as one run can show that.
fn explain<S: Structure>(graph: &mut S, formula: &Formula, path: &mut S::Path) -> Result<(), Stop> {
    let next = match formula {
        Formula::Atom(_) | Formula::Not(_) => return Ok(()),
        Formula::And(left, _) if left.has_witness() => left,
        Formula::And(_, right) => right,
        Formula::Or(left, right) => {
            let holds = label(graph, left, false)?;
            if graph.ends_in(path, &holds)? { left } else { right }
        }
        Formula::Next(operand) => {
            let goal = fair_label(graph, operand, false)?;
            graph.cross(path, &goal)?;
            operand
        }
        Formula::Until(left, right) => {
            let left = left.as_deref().map(|left| label(graph, left, false)).transpose()?;
            let goal = fair_label(graph, right, false)?;
            graph.walk(path, left.as_ref(), &goal)?;
            right
        }
        Formula::Always(operand) => {
            let inside = label(graph, operand, false)?;
            return graph.circle(path, &inside);
        }
    };
    explain(graph, next, path)
}
