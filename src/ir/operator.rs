//! The one definition of each operator: how tightly it binds, what it takes and gives, and its value.
//!
//! `grammar/ir/expr.vocab` has the spellings. No match here has a `_` arm, so a new operator must be given each.

use super::view::{AssignOp, BinaryOp, TemporalOp, UnaryOp};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Assignment,
    Conditional,
    Equivalence,
    Implication,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
    Primary,
}

/// An operand of a binary operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Left,
    Right,
}

/// What a binary operator takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Typing {
    /// Two numbers, to a number.
    Arithmetic,
    /// An integer and a distance, to an integer of the first one's width.
    Shift,
    /// Two integers or two booleans, to the same.
    Bitwise,
    /// Two numbers, to a boolean.
    Order,
    /// Two values of one type, to a boolean.
    Equality,
    /// Two booleans, to a boolean.
    Logic,
}

impl BinaryOp {
    pub(crate) const fn precedence(self) -> Precedence {
        match self {
            Self::Mul | Self::Div | Self::Rem => Precedence::Product,
            Self::Add | Self::Sub => Precedence::Sum,
            Self::Shl | Self::Shr | Self::Ushr => Precedence::Shift,
            Self::Lt | Self::Le | Self::Gt | Self::Ge => Precedence::Relation,
            Self::Eq | Self::Ne => Precedence::Equality,
            Self::BitAnd => Precedence::BitAnd,
            Self::BitXor => Precedence::BitXor,
            Self::BitOr => Precedence::BitOr,
            Self::And => Precedence::And,
            Self::Or => Precedence::Or,
            Self::Implies | Self::Follows => Precedence::Implication,
            Self::Iff | Self::Differs => Precedence::Equivalence,
        }
    }

    /// Whether an operand whose own outermost operator has the precedence `operand` needs parentheses.
    pub(crate) fn encloses(self, side: Side, operand: Precedence) -> bool {
        let groups_to = if self == Self::Implies { Side::Right } else { Side::Left };
        operand < self.precedence() || (operand == self.precedence() && side != groups_to)
    }

    pub(crate) const fn typing(self) -> Typing {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem => Typing::Arithmetic,
            Self::Shl | Self::Shr | Self::Ushr => Typing::Shift,
            Self::BitAnd | Self::BitXor | Self::BitOr => Typing::Bitwise,
            Self::Lt | Self::Le | Self::Gt | Self::Ge => Typing::Order,
            Self::Eq | Self::Ne => Typing::Equality,
            Self::And | Self::Or | Self::Implies | Self::Follows | Self::Iff | Self::Differs => Typing::Logic,
        }
    }

    /// The value on mathematical integers, with 0 and 1 for false and true. Division truncates toward zero, and a
    /// remainder has the sign of the dividend. `None` for a division by zero, a result past 64 bits, or a shift that
    /// has no meaning without a width.
    #[inline]
    pub(crate) fn apply(self, left: i64, right: i64) -> Option<i64> {
        let distance = || u32::try_from(right).ok().filter(|distance| *distance < 63);
        Some(match self {
            Self::Add => left.checked_add(right)?,
            Self::Sub => left.checked_sub(right)?,
            Self::Mul => left.checked_mul(right)?,
            Self::Div => left.checked_div(right)?,
            Self::Rem => left.checked_rem(right)?,
            Self::Shl => left.checked_mul(1 << distance()?)?,
            Self::Shr => left >> distance()?,
            Self::Ushr => (left >= 0).then_some(left >> distance()?)?,
            Self::BitAnd | Self::And => left & right,
            Self::BitOr | Self::Or => left | right,
            Self::BitXor => left ^ right,
            Self::Eq | Self::Iff => i64::from(left == right),
            Self::Ne | Self::Differs => i64::from(left != right),
            Self::Lt => i64::from(left < right),
            Self::Le | Self::Implies => i64::from(left <= right),
            Self::Gt => i64::from(left > right),
            Self::Ge | Self::Follows => i64::from(left >= right),
        })
    }

    /// The result, if the left operand alone settles it. The right one is then not evaluated.
    pub(crate) fn short_circuit(self, left: bool) -> Option<bool> {
        match (self, left) {
            (Self::And, false) => Some(false),
            (Self::Or | Self::Follows, true) | (Self::Implies, false) => Some(true),
            (Self::And | Self::Or | Self::Follows | Self::Implies, _) => None,
            (Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem | Self::Shl | Self::Shr | Self::Ushr, _)
            | (Self::BitAnd | Self::BitXor | Self::BitOr | Self::Iff | Self::Differs, _)
            | (Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne, _) => None,
        }
    }

    /// The comparison that is true of two integers just when this one is false.
    pub(crate) fn opposite(self) -> Option<Self> {
        const PAIRS: [[BinaryOp; 2]; 3] =
            [[BinaryOp::Eq, BinaryOp::Ne], [BinaryOp::Lt, BinaryOp::Ge], [BinaryOp::Gt, BinaryOp::Le]];
        PAIRS.into_iter().find(|pair| pair.contains(&self))?.into_iter().find(|other| *other != self)
    }
}

