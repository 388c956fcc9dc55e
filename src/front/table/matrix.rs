//! Finds the two headers and the body of a state table or a property table.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::grid::{Cell, Grid, filled};
use super::label::{Label, labels};
use super::words::{Caption, REMARK, caption, corner, is_caption, is_one_of, is_remark, is_transition, mark};
use crate::diagnostic::{Diagnostic, Place, Result, fail};

/// The rows, or the columns, that each label of a header heads.
#[derive(Default)]
pub(super) struct Axis {
    pub(super) labels: Vec<Label>,
    lanes: Vec<Range<usize>>,
    /// What a corner cell, or a caption along the header, says that it holds.
    pub(super) caption: Option<Caption>,
}

pub(super) struct Matrix {
    grid: Grid,
    pub(super) side: Axis,
    pub(super) top: Axis,
    /// A lone caption in the corner, which could be of either header.
    pub(super) corner: Option<Caption>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl Matrix {
    /// `is_known` says that a text names something of the design, though it may look like a caption.
    pub(super) fn new(whole: &Grid, is_known: &dyn Fn(&str) -> bool) -> Result<Self> {
        let start = header_start(whole);
        let above = whole.rows[..start].iter().rev().map(filled).find(|cells| !cells.is_empty());
        let mut top_caption = above.filter(|cells| cells.len() == 1).and_then(|cells| caption(&cells[0].text));
        let mut warnings = Vec::new();
        let grid = without_notes(&whole.rows(start..whole.rows.len()), &mut warnings);
        let height = grid.rows.len();
        let width = grid.width();
        let is_label = |row: usize, column: usize| {
            let text = &grid.rows[row][column].text;
            !is_caption(text) || ((row, column) != (0, 0) && is_known(text))
        };

        // Rows and columns that hold only captions come first. The corner is the block that holds no label.
        let first_row = (0..height).find(|&row| (1..width).any(|column| is_label(row, column)));
        let first_column =
            (0..width).find(|&column| (first_row.unwrap_or(0) + 1..height).any(|row| is_label(row, column)));
        let (Some(first_row), Some(first_column)) = (first_row, first_column) else {
            return fail(whole.place(), "this table needs a header along its top and one down its side");
        };
        // An event may be called `no` or `name`; its cells tell it from a caption.
        let side_names: FxHashSet<&str> = grid.column(first_column).map(|cell| &*cell.text).collect();
        let top_names: FxHashSet<&str> = grid.rows[first_row].iter().map(|cell| &*cell.text).collect();
        let is_cell = |cell: &Cell, head: &Cell, states: &FxHashSet<&str>| {
            is_transition(&cell.text) || (!head.is_empty() && !is_caption(&cell.text) && states.contains(&*cell.text))
        };
        let is_body = |row: usize| {
            is_label(row, first_column)
                || grid.rows[row].iter().any(|cell| is_cell(cell, &grid.rows[row][first_column], &top_names))
        };
        let rows = (first_row + 1..height).find(|&row| is_body(row)).unwrap_or(height);
        let Some(columns) = (first_column + 1..width).find(|&column| {
            (first_row..rows).any(|row| is_label(row, column))
                || grid.column(column).skip(rows).any(|cell| is_cell(cell, &grid.rows[first_row][column], &side_names))
        }) else {
            return fail(whole.place(), "this table needs a header along its top and one down its side");
        };
        let rows = (first_row + 1..rows)
            .find(|&row| (first_column..columns).any(|column| is_label(row, column)))
            .unwrap_or(rows);

        let said = |rows: Range<usize>, columns: Range<usize>| {
            let cells = grid.rows[rows].iter().flat_map(|row| &row[columns.clone()]);
            cells
                .filter_map(|cell| caption(&cell.text))
                .filter(|said| *said != Caption::Other)
                .dedup()
                .exactly_one()
                .ok()
        };
        let mut in_corner = grid.rows[..rows].iter().flat_map(|row| &row[..columns]);
        let both = in_corner.find_map(|cell| corner(&cell.text));
        top_caption = both.map(|both| both.1).or(said(0..first_row, columns..width)).or(top_caption);
        let side_caption = both.map(|both| both.0).or(said(rows..height, 0..first_column));
        // With two captions in the corner, the one lower down and further left is the side's.
        let lower = said(rows - 1..rows, 0..1);
        let upper = said(0..1, columns - 1..columns);
        let side_caption = side_caption.or(lower.filter(|_| upper.is_some() && upper != lower));

        let top_lines = (first_row..rows).map(|row| grid.rows[row].iter().collect()).collect_vec();
        let side_lines = (first_column..columns).map(|column| grid.column(column).collect()).collect_vec();
        let stray = |column: usize| grid.column(column).skip(rows).find(|cell| !cell.is_empty());
        let is_prose = |cell: &Cell| {
            let is_state =
                !cell.is_empty() && [&side_names, &top_names].iter().any(|names| names.contains(&*cell.text));
            !is_state && !is_transition(&cell.text)
        };
        let mut top = axis(&top_lines, columns..width, top_caption, &|column| {
            !is_known(&grid.rows[rows - 1][column].text) && grid.column(column).skip(rows).all(is_prose)
        })?;
        let has_wide_lanes =
            top.lanes.iter().rev().skip(1).any(|lane| lane.clone().skip(1).any(|column| stray(column).is_some()));
        for lane in &mut top.lanes {
            let is_headed = |column: usize| top_lines.iter().any(|line| !line[column].is_empty());
            // What stands past an empty column is a note.
            let end = lane.clone().find(|&column| !is_headed(column) && stray(column).is_none()).unwrap_or(lane.end);
            let mut loose = (lane.start..end).filter(|&column| end == width && !has_wide_lanes && !is_headed(column));
            if let Some(cell) = loose.find_map(stray) {
                let error = Diagnostic::error(cell.place, "this cell is under no header");
                return Err(error.hint("in CSV, put quotation marks round a cell that holds the delimiter").into());
            }
            lane.end = end;
        }
        let side = axis(&side_lines, rows..height, side_caption, &|row| {
            !is_known(&grid.rows[row][columns - 1].text) && grid.rows[row][columns..].iter().all(is_prose)
        })?;
        let corner = said(0..rows, 0..columns);
        Ok(Self { grid, side, top, corner, warnings })
    }

    /// The parts of one cell: several if its labels head several rows or columns. An empty cell has one, empty.
    pub(super) fn cell(&self, side: usize, top: usize) -> Vec<&Cell> {
        let rows = self.side.lanes[side].clone();
        let columns = self.top.lanes[top].clone();
        if rows.len() == 1 && columns.len() == 1 {
            return vec![&self.grid.rows[rows.start][columns.start]];
        }
        let parts = filled(self.grid.rows[rows.clone()].iter().flat_map(|row| &row[columns.clone()]));
        if parts.is_empty() { vec![&self.grid.rows[rows.start][columns.start]] } else { parts }
    }

    pub(super) fn place(&self) -> Place {
        self.grid.place()
    }

    /// Every part of every cell that has text.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        let cells = (0..self.side.lanes.len()).cartesian_product(0..self.top.lanes.len());
        cells.flat_map(|(side, top)| self.cell(side, top)).filter(|cell| !cell.is_empty()).map(|cell| &*cell.text)
    }
}

