//! Calls of the JDK. `resolve/library.txt` says which of its methods are harmless; a few have their exact meaning here.

use itertools::Itertools;

use super::values::fitted;
use super::{Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Expr, Fault, Region, Step};
use crate::analysis::java::resolve::{Call, ClassId, Conduct, Meaning, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, BinaryOp, Expr as Source, Initializer, Var, View};
use crate::ir::{Node, Tag};

const COLLECTIONS: [&str; 6] = ["ArrayList", "LinkedList", "Stack", "ArrayDeque", "HashSet", "HashMap"];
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
        let is_flat = |ty: &Type| matches!(ty.element(), Some(Type::Primitive(_)));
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
            ("Arrays", "copyOf", None, &[array, length]) if is_flat(&types[0]) => {
                self.copy_of(array, Some(length), node)?
            }
            ("Arrays", "fill" | "sort", None, [_, ..]) | ("System", "arraycopy", None, [_, _, _, _, _])
                if is_flat(&types[0]) && self.purpose != Purpose::Model =>
            {
                return self.change_array(send, &arguments, &types);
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
            (_, Some(target)) if !call.method.is_static => {
                self.is_plain(&self.resolver.type_of(target)) || self.is_private_collection(target)
            }
            _ => call.method.is_static,
        }
    }

    /// Whether a name is that of a local collection that is new, gets only plain values, and is never handed on.
    pub(super) fn is_private_collection(&self, name: Source<'a>) -> bool {
        let Meaning::Local(variable @ Var::LocalVariable(local)) = self.resolver.meaning(name.node()) else {
            return false;
        };
        let Some(Initializer::Expr(made @ Source::New(new))) = local.initializer() else { return false };
        let is_collection =
            COLLECTIONS.iter().any(|class| self.resolver.is_library(&self.resolver.type_of(made), class));
        let is_harmless = |name: Node<'a>| {
            let call = name.parent().filter(|target| target.tag() == Tag::Target).and_then(Node::parent);
            let has_plain_arguments = |call: &Node<'a>| {
                shape::arguments(*call).all(|argument| self.is_plain(&self.resolver.type_of(argument)))
            };
            let is_listed = |call: Node<'a>| {
                self.resolver
                    .call(call)
                    .is_some_and(|call| self.resolver[call.method.owner].name.starts_with("java.util."))
            };
            name.parent().is_some_and(|user| user.tag() == Tag::Iterable)
                || call.filter(has_plain_arguments).is_some_and(is_listed)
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
        if conduct != Conduct::Quiet && has_values_only && target.is_some() != method.is_static && !ty.is_reference() {
            let name = format!("{}.{}", owner.name, method.name);
            let operands = [receiver, arguments].concat();
            let returns = if conduct == Conduct::Pure {
                Expr::truth(true)
            } else {
                self.apply(&format!("{name} returns"), Ty::Boolean, operands.clone(), node, &what)?
            };
            return Ok(Some(
                self.apply(&name, ty, operands, node, &what)?
                    .requiring(Fault::Call, returns)
                    .requiring(Fault::Null, is_present),
            ));
        }
        receiver.iter().chain(&arguments).for_each(|operand| self.guard(operand));
        self.need(Fault::Null, is_present, node.place());
        let is_total = TOTAL.contains(&method.name)
            && arguments.len() <= 1
            && has_values_only
            && !(method.name == "valueOf" && owner.simple_name() != "String");
        if !is_total {
            self.may_throw(node, &what)?;
        }
        match result {
            Type::Void => Ok(None),
            Type::Reference | Type::Unsure => self.arbitrary(ty, node, &what).map(Some),
            _ => self.arbitrary_object(ty, node, &what).map(Some),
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

    pub(super) fn character(&mut self, text: Expr, index: Expr) -> Expr {
        self.read_region(Region::Characters, Ty::Char, vec![text, index])
    }

    fn text_call(&mut self, text: Source<'a>, send: view::Send<'a>) -> Lowered<Expr> {
        let node = send.node();
        self.summary.reads.insert(Region::Length);
        let mut text = [self.expression(text)?];
        let index = self
            .operands(&mut text, shape::arguments(node), |lowerer, index| lowerer.value_as(index, &Type::INT))?
            .pop();
        let [text] = text;
        let length = text.clone().length().at(node.place());
        Ok(match (send.message(), index) {
            (_, Some(index)) => {
                // The index is evaluated, and the string tested for null, before either bound.
                let is_inside = index
                    .clone()
                    .compare(BinaryOp::Ge, 0)
                    .binary(BinaryOp::BitAnd, index.clone().binary(BinaryOp::Lt, length));
                self.character(text, index).requiring(Fault::TextBounds, is_inside).at(node.place())
            }
            ("length", None) => length,
            ("isEmpty", None) => length.compare(BinaryOp::Eq, 0),
            (_, None) => {
                let array = self.new_array(&Type::Primitive(Ty::Char).nested(1), vec![length], node)?;
                self.fill(&array, |lowerer, index| Ok(lowerer.character(text, index)))?;
                array
            }
        })
    }

    fn fill(&mut self, array: &Expr, value: impl FnOnce(&mut Self, Expr) -> Lowered<Expr>) -> Lowered<()> {
        let index = self.temporary(Ty::Int);
        let value = value(self, self.read(index))?;
        self.step(Step::Fill(array.clone(), index, value));
        Ok(())
    }

    /// `array.clone()`, or `Arrays.copyOf(array, length)`.
    pub(super) fn copy_of(&mut self, array: Source<'a>, length: Option<Source<'a>>, node: Node<'a>) -> Lowered<Expr> {
        self.beyond_models(node, "a copy of an array")?;
        let source = self.expression(array).map(|source| self.keep(source))?;
        let length =
            length.map(|length| self.value_as(length, &Type::INT).map(|length| self.keep(length))).transpose()?;
        let whole = source.clone().length();
        // Which of two exceptions `copyOf` throws differs between releases.
        length.iter().for_each(|length| {
            self.need(Fault::Call, source.is_present().and(length.clone().compare(BinaryOp::Ge, 0)), node.place())
        });
        let copy = self.new_array(&self.resolver.type_of(array), vec![length.unwrap_or(whole.clone())], node)?;
        self.fill(&copy, |lowerer, index| {
            let element = lowerer.element(source, index.clone(), node)?;
            let zero = Expr::constant(element.ty.clone(), 0);
            Ok(index.binary(BinaryOp::Lt, whole).choose(element, zero))
        })?;
        Ok(copy)
    }

    /// `Arrays.fill`, `Arrays.sort` or `System.arraycopy`, on primitives.
    fn change_array(
        &mut self,
        send: view::Send<'a>,
        arguments: &[Source<'a>],
        types: &[Type],
    ) -> Lowered<Option<Expr>> {
        let node = send.node();
        let element = types[0].element().cloned().unwrap_or(Type::Unsure);
        let wanted = match (send.message(), arguments.len()) {
            ("fill", 2) => vec![types[0].clone(), element],
            ("sort", 1) => vec![types[0].clone()],
            ("arraycopy", _) if types[0] == types[2] => {
                vec![types[0].clone(), Type::INT, types[0].clone(), Type::INT, Type::INT]
            }
            _ => return self.unknown_call(send, None, ", which is not a method of the sources,"),
        };
        let values = self.operands(&mut [], arguments.iter().zip(&wanted), |lowerer, (&argument, ty)| {
            lowerer.value_as(argument, ty)
        })?;
        let values = values.into_iter().map(|value| self.keep(value)).collect_vec();
        let array = values.get(2).unwrap_or(&values[0]).clone();
        self.need(Fault::Null, values[0].is_present().and(array.is_present()), node.place());
        let region = Region::of_elements(array.ty.element().unwrap_or(&array.ty));
        self.summary.writes.insert(region.clone());
        self.check_write(&region, &array, None);
        match &values[..] {
            [_, value] => self.fill(&array, |_, _| Ok(value.clone()))?,
            [source, from, _, to, count] => {
                let fits = |array: &Expr, start: &Expr| {
                    let room = array.clone().length().binary(BinaryOp::Sub, count.clone());
                    start.clone().compare(BinaryOp::Ge, 0).and(start.clone().binary(BinaryOp::Le, room))
                };
                self.need(
                    Fault::Bounds,
                    count.clone().compare(BinaryOp::Ge, 0).and(fits(source, from)).and(fits(&array, to)),
                    node.place(),
                );
                self.fill(&array, |lowerer, index| {
                    let is_copied = index.is_between(to.clone(), to.clone().binary(BinaryOp::Add, count.clone()));
                    let copied = lowerer.element(
                        source.clone(),
                        index.clone().binary(BinaryOp::Sub, to.clone()).binary(BinaryOp::Add, from.clone()),
                        node,
                    )?;
                    Ok(is_copied.choose(copied, lowerer.element(array.clone(), index, node)?))
                })?;
            }
            _ => self.sort(&array, node)?,
        }
        Ok(None)
    }

    /// Of a sorted array, only the order is known, and not that it has the same elements.
    fn sort(&mut self, array: &Expr, node: Node<'a>) -> Lowered<()> {
        let ty = array.ty.element().cloned().unwrap_or(Ty::Int);
        let run = self.arbitrary(Ty::Long, node, "the call of `sort`")?;
        self.fill(array, |lowerer, index| {
            lowerer.apply("sorted", ty.clone(), vec![run, index], node, "the call of `sort`")
        })?;
        if ty.is_integral() {
            let variables = [(); 2].map(|()| self.temporary(Ty::Int));
            let [first, second] = variables.map(|variable| self.read(variable));
            let are_inside =
                first.clone().compare(BinaryOp::Ge, 0).and(second.is_between(first.clone(), array.clone().length()));
            let is_ordered = self
                .element(array.clone(), first, node)?
                .binary(BinaryOp::Le, self.element(array.clone(), second, node)?);
            let for_all = |body: Expr, variable: usize| {
                Expr::new(
                    Ty::Boolean,
                    crate::analysis::java::program::Kind::Quantified(view::QuantifiedExprOp::Forall, variable),
                    vec![body],
                )
            };
            self.emit(Action::Assume(variables.into_iter().rfold(are_inside.implies(is_ordered), for_all)));
        }
        Ok(())
    }
}
