//! Calls of the JDK. `resolve/library.txt` says which of its methods are harmless; a few have their exact meaning here.

use itertools::Itertools;

use super::values::fitted;
use super::{Lowered, Lowerer, Purpose, texts, unsupported};
use crate::analysis::java::privacy::COLLECTIONS;
use crate::analysis::java::program::{Expr, Fault};
use crate::analysis::java::resolve::{Call, ClassId, Conduct, Meaning, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, BinaryOp, Expr as Source, Initializer, Var, View};
use crate::ir::{Node, Tag};

/// With at most one argument that is no array, these never throw.
const TOTAL: [&str; 9] = ["append", "print", "println", "toString", "length", "valueOf", "size", "isEmpty", "trim"];

impl<'a> Lowerer<'a, '_> {
    pub(super) fn library_call(
        &mut self,
        send: view::Send<'a>,
        target: Option<Source<'a>>,
        call: &Call<'a>,
        conduct: Conduct,
    ) -> Lowered<Option<Expr>> {
        let node = send.node();
        let class = self.resolver[call.method.owner].simple_name();
        let arguments = shape::arguments(node).collect_vec();
        let types = arguments.iter().map(|&argument| self.resolver.type_of(argument)).collect_vec();
        let result = self.resolver.type_of(Source::Send(send));
        let is_array = |at: usize| types.get(at).is_some_and(|ty| ty.element().is_some());
        let changed = if send.message() == "arraycopy" { 2 } else { 0 };
        let is_integer = |ty: &Type| matches!(ty, Type::Primitive(ty) if ty.is_integral());
        let value = match (class, send.message(), target, &arguments[..]) {
            ("Math" | "Integer" | "Long", "abs" | "min" | "max", None, _) | ("Math", _, None, [_, ..])
                if is_integer(&result) && types.iter().all(is_integer) =>
            {
                self.math(send, &result)?
            }
            ("Enum", "ordinal", _, [])
                if self.resolver.superclasses(call.searched).any(|class| self.resolver[class].is_enum()) =>
            {
                self.ordinal(target, call.searched, node)?
            }
            ("String", "length" | "isEmpty" | "charAt" | "toCharArray", Some(text), _) => self.text_call(text, send)?,
            ("String", "equals", Some(text), &[other]) if types[0] == self.resolver.string() => {
                let mut values = self.operands(&mut [], [text, other], Self::expression)?;
                let is_present = values[0].is_present();
                self.text_equals(values.remove(0), values.remove(0), node)?.requiring(Fault::Null, is_present)
            }
            ("Arrays", "copyOf", None, &[array, end]) if is_array(0) => self.copy_of(array, None, Some(end), node)?,
            ("Arrays", "copyOfRange", None, &[array, start, end]) if is_array(0) => {
                self.copy_of(array, Some(start), Some(end), node)?
            }
            ("Arrays", "fill" | "sort", None, _) | ("System", "arraycopy", None, [_, _, _, _, _])
                if is_array(changed) && self.purpose != Purpose::Model =>
            {
                return self.change_array(send, changed).map(|()| None);
            }
            // Those that are listed only wrap what they are given.
            ("Collections", _, None, _) if self.purpose != Purpose::Model => {
                let what = format!("the call of `{}`", send.message());
                self.discard_all(arguments)?;
                self.may_throw(node, &what)?;
                self.ty(&result, node).and_then(|ty| self.arbitrary_object(ty, node, &what))?
            }
            ("Objects", "requireNonNull", None, [_, ..])
                if types[0].is_reference() && types[1..].iter().all(|ty| self.is_plain(ty)) =>
            {
                let values = self.operands(&mut [], arguments, Self::expression)?;
                let object = values.into_iter().map(|value| self.keep(value)).collect_vec().swap_remove(0);
                self.need(Fault::Null, object.is_present(), node.place());
                object.cast(&self.ty(&result, node)?)
            }
            _ if conduct != Conduct::Any
                && self.has_plain_receiver(send, target, call)
                && types.iter().all(|ty| self.is_plain(ty)) =>
            {
                return self.harmless_call(send, target, call, conduct);
            }
            _ => return self.unknown_call(send, target, ", which is not a method of the sources,"),
        };
        Ok(Some(value))
    }

    fn has_plain_receiver(&self, send: view::Send<'a>, target: Option<Source<'a>>, call: &Call<'a>) -> bool {
        let is_standard_stream = |target: Source<'a>| matches!(self.resolver.meaning(target.node()), Meaning::Field(field, _) if field.declaration.is_none());
        match (self.resolver[call.method.owner].simple_name(), target) {
            ("IO", _) => !self.resolver.redirects_output,
            ("PrintStream", target) => !self.resolver.redirects_output && target.is_some_and(is_standard_stream),
            ("Object" | "Enum", _) => matches!(send.message(), "getClass" | "name" | "ordinal"),
            (_, Some(target)) if !call.method.is_static => self.is_plain(&self.resolver.type_of(target)),
            _ => call.method.is_static,
        }
    }

    /// Whether a name is that of a local collection that is new and is never handed on.
    pub(super) fn is_private_collection(&self, name: Source<'a>) -> bool {
        let Meaning::Local(variable @ Var::LocalVariable(local)) = self.resolver.meaning(name.node()) else {
            return false;
        };
        let Some(Initializer::Expr(made @ Source::New(new))) = local.initializer() else { return false };
        let is_collection =
            COLLECTIONS.iter().any(|class| self.resolver.is_library(&self.resolver.type_of(made), class));
        let is_harmless = |name: Node<'a>| {
            let call = name.parent().filter(|target| target.tag() == Tag::Target).and_then(Node::parent);

            name.parent().is_some_and(|user| user.tag() == Tag::Iterable)
                || call.and_then(Node::view).is_some_and(|call| self.is_collection_call(call))
        };
        is_collection && shape::arguments(new.node()).next().is_none() && self.uses(variable).all(is_harmless)
    }

    fn harmless_call(
        &mut self,
        send: view::Send<'a>,
        target: Option<Source<'a>>,
        call: &Call<'a>,
        conduct: Conduct,
    ) -> Lowered<Option<Expr>> {
        let node = send.node();
        let method = &call.method;
        let owner = &self.resolver[method.owner];
        let what = format!("the call of `{}`", method.name);
        let result = self.resolver.type_of(Source::Send(send));
        if matches!(owner.simple_name(), "PrintStream" | "IO") && result == Type::Void {
            self.discard_all(shape::arguments(node))?;
            return Ok(None);
        }
        self.beyond_models(node, format_args!("{what}, which is not a method of the sources,"))?;
        let mut receiver = Vec::from_iter(target.map(|target| self.expression(target)).transpose()?);
        let arguments = self.operands(&mut receiver, shape::arguments(node), Self::expression)?;
        let has_values_only = shape::arguments(node).all(|argument| {
            let ty = self.resolver.type_of(argument);
            matches!(ty, Type::Primitive(_)) || ty == self.resolver.string()
        });
        let is_present = Expr::all(receiver.iter().filter(|_| !method.is_static).map(Expr::is_present));
        let ty = self.ty(&result, node)?;
        let is_of_text = owner.simple_name() == "String" && !method.is_static;
        if conduct != Conduct::Quiet && has_values_only && target.is_some() != method.is_static && !ty.is_reference() {
            let name = format!("{}.{}", owner.name, method.name);
            let operands = [receiver, arguments].concat();
            let returns = if conduct == Conduct::Pure {
                Expr::truth(true)
            } else if is_of_text && texts::SEARCHES.contains(&method.name) && operands.len() == 2 {
                Expr::all(operands.iter().filter(|own| own.ty.is_reference()).map(Expr::is_present))
            } else {
                self.apply(&format!("{name} returns"), Ty::Boolean, operands.clone(), node, &what)?
            };
            let value = self.apply(&name, ty, operands.clone(), node, &what)?;
            let value = if is_of_text { texts::bounded(method.name, value, &operands) } else { value };
            return Ok(Some(value.requiring(Fault::Call, returns).requiring(Fault::Null, is_present)));
        }
        let operands = receiver.into_iter().chain(arguments).map(|operand| self.keep(operand)).collect_vec();
        self.need(Fault::Null, is_present, node.place());
        let is_total = TOTAL.contains(&method.name)
            && shape::arguments(node).count() <= 1
            && has_values_only
            && !(method.name == "valueOf" && owner.simple_name() != "String");
        if is_of_text && method.name == "substring" && operands[1..].iter().all(|index| index.ty == Ty::Int) {
            self.need_part(&operands, send);
        } else if !is_total {
            self.may_throw(node, &what)?;
        }
        match result {
            Type::Void => Ok(None),
            Type::Reference | Type::Unsure => self.arbitrary(ty, node, &what).map(Some),
            _ if matches!(method.name, "append" | "insert" | "reverse") && !method.is_static => {
                Ok(operands.first().cloned())
            }
            _ => {
                let value = self.arbitrary_object(ty, node, &what)?;
                if is_of_text
                    && has_values_only
                    && operands.iter().all(|own| own.ty == Ty::Text || own.ty.is_integral())
                {
                    self.assume_length(method.name, &value, &operands);
                }
                Ok(Some(value))
            }
        }
    }

    /// Whether the constructor of the library that making a `class` comes to runs no code of the sources.
    pub(super) fn is_quiet_constructor(&self, class: ClassId, node: Node<'a>) -> bool {
        let resolver = self.resolver;
        let is_named = resolver[class].node.is_none();
        let Some(called) = Some(class)
            .filter(|_| is_named)
            .or_else(|| resolver.superclass(class))
            .filter(|&called| resolver[called].node.is_none())
        else {
            return false;
        };
        let is_super_call = node.tag() != Tag::ThisCall
            && (!matches!(node.tag(), Tag::New | Tag::EnumConstant) || node.child(Tag::AnonymousClass).is_some());
        let is_exception = resolver.superclasses(called).contains(&resolver.library("Throwable"));
        let is_hooked = resolver.hooks_exceptions && !is_named;
        let is_harmless = match resolver[called].simple_name() {
            "Object" | "Enum" | "Record" => true,
            name if is_named && COLLECTIONS.contains(&name) => true,
            _ => is_named && self.is_plain(&Type::Class(called)) || is_exception && !is_hooked,
        };
        (is_named || is_super_call)
            && is_harmless
            && shape::arguments(node).all(|argument| self.is_plain(&resolver.type_of(argument)))
    }

    pub(super) fn is_collection(&self, class: ClassId) -> bool {
        COLLECTIONS.iter().any(|name| self.resolver.is_library(&Type::Class(class), name))
    }

    pub(super) fn may_refuse_arguments(&mut self, class: ClassId, node: Node<'a>) -> Lowered<()> {
        let is_exception = self.resolver.superclasses(class).contains(&self.resolver.library("Throwable"));
        if is_exception || shape::arguments(node).next().is_none() {
            Ok(())
        } else {
            self.may_throw(node, "this constructor")
        }
    }

    fn ordinal(&mut self, target: Option<Source<'a>>, searched: ClassId, node: Node<'a>) -> Lowered<Expr> {
        let class =
            self.resolver.superclasses(searched).find(|&class| self.resolver[class].is_enum()).unwrap_or(searched);
        let ty = self.ty(&Type::Class(class), node)?;
        let value = match target {
            Some(target) => self.expression(target)?,
            None => self
                .beyond_models(node, "the `ordinal` of `this`")
                .and_then(|()| self.enclosing_object(searched, node))?,
        };
        let is_present = value.is_present();
        Ok(value.cast(&ty).cast(&Ty::Int).compare(BinaryOp::Sub, 1).requiring(Fault::Null, is_present).at(node.place()))
    }

    fn math(&mut self, send: view::Send<'a>, result: &Type) -> Lowered<Expr> {
        let node = send.node();
        let result = self.ty(result, node)?;
        let mut values = self.operands(&mut [], shape::arguments(node), Self::expression)?;
        let is_past = |values: &[Expr], size: usize| values.iter().flat_map(Expr::parts).nth(size).is_some();
        if is_past(&values, 32) && self.context.claim.is_none() {
            values = values.into_iter().map(|value| self.keep(value)).collect();
        }
        if is_past(&values, 10_000) {
            return unsupported(node, "a claim with calls nested this deep");
        }
        let types =
            shape::arguments(node).filter_map(|argument| self.resolver.unboxed(&self.resolver.type_of(argument)));
        let ty = types.fold(result.clone(), |all, ty| all.promoted(&ty));
        let is_defined = Expr::all(values.iter().map(Expr::is_defined));
        let values = values.into_iter().map(|value| fitted(value, &ty)).collect_vec();
        let zero = Expr::constant(ty.clone(), 0);
        let less = |left: &Expr, right: &Expr| left.clone().binary(BinaryOp::Lt, right.clone());
        let exactly = |op: BinaryOp, left: &Expr, right: &Expr| {
            fitted(left.clone().cast(&Ty::Big).binary(op, right.clone().cast(&Ty::Big)), &result)
        };
        let rest = |x: &Expr, y: &Expr| x.clone().binary(BinaryOp::Rem, y.clone()).at(node.place());
        let rounds_up = |x: &Expr, y: &Expr| match y.value() {
            Some(1..) => less(&rest(x, y), &zero),
            _ => rest(x, y).is_present().and(less(&rest(x, y), &zero).binary(BinaryOp::Ne, less(y, &zero))),
        };
        let value = match (send.message(), &values[..]) {
            ("abs", [x]) => less(x, &zero).choose(zero.clone().binary(BinaryOp::Sub, x.clone()), x.clone()),
            ("min", [x, y]) => less(x, y).choose(x.clone(), y.clone()),
            ("max", [x, y]) => less(x, y).choose(y.clone(), x.clone()),
            ("floorMod", [x, y]) => rounds_up(x, y).choose(rest(x, y).binary(BinaryOp::Add, y.clone()), rest(x, y)),
            ("floorDiv", [x, y]) => {
                let quotient = x.clone().binary(BinaryOp::Div, y.clone());
                rounds_up(x, y).choose(quotient.clone().compare(BinaryOp::Sub, 1), quotient)
            }
            ("addExact", [x, y]) => exactly(BinaryOp::Add, x, y),
            ("subtractExact", [x, y]) => exactly(BinaryOp::Sub, x, y),
            ("multiplyExact", [x, y]) => exactly(BinaryOp::Mul, x, y),
            ("negateExact", [x]) => exactly(BinaryOp::Sub, &zero, x),
            ("toIntExact", [x]) => fitted(x.clone().cast(&Ty::Big), &result),
            _ => self
                .apply(send.message(), result.clone(), values, node, &format!("the call of `{}`", send.message()))?
                .requiring(Fault::Call, is_defined),
        };
        Ok(value.cast(&result))
    }
}
