//! Reads a state table of states and events, either way round.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{self, Content};
use super::evidence::{Evidence, is_state_by_state, states_across};
use super::grid::Cell;
use super::label::{Label, names_of};
use super::matrix::Matrix;
use super::nesting::{Nest, Way};
use super::phrase::{Actions, Piece, Vocabulary};
use super::reading::Layout;
use super::signals::Signals;
use super::words::{Mark, integer, is_one_of, mark};
use super::{states, transitions};
use crate::diagnostic::{Diagnostic, Errors, MOST_SHOWN, Place, Result, fail};
use crate::front::names::Names;

/// What the other tables of a design tell the reader of a machine.
pub(super) struct Setting<'a> {
    pub(super) actions: Actions<'a>,
    pub(super) has_variables: bool,
    /// Pairs of an id and a name, from legends.
    pub(super) legend: &'a [(String, String)],
    pub(super) signals: &'a Signals,
    /// The states that the machine's `States` table names.
    pub(super) nested: &'a [Label],
}

impl<'a> Setting<'a> {
    pub(super) fn vocabulary(&self, states: &'a [Label]) -> Vocabulary<'a> {
        Vocabulary {
            signals: Some(self.signals),
            is_nested: !self.nested.is_empty(),
            ..Vocabulary::new(states, self.actions)
        }
    }

    /// `states`, and then those that only the `States` table has.
    pub(super) fn all_states(&self, states: &[Label]) -> Vec<Label> {
        let names = if self.nested.is_empty() { Default::default() } else { names_of(states) };
        states.iter().chain(self.nested.iter().filter(|label| names.find(&label.name).is_none())).cloned().collect()
    }
}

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
    /// By state, for a machine with a `States` table or from a diagram.
    pub(super) nests: Vec<Nest>,
    pub(super) start: Option<Way>,
    /// How many of the last states only the `States` table has.
    pub(super) added: usize,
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

/// What a row or column of the events' header is.
#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Event(usize),
    Entry,
    Exit,
    /// It tells of the states, and is no event.
    Attribute,
}

/// Errors in cells go to `errors`, so that the rest of the design can still be looked at.
pub(super) fn read(
    layout: &Layout,
    setting: &Setting<'_>,
    warnings: &mut Vec<Diagnostic>,
    errors: &mut Errors,
) -> Result<Machine> {
    match layout {
        Layout::List(list) => {
            warnings.extend_from_slice(&list.warnings);
            transitions::from_list(list, setting, warnings, errors)
        }
        Layout::Matrix(matrix) => {
            warnings.extend_from_slice(&matrix.warnings);
            if is_state_by_state(matrix) {
                return transitions::from_state_by_state(matrix, setting, errors);
            }
            let across = states_across(matrix, setting.actions.is_some()).ok_or_else(|| {
                Diagnostic::error(matrix.place, "it is not clear which header of this table holds the states").hint(
                    "write `event \\ state` in its corner if they run across, or `state \\ event` if they run down",
                )
            })?;
            Oriented { matrix, across }.read(setting, warnings, errors)
        }
    }
}

/// A matrix whose header of states is known.
#[derive(Clone, Copy)]
struct Oriented<'a> {
    matrix: &'a Matrix,
    across: bool,
}

/// The states of a header, and the lanes that each has.
struct StateLanes {
    labels: Vec<Label>,
    /// By state: its own lane, if it has one.
    own: Vec<usize>,
    /// The lanes that several states share, such as `Any` or `A/B`, each with those states.
    shared: Vec<(usize, FxHashSet<usize>)>,
}

impl<'a> Oriented<'a> {
    fn axes(self) -> (&'a [Label], &'a [Label]) {
        let Matrix { side, top, .. } = self.matrix;
        if self.across { (&top.labels, &side.labels) } else { (&side.labels, &top.labels) }
    }

