//! Makes an instance of a statechart a process: steps for each way in which each trigger can come and be answered.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::super::design::Design;
use super::super::effect::Row;
use super::super::expr::Scope;
use super::super::routines::{Assumed, Routine};
use super::super::steps::{MOST_STEPS, too_many};
use super::handlers::{self, Handlers, Reaction, Transition, Trigger};
use super::microstep::{self, Item};
use super::parts::Signal;
use super::select::{self, Lane, Pick};
use super::sources::{Rank, Source, Sources};
use super::{Cause, Part, Progress, Turn, add_variable, assign, cover, when};
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::ir::view::{MachineWhenFull, View};
use crate::job;
use crate::model::{Assertion, Domain, Expr, Form, Label, Process, Step, Stmt, VarId, Variable};

/// With more transitions on one event in several regions, one step stands for all.
const MOST_LEADS: usize = 64;

/// An action that is a step of its own, with all up to the next one.
#[derive(PartialEq, Eq, Hash)]
struct Stretch<'a> {
    action: &'a str,
    place: Place,
    is_ready: Expr,
    body: Vec<Stmt>,
}

/// One way in which the machine can answer a trigger.
#[derive(Clone)]
struct Answer {
    /// The state whose cell it is; the root, if it is no one cell.
    state: usize,
    place: Place,
    condition: Expr,
    body: Vec<Stmt>,
    actions: Vec<String>,
    next: Option<String>,
    lines: Box<[u16]>,
    kind: Outcome,
}

