//! Searches for all states with several orders of levels, by turns, until one is done.
//!
//! One is often several times as quick as the others, and nothing in the model tells which.

use itertools::Itertools;

use super::encoding::Encoding;
use super::graph::{Graph, Reached};
use super::levels::Variant;
use super::meter::Meter;
use crate::check::explicit::Explicit;
use crate::check::limits::Stop;

/// Most models are done in the first slice, and never get a second order.
const LEAST_SLICE: usize = 1 << 16;
/// The order that has found most states gets this many times the work of each other.
const FAVOUR: usize = 6;
const VARIANTS: [Variant; 3] = [Variant::Likelier, Variant::Reversed, Variant::IndicesFirst];

#[derive(Default)]
struct Runner<'a> {
    encoding: Option<Encoding<'a>>,
    work: usize,
    bytes: usize,
}

impl Runner<'_> {
    fn found(&self) -> f64 {
        self.encoding.as_ref().map_or(0.0, |encoding| encoding.diagrams.forward.found)
    }
}

#[derive(Default)]
pub(super) struct Race<'a>([Runner<'a>; VARIANTS.len()]);

impl<'a> Race<'a> {
    /// Whether no earlier runner is known to have the same order.
    fn is_new(&self, index: usize) -> bool {
        let order = |index: usize| self.0[index].encoding.as_ref().map(|encoding| &encoding.order);
        order(index).is_none() || (0..index).all(|earlier| order(earlier) != order(index))
    }

    /// Goes on from where the last call stopped.
    pub(super) fn run(&mut self, explicit: &'a Explicit<'a>, meter: &'a Meter<'a>) -> Result<Graph<'a>, Stop> {
        loop {
            let leader = self.0.iter().position_min_by(|a, b| b.found().total_cmp(&a.found()));
            let weighted = |index: &usize| self.0[*index].work * if Some(*index) == leader { 1 } else { FAVOUR };
            let next = (0..VARIANTS.len()).filter(|&index| self.is_new(index)).min_by_key(weighted).unwrap_or_default();
            let runner = &mut self.0[next];
            let work = meter.work();
            let bytes = meter.bytes();
            let mut encoding = match runner.encoding.take() {
                Some(encoding) => encoding,
                None => {
                    let (model, layout) = explicit.settled();
                    let made = Encoding::new(model, explicit.numbers, &layout, VARIANTS[next], meter);
                    made.inspect_err(|_| meter.free(meter.bytes() - bytes))?
                }
            };
            let reached = meter.slice(LEAST_SLICE.max(runner.work / 2), || Reached::search(&mut encoding));
            runner.work += meter.work() - work;
            runner.bytes += meter.bytes() - bytes;
            if let Ok(Some(reached)) = reached {
                runner.bytes = 0;
                meter.free(std::mem::take(self).0.iter().map(|runner| runner.bytes).sum());
                return Ok(Graph::new(encoding, reached));
            }
            runner.encoding = Some(encoding);
            reached?;
        }
    }
}
