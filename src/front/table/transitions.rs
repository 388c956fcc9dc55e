//! Reads the two forms of state table that list transitions: one row each, and state by next state.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cell::{Clause, Content, DEFER, Guard, Line, clauses};
use super::grid::{Cell, check_size};
use super::label::{Label, names_of};
use super::list::{List, Role};
use super::machine::{Entry, Machine, Setting, unguarded_actions};
use super::matrix::Matrix;
use super::nesting::split_targets;
use super::phrase::Vocabulary;
use super::signals::is_eventless;
use super::states::{Met, Origin, States, is_dead_end, parts};
use super::words::{Caption, Mark, is_nothing, is_one_of, is_transition, mark};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::chart::ALWAYS;

/// A list with more pairs of a state and an event gets cells only for those that it lists.
const MOST_FILLED: usize = 20_000;
/// The event of a row that names none. Like any other, it may come at any time.
const NO_EVENT: &str = "(no event)";

/// The lines of each pair of a state and an event, with their text.
pub(super) type Listed = IndexMap<(usize, usize), Vec<(String, Line)>>;

pub(super) fn finish(mut machine: Machine, mut listed: Listed, whole: Place, errors: &mut Errors) -> Result<Machine> {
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
            cell: Cell::at(place).with(&texts.join("\n")),
            content,
        });
    }
    Ok(machine)
}

pub(super) fn spelled(line: Line, states: &[Label]) -> (String, Line) {
    let next = line
        .next
        .map(|next| format!("→ {}", [next].iter().chain(&line.further).map(|&it| &states[it].name).join(" & ")));
    let sign = (line.actions.is_empty() && next.is_none()).then_some(if line.impossible { "×" } else { "/" });
    let parts = [line.guard.text(), line.actions.join(", "), next.or(sign.map(str::to_owned)).unwrap_or_default()];
    (parts.iter().filter(|part| !part.is_empty()).join(" "), line)
}

/// One row of a list.
#[derive(Clone)]
struct Row {
    state: Cell,
    event: Cell,
    guard: Cell,
    action: Cell,
    next: Cell,
    is_refused: bool,
}

fn is_no(text: &str) -> bool {
    is_one_of(text, "no n false ng invalid 否 不可 いいえ") || mark(text) == Some(Mark::Impossible)
}

/// The rows of a list, in which an empty state or event is the one above it.
fn rows_of(list: &List, setting: &Setting<'_>, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = Vec::new();
    for cells in list.rows(warnings)? {
        let Ok([mut state, mut event, mut guard, action, next, allowed]) = <[Cell; 6]>::try_from(cells) else {
            unreachable!("a row has a cell for each role")
        };
        if let Some(struck) = [&state, &event].into_iter().find(|cell| cell.is_struck()) {
            if [&event, &action, &next].iter().all(|cell| cell.is_empty()) {
                continue;
            }
            let error = Diagnostic::error(struck.place, "this cell is struck out, and the rest of its row is not");
            return Err(error.hint("strike out all of the row, or none").into());
        }
        let says_more = [&event, &guard, &action, &next].iter().any(|cell| !cell.is_empty());
        match rows.last() {
            _ if state.is_empty() && !says_more => continue,
            None if state.is_empty() => return fail(state.place, "each transition needs a state and an event"),
            Some(above) if state.is_empty() || is_one_of(&state.text, "〃 \" 同上 ↑") => {
                state = above.state.clone()
            }
            _ => {}
        }
        if list.has_conditions_for_events && setting.has_variables {
            std::mem::swap(&mut event, &mut guard);
        } else if let Some(above) = rows.last().filter(|above| above.state == state && list.has(Role::Event))
            && (event.is_empty() || is_one_of(&event.text, "〃 \" 同上 ↑"))
        {
            event = above.event.clone();
        }
        // `defer` may stand where the next state would.
        let (action, next) = if action.is_empty() && &*next.text == DEFER { (next, action) } else { (action, next) };
        let row = Row { state, event, guard, action, next, is_refused: is_no(&allowed.text) };
        match parts(&row.next.text).as_slice() {
            // With no column of events, each next state is a transition of its own.
            several @ [_, _, ..] if !list.has(Role::Event) && !row.next.text.contains(['/', '(']) => {
                rows.extend(several.iter().map(|next| Row { next: row.next.with(next), ..row.clone() }))
            }
            _ => rows.push(row.clone()),
        }
    }
    Ok(rows)
}

impl Row {
    fn has_event(&self) -> bool {
        !self.event.is_empty()
            && (self.event.text.starts_with(char::is_alphabetic) || mark(&self.event.text) != Some(Mark::Blank))
    }

    /// Whether it only names a state, or heads a group of rows.
    fn is_bare(&self) -> bool {
        !self.has_event()
            && [&self.guard, &self.action, &self.next]
                .iter()
                .all(|cell| is_nothing(&cell.text) || is_dead_end(&cell.text))
    }

