//! Replays an engine's run on the model, confirms that it shows what the engine says, and makes its trace.
//!
//! Nothing here evaluates, rewrites or checks with code that a search uses, so that one slip cannot mislead both.

mod rivals;
mod simulate;
mod trace;
mod waits;
mod walker;

use std::cell::OnceCell;

use self::simulate::{Halt, State, operate};
pub(crate) use self::walker::{Snapshot, Walker};
use super::{Assertion, Expr, Form, Model, Op, ProcessId, Run, RunTree, Step, Temporal};

/// Replays the runs of one model.
pub(crate) struct Replayer<'a> {
    model: &'a Model,
    steps: Vec<(ProcessId, &'a Step)>,
    /// The assertions about every state: those that guard the indices and divisors of the others, and the others.
    guards: Vec<&'a Assertion>,
    invariants: Vec<&'a Assertion>,
    layout: OnceCell<trace::Layout<'a>>,
}

/// A run that the model can make.
pub(crate) struct Replay<'r, 'a> {
    replayer: &'r Replayer<'a>,
    model: &'a Model,
    steps: Vec<(ProcessId, &'a Step)>,
    /// One more than the steps. After a failed step, the last is the state at the failure.
    states: Vec<State>,
    cycle: Option<usize>,
    /// The assertions that fail in the last step or the last state.
    pub(crate) failed: Vec<&'a Assertion>,
}

impl<'a> Replayer<'a> {
    pub(crate) fn new(model: &'a Model) -> Self {
        let always = model.assertions.iter().filter(|assertion| assertion.form == Form::Always);
        let (guards, invariants) = always.partition(|assertion| assertion.generated);
        Self { model, steps: model.steps().collect(), guards, invariants, layout: OnceCell::new() }
    }

    /// The assertions that `state` fails.
    fn broken(&self, state: &State) -> Vec<&'a Assertion> {
        let failing = |claims: &[&'a Assertion]| -> Vec<&'a Assertion> {
            claims.iter().copied().filter(|claim| !state.holds(self.model, &claim.expr)).collect()
        };
        let undefined = failing(&self.guards);
        if undefined.is_empty() { failing(&self.invariants) } else { undefined }
    }

    /// Takes a step, and gives the assertions that it or the new state fails.
    fn take(&self, number: usize, state: &mut State) -> Result<Vec<&'a Assertion>, String> {
        let (_, step) = self.steps.get(number).ok_or_else(|| format!("there is no step {number}"))?;
        match state.run(self.model, &step.body, &mut Vec::new()) {
            Ok(()) => Ok(self.broken(state)),
            Err(Halt::Failed(assertion)) => Ok(vec![assertion]),
            Err(Halt::Disabled) => Err(format!("its step at {} is not enabled", step.place)),
        }
    }

    /// Confirms runs that share their beginnings, taking each step once. Each claim must be settled where its run ends.
    pub(crate) fn confirm_tree(&self, tree: &RunTree, claims: &[&Assertion]) -> Result<(), String> {
        let mut children = vec![Vec::new(); tree.edges.len() + 1];
        for (index, &(parent, step)) in tree.edges.iter().enumerate() {
            children[parent].push((index + 1, step));
        }
        let mut ends = vec![Vec::new(); children.len()];
        tree.ends.iter().for_each(|(&claim, &node)| ends[node].push(claims[claim]));
        let mut stack = vec![(0, State::initial(self.model))];
        while let Some((node, state)) = stack.pop() {
            if let Some(claim) = ends[node].iter().find(|claim| !self.settles(claim, &state)) {
                return Err(format!("it does not settle `{}`", claim.name));
            }
            for &(child, step) in &children[node] {
                let mut next = state.clone();
                if !self.take(step, &mut next)?.is_empty() {
                    return Err("it goes through a step that fails".to_owned());
                }
                stack.push((child, next));
            }
        }
        Ok(())
    }

    /// Whether reaching `state` proves or refutes a claim about one state.
    fn settles(&self, claim: &Assertion, state: &State) -> bool {
        match &claim.expr {
            Expr::Temporal(Temporal::Always | Temporal::AllAlways, condition, _) => !state.holds(self.model, condition),
            Expr::Temporal(_, condition, _) => state.holds(self.model, condition),
            condition => state.holds(self.model, condition),
        }
    }

