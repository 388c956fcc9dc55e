//! Checks a tree against the vocabulary.

use itertools::Itertools;
use rayon::prelude::*;

use super::vocabulary::{VOCABULARY, Values};
use super::{Ir, MAX_DEPTH, Node, NodeId, Tag, deeper};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};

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
            faults.par_extend(units.into_par_iter().flat_map_iter(faults_under));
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
    let element = VOCABULARY.element(node.tag());
    let mut fault = |node: Node<'_>, message: String| faults.push((node.id(), message));
    for (name, value) in node.attrs() {
        match element.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.values) {
            None => fault(node, format!("`{tag}` has no attribute `{name}`")),
            Some(Values::Integer) if value.parse::<i64>().is_err() => {
                fault(node, format!("`{name}` of `{tag}` must be an integer, not `{value}`"));
            }
            Some(Values::OneOf(values)) if !values.contains(&value) => {
                fault(node, format!("`{name}` of `{tag}` must be one of {}, not `{value}`", values.join(", ")));
            }
            Some(_) => {}
        }
    }
    for attribute in element.attributes.iter().filter(|each| each.required && node.attr(each.name).is_none()) {
        fault(node, format!("`{tag}` lacks its attribute `{}`", attribute.name));
    }
    let automaton = element.automaton();
    let expected = |state: usize| match automaton.expected(state).collect_vec().as_slice() {
        [] => "nothing more".to_owned(),
        many if many.len() > 8 => format!("one of {}, ...", many[..8].iter().join(", ")),
        few => few.iter().join(" or "),
    };
    let mut state = 0;
    for child in node.children() {
        match automaton.step(state, child.tag()) {
            Some(next) => state = next,
            None => {
                return fault(
                    child,
                    format!("`{}` cannot stand here in `{tag}`; expected {}", child.tag(), expected(state)),
                );
            }
        }
    }
    if !automaton.accepts(state) {
        fault(node, format!("`{tag}` lacks a child; expected {}", expected(state)));
    }
}
