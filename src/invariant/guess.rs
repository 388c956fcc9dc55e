//! The few best claims that a set of samples supports.

use std::hash::BuildHasher;

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::FxBuildHasher;

use super::polynomial::Dependence;
use super::sample::Sample;
use super::term::{EQUAL, GREATER, LESS, Op, Term};
use super::{arrays, order, polynomial};
use crate::analysis::java::points::Point;
use crate::ir::javaml::claim::Claim;

const FEWEST_SAMPLES: u64 = 5;
const MOST_FOR_A_LOOP: usize = 12;
const MOST_ELSEWHERE: usize = 8;

/// An integer that every sample has: a variable, or the length of an array that is never null.
pub(super) struct Atom {
    pub(super) term: Term,
    pub(super) values: Vec<i64>,
    pub(super) low: i64,
    pub(super) high: i64,
    pub(super) distinct: usize,
    pub(super) steady: bool,
    pub(super) input: bool,
}

/// What the guessers share.
pub(super) struct Table<'a> {
    pub(super) point: &'a Point,
    pub(super) samples: &'a [Sample],
    pub(super) atoms: Vec<Atom>,
    /// For each sample, which run it probably belongs to. Samples of one run are not independent evidence.
    runs: Vec<u64>,
    /// How many runs there are, or 1 if they cannot be told apart.
    pub(super) run_count: usize,
}

impl<'a> Table<'a> {
    fn new(point: &'a Point, samples: &'a [Sample]) -> Self {
        let atom = |(column, watched): (usize, &crate::analysis::java::points::Watched)| {
            let length = || (watched.ty.element().is_some() && !watched.old).then_some(Term::Length(column));
            let term = Term::integer(column, &watched.ty).or_else(length)?;
            let values: Vec<i64> = samples.iter().map(|sample| term.value(sample, 0).ok()).collect::<Option<_>>()?;
            let (&low, &high) = values.iter().minmax().into_option()?;
            let distinct = values.iter().unique().count();
            Some(Atom { term, low, high, distinct, values, steady: watched.steady, input: watched.input })
        };
        let atoms = point.watched.iter().enumerate().filter_map(atom).collect_vec();
        let has_inputs = atoms.iter().any(|atom| atom.input && atom.distinct > 1);
        let steady = atoms
            .iter()
            .filter(|atom| atom.distinct > 1 && if has_inputs { atom.input } else { atom.steady })
            .collect_vec();
        let run = |row: usize| {
            if steady.is_empty() {
                row as u64
            } else {
                FxBuildHasher.hash_one(steady.iter().map(|atom| atom.values[row]).collect_vec())
            }
        };
        let runs = (0..samples.len()).map(run).collect_vec();
        let run_count = if steady.is_empty() { 1 } else { runs.iter().unique().count() };
        Self { point, samples, atoms, runs, run_count }
    }

    /// In how many runs some sample passes `test`.
    pub(super) fn runs_with(&self, test: impl Fn(usize) -> bool) -> usize {
        (0..self.runs.len()).filter(|&row| test(row)).map(|row| self.runs[row]).unique().count()
    }

    /// Whether that is `enough` runs, or a third of them.
    pub(super) fn is_often(&self, enough: usize, test: impl Fn(usize) -> bool) -> bool {
        self.runs_with(test) >= self.run_count.div_ceil(3).min(enough)
    }

    fn holds(&self, term: &Term) -> bool {
        !self.samples.iter().any(|sample| term.is_broken_by(sample))
            && self.samples.iter().any(|sample| term.value(sample, 0).is_ok())
    }
}

