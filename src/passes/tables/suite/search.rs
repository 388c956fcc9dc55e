//! Explores the states of a program, nearest first, and finds for each goal a step that reaches it.

use std::collections::VecDeque;
use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::super::program::code::Outcome;
use super::goals::{Goal, Goals, Kind};
use super::machine::{Effect, Machine, Move, Runner, State, Touch};
use super::moves::{Moves, deadlines};
use crate::diagnostic::Result;
use crate::job;

/// The search ends after so much fuel without reaching a new goal, or so much in all.
const PATIENCE: usize = 12_000_000;
const MOST_FUEL: usize = 120_000_000;
/// A few calls that do not come to rest can use up the patience, so it counts only after so many states.
const FEWEST_STATES: usize = 100;
/// How often a change is tried at each step that touches it. After that it is tried ever more seldom.
const FREE_TRIES: u32 = 48;
/// How many pairs of states are searched for a difference that a step has left hidden.
const MOST_PAIRS: usize = 48;

pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) step: Move,
    /// None after a fault.
    pub(super) to: Option<usize>,
    /// Its part of [`Graph::touched`].
    pub(super) touched: Range<usize>,
}

/// A step that reaches a goal, and the steps after it that show this.
#[derive(Clone)]
pub(super) struct Witness {
    pub(super) edge: usize,
    pub(super) distance: u32,
    pub(super) then: Vec<Move>,
}

/// State 0 is that before the start.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) states: IndexSet<State, FxBuildHasher>,
    /// By state: the edge by which it was found, and those that leave it.
    pub(super) found_by: Vec<usize>,
    pub(super) leaving: Vec<Range<usize>>,
    pub(super) edges: Vec<Edge>,
    /// The goals of kind [`Kind::Path`].
    pub(super) touched: Vec<Touch>,
    /// By goal.
    pub(super) witnesses: Vec<Option<Witness>>,
    pub(super) end: End,
}

/// What the search has left out.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    #[default]
    Nothing,
    /// Some values of events, or lengths of time.
    Inputs,
    States,
    /// All that comes after a call that does not come to rest.
    Restless,
}

struct Search<'s> {
    machine: &'s Machine<'s>,
    goals: &'s Goals,
    moves: &'s Moves,
    runner: Runner<'s>,
    graph: Graph,
    /// By goal: how often it has been touched, and how often a difference has stayed hidden.
    tries: Vec<(u32, u32)>,
    /// The fuel that was spent when a goal was last reached.
    progress: usize,
}

pub(super) fn explore(machine: &Machine<'_>, goals: &Goals, moves: &Moves) -> Result<Graph> {
    let count = goals.kinds.len();
    let end = if moves.is_sampled { End::Inputs } else { End::Nothing };
    let graph = Graph { witnesses: vec![None; count], end, ..Graph::default() };
    let mut search =
        Search { machine, goals, moves, runner: Runner::new(machine), graph, tries: vec![(0, 0); count], progress: 0 };
    search.add_state(State::default(), 0);
    let timers = machine.program.timers.iter().map(|&timer| machine.slot(timer)).collect_vec();
    let mut seen: FxHashSet<(usize, i64)> = FxHashSet::default();
    // A state with a value that no other has had may lead far, as a counter does, so it goes first.
    let mut queues = [VecDeque::from([0]), VecDeque::new()];
    for turn in 0.. {
        let first = usize::from(turn % 4 == 3);
        let Some(state) = queues[first].pop_front().or_else(|| queues[1 - first].pop_front()) else { break };
        job::go_on()?;
        let has_stalled = turn > FEWEST_STATES && search.runner.spent > search.progress + PATIENCE;
        if has_stalled || search.runner.spent > MOST_FUEL {
            search.graph.end = search.graph.end.max(End::States);
            break;
        }
        let known = search.graph.states.len();
        search.expand(state);
        for (new, values) in search.graph.states.iter().enumerate().skip(known) {
            let slots = values.iter().copied().enumerate().filter(|(slot, _)| !timers.contains(slot));
            let is_usual = slots.filter(|&slot| seen.insert(slot)).count() == 0;
            queues[usize::from(is_usual)].push_back(new);
            if timers.iter().filter(|&&slot| values[slot] > 0).count() > 1 {
                search.graph.end = search.graph.end.max(End::Inputs);
            }
        }
    }
    Ok(search.graph)
}

