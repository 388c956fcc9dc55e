//! The abstract values that registers and memory hold.

mod fields;
mod word;

pub(crate) use fields::Fields;
pub(crate) use word::{Alu, Relation, Word};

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
    /// The address just past the instruction with this index, where no other lies.
    End(u32),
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
    /// The lowest address of its stack.
    Limit,
    /// One of the words that the MPU must hold for it.
    Region(u8),
    /// On which side of another stack its own lies.
    Order,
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

impl Base {
    /// Whether it is the address of an instruction, which is even.
    pub(crate) fn is_code(self) -> bool {
        matches!(self, Self::Label(Label::Code(_) | Label::End(_)) | Self::Token(_, Token::Entry | Token::Resume))
    }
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
    /// Some bits of a token, beside others.
    Fields(Fields),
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

    /// The bits that are known, and which those are.
    pub(crate) fn known_bits(self) -> (u64, u64) {
        match self {
            Self::Bits { value, known } | Self::Fields(Fields { value, known, .. }) => (value, known),
            Self::Undefined | Self::At(..) | Self::Mixed(_) | Self::Mangled | Self::Fresh => (0, 0),
        }
    }

    pub(crate) fn bit(self, index: u32) -> Option<bool> {
        let (value, known) = self.known_bits();
        (known >> index & 1 == 1).then_some(value >> index & 1 == 1)
    }

    /// This as a number, with one bit replaced.
    pub(crate) fn with_bit(self, index: u32, bit: Option<bool>) -> Self {
        let (value, known) = self.known_bits();
        let put = |bits: u64, set: bool| bits & !(1 << index) | u64::from(set) << index;
        Self::Bits { value: put(value, bit == Some(true)), known: put(known, bit.is_some()) }
    }

    /// The address or the token that this is made from.
    pub(crate) fn base(self) -> Option<Base> {
        match self {
            Self::At(base, _) => Some(base),
            Self::Fields(fields) => Some(Base::Token(fields.task, fields.token)),
            Self::Undefined | Self::Bits { .. } | Self::Mixed(_) | Self::Mangled | Self::Fresh => None,
        }
    }

    /// Whether the value is out of date once `task` has run again.
    pub(crate) fn belongs_to(self, task: Task) -> bool {
        match self.base() {
            Some(Base::Token(_, Token::Entry | Token::Argument | Token::Limit | Token::Region(_))) => false,
            Some(Base::Token(owner, _) | Base::Stack(Stack::Task(owner))) => owner == task,
            _ => false,
        }
    }
}
