//! Reads a dump, or a plain JavaML document.
//!
//! xmltree has no positions, no bound on depth, and needs ten times the arena's memory. So a streaming pass first
//! checks the document and cuts it into units, and xmltree then reads a unit at a time.

use std::ops::Range;
use std::sync::LazyLock;

use quick_xml::Reader;
use quick_xml::events::Event;
use rayon::prelude::*;
use xmltree::{Element, XMLNode};

use super::dom::stated_place;
use super::escape::write_place;
use super::{Ir, MAX_DEPTH, NodeId, Tag, VERSION, deeper, javaml};
use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source, fail};

/// xmltree recurses once for each level, in parsing and in dropping.
const STACK_FOR_A_LEVEL: usize = 8 << 10;

/// A piece of the document that xmltree reads alone.
struct Unit {
    bytes: Range<usize>,
    /// The unit's first element, in document order.
    first: usize,
    /// The unit that holds this one. Such a container is only its start tag.
    parent: Option<usize>,
    is_container: bool,
    depth: usize,
}

struct Document<'a> {
    text: &'a str,
    lines: &'a (dyn Fn(usize) -> Place + Sync),
    /// The offset of each element, in document order.
    starts: Vec<usize>,
    units: Vec<Unit>,
}

impl Ir {
    /// Reads and verifies a dump or a plain JavaML document; `source` names it in errors.
    pub fn from_xml(text: &str, source: Source) -> Result<Self> {
        let index = LazyLock::new(|| LineIndex::new(source, text));
        let lines = |offset: usize| index.place(offset..offset + 1);
        let mut document = Document { text, lines: &lines, starts: Vec::new(), units: Vec::new() };
        document.scan()?;
        let Some(root) = document.units.first() else {
            return fail(Place::whole(source), "this is not an IR dump: it has no `ir` element");
        };
        document.with_element(root, |element| match (element.name.as_str(), element.attributes.get("version")) {
            ("java-source-program", _) => document.read_javaml(element),
            ("ir", Some(version)) if version == VERSION => crate::job::in_parallel(|| document.read_dump()),
            ("ir", version) => {
                let found = version.map_or("no version".to_owned(), |version| format!("version {version}"));
                fail(document.place(0), format!("this dump has {found}, and this release reads version {VERSION}"))
            }
            (other, _) => fail(document.place(0), format!("this is not an IR dump: its root is `{other}`, not `ir`")),
        })
    }
}

impl Document<'_> {
    fn place(&self, element: usize) -> Place {
        (self.lines)(self.starts[element])
    }

    fn scan(&mut self) -> Result<()> {
        let mut reader = Reader::from_str(self.text);
        let mut containers = Vec::<usize>::new();
        let mut depth = 0;
        loop {
            let start = reader.buffer_position() as usize;
            let here = |message: String| Diagnostic::error((self.lines)(start), message);
            let event = reader.read_event().map_err(|error| here(format!("malformed XML: {error}")))?;
            let end = reader.buffer_position() as usize;
            match &event {
                Event::Start(tag) | Event::Empty(tag) => {
                    let opens = matches!(event, Event::Start(_));
                    if depth == 0 && !self.units.is_empty() {
                        return Err(here("a document has one root element, and this is a second".to_owned()).into());
                    }
                    if depth == containers.len() {
                        let name = Tag::from_name(&self.text[start + 1..][..tag.name().as_ref().len()]);
                        let is_container =
                            opens && matches!((depth, name), (0, Some(Tag::Ir)) | (1, Some(Tag::JavaSourceProgram)));
                        let parent = containers.last().copied();
                        containers.extend(is_container.then_some(self.units.len()));
                        self.units.push(Unit {
                            bytes: start..end,
                            first: self.starts.len(),
                            parent,
                            is_container,
                            depth,
                        });
                    }
                    if depth >= MAX_DEPTH {
                        return Err(here(format!("nesting is past the limit of {MAX_DEPTH} levels")).into());
                    }
                    self.starts.push(start);
                    depth += usize::from(opens);
                }
                Event::End(_) if depth == containers.len() => {
                    containers.pop();
                    depth -= 1;
                }
                Event::End(_) => {
                    if let Some(unit) = self.units.last_mut() {
                        (unit.bytes.end, unit.depth) = (end, unit.depth.max(depth));
                    }
                    depth -= 1;
                }
                Event::DocType(_) if self.text[start..end].contains("<!ENTITY") => {
                    return Err(here("entity definitions are past the limit: a dump may have none".to_owned()).into());
                }
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)
                    if depth == containers.len() && !self.text[start..end].trim().is_empty() =>
                {
                    return Err(here("this is not an IR dump: it has text outside attributes".to_owned()).into());
                }
                Event::Eof if depth > 0 => {
                    return Err(here("the document ends before its elements do".to_owned()).into());
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn with_element<T>(&self, unit: &Unit, read: impl FnOnce(&mut Element) -> Result<T>) -> Result<T> {
        let text = &self.text[unit.bytes.clone()];
        let closed = unit.is_container.then(|| format!("{}/>", &text[..text.len() - 1]));
        let stack = (unit.depth + 32) * STACK_FOR_A_LEVEL;
        stacker::maybe_grow(stack, 2 * stack, || match Element::parse(closed.as_deref().unwrap_or(text).as_bytes()) {
            Ok(mut element) => read(&mut element),
            Err(error) => fail(self.place(unit.first), format!("in this element, counting lines from it: {error}")),
        })
    }

    fn read_dump(&self) -> Result<Ir> {
        let mut inherited = vec![Place::NONE; self.units.len()];
        for (index, unit) in self.units.iter().enumerate().skip(1).filter(|(_, unit)| unit.is_container) {
            inherited[index] =
                self.with_element(unit, |element| Ok(stated_place(element, Place::NONE).unwrap_or_default()))?;
        }
        let read = |unit: &Unit| {
            self.with_element(unit, |element| {
                let mut part = Ir::new();
                let place = unit.parent.map_or(Place::NONE, |parent| inherited[parent]);
                let id = part.add_located(element, place, &|id| self.place(unit.first + id.index() - 1))?;
                part.append(Ir::ROOT, id);
                Ok(part)
            })
        };
        let mut ir = Ir::new();
        let mut ids = vec![Ir::ROOT];
        // Batches keep few parts alive beside the whole.
        for batch in self.units[1..].chunks(256) {
            for (unit, part) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>()) {
                let parent: NodeId = ids[unit.parent.unwrap_or_default()];
                ir.graft(parent, part?);
                ids.extend(ir.node(parent).last().map(|node| node.id()));
            }
        }
        // Nodes were made in document order, so a node's index is its element's.
        ir.verify_at(|node| self.place(node.id().index()))?;
        Ok(ir)
    }

    fn read_javaml(&self, program: &mut Element) -> Result<Ir> {
        self.add_places(program, Place::NONE, &mut 0);
        javaml::upgrade(program);
        let mut ir = Ir::new();
        let id = ir.add_element(program)?;
        ir.append(Ir::ROOT, id);
        ir.verify()?;
        Ok(ir)
    }

    fn add_places(&self, element: &mut Element, parent: Place, index: &mut usize) {
        let place = self.place(*index);
        *index += 1;
        write_place(place, parent, |name, value| drop(element.attributes.insert(name.to_owned(), value.to_owned())));
        for child in element.children.iter_mut().filter_map(XMLNode::as_mut_element) {
            deeper(|| self.add_places(child, place, index));
        }
    }
}