/// The least distance at which the last call touched each goal.
pub(super) fn touched(runner: &Runner<'_>) -> Vec<Touch> {
    runner.touched.iter().copied().sorted_unstable().dedup_by(|a, b| a.0 == b.0).collect()
}

impl Search<'_> {
    fn add_state(&mut self, state: State, edge: usize) -> usize {
        let (number, is_new) = self.graph.states.insert_full(state);
        if is_new {
            self.graph.found_by.push(edge);
            self.graph.leaving.push(0..0);
        }
        number
    }

    fn expand(&mut self, from: usize) {
        let state = self.graph.states[from].clone();
        let steps = if from == 0 { vec![Move::Start] } else { self.moves.at(self.machine, &state).collect() };
        let first = self.graph.edges.len();
        for step in steps {
            let effect = self.runner.call(&state, &step, None);
            if effect.outcome == Outcome::Busy {
                // A wait past many deadlines can use up its fuel too.
                let is_long = |(next, _)| matches!(step, Move::Wait(time) if time > next + 1);
                let is_restless = from == 0 || !deadlines(self.machine, &state).is_some_and(is_long);
                self.graph.end = self.graph.end.max(if is_restless { End::Restless } else { End::Inputs });
                continue;
            }
            let edge = self.graph.edges.len();
            let start = self.graph.touched.len();
            for (goal, distance) in touched(&self.runner) {
                let kind = self.goals.kinds[goal.index()];
                self.graph.touched.extend((kind == Kind::Path).then_some((goal, distance)));
                if self.graph.witnesses[goal.index()].as_ref().is_some_and(|old| old.distance <= distance) {
                    continue;
                }
                let then = match kind {
                    Kind::Path | Kind::Evidence => Some(Vec::new()),
                    Kind::Change => self.show(goal, distance, &state, &step, &effect),
                    Kind::Unused => None,
                };
                if let Some(then) = then {
                    self.graph.witnesses[goal.index()] = Some(Witness { edge, distance, then });
                    self.progress = self.runner.spent;
                }
            }
            let to = (effect.outcome != Outcome::Fault).then(|| self.add_state(effect.state, edge));
            self.graph.edges.push(Edge { from, step, to, touched: start..self.graph.touched.len() });
        }
        self.graph.leaving[from] = first..self.graph.edges.len();
    }

    /// The steps after this one that show the change, if it is worth trying and some do.
    fn show(&mut self, change: Goal, distance: u32, state: &[i64], step: &Move, effect: &Effect) -> Option<Vec<Move>> {
        let (touches, hidden) = &mut self.tries[change.index()];
        *touches += 1;
        let is_nearer = self.graph.witnesses[change.index()].as_ref().is_some_and(|old| distance < old.distance);
        if *touches > FREE_TRIES && !touches.is_multiple_of(touches.isqrt()) && !is_nearer {
            return None;
        }
        let changed = self.runner.call(state, step, Some(change));
        if self.machine.differ(effect, &changed) {
            return Some(Vec::new());
        } else if changed.state == effect.state || effect.outcome == Outcome::Fault {
            return None;
        }
        *hidden += 1;
        if !hidden.is_power_of_two() || *hidden > FREE_TRIES {
            return None;
        }
        let mut pairs = IndexSet::<_, FxBuildHasher>::from_iter([(effect.state.clone(), changed.state)]);
        let mut paths = vec![Vec::new()];
        for at in 0..MOST_PAIRS {
            let (state, other) = pairs.get_index(at)?.clone();
            for step in self.moves.at(self.machine, &state) {
                let effect = self.runner.call(&state, &step, None);
                if effect.outcome == Outcome::Busy {
                    return None;
                }
                let changed = self.runner.call(&other, &step, Some(change));
                let path = |paths: &[Vec<Move>]| paths[at].iter().cloned().chain([step.clone()]).collect_vec();
                if self.machine.differ(&effect, &changed) {
                    return Some(path(&paths));
                } else if effect.outcome != Outcome::Fault
                    && effect.state != changed.state
                    && pairs.insert((effect.state, changed.state))
                {
                    paths.push(path(&paths));
                }
            }
        }
        None
    }
}
