//! A tree of tests that finds, among many guards, those that a state meets.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::Test;
use super::layout::{Field, Layout};
use crate::ir::deeper;
use crate::model::{Expr, Op};

const LARGEST_SWITCH: u64 = 1 << 22;

/// A test for the interpreter, and its source for the compiler.
pub(super) struct Condition {
    pub(super) expr: Expr,
    pub(super) test: Test,
}

impl Condition {
    pub(super) fn new(expr: &Expr, layout: &Layout) -> Self {
        Self { expr: expr.clone(), test: layout.test(expr) }
    }
}

/// An item, and the conditions that it needs.
pub(super) type Draft<'a, T> = (Vec<&'a Expr>, T);

pub(super) struct Leaf<T> {
    /// What the way to it has not tested.
    pub(super) guard: Box<[Condition]>,
    pub(super) item: T,
}

impl<T> Leaf<T> {
    #[inline(always)]
    fn is_met(&self, state: &[u64]) -> bool {
        self.guard.iter().all(|condition| condition.test.holds(state))
    }
}

/// What picks one of the arms of a fork.
pub(super) enum Selector {
    Bits(Field),
    /// Picks the second of two arms if it holds.
    Truth(Box<Condition>),
}

pub(super) struct Fork<T> {
    pub(super) selector: Selector,
    pub(super) arms: Vec<Dispatch<T>>,
}

impl<T> Fork<T> {
    #[inline(always)]
    fn arm(&self, state: &[u64]) -> &Dispatch<T> {
        &self.arms[match &self.selector {
            Selector::Bits(field) => field.bits(state) as usize,
            Selector::Truth(condition) => condition.test.holds(state).into(),
        }]
    }
}

pub(super) struct Dispatch<T> {
    pub(super) leaves: Vec<Leaf<T>>,
    pub(super) forks: Vec<Fork<T>>,
}

/// By key, and then by arm.
type Groups<'a, Key, T> = IndexMap<Key, Vec<Vec<Draft<'a, T>>>, FxBuildHasher>;

impl<T> Dispatch<T> {
    /// Switches on the fields that guards compare with constants. Below that, up to `sharing` other tests on the way to
    /// an item are made once for all that need them.
    pub(super) fn new(drafts: Vec<Draft<'_, T>>, layout: &Layout, sharing: usize) -> Self {
        let mut forks = Vec::new();
        let mut fork = |selector: Selector, arms: Vec<Vec<Draft<'_, T>>>, sharing: usize| {
            let arms = arms.into_iter().map(|arm| deeper(|| Self::new(arm, layout, sharing))).collect();
            forks.push(Fork { selector, arms });
        };
        let (switches, mut drafts) = by_field(drafts, layout);
        switches.into_iter().for_each(|(field, arms)| fork(Selector::Bits(field), arms, sharing));
        if sharing > 0 && drafts.len() > 1 {
            let branches;
            (branches, drafts) = by_test(drafts);
            for (test, arms) in branches {
                fork(Selector::Truth(Condition::new(&test, layout).into()), arms, sharing - 1);
            }
        }
        let leaf = |(guard, item): Draft<'_, T>| Leaf {
            guard: guard.into_iter().map(|condition| Condition::new(condition, layout)).collect(),
            item,
        };
        Self { leaves: drafts.into_iter().map(leaf).collect(), forks }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.leaves.is_empty() && self.forks.is_empty()
    }

    /// The most items that one state can meet.
    pub(super) fn most(&self) -> usize {
        let widest = |fork: &Fork<T>| fork.arms.iter().map(|arm| deeper(|| arm.most())).max().unwrap_or_default();
        self.leaves.len() + self.forks.iter().map(widest).sum::<usize>()
    }

    /// Visits the items whose guards hold, in a fixed order.
    #[inline(always)]
    pub(super) fn each(&self, state: &[u64], visit: &mut impl FnMut(&T)) {
        self.own(state, visit);
        for arm in self.forks.iter().map(|fork| fork.arm(state)) {
            if arm.forks.is_empty() { arm.own(state, visit) } else { arm.nested(state, visit) }
        }
    }

    /// The first item that [`Self::each`] would visit.
    #[inline]
    pub(super) fn first(&self, state: &[u64]) -> Option<&T> {
        let own = self.leaves.iter().find(|leaf| leaf.is_met(state)).map(|leaf| &leaf.item);
        own.or_else(|| self.forks.iter().find_map(|fork| fork.arm(state).first(state)))
    }

    #[inline(always)]
    fn own(&self, state: &[u64], visit: &mut impl FnMut(&T)) {
        self.leaves.iter().filter(|leaf| leaf.is_met(state)).for_each(|leaf| visit(&leaf.item));
    }

    #[inline(never)]
    fn nested(&self, state: &[u64], visit: &mut impl FnMut(&T)) {
        self.each(state, visit);
    }
}

