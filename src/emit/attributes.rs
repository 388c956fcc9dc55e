//! A node's attributes and extensions, as templates see them.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use xmltree::XMLNode;

use super::node::NodeValue;
use crate::ir::vocabulary::{Element, Values};
use crate::ir::{Attr, Node, Tag};

/// `a_b` names the attribute `a-b`, which a template could not write after a dot.
#[derive(Debug)]
pub(super) struct Attrs {
    pub(super) node: NodeValue,
    /// Values have the types that the vocabulary gives them; otherwise all are text.
    pub(super) is_typed: bool,
}

impl Object for Attrs {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        let node = self.node.node();
        match Attr::from_name(key).or_else(|| Attr::from_name(&key.replace('_', "-"))) {
            Some(name) if self.is_typed => typed(node, name),
            Some(name) => node.attr(name).map(Value::from),
            None => {
                let extensions = node.extensions()?;
                extensions.attr(key).or_else(|| extensions.attr(&key.replace('_', "-"))).map(Value::from)
            }
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let node = self.node.node();
        let foreign = node.extensions().into_iter().flat_map(|own| &own.attrs).map(|(name, _)| name.as_str());
        Enumerator::Values(node.attrs().map(|(name, _)| name.name()).chain(foreign).map(Value::from).collect())
    }
}

fn typed(node: Node<'_>, name: Attr) -> Option<Value> {
    let text = node.attr(name);
    let integer = |text: &str| text.parse::<i64>().ok().map(Value::from);
    match Element::of(node.tag()).values_of(name)? {
        Values::OneOf(["true"]) => Some(Value::from(text.is_some())),
        Values::OneOf(["true", "false"]) => text.map(|text| Value::from(text == "true")),
        Values::Integer | Values::Count | Values::OneOf(_) => integer(text?).or(text.map(Value::from)),
        Values::Integers => Some(Value::from(text?.split_whitespace().filter_map(integer).collect::<Vec<_>>())),
        // In Java, `010` is eight.
        Values::Text if node.tag() == Tag::LiteralNumber && name == Attr::Value => {
            integer(text?).filter(|number| Some(number.to_string().as_str()) == text).or(text.map(Value::from))
        }
        Values::Text => text.map(Value::from),
    }
}

/// The `x-` elements of a node, or those called `name`.
pub(super) fn extensions(node: Node<'_>, name: Option<&str>) -> Vec<Value> {
    let elements = node.extensions().into_iter().flat_map(|own| &own.elements).map(|foreign| foreign.to_element());
    elements.filter(|element| name.is_none_or(|name| element.name == name)).map(|element| value_of(&element)).collect()
}

fn value_of(element: &xmltree::Element) -> Value {
    let attrs = element.attributes.iter().map(|(name, value)| (name.clone(), Value::from(value.as_str())));
    let children: Vec<Value> = element.children.iter().filter_map(XMLNode::as_element).map(value_of).collect();
    Value::from_pairs([
        ("tag", Value::from(element.name.as_str())),
        ("attrs", Value::from_pairs(attrs)),
        ("text", Value::from(element.get_text().unwrap_or_default().into_owned())),
        ("children", Value::from(children)),
    ])
}
