//! Claims about all the elements of an array in a range: on either side of an index, between two, or throughout.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::sample::Sample;
use super::table::{Atom, Table};
use super::term::{EQUAL, GREATER, Gap, LESS, Op, Range, Term, outcome};
use crate::analysis::java::points::Point;
use crate::analysis::java::ty::Ty;
use crate::ir::view::BinaryOp;

const MOST_INDICES: usize = 5;
const MOST_CLAIMS: usize = 6;
const FEWEST_ELEMENTS: usize = 20;
/// The outcome of a comparison whose right side would throw.
const THROWS: u8 = 8;
const OUTCOMES: [u8; 4] = [LESS, EQUAL, GREATER, THROWS];

/// What the elements are compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Partner {
    Constant,
    /// A variable; `true` if it could be an index.
    Scalar(bool),
    OneElement,
    Index,
    Neighbour,
    /// The matching element of another array; `true` if that is this one, as it was on entry.
    Array(bool),
}

/// A range, and what it covers in each sample.
pub(super) struct Span {
    pub(super) range: Range,
    pub(super) bounds: Vec<(usize, usize)>,
    pub(super) elements: usize,
    is_whole: bool,
}

impl Span {
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.bounds
            .iter()
            .zip(&other.bounds)
            .all(|(own, other)| other.0 == other.1 || own.0 <= other.0 && other.1 <= own.1)
    }
}

struct Fact<'a> {
    span: &'a Span,
    partner: &'a (Partner, Term),
    outcomes: u8,
    /// In every sample, some element is equal.
    is_met: bool,
}

/// The claims about arrays of integers, the best first.
pub(super) fn claims(table: &Table<'_>) -> Vec<Term> {
    let watched = &table.point.watched;
    let arrays =
        watched.iter().positions(|own| !own.quiet && own.ty.element().is_some_and(Ty::is_integral)).collect_vec();
    let is_copy = |old: usize| {
        let now = arrays.iter().find(|&&now| !watched[now].old && watched[now].code == watched[old].code);
        now.is_some_and(|&now| {
            table
                .samples
                .iter()
                .all(|sample| sample.array(now).zip(sample.array(old)).is_none_or(|(now, old)| now == old))
        })
    };
    let mut ranked = Vec::new();
    for &array in arrays.iter().filter(|&&array| !watched[array].old) {
        let rows = table.samples.iter().positions(|sample| sample.array(array).is_some()).collect_vec();
        let is_index = |atom: &Atom| {
            matches!(atom.term, Term::Var(_, false))
                && rows.iter().all(|&row| (-1..=table.samples[row].values[array]).contains(&atom.values[row]))
        };
        let indices = table
            .atoms
            .iter()
            .filter(|atom| atom.distinct > 1 && is_index(atom))
            .sorted_by_key(|atom| atom.steady)
            .take(MOST_INDICES)
            .collect_vec();
        let samples = rows.iter().map(|&row| &table.samples[row]).collect_vec();
        let element = |array: usize, at: Term| Term::Element(array, at.into());

        let mut partners =
            vec![(Partner::Neighbour, element(array, Term::Index.plus(-1))), (Partner::Index, Term::Index)];
        let scalars = table
            .atoms
            .iter()
            .filter(|atom| matches!(atom.term, Term::Var(..)) && (atom.distinct > 1 || atom.steady && atom.low != 0));
        partners.extend(
            scalars
                .unique_by(|atom| &atom.values)
                .map(|atom| (Partner::Scalar(is_index(atom) && !atom.steady), atom.term.clone())),
        );
        partners.extend(
            [0].iter()
                .chain(table.point.constants.iter().take(6))
                .unique()
                .map(|&value| (Partner::Constant, Term::Int(value))),
        );
        partners.extend(indices.iter().map(|atom| (Partner::OneElement, element(array, atom.term.clone()))));
        for &other in &arrays {
            let is_own = watched[other].code == watched[array].code;
            if if watched[other].old { is_own || !is_copy(other) } else { other < array } {
                let mirrored = Term::Length(array).plus(-1).with(Op::Sub, Term::Index);
                partners.extend([
                    (Partner::Array(is_own), element(other, Term::Index)),
                    (Partner::Array(false), element(other, mirrored)),
                ]);
            }
        }
        let spans = [0, 1].map(|shift| spans(array, &indices, &samples, shift));
        let facts = partners
            .iter()
            .flat_map(|partner| {
                compare(table.point, array, partner, &spans[usize::from(partner.0 == Partner::Neighbour)], &samples)
            })
            .collect_vec();
        for (_, fact) in facts.iter().enumerate().filter(|&(index, fact)| {
            !facts
                .iter()
                .enumerate()
                .any(|(at, other)| at != index && implies(other, fact) && (at < index || !implies(fact, other)))
        }) {
            let own = element(array, Term::Index);
            let (partner, other) = fact.partner.clone();
            let quantified = |all: bool, body: Term| Term::Quantified(all, fact.span.range.clone().into(), body.into());
            let body = match partner {
                Partner::Neighbour => other
                    .clone()
                    .is(fact.outcomes & EQUAL | fact.outcomes >> 2 | (fact.outcomes & LESS) << 2, own.clone()),
                _ => own.clone().is(fact.outcomes, other.clone()),
            };
            if fact.span.is_whole && partner == Partner::Array(true) {
                continue;
            }
            let rank = (
                matches!(partner, Partner::Constant | Partner::OneElement | Partner::Array(true)),
                fact.span.is_whole,
                std::cmp::Reverse(fact.span.elements),
            );
            ranked.push((rank, quantified(true, body)));
            if fact.is_met && fact.outcomes != EQUAL && matches!(partner, Partner::Scalar(_)) {
                ranked.push((rank, quantified(false, own.is(EQUAL, other))));
            }
        }
    }
    ranked.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, term)| term).take(MOST_CLAIMS).collect()
}

