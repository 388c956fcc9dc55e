//! Proves claims about a method: Houdini's search for the largest inductive set, with z3 as the judge.

mod evaluate;
mod execute;
mod guesses;
mod heap;
mod refute;
mod smt;
mod terms;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::execute::{Candidate, Execution, Moment, Obligation, Role};
pub(crate) use self::refute::{Argument, Doubted, refute};
use self::smt::Tactic;
use self::terms::{Op, Term};
use crate::analysis::java::program::{Action, Program, Stmt};
use crate::diagnostic::Result;
use crate::ir::NodeId;

/// The effort of one query, in z3's own units, which do not depend on the machine.
const EFFORT: u64 = 1_500_000;
/// How much more a claim that the user wrote gets.
const EFFORT_IF_WRITTEN: u64 = 4 * EFFORT;

/// A larger one that is about an inferred claim gets less effort, since more seldom decides it.
const TERMS_OF_A_SMALL_QUERY: usize = 400;

/// Runs scripts, and gives for each the lines that z3 printed: none if its time was up.
pub(crate) type Solver<'a> = dyn Fn(&[String]) -> Result<Vec<Vec<String>>> + 'a;

/// What a proof needs to know of the claims in a program.
pub(crate) struct Claims<'a> {
    pub(crate) is_written: &'a dyn Fn(NodeId) -> bool,
    /// Whether it is the invariant of a class.
    pub(crate) is_invariant: &'a dyn Fn(NodeId) -> bool,
    /// Whether a claim still stands. One that has fallen is not relied on, nor tried again.
    pub(crate) is_trusted: &'a dyn Fn(NodeId) -> bool,
}

/// The claims of a method that are not proved, each with the reason. All its other claims are proved.
pub(crate) type Doubts = FxHashMap<NodeId, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Follows,
    /// The facts do not imply the goal, whatever the tactic.
    Fails,
    /// They do not with this tactic.
    FailsHere,
    Undecided,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Query {
    facts: Vec<Term>,
    tactic: Tactic,
    effort: u64,
    /// It leaves nothing out, so that `sat` settles the matter.
    is_exact: bool,
}

struct Search<'a> {
    execution: Execution<'a>,
    solver: &'a Solver<'a>,
    claims: &'a Claims<'a>,
    /// Why each candidate has fallen.
    fallen: Vec<Option<String>>,
    answers: FxHashMap<Query, Answer>,
}

/// If what the user wrote does not all follow, simple invariants are guessed, and the proof is tried again.
pub(crate) fn prove(program: &Program, claims: &Claims<'_>, solver: &Solver<'_>) -> Result<Doubts> {
    let mut doubts = attempt(program, claims, solver)?;
    let has_loop = Stmt::all_in(&program.body).any(|statement| matches!(statement.action, Action::Loop(..)));
    if has_loop && doubts.keys().any(|&claim| (claims.is_written)(claim) && (claims.is_trusted)(claim)) {
        let again = attempt(&guesses::with_guesses(program, claims.is_written), claims, solver)?;
        doubts.retain(|claim, _| again.contains_key(claim));
    }
    Ok(doubts)
}

fn attempt(program: &Program, claims: &Claims<'_>, solver: &Solver<'_>) -> Result<Doubts> {
    let own = Stmt::checks_in(&program.body).map(|check| check.claim);
    let none = |reason: &str| Ok(own.map(|claim| (claim, reason.to_owned())).collect());
    let (mut execution, start) = Execution::new(program, None, claims.is_written);
    let assumptions = program
        .body
        .iter()
        .rposition(|statement| matches!(statement.action, Action::Assume(_)) && (claims.is_written)(statement.node));
    let (preconditions, rest) = program.body.split_at(assumptions.map_or(0, |last| last + 1));
    let entered = execution.run(preconditions, start);
    let paths = entered
        .iter()
        .map(|state| {
            execution
                .terms
                .and(state.facts.iter().filter(|fact| fact.owner.is_none() && !fact.is_hint).map(|fact| fact.term))
        })
        .collect_vec();
    let is_met = execution.terms.or(paths);
    if assumptions.is_some() && !execution.is_too_large {
        let script = smt::query(&execution.terms, &[is_met], Tactic::Order, EFFORT / 10, &[]);
        if solver(script.as_slice())?.concat() == ["unsat"] {
            return none("no input meets the written preconditions");
        }
    }
    execution.run(rest, entered);
    if execution.is_too_large {
        return none("the method has too many paths");
    }
    let distrusted = |candidate: &Candidate| {
        matches!(candidate.role, Role::Contract(claim) | Role::Own(claim) if !(claims.is_trusted)(claim))
            .then(String::new)
    };
    let mut search = Search {
        fallen: execution.candidates.iter().map(distrusted).collect(),
        execution,
        solver,
        claims,
        answers: FxHashMap::default(),
    };
    // The linear candidates are quick to settle, and the others are then asked about once.
    while search.round(|candidate| candidate.is_assumed && !candidate.is_nonlinear, true)? {}
    while search.round(|candidate| candidate.is_assumed, false)? {}
    search.round(|candidate| !candidate.is_assumed, false)?;
    let doubt = |(candidate, reason): (&Candidate, Option<String>)| {
        if let Role::Own(claim) = candidate.role { Some((claim, reason?)) } else { None }
    };
    Ok(search.execution.candidates.iter().zip(search.fallen).rev().filter_map(doubt).collect())
}

