//! Reads the two forms of state table that list transitions: one row each, and state by next state.

use indexmap::IndexMap;
use itertools::Itertools;

use super::cell::{Clause, Content, Guard, Line, clauses};
use super::columns::Columns;
use super::grid::{Cell, Grid, check_size};
use super::label::{Label, names_of};
use super::machine::{Actions, Entry, Machine, unguarded_actions};
use super::matrix::Matrix;
use super::phrase::Vocabulary;
use super::title::Kind;
use super::words::{ARROWS, Caption, EVENT, Mark, is_nothing, is_one_of, is_transition, mark};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::Names;

/// A list with more pairs of a state and an event gets cells only for those that it lists.
const MOST_FILLED: usize = 20_000;

pub(super) fn is_list(grid: &Grid) -> bool {
    // The events of a matrix may be called `next` and `input`, but no event of a list is a mark or an arrow.
    let has_events = |top: usize| {
        let column = grid.rows[top].iter().position(|cell| is_one_of(&cell.text, EVENT)).unwrap_or_default();
        !grid.column(column).skip(top).any(|cell| is_transition(&cell.text) && !cell.text.eq_ignore_ascii_case("x"))
    };
    grid.rows.iter().take(20).position(|row| Columns::fits(Kind::Machine, row)).is_some_and(has_events)
}

pub(super) fn is_state_by_state(matrix: &Matrix) -> bool {
    let top = names_of(&matrix.top.labels);
    let captions = [matrix.side.caption, matrix.top.caption];
    let shared = matrix.side.labels.iter().filter(|label| top.exact(&label.name).is_some()).count();
    let is_square = shared > 1 && 4 * shared >= 3 * matrix.side.labels.len().max(matrix.top.labels.len());
    let is_said = captions.contains(&Some(Caption::Next)) || captions == [Some(Caption::State); 2];
    let has_arrows = || matrix.texts().any(|text| ARROWS.iter().any(|arrow| text.contains(arrow)));
    is_said || (is_square && !captions.contains(&Some(Caption::Event)) && !has_arrows())
}

/// Labels in the order in which they are first met.
#[derive(Default)]
struct Met {
    labels: Vec<Label>,
    names: Names,
}

impl Met {
    fn number(&mut self, label: Label, is_exact: bool) -> usize {
        let known = if is_exact { self.names.exact(&label.name) } else { self.names.find(&label.name) };
        let number = known.unwrap_or(self.labels.len());
        match self.labels.get_mut(number) {
            Some(old) => old.waits |= label.waits,
            None => {
                self.names.add(&label.name, number);
                self.labels.push(label);
            }
        }
        number
    }
}

/// The lines of each pair of a state and an event, with their text.
type Listed = IndexMap<(usize, usize), Vec<(String, Line)>>;

fn finish(mut machine: Machine, mut listed: Listed, whole: Place, errors: &mut Errors) -> Result<Machine> {
    if machine.states.is_empty() {
        return fail(whole, "this table has no state");
    }
    let pairs = match machine.states.len() * machine.events.len() {
        ..=MOST_FILLED => (0..machine.states.len()).cartesian_product(0..machine.events.len()).collect_vec(),
        _ => listed.keys().copied().sorted().collect(),
    };
    for pair in pairs {
        let (texts, lines): (Vec<String>, Vec<Line>) =
            listed.swap_remove(&pair).unwrap_or_default().into_iter().unzip();
        let place = lines.first().map_or(machine.states[pair.0].place, |line| line.place);
        let content = (!lines.is_empty()).then(|| errors.take(Content::of(lines, false))).flatten();
        machine.cells.push(Entry {
            state: pair.0,
            event: pair.1,
            cell: Cell { text: texts.join("\n").into(), place },
            content,
        });
    }
    Ok(machine)
}

fn spelled(line: Line, states: &[Label]) -> (String, Line) {
    let next = line.next.map(|next| format!("→ {}", states[next].name));
    let sign = (line.actions.is_empty() && next.is_none()).then_some(if line.impossible { "×" } else { "/" });
    let parts = [line.guard.text(), line.actions.join(", "), next.or(sign.map(str::to_owned)).unwrap_or_default()];
    (parts.iter().filter(|part| !part.is_empty()).join(" "), line)
}

