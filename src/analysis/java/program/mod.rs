//! A small typed language that a method is lowered to, with its calls written out.
//!
//! The prover and the model checkers both start from it, so Java's meaning is spelled out once.

mod call;
mod expression;
mod lower;
pub(crate) mod run;

pub(crate) use lower::{Lowerer, Purpose};

use indexmap::IndexMap;

use super::ty::Ty;
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::{NodeId, deeper};

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) variables: Vec<Variable>,
    /// The constants of each enum. A value is 0 for null, or else the position here from 1.
    pub(crate) enums: IndexMap<String, Vec<String>>,
    /// The variable of each parameter, unless its type is outside the language.
    pub(crate) parameters: Vec<Option<usize>>,
    pub(crate) fields: IndexMap<NodeId, usize>,
    /// What gives the fields their values in a new object.
    pub(crate) setup: Vec<Stmt>,
    pub(crate) body: Vec<Stmt>,
    /// The claims that could not be lowered, and why.
    pub(crate) skipped: Vec<(NodeId, Diagnostic)>,
}

pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Ty,
    pub(crate) place: Place,
    /// The source does not name it.
    pub(crate) is_temporary: bool,
}

/// `And`, `Or` and `Xor` evaluate both sides. Both operands have one type, and a shift takes its count modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    pub(crate) fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// Java's result for operands of type `ty`; 0 for a division by zero.
    pub(crate) fn apply(self, ty: &Ty, left: i64, right: i64) -> i64 {
        let count = right & if *ty == Ty::Long { 63 } else { 31 };
        ty.wrap(match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::Div | Self::Rem if right == 0 => 0,
            Self::Div => left.wrapping_div(right),
            Self::Rem => left.wrapping_rem(right),
            Self::Shl => left << count,
            Self::Shr => left >> count,
            Self::Ushr if *ty == Ty::Long => (left as u64 >> count) as i64,
            Self::Ushr => (left as u32 >> count).into(),
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Eq => (left == right).into(),
            Self::Ne => (left != right).into(),
            Self::Lt => (left < right).into(),
            Self::Le => (left <= right).into(),
            Self::Gt => (left > right).into(),
            Self::Ge => (left >= right).into(),
        })
    }
}

/// An expression with no effect. It has some value even where Java would throw; [`Expr::faults`] says where that is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub(crate) ty: Ty,
    pub(crate) kind: Kind,
    pub(crate) operands: Vec<Expr>,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// False and null are 0.
    Constant(i64),
    Variable(usize),
    Not,
    Binary(Op),
    Cast,
    Choice,
    Length,
    /// An array and an index, read now or in a snapshot.
    Element(Option<usize>),
    /// For all (`true`) or some values of a variable. The operands are the body and, if known, the two ends.
    Quantified(bool, usize),
}

/// An exception that the language itself throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Null,
    Bounds,
    Division,
    Size,
}

impl Expr {
    pub(crate) fn new(ty: Ty, kind: Kind, operands: Vec<Self>) -> Self {
        Self { ty, kind, operands, place: Place::NONE }
    }

    pub(crate) fn constant(ty: Ty, value: i64) -> Self {
        Self::new(ty, Kind::Constant(value), Vec::new())
    }

    pub(crate) fn truth(value: bool) -> Self {
        Self::constant(Ty::Boolean, value.into())
    }

    pub(crate) fn value(&self) -> Option<i64> {
        if let Kind::Constant(value) = self.kind { Some(value) } else { None }
    }

    pub(crate) fn binary(self, op: Op, right: Self) -> Self {
        let ty = if op.is_comparison() { Ty::Boolean } else { self.ty.clone() };
        match self.value().zip(right.value()) {
            Some((left, right)) if right != 0 || !matches!(op, Op::Div | Op::Rem) => {
                Self::constant(ty, op.apply(&self.ty, left, right))
            }
            _ => Self::new(ty, Kind::Binary(op), vec![self, right]),
        }
    }

    pub(crate) fn compare(self, op: Op, value: i64) -> Self {
        let right = Self::constant(self.ty.clone(), value);
        self.binary(op, right)
    }

    pub(crate) fn negated(self) -> Self {
        self.value().map_or_else(|| Self::new(Ty::Boolean, Kind::Not, vec![self]), |value| Self::truth(value == 0))
    }

