//! Runs statements over ranges of values, and leaves out of them what the ranges settle.

use super::ranges::Ranges;
use crate::ir::deeper;
use crate::model::{Assertion, Expr, Interval, Stmt};

/// A procedure with more statements than this stays as it is.
const LONGEST_COPIED: usize = 32;

/// One run of a step.
#[derive(Default)]
pub(super) struct Run {
    /// Each value that was given to a slot, even on a way that was then disabled.
    pub(super) assigned: Vec<(usize, Interval)>,
    /// What is left of the statements, if that is wanted.
    pub(super) left: Option<Vec<Stmt>>,
    /// The run is given up at this much work.
    pub(super) budget: usize,
}

impl Run {
    /// Returns whether the end of `body` can be reached.
    pub(super) fn body(&mut self, body: &[Stmt], ranges: &mut Ranges<'_>) -> bool {
        body.iter().all(|statement| ranges.work < self.budget && self.statement(statement, ranges))
    }

    /// Keeps the statement that `make` builds round what is left of `condition`, unless that is `needless`.
    pub(super) fn keep(
        &mut self,
        condition: &Expr,
        needless: Expr,
        ranges: &mut Ranges<'_>,
        make: impl FnOnce(Expr) -> Stmt,
    ) {
        if let Some(left) = &mut self.left {
            left.extend(Some(ranges.simplify(condition)).filter(|condition| *condition != needless).map(make));
        }
    }

    fn statement(&mut self, statement: &Stmt, ranges: &mut Ranges<'_>) -> bool {
        match statement {
            Stmt::Await(condition, place) => {
                self.keep(condition, Expr::TRUE, ranges, |condition| Stmt::Await(condition, *place));
                ranges.assume(condition, true)
            }
            Stmt::Assert(claim) => {
                self.keep(&claim.expr, Expr::TRUE, ranges, |expr| Assertion { expr, ..(**claim).clone() }.into());
                ranges.assume(&claim.expr, true)
            }
            Stmt::Warn(condition, text, place) => {
                self.keep(condition, Expr::FALSE, ranges, |condition| Stmt::Warn(condition, text.clone(), *place));
                true
            }
            Stmt::Assign(target, value, place) => {
                if let Some(left) = &mut self.left {
                    let target = target.map_operands(|index| ranges.simplify(index));
                    left.push(Stmt::Assign(target, ranges.simplify(value), *place));
                }
                self.assign(target, value, ranges)
            }
            Stmt::If(condition, then, otherwise, place) => {
                let before = self.left.take();
                let tested = before.as_ref().map(|_| ranges.simplify(condition));
                let mut arms = [None, None];
                let gets_through = ranges.either(|ranges, truth| {
                    if !ranges.assume(condition, truth) {
                        return false;
                    }
                    self.left = before.as_ref().map(|_| Vec::new());
                    let gets_through = self.body(if truth { then } else { otherwise }, ranges);
                    arms[usize::from(truth)] = self.left.take();
                    gets_through
                });
                self.left = before;
                if let (Some(left), Some(tested)) = (&mut self.left, tested) {
                    match arms {
                        [Some(otherwise), Some(then)] => left.push(Stmt::If(tested, then, otherwise, *place)),
                        only => left.extend(only.into_iter().flatten().flatten()),
                    }
                }
                gets_through
            }
            Stmt::Invoke(id) => {
                let body = &ranges.model[*id].body;
                let is_copied = Stmt::all_in(body).nth(LONGEST_COPIED).is_none();
                let mut paused = self.left.take_if(|_| !is_copied);
                paused.iter_mut().for_each(|left| left.push(statement.clone()));
                ranges.work += 1;
                let gets_through = deeper(|| self.body(body, ranges));
                self.left = paused.or(self.left.take());
                gets_through
            }
            Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
        }
    }

    /// A range check has ended the runs in which the index or the value is out of range.
    fn assign(&mut self, target: &Expr, value: &Expr, ranges: &mut Ranges<'_>) -> bool {
        let (variable, index) = match target {
            Expr::Var(id) => (*id, None),
            Expr::Element(id, index) => (*id, Some(&**index)),
            _ => unreachable!("a model assigns only variables and elements"),
        };
        let declared = ranges.model.bounds(ranges.model[variable].domain).into();
        let Some(value) = ranges.range(value).meet(declared) else { return false };
        let (slots, is_good) = ranges.slots(variable, index);
        let is_sure = is_good && slots.len() == 1;
        for slot in slots {
            ranges.set(slot, if is_sure { value } else { value.join(ranges.now[slot]) });
            self.assigned.push((slot, value));
        }
        true
    }
}
