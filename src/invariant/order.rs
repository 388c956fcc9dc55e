//! Bounds and orderings: claims of the form `x - y <= c`, less those that follow from the others.

use itertools::Itertools;

use super::polynomial::Dependence;
use super::table::{Atom, Table};
use super::term::{EQUAL, GREATER, LESS, Term};
use crate::ir::javaml::claim::Claim;

/// `small - large <= slack`, where `None` is zero.
#[derive(Clone, Copy)]
struct Edge {
    small: Option<usize>,
    large: Option<usize>,
    slack: i64,
    /// In how many runs the two sides met.
    hits: usize,
}

/// `stated` has a bit for each variable that is said to be constant.
pub(super) fn claims(table: &Table<'_>, dependent: &[Dependence], stated: u64) -> Vec<Term> {
    let atoms = &table.atoms;
    let mut known = Vec::new();
    let mut edges = Vec::new();
    for (index, atom) in atoms.iter().enumerate() {
        let at_least =
            |low: i64| Edge { small: None, large: Some(index), slack: low.saturating_neg(), hits: usize::MAX };
        let at_most = |slack| Edge { small: Some(index), large: None, slack, hits: usize::MAX };
        match atom.term {
            Term::Var(..) if atom.term.columns() & stated != 0 => {
                known.extend([at_least(atom.low), at_most(atom.high)])
            }
            _ if atom.is_length => known.push(at_least(0)),
            _ => {}
        }
        if atom.distinct > 1 && dependent[index] == Dependence::Free {
            edges.extend(
                bound(table, atom, atom.low, 1)
                    .map(at_least)
                    .into_iter()
                    .chain(bound(table, atom, atom.high, -1).map(at_most)),
            );
        }
    }
    for (small, large) in (0..atoms.len()).cartesian_product(0..atoms.len()).filter(|(small, large)| small != large) {
        let x = &atoms[small];
        let y = &atoms[large];
        let difference = |row: usize| x.values[row].saturating_sub(y.values[row]);
        let (least, most) = (0..table.samples.len()).map(difference).minmax().into_option().unwrap_or_default();
        let is_free = |own: usize, other: &Atom| match dependent[own] {
            Dependence::Free => atoms[own].distinct > 1 || atoms[own].low.unsigned_abs() > 1,
            Dependence::Function => other.steady && !atoms[own].steady,
            Dependence::Equal => false,
        };
        if least == most || !is_free(small, y) || !is_free(large, x) || most > i64::from(x.steady != y.steady) {
            continue;
        }
        let is_index = [x, y].iter().any(|atom| atom.is_length);
        let enough = if is_index { 6 } else { (table.run_count / 8).max(6) };
        let slack =
            if most >= -1 && table.is_often(enough, |row| difference(row) == most) { most } else { most.max(0) };
        // Values that never meet are still ordered by design if those of different samples often are not.
        let rows = table.samples.len();
        let crossings = (0..rows).filter(|&row| x.values[row] > y.values[(row + rows / 2) % rows]).count();
        let is_designed = slack == 0
            && (x.steady && y.steady || table.point.claim == Claim::Ensures)
            && table.run_count >= 30
            && crossings * 5 >= rows;
        let is_near = |row: usize| difference(row) >= if slack > 0 { 1 } else { -1 };
        let is_guarded = table.point.claim == Claim::LoopInvariant
            && most == 0
            && table.conditions.iter().any(|own| own.columns() == x.term.columns() | y.term.columns());
        if is_designed || is_guarded || table.is_often(enough, is_near) {
            edges.push(Edge { small: Some(small), large: Some(large), slack, hits: table.runs_with(is_near) });
        }
    }
    // Orderings go first, so of two claims that follow from each other the bound stays.
    for index in (0..edges.len()).rev() {
        let edge = edges.remove(index);
        if !follows(edge, edges.iter().chain(&known), atoms.len()) {
            edges.insert(index, edge);
        }
    }
    let is_steady = |side: Option<usize>| side.is_none_or(|index| atoms[index].steady);
    edges.sort_by_key(|edge| (is_steady(edge.small) == is_steady(edge.large), std::cmp::Reverse(edge.hits)));
    let spell = |edge: &Edge| {
        let term = |index: usize| atoms[index].term.clone();
        Some(match (edge.small, edge.large) {
            (None, large) => term(large?).is(GREATER | EQUAL, Term::Int(-edge.slack)),
            (Some(small), None) => term(small).is(LESS | EQUAL, Term::Int(edge.slack)),
            (Some(small), Some(large)) if edge.slack < 0 => term(small).is(LESS, term(large)),
            (Some(small), Some(large)) => term(small).is(LESS | EQUAL, term(large).plus(edge.slack)),
        })
    };
    edges.iter().filter_map(spell).collect()
}

/// The bound to claim for an atom whose `extreme` value lies against the direction `inward`.
/// An extreme that the code does not name, or that few runs reach, is chance; then only the sign is claimed.
fn bound(table: &Table<'_>, atom: &Atom, extreme: i64, inward: i64) -> Option<i64> {
    let is_near = |constant: &i64| constant.unsigned_abs().abs_diff(extreme.unsigned_abs()) <= 1;
    let is_named = (-1..=1).contains(&extreme) || table.point.constants.iter().any(is_near) && extreme != i64::MIN;
    // A positive least value is seldom by design, unless the code tests for it or every run starts there.
    let is_tested = |(side, _): &(String, _)| {
        side.parse().map_or(!side.contains(char::is_lowercase), |number| is_near(&number) && number != 0)
    };
    let is_start = || table.runs_with(|row| atom.values[row] == extreme) == table.run_count;
    let is_named = is_named && (inward < 0 || extreme < 2 || table.point.tests.iter().any(is_tested) || is_start());
    // How long the data of a test is says nothing of the code, unless the code looks.
    let is_chance = atom.is_length && !table.conditions.iter().any(|own| own.columns() == atom.term.columns());
    if is_chance && (atom.input || inward < 0 || table.point.claim == Claim::ClassInvariant) {
        return None;
    }
    let is_dense = || (1..12).all(|step| atom.values.contains(&extreme.saturating_add(step * inward)));
    let is_swept = table.point.claim == Claim::Requires && is_dense();
    let is_reached = is_swept || table.is_often(10, |row| atom.values[row] == extreme);
    if is_named && is_reached {
        Some(extreme)
    } else {
        (extreme.signum() != -inward && atom.distinct >= 4).then_some(0)
    }
}

fn follows<'a>(goal: Edge, edges: impl Iterator<Item = &'a Edge> + Clone, atoms: usize) -> bool {
    let node = |side: Option<usize>| side.unwrap_or(atoms);
    let mut distance = vec![None::<i128>; atoms + 1];
    distance[node(goal.small)] = Some(0);
    for _ in 0..=atoms {
        let before = distance.clone();
        for edge in edges.clone() {
            let through = distance[node(edge.small)].map(|so_far| so_far + i128::from(edge.slack));
            distance[node(edge.large)] = distance[node(edge.large)].into_iter().chain(through).min();
        }
        if before == distance {
            break;
        }
    }
    distance[node(goal.large)].is_some_and(|slack| slack <= goal.slack.into())
}