impl Answer {
    fn plain(state: usize, place: Place, condition: Expr, kind: Outcome) -> Self {
        Self { state, place, condition, body: Vec::new(), actions: Vec::new(), next: None, lines: Box::default(), kind }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Ignores,
    Fails,
    /// With `true`, it is the only step that takes its cell.
    Moves(bool),
}

struct Builder<'d, 'a> {
    design: &'d mut Design<'a>,
    instance: usize,
    sources: Sources,
    /// The instance is idle at 0, and otherwise has the stretch before that number to do.
    counter: Option<VarId>,
    stretches: IndexSet<Stretch<'a>, FxBuildHasher>,
    /// By lane: the transition that it takes in this microstep.
    chosen: Vec<VarId>,
    /// Clears the sender and the parameters that are not declared.
    forget: Vec<Stmt>,
    /// Whether a step can follow from another, and need those too.
    goes_on: bool,
    can_wait: bool,
    steps: Vec<(Step, Turn)>,
    /// What the instance must do before time passes, if it is idle.
    urgent: Vec<Expr>,
}

pub(super) fn add(design: &mut Design<'_>, instance: usize, errors: &mut Errors) -> Result<Progress> {
    let all = handlers::of(design, instance)?;
    let sources = Sources::new(design, instance, &all);
    let table = design.machine_of(instance).table;
    let own = &design.instances[instance];
    let clear = |&id: &VarId| assign(id, Expr::of(design.model[id].domain, design.model[id].initial[0]), table.place());
    let mut builder = Builder {
        forget: own.sender.iter().chain(&own.passing).map(clear).collect(),
        goes_on: own.parts.raised.is_some() || all.contains_key(&Trigger::Always),
        design,
        instance,
        sources,
        counter: None,
        stretches: IndexSet::default(),
        chosen: Vec::new(),
        can_wait: false,
        steps: Vec::new(),
        urgent: Vec::new(),
    };
    let earlier = builder.design.model.steps().count();
    if builder.design.purpose.is_code() && errors.diagnostics().is_empty() {
        builder.design.instances[instance].triggers = cover::of(builder.design, instance, all.keys().copied())?;
    }
    for (number, (&trigger, handlers)) in all.iter().enumerate() {
        errors.take(builder.trigger(number, trigger, handlers));
        job::go_on()?;
        if earlier + builder.steps.len() > MOST_STEPS {
            return too_many(builder.design);
        }
    }
    builder.finish()
}

impl<'a> Builder<'_, 'a> {
    fn trigger(&mut self, number: usize, trigger: Trigger, handlers: &Handlers<'a>) -> Result<()> {
        let machine = self.design.machine_of(self.instance);
        let event = match trigger {
            Trigger::Signal(Signal::Event(event)) | Trigger::After(event, _) => Some(event),
            Trigger::Signal(Signal::Done(_)) | Trigger::Always => None,
        };
        let place = event.map_or(machine.table.place(), |event| machine.events.all[event].place());
        let rule = event.and_then(|event| machine.rules[event]);
        let scope = Scope::new(self.design, Some(self.instance));
        let condition = rule.and_then(|rule| rule.guard()).map(|guard| scope.test(guard.expr())).transpose()?;
        let with_effect = rule.filter(|rule| rule.effect().statements().next().is_some());
        let effect =
            with_effect.map(|rule| self.design.routine(self.instance, rule.name(), Some(Row::Event(rule)), place));
        let effect = effect.transpose()?;
        let answers = self.answers(trigger, handlers, place)?;
        let sources = self.sources.of(self.design, trigger)?;
        if self.steps.len() + sources.len() * answers.len() > MOST_STEPS {
            return too_many(self.design);
        }
        let has_others = sources.len() > 1;
        let is_split = self.design.purpose.is_code() && trigger != Trigger::Always;
        let mut has_unjudged = false;
        for mut source in sources {
            let is_foreign = source.rank == Rank::New && !matches!(source.cause, Cause::Timer(_));
            let is_recalled = source.rank == Rank::Recalled;
            let effect = effect.as_ref().filter(|_| !is_recalled);
            let can_wait = condition.is_some() || effect.is_some_and(|effect| effect.ready != Expr::TRUE);
            if let Some(rule) = rule.filter(|_| can_wait && !is_foreign && !is_recalled) {
                let name = rule.name();
                return fail(
                    rule.place(),
                    format!("the machine makes `{name}` itself, so it cannot wait or have a condition"),
                );
            }
            source.has_come = condition.iter().filter(|_| is_foreign).cloned().fold(source.has_come, Expr::and);
            let arrival = Arrival {
                is_judged: source.cause != Cause::Outside || condition.is_some(),
                is_optional: source.cause == Cause::Outside && rule.is_some_and(|rule| rule.optional()),
                is_put_off: event.and_then(|event| self.sources.put_off.get(&event)).filter(|_| !is_recalled).cloned(),
                effect: effect.cloned(),
                has_others,
                turn: Turn { cause: source.cause, rank: source.rank, event, trigger: Some(number), part: Part::Whole },
                source,
            };
            has_unjudged |= !arrival.is_judged;
            let has_room = event.map_or(Expr::TRUE, |event| self.defer(event, &arrival, handlers));
            if arrival.source.cause != Cause::Outside && arrival.source.rank >= Rank::Sent {
                let is_ready = arrival.effect.as_ref().map_or(Expr::TRUE, |effect| effect.ready.clone());
                self.urgent.push(arrival.source.has_come.clone().and(has_room).and(is_ready));
            }
            if is_split {
                let root = self.design.machine_of(self.instance).tree.root();
                let turn = Turn { part: Part::Source, ..arrival.turn };
                self.answer(&Arrival { turn, ..arrival }, &Answer::plain(root, place, Expr::TRUE, Outcome::Ignores));
            } else {
                answers.iter().for_each(|answer| self.answer(&arrival, answer));
            }
        }
        if is_split {
            let turn = Turn { cause: Cause::Own, rank: Rank::New, event, trigger: Some(number), part: Part::Answer };
            self.answers_apart(turn, answers, has_unjudged);
        }
        Ok(())
    }

    /// Adds the answers to a trigger that has come. Code takes the first that holds, and the last if none does.
    fn answers_apart(&mut self, turn: Turn, mut answers: Vec<Answer>, has_unjudged: bool) {
        let design = &*self.design;
        let machine = design.machine_of(self.instance);
        let root = machine.tree.root();
        // A `×` that is only assumed does not keep another region from moving.
        answers.sort_by_key(|answer| {
            (answer.state == root && answer.kind == Outcome::Ignores, has_unjudged && answer.kind == Outcome::Fails)
        });
        for Answer { state, place, condition, mut body, kind, .. } in answers {
            let is_last = state == root && kind == Outcome::Ignores;
            let is_in = design.is_in(self.instance, state);
            let others = Expr::all(condition.conjuncts().into_iter().filter(|&it| *it != is_in && !is_last).cloned());
            let event = turn.event.map_or("(done)", |event| machine.events.name(event));
            body.splice(0..0, [Stmt::Await(is_in, place), Stmt::Await(others, place)]);
            body.extend((kind == Outcome::Fails).then(|| self.never(state, Some(event), place)));
            self.steps.push((Step { place, body, ..Step::default() }, turn));
        }
    }

