//! Sets of states as multi-valued decision diagrams: a level for each slot, an edge for each value that occurs.
//!
//! Every path has a node at every level, so a node has one level. Equal sets are one node, and none is ever freed.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use indexmap::IndexSet;
use num_bigint::BigUint;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::meter::Meter;
use super::terms::Term;
use crate::check::limits::Stop;

const MOST_EDGES: usize = u32::MAX as usize - 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node(u32);

impl Node {
    pub(super) const EMPTY: Self = Self(0);
    /// Below the last level.
    pub(super) const END: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Edge {
    /// A constant.
    pub(super) value: Term,
    pub(super) to: Node,
}

#[derive(Clone, Copy)]
enum Join {
    Union,
    Meet,
    Minus,
}

pub(super) struct Forest<'a> {
    meter: &'a Meter<'a>,
    /// By node, and one more: where its edges start. They are in the order of their values' terms.
    starts: Vec<u32>,
    edges: Vec<Edge>,
    /// By node: about how many paths it has.
    sizes: Vec<f32>,
    unique: HashTable<Node>,
    /// By [`Join`].
    joined: [FxHashMap<(Node, Node), Node>; 3],
    /// The edges of the nodes that are being joined.
    stack: Vec<Edge>,
}

impl<'a> Forest<'a> {
    pub(super) fn new(meter: &'a Meter<'a>) -> Self {
        Self {
            meter,
            starts: vec![0; 3],
            edges: Vec::new(),
            sizes: vec![0.0, 1.0],
            unique: HashTable::new(),
            joined: Default::default(),
            stack: Vec::new(),
        }
    }

    /// The positions of the edges of `node`.
    #[inline]
    pub(super) fn span(&self, node: Node) -> Range<usize> {
        self.starts[node.0 as usize] as usize..self.starts[node.0 as usize + 1] as usize
    }

    #[inline]
    pub(super) fn edge(&self, position: usize) -> Edge {
        self.edges[position]
    }

    #[inline]
    pub(super) fn edges(&self, node: Node) -> &[Edge] {
        &self.edges[self.span(node)]
    }

    #[inline]
    pub(super) fn child(&self, node: Node, value: Term) -> Node {
        let edges = self.edges(node);
        edges.binary_search_by_key(&value, |edge| edge.value).map_or(Node::EMPTY, |at| edges[at].to)
    }

    pub(super) fn size(&self, node: Node) -> f64 {
        self.sizes[node.0 as usize].into()
    }

    /// `edges` are in order, and none leads to [`Node::EMPTY`].
    pub(super) fn make(&mut self, edges: &[Edge]) -> Result<Node, Stop> {
        if edges.is_empty() {
            return Ok(Node::EMPTY);
        }
        let hash = FxBuildHasher.hash_one(edges);
        if let Some(node) = self.unique.find(hash, |&node| self.edges(node) == edges) {
            return Ok(*node);
        }
        if self.edges.len() + edges.len() > MOST_EDGES {
            return Err(Stop::Size(MOST_EDGES, "edges in the decision diagrams"));
        }
        let node = Node(self.sizes.len() as u32);
        self.sizes.push(edges.iter().map(|edge| self.sizes[edge.to.0 as usize]).sum());
        self.edges.extend_from_slice(edges);
        self.starts.push(self.edges.len() as u32);
        let mut unique = std::mem::take(&mut self.unique);
        unique.insert_unique(hash, node, |&node| FxBuildHasher.hash_one(self.edges(node)));
        self.unique = unique;
        self.meter.keep(size_of_val(edges));
        Ok(node)
    }

    /// Adds `to` to what `value` leads to among `edges`, and says whether that grew.
    #[inline]
    pub(super) fn add(&mut self, edges: &mut Vec<Edge>, value: Term, to: Node) -> Result<bool, Stop> {
        if to == Node::EMPTY {
            return Ok(false);
        }
        match edges.binary_search_by_key(&value, |edge| edge.value) {
            Ok(at) => {
                let union = self.union(edges[at].to, to)?;
                Ok(std::mem::replace(&mut edges[at].to, union) != union)
            }
            Err(at) => {
                edges.insert(at, Edge { value, to });
                Ok(true)
            }
        }
    }

    #[inline]
    pub(super) fn union(&mut self, first: Node, second: Node) -> Result<Node, Stop> {
        self.join(Join::Union, first, second)
    }

    #[inline]
    pub(super) fn meet(&mut self, first: Node, second: Node) -> Result<Node, Stop> {
        self.join(Join::Meet, first, second)
    }

