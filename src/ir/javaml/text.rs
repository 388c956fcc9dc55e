//! The text of an expression, for reports. The Java back end prints programs.

use itertools::Itertools;

use super::operator::needs_parentheses;
use crate::ir::view::{self, Element, Expr, View, expr_of_model, expr_of_tables};
use crate::ir::{Node, deeper};

const OMITTED: &str = "...";

/// One line of Java or JML for an expression or a part of one, with `...` for what holds statements or makes objects.
pub(crate) fn text_of(node: Node<'_>) -> String {
    if let Some(expr) = node.view() {
        return deeper(|| expression(expr));
    }
    match node.element() {
        Element::VarSet(variable) => variable.name().to_owned(),
        Element::FieldSet(field) => format!("{}.{}", operand(field.owner()), field.field()),
        Element::Type(ty) => ty.name().to_owned() + &"[]".repeat(ty.rank()),
        Element::TypePattern(pattern) => format!("{} {}", text_of(pattern.ty().node()), pattern.name()),
        Element::ArrayInitializer(list) => {
            let values = list.node().views::<view::Initializer<'_>>();
            format!("{{{}}}", values.map(|value| text_of(value.node())).join(", "))
        }
        Element::Assertion(assertion) => expression(assertion.expr()),
        Element::Base(base) => operand(base.expr()),
        Element::Offset(offset) => expression(offset.expr()),
        _ => OMITTED.to_owned(),
    }
}

fn operand(expr: Expr<'_>) -> String {
    let text = text_of(expr.node());
    if needs_parentheses(expr) { format!("({text})") } else { text }
}

fn expression(expr: Expr<'_>) -> String {
    match expr {
        Expr::VarRef(variable) => variable.name().to_owned(),
        Expr::LiteralNumber(number) => number.value().to_owned(),
        Expr::LiteralBoolean(truth) => truth.value().to_string(),
        Expr::LiteralChar(character) => format!("'{}'", character.value()),
        Expr::LiteralString(string) => format!("\"{}\"", string.value().replace('\n', "\\n")),
        Expr::LiteralNull(_) => "null".to_owned(),
        Expr::This(_) => "this".to_owned(),
        Expr::Super(_) => "super".to_owned(),
        Expr::ResultRef(_) => "\\result".to_owned(),
        Expr::OldExpr(old) => format!("\\old({})", operand(old.expr())),
        Expr::Paren(paren) => format!("({})", operand(paren.expr())),
        Expr::UnaryExpr(unary) if unary.is_postfix() => format!("{}{}", operand(unary.operand()), unary.op()),
        Expr::UnaryExpr(unary) => format!("{}{}", unary.op(), operand(unary.operand())),
        Expr::BinaryExpr(binary) => format!("{} {} {}", operand(binary.left()), binary.op(), operand(binary.right())),
        Expr::AssignmentExpr(assignment) => {
            let target = text_of(assignment.lvalue().target().node());
            format!("{target} {} {}", assignment.op(), operand(assignment.value()))
        }
        Expr::ConditionalExpr(choice) => {
            format!("{} ? {} : {}", operand(choice.condition()), operand(choice.then()), operand(choice.otherwise()))
        }
        Expr::CastExpr(cast) => format!("({}) {}", text_of(cast.ty().node()), operand(cast.operand())),
        Expr::InstanceofTest(test) => {
            format!("{} instanceof {}", operand(test.operand()), text_of(test.against().node()))
        }
        Expr::ArrayRef(element) => format!("{}[{}]", operand(element.base().expr()), operand(element.offset().expr())),
        Expr::FieldAccess(access) => match access.owner() {
            view::FieldAccessOwner::Type(ty) => format!("{}.{}", text_of(ty.node()), access.field()),
            view::FieldAccessOwner::Expr(owner) => format!("{}.{}", operand(owner), access.field()),
        },
        Expr::Send(call) => {
            let target = call.target().map_or(String::new(), |target| operand(target.expr()) + ".");
            format!("{target}{}({})", call.message(), call.arguments().node().views().map(operand).join(", "))
        }
        Expr::NewArray(array) => {
            let sizes = array.dim_exprs().map(|size| format!("[{}]", operand(size.expr()))).join("");
            let open = "[]".repeat(array.dimensions().saturating_sub(array.dim_exprs().count()));
            let values = array.array_initializer().map_or(String::new(), |list| text_of(list.node()));
            format!("new {}{sizes}{open}{values}", text_of(array.ty().node()))
        }
        Expr::QuantifiedExpr(quantifier) => {
            let formals = quantifier.formal_arguments().node().views::<view::FormalArgument<'_>>();
            let ty = formals.clone().find_map(|formal| formal.written_type()).map(|ty| text_of(ty.node()));
            let names = formals.map(|formal| formal.name()).join(", ");
            let parts = quantifier.node().views().map(operand).join("; ");
            format!("(\\{} {} {names}; {parts})", quantifier.op(), ty.as_deref().unwrap_or(OMITTED))
        }
        Expr::New(_) | Expr::Lambda(_) | Expr::MethodRef(_) | Expr::SwitchExpr(_) => OMITTED.to_owned(),
        Expr::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => OMITTED.to_owned(),
    }
}
