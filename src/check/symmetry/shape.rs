//! Shows that a swap is a symmetry: the model with the swap applied has the same shape as the model.
//!
//! A shape is a number, which two parts share just when they differ only in an order that cannot matter.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::swap::{Sort, Sorts, Swap, same};
use crate::check::layout::Slot;
use crate::check::numbers::Numbers;
use crate::ir::deeper;
use crate::model::{Assertion, Expr, Form, Model, Op, ProcedureId, ProcessId, Stmt, Temporal, VarId, Variable};

/// Once this many parts have been looked at, no more swaps are found.
const BUDGET: usize = 4_000_000;

type Shape = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Constant(i64),
    Slot(Slot),
    /// An index, and then the slot for each of its values.
    Pick,
    Not,
    Binary(Op),
    Choice,
    Temporal(Temporal),
    Await,
    Assign,
    Assert(usize),
    Warn(usize),
    If,
    Sequence,
    Step {
        idle: bool,
        optional: bool,
    },
    Claim {
        form: Form,
        generated: bool,
    },
}

/// Tries swaps on one model.
pub(super) struct Judge<'a> {
    model: &'a Model,
    numbers: &'a Numbers<'a>,
    sorts: &'a Sorts,
    shapes: IndexSet<(Kind, Vec<Shape>), FxBuildHasher>,
    budget: usize,
    plain: Option<Outline>,
}

/// The shapes of a whole model.
struct Outline {
    /// By process.
    steps: Vec<Vec<Shape>>,
    /// By claim: that of its assertions outside steps.
    claims: Vec<Shape>,
    /// The conditions that are tested by themselves, not as a claim: the atoms of formulas, and their premises.
    conditions: Vec<Shape>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(model: &'a Model, numbers: &'a Numbers<'a>, sorts: &'a Sorts) -> Self {
        Self { model, numbers, sorts, shapes: IndexSet::default(), budget: BUDGET, plain: None }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.budget == 0
    }

    /// Gives the swap back if it is a symmetry, with the claims about states that it exchanges.
    pub(super) fn confirm(&mut self, mut swap: Swap) -> Option<Swap> {
        self.keeps_variables(&swap)?;
        if self.plain.is_none() {
            self.plain = self.outline(&Swap::default());
        }
        let swapped = self.outline(&swap)?;
        let plain = self.plain.as_ref()?;
        for (process, steps) in swapped.steps.iter().enumerate() {
            same(steps, &plain.steps[swap.processes.partner(process)])?;
        }
        same(&swapped.conditions, &plain.conditions)?;

        let inline = self.model.statements().filter_map(|statement| match statement {
            Stmt::Assert(assertion) => Some(self.numbers.claims.number(assertion)),
            _ => None,
        });
        let inline: IndexSet<usize> = inline.collect();
        let others = (0..plain.claims.len()).filter(|claim| !inline.contains(claim));
        let mut by_shape = others.clone().rev().into_group_map_by(|&claim| plain.claims[claim]);
        for claim in others {
            swap.claims.add(claim, by_shape.get_mut(&swapped.claims[claim])?.pop()?)?;
        }
        let fits = |claim: usize| swapped.claims[claim] == plain.claims[swap.claims.partner(claim)];
        (0..plain.claims.len()).all(fits).then_some(swap)
    }

    /// Whether whole variables go to others like them, and the initial state stays as it is.
    fn keeps_variables(&self, swap: &Swap) -> Option<()> {
        let model = self.model;
        for (id, variable) in model.variables.iter().enumerate() {
            let sort = self.sorts.of_variable(VarId(id));
            let partners = Slot::all_of(model, VarId(id)).map(|slot| swap.slots.partner(slot)).collect_vec();
            let other = partners.iter().map(|slot| slot.variable).all_equal_value().ok()?;
            let traits = |variable: &Variable| (variable.domain, variable.initial.len(), variable.every_value);
            same(traits(variable), traits(&model[other]))?;
            same(swap.names.get(&sort), swap.names.get(&self.sorts.of_variable(other)))?;
            let (low, high) = model.bounds(variable.domain);
            let names = swap.names.get(&sort).into_iter().flat_map(|&(first, second)| [first, second]);
            names.map(|name| (low..=high).contains(&name)).try_for_each(|is_in_range| same(is_in_range, true))?;
            for (value, partner) in variable.initial.iter().zip(partners) {
                same(swap.renamed(sort, *value), model[other].initial[partner.index])?;
            }
        }
        Some(())
    }

