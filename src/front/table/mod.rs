//! The table front end: Markdown, CSV, TSV and workbooks, to the `tables` dialect.
//!
//! A file gives tables, a title gives each its kind, and each kind has a reader. Whatever is not read is refused at its
//! place, or goes in the ledger with a reason. Names in expressions are left for `to-model` to resolve.

mod build;
mod cell;
mod columns;
mod constants;
mod delimited;
mod doubts;
mod drawn;
mod evidence;
mod found;
mod grid;
mod halves;
mod label;
mod ledger;
mod list;
mod machine;
mod machines;
mod margins;
mod markdown;
mod matrix;
mod nesting;
mod phrase;
mod properties;
mod reading;
mod rows;
mod sections;
mod signals;
mod sorting;
mod spelling;
mod statement;
mod states;
mod title;
mod transitions;
mod words;
mod workbook;

use std::cell::LazyCell;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::build::Builder;
use self::cell::Content;
use self::columns::Columns;
use self::constants::Constants;
pub(crate) use self::found::Found;
use self::found::Table;
pub(crate) use self::grid::MOST_CELLS;
use self::grid::{Cell, Grid};
use self::ledger::Ledger;
use self::machine::Machine;
use self::machines::{check_effects, choose_initial, read_machines};
use self::properties::Property;
use self::signals::Signals;
use self::sorting::{Machines, Sorted};
use self::title::{Kind, Title};
use self::words::Mark;
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::expr::holds_keyword;
use crate::front::names::{Names, Phrases};
use crate::ir::view::NoteKind;
use crate::ir::{Attr, Ir, Tag, duration};

/// What a dash or an empty cell means.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Blank {
    /// As `/`
    Ignore,
    /// As `×`
    Impossible,
    /// A mistake
    Error,
}

/// The flags that say how to read tables.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Choices {
    /// What a dash or an empty cell means [default: ignore, with a warning]
    #[arg(long, value_enum, value_name = "MEANING")]
    blank: Option<Blank>,
    /// Take state tables only from this sheet, or from under this heading
    #[arg(long, value_name = "NAME")]
    sheet: Vec<String>,
    /// The state to start in, or MACHINE=STATE [default: the first]
    #[arg(long, value_name = "STATE")]
    initial: Vec<String>,
}

struct Named {
    name: String,
    title: Title,
    table: Machine,
}

/// What the reader makes of a design.
pub(crate) struct Design {
    pub(crate) ir: Ir,
    /// Faults in single cells, which `ir` leaves out so that the rest can be searched for more.
    pub(crate) errors: Errors,
}

/// The rows of the tables that are lists, each with the columns of its kind.
struct Lists(Vec<(Kind, Vec<Cell>)>);

impl Lists {
    fn of(&self, kind: Kind) -> impl Iterator<Item = &[Cell]> {
        self.0.iter().filter(move |(of, _)| *of == kind).map(|(_, row)| row.as_slice())
    }

    fn names(&self, kind: Kind) -> Vec<String> {
        self.of(kind).map(|row| row[0].name()).collect()
    }
}

