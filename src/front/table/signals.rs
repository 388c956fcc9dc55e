//! The words of statecharts in a table: `after 200 ms` and `e(x)` as events, `raise e` and `start t 2 s` as statements.
//!
//! Any of them could be the prose of a plain table, so each counts only where the design has what it speaks of.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build::Builder;
use super::grid::Cell;
use super::label::parenthesis;
use super::phrase::arrow;
use super::statement::after;
use super::words::{integer, is_one_of};
use crate::diagnostic::{Diagnostic, Result, fail};
use crate::front::chart::{ALWAYS, DONE};
use crate::front::expr::{delay_at, narrow};
use crate::front::names::Names;
use crate::ir::view::{self, EffectStmt, EventTrigger, View};
use crate::ir::{Attr, NodeId, Tag, duration};

/// A longer cell is no header of an event, and a longer phrase no statement with a timer.
const LONGEST: usize = 200;

#[derive(Default)]
pub(super) struct Signals {
    /// The constants that are integers or durations.
    constants: FxHashMap<String, String>,
    /// Whatever could be the name of an event.
    heads: Names,
    timers: Names,
}

/// What the event of a timer may be called.
fn names_for(timer: &str) -> impl Iterator<Item = String> {
    ["{}", "{} expires", "{} expired", "{} timeout", "timeout {}", "timeout({})", "{}満了", "{}タイムアウト"]
        .into_iter()
        .map(move |form| form.replace("{}", timer))
}

impl Signals {
    /// `texts` are those of the machines and the actions; `constants` are names with their values.
    pub(super) fn new(texts: &[&str], constants: impl Iterator<Item = (String, String)>) -> Self {
        let constants = constants.filter(|(_, value)| integer(value).is_some() || duration::parse(value).is_some());
        let mut signals = Self { constants: constants.collect(), ..Self::default() };
        let verbs = texts
            .iter()
            .filter(|text| ["aise ", "tart ", " after "].iter().any(|verb| text.contains(verb)))
            .collect_vec();
        if verbs.is_empty() {
            return signals;
        }
        let heads =
            texts.iter().filter(|text| text.len() < LONGEST).map(|text| text.split('[').next().unwrap_or(text).trim());
        signals.heads = Names::of(heads.unique());
        let starts = verbs
            .iter()
            .flat_map(|text| {
                ["start ", "Start ", "send "].map(|verb| text.match_indices(verb).map(|(at, _)| &text[at..]))
            })
            .flatten();
        signals.timers =
            Names::of(starts.filter_map(|rest| signals.timer_of(&rest[..phrase_length(rest)])).unique().collect_vec());
        signals
    }

    /// The text with the constants that stand for lengths of time written out.
    pub(super) fn with_delays<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let lower = if self.constants.is_empty() { String::new() } else { text.to_lowercase() };
        if !["after", "start ", "within ", "most "].iter().any(|word| lower.contains(word)) {
            return text.into();
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut done = String::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let (word, later) = rest.split_at(rest.find(|c: char| is_word(c) != is_word(first)).unwrap_or(rest.len()));
            let is_time = |value: &&String| integer(value).is_none() || duration::unit(later.trim_start()).is_some();
            done += self.constants.get(word).filter(is_time).map_or(word, String::as_str);
            rest = later;
        }
        done.into()
    }

    /// The timer that a whole phrase starts, if the design has its event.
    fn timer_of(&self, phrase: &str) -> Option<String> {
        let phrase: String = self.with_delays(phrase).chars().map(narrow).collect();
        let rest = ["start", "restart", "send"].iter().find_map(|verb| after(verb, &phrase))?;
        let (name, rest) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_at(rest.find([' ', '('])?),
        };
        let rest = rest.trim_start();
        let rest = rest[delay_at(rest)?.1..].trim_start();
        let timer = if rest.is_empty() { name } else { after("as", rest)?.trim_matches('"') };
        names_for(name).any(|event| self.heads.find(&event).is_some()).then(|| timer.to_owned())
    }

    /// The length of the statement of a statechart that `text` begins with.
    pub(super) fn length(&self, text: &str) -> Option<usize> {
        if let Some(length) = text.starts_with("if ").then(|| conditional_length(text)).flatten() {
            return Some(length);
        } else if self.heads.is_empty() {
            return None;
        }
        let phrase = text[..phrase_length(text)].trim_end();
        let object = |verb: &str| after(verb, phrase).map(|name| name.trim_matches('"'));
        let is_known = object("raise").is_some_and(|event| self.heads.exact(event).is_some())
            || object("stop").or(object("cancel")).is_some_and(|timer| self.timers.exact(timer).is_some())
            || self.timer_of(phrase).is_some();
        is_known.then_some(phrase.len())
    }

    /// Whether a label starts a timer that no event answers.
    pub(super) fn is_unanswered(&self, label: &str) -> bool {
        let rest = after("start", label).and_then(|rest| rest.split_once(' '));
        rest.is_some_and(|(_, delay)| delay_at(delay).is_some()) && self.timer_of(label).is_none()
    }
}

