//! An SCXML document as a tree of elements, each with its place.

use quick_xml::events::{BytesStart, Event};
use quick_xml::name::ResolveResult;
use quick_xml::{NsReader, XmlVersion};

use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, fail};

const NAMESPACE: &str = "http://www.w3.org/2005/07/scxml";
const DEEPEST: usize = 200;

#[derive(Default)]
pub(super) struct Element {
    pub(super) name: String,
    /// Whether it is of another namespace, as an editor's layout is.
    pub(super) is_foreign: bool,
    /// Its start tag.
    pub(super) place: Place,
    /// Those of no namespace.
    attributes: Vec<(String, String)>,
    pub(super) children: Vec<Self>,
    pub(super) text: String,
}

impl Element {
    /// An attribute, unless it is blank.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.trim())
            .filter(|value| !value.is_empty())
    }

    pub(super) fn need(&self, name: &str) -> Result<&str> {
        self.get(name).map_or_else(|| fail(self.place, format!("`<{}>` needs `{name}`", self.name)), Ok)
    }

    /// Fails if it has any attribute but these.
    pub(super) fn only(&self, known: &[&str]) -> Result<()> {
        let Some((name, _)) = self.attributes.iter().find(|(name, _)| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let error =
            Diagnostic::error(self.place, format!("the attribute `{name}` of `<{}>` is not supported", self.name));
        Err(error.suggest(name, known).into())
    }

    /// The children that are SCXML's.
    pub(super) fn own(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| !child.is_foreign)
    }

    /// Itself and all of SCXML's elements inside it, in document order.
    pub(super) fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.own().flat_map(Self::all)).collect()
    }

    pub(super) fn unsupported<T>(&self) -> Result<T> {
        let hint =
            "states, transitions, `raise`, `send` and `cancel` to the machine itself, `assign`, `if` and `log` are";
        Err(Diagnostic::error(self.place, format!("`<{}>` is not supported here", self.name)).hint(hint).into())
    }
}

fn element(start: &BytesStart<'_>, is_foreign: bool, place: Place) -> Result<Element> {
    let mut attributes = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute.or_else(|error| malformed(place, error))?;
        if attribute.key.prefix().is_none() && attribute.key.as_namespace_binding().is_none() {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).or_else(|error| malformed(place, error))?;
            attributes.push((attribute.key.as_ref().to_owned(), value.into_owned()));
        }
    }
    let name = if is_foreign { start.name().as_ref().to_owned() } else { start.local_name().as_ref().to_owned() };
    Ok(Element { name, is_foreign, place, attributes, ..Element::default() })
}

fn malformed<T>(place: Place, error: impl std::fmt::Display) -> Result<T> {
    fail(place, format!("this is not well-formed XML: {error}"))
}

pub(super) fn parse(text: &str, index: &LineIndex) -> Result<Element> {
    let mut reader = NsReader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open = vec![Element::default()];
    loop {
        let start = text.floor_char_boundary(reader.buffer_position() as usize);
        let read = reader.read_resolved_event().map(|(namespace, event)| match namespace {
            ResolveResult::Bound(namespace) => (namespace.as_ref() != NAMESPACE, event),
            ResolveResult::Unbound => (false, event),
            ResolveResult::Unknown(_) => (true, event),
        });
        let place = index.place(start..text.floor_char_boundary(reader.buffer_position() as usize).max(start));
        let (is_foreign, event) = read.or_else(|error| malformed(place, error))?;
        let last = open.len() - 1;
        match event {
            Event::Start(_) if last > DEEPEST => {
                return fail(place, format!("elements are nested past the limit of {DEEPEST}"));
            }
            Event::Start(start) => open.push(element(&start, is_foreign, place)?),
            Event::End(_) if last > 0 => {
                let done = open.remove(last);
                open[last - 1].children.push(done);
            }
            Event::Text(part) => open[last].text += &part,
            Event::CData(part) => open[last].text += &part,
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                open[last].text += &quick_xml::escape::unescape(&reference).or_else(|error| malformed(place, error))?;
            }
            Event::DocType(declaration) if declaration.contains('[') => {
                return fail(place, "a document type with declarations of its own is not supported");
            }
            Event::Eof if last > 0 => {
                return malformed(open[last].place, format!("`<{}>` is never closed", open[last].name));
            }
            Event::Eof => {
                let mut roots = open.remove(0).children.into_iter();
                return match (roots.next(), roots.next()) {
                    (Some(root), None) if root.name == "scxml" && !root.is_foreign => Ok(root),
                    (first, second) => {
                        let place = second.or(first).map_or(place, |it| it.place);
                        fail(place, format!("an SCXML document is one `<scxml>` element, of the namespace {NAMESPACE}"))
                    }
                };
            }
            Event::End(_) | Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => {
            }
        }
    }
}
