//! Symbolic execution: turns a lowered method into what must be shown of each claim.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::smt::{Meaning, Symbols, constant, row_sort, sort, width};
use crate::analysis::java::program::{Action, Check, Expr, Kind, Op, Program, Stmt};
use crate::analysis::java::ty::Ty;
use crate::ir::{NodeId, deeper};

/// Paths are followed apart, which keeps their polynomials simple, until there are more than this.
const MOST_PATHS: usize = 16;
/// Execution gives up at this many named terms or obligations.
const MOST_SYMBOLS: usize = 200_000;
const MOST_UNROLLED: usize = 6_000;
const MOST_OBLIGATIONS: usize = 20_000;

/// What is known on a path. With an `owner`, it is known only while that candidate stands.
#[derive(Clone, PartialEq)]
pub(super) struct Fact {
    pub(super) term: Rc<str>,
    pub(super) owner: Option<usize>,
    pub(super) is_nonlinear: bool,
    /// It follows from another fact, and is only there to help the algebra.
    pub(super) is_hint: bool,
}

/// A term that is zero while a candidate stands.
#[derive(Clone, PartialEq)]
pub(super) struct Zero {
    term: String,
    ty: Ty,
    owner: usize,
}

/// Something to prove.
pub(super) struct Candidate {
    /// The method's own claim, if it is one and not a helper.
    pub(super) claim: Option<NodeId>,
    /// Other proofs may rest on it.
    pub(super) is_assumed: bool,
    pub(super) is_nonlinear: bool,
    pub(super) is_equation: bool,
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
    pub(super) defined: String,
    pub(super) goal: String,
    /// Other ways to state the goal, each true to it while a candidate stands. z3 need only multiply one out.
    pub(super) restatements: Vec<(usize, String)>,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub(super) values: Vec<String>,
    /// For each snapshot, or now, and each type of element: all arrays by their references.
    pub(super) heaps: IndexMap<(Option<usize>, Ty), String>,
    pub(super) facts: Vec<Fact>,
    zeros: Vec<Zero>,
}

pub(super) struct Execution<'a> {
    program: &'a Program,
    /// With a number, loops are unrolled that often, to look for an input that breaks a claim.
    unrolling: Option<usize>,
    pub(super) symbols: Symbols,
    pub(super) candidates: Vec<Candidate>,
    pub(super) obligations: Vec<Obligation>,
    pub(super) is_too_large: bool,
    by_check: FxHashMap<*const Check, usize>,
    /// The states that have left for the end of each block.
    breaks: FxHashMap<usize, Vec<State>>,
    /// While the calls of a claim run: its candidate, which any exception breaks.
    within: Option<usize>,
    /// How many quantifiers are open. A term under one cannot be given a name.
    binders: usize,
}

fn is_nonlinear(expr: &Expr) -> bool {
    expr.parts().any(|part| {
        matches!(part.kind, Kind::Binary(Op::Mul | Op::Div | Op::Rem))
            && part.operands.iter().all(|operand| operand.value().is_none())
    })
}

fn heap_sort(element: &Ty) -> String {
    format!("(Array Ref {})", row_sort(element))
}

impl State {
    pub(super) fn assume(&mut self, term: String) {
        self.facts.push(Fact { term: term.into(), owner: None, is_nonlinear: false, is_hint: false });
    }
}

impl<'a> Execution<'a> {
    /// An execution, and a state in which every variable and array has any value.
    pub(super) fn new(program: &'a Program, unrolling: Option<usize>) -> (Self, State) {
        let mut execution = Self {
            program,
            unrolling,
            symbols: Symbols::default(),
            candidates: Vec::new(),
            obligations: Vec::new(),
            is_too_large: false,
            by_check: FxHashMap::default(),
            breaks: FxHashMap::default(),
            within: None,
            binders: 0,
        };
        let mut state = State {
            values: program.variables.iter().map(|variable| constant(&variable.ty, 0)).collect(),
            ..State::default()
        };
        program
            .parameters
            .iter()
            .flatten()
            .chain(program.fields.values())
            .for_each(|&input| execution.forget(input, &mut state));
        for element in program.variables.iter().filter_map(|variable| variable.ty.element()).unique() {
            state.heaps.insert((None, element.clone()), execution.symbols.fresh(heap_sort(element)));
        }
        (execution, state)
    }

    fn forget(&mut self, variable: usize, state: &mut State) {
        let ty = &self.program.variables[variable].ty;
        let value = self.symbols.fresh(sort(ty));
        match ty {
            Ty::Array(_) => state.assume(format!("(bvsge (length {value}) #x00000000)")),
            Ty::Class(name) => state.assume(format!(
                "(bvule {value} {})",
                constant(ty, self.program.enums.get(name).map_or(0, Vec::len) as i64)
            )),
            _ => {}
        }
        state.values[variable] = value;
    }