/// Reads the tables of one design, called `name`.
pub(crate) fn read(name: &str, whole: Place, found: Found, choices: &Choices) -> Result<Design> {
    let Found { mut tables, drawn, prefers_diagrams, mut ledger, hidden } = found;
    let by_sheet = drawn.iter().any(|drawn| drawn.is_named(&choices.sheet));
    let is_forced = !drawn.is_empty() && (prefers_diagrams || by_sheet);
    let has_state_table =
        !drawn.is_empty() && !is_forced && (sorting::has_state_table(&tables) || !choices.sheet.is_empty());
    let drawn = drawn::choose(drawn, &choices.sheet, has_state_table, &mut ledger)?;
    for each in &drawn {
        tables.extend(each.own_tables()?);
    }
    let (from, sheets) = match drawn.is_empty() {
        true => (Machines::Tables, &choices.sheet[..]),
        false if is_forced => (Machines::Diagrams, &[][..]),
        false => (Machines::Both, &choices.sheet[..]),
    };
    let has_one_file = tables.iter().map(|table| table.grid.place().source.path()).all_equal();
    let sorted = sorting::by_kind(tables, sheets, from, whole, &mut ledger)?;
    let grids = sorted.others.iter().map(|(_, grid)| grid).chain(sorted.machines.iter().flat_map(|(.., grids)| grids));
    let sheets: FxHashSet<_> = grids.map(|grid| grid.place().source).collect();
    ledger.warnings.extend(hidden.into_iter().filter(|place| sheets.contains(&place.source)).map(found::hidden_cells));

    let mut builder = Builder::default();
    let mut errors = Errors::default();
    let mut lists = read_lists(&sorted, &mut ledger, &mut errors, &mut builder.errors);
    let is_alone = drawn.len() + sorted.machines.len() == 1;
    let diagrams = drawn.iter().map(|each| drawn::read(each, is_alone, &mut lists, &mut builder, &mut ledger));
    let diagrams = diagrams.filter_map(|machine| errors.take(machine)).collect_vec();
    builder.has_diagram = !drawn.is_empty();
    builder.signals = signals_in(&sorted, &lists, &diagrams);
    let mut machines = read_machines(&sorted, &lists, &builder.signals, &mut ledger, &mut errors, &mut builder.errors);
    machines.splice(0..0, diagrams);
    if errors.diagnostics().is_empty() {
        errors.take(choose_initial(&mut machines, &choices.initial, whole));
    }
    if !errors.diagnostics().is_empty() {
        errors.push(builder.errors);
        return Err(errors);
    }
    if !sorted.has(Kind::Actions) {
        check_effects(&machines, &lists, &mut builder);
    }
    let variables = LazyCell::new(|| Names::of(lists.names(Kind::Variables)));
    let mut properties = Vec::new();
    for (title, grid) in sorted.others.iter().filter(|(title, _)| title.kind == Kind::Properties) {
        properties.extend(
            builder
                .errors
                .take(properties::read(title, grid, &machines, &variables, &mut ledger))
                .into_iter()
                .flatten(),
        );
    }
    judge_blanks(&machines, choices.blank, &mut ledger.warnings, &mut builder.errors);

    let names = names_in(&machines, &lists, &properties);
    let numbers = lists.of(Kind::Constants).filter(|row| duration::parse(&row[1].text).is_none());
    builder.constants = Constants::read(numbers, &machines, &lists, &mut ledger);
    builder.learn(
        &machines,
        &lists,
        Phrases::new(names.into_iter().chain(lists.names(Kind::Constants)).filter(|name| is_phrase(name))),
        properties.is_empty(),
    );
    let mut members = machines.iter().map(|machine| builder.machine(machine, choices.blank)).collect_vec();
    let mut built = properties.iter().map(|property| property.build(&mut builder)).collect_vec();
    built.extend(lists.0.iter().filter_map(|(kind, row)| builder.row(*kind, row).transpose()));
    members.extend(built.into_iter().filter_map(|member| builder.errors.take(member)));
    members.extend(builder.inline_actions());
    let unit = builder.ir.add(Tag::Tables, whole, &[(Attr::Name, name)], members);
    signals::settle(&mut builder, unit, &mut ledger.warnings);
    let Builder { mut ir, errors, .. } = builder;
    for (place, text) in &ledger.assumptions {
        ir.add_child(unit, Tag::Note, *place, &[(Attr::Kind, NoteKind::Assumption.spelling()), (Attr::Text, text)]);
    }
    ledger.summary(has_one_file).into_iter().for_each(|summary| ir.set(unit, Attr::PassedOver, &summary));
    for warning in ledger.warnings.into_iter().unique() {
        let text = Diagnostic { place: Place::NONE, ..warning.clone() }.to_string();
        ir.add_child(
            unit,
            Tag::Note,
            warning.place,
            &[(Attr::Kind, NoteKind::Warning.spelling()), (Attr::Text, &text)],
        );
    }
    spelling::settle(&mut ir, unit);
    ir.append(Ir::ROOT, unit);
    Ok(Design { ir, errors })
}

fn signals_in(sorted: &Sorted, lists: &Lists, diagrams: &[Named]) -> Signals {
    let grids = sorted.machines.iter().flat_map(|(.., grids)| grids).chain(sorted.others.iter().map(|(_, grid)| grid));
    let events = diagrams.iter().flat_map(|machine| &machine.table.events).map(|event| event.name.as_str());
    let actions = diagrams.iter().flat_map(|machine| machine.table.actions()).map(|(_, action)| action.as_str());
    let texts = grids.flat_map(Grid::cells).map(|cell| &*cell.text).chain(events).chain(actions).collect_vec();
    Signals::new(&texts, lists.of(Kind::Constants).map(|row| (row[0].name(), row[1].name())))
}

/// A table that cannot be read at all goes to `errors`, and a faulty cell to `faults`.
fn read_lists(sorted: &Sorted, ledger: &mut Ledger, errors: &mut Errors, faults: &mut Errors) -> Lists {
    let mut all = Vec::new();
    for kind in [Kind::Constants, Kind::Variables, Kind::Conditions, Kind::Events, Kind::Actions, Kind::Checks] {
        let mut rows = Vec::new();
        for (title, grid) in sorted.others.iter().filter(|(title, _)| title.kind == kind) {
            let mut found = errors.take(Columns::rows(kind, grid, &mut ledger.warnings)).unwrap_or_default();
            pass_unlisted(grid, found.iter().flatten(), ledger);
            // `Variables of m` are those of each instance.
            for (row, machine) in found.iter_mut().zip(title.name.iter().cycle()).filter(|(row, _)| !row[0].is_empty())
            {
                row[3] = Cell::at(title.place).with(machine);
            }
            rows.extend(found);
        }
        all.extend(join_continued(kind, rows, faults).into_iter().map(|row| (kind, row)));
    }
    Lists(all)
}

