//! Which of a trace's values a page shows: of Java those that exist, and of assembler those that the fault is about.

use itertools::Itertools;
use serde::Serialize;

use crate::model::verdict::{ClaimResult, Trace};

/// When a column of a Java method exists.
#[derive(Serialize)]
pub(super) struct Life {
    /// The number of the step that first assigns it.
    from: Option<usize>,
    /// Of an element: the column of its array's length, and its index.
    within: Option<(usize, usize)>,
}

/// The name and the index in `name[index]`.
fn element(name: &str) -> Option<(&str, i64)> {
    let (array, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((array, index.parse().ok()?))
}

pub(super) fn lives(trace: &Trace) -> Vec<Life> {
    let names = trace.columns.iter().enumerate().map(|(at, column)| (column.name.as_str(), at)).into_group_map();
    let within = |name: &str| {
        let (array, index) = element(name)?;
        Some((names.get(format!("{array}.length").as_str())?[0], usize::try_from(index).ok()?))
    };
    let mut lives = trace.columns.iter().map(|column| Life { from: None, within: within(&column.name) }).collect_vec();
    for (step, number) in trace.steps.iter().zip(1..) {
        step.assigned.iter().cloned().flatten().for_each(|column| _ = lives[column].from.get_or_insert(number));
    }
    lives
}

#[derive(Serialize)]
pub(super) struct Focus {
    /// The columns that the explanation names. The first is the one that goes wrong.
    named: Vec<usize>,
    /// The columns of the stack that it is about, highest address first.
    frame: Vec<usize>,
    /// Each place that it cites, as it spells that, with the number of the step there.
    cited: Vec<(String, usize)>,
}

pub(super) fn of_port(result: &ClaimResult, trace: &Trace) -> Option<Focus> {
    let message = result.message.as_ref()?;
    let name = |column: usize| trace.columns[column].name.as_str();
    let columns = || 0..trace.columns.len();
    let wrong = columns().filter_map(|column| Some((message.find(&format!(" {} is ", name(column)))?, column))).min();
    let slots = columns().filter(|&column| element(name(column)).is_some());
    let slots = slots.filter_map(|column| Some((message.find(name(column))?, column))).sorted();
    let named = wrong.into_iter().chain(slots).map(|(_, column)| column).unique().collect_vec();

    let stack = |column: usize| element(name(column)).map(|(stack, _)| stack);
    let of_task = |stack: &&str| stack.split_once(' ').is_some_and(|(task, _)| message.contains(task));
    let meant = named.iter().find_map(|&column| stack(column)).or_else(|| columns().filter_map(stack).find(of_task));
    let frame = columns().filter(|&column| meant.is_some() && stack(column) == meant);
    let frame = frame.sorted_by_key(|&column| element(name(column)).map(|(_, offset)| -offset)).collect_vec();
    if named.is_empty() && frame.is_empty() {
        return None;
    }

    let before = std::iter::once(&trace.initial).chain(trace.steps.iter().map(|step| &step.values));
    let steps = trace.steps.iter().zip(before).zip(1..).filter_map(|((step, before), number)| {
        let place = format!("{}:{}", step.place.source.path(), step.place.line);
        let instruction = step.text.as_ref()?.split(" (in the macro").next()?.trim_end();
        let citation = format!("{place} (`{instruction}`)");
        let matters = named.iter().any(|&column| before[column] != step.values[column]);
        message.contains(&citation).then_some((citation, (matters, number)))
    });
    // Of the steps at one place, the last that changes a named value is meant.
    let cited = steps.into_grouping_map().max().into_iter().map(|(citation, (_, number))| (citation, number));
    Some(Focus { named, frame, cited: cited.sorted().collect() })
}
