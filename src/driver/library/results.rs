//! What a check or a back end gives, as values. The fields are those of `check --format json`.

use std::fmt;
use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Place};
use crate::model::verdict;
use crate::report;

/// One file that a back end printed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct File {
    /// Its path under the output folder, for a back end that prints several files.
    pub path: Option<PathBuf>,
    /// What it holds.
    pub text: String,
}

/// What a check says of one claim, or of all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The search finished and found no counterexample, or found the run that was asked for.
    Holds,
    /// There is a counterexample, or no run for a `reach`.
    Violated,
    /// There is neither a counterexample nor a finished search.
    Incomplete,
    /// The engine cannot express the claim.
    Unchecked,
}

impl Verdict {
    fn new(verdict: verdict::Verdict) -> Self {
        match verdict {
            verdict::Verdict::Holds => Self::Holds,
            verdict::Verdict::Violated => Self::Violated,
            verdict::Verdict::Incomplete => Self::Incomplete,
            verdict::Verdict::Unchecked => Self::Unchecked,
        }
    }
}

/// The outcome of a check. It displays as the command prints it.
pub struct Report(verdict::Report);

impl Report {
    pub(super) fn new(report: verdict::Report) -> Self {
        Self(report)
    }

    /// The verdict on the whole, which is never [`Verdict::Unchecked`].
    pub fn verdict(&self) -> Verdict {
        Verdict::new(self.0.verdict())
    }

    /// How many states the engine found, or `u64::MAX` if there are more.
    pub fn states(&self) -> u64 {
        self.0.states_in_a_word()
    }

    /// Why the search did not finish.
    pub fn stopped(&self) -> Option<&str> {
        self.0.stopped.as_deref()
    }

    /// The warnings of every phase.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// What the results rest on.
    pub fn assumptions(&self) -> impl Iterator<Item = &str> {
        self.0.assumptions.iter().map(|note| note.text.as_str())
    }

    /// The result of each claim.
    pub fn claims(&self) -> impl Iterator<Item = Claim> {
        self.0.results.iter().map(Claim::new)
    }

    /// What `check --format json` prints.
    pub fn json(&self) -> String {
        format!("{:#}", report::json::report(&self.0))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::text::report(&self.0))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("verdict", &self.verdict())
            .field("states", &self.states())
            .finish_non_exhaustive()
    }
}

/// The result of one claim.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// What is claimed.
    pub name: String,
    /// What sort of claim it is: `property`, `range`, `ltl` and so on.
    pub kind: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// Where it is made, or where it fails.
    pub place: Place,
    /// Whether the source says that it should fail.
    pub expects_failure: bool,
    /// What went wrong, or why there is no verdict.
    pub message: Option<String>,
    /// What the result says about the source.
    pub reason: Option<String>,
    /// A counterexample, or the run that a `reach` asks for.
    pub trace: Option<Trace>,
}

impl Claim {
    fn new(result: &verdict::ClaimResult) -> Self {
        Self {
            name: result.name.clone(),
            kind: result.kind.clone(),
            verdict: Verdict::new(result.verdict),
            place: result.place,
            expects_failure: result.expect_failure,
            message: result.message.clone(),
            reason: result.reason.clone(),
            trace: result.trace.as_ref().map(Trace::new),
        }
    }
}

/// A run of the model.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The names of the variables, in the order of each list of values.
    pub variables: Vec<String>,
    /// The values before the first step.
    pub initial: Vec<String>,
    /// The steps, with the failing one last.
    pub steps: Vec<Step>,
    /// The step at which a cycle starts. At the end of the steps, the last state repeats.
    pub cycle: Option<usize>,
}

impl Trace {
    fn new(trace: &verdict::Trace) -> Self {
        Self {
            variables: trace.columns.iter().map(|column| column.name.clone()).collect(),
            initial: trace.initial.clone(),
            steps: trace.steps.iter().map(Step::new).collect(),
            cycle: trace.cycle,
        }
    }
}

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// The machine that moves.
    pub machine: String,
    /// The state that it is in.
    pub state: Option<String>,
    /// The event that it takes.
    pub event: Option<String>,
    /// The actions that run.
    pub actions: Vec<String>,
    /// The state that it goes to.
    pub next: Option<String>,
    /// The cell or the line.
    pub place: Place,
    /// For code, the source line.
    pub text: Option<String>,
    /// The word that makes the emitted Java take this step.
    pub replay: String,
    /// The values after the step.
    pub values: Vec<String>,
}

impl Step {
    fn new(step: &verdict::TraceStep) -> Self {
        Self {
            machine: step.machine.clone(),
            state: step.state.clone(),
            event: step.event.clone(),
            actions: step.actions.iter().map(|(name, _)| name.clone()).collect(),
            next: step.next.clone(),
            place: step.place,
            text: step.text.clone(),
            replay: step.replay.clone(),
            values: step.values.clone(),
        }
    }
}
