//! What only an object's own methods can change: which fields, and which of the arrays and collections in them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::{ClassId, Code, Field, Meaning, Resolver, Type};
use super::shape;
use super::writes::{is_in_own_code, is_on_this, last_name};
use crate::ir::view::{self, BinaryOp, Expr, Var, View, Visibility};
use crate::ir::{Ir, Node, NodeId, Tag};

/// The classes of `java.util` that keep their elements to themselves, and ask them for no order.
pub(crate) const COLLECTIONS: [&str; 8] =
    ["ArrayList", "LinkedList", "Stack", "ArrayDeque", "HashSet", "HashMap", "LinkedHashSet", "LinkedHashMap"];
/// The methods of `Arrays` and `System` that neither keep an array nor change it.
const READERS: [&str; 6] = ["copyOf", "copyOfRange", "toString", "equals", "hashCode", "binarySearch"];
/// Those that change it, all of which the lowering knows.
const WRITERS: [&str; 3] = ["fill", "sort", "arraycopy"];
/// The methods of a collection that leave its size as it is, and give no view through which that could change.
const QUERIES: [&str; 13] = [
    "size",
    "isEmpty",
    "get",
    "getOrDefault",
    "contains",
    "containsKey",
    "containsValue",
    "indexOf",
    "peek",
    "toString",
    "toArray",
    "stream",
    "hashCode",
];

pub(crate) struct Privacy<'a, 'r> {
    resolver: &'r Resolver<'a>,
    /// Each name in the code, by its last word.
    names: FxHashMap<&'a str, Vec<Node<'a>>>,
    /// Each call and each reference to a method, by the method's name.
    calls: FxHashMap<&'a str, Vec<Node<'a>>>,
    /// No other code is in the packages of the sources, or extends their classes.
    is_whole: bool,
}

/// What has the value of an expression, past any parentheses, and the child of it that gives that value.
fn user(name: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    std::iter::once(name).chain(name.ancestors()).tuple_windows().find(|(_, outer)| outer.tag() != Tag::Paren)
}

