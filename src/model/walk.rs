//! Visits the statements and expressions of a model.

use std::slice::from_ref;

use rustc_hash::FxHashSet;

use super::{Expr, Model, Process, Stmt};
use crate::diagnostic::Place;
use crate::ir::deeper;

impl Stmt {
    /// Every statement of `body`, nested ones too, in order. Procedures are not entered.
    pub(crate) fn all_in(body: &[Self]) -> impl Iterator<Item = &Self> {
        let mut current = body.iter();
        let mut later = Vec::new();
        std::iter::from_fn(move || {
            let statement = loop {
                match current.next() {
                    Some(statement) => break statement,
                    None => current = later.pop()?,
                }
            };
            if let Self::If(_, then, otherwise, _) = statement {
                later.extend([std::mem::replace(&mut current, then.iter()), otherwise.iter()]);
            }
            Some(statement)
        })
    }

    /// The statement's own expressions, in the order of evaluation, and its place.
    pub(crate) fn exprs(&self) -> (impl Iterator<Item = &Expr>, Place) {
        let (target, values, place) = match self {
            Self::Await(expr, place) | Self::If(expr, _, _, place) | Self::Warn(expr, _, place) => {
                (None, from_ref(expr), *place)
            }
            Self::Assign(target, value, place) => (Some(target), from_ref(value), *place),
            Self::Assert(assertion) => (None, from_ref(&assertion.expr), assertion.place),
            Self::Enqueue(_, fields, place) => (None, fields.as_slice(), *place),
            Self::Invoke(_) | Self::Dequeue(_) => (None, &[][..], Place::NONE),
        };
        (target.into_iter().chain(values), place)
    }

    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Await(expr, _) | Self::If(expr, ..) | Self::Warn(expr, ..) => vec![expr],
            Self::Assign(target, value, _) => vec![target, value],
            Self::Assert(assertion) => vec![&mut assertion.expr],
            Self::Enqueue(_, fields, _) => fields.iter_mut().collect(),
            Self::Invoke(_) | Self::Dequeue(_) => Vec::new(),
        }
    }

    /// Replaces each statement of `body`, inner ones first, by those that `change` adds to the list that it is given.
    pub(crate) fn rewrite(body: &mut Vec<Self>, change: &mut dyn FnMut(Self, &mut Vec<Self>)) {
        for mut statement in std::mem::take(body) {
            if let Self::If(_, then, otherwise, _) = &mut statement {
                deeper(|| [then, otherwise].into_iter().for_each(|arm| Self::rewrite(arm, change)));
            }
            change(statement, body);
        }
    }
}

impl Model {
    /// Every statement of every procedure and step.
    pub(crate) fn statements(&self) -> impl Iterator<Item = &Stmt> {
        let bodies =
            self.procedures.iter().map(|procedure| &procedure.body).chain(self.steps().map(|(_, step)| &step.body));
        bodies.flat_map(|body| Stmt::all_in(body))
    }

    /// Every statement that the steps of `process` can run. Those of a procedure come once.
    pub(crate) fn statements_of<'a>(&'a self, process: &'a Process) -> Vec<&'a Stmt> {
        let mut all: Vec<&Stmt> = process.steps.iter().flat_map(|step| Stmt::all_in(&step.body)).collect();
        let mut invoked = FxHashSet::default();
        let mut next = 0;
        while let Some(statement) = all.get(next) {
            next += 1;
            if let Stmt::Invoke(id) = **statement
                && invoked.insert(id)
            {
                all.extend(Stmt::all_in(&self[id].body));
            }
        }
        all
    }

    /// Every expression that is not part of another, with its place.
    pub(crate) fn exprs(&self) -> impl Iterator<Item = (&Expr, Place)> {
        let in_statements =
            self.statements().map(Stmt::exprs).flat_map(|(exprs, place)| exprs.map(move |expr| (expr, place)));
        let in_claims = self.assertions.iter().map(|assertion| (&assertion.expr, assertion.place));
        in_statements.chain(in_claims).chain(self.justice.iter().map(|(expr, place)| (expr, *place)))
    }

    pub(crate) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Stmt>> {
        let steps = self.processes.iter_mut().flat_map(|process| &mut process.steps).map(|step| &mut step.body);
        self.procedures.iter_mut().map(|procedure| &mut procedure.body).chain(steps)
    }

    /// As [`Stmt::rewrite`], in every procedure and step.
    pub(crate) fn rewrite(&mut self, change: &mut dyn FnMut(Stmt, &mut Vec<Stmt>)) {
        self.bodies_mut().for_each(|body| Stmt::rewrite(body, change));
    }

    /// Replaces each expression that is not part of another.
    pub(crate) fn rewrite_exprs(&mut self, change: &dyn Fn(&Expr) -> Expr) {
        self.rewrite(&mut |mut statement, body| {
            statement.exprs_mut().into_iter().for_each(|expr| *expr = change(expr));
            body.push(statement);
        });
        let others = self
            .assertions
            .iter_mut()
            .map(|assertion| &mut assertion.expr)
            .chain(self.justice.iter_mut().map(|(expr, _)| expr));
        others.for_each(|expr| *expr = change(expr));
    }
}
