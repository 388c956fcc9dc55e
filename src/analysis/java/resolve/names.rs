//! What the name of a type or a variable means (JLS 6.5 and 7.5).

use std::rc::Rc;

use super::{ClassId, Field, Lookup, Resolver, Type, scopes};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, Element, Expr, FieldAccessOwner, TypeDecl, Var, View};
use crate::ir::{Node, Tag};

#[derive(Clone)]
pub(crate) enum Meaning<'a> {
    Local(Var<'a>),
    /// For a simple name, also the class around it that has the field as a member.
    Field(Rc<Field<'a>>, Option<ClassId>),
    /// Of an array.
    Length,
    Class(ClassId),
    /// A package, or a class that is not known.
    Package(String),
    /// With the variable that it means unless a class that is not known has a member of its name.
    Unsure(Option<Var<'a>>),
}

impl<'a> Meaning<'a> {
    /// The variable or field of the sources that it means, or most likely means.
    pub(crate) fn likely_variable(&self) -> Option<Var<'a>> {
        match self {
            Self::Local(variable) => Some(*variable),
            Self::Field(field, _) => field.declaration,
            Self::Unsure(likely) => *likely,
            Self::Length | Self::Class(_) | Self::Package(_) => None,
        }
    }
}

/// What a file imports under some name.
pub(super) enum Imported {
    /// From this class, which may not be known.
    Member(Option<ClassId>),
    Class(Option<ClassId>),
}

impl<'a> Resolver<'a> {
    pub(crate) fn written_type(&self, ty: view::Type<'a>) -> Type {
        let element = match (ty.name(), Ty::primitive(ty.name())) {
            (_, Some(primitive)) => Type::Primitive(primitive),
            ("void", _) => Type::Void,
            ("var", _) => return Type::Unsure,
            (name, _) => self.named_class(name, ty.qualifier(), ty.node()).map_or(Type::Reference, Type::Class),
        };
        element.nested(ty.rank())
    }

    /// The class that a dotted name means at a place.
    pub(super) fn named_class(
        &self,
        name: &'a str,
        qualifier: Option<view::Qualifier<'a>>,
        at: Node<'a>,
    ) -> Option<ClassId> {
        let mut parts = name.split('.');
        let first = match qualifier {
            Some(qualifier) => self.written_type(qualifier.ty()).class()?,
            None => match self.simple_class(parts.next()?, at) {
                Lookup::Found(class) => class,
                Lookup::Absent => return self.canonical_class(name),
                Lookup::Unsure => return None,
            },
        };
        parts.try_fold(first, |class, part| self.class_in(class, part).found())
    }

    /// The class with this name, which starts with its package.
    pub(super) fn canonical_class(&self, name: &'a str) -> Option<ClassId> {
        let ends = name.match_indices('.').map(|(at, _)| at).skip(1).chain([name.len()]);
        let (top, end) = ends
            .filter(|&end| name[..end].contains('.'))
            .find_map(|end| Some((*self.top_level.get(&name[..end])?, end)))?;
        name[end..].split('.').skip(1).try_fold(top, |class, part| self.class_in(class, part).found())
    }

    /// The class that a `new` names.
    pub(crate) fn instantiated(&self, new: view::New<'a>) -> Option<ClassId> {
        match new.target() {
            Some(outer) => self.class_in(self.type_of(outer.expr()).class()?, new.ty().name()).found(),
            None => self.written_type(new.ty()).class(),
        }
    }

    /// A type variable is unsure: it stands for a class, and which one is not known.
    fn simple_class(&self, name: &'a str, at: Node<'a>) -> Lookup<ClassId> {
        let has_type_variable = |declaration: Node<'a>| {
            let mut variables = declaration.views().flat_map(view::TypeParameters::type_parameters);
            variables.any(|variable| variable.name() == name)
        };
        let local_class = |last: Node<'a>| {
            let mut earlier = std::iter::successors(Some(last), |item| item.previous()).filter_map(TypeDecl::cast);
            self.class_of(earlier.find(|class| class.name() == name)?.node())
        };
        let is_local_name = self.local_class_names.contains(name);
        let mut inner = at;
        for outer in at.ancestors() {
            let in_header = matches!(
                inner.tag(),
                Tag::Superclass | Tag::Implement | Tag::Extend | Tag::Permit | Tag::TypeParameters | Tag::Annotation
            );
            let found = match (outer.tag(), self.class_of(outer)) {
                (Tag::Block | Tag::SwitchBlock, _) if is_local_name => local_class(inner).into(),
                (Tag::Constructor, _) if is_local_name && outer.child(Tag::Prologue).is_some() => Lookup::Unsure,
                (Tag::Method | Tag::Constructor, _) if has_type_variable(outer) => Lookup::Unsure,
                (Tag::Assertion, _)
                    if shape::is_about_next(outer) && shape::subject_of(outer).is_some_and(has_type_variable) =>
                {
                    Lookup::Unsure
                }
                (Tag::JavaClassFile, _) => {
                    self.file_types.get((outer.id(), name), Lookup::Unsure, || self.class_in_file(name, outer))
                }
                (_, Some(class)) if has_type_variable(outer) => {
                    self.declared_class(class, name).filter(|_| !in_header).map_or(Lookup::Unsure, Lookup::Found)
                }
                (_, Some(class)) if !in_header => self.class_in(class, name),
                _ => Lookup::Absent,
            };
            match found {
                Lookup::Absent => inner = outer,
                settled => return settled,
            }
        }
        Lookup::Absent
    }

    /// What the imports of a file that end in `last`, a name or `*`, bring.
    pub(super) fn imports(&self, file: Node<'a>, last: &'a str) -> impl Iterator<Item = Imported> {
        file.views::<view::Import<'a>>().filter(|import| !import.whole_module()).filter_map(move |import| {
            let holder = import.module().strip_suffix(last)?.strip_suffix('.')?;
            Some(match import.is_static() {
                true => Imported::Member(self.canonical_class(holder)),
                false => Imported::Class(self.canonical_class(if last == "*" { holder } else { import.module() })),
            })
        })
    }

    fn class_in_file(&self, name: &'a str, file: Node<'a>) -> Lookup<ClassId> {
        let in_package = |package: &str| {
            let qualified = if package.is_empty() { name.to_owned() } else { format!("{package}.{name}") };
            self.top_level.get(&qualified).copied()
        };
        let visible = |found: Lookup<ClassId>| match found {
            Lookup::Found(class)
                if self.is_accessible(class, self.visibility_of(class), None, file.first().unwrap_or(file))
                    == Answer::No =>
            {
                Lookup::Absent
            }
            other => other,
        };
        let static_member = |holder: Option<ClassId>| match visible(
            holder.map_or(Lookup::Unsure, |holder| self.class_in(holder, name)),
        ) {
            Lookup::Found(class) if self.is_inner(class) => Lookup::Absent,
            other => other,
        };
        let single = self.imports(file, name).map(|import| match import {
            Imported::Class(class) => class.map_or(Lookup::Unsure, Lookup::Found),
            Imported::Member(holder) => static_member(holder),
        });
        let on_demand = || {
            let members = self.imports(file, "*").map(|import| match import {
                Imported::Class(holder) => visible(holder.and_then(|holder| self.declared_class(holder, name)).into()),
                Imported::Member(holder) => static_member(holder).found().into(),
            });
            let packages = file.views::<view::Import<'a>>().filter_map(|import| import.module().strip_suffix(".*"));
            Lookup::among(
                members.chain(packages.chain(["java.lang"]).map(|package| visible(in_package(package).into()))),
            )
        };
        let own = || {
            file.views::<TypeDecl<'a>>()
                .find(|class| class.name() == name)
                .and_then(|class| self.class_of(class.node()))
        };
        Lookup::among(single)
            .or_else(|| own().or_else(|| in_package(shape::package_of(file))).into())
            .or_else(on_demand)
    }

    /// Whether an object of the class has one of the class around it.
    pub(crate) fn is_inner(&self, class: ClassId) -> bool {
        let Some(node) = self[class].node else { return false };
        let is_static = node.view().map_or(node.tag() != Tag::AnonymousClass, view::Class::is_static);
        let Some(member) = shape::member_of(node).filter(|_| !is_static) else { return false };
        let in_interface = member.id() == node.id() && node.parent().is_some_and(|outer| outer.tag() == Tag::Interface);
        !in_interface && !shape::is_static(member)
    }

    /// What a `var-ref`, `var-set`, `field-access` or `field-set` means.
    pub(crate) fn meaning(&self, name: Node<'a>) -> Meaning<'a> {
        self.meanings.get(name.id(), Meaning::Unsure(None), || match name.element() {
            Element::VarRef(simple) => {
                self.case_constant(simple).unwrap_or_else(|| self.simple_name(simple.name(), name))
            }
            Element::VarSet(simple) => self.simple_name(simple.name(), name),
            Element::FieldSet(access) => self.selected(access.owner(), access.field()),
            Element::FieldAccess(access) => match access.owner() {
                FieldAccessOwner::Expr(owner) => self.selected(owner, access.field()),
                FieldAccessOwner::Type(ty) => self.field_of(&self.written_type(ty), access.field()),
            },
            _ => Meaning::Unsure(None),
        })
    }

    /// The label of a `switch` on an enum names a constant of that enum, whatever else is in scope.
    fn case_constant(&self, label: view::VarRef<'a>) -> Option<Meaning<'a>> {
        let case = label.node().parent().filter(|case| case.tag() == Tag::Case)?;
        let selector = self.type_of(case.parent()?.parent()?.first()?.view()?);
        match selector.class() {
            Some(class) if self[class].is_enum() => Some(self.field_of(&selector, label.name())),
            _ => (!selector.is_sure()).then_some(Meaning::Unsure(None)),
        }
    }

    fn simple_name(&self, name: &'a str, at: Node<'a>) -> Meaning<'a> {
        let Some(file) = at.ancestors().find(|outer| outer.tag() == Tag::JavaClassFile) else {
            return Meaning::Unsure(None);
        };
        let local =
            self.bindings.get(file.id(), Rc::default(), || scopes::bind(file, self).into()).get(&at.id()).copied();
        // The classes between the name and the local come first.
        let home = local.and_then(|local| shape::class_of(local.variable.node())).map(Node::id);
        let classes =
            at.ancestors().take_while(|outer| Some(outer.id()) != home).filter_map(|outer| self.class_of(outer));
        let mut is_sure = true;
        let settle = |meaning: Meaning<'a>, is_sure: bool| {
            if is_sure { meaning } else { Meaning::Unsure(meaning.likely_variable()) }
        };
        for class in classes {
            let found = match self.field_in(class, name) {
                Lookup::Found(field) if field.declaration.is_some_and(|own| self.is_hidden_ghost(own.node(), at)) => {
                    self.inherited_field(class, name)
                }
                found => found,
            };
            match found {
                Lookup::Found(field) => return settle(Meaning::Field(field, Some(class)), is_sure),
                Lookup::Unsure => is_sure = false,
                Lookup::Absent => {}
            }
        }
        if let Some(local) = local {
            return settle(Meaning::Local(local.variable), is_sure && local.is_sure);
        }
        let imported = |last: &'a str| {
            Lookup::among(self.imports(file, last).map(|import| match import {
                Imported::Member(holder) => match holder.map_or(Lookup::Unsure, |holder| self.field_in(holder, name)) {
                    Lookup::Found(field) if !self.can_import_field(&field, at) => Lookup::Absent,
                    // The fields that are not listed of a class of the library are constants, with names in capitals.
                    Lookup::Unsure
                        if name.contains(char::is_lowercase)
                            && holder.is_some_and(|holder| self[holder].name == "java.lang.Math") =>
                    {
                        Lookup::Absent
                    }
                    found => found,
                },
                Imported::Class(_) => Lookup::Absent,
            }))
        };
        let meaning = match imported(name).or_else(|| imported("*")) {
            Lookup::Found(field) => Meaning::Field(field, None),
            Lookup::Absent if is_qualifier(at) => match self.simple_class(name, at) {
                Lookup::Found(class) => Meaning::Class(class),
                Lookup::Absent => Meaning::Package(name.to_owned()),
                Lookup::Unsure => Meaning::Unsure(None),
            },
            Lookup::Absent | Lookup::Unsure => Meaning::Unsure(None),
        };
        settle(meaning, is_sure)
    }

    fn selected(&self, owner: Expr<'a>, name: &'a str) -> Meaning<'a> {
        match self.meaning(owner.node()) {
            Meaning::Package(package) => {
                let name = format!("{package}.{name}");
                self.top_level.get(&name).map_or(Meaning::Package(name.clone()), |&class| Meaning::Class(class))
            }
            Meaning::Class(class) => match (self.field_in(class, name), self.class_in(class, name)) {
                (Lookup::Found(field), _) => Meaning::Field(field, None),
                (Lookup::Absent, Lookup::Found(member)) => Meaning::Class(member),
                _ => Meaning::Unsure(None),
            },
            Meaning::Local(_) | Meaning::Field(..) | Meaning::Length | Meaning::Unsure(_) => {
                self.field_of(&self.type_of(owner), name)
            }
        }
    }

    fn field_of(&self, owner: &Type, name: &'a str) -> Meaning<'a> {
        match owner.class().and_then(|class| self.field_in(class, name).found()) {
            Some(field) => Meaning::Field(field, None),
            None if owner.element().is_some() && name == "length" => Meaning::Length,
            None => Meaning::Unsure(None),
        }
    }
}

/// Whether a name stands before a dot, where it may be that of a class or a package.
fn is_qualifier(name: Node<'_>) -> bool {
    name.parent()
        .is_some_and(|outer| matches!(outer.tag(), Tag::FieldAccess | Tag::FieldSet | Tag::Target | Tag::MethodRef))
}
