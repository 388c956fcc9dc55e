//! Looks for shorter runs than a search under partial-order reduction gives, which may have steps that are not needed.

use itertools::Itertools;

use super::explicit::Explicit;
use super::limits::{Limits, Stop};
use super::rules::Reductions;
use super::space::Space;
use super::{answers, goals};
use crate::model::{Answer, Findings, Form};

/// The search for shorter runs gives up at this many states, or at [`MOST_TIMES`] those of the reduced search.
const LEAST_STATES: usize = 2_000_000;
const MOST_TIMES: usize = 4;

/// Searches again without the reduction. If a state is faulty, the reduction may also have hidden other faults behind it.
pub(super) fn runs<'a>(
    mut reduced: Findings,
    has_faulty_state: bool,
    explicit: &'a Explicit<'a>,
    reductions: Reductions<'a>,
    limits: &Limits<'_>,
) -> Findings {
    let claims = explicit.numbers.claims.iter().collect_vec();
    let shown = reduced.answers.iter().positions(|answer| answer.run().is_some()).collect_vec();
    if shown.is_empty() {
        return reduced;
    }
    let is_stuck = |claim: usize| matches!(claims[claim].form, Form::Stuck(_));
    let needs_all = has_faulty_state || shown.iter().any(|&claim| is_stuck(claim));
    let simple = answers::goals_of(explicit.model, &explicit.numbers.claims);
    let wanted = simple.iter().filter(|(claim, _)| shown.binary_search(claim).is_ok()).collect_vec();
    let conditions = wanted.iter().map(|(_, goal)| goal).collect_vec();
    let states = limits.states.min(LEAST_STATES.max(MOST_TIMES * usize::try_from(&reduced.states).unwrap_or(0)));
    let limits = Limits { states, ..*limits };
    let mut has_all = |space: &Space<'_>| {
        let has_goals = || {
            let (found, _) = goals::first_states(&conditions, space, &limits);
            let first = |claim: usize| found[wanted.binary_search_by_key(&claim, |(claim, _)| *claim).ok()?];
            wanted.iter().all(|(claim, _)| space.rules.first_of_kin(*claim, first).is_some())
        };
        let mut asserted = shown.iter().filter(|&&claim| claims[claim].form == Form::Always);
        !needs_all && asserted.all(|&claim| space.counterexample(claim).is_some()) && has_goals()
    };
    let reductions = Reductions { companies: None, ..reductions };
    let mut space = explicit.search(reductions, &limits, &mut has_all);
    if space.is_open() {
        space.stopped = Some(Stop::States(states));
    }
    let plain = answers::findings(&space, &limits);
    if needs_all && plain.stopped.is_none() {
        return Findings { reductions: reductions.names(), ..plain };
    }
    for (claim, answer) in plain.answers.into_iter().enumerate() {
        let length = |answer: &Answer| answer.run().map(|run| run.steps.len());
        let known = length(&reduced.answers[claim]);
        let is_shortest = answer.run().is_some() && !is_stuck(claim);
        let is_better = length(&answer).is_some_and(|length| known.is_none_or(|known| length <= known));
        if is_better && !reduced.unshown.ends.contains_key(&claim) {
            reduced.answers[claim] = answer;
        }
        reduced.roundabout.extend((!is_shortest && reduced.answers[claim].run().is_some()).then_some(claim));
    }
    reduced
}
