//! A program under its reductions: the states that a search goes to from a state.

use itertools::Itertools;

use super::order::{Chooser, Companies};
use super::program::{Outcomes, Program};
use super::renaming::Renamer;
use super::symmetry::{Sorter, Sorting, Symmetry};
use crate::model::verdict::Reduction;
use crate::model::{Likeness, Run};

/// The reductions that are sound for a model and its claims.
#[derive(Clone, Copy, Default)]
pub(super) struct Reductions<'a> {
    pub(super) symmetry: Option<&'a Symmetry>,
    pub(super) companies: Option<&'a Companies>,
    pub(super) likeness: Option<&'a Likeness>,
    /// Whether the model's steps forget dead values.
    pub(super) forgets: bool,
}

impl Reductions<'_> {
    pub(super) fn names(self) -> Vec<Reduction> {
        let is_symmetric = self.symmetry.is_some() || self.likeness.is_some();
        let used = [
            self.companies.and(Some(Reduction::PartialOrder)),
            is_symmetric.then_some(Reduction::Symmetry),
            self.forgets.then_some(Reduction::DeadValues),
        ];
        used.into_iter().flatten().collect()
    }
}

pub(super) struct Rules<'a> {
    pub(super) program: Program<'a>,
    pub(super) symmetry: Option<&'a Symmetry>,
    sorter: Option<Sorter>,
    renamer: Option<Renamer<'a>>,
    chooser: Option<Chooser<'a>>,
}

/// The buffers of one thread.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) outcomes: Outcomes,
    sorting: Sorting,
    /// If this is there, symmetry leaves in it for each successor, and each process, the process whose place it took.
    pub(super) moves: Option<Vec<usize>>,
}

impl<'a> Rules<'a> {
    pub(super) fn new(program: Program<'a>, reductions: Reductions<'a>) -> Self {
        let Reductions { symmetry, companies, likeness, .. } = reductions;
        let Program { model, numbers, ref layout, .. } = program;
        Self {
            symmetry,
            sorter: symmetry.map(|symmetry| Sorter::new(symmetry, model, layout)),
            renamer: likeness.map(|likeness| Renamer::new(likeness, &program)),
            chooser: companies.map(|companies| Chooser::new(companies, model, numbers, layout)),
            program,
        }
    }

    /// As [`Program::successors`], with the state that stands for each.
    #[inline(always)]
    pub(super) fn successors(&self, state: &[u64], next: &mut Vec<u64>, scratch: &mut Scratch) {
        let start = next.len();
        self.program.successors(state, next, &mut scratch.outcomes);
        if let Some(sorter) = &self.sorter {
            scratch.moves.iter_mut().for_each(Vec::clear);
            for successor in next[start..].chunks_exact_mut(state.len()) {
                sorter.sort(successor, &mut scratch.sorting);
                scratch.moves.iter_mut().for_each(|moves| moves.extend(&scratch.sorting.moves));
            }
        } else if let Some(renamer) = &self.renamer {
            next[start..].chunks_exact_mut(state.len()).for_each(|successor| _ = renamer.sort(state, successor));
        }
    }

    /// Whether a stored state stands for others.
    pub(super) fn sorts(&self) -> bool {
        self.sorter.is_some() || self.renamer.is_some()
    }

    /// Drops from the end of `next` those successors of `state` that need not be searched, and tells `kept` the
    /// positions of the others. Says whether it chose.
    #[inline(always)]
    pub(super) fn thin(&self, state: &[u64], next: &mut Vec<u64>, steps: &[u32], mut kept: impl FnMut(usize)) -> bool {
        let width = state.len();
        let start = next.len() - steps.len() * width;
        let choice = self.chooser.as_ref().and_then(|chooser| chooser.choose(state, &next[start..], steps));
        let Some(is_taken) = choice else { return false };
        let mut end = start;
        for position in steps.iter().positions(|&step| is_taken(step)) {
            (0..width).for_each(|word| next[end + word] = next[start + position * width + word]);
            end += width;
            kept(position);
        }
        next.truncate(end);
        true
    }

    /// Of the claims that are like `claim`, takes the one with the least `finding`. Gives that, and with symmetry the
    /// process that plays each one's part in `claim`.
    pub(super) fn first_of_kin<T: Ord>(
        &self,
        claim: usize,
        finding: impl Fn(usize) -> Option<T>,
    ) -> Option<(T, Option<Vec<usize>>)> {
        match self.symmetry {
            None => Some((finding(claim)?, None)),
            Some(symmetry) => {
                symmetry.kin(claim).into_iter().filter_map(|(other, parts)| Some((finding(other)?, Some(parts)))).min()
            }
        }
    }

    /// The run of the model that a run through sorted states stands for. Its last step may fail. `parts` has, for each
    /// process of the last of those states, the process that is to play its part.
    pub(super) fn lift(&self, mut run: Run, parts: Option<&[usize]>) -> Run {
        if let Some(renamer) = &self.renamer {
            return renamer.lift(&self.program, run);
        }
        if self.sorter.is_none() {
            return run;
        }
        let numbers = self.program.numbers;
        let count = numbers.first_steps.len();
        let recast = |step: &mut usize, actors: &[usize]| {
            let process = numbers.steps[*step].process as usize;
            *step = *step - numbers.first_steps[process] + numbers.first_steps[actors[process]];
        };
        // By process of the sorted state: the process of the run.
        let mut actors = (0..count).collect_vec();
        let mut state = self.program.layout.initial.clone();
        let mut scratch = Scratch { moves: Some(Vec::new()), ..Scratch::default() };
        for step in &mut run.steps {
            let mut next = Vec::new();
            self.successors(&state, &mut next, &mut scratch);
            let taken = scratch.outcomes.steps.iter().position(|number| *number as usize == *step);
            recast(step, &actors);
            if let (Some(position), Some(moves)) = (taken, &scratch.moves) {
                state = next[position * state.len()..][..state.len()].to_vec();
                moves[position * count..].iter().zip(actors.clone()).for_each(|(&place, actor)| actors[place] = actor);
            }
        }
        if let Some(parts) = parts {
            let mut casting = vec![0; count];
            actors.iter().zip(parts).for_each(|(&actor, &part)| casting[actor] = part);
            run.steps.iter_mut().for_each(|step| recast(step, &casting));
        }
        run
    }
}
