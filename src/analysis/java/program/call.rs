//! Lowers what needs names resolved across classes: types, fields, enum constants and calls.

use itertools::Itertools;

use super::lower::{Lowered, Lowerer, unsupported};
use super::{Action, Expr, Fault, Op};
use crate::analysis::java::flow::constant_initializer;
use crate::analysis::java::shape::{self, is_class, is_static};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::{Attr, Node, Tag};

const BOXES: [(&str, Ty); 5] =
    [("Integer", Ty::Int), ("Long", Ty::Long), ("Short", Ty::Short), ("Byte", Ty::Byte), ("Character", Ty::Char)];

/// Whether a class may inherit members that hide those of the classes around it.
fn inherits(class: Node<'_>) -> bool {
    class.tag() == Tag::AnonymousClass
        || class.children().any(|part| matches!(part.tag(), Tag::Superclass | Tag::Implement | Tag::Extend))
}

fn classes_around(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.ancestors().filter(|outer| is_class(*outer))
}

fn widens(from: &Ty, to: &Ty) -> bool {
    from == to || from.bounds().zip(to.bounds()).is_some_and(|(from, to)| to.0 <= from.0 && from.1 <= to.1)
}

impl<'a> Lowerer<'a> {
    /// The class of the sources that `name` means at `node`, if that is beyond doubt.
    pub(super) fn class_named(&self, name: &str, node: Node<'a>) -> Option<Node<'a>> {
        let (first, rest) = name.split_once('.').map_or((name, None), |(first, rest)| (first, Some(rest)));
        let named = |list: Node<'a>, name: &str| {
            list.children().find(|class| is_class(*class) && class.text(Attr::Name) == name)
        };
        let package = |file: Node<'a>| file.child(Tag::PackageDecl).map_or("", |package| package.text(Attr::Name));
        let file = node.ancestors().find(|outer| outer.tag() == Tag::JavaClassFile)?;
        let import =
            file.all(Tag::Import).find_map(|import| import.text(Attr::Module).strip_suffix(first)?.strip_suffix('.'));
        let elsewhere = || {
            shape::files(self.ir)
                .filter(|other| package(*other) == import.unwrap_or(package(file)))
                .find_map(|file| named(file, first))
        };
        let top = node.ancestors().find_map(|list| named(list, first)).or_else(elsewhere)?;
        rest.into_iter().flat_map(|rest| rest.split('.')).try_fold(top, named)
    }

    pub(super) fn supported(&mut self, ty: Option<Ty>, node: Node<'a>) -> Lowered<Ty> {
        match ty {
            Some(ty) if ty.is_integral() || ty == Ty::Boolean => Ok(ty),
            Some(Ty::Array(element)) if element.element().is_none() && !element.is_real() => {
                Ok(self.supported(Some(*element), node)?.nested(1))
            }
            Some(Ty::Class(name))
                if let Some(class) = self.class_named(&name, node).filter(|class| class.tag() == Tag::Enum) =>
            {
                Ok(self.enumeration(class))
            }
            _ => unsupported(node, ty.map_or("this type".to_owned(), |ty| format!("the type `{ty}`"))),
        }
    }

    fn enumeration(&mut self, class: Node<'a>) -> Ty {
        let name = shape::binary_name(class);
        self.program.enums.insert(
            name.clone(),
            class.all(Tag::EnumConstant).map(|constant| constant.text(Attr::Name).to_owned()).collect(),
        );
        Ty::Class(name)
    }

    pub(super) fn type_of(&mut self, declaration: Node<'a>) -> Lowered<Ty> {
        self.supported(Ty::declared(declaration), declaration)
    }

    pub(super) fn case_value(&mut self, label: Node<'a>, ty: &Ty) -> Lowered<Expr> {
        let constants = if let Ty::Class(name) = ty { self.program.enums.get(name) } else { None };
        match constants.and_then(|constants| {
            constants.iter().position(|constant| label.tag() == Tag::VarRef && constant == label.text(Attr::Name))
        }) {
            Some(position) => Ok(Expr::constant(ty.clone(), position as i64 + 1)),
            None if label.tag() == Tag::LiteralNull => unsupported(label, "`case null`"),
            None => self.expression(label).and_then(|value| self.convert(value, ty, label)),
        }
    }

