//! Gives forks and joins their meaning. Branches that are drawn without regions get them, and a join is the end of each.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::sketch::{Arrow, Bar, Sketch, Tip};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::ir::view::StateKind;

/// Each costs a search of the arrows.
const MOST_BARS: usize = 200;

pub(super) fn resolve(sketch: &mut Sketch) -> Result<()> {
    let bars = sketch.nodes.values().positions(|node| node.bar != Bar::None).collect_vec();
    if let Some(&bar) = bars.get(MOST_BARS) {
        return crate::diagnostic::fail(
            sketch.nodes[bar].state.place,
            format!("this diagram is past the limit of {MOST_BARS} forks and joins"),
        );
    }
    // People draw either bar for either purpose.
    for &bar in &bars {
        let count = |end: fn(&Arrow) -> Tip| sketch.arrows.iter().filter(|arrow| end(arrow) == Tip::State(bar)).count();
        sketch.nodes[bar].bar = match (count(|it| it.to), count(|it| it.from), sketch.nodes[bar].bar) {
            (2.., 2.., Bar::Join) => return Err(unclear(sketch, bar, "both joins and forks")),
            (_, 2.., _) => Bar::Fork,
            (2.., _, _) => Bar::Join,
            _ => Bar::None,
        };
        sketch.nodes[bar].state.kind = Some(StateKind::Choice);
    }
    for &fork in bars.iter().filter(|&&bar| sketch.nodes[bar].bar == Bar::Fork).collect_vec() {
        let targets = ends(sketch, fork, |it| (it.from, it.to))?;
        if parallel_around(sketch, &targets).is_none() {
            make_regions(sketch, fork, &targets)?;
        }
    }
    bars.iter()
        .filter(|&&bar| sketch.nodes[bar].bar == Bar::Join)
        .collect_vec()
        .into_iter()
        .try_for_each(|&it| join(sketch, it))
}

fn unclear(sketch: &Sketch, bar: usize, why: &str) -> Errors {
    let state = &sketch.nodes[bar].state;
    let error = Diagnostic::error(state.place, format!("the bar `{}` {why}", state.name));
    error.hint("draw the branches as the regions of one state, with `--` between them").into()
}

/// The states at the far ends of the arrows whose near end is the bar.
fn ends(sketch: &Sketch, bar: usize, near_and_far: fn(&Arrow) -> (Tip, Tip)) -> Result<Vec<usize>> {
    let far = sketch.arrows.iter().map(near_and_far).filter(|(near, _)| *near == Tip::State(bar));
    far.map(|(_, far)| {
        if let Tip::State(state) = far { Ok(state) } else { Err(unclear(sketch, bar, "has a branch with no state")) }
    })
    .collect()
}

/// The parallel state that has each of `states` in a region of its own, and those regions.
fn parallel_around(sketch: &Sketch, states: &[usize]) -> Option<(usize, Vec<usize>)> {
    let is_parallel = |&outer: &usize| sketch.nodes[outer].state.kind == Some(StateKind::Parallel);
    sketch.outwards(*states.first()?).filter(is_parallel).find_map(|outer| {
        let region = |&state: &usize| sketch.outwards(state).find(|&it| sketch.nodes[it].state.parent == Some(outer));
        let regions: Vec<usize> = states.iter().map(region).collect::<Option<_>>()?;
        regions.iter().all_unique().then_some((outer, regions))
    })
}

/// Makes the fork a parallel state, with a region for all that each branch leads to before its join.
fn make_regions(sketch: &mut Sketch, fork: usize, targets: &[usize]) -> Result<()> {
    let level = sketch.nodes[fork].state.parent;
    let peer = |state: usize| sketch.outwards(state).find(|&it| sketch.nodes[it].state.parent == level);
    let links = sketch.arrows.iter().filter_map(|arrow| match (arrow.from, arrow.to) {
        (Tip::State(from), Tip::State(to)) => peer(from).zip(peer(to)),
        _ => None,
    });
    let links = links.into_group_map();
    let mut branches = Vec::new();
    for &target in targets {
        let mut found = Vec::from_iter(peer(target));
        let mut seen: FxHashSet<usize> = found.iter().copied().collect();
        while let Some(state) = found.pop() {
            let nexts = links.get(&state).into_iter().flatten().filter(|&&next| sketch.nodes[next].bar != Bar::Join);
            found.extend(nexts.filter(|&&next| seen.insert(next)));
        }
        branches.push(seen);
    }
    let is_tangled =
        |branch: &FxHashSet<usize>| branch.is_empty() || branch.iter().any(|&it| sketch.nodes[it].bar != Bar::None);
    if branches.iter().any(is_tangled) || !branches.iter().flatten().all_unique() {
        return Err(unclear(sketch, fork, "has branches that meet without a join, or fork again"));
    }
    let place = sketch.nodes[fork].state.place;
    sketch.nodes[fork].bar = Bar::None;
    let mut regions = Vec::new();
    for (branch, number) in branches.iter().zip(1..) {
        let region = sketch.region(fork, number, place)?;
        branch.iter().for_each(|&state| sketch.nodes[state].state.parent = Some(region));
        regions.push(region);
    }
    let mut unused = regions.iter();
    for arrow in &mut sketch.arrows {
        match (arrow.from, arrow.to) {
            (Tip::State(from), _) if from == fork => arrow.from = Tip::Point(unused.next().copied()),
            // A branch that ends does not end the others.
            (Tip::State(from), Tip::Point(of)) if of == level => {
                let own = branches.iter().position(|branch| branch.contains(&from));
                arrow.to = Tip::Point(own.map(|at| regions[at]).or(level));
            }
            _ => {}
        }
    }
    Ok(())
}

fn join(sketch: &mut Sketch, bar: usize) -> Result<()> {
    let sources = ends(sketch, bar, |it| (it.to, it.from))?.into_iter().unique().collect_vec();
    let Some((parallel, regions)) = parallel_around(sketch, &sources) else {
        return Err(unclear(sketch, bar, "joins states that are never active together"));
    };
    let count = sketch.nodes.values().filter(|node| node.state.parent == Some(parallel)).count();
    let ends_otherwise = |arrow: &Arrow| regions.iter().any(|&region| arrow.to == Tip::Point(Some(region)));
    if count > regions.len() || sketch.arrows.iter().any(ends_otherwise) || sketch.outwards(bar).contains(&parallel) {
        return Err(unclear(sketch, bar, "is not the one end of every region"));
    }
    for arrow in sketch.arrows.iter_mut().filter(|arrow| arrow.to == Tip::State(bar)) {
        let own = sources.iter().position(|&source| arrow.from == Tip::State(source));
        arrow.to = Tip::Point(own.map(|at| regions[at]));
    }
    let place: Place = sketch.nodes[bar].state.place;
    sketch.arrows.push(Arrow { place, from: Tip::State(parallel), to: Tip::State(bar), label: String::new() });
    sketch.nodes[bar].bar = Bar::None;
    Ok(())
}
