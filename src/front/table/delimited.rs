//! Reads CSV and TSV, with commas, semicolons or tabs.

use csv::{ReaderBuilder, StringRecord};

use super::grid::{Cell, Grid, check_size};
use super::words::corner;
use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source};

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    // Text in memory, in records of any length, cannot fail to be read.
    reader.into_records().map_while(std::result::Result::ok)
}

/// Cells hold commas and semicolons too, but only the delimiter is on nearly every line.
fn delimiter(text: &str) -> u8 {
    let score = |&delimiter: &u8| {
        let rows: Vec<StringRecord> = records(text, delimiter).take(500).collect();
        let split = rows.iter().filter(|row| row.len() > 1).count();
        // A first cell that says what it is has been cut at the right place.
        let has_corner = rows.iter().any(|row| row.len() > 1 && corner(row[0].trim()).is_some());
        (
            has_corner,
            100 * split / rows.len().max(1),
            delimiter == b'\t',
            rows.iter().map(StringRecord::len).sum::<usize>(),
        )
    };
    (*b";,\t").into_iter().max_by_key(score).unwrap_or(b',')
}

pub(super) fn grid(source: Source, text: &str) -> Result<Grid> {
    let index = LineIndex::new(source, text);
    let delimiter = delimiter(text);
    let whole = Place::whole(source);
    let mut rows = Vec::new();
    let mut last_line = 0;
    let mut cells = 0;
    for record in records(text, delimiter) {
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let mut at = text.len() - text[from..].trim_start_matches(['\r', '\n']).len();
        if index.place(at..at).line > last_line + 1 {
            rows.push(Vec::new());
        }
        cells += record.len();
        check_size(cells, 1, whole)?;
        let mut row = Vec::new();
        for field in &record {
            let is_quoted = text[at..].starts_with('"');
            let end = at + field.len() + if is_quoted { 2 + field.matches('"').count() } else { 0 };
            let place = index.place(at..text.floor_char_boundary(end));
            if is_quoted && end > text.len() {
                let error = Diagnostic::error(index.place(at..at + 1), "this quotation mark is never closed");
                return Err(error.hint("inside a quoted cell, write a quotation mark twice").into());
            }
            last_line = place.end_line;
            row.push(Cell::new(field, place)?);
            at = text.floor_char_boundary(end + 1);
        }
        rows.push(row);
    }
    Grid::new(rows, whole)
}
