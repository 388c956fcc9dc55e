//! Polynomial equalities, by the Buchberger-Möller algorithm.
//!
//! The linear algebra is exact, modulo a prime. Each relation is lifted to integers and then tested on every sample.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_integer::Integer;

use super::table::Table;
use super::term::{EQUAL, Op, Term};

const PRIME: u64 = 2_147_483_629;
const HIGHEST_DEGREE: usize = 6;
const MOST_MONOMIALS: usize = 220;
/// This many samples must agree with a relation beyond those that fix it.
const SPARE_SAMPLES: usize = 3;
const MOST_TERMS: usize = 12;
/// A larger one must be near a number in the code.
const LARGEST_COEFFICIENT: u64 = 32;
const MOST_EQUALITIES: usize = 8;

/// The atoms that are multiplied, in order.
type Monomial = Vec<usize>;
/// Monomials and their coefficients, the leading one first, that sum to zero.
type Relation<C> = Vec<(Monomial, C)>;

/// How an atom is fixed by one other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dependence {
    Free,
    Function,
    Equal,
}

fn residue(value: i64) -> u64 {
    value.rem_euclid(PRIME as i64) as u64
}

fn inverse(value: u64) -> u64 {
    residue((value as i64).extended_gcd(&(PRIME as i64)).x)
}

/// The fraction with small parts that has this residue.
fn fraction(value: u64) -> Option<(i64, i64)> {
    let mut old = (PRIME as i64, 0i64);
    let mut new = (value as i64, 1i64);
    while new.0 >= 1 << 15 {
        let quotient = old.0 / new.0;
        (old, new) = (new, (old.0 - quotient * new.0, old.1 - quotient * new.1));
    }
    (new.1.abs() < 1 << 15).then(|| (new.0 * new.1.signum(), new.1.abs()))
}

/// Linearly independent monomials, as vectors of their values in the chosen samples.
struct Basis<'a> {
    table: &'a Table<'a>,
    rows: &'a [usize],
    monomials: Vec<Monomial>,
    /// For each monomial: a pivot, then a vector in echelon form followed by the sum of monomials that gives it.
    echelon: Vec<(usize, Vec<u64>)>,
    relations: Vec<Relation<u64>>,
}

impl<'a> Basis<'a> {
    fn new(table: &'a Table<'a>, rows: &'a [usize], atoms: &[usize], degree: usize) -> Self {
        let mut basis = Self { table, rows, monomials: Vec::new(), echelon: Vec::new(), relations: Vec::new() };
        let room = MOST_MONOMIALS.min(rows.len().saturating_sub(SPARE_SAMPLES));
        let mut layer = vec![Monomial::new()];
        for _ in 0..=degree {
            let start = basis.monomials.len();
            for monomial in layer {
                match basis.reduce(&monomial) {
                    Ok(relation) => basis.relations.push(relation),
                    Err(_) if basis.monomials.len() >= room => return basis,
                    Err(row) => {
                        basis.echelon.push(row);
                        basis.monomials.push(monomial);
                    }
                }
            }
            // A multiple of a monomial that leads a relation says nothing new.
            let last = &basis.monomials[start..];
            let is_new = |monomial: &Monomial| {
                (0..monomial.len()).all(|at| last.contains(&[&monomial[..at], &monomial[at + 1..]].concat()))
            };
            let grown = last.iter().flat_map(|monomial| {
                atoms
                    .iter()
                    .filter(move |atom| monomial.last() <= Some(atom))
                    .map(move |&atom| [&monomial[..], &[atom]].concat())
            });
            layer =
                grown.filter(is_new).sorted_by_key(|monomial| monomial.iter().rev().copied().collect_vec()).collect();
        }
        basis
    }

