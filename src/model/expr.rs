//! Expressions of a model. Integers are mathematical: nothing wraps.

use std::sync::Arc;

use super::{Domain, EnumId, InboxId, VarId};
use crate::ir::operator::{Precedence, Typing};
use crate::ir::view::BinaryOp;
pub(crate) use crate::ir::view::TemporalOp as Temporal;

/// Defines the operators that models have, as a part of [`BinaryOp`], which says what each is.
macro_rules! operators {
    ($($own:ident)*; without $($other:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Op { $($own,)* }

        impl Op {
            /// The operator, if models have it.
            pub(crate) fn of(op: BinaryOp) -> Option<Self> {
                match op {
                    $(BinaryOp::$own => Some(Self::$own),)*
                    $(BinaryOp::$other)|* => None,
                }
            }

            #[inline]
            pub(crate) const fn general(self) -> BinaryOp {
                match self { $(Self::$own => BinaryOp::$own,)* }
            }
        }
    };
}

operators!(Add Sub Mul Div Rem Eq Ne Lt Le Gt Ge And Or Implies Iff; without Shl Shr Ushr BitAnd BitXor BitOr Follows Differs);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Expr {
    Bool(bool),
    Int(i64),
    Enum(EnumId, usize),
    Var(VarId),
    Element(VarId, Arc<Expr>),
    /// A field of an inbox's first message.
    Head(InboxId, usize),
    Length(InboxId),
    Not(Arc<Expr>),
    Binary(Op, Arc<Expr>, Arc<Expr>),
    /// `condition ? then : otherwise`
    Choice(Arc<Expr>, Arc<Expr>, Arc<Expr>),
    Temporal(Temporal, Arc<Expr>, Option<Arc<Expr>>),
}

impl Op {
    /// The result on two values; `None` for a division by zero or an overflow.
    #[inline]
    pub(crate) fn apply(self, left: i64, right: i64) -> Option<i64> {
        self.general().apply(left, right)
    }

    pub(crate) fn is_arithmetic(self) -> bool {
        self.general().typing() == Typing::Arithmetic
    }

    pub(crate) fn is_logical(self) -> bool {
        self.general().typing() == Typing::Logic
    }
}

/// The constructors fold constants, but never drop an operand that would have been evaluated and could fault.
impl Expr {
    pub(crate) const TRUE: Self = Self::Bool(true);
    pub(crate) const FALSE: Self = Self::Bool(false);

    /// The constant of `domain` that is held as `value`.
    pub(crate) fn of(domain: Domain, value: i64) -> Self {
        match domain {
            Domain::Boolean => Self::Bool(value != 0),
            Domain::Range(..) => Self::Int(value),
            Domain::Enumeration(id) => Self::Enum(id, value as usize),
        }
    }

    pub(crate) fn constant(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            Self::Enum(_, value) => Some(value as i64),
            _ => None,
        }
    }

    /// That of the outermost operator.
    pub(crate) fn precedence(&self) -> Precedence {
        match self {
            Self::Binary(op, ..) => op.general().precedence(),
            Self::Choice(..) => Precedence::Conditional,
            Self::Not(_) | Self::Temporal(..) => Precedence::Prefix,
            Self::Bool(_) | Self::Int(_) | Self::Enum(..) => Precedence::Primary,
            Self::Var(_) | Self::Element(..) | Self::Head(..) | Self::Length(_) => Precedence::Primary,
        }
    }

    /// The two sides of `subject == constant`.
    pub(crate) fn as_test(&self) -> Option<(&Self, i64)> {
        let Self::Binary(Op::Eq, subject, value) = self else { return None };
        Some((subject, value.constant()?))
    }

    pub(crate) fn element(array: VarId, index: Self) -> Self {
        Self::Element(array, index.into())
    }

    pub(crate) fn binary(self, op: Op, right: Self) -> Self {
        if let Some(value) = self.constant().zip(right.constant()).and_then(|(left, right)| op.apply(left, right)) {
            return if op.is_arithmetic() { Self::Int(value) } else { Self::Bool(value != 0) };
        }
        match (op, &self, &right) {
            (Op::And | Op::Implies, Self::Bool(true), _) | (Op::Or, Self::Bool(false), _) => right,
            (Op::And, Self::Bool(false), _) | (Op::Or, Self::Bool(true), _) => self,
            (Op::And, _, Self::Bool(true)) | (Op::Or, _, Self::Bool(false)) | (Op::Add | Op::Sub, _, Self::Int(0)) => {
                self
            }
            (Op::Implies, Self::Bool(false), _) => Self::TRUE,
            (Op::And, _, Self::Bool(false)) | (Op::Or | Op::Implies, _, Self::Bool(true)) if self.is_plain() => right,
            _ => Self::Binary(op, self.into(), right.into()),
        }
    }

    pub(crate) fn and(self, right: Self) -> Self {
        self.binary(Op::And, right)
    }

    pub(crate) fn or(self, right: Self) -> Self {
        self.binary(Op::Or, right)
    }

    pub(crate) fn implies(self, right: Self) -> Self {
        self.binary(Op::Implies, right)
    }

    pub(crate) fn equals(self, right: Self) -> Self {
        self.binary(Op::Eq, right)
    }

    pub(crate) fn negated(self) -> Self {
        let opposite = |op: Op| Op::of(op.general().opposite()?);
        match self {
            Self::Bool(value) => Self::Bool(!value),
            Self::Not(operand) => Arc::unwrap_or_clone(operand),
            Self::Binary(op, left, right) if let Some(op) = opposite(op) => Self::Binary(op, left, right),
            other => Self::Not(other.into()),
        }
    }

    pub(crate) fn choose(self, then: Self, otherwise: Self) -> Self {
        match self {
            Self::Bool(true) => then,
            Self::Bool(false) => otherwise,
            _ if then == otherwise && self.is_plain() => then,
            _ => Self::Choice(self.into(), then.into(), otherwise.into()),
        }
    }

    pub(crate) fn temporal(self, op: Temporal) -> Self {
        Self::Temporal(op, self.into(), None)
    }

    /// The conjunction, as a shallow tree.
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        itertools::Itertools::tree_reduce(parts.into_iter(), Self::and).unwrap_or(Self::TRUE)
    }

    /// The disjunction, as a shallow tree.
    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        itertools::Itertools::tree_reduce(parts.into_iter(), Self::or).unwrap_or(Self::FALSE)
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &Self> {
        let operands: [Option<&Arc<Self>>; 3] = match self {
            Self::Element(_, a) | Self::Not(a) => [Some(a), None, None],
            Self::Binary(_, a, b) => [Some(a), Some(b), None],
            Self::Choice(a, b, c) => [Some(a), Some(b), Some(c)],
            Self::Temporal(_, a, b) => [Some(a), b.as_ref(), None],
            Self::Bool(_) | Self::Int(_) | Self::Enum(..) | Self::Var(_) | Self::Head(..) | Self::Length(_) => {
                [None; 3]
            }
        };
        operands.into_iter().flatten().map(Arc::as_ref)
    }

    /// This expression and all that are in it, outermost and leftmost first.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let part = stack.pop()?;
            let start = stack.len();
            stack.extend(part.operands());
            stack[start..].reverse();
            Some(part)
        })
    }

    /// The same operator over `change` of each operand.
    pub(crate) fn map_operands(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Element(array, index) => Self::element(*array, change(index)),
            Self::Not(a) => change(a).negated(),
            Self::Binary(op, a, b) => change(a).binary(*op, change(b)),
            Self::Choice(a, b, c) => change(a).choose(change(b), change(c)),
            Self::Temporal(op, a, b) => Self::Temporal(*op, change(a).into(), b.as_ref().map(|b| change(b).into())),
            leaf => leaf.clone(),
        }
    }

    /// As [`Self::map_operands`], without folding, so that a formula keeps its shape.
    pub(crate) fn rebuild(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Not(a) => Self::Not(change(a).into()),
            Self::Binary(op, a, b) => Self::Binary(*op, change(a).into(), change(b).into()),
            Self::Choice(a, b, c) => Self::Choice(change(a).into(), change(b).into(), change(c).into()),
            other => other.map_operands(change),
        }
    }

    /// The operands of the `&&` at the top, in order.
    pub(crate) fn conjuncts(&self) -> Vec<&Self> {
        let mut conjuncts = Vec::new();
        let mut stack = vec![self];
        while let Some(expr) = stack.pop() {
            match expr {
                Self::Binary(Op::And, left, right) => stack.extend([right.as_ref(), left]),
                Self::Bool(true) => {}
                other => conjuncts.push(other),
            }
        }
        conjuncts
    }

    pub(crate) fn is_temporal(&self) -> bool {
        self.parts().any(|part| matches!(part, Self::Temporal(..)))
    }

    /// Whether evaluating it cannot fault, whatever the variables are.
    pub(crate) fn is_plain(&self) -> bool {
        !self.parts().any(|part| matches!(part, Self::Element(..) | Self::Binary(Op::Div | Op::Rem, ..)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_an_operand_that_could_fault() {
        let is_set = |expr: Expr| expr.equals(Expr::Int(1));
        let element = is_set(Expr::element(VarId(0), Expr::Var(VarId(1))));
        assert_eq!(is_set(Expr::Var(VarId(1))).and(Expr::FALSE), Expr::FALSE);
        assert_ne!(element.clone().and(Expr::FALSE), Expr::FALSE);
        assert_eq!(Expr::FALSE.and(element), Expr::FALSE);
        assert_eq!(Expr::Int(1).binary(Op::Div, Expr::Int(0)).constant(), None);
    }

    #[test]
    fn negating_twice_changes_nothing() {
        let less = Expr::Var(VarId(0)).binary(Op::Lt, Expr::Int(3));
        assert!(matches!(less.clone().negated(), Expr::Binary(Op::Ge, ..)));
        for expr in [less.clone().or(Expr::Var(VarId(1))), less] {
            assert_eq!(expr.clone().negated().negated(), expr);
        }
    }
}
