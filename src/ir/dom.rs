//! Converts subtrees to and from xmltree's `Element`.

use std::borrow::Cow;

use xmltree::{Element, XMLNode};

use super::escape::{protect, read_at, restore, write_place};
use super::extension::{Foreign, is_extension};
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
    let extensions = node.extensions().into_iter();
    extensions.clone().flat_map(|own| &own.attrs).for_each(|(name, value)| set(name, value));
    write_place(node.place(), parent, set);
    element.children =
        deeper(|| node.children().map(|child| XMLNode::Element(element_of(child, node.place()))).collect());
    let count = element.children.len();
    for foreign in extensions.flat_map(|own| &own.elements).rev() {
        element.children.insert(foreign.position.min(count), XMLNode::Element(foreign.to_element()));
    }
    element
}

impl Ir {
    /// Makes a subtree, with no parent yet, from a DOM element. An element with no `at` takes its parent's place.
    pub fn add_element(&mut self, element: &Element) -> Result<NodeId> {
        self.add_inheriting(element, Place::NONE)
    }

    fn add_inheriting(&mut self, element: &Element, inherited: Place) -> Result<NodeId> {
        let attributes = element.attributes.iter().map(|(name, value)| (name.as_str(), Cow::from(value)));
        let (id, place) = self.open(&element.name, &attributes.collect::<Vec<_>>(), inherited, &|| Place::NONE)?;
        let mut position = 0;
        for child in &element.children {
            match child {
                XMLNode::Element(child) if is_extension(&child.name) => {
                    let foreign = Foreign::from_element(position, child).or_else(|why| bad_extension(place, &why))?;
                    self.extensions_mut(id).elements.push(foreign);
                }
                XMLNode::Element(child) => {
                    let child = deeper(|| self.add_inheriting(child, place))?;
                    self.append(id, child);
                    position += 1;
                }
                XMLNode::Text(text) | XMLNode::CData(text) if !text.trim().is_empty() => {
                    return stray_text(place, self.node(id).tag());
                }
                _ => {}
            }
        }
        Ok(id)
    }

    /// Makes the node for a start tag, and gives it with the place that its children inherit. `locate` says where in
    /// its document the tag stands; that is where its errors are shown, and its place if no tag states one.
    pub(super) fn open(
        &mut self,
        name: &str,
        attributes: &[(&str, Cow<'_, str>)],
        inherited: Place,
        locate: &dyn Fn() -> Place,
    ) -> Result<(NodeId, Place)> {
        let get = |name: &str| attributes.iter().find(|(other, _)| *other == name).map(|(_, value)| restore(value));
        let source = get("source").map(|path| Source::intern(&path, get("sheet").as_deref()));
        let at = get("at");
        let stated = match &at {
            Some(at) => read_at(at, source.unwrap_or(inherited.source))
                .ok_or_else(|| Diagnostic::error(locate(), "`at` is not a place such as `14:9-20`"))?,
            None => source.map_or(inherited, Place::whole),
        };
        let unknown = |what: &str, name: &str| {
            let place = Some(locate()).filter(|place| *place != Place::NONE).unwrap_or(stated);
            Diagnostic::error(place, format!("the IR has no {what} `{name}`"))
                .hint(format!("an {what} of your own must begin with `x-`"))
        };
        let tags = Tag::ALL.iter().map(|tag| tag.name());
        let tag = Tag::from_name(name).ok_or_else(|| unknown("element", name).suggest(name, tags))?;
        let id = self.add(tag, if stated == Place::NONE && at.is_none() { locate() } else { stated }, &[], []);
        for &(name, ref value) in attributes.iter().filter(|(name, _)| !matches!(*name, "at" | "source" | "sheet")) {
            match Attr::from_name(name) {
                Some(name) => self.set(id, name, &restore(value)),
                None if is_extension(name) => self.extensions_mut(id).attrs.push((name.into(), restore(value).into())),
                None => return Err(unknown("attribute", name).into()),
            }
        }
        Ok((id, stated))
    }
}

pub(super) fn stray_text<T>(place: Place, tag: Tag) -> Result<T> {
    fail(place, format!("`{tag}` holds text, but the IR keeps all text in attributes"))
}

pub(super) fn bad_extension<T>(place: Place, why: &str) -> Result<T> {
    fail(place, format!("this `x-` element must be XML that can stand alone: {why}"))
}
