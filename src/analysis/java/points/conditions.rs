//! The comparisons by which code chooses its way. Implications are guessed from them.

use itertools::Itertools;

use crate::analysis::java::resolve::{Constant, Resolver};
use crate::analysis::java::shape;
use crate::ir::javaml::text::text_of;
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, Expr, UnaryOp, View};
use crate::ir::{Node, Tag};

const MOST_CONDITIONS: usize = 24;
const LONGEST_OPERAND: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Null,
    Number(i64),
    /// What the code calls a value, without `this.`, and a number that is added to it.
    Named(String, i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Condition {
    Flag(String),
    Comparison(Operand, BinaryOp, Operand),
}

fn name(node: Node<'_>) -> Option<String> {
    let is_short = node.subtree().nth(LONGEST_OPERAND).is_none();
    let text = is_short.then(|| text_of(node))?;
    Some(text.strip_prefix("this.").unwrap_or(&text).to_owned())
}

fn operand<'a>(expr: Expr<'a>, resolver: &Resolver<'a>) -> Option<Operand> {
    let node = shape::unparenthesized(expr.node());
    match (resolver.constant(expr), node.view()?) {
        (Constant::Value(value), _) => Some(Operand::Number(value)),
        _ if node.tag() == Tag::LiteralNull => Some(Operand::Null),
        (_, Expr::BinaryExpr(sum)) => {
            let Constant::Value(offset) = resolver.constant(sum.right()) else { return None };
            let offset = i64::from(i16::try_from(offset).ok()?);
            let sign = [(BinaryOp::Add, 1), (BinaryOp::Sub, -1)].into_iter().find(|(op, _)| *op == sum.op())?.1;
            Some(Operand::Named(name(sum.left().node())?, sign * offset))
        }
        (_, Expr::UnaryExpr(step)) if step.op().assigns() => {
            let sign = if step.op() == UnaryOp::Increment { 1 } else { -1 };
            Some(Operand::Named(name(step.operand().node())?, if step.is_postfix() { 0 } else { sign }))
        }
        _ => Some(Operand::Named(name(node)?, 0)),
    }
}

fn conditions_at<'a>(expr: Expr<'a>, resolver: &Resolver<'a>) -> Option<Vec<Condition>> {
    let node = expr.node();
    match expr {
        Expr::BinaryExpr(test) if matches!(test.op().typing(), Typing::Order | Typing::Equality) => {
            let left = operand(test.left(), resolver)?;
            Some(vec![Condition::Comparison(left, test.op(), operand(test.right(), resolver)?)])
        }
        Expr::Send(call) if call.message() == "isEmpty" => {
            let whole = name(call.target()?.expr().node())?;
            let is_zero = |count: &str| {
                Condition::Comparison(Operand::Named(format!("{whole}.{count}"), 0), BinaryOp::Eq, Operand::Number(0))
            };
            Some(["length()", "size()"].map(is_zero).into())
        }
        Expr::VarRef(_) | Expr::FieldAccess(_) => {
            let is_tested = match node.parent()?.view() {
                Some(Expr::BinaryExpr(both)) => both.op().typing() == Typing::Logic,
                Some(Expr::UnaryExpr(not)) => not.op() == UnaryOp::Not,
                Some(Expr::ConditionalExpr(_)) => node.previous().is_none(),
                _ => node.parent()?.tag() == Tag::Test,
            };
            is_tested.then(|| Vec::from_iter(name(node).map(Condition::Flag)))
        }
        _ => None,
    }
}

/// The first conditions of some pieces of code, in their order.
pub(super) fn conditions<'a>(code: &[Node<'a>], resolver: &Resolver<'a>) -> Vec<Condition> {
    let is_code = |expr: &Expr<'a>| !expr.node().ancestors().any(|outer| outer.tag() == Tag::Assertion);
    let expressions = code.iter().flat_map(|piece| piece.descendants::<Expr<'a>>()).filter(is_code);
    expressions.filter_map(|expr| conditions_at(expr, resolver)).flatten().unique().take(MOST_CONDITIONS).collect()
}

/// How many simple tests some code has that lead straight to a `throw`. One that no `if` guards counts as one.
pub(super) fn refusals(code: Node<'_>) -> usize {
    let is_junction = |own: &view::BinaryExpr<'_>| own.op() == BinaryOp::Or;
    let tests = |throw: view::Throw<'_>| {
        let branch = throw.node().ancestors().find(|outer| !matches!(outer.tag(), Tag::Block | Tag::TrueCase));
        let test = branch.and_then(Node::view::<view::If<'_>>).map(|branch| branch.test().node());
        1 + test.into_iter().flat_map(Node::descendants).filter(is_junction).count()
    };
    code.descendants().map(tests).sum()
}
