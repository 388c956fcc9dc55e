//! Which guesses the samples are evidence enough for. The others are kept only if they are proved.

use super::guess::{BY_THE_CODE, FEWEST_SAMPLES, Guess, is_news};
use super::sample::Coverage;
use super::table::Table;
use super::term::{EQUAL, Op, Term};
use crate::ir::javaml::claim::Claim;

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
    Presence,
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
    match term {
        Term::Binary(Op::Implies | Op::Iff, ..) => Form::Implication,
        Term::Quantified(..) if has_twins && is_steady && !table.point.stores => Form::Frame,
        Term::Quantified(..) => Form::Elements,
        _ if has_twins && is_steady => Form::Frame,
        Term::Null(_, _, false) => Form::Presence,
        Term::Null(..) | Term::Truth(..) | Term::Binary(Op::Or, ..) | Term::RealBound(EQUAL, ..) => Form::Constant,
        Term::Binary(Op::Is(EQUAL), ..) if read().count() == 1 => Form::Constant,
        Term::Binary(Op::Is(EQUAL), ..) | Term::Real(EQUAL, ..) => Form::Equation,
        _ => Form::Bound,
    }
}

pub(super) fn is_firm(table: &Table<'_>, guess: &Guess, evidence: Evidence) -> bool {
    let Evidence { samples, abridged, coverage } = evidence;
    if guess.support == BY_THE_CODE {
        return true;
    }
    let form = form(table, &guess.term);
    let is_partial = coverage.screened > 0 || coverage.has_gaps;
    // The screen of a hot point knows nothing of implications.
    if samples < FEWEST_SAMPLES || form == Form::Implication && (is_partial || guess.support < 3) {
        return false;
    } else if coverage.tests == 0 {
        return true;
    }
    // Tests choose few and special inputs, so each form needs more of them than a driver's random ones.
    let reads_elements = guess.term.has(&|part| matches!(part, Term::Element(..)));
    let is_about_inputs = table.point.claim.is_statement() && !is_news(table, &guess.term);
    if reads_elements && form != Form::Frame && (is_partial || abridged > 0) || is_about_inputs {
        return false;
    }
    let (tests, support) = match form {
        Form::Frame => (1, 1),
        Form::Presence => (2, 1),
        Form::Equation => (2, 5),
        Form::Implication => (3, 6),
        Form::Bound => (3, 12),
        Form::Elements => (3, 12),
        Form::Constant => (8, 20),
    };
    let is_precondition = table.point.claim == Claim::Requires && form == Form::Presence;
    is_precondition || coverage.tests >= tests && guess.support >= support
}
