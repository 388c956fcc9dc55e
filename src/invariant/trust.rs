//! Which guesses the samples are evidence enough for. The others are kept only if they are proved.

use itertools::Itertools;

use super::guess::{BY_THE_CODE, FEWEST_SAMPLES, Guess, is_news};
use super::sample::Coverage;
use super::table::{Table, mask};
use super::term::{EQUAL, Op, Term};
use crate::analysis::java::points::Watched;
use crate::ir::javaml::claim::Claim;

/// For a claim that the code itself suggests.
const FEWEST_IF_EXPECTED: u64 = 3;

/// What was seen of a point.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    pub(super) samples: u64,
    /// How many samples lack the elements of an array.
    pub(super) abridged: u64,
    pub(super) coverage: Coverage,
}

/// The forms of claim, as far as they differ in how often they are accidents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    /// What the code does not assign is as it was.
    Frame,
    /// What it may assign is as it was, perhaps because the tests missed that branch.
    Luck,
    Presence,
    /// Something is not null that easily could be: a field that holds what it was given, or what the code can make null.
    Fullness,
    /// Two variables are equal, or a polynomial is zero.
    Equation,
    /// A variable has one value, or one of a few.
    Constant,
    Bound,
    Elements,
    Implication,
}

fn form(table: &Table<'_>, term: &Term) -> Form {
    let watched = &table.point.watched;
    let read = || (0..watched.len()).filter(|column| term.columns() >> column & 1 == 1);
    let has_twins = table.twins.iter().any(|(now, old)| term.columns() >> now & term.columns() >> old & 1 == 1);
    let is_steady = read().all(|column| watched[column].steady);
    let point = table.point;
    let is_field = |column: usize| point.claim == Claim::ClassInvariant || watched[column].base.is_some();
    let is_doubtful = |column: usize| point.claim != Claim::Requires && (point.makes_null || is_field(column));
    match term {
        Term::Binary(Op::Implies | Op::Iff, ..) => Form::Implication,
        Term::Quantified(..) if has_twins && is_steady && !table.point.stores => Form::Frame,
        Term::Quantified(..) if has_twins => Form::Luck,
        Term::Quantified(..) => Form::Elements,
        _ if has_twins && is_steady => Form::Frame,
        Term::Binary(Op::Is(EQUAL), _, left, right) if has_twins && left.is_plain() && right.is_plain() => Form::Luck,
        Term::Null(column, _, false) if is_doubtful(*column) => Form::Fullness,
        Term::Null(_, _, false) => Form::Presence,
        Term::Null(..) | Term::Truth(..) | Term::Binary(Op::Or, ..) | Term::RealBound(EQUAL, ..) => Form::Constant,
        Term::Binary(Op::Is(EQUAL), ..) if read().count() == 1 => Form::Constant,
        Term::Binary(Op::Is(EQUAL), ..) | Term::Real(EQUAL, ..) => Form::Equation,
        _ => Form::Bound,
    }
}

/// Whether a variable has, after a call, just the value that the code compares it with.
fn is_tested_for(table: &Table<'_>, term: &Term) -> bool {
    let Term::Binary(Op::Is(EQUAL), _, variable, value) = term else { return false };
    let olds = table.twins.iter().filter(|(now, _)| variable.columns() == 1 << now).map(|(_, old)| 1 << old);
    let is_test = |(old, test): (u64, &Term)| matches!(test, Term::Binary(_, _, left, right) if left.columns() == old && right == value);
    olds.cartesian_product(&table.conditions).any(is_test)
}

pub(super) fn is_firm(table: &Table<'_>, guess: &Guess, evidence: Evidence) -> bool {
    let Evidence { samples, abridged, coverage } = evidence;
    if guess.support == BY_THE_CODE {
        return true;
    }
    let form = form(table, &guess.term);
    let is_partial = coverage.screened > 0 || coverage.has_gaps;
    let is_expected = form == Form::Frame || form == Form::Constant && is_tested_for(table, &guess.term);
    let fewest = if is_expected { FEWEST_IF_EXPECTED } else { FEWEST_SAMPLES };
    // The screen of a hot point knows nothing of implications.
    if samples < fewest || form == Form::Implication && (is_partial || guess.support < 3) {
        return false;
    } else if coverage.tests == 0 {
        return true;
    }
    // Tests choose few and special inputs, so each form needs more of them than a driver's random ones.
    let reads_elements = guess.term.has(&|part| matches!(part, Term::Element(..)));
    let is_about_inputs = table.point.claim.is_statement() && !is_news(table, &guess.term);
    if reads_elements && form != Form::Frame && (is_partial || abridged > 0)
        || is_about_inputs
        || guess.term.is_nonlinear()
    {
        return false;
    }
    let counts = mask(table.point.watched.iter().positions(Watched::is_count));
    // With factors to choose, an equation in several variables fits a few samples by chance.
    let has_factor =
        |part: &Term| matches!(part, Term::Binary(Op::Mul, _, factor, _) if matches!(**factor, Term::Int(3..)));
    let is_fitted = guess.term.columns().count_ones() > 2 && guess.term.has(&has_factor);
    let (tests, support) = match form {
        Form::Frame => (1, 1),
        Form::Luck => return false,
        Form::Presence => (2, 1),
        Form::Fullness => (8, 1),
        Form::Equation if is_fitted => return false,
        Form::Equation => (2, 5),
        Form::Implication => (3, 6),
        Form::Bound => (4, 16),
        Form::Elements => (3, 12),
        Form::Constant if guess.term.columns() & counts != 0 => return false,
        Form::Constant => (8, 20),
    };
    let is_precondition = table.point.claim == Claim::Requires && form == Form::Presence;
    is_precondition || coverage.tests >= tests && guess.support >= support
}
