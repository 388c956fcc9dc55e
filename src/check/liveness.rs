//! Dead values: one that only its own process could read, and that it will write before it does, is forgotten.
//!
//! States that differ only in such values take the same steps with the same outcomes, so one stands for all.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::guard::Guarded;
use super::layout::Slot;
use crate::ir::deeper;
use crate::model::{Expr, Form, Model, Process, Role, Stmt, VarId};

/// A process is left as it is if it has more pairs of a start and an end of a step than this.
const MOST_PAIRS: usize = 1 << 20;
/// A model is left as it is after this many statements of procedures and steps.
const BUDGET: usize = 1 << 20;

/// A bit for each of the first private slots of a process.
type Slots = u128;
/// The values that some control slots are known to have, in the order of the slots.
type Location = Vec<(Slot, i64)>;

/// The number of a step, and the slots that get their first value again at its end.
pub(super) struct Resets(FxHashMap<usize, Vec<Slot>>);

/// Who uses each slot, where that is one process.
#[derive(Default)]
struct Users {
    slots: IndexMap<Slot, Option<usize>, FxBuildHasher>,
    /// For the arrays that are indexed by a variable.
    arrays: FxHashMap<VarId, Option<usize>>,
}

impl Users {
    /// `None` is a claim, which is no process.
    fn add(&mut self, model: &Model, expr: &Expr, user: Option<usize>) {
        let known = match (Slot::of(model, expr), expr) {
            (Some(slot), _) => self.slots.entry(slot).or_insert(user),
            (None, Expr::Element(array, _)) => self.arrays.entry(*array).or_insert(user),
            (None, _) => return,
        };
        *known = user.filter(|_| *known == user);
    }

    /// By process: the slots that it names and nobody else can.
    fn own(&self, count: usize) -> Vec<Vec<Slot>> {
        let mut own = vec![Vec::new(); count];
        for (slot, user) in &self.slots {
            let is_alone = self.arrays.get(&slot.variable).is_none_or(|other| other == user);
            user.iter().filter(|_| is_alone).for_each(|&user| own[user].push(*slot));
        }
        own
    }
}

impl Resets {
    /// `None` if no value dies, or a claim needs a cycle, which need not close in the model itself.
    pub(super) fn find(model: &Model) -> Option<Self> {
        let is_finite = |claim: &crate::model::Assertion| claim.form == Form::Reach || !claim.is_about_runs(model);
        if model.processes.len() < 2 || !model.assertions.iter().all(is_finite) {
            return None;
        }
        let mut users = Users::default();
        let mut writers = Users::default();
        model.assertions.iter().flat_map(|claim| claim.expr.parts()).for_each(|part| users.add(model, part, None));
        let mut budget = BUDGET;
        for (number, process) in model.processes.iter().enumerate() {
            let statements = model.statements_of(process);
            budget = budget.checked_sub(statements.len())?;
            for statement in statements {
                statement.exprs().0.flat_map(Expr::parts).for_each(|part| users.add(model, part, Some(number)));
                if let Stmt::Assign(target, ..) = statement {
                    writers.add(model, target, Some(number));
                }
            }
        }
        let count = model.processes.len();
        let is_data = |slot: &Slot| model[slot.variable].role == Role::Data;
        let mut resets = FxHashMap::default();
        let mut first = 0;
        for ((process, used), written) in model.processes.iter().zip(users.own(count)).zip(writers.own(count)) {
            let private = used.into_iter().filter(is_data).take(Slots::BITS as usize).collect();
            let control = written.into_iter().filter(|slot| !is_data(slot)).collect();
            let mut flow = Flow { model, private, control, budget };
            resets.extend(flow.resets(process).into_iter().flatten().map(|(step, slots)| (first + step, slots)));
            budget = flow.budget;
            first += process.steps.len();
        }
        (!resets.is_empty()).then_some(Self(resets))
    }

    /// `model` is the one that they were found in, with or without its inboxes lowered.
    pub(super) fn apply(&self, model: &Model) -> Model {
        let mut reduced = model.clone();
        for (number, step) in reduced.processes.iter_mut().flat_map(|process| &mut process.steps).enumerate() {
            for &Slot { variable, index } in self.0.get(&number).into_iter().flatten() {
                let declared = &model[variable];
                let element = || Expr::element(variable, Expr::Int(index as i64));
                let target = if declared.is_array { element() } else { Expr::Var(variable) };
                step.body.push(Stmt::Assign(target, Expr::of(declared.domain, declared.initial[index]), step.place));
            }
        }
        reduced
    }
}

/// What a step does, as far as it has been followed.
#[derive(Default)]
struct Summary {
    /// Before it has surely written them.
    reads: Slots,
    sure_writes: Slots,
    writes: Slots,
    location: IndexMap<Slot, i64, FxBuildHasher>,
}

struct Flow<'a> {
    model: &'a Model,
    private: IndexSet<Slot, FxBuildHasher>,
    /// Only this process writes these.
    control: IndexSet<Slot, FxBuildHasher>,
    budget: usize,
}

