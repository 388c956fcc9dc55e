//! Reads a dump, or a plain JavaML document.
//!
//! A first pass checks the document's nesting and cuts it into units, which are then read on all cores. Only plain JavaML
//! goes through xmltree, which has no positions, no bound on depth, and needs ten times the arena's memory.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rayon::prelude::*;
use xmltree::{Element, XMLNode};

use super::dom::{bad_extension, stray_text};
use super::escape::{restore, write_place};
use super::extension::{Foreign, is_extension};
use super::{Ir, MAX_DEPTH, NodeId, Tag, VERSION, deeper, javaml};
use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source, fail};

/// xmltree recurses once for each level, in parsing and in dropping.
const STACK_FOR_A_LEVEL: usize = 8 << 10;

/// A piece of the document that is read alone.
struct Unit {
    bytes: Range<usize>,
    /// The unit that holds this one. Such a container is only its start tag.
    parent: Option<usize>,
    is_container: bool,
    depth: usize,
    /// Of a container: how many units it holds, and its `x-` elements.
    children: usize,
    foreign: Vec<Foreign>,
}

struct Document<'a> {
    text: &'a str,
    lines: &'a (dyn Fn(usize) -> Place + Sync),
    /// The offset of each element that is no extension, in document order.
    starts: Vec<usize>,
    units: Vec<Unit>,
}

/// An element whose end tag is still to come.
struct Open {
    id: NodeId,
    /// The place that its children inherit.
    place: Place,
    start: usize,
    children: usize,
}

type Attributes<'a> = Vec<(&'a str, Cow<'a, str>)>;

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
        let Ok(Event::Start(tag) | Event::Empty(tag)) = Reader::from_str(&text[root.bytes.clone()]).read_event() else {
            unreachable!("a unit begins with its start tag")
        };
        let attributes = document.attributes(&tag, root.bytes.start)?;
        let version = attributes.iter().find(|(name, _)| *name == "version").map(|(_, value)| value.as_ref());
        match (local(tag.name().0), version) {
            ("java-source-program", _) => document.read_javaml(root),
            ("ir", Some(VERSION)) => crate::job::in_parallel(|| document.read_dump()),
            ("ir", version) => {
                let found = version.map_or("no version".to_owned(), |version| format!("version {version}"));
                fail(document.place(0), format!("this dump has {found}, and this release reads version {VERSION}"))
            }
            (other, _) => fail(document.place(0), format!("this is not an IR dump: its root is `{other}`, not `ir`")),
        }
    }
}

