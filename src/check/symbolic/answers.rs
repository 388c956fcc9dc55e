//! Answers each claim of a model from its symbolic graph.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::forest::Node;
use super::formulas;
use super::graph::{Graph, States};
use super::paths::Path;
use crate::check::ctl::{self, Structure};
use crate::check::layout::Slot;
use crate::check::limits::Stop;
use crate::check::{coverage, vacuity};
use crate::model::verdict::Method;
use crate::model::{Answer, Assertion, Findings, Form, MOST_SHOWN_STEPS, ProcessId, Run, VarId};

/// An answer, and whether its run may be longer than it need be.
struct Decided {
    answer: Answer,
    is_roundabout: bool,
}

impl Decided {
    fn of(truth: bool, path: Option<Path>) -> Self {
        let is_roundabout = path.as_ref().is_some_and(|path| path.is_roundabout && path.cycle.is_none());
        Self { answer: Answer::of(truth, path.as_ref().map(Path::run)), is_roundabout }
    }
}

/// Fails only at the end of a turn. After another stop, the claims that are left have no answer.
pub(super) fn findings(graph: &mut Graph<'_>) -> Result<Findings, Stop> {
    let model = graph.encoding.model;
    let numbers = graph.encoding.numbers;
    let forest = &graph.encoding.diagrams.forest;
    let states = forest.count(graph.sound) + forest.count(graph.faulty);
    let mut findings = Findings { states, method: Some(Method::Symbolic), ..Findings::default() };
    let mut shown = 0;
    for (number, claim) in numbers.claims.iter().enumerate() {
        let Decided { mut answer, is_roundabout } = match decide(graph, number, claim) {
            Ok(decided) => decided,
            Err(Stop::Turn) => return Err(Stop::Turn),
            Err(stop) => Decided { answer: Answer::Unknown(Some(stop.to_string())), is_roundabout: false },
        };
        if let Answer::True(run) | Answer::False(run) = &mut answer
            && claim.goal(!model.justice.is_empty()).is_some()
        {
            if let Some(Run { steps, .. }) = run.take_if(|_| shown >= MOST_SHOWN_STEPS) {
                let end = findings.unshown.add(0, steps);
                findings.unshown.ends.insert(number, end);
            }
            shown += run.as_ref().map_or(0, |run| run.steps.len());
        }
        findings.roundabout.extend(is_roundabout.then_some(number));
        findings.answers.push(answer);
    }

    // Past a cut, what looks unreachable may not be.
    if graph.cut == Node::EMPTY && graph.faulty == Node::EMPTY {
        let seen = values(graph);
        let has = |variable: VarId, value: i64| seen.contains(&(variable, value.into()));
        (findings.warnings, findings.dead) = coverage::gaps(model, &graph.marks, has);
        let mut is_over = false;
        let mut holds = |claim: &Assertion| {
            let decided = decide_formula(graph, claim);
            is_over |= decided.as_ref().is_err_and(|stop| *stop == Stop::Turn);
            matches!(decided, Ok(Decided { answer: Answer::True(_), .. }))
        };
        findings.warnings.extend(vacuity::warnings(&numbers.claims, &findings.answers, &mut holds));
        if is_over {
            return Err(Stop::Turn);
        }
    }
    findings.warnings.extend(numbers.raised(&graph.marks));
    Ok(findings)
}

fn decide(graph: &mut Graph<'_>, number: usize, claim: &Assertion) -> Result<Decided, Stop> {
    let path = match claim.form {
        Form::Always => counterexample(graph, number)?,
        Form::Stuck(process) => stuck(graph, claim, process)?,
        Form::Reach | Form::Ltl | Form::Ctl => return decide_formula(graph, claim),
    };
    Ok(Decided::of(path.is_none(), path))
}