impl Flow<'_> {
    /// The private slots that a variable or an element may be.
    fn slots(&self, expr: &Expr) -> Slots {
        match (Slot::of(self.model, expr), expr) {
            (Some(slot), _) => self.private.get_index_of(&slot).map_or(0, |bit| 1 << bit),
            (None, Expr::Element(array, _)) => {
                self.private.iter().positions(|slot| slot.variable == *array).map(|bit| 1 << bit).sum()
            }
            (None, _) => 0,
        }
    }

    fn follow(&mut self, body: &[Stmt], is_sure: bool, summary: &mut Summary) -> Option<()> {
        for statement in body {
            self.budget = self.budget.checked_sub(1)?;
            let read = match statement {
                Stmt::Assign(target, value, _) => target.operands().chain([value]).collect_vec(),
                other => other.exprs().0.collect(),
            };
            let read = read.into_iter().flat_map(Expr::parts).fold(0, |all, part| all | self.slots(part));
            summary.reads |= read & !summary.sure_writes;
            match statement {
                Stmt::Assign(target @ (Expr::Var(variable) | Expr::Element(variable, _)), value, _) => {
                    let slot = Slot::of(self.model, target);
                    summary.writes |= self.slots(target);
                    summary.sure_writes |= if is_sure && slot.is_some() { self.slots(target) } else { 0 };
                    summary
                        .location
                        .retain(|known, _| known.variable != *variable || slot.is_some_and(|slot| slot != *known));
                    summary
                        .location
                        .extend(slot.filter(|slot| is_sure && self.control.contains(slot)).zip(value.constant()));
                }
                Stmt::If(_, then, otherwise, _) => {
                    deeper(|| self.follow(then, false, summary).and_then(|()| self.follow(otherwise, false, summary)))?;
                }
                Stmt::Invoke(id) => deeper(|| self.follow(&self.model[*id].body, is_sure, summary))?,
                _ => {}
            }
        }
        Some(())
    }

    /// By step of `process`: the slots that may hold a value before it, and are dead after it.
    fn resets(&mut self, process: &Process) -> Option<Vec<(usize, Vec<Slot>)>> {
        let mut starts = IndexSet::<Location>::new();
        let mut ends = IndexSet::<Location>::new();
        let mut steps = Vec::new();
        for (number, step) in process.steps.iter().enumerate().filter(|_| !self.private.is_empty()).collect_vec() {
            let Some(Guarded { guard, .. }) = Guarded::of(self.model, &step.body) else { continue };
            let tests = guard.iter().filter_map(|condition| condition.as_test());
            let tests = tests.filter_map(|(subject, value)| Some((Slot::of(self.model, subject)?, value)));
            let location = tests.filter(|(slot, _)| self.control.contains(slot)).collect();
            let mut summary = Summary { location, ..Summary::default() };
            let sorted =
                |summary: &Summary| summary.location.iter().map(|(slot, value)| (*slot, *value)).sorted().collect();
            let start = starts.insert_full(sorted(&summary)).0;
            self.follow(&step.body, true, &mut summary)?;
            steps.push((number, start, ends.insert_full(sorted(&summary)).0, summary));
        }
        if starts.len() * ends.len() > MOST_PAIRS {
            return None;
        }
        let agrees = |end: &Location, start: &Location| {
            end.iter().all(|(slot, value)| start.iter().all(|(other, wanted)| other != slot || wanted == value))
        };
        let next =
            ends.iter().map(|end| starts.iter().positions(|start| agrees(end, start)).collect_vec()).collect_vec();

        let mut live_at_start = vec![0; starts.len()];
        let mut live_at_end: Vec<Slots> = vec![0; ends.len()];
        loop {
            for (_, start, end, summary) in &steps {
                live_at_start[*start] |= summary.reads | live_at_end[*end] & !summary.sure_writes;
            }
            let live =
                next.iter().map(|starts| starts.iter().fold(0, |all, &start| all | live_at_start[start])).collect_vec();
            if std::mem::replace(&mut live_at_end, live) == live_at_end {
                break;
            }
            self.budget = self.budget.checked_sub(steps.len())?;
        }
        // A value that a step writes stays until the next one, so that the values which a variable takes are all seen.
        let mut held_at_end = live_at_end.clone();
        steps.iter().for_each(|(_, _, end, summary)| held_at_end[*end] |= summary.writes);
        let mut held: Vec<Slots> = vec![0; starts.len()];
        for (starts, slots) in next.iter().zip(held_at_end) {
            starts.iter().for_each(|&start| held[start] |= slots);
        }
        let is_written = steps.iter().fold(0, |all, (.., summary)| all | summary.writes);
        let moving = steps.iter().filter(|(number, ..)| !process.steps[*number].idle);
        let dying = moving.filter_map(|(number, start, end, summary)| {
            let dead = held[*start] & is_written & !live_at_end[*end] & !summary.writes;
            let slots = self.private.iter().enumerate().filter(|(bit, _)| dead >> bit & 1 == 1);
            (dead != 0).then(|| (*number, slots.map(|(_, slot)| *slot).collect()))
        });
        Some(dying.collect())
    }
}
