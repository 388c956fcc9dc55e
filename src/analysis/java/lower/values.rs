//! Types, conversions and operators (JLS 5 and 15.15 to 15.22).

use super::{Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::program::{Action, Enumeration, Expr, Fault, Function, Kind, Region};
use crate::analysis::java::real;
use crate::analysis::java::resolve::Type;
use crate::analysis::java::ty::Ty;
use crate::ir::Node;
use crate::ir::javaml::annotation::Math;
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp};

const FLOATING_POINT: &str = "floating point";

/// A value, with the type that the source gives it. Under unbounded arithmetic the value may be wider.
pub(super) type Typed = (Expr, Type);

impl<'a> Lowerer<'a, '_> {
    /// How the values of a type are held. A value of an unsure type is never used.
    pub(super) fn ty(&mut self, ty: &Type, node: Node<'_>) -> Lowered<Ty> {
        let held = match ty {
            Type::Primitive(primitive) => primitive.clone(),
            Type::Class(class) if self.resolver[*class].is_enum() => {
                let own = &self.resolver[*class];
                let entry = self.program.enums.entry(*class);
                let index = entry.index();
                let constants = own
                    .node
                    .into_iter()
                    .flat_map(Node::views)
                    .map(|constant: view::EnumConstant<'_>| constant.name().to_owned());
                entry.or_insert_with(|| Enumeration { name: own.name.clone(), constants: constants.collect() });
                Ty::Enum(index)
            }
            Type::Array(element) => self.ty(element, node)?.nested(1),
            _ if self.resolver.is_library(ty, "String") => Ty::Text,
            Type::Void | Type::Null | Type::Class(_) | Type::Reference | Type::Unsure => Ty::Object,
        };
        match &held {
            Ty::Float | Ty::Double => self.beyond_models(node, FLOATING_POINT)?,
            Ty::Object if *ty == Type::Null => {}
            Ty::Object if !ty.is_sure() => self.beyond_models(node, "a type that is not surely one of the sources")?,
            Ty::Object | Ty::Text => {
                self.beyond_models(node, format_args!("the type `{}`", self.resolver.describe(ty)))?
            }
            Ty::Array(element) if element.element().is_some() => self.beyond_models(node, "an array of arrays")?,
            _ => {}
        }
        Ok(held)
    }

    /// A function of which nothing is known but that it is one.
    pub(super) fn apply(
        &mut self,
        name: &str,
        ty: Ty,
        operands: Vec<Expr>,
        node: Node<'_>,
        what: &str,
    ) -> Lowered<Expr> {
        self.beyond_models(node, what)?;
        let name = format!("{name} {ty:?} {:?}", operands.iter().map(|operand| &operand.ty).collect::<Vec<_>>());
        let known = self.program.functions.iter().position(|function| function.name == name);
        let function = known.unwrap_or_else(|| {
            let cause = self.cause(node, format_args!("nothing is known of the values of {what}"));
            self.program.functions.push(Function { name, cause, reads: Vec::new(), definition: None });
            self.program.functions.len() - 1
        });
        Ok(Expr::new(ty, Kind::Call(function, None), operands))
    }

    fn convert_primitive(&mut self, value: Expr, to: &Ty, node: Node<'_>) -> Lowered<Expr> {
        let is_exact = value.ty == *to || value.ty == Ty::Float && *to == Ty::Double;
        match value.value() {
            _ if is_exact || !value.ty.is_real() && !to.is_real() => Ok(value.cast(to)),
            Some(integer) if value.ty.is_integral() => self.real(real::of_integer(integer, to), to.clone(), node),
            _ => self.apply("cast", to.clone(), vec![value], node, FLOATING_POINT),
        }
    }

    /// The floating-point constant of a rank.
    pub(super) fn real(&mut self, rank: i64, ty: Ty, node: Node<'_>) -> Lowered<Expr> {
        self.beyond_models(node, FLOATING_POINT)?;
        Ok(Expr::constant(ty, rank))
    }

    /// `-0.0` is not `0 - 0.0`: the ranks are mirrored.
    pub(super) fn negated_real(&mut self, value: Expr, node: Node<'_>) -> Lowered<Expr> {
        self.beyond_models(node, FLOATING_POINT)?;
        let ty = value.ty.clone();
        Ok(Expr::constant(Ty::Long, -1).binary(BinaryOp::Sub, value.cast(&Ty::Long)).cast(&ty))
    }

    /// What a box holds. The same function serves every box of an integer.
    fn contents(&mut self, boxed: Expr, ty: &Ty, node: Node<'_>) -> Lowered<Expr> {
        let held = if ty.is_integral() { Ty::Long } else { ty.clone() };
        self.apply("unbox", held, vec![boxed.cast(&Ty::Object)], node, "a boxed value")
    }

    pub(super) fn convert(&mut self, value: Expr, from: &Type, to: &Type, node: Node<'a>) -> Lowered<Expr> {
        let held = self.ty(to, node)?;
        match (from, to) {
            (Type::Primitive(_), Type::Primitive(to)) => self.convert_primitive(value, to, node),
            (Type::Primitive(own), _) if to.is_reference() => {
                let inner = self.resolver.unboxed(to).unwrap_or(own.clone());
                let value = self.convert_primitive(value, &inner, node).map(|value| self.keep(value))?;
                let boxed = self.arbitrary_object(held, node, "a box")?;
                // A box of an unsure class may be narrower than the constant that it gets, and then holds it exactly.
                if !inner.is_real() {
                    let contents = self.contents(boxed.clone(), &inner, node)?;
                    let value = value.cast(&contents.ty);
                    self.emit(Action::Assume(contents.binary(BinaryOp::Eq, value)));
                }
                Ok(boxed)
            }
            (_, Type::Primitive(to)) if let Some(own) = self.resolver.unboxed(from) => {
                let is_present = value.is_present();
                let contents = self.contents(value, &own, node)?.cast(&own).requiring(Fault::Null, is_present);
                self.convert_primitive(contents, to, node)
            }
            _ if from.is_reference() && to.is_reference() => Ok(value.cast(&held)),
            _ => {
                self.guard(&value);
                self.may_throw(node, "this conversion")?;
                let cause = self.last_cause_of(&value);
                self.beyond_models(node, "this conversion")?;
                self.summary.is_unsteady = true;
                let cause = cause.unwrap_or_else(|| self.cause(node, "the type of this expression is not sure"));
                Ok(self.any_value(held, Some(cause)))
            }
        }
    }

    /// Why a value that has just been made up is not known.
    fn last_cause_of(&self, value: &Expr) -> Option<usize> {
        self.out.iter().rev().take(8).find_map(|statement| match statement.action {
            Action::Proof(crate::analysis::java::program::Step::Forget(variable, cause))
                if value.variable() == Some(variable) =>
            {
                cause
            }
            _ => None,
        })
    }

    /// Whether an object is of a type. Null is not.
    pub(super) fn is_instance(&mut self, (value, own): Typed, ty: &Type, node: Node<'a>) -> Lowered<Expr> {
        self.beyond_models(node, "a test of an object's class")?;
        let is_present = value.is_present();
        let test = match ty.class() {
            _ if own.is_reference() && self.resolver.is_subtype(&own, ty) == Answer::Yes => Expr::truth(true),
            Some(class) if own.is_reference() => {
                self.tested.insert(class);
                let number = self.read_region(Region::Class, Ty::Int, vec![value.cast(&Ty::Object)]);
                Expr::new(Ty::Boolean, Kind::Extends(class), vec![number])
            }
            _ => return self.guard_then_arbitrary(&[value], Ty::Boolean, node, "this test of a type"),
        };
        Ok(is_present.and(test))
    }

    fn guard_then_arbitrary(&mut self, operands: &[Expr], ty: Ty, node: Node<'a>, what: &str) -> Lowered<Expr> {
        operands.iter().for_each(|operand| self.guard(operand));
        self.may_throw(node, what)?;
        self.arbitrary(ty, node, what)
    }

    /// A primitive value as one of the type `ty` in which an operator works, or unbounded if it is so already.
    pub(super) fn promote(&mut self, (value, own): Typed, ty: &Ty, node: Node<'a>) -> Lowered<Expr> {
        if value.ty == Ty::Big && ty.is_integral() {
            Ok(value)
        } else {
            self.convert(value, &own, &Type::Primitive(ty.clone()), node)
        }
    }

    /// A binary operator that evaluates both sides.
    pub(super) fn operation(&mut self, op: BinaryOp, left: Typed, right: Typed, node: Node<'a>) -> Lowered<Expr> {
        let result = self.resolver.type_of_operation(op, &left.1, &right.1).unwrap_or(Type::Unsure);
        if op.typing() == Typing::Equality && left.1.is_reference() && right.1.is_reference() {
            let ty = [&left.0, &right.0]
                .into_iter()
                .filter(|side| side.value() != Some(0))
                .map(|side| side.ty.clone())
                .reduce(|one, other| if one == other { one } else { Ty::Object });
            let ty = ty.unwrap_or(Ty::Object);
            return Ok(left.0.cast(&ty).binary(op, right.0.cast(&ty)));
        }
        let (Some(one), Some(other)) = (self.resolver.unboxed(&left.1), self.resolver.unboxed(&right.1)) else {
            if op != BinaryOp::Add {
                let ty = self.ty(&result, node)?;
                return self.guard_then_arbitrary(
                    &[left.0, right.0],
                    ty,
                    node,
                    "an operator on a value of an unsure type",
                );
            }
            return self.concatenate([left, right], &result, node);
        };
        let ty = match op.typing() {
            _ if one == Ty::Boolean => Ty::Boolean,
            Typing::Shift => one.promoted(&Ty::Int),
            Typing::Arithmetic | Typing::Bitwise | Typing::Order | Typing::Equality | Typing::Logic => {
                one.promoted(&other)
            }
        };
        let left = self.promote(left, &ty, node)?;
        let right = self.promote(right, &ty, node)?;
        if ty.is_real() && matches!(op.typing(), Typing::Order | Typing::Equality) {
            self.beyond_models(node, FLOATING_POINT)?;
            return Ok(Expr::new(Ty::Boolean, Kind::RealOrder(op), vec![left, right]));
        } else if ty.is_real() {
            let result = self.ty(&result, node)?;
            return self.apply(op.spelling(), result, vec![left, right], node, "floating point arithmetic");
        }
        self.arithmetic(op, left, right, &ty, node)
    }

    /// An operator on integers or booleans that Java would work out in `ty`.
    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        ty: &Ty,
        node: Node<'a>,
    ) -> Lowered<Expr> {
        let is_wide = left.ty == Ty::Big || right.ty == Ty::Big;
        let in_type = |ty: &Ty| left.clone().cast(ty).binary(op, right.clone().cast(ty)).at(node.place());
        Ok(match (op.typing(), self.context.math) {
            (Typing::Arithmetic, Math::Bigint) => in_type(&Ty::Big),
            (Typing::Arithmetic, Math::Safe) if !is_wide => fitted(in_type(&Ty::Big), ty),
            (Typing::Shift | Typing::Bitwise, _) if *ty == Ty::Big => {
                return unsupported(node, format_args!("`{op}` on a `\\bigint`"));
            }
            // Bits are those of the type, so that an operand that is too large for it has none.
            (Typing::Shift | Typing::Bitwise, _) if is_wide => {
                fitted(left, ty).binary(op, fitted(right, ty)).at(node.place())
            }
            _ => in_type(if is_wide { &Ty::Big } else { ty }),
        })
    }

    /// Whether turning a value of this type into text, or handing it to the library, runs no code of the sources.
    pub(super) fn is_plain(&self, ty: &Type) -> bool {
        match ty {
            Type::Primitive(_) | Type::Null => true,
            Type::Array(element) => matches!(**element, Type::Primitive(_)),
            Type::Class(class) if self.resolver[*class].is_enum() => {
                let mut methods =
                    self.resolver[*class].node.into_iter().flat_map(Node::descendants::<view::Method<'_>>);
                !methods.any(|method| method.name() == "toString") && !self.resolver.supertypes(*class).has_unknown()
            }
            Type::Class(_) => {
                self.resolver.unboxed(ty).is_some()
                    || ["String", "StringBuilder", "StringBuffer"].iter().any(|name| self.resolver.is_library(ty, name))
            }
            Type::Void | Type::Reference | Type::Unsure => false,
        }
    }

    /// Turns a value into text, which is not kept.
    pub(super) fn stringify(&mut self, ty: &Type, node: Node<'a>) -> Lowered<()> {
        if self.is_plain(ty) { Ok(()) } else { self.unknown(node, "the `toString` of this value") }
    }

    fn concatenate(&mut self, sides: [Typed; 2], result: &Type, node: Node<'a>) -> Lowered<Expr> {
        let sides = sides.map(|(value, ty)| (self.keep(value), ty));
        sides.iter().try_for_each(|(_, ty)| self.stringify(ty, node))?;
        let ty = self.ty(result, node)?;
        let text = self.arbitrary_object(ty, node, "this `+`")?;
        let length = |(value, ty): &Typed| match ty {
            Type::Primitive(Ty::Char) => Some(Expr::int(1)),
            _ => (value.ty == Ty::Text)
                .then(|| value.is_present().choose(value.clone().length(), Expr::int("null".len() as i64))),
        };
        if let Some((left, right)) = length(&sides[0]).zip(length(&sides[1])).filter(|_| self.purpose != Purpose::Model)
        {
            let sum = left.cast(&Ty::Big).binary(BinaryOp::Add, right.cast(&Ty::Big));
            self.emit(Action::Assume(text.clone().length().cast(&Ty::Big).binary(BinaryOp::Eq, sum)));
        }
        Ok(text)
    }
}

/// An integer as one of `ty`, and a fault if it does not fit.
pub(super) fn fitted(value: Expr, ty: &Ty) -> Expr {
    let narrow = value.clone().cast(ty);
    let fits =
        if value.ty == Ty::Big { narrow.clone().cast(&Ty::Big).binary(BinaryOp::Eq, value) } else { Expr::truth(true) };
    narrow.requiring(Fault::Overflow, fits)
}
