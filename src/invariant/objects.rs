//! Claims about which object is where: equal references, single elements, the nulls of an array, and what a call leaves
//! as it was.

use itertools::Itertools;

use super::arrays::{self, Span};
use super::sample::Sample;
use super::table::{Atom, Table};
use super::term::{EQUAL, GREATER, LESS, Op, Range, Term};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;

const MOST_INDICES: usize = 6;
/// An element and an integer must agree on this many values.
const FEWEST_VALUES: usize = 4;

fn for_all(array: usize, body: Term) -> Term {
    let whole = Range { low: (Term::Int(0), 0), high: (Term::Length(array), 0) };
    Term::Quantified(true, whole.into(), body.into())
}

pub(super) fn element(array: usize, at: Term) -> Term {
    Term::Element(array, at.into())
}

/// The variables that are inside an array, or just beside it, in every sample.
pub(super) fn indices<'t>(table: &'t Table<'_>, array: usize) -> Vec<&'t Atom> {
    let is_near = |(value, sample): (&i64, &Sample)| (-1..=sample.values[array]).contains(value);
    let is_index = |atom: &&Atom| {
        matches!(atom.term, Term::Var(_, false))
            && !atom.is_length
            && atom.distinct > 1
            && atom.values.iter().zip(table.samples).all(is_near)
    };
    table.atoms.iter().filter(is_index).take(MOST_INDICES).collect()
}

/// A loop has only copies of its method's inputs, which are other objects.
fn references<'t>(table: &'t Table<'_>) -> impl Iterator<Item = usize> + Clone + 't {
    let point = table.point;
    let is_original = |column: usize| !(point.watched[column].old && point.claim.is_statement());
    table.shown().filter(move |&column| point.watched[column].ty.is_reference() && is_original(column))
}

/// That each reference is the first one which it always equals.
pub(super) fn equalities(table: &Table<'_>) -> Vec<Term> {
    let equality = |later: usize| {
        let is_ever_set = table.samples.iter().any(|sample| sample.identities[later] != 0);
        let earlier = references(table).take_while(|&earlier| earlier < later && is_ever_set);
        earlier.map(|earlier| Term::Object(later).is(EQUAL, Term::Object(earlier))).find(|claim| table.holds(claim))
    };
    references(table).filter_map(equality).collect()
}

/// At the end of a call, what the element at an index is: a variable or null.
pub(super) fn elements(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let is_stored = |array: usize| {
        let old = table.twins.iter().find(|(now, _)| *now == array).map(|(_, old)| *old);
        old.is_none_or(|old| table.samples.iter().any(|sample| sample.array(array) != sample.array(old)))
    };
    let mut claims = Vec::new();
    for array in (0..watched.len()).filter(|_| table.point.claim == Claim::Ensures) {
        let own = &watched[array];
        let now = table.twins.iter().find(|(_, old)| *old == array).map(|(now, _)| *now);
        if !own.has_elements() || own.quiet || now.is_some_and(|now| !is_stored(now)) {
            continue;
        }
        let is_written = !own.old && is_stored(array);
        let has_objects = own.ty.element().is_some_and(Ty::is_reference);
        let values = if has_objects {
            references(table).filter(|&column| column != array).map(Term::Object).chain([Term::Nil]).collect_vec()
        } else {
            table.atoms.iter().filter(|atom| atom.distinct >= FEWEST_VALUES).map(|atom| atom.term.clone()).collect()
        };
        let is_varied = |value: &Term| match value {
            Term::Object(column) => table.samples.iter().any(|sample| sample.identities[*column] != 0),
            _ => true,
        };
        let places = indices(table, array).into_iter().filter(|index| index.input || !own.old).collect_vec();
        for value in values.into_iter().filter(is_varied) {
            let is_output = value.columns() & !table.inputs != 0;
            let claim = |index: &&Atom| {
                let element = element(array, index.term.clone());
                if is_output { value.clone().is(EQUAL, element) } else { element.is(EQUAL, value.clone()) }
            };
            let found = places.iter().filter(|_| is_output || is_written).map(claim).find(|claim| table.holds(claim));
            claims.extend(found);
        }
    }
    claims
}

/// The widest ranges of each array of objects in which all elements are null, and those in which none is.
pub(super) fn nulls(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let has_objects = |&array: &usize| !watched[array].old && watched[array].ty.element().is_some_and(Ty::is_reference);
    let mut claims = Vec::new();
    for array in table.shown().filter(has_objects) {
        let samples = table.samples.iter().filter(|sample| sample.array(array).is_some()).collect_vec();
        // After a call, a range of the object's own array would only restate its invariant.
        let is_restated = table.point.object.is_some() && watched[array].code.starts_with("this.");
        let ends = if is_restated { Vec::new() } else { indices(table, array) };
        let spans = arrays::spans(array, &ends, &samples, 0);
        for outcomes in [EQUAL, LESS | GREATER] {
            let body = element(array, Term::Index).is(outcomes, Term::Nil);
            let claim = |span: &Span| Term::Quantified(true, span.range.clone().into(), body.clone().into());
            let mut widest = Vec::<&Span>::new();
            for span in spans.iter().sorted_by_key(|span| std::cmp::Reverse(span.elements)) {
                if !widest.iter().any(|wider| wider.covers(span)) && table.holds(&claim(span)) {
                    widest.push(span);
                }
            }
            let whole = Some(for_all(array, body.clone())).filter(|whole| {
                spans.is_empty() && samples.iter().any(|sample| sample.values[array] > 1) && table.holds(whole)
            });
            claims.extend(widest.into_iter().take(2).map(claim).chain(whole));
        }
    }
    claims
}

/// One claim for the variables that a call does not assign, one for each other that it left as it was, and one for the
/// elements of each array: that all are as they were, or all but one.
pub(super) fn frames(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let unchanged = |&(now, old): &(usize, usize)| {
        let own = &watched[now];
        let is_free = own.fixed || own.is_count() && own.steady;
        let claim = match &own.ty {
            Ty::Boolean => Term::Truth(now, true).is(EQUAL, Term::Truth(old, true)),
            ty if ty.is_real() => Term::Real(EQUAL, now, old),
            ty if ty.is_reference() => Term::Object(now).is(EQUAL, Term::Object(old)),
            ty => Term::integer(now, ty)?.is(EQUAL, Term::integer(old, ty)?),
        };
        (!is_free && table.holds(&claim)).then_some(claim)
    };
    let (steady, others): (Vec<_>, Vec<_>) = table.twins.iter().partition(|(now, _)| watched[*now].steady);
    let joined = steady.into_iter().filter_map(unchanged).reduce(|all, next| all.with(Op::And, next));
    let elements = |&(now, old): &(usize, usize)| {
        let own = &watched[now];
        let is_of_note = own.has_elements() && (table.point.stores || own.code.starts_with("this."));
        let is_same_array = table.hidden >> old & 1 == 1 && table.samples.iter().any(|sample| sample.values[now] > 0);
        let same = element(now, Term::Index).is(EQUAL, element(old, Term::Index));
        let but = |index: &Atom| Term::Index.is(LESS | GREATER, index.term.clone()).with(Op::Implies, same.clone());
        let bodies = std::iter::once(same.clone()).chain(indices(table, now).into_iter().map(but));
        let mut claims = bodies.filter(|_| is_of_note && is_same_array).map(|body| for_all(now, body));
        claims.find(|claim| table.holds(claim))
    };
    joined
        .into_iter()
        .chain(others.into_iter().filter_map(unchanged))
        .chain(table.twins.iter().filter_map(elements))
        .collect()
}
