//! The fields, methods and classes that a class declares or inherits (JLS 8.2 to 8.5, and 9.2 to 9.5).

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::library::{Conduct, LibraryClass};
use super::{ClassId, Lookup, Resolver, Type};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, Callable, TypeDecl, Var, View, Visibility};
use crate::ir::{Node, Tag};

pub(crate) struct Field<'a> {
    pub(crate) owner: ClassId,
    pub(crate) name: &'a str,
    /// A field, an enum constant or a record's component; `None` in the library.
    pub(crate) declaration: Option<Var<'a>>,
    pub(crate) ty: Type,
    pub(crate) is_static: bool,
    pub(crate) is_final: bool,
    /// Of an integer constant of the library.
    pub(super) value: Option<i64>,
    visibility: Option<Visibility>,
}

/// What runs when a method is called.
#[derive(Clone)]
pub(crate) enum Code<'a> {
    /// It may have no body.
    Written(Callable<'a>),
    /// The constructor of a class that declares none, or a record's canonical one.
    ImplicitConstructor,
    Accessor(Rc<Field<'a>>),
    /// An enum's `values()`.
    Values,
    Library(Conduct),
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) ty: Type,
    /// It has type arguments, so that an argument of the right class may still not fit.
    pub(super) is_parameterized: bool,
}

/// A method or a constructor.
pub(crate) struct Method<'a> {
    pub(crate) owner: ClassId,
    pub(crate) name: &'a str,
    pub(crate) code: Code<'a>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) result: Type,
    pub(crate) is_static: bool,
    pub(super) is_varargs: bool,
    /// It stands for all overloads of a method of the library.
    pub(crate) takes_anything: bool,
    /// Its result has the type to which its arguments are promoted.
    pub(super) promotes: bool,
    pub(super) visibility: Option<Visibility>,
}

impl<'a> Method<'a> {
    fn new(owner: ClassId, name: &'a str, code: Code<'a>, parameters: Vec<Parameter>, result: Type) -> Self {
        let visibility = Some(Visibility::Public);
        Self {
            owner,
            name,
            code,
            parameters,
            result,
            is_static: false,
            is_varargs: false,
            takes_anything: false,
            promotes: false,
            visibility,
        }
    }

    pub(crate) fn written(&self) -> Option<Callable<'a>> {
        if let Code::Written(callable) = self.code { Some(callable) } else { None }
    }

    pub(super) fn is_abstract(&self) -> bool {
        matches!(self.written(), Some(Callable::Method(method)) if method.body().is_none() && !method.native())
    }

    /// Whether the two take the same types. A type variable may stand for any class.
    pub(super) fn has_parameters_of(&self, other: &Self) -> Answer {
        fn same(one: &Type, other: &Type) -> Answer {
            match (one, other) {
                (Type::Array(one), Type::Array(other)) => same(one, other),
                (Type::Reference, ty) | (ty, Type::Reference) if ty.is_reference() => Answer::Maybe,
                _ => (one == other).into(),
            }
        }
        if self.takes_anything || other.takes_anything {
            return Answer::Maybe;
        }
        let pairs = self.parameters.iter().zip(&other.parameters).map(|(own, other)| same(&own.ty, &other.ty));
        pairs.fold((self.parameters.len() == other.parameters.len()).into(), Answer::min)
    }
}

/// What a class declares itself.
#[derive(Default)]
pub(super) struct Members<'a> {
    fields: indexmap::IndexMap<&'a str, Rc<Field<'a>>>,
    pub(super) methods: FxHashMap<&'a str, Vec<Rc<Method<'a>>>>,
    pub(super) constructors: Vec<Rc<Method<'a>>>,
}

/// The methods of one name that a class has.
#[derive(Clone, Default)]
pub(super) struct Overloads<'a> {
    pub(super) methods: Vec<Rc<Method<'a>>>,
    /// A supertype that is not known may add others.
    pub(super) is_open: bool,
}

