//! Compiles expressions to closures, and statements to instructions on packed states.

use std::sync::Arc;

use super::layout::{Field, Layout};
use crate::ir::deeper;
use crate::model::{Expr, Op};

/// A bad index or divisor gives 0: range checks stop a step before it gets to one.
pub(super) type Value = Box<dyn Fn(&[u64]) -> i64 + Send + Sync>;

pub(super) enum Test {
    /// The field, less `from`, is at most `span`; or with `inside` false, is not.
    Span {
        field: Field,
        from: u64,
        span: u64,
        inside: bool,
    },
    Other(Value),
}

impl Test {
    #[inline(always)]
    pub(super) fn holds(&self, state: &[u64]) -> bool {
        match self {
            Self::Span { field, from, span, inside } => (field.bits(state).wrapping_sub(*from) <= *span) == *inside,
            Self::Other(value) => value(state) != 0,
        }
    }
}

pub(super) enum Instruction {
    Await(Test),
    /// With the number of its claim.
    Assert(Test, u32),
    /// Several constants at once.
    Set {
        word: u32,
        keep: u64,
        bits: u64,
    },
    /// Adds a constant to a field; a range check has made sure that nothing carries out of it.
    Add {
        word: u32,
        amount: u64,
    },
    Store(Field, Value),
    StoreElement(Box<[Field]>, Value, Value),
    /// Skips this many instructions unless the test holds.
    SkipUnless(Test, u32),
    Skip(u32),
    Invoke(Arc<[Instruction]>),
    /// With the number of its mark.
    Warn(Test, u32),
}

impl Layout {
    /// The field and the constant that `expr` compares, and how.
    pub(super) fn comparison(&self, expr: &Expr) -> Option<(Field, Op, i64)> {
        match expr {
            Expr::Binary(op, left, right) if !op.is_arithmetic() && !op.is_logical() => {
                Some((self.field(left)?, *op, right.constant()?))
            }
            Expr::Not(operand) => Some((self.field(operand)?, Op::Eq, 0)),
            other => Some((self.field(other)?, Op::Eq, 1)),
        }
    }

    pub(super) fn test(&self, condition: &Expr) -> Test {
        let span = self.comparison(condition).and_then(|(field, op, constant)| {
            let bits = field.encode(constant)?;
            let (from, span) = match op {
                Op::Eq | Op::Ne => (bits, 0),
                Op::Le | Op::Gt => (0, bits),
                Op::Ge | Op::Lt => (bits, field.mask - bits),
                Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::And | Op::Or | Op::Implies | Op::Iff => {
                    return None;
                }
            };
            Some(Test::Span { field, from, span, inside: matches!(op, Op::Eq | Op::Le | Op::Ge) })
        });
        span.unwrap_or_else(|| Test::Other(self.value(condition)))
    }

    pub(super) fn value(&self, expr: &Expr) -> Value {
        deeper(|| self.value_here(expr))
    }

    fn value_here(&self, expr: &Expr) -> Value {
        if let Some(field) = self.field(expr) {
            return Box::new(move |state| field.get(state));
        }
        let test = |operand: &Expr| deeper(|| self.test(operand));
        match expr {
            Expr::Element(array, index) => {
                let fields = self.elements(*array).to_vec();
                let index = self.value(index);
                Box::new(move |state| fields.get(index(state) as usize).map_or(0, |field| field.get(state)))
            }
            Expr::Not(operand) => {
                let operand = test(operand);
                Box::new(move |state| i64::from(!operand.holds(state)))
            }
            Expr::Choice(condition, then, otherwise) => {
                let condition = test(condition);
                let then = self.value(then);
                let otherwise = self.value(otherwise);
                Box::new(move |state| if condition.holds(state) { then(state) } else { otherwise(state) })
            }
            Expr::Binary(Op::And, left, right) => {
                let [left, right] = [left, right].map(|operand| test(operand));
                Box::new(move |state| i64::from(left.holds(state) && right.holds(state)))
            }
            Expr::Binary(Op::Or, left, right) => {
                let [left, right] = [left, right].map(|operand| test(operand));
                Box::new(move |state| i64::from(left.holds(state) || right.holds(state)))
            }
            Expr::Binary(Op::Implies, left, right) => {
                let [left, right] = [left, right].map(|operand| test(operand));
                Box::new(move |state| i64::from(!left.holds(state) || right.holds(state)))
            }
            Expr::Binary(op, left, right) => self.operation(*op, left, right),
            &Expr::Bool(truth) => Box::new(move |_| truth.into()),
            &Expr::Int(number) => Box::new(move |_| number),
            &Expr::Enum(_, position) => Box::new(move |_| position as i64),
            Expr::Var(_) => unreachable!("a variable is a field"),
            Expr::Head(..) | Expr::Length(_) => unreachable!("inboxes are lowered before the search"),
            Expr::Temporal(..) => unreachable!("a formula has no value in one state"),
        }
    }

    fn operation(&self, op: Op, left: &Expr, right: &Expr) -> Value {
        macro_rules! each {
            ($($op:ident)*) => {
                match op {
                    $(Op::$op => self.combine(left, right, |left, right| Op::$op.apply(left, right).unwrap_or(0)),)*
                    _ => self.combine(left, right, move |left, right| op.apply(left, right).unwrap_or(0)),
                }
            };
        }
        each!(Add Sub Mul Rem Eq Ne Lt Le Gt Ge)
    }

    /// Fields and constants are read in line, which saves a call for most operands.
    fn combine(&self, left: &Expr, right: &Expr, op: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> Value {
        match (self.field(left), self.field(right), right.constant()) {
            (Some(left), Some(right), _) => Box::new(move |state| op(left.get(state), right.get(state))),
            (Some(left), _, Some(right)) => Box::new(move |state| op(left.get(state), right)),
            _ => {
                let left = self.value(left);
                let right = self.value(right);
                Box::new(move |state| op(left(state), right(state)))
            }
        }
    }

    pub(super) fn assignment(&self, target: &Expr, value: &Expr) -> Instruction {
        match (self.field(target), value) {
            (Some(field), _) if let Some(constant) = value.constant() => {
                Instruction::Set { word: field.word, keep: !(field.mask << field.shift), bits: field.placed(constant) }
            }
            (Some(field), Expr::Binary(op @ (Op::Add | Op::Sub), old, amount))
                if **old == *target
                    && let Some(amount) = amount.constant() =>
            {
                let amount = if *op == Op::Add { amount } else { amount.wrapping_neg() };
                Instruction::Add { word: field.word, amount: (amount as u64) << field.shift }
            }
            (Some(field), _) => Instruction::Store(field, self.value(value)),
            (None, _) if let Expr::Element(array, index) = target => {
                Instruction::StoreElement(self.elements(*array).into(), self.value(index), self.value(value))
            }
            (None, _) => unreachable!("a model assigns only variables and elements"),
        }
    }
}
