//! The one resolver: what each name, call and expression of the sources means (JLS 6, 8, 9 and 15).
//!
//! It takes the sources to be a program that javac accepts, and to hold the whole of their packages. Types are erased.
//! Where the answer turns on a class that it cannot see, or on a type argument, it says that it is unsure.

mod calls;
mod constants;
mod expressions;
#[cfg(test)]
mod javac;
mod library;
mod members;
mod mentions;
mod names;
mod scopes;
#[cfg(test)]
mod tests;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::calls::Call;
pub(crate) use self::constants::Constant;
pub(crate) use self::library::Conduct;
use self::library::{LIBRARY, LibraryClass};
use self::members::Members;
pub(crate) use self::members::{Code, Field, Method};
pub(crate) use self::names::Meaning;
use super::answer::Answer;
use super::shape;
use super::ty::Ty;
use crate::ir::view::{self, Element, TypeDecl};
use crate::ir::{Ir, Node, NodeId, Tag, deeper};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ClassId(usize);

impl ClassId {
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

/// The erased type of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Null,
    Primitive(Ty),
    Class(ClassId),
    Array(Box<Type>),
    /// Some reference type: a type variable, a class that is not known, or the target of a lambda.
    Reference,
    Unsure,
}

impl Type {
    pub(crate) const BOOLEAN: Self = Self::Primitive(Ty::Boolean);
    pub(crate) const INT: Self = Self::Primitive(Ty::Int);

    pub(crate) fn nested(self, dimensions: usize) -> Self {
        (0..dimensions).fold(self, |element, _| Self::Array(element.into()))
    }

    pub(crate) fn element(&self) -> Option<&Self> {
        if let Self::Array(element) = self { Some(element) } else { None }
    }

    pub(crate) fn class(&self) -> Option<ClassId> {
        if let Self::Class(class) = self { Some(*class) } else { None }
    }

    pub(crate) fn is_reference(&self) -> bool {
        matches!(self, Self::Null | Self::Class(_) | Self::Array(_) | Self::Reference)
    }

    pub(crate) fn is_sure(&self) -> bool {
        self.element().map_or(!matches!(self, Self::Reference | Self::Unsure), Self::is_sure)
    }
}

/// The result of looking for a name in one scope.
#[derive(Clone, Copy)]
enum Lookup<T> {
    Found(T),
    Absent,
    Unsure,
}

impl<T> Lookup<T> {
    fn found(self) -> Option<T> {
        if let Self::Found(found) = self { Some(found) } else { None }
    }

    /// Looks further only if this scope surely lacks the name.
    fn or_else(self, outer: impl FnOnce() -> Self) -> Self {
        if let Self::Absent = self { outer() } else { self }
    }

    /// For scopes of equal rank. Were the name in two, javac would refuse it, so one find settles it.
    fn among(lookups: impl IntoIterator<Item = Self>) -> Self {
        lookups.into_iter().fold(Self::Absent, |best, next| match (best, next) {
            (found @ Self::Found(_), _) | (_, found @ Self::Found(_)) => found,
            (Self::Absent, Self::Absent) => Self::Absent,
            _ => Self::Unsure,
        })
    }
}

impl<T> From<Option<T>> for Lookup<T> {
    fn from(found: Option<T>) -> Self {
        found.map_or(Self::Absent, Self::Found)
    }
}

/// The direct supertypes of a class.
#[derive(Default)]
pub(crate) struct Supertypes {
    pub(crate) class: Option<ClassId>,
    pub(crate) interfaces: Vec<ClassId>,
    /// It extends a class that is not known, or for an anonymous class perhaps an interface.
    pub(crate) has_unknown_class: bool,
    has_unknown_interface: bool,
    /// One of the unknown ones has the name of a class of the sources, and may be that class.
    is_doubtful: bool,
}

