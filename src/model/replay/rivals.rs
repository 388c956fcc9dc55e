//! Finds the steps that could have been taken in place of one, without trying every step of the model.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::simulate::State;
use crate::model::{Expr, Model, ProcessId, Step, Stmt, VarId};

/// A variable, and the value that a step waits for it to have.
type Need = (VarId, i64);
/// A step, and its number in the model.
pub(super) type Numbered<'a> = (usize, &'a Step);

pub(super) struct Rivals<'a> {
    model: &'a Model,
    variables: Vec<VarId>,
    /// Each step, under the need that it shares with the fewest others.
    steps: FxHashMap<(ProcessId, Option<Need>), Vec<Numbered<'a>>>,
}

fn needs(step: &Step) -> Vec<Need> {
    let Some(Stmt::Await(guard, _)) = step.body.first() else { return Vec::new() };
    let need = |conjunct: &Expr| {
        let (&Expr::Var(id), value) = conjunct.as_test()? else { return None };
        Some((id, value))
    };
    guard.conjuncts().into_iter().filter_map(need).collect()
}

impl<'a> Rivals<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let mut steps: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let all = model.steps().map(|(_, step)| needs(step)).collect_vec();
        let sharing = all.iter().flatten().counts();
        for (number, (process, step)) in model.steps().enumerate() {
            let rarest = all[number].iter().min_by_key(|need| sharing[need]).copied();
            steps.entry((process, rarest)).or_default().push((number, step));
        }
        let variables = steps.keys().filter_map(|(_, need)| need.map(|need| need.0)).unique().collect();
        Self { model, variables, steps }
    }

    /// The steps of `process` that may be enabled in `state`, in order.
    pub(super) fn open(&self, process: ProcessId, state: &State) -> impl Iterator<Item = &Numbered<'a>> {
        let met = self.variables.iter().map(|id| Some((*id, state.values[id.0][0])));
        met.chain([None]).filter_map(|need| self.steps.get(&(process, need))).kmerge_by(|a, b| a.0 < b.0)
    }

    /// How many steps of `process` come before `step`, answer the same event, and are enabled in `state`.
    pub(super) fn before(&self, process: ProcessId, step: &Step, state: &State) -> usize {
        let earlier =
            self.open(process, state).map(|(_, other)| *other).take_while(|other| !std::ptr::eq(*other, step));
        earlier.filter(|other| other.label.event == step.label.event && state.enables(self.model, &other.body)).count()
    }
}
