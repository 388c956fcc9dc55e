//! Says which transitions an event takes: SCXML's `selectTransitions` and `removeConflictingTransitions`, as
//! conditions on the state.
//!
//! Each innermost active state looks for a cell that answers, in itself and then outwards. States that are never active
//! together share a *lane*, so a machine with no parallel state has one.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::design::Design;
use super::handlers::{Handler, Reaction, Transition};
use super::tree::{Kind, Tree};
use super::{assign, when};
use crate::diagnostic::{Place, Result, fail};
use crate::model::{Expr, Stmt, VarId};

/// Each way in which the open choices of the regions can fall is a step of its own.
const MOST_VARIANTS: usize = 256;

/// A reaction that a lane may come to.
#[derive(Clone)]
pub(super) struct Pick<'h, 'a> {
    pub(super) condition: Expr,
    pub(super) handler: &'h Handler<'a>,
    pub(super) reaction: &'h Reaction<'a>,
}

pub(super) struct Lane<'h, 'a> {
    pub(super) picks: Vec<Pick<'h, 'a>>,
    /// The lane is active, and has found nothing.
    pub(super) passes: Expr,
}

/// For each open handler, by its state: the reaction that is tried first.
pub(super) type Variant = FxHashMap<usize, usize>;

struct Selection<'s, 'a> {
    design: &'s Design<'a>,
    instance: usize,
    variant: Option<&'s Variant>,
}

/// Without a variant, the picks of an open handler may hold together. The picks are the same with any variant.
pub(super) fn lanes<'h, 'a>(
    design: &Design<'a>,
    instance: usize,
    handlers: &'h [Handler<'a>],
    variant: Option<&Variant>,
) -> Vec<Lane<'h, 'a>> {
    Selection { design, instance, variant }.within(design.machine_of(instance).tree.root(), handlers)
}

impl<'a> Selection<'_, 'a> {
    fn within<'h>(&self, state: usize, handlers: &'h [Handler<'a>]) -> Vec<Lane<'h, 'a>> {
        let tree = &self.design.machine_of(self.instance).tree;
        let is_in = |state: usize| self.design.is_in(self.instance, state);
        let own = handlers.first().filter(|first| first.state == state);
        let inner = &handlers[usize::from(own.is_some())..];
        let child_of = |handler: &Handler<'_>| tree.child_towards(state, handler.state);
        let groups = inner.chunk_by(|a, b| child_of(a) == child_of(b)).map(|group| (child_of(&group[0]), group));
        let groups = groups.collect_vec();
        let mut lanes = if groups.is_empty() {
            vec![Lane { picks: Vec::new(), passes: is_in(state) }]
        } else if tree[state].kind == Kind::Parallel {
            let group_of = |child: usize| groups.iter().find(|(it, _)| *it == child).map(|(_, group)| *group);
            // Of the regions with nothing to say, the first speaks for all, and only to a state further out.
            let silent = tree[state].children.iter().copied().find(|&child| group_of(child).is_none());
            let heard =
                tree[state].children.iter().filter(|&&child| group_of(child).is_some() || Some(child) == silent);
            heard.flat_map(|&child| self.within(child, group_of(child).unwrap_or_default())).collect()
        } else {
            let elsewhere = (groups.len() < tree[state].children.len())
                .then(|| is_in(state).and(Expr::all(groups.iter().map(|&(child, _)| is_in(child).negated()))));
            let mut shared = vec![(Vec::new(), Vec::from_iter(elsewhere))];
            for (at, lane) in
                groups.iter().flat_map(|&(child, group)| self.within(child, group).into_iter().enumerate())
            {
                shared.resize_with(shared.len().max(at + 1), Default::default);
                shared[at].0.extend(lane.picks);
                shared[at].1.push(lane.passes);
            }
            shared.into_iter().map(|(picks, passes)| Lane { picks, passes: Expr::any(passes) }).collect()
        };
        own.into_iter().for_each(|handler| self.offer(handler, &mut lanes));
        lanes
    }

    /// The first lane that gets to the handler takes its transition.
    fn offer<'h>(&self, handler: &'h Handler<'a>, lanes: &mut [Lane<'h, 'a>]) {
        let mut conditions = handler.reactions.iter().map(|(condition, _)| condition.clone()).collect_vec();
        if let Some(&first) = self.variant.and_then(|variant| variant.get(&handler.state)) {
            let count = conditions.len();
            let mut none_yet = Expr::TRUE;
            for at in (first..first + count).map(|at| at % count) {
                let own = conditions[at].clone();
                conditions[at] = none_yet.clone().and(own.clone());
                none_yet = none_yet.and(own.negated());
            }
        }
        let reactions = conditions.into_iter().zip(handler.reactions.iter().map(|(_, reaction)| reaction));
        let (passing, acting): (Vec<_>, Vec<_>) = reactions.partition(|(_, it)| matches!(it, Reaction::Pass));
        let passes = Expr::any(passing.into_iter().map(|(condition, _)| condition));
        let mut none_earlier = Expr::TRUE;
        for lane in lanes {
            let is_first = lane.passes.clone().and(none_earlier.clone());
            none_earlier = none_earlier.and(lane.passes.clone().negated());
            let pick = |(condition, reaction): &(Expr, &'h Reaction<'a>)| Pick {
                condition: is_first.clone().and(condition.clone()),
                handler,
                reaction,
            };
            lane.picks.extend(acting.iter().map(pick));
            lane.passes = lane.passes.clone().and(passes.clone());
        }
    }
}