/// A name without the prefix of its namespace.
fn local(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// Whether text between tags, as it is written, is only white space.
fn is_blank(written: &str) -> bool {
    written.trim_ascii().is_empty() || quick_xml::escape::unescape(written).is_ok_and(|text| text.trim().is_empty())
}

/// The end of the element whose start tag was just read.
fn skip(reader: &mut Reader<&[u8]>, event: &Event<'_>) -> quick_xml::Result<usize> {
    if let Event::Start(tag) = event {
        reader.read_to_end(tag.name())?;
    }
    Ok(reader.buffer_position() as usize)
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
                Event::Start(tag) | Event::Empty(tag) if depth > 0 && is_extension(tag.name().0) => {
                    let end = skip(&mut reader, &event).map_err(|error| here(format!("malformed XML: {error}")))?;
                    match containers.last() {
                        Some(&container) if depth == containers.len() => {
                            let foreign = self.foreign(self.units[container].children, start..end)?;
                            self.units[container].foreign.push(foreign);
                        }
                        Some(_) => {}
                        // xmltree will recurse into those of plain JavaML.
                        None => _ = self.foreign(0, start..end)?,
                    }
                }
                Event::Start(tag) | Event::Empty(tag) => {
                    let opens = matches!(event, Event::Start(_));
                    if depth == 0 && !self.units.is_empty() {
                        return Err(here("a document has one root element, and this is a second".to_owned()).into());
                    }
                    if depth == containers.len() {
                        let name = Tag::from_name(tag.name().0);
                        let is_container =
                            opens && matches!((depth, name), (0, Some(Tag::Ir)) | (1, Some(Tag::JavaSourceProgram)));
                        let parent = containers.last().copied();
                        containers.extend(is_container.then_some(self.units.len()));
                        parent.into_iter().for_each(|parent| self.units[parent].children += 1);
                        let foreign = Vec::new();
                        self.units.push(Unit { bytes: start..end, parent, is_container, depth, children: 0, foreign });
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

    fn malformed(&self, offset: usize, error: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error((self.lines)(offset), format!("malformed XML: {error}"))
    }

    fn foreign(&self, position: usize, bytes: Range<usize>) -> Result<Foreign> {
        Foreign::new(position, &self.text[bytes.clone()]).or_else(|why| bad_extension((self.lines)(bytes.start), &why))
    }

    /// Those of the tag at `offset`, without the declarations of namespaces, which XSLT adds unasked.
    fn attributes<'t>(&self, tag: &'t BytesStart<'_>, offset: usize) -> Result<Attributes<'t>> {
        let mut all = Attributes::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| self.malformed(offset, error))?;
            if attribute.key.as_namespace_binding().is_none() {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                all.push((local(attribute.key.0), value.map_err(|error| self.malformed(offset, error))?));
            }
        }
        Ok(all)
    }

    /// A document whose root holds the unit, and the place that the unit's children inherit.
    fn read_unit(&self, unit: &Unit, inherited: Place) -> Result<(Ir, Place)> {
        let mut ir = Ir::new();
        let mut reader = Reader::from_str(&self.text[unit.bytes.clone()]);
        let mut open = vec![Open { id: Ir::ROOT, place: inherited, start: unit.bytes.start, children: 0 }];
        loop {
            let start = unit.bytes.start + reader.buffer_position() as usize;
            let event = reader.read_event().map_err(|error| self.malformed(start, error))?;
            let end = unit.bytes.start + reader.buffer_position() as usize;
            let outer = open.last_mut().expect("the first pass has matched the tags");
            match &event {
                Event::Start(tag) | Event::Empty(tag) if is_extension(tag.name().0) => {
                    let end = skip(&mut reader, &event).map_err(|error| self.malformed(start, error))?;
                    let foreign = self.foreign(outer.children, start..unit.bytes.start + end)?;
                    ir.extensions_mut(outer.id).elements.push(foreign);
                }
                Event::Start(tag) | Event::Empty(tag) => {
                    let attributes = self.attributes(tag, start)?;
                    let (id, place) =
                        ir.open(local(tag.name().0), &attributes, outer.place, &|| (self.lines)(start))?;
                    ir.append(outer.id, id);
                    outer.children += 1;
                    if unit.is_container {
                        unit.foreign.iter().for_each(|foreign| ir.extensions_mut(id).elements.push(foreign.clone()));
                        return Ok((ir, place));
                    } else if matches!(event, Event::Start(_)) {
                        open.push(Open { id, place, start, children: 0 });
                    }
                }
                Event::End(_) => _ = open.pop(),
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if !is_blank(&self.text[start..end]) => {
                    return stray_text((self.lines)(outer.start), ir.node(outer.id).tag());
                }
                Event::Eof => return Ok((ir, inherited)),
                _ => {}
            }
        }
    }

    fn read_dump(&self) -> Result<Ir> {
        let mut inherited = vec![Place::NONE; self.units.len()];
        for (index, unit) in self.units.iter().enumerate().skip(1).filter(|(_, unit)| unit.is_container) {
            inherited[index] = self.read_unit(unit, Place::NONE)?.1;
        }
        let read = |unit: &Unit| self.read_unit(unit, unit.parent.map_or(Place::NONE, |parent| inherited[parent]));
        let mut ir = Ir::new();
        self.read_root(&mut ir)?;
        let mut ids = vec![Ir::ROOT];
        // Batches keep few parts alive beside the whole.
        for batch in self.units[1..].chunks(256) {
            for (unit, part) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>()) {
                let parent: NodeId = ids[unit.parent.unwrap_or_default()];
                ir.graft(parent, part?.0);
                ids.extend(ir.node(parent).last().map(|node| node.id()));
            }
        }
        // Nodes were made in document order, so a node's index is its element's.
        ir.verify_at(|node| self.place(node.id().index()))?;
        Ok(ir)
    }

    /// Takes the root's extensions. Its other attributes, such as the location of a schema, are passed over.
    fn read_root(&self, ir: &mut Ir) -> Result<()> {
        let root = &self.units[0];
        if let Ok(Event::Start(tag) | Event::Empty(tag)) = Reader::from_str(&self.text[root.bytes.clone()]).read_event()
        {
            for (name, value) in self.attributes(&tag, root.bytes.start)?.iter().filter(|(name, _)| is_extension(name))
            {
                ir.extensions_mut(Ir::ROOT).attrs.push(((*name).to_owned(), restore(value).into_owned()));
            }
        }
        root.foreign.iter().for_each(|foreign| ir.extensions_mut(Ir::ROOT).elements.push(foreign.clone()));
        Ok(())
    }

    fn read_javaml(&self, unit: &Unit) -> Result<Ir> {
        let stack = (unit.depth + 128) * STACK_FOR_A_LEVEL;
        stacker::maybe_grow(stack, 2 * stack, || {
            let mut program = Element::parse(self.text[unit.bytes.clone()].as_bytes())
                .or_else(|error| fail(self.place(0), format!("in this element, counting lines from it: {error}")))?;
            self.add_places(&mut program, Place::NONE, &mut 0);
            javaml::upgrade(&mut program);
            let mut ir = Ir::new();
            let id = ir.add_element(&program)?;
            ir.append(Ir::ROOT, id);
            ir.verify()?;
            Ok(ir)
        })
    }

    fn add_places(&self, element: &mut Element, parent: Place, index: &mut usize) {
        let place = self.place(*index);
        *index += 1;
        write_place(place, parent, |name, value| drop(element.attributes.insert(name.to_owned(), value.to_owned())));
        let children = element.children.iter_mut().filter_map(XMLNode::as_mut_element);
        for child in children.filter(|child| child.prefix.is_some() || !is_extension(&child.name)) {
            deeper(|| self.add_places(child, place, index));
        }
    }
}
