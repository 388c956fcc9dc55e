//! Holds the log of a device against a design. They agree if some run of the design makes the whole log.

mod follow;
mod read;

use self::follow::{Follower, Parting};
use self::read::{Line, Reader, Time};
use super::{Purpose, Run, checked, widest};
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::ir::view::Tables;
use crate::model::verdict::{ClaimResult, Report, Verdict};

/// For the events that a machine makes itself.
const ROOM: usize = 16;

pub(crate) fn hold(unit: Tables<'_>, source: Source, text: &str) -> Result<Report> {
    let whole = Place::whole(source);
    let exact = widest(unit, &[], ROOM)?;
    let has_timers = exact.instances.iter().any(|instance| !instance.parts.timers.is_empty());
    let run = Run::new(&exact);
    let reader = Reader::new(&run);
    let lines = read::lines(source, text, &|word| reader.is_event(word));
    if lines.is_empty() {
        return fail(whole, "this log has no event");
    }
    // The model that is checked has every way in which time can pass, which is what a log with no times needs.
    let is_timed = has_timers && lines.iter().any(|line| line.time.is_some());
    let coarse = (has_timers && !is_timed).then(|| super::super::complete(unit, false, Purpose::Check)).transpose()?;
    let coarse = coarse.map(checked);
    let run = Run::new(coarse.as_ref().unwrap_or(&exact));
    let (entries, numbers) = Reader::new(&run).entries(&lines)?;
    let waits = if is_timed { waits(&lines)? } else { vec![0; lines.len()] };

    let mut follower = Follower::new(run, &entries, is_timed);
    let mut result = ClaimResult {
        name: "the log is a run of the design".to_owned(),
        kind: "log".to_owned(),
        place: whole,
        verdict: Verdict::Holds,
        expect_failure: false,
        message: None,
        reason: Some(format!("{} line{}", lines.len(), if lines.len() == 1 { "" } else { "s" })),
        trace: None,
        key_steps: None,
    };
    for (index, line) in lines.iter().enumerate() {
        let Some(Parting { why, trace, is_certain }) = follower.follow(waits[index], &entries[numbers[index]])? else {
            continue;
        };
        let said = line.text.trim_matches(|c: char| c.is_whitespace() || ",;:]".contains(c));
        let verb = if is_certain { "they part at" } else { "the log cannot be followed past" };
        result.message = Some(format!("{verb} step {} of the log, line {}: `{said}`", index + 1, line.place.line));
        result.reason = Some(why);
        result.place = line.place;
        result.verdict = if is_certain { Verdict::Violated } else { Verdict::Incomplete };
        result.trace = Some(trace);
        break;
    }
    let no_states = entries.iter().all(|entry| entry.facts.is_empty());
    let warning = Diagnostic::warning(whole, "the log names no state, so it shows only whether its events can come");
    Ok(Report {
        engine: "embedded",
        read: exact.model.read.clone(),
        states: follower.seen().into(),
        warnings: no_states.then_some(warning).into_iter().collect(),
        results: vec![result],
        ..Report::default()
    })
}

/// The microseconds that pass before each line.
fn waits(lines: &[Line<'_>]) -> Result<Vec<i64>> {
    let mut now = 0_i64;
    let mut origin = None;
    let mut waits = Vec::new();
    for line in lines {
        let then = match line.time {
            None => now,
            Some(Time::SinceStart(time)) => time,
            Some(Time::OfDay(time)) => time - *origin.get_or_insert(time - now),
            Some(Time::Wait(time)) => now.saturating_add(time),
            Some(Time::Bare) => {
                let error = Diagnostic::error(line.place, "this time has no unit");
                return Err(error.hint("write `120ms`, `[0.120]` for seconds, or `12:00:00.120`").into());
            }
        };
        if then < now {
            return fail(line.place, "this time is earlier than the one before it");
        }
        waits.push(then - now);
        now = then;
    }
    Ok(waits)
}
