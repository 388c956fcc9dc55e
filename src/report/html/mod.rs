//! What the `report` stylesheet is told of a check.

mod focus;

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::text;
use crate::diagnostic::{Diagnostic, MOST_SHOWN, Place, Source};
use crate::ir::duration;
use crate::model::verdict::{ClaimResult, Report, Trace, Verdict};

/// What has been checked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    /// It is shown as its tables, and the others as their sources.
    Design,
    Java,
    Other,
}

/// `text_of` gives the text of a source, if it can be read again.
pub(crate) fn facts(
    title: &str,
    report: &Report,
    subject: Subject,
    text_of: &dyn Fn(Source) -> Option<String>,
) -> Value {
    let urgency = |result: &&ClaimResult| {
        (result.verdict != Verdict::Violated, result.verdict == Verdict::Holds, result.trace.is_none())
    };
    let results = report.results.iter().sorted_by_key(urgency).collect_vec();
    let steps = results.iter().filter_map(|result| result.trace.as_ref()).flat_map(|trace| &trace.steps);
    let places = steps.map(|step| step.place).chain(results.iter().map(|result| result.place));
    let used = places.chain(report.dead.iter().map(|(place, _)| *place)).map(|place| place.source).unique();
    let listed = used.filter(|_| subject != Subject::Design);
    let sources: IndexMap<Source, String> = listed.filter_map(|source| Some((source, text_of(source)?))).collect();
    let source = |place: Place| sources.get_index_of(&place.source);
    let result = |result: &&ClaimResult| {
        let at = result.place.to_string();
        let trace = result.trace.as_ref().map(|each| trace(result, each, subject, &source));
        let explanation = result.message.iter().chain(&result.reason).join("\n");
        let message = [Some(&at), result.message.as_ref(), result.reason.as_ref()].into_iter().flatten().join("\n");
        json!({
            "name": result.name, "kind": result.kind, "verdict": result.verdict.name(), "heading": text::heading(result),
            "message": message, "explanation": explanation, "should_fail": result.expect_failure,
            "at": at, "source": source(result.place), "line": result.place.line, "trace": trace,
        })
    };
    let stopped = report.stopped.iter().map(|why| format!("Incomplete: {why}"));
    let advice = report.advice.iter().map(|advice| format!("Hint: {advice}"));
    let assumed = report.assumptions.iter().map(|note| format!("Assumed: {}", note.text));
    let warnings = report.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let read = report.read.iter().map(|read| format!("Read {read}"));
    let unreached = report.dead.iter().filter_map(|(place, _)| Some((source(*place)?, place.line))).unique();
    json!({
        "title": title,
        "verdict": report.verdict().name(),
        "outcome": text::outcome(report),
        "summary": text::summary(report),
        "results": results.iter().map(result).collect_vec(),
        "remarks": read.chain(stopped).chain(advice).chain(assumed).chain(warnings).collect_vec(),
        "dead": report.dead.iter().map(|(place, label)| json!([place.to_string(), label.state, label.event])).collect_vec(),
        "unreached": unreached.collect_vec(),
        "sources": sources.iter().map(|(source, text)| json!({"path": source.path(), "lines": text.lines().collect_vec()})).collect_vec(),
    })
}

/// The facts of a page that says only why nothing was checked.
pub(crate) fn refusal(title: &str, errors: &[Diagnostic]) -> Value {
    let errors = errors.iter().unique().take(MOST_SHOWN).map(ToString::to_string).collect_vec();
    json!({
        "title": title, "verdict": "error", "outcome": "error", "summary": "nothing was checked", "errors": errors,
        "results": [], "remarks": [], "dead": [], "unreached": [], "sources": [],
    })
}

/// Each step gives only the values and the inboxes that it changes.
fn trace(result: &ClaimResult, trace: &Trace, subject: Subject, source: &dyn Fn(Place) -> Option<usize>) -> Value {
    let before = std::iter::once(&trace.initial).chain(trace.steps.iter().map(|step| &step.values));
    let steps = trace.steps.iter().zip(before).map(|(step, before)| {
        json!({
            "machine": step.machine, "state": step.state, "event": step.event, "next": step.next, "text": step.text,
            "actions": step.actions.iter().map(|(name, _)| name).collect_vec(),
            "at": step.place.to_string(), "source": source(step.place), "line": step.place.line, "lines": step.lines,
            "continues": step.continues, "sent": step.sent, "inboxes": step.inboxes,
            "clock": step.clock.map(duration::spell), "is_wait": step.is_wait,
            "changes": step.values.iter().enumerate().filter(|(column, value)| before[*column] != **value).collect_vec(),
        })
    });
    json!({
        "columns": trace.columns.iter().map(|column| &column.name).collect_vec(),
        "initial": trace.initial,
        "loop": trace.cycle,
        "steps": steps.collect_vec(),
        "inboxes": trace.inboxes,
        "waits": trace.waits.iter().map(|wait| (&wait.machine, &wait.text)).collect_vec(),
        "lives": (subject == Subject::Java).then(|| focus::lives(trace)),
        "focus": (subject == Subject::Other).then(|| focus::of_port(result, trace)).flatten(),
    })
}
