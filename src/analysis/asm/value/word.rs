//! Arithmetic on abstract values, at one size of word.

use super::{Base, Label, Value};

/// An operation on two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    /// Shifts take any amount: by the word's width or more, nothing of the operand is left.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Mul,
}

/// A relation between two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Equal,
    Less,
    LessUnsigned,
}

/// Arithmetic at one word size. The bits of a number above the word are known zeros.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub(crate) bits: u32,
    /// What the calling convention promises of a stack pointer, in bytes.
    pub(crate) stack_alignment: u64,
    /// What a pointer to a function has beside its address: Arm's Thumb bit.
    pub(crate) function_bit: i64,
}

impl Word {
    pub(crate) fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub(crate) fn signed(self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }

    pub(crate) fn number(self, value: i64) -> Value {
        Value::number(value as u64 & self.mask())
    }

    pub(crate) fn partial(self, value: u64, known: u64) -> Value {
        match known & self.mask() {
            0 => Value::UNKNOWN,
            known => Value::Bits { value: value & known, known: known | !self.mask() },
        }
    }

    pub(crate) fn offset(self, value: Value, by: i64) -> Value {
        self.apply(Alu::Add, value, self.number(by))
    }

    /// The pointer that C code has for the function at an address.
    pub(crate) fn function(self, address: Value) -> Value {
        self.offset(address, self.function_bit)
    }

    /// Where a jump through a pointer goes: no instruction lies at an odd address.
    pub(crate) fn target(self, pointer: Value) -> Value {
        match pointer {
            Value::At(base, offset) if base.is_code() || matches!(base, Base::Label(_)) => Value::At(base, offset & !1),
            other => other,
        }
    }

    pub(crate) fn not(self, value: Value) -> Value {
        self.apply(Alu::Xor, value, self.number(-1))
    }

    /// The low `bits` of a value, extended to a word.
    pub(crate) fn extend(self, value: Value, bits: u32, signed: bool) -> Value {
        let spare = Value::number(u64::from(self.bits - bits));
        let back = if signed { Alu::ShiftRightSigned } else { Alu::ShiftRight };
        self.apply(back, self.apply(Alu::ShiftLeft, value, spare), spare)
    }

    /// An operation that has a result only for numbers whose every bit is known.
    pub(crate) fn opaque(self, left: Value, right: Value, operation: impl Fn(u64, u64) -> u64) -> Value {
        match (left.constant(), right.constant()) {
            (Some(left), Some(right)) => Value::number(operation(left, right) & self.mask()),
            _ => Self::lost(left, right),
        }
    }

    fn lost(left: Value, right: Value) -> Value {
        let either = |test: fn(Value) -> bool| test(left) || test(right);
        if either(|value| value == Value::Undefined) {
            Value::Undefined
        } else if either(|value| value == Value::Fresh) {
            Value::Fresh
        } else if either(|value| {
            matches!(
                value,
                Value::Mangled
                    | Value::Mixed(_)
                    | Value::Fields(_)
                    | Value::At(Base::Token(..) | Base::Stack(_) | Base::Block(_), _)
            )
        }) {
            Value::Mangled
        } else {
            Value::UNKNOWN
        }
    }

    pub(crate) fn apply(self, op: Alu, left: Value, right: Value) -> Value {
        let commutes = matches!(op, Alu::Add | Alu::And | Alu::Or | Alu::Xor | Alu::Mul);
        let (left, right) = if commutes && left.constant().is_some() { (right, left) } else { (left, right) };
        match (op, right.constant()) {
            (Alu::And | Alu::Mul, Some(0)) => return Value::ZERO,
            (Alu::And, Some(mask)) if mask == self.mask() => return left,
            (_, Some(0)) => return left,
            _ => {}
        }
        match (left, right) {
            (Value::Bits { value: a, known: ka }, Value::Bits { value: b, known: kb }) => {
                self.bitwise(op, (a, ka), (b, kb))
            }
            _ if let Some(result) = self.on_fields(op, left, right) => result,
            _ if commutes && let Some(result) = self.on_fields(op, right, left) => result,
            (Value::At(base, offset), _) if let Some(by) = right.constant() => {
                self.displace(op, base, offset, by).unwrap_or_else(|| Self::lost(left, right))
            }
            (Value::At(a, x), Value::At(b, y)) => match (op, a, b) {
                (Alu::Sub, ..) if a == b => self.number(x.wrapping_sub(y)),
                (Alu::Add, Base::Upper(a), Base::Lower(b)) | (Alu::Add, Base::Lower(a), Base::Upper(b))
                    if a == b && x == y =>
                {
                    Value::At(Base::Label(a), x)
                }
                // Halves that do not match make an address that nobody meant, and that could be anything's.
                (Alu::Add, Base::Upper(_), Base::Lower(_)) => Value::Mangled,
                _ => Self::lost(left, right),
            },
            _ => Self::lost(left, right),
        }
    }

