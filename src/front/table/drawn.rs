//! Chooses the diagrams of a design, and makes each a machine like those of its tables.

use indexmap::IndexMap;
use itertools::Itertools;

use super::build::Builder;
use super::cell::{Guard, Line};
use super::grid::Cell;
use super::label::Label;
use super::ledger::{Ledger, Reason};
use super::machine::Machine;
use super::nesting::{Nest, Way};
use super::title::{Kind, Title};
use super::transitions::{Listed, finish, spelled};
use super::words::is_nothing;
use super::{Lists, Named, Table, markdown, statement};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::chart::{self, Action, Diagram, Drawing};
use crate::front::names::fold;

/// A diagram, and where it was found.
pub(super) struct Drawn {
    drawing: Drawing,
    heading: Option<Cell>,
    /// Whether it is a file that was asked for, and not a block of a document or a file in a folder.
    is_asked: bool,
}

impl Drawn {
    /// The tables in its comments may begin with its title.
    pub(super) fn new(drawing: Drawing, heading: Option<Cell>, is_asked: bool) -> Self {
        let tables = drawing.tables().unwrap_or_default();
        let own = tables.trim_start().lines().next().and_then(|line| line.strip_prefix("## "));
        let own = own.filter(|title| title.starts_with("Machine")).map(|title| Cell::at(drawing.place()).with(title));
        Self { heading: own.or(heading), drawing, is_asked }
    }

    fn title(&self) -> Option<Title> {
        self.heading.as_ref().and_then(Title::parse).filter(|title| title.kind == Kind::Machine && title.is_explicit)
    }

    /// The tables in its comments.
    pub(super) fn own_tables(&self) -> Result<Vec<Table>> {
        self.drawing.tables().map_or(Ok(Vec::new()), |text| markdown::tables(self.drawing.place().source, &text))
    }

    /// What `--sheet` knows it by.
    fn names(&self) -> impl Iterator<Item = String> {
        let machine = self.title().and_then(|title| title.name);
        self.heading.iter().map(Cell::name).chain(machine).chain([self.drawing.place().line.to_string()])
    }

    pub(super) fn is_named(&self, sheets: &[String]) -> bool {
        self.names().any(|name| sheets.iter().any(|sheet| fold(sheet) == fold(&name)))
    }
}

/// A document with a state table often draws it too, so there only the diagrams that are asked for are read.
pub(super) fn choose(
    all: Vec<Drawn>,
    sheets: &[String],
    has_state_table: bool,
    ledger: &mut Ledger,
) -> Result<Vec<Drawn>> {
    let by_sheet = all.iter().any(|drawn| drawn.is_named(sheets));
    let has_asked = all.iter().any(|drawn| drawn.is_asked);
    let is_wanted = |drawn: &Drawn| {
        if by_sheet { drawn.is_named(sheets) } else { drawn.is_asked || !(has_state_table || has_asked) }
    };
    let (chosen, others): (Vec<Drawn>, Vec<Drawn>) = all.into_iter().partition(is_wanted);
    ledger.pass(Reason::Diagram, others.iter().map(|drawn| drawn.drawing.place()));
    let in_one_file = chosen
        .iter()
        .filter(|drawn| !by_sheet && drawn.title().is_none())
        .into_group_map_by(|drawn| drawn.drawing.place().source.path());
    let Some(rivals) =
        in_one_file.into_iter().sorted_by_key(|(path, _)| *path).map(|(_, it)| it).find(|rivals| rivals.len() > 1)
    else {
        return Ok(chosen);
    };
    let error = |drawn: &Drawn| {
        let place = drawn.drawing.place();
        let hint = format!("choose it with --sheet {}, or put the heading `Machine NAME` above each", place.line);
        Diagnostic::error(place, "this is one of several state diagrams").hint(hint)
    };
    Err(Errors(rivals.into_iter().map(error).collect()))
}

