//! How tightly Java's and JML's operators bind.

use crate::ir::{Attr, Node, Tag};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    Assignment,
    Conditional,
    Equivalence,
    Implication,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
    Primary,
}

/// The precedence of a binary operator.
pub(crate) fn precedence(op: &str) -> Precedence {
    match op {
        "*" | "/" | "%" => Precedence::Product,
        "+" | "-" => Precedence::Sum,
        "<<" | ">>" | ">>>" => Precedence::Shift,
        "<" | ">" | "<=" | ">=" => Precedence::Relation,
        "==" | "!=" => Precedence::Equality,
        "&" => Precedence::BitAnd,
        "^" => Precedence::BitXor,
        "|" => Precedence::BitOr,
        "&&" => Precedence::And,
        "||" => Precedence::Or,
        "==>" | "<==" => Precedence::Implication,
        _ => Precedence::Equivalence,
    }
}

/// The precedence of an expression's outermost operator.
pub(crate) fn precedence_of(node: Node<'_>) -> Precedence {
    match node.tag() {
        Tag::AssignmentExpr | Tag::Lambda => Precedence::Assignment,
        Tag::ConditionalExpr => Precedence::Conditional,
        Tag::BinaryExpr => precedence(node.text(Attr::Op)),
        Tag::InstanceofTest => Precedence::Relation,
        Tag::UnaryExpr if node.flag(Attr::Post) => Precedence::Postfix,
        Tag::CastExpr if ends_in_lambda(node) => Precedence::Assignment,
        Tag::UnaryExpr | Tag::CastExpr | Tag::SwitchExpr => Precedence::Prefix,
        Tag::LiteralNumber if node.text(Attr::Value).starts_with('-') => Precedence::Prefix,
        _ => Precedence::Primary,
    }
}

/// Whether the node is a lambda, perhaps under casts.
pub(crate) fn ends_in_lambda(mut node: Node<'_>) -> bool {
    while let Some(operand) = node.last().filter(|_| node.tag() == Tag::CastExpr) {
        node = operand;
    }
    node.tag() == Tag::Lambda
}
