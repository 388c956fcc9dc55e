//! The runs to what the processes have sighted. No parents are stored: all look for them among the states one step less deep.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::link::{Link, Lost};
use super::share::{Share, Sighting, WORDS_IN_A_ROUND};

/// The words that come before the state, in what is said of a sighting or a parent.
const SIGHTING_WORDS: usize = 3;
const PARENT_WORDS: usize = 2;

impl Share<'_> {
    /// By claim: the first sighting of any process.
    pub(super) fn all_sightings(&self, link: &mut Link<'_>) -> Result<FxHashMap<usize, Sighting>, Lost> {
        let mut words = Vec::new();
        for (&claim, Sighting { length, step, state }) in &self.sightings {
            words.extend([claim, *length, step.map_or(0, |step| step + 1)].map(|number| number as u64));
            words.extend(state);
        }
        let all = link.gather(words)?.concat();
        let sightings = all.chunks_exact(SIGHTING_WORDS + self.store.width()).map(|words| {
            let step = (words[2] as usize).checked_sub(1);
            (words[0] as usize, Sighting { length: words[1] as usize, step, state: words[SIGHTING_WORDS..].to_vec() })
        });
        Ok(sightings.into_grouping_map().min().into_iter().collect())
    }

    /// The steps to each of `sightings`, which all processes give in the same order.
    pub(super) fn steps_to(&mut self, sightings: &[&Sighting], link: &mut Link<'_>) -> Result<Vec<Vec<usize>>, Lost> {
        let mut states = sightings.iter().map(|sighting| sighting.state.clone()).collect_vec();
        let mut runs = sightings.iter().map(|sighting| Vec::from_iter(sighting.step)).collect_vec();
        for depth in (0..sightings.iter().map(|sighting| sighting.depth()).max().unwrap_or(0)).rev() {
            let open = sightings.iter().positions(|sighting| sighting.depth() > depth).collect_vec();
            let wanted = open.iter().map(|&run| states[run].clone()).unique().collect_vec();
            let parents: FxHashMap<_, _> = wanted.iter().zip(self.parents(&wanted, depth, link)?).collect();
            for run in open {
                let (step, parent) = &parents[&states[run]];
                runs[run].push(*step);
                states[run] = parent.clone();
            }
        }
        runs.iter_mut().for_each(|run| run.reverse());
        Ok(runs)
    }

    /// For each of `children`: a step that leads to it, and the state at `depth` from which.
    fn parents(
        &mut self,
        children: &[Vec<u64>],
        depth: usize,
        link: &mut Link<'_>,
    ) -> Result<Vec<(usize, Vec<u64>)>, Lost> {
        let width = self.store.width();
        let mut wanted: FxHashMap<&[u64], usize> = children.iter().map(Vec::as_slice).zip(0..).collect();
        let mut parents = vec![None; children.len()];
        let mut left = self.depths[depth].clone();
        let mut state = Vec::new();
        let mut successors = Vec::new();
        while parents.contains(&None) {
            let mut words = Vec::new();
            for number in left.by_ref().take(WORDS_IN_A_ROUND) {
                self.store.read(number..number + 1, &mut state);
                successors.clear();
                self.rules.successors(&state, &mut successors, &mut self.scratch);
                for (successor, &step) in successors.chunks_exact(width).zip(&self.scratch.outcomes.steps) {
                    if let Some(child) = wanted.remove(successor) {
                        words.extend([child as u64, step.into()].iter().chain(&state));
                    }
                }
            }
            for words in link.gather(words)?.concat().chunks_exact(PARENT_WORDS + width) {
                parents[words[0] as usize].get_or_insert_with(|| (words[1] as usize, words[PARENT_WORDS..].to_vec()));
            }
        }
        Ok(parents.into_iter().flatten().collect())
    }
}
