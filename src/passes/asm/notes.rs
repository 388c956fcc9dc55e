//! The assumptions and warnings that go with an assembler model's results.

use itertools::Itertools;

use super::coverage::Coverage;
use super::table::Table;
use crate::analysis::asm::machine::{Cell, Level, Machine};
use crate::analysis::asm::tags::{Domain, EntryKind, Variable};
use crate::diagnostic::Place;
use crate::model::{Note, NoteKind};

pub(super) fn notes(machine: &Machine, table: &Table) -> Vec<Note> {
    let coverage = Coverage::of(machine, &table.space);
    let assumptions = assumptions(machine, table).into_iter().chain([coverage.summary()]).map(|text| Note {
        kind: NoteKind::Assumption,
        text,
        place: Place::NONE,
    });
    let unreached =
        |place: Place| Note { kind: NoteKind::Unreached, text: "no run reaches this line".to_owned(), place };
    assumptions
        .chain(coverage.unreached().into_iter().map(unreached))
        .chain(warnings(machine, table, &coverage).into_iter().map(|(place, text)| Note {
            kind: NoteKind::Warning,
            text,
            place,
        }))
        .collect()
}

fn assumptions(machine: &Machine, table: &Table) -> Vec<String> {
    let tags = &machine.tags;
    let mut all = tags.notes.iter().unique().cloned().collect_vec();
    all.extend([
        format!("there are {} tasks", tags.tasks),
        "stacks and control blocks do not overlap, and untagged pointers point at neither those nor tagged variables"
            .to_owned(),
        "C functions and handlers keep the calling convention, and change tagged variables only as their tags say"
            .to_owned(),
    ]);
    let store = &table.space.store;
    let initial = table.space.initial();
    let start = |(index, variable): (usize, &Variable)| {
        let cell = Cell::Variable(index);
        let is_guessed = variable.initial.is_none()
            && matches!(variable.domain, Domain::Range(..) | Domain::Task { .. })
            && !machine.is_pending_flag(&variable.name);
        let value = store.value(initial[store.find(cell).filter(|_| is_guessed)?.0 as usize]);
        Some(format!("{} starts as {}", variable.name, machine.content_name(store, cell, value)))
    };
    let starts = tags.variables.iter().enumerate().filter_map(start).join(", ");
    all.extend((!starts.is_empty()).then_some(starts));
    if machine.level == Level::Logic {
        all.push("this is the logic level: registers and stacks are not checked".to_owned());
    } else {
        if tags.init.is_none() {
            all.push(
                "task start is unchecked: no `##init` tag names the routine that builds a new task's frame".to_owned(),
            );
        }
        if tags.init.as_ref().is_some_and(|init| init.returns.is_empty()) {
            all.push("no task returns from its entry: the `##init` tag has no `returns`".to_owned());
        }
        if !tags.shared.is_empty() {
            let names =
                tags.shared.iter().unique().map(|register| machine.cell_name(Cell::Register(*register))).join(", ");
            all.push(format!("these registers belong to no task, and are not checked: {names}"));
        }
        if !machine.has_fpu() {
            all.push("no task uses an FPU".to_owned());
        }
    }
    let unstated =
        tags.entries_of(EntryKind::Call).filter(|entry| entry.masks.is_empty()).unique_by(|entry| entry.target);
    all.extend(
        unstated.map(|entry| {
            format!("tasks call {} with interrupts masked, and may come back with either mask", entry.name)
        }),
    );
    let unstated = tags
        .entries_of(EntryKind::Trap)
        .filter(|entry| entry.masks.is_empty() && !entry.is_closed())
        .unique_by(|entry| entry.target);
    all.extend(unstated.map(|entry| format!("tasks trap to {} with interrupts enabled", entry.name)));
    all.extend(machine.cpu_assumptions());
    all.extend(tags.scenarios.iter().map(|scenario| match scenario.limit {
        Some(limit) => format!("{} happens at most {limit} times", scenario.name),
        None => format!("in formulas, {} does not stay possible for ever without happening", scenario.name),
    }));
    all.extend(
        tags.justice.iter().map(|(_, place)| format!("in formulas, the condition at {place} holds infinitely often")),
    );
    all
}

fn warnings(machine: &Machine, table: &Table, coverage: &Coverage<'_>) -> Vec<(Place, String)> {
    let program = &machine.program;
    let space = &table.space;
    let mut all: Vec<_> =
        space.store.remarks.iter().map(|remark| (machine.place_of(remark.line), remark.text.to_owned())).collect();
    // Past a fault or a limit, what looks unreachable may not be.
    let is_whole = space.failures.is_empty() && space.stopped.is_none();
    if is_whole && machine.level == Level::Register {
        all.extend(coverage.warnings());
    } else if is_whole {
        let mut is_reached = vec![false; machine.halt_line() + 1];
        space.rows.iter().for_each(|row| is_reached[row.line] = true);
        let is_function = |name: &String| {
            program
                .symbols
                .get_index_of(name)
                .is_some_and(|symbol| machine.tags.functions.contains_key(&(symbol as u32)))
        };
        let is_judged =
            |name: &String| name.starts_with(".L") || machine.tags.labels.contains_key(name) || is_function(name);
        let unreached = program.labels.iter().filter(|(name, label)| !is_reached[label.index + 1] && !is_judged(name));
        all.extend(unreached.map(|(name, label)| (label.place, format!("the label `{name}` is never reached"))));
    }
    all
}
