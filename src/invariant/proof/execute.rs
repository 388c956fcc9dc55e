//! Symbolic execution: turns a lowered method into what must be shown of each claim.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluate::{INDEX, Key, OUTERMOST};
use super::terms::{Term, Terms};
use crate::analysis::java::program::{Action, Check, Expr, Kind, Origin, Program, Region, Step, Stmt};
use crate::analysis::java::ty::Ty;
use crate::ir::view::BinaryOp;
use crate::ir::{NodeId, deeper};

/// Paths are followed apart, which keeps their polynomials simple, until there are more than this.
const MOST_PATHS: usize = 16;
/// Execution gives up at this many terms or obligations.
const MOST_TERMS: usize = 400_000;
const MOST_OPERANDS: usize = 10 * MOST_TERMS;
const MOST_UNROLLED: usize = 30_000;
const MOST_OBLIGATIONS: usize = 20_000;

/// What is known on a path. With an `owner`, it is known only while that candidate stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Fact {
    pub(super) term: Term,
    pub(super) owner: Option<usize>,
    pub(super) is_nonlinear: bool,
    /// It follows from another fact, and is only there to help the algebra.
    pub(super) is_hint: bool,
}

/// A term that is zero while a candidate stands.
#[derive(Clone, PartialEq)]
pub(super) struct Zero {
    term: Term,
    ty: Ty,
    owner: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A claim of the method, which gets a verdict.
    Own(NodeId),
    /// A claim of a method that is called, which is proved elsewhere.
    Contract(NodeId),
    /// An invariant of a method that is called.
    Callee(NodeId),
    /// A helper that was made from this claim.
    Variant(NodeId),
    Helper,
}

/// Something to prove.
pub(super) struct Candidate {
    pub(super) role: Role,
    /// Other proofs may rest on it.
    pub(super) is_assumed: bool,
    pub(super) is_nonlinear: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    InPlace,
    LoopEntry,
    LoopRound,
}

/// The facts of a path, and what they must imply.
pub(super) struct Obligation {
    pub(super) candidate: usize,
    pub(super) moment: Moment,
    pub(super) facts: Rc<[Fact]>,
    pub(super) goal: Term,
    /// The goal is that the claim does not throw.
    pub(super) is_definedness: bool,
    pub(super) is_equation: bool,
    /// The claim has sums or products.
    pub(super) computes: bool,
    pub(super) is_nonlinear: bool,
    /// Other ways to state the goal, each true to it while a candidate stands. z3 need only multiply one out.
    pub(super) restatements: Vec<(usize, Term)>,
}

/// A term for each region.
pub(super) type Heap = Vec<Term>;

#[derive(Clone, Default)]
pub(super) struct State {
    pub(super) values: Vec<Term>,
    pub(super) heap: Heap,
    pub(super) snapshots: FxHashMap<usize, Heap>,
    pub(super) facts: Vec<Fact>,
    pub(super) zeros: Vec<Zero>,
}

pub(super) struct Execution<'a> {
    pub(super) program: &'a Program,
    /// With a number, loops are unrolled that often, to look for an input that breaks a claim.
    pub(super) unrolling: Option<usize>,
    is_written: &'a dyn Fn(NodeId) -> bool,
    pub(super) regions: IndexMap<Region, Ty>,
    pub(super) terms: Terms,
    pub(super) symbols: FxHashMap<Key, usize>,
    /// How deep each application of a recursive function has been unfolded, and how deep the one in hand is.
    pub(super) unfolded: FxHashMap<Term, u32>,
    pub(super) unfolding: u32,
    pub(super) allocations: i128,
    /// That of the next quantifier.
    pub(super) depth: u32,
    /// Some claim is a polynomial equation.
    pub(super) has_algebra: bool,
    pub(super) candidates: Vec<Candidate>,
    pub(super) obligations: Vec<Obligation>,
    /// The value of [`Program::has_no_nulls`].
    pub(super) has_no_nulls: Option<Term>,
    pub(super) is_too_large: bool,
    by_check: FxHashMap<*const Check, usize>,
    /// The states that have left for the end of each block.
    breaks: FxHashMap<usize, Vec<State>>,
    /// While the calls of a claim run: its candidate, which any exception breaks.
    within: Option<usize>,
}

