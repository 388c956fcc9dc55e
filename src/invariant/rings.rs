//! The invariants of a ring buffer: an array, the index of its first element, that of its last, and their count.

use itertools::Itertools;

use super::objects::{element, indices};
use super::table::{Atom, Table};
use super::term::{EQUAL, GREATER, LESS, Op, Range, Term};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;

/// How many samples must have elements that wrap round the end, and how many must not.
const FEWEST_OF_EACH: usize = 5;

/// Each is spelled so that no sum overflows, whatever the length of the array.
pub(super) fn claims(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let is_of_object = table.point.claim == Claim::ClassInvariant;
    let ring = |array: usize| {
        let roles = indices(table, array).into_iter().permutations(3).cartesian_product([1, 0]);
        let rings = roles.filter_map(|(own, shift)| {
            let count = count_of(table, array, [own[0], own[1], own[2]], shift)?;
            Some(std::iter::once(count).chain(slots(table, array, own[0], own[2])).collect_vec())
        });
        rings.max_by_key(Vec::len)
    };
    table.shown().filter(|&column| is_of_object && watched[column].ty.element().is_some()).filter_map(ring).concat()
}

/// That the count is the distance from the first index to the last. With a `shift` of 0, the last is the next free one.
fn count_of(table: &Table<'_>, array: usize, [first, last, count]: [&Atom; 3], shift: i64) -> Option<Term> {
    let length = Term::Length(array);
    let distance = last.term.clone().with(Op::Sub, first.term.clone()).plus(shift);
    let straight = count.term.clone().is(EQUAL, distance.clone());
    let wrapped = count.term.clone().is(EQUAL, distance.clone().with(Op::Add, length.clone()));
    let is_usual = |case: &Term| table.samples.iter().filter(|own| case.is_true_of(own)).count() >= FEWEST_OF_EACH;
    if !is_usual(&straight) || !is_usual(&wrapped) || !table.holds(&first.term.clone().is(LESS, length.clone())) {
        return None;
    }
    let either = straight.with(Op::Or, wrapped);
    let cleared = count.term.clone().is(EQUAL, Term::Int(0)).with(Op::And, distance.is(EQUAL, length));
    [either.clone(), either.with(Op::Or, cleared)].into_iter().find(|claim| table.holds(claim))
}

/// That the slots outside the ring are null, and those inside are not.
fn slots(table: &Table<'_>, array: usize, first: &Atom, count: &Atom) -> Vec<Term> {
    let length = Term::Length(array);
    let offset = Term::Index.with(Op::Sub, first.term.clone());
    let halves = [
        (Range { low: (first.term.clone(), 0), high: (length.clone(), 0) }, offset.clone()),
        (Range { low: (Term::Int(0), 0), high: (first.term.clone(), 0) }, offset.with(Op::Add, length)),
    ];
    let claim = |((side, nullness), (range, position)): ((u8, u8), (Range, Term))| {
        let slot = element(array, Term::Index).is(nullness, Term::Nil);
        Term::Quantified(true, range.into(), position.is(side, count.term.clone()).with(Op::Implies, slot).into())
    };
    let has_objects = table.point.watched[array].ty.element().is_some_and(Ty::is_reference);
    let sides = [(GREATER | EQUAL, EQUAL), (LESS, LESS | GREATER)].into_iter().filter(|_| has_objects);
    sides.cartesian_product(halves).map(claim).filter(|claim| table.holds(claim)).collect()
}
