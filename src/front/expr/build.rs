//! The grammar's actions: they make IR nodes.

use std::ops::Range;

use super::narrow;
use crate::diagnostic::Place;
use crate::ir::view::{AssignOp, BinaryOp, TemporalOp, UnaryOp};
use crate::ir::{Attr, Ir, NodeId, Tag};

type Span = Range<usize>;

pub(super) struct Builder<'a> {
    pub(super) ir: &'a mut Ir,
    pub(super) place: &'a dyn Fn(Span) -> Place,
}

impl Builder<'_> {
    pub(super) fn node(
        &mut self,
        tag: Tag,
        attrs: &[(Attr, &str)],
        children: impl IntoIterator<Item = NodeId>,
        span: Span,
    ) -> NodeId {
        self.ir.add(tag, (self.place)(span), attrs, children)
    }

    pub(super) fn number(&mut self, value: i64, span: Span) -> NodeId {
        self.node(Tag::LiteralNumber, &[(Attr::Value, &value.to_string())], [], span)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId, span: Span) -> NodeId {
        self.node(Tag::BinaryExpr, &[(Attr::Op, op.spelling())], [left, right], span)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: NodeId, span: Span) -> NodeId {
        self.node(Tag::UnaryExpr, &[(Attr::Op, op.spelling())], [operand], span)
    }

    pub(super) fn temporal(
        &mut self,
        op: TemporalOp,
        operands: impl IntoIterator<Item = NodeId>,
        span: Span,
    ) -> NodeId {
        self.node(Tag::TemporalExpr, &[(Attr::Op, op.spelling())], operands, span)
    }

    /// `low < middle < high`.
    pub(super) fn between(
        &mut self,
        low: NodeId,
        first: BinaryOp,
        middle: NodeId,
        second: BinaryOp,
        high: NodeId,
        span: Span,
    ) -> NodeId {
        let again = self.ir.duplicate(middle);
        let left = self.binary(first, low, middle, span.clone());
        let right = self.binary(second, again, high, span.clone());
        self.binary(BinaryOp::And, left, right, span)
    }

    pub(super) fn element(&mut self, array: NodeId, index: NodeId, span: Span) -> NodeId {
        let base = self.node(Tag::Base, &[], [array], span.clone());
        let offset = self.node(Tag::Offset, &[], [index], span.clone());
        self.node(Tag::ArrayRef, &[], [base, offset], span)
    }

    pub(super) fn call(&mut self, name: &str, arguments: Vec<NodeId>, span: Span) -> NodeId {
        let arguments = self.node(Tag::Arguments, &[], arguments, span.clone());
        self.node(Tag::Send, &[(Attr::Message, name)], [arguments], span)
    }

    pub(super) fn assign(&mut self, target: NodeId, value: NodeId, span: Span) -> NodeId {
        if self.ir.node(target).tag() == Tag::VarRef {
            self.ir.set_tag(target, Tag::VarSet);
        }
        let target = self.node(Tag::Lvalue, &[], [target], span.clone());
        self.node(Tag::AssignmentExpr, &[(Attr::Op, AssignOp::Set.spelling())], [target, value], span)
    }

    /// `target += amount`.
    pub(super) fn update(&mut self, target: NodeId, op: BinaryOp, amount: NodeId, span: Span) -> NodeId {
        let old = self.ir.duplicate(target);
        let value = self.binary(op, old, amount, span.clone());
        self.assign(target, value, span)
    }

    pub(super) fn timer(&mut self, timer: &str, event: &str, delay: i64, adds: bool, span: Span) -> NodeId {
        let delay = delay.to_string();
        let attrs = [(Attr::Timer, timer), (Attr::Event, event), (Attr::Delay, &delay), (Attr::Adds, "true")];
        self.node(Tag::StartTimer, &attrs[..3 + usize::from(adds)], [], span)
    }

    pub(super) fn call_statement(&mut self, name: &str, arguments: Vec<NodeId>, span: Span) -> NodeId {
        match (name.chars().map(narrow).collect::<String>().as_str(), arguments.len()) {
            ("P", 1) => self.node(Tag::Acquire, &[], arguments, span),
            ("V", 1) => self.node(Tag::Release, &[], arguments, span),
            _ => self.node(Tag::EffectCall, &[(Attr::Name, name)], arguments, span),
        }
    }
}
