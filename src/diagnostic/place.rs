//! Text ranges and sheet cells.

use std::fmt;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use indexmap::IndexSet;

type SourceName = (&'static str, Option<&'static str>);

/// Names are interned for the life of the process, so that a place is `Copy` and means the same in every tree.
static SOURCES: LazyLock<RwLock<IndexSet<SourceName>>> = LazyLock::new(|| RwLock::new(IndexSet::from([("", None)])));

/// A text file, or one sheet of a workbook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source(u32);

impl Source {
    /// The text file at `path`.
    pub fn file(path: &str) -> Self {
        Self::intern(path, None)
    }

    /// The sheet called `sheet` in the workbook at `path`.
    pub fn sheet(path: &str, sheet: &str) -> Self {
        Self::intern(path, Some(sheet))
    }

    pub(crate) fn intern(path: &str, sheet: Option<&str>) -> Self {
        let mut sources = SOURCES.write().unwrap_or_else(PoisonError::into_inner);
        let known: &IndexSet<(&str, Option<&str>)> = &sources;
        let leak = |text: &str| &*String::leak(text.to_owned());
        let index = known.get_index_of(&(path, sheet));
        Self(index.unwrap_or_else(|| sources.insert_full((leak(path), sheet.map(leak))).0) as u32)
    }

    fn name(self) -> SourceName {
        SOURCES.read().unwrap_or_else(PoisonError::into_inner)[self.0 as usize]
    }

    /// The path, as the user gave it.
    pub fn path(self) -> &'static str {
        self.name().0
    }

    /// The name of the sheet, in a workbook.
    pub fn sheet_name(self) -> Option<&'static str> {
        self.name().1
    }
}

/// A range of text or a sheet's cell. Lines and columns count characters from 1; line 0 is the whole source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file or sheet.
    pub source: Source,
    /// The first line, or the cell's row.
    pub line: u32,
    /// The first column.
    pub column: u32,
    /// The last line.
    pub end_line: u32,
    /// The column just past the end.
    pub end_column: u32,
}

impl Place {
    /// No place: for faults of usage, which no source holds.
    pub const NONE: Self = Self::whole(Source(0));

    /// The whole of `source`.
    pub const fn whole(source: Source) -> Self {
        Self { source, line: 0, column: 0, end_line: 0, end_column: 0 }
    }

    /// One character of a text, or one cell of a sheet.
    pub fn point(source: Source, line: u32, column: u32) -> Self {
        Self { source, line, column, end_line: line, end_column: column.saturating_add(1) }
    }

    /// The whole of the file at `path`.
    pub(crate) fn file(path: &std::path::Path) -> Self {
        Self::whole(Source::file(&path.to_string_lossy()))
    }

    /// The place without its file: `14:9`, or `Sheet!B3`.
    pub(crate) fn within_file(self) -> String {
        match (self.source.sheet_name(), self.line) {
            (None, 0) => String::new(),
            (None, line) => format!("{line}:{}", self.column),
            (Some(sheet), 0) => sheet.to_owned(),
            (Some(sheet), row) => format!("{sheet}!{}{row}", column_letters(self.column)),
        }
    }
}

fn column_letters(mut column: u32) -> String {
    let mut letters = String::new();
    while column > 0 {
        letters.insert(0, char::from(b'A' + ((column - 1) % 26) as u8));
        column = (column - 1) / 26;
    }
    letters
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let within = self.within_file();
        write!(f, "{}{}{within}", self.source.path(), if within.is_empty() { "" } else { ":" })
    }
}

/// Turns byte offsets in one text into places, in logarithmic time however long its lines are.
pub(crate) struct LineIndex {
    source: Source,
    /// The character offset of each line's start.
    lines: Vec<usize>,
    /// For each character of several bytes: its end, and the surplus bytes up to there.
    wide: Vec<(usize, usize)>,
}

impl LineIndex {
    pub(crate) fn new(source: Source, text: &str) -> Self {
        let mut lines = vec![0];
        let mut wide = Vec::new();
        let mut surplus = 0;
        let bytes = text.as_bytes();
        for (offset, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || (byte == b'\r' && bytes.get(offset + 1) != Some(&b'\n')) {
                lines.push(offset + 1 - surplus);
            } else if byte >= 0xC0 {
                let length = byte.leading_ones() as usize;
                surplus += length - 1;
                wide.push((offset + length, surplus));
            }
        }
        Self { source, lines, wide }
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let before = self.wide.partition_point(|&(end, _)| end <= offset);
        let offset = offset - before.checked_sub(1).map_or(0, |last| self.wide[last].1);
        let line = self.lines.partition_point(|&start| start <= offset);
        (line as u32, (offset - self.lines[line - 1] + 1) as u32)
    }

    pub(crate) fn place(&self, bytes: Range<usize>) -> Place {
        let (line, column) = self.position(bytes.start);
        let (end_line, end_column) = self.position(bytes.end);
        Place { source: self.source, line, column, end_line, end_column }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let text = "a\r\n再生 x\rz";
        let index = LineIndex::new(Source::file("f"), text);
        let at = |c: char| index.place(text.find(c).unwrap()..text.len()).to_string();
        assert_eq!([at('a'), at('x'), at('z')], ["f:1:1", "f:2:4", "f:3:1"]);
    }

    #[test]
    fn cells_are_named_as_spreadsheets_name_them() {
        assert_eq!(Place::point(Source::sheet("b.xlsx", "S"), 3, 28).to_string(), "b.xlsx:S!AB3");
    }
}
