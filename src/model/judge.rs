//! Turns any engine's findings into verdicts. The rules for what may be called "holds" are here, once.

use itertools::Itertools;

use super::replay::Replayer;
use super::verdict::{ClaimResult, Report, Trace, Verdict};
use super::{Answer, Assertion, Claims, Expr, Findings, Form, Label, MOST_SHOWN_STEPS, Model, NoteKind, Temporal};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::job;

/// The kind of the claim that asks whether any run is just.
const PROBE: &str = "some run is just";

impl Model {
    /// Adds a formula that every just run refutes. If none does, the other formulas would hold for want of runs.
    pub(crate) fn add_justice_probe(&mut self) {
        if !self.justice.is_empty()
            && self.assertions.iter().any(|assertion| matches!(assertion.form, Form::Ltl | Form::Ctl))
        {
            self.assertions.push(Assertion::new(
                PROBE,
                PROBE,
                self.place,
                Form::Ltl,
                Expr::FALSE.temporal(Temporal::Eventually),
            ));
        }
    }

    pub(crate) fn judge(&self, engine: &'static str, findings: Findings) -> Result<Report> {
        let claims = Claims::of(self);
        let answered = || claims.iter().zip(&findings.answers);
        let is_cut = answered().any(|(claim, answer)| claim.form == Form::Always && matches!(answer, Answer::False(_)));
        let doubt =
            findings.stopped.as_deref().or(is_cut.then_some("the search stopped at a step that fails another claim"));
        let has_just_run = answered().all(|(claim, answer)| claim.kind != PROBE || matches!(answer, Answer::False(_)));
        let replayer = Replayer::new(self);
        let confirmed = replayer.confirm_tree(&findings.unshown, &claims.iter().collect_vec());
        confirmed.map_err(|why| bogus(engine, self.place, "several claims", &why))?;
        let mut replayed = 0;
        let mut results = Vec::new();
        for (number, (claim, answer)) in answered().enumerate().filter(|(_, (claim, _))| claim.kind != PROBE) {
            let is_unshown = findings.unshown.ends.contains_key(&number);
            let is_formula = matches!(claim.form, Form::Ltl | Form::Ctl);
            let unknown = |why: Option<&str>| Answer::Unknown(why.map(str::to_owned));
            let answer = match answer {
                // What a stopped search has met is still shown, but not at any cost.
                Answer::True(Some(_)) | Answer::False(Some(_))
                    if replayed > 2 * MOST_SHOWN_STEPS
                        && let Some(stop) = job::must_stop() =>
                {
                    Answer::Unknown(Some(stop.message("the replay of its run")))
                }
                _ if is_unshown => answer.clone(),
                Answer::True(_) | Answer::False(None) if is_formula && !has_just_run => {
                    unknown(doubt.or(Some("no run meets the scenario")))
                }
                Answer::True(_)
                    if claim.form == Form::Reach || (claim.form == Form::Ctl && claim.expr.is_existential()) =>
                {
                    answer.clone()
                }
                Answer::True(_) | Answer::Unknown(None) if doubt.is_some() => unknown(doubt),
                Answer::False(None)
                    if doubt.is_some()
                        && (claim.form == Form::Reach || claim.goal(!self.justice.is_empty()).is_some()) =>
                {
                    unknown(doubt)
                }
                answer => answer.clone(),
            };
            let mut result = result(&replayer, engine, claim, answer)?;
            replayed += result.trace.as_ref().map_or(0, |trace| trace.steps.len());
            if is_unshown {
                result.message =
                    Some(format!("its run is not shown: the others have the limit of {MOST_SHOWN_STEPS} steps"));
            }
            if findings.roundabout.binary_search(&number).is_ok() {
                let remark = "there may be a shorter run, which `--search explicit --no-reduction` would find";
                result.reason = Some(result.reason.map_or(remark.to_owned(), |reason| format!("{reason}\n{remark}")));
            }
            results.push(result);
        }
        let notes = |kind: NoteKind| self.notes.iter().filter(move |note| note.kind == kind);
        let warnings = notes(NoteKind::Warning)
            .map(|note| Diagnostic::warning(note.place, &note.text))
            .chain(claims.iter().filter(|claim| claim.kind != PROBE).filter_map(|claim| self.only_at_start(claim)))
            .chain(findings.warnings)
            .collect();
        let assumptions = notes(NoteKind::Assumption).cloned().collect();
        Ok(Report {
            engine,
            read: self.read.clone(),
            states: findings.states,
            method: findings.method,
            advice: findings.advice,
            reductions: findings.reductions,
            stopped: findings.stopped,
            results,
            warnings,
            assumptions,
            dead: findings
                .dead
                .into_iter()
                .chain(notes(NoteKind::Unreached).map(|note| (note.place, Label::default())))
                .collect(),
        })
    }

