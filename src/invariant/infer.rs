//! Guesses from a bounded set of samples, tests the guesses on all, and guesses again with the samples that broke one.

use itertools::Itertools;
use rayon::prelude::*;

use super::cases::{self, Throw};
use super::guess::{BY_THE_CODE, Guess, guess};
pub(crate) use super::sample::Trace;
use super::sample::{Reservoir, Sample};
use super::table::Table;
use super::term::{GREATER, Op, Term};
use super::trust::{self, Evidence};
use crate::analysis::java::points::Point;
use crate::diagnostic::Result;
use crate::ir::javaml::claim::Claim;

const KEPT: usize = 1500;
/// The first samples are kept as well, since one long run could crowd out many short ones.
const EARLY: u64 = 300;
const COUNTEREXAMPLES: usize = 60;
const ROUNDS: usize = 6;

/// How far the samples bear a claim out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Standing {
    #[default]
    Firm,
    /// It is worth keeping only if it is proved.
    Tentative,
    /// A weaker form of the claim before it, to take that one's place if only this is proved.
    Fallback,
    /// A weaker form of the claim before it, to take that one's place unless that is proved.
    Reserve,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Inferred {
    pub(crate) jml: String,
    /// The class that a `signals` is about.
    pub(crate) exception: Option<String>,
    pub(crate) standing: Standing,
}

/// What was found at one point.
#[derive(Default)]
pub(crate) struct Finding {
    pub(crate) samples: u64,
    /// How many samples lack the elements of an array.
    pub(crate) abridged: u64,
    pub(crate) claims: Vec<Inferred>,
}

/// The samples that guesses are made from.
pub(crate) struct Inference<'a> {
    pub(super) points: &'a [Point],
    pub(super) kept: Vec<Vec<Sample>>,
    guesses: Vec<Vec<Guess>>,
    evidence: Vec<Evidence>,
    /// Whether every different sample of a point is kept.
    is_whole: Vec<bool>,
}

impl<'a> Inference<'a> {
    /// Finds guesses for the `wanted` points that no sample of the trace breaks.
    pub(crate) fn new(points: &'a [Point], trace: &dyn Trace, wanted: &dyn Fn(usize) -> bool) -> Result<Self> {
        let evidence =
            (0..points.len()).map(|point| Evidence { coverage: trace.coverage(point), ..Evidence::default() });
        let mut evidence = evidence.collect_vec();
        let mut pools = points.iter().map(|_| (Reservoir::new(EARLY as usize), Reservoir::new(KEPT))).collect_vec();
        let arrays = points.iter().map(|point| point.watched.iter().positions(|own| own.has_elements()).collect_vec());
        let arrays = arrays.collect_vec();
        trace.each(&mut |point, sample| {
            let seen = &mut evidence[point];
            let (early, fair) = &mut pools[point];
            let is_abridged = |&column: &usize| sample.values[column] > 0 && sample.array(column).is_none();
            seen.samples += 1;
            seen.abridged += u64::from(arrays[point].iter().any(is_abridged));
            fair.offer(sample);
            if seen.samples <= EARLY {
                early.offer(sample);
            }
        })?;
        let is_whole = pools.iter().map(|(_, fair)| fair.is_whole()).collect();
        let kept =
            pools.into_iter().map(|(early, fair)| fair.into_samples().chain(early.into_samples()).unique().collect());
        let mut inference =
            Self { points, kept: kept.collect(), guesses: vec![Vec::new(); points.len()], evidence, is_whole };
        inference.refine(trace, (0..points.len()).map(wanted).collect())?;
        Ok(inference)
    }