/// Reads a diagram. Its variables join `lists`, and what is assumed of it goes to the ledger.
pub(super) fn read(
    drawn: &Drawn,
    is_alone: bool,
    lists: &mut Lists,
    builder: &mut Builder,
    ledger: &mut Ledger,
) -> Result<Named> {
    let has_data = [Kind::Variables, Kind::Conditions].into_iter().any(|kind| lists.of(kind).next().is_some())
        || drawn.drawing.is_exact();
    let place = drawn.drawing.place();
    let mut diagram = drawn.drawing.read(has_data)?;
    ledger.warnings.append(&mut diagram.warnings);
    ledger.pass(Reason::Note, diagram.passed.drain(..));
    ledger.assumptions.append(&mut diagram.assumptions);
    add_variables(&diagram, lists)?;
    let table = machine(&diagram, place, &mut builder.errors)?;
    let actions = diagram
        .states
        .iter()
        .flat_map(|it| it.entry.iter().chain(&it.exit).chain(it.by_default.iter().flat_map(|way| &way.actions)));
    let actions = actions.chain(diagram.start.iter().flat_map(|way| &way.actions));
    let mut idle = Vec::new();
    for Action { text, place, is_statement } in actions.chain(diagram.transitions.iter().flat_map(|it| &it.actions)) {
        let is_idle = is_statement.is_none() && !has_data && is_alone && statement::is_statement(text);
        idle.extend(is_idle.then(|| format!("`{text}`")));
        match is_statement.or(is_idle.then_some(false)) {
            Some(true) => builder.declare_statement(text, *place),
            Some(false) => _ = builder.labels.insert(text.clone()),
            None => {}
        }
    }
    if !idle.is_empty() {
        let text = format!(
            "no variable is declared, so these actions change nothing: {}",
            idle.iter().unique().take(6).join(", ")
        );
        ledger.assumptions.push((place, text));
    }
    let stem = || {
        place
            .source
            .path()
            .rsplit('/')
            .next()
            .and_then(|name| name.split('.').next())
            .filter(|_| !is_alone)
            .unwrap_or("machine")
            .to_owned()
    };
    let mut title = drawn.title().unwrap_or_else(|| Title::untitled(place));
    title.traits.is_ordered |= diagram.is_ordered;
    let mut name = title.name.clone().or(diagram.name).unwrap_or_else(stem);
    let variables = lists.names(Kind::Variables);
    while variables.contains(&name) || table.states.iter().any(|state| state.name == name) {
        name += "_machine";
    }
    Ok(Named { name, title, table })
}

/// A row of a `Variables` table gives a variable of the diagram its values, and the diagram says how it starts.
fn add_variables(diagram: &Diagram, lists: &mut Lists) -> Result<()> {
    for chart::Variable { name, place, values, initial } in &diagram.variables {
        let cell = |text: &str| Cell::at(*place).with(text);
        let bare = |text: &str| fold(text.strip_prefix("text(").unwrap_or(text).trim_matches(['(', ')', '"', '\'']));
        match lists.0.iter_mut().find(|(kind, row)| *kind == Kind::Variables && row[0].name() == *name) {
            Some((_, row)) if is_nothing(&row[2].text) || bare(&row[2].text) == bare(initial) => row[2] = cell(initial),
            Some((_, row)) => {
                return fail(row[2].place, format!("`{name}` starts as {initial} at {place}; leave this cell empty"));
            }
            None => lists.0.push((Kind::Variables, vec![cell(name), cell(values), cell(initial), cell("")])),
        }
    }
    Ok(())
}

fn machine(diagram: &Diagram, place: Place, errors: &mut Errors) -> Result<Machine> {
    let label = |name: &str, place: Place| Label {
        name: name.to_owned(),
        aliases: Vec::new(),
        place,
        waits: false,
        is_initial: false,
    };
    let texts = |actions: &[Action]| actions.iter().map(|action| action.text.clone()).collect_vec();
    let hook = |actions: &[Action]| Some((Cell::at(actions.first()?.place), texts(actions)));
    let way = |way: &chart::Way| Way { place: way.place, targets: way.targets.clone(), actions: texts(&way.actions) };
    let state = |it: &chart::State| Label {
        aliases: it.caption.iter().cloned().collect(),
        waits: it.waits,
        ..label(&it.name, it.place)
    };
    let nest = |(rank, it): (usize, &chart::State)| Nest {
        parent: it.parent,
        kind: it.kind,
        by_default: it.by_default.as_ref().map(way),
        rank,
    };
    let mut machine = Machine::new(diagram.states.iter().map(state).collect(), false);
    machine.entry = diagram.states.iter().map(|state| hook(&state.entry)).collect();
    machine.exit = diagram.states.iter().map(|state| hook(&state.exit)).collect();
    machine.nests = diagram.states.iter().enumerate().map(nest).collect();
    machine.start = diagram.start.as_ref().map(way);
    let mut events = IndexMap::new();
    let mut listed = Listed::new();
    for transition in &diagram.transitions {
        let place = transition.place;
        let entry = events.entry(transition.event.as_str());
        let event = entry.index();
        entry.or_insert(place);
        // A line that says nothing would be dropped, and it keeps the event from the parent.
        let is_empty = transition.actions.is_empty()
            && transition.targets.is_empty()
            && !transition.is_impossible
            && !transition.is_deferred;
        let guard = transition.guard.as_deref().or(is_empty.then_some("true"));
        let line = Line {
            place,
            guard: guard.map_or(Guard::Always, |guard| Guard::new(Cell::at(place).with(guard))),
            actions: if transition.is_deferred {
                vec![super::cell::DEFER.to_owned()]
            } else {
                texts(&transition.actions)
            },
            next: transition.targets.first().copied(),
            further: transition.targets.iter().skip(1).copied().collect(),
            is_local: transition.is_local,
            impossible: transition.is_impossible,
        };
        listed.entry((transition.source, event)).or_default().push(spelled(line, &machine.states));
    }
    diagram.events.iter().for_each(|(event, place)| _ = events.entry(event).or_insert(*place));
    machine.events = events.into_iter().map(|(name, place)| label(name, place)).collect();
    finish(machine, listed, place, errors)
}
