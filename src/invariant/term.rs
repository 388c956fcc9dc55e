//! The form of a guess. What is evaluated is exactly what is printed, in Java's wrapping arithmetic.

use super::sample::Sample;
use crate::analysis::java::points::Watched;
use crate::analysis::java::ty::Ty;
use crate::ir::operator::{Precedence, Side};
use crate::ir::view::BinaryOp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Add,
    Sub,
    Mul,
    Rem,
    /// A comparison, as the set of outcomes for which it is true.
    Is(u8),
    Or,
    And,
    Implies,
    Iff,
}

pub(super) const LESS: u8 = 1;
pub(super) const EQUAL: u8 = 2;
pub(super) const GREATER: u8 = 4;

pub(super) fn outcome(ordering: std::cmp::Ordering) -> u8 {
    1 << (ordering as i8 + 1)
}

impl Op {
    fn operator(self) -> BinaryOp {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Mul => BinaryOp::Mul,
            Self::Rem => BinaryOp::Rem,
            Self::Is(outcomes) => [Lt, Eq, Le, Gt, Ne, Ge][usize::from(outcomes - 1)],
            Self::Or => BinaryOp::Or,
            Self::And => BinaryOp::And,
            Self::Implies => BinaryOp::Implies,
            Self::Iff => BinaryOp::Iff,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Int(i64),
    /// A variable; `true` if it is a `long`.
    Var(usize, bool),
    Length(usize),
    /// An object or an array, to be compared with another.
    Object(usize),
    Nil,
    Element(usize, Box<Term>),
    /// The quantified variable.
    Index,
    /// `true` if the operator works on `long`s.
    Binary(Op, bool, Box<Term>, Box<Term>),
    /// A boolean has this value.
    Truth(usize, bool),
    /// A reference is null, or is not. The number is the value that stands for null.
    Null(usize, i64, bool),
    /// A comparison of a floating-point variable with another.
    Real(u8, usize, usize),
    /// And with the number that has these bits.
    RealBound(u8, usize, u64),
    /// For all (`true`) or some indices in a range.
    Quantified(bool, Box<Range>, Box<Term>),
}

/// From `low` up to but not including `high`; each is a term and a small offset.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Range {
    pub(super) low: (Term, i64),
    pub(super) high: (Term, i64),
}

/// Why a term has no value in a sample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    Unrecorded,
    Throws,
}

impl Range {
    pub(super) fn at(&self, sample: &Sample) -> Result<std::ops::Range<i64>, Gap> {
        Ok(self.low.0.value(sample, 0)? + self.low.1..self.high.0.value(sample, 0)? + self.high.1)
    }
}

impl Term {
    fn is_long(&self) -> bool {
        match *self {
            Self::Int(value) => i32::try_from(value).is_err(),
            Self::Var(_, long) | Self::Binary(_, long, ..) => long,
            _ => false,
        }
    }

    pub(super) fn with(self, op: Op, right: Self) -> Self {
        Self::Binary(op, self.is_long() || right.is_long(), self.into(), right.into())
    }

    pub(super) fn is(self, outcomes: u8, right: Self) -> Self {
        self.with(Op::Is(outcomes), right)
    }

    pub(super) fn plus(self, offset: i64) -> Self {
        match (self, offset) {
            (Self::Int(value), _) => Self::Int(value + offset),
            (term, 0) => term,
            (term, _) => term.with(if offset < 0 { Op::Sub } else { Op::Add }, Self::Int(offset.abs())),
        }
    }

    pub(super) fn value(&self, sample: &Sample, index: i64) -> Result<i64, Gap> {
        let gap = |column: usize| if sample.undefined >> column & 1 == 1 { Gap::Throws } else { Gap::Unrecorded };
        let read = |column: usize| sample.value(column).ok_or_else(|| gap(column));
        let compare = |outcomes: u8, left: i64, right: u64| {
            let ordering = f64::from_bits(left as u64).partial_cmp(&f64::from_bits(right));
            i64::from(ordering.is_some_and(|ordering| outcomes & outcome(ordering) != 0))
        };
        Ok(match self {
            Self::Int(value) => *value,
            Self::Index => index,
            Self::Nil => 0,
            Self::Object(column) => read(*column).map(|_| sample.identities[*column])?,
            Self::Var(column, _) => read(*column)?,
            Self::Length(column) => Some(read(*column)?).filter(|length| *length >= 0).ok_or(Gap::Throws)?,
            Self::Element(column, at) => {
                let elements =
                    sample.array(*column).ok_or(if read(*column)? < 0 { Gap::Throws } else { Gap::Unrecorded })?;
                *elements.get(at.value(sample, index)? as usize).ok_or(Gap::Throws)?
            }
            Self::Binary(op, long, left, right) => {
                let left = left.value(sample, index)?;
                match (op, left) {
                    (Op::Or, 1) | (Op::Implies, 0) => return Ok(1),
                    (Op::And, 0) => return Ok(0),
                    _ => {}
                }
                let right = right.value(sample, index)?;
                let value = match op {
                    Op::Add => left.wrapping_add(right),
                    Op::Sub => left.wrapping_sub(right),
                    Op::Mul => left.wrapping_mul(right),
                    Op::Rem if right == 0 => return Err(Gap::Throws),
                    Op::Rem => left.wrapping_rem(right),
                    Op::Is(outcomes) => (outcomes & outcome(left.cmp(&right)) != 0).into(),
                    Op::Or | Op::And | Op::Implies => right,
                    Op::Iff => (left == right).into(),
                };
                if *long { value } else { (value as i32).into() }
            }
            Self::Truth(column, truth) => ((read(*column)? != 0) == *truth).into(),
            Self::Null(column, null, is) => ((read(*column)? == *null) == *is).into(),
            Self::Real(outcomes, left, right) => compare(*outcomes, read(*left)?, read(*right)? as u64),
            Self::RealBound(outcomes, left, bits) => compare(*outcomes, read(*left)?, *bits),
            Self::Quantified(all, range, body) => {
                for index in range.at(sample)? {
                    if (body.value(sample, index)? != 0) != *all {
                        return Ok((!all).into());
                    }
                }
                (*all).into()
            }
        })
    }