    fn guess(&self, point: usize) -> Vec<Guess> {
        let own = &self.points[point];
        if self.kept[point].is_empty() || own.claim == Claim::Signals {
            return Vec::new();
        }
        // The point before a loop's head counts how often the loop started.
        let runs = self.evidence[point - usize::from(own.claim == Claim::LoopInvariant)].samples;
        let mut guesses = guess(&Table::new(own, &self.kept[point]), self.evidence[point].samples, runs);
        if own.claim == Claim::Requires {
            let throws = self.throws(point + 2);
            let refusals = throws.iter().flat_map(|throw| &throw.guards).filter_map(Term::negated).unique();
            for term in refusals {
                // What the code asks for takes the place of a bound that the data happened to keep.
                let is_alike = |own: &Term| std::mem::discriminant(own) == std::mem::discriminant(&term);
                guesses.retain(|own| {
                    own.term.columns() != term.columns() || !is_alike(&own.term) || own.support == BY_THE_CODE
                });
                guesses.push(Guess { term, support: BY_THE_CODE });
            }
        }
        guesses
    }

    fn throws(&self, signals: usize) -> Vec<Throw> {
        let entry = signals - 2;
        if self.kept[signals].is_empty() {
            return Vec::new();
        }
        cases::throws(&self.points[signals], &self.kept[signals], &self.kept[entry], self.points[entry].watched.len())
    }

    fn refine(&mut self, trace: &dyn Trace, mut is_open: Vec<bool>) -> Result<()> {
        for round in 1..=ROUNDS {
            crate::job::go_on()?;
            let open = is_open.iter().positions(|is_open| *is_open).collect_vec();
            let made: Vec<Vec<Guess>> = open.par_iter().with_max_len(1).map(|&point| self.guess(point)).collect();
            open.into_iter().zip(made).for_each(|(point, guesses)| self.guesses[point] = guesses);
            let reservoirs = |point: usize| {
                let to_test = if is_open[point] && !self.is_whole[point] { self.guesses[point].len() } else { 0 };
                (0..to_test).map(|_| Reservoir::new(COUNTEREXAMPLES)).collect_vec()
            };
            let mut broken = (0..self.points.len()).map(reservoirs).collect_vec();
            if broken.iter().any(|tests| !tests.is_empty()) {
                trace.each(&mut |point, sample| {
                    let tests = self.guesses[point].iter().zip(&mut broken[point]);
                    tests
                        .filter(|(guess, _)| guess.term.is_broken_by(sample))
                        .for_each(|(_, broken)| broken.offer(sample));
                })?;
            }
            for (point, broken) in broken.into_iter().enumerate() {
                let found: Vec<Sample> = broken.into_iter().flat_map(Reservoir::into_samples).unique().collect();
                is_open[point] = !found.is_empty() && round < ROUNDS;
                self.guesses[point].retain(|guess| !found.iter().any(|sample| guess.term.is_broken_by(sample)));
                self.kept[point].splice(0..0, found);
            }
        }
        Ok(())
    }

    pub(super) fn firm_guesses(&self, point: usize) -> impl Iterator<Item = &Guess> {
        let table = Table::new(&self.points[point], &self.kept[point]);
        self.guesses[point].iter().filter(move |guess| trust::is_firm(&table, guess, self.evidence[point]))
    }

    fn signals(&self, point: usize) -> Vec<Inferred> {
        let Point { watched, index, refusals, .. } = &self.points[point];
        let coverage = self.evidence[point].coverage;
        let throws = self.throws(point);
        let is_whole = self.is_whole[point] && coverage.screened == 0 && !coverage.has_gaps;
        // A reason to throw that no call met would be missing from the clause.
        let is_complete = throws.iter().flat_map(|throw| &throw.guards).unique().count() >= *refusals;
        let mut clauses = Vec::new();
        for throw in throws {
            let clause =
                |jml: String, standing| Inferred { jml, exception: Some(watched[throw.class].name.clone()), standing };
            let why = throw.guards.iter().cloned().reduce(|all, next| all.with(Op::Or, next));
            match why.filter(|_| throw.is_explained).map(|why| why.jml(watched, index)) {
                Some(why) if is_whole && is_complete => clauses.push(clause(why, Standing::Firm)),
                Some(why) => {
                    clauses.extend([clause(why, Standing::Tentative), clause("true".to_owned(), Standing::Reserve)])
                }
                None => clauses.push(clause("true".to_owned(), Standing::Firm)),
            }
        }
        clauses
    }

