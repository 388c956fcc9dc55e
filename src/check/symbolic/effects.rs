//! Runs each step of a model on unknown values, and gives what it needs and does as terms over the state before it.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::meter::Meter;
use super::terms::{Term, Terms};
use crate::check::guard::Guarded;
use crate::check::layout::{Layout, Slot};
use crate::check::limits::Stop;
use crate::check::numbers::Numbers;
use crate::ir::deeper;
use crate::model::{Expr, Model, Op, Stmt, VarId};

/// A step is split by the values of a slot that it indexes with or branches on, into at most this many cases.
const MOST_CASES: u64 = 256;

/// The slots that some step writes. The others are constants.
pub(super) struct Slots<'a> {
    pub(super) model: &'a Model,
    pub(super) written: IndexSet<Slot, FxBuildHasher>,
}

/// One case of a step.
pub(super) struct Effect {
    pub(super) step: usize,
    /// The slots that its indices read, and whose values make it this case.
    pub(super) indices: Vec<u32>,
    /// Where it runs to its end.
    pub(super) guard: Term,
    pub(super) writes: Vec<(u32, Term)>,
    /// Each claim that it may fail, and where it does.
    pub(super) failures: Vec<(usize, Term)>,
    /// The mark of each warning that it may raise, and where it does.
    pub(super) warnings: Vec<(usize, Term)>,
}

impl<'a> Slots<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let mut slots = FxHashSet::default();
        let mut arrays = FxHashSet::default();
        for statement in model.statements() {
            match statement {
                Stmt::Assign(target, ..) if let Some(slot) = Slot::of(model, target) => _ = slots.insert(slot),
                Stmt::Assign(Expr::Element(array, _), ..) => _ = arrays.insert(*array),
                _ => {}
            }
        }
        slots.extend(arrays.into_iter().flat_map(|array| Slot::all_of(model, array)));
        Self { model, written: slots.into_iter().sorted().collect() }
    }

    pub(super) fn initial(&self, slot: Slot) -> i64 {
        self.model[slot.variable].initial[slot.index]
    }

    pub(super) fn term(&self, expr: &Expr, terms: &mut Terms<'_>) -> Term {
        Values::new(self, terms).of(expr)
    }

    /// `layout` has room for each value that a slot can take.
    pub(super) fn effects(
        &self,
        numbers: &Numbers<'_>,
        layout: &Layout,
        terms: &mut Terms<'_>,
        meter: &Meter<'_>,
    ) -> Result<Vec<Effect>, Stop> {
        let range = |slot: u32| {
            let slot = self.written[slot as usize];
            let field = layout.at(slot);
            field.low..=layout.bounds[slot.variable.0].1.min(field.low.saturating_add_unsigned(field.mask))
        };
        let mut effects = Vec::new();
        for (step, (_, source)) in self.model.steps().enumerate() {
            let Some(guarded) = Guarded::of(self.model, &source.body) else { continue };
            let mut cases = vec![(Vec::<(Pivot, Term)>::new(), MOST_CASES)];
            while let Some((assumed, room)) = cases.pop() {
                let may_split = |slot: u32| range(slot).end().abs_diff(*range(slot).start()) < room;
                let values = Values { may_split: &may_split, ..Values::new(self, terms) };
                let mut run =
                    Run { values, numbers, meter, passed: Vec::new(), failures: Vec::new(), warnings: Vec::new() };
                run.step(&assumed, &guarded)?;
                let Some(pivot) = run.values.pivot else {
                    effects.extend(run.effect(
                        step,
                        assumed.iter().filter(|(pivot, _)| pivot.is_index).map(|(pivot, _)| pivot.slot).collect(),
                    ));
                    continue;
                };
                let room = room / range(pivot.slot).count() as u64;
                let case = |value: i64| ([&assumed[..], &[(pivot, terms.constant(value))]].concat(), room);
                cases.extend(range(pivot.slot).rev().map(case));
            }
        }
        Ok(effects)
    }
}

/// A slot by whose values a step is split.
#[derive(Clone, Copy)]
struct Pivot {
    slot: u32,
    /// Whether an index reads it, and not a branch.
    is_index: bool,
}

/// The values of the slots at some point of a step.
struct Values<'s, 't> {
    slots: &'s Slots<'s>,
    terms: &'s mut Terms<'t>,
    /// The values before the step that its conditions ask for.
    known: FxHashMap<u32, Term>,
    changed: IndexMap<u32, Term, FxBuildHasher>,
    may_split: &'s dyn Fn(u32) -> bool,
    /// The slot by which the step must be split. Once there is one, no value is worth anything.
    pivot: Option<Pivot>,
}

