//! Guesses the simple invariants that people leave out: the bounds of counters, variables that move in step, what the
//! elements so far have passed or been given, and the later claims cut down to those elements.
//!
//! A guess is only a candidate. It counts once it is shown to be inductive.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::analysis::java::program::{Action, Check, Expr, Fault, Kind, Origin, Program, Stmt, Variable};
use crate::analysis::java::ty::Ty;
use crate::ir::view::{BinaryOp, QuantifiedExprOp};
use crate::ir::{NodeId, deeper};

const MOST_GUESSES: usize = 96;
/// Only this many of a loop's variables are compared with one another.
const MOST_VARIABLES: usize = 5;

struct Guesser<'p> {
    variables: &'p mut Vec<Variable>,
    /// The conjuncts of the written claims, with each result put in terms of a variable that is returned.
    claims: Vec<Expr>,
    /// The variables that have values at the place in hand.
    known: FxHashSet<usize>,
    snapshots: usize,
    is_written: &'p dyn Fn(NodeId) -> bool,
}

/// A variable that the loop assigns, and its value before the loop.
struct Moving {
    now: Expr,
    first: Expr,
    /// What a round may add to it, or take from it.
    step: Option<Expr>,
}

fn big(expr: &Expr) -> Expr {
    expr.clone().cast(&Ty::Big)
}

fn uncast(expr: &Expr) -> &Expr {
    if expr.kind == Kind::Cast { uncast(&expr.operands[0]) } else { expr }
}

fn substitute(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    expr.replacing(&|part| {
        (part.kind == old.kind && part.operands.iter().map(|own| own.kind).eq(old.operands.iter().map(|own| own.kind)))
            .then(|| new.clone().cast(&part.ty))
    })
}

fn mentions(expr: &Expr, variable: &Expr) -> bool {
    expr.parts().any(|part| part.kind == variable.kind)
}

impl Moving {
    fn distance(&self, ty: &Ty) -> Expr {
        self.now.clone().cast(ty).binary(BinaryOp::Sub, self.first.clone().cast(ty))
    }

    fn direction(&self) -> Option<i64> {
        self.step.as_ref()?.value()
    }

    /// Whether a counter has been at `index`.
    fn has_passed(&self, index: &Expr) -> Expr {
        if self.direction() > Some(0) {
            big(index).is_between(big(&self.first), big(&self.now))
        } else {
            big(index).binary(BinaryOp::Gt, big(&self.now)).and(big(index).binary(BinaryOp::Le, big(&self.first)))
        }
    }
}

pub(super) fn with_guesses(program: &Program, is_written: &dyn Fn(NodeId) -> bool) -> Program {
    let mut guessed = program.clone();
    let copies = Stmt::all_in(&program.body).filter_map(|statement| match &statement.action {
        Action::Assign(to, from) if program.variables[*to].name == "result" && uncast(from).variable().is_some() => {
            Some((*to, from))
        }
        _ => None,
    });
    let copies = copies.collect_vec();
    let written = Stmt::checks_in(&program.body).filter(|check| check.origin == Origin::Own && is_written(check.claim));
    let in_terms_of_locals = |claim: &Expr| {
        let replaced = copies
            .iter()
            .map(|&(result, local)| claim.replacing(&|part| (part.variable() == Some(result)).then(|| local.clone())));
        replaced.chain([claim.clone()]).collect_vec()
    };
    let claims = written.flat_map(|check| check.condition.conjuncts()).flat_map(in_terms_of_locals).collect();
    let known = program
        .parameters
        .iter()
        .flatten()
        .copied()
        .chain(Stmt::all_in(&program.setup).filter_map(Stmt::assigned))
        .collect();
    let variables = &mut guessed.variables;
    Guesser { variables, claims, known, snapshots: usize::MAX, is_written }.statements(&mut guessed.body);
    guessed
}