fn phrase_length(text: &str) -> usize {
    let ends = |&(at, c): &(usize, char)| {
        at > LONGEST
            || ",;/、。\n".contains(narrow(c))
            || arrow(&text[at..]).is_some()
            || [" else ", " end"].iter().any(|it| {
                text[at..]
                    .strip_prefix(it)
                    .is_some_and(|rest| it.ends_with(' ') || !rest.starts_with(char::is_alphanumeric))
            })
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// The length of the `if ... then ... end` that `text` begins with.
fn conditional_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let mut is_quoted = false;
    let mut at = 0;
    for part in text.split_inclusive([' ', ';', ',', '"']) {
        let word = part.trim_end_matches([' ', ';', ',', '"']);
        depth += if is_quoted { 0 } else { i32::from(word == "if") - i32::from(word == "end") };
        if depth == 0 {
            return text[..at].contains(" then ").then_some(at + word.len());
        }
        is_quoted ^= part.ends_with('"');
        at += part.len();
    }
    None
}

/// Whether a header means "at once" in a machine that has a `States` table.
pub(super) fn is_eventless(name: &str) -> bool {
    const MARKED: &str = "auto automatic immediate immediately noevent none 自動 即時 なし";
    let bare = name.trim_matches(['(', ')', '（', '）']);
    is_one_of(bare, "always eventless ε 常時 無条件")
        || (bare != name && is_one_of(bare, MARKED))
        || matches!(name, "-" | "—")
}

/// Gives the events of a design their triggers and parameters, and each timer its event.
pub(super) fn settle(builder: &mut Builder, unit: NodeId, warnings: &mut Vec<Diagnostic>) {
    let node = builder.ir.node(unit);
    let with_values =
        node.views::<view::TablesMember<'_>>().filter(|member| !matches!(member, view::TablesMember::Machine(_)));
    let statements = with_values.flat_map(|member| member.node().descendants::<EffectStmt<'_>>()).collect_vec();
    let carrying = statements.iter().filter_map(|statement| match statement {
        EffectStmt::Post(post) => post.values().next().map(|_| post.event()),
        EffectStmt::Reply(reply) => reply.values().next().map(|_| reply.event()),
        _ => None,
    });
    let mut carrying = Names::of(carrying.unique());
    let messages = statements.iter().filter(|it| matches!(it, EffectStmt::Post(_) | EffectStmt::Reply(_)));
    let messages = messages.map(|it| it.node_id()).collect_vec();
    let events = node.views().flat_map(view::Machine::events).map(View::node_id).collect_vec();
    let timers =
        statements.iter().filter_map(|it| it.node().view::<view::StartTimer<'_>>()).map(View::node_id).collect_vec();
    find_values(builder, unit, &messages, &mut carrying);
    for event in events {
        let settled = settle_event(builder, event, &carrying, warnings);
        builder.errors.take(settled);
    }
    for start in timers {
        let written = builder.ir.node(start).text(Attr::Event).to_owned();
        let event = names_for(&written).find(|event| builder.events.find(event).is_some());
        event.into_iter().for_each(|event| builder.ir.set(start, Attr::Event, &event));
    }
}

/// In `send m.e(x)`, `e(x)` was read as one name if a header spells it so. It is `e` with a value if `x` is a variable, or
/// has a value of another message.
fn find_values(builder: &mut Builder, unit: NodeId, messages: &[NodeId], carrying: &mut Names) {
    let items = |list: &str| {
        list.split([',', '、', '，']).map(|item| item.split(':').next().unwrap_or(item).trim().to_owned()).collect_vec()
    };
    let mut has_found = true;
    while std::mem::take(&mut has_found) {
        let design = builder.ir.node(unit);
        let headers = design.views().flat_map(view::Machine::events).filter_map(|event| parenthesis(event.name()));
        let parameters = headers
            .filter(|(bare, list)| carrying.find(bare).is_some() || list.contains(':'))
            .flat_map(|(_, list)| items(list));
        let known: FxHashSet<String> =
            design.views().map(|row: view::Declaration<'_>| row.name().to_owned()).chain(parameters).collect();
        for &message in messages {
            let place = builder.ir.node(message).place();
            let whole = builder.ir.node(message).text(Attr::Event).to_owned();
            let found = parenthesis(&whole).map(|(bare, list)| (bare, items(list)));
            let Some((bare, names)) = found.filter(|(_, names)| names.iter().all(|name| known.contains(name))) else {
                continue;
            };
            builder.ir.set(message, Attr::Event, bare);
            names.iter().for_each(|name| _ = builder.ir.add_child(message, Tag::VarRef, place, &[(Attr::Name, name)]));
            has_found |= carrying.add(bare, 0);
        }
    }
}

fn settle_event(builder: &mut Builder, id: NodeId, carrying: &Names, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let event = builder.ir.node(id);
    let place = event.place();
    let name = event.text(Attr::Name).to_owned();
    let machine: view::Machine<'_> = event.enclosing().expect("an event is a child of its machine");
    let narrowed: String = builder.signals.with_delays(&name).chars().map(narrow).collect();
    let lower = narrowed.to_lowercase();
    let time = lower.strip_prefix("after").map(|rest| rest.trim_matches([' ', ':', '(', ')']));
    let time = time.or_else(|| ["後", "経過"].iter().find_map(|word| lower.strip_suffix(word)));
    let finished = name.strip_prefix("done.state.").filter(|state| machine.all_states().any(|it| it.name() == *state));
    if let Some(delay) = time.and_then(duration::parse) {
        builder.ir.set(id, Attr::Trigger, EventTrigger::After.spelling());
        builder.ir.set(id, Attr::Delay, &delay.to_string());
    } else if time.is_some_and(|time| time.parse::<f64>().is_ok() || builder.constants.named(time).is_some()) {
        let warning =
            Diagnostic::warning(place, format!("`{name}` has no unit, so it is an event that may come at any time"));
        warnings.push(warning.hint("for a timer, write `after 200 ms`"));
    } else if name == ALWAYS {
        builder.ir.set(id, Attr::Trigger, EventTrigger::Always.spelling());
    } else if finished.is_some() || (name == DONE && machine.all_states().any(|state| state.parent().is_some())) {
        builder.ir.set(id, Attr::Trigger, EventTrigger::Done.spelling());
        finished.into_iter().for_each(|state| builder.ir.set(id, Attr::Of, state));
    } else if let Some((bare, list)) = parenthesis(&name) {
        let is_typed = |item: &str| {
            item.split_once(':').is_some_and(|(_, values)| {
                builder.constants.range(values).is_some() || is_one_of(values, "bool boolean")
            })
        };
        let items = list.split([',', '、', '，']).map(str::trim).collect_vec();
        if carrying.find(bare).is_some() || items.iter().all(|item| is_typed(item)) {
            return give_parameters(builder, id, bare, &items);
        }
    }
    Ok(())
}

/// Makes the event `e(x, y: 0..3)` one that is called `e`.
fn give_parameters(builder: &mut Builder, id: NodeId, bare: &str, items: &[&str]) -> Result<()> {
    let event = builder.ir.node(id);
    let place = event.place();
    let whole = event.text(Attr::Name);
    let machine: view::Machine<'_> = event.enclosing().expect("an event is a child of its machine");
    let unit: view::Tables<'_> = event.enclosing().expect("a machine is a child of its design");
    let cells = machine.cells().filter(|cell| cell.event() == whole).map(|cell| (cell.node_id(), Attr::Event));
    let rules = unit
        .node()
        .views::<view::EventRule<'_>>()
        .filter(|rule| rule.name() == whole)
        .map(|rule| (rule.node_id(), Attr::Name));
    let uses = cells.chain(rules).chain([(id, Attr::Name)]).collect_vec();
    let is_own = |row: &view::Declaration<'_>| row.machine() == Some(machine.name());
    let mut declared: FxHashSet<String> = unit.node().views().filter(is_own).map(|row| row.name().to_owned()).collect();
    let (unit, machine) = (unit.node_id(), machine.name().to_owned());
    uses.into_iter().for_each(|(node, attr)| builder.ir.set(node, attr, bare));
    for item in items {
        let (name, values) = item.split_once(':').map_or((*item, None), |(name, values)| (name.trim(), Some(values)));
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || name.contains(' ') {
            return fail(
                place,
                format!("`{name}` cannot name a value of `{bare}`; to take only some values, write a [guard]"),
            );
        }
        builder.ir.add_child(id, Tag::Parameter, place, &[(Attr::Name, name)]);
        if let Some(values) = values.filter(|_| declared.insert(name.to_owned())) {
            let first = builder.constants.range(values).map_or("false".to_owned(), |(low, _)| low.to_string());
            let row = [name, values, &first, &machine].map(|text| Cell::at(place).with(text));
            let declaration = builder.declaration(&row)?;
            builder.ir.append(unit, declaration);
        }
    }
    Ok(())
}
