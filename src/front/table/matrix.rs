//! Finds the two headers and the body of a state table or a property table.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::grid::{Cell, Grid, filled};
use super::label::{Label, labels};
use super::margins::{header_start, without_notes};
use super::words::{Caption, REMARK, caption, corner, is_caption, is_one_of, is_remark, is_transition, mark};
use crate::diagnostic::{Diagnostic, Place, Result, fail};

/// Says that a text names something of the design, though it may look like a caption.
pub(super) type IsKnown<'a> = &'a dyn Fn(&str) -> bool;

#[derive(Default)]
pub(super) struct Axis {
    pub(super) labels: Vec<Label>,
    /// What a corner cell, or a caption along the header, says that it holds.
    pub(super) caption: Option<Caption>,
}

/// Where the headers lie. The body is all that is below the one and right of the other.
#[derive(Clone, PartialEq)]
pub(super) struct Frame {
    pub(super) top: Range<usize>,
    pub(super) side: Range<usize>,
}

#[derive(Default)]
pub(super) struct Matrix {
    pub(super) side: Axis,
    pub(super) top: Axis,
    /// A lone caption in the corner, which could be of either header.
    pub(super) corner: Option<Caption>,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) place: Place,
    /// The cells of the headers.
    pub(super) heads: Vec<Cell>,
    /// How many columns stand apart from the rest, past an empty one, and hold only prose.
    pub(super) detached: usize,
    /// The parts of all cells, row by row, and where those of each cell end.
    parts: Vec<Cell>,
    ends: Vec<usize>,
}

fn headless<T>(grid: &Grid) -> Result<T> {
    fail(grid.place(), "this table needs a header along its top and one down its side")
}

impl Frame {
    /// Rows and columns that hold only captions come first. The corner is the block that holds no label.
    fn by_captions(grid: &Grid, is_known: IsKnown<'_>) -> Option<Self> {
        let height = grid.rows.len();
        let width = grid.width();
        let is_label = |row: usize, column: usize| {
            let text = &grid.rows[row][column].text;
            !is_caption(text) || ((row, column) != (0, 0) && is_known(text))
        };
        let first_row = (0..height).find(|&row| (1..width).any(|column| is_label(row, column)))?;
        let first_column = (0..width).find(|&column| (first_row + 1..height).any(|row| is_label(row, column)))?;
        // An event may be called `no` or `name`; its cells tell it from a caption.
        let side_names: FxHashSet<&str> = grid.column(first_column).map(|cell| &*cell.text).collect();
        let top_names: FxHashSet<&str> = grid.rows[first_row].iter().map(|cell| &*cell.text).collect();
        let is_cell = |cell: &Cell, head: &Cell, states: &FxHashSet<&str>| {
            is_transition(&cell.text) || (!head.is_empty() && !is_caption(&cell.text) && states.contains(&*cell.text))
        };
        let is_body_row = |&row: &usize| {
            is_label(row, first_column)
                || grid.rows[row].iter().any(|cell| is_cell(cell, &grid.rows[row][first_column], &top_names))
        };
        let rows = (first_row + 1..height).find(is_body_row).unwrap_or(height);
        let is_body_column = |&column: &usize| {
            (first_row..rows).any(|row| is_label(row, column))
                || grid.column(column).skip(rows).any(|cell| is_cell(cell, &grid.rows[first_row][column], &side_names))
        };
        let columns = (first_column + 1..width).find(is_body_column)?;
        let rows = (first_row + 1..rows)
            .find(|&row| (first_column..columns).any(|column| is_label(row, column)))
            .unwrap_or(rows);
        Some(Self { top: first_row..rows, side: first_column..columns })
    }

    /// What the captions say of the side, of the top, and of either.
    fn captions(&self, grid: &Grid) -> [Option<Caption>; 3] {
        let rows = self.top.end;
        let columns = self.side.end;
        let said = |rows: Range<usize>, columns: Range<usize>| {
            let cells = grid.rows[rows].iter().flat_map(|row| &row[columns.clone()]);
            cells
                .filter_map(|cell| caption(&cell.text))
                .filter(|said| *said != Caption::Other)
                .dedup()
                .exactly_one()
                .ok()
        };
        let both = grid.rows[..rows].iter().flat_map(|row| &row[..columns]).find_map(|cell| corner(&cell.text));
        let top = both.map(|both| both.1).or(said(0..self.top.start, columns..grid.width()));
        let side = both.map(|both| both.0).or(said(rows..grid.rows.len(), 0..self.side.start));
        // With two captions in the corner, the one lower down and further left is the side's.
        let lower = said(rows - 1..rows, 0..1);
        let upper = said(0..1, columns - 1..columns);
        [side.or(lower.filter(|_| upper.is_some() && upper != lower)), top, said(0..rows, 0..columns)]
    }
}

