//! Answers each claim of a model from the states that a search has reached.

use std::cell::OnceCell;

use super::graph::StateGraph;
use super::labelling::Labelling;
use super::limits::{Limits, Stop};
use super::space::Space;
use super::values::Seen;
use super::{coverage, ctl, goals, ltl, stuck, vacuity};
use crate::model::verdict::Method;
use crate::model::{Answer, Assertion, Claims, Findings, Form, Goal, Model};

/// The claims that one reachable state settles, with their numbers.
pub(super) fn goals_of(model: &Model, claims: &Claims<'_>) -> Vec<(usize, Goal)> {
    let has_justice = !model.justice.is_empty();
    claims.iter().enumerate().filter_map(|(number, claim)| Some((number, claim.goal(has_justice)?))).collect()
}

pub(super) fn findings(space: &Space<'_>, limits: &Limits<'_>) -> Findings {
    let model = space.program().model;
    let numbers = space.program().numbers;
    let claims = &numbers.claims;
    let analysis = Analysis { model, space, limits, graph: OnceCell::new() };
    let mut findings =
        Findings { states: space.store().len().into(), method: Some(Method::Explicit), ..Findings::default() };
    let mut known = stuck::answers(space, limits);
    known.extend(goals::answers(&goals_of(model, claims), space, limits, &mut findings.unshown));
    for (number, claim) in claims.iter().enumerate() {
        let answer = known.remove(&number).unwrap_or_else(|| match claim.form {
            Form::Always => Ok(space.counterexample(number).map_or(Answer::True(None), |run| Answer::False(Some(run)))),
            Form::Stuck(_) | Form::Reach | Form::Ltl | Form::Ctl => analysis.decide(claim),
        });
        findings.answers.push(answer.unwrap_or_else(|stop| Answer::Unknown(Some(stop.to_string()))));
    }
    findings.stopped = space.stopped.as_ref().map(Stop::to_string);
    let mut marks = space.marks.clone();
    space.rules.symmetry.into_iter().for_each(|symmetry| symmetry.spread_marks(&mut marks, model, numbers));
    // Past a cut, what looks unreachable may not be.
    if space.is_whole() {
        let seen = Seen::of(space.store(), &space.rules, |variable| coverage::is_watched(model, variable));
        (findings.warnings, findings.dead) = coverage::gaps(model, &marks, |variable, value| seen.has(variable, value));
        findings.warnings.extend(vacuity::warnings(claims, &findings.answers, &mut |claim| analysis.holds(claim)));
    }
    findings.warnings.extend(numbers.raised(&marks));
    findings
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
            Form::Ctl => ctl::decide(&mut Labelling { states: graph, limits: self.limits }, &claim.expr),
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
}
