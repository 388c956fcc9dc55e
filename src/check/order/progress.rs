//! Keeps a reduced search from putting a process off for ever.
//!
//! Others are put off only for a step that makes progress: one that cannot come again without a step for which nobody is
//! put off, or one that leads to a later state in a fixed order. So every path soon meets a state that is fully expanded.
//! The rule looks only at the state, so it does not matter in which order states are met.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::footprint::{Change, Footprint, Use};
use crate::check::layout::{Field, Layout, Slot};
use crate::model::{Expr, Model, Op, Role, Stmt};

const MOST_ROUNDS: usize = 64;

/// Of the steps in `candidates`, leaves those that a cycle of them alone might take.
pub(super) fn keep_cyclic(candidates: &mut Vec<usize>, prints: &[Footprint]) {
    for _ in 0..MOST_ROUNDS {
        let writes =
            || candidates.iter().flat_map(|&step| &prints[step].writes).filter(|(_, change)| may_alter(change));
        let given: FxHashSet<_> = writes().map(|(slot, change)| (*slot, change.to)).collect();
        let ended: FxHashSet<_> = writes().map(|(slot, change)| (*slot, change.from)).collect();
        let uses: FxHashSet<_> = candidates.iter().flat_map(|&step| &prints[step].uses).collect();
        let lacks = |values: &FxHashSet<_>, slot: Slot, value| {
            !values.contains(&(slot, Some(value))) && !values.contains(&(slot, None))
        };
        let is_one_way = |print: &Footprint| {
            let leaves_for_good = |(&slot, change): (&Slot, &Change)| {
                let values = change.from.zip(change.to).filter(|(from, to)| from != to);
                values.is_some_and(|(from, to)| lacks(&given, slot, from) || lacks(&ended, slot, to))
            };
            let is_never_undone = |&(inbox, kind): &(_, Use)| {
                !uses.contains(&(inbox, if kind == Use::Put { Use::Take } else { Use::Put }))
            };
            print.writes.iter().any(leaves_for_good) || print.sure.iter().any(is_never_undone)
        };
        let before = candidates.len();
        candidates.retain(|&step| !is_one_way(&prints[step]));
        if candidates.len() == before {
            return;
        }
    }
}

fn may_alter(change: &Change) -> bool {
    change.from.is_none() || change.from != change.to
}

/// Which way a slot goes when it goes forward.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Forward {
    Down,
    /// Up, and then to its least value.
    Round,
    Up,
}

/// An order of states. Any is sound; this one makes most steps lead to a later state.
pub(super) struct Order(Vec<(Field, Forward)>);

impl Order {
    /// For each process: what it uses up, such as its inbox; its state; its data; and its place in a cell. A process
    /// that uses something up has its place in a cell second, as finishing the cell is then its progress.
    pub(super) fn new(model: &Model, layout: &Layout) -> Self {
        let written = model.processes.iter().map(|process| {
            let assignments = model.statements_of(process).into_iter().filter_map(|statement| match statement {
                Stmt::Assign(target, value, _) => {
                    let falls = matches!(value, Expr::Binary(Op::Sub, old, _) if **old == *target);
                    Some((Slot::of(model, target)?, falls))
                }
                _ => None,
            });
            assignments
                .filter(|(slot, _)| !(model[slot.variable].is_array && model[slot.variable].role == Role::Internal))
        });
        let written = written.map(Itertools::collect_vec).collect_vec();
        let falling: FxHashSet<Slot> =
            written.iter().flatten().filter(|(_, falls)| *falls).map(|(slot, _)| *slot).collect();
        let mut order = IndexMap::new();
        for slots in written {
            let consumes = slots.iter().any(|(_, falls)| *falls);
            let own = slots.into_iter().filter(|(slot, falls)| *falls || !falling.contains(slot));
            let ranked = own.map(|(slot, falls)| match model[slot.variable].role {
                _ if falls => (Forward::Down, 0, slot),
                Role::Internal if consumes => (Forward::Round, 0, slot),
                Role::State => (Forward::Up, 0, slot),
                Role::Data => (Forward::Up, 1, slot),
                Role::Internal => (Forward::Up, 2, slot),
            });
            ranked.sorted().for_each(|(forward, _, slot)| _ = order.entry(slot).or_insert(forward));
        }
        Self(order.into_iter().map(|(slot, forward)| (layout.at(slot), forward)).collect())
    }

    pub(super) fn is_forward(&self, from: &[u64], to: &[u64]) -> bool {
        let differing = self.0.iter().find(|(field, _)| field.bits(from) != field.bits(to));
        differing.is_some_and(|(field, forward)| match forward {
            Forward::Down => field.bits(to) < field.bits(from),
            Forward::Round => field.bits(to).wrapping_sub(1) > field.bits(from).wrapping_sub(1),
            Forward::Up => field.bits(to) > field.bits(from),
        })
    }
}
