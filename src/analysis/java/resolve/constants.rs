//! Constant expressions and constant variables (JLS 15.29 and 4.12.4).

use super::{Field, Meaning, Resolver, Type};
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{literal, shape};
use crate::ir::Tag;
use crate::ir::operator::Typing;
use crate::ir::view::{
    BinaryExpr, BinaryOp, Expr, FieldAccessOwner, Initializer, UnaryOp, Var, View, expr_of_model, expr_of_tables,
};

/// Whether an expression is constant, from the surest no to the surest yes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Constant {
    No,
    Maybe,
    /// It is, but it involves text or floating point.
    Unevaluated,
    /// An integer, or 0 or 1.
    Value(i64),
}

impl Constant {
    fn map(self, work: impl FnOnce(i64) -> Self) -> Self {
        if let Self::Value(value) = self { work(value) } else { self }
    }

    fn cast(self, ty: &Type) -> Self {
        match ty {
            Type::Primitive(ty) if !ty.is_real() => self.map(|value| Self::Value(ty.wrap(value))),
            _ => self.min(Self::Unevaluated),
        }
    }
}

impl<'a> Resolver<'a> {
    pub(crate) fn constant(&self, expr: Expr<'a>) -> Constant {
        self.constants.get(expr.node_id(), Constant::No, || self.evaluate(expr))
    }

    pub(crate) fn constant_field(&self, field: &Field<'a>) -> Constant {
        match (field.declaration, field.value) {
            (Some(variable), _) => self.constant_variable(variable),
            (None, Some(value)) => Constant::Value(value),
            (None, None) if field.ty.is_reference() => Constant::No,
            (None, None) => Constant::Unevaluated,
        }
    }

    pub(crate) fn constant_variable(&self, variable: Var<'a>) -> Constant {
        let in_interface = variable.node().parent().is_some_and(|class| class.tag() == Tag::Interface);
        match variable.initializer().filter(|_| variable.says_final() || in_interface) {
            Some(Initializer::Expr(value)) => self.converted(value, &self.type_of_variable(variable)),
            Some(Initializer::ArrayInitializer(_)) | None => Constant::No,
        }
    }

    fn converted(&self, value: Expr<'a>, ty: &Type) -> Constant {
        match ty {
            Type::Primitive(_) => self.constant(value).cast(ty),
            Type::Reference | Type::Unsure => self.constant(value).min(Constant::Maybe),
            _ if self.is_library(ty, "String") => self.constant(value).cast(ty),
            Type::Void | Type::Null | Type::Class(_) | Type::Array(_) => Constant::No,
        }
    }

    fn evaluate(&self, expr: Expr<'a>) -> Constant {
        match expr {
            Expr::LiteralNumber(_) | Expr::LiteralChar(_) => {
                literal::integer(expr.node()).map_or(Constant::Unevaluated, |(value, _)| Constant::Value(value))
            }
            Expr::LiteralBoolean(truth) => Constant::Value(truth.value().into()),
            Expr::LiteralString(_) => Constant::Unevaluated,
            Expr::Paren(paren) => self.constant(paren.expr()),
            Expr::CastExpr(cast) => self.converted(cast.operand(), &self.type_of(expr)),
            Expr::UnaryExpr(unary) => {
                let operand = self.constant(unary.operand());
                let value = match unary.op() {
                    UnaryOp::Plus => operand,
                    UnaryOp::Minus => operand.map(|value| Constant::Value(value.wrapping_neg())),
                    UnaryOp::Complement => operand.map(|value| Constant::Value(!value)),
                    UnaryOp::Not => operand.map(|value| Constant::Value(1 - value)),
                    UnaryOp::Increment | UnaryOp::Decrement => Constant::No,
                };
                value.cast(&self.type_of(expr))
            }
            Expr::BinaryExpr(binary) => self.evaluate_binary(binary),
            Expr::ConditionalExpr(choice) => {
                let [condition, then, otherwise] =
                    [choice.condition(), choice.then(), choice.otherwise()].map(|part| self.constant(part));
                let all = condition.min(then).min(otherwise);
                all.map(|_| (if condition == Constant::Value(0) { otherwise } else { then }).cast(&self.type_of(expr)))
            }
            Expr::FieldAccess(access) if !self.is_type_name(access.owner()) => Constant::No,
            Expr::VarRef(_) | Expr::FieldAccess(_) => match self.meaning(expr.node()) {
                Meaning::Local(variable) => self.constant_variable(variable),
                Meaning::Field(field, _) => self.constant_field(&field),
                Meaning::Length | Meaning::Class(_) => Constant::No,
                Meaning::Package(_) | Meaning::Unsure(_) => Constant::Maybe,
            },
            Expr::LiteralNull(_)
            | Expr::This(_)
            | Expr::Super(_)
            | Expr::ArrayRef(_)
            | Expr::Send(_)
            | Expr::AssignmentExpr(_) => Constant::No,
            Expr::New(_)
            | Expr::NewArray(_)
            | Expr::InstanceofTest(_)
            | Expr::Lambda(_)
            | Expr::MethodRef(_)
            | Expr::SwitchExpr(_) => Constant::No,
            Expr::QuantifiedExpr(_) | Expr::OldExpr(_) | Expr::ResultRef(_) => Constant::No,
            Expr::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => Constant::No,
        }
    }

    /// Whether what stands before a dot may be the name of a class.
    fn is_type_name(&self, owner: FieldAccessOwner<'a>) -> bool {
        let node = owner.node();
        node.tag() == Tag::Type
            || shape::is_dotted_name(node)
                && matches!(self.meaning(node), Meaning::Class(_) | Meaning::Package(_) | Meaning::Unsure(_))
    }

    fn evaluate_binary(&self, binary: BinaryExpr<'a>) -> Constant {
        let op = binary.op();
        let sides = [binary.left(), binary.right()];
        let types = sides.map(|side| self.unboxed(&self.type_of(side)));
        match (sides.map(|side| self.constant(side)), types) {
            ([_, Constant::Value(0)], [Some(left), _])
                if matches!(op, BinaryOp::Div | BinaryOp::Rem) && left.is_integral() =>
            {
                Constant::No
            }
            ([Constant::Value(left), Constant::Value(right)], [Some(one), Some(other)]) => {
                let ty = one.promoted(if op.typing() == Typing::Shift { &Ty::Int } else { &other });
                Constant::Value(ty.apply(op, left, right))
            }
            // A divisor that is not worked out may be zero, and then the division is left to the run.
            ([left, right], _)
                if matches!(op, BinaryOp::Div | BinaryOp::Rem)
                    && self.type_of(Expr::BinaryExpr(binary)) != Type::Primitive(Ty::Double) =>
            {
                left.min(right).min(Constant::Maybe)
            }
            ([left, right], _) => left.min(right).min(Constant::Unevaluated),
        }
    }
}
