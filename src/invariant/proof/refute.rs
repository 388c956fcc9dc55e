//! Looks for arguments that break a claim, with the loops unrolled. Only a run can confirm them.

use itertools::Itertools;

use super::execute::{Execution, Role, State};
use super::smt::{self, Tactic};
use super::terms::{Op, Term};
use super::{EFFORT, EFFORT_IF_WRITTEN, Solver};
use crate::analysis::java::program::{Action, Program, Region, Stmt};
use crate::analysis::java::real;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Result;
use crate::ir::NodeId;

const UNROLLINGS: [usize; 3] = [2, 12, 130];
/// An array or a string in a refuting input has at most this many elements, and one inside an array half as many.
const LONGEST: i128 = 8;

/// An argument of a refuting call.
#[derive(Clone, PartialEq)]
pub(crate) enum Argument {
    /// An integer, a real's rank, 0 or 1, or the position of an enum constant from 1. For a reference, 0 is null and 1 a new object.
    Scalar(i64),
    /// An array, or the characters of a string.
    List(Vec<Argument>),
    /// The same array as an earlier argument.
    Alias(usize),
}

/// What a claim is, as far as that bears on the choice of an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doubted {
    /// Only the input for Java's `assert` may have a null, which JML rules out by default.
    Assert,
    Clause,
    /// A clause that a tool wrote, which is worth less work.
    Inferred,
    /// An `assignable`, which a run is seen to break only if its write changes the value.
    Frame,
}

/// The constants of a query that stand for an argument.
struct Shape {
    ty: Ty,
    value: Term,
    length: Option<Term>,
    elements: Vec<Shape>,
}

impl Shape {
    fn constants(&self) -> Vec<Term> {
        [self.value].into_iter().chain(self.length).chain(self.elements.iter().flat_map(Self::constants)).collect()
    }

    fn integers(&self) -> Vec<Term> {
        let own = self.ty.is_integral().then_some(self.value);
        own.into_iter().chain(self.elements.iter().flat_map(Self::integers)).collect()
    }

    fn read(&self, values: &mut impl Iterator<Item = i64>) -> Option<Argument> {
        let value = values.next()?;
        if self.length.is_none() {
            return Some(Argument::Scalar(match self.ty {
                Ty::Array(_) => 0,
                Ty::Object => (value != 0).into(),
                _ => value,
            }));
        }
        let length = values.next()?;
        let elements: Vec<Argument> =
            self.elements.iter().map(|element| element.read(values)).collect::<Option<_>>()?;
        Some(if value == 0 { Argument::Scalar(0) } else { Argument::List(elements.get(..length as usize)?.to_vec()) })
    }
}

impl Execution<'_> {
    /// A constant that z3 can be asked for.
    fn named(&mut self, term: Term, state: &mut State) -> Term {
        let name = self.terms.fresh(self.terms.sort(term), None);
        state.assume(self.terms.eq(name, term));
        name
    }

    fn shape(&mut self, ty: &Ty, value: Term, longest: i128, state: &mut State) -> Shape {
        let mut shape = Shape { ty: ty.clone(), value: self.named(value, state), length: None, elements: Vec::new() };
        let (element, region) = match ty.element() {
            _ if longest < LONGEST / 2 => return shape,
            Some(element) => (element, Region::of_elements(element)),
            None if *ty == Ty::Text => (&Ty::Char, Region::Characters),
            None => return shape,
        };
        let length = self.read(&state.heap, self.region(&Region::Length), &[value]);
        let most = self.terms.int(longest);
        state.assume(self.terms.le(length, most));
        shape.length = Some(self.named(length, state));
        for index in 0..longest {
            let index = self.terms.int(index);
            let held = self.read(&state.heap, self.region(&region), &[value, index]);
            let held = if element.is_reference() { self.cast(held, &Ty::Object, element) } else { held };
            shape.elements.push(self.shape(element, held, longest / 2, state));
        }
        shape
    }

    /// That each real among `reals` which the `facts` compute with is NaN, if there is one. z3 knows nothing of that
    /// arithmetic, so another choice would be blind, and NaN breaks most claims about it.
    fn has_nans(&mut self, reals: &[Term], facts: &[Term]) -> Option<Term> {
        let terms = &mut self.terms;
        let calls = terms.cone(facts).into_iter().filter(|&term| matches!(terms.op(term), Op::Apply(_)));
        let operands = calls.flat_map(|call| terms.operands(call).to_vec());
        let used = operands.filter(|operand| reals.contains(operand)).collect_vec();
        let nan = terms.int(real::rank(f64::NAN).into());
        let tests = used.into_iter().map(|real| terms.eq(real, nan)).collect_vec();
        (!tests.is_empty()).then(|| terms.and(tests))
    }

    /// That the integers of the arguments differ from each other, and from the 0 that a new field holds.
    fn are_distinct(&mut self, shapes: &[Shape]) -> Term {
        let terms = &mut self.terms;
        let integers = shapes.iter().flat_map(Shape::integers).chain([terms.int(0)]).collect_vec();
        let equalities = integers.into_iter().array_combinations().map(|[one, other]| terms.eq(one, other));
        let equalities = equalities.collect_vec();
        let some_agree = terms.or(equalities);
        terms.not(some_agree)
    }

    /// That some run breaks the claim.
    fn breach(&mut self, claim: NodeId) -> Term {
        let own =
            self.obligations.iter().filter(|obligation| self.candidates[obligation.candidate].role == Role::Own(claim));
        let ways = own.map(|obligation| {
            let denial = self.terms.not(obligation.goal);
            self.terms.and(obligation.facts.iter().map(|fact| fact.term).chain([denial]))
        });
        let ways = ways.collect_vec();
        self.terms.or(ways)
    }
}

