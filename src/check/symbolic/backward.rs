//! The states of a set from which steps lead into another: in one step, and by saturation in any number.
//!
//! Both sets are walked together, so no state outside the first is ever made (Zhao and Ciardo, ATVA 2009).

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::diagrams::Diagrams;
use super::forest::{Edge, Node};
use super::forward::wait;
use super::relations::{Move, Relation, Steps};
use super::terms::Term;
use crate::check::limits::Stop;

#[derive(Default)]
pub(super) struct Known {
    predecessors: FxHashMap<(Node, Node, u32), Node>,
    sources: FxHashMap<(Node, Node, Relation), Node>,
    /// For the one set of steps that is saturated with.
    saturated: FxHashMap<(Node, Node), Node>,
}

impl Diagrams<'_> {
    /// The states of `within` from which one of `steps` leads into `goal`.
    pub(super) fn before(&mut self, level: u32, within: Node, goal: Node, steps: &Steps) -> Result<Node, Stop> {
        if within == Node::EMPTY || goal == Node::EMPTY || steps.has_none_from(level) {
            return Ok(Node::EMPTY);
        }
        if let Some(known) = self.backward.predecessors.get(&(within, goal, steps.id)) {
            return Ok(*known);
        }
        let mut edges = Vec::new();
        for position in self.forest.span(goal) {
            let Edge { value, to } = self.forest.edge(position);
            let to = self.before(level + 1, self.forest.child(within, value), to, steps)?;
            self.forest.add(&mut edges, value, to)?;
        }
        let below = self.forest.make(&edges)?;
        let here = self.sources(level, within, goal, steps.at(level))?;
        let result = self.forest.union(here, below)?;
        self.meter.keep(0);
        self.meter.walk(self.forest.span(goal).len())?;
        self.backward.predecessors.insert((within, goal, steps.id), result);
        Ok(result)
    }

    /// The states of `within` that `relation` takes into `goal`.
    fn sources(&mut self, level: u32, within: Node, goal: Node, relation: Relation) -> Result<Node, Stop> {
        if within == Node::EMPTY || goal == Node::EMPTY || relation == Relation::NONE {
            return Ok(Node::EMPTY);
        }
        if relation == Relation::SAME {
            return self.forest.meet(within, goal);
        }
        if let Some(known) = self.backward.sources.get(&(within, goal, relation)) {
            return Ok(*known);
        }
        self.meter.walk(self.forest.span(within).len())?;
        let mut edges = Vec::new();
        for position in self.forest.span(within) {
            let edge = self.forest.edge(position);
            let moves = self.moves(level, edge, relation)?;
            let mut found = Node::EMPTY;
            while let Some(Move { value, rest }) = self.next_move(moves) {
                if found != edge.to {
                    let more = self.sources(level + 1, edge.to, self.forest.child(goal, value), rest)?;
                    found = self.forest.union(found, more)?;
                }
            }
            edges.extend((found != Node::EMPTY).then_some(Edge { to: found, ..edge }));
        }
        let result = self.forest.make(&edges)?;
        self.meter.keep(0);
        self.backward.sources.insert((within, goal, relation), result);
        Ok(result)
    }

    /// Adds to `goal`, which is a part of `within`, the states from which `steps` lead to it through `within`.
    pub(super) fn reaching(&mut self, level: u32, within: Node, goal: Node, steps: &Steps) -> Result<Node, Stop> {
        if goal == within || goal == Node::EMPTY || steps.has_none_from(level) {
            return Ok(goal);
        }
        if let Some(known) = self.backward.saturated.get(&(within, goal)) {
            return Ok(*known);
        }
        let arrivals = self.arrivals(level, within, goal, steps.at(level))?;
        let mut edges = self.forest.edges(goal).to_vec();
        let mut waiting: VecDeque<Term> = edges.iter().map(|edge| edge.value).collect();
        while let Some(value) = waiting.pop_front() {
            self.meter.spend(1)?;
            let at = edges.partition_point(|edge| edge.value < value);
            let target = self.reaching(level + 1, self.forest.child(within, value), edges[at].to, steps)?;
            edges[at].to = target;
            let first = arrivals.partition_point(|(arrival, _)| arrival.value < value);
            for (arrival, from) in arrivals[first..].iter().take_while(|(arrival, _)| arrival.value == value) {
                let known = edges.binary_search_by_key(&from.value, |edge| edge.value).map(|at| edges[at]);
                if known != Ok(*from) {
                    let more = self.sources(level + 1, from.to, target, arrival.rest)?;
                    if self.forest.add(&mut edges, from.value, more)? {
                        wait(&mut waiting, from.value);
                    }
                }
            }
        }
        let result = self.forest.make(&edges)?;
        self.meter.keep(0);
        self.backward.saturated.extend([((within, goal), result), ((within, result), result)]);
        Ok(result)
    }

    /// The moves of `relation` from those edges of `within` that `goal` lacks, in the order of the values that they give.
    fn arrivals(
        &mut self,
        level: u32,
        within: Node,
        goal: Node,
        relation: Relation,
    ) -> Result<Vec<(Move, Edge)>, Stop> {
        let mut arrivals = Vec::new();
        for position in self.forest.span(within).filter(|_| relation != Relation::NONE) {
            let edge = self.forest.edge(position);
            if self.forest.child(goal, edge.value) != edge.to {
                let moves = self.moves(level, edge, relation)?;
                arrivals.extend(std::iter::from_fn(|| self.next_move(moves)).map(|arrival| (arrival, edge)));
            }
        }
        arrivals.sort_by_key(|(arrival, _)| arrival.value);
        Ok(arrivals)
    }
}
