//! What tests are to reach: each cell, line and branch, and a difference that each small change of the program makes.

use rustc_hash::FxHashMap;

use super::super::program::Program;
use crate::diagnostic::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Goal(u32);

impl Goal {
    pub(super) fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A step reaches it by touching it.
    Path,
    /// A step reaches it if, with the change, that step or one soon after it would be seen to differ.
    Change,
    /// Whether it can be touched says why something else cannot.
    Evidence,
    Unused,
}

/// The goals of a cell, which the instances of a machine share.
#[derive(Clone)]
pub(super) struct Watch {
    pub(super) active: Goal,
    pub(super) met: Goal,
    /// By line: that its guard is false. The next goal is that it is true.
    pub(super) guards: Vec<Goal>,
}

#[derive(Default)]
pub(super) struct Goals {
    pub(super) kinds: Vec<Kind>,
    /// By trigger, then by cell.
    pub(super) watches: Vec<Vec<Watch>>,
    /// By the goal that a cell is met: its trigger and its position there, in the first instance.
    pub(super) cells: FxHashMap<Goal, (usize, usize)>,
    /// By the mark of a line: that it is taken.
    pub(super) lines: FxHashMap<i64, Goal>,
}

impl Goals {
    pub(super) fn of_cells(program: &Program) -> Self {
        let mut goals = Self::default();
        let mut known: FxHashMap<(Option<&str>, &str, &str, Place), Watch> = FxHashMap::default();
        for (number, trigger) in program.triggers.iter().enumerate() {
            let mut watches = Vec::new();
            for (at, cell) in trigger.meetings.cells.iter().enumerate() {
                let key = (trigger.machine.as_deref(), &*cell.state, &*cell.event, cell.place);
                let watch = known.entry(key).or_insert_with(|| {
                    let met = goals.add(Kind::Path, 1);
                    goals.cells.insert(met, (number, at));
                    for mark in cell.lines.iter().filter_map(|line| line.mark) {
                        let taken = goals.add(Kind::Path, 1);
                        goals.lines.insert(mark, taken);
                    }
                    let guards = cell.lines.iter().map(|_| goals.add(Kind::Path, 2)).collect();
                    Watch { active: goals.add(Kind::Evidence, 1), met, guards }
                });
                watches.push(watch.clone());
            }
            goals.watches.push(watches);
        }
        goals
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Goal, Kind)> {
        (0..).map(Goal).zip(self.kinds.iter().copied())
    }

    /// Adds so many goals, and gives the first.
    pub(super) fn add(&mut self, kind: Kind, count: usize) -> Goal {
        let first = Goal(self.kinds.len() as u32);
        self.kinds.extend(std::iter::repeat_n(kind, count));
        first
    }
}
