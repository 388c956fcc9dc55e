//! Proves claims about a method: Houdini's search for the largest inductive set, with z3 as the judge.

mod execute;
mod integers;
mod smt;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::execute::{Execution, Moment, Obligation, State};
use self::smt::{Tactic, constant};
use crate::analysis::java::program::{Action, Program};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Result;
use crate::ir::NodeId;

/// The effort of one query, in z3's own units, which do not depend on the machine.
const EFFORT: u64 = 1_500_000;
/// How much more a claim that the user wrote gets.
const EFFORT_IF_WRITTEN: u64 = 4 * EFFORT;
const UNROLLINGS: [usize; 3] = [2, 12, 130];
/// An array in a refuting input has at most this many elements.
const LONGEST_ARRAY: i64 = 8;

/// Runs scripts, and gives for each the lines that z3 printed: none if its time was up.
pub(crate) type Solver<'a> = dyn Fn(&[String]) -> Result<Vec<Vec<String>>> + 'a;

/// An argument of a refuting call.
#[derive(Clone, PartialEq)]
pub(crate) enum Argument {
    /// A number, 0 or 1, or the position of an enum constant from 1. For a reference, 0 is null.
    Scalar(i64),
    Array(Vec<i64>),
    /// The same array as an earlier argument.
    Alias(usize),
}

struct Search<'a> {
    execution: Execution<'a>,
    solver: &'a Solver<'a>,
    is_written: &'a dyn Fn(NodeId) -> bool,
    /// Why each candidate has fallen.
    fallen: Vec<Option<&'static str>>,
    answers: FxHashMap<String, String>,
}

/// The claims of the method that are not proved, each with the reason. All its other claims are proved.
/// `Err` inside is a reason why none is.
pub(crate) fn prove(
    program: &Program,
    is_written: &dyn Fn(NodeId) -> bool,
    solver: &Solver<'_>,
) -> Result<std::result::Result<FxHashMap<NodeId, &'static str>, &'static str>> {
    let (mut execution, start) = Execution::new(program, None);
    let (preconditions, rest) = program
        .body
        .split_at(program.body.iter().position(|statement| matches!(statement.action, Action::Block(..))).unwrap_or(0));
    let entered = execution.run(preconditions, vec![start]);
    let facts = entered
        .iter()
        .flat_map(|state| &state.facts)
        .filter(|fact| !fact.is_hint)
        .map(|fact| &*fact.term)
        .collect_vec();
    let has_preconditions = preconditions.iter().any(|statement| matches!(statement.action, Action::Assume(_)));
    if has_preconditions
        && solver(&[execution.symbols.query(&facts, Tactic::Linear, EFFORT / 10, &[])])?.concat() == ["unsat"]
    {
        return Ok(Err("no input meets the written preconditions"));
    }
    execution.run(rest, entered);
    if execution.is_too_large {
        return Ok(Err("the method has too many paths"));
    }
    let mut search = Search {
        fallen: vec![None; execution.candidates.len()],
        execution,
        solver,
        is_written,
        answers: FxHashMap::default(),
    };
    // The linear candidates are quick to settle, and the others are then asked about once.
    while search.round(|candidate| candidate.is_assumed && !candidate.is_nonlinear, true)? {}
    while search.round(|candidate| candidate.is_assumed, false)? {}
    search.round(|candidate| !candidate.is_assumed, false)?;
    let fallen = search
        .execution
        .candidates
        .iter()
        .zip(search.fallen)
        .filter_map(|(candidate, reason)| candidate.claim.zip(reason));
    Ok(Ok(fallen.collect()))
}

impl Search<'_> {
    /// The queries of which any one may show an obligation, in the order to try them.
    fn queries(&self, obligation: &Obligation) -> Vec<String> {
        let candidate = &self.execution.candidates[obligation.candidate];
        let is_written = candidate.claim.is_some_and(self.is_written);
        let standing =
            || obligation.facts.iter().filter(|fact| fact.owner.is_none_or(|owner| self.fallen[owner].is_none()));
        let has_algebra = candidate.is_nonlinear || standing().any(|fact| fact.is_nonlinear);
        let tactics = [
            (if candidate.is_equation { Tactic::Linear } else { Tactic::Order }, !candidate.is_nonlinear),
            (Tactic::Algebra, has_algebra && (candidate.is_equation || is_written)),
            (Tactic::Exact, is_written || candidate.is_nonlinear && !candidate.is_equation),
        ];
        let query = |(tactic, _): (Tactic, bool)| {
            let others = obligation
                .restatements
                .iter()
                .filter(|(owner, _)| tactic == Tactic::Algebra && self.fallen[*owner].is_none());
            let goals = others.map(|(_, goal)| goal).chain([&obligation.goal]).join(" ");
            let denial = format!("(not (and {} (or {goals})))", obligation.defined);
            let facts = standing().filter(|fact| {
                tactic == Tactic::Algebra || !fact.is_hint && (tactic == Tactic::Exact || !fact.is_nonlinear)
            });
            let facts = facts.map(|fact| &*fact.term).chain([&*denial]).collect_vec();
            self.execution.symbols.query(&facts, tactic, if is_written { EFFORT_IF_WRITTEN } else { EFFORT }, &[])
        };
        tactics.into_iter().filter(|(_, applies)| *applies).map(query).collect()
    }

    /// Tests the standing candidates that are `chosen`, and says whether any fell.
    /// A `quick` round fells only those for which there is nothing more to try.
    fn round(&mut self, chosen: impl Fn(&execute::Candidate) -> bool, quick: bool) -> Result<bool> {
        let is_tested = |obligation: &&Obligation| {
            self.fallen[obligation.candidate].is_none() && chosen(&self.execution.candidates[obligation.candidate])
        };
        let mut waiting = self
            .execution
            .obligations
            .iter()
            .filter(is_tested)
            .map(|obligation| (obligation.candidate, (obligation.moment, self.queries(obligation))))
            .into_group_map();
        waiting.values_mut().for_each(|obligations| obligations.retain(|(_, queries)| !quick || queries.len() == 1));
        let mut has_fallen = false;
        // Each candidate is asked about one obligation at a time, since its first failure settles it.
        while !waiting.is_empty() {
            let mut asked = Vec::new();
            waiting.retain(|&candidate, obligations| {
                while let Some((moment, queries)) = obligations.first() {
                    let answers = queries.iter().map_while(|query| self.answers.get(query)).collect_vec();
                    if answers.iter().any(|answer| *answer == "unsat") {
                        obligations.remove(0);
                    } else if let Some(next) = queries.get(answers.len()) {
                        asked.push(next.clone());
                        return true;
                    } else {
                        has_fallen = true;
                        self.fallen[candidate] = Some(match moment {
                            _ if answers.last().is_none_or(|answer| *answer != "sat") => {
                                "z3 did not decide it within the limit"
                            }
                            Moment::LoopEntry => "it does not follow where the loop starts",
                            Moment::LoopRound => "a round of the loop is not shown to keep it",
                            Moment::InPlace => {
                                "it does not follow from the written preconditions and the proved invariants"
                            }
                        });
                        break;
                    }
                }
                false
            });
            let asked = asked.into_iter().sorted().dedup().collect_vec();
            let answers =
                (self.solver)(&asked)?.into_iter().map(|lines| lines.into_iter().exactly_one().unwrap_or_default());
            self.answers.extend(asked.into_iter().zip(answers));
        }
        Ok(has_fallen)
    }
}

