//! Lowers an action, or the effect of an event, for one instance.

use itertools::Itertools;

use super::chart::parts::Signal;
use super::chart::timers::Timer;
use super::dispatcher;
use super::expr::{Scope, Typed, foreign};
use super::functions::arguments;
use super::open::{self, Join};
use super::parameters::values_of;
use super::spell::spell;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::deeper;
use crate::ir::view::{self, AssignOp, EffectStmt, LvalueTarget, MachineWhenFull, View};
use crate::model::{Assertion, EnumId, Expr, Form, Inbox, Op, Stmt, Type};

/// What a row of the action table or the event table does.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Effect {
    /// When it can run.
    pub(super) ready: Expr,
    pub(super) body: Vec<Stmt>,
    pub(super) replies: bool,
}

/// One of the instances that a message may go to.
struct Delivery {
    is_chosen: Expr,
    is_ready: Expr,
    enqueue: Stmt,
}

struct Lowering<'d, 'a> {
    scope: Scope<'d, 'a>,
    instance: usize,
    name: &'a str,
    effect: Effect,
}

/// What has an effect.
#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    Action(view::Action<'a>),
    Event(view::EventRule<'a>),
}

impl<'a> Row<'a> {
    pub(super) fn name(self) -> &'a str {
        match self {
            Self::Action(action) => action.name(),
            Self::Event(rule) => rule.name(),
        }
    }

    pub(super) fn node(self) -> crate::ir::Node<'a> {
        match self {
            Self::Action(action) => action.node(),
            Self::Event(rule) => rule.node(),
        }
    }
}

impl Effect {
    pub(super) const NOTHING: Self = Self { ready: Expr::TRUE, body: Vec::new(), replies: false };
}

pub(super) fn lower<'a>(scope: Scope<'_, 'a>, instance: usize, row: Row<'a>) -> Result<Effect> {
    let (before, statements, after) = match row {
        Row::Action(action) => (action.precondition(), action.effect(), action.postcondition()),
        Row::Event(rule) => (None, rule.effect(), None),
    };
    let mut lowering = Lowering { scope: Scope::acting(scope), instance, name: row.name(), effect: Effect::NOTHING };
    let mut results = Vec::from_iter(before.map(|claim| lowering.claim(claim, "before")));
    results.extend(statements.statements().enumerate().map(|(index, each)| lowering.statement(each, index == 0)));
    results.extend(after.map(|claim| lowering.claim(claim, "after")));
    // A use of a faulty variable fails without an error of its own.
    let failures = results.into_iter().filter_map(Result::err).collect_vec();
    if !failures.is_empty() {
        return Err(Errors(failures.into_iter().flat_map(|errors| errors.0).collect()));
    }
    let mut effect = lowering.effect;
    // A precondition is about the moment at which the action runs, so the wait comes before it.
    if effect.ready != Expr::TRUE && !matches!(effect.body.first(), Some(Stmt::Enqueue(..))) {
        effect.body.insert(0, Stmt::Await(effect.ready.clone(), statements.place()));
    }
    Ok(effect)
}

impl Lowering<'_, '_> {
    fn claim(&mut self, claim: view::Assertion<'_>, when: &str) -> Result<()> {
        let test = self.scope.test(claim.expr())?;
        let name = format!("{} {when} {}", spell(&self.scope.design.model, &test), self.name);
        self.effect.body.push(Assertion::new(claim.kind(), name, claim.place(), Form::Always, test).into());
        Ok(())
    }

    fn in_range(&mut self, condition: Expr, what: &str, place: Place) {
        if condition != Expr::TRUE {
            self.effect.body.push(
                Assertion::new("range", format!("{what} in {}", self.name), place, Form::Always, condition).into(),
            );
        }
    }

