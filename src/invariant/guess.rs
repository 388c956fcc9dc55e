//! The few best claims that a set of samples supports.

use itertools::Itertools;
use num_integer::Integer;

use super::polynomial::Dependence;
use super::sample::Sample;
use super::table::{Table, mask};
use super::term::{EQUAL, GREATER, LESS, Op, Term};
use super::{arrays, cases, objects, order, polynomial, rings};
use crate::analysis::java::points::THIS;
use crate::ir::javaml::claim::Claim;

pub(super) const FEWEST_SAMPLES: u64 = 5;
const MOST_FOR_A_LOOP: usize = 12;
const MOST_ELSEWHERE: usize = 8;
const MOST_IMPLICATIONS: usize = 8;
const FEWEST_REALS: usize = 12;
/// The support of a precondition that the code tests, and throws without.
pub(super) const BY_THE_CODE: usize = usize::MAX;

#[derive(Clone)]
pub(super) struct Guess {
    pub(super) term: Term,
    /// How many different samples bear on it.
    pub(super) support: usize,
}

/// `count` samples were seen, of which the table has some, in `runs` runs of the loop or method.
pub(super) fn guess(table: &Table<'_>, count: u64, runs: u64) -> Vec<Guess> {
    let point = table.point;
    // A value that stayed as it was through one or two runs is no constant.
    let is_telling = |column: usize| runs >= 3 || runs == 0 || !point.watched[column].steady;
    let (nulls, constants): (Vec<Term>, Vec<Term>) = table
        .shown()
        .filter_map(|column| {
            fixed(table, column).filter(|term| is_telling(column) || matches!(term, Term::Null(_, _, false)))
        })
        .partition(|term| matches!(term, Term::Null(..)));
    let (equalities, dependent) = polynomial::equalities(table);
    let stated = constants.iter().fold(0, |all, term| all | term.columns());
    let orderings = order::claims(table, &dependent, stated);
    let related = equalities.iter().map(Term::columns).collect_vec();
    let rest = residues(table, count, &dependent, &related).into_iter().chain(reals(table)).chain(lengths(table));

    let says_inputs = matches!(point.claim, Claim::Requires | Claim::LoopInvariant);
    let (arrays, objects): (Vec<Term>, Vec<Term>) =
        nulls.into_iter().partition(|term| matches!(term, Term::Null(_, -1, _)));
    let ring = rings::claims(table);
    // The claims in order of worth, of which the first few are kept.
    let all = equalities
        .into_iter()
        .filter(|term| ring.is_empty() || !term.is_nonlinear())
        .chain(objects::equalities(table))
        .chain(objects::elements(table))
        .chain(arrays::claims(table))
        .chain(objects::nulls(table).into_iter().filter(|_| ring.is_empty()))
        .chain(constants)
        .chain(orderings)
        .chain(rest)
        .chain(objects)
        .chain(arrays);
    let mut ranked =
        all.filter(|term| (says_inputs || is_news(table, term)) && table.holds(term)).unique().collect_vec();
    let is_main =
        |term: &Term| is_news(table, term) || matches!(term, Term::Binary(Op::Is(EQUAL), ..) | Term::Quantified(..));
    ranked.sort_by_key(|term| !is_main(term));
    let is_long = matches!(point.claim, Claim::LoopInvariant | Claim::ClassInvariant);
    ranked.truncate(if is_long { MOST_FOR_A_LOOP } else { MOST_ELSEWHERE });
    ranked.extend(ring);
    // A reader, and a run-time check, want to know that an array is there before its elements are spoken of.
    ranked.sort_by_key(|term| match term {
        Term::Null(..) => 0,
        Term::Quantified(..) => 3,
        Term::Binary(Op::Is(EQUAL), ..) => 2,
        _ => 1,
    });
    let plain = |term: Term| Guess { term, support: table.samples.len() };
    // The cases of an object are only about its nulls, which a range says better.
    let is_said =
        point.claim == Claim::ClassInvariant && ranked.iter().any(|term| matches!(term, Term::Quantified(..)));
    let implications = if is_said { Vec::new() } else { cases::implications(table) };
    let implications = implications.into_iter().take(MOST_IMPLICATIONS);
    ranked.into_iter().map(plain).chain(implications).chain(objects::frames(table).into_iter().map(plain)).collect()
}

