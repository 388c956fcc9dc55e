//! What a piece of code may touch, with all that it calls and all the classes that it initializes.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::invariants::Invariants;
use super::{Frame, Lowered, Lowerer, Purpose};
use crate::analysis::java::privacy::Privacy;
use crate::analysis::java::program::{Expr, Region};
use crate::analysis::java::resolve::{ClassId, Method, Resolver};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{Callable, Var, View};
use crate::ir::{Ir, Node, NodeId, Tag};

/// A piece of code.
#[derive(Clone)]
pub(super) enum Unit<'a> {
    Method(Rc<Method<'a>>),
    /// An initializer, an enum constant, or a part of a constructor.
    Part(Node<'a>),
}

#[derive(Clone, Default)]
pub(super) struct Summary<'a> {
    pub(super) reads: IndexSet<Region>,
    pub(super) writes: IndexSet<Region>,
    /// What it writes only in objects that it is making, and the static fields of a class that it is initializing.
    pub(super) initializes: IndexSet<Region>,
    pub(super) calls: IndexMap<NodeId, Unit<'a>>,
    /// The classes that it may be the first to use.
    pub(super) triggers: IndexSet<ClassId>,
    /// It runs code that is not understood.
    pub(super) is_unknown: bool,
    /// It makes objects, or uses a value that may differ from run to run.
    pub(super) is_unsteady: bool,
    /// It makes an object or a lambda through which unknown code could call the sources.
    pub(super) leaks: bool,
}

impl<'a> Summary<'a> {
    fn add(&mut self, other: &Self) {
        self.reads.extend(other.reads.iter().cloned());
        self.writes.extend(other.writes.iter().cloned());
        self.initializes.extend(other.initializes.iter().cloned());
        self.calls.extend(other.calls.iter().map(|(id, unit)| (*id, unit.clone())));
        self.triggers.extend(&other.triggers);
        self.is_unknown |= other.is_unknown;
        self.is_unsteady |= other.is_unsteady;
        self.leaks |= other.leaks;
    }