    pub(crate) fn choose(self, then: Self, otherwise: Self) -> Self {
        match self.value() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Self::new(then.ty.clone(), Kind::Choice, vec![self, then, otherwise]),
        }
    }

    pub(crate) fn and(self, right: Self) -> Self {
        self.choose(right, Self::truth(false))
    }

    pub(crate) fn implies(self, right: Self) -> Self {
        self.choose(right, Self::truth(true))
    }

    pub(crate) fn cast(self, ty: &Ty) -> Self {
        match self.value() {
            _ if self.ty == *ty => self,
            Some(value) => Self::constant(ty.clone(), ty.wrap(value)),
            None => Self::new(ty.clone(), Kind::Cast, vec![self]),
        }
    }

    pub(crate) fn length(self) -> Self {
        Self::new(Ty::Int, Kind::Length, vec![self])
    }

    /// This expression and all that are in it.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|part| stack.extend(&part.operands)))
    }

    /// What must be true for evaluation not to throw, in the order of evaluation.
    pub(crate) fn faults(&self) -> Vec<(Fault, Self, Place)> {
        let of = |index: usize| deeper(|| self.operands[index].faults());
        let under = |index: usize, wrap: &dyn Fn(Self) -> Self| {
            of(index).into_iter().map(|(fault, safe, place)| (fault, wrap(safe), place)).collect::<Vec<_>>()
        };
        let operand = |index: usize| self.operands[index].clone();
        let mut faults = match self.kind {
            Kind::Choice => [
                of(0),
                under(1, &|safe| operand(0).implies(safe)),
                under(2, &|safe| operand(0).negated().implies(safe)),
            ]
            .concat(),
            Kind::Quantified(_, variable) => under(0, &|safe| {
                Self::new(Ty::Boolean, Kind::Quantified(true, variable), [&[safe], &self.operands[1..]].concat())
            }),
            _ => (0..self.operands.len()).flat_map(of).collect(),
        };
        let mut need =
            |fault: Fault, safe: Self| faults.extend((safe.value() != Some(1)).then_some((fault, safe, self.place)));
        match self.kind {
            Kind::Binary(Op::Div | Op::Rem) => need(Fault::Division, operand(1).compare(Op::Ne, 0)),
            Kind::Length => need(Fault::Null, operand(0).compare(Op::Ne, 0)),
            Kind::Element(_) => {
                need(Fault::Null, operand(0).compare(Op::Ne, 0));
                need(Fault::Bounds, operand(1).compare(Op::Ge, 0).and(operand(1).binary(Op::Lt, operand(0).length())));
            }
            _ => {}
        }
        faults
    }

    /// That evaluation does not throw.
    pub(crate) fn is_defined(&self) -> Self {
        itertools::Itertools::tree_reduce(self.faults().into_iter().map(|(_, safe, _)| safe), Self::and)
            .unwrap_or(Self::truth(true))
    }
}

/// An `assertion` or a Java `assert`, at one place of the lowered program.
#[derive(Clone)]
pub(crate) struct Check {
    pub(crate) claim: NodeId,
    /// It belongs to the method itself, not to one that it calls.
    pub(crate) is_own: bool,
    /// The calls that the condition makes. They change nothing that the program can see.
    pub(crate) before: Vec<Stmt>,
    pub(crate) condition: Expr,
}

#[derive(Clone)]
pub(crate) struct Stmt {
    /// The statement or expression of the source.
    pub(crate) node: NodeId,
    pub(crate) action: Action,
}

#[derive(Clone)]
pub(crate) enum Action {
    Assign(usize, Expr),
    /// An array, an index and a value.
    Store(Expr, Expr, Expr),
    /// Gives a variable a new array of this length.
    New(usize, Expr),
    /// Keeps the elements of all arrays, for `\old`.
    Snapshot(usize),
    /// Throws unless the condition is true.
    Need(Fault, Expr, Place),
    Check(Check),
    /// Only the runs on which the condition is true count.
    Assume(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Statements that a `Break` of this number leaves.
    Block(usize, Vec<Stmt>),
    Break(usize),
    /// The invariants, then the body, for ever.
    Loop(Vec<Check>, Vec<Stmt>),
    Throw,
}

impl Stmt {
    /// The statements of `body` and all that are in them.
    pub(crate) fn all_in(body: &[Self]) -> impl Iterator<Item = &Self> {
        let mut stack: Vec<&Self> = body.iter().rev().collect();
        std::iter::from_fn(move || {
            let statement = stack.pop()?;
            match &statement.action {
                Action::If(_, then, otherwise) => stack.extend(then.iter().chain(otherwise).rev()),
                Action::Block(_, body) | Action::Loop(_, body) | Action::Check(Check { before: body, .. }) => {
                    stack.extend(body.iter().rev())
                }
                _ => {}
            }
            Some(statement)
        })
    }
}
