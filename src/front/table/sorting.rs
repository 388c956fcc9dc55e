//! Gives each table its kind, and passes over cover sheets, legends and other tables that are no part of the design.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::columns::Columns;
use super::grid::{Cell, Grid};
use super::ledger::{Ledger, Reason};
use super::reading::{Layout, Reading};
use super::title::{Kind, Title};
use super::words::{is_caption, is_id, is_one_of};
use super::{Table, halves, nesting};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::names::fold;

const ADVICE: &str = "put a title such as `Machine NAME` or `状態遷移表` above it, or give its sheet that name";

/// The tables of a design.
#[derive(Default)]
pub(super) struct Sorted {
    /// Each with how it is laid out, and all its cells.
    pub(super) machines: Vec<(Title, Layout, Vec<Grid>)>,
    pub(super) others: Vec<(Title, Grid)>,
    /// The pairs of an id and a name in the tables that are passed over.
    pub(super) legend: Vec<(String, String)>,
}

impl Sorted {
    pub(super) fn has(&self, kind: Kind) -> bool {
        self.others.iter().any(|(title, _)| title.kind == kind)
    }
}

struct Candidate {
    table: Table,
    title: Option<Title>,
    /// As a state table, if it could be one.
    reading: Option<Reading>,
    /// The tables that have been joined to it.
    sequels: Vec<Grid>,
}

impl Candidate {
    fn new(table: Table) -> Self {
        if table.heading.as_ref().is_some_and(forbids) {
            return Self { table, title: None, reading: None, sequels: Vec::new() };
        }
        // `Actions` may also be the caption over the events of a state table.
        let is_caption = |title: &Title| {
            title.kind == Kind::Actions
                && !table.grid.rows.iter().any(|row| Columns::fits(Kind::Actions, row))
                && Reading::of(&table.grid).is_likely
        };
        let is_description = |title: &Title| title.kind == Kind::States && !nesting::is_nesting(&table.grid);
        let title = title_of(&table, &is_description).filter(|title| !is_caption(title));
        let reading = title.as_ref().is_none_or(|title| title.kind == Kind::Machine).then(|| Reading::of(&table.grid));
        Self { table, title, reading, sequels: Vec::new() }
    }

    fn is_machine(&self) -> bool {
        self.title.as_ref().is_some_and(|title| title.kind == Kind::Machine)
    }

    fn is_likely(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.is_likely)
    }

    fn place(&self) -> Place {
        self.table.grid.place()
    }

    /// What `--sheet` knows it by: its sheet, its heading, its machine or its first line.
    fn names(&self) -> impl Iterator<Item = String> {
        let sheet = self.place().source.sheet_name().map(str::to_owned);
        let line = sheet.is_none().then(|| self.place().line.to_string());
        let machine = self.title.as_ref().and_then(|title| title.name.clone());
        [sheet, self.table.heading.as_ref().map(Cell::name), machine, line].into_iter().flatten()
    }

    fn make_machine(&mut self) {
        let place = self.place();
        self.title.get_or_insert(Title::untitled(place));
    }
}

/// Whether a heading announces transitions that must not happen.
fn forbids(heading: &Cell) -> bool {
    let is_no = |word: &str| is_one_of(word, "invalid forbidden illegal disallowed prohibited");
    let is_before = |(word, next): (&str, &str)| is_no(word) && is_one_of(next, "transitions state");
    heading.text.split_whitespace().tuple_windows().any(is_before)
        || ["禁止遷移", "不正な遷移"].iter().any(|words| heading.text.contains(words))
}

fn title_of(table: &Table, is_none: &dyn Fn(&Title) -> bool) -> Option<Title> {
    let mut titles = table.heading.iter().chain(&table.containers).filter_map(Title::parse).filter(|it| !is_none(it));
    let first = titles.next()?;
    let is_better = |other: &Title| {
        other.kind == first.kind
            && other.name.is_some()
            && (first.name.is_none() || other.is_explicit)
            && !first.is_explicit
    };
    let title = titles.find(is_better).unwrap_or(first);
    Some(Title { place: if title.place.line == 0 { table.grid.place() } else { title.place }, ..title })
}

