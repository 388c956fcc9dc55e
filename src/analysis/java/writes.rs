//! The writes to an object's fields that are not made by that object's own methods.

use super::resolve::{Meaning, Resolver};
use super::shape;
use crate::ir::view::{self, Var, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

pub(crate) struct Write {
    pub(crate) field: NodeId,
    /// `None` unless the object can be named again after the write.
    pub(crate) statement: Option<Statement>,
}

pub(crate) struct Statement {
    pub(crate) node: NodeId,
    /// What stands before the dot.
    pub(crate) object: Option<NodeId>,
}

/// Whether a name is `f` or `this.f`, in the code of `class` itself and not in a lambda or a class within it.
pub(crate) fn is_on_this(name: Node<'_>, class: Node<'_>) -> bool {
    name.first().is_none_or(|object| object.tag() == Tag::This) && is_in_own_code(name, class)
}

pub(crate) fn is_in_own_code(node: Node<'_>, class: Node<'_>) -> bool {
    shape::owner_of(node).and_then(Node::parent).is_some_and(|holder| holder.id() == class.id())
}

/// The last word of a simple or a dotted name.
pub(crate) fn last_name(name: Node<'_>) -> Option<&str> {
    shape::simple_name(name).or(name.attr(Attr::Field))
}

/// A write to a name whose meaning is not sure counts for every field that is so named.
pub(crate) fn from_outside<'a>(ir: &'a Ir, resolver: &Resolver<'a>) -> Vec<Write> {
    let nodes = || shape::files(ir).flat_map(Node::subtree);
    let fields = nodes().filter_map(view::Field::cast).filter(|field| !shape::is_static(field.node()));
    let fields = itertools::Itertools::into_group_map_by(fields, |field| field.name());
    let mut writes = Vec::new();
    for (node, target) in nodes().filter_map(|node| Some((node, shape::changed_by(node)?))) {
        let Some(namesakes) = last_name(target).and_then(|name| fields.get(name)) else { continue };
        let is_outside = |field: view::Field<'a>| field.node().parent().is_some_and(|class| !is_on_this(target, class));
        match resolver.meaning(target) {
            Meaning::Field(field, _) => match field.declaration {
                Some(Var::Field(own)) if !field.is_static && is_outside(own) => {
                    writes.push(Write { field: own.node_id(), statement: statement(node, target) });
                }
                _ => {}
            },
            Meaning::Local(_) | Meaning::Length => {}
            Meaning::Class(_) | Meaning::Package(_) | Meaning::Unsure(_) => {
                let meant = namesakes.iter().filter(|&&field| !field.is_final() && is_outside(field));
                writes.extend(meant.map(|field| Write { field: field.node_id(), statement: None }));
            }
        }
    }
    writes
}

fn statement(write: Node<'_>, target: Node<'_>) -> Option<Statement> {
    let is_listed = write
        .parent()
        .is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock | Tag::TrueCase | Tag::FalseCase));
    let object = target.first();
    let is_plain = |part: Node<'_>| match part.tag() {
        Tag::VarRef | Tag::This | Tag::ArrayRef | Tag::Base | Tag::Offset | Tag::LiteralNumber => true,
        Tag::FieldAccess => part.attr(Attr::Field) != last_name(target),
        _ => false,
    };
    let changes_more = write.subtree().skip(1).any(|part| shape::changed_by(part).is_some());
    let is_repeatable = object.is_none_or(|object| object.subtree().all(is_plain)) && !changes_more;
    (is_listed && is_repeatable && !shape::is_before_object(write))
        .then(|| Statement { node: write.id(), object: object.map(Node::id) })
}