fn is_nonlinear(expr: &Expr) -> bool {
    let is_product = |part: &Expr| matches!(part.kind, Kind::Binary(BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem));
    expr.parts().any(|part| is_product(part) && part.operands.iter().all(|operand| operand.value().is_none()))
}

fn computes(expr: &Expr) -> bool {
    expr.parts().any(|part| matches!(part.kind, Kind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)))
}

fn is_equation(expr: &Expr) -> bool {
    expr.kind == Kind::Binary(BinaryOp::Eq)
}

impl State {
    pub(super) fn assume(&mut self, term: Term) {
        self.facts.push(Fact { term, owner: None, is_nonlinear: false, is_hint: false });
    }
}

impl<'a> Execution<'a> {
    /// An execution, and the states after the program's setup, in which each parameter has any value.
    pub(super) fn new(
        program: &'a Program,
        unrolling: Option<usize>,
        is_written: &'a dyn Fn(NodeId) -> bool,
    ) -> (Self, Vec<State>) {
        let mut regions = program.regions.clone();
        let elements =
            [Ty::Boolean, Ty::Byte, Ty::Short, Ty::Char, Ty::Int, Ty::Long, Ty::Float, Ty::Double, Ty::Object];
        regions.extend(elements.map(|ty| (Region::Elements(ty.clone()), ty)));
        regions.extend([(Region::Length, Ty::Int), (Region::Characters, Ty::Char)]);
        let mut conjuncts = Stmt::checks_in(&program.body).flat_map(|check| check.condition.conjuncts());
        let mut execution = Self {
            program,
            unrolling,
            is_written,
            regions,
            terms: Terms::default(),
            symbols: FxHashMap::default(),
            unfolded: FxHashMap::default(),
            unfolding: 0,
            allocations: 0,
            depth: OUTERMOST,
            has_algebra: conjuncts.any(|part| is_equation(part) && is_nonlinear(part)),
            candidates: Vec::new(),
            obligations: Vec::new(),
            has_no_nulls: None,
            is_too_large: false,
            by_check: FxHashMap::default(),
            breaks: FxHashMap::default(),
            within: None,
        };
        let values = program.variables.iter().map(|variable| execution.constant(&variable.ty, 0)).collect();
        let start = State { values, heap: execution.first_heap(), ..State::default() };
        let states = execution.run(&program.setup, vec![start]);
        let mut states = execution.limit(states, 1);
        for state in &mut states {
            program.parameters.iter().flatten().for_each(|&parameter| execution.forget(parameter, None, state));
        }
        (execution, states)
    }

    fn forget(&mut self, variable: usize, cause: Option<usize>, state: &mut State) {
        state.values[variable] = self.terms.fresh(self.sort(&self.program.variables[variable].ty), cause);
    }

    fn candidate(&mut self, role: Role, is_assumed: bool, is_nonlinear: bool) -> usize {
        self.candidates.push(Candidate { role, is_assumed, is_nonlinear });
        self.candidates.len() - 1
    }

    pub(super) fn helper(&mut self) -> usize {
        self.candidate(Role::Helper, true, false)
    }

    /// Adds an obligation, unless its goal is plainly true.
    pub(super) fn oblige(
        &mut self,
        candidate: usize,
        moment: Moment,
        state: &State,
        goal: Term,
    ) -> Option<&mut Obligation> {
        // A claim that is relied on at one place falls there too if it falls here.
        let is_same = |owner: usize| match (self.candidates[owner].role, self.candidates[candidate].role) {
            (Role::Contract(one), Role::Own(other)) => one == other,
            _ => owner == candidate,
        };
        if self.terms.truth(goal) == Some(true)
            || state.facts.iter().any(|fact| fact.term == goal && fact.owner.is_none_or(is_same))
        {
            return None;
        }
        let shared = self.obligations.last().map(|last| last.facts.clone()).filter(|last| **last == state.facts);
        let facts = shared.unwrap_or_else(|| state.facts[..].into());
        self.obligations.push(Obligation {
            candidate,
            moment,
            facts,
            goal,
            is_definedness: false,
            is_equation: false,
            computes: false,
            is_nonlinear: false,
            restatements: Vec::new(),
        });
        self.obligations.last_mut()
    }

