//! What the author of a workbook sees, and calamine does not say.

use std::ops::RangeInclusive;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

/// A row and a column, from 0.
pub(super) type Position = (u32, u32);
/// Why a workbook cannot be read.
pub(super) type Damage = Box<dyn std::error::Error>;

/// Of one sheet.
#[derive(Default)]
pub(super) struct Looks {
    pub(super) is_hidden: bool,
    pub(super) hidden_rows: Vec<RangeInclusive<u32>>,
    pub(super) hidden_columns: Vec<RangeInclusive<u32>>,
    /// The cells with struck-out text, and the text that each has left.
    pub(super) struck: FxHashMap<Position, String>,
    /// The formulas with no saved result.
    pub(super) unsaved: Vec<Position>,
    pub(super) merged: Vec<Dimensions>,
}

/// By the name of the sheet.
pub(super) type AllLooks = FxHashMap<String, Looks>;

/// The text of a cell, as it is gathered from its runs.
#[derive(Clone, Default)]
pub(super) struct Runs {
    pub(super) kept: String,
    pub(super) has_struck: bool,
}

impl Runs {
    pub(super) fn add(&mut self, text: &str, is_struck: bool) {
        if is_struck {
            self.has_struck |= !text.trim().is_empty();
            // The lines on either side stay apart.
            self.kept.extend(text.matches('\n'));
        } else {
            self.kept += text;
        }
    }
}

/// A piece of an XML part, with the names of its elements and attributes stripped of their prefixes.
pub(super) enum Piece<'a> {
    Open(&'a str, Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Attributes<'a>(&'a BytesStart<'a>);

impl Attributes<'_> {
    pub(super) fn text(self, name: &str) -> Option<String> {
        let found = self.0.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name)?;
        Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
    }

    pub(super) fn number(self, name: &str) -> Option<u32> {
        self.text(name)?.parse().ok()
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.text(name).map(|value| value == "1" || value == "true")
    }
}

/// Visits the pieces of a part of a zipped workbook. A part that is absent has none.
pub(super) fn scan(bytes: &[u8], part: &str, visit: &mut dyn FnMut(Piece<'_>)) -> Result<(), Damage> {
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes))?;
    let Ok(entry) = archive.by_name(part) else { return Ok(()) };
    let mut reader = quick_xml::Reader::from_reader(std::io::BufReader::new(entry));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => visit(Piece::Open(tag.local_name().as_ref(), Attributes(&tag))),
            Event::End(tag) => visit(Piece::Close(tag.local_name().as_ref())),
            Event::Text(text) => visit(Piece::Text(&text)),
            Event::CData(text) => visit(Piece::Text(&text)),
            Event::GeneralRef(name) => visit(Piece::Text(&quick_xml::escape::unescape(&format!("&{};", &*name))?)),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
