//! Runs an explicit search: on the interpreter, and again on machine code if it turns out to be long.

use std::cell::OnceCell;

use super::layout::Layout;
use super::limits::Limits;
use super::numbers::Numbers;
use super::program::Program;
use super::rules::{Reductions, Rules};
use super::settle::settle;
use super::space::Space;
use super::tuning::Compile;
use crate::job::memory;
use crate::model::Model;

/// Compiling takes about as long as the interpreter does for this many states and successors, and as many more for
/// each part of the model. They are counted and not timed, so that a check always gives the same runs.
const WORK_TO_COMPILE: usize = 30_000;
const WORK_FOR_A_PART: usize = 20;
/// Settling a model may take this many operations for each of its parts.
const OPERATIONS_FOR_A_PART: usize = 600;
const LEAST_OPERATIONS: usize = 1 << 20;

pub(super) struct Explicit<'a> {
    pub(super) model: &'a Model,
    pub(super) numbers: &'a Numbers<'a>,
    compile: Compile,
    size: OnceCell<usize>,
    settled: OnceCell<Option<(Model, Layout)>>,
}

impl<'a> Explicit<'a> {
    pub(super) fn new(model: &'a Model, numbers: &'a Numbers<'a>, compile: Compile) -> Self {
        Self { model, numbers, compile, size: OnceCell::new(), settled: OnceCell::new() }
    }

    /// The parts of the expressions of the steps that can be enabled.
    fn size(&self) -> usize {
        *self.size.get_or_init(|| super::guard::size(self.model))
    }

    fn is_long(&self, space: &Space<'_>) -> bool {
        let work = space.work();
        self.compile == Compile::Auto
            && work > WORK_TO_COMPILE
            && work > WORK_TO_COMPILE + WORK_FOR_A_PART * self.size()
    }

    /// The model less what ranges decide, and a layout with room for just the values that it can take.
    pub(super) fn settled(&self) -> (&Model, Layout) {
        let budget = LEAST_OPERATIONS + OPERATIONS_FOR_A_PART * self.size();
        // A renamed state may have values that no run gives its variables.
        let settled = || self.model.likeness.is_none().then(|| settle(self.model, budget))?;
        match self.settled.get_or_init(settled) {
            Some((model, layout)) => (model, layout.clone()),
            None => (self.model, Layout::declared(self.model)),
        }
    }

    pub(super) fn interpreted(&self, reductions: Reductions<'a>) -> Rules<'a> {
        Rules::new(Program::interpreted(self.model, self.numbers), reductions)
    }

    pub(super) fn for_a_long_search(&'a self, limits: &Limits<'_>) -> Program<'a> {
        if self.compile == Compile::Never {
            return Program::interpreted(self.model, self.numbers);
        }
        let (model, layout) = self.settled();
        Program::compiled(model, self.numbers, layout, limits)
    }

    /// Searches to the end or a limit, or until `is_enough`, which is asked each time that the states have grown by half.
    pub(super) fn search(
        &'a self,
        reductions: Reductions<'a>,
        limits: &Limits<'_>,
        is_enough: &mut dyn FnMut(&Space<'_>) -> bool,
    ) -> Space<'a> {
        let mut asked = 0;
        let mut goes_on = |space: &mut Space<'_>| {
            space.explore(space.expanded() + space.expanded() / 4 + 64, limits);
            let has_grown = space.is_open() && space.expanded() >= asked + asked / 2;
            asked = if has_grown { space.expanded() } else { asked };
            space.is_open() && !(has_grown && is_enough(space))
        };
        if self.compile != Compile::Always {
            let mut space = Space::new(self.interpreted(reductions), limits);
            while !self.is_long(&space) || space.stopped.is_some() {
                if !goes_on(&mut space) {
                    return space;
                }
            }
        }
        let mut space = Space::new(Rules::new(self.for_a_long_search(limits), reductions), limits);
        memory::give_back();
        while goes_on(&mut space) {
            if space.expanded() > WORK_TO_COMPILE {
                memory::give_back();
            }
        }
        space
    }
}