/// Passes over the cells of a list that are neither among those `read` nor in the header just above them.
fn pass_unlisted<'a>(grid: &Grid, read: impl Iterator<Item = &'a Cell>, ledger: &mut Ledger) {
    let mut used: FxHashSet<Place> = read.map(|cell| cell.place).collect();
    let above = grid.rows.iter().take_while(|row| !row.iter().any(|cell| used.contains(&cell.place)));
    let header = above.filter(|row| grid::filled(*row).len() > 1).last();
    used.extend(header.into_iter().flatten().map(|cell| cell.place));
    ledger.pass_rest(grid.cells(), &used, &|_| false);
}

/// Every name that an expression may use, but for the constants'.
fn names_in(machines: &[Named], lists: &Lists, properties: &[Property]) -> Vec<String> {
    let labels = machines.iter().flat_map(|machine| machine.table.states.iter().chain(&machine.table.events));
    let mut names = labels.map(|label| label.name.clone()).collect_vec();
    names.extend(machines.iter().map(|machine| machine.name.clone()));
    names.extend(lists.names(Kind::Conditions));
    for row in lists.of(Kind::Variables) {
        names.extend(row[0].name().split('[').next().map(|name| name.trim().to_owned()));
        names.extend(properties::items(&row[1].text));
    }
    names.extend(
        properties.iter().flat_map(|property| property.values().into_iter().chain([property.variable.name.clone()])),
    );
    names
}

/// Whether an expression would not take the name as one word.
fn is_phrase(name: &str) -> bool {
    let has_signs = name.contains(|c: char| !c.is_alphanumeric() && c != '_');
    (has_signs || holds_keyword(name))
        && name.contains(char::is_alphanumeric)
        && !name.contains("..")
        && properties::is_name(name)
        && words::range(name).is_none()
}

/// A row with no name, or whose name is merged with the one above, adds lines to the row before.
fn join_continued(kind: Kind, rows: Vec<Vec<Cell>>, errors: &mut Errors) -> Vec<Vec<Cell>> {
    let mut joined: Vec<Vec<Cell>> = Vec::new();
    for row in rows {
        match joined.last_mut() {
            Some(last) if (row[0].is_empty() && kind != Kind::Checks) || (!row[0].is_empty() && row[0] == last[0]) => {
                for (old, new) in
                    last.iter_mut().zip(row).filter(|(old, new)| **old != *new && !words::is_nothing(&new.text))
                {
                    *old = if words::is_nothing(&old.text) {
                        new
                    } else {
                        old.with(&format!("{}\n{}", old.text, new.text))
                    };
                }
            }
            None if row[0].is_empty() && kind != Kind::Checks => {
                errors.push(Diagnostic::error(row[0].place, "this row has no name"))
            }
            _ => joined.push(row),
        }
    }
    joined
}

fn judge_blanks(machines: &[Named], blank: Option<Blank>, warnings: &mut Vec<Diagnostic>, errors: &mut Errors) {
    const MOST_LISTED: usize = 20;
    let mut cells = Vec::new();
    for Named { table, .. } in machines.iter().filter(|machine| machine.table.nests.is_empty()) {
        for entry in table.cells.iter().filter(|entry| matches!(entry.content, Some(Content::Mark(Mark::Blank)))) {
            let name = format!("`{}` in `{}`", table.events[entry.event].name, table.states[entry.state].name);
            cells.push((entry.cell.place, name));
        }
    }
    match (blank, cells.first()) {
        (Some(Blank::Error), _) => {
            for (place, name) in cells {
                errors.push(Diagnostic::error(place, format!("the cell for {name} is blank")).hint("write `/` or `×`"));
            }
        }
        (None, Some((first, _))) => {
            let listed = cells
                .iter()
                .take(MOST_LISTED)
                .map(|(place, name)| format!("{name} ({})", place.within_file()))
                .join(", ");
            let more = cells
                .len()
                .checked_sub(MOST_LISTED + 1)
                .map(|more| format!(" and {} more", more + 1))
                .unwrap_or_default();
            let warning =
                Diagnostic::warning(*first, format!("a dash or an empty cell is read as `/`: {listed}{more}"));
            warnings.push(warning.hint("say what they mean with --blank ignore, impossible or error"));
        }
        _ => {}
    }
}