impl Supertypes {
    fn known(&self) -> impl Iterator<Item = ClassId> {
        self.class.into_iter().chain(self.interfaces.iter().copied())
    }

    pub(crate) fn has_unknown(&self) -> bool {
        self.has_unknown_class || self.has_unknown_interface
    }
}

pub(crate) struct Class<'a> {
    /// With its package and the classes around it.
    pub(crate) name: String,
    /// `None` for a class of the library.
    pub(crate) node: Option<Node<'a>>,
    pub(crate) is_interface: bool,
    package: &'a str,
    library: Option<&'static LibraryClass>,
    supertypes: OnceCell<Supertypes>,
    ancestors: OnceCell<BTreeSet<ClassId>>,
    members: OnceCell<Members<'a>>,
}

impl Class<'_> {
    pub(crate) fn is_enum(&self) -> bool {
        self.node.is_some_and(|node| node.tag() == Tag::Enum)
    }

    pub(crate) fn simple_name(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(_, last)| last)
    }

    fn is_abstract(&self) -> bool {
        self.is_interface || self.node.and_then(Node::view).is_some_and(view::Class::is_abstract)
    }
}

/// Remembers the answers to one question.
struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: std::hash::Hash + Eq + Clone, V: Clone> Memo<K, V> {
    /// While `work` runs, the same question gets `meanwhile`, so that a circle in a broken program ends.
    fn get(&self, key: K, meanwhile: V, work: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), meanwhile);
        let value = deeper(work);
        self.0.borrow_mut().insert(key, value.clone());
        value
    }
}

