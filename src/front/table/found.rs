//! The tables that files hold, before their kinds are known.

use super::drawn::Drawn;
use super::grid::{Cell, Grid};
use super::ledger::{Ledger, Reason};
use super::title::{Kind, Title};
use super::{delimited, markdown, sections, workbook};
use crate::diagnostic::{Diagnostic, Place, Result, Source};
use crate::front::chart::{Drawing, Format};

#[derive(Clone)]
pub(super) struct Table {
    /// The heading or title row above it.
    pub(super) heading: Option<Cell>,
    /// The names of its sheet and its file, where they can stand for its title.
    pub(super) containers: Vec<Cell>,
    pub(super) grid: Grid,
    /// What stands beside its title.
    pub(super) loose: Vec<Cell>,
    pub(super) is_hidden: bool,
}

impl Table {
    pub(super) fn new(heading: Option<Cell>, grid: Grid) -> Self {
        Self { heading, containers: Vec::new(), grid, loose: Vec::new(), is_hidden: false }
    }
}

/// Lets `name` stand for the title of the first of `tables` that has none, or name a machine that has no name.
fn contain(tables: &mut [Table], name: &Cell) {
    let is_alone = tables.len() == 1;
    let is_untitled = |table: &Table| {
        table
            .heading
            .iter()
            .chain(&table.containers)
            .all(|cell| Title::parse(cell).is_none_or(|it| it.kind == Kind::States))
    };
    if let Some(first) = tables.first_mut().filter(|first| is_alone || is_untitled(first)) {
        first.containers.push(name.clone());
    }
}

#[derive(Default)]
pub(crate) struct Found {
    pub(super) tables: Vec<Table>,
    pub(super) drawn: Vec<Drawn>,
    /// Whether diagrams are wanted even where there is a state table.
    pub(crate) prefers_diagrams: bool,
    pub(super) ledger: Ledger,
    /// The first hidden cell of each sheet that has one.
    pub(super) hidden: Vec<Place>,
}

impl Found {
    fn add_file(&mut self, mut tables: Vec<Table>, source: Source) -> Result<()> {
        let name = source.path().rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or("");
        contain(&mut tables, &Cell::new(name, Place::whole(source))?);
        self.tables.append(&mut tables);
        Ok(())
    }

    fn sections(&mut self, grid: &Grid) -> Vec<Table> {
        let (tables, loose) = sections::tables(grid);
        self.ledger.pass(Reason::Note, loose.iter().map(|cell| cell.place));
        tables
    }

    /// A file that is one diagram or, in PlantUML, several.
    pub(crate) fn add_diagrams(&mut self, source: Source, text: &str, format: Format, is_asked: bool) {
        let all = Drawing::all(source, text, vec![(format, 0..text.len())]);
        let has_one = all.iter().any(Drawing::shows_states);
        let kept = all.into_iter().filter(|drawing| drawing.shows_states() || (is_asked && !has_one));
        self.drawn.extend(kept.map(|drawing| Drawn::new(drawing, None, is_asked)));
    }

    /// Says whether the text has a table or a state diagram.
    pub(crate) fn add_markdown(&mut self, source: Source, text: &str) -> Result<bool> {
        let drawn = markdown::diagrams(source, text);
        let tables = markdown::tables(source, text)?;
        let has_table = !tables.is_empty() || !drawn.is_empty();
        self.drawn.extend(drawn);
        self.add_file(tables, source).map(|()| has_table)
    }

    pub(crate) fn add_delimited(&mut self, source: Source, text: &str) -> Result<()> {
        let tables = self.sections(&delimited::grid(source, text)?);
        self.add_file(tables, source)
    }

    pub(crate) fn add_workbook(&mut self, source: Source, bytes: &[u8]) -> Result<()> {
        let mut all = Vec::new();
        for sheet in workbook::sheets(source, bytes)? {
            let mut tables = self.sections(&sheet.grid);
            contain(&mut tables, &sheet.name);
            all.extend(tables.into_iter().map(|table| Table { is_hidden: sheet.is_hidden, ..table }));
            self.hidden.extend(sheet.hidden.first());
            self.ledger.pass(Reason::HiddenCell, sheet.hidden);
            self.ledger.pass(Reason::Struck, sheet.struck);
        }
        if all.len() == 1 {
            return self.add_file(all, source);
        }
        self.tables.append(&mut all);
        Ok(())
    }
}

/// A row that a filter hides is easily forgotten.
pub(super) fn hidden_cells(place: Place) -> Diagnostic {
    Diagnostic::warning(place, "this sheet has hidden rows or columns with text, which are passed over")
        .hint("to have them read, show them")
}
