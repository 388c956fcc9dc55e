//! The abstract values that registers and memory hold, and arithmetic on them.

/// A register, numbered by its CPU's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(pub(crate) u8);

/// One of the modelled tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Task(pub(crate) u8);

/// A stack. Offsets count from where its pointer stood when port code got it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Stack {
    Task(Task),
    /// Number 0 is the stack of the C start-up code; the others are tagged.
    System(u8),
}

/// What a name in the source stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Label {
    /// The instruction with this index.
    Code(u32),
    /// Data, or something that another file defines, by its index in the program's symbols.
    Symbol(u32),
}

/// Data of a task that port code may move but cannot know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Token {
    Register(Reg),
    /// The tagged `context` variable with this index.
    Context(u8),
    /// The address at which the task must go on.
    Resume,
    Entry,
    Argument,
}

/// A quantity whose bits are not known, but whose identity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Base {
    Stack(Stack),
    /// A task's control block.
    Block(Task),
    Label(Label),
    /// The halves in which two instructions build an address.
    Upper(Label),
    Lower(Label),
    Token(Task, Token),
    /// The return address into the kernel's C code.
    Kernel,
}

/// What a register or a word of memory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Value {
    /// What a call, an interrupt or a task leaves behind.
    Undefined,
    /// A number of which the bits in `known` are known. The other bits of `value` are 0.
    Bits { value: u64, known: u64 },
    /// A base plus an offset.
    At(Base, i64),
    /// Bytes of different values side by side, by their index in the store.
    Mixed(u32),
    /// The result of arithmetic on a token.
    Mangled,
    /// Part of a first frame that no `##init` routine built.
    Fresh,
}

impl Value {
    /// Untagged C data.
    pub(crate) const UNKNOWN: Self = Self::Bits { value: 0, known: 0 };
    pub(crate) const ZERO: Self = Self::number(0);

    pub(crate) const fn number(value: u64) -> Self {
        Self::Bits { value, known: u64::MAX }
    }

    pub(crate) fn token(task: Task, token: Token) -> Self {
        Self::At(Base::Token(task, token), 0)
    }

    pub(crate) fn top(stack: Stack) -> Self {
        Self::At(Base::Stack(stack), 0)
    }

    pub(crate) fn code(index: usize) -> Self {
        Self::At(Base::Label(Label::Code(index as u32)), 0)
    }

    pub(crate) fn constant(self) -> Option<u64> {
        match self {
            Self::Bits { value, known: u64::MAX } => Some(value),
            _ => None,
        }
    }

    pub(crate) fn bit(self, index: u32) -> Option<bool> {
        match self {
            Self::Bits { value, known } if known >> index & 1 == 1 => Some(value >> index & 1 == 1),
            _ => None,
        }
    }

    /// This number with one bit replaced. Anything else counts as a number of unknown bits.
    pub(crate) fn with_bit(self, index: u32, bit: Option<bool>) -> Self {
        let (value, known) = if let Self::Bits { value, known } = self { (value, known) } else { (0, 0) };
        let put = |bits: u64, set: bool| bits & !(1 << index) | u64::from(set) << index;
        Self::Bits { value: put(value, bit == Some(true)), known: put(known, bit.is_some()) }
    }

    /// Whether the value is out of date once `task` has run again.
    pub(crate) fn belongs_to(self, task: Task) -> bool {
        match self {
            Self::At(Base::Token(_, Token::Entry | Token::Argument), _) => false,
            Self::At(Base::Token(owner, _) | Base::Stack(Stack::Task(owner)), _) => owner == task,
            _ => false,
        }
    }
}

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
                Value::Mangled | Value::Mixed(_) | Value::At(Base::Token(..) | Base::Stack(_) | Base::Block(_), _)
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
        let is_code = matches!(base, Base::Label(Label::Code(_)) | Base::Token(_, Token::Entry | Token::Resume));
        let low = self.stack_alignment - 1;
        match (op, base) {
            (Alu::Add, _) => at(offset.wrapping_add(by as i64)),
            (Alu::Sub, _) => at(offset.wrapping_sub(by as i64)),
            (Alu::And, Base::Stack(_)) if by | low == self.mask() => at(offset & by as i64),
            (Alu::And, Base::Stack(_)) if by <= low => Some(Value::number(offset as u64 & by)),
            // Bit 0 of a code address only selects the instruction set.
            (Alu::And, _) if is_code && by == self.mask() - 1 => at(offset),
            (Alu::Or, _) if is_code && by == 1 => at(offset),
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
            (Relation::LessUnsigned, Value::At(a, x), Value::At(b, y)) if a == b && is_object(a) => Some(x < y),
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

    /// 1 if the relation holds and 0 if not.
    pub(crate) fn truth(self, relation: Relation, left: Value, right: Value) -> Value {
        match (self.relate(relation, left, right), Self::lost(left, right)) {
            (None, lost @ (Value::Undefined | Value::Fresh)) => lost,
            (bit, _) => Value::ZERO.with_bit(0, bit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whatever is said of partly known operands must be true of all the numbers that they stand for.
    #[test]
    fn partly_known_bits_are_never_wrong() {
        use Alu::*;
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let word = Word { bits: if random.bool() { 32 } else { 64 }, stack_alignment: 16 };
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
