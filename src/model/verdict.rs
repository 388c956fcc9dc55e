//! The outcome of a check, in the source's terms.

use indexmap::IndexSet;
use itertools::Itertools;
use num_bigint::BigUint;
use rustc_hash::FxBuildHasher;

use super::{Label, Note};
use crate::diagnostic::{Diagnostic, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Verdict {
    Holds,
    Violated,
    /// Neither a counterexample nor a finished search.
    Incomplete,
    /// The engine cannot express the claim.
    Unchecked,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Incomplete => "incomplete",
            Self::Unchecked => "unchecked",
        }
    }
}

/// A way to leave out states that cannot change a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Reduction {
    /// Steps that do not touch each other are tried in one order
    PartialOrder,
    /// Of the states that differ only in which instance or task is which, one is kept
    Symmetry,
    /// A value that will be written before it is read is forgotten
    DeadValues,
}

impl Reduction {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PartialOrder => "partial-order",
            Self::Symmetry => "symmetry",
            Self::DeadValues => "dead-values",
        }
    }
}

/// A search of the embedded engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    Explicit,
    Symbolic,
    Cluster,
}

impl Method {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Explicit => "explicit",
            Self::Symbolic => "symbolic",
            Self::Cluster => "cluster",
        }
    }
}

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) engine: &'static str,
    /// What was read, if the source is tables.
    pub(crate) read: Option<String>,
    pub(crate) states: BigUint,
    /// Which search of the embedded engine found them.
    pub(crate) method: Option<Method>,
    /// What made the states fewer than the model has.
    pub(crate) reductions: Vec<Reduction>,
    /// Why the search did not finish.
    pub(crate) stopped: Option<String>,
    /// What the user can do about a claim that was left open.
    pub(crate) advice: Vec<String>,
    pub(crate) results: Vec<ClaimResult>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) assumptions: Vec<Note>,
    /// Cells and lines that no run reaches.
    pub(crate) dead: Vec<(Place, Label)>,
}

impl Report {
    /// Adds the outcome of another run, whose results get `label`, if there is one, before their names.
    pub(crate) fn add(&mut self, label: &str, mut other: Self) {
        for result in other.results.iter_mut().filter(|_| !label.is_empty()) {
            result.name = format!("[{label}] {}", result.name);
        }
        self.engine = other.engine;
        self.read = self.read.take().or(other.read);
        self.states += other.states;
        self.method = self.method.max(other.method);
        self.advice = self.advice.drain(..).chain(other.advice).unique().collect();
        self.reductions = self.reductions.drain(..).chain(other.reductions).unique().collect();
        self.stopped = self.stopped.take().or(other.stopped);
        self.results.extend(other.results);
        self.warnings =
            self.warnings.drain(..).chain(other.warnings).collect::<IndexSet<_, FxBuildHasher>>().into_iter().collect();
        self.assumptions = self.assumptions.drain(..).chain(other.assumptions).unique().collect();
        self.dead.extend(other.dead);
    }

    /// The number of states, or the greatest that fits.
    pub(crate) fn states_in_a_word(&self) -> u64 {
        u64::try_from(&self.states).unwrap_or(u64::MAX)
    }

    pub(crate) fn count(&self, verdict: Verdict) -> usize {
        self.results.iter().filter(|result| result.verdict == verdict).count()
    }

    pub(crate) fn verdict(&self) -> Verdict {
        if self.count(Verdict::Violated) > 0 {
            Verdict::Violated
        } else if self.stopped.is_some() || self.count(Verdict::Incomplete) > 0 {
            Verdict::Incomplete
        } else {
            Verdict::Holds
        }
    }
}

pub(crate) struct ClaimResult {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) place: Place,
    pub(crate) verdict: Verdict,
    pub(crate) expect_failure: bool,
    /// What went wrong, or why there is no verdict.
    pub(crate) message: Option<String>,
    /// What the result says about the source.
    pub(crate) reason: Option<String>,
    pub(crate) trace: Option<Trace>,
    /// The steps of the trace that a terminal shows, if not all.
    pub(crate) key_steps: Option<Vec<usize>>,
}

/// A counterexample or a witness.
pub(crate) struct Trace {
    pub(crate) columns: std::sync::Arc<[Column]>,
    /// The columns that the claim speaks of.
    pub(crate) relevant: Vec<usize>,
    /// One value for each column, as are the values of steps.
    pub(crate) initial: Vec<String>,
    pub(crate) steps: Vec<TraceStep>,
    /// Where the part that repeats starts; at the end of the steps, the last state repeats.
    pub(crate) cycle: Option<usize>,
    /// Each inbox, with its messages before the first step.
    pub(crate) inboxes: Vec<(String, Vec<String>)>,
    /// Where a machine is stuck: what each waits for after the last step.
    pub(crate) waits: Vec<Wait>,
}

pub(crate) struct Wait {
    pub(crate) machine: String,
    /// The rest of a sentence that begins with the machine.
    pub(crate) text: String,
    /// The machines that hold a semaphore which it needs.
    pub(crate) holders: Vec<String>,
    /// Its messages, if it has an inbox.
    pub(crate) inbox: Option<Vec<String>>,
}

/// A variable, or an element of an array.
pub(crate) struct Column {
    pub(crate) name: String,
    /// Whether it says where a process is.
    pub(crate) is_state: bool,
}

pub(crate) struct TraceStep {
    pub(crate) machine: String,
    pub(crate) state: Option<String>,
    pub(crate) event: Option<String>,
    /// Whether the step goes on with a cell that an earlier one began.
    pub(crate) continues: bool,
    /// The values before the first action.
    pub(crate) before_actions: Vec<String>,
    /// Each action that ran, and the values after it.
    pub(crate) actions: Vec<(String, Vec<String>)>,
    pub(crate) next: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) place: Place,
    pub(crate) values: Vec<String>,
    /// The lines of its cell that it takes, from 0, if the cell has several.
    pub(crate) lines: Box<[u16]>,
    /// For a step of code, the columns that it may assign.
    pub(crate) assigned: Vec<std::ops::Range<usize>>,
    /// The number of each inbox that it changes, and the messages in that afterwards.
    pub(crate) inboxes: Vec<(usize, Vec<String>)>,
    /// The inbox and the first field of each message sent.
    pub(crate) sent: Vec<(String, String)>,
    /// The clock after the step, in microseconds, if the design has time.
    pub(crate) clock: Option<i64>,
    /// Whether the step only lets time pass.
    pub(crate) is_wait: bool,
    /// The word that makes the emitted Java take this step.
    pub(crate) replay: String,
}
