//! Reads the sheets of xlsx, xls and ods workbooks, as their author sees them.
//!
//! calamine gives the values. The crates that also know what is hidden or struck out hold a whole workbook in memory,
//! and each reads one format, so a short scan of each format adds just that.

mod looks;
mod ods;
mod unpacked;
mod xls;
mod xlsx;

use std::io::Cursor;
use std::ops::RangeInclusive;
use std::panic;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use itertools::Itertools;

use self::looks::{Damage, Looks, Position};
use self::unpacked::MOST_UNPACKED;
use super::grid::{Cell, Flaw, Grid, MOST_CELLS, check_size};
use crate::diagnostic::{Diagnostic, Place, Result, Source};

pub(super) struct Sheet {
    pub(super) name: Cell,
    pub(super) grid: Grid,
    pub(super) is_hidden: bool,
    /// The cells with text that are in hidden rows or columns.
    pub(super) hidden: Vec<Place>,
    /// The cells that have lost struck-out text.
    pub(super) struck: Vec<Place>,
}

/// A sheet as the file has it.
struct Stored {
    name: String,
    cells: Vec<(Position, String, Option<Flaw>)>,
    looks: Looks,
}

pub(super) fn sheets(file: Source, bytes: &[u8]) -> Result<Vec<Sheet>> {
    let whole = Place::whole(file);
    unpacked::check_size(bytes, whole)?;
    // calamine indexes past the end of some damaged files.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let read = panic::catch_unwind(|| read(bytes).map_err(|error| error.to_string()));
    panic::set_hook(hook);
    let sheets = read.unwrap_or_else(|_| Err("it is damaged".to_owned())).map_err(|why| {
        Diagnostic::error(whole, format!("cannot read this workbook: {why}"))
            .hint("save it again as xlsx, with no password")
    })?;
    check_size(sheets.iter().map(|sheet| sheet.cells.len()).sum(), 1, whole)?;
    sheets.into_iter().map(|sheet| seen(Source::sheet(file.path(), &sheet.name), sheet)).collect()
}

fn read(bytes: &[u8]) -> std::result::Result<Vec<Stored>, Damage> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let mut all_looks = match &book {
        Sheets::Xlsx(_) => xlsx::looks(bytes)?,
        Sheets::Ods(_) => ods::looks(bytes)?,
        Sheets::Xls(_) => xls::looks(bytes, &book.sheet_names())?,
        Sheets::Xlsb(_) => return Err("it is in the binary format xlsb".into()),
    };
    let worksheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut sheets = Vec::new();
    let mut characters = 0;
    for calamine::Sheet { name, visible, .. } in worksheets.cloned().collect_vec() {
        let mut looks = all_looks.remove(&name).unwrap_or_default();
        looks.is_hidden |= visible != SheetVisible::Visible;
        let mut cells = Vec::new();
        // Many cells may share one long string.
        let mut add = |position: Position, value: &Data| {
            let text = value.to_string();
            let is_date = matches!(value, Data::DateTime(_) | Data::DateTimeIso(_) | Data::DurationIso(_));
            characters += text.len() as u64;
            if !text.trim().is_empty() && cells.len() <= MOST_CELLS {
                cells.push((position, text, is_date.then_some(Flaw::Date)));
            }
            if characters > MOST_UNPACKED { Err("its text is past the limit of 256 MiB") } else { Ok(()) }
        };
        if let Sheets::Xlsx(book) = &mut book {
            // One stray cell far from the rest would make a dense range huge.
            let mut reader = book.worksheet_cells_reader(&name)?;
            while let Some(cell) = reader.next_cell()? {
                add(cell.get_position(), &cell.get_value().clone().into())?;
            }
        } else {
            let range = book.worksheet_range(&name)?;
            let (top, left) = range.start().unwrap_or((0, 0));
            range
                .used_cells()
                .try_for_each(|(row, column, value)| add((top + row as u32, left + column as u32), value))?;
        }
        cells.extend(looks.unsaved.iter().map(|&position| (position, "=".to_owned(), Some(Flaw::NoValue))));
        match &mut book {
            Sheets::Xlsx(book) => looks.merged = book.merge_cells_by_sheet_name(&name)?,
            Sheets::Xls(book) => looks.merged = book.merge_cells_by_sheet_name(&name)?,
            Sheets::Ods(_) | Sheets::Xlsb(_) => {}
        }
        sheets.push(Stored { name, cells, looks });
    }
    Ok(sheets)
}

