//! Where the events of an instance come from, and which of them go first.
//!
//! Eventless transitions come before raised events, and those before deferred ones. Only then has the machine settled,
//! and can take a message, a timer or an event from the environment.

use indexmap::IndexMap;
use itertools::Itertools;

use super::super::design::Design;
use super::handlers::{Handler, Handlers, Trigger};
use super::parts::{Signal, Signals};
use super::queue::Queue;
use super::{Cause, Purpose, add_variable, assign};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::view::View;
use crate::model::{Domain, Expr, Op, Stmt, VarId, Variable};

/// Each combination of the values that the environment may send with an event is a step of its own.
const MOST_VALUES: i128 = 1024;
/// The name by which traces and replays know an eventless step.
pub(super) const ALWAYS: &str = "(always)";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// What code does once, when it starts.
    Start,
    /// The rest of a cell that has begun.
    Busy,
    Eventless,
    Raised,
    Recalled,
    Sent,
    New,
}

/// One way in which a trigger can come.
pub(super) struct Source {
    /// What traces and replays call it.
    pub(super) name: String,
    pub(super) cause: Cause,
    pub(super) rank: Rank,
    pub(super) has_come: Expr,
    /// The sender and the parameters, each with its value.
    pub(super) values: Vec<(VarId, Expr)>,
    pub(super) removal: Vec<Stmt>,
}

/// The queues of an instance, with what its states say of them.
pub(super) struct Sources {
    instance: usize,
    place: Place,
    /// The states with eventless transitions, each with the condition that it is active and has one to take.
    eventless: Vec<(usize, Expr)>,
    /// By event: the condition that it is put off.
    pub(super) put_off: IndexMap<usize, Expr>,
    /// Set once a new event has gone before one that the machine sent itself.
    overtaken: Option<VarId>,
}

impl Sources {
    pub(super) fn new(design: &mut Design<'_>, instance: usize, all: &IndexMap<Trigger, Handlers<'_>>) -> Self {
        let place = design.machine_of(instance).table.place();
        let name = format!("{}.overtaken", design.instances[instance].name);
        let can_be_overtaken = design.instances[instance].parts.sent.is_some() && !design.purpose.is_code();
        let overtaken = can_be_overtaken
            .then(|| add_variable(&mut design.model, Variable::internal(name, place, Domain::Boolean, 0)));
        let acts = |handler: &Handler<'_>| (handler.state, design.is_in(instance, handler.state).and(handler.acts()));
        let eventless = all.get(&Trigger::Always).into_iter().flat_map(|always| &always.all).map(acts).collect();
        let put_off = all.iter().filter_map(|(trigger, handlers)| match *trigger {
            Trigger::Signal(Signal::Event(event)) if !handlers.deferring.is_empty() => {
                Some((event, is_put_off(design, instance, event, handlers)))
            }
            _ => None,
        });
        Self { instance, place, eventless, put_off: put_off.collect(), overtaken }
    }

    /// The condition that nothing waits which goes before `rank`, given that `state` is active.
    pub(super) fn has_turn(&self, design: &Design<'_>, rank: Rank, state: usize) -> Expr {
        if design.purpose.is_code() {
            return Expr::TRUE;
        }
        let parts = &design.instances[self.instance].parts;
        let tree = &design.machine_of(self.instance).tree;
        let mut conditions = Vec::new();
        if rank > Rank::Eventless {
            let near = self.eventless.iter().filter(|(source, _)| tree.can_be_together(*source, state));
            conditions.push(Expr::any(near.map(|(_, acts)| acts.clone())).negated());
        }
        conditions.extend(parts.raised.iter().filter(|_| rank > Rank::Raised).map(|raised| raised.queue.is_empty()));
        if let Some(queue) = parts.deferred.as_ref().filter(|_| rank > Rank::Recalled) {
            let waits = |at: usize| queue.entry(at, 0).equals(Expr::Int(0)).or(self.is_still_put_off(queue, at));
            conditions.extend((0..queue.capacity).map(waits));
        }
        if let Some((sent, overtaken)) = parts.sent.as_ref().zip(self.overtaken).filter(|_| rank > Rank::Sent) {
            let may_overtake = sent.queue.length().equals(Expr::Int(1)).and(Expr::Var(overtaken).negated());
            conditions.push(sent.queue.is_empty().or(may_overtake));
        }
        Expr::all(conditions)
    }

    fn is_still_put_off(&self, queue: &Queue, at: usize) -> Expr {
        let is = |event: usize| queue.entry(at, 0).equals(Expr::Int(event as i64 + 1));
        Expr::any(self.put_off.iter().map(|(&event, is_put_off)| is(event).and(is_put_off.clone())))
    }