impl<'s, 't> Values<'s, 't> {
    fn new(slots: &'s Slots<'s>, terms: &'s mut Terms<'t>) -> Self {
        let known = FxHashMap::default();
        Self { slots, terms, known, changed: IndexMap::default(), may_split: &|_| false, pivot: None }
    }

    fn before(&mut self, slot: u32) -> Term {
        self.known.get(&slot).copied().unwrap_or_else(|| self.terms.slot(slot))
    }

    fn read(&mut self, slot: Slot) -> Term {
        let Some(number) = self.slots.written.get_index_of(&slot) else {
            return self.terms.constant(self.slots.initial(slot));
        };
        self.changed.get(&(number as u32)).copied().unwrap_or_else(|| self.before(number as u32))
    }

    /// The slots that an element may be, each with the condition under which it is.
    fn elements(&mut self, variable: VarId, index: &Expr) -> Vec<(Slot, Term)> {
        let model = self.slots.model;
        let index = self.of(index);
        if let Some(index) = self.terms.value(index) {
            let index = usize::try_from(index).ok().filter(|index| *index < model[variable].initial.len());
            return Vec::from_iter(index.map(|index| (Slot { variable, index }, Term::TRUE)));
        }
        self.split_on(index, true);
        let is_it = |slot: Slot| {
            let position = self.terms.constant(slot.index as i64);
            (slot, self.terms.binary(Op::Eq, index, position))
        };
        if self.pivot.is_some() { Vec::new() } else { Slot::all_of(model, variable).map(is_it).collect() }
    }

    fn split_on(&mut self, term: Term, is_index: bool) {
        let can_split = |slot: &u32| !self.known.contains_key(slot) && (self.may_split)(*slot);
        let slot = || self.terms.slots([term]).into_iter().find(can_split);
        self.pivot = self.pivot.or_else(|| Some(Pivot { slot: slot()?, is_index }));
    }

    fn of(&mut self, expr: &Expr) -> Term {
        deeper(|| match expr {
            Expr::Bool(_) | Expr::Int(_) | Expr::Enum(..) => self.terms.constant(expr.constant().unwrap_or_default()),
            Expr::Var(variable) => self.read(Slot { variable: *variable, index: 0 }),
            Expr::Element(array, index) => {
                self.elements(*array, index).into_iter().rfold(Term::FALSE, |otherwise, (slot, is_it)| {
                    let value = self.read(slot);
                    self.terms.choice(is_it, value, otherwise)
                })
            }
            Expr::Not(operand) => {
                let operand = self.of(operand);
                self.terms.not(operand)
            }
            Expr::Binary(op, left, right) => match (op, self.of(left)) {
                (Op::And, Term::FALSE) => Term::FALSE,
                (Op::Or, Term::TRUE) | (Op::Implies, Term::FALSE) => Term::TRUE,
                (_, left) => {
                    let right = self.of(right);
                    self.terms.binary(*op, left, right)
                }
            },
            Expr::Choice(condition, then, otherwise) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|operand| self.of(operand));
                self.terms.choice(condition, then, otherwise)
            }
            Expr::Head(..) | Expr::Length(_) => unreachable!("inboxes are lowered before the search"),
            Expr::Temporal(..) => unreachable!("a formula has no value in one state"),
        })
    }

    fn assign(&mut self, target: &Expr, value: &Expr) {
        let value = self.of(value);
        let targets = match target {
            Expr::Var(variable) => vec![(Slot { variable: *variable, index: 0 }, Term::TRUE)],
            Expr::Element(array, index) => self.elements(*array, index),
            _ => unreachable!("only a variable or an element is assigned"),
        };
        for (slot, is_it) in targets {
            let old = self.read(slot);
            let number = self.slots.written.get_index_of(&slot).expect("each target is written");
            self.changed.insert(number as u32, self.terms.choice(is_it, value, old));
        }
    }
}

struct Run<'s, 't> {
    values: Values<'s, 't>,
    numbers: &'s Numbers<'s>,
    meter: &'s Meter<'s>,
    /// The conditions under which the run gets this far.
    passed: Vec<Term>,
    failures: Vec<(usize, Term)>,
    warnings: Vec<(usize, Term)>,
}

impl Run<'_, '_> {
    fn step(&mut self, assumed: &[(Pivot, Term)], step: &Guarded<'_>) -> Result<(), Stop> {
        for &(Pivot { slot, .. }, value) in assumed {
            let subject = self.values.terms.slot(slot);
            let test = self.values.terms.binary(Op::Eq, subject, value);
            self.pass(test, true);
        }
        for condition in &step.guard {
            if !self.has_ended() {
                let condition = self.values.of(condition);
                self.pass(condition, true);
            }
        }
        step.rest.iter().try_for_each(|part| self.body(part, true))
    }