fn decide_formula(graph: &mut Graph<'_>, claim: &Assertion) -> Result<Decided, Stop> {
    if let Some(goal) = claim.goal(!graph.encoding.model.justice.is_empty()) {
        let states = graph.label(&goal.condition, false)?;
        let path = path_to(graph, states.inner)?;
        return Ok(Decided::of(path.is_some() == goal.proves, path));
    }
    Ok(match claim.form {
        Form::Ctl => Decided { answer: ctl::decide(graph, &claim.expr)?, is_roundabout: false },
        Form::Reach => {
            let path = formulas::counterexample(graph, &claim.never_reached(), false)?;
            Decided::of(path.is_some(), path)
        }
        Form::Ltl => {
            let path = formulas::counterexample(graph, &claim.expr, true)?;
            Decided::of(path.is_none(), path)
        }
        Form::Always | Form::Stuck(_) => unreachable!("these are no formulas"),
    })
}

/// A path to one of `goal`, which are sound states, if there is any.
fn path_to(graph: &mut Graph<'_>, goal: Node) -> Result<Option<Path>, Stop> {
    if goal == Node::EMPTY {
        return Ok(None);
    }
    let mut path = graph.start();
    graph.walk(&mut path, None, &States::of(goal))?;
    Ok(Some(path))
}

/// A path whose last step fails the claim, or leads to a state that does.
fn counterexample(graph: &mut Graph<'_>, claim: usize) -> Result<Option<Path>, Stop> {
    let in_step = graph.failing.get(&claim).copied().unwrap_or(Node::EMPTY);
    let encoding = &mut graph.encoding;
    let diagrams = &mut encoding.diagrams;
    let mut faulty = Node::EMPTY;
    if graph.faulty != Node::EMPTY {
        let own = encoding.invariants.iter().filter(|(number, _)| *number == claim);
        let holds = diagrams.terms.all(&own.map(|(_, holds)| *holds).collect_vec());
        let fails = diagrams.terms.not(holds);
        faulty = diagrams.filter(0, graph.faulty, fails)?;
    }
    if faulty != Node::EMPTY && graph.sound == Node::EMPTY {
        return Ok(Some(graph.start()));
    }
    let near = diagrams.before(0, graph.sound, faulty, &encoding.changes)?;
    let goal = diagrams.forest.union(near, in_step)?;
    let Some(mut path) = path_to(graph, goal)? else { return Ok(None) };
    let mut last = path.end();
    let step = match graph.failing_step(last.node.inner, claim) {
        Some(step) => Some(step),
        None => {
            let next = graph.after(last.node, States::of(faulty), None)?;
            let next = graph.pick(next)?;
            graph.step(std::mem::replace(&mut last.node, next), next, None)
        }
    };
    path.steps.push(step);
    path.points.push(last);
    Ok(Some(path))
}

/// A path to a state in which the process waits, and from which no run moves it. Past a cut, any might.
fn stuck(graph: &mut Graph<'_>, claim: &Assertion, process: ProcessId) -> Result<Option<Path>, Stop> {
    let moving = graph.enabling(process.0, |step| !step.idle)?;
    let waiting = graph.label(&claim.expr, false)?;
    let blocked = graph.minus(waiting, States::of(moving))?;
    if blocked == States::NONE {
        return Ok(None);
    }
    let hopeful = graph.reaching(graph.all(), States { inner: moving, has_sink: true })?;
    let stuck = graph.minus(blocked, hopeful)?;
    path_to(graph, stuck.inner)
}

/// The values that the watched variables take.
fn values(graph: &Graph<'_>) -> FxHashSet<(VarId, i128)> {
    let encoding = &graph.encoding;
    let diagrams = &encoding.diagrams;
    let is_watched = |variable: VarId| coverage::is_watched(encoding.model, variable);
    let watched = (0..encoding.model.variables.len()).map(VarId).filter(|&variable| is_watched(variable));
    let slots = watched.flat_map(|variable| Slot::all_of(encoding.model, variable));
    let mut seen: FxHashSet<_> = slots.map(|slot| (slot.variable, encoding.slots.initial(slot).into())).collect();
    let layers = diagrams.forest.layers(graph.sound);
    for (layer, slot) in layers.iter().zip(&encoding.order).filter(|(_, slot)| is_watched(slot.variable)) {
        let edges = layer.iter().flat_map(|&node| diagrams.forest.edges(node));
        seen.extend(edges.filter_map(|edge| Some((slot.variable, diagrams.terms.value(edge.value)?))));
    }
    seen
}
