//! Symmetry between members that are no processes, as a [`Likeness`] gives it. No step of a process becomes another's,
//! so fair cycles are kept too.

use itertools::Itertools;

use super::layout::{Field, Slot};
use super::program::{Outcomes, Program};
use crate::model::{Likeness, Run};
use crate::search::orbits::Renaming;

pub(super) struct Renamer<'a> {
    likeness: &'a Likeness,
    /// By variable.
    fields: Vec<Field>,
    pointers: Vec<Field>,
}

impl<'a> Renamer<'a> {
    pub(super) fn new(likeness: &'a Likeness, program: &Program<'_>) -> Self {
        let field = |variable| program.layout.at(Slot { variable, index: 0 });
        Self {
            likeness,
            fields: likeness.variables().map(field).collect(),
            pointers: likeness.pointers().map(field).collect(),
        }
    }

    /// Turns a successor of `state` into the one that stands for it, and gives the renaming that does so.
    #[inline]
    pub(super) fn sort(&self, state: &[u64], successor: &mut [u64]) -> Renaming {
        let is_unmoved = self.pointers.iter().all(|pointer| pointer.bits(state) == pointer.bits(successor));
        if is_unmoved || self.pointers[0].get(successor) == 0 {
            return Renaming::NONE;
        }
        let renaming = self.likeness.sorting(self.fields.iter().map(|field| field.get(successor)));
        successor.copy_from_slice(&self.renamed(successor, &renaming));
        renaming
    }

    fn renamed(&self, state: &[u64], renaming: &Renaming) -> Vec<u64> {
        let mut image = state.to_vec();
        if *renaming != Renaming::NONE {
            for (variable, field) in self.likeness.variables().zip(&self.fields) {
                let (variable, value) = self.likeness.image(variable, field.get(state), renaming);
                self.fields[variable.0].set(&mut image, value);
            }
        }
        image
    }

    /// The run of the model that a run through sorted states stands for. Its last step may fail.
    pub(super) fn lift(&self, program: &Program<'_>, run: Run) -> Run {
        let mut walk = Walk { renamer: self, program, sorted: program.layout.initial.clone(), back: Renaming::NONE };
        let (stem, cycle) = run.steps.split_at(run.cycle.unwrap_or(run.steps.len()));
        let mut steps = stem.iter().map(|step| walk.take(*step)).collect_vec();
        // Once round the cycle may leave the members in each other's places.
        let start = walk.state();
        loop {
            steps.extend(cycle.iter().map(|step| walk.take(*step)));
            if walk.state() == start {
                return Run { steps, ..run };
            }
        }
    }
}

/// A run of the model beside one through sorted states.
struct Walk<'w, 'a> {
    renamer: &'w Renamer<'w>,
    program: &'w Program<'a>,
    sorted: Vec<u64>,
    /// Gives the members of the sorted state the names that they have in the run.
    back: Renaming,
}

/// The state that a step leads to, or the claim that it fails.
type Outcome = Result<Vec<u64>, u32>;

impl Walk<'_, '_> {
    fn state(&self) -> Vec<u64> {
        self.renamer.renamed(&self.sorted, &self.back)
    }

    fn outcomes(&self, state: &[u64]) -> Vec<(usize, Outcome)> {
        let mut successors = Vec::new();
        let mut outcomes = Outcomes::default();
        self.program.successors(state, &mut successors, &mut outcomes);
        let passing = outcomes.steps.iter().zip(successors.chunks_exact(state.len()));
        let passing = passing.map(|(step, successor)| (*step as usize, Ok(successor.to_vec())));
        let failing = outcomes.failures.iter().filter_map(|failure| Some((failure.step? as usize, Err(failure.claim))));
        passing.chain(failing).collect()
    }

    /// Takes a step from the sorted state, and gives the step that does the same in the run.
    fn take(&mut self, step: usize) -> usize {
        let taken = self.outcomes(&self.sorted).into_iter().find(|(own, _)| *own == step);
        let (_, outcome) = taken.expect("a search takes only steps that are enabled");
        let wanted = outcome.clone().map(|successor| self.renamer.renamed(&successor, &self.back));
        let process = |step: usize| self.program.numbers.steps[step].process;
        let is_twin = |(twin, outcome): &(usize, Outcome)| process(*twin) == process(step) && *outcome == wanted;
        let twins = self.outcomes(&self.state()).into_iter().filter(is_twin).map(|(twin, _)| twin);
        // Were there none, the replay would refuse the run.
        let twin = twins.min_by_key(|twin| twin.abs_diff(step)).unwrap_or(step);
        if let Ok(mut successor) = outcome {
            self.back = self.renamer.sort(&self.sorted, &mut successor).inverse().then(self.back);
            self.sorted = successor;
        }
        twin
    }
}
