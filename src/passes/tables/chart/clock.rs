//! Time as a process. It passes only while no machine has anything to do, and never past a deadline.
//!
//! One step goes straight to the next deadline. That is enough while no timer can start as another runs on: all that can
//! happen between two deadlines can then also happen at one of them. Only the other groups get steps of single units.

use itertools::Itertools;
use num_integer::Integer;

use super::super::design::Design;
use super::checks::Deadline;
use super::timers::{self, STOPPED, Timer};
use super::{Cause, Purpose, add_variable, assign, fresh, when};
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::duration;
use crate::ir::view::View;
use crate::model::{Domain, Elapse, Expr, Form, Label, Op, Process, Step, Stmt, Temporal, VarId, Variable};

/// Steps of this many units, and of its powers, keep the runs to far instants short.
const STRIDE: i64 = 16;

/// A variable that counts down as time passes.
#[derive(Clone, Copy)]
struct Counter {
    variable: VarId,
    unit: i64,
    /// Its greatest value.
    most: i64,
    place: Place,
}

impl Counter {
    fn is(self, op: Op, value: i64) -> Expr {
        Expr::Var(self.variable).binary(op, Expr::Int(value))
    }

    /// Takes `units`, or so many times `factor`, off a counter that runs; at most to 0.
    fn less(self, units: i64, factor: Option<Counter>, may_pass_zero: bool) -> Vec<Stmt> {
        let to_zero = when(self.is(Op::Gt, 0), vec![assign(self.variable, Expr::Int(0), self.place)], self.place);
        let otherwise = if may_pass_zero { to_zero } else { Vec::new() };
        let amount = match factor.map(|factor| Expr::Var(factor.variable)) {
            _ if units > self.most => return otherwise,
            Some(factor) if units == 1 => factor,
            Some(factor) => factor.binary(Op::Mul, Expr::Int(units)),
            None => Expr::Int(units),
        };
        let left = Expr::Var(self.variable).binary(Op::Sub, amount);
        // With this test, the assignment needs no range check.
        let is_positive = factor.map_or(Expr::TRUE, |factor| factor.is(Op::Gt, 0));
        let has_enough = is_positive.and(left.clone().binary(Op::Ge, Expr::Int(0)));
        vec![Stmt::If(has_enough, vec![assign(self.variable, left, self.place)], otherwise, self.place)]
    }
}

fn counters(timer: &Timer) -> impl Iterator<Item = Counter> {
    let most = timer.starts.keys().max().map_or(0, |delay| delay / timer.unit);
    timer.slots.iter().map(move |&variable| Counter { variable, unit: timer.unit, most, place: timer.place })
}

struct Clock<'c> {
    is_calm: &'c Expr,
    /// For each check with a limit: the units until that is passed.
    watches: Vec<Counter>,
    steps: Vec<Step>,
}

