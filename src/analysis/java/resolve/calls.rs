//! Which method a call names (JLS 15.12.1 to 15.12.3), and which ones it may run (15.12.4).

use std::rc::Rc;

use itertools::Itertools;

use super::members::{Overloads, Parameter};
use super::names::Imported;
use super::{ClassId, Code, Meaning, Method, Resolver, Type};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::shape;
use crate::ir::view::{self, Element, View, Visibility};
use crate::ir::{Node, Tag};

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) method: Rc<Method<'a>>,
    /// The class in which the method was looked for. For a simple name, it is the one whose object gets the call.
    pub(crate) searched: ClassId,
    /// The last arguments are gathered in an array.
    pub(crate) is_spread: bool,
}

/// The phases of JLS 15.12.2, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Strict,
    Loose,
    Spread,
}

const PHASES: [Phase; 3] = [Phase::Strict, Phase::Loose, Phase::Spread];

/// The parameter that takes the argument at `index`.
fn parameter_at(method: &Method<'_>, index: usize, phase: Phase) -> Option<Parameter> {
    match method.parameters.split_last().filter(|_| phase == Phase::Spread) {
        Some((last, fixed)) if index >= fixed.len() => {
            Some(Parameter { ty: last.ty.element()?.clone(), ..last.clone() })
        }
        _ => method.parameters.get(index).cloned(),
    }
}

impl<'a> Resolver<'a> {
    /// What a `send`, `new`, `this-call`, `super-call` or `enum-constant` calls, if that is sure. A constructor with no
    /// call of another stands for its implicit `super()`.
    pub(crate) fn call(&self, node: Node<'a>) -> Option<Call<'a>> {
        self.calls.get(node.id(), None, || {
            let types = shape::arguments(node).map(|argument| self.type_of(argument)).collect_vec();
            let class = match node.element() {
                Element::Send(call) => return self.method_call(call, &types),
                Element::New(new) => self.instantiated(new)?,
                Element::ThisCall(_) | Element::EnumConstant(_) => self.class_around(node)?,
                Element::SuperCall(_) | Element::Constructor(_) => self.superclass(self.class_around(node)?)?,
                _ => self.superclass(self.class_of(node)?)?,
            };
            let overloads = Overloads { methods: self.constructors(class).to_vec(), is_open: false };
            let may_be_protected = node.tag() != Tag::New || node.child(Tag::AnonymousClass).is_some();
            let is_accessible = |method: &Method<'a>| match method.visibility {
                Some(Visibility::Protected) if may_be_protected => Answer::Yes,
                visibility => {
                    let visibility = visibility.filter(|visibility| *visibility != Visibility::Protected);
                    self.is_accessible(method.owner, visibility, None, node.first().unwrap_or(node))
                }
            };
            self.choose(&overloads, &types, class, &is_accessible)
        })
    }

    pub(crate) fn superclass(&self, class: ClassId) -> Option<ClassId> {
        let supertypes = self.supertypes(class);
        supertypes.class.filter(|_| !supertypes.has_unknown_class)
    }