/// Whether one of the tables has what only a state table has.
pub(super) fn has_state_table(tables: &[Table]) -> bool {
    tables.iter().filter(|table| !table.is_hidden).any(|table| Candidate::new(table.clone()).is_likely())
}

/// Where the machines of a design come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Machines {
    Tables,
    /// Diagrams, and any table that is titled as a machine.
    Both,
    Diagrams,
}

/// `sheets` are the names that `--sheet` gives.
pub(super) fn by_kind(
    tables: Vec<Table>,
    sheets: &[String],
    from: Machines,
    whole: Place,
    ledger: &mut Ledger,
) -> Result<Sorted> {
    let mut all = tables.into_iter().map(Candidate::new).collect_vec();
    for each in all.iter_mut().filter(|each| from != Machines::Tables && each.reading.is_some()) {
        if from == Machines::Diagrams || !(each.is_machine() && each.is_likely()) {
            (each.title, each.reading) = (None, None);
        }
    }
    let has_hidden = all.iter().any(|each| each.table.is_hidden);
    choose_sheets(&mut all, sheets, whole, ledger)?;
    take_back_titles(&mut all);
    let mut all = join_halves(all);
    if from == Machines::Tables && !all.iter().any(Candidate::is_machine) {
        let index = untitled_machine(&all, whole, has_hidden)?;
        all[index].make_machine();
    }
    name_machines(&mut all)?;

    let machines = all.iter().filter(|each| each.is_machine());
    let labels: FxHashSet<Rc<str>> = machines.flat_map(|each| edges(&each.table.grid).into_iter().flatten()).collect();
    let mut sorted = Sorted::default();
    let mut errors = Errors::default();
    for each in all {
        ledger.pass(Reason::Note, each.table.loose.iter().map(|cell| cell.place));
        match (each.title.clone(), each.reading) {
            (Some(title), Some(reading)) => {
                let grids = std::iter::once(each.table.grid).chain(each.sequels).collect();
                sorted.machines.extend(errors.take(reading.layout).map(|layout| (title, layout, grids)));
            }
            (Some(title), None) => sorted.others.push((title, each.table.grid)),
            (None, reading) => {
                let pairs = legend_in(&each.table.grid);
                let is_legend =
                    pairs.iter().any(|(id, name)| labels.contains(id.as_str()) || labels.contains(name.as_str()));
                ledger.pass(if is_legend { Reason::Legend } else { Reason::OtherTable }, [each.table.grid.place()]);
                let explains = title_of(&each.table, &|_| false)
                    .is_some_and(|title| matches!(title.kind, Kind::Events | Kind::Constants));
                let is_likely = reading.is_some_and(|reading| reading.is_likely);
                ledger.warnings.extend(passed_over(&each.table, is_likely, &labels).filter(|_| !explains));
                sorted.legend.extend(pairs);
            }
        }
    }
    errors.or(sorted)
}

/// Drops the hidden sheets that are not asked for, and the state tables that are not among those asked for.
fn choose_sheets(all: &mut Vec<Candidate>, sheets: &[String], whole: Place, ledger: &mut Ledger) -> Result<()> {
    let is_named = |each: &Candidate, sheet: &String| each.names().any(|name| fold(&name) == fold(sheet));
    if let Some(sheet) = sheets.iter().find(|sheet| !all.iter().any(|each| is_named(each, sheet))) {
        let known = all.iter().filter_map(|each| each.names().next()).unique().collect_vec();
        let error = Diagnostic::error(whole, format!("no table is on a sheet, or under a heading, called `{sheet}`"));
        return Err(error
            .hint(format!("there are: {}", known.iter().take(30).join(", ")))
            .suggest(sheet, &known)
            .into());
    }
    all.retain(|each| {
        let is_asked = sheets.iter().any(|sheet| is_named(each, sheet));
        let is_rival = !sheets.is_empty() && (each.is_machine() || each.is_likely());
        if each.table.is_hidden && !is_asked {
            let sheet = Place::whole(each.place().source);
            ledger.pass(Reason::HiddenSheet, [sheet]);
            if each.title.is_some() && !is_rival {
                let warning = Diagnostic::warning(sheet, "this sheet is hidden, so it is passed over");
                ledger.warnings.push(warning.hint("to have it read, show it, or name it with --sheet"));
            }
        } else if is_rival && !is_asked {
            ledger.pass(Reason::NotChosen, [each.place()]);
        }
        is_asked || !(each.table.is_hidden || is_rival)
    });
    for each in all.iter_mut().filter(|each| !sheets.is_empty() && !sheets.iter().any(|sheet| is_named(each, sheet))) {
        each.reading = None;
    }
    // Each sheet that is asked for has a machine, if it has only one table that could be one.
    for sheet in sheets.iter().filter(|_| sheets.len() > 1) {
        if let Ok(only) = all.iter_mut().filter(|each| is_named(each, sheet) && each.is_likely()).exactly_one() {
            only.make_machine();
        }
    }
    Ok(())
}

