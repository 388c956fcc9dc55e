//! LTL and CTL on the symbolic graph.

use super::graph::{Graph, States};
use super::paths::Path;
use super::product::{Arrow, Only, Product, Sets};
use crate::check::automaton::Automaton;
use crate::check::ctl::Structure;
use crate::check::cycles::{self, Edge, Fairness, NONE};
use crate::check::limits::Stop;
use crate::model::{Expr, Run};

/// A run on which `formula` is false: a finite one if a prefix settles it, else a fair lasso.
/// Without `fairly`, only a finite run is looked for, and it need not go on to a fair one.
pub(super) fn counterexample(graph: &mut Graph<'_>, formula: &Expr, fairly: bool) -> Result<Option<Path>, Stop> {
    let automaton = Automaton::refuting(formula)?;
    // Nothing is known past a cut, so no atom holds at the sink.
    let atoms = automaton.atoms.iter().map(|atom| graph.label(atom, false)).collect::<Result<Vec<_>, _>>()?;
    let size = automaton.transitions.len();
    let mut arrows = Vec::new();
    let mut settled = vec![States::NONE; size];
    for (from, transitions) in automaton.transitions.iter().enumerate() {
        for transition in transitions {
            let label = transition.atoms.iter().try_fold(graph.all(), |label, &atom| graph.meet(label, atoms[atom]))?;
            match transition.target {
                _ if label == States::NONE => {}
                Some(to) => arrows.push(Arrow { from, to, label, postponed: transition.postponed }),
                None => {
                    let label = if fairly { graph.fair(label)? } else { label };
                    settled[from] = graph.union(settled[from], label)?;
                }
            }
        }
    }
    let mut path = Path::at(graph.initial);
    let mut product = Product { graph, size, arrows };
    if leads_to(&mut product, &mut path, &settled)? {
        return Ok(Some(path));
    }
    if !fairly {
        return Ok(None);
    }

    let components = accepting_components(&product.arrows, size, automaton.marks);
    let is_inner = |arrow: &Arrow| components[arrow.from] != NONE && components[arrow.from] == components[arrow.to];
    let inner = product.arrows.iter().copied().filter(is_inner).collect();
    let arrows = std::mem::replace(&mut product.arrows, inner);
    let mut candidates = product.everywhere(States::NONE);
    for arrow in &product.arrows {
        candidates[arrow.from] = product.graph.union(candidates[arrow.from], arrow.label)?;
    }
    let needs = product.needs(automaton.marks)?;
    let fair = product.staying(candidates, &needs)?;
    let inner = std::mem::replace(&mut product.arrows, arrows);
    if !leads_to(&mut product, &mut path, &fair)? {
        return Ok(None);
    }
    product.arrows = inner;
    product.circle(&mut path, fair, &needs)?;
    Ok(Some(path))
}

/// Goes on to `goal`, if that can be done.
fn leads_to(product: &mut Product<'_, '_>, path: &mut Path, goal: &Sets) -> Result<bool, Stop> {
    let all = product.everywhere(product.graph.all());
    let sources = product.reaching(&all, goal.clone())?;
    let is_possible = product.overlap(&product.only(path.end()), &sources)?;
    if is_possible {
        product.walk(path, &all, goal)?;
    }
    Ok(is_possible)
}

/// By state of an automaton: the number of its component, if a cycle there keeps every promise.
fn accepting_components(arrows: &[Arrow], size: usize, marks: u64) -> Vec<u32> {
    let graph = cycles::Graph {
        starts: (0..=size).map(|state| arrows.partition_point(|arrow| arrow.from < state)).collect(),
        targets: arrows.iter().map(|arrow| arrow.to as u32).collect(),
    };
    let kept = |(_, edge): Edge| u128::from(!arrows[edge].postponed);
    graph.fair_components(|_| true, &Fairness { required: marks.into(), marks: &kept })
}

impl Structure for Graph<'_> {
    type Set = States;
    type Path = Path;

    fn label(&mut self, condition: &Expr, unknown: bool) -> Result<States, Stop> {
        Graph::label(self, condition, unknown)
    }

    fn complement(&mut self, set: States) -> Result<States, Stop> {
        self.minus(self.all(), set)
    }

    fn both(&mut self, first: States, second: States) -> Result<States, Stop> {
        self.meet(first, second)
    }

    fn either(&mut self, first: States, second: States) -> Result<States, Stop> {
        self.union(first, second)
    }

    fn fair(&mut self, set: States) -> Result<States, Stop> {
        if self.encoding.model.justice.is_empty() {
            return Ok(set);
        }
        let fair = self.always(&self.all())?;
        self.meet(set, fair)
    }

    fn next(&mut self, goal: &States) -> Result<States, Stop> {
        self.before(self.all(), *goal, None)
    }

    fn until(&mut self, allowed: Option<&States>, goal: States) -> Result<States, Stop> {
        self.reaching(allowed.copied().unwrap_or(self.all()), goal)
    }

    fn always(&mut self, inside: &States) -> Result<States, Stop> {
        let mut product = Product::plain(self);
        let needs = product.needs(0)?;
        Ok(product.staying(vec![*inside], &needs)?[0])
    }

    fn start(&self) -> Path {
        Path::at(self.initial)
    }

    fn ends_in(&mut self, path: &Path, set: &States) -> Result<bool, Stop> {
        Ok(self.meet(path.end().node, *set)? != States::NONE)
    }

    fn cross(&mut self, path: &mut Path, goal: &States) -> Result<(), Stop> {
        Product::plain(self).cross(path, &vec![*goal], Only::default(), None)
    }

    fn walk(&mut self, path: &mut Path, allowed: Option<&States>, goal: &States) -> Result<(), Stop> {
        let within = self.union(allowed.copied().unwrap_or(self.all()), *goal)?;
        Product::plain(self).walk(path, &vec![within], &vec![*goal])
    }

    fn circle(&mut self, path: &mut Path, inside: &States) -> Result<(), Stop> {
        let fair = self.always(inside)?;
        let mut product = Product::plain(self);
        let needs = product.needs(0)?;
        product.circle(path, vec![fair], &needs)
    }

    fn run(&self, path: &Path) -> Run {
        path.run()
    }
}