/// Puts each draft under the field that most others also compare with a constant, and gives those that are left.
fn by_field<'a, T>(drafts: Vec<Draft<'a, T>>, layout: &Layout) -> (Groups<'a, Field, T>, Vec<Draft<'a, T>>) {
    let key = |condition: &Expr| match layout.comparison(condition)? {
        (field, Op::Eq, constant) if (1..LARGEST_SWITCH).contains(&field.mask) => {
            Some((field, field.encode(constant)?))
        }
        _ => None,
    };
    let mut uses = FxHashMap::<Field, usize>::default();
    for (field, _) in drafts.iter().flat_map(|(guard, _)| guard).filter_map(|condition| key(condition)) {
        *uses.entry(field).or_default() += 1;
    }
    // A switch is worth its table only if it tells several items apart.
    let worth = |field: &Field| Some(uses[field]).filter(|&count| count > 2 && field.mask < 64 * count as u64);
    let mut groups = Groups::default();
    let mut left = Vec::new();
    for (mut guard, item) in drafts {
        let keys = guard.iter().enumerate().rev().filter_map(|(index, condition)| Some((index, key(condition)?)));
        match keys.filter(|(_, (field, _))| worth(field).is_some()).max_by_key(|(_, (field, _))| worth(field)) {
            Some((index, (field, bits))) => {
                guard.remove(index);
                let arms = groups.entry(field).or_insert_with(|| (0..=field.mask).map(|_| Vec::new()).collect());
                arms[bits as usize].push((guard, item));
            }
            None => left.push((guard, item)),
        }
    }
    (groups, left)
}

/// Puts each draft under the test that most others also make, either way round, and gives those that are left.
fn by_test<T>(drafts: Vec<Draft<'_, T>>) -> (Groups<'_, Expr, T>, Vec<Draft<'_, T>>) {
    let key = |condition: &Expr| match condition {
        Expr::Not(_) | Expr::Binary(Op::Ne | Op::Ge | Op::Gt, ..) => (condition.clone().negated(), false),
        _ => (condition.clone(), true),
    };
    let mut uses = FxHashMap::<Expr, usize>::default();
    for condition in drafts.iter().flat_map(|(guard, _)| guard) {
        *uses.entry(key(condition).0).or_default() += 1;
    }
    let mut groups = Groups::default();
    let mut left = Vec::new();
    for (mut guard, item) in drafts {
        let keys = guard.iter().map(|condition| key(condition)).enumerate().rev();
        match keys.filter(|(_, (test, _))| uses[test] > 1).max_by_key(|(_, (test, _))| uses[test]) {
            Some((index, (test, truth))) => {
                guard.remove(index);
                groups.entry(test).or_insert_with(|| vec![Vec::new(), Vec::new()])[usize::from(truth)]
                    .push((guard, item));
            }
            None => left.push((guard, item)),
        }
    }
    (groups, left)
}
