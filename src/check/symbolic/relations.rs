//! Transition relations, as diagrams that are unfolded only along the values that states really have.
//!
//! A node of such a diagram is what is left of some steps once the levels above it are read and written. No relation is
//! ever built whole, so neither a wide range nor arithmetic costs more than the values that occur.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::effects::Effect;
use super::meter::Meter;
use super::terms::{NO_LEVEL, Term, Terms};
use crate::model::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Relation(u32);

impl Relation {
    /// Has no step.
    pub(super) const NONE: Self = Self(0);
    /// Leaves each state as it is.
    pub(super) const SAME: Self = Self(1);
}

/// What is left of one step.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Rest {
    guard: Term,
    /// By level, in order.
    writes: Box<[(u32, Term)]>,
}

/// The value that a level gets, and the relation for the levels below.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) value: Term,
    pub(super) rest: Relation,
}

/// Steps, gathered by the first level that each touches.
#[derive(Clone)]
pub(super) struct Steps {
    /// Tells them from other sets of steps.
    pub(super) id: u32,
    /// It ends at the last level that has any.
    pub(super) by_level: Rc<[Relation]>,
}

impl Steps {
    #[inline]
    pub(super) fn at(&self, level: u32) -> Relation {
        self.by_level.get(level as usize).copied().unwrap_or(Relation::NONE)
    }

    pub(super) fn has_none_from(&self, level: u32) -> bool {
        level as usize >= self.by_level.len()
    }
}

pub(super) struct Relations<'a> {
    meter: &'a Meter<'a>,
    /// With the first level that each touches.
    rests: IndexMap<Rest, u32, FxBuildHasher>,
    /// The numbers of the rests of each relation, in order, and the first level that any of them touches.
    relations: IndexMap<Box<[u32]>, u32, FxBuildHasher>,
    unfolded: FxHashMap<(Relation, Term), (u32, u32)>,
    moves: Vec<Move>,
    bound: FxHashMap<(Relation, Term, Term), Relation>,
    steps: IndexSet<Rc<[Relation]>, FxBuildHasher>,
}

impl<'a> Relations<'a> {
    pub(super) fn new(meter: &'a Meter<'a>) -> Self {
        Self {
            meter,
            rests: IndexMap::from_iter([(Rest { guard: Term::TRUE, writes: Box::default() }, NO_LEVEL)]),
            relations: IndexMap::from_iter([(Box::default(), NO_LEVEL), (Box::from([0]), NO_LEVEL)]),
            unfolded: FxHashMap::default(),
            moves: Vec::new(),
            bound: FxHashMap::default(),
            steps: IndexSet::default(),
        }
    }

    #[inline]
    pub(super) fn top(&self, relation: Relation) -> u32 {
        self.relations[relation.0 as usize]
    }

    fn members(&self, relation: Relation) -> Vec<u32> {
        self.relations.get_index(relation.0 as usize).map(|(members, _)| members.to_vec()).unwrap_or_default()
    }

    fn rest_at(&self, number: u32) -> Rest {
        self.rests.get_index(number as usize).expect("a relation's members are rests").0.clone()
    }

    fn rest(&mut self, rest: Rest, terms: &Terms<'_>) -> u32 {
        let written = rest.writes.iter().map(|&(level, value)| level.min(terms.top(value)));
        let top = written.fold(terms.top(rest.guard), u32::min);
        self.meter.keep(size_of::<Rest>() + size_of_val(&*rest.writes));
        self.rests.insert_full(rest, top).0 as u32
    }

    fn relation(&mut self, mut members: Vec<u32>) -> Relation {
        members.sort_unstable();
        members.dedup();
        let top = members.iter().map(|&member| self.rests[member as usize]).min().unwrap_or(NO_LEVEL);
        self.meter.keep(size_of_val(&*members));
        Relation(self.relations.insert_full(members.into(), top).0 as u32)
    }