    fn oblige_defined(&mut self, candidate: usize, moment: Moment, state: &State, goal: Term) {
        self.oblige(candidate, moment, state, goal).into_iter().for_each(|obligation| obligation.is_definedness = true);
    }

    fn candidate_of(&mut self, check: &Check, is_assumed: bool) -> usize {
        let role = match check.origin {
            Origin::Own => Role::Own(check.claim),
            Origin::Callee => Role::Callee(check.claim),
            Origin::Variant => Role::Variant(check.claim),
            Origin::Guess => Role::Helper,
        };
        let known = self.by_check.get(&std::ptr::from_ref(check)).copied();
        let candidate = known.unwrap_or_else(|| self.candidate(role, is_assumed, is_nonlinear(&check.condition)));
        *self.by_check.entry(check).or_insert(candidate)
    }

    fn demand(&mut self, check: &Check, moment: Moment, states: &mut [State]) {
        let candidate = self.candidate_of(check, moment != Moment::InPlace);
        for state in states {
            let defined = self.term(&check.defined, state);
            if self.unrolling.is_some() {
                let condition = self.term(&check.condition, state);
                let goal = self.terms.implies(defined, condition);
                self.oblige(candidate, moment, state, goal);
                continue;
            }
            for part in check.condition.conjuncts() {
                let goal = self.term(part, state);
                let restatements = self.restatements(part, state);
                if let Some(obligation) = self.oblige(candidate, moment, state, goal) {
                    obligation.is_equation = is_equation(part);
                    obligation.computes = computes(part);
                    obligation.is_nonlinear = is_nonlinear(part);
                    obligation.restatements = restatements;
                }
            }
            self.oblige_defined(candidate, moment, state, defined);
        }
    }

    fn restatements(&mut self, equation: &Expr, state: &mut State) -> Vec<(usize, Term)> {
        let Some((difference, ty)) = self.difference(equation, state) else { return Vec::new() };
        let nothing = self.terms.int(0);
        let zeros = state.zeros.iter().filter(|zero| zero.ty == ty).cartesian_product([Terms::sub, Terms::add]);
        type Combine = fn(&mut Terms, Term, Term) -> Term;
        let restate = |(zero, op): (&Zero, Combine)| {
            let exact = op(&mut self.terms, difference, zero.term);
            let left = self.wrapped(exact, &ty);
            (zero.owner, self.terms.eq(left, nothing))
        };
        zeros.map(restate).collect()
    }

    /// For a polynomial equation: the left side less the right.
    fn difference(&mut self, condition: &Expr, state: &mut State) -> Option<(Term, Ty)> {
        let [left, right] = &condition.operands[..] else { return None };
        let is_polynomial = is_equation(condition) && left.ty.is_integral() && is_nonlinear(condition);
        is_polynomial.then(|| (self.term(&left.clone().binary(BinaryOp::Sub, right.clone()), state), left.ty.clone()))
    }

    fn assume(&mut self, condition: &Expr, owner: Option<usize>, state: &mut State) {
        for part in condition.conjuncts() {
            let term = self.term(part, state);
            let is_nonlinear = owner.is_some() && is_equation(part) && is_nonlinear(part);
            state.facts.extend((self.terms.truth(term) != Some(true)).then_some(Fact {
                term,
                owner,
                is_nonlinear,
                is_hint: false,
            }));
        }
    }

    /// Whether the conditions of the path are plainly false.
    fn is_dead(&self, state: &State, known: usize) -> bool {
        state.facts[known..]
            .iter()
            .any(|fact| fact.owner.is_none() && !fact.is_hint && self.terms.truth(fact.term) == Some(false))
    }

