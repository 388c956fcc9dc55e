//! `shape-nusmv`: each step as a relation between a state and the next.
//!
//! An input chooses the step. The relation is total, since NuSMV's answers are wrong at a state with no successor: when
//! no step can be taken, the state repeats. A step that fails a claim changes nothing but `failed`.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::shaped::Shaped;
use super::symbolic::{Execution, Test, slot};
use super::without_inboxes;
use crate::diagnostic::{Place, Result, fail};
use crate::model::{Assertion, Claims, Domain, Expr, Form, Model, Op, Stmt, Temporal, VarId};

/// NuSMV lists the values of a range one by one.
const WIDEST_RANGE: u64 = 1 << 17;
/// For that reason, the number of a step is in two inputs if there are more steps than this.
pub(crate) const STEPS_IN_A_GROUP: i64 = 256;
/// A larger value gets a name.
const LARGEST_INLINE: usize = 12;

fn next(slot: Expr) -> Expr {
    slot.temporal(Temporal::Next)
}

struct Chooser {
    group: Option<VarId>,
    step: VarId,
}

impl Chooser {
    /// The condition that the step is one of `numbers`, which are in order.
    fn is_any(&self, numbers: impl IntoIterator<Item = i64>) -> Expr {
        let groups = numbers.into_iter().chunk_by(|number| number / STEPS_IN_A_GROUP);
        let in_group = |(group, numbers): (i64, itertools::Group<'_, _, _, _>)| {
            let runs = numbers.map(|number: i64| (number % STEPS_IN_A_GROUP, number % STEPS_IN_A_GROUP));
            let is = |op: Op, number: i64| Expr::Var(self.step).binary(op, Expr::Int(number));
            let runs = runs.coalesce(|a, b| if a.1 + 1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
            let any =
                Expr::any(runs.map(
                    |(low, high)| if low == high { is(Op::Eq, low) } else { is(Op::Ge, low).and(is(Op::Le, high)) },
                ));
            self.group.map_or(Expr::TRUE, |id| Expr::Var(id).equals(Expr::Int(group))).and(any)
        };
        Expr::any(groups.into_iter().map(in_group))
    }
}

struct Shaper<'a> {
    model: &'a Model,
    shaped: Shaped,
    chooser: Chooser,
    failed: Option<VarId>,
    is_cut: Expr,
}

pub(crate) fn shape(original: &Model) -> Result<Shaped> {
    original.check_width(32, "NuSMV")?;
    let model = &without_inboxes(original);
    let is_too_wide =
        |domain: Domain| matches!(model.bounds(domain), (low, high) if high.abs_diff(low) >= WIDEST_RANGE);
    if let Some(wide) = model.variables.iter().find(|variable| is_too_wide(variable.domain)) {
        return fail(
            wide.place,
            format!("`{}` is past the limit of {WIDEST_RANGE} values that NuSMV can take; narrow its range", wide.name),
        );
    }
    let claims = Claims::of(model);
    let count = model.steps().count() as i64;
    let mut shaped = Shaped::new(model.clone(), &claims);
    shaped.model.procedures.clear();
    // The step after the last is the one that repeats the state.
    let group = (count >= STEPS_IN_A_GROUP)
        .then(|| shaped.variable("chosen group", Domain::Range(0, count / STEPS_IN_A_GROUP), 0));
    let step = shaped.variable("chosen step", Domain::Range(0, count.clamp(1, STEPS_IN_A_GROUP - 1)), 0);
    shaped.inputs = group.into_iter().chain([step]).collect();
    let can_fail = model.statements().any(|statement| matches!(statement, Stmt::Assert(_)));
    let failed = can_fail.then(|| shaped.variable("failed", Domain::Range(0, claims.len() as i64), 0));
    let mut shaper = Shaper { model, shaped, chooser: Chooser { group, step }, failed, is_cut: Expr::FALSE };

    let invariants = model
        .invariants()
        .into_iter()
        .map(|(assertion, condition)| (claims.number(assertion), shaper.total(&condition)))
        .collect_vec();
    let is_sound = failed
        .map(|failed| Expr::Var(failed).equals(Expr::Int(0)))
        .into_iter()
        .chain(invariants.iter().map(|(_, condition)| condition.clone()));
    shaper.is_cut = shaper.shaped.define("cut", Expr::all(is_sound).negated());
    let (can_move, is_due) = shaper.relate(count);
    let invariants = invariants.into_iter().into_group_map();
    for (index, claim) in claims.iter().enumerate() {
        let specifications =
            shaper.specify(index + 1, claim, invariants.get(&index).map_or(&[], Vec::as_slice), &can_move);
        let numbered =
            specifications.into_iter().map(|(form, expr)| (index + 1, Assertion { form, expr, ..claim.clone() }));
        shaper.shaped.claims.extend(numbered);
    }
    shaper.be_fair(claims.iter().any(|claim| claim.is_about_runs(model)), &is_due);
    Ok(shaper.shaped)
}