/// The ranges that stay inside the array and are often not empty. Each starts `shift` further on.
pub(super) fn spans(array: usize, indices: &[&Atom], samples: &[&Sample], shift: i64) -> Vec<Span> {
    let ends = |first: Term| {
        std::iter::once((first, 0))
            .chain(indices.iter().flat_map(|atom| [0, 1].map(|offset| (atom.term.clone(), offset))))
            .collect_vec()
    };
    let span = |(low, high): ((Term, i64), (Term, i64))| {
        let is_whole = low.0 == Term::Int(0) && high.0 == Term::Length(array);
        let range = Range { low: (low.0, low.1 + shift), high };
        let inside = |sample: &&Sample| match range.at(sample).ok()? {
            at if at.is_empty() => Some((0, 0)),
            at => (at.start >= shift && at.end <= sample.values[array]).then_some((at.start as usize, at.end as usize)),
        };
        let bounds: Vec<(usize, usize)> = samples.iter().map(inside).collect::<Option<_>>()?;
        let elements = bounds.iter().map(|(low, high)| high - low).sum();
        (elements >= FEWEST_ELEMENTS && bounds.iter().filter(|(low, high)| high - low > 1).count() >= 5)
            .then_some(Span { range, bounds, elements, is_whole })
    };
    ends(Term::Int(0)).into_iter().cartesian_product(ends(Term::Length(array))).filter_map(span).collect()
}

/// What the samples have shown of one partner in one range.
#[derive(Default)]
struct Tally {
    inside: u8,
    /// In how many samples the range is not empty, and in how many it holds an equal element.
    filled: usize,
    met: usize,
    /// For each outcome, a few of the different arrays in which it is found outside the range.
    outside: [FxHashSet<i64>; 3],
}

