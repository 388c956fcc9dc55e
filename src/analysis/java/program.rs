//! A small typed language that a method is lowered to, with its calls written out.
//!
//! The prover and the model checkers both start from it, so Java's meaning is spelled out once. A program for a model
//! uses only integers, enums and arrays, and keeps its fields in variables.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::resolve::ClassId;
use super::ty::Ty;
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::operator::Typing;
use crate::ir::view::{BinaryOp, QuantifiedExprOp};
use crate::ir::{NodeId, deeper};

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(crate) variables: Vec<Variable>,
    pub(crate) enums: IndexMap<ClassId, Enumeration>,
    /// The variable of each parameter, unless its type is outside the language.
    pub(crate) parameters: Vec<Option<usize>>,
    /// In a model, the variable of each field.
    pub(crate) fields: IndexMap<NodeId, usize>,
    /// In a proof, the parts of the heap, each with the type of its values.
    pub(crate) regions: IndexMap<Region, Ty>,
    /// Those of the fields that only the making of their object assigns.
    pub(crate) steady: Vec<Region>,
    pub(crate) functions: Vec<Function>,
    /// The string literals.
    pub(crate) texts: IndexSet<Vec<u16>>,
    /// Whether a class that the program makes objects of is a subclass of one that it tests for, where that is sure.
    pub(crate) subclasses: Vec<(ClassId, ClassId, bool)>,
    /// Why a value is not known, in words for a report.
    pub(crate) causes: IndexSet<String>,
    /// The variable that says whether JML's default holds on entry: that no parameter or field is null.
    pub(crate) has_no_nulls: Option<usize>,
    /// What runs before the arguments are chosen.
    pub(crate) setup: Vec<Stmt>,
    pub(crate) body: Vec<Stmt>,
    /// The claims that could not be lowered, and why.
    pub(crate) skipped: Vec<(NodeId, Diagnostic)>,
}

/// A value is 0 for null, or else the position of a constant from 1.
#[derive(Clone)]
pub(crate) struct Enumeration {
    pub(crate) name: String,
    pub(crate) constants: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) ty: Ty,
    pub(crate) place: Place,
    /// The source does not name it.
    pub(crate) is_temporary: bool,
    /// One statement assigns it, before anything reads it.
    pub(crate) is_fixed: bool,
}

/// A part of the heap. It has a value for each object, or for each object and index. A static field's object is null.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    Field(NodeId),
    /// A final field, or a local variable that an object has captured.
    Final(NodeId),
    /// Of all arrays of one primitive type, or of all arrays of references.
    Elements(Ty),
    /// Of an array or a string.
    Length,
    Characters,
    /// Of a collection or a map.
    Size,
    Class,
    /// The object around one of an inner class.
    Outer(ClassId),
    /// Whether the initialization of a class ends well.
    Ready(ClassId),
}

impl Region {
    pub(crate) fn of_elements(element: &Ty) -> Self {
        Self::Elements(if element.is_reference() { Ty::Object } else { element.clone() })
    }

    /// Whether an object's value here can change once the object is made.
    pub(crate) fn is_mutable(&self) -> bool {
        matches!(self, Self::Field(_) | Self::Elements(_) | Self::Size)
    }
}

/// Gives the same result for the same arguments, while the regions that it reads stay the same.
#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) cause: usize,
    pub(crate) reads: Vec<Region>,
    /// Its parameters and its value.
    pub(crate) definition: Option<(Vec<usize>, Expr)>,
}

/// An expression with no effect. It has some value even where Java would throw; [`Expr::faults`] says where that is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub(crate) ty: Ty,
    pub(crate) kind: Kind,
    pub(crate) operands: Vec<Expr>,
    pub(crate) place: Place,
}

/// The heap as it is now, or as a [`Action::Snapshot`] of this number kept it.
pub(crate) type Moment = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// False and null are 0.
    Constant(i64),
    Text(usize),
    Variable(usize),
    Not,
    /// It evaluates both operands, which have one type. A shift takes its count modulo the width.
    Binary(BinaryOp),
    /// Compares two floating-point values as Java does. `Binary` would compare their ranks.
    RealOrder(BinaryOp),
    Cast,
    Choice,
    Length,
    /// An array and an index.
    Element(Moment),
    /// The position of a region, read at an object and perhaps an index. This never throws.
    Read(usize, Moment),
    /// Over the values of a variable. The operands are the body and, if known, the least and the greatest that matter.
    Quantified(QuantifiedExprOp, usize),
    /// Its operand, an `\exists`, whose evaluation stops at the least witness. This variable is free to say so with.
    Search(usize),
    Call(usize, Moment),
    /// Whether that call ends, and does not throw.
    Returns(usize, Moment),
    /// Whether the class with the operand's number is a subclass of this one.
    Extends(ClassId),
    /// The second operand, and a fault unless the first is true.
    Requiring(Fault),
}

