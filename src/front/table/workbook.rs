//! Reads the sheets of xlsx, xls and ods workbooks.

use std::io::Cursor;
use std::panic;

use calamine::{Data, Dimensions, Reader, SheetType, Sheets};
use itertools::Itertools;

use super::grid::{Cell, Grid, MOST_CELLS, check_size};
use super::unpacked::{self, MOST_UNPACKED};
use crate::diagnostic::{Diagnostic, Place, Result, Source};

/// A sheet's cells with text, by row and column from 0, and its merged ranges.
struct Sheet {
    name: String,
    cells: Vec<((u32, u32), String)>,
    merged: Vec<Dimensions>,
}

/// Each sheet's name, and its cells.
pub(super) fn sheets(file: Source, bytes: &[u8]) -> Result<Vec<(Cell, Grid)>> {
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
    let named = |sheet: Sheet| {
        let source = Source::sheet(file.path(), &sheet.name);
        Ok((Cell::new(&sheet.name, Place::whole(source))?, grid(source, sheet)?))
    };
    sheets.into_iter().map(named).collect()
}

fn read(bytes: &[u8]) -> std::result::Result<Vec<Sheet>, calamine::Error> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))?;
    let worksheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut sheets = Vec::new();
    let mut characters = 0;
    for name in worksheets.map(|sheet| sheet.name.clone()).collect_vec() {
        let mut cells = Vec::new();
        // Many cells may share one long string.
        let mut add = |position: (u32, u32), value: &Data| {
            let text = value.to_string().replace("_x000D_", "");
            characters += text.len() as u64;
            cells.extend((!text.trim().is_empty() && cells.len() <= MOST_CELLS).then_some((position, text)));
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
            let (top, left) = range.start().unwrap_or_default();
            range
                .used_cells()
                .try_for_each(|(row, column, value)| add((top + row as u32, left + column as u32), value))?;
        }
        let merged = match &mut book {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(&name)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(&name)?,
            _ => Vec::new(),
        };
        sheets.push(Sheet { name, cells, merged });
    }
    Ok(sheets)
}

/// Keeps one row or column of each run that holds nothing.
fn grid(source: Source, Sheet { cells, merged, .. }: Sheet) -> Result<Grid> {
    let kept = |of: fn((u32, u32)) -> u32| {
        let used = cells.iter().map(|(position, _)| *position).chain(merged.iter().map(|range| range.end)).map(of);
        used.flat_map(|line| [line, line.saturating_add(1)]).sorted_unstable().dedup().collect_vec()
    };
    let rows = kept(|at| at.0);
    let columns = kept(|at| at.1);
    let whole = Place::whole(source);
    check_size(rows.len(), columns.len(), whole)?;
    let place = |row: u32, column: u32| Place::point(source, row.saturating_add(1), column.saturating_add(1));
    let empty =
        |row: u32| columns.iter().map(|&column| Cell { place: place(row, column), ..Cell::default() }).collect_vec();
    let mut grid = rows.iter().map(|&row| empty(row)).collect_vec();
    let index =
        |(row, column): (u32, u32)| (rows.partition_point(|&at| at < row), columns.partition_point(|&at| at < column));
    for (position, text) in &cells {
        let (row, column) = index(*position);
        grid[row][column] = Cell::new(text, place(position.0, position.1))?;
    }
    let mut covered = 0;
    for range in merged.iter().filter(|range| range.start.0 <= range.end.0 && range.start.1 <= range.end.1) {
        let (top, left) = index(range.start);
        let (bottom, right) = index(range.end);
        covered += (bottom + 1 - top) * (right + 1 - left);
        check_size(covered, 1, whole)?;
        let origin = grid[top][left].clone();
        if origin.place == place(range.start.0, range.start.1) {
            grid[top..=bottom].iter_mut().for_each(|row| row[left..=right].fill(origin.clone()));
        }
    }
    Grid::new(grid, whole)
}