impl Shaper<'_> {
    /// `expr`, with a value in every state.
    fn total(&self, expr: &Expr) -> Expr {
        Execution::new(self.model, true, &mut |value| value).value(expr)
    }

    /// Turns each step into its relation, and gives for each process the conditions that it can move and that fairness asks it to.
    fn relate(&mut self, count: i64) -> (Vec<Expr>, Vec<Expr>) {
        let model = self.model;
        let is_live = self.is_cut.clone().negated();
        let mut writers = BTreeMap::<(VarId, usize), Vec<i64>>::new();
        let mut failing = Vec::new();
        let mut can_move = Vec::new();
        let mut is_due = Vec::new();
        let mut idle_guards = Vec::new();
        let mut taken = vec![count];
        let mut loops = FxHashSet::default();
        let mut named = FxHashMap::<Expr, Expr>::default();
        let mut steps = model.steps().zip(0..);
        let next_failed = self.failed.map(|failed| next(Expr::Var(failed)));
        let succeeds = next_failed.clone().map_or(Expr::TRUE, |failed| failed.equals(Expr::Int(0)));
        for process in 0..model.processes.len() {
            let mut guards = Vec::new();
            let mut forced = Vec::new();
            let mut kept = Vec::new();
            for (mut piece, ((_, step), number)) in
                std::mem::take(&mut self.shaped.pieces[process]).into_iter().zip(steps.by_ref())
            {
                let shaped = &mut self.shaped;
                let mut name = |value: Expr| {
                    if value.parts().nth(LARGEST_INLINE).is_some() {
                        let name = format!("value.{}", shaped.definitions.len());
                        named.entry(value).or_insert_with_key(|value| shaped.define(&name, value.clone())).clone()
                    } else {
                        value
                    }
                };
                let mut execution = Execution::new(model, true, &mut name);
                execution.run(&step.body, &Expr::TRUE);
                let guard = execution.enabled();
                let Execution { values, tests, .. } = execution;
                let failure = |rest: Expr, test: &Test<'_>| match test {
                    Test::Assert(claim, holds) => holds
                        .clone()
                        .negated()
                        .choose(Expr::Int(self.shaped.number(&claim.kind, &claim.name) as i64), rest),
                    Test::Await(_) => rest,
                };
                let failure = tests.iter().rev().fold(Expr::Int(0), failure);
                let may_fail = failure != Expr::Int(0);
                if guard == Expr::FALSE || (step.idle && values.is_empty() && !may_fail && !loops.insert(guard.clone()))
                {
                    continue;
                }
                values.keys().for_each(|key| writers.entry(*key).or_default().push(number));
                failing.extend(may_fail.then_some(number));
                let changes = Expr::all(values.into_iter().map(|(key, value)| next(slot(model, key)).equals(value)));
                let outcome = match next_failed.clone().filter(|_| may_fail) {
                    Some(failed) => failed.equals(failure).and(succeeds.clone().implies(changes)),
                    None => changes,
                };
                let relation = self.chooser.is_any([number]).implies(is_live.clone().and(guard.clone()).and(outcome));
                piece.step.body = vec![Stmt::Await(relation, step.place)];
                forced.extend((!step.idle && !step.optional).then(|| guard.clone()));
                if step.idle { &mut idle_guards } else { &mut guards }.push(guard);
                kept.push(piece);
                taken.push(number);
            }
            self.shaped.pieces[process] = kept;
            let has_optional = forced.len() < guards.len();
            let mut any_of = |what: &str, guards: Vec<Expr>| {
                let any = is_live.clone().and(Expr::any(guards.into_iter().unique()));
                self.shaped.define(&format!("{}.{what}", model.processes[process].name), any)
            };
            let moves = any_of("can move", guards);
            is_due.push(if has_optional { any_of("is due", forced) } else { moves.clone() });
            can_move.push(moves);
        }
        taken.sort_unstable();
        let can_step = Expr::any(can_move.iter().cloned()).or(is_live.and(Expr::any(idle_guards.into_iter().unique())));
        let mut constraints =
            vec![self.chooser.is_any(taken), self.chooser.is_any([count]).implies(can_step.negated())];
        let keeps = |slot: Expr| next(slot.clone()).equals(slot);
        for (id, variable) in model.variables.iter().enumerate() {
            for key in (0..variable.initial.len()).map(|at| (VarId(id), at)) {
                let is_written = self.chooser.is_any(writers.remove(&key).unwrap_or_default());
                constraints.push(is_written.and(succeeds.clone()).or(keeps(slot(model, key))));
            }
        }
        constraints.extend(self.failed.map(|failed| self.chooser.is_any(failing).or(keeps(Expr::Var(failed)))));
        self.shaped.constraints = constraints;
        (can_move, is_due)
    }

    /// The specifications for one claim. A CTL formula that asks for runs has a second, which no cut run can satisfy.
    fn specify(
        &mut self,
        number: usize,
        claim: &Assertion,
        invariants: &[Expr],
        can_move: &[Expr],
    ) -> Vec<(Form, Expr)> {
        let is_cut = self.is_cut.clone();
        let is_live = self.is_cut.clone().negated();
        if let Some(goal) = claim.goal(!self.model.justice.is_empty()) {
            let is_met = is_live.and(self.total(&goal.condition));
            return vec![if goal.proves { (Form::Reach, is_met) } else { (Form::Always, is_met.negated()) }];
        }
        let expr = self.total(&claim.expr);
        match claim.form {
            Form::Always => {
                let in_steps = self.failed.map(|failed| Expr::Var(failed).binary(Op::Ne, Expr::Int(number as i64)));
                vec![(Form::Always, Expr::all(invariants.iter().cloned().chain(in_steps)))]
            }
            Form::Stuck(process) => {
                let goes_on = can_move[process.0].clone().or(is_cut).temporal(Temporal::SomeEventually);
                vec![(
                    Form::Ctl,
                    Expr::Binary(Op::Implies, is_live.and(expr).into(), goes_on.into()).temporal(Temporal::AllAlways),
                )]
            }
            Form::Reach => {
                let (origin, target) = claim.route();
                let passed = self.shaped.variable(&format!("passed.{number}"), Domain::Boolean, 0);
                let has_passed = Expr::Var(passed).or(origin.map_or(Expr::TRUE, |origin| self.total(origin)));
                self.shaped.constraints.push(next(Expr::Var(passed)).equals(has_passed.clone()));
                vec![(Form::Reach, is_live.and(has_passed).and(self.total(target)))]
            }
            Form::Ctl if expr.is_existential() && is_cut != Expr::FALSE => {
                [true, false].map(|hopeful| (Form::Ctl, expr.with_unknown(&is_cut, hopeful))).into()
            }
            form => vec![(form, expr.with_unknown(&is_cut, true))],
        }
    }

    fn be_fair(&mut self, is_needed: bool, is_due: &[Expr]) {
        let justice =
            self.model.justice.iter().map(|(condition, place)| (self.is_cut.clone().or(self.total(condition)), *place));
        self.shaped.model.justice = justice.collect();
        let has_rivals = is_due.len() > 1 || self.model.steps().any(|(_, step)| step.idle);
        let fair = self.model.processes.iter().positions(|process| process.fair).collect_vec();
        if !is_needed || !has_rivals || self.model.unfair || fair.is_empty() {
            return;
        }
        let mover = Expr::Var(self.shaped.variable("mover", Domain::Range(0, fair.len() as i64), 0));
        let mut steps = vec![Vec::new(); is_due.len()];
        self.model
            .steps()
            .zip(0..)
            .filter(|((_, step), _)| !step.idle)
            .for_each(|((process, _), number)| steps[process.0].push(number));
        let mut moved = Expr::Int(0);
        for (&process, value) in fair.iter().zip(1..) {
            moved = self.chooser.is_any(std::mem::take(&mut steps[process])).choose(Expr::Int(value), moved);
            self.shaped
                .model
                .justice
                .push((mover.clone().equals(Expr::Int(value)).or(is_due[process].clone().negated()), Place::NONE));
        }
        self.shaped.constraints.push(next(mover).equals(moved));
    }
}
