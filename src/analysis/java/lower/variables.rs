//! Reads and assigns locals, fields and the elements of arrays.

use std::rc::Rc;

use itertools::Itertools;

use super::{Context, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Expr, Fault, Kind, Moment, Region, Step};
use crate::analysis::java::resolve::{ClassId, Constant, Field, Meaning, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, BinaryOp, Initializer, Var, View};
use crate::ir::{Node, Tag};

/// What an assignment changes. Its operands are kept apart, since the right side may have effects.
enum Location<'a> {
    Local(Var<'a>),
    /// The operand is the object.
    Field(Rc<Field<'a>>),
    /// The operands are the array and the index.
    Element,
    Unsure(Option<Var<'a>>),
}

pub(super) fn region_of(field: &Field<'_>) -> Option<Region> {
    let id = field.declaration?.node_id();
    Some(if field.is_final { Region::Final(id) } else { Region::Field(id) })
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn declare(&mut self, variable: Var<'a>) -> Lowered<usize> {
        let ty = self.ty(&self.resolver.type_of_variable(variable), variable.node())?;
        Ok(self.variable(variable.name(), ty, variable.node(), false))
    }

    /// Declares a variable of the frame.
    pub(super) fn declare_local(&mut self, variable: Var<'a>) -> Lowered<usize> {
        let declared = self.declare(variable)?;
        let value = self.read(declared);
        self.frame().locals.insert(variable.node_id(), value);
        Ok(declared)
    }

    pub(super) fn moment(&mut self) -> Moment {
        let frame = self.context.old?;
        let fresh = self.number();
        Some(*self.frames[frame].snapshot.get_or_insert(fresh))
    }

    pub(super) fn region(&mut self, region: Region, ty: Ty) -> usize {
        let entry = self.program.regions.entry(region);
        let index = entry.index();
        entry.or_insert(ty);
        index
    }

    pub(super) fn read_region(&mut self, region: Region, ty: Ty, operands: Vec<Expr>) -> Expr {
        self.summary.reads.insert(region.clone());
        let moment = if region.is_mutable() { self.moment() } else { None };
        Expr::new(ty.clone(), Kind::Read(self.region(region, ty), moment), operands)
    }

    pub(super) fn write_region(&mut self, region: Region, object: Expr, value: Expr) {
        let region = self.region(region, value.ty.clone());
        self.step(Step::Write(region, object, value));
    }

    /// The value that a variable had on entry to a frame.
    fn old_copy(&mut self, frame: usize, variable: usize) -> Expr {
        let known = self.frames[frame].olds.get(&variable).copied();
        let copy = known.unwrap_or_else(|| {
            let own = self.program.variables[variable].clone();
            self.variable(&format!("old {}", own.name), own.ty, self.frames[frame].code, true)
        });
        self.frames[frame].olds.insert(variable, copy);
        self.read(copy)
    }

    pub(super) fn local(&mut self, variable: Var<'a>, node: Node<'a>) -> Lowered<Expr> {
        let top = self.frames.len() - 1;
        let Some(value) = self.frame().locals.get(&variable.node_id()).cloned() else {
            let ty = self.ty(&self.resolver.type_of_variable(variable), variable.node())?;
            self.beyond_models(node, format_args!("`{}`, a variable of another scope,", variable.name()))?;
            return match (self.resolver.constant_variable(variable), self.frame().this.clone()) {
                (Constant::Value(value), _) => Ok(Expr::constant(ty, value)),
                (_, Some(this)) if self.resolver.class_around(variable.node()) != self.resolver.class_around(node) => {
                    Ok(self.read_region(Region::Final(variable.node_id()), ty, vec![this]))
                }
                _ => self.arbitrary(ty, node, &format!("`{}`", variable.name())),
            };
        };
        let is_old = self.context.old == Some(top);
        let is_parameter =
            shape::parameters(self.frames[top].code).any(|formal| formal.node_id() == variable.node_id());
        // In a postcondition, JML reads a parameter as it was on entry.
        let is_at_entry = is_old || matches!(self.context.claim, Some(Claim::Ensures | Claim::Signals));
        match value.variable().filter(|&own| !self.program.variables[own].is_fixed) {
            Some(own) if is_parameter && is_at_entry => Ok(self.old_copy(top, own)),
            _ if is_old && matches!(variable, Var::LocalVariable(_)) => {
                unsupported(node, "`\\old` of a local variable")
            }
            _ => Ok(value),
        }
    }

    /// The object of `holder`, which is the class around `node` or one around that (JLS 15.8.4).
    pub(super) fn enclosing_object(&mut self, holder: ClassId, node: Node<'a>) -> Lowered<Expr> {
        let mut object = self.frame().this.clone();
        let resolver = self.resolver;
        for inner in std::iter::successors(resolver.class_around(node), |&class| resolver.outer(class))
            .take_while(|&class| class != holder)
        {
            self.beyond_models(node, "a member of an enclosing object")?;
            let is_early = resolver[inner].node.is_some_and(shape::is_before_object);
            object = object
                .filter(|_| !is_early)
                .map(|object| self.read_region(Region::Outer(inner), Ty::Object, vec![object]));
        }
        object.map_or_else(|| self.arbitrary_object(Ty::Object, node, "the enclosing object"), Ok)
    }

    /// The object whose field a name means; null for a static one.
    pub(super) fn owner(&mut self, name: Node<'a>, field: &Field<'a>, holder: Option<ClassId>) -> Lowered<Expr> {
        let qualifier = name.views::<view::Expr<'a>>().next();
        match qualifier.filter(|owner| !matches!(self.resolver.meaning(owner.node()), Meaning::Class(_))) {
            Some(owner) if field.is_static => self.discard(owner).map(|()| Expr::null()),
            Some(owner) => {
                let object = self.object(owner)?;
                let is_present = if self.is_this(&object) { Expr::truth(true) } else { object.is_present() };
                Ok(object.requiring(Fault::Null, is_present).at(name.place()))
            }
            None => holder
                .filter(|_| !field.is_static)
                .map_or(Ok(Expr::null()), |holder| self.enclosing_object(holder, name)),
        }
    }

    pub(super) fn name(&mut self, node: Node<'a>) -> Lowered<Expr> {
        match self.resolver.meaning(node) {
            Meaning::Local(variable) => self.local(variable, node),
            Meaning::Field(field, holder) => {
                let object = self.owner(node, &field, holder)?;
                self.read_field(&field, object, node)
            }
            Meaning::Length => {
                self.summary.reads.insert(Region::Length);
                let array = node
                    .views()
                    .next()
                    .map_or_else(|| unsupported(node, "this length"), |array| self.expression(array))?;
                Ok(array.length().at(node.place()))
            }
            Meaning::Class(_) | Meaning::Package(_) | Meaning::Unsure(_) => {
                self.unsure_name(node)?;
                self.arbitrary(Ty::Object, node, &format!("`{}`", text_of(node)))
            }
        }
    }

    /// It may be a static field of a class that is not known, whose first use may do anything.
    fn unsure_name(&mut self, node: Node<'a>) -> Lowered<()> {
        let what = format!("`{}`, which is not surely a variable of the sources,", text_of(node));
        self.beyond_models(node, &what)?;
        self.discard_all(node.views().filter(|owner: &view::Expr<'a>| !shape::is_dotted_name(owner.node())))?;
        self.unknown(node, &what)
    }

    /// In a model, the variable of a field.
    fn field_variable(&mut self, field: &Field<'a>, object: &Expr, node: Node<'a>) -> Lowered<usize> {
        let Some(declaration) =
            field.declaration.filter(|_| field.is_static || object.ty == Ty::Object && object.value() == Some(1))
        else {
            return unsupported(node, format_args!("`{}`, which is no field of this object,", field.name));
        };
        let known = self.program.fields.get(&declaration.node_id()).copied();
        let variable = known.map_or_else(|| self.declare(declaration), Ok)?;
        self.program.fields.insert(declaration.node_id(), variable);
        Ok(variable)
    }

    pub(super) fn read_field(&mut self, field: &Field<'a>, object: Expr, node: Node<'a>) -> Lowered<Expr> {
        let ty = self.ty(&field.ty, node)?;
        let constant = self.resolver.constant_field(field);
        let value = match (constant, field.declaration) {
            (Constant::Value(value), _) => Expr::constant(ty, value),
            (Constant::Unevaluated, Some(declaration)) if let Some(value) = declaration.initializer() => self
                .within(Context { math: Default::default(), ..self.context }, |lowerer| {
                    lowerer.initial_value(value, &field.ty)
                })?,
            (Constant::Unevaluated, None) => self.apply(
                &format!("{}.{}", self.resolver[field.owner].name, field.name),
                ty,
                Vec::new(),
                node,
                "floating point",
            )?,
            (_, None) => self.arbitrary_object(ty, node, &format!("`{}`", field.name))?,
            (Constant::Maybe, Some(_)) => {
                // If it is a constant, this use initializes nothing; so no later one can count on it.
                let (maybe, ()) = self.collect(|lowerer| lowerer.trigger(field.owner, node))?;
                self.out.extend(maybe);
                self.arbitrary(ty, node, &format!("`{}`", field.name))?
            }
            (_, Some(declaration)) => return self.read_stored(field, declaration, object, node),
        };
        Ok(value.requiring(Fault::Null, object.is_defined()))
    }

    fn read_stored(&mut self, field: &Field<'a>, declaration: Var<'a>, object: Expr, node: Node<'a>) -> Lowered<Expr> {
        let ty = self.ty(&field.ty, node)?;
        if field.is_static {
            self.trigger(field.owner, node)?;
        }
        match declaration {
            Var::EnumConstant(constant) => Ok(self.enum_constant(field.owner, constant, ty)),
            Var::Field(own) if own.volatile() => {
                self.guard(&object);
                self.arbitrary(ty, node, "a volatile field")
            }
            _ if self.purpose == Purpose::Model => {
                let variable = self.field_variable(field, &object, node)?;
                Ok(self.context.old.map_or(self.read(variable), |frame| self.old_copy(frame, variable)))
            }
            _ => {
                if field.is_final && (field.is_static || self.resolver[field.owner].is_enum()) {
                    self.use_finals(field.owner);
                }
                let region = if field.is_final {
                    Region::Final(declaration.node_id())
                } else {
                    Region::Field(declaration.node_id())
                };
                Ok(self.read_region(region, ty, vec![object]))
            }
        }
    }

    /// A constant is null until its turn in the enum's initialization has come.
    pub(super) fn enum_constant(&mut self, class: ClassId, constant: view::EnumConstant<'a>, ty: Ty) -> Expr {
        let earlier = shape::ordinal(constant);
        let exists = match self.classes.running.iter().find(|(running, _)| *running == class) {
            Some((_, made)) if self.purpose != Purpose::Model => Expr::truth(earlier < *made),
            _ if self.is_settled(class) || self.is_past_constants(class) => Expr::truth(true),
            _ => self.read_region(Region::Final(constant.node_id()), Ty::Boolean, vec![Expr::null()]),
        };
        exists.choose(Expr::constant(ty.clone(), earlier as i64 + 1), Expr::constant(ty, 0))
    }

    /// Whether an enum's constants are all made before any code but their constructors can run.
    fn is_past_constants(&self, class: ClassId) -> bool {
        let constants = self.resolver[class].node.into_iter().flat_map(|node| node.all(Tag::EnumConstant));
        let summaries = constants.map(|constant| self.effects.of(&super::effects::Unit::Part(constant))).collect_vec();
        let is_plain = |summary: &Rc<super::effects::Summary<'a>>| {
            !summary.is_unknown && summary.triggers.is_empty() && !summary.calls.contains_key(&self.entry.id())
        };
        self.effects.initialized_first(class).len() == 1
            && !self.resolver.supertypes(class).has_unknown()
            && summaries.iter().all(is_plain)
    }

    /// With `is_first`, the object or class is being made, and nothing has seen the value that was there.
    pub(super) fn write_field(&mut self, field: &Field<'a>, object: Expr, value: Expr, is_first: bool) -> Lowered<()> {
        let Some(region) = region_of(field) else { return self.unknown(self.at, "this assignment") };
        if self.purpose == Purpose::Model {
            let variable = self.field_variable(field, &object, self.at)?;
            self.assign(variable, value);
            return Ok(());
        }
        self.guard(&value);
        self.guard(&object);
        if is_first || field.is_final {
            self.summary.initializes.insert(region.clone());
        } else {
            self.summary.writes.insert(region.clone());
            self.check_write(&region, &object, None);
        }
        self.write_region(region, object, value);
        Ok(())
    }

    /// Whether a field is one of the object or class that the code in hand is making.
    fn is_being_made(&self, field: &Field<'a>, object: &Expr) -> bool {
        let Some(code) = self.frames.last().map(|frame| frame.code).filter(|code| code.tag() != Tag::Method) else {
            return false;
        };
        let class = self.resolver.class_of(code).or_else(|| self.resolver.class_around(code));
        let is_static = self.frames.last().is_some_and(|frame| frame.this.is_none());
        if field.is_static { is_static && class == Some(field.owner) } else { self.is_this(object) }
    }

    pub(super) fn element(&mut self, array: Expr, index: Expr, node: Node<'a>) -> Lowered<Expr> {
        let Some(ty) = array.ty.element().cloned() else {
            return unsupported(node, "an element of what is not an array");
        };
        self.summary.reads.extend([Region::of_elements(&ty), Region::Length]);
        Ok(Expr::new(ty, Kind::Element(self.moment()), vec![array, index]).at(node.place()))
    }

    pub(super) fn array_element(&mut self, element: view::ArrayRef<'a>) -> Lowered<Expr> {
        let node = element.node();
        let mut array = [self.expression(element.base().expr())?];
        let index = self.after(&mut array, |lowerer| lowerer.value_as(element.offset().expr(), &Type::INT))?;
        let [array] = array;
        if self.resolver.type_of(element.base().expr()).element().is_some() {
            return self.element(array, index, node);
        }
        self.guard(&index);
        self.may_throw(node, "this element")?;
        self.arbitrary(Ty::Object, node, "an element of an array of an unsure type")
    }

    fn locate(&mut self, target: Node<'a>) -> Lowered<(Location<'a>, Vec<Expr>)> {
        if let Some(element) = target.view::<view::ArrayRef<'a>>() {
            let value = self.array_element(element)?;
            let is_sure = matches!(value.kind, Kind::Element(_));
            return Ok(if is_sure {
                (Location::Element, value.operands)
            } else {
                (Location::Unsure(None), Vec::new())
            });
        }
        Ok(match self.resolver.meaning(target) {
            Meaning::Local(variable) => (Location::Local(variable), Vec::new()),
            Meaning::Field(field, holder) => {
                // The test for null comes after the right side (JLS 15.26.1).
                let mut object = self.owner(target, &field, holder)?;
                if object.kind == Kind::Requiring(Fault::Null) && object.place == target.place() {
                    object = object.operands.remove(1);
                }
                (Location::Field(field), vec![object])
            }
            meaning @ (Meaning::Length | Meaning::Class(_) | Meaning::Package(_) | Meaning::Unsure(_)) => {
                self.unsure_name(target)?;
                (Location::Unsure(meaning.likely_variable()), Vec::new())
            }
        })
    }

    fn load(&mut self, location: &Location<'a>, operands: &[Expr], node: Node<'a>) -> Lowered<Expr> {
        match location {
            Location::Local(variable) => self.local(*variable, node),
            Location::Field(field) => {
                let is_present = if field.is_static || self.is_this(&operands[0]) {
                    Expr::truth(true)
                } else {
                    operands[0].is_present()
                };
                self.read_field(field, operands[0].clone().requiring(Fault::Null, is_present), node)
            }
            Location::Element => self.element(operands[0].clone(), operands[1].clone(), node),
            Location::Unsure(_) => self.arbitrary(Ty::Object, node, "this variable"),
        }
    }

    /// An assignment, `++` or `--`. `op` is the operator of a compound one, and without `right` the operand is 1.
    pub(super) fn assignment(
        &mut self,
        node: Node<'a>,
        op: Option<BinaryOp>,
        right: Option<view::Expr<'a>>,
        is_used: bool,
    ) -> Lowered<Expr> {
        let Some(target) = shape::changed_by(node).filter(|_| self.context.claim.is_none()) else {
            return unsupported(node, "an assignment in a claim");
        };
        let ty = self.resolver.type_of_target(target);
        let (location, mut earlier) = self.locate(target)?;
        let is_postfix = is_used && node.view().is_some_and(view::UnaryExpr::is_postfix);
        let mut old = None;
        let mut value = match (op, right) {
            (None, Some(right)) => self.after(&mut earlier, |lowerer| lowerer.value_as(right, &ty))?,
            (op, right) => {
                let loaded = self.load(&location, &earlier, target)?;
                earlier.push(if is_postfix { self.keep(loaded) } else { loaded });
                let operand = self
                    .after(&mut earlier, |lowerer| right.map_or(Ok(Expr::int(1)), |right| lowerer.expression(right)))?;
                old = earlier.pop();
                let left = (old.clone().unwrap_or(Expr::null()), ty.clone());
                let right = (operand, right.map_or(Type::INT, |right| self.resolver.type_of(right)));
                let op = op.unwrap_or(BinaryOp::Add);
                let result = self.resolver.type_of_operation(op, &left.1, &right.1).unwrap_or(Type::Unsure);
                self.after(&mut earlier, |lowerer| {
                    let value = lowerer.operation(op, left, right, node)?;
                    lowerer.convert(value, &result, &ty, node)
                })?
            }
        };
        earlier.iter().for_each(|operand| self.guard(operand));
        if is_used && !is_postfix {
            value = self.keep(value);
        }
        self.store(location, earlier, value.clone(), &ty, target)?;
        Ok(old.filter(|_| is_postfix).unwrap_or(value))
    }

    fn store(
        &mut self,
        location: Location<'a>,
        mut operands: Vec<Expr>,
        value: Expr,
        ty: &Type,
        node: Node<'a>,
    ) -> Lowered<()> {
        match location {
            Location::Local(variable) => match self.local(variable, node)?.variable() {
                Some(variable) => self.assign(variable, value),
                None => return unsupported(node, "an assignment to this"),
            },
            Location::Field(field) if field.is_static => {
                let mut value = [value];
                self.after(&mut value, |lowerer| lowerer.trigger(field.owner, node))?;
                let [value] = value;
                self.write_field(&field, Expr::null(), value, self.is_being_made(&field, &Expr::null()))?;
            }
            Location::Field(field) => {
                let object = operands.remove(0);
                self.guard(&value);
                self.need_object(&object, node);
                self.write_field(&field, object.clone(), value, self.is_being_made(&field, &object))?;
            }
            Location::Element => {
                let element = self.element(operands[0].clone(), operands[1].clone(), node)?;
                self.guard(&value);
                self.guard(&element);
                let array = node.view().map(|own: view::ArrayRef<'a>| own.base().expr());
                if ty.is_reference() && self.resolver.has_subtypes(ty) && !array.is_some_and(|own| self.takes_all(own))
                {
                    self.may_throw(node, "this store, if the array is of a subclass,")?;
                }
                let region = Region::of_elements(&element.ty);
                if !self.passed.private_arrays.contains(&operands[0]) {
                    self.summary.writes.insert(region.clone());
                    self.check_write(&region, &operands[0], Some(&operands[1]));
                }
                self.emit(Action::Store(operands.remove(0), operands.remove(0), value));
            }
            Location::Unsure(likely) => {
                self.guard(&value);
                let local = likely.and_then(|likely| self.frame().locals.get(&likely.node_id())?.variable());
                local.into_iter().for_each(|variable| self.step(Step::Forget(variable, None)));
                self.unknown(node, "this assignment")?;
            }
        }
        Ok(())
    }

    /// The value that a variable of type `ty` is declared with.
    pub(super) fn initial_value(&mut self, value: Initializer<'a>, ty: &Type) -> Lowered<Expr> {
        match value {
            Initializer::Expr(value) => self.value_as(value, ty),
            Initializer::ArrayInitializer(list) => {
                let Some(element) = ty.element() else { return unsupported(list.node(), "a list of values here") };
                let values = list.node().views::<Initializer<'a>>().collect_vec();
                let array = self.new_array(ty, vec![Expr::int(values.len() as i64)], list.node())?;
                for (value, index) in values.into_iter().zip(0..) {
                    let value = crate::ir::deeper(|| self.initial_value(value, element))?;
                    self.guard(&value);
                    self.emit(Action::Store(array.clone(), Expr::int(index), value));
                }
                Ok(array)
            }
        }
    }

    pub(super) fn new_array(&mut self, ty: &Type, lengths: Vec<Expr>, node: Node<'a>) -> Lowered<Expr> {
        let ty = self.ty(ty, node)?;
        lengths.iter().for_each(|length| self.guard(length));
        lengths.iter().for_each(|length| self.need(Fault::Size, length.clone().compare(BinaryOp::Ge, 0), node.place()));
        if lengths.len() > 2 {
            return self.arbitrary_object(ty, node, "a new array of more than two dimensions");
        }
        let name = node.parent().and_then(Node::view).map_or("array", Var::name);
        let array = self.variable(name, ty, node, true);
        self.program.variables[array].is_fixed = true;
        self.summary.is_unsteady = true;
        self.emit(Action::New(array, lengths));
        Ok(self.read(array))
    }

    /// The names under the member around a local variable that mean it.
    pub(super) fn uses(&self, variable: Var<'a>) -> impl Iterator<Item = Node<'a>> {
        let scope = variable
            .node()
            .ancestors()
            .find(|outer| !matches!(outer.tag(), Tag::Init | Tag::FormalArguments | Tag::SwitchBlock | Tag::Resources));
        let scope = scope.map(|scope| {
            if scope.parent().is_some_and(|outer| outer.tag() == Tag::Prologue) {
                shape::member_of(scope).unwrap_or(scope)
            } else {
                scope
            }
        });
        let is_use = move |name: &Node<'a>| shape::simple_name(*name) == Some(variable.name());
        scope.into_iter().flat_map(Node::subtree).filter(is_use)
    }

    /// Whether a local variable holds a new array of primitives that it never lets out before the method returns.
    pub(super) fn is_private_array(&self, local: view::LocalVariable<'a>) -> bool {
        let is_new = local
            .initializer()
            .is_some_and(|value| matches!(value.node().tag(), Tag::NewArray | Tag::ArrayInitializer));
        let is_flat =
            matches!(self.resolver.type_of_variable(Var::LocalVariable(local)).element(), Some(Type::Primitive(_)));
        let stays_in = |name: Node<'a>| {
            let is_own = shape::owner_of(name).map(Node::id) == shape::owner_of(local.node()).map(Node::id);
            let is_read = name
                .parent()
                .is_some_and(|user| matches!(user.tag(), Tag::Base | Tag::FieldAccess | Tag::Iterable | Tag::Return));
            is_own && is_read || name.enclosing::<view::Assertion<'a>>().is_some()
        };
        is_new && is_flat && self.uses(Var::LocalVariable(local)).all(stays_in)
    }
}
