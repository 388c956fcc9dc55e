//! The symbolic search: sets of states as decision diagrams, and saturation.
//!
//! It works in turns. Every operation remembers its results, so a turn takes up the work where the last one ended.

mod answers;
mod backward;
mod diagrams;
mod effects;
mod encoding;
mod fair;
mod forest;
mod formulas;
mod forward;
mod graph;
mod levels;
mod meter;
mod paths;
mod product;
mod race;
mod relations;
mod terms;

use encoding::MOST_LEVELS;
use graph::Graph;
pub(super) use meter::{Allowance, Meter};
use race::Race;

use super::explicit::Explicit;
use super::limits::Stop;
use crate::model::Findings;

/// The stack that the operations on one level may take.
const STACK_FOR_A_LEVEL: usize = 4 << 10;
const LEAST_STACK: usize = 1 << 20;

pub(super) struct Symbolic<'a> {
    explicit: &'a Explicit<'a>,
    meter: &'a Meter<'a>,
    race: Race<'a>,
    graph: Option<Graph<'a>>,
}

impl<'a> Symbolic<'a> {
    pub(super) fn new(explicit: &'a Explicit<'a>, meter: &'a Meter<'a>) -> Self {
        Self { explicit, meter, race: Race::default(), graph: None }
    }

    /// Works to the end, to a limit, or as far as `allowance` goes. Others hold `taken` bytes of the memory.
    pub(super) fn turn(&mut self, allowance: Option<Allowance>, taken: usize) -> Result<Findings, Stop> {
        self.meter.start_turn(allowance, taken);
        let slots: usize = self.explicit.model.variables.iter().map(|variable| variable.initial.len()).sum();
        let stack = LEAST_STACK + slots.min(MOST_LEVELS) * STACK_FOR_A_LEVEL;
        stacker::maybe_grow(stack, stack, || answers::findings(self.graph()?))
    }

    fn graph(&mut self) -> Result<&mut Graph<'a>, Stop> {
        let graph = self.graph.take().map_or_else(|| self.race.run(self.explicit, self.meter), Ok)?;
        Ok(self.graph.insert(graph))
    }
}
