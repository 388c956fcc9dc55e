//! Lets the explicit and the symbolic search take turns, so that the user need not know which suits a design.
//!
//! Work is counted and not timed, so that a check always gives the same result.

use super::explicit::Explicit;
use super::limits::{Limits, Stop};
use super::rules::Reductions;
use super::space::Space;
use super::symbolic::{Meter, Symbolic};
use super::tuning::{Strategy, Tuning};
use super::{advice, answers, shorten};
use crate::model::verdict::Method;
use crate::model::{Answer, Findings};

/// A design with fewer states than this is done before a symbolic search could be set up.
const LEAST_STATES: usize = 1 << 18;
/// For this many words of explicit states, the symbolic search gets one operation in any case.
const WORDS_FOR_AN_OPERATION: usize = 48;
/// Past this many states, or if formulas will need the edges between them, it gets about as much time as the other.
const MANY_STATES: usize = 1 << 24;
/// It gets one more for this many states that it has found, which is what the explicit search would spend on them.
const STATES_FOR_AN_OPERATION: f64 = 8.0;
/// The reductions may spare the explicit search most of those, so no more than this for each that it has kept.
const MOST_OPERATIONS_FOR_A_STATE: usize = 64;
/// The states that show what makes a symbolic search large.
const STATES_FOR_ADVICE: usize = 1 << 16;

/// `whole` is the model as it was given, which the symbolic search takes.
pub(super) fn search<'a>(
    explicit: &'a Explicit<'a>,
    whole: &'a Explicit<'a>,
    reductions: Reductions<'a>,
    tuning: &Tuning,
    limits: &Limits<'_>,
) -> Findings {
    let meter = Meter::new(limits);
    let mut symbolic = Symbolic::new(whole, &meter);
    if tuning.search == Strategy::Symbolic {
        let found = symbolic.turn(None, 0);
        drop(symbolic);
        return found.unwrap_or_else(|stop| unfinished(explicit, &stop, meter.states(), tuning, limits));
    }

    let takes_turns = tuning.search == Strategy::Auto && limits.states == usize::MAX && reductions.likeness.is_none();
    let mut symbolic = takes_turns.then_some(symbolic);
    let needs_edges = explicit.model.assertions.iter().any(|claim| claim.is_about_runs(explicit.model));
    let mut found = None;
    let mut take_turn = |space: &Space<'_>| {
        let kept = space.store().len();
        let dear = if needs_edges { kept } else { kept.saturating_sub(MANY_STATES) };
        let least = kept * space.store().width() / WORDS_FOR_AN_OPERATION + dear / 2;
        let allowance = move |states: f64| {
            let more = (states - kept as f64) / STATES_FOR_AN_OPERATION;
            least + (more as usize).min(kept * MOST_OPERATIONS_FOR_A_STATE)
        };
        let search = symbolic.as_mut().filter(|_| kept >= LEAST_STATES);
        match search.map(|search| search.turn(Some(Box::new(allowance)), space.bytes())) {
            Some(Ok(findings)) => found = Some(findings),
            Some(Err(Stop::Turn)) | None => {}
            Some(Err(_)) => symbolic = None,
        }
        found.is_some()
    };
    let mut space = explicit.search(reductions, limits, &mut take_turn);
    if let Some(found) = found.take_if(|found| is_complete(found)) {
        return found;
    }
    // A search that is over frees its memory for the other.
    drop(symbolic);
    if found.is_some() {
        space.explore(usize::MAX, limits);
    }
    let stop = space.stopped.clone().or_else(|| space.is_open().then_some(Stop::Time));
    let own = explicit_findings(space, explicit, reductions, tuning, limits);
    let needs_more = matches!(stop, None | Some(Stop::Memory(_) | Stop::States(_))) && !is_complete(&own);
    if takes_turns && needs_more && found.is_none() {
        let meter = Meter::new(limits);
        found = Symbolic::new(whole, &meter).turn(None, 0).ok();
    }
    found.into_iter().fold(own, better)
}

/// Whether the search ended, and no claim was given up at a limit.
fn is_complete(findings: &Findings) -> bool {
    findings.stopped.is_none() && !findings.answers.iter().any(|answer| matches!(answer, Answer::Unknown(Some(_))))
}

/// The findings of the search that got to its end, with the other's answers where they have none.
fn better(explicit: Findings, symbolic: Findings) -> Findings {
    let (mut best, other) = if explicit.stopped.is_none() { (explicit, symbolic) } else { (symbolic, explicit) };
    for (claim, answer) in other.answers.into_iter().enumerate() {
        let is_sure = answer.run().is_some() || (other.stopped.is_none() && !other.unshown.ends.contains_key(&claim));
        if matches!(best.answers[claim], Answer::Unknown(Some(_))) && is_sure {
            best.answers[claim] = answer;
            best.roundabout.extend(other.roundabout.contains(&claim).then_some(claim));
        }
    }
    best.roundabout.sort_unstable();
    best
}

fn explicit_findings<'a>(
    space: Space<'a>,
    explicit: &'a Explicit<'a>,
    reductions: Reductions<'a>,
    tuning: &Tuning,
    limits: &Limits<'_>,
) -> Findings {
    let mut findings = answers::findings(&space, limits);
    findings.reductions = reductions.names();
    if !is_complete(&findings) {
        let stop = space.stopped.clone().or(limits.allow(0).err()).unwrap_or(Stop::Memory(limits.memory));
        findings.advice = advise(&space, &stop, tuning);
    }
    if reductions.companies.is_some() {
        let has_faulty_state = space.has_faulty_state();
        drop(space);
        findings = shorten::runs(findings, has_faulty_state, explicit, reductions, limits);
    }
    findings
}

fn advise(space: &Space<'_>, stop: &Stop, tuning: &Tuning) -> Vec<String> {
    let program = space.program();
    let largest = advice::largest(program.model, space.store(), &program.layout);
    largest.into_iter().chain(advice::flags(stop, tuning)).collect()
}

/// The findings of a symbolic search that did not reach all states, and knows of at least `states`.
fn unfinished<'a>(
    explicit: &'a Explicit<'a>,
    stop: &Stop,
    states: f64,
    tuning: &Tuning,
    limits: &Limits<'_>,
) -> Findings {
    let limits = Limits { states: STATES_FOR_ADVICE, deadline: None, ..*limits };
    let mut sample = Space::new(explicit.interpreted(Reductions::default()), &limits);
    while sample.is_open() && sample.stopped.is_none() {
        sample.explore(sample.expanded() + 64, &limits);
    }
    Findings {
        answers: vec![Answer::Unknown(None); explicit.numbers.claims.len()],
        states: (states as u64).into(),
        method: Some(Method::Symbolic),
        stopped: Some(stop.to_string()),
        advice: advise(&sample, stop, tuning),
        ..Findings::default()
    }
}
