//! Writes the expressions of a program, with the casts and parentheses that keep their meaning in C.
//!
//! `int` may have only 16 bits (C99 5.2.4.2.1), and an unsigned operand of its rank or more makes an operation
//! unsigned (6.3.1.8). So arithmetic is done in a signed type that holds every value on the way.

use rustc_hash::FxHashSet;

use crate::diagnostic::Place;
pub(super) use crate::ir::view::Storage;
use crate::ir::view::UnaryOp;
use crate::ir::{Attr, Ir, NodeId, Tag, deeper};
use crate::model::{Domain, Expr, Interval, Model, Op, VarId};

const INTEGERS: [(Storage, i128, i128); 6] = [
    (Storage::Uint8, 0, u8::MAX as i128),
    (Storage::Int8, i8::MIN as i128, i8::MAX as i128),
    (Storage::Int16, i16::MIN as i128, i16::MAX as i128),
    (Storage::Uint16, 0, u16::MAX as i128),
    (Storage::Int32, i32::MIN as i128, i32::MAX as i128),
    (Storage::Uint32, 0, u32::MAX as i128),
];

fn holding(Interval { low, high }: Interval) -> Storage {
    INTEGERS.into_iter().find(|&(_, least, most)| least <= low && high <= most).map_or(Storage::Int64, |it| it.0)
}

/// The smallest type that holds the values.
pub(super) fn of(model: &Model, domain: Domain) -> Storage {
    if domain == Domain::Boolean { Storage::Bool } else { holding(model.bounds(domain).into()) }
}

/// The signed type in which values of this one are computed; none if `int` does.
fn promoted(storage: Storage) -> Option<Storage> {
    match storage {
        Storage::Bool | Storage::Uint8 | Storage::Int8 | Storage::Int16 => None,
        Storage::Uint16 | Storage::Int32 => Some(Storage::Int32),
        Storage::Uint32 | Storage::Int64 => Some(Storage::Int64),
    }
}

pub(super) struct Expressions<'w> {
    pub(super) model: &'w Model,
    pub(super) fields: FxHashSet<VarId>,
    pub(super) ir: &'w mut Ir,
}