    /// Whether the sample shows the claim to be false.
    pub(super) fn is_broken_by(&self, sample: &Sample) -> bool {
        matches!(self.value(sample, 0), Ok(0) | Err(Gap::Throws))
    }

    pub(super) fn is_true_of(&self, sample: &Sample) -> bool {
        self.value(sample, 0) == Ok(1)
    }

    /// The opposite of a comparison of integers or of objects, or of a boolean.
    pub(super) fn negated(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::Binary(Op::Is(outcomes), long, left, right) => {
                Self::Binary(Op::Is(outcomes ^ (LESS | EQUAL | GREATER)), long, left, right)
            }
            Self::Truth(column, truth) => Self::Truth(column, !truth),
            Self::Null(column, null, is) => Self::Null(column, null, !is),
            _ => return None,
        })
    }

    /// That a reference is null, or that it is not.
    pub(super) fn null(column: usize, ty: &Ty, is: bool) -> Self {
        Self::Null(column, if ty.element().is_some() { -1 } else { 0 }, is)
    }

    /// Whether the term, or one within it, passes `test`.
    pub(super) fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Element(_, inner) | Self::Quantified(_, _, inner) => inner.has(test),
                Self::Binary(_, _, left, right) => left.has(test) || right.has(test),
                _ => false,
            }
    }

    /// Whether it has no operator.
    pub(super) fn is_plain(&self) -> bool {
        !matches!(self, Self::Binary(..))
    }

    pub(super) fn is_nonlinear(&self) -> bool {
        self.has(&|part| matches!(part, Self::Binary(Op::Mul, _, left, right) if left.columns() != 0 && right.columns() != 0))
    }

    /// A bit for each variable that the term reads.
    pub(super) fn columns(&self) -> u64 {
        match self {
            Self::Int(_) | Self::Index | Self::Nil => 0,
            Self::Object(column) | Self::RealBound(_, column, _) => 1 << column,
            Self::Var(column, _) | Self::Length(column) | Self::Truth(column, _) | Self::Null(column, ..) => {
                1 << column
            }
            Self::Element(column, at) => 1 << column | at.columns(),
            Self::Binary(_, _, left, right) => left.columns() | right.columns(),
            Self::Real(_, left, right) => 1 << left | 1 << right,
            Self::Quantified(_, range, body) => range.low.0.columns() | range.high.0.columns() | body.columns(),
        }
    }

    /// The term as JML. `index` names the quantified variable.
    pub(super) fn jml(&self, watched: &[Watched], index: &str) -> String {
        let name = |column: &usize| watched[*column].name.as_str();
        let text = |term: &Self| term.jml(watched, index);
        match self {
            Self::Int(value) => format!("{value}{}", if self.is_long() { "L" } else { "" }),
            Self::Index => index.to_owned(),
            Self::Nil => "null".to_owned(),
            Self::Var(column, _) | Self::Truth(column, true) | Self::Object(column) => name(column).to_owned(),
            Self::Truth(column, false) => format!("!{}", name(column)),
            Self::Length(column) if watched[*column].old => format!("\\old({}.length)", bare(name(column))),
            Self::Length(column) => format!("{}.length", name(column)),
            Self::Element(column, at) if watched[*column].old => {
                let at = text(at);
                format!("\\old({}[{}])", bare(name(column)), bare(&at))
            }
            Self::Element(column, at) => format!("{}[{}]", name(column), text(at)),
            Self::Null(column, _, is) => format!("{} {} null", name(column), if *is { "==" } else { "!=" }),
            Self::Real(outcomes, left, right) => {
                format!("{} {} {}", name(left), Op::Is(*outcomes).operator(), name(right))
            }
            Self::RealBound(outcomes, left, bits) => {
                format!("{} {} {:?}", name(left), Op::Is(*outcomes).operator(), f64::from_bits(*bits))
            }
            Self::Binary(op, _, left, right) => {
                let op = op.operator();
                let operand = |term: &Self, side: Side| {
                    let own = if let Self::Binary(own, ..) = term {
                        own.operator().precedence()
                    } else {
                        Precedence::Primary
                    };
                    if op.encloses(side, own) { format!("({})", text(term)) } else { text(term) }
                };
                format!("{} {op} {}", operand(left, Side::Left), operand(right, Side::Right))
            }
            Self::Quantified(all, range, body) => {
                let Range { low: (low, from), high: (high, to) } = &**range;
                let low = if *from > 0 {
                    format!("{} <", text(&low.clone().plus(from - 1)))
                } else {
                    format!("{} <=", text(low))
                };
                let word = if *all { "forall" } else { "exists" };
                let high = format!("{} {}", if *to > 0 { "<=" } else { "<" }, text(high));
                format!("(\\{word} int {index}; {low} {index} && {index} {high}; {})", text(body))
            }
        }
    }

    /// The term for a variable that is an integer.
    pub(super) fn integer(column: usize, ty: &Ty) -> Option<Self> {
        ty.is_integral().then(|| Self::Var(column, *ty == Ty::Long))
    }
}

/// A name without the `\old` around it.
pub(super) fn bare(name: &str) -> &str {
    name.strip_prefix("\\old(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(name)
}