impl Guesser<'_> {
    fn variable(&mut self, like: &Expr) -> Expr {
        self.variables.push(Variable {
            name: "guess".to_owned(),
            ty: like.ty.clone(),
            place: like.place,
            is_temporary: true,
            is_fixed: false,
        });
        Expr::new(like.ty.clone(), Kind::Variable(self.variables.len() - 1), Vec::new())
    }

    fn statements(&mut self, body: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(body) {
            self.known.extend(statement.assigned());
            let node = statement.node;
            match &mut statement.action {
                Action::If(_, then, otherwise) => {
                    [then, otherwise].into_iter().for_each(|arm| deeper(|| self.statements(arm)))
                }
                Action::Block(_, inner) | Action::Check(Check { before: inner, .. }) => {
                    deeper(|| self.statements(inner))
                }
                Action::Loop(invariants, inner) => {
                    let written =
                        invariants.iter().filter(|own| own.origin == Origin::Own && (self.is_written)(own.claim));
                    let variants = written.flat_map(without_wrapping).collect_vec();
                    invariants.extend(variants);
                    let mut before = Vec::new();
                    for condition in self.guesses(inner, &mut before) {
                        let calls = condition.faults().into_iter().filter(|(fault, ..)| *fault == Fault::Call);
                        let defined = Expr::all(calls.map(|(_, returns, _)| returns));
                        invariants.push(Check {
                            claim: node,
                            origin: Origin::Guess,
                            before: Vec::new(),
                            defined,
                            condition,
                        });
                    }
                    body.extend(before.into_iter().map(|action| Stmt { node, action }));
                    deeper(|| self.statements(inner));
                }
                _ => {}
            }
            body.push(statement);
        }
    }

    /// Whether every free variable of an expression has a value here.
    fn is_readable(&self, expr: &Expr) -> bool {
        let bound = expr
            .parts()
            .filter_map(|part| if let Kind::Quantified(_, variable) = part.kind { Some(variable) } else { None })
            .collect_vec();
        expr.parts()
            .filter_map(Expr::variable)
            .all(|variable| self.known.contains(&variable) || bound.contains(&variable))
    }

    /// The guesses for a loop, and in `before` what must run ahead of it.
    fn guesses(&mut self, body: &[Stmt], before: &mut Vec<Action>) -> Vec<Expr> {
        let assigned = Stmt::all_in(body).filter_map(Stmt::assigned).unique().collect_vec();
        let is_steady =
            |expr: &Expr| expr.parts().filter_map(Expr::variable).all(|variable| !assigned.contains(&variable));
        let mut moving = Vec::new();
        for &variable in assigned
            .iter()
            .filter(|variable| self.known.contains(variable) && self.variables[**variable].ty.is_integral())
            .collect_vec()
        {
            let now = Expr::new(self.variables[variable].ty.clone(), Kind::Variable(variable), Vec::new());
            let first = self.variable(&now);
            first.variable().into_iter().for_each(|first| before.push(Action::Assign(first, now.clone())));
            self.known.extend(first.variable());
            let step = Stmt::all_in(body).find_map(|statement| step_of(&statement.action, variable));
            moving.push(Moving { now, first, step });
        }
        self.snapshots -= 1;
        before.push(Action::Snapshot(self.snapshots));
        let tests = Stmt::all_in(body)
            .filter_map(|statement| if let Action::If(test, ..) = &statement.action { Some(test) } else { None })
            .collect_vec();
        let guards = tests.first().map_or(Vec::new(), |guard| guard.conjuncts());
        let mut guesses = moving.iter().flat_map(signs).collect_vec();
        guesses.extend(guards.iter().flat_map(|guard| bounds(guard, &moving)));
        let stores = Stmt::all_in(body).any(|statement| matches!(statement.action, Action::Store(..)));
        let reads_stored = |claim: &Expr| stores && claim.parts().any(|part| part.kind == Kind::Element(None));
        guesses.extend(self.claims.iter().filter(|claim| !is_steady(claim) || reads_stored(claim)).cloned());
        for counter in moving.iter().filter(|own| matches!(own.direction(), Some(1 | -1))) {
            let limits = guards
                .iter()
                .filter(|guard| mentions(guard, &counter.now))
                .flat_map(|guard| &guard.operands)
                .map(uncast)
                .filter(|side| is_steady(side) && side.value().is_none());
            for limit in limits.filter(|limit| limit.ty.is_integral()) {
                let reached = [0, -1].map(|offset| counter.now.clone().compare(BinaryOp::Add, offset));
                guesses.extend(
                    self.claims
                        .iter()
                        .cartesian_product(&reached)
                        .map(|(claim, reached)| substitute(claim, limit, reached)),
                );
            }
            guesses.extend(self.claims.iter().flat_map(|claim| so_far(claim, counter)));
            guesses.extend(self.about_elements(body, &tests[1.min(tests.len())..], counter));
        }
        guesses.extend(
            moving.iter().take(MOST_VARIABLES).permutations(2).flat_map(|pair| in_step(pair[0], pair[1], &is_steady)),
        );
        guesses.extend(moving.iter().take(MOST_VARIABLES).array_combinations().flat_map(conserved));
        let mut distinct = Vec::<Expr>::new();
        for guess in guesses {
            if distinct.len() < MOST_GUESSES
                && guess.value().is_none()
                && self.is_readable(&guess)
                && !distinct.contains(&guess)
            {
                distinct.push(guess);
            }
        }
        distinct
    }

    /// That each index so far has passed, or failed, a test; and what a store has given the elements, and left alone.
    fn about_elements(&mut self, body: &[Stmt], tests: &[&Expr], counter: &Moving) -> Vec<Expr> {
        let index = self.variable(&counter.now);
        let everywhere = |claim: Expr| {
            Expr::new(
                Ty::Boolean,
                Kind::Quantified(QuantifiedExprOp::Forall, index.variable().unwrap_or(0)),
                vec![claim],
            )
        };
        let passed =
            |claim: Expr| everywhere(counter.has_passed(&index).implies(substitute(&claim, &counter.now, &index)));
        let mut guesses = Vec::new();
        for &test in tests.iter().filter(|test| mentions(test, &counter.now)) {
            guesses.extend([passed(test.clone().negated()), passed(test.clone())]);
        }
        let snapshot = self.snapshots;
        let at_start = |expr: &Expr| {
            expr.replacing(&|part| {
                matches!(part.kind, Kind::Element(None))
                    .then(|| Expr { kind: Kind::Element(Some(snapshot)), ..part.clone() })
            })
        };
        for statement in Stmt::all_in(body) {
            if let Action::Store(array, at, value) = &statement.action
                && mentions(at, &counter.now)
            {
                let element =
                    |at: &Expr| Expr::new(value.ty.clone(), Kind::Element(None), vec![array.clone(), at.clone()]);
                guesses.extend(
                    [value.clone(), at_start(value)].map(|value| passed(element(at).binary(BinaryOp::Eq, value))),
                );
                let is_untouched = element(&index.clone().cast(&Ty::Int))
                    .binary(BinaryOp::Eq, at_start(&element(&index.clone().cast(&Ty::Int))));
                guesses.push(everywhere(counter.has_passed(&index).or(is_untouched)));
            }
        }
        guesses
    }
}