    /// The relation that gives `monomial` in terms of the basis or, if there is none, its row.
    fn reduce(&self, monomial: &Monomial) -> Result<Relation<u64>, (usize, Vec<u64>)> {
        let value = |&row: &usize| {
            monomial.iter().fold(1, |product, &atom| product * residue(self.table.atoms[atom].values[row]) % PRIME)
        };
        let mut vector =
            self.rows.iter().map(value).chain(std::iter::repeat_n(0, self.monomials.len())).chain([1]).collect_vec();
        for (pivot, row) in &self.echelon {
            let factor = PRIME - vector[*pivot];
            if factor != PRIME {
                vector.iter_mut().zip(row).for_each(|(own, other)| *own = (*own + factor * other) % PRIME);
            }
        }
        match vector[..self.rows.len()].iter().position(|&value| value != 0) {
            Some(pivot) => {
                let scale = inverse(vector[pivot]);
                Err((pivot, vector.into_iter().map(|value| value * scale % PRIME).collect()))
            }
            None => {
                let terms = self
                    .monomials
                    .iter()
                    .chain([monomial])
                    .zip(&vector[self.rows.len()..])
                    .filter(|(_, value)| **value != 0);
                Ok(terms.map(|(monomial, &value)| (monomial.clone(), value)).collect_vec().into_iter().rev().collect())
            }
        }
    }

    fn define(&self, atom: usize) -> Option<Relation<i64>> {
        self.lift(&self.reduce(&vec![atom]).ok()?)
    }

    /// The relation in integers, unless it is too large or too little tested to be more than chance.
    fn lift(&self, relation: &Relation<u64>) -> Option<Relation<i64>> {
        let table = self.table;
        let varying = relation.iter().filter(|(monomial, _)| !monomial.is_empty()).collect_vec();
        let fractions: Vec<(i64, i64)> =
            varying.iter().take(MOST_TERMS + 1).map(|(_, value)| fraction(*value)).collect::<Option<_>>()?;
        let common = fractions
            .iter()
            .try_fold(1i64, |common, (_, below)| Some(common.lcm(below)).filter(|common| *common < 1 << 15))?;
        let mut lifted = varying
            .iter()
            .zip(fractions)
            .map(|((monomial, _), (above, below))| (monomial.clone(), above * (common / below)))
            .collect_vec();
        let product = |monomial: &Monomial, row: usize| {
            monomial.iter().try_fold(1i128, |product, &atom| product.checked_mul(table.atoms[atom].values[row].into()))
        };
        let sum = lifted.iter().try_fold(0i128, |sum, (monomial, factor)| {
            sum.checked_sub(product(monomial, self.rows[0])?.checked_mul((*factor).into())?)
        })?;
        let constant = i64::try_from(sum).ok().filter(|constant| *constant != i64::MIN)?;

        let atoms = lifted.iter().flat_map(|(monomial, _)| monomial).copied().unique().collect_vec();
        let is_linear = lifted.iter().all(|(monomial, _)| monomial.len() == 1);
        let distinct = (0..table.samples.len())
            .map(|row| atoms.iter().map(|&atom| table.atoms[atom].values[row]).collect_vec())
            .unique()
            .count();
        let is_plausible = if is_linear {
            distinct >= atoms.len() + 1 + usize::from(lifted.iter().any(|(_, factor)| factor.abs() > 1))
        } else {
            let is_tested = |monomial: &Monomial| {
                (0..table.samples.len()).map(|row| product(monomial, row)).unique().take(4).count() == 4
            };
            // A product of two factors is zero for want of a third value, or says only that one of two things is so.
            let has_values = |monomial: &Monomial| {
                monomial
                    .iter()
                    .dedup_with_count()
                    .all(|(power, &atom)| power == 1 || table.atoms[atom].distinct > power + 2)
            };
            let has_factor =
                constant == 0 && atoms.iter().any(|atom| lifted.iter().all(|(monomial, _)| monomial.contains(atom)));
            let is_of_inputs = atoms.iter().all(|&atom| table.atoms[atom].input);
            distinct >= 2 * lifted.len() + 2
                && !has_factor
                && !is_of_inputs
                && lifted.iter().all(|(monomial, _)| is_tested(monomial) && has_values(monomial))
        };
        lifted.extend((constant != 0).then(|| (Monomial::new(), constant)));
        let is_modest = |(_, factor): &(Monomial, i64)| {
            let is_near = |named: &i64| named.unsigned_abs().abs_diff(factor.unsigned_abs()) <= 1;
            factor.unsigned_abs() <= LARGEST_COEFFICIENT || table.point.constants.iter().any(is_near)
        };
        (is_plausible && lifted.iter().all(is_modest) && atoms.len() > 1 && varying.len() <= MOST_TERMS)
            .then_some(lifted)
    }
}