/// A cover sheet may carry the title of the design, and a legend may stand under the same heading as its table.
fn take_back_titles(all: &mut [Candidate]) {
    let rivals = all.iter().counts_by(|each| each.title.as_ref().map(|title| title.place));
    let likely = all.iter().filter(|each| each.is_likely()).count();
    let is_alone = all.len() == 1;
    for each in all.iter_mut().filter(|_| !is_alone) {
        let Some(title) = &each.title else { continue };
        let is_shared = rivals[&Some(title.place)] > 1;
        let has_header = |kind: Kind| each.table.grid.rows.iter().any(|row| Columns::fits(kind, row));
        let is_other = match title.kind {
            Kind::Machine => (is_shared || !title.is_explicit) && !each.is_likely() && likely > 0,
            Kind::Properties | Kind::States => false,
            // A list of events with no condition and no effect only explains them.
            kind @ (Kind::Events | Kind::Constants) => !has_header(kind) && !has_near_header(kind, &each.table.grid),
            kind @ (Kind::Actions | Kind::Conditions | Kind::Variables | Kind::Checks) => {
                is_shared && !has_header(kind)
            }
        };
        if is_other {
            each.title = None;
        }
    }
}

fn has_near_header(kind: Kind, grid: &Grid) -> bool {
    kind == Kind::Events && grid.rows.iter().take(8).flatten().any(|cell| Columns::is_slip(kind, cell))
}

fn join_halves(all: Vec<Candidate>) -> Vec<Candidate> {
    let mut joined: Vec<Candidate> = Vec::new();
    for mut next in all {
        let first = joined.iter_mut().rfind(|each| each.is_likely() || each.is_machine());
        if let Some(first) = first.filter(|first| may_go_on(first, &next))
            && let Some(Reading { layout: Ok(layout), is_likely }) = &mut first.reading
            && let Some(Reading { layout: Ok(other), .. }) = &next.reading
            && halves::join(layout, other)
        {
            *is_likely = true;
            first.title = first.title.take().or(next.title);
            first.table.loose.append(&mut next.table.loose);
            first.sequels.push(next.table.grid);
        } else {
            joined.push(next);
        }
    }
    joined
}

/// A second half has no title, or that of the first.
fn may_go_on(first: &Candidate, next: &Candidate) -> bool {
    let name = |each: &Candidate| each.title.as_ref().and_then(|title| title.name.clone());
    let is_continued = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_digit())
            || is_one_of(name.trim_matches(['(', ')']), "continued cont cont'd 続き つづき")
    };
    let is_explicit = next.title.as_ref().is_some_and(|title| title.is_explicit);
    name(next).is_none_or(|second| {
        name(first).is_some_and(|first| first == second) || (!is_explicit && is_continued(&second))
    })
}