    pub(super) fn steps<'e>(&mut self, effects: impl Iterator<Item = &'e Effect>, terms: &Terms<'_>) -> Steps {
        let mut by_level = Vec::<Vec<u32>>::new();
        for effect in effects.filter(|effect| effect.guard != Term::FALSE) {
            let writes = effect.writes.iter().map(|&(slot, value)| (terms.level(slot), value)).sorted().collect();
            let rest = self.rest(Rest { guard: effect.guard, writes }, terms);
            let top = Some(self.rests[rest as usize]).filter(|top| *top != NO_LEVEL).unwrap_or(0) as usize;
            by_level.resize(by_level.len().max(top + 1), Vec::new());
            by_level[top].push(rest);
        }
        let relation = |members: Vec<u32>| if members.is_empty() { Relation::NONE } else { self.relation(members) };
        let by_level = by_level.into_iter().map(relation).collect();
        self.name(by_level)
    }

    /// Those of `steps` that start at `level`.
    pub(super) fn starting_at(&mut self, steps: &Steps, level: u32) -> Steps {
        self.name((0..level).map(|_| Relation::NONE).chain([steps.at(level)]).collect())
    }

    fn name(&mut self, by_level: Rc<[Relation]>) -> Steps {
        self.meter.keep(size_of_val(&*by_level));
        Steps { id: self.steps.insert_full(by_level.clone()).0 as u32, by_level }
    }

    /// What `relation` does where its first level has `value`. The value of a move may still read later levels.
    #[inline]
    pub(super) fn unfold(&mut self, relation: Relation, value: Term, terms: &mut Terms<'_>) -> &[Move] {
        let known = self.unfolded.get(&(relation, value)).copied();
        let (start, end) = known.unwrap_or_else(|| self.work_out(relation, value, terms));
        &self.moves[start as usize..end as usize]
    }

    #[cold]
    fn work_out(&mut self, relation: Relation, value: Term, terms: &mut Terms<'_>) -> (u32, u32) {
        let level = self.top(relation);
        let mut by_value = IndexMap::<Term, Vec<u32>, FxBuildHasher>::default();
        for member in self.members(relation) {
            if self.rests[member as usize] != level {
                by_value.entry(value).or_default().push(member);
                continue;
            }
            let Rest { guard, writes } = self.rest_at(member);
            let guard = terms.narrow(guard, level, value);
            if guard == Term::FALSE {
                continue;
            }
            let mut writes = writes.iter().map(|&(at, term)| (at, terms.narrow(term, level, value))).peekable();
            let next = writes.next_if(|(at, _)| *at == level).map_or(value, |(_, next)| next);
            let writes = writes.collect();
            by_value.entry(next).or_default().push(self.rest(Rest { guard, writes }, terms));
        }
        let start = self.moves.len() as u32;
        for (value, members) in by_value {
            let rest = self.relation(members);
            self.moves.push(Move { value, rest });
        }
        self.meter.keep(0);
        self.unfolded.insert((relation, value), (start, self.moves.len() as u32));
        (start, self.moves.len() as u32)
    }

    /// The move with a constant for its value, whose relation then holds the levels below to that.
    pub(super) fn bind(&mut self, open: Move, value: Term, terms: &mut Terms<'_>) -> Move {
        if let Some(&rest) = self.bound.get(&(open.rest, open.value, value)) {
            return Move { value, rest };
        }
        let agrees = terms.binary(Op::Eq, open.value, value);
        let mut members = Vec::new();
        for member in self.members(open.rest) {
            let Rest { guard, writes } = self.rest_at(member);
            let guard = terms.all(&[guard, agrees]);
            if guard != Term::FALSE {
                members.push(self.rest(Rest { guard, writes }, terms));
            }
        }
        let rest = self.relation(members);
        self.bound.insert((open.rest, open.value, value), rest);
        Move { value, rest }
    }
}
