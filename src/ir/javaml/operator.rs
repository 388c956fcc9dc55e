//! How tightly each of Java's and JML's expressions binds.

use crate::ir::Node;
use crate::ir::operator::{Precedence, Side};
use crate::ir::view::{BinaryExpr, BinaryOp, CastExpr, Expr, View, expr_of_model, expr_of_tables};

impl BinaryOp {
    /// Whether JML has it, and Java does not.
    pub(crate) fn is_jml(self) -> bool {
        self.precedence() <= Precedence::Implication
    }
}

/// The precedence of an expression's outermost operator.
pub(crate) fn precedence_of(expr: Expr<'_>) -> Precedence {
    match expr {
        Expr::AssignmentExpr(_) | Expr::Lambda(_) => Precedence::Assignment,
        Expr::ConditionalExpr(_) => Precedence::Conditional,
        Expr::BinaryExpr(binary) => binary.op().precedence(),
        Expr::InstanceofTest(_) => Precedence::Relation,
        Expr::UnaryExpr(unary) if unary.is_postfix() => Precedence::Postfix,
        Expr::CastExpr(_) if ends_in_lambda(expr) => Precedence::Assignment,
        Expr::UnaryExpr(_) | Expr::CastExpr(_) | Expr::SwitchExpr(_) => Precedence::Prefix,
        Expr::LiteralNumber(number) if number.value().starts_with('-') => Precedence::Prefix,
        Expr::LiteralNumber(_) | Expr::LiteralBoolean(_) | Expr::LiteralString(_) | Expr::LiteralChar(_) => {
            Precedence::Primary
        }
        Expr::LiteralNull(_) | Expr::This(_) | Expr::Super(_) | Expr::VarRef(_) | Expr::Paren(_) => Precedence::Primary,
        Expr::ArrayRef(_) | Expr::FieldAccess(_) | Expr::Send(_) | Expr::MethodRef(_) => Precedence::Primary,
        Expr::New(_) | Expr::NewArray(_) => Precedence::Primary,
        Expr::QuantifiedExpr(_) | Expr::OldExpr(_) | Expr::ResultRef(_) => Precedence::Primary,
        Expr::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => Precedence::Primary,
    }
}

/// Whether the expression is a lambda, perhaps under casts.
pub(crate) fn ends_in_lambda(expr: Expr<'_>) -> bool {
    let uncast = std::iter::successors(Some(expr), |outer| outer.node().view().map(CastExpr::operand));
    matches!(uncast.last(), Some(Expr::Lambda(_)))
}

/// Whether an expression needs parentheses to be read back as the same operand of the operator above it.
pub(crate) fn needs_parentheses(expr: Expr<'_>) -> bool {
    let own = precedence_of(expr);
    let node = expr.node();
    let Some(outer) = node.parent().filter(|_| own != Precedence::Primary) else { return false };
    let is_first = node.previous().is_none();
    match outer.view() {
        Some(Expr::BinaryExpr(binary)) => {
            is_loose_operand(expr, binary, if is_first { Side::Left } else { Side::Right })
        }
        Some(Expr::InstanceofTest(_)) => own < Precedence::Relation,
        Some(Expr::ConditionalExpr(_)) if is_first => own <= Precedence::Conditional,
        Some(Expr::ConditionalExpr(_)) => node.next().is_none() && matches!(expr, Expr::AssignmentExpr(_)),
        Some(Expr::UnaryExpr(unary)) if unary.is_postfix() => own < Precedence::Postfix,
        // `- -x` must not become `--x`.
        Some(Expr::UnaryExpr(unary)) => {
            own < Precedence::Prefix || leading_sign(expr).is_some_and(|sign| unary.op().spelling().ends_with(sign))
        }
        // `(Integer) -x` would subtract.
        Some(Expr::CastExpr(cast)) => {
            let is_primitive = matches!(cast.ty(), crate::ir::view::CastExprType::Type(ty) if ty.primitive());
            own < Precedence::Prefix && !ends_in_lambda(expr) || leading_sign(expr).is_some() && !is_primitive
        }
        _ => own < least_precedence_in(outer),
    }
}

fn is_loose_operand(operand: Expr<'_>, outer: BinaryExpr<'_>, side: Side) -> bool {
    let own = precedence_of(operand);
    // After `x instanceof A`, a `<` would open type arguments; and JML does not let `==>` and `<==` mix.
    let clashes = match operand {
        Expr::BinaryExpr(inner) => own == Precedence::Implication && inner.op() != outer.op(),
        other => matches!(other, Expr::InstanceofTest(_)),
    };
    outer.op().encloses(side, own) || clashes && own == outer.op().precedence()
}

fn least_precedence_in(holder: Node<'_>) -> Precedence {
    use crate::ir::Tag;
    match holder.tag() {
        Tag::Target | Tag::Base | Tag::FieldAccess | Tag::FieldSet | Tag::MethodRef => Precedence::Postfix,
        Tag::Case | Tag::AnnotationArgument | Tag::DefaultValue => Precedence::Conditional,
        _ => Precedence::Assignment,
    }
}

fn leading_sign(expr: Expr<'_>) -> Option<char> {
    let text = match expr {
        Expr::UnaryExpr(unary) if !unary.is_postfix() => unary.op().spelling(),
        Expr::LiteralNumber(number) => number.value(),
        _ => return None,
    };
    text.chars().next().filter(|first| matches!(first, '+' | '-'))
}
