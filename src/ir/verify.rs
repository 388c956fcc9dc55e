//! Checks the shape of a tree against the vocabulary:
//!
//! - each attribute is one that its element has, with a value of its type, and none that is required is missing;
//! - the children are those that the element takes, in their order;
//! - nesting is within the limit.
//!
//! The typed views rely on this. What a tree means is checked by `driver::verify`.

use itertools::Itertools;
use rayon::prelude::*;

use super::vocabulary::{Child, Element, Values};
use super::{Ir, MAX_DEPTH, Node, NodeId, Tag, deeper};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::job;

const MOST_FAULTS: usize = 20;

impl Ir {
    /// Checks every element's attributes and children against the vocabulary.
    pub fn verify(&self) -> Result<()> {
        self.verify_at(|node| node.place())
    }

    /// Verifies, and reports each fault at `place` of its node.
    pub(super) fn verify_at(&self, place: impl Fn(Node<'_>) -> Place) -> Result<()> {
        let mut faults = Vec::new();
        for node in [self.root()].into_iter().chain(self.root().children()) {
            check_element(node, &mut faults);
        }
        let units: Vec<Node<'_>> = self.root().children().flat_map(Node::children).collect();
        // Waking the thread pool would cost a small design more than verifying it does.
        if self.root().child(Tag::JavaSourceProgram).is_some() {
            faults.extend(job::in_parallel(|| {
                Ok(units.into_par_iter().flat_map_iter(faults_under).collect::<Vec<_>>())
            })?);
        } else {
            faults.extend(units.into_iter().flat_map(faults_under));
        }
        let errors = faults.into_iter().take(MOST_FAULTS);
        Errors(errors.map(|(id, message)| Diagnostic::error(place(self.node(id)), message)).collect()).or(())
    }
}

fn faults_under(unit: Node<'_>) -> Vec<(NodeId, String)> {
    let mut faults = Vec::new();
    check_subtree(unit, 3, &mut faults);
    faults
}

fn check_subtree(node: Node<'_>, depth: usize, faults: &mut Vec<(NodeId, String)>) {
    if faults.len() >= MOST_FAULTS {
        return;
    }
    if depth > MAX_DEPTH {
        return faults.push((node.id(), format!("nesting is past the limit of {MAX_DEPTH} levels")));
    }
    check_element(node, faults);
    if node.first().is_some() {
        deeper(|| node.children().for_each(|child| check_subtree(child, depth + 1, faults)));
    }
}

fn check_element(node: Node<'_>, faults: &mut Vec<(NodeId, String)>) {
    let tag = node.tag();
    let element = Element::of(tag);
    for (name, value) in node.attrs() {
        let message = match element.values_of(name) {
            Some(values) if values.allow(value) => continue,
            Some(values) => format!("`{name}` of `{tag}` must be {}, not `{value}`", described(values)),
            None => format!("`{tag}` has no attribute `{name}`"),
        };
        faults.push((node.id(), message));
    }
    for attribute in element.attributes.iter().filter(|each| each.required && node.attr(each.name).is_none()) {
        faults.push((node.id(), format!("`{tag}` lacks its attribute `{}`", attribute.name)));
    }
    faults.extend(fault_in_children(node, element.children));
}

fn described(values: Values) -> String {
    match values {
        Values::Text => "text".to_owned(),
        Values::Integer => "an integer".to_owned(),
        Values::Count => format!("an integer from 0 to the limit of {}", i32::MAX),
        Values::Integers => "integers, separated by spaces".to_owned(),
        Values::OneOf(values) => format!("one of {}", values.join(", ")),
    }
}

/// How far the children have got through their rules.
struct Progress {
    rest: &'static [Child],
    /// The first of the rest repeats, and has had a child.
    has_begun: bool,
}

impl Progress {
    /// The position of the first rule that still needs a child.
    fn needed(&self) -> Option<usize> {
        (usize::from(self.has_begun)..self.rest.len()).find(|&index| !self.rest[index].optional)
    }

    /// The rules that may take the next child.
    fn open(&self) -> &'static [Child] {
        self.needed().map_or(self.rest, |needed| &self.rest[..=needed])
    }

    fn expected(&self) -> String {
        match self.open().iter().flat_map(|rule| rule.tags).collect_vec().as_slice() {
            [] => "nothing more".to_owned(),
            many if many.len() > 8 => format!("one of {}, ...", many[..8].iter().join(", ")),
            few => few.iter().join(" or "),
        }
    }
}

fn fault_in_children(node: Node<'_>, rules: &'static [Child]) -> Option<(NodeId, String)> {
    let tag = node.tag();
    let mut progress = Progress { rest: rules, has_begun: false };
    for child in node.children() {
        let Some(index) = progress.open().iter().position(|rule| rule.takes(child.tag())) else {
            let message = format!("`{}` cannot stand here in `{tag}`; expected {}", child.tag(), progress.expected());
            return Some((child.id(), message));
        };
        let repeats = progress.rest[index].repeated;
        progress = Progress { rest: &progress.rest[index + usize::from(!repeats)..], has_begun: repeats };
    }
    progress.needed().map(|_| (node.id(), format!("`{tag}` lacks a child; expected {}", progress.expected())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(parent: Tag, children: &[Tag]) -> Option<String> {
        let mut ir = Ir::new();
        let id = ir.add(parent, Place::NONE, &[], []);
        children.iter().for_each(|&tag| _ = ir.add_child(id, tag, Place::NONE, &[]));
        fault_in_children(ir.node(id), Element::of(parent).children).map(|(_, message)| message)
    }

    #[test]
    fn children_keep_their_order_and_number() {
        assert_eq!(fault(Tag::Machine, &[Tag::State, Tag::State, Tag::Cell]), None);
        assert_eq!(fault(Tag::Machine, &[]).unwrap(), "`machine` lacks a child; expected state");
        let late = fault(Tag::Machine, &[Tag::State, Tag::Event, Tag::State]).unwrap();
        assert_eq!(late, "`state` cannot stand here in `machine`; expected event or cell");
        assert!(fault(Tag::BinaryExpr, &[Tag::VarRef; 3]).unwrap().ends_with("expected nothing more"));
        assert!(fault(Tag::BinaryExpr, &[Tag::VarRef]).is_some());
    }
}