/// The assignment, `++` or `--` that changes a variable or an element.
fn change_of(target: Node<'_>) -> Option<Node<'_>> {
    let mut around = target.ancestors().skip_while(|outer| matches!(outer.tag(), Tag::Paren | Tag::Lvalue));
    around.next().filter(|change| shape::changed_by(*change).is_some_and(|own| own.id() == target.id()))
}

fn without_casts(value: Node<'_>) -> Node<'_> {
    let inner = shape::unparenthesized(value);
    inner.view().map_or(inner, |cast: view::CastExpr<'_>| without_casts(cast.operand().node()))
}

/// Whether a call is on `this`, and is made by the code of `class` itself.
pub(crate) fn is_call_on_this(call: Node<'_>, class: Node<'_>) -> bool {
    let is_on_this = |own: view::Send<'_>| own.target().is_none_or(|target| target.expr().node().tag() == Tag::This);
    call.view().is_some_and(is_on_this) && is_in_own_code(call, class)
}

/// How a name uses the array or collection that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Reads,
    /// It changes what is inside, or gives the variable another.
    Writes,
    /// Other code may get hold of it.
    Shares,
}

impl<'a, 'r> Privacy<'a, 'r> {
    pub(crate) fn new(ir: &'a Ir, resolver: &'r Resolver<'a>, is_whole: bool) -> Self {
        let mut privacy = Self { resolver, names: FxHashMap::default(), calls: FxHashMap::default(), is_whole };
        let mut waiting = shape::files(ir).collect_vec();
        while let Some(node) = waiting.pop() {
            waiting.extend(node.children().filter(|inner| inner.tag() != Tag::Assertion));
            let message = node.view().map(view::Send::message).or(node.view().map(view::MethodRef::name));
            message.into_iter().for_each(|message| privacy.calls.entry(message).or_default().push(node));
            last_name(node).into_iter().for_each(|name| privacy.names.entry(name).or_default().push(node));
        }
        privacy
    }

    /// The names that mean a variable, or may.
    pub(crate) fn uses(&self, variable: Var<'a>) -> impl Iterator<Item = Node<'a>> {
        let may_mean = move |name: &Node<'a>| match self.resolver.meaning(*name) {
            Meaning::Unsure(_) | Meaning::Package(_) if matches!(variable, Var::Field(_)) => {
                self.can_see(*name, variable)
            }
            meaning => meaning.likely_variable().is_some_and(|own| own.node_id() == variable.node_id()),
        };
        self.names.get(variable.name()).into_iter().flatten().copied().filter(may_mean)
    }

    fn can_see(&self, name: Node<'a>, variable: Var<'a>) -> bool {
        let is_private = matches!(variable, Var::Field(own) if own.visibility() == Some(Visibility::Private));
        !is_private || name.place().source == variable.node().place().source
    }

    /// The calls and references that may be of a method of this name.
    pub(crate) fn calls_of(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.calls.get(name).into_iter().flatten().copied()
    }

    pub(crate) fn writes(&self, variable: Var<'a>) -> impl Iterator<Item = Node<'a>> {
        self.uses(variable).filter(|name| change_of(*name).is_some())
    }

    /// Whether code that is not in the sources cannot name a field.
    fn is_hidden(&self, field: &Field<'a>) -> bool {
        let Some(Var::Field(own)) = field.declaration else { return false };
        let class = self.resolver[field.owner].node.and_then(Node::view::<view::Class<'a>>);
        let is_inside = class.is_some_and(|class| class.visibility() != Some(Visibility::Public));
        match own.visibility() {
            Some(Visibility::Private) => true,
            Some(Visibility::Public) => self.is_whole && is_inside && self.resolver.is_leaf(field.owner),
            Some(Visibility::Protected) | None => self.is_whole,
        }
    }

    /// Whether a name is sure to be that of the field of `this`, in the code of the field's own class.
    fn is_own(&self, name: Node<'a>, field: &Field<'a>) -> bool {
        let is_sure = matches!(self.resolver.meaning(name), Meaning::Field(..));
        is_sure && self.resolver[field.owner].node.is_some_and(|class| is_on_this(name, class))
    }

    /// Why code other than the methods of its own object may assign a field.
    pub(crate) fn exposure(&self, field: &Field<'a>) -> Option<String> {
        let name = field.name;
        let Some(variable @ Var::Field(own)) = field.declaration else { return None };
        if own.transient() {
            Some(format!("deserialization does not set `{name}`"))
        } else if field.is_final {
            None
        } else if field.is_static || !self.is_hidden(field) {
            Some(format!("code of other classes may assign `{name}`"))
        } else {
            let write = self.writes(variable).find(|write| !self.is_own(*write, field))?;
            Some(format!("`{name}` is assigned from outside its object, at {}", write.place()))
        }
    }

    /// Whether only the making of its object assigns a field.
    pub(crate) fn is_steady(&self, field: &Field<'a>) -> bool {
        let is_in_making = |write: Node<'a>| shape::member_of(write).is_some_and(|member| member.tag() != Tag::Method);
        let Some(variable @ Var::Field(_)) = field.declaration else { return false };
        !field.is_static && self.exposure(field).is_none() && self.writes(variable).all(is_in_making)
    }

    /// All that a variable is ever given but null, with no casts. `None` if some other code may give it more.
    fn values(&self, variable: Var<'a>) -> Option<Vec<Node<'a>>> {
        let field = self.resolver.field_of_declaration(variable);
        let is_open = field.is_some_and(|field| !field.is_final && !self.is_hidden(&field));
        let is_declared = match variable {
            Var::Field(_) => !is_open,
            Var::LocalVariable(local) => local.initializer().is_some(),
            _ => false,
        };
        let assigned = self.writes(variable).filter_map(change_of).filter_map(Node::last);
        let all = variable.initializer().map(View::node).into_iter().chain(assigned).map(without_casts);
        is_declared.then(|| all.filter(|value| value.tag() != Tag::LiteralNull).collect())
    }

    /// The variable of the sources that an expression surely names.
    pub(crate) fn variable(&self, name: Node<'a>) -> Option<Var<'a>> {
        match self.resolver.meaning(shape::unparenthesized(name)) {
            Meaning::Unsure(_) => None,
            meaning => meaning.likely_variable(),
        }
    }

    fn is_new_collection(&self, value: Node<'a>) -> bool {
        let ty = value.view::<view::New<'a>>().map(|new| self.resolver.type_of(Expr::New(new)));
        ty.is_some_and(|ty| COLLECTIONS.iter().any(|class| self.resolver.is_library(&ty, class)))
    }

    /// Whether a variable holds nothing but objects of just one of the [`COLLECTIONS`].
    pub(crate) fn holds_plain_collections(&self, variable: Var<'a>) -> bool {
        self.values(variable).is_some_and(|all| !all.is_empty() && all.iter().all(|own| self.is_new_collection(*own)))
    }

    /// The name of the method of `Arrays` or `System` that a node calls.
    fn array_function(&self, call: Node<'a>) -> Option<&'a str> {
        let method = self.resolver.call(Some(call).filter(|call| call.tag() == Tag::Send)?)?.method;
        matches!(&*self.resolver[method.owner].name, "java.util.Arrays" | "java.lang.System").then_some(method.name)
    }

    /// The array that a call copies.
    fn original(&self, copy: Node<'a>) -> Option<Expr<'a>> {
        let call = copy.view::<view::Send<'a>>()?;
        let is_array = |source: &Expr<'a>| self.resolver.type_of(*source).element().is_some();
        match self.array_function(copy) {
            Some("copyOf" | "copyOfRange") => shape::arguments(copy).next(),
            _ => call.target().map(view::Target::expr).filter(|own| call.message() == "clone" && is_array(own)),
        }
    }

    /// Whether an array in a variable takes every value that javac lets be stored in it.
    pub(crate) fn takes_all(&self, variable: Var<'a>) -> bool {
        let declared = self.resolver.type_of_variable(variable);
        let is_exact = |ty: &Type| {
            ty.is_sure() && *ty == declared || ty.element().is_some_and(|own| self.resolver.is_library(own, "Object"))
        };
        let is_made_exact = |value: Node<'a>, holder: Var<'a>| match value.view::<Expr<'a>>() {
            Some(made @ Expr::NewArray(_)) => is_exact(&self.resolver.type_of(made)),
            Some(_) => {
                let original = self.original(value).and_then(|original| self.variable(original.node()));
                original.is_some_and(|original| original.node_id() == variable.node_id())
            }
            None => is_exact(&self.resolver.type_of_variable(holder)),
        };
        let is_given_exact = |value: Node<'a>| match self.variable(value) {
            Some(local @ Var::LocalVariable(_)) => {
                self.values(local).is_some_and(|all| all.into_iter().all(|own| is_made_exact(own, local)))
            }
            _ => is_made_exact(value, variable),
        };
        self.values(variable).is_some_and(|all| all.into_iter().all(is_given_exact))
    }

    /// `is_known` says whether the lowering knows what a call of a collection's method does.
    pub(crate) fn use_of(&self, name: Node<'a>, is_known: &dyn Fn(view::Send<'a>) -> bool) -> Use {
        let Some((_, user)) = user(name) else { return Use::Shares };
        let call = user.parent().and_then(Node::view::<view::Send<'a>>);
        let is_comparison = |test: view::BinaryExpr<'a>| matches!(test.op(), BinaryOp::Eq | BinaryOp::Ne);
        match (user.tag(), call) {
            (Tag::Lvalue, _) if user.parent().is_some_and(shape::is_statement) => Use::Writes,
            (Tag::Base, _) if user.parent().and_then(change_of).is_some() => Use::Writes,
            (Tag::Base | Tag::FieldAccess | Tag::Iterable, _) => Use::Reads,
            (Tag::BinaryExpr, _) if user.view().is_some_and(is_comparison) => Use::Reads,
            (Tag::Target, Some(call)) if call.message() == "clone" || QUERIES.contains(&call.message()) => Use::Reads,
            (Tag::Target, Some(call)) if is_known(call) => Use::Writes,
            (Tag::Arguments, Some(call)) => {
                let is_array = name.view().is_some_and(|own| self.resolver.type_of(own).element().is_some());
                let is_first = user.first().is_some_and(|first| shape::is_within(name, first));
                match self.array_function(call.node()).filter(|_| is_array) {
                    Some(function) if READERS.contains(&function) => Use::Reads,
                    Some("arraycopy") if is_first => Use::Reads,
                    // What `fill` stores may be the array itself.
                    Some("fill") if !is_first => Use::Shares,
                    Some(function) if WRITERS.contains(&function) => Use::Writes,
                    _ => Use::Shares,
                }
            }
            _ => Use::Shares,
        }
    }

    /// Why code other than the methods of its own object may change the array or the collection in a field.
    pub(crate) fn sharing(&self, field: &Field<'a>, is_known: &dyn Fn(view::Send<'a>) -> bool) -> Option<String> {
        let name = field.name;
        let shared = |at: Node<'a>| format!("other code may share the contents of `{name}`, from {}", at.place());
        let variable = field.declaration.filter(|_| self.is_hidden(field) && !field.is_static);
        let Some((variable, values)) = variable.and_then(|own| Some((own, self.values(own)?))) else {
            return Some(format!("code of other classes may change the contents of `{name}`"));
        };
        let is_new = |value: Node<'a>| {
            matches!(value.tag(), Tag::NewArray | Tag::ArrayInitializer)
                || self.original(value).is_some()
                || self.is_new_collection(value)
        };
        // A local variable may hold it until it is ready.
        let is_handed_over = |value: Node<'a>| {
            let Some(local @ Var::LocalVariable(_)) = self.variable(value) else { return false };
            let stays = |other: Node<'a>| {
                let is_near = shape::owner_of(other).map(Node::id) == shape::owner_of(local.node()).map(Node::id);
                is_near && (other.id() == value.id() || self.use_of(other, is_known) != Use::Shares)
            };
            self.values(local).is_some_and(|all| all.into_iter().all(is_new)) && self.uses(local).all(stays)
        };
        let is_foreign = |at: &Node<'a>| match self.use_of(*at, is_known) {
            Use::Reads => false,
            Use::Writes => !self.is_own(*at, field),
            Use::Shares => true,
        };
        let borrowed = values.into_iter().find(|value| !is_new(*value) && !is_handed_over(*value));
        borrowed.or_else(|| self.uses(variable).find(is_foreign)).or_else(|| self.cloning(field.owner)).map(shared)
    }

    /// Where a shallow copy of an object may be made.
    fn cloning(&self, class: ClassId) -> Option<Node<'a>> {
        let resolver = self.resolver;
        let is_related =
            |other: ClassId| resolver.ancestors(class).contains(&other) || resolver.ancestors(other).contains(&class);
        let may_copy =
            |call: &Node<'a>| self.original(*call).is_none() && resolver.class_around(*call).is_some_and(is_related);
        let has_unknown = resolver.superclasses(class).any(|own| resolver.supertypes(own).has_unknown_class);
        self.calls_of("clone").find(may_copy).or(resolver[class].node.filter(|_| has_unknown))
    }

    /// Whether no other code can get hold of an object before the constructor of `class` has ended.
    pub(crate) fn is_made_unseen(&self, class: ClassId) -> bool {
        let resolver = self.resolver;
        let mut waiting = Vec::new();
        for owner in resolver.superclasses(class) {
            let is_silent = ["Object", "Enum", "Record"].iter().any(|name| owner == resolver.library(name))
                || resolver.ancestors(owner).contains(&resolver.library("Throwable")) && !resolver.hooks_exceptions;
            match resolver[owner].node {
                _ if resolver.supertypes(owner).has_unknown_class => return false,
                Some(node) => waiting.extend(shape::initializers(node, false).chain(node.all(Tag::Constructor))),
                None if is_silent => {}
                None => return false,
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(code) = waiting.pop() {
            for node in code.subtree().filter(|node| node.enclosing::<view::Assertion<'a>>().is_none()) {
                let Some(callees) = self.run_on_this(node) else { return false };
                waiting.extend(callees.into_iter().filter(|callee| seen.insert(callee.id())));
            }
        }
        true
    }

    /// The methods that one node calls on `this`, or `None` if it may hand `this` on.
    fn run_on_this(&self, node: Node<'a>) -> Option<Vec<Node<'a>>> {
        let resolver = self.resolver;
        let is_this = |expr: Expr<'a>| matches!(expr, Expr::This(_)) || shape::is_super(expr);
        let is_kept = match node.view::<Expr<'a>>() {
            Some(Expr::This(_) | Expr::Super(_)) => {
                node.parent().is_some_and(|user| matches!(user.tag(), Tag::FieldAccess | Tag::FieldSet | Tag::Target))
                    && node.parent().and_then(Node::parent).is_none_or(|outer| outer.tag() != Tag::New)
            }
            Some(Expr::FieldAccess(access)) => !matches!(access.field(), "this" | "super"),
            Some(Expr::Lambda(_) | Expr::MethodRef(_)) => false,
            Some(Expr::New(new)) => {
                new.anonymous_class().is_none() && resolver.instantiated(new).is_none_or(|own| !resolver.is_inner(own))
            }
            Some(Expr::Send(send)) if send.target().map(view::Target::expr).is_none_or(is_this) => {
                let call = resolver.call(node)?;
                let is_direct = call.method.is_static || send.target().is_some_and(|own| shape::is_super(own.expr()));
                let targets = if is_direct { vec![(call.method, Vec::new())] } else { resolver.targets(&call)? };
                let on_this = targets.into_iter().filter(|(method, _)| !method.is_static);
                let body = |code: &Code<'a>| match code {
                    Code::Written(own) if shape::is_routine(own.node()) => Some(own.node()),
                    _ => None,
                };
                return on_this.map(|(method, _)| body(&method.code)).collect();
            }
            _ => true,
        };
        is_kept.then(Vec::new)
    }

    /// Whether some class of the sources may be a collection, so that a call on a `List` may run its code.
    pub(crate) fn has_own_collections(&self, ir: &'a Ir) -> bool {
        const WORDS: [&str; 8] = ["List", "Set", "Map", "Collection", "Queue", "Deque", "Vector", "Stack"];
        let may_be_one = |file: Node<'a>, node: Node<'a>| {
            let name = match node.element() {
                view::Element::Superclass(ty) => ty.name(),
                view::Element::Implement(ty) => ty.interface(),
                view::Element::Extend(ty) => ty.interface(),
                view::Element::New(new) if new.anonymous_class().is_some() => new.ty().name(),
                _ => return false,
            };
            let mention = node.view().map_or(node, |new: view::New<'a>| new.ty().node());
            let known = self.resolver.mentioned_class(mention);
            let first = name.split('.').next().unwrap_or(name);
            let may_give = |import: &&str| import.ends_with(".*") || import.rsplit('.').next() == Some(first);
            let mut imports = file.views().map(view::Import::module).filter(may_give);
            let is_of_jdk =
                first == "java" || first.starts_with(char::is_uppercase) && imports.all(|own| own.starts_with("java."));
            let is_named_so = WORDS.iter().any(|word| name.ends_with(word));
            known.map_or(is_named_so || !is_of_jdk, |class| is_named_so && self.resolver[class].node.is_none())
        };
        shape::files(ir).any(|file| file.subtree().any(|node| may_be_one(file, node)))
    }

    /// The members of a class that hold one of some `writes`, or call a private method that does.
    pub(crate) fn writers(&self, class: Node<'a>, writes: impl Iterator<Item = Node<'a>>) -> FxHashSet<NodeId> {
        let mut writers = FxHashSet::default();
        let mut waiting = writes.collect_vec();
        while let Some(write) = waiting.pop() {
            let member = shape::member_of(write).filter(|_| is_in_own_code(write, class));
            let Some(method) = member.filter(|own| writers.insert(own.id())).and_then(Node::view::<view::Method<'a>>)
            else {
                continue;
            };
            waiting.extend(self.calls_of(method.name()).filter(|_| method.visibility() == Some(Visibility::Private)));
        }
        writers
    }
}