    /// The claim of a `×` or, with no event, of a choice.
    fn never(&self, state: usize, event: Option<&str>, place: Place) -> Stmt {
        let machine = self.design.machine_of(self.instance);
        let owner = if self.design.machines.len() > 1 { format!("{}: ", machine.name) } else { String::new() };
        let state = if state == machine.tree.root() { machine.name } else { machine.states.name(state) };
        let name = match event {
            None => format!("{owner}{state} has a way on"),
            Some(event) => format!("{owner}{event} cannot happen in {state}"),
        };
        Assertion::new("impossible", name, place, Form::Always, Expr::FALSE).into()
    }

    /// Adds the steps that put an event off, and gives the condition that they need not wait for room.
    fn defer(&mut self, event: usize, arrival: &Arrival, handlers: &Handlers<'a>) -> Expr {
        let design = &*self.design;
        let machine = design.machine_of(self.instance);
        let source = &arrival.source;
        let Some((queue, is_put_off)) =
            design.instances[self.instance].parts.deferred.as_ref().zip(arrival.is_put_off.clone())
        else {
            return Expr::TRUE;
        };
        // What the machine has made itself has nowhere to wait.
        let is_own = source.rank < Rank::New || matches!(source.cause, Cause::Timer(_));
        let has_room = if is_own || machine.table.when_full().is_some() { Expr::TRUE } else { queue.has_room() };
        let value = |id: VarId| match source.values.iter().find(|(variable, _)| *variable == id) {
            Some((_, value)) => value.clone(),
            None => Expr::of(design.model[id].domain, design.model[id].initial[0]),
        };
        let mut none_earlier = Expr::TRUE;
        for &(state, place) in &handlers.deferring {
            let name = format!("{} has room for the events that it defers", machine.name);
            let overflow = Assertion::new("overflow", name, place, Form::Always, Expr::FALSE);
            let if_full = match machine.table.when_full() {
                Some(MachineWhenFull::Fails) => vec![overflow.into()],
                None if is_own => vec![Assertion { undecided: true, ..overflow }.into()],
                Some(MachineWhenFull::Drops) | None => Vec::new(),
            };
            let is_in = design.is_in(self.instance, state);
            let has_turn = self.sources.has_turn(design, source.rank, state);
            let conditions = [&is_in, &none_earlier, &has_turn, &source.has_come, &is_put_off, &has_room];
            let fields =
                [Expr::Int(event as i64 + 1)].into_iter().chain(design.carried(self.instance).into_iter().map(value));
            let mut body =
                vec![Stmt::Await(Expr::all(conditions.map(Expr::clone)), place), queue.push(fields, if_full)];
            body.extend(source.removal.iter().cloned());
            body.extend(arrival.effect.as_ref().map(|effect| Stmt::Invoke(effect.procedure)));
            let state_name = Some(machine.states.name(state).to_owned());
            let label = Label { state: state_name, event: Some(source.name.clone()), ..Label::default() };
            let idle = source.cause == Cause::Outside;
            self.steps.push((Step { place, label, idle, body, ..Step::default() }, arrival.turn));
            none_earlier = none_earlier.and(is_in.negated());
        }
        is_put_off.implies(has_room)
    }

    fn answer(&mut self, arrival: &Arrival, answer: &Answer) {
        let design = &*self.design;
        let machine = design.machine_of(self.instance);
        let Arrival { source, effect, .. } = arrival;
        let place = answer.place;
        let state = (answer.state != machine.tree.root()).then(|| machine.states.name(answer.state).to_owned());
        if answer.kind == Outcome::Fails && !arrival.is_judged {
            self.design.routines.assumed.insert(Assumed::Place(place, answer.state), 1);
            return;
        }
        let is_taken = arrival.is_put_off.clone().map_or(Expr::TRUE, Expr::negated);
        let has_turn = self.sources.has_turn(design, source.rank, answer.state);
        let is_in = design.is_in(self.instance, answer.state);
        let mut body = vec![Stmt::Await(is_in.clone().and(has_turn).and(source.has_come.clone()).and(is_taken), place)];
        let is_new = source.rank >= Rank::Recalled;
        body.extend(self.forget.iter().filter(|_| is_new && self.goes_on).cloned());
        body.extend(source.values.iter().map(|(id, value)| assign(*id, value.clone(), place)));
        let others = answer.condition.conjuncts().into_iter().filter(|&conjunct| *conjunct != is_in);
        let condition = Expr::all(others.cloned());
        let is_known_at_once = source.values.is_empty() && effect.is_none();
        body.extend(source.removal.iter().cloned().chain(effect.as_ref().map(|effect| Stmt::Invoke(effect.procedure))));
        match &mut body[0] {
            _ if condition == Expr::TRUE => {}
            Stmt::Await(first, _) if is_known_at_once && !reads_inbox(&condition) => {
                *first = first.clone().and(condition)
            }
            _ => body.push(Stmt::Await(condition, place)),
        }
        body.extend(answer.body.iter().cloned());
        if answer.kind == Outcome::Fails {
            body.push(self.never(answer.state, (source.rank != Rank::Eventless).then_some(&source.name), place));
        }
        let event = Some(source.name.clone());
        let label = Label {
            state,
            event,
            actions: answer.actions.clone(),
            next: answer.next.clone(),
            lines: answer.lines.clone(),
            ..Label::default()
        };
        let step = Step {
            place,
            label,
            idle: answer.kind == Outcome::Ignores && source.cause == Cause::Outside,
            optional: arrival.is_optional,
            expected: answer.kind == Outcome::Moves(true) && !arrival.has_others,
            body,
            ..Step::default()
        };
        self.steps.push((step, arrival.turn));
    }

