//! Methods as expressions: a body without loops or effects is one, and a recursive one defines a function.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::effects::Unit;
use super::{Context, Frame, Lowered, Lowerer, Purpose};
use crate::analysis::java::program::{Action, Expr, Fault, Function, Kind, Step, Stmt};
use crate::analysis::java::resolve::{Method, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::deeper;
use crate::ir::view::{Var, View};

/// An expression for a body may have this many parts.
const MOST_PARTS: usize = 4_000;

/// What is left to run: the rest of some lists of statements, the innermost last, each with the label that ends it.
type Pending<'s> = Vec<(Option<usize>, &'s [Stmt])>;

struct Folder<'s> {
    result: &'s Expr,
    /// The variables that may be assigned.
    is_own: &'s dyn Fn(usize) -> bool,
    budget: usize,
}

impl<'s> Folder<'s> {
    fn substituted(&mut self, expr: &Expr, values: &FxHashMap<usize, Expr>) -> Option<Expr> {
        let size = |part: &Expr| {
            part.variable().and_then(|variable| values.get(&variable)).map_or(1, |value| value.parts().count())
        };
        self.budget = self.budget.checked_sub(expr.parts().map(size).sum())?;
        Some(expr.replacing(&|part| Some(values.get(&part.variable()?)?.clone().cast(&part.ty))))
    }

    fn fold(&mut self, mut pending: Pending<'s>, mut values: FxHashMap<usize, Expr>) -> Option<Expr> {
        while let Some((label, rest)) = pending.pop() {
            let Some((statement, rest)) = rest.split_first() else { continue };
            pending.push((label, rest));
            match &statement.action {
                Action::Assign(variable, value) if (self.is_own)(*variable) => {
                    let value = self.substituted(value, &values)?;
                    values.insert(*variable, value);
                }
                Action::Need(fault, condition, place) => {
                    let condition = self.substituted(condition, &values)?;
                    return Some(deeper(|| self.fold(pending, values))?.requiring(*fault, condition).at(*place));
                }
                Action::If(condition, then, otherwise) => {
                    let condition = self.substituted(condition, &values)?;
                    let mut arm = |body: &'s [Stmt]| {
                        deeper(|| self.fold([&pending[..], &[(None, body)]].concat(), values.clone()))
                    };
                    let then = arm(then)?;
                    return Some(condition.choose(then, arm(otherwise)?));
                }
                Action::Block(label, body) => pending.push((Some(*label), body)),
                Action::Break(label) => pending.truncate(pending.iter().rposition(|(own, _)| *own == Some(*label))?),
                Action::Throw => {
                    return Some(Expr::constant(self.result.ty.clone(), 0).requiring(Fault::Call, Expr::truth(false)));
                }
                // These only add to what is known.
                Action::Assume(_) | Action::Snapshot(_) | Action::Proof(Step::Rely(..)) => {}
                Action::Assign(..)
                | Action::Store(..)
                | Action::New(..)
                | Action::Check(_)
                | Action::Loop(..)
                | Action::Proof(_) => return None,
            }
        }
        self.substituted(self.result, &values)
    }
}

impl<'a> Lowerer<'a, '_> {
    /// The value of `result` after `body`, as an expression. The variables from `first` on are the body's own.
    fn as_expression(&self, body: &[Stmt], result: &Expr, first: usize) -> Option<Expr> {
        let is_own = |variable: usize| variable >= first && !self.program.fields.values().contains(&variable);
        Folder { result, is_own: &is_own, budget: MOST_PARTS }.fold(vec![(None, body)], FxHashMap::default())
    }

    /// Lowers a call in a claim, with no statements if it can.
    pub(super) fn as_expression_if_possible(
        &mut self,
        call: impl FnOnce(&mut Self) -> Lowered<Option<Expr>>,
    ) -> Lowered<Option<Expr>> {
        let first = self.program.variables.len();
        let (body, value) = self.collect(call)?;
        let folded = value.as_ref().and_then(|value| self.as_expression(&body, value, first));
        if folded.is_none() {
            self.out.extend(body);
        }
        Ok(folded.or(value))
    }

    /// The function that a method is, if it is recursive and only computes a value.
    pub(super) fn function_of(&mut self, method: &Rc<Method<'a>>) -> Lowered<Option<usize>> {
        let Some(code) = method
            .written()
            .map(View::node)
            .filter(|_| self.purpose != Purpose::Model && self.classes.running.is_empty())
        else {
            return Ok(None);
        };
        if let Some(&known) = self.definitions.get(&code.id()) {
            return Ok(known);
        }
        let summary = self.effects.of(&Unit::Method(method.clone()));
        let is_pure =
            !summary.is_unknown && !summary.is_unsteady && summary.writes.is_empty() && method.result != Type::Void;
        if !is_pure || !summary.calls.contains_key(&code.id()) {
            return Ok(*self.definitions.entry(code.id()).or_default());
        }
        let function = self.program.functions.len();
        let cause = self
            .cause(code, format_args!("`{}` is recursive, and its calls are followed only a few deep", method.name));
        let reads = summary.reads.iter().cloned().collect();
        self.program.functions.push(Function {
            name: format!("method {}", code.id().index()),
            cause,
            reads,
            definition: None,
        });
        self.definitions.insert(code.id(), Some(function));
        let definition = self.define(method)?;
        self.definitions.insert(code.id(), definition.as_ref().map(|_| function));
        self.program.functions[function].definition = definition;
        Ok(self.definitions[&code.id()])
    }

    fn define(&mut self, method: &Rc<Method<'a>>) -> Lowered<Option<(Vec<usize>, Expr)>> {
        let code = self.effects.node_of(&Unit::Method(method.clone()));
        let first = self.program.variables.len();
        let mut parameters = Vec::from_iter((!method.is_static).then(|| self.temporary(Ty::Object)));
        let mut frame = Frame::new(code, parameters.first().map(|&this| self.read(this)));
        for formal in shape::parameters(code) {
            let variable = self.declare(Var::FormalArgument(formal))?;
            frame.locals.insert(formal.node_id(), self.read(variable));
            parameters.push(variable);
        }
        let context = Context { is_claimed: true, ..Context::default() };
        let (body, result) = self.within(context, |lowerer| {
            lowerer.collect(|lowerer| lowerer.in_frame(frame, method, |lowerer| lowerer.body(method)))
        })?;
        Ok(result.and_then(|result| self.as_expression(&body, &result, first)).map(|value| (parameters, value)))
    }

    /// `one.equals(other)`, for two strings.
    pub(super) fn text_equals(&mut self, one: Expr, other: Expr, node: crate::ir::Node<'a>) -> Lowered<Expr> {
        use crate::ir::view::{BinaryOp, QuantifiedExprOp};
        let index = self.temporary(Ty::Int);
        let at = self.read(index);
        let length = one.clone().length();
        let [left, right] = [&one, &other].map(|text| self.character(text.clone(), at.clone()));
        let same = at.is_between(Expr::int(0), length.clone()).implies(left.binary(BinaryOp::Eq, right));
        let everywhere = Expr::new(
            Ty::Boolean,
            Kind::Quantified(QuantifiedExprOp::Forall, index),
            vec![same, Expr::constant(Ty::Big, 0), length.clone().cast(&Ty::Big).compare(BinaryOp::Sub, 1)],
        );
        let is_alike = length.binary(BinaryOp::Eq, other.clone().length()).and(everywhere);
        Ok(one.is_present().and(other.is_present()).and(one.binary(BinaryOp::Eq, other).or(is_alike)).at(node.place()))
    }
}
