//! Cuts a sheet into its tables, at title rows and at the empty columns between titled tables.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Table;
use super::columns::Columns;
use super::grid::{Cell, Grid, filled};
use super::title::{Kind, Title};
use super::words::{corner, is_caption, is_transition};

/// Tables side by side within tables stacked, and so on.
const DEEPEST: usize = 6;

/// The tables of a sheet, and the cells that are in none.
type Found = (Vec<Table>, Vec<Cell>);

pub(super) fn tables(sheet: &Grid) -> Found {
    let mut tables = Found::default();
    split(&sheet.rows(0..sheet.rows.len()), 0, &mut tables);
    tables
}

fn split(grid: &Grid, depth: usize, tables: &mut Found) {
    let height = grid.rows.len();
    let width = grid.width();
    let is_gap = |column: usize| grid.column(column).all(Cell::is_empty);
    let stands_alone =
        |row: &[Cell], column: usize| row.get(column + 1).is_none_or(|next| next.is_empty() || next == &row[column]);
    let begins_table = |&column: &usize| {
        is_gap(column - 1) && grid.rows.iter().any(|row| stands_alone(row, column) && is_title(&row[column]))
    };
    let strips: Vec<usize> = std::iter::once(0).chain((1..width).filter(begins_table)).chain([width]).collect();
    if strips.len() > 2 && depth < DEEPEST {
        return strips.windows(2).for_each(|strip| split(&grid.part(0..height, strip[0]..strip[1]), depth + 1, tables));
    }
    let starts = (1..height).filter(|&row| is_title_row(grid, row) || is_other_title(grid, row));
    let bands: Vec<usize> = std::iter::once(0).chain(starts).chain([height]).collect();
    if bands.len() > 2 && depth < DEEPEST {
        return bands.windows(2).for_each(|band| split(&grid.rows(band[0]..band[1]), depth + 1, tables));
    }
    let Some(first) = grid.rows.first().map(filled) else { return };
    let heading = first.first().filter(|cell| is_title_row(grid, 0) || (first.len() == 1 && !is_caption(&cell.text)));
    let body = grid.rows(usize::from(is_title_row(grid, 0))..height);
    let beside_title = first.iter().skip(1).filter(|_| is_title_row(grid, 0)).map(|&cell| cell.clone());
    if body.width() > 1 {
        tables.0.push(Table { loose: beside_title.collect(), ..Table::new(heading.map(|&cell| cell.clone()), body) });
    } else {
        tables.1.extend(filled(grid.cells()).into_iter().cloned());
    }
}

fn is_title(cell: &Cell) -> bool {
    !cell.is_empty() && !is_caption(&cell.text) && Title::parse(cell).is_some()
        || (is_caption(&cell.text) && Title::parse(cell).is_some_and(|title| title.kind != Kind::Events))
}

/// The first row after `row` with several cells, if it is near.
fn header_after(grid: &Grid, row: usize) -> Option<&[Cell]> {
    grid.rows[row + 1..].iter().take(8).find(|cells| filled(*cells).len() > 1).map(Vec::as_slice)
}

fn is_title_row(grid: &Grid, row: usize) -> bool {
    let cells = filled(&grid.rows[row]);
    let stands_apart = row == 0 || grid.is_blank(row - 1);
    let is_known = |cell: &&Cell| {
        Title::parse(cell).is_some_and(|title| match title.kind {
            // `Events` may be the caption of a state table's header, and the name of an action may be any word.
            Kind::Machine | Kind::Properties => stands_apart || !grid.rows[row][0].is_empty(),
            Kind::Events => header_after(grid, row).is_some_and(|header| Columns::fits(title.kind, header)),
            kind => stands_apart || header_after(grid, row).is_some_and(|header| Columns::fits(kind, header)),
        })
    };
    // A date or an author may stand far to the right of a title.
    let has_room = || {
        grid.rows[row]
            .iter()
            .skip_while(|cell| *cell != cells[0])
            .nth(1)
            .is_some_and(|next| next.is_empty() || next == cells[0])
    };
    let is_list =
        |title: Title| header_after(grid, row).is_some_and(|header| Columns::kind_of(header) == Some(title.kind));
    let leads = || {
        let may_lead = (stands_apart && !is_caption(&cells[0].text)) || Title::parse(cells[0]).is_some_and(is_list);
        may_lead && has_room() && is_known(&cells[0])
    };
    !cells.is_empty() && cells.len() <= 8 && (cells.iter().all(is_known) || leads())
}

/// Whether a table with an unknown title, or none, begins here. It must not be read as more rows of the one before.
fn is_other_title(grid: &Grid, row: usize) -> bool {
    if !grid.is_blank(row - 1) || grid.is_blank(row) {
        return false;
    }
    let header = if filled(&grid.rows[row]).len() == 1 { grid.rows.get(row + 1) } else { grid.rows.get(row) };
    let is_header = |cells: &Vec<Cell>| {
        Columns::kind_of(cells).is_some() || filled(cells).first().is_some_and(|cell| corner(&cell.text).is_some())
    };
    let above =
        || grid.rows[..row].iter().rev().take_while(|cells| !filled(*cells).first().is_some_and(|cell| is_title(cell)));
    // The second half of a wide table has the first one's side again.
    let side = || {
        grid.rows[row..]
            .iter()
            .skip(1)
            .take_while(|cells| !filled(*cells).is_empty())
            .map(|cells| &cells[0])
            .filter(|cell| !cell.is_empty())
    };
    let repeats_side = || {
        let earlier: FxHashSet<&str> = grid.rows[..row].iter().rev().take(300).map(|cells| &*cells[0].text).collect();
        let corner = &grid.rows[row][0];
        (corner.is_empty() || is_caption(&corner.text))
            && !grid.rows[row].iter().any(|cell| is_transition(&cell.text))
            && side().nth(1).is_some()
            && side().all(|cell| earlier.contains(&*cell.text))
            && side().map(|cell| &cell.text).all_unique()
    };
    (header.is_some_and(is_header) || repeats_side())
        && above().filter(|cells| filled(*cells).len() > 2).nth(1).is_some()
}