    fn outline(&mut self, swap: &Swap) -> Option<Outline> {
        let model = self.model;
        let numbers = self.numbers;
        let mut shaper = Shaper { judge: self, swap, procedures: FxHashMap::default() };
        let mut steps = vec![Vec::new(); model.processes.len()];
        for (process, step) in model.steps() {
            let body = shaper.body(&step.body)?;
            steps[process.0].push(shaper.shape(Kind::Step { idle: step.idle, optional: step.optional }, vec![body])?);
        }
        let mut claims = vec![Vec::new(); numbers.claims.len()];
        let mut conditions = Vec::new();
        for assertion in &model.assertions {
            claims[numbers.claims.number(assertion)].push(shaper.claim(assertion)?);
            for condition in tested_alone(assertion) {
                conditions.push(shaper.expr(&condition, None)?);
            }
        }
        let claims = claims.into_iter().map(|parts| shaper.shape(Kind::Sequence, parts.into_iter().sorted().collect()));
        Some(Outline { steps, claims: claims.collect::<Option<_>>()?, conditions })
    }
}

fn tested_alone(claim: &Assertion) -> Vec<Expr> {
    let mut conditions = Vec::new();
    if claim.expr.is_temporal() && claim.goal(false).is_none() {
        claim.expr.map_atoms(true, &mut |atom, _| {
            conditions.push(atom.clone());
            atom.clone()
        });
    }
    if matches!(claim.form, Form::Ltl | Form::Ctl) {
        conditions.extend(claim.expr.parts().filter_map(|part| match part {
            Expr::Binary(Op::Implies, premise, _) => Some((**premise).clone()),
            _ => None,
        }));
    }
    conditions
}

/// Gives the shapes that parts have once a swap is applied; `None` where one computes with the name of a process.
struct Shaper<'j, 'a> {
    judge: &'j mut Judge<'a>,
    swap: &'j Swap,
    procedures: FxHashMap<ProcedureId, Shape>,
}

impl Shaper<'_, '_> {
    fn shape(&mut self, kind: Kind, parts: Vec<Shape>) -> Option<Shape> {
        self.judge.budget = self.judge.budget.saturating_sub(1);
        (!self.judge.is_spent()).then(|| self.judge.shapes.insert_full((kind, parts)).0)
    }

    fn claim(&mut self, claim: &Assertion) -> Option<Shape> {
        let form = match claim.form {
            Form::Stuck(process) => Form::Stuck(ProcessId(self.swap.processes.partner(process.0))),
            other => other,
        };
        let expr = self.expr(&claim.expr, None)?;
        self.shape(Kind::Claim { form, generated: claim.generated }, vec![expr])
    }

    /// The sort of `expr`, if it is a variable or an element that holds names of the two processes.
    fn naming(&self, expr: &Expr) -> Option<Sort> {
        self.judge.sorts.of_place(expr).filter(|sort| self.swap.names.contains_key(sort))
    }

    fn body(&mut self, body: &[Stmt]) -> Option<Shape> {
        let model = self.judge.model;
        let mut parts = Vec::new();
        for run in body.chunk_by(|first, second| std::mem::discriminant(first) == std::mem::discriminant(second)) {
            let start = parts.len();
            for statement in run {
                parts.push(deeper(|| self.statement(statement))?);
            }
            if run.len() > 1 && (are_alternatives(run) || set_constants(model, run)) {
                parts[start..].sort_unstable();
            }
        }
        self.shape(Kind::Sequence, parts)
    }

    fn statement(&mut self, statement: &Stmt) -> Option<Shape> {
        let numbers = self.judge.numbers;
        let (kind, parts) = match statement {
            Stmt::Await(condition, _) => (Kind::Await, vec![self.expr(condition, None)?]),
            Stmt::Assign(target, value, _) => {
                let sort = self.naming(target);
                (Kind::Assign, vec![self.expr(target, sort)?, self.expr(value, sort)?])
            }
            Stmt::Assert(claim) => {
                let number = self.swap.claims.partner(numbers.claims.number(claim));
                (Kind::Assert(number), vec![self.expr(&claim.expr, None)?])
            }
            Stmt::Warn(condition, text, place) => {
                let mark = self.swap.marks.partner(numbers.warning(*place, text));
                (Kind::Warn(mark), vec![self.expr(condition, None)?])
            }
            Stmt::If(condition, then, otherwise, _) => {
                (Kind::If, vec![self.expr(condition, None)?, self.body(then)?, self.body(otherwise)?])
            }
            Stmt::Invoke(id) => {
                let known = self.procedures.get(id).copied();
                let shape = known.or_else(|| self.body(&self.judge.model[*id].body))?;
                self.procedures.insert(*id, shape);
                return Some(shape);
            }
            Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
        };
        self.shape(kind, parts)
    }

    fn slot(&mut self, slot: Slot) -> Option<Shape> {
        self.shape(Kind::Slot(self.swap.slots.partner(slot)), Vec::new())
    }

    /// `sort` is that of the value, if it is one that names processes.
    fn expr(&mut self, expr: &Expr, sort: Option<Sort>) -> Option<Shape> {
        deeper(|| self.expr_here(expr, sort))
    }

