//! Writes a resolved expression as a table would, so that claims have the same names however they were typed.

use itertools::Itertools;

use crate::ir::deeper;
use crate::ir::operator::{Precedence, Side, Typing};
use crate::model::{Expr, Model, Op};

const LONGEST: usize = 160;

pub(super) fn spell(model: &Model, expr: &Expr) -> String {
    let text = whole(model, expr);
    if text.chars().nth(LONGEST).is_some() { text.chars().take(LONGEST).chain("...".chars()).collect() } else { text }
}

fn sign(op: Op) -> &'static str {
    match op {
        Op::Eq => "=",
        Op::And => "and",
        Op::Or => "or",
        Op::Implies => "->",
        Op::Iff => "<->",
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => {
            op.general().spelling()
        }
    }
}

/// Comparisons and arrows do not chain in a table, and `and` and `or` need no grouping.
fn encloses(outer: Op, side: Side, operand: &Expr) -> bool {
    let is_comparison = |op: Op| matches!(op.general().typing(), Typing::Order | Typing::Equality);
    match *operand {
        Expr::Binary(inner, ..) if inner == outer && matches!(outer, Op::And | Op::Or) => false,
        Expr::Binary(inner, ..) if is_comparison(inner) && is_comparison(outer) => true,
        Expr::Binary(Op::Implies | Op::Iff, ..) => true,
        _ => outer.general().encloses(side, operand.precedence()),
    }
}

fn whole(model: &Model, expr: &Expr) -> String {
    let part = |operand: &Expr, is_enclosed: bool| match deeper(|| whole(model, operand)) {
        text if is_enclosed => format!("({text})"),
        text => text,
    };
    match expr {
        Expr::Bool(value) => value.to_string(),
        Expr::Int(value) => value.to_string(),
        Expr::Enum(id, value) => model[*id].values[*value].0.clone(),
        Expr::Var(id) => model[*id].name.clone(),
        Expr::Element(id, index) => format!("{}[{}]", model[*id].name, part(index, false)),
        Expr::Head(id, _) | Expr::Length(id) => format!("the inbox of {}", model[*id].name),
        Expr::Not(operand) => format!("not {}", part(operand, operand.precedence() < Precedence::Prefix)),
        Expr::Temporal(op, ..) => format!("{op}({})", expr.operands().map(|operand| part(operand, false)).join(", ")),
        Expr::Choice(condition, then, otherwise) => match &**condition {
            Expr::Binary(op @ (Op::Le | Op::Ge), left, right) if left == then && right == otherwise => {
                format!("{}({}, {})", if *op == Op::Le { "min" } else { "max" }, part(left, false), part(right, false))
            }
            // A condition that is used as a number.
            _ => part(condition, false),
        },
        Expr::Binary(op, left, right) => {
            let left = part(left, encloses(*op, Side::Left, left));
            format!("{left} {} {}", sign(*op), part(right, encloses(*op, Side::Right, right)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Place;
    use crate::model::{Domain, Variable};

    #[test]
    fn parentheses_stand_where_the_meaning_needs_them() {
        let mut model = Model::default();
        let n = Expr::Var(model.add_variable(Variable::new("n", Place::NONE, Domain::Range(0, 9), 0)));
        let less = |by: i64| n.clone().binary(Op::Sub, Expr::Int(by));
        let is = |value: i64| n.clone().equals(Expr::Int(value));
        assert_eq!(spell(&model, &less(1).binary(Op::Sub, less(2))), "n - 1 - (n - 2)");
        assert_eq!(spell(&model, &is(1).or(is(2).or(is(3))).and(is(4))), "(n = 1 or n = 2 or n = 3) and n = 4");
        assert_eq!(spell(&model, &is(1).equals(is(2))), "(n = 1) = (n = 2)");
    }
}