/// Why evaluation throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Null,
    Bounds,
    TextBounds,
    Division,
    Size,
    Cast,
    Overflow,
    /// A method that is called throws, or does not end.
    Call,
}

impl Fault {
    /// What Java throws, if that is known.
    pub(crate) fn exception(self) -> Option<&'static str> {
        Some(match self {
            Self::Null => "NullPointerException",
            Self::Bounds => "ArrayIndexOutOfBoundsException",
            Self::TextBounds => "StringIndexOutOfBoundsException",
            Self::Division | Self::Overflow => "ArithmeticException",
            Self::Size => "NegativeArraySizeException",
            Self::Cast => "ClassCastException",
            Self::Call => return None,
        })
    }
}

impl Expr {
    pub(crate) fn new(ty: Ty, kind: Kind, operands: Vec<Self>) -> Self {
        Self { ty, kind, operands, place: Place::NONE }
    }

    pub(crate) fn constant(ty: Ty, value: i64) -> Self {
        Self::new(ty, Kind::Constant(value), Vec::new())
    }

    pub(crate) fn int(value: i64) -> Self {
        Self::constant(Ty::Int, value)
    }

    pub(crate) fn null() -> Self {
        Self::constant(Ty::Object, 0)
    }

    pub(crate) fn truth(value: bool) -> Self {
        Self::constant(Ty::Boolean, value.into())
    }

    pub(crate) fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub(crate) fn value(&self) -> Option<i64> {
        if let Kind::Constant(value) = self.kind { Some(value) } else { None }
    }

    pub(crate) fn variable(&self) -> Option<usize> {
        if let Kind::Variable(variable) = self.kind { Some(variable) } else { None }
    }

    pub(crate) fn binary(self, op: BinaryOp, right: Self) -> Self {
        let ty = match op.typing() {
            Typing::Order | Typing::Equality | Typing::Logic => Ty::Boolean,
            Typing::Arithmetic | Typing::Shift | Typing::Bitwise => self.ty.clone(),
        };
        let value = match self.value().zip(right.value()) {
            Some((left, right))
                if self.ty == Ty::Big || op.apply(0, right).is_none() && op.typing() != Typing::Shift =>
            {
                op.apply(left, right)
            }
            Some((left, right)) => Some(self.ty.apply(op, left, right)),
            None => None,
        };
        value.map_or_else(
            || Self::new(ty.clone(), Kind::Binary(op), vec![self, right]),
            |value| Self::constant(ty.clone(), value),
        )
    }

    pub(crate) fn compare(self, op: BinaryOp, value: i64) -> Self {
        let right = Self::constant(self.ty.clone(), value);
        self.binary(op, right)
    }

    pub(crate) fn is_present(&self) -> Self {
        self.clone().compare(BinaryOp::Ne, 0)
    }