    fn name(&mut self, sort: String, term: String, meaning: Meaning) -> String {
        if self.binders > 0 { term } else { self.symbols.define(sort, term, meaning) }
    }

    fn term(&mut self, expr: &Expr, state: &mut State) -> String {
        if let Kind::Quantified(is_all, variable) = expr.kind {
            state.values[variable] = format!("k{variable}");
            self.binders += 1;
            let body = deeper(|| self.term(&expr.operands[0], state));
            self.binders -= 1;
            let ty = &self.program.variables[variable].ty;
            state.values[variable] = constant(ty, 0);
            return format!("({} ((k{variable} {})) {body})", if is_all { "forall" } else { "exists" }, sort(ty));
        }
        let operands = expr.operands.iter().map(|operand| deeper(|| self.term(operand, state))).collect_vec();
        let all = operands.join(" ");
        let from = expr.operands.first().map_or(&expr.ty, |first| &first.ty);
        let term = match expr.kind {
            Kind::Constant(value) => return constant(&expr.ty, value),
            Kind::Variable(variable) | Kind::Quantified(_, variable) => return state.values[variable].clone(),
            Kind::Not => format!("(not {all})"),
            Kind::Choice if expr.ty == Ty::Boolean && expr.operands[2].value() == Some(0) => {
                format!("(and {} {})", operands[0], operands[1])
            }
            Kind::Choice if expr.ty == Ty::Boolean && expr.operands[2].value() == Some(1) => {
                format!("(=> {} {})", operands[0], operands[1])
            }
            Kind::Choice => format!("(ite {all})"),
            Kind::Length => format!("(length {all})"),
            Kind::Element(snapshot) => format!(
                "(select (select {} {}) {})",
                state.heaps[&(snapshot, expr.ty.clone())],
                operands[0],
                operands[1]
            ),
            Kind::Cast if width(&expr.ty) <= width(from) => format!("((_ extract {} 0) {all})", width(&expr.ty) - 1),
            Kind::Cast => format!(
                "((_ {}_extend {}) {all})",
                if *from == Ty::Char { "zero" } else { "sign" },
                width(&expr.ty) - width(from)
            ),
            Kind::Binary(op) => return self.binary(op, expr, [&operands[0], &operands[1]], state),
        };
        self.name(sort(&expr.ty), term, Meaning::Plain)
    }

    fn binary(&mut self, op: Op, expr: &Expr, [left, right]: [&str; 2], state: &mut State) -> String {
        let ty = &expr.operands[0].ty;
        let is_constant = expr.operands[1].value().is_some();
        let mut meaning = Meaning::Plain;
        let mut right = right.to_owned();
        let word = match op {
            Op::And | Op::Or | Op::Xor if *ty == Ty::Boolean => format!("{op:?}").to_lowercase(),
            Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor => format!("bv{op:?}").to_lowercase(),
            Op::Lt | Op::Le | Op::Gt | Op::Ge => format!("bvs{op:?}").to_lowercase(),
            Op::Eq if ty.is_integral() && is_nonlinear(expr) => {
                return format!("(= (bvsub {left} {right}) {})", constant(ty, 0));
            }
            Op::Eq => "=".to_owned(),
            Op::Ne => "distinct".to_owned(),
            Op::Mul => {
                meaning =
                    if is_constant || expr.operands[0].value().is_some() { Meaning::Plain } else { Meaning::Product };
                "bvmul".to_owned()
            }
            Op::Shl | Op::Shr | Op::Ushr => {
                let mask = i64::from(width(ty)) - 1;
                right = expr.operands[1]
                    .value()
                    .map_or(format!("(bvand {right} {})", constant(ty, mask)), |count| constant(ty, count & mask));
                ["bvshl", "bvashr", "bvlshr"][op as usize - Op::Shl as usize].to_owned()
            }
            Op::Rem if is_constant => "bvsrem".to_owned(),
            Op::Div | Op::Rem => {
                let quotient = self.name(sort(ty), format!("(bvsdiv {left} {right})"), Meaning::Quotient(is_constant));
                let product = format!("(bvmul {right} {quotient})");
                if is_constant && self.binders == 0 && self.unrolling.is_none() {
                    // The algebra can use a division that leaves nothing over, so that is tried as a lemma.
                    let lemma = self.candidate(None, true, &Expr::truth(true));
                    self.oblige(
                        lemma,
                        Moment::InPlace,
                        state,
                        "true".into(),
                        format!("(= (bvsrem {left} {right}) {})", constant(ty, 0)),
                    );
                    state.facts.push(Fact {
                        term: format!("(= {left} {product})").into(),
                        owner: Some(lemma),
                        is_nonlinear: true,
                        is_hint: true,
                    });
                } else if self.binders == 0 {
                    let rest = self.name(sort(ty), format!("(bvsrem {left} {right})"), Meaning::Quotient(false));
                    let term = format!("(= {rest} (bvsub {left} {product}))").into();
                    state.facts.extend(self.unrolling.is_none().then_some(Fact {
                        term,
                        owner: None,
                        is_nonlinear: true,
                        is_hint: true,
                    }));
                    // What a search for linear proofs needs to know of a remainder.
                    let zero = constant(ty, 0);
                    state.assume(format!("(=> (and (bvsge {left} {zero}) (bvsgt {right} {zero})) (and (bvsge {rest} {zero}) (bvslt {rest} {right}) (bvsle {rest} {left}) (bvsge {quotient} {zero}) (bvsle {quotient} {left})))"));
                    return if op == Op::Div { quotient } else { rest };
                }
                return if op == Op::Div { quotient } else { format!("(bvsrem {left} {right})") };
            }
        };
        self.name(sort(&expr.ty), format!("({word} {left} {right})"), meaning)
    }

