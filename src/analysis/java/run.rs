//! Runs a lowered program, to learn how large its values get.

use super::program::{Action, Expr, Kind, Program, Stmt};
use super::ty::Ty;
use crate::ir::deeper;
use crate::ir::view::QuantifiedExprOp;

/// The least and the greatest value seen.
pub(crate) type Seen = Option<(i64, i64)>;

pub(crate) fn widen(seen: &mut Seen, value: i64) {
    *seen = Some(seen.map_or((value, value), |(low, high)| (low.min(value), high.max(value))));
}

/// Why statements did not run to their end.
enum Stop {
    Break(usize),
    Ended,
}

/// An array is named by the variable that first held it, counted from 1.
pub(crate) struct Runner {
    pub(crate) values: Vec<i64>,
    pub(crate) arrays: Vec<Vec<i64>>,
    snapshots: rustc_hash::FxHashMap<usize, Vec<Vec<i64>>>,
    /// For each variable: its values, and the lengths and the elements of the array that it names.
    pub(crate) seen: Vec<[Seen; 3]>,
    /// How much more work may be done.
    pub(crate) fuel: i64,
    /// Whether a run has got past the method's preconditions.
    pub(crate) has_started: bool,
}

impl Runner {
    pub(crate) fn new(program: &Program, fuel: i64) -> Self {
        let count = program.variables.len();
        Self {
            values: vec![0; count],
            arrays: vec![Vec::new(); count],
            snapshots: Default::default(),
            seen: vec![[None; 3]; count],
            fuel,
            has_started: false,
        }
    }

    /// Whether the statements ran to their end.
    pub(crate) fn run(&mut self, body: &[Stmt]) -> bool {
        self.statements(body).is_ok()
    }

    fn value(&mut self, expr: &Expr) -> i64 {
        self.fuel -= 1;
        let operand = |runner: &mut Self, index: usize| match &expr.operands[index] {
            leaf if leaf.operands.is_empty() => runner.value(leaf),
            tree => deeper(|| runner.value(tree)),
        };
        match expr.kind {
            Kind::Constant(value) => value,
            Kind::Variable(variable) => self.values[variable],
            Kind::Not => 1 - operand(self, 0),
            Kind::Binary(op) => expr.operands[0].ty.apply(op, operand(self, 0), operand(self, 1)),
            Kind::Requiring(_) => operand(self, 1),
            Kind::Text(_)
            | Kind::Read(..)
            | Kind::Call(..)
            | Kind::Returns(..)
            | Kind::Extends(_)
            | Kind::RealOrder(_)
            | Kind::Search(_) => {
                unreachable!("a model has only integers and arrays")
            }
            Kind::Cast => expr.ty.wrap(operand(self, 0)),
            Kind::Choice => {
                let side = 2 - operand(self, 0) as usize;
                operand(self, side)
            }
            Kind::Length => {
                let array = (operand(self, 0) as usize).wrapping_sub(1);
                self.arrays.get(array).map_or(0, |array| array.len() as i64)
            }
            Kind::Element(snapshot) => {
                let array = (operand(self, 0) as usize).wrapping_sub(1);
                let index = operand(self, 1) as usize;
                let arrays = snapshot.and_then(|snapshot| self.snapshots.get(&snapshot)).unwrap_or(&self.arrays);
                arrays.get(array).and_then(|array| array.get(index)).copied().unwrap_or(0)
            }
            Kind::Quantified(op, variable) => {
                let (least, most) = expr.ty.bounds().unwrap_or((0, 0));
                let (first, join): (i64, fn(i64, i64) -> i64) = match op {
                    QuantifiedExprOp::Forall => (1, i64::min),
                    QuantifiedExprOp::Exists => (0, i64::max),
                    QuantifiedExprOp::Sum | QuantifiedExprOp::NumOf => (0, i64::wrapping_add),
                    QuantifiedExprOp::Product => (1, i64::wrapping_mul),
                    QuantifiedExprOp::Max => (least, i64::max),
                    QuantifiedExprOp::Min => (most, i64::min),
                };
                let mut all = first;
                if expr.operands.len() == 3 {
                    for value in operand(self, 1)..=operand(self, 2) {
                        if self.fuel < 0 || expr.ty == Ty::Boolean && all != first {
                            break;
                        }
                        self.values[variable] = value;
                        all = join(all, operand(self, 0));
                    }
                }
                all
            }
        }
    }

    fn statements(&mut self, body: &[Stmt]) -> Result<(), Stop> {
        for statement in body {
            match &statement.action {
                Action::Assign(variable, value) => {
                    self.values[*variable] = self.value(value);
                    widen(&mut self.seen[*variable][0], self.values[*variable]);
                }
                Action::Store(array, index, value) => {
                    let [array, index, value] = [array, index, value].map(|part| self.value(part));
                    self.arrays[array as usize - 1][index as usize] = value;
                    widen(&mut self.seen[array as usize - 1][2], value);
                }
                Action::New(variable, lengths) => {
                    let length = self.value(&lengths[0]);
                    widen(&mut self.seen[*variable][1], length);
                    widen(&mut self.seen[*variable][2], 0);
                    self.fuel -= length;
                    if self.fuel < 0 {
                        return Err(Stop::Ended);
                    }
                    self.values[*variable] = *variable as i64 + 1;
                    self.arrays[*variable] = vec![0; length as usize];
                }
                Action::Snapshot(snapshot) => {
                    self.fuel -= self.arrays.iter().map(|array| 1 + array.len() as i64).sum::<i64>();
                    self.snapshots.entry(*snapshot).or_default().clone_from(&self.arrays);
                }
                Action::Need(_, condition, _) | Action::Assume(condition) if self.value(condition) == 0 => {
                    return Err(Stop::Ended);
                }
                Action::Need(..) | Action::Assume(_) => {}
                Action::Check(check) => self.statements(&check.before)?,
                Action::If(condition, then, otherwise) => {
                    let arm = if self.value(condition) != 0 { then } else { otherwise };
                    deeper(|| self.statements(arm))?;
                }
                Action::Block(label, body) => {
                    self.has_started = true;
                    match deeper(|| self.statements(body)) {
                        Err(Stop::Break(target)) if target == *label => {}
                        other => other?,
                    }
                }
                Action::Break(label) => return Err(Stop::Break(*label)),
                Action::Loop(_, body) => loop {
                    self.fuel -= 1;
                    if self.fuel < 0 {
                        return Err(Stop::Ended);
                    }
                    self.statements(body)?;
                },
                Action::Throw => return Err(Stop::Ended),
                Action::Proof(_) => unreachable!("a model has no step of a proof"),
            }
        }
        Ok(())
    }
}