    /// That `low <= self < end`.
    pub(crate) fn is_between(&self, low: Self, end: Self) -> Self {
        self.clone().binary(BinaryOp::Ge, low).and(self.clone().binary(BinaryOp::Lt, end))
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

    pub(crate) fn or(self, right: Self) -> Self {
        self.choose(Self::truth(true), right)
    }

    pub(crate) fn implies(self, right: Self) -> Self {
        self.choose(right, Self::truth(true))
    }

    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().tree_reduce(Self::and).unwrap_or(Self::truth(true))
    }

    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().tree_reduce(Self::or).unwrap_or(Self::truth(false))
    }

    pub(crate) fn cast(self, ty: &Ty) -> Self {
        match self.value() {
            _ if self.ty == *ty => self,
            Some(value) if value == 0 || !ty.is_reference() => Self::constant(ty.clone(), ty.wrap(value)),
            Some(_) | None => Self::new(ty.clone(), Kind::Cast, vec![self]),
        }
    }

    /// This value, if `condition` is true.
    pub(crate) fn requiring(self, fault: Fault, condition: Self) -> Self {
        if condition.value() == Some(1) {
            self
        } else {
            Self::new(self.ty.clone(), Kind::Requiring(fault), vec![condition, self])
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

    /// The operands of the `&&` at the top.
    pub(crate) fn conjuncts(&self) -> Vec<&Self> {
        match (self.kind, &self.operands[..]) {
            (Kind::Choice, [left, right, otherwise]) if otherwise.value() == Some(0) => {
                deeper(|| [left.conjuncts(), right.conjuncts()].concat())
            }
            _ => vec![self],
        }
    }

    /// A copy in which `replacement` has had its say on each part, from the top down.
    pub(crate) fn replacing(&self, replacement: &impl Fn(&Self) -> Option<Self>) -> Self {
        replacement(self).unwrap_or_else(|| {
            let operands = self.operands.iter().map(|operand| deeper(|| operand.replacing(replacement))).collect();
            Self { ty: self.ty.clone(), kind: self.kind, operands, place: self.place }
        })
    }

    /// What must be true for evaluation not to throw, in the order of evaluation.
    pub(crate) fn faults(&self) -> Vec<(Fault, Self, Place)> {
        let of = |index: usize| deeper(|| self.operands[index].faults());
        let under = |index: usize, wrap: &dyn Fn(Self) -> Self| {
            of(index).into_iter().map(|(fault, safe, place)| (fault, wrap(safe), place)).collect_vec()
        };
        let operand = |index: usize| self.operands[index].clone();
        let own =
            |fault: Fault, safe: Self| Vec::from_iter((safe.value() != Some(1)).then_some((fault, safe, self.place)));
        let all = || (0..self.operands.len()).flat_map(of).collect_vec();
        match self.kind {
            Kind::Choice => {
                let then = under(1, &|safe| operand(0).implies(safe));
                [of(0), then, under(2, &|safe| operand(0).negated().implies(safe))].concat()
            }
            Kind::Quantified(op, variable) => {
                let ends = &self.operands[1..];
                let is_logical = matches!(op, QuantifiedExprOp::Forall | QuantifiedExprOp::Exists);
                let everywhere = |safe: Self| {
                    let safe = if is_logical { safe } else { Self::in_range(variable, ends).implies(safe) };
                    Self::new(
                        Ty::Boolean,
                        Kind::Quantified(QuantifiedExprOp::Forall, variable),
                        [&[safe], ends].concat(),
                    )
                };
                let of_ends = (1..self.operands.len()).filter(|_| !is_logical).flat_map(of);
                of_ends.chain(under(0, &everywhere)).collect()
            }
            Kind::Search(earlier) => self.operands[0].faults_up_to_witness(earlier),
            Kind::Requiring(fault) => [of(0), own(fault, operand(0)), of(1)].concat(),
            Kind::Binary(BinaryOp::Div | BinaryOp::Rem) => {
                [all(), own(Fault::Division, operand(1).compare(BinaryOp::Ne, 0))].concat()
            }
            Kind::Length => [all(), own(Fault::Null, operand(0).is_present())].concat(),
            Kind::Element(_) => {
                let is_inside = operand(1).is_between(Self::int(0), operand(0).length());
                [all(), own(Fault::Null, operand(0).is_present()), own(Fault::Bounds, is_inside)].concat()
            }
            Kind::Constant(_) | Kind::Text(_) | Kind::Variable(_) | Kind::Not | Kind::Binary(_) | Kind::Cast => all(),
            Kind::Read(..) | Kind::Call(..) | Kind::Returns(..) | Kind::Extends(_) | Kind::RealOrder(_) => all(),
        }
    }

    /// The faults of an `\exists`, less those that lie past a witness.
    fn faults_up_to_witness(&self, earlier: usize) -> Vec<(Fault, Self, Place)> {
        let Kind::Quantified(_, variable) = self.kind else { return self.faults() };
        let over = |op: QuantifiedExprOp, variable: usize, body: Self| {
            Self::new(Ty::Boolean, Kind::Quantified(op, variable), [&[body], &self.operands[1..]].concat())
        };
        let [own, before] =
            [variable, earlier].map(|variable| Self::new(Ty::Big, Kind::Variable(variable), Vec::new()));
        let is_reached = before.binary(BinaryOp::Le, own);
        let renamed = |part: &Self| {
            (part.variable() == Some(variable)).then(|| Self { kind: Kind::Variable(earlier), ..part.clone() })
        };
        let weakened = |(fault, safe, place): (Fault, Self, Place)| {
            let so_far = over(QuantifiedExprOp::Forall, earlier, is_reached.clone().implies(safe.replacing(&renamed)));
            let stops_in_time = over(QuantifiedExprOp::Exists, variable, self.operands[0].clone().and(so_far));
            let everywhere = over(QuantifiedExprOp::Forall, variable, safe);
            // A null seldom depends on the variable, and each quantifier is work for z3.
            (fault, if fault == Fault::Null { everywhere } else { everywhere.or(stops_in_time) }, place)
        };
        self.operands[0].faults().into_iter().map(weakened).collect()
    }

    /// That a quantified variable lies between its two ends, if it has them.
    pub(crate) fn in_range(variable: usize, ends: &[Self]) -> Self {
        let value = || Self::new(Ty::Big, Kind::Variable(variable), Vec::new());
        Self::all(ends.iter().zip([BinaryOp::Ge, BinaryOp::Le]).map(|(end, op)| value().binary(op, end.clone())))
    }

    /// That evaluation does not throw.
    pub(crate) fn is_defined(&self) -> Self {
        Self::all(self.faults().into_iter().map(|(_, safe, _)| safe))
    }
}

/// Whose claim a check is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The method's own, which gets a verdict.
    Own,
    /// One of a method that it calls.
    Callee,
    /// An invariant that is tried because it may help.
    Guess,
    /// A guess that says what a written invariant does, in other arithmetic, and so is worth as much work.
    Variant,
}

