//! Reads a state table of states and events, either way round.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cell::{self, Content};
use super::grid::{Cell, Grid};
use super::label::{Label, names_of};
use super::matrix::{Axis, Matrix};
use super::phrase::Vocabulary;
use super::transitions;
use super::words::{Caption, is_transition};
use crate::diagnostic::{Diagnostic, Errors, MOST_SHOWN, Result, fail};
use crate::front::names::Names;

/// The action table's names and their list, if there is such a table.
pub(super) type Actions<'a> = Option<(&'a Names, &'a [String])>;

/// A machine, whichever form its table has.
#[derive(Default)]
pub(super) struct Machine {
    pub(super) states: Vec<Label>,
    pub(super) events: Vec<Label>,
    pub(super) states_across: bool,
    /// By state: the cell and its actions.
    pub(super) entry: Vec<Option<(Cell, Vec<String>)>>,
    pub(super) exit: Vec<Option<(Cell, Vec<String>)>>,
    /// By state and then by event. A long list leaves out those that it does not list.
    pub(super) cells: Vec<Entry>,
}

/// What a table says of one state and one event.
pub(super) struct Entry {
    pub(super) state: usize,
    pub(super) event: usize,
    /// As it was written.
    pub(super) cell: Cell,
    /// Nothing, if a list has no row for it.
    pub(super) content: Option<Content>,
}

/// Whether a table with no title of its own has anything that only a state table has.
pub(super) fn is_likely(grid: &Grid) -> bool {
    let is_matrix = |matrix: Matrix| {
        let has_corner = matrix.side.caption.is_some() && matrix.top.caption.is_some();
        let transitions = matrix.texts().filter(|text| is_transition(text)).count();
        let names = mentions(&matrix, &matrix.top)[1].max(mentions(&matrix, &matrix.side)[1]);
        has_corner
            || transitions::is_state_by_state(&matrix)
            || (transitions + names > 0 && 3 * (transitions + names) >= matrix.texts().count())
            || transitions > 2
    };
    let has_signs = || grid.rows.iter().flatten().filter(|cell| is_transition(&cell.text)).count() > 2;
    transitions::is_list(grid) || Matrix::new(grid, &|_| false).map_or_else(|_| has_signs(), is_matrix)
}

/// Errors in cells go to `errors`, so that the rest of the design can still be looked at.
pub(super) fn read(
    grid: &Grid,
    actions: Actions<'_>,
    warnings: &mut Vec<Diagnostic>,
    errors: &mut Errors,
) -> Result<Machine> {
    if transitions::is_list(grid) {
        return transitions::from_list(grid, actions, warnings, errors);
    }
    let mut matrix = Matrix::new(grid, &|_| false)?;
    warnings.append(&mut matrix.warnings);
    if transitions::is_state_by_state(&matrix) {
        return transitions::from_state_by_state(&matrix, actions, errors);
    }
    let states_across = states_across(&matrix).ok_or_else(|| {
        Diagnostic::error(grid.place(), "it is not clear which header of this table holds the states")
            .hint("write `event \\ state` in its corner if they run across, or `state \\ event` if they run down")
    })?;
    let (states, events) = if states_across { (&matrix.top, &matrix.side) } else { (&matrix.side, &matrix.top) };
    let vocabulary =
        Vocabulary { states: names_of(&states.labels), state_labels: &states.labels, action_names: actions };
    let mut machine = Machine::new(states.labels.clone(), states_across)?;
    machine.events = events.labels.iter().filter(|event| event.is_entry_or_exit() == (false, false)).cloned().collect();
    // A large table says the same in many cells.
    let mut plain = FxHashMap::<Rc<str>, Content>::default();
    let hooks = events.labels.iter().map(Label::is_entry_or_exit).collect_vec();
    let count = |next: &mut usize, hook: &(bool, bool)| {
        Some(std::mem::replace(next, *next + usize::from(*hook == (false, false))))
    };
    let numbers = hooks.iter().scan(0, count).collect_vec();
    for (state, (event, label)) in (0..states.labels.len()).cartesian_product(events.labels.iter().enumerate()) {
        let parts = if states_across { matrix.cell(event, state) } else { matrix.cell(state, event) };
        let whole = Cell::joined(&parts);
        match hooks[event] {
            // Each suggestion searches all the names, and no more errors would be shown.
            (false, false) if errors.diagnostics().len() > MOST_SHOWN => {
                machine.cells.push(Entry { state, event: numbers[event], cell: whole, content: None })
            }
            (false, false) => {
                let earlier = warnings.len();
                let known = plain.get(&whole.text).filter(|_| parts.len() == 1);
                let content = known
                    .map(|content| content.clone().at(whole.place))
                    .or_else(|| errors.take(cell::read(&parts, &vocabulary, warnings)));
                if let (None, Some(content), true) = (known, &content, parts.len() == 1 && warnings.len() == earlier) {
                    plain.insert(whole.text.clone(), content.clone());
                }
                machine.cells.push(Entry { state, event: numbers[event], cell: whole, content });
            }
            (is_entry, _) => {
                let is_state = |line: &str| {
                    vocabulary.states.exact(line).is_some()
                        && actions.is_none_or(|(names, _)| names.exact(line).is_none())
                };
                if whole.text.lines().any(is_state) {
                    let error = Diagnostic::error(
                        whole.place,
                        format!("`{}` takes only actions, and this names a state", label.name),
                    );
                    errors.push(error.hint("if it is an event, give it another name"));
                }
                let actions = errors.take(unguarded_actions(&whole, &vocabulary)).filter(|actions| !actions.is_empty());
                (if is_entry { &mut machine.entry } else { &mut machine.exit })[state] =
                    actions.map(|actions| (whole, actions));
            }
        }
    }
    Ok(machine)
}

