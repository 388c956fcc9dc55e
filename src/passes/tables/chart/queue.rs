//! A queue in plain variables. Unlike an inbox it never makes a step wait, and any of its entries can be taken.

use itertools::Itertools;

use super::{assign, when};
use crate::diagnostic::Place;
use crate::model::{Domain, Expr, Model, Op, Stmt, VarId, Variable};

#[derive(Clone)]
pub(crate) struct Queue {
    length: VarId,
    /// An array for each field. Entries past the length have the initial values, so that equal queues are equal states.
    fields: Vec<VarId>,
    pub(super) capacity: usize,
    place: Place,
}

impl Queue {
    pub(super) fn new(model: &mut Model, name: &str, place: Place, capacity: usize, fields: &[Variable]) -> Self {
        let mut add = |variable: Variable| super::add_variable(model, variable);
        let length = add(Variable::internal(format!("{name}.length"), place, Domain::Range(0, capacity as i64), 0));
        let array = |field: &Variable| Variable {
            is_array: true,
            initial: vec![field.initial[0]; capacity],
            ..Variable::internal(format!("{name}.{}", field.name), place, field.domain, 0)
        };
        Self { length, fields: fields.iter().map(array).map(add).collect(), capacity, place }
    }

    pub(super) fn length(&self) -> Expr {
        Expr::Var(self.length)
    }

    pub(super) fn is_empty(&self) -> Expr {
        self.length().equals(Expr::Int(0))
    }

    pub(super) fn has_room(&self) -> Expr {
        self.length().binary(Op::Lt, Expr::Int(self.capacity as i64))
    }

    pub(super) fn entry(&self, at: usize, field: usize) -> Expr {
        Expr::element(self.fields[field], Expr::Int(at as i64))
    }

    pub(crate) fn push(&self, values: impl IntoIterator<Item = Expr>, if_full: Vec<Stmt>) -> Stmt {
        let store =
            |(&field, value): (&VarId, Expr)| Stmt::Assign(Expr::element(field, self.length()), value, self.place);
        let mut body = self.fields.iter().zip(values).map(store).collect_vec();
        body.push(assign(self.length, self.length().binary(Op::Add, Expr::Int(1)), self.place));
        Stmt::If(self.has_room(), body, if_full, self.place)
    }

    pub(super) fn remove(&self, model: &Model, at: usize) -> Vec<Stmt> {
        let shorter = assign(self.length, self.length().binary(Op::Sub, Expr::Int(1)), self.place);
        let mut body = when(self.length().binary(Op::Gt, Expr::Int(0)), vec![shorter], self.place);
        for (field, &array) in self.fields.iter().enumerate() {
            let nothing = Expr::of(model[array].domain, model[array].initial[0]);
            let later = (at + 1..self.capacity).map(|next| self.entry(next, field)).chain([nothing]);
            body.extend((at..).zip(later).map(|(at, value)| Stmt::Assign(self.entry(at, field), value, self.place)));
        }
        body
    }
}
