//! Lowers an action, or the effect of an event, for one instance.

use itertools::Itertools;

use super::dispatcher;
use super::expr::Scope;
use super::spell::spell;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::{Attr, Node, Tag};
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

pub(super) fn lower<'a>(scope: Scope<'_, 'a>, instance: usize, row: Node<'a>) -> Result<Effect> {
    let effect = Effect { ready: Expr::TRUE, body: Vec::new(), replies: false };
    let mut lowering = Lowering { scope, instance, name: row.text(Attr::Name), effect };
    let mut errors = None::<Errors>;
    let mut note =
        |result: Result<()>| result.err().into_iter().for_each(|found| errors.get_or_insert_default().push(found));
    for part in row.children() {
        match part.tag() {
            Tag::Assertion => note(lowering.claim(part)),
            Tag::Effect => part
                .children()
                .enumerate()
                .for_each(|(index, statement)| note(lowering.statement(statement, index == 0))),
            _ => {}
        }
    }
    let mut effect = lowering.effect;
    // A precondition is about the moment at which the action runs, so the wait comes before it.
    if effect.ready != Expr::TRUE && !matches!(effect.body.first(), Some(Stmt::Enqueue(..))) {
        effect
            .body
            .insert(0, Stmt::Await(effect.ready.clone(), row.child(Tag::Effect).map_or(row.place(), Node::place)));
    }
    errors.map_or(Ok(effect), Err)
}

impl Lowering<'_, '_> {
    fn claim(&mut self, node: Node<'_>) -> Result<()> {
        let kind = node.text(Attr::Kind);
        let test = self.scope.test(node)?;
        let text = spell(&self.scope.design.model, &test);
        let name = format!("{text} {} {}", if kind == "postcondition" { "after" } else { "before" }, self.name);
        self.effect.body.push(Assertion::new(kind, name, node.place(), Form::Always, test).into());
        Ok(())
    }

    fn in_range(&mut self, condition: Expr, what: &str, place: Place) {
        if condition != Expr::TRUE {
            self.effect.body.push(
                Assertion::new("range", format!("{what} in {}", self.name), place, Form::Always, condition).into(),
            );
        }
    }

    fn statement(&mut self, node: Node<'_>, is_first: bool) -> Result<()> {
        let place = node.place();
        let first = node.first().unwrap_or(node);
        if !is_first && matches!(node.tag(), Tag::Acquire | Tag::Post | Tag::Reply) {
            let error = Diagnostic::error(
                place,
                format!("`P`, `send` and `reply` can wait, so each must come first in `{}`", self.name),
            );
            return Err(error.hint("give it an action of its own").into());
        }
        match node.tag() {
            Tag::AssignmentExpr => {
                let (target, wanted) = self.target(first.first().unwrap_or(first))?;
                let value = self.value(node.last().unwrap_or(node), wanted)?;
                self.assign(target, value, place);
            }
            Tag::Acquire | Tag::Release => {
                let (semaphore, Type::Integer) = self.target(first)? else {
                    return fail(place, "a semaphore is a variable with a range such as `0..1`");
                };
                let op = if node.tag() == Tag::Acquire { Op::Sub } else { Op::Add };
                if op == Op::Sub {
                    self.effect.ready = semaphore.clone().binary(Op::Gt, Expr::Int(0));
                }
                self.assign(semaphore.clone(), semaphore.binary(op, Expr::Int(1)), place);
            }
            Tag::Post => {
                let machine = &self.scope.design.machines[self.scope.design.machine_named(first)?];
                let targets = self.scope.instances(first)?;
                self.in_range(
                    Expr::any(targets.iter().map(|(_, is_it)| is_it.clone())),
                    &format!("the index of {} is in range", machine.name),
                    place,
                );
                self.send(node, targets);
            }
            Tag::Reply => self.reply(node),
            // One that is faulty has had its error.
            Tag::EffectCall if dispatcher::is_statement(node) => {
                self.effect.body.extend(self.scope.design.dispatcher.uses.get(&node.id()).copied().map(Stmt::Invoke))
            }
            _ => {
                let error = Diagnostic::error(place, format!("`{}` is not a statement", node.text(Attr::Name)));
                return Err(error
                    .hint("write statements such as `x ← x + 1`, `P(s)`, `V(s)`, `send m.e` and `reply e`")
                    .into());
            }
        }
        Ok(())
    }