pub(super) fn unguarded_actions(cell: &Cell, vocabulary: &Vocabulary<'_>) -> Result<Vec<String>> {
    let is_plain = |clause: &cell::Clause| {
        clause.guard == cell::Guard::Always
            && !vocabulary.pieces(&clause.rest.text).iter().any(|piece| piece.is_pointed_state())
    };
    if !cell::clauses(cell, vocabulary)?.iter().all(is_plain) {
        return fail(cell.place, "only actions can stand here, with no guard and no next state");
    }
    vocabulary.only_actions(cell)
}

impl Machine {
    pub(super) fn new(states: Vec<Label>, states_across: bool) -> Result<Self> {
        if let Some(state) = states.iter().skip(1).find(|state| state.is_initial) {
            let error = Diagnostic::error(
                state.place,
                format!("`{}` is marked as initial, but the first state is", state.name),
            );
            return Err(error.hint("move it to the front").into());
        }
        Ok(Self {
            entry: vec![None; states.len()],
            exit: vec![None; states.len()],
            states,
            states_across,
            ..Self::default()
        })
    }
}

/// How many lines name a label of `axis`: after an arrow, and at all.
fn mentions(matrix: &Matrix, axis: &Axis) -> [usize; 2] {
    let vocabulary = Vocabulary { states: names_of(&axis.labels), state_labels: &axis.labels, action_names: None };
    let mut counts = [0; 2];
    for line in matrix.texts().flat_map(str::lines).filter(|line| vocabulary.mark(line).is_none()).take(2000) {
        let pieces = vocabulary.pieces(line.rsplit([']', '］']).next().unwrap_or(line));
        counts[0] += usize::from(pieces.iter().any(|piece| piece.is_pointed_state()));
        counts[1] +=
            usize::from(pieces.iter().any(|piece| piece.state.is_some() && (piece.is_exact || pieces.len() == 1)));
    }
    counts
}

fn states_across(matrix: &Matrix) -> Option<bool> {
    let says = |caption: Option<Caption>| match caption? {
        Caption::State => Some(true),
        Caption::Event => Some(false),
        _ => None,
    };
    let by_marks = |axis: &Axis| {
        let has_entry = axis.labels.iter().any(|label| label.is_entry_or_exit().0);
        axis.labels.iter().any(|label| label.waits).then_some(true).or(has_entry.then_some(false))
    };
    let by_mentions = || {
        let mut counts = mentions(matrix, &matrix.top).into_iter().zip(mentions(matrix, &matrix.side));
        counts.find(|(top, side)| *top > 2 * side || *side > 2 * top).map(|(top, side)| top > side)
    };
    says(matrix.top.caption)
        .or(says(matrix.side.caption).map(|down| !down))
        .or_else(by_mentions)
        .or(by_marks(&matrix.top))
        .or(by_marks(&matrix.side).map(|down| !down))
        .or(says(matrix.corner).map(|down| !down))
}
