//! Reads the machines of a design, refuses those that only look like one, and starts each in its state.

use itertools::Itertools;

use super::grid::Grid;
use super::ledger::Ledger;
use super::machine::{self, Machine, Setting};
use super::reading::{self, Layout};
use super::sorting::Sorted;
use super::title::Kind;
use super::{Lists, Named, cell, doubts, evidence, label, pass_unlisted, statement};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::names::Names;

pub(super) fn read_machines(
    sorted: &Sorted,
    lists: &Lists,
    ledger: &mut Ledger,
    errors: &mut Errors,
    faults: &mut Errors,
) -> Vec<Named> {
    let actions = lists.names(Kind::Actions);
    let action_names = Names::of(&actions);
    let setting = Setting {
        actions: sorted.has(Kind::Actions).then_some((&action_names, &actions)),
        has_variables: sorted.has(Kind::Variables) || sorted.has(Kind::Conditions),
        legend: &sorted.legend,
    };
    let mut machines = Vec::new();
    for (title, layout, grids) in &sorted.machines {
        let earlier = faults.diagnostics().len();
        let Some(table) = errors.take(machine::read(layout, &setting, &mut ledger.warnings, faults)) else { continue };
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

fn goes_nowhere(table: &Machine, layout: &Layout) -> bool {
    let may_move =
        |line: &&cell::Line| line.next.is_some() || line.actions.iter().any(|action| statement::is_statement(action));
    let moves = table.lines().filter(may_move).count();
    moves == 0 || matches!(layout, Layout::Matrix(matrix) if evidence::is_description(matrix, &table.states, moves))
}

pub(super) fn check_effects(machines: &[Named], lists: &Lists, errors: &mut Errors) {
    let declared = lists.names(Kind::Variables);
    let variables = Names::of(declared.iter().map(|name| name.split('[').next().unwrap_or(name).trim()));
    for Named { table, .. } in machines.iter().filter(|_| !declared.is_empty()) {
        let hooks = table.entry.iter().chain(&table.exit).flatten().map(|(cell, actions)| (cell.place, actions));
        let lists = table.lines().map(|line| (line.place, &line.actions)).chain(hooks);
        let labels = lists.flat_map(|(place, actions)| actions.iter().map(move |label| (place, label)));
        for (place, label) in labels.unique_by(|(_, label)| *label) {
            errors.take(doubts::check_effect(label, &variables, place));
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
    for (machine, chosen) in machines.iter_mut().zip(chosen) {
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
