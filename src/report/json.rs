//! The result of `check`, as JSON.

use serde_json::{Map, Value, json};

use crate::model::verdict::{ClaimResult, Method, Report, Trace, TraceStep, Wait};

/// Describes all that `--format json` prints, for every command.
pub(crate) const SCHEMA: &str = include_str!("schema.json");

pub(crate) fn report(report: &Report) -> Value {
    let reductions: Vec<_> = report.reductions.iter().map(|reduction| reduction.name()).collect();
    json!({
        "engine": report.engine,
        "search": report.method.map(Method::name),
        "verdict": report.verdict().name(),
        "read": report.read,
        "states": states(report),
        "states_exact": report.states.to_string(),
        "reductions": reductions,
        "stopped": report.stopped,
        "advice": report.advice,
        "warnings": report.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "assumptions": report.assumptions.iter().map(|note| &note.text).collect::<Vec<_>>(),
        "results": report.results.iter().map(result).collect::<Vec<_>>(),
    })
}

/// An integer if 64 bits hold it, and otherwise the nearest double.
fn states(report: &Report) -> Value {
    let rounded = || report.states.to_string().parse().unwrap_or(f64::MAX).min(f64::MAX).into();
    u64::try_from(&report.states).map_or_else(|_| rounded(), Value::from)
}

fn result(result: &ClaimResult) -> Value {
    let trace = result.trace.as_ref();
    json!({
        "name": result.name,
        "kind": result.kind,
        "verdict": result.verdict.name(),
        "at": result.place.to_string(),
        "expect": if result.expect_failure { "fails" } else { "holds" },
        "message": result.message,
        "reason": result.reason,
        "initial": trace.map(|trace| values(trace, &trace.initial)),
        "waits": trace.into_iter().flat_map(|trace| &trace.waits).map(wait).collect::<Vec<_>>(),
        "loop": trace.and_then(|trace| trace.cycle),
        "trace": trace.into_iter().flat_map(|trace| trace.steps.iter().map(|each| step(trace, each))).collect::<Vec<_>>(),
    })
}

fn wait(wait: &Wait) -> Value {
    json!({"machine": wait.machine, "text": wait.text, "holders": wait.holders, "inbox": wait.inbox})
}

fn step(trace: &Trace, step: &TraceStep) -> Value {
    json!({
        "machine": step.machine,
        "state": step.state,
        "event": step.event,
        "actions": step.actions.iter().map(|(name, _)| name).collect::<Vec<_>>(),
        "next": step.next,
        "at": step.place.to_string(),
        "text": step.text,
        "replay": step.replay,
        "clock_ms": step.clock.map(milliseconds),
        "values": values(trace, &step.values),
    })
}

/// A whole number where it is one.
pub(crate) fn milliseconds(microseconds: i64) -> Value {
    if microseconds % 1000 == 0 { (microseconds / 1000).into() } else { (microseconds as f64 / 1000.0).into() }
}

fn values(trace: &Trace, values: &[String]) -> Map<String, Value> {
    trace.columns.iter().zip(values).map(|(column, value)| (column.name.clone(), value.as_str().into())).collect()
}
