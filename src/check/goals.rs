//! Answers the claims that one reachable state settles, all in one sweep over the states.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::limits::{Limits, Stop};
use super::program::Conditions;
use super::search::Space;
use crate::model::{Answer, Goal, MOST_SHOWN_STEPS, RunTree};

/// This many tests are made even when time is up, so that a search that was stopped still shows what it met.
const GRACE: usize = 1 << 28;

/// By goal, the first state that meets it and fails no claim; and why the sweep ended early, if it did.
pub(super) fn first_states(
    goals: &[&Goal],
    space: &Space<'_>,
    limits: &Limits<'_>,
) -> (Vec<Option<usize>>, Option<Stop>) {
    let program = space.program;
    let mut found = vec![None; goals.len()];
    let mut left = goals.len();
    let mut states = 0..space.store.len();
    let mut tests = 0;
    while left > 0 && !states.is_empty() {
        let open = found.iter().positions(Option::is_none).map(|index| (index, &goals[index].condition));
        let conditions = Conditions::new(open, &program.layout);
        let watched = left;
        while 2 * left > watched
            && let Some(index) = states.next()
        {
            tests += watched;
            if tests > GRACE
                && index % 256 == 0
                && let Err(stop) = limits.allow(0)
            {
                return (found, Some(stop));
            }
            let state = space.store.get(index);
            conditions.each_met(state, |goal| {
                if found[goal].is_none() && !program.is_faulty(state, |_| {}) {
                    found[goal] = Some(index);
                    left -= 1;
                }
            });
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
    let mut nodes = FxHashMap::from_iter([(0, 0)]);
    let mut shown = 0;
    let mut answers = FxHashMap::default();
    // A counterexample matters more than a witness.
    for ((claim, goal), state) in goals.iter().zip(found).sorted_by_key(|((_, goal), _)| goal.proves) {
        let run = state.filter(|_| shown < MOST_SHOWN_STEPS).map(|state| space.run_to(state));
        shown += run.as_ref().map_or(0, |run| run.steps.len());
        if let (Some(state), None) = (state, &run) {
            let node = graft(state, space, &mut nodes, unshown);
            unshown.ends.insert(*claim, node);
        }
        let answer = match (state, &stop) {
            (None, Some(stop)) => Err(stop.clone()),
            _ => Ok(Answer::of(state.is_some() == goal.proves, run)),
        };
        answers.insert(*claim, answer);
    }
    answers
}

/// Adds the run to `state` to the tree, and gives its last node. `nodes` has the node of each state that is there.
fn graft(mut state: usize, space: &Space<'_>, nodes: &mut FxHashMap<usize, usize>, tree: &mut RunTree) -> usize {
    let mut missing = Vec::new();
    while !nodes.contains_key(&state) {
        let (parent, step) = space.arrival(state);
        missing.push((state, step));
        state = parent;
    }
    let mut node = nodes[&state];
    for (state, step) in missing.into_iter().rev() {
        tree.edges.push((node, step));
        node = tree.edges.len();
        nodes.insert(state, node);
    }
    node
}
