//! Finds where a table begins and ends among its titles, notes and legends.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::grid::{Cell, Grid, filled};
use super::words::{corner, is_caption, is_remark, is_transition, mark};
use crate::diagnostic::Diagnostic;

/// The first row of the header: title rows, and blocks that name an author or a date, come before it.
pub(super) fn header_start(grid: &Grid) -> usize {
    let is_body = |row: &Vec<Cell>| row.iter().skip(1).any(|cell| is_transition(&cell.text));
    let rows = &grid.rows;
    let body = grid.rows.iter().position(is_body).unwrap_or(grid.rows.len());
    let corner_at = |row: &Vec<Cell>| row.iter().position(|cell| corner(&cell.text).is_some());
    if let Some((row, column)) = rows[..body].iter().enumerate().find_map(|(row, cells)| Some((row, corner_at(cells)?)))
    {
        let is_header =
            |cells: &&Vec<Cell>| cells[..=column].iter().all(|cell| is_caption(&cell.text)) && filled(*cells).len() > 1;
        return row - rows[..row].iter().rev().take_while(is_header).count();
    }
    let extent = |row: &Vec<Cell>| row.iter().rposition(|cell| !cell.is_empty()).unwrap_or_default();
    let widest =
        |block: &Range<usize>| rows[block.clone()].iter().filter(|row| filled(*row).len() > 1).map(extent).max();
    let mut start = 0;
    for (block, next) in grid.blocks().into_iter().tuple_windows().take_while(|(block, _)| block.end <= body) {
        let first = rows[next.clone()].iter().find(|row| filled(*row).len() > 1).unwrap_or(&rows[next.start]);
        let left = rows[next.clone()].iter().filter_map(|row| row.iter().position(|cell| !cell.is_empty())).min();
        let opens_header = is_caption(&first[left.unwrap_or_default()].text) && !is_body(first);
        let is_header = is_caption(&rows[block.start][0].text) && filled(&rows[block.start]).len() > 1;
        if is_header || (!opens_header && widest(&block).is_some() && widest(&block) >= widest(&next)) {
            break;
        }
        start = next.start;
    }
    let is_preamble = |row: &&Vec<Cell>| match filled(*row).as_slice() {
        [] => true,
        [only] => grid.width() > 2 || row[0] == **only,
        [first, ..] => first.text.ends_with([':', '：']),
    };
    start + rows[start..].iter().take_while(is_preamble).count()
}

/// Whether a block has a title of its own, and says something else of the labels above it than where they lead.
fn tells_of_side(grid: &Grid, block: &Range<usize>) -> bool {
    let rows = &grid.rows[block.clone()];
    if filled(&rows[0]).len() != 1 {
        return false;
    }
    let earlier: FxHashSet<&str> =
        grid.rows[..block.start].iter().take(300).flatten().map(|cell| &*cell.text).collect();
    let side = rows[1..].iter().map(|row| &row[0]).filter(|cell| !cell.is_empty()).collect_vec();
    let leads =
        |cell: &Cell| mark(&cell.text).is_none() && (earlier.contains(&*cell.text) || is_transition(&cell.text));
    let is_side = |cell: &&Cell| grid.rows[..block.start].iter().take(300).any(|row| row[0].text == cell.text);
    side.len() > 1 && side.iter().all(is_side) && !rows.iter().flat_map(|row| &row[1..]).any(leads)
}

/// The grid without the notes and legends below it, and without rows that are one remark across the table.
pub(super) fn without_notes(grid: &Grid, warnings: &mut Vec<Diagnostic>) -> Grid {
    let is_legend = |cell: &Cell| {
        is_remark(&cell.text) || (mark(&cell.text).is_some() && !cell.text.starts_with(char::is_alphabetic))
    };
    let is_note = |row: &Vec<Cell>| match filled(row).as_slice() {
        [only] => {
            row[0] == **only && (is_legend(only) || row.last() == Some(only) || (row.len() > 2 && row[2] == **only))
        }
        [first, second] => row[0] == **first && is_legend(first) && !is_transition(&second.text),
        _ => false,
    };
    let header = grid.rows.first().map(filled).unwrap_or_default();
    let is_body = |row: &Vec<Cell>| {
        let cells = filled(row);
        let names_header = |cell: &&Cell| header.iter().any(|label| label.text == cell.text);
        let is_full = cells.len() >= header.len().max(2) || cells.len() > 2;
        !is_note(row) && (is_full || cells.iter().skip(1).any(|cell| is_transition(&cell.text) || names_header(cell)))
    };
    let mut blocks = grid.blocks();
    blocks
        .truncate(blocks.iter().skip(1).position(|block| tells_of_side(grid, block)).map_or(blocks.len(), |at| at + 1));
    let last = blocks.iter().rposition(|block| grid.rows[block.clone()].iter().any(is_body)).unwrap_or_default();
    let end = blocks.get(last).map_or(0, |block| block.end);
    let is_doubtful = |row: &&Vec<Cell>| filled(*row).len() > 1 && !is_note(row);
    if let Some(row) = grid.rows[end..].iter().find(is_doubtful) {
        let warning = Diagnostic::warning(filled(row)[0].place, "this row is passed over as a note below the table");
        warnings.push(warning.hint("if it is part of the table, remove the blank row above it"));
    }
    let kept = Grid { rows: grid.rows[..end].iter().filter(|row| !is_note(row)).cloned().collect() };
    kept.rows(0..kept.rows.len())
}