    fn statement(&mut self, statement: EffectStmt<'_>, is_first: bool) -> Result<()> {
        let design = self.scope.design;
        let place = statement.place();
        match statement {
            EffectStmt::Acquire(_) | EffectStmt::Post(_) | EffectStmt::Reply(_)
                if !is_first && self.can_wait(statement) =>
            {
                let message = format!("`P`, `send` and `reply` can wait, so each must come first in `{}`", self.name);
                return Err(Diagnostic::error(place, message).hint("give it an action of its own").into());
            }
            EffectStmt::AssignmentExpr(assignment) => self.assignment(assignment)?,
            EffectStmt::Acquire(acquire) => {
                let semaphore = self.semaphore(acquire.semaphore())?;
                self.effect.ready = semaphore.clone().binary(Op::Gt, Expr::Int(0));
                self.assign(semaphore.clone(), semaphore.binary(Op::Sub, Expr::Int(1)), place)?;
            }
            EffectStmt::Release(release) => {
                let semaphore = self.semaphore(release.semaphore())?;
                self.assign(semaphore.clone(), semaphore.binary(Op::Add, Expr::Int(1)), place)?;
            }
            EffectStmt::Post(post) => {
                let machine = &design.machines[design.machine_named(post.machine())?];
                let targets = self.scope.instances(post.machine())?;
                let has_target = Expr::any(targets.iter().map(|(_, is_it)| is_it.clone()));
                self.in_range(has_target, &format!("the index of {} is in range", machine.name), place);
                self.send(post.event(), &values_of(statement), targets, place)?;
            }
            EffectStmt::Reply(reply) => self.reply(reply.event(), &values_of(statement), place)?,
            EffectStmt::Raise(raise) => {
                let signal = self.signal(raise.event(), place)?;
                let raised = design.instances[self.instance].parts.raised.as_ref();
                self.effect.body.extend(raised.and_then(|raised| raised.push(signal, place)));
            }
            EffectStmt::StartTimer(start) => self.start(start)?,
            EffectStmt::StopTimer(stop) => self.stop(stop.timer()),
            EffectStmt::When(when) => {
                let condition = self.scope.test(when.condition())?;
                let then = self.arm(Some(when.then()))?;
                let otherwise = self.arm(when.otherwise())?;
                self.effect.body.push(Stmt::If(condition, then, otherwise, place));
            }
            // One that is faulty has had its error.
            EffectStmt::EffectCall(call) if dispatcher::Word::of(call).is_some() => {
                self.effect.body.extend(design.dispatcher.uses.get(&call.node_id()).copied().map(Stmt::Invoke))
            }
            EffectStmt::EffectCall(call) => {
                let error = Diagnostic::error(place, format!("`{}` is not a statement", call.name()));
                let hint = "write statements such as `x ← x + 1`, `P(s)`, `V(s)`, `send m.e` and `reply e`; \
                    in a cell, a condition goes in [brackets], and a mere label in \"quotation marks\"";
                return Err(error.hint(hint).into());
            }
        }
        Ok(())
    }

    fn can_wait(&self, statement: EffectStmt<'_>) -> bool {
        let design = self.scope.design;
        let waits = |&(machine, _): &(usize, usize)| design.machines[machine].table.when_full().is_none();
        design.receivers(statement).is_ok_and(|receivers| receivers.is_empty() || receivers.iter().any(waits))
    }

    fn arm(&mut self, arm: Option<view::Effect<'_>>) -> Result<Vec<Stmt>> {
        let outer = std::mem::take(&mut self.effect.body);
        let done =
            deeper(|| arm.into_iter().flat_map(view::Effect::statements).try_for_each(|it| self.statement(it, false)));
        let inner = std::mem::replace(&mut self.effect.body, outer);
        done.map(|()| inner)
    }

    /// An event that the machine makes for itself.
    fn signal(&self, name: &str, place: Place) -> Result<Signal> {
        let machine = self.scope.design.machine_of(self.instance);
        let event = machine.event(name, place)?;
        let row = machine.events.all[event];
        if row.trigger().is_some() || row.parameters().next().is_some() {
            return fail(place, format!("`{name}` is not a plain event, so a machine cannot raise it or time it"));
        }
        Ok(Signal::Event(event))
    }

    fn start(&mut self, start: view::StartTimer<'_>) -> Result<()> {
        let signal = self.signal(start.event(), start.place())?;
        let parts = &self.scope.design.instances[self.instance].parts;
        if start.delay() == 0 {
            self.effect.body.extend(parts.sent.as_ref().and_then(|sent| sent.push(signal, start.place())));
            return Ok(());
        } else if !start.adds() {
            self.stop(start.timer());
        }
        let is_it = |timer: &&Timer| {
            timer.name.as_deref() == Some(start.timer())
                && Signal::Event(timer.event) == signal
                && timer.adds == start.adds()
        };
        let procedure = parts.timers.iter().filter(is_it).find_map(|timer| timer.starts.get(&start.delay()));
        self.effect.body.extend(procedure.copied().map(Stmt::Invoke));
        Ok(())
    }

    fn stop(&mut self, name: &str) {
        let timers = &self.scope.design.instances[self.instance].parts.timers;
        self.effect
            .body
            .extend(timers.iter().filter(|timer| timer.name.as_deref() == Some(name)).flat_map(Timer::stop));
    }