    /// The event, and the guard, which may stand after it as in `stop [done]`.
    fn trigger(&self, remark: Option<&str>, vocabulary: &Vocabulary<'_>) -> Result<(Label, Guard)> {
        let (event, after_event) = match clauses(&self.event, vocabulary)?.as_slice() {
            [Clause { guard: guard @ (Guard::When(_) | Guard::Otherwise), rest }] => (rest.clone(), guard.text()),
            _ => (self.event.clone(), String::new()),
        };
        let bare = |text: &'_ str| {
            text.strip_prefix(['[', '［']).and_then(|text| text.strip_suffix([']', '］'])).unwrap_or(text).to_owned()
        };
        let given = [bare(&self.guard.text), bare(&after_event), remark.unwrap_or("").to_owned()];
        let conditions =
            given.iter().filter(|text| !is_nothing(text) && !is_one_of(text, "always 常時 常に 無条件")).collect_vec();
        let origin = if self.guard.is_empty() { &self.event } else { &self.guard };
        let guard = match conditions.as_slice() {
            [] => Guard::Always,
            [only] => Guard::new(origin.with(only)),
            several => Guard::new(origin.with(&several.iter().map(|text| format!("({text})")).join(" and "))),
        };
        Ok((Label::new(&if self.has_event() && !event.is_empty() { event } else { event.with(NO_EVENT) }), guard))
    }
}

pub(super) fn from_list(
    list: &List,
    setting: &Setting<'_>,
    warnings: &mut Vec<Diagnostic>,
    errors: &mut Errors,
) -> Result<Machine> {
    let mut rows = rows_of(list, setting, warnings)?;
    let nested = names_of(setting.nested);
    let mut further = Vec::new();
    for row in rows.iter_mut().filter(|_| !setting.nested.is_empty()) {
        let (next, others, is_local) = split_targets(&row.next.text, &nested);
        row.next = row.next.with(&next);
        further.push((row.next.place, others, is_local));
    }
    let mut states = States::new(rows.iter().map(|row| &row.state), rows.iter().map(|row| &row.next));
    rows.retain(|row| !row.is_bare() || states.is_target(&row.state) || !row.event.is_empty());
    let origins = rows.iter().map(|row| errors.take(states.origin(&row.state))).collect_vec();
    let own = states.met.labels.len();
    let numbers = setting
        .nested
        .iter()
        .map(|label| states.met.number(Label { is_initial: false, ..label.clone() }, false))
        .collect_vec();
    let targets = rows.iter().map(|row| errors.take(states.targets(&row.next))).collect_vec();
    if setting.nested.is_empty() {
        states.check_sources(errors);
    }
    let further: FxHashMap<Place, (Vec<usize>, bool)> = further
        .into_iter()
        .map(|(place, others, is_local)| (place, (others.iter().map(|&it| numbers[it]).collect(), is_local)))
        .collect();
    warnings.append(&mut states.warnings);
    let Met { labels, names } = states.met;
    let vocabulary = setting.vocabulary(&labels);
    let mut machine = Machine { added: labels.len() - own, ..Machine::new(labels.clone(), false) };
    let mut events = Met::default();
    let mut listed = Listed::new();
    let mut everywhere = Vec::new();
    for ((row, origin), targets) in rows.iter().zip(origins).zip(targets).filter(|((row, _), _)| !row.is_bare()) {
        let Some((origin, targets)) = origin.zip(targets) else { continue };
        let remark = if let Origin::States(_, remark) = &origin { remark.as_deref() } else { None };
        let Some((mut event, guard)) = errors.take(row.trigger(remark, &vocabulary)) else { continue };
        if vocabulary.is_nested && is_eventless(&event.name) {
            ALWAYS.clone_into(&mut event.name);
        }
        let is_deferred = targets.is_empty() && vocabulary.is_deferral(&row.action.text);
        let actions = if is_deferred {
            Ok(vec![DEFER.to_owned()])
        } else {
            unguarded_actions(&row.action, &targets, &vocabulary)
        };
        let Some(actions) = errors.take(actions) else { continue };
        if let (is_entry, is_exit) = event.is_entry_or_exit()
            && (is_entry || (is_exit && targets.is_empty()))
            && let Origin::States(states, _) = &origin
        {
            for &state in states {
                let hooks = if is_entry { &mut machine.entry } else { &mut machine.exit };
                hooks[state].get_or_insert((row.action.clone(), Vec::new())).1.extend(actions.clone());
            }
            continue;
        }
        if !list.has(Role::Event)
            && let Some(&next) = targets.first()
        {
            event.name = format!("to {}", labels[next].name);
        }
        let is_crossed = |cell: &&Cell| vocabulary.mark(&cell.text) == Some(Mark::Impossible);
        let impossible = row.is_refused || (targets.is_empty() && [&row.action, &row.next].iter().any(is_crossed));
        let place = [&row.action, &row.next, &row.event]
            .into_iter()
            .find(|cell| !cell.is_empty())
            .map_or(event.place, |cell| cell.place);
        let actions = if row.is_refused { Vec::new() } else { actions };
        let (further, is_local) = further.get(&row.next.place).filter(|_| !impossible).cloned().unwrap_or_default();
        let line = Line { place, guard, actions, next: None, further, is_local, impossible };
        let nexts = if targets.is_empty() || impossible { vec![None] } else { targets.into_iter().map(Some).collect() };
        let lines = nexts.into_iter().map(|next| spelled(Line { next, ..line.clone() }, &labels)).collect_vec();
        let event = events.number(event, false);
        match origin {
            Origin::States(states, _) => {
                states.into_iter().for_each(|state| listed.entry((state, event)).or_default().extend(lines.clone()))
            }
            Origin::Any(others) => {
                let unknown = |name: &String| {
                    Diagnostic::error(row.state.place, format!("there is no state `{name}`")).suggest(name, names.all())
                };
                let others: Vec<usize> = others
                    .iter()
                    .filter_map(|name| errors.take(names.find(name).ok_or_else(|| unknown(name))))
                    .collect();
                everywhere.push((event, others, lines));
            }
        }
    }
    let place = list.header()[0].place;
    check_size(labels.len(), everywhere.len(), place)?;
    let own = listed.len();
    for ((event, others, lines), state) in everywhere.iter().cartesian_product(0..labels.len()) {
        let entry = listed.entry((state, *event));
        if entry.index() >= own && !others.contains(&state) {
            entry.or_default().extend(lines.clone());
        }
    }
    spread_any_event(&mut listed, &events.labels, place)?;
    finish(Machine { events: events.labels, ..machine }, listed, place, errors)
}

