//! What is named outside expressions, and by method references. Proofs need none of it, but a tool that renames does.

use std::rc::Rc;

use itertools::Itertools;

use super::{ClassId, Meaning, Method, Resolver, Type};
use crate::analysis::java::answer::Answer;
use crate::ir::Node;
use crate::ir::view::{self, Element, MethodRefOwner, View, Visibility};

impl<'a> Resolver<'a> {
    /// The class that a type, a clause of a header, an annotation or an import names.
    pub(crate) fn mentioned_class(&self, node: Node<'a>) -> Option<ClassId> {
        let named = |name, qualifier| self.named_class(name, qualifier, node);
        match node.element() {
            Element::Type(ty) => match node.parent().and_then(Node::view::<view::New<'a>>) {
                Some(new) => self.instantiated(new),
                None => named(ty.name(), ty.qualifier()),
            },
            Element::Superclass(ty) => named(ty.name(), ty.qualifier()),
            Element::Implement(ty) => named(ty.interface(), ty.qualifier()),
            Element::Extend(ty) => named(ty.interface(), ty.qualifier()),
            Element::Permit(ty) => named(ty.name(), ty.qualifier()),
            Element::Throws(ty) => named(ty.exception(), ty.qualifier()),
            Element::Annotation(annotation) => named(annotation.name(), None),
            Element::Import(import) => self.canonical_class(import.module()),
            _ => None,
        }
    }

    /// The method of a method reference, if it has no overloads: which of those is meant turns on the target type.
    pub(crate) fn referenced(&self, reference: view::MethodRef<'a>) -> Option<Rc<Method<'a>>> {
        let owner = match reference.owner() {
            MethodRefOwner::Type(ty) => self.written_type(ty),
            MethodRefOwner::Expr(owner) => match self.meaning(owner.node()) {
                Meaning::Class(class) => Type::Class(class),
                _ => self.type_of(owner),
            },
        };
        if reference.name() == "new" {
            return self.constructors(owner.class()?).iter().exactly_one().ok().cloned();
        }
        let overloads = self.methods_in(owner.class()?, reference.name());
        overloads.methods.into_iter().exactly_one().ok().filter(|_| !overloads.is_open)
    }

    /// The method that an `import static` names, if it has no overloads.
    pub(crate) fn imported(&self, import: view::Import<'a>) -> Option<Rc<Method<'a>>> {
        let (holder, name) = import.module().rsplit_once('.').filter(|_| import.is_static())?;
        let methods = self.methods_in(self.canonical_class(holder)?, name).methods;
        methods.into_iter().filter(|method| method.is_static).exactly_one().ok()
    }

    /// The methods of known supertypes that `method` overrides. A type variable among the parameters may be any class.
    pub(crate) fn overridden(&self, method: &Method<'a>) -> Vec<Rc<Method<'a>>> {
        let others = self.ancestors(method.owner).iter().filter(|&&class| class != method.owner);
        let namesakes = others.filter_map(|&class| self.members(class).methods.get(method.name)).flatten();
        let is_overridden = |other: &&Rc<Method<'a>>| {
            let in_package = self[other.owner].package == self[method.owner].package;
            let is_visible = other.visibility.map_or(in_package, |visibility| visibility != Visibility::Private);
            is_visible && !other.is_static && !method.is_static && method.has_parameters_of(other) != Answer::No
        };
        namesakes.filter(is_overridden).cloned().collect()
    }
}
