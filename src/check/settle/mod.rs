//! Settles what can be known before a search: the range of values that each slot really takes, and the tests that those
//! ranges decide. States then need fewer bits, and most range checks go.
//!
//! This is abstract interpretation over intervals. The slots that only one process writes have a range for each value of
//! that process's control variable.

mod ranges;
mod steps;

use itertools::Itertools;
use ranges::Ranges;
use rustc_hash::FxHashSet;
use steps::Run;

use super::guard::Guarded;
use super::layout::{Layout, Slot};
use crate::diagnostic::Place;
use crate::model::{Expr, Interval, Model, Process, Stmt, VarId};

/// After this many rounds, a range that still grows takes all the values that its bits have room for.
const EXACT_ROUNDS: usize = 20;
/// The most ranges that the locations of one process may have together.
const MOST_LOCAL_RANGES: usize = 1 << 16;

/// What is known of a process at each value of its control variable.
struct Locations {
    control: usize,
    first: i128,
    /// The slots that no other process writes.
    own: Vec<usize>,
    /// By location, if it is reached: the range of each of those.
    known: Vec<Option<Vec<Interval>>>,
}

struct Analysis<'a> {
    /// Between steps, these hold every value that each slot has been given.
    ranges: Ranges<'a>,
    declared: Vec<Interval>,
    widens: bool,
    has_grown: bool,
    budget: usize,
}

/// A model with the same steps and states as `model`, and a layout for it; or `None` if that takes more than `budget`.
pub(super) fn settle(model: &Model, budget: usize) -> Option<(Model, Layout)> {
    let ranges = Ranges::new(model);
    let declared = model.variables.iter().flat_map(|variable| {
        std::iter::repeat_n(Interval::from(model.bounds(variable.domain)), variable.initial.len())
    });
    let mut analysis = Analysis { ranges, declared: declared.collect(), widens: false, has_grown: true, budget };
    let guarded = |process| steps_of(model, process);
    let steps = model.processes.iter().map(guarded).collect_vec();
    let owned = analysis.owned_slots();
    let mut places = owned.into_iter().zip(&steps).map(|(own, steps)| analysis.locations(own, steps)).collect_vec();

    let mut rounds = 0;
    while std::mem::take(&mut analysis.has_grown) && analysis.ranges.work < budget {
        rounds += 1;
        analysis.widens = rounds > EXACT_ROUNDS;
        for (steps, locations) in steps.iter().zip(&mut places) {
            steps.iter().flatten().for_each(|step| analysis.spread(step, locations.as_mut()));
        }
    }

    let mut settled = model.clone();
    for ((process, steps), locations) in settled.processes.iter_mut().zip(&steps).zip(&places) {
        for (step, guarded) in process.steps.iter_mut().zip(steps) {
            let left = guarded.as_ref().and_then(|guarded| analysis.what_is_left(guarded, locations.as_ref()));
            step.body = left.unwrap_or_else(|| vec![Stmt::Await(Expr::FALSE, step.place)]);
        }
    }
    let Ranges { starts, now, work, .. } = analysis.ranges;
    let bounds = |slot: Slot| {
        let Interval { low, high } = now[starts[slot.variable.0] + slot.index];
        (low as i64, high as i64)
    };
    (work < budget).then(|| (settled, Layout::new(model, bounds)))
}

fn steps_of<'a>(model: &'a Model, process: &'a Process) -> Vec<Option<Guarded<'a>>> {
    process.steps.iter().map(|step| Guarded::of(model, &step.body)).collect()
}