fn compare<'a>(
    point: &Point,
    array: usize,
    partner: &'a (Partner, Term),
    spans: &'a [Span],
    samples: &[&Sample],
) -> Vec<Fact<'a>> {
    const ENOUGH: usize = 3;
    let mut tallies = spans.iter().map(|span| (span, Tally::default())).collect_vec();
    'samples: for (row, sample) in samples.iter().enumerate() {
        let elements = &sample.elements[array];
        let mut counts = vec![[0u32; 4]];
        for (at, element) in elements.iter().enumerate() {
            let found = match partner.1.value(sample, at as i64) {
                Ok(other) => outcome(element.cmp(&other)),
                Err(Gap::Throws) => THROWS,
                Err(Gap::Unrecorded) => continue 'samples,
            };
            counts.push(std::array::from_fn(|kind| counts[at][kind] + u32::from(found == OUTCOMES[kind])));
        }
        let identity = elements.iter().fold(0i64, |sum, element| sum.wrapping_add(*element));
        tallies.retain_mut(|(span, tally)| {
            let (low, high) = span.bounds[row];
            let inside: [u32; 4] = std::array::from_fn(|kind| counts[high][kind] - counts[low][kind]);
            (0..4).filter(|&kind| inside[kind] > 0).for_each(|kind| tally.inside |= OUTCOMES[kind]);
            tally.filled += usize::from(low < high);
            tally.met += usize::from(inside[1] > 0);
            for (kind, seen) in tally.outside.iter_mut().enumerate().filter(|(_, seen)| seen.len() < ENOUGH) {
                seen.extend((counts[elements.len()][kind] > inside[kind]).then_some(identity));
            }
            tally.inside < LESS | EQUAL | GREATER
        });
        if tallies.is_empty() {
            break;
        }
    }
    let name = partner.1.jml(&point.watched, "");
    let judge = |(span, tally): (&'a Span, Tally)| {
        let is_tight = tally.met * 2 >= tally.filled;
        // Equal elements may just not have come up. They are ruled out only if the code tells them apart.
        let splits = |op: BinaryOp| {
            use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
            matches!((op, tally.inside), (Eq | Ne, _) | (Lt | Ge, LESS) | (Gt | Le, GREATER))
        };
        let is_strict = point.tests.iter().any(|(side, op)| *side == name && splits(*op));
        let outcomes = if is_strict { tally.inside } else { tally.inside | EQUAL };
        let tells = (0..3).any(|kind| outcomes & OUTCOMES[kind] == 0 && tally.outside[kind].len() >= ENOUGH);
        let is_worthy = match partner.0 {
            Partner::Neighbour => true,
            Partner::Index | Partner::Array(_) => outcomes == EQUAL,
            Partner::Scalar(true) => is_tight,
            Partner::Scalar(false) => tells || is_tight,
            Partner::OneElement => tells && outcomes & EQUAL != 0 || span.is_whole,
            Partner::Constant => {
                outcomes == EQUAL
                    || outcomes != LESS | GREATER
                        && (tells && partner.1 == Term::Int(0) || span.is_whole && tally.met >= 5)
            }
        };
        (tally.filled >= 5 && outcomes < LESS | EQUAL | GREATER && is_worthy).then_some(Fact {
            span,
            partner,
            outcomes,
            is_met: tally.met == samples.len(),
        })
    };
    tallies.into_iter().filter_map(judge).collect()
}

fn implies(one: &Fact<'_>, other: &Fact<'_>) -> bool {
    let is_same = one.partner == other.partner && one.outcomes & !other.outcomes == 0;
    let is_level =
        one.outcomes == EQUAL && matches!(one.partner.0, Partner::Constant | Partner::Scalar(_) | Partner::Index);
    let is_derived = match other.partner.0 {
        Partner::OneElement => one.partner.0 == Partner::Neighbour && one.span.elements * 2 >= other.span.elements,
        _ => false,
    };
    is_derived || (is_same || is_level && one.partner != other.partner) && one.span.covers(other.span)
}
