//! Streams a tree out as XML.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesEnd, BytesStart, Event};

use super::escape::{protect, write_place};
use super::{Ir, Node, deeper};
use crate::diagnostic::Place;

/// Indentation stops growing here, so that a dump's size is linear in its tree's.
const INDENT: &[u8; 41] = b"\n                                        ";

impl Ir {
    /// Writes the document as a dump, which [`Ir::from_xml`] reads back whole.
    pub fn write_xml(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = Writer::new(io::BufWriter::with_capacity(1 << 16, out));
        writer.get_mut().write_all(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
        write_element(&mut writer, &mut String::new(), self.root(), Place::NONE, 0)?;
        writer.get_mut().write_all(b"\n")?;
        writer.get_mut().flush()
    }
}

fn write_element(
    writer: &mut Writer<impl Write>,
    tag: &mut String,
    node: Node<'_>,
    parent: Place,
    depth: usize,
) -> io::Result<()> {
    let name = node.tag().name();
    let indent = &INDENT[..INDENT.len().min(depth + 1)];
    tag.clear();
    tag.push_str(name);
    node.attrs().for_each(|(name, value)| push_attribute(tag, name.name(), value));
    let mut foreign = &[][..];
    if let Some(extensions) = node.extensions() {
        extensions.attrs.iter().for_each(|(name, value)| push_attribute(tag, name, value));
        foreign = &extensions.elements;
    }
    if depth > 0 {
        write_place(node.place(), parent, |name, value| push_attribute(tag, name, value));
    }
    writer.get_mut().write_all(indent)?;
    let start = BytesStart::from_content(tag.as_str(), name.len());
    if node.first().is_none() && foreign.is_empty() {
        return writer.write_event(Event::Empty(start));
    }
    writer.write_event(Event::Start(start))?;
    let mut foreign = foreign.iter().peekable();
    for (position, child) in node.children().map(Some).chain([None]).enumerate() {
        while let Some(element) = foreign.next_if(|element| element.position <= position || child.is_none()) {
            writer.get_mut().write_all(&INDENT[..INDENT.len().min(depth + 2)])?;
            writer.get_mut().write_all(element.xml().as_bytes())?;
        }
        if let Some(child) = child {
            deeper(|| write_element(writer, tag, child, node.place(), depth + 1))?;
        }
    }
    writer.get_mut().write_all(indent)?;
    writer.write_event(Event::End(BytesEnd::new(name)))
}

/// Line breaks and tabs become references, since a reader turns literal ones into spaces.
pub(super) fn push_attribute(tag: &mut String, name: &str, value: &str) {
    tag.extend([" ", name, "=\""]);
    if value.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'&' | b'<' | b'>')) {
        tag.push_str(value);
    } else {
        for c in protect(value).chars() {
            match c {
                '"' => tag.push_str("&quot;"),
                '&' => tag.push_str("&amp;"),
                '<' => tag.push_str("&lt;"),
                '>' => tag.push_str("&gt;"),
                '\n' => tag.push_str("&#10;"),
                '\r' => tag.push_str("&#13;"),
                '\t' => tag.push_str("&#9;"),
                c => tag.push(c),
            }
        }
    }
    tag.push('"');
}
