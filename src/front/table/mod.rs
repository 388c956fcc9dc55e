//! The table front end: Markdown, CSV, TSV and workbooks, to the `tables` dialect.
//!
//! A file gives tables, a title gives each its kind, and each kind has a reader. Names in expressions are left for
//! `to-model` to resolve.

mod build;
mod cell;
mod columns;
mod delimited;
mod grid;
mod label;
mod machine;
mod markdown;
mod matrix;
mod phrase;
mod properties;
mod sections;
mod sorting;
mod spelling;
mod title;
mod transitions;
mod unpacked;
mod words;
mod workbook;

use itertools::Itertools;

use build::Builder;
use cell::Content;
use columns::Columns;
pub(crate) use grid::MOST_CELLS;
use grid::{Cell, Grid};
use machine::Machine;
use title::{Kind, Title};
use words::Mark;

use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source};
use crate::front::expr::holds_keyword;
use crate::front::names::{Names, Phrases};
use crate::ir::{Attr, Ir, Tag};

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

/// A table, before its kind is known.
pub(crate) struct Table {
    /// The heading or title row above it.
    heading: Option<Cell>,
    /// The names of its sheet and its file, where they can stand for its title.
    containers: Vec<Cell>,
    grid: Grid,
}

impl Table {
    fn new(heading: Option<Cell>, grid: Grid) -> Self {
        Self { heading, containers: Vec::new(), grid }
    }

    /// Lets `name` stand for the title of the first of `tables` that has none, or name a machine that has no name.
    fn contained(mut tables: Vec<Self>, name: &Cell) -> Vec<Self> {
        let is_untitled =
            |table: &Self| table.heading.iter().chain(&table.containers).all(|cell| Title::parse(cell).is_none());
        let chosen =
            if tables.len() == 1 { Some(0) } else { tables.iter().position(is_untitled).filter(|&first| first == 0) };
        chosen.into_iter().for_each(|index| tables[index].containers.push(name.clone()));
        tables
    }

    fn in_file(tables: Vec<Self>, source: Source) -> Vec<Self> {
        let stem = std::path::Path::new(source.path()).file_stem().unwrap_or_default().to_string_lossy();
        let name = Cell::new(stem.split('.').next().unwrap_or_default(), Place::whole(source)).unwrap_or_default();
        Self::contained(tables, &name)
    }

    pub(crate) fn from_markdown(source: Source, text: &str) -> Result<Vec<Self>> {
        Ok(Self::in_file(markdown::tables(source, text)?, source))
    }

    pub(crate) fn from_delimited(source: Source, text: &str) -> Result<Vec<Self>> {
        Ok(Self::in_file(sections::tables(&delimited::grid(source, text)?), source))
    }

    pub(crate) fn from_workbook(source: Source, bytes: &[u8]) -> Result<Vec<Self>> {
        let sheets = workbook::sheets(source, bytes)?;
        let tables = sheets.iter().flat_map(|(name, grid)| Self::contained(sections::tables(grid), name)).collect_vec();
        Ok(if tables.len() == 1 { Self::in_file(tables, source) } else { tables })
    }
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

/// Reads the tables of one design, called `name`.
pub(crate) fn read(name: &str, whole: Place, tables: Vec<Table>, blank: Option<Blank>) -> Result<Design> {
    let mut warnings = Vec::new();
    let mut errors = Errors::default();
    let mut builder = Builder::default();
    let tables = sorting::by_kind(tables, whole, &mut warnings)?;
    let of_kind = |kind: Kind| tables.iter().filter(move |(title, _)| title.kind == kind);

    let mut rows: Vec<(Kind, Vec<Cell>)> = Vec::new();
    for kind in [Kind::Variables, Kind::Conditions, Kind::Events, Kind::Actions, Kind::Checks] {
        let found =
            of_kind(kind).filter_map(|(_, grid)| errors.take(Columns::rows(kind, grid, &mut warnings))).flatten();
        let found = join_continued(kind, found.collect(), &mut builder.errors);
        rows.extend(found.into_iter().map(|row| (kind, row)));
    }
    let names = |kind: Kind| rows.iter().filter(|(of, _)| *of == kind).map(|(_, row)| row[0].name()).collect_vec();
    let actions = names(Kind::Actions);
    let has_actions = of_kind(Kind::Actions).next().is_some();
    let action_names = Names::of(&actions);

    let mut machines = Vec::new();
    for (title, grid) in of_kind(Kind::Machine) {
        let table =
            machine::read(grid, has_actions.then_some((&action_names, &actions)), &mut warnings, &mut builder.errors);
        let name = title.name.clone().unwrap_or_else(|| "machine".to_owned());
        machines.extend(errors.take(table).map(|table| Named { name, title: title.clone(), table }));
    }
    if !errors.diagnostics().is_empty() {
        errors.push(builder.errors);
        return Err(errors);
    }
    let variables = Names::of(names(Kind::Variables));
    let read_properties = |(title, grid): &(Title, Grid)| {
        builder.errors.take(properties::read(title, grid, &machines, &variables, &mut warnings))
    };
    let properties = of_kind(Kind::Properties).filter_map(read_properties).flatten().collect_vec();
    judge_blanks(&machines, blank, &mut warnings, &mut builder.errors);

    let labels = machines.iter().flat_map(|machine| machine.table.states.iter().chain(&machine.table.events));
    let declared =
        rows.iter().filter(|(kind, _)| *kind == Kind::Variables).flat_map(|(_, row)| properties::items(&row[1].text));
    let stated =
        properties.iter().flat_map(|property| property.values().into_iter().chain([property.variable.name.clone()]));
    let phrases = (labels.map(|label| label.name.clone()).chain(machines.iter().map(|machine| machine.name.clone())))
        .chain(
            names(Kind::Variables).into_iter().map(|name| name.split('[').next().unwrap_or_default().trim().to_owned()),
        )
        .chain(names(Kind::Conditions))
        .chain(declared)
        .chain(stated)
        .filter(|name| {
            properties::is_name(name) && words::range(name).is_none() && name.contains(char::is_alphanumeric)
        })
        .filter(|name| name.contains(|c: char| !c.is_alphanumeric() && c != '_') || holds_keyword(name));
    builder.phrases = Phrases::new(phrases);
    builder.conditions = Names::of(names(Kind::Conditions));

    let mut members = machines.iter().map(|machine| builder.machine(machine, blank)).collect_vec();
    let built = properties.iter().map(|property| property.build(&mut builder)).collect_vec();
    let listed = rows.iter().map(|(kind, row)| builder.row(*kind, row)).collect_vec();
    let Builder { mut ir, mut errors, .. } = builder;
    members.extend(built.into_iter().chain(listed).filter_map(|member| errors.take(member)));
    let unit = ir.add(Tag::Tables, whole, &[(Attr::Name, name)], members);
    for warning in warnings.into_iter().unique() {
        let text = Diagnostic { place: Place::NONE, ..warning.clone() }.to_string();
        ir.add_child(unit, Tag::Note, warning.place, &[(Attr::Kind, "warning"), (Attr::Text, &text)]);
    }
    spelling::settle(&mut ir, unit);
    ir.append(Ir::ROOT, unit);
    Ok(Design { ir, errors })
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
    for Named { table, .. } in machines {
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