/// `has_no_guards` is false if some claim says that time can always pass, and so must not assume it.
pub(super) fn add(design: &mut Design<'_>, deadlines: Vec<Deadline>, is_calm: &Expr, has_no_guards: bool) {
    let all = design.instances.iter().enumerate();
    let all =
        all.flat_map(|(instance, it)| it.parts.timers.iter().map(move |timer| (instance, timer.clone()))).collect_vec();
    if all.is_empty() && deadlines.is_empty() || design.purpose != Purpose::Check {
        return;
    }
    let limits = deadlines.iter().map(|deadline| deadline.limit).fold(0, |unit, limit| limit.gcd(&unit));
    let unit = all.iter().map(|(_, timer)| timer.unit).reduce(|a, b| a.gcd(&b)).unwrap_or(limits.max(1));
    let (watches, watching): (Vec<Counter>, Vec<Vec<Stmt>>) =
        deadlines.into_iter().map(|it| watch(design, it, unit)).unzip();
    let mut clock = Clock { is_calm, watches, steps: Vec::new() };
    for (at, (instance, timer)) in all.iter().enumerate() {
        let overlaps = |(other, it): &&(usize, Timer)| timers::may_overlap(design, (*instance, timer), (*other, it));
        let rivals =
            |range: &[(usize, Timer)]| range.iter().filter(overlaps).flat_map(|(_, it)| counters(it)).collect_vec();
        let before = rivals(&all[..at]).len();
        let rivals = rivals(&all);
        (before..before + timer.slots.len()).for_each(|lead| clock.jump(design, &rivals, lead, Expr::TRUE, true));
    }
    let running = all.iter().flat_map(|(_, timer)| counters(timer)).map(|counter| counter.is(Op::Gt, 0));
    let is_still = Expr::any(running).negated();
    let watches = clock.watches.clone();
    (0..watches.len()).for_each(|lead| clock.jump(design, &watches, lead, is_still.clone(), false));
    let jumps = clock.steps.len();
    for group in all.iter().map(|(_, timer)| timer.group).unique() {
        let members = all.iter().filter(|(_, timer)| timer.group == group).collect_vec();
        let slots = members.iter().flat_map(|(_, timer)| counters(timer)).collect_vec();
        let start_together = members.iter().all(|(_, timer)| timer.home.is_some())
            && members.iter().map(|(instance, timer)| (instance, timer.home)).all_equal();
        if slots.len() > 1 && !start_together {
            clock.tick(&slots);
        }
    }

    let mut afterwards = watching.concat();
    if !afterwards.is_empty() {
        afterwards = vec![Stmt::Invoke(design.add_procedure("watch the limits", design.unit.place(), afterwards))];
    }
    let arrived =
        (!all.is_empty()).then(|| assume_progress(design, is_still.and(is_calm.clone()), has_no_guards)).flatten();
    let note = |has_arrived: bool| arrived.map(|flag| assign(flag, Expr::Bool(has_arrived), Place::NONE));
    for step in design.model.processes.iter_mut().flat_map(|process| &mut process.steps) {
        let has_effect = step.body.iter().any(|statement| !matches!(statement, Stmt::Await(..)));
        step.body.extend(afterwards.iter().filter(|_| has_effect).cloned().chain(note(false)));
    }
    clock.steps.iter_mut().enumerate().for_each(|(at, step)| step.body.extend(note(at < jumps)));
    let name = fresh("wait", |name| design.model.processes.iter().any(|process| process.name == name));
    design.causes.push(vec![Cause::World; clock.steps.len()]);
    design.model.processes.push(Process { name, place: design.unit.place(), fair: false, steps: clock.steps });
}

/// Adds the claim of a check with a limit. Gives its counter, and the statements that start and stop that.
fn watch(design: &mut Design<'_>, deadline: Deadline, unit: i64) -> (Counter, Vec<Stmt>) {
    let Deadline { mut claim, begins, ends, limit } = deadline;
    let place = claim.place;
    let too_late = limit / unit + 1;
    let has_begun = design.model.at_start(&begins) != 0 && design.model.at_start(&ends) == 0;
    let name = format!("time left for {}", claim.name);
    let initial = if has_begun { too_late } else { -1 };
    let variable =
        add_variable(&mut design.model, Variable::internal(name, place, Domain::Range(-1, too_late), initial));
    let counter = Counter { variable, unit, most: too_late, place };
    let start = when(counter.is(Op::Lt, 0).and(begins), vec![assign(variable, Expr::Int(too_late), place)], place);
    claim.expr = counter.is(Op::Ne, 0).temporal(Temporal::Always);
    design.model.assertions.push(claim);
    (counter, vec![Stmt::If(ends, vec![assign(variable, STOPPED, place)], start, place)])
}

