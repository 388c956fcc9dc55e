//! The reachable states of a model as one set, and the graph over them that formulas speak of.
//!
//! As in the explicit graph, a sink stands for all that lies past a cut, and a run that ends repeats its last state.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::encoding::Encoding;
use super::forest::Node;
use super::relations::Steps;
use super::terms::Term;
use crate::check::limits::Stop;
use crate::check::numbers::StepFacts;
use crate::check::program::{Outcomes, Program};
use crate::model::Expr;

/// The search for shortest runs may take this much work in all, and as much again as the states took to reach,
/// but at most half of the memory that is left.
const WORK_FOR_SHORTEST: usize = 1 << 23;

/// Nodes of the graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::check) struct States {
    pub(super) inner: Node,
    pub(super) has_sink: bool,
}

impl States {
    pub(super) const NONE: Self = Self::of(Node::EMPTY);
    pub(super) const SINK: Self = Self { inner: Node::EMPTY, has_sink: true };

    pub(super) const fn of(inner: Node) -> Self {
        Self { inner, has_sink: false }
    }
}

/// What a fair cycle must have.
#[derive(Clone)]
pub(super) struct Duty {
    /// One of these states will do.
    pub(super) states: States,
    /// So will a move of this process.
    pub(super) mover: Option<(usize, Steps)>,
}

pub(in crate::check) struct Graph<'a> {
    pub(super) encoding: Encoding<'a>,
    /// The interpreter, which names the steps of a run.
    program: Program<'a>,
    /// The sink, if the first state is faulty.
    pub(super) initial: States,
    /// The reachable states that meet every invariant.
    pub(super) sound: Node,
    /// The other reachable states.
    pub(super) faulty: Node,
    /// By claim: the states in which a step fails it.
    pub(super) failing: FxHashMap<usize, Node>,
    /// The states with an edge to the sink.
    pub(super) cut: Node,
    /// By mark: whether some state sets it.
    pub(super) marks: Vec<bool>,
    /// How much more work may go into making runs as short as can be.
    pub(super) patience: usize,
    ends: Option<Node>,
    duties: Option<Vec<Duty>>,
}

/// What a search for all states finds.
pub(super) struct Reached {
    start: Node,
    sound: Node,
    faulty: Node,
    failing: FxHashMap<usize, Node>,
    cut: Node,
    marks: Vec<bool>,
}