    fn answers(&mut self, trigger: Trigger, handlers: &Handlers<'a>, place: Place) -> Result<Vec<Answer>> {
        let root = self.design.machine_of(self.instance).tree.root();
        let mut lanes = select::lanes(self.design, self.instance, &handlers.all, None);
        let is_used = lanes.iter().map(|lane| !lane.picks.is_empty()).collect_vec();
        lanes.retain(|lane| !lane.picks.is_empty());
        let picks = || lanes.iter().flat_map(|lane| &lane.picks);
        let failing = picks().filter(|pick| matches!(pick.reaction, Reaction::Fail));
        let mut answers = failing
            .map(|pick| Answer::plain(pick.handler.state, pick.handler.place, pick.condition.clone(), Outcome::Fails))
            .collect_vec();
        let mut unanswered = vec![nothing_in(&lanes)];
        if let [lane] = &lanes[..] {
            for (_, pick, transition) in select::transitions(lane) {
                answers.push(self.alone(pick, transition)?);
            }
            unanswered.extend(handlers.all.iter().any(|handler| handler.is_open).then(|| lane.passes.clone()));
        } else if !lanes.is_empty() {
            let course = self.together(&lanes, place)?;
            for variant in select::variants(&self.design.machine_of(self.instance).tree, &handlers.all)? {
                let lanes = select::lanes(self.design, self.instance, &handlers.all, Some(&variant));
                let lanes = lanes.into_iter().zip(&is_used).filter_map(|(lane, is_used)| is_used.then_some(lane));
                let lanes = lanes.collect_vec();
                unanswered.push(nothing_in(&lanes));
                answers.extend(self.leads(&lanes, &course, place));
            }
        }
        let condition = Expr::any(unanswered.into_iter().unique());
        if trigger != Trigger::Always && condition != Expr::FALSE {
            let body = if self.goes_on { Vec::new() } else { self.forget.clone() };
            answers.push(Answer { body, ..Answer::plain(root, place, condition, Outcome::Ignores) });
        }
        Ok(answers)
    }

    /// The answer of a transition that is taken with no other.
    fn alone(&mut self, pick: &Pick<'_, 'a>, transition: &Transition<'a>) -> Result<Answer> {
        let place = pick.handler.place;
        let items = microstep::take(self.design, self.instance, &[(Expr::TRUE, transition)], place);
        let (course, actions) = self.course(items, Vec::new(), place)?;
        let states = &self.design.machine_of(self.instance).states;
        let is_empty = transition.targets.is_empty() && transition.actions.is_empty();
        Ok(Answer {
            state: transition.source,
            place,
            condition: pick.condition.clone(),
            body: transition.warnings.iter().cloned().chain(course).collect(),
            actions,
            next: transition.targets.first().map(|&target| states.name(target).to_owned()),
            lines: transition.lines.clone(),
            kind: if is_empty { Outcome::Ignores } else { Outcome::Moves(true) },
        })
    }