/// A row for `any` event is also that of each event with no row for the state.
fn spread_any_event(listed: &mut Listed, events: &[Label], place: Place) -> Result<()> {
    let is_any = |event: usize| {
        is_one_of(events[event].name.trim_matches(['(', ')']), "* any anyevent 任意 任意のイベント 全イベント")
    };
    let shared =
        listed.iter().filter(|((_, event), _)| is_any(*event)).map(|((state, _), lines)| (*state, lines.clone()));
    let shared = shared.collect_vec();
    check_size(shared.len(), events.len(), place)?;
    for ((state, lines), event) in shared.iter().cartesian_product(0..events.len()) {
        listed.entry((*state, event)).or_insert_with(|| lines.clone());
    }
    Ok(())
}

/// Each line of a cell is `event [guard] / actions`. The side is the present state, unless a caption says otherwise.
pub(super) fn from_state_by_state(matrix: &Matrix, setting: &Setting<'_>, errors: &mut Errors) -> Result<Machine> {
    let across = matrix.side.caption == Some(Caption::Next);
    let (origins, targets) = if across { (&matrix.top, &matrix.side) } else { (&matrix.side, &matrix.top) };
    let mut states = Met::default();
    let mut events = Met::default();
    let mut listed = Listed::new();
    let origins = origins.labels.iter().map(|label| states.number(label.clone(), true)).collect_vec();
    let targets = targets.labels.iter().map(|label| states.number(label.clone(), false)).collect_vec();
    let vocabulary = Vocabulary { signals: Some(setting.signals), ..Vocabulary::new(&[], setting.actions) };
    // With a number in every cell, the table says how often or whether, and not on what event.
    let number = |text: &str| text.parse::<f64>().ok();
    let is_numbers = targets.len() > 2 && matrix.cells().all(|parts| number(&parts[0].text).is_some());
    for ((from, &state), (to, &next)) in origins.iter().enumerate().cartesian_product(targets.iter().enumerate()) {
        let parts = if across { matrix.cell(to, from) } else { matrix.cell(from, to) };
        let all = parts
            .iter()
            .filter_map(|part| errors.take(part.check().and_then(|()| clauses(part, &vocabulary))))
            .flatten()
            .collect_vec();
        let is_absent = |text: &str| mark(text).is_some() || is_no(text) || (is_numbers && number(text) == Some(0.0));
        for clause in all.into_iter().filter(|clause| !is_absent(&clause.rest.text)) {
            // A tick says only that the transition may happen.
            let is_tick = is_numbers || is_one_of(&clause.rest.text, "○ 〇 ◯ ● ◎ ✓ ✔ ✅ yes y ok 可");
            let clause = Clause {
                rest: if is_tick {
                    clause.rest.with(&format!("to {}", states.labels[next].name.replace(['/', ','], " ")))
                } else {
                    clause.rest
                },
                ..clause
            };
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
                Line { place: clause.rest.place, guard: clause.guard, actions, next: Some(next), ..Line::default() };
            for name in names.split([',', '、', '，']).filter(|name| !name.trim().is_empty()) {
                let event = events.number(Label::new(&clause.rest.with(name)), false);
                listed.entry((state, event)).or_default().push(spelled(line.clone(), &states.labels));
            }
        }
    }

    let labels = setting.all_states(&states.labels);
    let added = labels.len() - states.labels.len();
    finish(Machine { events: events.labels, added, ..Machine::new(labels, false) }, listed, matrix.place, errors)
}
