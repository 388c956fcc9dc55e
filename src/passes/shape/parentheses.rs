//! Adds the parentheses that Promela, NuSMV and Java all need, and those that spare a reader the finer rules.

use itertools::Itertools;

use crate::ir::operator::{Side, Typing};
use crate::ir::view::{Assertion, BinaryExpr, BinaryOp, Expr, View, expr_of_java, expr_of_model, expr_of_tables};
use crate::ir::{Ir, NodeId, Tag};

pub(super) fn parenthesize(ir: &mut Ir, root: NodeId) {
    let enclosed = ir.node(root).descendants().filter(|&expr| needs_parentheses(expr));
    for id in enclosed.map(View::node_id).collect_vec() {
        let paren = ir.add(Tag::Paren, ir.node(id).place(), &[], []);
        ir.insert_before(id, paren);
        ir.append(paren, id);
    }
}

fn needs_parentheses(expr: Expr<'_>) -> bool {
    let outer = expr.node().parent().and_then(Expr::cast).filter(|outer| !matches!(outer, Expr::AssignmentExpr(_)));
    let Some(outer) = outer else { return matches!(expr, Expr::ConditionalExpr(_)) };
    match (expr, outer) {
        (Expr::BinaryExpr(inner), Expr::BinaryExpr(outer)) => is_unclear(inner, outer.op()),
        (Expr::BinaryExpr(_) | Expr::ConditionalExpr(_), _) => true,
        (Expr::TemporalExpr(inner), _) if inner.right().is_some() => true,
        (Expr::TemporalExpr(_), Expr::TemporalExpr(_)) => false,
        // Outside a claim, `X v` is printed as a call.
        (Expr::TemporalExpr(_), _) => expr.node().enclosing::<Assertion<'_>>().is_some(),
        (Expr::UnaryExpr(_), Expr::BinaryExpr(outer)) => outer.op().typing() != Typing::Logic,
        (Expr::UnaryExpr(_), _) => true,
        (Expr::LiteralNumber(literal), _) => literal.value().starts_with('-'),
        (Expr::VarRef(_) | Expr::LiteralBoolean(_) | Expr::ArrayRef(_) | expr_of_model!(), _) => false,
        (Expr::FieldAccess(_) | Expr::Send(_) | Expr::AssignmentExpr(_) | expr_of_java!() | expr_of_tables!(), _) => {
            unreachable!("a model has no `{}` as an operand", expr.node().tag())
        }
    }
}

/// The three languages rank comparisons, and the logical operators, differently among themselves.
fn is_unclear(inner: BinaryExpr<'_>, outer: BinaryOp) -> bool {
    let side = if inner.node().previous().is_some() { Side::Right } else { Side::Left };
    match (inner.op().typing(), outer.typing()) {
        _ if inner.op() == outer && matches!(outer, BinaryOp::And | BinaryOp::Or) => false,
        (Typing::Logic, _) | (Typing::Order | Typing::Equality, Typing::Order | Typing::Equality) => true,
        _ => outer.encloses(side, inner.op().precedence()),
    }
}
