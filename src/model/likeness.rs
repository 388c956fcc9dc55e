//! Members of a model that are no processes, and that can trade names: the tasks of a port.

use rustc_hash::FxHashMap;

use super::VarId;
use crate::search::orbits::{Orbits, Renaming};

/// How scalar variables and their values are renamed with the members.
///
/// Whoever makes it vouches that no renaming changes a claim, or what the processes can do, in the states where the
/// first of the pointers is not 0, and that no step leads out of those. So it is never read from a dump.
#[derive(Clone, Debug)]
pub(crate) struct Likeness {
    orbits: Orbits,
    /// By variable, from the first.
    variables: Vec<Holder>,
    /// By cell of the orbits.
    holders: Vec<Option<VarId>>,
}

/// A variable as the orbits know it.
#[derive(Clone, Debug)]
struct Holder {
    cell: u32,
    /// What each enumerator stands for. Empty for numbers, which stay as they are.
    values: Vec<u32>,
    enumerators: FxHashMap<u32, i64>,
}

impl Likeness {
    /// `variables` are the model's first, in order, each with its cell and its enumerators' values.
    pub(crate) fn new(orbits: Orbits, variables: impl Iterator<Item = (VarId, u32, Vec<u32>)>) -> Self {
        let mut likeness = Self { orbits, variables: Vec::new(), holders: Vec::new() };
        for (variable, cell, values) in variables {
            let enumerators = values.iter().copied().zip(0..).collect();
            likeness.holders.resize(likeness.holders.len().max(cell as usize + 1), None);
            likeness.holders[cell as usize] = Some(variable);
            likeness.variables.push(Holder { cell, values, enumerators });
        }
        likeness
    }

    fn holder(&self, cell: u32) -> VarId {
        self.holders[cell as usize].expect("each pointer, and the like of each variable, has a variable")
    }

    /// A state is worth sorting when one of these has changed.
    pub(crate) fn pointers(&self) -> impl Iterator<Item = VarId> {
        self.orbits.pointers.iter().map(|cell| self.holder(*cell))
    }

    /// The variables that a state is made of here.
    pub(crate) fn variables(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.variables.len()).map(VarId)
    }

    /// The renaming that gives a state the form in which it is stored.
    pub(crate) fn sorting(&self, state: impl Iterator<Item = i64>) -> Renaming {
        let pair = |(holder, value): (&Holder, i64)| {
            // A number is given a value that no member has.
            let number = || value as u32 | 1 << 31;
            (holder.cell, holder.values.get(value as usize).copied().unwrap_or_else(number))
        };
        self.orbits.sorting(self.variables.iter().zip(state).map(pair))
    }

    /// Where a variable's value goes, and what it becomes.
    pub(crate) fn image(&self, variable: VarId, value: i64, renaming: &Renaming) -> (VarId, i64) {
        let holder = &self.variables[variable.0];
        let image = self.holder(self.orbits.cells.image(holder.cell, renaming));
        let theirs = &self.variables[image.0];
        let renamed = |old: &u32| {
            let new = self.orbits.values.image(*old, renaming);
            // Most values have the same place in both types, which saves the lookup.
            if theirs.values.get(value as usize) == Some(&new) { value } else { theirs.enumerators[&new] }
        };
        (image, holder.values.get(value as usize).map_or(value, renamed))
    }
}
