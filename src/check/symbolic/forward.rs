//! The states that steps lead to: after one step, and by saturation after any number.
//!
//! A node is saturated if the steps that start at its level or below add nothing to it. Nodes are saturated from the
//! bottom up (Ciardo, Lüttgen and Siminiceanu, TACAS 2001). An image is added to what is known before it is saturated,
//! not after: most images add nothing, and the larger set has the smaller diagram.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::diagrams::Diagrams;
use super::forest::{Edge, Node};
use super::relations::{Move, Relation, Steps};
use super::terms::Term;
use crate::check::limits::Stop;

#[derive(Default)]
pub(super) struct Known {
    /// At least this many states are reachable.
    pub(super) found: f64,
    images: FxHashMap<(Node, Relation), Node>,
    successors: FxHashMap<(Node, u32), Node>,
    /// For the one set of steps that is saturated with.
    saturated: FxHashMap<(Node, Term), Node>,
}

impl Diagrams<'_> {
    /// The states one of `steps` away from those of `node`.
    pub(super) fn after(&mut self, level: u32, node: Node, steps: &Steps) -> Result<Node, Stop> {
        if node == Node::EMPTY || steps.has_none_from(level) {
            return Ok(Node::EMPTY);
        }
        if let Some(known) = self.forward.successors.get(&(node, steps.id)) {
            return Ok(*known);
        }
        let mut edges = Vec::new();
        for position in self.forest.span(node) {
            let Edge { value, to } = self.forest.edge(position);
            let to = self.after(level + 1, to, steps)?;
            self.forest.add(&mut edges, value, to)?;
        }
        let below = self.forest.make(&edges)?;
        let here = self.image(level, node, steps.at(level))?;
        let result = self.forest.union(here, below)?;
        self.meter.keep(0);
        self.meter.walk(self.forest.span(node).len())?;
        self.forward.successors.insert((node, steps.id), result);
        Ok(result)
    }

    fn image(&mut self, level: u32, node: Node, relation: Relation) -> Result<Node, Stop> {
        if relation == Relation::SAME || relation == Relation::NONE {
            return Ok(if relation == Relation::SAME { node } else { Node::EMPTY });
        }
        if let Some(known) = self.forward.images.get(&(node, relation)) {
            return Ok(*known);
        }
        self.meter.walk(self.forest.span(node).len())?;
        let mut edges = Vec::new();
        for position in self.forest.span(node) {
            let edge = self.forest.edge(position);
            let moves = self.moves(level, edge, relation)?;
            while let Some(Move { value, rest }) = self.next_move(moves) {
                let to = self.image(level + 1, edge.to, rest)?;
                self.forest.add(&mut edges, value, to)?;
            }
        }
        let result = self.forest.make(&edges)?;
        self.meter.keep(0);
        self.forward.images.insert((node, relation), result);
        Ok(result)
    }

    /// Adds the states that `steps` reach from those of `node`, as long as they meet `bound`, which those do.
    pub(super) fn saturate(&mut self, level: u32, node: Node, bound: Term, steps: &Steps) -> Result<Node, Stop> {
        if steps.has_none_from(level) {
            return Ok(node);
        }
        if let Some(known) = self.forward.saturated.get(&(node, bound)) {
            return Ok(*known);
        }
        let mut edges = self.forest.edges(node).to_vec();
        let closed = self.close(level, &mut edges, bound, steps);
        self.forward.found = self.forward.found.max(edges.iter().map(|edge| self.forest.size(edge.to)).sum());
        self.meter.has_found(self.forward.found);
        closed?;
        let result = self.forest.make(&edges)?;
        self.meter.keep(0);
        self.forward.saturated.extend([((node, bound), result), ((result, bound), result)]);
        Ok(result)
    }

    fn close(&mut self, level: u32, edges: &mut Vec<Edge>, bound: Term, steps: &Steps) -> Result<(), Stop> {
        let own = steps.at(level);
        let mut waiting: VecDeque<Term> = edges.iter().map(|edge| edge.value).collect();
        while let Some(value) = waiting.pop_front() {
            self.meter.spend(1)?;
            let at = edges.partition_point(|edge| edge.value < value);
            let left = self.terms.narrow(bound, level, value);
            let source = self.saturate(level + 1, edges[at].to, left, steps)?;
            edges[at].to = source;
            if own == Relation::NONE {
                continue;
            }
            let moves = self.moves(level, edges[at], own)?;
            while let Some(Move { value, rest }) = self.next_move(moves) {
                let image = self.image(level + 1, source, rest)?;
                let left = self.terms.narrow(bound, level, value);
                let image = self.filter(level + 1, image, left)?;
                if self.forest.add(edges, value, image)? {
                    wait(&mut waiting, value);
                }
            }
        }
        Ok(())
    }
}

/// Queues a value unless it is among the last in the queue. One that is queued twice only repeats known work.
pub(super) fn wait(queue: &mut VecDeque<Term>, value: Term) {
    const LOOKED_AT: usize = 64;
    if !queue.iter().rev().take(LOOKED_AT).any(|other| *other == value) {
        queue.push_back(value);
    }
}
