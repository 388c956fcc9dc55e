//! Chooses how to read a state table: it scores whole readings, and asks when two are as good as each other.
//!
//! A list is known by its header. For a matrix, the corner and the captions propose one frame, and a search proposes one
//! for each cell at which the body could begin. A frame's merit is how much of its body names its states or is a mark,
//! less its labels that look like something else. The first proposal stands unless another has more merit,
//! and half as much again if nothing is wrong with the first.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{Evidence, is_state_by_state, odd_labels};
use super::grid::{Cell, Grid, filled};
use super::list::List;
use super::margins::without_notes;
use super::matrix::{Frame, Matrix};
use super::words::{ARROWS, Mark, corner, is_caption, is_transition, mark};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::front::names::Names;

/// The search looks at this many rows and columns, and for a body that begins in the first few.
const SEARCHED: (usize, usize) = (80, 40);
const LAST_START: (usize, usize) = (30, 10);
const DEEPEST_HEADER: usize = 4;
const ODD_LABEL: i64 = 8;

pub(super) enum Layout {
    List(List),
    Matrix(Matrix),
}

pub(super) struct Reading {
    pub(super) layout: Result<Layout>,
    /// Whether the table has anything that only a state table has.
    pub(super) is_likely: bool,
}

/// Better is greater. Of two frames that explain as much, the one with less prose in its body is the tidier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    merit: i64,
    tidiness: Reverse<usize>,
}

fn best_evidence(matrix: &Matrix) -> Evidence {
    let [side, top] = [&matrix.side, &matrix.top].map(|axis| Evidence::of(matrix, &axis.labels));
    if top.merit() > side.merit() { top } else { side }
}

fn score(matrix: &Matrix, evidence: &Evidence) -> Score {
    Score { merit: evidence.merit() - ODD_LABEL * odd_labels(matrix) as i64, tidiness: Reverse(evidence.prose()) }
}

fn is_likely(matrix: &Matrix, evidence: &Evidence) -> bool {
    let has_corner = matrix.side.caption.is_some() && matrix.top.caption.is_some();
    let texts = || matrix.texts().take(2000);
    let transitions = texts().filter(|text| is_transition(text)).count();
    let signs = transitions + evidence.named();
    // Other tables have arrows in their prose, and crosses for `no`.
    let is_mostly_signs =
        signs > 0 && 3 * signs >= texts().filter(|text| mark(text).is_none() || is_transition(text)).count();
    has_corner || is_state_by_state(matrix) || evidence.pointed() > 2 || (evidence.named() > 0 && is_mostly_signs)
}

impl Reading {
    pub(super) fn of(grid: &Grid) -> Self {
        let has_corner =
            grid.rows.iter().take(LAST_START.0).flat_map(|row| row.iter().take(LAST_START.1)).any(is_backslashed);
        if let Some(list) = (!has_corner).then(|| List::find(grid)).flatten() {
            return Self { is_likely: list.as_ref().map_or(true, List::is_likely), layout: list.map(Layout::List) };
        }
        let proposed = Matrix::new(grid, &|_| false).map(|matrix| (best_evidence(&matrix), matrix));
        let rivals = match &proposed {
            Ok((_, matrix)) if has_corner && odd_labels(matrix) == 0 => Vec::new(),
            Ok((evidence, matrix))
                if evidence.prose() == 0 && odd_labels(matrix) == 0 && evidence.named() > 0 && covers(matrix, grid) =>
            {
                Vec::new()
            }
            _ => search(grid),
        };
        let bar = |(evidence, matrix): &(Evidence, Matrix)| {
            let merit = score(matrix, evidence).merit;
            if odd_labels(matrix) == 0 && evidence.named() > 0 { merit + merit / 2 } else { merit }
        };
        let to_beat = proposed.as_ref().ok().map(bar);
        let chosen = match rivals.as_slice() {
            [] => proposed,
            [(best, ..), ..] if to_beat.is_some_and(|merit| merit >= best.merit) => proposed,
            [(best, first, _), (second, other, _), ..] if best == second => {
                return Self { layout: Err(unclear(*first, *other).into()), is_likely: true };
            }
            // A fault in the table itself must not be got round by reading a part of it.
            [(_, _, start), ..] if proposed.is_err() && !is_clean(grid, *start) => proposed,
            [(_, _, start), ..] => read_from(grid, *start).map(|matrix| (best_evidence(&matrix), matrix)),
        };
        let has_signs =
            || grid.cells().filter(|cell| is_transition(&cell.text)).count() > 2.max(grid.cells().count() / 8);
        let is_likely = chosen.as_ref().map_or_else(|_| has_signs(), |(evidence, matrix)| is_likely(matrix, evidence));
        Self { layout: chosen.map(|(_, matrix)| Layout::Matrix(matrix)), is_likely }
    }
}