    fn target(&self, node: Node<'_>) -> Result<(Expr, Type)> {
        if matches!(node.tag(), Tag::VarSet | Tag::VarRef) {
            self.scope.variable(node)?;
        }
        match self.scope.expr(node, None)? {
            target @ (Expr::Var(_) | Expr::Element(..), _) => Ok(target),
            _ => fail(node.place(), "only a variable or an element of an array can be changed"),
        }
    }

    /// A value of another enumeration is the value with the same name.
    fn value(&mut self, node: Node<'_>, wanted: Type) -> Result<Expr> {
        let (value, found) = self.scope.expr(node, Some(wanted))?;
        let (Type::Enumeration(to), Type::Enumeration(from), true) = (wanted, found, wanted != found) else {
            return self.scope.typed(node, wanted);
        };
        let pairs = self.scope.shared_values(node, from, to)?;
        let model = &self.scope.design.model;
        if pairs.len() < model[from].values.len() {
            let is_shared = Expr::any(pairs.iter().map(|(own, _)| value.clone().equals(own.clone())));
            self.in_range(is_shared, &format!("{} has the value", model[to].name), node.place());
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

    fn reply(&mut self, node: Node<'_>) {
        let design = self.scope.design;
        let instance = &design.instances[self.instance];
        let senders = design.machines[instance.machine].senders.iter().enumerate();
        let takes_it = |&(_, &sender): &(usize, &usize)| {
            design.machines[design.instances[sender].machine].events.names.find(node.text(Attr::Event)).is_some()
        };
        let is_sender = |(at, &sender): (usize, &usize)| {
            instance.sender.map(|id| (sender, Expr::Var(id).equals(Expr::of(design.model[id].domain, at as i64 + 1))))
        };
        let targets = senders.filter(takes_it).filter_map(is_sender).collect_vec();
        let what = format!("`reply {}` has a sender that takes it", node.text(Attr::Event));
        self.in_range(Expr::any(targets.iter().map(|(_, is_it)| is_it.clone())), &what, node.place());
        self.send(node, targets);
        self.effect.replies = true;
    }

    /// Sends the event of `node` to the one of `targets` whose condition holds.
    fn send(&mut self, node: Node<'_>, targets: Vec<(usize, Expr)>) {
        let design = self.scope.design;
        let delivery = |(target, is_chosen): (usize, Expr)| {
            let machine = &design.machines[design.instances[target].machine];
            let (inbox, message) = design.message(target, machine.events.names.find(node.text(Attr::Event))?)?;
            let from = machine.senders.binary_search(&self.instance).map_or(0, |at| at as i64 + 1);
            let fields = std::iter::once(message)
                .chain(design.model[inbox].fields.get(1).map(|field| Expr::of(field.domain, from)));
            let has_room = Expr::Length(inbox).binary(Op::Lt, Expr::Int(design.model[inbox].capacity as i64));
            Some(Delivery { is_chosen, has_room, enqueue: Stmt::Enqueue(inbox, fields.collect(), node.place()) })
        };
        let deliveries = targets.into_iter().filter_map(delivery).collect_vec();
        self.effect.ready = Expr::all(deliveries.iter().map(|to| to.is_chosen.clone().implies(to.has_room.clone())));
        let is_sure = deliveries.len() == 1;
        let statement = |to: Delivery| {
            if is_sure { to.enqueue } else { Stmt::If(to.is_chosen, vec![to.enqueue], Vec::new(), node.place()) }
        };
        self.effect.body.extend(deliveries.into_iter().map(statement));
    }
}