impl Matrix {
    /// The table as its corner and its captions frame it.
    pub(super) fn new(whole: &Grid, is_known: IsKnown<'_>) -> Result<Self> {
        let start = header_start(whole);
        let above = whole.rows[..start].iter().rev().map(filled).find(|cells| !cells.is_empty());
        let mut warnings = Vec::new();
        let grid = without_notes(&whole.rows(start..whole.rows.len()), &mut warnings);
        let Some(frame) = Frame::by_captions(&grid, is_known) else { return headless(whole) };
        let mut matrix = Self::framed(&grid, &frame, is_known)?;
        matrix.top.caption =
            matrix.top.caption.or(above.filter(|cells| cells.len() == 1).and_then(|cells| caption(&cells[0].text)));
        matrix.warnings = warnings;
        Ok(matrix)
    }

    pub(super) fn framed(grid: &Grid, frame: &Frame, is_known: IsKnown<'_>) -> Result<Self> {
        let rows = frame.top.end..grid.rows.len();
        let columns = frame.side.end..grid.width();
        let top_lines = frame.top.clone().map(|row| grid.rows[row].iter().collect()).collect_vec();
        let side_lines = frame.side.clone().map(|column| grid.column(column).collect()).collect_vec();
        let top_heads = top_lines.iter().flat_map(|line: &Vec<&Cell>| &line[columns.clone()]);
        let heads = top_heads
            .chain(side_lines.iter().flat_map(|line: &Vec<&Cell>| &line[rows.clone()]))
            .map(|&cell| cell.clone())
            .collect_vec();
        let names: FxHashSet<&str> = heads.iter().filter(|cell| !cell.is_empty()).map(|cell| &*cell.text).collect();
        let is_prose = |cell: &Cell| !names.contains(&*cell.text) && !is_transition(&cell.text);
        let below = |column: usize| grid.column(column).skip(rows.start);

        let mut top_lanes = lanes(&top_lines, columns.clone(), is_known, &|column| below(column).collect(), &is_prose)?;
        let stray = |column: usize| below(column).find(|cell| !cell.is_empty());
        let is_headed = |column: usize| top_lines.iter().any(|line| !line[column].is_empty());
        let has_wide_lanes =
            top_lanes.iter().rev().skip(1).any(|lane| lane.clone().skip(1).any(|column| stray(column).is_some()));
        let is_gap = |&column: &usize| !is_headed(column) && stray(column).is_none();
        for lane in &mut top_lanes {
            // What stands past an empty column is a note.
            lane.end = lane.clone().find(is_gap).unwrap_or(lane.end);
            let loose = lane.clone().find(|&column| lane.end == columns.end && !has_wide_lanes && !is_headed(column));
            let Some(loose) = loose else { continue };
            // In text, a delimiter too many pushes a cell out here.
            let is_note = |cell: &Cell| {
                cell.is_empty()
                    || (is_prose(cell) && (is_remark(&cell.text) || cell.place.source.sheet_name().is_some()))
            };
            if let Some(cell) = (loose..lane.end).flat_map(below).find(|cell| !is_note(cell)) {
                let error = Diagnostic::error(cell.place, "this cell is under no header");
                return Err(error.hint("in CSV, put quotation marks round a cell that holds the delimiter").into());
            }
            lane.end = loose;
        }
        let beside = |row: usize| grid.rows[row][columns.clone()].iter().collect();
        let side_lanes = lanes(&side_lines, rows.clone(), is_known, &beside, &is_prose)?;
        let unlabelled = rows.start..side_lanes.first().map_or(rows.end, |lane| lane.start);
        if let Some(cell) = unlabelled
            .filter(|&row| side_lines.iter().all(|line| line[row].is_empty() && !line[row].is_struck()))
            .flat_map(beside)
            .find(|cell| !is_prose(cell))
        {
            return fail(cell.place, "this cell is beside no header");
        }

        let [side_caption, top_caption, corner] = frame.captions(grid);
        let first_gap = columns.clone().find(is_gap).unwrap_or(columns.end);
        let mut matrix = Self {
            side: Axis { labels: labels_of(&side_lines, &side_lanes)?, caption: side_caption },
            top: Axis { labels: labels_of(&top_lines, &top_lanes)?, caption: top_caption },
            corner,
            place: grid.place(),
            detached: top_lanes.iter().filter(|lane| lane.start > first_gap && below(lane.start).all(is_prose)).count(),
            ..Self::default()
        };
        for (rows, columns) in side_lanes.iter().cartesian_product(&top_lanes) {
            let first = &grid.rows[rows.start][columns.start];
            let is_single = rows.len() == 1 && columns.len() == 1;
            let parts = if is_single {
                Vec::new()
            } else {
                filled(grid.rows[rows.clone()].iter().flat_map(|row| &row[columns.clone()]))
            };
            matrix.push(parts.is_empty().then_some(first).into_iter().chain(parts));
        }
        Ok(Self { heads, ..matrix })
    }

