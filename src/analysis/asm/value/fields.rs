//! Words of which some bits are a task's own, such as a status register or a part of one.

use super::{Alu, Base, Task, Token, Value, Word};

/// A word made of bits of one token, bits that are known, and bits that are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fields {
    pub(crate) task: Task,
    pub(crate) token: Token,
    /// How far the token's bits have been shifted left.
    pub(crate) shift: i8,
    /// Where they are now.
    pub(crate) own: u64,
    /// The other bits, as in [`Value::Bits`].
    pub(super) value: u64,
    pub(super) known: u64,
}

impl Fields {
    /// The same bits of another task's token.
    pub(crate) fn of(self, task: Task) -> Self {
        Self { task, ..self }
    }

    fn rest(self) -> Value {
        Value::Bits { value: self.value, known: self.known }
    }

    /// The bits that may be 1.
    fn span(self) -> u64 {
        self.value | !self.known
    }
}

impl Word {
    /// A token of which only the bits `own` exist.
    pub(crate) fn field_token(self, task: Task, token: Token, own: u64) -> Value {
        self.compose(Fields { task, token, shift: 0, own, value: 0, known: !own })
    }

    /// The value with all its bits but `kept` unknown.
    pub(crate) fn keep(self, value: Value, kept: u64) -> Value {
        self.apply(Alu::Or, self.apply(Alu::And, value, Value::number(kept)), self.partial(0, kept))
    }

    /// `old` with the bits `mask` of `new`. If those are another token's than the rest, the rest becomes unknown.
    pub(crate) fn insert(self, old: Value, new: Value, mask: u64) -> Value {
        let part = self.apply(Alu::And, new, Value::number(mask));
        let beside = |old| self.apply(Alu::Or, self.apply(Alu::And, old, self.number(!mask as i64)), part);
        match beside(old) {
            whole @ (Value::Bits { .. } | Value::Fields(_) | Value::At(..)) => whole,
            Value::Undefined | Value::Mixed(_) | Value::Mangled | Value::Fresh => beside(Value::UNKNOWN),
        }
    }

    fn fields(self, value: Value) -> Option<Fields> {
        match value {
            Value::Fields(fields) => Some(fields),
            Value::At(Base::Token(task, token @ (Token::Register(_) | Token::Context(_) | Token::Argument)), 0) => {
                Some(Fields { task, token, shift: 0, own: self.mask(), value: 0, known: !self.mask() })
            }
            _ => None,
        }
    }

    /// The one form that such a word has.
    fn compose(self, fields: Fields) -> Value {
        let own = fields.own & self.mask();
        let known = fields.known & !own | !self.mask();
        match own {
            0 => self.partial(fields.value, known),
            _ if own == self.mask() => Value::token(fields.task, fields.token),
            _ => Value::Fields(Fields { own, value: fields.value & known & self.mask(), known, ..fields }),
        }
    }

    /// The result of an operation that only selects, moves or joins the bits of a token.
    pub(super) fn on_fields(self, op: Alu, left: Value, right: Value) -> Option<Value> {
        let left = self.fields(left)?;
        let (own, other) = match right {
            Value::Bits { value, known } => (0, Fields { own: 0, value, known, ..left }),
            _ => self.fields(right).map(|right| (right.own, right))?,
        };
        if (other.task, other.token, other.shift) != (left.task, left.token, left.shift) {
            return None;
        }
        let Value::Bits { value, known } = self.apply(op, left.rest(), other.rest()) else { return None };
        let with_own = |own: u64| Some(self.compose(Fields { own, value, known, ..left }));
        // A bit of the token that meets an unknown bit is neither the token's nor C data.
        let is_clear = left.own & !(other.known | own) == 0 && own & !(left.known | left.own) == 0;
        let is_apart = left.span() & other.span() & self.mask() == 0;
        match op {
            Alu::And if is_clear => with_own(left.own & (other.value | own) | own & left.value),
            Alu::Or if is_clear => with_own((left.own | own) & !(left.value | other.value)),
            Alu::Xor if left.own & other.span() == 0 && own & left.span() == 0 => with_own(left.own | own),
            Alu::Add if is_apart => self.on_fields(Alu::Or, Value::Fields(left), right),
            Alu::ShiftLeft | Alu::ShiftRight | Alu::ShiftRightSigned => {
                let by = right.constant()?.min(self.bits.into()) as u32;
                let (own, moved) = match op {
                    Alu::ShiftLeft => (left.own.unbounded_shl(by), by as i8),
                    Alu::ShiftRightSigned if left.own >> (self.bits - 1) == 1 => return None,
                    _ => (left.own.unbounded_shr(by), -(by as i8)),
                };
                Some(self.compose(Fields { own, shift: left.shift.saturating_add(moved), value, known, ..left }))
            }
            Alu::And | Alu::Or | Alu::Xor | Alu::Add | Alu::Sub | Alu::Mul => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Reg;
    use super::*;

    const WORD: Word = Word { bits: 32, stack_alignment: 8, function_bit: 0 };
    const TOKEN: Value = Value::At(Base::Token(Task(0), Token::Register(Reg(1))), 0);

    #[test]
    fn a_token_that_is_taken_apart_and_joined_is_itself_again() {
        let low = WORD.extend(TOKEN, 12, false);
        let high = WORD.apply(Alu::ShiftLeft, WORD.apply(Alu::ShiftRight, TOKEN, Value::number(12)), Value::number(12));
        assert_ne!(low, TOKEN);
        assert_eq!(WORD.apply(Alu::Or, low, high), TOKEN);
        assert_eq!(WORD.apply(Alu::Add, high, low), TOKEN);
        assert_eq!(WORD.insert(high, TOKEN, 0xFFF), TOKEN);
    }

    /// Whatever is said of the bits of a result must be true whatever number the token stands for.
    #[test]
    fn fields_are_never_wrong() {
        use Alu::*;
        let mut random = fastrand::Rng::with_seed(11);
        let mut followed = 0;
        for _ in 0..25_000 {
            let secret = u64::from(random.u32(..));
            let mut made = vec![(TOKEN, secret)];
            for _ in 0..4 {
                let (left, a) = *random.choice(&made).unwrap();
                let number = [random.u64(..40), u64::from(random.u32(..) >> random.u32(..32))][random.usize(..2)];
                let vague = WORD.partial(number, random.u64(..) | random.u64(..) | random.u64(..));
                let operands = [(Value::number(number), number), (vague, number), *random.choice(&made).unwrap()];
                let (right, b) = operands[random.usize(..3)];
                let op = [Add, Sub, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned, Mul][random.usize(..9)];
                let exact = WORD.apply(op, Value::number(a), Value::number(b)).constant().unwrap();
                let result = WORD.apply(op, left, right);
                if let Value::Bits { value, known } = result {
                    assert_eq!(exact & known, value, "{op:?} {left:?} {right:?}");
                } else if let Some(fields) = WORD.fields(result) {
                    let moved = ((secret as u128) << 32 << 32 >> (64 - i32::from(fields.shift))) as u64;
                    assert_eq!(
                        exact & (fields.own | fields.known),
                        moved & fields.own | fields.value,
                        "{op:?} {left:?} {right:?}"
                    );
                    followed += 1;
                }
                made.push((result, exact));
            }
        }
        assert!(followed > 10_000, "only {followed} results had fields");
    }
}
