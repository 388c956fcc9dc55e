//! Gives each table its kind, and passes over cover sheets, legends and other tables that are no part of the design.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::Columns;
use super::grid::{Cell, Grid};
use super::title::{Kind, Title};
use super::words::is_caption;
use super::{Table, machine};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};

const SPREADSHEET_ERRORS: [&str; 7] = ["#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#N/A", "#NUM!", "#NULL!"];

fn title_of(table: &Table) -> Option<Title> {
    let mut titles = table.heading.iter().chain(&table.containers).filter_map(Title::parse);
    let first = titles.next()?;
    let named = titles.find(|other| {
        other.kind == first.kind
            && other.name.is_some()
            && (first.name.is_none() || other.is_explicit)
            && !first.is_explicit
    });
    let title = named.unwrap_or(first);
    Some(Title { place: if title.place.line == 0 { table.grid.place() } else { title.place }, ..title })
}

pub(super) fn by_kind(tables: Vec<Table>, whole: Place, warnings: &mut Vec<Diagnostic>) -> Result<Vec<(Title, Grid)>> {
    let mut titles = tables.iter().map(title_of).collect_vec();
    let is_machine = |title: &Option<Title>| title.as_ref().is_some_and(|title| title.kind == Kind::Machine);
    let looks_like_machine = |index: usize| machine::is_likely(&tables[index].grid);

    // A cover sheet may carry the title of the design, and a legend may stand under the same heading as its table.
    let rivals = titles.iter().counts_by(|title| title.as_ref().map(|title| title.place));
    for (index, table) in tables.iter().enumerate().filter(|_| tables.len() > 1) {
        let Some(title) = titles[index].as_ref().filter(|title| title.kind != Kind::Properties) else { continue };
        let is_shared = rivals[&Some(title.place)] > 1;
        let is_other = match title.kind {
            Kind::Machine if is_shared || !title.is_explicit => {
                let other_machine = |other: usize| {
                    other != index
                        && (titles[other].is_none() || is_machine(&titles[other]))
                        && looks_like_machine(other)
                };
                !looks_like_machine(index) && (0..tables.len()).any(other_machine)
            }
            Kind::Machine => false,
            kind => is_shared && !table.grid.rows.iter().any(|row| Columns::fits(kind, row)),
        };
        if is_other {
            titles[index] = None;
        }
    }

    if !titles.iter().any(is_machine) {
        let untitled = titles.iter().positions(Option::is_none).collect_vec();
        let likely = if untitled.len() == 1 {
            untitled
        } else {
            untitled.into_iter().filter(|&index| looks_like_machine(index)).collect()
        };
        let advice = "put a title such as `Machine NAME` or `状態遷移表` above it, or give its sheet that name";
        let &[index] = likely.as_slice() else {
            let unclear = |&index: &usize| {
                Diagnostic::error(
                    tables[index].grid.place(),
                    "this is one of several tables with no title that could be the state table",
                )
                .hint(advice)
            };
            let missing =
                Diagnostic::error(whole, "there is no state table here").hint(format!("if there is one, {advice}"));
            return Err(Errors(if likely.is_empty() { vec![missing] } else { likely.iter().map(unclear).collect() }));
        };
        let place = tables[index].grid.place();
        titles[index] =
            Some(Title { kind: Kind::Machine, place, name: None, instances: None, inbox: None, is_explicit: false });
    }

    let unnamed =
        titles.iter().filter(|title| is_machine(title)).flatten().filter(|title| title.name.is_none()).count();
    let machines = tables.iter().zip(&titles).filter(|(_, title)| is_machine(title));
    let labels: FxHashSet<Rc<str>> = machines.flat_map(|(table, _)| edges(&table.grid).into_iter().flatten()).collect();
    let mut sorted = Vec::new();
    let mut errors = Errors::default();
    for (table, title) in tables.into_iter().zip(titles) {
        let Some(mut title) = title else {
            warnings.extend(passed_over(&table, &labels));
            continue;
        };
        if title.kind == Kind::Machine && title.name.is_none() && unnamed > 1 {
            title.name = table.containers.first().map(|container| container.name());
        }
        for cell in table.grid.rows.iter().flatten().filter(|cell| SPREADSHEET_ERRORS.contains(&&*cell.text)) {
            errors.push(Diagnostic::error(cell.place, format!("the formula in this cell gives {}", cell.text)));
        }
        sorted.push((title, table.grid));
    }
    errors.or(sorted)
}

/// The texts of the first two rows, and of the first two columns.
fn edges(grid: &Grid) -> [Vec<Rc<str>>; 2] {
    let texts = |cells: Vec<&Cell>| {
        cells.into_iter().filter(|cell| !is_caption(&cell.text)).map(|cell| cell.text.clone()).unique().collect()
    };
    [
        texts(grid.rows.iter().take(2).flatten().collect()),
        texts(grid.rows.iter().flat_map(|row| row.iter().take(2)).collect()),
    ]
}

/// A table that looks like part of the design must not go unchecked without a word.
fn passed_over(table: &Table, labels: &FxHashSet<Rc<str>>) -> Option<Diagnostic> {
    let by_title = table.heading.iter().chain(&table.containers).find_map(|cell| Kind::nearly(&cell.text));
    let by_header = || table.grid.rows.iter().take(8).find_map(|row| Columns::kind_of(row));
    let has_states =
        || table.grid.rows.len() > 1 && edges(&table.grid)[0].iter().filter(|text| labels.contains(*text)).count() > 1;
    let by_cells = || {
        machine::is_likely(&table.grid).then_some(Kind::Machine).or_else(|| has_states().then_some(Kind::Properties))
    };
    let kind = by_title.or_else(by_header).or_else(by_cells)?;
    let warning = Diagnostic::warning(table.grid.place(), "this table has no known title, so it is passed over");
    Some(warning.hint(format!(
        "to have it checked, give it the title `{}{}`",
        kind.title(),
        if kind == Kind::Machine { " NAME" } else { "" }
    )))
}
