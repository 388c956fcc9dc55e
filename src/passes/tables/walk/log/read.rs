//! Reads the lines of a log. Names may have spaces, so the design's own names say where each part ends.

use itertools::Itertools;

use super::super::{Cause, Rank, Run};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source};
use crate::front::names::{Names, fold};
use crate::ir::duration;
use crate::model::{Domain, Expr, Role, VarId};

/// The most characters in an event or a state, with its machine and its values.
const LONGEST_NAME: usize = 400;
const MOST_ERRORS: usize = 20;
const GAPS: &str = ",;:|->=→\"、，：＝[]";
/// The words of the heading of a log that was saved from a spreadsheet, which may also stand before a `=`.
const HEADINGS: [&str; 9] = ["time", "timestamp", "event", "state", "next", "時刻", "イベント", "状態", "machine"];

/// What a line says of time, in microseconds.
#[derive(Clone, Copy)]
pub(super) enum Time {
    SinceStart(i64),
    OfDay(i64),
    Wait(i64),
    /// A number with no unit.
    Bare,
}

/// A line, without its time and its comment.
pub(super) struct Line<'t> {
    pub(super) place: Place,
    pub(super) time: Option<Time>,
    pub(super) text: &'t str,
}

/// What a line says has happened.
#[derive(Default)]
pub(super) struct Entry {
    /// Each instance that the event may have come to, with the steps that take it.
    pub(super) event: Vec<Taker>,
    pub(super) facts: Vec<Fact>,
}

#[derive(Clone)]
pub(super) struct Taker {
    pub(super) instance: usize,
    pub(super) event: usize,
    pub(super) steps: Vec<usize>,
}

pub(super) enum Fact {
    /// Each instance that has a state of the name, and that state.
    State(Vec<(usize, usize)>),
    Value(Expr, i64),
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || GAPS.contains(c)
}

/// `12:00:01.25`.
fn time_of_day(text: &str) -> Option<i64> {
    let (hours, minutes, seconds) = text.split(':').collect_tuple()?;
    [format!("{hours}h"), format!("{minutes}min"), format!("{seconds}s")].iter().map(|it| duration::parse(it)).sum()
}

fn split_time(text: &str) -> (Option<Time>, &str) {
    let wait = text.get(..4).filter(|word| word.eq_ignore_ascii_case("wait")).map(|_| &text[4..]);
    if let Some(rest) = wait.map(|rest| rest.trim_start_matches(is_gap))
        && let Some((time, length)) = duration::leading(rest)
    {
        return (Some(Time::Wait(time)), &rest[length..]);
    }
    let inner = text.trim_start_matches(['[', ' ', '"']);
    let rest = inner.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ':');
    let number = inner[..inner.len() - rest.len()].trim_end_matches(':');
    let is_whole = rest.starts_with(is_gap) && !rest.trim_start_matches(is_gap).is_empty();
    match duration::leading(inner) {
        Some((time, length)) if inner[length..].starts_with(is_gap) => (Some(Time::SinceStart(time)), &inner[length..]),
        _ if number.is_empty() || !is_whole => (None, text),
        _ if let Some(time) = time_of_day(number) => (Some(Time::OfDay(time)), rest),
        // As the kernel of Linux prints seconds.
        _ if number.contains('.') && rest.starts_with(']') => {
            (Some(duration::parse(&format!("{number}s")).map_or(Time::Bare, Time::SinceStart)), rest)
        }
        _ => (Some(Time::Bare), rest),
    }
}

/// The lines that say something. `is_event` keeps a name such as `5 s` from being read as a time.
pub(super) fn lines<'t>(source: Source, text: &'t str, is_event: &dyn Fn(&str) -> bool) -> Vec<Line<'t>> {
    let line = |(index, text): (usize, &'t str)| {
        let text = text.split(" #").next()?.split("\t#").next()?.trim();
        if text.starts_with('#') || text.starts_with("//") || text.chars().all(is_gap) {
            return None;
        }
        let (time, rest) = split_time(text);
        let begins_with_event =
            !matches!(time, Some(Time::Bare)) && longest(text, |it| is_event(it).then_some(())).is_some();
        let (time, text) =
            if begins_with_event && !matches!(time, Some(Time::Wait(_))) { (None, text) } else { (time, rest) };
        Some(Line { place: Place::point(source, index as u32 + 1, 1), time, text })
    };
    let is_heading = |line: &Line<'_>| {
        let mut words = line.text.split(is_gap).filter(|word| !word.is_empty());
        line.time.is_none() && words.all(|word| HEADINGS.contains(&fold(word).as_str()) && !is_event(word))
    };
    let mut lines = text.lines().flat_map(|line| line.split('\r')).enumerate().filter_map(line).peekable();
    lines.next_if(is_heading);
    lines.collect()
}