    /// The regions in which it may change what was there before; `None` for all.
    pub(super) fn changes(&self) -> Option<Vec<Region>> {
        (!self.is_unknown).then(|| self.writes.iter().cloned().collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Alone(NodeId),
    Whole(NodeId),
    Class(ClassId),
}

/// The summaries that have been worked out for one program.
pub(crate) struct Effects<'a, 'r> {
    pub(super) resolver: &'r Resolver<'a>,
    known: RefCell<FxHashMap<Key, Rc<Summary<'a>>>>,
    is_acyclic: RefCell<FxHashMap<ClassId, bool>>,
    invariants: RefCell<FxHashMap<ClassId, Rc<Invariants<'a>>>>,
    pub(super) privacy: Privacy<'a, 'r>,
    pub(super) has_own_collections: bool,
    ir: &'a Ir,
}

impl<'a, 'r> Effects<'a, 'r> {
    pub(crate) fn new(ir: &'a Ir, resolver: &'r Resolver<'a>) -> Self {
        Self::with_tests(ir, resolver, false)
    }

    /// With `has_tests`, the packages of the sources have more code, which may assign any field that is not private.
    pub(crate) fn with_tests(ir: &'a Ir, resolver: &'r Resolver<'a>, has_tests: bool) -> Self {
        let privacy = Privacy::new(ir, resolver, !has_tests);
        Self {
            resolver,
            known: RefCell::default(),
            is_acyclic: RefCell::default(),
            invariants: RefCell::default(),
            has_own_collections: privacy.has_own_collections(ir),
            privacy,
            ir,
        }
    }

    pub(crate) fn invariants(&self, class: ClassId) -> Rc<Invariants<'a>> {
        let known = self.invariants.borrow().get(&class).cloned();
        let invariants = known.unwrap_or_else(|| Rc::new(Invariants::of(class, self)));
        self.invariants.borrow_mut().insert(class, invariants.clone());
        invariants
    }

    pub(super) fn is_steady(&self, region: &Region) -> bool {
        let Region::Field(id) = region else { return false };
        let field = self.ir.node(*id).view().and_then(|own| self.resolver.field_of_declaration(own));
        field.is_some_and(|field| self.privacy.is_steady(&field))
    }

    /// An implicit constructor has only its class.
    pub(super) fn node_of(&self, unit: &Unit<'a>) -> Node<'a> {
        match unit {
            Unit::Part(node) => *node,
            Unit::Method(method) => {
                method.written().map(View::node).or(self.resolver[method.owner].node).expect("a unit is in the sources")
            }
        }
    }

    fn cached(&self, key: Key, work: impl FnOnce() -> Summary<'a>) -> Rc<Summary<'a>> {
        let known = self.known.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let summary = Rc::new(work());
            self.known.borrow_mut().insert(key, summary.clone());
            summary
        })
    }

    fn alone(&self, unit: &Unit<'a>) -> Rc<Summary<'a>> {
        let node = self.node_of(unit);
        self.cached(Key::Alone(node.id()), || {
            let mut lowerer = Lowerer::new(node, self, Purpose::Summary);
            lowerer.summary.is_unknown |= lowerer.summarize(unit).is_err();
            lowerer.summary
        })
    }

    /// What `start` names is added to it, until there is no more.
    fn close(&self, mut all: Summary<'a>, follows_triggers: bool) -> Summary<'a> {
        let mut calls = 0;
        let mut triggers = 0;
        loop {
            if let Some((_, unit)) = all.calls.get_index(calls) {
                all.add(&self.alone(&unit.clone()));
                calls += 1;
            } else if let Some(&class) = all.triggers.get_index(triggers).filter(|_| follows_triggers) {
                all.add(&self.initialization(class));
                triggers += 1;
            } else {
                return all;
            }
        }
    }

    pub(super) fn of(&self, unit: &Unit<'a>) -> Rc<Summary<'a>> {
        self.cached(Key::Whole(self.node_of(unit).id()), || self.close((*self.alone(unit)).clone(), true))
    }

    /// Whether all that a method runs is understood, so that it can touch nothing outside the JVM but standard output.
    pub(crate) fn is_contained(&self, routine: Callable<'a>) -> bool {
        let summary = |method| self.close((*self.alone(&Unit::Method(method))).clone(), false);
        self.resolver.method_of(routine).is_some_and(|method| !summary(method).is_unknown)
    }

    pub(super) fn of_class(&self, class: ClassId) -> Rc<Summary<'a>> {
        self.cached(Key::Class(class), || self.close(self.initialization(class), true))
    }

    /// The classes that are initialized just before this one (JLS 12.4.2).
    pub(super) fn initialized_first(&self, class: ClassId) -> Vec<ClassId> {
        let resolver = self.resolver;
        let has_default = |&interface: &ClassId| {
            let is_concrete = |member: Node<'_>| shape::is_routine(member) && !shape::is_static(member);
            resolver[interface].is_interface
                && resolver[interface].node.is_some_and(|node| node.children().any(is_concrete))
        };
        let supertypes = resolver.supertypes(class);
        let interfaces = supertypes
            .interfaces
            .iter()
            .flat_map(|&direct| resolver.ancestors(direct).iter().copied())
            .filter(has_default);
        supertypes.class.into_iter().chain(interfaces).filter(|_| !resolver[class].is_interface).collect()
    }

    fn initialization(&self, class: ClassId) -> Summary<'a> {
        let own = &self.resolver[class];
        Summary {
            calls: own
                .node
                .into_iter()
                .flat_map(|node| shape::initializers(node, true))
                .map(|part| (part.id(), Unit::Part(part)))
                .collect(),
            triggers: self.initialized_first(class).into_iter().collect(),
            is_unknown: !own.is_interface && self.resolver.supertypes(class).has_unknown(),
            ..Summary::default()
        }
    }

    /// Whether no initializer that this class sets off can come back to a class that is half initialized.
    pub(super) fn is_acyclic(&self, class: ClassId) -> bool {
        if let Some(&known) = self.is_acyclic.borrow().get(&class) {
            return known;
        }
        self.is_acyclic.borrow_mut().insert(class, false);
        let direct = self.close(self.initialization(class), false).triggers;
        let is_acyclic = direct.into_iter().all(|other| other == class || crate::ir::deeper(|| self.is_acyclic(other)));
        self.is_acyclic.borrow_mut().insert(class, is_acyclic);
        is_acyclic
    }
}

impl<'a> Lowerer<'a, '_> {
    fn summarize(&mut self, unit: &Unit<'a>) -> Lowered<()> {
        let code = self.entry;
        let member = shape::member_of(code).filter(|_| !shape::is_class(code));
        let this = (!member.is_some_and(shape::is_static)).then(|| self.any_value(Ty::Object, None));
        self.frames.push(Frame::new(member.unwrap_or(code), this));
        let formals = member.into_iter().chain(shape::is_class(code).then_some(code)).flat_map(shape::parameters);
        for formal in formals.map(Var::FormalArgument) {
            let variable = self.declare(formal)?;
            let value: Expr = self.read(variable);
            self.frame().locals.insert(formal.node_id(), value);
        }
        match unit {
            Unit::Method(method) => self.body(method),
            Unit::Part(part) if matches!(part.tag(), Tag::ThisCall | Tag::SuperCall) => self.delegate(*part),
            Unit::Part(part) => self.initializer(*part),
        }
    }
}
