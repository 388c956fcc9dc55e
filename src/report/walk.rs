//! The result of `simulate`, for a terminal and as JSON.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::json::milliseconds;
use super::text::tame;
use crate::ir::duration;
use crate::passes::tables::walk::{Failure, Moment, Walk};

fn heading(failure: &Failure) -> &'static str {
    if failure.is_limit { "incomplete" } else { "violated" }
}

/// The lines for the moments from `first` on.
pub(crate) fn text(walk: &Walk, first: usize) -> String {
    let mut lines = Vec::new();
    for moment in walk.moments.iter().skip(first) {
        let states = |(name, states): &(String, Vec<String>)| match moment.machines.len() {
            1 => states.join(" & "),
            _ => format!("{name} = {}", states.join(" & ")),
        };
        let values = moment.values.iter().map(|(name, value)| format!("{name} = {value}"));
        let clock = moment.clock.map_or(String::new(), |clock| format!("[{}] ", duration::spell(clock)));
        let word = moment.word.as_deref().unwrap_or("start");
        lines.push(format!("{clock}{word}: {}", moment.machines.iter().map(states).chain(values).join(", ")));
        lines.extend((!moment.actions.is_empty()).then(|| format!("  ran: {}", moment.actions.join("; "))));
        lines.extend(moment.notes.iter().map(|note| format!("  note: {note}")));
    }
    if let Some(failure) = &walk.failure {
        lines.push(format!("{} ({}): {}", heading(failure), failure.kind, failure.name));
        lines.push(format!("  at {}", failure.place));
        lines.extend(failure.message.iter().map(|message| format!("  {message}")));
    }
    lines.iter().map(|line| tame(line) + "\n").collect()
}

pub(crate) fn question(walk: &Walk) -> String {
    let offers = walk.offers.iter().zip(1..).map(|(word, number)| format!("  {number}) {}\n", tame(word)));
    offers.collect::<String>() + "an event, its number or wait:TIME; nothing ends> "
}

pub(crate) fn json(walk: &Walk) -> Value {
    let step = |moment: &Moment| {
        json!({
            "event": moment.word,
            "active": moment.machines.iter().flat_map(|(_, states)| states).collect_vec(),
            "values": moment.values.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
            "machines": moment.machines.iter().map(|(name, states)| (name.clone(), json!(states))).collect::<Map<_, _>>(),
            "clock_ms": moment.clock.map(milliseconds),
            "actions": moment.actions,
            "notes": moment.notes,
        })
    };
    let stopped = |failure: &Failure| {
        json!({
            "verdict": heading(failure),
            "kind": failure.kind,
            "name": failure.name,
            "at": failure.place.to_string(),
            "message": failure.message,
        })
    };
    json!({"steps": walk.moments.iter().map(step).collect_vec(), "stopped": walk.failure.as_ref().map(stopped)})
}
