//! The parts of an object that a probe can read without running any code of the program.

use super::Watched;
use crate::analysis::java::resolve::{Constant, Resolver};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::view::{self, Var, View, Visibility};
use crate::ir::{Node, Tag};

const MOST_FIELDS: usize = 6;
/// Those of `java.util` that have a `size()`.
const COLLECTIONS: [&str; 20] = [
    "ArrayDeque",
    "ArrayList",
    "Collection",
    "Deque",
    "EnumMap",
    "HashMap",
    "HashSet",
    "LinkedHashMap",
    "LinkedHashSet",
    "LinkedList",
    "List",
    "Map",
    "NavigableMap",
    "PriorityQueue",
    "Queue",
    "Set",
    "SortedMap",
    "Stack",
    "TreeMap",
    "Vector",
];

fn part(whole: &Watched, member: &str, ty: Ty) -> Watched {
    Watched { name: format!("{}.{member}", whole.name), code: format!("{}.{member}", whole.code), ty, ..whole.clone() }
}

pub(super) fn is_text<'a>(written: Option<view::Type<'a>>, resolver: &Resolver<'a>) -> bool {
    written.is_some_and(|written| resolver.written_type(written) == resolver.string())
}

fn is_collection<'a>(written: view::Type<'a>, resolver: &Resolver<'a>) -> bool {
    let name = written.name();
    let is_of_sources = resolver.written_type(written).class().is_some_and(|class| resolver[class].node.is_some());
    let file = written.node().ancestors().find(|outer| outer.tag() == Tag::JavaClassFile);
    let imports = || file.into_iter().flat_map(Node::views).map(view::Import::module);
    let single = imports().find(|import| import.rsplit_once('.').is_some_and(|(_, last)| last == name));
    let simple = match single {
        Some(import) => import.strip_prefix("java.util."),
        None if imports().any(|import| import == "java.util.*") && !name.contains('.') => Some(name),
        None => name.strip_prefix("java.util."),
    };
    !is_of_sources && simple.is_some_and(|simple| COLLECTIONS.contains(&simple))
}

/// The length of a text or the size of a collection.
pub(super) fn count<'a>(whole: &Watched, written: Option<view::Type<'a>>, resolver: &Resolver<'a>) -> Option<Watched> {
    let written = written.filter(|_| matches!(whole.ty, Ty::Class(_)))?;
    let ty = resolver.written_type(written);
    if ty == resolver.string() {
        return Some(part(whole, "length()", Ty::Int));
    }
    let is_builder = resolver.is_library(&ty, "StringBuilder");
    let member = if is_builder { "length()" } else { is_collection(written, resolver).then_some("size()")? };
    Some(Watched { steady: false, input: false, ..part(whole, member, Ty::Int) })
}

/// The fields that an object's class declares, as far as they are `wanted` and the code `at` may read them.
pub(super) fn fields<'a>(
    whole: &Watched,
    written: Option<view::Type<'a>>,
    at: Node<'a>,
    resolver: &Resolver<'a>,
    wanted: &dyn Fn(&str) -> bool,
) -> Vec<Watched> {
    let class = written.filter(|_| matches!(whole.ty, Ty::Class(_))).and_then(|ty| resolver.written_type(ty).class());
    let Some(class) = class.and_then(|class| resolver[class].node) else { return Vec::new() };
    let top =
        |node: Node<'a>| std::iter::once(node).chain(node.ancestors()).filter(|outer| shape::is_class(*outer)).last();
    let package = |node: Node<'a>| top(node).and_then(Node::parent).map(shape::package_of);
    let is_readable = |field: &view::Field<'a>| match field.visibility() {
        Some(Visibility::Public) => true,
        Some(Visibility::Private) => top(class).map(Node::id) == top(at).map(Node::id),
        Some(Visibility::Protected) | None => package(class) == package(at),
    };
    let varies = |field: &view::Field<'a>| {
        !shape::is_static(field.node()) && resolver.constant_variable(Var::Field(*field)) == Constant::No
    };
    let own = class.views().filter(varies).filter(is_readable).filter(|field| wanted(field.name()));
    own.filter_map(|field| Some(part(whole, field.name(), Ty::declared(Var::Field(field))?)))
        .take(MOST_FIELDS)
        .collect()
}