/// Whether a claim says more than what the inputs were.
pub(super) fn is_news(table: &Table<'_>, term: &Term) -> bool {
    let watched = &table.point.watched;
    let is_stored = |&now: &usize| {
        let old = watched.iter().position(|old| old.old && old.code == watched[now].code);
        old.is_some_and(|old| table.samples.iter().any(|sample| sample.array(now) != sample.array(old)))
    };
    let reads_stored = |part: &Term| matches!(part, Term::Element(array, _) if is_stored(array));
    term.columns() & !table.inputs != 0 || term.has(&reads_stored)
}

/// The equalities of the `samples` that meet a condition, which are some of those of `whole`.
pub(super) fn in_a_case(whole: &Table<'_>, condition: &Term, samples: &[Sample]) -> Vec<Term> {
    let mut table = Table::new(whole.point, samples);
    table.is_algebraic = false;
    let is_object = whole.point.claim == Claim::ClassInvariant;
    let is_outside = |column: &usize| condition.columns() >> column & 1 == 0 && !is_object;
    let constants = table.shown().filter(is_outside).filter_map(|column| fixed(&table, column));
    let stated = constants.clone().fold(0, |all, term| all | term.columns());
    let is_general = |&(now, _): &(usize, usize)| whole.is_input(now) || stated >> now & 1 == 1;
    let general = mask(table.twins.iter().filter(|twins| is_general(twins)).map(|(now, _)| *now));
    let frames = objects::frames(&table).into_iter();
    let frames = frames.filter(|frame| frame.columns() & general == 0 || matches!(frame, Term::Quantified(..)));
    let relations = [polynomial::equalities(&table).0, objects::equalities(&table), objects::elements(&table)];
    let relations = relations.into_iter().flatten().filter(|_| !is_object);
    // What follows from the claims about all calls is not said again.
    let tells = |term: &Term| term.columns() & !whole.inputs != 0 || is_news(&table, term);
    let is_whole = |term: &Term| matches!(term, Term::Quantified(_, range, _) if range.low == (Term::Int(0), 0) && matches!(range.high.0, Term::Length(_)));
    let nulls = objects::nulls(&table).into_iter().filter(|term| is_object && is_whole(term));
    relations
        .chain(constants)
        .chain(lengths(&table).into_iter().filter(|_| !is_object))
        .filter(tells)
        .chain(frames)
        .chain(nulls)
        .filter(|term| table.holds(term))
        .collect()
}

/// That a variable has one value, or is never null.
fn fixed(table: &Table<'_>, column: usize) -> Option<Term> {
    let watched = &table.point.watched[column];
    let first = table.samples.iter().find_map(|sample| sample.value(column))?;
    let term = match Term::integer(column, &watched.ty) {
        Some(_) if watched.is_count() && (table.is_input(column) || !table.is_named(first)) => return None,
        Some(variable) => variable.is(EQUAL, Term::Int(first)),
        None if watched.ty.is_real() || watched.ty.is_reference() && watched.old || watched.code == THIS => {
            return None;
        }
        None if watched.ty.is_reference() => {
            let is_null = first == if watched.ty.element().is_some() { -1 } else { 0 };
            Term::null(column, &watched.ty, is_null)
        }
        None => Term::Truth(column, first != 0),
    };
    table.holds(&term).then_some(term)
}

/// The length of each array that the code makes, if it is always one that the code names.
fn lengths(table: &Table<'_>) -> Vec<Term> {
    let made = table.atoms.iter().filter(|atom| matches!(atom.term, Term::Length(_)) && !atom.input);
    let fixed = made.filter(|atom| atom.distinct == 1 && table.is_named(atom.low));
    fixed.map(|atom| atom.term.clone().is(EQUAL, Term::Int(atom.low))).collect()
}

