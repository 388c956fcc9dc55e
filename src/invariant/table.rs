//! The samples of a point, laid out for the guessers.

use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::sample::Sample;
use super::term::{EQUAL, GREATER, LESS, Term, bare};
use crate::analysis::java::points::{Condition, Operand, Point};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::BinaryOp;

/// An integer that every sample has: a variable, or the length of an array that is never null.
pub(super) struct Atom {
    pub(super) term: Term,
    pub(super) values: Vec<i64>,
    pub(super) low: i64,
    pub(super) high: i64,
    pub(super) distinct: usize,
    pub(super) steady: bool,
    pub(super) input: bool,
    /// Of an array, a text or a collection.
    pub(super) is_length: bool,
}

pub(super) struct Table<'a> {
    pub(super) point: &'a Point,
    pub(super) samples: &'a [Sample],
    pub(super) atoms: Vec<Atom>,
    /// At the end of a call, the columns of each value now and on entry.
    pub(super) twins: Vec<(usize, usize)>,
    /// A bit for each column that the guessers pass over: a quiet one, or the old value of what is unchanged.
    pub(super) hidden: u64,
    /// A bit for each column that is as it was on entry.
    pub(super) inputs: u64,
    /// The conditions of the code, where they can be said of these columns. At the end of a call they mean its entry.
    pub(super) conditions: Vec<Term>,
    pub(super) is_algebraic: bool,
    /// For each sample, which run it probably belongs to. Samples of one run are not independent evidence.
    runs: Vec<u64>,
    /// How many runs there are, or 1 if they cannot be told apart.
    pub(super) run_count: usize,
}

pub(super) fn mask(columns: impl IntoIterator<Item = usize>) -> u64 {
    columns.into_iter().fold(0, |all, column| all | 1 << column)
}

impl<'a> Table<'a> {
    pub(super) fn new(point: &'a Point, samples: &'a [Sample]) -> Self {
        let watched = &point.watched;
        let twin = |now: usize| {
            let old = watched.iter().position(|old| old.old && old.code == watched[now].code);
            old.filter(|_| !watched[now].old && point.claim == Claim::Ensures).map(|old| (now, old))
        };
        let twins = (0..watched.len()).filter_map(twin).collect_vec();
        let is_unchanged = |&(now, old): &(usize, usize)| {
            let is_same =
                |own: &Sample| own.values[now] == own.values[old] && own.identities[now] == own.identities[old];
            samples.iter().all(is_same)
        };
        let (same_now, same_old): (Vec<usize>, Vec<usize>) = twins.iter().copied().filter(is_unchanged).unzip();
        let hidden = mask(same_old) | mask(watched.iter().positions(|own| own.quiet));
        let inputs = mask(same_now) | mask(watched.iter().positions(|own| own.input));
        let atom = |column: usize| {
            let own = &watched[column];
            let has_length = own.ty.element().is_some() && !(own.old && point.claim.is_statement());
            let term = Term::integer(column, &own.ty).or(has_length.then_some(Term::Length(column)))?;
            let values: Vec<i64> = samples.iter().map(|sample| term.value(sample, 0).ok()).collect::<Option<_>>()?;
            let (&low, &high) = values.iter().minmax().into_option()?;
            let distinct = values.iter().unique().count();
            let input = inputs >> column & 1 == 1;
            let is_length = has_length || own.is_count();
            Some(Atom { term, low, high, distinct, values, steady: own.steady || input, input, is_length })
        };
        let atoms = (0..watched.len()).filter(|column| hidden >> column & 1 == 0).filter_map(atom).collect_vec();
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
        let conditions = Vec::new();
        let is_algebraic = point.is_algebraic;
        let mut table =
            Self { point, samples, atoms, twins, hidden, inputs, conditions, is_algebraic, runs, run_count };
        table.conditions = point.conditions.iter().filter_map(|own| table.condition(own)).unique().collect();
        table
    }

    /// The columns that the guessers speak of.
    pub(super) fn shown(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.point.watched.len()).filter(|column| self.hidden >> column & 1 == 0)
    }

    pub(super) fn is_input(&self, column: usize) -> bool {
        self.inputs >> column & 1 == 1
    }

    fn column(&self, name: &str) -> Option<usize> {
        let is_meant = |&column: &usize| {
            let own = &self.point.watched[column];
            let is_timely = if self.point.claim == Claim::Ensures { self.is_input(column) } else { true };
            let is_timely = is_timely && !(own.old && self.point.claim.is_statement());
            is_timely && bare(&own.name).trim_start_matches("this.") == name
        };
        self.shown().find(is_meant)
    }

    fn integer(&self, operand: &Operand) -> Option<Term> {
        let ty = |column: usize| &self.point.watched[column].ty;
        match operand {
            Operand::Null => None,
            Operand::Number(value) => Some(Term::Int(*value)),
            Operand::Named(name, offset) => {
                let array = name.strip_suffix(".length").and_then(|array| self.column(array));
                let length = array.filter(|&array| ty(array).element().is_some()).map(Term::Length);
                let term = length.or_else(|| self.column(name).and_then(|column| Term::integer(column, ty(column))));
                Some(term?.plus(*offset))
            }
        }
    }

    fn condition(&self, condition: &Condition) -> Option<Term> {
        let ty = |column: usize| &self.point.watched[column].ty;
        match condition {
            Condition::Flag(name) => {
                self.column(name).filter(|&column| *ty(column) == Ty::Boolean).map(|column| Term::Truth(column, true))
            }
            Condition::Comparison(Operand::Named(name, 0), op, Operand::Null)
            | Condition::Comparison(Operand::Null, op, Operand::Named(name, 0)) => {
                let column = self.column(name).filter(|&column| ty(column).is_reference())?;
                Some(Term::null(column, ty(column), *op == BinaryOp::Eq))
            }
            Condition::Comparison(left, op, right) => {
                let outcomes = match op {
                    BinaryOp::Lt => LESS,
                    BinaryOp::Le => LESS | EQUAL,
                    BinaryOp::Eq => EQUAL,
                    BinaryOp::Ge => GREATER | EQUAL,
                    BinaryOp::Gt => GREATER,
                    _ => LESS | GREATER,
                };
                Some(self.integer(left)?.is(outcomes, self.integer(right)?)).filter(|term| term.columns() != 0)
            }
        }
    }

    /// In how many runs some sample passes `test`.
    pub(super) fn runs_with(&self, test: impl Fn(usize) -> bool) -> usize {
        (0..self.runs.len()).filter(|&row| test(row)).map(|row| self.runs[row]).unique().count()
    }

    /// Whether that is `enough` runs, or a third of them.
    pub(super) fn is_often(&self, enough: usize, test: impl Fn(usize) -> bool) -> bool {
        self.runs_with(test) >= self.run_count.div_ceil(3).min(enough)
    }

    pub(super) fn holds(&self, term: &Term) -> bool {
        !self.samples.iter().any(|sample| term.is_broken_by(sample))
            && self.samples.iter().any(|sample| term.value(sample, 0).is_ok())
    }

    /// Whether a number is -1, 0 or 1, or is in the code.
    pub(super) fn is_named(&self, value: i64) -> bool {
        (-1..=1).contains(&value) || self.point.constants.contains(&value.wrapping_abs())
    }
}
