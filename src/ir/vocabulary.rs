//! The one definition of the IR's elements, read from `grammar/ir/*.vocab`.
//!
//! Those files are part of the program, so a fault in one is a panic that any test meets. Their notation:
//!
//! ```text
//! # Comment lines document the entry or attribute that follows.
//! group expr = a | b | %other       a name for a choice; a later `group expr` line adds to it
//! attributes shared                 a set of attributes, used as `+shared`
//!   size?: integer
//! element a = b?, (c | %expr)*      children; go on to the next line after `,` or `|`
//!   name: text                      `?` makes an attribute optional
//!   kind?: for | while
//!   +shared
//! ```

use std::sync::{LazyLock, OnceLock};

use indexmap::IndexMap;
use itertools::Itertools;

use super::content::{Automaton, Content};
use super::{Attr, Tag};

const FILES: &[(&str, &str)] = &[
    ("core", include_str!("../../grammar/ir/core.vocab")),
    ("expr", include_str!("../../grammar/ir/expr.vocab")),
    ("java", include_str!("../../grammar/ir/java.vocab")),
    ("assembly", include_str!("../../grammar/ir/assembly.vocab")),
    ("tables", include_str!("../../grammar/ir/tables.vocab")),
    ("model", include_str!("../../grammar/ir/model.vocab")),
    ("code", include_str!("../../grammar/ir/code.vocab")),
];

pub(crate) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::load);

/// The values that an attribute may have.
#[derive(Clone)]
pub(crate) enum Values {
    Text,
    Integer,
    OneOf(Vec<&'static str>),
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: Attr,
    pub(crate) doc: String,
    pub(crate) required: bool,
    pub(crate) values: Values,
}

#[derive(Default)]
pub(crate) struct Element {
    /// The stem of the file that defines the element.
    pub(crate) file: &'static str,
    pub(crate) doc: String,
    /// The content model, as written.
    pub(crate) children: String,
    pub(crate) attributes: Vec<Attribute>,
    /// Built on first use, since most runs meet few elements.
    automaton: OnceLock<Automaton>,
}

impl Element {
    pub(crate) fn content(&self) -> Content {
        Content::parse(&self.children, &|name| VOCABULARY.resolve(name))
    }

    pub(super) fn automaton(&self) -> &Automaton {
        self.automaton.get_or_init(|| Automaton::new(&self.content()))
    }
}

pub(crate) struct Vocabulary {
    /// Indexed by tag.
    elements: Vec<Element>,
    /// The tags, in the order of the files.
    pub(crate) order: Vec<Tag>,
    pub(crate) groups: IndexMap<&'static str, String>,
}

enum Entry {
    Element(Tag),
    Group(&'static str),
    Attributes(&'static str),
}

impl Vocabulary {
    fn load() -> Self {
        let mut elements: Vec<Element> = Tag::ALL.iter().map(|_| Element::default()).collect();
        let mut order = Vec::new();
        let mut groups = IndexMap::<&str, String>::new();
        let mut sets = IndexMap::<&str, Vec<Attribute>>::new();
        for &(file, text) in FILES {
            let mut entry = Entry::Attributes("");
            let mut doc = Vec::new();
            for line in text.lines().map(str::trim) {
                if let Some(comment) = line.strip_prefix('#') {
                    doc.push(comment.trim());
                    continue;
                }
                let doc = std::mem::take(&mut doc).join(" ");
                let (head, mut body) =
                    line.split_once('=').map_or((line, ""), |(head, body)| (head.trim(), body.trim()));
                let mut attributes = Vec::new();
                if let Some(name) = head.strip_prefix("element ") {
                    let tag = tag_named(name);
                    assert!(elements[tag as usize].file.is_empty(), "the vocabulary defines `{name}` twice");
                    elements[tag as usize] = Element { file, doc, ..Element::default() };
                    order.push(tag);
                    entry = Entry::Element(tag);
                } else if let Some(name) = head.strip_prefix("group ") {
                    groups.entry(name).and_modify(|members| members.push_str(" |")).or_default();
                    entry = Entry::Group(name);
                } else if let Some(name) = head.strip_prefix("attributes ") {
                    entry = Entry::Attributes(name);
                } else if let Some(name) = line.strip_prefix('+') {
                    attributes.clone_from(&sets[name]);
                } else if let Some((name, values)) = line.split_once(':') {
                    attributes.push(Attribute::parse(name, values.trim(), doc));
                    body = "";
                } else {
                    body = line;
                }
                let add = |text: &mut String| *text = format!("{text} {body}").trim().to_owned();
                match entry {
                    Entry::Element(tag) => {
                        add(&mut elements[tag as usize].children);
                        elements[tag as usize].attributes.extend(attributes);
                    }
                    Entry::Group(name) => add(&mut groups[name]),
                    Entry::Attributes(name) => sets.entry(name).or_default().extend(attributes),
                }
            }
        }
        Self { elements, order, groups }
    }

    pub(crate) fn element(&self, tag: Tag) -> &Element {
        &self.elements[tag as usize]
    }

    /// The elements that `name` or `%group` stands for.
    pub(crate) fn resolve(&self, name: &str) -> Vec<Tag> {
        match name.strip_prefix('%') {
            Some(group) => {
                let members = self.groups.get(group).unwrap_or_else(|| panic!("the vocabulary has no group `{group}`"));
                members.split('|').flat_map(|member| self.resolve(member.trim())).unique().collect()
            }
            None => vec![tag_named(name)],
        }
    }
}

fn tag_named(name: &str) -> Tag {
    Tag::from_name(name).unwrap_or_else(|| panic!("the vocabulary has no element `{name}`"))
}

impl Attribute {
    fn parse(name: &str, values: &'static str, doc: String) -> Self {
        let values = match values {
            "text" => Values::Text,
            "integer" => Values::Integer,
            _ => Values::OneOf(values.split('|').map(str::trim).collect()),
        };
        let attr = Attr::from_name(name.trim_end_matches('?')).expect("the build script saw every attribute");
        Self { name: attr, doc, required: !name.ends_with('?'), values }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_is_documented_and_deterministic() {
        for &tag in Tag::ALL {
            let element = VOCABULARY.element(tag);
            assert!(!element.doc.is_empty(), "`{tag}` has no comment");
            assert_eq!(element.automaton().ambiguity(), None, "`{tag}` is ambiguous");
        }
    }

    #[test]
    fn no_attribute_takes_the_name_of_a_place() {
        assert_eq!(["at", "source", "sheet"].map(Attr::from_name), [None; 3]);
    }
}
