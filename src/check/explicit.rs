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

    pub(super) fn compiled(&'a self, limits: &Limits<'_>) -> Program<'a> {
        let budget = LEAST_OPERATIONS + OPERATIONS_FOR_A_PART * self.size();
        // A renamed state may have values that no run gives its variables.
        let settled = || self.model.likeness.is_none().then(|| settle(self.model, budget))?;
        match self.settled.get_or_init(settled) {
            Some((model, layout)) => Program::compiled(model, self.numbers, layout.clone(), limits),
            None => Program::compiled(self.model, self.numbers, Layout::declared(self.model), limits),
        }
    }

    /// Searches to the end or a limit, or until `is_enough`, which is asked each time that the states have doubled.
    pub(super) fn search(
        &'a self,
        reductions: Reductions<'a>,
        limits: &Limits<'_>,
        is_enough: &mut dyn FnMut(&Space<'_>) -> bool,
    ) -> Space<'a> {
        let mut asked = 0;
        let mut goes_on = |space: &mut Space<'_>| {
            space.explore(space.expanded() + space.expanded() / 4 + 64, limits);
            let has_doubled = space.is_open() && space.expanded() >= 2 * asked;
            asked = if has_doubled { space.expanded() } else { asked };
            space.is_open() && !(has_doubled && is_enough(space))
        };
        if self.compile != Compile::Always {
            let mut space = Space::new(Rules::new(Program::interpreted(self.model, self.numbers), reductions), limits);
            while !self.is_long(&space) || space.stopped.is_some() {
                if !goes_on(&mut space) {
                    return space;
                }
            }
        }
        let mut space = Space::new(Rules::new(self.compiled(limits), reductions), limits);
        while goes_on(&mut space) {}
        space
    }
}
