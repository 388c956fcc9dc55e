//! Finds the states, values and cells that no run reaches.

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::search::Space;
use crate::diagnostic::{Diagnostic, Place};
use crate::model::{Domain, Label, Model, Role, Step, VarId};

/// Nobody expects every value of a wider range to occur.
const MOST_VALUES: u64 = 1 << 16;

/// The warnings, and the places of the expected steps that are never enabled.
pub(super) fn gaps(model: &Model, space: &Space<'_>) -> (Vec<Diagnostic>, Vec<(Place, Label)>) {
    let mut warnings = Vec::new();
    let mut unreached_states = FxHashSet::default();
    for (index, variable) in model.variables.iter().enumerate().filter(|(_, variable)| variable.every_value) {
        let name = &variable.name;
        let missing = unreached_values(model, space, VarId(index));
        match variable.domain {
            Domain::Enumeration(id) if variable.role == Role::State => {
                for (state, place) in missing.iter().map(|&value| &model[id].values[value as usize]) {
                    warnings.push(Diagnostic::warning(*place, format!("`{name}` never reaches its state `{state}`")));
                    unreached_states.insert((name.as_str(), state.as_str()));
                }
            }
            _ if missing.is_empty() => {}
            domain => {
                let is_range = matches!(domain, Domain::Range(..));
                let runs = missing
                    .iter()
                    .map(|&value| (value, value))
                    .coalesce(|a, b| if is_range && a.1 + 1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
                let values = runs
                    .map(|(low, high)| if low == high { model.spell(domain, low) } else { format!("{low}..{high}") })
                    .join(", ");
                warnings.push(Diagnostic::warning(variable.place, format!("`{name}` never has the value {values}")));
            }
        }
    }

    let mut cells = IndexMap::<(Place, Option<&str>, Option<&str>), (bool, &str, &Step), FxBuildHasher>::default();
    for ((process, step), fired) in model.steps().zip(&space.program.fired).filter(|((_, step), _)| step.expected) {
        let machine = model[process].name.split('[').next().unwrap_or_default();
        cells
            .entry((step.place, step.label.state.as_deref(), step.label.event.as_deref()))
            .or_insert((false, machine, step))
            .0 |= fired.load(Relaxed);
    }
    cells.retain(|_, (fired, ..)| !*fired);
    for (_, machine, step) in cells.values() {
        match (step.label.state.as_deref(), &step.label.event) {
            (Some(state), _) if unreached_states.contains(&(*machine, state)) => {}
            (Some(state), Some(event)) => warnings
                .push(Diagnostic::warning(step.place, format!("the cell for `{event}` in `{state}` is never reached"))),
            _ => warnings.push(Diagnostic::warning(step.place, "this is never reached")),
        }
    }
    (warnings, cells.values().map(|(.., step)| (step.place, step.label.clone())).collect())
}

fn unreached_values(model: &Model, space: &Space<'_>, variable: VarId) -> Vec<i64> {
    let (low, high) = model.bounds(model[variable].domain);
    if high.abs_diff(low) >= MOST_VALUES {
        return Vec::new();
    }
    let mut seen = vec![false; high.abs_diff(low) as usize + 1];
    let fields = space.program.layout.elements(variable);
    let mut left = seen.len();
    for index in 0..space.store.len() {
        left -= fields
            .iter()
            .filter(|field| !std::mem::replace(&mut seen[field.bits(space.store.get(index)) as usize], true))
            .count();
        if left == 0 {
            break;
        }
    }
    (low..=high).zip(seen).filter_map(|(value, seen)| (!seen).then_some(value)).collect()
}