    /// A warning, if the formula is settled by what is true before anything happens.
    fn only_at_start(&self, claim: &Assertion) -> Option<Diagnostic> {
        let always = match claim.form {
            Form::Ltl => "[]",
            Form::Ctl => "AG",
            Form::Always | Form::Reach | Form::Stuck(_) => return None,
        };
        let is_met_at_once = matches!(&claim.expr, Expr::Temporal(Temporal::Eventually | Temporal::AllEventually, goal, _) if !goal.is_temporal() && self.at_start(goal) != 0);
        let warning = || {
            Diagnostic::warning(claim.place, format!("`{}` speaks only of the first state", claim.name))
                .hint(format!("to say it of every state, write `{always} (...)` round it"))
        };
        (is_met_at_once || claim.expr.has_bare_condition()).then(warning)
    }
}

fn bogus(engine: &str, place: Place, claim: &str, why: &str) -> Diagnostic {
    Diagnostic::error(place, format!("the {engine} engine gave a run for {claim} that does not replay: {why}"))
        .hint("this is a fault of pipeline or of that engine, not of your source; try another --engine")
}

fn result<'a>(replayer: &Replayer<'a>, engine: &str, claim: &'a Assertion, answer: Answer) -> Result<ClaimResult> {
    let mut shown = claim;
    let mut trace = None;
    let mut found = None;
    // A witness that is too long to read, such as an hour of short waits, is confirmed and left out.
    let mut is_long = false;
    if let Answer::True(Some(run)) | Answer::False(Some(run)) = &answer {
        let bogus = |why: String| bogus(engine, claim.place, &format!("`{}`", claim.name), &why);
        let mut replay = replayer.replay(run).map_err(bogus)?;
        shown = replay.confirm(claim).map_err(bogus)?;
        is_long = matches!(answer, Answer::True(_)) && !claim.expect_failure && run.steps.len() > MOST_SHOWN_STEPS;
        let waits = if matches!(claim.form, Form::Stuck(_)) { replay.waits() } else { Vec::new() };
        trace = (!is_long).then(|| Trace { waits, ..replay.trace(&shown.expr) });
        found = replay.found(shown).filter(|_| claim.form == Form::Always);
    }
    let (verdict, message) = match answer {
        Answer::Unchecked(why) => (Verdict::Unchecked, Some(why)),
        Answer::Unknown(why) => (Verdict::Incomplete, why),
        Answer::False(_) if shown.undecided => (Verdict::Incomplete, shown.message.clone()),
        Answer::False(_) if claim.expect_failure => (Verdict::Holds, Some("it fails, as expected".to_owned())),
        Answer::False(None) if claim.form == Form::Reach && claim.message.is_none() => {
            (Verdict::Violated, Some("no run gets there".to_owned()))
        }
        Answer::False(_) => (Verdict::Violated, shown.message.clone().or(found)),
        Answer::True(_) if claim.expect_failure => {
            (Verdict::Violated, Some("it was expected to fail, and does not".to_owned()))
        }
        Answer::True(_) if is_long => {
            (Verdict::Holds, Some(format!("its run is not shown: it has more than {MOST_SHOWN_STEPS} steps")))
        }
        Answer::True(_) => (Verdict::Holds, None),
    };
    let Assertion { name, kind, reason, expect_failure, .. } = claim.clone();
    Ok(ClaimResult { name, kind, place: shown.place, verdict, expect_failure, message, reason, trace, key_steps: None })
}
