//! Makes a tree say in Java's syntax what it says by its shape, for trees that a pass or filter built or changed.

use rayon::prelude::*;

use crate::ir::javaml::operator::needs_parentheses;
use crate::ir::view::Type;
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

enum Repair {
    /// Put the node in a `paren` or a `block`.
    Enclose(Tag),
    /// Whether the variable shares the declaration of the one before it.
    Continued(bool),
}

/// Adds the parentheses that precedence needs and braces around a compound statement that is the body of another.
pub(crate) fn run(ir: &mut Ir) {
    let files: Vec<Node<'_>> = ir.root().all(Tag::JavaSourceProgram).flat_map(Node::children).collect();
    let repairs =
        files.into_par_iter().flat_map_iter(|file| file.subtree().filter_map(|node| Some((node.id(), repair(node)?))));
    for (id, repair) in repairs.collect::<Vec<(NodeId, Repair)>>() {
        match repair {
            Repair::Enclose(tag) => {
                let outer = ir.add(tag, ir.node(id).place(), &[], []);
                ir.replace(id, outer);
                ir.append(outer, id);
            }
            Repair::Continued(true) => ir.set(id, Attr::Continued, "true"),
            Repair::Continued(false) => ir.unset(id, Attr::Continued),
        }
    }
}

fn repair(node: Node<'_>) -> Option<Repair> {
    let parent = node.parent()?;
    match node.tag() {
        Tag::VarRef | Tag::Type => None,
        Tag::Field | Tag::LocalVariable => {
            let is_continued = node.flag(Attr::Continued);
            let should_be = match node.previous() {
                previous if parent.tag() == Tag::Init => previous.or(parent.previous()).is_some(),
                previous => is_continued && previous.is_some_and(|previous| share_declaration(previous, node)),
            };
            (should_be != is_continued).then_some(Repair::Continued(should_be))
        }
        Tag::If if parent.tag() == Tag::FalseCase => None,
        // Braces keep an `else` with its `if`, and make any nesting easier to read. A `switch` gets none: javac would
        // give its patterns' variables other slots.
        Tag::If | Tag::Loop | Tag::DoLoop | Tag::Try | Tag::Synchronized => {
            let is_bare = matches!(parent.tag(), Tag::TrueCase | Tag::FalseCase | Tag::Loop | Tag::DoLoop);
            is_bare.then_some(Repair::Enclose(Tag::Block))
        }
        // `new int[1][0]` would be one array of two dimensions.
        Tag::NewArray => (parent.tag() == Tag::Base && node.child(Tag::ArrayInitializer).is_none())
            .then_some(Repair::Enclose(Tag::Paren)),
        _ => needs_parentheses(node.view()?).then_some(Repair::Enclose(Tag::Paren)),
    }
}

fn share_declaration(one: Node<'_>, other: Node<'_>) -> bool {
    let rank = |variable: Node<'_>| {
        let dimensions = variable.views().next().map_or(0, Type::rank);
        dimensions as i64 - variable.integer(Attr::Brackets).unwrap_or(0)
    };
    let shared = |variable: Node<'_>| {
        let modifiers = variable.attrs().filter(|(name, _)| {
            !matches!(name, Attr::Name | Attr::Continued | Attr::Brackets | Attr::Id | Attr::Declares)
        });
        let parts = variable
            .children()
            .filter(|part| matches!(part.tag(), Tag::Annotation | Tag::Type))
            .flat_map(Node::subtree);
        let names = parts.filter_map(|part| Some((Attr::Name, part.attr(Attr::Name)?)));
        modifiers.chain(names).map(|(name, value)| (name, value.to_owned())).collect::<Vec<_>>()
    };
    one.tag() == other.tag() && rank(one) == rank(other) && shared(one) == shared(other)
}