impl<'a> Resolver<'a> {
    pub(super) fn members(&self, class: ClassId) -> &Members<'a> {
        self[class].members.get_or_init(|| {
            let mut members = Members::default();
            self[class].library.into_iter().for_each(|library| self.add_library_members(class, library, &mut members));
            self[class].node.into_iter().for_each(|node| self.add_members(class, node, &mut members));
            members
        })
    }

    pub(crate) fn declared_fields(&self, class: ClassId) -> impl Iterator<Item = &Rc<Field<'a>>> {
        self.members(class).fields.values()
    }

    pub(crate) fn field_of_declaration(&self, declaration: Var<'a>) -> Option<Rc<Field<'a>>> {
        self.members(self.class_around(declaration.node())?).fields.get(declaration.name()).cloned()
    }

    pub(crate) fn constructors(&self, class: ClassId) -> &[Rc<Method<'a>>] {
        &self.members(class).constructors
    }

    pub(crate) fn method_of(&self, callable: Callable<'a>) -> Option<Rc<Method<'a>>> {
        let members = self.members(self.class_around(callable.node())?);
        let mut all = members.methods.get(callable.name()).into_iter().flatten().chain(&members.constructors);
        all.find(|method| method.written().map(View::node_id) == Some(callable.node_id())).cloned()
    }

    fn library_type(&self, name: &str) -> Type {
        match (name, name.strip_suffix("[]")) {
            (_, Some(element)) => self.library_type(element).nested(1),
            ("?" | "=", _) => Type::Reference,
            ("void", _) => Type::Void,
            _ => Ty::primitive(name).map_or_else(|| Type::Class(self.library(name)), Type::Primitive),
        }
    }

    fn add_library_members(&self, owner: ClassId, library: &'static LibraryClass, members: &mut Members<'a>) {
        for field in &library.fields {
            let ty = self.library_type(field.ty);
            let visibility = Some(Visibility::Public);
            let known = Field {
                owner,
                name: field.name,
                declaration: None,
                ty,
                is_static: true,
                is_final: true,
                value: field.value,
                visibility,
            };
            members.fields.insert(field.name, known.into());
        }
        for method in &library.methods {
            let parameter = |name: &&str| Parameter { ty: self.library_type(name), is_parameterized: false };
            let parameters = method.parameters.iter().flatten().map(parameter).collect();
            // The overloads of a static method may give a primitive or a reference.
            let result =
                if method.result == "?" && method.is_static { Type::Unsure } else { self.library_type(method.result) };
            let known = Method {
                is_static: method.is_static,
                takes_anything: method.parameters.is_none(),
                promotes: method.result == "=",
                visibility: Some(if method.is_protected { Visibility::Protected } else { Visibility::Public }),
                ..Method::new(owner, method.name, Code::Library(method.conduct), parameters, result)
            };
            members.methods.entry(method.name).or_default().push(known.into());
        }
    }

    fn parameters_of(&self, declaration: Node<'a>) -> Vec<Parameter> {
        let parameter = |formal: view::FormalArgument<'a>| Parameter {
            ty: self.type_of_variable(Var::FormalArgument(formal)),
            is_parameterized: formal.node().subtree().any(|part| part.tag() == Tag::TypeArguments),
        };
        shape::parameters(declaration).map(parameter).collect()
    }

    fn add_members(&self, owner: ClassId, class: Node<'a>, members: &mut Members<'a>) {
        let in_interface = self[owner].is_interface;
        let usual = in_interface.then_some(Visibility::Public);
        for variable in shape::parameters(class).map(Var::FormalArgument).chain(class.views()) {
            let visibility = match variable {
                Var::Field(field) => field.visibility().or(usual),
                Var::EnumConstant(_) => Some(Visibility::Public),
                Var::FormalArgument(_) | Var::LocalVariable(_) | Var::TypePattern(_) => Some(Visibility::Private),
            };
            let field = Field {
                owner,
                name: variable.name(),
                declaration: Some(variable),
                ty: self.type_of_variable(variable),
                is_static: shape::is_static(variable.node()),
                is_final: variable.says_final() || in_interface || !matches!(variable, Var::Field(_)),
                value: None,
                visibility,
            };
            members.fields.entry(variable.name()).or_insert(field.into());
        }
        let is_varargs = |declaration: Node<'a>| shape::parameters(declaration).any(view::FormalArgument::varargs);
        for callable in class.views::<Callable<'a>>() {
            let node = callable.node();
            let (result, list) = match callable {
                Callable::Method(method) => {
                    (self.written_type(method.ty()), members.methods.entry(method.name()).or_default())
                }
                Callable::Constructor(_) => (Type::Void, &mut members.constructors),
            };
            list.push(Rc::new(Method {
                is_static: shape::is_static(node),
                is_varargs: is_varargs(node),
                visibility: callable.visibility().or(usual),
                ..Method::new(owner, callable.name(), Code::Written(callable), self.parameters_of(node), result)
            }));
        }
        let implicit = Method {
            is_varargs: is_varargs(class),
            ..Method::new(owner, "<init>", Code::ImplicitConstructor, self.parameters_of(class), Type::Void)
        };
        let replaces =
            |own: &Rc<Method<'a>>| class.tag() != Tag::Record || own.has_parameters_of(&implicit) != Answer::No;
        if !members.constructors.iter().any(replaces) {
            members.constructors.push(implicit.into());
        }
        for component in shape::parameters(class) {
            let field = members.fields[component.name()].clone();
            let overloads = members.methods.entry(field.name).or_default();
            if overloads.iter().all(|method| !method.parameters.is_empty()) {
                overloads.push(
                    Method::new(owner, field.name, Code::Accessor(field.clone()), Vec::new(), field.ty.clone()).into(),
                );
            }
        }
        if class.tag() == Tag::Enum {
            let name = Parameter { ty: self.string(), is_parameterized: false };
            let values = Method::new(owner, "values", Code::Values, Vec::new(), Type::Class(owner).nested(1));
            let value_of = Method::new(owner, "valueOf", Code::Library(Conduct::Any), vec![name], Type::Class(owner));
            for method in [values, value_of] {
                members.methods.entry(method.name).or_default().push(Method { is_static: true, ..method }.into());
            }
        }
    }

    fn inherits(&self, class: ClassId, owner: ClassId, visibility: Option<Visibility>) -> bool {
        match visibility {
            Some(Visibility::Public | Visibility::Protected) => true,
            Some(Visibility::Private) => false,
            None => self[class].package == self[owner].package,
        }
    }

    /// Whether the class may have members that are not known.
    fn is_open(&self, class: ClassId) -> bool {
        self[class].library.is_some_and(|library| !library.is_whole) || self.supertypes(class).has_unknown()
    }

    fn inherited<T>(
        &self,
        class: ClassId,
        from: impl Fn(ClassId) -> Lookup<T>,
        passes: impl Fn(&T) -> bool,
    ) -> Lookup<T> {
        let passed = |parent: ClassId| match from(parent) {
            Lookup::Found(member) if !passes(&member) => Lookup::Absent,
            other => other,
        };
        Lookup::among(self.supertypes(class).known().map(passed).chain(self.is_open(class).then_some(Lookup::Unsure)))
    }

    pub(super) fn field_in(&self, class: ClassId, name: &'a str) -> Lookup<Rc<Field<'a>>> {
        self.fields.get((class, name), Lookup::Unsure, || {
            Lookup::from(self.members(class).fields.get(name).cloned()).or_else(|| self.inherited_field(class, name))
        })
    }

    pub(super) fn inherited_field(&self, class: ClassId, name: &'a str) -> Lookup<Rc<Field<'a>>> {
        self.inherited(
            class,
            |parent| self.field_in(parent, name),
            |field| self.inherits(class, field.owner, field.visibility),
        )
    }

    pub(super) fn can_import_field(&self, field: &Field<'a>, at: Node<'a>) -> bool {
        field.is_static && self.is_accessible(field.owner, field.visibility, None, at) != Answer::No
    }

    pub(super) fn declared_class(&self, class: ClassId, name: &str) -> Option<ClassId> {
        let found = self[class].node?.views::<TypeDecl<'a>>().find(|member| member.name() == name)?;
        self.class_of(found.node())
    }

    pub(super) fn visibility_of(&self, class: ClassId) -> Option<Visibility> {
        let Some(node) = self[class].node else { return Some(Visibility::Public) };
        let in_interface = node.parent().is_some_and(|outer| outer.tag() == Tag::Interface);
        node.view().and_then(TypeDecl::visibility).or(in_interface.then_some(Visibility::Public))
    }

    pub(super) fn class_in(&self, class: ClassId, name: &'a str) -> Lookup<ClassId> {
        let look = || {
            if self[class].library.is_some_and(|library| library.classes.contains(&name)) {
                return Lookup::Unsure;
            }
            let passes = |&member: &ClassId| self.inherits(class, member, self.visibility_of(member));
            Lookup::from(self.declared_class(class, name))
                .or_else(|| self.inherited(class, |parent| self.class_in(parent, name), passes))
        };
        // While a header is being read, an answer may be less sure than it will be later.
        if self.open_headers.borrow().contains(&class) {
            look()
        } else {
            self.member_classes.get((class, name), Lookup::Unsure, look)
        }
    }

    pub(super) fn methods_in(&self, class: ClassId, name: &'a str) -> Overloads<'a> {
        self.methods.get((class, name), Overloads::default(), || {
            let mut all = Overloads {
                methods: self.members(class).methods.get(name).cloned().unwrap_or_default(),
                is_open: self.is_open(class),
            };
            // The library lists every overload of a final class's method that it lists at all.
            if self[class].library.is_some_and(|library| library.is_final) && !all.methods.is_empty() {
                return Overloads { is_open: false, ..all };
            }
            let object = self[class].is_interface.then(|| self.library("Object"));
            for parent in self.supertypes(class).known().chain(object) {
                let offered = self.methods_in(parent, name);
                all.is_open |= offered.is_open;
                for method in offered.methods {
                    let stays_behind = method.is_static && self[method.owner].is_interface
                        || Some(parent) == object && method.visibility != Some(Visibility::Public);
                    if !stays_behind && self.inherits(class, method.owner, method.visibility) {
                        self.add_inherited(&mut all.methods, method);
                    }
                }
            }
            all
        })
    }

    fn add_inherited(&self, methods: &mut Vec<Rc<Method<'a>>>, new: Rc<Method<'a>>) {
        match methods.iter_mut().find(|old| Rc::ptr_eq(old, &new) || old.has_parameters_of(&new) == Answer::Yes) {
            None => methods.push(new),
            Some(old) => {
                let is_settled = !self[old.owner].is_interface && !old.is_abstract();
                let is_narrower = old.result != new.result && self.is_subtype(&new.result, &old.result) == Answer::Yes;
                if !is_settled && (is_narrower || self.ancestors(new.owner).contains(&old.owner)) {
                    *old = new;
                }
            }
        }
    }

    /// JLS 6.6. `through` is the type of the object whose instance member it is.
    pub(super) fn is_accessible(
        &self,
        owner: ClassId,
        visibility: Option<Visibility>,
        through: Option<ClassId>,
        at: Node<'a>,
    ) -> Answer {
        let around = || std::iter::successors(self.class_around(at), |&class| self.outer(class));
        let in_package = at.ancestors().find(|outer| outer.tag() == Tag::JavaClassFile).map(shape::package_of)
            == Some(self[owner].package);
        match visibility {
            Some(Visibility::Public) => Answer::Yes,
            None => in_package.into(),
            Some(Visibility::Private) => {
                (around().last() == std::iter::successors(Some(owner), |&class| self.outer(class)).last()).into()
            }
            Some(Visibility::Protected) => {
                let allows = |class: ClassId| {
                    self.is_subclass(class, owner)
                        .min(through.map_or(Answer::Yes, |through| self.is_subclass(through, class)))
                };
                around().map(allows).fold(in_package.into(), Answer::max)
            }
        }
    }
}
