//! Questions about a Java tree that its shape alone answers.

use std::iter::successors;

use itertools::Itertools;

use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, View};
use crate::ir::{Attr, Ir, Node, Tag};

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
    let is_constant = member.tag() == Tag::Field && member.parent().is_some_and(|class| class.tag() == Tag::Interface);
    member.flag(Attr::Static) || is_constant || matches!(member.tag(), Tag::StaticInitializer | Tag::EnumConstant)
}

/// The names of the classes around and including `class`, joined by `separator`.
pub(crate) fn class_name(class: Node<'_>, separator: &str) -> String {
    let classes = std::iter::once(class).chain(class.ancestors()).filter(|node| is_class(*node));
    classes.map(|class| class.attr(Attr::Name).unwrap_or("(anonymous)")).collect_vec().iter().rev().join(separator)
}

/// The name by which the JVM knows a member class.
pub(crate) fn binary_name(class: Node<'_>) -> String {
    let package = class.ancestors().find_map(|node| node.child(Tag::PackageDecl));
    package.map_or(String::new(), |package| format!("{}.", package.text(Attr::Name))) + &class_name(class, "$")
}

/// The name of a member, with the JVM's words for those that have none.
pub(crate) fn member_name(member: Node<'_>) -> &str {
    match member.tag() {
        Tag::Method | Tag::Constructor => member.text(Attr::Name),
        _ if is_static(member) => "<clinit>",
        _ => "<init>",
    }
}

pub(crate) fn parameters(routine: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_compact = routine.tag() == Tag::Constructor && routine.child(Tag::FormalArguments).is_none();
    let list =
        if is_compact { routine.parent() } else { Some(routine) }.and_then(|node| node.child(Tag::FormalArguments));
    list.into_iter().flat_map(|list| list.all(Tag::FormalArgument)).filter(|formal| formal.text(Attr::Name) != "this")
}

/// The parameters of a method, constructor, lambda or quantifier, or the components of a record.
pub(crate) fn formals(routine: Node<'_>) -> impl Iterator<Item = view::FormalArgument<'_>> {
    parameters(routine).filter_map(view::FormalArgument::cast)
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

/// The value that a field or local variable is declared with.
pub(crate) fn initializer(variable: Node<'_>) -> Option<Node<'_>> {
    variable.last().filter(|last| matches!(variable.tag(), Tag::Field | Tag::LocalVariable) && last.tag() != Tag::Type)
}

pub(crate) fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    let list = call.child(Tag::Arguments).into_iter().flat_map(Node::children);
    list.filter(|argument| argument.tag() != Tag::Comment).collect()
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
        Tag::UnaryExpr if matches!(node.text(Attr::Op), "++" | "--") => node.first(),
        _ => None,
    }
    .map(unparenthesized)
}

pub(crate) fn guard(looping: Node<'_>) -> Option<Node<'_>> {
    looping.child(Tag::Test)?.first()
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
pub(crate) fn claims(subject: Node<'_>, claim: Claim) -> Vec<Node<'_>> {
    let near = match claim {
        Claim::ClassInvariant => subject.children().collect_vec(),
        Claim::LoopPost => successors(subject.next(), |node| node.next()).take_while(|node| is_remark(*node)).collect(),
        _ => preamble(subject).collect_vec().into_iter().rev().collect(),
    };
    near.into_iter().filter(|node| Claim::of(*node) == Some(claim)).collect()
}

/// The method or loop after an assertion or label.
pub(crate) fn subject_of(node: Node<'_>) -> Option<Node<'_>> {
    successors(node.next(), |node| node.next()).find(|node| !is_remark(*node) && node.tag() != Tag::Label)
}

pub(crate) fn is_written(assertion: Node<'_>) -> bool {
    assertion.text(Attr::Status) == "written"
}

/// What a `break`, `continue`, `yield` or `return` leaves or repeats.
pub(crate) fn jump_target(jump: Node<'_>) -> Option<Node<'_>> {
    let mut around = jump.ancestors().take_while(|outer| outer.tag() != Tag::Lambda && !is_class(*outer));
    match (jump.tag(), jump.attr(Attr::Targetname)) {
        (Tag::Return, _) => owner_of(jump),
        (Tag::Yield, _) => around.find(|node| node.tag() == Tag::SwitchExpr),
        (Tag::Break | Tag::Continue, Some(name)) => {
            std::iter::once(jump).chain(around).find(|node| labels(*node).any(|label| label.text(Attr::Name) == name))
        }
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

/// The operands of the `&&` at the top of an expression.
pub(crate) fn conjuncts(expression: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    let mut stack = vec![expression];
    while let Some(node) = stack.pop().map(unparenthesized) {
        match node.attr(Attr::Op) {
            Some("&&") => stack.extend(node.last().into_iter().chain(node.first())),
            _ => found.push(node),
        }
    }
    found
}

/// One end of a range of integers: an expression, and what to add to it to reach the nearest value inside.
pub(crate) type End<'a> = (Node<'a>, i64);

/// The lower and the upper ends that `conditions` give the variable `name`.
pub(crate) fn ends<'a>(name: &str, conditions: &[Node<'a>]) -> [Vec<End<'a>>; 2] {
    let mut ends = [Vec::new(), Vec::new()];
    for condition in conditions.iter().filter(|condition| condition.tag() == Tag::BinaryExpr) {
        let op = condition.text(Attr::Op);
        let sides = condition.children().map(unparenthesized).collect_vec();
        for own in
            [0, 1].into_iter().filter(|&own| sides[own].tag() == Tag::VarRef && sides[own].text(Attr::Name) == name)
        {
            let other = sides[1 - own];
            let strict = i64::from(op.len() == 1);
            match op {
                "==" => ends.iter_mut().for_each(|end| end.push((other, 0))),
                "<" | "<=" | ">" | ">=" if op.starts_with('<') == (own == 0) => ends[1].push((other, -strict)),
                "<" | "<=" | ">" | ">=" => ends[0].push((other, strict)),
                _ => {}
            }
        }
    }
    ends
}

/// For each variable of a quantifier, ends outside which its body does not matter. They name only earlier variables.
pub(crate) fn quantifier_ends(quantifier: Node<'_>) -> Option<Vec<[End<'_>; 2]>> {
    let names = parameters(quantifier).map(|formal| formal.text(Attr::Name)).collect_vec();
    let first = unparenthesized(quantifier.first()?.next()?);
    let range = match quantifier.text(Attr::Op) {
        _ if quantifier.children().count() == 3 => first,
        "forall" => first.first().filter(|_| first.attr(Attr::Op) == Some("==>"))?,
        _ => first,
    };
    let conditions = conjuncts(range);
    let end = |index: usize, side: usize| {
        let is_later = |node: Node<'_>| node.tag() == Tag::VarRef && names[index..].contains(&node.text(Attr::Name));
        // In `0 <= i && i < j && j < n`, the end of `j` is one of `i` too.
        let mut name = names[index];
        for _ in &names {
            let found = &ends(name, &conditions)[side];
            if let Some(end) = found.iter().find(|end| !end.0.subtree().any(is_later)) {
                return Some(*end);
            }
            name = found.iter().find(|end| is_later(end.0))?.0.text(Attr::Name);
        }
        None
    };
    (0..names.len()).map(|index| Some([end(index, 0)?, end(index, 1)?])).collect()
}