    /// One state for two. They parted at an `if`, so no run satisfies the conditions of both.
    fn merge(&mut self, mut one: State, mut other: State) -> State {
        let shared = one.facts.iter().zip(&other.facts).take_while(|(one, other)| one == other).count();
        let tails = [one.facts.split_off(shared), other.facts.split_off(shared)];
        let is_condition = |fact: &&Fact| fact.owner.is_none() && !fact.is_hint;
        let guards =
            tails.each_ref().map(|tail| self.terms.and(tail.iter().filter(is_condition).map(|fact| fact.term)));
        one.assume(self.terms.or(guards));
        one.zeros.retain(|zero| other.zeros.contains(zero));
        for (tail, guard) in tails.iter().zip(guards) {
            let others = tail.iter().filter(|fact| !is_condition(fact));
            one.facts.extend(others.map(|fact| Fact { term: self.terms.implies(guard, fact.term), ..*fact }));
        }
        let mut choose = |own: &mut [Term], others: &[Term]| {
            own.iter_mut().zip(others).for_each(|(own, &other)| *own = self.terms.ite(guards[0], *own, other))
        };
        choose(&mut one.values, &other.values);
        choose(&mut one.heap, &other.heap);
        for (snapshot, heap) in other.snapshots.into_iter().sorted_by_key(|(snapshot, _)| *snapshot) {
            choose(one.snapshots.entry(snapshot).or_insert_with(|| heap.clone()), &heap);
        }
        one
    }

    fn limit(&mut self, states: Vec<State>, most: usize) -> Vec<State> {
        if states.len() <= most {
            return states;
        }
        let merge = |later: State, earlier: State| {
            self.is_too_large |= self.is_past_limits();
            if self.is_too_large { later } else { self.merge(earlier, later) }
        };
        states.into_iter().rev().reduce(merge).into_iter().collect()
    }

    pub(super) fn is_past_limits(&self) -> bool {
        self.terms.len() > if self.unrolling.is_some() { MOST_UNROLLED } else { MOST_TERMS }
            || self.terms.weight > MOST_OPERANDS
            || self.obligations.len() > MOST_OBLIGATIONS
    }

    /// Runs `body` from each state, and gives the states at its end.
    pub(super) fn run(&mut self, body: &[Stmt], mut states: Vec<State>) -> Vec<State> {
        for statement in body {
            self.is_too_large |= self.is_past_limits();
            if self.is_too_large || states.is_empty() {
                return Vec::new();
            }
            states = deeper(|| self.statement(&statement.action, states));
            states = self.limit(states, if self.unrolling.is_some() { 1 } else { MOST_PATHS });
        }
        states
    }

    /// The states in which a condition may be true, with that known.
    fn restrict(&mut self, condition: &Expr, mut states: Vec<State>) -> Vec<State> {
        states.retain_mut(|state| {
            let known = state.facts.len();
            self.assume(condition, None, state);
            !self.is_dead(state, known)
        });
        states
    }

    fn statement(&mut self, action: &Action, mut states: Vec<State>) -> Vec<State> {
        match action {
            Action::If(condition, then, otherwise) => {
                let passed = self.restrict(condition, states.clone());
                let failed = self.restrict(&condition.clone().negated(), states);
                states = self.run(then, passed);
                states.extend(self.run(otherwise, failed));
            }
            Action::Block(label, body) => {
                let ended = self.run(body, states);
                states = self.breaks.remove(label).into_iter().flatten().chain(ended).collect();
            }
            Action::Break(label) => self.breaks.entry(*label).or_default().append(&mut states),
            Action::Throw => return self.need(&Expr::truth(false), states),
            Action::Need(_, condition, _) => return self.need(condition, states),
            Action::Assume(condition) => return self.restrict(condition, states),
            Action::Check(check) => self.check(check, &mut states),
            Action::Loop(invariants, body) => self.looping(invariants, body, std::mem::take(&mut states)),
            Action::Assign(variable, value) => {
                for state in &mut states {
                    state.values[*variable] = self.term(value, state);
                    self.has_no_nulls = self
                        .has_no_nulls
                        .or((self.program.has_no_nulls == Some(*variable)).then_some(state.values[*variable]));
                }
            }
            Action::Store(array, index, value) => {
                for state in &mut states {
                    let index = self.term(index, state);
                    self.store(state, array, Some(index), value);
                }
            }
            Action::New(variable, lengths) => {
                let ty = &self.program.variables[*variable].ty;
                states.iter_mut().for_each(|state| state.values[*variable] = self.new_array(state, ty, lengths));
            }
            Action::Snapshot(snapshot) => {
                states.iter_mut().for_each(|state| _ = state.snapshots.insert(*snapshot, state.heap.clone()))
            }
            Action::Proof(step) => states.iter_mut().for_each(|state| self.step(step, state)),
        }
        states
    }