impl Analysis<'_> {
    fn index(&self, slot: Slot) -> usize {
        self.ranges.starts[slot.variable.0] + slot.index
    }

    /// The slot that `condition` compares with a constant, and the constant.
    fn test(&self, condition: &Expr) -> Option<(usize, i128)> {
        let (subject, value) = condition.as_test()?;
        Some((self.index(Slot::of(self.ranges.model, subject)?), value.into()))
    }

    /// By process: the slots that it alone writes.
    fn owned_slots(&self) -> Vec<Vec<usize>> {
        let model = self.ranges.model;
        let written = |process: &Process| {
            let mut slots = FxHashSet::default();
            let mut arrays = FxHashSet::<VarId>::default();
            for statement in model.statements_of(process) {
                match statement {
                    Stmt::Assign(target, ..) if let Some(slot) = Slot::of(model, target) => _ = slots.insert(slot),
                    Stmt::Assign(Expr::Element(array, _), ..) => _ = arrays.insert(*array),
                    _ => {}
                }
            }
            slots.extend(arrays.into_iter().flat_map(|array| Slot::all_of(model, array)));
            slots.into_iter().map(|slot| self.index(slot)).sorted().collect_vec()
        };
        let mut all = model.processes.iter().map(written).collect_vec();
        let writers = all.iter().flatten().copied().counts();
        all.iter_mut().for_each(|slots| slots.retain(|slot| writers[slot] == 1));
        all
    }

    /// The control variable is the one of its own that a process's guards test most.
    fn locations(&self, own: Vec<usize>, steps: &[Option<Guarded<'_>>]) -> Option<Locations> {
        let tests = steps.iter().flatten().flat_map(|step| &step.guard).filter_map(|condition| self.test(condition));
        let uses = tests.map(|(slot, _)| slot).filter(|slot| own.binary_search(slot).is_ok()).counts();
        let (control, _) = uses.into_iter().max_by_key(|&(slot, count)| (count, std::cmp::Reverse(slot)))?;
        let Interval { low: first, high } = self.declared[control];
        let count = usize::try_from(high - first + 1).ok().filter(|count| *count <= MOST_LOCAL_RANGES / own.len())?;
        let mut known = vec![None; count];
        let now = &self.ranges.now;
        known[(now[control].low - first) as usize] = Some(own.iter().map(|&slot| now[slot]).collect());
        Some(Locations { control, first, own, known })
    }

    /// The value that the guard of `step` asks of the control variable.
    fn location_of(&self, step: &Guarded<'_>, locations: &Locations) -> Option<i128> {
        let mut tests = step.guard.iter().filter_map(|condition| self.test(condition));
        tests.find(|(slot, _)| *slot == locations.control).map(|(_, value)| value)
    }

    /// Runs `step` from each location that it may start in, and widens the ranges to hold what it leaves.
    fn spread(&mut self, step: &Guarded<'_>, locations: Option<&mut Locations>) {
        let Some(locations) = locations else { return drop(self.run(step, None)) };
        let Interval { low, high } =
            self.location_of(step, locations).map_or(self.ranges.now[locations.control], Interval::point);
        for start in low..=high {
            let Some((ends, found)) = self.run(step, Some((locations, start))) else { continue };
            for end in ends.low..=ends.high {
                self.ranges.work += found.len();
                let known = &mut locations.known[(end - locations.first) as usize];
                self.has_grown |= known.is_none();
                let known = known.get_or_insert_with(|| found.clone());
                for ((range, found), &slot) in known.iter_mut().zip(&found).zip(&locations.own) {
                    *range = self.grown(slot, *range, *found);
                }
            }
        }
    }

    /// If the step can end, gives the locations where it does and the ranges of the process's own slots.
    fn run(&mut self, step: &Guarded<'_>, start: Option<(&Locations, i128)>) -> Option<(Interval, Vec<Interval>)> {
        let mut run = Run { budget: self.budget, ..Run::default() };
        let end = self.ranges.trying(|ranges| {
            let gets_through = ranges.work < run.budget
                && start.is_none_or(|(locations, location)| locations.enter(location, ranges))
                && step.guard.iter().all(|condition| ranges.assume(condition, true))
                && step.rest.iter().all(|part| run.body(part, ranges));
            let (locations, _) = start.filter(|_| gets_through)?;
            Some((ranges.now[locations.control], locations.own.iter().map(|&slot| ranges.now[slot]).collect()))
        });
        for (slot, value) in run.assigned {
            self.ranges.now[slot] = self.grown(slot, self.ranges.now[slot], value);
        }
        end
    }

    fn grown(&mut self, slot: usize, old: Interval, found: Interval) -> Interval {
        let mut new = old.join(found);
        self.has_grown |= new != old;
        if self.widens && new != old {
            let span = ((new.high - new.low + 1) as u128).next_power_of_two() as i128 - 1;
            let declared = self.declared[slot];
            if new.high > old.high {
                new.high = declared.high.min(new.low + span);
            } else {
                new.low = declared.low.max(new.high - span);
            }
        }
        new
    }

    /// The statements of `step` that the ranges do not settle; `None` if its guard never holds.
    fn what_is_left(&mut self, step: &Guarded<'_>, locations: Option<&Locations>) -> Option<Vec<Stmt>> {
        let start = locations.and_then(|locations| Some((locations, self.location_of(step, locations)?)));
        let is_control = |condition: &&Expr| {
            start.is_some_and(|(locations, location)| self.test(condition) == Some((locations.control, location)))
        };
        let wait = |condition: Expr| Stmt::Await(condition, Place::NONE);
        let control = step.guard.iter().copied().find(is_control).cloned().map(wait);
        let mut run = Run { left: Some(Vec::from_iter(control)), budget: self.budget, ..Run::default() };
        self.ranges.trying(|ranges| {
            let mut passes = |condition: &Expr, ranges: &mut Ranges<'_>| {
                run.keep(condition, Expr::TRUE, ranges, wait);
                ranges.assume(condition, true)
            };
            let is_possible = start.is_none_or(|(locations, location)| locations.enter(location, ranges))
                && step.guard.iter().all(|condition| passes(condition, ranges));
            if is_possible {
                step.rest.iter().all(|part| run.body(part, ranges));
            }
            run.left.filter(|_| is_possible)
        })
    }
}

impl Locations {
    /// Narrows `ranges` to what holds at a location, and says whether that is ever reached.
    fn enter(&self, location: i128, ranges: &mut Ranges<'_>) -> bool {
        let known = usize::try_from(location - self.first).ok().and_then(|index| self.known.get(index)?.as_ref());
        let Some(known) = known else { return false };
        ranges.work += known.len();
        for (&slot, &range) in self.own.iter().zip(known) {
            ranges.set(slot, range.meet(ranges.now[slot]).unwrap_or(range));
        }
        ranges.set(self.control, Interval::point(location));
        true
    }
}