    pub(super) fn field(&mut self, field: Node<'a>) -> Lowered<usize> {
        if let Some(&variable) = self.program.fields.get(&field.id()) {
            return Ok(variable);
        }
        let variable = self.declare(field)?;
        self.program.fields.insert(field.id(), variable);
        Ok(variable)
    }

    /// The class that a qualifier names, unless a variable has its name.
    fn qualifier(&self, node: Node<'a>) -> Option<Result<Node<'a>, String>> {
        let is_name = node
            .subtree()
            .all(|part| matches!(part.tag(), Tag::VarRef | Tag::FieldAccess) && self.flow.declaration(part).is_none());
        is_name.then(|| {
            self.class_named(&text_of(node), node)
                .ok_or_else(|| text_of(node).trim_start_matches("java.lang.").to_owned())
        })
    }

    /// The first use of another class runs its initializers, which could change what we know.
    fn enter_class(&self, class: Node<'a>, node: Node<'a>) -> Lowered<()> {
        let is_ready = self.frames[0].routine.parent().map(Node::id) == Some(class.id());
        let is_own =
            |target: Node<'_>| self.flow.declaration(target).and_then(Node::parent).map(Node::id) == Some(class.id());
        let acts = |part: Node<'_>| {
            matches!(part.tag(), Tag::Send | Tag::New) || shape::changed_by(part).is_some_and(|target| !is_own(target))
        };
        let mut code = class
            .children()
            .filter(|member| is_static(*member) && matches!(member.tag(), Tag::Field | Tag::StaticInitializer))
            .flat_map(Node::subtree);
        if !is_ready && (code.any(acts) || class.child(Tag::Superclass).is_some()) {
            unsupported(node, format!("the initialization of `{}`", class.text(Attr::Name)))
        } else {
            Ok(())
        }
    }

    pub(super) fn name(&mut self, node: Node<'a>) -> Lowered<Expr> {
        let member = node.text(Attr::Field);
        let owner = node.first().unwrap_or(node);
        let declaration = match (self.flow.declaration(node), node.first().and_then(|owner| self.qualifier(owner))) {
            (Some(declaration), _) => {
                let passed = classes_around(node).take_while(|class| !shape::is_within(declaration, *class));
                Some(declaration).filter(|_| !passed.into_iter().any(inherits))
            }
            (_, Some(Ok(class))) => class.children().find(|field| {
                matches!(field.tag(), Tag::Field | Tag::EnumConstant) && field.text(Attr::Name) == member
            }),
            (_, Some(Err(name)))
                if let Some((_, ty)) =
                    BOXES.into_iter().find(|entry| entry.0 == name && matches!(member, "MIN_VALUE" | "MAX_VALUE")) =>
            {
                let (least, most) = ty.bounds().unwrap_or_default();
                return Ok(Expr::constant(ty, if member == "MIN_VALUE" { least } else { most }));
            }
            _ if member == "length" => {
                let array = self.expression(owner)?;
                return if array.ty.element().is_some() {
                    Ok(Expr { place: node.place(), ..array.length() })
                } else {
                    unsupported(node, "this field")
                };
            }
            _ => None,
        };
        let Some(declaration) = declaration else {
            return unsupported(
                node,
                format!("`{}`, which is no variable of this method or its class,", text_of(node)),
            );
        };
        let class = declaration.parent().unwrap_or(declaration);
        let variable = match declaration.tag() {
            Tag::EnumConstant => {
                let position = class
                    .all(Tag::EnumConstant)
                    .position(|constant| constant.id() == declaration.id())
                    .unwrap_or_default();
                return Ok(Expr::constant(self.enumeration(class), position as i64 + 1));
            }
            _ if let Some(value) = self.constant(declaration)? => return Ok(value),
            Tag::Field if declaration.flag(Attr::Volatile) => return unsupported(node, "a volatile field"),
            Tag::Field if is_static(declaration) => {
                self.enter_class(class, node).and_then(|()| self.field(declaration))?
            }
            Tag::Field if shape::class_of(node).map(Node::id) == Some(class.id()) => self.field(declaration)?,
            _ => match self.frame().locals.get(&declaration.id()) {
                Some(&variable) => variable,
                None => {
                    return self
                        .type_of(declaration)
                        .and_then(|_| unsupported(node, format!("`{}`, a variable of another scope,", text_of(node))));
                }
            },
        };
        // In a postcondition, JML reads a parameter as it was on entry.
        let is_parameter =
            class.parent().map(Node::id) == Some(self.frame().routine.id()) && declaration.tag() == Tag::FormalArgument;
        let is_changed = declaration.tag() == Tag::Field || self.flow.assigned.contains(&declaration.id());
        if self.is_old && declaration.tag() == Tag::LocalVariable {
            return unsupported(node, "`\\old` of a local variable");
        } else if is_changed
            && (self.is_old && (is_parameter || declaration.tag() == Tag::Field)
                || is_parameter && self.claim == Some(Claim::Ensures))
        {
            let known = self.frame().olds.get(&variable).copied();
            let copy = known.unwrap_or_else(|| {
                self.variable(
                    &format!("old {}", declaration.text(Attr::Name)),
                    self.read(variable).ty,
                    declaration.id(),
                    true,
                )
            });
            self.frame().olds.insert(variable, copy);
            return Ok(self.read(copy));
        }
        Ok(self.read(variable))
    }