    /// Whether a guess at a method's entry is a comparison of fields that holds wherever the object was seen.
    fn is_true_of_every_object(&self, point: usize, guess: &Guess) -> bool {
        let own = &self.points[point];
        let Some(class) = self.points[..point].iter().rposition(|class| Some(class.subject) == own.object) else {
            return false;
        };
        let field =
            |column: usize| self.points[class].watched.iter().position(|field| field.code == own.watched[column].code);
        let columns = (0..own.watched.len()).map(field).collect_vec();
        let holds = |object: &Sample| guess.term.is_true_of(&object.select(&columns));
        guess.support != BY_THE_CODE
            && matches!(guess.term, Term::Binary(Op::Is(_), ..))
            && self.kept[class].iter().all(holds)
    }

    fn claims(&self, point: usize) -> Vec<Inferred> {
        let own = &self.points[point];
        let evidence = self.evidence[point];
        if own.claim == Claim::Signals {
            return self.signals(point);
        } else if self.guesses[point].is_empty() || own.claim == Claim::LoopPre && evidence.coverage.tests > 0 {
            return Vec::new();
        }
        let table = Table::new(own, &self.kept[point]);
        let inferred =
            |term: &Term, standing| Inferred { jml: term.jml(&own.watched, &own.index), exception: None, standing };
        // An index is inside its array only if that has room, which the tests may always have given it.
        let is_filled = |atom: &&super::table::Atom| matches!(atom.term, Term::Length(_)) && atom.low > 0;
        let filled =
            table.atoms.iter().filter(is_filled).exactly_one().ok().filter(|_| own.claim == Claim::ClassInvariant);
        let mut claims = Vec::new();
        for guess in &self.guesses[point] {
            let is_firm = trust::is_firm(&table, guess, evidence);
            if own.claim == Claim::Requires && (!is_firm || self.is_true_of_every_object(point, guess)) {
                continue;
            }
            claims.push(inferred(&guess.term, if is_firm { Standing::Firm } else { Standing::Tentative }));
            if let Some(length) = filled.filter(|_| matches!(guess.term, Term::Binary(Op::Is(_), ..))) {
                let has_room = length.term.clone().is(GREATER, Term::Int(0));
                claims.push(inferred(&has_room.with(Op::Implies, guess.term.clone()), Standing::Fallback));
            }
        }
        claims
    }

    /// One for each point.
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let points = self.points;
        let finding = |point: usize| {
            let Evidence { samples, abridged, coverage } = self.evidence[point];
            Finding {
                samples: samples.saturating_add(coverage.screened).min(i64::MAX as u64),
                abridged: if abridged > 0 { abridged.saturating_add(coverage.screened) } else { 0 },
                claims: self.claims(point),
            }
        };
        let mut findings: Vec<Finding> = (0..points.len()).into_par_iter().map(finding).collect();
        // What holds at a loop's head need not be said again beside it, nor what holds of an object at each method.
        for (wide, point) in points.iter().enumerate() {
            let is_firm = |claim: &&Inferred| claim.standing == Standing::Firm || point.claim == Claim::LoopInvariant;
            let said = findings[wide].claims.iter().filter(is_firm).map(|claim| claim.jml.clone()).collect_vec();
            let narrow = match point.claim {
                Claim::LoopInvariant => {
                    let is_beside =
                        |&other: &usize| points.get(other).is_some_and(|other| other.subject == point.subject);
                    [wide - 1, wide + 1].into_iter().filter(is_beside).collect_vec()
                }
                Claim::ClassInvariant => points.iter().positions(|other| other.object == Some(point.subject)).collect(),
                _ => Vec::new(),
            };
            for other in narrow {
                let is_said = |jml: &String| said.contains(jml) || said.contains(&jml.replace("this.", ""));
                let is_hidden = points[other].watched.iter().any(|own| own.name.starts_with("this."));
                let is_of_object = point.claim == Claim::ClassInvariant;
                let is_repeated = |jml: &String| is_said(jml) && !(is_of_object && is_hidden && !jml.contains("this."));
                findings[other].claims.retain(|claim| !is_repeated(&claim.jml));
            }
        }
        findings
    }
}