impl Reached {
    pub(super) fn search(encoding: &mut Encoding<'_>) -> Result<Self, Stop> {
        let initial = encoding.initial();
        let Encoding { diagrams, effects, invariants, changes, numbers, .. } = encoding;
        let start = diagrams.forest.only(&initial)?;
        let bound = diagrams.terms.all(&invariants.iter().map(|(_, holds)| *holds).collect_vec());
        let sound = diagrams.filter(0, start, bound)?;
        let sound = diagrams.saturate(0, sound, bound, changes)?;
        let next = if bound == Term::TRUE { Node::EMPTY } else { diagrams.after(0, sound, changes)? };
        let next = diagrams.forest.union(next, start)?;
        let faulty = diagrams.forest.minus(next, sound)?;

        let layers = diagrams.forest.layers(sound);
        let mut occurs = |condition: Term| {
            let level = diagrams.terms.top(condition).min(layers.len().saturating_sub(1) as u32);
            let nodes = layers.get(level as usize).into_iter().flatten();
            nodes.map(|&node| diagrams.meets(level, node, condition)).process_results(|mut all| all.contains(&true))
        };
        let mut marks = vec![false; numbers.marks()];
        let mut failures = Vec::new();
        for effect in &*effects {
            marks[effect.step] = marks[effect.step] || occurs(effect.guard)?;
            for &(mark, condition) in &effect.warnings {
                marks[mark] = marks[mark] || occurs(condition)?;
            }
            for &(claim, condition) in &effect.failures {
                if occurs(condition)? {
                    marks[effect.step] = true;
                    failures.push((claim, condition));
                }
            }
        }

        let mut cut = diagrams.before(0, sound, faulty, changes)?;
        let mut failing = FxHashMap::default();
        for (claim, group) in &failures.into_iter().sorted().chunk_by(|(claim, _)| *claim) {
            let fails = diagrams.terms.any(&group.map(|(_, condition)| condition).collect_vec());
            let states = diagrams.filter(0, sound, fails)?;
            cut = diagrams.forest.union(cut, states)?;
            failing.insert(claim, states);
        }
        Ok(Self { start, sound, faulty, failing, cut, marks })
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(encoding: Encoding<'a>, reached: Reached) -> Self {
        let Reached { start, sound, faulty, failing, cut, marks } = reached;
        let meter = encoding.diagrams.meter;
        Self {
            program: Program::interpreted(encoding.model, encoding.numbers),
            initial: if sound == Node::EMPTY { States::SINK } else { States::of(start) },
            patience: (WORK_FOR_SHORTEST + meter.work()).min(meter.affordable() / 2),
            ends: None,
            duties: None,
            encoding,
            sound,
            faulty,
            failing,
            cut,
            marks,
        }
    }

    pub(super) fn all(&self) -> States {
        States { inner: self.sound, has_sink: true }
    }

    /// Where `condition` holds; at the sink, `unknown`.
    pub(super) fn label(&mut self, condition: &Expr, unknown: bool) -> Result<States, Stop> {
        let condition = self.encoding.term(condition);
        Ok(States { inner: self.encoding.diagrams.filter(0, self.sound, condition)?, has_sink: unknown })
    }

    pub(super) fn union(&mut self, first: States, second: States) -> Result<States, Stop> {
        let inner = self.encoding.diagrams.forest.union(first.inner, second.inner)?;
        Ok(States { inner, has_sink: first.has_sink || second.has_sink })
    }

    pub(super) fn meet(&mut self, first: States, second: States) -> Result<States, Stop> {
        let inner = self.encoding.diagrams.forest.meet(first.inner, second.inner)?;
        Ok(States { inner, has_sink: first.has_sink && second.has_sink })
    }

    pub(super) fn minus(&mut self, first: States, second: States) -> Result<States, Stop> {
        let inner = self.encoding.diagrams.forest.minus(first.inner, second.inner)?;
        Ok(States { inner, has_sink: first.has_sink && !second.has_sink })
    }

    /// One node of a set that is not empty.
    pub(super) fn pick(&mut self, states: States) -> Result<States, Stop> {
        if states.inner == Node::EMPTY {
            return Ok(States::SINK);
        }
        let forest = &mut self.encoding.diagrams.forest;
        let values = forest.first_path(states.inner).map(|edge| edge.value).collect_vec();
        Ok(States::of(forest.only(&values)?))
    }

    /// The states in which a step of `process` that `counts` is enabled. One that fails is.
    pub(super) fn enabling(&mut self, process: usize, counts: impl Fn(StepFacts) -> bool) -> Result<Node, Stop> {
        let positions = self.encoding.effects_of(process);
        let Encoding { diagrams, effects, numbers, .. } = &mut self.encoding;
        let mut conditions = Vec::new();
        for effect in effects[positions].iter().filter(|effect| counts(numbers.steps[effect.step])) {
            let failures = effect.failures.iter().filter(|(claim, _)| self.failing.contains_key(claim));
            conditions.extend(failures.map(|(_, condition)| *condition).chain([effect.guard]));
        }
        let is_enabled = diagrams.terms.any(&conditions);
        diagrams.filter(0, self.sound, is_enabled)
    }

    /// The nodes that have no step, and an edge to themselves instead.
    fn ends(&mut self) -> Result<States, Stop> {
        if self.ends.is_none() {
            let diagrams = &mut self.encoding.diagrams;
            let moving = diagrams.before(0, self.sound, self.sound, &self.encoding.steps)?;
            let moving = diagrams.forest.union(moving, self.cut)?;
            self.ends = Some(diagrams.forest.minus(self.sound, moving)?);
        }
        Ok(States { inner: self.ends.unwrap_or(Node::EMPTY), has_sink: true })
    }

    pub(super) fn duties(&mut self) -> Result<Vec<Duty>, Stop> {
        if let Some(duties) = &self.duties {
            return Ok(duties.clone());
        }
        let model = self.encoding.model;
        let mut duties = Vec::new();
        for (condition, _) in &model.justice {
            duties.push(Duty { states: self.label(condition, true)?, mover: None });
        }
        for process in model.processes.iter().positions(|process| process.fair && !model.unfair) {
            let bound = self.enabling(process, |step| !step.idle && !step.optional)?;
            let states = self.minus(self.all(), States::of(bound))?;
            let positions = self.encoding.effects_of(process);
            let Encoding { diagrams, effects, numbers, .. } = &mut self.encoding;
            let moves = effects[positions].iter().filter(|effect| !numbers.steps[effect.step].idle);
            let mover = Some((process, diagrams.relations.steps(moves, &diagrams.terms)));
            duties.extend((bound != Node::EMPTY).then_some(Duty { states, mover }));
        }
        Ok(self.duties.insert(duties).clone())
    }

    /// The nodes of `within` with an edge into `goal`. With `only`, just those steps count.
    pub(super) fn before(&mut self, within: States, goal: States, only: Option<&Steps>) -> Result<States, Stop> {
        let steps = only.unwrap_or(&self.encoding.steps);
        let found = States::of(self.encoding.diagrams.before(0, within.inner, goal.inner, steps)?);
        if only.is_some() {
            return Ok(found);
        }
        let ends = self.ends()?;
        let staying = self.meet(goal, ends)?;
        let others = self.union(staying, States::of(if goal.has_sink { self.cut } else { Node::EMPTY }))?;
        let others = self.meet(others, within)?;
        self.union(found, others)
    }

    /// The nodes of `within` at the end of an edge from `source`. With `only`, just those steps count.
    pub(super) fn after(&mut self, source: States, within: States, only: Option<&Steps>) -> Result<States, Stop> {
        let steps = only.unwrap_or(&self.encoding.steps);
        let mut found = States::of(self.encoding.diagrams.after(0, source.inner, steps)?);
        if only.is_none() {
            let ends = self.ends()?;
            let staying = self.meet(source, ends)?;
            found.has_sink = self.meet(source, States::of(self.cut))? != States::NONE;
            found = self.union(found, staying)?;
        }
        self.meet(found, within)
    }

    /// Adds to `goal` the nodes with a path to it through those of `allowed`.
    pub(super) fn reaching(&mut self, allowed: States, mut goal: States) -> Result<States, Stop> {
        if goal.has_sink {
            let cut = self.meet(allowed, States::of(self.cut))?;
            goal = self.union(goal, cut)?;
        }
        let Encoding { diagrams, changes, .. } = &mut self.encoding;
        let within = diagrams.forest.union(allowed.inner, goal.inner)?;
        Ok(States { inner: diagrams.reaching(0, within, goal.inner, changes)?, ..goal })
    }

    /// The only state of `node`, as the interpreter holds it.
    fn packed(&self, node: Node) -> Vec<u64> {
        let Encoding { diagrams, order, .. } = &self.encoding;
        let layout = &self.program.layout;
        let mut state = layout.initial.clone();
        for (edge, &slot) in diagrams.forest.first_path(node).zip(order) {
            let value = diagrams.terms.value(edge.value).expect("the value of an edge is a constant");
            layout.at(slot).set(&mut state, value as i64);
        }
        state
    }

    /// The step along the edge between two nodes, if it has one; a move of `mover`, if there is a choice.
    pub(super) fn step(&self, from: States, to: States, mover: Option<usize>) -> Option<usize> {
        let (outcomes, successors) = self.outcomes((!from.has_sink).then_some(from.inner)?);
        let wanted = (!to.has_sink).then(|| self.packed(to.inner));
        let is_wanted = |next: &[u64]| wanted.as_ref().map_or_else(|| self.program.is_faulty(next), |to| to == next);
        let leading = successors.chunks_exact(self.program.layout.width()).positions(is_wanted);
        let failing = outcomes.failures.iter().filter_map(|failure| failure.step).filter(|_| to.has_sink);
        let steps = leading.map(|position| outcomes.steps[position]).chain(failing).map(|step| step as usize);
        steps.min_by_key(|&step| (self.mover(step) != mover && mover.is_some(), step))
    }

    /// The process that a step moves.
    pub(super) fn mover(&self, step: usize) -> Option<usize> {
        let facts = self.encoding.numbers.steps[step];
        (!facts.idle).then_some(facts.process as usize)
    }

    /// A step that fails `claim` in the only state of `node`.
    pub(super) fn failing_step(&self, node: Node, claim: usize) -> Option<usize> {
        let failures = self.outcomes(node).0.failures.into_iter().filter(|failure| failure.claim as usize == claim);
        failures.filter_map(|failure| failure.step).min().map(|step| step as usize)
    }

    fn outcomes(&self, node: Node) -> (Outcomes, Vec<u64>) {
        let mut outcomes = Outcomes::default();
        let mut successors = Vec::new();
        self.program.successors(&self.packed(node), &mut successors, &mut outcomes);
        (outcomes, successors)
    }
}