    fn visible_methods(&self, class: ClassId, call: view::Send<'a>) -> Overloads<'a> {
        let mut overloads = self.methods_in(class, call.message());
        overloads
            .methods
            .retain(|method| !method.written().is_some_and(|own| self.is_hidden_ghost(own.node(), call.node())));
        overloads
    }

    fn method_call(&self, call: view::Send<'a>, types: &[Type]) -> Option<Call<'a>> {
        let at = call.node();
        let (class, overloads, through) = match call.target().map(view::Target::expr) {
            Some(target) => {
                let class = match self.meaning(target.node()) {
                    Meaning::Class(class) => class,
                    _ => self.type_of(target).class()?,
                };
                (class, self.visible_methods(class, call), Some(class).filter(|_| !shape::is_super(target)))
            }
            None => {
                let around = std::iter::successors(self.class_around(at), |&class| self.outer(class));
                let mut members = around.map(|class| (class, self.visible_methods(class, call)));
                match members.find(|(_, overloads)| overloads.is_open || !overloads.methods.is_empty()) {
                    Some((class, overloads)) => (class, overloads, None),
                    None => (self.class_around(at)?, self.imported_methods(call)?, None),
                }
            }
        };
        let is_accessible = |method: &Method<'a>| {
            self.is_accessible(method.owner, method.visibility, through.filter(|_| !method.is_static), at)
        };
        self.choose(&overloads, types, class, &is_accessible)
    }

    fn imported_methods(&self, call: view::Send<'a>) -> Option<Overloads<'a>> {
        let file = call.node().ancestors().find(|outer| outer.tag() == Tag::JavaClassFile)?;
        let gather = |last: &'a str| {
            let mut all = Overloads::default();
            for import in self.imports(file, last) {
                if let Imported::Member(holder) = import {
                    let offered = self.methods_in(holder?, call.message());
                    all.is_open |= offered.is_open;
                    all.methods.extend(offered.methods.into_iter().filter(|method| method.is_static));
                }
            }
            all.methods = all.methods.into_iter().unique_by(Rc::as_ptr).collect();
            Some(all).filter(|all| !all.is_open)
        };
        let single = gather(call.message())?;
        let on_demand = gather("*")?;
        // The JLS lets the two kinds of import overload each other, and javac does not.
        let is_among_single = |method: &Rc<Method<'a>>| single.methods.iter().any(|own| Rc::ptr_eq(own, method));
        if single.methods.is_empty() {
            Some(on_demand)
        } else {
            on_demand.methods.iter().all(is_among_single).then(|| single.clone())
        }
    }

    fn passes(&self, argument: &Type, parameter: &Parameter, phase: Phase) -> Answer {
        let fits = match (argument, &parameter.ty) {
            _ if phase == Phase::Strict => self.is_subtype(argument, &parameter.ty),
            (Type::Primitive(primitive), ty) if ty.is_reference() => self.is_subtype(&self.boxed(primitive), ty),
            (Type::Reference, Type::Primitive(_)) => Answer::Maybe,
            (Type::Class(_), Type::Primitive(ty)) => self.unboxed(argument).is_some_and(|own| own.widens_to(ty)).into(),
            (_, ty) => self.is_subtype(argument, ty),
        };
        if parameter.is_parameterized && *argument != Type::Null { fits.min(Answer::Maybe) } else { fits }
    }

    fn is_applicable(&self, method: &Method<'a>, types: &[Type], phase: Phase) -> Answer {
        let has_arity = match phase {
            _ if method.takes_anything => return Answer::Maybe.min((phase == Phase::Strict).into()),
            Phase::Strict | Phase::Loose => types.len() == method.parameters.len(),
            Phase::Spread => method.is_varargs && types.len() + 1 >= method.parameters.len(),
        };
        let passes = |(index, ty)| {
            parameter_at(method, index, phase).map_or(Answer::No, |parameter| self.passes(ty, &parameter, phase))
        };
        types.iter().enumerate().map(passes).fold(has_arity.into(), Answer::min)
    }

    fn choose(
        &self,
        overloads: &Overloads<'a>,
        types: &[Type],
        searched: ClassId,
        is_accessible: &dyn Fn(&Method<'a>) -> Answer,
    ) -> Option<Call<'a>> {
        let chosen = |method: &Rc<Method<'a>>, phase: Phase| {
            Some(Call { method: method.clone(), searched, is_spread: phase == Phase::Spread })
        };
        let answer =
            |method: &Method<'a>, phase: Phase| self.is_applicable(method, types, phase).min(is_accessible(method));
        // No method can be more specific than one that takes just the types of the arguments.
        let is_exact = |method: &&Rc<Method<'a>>| {
            method.parameters.iter().map(|parameter| &parameter.ty).eq(types)
                && answer(method, Phase::Strict) == Answer::Yes
        };
        if let Ok(exact) = overloads.methods.iter().filter(is_exact).exactly_one() {
            return chosen(exact, Phase::Strict);
        }
        let possible = overloads
            .methods
            .iter()
            .filter(|method| PHASES.iter().any(|&phase| answer(method, phase) != Answer::No))
            .collect_vec();
        // An interface or a class of the library lists all overloads of one arity, or none.
        let is_library = self[searched].library.is_some_and(|library| !library.is_final);
        if overloads.is_open && !is_library {
            return None;
        }
        // The program compiles, so it calls the only method that it can.
        if let [only] = possible[..]
            && !only.is_varargs
        {
            return chosen(only, Phase::Strict);
        }
        for phase in PHASES {
            let applicable =
                possible.iter().copied().filter(|method| answer(method, phase) != Answer::No).collect_vec();
            let is_forced = possible.len() == 1 && phase == Phase::Spread;
            if applicable.iter().any(|method| answer(method, phase) == Answer::Maybe) && !is_forced {
                return None;
            } else if !applicable.is_empty() {
                let is_best = |best: &&&Rc<Method<'a>>| {
                    applicable
                        .iter()
                        .all(|other| Rc::ptr_eq(best, other) || self.is_more_specific(best, other, types.len(), phase))
                };
                return chosen(applicable.iter().filter(is_best).exactly_one().ok()?, phase);
            }
        }
        None
    }

    /// JLS 15.12.2.5.
    fn is_more_specific(&self, one: &Method<'a>, other: &Method<'a>, arity: usize, phase: Phase) -> bool {
        let compared = arity.max(one.parameters.len()).max(other.parameters.len());
        (0..compared).all(|index| match parameter_at(one, index, phase).zip(parameter_at(other, index, phase)) {
            Some((own, others)) => self.passes(&own.ty, &others, Phase::Strict) == Answer::Yes,
            None => false,
        })
    }

    /// The methods that a virtual call may run, each with the classes of the objects for which it does; or `None` if it
    /// may run code that is not known.
    pub(crate) fn targets(&self, call: &Call<'a>) -> Option<Vec<(Rc<Method<'a>>, Vec<ClassId>)>> {
        let searched = call.searched;
        let method = &call.method;
        let is_closed = self[searched].library.is_some_and(|library| library.is_final);
        let is_final = matches!(method.written(), Some(view::Callable::Method(own)) if own.is_final());
        if is_closed || is_final || method.visibility == Some(Visibility::Private) {
            return Some(vec![(method.clone(), vec![searched])]);
        }
        self[searched].node?;
        let may_be_lambda = |class: ClassId| {
            let abstracts =
                self.ancestors(class).iter().flat_map(|&ancestor| self.members(ancestor).methods.values().flatten());
            let names = abstracts.filter(|own| own.is_abstract()).map(|own| own.name).unique();
            let has_defaults = || self.ancestors(class).len() > 1;
            self.has_lambdas
                && self[class].is_interface
                && (names.filter(|name| !["equals", "hashCode", "toString"].contains(name)).count() <= 1
                    || has_defaults())
        };
        let mut classes =
            self.subclasses(searched).filter(|&class| !self[class].is_abstract() || may_be_lambda(class)).collect_vec();
        // Each constant of such an enum has a body, and the enum has no object of its own.
        classes.retain(|&class| !self[class].is_enum() || self[class].node.is_some_and(has_plain_constant));
        classes.extend(classes.is_empty().then_some(searched));
        let mut targets = Vec::<(Rc<Method<'a>>, Vec<ClassId>)>::new();
        for class in classes {
            let target = self.implementation(class, method)?;
            match targets.iter_mut().find(|(known, _)| Rc::ptr_eq(known, &target)) {
                Some((_, classes)) => classes.push(class),
                None => targets.push((target, vec![class])),
            }
        }
        Some(targets)
    }

    /// What an object of just this class runs for `method` (JVMS 5.4.6).
    fn implementation(&self, class: ClassId, method: &Rc<Method<'a>>) -> Option<Rc<Method<'a>>> {
        let overrider = |owner: ClassId| -> Result<Option<Rc<Method<'a>>>, ()> {
            if owner == method.owner {
                return Ok(Some(method.clone()));
            }
            let same_name = self.members(owner).methods.get(method.name).into_iter().flatten();
            let mut rivals = same_name.filter(|own| {
                !own.is_static
                    && own.visibility != Some(Visibility::Private)
                    && own.has_parameters_of(method) != Answer::No
            });
            let is_visible = method.visibility.is_some() || self[owner].package == self[method.owner].package;
            match rivals.next() {
                Some(own) if own.has_parameters_of(method) == Answer::Yes && is_visible && rivals.next().is_none() => {
                    Ok(Some(own.clone()))
                }
                Some(_) => Err(()),
                None => Ok(None),
            }
        };
        self.ancestors(class)
            .contains(&method.owner)
            .then_some(())
            .or((method.owner == self.library("Object")).then_some(()))?;
        for owner in self.superclasses(class).filter(|&owner| !self[owner].is_interface) {
            if let Some(found) = overrider(owner).ok()? {
                // A record has its own `equals`, `hashCode` and `toString`, which are as unknown as those of `Object`.
                return Some(found).filter(|found| !found.is_abstract());
            }
            self.superclass(owner).map(drop).or((owner == self.library("Object")).then_some(()))?;
        }
        let interfaces = self.ancestors(class).iter().copied().filter(|&owner| self[owner].is_interface);
        let defaults: Vec<_> = interfaces.map(overrider).flatten_ok().try_collect().ok()?;
        let is_overridden = |own: &Rc<Method<'a>>| {
            defaults.iter().any(|other| other.owner != own.owner && self.ancestors(other.owner).contains(&own.owner))
        };
        let found = defaults.iter().filter(|own| !is_overridden(own)).exactly_one().ok()?;
        Some(found.clone()).filter(|found| !found.is_abstract() && !matches!(found.code, Code::Library(_)))
    }
}

fn has_plain_constant(class: Node<'_>) -> bool {
    class.views::<view::EnumConstant<'_>>().any(|constant| constant.anonymous_class().is_none())
}
