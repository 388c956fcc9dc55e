//! The explicit search with its states divided among processes. Each runs the same code and comes to the same findings.

mod link;
mod peers;
mod runs;
mod share;
mod waits;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use itertools::Itertools;
use link::{Link, Lost};
pub(crate) use peers::{Flags, Peers};
use rustc_hash::{FxHashMap, FxHashSet};
use share::Share;

use super::explicit::Explicit;
use super::limits::Limits;
use super::numbers::Numbers;
use super::rules::{Reductions, Rules};
use super::symmetry::Symmetry;
use super::tuning::Tuning;
use super::values::Seen;
use super::{advice, answers, coverage};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::verdict::{Method, Reduction};
use crate::model::{Answer, Assertion, Domain, Expr, Findings, Form, Model, Process, Run, Step, Stmt, VarId, Variable};

/// Answers the claims of `model`, whose inboxes are lowered, together with the other processes.
pub(super) fn check(model: &Model, peers: &Peers, tuning: &Tuning, limits: &Limits<'_>) -> Result<Findings> {
    let numbers = Numbers::of(model);
    let sockets = peers.meet(fingerprint(model, &numbers, tuning, limits), limits)?;
    let link = Link::new(peers, sockets);
    let mut link = link.map_err(|error| Diagnostic::error(Place::NONE, format!("cannot join the cluster: {error}")))?;
    let findings = match with_routes(model, &numbers, &mut link, tuning, limits) {
        Ok(findings) => {
            link.part();
            findings
        }
        Err(lost) => {
            let answers = vec![Answer::Unknown(None); numbers.claims.len()];
            Findings { answers, stopped: Some(lost.to_string()), ..Findings::default() }
        }
    };
    Ok(Findings { method: Some(Method::Cluster), ..findings })
}

/// Of all that decides what the processes say to each other, and of no place: each may have its files elsewhere.
fn fingerprint(model: &Model, numbers: &Numbers<'_>, tuning: &Tuning, limits: &Limits<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (tuning, limits.states).hash(&mut hasher);
    for variable in &model.variables {
        (&variable.name, model.bounds(variable.domain), &variable.initial, variable.every_value).hash(&mut hasher);
    }
    model.procedures.iter().for_each(|procedure| procedure.body.len().hash(&mut hasher));
    for (process, step) in model.steps() {
        (process, step.idle, step.expected, step.body.len()).hash(&mut hasher);
    }
    for statement in model.statements() {
        discriminant(statement).hash(&mut hasher);
        match statement {
            Stmt::If(_, then, otherwise, _) => (then.len(), otherwise.len()).hash(&mut hasher),
            Stmt::Invoke(id) => id.hash(&mut hasher),
            Stmt::Assert(claim) => numbers.claims.number(claim).hash(&mut hasher),
            Stmt::Warn(_, text, place) => numbers.warning(*place, text).hash(&mut hasher),
            Stmt::Await(..) | Stmt::Assign(..) | Stmt::Enqueue(..) | Stmt::Dequeue(_) => {}
        }
    }
    model.assertions.iter().for_each(|claim| (claim.form, numbers.claims.number(claim)).hash(&mut hasher));
    model.exprs().for_each(|(expr, _)| expr.hash(&mut hasher));
    hasher.finish()
}

/// One search, and one more for each `reach` claim that goes by way of a condition.
fn with_routes(
    model: &Model,
    numbers: &Numbers<'_>,
    link: &mut Link<'_>,
    tuning: &Tuning,
    limits: &Limits<'_>,
) -> std::result::Result<Findings, Lost> {
    let mut findings = search(model, link, tuning, limits)?;
    for (claim, answer) in numbers.claims.iter().zip(&mut findings.answers) {
        let (Form::Reach, (Some(origin), target)) = (claim.form, claim.route()) else { continue };
        if findings.stopped.is_some() {
            *answer = Answer::Unknown(None);
            continue;
        }
        let mut found = search(&watching(model, claim, origin, target), link, tuning, limits)?;
        *answer = match (found.answers.pop(), found.stopped) {
            (Some(Answer::True(Some(mut run))), _) => {
                run.steps.retain(|&step| step < numbers.steps.len());
                Answer::True(Some(run))
            }
            (_, None) => Answer::False(None),
            (_, stopped) => Answer::Unknown(stopped),
        };
    }
    Ok(findings)
}