/// For each of `lines`, which are in order: whether it is in one of `ranges`.
fn are_among(lines: &[u32], ranges: &[RangeInclusive<u32>]) -> Vec<bool> {
    let mut ranges = ranges.iter().sorted_by_key(|range| range.start()).peekable();
    let is_among = |line: &u32| {
        while ranges.next_if(|range| range.end() < line).is_some() {}
        ranges.peek().is_some_and(|range| range.contains(line))
    };
    lines.iter().map(is_among).collect()
}

/// Keeps one row or column of each run that holds nothing.
fn seen(source: Source, Stored { name, cells, looks }: Stored) -> Result<Sheet> {
    let kept = |of: fn(Position) -> u32| {
        let used =
            cells.iter().map(|(position, ..)| *position).chain(looks.merged.iter().map(|range| range.end)).map(of);
        used.flat_map(|line| [line, line.saturating_add(1)]).sorted_unstable().dedup().collect_vec()
    };
    let rows = kept(|at| at.0);
    let columns = kept(|at| at.1);
    let whole = Place::whole(source);
    check_size(rows.len(), columns.len(), whole)?;
    let place = |(row, column): Position| Place::point(source, row.saturating_add(1), column.saturating_add(1));
    let empty_row = |&row: &u32| columns.iter().map(|&column| Cell::at(place((row, column)))).collect_vec();
    let mut grid = rows.iter().map(empty_row).collect_vec();
    let index =
        |(row, column): Position| (rows.partition_point(|&at| at < row), columns.partition_point(|&at| at < column));
    let mut struck = Vec::new();
    for (position, text, flaw) in &cells {
        let (row, column) = index(*position);
        let left = looks.struck.get(position);
        let cell = Cell::new(&left.unwrap_or(text).replace("_x000D_", ""), place(*position))?;
        struck.extend(left.map(|_| cell.place));
        grid[row][column] =
            Cell { flaw: if left.is_some() && cell.is_empty() { Some(Flaw::Struck) } else { *flaw }, ..cell };
    }
    let mut covered = 0;
    for range in looks.merged.iter().filter(|range| range.start.0 <= range.end.0 && range.start.1 <= range.end.1) {
        let (top, left) = index(range.start);
        let (bottom, right) = index(range.end);
        covered += (bottom + 1 - top) * (right + 1 - left);
        check_size(covered, 1, whole)?;
        let origin = grid[top][left].clone();
        if origin.place == place(range.start) {
            grid[top..=bottom].iter_mut().for_each(|row| row[left..=right].fill(origin.clone()));
        }
    }

    let hidden_columns = are_among(&columns, &looks.hidden_columns);
    let mut hidden = Vec::new();
    let mut shown = Vec::new();
    for (cells, is_hidden) in grid.into_iter().zip(are_among(&rows, &looks.hidden_rows)) {
        let (gone, left): (Vec<_>, Vec<_>) =
            cells.into_iter().zip(&hidden_columns).partition(|(_, gone)| is_hidden || **gone);
        hidden.extend(gone.iter().filter(|(cell, _)| !cell.is_empty()).map(|(cell, _)| cell.place));
        shown.extend((!is_hidden).then(|| left.into_iter().map(|(cell, _)| cell).collect()));
    }
    Ok(Sheet {
        name: Cell::new(&name, whole)?,
        grid: Grid::new(shown, whole)?,
        is_hidden: looks.is_hidden,
        hidden,
        struck,
    })
}
