//! Gathers the failures that a search met into faults, each of which gets one result.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::asm::diagnosis::{self, Cause, Explanation};
use crate::analysis::asm::explore::{Failure, Interrupts, Space};
use crate::analysis::asm::machine::{Cell, Check, Level, Machine, Stop};
use crate::diagnostic::{Errors, Result};

/// One slip can spoil code in ways without number. Past this many faults, the rest count against their checks alone.
const MOST_FAULTS: usize = 12;

/// What is reported of one failure.
pub(super) struct Finding {
    pub(super) check: Check,
    /// The name of its claim, which the failures of one fault share.
    pub(super) name: String,
    pub(super) message: String,
}

/// The kind and the name of a check's claim.
pub(super) fn title(check: Check) -> (&'static str, &'static str) {
    match check {
        Check::Resume => ("context", "each task resumes with its own registers, stack pointer and return address"),
        Check::Undefined => ("undefined", "no undefined value is used"),
        Check::Alignment => ("alignment", "the stack is aligned at each C call"),
        Check::Access => ("alignment", "each load and store is aligned"),
        Check::Interrupt => ("interrupt", "no interrupt during a save or restore corrupts a context"),
        Check::Sleep => ("sleep", "no sleep while a task is ready"),
        Check::Range => ("range", "each tagged variable stays within its tag"),
        Check::Code => ("code", "only instructions of this core are run"),
        Check::Room => ("stack", "each stack is used within its own space"),
        Check::Undecided => ("context", "the model can follow every value that matters"),
    }
}

/// Whether the faults of a kind of claim come with an explanation.
pub(super) fn is_kind(kind: &str) -> bool {
    use Check::*;
    [Resume, Undefined, Alignment, Interrupt, Code, Room].into_iter().any(|check| title(check).0 == kind)
}

pub(super) fn findings(machine: &Machine, space: &Space) -> Result<FxHashMap<Failure, Finding>> {
    let without_interrupts = without_interrupts(machine, space)?;
    let mut faults: Vec<(Check, String)> = Vec::new();
    // What the model cannot follow is never one fault with what is wrong.
    let mut causes: FxHashMap<(bool, Cause), usize> = FxHashMap::default();
    let mut findings = FxHashMap::default();
    let mut errors = Errors::default();
    for (&failure, &state) in &space.failures {
        let needs_interrupt =
            without_interrupts.as_ref().is_some_and(|quiet| !quiet.contains(&essence(space, failure)));
        let check = match check_of(space, failure) {
            Check::Resume | Check::Undefined if needs_interrupt => Check::Interrupt,
            check => check,
        };
        let explained = diagnosis::explain(machine, space, failure, state, check == Check::Interrupt);
        let Some((Explanation { text, cause }, unseen)) = errors.take(explained) else { continue };
        let keys = [cause].into_iter().chain(unseen).map(|cause| (check == Check::Undecided, cause));
        let known = keys.clone().find_map(|key| causes.get(&key)).copied();
        if known.is_none() && faults.len() < MOST_FAULTS {
            let mut name = name_of(machine, space, failure, check);
            let namesakes = faults.iter().filter(|(_, other)| other.split(" (fault ").next() == Some(&name)).count();
            name.extend((namesakes > 0).then(|| format!(" (fault {})", namesakes + 1)));
            causes.extend(keys.clone().map(|key| (key, faults.len())));
            faults.push((check, name));
        }
        let fault = keys.clone().find_map(|key| causes.get(&key)).map(|index| faults[*index].clone());
        let (check, name) = fault.unwrap_or_else(|| (check, title(check).1.to_owned()));
        findings.insert(failure, Finding { check, name, message: text });
    }
    Errors(errors.0.into_iter().unique_by(|error| error.hint.clone()).collect()).or(findings)
}

fn name_of(machine: &Machine, space: &Space, failure: Failure, check: Check) -> String {
    match failure {
        Failure::Fault(_) => title(check).1.to_owned(),
        Failure::Unmet(_, cell, _) => format!("{}: {}", title(check).1, machine.cell_name(space.store.cell(cell))),
    }
}

/// A failure, as two searches can both name it.
#[derive(PartialEq, Eq, Hash)]
enum Essence {
    Fault { line: usize, check: Check },
    Unmet(Cell),
}

fn essence(space: &Space, failure: Failure) -> Essence {
    match failure {
        Failure::Fault(row) => Essence::Fault { line: space.row(row).line, check: check_of(space, failure) },
        Failure::Unmet(_, cell, _) => Essence::Unmet(space.store.cell(cell)),
    }
}

/// The failures of the runs in which no interrupt comes in port code, if they can all be found.
fn without_interrupts(machine: &Machine, space: &Space) -> Result<Option<FxHashSet<Essence>>> {
    if machine.level == Level::Logic || space.failures.is_empty() {
        return Ok(None);
    }
    let quiet = Space::explore(machine, Interrupts::OutsidePort, Default::default(), None)?;
    Ok(quiet.stopped.is_none().then(|| quiet.failures.keys().map(|failure| essence(&quiet, *failure)).collect()))
}

fn check_of(space: &Space, failure: Failure) -> Check {
    match failure {
        Failure::Fault(row) if let Some(Stop::Fault(fault)) = &space.row(row).stop => fault.check,
        Failure::Unmet(.., true) => Check::Undecided,
        Failure::Fault(_) | Failure::Unmet(.., false) => Check::Resume,
    }
}