/// A sum or a product as if it could not overflow.
fn exact(expr: &Expr) -> Expr {
    match (expr.kind, &expr.operands[..]) {
        (Kind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)), [left, right]) => {
            deeper(|| exact(left).binary(op, exact(right)))
        }
        _ => big(expr),
    }
}

/// The equations of an invariant as its author likely meant them. Unlike ones that wrap, they bound their variables.
fn without_wrapping(invariant: &Check) -> Vec<Check> {
    let variant = |part: &Expr| {
        let (Kind::Binary(BinaryOp::Eq), [left, right]) = (part.kind, &part.operands[..]) else { return None };
        let wraps = |side: &Expr| side.ty.is_integral() && side.ty != Ty::Big && exact(side) != big(side);
        let condition = (wraps(left) || wraps(right)).then(|| exact(left).binary(BinaryOp::Eq, exact(right)))?;
        Some(Check { origin: Origin::Variant, condition, ..invariant.clone() })
    };
    invariant.condition.conjuncts().into_iter().filter_map(variant).collect()
}

/// What an assignment adds to `variable`, if that is all it does.
fn step_of(action: &Action, variable: usize) -> Option<Expr> {
    let Action::Assign(own, value) = action else { return None };
    let sum = uncast(value);
    let is_own = |side: &Expr| *own == variable && uncast(side).variable() == Some(variable);
    match (sum.kind, &sum.operands[..]) {
        (Kind::Binary(BinaryOp::Add), [own, step] | [step, own]) if is_own(own) => Some(step.clone()),
        (Kind::Binary(BinaryOp::Sub), [own, step]) if is_own(own) => {
            Some(Expr::constant(step.ty.clone(), 0).binary(BinaryOp::Sub, step.clone()))
        }
        _ => None,
    }
}

fn signs(own: &Moving) -> Vec<Expr> {
    let against_first = [BinaryOp::Ge, BinaryOp::Le].map(|op| own.now.clone().binary(op, own.first.clone()));
    against_first.into_iter().chain([BinaryOp::Ge, BinaryOp::Gt].map(|op| own.now.clone().compare(op, 0))).collect()
}