impl Expressions<'_> {
    fn add(&mut self, tag: Tag, attrs: &[(Attr, &str)], children: &[NodeId]) -> NodeId {
        self.ir.add(tag, Place::NONE, attrs, children.iter().copied())
    }

    pub(super) fn variable(&mut self, id: VarId) -> NodeId {
        let name = [(Attr::Name, self.model[id].name.as_str())];
        if !self.fields.contains(&id) {
            return self.add(Tag::VarRef, &name, &[]);
        }
        let this = self.add(Tag::This, &[], &[]);
        self.add(Tag::FieldAccess, &[(Attr::Field, name[0].1)], &[this])
    }

    /// The type of a variable or an element.
    fn stored(&self, expr: &Expr) -> Option<Storage> {
        let (Expr::Var(id) | Expr::Element(id, _)) = expr else { return None };
        Some(of(self.model, self.model[*id].domain))
    }

    /// The type that the operands of a comparison, or one value, need.
    fn width(&self, operands: &[&Expr]) -> Option<Storage> {
        let mut all = Interval::point(0);
        let mut stack = operands.to_vec();
        while let Some(part) = stack.pop() {
            all = all.join(self.model.interval(part, &mut |_, interval| interval));
            match part {
                Expr::Binary(op, left, right) if op.is_arithmetic() => stack.extend([&**left, right]),
                Expr::Choice(_, then, otherwise) => stack.extend([&**then, otherwise]),
                _ => {}
            }
        }
        // The least value of a type cannot be divided by -1.
        promoted(holding(Interval { low: all.low.min(0) - 1, high: all.high })).map(|width| {
            if all.low == i32::MIN.into() && operands.iter().all(|it| is_atom(it)) { holding(all) } else { width }
        })
    }

    /// A value that is to be stored in `storage`.
    pub(super) fn converted(&mut self, value: &Expr, storage: Storage) -> NodeId {
        let fits = self.stored(value) == Some(storage) || value.constant().is_some_and(|it| holds(storage, it));
        if fits || storage == Storage::Bool {
            return self.expr(value);
        }
        let width = self.width(&[value]).filter(|_| !is_atom(value));
        let operand = self.number(value, width);
        if width == Some(storage) { operand } else { self.cast(storage, value, operand) }
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> NodeId {
        let width = self.width(&[expr]).filter(|_| !is_atom(expr));
        self.number(expr, width)
    }

    fn cast(&mut self, storage: Storage, expr: &Expr, operand: NodeId) -> NodeId {
        let operand = if is_atom(expr) { operand } else { self.add(Tag::Paren, &[], &[operand]) };
        let name = self.add(Tag::Type, &[(Attr::Name, storage.spelling())], &[]);
        self.add(Tag::CastExpr, &[], &[name, operand])
    }

    /// An operand of `outer`. Only what every reader knows to bind more tightly goes without parentheses.
    fn operand(&mut self, outer: Option<Op>, is_left: bool, expr: &Expr, width: Option<Storage>) -> NodeId {
        let is_bare = match (outer, expr) {
            (Some(outer), Expr::Binary(inner, ..)) if outer.is_logical() => *inner == outer || !inner.is_logical(),
            (Some(outer), Expr::Binary(inner, ..)) if outer.is_arithmetic() => {
                inner.is_arithmetic()
                    && (expr.precedence() > outer.general().precedence() || is_left && *inner == outer)
            }
            (Some(_), Expr::Binary(inner, ..)) => inner.is_arithmetic(),
            (Some(outer), Expr::Not(_)) => outer.is_logical(),
            _ => is_atom(expr),
        };
        let node = deeper(|| self.number(expr, width));
        if is_bare { node } else { self.add(Tag::Paren, &[], &[node]) }
    }

    /// `expr`, computed in `width`.
    fn number(&mut self, expr: &Expr, width: Option<Storage>) -> NodeId {
        let node = match expr {
            Expr::Var(id) => self.variable(*id),
            Expr::Element(id, index) => {
                let array = self.variable(*id);
                let index = deeper(|| self.expr(index));
                let parts = [self.add(Tag::Base, &[], &[array]), self.add(Tag::Offset, &[], &[index])];
                self.add(Tag::ArrayRef, &[], &parts)
            }
            Expr::Not(operand) => {
                let operand = self.operand(None, true, operand, None);
                return self.add(Tag::UnaryExpr, &[(Attr::Op, UnaryOp::Not.spelling())], &[operand]);
            }
            Expr::Binary(op, left, right) => {
                let is_plain_test = is_atom(left) && is_atom(right) && self.compare_as_they_are(left, right);
                let width = match op {
                    _ if op.is_arithmetic() => width,
                    _ if op.is_logical() || is_plain_test => None,
                    _ => self.width(&[left, right]),
                };
                let operands =
                    [self.operand(Some(*op), true, left, width), self.operand(Some(*op), false, right, width)];
                return self.add(Tag::BinaryExpr, &[(Attr::Op, op.general().spelling())], &operands);
            }
            Expr::Choice(condition, then, otherwise) => {
                let condition = self.operand(None, true, condition, None);
                let arms = [then, otherwise].map(|arm| self.operand(None, true, arm, width));
                let choice = self.add(Tag::ConditionalExpr, &[], &[condition, arms[0], arms[1]]);
                let is_narrow = [then, otherwise].iter().all(|arm| arm.constant().is_some());
                return width.filter(|_| is_narrow).map_or(choice, |width| self.cast(width, expr, choice));
            }
            constant => return self.model.write_expr(self.ir, constant, Place::NONE),
        };
        match width.filter(|&width| self.stored(expr) != Some(width)) {
            Some(width) => self.cast(width, expr, node),
            None => node,
        }
    }

    /// Whether C compares two variables or constants rightly with no cast.
    fn compare_as_they_are(&self, left: &Expr, right: &Expr) -> bool {
        let is_unsigned = |it: &Expr| matches!(self.stored(it), Some(Storage::Uint16 | Storage::Uint32));
        let is_safe = |it: &Expr| is_unsigned(it) || it.constant().is_some_and(|value| value >= 0);
        !(is_unsigned(left) || is_unsigned(right)) || (is_safe(left) && is_safe(right))
    }
}

fn holds(storage: Storage, value: i64) -> bool {
    INTEGERS.iter().all(|&(other, least, most)| other != storage || (least..=most).contains(&value.into()))
}

fn is_atom(expr: &Expr) -> bool {
    matches!(expr, Expr::Var(_) | Expr::Element(..)) || expr.constant().is_some()
}
