//! Guesses from a bounded set of samples, tests the guesses on all, and guesses again with the samples that broke one.

use itertools::Itertools;
use rayon::prelude::*;

use super::guess::guess;
pub(crate) use super::sample::Trace;
use super::sample::{Reservoir, Sample};
use super::term::Term;
use crate::analysis::java::points::Point;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Result;
use crate::ir::javaml::claim::Claim;

const KEPT: usize = 1500;
/// The first samples are kept as well, since one long run could crowd out many short ones.
const EARLY: u64 = 300;
const COUNTEREXAMPLES: usize = 60;
const ROUNDS: usize = 6;

/// What was found at one point.
#[derive(Default)]
pub(crate) struct Finding {
    pub(crate) samples: u64,
    /// How many samples lack the elements of an array.
    pub(crate) abridged: u64,
    pub(crate) jml: Vec<String>,
}

/// One finding for each point. No sample of the trace breaks any of them.
pub(crate) fn infer(points: &[Point], trace: &dyn Trace) -> Result<Vec<Finding>> {
    let mut findings = points.iter().map(|_| Finding::default()).collect_vec();
    let mut pools = points.iter().map(|_| (Reservoir::new(EARLY as usize), Reservoir::new(KEPT))).collect_vec();
    let has_elements = |point: &Point, column: usize| point.watched[column].ty.element().is_some_and(Ty::is_integral);
    let arrays = points
        .iter()
        .map(|point| (0..point.watched.len()).filter(|&column| has_elements(point, column)).collect_vec())
        .collect_vec();
    trace.each(&mut |point, sample| {
        let finding = &mut findings[point];
        let (early, fair) = &mut pools[point];
        finding.samples += 1;
        finding.abridged +=
            u64::from(arrays[point].iter().any(|&column| sample.values[column] > 0 && sample.array(column).is_none()));
        fair.offer(sample);
        if finding.samples <= EARLY {
            early.offer(sample);
        }
    })?;
    let is_whole = pools.iter().map(|(_, fair)| fair.is_whole()).collect_vec();
    let mut kept = pools
        .into_iter()
        .map(|(early, fair)| fair.into_samples().chain(early.into_samples()).unique().collect_vec())
        .collect_vec();

    let mut guesses: Vec<Vec<Term>> = vec![Vec::new(); points.len()];
    let mut is_open = vec![true; points.len()];
    for round in 1..=ROUNDS {
        guesses.par_iter_mut().enumerate().filter(|(point, _)| is_open[*point]).for_each(|(point, guesses)| {
            // The point before a loop's head counts how often the loop started.
            let runs = findings[point - usize::from(points[point].claim == Claim::LoopInvariant)].samples;
            *guesses = guess(&points[point], &kept[point], findings[point].samples, runs);
        });
        let mut broken = guesses
            .iter()
            .enumerate()
            .map(|(point, guesses)| {
                let to_test = if is_open[point] && !is_whole[point] { guesses.len() } else { 0 };
                (0..to_test).map(|_| Reservoir::new(COUNTEREXAMPLES)).collect_vec()
            })
            .collect_vec();
        if broken.iter().any(|tests| !tests.is_empty()) {
            trace.each(&mut |point, sample| {
                let tests = guesses[point].iter().zip(&mut broken[point]);
                tests.filter(|(guess, _)| guess.is_broken_by(sample)).for_each(|(_, broken)| broken.offer(sample));
            })?;
        }
        for (point, broken) in broken.into_iter().enumerate() {
            let found: Vec<Sample> = broken.into_iter().flat_map(Reservoir::into_samples).unique().collect();
            is_open[point] = !found.is_empty() && round < ROUNDS;
            guesses[point].retain(|guess| !found.iter().any(|sample| guess.is_broken_by(sample)));
            kept[point].splice(0..0, found);
        }
    }
    for (number, point) in points.iter().enumerate() {
        findings[number].jml = guesses[number].iter().map(|guess| guess.jml(&point.watched, &point.index)).collect();
    }
    // What holds at a loop's head need not be said again beside it.
    for head in points.iter().positions(|point| point.claim == Claim::LoopInvariant) {
        let said = findings[head].jml.clone();
        for beside in [head - 1, head + 1]
            .into_iter()
            .filter(|&other| points.get(other).is_some_and(|other| other.subject == points[head].subject))
        {
            findings[beside].jml.retain(|jml| !said.contains(jml));
        }
    }
    Ok(findings)
}
