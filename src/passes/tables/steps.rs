//! Makes each instance a process, whose steps take events and run actions.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::chart::Progress;
use super::design::Design;
use super::effect::Row;
use super::expr::Scope;
use super::outcomes::{self, Lines, Outcome};
use super::routines::{Assumed, Routine};
use crate::diagnostic::{Errors, MOST_SHOWN, Place, Result, fail};
use crate::ir::NodeId;
use crate::ir::view::{self, ActionRef, CellKind, CellLine, MachineUnlisted, View};
use crate::job;
use crate::model::{Assertion, Domain, Expr, Form, Label, Process, Step, Stmt, VarId, Variable};

pub(super) const MOST_STEPS: usize = 2_000_000;

/// What is left of a cell: its actions, and the state that takes effect with the last.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rest<'a> {
    actions: Vec<&'a str>,
    next: Option<usize>,
}

/// Where an event meets the machine: one cell, or all the states in which a long list leaves the event out.
struct Meeting<'a> {
    cell: Option<view::Cell<'a>>,
    event: usize,
    /// The state of the cell.
    state: Option<usize>,
    /// When the machine is there, and in how many states it is.
    is_there: Expr,
    states: usize,
    is_impossible: bool,
}

struct Builder<'d, 'a> {
    design: &'d mut Design<'a>,
    /// How many steps the earlier instances have.
    earlier: usize,
    instance: usize,
    /// The instance is idle at 0, and otherwise has the entry before that number left to do.
    counter: Option<VarId>,
    rests: IndexSet<Rest<'a>, FxBuildHasher>,
    steps: Vec<Step>,
}

pub(super) fn too_many<T>(design: &Design<'_>) -> Result<T> {
    fail(design.unit.place(), format!("this design is past the limit of {MOST_STEPS} steps"))
}

/// Counts the outcomes of the cells, which costs far less than making their steps.
pub(super) fn check_size(design: &Design<'_>) -> Result<()> {
    let cells = || design.machines.iter().flat_map(|machine| machine.table.cells().map(move |cell| (machine, cell)));
    if cells().map(|(machine, cell)| machine.instances.len() * outcomes::most(cell)).sum::<usize>() <= MOST_STEPS {
        return Ok(());
    }
    let spent = design.spent.get();
    let mut steps = 0;
    for (machine, cell) in cells().filter(|(_, cell)| cell.kind() != CellKind::Impossible) {
        let instances = machine.instances.len();
        if outcomes::is_plain(cell) {
            steps += instances;
        } else if let Ok(lines) = Lines::new(Scope::new(design, Some(machine.instances.start)), cell) {
            lines.each(&mut |_, _| {
                steps += instances;
                Ok(())
            })?;
        }
        job::go_on()?;
        if steps > MOST_STEPS {
            return too_many(design);
        }
    }
    design.spent.set(spent);
    Ok(())
}

/// Adds the processes of plain state tables.
pub(super) fn add_processes(design: &mut Design<'_>, errors: &mut Errors) -> Result<Vec<Progress>> {
    let mut all = Vec::new();
    let mut earlier = 0;
    for instance in 0..design.instances.len() {
        let builder =
            Builder { design, earlier, instance, counter: None, rests: IndexSet::default(), steps: Vec::new() };
        let is_busy = builder.process(errors)?;
        earlier += design.model.processes[instance].steps.len();
        all.push(Progress { is_unsettled: is_busy.clone(), is_busy, is_urgent: Expr::FALSE, may_loop: false });
    }
    Ok(all)
}

