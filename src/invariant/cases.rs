//! Claims that tell calls apart: when a method gives which result, what else holds in each case, and when it throws.

use itertools::Itertools;

use super::guess::{self, Guess};
use super::sample::Sample;
use super::table::Table;
use super::term::{EQUAL, Op, Term};
use crate::analysis::java::points::{Point, RESULT};
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::claim::Claim;

const MOST_SPLITS: usize = 3;
const MOST_IN_A_CASE: usize = 4;
const MOST_GUARDS: usize = 4;

/// The value of a condition in each sample, if it has one in all and not always the same.
fn sides(condition: &Term, samples: &[Sample]) -> Option<Vec<bool>> {
    let values = samples.iter().map(|sample| condition.value(sample, 0).ok().map(|value| value != 0));
    values.collect::<Option<Vec<bool>>>().filter(|values| !values.iter().all_equal())
}

/// The conditions of the code and their opposites. One that reads a part of what is sometimes null says so first.
fn guards(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let guarded = |condition: Term| {
        let read = (0..watched.len()).filter(|column| condition.columns() >> column & 1 == 1);
        let is_array = |column: usize| watched[column].ty.element().is_some() && !matches!(condition, Term::Null(..));
        let wholes = read.filter_map(|column| watched[column].base.or(is_array(column).then_some(column))).unique();
        let present = wholes.map(|whole| Term::null(whole, &watched[whole].ty, false));
        let needed = present.filter(|present| !table.holds(present)).collect_vec();
        needed.into_iter().rfold(condition, |rest, present| present.with(Op::And, rest))
    };
    table.conditions.iter().flat_map(|own| [Some(own.clone()), own.negated()]).flatten().map(guarded).collect()
}

/// The results that code gives to tell its caller something: true, null, or a negative number.
fn outcomes(table: &Table<'_>) -> Option<Term> {
    let result = table.point.watched.iter().position(|own| own.code == RESULT)?;
    match &table.point.watched[result].ty {
        Ty::Boolean => Some(Term::Truth(result, true)),
        ty if ty.is_reference() => Some(Term::null(result, ty, true)),
        _ => {
            let atom = table.atoms.iter().find(|atom| atom.term == Term::Var(result, false) && atom.low == -1)?;
            Some(atom.term.clone().is(EQUAL, Term::Int(-1)))
        }
    }
}

/// A condition of the code, or two together, that is true in just the `wanted` samples.
fn equivalent(guards: &[(Term, Vec<bool>)], wanted: &[bool]) -> Option<Term> {
    let single = guards.iter().find(|(_, values)| values == wanted).map(|(guard, _)| guard.clone());
    let pair = |[(one, first), (other, second)]: [&(Term, Vec<bool>); 2]| {
        let joined = || first.iter().zip(second).zip(wanted);
        let is_both = joined().all(|((first, second), wanted)| (first & second) == *wanted);
        let is_either = joined().all(|((first, second), wanted)| (first | second) == *wanted);
        (is_both || is_either).then(|| one.clone().with(if is_both { Op::And } else { Op::Or }, other.clone()))
    };
    single.or_else(|| guards.iter().array_combinations().find_map(pair))
}

/// The implications at the end of a call, or for an object.
pub(super) fn implications(table: &Table<'_>) -> Vec<Guess> {
    if !matches!(table.point.claim, Claim::Ensures | Claim::ClassInvariant) {
        return Vec::new();
    }
    let with_sides = |condition: Term| sides(&condition, table.samples).map(|values| (condition, values));
    let guards = guards(table).into_iter().filter_map(with_sides).collect_vec();
    let mut claims = Vec::new();
    let mut splits = guards.iter().cloned().unique_by(|(_, values)| values.clone()).take(2 * MOST_SPLITS).collect_vec();
    let mut said = Vec::new();
    if let Some((outcome, values)) = outcomes(table).and_then(with_sides) {
        let both = [Some(outcome.clone()), outcome.negated()].into_iter().flatten().collect_vec();
        match equivalent(&guards, &values) {
            Some(condition) => {
                let rarer = values.iter().counts().into_values().min().unwrap_or(0);
                claims.push(Guess { term: outcome.with(Op::Iff, condition), support: values.len().min(4 * rarer) });
                said = both;
            }
            None => splits.extend(both.into_iter().filter_map(with_sides)),
        }
    }
    let mut found = Vec::<(Term, Vec<bool>)>::new();
    let size = |values: &[bool]| values.iter().filter(|value| **value).count();
    for (condition, values) in splits.into_iter().sorted_by_key(|(_, values)| std::cmp::Reverse(size(values))) {
        let samples = table.samples.iter().zip(&values).filter(|(_, is_in)| **is_in).map(|(own, _)| own.clone());
        let samples = samples.collect_vec();
        let is_within = |wider: &[bool]| values.iter().zip(wider).all(|(own, wider)| wider >= own);
        let is_new = |claim: &Term| {
            let is_repeated = found.iter().any(|(known, wider)| known == claim && is_within(wider));
            !table.holds(claim) && !said.contains(claim) && *claim != condition && !is_repeated
        };
        let own = guess::in_a_case(table, &condition, &samples).into_iter().filter(is_new).take(MOST_IN_A_CASE);
        for claim in own.collect_vec() {
            claims.push(Guess { term: condition.clone().with(Op::Implies, claim.clone()), support: samples.len() });
            found.push((claim, values.clone()));
        }
    }
    claims
}

/// Why a method throws.
pub(super) struct Throw {
    /// The column that says whether this class is thrown.
    pub(super) class: usize,
    /// Conditions of the code that no call which returned met.
    pub(super) guards: Vec<Term>,
    /// Each call that threw met one of them.
    pub(super) is_explained: bool,
}

/// One for each class of exception in `thrown`. The columns of the `returned` calls are their first ones.
pub(super) fn throws(point: &Point, thrown: &[Sample], returned: &[Sample], inputs: usize) -> Vec<Throw> {
    let conditions = Table::new(point, thrown).conditions;
    let all = [thrown, returned].concat();
    let entry = Point { watched: point.watched[..inputs].to_vec(), ..point.clone() };
    let mut table = Table::new(&entry, &all);
    table.conditions = conditions;
    let guards = guards(&table);
    let is_refusal = |guard: &&Term| returned.iter().all(|sample| guard.value(sample, 0) == Ok(0));
    // With no call that returned, only the code's own way round is a reason to throw.
    let refusals = guards.iter().step_by(if returned.is_empty() { 2 } else { 1 }).filter(is_refusal).collect_vec();
    let mut seen = Vec::new();
    let mut throws = Vec::new();
    // The classes that the code names come last, and are the more exact.
    for class in (inputs..point.watched.len()).rev() {
        let rows = thrown.iter().positions(|sample| sample.values[class] == 1).collect_vec();
        if rows.is_empty() || seen.contains(&rows) {
            continue;
        }
        let mut open = rows.iter().map(|&row| &thrown[row]).collect_vec();
        let mut guards = Vec::new();
        for &guard in &refusals {
            if guards.len() < MOST_GUARDS && open.iter().any(|sample| guard.is_true_of(sample)) {
                open.retain(|sample| !guard.is_true_of(sample));
                guards.push(guard.clone());
            }
        }
        throws.push(Throw { class, guards, is_explained: open.is_empty() });
        seen.push(rows);
    }
    throws
}