/// The table to take as the machine, where none is titled as one.
fn untitled_machine(all: &[Candidate], whole: Place, has_hidden: bool) -> Result<usize> {
    let untitled = all.iter().positions(|each| each.title.is_none() && each.reading.is_some()).collect_vec();
    let likely = untitled.iter().copied().filter(|&index| untitled.len() == 1 || all[index].is_likely()).collect_vec();
    let is_said = |&index: &usize| {
        all[index].names().any(|name| name.to_lowercase().contains("transition") || name.contains("遷移"))
    };
    match (likely.as_slice(), likely.iter().copied().filter(is_said).collect_vec().as_slice()) {
        (&[only], _) | (_, &[only]) => Ok(only),
        ([], _) => {
            let hint = if has_hidden {
                "some sheets are hidden; --sheet NAME reads one".to_owned()
            } else {
                format!("if there is one, {ADVICE}")
            };
            Err(Diagnostic::error(whole, "there is no state table here").hint(hint).into())
        }
        (several, _) => {
            let message = "this is one of several tables with no title that could be the state table";
            Err(Errors(several.iter().map(|&index| one_of_several(all, index, message)).collect()))
        }
    }
}

fn one_of_several(all: &[Candidate], index: usize, message: &str) -> Diagnostic {
    let is_own = |name: &String| all.iter().filter(|each| each.is_likely() && each.names().contains(name)).count() <= 1;
    let flag =
        all[index].names().find(is_own).map_or(String::new(), |name| format!("choose it with --sheet '{name}', or "));
    Diagnostic::error(all[index].place(), message).hint(format!("{flag}{ADVICE}"))
}

/// Of several machines with no name, each takes that of its sheet or file.
fn name_machines(all: &mut [Candidate]) -> Result<()> {
    let is_unnamed =
        |each: &Candidate| each.is_machine() && each.title.as_ref().is_some_and(|title| title.name.is_none());
    if all.iter().filter(|each| is_unnamed(each)).count() > 1 {
        for each in all.iter_mut().filter(|each| is_unnamed(each)) {
            each.title.iter_mut().for_each(|title| title.name = each.table.containers.first().map(Cell::name));
        }
    }
    let name = |index: usize| all[index].title.as_ref().and_then(|title| title.name.as_deref());
    let machines = all.iter().positions(Candidate::is_machine).collect_vec();
    let Some(&twice) = machines.iter().duplicates_by(|&&index| name(index)).next() else { return Ok(()) };
    let message = format!("a second machine is named `{}`", name(twice).unwrap_or("machine"));
    Err(one_of_several(all, twice, &message).into())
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

/// The ids and the names of a table that begins with those two columns, in either order.
fn legend_in(grid: &Grid) -> Vec<(String, String)> {
    let pair = |row: &Vec<Cell>| match row.as_slice() {
        [id, name, ..] | [name, id, ..] if is_id(&id.text) && !name.is_empty() && !is_id(&name.text) => {
            Some((id.name(), name.name()))
        }
        _ => None,
    };
    let says_states = |cell: &Cell| fold(&cell.text).contains("state") || cell.text.contains("状態");
    let is_of_states = grid.rows.first().is_some_and(|header| header.iter().take(2).any(says_states));
    // Any table may number its rows.
    grid.rows
        .iter()
        .take(1000)
        .filter_map(pair)
        .filter(|(id, _)| is_of_states || !id.starts_with(|c: char| c.is_numeric()))
        .collect()
}

/// A table that looks like part of the design must not go unchecked without a word.
fn passed_over(table: &Table, is_likely: bool, labels: &FxHashSet<Rc<str>>) -> Option<Diagnostic> {
    let by_title = table
        .heading
        .iter()
        .chain(&table.containers)
        .find_map(|cell| Kind::nearly(&cell.text))
        .filter(|kind| *kind != Kind::Constants);
    let by_header = || table.grid.rows.iter().take(8).find_map(|row| Columns::kind_of(row));
    let has_states =
        || table.grid.rows.len() > 1 && edges(&table.grid)[0].iter().filter(|text| labels.contains(*text)).count() > 1;
    let by_cells = || is_likely.then_some(Kind::Machine).or_else(|| has_states().then_some(Kind::Properties));
    let kind = by_title.or_else(by_header).or_else(by_cells)?;
    let name = if kind == Kind::Machine { " NAME" } else { "" };
    let warning = Diagnostic::warning(table.grid.place(), "this table has no known title, so it is passed over");
    Some(warning.hint(format!("to have it checked, give it the title `{}{name}`", kind.title())))
}
