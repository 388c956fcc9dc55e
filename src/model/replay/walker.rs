//! Takes the steps of a model one at a time, as someone chooses them.

use itertools::Itertools;

use super::rivals::Rivals;
use super::simulate::{Halt, State};
use super::{Replay, Replayer};
use crate::model::verdict::Trace;
use crate::model::{Assertion, Expr, Model, ProcedureId, ProcessId, Step, VarId};

/// A model, and the state that the steps so far have led to.
pub(crate) struct Walker<'a> {
    replayer: Replayer<'a>,
    rivals: Rivals<'a>,
    state: State,
}

/// A state to come back to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Snapshot(State);

/// What a step did.
pub(crate) struct Taken<'a> {
    /// The procedures that it ran, in the order in which they began.
    pub(crate) invoked: Vec<ProcedureId>,
    /// In microseconds.
    pub(crate) elapsed: i64,
    /// The assertion at which it stopped.
    pub(crate) failed: Option<&'a Assertion>,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        Self { replayer: Replayer::new(model), rivals: Rivals::new(model), state: State::initial(model) }
    }

    pub(crate) fn restart(&mut self) {
        self.state = State::initial(self.replayer.model);
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        Snapshot(self.state.clone())
    }

    pub(crate) fn restore(&mut self, snapshot: &Snapshot) {
        self.state.values.clone_from(&snapshot.0.values);
        self.state.inboxes.clone_from(&snapshot.0.inboxes);
    }

    /// The trace of some steps, each with the state before it. With no step, it shows `start`.
    pub(crate) fn trace(&self, start: &Snapshot, taken: &[(&Snapshot, usize)]) -> Trace {
        let replayer = &self.replayer;
        let steps = taken.iter().map(|&(_, number)| replayer.steps[number]).collect();
        let states = taken.iter().map(|&(before, _)| before).pad_using(1, |_| start).map(|it| it.0.clone()).collect();
        Replay { replayer, model: replayer.model, steps, states, cycle: None, failed: Vec::new() }.trace(&Expr::TRUE)
    }

    /// The `replay` word of a step that is enabled.
    pub(crate) fn word(&self, number: usize) -> String {
        let (process, step) = self.replayer.steps[number];
        self.replayer.model.replay_word(process, step, self.rivals.before(process, step, &self.state))
    }

    /// The microseconds that a step would take.
    pub(crate) fn elapsed(&self, number: usize) -> i64 {
        self.state.elapsed(self.replayer.model, self.step(number))
    }

    pub(crate) fn step(&self, number: usize) -> &'a Step {
        self.replayer.steps[number].1
    }

    /// The numbers of the steps of `process` that are `wanted` and enabled, in order.
    pub(crate) fn enabled(&self, process: ProcessId, wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let open = self.rivals.open(process, &self.state).filter(|(number, _)| wanted(*number));
        let enabled = open.filter(|(_, step)| self.state.enables(self.replayer.model, &step.body));
        enabled.map(|(number, _)| *number).collect_vec()
    }

    /// Takes a step that is enabled.
    pub(crate) fn take(&mut self, number: usize) -> Taken<'a> {
        let model = self.replayer.model;
        let step = self.step(number);
        let elapsed = self.state.elapsed(model, step);
        let mut invoked = Vec::new();
        let mut seen = |id: ProcedureId, has_ended: bool, _: &State| invoked.extend((!has_ended).then_some(id));
        let failed = match self.state.follow(model, &step.body, &mut Vec::new(), &mut seen) {
            Err(Halt::Failed(assertion)) => Some(assertion),
            Ok(()) | Err(Halt::Disabled) => None,
        };
        Taken { invoked, elapsed, failed }
    }

    /// The assertions about every state that this one fails.
    pub(crate) fn broken(&self) -> Vec<&'a Assertion> {
        self.replayer.broken(&self.state)
    }

    pub(crate) fn value(&self, expr: &Expr) -> i64 {
        self.state.value(self.replayer.model, expr)
    }

    pub(crate) fn set(&mut self, scalar: VarId, value: i64) {
        self.state.values[scalar.0][0] = value;
    }
}
