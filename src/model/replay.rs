//! Replays an engine's run on the model, confirms that it shows what the engine says, and makes its trace.

use itertools::Itertools;

use super::rivals::Rivals;
use super::simulate::{Halt, State};
use super::verdict::{Column, Trace, TraceStep};
use super::{Assertion, Domain, Expr, Form, Model, Op, ProcessId, Role, Run, Step, Stmt, Temporal};

/// A run that the model can make.
pub(crate) struct Replay<'a> {
    model: &'a Model,
    steps: Vec<(ProcessId, &'a Step)>,
    /// One more than the steps. After a failed step, the last is the state at the failure.
    states: Vec<State>,
    cycle: Option<usize>,
    /// The assertions that fail in the last step or the last state.
    pub(crate) failed: Vec<&'a Assertion>,
}

impl<'a> Replay<'a> {
    /// Replays `run` to its end or its first failed assertion. The error says why the model cannot make the run.
    pub(crate) fn new(model: &'a Model, run: &Run) -> Result<Self, String> {
        let all: Vec<_> = model.steps().collect();
        let invariants = model.invariants();
        let broken = |state: &State| {
            invariants
                .iter()
                .filter(|(_, condition)| !state.holds(model, condition))
                .map(|(assertion, _)| *assertion)
                .collect()
        };
        let mut state = State::initial(model);
        let mut replay =
            Self { model, steps: Vec::new(), states: vec![state.clone()], cycle: run.cycle, failed: broken(&state) };
        for (index, &number) in run.steps.iter().enumerate() {
            if !replay.failed.is_empty() {
                break;
            }
            let &(process, step) = all.get(number).ok_or_else(|| format!("there is no step {number}"))?;
            replay.failed = match state.run(model, &step.body, &mut Vec::new()) {
                Ok(()) => broken(&state),
                Err(Halt::Failed(assertion)) => vec![assertion],
                Err(Halt::Disabled) => return Err(format!("its step {} is not enabled", index + 1)),
            };
            replay.steps.push((process, step));
            replay.states.push(state.clone());
        }
        match replay.cycle {
            Some(_) if !replay.failed.is_empty() => replay.cycle = None,
            Some(start) if replay.states.get(start) != Some(&state) => {
                return Err("its cycle does not close".to_owned());
            }
            Some(start)
                if start == replay.steps.len() && all.iter().any(|(_, step)| state.enables(model, &step.body)) =>
            {
                // An engine need not name an ignored event that repeats for ever.
                let changes_nothing = |(_, step): &&(ProcessId, &Step)| {
                    let mut after = state.clone();
                    step.idle && after.run(model, &step.body, &mut Vec::new()).is_ok() && after == state
                };
                replay.steps.push(*all.iter().find(changes_nothing).ok_or("it stops where it could go on")?);
                replay.states.push(state);
            }
            _ => {}
        }
        Ok(replay)
    }

    /// The number of leading states that no failure cuts off.
    fn sound(&self) -> usize {
        self.states.len() - usize::from(!self.failed.is_empty())
    }

    fn can_move(&self, process: ProcessId, state: &State) -> bool {
        self.model[process].steps.iter().any(|step| !step.idle && state.enables(self.model, &step.body))
    }

    /// Cuts the run short after the state at `index`.
    fn end_at(&mut self, index: usize) {
        self.steps.truncate(index);
        self.states.truncate(index + 1);
        (self.cycle, self.failed) = (None, Vec::new());
    }