/// Only a matrix has a corner such as `state \ event`.
fn is_backslashed(cell: &Cell) -> bool {
    cell.text.contains(['\\', '＼']) && corner(&cell.text).is_some()
}

/// Whether the grid is the matrix and a caption in its corner.
pub(super) fn is_whole(matrix: &Matrix, grid: &Grid) -> bool {
    grid.cells().next().is_some_and(|first| corner(&first.text).is_some()) && covers(matrix, grid)
}

/// Whether only its corner lies outside the matrix.
fn covers(matrix: &Matrix, grid: &Grid) -> bool {
    let heads = matrix.heads.iter().filter(|cell| !cell.is_empty()).count();
    grid.cells().filter(|cell| !cell.is_empty()).count() <= matrix.texts().count() + heads + 1
}

/// Whether the reading from `start` has sound labels, and leaves out nothing that names one of its states.
fn is_clean(grid: &Grid, start: (usize, usize)) -> bool {
    let Ok(matrix) = read_from(grid, start) else { return true };
    let used: FxHashSet<Place> = matrix.places().collect();
    let labels = Names::of(matrix.side.labels.iter().chain(&matrix.top.labels).map(|label| &label.name));
    let mut before = grid.rows[..start.0].iter().flatten().chain(grid.rows.iter().flat_map(|row| &row[..start.1]));
    let is_missed = |cell: &Cell| {
        let is_cell = labels.exact(&cell.text).is_some()
            || (is_transition(&cell.text) && !ARROWS.iter().any(|arrow| cell.text.ends_with(arrow)));
        is_cell && !used.contains(&cell.place)
    };
    let heads_twice = matrix
        .heads
        .iter()
        .filter(|cell| !cell.is_empty() && labels.exact(&cell.text).is_some())
        .unique_by(|cell| cell.place)
        .duplicates_by(|cell| &cell.text)
        .count();
    odd_labels(&matrix) == 0 && heads_twice == 0 && !before.any(is_missed)
}

fn unclear(first: Place, other: Place) -> Diagnostic {
    let message = format!("it is not clear whether the cells of this table begin here or at {}", other.within_file());
    Diagnostic::error(first, message)
        .hint("write `state \\ event` or `event \\ state` in the corner between the headers")
}

/// The plausible readings, the best first, each with the place and the position of its first cell.
fn search(whole: &Grid) -> Vec<(Score, Place, (usize, usize))> {
    let rows = whole.rows.iter().take(SEARCHED.0).map(|row| row.iter().take(SEARCHED.1).cloned().collect());
    let sample = Grid { rows: rows.collect() };
    let starts = (1..sample.rows.len().min(LAST_START.0)).cartesian_product(1..sample.width().min(LAST_START.1));
    let scored = |(row, column): (usize, usize)| {
        let matrix = could_begin(&sample, row, column).then(|| read_from(&sample, (row, column)).ok())??;
        let evidence = best_evidence(&matrix);
        let mut labels = matrix.side.labels.iter().chain(&matrix.top.labels);
        let has_dash = labels.any(|label| label.name.len() > 1 && mark(&label.name) == Some(Mark::Blank));
        let is_plausible = !has_dash && evidence.named() > 1 && evidence.named() >= evidence.prose() / 2;
        is_plausible.then(|| (score(&matrix, &evidence), sample.rows[row][column].place, (row, column)))
    };
    starts.filter_map(scored).sorted_by_key(|(score, ..)| Reverse(*score)).collect()
}

