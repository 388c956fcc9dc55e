//! The state graph with its edges stored, for LTL and CTL.
//!
//! One more node, the sink, stands for all that lies past a cut step or an unexplored state. A state with no enabled
//! step has an edge to itself.

use std::cell::OnceCell;

use super::cycles::{Edge, Fairness, Graph, NONE};
use super::limits::{Limits, Stop};
use super::rules::Scratch;
use super::space::Space;
use crate::model::{Expr, Model, Run};
use crate::search::BLOCK;

/// Marks an edge that is no move of a fair process.
const NO_MOVER: u8 = u8::MAX;
/// The states whose edges are worked out between two looks at the limits.
const BATCH: usize = 32 * BLOCK;

pub(super) struct StateGraph<'a> {
    space: &'a Space<'a>,
    pub(super) graph: Graph,
    pub(super) initial: u32,
    pub(super) sink: u32,
    /// By edge: the mark of the process that moves.
    movers: Vec<u8>,
    /// By node: the marks of the fair processes that cannot move there, and of the justice conditions that hold.
    marks: Vec<u64>,
    /// The marks that a fair cycle needs.
    pub(super) required: u64,
    has_justice: bool,
    reversed: OnceCell<Graph>,
    fair: OnceCell<Vec<bool>>,
}

#[derive(Default)]
struct Part {
    degrees: Vec<usize>,
    targets: Vec<u32>,
    movers: Vec<u8>,
    marks: Vec<u64>,
}

impl<'a> StateGraph<'a> {
    pub(super) fn build(model: &Model, space: &'a Space<'a>, limits: &Limits<'_>) -> Result<Self, Stop> {
        let program = space.program();
        let width = program.layout.width();
        let sink = space.expanded() as u32;
        let mut count = model.justice.len();
        let mut next_mark = || {
            count += 1;
            (count - 1) as u8
        };
        let marks: Vec<u8> = model
            .processes
            .iter()
            .map(|process| if process.fair && !model.unfair { next_mark() } else { NO_MOVER })
            .collect();
        if count > u64::BITS as usize {
            return Err(Stop::Size(u64::BITS as usize, "fair processes and scenario conditions"));
        }
        let required = u64::MAX.unbounded_shr(u64::BITS - count as u32);
        let justice: Vec<_> = model.justice.iter().map(|(condition, _)| program.layout.test(condition)).collect();
        let is_cut = label(space, |state| program.is_faulty(state));
        let has_cut = is_cut.contains(&true);
        let node = |index: u32| if index >= sink || (has_cut && is_cut[index as usize]) { sink } else { index };

        let part = |first: usize, states: &[u64]| {
            let mut part = Part::default();
            let mut scratch = Scratch::default();
            let mut successors = Vec::new();
            let mut found = Vec::new();
            let mut waiting = Vec::new();
            for (index, state) in (first..).zip(states.chunks_exact(width)) {
                let before = part.targets.len();
                let unjust = justice.iter().enumerate().map(|(mark, test)| u64::from(!test.holds(state)) << mark);
                let mut met = required & !unjust.sum::<u64>();
                space.rules.successors(state, &mut successors, &mut scratch);
                waiting.extend(before..before + scratch.outcomes.steps.len());
                for step in scratch.outcomes.enabled().map(|step| program.numbers.steps[step]) {
                    let mover = if step.idle { NO_MOVER } else { marks[step.process as usize] };
                    if !step.optional {
                        met &= !1_u64.unbounded_shl(mover.into());
                    }
                    part.targets.push(sink);
                    part.movers.push(mover);
                }
                if part.targets.len() == before {
                    part.targets.push(node(index as u32));
                    part.movers.push(NO_MOVER);
                }
                part.degrees.push(part.targets.len() - before);
                part.marks.push(met);
            }
            space.store().find_all(&successors, &mut found);
            waiting.into_iter().zip(found).for_each(|(edge, index)| part.targets[edge] = node(index));
            part
        };
        let reversed = OnceCell::new();
        let fair = OnceCell::new();
        let has_justice = !justice.is_empty();
        let mut all = Self {
            space,
            graph: Graph::new(),
            initial: node(0),
            sink,
            movers: Vec::new(),
            marks: Vec::new(),
            required,
            has_justice,
            reversed,
            fair,
        };
        for first in (0..space.expanded()).step_by(BATCH) {
            // CTL stores the edges a second time, backwards.
            limits.allow(all.bytes() + all.graph.targets.len() * size_of::<u32>())?;
            space
                .store()
                .sweep(first..space.expanded().min(first + BATCH), part)
                .into_iter()
                .for_each(|part| all.add(part));
        }
        all.add(Part { degrees: vec![1], targets: vec![sink], movers: vec![NO_MOVER], marks: vec![required] });
        Ok(all)
    }

