//! Checks an LTL formula, on the product of the state graph and the automaton of its negation.

use super::automaton::Automaton;
use super::cycles::{Edge, Fairness, Graph, NONE};
use super::graph::StateGraph;
use super::limits::{Limits, Stop};
use crate::model::{Expr, Run};

/// A run on which `formula` is false: a shortest finite one if a prefix settles it, else a fair lasso.
/// Without `fairly`, only a finite run is looked for, and it need not go on to a fair one.
pub(super) fn counterexample(
    states: &StateGraph<'_>,
    formula: &Expr,
    fairly: bool,
    limits: &Limits<'_>,
) -> Result<Option<Run>, Stop> {
    let automaton = Automaton::refuting(formula)?;
    // Nothing is known past a cut, so no atom holds at the sink.
    let labels: Vec<Vec<bool>> = automaton.atoms.iter().map(|atom| states.label(atom, false)).collect();
    let mut product = Product {
        states,
        graph: Graph::new(),
        nodes: Vec::new(),
        edges: Vec::new(),
        numbers: vec![Vec::new(); automaton.transitions.len()],
        tables: 0,
    };
    product.node(states.initial, 0, None);
    while let Some(&Node { state, obligations, .. }) = product.nodes.get(product.graph.len()) {
        let node = product.graph.len() as u32;
        if node.is_multiple_of(1 << 12) {
            limits.allow(product.bytes())?;
        }
        let transitions = automaton.transitions[obligations as usize].iter().enumerate();
        for (index, transition) in
            transitions.filter(|(_, transition)| transition.atoms.iter().all(|&atom| labels[atom][state as usize]))
        {
            let Some(target) = transition.target else {
                if !fairly || states.is_fair(state) {
                    return Ok(Some(states.run(&product.path_to(node), &[])));
                }
                continue;
            };
            for (offset, &next) in states.graph.successors(state).iter().enumerate() {
                let next = product.node(next, target, Some((node, offset as u32)));
                product.graph.targets.push(next);
                product.edges.push((offset as u32, index as u32));
            }
        }
        product.graph.starts.push(product.graph.targets.len());
    }
    if !fairly {
        return Ok(None);
    }

    let marks = |(node, edge): Edge| {
        let transition =
            &automaton.transitions[product.nodes[node as usize].obligations as usize][product.edges[edge].1 as usize];
        states.marks(product.project((node, edge))) | u128::from(!transition.postponed) << u64::BITS
    };
    let fairness =
        Fairness { required: u128::from(states.required) | u128::from(automaton.marks) << u64::BITS, marks: &marks };
    let components = product.graph.fair_components(|_| true, &fairness);
    if components.iter().all(|&component| component == NONE) {
        return Ok(None);
    }
    let project = |path: Vec<Edge>| path.into_iter().map(|edge| product.project(edge)).collect::<Vec<_>>();
    let (stem, cycle) =
        product.graph.lasso(0, |_| true, &components, &fairness).expect("every node of the product is reachable");
    Ok(Some(states.run(&project(stem), &project(cycle))))
}

#[derive(Clone, Copy)]
struct Node {
    state: u32,
    /// The automaton's state.
    obligations: u32,
    /// The node that this one was first reached from, and by which of its state's edges.
    parent: Option<(u32, u32)>,
}

struct Product<'a> {
    states: &'a StateGraph<'a>,
    graph: Graph,
    nodes: Vec<Node>,
    /// By edge: which of its state's edges it follows, and which transition of the automaton.
    edges: Vec<(u32, u32)>,
    /// By the automaton's state, once that is reached, then by state: the node.
    numbers: Vec<Vec<u32>>,
    tables: usize,
}

impl Product<'_> {
    fn node(&mut self, state: u32, obligations: usize, parent: Option<(u32, u32)>) -> u32 {
        let numbers = &mut self.numbers[obligations];
        if numbers.is_empty() {
            numbers.resize(self.states.graph.len(), NONE);
            self.tables += 1;
        }
        if numbers[state as usize] == NONE {
            numbers[state as usize] = self.nodes.len() as u32;
            self.nodes.push(Node { state, obligations: obligations as u32, parent });
        }
        numbers[state as usize]
    }

    /// With what the search for components will need.
    fn bytes(&self) -> usize {
        self.states.bytes() + 72 * self.nodes.len() + 12 * self.edges.len() + 4 * self.tables * self.states.graph.len()
    }

    fn state_edge(&self, node: u32, offset: u32) -> Edge {
        let state = self.nodes[node as usize].state;
        (state, self.states.graph.edges(state).start + offset as usize)
    }

    fn project(&self, (node, edge): Edge) -> Edge {
        self.state_edge(node, self.edges[edge].0)
    }

    fn path_to(&self, node: u32) -> Vec<Edge> {
        let arrivals =
            std::iter::successors(self.nodes[node as usize].parent, |&(parent, _)| self.nodes[parent as usize].parent);
        let mut path: Vec<Edge> = arrivals.map(|(parent, offset)| self.state_edge(parent, offset)).collect();
        path.reverse();
        path
    }
}
