//! Finds the states, values and cells that no run reaches.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::diagnostic::{Diagnostic, Place};
use crate::model::{Domain, Label, Model, Role, Step, VarId};

/// Nobody expects every value of a wider range to occur.
const MOST_VALUES: u64 = 1 << 16;

/// Whether a value that the variable never has gets a warning.
pub(super) fn is_watched(model: &Model, variable: VarId) -> bool {
    let (low, high) = model.bounds(model[variable].domain);
    model[variable].every_value && high.abs_diff(low) < MOST_VALUES
}

/// The warnings, and the places of the expected steps that are never enabled. `fired` says of each step whether it was,
/// and `has` whether a watched variable takes a value.
pub(super) fn gaps(
    model: &Model,
    fired: &[bool],
    has: impl Fn(VarId, i64) -> bool,
) -> (Vec<Diagnostic>, Vec<(Place, Label)>) {
    let mut warnings = Vec::new();
    let mut unreached_states = FxHashSet::default();
    for (index, variable) in model.variables.iter().enumerate().filter(|(index, _)| is_watched(model, VarId(*index))) {
        let name = &variable.name;
        let (low, high) = model.bounds(variable.domain);
        let missing = (low..=high).filter(|&value| !has(VarId(index), value)).collect_vec();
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
    for ((process, step), fired) in model.steps().zip(fired).filter(|((_, step), _)| step.expected) {
        let machine = model[process].name.split('[').next().unwrap_or_default();
        cells
            .entry((step.place, step.label.state.as_deref(), step.label.event.as_deref()))
            .or_insert((false, machine, step))
            .0 |= fired;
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
