//! Runs a model one step at a time, as plainly as it can. Every engine's runs are replayed here.

use super::{Assertion, Expr, InboxId, Model, Op, Stmt, VarId};
use crate::ir::deeper;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    /// By variable, then by element.
    pub(crate) values: Vec<Vec<i64>>,
    /// By inbox, then by message, then by field.
    pub(crate) inboxes: Vec<Vec<Vec<i64>>>,
}

/// Why a step did not run to its end.
pub(crate) enum Halt<'a> {
    Disabled,
    Failed(&'a Assertion),
}

impl State {
    pub(crate) fn initial(model: &Model) -> Self {
        Self {
            values: model.variables.iter().map(|variable| variable.initial.clone()).collect(),
            inboxes: vec![Vec::new(); model.inboxes.len()],
        }
    }

    pub(crate) fn holds(&self, model: &Model, condition: &Expr) -> bool {
        self.value(model, condition) != 0
    }

    /// A bad index or divisor gives 0: range checks stop a step before it gets to one.
    pub(crate) fn value(&self, model: &Model, expr: &Expr) -> i64 {
        let value = |operand: &Expr| deeper(|| self.value(model, operand));
        match expr {
            Expr::Var(id) => self.values[id.0][0],
            Expr::Element(id, index) => self.values[id.0].get(value(index) as usize).copied().unwrap_or_default(),
            Expr::Head(inbox, field) => {
                self.inboxes[inbox.0].first().map_or(model[*inbox].fields[*field].initial[0], |message| message[*field])
            }
            Expr::Length(inbox) => self.inboxes[inbox.0].len() as i64,
            Expr::Not(operand) => 1 - value(operand),
            Expr::Binary(op, left, right) => Op::apply(*op, value(left), value(right)).unwrap_or_default(),
            Expr::Choice(condition, then, otherwise) => value(if value(condition) != 0 { then } else { otherwise }),
            _ => expr.constant().unwrap_or_default(),
        }
    }

    /// Runs `body`, and adds the messages that it sends to `sent`.
    pub(crate) fn run<'a>(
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
                        _ => {}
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

    fn set(&mut self, variable: VarId, index: i64, value: i64) {
        self.values[variable.0].get_mut(index as usize).into_iter().for_each(|slot| *slot = value);
    }

    /// Whether the step with this body can be taken, to its end or to a failed assertion.
    pub(crate) fn enables(&self, model: &Model, body: &[Stmt]) -> bool {
        // Most steps fail their first test, which needs no copy of the state.
        let opens = !matches!(body.first(), Some(Stmt::Await(condition, _)) if !self.holds(model, condition));
        opens && !matches!(self.clone().run(model, body, &mut Vec::new()), Err(Halt::Disabled))
    }
}
