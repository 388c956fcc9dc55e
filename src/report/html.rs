//! What the `report` stylesheet is told of a check.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::text;
use crate::diagnostic::{Place, Source};
use crate::model::verdict::{ClaimResult, Report, Trace, Verdict};

/// `text_of` gives the text of each source that the page should list.
pub(crate) fn facts(title: &str, report: &Report, text_of: &dyn Fn(Source) -> Option<String>) -> Value {
    let urgency = |result: &&ClaimResult| {
        (result.verdict != Verdict::Violated, result.verdict == Verdict::Holds, result.trace.is_none())
    };
    let results = report.results.iter().sorted_by_key(urgency).collect_vec();
    let steps = results.iter().filter_map(|result| result.trace.as_ref()).flat_map(|trace| &trace.steps);
    let used = steps.map(|step| step.place.source).chain(results.iter().map(|result| result.place.source)).unique();
    let sources: IndexMap<Source, String> = used.filter_map(|source| Some((source, text_of(source)?))).collect();
    let source = |place: Place| sources.get_index_of(&place.source);
    let result = |result: &&ClaimResult| {
        let at = result.place.to_string();
        let trace = result.trace.as_ref().map(|each| trace(each, &source));
        let message = [Some(&at), result.message.as_ref(), result.reason.as_ref()].into_iter().flatten().join("\n");
        json!({
            "name": result.name, "kind": result.kind, "verdict": result.verdict.name(), "message": message,
            "heading": text::heading(result), "should_fail": result.expect_failure, "at": at, "source": source(result.place), "line": result.place.line, "trace": trace,
        })
    };
    let stopped = report.stopped.iter().map(|why| format!("Incomplete: {why}"));
    let stopped = stopped.chain(report.advice.iter().map(|advice| format!("Hint: {advice}")));
    let assumed = report.assumptions.iter().map(|note| format!("Assumed: {}", note.text));
    let shading = (!report.dead.is_empty()).then(|| "Hatched cells are never reached.".to_owned());
    json!({
        "title": title,
        "verdict": report.verdict().name(),
        "outcome": text::outcome(report),
        "summary": text::summary(report),
        "results": results.iter().map(result).collect_vec(),
        "remarks": report.read.iter().map(|read| format!("Read {read}")).chain(stopped).chain(shading).chain(assumed).chain(report.warnings.iter().map(|warning| format!("Warning: {warning}"))).collect_vec(),
        "dead": report.dead.iter().map(|(place, label)| json!([place.to_string(), label.state, label.event])).collect_vec(),
        "sources": sources.iter().map(|(source, text)| json!({"path": source.path(), "lines": text.lines().collect_vec()})).collect_vec(),
    })
}

/// Each step gives only the values that it changes.
fn trace(trace: &Trace, source: &dyn Fn(Place) -> Option<usize>) -> Value {
    let before = std::iter::once(&trace.initial).chain(trace.steps.iter().map(|step| &step.values));
    let steps = trace.steps.iter().zip(before).map(|(step, before)| {
        json!({
            "machine": step.machine, "state": step.state, "event": step.event, "next": step.next, "text": step.text,
            "actions": step.actions.iter().map(|(name, _)| name).collect_vec(),
            "at": step.place.to_string(), "source": source(step.place), "line": step.place.line,
            "continues": step.continues, "sent": step.sent,
            "changes": step.values.iter().enumerate().filter(|(column, value)| before[*column] != **value).collect_vec(),
        })
    });
    let columns = trace.columns.iter().map(|column| &column.name).collect_vec();
    json!({"columns": columns, "initial": trace.initial, "loop": trace.cycle, "steps": steps.collect_vec()})
}
