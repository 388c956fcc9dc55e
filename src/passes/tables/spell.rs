//! Writes a resolved expression as a table would, so that claims have the same names however they were typed.

use crate::ir::deeper;
use crate::model::{Expr, Model, Op};

const LONGEST: usize = 160;

fn rank(expr: &Expr) -> u8 {
    match expr {
        Expr::Binary(Op::Implies | Op::Iff, ..) | Expr::Choice(..) => 0,
        Expr::Binary(Op::Or, ..) => 1,
        Expr::Binary(Op::And, ..) => 2,
        Expr::Binary(Op::Add | Op::Sub, ..) => 4,
        Expr::Binary(op, ..) if op.is_arithmetic() => 5,
        Expr::Binary(..) => 3,
        _ => 6,
    }
}

pub(super) fn spell(model: &Model, expr: &Expr) -> String {
    let text = whole(model, expr);
    if text.chars().nth(LONGEST).is_some() { text.chars().take(LONGEST).chain("...".chars()).collect() } else { text }
}

fn whole(model: &Model, expr: &Expr) -> String {
    let within = |operand: &Expr, least: u8| match deeper(|| whole(model, operand)) {
        text if rank(operand) < least => format!("({text})"),
        text => text,
    };
    match expr {
        Expr::Bool(value) => value.to_string(),
        Expr::Int(value) => value.to_string(),
        Expr::Enum(id, value) => model[*id].values[*value].0.clone(),
        Expr::Var(id) => model[*id].name.clone(),
        Expr::Element(id, index) => format!("{}[{}]", model[*id].name, within(index, 0)),
        Expr::Head(id, _) | Expr::Length(id) => format!("the inbox of {}", model[*id].name),
        Expr::Not(operand) | Expr::Temporal(_, operand, _) => format!("not {}", within(operand, 6)),
        Expr::Choice(condition, ..) => within(condition, 0),
        Expr::Binary(op, left, right) => {
            let sign = [(Op::Eq, "="), (Op::And, "and"), (Op::Or, "or"), (Op::Implies, "->"), (Op::Iff, "<->")]
                .into_iter()
                .find(|(other, _)| other == op);
            let own = rank(expr);
            let is_chain = matches!(op, Op::And | Op::Or);
            let left = within(left, own + u8::from(!is_chain && !op.is_arithmetic()));
            format!("{left} {} {}", sign.map_or(op.name(), |(_, sign)| sign), within(right, own + u8::from(!is_chain)))
        }
    }
}