/// `lines` are the rows of the top header, or the columns of the side one. A lane of remarks is left out.
fn axis(
    lines: &[Vec<&Cell>],
    span: Range<usize>,
    caption: Option<Caption>,
    is_prose: &dyn Fn(usize) -> bool,
) -> Result<Axis> {
    let begins =
        |&at: &usize| lines.iter().any(|line| !line[at].is_empty() && (at == span.start || line[at] != line[at - 1]));
    let starts = span.clone().filter(begins).chain([span.end]);
    let is_aside = |lane: &Range<usize>| {
        lines
            .iter()
            .map(|line| &line[lane.start].text)
            .filter(|text| !text.is_empty())
            .all(|text| is_one_of(text, REMARK))
            && is_prose(lane.start)
    };
    let lanes = starts.tuple_windows().map(|(start, end)| start..end).filter(|lane| !is_aside(lane)).collect_vec();
    let heads = lines.iter().map(|line| lanes.iter().map(|lane| line[lane.start]).collect()).collect_vec();
    Ok(Axis { labels: labels(&heads)?, lanes, caption })
}

/// The first row of the header: title rows, and blocks that name an author or a date, come before it.
fn header_start(grid: &Grid) -> usize {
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

/// The grid without the notes and legends below it, and without rows that are one remark across the table.
fn without_notes(grid: &Grid, warnings: &mut Vec<Diagnostic>) -> Grid {
    let is_legend =
        |cell: &Cell| is_remark(&cell.text) || (mark(&cell.text).is_some() && !cell.text.eq_ignore_ascii_case("x"));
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
    let blocks = grid.blocks();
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
