//! Converts subtrees to and from xmltree's `Element`.

use xmltree::{Element, XMLNode};

use super::escape::{protect, read_at, restore, write_place};
use super::{Attr, Ir, Node, NodeId, Tag, deeper};
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};

impl Node<'_> {
    /// This subtree as a DOM element, with its places as `source`, `sheet` and `at` attributes.
    pub fn to_element(self) -> Element {
        element_of(self, Place::NONE)
    }
}

fn element_of(node: Node<'_>, parent: Place) -> Element {
    let mut element = Element::new(node.tag().name());
    let mut set =
        |name: &str, value: &str| drop(element.attributes.insert(name.to_owned(), protect(value).into_owned()));
    node.attrs().for_each(|(name, value)| set(name.name(), value));
    write_place(node.place(), parent, set);
    element.children =
        deeper(|| node.children().map(|child| XMLNode::Element(element_of(child, node.place()))).collect());
    element
}

impl Ir {
    /// Makes a subtree, with no parent yet, from a DOM element. An element with no `at` takes its parent's place.
    pub fn add_element(&mut self, element: &Element) -> Result<NodeId> {
        self.add_located(element, Place::NONE, &|_| Place::NONE)
    }

    /// As [`Self::add_element`]. `locate` says where in its document the element of a new node stands; that is
    /// where its errors are shown, and its place if neither it nor an ancestor states one.
    pub(super) fn add_located(
        &mut self,
        element: &Element,
        inherited: Place,
        locate: &dyn Fn(NodeId) -> Place,
    ) -> Result<NodeId> {
        let id = self.add(Tag::Ir, Place::NONE, &[], []);
        let at = || {
            Some(locate(id))
                .filter(|at| *at != Place::NONE)
                .or_else(|| stated_place(element, inherited))
                .unwrap_or(inherited)
        };
        let unknown = |what: &str, name: &str| Diagnostic::error(at(), format!("the IR has no {what} `{name}`"));
        let tags = Tag::ALL.iter().map(|tag| tag.name());
        let tag = Tag::from_name(&element.name)
            .ok_or_else(|| unknown("element", &element.name).suggest(&element.name, tags))?;
        self.set_tag(id, tag);
        for (name, value) in
            element.attributes.iter().filter(|(name, _)| !matches!(name.as_str(), "at" | "source" | "sheet"))
        {
            self.set(id, Attr::from_name(name).ok_or_else(|| unknown("attribute", name))?, &restore(value));
        }
        let stated = stated_place(element, inherited)
            .ok_or_else(|| Diagnostic::error(locate(id), "`at` is not a place such as `14:9-20`"))?;
        let unplaced = stated == Place::NONE && !element.attributes.contains_key("at");
        self.set_place(id, if unplaced { locate(id) } else { stated });
        for child in &element.children {
            match child {
                XMLNode::Element(child) => {
                    let child = deeper(|| self.add_located(child, stated, locate))?;
                    self.append(id, child);
                }
                XMLNode::Text(text) | XMLNode::CData(text) if !text.trim().is_empty() => {
                    return fail(at(), format!("`{tag}` holds text, but the IR keeps all text in attributes"));
                }
                _ => {}
            }
        }
        Ok(id)
    }
}

/// The place that `element` states or inherits; `None` if it is malformed.
pub(super) fn stated_place(element: &Element, inherited: Place) -> Option<Place> {
    let get = |name: &str| element.attributes.get(name).map(|value| restore(value));
    let source = get("source").map(|path| Source::intern(&path, get("sheet").as_deref()));
    match get("at") {
        Some(at) => read_at(&at, source.unwrap_or(inherited.source)),
        None => Some(source.map_or(inherited, Place::whole)),
    }
}
