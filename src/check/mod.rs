//! The embedded engine: an explicit-state checker for models whose inboxes are lowered and whose ranges are checked.

mod automaton;
mod code;
mod coverage;
mod ctl;
mod cycles;
mod goals;
mod graph;
mod layout;
mod limits;
mod ltl;
mod program;
mod search;
mod store;
mod stuck;

use std::cell::OnceCell;

pub(crate) use limits::Limits;

use graph::StateGraph;
use limits::Stop;
use program::Program;
use search::Space;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Answer, Assertion, Claims, Expr, Findings, Form, Model, Op, Temporal};

/// Explores `model`, and answers each of its claims.
pub(crate) fn check(model: &Model, limits: &Limits<'_>) -> Result<Findings> {
    model.check_width(64, "the embedded engine")?;
    let claims = Claims::of(model);
    let program = Program::compile(model, &claims);
    let space = Space::explore(&program, limits);
    let analysis = Analysis { model, space: &space, limits, graph: OnceCell::new() };
    let mut stuck = stuck::answers(&space, limits).into_iter();
    let mut findings = Findings { states: space.store.len() as u64, ..Findings::default() };
    let has_justice = !model.justice.is_empty();
    let simple = claims.iter().enumerate().filter_map(|(number, claim)| Some((number, claim.goal(has_justice)?)));
    let mut simple = goals::answers(&simple.collect::<Vec<_>>(), &space, limits, &mut findings.unshown);
    for (number, claim) in claims.iter().enumerate() {
        let answer = match claim.form {
            Form::Always => Ok(space.counterexample(number).map_or(Answer::True(None), |run| Answer::False(Some(run)))),
            Form::Stuck(_) => stuck.next().unwrap_or(Ok(Answer::Unknown(None))),
            Form::Reach | Form::Ltl | Form::Ctl => simple.remove(&number).unwrap_or_else(|| analysis.decide(claim)),
        };
        findings.answers.push(answer.unwrap_or_else(|stop| Answer::Unknown(Some(stop.to_string()))));
    }
    findings.stopped = space.stopped.as_ref().map(Stop::to_string);
    // Past a cut, what looks unreachable may not be.
    if space.is_whole() {
        (findings.warnings, findings.dead) = coverage::gaps(model, &space);
        let true_formulas = claims
            .iter()
            .zip(&findings.answers)
            .filter(|(claim, answer)| matches!((claim.form, answer), (Form::Ltl | Form::Ctl, Answer::True(_))));
        for (claim, _) in true_formulas.filter(|(claim, _)| analysis.is_vacuous(claim)) {
            findings.warnings.push(Diagnostic::warning(
                claim.place,
                format!("`{}` holds only because the left side of its `->` never does", claim.name),
            ));
        }
    }
    findings.warnings.extend(program.raised_warnings());
    Ok(findings)
}

struct Analysis<'a> {
    model: &'a Model,
    space: &'a Space<'a>,
    limits: &'a Limits<'a>,
    /// Edges take several times the memory of states, so they are stored only if a formula needs them.
    graph: OnceCell<std::result::Result<StateGraph<'a>, Stop>>,
}

impl Analysis<'_> {
    fn decide(&self, claim: &Assertion) -> std::result::Result<Answer, Stop> {
        let graph = self
            .graph
            .get_or_init(|| StateGraph::build(self.model, self.space, self.limits))
            .as_ref()
            .map_err(Stop::clone)?;
        match claim.form {
            Form::Ctl => ctl::decide(graph, &claim.expr, self.limits),
            Form::Reach => ltl::counterexample(graph, &claim.never_reached(), false, self.limits)
                .map(|run| Answer::of(run.is_some(), run)),
            Form::Ltl => {
                ltl::counterexample(graph, &claim.expr, true, self.limits).map(|run| Answer::of(run.is_none(), run))
            }
            Form::Always | Form::Stuck(_) => unreachable!("the search itself decides these"),
        }
    }

    fn holds(&self, claim: &Assertion) -> bool {
        match claim.goal(!self.model.justice.is_empty()) {
            Some(goal) => {
                matches!(goals::first_states(&[&goal], self.space, self.limits), (found, None) if found[0].is_some() == goal.proves)
            }
            None => matches!(self.decide(claim), Ok(Answer::True(_))),
        }
    }

    /// Whether the formula is `a -> b` under "always", and perhaps "and", and `a` holds nowhere.
    fn is_vacuous(&self, claim: &Assertion) -> bool {
        let mut stack = vec![(&claim.expr, None)];
        while let Some((part, always)) = stack.pop() {
            match part {
                Expr::Binary(Op::And, ..) => stack.extend(part.operands().map(|operand| (operand, always))),
                Expr::Temporal(op @ (Temporal::Always | Temporal::AllAlways), operand, _) => {
                    stack.push((operand, Some(*op)))
                }
                Expr::Binary(Op::Implies, left, _) if let Some(always) = always => {
                    let expr = Expr::Not(left.clone()).temporal(always);
                    if self.holds(&Assertion { expr, ..claim.clone() }) {
                        return true;
                    }
                }
                _ => {}
            }
        }
        false
    }
}
