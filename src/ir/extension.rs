//! The attributes and elements whose names begin with `x-`. They are a toolsmith's own, and mean nothing to us.
//!
//! They lie beside the tree and not in it, so that no pass has to step over them.

use quick_xml::Reader;
use quick_xml::events::Event;
use xmltree::{Element, EmitterConfig};

const PREFIX: &str = "x-";
/// xmltree recurses once for each level.
const DEEPEST: usize = 100;

pub(crate) fn is_extension(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// All the extensions of one node.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Extensions {
    pub(crate) attrs: Vec<(String, String)>,
    pub(crate) elements: Vec<Foreign>,
}

impl Extensions {
    pub(crate) fn attr(&self, name: &str) -> Option<&str> {
        self.attrs.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Whether the two give one attribute different values.
    pub(super) fn clash(&self, other: &Self) -> bool {
        other.attrs.iter().any(|(name, value)| self.attr(name).is_some_and(|own| own != value))
    }

    /// Adds what only `other` has.
    pub(super) fn absorb(&mut self, other: &Self) {
        for (name, value) in &other.attrs {
            if self.attr(name).is_none() {
                self.attrs.push((name.clone(), value.clone()));
            }
        }
        self.elements.extend(other.elements.iter().cloned());
        self.elements.sort_by_key(|element| element.position);
    }
}

/// An `x-` element, which may hold any XML.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Foreign {
    /// How many of the node's own children come before it.
    pub(super) position: usize,
    /// As it was written.
    xml: String,
}

impl Foreign {
    pub(super) fn new(position: usize, xml: &str) -> Result<Self, String> {
        let mut reader = Reader::from_str(xml);
        let mut depth = 0;
        loop {
            match reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(_) if depth == DEEPEST => return Err(format!("it is nested past the limit of {DEEPEST}")),
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                Event::Eof => break,
                _ => {}
            }
        }
        Element::parse(xml.as_bytes()).map_err(|error| error.to_string())?;
        Ok(Self { position, xml: xml.to_owned() })
    }

    pub(super) fn from_element(position: usize, element: &Element) -> Result<Self, String> {
        let mut xml = Vec::new();
        let config = EmitterConfig::new().write_document_declaration(false);
        element.write_with_config(&mut xml, config).map_err(|error| error.to_string())?;
        Self::new(position, str::from_utf8(&xml).map_err(|error| error.to_string())?)
    }

    /// An element that our own writer made of others that were checked.
    pub(super) fn last(xml: String) -> Self {
        Self { position: usize::MAX, xml }
    }

    pub(super) fn xml(&self) -> &str {
        &self.xml
    }

    pub(crate) fn to_element(&self) -> Element {
        Element::parse(self.xml.as_bytes()).expect("it was parsed when it was made")
    }
}
