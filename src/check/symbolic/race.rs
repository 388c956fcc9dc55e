//! Searches for all states with an order of levels and with its reverse, by turns, until one is done.
//!
//! One is often several times as quick as the other, and nothing in the model tells which.

use super::encoding::Encoding;
use super::graph::{Graph, Reached};
use super::meter::Meter;
use crate::check::explicit::Explicit;
use crate::check::limits::Stop;

/// Most models are done in the first slice, and never get a second order.
const LEAST_SLICE: usize = 1 << 16;
/// The order that has found more states gets this many times the work of the other.
const FAVOUR: usize = 4;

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
pub(super) struct Race<'a>([Runner<'a>; 2]);

impl<'a> Race<'a> {
    /// Goes on from where the last call stopped.
    pub(super) fn run(&mut self, explicit: &'a Explicit<'a>, meter: &'a Meter<'a>) -> Result<Graph<'a>, Stop> {
        loop {
            let leader = usize::from(self.0[1].found() > self.0[0].found());
            let next = if self.0[leader].work <= FAVOUR * self.0[1 - leader].work { leader } else { 1 - leader };
            let runner = &mut self.0[next];
            let work = meter.work();
            let bytes = meter.bytes();
            let mut encoding = match runner.encoding.take() {
                Some(encoding) => encoding,
                None => {
                    let (model, layout) = explicit.settled();
                    let made = Encoding::new(model, explicit.numbers, &layout, next == 1, meter);
                    made.inspect_err(|_| meter.free(meter.bytes() - bytes))?
                }
            };
            let reached = meter.slice(LEAST_SLICE.max(runner.work / 2), || Reached::search(&mut encoding));
            runner.work += meter.work() - work;
            runner.bytes += meter.bytes() - bytes;
            if let Ok(Some(reached)) = reached {
                meter.free(std::mem::take(self).0[1 - next].bytes);
                return Ok(Graph::new(encoding, reached));
            }
            runner.encoding = Some(encoding);
            reached?;
        }
    }
}