impl Search<'_> {
    /// The queries of which any one may show an obligation, in the order to try them.
    fn queries(&mut self, index: usize) -> Vec<Query> {
        let Execution { terms, obligations, candidates, .. } = &mut self.execution;
        let obligation = &obligations[index];
        let is_written = match candidates[obligation.candidate].role {
            Role::Own(claim) | Role::Callee(claim) | Role::Variant(claim) => (self.claims.is_written)(claim),
            Role::Contract(_) | Role::Helper => false,
        };
        let standing = obligation
            .facts
            .iter()
            .filter(|fact| fact.owner.is_none_or(|owner| self.fallen[owner].is_none()))
            .collect_vec();
        let roots =
            standing.iter().filter(|fact| !fact.is_hint).map(|fact| fact.term).chain([obligation.goal]).collect_vec();
        let cone = terms.cone(&roots);
        let has = |test: &dyn Fn(Term) -> bool| cone.iter().any(|&term| test(term));
        // Vectors are slow, so an inferred claim gets them only for bits of its own.
        let near = if is_written { cone.clone() } else { terms.cone(&[obligation.goal]) };
        let has_bits = near.iter().any(|&term| matches!(terms.op(term), Op::Bits(..)));
        let is_large = cone.len() > TERMS_OF_A_SMALL_QUERY;
        let has_products = has(&|term| terms.is_nonlinear(term));
        let has_quantifiers = has(&|term| matches!(terms.op(term), Op::Forall(_)));
        let has_equations = standing.iter().any(|fact| fact.is_nonlinear);
        let Obligation { is_equation, computes, is_nonlinear, .. } = *obligation;
        let is_polynomial = is_equation && is_nonlinear;
        let starts_in_vectors = (is_equation && computes && !is_written || has_bits) && !has_quantifiers;
        let tactics = [
            (Tactic::Algebra, is_polynomial),
            (Tactic::Linear, starts_in_vectors && !is_nonlinear),
            (Tactic::Order, is_written || !is_polynomial),
            (
                Tactic::Linear,
                !starts_in_vectors && !is_nonlinear && (has_bits || is_written && !has_quantifiers && !has_products),
            ),
            (Tactic::Algebra, !is_polynomial && (has_equations || is_nonlinear) && (is_equation || is_written)),
            (Tactic::Nonlinear, is_written && has_products),
            (Tactic::Exact, is_written && (has_products || has_quantifiers) || is_nonlinear && !is_equation),
        ];
        let mut queries = Vec::new();
        for (tactic, _) in tactics.into_iter().filter(|(_, applies)| *applies) {
            let others = obligation
                .restatements
                .iter()
                .filter(|(owner, _)| tactic == Tactic::Algebra && self.fallen[*owner].is_none());
            let goal = terms.or(others.map(|(_, goal)| *goal).chain([obligation.goal]));
            let takes_equations = matches!(tactic, Tactic::Algebra | Tactic::Nonlinear | Tactic::Exact)
                || is_written && tactic == Tactic::Order;
            let taken = standing.iter().filter(|fact| {
                if fact.is_hint { tactic == Tactic::Algebra } else { takes_equations || !fact.is_nonlinear }
            });
            let facts = taken.map(|fact| fact.term).chain([terms.not(goal)]).collect();
            let is_exact = (takes_equations || !has_equations) && !cone.iter().any(|&term| tactic.forgets(terms, term));
            queries.push(Query {
                facts,
                tactic,
                effort: match candidates[obligation.candidate].role {
                    _ if is_written => EFFORT_IF_WRITTEN,
                    Role::Own(_) | Role::Callee(_) if is_large => EFFORT / 5,
                    _ => EFFORT,
                },
                is_exact,
            });
        }
        queries
    }

    fn reason(&self, obligation: &Obligation, answers: &[Answer]) -> String {
        let Execution { terms, program, candidates, .. } = &self.execution;
        let cause_in = |roots: &[Term]| {
            terms.cone(roots).into_iter().find_map(|term| {
                if let Op::Apply(symbol) = terms.op(term) { terms.symbols[symbol].cause } else { None }
            })
        };
        let last_condition =
            obligation.facts.last().filter(|_| terms.truth(obligation.goal).is_some()).map(|fact| fact.term);
        let cause = cause_in(&[obligation.goal])
            .or_else(|| cause_in(last_condition.as_slice()))
            .map(|cause| &program.causes[cause]);
        let is_broken_contract = |owner: usize| {
            let is_of_method =
                matches!(candidates[owner].role, Role::Contract(claim) if !(self.claims.is_invariant)(claim));
            is_of_method && self.fallen[owner].is_some()
        };
        let reason = match obligation.moment {
            _ if !answers.contains(&Answer::Fails) && answers.contains(&Answer::Undecided) => {
                "z3 did not decide it within the limit"
            }
            _ if obligation.is_definedness => "evaluating it may throw",
            Moment::LoopEntry => "it does not follow where the loop starts",
            Moment::LoopRound => "a round of the loop is not shown to keep it",
            Moment::InPlace => "it does not follow from the written preconditions and the proved invariants",
        };
        match cause {
            _ if obligation.facts.iter().filter_map(|fact| fact.owner).any(is_broken_contract) => {
                format!("{reason}; the contract of a method that is called is not proved")
            }
            Some(cause) => format!("{reason}; {cause}"),
            None => reason.to_owned(),
        }
    }

    /// Goes through a candidate's obligations as far as the answers go, and gives the query that it needs next.
    fn advance(&mut self, obligations: &mut Vec<usize>, quick: bool) -> Option<Query> {
        while let Some(&index) = obligations.last() {
            let queries = self.queries(index);
            let answers = queries.iter().map_while(|query| self.answers.get(query).copied()).collect_vec();
            let is_settled = answers.contains(&Answer::Fails) || answers.len() == queries.len();
            if answers.contains(&Answer::Follows) || quick && !is_settled && !answers.is_empty() {
                obligations.pop();
            } else if is_settled {
                let obligation = &self.execution.obligations[index];
                self.fallen[obligation.candidate] = Some(self.reason(obligation, &answers));
                return None;
            } else {
                return queries.into_iter().nth(answers.len());
            }
        }
        None
    }

    /// Tests the standing candidates that are `chosen`, and says whether any fell. A `quick` round tries one tactic,
    /// and fells only those for which there is nothing more to try.
    fn round(&mut self, chosen: impl Fn(&Candidate) -> bool, quick: bool) -> Result<bool> {
        let fallen_before = self.fallen.iter().flatten().count();
        let mut waiting = vec![Vec::new(); self.fallen.len()];
        for (index, obligation) in self.execution.obligations.iter().enumerate().rev() {
            if self.fallen[obligation.candidate].is_none() && chosen(&self.execution.candidates[obligation.candidate]) {
                waiting[obligation.candidate].push(index);
            }
        }
        // Each candidate is asked about one obligation at a time, since its first failure settles it.
        while !waiting.is_empty() {
            let mut asked = Vec::new();
            waiting.retain_mut(|obligations| self.advance(obligations, quick).map(|query| asked.push(query)).is_some());
            self.ask(asked.into_iter().unique().collect())?;
        }
        Ok(self.fallen.iter().flatten().count() > fallen_before)
    }

    fn ask(&mut self, queries: Vec<Query>) -> Result<()> {
        let terms = &self.execution.terms;
        let mut scripts = Vec::new();
        let mut asked = Vec::new();
        for query in queries {
            let is_plainly_false = query.facts.iter().all(|&fact| terms.truth(fact) == Some(true));
            match smt::query(terms, &query.facts, query.tactic, query.effort, &[]).filter(|_| !is_plainly_false) {
                Some(script) => {
                    scripts.push(script);
                    asked.push(query);
                }
                None => _ = self.answers.insert(query, Answer::FailsHere),
            }
        }
        for (query, lines) in asked.into_iter().zip((self.solver)(&scripts)?) {
            let answer = match &lines[..] {
                [only] if only == "unsat" => Answer::Follows,
                [only] if only == "sat" && query.is_exact => Answer::Fails,
                [only] if only == "sat" => Answer::FailsHere,
                _ => Answer::Undecided,
            };
            self.answers.insert(query, answer);
        }
        Ok(())
    }
}