    pub(super) fn of(&self, design: &Design<'_>, trigger: Trigger) -> Result<Vec<Source>> {
        let machine = design.machine_of(self.instance);
        let parts = &design.instances[self.instance].parts;
        let mut all = Vec::new();
        match trigger {
            Trigger::Always => all.push(Source::new(ALWAYS.to_owned(), Rank::Eventless, Expr::TRUE)),
            Trigger::After(event, state) => all.extend(self.timers(design, event, Some(state))),
            Trigger::Signal(signal @ Signal::Done(state)) => {
                let name = format!("{} (done)", machine.states.name(state));
                all.extend(queued(design, parts.raised.as_ref(), signal, name, Rank::Raised));
            }
            Trigger::Signal(signal @ Signal::Event(event)) => {
                let name = machine.events.name(event);
                all.extend(queued(design, parts.raised.as_ref(), signal, format!("{name} (raised)"), Rank::Raised));
                all.extend(self.recalled(design, event));
                all.extend(queued(design, parts.sent.as_ref(), signal, format!("{name} (sent)"), Rank::Sent));
                all.extend(self.message(design, event));
                all.extend(self.timers(design, event, None));
                all.extend(self.outer_sources(design, event)?);
            }
        }
        for (source, (sent, overtaken)) in all.iter_mut().zip(parts.sent.iter().zip(self.overtaken).cycle()) {
            let now = if source.rank == Rank::New { sent.queue.is_empty().negated() } else { Expr::FALSE };
            source.removal.extend((source.rank >= Rank::Sent).then(|| assign(overtaken, now, self.place)));
        }
        Ok(all)
    }

    fn timers(&self, design: &Design<'_>, event: usize, state: Option<usize>) -> Vec<Source> {
        let name = design.machine_of(self.instance).events.name(event);
        let timers = design.instances[self.instance].parts.timers.iter().enumerate();
        let own = timers.filter(|(_, timer)| timer.event == event && timer.state == state);
        own.map(|(number, timer)| Source {
            cause: Cause::Timer(number),
            removal: timer.expire(),
            ..Source::new(name.to_owned(), Rank::New, timer.is_due())
        })
        .collect()
    }

    fn message(&self, design: &Design<'_>, event: usize) -> Option<Source> {
        let instance = &design.instances[self.instance];
        let machine = design.machine_of(self.instance);
        let (inbox, message) = design.message(self.instance, event)?;
        let sender = instance.sender.map(|sender| (sender, Expr::Head(inbox, 1)));
        let fields = machine.first_field[event]..;
        let data = instance.parameters[event].iter().zip(fields).map(|(&id, field)| (id, Expr::Head(inbox, field)));
        let removal = match instance.parts.again {
            Some(again) => {
                let once = vec![assign(again, Expr::FALSE, self.place)];
                Stmt::If(Expr::Var(again), once, vec![Stmt::Dequeue(inbox)], self.place)
            }
            None => Stmt::Dequeue(inbox),
        };
        Some(Source {
            values: sender.into_iter().chain(data).collect(),
            removal: vec![removal],
            ..Source::new(machine.events.name(event).to_owned(), Rank::New, Expr::Head(inbox, 0).equals(message))
        })
    }

    /// The first of the deferred events that is no longer put off, if it is this one: a source for each position.
    fn recalled(&self, design: &Design<'_>, event: usize) -> Vec<Source> {
        let instance = &design.instances[self.instance];
        let Some((queue, is_put_off)) = instance.parts.deferred.as_ref().zip(self.put_off.get(&event)) else {
            return Vec::new();
        };
        let name = format!("{} (deferred)", design.machine_of(self.instance).events.name(event));
        let is_own = |id: &VarId| instance.sender == Some(*id) || instance.parameters[event].contains(id);
        let source = |at: usize| {
            let is_here = queue.entry(at, 0).equals(Expr::Int(event as i64 + 1)).and(is_put_off.clone().negated());
            let is_first = Expr::all((0..at).map(|earlier| self.is_still_put_off(queue, earlier)));
            let fields = design.carried(self.instance).into_iter().zip(1..).filter(|(id, _)| is_own(id));
            Source {
                values: fields.map(|(id, field)| (id, queue.entry(at, field))).collect(),
                removal: queue.remove(&design.model, at),
                ..Source::new(name.clone(), Rank::Recalled, is_here.and(is_first))
            }
        };
        (0..queue.capacity).map(source).collect()
    }