    #[inline]
    pub(super) fn minus(&mut self, first: Node, second: Node) -> Result<Node, Stop> {
        self.join(Join::Minus, first, second)
    }

    #[inline]
    fn join(&mut self, join: Join, first: Node, second: Node) -> Result<Node, Stop> {
        match join {
            Join::Minus if first == second => Ok(Node::EMPTY),
            Join::Minus if first == Node::EMPTY || second == Node::EMPTY => Ok(first),
            Join::Minus => self.join_edges(join, first, second),
            _ if first == second => Ok(first),
            Join::Union if first.min(second) == Node::EMPTY => Ok(first.max(second)),
            Join::Meet if first.min(second) == Node::EMPTY => Ok(Node::EMPTY),
            Join::Union | Join::Meet => self.join_edges(join, first.min(second), first.max(second)),
        }
    }

    fn join_edges(&mut self, join: Join, first: Node, second: Node) -> Result<Node, Stop> {
        if let Some(known) = self.joined[join as usize].get(&(first, second)) {
            return Ok(*known);
        }
        let start = self.stack.len();
        let mut left = self.span(first);
        let mut right = self.span(second);
        // A path meets one state with many, and only its own edge matters.
        if let Join::Meet = join {
            (left, right) = (self.narrowed(left, second), self.narrowed(right, first));
        }
        self.meter.walk(left.len() + right.len())?;
        let peek = |edges: &[Edge], span: &Range<usize>| (!span.is_empty()).then(|| edges[span.start]);
        loop {
            let heads = [peek(&self.edges, &left), peek(&self.edges, &right)];
            let Some(value) = heads.iter().flatten().map(|edge| edge.value).min() else { break };
            let [own, other] =
                heads.map(|head| head.filter(|edge| edge.value == value).map_or(Node::EMPTY, |edge| edge.to));
            left.start += usize::from(own != Node::EMPTY);
            right.start += usize::from(other != Node::EMPTY);
            let to = self.join(join, own, other)?;
            self.stack.extend((to != Node::EMPTY).then_some(Edge { value, to }));
        }
        let mut stack = std::mem::take(&mut self.stack);
        let node = match &stack[start..] {
            edges if edges == self.edges(first) => first,
            edges if edges == self.edges(second) => second,
            edges => self.make(edges)?,
        };
        stack.truncate(start);
        self.stack = stack;
        self.meter.keep(0);
        self.joined[join as usize].insert((first, second), node);
        Ok(node)
    }

    /// The part of `span` that `other` can share, if that has one edge.
    fn narrowed(&self, span: Range<usize>, other: Node) -> Range<usize> {
        let [only] = self.edges(other) else { return span };
        let start = span.start + self.edges[span.clone()].partition_point(|edge| edge.value < only.value);
        start..span.end.min(start + 1)
    }

    /// The set of one state, which has a value for each level.
    pub(super) fn only(&mut self, state: &[Term]) -> Result<Node, Stop> {
        state.iter().try_rfold(Node::END, |to, &value| self.make(&[Edge { value, to }]))
    }

    /// The edges on the first path from `node`.
    pub(super) fn first_path(&self, node: Node) -> impl Iterator<Item = Edge> {
        std::iter::successors(self.edges(node).first(), |edge| self.edges(edge.to).first()).copied()
    }

    /// The nodes under `root`, by level. The last level is that of [`Node::END`].
    pub(super) fn layers(&self, root: Node) -> Vec<IndexSet<Node, FxBuildHasher>> {
        let below = |layer: &IndexSet<Node, FxBuildHasher>| {
            let next: IndexSet<Node, _> = layer.iter().flat_map(|&node| self.edges(node)).map(|edge| edge.to).collect();
            (!next.is_empty()).then_some(next)
        };
        std::iter::successors((root != Node::EMPTY).then(|| IndexSet::from_iter([root])), below).collect()
    }

    pub(super) fn count(&self, root: Node) -> BigUint {
        let layers = self.layers(root);
        let mut counts = vec![BigUint::from(u8::from(root != Node::EMPTY))];
        for [layer, below] in layers.array_windows().rev() {
            let of_child = |edge: &Edge| &counts[below.get_index_of(&edge.to).expect("a child is in the next layer")];
            counts = layer.iter().map(|&node| self.edges(node).iter().map(of_child).sum()).collect();
        }
        counts.swap_remove(0)
    }
}
