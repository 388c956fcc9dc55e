//! Turns the counterexamples of a check into runs of the design's program.

use indexmap::IndexMap;
use itertools::Itertools;

use super::super::program::Program;
use super::super::program::code::Outcome;
use super::machine::{Machine, Move, Runner};
use crate::diagnostic::Diagnostic;
use crate::ir::view::{self, ClaimResultVerdict, View};

/// Each run with the name of its claim. A warning tells of each that the program does not follow to its end.
pub(super) fn runs(
    machine: &Machine<'_>,
    results: view::Results<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Vec<(String, Vec<Move>)> {
    let mut runs = Vec::new();
    for result in results.results().filter(|result| result.verdict() == ClaimResultVerdict::Violated) {
        let Some(trace) = result.trace() else { continue };
        let steps = moves(machine.program, trace);
        if !ends_alike(machine, trace, &steps) {
            let message =
                format!("the code takes these events in another way than the run that violates `{}`", result.name());
            let hint = "that run needs another schedule of the machines, or another choice in a cell";
            warnings.push(Diagnostic::warning(result.place(), message).hint(hint));
        }
        runs.push((result.name().to_owned(), steps));
    }
    if runs.is_empty() {
        let warning = Diagnostic::warning(results.place(), "the check has found no counterexample to write as a test");
        warnings.push(warning.hint("`pipeline run` writes tests that cover the design"));
    }
    runs
}

fn moves(program: &Program, trace: view::Trace<'_>) -> Vec<Move> {
    let mut steps = vec![Move::Start];
    let mut clock = 0;
    for step in trace.trace_steps() {
        let now = step.clock().unwrap_or(clock);
        let mut time = (now - clock) / program.unit;
        while time > 0 {
            steps.push(Move::Wait(time.min(i32::MAX.into())));
            time -= time.min(i32::MAX.into());
        }
        clock = now;
        // A step that goes on with a cell shows the event of that cell, and its word does not.
        steps.extend(
            step.event()
                .filter(|event| step.replay().contains(event) && !step.replay().ends_with(':'))
                .and_then(|event| delivery(program, step.machine(), event)),
        );
    }
    steps
}

/// The call for an event as a trace shows it, if that comes from outside.
fn delivery(program: &Program, instance: &str, shown: &str) -> Option<Move> {
    program.events.iter().zip(0..).find_map(|(event, number)| {
        let index = event.instances.iter().position(|name| name == instance)?;
        let rest = shown.strip_prefix(&event.name)?;
        let words =
            if rest.is_empty() { Vec::new() } else { rest.strip_prefix('(')?.strip_suffix(')')?.split(',').collect() };
        let mut arguments = vec![number];
        arguments.extend(program.has_index.then_some(index as i64));
        for (&id, word) in event.parameters.iter().zip(&words) {
            let domain = program.model[id].domain;
            let (low, high) = program.model.bounds(domain);
            arguments.push((low..=high).find(|&value| program.model.spell(domain, value) == *word)?);
        }
        arguments.resize(program.functions[program.deliver].parameters.len(), 0);
        (words.len() == event.parameters.len()).then_some(Move::Deliver(arguments))
    })
}

/// Whether the program takes every event and, unless it meets a fault, ends in the state in which the trace does.
fn ends_alike(machine: &Machine<'_>, trace: view::Trace<'_>, steps: &[Move]) -> bool {
    let mut runner = Runner::new(machine);
    let mut state = Box::default();
    for step in steps {
        let effect = runner.call(&state, step, None);
        match effect.outcome {
            Outcome::Ok => state = effect.state,
            Outcome::Fault => return true,
            Outcome::Refused | Outcome::Busy => return false,
        }
    }
    let changes = trace.trace_steps().flat_map(view::TraceStep::trace_values);
    let last: IndexMap<&str, &str> = trace.trace_values().chain(changes).map(|it| (it.name(), it.value())).collect();
    let values = super::write::values(machine, &state).collect_vec();
    values.iter().all(|value| last.get(value.name.as_str()).is_none_or(|&text| text == value.text))
}
