//! Resolves and types the expressions of a model.

use super::{Reader, Type};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::deeper;
use crate::ir::operator::Typing;
use crate::ir::view::{self, UnaryOp, View, expr_of_java, expr_of_tables};
use crate::model::{EnumId, Expr, Form, Op, VarId};

type Typed = (Expr, Type);

fn foreign<T>(what: impl std::fmt::Display, place: Place) -> Result<T> {
    fail(place, format!("a model cannot have `{what}` here"))
}

impl Reader<'_> {
    pub(super) fn condition(&self, expr: view::Expr<'_>) -> Result<Expr> {
        self.formula(expr, Form::Always)
    }

    /// A condition that may have the temporal operators of `form`.
    pub(super) fn formula(&self, expr: view::Expr<'_>, form: Form) -> Result<Expr> {
        self.expect(self.expr(expr, form)?, Type::Boolean, expr.place())
    }

    pub(super) fn typed(&self, expr: view::Expr<'_>, wanted: Type) -> Result<Expr> {
        self.expect(self.expr(expr, Form::Always)?, wanted, expr.place())
    }

    fn expect(&self, (expr, found): Typed, wanted: Type, place: Place) -> Result<Expr> {
        let describe = |of: Type| match of {
            Type::Boolean => "a boolean".to_owned(),
            Type::Integer => "an integer".to_owned(),
            Type::Enumeration(id) => format!("a value of `{}`", self.model[id].name),
        };
        if found != wanted {
            return fail(place, format!("the model has {} where it needs {}", describe(found), describe(wanted)));
        }
        Ok(expr)
    }

    pub(super) fn scalar(&self, name: &str, place: Place) -> Result<Typed> {
        let id = VarId(self.variables.find(name, place)?);
        if self.model[id].is_array {
            return fail(place, format!("`{name}` is an array"));
        }
        Ok((Expr::Var(id), self.model[id].domain.into()))
    }

    pub(super) fn expr(&self, expr: view::Expr<'_>, form: Form) -> Result<Typed> {
        deeper(|| self.expr_here(expr, form))
    }

    fn expr_here(&self, expr: view::Expr<'_>, form: Form) -> Result<Typed> {
        let place = expr.place();
        Ok(match expr {
            view::Expr::LiteralBoolean(literal) => (Expr::Bool(literal.value()), Type::Boolean),
            view::Expr::LiteralNumber(literal) => match literal.decimal() {
                Some(value) => (Expr::Int(value), Type::Integer),
                None => return foreign(literal.value(), place),
            },
            view::Expr::EnumValue(value) => {
                let id = EnumId(self.enumerations.find(value.enumeration(), place)?);
                (Expr::Enum(id, self.enumerators[id.0].find(value.name(), place)?), Type::Enumeration(id))
            }
            view::Expr::VarRef(variable) => self.scalar(variable.name(), place)?,
            view::Expr::ArrayRef(element) => self.element(element)?,
            view::Expr::InboxLength(length) => (Expr::Length(self.inbox(length.inbox(), place)?), Type::Integer),
            view::Expr::InboxHead(head) => {
                let inbox = self.inbox(head.inbox(), place)?;
                let field = self.fields[inbox.0].find(head.field(), place)?;
                (Expr::Head(inbox, field), self.model[inbox].fields[field].domain.into())
            }
            view::Expr::UnaryExpr(unary) => self.unary(unary, form)?,
            view::Expr::BinaryExpr(binary) => self.binary(binary, form)?,
            view::Expr::ConditionalExpr(choice) => {
                let condition = self.condition(choice.condition())?;
                let (then, of) = self.expr(choice.then(), Form::Always)?;
                let otherwise = self.typed(choice.otherwise(), of)?;
                (Expr::Choice(condition.into(), then.into(), otherwise.into()), of)
            }
            view::Expr::TemporalExpr(temporal) => {
                let op = temporal.op();
                if !form.has(op) || temporal.right().is_some() != op.has_two_operands() {
                    return foreign(op, place);
                }
                let left = self.formula(temporal.left(), form)?;
                let right = temporal.right().map(|right| self.formula(right, form)).transpose()?;
                (Expr::Temporal(op, left.into(), right.map(Into::into)), Type::Boolean)
            }
            view::Expr::FieldAccess(_)
            | view::Expr::Send(_)
            | view::Expr::AssignmentExpr(_)
            | expr_of_java!()
            | expr_of_tables!() => return foreign(expr.node().tag(), place),
        })
    }

    fn element(&self, element: view::ArrayRef<'_>) -> Result<Typed> {
        let place = element.place();
        let view::Expr::VarRef(array) = element.base().expr() else {
            return fail(place, "only a variable can have an index");
        };
        let id = VarId(self.variables.find(array.name(), place)?);
        if !self.model[id].is_array {
            return fail(place, format!("`{}` is not an array", array.name()));
        }
        Ok((Expr::element(id, self.typed(element.offset().expr(), Type::Integer)?), self.model[id].domain.into()))
    }

    fn unary(&self, unary: view::UnaryExpr<'_>, form: Form) -> Result<Typed> {
        let operand = unary.operand();
        match unary.op() {
            UnaryOp::Not => Ok((Expr::Not(self.formula(operand, form)?.into()), Type::Boolean)),
            UnaryOp::Minus => Ok((Expr::Int(0).binary(Op::Sub, self.typed(operand, Type::Integer)?), Type::Integer)),
            op @ (UnaryOp::Plus | UnaryOp::Complement | UnaryOp::Increment | UnaryOp::Decrement) => {
                foreign(op, unary.place())
            }
        }
    }

    fn binary(&self, binary: view::BinaryExpr<'_>, form: Form) -> Result<Typed> {
        let Some(op) = Op::of(binary.op()) else { return foreign(binary.op(), binary.place()) };
        let operand = |side: view::Expr<'_>| match binary.op().typing() {
            Typing::Logic => self.formula(side, form).map(|expr| (expr, Type::Boolean)),
            Typing::Equality => self.expr(side, Form::Always),
            Typing::Arithmetic | Typing::Order | Typing::Shift | Typing::Bitwise => {
                self.typed(side, Type::Integer).map(|expr| (expr, Type::Integer))
            }
        };
        let (left, wanted) = operand(binary.left())?;
        let right = self.expect(operand(binary.right())?, wanted, binary.right().place())?;
        let result = if op.is_arithmetic() { Type::Integer } else { Type::Boolean };
        Ok((Expr::Binary(op, left.into(), right.into()), result))
    }
}
