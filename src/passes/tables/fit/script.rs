//! Writes resolved expressions back as a table's in which each name is a variable: a value is `text(...)`, a state is
//! `In(...)`, and conditions and constants are written out. A template can print those as ECMAScript.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::design::{Design, target_name};
use super::super::expr::Scope;
use super::super::functions::arguments;
use super::cannot_hold;
use crate::diagnostic::{Place, Result};
use crate::ir::view::{self, UnaryOp, View};
use crate::ir::{Attr, Ir, NodeId, Tag, deeper};
use crate::model::{Expr, Role, Type};

pub(super) struct Writer<'w, 'a> {
    design: &'w Design<'a>,
    /// Holds the new nodes, since the design's own tree is being read.
    pub(super) ir: Ir,
    /// The state that each condition tests, and whether it does so as an action would.
    tests: FxHashMap<Expr, (&'a str, bool)>,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub(super) fn new(design: &'w Design<'a>) -> Self {
        let machine = &design.machines[0];
        let tree = &machine.tree;
        let settled =
            tree.subtree(tree.root()).skip(1).map(|it| (design.is_in(0, it), (machine.states.name(it), false)));
        let watched = design.instances[0]
            .parts
            .watched
            .iter()
            .map(|(&it, &flag)| (Expr::Var(flag), (machine.states.name(it), true)));
        Self { design, ir: Ir::new(), tests: settled.chain(watched).collect() }
    }

    fn call(&mut self, name: &str, arguments: Vec<NodeId>, place: Place) -> NodeId {
        let arguments = self.ir.add(Tag::Arguments, place, &[], arguments);
        self.ir.add(Tag::Send, place, &[(Attr::Message, name)], [arguments])
    }

    fn named(&mut self, function: &str, name: &str, place: Place) -> NodeId {
        let name = self.ir.add(Tag::VarRef, place, &[(Attr::Name, name)], []);
        self.call(function, vec![name], place)
    }

    pub(super) fn expr(&mut self, expr: &Expr, is_acting: bool, place: Place) -> Result<NodeId> {
        let model = &self.design.model;
        let not = |ir: &mut Ir, operand: NodeId| {
            ir.add(Tag::UnaryExpr, place, &[(Attr::Op, UnaryOp::Not.spelling())], [operand])
        };
        let test = |expr: &Expr| self.tests.get(expr).copied().filter(|&(_, is_watched)| is_watched == is_acting);
        match (test(expr), test(&expr.clone().negated())) {
            (Some((state, _)), _) => return Ok(self.named("In", state, place)),
            (None, Some((state, _))) => {
                let test = self.named("In", state, place);
                return Ok(not(&mut self.ir, test));
            }
            (None, None) => {}
        }
        let operands: Vec<NodeId> =
            expr.operands().map(|it| deeper(|| self.expr(it, is_acting, place))).try_collect()?;
        Ok(match *expr {
            Expr::Bool(truth) => self.ir.add(Tag::LiteralBoolean, place, &[(Attr::Value, &truth.to_string())], []),
            Expr::Int(number) => self.ir.add(Tag::LiteralNumber, place, &[(Attr::Value, &number.to_string())], []),
            Expr::Enum(id, value) => self.named("text", &model[id].values[value].0, place),
            Expr::Var(id) if model[id].role == Role::Data && !self.design.instances[0].parts.regions.contains(&id) => {
                self.ir.add(Tag::VarRef, place, &[(Attr::Name, &model[id].name)], [])
            }
            Expr::Not(_) => not(&mut self.ir, operands[0]),
            Expr::Binary(op, ..) => {
                self.ir.add(Tag::BinaryExpr, place, &[(Attr::Op, op.general().spelling())], operands)
            }
            Expr::Choice(..) => self.call("choose", operands, place),
            Expr::Var(_) => {
                return cannot_hold("SCXML", "this use of the machine's state; it has only `In(State)`", place);
            }
            Expr::Element(..) | Expr::Head(..) | Expr::Length(_) | Expr::Temporal(..) => {
                return cannot_hold("SCXML", "arrays or inboxes", place);
            }
        })
    }

    pub(super) fn condition(&mut self, written: view::Expr<'_>, is_acting: bool) -> Result<NodeId> {
        let scope = Scope::new(self.design, Some(0));
        let test = if is_acting { scope.acting() } else { scope }.test(written)?;
        self.expr(&test, is_acting, written.place())
    }

    /// The value of an assignment.
    pub(super) fn value(&mut self, assignment: view::AssignmentExpr<'_>) -> Result<NodeId> {
        let place = assignment.place();
        let scope = Scope::new(self.design, Some(0)).acting();
        let variable = &self.design.model[scope.variable(target_name(assignment).unwrap_or_default(), place)?];
        if variable.role != Role::Data {
            return cannot_hold("SCXML", "an assignment to the machine's state", place);
        }
        let wanted = Type::from(variable.domain);
        if let view::Expr::Send(call) = assignment.value()
            && matches!(call.message(), "join" | "whole")
        {
            let parts = arguments(call)?.into_iter().map(|part| self.expr(&scope.expr(part, None)?.0, true, place));
            let parts = parts.try_collect()?;
            return Ok(self.call(call.message(), parts, place));
        }
        // A value of another enumeration is the one with the same name, as a string is.
        let value = match scope.expr(assignment.value(), Some(wanted))? {
            (value, Type::Enumeration(_)) => value,
            typed => scope.convert(typed, wanted, place)?,
        };
        self.expr(&value, true, place)
    }
}