    fn need(&mut self, condition: &Expr, mut states: Vec<State>) -> Vec<State> {
        if let Some(candidate) = self.within.filter(|_| self.unrolling.is_none()) {
            for state in &mut states {
                let goal = self.term(condition, state);
                self.oblige_defined(candidate, Moment::InPlace, state, goal);
            }
        }
        self.restrict(condition, states)
    }

    fn step(&mut self, step: &Step, state: &mut State) {
        match step {
            Step::Forget(variable, cause) => self.forget(*variable, *cause, state),
            Step::Allocate(variable) => state.values[*variable] = self.allocate(),
            Step::Write(region, object, value) => {
                let [object, value] = [object, value].map(|part| self.term(part, state));
                self.write(&mut state.heap, *region, object, None, value);
            }
            Step::Fill(array, index, value) => {
                let outer = std::mem::replace(&mut state.values[*index], self.terms.bound(INDEX));
                self.store(state, array, None, value);
                state.values[*index] = outer;
            }
            Step::Disturb(disturbance) => self.disturb(state, disturbance, &|_| true),
            Step::Rely(claim, condition) => {
                let known = self.candidates.iter().position(|candidate| candidate.role == Role::Contract(*claim));
                let contract = known.unwrap_or_else(|| self.candidate(Role::Contract(*claim), true, false));
                self.assume(condition, Some(contract), state);
            }
        }
    }

    fn check(&mut self, check: &Check, states: &mut [State]) {
        // An equation, once proved, lets the algebra replace a variable; and what the user wrote is often a stepping stone.
        let is_useful = is_equation(&check.condition) || (self.is_written)(check.claim);
        let is_lemma = is_useful && check.before.is_empty() && self.unrolling.is_none();
        let candidate = self.candidate_of(check, is_lemma);
        let outer = self.within.replace(candidate);
        let mut aside = self.run(&check.before, states.to_vec());
        self.within = outer;
        self.demand(check, Moment::InPlace, &mut aside);
        states.iter_mut().filter(|_| is_lemma).for_each(|state| self.assume(&check.condition, Some(candidate), state));
    }

    fn looping(&mut self, invariants: &[Check], body: &[Stmt], mut states: Vec<State>) {
        if let Some(rounds) = self.unrolling {
            for _ in 0..=rounds {
                invariants.iter().for_each(|invariant| self.demand(invariant, Moment::LoopRound, &mut states));
                states = self.run(body, states);
            }
            return;
        }
        invariants.iter().for_each(|invariant| self.demand(invariant, Moment::LoopEntry, &mut states));
        let assigned = Stmt::all_in(body).filter_map(Stmt::assigned).unique().collect_vec();
        let values = Stmt::all_in(body)
            .filter_map(|statement| if let Action::Assign(_, value) = &statement.action { Some(value) } else { None });
        let products =
            values.flat_map(Expr::parts).filter(|part| part.kind == Kind::Binary(BinaryOp::Mul) && is_nonlinear(part));
        let factors: FxHashSet<usize> =
            products.flat_map(|product| &product.operands).filter_map(Expr::variable).collect();
        let steady_factors = factors.into_iter().filter(|factor| !assigned.contains(factor)).sorted().collect_vec();
        let mut states = self.limit(states, 2);
        for state in &mut states {
            self.forget_heap(state, body);
            assigned.iter().for_each(|&variable| self.forget(variable, None, state));
            invariants.iter().for_each(|invariant| self.assume_invariant(invariant, &steady_factors, state));
        }
        let mut again = self.run(body, states);
        invariants.iter().for_each(|invariant| self.demand(invariant, Moment::LoopRound, &mut again));
    }

    fn assume_invariant(&mut self, invariant: &Check, steady_factors: &[usize], state: &mut State) {
        let owner = self.candidate_of(invariant, true);
        [&invariant.defined, &invariant.condition].into_iter().for_each(|part| self.assume(part, Some(owner), state));
        for part in invariant.condition.conjuncts() {
            let Some((difference, ty)) = self.difference(part, state) else { continue };
            // A round that multiplies by a steady variable needs the equation multiplied by it too.
            for &factor in steady_factors.iter().filter(|&&factor| self.program.variables[factor].ty == ty) {
                let term = self.terms.mul(state.values[factor], difference);
                state.zeros.push(Zero { term, ty: ty.clone(), owner });
            }
            state.zeros.push(Zero { term: difference, ty, owner });
        }
    }
}
