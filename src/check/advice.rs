//! Tells the user of a search that did not finish what makes the states many, and what to try.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::layout::Layout;
use super::limits::Stop;
use super::tuning::{Strategy, Tuning};
use crate::model::{Model, Role, VarId, Variable};
use crate::search::{Store, hash};

/// The most words of states that are looked at.
const SAMPLED_WORDS: usize = 1 << 17;
const MOST_NAMED: usize = 4;

/// What the user knows a variable as a part of. Instances are taken together.
#[derive(PartialEq, Eq, Hash)]
enum Part<'a> {
    Variable(&'a str),
    Inbox(&'a str),
}

impl<'a> Part<'a> {
    fn of(variable: &'a Variable) -> Self {
        let name = variable.name.as_str();
        let is_internal = variable.role == Role::Internal;
        let owner = name.split(|letter| letter == '[' || (letter == '.' && is_internal)).next().unwrap_or(name);
        if is_internal && name.contains(".inbox.") { Self::Inbox(owner) } else { Self::Variable(owner) }
    }
}

/// A sentence on the parts of `model` that take the most values among the states of `store`.
pub(super) fn largest(model: &Model, store: &Store, layout: &Layout) -> Option<String> {
    let stride = (store.len() * store.width()).div_ceil(SAMPLED_WORDS).max(1);
    let sample = (0..store.len()).step_by(stride).map(|number| store.get(number)).collect_vec();
    let mut parts = IndexMap::<Part<'_>, Vec<VarId>>::new();
    for (index, variable) in model.variables.iter().enumerate() {
        parts.entry(Part::of(variable)).or_default().push(VarId(index));
    }
    let mut values = Vec::new();
    let count = |(part, variables): (Part<'_>, Vec<VarId>)| {
        let mut contents = |state: &Vec<u64>| {
            values.clear();
            values.extend(
                variables.iter().flat_map(|&variable| layout.elements(variable)).map(|field| field.bits(state)),
            );
            hash(&values)
        };
        let count = sample.iter().map(&mut contents).collect::<FxHashSet<_>>().len();
        let words = match part {
            Part::Variable(name) => format!("`{name}` (at least {count} values)"),
            Part::Inbox(name) => format!("the inbox of `{name}` (at least {count} contents)"),
        };
        (count, words)
    };
    let varying = parts.into_iter().map(count).filter(|(count, _)| *count > 1);
    let named = varying.sorted_by_key(|(count, _)| Reverse(*count)).take(MOST_NAMED).map(|(_, words)| words).join(", ");
    let remedy = "narrower ranges, shorter inboxes or fewer instances make them fewer";
    (!named.is_empty()).then(|| format!("the states are multiplied most by {named}; {remedy}"))
}

/// A sentence on the flags that may let a search finish which ended with `stop`.
pub(super) fn flags(stop: &Stop, tuning: &Tuning) -> Option<String> {
    let cluster = "--cluster, which divides the states among machines";
    let mut tries = match stop {
        Stop::States(_) => vec!["a higher --max-states, or none, which also allows a symbolic search"],
        Stop::Time => vec!["a longer --timeout"],
        Stop::Memory(_) => vec!["a higher --max-memory", cluster],
        Stop::Size(..) => vec![cluster],
        Stop::Interrupted | Stop::Turn => Vec::new(),
    };
    match tuning.search {
        Strategy::Explicit => tries.push("--search symbolic"),
        Strategy::Symbolic => tries.push("--search explicit"),
        Strategy::Auto if matches!(stop, Stop::Time | Stop::Interrupted) => {
            tries.push("--search symbolic, which gives that search all the time");
        }
        Strategy::Auto => {}
    }
    if tuning.no_reduction.is_some() {
        tries.push("leaving out --no-reduction");
    }
    (!tries.is_empty()).then(|| format!("try {}", tries.join("; or ")))
}