fn is_label(cell: &Cell) -> bool {
    !cell.is_empty()
        && (cell.text.starts_with("#>") || (!is_transition(&cell.text) && mark(&cell.text) != Some(Mark::Blank)))
}

fn could_begin(grid: &Grid, row: usize, column: usize) -> bool {
    let side = grid.column(column - 1).skip(row).take_while(|cell| !cell.is_empty()).take(8);
    is_label(&grid.rows[row - 1][column])
        && is_label(&grid.rows[row][column - 1])
        && filled(side).into_iter().all(is_label)
}

/// Whether headers in these rows and columns could be a table's own, and are not the first lanes of a larger one.
fn stands_free(grid: &Grid, rows: Range<usize>, columns: Range<usize>, right: usize) -> bool {
    let is_full = |row: &Vec<Cell>| filled(&row[columns.end - 1..right]).len() == right + 1 - columns.end;
    let is_inner = rows.start > 0 && is_full(&grid.rows[rows.start - 1]);
    let used = grid.rows[rows].iter().map(|row| filled(&row[columns.clone()])).filter(|cells| !cells.is_empty());
    let used = used.unique_by(|cells| cells[0].place).collect_vec();
    let has_labels = used.iter().skip(1).flatten().any(|cell| !is_caption(&cell.text));
    !is_inner && !has_labels
}

/// The matrix whose body begins at this row and column, with all the header that lies next to it.
fn read_from(grid: &Grid, (row, column): (usize, usize)) -> Result<Matrix> {
    let is_gap = |&right: &usize| grid.column(right).skip(row - 1).all(Cell::is_empty);
    let right = (column..grid.width()).find(is_gap).unwrap_or(grid.width());
    let body = Grid { rows: grid.rows[row - 1..].iter().map(|cells| cells[column - 1..right].to_vec()).collect() };
    let bottom = row - 1 + body.blocks().first().map_or(0, |block| block.end);
    // A line of the header has a label for most lanes; notes in the margin, and captions, do not.
    let is_header = |cells: Vec<&Cell>| {
        let labels = cells.iter().filter(|cell| is_label(cell) && !is_caption(&cell.text)).count();
        3 * labels > 2 * cells.len() && filled(cells).len() > 1
    };
    let above = (0..row - 1)
        .rev()
        .take(DEEPEST_HEADER)
        .take_while(|&line| is_header(grid.rows[line][column..right].iter().collect()));
    let top = above.last().unwrap_or(row - 1);
    let before = (0..column - 1).rev().take(DEEPEST_HEADER);
    let left = before
        .take_while(|&line| is_header(grid.column(line).take(bottom).skip(row).collect()))
        .last()
        .unwrap_or(column - 1);

    if !stands_free(grid, top..row, left..column, right) {
        return fail(grid.rows[row][column].place, "the cells of this table begin elsewhere");
    }

    // One more row and column may hold captions.
    let first_row = top.saturating_sub(1);
    let first_column = left.saturating_sub(1);
    let crop =
        |rows: &[Vec<Cell>]| Grid { rows: rows.iter().map(|cells| cells[first_column..right].to_vec()).collect() };
    let mut framed = crop(&grid.rows[first_row..bottom]);
    // Rows after a blank one may go on with the table.
    let mut warnings = Vec::new();
    let rest = Grid { rows: grid.rows[row - 1..].iter().map(|cells| cells[left..right].to_vec()).collect() };
    let last = without_notes(&rest, &mut warnings)
        .rows
        .last()
        .and_then(|cells| cells.iter().map(|cell| cell.place.line).max());
    let more =
        grid.rows[bottom..].iter().take_while(|cells| last.is_some_and(|last| cells[left].place.line <= last)).count();
    framed.rows.extend(crop(&grid.rows[bottom..bottom + more]).rows);
    let frame = Frame { top: top - first_row..row - first_row, side: left - first_column..column - first_column };
    let mut matrix = Matrix::framed(&framed, &frame, &|_| false)?;
    matrix.warnings = warnings;
    Ok(matrix)
}
