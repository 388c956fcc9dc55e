//! The initialization of classes and the making of objects (JLS 12.4, 12.5 and 15.9).
//!
//! A proof does not know which classes are initialized, so each first use may have the effects of the initializer. It
//! knows the final fields of a class only if that class is *settled*: its initializers are understood, lead to no
//! circle, and cannot call the method in hand. The setup then runs them, from any state.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::effects::{Summary, Unit};
use super::{Context, Frame, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Disturbance, Expr, Region, Step, Stmt};
use crate::analysis::java::resolve::{Call, ClassId, Code, Constant, Field, Method, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Diagnostic;
use crate::ir::view::{self, Callable, Element, Var, View};
use crate::ir::{Node, NodeId, Tag};

#[derive(Default)]
pub(super) struct Classes {
    /// Those whose initializers the setup runs.
    early: IndexSet<ClassId>,
    /// In a model, the variable that says whether a class's initialization has begun, where the time of it matters.
    flags: IndexMap<ClassId, usize>,
    /// In a model, the fields whose first values are needed.
    pub(super) wanted: FxHashSet<NodeId>,
    /// The classes whose initializers are being written out, each with the number of its enum constants that exist.
    pub(super) running: Vec<(ClassId, usize)>,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn is_settled(&self, class: ClassId) -> bool {
        match self.purpose {
            Purpose::Proof => {
                let summary = self.effects.of_class(class);
                !summary.is_unknown && !summary.calls.contains_key(&self.entry.id()) && self.effects.is_acyclic(class)
            }
            Purpose::Refutation | Purpose::Model | Purpose::Summary => true,
        }
    }

    /// Whether code bears on the fields that a model uses.
    fn matters(&self, summary: &Summary<'a>) -> bool {
        let wanted = |region: &Region| match region {
            Region::Field(field) | Region::Final(field) if self.classes.wanted.contains(field) => {
                self.entry.ir().node(*field).view::<Var<'a>>()
            }
            _ => None,
        };
        let is_array = |field: Var<'a>| self.resolver.type_of_variable(field).element().is_some();
        summary.writes.iter().chain(&summary.initializes).any(|region| wanted(region).is_some())
            || summary.reads.iter().filter_map(wanted).any(is_array)
            || summary.is_unknown && summary.leaks && !self.classes.wanted.is_empty()
    }

    pub(super) fn is_left_out(&self, part: Node<'a>) -> bool {
        self.purpose == Purpose::Model && !self.matters(&self.effects.of(&Unit::Part(part)))
    }

    /// Notes that the initialization of a class and of its superclasses has begun.
    pub(super) fn note_started(&mut self, class: ClassId) {
        self.passed.started.extend(self.resolver.superclasses(class));
    }

    /// A use of a class that initializes it, unless an earlier one has (JLS 12.4.1).
    pub(super) fn trigger(&mut self, class: ClassId, node: Node<'a>) -> Lowered<()> {
        if self.resolver[class].node.is_none() || self.passed.started.contains(&class) {
            return Ok(());
        }
        match self.purpose {
            Purpose::Summary => _ = self.summary.triggers.insert(class),
            Purpose::Refutation => _ = self.classes.early.insert(class),
            // JML does not run, so it initializes nothing.
            Purpose::Proof if self.context.claim.is_some() => return Ok(()),
            Purpose::Proof => {
                let summary = self.effects.of_class(class);
                let own = self
                    .resolver
                    .declared_fields(class)
                    .filter(|field| field.is_static)
                    .filter_map(|field| super::variables::region_of(field))
                    .collect_vec();
                let regions = summary
                    .changes()
                    .map(|regions| regions.into_iter().filter(|region| !own.contains(region)).collect());
                let cause =
                    self.cause(node, format_args!("this may be where `{}` is initialized", self.resolver[class].name));
                if summary.is_unknown {
                    self.disturb_all(cause);
                } else {
                    self.standing_for(node, &summary, |lowerer| lowerer.disturb(regions, cause));
                }
            }
            Purpose::Model => self.trigger_in_model(class)?,
        }
        // A class that is half initialized may not have come to its superclass's end, but it has begun with it.
        self.note_started(class);
        Ok(())
    }

    fn trigger_in_model(&mut self, class: ClassId) -> Lowered<()> {
        let summary = self.effects.of_class(class);
        let is_own = |region: &Region| match region {
            Region::Field(field) | Region::Final(field) => {
                self.resolver.class_around(self.entry.ir().node(*field)) == Some(class)
            }
            _ => true,
        };
        let keeps_to_itself = summary.reads.iter().chain(&summary.writes).chain(&summary.initializes).all(is_own);
        if !self.matters(&summary)
            || self.classes.running.iter().any(|(running, _)| *running == class) && keeps_to_itself
        {
            return Ok(());
        } else if keeps_to_itself {
            self.classes.early.insert(class);
            return Ok(());
        }
        let name = format!("{} started", self.resolver[class].name);
        let flag =
            self.classes.flags.get(&class).copied().unwrap_or_else(|| self.variable(&name, Ty::Boolean, self.at, true));
        self.classes.flags.insert(class, flag);
        self.when(self.read(flag).negated(), |lowerer| {
            lowerer.emit(Action::Assign(flag, Expr::truth(true)));
            lowerer.initialize_class(class)
        })
    }

    /// Makes the setup find the values of a class's final fields, if it can.
    pub(super) fn use_finals(&mut self, class: ClassId) {
        if self.purpose == Purpose::Proof
            && self.is_settled(class)
            && self.classes.running.last().is_none_or(|(running, _)| *running != class)
        {
            self.classes.early.insert(class);
            if self.context.claim.is_none() {
                let is_ready = self.read_region(Region::Ready(class), Ty::Boolean, vec![Expr::null()]);
                self.emit(Action::Assume(is_ready));
            }
        }
    }

    fn initialize_class(&mut self, class: ClassId) -> Lowered<()> {
        let Some(node) = self.resolver[class].node else { return Ok(()) };
        let context = Context { handler: self.context.handler, ..Context::default() };
        let outer = self.at;
        self.passed.started.push(class);
        self.classes.running.push((class, 0));
        self.frames.push(Frame::new(node, None));
        let lowered = self.within(context, |lowerer| {
            lowerer.clear_fields(class, None)?;
            lowerer.effects.initialized_first(class).into_iter().try_for_each(|first| lowerer.trigger(first, node))?;
            shape::initializers(node, true).try_for_each(|part| lowerer.initializer(part))
        });
        self.frames.pop();
        self.classes.running.pop();
        self.at = outer;
        lowered
    }

    /// Gives the static fields of a class, or the fields that it declares of an object, their default values.
    fn clear_fields(&mut self, class: ClassId, object: Option<&Expr>) -> Lowered<()> {
        let resolver = self.resolver;
        let is_stored = |field: &&Rc<Field<'a>>| {
            field.is_static == object.is_none()
                && resolver.constant_field(field) < Constant::Maybe
                && !matches!(field.declaration, Some(Var::EnumConstant(_)) | None)
        };
        for field in
            resolver.declared_fields(class).filter(is_stored).filter(|_| self.purpose != Purpose::Model).collect_vec()
        {
            let zero = Expr::constant(self.ty(&field.ty, self.at)?, 0);
            self.write_field(field, object.cloned().unwrap_or(Expr::null()), zero, true)?;
        }
        Ok(())
    }

    /// Emits what runs before the method in hand, of a class `own`, is called.
    pub(super) fn set_up_classes(&mut self, own: ClassId) -> Lowered<()> {
        self.frame_conditions.clear();
        self.passed.started.clear();
        let mut initializers = IndexMap::new();
        while let Some(class) = self.classes.early.iter().copied().find(|class| !initializers.contains_key(class)) {
            initializers.insert(class, self.collect(|lowerer| lowerer.initialize_class(class))?.0);
        }
        if self.purpose == Purpose::Model {
            let variables = self
                .program
                .fields
                .iter()
                .filter(|(field, _)| self.classes.wanted.contains(field))
                .map(|(_, variable)| *variable);
            for variable in variables.chain(self.classes.flags.values().copied()).collect_vec() {
                self.emit(Action::Assign(variable, Expr::constant(self.read(variable).ty, 0)));
            }
        }
        // A class sets off all that those which it uses do, and more.
        initializers.sort_by_cached_key(|&class, _| {
            self.effects.of_class(class).triggers.iter().filter(|&&other| other != class).count()
        });
        for (class, body) in initializers {
            if self.purpose != Purpose::Proof {
                self.out.extend(body);
                continue;
            }
            let may_fail = |statement: &Stmt| {
                matches!(statement.action, Action::Need(..) | Action::Assume(_) | Action::Loop(..) | Action::Throw)
            };
            let is_ready = self.read_region(Region::Ready(class), Ty::Boolean, vec![Expr::null()]);
            if Stmt::all_in(&body).any(may_fail) {
                self.emit(Action::If(is_ready.clone(), body, Vec::new()));
            } else {
                self.out.extend(body);
            }
            if self.resolver.superclasses(own).contains(&class) {
                self.emit(Action::Assume(is_ready));
            }
            self.step(Step::Disturb(Disturbance::default()));
        }
        Ok(())
    }

    /// A field's initializer, an initializer block, an enum constant, or the block of a constructor.
    pub(super) fn initializer(&mut self, part: Node<'a>) -> Lowered<()> {
        if self.is_left_out(part) {
            return Ok(());
        }
        self.at = part;
        match part.element() {
            Element::Field(declaration) => {
                let (Some(field), Some(value)) =
                    (self.resolver.field_of_declaration(Var::Field(declaration)), declaration.initializer())
                else {
                    return Ok(());
                };
                let constant = self.resolver.constant_field(&field);
                if constant <= Constant::Maybe {
                    let value = self.initial_value(value, &field.ty)?;
                    let object = self.frame().this.clone().filter(|_| !field.is_static).unwrap_or(Expr::null());
                    self.write_field(&field, object, value, true)?;
                }
                Ok(())
            }
            Element::EnumConstant(constant) => self.make_constant(constant),
            _ => self.statements(part.view::<view::Block<'a>>().or_else(|| part.views().next()).map(View::node)),
        }
    }

    fn make_constant(&mut self, constant: view::EnumConstant<'a>) -> Lowered<()> {
        let node = constant.node();
        let Some(class) = self.resolver.class_around(node) else { return Ok(()) };
        self.beyond_models(node, "an enum whose constructors have effects")?;
        let ty = self.ty(&Type::Class(class), node)?;
        let made = self.classes.running.last().map_or(0, |(_, made)| *made);
        let object = Expr::constant(ty, made as i64 + 1).cast(&Ty::Object);
        let body = constant.anonymous_class().and_then(|body| self.resolver.class_of(body.node()));
        self.construct(object, body.unwrap_or(class), self.resolver.call(node), node)?;
        self.classes.running.last_mut().into_iter().for_each(|(_, made)| *made += 1);
        Ok(())
    }

    pub(super) fn allocate(&mut self, class: Option<ClassId>) -> Expr {
        let variable = self.temporary(Ty::Object);
        self.program.variables[variable].is_fixed = true;
        self.step(Step::Allocate(variable));
        self.summary.is_unsteady = true;
        let object = self.read(variable);
        class.into_iter().for_each(|class| self.set_class(&object, class));
        object
    }

    fn set_class(&mut self, object: &Expr, class: ClassId) {
        self.allocated.insert(class);
        self.write_region(Region::Class, object.clone(), Expr::int(class.index() as i64));
    }

    pub(super) fn new_object(&mut self, new: view::New<'a>) -> Lowered<Expr> {
        let node = new.node();
        self.beyond_models(node, "a new object")?;
        let outer = new.target().map(|outer| self.expression(outer.expr())).transpose()?.map(|outer| self.keep(outer));
        outer.iter().for_each(|outer| self.need_object(outer, node));
        let named = self.resolver.instantiated(new);
        let body = new.anonymous_class().and_then(|body| self.resolver.class_of(body.node()));
        let Some(class) = body.or(named) else {
            self.discard_all(shape::arguments(node))?;
            self.unknown(node, &format!("the constructor of `{}`", new.ty().name()))?;
            return self.arbitrary_object(Ty::Object, node, "this `new`");
        };
        self.summary.leaks |= self.resolver[class].node.is_some();
        self.trigger(class, node)?;
        let object = self.allocate(None);
        if let Some(around) = self.resolver.outer(class).filter(|_| self.resolver.is_inner(class)) {
            let is_member = self.resolver[class].node.and_then(Node::parent).is_some_and(shape::is_class);
            let holder = if is_member { self.resolver.holder_of_member(class, node) } else { Some(around) };
            let outer = match (outer.filter(|_| is_member), holder) {
                (Some(outer), _) => Some(outer),
                (None, Some(holder)) => Some(self.enclosing_object(holder, node)?),
                (None, None) => None,
            };
            outer
                .into_iter()
                .for_each(|outer| self.write_region(Region::Outer(class), object.clone(), outer.cast(&Ty::Object)));
        }
        let is_of_interface = named.is_some_and(|named| self.resolver[named].is_interface);
        let call = if is_of_interface {
            self.resolver[class].node.and_then(|body| self.resolver.call(body))
        } else {
            self.resolver.call(node)
        };
        self.construct(object.clone(), class, call, node)?;
        Ok(object)
    }

    /// Makes `object` one of `class`. For an anonymous class, `call` is that of its superclass's constructor.
    fn construct(&mut self, object: Expr, class: ClassId, call: Option<Call<'a>>, node: Node<'a>) -> Lowered<()> {
        self.set_class(&object, class);
        self.resolver.superclasses(class).try_for_each(|owner| self.clear_fields(owner, Some(&object)))?;
        self.call_constructor(object.clone(), class, call, node)?;
        match self.resolver[class].node.filter(|body| body.tag() == Tag::AnonymousClass) {
            Some(body) => self.initialize_object(body, object),
            None => Ok(()),
        }
    }

    fn initialize_object(&mut self, class: Node<'a>, object: Expr) -> Lowered<()> {
        let outer = self.at;
        let is_recursive =
            self.frames.iter().any(|frame| frame.code.id() == class.id()) && class.tag() == Tag::AnonymousClass;
        if is_recursive {
            return self.unknown_constructor(&object, self.resolver.class_of(class), class);
        }
        self.frames.push(Frame::new(class, Some(object)));
        let lowered = shape::initializers(class, false).try_for_each(|part| self.initializer(part));
        self.frames.pop();
        self.at = outer;
        lowered
    }

    fn call_constructor(
        &mut self,
        object: Expr,
        class: ClassId,
        call: Option<Call<'a>>,
        node: Node<'a>,
    ) -> Lowered<()> {
        match call {
            Some(call) if self.resolver[call.method.owner].node.is_some() => {
                let arguments = self.arguments(&call, node, &mut [])?;
                self.invoke(&call.method, Some(object), arguments, node).map(drop)
            }
            _ if self.is_quiet_constructor(class, node) => {
                if self.is_collection(class) && node.tag() == Tag::New {
                    self.write_region(Region::Size, object, Expr::int(0));
                }
                self.discard_all(shape::arguments(node)).and_then(|()| self.may_refuse_arguments(class, node))
            }
            _ => {
                self.discard_all(shape::arguments(node))?;
                let is_of_sources = |owner: &ClassId| self.resolver[*owner].node.is_some();
                let first = match node.tag() {
                    Tag::New | Tag::EnumConstant | Tag::ThisCall => Some(class),
                    _ => self.resolver.superclass(class),
                };
                self.unknown_constructor(&object, first.filter(is_of_sources), node)
            }
        }
    }

    /// A constructor that is not written out may also set the final fields of its class and its superclasses.
    pub(super) fn unknown_constructor(&mut self, object: &Expr, class: Option<ClassId>, node: Node<'a>) -> Lowered<()> {
        if self.purpose == Purpose::Model && class.is_none() && !self.has_override_that_matters() {
            return Ok(());
        }
        let resolver = self.resolver;
        let owners = class.into_iter().flat_map(|class| resolver.superclasses(class));
        for field in owners.flat_map(|owner| resolver.declared_fields(owner)).filter(|field| !field.is_static) {
            let ty = self.ty(&field.ty, node)?;
            let value = self.arbitrary(ty, node, "a field after this constructor")?;
            self.write_field(field, object.clone(), value, true)?;
        }
        self.summary.leaks = true;
        if matches!(node.tag(), Tag::New | Tag::EnumConstant) || self.unseen_object().is_none() && class.is_none() {
            return self.unknown(node, "this call of a constructor");
        }
        // A constructor of the object's own may call any of its methods, whoever else has the object.
        let subject = self.subject.take();
        self.give_up_invariants(subject.as_ref(), node, "a constructor that is not followed");
        let lowered = self.unknown(node, "this call of a constructor");
        self.subject = subject;
        lowered
    }

    /// Whether the constructor of a library class could change the fields of a model, through a method that overrides.
    fn has_override_that_matters(&self) -> bool {
        let classes =
            self.resolver.class_around(self.entry).into_iter().flat_map(|class| self.resolver.superclasses(class));
        let methods = classes.filter_map(|class| self.resolver[class].node).flat_map(Node::views::<view::Method<'a>>);
        let overriding =
            methods.filter(|method| method.annotations().any(|annotation| annotation.name().ends_with("Override")));
        let mut units =
            overriding.filter_map(|method| self.resolver.method_of(Callable::Method(method))).map(Unit::Method);
        units.any(|unit| self.matters(&self.effects.of(&unit)))
    }

    /// A `this(...)` or `super(...)`; or, for a constructor or a class that has neither, the implicit `super()`.
    pub(super) fn delegate(&mut self, node: Node<'a>) -> Lowered<()> {
        let class = self.resolver.class_of(node).or_else(|| self.resolver.class_around(node));
        let (Some(class), Some(this)) = (class, self.frame().this.clone()) else {
            return unsupported(node, "this constructor");
        };
        if matches!(node.tag(), Tag::ThisCall | Tag::SuperCall) && self.is_left_out(node) {
            return Ok(());
        }
        self.discard_all(node.views().map(view::Target::expr))?;
        self.call_constructor(this, class, self.resolver.call(node), node)
    }

    /// All that a constructor does (JLS 12.5, 8.10.4).
    pub(super) fn constructor_body(&mut self, method: &Method<'a>) -> Lowered<()> {
        let (Some(class), Some(this)) = (self.resolver[method.owner].node, self.frame().this.clone()) else {
            return Ok(());
        };
        let written = method.written().and_then(|own| own.node().view::<view::Constructor<'a>>());
        let call = written.and_then(view::Constructor::call).map(View::node);
        self.statements(
            written
                .and_then(view::Constructor::prologue)
                .into_iter()
                .flat_map(|prologue| prologue.block().node().children()),
        )?;
        self.delegate(call.or(written.map(View::node)).unwrap_or(class))?;
        if call.is_none_or(|call| call.tag() != Tag::ThisCall) {
            self.initialize_object(class, this.clone())?;
        }
        written.into_iter().try_for_each(|own| self.initializer(own.block().node()))?;
        let assigns_components = matches!(method.code, Code::ImplicitConstructor)
            || written.is_some_and(|own| own.formal_arguments().is_none());
        for component in shape::parameters(class).filter(|_| assigns_components).map(Var::FormalArgument) {
            if let Some(field) = self.resolver.field_of_declaration(component) {
                let value = self.local(component, class)?;
                self.write_field(&field, this.clone(), value, true)?;
            }
        }
        Ok(())
    }

    /// The object that the method in hand is called on.
    pub(super) fn receiver_of_entry(&mut self, method: &Rc<Method<'a>>) -> Lowered<Option<Expr>> {
        let class = method.owner;
        if self.purpose != Purpose::Proof {
            self.frames.push(Frame::new(self.entry.parent().unwrap_or(self.entry), None));
            self.trigger(class, self.entry)?;
            self.frames.pop();
        }
        if method.is_static || self.entry.tag() != Tag::Method {
            return Ok(None);
        } else if self.purpose == Purpose::Proof
            || self.purpose == Purpose::Refutation && self.resolver[class].is_enum()
        {
            let ty = self.ty(&Type::Class(class), self.entry)?;
            let this = self.any_value(ty, None);
            self.emit(Action::Assume(this.is_present()));
            return Ok(Some(self.keep(this.cast(&Ty::Object))));
        }
        let this =
            if self.purpose == Purpose::Model { Expr::constant(Ty::Object, 1) } else { self.allocate(Some(class)) };
        self.frames.push(Frame::new(self.entry.parent().unwrap_or(self.entry), Some(this.clone())));
        self.resolver.superclasses(class).try_for_each(|owner| self.clear_fields(owner, Some(&this)))?;
        let constructors = self.resolver.constructors(class);
        let matters = |constructor: &&Rc<Method<'a>>| {
            self.purpose != Purpose::Model || self.matters(&self.effects.of(&Unit::Method((*constructor).clone())))
        };
        match (constructors.iter().find(|own| own.parameters.is_empty()), constructors.iter().find(matters)) {
            (_, None) => {}
            (Some(plain), _) => _ = self.invoke(plain, Some(this.clone()), Vec::new(), self.entry)?,
            (None, Some(other)) => self.without_plain_constructor(other, &this)?,
        }
        self.frames.pop();
        Ok(Some(this))
    }

    /// Runs the initializers alone, if the constructors add nothing that matters.
    fn without_plain_constructor(&mut self, constructor: &Rc<Method<'a>>, this: &Expr) -> Lowered<()> {
        let node = self.effects.node_of(&Unit::Method(constructor.clone()));
        let chain =
            self.resolver.superclasses(constructor.owner).filter_map(|class| self.resolver[class].node).collect_vec();
        let mut bodies =
            chain.iter().flat_map(|class| class.views::<view::Constructor<'a>>()).map(|own| own.block().node());
        if node.parent().is_some_and(|class| class.tag() != Tag::Record)
            && node.tag() != Tag::Record
            && bodies.all(|body| self.is_left_out(body))
        {
            return chain.into_iter().rev().try_for_each(|class| self.initialize_object(class, this.clone()));
        }
        let error =
            Diagnostic::error(node.place(), "the fields get their values from a constructor that takes arguments");
        let example =
            self.classes.wanted.iter().min().and_then(|&field| node.ir().node(field).view()).map_or("field", Var::name);
        Err(error.hint(format!("give each a range, as in `--range {example}=0..9`")))
    }

    /// The object that the constructor in hand makes. It may be one of a subclass.
    pub(super) fn object_of_entry(&mut self, class: ClassId) -> Lowered<Expr> {
        let this = self.allocate(self.resolver.is_leaf(class).then_some(class));
        // A prologue may have set fields before it called this constructor.
        let has_prologue = self.resolver[class]
            .node
            .is_some_and(|node| node.views().any(|own: view::Constructor<'a>| own.prologue().is_some()));
        self.resolver
            .superclasses(class)
            .skip(has_prologue.into())
            .try_for_each(|owner| self.clear_fields(owner, Some(&this)))?;
        Ok(this)
    }
}
