//! Inboxes that may lose, repeat or reorder messages: each is a process that need never move.
//!
//! Only the first message is ever touched. That loses nothing, since each message is the first before it is taken.

use itertools::Itertools;

use super::super::design::Design;
use super::{Cause, add_variable, assign, fresh};
use crate::ir::view::View;
use crate::model::{Expr, InboxId, Label, Op, Process, Step, Stmt, Variable};

pub(super) fn add(design: &mut Design<'_>) {
    for instance in 0..design.instances.len() {
        let machine = design.machine_of(instance);
        let table = machine.table;
        let place = table.place();
        let Some(inbox) = design.instances[instance].inbox else {
            if table.loses() || table.repeats() || table.reorders() {
                design.warn(place, format!("nothing is sent to `{}`, so its inbox has nothing to lose", machine.name));
            }
            continue;
        };
        let messages = machine
            .messages
            .iter()
            .filter_map(|&event| Some((machine.events.name(event), design.message(instance, event)?.1)));
        let messages = messages.collect_vec();
        let again = design.instances[instance].parts.again;
        let is_once = again.map_or(Expr::TRUE, |again| Expr::Var(again).negated());
        let mut faults = Vec::new();
        faults.extend(table.loses().then(|| ("lose", Expr::TRUE, vec![Stmt::Dequeue(inbox)])));
        faults.extend(again.map(|again| ("repeat", Expr::TRUE, vec![assign(again, Expr::TRUE, place)])));
        let has_others = Expr::Length(inbox).binary(Op::Gt, Expr::Int(1));
        faults.extend(table.reorders().then(|| ("delay", has_others, to_the_back(design, inbox))));
        let step = |((verb, condition, changes), (name, message)): (&(&str, Expr, Vec<Stmt>), &(&str, Expr))| {
            let is_first = Expr::Head(inbox, 0).equals(message.clone());
            let wait = Stmt::Await(is_first.and(is_once.clone()).and(condition.clone()), place);
            let label = Label { event: Some(format!("{verb} {name}")), ..Label::default() };
            Step { place, label, idle: true, body: [&[wait], &changes[..]].concat(), ..Step::default() }
        };
        let steps = faults.iter().cartesian_product(&messages).map(step).collect_vec();
        if !steps.is_empty() {
            let name = format!("{}.inbox", design.instances[instance].name);
            let name = fresh(&name, |name| design.model.processes.iter().any(|process| process.name == name));
            design.causes.push(vec![Cause::World; steps.len()]);
            design.model.processes.push(Process { name, place, fair: false, steps });
        }
    }
}

fn to_the_back(design: &mut Design<'_>, inbox: InboxId) -> Vec<Stmt> {
    let queue = design.model[inbox].clone();
    let place = queue.place;
    let hold = |field: &Variable| Variable { name: format!("{}.held.{}", queue.name, field.name), ..field.clone() };
    let held = queue.fields.iter().map(|field| add_variable(&mut design.model, hold(field))).collect_vec();
    let mut body =
        held.iter().enumerate().map(|(field, &id)| assign(id, Expr::Head(inbox, field), place)).collect_vec();
    body.extend([Stmt::Dequeue(inbox), Stmt::Enqueue(inbox, held.iter().map(|&id| Expr::Var(id)).collect(), place)]);
    body.extend(
        held.iter().zip(&queue.fields).map(|(&id, field)| assign(id, Expr::of(field.domain, field.initial[0]), place)),
    );
    body
}
