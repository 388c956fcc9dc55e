//! Whether a statement can complete normally (JLS 14.22).

use super::answer::Answer;
use super::shape;
use crate::ir::view::{Stmt, View};
use crate::ir::{Node, Tag, deeper};

/// `statement` may also be an arm of one. `is_true` says whether a loop's guard is the constant `true`.
pub(crate) fn completes(statement: Node<'_>, is_true: &dyn Fn(Node<'_>) -> Answer) -> Answer {
    let of = |node: Option<Node<'_>>| node.map_or(Answer::Yes, |node| deeper(|| completes(node, is_true)));
    let of_last = || of(statement.children().filter(|item| !shape::is_remark(*item)).last());
    let reached = |tag: Tag| {
        let passes = |jump: Node<'_>| {
            let around = std::iter::once(jump).chain(jump.ancestors()).take_while(|node| node.id() != statement.id());
            let left =
                around.filter(|node| node.tag() != Tag::Finally).filter_map(|node| node.parent()?.child(Tag::Finally));
            left.map(|last| of(last.first())).fold(Answer::Yes, Answer::min)
        };
        shape::jumps_to(statement, tag).map(passes).fold(Answer::No, Answer::max)
    };
    let ends = || shape::guard(statement).map_or(Answer::No, |guard| !is_true(guard.node()));
    let own = match statement.view() {
        None if matches!(
            statement.tag(),
            Tag::TrueCase | Tag::FalseCase | Tag::Catch | Tag::SwitchRule | Tag::SwitchBlock
        ) =>
        {
            of_last()
        }
        None | Some(Stmt::Expr(_) | Stmt::Assert(_)) => Answer::Yes,
        Some(Stmt::Return(_) | Stmt::Throw(_) | Stmt::Break(_) | Stmt::Continue(_) | Stmt::Yield(_)) => Answer::No,
        Some(Stmt::Block(_) | Stmt::Synchronized(_)) => of_last(),
        Some(Stmt::If(branch)) => of(Some(branch.true_case().node())).max(of(branch.false_case().map(View::node))),
        Some(Stmt::Loop(_)) if statement.child(Tag::Iterable).is_some() => Answer::Yes,
        Some(Stmt::Loop(_)) => ends(),
        Some(Stmt::DoLoop(looping)) => ends().min(of(looping.body().map(View::node)).max(reached(Tag::Continue))),
        Some(Stmt::Try(attempt)) => {
            let handled =
                attempt.catches().map(|arm| of(Some(arm.node()))).fold(of(Some(attempt.block().node())), Answer::max);
            handled.min(of(attempt.finally().map(|last| last.block().node())))
        }
        Some(Stmt::Switch(_)) if is_exhaustive(statement) => {
            let arms = statement.all(Tag::SwitchRule).chain(statement.all(Tag::SwitchBlock).last());
            arms.map(|arm| of(Some(arm))).max().unwrap_or(Answer::Yes)
        }
        Some(Stmt::Switch(_)) => Answer::Yes,
    };
    let can_be_left =
        shape::is_loop(statement) || statement.tag() == Tag::Switch || shape::labels(statement).next().is_some();
    if own < Answer::Yes && can_be_left { own.max(reached(Tag::Break)) } else { own }
}

pub(super) fn is_exhaustive(switch: Node<'_>) -> bool {
    let labels = switch.children().skip(1).flat_map(Node::children);
    let mut parts = labels
        .flat_map(|label| std::iter::once(label).chain(label.children().filter(move |_| label.tag() == Tag::Case)));
    parts.any(|part| matches!(part.tag(), Tag::DefaultCase | Tag::TypePattern | Tag::RecordPattern))
}