    /// The statements that take the transitions which the variables of the lanes name.
    fn together(&mut self, lanes: &[Lane<'_, 'a>], place: Place) -> Result<Stmt> {
        let mut transitions = Vec::new();
        for (at, lane) in lanes.iter().enumerate() {
            if at == self.chosen.len() {
                let name = format!("{}.chosen.{at}", self.design.instances[self.instance].name);
                self.chosen.push(add_variable(
                    &mut self.design.model,
                    Variable::internal(name, place, Domain::Range(0, 0), 0),
                ));
            }
            let variable = self.chosen[at];
            let (_, most) = self.design.model.bounds(self.design.model[variable].domain);
            self.design.model.variables[variable.0].domain = Domain::Range(0, most.max(lane.picks.len() as i64));
            transitions.extend(select::transitions(lane).map(|(code, _, it)| (Expr::Var(variable).equals(code), it)));
        }
        let items = microstep::take(self.design, self.instance, &transitions, place);
        let clear = self.chosen[..lanes.len()].iter().map(|&variable| assign(variable, Expr::Int(0), place)).collect();
        let (course, _) = self.course(items, clear, place)?;
        let name = format!("{} takes transitions", self.design.instances[self.instance].name);
        Ok(Stmt::Invoke(self.design.add_procedure(&name, place, course)))
    }

    /// An answer for each transition that can be the first of several, so that a trace can point at its cell.
    fn leads(&mut self, lanes: &[Lane<'_, 'a>], course: &Stmt, place: Place) -> Vec<Answer> {
        let tree = &self.design.machine_of(self.instance).tree;
        let root = tree.root();
        let choice = select::choose(tree, lanes, &self.chosen, place);
        let name = format!("{} chooses transitions", self.design.instances[self.instance].name);
        let body = vec![Stmt::Invoke(self.design.add_procedure(&name, place, choice)), course.clone()];
        let answer = |state: usize, place: Place, condition: Expr| Answer {
            state,
            place,
            condition,
            body: body.clone(),
            actions: Vec::new(),
            next: None,
            lines: Box::default(),
            kind: Outcome::Moves(false),
        };
        let fires =
            |lane: &Lane<'_, 'a>| Expr::any(select::transitions(lane).map(|(_, pick, _)| pick.condition.clone()));
        if lanes.iter().flat_map(select::transitions).count() > MOST_LEADS {
            return vec![answer(root, place, Expr::any(lanes.iter().map(fires)))];
        }
        let mut answers = Vec::new();
        for (at, lane) in lanes.iter().enumerate() {
            let is_first = Expr::any(lanes[..at].iter().map(fires)).negated();
            answers.extend(select::transitions(lane).map(|(_, Pick { condition, handler, .. }, lead)| {
                let plain = answer(handler.state, handler.place, condition.clone().and(is_first.clone()));
                Answer { lines: lead.lines.clone(), ..plain }
            }));
        }
        answers
    }

    /// The statements that run `items` and then `last`, or begin to, and the actions that they are sure to run.
    fn course(&mut self, items: Vec<Item<'a>>, last: Vec<Stmt>, place: Place) -> Result<(Vec<Stmt>, Vec<String>)> {
        let mut routines = Vec::new();
        for item in &items {
            if let Item::Action(_, action) = item {
                routines.push(self.design.action(self.instance, action.name(), action.place())?);
            }
        }
        let can_wait = routines.iter().any(|routine| routine.ready != Expr::TRUE);
        let is_whole = self.design.instances.len() == 1 && !can_wait;
        self.can_wait |= can_wait;
        let mut actions = Vec::new();
        // Last first.
        let mut body = self.forget.iter().filter(|_| !self.goes_on).cloned().chain(last).rev().collect_vec();
        if !is_whole && !routines.is_empty() {
            body.insert(0, assign(self.counter(), Expr::Int(0), Place::NONE));
        }
        for item in items.into_iter().rev() {
            let (condition, action) = match item {
                Item::Plain(statement) => {
                    body.push(statement);
                    continue;
                }
                Item::Action(condition, action) => (condition, action),
            };
            let Routine { procedure, ready, .. } = routines.pop().expect("each action has its routine");
            body.extend(when(condition.clone(), vec![Stmt::Invoke(procedure)], place));
            if is_whole {
                actions.extend((condition == Expr::TRUE).then(|| action.name().to_owned()));
            } else {
                let stretch = Stretch {
                    action: action.name(),
                    place: self.design.model[procedure].place,
                    is_ready: condition.implies(ready),
                    body: body.drain(..).rev().collect(),
                };
                let number = self.stretches.insert_full(stretch).0 as i64 + 1;
                body.push(assign(self.counter(), Expr::Int(number), Place::NONE));
            }
        }
        body.reverse();
        actions.reverse();
        Ok((body, actions))
    }

    fn counter(&mut self) -> VarId {
        let name = format!("{}.step", self.design.instances[self.instance].name);
        let variable =
            Variable::internal(name, self.design.machine_of(self.instance).table.place(), Domain::Range(0, 0), 0);
        *self.counter.get_or_insert_with(|| add_variable(&mut self.design.model, variable))
    }

