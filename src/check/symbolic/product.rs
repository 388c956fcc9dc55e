//! The product of the graph with an automaton: a set of nodes for each of the automaton's states.

use super::graph::{Graph, States};
use super::relations::Steps;
use crate::check::limits::Stop;

/// By state of the automaton.
pub(super) type Sets = Vec<States>;

/// A transition of the automaton.
#[derive(Clone, Copy)]
pub(super) struct Arrow {
    pub(super) from: usize,
    pub(super) to: usize,
    /// The nodes that it may leave.
    pub(super) label: States,
    /// The marks of the `U`s that it puts off.
    pub(super) postponed: u64,
}

/// Which edges of the product count.
#[derive(Clone, Copy, Default)]
pub(super) struct Only<'s> {
    pub(super) steps: Option<&'s Steps>,
    /// The marks that their arrows must not put off.
    pub(super) kept: u64,
}

pub(super) struct Product<'g, 'a> {
    pub(super) graph: &'g mut Graph<'a>,
    pub(super) size: usize,
    pub(super) arrows: Vec<Arrow>,
}

pub(super) fn is_empty(sets: &Sets) -> bool {
    sets.iter().all(|states| *states == States::NONE)
}

impl<'g, 'a> Product<'g, 'a> {
    /// The graph itself.
    pub(super) fn plain(graph: &'g mut Graph<'a>) -> Self {
        let arrows = vec![Arrow { from: 0, to: 0, label: graph.all(), postponed: 0 }];
        Self { graph, size: 1, arrows }
    }

    pub(super) fn everywhere(&self, states: States) -> Sets {
        vec![states; self.size]
    }

    pub(super) fn union(&mut self, first: &Sets, second: &Sets) -> Result<Sets, Stop> {
        first.iter().zip(second).map(|(first, second)| self.graph.union(*first, *second)).collect()
    }

    pub(super) fn meet(&mut self, first: &Sets, second: &Sets) -> Result<Sets, Stop> {
        first.iter().zip(second).map(|(first, second)| self.graph.meet(*first, *second)).collect()
    }

    pub(super) fn overlap(&mut self, first: &Sets, second: &Sets) -> Result<bool, Stop> {
        Ok(!is_empty(&self.meet(first, second)?))
    }

    /// The nodes of `within` with an edge into `goal`.
    pub(super) fn before(&mut self, within: &Sets, goal: &Sets, only: Only<'_>) -> Result<Sets, Stop> {
        let mut found = self.everywhere(States::NONE);
        for arrow in self.arrows.iter().filter(|arrow| arrow.postponed & only.kept == 0) {
            let sources = self.graph.before(within[arrow.from], goal[arrow.to], only.steps)?;
            let sources = self.graph.meet(sources, arrow.label)?;
            found[arrow.from] = self.graph.union(found[arrow.from], sources)?;
        }
        Ok(found)
    }

    /// The nodes of `within` at the end of an edge from `source`.
    pub(super) fn after(&mut self, source: &Sets, within: &Sets, only: Only<'_>) -> Result<Sets, Stop> {
        let mut found = self.everywhere(States::NONE);
        for arrow in self.arrows.iter().filter(|arrow| arrow.postponed & only.kept == 0) {
            let sources = self.graph.meet(source[arrow.from], arrow.label)?;
            let targets = self.graph.after(sources, within[arrow.to], only.steps)?;
            found[arrow.to] = self.graph.union(found[arrow.to], targets)?;
        }
        Ok(found)
    }

    /// Adds to `goal` the nodes with a path to it through those of `within`. It saturates while the automaton stays.
    pub(super) fn reaching(&mut self, within: &Sets, mut goal: Sets) -> Result<Sets, Stop> {
        let mut waiting: Vec<usize> = (0..self.size).filter(|&state| goal[state] != States::NONE).collect();
        while let Some(state) = waiting.pop() {
            let arriving = self.arrows.iter().filter(|arrow| arrow.to == state);
            let (loops, others): (Vec<&Arrow>, Vec<&Arrow>) = arriving.partition(|arrow| arrow.from == state);
            let staying = loops.iter().try_fold(States::NONE, |all, arrow| self.graph.union(all, arrow.label))?;
            let allowed = self.graph.meet(within[state], staying)?;
            goal[state] = self.graph.reaching(allowed, goal[state])?;
            for arrow in others {
                let allowed = self.graph.meet(within[arrow.from], arrow.label)?;
                let sources = self.graph.before(allowed, goal[state], None)?;
                let grown = self.graph.union(goal[arrow.from], sources)?;
                if std::mem::replace(&mut goal[arrow.from], grown) != grown && !waiting.contains(&arrow.from) {
                    waiting.push(arrow.from);
                }
            }
        }
        Ok(goal)
    }
}
