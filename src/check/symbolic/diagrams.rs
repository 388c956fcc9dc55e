//! Sets, terms and relations together: the states of a set that meet a condition, and the moves from an edge.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::forest::{Edge, Forest, Node};
use super::meter::Meter;
use super::relations::{Move, Relation, Relations};
use super::terms::{NO_LEVEL, Term, Terms};
use super::{backward, forward};
use crate::check::limits::Stop;

pub(super) struct Diagrams<'a> {
    pub(super) meter: &'a Meter<'a>,
    pub(super) terms: Terms<'a>,
    pub(super) forest: Forest<'a>,
    pub(super) relations: Relations<'a>,
    pub(super) forward: forward::Known,
    pub(super) backward: backward::Known,
    filtered: FxHashMap<(Node, Term), Node>,
    unmet: FxHashSet<(Node, Term)>,
    values: FxHashMap<(Node, Term), Rc<[Term]>>,
    /// The moves that the operations in hand have yet to make.
    moves: Vec<Move>,
}

/// Moves that [`Diagrams::next_move`] hands out. Those of an inner operation must be used up first.
#[derive(Clone, Copy)]
pub(super) struct Moves(usize);

impl<'a> Diagrams<'a> {
    pub(super) fn new(terms: Terms<'a>, meter: &'a Meter<'a>) -> Self {
        Self {
            meter,
            terms,
            forest: Forest::new(meter),
            relations: Relations::new(meter),
            forward: forward::Known::default(),
            backward: backward::Known::default(),
            filtered: FxHashMap::default(),
            unmet: FxHashSet::default(),
            values: FxHashMap::default(),
            moves: Vec::new(),
        }
    }

    /// The states of `node`, which is at `level`, that meet `condition`.
    pub(super) fn filter(&mut self, level: u32, node: Node, condition: Term) -> Result<Node, Stop> {
        if condition == Term::FALSE || condition == Term::TRUE {
            return Ok(if condition == Term::TRUE { node } else { Node::EMPTY });
        }
        if let Some(known) = self.filtered.get(&(node, condition)) {
            return Ok(*known);
        }
        self.meter.walk(self.forest.span(node).len())?;
        let mut edges = Vec::new();
        for position in self.forest.span(node) {
            let Edge { value, to } = self.forest.edge(position);
            let left = self.terms.narrow(condition, level, value);
            let to = self.filter(level + 1, to, left)?;
            edges.extend((to != Node::EMPTY).then_some(Edge { value, to }));
        }
        let result = self.forest.make(&edges)?;
        self.meter.keep(0);
        self.filtered.insert((node, condition), result);
        Ok(result)
    }

    /// Whether [`Self::filter`] would leave any state of a node that has some.
    pub(super) fn meets(&mut self, level: u32, node: Node, condition: Term) -> Result<bool, Stop> {
        if condition == Term::FALSE || condition == Term::TRUE || self.unmet.contains(&(node, condition)) {
            return Ok(condition == Term::TRUE);
        }
        self.meter.spend(1)?;
        for position in self.forest.span(node) {
            let Edge { value, to } = self.forest.edge(position);
            let left = self.terms.narrow(condition, level, value);
            if self.meets(level + 1, to, left)? {
                return Ok(true);
            }
        }
        self.meter.keep(0);
        self.unmet.insert((node, condition));
        Ok(false)
    }

    /// The constants that `term` comes to in the states of `node`.
    fn values(&mut self, level: u32, node: Node, term: Term) -> Result<Rc<[Term]>, Stop> {
        if let Some(known) = self.values.get(&(node, term)) {
            return Ok(known.clone());
        }
        self.meter.walk(self.forest.span(node).len())?;
        let mut values = Vec::new();
        for position in self.forest.span(node) {
            let Edge { value, to } = self.forest.edge(position);
            match self.terms.narrow(term, level, value) {
                constant if self.terms.top(constant) == NO_LEVEL => values.push(constant),
                left => values.extend_from_slice(&self.values(level + 1, to, left)?),
            }
        }
        values.sort_unstable();
        values.dedup();
        let values: Rc<[Term]> = values.into();
        self.meter.keep(2 * size_of::<Rc<[Term]>>() + size_of_val(&*values));
        self.values.insert((node, term), values.clone());
        Ok(values)
    }

    /// What `relation` can do at `level` to the states through `edge`.
    #[inline]
    pub(super) fn moves(&mut self, level: u32, edge: Edge, relation: Relation) -> Result<Moves, Stop> {
        let start = self.moves.len();
        if self.relations.top(relation) != level {
            self.moves.push(Move { value: edge.value, rest: relation });
            return Ok(Moves(start));
        }
        self.moves.extend_from_slice(self.relations.unfold(relation, edge.value, &mut self.terms));
        for at in (start..self.moves.len()).rev() {
            if self.terms.top(self.moves[at].value) != NO_LEVEL {
                let open = self.moves.swap_remove(at);
                for &value in &*self.values(level + 1, edge.to, open.value)? {
                    let bound = self.relations.bind(open, value, &mut self.terms);
                    self.moves.extend((bound.rest != Relation::NONE).then_some(bound));
                }
            }
        }
        Ok(Moves(start))
    }

    #[inline]
    pub(super) fn next_move(&mut self, moves: Moves) -> Option<Move> {
        if self.moves.len() > moves.0 { self.moves.pop() } else { None }
    }
}
