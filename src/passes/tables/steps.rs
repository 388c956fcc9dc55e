//! Makes each instance a process, whose steps take events and run actions.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::design::Design;
use super::effect::{self, Effect};
use super::expr::Scope;
use super::outcomes::{self, Outcome};
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::ir::{Attr, Node, NodeId, Tag};
use crate::model::{
    Assertion, Domain, Expr, Form, Label, Note, NoteKind, ProcedureId, Process, Step, Stmt, VarId, Variable,
};

const MOST_STEPS: usize = 2_000_000;

/// An action or an event's effect, as one instance runs it.
#[derive(Clone)]
struct Routine {
    procedure: ProcedureId,
    ready: Expr,
    replies: bool,
}

/// What is left of a cell: its actions, and the state that takes effect with the last.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rest<'a> {
    actions: Vec<&'a str>,
    next: Option<usize>,
}

/// What the instances have in common.
#[derive(Default)]
struct Shared<'a> {
    /// Instances share a procedure unless it depends on which of them runs it.
    procedures: FxHashMap<(&'a str, Effect), ProcedureId>,
    names: FxHashSet<String>,
    used: FxHashSet<NodeId>,
    /// The `×` cells that are assumptions.
    assumed: IndexSet<NodeId, FxBuildHasher>,
    steps: usize,
}

struct Builder<'d, 'a> {
    design: &'d mut Design<'a>,
    shared: &'d mut Shared<'a>,
    instance: usize,
    routines: FxHashMap<(bool, &'a str), Routine>,
    /// The instance is idle at 0, and otherwise has the entry before that number left to do.
    counter: Option<VarId>,
    rests: IndexSet<Rest<'a>, FxBuildHasher>,
    steps: Vec<Step>,
}

/// Adds the processes, and gives for each the condition that it is inside a cell.
pub(super) fn add_processes(design: &mut Design<'_>, errors: &mut Errors) -> Vec<Expr> {
    let mut shared = Shared::default();
    let mut busy = Vec::new();
    for instance in 0..design.instances.len() {
        let builder = Builder {
            design,
            shared: &mut shared,
            instance,
            routines: FxHashMap::default(),
            counter: None,
            rests: IndexSet::default(),
            steps: Vec::new(),
        };
        busy.push(builder.process(errors));
    }
    // Rows that nothing uses can still be wrong.
    let scope = Scope::new(design, Some(0));
    for row in design.unit.children().filter(|row| !shared.used.contains(&row.id())) {
        match row.tag() {
            Tag::Action | Tag::EventRule => _ = errors.take(effect::lower(scope, 0, row)),
            Tag::Condition
                if row.subtree().all(|node| design.machine_rows.names.find(node.text(Attr::Name)).is_none()) =>
            {
                _ = errors.take(scope.condition(row))
            }
            _ => {}
        }
    }
    if let count @ 1.. = shared.assumed.len() {
        let text = format!(
            "{count} `×` cell{} never met, since no condition says when the event can occur",
            if count == 1 { " is" } else { "s are" }
        );
        design.model.notes.push(Note { kind: NoteKind::Assumption, text, place: design.unit.place() });
    }
    busy
}

fn action_names<'a>(parent: Option<Node<'a>>) -> impl Iterator<Item = &'a str> {
    parent.into_iter().flat_map(|parent| parent.all(Tag::ActionRef)).map(|action| action.text(Attr::Name))
}