    fn cell(self, state: usize, event: usize) -> &'a [Cell] {
        if self.across { self.matrix.cell(event, state) } else { self.matrix.cell(state, event) }
    }

    fn state_lanes(self, legend: &[(String, String)]) -> Result<StateLanes> {
        let all = self.axes().0;
        let names = Names::of(all.iter().map(|label| &label.name));
        let is_group = |label: &Label| {
            let parts = states::parts(&label.name);
            let is_shared = states::any_but(&label.name).is_some()
                || (parts.len() > 1 && parts.iter().all(|part| names.find(part).is_some()));
            // A state that some cell goes to is one, whatever it is called.
            is_shared
                && all.len() > 1
                && !self
                    .matrix
                    .texts()
                    .any(|text| label.name != "*" && text.ends_with(&label.name) && states::parts(text).len() == 1)
        };
        let (shared, own): (Vec<usize>, Vec<usize>) = (0..all.len()).partition(|&lane| is_group(&all[lane]));
        let mut labels = own.iter().map(|&lane| all[lane].clone()).collect_vec();
        let numbers = Names::of(labels.iter().map(|label| &label.name));
        for (id, name) in legend {
            for (known, other) in [(id, name), (name, id)] {
                numbers.exact(known).into_iter().for_each(|state| labels[state].aliases.push(other.clone()));
            }
        }
        let members = |lane: usize| {
            let Label { name, place, .. } = &all[lane];
            let find = |part: &&str| {
                numbers.find(part).ok_or_else(|| Diagnostic::error(*place, format!("there is no state `{part}`")))
            };
            let others = states::any_but(name);
            let named: FxHashSet<usize> =
                others.clone().unwrap_or_else(|| states::parts(name)).iter().map(find).try_collect()?;
            Ok((lane, (0..own.len()).filter(|state| named.contains(state) == others.is_none()).collect()))
        };
        Ok(StateLanes { shared: shared.into_iter().map(members).collect::<Result<_>>()?, labels, own })
    }

    /// Beside its events, a table may give each state's outputs, code or time.
    fn event_lanes(self, states: &[Label], warnings: &mut Vec<Diagnostic>) -> Vec<Lane> {
        const ABOUT_STATES: &str = "output outputs encoding code description accepting accept final 出力 説明 受理";
        let (all, events) = self.axes();
        let names = Names::of(states.iter().map(|state| &state.name));
        let texts = |event: usize| {
            (0..all.len())
                .flat_map(move |state| self.cell(state, event))
                .map(|cell| &*cell.text)
                .filter(|text| !text.is_empty())
        };
        let uses_names = states.iter().all(|state| integer(&state.name).is_none())
            && self.matrix.texts().take(2000).filter(|text| names.exact(text).is_some()).count() > all.len();
        let vocabulary = Vocabulary::new(states, None);
        let mut count = 0;
        let lane = |(event, label): (usize, &Label)| {
            let is_about_states =
                is_one_of(label.name.split([' ', '(', '（']).next().unwrap_or(&label.name), ABOUT_STATES);
            let is_prose = |text: &str| {
                mark(text) != Some(Mark::Ignored)
                    && (integer(text).is_some() || vocabulary.pieces(text).iter().all(|piece| piece.state.is_none()))
            };
            let is_numbers = || {
                uses_names && texts(event).all(|text| integer(text).is_some()) && texts(event).any(|text| text != "0")
            };
            match label.is_entry_or_exit() {
                (true, _) => Lane::Entry,
                (_, true) => Lane::Exit,
                _ if (is_about_states && texts(event).all(is_prose) && events.len() > 1) || is_numbers() => {
                    let warning = Diagnostic::warning(
                        label.place,
                        format!("`{}` is passed over: it tells of the states, and is no event", label.name),
                    );
                    warnings.push(warning.hint("if it is an event, put `/` or an arrow in one of its cells"));
                    Lane::Attribute
                }
                _ => {
                    count += 1;
                    Lane::Event(count - 1)
                }
            }
        };
        events.iter().enumerate().map(lane).collect()
    }

    /// A state's own cell or, if that is blank, the one that it shares with others.
    fn cell_for(self, lanes: &StateLanes, state: usize, event: usize) -> Result<&'a [Cell]> {
        let mut chosen = self.cell(lanes.own[state], event);
        let is_blank = |parts: &[Cell]| parts.iter().all(|part| mark(&part.text) == Some(Mark::Blank));
        let is_mark = |parts: &[Cell]| parts.iter().all(|part| mark(&part.text).is_some());
        for (lane, _) in lanes.shared.iter().filter(|(_, members)| members.contains(&state)) {
            let shared = self.cell(*lane, event);
            if is_blank(chosen) && !is_blank(shared) {
                chosen = shared;
            } else if is_mark(chosen) && !is_mark(shared) {
                let message =
                    format!("this cell says one thing, and the one for `{}` another", self.axes().0[*lane].name);
                return Err(Diagnostic::error(chosen[0].place, message)
                    .hint("leave this one empty, or write the same in it")
                    .into());
            }
        }
        Ok(chosen)
    }

    fn read(self, setting: &Setting<'_>, warnings: &mut Vec<Diagnostic>, errors: &mut Errors) -> Result<Machine> {
        let events = self.axes().1;
        let states = self.state_lanes(setting.legend)?;
        let lanes = self.event_lanes(&states.labels, warnings);
        let style = Evidence::of(self.matrix, &states.labels).style();
        let labels = setting.all_states(&states.labels);
        let vocabulary = Vocabulary { style, ..setting.vocabulary(&labels) };
        let mut machine =
            Machine { added: labels.len() - states.labels.len(), ..Machine::new(labels.clone(), self.across) };
        machine.events = events
            .iter()
            .zip(&lanes)
            .filter(|(_, lane)| matches!(lane, Lane::Event(_)))
            .map(|(event, _)| event.clone())
            .collect();
        // A large table says the same in many cells.
        let mut plain = FxHashMap::<Rc<str>, Content>::default();
        for (state, (index, lane)) in (0..states.labels.len()).cartesian_product(lanes.iter().enumerate()) {
            let parts = self.cell_for(&states, state, index)?;
            let cell = Cell::joined(parts);
            match *lane {
                Lane::Attribute => {}
                // Each suggestion searches all the names, and no more errors would be shown.
                Lane::Event(event) if errors.diagnostics().len() > MOST_SHOWN => {
                    machine.cells.push(Entry { state, event, cell, content: None })
                }
                Lane::Event(event) => {
                    let is_plain = parts.len() == 1 && cell.flaw.is_none();
                    let earlier = warnings.len();
                    let known =
                        plain.get(&cell.text).filter(|_| is_plain).map(|content| content.clone().at(cell.place));
                    let is_new = known.is_none();
                    let content = known.or_else(|| errors.take(cell::read(parts, &vocabulary, warnings)));
                    if let Some(content) = content.as_ref().filter(|_| is_new && is_plain && warnings.len() == earlier)
                    {
                        plain.insert(cell.text.clone(), content.clone());
                    }
                    machine.cells.push(Entry { state, event, cell, content });
                }
                Lane::Entry => machine.entry[state] = errors.take(hook(cell, &events[index], &vocabulary)).flatten(),
                Lane::Exit => machine.exit[state] = errors.take(hook(cell, &events[index], &vocabulary)).flatten(),
            }
        }
        for (state, event) in (states.labels.len()..labels.len()).cartesian_product(0..machine.events.len()) {
            machine.cells.push(Entry { state, event, cell: Cell::at(labels[state].place), content: None });
        }
        Ok(machine)
    }
}