    fn expr_here(&mut self, expr: &Expr, sort: Option<Sort>) -> Option<Shape> {
        let model = self.judge.model;
        if let Some(value) = expr.constant() {
            return self.shape(Kind::Constant(sort.map_or(value, |sort| self.swap.renamed(sort, value))), Vec::new());
        } else if !matches!(expr, Expr::Choice(..)) {
            same(self.naming(expr), sort)?;
        }
        let (kind, parts) = match expr {
            _ if let Some(slot) = Slot::of(model, expr) => return self.slot(slot),
            Expr::Element(array, index) => (Kind::Pick, self.pick(*array, index, sort)?),
            Expr::Not(operand) => (Kind::Not, vec![self.expr(operand, None)?]),
            Expr::Choice(condition, then, otherwise) => {
                (Kind::Choice, vec![self.expr(condition, None)?, self.expr(then, sort)?, self.expr(otherwise, sort)?])
            }
            Expr::Binary(op @ (Op::And | Op::Or | Op::Add), ..) => (Kind::Binary(*op), self.terms(*op, expr)?),
            Expr::Binary(op @ (Op::Eq | Op::Ne), left, right) => {
                let sort = self.naming(left).or(self.naming(right));
                let sides = [self.expr(left, sort)?, self.expr(right, sort)?];
                (Kind::Binary(*op), sides.into_iter().sorted().collect())
            }
            Expr::Binary(op, left, right) => {
                // A range check may compare a name with a bound, as long as both names fare alike.
                let fare_alike = |sort: &Sort| {
                    let (first, second) = self.swap.names[sort];
                    let bound = right.constant().filter(|_| !op.is_arithmetic());
                    bound.is_some_and(|bound| op.apply(first, bound) == op.apply(second, bound))
                };
                let sort = self.naming(left).filter(fare_alike);
                (Kind::Binary(*op), vec![self.expr(left, sort)?, self.expr(right, None)?])
            }
            Expr::Temporal(op, ..) => {
                (Kind::Temporal(*op), expr.operands().map(|operand| self.expr(operand, None)).collect::<Option<_>>()?)
            }
            _ => unreachable!("inboxes are lowered before the search"),
        };
        self.shape(kind, parts)
    }

    /// A bad index gives 0, which must be no name.
    fn pick(&mut self, array: VarId, index: &Expr, sort: Option<Sort>) -> Option<Vec<Shape>> {
        let model = self.judge.model;
        let count = model[array].initial.len() as i64;
        let index_sort = self.naming(index);
        let bounds = model.interval(index, &mut |_, declared| declared);
        let may_be_bad = bounds.low < 0 || bounds.high >= count.into();
        same(may_be_bad && sort.is_some_and(|sort| self.swap.renamed(sort, 0) != 0), false)?;
        let mut parts = vec![self.expr(index, index_sort)?];
        for position in 0..count {
            let position = index_sort.map_or(position, |sort| self.swap.renamed(sort, position));
            same((0..count).contains(&position), true)?;
            parts.push(self.slot(Slot { variable: array, index: position as usize })?);
        }
        Some(parts)
    }

    /// The operands of a tree of one operator, whose order does not matter.
    fn terms(&mut self, op: Op, expr: &Expr) -> Option<Vec<Shape>> {
        let mut terms = Vec::new();
        let mut stack = vec![expr];
        while let Some(part) = stack.pop() {
            match part {
                Expr::Binary(inner, ..) if *inner == op => stack.extend(part.operands()),
                _ => terms.push(self.expr(part, None)?),
            }
        }
        terms.sort_unstable();
        Some(terms)
    }
}

/// Whether each statement runs only for its own value of one variable, which none of them changes.
fn are_alternatives(run: &[Stmt]) -> bool {
    let case = |statement: &Stmt| {
        let Stmt::If(condition, then, otherwise, _) = statement else { return None };
        let (subject @ Expr::Var(id), value) = condition.as_test()? else { return None };
        let may_change = |inner: &Stmt| match inner {
            Stmt::Assign(target, ..) => target == subject,
            other => matches!(other, Stmt::Invoke(_)),
        };
        (otherwise.is_empty() && !Stmt::all_in(then).any(may_change)).then_some((*id, value))
    };
    let cases = run.iter().map(case).collect::<Option<Vec<_>>>();
    cases.is_some_and(|cases| cases.iter().map(|(id, _)| id).all_equal() && cases.iter().all_unique())
}

/// Whether each statement gives a constant to a slot of its own.
fn set_constants(model: &Model, run: &[Stmt]) -> bool {
    let slot = |statement: &Stmt| match statement {
        Stmt::Assign(target, value, _) => value.constant().and(Slot::of(model, target)),
        _ => None,
    };
    run.iter().map(slot).collect::<Option<Vec<_>>>().is_some_and(|slots| slots.iter().all_unique())
}