/// `count` samples were seen, of which `samples` are some, in `runs` runs of the loop or method.
pub(super) fn guess(point: &Point, samples: &[Sample], count: u64, runs: u64) -> Vec<Term> {
    if count < FEWEST_SAMPLES {
        return Vec::new();
    }
    let table = Table::new(point, samples);
    // A value that stayed as it was through one or two runs is no constant.
    let is_telling = |column: usize| runs >= 3 || runs == 0 || !point.watched[column].steady;
    let (nulls, constants): (Vec<Term>, Vec<Term>) = (0..point.watched.len())
        .filter_map(|column| {
            fixed(&table, column).filter(|term| is_telling(column) || matches!(term, Term::Null(_, _, false)))
        })
        .partition(|term| matches!(term, Term::Null(..)));
    let (equalities, dependent) = polynomial::equalities(&table);
    let (quantified, frames) = arrays::claims(&table);
    let stated = constants.iter().fold(0, |all, term| all | term.columns());
    let orderings = order::claims(&table, &dependent, stated);
    let lengths = table
        .atoms
        .iter()
        .filter(|atom| matches!(atom.term, Term::Length(_)) && atom.distinct == 1 && runs >= FEWEST_SAMPLES);
    let lengths = lengths.map(|atom| atom.term.clone().is(EQUAL, Term::Int(atom.low)));
    let related = equalities.iter().map(Term::columns).collect_vec();
    let rest = residues(&table, count, &dependent, &related).into_iter().chain(reals(&table)).chain(lengths);

    let mask = |test: &dyn Fn(usize) -> bool| {
        (0..point.watched.len()).filter(|&column| test(column)).fold(0, |all, column| all | 1u64 << column)
    };
    let inputs = mask(&|column| point.watched[column].input);
    let stored =
        mask(&|column| point.watched.iter().any(|other| other.old && other.code == point.watched[column].code));
    let is_news = |term: &Term| {
        term.columns() & !inputs != 0 || matches!(term, Term::Quantified(..)) && term.columns() & stored != 0
    };
    let says_inputs = matches!(point.claim, Claim::Requires | Claim::LoopInvariant);
    let (arrays, objects): (Vec<Term>, Vec<Term>) =
        nulls.into_iter().partition(|term| matches!(term, Term::Null(_, -1, _)));
    // The claims in order of worth, of which the first few are kept.
    let all = equalities
        .into_iter()
        .chain(quantified)
        .chain(constants)
        .chain(orderings)
        .chain(rest)
        .chain(frames)
        .chain(objects)
        .chain(arrays);
    let mut ranked = all.filter(|term| (says_inputs || is_news(term)) && table.holds(term)).unique().collect_vec();
    let is_main = |term: &Term| is_news(term) || matches!(term, Term::Binary(Op::Is(EQUAL), ..) | Term::Quantified(..));
    ranked.sort_by_key(|term| !is_main(term));
    ranked.truncate(if point.claim == Claim::LoopInvariant { MOST_FOR_A_LOOP } else { MOST_ELSEWHERE });
    // A reader, and a run-time check, want to know that an array is there before its elements are spoken of.
    ranked.sort_by_key(|term| match term {
        Term::Null(..) => 0,
        Term::Quantified(..) => 3,
        Term::Binary(Op::Is(EQUAL), ..) => 2,
        _ => 1,
    });
    ranked
}

/// That a variable has one value, or is never null.
fn fixed(table: &Table<'_>, column: usize) -> Option<Term> {
    let watched = &table.point.watched[column];
    let first = table.samples.iter().find_map(|sample| sample.value(column))?;
    let null = if watched.ty.element().is_some() { -1 } else { 0 };
    let term = match Term::integer(column, &watched.ty) {
        Some(variable) => variable.is(EQUAL, Term::Int(first)),
        None if watched.ty.is_real() || watched.ty.is_reference() && watched.old => return None,
        None if watched.ty.is_reference() => Term::Null(column, null, first == null),
        None => Term::Truth(column, first != 0),
    };
    table.holds(&term).then_some(term)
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
        if atom.distinct <= 3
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

/// The signs and order of floating-point variables.
fn reals(table: &Table<'_>) -> Vec<Term> {
    let columns = table.point.watched.iter().positions(|watched| watched.ty.is_real()).collect_vec();
    let pairs = columns
        .iter()
        .map(|&column| (column, None))
        .chain(columns.iter().array_combinations().map(|[&one, &other]| (other, Some(one))));
    let strongest = |(left, right): (usize, Option<usize>)| {
        let claim = [EQUAL, GREATER | EQUAL, LESS | EQUAL]
            .map(|outcomes| Term::Real(outcomes, left, right))
            .into_iter()
            .find(|claim| table.holds(claim))?;
        (table.samples.len() >= 12).then_some(claim)
    };
    pairs.filter_map(strongest).collect()
}