/// Whether `goal` is a sum of multiples of `known`, of no more than one degree above its own.
fn follows(goal: &Relation<i64>, known: &[Relation<i64>], atoms: &[usize]) -> bool {
    type Sparse = BTreeMap<(usize, Monomial), u64>;
    let times = |relation: &Relation<i64>, factor: &[usize]| -> Sparse {
        let term = |(monomial, value): &(Monomial, i64)| {
            (
                (monomial.len() + factor.len(), monomial.iter().chain(factor).copied().sorted().collect()),
                residue(*value),
            )
        };
        relation.iter().map(term).collect()
    };
    let mut pivots = BTreeMap::<(usize, Monomial), Sparse>::new();
    let mut is_spanned = |mut row: Sparse| {
        while let Some((lead, &value)) = row.last_key_value() {
            let Some(other) = pivots.get(lead) else {
                pivots.insert(lead.clone(), row);
                return false;
            };
            let factor = (PRIME - value) * inverse(other[lead]) % PRIME;
            other.iter().for_each(|(key, value)| {
                let own = row.entry(key.clone()).or_default();
                *own = (*own + factor * value) % PRIME;
            });
            row.retain(|_, value| *value != 0);
        }
        true
    };
    let factors =
        (0..=goal[0].0.len()).flat_map(|degree| atoms.iter().copied().combinations_with_replacement(degree)).take(400);
    for (factor, relation) in factors
        .cartesian_product(known)
        .filter(|(factor, relation)| factor.len() + relation[0].0.len() <= goal[0].0.len() + 1)
    {
        is_spanned(times(relation, &factor));
    }
    is_spanned(times(goal, &[]))
}

/// `left == right`. A definition has its variable alone on the left; otherwise no term has a minus sign.
fn equation(table: &Table<'_>, relation: &Relation<i64>, is_definition: bool) -> Term {
    let side = |terms: Vec<(&Monomial, i64)>| {
        let add = |sum: Option<Term>, (monomial, factor): (&Monomial, i64)| {
            // With a `long` first, the whole product is worked out in `long`.
            let atoms = monomial
                .iter()
                .map(|&atom| table.atoms[atom].term.clone())
                .sorted_by_key(|term| !matches!(term, Term::Var(_, true)));
            let shown = if sum.is_some() { factor.abs() } else { factor };
            let product = (shown != 1)
                .then_some(Term::Int(shown))
                .into_iter()
                .chain(atoms)
                .reduce(|all, next| all.with(Op::Mul, next))
                .unwrap_or(Term::Int(1));
            Some(sum.map_or(product.clone(), |sum| sum.with(if factor < 0 { Op::Sub } else { Op::Add }, product)))
        };
        terms.into_iter().sorted_by_key(|(_, factor)| *factor < 0).fold(None, add).unwrap_or(Term::Int(0))
    };
    let mut left = Vec::new();
    let mut right = Vec::new();
    for (index, (monomial, factor)) in relation.iter().enumerate() {
        if index == 0 || !is_definition && *factor > 0 {
            left.push((monomial, *factor))
        } else {
            right.push((monomial, -factor))
        }
    }
    side(left).is(EQUAL, side(right))
}

