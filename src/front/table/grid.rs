//! Cells in rows and columns, whatever file they came from.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Diagnostic, Place, Result, fail};

/// Koike's largest table has 12,720 cells.
pub(crate) const MOST_CELLS: usize = 4_000_000;
/// As much as a spreadsheet's cell can hold.
const LONGEST_CELL: usize = 32_767;

/// The cells that a merged cell covers are copies of it, with its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cell {
    /// Trimmed, with `\n` between lines.
    pub(super) text: Rc<str>,
    pub(super) place: Place,
    pub(super) flaw: Option<Flaw>,
}

/// Why a cell's text is not what its author meant. It matters only if the cell is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    Date,
    /// A formula whose result was not saved.
    NoValue,
    /// All its text is struck out, and so gone.
    Struck,
    /// Markdown drops the cells after it.
    Overfull,
    /// A bar ends it in the middle of a piece of code.
    Cut,
}

impl Cell {
    pub(super) fn new(text: &str, place: Place) -> Result<Self> {
        if text.len() > LONGEST_CELL && text.chars().count() > LONGEST_CELL {
            return fail(place, format!("this cell is past the limit of {LONGEST_CELL} characters"));
        }
        let is_usual = |c: char| matches!(c, ' '..='~' | '→' | '←' | '×');
        if text.chars().all(is_usual) {
            return Ok(Self { text: text.trim().into(), place, flaw: None });
        }
        // Macs write ガ and é as two characters each.
        let visible: String =
            text.nfc().filter(|c| !['\u{200B}', '\u{FEFF}', '\u{FE0F}', '\u{FE0E}'].contains(c)).collect();
        let text = visible.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).join("\n");
        Ok(Self { text: text.into(), place, flaw: None })
    }

    pub(super) fn at(place: Place) -> Self {
        Self { place, ..Self::default() }
    }

    /// Fails if the cell cannot be taken at its word.
    pub(super) fn check(&self) -> Result<()> {
        const ERRORS: [&str; 8] = ["#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#N/A", "#NUM!", "#NULL!", "#SPILL!"];
        let (message, hint) = match self.flaw {
            Some(Flaw::Date) => (
                "this cell holds a date or a time".to_owned(),
                "a spreadsheet turns `1-3` into a date; format the cell as text, and type it again",
            ),
            Some(Flaw::NoValue) => (
                "this cell holds a formula whose result was not saved".to_owned(),
                "open the workbook in a spreadsheet program, and save it",
            ),
            Some(Flaw::Overfull) => {
                ("this row has more cells than its header".to_owned(), "inside a cell, write `or` or `\\|\\|` for `||`")
            }
            Some(Flaw::Cut) => {
                ("a `|` cuts the code in this cell in two".to_owned(), "inside a cell, write `or` or `\\|\\|` for `||`")
            }
            _ if self.text.starts_with('#') && ERRORS.contains(&&*self.text) => {
                (format!("the formula in this cell gives {}", self.text), "mend the formula, or type the text")
            }
            Some(Flaw::Struck) | None => return Ok(()),
        };
        Err(Diagnostic::error(self.place, message).hint(hint).into())
    }

    pub(super) fn is_struck(&self) -> bool {
        self.flaw == Some(Flaw::Struck)
    }

    /// The parts of one cell, each on its lines.
    pub(super) fn joined(parts: &[Self]) -> Self {
        if let [only] = parts { only.clone() } else { parts[0].with(&parts.iter().map(|part| &part.text).join("\n")) }
    }

    /// A part of this cell, or another reading of it.
    pub(super) fn with(&self, text: &str) -> Self {
        Self { text: text.trim().into(), place: self.place, flaw: self.flaw }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The text on one line, with single spaces.
    pub(super) fn name(&self) -> String {
        self.text.split_whitespace().join(" ")
    }
}

/// The cells that hold text, a merged one once.
pub(super) fn filled<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<&'a Cell> {
    let mut cells = cells.into_iter().filter(|cell| !cell.is_empty()).collect_vec();
    let position = |cell: &Cell| (cell.place.line, cell.place.column);
    if !cells.is_sorted_by(|first, second| position(first) < position(second)) {
        let mut seen = FxHashSet::default();
        cells.retain(|cell| seen.insert(cell.place));
    }
    cells
}

/// Rows of equal length.
#[derive(Clone, Default)]
pub(super) struct Grid {
    pub(super) rows: Vec<Vec<Cell>>,
}

impl Grid {
    /// Pads short rows with empty cells, placed just past their ends.
    pub(super) fn new(mut rows: Vec<Vec<Cell>>, whole: Place) -> Result<Self> {
        let width =
            rows.iter().map(|row| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)).max();
        let width = width.unwrap_or_default();
        check_size(rows.len(), width, whole)?;
        for row in &mut rows {
            let last = row.last().map_or(whole, |cell| cell.place);
            let past = |by: usize| Place::point(last.source, last.end_line, last.end_column + by as u32);
            row.extend((0..width.saturating_sub(row.len())).map(|by| Cell::at(past(by))));
            row.truncate(width);
        }
        Ok(Self { rows })
    }

    pub(super) fn width(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| &row[column])
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.rows.iter().flatten()
    }

    pub(super) fn is_blank(&self, row: usize) -> bool {
        self.rows[row].iter().all(Cell::is_empty)
    }

    /// The place of the first cell with text.
    pub(super) fn place(&self) -> Place {
        self.rows.iter().flatten().find(|cell| !cell.is_empty()).map_or(Place::NONE, |cell| cell.place)
    }

    /// Part of the grid, without empty rows and columns at its edges.
    pub(super) fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let used = |row: &&Vec<Cell>| row[columns.clone()].iter().any(|cell| !cell.is_empty());
        let rows = &self.rows[rows];
        let (Some(top), Some(bottom)) =
            (rows.iter().position(|row| used(&row)), rows.iter().rposition(|row| used(&row)))
        else {
            return Self::default();
        };
        let mut inside = columns.clone().filter(|&column| rows.iter().any(|row| !row[column].is_empty()));
        let left = inside.next().unwrap_or_default();
        let right = inside.next_back().unwrap_or(left);
        Self { rows: rows[top..=bottom].iter().map(|row| row[left..=right].to_vec()).collect() }
    }

    pub(super) fn rows(&self, rows: Range<usize>) -> Self {
        self.part(rows, 0..self.width())
    }

    /// The runs of rows that blank rows separate.
    pub(super) fn blocks(&self) -> Vec<Range<usize>> {
        let rows = (0..self.rows.len()).filter(|&row| !self.is_blank(row)).map(|row| row..row + 1);
        rows.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }).collect()
    }
}

pub(super) fn check_size(rows: usize, columns: usize, whole: Place) -> Result<()> {
    if rows.saturating_mul(columns.max(1)) > MOST_CELLS {
        return fail(whole, format!("this is past the limit of {MOST_CELLS} cells in a sheet"));
    }
    Ok(())
}