/// What the longest beginning of `text` that ends at a gap stands for, and the rest.
fn longest<T>(text: &str, find: impl Fn(&str) -> Option<T>) -> Option<(T, &str)> {
    let gaps = text.char_indices().take(LONGEST_NAME).filter(|&(_, c)| is_gap(c)).map(|(at, _)| at);
    let ends = gaps.chain((text.len() < 4 * LONGEST_NAME).then_some(text.len())).collect_vec();
    ends.into_iter().rev().find_map(|end| Some((find(&text[..end])?, &text[end..])))
}

/// Names that may each stand for several things.
struct Words<T> {
    names: Names,
    meanings: Vec<Vec<T>>,
}

impl<T> Words<T> {
    fn new() -> Self {
        Self { names: Names::default(), meanings: Vec::new() }
    }

    fn meanings_of(&mut self, word: &str) -> &mut Vec<T> {
        let at = self.names.exact(word).unwrap_or(self.meanings.len());
        if self.names.add(word, at) {
            self.meanings.push(Vec::new());
        }
        &mut self.meanings[at]
    }

    fn find(&self, word: &str) -> Option<&Vec<T>> {
        Some(&self.meanings[self.names.find(word)?])
    }
}

/// A name alone, and in each way of saying whose it is.
fn spellings(instance: &str, name: &str) -> impl Iterator<Item = String> {
    [":", ".", "=", ","]
        .map(|sign| format!("{instance}{sign}{name}"))
        .into_iter()
        .chain([name.to_owned(), format!("{instance} {name}")])
}

pub(super) struct Reader<'d, 'r, 'a> {
    run: &'d Run<'r, 'a>,
    events: Words<Taker>,
    states: Words<(usize, usize)>,
    variables: Words<(Expr, Domain)>,
}

impl<'d, 'r, 'a> Reader<'d, 'r, 'a> {
    pub(super) fn new(run: &'d Run<'r, 'a>) -> Self {
        let design = run.design;
        let mut reader = Self { run, events: Words::new(), states: Words::new(), variables: Words::new() };
        let mut first = 0;
        for (instance, own) in design.instances.iter().enumerate() {
            let count = design.model.processes[instance].steps.len();
            reader.add_events(instance, first..first + count);
            first += count;
            let states = &design.machine_of(instance).states;
            for state in 0..states.all.len() {
                for word in spellings(&own.name, states.name(state)) {
                    reader.states.meanings_of(&word).push((instance, state));
                }
            }
        }
        for (id, variable) in design.model.variables.iter().enumerate().filter(|(_, it)| it.role == Role::Data) {
            for at in 0..variable.initial.len() {
                let name = variable.element_name(at);
                let element = Expr::element(VarId(id), Expr::Int(at as i64));
                reader.variables.meanings_of(&name).push((element, variable.domain));
            }
        }
        reader
    }

    /// An event that can come from outside does so where the log names it. Any other is made within the design.
    fn add_events(&mut self, instance: usize, steps: std::ops::Range<usize>) {
        let run = self.run;
        let machine = run.design.machine_of(instance);
        let mut add = |name: &str, event: usize, steps: &[usize]| {
            for word in spellings(&run.design.instances[instance].name, name) {
                let takers = self.events.meanings_of(&word);
                match takers.last_mut().filter(|taker| taker.instance == instance) {
                    Some(taker) => taker.steps = taker.steps.iter().merge(steps).copied().collect(),
                    None => takers.push(Taker { instance, event, steps: steps.to_vec() }),
                }
            }
        };
        (0..machine.events.all.len()).for_each(|event| add(machine.events.name(event), event, &[]));
        let begins = |&step: &usize| !run.walker.step(step).continues && run.ranks.get(step) != Some(&Rank::Recalled);
        let labelled =
            steps.filter(begins).filter_map(|step| Some((run.walker.step(step).label.event.as_deref()?, step)));
        for (label, mut steps) in labelled.into_group_map().into_iter().sorted() {
            let names = &machine.events.names;
            let Some(event) = names.exact(label).or_else(|| names.exact(label.rsplit_once('(')?.0)) else { continue };
            steps.retain(|&step| (run.causes[step] == Cause::Outside) == machine.is_from_outside(event));
            [label, machine.events.name(event)].into_iter().dedup().for_each(|name| add(name, event, &steps));
        }
    }

