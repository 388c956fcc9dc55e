//! Writes expressions and assignments. None of them branches: as in the interpreter, a bad index or divisor gives 0.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::function::{TRUSTED, WORD, Writer};
use crate::check::layout::Field;
use crate::ir::deeper;
use crate::model::{Expr, Op, VarId};

/// A [`Field`] that is picked as the code runs.
struct Picked {
    address: Value,
    shift: Value,
    mask: Value,
    low: Value,
}

fn offset(field: Field) -> i32 {
    field.word as i32 * WORD as i32
}

impl Writer<'_, '_, '_> {
    pub(super) fn constant(&mut self, value: i64) -> Value {
        self.builder.ins().iconst(types::I64, value)
    }

    pub(super) fn bits(&mut self, field: Field) -> Value {
        let word = self.builder.ins().load(types::I64, TRUSTED, self.current, offset(field));
        let shifted = if field.shift == 0 { word } else { self.builder.ins().ushr_imm_s(word, i64::from(field.shift)) };
        self.builder.ins().band_imm_s(shifted, field.mask as i64)
    }

    fn plus(&mut self, value: Value, amount: i64) -> Value {
        if amount == 0 { value } else { self.builder.ins().iadd_imm_s(value, amount) }
    }

    /// One byte, which is 0 or 1.
    pub(super) fn truth(&mut self, condition: &Expr) -> Value {
        let (op, left, right) = match condition {
            Expr::Not(operand) => {
                let operand = deeper(|| self.truth(operand));
                return self.builder.ins().bxor_imm_u(operand, 1);
            }
            Expr::Binary(op, left, right) if !op.is_arithmetic() => (*op, &**left, &**right),
            other => (Op::Ne, other, &Expr::Int(0)),
        };
        let mut operand = |expr: &Expr| deeper(|| if op.is_logical() { self.truth(expr) } else { self.value(expr) });
        let left = operand(left);
        let right = operand(right);
        let order = match op {
            Op::And => return self.builder.ins().band(left, right),
            Op::Or => return self.builder.ins().bor(left, right),
            Op::Eq | Op::Iff => IntCC::Equal,
            Op::Ne => IntCC::NotEqual,
            Op::Lt => IntCC::SignedLessThan,
            Op::Le | Op::Implies => IntCC::SignedLessThanOrEqual,
            Op::Gt => IntCC::SignedGreaterThan,
            Op::Ge => IntCC::SignedGreaterThanOrEqual,
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem => unreachable!("a number was compared with zero"),
        };
        self.builder.ins().icmp(order, left, right)
    }

    fn value(&mut self, expr: &Expr) -> Value {
        if let Some(field) = self.unit.program.layout.field(expr) {
            let bits = self.bits(field);
            return self.plus(bits, field.low);
        }
        match expr {
            &Expr::Bool(truth) => self.constant(truth.into()),
            &Expr::Int(number) => self.constant(number),
            &Expr::Enum(_, position) => self.constant(position as i64),
            Expr::Element(array, index) => {
                let Picked { address, shift, mask, low } = self.pick(*array, index);
                let word = self.builder.ins().load(types::I64, TRUSTED, address, 0);
                let shifted = self.builder.ins().ushr(word, shift);
                let bits = self.builder.ins().band(shifted, mask);
                self.builder.ins().iadd(bits, low)
            }
            Expr::Choice(condition, then, otherwise) => {
                let condition = deeper(|| self.truth(condition));
                let [then, otherwise] = [then, otherwise].map(|arm| deeper(|| self.value(arm)));
                self.builder.ins().select(condition, then, otherwise)
            }
            Expr::Binary(op, left, right) if op.is_arithmetic() => deeper(|| self.arithmetic(*op, left, right)),
            Expr::Not(_) | Expr::Binary(..) => {
                let truth = self.truth(expr);
                self.builder.ins().uextend(types::I64, truth)
            }
            Expr::Var(_) => unreachable!("a variable is a field"),
            Expr::Head(..) | Expr::Length(_) => unreachable!("inboxes are lowered before the search"),
            Expr::Temporal(..) => unreachable!("a formula has no value in one state"),
        }
    }

    /// The widths of a model are checked, so nothing overflows.
    fn arithmetic(&mut self, op: Op, left: &Expr, right: &Expr) -> Value {
        let is_safe_divisor = right.constant().is_some_and(|divisor| divisor > 0);
        let left = self.value(left);
        let right = self.value(right);
        match op {
            Op::Add => self.builder.ins().iadd(left, right),
            Op::Sub => self.builder.ins().isub(left, right),
            Op::Mul => self.builder.ins().imul(left, right),
            Op::Div if is_safe_divisor => self.builder.ins().sdiv(left, right),
            Op::Rem if is_safe_divisor => self.builder.ins().srem(left, right),
            // The processor may trap on a divisor of 0 or -1. For those, the quotient is the product and nothing remains.
            Op::Div | Op::Rem => {
                let raised = self.plus(right, 1);
                let is_safe = self.builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, raised, 1);
                let one = self.constant(1);
                let divisor = self.builder.ins().select(is_safe, right, one);
                if op == Op::Rem {
                    return self.builder.ins().srem(left, divisor);
                }
                let quotient = self.builder.ins().sdiv(left, divisor);
                let product = self.builder.ins().imul(left, right);
                self.builder.ins().select(is_safe, quotient, product)
            }
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::And | Op::Or | Op::Implies | Op::Iff => {
                unreachable!("`{op:?}` gives a truth")
            }
        }
    }

    fn pick(&mut self, array: VarId, index: &Expr) -> Picked {
        let index = deeper(|| self.value(index));
        let layout = &self.unit.program.layout;
        let elements = layout.elements(array);
        let table = self.unit.arrays.entry(array).or_insert_with(|| [elements, &[Field::default()]].concat().into());
        let start = table.as_ptr().expose_provenance() as i64;
        let start = self.constant(start);
        let bad = self.constant(elements.len() as i64);
        let index = self.builder.ins().umin(index, bad);
        let offset = self.builder.ins().imul_imm_s(index, size_of::<Field>() as i64);
        let field = self.builder.ins().iadd(start, offset);
        let fixed = TRUSTED.with_readonly();
        let address = if layout.width() == 1 {
            self.current
        } else {
            let word = self.builder.ins().uload32(fixed, field, offset_of!(Field, word) as i32);
            let offset = self.builder.ins().imul_imm_s(word, WORD);
            self.builder.ins().iadd(self.current, offset)
        };
        Picked {
            address,
            shift: self.builder.ins().uload32(fixed, field, offset_of!(Field, shift) as i32),
            mask: self.builder.ins().load(types::I64, fixed, field, offset_of!(Field, mask) as i32),
            low: self.builder.ins().load(types::I64, fixed, field, offset_of!(Field, low) as i32),
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) {
        match (self.unit.program.layout.field(target), target) {
            (Some(field), _) => {
                let placed = match value.constant() {
                    Some(constant) => self.constant(field.placed(constant) as i64),
                    None => {
                        let value = self.value(value);
                        let bits = self.plus(value, field.low.wrapping_neg());
                        let bits = self.builder.ins().band_imm_s(bits, field.mask as i64);
                        self.builder.ins().ishl_imm_s(bits, i64::from(field.shift))
                    }
                };
                let word = self.builder.ins().load(types::I64, TRUSTED, self.current, offset(field));
                let kept = self.builder.ins().band_imm_s(word, !(field.mask << field.shift) as i64);
                let word = self.builder.ins().bor(kept, placed);
                self.builder.ins().store(TRUSTED, word, self.current, offset(field));
            }
            (None, Expr::Element(array, index)) => {
                let Picked { address, shift, mask, low } = self.pick(*array, index);
                let value = self.value(value);
                let word = self.builder.ins().load(types::I64, TRUSTED, address, 0);
                let old = self.builder.ins().ushr(word, shift);
                let new = self.builder.ins().isub(value, low);
                let change = self.builder.ins().bxor(old, new);
                let change = self.builder.ins().band(change, mask);
                let change = self.builder.ins().ishl(change, shift);
                let word = self.builder.ins().bxor(word, change);
                self.builder.ins().store(TRUSTED, word, address, 0);
            }
            (None, _) => unreachable!("a model assigns only variables and elements"),
        }
    }
}