impl<'a> Builder<'_, 'a> {
    fn process(mut self, errors: &mut Errors) -> Expr {
        let machine = &self.design.machines[self.design.instances[self.instance].machine];
        let node = machine.node;
        let entry = machine.states.nodes[0].child(Tag::OnEntry).filter(|entry| entry.first().is_some());
        self.steps.reserve(machine.states.nodes.len().saturating_mul(machine.events.nodes.len()).min(MOST_STEPS));
        for cell in node.all(Tag::Cell) {
            errors.take(self.cell(cell));
            if self.shared.steps + self.steps.len() + self.rests.len() > MOST_STEPS {
                errors.take(fail::<()>(
                    self.design.unit.place(),
                    format!("this design is past the limit of {MOST_STEPS} steps"),
                ));
                break;
            }
        }
        let taking = self.steps.len();
        let start = entry.map(|entry| self.number(Rest { actions: action_names(Some(entry)).collect(), next: None }));
        let mut done = 0;
        while let Some(rest) = self.rests.get_index(done).cloned() {
            done += 1;
            errors.take(self.go_on(done, &rest, entry.map_or(node.place(), Node::place)));
        }
        let is_idle = self.counter.map_or(Expr::TRUE, |counter| Expr::Var(counter).equals(Expr::Int(0)));
        if let Some(counter) = self.counter {
            let variable = &mut self.design.model.variables[counter.0];
            (variable.domain, variable.initial) = (Domain::Range(0, done as i64), vec![start.unwrap_or_default()]);
        }
        for step in &mut self.steps[..taking] {
            if let Some(Stmt::Await(condition, _)) = step.body.first_mut() {
                *condition = is_idle.clone().and(std::mem::replace(condition, Expr::TRUE));
            }
        }
        self.shared.steps += self.steps.len();
        let name = self.design.instances[self.instance].name.clone();
        self.design.model.processes.push(Process { name, place: node.place(), fair: true, steps: self.steps });
        is_idle.negated()
    }

    fn routine(&mut self, name: &'a str, row: Option<Node<'a>>, place: Place) -> Result<Routine> {
        let is_event = row.is_some_and(|row| row.tag() == Tag::EventRule);
        if let Some(routine) = self.routines.get(&(is_event, name)) {
            return Ok(routine.clone());
        }
        self.shared.used.extend(row.map(Node::id));
        let nothing = || Ok(Effect { ready: Expr::TRUE, body: Vec::new(), replies: false });
        let effect = row.map_or_else(nothing, |row| {
            effect::lower(Scope::new(self.design, Some(self.instance)), self.instance, row)
        })?;
        let procedure = *self.shared.procedures.entry((name, effect.clone())).or_insert_with(|| {
            let plain = if is_event { format!("on {name}") } else { name.to_owned() };
            let owner = &self.design.instances[self.instance].name;
            let mut candidates = [plain.clone(), format!("{plain} of {owner}")]
                .into_iter()
                .chain((2..).map(|number| format!("{plain} {number}")));
            let unique = candidates.find(|name| self.shared.names.insert(name.clone())).unwrap_or_default();
            self.design.model.add_procedure(unique, row.map_or(place, Node::place), effect.body.clone())
        });
        let routine = Routine { procedure, ready: effect.ready, replies: effect.replies };
        self.routines.insert((is_event, name), routine.clone());
        Ok(routine)
    }

    /// With no row in an action table, an action is a label.
    fn action(&mut self, name: &'a str, place: Place) -> Result<Routine> {
        match self.design.actions.names.find(name) {
            None if !self.design.actions.nodes.is_empty() => fail(place, format!("there is no action `{name}`")),
            row => self.routine(name, row.map(|row| self.design.actions.nodes[row]), place),
        }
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
                machines[instance.machine].node.place(),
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
        let state_type = self.design.machines[self.design.instances[self.instance].machine].state_type;
        next.map(|next| Stmt::Assign(self.design.state_of(self.instance), Expr::Enum(state_type, next), place))
    }

    fn cell(&mut self, cell: Node<'a>) -> Result<()> {
        let design = &*self.design;
        let place = cell.place();
        let scope = Scope::new(design, Some(self.instance));
        let machine = &design.machines[design.instances[self.instance].machine];
        let state = machine.states.find(cell, Attr::State, "there is no state")?;
        let event = machine.events.find(cell, Attr::Event, "there is no event")?;
        let rule = machine.rules[event];
        let message = design.message(self.instance, event);
        let condition = rule.and_then(|rule| rule.child(Tag::Guard)).map(|guard| scope.test(guard)).transpose()?;
        let is_judged = message.is_some() || condition.is_some();
        let heads_inbox = message.as_ref().map(|(inbox, message)| Expr::Head(*inbox, 0).equals(message.clone()));
        let occurs = heads_inbox.into_iter().chain(condition).fold(design.is_in(self.instance, state), Expr::and);
        let label = Label {
            state: Some(machine.states.name(state).to_owned()),
            event: Some(machine.events.name(event).to_owned()),
            ..Label::default()
        };
        let owner = (design.machines.len() > 1).then_some(machine.name);
        let names = (machine.events.name(event), machine.states.name(state));
        let never = || {
            let name = format!(
                "{}{} cannot happen in {}",
                owner.map(|owner| format!("{owner}: ")).unwrap_or_default(),
                names.0,
                names.1
            );
            Stmt::from(Assertion::new("impossible", name, place, Form::Always, Expr::FALSE))
        };
        let start = Step { place, label, body: vec![Stmt::Await(occurs, place)], ..Step::default() };
        if cell.text(Attr::Kind) == "impossible" {
            self.impossible(
                cell,
                is_judged.then(|| Step { body: [start.body.clone(), vec![never()]].concat(), ..start }),
            );
            return Ok(());
        }

        let outcomes = outcomes::of(scope, cell)?;
        let rule = rule.filter(|rule| rule.child(Tag::Effect).is_some_and(|effect| effect.first().is_some()));
        let effect = rule.map(|rule| self.routine(rule.text(Attr::Name), Some(rule), place)).transpose()?;
        let inbox = message.map(|(inbox, _)| inbox);
        let starts = std::iter::repeat_n(start, outcomes.len());
        for (Outcome { condition, lines, warnings }, start) in outcomes.into_iter().zip(starts) {
            let rest = self.rest(state, &lines)?;
            let mut step = Step { expected: cell.first().is_some(), ..start };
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
            if lines.iter().any(|line| line.flag(Attr::Impossible)) {
                step.body.push(never());
                self.impossible(cell, is_judged.then_some(Step { expected: false, ..step }));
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
    fn impossible(&mut self, cell: Node<'_>, step: Option<Step>) {
        match step {
            Some(step) => self.steps.push(step),
            None => _ = self.shared.assumed.insert(cell.id()),
        }
    }

    /// A line that names a next state, even its own, runs exit, the actions, then entry.
    fn rest(&self, state: usize, lines: &[Node<'a>]) -> Result<Rest<'a>> {
        let states = &self.design.machines[self.design.instances[self.instance].machine].states;
        let next = lines
            .iter()
            .find(|line| line.attr(Attr::Next).is_some())
            .map(|&line| states.find(line, Attr::Next, "there is no state"))
            .transpose()?;
        let exit = next.and_then(|_| states.nodes[state].child(Tag::OnExit));
        let entry = next.and_then(|next| states.nodes[next].child(Tag::OnEntry));
        let own = lines.iter().flat_map(|&line| action_names(Some(line)));
        Ok(Rest { actions: action_names(exit).chain(own).chain(action_names(entry)).collect(), next })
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
        state.map(|state| {
            self.design.machines[self.design.instances[self.instance].machine].states.name(state).to_owned()
        })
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
