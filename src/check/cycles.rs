//! Paths and fair cycles in a stored graph.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// Stands for no component.
pub(super) const NONE: u32 = u32::MAX;

/// Edges, grouped by the node that they leave.
pub(super) struct Graph {
    /// By node, and one more: where its edges start.
    pub(super) starts: Vec<usize>,
    pub(super) targets: Vec<u32>,
}

/// An edge, with the node that it leaves.
pub(super) type Edge = (u32, usize);

/// A cycle is fair if its edges together carry every mark in `required`.
pub(super) struct Fairness<'a> {
    pub(super) required: u128,
    pub(super) marks: &'a dyn Fn(Edge) -> u128,
}

impl Graph {
    pub(super) fn new() -> Self {
        Self { starts: vec![0], targets: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn edges(&self, node: u32) -> Range<usize> {
        self.starts[node as usize]..self.starts[node as usize + 1]
    }

    pub(super) fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.edges(node)]
    }

    pub(super) fn reversed(&self) -> Self {
        let mut starts = vec![0; self.starts.len()];
        self.targets.iter().for_each(|&target| starts[target as usize] += 1);
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; self.targets.len()];
        for node in 0..self.len() as u32 {
            for &target in self.successors(node) {
                starts[target as usize] -= 1;
                targets[starts[target as usize]] = node;
            }
        }
        Self { starts, targets }
    }

    /// For each node on a fair cycle of `allowed` nodes, a number for its strongly connected component; else [`NONE`].
    /// This is Tarjan's algorithm, with its own stack.
    pub(super) fn fair_components(&self, allowed: impl Fn(u32) -> bool, fairness: &Fairness<'_>) -> Vec<u32> {
        let mut order = vec![0_u32; self.len()];
        let mut component = vec![NONE; self.len()];
        let mut open = Vec::new();
        let mut path = Vec::<(u32, Range<usize>, u32)>::new();
        let mut count = 0;
        let mut entering = None;
        let mut roots = (0..self.len() as u32).filter(|&root| allowed(root));
        loop {
            if path.is_empty() {
                entering = roots.find(|&root| order[root as usize] == 0);
            }
            if let Some(node) = entering.take() {
                count += 1;
                order[node as usize] = count;
                open.push(node);
                path.push((node, self.edges(node), count));
            }
            let Some((node, edges, least)) = path.last_mut() else { return component };
            if let Some(target) = edges.next().map(|edge| self.targets[edge]) {
                match order[target as usize] {
                    0 => entering = allowed(target).then_some(target),
                    seen => *least = seen.min(*least),
                }
                continue;
            }
            let node = *node;
            let least = *least;
            path.pop();
            path.last_mut().into_iter().for_each(|(.., parents)| *parents = least.min(*parents));
            if least == order[node as usize] {
                let first = open.iter().rposition(|&member| member == node).unwrap_or_default();
                let members = &open[first..];
                // A closed node is newer than every open one, so no edge to it lowers anything.
                members.iter().for_each(|&member| (order[member as usize], component[member as usize]) = (NONE, node));
                let edges = members.iter().flat_map(|&member| self.edges(member).map(move |edge| (member, edge)));
                let marks = edges
                    .filter(|&(_, edge)| component[self.targets[edge] as usize] == node)
                    .map(fairness.marks)
                    .reduce(|all, marks| all | marks);
                if marks.is_none_or(|marks| marks & fairness.required != fairness.required) {
                    members.iter().for_each(|&member| component[member as usize] = NONE);
                }
                open.truncate(first);
            }
        }
    }

    /// A shortest path from `start`, through `allowed` nodes, whose last edge is `wanted`.
    pub(super) fn path(
        &self,
        start: u32,
        allowed: impl Fn(u32) -> bool,
        wanted: impl Fn(Edge) -> bool,
    ) -> Option<Vec<Edge>> {
        let mut arrivals = FxHashMap::<u32, Edge>::default();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for edge in self.edges(node) {
                if wanted((node, edge)) {
                    let mut path: Vec<Edge> =
                        std::iter::successors(Some((node, edge)), |(node, _)| arrivals.get(node).copied()).collect();
                    path.reverse();
                    return Some(path);
                }
                let target = self.targets[edge];
                if target != start && allowed(target) && !arrivals.contains_key(&target) {
                    arrivals.insert(target, (node, edge));
                    queue.push_back(target);
                }
            }
        }
        None
    }

    /// A shortest path from `start`, through `allowed` nodes, to a `goal`.
    pub(super) fn path_to(
        &self,
        start: u32,
        allowed: impl Fn(u32) -> bool,
        goal: impl Fn(u32) -> bool,
    ) -> Option<Vec<Edge>> {
        if goal(start) { Some(Vec::new()) } else { self.path(start, allowed, |(_, edge)| goal(self.targets[edge])) }
    }

    /// Where `path` ends, if it starts at `start`.
    pub(super) fn end(&self, start: u32, path: &[Edge]) -> u32 {
        path.last().map_or(start, |&(_, edge)| self.targets[edge])
    }

    /// A path from `start`, through `allowed` nodes, into one of `components`, and a fair cycle from its end.
    pub(super) fn lasso(
        &self,
        start: u32,
        allowed: impl Fn(u32) -> bool,
        components: &[u32],
        fairness: &Fairness<'_>,
    ) -> Option<(Vec<Edge>, Vec<Edge>)> {
        let stem = self.path_to(start, allowed, |node| components[node as usize] != NONE)?;
        let knot = self.end(start, &stem);
        let inside = |node: u32| components[node as usize] == components[knot as usize];
        let mut cycle = Vec::new();
        let mut missing = fairness.required;
        while missing != 0 {
            let leg = self.path(self.end(knot, &cycle), inside, |edge| {
                inside(self.targets[edge.1]) && (fairness.marks)(edge) & missing != 0
            })?;
            missing = leg.iter().fold(missing, |missing, &edge| missing & !(fairness.marks)(edge));
            cycle.extend(leg);
        }
        if cycle.is_empty() || self.end(knot, &cycle) != knot {
            cycle.extend(self.path(self.end(knot, &cycle), inside, |(_, edge)| self.targets[edge] == knot)?);
        }
        Some((stem, cycle))
    }
}