impl UnaryOp {
    /// Whether it assigns to its operand.
    pub(crate) const fn assigns(self) -> bool {
        match self {
            Self::Increment | Self::Decrement => true,
            Self::Plus | Self::Minus | Self::Not | Self::Complement => false,
        }
    }
}

impl AssignOp {
    /// The operator that a compound assignment applies.
    pub(crate) const fn binary(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Set => return None,
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Mul => BinaryOp::Mul,
            Self::Div => BinaryOp::Div,
            Self::Rem => BinaryOp::Rem,
            Self::Shl => BinaryOp::Shl,
            Self::Shr => BinaryOp::Shr,
            Self::Ushr => BinaryOp::Ushr,
            Self::BitAnd => BinaryOp::BitAnd,
            Self::BitXor => BinaryOp::BitXor,
            Self::BitOr => BinaryOp::BitOr,
        })
    }
}

/// The logic that a temporal operator belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Logic {
    Linear,
    Branching,
}

impl TemporalOp {
    pub(crate) const fn logic(self) -> Logic {
        match self {
            Self::Always | Self::Eventually | Self::Next | Self::Until => Logic::Linear,
            Self::AllAlways | Self::AllEventually | Self::AllNext | Self::AllUntil => Logic::Branching,
            Self::SomeAlways | Self::SomeEventually | Self::SomeNext | Self::SomeUntil => Logic::Branching,
        }
    }

    /// Whether it asks for some run, where the others ask for all.
    pub(crate) const fn is_existential(self) -> bool {
        match self {
            Self::SomeAlways | Self::SomeEventually | Self::SomeNext | Self::SomeUntil => true,
            Self::AllAlways | Self::AllEventually | Self::AllNext | Self::AllUntil => false,
            Self::Always | Self::Eventually | Self::Next | Self::Until => false,
        }
    }

    pub(crate) const fn has_two_operands(self) -> bool {
        match self {
            Self::Until | Self::AllUntil | Self::SomeUntil => true,
            Self::Always | Self::Eventually | Self::Next => false,
            Self::AllAlways | Self::AllEventually | Self::AllNext => false,
            Self::SomeAlways | Self::SomeEventually | Self::SomeNext => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compound_assignment_is_spelled_after_its_operator() {
        for op in AssignOp::ALL {
            assert_eq!(op.spelling(), format!("{}=", op.binary().map_or("", BinaryOp::spelling)));
        }
    }

    #[test]
    fn a_short_circuit_gives_what_any_right_operand_would() {
        for &op in BinaryOp::ALL.iter().filter(|op| op.typing() == Typing::Logic) {
            for left in [false, true] {
                let values = [0, 1].map(|right| op.apply(left.into(), right));
                let settled = (values[0] == values[1]).then_some(values[0] == Some(1));
                assert_eq!(op.short_circuit(left), settled, "{left} {op}");
            }
        }
    }

    #[test]
    fn an_opposite_comparison_always_differs() {
        for (op, opposite) in BinaryOp::ALL.iter().filter_map(|op| Some((op, op.opposite()?))) {
            assert!((-1..=1).all(|left| op.apply(left, 0) != opposite.apply(left, 0)), "{op}");
        }
    }

    #[test]
    fn arithmetic_truncates_and_never_wraps() {
        assert_eq!([BinaryOp::Div, BinaryOp::Rem].map(|op| op.apply(-7, 2)), [Some(-3), Some(-1)]);
        assert_eq!([BinaryOp::Add, BinaryOp::Shl].map(|op| op.apply(i64::MAX, 1)), [None; 2]);
        assert_eq!(BinaryOp::Div.apply(1, 0), None);
    }

    #[test]
    fn only_implication_groups_to_the_right() {
        assert!(BinaryOp::Sub.encloses(Side::Right, Precedence::Sum));
        assert!(!BinaryOp::Sub.encloses(Side::Left, Precedence::Sum));
        assert!(BinaryOp::Implies.encloses(Side::Left, Precedence::Implication));
    }
}
