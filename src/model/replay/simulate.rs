//! Runs a model one step at a time, as plainly as it can. Every engine's runs are replayed here.
//!
//! The operators are written out again on purpose: a slip in their one definition would mislead every search alike.

use crate::ir::deeper;
use crate::model::{Assertion, Expr, InboxId, Model, Op, ProcedureId, Stmt, VarId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// By variable, then by element.
    pub(super) values: Vec<Vec<i64>>,
    /// By inbox, then by message, then by field.
    pub(super) inboxes: Vec<Vec<Vec<i64>>>,
}

/// Why a step did not run to its end.
pub(super) enum Halt<'a> {
    Disabled,
    Failed(&'a Assertion),
}

/// A model's values fit in 64 bits by its declared ranges, so nothing here wraps.
pub(super) fn operate(op: Op, left: i64, right: i64) -> i64 {
    match op {
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::Div | Op::Rem if right == 0 => 0,
        Op::Div => left.wrapping_div(right),
        Op::Rem => left.wrapping_rem(right),
        Op::Eq => (left == right).into(),
        Op::Ne => (left != right).into(),
        Op::Lt => (left < right).into(),
        Op::Le => (left <= right).into(),
        Op::Gt => (left > right).into(),
        Op::Ge => (left >= right).into(),
        Op::And => (left != 0 && right != 0).into(),
        Op::Or => (left != 0 || right != 0).into(),
        Op::Implies => (left == 0 || right != 0).into(),
        Op::Iff => ((left != 0) == (right != 0)).into(),
    }
}

impl State {
    pub(super) fn initial(model: &Model) -> Self {
        Self {
            values: model.variables.iter().map(|variable| variable.initial.clone()).collect(),
            inboxes: vec![Vec::new(); model.inboxes.len()],
        }
    }

    pub(super) fn holds(&self, model: &Model, condition: &Expr) -> bool {
        self.value(model, condition) != 0
    }

    /// A bad index or divisor gives 0: range checks stop a step before it gets to one.
    pub(super) fn value(&self, model: &Model, expr: &Expr) -> i64 {
        let value = |operand: &Expr| deeper(|| self.value(model, operand));
        match expr {
            Expr::Var(id) => self.values[id.0][0],
            Expr::Element(id, index) => self.values[id.0].get(value(index) as usize).map_or(0, |value| *value),
            Expr::Head(inbox, field) => {
                self.inboxes[inbox.0].first().map_or(model[*inbox].fields[*field].initial[0], |message| message[*field])
            }
            Expr::Length(inbox) => self.inboxes[inbox.0].len() as i64,
            Expr::Not(operand) => 1 - value(operand),
            Expr::Binary(op, left, right) => operate(*op, value(left), value(right)),
            Expr::Choice(condition, then, otherwise) => value(if value(condition) != 0 { then } else { otherwise }),
            Expr::Bool(truth) => i64::from(*truth),
            Expr::Int(number) => *number,
            Expr::Enum(_, position) => *position as i64,
            Expr::Temporal(..) => unreachable!("a formula is judged on a run, and not in a state"),
        }
    }

    /// Runs `body`, and adds the messages that it sends to `sent`.
    pub(super) fn run<'a>(
        &mut self,
        model: &'a Model,
        body: &'a [Stmt],
        sent: &mut Vec<(InboxId, i64)>,
    ) -> Result<(), Halt<'a>> {
        for statement in body {
            match statement {
                Stmt::Await(condition, _) if !self.holds(model, condition) => return Err(Halt::Disabled),
                Stmt::Assert(assertion) if !self.holds(model, &assertion.expr) => return Err(Halt::Failed(assertion)),
                Stmt::Await(..) | Stmt::Assert(_) | Stmt::Warn(..) => {}
                Stmt::Assign(target, value, _) => {
                    let value = self.value(model, value);
                    match target {
                        Expr::Element(id, index) => self.set(*id, self.value(model, index), value),
                        Expr::Var(id) => self.set(*id, 0, value),
                        _ => unreachable!("a model assigns only variables and elements"),
                    }
                }
                Stmt::If(condition, then, otherwise, _) => {
                    deeper(|| self.run(model, if self.holds(model, condition) { then } else { otherwise }, sent))?
                }
                Stmt::Invoke(id) => deeper(|| self.run(model, &model[*id].body, sent))?,
                Stmt::Enqueue(inbox, ..) if self.inboxes[inbox.0].len() == model[*inbox].capacity => {
                    return Err(Halt::Disabled);
                }
                Stmt::Enqueue(inbox, fields, _) => {
                    let message: Vec<i64> = fields.iter().map(|field| self.value(model, field)).collect();
                    sent.push((*inbox, message[0]));
                    self.inboxes[inbox.0].push(message);
                }
                Stmt::Dequeue(inbox) if self.inboxes[inbox.0].is_empty() => return Err(Halt::Disabled),
                Stmt::Dequeue(inbox) => _ = self.inboxes[inbox.0].remove(0),
            }
        }
        Ok(())
    }

    /// As [`Self::run`]. `seen` is told of each procedure before it runs and, with `true`, when it has ended.
    pub(super) fn follow<'a>(
        &mut self,
        model: &'a Model,
        body: &'a [Stmt],
        sent: &mut Vec<(InboxId, i64)>,
        seen: &mut dyn FnMut(ProcedureId, bool, &Self),
    ) -> Result<(), Halt<'a>> {
        body.iter().try_for_each(|statement| match statement {
            Stmt::If(condition, then, otherwise, _) => {
                deeper(|| self.follow(model, if self.holds(model, condition) { then } else { otherwise }, sent, seen))
            }
            Stmt::Invoke(id) => {
                seen(*id, false, self);
                let ended = deeper(|| self.follow(model, &model[*id].body, sent, seen));
                seen(*id, true, self);
                ended
            }
            _ => self.run(model, std::slice::from_ref(statement), sent),
        })
    }

    fn set(&mut self, variable: VarId, index: i64, value: i64) {
        self.values[variable.0].get_mut(index as usize).into_iter().for_each(|slot| *slot = value);
    }

    /// Whether the step with this body can be taken, to its end or to a failed assertion.
    pub(super) fn enables(&self, model: &Model, body: &[Stmt]) -> bool {
        // Most steps fail their first test, which needs no copy of the state.
        let opens = !matches!(body.first(), Some(Stmt::Await(condition, _)) if !self.holds(model, condition));
        opens && !matches!(self.clone().run(model, body, &mut Vec::new()), Err(Halt::Disabled))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::view::BinaryOp;

    #[test]
    fn the_operators_agree_with_their_definition() {
        for op in BinaryOp::ALL.iter().copied().filter_map(Op::of) {
            let values = if op.is_logical() { 0..2 } else { -4..5 };
            for (left, right) in itertools::iproduct!(values.clone(), values) {
                assert_eq!(operate(op, left, right), op.apply(left, right).unwrap_or(0), "{left} {op:?} {right}");
            }
        }
    }
}
