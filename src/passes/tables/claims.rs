//! Adds the claims that are about states and runs: properties, `stuck` and the checks table.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::design::{Design, Machine};
use super::expr::Scope;
use super::spell::spell;
use crate::diagnostic::{Errors, Result};
use crate::ir::{Attr, Node, Tag};
use crate::model::{Assertion, Expr, Form, Note, NoteKind, ProcessId};

/// `busy` has, for each instance, the condition that it is inside a cell.
pub(super) fn add(design: &mut Design<'_>, busy: &[Expr], errors: &mut Errors) {
    let mut claims = design
        .unit
        .all(Tag::Property)
        .filter_map(|node| errors.take(property(design, busy, node)))
        .flatten()
        .collect_vec();
    for (number, (instance, busy)) in design.instances.iter().zip(busy).enumerate() {
        let machine = &design.machines[instance.machine];
        let marked = machine
            .states
            .nodes
            .iter()
            .positions(|state| state.flag(Attr::Wait))
            .map(|state| design.is_in(number, state));
        let waits = busy.clone().or(Expr::any(marked));
        if waits != Expr::FALSE {
            let claim = Assertion::new(
                "stuck",
                format!("{} is never stuck", instance.name),
                machine.node.place(),
                Form::Stuck(ProcessId(number)),
                waits,
            );
            claims.push(Assertion {
                message: Some(format!("after this run, {} can never move again", instance.name)),
                ..claim
            });
        }
    }
    claims.extend(design.unit.all(Tag::Assertion).filter_map(|node| errors.take(check(design, node))));
    design.model.assertions = claims;
    let warnings = design.machines.iter().flat_map(|machine| dead_ends(design, machine)).collect_vec();
    design.model.notes.extend(warnings);
}

fn property(design: &Design<'_>, busy: &[Expr], node: Node<'_>) -> Result<Vec<Assertion>> {
    let machine = &design.machines[design.machine_rows.find(node, Attr::Machine, "there is no machine")?];
    let state = machine.states.find(node, Attr::State, "there is no state")?;
    let claim = |instance: usize| {
        let test = Scope::new(design, Some(instance)).test(node.first().unwrap_or(node))?;
        let owner =
            if design.instances.len() > 1 { format!("{}: ", design.instances[instance].name) } else { String::new() };
        let name = format!("{owner}{} in {}", spell(&design.model, &test), machine.states.name(state));
        let applies = busy[instance].clone().negated().and(design.is_in(instance, state));
        Ok(Assertion::new("property", name, node.place(), Form::Always, applies.implies(test)))
    };
    machine.instances.clone().map(claim).collect()
}

fn check(design: &Design<'_>, node: Node<'_>) -> Result<Assertion> {
    let form = match node.attr(Attr::Form) {
        Some("reach") => Form::Reach,
        Some("ltl") => Form::Ltl,
        Some("ctl") => Form::Ctl,
        _ => Form::Always,
    };
    let claim = Assertion::new(
        node.text(Attr::Kind),
        node.text(Attr::Name),
        node.place(),
        form,
        Scope::new(design, None).test(node)?,
    );
    claim.check_form()?;
    Ok(Assertion { expect_failure: node.attr(Attr::Expect) == Some("fails"), ..claim })
}

/// Warns of each state that no line leaves, unless something may assign the machine's variable there.
fn dead_ends(design: &Design<'_>, machine: &Machine<'_>) -> Vec<Note> {
    let assigns = |statement: &Node<'_>| {
        let target = statement.child(Tag::Lvalue).and_then(Node::first);
        target.is_some_and(|target| {
            design.machine_named(target).is_ok_and(|found| design.machines[found].name == machine.name)
        })
    };
    let row_assigns =
        |row: Node<'_>| row.all(Tag::Effect).flat_map(Node::children).any(|statement| assigns(&statement));
    let mut others = design.machines.iter().filter(|other| other.name != machine.name);
    if machine.states.nodes.len() == 1 || others.any(|other| design.statements_of(other).iter().any(assigns)) {
        return Vec::new();
    }
    let leaves = |cell: &Node<'_>| {
        let rule = machine.events.names.find(cell.text(Attr::Event)).and_then(|event| machine.rules[event]);
        let mut actions = cell.subtree().filter_map(|node| {
            design.actions.names.find(node.attr(Attr::Name).filter(|_| node.tag() == Tag::ActionRef)?)
        });
        cell.children().any(|line| line.attr(Attr::Next).is_some_and(|next| next != cell.text(Attr::State)))
            || actions.any(|action| row_assigns(design.actions.nodes[action]))
            || (cell.text(Attr::Kind) != "impossible" && rule.is_some_and(row_assigns))
    };
    let left: FxHashSet<&str> = machine.node.all(Tag::Cell).filter(leaves).map(|cell| cell.text(Attr::State)).collect();
    let is_dead_end = |state: &&Node<'_>| {
        let mut entry = state
            .all(Tag::OnEntry)
            .flat_map(Node::children)
            .filter_map(|action| design.actions.names.find(action.text(Attr::Name)));
        !left.contains(state.text(Attr::Name)) && !entry.any(|action| row_assigns(design.actions.nodes[action]))
    };
    let note = |state: &Node<'_>| Note {
        kind: NoteKind::Warning,
        text: format!("the state `{}` has no way out", state.text(Attr::Name)),
        place: state.place(),
    };
    machine.states.nodes.iter().filter(is_dead_end).map(note).collect()
}