impl<'a> Builder<'_, 'a> {
    fn process(mut self, errors: &mut Errors) -> Result<Expr> {
        let machine = self.design.machine_of(self.instance);
        let table = machine.table;
        let entry = machine.states.all[0].on_entry().filter(|entry| entry.action_refs().next().is_some());
        self.steps.reserve(table.cells().count().min(MOST_STEPS));
        for cell in table.cells() {
            errors.take(self.listed(cell).and_then(|meeting| self.meet(meeting)));
            job::go_on()?;
            if self.earlier + self.steps.len() + self.rests.len() > MOST_STEPS {
                return too_many(self.design);
            } else if errors.diagnostics().len() > MOST_SHOWN {
                // Each suggestion searches all the names, and no more errors would be shown.
                *errors = Errors(errors.0.drain(..).unique().collect());
                if errors.diagnostics().len() > MOST_SHOWN / 2 {
                    return Err(Errors::default());
                }
            }
        }
        for meeting in self.unlisted() {
            errors.take(self.meet(meeting));
        }
        let taking = self.steps.len();
        let first_actions = entry.map(|entry| entry.action_refs().map(ActionRef::name).collect());
        let start = first_actions.map(|actions| self.number(Rest { actions, next: None }));
        let mut done = 0;
        while let Some(rest) = self.rests.get_index(done).cloned() {
            done += 1;
            errors.take(self.go_on(done, &rest, entry.map_or(table.place(), View::place)));
        }
        let is_idle = self.counter.map_or(Expr::TRUE, |counter| Expr::Var(counter).equals(Expr::Int(0)));
        if let Some(counter) = self.counter {
            let variable = &mut self.design.model.variables[counter.0];
            variable.domain = Domain::Range(0, done as i64);
            variable.initial = vec![start.unwrap_or(0)];
        }
        for step in &mut self.steps[..taking] {
            if let Some(Stmt::Await(condition, _)) = step.body.first_mut() {
                *condition = is_idle.clone().and(std::mem::replace(condition, Expr::TRUE));
            }
        }
        let name = self.design.instances[self.instance].name.clone();
        self.design.model.processes.push(Process { name, place: table.place(), fair: true, steps: self.steps });
        Ok(is_idle.negated())
    }

    fn action(&mut self, name: &'a str, place: Place) -> Result<Routine> {
        self.design.action(self.instance, name, place)
    }

    fn replies(&mut self, actions: &[&'a str], place: Place) -> Result<bool> {
        actions.iter().try_fold(false, |replies, name| Ok(self.action(name, place)?.replies || replies))
    }

    fn counter(&mut self) -> Expr {
        let Design { instances, machines, model, .. } = &mut *self.design;
        let instance = &instances[self.instance];
        let variable = || {
            Variable::internal(
                format!("{}.step", instance.name),
                machines[instance.machine].table.place(),
                Domain::Range(0, 0),
                0,
            )
        };
        Expr::Var(*self.counter.get_or_insert_with(|| model.add_variable(variable())))
    }

    /// Cells that end alike share their last steps.
    fn number(&mut self, rest: Rest<'a>) -> i64 {
        self.counter();
        self.rests.insert_full(rest).0 as i64 + 1
    }

    fn forget_sender(&self, place: Place) -> Option<Stmt> {
        let sender = self.design.instances[self.instance].sender?;
        Some(Stmt::Assign(Expr::Var(sender), Expr::of(self.design.model[sender].domain, 0), place))
    }

    fn enter(&self, next: Option<usize>, place: Place) -> Option<Stmt> {
        let state_type = self.design.machine_of(self.instance).state_type;
        next.map(|next| Stmt::Assign(self.design.state_of(self.instance), Expr::Enum(state_type, next), place))
    }

    fn listed(&self, cell: view::Cell<'a>) -> Result<Meeting<'a>> {
        let machine = self.design.machine_of(self.instance);
        let state = machine.states.find(cell.state(), cell.place())?;
        Ok(Meeting {
            cell: Some(cell),
            event: machine.events.find(cell.event(), cell.place())?,
            state: Some(state),
            is_there: self.design.is_in(self.instance, state),
            states: 1,
            is_impossible: cell.kind() == CellKind::Impossible,
        })
    }

    /// One meeting for each event that some state has no cell for.
    fn unlisted(&self) -> Vec<Meeting<'a>> {
        let machine = self.design.machine_of(self.instance);
        let Some(meaning) = machine.table.unlisted() else { return Vec::new() };
        let mut elsewhere = vec![Vec::new(); machine.events.all.len()];
        for meeting in machine.table.cells().filter_map(|cell| self.listed(cell).ok()) {
            elsewhere[meeting.event].push(meeting.is_there.negated());
        }
        let meeting = |(event, elsewhere): (usize, Vec<Expr>)| {
            let states = machine.states.all.len().checked_sub(elsewhere.len()).filter(|&states| states > 0)?;
            let is_impossible = meaning == MachineUnlisted::Impossible;
            Some(Meeting { cell: None, event, state: None, is_there: Expr::all(elsewhere), states, is_impossible })
        };
        elsewhere.into_iter().enumerate().filter_map(meeting).collect()
    }

    fn meet(&mut self, meeting: Meeting<'a>) -> Result<()> {
        let Meeting { cell, event, state, is_there, states, is_impossible } = meeting;
        let design = &*self.design;
        let scope = Scope::new(design, Some(self.instance));
        let machine = design.machine_of(self.instance);
        let origin = cell.map_or(machine.events.all[event].node(), View::node);
        let place = origin.place();
        let rule = machine.rules[event];
        let message = design.message(self.instance, event);
        let condition = rule.and_then(|rule| rule.guard()).map(|guard| scope.test(guard.expr())).transpose()?;
        let is_judged = message.is_some() || condition.is_some();
        let optional = message.is_none() && rule.is_some_and(|rule| rule.optional());
        let heads_inbox = message.as_ref().map(|(inbox, message)| Expr::Head(*inbox, 0).equals(message.clone()));
        let occurs = heads_inbox.into_iter().chain(condition).fold(is_there, Expr::and);
        let event_name = machine.events.name(event);
        let state_name = state.map(|state| machine.states.name(state));
        let label =
            Label { state: state_name.map(str::to_owned), event: Some(event_name.to_owned()), ..Label::default() };
        let owner = (design.machines.len() > 1).then_some(machine.name);
        let never = || {
            let owner = owner.map_or(String::new(), |owner| format!("{owner}: "));
            let name =
                format!("{owner}{event_name} cannot happen in {}", state_name.unwrap_or("a state with no row for it"));
            Stmt::from(Assertion::new("impossible", name, place, Form::Always, Expr::FALSE))
        };
        let mut start = Step { place, label, optional, body: vec![Stmt::Await(occurs, place)], ..Step::default() };
        if is_impossible {
            start.body.extend(is_judged.then(never));
            self.impossible(origin.id(), states, is_judged.then_some(start));
            return Ok(());
        }

        let ignored = || Ok(vec![Outcome { condition: Expr::TRUE, lines: Vec::new(), warnings: Vec::new() }]);
        let outcomes = cell.map_or_else(ignored, |cell| outcomes::of(scope, cell))?;
        let rule = rule.filter(|rule| rule.effect().statements().next().is_some());
        let effect = rule
            .map(|rule| self.design.routine(self.instance, rule.name(), Some(Row::Event(rule)), place))
            .transpose()?;
        let inbox = message.map(|(inbox, _)| inbox);
        let expected = cell.is_some_and(|cell| cell.lines().next().is_some());
        let starts = std::iter::repeat_n(start, outcomes.len());
        for (Outcome { condition, lines, warnings }, start) in outcomes.into_iter().zip(starts) {
            let rest = self.rest(state, &lines)?;
            let mut step = Step { expected, ..start };
            step.label.lines = outcomes::positions(&lines);
            let replies_now = effect.as_ref().is_some_and(|effect| effect.replies);
            let replies_later = self.replies(&rest.actions, place)?;
            let sender = self.design.instances[self.instance].sender.filter(|_| replies_now || replies_later);
            step.body.extend(
                inbox.zip(sender).map(|(inbox, sender)| Stmt::Assign(Expr::Var(sender), Expr::Head(inbox, 1), place)),
            );
            step.body.extend(inbox.map(Stmt::Dequeue));
            step.body.extend(effect.as_ref().map(|effect| Stmt::Invoke(effect.procedure)));
            step.body.extend(self.forget_sender(place).filter(|_| replies_now && !replies_later));
            match step.body.as_mut_slice() {
                _ if condition == Expr::TRUE => {}
                [Stmt::Await(occurs, _)] => *occurs = std::mem::replace(occurs, Expr::TRUE).and(condition),
                _ => step.body.push(Stmt::Await(condition, place)),
            }
            if lines.iter().any(|line| line.impossible()) {
                step.body.push(never());
                self.impossible(origin.id(), states, is_judged.then_some(Step { expected: false, ..step }));
                continue;
            }
            step.body.extend(warnings);
            step.idle = inbox.is_none() && rest.actions.is_empty() && rest.next.is_none();
            if self.design.instances.len() == 1 || rest.actions.is_empty() {
                self.run_whole(step, &rest)?;
            } else {
                let number = self.number(rest);
                step.body.push(Stmt::Assign(self.counter(), Expr::Int(number), place));
                self.steps.push(step);
            }
        }
        Ok(())
    }

    /// Adds the step that fails at a `×`; without one, the `×` is an assumption.
    fn impossible(&mut self, origin: NodeId, states: usize, step: Option<Step>) {
        match step {
            Some(step) => self.steps.push(step),
            None => _ = self.design.routines.assumed.insert(Assumed::Node(origin), states),
        }
    }

    /// A line that names a next state, even its own, runs exit, the actions, then entry.
    fn rest(&self, state: Option<usize>, lines: &[CellLine<'a>]) -> Result<Rest<'a>> {
        let states = &self.design.machine_of(self.instance).states;
        let next = lines.iter().find_map(|line| Some(states.find(line.next()?, line.place()))).transpose()?;
        let exit = next.and(state).and_then(|state| states.all[state].on_exit());
        let entry = next.and_then(|next| states.all[next].on_entry());
        let leaving = exit.into_iter().flat_map(view::OnExit::action_refs);
        let own = lines.iter().flat_map(|line| line.action_refs());
        let entering = entry.into_iter().flat_map(view::OnEntry::action_refs);
        Ok(Rest { actions: leaving.chain(own).chain(entering).map(ActionRef::name).collect(), next })
    }

    /// Ends `step` with all of `rest`. No other instance runs, so an action that has to wait does so for ever.
    fn run_whole(&mut self, mut step: Step, rest: &Rest<'a>) -> Result<()> {
        let place = step.place;
        let mut blocked = Vec::new();
        let mut replies = false;
        for name in &rest.actions {
            let routine = self.action(name, place)?;
            if routine.ready != Expr::TRUE {
                let for_ever = self.number(Rest { actions: Vec::new(), next: None });
                let end = [
                    Stmt::Await(routine.ready.negated(), place),
                    Stmt::Assign(self.counter(), Expr::Int(for_ever), place),
                ];
                blocked.push(Step { body: step.body.iter().cloned().chain(end).collect(), ..step.clone() });
            }
            replies |= routine.replies;
            step.label.actions.push((*name).to_owned());
            step.body.push(Stmt::Invoke(routine.procedure));
        }
        step.body.extend(self.forget_sender(place).filter(|_| replies).into_iter().chain(self.enter(rest.next, place)));
        step.label.next = self.state_name(rest.next);
        self.steps.push(step);
        self.steps.append(&mut blocked);
        Ok(())
    }

    fn state_name(&self, state: Option<usize>) -> Option<String> {
        state.map(|state| self.design.machine_of(self.instance).states.name(state).to_owned())
    }

    /// Adds the step that runs the first action of `rest`, whose number is `number`.
    fn go_on(&mut self, number: usize, rest: &Rest<'a>, entry: Place) -> Result<()> {
        let Some((&name, later)) = rest.actions.split_first() else { return Ok(()) };
        let counter = self.counter();
        let routine = self.action(name, entry)?;
        let is_due = Stmt::Await(counter.clone().equals(Expr::Int(number as i64)), entry);
        if self.design.instances.len() == 1 {
            return self.run_whole(
                Step {
                    place: entry,
                    body: vec![is_due, Stmt::Assign(counter, Expr::Int(0), entry)],
                    ..Step::default()
                },
                rest,
            );
        }
        let place = self.design.model[routine.procedure].place;
        let (next, left) = if later.is_empty() {
            (rest.next, 0)
        } else {
            (None, self.number(Rest { actions: later.to_vec(), next: rest.next }))
        };
        let is_last_reply = routine.replies && !self.replies(later, place)?;
        let mut body = vec![is_due, Stmt::Invoke(routine.procedure)];
        body.extend(self.forget_sender(place).filter(|_| is_last_reply).into_iter().chain(self.enter(next, place)));
        body.push(Stmt::Assign(counter, Expr::Int(left), place));
        let label = Label { actions: vec![name.to_owned()], next: self.state_name(next), ..Label::default() };
        self.steps.push(Step { place, label, continues: true, body, ..Step::default() });
        Ok(())
    }
}

/// Lets time pass where an event that may never come could be taken.
pub(super) fn add_waiting(design: &mut Design<'_>) {
    for process in &mut design.model.processes {
        let optional = process.steps.iter().filter(|step| step.optional && !step.idle);
        let wait = |step: &Step| {
            let label = Label { state: step.label.state.clone(), ..Label::default() };
            Step { place: step.place, label, idle: true, body: step.body[..1].to_vec(), ..Step::default() }
        };
        let waits = optional.unique_by(|step| (step.place, &step.label.state)).map(wait).collect_vec();
        process.steps.extend(waits);
    }
}