/// A claim at one place of the lowered program.
#[derive(Clone)]
pub(crate) struct Check {
    /// An `assertion`, a Java `assert`, or a call that has a precondition.
    pub(crate) claim: NodeId,
    pub(crate) origin: Origin,
    /// The calls that the condition makes. What they change is not seen by the statements after the check.
    pub(crate) before: Vec<Stmt>,
    /// What must be true for the condition not to throw.
    pub(crate) defined: Expr,
    pub(crate) condition: Expr,
}

#[derive(Clone)]
pub(crate) struct Stmt {
    /// The statement or expression of the source.
    pub(crate) node: NodeId,
    pub(crate) action: Action,
}

/// What code that is not written out may change.
#[derive(Clone, Default)]
pub(crate) struct Disturbance {
    /// `None` for all that can change.
    pub(crate) regions: Option<Vec<Region>>,
    /// The arrays and collections that it cannot reach.
    pub(crate) kept: Vec<Expr>,
    /// An object that it cannot reach.
    pub(crate) untouched: Option<Expr>,
    /// It is whole calls, which cannot change the program's `steady` fields.
    pub(crate) spares_steady: bool,
    pub(crate) cause: Option<usize>,
}

#[derive(Clone)]
pub(crate) enum Action {
    Assign(usize, Expr),
    /// An array, an index and a value.
    Store(Expr, Expr, Expr),
    /// Gives a variable a new array of the first length. With a second, each element is a new array of that length.
    New(usize, Vec<Expr>),
    /// Keeps the heap, for `\old`.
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
    /// An exception that nothing catches.
    Throw,
    /// What only a proof has.
    Proof(Step),
}

#[derive(Clone)]
pub(crate) enum Step {
    /// Gives a variable any value, perhaps for a cause.
    Forget(usize, Option<usize>),
    /// Gives a variable a new object, which compares as less than all before it. Its fields have any values.
    Allocate(usize),
    /// The position of a region, an object and a value.
    Write(usize, Expr, Expr),
    /// Gives each element of an array the value that the expression has when the variable is its index.
    Fill(Expr, usize, Expr),
    Disturb(Disturbance),
    /// What is true if a claim of a method that was called is.
    Rely(NodeId, Expr),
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
                Action::Assign(..) | Action::Store(..) | Action::New(..) | Action::Snapshot(_) | Action::Need(..) => {}
                Action::Assume(_) | Action::Break(_) | Action::Throw | Action::Proof(_) => {}
            }
            Some(statement)
        })
    }

    /// The variable that it gives a value.
    pub(crate) fn assigned(&self) -> Option<usize> {
        match self.action {
            Action::Assign(variable, _) | Action::New(variable, _) => Some(variable),
            Action::Proof(Step::Forget(variable, _) | Step::Allocate(variable)) => Some(variable),
            _ => None,
        }
    }

    pub(crate) fn changes_heap(&self) -> bool {
        matches!(self.action, Action::Store(..) | Action::Proof(Step::Write(..) | Step::Fill(..) | Step::Disturb(_)))
    }

    /// The checks in `body`.
    pub(crate) fn checks_in(body: &[Self]) -> impl Iterator<Item = &Check> {
        Self::all_in(body).flat_map(|statement| match &statement.action {
            Action::Check(check) => std::slice::from_ref(check),
            Action::Loop(invariants, _) => invariants,
            _ => &[],
        })
    }
}
