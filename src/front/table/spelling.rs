//! Gives each name in an expression the spelling of its header, where only one thing can be meant.

use itertools::Itertools;

use crate::front::names::Names;
use crate::ir::view::{Declaration, Element, Send};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// The two kinds of name, which never stand in each other's places.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Thing,
    Event,
}

fn defined(element: Element<'_>) -> Option<(Kind, &str)> {
    Some(match element {
        Element::Machine(machine) => (Kind::Thing, machine.name()),
        Element::State(state) => (Kind::Thing, state.name()),
        Element::Declaration(variable) => (Kind::Thing, variable.name()),
        Element::Enumerator(value) => (Kind::Thing, value.name()),
        Element::Condition(condition) => (Kind::Thing, condition.name()),
        Element::Constant(constant) => (Kind::Thing, constant.name()),
        Element::Event(event) => (Kind::Event, event.name()),
        _ => return None,
    })
}

fn used(element: Element<'_>) -> Option<(Kind, Attr, &str)> {
    Some(match element {
        Element::VarRef(name) => (Kind::Thing, Attr::Name, name.name()),
        Element::VarSet(name) => (Kind::Thing, Attr::Name, name.name()),
        Element::Property(cell) => (Kind::Thing, Attr::Variable, cell.variable()),
        Element::EventRule(rule) => (Kind::Event, Attr::Name, rule.name()),
        Element::Post(post) => (Kind::Event, Attr::Event, post.event()),
        Element::Reply(reply) => (Kind::Event, Attr::Event, reply.event()),
        Element::InboxTest(test) => (Kind::Event, Attr::Event, test.event()),
        _ => return None,
    })
}

pub(super) fn settle(ir: &mut Ir, unit: NodeId) {
    let unit = ir.node(unit);
    // Without a variable table, a name that looks like a state's may be a value.
    let has_variables = unit.views::<Declaration<'_>>().next().is_some();
    let definitions = unit.subtree().filter_map(|node| defined(node.element())).collect_vec();
    let known = [Kind::Thing, Kind::Event].map(|kind| {
        let of_kind = definitions.iter().filter(|(of, _)| *of == kind && (has_variables || kind == Kind::Event));
        of_kind.map(|(_, name)| *name).unique().collect_vec()
    });
    let names = [Names::of(&known[0]), Names::of(&known[1])];
    // The name in `text("a")` is no name of the design.
    let is_text = |node: &Node<'_>| {
        node.ancestors()
            .nth(1)
            .and_then(|call| call.view())
            .is_some_and(|call: Send<'_>| matches!(call.message(), "text" | "maybe"))
    };
    let changes = unit.subtree().filter(|node| node.tag() != Tag::VarRef || !is_text(node)).filter_map(|node| {
        let (kind, attr, written) = used(node.element())?;
        let name = known[kind as usize][names[kind as usize].find(written)?];
        (name != written).then(|| (node.id(), attr, name.to_owned()))
    });
    changes.collect_vec().into_iter().for_each(|(id, attr, name)| ir.set(id, attr, &name));
}