    /// Confirms that the run is a counterexample to `claim` or, for `reach`, a witness, and drops needless steps at its
    /// end. Gives the assertion to point at. Of a CTL claim's run, only the fairness of its cycle can be confirmed.
    pub(crate) fn confirm(&mut self, claim: &'a Assertion) -> Result<&'a Assertion, String> {
        let model = self.model;
        let last = &self.states[self.states.len() - 1];
        let shown = match claim.form {
            Form::Always => {
                let failed = self
                    .failed
                    .iter()
                    .copied()
                    .find(|failed| (&failed.kind, &failed.name) == (&claim.kind, &claim.name));
                return failed.ok_or_else(|| "the claim does not fail at its end".to_owned());
            }
            Form::Stuck(process) => {
                self.failed.is_empty() && last.holds(model, &claim.expr) && !self.can_move(process, last)
            }
            Form::Reach => self.refutes(&claim.never_reached(), false),
            Form::Ltl => self.refutes(&claim.expr, true),
            Form::Ctl => {
                if !self.failed.is_empty() {
                    self.end_at(self.steps.len().saturating_sub(1));
                }
                self.cycle.is_none_or(|start| self.is_fair(start))
            }
        };
        if shown { Ok(claim) } else { Err("it does not settle the claim".to_owned()) }
    }

    fn is_fair(&self, start: usize) -> bool {
        let model = self.model;
        let states = &self.states[start..];
        let is_served = |process: ProcessId| {
            self.steps[start..].iter().any(|(mover, step)| *mover == process && !step.idle)
                || states.iter().any(|state| !self.can_move(process, state))
        };
        let mut fair =
            (0..model.processes.len()).map(ProcessId).filter(|&process| model[process].fair && !model.unfair);
        fair.all(is_served)
            && model.justice.iter().all(|(condition, _)| states.iter().any(|state| state.holds(model, condition)))
    }

    fn refutes(&mut self, formula: &Expr, may_cycle: bool) -> bool {
        let prefix: Vec<&State> = self.states[..self.sound()].iter().collect();
        let is_bad = |length: usize| length > 0 && !self.truth(formula, &prefix[..length], None, true)[0];
        if is_bad(prefix.len()) {
            let lengths: Vec<usize> = (1..=prefix.len()).collect();
            let index = lengths.partition_point(|&length| !is_bad(length));
            self.end_at(index);
            return true;
        }
        let Some(start) = self.cycle.filter(|&start| may_cycle && self.is_fair(start)) else { return false };
        !self.truth(formula, &prefix[..self.steps.len().max(start + 1)], Some(start), true)[0]
    }

    /// The truth of an LTL formula at each of `states`, after which the run goes back to `back`. With no way back,
    /// all that lies past the end is taken to be `hopeful`.
    fn truth(&self, formula: &Expr, states: &[&State], back: Option<usize>, hopeful: bool) -> Vec<bool> {
        let of = |operand: &Expr, hopeful: bool| self.truth(operand, states, back, hopeful);
        let next = |truth: &[bool], index: usize| {
            truth.get(index + 1).or(back.map(|back| &truth[back])).copied().unwrap_or(hopeful)
        };
        match formula {
            _ if !formula.is_temporal() => states.iter().map(|state| state.holds(self.model, formula)).collect(),
            Expr::Not(operand) => of(operand, !hopeful).into_iter().map(|truth| !truth).collect(),
            Expr::Binary(Op::Iff, left, right) => of(&super::both_ways(left, right), hopeful),
            Expr::Binary(op, left, right) => {
                let pairs = of(left, hopeful != (*op == Op::Implies)).into_iter().zip(of(right, hopeful));
                pairs.map(|(left, right)| op.apply(left.into(), right.into()) == Some(1)).collect()
            }
            Expr::Temporal(op, first, second) => {
                let first = of(first, hopeful);
                let second = second.as_ref().map(|second| of(second, hopeful));
                let mut truth = vec![*op == Temporal::Always; states.len()];
                // Two rounds backwards reach the fixed point on a lasso.
                for index in (0..states.len()).rev().cycle().take(2 * states.len()) {
                    truth[index] = match (op, &second) {
                        (Temporal::Next, _) => next(&first, index),
                        (Temporal::Always, _) => first[index] && next(&truth, index),
                        (_, Some(goal)) => goal[index] || (first[index] && next(&truth, index)),
                        (_, None) => first[index] || next(&truth, index),
                    };
                }
                truth
            }
            _ => vec![hopeful; states.len()],
        }
    }

    /// The user's variables that `assertion` reads, with their values at the end of the run.
    pub(crate) fn found(&self, assertion: &Assertion) -> Option<String> {
        let model = self.model;
        let last = self.states.last()?;
        let value = |part: &Expr| {
            let (variable, suffix) = match part {
                Expr::Var(id) => (&model[*id], String::new()),
                Expr::Element(id, index) => {
                    let index = usize::try_from(last.value(model, index))
                        .ok()
                        .filter(|&index| index < model[*id].initial.len())?;
                    (&model[*id], format!("[{index}]"))
                }
                _ => return None,
            };
            (variable.role == Role::Data).then(|| {
                format!("{}{suffix} = {}", variable.name, model.spell(variable.domain, last.value(model, part)))
            })
        };
        let values = assertion.expr.parts().filter_map(value).unique().take(8).join(", ");
        (!values.is_empty()).then(|| format!("but {values}"))
    }

    pub(crate) fn trace(&self) -> Trace {
        let model = self.model;
        let mut columns = Vec::new();
        for variable in model.variables.iter().filter(|variable| variable.role != Role::Internal) {
            let name = |index: usize| {
                if variable.is_array { format!("{}[{index}]", variable.name) } else { variable.name.clone() }
            };
            columns.extend(
                (0..variable.initial.len())
                    .map(|index| Column { name: name(index), is_state: variable.role == Role::State }),
            );
        }
        let rivals = Rivals::new(model);
        let mut steps: Vec<TraceStep> = Vec::new();
        let mut latest: Vec<Option<usize>> = vec![None; model.processes.len()];
        for (index, (&(process, step), before)) in self.steps.iter().zip(&self.states).enumerate() {
            let mut shown = self.show(process, step, before, &columns, &rivals);
            if let Some(earlier) = latest[process.0].replace(index).filter(|_| step.continues) {
                (shown.event, shown.place) = (steps[earlier].event.clone(), steps[earlier].place);
            }
            steps.push(shown);
        }
        Trace { initial: self.values(&self.states[0]), columns, steps, cycle: self.cycle }
    }

    fn show(
        &self,
        process: ProcessId,
        step: &Step,
        before: &State,
        columns: &[Column],
        rivals: &Rivals<'_>,
    ) -> TraceStep {
        let model = self.model;
        let label = &step.label;
        let machine = &self.model[process].name;
        // An action is one of the last procedures that the step invokes.
        let invokes = step.body.iter().filter(|statement| matches!(statement, Stmt::Invoke(_))).count();
        let mut names = std::iter::repeat_n(None, invokes.saturating_sub(label.actions.len()))
            .chain(label.actions.iter().map(Some));
        let mut state = before.clone();
        let mut sent = Vec::new();
        let mut actions = Vec::new();
        let mut before_actions = None;
        let mut finished = true;
        for statement in &step.body {
            let action = matches!(statement, Stmt::Invoke(_)).then(|| names.next()).flatten().flatten();
            if action.is_some() {
                before_actions.get_or_insert_with(|| self.values(&state));
            }
            finished = state.run(model, std::slice::from_ref(statement), &mut sent).is_ok();
            actions.extend(action.map(|name| (name.clone(), self.values(&state))));
            if !finished {
                break;
            }
        }
        let values = self.values(&state);
        actions.extend(names.flatten().filter(|_| finished).map(|name| (name.clone(), values.clone())));
        let own = columns.iter().position(|column| column.is_state && column.name == *machine);
        let choice = rivals.before(process, step, before);
        TraceStep {
            machine: machine.clone(),
            state: own.map(|own| self.values(before).swap_remove(own)).or_else(|| label.state.clone()),
            event: label.event.clone(),
            continues: step.continues,
            before_actions: before_actions.unwrap_or_else(|| values.clone()),
            actions,
            next: own.map(|own| values[own].clone()).or_else(|| label.next.clone()),
            text: label.text.clone(),
            place: step.place,
            sent: sent
                .iter()
                .map(|&(inbox, value)| (model[inbox].name.clone(), model.spell(model[inbox].fields[0].domain, value)))
                .collect(),
            replay: model.trigger(process, step) + &if choice > 0 { format!("#{}", choice + 1) } else { String::new() },
            values,
        }
    }

    fn values(&self, state: &State) -> Vec<String> {
        let shown =
            self.model.variables.iter().zip(&state.values).filter(|(variable, _)| variable.role != Role::Internal);
        shown
            .flat_map(|(variable, values)| values.iter().map(|&value| self.model.spell(variable.domain, value)))
            .collect()
    }
}

impl Model {
    /// A value as its user wrote it.
    pub(crate) fn spell(&self, domain: Domain, value: i64) -> String {
        match domain {
            Domain::Boolean => (value != 0).to_string(),
            Domain::Range(..) => value.to_string(),
            Domain::Enumeration(id) => self[id].values[value as usize].0.clone(),
        }
    }

    /// The word that names a step's event in a replay: `event`, or with several processes `process:event`.
    /// A step with no event is `process:`.
    pub(crate) fn trigger(&self, process: ProcessId, step: &Step) -> String {
        match &step.label.event {
            Some(event) if self.processes.len() == 1 => event.clone(),
            event => format!("{}:{}", self[process].name, event.as_deref().unwrap_or_default()),
        }
    }
}