#[derive(Default)]
pub(crate) struct Resolver<'a> {
    classes: Vec<Class<'a>>,
    by_node: FxHashMap<NodeId, ClassId>,
    /// The top-level classes, by their names with their packages.
    top_level: FxHashMap<String, ClassId>,
    simple_names: FxHashSet<&'a str>,
    local_class_names: FxHashSet<&'a str>,
    has_lambdas: bool,
    /// The sources call `System.setOut` or `setErr`, so printing may run their code.
    pub(crate) redirects_output: bool,
    /// The sources have a `fillInStackTrace`, which the constructor of an exception calls.
    pub(crate) hooks_exceptions: bool,
    /// The declarations and statements that JML added. Java's own names do not see them.
    ghosts: FxHashSet<NodeId>,
    open_headers: RefCell<FxHashSet<ClassId>>,
    bindings: Memo<NodeId, Rc<scopes::Bindings<'a>>>,
    fields: Memo<(ClassId, &'a str), Lookup<Rc<Field<'a>>>>,
    member_classes: Memo<(ClassId, &'a str), Lookup<ClassId>>,
    methods: Memo<(ClassId, &'a str), members::Overloads<'a>>,
    file_types: Memo<(NodeId, &'a str), Lookup<ClassId>>,
    meanings: Memo<NodeId, Meaning<'a>>,
    types: Memo<NodeId, Type>,
    calls: Memo<NodeId, Option<Call<'a>>>,
    constants: Memo<NodeId, Constant>,
    subclasses: OnceCell<FxHashMap<Option<ClassId>, Vec<ClassId>>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(ir: &'a Ir) -> Self {
        Self::with_ghosts(ir, FxHashSet::default())
    }

    pub(crate) fn with_ghosts(ir: &'a Ir, ghosts: FxHashSet<NodeId>) -> Self {
        let mut resolver = Self { ghosts, ..Self::default() };
        for file in shape::files(ir) {
            let package = shape::package_of(file);
            for node in file.subtree() {
                resolver.has_lambdas |= matches!(node.tag(), Tag::Lambda | Tag::MethodRef);
                resolver.redirects_output |= matches!(node.view().map(view::Send::message), Some("setOut" | "setErr"));
                resolver.hooks_exceptions |= node.view().map(view::Method::name) == Some("fillInStackTrace");
                if shape::is_class(node) {
                    resolver.add_source(node, package);
                }
            }
        }
        for class in LIBRARY.iter() {
            if !resolver.top_level.contains_key(class.name) {
                let package = class.name.rsplit_once('.').map_or("", |(package, _)| package);
                let id = resolver.add(class.name.to_owned(), package, None, Some(class));
                resolver.top_level.insert(class.name.to_owned(), id);
            }
        }
        resolver
    }

    fn add(
        &mut self,
        name: String,
        package: &'a str,
        node: Option<Node<'a>>,
        library: Option<&'static LibraryClass>,
    ) -> ClassId {
        let is_interface =
            node.is_some_and(|node| node.tag() == Tag::Interface) || library.is_some_and(|class| class.is_interface);
        self.classes.push(Class {
            name,
            node,
            is_interface,
            package,
            library,
            supertypes: OnceCell::new(),
            ancestors: OnceCell::new(),
            members: OnceCell::new(),
        });
        ClassId(self.classes.len() - 1)
    }

    fn add_source(&mut self, node: Node<'a>, package: &'a str) {
        let own = node.view().map(TypeDecl::name);
        let outer = self.class_around(node);
        let prefix = outer.map_or(package, |outer| &self[outer].name);
        let name = format!("{prefix}{}{}", if prefix.is_empty() { "" } else { "." }, own.unwrap_or("(anonymous)"));
        let id = self.add(name.clone(), package, Some(node), None);
        self.by_node.insert(node.id(), id);
        self.simple_names.extend(own);
        if outer.is_none() && !node.view().is_some_and(view::Class::implicit) {
            self.top_level.entry(name).or_insert(id);
        } else if !node.parent().is_some_and(shape::is_class) {
            self.local_class_names.extend(own);
        }
    }

    /// The class that a node declares.
    pub(crate) fn class_of(&self, declaration: Node<'_>) -> Option<ClassId> {
        self.by_node.get(&declaration.id()).copied()
    }

    /// The innermost class whose body holds `node`.
    pub(crate) fn class_around(&self, node: Node<'_>) -> Option<ClassId> {
        self.class_of(shape::class_of(node)?)
    }

    pub(crate) fn outer(&self, class: ClassId) -> Option<ClassId> {
        self.class_around(self[class].node?)
    }

    /// A class of `library.txt`, by its simple name. The sources may hold the real one.
    pub(crate) fn library(&self, simple: &str) -> ClassId {
        let is_meant = |class: &&LibraryClass| class.name.strip_suffix(simple).is_some_and(|rest| rest.ends_with('.'));
        let class = LIBRARY.iter().find(is_meant).unwrap_or_else(|| panic!("library.txt has no class {simple}"));
        self.top_level[class.name]
    }

    pub(crate) fn is_library(&self, ty: &Type, simple: &str) -> bool {
        ty.class().is_some_and(|class| self[class].simple_name() == simple && class == self.library(simple))
    }

    fn is_hidden_ghost(&self, declaration: Node<'_>, from: Node<'_>) -> bool {
        let is_jml = |outer: Node<'_>| outer.tag() == Tag::Assertion || self.ghosts.contains(&outer.id());
        self.ghosts.contains(&declaration.id()) && !from.ancestors().any(is_jml)
    }

    pub(crate) fn supertypes(&self, class: ClassId) -> &Supertypes {
        static CIRCULAR: Supertypes = Supertypes {
            class: None,
            interfaces: Vec::new(),
            has_unknown_class: true,
            has_unknown_interface: true,
            is_doubtful: true,
        };
        if let Some(known) = self[class].supertypes.get() {
            return known;
        } else if !self.open_headers.borrow_mut().insert(class) {
            return &CIRCULAR;
        }
        let found = deeper(|| self.read_header(class));
        self.open_headers.borrow_mut().remove(&class);
        self[class].supertypes.get_or_init(|| found)
    }

    fn read_header(&self, class: ClassId) -> Supertypes {
        let mut found = Supertypes::default();
        let mut add = |ty: Option<ClassId>, name: &str, may_be_class: bool| {
            let ty = ty.filter(|ty| !self.open_headers.borrow().contains(ty));
            ty.iter().for_each(|&ty| _ = self.supertypes(ty));
            match ty {
                Some(ty) if self[ty].is_interface => found.interfaces.push(ty),
                Some(ty) => found.class = Some(ty),
                None if may_be_class => found.has_unknown_class = true,
                None => found.has_unknown_interface = true,
            }
            found.is_doubtful |=
                ty.is_none() && name.rsplit('.').next().is_some_and(|last| self.simple_names.contains(last));
        };
        let own = &self[class];
        own.library.iter().flat_map(|own| &own.supertypes).for_each(|name| add(Some(self.library(name)), name, false));
        for part in own.node.into_iter().flat_map(|node| node.children().chain([node])) {
            let is_own = Some(part.id()) == own.node.map(Node::id);
            let mut written =
                |name, qualifier, may_be_class| add(self.named_class(name, qualifier, part), name, may_be_class);
            match part.element() {
                Element::Superclass(ty) => written(ty.name(), ty.qualifier(), true),
                Element::Implement(ty) => written(ty.interface(), ty.qualifier(), false),
                Element::Extend(ty) => written(ty.interface(), ty.qualifier(), false),
                Element::Enum(_) if is_own => add(Some(self.library("Enum")), "", true),
                Element::Record(_) if is_own => add(Some(self.library("Record")), "", true),
                Element::AnonymousClass(_) => match part.parent().and_then(Node::view::<view::New<'_>>) {
                    Some(new) => add(self.instantiated(new), new.ty().name(), true),
                    None => add(self.outer(class), "", true),
                },
                _ => {}
            }
        }
        let object = self.library("Object");
        if found.class.is_none() && class != object && !own.is_interface {
            found.class = Some(object);
        }
        found
    }

    /// The class and all its supertypes that are known.
    pub(crate) fn ancestors(&self, class: ClassId) -> &BTreeSet<ClassId> {
        self[class].ancestors.get_or_init(|| {
            let mut all = BTreeSet::new();
            let mut waiting = vec![class];
            while let Some(next) = waiting.pop() {
                if all.insert(next) {
                    waiting.extend(self.supertypes(next).known());
                }
            }
            all
        })
    }

    /// The class, its superclass, and so on, as far as they are known.
    pub(crate) fn superclasses(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self.supertypes(class).class)
    }

    pub(crate) fn is_subclass(&self, class: ClassId, of: ClassId) -> Answer {
        let ancestors = self.ancestors(class);
        if ancestors.contains(&of) || of == self.library("Object") {
            return Answer::Yes;
        }
        // A class that is not in the sources extends none that is, nor a final one.
        let is_open =
            self[of].library.is_some_and(|library| !library.is_final) || self[of].package.starts_with("java.");
        let may_hide = |&ancestor: &ClassId| {
            let supertypes = self.supertypes(ancestor);
            supertypes.is_doubtful || is_open && supertypes.has_unknown()
        };
        if ancestors.iter().any(may_hide) { Answer::Maybe } else { Answer::No }
    }

    /// JLS 4.10, for erased types.
    pub(crate) fn is_subtype(&self, ty: &Type, of: &Type) -> Answer {
        match (ty, of) {
            (Type::Unsure, _) | (_, Type::Unsure) => Answer::Maybe,
            (Type::Primitive(ty), Type::Primitive(of)) => ty.widens_to(of).into(),
            (Type::Primitive(_) | Type::Void, _) | (_, Type::Primitive(_) | Type::Void | Type::Null) => Answer::No,
            (Type::Null, _) => Answer::Yes,
            (Type::Reference, _) | (_, Type::Reference) => Answer::Maybe,
            (Type::Class(class), Type::Class(of)) => self.is_subclass(*class, *of),
            (Type::Class(_), Type::Array(_)) => Answer::No,
            (Type::Array(_), Type::Class(_)) => {
                ["Object", "Cloneable", "Serializable"].iter().any(|name| self.is_library(of, name)).into()
            }
            (Type::Array(element), Type::Array(of)) if matches!(**element, Type::Primitive(_)) => {
                (element == of).into()
            }
            (Type::Array(element), Type::Array(of)) => self.is_subtype(element, of),
        }
    }

    /// The classes of the sources that are, or may be, subtypes of `class`.
    fn subclasses(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        // The key `None` holds those that may extend anything.
        let by_ancestor = self.subclasses.get_or_init(|| {
            let mut lists = FxHashMap::<_, Vec<_>>::default();
            for own in (0..self.classes.len()).map(ClassId).filter(|&own| self[own].node.is_some()) {
                for &ancestor in self.ancestors(own) {
                    lists.entry(Some(ancestor)).or_default().push(own);
                    if self.supertypes(ancestor).is_doubtful {
                        lists.entry(None).or_default().push(own);
                    }
                }
            }
            lists
        });
        [Some(class), None].into_iter().filter_map(|key| by_ancestor.get(&key)).flatten().copied()
    }

    /// Whether no class extends it.
    pub(crate) fn is_leaf(&self, class: ClassId) -> bool {
        match self[class].library {
            Some(library) => library.is_final,
            None => !self[class].is_abstract() && self.subclasses(class).all(|other| other == class),
        }
    }

    /// Whether an array of this type may really be one of another, and so refuse a value.
    pub(crate) fn has_subtypes(&self, ty: &Type) -> bool {
        match ty {
            Type::Primitive(_) => false,
            Type::Array(element) => self.has_subtypes(element),
            _ => !ty.class().is_some_and(|class| self.is_leaf(class)),
        }
    }

    /// The class around `at` whose object gets a new object of a member class (JLS 15.9.2).
    pub(crate) fn holder_of_member(&self, member: ClassId, at: Node<'_>) -> Option<ClassId> {
        let owner = self.outer(member)?;
        let mut around = std::iter::successors(self.class_around(at), |&class| self.outer(class));
        // A private member is not inherited, and javac's releases differ on what follows from that.
        let is_inherited = self.visibility_of(member) != Some(view::Visibility::Private);
        around
            .find(|&class| self.is_subclass(class, owner) != Answer::No)
            .filter(|&class| class == owner || is_inherited && self.is_subclass(class, owner) == Answer::Yes)
    }

    /// The primitive type that a type is, or that it boxes.
    pub(crate) fn unboxed(&self, ty: &Type) -> Option<Ty> {
        match ty {
            Type::Primitive(primitive) => Some(primitive.clone()),
            Type::Class(class) => Ty::unboxed(self[*class].name.strip_prefix("java.lang.")?),
            Type::Void | Type::Null | Type::Array(_) | Type::Reference | Type::Unsure => None,
        }
    }

    fn boxed(&self, primitive: &Ty) -> Type {
        primitive.box_name().map_or(Type::Unsure, |name| Type::Class(self.library(name)))
    }

    pub(crate) fn string(&self) -> Type {
        Type::Class(self.library("String"))
    }

    /// A type as a message names it.
    pub(crate) fn describe(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Null => "null".to_owned(),
            Type::Primitive(primitive) => primitive.to_string(),
            Type::Class(class) => self[*class].name.clone(),
            Type::Array(element) => self.describe(element) + "[]",
            Type::Reference | Type::Unsure => "?".to_owned(),
        }
    }
}

impl<'a> std::ops::Index<ClassId> for Resolver<'a> {
    type Output = Class<'a>;

    fn index(&self, class: ClassId) -> &Class<'a> {
        &self.classes[class.0]
    }
}