    fn push<'a>(&mut self, parts: impl IntoIterator<Item = &'a Cell>) {
        self.parts.extend(parts.into_iter().cloned());
        self.ends.push(self.parts.len());
    }

    /// The parts of one cell: several if its labels head several rows or columns. An empty cell has one, empty.
    pub(super) fn cell(&self, side: usize, top: usize) -> &[Cell] {
        let index = side * self.top.labels.len() + top;
        &self.parts[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Every cell, row by row.
    pub(super) fn cells(&self) -> impl Iterator<Item = &[Cell]> {
        (0..self.side.labels.len()).cartesian_product(0..self.top.labels.len()).map(|(side, top)| self.cell(side, top))
    }

    /// Every part of every cell that has text.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter(|cell| !cell.is_empty()).map(|cell| &*cell.text)
    }

    /// The places of all that the matrix holds.
    pub(super) fn places(&self) -> impl Iterator<Item = Place> {
        self.heads.iter().chain(&self.parts).map(|cell| cell.place)
    }

    /// Adds the columns of `other`, which has the same side; or with `is_below`, its rows, under the same top.
    pub(super) fn join(&mut self, other: &Self, is_below: bool) {
        let mut joined = Self::default();
        if is_below {
            self.cells().chain(other.cells()).for_each(|cell| joined.push(cell));
            self.side.labels.extend_from_slice(&other.side.labels);
        } else {
            for (side, half) in (0..self.side.labels.len()).cartesian_product([&*self, other]) {
                (0..half.top.labels.len()).for_each(|top| joined.push(half.cell(side, top)));
            }
            self.top.labels.extend_from_slice(&other.top.labels);
        }
        self.parts = joined.parts;
        self.ends = joined.ends;
        self.heads.extend_from_slice(&other.heads);
        self.warnings.extend_from_slice(&other.warnings);
    }
}

/// The rows, or the columns, that each label heads. `lines` are the columns of the side header, or the rows of the top
/// one, and `body` gives the cells of one row or column. Lanes of remarks, and those that are struck out, are left out.
fn lanes<'a>(
    lines: &[Vec<&Cell>],
    span: Range<usize>,
    is_known: IsKnown<'_>,
    body: &dyn Fn(usize) -> Vec<&'a Cell>,
    is_prose: &dyn Fn(&Cell) -> bool,
) -> Result<Vec<Range<usize>>> {
    let begins = |&at: &usize| {
        lines.iter().any(|line| {
            (!line[at].is_empty() || line[at].is_struck()) && (at == span.start || line[at] != line[at - 1])
        })
    };
    let mut lanes = Vec::new();
    for (start, end) in span.clone().filter(begins).chain([span.end]).tuple_windows() {
        let mut heads = lines.iter().map(|line| line[start]).filter(|head| !head.is_empty());
        if let Some(struck) = lines.last().map(|line| line[start]).filter(|head| head.is_struck()) {
            if (start..end).flat_map(body).any(|cell| mark(&cell.text).is_none()) {
                let error = Diagnostic::error(struck.place, "this label is struck out, and its cells are not");
                return Err(error.hint("strike out all of them, or none").into());
            }
        } else if !(heads.all(|head| is_one_of(&head.text, REMARK) && !is_known(&head.text))
            && body(start).into_iter().all(is_prose))
        {
            lanes.push(start..end);
        }
    }
    Ok(lanes)
}

fn labels_of(lines: &[Vec<&Cell>], lanes: &[Range<usize>]) -> Result<Vec<Label>> {
    let heads = lines.iter().map(|line| lanes.iter().map(|lane| line[lane.start]).collect_vec()).collect_vec();
    heads.iter().flatten().try_for_each(|head| head.check())?;
    labels(&heads)
}