/// Enough variants that the open handlers which are active together come to each combination of their reactions.
pub(super) fn variants(tree: &Tree<'_>, handlers: &[Handler<'_>]) -> Result<Vec<Variant>> {
    let open = handlers.iter().filter(|handler| handler.is_open).collect_vec();
    let mut groups: Vec<Vec<&Handler<'_>>> = Vec::new();
    for &handler in &open {
        let is_apart = |other: &&Handler<'_>| !tree.can_be_together(handler.state, other.state);
        match groups.iter_mut().find(|group| group.iter().all(is_apart)) {
            Some(group) => group.push(handler),
            None => groups.push(vec![handler]),
        }
    }
    let sizes = groups.iter().map(|group| group.iter().map(|it| it.reactions.len()).max().unwrap_or(1)).collect_vec();
    let count = sizes.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
    if count > MOST_VARIANTS {
        let message =
            format!("with the other regions, this cell leaves more choices than the limit of {MOST_VARIANTS}");
        return fail(open[0].place, message);
    }
    let variant = |mut number: usize| {
        let mut variant = Variant::default();
        for (group, size) in groups.iter().zip(&sizes) {
            variant.extend(group.iter().map(|handler| (handler.state, number % size)));
            number /= size;
        }
        variant
    };
    Ok((0..count).map(variant).collect())
}

/// The transitions of a lane, each with the value of the lane's variable that stands for it.
pub(super) fn transitions<'l, 'h, 'a>(
    lane: &'l Lane<'h, 'a>,
) -> impl Iterator<Item = (Expr, &'l Pick<'h, 'a>, &'h Transition<'a>)> + Clone {
    let firing = lane.picks.iter().filter_map(|pick| match pick.reaction {
        Reaction::Fire(transition) => Some((pick, transition)),
        Reaction::Pass | Reaction::Fail => None,
    });
    firing.zip(1..).map(|((pick, transition), code)| (Expr::Int(code), pick, transition))
}

/// Gives the variable of each lane its transition, unless one of an earlier lane would leave the same states. Of two
/// such, the later wins only if its source is inside the other's.
pub(super) fn choose(tree: &Tree<'_>, lanes: &[Lane<'_, '_>], variables: &[VarId], place: Place) -> Vec<Stmt> {
    let mut body = Vec::new();
    for (at, (lane, &variable)) in lanes.iter().zip(variables).enumerate() {
        for (code, pick, transition) in transitions(lane) {
            let conflicts = |other: &Transition<'_>| {
                let domains = transition.domain.zip(other.domain);
                domains.is_some_and(|(a, b)| tree.is_within(a, b) || tree.is_within(b, a))
                    && tree.can_be_together(transition.source, other.source)
            };
            let mut winners = Vec::new();
            let mut taking = transition.warnings.clone();
            for (earlier, &theirs) in lanes[..at].iter().zip(variables) {
                for (code, _, other) in transitions(earlier).filter(|(.., other)| conflicts(other)) {
                    let is_taken = Expr::Var(theirs).equals(code);
                    if tree.is_inside(transition.source, other.source) {
                        taking.extend(when(is_taken, vec![assign(theirs, Expr::Int(0), place)], place));
                    } else {
                        winners.push(is_taken);
                    }
                }
            }
            taking.push(assign(variable, code, place));
            body.extend(when(pick.condition.clone().and(Expr::any(winners).negated()), taking, pick.handler.place));
        }
    }
    body
}
