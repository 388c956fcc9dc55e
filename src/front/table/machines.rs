//! Reads the machines of a design, refuses those that only look like one, and starts each in its state.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::Builder;
use super::columns::Columns;
use super::grid::{Cell, Grid};
use super::ledger::{Ledger, Reason};
use super::machine::{self, Machine, Setting};
use super::reading::{self, Layout};
use super::signals::Signals;
use super::sorting::Sorted;
use super::title::{Kind, Title};
use super::{Lists, Named, cell, doubts, evidence, label, nesting, pass_unlisted, statement};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::names::Names;

pub(super) fn read_machines(
    sorted: &Sorted,
    lists: &Lists,
    signals: &Signals,
    ledger: &mut Ledger,
    errors: &mut Errors,
    faults: &mut Errors,
) -> Vec<Named> {
    let actions = lists.names(Kind::Actions);
    let action_names = Names::of(&actions);
    let nestings = errors.take(nestings(sorted, ledger)).unwrap_or_default();
    let mut machines = Vec::new();
    for ((title, layout, grids), rows) in sorted.machines.iter().zip(&nestings) {
        let setting = Setting {
            actions: sorted.has(Kind::Actions).then_some((&action_names, &actions)),
            has_variables: sorted.has(Kind::Variables) || sorted.has(Kind::Conditions),
            legend: &sorted.legend,
            signals,
            nested: &nesting::labels(rows),
        };
        let earlier = faults.diagnostics().len();
        let Some(mut table) = errors.take(machine::read(layout, &setting, &mut ledger.warnings, faults)) else {
            continue;
        };
        if !rows.is_empty() {
            let states = table.states.clone();
            errors.take(nesting::apply(&mut table, rows, &setting.vocabulary(&states)));
        }
        let unanswered =
            table.actions().filter(|(_, label)| signals.is_unanswered(label)).unique_by(|(_, label)| *label);
        ledger.warnings.extend(unanswered.map(|(place, label)| {
            Diagnostic::warning(place, format!("`{label}` is only a label")).hint("a timer needs an event of its name")
        }));
        match layout {
            Layout::Matrix(matrix) if matches!(&grids[..], [grid] if reading::is_whole(matrix, grid)) => {}
            Layout::Matrix(matrix) => {
                let is_state = |name: &str| table.states.iter().any(|state| state.name == name);
                ledger.pass_rest(grids.iter().flat_map(Grid::cells), &matrix.places().collect(), &is_state);
            }
            Layout::List(list) => {
                let rows = list.rows(&mut Vec::new()).unwrap_or_default();
                grids.iter().for_each(|grid| pass_unlisted(grid, rows.iter().flatten(), ledger));
            }
        }
        let is_alone = sorted.machines.len() == 1 && sorted.others.is_empty() && faults.diagnostics().len() == earlier;
        if is_alone && table.states.len() > 1 && !title.is_explicit && goes_nowhere(&table, layout) {
            let error = Diagnostic::error(
                grids[0].place(),
                "no cell of this table names a next state, so it is not taken as a state table",
            );
            errors
                .push(error.hint("write next states as the header spells them, or choose another table with --sheet"));
        }
        machines.push(Named {
            name: title.name.clone().unwrap_or_else(|| "machine".to_owned()),
            title: title.clone(),
            table,
        });
    }
    ledger.warnings.extend(shared_states(&machines));
    machines
}

/// By machine: the rows of its `States` tables.
fn nestings(sorted: &Sorted, ledger: &mut Ledger) -> Result<Vec<Vec<Vec<Cell>>>> {
    let mut all = vec![Vec::new(); sorted.machines.len()];
    let names = Names::of(sorted.machines.iter().map(|(title, ..)| title.name.as_deref().unwrap_or("machine")));
    for (title, grid) in sorted.others.iter().filter(|(title, _)| title.kind == Kind::States) {
        if all.is_empty() {
            ledger.pass(Reason::OtherTable, [grid.place()]);
            continue;
        }
        let rows = Columns::rows(Kind::States, grid, &mut ledger.warnings)?;
        pass_unlisted(grid, rows.iter().flatten(), ledger);
        let own: FxHashSet<&str> = rows.iter().map(|row| &*row[0].text).collect();
        let shares = |(.., grids): &(Title, Layout, Vec<Grid>)| {
            grids.iter().flat_map(Grid::cells).any(|cell| own.contains(&*cell.text))
        };
        let machine = match &title.name {
            _ if all.len() == 1 => Some(0),
            Some(name) => names.find(name),
            None => sorted.machines.iter().positions(shares).exactly_one().ok(),
        };
        let unclear = || {
            Diagnostic::error(title.place, "it is not clear whose states these are")
                .hint("write `States of NAME`, with the name of a machine")
        };
        all[machine.ok_or_else(unclear)?].extend(rows);
    }
    Ok(all)
}

