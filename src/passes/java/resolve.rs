//! `resolve`: writes what the resolver is sure of into the tree, for filters and templates.
//!
//! Each declaration gets a symbol that is no other's, such as `p.A`, `p.A#f`, `p.A#m(int)` or `p.A#m(int)/x`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::analysis::java::resolve::{ClassId, Code, Field, Meaning, Method, Resolver};
use crate::analysis::java::shape;
use crate::diagnostic::Result;
use crate::ir::view::{self, Callable, Element, Expr, TypeDecl, Var, View};
use crate::ir::vocabulary;
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::job;

const WRITTEN: [Attr; 4] = [Attr::Declares, Attr::Overrides, Attr::RefersTo, Attr::HasType];

pub(crate) fn run(ir: &mut Ir) -> Result<()> {
    let symbols = Symbols::of(ir);
    let mut changes = Vec::new();
    for file in shape::files(ir) {
        job::go_on()?;
        for node in file.subtree() {
            let allowed = |name: &Attr| vocabulary::Element::of(node.tag()).values_of(*name).is_some();
            changes
                .extend(WRITTEN.into_iter().filter(allowed).map(|name| (node.id(), name, symbols.value(node, name))));
        }
    }
    drop(symbols);
    for (id, name, value) in changes {
        match value {
            Some(value) => ir.set(id, name, &value),
            None => ir.unset(id, name),
        }
    }
    Ok(())
}

struct Symbols<'a> {
    resolver: Resolver<'a>,
    declared: FxHashMap<NodeId, String>,
}

impl<'a> Symbols<'a> {
    fn of(ir: &'a Ir) -> Self {
        let mut symbols = Self { resolver: Resolver::new(ir), declared: FxHashMap::default() };
        let mut uses = FxHashMap::<String, usize>::default();
        for node in shape::files(ir).flat_map(Node::subtree) {
            let Some(symbol) = symbols.spell(node) else { continue };
            let count = uses.entry(symbol.clone()).or_default();
            *count += 1;
            symbols.declared.insert(node.id(), if *count > 1 { format!("{symbol}~{count}") } else { symbol });
        }
        symbols
    }

    /// The symbol of a declaration, once those around it have theirs.
    fn spell(&self, node: Node<'a>) -> Option<String> {
        let within = |separator: &str, name: &str| {
            let holders = node.ancestors().filter(|outer| shape::is_class(*outer) || Callable::takes(outer.tag()));
            let outer = holders.filter_map(|outer| self.declared.get(&outer.id())).next();
            format!("{}{separator}{name}", outer.map_or("", String::as_str))
        };
        let is_component = || node.ancestors().nth(1).is_some_and(|outer| outer.tag() == Tag::Record);
        if shape::is_class(node) {
            let name = node.view().map_or("(anonymous)", TypeDecl::name);
            return Some(match node.parent()? {
                outer if outer.tag() == Tag::JavaClassFile => self.resolver[self.resolver.class_of(node)?].name.clone(),
                outer => within(if shape::is_class(outer) { "." } else { "/" }, name),
            });
        }
        Some(match node.tag() {
            Tag::Method | Tag::Constructor => {
                let types = shape::parameters(node).map(|formal| self.parameter(Var::FormalArgument(formal))).join(",");
                let name = node.view().map_or("<init>", view::Method::name);
                within("#", &format!("{name}({types})"))
            }
            Tag::Field | Tag::EnumConstant => within("#", node.text(Attr::Name)),
            Tag::FormalArgument if is_component() => within("#", node.text(Attr::Name)),
            Tag::FormalArgument | Tag::LocalVariable | Tag::TypePattern | Tag::TypeParameter => {
                within("/", node.text(Attr::Name))
            }
            _ => return None,
        })
    }

    /// A type that is not known stays as it was written.
    fn parameter(&self, formal: Var<'a>) -> String {
        let known = self.resolver.describe(&self.resolver.type_of_variable(formal));
        known.replacen('?', formal.written_type().map_or("?", view::Type::name), 1)
    }

    fn value(&self, node: Node<'a>, name: Attr) -> Option<String> {
        match name {
            Attr::Declares => self.declared.get(&node.id()).cloned(),
            Attr::RefersTo => self.reference(node),
            Attr::Overrides => {
                let method = self.resolver.method_of(node.view::<Callable<'a>>()?)?;
                let others = self.resolver.overridden(&method).iter().map(|other| self.method(other)).join(" ");
                Some(others).filter(|others| !others.is_empty())
            }
            _ => {
                Some(self.resolver.type_of_target(node)).filter(|ty| ty.is_sure()).map(|ty| self.resolver.describe(&ty))
            }
        }
    }

    fn reference(&self, node: Node<'a>) -> Option<String> {
        let resolver = &self.resolver;
        let class = || resolver.mentioned_class(node).map(|class| self.class(class));
        match node.element() {
            Element::VarRef(_) | Element::VarSet(_) | Element::FieldAccess(_) | Element::FieldSet(_) => {
                match resolver.meaning(node) {
                    Meaning::Local(variable) => self.declared.get(&variable.node_id()).cloned(),
                    Meaning::Field(field, _) => Some(self.field(&field)),
                    Meaning::Class(class) => Some(self.class(class)),
                    Meaning::Length | Meaning::Package(_) | Meaning::Unsure(_) => None,
                }
            }
            _ if matches!(node.view(), Some(Expr::Send(_) | Expr::New(_))) => self.call(node),
            Element::ThisCall(_) | Element::SuperCall(_) => self.call(node),
            Element::MethodRef(reference) => resolver.referenced(reference).map(|method| self.method(&method)),
            Element::Import(import) => class().or_else(|| resolver.imported(import).map(|method| self.method(&method))),
            Element::Type(ty) if ty.primitive() => None,
            Element::Type(ty) => class().or_else(|| self.type_variable(ty)),
            _ => class(),
        }
    }

    fn call(&self, node: Node<'a>) -> Option<String> {
        self.resolver.call(node).map(|call| self.method(&call.method))
    }

    fn type_variable(&self, ty: view::Type<'a>) -> Option<String> {
        let lists = ty.node().ancestors().flat_map(Node::views::<view::TypeParameters<'a>>);
        let found = lists.flat_map(view::TypeParameters::type_parameters).find(|variable| variable.name() == ty.name());
        self.declared.get(&found?.node_id()).cloned()
    }

    fn class(&self, class: ClassId) -> String {
        let class = &self.resolver[class];
        class.node.and_then(|node| self.declared.get(&node.id())).unwrap_or(&class.name).clone()
    }

    fn field(&self, field: &Field<'a>) -> String {
        let declared = field.declaration.and_then(|variable| self.declared.get(&variable.node_id()));
        declared.cloned().unwrap_or_else(|| format!("{}#{}", self.class(field.owner), field.name))
    }

    fn method(&self, method: &Method<'a>) -> String {
        let name = match &method.code {
            Code::Written(callable) if let Some(symbol) = self.declared.get(&callable.node_id()) => {
                return symbol.clone();
            }
            Code::Accessor(component) => return self.field(component),
            Code::ImplicitConstructor => "<init>",
            Code::Written(_) | Code::Values | Code::Library(_) => method.name,
        };
        let types = method.parameters.iter().map(|parameter| self.resolver.describe(&parameter.ty)).join(",");
        format!("{}#{name}({})", self.class(method.owner), if method.takes_anything { "..." } else { &types })
    }
}
