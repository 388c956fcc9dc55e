//! Questions about a Java tree that its shape alone answers.

use std::iter::successors;

use itertools::Itertools;

use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Element, View};
use crate::ir::{Ir, Node, Tag};

/// Every source file of the document.
pub(crate) fn files(ir: &Ir) -> impl Iterator<Item = Node<'_>> {
    ir.root().all(Tag::JavaSourceProgram).flat_map(|program| program.all(Tag::JavaClassFile))
}

pub(crate) fn is_loop(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::Loop | Tag::DoLoop)
}

pub(crate) fn is_class(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::Class | Tag::Interface | Tag::Enum | Tag::Record | Tag::AnonymousClass)
}

/// Whether the node is a method or constructor with a body.
pub(crate) fn is_routine(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::Method | Tag::Constructor) && node.child(Tag::Block).is_some()
}

pub(crate) fn class_of(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|node| is_class(*node))
}

/// The member of the innermost class that holds `node`.
pub(crate) fn member_of(node: Node<'_>) -> Option<Node<'_>> {
    std::iter::once(node).chain(node.ancestors()).find(|node| node.parent().is_some_and(is_class))
}

/// The innermost lambda or member: what a `return` at `node` would leave.
pub(crate) fn owner_of(node: Node<'_>) -> Option<Node<'_>> {
    node.ancestors().find(|node| node.tag() == Tag::Lambda || node.parent().is_some_and(is_class))
}

pub(crate) fn is_static(member: Node<'_>) -> bool {
    match member.element() {
        Element::Field(field) => {
            field.is_static() || member.parent().is_some_and(|class| class.tag() == Tag::Interface)
        }
        Element::Method(method) => method.is_static(),
        _ => matches!(member.tag(), Tag::StaticInitializer | Tag::EnumConstant),
    }
}

/// Whether a method or constructor must leave its object's invariants true. A compact constructor ends before the fields
/// are set, and a private method may see them half done.
pub(crate) fn keeps_invariants(routine: Node<'_>) -> bool {
    let is_private = routine.view().and_then(view::Callable::visibility) == Some(view::Visibility::Private);
    !is_static(routine)
        && routine.child(Tag::FormalArguments).is_some()
        && (routine.tag() != Tag::Method || !is_private)
}

/// Whether code runs while the object of the constructor around it cannot yet be named.
pub(crate) fn is_before_object(node: Node<'_>) -> bool {
    node.ancestors().any(|outer| matches!(outer.tag(), Tag::ThisCall | Tag::SuperCall | Tag::Prologue))
}

/// The package of a file; empty if it has none.
pub(crate) fn package_of(file: Node<'_>) -> &str {
    file.views().next().map_or("", view::PackageDecl::name)
}

/// The names of the classes around and including `class`, joined by `separator`.
pub(crate) fn class_name(class: Node<'_>, separator: &str) -> String {
    let classes = std::iter::once(class).chain(class.ancestors()).filter(|node| is_class(*node));
    classes
        .map(|class| class.view().map_or("(anonymous)", view::TypeDecl::name))
        .collect_vec()
        .iter()
        .rev()
        .join(separator)
}

/// The name by which the JVM knows a member class.
pub(crate) fn binary_name(class: Node<'_>) -> String {
    let package = class.ancestors().find_map(|node| node.views::<view::PackageDecl<'_>>().next());
    package.map_or(String::new(), |package| format!("{}.", package.name())) + &class_name(class, "$")
}

/// The name of a member, with the JVM's words for those that have none.
pub(crate) fn member_name(member: Node<'_>) -> &str {
    member.view().map_or(if is_static(member) { "<clinit>" } else { "<init>" }, view::Callable::name)
}

/// The parameters of a method, constructor, lambda or quantifier, or the components of a record.
pub(crate) fn parameters(routine: Node<'_>) -> impl Iterator<Item = view::FormalArgument<'_>> {
    let is_compact = routine.tag() == Tag::Constructor && routine.child(Tag::FormalArguments).is_none();
    let list =
        if is_compact { routine.parent() } else { Some(routine) }.and_then(|node| node.child(Tag::FormalArguments));
    let is_receiver = |formal: &view::FormalArgument<'_>| formal.name() == "this" || formal.name().ends_with(".this");
    list.into_iter().flat_map(Node::views).filter(move |formal| !is_receiver(formal))
}

/// The fields with values, initializer blocks and enum constants of a class that are static, or that are not.
pub(crate) fn initializers(class: Node<'_>, are_static: bool) -> impl Iterator<Item = Node<'_>> {
    let is_code = |member: &Node<'_>| match member.view::<view::Field<'_>>() {
        Some(field) => field.initializer().is_some(),
        None => matches!(member.tag(), Tag::StaticInitializer | Tag::InstanceInitializer | Tag::EnumConstant),
    };
    class.children().filter(is_code).filter(move |member| is_static(*member) == are_static)
}

pub(crate) fn ordinal(constant: view::EnumConstant<'_>) -> usize {
    successors(constant.node().previous(), |node| node.previous())
        .filter(|node| node.tag() == Tag::EnumConstant)
        .count()
}

/// Whether an expression stands where only its effect counts.
pub(crate) fn is_statement(expression: Node<'_>) -> bool {
    expression.parent().is_some_and(|holder| match holder.tag() {
        Tag::Block | Tag::SwitchBlock | Tag::TrueCase | Tag::FalseCase => true,
        Tag::Loop | Tag::DoLoop | Tag::Init | Tag::Update => true,
        Tag::SwitchRule => holder.parent().is_some_and(|switch| switch.tag() == Tag::Switch),
        _ => false,
    })
}

pub(crate) fn arguments(call: Node<'_>) -> impl Iterator<Item = view::Expr<'_>> {
    call.child(Tag::Arguments).into_iter().flat_map(Node::views)
}

/// The expressions that give a `switch` its value.
pub(crate) fn results(switch: view::SwitchExpr<'_>) -> impl Iterator<Item = view::Expr<'_>> {
    let direct = switch.node().views::<view::SwitchRule<'_>>().filter_map(|rule| rule.body().node().view());
    direct.chain(jumps_to(switch.node(), Tag::Yield).filter_map(Node::view).map(view::Yield::expr))
}

/// The name that a `var-ref` or a `var-set` is.
pub(crate) fn simple_name(node: Node<'_>) -> Option<&str> {
    node.view().map(view::VarRef::name).or_else(|| node.view().map(view::VarSet::name))
}

pub(crate) fn is_dotted_name(node: Node<'_>) -> bool {
    node.subtree().all(|part| matches!(part.tag(), Tag::VarRef | Tag::FieldAccess))
}

/// Whether it is `super` or `C.super`.
pub(crate) fn is_super(expr: view::Expr<'_>) -> bool {
    matches!(expr, view::Expr::Super(_)) || matches!(expr, view::Expr::FieldAccess(access) if access.field() == "super")
}

pub(crate) fn unparenthesized(mut node: Node<'_>) -> Node<'_> {
    while let Some(inner) = node.first().filter(|_| node.tag() == Tag::Paren) {
        node = inner;
    }
    node
}

/// What an assignment, `++` or `--` changes.
pub(crate) fn changed_by(node: Node<'_>) -> Option<Node<'_>> {
    match node.tag() {
        Tag::AssignmentExpr => node.first()?.first(),
        Tag::UnaryExpr if node.view().is_some_and(|unary: view::UnaryExpr<'_>| unary.op().assigns()) => node.first(),
        _ => None,
    }
    .map(unparenthesized)
}

pub(crate) fn guard(looping: Node<'_>) -> Option<view::Expr<'_>> {
    looping.views().next().map(view::Test::expr)
}

pub(crate) fn loop_body(looping: Node<'_>) -> Option<Node<'_>> {
    looping.children().find(|part| !matches!(part.tag(), Tag::Init | Tag::Test | Tag::Iterable | Tag::Update))
}

pub(crate) fn is_remark(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::Comment | Tag::Assertion)
}

/// The labels, comments and assertions just before `node`, the nearest first.
pub(crate) fn preamble(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(node.previous(), |node| node.previous()).take_while(|node| is_remark(*node) || node.tag() == Tag::Label)
}

/// The labels of a statement, the nearest first.
pub(crate) fn labels(statement: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    preamble(statement).filter(|node| node.tag() == Tag::Label)
}

/// The assertions of one kind that are about a class, method or loop, in order.
pub(crate) fn claims(subject: Node<'_>, claim: Claim) -> Vec<view::Assertion<'_>> {
    let near = match claim {
        Claim::ClassInvariant => subject.children().collect_vec(),
        Claim::LoopPost => successors(subject.next(), |node| node.next()).take_while(|node| is_remark(*node)).collect(),
        _ => preamble(subject).collect_vec().into_iter().rev().collect(),
    };
    near.into_iter().filter(|node| Claim::of(*node) == Some(claim)).filter_map(Node::view).collect()
}

/// The method or loop after an assertion or label.
pub(crate) fn subject_of(node: Node<'_>) -> Option<Node<'_>> {
    successors(node.next(), |node| node.next()).find(|node| !is_remark(*node) && node.tag() != Tag::Label)
}

/// Whether a node is a claim about the method or loop that follows it.
pub(crate) fn is_about_next(node: Node<'_>) -> bool {
    match Claim::of(node) {
        Some(Claim::Requires | Claim::Ensures | Claim::Signals | Claim::Assignable) => {
            subject_of(node).is_some_and(|next| view::Callable::takes(next.tag()))
        }
        Some(Claim::LoopInvariant | Claim::Decreases) => subject_of(node).is_some_and(is_loop),
        Some(Claim::ClassInvariant | Claim::LoopPre | Claim::LoopPost | Claim::Assert | Claim::Assume) | None => false,
    }
}

pub(crate) fn is_written(assertion: view::Assertion<'_>) -> bool {
    assertion.status() == view::AssertionStatus::Written
}

pub(crate) fn is_proved(assertion: view::Assertion<'_>) -> bool {
    assertion.status() == view::AssertionStatus::Proved
}

/// The label that a `break` or `continue` names.
pub(crate) fn jump_label(jump: Node<'_>) -> Option<&str> {
    jump.view().and_then(view::Break::targetname).or_else(|| jump.view().and_then(view::Continue::targetname))
}

/// What a `break`, `continue`, `yield` or `return` leaves or repeats.
pub(crate) fn jump_target(jump: Node<'_>) -> Option<Node<'_>> {
    let mut around = jump.ancestors().take_while(|outer| outer.tag() != Tag::Lambda && !is_class(*outer));
    match (jump.tag(), jump_label(jump)) {
        (Tag::Return, _) => owner_of(jump),
        (Tag::Yield, _) => around.find(|node| node.tag() == Tag::SwitchExpr),
        (Tag::Break | Tag::Continue, Some(name)) => std::iter::once(jump)
            .chain(around)
            .find(|node| labels(*node).any(|label| label.view().map(view::Label::name) == Some(name))),
        (Tag::Break, None) => around.find(|node| is_loop(*node) || node.tag() == Tag::Switch),
        (Tag::Continue, None) => around.find(|node| is_loop(*node)),
        _ => None,
    }
}

/// The jumps of one kind to `target`.
pub(crate) fn jumps_to(target: Node<'_>, tag: Tag) -> impl Iterator<Item = Node<'_>> {
    target.subtree().filter(move |node| node.tag() == tag && jump_target(*node).map(Node::id) == Some(target.id()))
}

pub(crate) fn is_within(node: Node<'_>, outer: Node<'_>) -> bool {
    node.id() == outer.id() || node.ancestors().any(|around| around.id() == outer.id())
}
