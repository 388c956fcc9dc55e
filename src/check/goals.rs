//! Answers the claims that one reachable state settles, all in one sweep over the states.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dispatch::Dispatch;
use super::limits::{Limits, Stop};
use super::rules::Scratch;
use super::space::Space;
use crate::model::{Answer, Goal, MOST_SHOWN_STEPS, RunTree};
use crate::search::BLOCK;

/// This many tests are made even when time is up, so that a search that was stopped still shows what it met.
const GRACE: usize = 1 << 28;
/// The most blocks that are swept before the goals that were met are dropped.
const BLOCKS_AT_ONCE: usize = 64;

/// By goal, the first state that meets it and fails no claim; and why the sweep ended early, if it did.
pub(super) fn first_states(
    goals: &[&Goal],
    space: &Space<'_>,
    limits: &Limits<'_>,
) -> (Vec<Option<usize>>, Option<Stop>) {
    let program = space.program();
    let count = space.store().len();
    let mut found = vec![None; goals.len()];
    let mut left = goals.len();
    let mut next = 0;
    let mut tests = 0;
    while left > 0 && next < count {
        let open = found.iter().positions(Option::is_none).map(|index| (goals[index].condition.conjuncts(), index));
        let conditions = Dispatch::new(open.collect(), &program.layout, 0);
        let watched = left;
        while 2 * left > watched && next < count {
            let states = next..count.min(next + BLOCK * (BLOCKS_AT_ONCE / watched).max(1));
            next = states.end;
            tests += watched * states.len();
            let met = space.store().sweep(states, |first, words| {
                let mut met = FxHashMap::default();
                for (number, state) in (first..).zip(words.chunks_exact(program.layout.width())) {
                    conditions.each(state, &mut |&goal| {
                        if found[goal].is_none() && !met.contains_key(&goal) && !program.is_faulty(state) {
                            met.insert(goal, number);
                        }
                    });
                }
                met
            });
            for (goal, state) in met.into_iter().flatten() {
                left -= usize::from(found[goal].is_none());
                found[goal].get_or_insert(state);
            }
            if tests > GRACE
                && next < count
                && let Err(stop) = limits.allow(0)
            {
                return (found, Some(stop));
            }
        }
    }
    (found, None)
}

/// The answer to each of the numbered claims. Runs past [`MOST_SHOWN_STEPS`] in all go to `unshown`.
pub(super) fn answers(
    goals: &[(usize, Goal)],
    space: &Space<'_>,
    limits: &Limits<'_>,
    unshown: &mut RunTree,
) -> FxHashMap<usize, Result<Answer, Stop>> {
    let (found, stop) = first_states(&goals.iter().map(|(_, goal)| goal).collect_vec(), space, limits);
    let found: FxHashMap<usize, usize> =
        goals.iter().zip(found).filter_map(|((claim, _), state)| Some((*claim, state?))).collect();
    let mut grafter = Grafter { space, nodes: FxHashMap::from_iter([(0, 0)]), scratch: Scratch::default() };
    let mut shown = 0;
    let mut answers = FxHashMap::default();
    // A counterexample matters more than a witness.
    for (claim, goal) in goals.iter().sorted_by_key(|(_, goal)| goal.proves) {
        let first = space.rules.first_of_kin(*claim, |claim| found.get(&claim).copied());
        let run = match &first {
            Some((state, parts)) if shown < MOST_SHOWN_STEPS => Some(space.run_to(*state, parts.as_deref())),
            Some((state, parts)) => {
                let node = grafter.graft(*state, parts.as_deref(), unshown);
                unshown.ends.insert(*claim, node);
                None
            }
            None => None,
        };
        shown += run.as_ref().map_or(0, |run| run.steps.len());
        let answer = match (&first, &stop) {
            (None, Some(stop)) => Err(stop.clone()),
            _ => Ok(Answer::of(first.is_some() == goal.proves, run)),
        };
        answers.insert(*claim, answer);
    }
    answers
}

struct Grafter<'s, 'a> {
    space: &'s Space<'a>,
    /// The node of each state that is in the tree.
    nodes: FxHashMap<usize, usize>,
    scratch: Scratch,
}

impl Grafter<'_, '_> {
    /// Adds the run to `state` to the tree, and gives its last node.
    fn graft(&mut self, mut state: usize, parts: Option<&[usize]>, tree: &mut RunTree) -> usize {
        // With symmetry, two runs through one stored state need not take the same steps to it.
        if self.space.rules.sorts() {
            return tree.add(0, self.space.run_to(state, parts).steps);
        }
        let mut missing = Vec::new();
        while !self.nodes.contains_key(&state) {
            let (parent, step) = self.space.arrival(state, &mut self.scratch);
            missing.push((state, step));
            state = parent;
        }
        let mut node = self.nodes[&state];
        for (state, step) in missing.into_iter().rev() {
            node = tree.add(node, [step]);
            self.nodes.insert(state, node);
        }
        node
    }
}