    /// `join(...)`, as a value of `texts`.
    fn join(&mut self, call: view::Send<'_>, texts: EnumId) -> Result<Expr> {
        let design = self.scope.design;
        let place = call.place();
        let parts: Vec<Typed> = arguments(call)?.into_iter().map(|part| self.scope.expr(part, None)).try_collect()?;
        let (is_known, value) = open::joined(&design.model, &parts, texts);
        let is_open = design.texts == Some(texts);
        let name = format!("the text is among those {} in {}", if is_open { "tried" } else { "listed" }, self.name);
        let message =
            is_open.then(|| "this makes a text that was not tried; list its values in a `Variables` table".to_owned());
        self.effect.body.push(
            Assertion { undecided: is_open, message, ..Assertion::new("range", name, place, Form::Always, is_known) }
                .into(),
        );
        design.joins.borrow_mut().push(Join { place, parts });
        Ok(value)
    }

    /// `whole(a, b)`. A fraction is no fault of a design, and no model can hold it.
    fn quotient(&mut self, dividend: view::Expr<'_>, divisor: view::Expr<'_>, place: Place) -> Result<Expr> {
        let dividend = self.scope.typed(dividend, Type::Integer)?;
        let divisor = self.scope.typed(divisor, Type::Integer)?;
        let is_whole = dividend.clone().binary(Op::Rem, divisor.clone()).equals(Expr::Int(0));
        let claim =
            Assertion::new("range", format!("the quotient is whole in {}", self.name), place, Form::Always, is_whole);
        let message = Some("this division gives a fraction, and only integers are supported".to_owned());
        self.effect.body.push(Assertion { undecided: true, message, ..claim }.into());
        Ok(dividend.binary(Op::Div, divisor))
    }

    fn assignment(&mut self, assignment: view::AssignmentExpr<'_>) -> Result<()> {
        let place = assignment.place();
        if assignment.op() != AssignOp::Set {
            return foreign(assignment.op(), place);
        }
        let (target, wanted) = match assignment.lvalue().target() {
            LvalueTarget::VarSet(name) => self.scope.scalar(self.scope.variable(name.name(), name.place())?, place)?,
            LvalueTarget::Expr(target) => self.target(target)?,
            LvalueTarget::FieldSet(field) => return foreign("field-set", field.place()),
        };
        let value = self.value(assignment.value(), wanted)?;
        self.assign(target, value, place)
    }

    fn semaphore(&self, named: view::Expr<'_>) -> Result<Expr> {
        match self.target(named)? {
            (semaphore, Type::Integer) => Ok(semaphore),
            _ => fail(named.place(), "a semaphore is a variable with a range such as `0..1`"),
        }
    }

    fn target(&self, target: view::Expr<'_>) -> Result<Typed> {
        match target {
            view::Expr::VarRef(_) => self.scope.scalar(self.scope.variable_named(target)?, target.place()),
            view::Expr::ArrayRef(_) => self.scope.expr(target, None),
            _ => fail(target.place(), "only a variable or an element of an array can be changed"),
        }
    }

    /// A value of another enumeration is the value with the same name.
    fn value(&mut self, written: view::Expr<'_>, wanted: Type) -> Result<Expr> {
        let place = written.place();
        if let (view::Expr::Send(call), Type::Enumeration(texts)) = (written, wanted)
            && call.message() == "join"
        {
            return self.join(call, texts);
        }
        if let (view::Expr::Send(call), Type::Integer) = (written, wanted)
            && let ("whole", &[dividend, divisor]) = (call.message(), &arguments(call)?[..])
        {
            return self.quotient(dividend, divisor, place);
        }
        let (value, found) = self.scope.expr(written, Some(wanted))?;
        let (Type::Enumeration(to), Type::Enumeration(from), true) = (wanted, found, wanted != found) else {
            return self.scope.convert((value, found), wanted, place);
        };
        let pairs = self.scope.shared_values(place, from, to)?;
        let model = &self.scope.design.model;
        if pairs.len() < model[from].values.len() {
            let is_shared = Expr::any(pairs.iter().map(|(own, _)| value.clone().equals(own.clone())));
            self.in_range(is_shared, &format!("{} has the value", model[to].name), place);
        }
        let mut pairs = pairs.into_iter().rev();
        let last = pairs.next().map_or(Expr::Enum(to, 0), |(_, theirs)| theirs);
        Ok(pairs.fold(last, |rest, (own, theirs)| value.clone().equals(own).choose(theirs, rest)))
    }