    fn constant(&mut self, field: Node<'a>) -> Lowered<Option<Expr>> {
        let is_constant = |value: &Node<'_>| {
            field.tag() == Tag::Field && self.flow.may_be_constant(*value) && !self.open_constants.contains(&field.id())
        };
        let Some(value) = constant_initializer(field).filter(is_constant) else { return Ok(None) };
        self.open_constants.push(field.id());
        let lowered = self.collect(|lowerer| lowerer.expression(value));
        self.open_constants.pop();
        let ty = self.type_of(field)?;
        let (_, lowered) = lowered?;
        Ok(Some(self.convert(lowered, &ty, value)?).filter(|constant| constant.value().is_some()))
    }

    pub(super) fn is_math(&self, call: Node<'a>) -> bool {
        call.child(Tag::Target)
            .and_then(|target| self.qualifier(target.first()?))
            .is_some_and(|class| class.is_err_and(|name| name == "Math"))
    }

    fn math(&mut self, call: Node<'a>) -> Lowered<Expr> {
        let mut values = self.operands(shape::arguments(call))?;
        let is_past = |values: &[Expr], size: usize| values.iter().flat_map(Expr::parts).nth(size).is_some();
        if is_past(&values, 32) {
            values = self.shared(values);
        }
        if is_past(&values, 10_000) {
            return unsupported(call, "a claim with calls nested this deep");
        }
        let less = |left: &Expr, right: &Expr| self.operation("<", left.clone(), right.clone(), call);
        let ty = values.iter().fold(Ty::Int, |ty, value| ty.promoted(&value.ty));
        let values: Vec<Expr> = values.into_iter().map(|value| self.convert(value, &ty, call)).try_collect()?;
        let zero = Expr::constant(ty, 0);
        match (call.text(Attr::Message), &values[..]) {
            ("abs", [x]) => Ok(less(x, &zero)?.choose(zero.binary(Op::Sub, x.clone()), x.clone())),
            ("min", [x, y]) => Ok(less(x, y)?.choose(x.clone(), y.clone())),
            ("max", [x, y]) => Ok(less(x, y)?.choose(y.clone(), x.clone())),
            ("floorMod", [x, y]) if y.value() > Some(0) && x.ty == Ty::Int => {
                let rest = x.clone().binary(Op::Rem, y.clone());
                Ok(less(&rest, &zero)?.choose(rest.clone().binary(Op::Add, y.clone()), rest))
            }
            _ => unsupported(call, format!("the call `{}`", text_of(call))),
        }
    }

    /// Writes out a call, and gives its value if it has one.
    pub(super) fn call(&mut self, call: Node<'a>) -> Lowered<Option<Expr>> {
        let name = call.text(Attr::Message);
        let arguments = shape::arguments(call);
        let refuse = |why: &str| unsupported(call, format!("the call of `{name}`{why}"));
        let declares = |class: &Node<'_>| class.all(Tag::Method).any(|method| method.text(Attr::Name) == name);
        let target = call.child(Tag::Target).and_then(Node::first);
        let class = match target.map(|target| (target, self.qualifier(target))) {
            _ if self.is_math(call) => return self.math(call).map(Some),
            None => classes_around(call).find(|class| declares(class) || inherits(*class)),
            Some((target, _)) if target.tag() == Tag::This => shape::class_of(call),
            Some((_, Some(Ok(class)))) => Some(class),
            Some((_, Some(Err(stream))))
                if matches!(&*stream, "System.out" | "System.err") && matches!(name, "print" | "println") =>
            {
                return arguments.into_iter().try_for_each(|argument| self.discard(argument)).map(|()| None);
            }
            Some((target, _)) if name == "ordinal" && arguments.is_empty() => {
                let value = self.expression(target).map(|value| self.keep(value))?;
                self.emit(Action::Need(Fault::Null, value.clone().compare(Op::Ne, 0), call.place()));
                return Ok(Some(value.cast(&Ty::Int).compare(Op::Sub, 1)));
            }
            Some(_) => None,
        };
        let Some(class) = class.filter(declares) else {
            return refuse(", whose code is not that of this object or a static method of the sources,");
        };
        let values = self.operands(arguments.iter().copied())?;
        let mut overloads = Vec::new();
        for method in class
            .all(Tag::Method)
            .filter(|method| method.text(Attr::Name) == name && shape::parameters(*method).count() == values.len())
        {
            overloads.push((
                method,
                shape::parameters(method).map(|formal| self.type_of(formal)).collect::<Lowered<Vec<Ty>>>(),
            ));
        }
        let fits = |types: &Lowered<Vec<Ty>>, test: fn(&Ty, &Ty) -> bool| {
            types.as_ref().is_ok_and(|types| values.iter().zip(types).all(|(value, ty)| test(&value.ty, ty)))
        };
        // The type of `p ? b : 0` is narrower than ours, so only plain arguments can choose among overloads.
        let is_plain =
            !arguments.iter().any(|argument| shape::unparenthesized(*argument).tag() == Tag::ConditionalExpr);
        let exact = overloads.iter().find(|(_, types)| is_plain && fits(types, Ty::eq));
        let only = overloads.iter().exactly_one().ok().filter(|(_, types)| !inherits(class) || fits(types, Ty::eq));
        let Some((method, types)) = exact.or(only).cloned() else {
            return refuse(", which may mean one of several methods,");
        };
        let types = types?;
        let is_sealed = is_static(method)
            || method.flag(Attr::Final)
            || class.flag(Attr::Final)
            || method.attr(Attr::Visibility) == Some("private");
        let overrides = |other: Node<'_>| {
            other.tag() == Tag::Method
                && other.text(Attr::Name) == name
                && other.parent().is_some_and(|owner| owner.id() != class.id() && inherits(owner))
        };
        if !shape::is_routine(method) || !is_sealed && shape::files(self.ir).flat_map(Node::subtree).any(overrides) {
            return refuse(", which may be overridden,");
        } else if !is_static(method) && shape::class_of(call).map(Node::id) != Some(class.id()) {
            return refuse(", on another object,");
        } else if self.frames.iter().any(|frame| frame.routine.id() == method.id()) {
            return refuse(", which is recursive,");
        } else if !values.iter().zip(&types).all(|(value, ty)| {
            widens(&value.ty, ty) || !is_plain || value.value() == Some(0) && value.ty.is_reference()
        }) {
            return refuse(", with these arguments,");
        }
        self.enter_class(class, call)?;
        let mut parameters = Vec::new();
        for ((formal, value), ty) in shape::parameters(method).zip(values).zip(&types) {
            let variable = self.declare(formal)?;
            let value = self.convert(value, ty, call)?;
            self.assign(variable, value);
            parameters.push(Some(variable));
        }
        Ok(self.routine(method, &parameters, false)?.map(|result| self.read(result)))
    }
}