    fn outer_sources(&self, design: &Design<'_>, event: usize) -> Result<Vec<Source>> {
        let machine = design.machine_of(self.instance);
        let name = machine.events.name(event);
        let parameters = &design.instances[self.instance].parameters[event];
        let is_offered = matches!(design.purpose, Purpose::Walk { .. }) && parameters.is_empty();
        if !machine.is_from_outside(event) && !is_offered {
            return Ok(Vec::new());
        } else if design.purpose.is_code() {
            return Ok(vec![with_arguments(design, name, parameters)]);
        }
        let bounds = parameters.iter().map(|&id| design.model.bounds(design.model[id].domain)).collect_vec();
        let count = bounds.iter().fold(1, |count: i128, &(low, high)| count.saturating_mul(i128::from(high - low) + 1));
        if count > MOST_VALUES {
            let message =
                format!("the environment could send `{name}` with more values than the limit of {MOST_VALUES}");
            return fail(machine.events.all[event].place(), message);
        }
        let source = |values: Vec<i64>| {
            let typed = || parameters.iter().zip(&values).map(|(&id, &value)| (id, design.model[id].domain, value));
            let spelled = typed().map(|(_, domain, value)| design.model.spell(domain, value)).join(",");
            let name = if values.is_empty() { name.to_owned() } else { format!("{name}({spelled})") };
            Source {
                cause: Cause::Outside,
                values: typed().map(|(id, domain, value)| (id, Expr::of(domain, value))).collect(),
                ..Source::new(name, Rank::New, Expr::TRUE)
            }
        };
        let ranges = bounds
            .iter()
            .zip(parameters)
            .map(|(&(low, high), id)| design.listed.get(id).cloned().unwrap_or_else(|| (low..=high).collect()));
        Ok(ranges.multi_cartesian_product().map(source).collect())
    }
}

impl Source {
    fn new(name: String, rank: Rank, has_come: Expr) -> Self {
        Self { name, cause: Cause::Own, rank, has_come, values: Vec::new(), removal: Vec::new() }
    }
}

/// An event whose values are those that the caller of the code gives, if they are in range.
fn with_arguments(design: &Design<'_>, name: &str, parameters: &[VarId]) -> Source {
    let mut fits = Vec::new();
    let mut values = Vec::new();
    for (&id, &argument) in parameters.iter().zip(&design.arguments) {
        let is = |op: Op, value: i64| Expr::Var(argument).binary(op, Expr::Int(value));
        let (low, high) = design.model.bounds(design.model[id].domain);
        fits.extend([is(Op::Ge, low), is(Op::Le, high)]);
        fits.extend(design.listed.get(&id).map(|listed| Expr::any(listed.iter().map(|&value| is(Op::Eq, value)))));
        let is_boolean = design.model[id].domain == Domain::Boolean;
        values.push((id, if is_boolean { is(Op::Ne, 0) } else { Expr::Var(argument) }));
    }
    Source { cause: Cause::Outside, values, ..Source::new(name.to_owned(), Rank::New, Expr::all(fits)) }
}

/// Declares the variables in which code is given the values of an event.
pub(super) fn declare_arguments(design: &mut Design<'_>) {
    let mut is_wide: Vec<bool> = Vec::new();
    for instance in &design.instances {
        let machine = &design.machines[instance.machine];
        for (_, parameters) in instance.parameters.iter().enumerate().filter(|it| machine.is_from_outside(it.0)) {
            is_wide.resize(is_wide.len().max(parameters.len()), false);
            for (is_wide, &id) in is_wide.iter_mut().zip(parameters) {
                let (low, high) = design.model.bounds(design.model[id].domain);
                *is_wide |= i32::try_from(low).is_err() || i32::try_from(high).is_err();
            }
        }
    }
    for (at, is_wide) in is_wide.into_iter().enumerate() {
        let all =
            if is_wide { Domain::Range(i64::MIN, i64::MAX) } else { Domain::Range(i32::MIN.into(), i32::MAX.into()) };
        let argument = Variable::internal(format!("value{}", at + 1), Place::NONE, all, 0);
        design.arguments.push(design.model.add_variable(argument));
    }
}

fn queued(design: &Design<'_>, signals: Option<&Signals>, signal: Signal, name: String, rank: Rank) -> Option<Source> {
    let queue = &signals?.queue;
    let is_first = queue.entry(0, 0).binary(Op::Eq, signals?.code(signal)?);
    Some(Source { removal: queue.remove(&design.model, 0), ..Source::new(name, rank, is_first) })
}

/// An event is put off if an active state defers it, and no state inside that or beside it takes it.
fn is_put_off(design: &Design<'_>, instance: usize, event: usize, handlers: &Handlers<'_>) -> Expr {
    let tree = &design.machine_of(instance).tree;
    // A guard on the values of a message cannot be judged before the message is taken.
    let has_values = !design.instances[instance].parameters[event].is_empty();
    let by = |&(state, _): &(usize, Place)| {
        let is_rival = |it: &&Handler<'_>| tree.can_be_together(it.state, state) && !tree.is_within(state, it.state);
        let takes =
            |it: &Handler<'_>| design.is_in(instance, it.state).and(if has_values { Expr::TRUE } else { it.acts() });
        design.is_in(instance, state).and(Expr::any(handlers.all.iter().filter(is_rival).map(takes)).negated())
    };
    Expr::any(handlers.deferring.iter().map(by))
}