/// The actions of a cell under `entry` or `exit`.
fn hook(cell: Cell, label: &Label, vocabulary: &Vocabulary<'_>) -> Result<Option<(Cell, Vec<String>)>> {
    let is_state = |line: &str| {
        vocabulary.states.exact(line).is_some()
            && vocabulary.action_names.is_none_or(|(names, _)| names.exact(line).is_none())
    };
    if cell.text.lines().any(is_state) {
        let error =
            Diagnostic::error(cell.place, format!("`{}` takes only actions, and this names a state", label.name));
        return Err(error.hint("if it is an event, give it another name").into());
    }
    let actions = unguarded_actions(&cell, &[], vocabulary)?;
    Ok((!actions.is_empty()).then_some((cell, actions)))
}

/// The cell may point only at the states that it goes to anyway, which are `targets`.
pub(super) fn unguarded_actions(cell: &Cell, targets: &[usize], vocabulary: &Vocabulary<'_>) -> Result<Vec<String>> {
    cell.check()?;
    let is_plain = |clause: &cell::Clause| {
        let strays = |piece: &Piece| piece.pointed && piece.state.is_some_and(|state| !targets.contains(&state));
        clause.guard == cell::Guard::Always && !vocabulary.pieces(&clause.rest.text).iter().any(strays)
    };
    if !cell::clauses(cell, vocabulary)?.iter().all(is_plain) {
        return fail(cell.place, "only actions can stand here, with no guard and no next state");
    }
    vocabulary.only_actions(cell)
}

impl Machine {
    pub(super) fn new(states: Vec<Label>, states_across: bool) -> Self {
        Self {
            entry: vec![None; states.len()],
            exit: vec![None; states.len()],
            states,
            states_across,
            ..Self::default()
        }
    }

    pub(super) fn state_named(&self, name: &str) -> Option<usize> {
        names_of(&self.states).find(name)
    }

    /// Moves a state to the front, which makes it the initial one.
    pub(super) fn start_in(&mut self, first: usize) {
        if !self.nests.is_empty() {
            self.start = Some(Way { place: self.states[first].place, targets: vec![first], actions: Vec::new() });
            return;
        } else if first == 0 {
            return;
        }
        let moved = |state: usize| if state == first { 0 } else { state + usize::from(state < first) };
        self.states[..=first].rotate_right(1);
        self.entry[..=first].rotate_right(1);
        self.exit[..=first].rotate_right(1);
        for entry in &mut self.cells {
            entry.state = moved(entry.state);
            if let Some(Content::Lines(lines)) = &mut entry.content {
                lines.iter_mut().for_each(|line| line.next = line.next.map(moved));
            }
        }
        self.cells.sort_by_key(|entry| (entry.state, entry.event));
    }

    /// Each use of an action.
    pub(super) fn actions(&self) -> impl Iterator<Item = (Place, &String)> {
        let hooks = self.entry.iter().chain(&self.exit).flatten().map(|(cell, actions)| (cell.place, actions));
        let lists = self.lines().map(|line| (line.place, &line.actions)).chain(hooks);
        lists.flat_map(|(place, actions)| actions.iter().map(move |action| (place, action)))
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &cell::Line> {
        self.cells
            .iter()
            .flat_map(|entry| if let Some(Content::Lines(lines)) = &entry.content { lines.as_slice() } else { &[] })
    }
}