impl Clock<'_> {
    fn pass(&mut self, event: String, elapses: Elapse, condition: Expr, changes: Vec<Stmt>, place: Place) {
        let label = Label { event: Some(event), elapses: Some(elapses.into()), ..Label::default() };
        let body = [Stmt::Await(condition.and(self.is_calm.clone()), place)].into_iter().chain(changes).collect();
        self.steps.push(Step { place, label, body, ..Step::default() });
    }

    /// The step to the moment when the counter at `lead` runs out, if it is the first of `all` to do so.
    fn jump(&mut self, design: &Design<'_>, all: &[Counter], lead: usize, condition: Expr, moves_watches: bool) {
        let own = all[lead];
        let left = Expr::Var(own.variable);
        let others = || all.iter().enumerate().filter(|&(at, _)| at != lead);
        let is_later = |(at, other): (usize, &Counter)| {
            let is_later = Expr::Var(other.variable).binary(if at < lead { Op::Gt } else { Op::Ge }, left.clone());
            other.is(Op::Le, 0).or(is_later)
        };
        let condition = own.is(Op::Gt, 0).and(Expr::all(others().map(is_later))).and(condition);
        let mut changes = others().flat_map(|(_, other)| other.less(1, Some(own), false)).collect_vec();
        let watches = self.watches.iter().filter(|_| moves_watches);
        changes.extend(watches.flat_map(|watch| watch.less(own.unit / watch.unit, Some(own), true)));
        changes.push(assign(own.variable, Expr::Int(0), own.place));
        let elapses = Elapse { microseconds: own.unit, times: Some(design.model[own.variable].name.clone()) };
        self.pass("deadline".to_owned(), elapses, condition, changes, own.place);
    }

    /// The steps to the instants before the next deadline of a group.
    fn tick(&mut self, group: &[Counter]) {
        let Counter { unit, place, .. } = group[0];
        let longest = group.iter().map(|it| it.most).max().unwrap_or(0);
        for units in std::iter::successors(Some(1), |units| Some(units * STRIDE)).take_while(|&units| units < longest) {
            let is_running = Expr::any(group.iter().map(|it| it.is(Op::Gt, 0)));
            let has_time = Expr::all(group.iter().map(|it| it.is(Op::Le, 0).or(it.is(Op::Gt, units))));
            let timers = group.iter().flat_map(|it| it.less(units, None, false));
            let watches = self.watches.iter().flat_map(|it| it.less(units * unit / it.unit, None, true));
            let changes = timers.chain(watches).collect();
            let elapses = Elapse { microseconds: units * unit, times: None };
            self.pass(
                duration::spell(units * unit).replace(' ', ""),
                elapses,
                is_running.and(has_time),
                changes,
                place,
            );
        }
    }
}

/// Makes the checks that something will happen leave out the runs on which time stands still. Any other run can be
/// stretched until it meets a deadline again and again. Gives the variable that is set just after such a meeting.
fn assume_progress(design: &mut Design<'_>, is_still: Expr, may_use_justice: bool) -> Option<VarId> {
    let place = design.unit.place();
    let model = &mut design.model;
    let needing =
        model.assertions.iter().positions(|it| matches!(it.form, Form::Ltl | Form::Ctl) && it.expr.is_liveness());
    let needing = needing.collect_vec();
    if needing.is_empty() {
        return None;
    }
    let flag = add_variable(model, Variable::internal("time has passed", place, Domain::Boolean, 0));
    let goes_on = Expr::Var(flag).or(is_still);
    let branching = needing.iter().map(|&at| &model.assertions[at]).find(|claim| claim.form == Form::Ctl);
    match branching.map(|claim| claim.place) {
        Some(_) if may_use_justice => model.justice.push((goes_on, place)),
        unhelped => {
            let for_ever = goes_on.temporal(Temporal::Eventually).temporal(Temporal::Always);
            for at in needing.into_iter().filter(|&at| model.assertions[at].form == Form::Ltl).collect_vec() {
                let claim = &mut model.assertions[at];
                claim.expr = Expr::Binary(Op::Implies, for_ever.clone().into(), claim.expr.clone().into());
            }
            if let Some(place) = unhelped {
                let warning =
                    Diagnostic::warning(Place::NONE, "this CTL check also counts runs on which time stands still");
                design.warn(place, warning.hint("in LTL, or with `leads to`, it would not").to_string());
            }
        }
    }
    Some(flag)
}