    fn finish(mut self) -> Result<Progress> {
        let machine = self.design.machine_of(self.instance);
        let root = machine.tree.root();
        let table = machine.table;
        let first = machine.states.all[machine.tree.first_states()[0]];
        let place = first.on_entry().map_or(first.place(), View::place);
        let items = microstep::start(self.design, self.instance, place);
        let mut start = (!items.is_empty()).then(|| self.course(items, Vec::new(), place)).transpose()?;
        let own = |rank: Rank| Turn { cause: Cause::Own, rank, event: None, trigger: None, part: Part::Whole };
        // Code that never stops inside a cell needs no counter just to start.
        let starts_at_once =
            self.design.purpose.is_code() && self.counter.is_none() && self.design.instances.len() == 1;
        if let Some((body, _)) = start.take_if(|_| starts_at_once) {
            self.steps.push((Step { place, body, ..Step::default() }, own(Rank::Start)));
        }
        let counter = (start.is_some() || self.counter.is_some()).then(|| self.counter());
        let is_at = |number: usize| counter.map_or(Expr::TRUE, |id| Expr::Var(id).equals(Expr::Int(number as i64)));
        self.design.instances[self.instance].parts.counter = counter;
        for (step, _) in self.steps.iter_mut().filter(|(_, turn)| turn.part != Part::Answer) {
            if let Some(Stmt::Await(condition, _)) = step.body.first_mut() {
                *condition = is_at(0).and(std::mem::replace(condition, Expr::TRUE));
            }
        }
        let mut is_blocked = Vec::new();
        let mut count = 0;
        for Stretch { action, place, is_ready, body } in self.stretches {
            count += 1;
            is_blocked.extend((is_ready != Expr::TRUE).then(|| is_at(count).and(is_ready.negated())));
            let body = [Stmt::Await(is_at(count), place)].into_iter().chain(body).collect();
            let label = Label { actions: vec![action.to_owned()], ..Label::default() };
            self.steps.push((Step { place, label, continues: true, body, ..Step::default() }, own(Rank::Busy)));
        }
        if let Some(((course, actions), counter)) = start.zip(counter) {
            count += 1;
            let body =
                [Stmt::Await(is_at(count), place), assign(counter, Expr::Int(0), place)].into_iter().chain(course);
            let label = Label { event: Some("(start)".to_owned()), actions, ..Label::default() };
            self.steps.push((Step { place, label, body: body.collect(), ..Step::default() }, own(Rank::Busy)));
            self.design.model.variables[counter.0].initial = vec![count as i64];
        }
        counter.into_iter().for_each(|id| self.design.model.variables[id.0].domain = Domain::Range(0, count as i64));
        let is_busy = is_at(0).negated();
        let has_more = self.sources.has_turn(self.design, Rank::Sent, root).negated();
        let is_due = has_more.clone().or(Expr::any(self.urgent));
        let is_urgent = is_at(0).choose(is_due, Expr::any(is_blocked).negated());
        let (steps, turns): (Vec<Step>, Vec<Turn>) = self.steps.into_iter().unzip();
        let name = self.design.instances[self.instance].name.clone();
        self.design.model.processes.push(Process { name, place: table.place(), fair: true, steps });
        self.design.causes.push(turns.iter().map(|turn| turn.cause).collect());
        self.design.instances[self.instance].turns = turns;
        Ok(Progress {
            is_unsettled: is_busy.clone().or(has_more),
            is_busy: if self.can_wait { is_busy } else { Expr::FALSE },
            is_urgent,
            may_loop: false,
        })
    }
}

/// A source, with what the event table says of its event.
struct Arrival {
    source: Source,
    turn: Turn,
    /// Whether meeting a `×` is a violation, and not an assumption.
    is_judged: bool,
    is_optional: bool,
    /// Whether the event can also come in another way.
    has_others: bool,
    is_put_off: Option<Expr>,
    effect: Option<Routine>,
}

fn nothing_in(lanes: &[Lane<'_, '_>]) -> Expr {
    Expr::any(lanes.iter().flat_map(|lane| &lane.picks).map(|pick| pick.condition.clone())).negated()
}

/// A guard sees the inbox without the message that is being taken.
fn reads_inbox(condition: &Expr) -> bool {
    condition.parts().any(|part| matches!(part, Expr::Head(..) | Expr::Length(_)))
}