fn arguments(shapes: &[Shape], lines: &[String]) -> Option<Vec<Argument>> {
    let values: Vec<i64> = lines.iter().map(|line| smt::read_value(line)).collect::<Option<_>>()?;
    let mut rest = values.into_iter().peekable();
    let mut arrays = Vec::new();
    let argument = |shape: &Shape| {
        let array = (&shape.ty, *rest.peek()?);
        let earlier = arrays
            .iter()
            .position(|(ty, value): &(Ty, i64)| (ty, *value) == array)
            .filter(|_| shape.length.is_some() && array.1 != 0);
        arrays.push((shape.ty.clone(), array.1));
        shape.read(&mut rest).map(|argument| earlier.map_or(argument, Argument::Alias))
    };
    shapes.iter().map(argument).collect()
}

/// For each of `claims`, perhaps arguments with which a call on a new object breaks it.
pub(crate) fn refute(
    program: &Program,
    claims: &[NodeId],
    kind_of: &dyn Fn(NodeId) -> Doubted,
    solver: &Solver<'_>,
) -> Result<Vec<(NodeId, Vec<Argument>)>> {
    let mut found = Vec::new();
    let has_loops = Stmt::all_in(&program.body).any(|statement| matches!(statement.action, Action::Loop(..)));
    let mut open = claims.to_vec();
    for rounds in UNROLLINGS.into_iter().take(if has_loops { UNROLLINGS.len() } else { 1 }) {
        let (mut execution, states) = Execution::new(program, Some(rounds), &|_| true);
        let Some(mut start) = states.into_iter().next().filter(|_| !open.is_empty()) else { break };
        let parameters = program.parameters.iter().flatten();
        let reals = parameters.clone().filter(|&&own| program.variables[own].ty.is_real());
        let reals = reals.map(|&own| start.values[own]).collect_vec();
        let shapes = parameters
            .map(|&own| execution.shape(&program.variables[own].ty, start.values[own], LONGEST, &mut start))
            .collect_vec();
        let wanted = shapes.iter().flat_map(Shape::constants).collect_vec();
        execution.run(&program.body, vec![start]);
        for claim in std::mem::take(&mut open) {
            let mut facts = [execution.breach(claim)]
                .into_iter()
                .chain(execution.has_no_nulls.filter(|_| kind_of(claim) != Doubted::Assert))
                .collect_vec();
            let are_distinct = (kind_of(claim) == Doubted::Frame).then(|| execution.are_distinct(&shapes));
            for wish in execution.has_nans(&reals, &facts).into_iter().chain(are_distinct) {
                facts.push(wish);
                let script = smt::query(&execution.terms, &facts, Tactic::Order, EFFORT_IF_WRITTEN, &[]);
                if solver(script.as_slice())?.concat() != ["sat"] {
                    facts.pop();
                }
            }
            let terms = &execution.terms;
            let cone = terms.cone(&facts);
            let needs_vectors =
                cone.iter().any(|&term| matches!(terms.op(term), Op::Bits(..)) || terms.is_nonlinear(term));
            let is_quantified = cone.iter().any(|&term| matches!(terms.op(term), Op::Forall(_)));
            let tactics = if needs_vectors || !is_quantified {
                [Tactic::Exact, Tactic::Nonlinear]
            } else {
                [Tactic::Order, Tactic::Exact]
            };
            let (tries, effort) =
                if kind_of(claim) == Doubted::Inferred { (1, EFFORT / 3) } else { (tactics.len(), EFFORT_IF_WRITTEN) };
            for script in
                tactics.into_iter().take(tries).filter_map(|tactic| smt::query(terms, &facts, tactic, effort, &wanted))
            {
                match solver(&[script])?.concat().split_first() {
                    Some((answer, values)) if answer == "sat" => {
                        found.extend(arguments(&shapes, values).map(|arguments| (claim, arguments)))
                    }
                    Some((answer, _)) if answer == "unsat" => {
                        let is_worth_more = kind_of(claim) != Doubted::Inferred || rounds == UNROLLINGS[0];
                        open.extend((!execution.is_too_large && is_worth_more).then_some(claim))
                    }
                    _ => continue,
                }
                break;
            }
        }
    }
    Ok(found)
}