    pub(super) fn is_event(&self, word: &str) -> bool {
        self.events.find(word).is_some()
    }

    /// The entry of each distinct text, and for each line the number of its own.
    pub(super) fn entries(&self, lines: &[Line<'_>]) -> Result<(Vec<Entry>, Vec<usize>)> {
        let mut texts = indexmap::IndexSet::new();
        let mut entries = Vec::new();
        let mut numbers = Vec::new();
        let mut errors = Errors::default();
        for line in lines {
            let (number, is_new) = texts.insert_full(line.text);
            if is_new && errors.diagnostics().len() < MOST_ERRORS {
                entries.extend(errors.take(self.entry(line)));
            }
            numbers.push(number);
        }
        errors.or((entries, numbers))
    }

    fn entry(&self, line: &Line<'_>) -> Result<Entry> {
        let mut entry = Entry::default();
        let is_only_state = ["->", "→", "=>"].iter().any(|arrow| line.text.trim_start().starts_with(arrow));
        let mut rest = line.text.trim_start_matches(is_gap);
        while !rest.is_empty() {
            let may_be_event = !is_only_state && entry.event.is_empty() && entry.facts.is_empty();
            let event = longest(rest, |word| self.events.find(word)).filter(|_| may_be_event);
            let state = longest(rest, |word| self.states.find(word));
            let heading = longest(rest, |word| HEADINGS.contains(&fold(word).as_str()).then_some(()));
            rest = if let Some((fact, after)) = self.value(rest, line.place)? {
                entry.facts.push(fact);
                after
            } else if let Some((takers, after)) =
                event.filter(|event| state.is_none_or(|state| event.1.len() <= state.1.len()))
            {
                entry.event.clone_from(takers);
                after
            } else if let Some((states, after)) = state {
                entry.facts.push(Fact::State(states.clone()));
                after
            } else if let Some(((), after)) = heading.filter(|it| it.1.trim_start().starts_with(['=', ':'])) {
                after
            } else {
                return Err(self.unknown(rest, may_be_event, line.place).into());
            };
            rest = rest.trim_start_matches(is_gap);
        }
        Ok(entry)
    }

    /// `n = 3`, and what follows it.
    fn value<'t>(&self, text: &'t str, place: Place) -> Result<Option<(Fact, &'t str)>> {
        let Some((name, rest)) = text.split_once(['=', '＝']).filter(|(_, rest)| !rest.starts_with('>')) else {
            return Ok(None);
        };
        let Some((element, domain)) = self.variables.find(name.trim()).map(|found| &found[0]) else { return Ok(None) };
        let number = |word: &str| match *domain {
            Domain::Range(..) => word.parse().ok(),
            Domain::Boolean => {
                ["false", "true", "0", "1"].iter().position(|it| *it == fold(word)).map(|at| at as i64 % 2)
            }
            Domain::Enumeration(id) => {
                Names::of(self.run.design.model[id].values.iter().map(|value| &value.0)).find(word).map(|at| at as i64)
            }
        };
        let error =
            || Diagnostic::error(place, format!("`{}` is no value of `{}`", first_word(rest.trim()), name.trim()));
        let (value, rest) = longest(rest.trim_start(), number).ok_or_else(error)?;
        Ok(Some((Fact::Value(element.clone(), value), rest)))
    }

    fn unknown(&self, text: &str, may_be_event: bool, place: Place) -> Diagnostic {
        let word = first_word(text);
        let (what, known) = if may_be_event { ("event", &self.events.names) } else { ("state", &self.states.names) };
        Diagnostic::error(place, format!("the design has no {what} `{word}`")).suggest(&word, known.all())
    }
}

fn first_word(text: &str) -> String {
    text.chars().take_while(|&c| !c.is_whitespace() && !",;\"".contains(c)).take(LONGEST_NAME).collect()
}