/// Looks for arguments with which a call on a new object breaks each of `claims`. Only a run can confirm them.
pub(crate) fn refute(
    program: &Program,
    claims: &[NodeId],
    solver: &Solver<'_>,
) -> Result<Vec<(NodeId, Vec<Argument>)>> {
    let mut found = Vec::<(NodeId, Vec<Argument>)>::new();
    let has_loops = crate::analysis::java::program::Stmt::all_in(&program.body)
        .any(|statement| matches!(statement.action, Action::Loop(..)));
    let mut open = claims.to_vec();
    for rounds in UNROLLINGS.into_iter().take(if has_loops { UNROLLINGS.len() } else { 1 }) {
        let (mut execution, mut start) = Execution::new(program, Some(rounds));
        let wanted = arguments(program, &mut start);
        let ready = execution.run(&program.setup, vec![start]);
        execution.run(&program.body, ready);
        for claim in std::mem::take(&mut open) {
            let own = execution
                .obligations
                .iter()
                .filter(|obligation| execution.candidates[obligation.candidate].claim == Some(claim));
            let breach = |obligation: &Obligation| {
                format!(
                    "(and {} {} (not {}))",
                    obligation.facts.iter().map(|fact| &fact.term).join(" "),
                    obligation.defined,
                    obligation.goal
                )
            };
            let any = format!("(or false {})", own.map(breach).join(" "));
            let lines =
                solver(&[execution.symbols.query(&[&any], Tactic::Exact, EFFORT_IF_WRITTEN, &wanted)])?.concat();
            match lines.split_first() {
                Some((answer, values)) if answer == "sat" => {
                    found.extend(read_arguments(program, values).map(|arguments| (claim, arguments)))
                }
                Some((answer, _)) if answer == "unsat" && !execution.is_too_large => open.push(claim),
                _ => {}
            }
        }
        if open.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// The terms whose values make up the arguments. Arrays are kept short, so that they can be shown.
fn arguments(program: &Program, start: &mut State) -> Vec<String> {
    let mut terms = Vec::new();
    for &parameter in program.parameters.iter().flatten() {
        let value = start.values[parameter].clone();
        terms.push(value.clone());
        if let Some(element) = program.variables[parameter].ty.element() {
            start.assume(format!("(bvsle (length {value}) {})", constant(&Ty::Int, LONGEST_ARRAY)));
            terms.push(format!("(length {value})"));
            let heap = &start.heaps[&(None, element.clone())];
            terms.extend(
                (0..LONGEST_ARRAY)
                    .map(|index| format!("(select (select {heap} {value}) {})", constant(&Ty::Int, index))),
            );
        }
    }
    terms
}

fn read_arguments(program: &Program, lines: &[String]) -> Option<Vec<Argument>> {
    let mut lines = lines.iter();
    let mut next = |ty: &Ty| {
        let line = lines.next()?;
        Some(
            ty.wrap(
                line.parse::<bool>()
                    .ok()
                    .map(u64::from)
                    .or_else(|| u64::from_str_radix(line.strip_prefix("#x")?, 16).ok())? as i64,
            ),
        )
    };
    let mut references = Vec::new();
    let argument = |(position, parameter): (usize, &Option<usize>)| {
        let Some(ty) = parameter.map(|parameter| &program.variables[parameter].ty) else {
            return Some(Argument::Scalar(0));
        };
        let value = next(ty)?;
        let Some(element) = ty.element() else { return Some(Argument::Scalar(value)) };
        let length = next(&Ty::Int)?;
        let elements: Vec<i64> = (0..LONGEST_ARRAY).map(|_| next(element)).collect::<Option<_>>()?;
        references.push((position, ty, value));
        Some(match references.iter().find(|other| (other.1, other.2) == (ty, value))? {
            _ if value == 0 => Argument::Scalar(0),
            (first, ..) if *first < position => Argument::Alias(*first),
            _ => Argument::Array(elements.get(..length as usize)?.to_vec()),
        })
    };
    program.parameters.iter().enumerate().map(argument).collect()
}
