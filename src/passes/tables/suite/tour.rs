//! Joins steps that reach goals into few and short runs.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::goals::{Goal, Goals, Kind};
use super::machine::{Machine, Move, Runner};
use super::search::{Graph, touched};

/// A run is longer only if its first goal is that far from the start.
const LONGEST_RUN: usize = 20;
/// How many states are searched for the next goal before a new run begins.
const NEIGHBOURHOOD: usize = 400;

struct Tour<'t> {
    graph: &'t Graph,
    goals: &'t Goals,
    machine: &'t Machine<'t>,
    runner: Runner<'t>,
    /// By goal: it can be reached, and no run has so far.
    is_open: Vec<bool>,
    /// By edge: the changes that it is the witness of.
    changes: FxHashMap<usize, Vec<Goal>>,
    /// By state: the first of its edges that may still reach an open goal.
    cursors: Vec<usize>,
    run: Vec<Move>,
}

pub(super) fn runs(machine: &Machine<'_>, goals: &Goals, graph: &Graph) -> Vec<Vec<Move>> {
    let mut changes: FxHashMap<usize, Vec<Goal>> = FxHashMap::default();
    for ((goal, kind), witness) in goals.all().zip(&graph.witnesses) {
        witness.iter().filter(|_| kind == Kind::Change).for_each(|it| changes.entry(it.edge).or_default().push(goal));
    }
    let mut tour = Tour {
        graph,
        goals,
        machine,
        runner: Runner::new(machine),
        is_open: graph.witnesses.iter().map(Option::is_some).collect(),
        changes,
        cursors: graph.leaving.iter().map(|edges| edges.start).collect(),
        run: Vec::new(),
    };
    let mut runs = Vec::new();
    for state in 0..graph.states.len() {
        while tour.wanted(state).is_some() {
            tour.go_from(state);
            runs.push(std::mem::take(&mut tour.run));
        }
    }
    if runs.is_empty() {
        runs.extend(graph.edges.first().map(|start| vec![start.step.clone()]));
    }
    runs
}

impl Tour<'_> {
    fn is_nearest(&self, goal: Goal, distance: u32) -> bool {
        self.is_open[goal.index()]
            && self.graph.witnesses[goal.index()].as_ref().is_some_and(|it| distance <= it.distance)
    }

    fn open_change(&self, edge: usize) -> Option<Goal> {
        self.changes.get(&edge)?.iter().copied().find(|goal| self.is_open[goal.index()])
    }

    /// An edge from `state` that reaches an open goal.
    fn wanted(&mut self, state: usize) -> Option<usize> {
        let graph = self.graph;
        let reaches = |&edge: &usize| {
            let touched = &graph.touched[graph.edges[edge].touched.clone()];
            touched.iter().any(|&(goal, distance)| self.is_nearest(goal, distance)) || self.open_change(edge).is_some()
        };
        let end = graph.leaving[state].end;
        let edge = (self.cursors[state]..end).find(reaches);
        self.cursors[state] = edge.unwrap_or(end);
        edge
    }

    /// Makes a run that goes to `state`, and on while there are goals near.
    fn go_from(&mut self, mut state: usize) {
        let graph = self.graph;
        let earlier = |state: usize| (state > 0).then(|| graph.found_by[state]);
        let way: Vec<usize> = std::iter::successors(earlier(state), |&edge| earlier(graph.edges[edge].from)).collect();
        // The goal that the run is made for must be left open until the run gets there.
        let mut next = self.wanted(state).map(|edge| way.into_iter().rev().chain([edge]).collect::<Vec<_>>());
        while let Some(way) = next {
            way.iter().for_each(|&edge| self.take(edge));
            let Some(end) = way.last().and_then(|&edge| self.show_changes(edge)) else { return };
            state = end;
            next = self.way_on(state);
        }
    }

    fn take(&mut self, edge: usize) {
        let edge = &self.graph.edges[edge];
        let state = &self.graph.states[edge.from];
        self.run.push(edge.step.clone());
        let effect = self.runner.call(state, &edge.step, None);
        for (goal, distance) in touched(&self.runner) {
            if self.is_nearest(goal, distance) {
                let is_change = self.goals.kinds[goal.index()] == Kind::Change;
                self.is_open[goal.index()] =
                    is_change && !self.machine.differ(&effect, &self.runner.call(state, &edge.step, Some(goal)));
            }
        }
    }

    /// Adds the steps that show a change which the edge leaves hidden. Gives the state from which the run can go on.
    fn show_changes(&mut self, edge: usize) -> Option<usize> {
        let graph = self.graph;
        let Some(first) = self.open_change(edge) else { return graph.edges[edge].to };
        let then = |goal: Goal| graph.witnesses[goal.index()].as_ref().map_or(&[][..], |witness| &witness.then);
        self.changes[&edge]
            .iter()
            .filter(|&&goal| then(first).starts_with(then(goal)))
            .for_each(|goal| self.is_open[goal.index()] = false);
        let mut state = graph.edges[edge].to;
        for step in then(first) {
            let known =
                state.and_then(|state| graph.leaving[state].clone().find(|&edge| graph.edges[edge].step == *step));
            match known {
                Some(edge) => self.take(edge),
                None => self.run.push(step.clone()),
            }
            state = known.and_then(|edge| graph.edges[edge].to);
        }
        state
    }

    /// The edges to the nearest open goal, if the run has room for them.
    fn way_on(&mut self, from: usize) -> Option<Vec<usize>> {
        let graph = self.graph;
        let mut found: IndexMap<usize, (Option<usize>, usize), FxBuildHasher> =
            IndexMap::from_iter([(from, (None, 1))]);
        let room = LONGEST_RUN.checked_sub(self.run.len()).filter(|&room| room > 0)?;
        let mut last = self.wanted(from);
        let mut next = 0;
        while last.is_none() && found.len() < NEIGHBOURHOOD {
            let (&state, &(_, length)) = found.get_index(next).filter(|(_, (_, length))| *length < room)?;
            next += 1;
            for edge in graph.leaving[state].clone() {
                if let Some(to) = graph.edges[edge].to.filter(|to| last.is_none() && !found.contains_key(to)) {
                    found.insert(to, (Some(edge), length + 1));
                    last = self.wanted(to);
                }
            }
        }
        let mut way: Vec<usize> = std::iter::successors(last, |&edge| found[&graph.edges[edge].from].0).collect();
        way.reverse();
        last.map(|_| way)
    }
}