/// `model` with one more process, which may note that `origin` holds. Its last claim asks for `target` after that.
fn watching(model: &Model, claim: &Assertion, origin: &Expr, target: &Expr) -> Model {
    let place = claim.place;
    let mut model = model.clone();
    let has_passed = Expr::Var(model.add_variable(Variable::internal("has passed", place, Domain::Boolean, 0)));
    let body = vec![Stmt::Await(origin.clone(), place), Stmt::Assign(has_passed.clone(), Expr::TRUE, place)];
    let steps = vec![Step { place, body, ..Step::default() }];
    model.processes.push(Process { name: "watcher".to_owned(), place, fair: false, steps });
    model.assertions.retain(|other| other.form == Form::Always);
    model.assertions.push(Assertion { expr: has_passed.and(target.clone()), ..claim.clone() });
    model
}

fn search(
    model: &Model,
    link: &mut Link<'_>,
    tuning: &Tuning,
    limits: &Limits<'_>,
) -> std::result::Result<Findings, Lost> {
    let numbers = Numbers::of(model);
    let symmetry = tuning.allows(Reduction::Symmetry).then(|| Symmetry::find(model, &numbers)).flatten();
    let reductions = Reductions { symmetry: symmetry.as_ref(), ..Reductions::default() };
    let explicit = Explicit::new(model, &numbers, tuning.compile);
    let goals = answers::goals_of(model, &numbers.claims);
    let mut share = Share::search(Rules::new(explicit.for_a_long_search(limits), reductions), &goals, link, limits)?;
    if share.stopped.is_none() && !share.blocked.is_empty() && !share.find_stuck(link, limits)? {
        share.stopped = Some("the search stopped before it had decided `stuck`".to_owned());
    }

    let sightings = share.all_sightings(link)?;
    let first = |claim: usize| Some((claim, share.rules.first_of_kin(claim, |claim| sightings.get(&claim))?));
    let firsts = (0..numbers.claims.len()).filter_map(first).collect_vec();
    let steps = share.steps_to(&firsts.iter().map(|(_, (sighting, _))| *sighting).collect_vec(), link)?;
    let lifted = firsts
        .iter()
        .zip(steps)
        .map(|((claim, (_, parts)), steps)| (*claim, share.rules.lift(Run::finite(steps), parts.as_deref())));
    let mut runs: FxHashMap<usize, Run> = lifted.collect();
    let is_cut = numbers
        .claims
        .iter()
        .enumerate()
        .any(|(number, claim)| claim.form == Form::Always && runs.contains_key(&number));

    let mut findings = Findings { states: share.total.into(), reductions: reductions.names(), ..Findings::default() };
    for (number, claim) in numbers.claims.iter().enumerate() {
        let run = runs.remove(&number);
        findings.answers.push(match (claim.form, claim.goal(!model.justice.is_empty())) {
            (_, Some(goal)) => Answer::of(run.is_some() == goal.proves, run),
            (Form::Always | Form::Stuck(_), None) => Answer::of(run.is_none(), run),
            (Form::Reach | Form::Ltl | Form::Ctl, None) => {
                Answer::Unchecked("a cluster decides no formula about whole runs".to_owned())
            }
        });
    }

    let own = share.scratch.outcomes.marks.iter().positions(|is_set| *is_set);
    let mut marks = vec![false; numbers.marks()];
    link.gather(own.map(|mark| mark as u64).collect())?
        .concat()
        .into_iter()
        .for_each(|mark| marks[mark as usize] = true);
    symmetry.iter().for_each(|symmetry| symmetry.spread_marks(&mut marks, model, &numbers));
    if share.stopped.is_some() {
        findings.advice = advice::largest(model, &share.store, &share.rules.program.layout).into_iter().collect();
    } else if !is_cut {
        let seen = Seen::of(&share.store, &share.rules, |variable| coverage::is_watched(model, variable));
        let own = seen.all().flat_map(|(variable, value)| [variable.0 as u64, value as u64]);
        let all = link.gather(own.collect())?.concat();
        let seen: FxHashSet<_> =
            all.into_iter().tuples().map(|(variable, value)| (VarId(variable as usize), value as i64)).collect();
        (findings.warnings, findings.dead) =
            coverage::gaps(model, &marks, |variable, value| seen.contains(&(variable, value)));
    }
    findings.warnings.extend(numbers.raised(&marks));
    Ok(Findings { stopped: share.stopped, ..findings })
}