    fn displace(self, op: Alu, base: Base, offset: i64, by: u64) -> Option<Value> {
        let at = |offset: i64| Some(Value::At(base, self.signed(offset as u64)));
        // The bits of the base that are known to be 0.
        let low = match base {
            Base::Stack(_) => self.stack_alignment - 1,
            Base::Block(_) => self.bytes() as u64 - 1,
            _ => base.is_code().into(),
        };
        match op {
            Alu::Add => at(offset.wrapping_add(by as i64)),
            Alu::Sub => at(offset.wrapping_sub(by as i64)),
            Alu::And if by | low == self.mask() => at(offset & by as i64),
            Alu::And if by <= low => Some(Value::number(offset as u64 & by)),
            Alu::Or if by <= low => at(offset | by as i64),
            Alu::Xor if by <= low => at(offset ^ by as i64),
            Alu::ShiftLeft if by >= u64::from(self.bits - low.count_ones()) => {
                Some(self.apply(op, self.number(offset), Value::number(by)))
            }
            _ => None,
        }
    }

    fn bitwise(self, op: Alu, (a, ka): (u64, u64), (b, kb): (u64, u64)) -> Value {
        let add = |b: u64, carry: u64| {
            // A bit of the sum is known where the smallest and the largest sum have the same carry into it.
            let most_a = a | !ka;
            let most_b = b | !kb;
            let least = a.wrapping_add(b).wrapping_add(carry);
            let most = most_a.wrapping_add(most_b).wrapping_add(carry);
            self.partial(least, ka & kb & !((least ^ a ^ b) ^ (most ^ most_a ^ most_b)))
        };
        let by = b.min(u64::from(self.bits)) as u32;
        let shifted = |shift: &dyn Fn(u64) -> u64| self.partial(shift(a), !shift(!ka & self.mask()));
        match op {
            Alu::Add => add(b, 0),
            Alu::Sub => add(!b & kb, 1),
            Alu::And => self.partial(a & b, ka & kb | ka & !a | kb & !b),
            Alu::Or => self.partial(a | b, ka & kb | a | b),
            Alu::Xor => self.partial(a ^ b, ka & kb),
            Alu::Mul if ka & kb == u64::MAX => self.partial(a.wrapping_mul(b), u64::MAX),
            Alu::ShiftLeft if kb == u64::MAX => shifted(&|bits| bits.unbounded_shl(by)),
            Alu::ShiftRight if kb == u64::MAX => shifted(&|bits| bits.unbounded_shr(by)),
            Alu::ShiftRightSigned if kb == u64::MAX => shifted(&|bits| self.signed(bits).unbounded_shr(by) as u64),
            _ => Value::UNKNOWN,
        }
    }