/// The equalities, and how they tie each atom to a single other.
pub(super) fn equalities(table: &Table<'_>) -> (Vec<Term>, Vec<Dependence>) {
    // An equality survives overflow, but cannot be found in samples that have wrapped.
    let fits = |row: &usize, spare: u32| {
        table.atoms.iter().all(|atom| {
            atom.values[*row].unsigned_abs() >> (if matches!(atom.term, Term::Var(_, true)) { 64 } else { 32 } - spare)
                == 0
        })
    };
    let all = 0..table.samples.len();
    let small = all.clone().filter(|row| fits(row, 10)).collect_vec();
    let pool = if small.len() >= 30 && !all.clone().all(|row| fits(&row, 2)) { small } else { all.clone().collect() };
    let mut rows = pool.iter().copied().step_by(pool.len() / (2 * MOST_MONOMIALS) + 1).collect_vec();
    for _ in 0..4 {
        let (found, dependence) = search(table, &rows);
        let breakers =
            found.iter().flat_map(|term| all.clone().filter(|&row| term.is_broken_by(&table.samples[row])).take(20));
        let new = breakers.unique().filter(|row| !rows.contains(row)).collect_vec();
        if new.is_empty() {
            return (found, dependence);
        }
        rows.extend(new);
    }
    search(table, &rows)
}

/// Takes the atoms from the inputs to the largest, and defines each by those before it if it can.
/// That gives `x == n * n * n`, where a basis of the whole ideal would give relations of lower degree that nobody knows.
fn search(table: &Table<'_>, rows: &[usize]) -> (Vec<Term>, Vec<Dependence>) {
    let atoms = &table.atoms;
    let size =
        |atom: usize| atoms[atom].values.iter().map(|value| (value.unsigned_abs() as f64).ln_1p()).sum::<f64>() as u64;
    let is_length = |atom: usize| atoms[atom].is_length;
    let order = (0..atoms.len())
        .filter(|&atom| atoms[atom].distinct > 1)
        .sorted_by_cached_key(|&atom| (!atoms[atom].input, !atoms[atom].steady, !is_length(atom), size(atom)));
    let rows =
        rows.iter().copied().unique_by(|&row| atoms.iter().map(|atom| atom.values[row]).collect_vec()).collect_vec();
    let degree = if table.is_algebraic { HIGHEST_DEGREE } else { 1 };
    let mut free = Vec::new();
    let mut definitions = Vec::new();
    let mut basis = Basis::new(table, &rows, &free, 0);
    for atom in order {
        match basis.define(atom) {
            Some(relation) => definitions.push((atom, relation)),
            None => {
                free.insert(free.partition_point(|&other| other < atom), atom);
                basis = Basis::new(table, &rows, &free, degree);
            }
        }
    }
    // A long definition may be shorter in terms of the short ones.
    let length = |relation: &Relation<i64>| relation.iter().map(|(monomial, _)| monomial.len() + 1).sum::<usize>();
    let mut named = free.clone();
    let mut found = Vec::new();
    let mut dependence = vec![Dependence::Free; atoms.len()];
    for (atom, relation) in definitions.into_iter().sorted_by_key(|(_, relation)| length(relation)) {
        let other = (table.is_algebraic && named.len() > free.len() && length(&relation) > 5)
            .then(|| Basis::new(table, &rows, &named, 2).define(atom))
            .flatten();
        let relation =
            other.filter(|other| length(other) < length(&relation) && other[0].1 <= relation[0].1).unwrap_or(relation);
        if relation.iter().flat_map(|(monomial, _)| monomial).unique().count() == 2 {
            dependence[atom] = if length(&relation) == 4 && relation[0].1 == -relation[1].1 {
                Dependence::Equal
            } else {
                Dependence::Function
            };
        }
        found.push(equation(table, &relation, true));
        named.insert(named.partition_point(|&other| other < atom), atom);
    }
    let mut known = Vec::new();
    for relation in basis
        .relations
        .iter()
        .filter_map(|relation| basis.lift(relation))
        .sorted_by_key(|relation| (relation[0].0.len(), relation.len()))
    {
        if found.len() < MOST_EQUALITIES && (known.is_empty() || !follows(&relation, &known, &free)) {
            found.push(equation(table, &relation, false));
            known.push(relation);
        }
    }
    (found, dependence)
}
