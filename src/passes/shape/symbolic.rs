//! Runs statements on expressions over the state before a step.

use std::collections::BTreeMap;

use crate::ir::deeper;
use crate::model::{Assertion, Expr, Model, Op, Stmt, VarId};

/// A test that a step makes. Its condition is true where the step does not get to it.
pub(super) enum Test<'a> {
    Await(Expr),
    Assert(&'a Assertion, Expr),
}

pub(super) struct Execution<'a, 'n> {
    model: &'a Model,
    /// The variables and elements that have been assigned.
    pub(super) values: BTreeMap<(VarId, usize), Expr>,
    pub(super) tests: Vec<Test<'a>>,
    /// Every index becomes a constant, and no divisor can be zero, for a target that evaluates all of an expression.
    is_total: bool,
    /// May put a name in the place of a value, so that the values made from it stay small.
    name: &'n mut dyn FnMut(Expr) -> Expr,
}

/// The variable, or its element at `index`.
pub(super) fn slot(model: &Model, (id, index): (VarId, usize)) -> Expr {
    if model[id].is_array { Expr::element(id, Expr::Int(index as i64)) } else { Expr::Var(id) }
}

impl<'a, 'n> Execution<'a, 'n> {
    pub(super) fn new(model: &'a Model, is_total: bool, name: &'n mut dyn FnMut(Expr) -> Expr) -> Self {
        Self { model, values: BTreeMap::new(), tests: Vec::new(), is_total, name }
    }

    fn current(&self, key: (VarId, usize)) -> Expr {
        self.values.get(&key).cloned().unwrap_or_else(|| slot(self.model, key))
    }

    /// The one of the elements `from..to` that `index` picks, by halves.
    fn pick(&self, id: VarId, index: &Expr, from: usize, to: usize) -> Expr {
        if to - from == 1 {
            return self.current((id, from));
        }
        let middle = from.midpoint(to);
        index
            .clone()
            .binary(Op::Lt, Expr::Int(middle as i64))
            .choose(self.pick(id, index, from, middle), self.pick(id, index, middle, to))
    }

    /// The value of `expr` after the statements so far. Where an index is out of range, an assertion has failed before.
    pub(super) fn value(&mut self, expr: &Expr) -> Expr {
        match expr {
            Expr::Var(id) => self.current((*id, 0)),
            Expr::Element(id, index) => {
                let index = self.named(index);
                let size = self.model[*id].initial.len();
                match index.constant() {
                    Some(at) => self.current((*id, at.clamp(0, size as i64 - 1) as usize)),
                    None if !self.is_total && self.values.range((*id, 0)..(*id, size)).next().is_none() => {
                        Expr::element(*id, index)
                    }
                    None => self.pick(*id, &index, 0, size),
                }
            }
            Expr::Binary(op @ (Op::Div | Op::Rem), left, right) => {
                let left = self.value(left);
                let right = self.named(right);
                let is_zero = if self.is_total || right.constant().is_some() {
                    right.clone().equals(Expr::Int(0))
                } else {
                    Expr::FALSE
                };
                left.binary(*op, is_zero.choose(Expr::Int(1), right))
            }
            _ if expr.is_temporal() => deeper(|| expr.rebuild(|operand| self.value(operand))),
            _ => deeper(|| expr.map_operands(|operand| self.value(operand))),
        }
    }

    fn named(&mut self, expr: &Expr) -> Expr {
        let value = self.value(expr);
        (self.name)(value)
    }

    /// Runs `body` where `path` holds.
    pub(super) fn run(&mut self, body: &'a [Stmt], path: &Expr) {
        for statement in body {
            match statement {
                Stmt::Await(condition, _) => {
                    let test = Test::Await(path.clone().implies(self.value(condition)));
                    self.tests.push(test);
                }
                Stmt::Assert(assertion) => {
                    let test = Test::Assert(assertion, path.clone().implies(self.value(&assertion.expr)));
                    self.tests.push(test);
                }
                Stmt::Assign(target, value, _) => self.assign(target, value, path),
                Stmt::If(condition, then, otherwise, _) => {
                    let condition = self.named(condition);
                    for (arm, condition) in [(then, condition.clone()), (otherwise, condition.negated())] {
                        match (self.name)(path.clone().and(condition)) {
                            Expr::Bool(false) => {}
                            inside => deeper(|| self.run(arm, &inside)),
                        }
                    }
                }
                Stmt::Invoke(id) => deeper(|| self.run(&self.model[*id].body, path)),
                Stmt::Warn(..) => {}
                Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before a model is shaped"),
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: &Expr, path: &Expr) {
        let value = self.named(value);
        let (id, index) = match target {
            Expr::Element(id, index) => (*id, self.named(index)),
            Expr::Var(id) => (*id, Expr::Int(0)),
            _ => unreachable!("a model assigns only variables and elements"),
        };
        let size = self.model[id].initial.len() as i64;
        for at in index.constant().map_or(0..size, |at| at.clamp(0, size)..at.saturating_add(1).clamp(0, size)) {
            let is_it = path.clone().and(index.clone().equals(Expr::Int(at)));
            let new = is_it.choose(value.clone(), self.current((id, at as usize)));
            let new = (self.name)(new);
            self.values.insert((id, at as usize), new);
        }
    }

    /// The condition that no `await` fails before an assertion does. Read left to right, it never evaluates what a
    /// failed test was there to protect.
    pub(super) fn enabled(&self) -> Expr {
        let step = |rest: Expr, test: &Test<'_>| match test {
            Test::Await(condition) => condition.clone().and(rest),
            Test::Assert(..) if rest == Expr::TRUE => rest,
            Test::Assert(_, condition) => condition.clone().negated().or(rest),
        };
        Expr::all(
            itertools::Itertools::unique(self.tests.iter().rev().fold(Expr::TRUE, step).conjuncts().into_iter())
                .cloned(),
        )
    }
}