    fn has_ended(&self) -> bool {
        self.values.pivot.is_some() || self.passed.last() == Some(&Term::FALSE)
    }

    /// With `is_sure`, every run that goes on meets the condition, so what it says of a slot holds from here on.
    fn pass(&mut self, condition: Term, is_sure: bool) {
        let terms = &self.values.terms;
        self.passed.extend((condition != Term::TRUE).then_some(condition));
        if is_sure {
            self.values.known.extend(terms.conjuncts(condition).into_iter().filter_map(|part| terms.as_test(part)));
        }
    }

    /// Where the run gets this far and meets `condition`, if anywhere.
    fn here(&mut self, condition: Term) -> Result<Option<Term>, Stop> {
        if condition == Term::FALSE {
            return Ok(None);
        }
        self.meter.spend(self.passed.len() / 8)?;
        let all = self.values.terms.all(&[&self.passed[..], &[condition]].concat());
        Ok((all != Term::FALSE).then_some(all))
    }

    fn body(&mut self, body: &[Stmt], is_sure: bool) -> Result<(), Stop> {
        for statement in body {
            if self.has_ended() {
                break;
            }
            self.meter.spend(1)?;
            match statement {
                Stmt::Await(condition, _) => {
                    let condition = self.values.of(condition);
                    self.pass(condition, is_sure);
                }
                Stmt::Assert(claim) => {
                    let holds = self.values.of(&claim.expr);
                    let fails = self.values.terms.not(holds);
                    let place = self.here(fails)?;
                    self.failures.extend(place.map(|place| (self.numbers.claims.number(claim), place)));
                    self.pass(holds, is_sure);
                }
                Stmt::Warn(condition, text, place) => {
                    let condition = self.values.of(condition);
                    let raised = self.here(condition)?;
                    self.warnings.extend(raised.map(|raised| (self.numbers.warning(*place, text), raised)));
                }
                Stmt::Assign(target, value, _) => self.values.assign(target, value),
                Stmt::If(condition, then, otherwise, _) => {
                    let condition = self.values.of(condition);
                    if self.values.terms.as_test(condition).is_some() {
                        self.values.split_on(condition, false);
                    }
                    deeper(|| match condition {
                        Term::TRUE => self.body(then, is_sure),
                        Term::FALSE => self.body(otherwise, is_sure),
                        _ => self.both_ways(condition, then, otherwise),
                    })?;
                }
                Stmt::Invoke(id) => deeper(|| self.body(&self.values.slots.model[*id].body, is_sure))?,
                Stmt::Enqueue(..) | Stmt::Dequeue(_) => unreachable!("inboxes are lowered before the search"),
            }
        }
        Ok(())
    }

    fn both_ways(&mut self, condition: Term, then: &[Stmt], otherwise: &[Stmt]) -> Result<(), Stop> {
        self.meter.spend(self.values.changed.len())?;
        let opposite = self.values.terms.not(condition);
        let before = self.values.changed.clone();
        let first_passes = self.arm(condition, then)?;
        let first = std::mem::replace(&mut self.values.changed, before);
        let second_passes = self.arm(opposite, otherwise)?;
        let second = std::mem::take(&mut self.values.changed);
        for &slot in first.keys().chain(second.keys()).unique() {
            let old = self.values.before(slot);
            let [then, otherwise] = [&first, &second].map(|arm| arm.get(&slot).copied().unwrap_or(old));
            self.values.changed.insert(slot, self.values.terms.choice(condition, then, otherwise));
        }
        let passes = self.values.terms.branch(condition, first_passes, second_passes);
        self.pass(passes, false);
        Ok(())
    }

    /// Gives the condition under which a run that enters the arm also leaves it.
    fn arm(&mut self, condition: Term, body: &[Stmt]) -> Result<Term, Stop> {
        let start = self.passed.len();
        self.passed.push(condition);
        self.body(body, false)?;
        let passes = self.values.terms.all(&self.passed[start + 1..]);
        self.passed.truncate(start);
        Ok(passes)
    }

    fn effect(self, step: usize, indices: Vec<u32>) -> Option<Effect> {
        let Self { mut values, passed, failures, warnings, .. } = self;
        let guard = values.terms.all(&passed);
        let mut writes = std::mem::take(&mut values.changed).into_iter().collect_vec();
        writes.retain(|&(slot, value)| value != values.before(slot) && value != values.terms.slot(slot));
        let matters = guard != Term::FALSE || !failures.is_empty() || !warnings.is_empty();
        matters.then_some(Effect { step, indices, guard, writes, failures, warnings })
    }
}