pub(super) fn from_list(
    grid: &Grid,
    actions: Actions<'_>,
    warnings: &mut Vec<Diagnostic>,
    errors: &mut Errors,
) -> Result<Machine> {
    let mut rows = Columns::rows(Kind::Machine, grid, warnings)?;
    // An empty state or event is the one above it.
    for (row, column) in (1..rows.len()).cartesian_product(0..2) {
        if rows[row][column].is_empty() && (column == 0 || rows[row][0] == rows[row - 1][0]) {
            rows[row][column] = rows[row - 1][column].clone();
        }
    }
    if let Some(cell) =
        rows.iter().flat_map(|row| &row[..2]).find(|cell| is_nothing(&cell.text) && mark(&cell.text).is_some())
    {
        return fail(cell.place, "each transition needs a state and an event");
    }
    let mut states = Met::default();
    let mut events = Met::default();
    let mut listed = Listed::new();
    let origin = |row: &Vec<Cell>| {
        (!is_one_of(&row[0].text, "* 全状態 すべて")).then(|| states.number(Label::new(&row[0]), false))
    };
    let origins = rows.iter().map(origin).collect_vec();
    let mut everywhere = Vec::new();
    let target = |cell: &Cell| {
        let text = ARROWS.iter().find_map(|arrow| cell.text.strip_prefix(arrow)).unwrap_or(&cell.text);
        (states.names.exact(text).is_some() || mark(text).is_none())
            .then(|| states.number(Label::new(&cell.with(text)), false))
    };
    let targets = rows.iter().map(|row| &row[4]).map(target).collect_vec();
    let vocabulary = Vocabulary { states: states.names, state_labels: &states.labels, action_names: actions };
    let mut machine = Machine::new(states.labels.clone(), false)?;
    for ((row, state), next) in rows.iter().zip(origins).zip(targets) {
        let (event, guard, action) = match errors.take(clauses(&row[1], &vocabulary)).as_deref() {
            // `stop [done]`
            Some([Clause { guard: guard @ (Guard::When(_) | Guard::Otherwise), rest }]) if row[2].is_empty() => {
                (Label::new(rest), rest.with(&guard.text()), &row[3])
            }
            _ => (Label::new(&row[1]), row[2].clone(), &row[3]),
        };
        let actions = errors.take(unguarded_actions(action, &vocabulary)).unwrap_or_default();
        if let (is_entry, is_exit) = event.is_entry_or_exit()
            && (is_entry || (is_exit && next.is_none()))
            && let Some(state) = state
        {
            (if is_entry { &mut machine.entry } else { &mut machine.exit })[state]
                .get_or_insert((action.clone(), Vec::new()))
                .1
                .extend(actions);
            continue;
        }
        let bare =
            guard.text.strip_prefix(['[', '［']).and_then(|text| text.strip_suffix([']', '］'])).unwrap_or(&guard.text);
        let guard = if is_nothing(bare) { Guard::Always } else { Guard::new(guard.with(bare)) };
        let impossible =
            next.is_none() && row[3..].iter().any(|cell| vocabulary.mark(&cell.text) == Some(Mark::Impossible));
        let place = [&row[3], &row[4], &row[1]]
            .into_iter()
            .find(|cell| !cell.is_empty())
            .map_or(event.place, |cell| cell.place);
        let line = Line { place, guard, actions, next, impossible };
        let event = events.number(event, false);
        let line = spelled(line, &states.labels);
        match state {
            Some(state) => listed.entry((state, event)).or_default().push(line),
            None => everywhere.push((event, line)),
        }
    }
    // A row for the state `*` is for each state that has no row of its own for the event.
    check_size(states.labels.len(), everywhere.len(), grid.place())?;
    for ((event, lines), state) in
        everywhere.into_iter().into_group_map().iter().cartesian_product(0..states.labels.len())
    {
        listed.entry((state, *event)).or_insert_with(|| lines.clone());
    }
    finish(Machine { events: events.labels, ..machine }, listed, grid.place(), errors)
}

/// Each line of a cell is `event [guard] / actions`. The side is the present state, unless a caption says otherwise.
pub(super) fn from_state_by_state(matrix: &Matrix, actions: Actions<'_>, errors: &mut Errors) -> Result<Machine> {
    let across = matrix.side.caption == Some(Caption::Next);
    let (origins, targets) = if across { (&matrix.top, &matrix.side) } else { (&matrix.side, &matrix.top) };
    let mut states = Met::default();
    let mut events = Met::default();
    let mut listed = Listed::new();
    let origins = origins.labels.iter().map(|label| states.number(label.clone(), true)).collect_vec();
    let targets = targets.labels.iter().map(|label| states.number(label.clone(), false)).collect_vec();
    let vocabulary = Vocabulary { states: Names::default(), state_labels: &states.labels, action_names: actions };
    for ((from, &state), (to, &next)) in origins.iter().enumerate().cartesian_product(targets.iter().enumerate()) {
        let parts = if across { matrix.cell(to, from) } else { matrix.cell(from, to) };
        let all = parts.iter().filter_map(|part| errors.take(clauses(part, &vocabulary))).flatten().collect_vec();
        for clause in all.into_iter().filter(|clause| mark(&clause.rest.text).is_none()) {
            let (names, action) = clause.rest.text.split_once(['/', '／']).unwrap_or((&clause.rest.text, ""));
            if names.trim().is_empty() || is_transition(names) {
                errors.push(Diagnostic::error(
                    clause.rest.place,
                    "in a table of states and next states, a line is `event [guard] / actions`",
                ));
                continue;
            }
            let actions = errors.take(vocabulary.only_actions(&clause.rest.with(action))).unwrap_or_default();
            let line =
                Line { place: clause.rest.place, guard: clause.guard, actions, next: Some(next), impossible: false };
            for name in names.split([',', '、', '，']).filter(|name| !name.trim().is_empty()) {
                let event = events.number(Label::new(&clause.rest.with(name)), false);
                listed.entry((state, event)).or_default().push(spelled(line.clone(), &states.labels));
            }
        }
    }

    finish(Machine { events: events.labels, ..Machine::new(states.labels, false)? }, listed, matrix.place(), errors)
}
