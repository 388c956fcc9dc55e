//! The types of variables and expressions (JLS 15).

use itertools::Itertools;

use super::{Constant, Meaning, Resolver, Type};
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{literal, shape};
use crate::ir::javaml::annotation::Builtin;
use crate::ir::operator::Typing;
use crate::ir::view::{
    self, BinaryOp, Callable, CastExprType, Expr, FieldAccessOwner, Initializer, LoopControl, QuantifiedExprOp,
    UnaryOp, Var, View, expr_of_model, expr_of_tables,
};
use crate::ir::{Node, Tag};

impl<'a> Resolver<'a> {
    pub(crate) fn type_of_variable(&self, variable: Var<'a>) -> Type {
        let node = variable.node();
        match variable.written_type() {
            Some(ty) if ty.name() == "var" => {
                self.types.get(node.id(), Type::Unsure, || self.inferred(variable).unwrap_or(Type::Unsure))
            }
            Some(ty) => self.written_type(ty).nested(variable.is_varargs().into()),
            None if node.tag() == Tag::EnumConstant => self.class_around(node).map_or(Type::Reference, Type::Class),
            None if node.child(Tag::UnionType).is_some() => Type::Reference,
            None => Type::Unsure,
        }
    }

    fn inferred(&self, variable: Var<'a>) -> Option<Type> {
        if let Some(Initializer::Expr(value)) = variable.initializer() {
            return Some(self.type_of(value));
        }
        let holder = variable.node().parent()?;
        if let Some(pattern) = holder.view::<view::RecordPattern<'a>>() {
            let position = pattern.patterns().position(|own| own.node_id() == variable.node_id())?;
            let record = self[self.written_type(pattern.ty()).class()?].node?;
            return Some(self.type_of_variable(Var::FormalArgument(shape::parameters(record).nth(position)?)));
        }
        match holder.parent()?.view::<view::Loop<'a>>()?.control()? {
            LoopControl::Iterable(iterable) => self.type_of(iterable.expr()).element().cloned(),
            LoopControl::Test(_) => None,
        }
    }

    pub(crate) fn type_of(&self, expr: Expr<'a>) -> Type {
        self.types.get(expr.node_id(), Type::Unsure, || self.find_type(expr).unwrap_or(Type::Unsure))
    }

    /// Of an expression, or of what an assignment changes.
    pub(crate) fn type_of_target(&self, target: Node<'a>) -> Type {
        target.view().map_or_else(|| self.type_of_name(target), |expr| self.type_of(expr))
    }

    fn type_of_name(&self, name: Node<'a>) -> Type {
        match self.meaning(name) {
            Meaning::Local(variable) => self.type_of_variable(variable),
            Meaning::Field(field, _) => field.ty.clone(),
            Meaning::Length => Type::INT,
            Meaning::Class(_) | Meaning::Package(_) | Meaning::Unsure(_) => Type::Unsure,
        }
    }

    fn primitive_of(&self, expr: Expr<'a>) -> Option<Ty> {
        self.unboxed(&self.type_of(expr))
    }

    fn find_type(&self, expr: Expr<'a>) -> Option<Type> {
        let node = expr.node();
        Some(match expr {
            Expr::LiteralNumber(number) => Type::Primitive(literal::number_type(number)),
            Expr::LiteralChar(_) => Type::Primitive(Ty::Char),
            Expr::LiteralBoolean(_) | Expr::InstanceofTest(_) => Type::BOOLEAN,
            Expr::LiteralString(_) => self.string(),
            Expr::LiteralNull(_) => Type::Null,
            Expr::This(_) => Type::Class(self.class_around(node)?),
            Expr::Super(_) => self.superclass(self.class_around(node)?).map_or(Type::Reference, Type::Class),
            Expr::VarRef(name) => match Builtin::of(name.name()) {
                Some(Builtin::Count) => Type::INT,
                Some(Builtin::Exception) => Type::Class(self.library("Throwable")),
                _ => self.type_of_name(node),
            },
            Expr::FieldAccess(access) => match (access.owner(), access.field()) {
                (FieldAccessOwner::Type(_), "class") => Type::Reference,
                (FieldAccessOwner::Type(ty), "this") => self.written_type(ty),
                (FieldAccessOwner::Type(ty), "super") => {
                    let class = self.written_type(ty).class()?;
                    Type::Class(if self[class].is_interface { class } else { self.superclass(class)? })
                }
                _ => self.type_of_name(node),
            },
            Expr::ArrayRef(element) => self.type_of(element.base().expr()).element()?.clone(),
            Expr::Paren(paren) => self.type_of(paren.expr()),
            Expr::OldExpr(old) => self.type_of(old.expr()),
            Expr::ResultRef(_) => match shape::subject_of(node.enclosing::<view::Assertion<'a>>()?.node())?.view()? {
                Callable::Method(method) => self.written_type(method.ty()),
                Callable::Constructor(_) => return None,
            },
            Expr::UnaryExpr(unary) => match unary.op() {
                UnaryOp::Not => Type::BOOLEAN,
                UnaryOp::Increment | UnaryOp::Decrement => self.type_of(unary.operand()),
                UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Complement => {
                    Type::Primitive(self.primitive_of(unary.operand())?.promoted(&Ty::Int))
                }
            },
            Expr::BinaryExpr(binary) => {
                self.type_of_operation(binary.op(), &self.type_of(binary.left()), &self.type_of(binary.right()))?
            }
            Expr::AssignmentExpr(assignment) => self.type_of_target(assignment.lvalue().target().node()),
            Expr::ConditionalExpr(choice) => self.type_of_choice(choice.then(), choice.otherwise())?,
            Expr::SwitchExpr(switch) => self.type_of_switch(switch)?,
            Expr::CastExpr(cast) => match cast.ty() {
                CastExprType::Type(ty) => self.written_type(ty),
                CastExprType::IntersectionType(_) => Type::Reference,
            },
            Expr::New(new) => {
                let class =
                    new.anonymous_class().map_or_else(|| self.instantiated(new), |body| self.class_of(body.node()));
                class.map_or(Type::Reference, Type::Class)
            }
            Expr::NewArray(array) => self.written_type(array.ty()).nested(array.dimensions()),
            Expr::Send(call) => self.type_of_call(call)?,
            Expr::Lambda(_) | Expr::MethodRef(_) => Type::Reference,
            Expr::QuantifiedExpr(quantifier) => match quantifier.op() {
                QuantifiedExprOp::Forall | QuantifiedExprOp::Exists => Type::BOOLEAN,
                QuantifiedExprOp::NumOf => Type::Primitive(Ty::Long),
                QuantifiedExprOp::Sum | QuantifiedExprOp::Product | QuantifiedExprOp::Max | QuantifiedExprOp::Min => {
                    Type::Primitive(self.primitive_of(quantifier.body())?.promoted(&Ty::Int))
                }
            },
            Expr::TemporalExpr(_) | expr_of_tables!() | expr_of_model!() => return None,
        })
    }

    pub(crate) fn type_of_operation(&self, op: BinaryOp, left: &Type, right: &Type) -> Option<Type> {
        Some(match op.typing() {
            Typing::Order | Typing::Equality | Typing::Logic => Type::BOOLEAN,
            Typing::Arithmetic
                if op == BinaryOp::Add && [left, right].iter().any(|side| self.is_library(side, "String")) =>
            {
                self.string()
            }
            Typing::Shift => Type::Primitive(self.unboxed(left)?.promoted(&Ty::Int)),
            Typing::Bitwise if self.unboxed(left)? == Ty::Boolean => Type::BOOLEAN,
            Typing::Arithmetic | Typing::Bitwise => {
                Type::Primitive(self.unboxed(left)?.promoted(&self.unboxed(right)?))
            }
        })
    }

    fn type_of_call(&self, call: view::Send<'a>) -> Option<Type> {
        let arguments = shape::arguments(call.node()).collect_vec();
        if let Some(builtin) = Builtin::of(call.message()) {
            return builtin.is_transparent().then(|| arguments.first().map(|&only| self.type_of(only)))?;
        }
        let receiver = call.target().map(|target| self.type_of(target.expr()));
        if let Some(array) = receiver.filter(|receiver| receiver.element().is_some() && call.message() == "clone") {
            return Some(array);
        }
        let method = self.call(call.node())?.method;
        match (&*self[method.owner].name, method.name, &arguments[..]) {
            ("java.util.Arrays", "copyOf", &[array, _]) | ("java.util.Arrays", "copyOfRange", &[array, _, _]) => {
                return Some(self.type_of(array)).filter(|array| array.element().is_some());
            }
            ("java.util.Objects", "requireNonNull", &[object, ..]) => {
                return Some(self.type_of(object)).filter(|ty| ty.is_reference() && *ty != Type::Null);
            }
            _ if !method.promotes => return Some(method.result.clone()),
            _ => {}
        }
        let types: Vec<Ty> = arguments.iter().map(|&argument| self.primitive_of(argument)).collect::<Option<_>>()?;
        // `floorMod(long, int)` gives an `int`.
        let deciding = if method.name == "floorMod" && types.last() != Some(&Ty::Long) { &[][..] } else { &types };
        Some(Type::Primitive(deciding.iter().fold(Ty::Int, |all, ty| all.promoted(ty))))
    }

    /// JLS 15.25.
    fn type_of_choice(&self, then: Expr<'a>, otherwise: Expr<'a>) -> Option<Type> {
        let types = [then, otherwise].map(|side| self.type_of(side));
        let [Some(one), Some(other)] = types.each_ref().map(|ty| self.unboxed(ty)) else {
            let may_be_boxed = |ty: &Type| !ty.is_sure() && ty.element().is_none() || self.unboxed(ty).is_some();
            return match &types {
                _ if types.iter().all(may_be_boxed) || !types.iter().all(Type::is_reference) => None,
                [ty, Type::Null] | [Type::Null, ty] => Some(ty.clone()),
                [one, other] => Some(if one == other { one.clone() } else { Type::Reference }),
            };
        };
        if types[0] == types[1] {
            return Some(types[0].clone());
        } else if one == other {
            return Some(Type::Primitive(one));
        } else if one == Ty::Boolean || other == Ty::Boolean {
            return None;
        }
        for (narrow, wide, constant) in [(&one, &types[1], otherwise), (&other, &types[0], then)] {
            if *narrow == Ty::Short && self.unboxed(wide) == Some(Ty::Byte) {
                return Some(Type::Primitive(Ty::Short));
            } else if matches!(narrow, Ty::Byte | Ty::Short | Ty::Char) && *wide == Type::INT {
                match self.constant(constant) {
                    Constant::Value(value) if narrow.wrap(value) == value => {
                        return Some(Type::Primitive(narrow.clone()));
                    }
                    Constant::Value(_) | Constant::No => {}
                    Constant::Unevaluated | Constant::Maybe => return None,
                }
            }
        }
        Some(Type::Primitive(one.promoted(&other)))
    }

    /// JLS 15.28.1. Where the results differ in type, each is converted to the type that the context asks for.
    fn type_of_switch(&self, switch: view::SwitchExpr<'a>) -> Option<Type> {
        let types = shape::results(switch).map(|result| self.type_of(result)).unique().collect_vec();
        if let [only] = &types[..] {
            return Some(only.clone());
        } else if types.iter().all(|ty| ty.is_reference() && ty.is_sure() && self.unboxed(ty).is_none()) {
            return Some(types.into_iter().filter(|ty| *ty != Type::Null).exactly_one().unwrap_or(Type::Reference));
        }
        let holder = switch.node().parent()?;
        let wanted = match holder.element() {
            view::Element::LocalVariable(local) => self.written_type(local.ty()),
            view::Element::AssignmentExpr(assignment) if assignment.op().binary().is_none() => {
                self.type_of(Expr::AssignmentExpr(assignment))
            }
            view::Element::Return(_) => self.written_type(shape::jump_target(holder)?.view::<view::Method<'a>>()?.ty()),
            _ => return None,
        };
        matches!(wanted, Type::Primitive(_)).then_some(wanted)
    }
}