/// That a guard is at most one step past being true, perhaps unless no round has run.
fn bounds(guard: &Expr, moving: &[Moving]) -> Vec<Expr> {
    let pairs = match (guard.kind, &guard.operands[..]) {
        (_, [one, _]) if !one.ty.is_integral() => Vec::new(),
        (Kind::Binary(BinaryOp::Lt), [small, large]) | (Kind::Binary(BinaryOp::Gt), [large, small]) => {
            vec![(small, large, 0)]
        }
        (Kind::Binary(BinaryOp::Le), [small, large]) | (Kind::Binary(BinaryOp::Ge), [large, small]) => {
            vec![(small, large, 1)]
        }
        (Kind::Binary(BinaryOp::Ne), [one, other]) => vec![(one, other, 0), (other, one, 0)],
        _ => Vec::new(),
    };
    let has_not_run = Expr::all(
        moving
            .iter()
            .filter(|own| mentions(guard, &own.now))
            .map(|own| own.now.clone().binary(BinaryOp::Eq, own.first.clone())),
    );
    let mut guesses = Vec::new();
    for (small, large, slack) in pairs {
        let bound = big(small).binary(BinaryOp::Le, big(large).compare(BinaryOp::Add, slack));
        guesses.extend([bound.clone(), bound.or(has_not_run.clone())]);
        guesses.extend(
            moving
                .iter()
                .take(MOST_VARIABLES)
                .filter(|own| !mentions(guard, &own.now))
                .map(|own| big(&own.now).binary(BinaryOp::Lt, big(large))),
        );
    }
    guesses
}

fn in_step(one: &Moving, other: &Moving, is_steady: &dyn Fn(&Expr) -> bool) -> Vec<Expr> {
    let ty = one.now.ty.promoted(&Ty::Int);
    let mut guesses = vec![big(&one.now).binary(BinaryOp::Le, big(&other.now))];
    let (Some(own), Some(step)) = (&one.step, other.direction()) else { return guesses };
    let times = |expr: Expr, factor: i64| if factor == 1 { expr } else { expr.compare(BinaryOp::Mul, factor) };
    if let Some(own) = own.value() {
        guesses.push(
            times(one.distance(&Ty::Big), own.signum() * step.abs())
                .binary(BinaryOp::Le, times(other.distance(&Ty::Big), step.signum() * own.abs())),
        );
    }
    if is_steady(own) {
        guesses.push(
            times(one.distance(&ty), step)
                .binary(BinaryOp::Eq, other.distance(&ty).binary(BinaryOp::Mul, own.clone().cast(&ty))),
        );
    } else if uncast(own).kind == other.now.kind && step.abs() == 1 {
        // The sum of a counter, which is added before or after it moves.
        let ends = other.now.clone().cast(&ty).binary(BinaryOp::Add, other.first.clone().cast(&ty));
        let twice_the_sum =
            |offset: i64| other.distance(&ty).binary(BinaryOp::Mul, ends.clone().compare(BinaryOp::Add, offset));
        guesses.extend(
            [-1, 1].map(|offset| times(one.distance(&ty), 2 * step).binary(BinaryOp::Eq, twice_the_sum(offset))),
        );
    }
    guesses
}

/// That what one variable gains, another loses.
fn conserved([one, other]: [&Moving; 2]) -> Vec<Expr> {
    let are_counters = one.direction().is_some() && other.direction().is_some();
    let gain = one.distance(&Ty::Big).binary(BinaryOp::Add, other.distance(&Ty::Big));
    [BinaryOp::Le, BinaryOp::Ge].into_iter().filter(|_| !are_counters).map(|op| gain.clone().compare(op, 0)).collect()
}

/// A claim with its outermost quantifiers cut down to the indices that a counter has not yet to reach; and each of
/// those quantifiers alone, or denied.
fn so_far(claim: &Expr, counter: &Moving) -> Vec<Expr> {
    let is_rising = counter.direction() > Some(0);
    let cut = |part: &Expr| {
        let Kind::Quantified(op, variable) = part.kind else { return None };
        let mut part = part.clone();
        let is_behind = Expr::new(Ty::Big, Kind::Variable(variable), Vec::new())
            .binary(if is_rising { BinaryOp::Lt } else { BinaryOp::Gt }, big(&counter.now));
        match op {
            QuantifiedExprOp::Forall => part.operands[0] = is_behind.implies(part.operands[0].clone()),
            QuantifiedExprOp::Exists => part.operands[0] = is_behind.and(part.operands[0].clone()),
            QuantifiedExprOp::Sum
            | QuantifiedExprOp::Product
            | QuantifiedExprOp::Max
            | QuantifiedExprOp::Min
            | QuantifiedExprOp::NumOf => {
                part.operands[if is_rising { 2 } else { 1 }] =
                    big(&counter.now).compare(BinaryOp::Add, if is_rising { -1 } else { 1 });
            }
        }
        Some(part)
    };
    let quantifiers = claim.parts().filter_map(cut).filter(|part| part.ty == Ty::Boolean).take(2);
    let alone = quantifiers.flat_map(|part| [part.clone(), part.negated()]);
    Some(claim.replacing(&cut)).filter(|own| own != claim).into_iter().chain(alone).collect()
}