    /// Replays `run` to its end or its first failed assertion. The error says why the model cannot make the run.
    pub(crate) fn replay(&self, run: &Run) -> Result<Replay<'_, 'a>, String> {
        let model = self.model;
        let all = &self.steps;
        let mut state = State::initial(model);
        let failed = self.broken(&state);
        let states = vec![state.clone()];
        let mut replay = Replay { replayer: self, model, steps: Vec::new(), states, cycle: run.cycle, failed };
        for &number in &run.steps {
            if !replay.failed.is_empty() {
                break;
            }
            replay.failed = self.take(number, &mut state)?;
            replay.steps.push(all[number]);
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
}

impl<'a> Replay<'_, 'a> {
    /// The number of leading states that no failure cuts off.
    fn sound(&self) -> usize {
        self.states.len() - usize::from(!self.failed.is_empty())
    }

    fn can_move(&self, process: ProcessId, state: &State) -> bool {
        self.model[process].steps.iter().any(|step| !step.idle && state.enables(self.model, &step.body))
    }

    /// Whether fairness asks the process to move.
    fn is_due(&self, process: ProcessId, state: &State) -> bool {
        let mut forced = self.model[process].steps.iter().filter(|step| !step.idle && !step.optional);
        forced.any(|step| state.enables(self.model, &step.body))
    }

    /// Cuts the run short after the state at `index`.
    fn end_at(&mut self, index: usize) {
        self.steps.truncate(index);
        self.states.truncate(index + 1);
        self.cycle = None;
        self.failed.clear();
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
            Form::Reach => self.reaches(&claim.expr),
            Form::Ltl => self.refutes(&claim.expr),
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
                || states.iter().any(|state| !self.is_due(process, state))
        };
        let mut fair =
            (0..model.processes.len()).map(ProcessId).filter(|&process| model[process].fair && !model.unfair);
        fair.all(is_served)
            && model.justice.iter().all(|(condition, _)| states.iter().any(|state| state.holds(model, condition)))
    }

    /// Whether the run gets to `b` or, for `a && F b`, to `a` and then `b`.
    fn reaches(&mut self, claim: &Expr) -> bool {
        let (origin, target) = match claim {
            Expr::Binary(Op::And, origin, later) if let Expr::Temporal(_, target, _) = &**later => {
                (&**origin, &**target)
            }
            Expr::Temporal(_, target, _) => (&Expr::TRUE, &**target),
            target => (&Expr::TRUE, target),
        };
        let holds = |condition: &Expr, index: usize| self.states[index].holds(self.model, condition);
        let end = (0..self.sound()).skip_while(|&index| !holds(origin, index)).find(|&index| holds(target, index));
        end.map(|end| self.end_at(end)).is_some()
    }

    fn refutes(&mut self, formula: &Expr) -> bool {
        let prefix: Vec<&State> = self.states[..self.sound()].iter().collect();
        let is_bad = |length: usize| length > 0 && !self.truth(formula, &prefix[..length], None, true)[0];
        if is_bad(prefix.len()) {
            let lengths: Vec<usize> = (1..=prefix.len()).collect();
            let index = lengths.partition_point(|&length| !is_bad(length));
            self.end_at(index);
            return true;
        }
        let Some(start) = self.cycle.filter(|&start| self.is_fair(start)) else { return false };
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
            Expr::Binary(Op::Iff, left, right) => {
                let implies = |first: &Expr, second: &Expr| {
                    of(first, !hopeful).into_iter().zip(of(second, hopeful)).map(|(first, second)| !first || second)
                };
                implies(left, right).zip(implies(right, left)).map(|(forth, back)| forth && back).collect()
            }
            Expr::Binary(op, left, right) => {
                let pairs = of(left, hopeful != (*op == Op::Implies)).into_iter().zip(of(right, hopeful));
                pairs.map(|(left, right)| operate(*op, left.into(), right.into()) == 1).collect()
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
                        (Temporal::Until, Some(goal)) => goal[index] || (first[index] && next(&truth, index)),
                        (Temporal::Eventually, _) => first[index] || next(&truth, index),
                        _ => unreachable!("an LTL formula has no `{op}`"),
                    };
                }
                truth
            }
            _ => unreachable!("a model's temporal operators stand only under logical ones"),
        }
    }
}