/// Small sets of values, congruences, divisibility and values that are never zero.
fn residues(table: &Table<'_>, count: u64, dependent: &[Dependence], related: &[u64]) -> Vec<Term> {
    let mut claims = Vec::new();
    let free = table
        .atoms
        .iter()
        .zip(dependent)
        .filter(|(atom, dependent)| **dependent == Dependence::Free && atom.distinct > 1)
        .map(|(atom, _)| atom)
        .collect_vec();
    for atom in &free {
        let term = || atom.term.clone();
        let span = i128::from(atom.high) - i128::from(atom.low);
        let step = atom.values.iter().fold(0i128, |step, &value| step.gcd(&(i128::from(value) - i128::from(atom.low))));
        let values = atom.values.iter().copied().unique().sorted().collect_vec();
        let is_common = |value: &i64| {
            table.runs_with(|row| atom.values[row] == *value) >= 8
                || table.run_count == 1 && count >= 10 * atom.distinct as u64
        };
        let is_named = |value: &i64| table.point.constants.contains(&value.wrapping_abs());
        if atom.is_length && (atom.input || atom.distinct <= 3) {
            continue;
        } else if atom.distinct <= 3
            && span >= atom.distinct as i128
            && values.iter().all(|value| is_common(value) && (is_named(value) || !atom.steady))
        {
            claims.extend(
                values
                    .iter()
                    .map(|&value| term().is(EQUAL, Term::Int(value)))
                    .reduce(|all, next| all.with(Op::Or, next)),
            );
        } else if atom.distinct >= 10
            && (2..=1 << 20).contains(&step)
            && (table.run_count >= 12 || is_named(&(step as i64)))
        {
            let step = step as i64;
            let rest = atom.low.rem_euclid(step);
            let (shifted, rest) = if atom.low < 0 { (term().plus(-rest), 0) } else { (term(), rest) };
            claims.push(shifted.with(Op::Rem, Term::Int(step)).is(EQUAL, Term::Int(rest)));
        } else if [-2, -1, 1, 2].iter().all(|&near| table.runs_with(|row| atom.values[row] == near) >= 8) {
            claims.push(term().is(LESS | GREATER, Term::Int(0)));
        }
    }
    for (multiple, divisor) in free.iter().cartesian_product(&free) {
        let both = multiple.term.columns() | divisor.term.columns();
        let is_proper = |row: usize| {
            divisor.values[row].unsigned_abs() > 2
                && multiple.values[row].unsigned_abs() > divisor.values[row].unsigned_abs()
        };
        let claim = multiple.term.clone().with(Op::Rem, divisor.term.clone()).is(EQUAL, Term::Int(0));
        // On other inputs the divisor must not be zero.
        let is_positive = || divisor.low > 0 && table.is_often(5, |row| divisor.values[row] == divisor.low);
        if divisor.distinct >= 5
            && is_positive()
            && !related.iter().any(|columns| columns & both == both)
            && table.holds(&claim)
            && table.runs_with(is_proper) >= 12
        {
            claims.push(claim);
        }
    }
    claims
}

/// The bounds and the order of floating-point variables. A bound is 0, 1, -1 or a number in the code.
fn reals(table: &Table<'_>) -> Vec<Term> {
    let columns = table.shown().filter(|&column| table.point.watched[column].ty.is_real()).collect_vec();
    let named = table.point.reals.iter().chain(&[1.0]).flat_map(|&real| [real, -real]).filter(|real| *real != 0.0);
    let named = named.chain([0.0]).sorted_by(f64::total_cmp).collect_vec();
    let mut claims = Vec::new();
    for &column in &columns {
        let values =
            table.samples.iter().filter_map(|sample| sample.value(column)).map(|bits| f64::from_bits(bits as u64));
        let Some((low, high)) = values.clone().minmax_by(f64::total_cmp).into_option() else { continue };
        let is_varied = values.map(f64::to_bits).unique().count() >= FEWEST_REALS;
        // The values must come close to a bound, unless it is only their sign.
        let is_tight =
            |bound: f64, extreme: f64| bound == 0.0 || is_varied && (bound - extreme).abs() * 50.0 <= high - low;
        let below = named.iter().rfind(|&&bound| bound <= low && is_tight(bound, low));
        let above = named.iter().find(|&&bound| bound >= high && is_tight(bound, high));
        let bounds = match (below, above) {
            (Some(below), Some(above)) if below == above => vec![(EQUAL, Some(below))],
            _ => vec![(GREATER | EQUAL, below), (LESS | EQUAL, above)],
        };
        let bounds = bounds.into_iter().filter(|_| table.samples.len() >= FEWEST_REALS);
        claims.extend(bounds.filter_map(|(outcomes, bound)| Some(Term::RealBound(outcomes, column, bound?.to_bits()))));
    }
    for [&one, &other] in columns.iter().array_combinations() {
        let orders = [EQUAL, GREATER | EQUAL, LESS | EQUAL].map(|outcomes| Term::Real(outcomes, other, one));
        let tried = if table.samples.len() >= FEWEST_REALS { orders.len() } else { 1 };
        claims.extend(orders.into_iter().take(tried).find(|claim| table.holds(claim)));
    }
    claims
}