    fn assign(&mut self, target: Expr, value: Expr, place: Place) -> Result<()> {
        let design = self.scope.design;
        if let Expr::Var(id) | Expr::Element(id, _) = target
            && let Some(listed) = design.listed.get(&id)
        {
            let is_listed = Expr::any(listed.iter().map(|&number| value.clone().equals(Expr::Int(number))));
            self.in_range(is_listed, &format!("{} keeps to its values", design.model[id].name), place);
        }
        if let Expr::Var(id) | Expr::Element(id, _) = target
            && design.machines.iter().any(|machine| machine.variable == id && machine.has_more_than_its_variable())
        {
            return fail(place, "a machine with nested states or `after` changes its state only by an arrow");
        }
        let statement = Stmt::Assign(target.clone(), value.clone(), place);
        self.effect.body.push(match target {
            Expr::Var(id) if design.open.contains(&id) => open::within_range(&design.model, id, value, statement),
            _ => statement,
        });
        Ok(())
    }

    fn reply(&mut self, event: &str, values: &[view::Expr<'_>], place: Place) -> Result<()> {
        let design = self.scope.design;
        let instance = &design.instances[self.instance];
        let senders = design.machines[instance.machine].senders.iter().enumerate();
        let takes_it = |&(_, &sender): &(usize, &usize)| design.machine_of(sender).events.names.find(event).is_some();
        let is_sender = |(at, &sender): (usize, &usize)| {
            instance.sender.map(|id| (sender, Expr::Var(id).equals(Expr::of(design.model[id].domain, at as i64 + 1))))
        };
        let targets = senders.filter(takes_it).filter_map(is_sender).collect_vec();
        let what = format!("`reply {event}` has a sender that takes it");
        self.in_range(Expr::any(targets.iter().map(|(_, is_it)| is_it.clone())), &what, place);
        self.effect.replies = true;
        self.send(event, values, targets, place)
    }

    /// Sends `event` to the one of `targets` whose condition holds.
    fn send(
        &mut self,
        event: &str,
        values: &[view::Expr<'_>],
        targets: Vec<(usize, Expr)>,
        place: Place,
    ) -> Result<()> {
        let deliveries =
            targets.into_iter().map(|(target, is_chosen)| self.delivery(event, values, target, is_chosen, place));
        let deliveries: Vec<Delivery> = deliveries.flatten_ok().try_collect()?;
        let is_ready = Expr::all(deliveries.iter().map(|to| to.is_chosen.clone().implies(to.is_ready.clone())));
        self.effect.ready = self.effect.ready.clone().and(is_ready);
        let is_sure = deliveries.len() == 1;
        let statement = |to: Delivery| {
            if is_sure { to.enqueue } else { Stmt::If(to.is_chosen, vec![to.enqueue], Vec::new(), place) }
        };
        self.effect.body.extend(deliveries.into_iter().map(statement));
        Ok(())
    }

    fn delivery(
        &mut self,
        name: &str,
        values: &[view::Expr<'_>],
        target: usize,
        is_chosen: Expr,
        place: Place,
    ) -> Result<Option<Delivery>> {
        let design = self.scope.design;
        let machine = design.machine_of(target);
        let event = machine.event(name, place)?;
        let Some((inbox, message)) = design.message(target, event) else { return Ok(None) };
        let wanted = machine.events.all[event].parameters().count();
        if wanted != values.len() || machine.events.all[event].trigger().is_some() {
            let error =
                Diagnostic::error(place, format!("`{name}` takes {wanted} values, and is sent with {}", values.len()));
            return Err(error
                .hint(format!("name each value in the header of `{}`, as in `{name}(x)`", machine.name))
                .into());
        }
        let Inbox { fields: types, capacity, .. } = &design.model[inbox];
        let mut fields = types.iter().map(|field| Expr::of(field.domain, field.initial[0])).collect_vec();
        fields[0] = message;
        if let Ok(at) = machine.senders.binary_search(&self.instance) {
            fields[1] = Expr::of(types[1].domain, at as i64 + 1);
        }
        for (field, &value) in (machine.first_field[event]..types.len()).zip(values) {
            fields[field] = self.value(value, types[field].domain.into())?;
        }
        let has_room = Expr::Length(inbox).binary(Op::Lt, Expr::Int(*capacity as i64));
        let enqueue = Stmt::Enqueue(inbox, fields, place);
        let Some(when_full) = machine.table.when_full() else {
            return Ok(Some(Delivery { is_chosen, is_ready: has_room, enqueue }));
        };
        let claim = format!("the inbox of {} never overflows", design.instances[target].name);
        let overflow = Assertion::new("overflow", claim, place, Form::Always, Expr::FALSE);
        let if_full = Vec::from_iter((when_full == MachineWhenFull::Fails).then(|| overflow.into()));
        Ok(Some(Delivery {
            is_chosen,
            is_ready: Expr::TRUE,
            enqueue: Stmt::If(has_room, vec![enqueue], if_full, place),
        }))
    }
}
