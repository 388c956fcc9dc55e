//! The contracts of `String`.

use itertools::Itertools;

use super::{Lowered, Lowerer};
use crate::analysis::java::program::{Action, Expr, Fault, Region};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, BinaryOp, Expr as Source, View};

/// With one argument, these throw only if that is null.
pub(super) const SEARCHES: [&str; 5] = ["indexOf", "lastIndexOf", "startsWith", "endsWith", "contains"];

/// The value of a call, bounded as the specification of `String` bounds it. `operands` start with the string.
pub(super) fn bounded(method: &str, value: Expr, operands: &[Expr]) -> Expr {
    let length = || operands[0].clone().length();
    let sought = operands.get(1).filter(|sought| sought.ty == Ty::Text).map(|sought| sought.clone().length());
    match (method, sought) {
        ("indexOf" | "lastIndexOf", sought) => {
            let last = length().binary(BinaryOp::Sub, sought.unwrap_or(Expr::int(1)));
            let is_inside = value.clone().compare(BinaryOp::Ge, 0).and(value.clone().binary(BinaryOp::Le, last));
            is_inside.choose(value, Expr::int(-1))
        }
        ("startsWith" | "endsWith" | "contains", Some(sought)) => value.and(sought.binary(BinaryOp::Le, length())),
        _ => value,
    }
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn character(&mut self, text: Expr, index: Expr) -> Expr {
        self.read_region(Region::Characters, Ty::Char, vec![text, index])
    }

    pub(super) fn text_call(&mut self, text: Source<'a>, send: view::Send<'a>) -> Lowered<Expr> {
        let node = send.node();
        self.summary.reads.insert(Region::Length);
        let mut text = [self.expression(text)?];
        let index = self
            .operands(&mut text, shape::arguments(node), |lowerer, index| lowerer.value_as(index, &Type::INT))?
            .pop();
        let [text] = text;
        let length = text.clone().length().at(node.place());
        Ok(match (send.message(), index) {
            (_, Some(index)) => {
                // The index is evaluated, and the string tested for null, before either bound.
                let is_inside = index
                    .clone()
                    .compare(BinaryOp::Ge, 0)
                    .binary(BinaryOp::BitAnd, index.clone().binary(BinaryOp::Lt, length));
                self.character(text, index).requiring(Fault::TextBounds, is_inside).at(node.place())
            }
            ("length", None) => length,
            ("isEmpty", None) => length.compare(BinaryOp::Eq, 0),
            (_, None) => {
                let array = self.new_array(&Type::Primitive(Ty::Char).nested(1), vec![length], node)?;
                self.fill(&array, |lowerer, index| Ok(lowerer.character(text, index)))?;
                array
            }
        })
    }

    /// Says how long the string is that a call has returned. `operands` start with the string that it was called on.
    pub(super) fn assume_length(&mut self, method: &str, result: &Expr, operands: &[Expr]) {
        let big = |value: Expr| value.cast(&Ty::Big);
        let lengths =
            operands.iter().map(|own| big(if own.ty == Ty::Text { own.clone().length() } else { own.clone() }));
        let (op, bound) = match (method, &lengths.collect_vec()[..]) {
            ("substring", [whole, first]) => (BinaryOp::Eq, whole.clone().binary(BinaryOp::Sub, first.clone())),
            ("substring", [_, first, end]) => (BinaryOp::Eq, end.clone().binary(BinaryOp::Sub, first.clone())),
            ("concat", [one, other]) => (BinaryOp::Eq, one.clone().binary(BinaryOp::Add, other.clone())),
            ("repeat", [one, count]) => (BinaryOp::Eq, one.clone().binary(BinaryOp::Mul, count.clone())),
            ("replace", [whole, ..]) if operands[1].ty == Ty::Char => (BinaryOp::Eq, whole.clone()),
            ("trim" | "strip", [whole]) => (BinaryOp::Le, whole.clone()),
            _ => return,
        };
        self.emit(Action::Assume(big(result.clone().length()).binary(op, bound)));
    }

    /// That the indices of a `substring` are inside the string.
    pub(super) fn need_part(&mut self, operands: &[Expr], call: view::Send<'a>) {
        let length = operands[0].clone().length();
        let bounds = [&[Expr::int(0)], &operands[1..], &[length]].concat();
        let are_in_order =
            bounds.into_iter().tuple_windows().map(|(one, next): (Expr, Expr)| one.binary(BinaryOp::Le, next));
        self.need(Fault::TextBounds, Expr::all(are_in_order), call.place());
    }
}
