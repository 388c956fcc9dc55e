//! Lowers an action, or the effect of an event, for one instance.

use itertools::Itertools;

use super::dispatcher;
use super::expr::{Scope, Typed, foreign};
use super::spell::spell;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::view::{self, AssignOp, EffectStmt, LvalueTarget, View};
use crate::model::{Assertion, Expr, Form, Op, Stmt, Type};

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
    has_room: Expr,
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
    let mut lowering = Lowering { scope, instance, name: row.name(), effect: Effect::NOTHING };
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
            EffectStmt::Acquire(_) | EffectStmt::Post(_) | EffectStmt::Reply(_) if !is_first => {
                let message = format!("`P`, `send` and `reply` can wait, so each must come first in `{}`", self.name);
                return Err(Diagnostic::error(place, message).hint("give it an action of its own").into());
            }
            EffectStmt::AssignmentExpr(assignment) => self.assignment(assignment)?,
            EffectStmt::Acquire(acquire) => {
                let semaphore = self.semaphore(acquire.semaphore())?;
                self.effect.ready = semaphore.clone().binary(Op::Gt, Expr::Int(0));
                self.assign(semaphore.clone(), semaphore.binary(Op::Sub, Expr::Int(1)), place);
            }
            EffectStmt::Release(release) => {
                let semaphore = self.semaphore(release.semaphore())?;
                self.assign(semaphore.clone(), semaphore.binary(Op::Add, Expr::Int(1)), place);
            }
            EffectStmt::Post(post) => {
                let machine = &design.machines[design.machine_named(post.machine())?];
                let targets = self.scope.instances(post.machine())?;
                let has_target = Expr::any(targets.iter().map(|(_, is_it)| is_it.clone()));
                self.in_range(has_target, &format!("the index of {} is in range", machine.name), place);
                self.send(post.event(), targets, place);
            }
            EffectStmt::Reply(reply) => self.reply(reply.event(), place),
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
        self.assign(target, value, place);
        Ok(())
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

    fn assign(&mut self, target: Expr, value: Expr, place: Place) {
        let design = self.scope.design;
        if let Expr::Var(id) | Expr::Element(id, _) = target
            && let Some(listed) = design.listed.get(&id)
        {
            let is_listed = Expr::any(listed.iter().map(|&number| value.clone().equals(Expr::Int(number))));
            self.in_range(is_listed, &format!("{} keeps to its values", design.model[id].name), place);
        }
        self.effect.body.push(Stmt::Assign(target, value, place));
    }

    fn reply(&mut self, event: &str, place: Place) {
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
        self.send(event, targets, place);
        self.effect.replies = true;
    }

    /// Sends `event` to the one of `targets` whose condition holds.
    fn send(&mut self, event: &str, targets: Vec<(usize, Expr)>, place: Place) {
        let design = self.scope.design;
        let delivery = |(target, is_chosen): (usize, Expr)| {
            let machine = design.machine_of(target);
            let (inbox, message) = design.message(target, machine.events.names.find(event)?)?;
            let from = machine.senders.binary_search(&self.instance).map_or(0, |at| at as i64 + 1);
            let fields = std::iter::once(message)
                .chain(design.model[inbox].fields.get(1).map(|field| Expr::of(field.domain, from)));
            let has_room = Expr::Length(inbox).binary(Op::Lt, Expr::Int(design.model[inbox].capacity as i64));
            Some(Delivery { is_chosen, has_room, enqueue: Stmt::Enqueue(inbox, fields.collect(), place) })
        };
        let deliveries = targets.into_iter().filter_map(delivery).collect_vec();
        self.effect.ready = Expr::all(deliveries.iter().map(|to| to.is_chosen.clone().implies(to.has_room.clone())));
        let is_sure = deliveries.len() == 1;
        let statement = |to: Delivery| {
            if is_sure { to.enqueue } else { Stmt::If(to.is_chosen, vec![to.enqueue], Vec::new(), place) }
        };
        self.effect.body.extend(deliveries.into_iter().map(statement));
    }
}