    fn candidate(&mut self, claim: Option<NodeId>, is_assumed: bool, condition: &Expr) -> usize {
        self.candidates.push(Candidate {
            claim,
            is_assumed,
            is_nonlinear: is_nonlinear(condition),
            is_equation: condition.kind == Kind::Binary(Op::Eq),
        });
        self.candidates.len() - 1
    }

    fn oblige(&mut self, candidate: usize, moment: Moment, state: &State, defined: String, goal: String) {
        let facts = self
            .obligations
            .last()
            .map(|last| last.facts.clone())
            .filter(|last| **last == state.facts)
            .unwrap_or_else(|| state.facts[..].into());
        self.obligations.push(Obligation { candidate, moment, facts, defined, goal, restatements: Vec::new() });
    }

    fn candidate_of(&mut self, check: &Check, is_assumed: bool) -> usize {
        let key = std::ptr::from_ref(check);
        let candidate = self
            .by_check
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.candidate(check.is_own.then_some(check.claim), is_assumed, &check.condition));
        *self.by_check.entry(key).or_insert(candidate)
    }

    fn demand(&mut self, check: &Check, moment: Moment, states: &mut [State]) {
        let candidate = self.candidate_of(check, moment != Moment::InPlace);
        let is_defined = check.condition.is_defined();
        for state in states {
            let defined = self.term(&is_defined, state);
            let goal = self.term(&check.condition, state);
            let difference = self.difference(&check.condition, state);
            self.oblige(candidate, moment, state, defined, goal);
            if let Some(((difference, ty), obligation)) = difference.zip(self.obligations.last_mut()) {
                let zeros = state.zeros.iter().filter(|zero| zero.ty == ty).cartesian_product(["bvsub", "bvadd"]);
                obligation.restatements = zeros
                    .map(|(zero, op)| {
                        (zero.owner, format!("(= ({op} {difference} {}) {})", zero.term, constant(&ty, 0)))
                    })
                    .collect();
            }
        }
    }

    /// For a polynomial equation: the left side less the right.
    fn difference(&mut self, condition: &Expr, state: &mut State) -> Option<(String, Ty)> {
        let [left, right] = &condition.operands[..] else { return None };
        let is_polynomial = condition.kind == Kind::Binary(Op::Eq)
            && left.ty.is_integral()
            && is_nonlinear(condition)
            && self.unrolling.is_none();
        is_polynomial.then(|| (self.term(&left.clone().binary(Op::Sub, right.clone()), state), left.ty.clone()))
    }

    fn assume(&mut self, condition: &Expr, owner: Option<usize>, state: &mut State) {
        let term = self.term(condition, state).into();
        state.facts.push(Fact {
            term,
            owner,
            is_nonlinear: is_nonlinear(condition) && owner.is_some(),
            is_hint: false,
        });
    }

    /// One state for two. They parted at an `if`, so no run satisfies the conditions of both.
    fn merge(&mut self, mut one: State, mut other: State) -> State {
        let shared = one.facts.iter().zip(&other.facts).take_while(|(one, other)| one == other).count();
        let tails = [one.facts.split_off(shared), other.facts.split_off(shared)];
        let is_condition = |fact: &&Fact| fact.owner.is_none() && !fact.is_hint;
        let guards = tails.each_ref().map(|tail| {
            self.symbols.define(
                "Bool".into(),
                format!("(and true {})", tail.iter().filter(is_condition).map(|fact| &fact.term).join(" ")),
                Meaning::Plain,
            )
        });
        one.assume(format!("(or {} {})", guards[0], guards[1]));
        one.zeros.retain(|zero| other.zeros.contains(zero));
        for (tail, guard) in tails.iter().zip(&guards) {
            one.facts.extend(
                tail.iter()
                    .filter(|fact| !is_condition(fact))
                    .map(|fact| Fact { term: format!("(=> {guard} {})", fact.term).into(), ..fact.clone() }),
            );
        }
        let mut choose = |own: &mut String, other: String, sort: String| {
            if *own != other {
                *own = self.symbols.define(sort, format!("(ite {} {own} {other})", guards[0]), Meaning::Plain);
            }
        };
        for ((own, other), variable) in one.values.iter_mut().zip(other.values).zip(&self.program.variables) {
            choose(own, other, sort(&variable.ty));
        }
        for (key, heap) in other.heaps {
            let sort = heap_sort(&key.1);
            choose(one.heaps.entry(key).or_insert(heap.clone()), heap, sort);
        }
        one
    }

    fn limit(&mut self, states: Vec<State>, most: usize) -> Vec<State> {
        if states.len() <= most {
            states
        } else {
            states.into_iter().rev().reduce(|later, earlier| self.merge(earlier, later)).into_iter().collect()
        }
    }

    /// Runs `body` from each state, and gives the states at its end.
    pub(super) fn run(&mut self, body: &[Stmt], mut states: Vec<State>) -> Vec<State> {
        for statement in body {
            self.is_too_large |= self.symbols.len()
                > if self.unrolling.is_some() { MOST_UNROLLED } else { MOST_SYMBOLS }
                || self.obligations.len() > MOST_OBLIGATIONS;
            if self.is_too_large || states.is_empty() {
                return Vec::new();
            }
            states = deeper(|| self.statement(&statement.action, states));
            states = self.limit(states, if self.unrolling.is_some() { 1 } else { MOST_PATHS });
        }
        states
    }

    fn statement(&mut self, action: &Action, mut states: Vec<State>) -> Vec<State> {
        match action {
            Action::If(condition, then, otherwise) => {
                let arms = [(condition.clone(), then), (condition.clone().negated(), otherwise)];
                let run = |(condition, body): (Expr, &Vec<Stmt>)| {
                    let mut states = if condition.value() == Some(0) { Vec::new() } else { states.clone() };
                    states.iter_mut().for_each(|state| self.assume(&condition, None, state));
                    self.run(body, states)
                };
                states = arms.into_iter().flat_map(run).collect();
            }
            Action::Block(label, body) => {
                let ended = self.run(body, states);
                states = self.breaks.remove(label).into_iter().flatten().chain(ended).collect();
            }
            Action::Break(label) => self.breaks.entry(*label).or_default().append(&mut states),
            Action::Throw => {
                for (state, candidate) in std::mem::take(&mut states).iter().cartesian_product(self.within) {
                    self.oblige(candidate, Moment::InPlace, state, "false".into(), "true".into());
                }
            }
            Action::Check(check) if check.is_own => {
                // An equation, once proved, lets the algebra replace a variable in what follows.
                let is_lemma =
                    check.condition.kind == Kind::Binary(Op::Eq) && check.before.is_empty() && self.unrolling.is_none();
                let candidate = self.candidate_of(check, is_lemma);
                let outer = self.within.replace(candidate);
                let mut aside = self.run(&check.before, states.clone());
                self.within = outer;
                self.demand(check, Moment::InPlace, &mut aside);
                states
                    .iter_mut()
                    .filter(|_| is_lemma)
                    .for_each(|state| self.assume(&check.condition, Some(candidate), state));
            }
            Action::Check(_) => {}
            Action::Loop(invariants, body) => self.looping(invariants, body, std::mem::take(&mut states)),
            _ => states.iter_mut().for_each(|state| self.simple(action, state)),
        }
        states
    }

    fn simple(&mut self, action: &Action, state: &mut State) {
        let set_row =
            |execution: &mut Self, state: &mut State, element: &Ty, array: &str, row: &dyn Fn(&str) -> String| {
                let heap = &mut state.heaps[&(None, element.clone())];
                *heap = execution.symbols.define(
                    heap_sort(element),
                    format!("(store {heap} {array} {})", row(heap)),
                    Meaning::Plain,
                );
            };
        match action {
            Action::Assign(variable, value) => state.values[*variable] = self.term(value, state),
            Action::Store(array, index, value) => {
                let [array, index, term] = [array, index, value].map(|part| self.term(part, state));
                set_row(self, state, &value.ty, &array, &|heap| {
                    format!("(store (select {heap} {array}) {index} {term})")
                });
            }
            Action::New(variable, length) => {
                let ty = &self.program.variables[*variable].ty;
                let length = self.term(length, state);
                let array = self.symbols.fresh("Ref".into());
                // Arrays hold no arrays, so every array that can still be reached is in a variable.
                let others = self
                    .program
                    .variables
                    .iter()
                    .zip(&state.values)
                    .filter(|(other, _)| other.ty.element().is_some())
                    .map(|(_, value)| value);
                let apart = others.unique().map(|other| format!("(distinct {array} {other})")).join(" ");
                state.assume(format!("(and (distinct {array} null) {apart} (= (length {array}) {length}))"));
                let element = ty.element().unwrap_or(ty);
                set_row(self, state, element, &array, &|_| {
                    format!("((as const {}) {})", row_sort(element), constant(element, 0))
                });
                state.values[*variable] = array;
            }
            Action::Snapshot(snapshot) => {
                let now = state
                    .heaps
                    .iter()
                    .filter(|(key, _)| key.0.is_none())
                    .map(|(key, heap)| ((Some(*snapshot), key.1.clone()), heap.clone()))
                    .collect_vec();
                state.heaps.extend(now);
            }
            Action::Need(_, condition, _) | Action::Assume(condition) => {
                if let Some(candidate) = self.within {
                    let defined = self.term(condition, state);
                    self.oblige(candidate, Moment::InPlace, state, defined, "true".into());
                }
                self.assume(condition, None, state);
            }
            _ => {}
        }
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
        let actions = || Stmt::all_in(body).map(|statement| &statement.action);
        let assigned = actions()
            .filter_map(|action| {
                if let Action::Assign(variable, _) | Action::New(variable, _) = action { Some(*variable) } else { None }
            })
            .unique()
            .collect_vec();
        // An array that a steady variable names is the only one that a store through it can change.
        let stores = actions().filter_map(|action| match action {
            Action::Store(Expr { kind: Kind::Variable(array), .. }, _, value) if !assigned.contains(array) => {
                Some((&value.ty, Some(*array)))
            }
            Action::Store(_, _, value) => Some((&value.ty, None)),
            Action::New(variable, _) => Some((self.program.variables[*variable].ty.element()?, None)),
            _ => None,
        });
        let stores = stores.unique().collect_vec();
        let factors = actions()
            .filter_map(|action| if let Action::Assign(_, value) = action { Some(value) } else { None })
            .flat_map(Expr::parts);
        let factors: FxHashSet<usize> = factors
            .filter(|part| part.kind == Kind::Binary(Op::Mul) && is_nonlinear(part))
            .flat_map(|product| &product.operands)
            .filter_map(|factor| if let Kind::Variable(variable) = factor.kind { Some(variable) } else { None })
            .collect();
        let mut states = self.limit(states, 2);
        for state in &mut states {
            assigned.iter().for_each(|&variable| self.forget(variable, state));
            for &(element, array) in &stores {
                let heap = &mut state.heaps[&(None, element.clone())];
                *heap = match array {
                    Some(array) => {
                        let row = self.symbols.fresh(row_sort(element));
                        self.symbols.define(
                            heap_sort(element),
                            format!("(store {heap} {} {row})", state.values[array]),
                            Meaning::Plain,
                        )
                    }
                    None => self.symbols.fresh(heap_sort(element)),
                };
            }
            for invariant in invariants {
                let candidate = self.candidate_of(invariant, true);
                let condition = &invariant.condition;
                [&condition.is_defined(), condition]
                    .into_iter()
                    .filter(|part| part.value().is_none())
                    .for_each(|part| self.assume(part, Some(candidate), state));
                if let Some((difference, ty)) = self.difference(condition, state) {
                    // A round that multiplies by a steady variable needs the equation multiplied by it too.
                    let steady = factors
                        .iter()
                        .filter(|factor| !assigned.contains(factor) && self.program.variables[**factor].ty == ty)
                        .sorted();
                    let multiples = steady
                        .map(|&factor| format!("(bvmul {} {difference})", state.values[factor]))
                        .chain([difference.clone()])
                        .collect_vec();
                    state.zeros.extend(multiples.into_iter().map(|term| Zero {
                        term,
                        ty: ty.clone(),
                        owner: candidate,
                    }));
                }
            }
        }
        let mut again = self.run(body, states);
        invariants.iter().for_each(|invariant| self.demand(invariant, Moment::LoopRound, &mut again));
    }
}