    fn add(&mut self, part: Part) {
        let mut end = self.graph.targets.len();
        for degree in part.degrees {
            end += degree;
            self.graph.starts.push(end);
        }
        self.graph.targets.extend(part.targets);
        self.movers.extend(part.movers);
        self.marks.extend(part.marks);
    }

    pub(super) fn bytes(&self) -> usize {
        self.space.bytes()
            + self.movers.len() * (size_of::<u32>() + 1)
            + self.marks.len() * (size_of::<u64>() + size_of::<usize>())
    }

    pub(super) fn marks(&self, (node, edge): Edge) -> u128 {
        (self.marks[node as usize] | 1_u64.unbounded_shl(self.movers[edge].into())).into()
    }

    /// By node: whether `condition` holds; at the sink, `unknown`.
    pub(super) fn label(&self, condition: &Expr, unknown: bool) -> Vec<bool> {
        let test = self.space.program().layout.test(condition);
        let mut labels = label(self.space, |state| test.holds(state));
        labels.push(unknown);
        labels
    }

    /// Adds to `goal` the nodes with a path to it through `allowed` ones.
    pub(super) fn reaching(&self, allowed: impl Fn(u32) -> bool, mut goal: Vec<bool>) -> Vec<bool> {
        let reversed = self.reversed.get_or_init(|| self.graph.reversed());
        let mut stack: Vec<u32> = (0..=self.sink).filter(|&node| goal[node as usize]).collect();
        while let Some(node) = stack.pop() {
            stack.extend(
                reversed
                    .successors(node)
                    .iter()
                    .filter(|&&earlier| allowed(earlier) && !std::mem::replace(&mut goal[earlier as usize], true)),
            );
        }
        goal
    }

    /// The fair components among `allowed` nodes, and the nodes from which a fair run stays among those.
    pub(super) fn staying(&self, allowed: impl Fn(u32) -> bool + Copy) -> (Vec<u32>, Vec<bool>) {
        let components = self
            .graph
            .fair_components(allowed, &Fairness { required: self.required.into(), marks: &|edge| self.marks(edge) });
        let nodes = self.reaching(allowed, components.iter().map(|&component| component != NONE).collect());
        (components, nodes)
    }

    /// Whether a fair run starts at `node`. Weak fairness alone never rules one out.
    pub(super) fn is_fair(&self, node: u32) -> bool {
        !self.has_justice || self.fair.get_or_init(|| self.staying(|_| true).1)[node as usize]
    }

    /// The run along `stem` and then, for ever, `cycle`.
    pub(super) fn run(&self, stem: &[Edge], cycle: &[Edge]) -> Run {
        let mut scratch = Scratch::default();
        let mut step = |&(node, edge): &Edge| {
            let state = (node != self.sink).then(|| self.space.store().get(node as usize))?;
            self.space.rules.successors(&state, &mut Vec::new(), &mut scratch);
            scratch.outcomes.enabled().nth(edge - self.graph.edges(node).start)
        };
        let mut steps: Vec<usize> = stem.iter().filter_map(&mut step).collect();
        // Only a run that has ended repeats a state without a step.
        let ends = steps.len() < stem.len() || !cycle.is_empty();
        let cycle_start = ends.then_some(steps.len());
        steps.extend(cycle.iter().filter_map(step));
        self.space.rules.lift(Run { steps, cycle: cycle_start }, None)
    }
}

/// By state that was expanded: whether it passes `test`.
fn label(space: &Space<'_>, test: impl Fn(&[u64]) -> bool + Sync) -> Vec<bool> {
    let width = space.store().width();
    space
        .store()
        .sweep(0..space.expanded(), |_, states| states.chunks_exact(width).map(&test).collect::<Vec<_>>())
        .concat()
}