fn goes_nowhere(table: &Machine, layout: &Layout) -> bool {
    let may_move =
        |line: &&cell::Line| line.next.is_some() || line.actions.iter().any(|action| statement::is_statement(action));
    let moves = table.lines().filter(may_move).count();
    moves == 0 || matches!(layout, Layout::Matrix(matrix) if evidence::is_description(matrix, &table.states, moves))
}

pub(super) fn check_effects(machines: &[Named], lists: &Lists, builder: &mut Builder) {
    let declared = lists.names(Kind::Variables);
    let variables = Names::of(declared.iter().map(|name| name.split('[').next().unwrap_or(name).trim()));
    for Named { table, .. } in machines.iter().filter(|_| !declared.is_empty()) {
        let labels = table.actions().unique_by(|(_, label)| *label).filter(|(_, label)| !builder.is_settled(label));
        for (place, label) in labels.collect_vec() {
            builder.errors.take(doubts::check_effect(label, &variables, place));
        }
    }
}

/// A document may give one machine's transitions under several headings.
fn shared_states(machines: &[Named]) -> Option<Diagnostic> {
    let implied = machines.iter().filter(|machine| !machine.title.is_explicit).take(50).collect_vec();
    let is_part = |part: &Named, whole: &Named| {
        let names = label::names_of(&whole.table.states);
        part.table.states.len() > 2 && part.table.states.iter().all(|state| names.exact(&state.name).is_some())
    };
    let [first, second] = implied.into_iter().array_combinations().find(|[a, b]| is_part(a, b) || is_part(b, a))?;
    let message = format!("`{}` has the states of `{}`, and is read as another machine", second.name, first.name);
    let hint = "if the two tables are one machine, give them one title; to check one alone, name it with --sheet";
    Some(Diagnostic::warning(second.title.place, message).hint(hint))
}

/// Starts each machine in the state that `--initial` names, or else in the one that is marked.
pub(super) fn choose_initial(machines: &mut [Named], wanted: &[String], whole: Place) -> Result<()> {
    let mut chosen = vec![None; machines.len()];
    for text in wanted {
        let find = |machine: &Named| {
            let own = text.strip_prefix(&machine.name).and_then(|rest| rest.strip_prefix('='));
            machine.table.state_named(own.unwrap_or(text))
        };
        let found =
            machines.iter().enumerate().filter_map(|(index, machine)| Some((index, find(machine)?))).collect_vec();
        let states = machines.iter().flat_map(|machine| &machine.table.states).map(|state| &state.name);
        match found[..] {
            [(index, state)] => chosen[index] = Some(state),
            [] => {
                return Err(Diagnostic::error(whole, format!("--initial names `{text}`, which is no state"))
                    .suggest(text, states)
                    .into());
            }
            [(first, _), ..] => {
                let error = Diagnostic::error(whole, format!("several machines have a state `{text}`"));
                return Err(error.hint(format!("say which, as in --initial '{}={text}'", machines[first].name)).into());
            }
        }
    }
    let is_open = |(machine, chosen): &(&mut Named, Option<usize>)| chosen.is_some() || machine.table.nests.is_empty();
    for (machine, chosen) in machines.iter_mut().zip(chosen).filter(is_open) {
        let states = &machine.table.states;
        let first = match (chosen, &states.iter().positions(|state| state.is_initial).collect_vec()[..]) {
            (Some(state), _) | (None, &[state]) => state,
            (None, []) => 0,
            (None, &[one, other, ..]) => {
                let message = format!("both `{}` and `{}` are marked as initial", states[one].name, states[other].name);
                return Err(Diagnostic::error(states[other].place, message)
                    .hint("choose one with --initial STATE")
                    .into());
            }
        };
        machine.table.start_in(first);
    }
    Ok(())
}