    /// Whether the relation holds, if the values decide it.
    pub(crate) fn relate(self, relation: Relation, left: Value, right: Value) -> Option<bool> {
        let is_object = |base| matches!(base, Base::Stack(_) | Base::Block(_) | Base::Label(Label::Code(_)));
        let as_number = |value: Value| match (value, value.known_bits()) {
            (Value::Fields(_), (value, known)) => Value::Bits { value, known },
            _ => value,
        };
        let [left, right] = [left, right].map(as_number);
        match (relation, left, right) {
            (Relation::Equal, Value::Bits { value: a, known: ka }, Value::Bits { value: b, known: kb }) => {
                if (a ^ b) & ka & kb != 0 { Some(false) } else { (ka & kb == u64::MAX).then_some(true) }
            }
            (_, Value::Bits { value: a, known: ka }, Value::Bits { value: b, known: kb }) => {
                let flip = if relation == Relation::Less { 1 << (self.bits - 1) } else { 0 };
                let bounds = |value: u64, known: u64| ((value ^ flip) & known, (value ^ flip | !known) & self.mask());
                let (least_a, most_a) = bounds(a, ka);
                let (least_b, most_b) = bounds(b, kb);
                if most_a < least_b { Some(true) } else { (least_a >= most_b).then_some(false) }
            }
            (Relation::Equal, Value::At(a, x), Value::At(b, y)) if a == b => Some(x == y),
            // No object lies across an end of the range of numbers, signed or not.
            (_, Value::At(a, x), Value::At(b, y)) if a == b && !matches!(a, Base::Token(..)) => Some(x < y),
            // Instructions have no lengths here, so an address some way from one may be that of another.
            (Relation::Equal, Value::At(a, x), Value::At(b, y)) if a.is_code() && b.is_code() && (x | y) & !1 != 0 => {
                None
            }
            (Relation::Equal, Value::At(a, _), Value::At(b, _)) if is_object(a) && is_object(b) => Some(false),
            (Relation::Equal, Value::At(base, _), Value::ZERO) | (Relation::Equal, Value::ZERO, Value::At(base, _)) => {
                is_object(base).then_some(false)
            }
            (Relation::LessUnsigned, Value::ZERO, Value::At(base, _)) => is_object(base).then_some(true),
            (Relation::LessUnsigned, Value::At(base, _), _) if right == Value::number(1) => {
                is_object(base).then_some(false)
            }
            _ => None,
        }
    }

    /// 1 if a relation between two values holds, and 0 if not.
    pub(crate) fn truth(holds: Option<bool>, left: Value, right: Value) -> Value {
        match (holds, Self::lost(left, right)) {
            (None, lost @ (Value::Undefined | Value::Fresh)) => lost,
            (bit, _) => Value::ZERO.with_bit(0, bit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_the_low_bits_of_its_alignment() {
        let word = Word { bits: 32, stack_alignment: 8, function_bit: 1 };
        let with = |op, value, number| word.apply(op, value, word.number(number));
        let sp = word.offset(Value::top(super::super::Stack::System(0)), -12);
        assert_eq!(with(Alu::And, sp, 4), Value::number(4));
        assert_eq!(with(Alu::And, sp, -8), word.offset(sp, -4));
        assert_eq!(with(Alu::ShiftLeft, sp, 29), Value::number(1 << 31));
        assert_eq!(with(Alu::And, sp, -16), Value::Mangled);
        let function = word.function(Value::code(3));
        assert_eq!(with(Alu::And, function, -2), Value::code(3));
        assert_eq!(with(Alu::Or, Value::code(3), 1), function);
        assert_eq!(with(Alu::And, function, 1), Value::number(1));
    }

    /// Whatever is said of partly known operands must be true of all the numbers that they stand for.
    #[test]
    fn partly_known_bits_are_never_wrong() {
        use Alu::*;
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let word = Word { bits: if random.bool() { 32 } else { 64 }, stack_alignment: 16, function_bit: 0 };
            let mut operand = || {
                let exact = (random.u64(..) >> random.u32(0..64)) & word.mask();
                let known =
                    [u64::MAX, random.u64(..), random.u64(..) | random.u64(..) | random.u64(..)][random.usize(0..3)];
                (Value::number(exact), word.partial(exact, known))
            };
            let (a, vague_a) = operand();
            let (b, vague_b) = operand();
            for op in [Add, Sub, And, Or, Xor, ShiftLeft, ShiftRight, ShiftRightSigned, Mul] {
                let exact = word.apply(op, a, b).constant().unwrap();
                let Value::Bits { value, known } = word.apply(op, vague_a, vague_b) else { panic!("not a number") };
                assert_eq!(exact & known, value, "{op:?} {vague_a:?} {vague_b:?}");
            }
            for relation in [Relation::Equal, Relation::Less, Relation::LessUnsigned] {
                let exact = word.relate(relation, a, b).unwrap();
                assert_ne!(word.relate(relation, vague_a, vague_b), Some(!exact));
            }
        }
    }
}
