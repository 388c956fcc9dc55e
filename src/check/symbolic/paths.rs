//! Finds one path through sets: breadth first while that stays cheap, and otherwise level by level.

use super::graph::States;
use super::product::{Only, Product, Sets};
use crate::check::limits::Stop;
use crate::model::Run;

/// One node of a product.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Point {
    pub(super) state: usize,
    pub(super) node: States,
}

#[derive(Clone)]
pub(in crate::check) struct Path {
    /// It has one more of these than of steps.
    pub(super) points: Vec<Point>,
    /// By edge; one from a state to itself, or from the sink, may have none.
    pub(super) steps: Vec<Option<usize>>,
    /// The edge at which the part that repeats starts.
    pub(super) cycle: Option<usize>,
    /// Whether a shorter path may have been missed.
    pub(super) is_roundabout: bool,
}

impl Path {
    pub(super) fn at(node: States) -> Self {
        Self { points: vec![Point { state: 0, node }], steps: Vec::new(), cycle: None, is_roundabout: false }
    }

    pub(super) fn end(&self) -> Point {
        self.points[self.steps.len()]
    }

    pub(super) fn run(&self) -> Run {
        let (stem, cycle) = self.steps.split_at(self.cycle.unwrap_or(self.steps.len()));
        // Only a run that has ended repeats a state without a step.
        let ends = stem.contains(&None) || !cycle.is_empty();
        let steps = self.steps.iter().flatten().copied().collect();
        Run { steps, cycle: ends.then(|| stem.iter().flatten().count()) }
    }
}

impl Product<'_, '_> {
    pub(super) fn only(&self, point: Point) -> Sets {
        let mut sets = self.everywhere(States::NONE);
        sets[point.state] = point.node;
        sets
    }

    fn pick(&mut self, sets: &Sets) -> Result<Point, Stop> {
        let state = sets.iter().position(|states| *states != States::NONE).expect("a path has a next node");
        Ok(Point { state, node: self.graph.pick(sets[state])? })
    }

    fn extend(&self, path: &mut Path, next: Point, mover: Option<usize>) {
        path.steps.push(self.graph.step(path.end().node, next.node, mover));
        path.points.push(next);
    }

    /// Goes on along one edge, which must be there, into `goal`.
    pub(super) fn cross(
        &mut self,
        path: &mut Path,
        goal: &Sets,
        only: Only<'_>,
        mover: Option<usize>,
    ) -> Result<(), Stop> {
        let next = self.after(&self.only(path.end()), goal, only)?;
        let next = self.pick(&next)?;
        self.extend(path, next, mover);
        Ok(())
    }

    /// Goes on through `within`, which must be possible, to the first node of `goal`.
    pub(super) fn walk(&mut self, path: &mut Path, within: &Sets, goal: &Sets) -> Result<(), Stop> {
        let start = self.only(path.end());
        let rings = match self.breadth_first(start.clone(), within, goal)? {
            Some(rings) => rings,
            None => {
                path.is_roundabout = true;
                self.level_by_level(start, within, goal)?
            }
        };
        let mut rings = &rings[..];
        let mut candidates = goal.clone();
        let mut points = Vec::new();
        loop {
            let first = self.first_overlap(rings, &candidates)?;
            if first == 0 {
                break;
            }
            let found = self.meet(&rings[first], &candidates)?;
            let point = self.pick(&found)?;
            rings = &rings[..first];
            candidates = self.before(&rings[first - 1], &self.only(point), Only::default())?;
            points.push(point);
        }
        points.into_iter().rev().for_each(|point| self.extend(path, point, None));
        Ok(())
    }

    /// Each of `rings` holds those before it, and the last overlaps `sets`.
    fn first_overlap(&mut self, rings: &[Sets], sets: &Sets) -> Result<usize, Stop> {
        let mut open = 0..rings.len() - 1;
        // Breadth first, it is always the last.
        let mut tried = open.end.saturating_sub(1);
        while !open.is_empty() {
            open = if self.overlap(&rings[tried], sets)? { open.start..tried } else { tried + 1..open.end };
            tried = open.start.midpoint(open.end);
        }
        Ok(open.start)
    }

    /// The nodes within each distance, up to that of `goal`; or `None` once patience is at an end.
    fn breadth_first(&mut self, mut seen: Sets, within: &Sets, goal: &Sets) -> Result<Option<Vec<Sets>>, Stop> {
        /// A ring that takes no more work than this is always made.
        const FREE: usize = 1 << 12;
        let meter = self.graph.encoding.diagrams.meter;
        let mut rings = vec![seen.clone()];
        while !self.overlap(&seen, goal)? {
            let before = meter.work();
            let next = self.after(&seen, within, Only::default())?;
            seen = self.union(&seen, &next)?;
            assert!(rings.last() != Some(&seen), "the goal of a walk can be reached");
            rings.push(seen.clone());
            meter.spend(1)?;
            let left = self.graph.patience.checked_sub((meter.work() - before).saturating_sub(FREE));
            self.graph.patience = left.unwrap_or(0);
            if left.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(rings))
    }

    /// Growing sets, each one step of some level from the last, up to one that overlaps `goal`.
    fn level_by_level(&mut self, mut seen: Sets, within: &Sets, goal: &Sets) -> Result<Vec<Sets>, Stop> {
        let encoding = &mut self.graph.encoding;
        let levels = (0..encoding.steps.by_level.len() as u32).rev();
        let levels: Vec<_> =
            levels.map(|level| encoding.diagrams.relations.starting_at(&encoding.steps, level)).collect();
        let mut rings = vec![seen.clone()];
        let mut has_grown = true;
        while !self.overlap(&seen, goal)? {
            // The edges that are no steps are taken only when nothing else adds a node.
            let choices = if has_grown { levels.iter().map(Some).collect() } else { vec![None] };
            let count = rings.len();
            for steps in choices {
                while !self.overlap(&seen, goal)? {
                    let next = self.after(&seen, within, Only { steps, kept: 0 })?;
                    let grown = self.union(&seen, &next)?;
                    if std::mem::replace(&mut seen, grown) == seen {
                        break;
                    }
                    rings.push(seen.clone());
                }
            }
            assert!(has_grown || rings.len() > count, "the goal of a walk can be reached");
            has_grown = rings.len() > count;
        }
        Ok(rings)
    }
}
