//! Checks a CTL formula under fairness, by labelling the state graph.
//!
//! Past a cut nothing is known, so a formula has two labellings: where it surely holds, and where it might.

use std::rc::Rc;

use super::cycles::{Edge, Fairness};
use super::graph::StateGraph;
use super::limits::{Limits, Stop};
use crate::ir::deeper;
use crate::model::{Answer, Expr, Op, Temporal, both_ways};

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

pub(super) fn decide(states: &StateGraph<'_>, formula: &Expr, limits: &Limits<'_>) -> Result<Answer, Stop> {
    let checker = Checker { states, limits };
    let claimed = Formula::new(formula);
    for (formula, answer) in [(claimed.clone(), Answer::True as fn(_) -> Answer), (claimed.negated(), Answer::False)] {
        if checker.label(&formula, false)?[states.initial as usize] {
            let mut stem = Vec::new();
            let mut cycle = Vec::new();
            checker.explain(&formula, &mut stem, &mut cycle)?;
            return Ok(answer(formula.has_witness().then(|| states.run(&stem, &cycle))));
        }
    }
    Ok(Answer::Unknown(None))
}

struct Checker<'a> {
    states: &'a StateGraph<'a>,
    limits: &'a Limits<'a>,
}

impl Checker<'_> {
    /// By node: whether `formula` surely holds or, with `hopeful`, might.
    fn label(&self, formula: &Formula, hopeful: bool) -> Result<Vec<bool>, Stop> {
        self.limits.allow(0)?;
        let states = self.states;
        let of = |operand: &Formula| deeper(|| self.label(operand, hopeful));
        Ok(match formula {
            Formula::Atom(condition) => states.label(condition, hopeful),
            Formula::Not(operand) => self.label(operand, !hopeful)?.into_iter().map(|holds| !holds).collect(),
            Formula::And(left, right) => {
                of(left)?.into_iter().zip(of(right)?).map(|(left, right)| left && right).collect()
            }
            Formula::Or(left, right) => {
                of(left)?.into_iter().zip(of(right)?).map(|(left, right)| left || right).collect()
            }
            Formula::Next(operand) => {
                let goal = self.fair(of(operand)?);
                (0..=states.sink)
                    .map(|node| states.graph.successors(node).iter().any(|&next| goal[next as usize]))
                    .collect()
            }
            Formula::Until(left, right) => {
                let left = left.as_deref().map(of).transpose()?;
                states.reaching(|node| left.as_ref().is_none_or(|left| left[node as usize]), self.fair(of(right)?))
            }
            Formula::Always(operand) => {
                let inside = of(operand)?;
                states.staying(|node| inside[node as usize]).1
            }
        })
    }

    fn fair(&self, nodes: Vec<bool>) -> Vec<bool> {
        nodes.into_iter().enumerate().map(|(node, holds)| holds && self.states.is_fair(node as u32)).collect()
    }

    /// Goes on from the end of `stem`, where `formula` surely holds, as far as one run can show that.
    fn explain(&self, formula: &Formula, stem: &mut Vec<Edge>, cycle: &mut Vec<Edge>) -> Result<(), Stop> {
        let states = self.states;
        let graph = &self.states.graph;
        let of = |operand: &Formula| self.label(operand, false);
        let here = graph.end(states.initial, stem);
        let next = match formula {
            Formula::Atom(_) | Formula::Not(_) => return Ok(()),
            Formula::And(left, right) => {
                if left.has_witness() {
                    left
                } else {
                    right
                }
            }
            Formula::Or(left, right) => {
                if of(left)?[here as usize] {
                    left
                } else {
                    right
                }
            }
            Formula::Next(operand) => {
                let goal = self.fair(of(operand)?);
                stem.extend(
                    graph.edges(here).find(|&edge| goal[graph.targets[edge] as usize]).map(|edge| (here, edge)),
                );
                operand
            }
            Formula::Until(left, right) => {
                let left = left.as_deref().map(of).transpose()?;
                let goal = self.fair(of(right)?);
                stem.extend(
                    graph
                        .path_to(
                            here,
                            |node| left.as_ref().is_none_or(|left| left[node as usize]),
                            |node| goal[node as usize],
                        )
                        .unwrap_or_default(),
                );
                right
            }
            Formula::Always(operand) => {
                let inside = of(operand)?;
                let allowed = |node: u32| inside[node as usize];
                let fairness = Fairness { required: states.required.into(), marks: &|edge| states.marks(edge) };
                let (way, round) =
                    graph.lasso(here, allowed, &states.staying(allowed).0, &fairness).unwrap_or_default();
                stem.extend(way);
                *cycle = round;
                return Ok(());
            }
        };
        self.explain(next, stem, cycle)
    }
}
