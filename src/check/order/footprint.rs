//! What a step reads and writes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::layout::Slot;
use crate::ir::deeper;
use crate::model::{Expr, InboxId, Model, Op, Stmt, VarId};

/// What a step can depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Resource {
    Value(Slot),
    /// Only whether the slot compares so with a constant.
    Test(Slot, Op, i64),
}

/// What a step does to a slot: the value that its guard asks for, and the one that it is sure to leave.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) from: Option<i64>,
    pub(super) to: Option<i64>,
}

/// A way to use an inbox.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Use {
    Put,
    Take,
    /// Waits for room.
    Room,
    /// Reads the first message, in a step that waits for there to be one.
    Peek,
    /// Reads the length or the first message in any other way.
    Look,
}

#[derive(Default)]
pub(super) struct Footprint {
    pub(super) reads: FxHashSet<Resource>,
    pub(super) writes: FxHashMap<Slot, Change>,
    pub(super) uses: FxHashSet<(InboxId, Use)>,
    /// The puts and takes that happen whenever the step does.
    pub(super) sure: Vec<(InboxId, Use)>,
    /// The inboxes without a message in which the step is disabled.
    pub(super) needs_message: Vec<InboxId>,
}

/// Reads footprints off a model.
pub(super) struct Surveyor<'a> {
    model: &'a Model,
    /// The arrays that are somewhere indexed by a computed value. Their first slot stands for all.
    lumped: FxHashSet<VarId>,
    /// How many more statements and expressions may be looked at.
    pub(super) budget: usize,
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(model: &'a Model, budget: usize) -> Self {
        let lumped = model.exprs().flat_map(|(expr, _)| expr.parts()).filter_map(|part| match part {
            Expr::Element(array, _) if Slot::of(model, part).is_none() => Some(*array),
            _ => None,
        });
        Self { model, lumped: lumped.collect(), budget }
    }

    /// The slot that `expr` is, unless it is lumped with others.
    fn exact(&self, expr: &Expr) -> Option<Slot> {
        Slot::of(self.model, expr).filter(|slot| !self.lumped.contains(&slot.variable))
    }

    fn slot(&self, variable: VarId, expr: &Expr) -> Slot {
        self.exact(expr).unwrap_or(Slot { variable, index: 0 })
    }

    pub(super) fn of_condition(&mut self, condition: &Expr) -> Footprint {
        let mut print = Footprint::default();
        self.read(condition, &mut print);
        print
    }

    /// `guard` has conditions without which `body` does nothing.
    pub(super) fn of_step(&mut self, guard: &[&Expr], body: &[Stmt]) -> Footprint {
        let tests = || guard.iter().filter_map(|condition| condition.as_test());
        // An empty inbox shows the first value of each field.
        let needs_message = tests().filter_map(|(subject, value)| match *subject {
            Expr::Head(inbox, field) if self.model[inbox].fields[field].initial[0] != value => Some(inbox),
            _ => None,
        });
        let mut print = Footprint { needs_message: needs_message.collect(), ..Footprint::default() };
        self.body(body, true, &mut print);
        for (subject, value) in tests() {
            let change = self.exact(subject).and_then(|slot| print.writes.get_mut(&slot));
            change.into_iter().for_each(|change| change.from = Some(value));
        }
        print
    }

    fn body(&mut self, body: &[Stmt], is_sure: bool, print: &mut Footprint) {
        for statement in body {
            let Some(left) = self.budget.checked_sub(1) else { return };
            self.budget = left;
            match statement {
                Stmt::Await(condition, _) => condition.conjuncts().into_iter().for_each(|part| self.wait(part, print)),
                Stmt::Assign(target @ (Expr::Var(variable) | Expr::Element(variable, _)), value, _) => {
                    target.operands().chain([value]).for_each(|operand| self.read(operand, print));
                    let slot = self.slot(*variable, target);
                    let is_known = is_sure && self.exact(target).is_some() && !print.writes.contains_key(&slot);
                    print.writes.insert(slot, Change { from: None, to: value.constant().filter(|_| is_known) });
                }
                Stmt::If(condition, then, otherwise, _) => {
                    self.read(condition, print);
                    deeper(|| [then, otherwise].into_iter().for_each(|arm| self.body(arm, false, print)));
                }
                Stmt::Invoke(id) => deeper(|| self.body(&self.model[*id].body, is_sure, print)),
                Stmt::Enqueue(inbox, values, _) => {
                    values.iter().for_each(|value| self.read(value, print));
                    print.transfer(*inbox, Use::Put, is_sure);
                }
                Stmt::Dequeue(inbox) => print.transfer(*inbox, Use::Take, is_sure),
                Stmt::Assign(..) | Stmt::Assert(_) | Stmt::Warn(..) => {
                    statement.exprs().0.for_each(|expr| self.read(expr, print))
                }
            }
        }
    }

    fn wait(&mut self, condition: &Expr, print: &mut Footprint) {
        let (premise, wanted) = match condition {
            Expr::Binary(Op::Implies, premise, wanted) => (&**premise, &**wanted),
            _ => (&Expr::TRUE, condition),
        };
        match wanted {
            Expr::Binary(Op::Lt, length, limit)
                if let Expr::Length(inbox) = **length
                    && limit.constant() == Some(self.model[inbox].capacity as i64) =>
            {
                self.read(premise, print);
                print.transfer(inbox, Use::Room, false);
            }
            _ => self.read(condition, print),
        }
    }

    fn read(&mut self, expr: &Expr, print: &mut Footprint) {
        self.budget = self.budget.saturating_sub(1);
        match expr {
            Expr::Binary(op, left, right)
                if !op.is_arithmetic()
                    && let (Some(slot), Some(constant)) = (self.exact(left), right.constant()) =>
            {
                print.reads.insert(Resource::Test(slot, *op, constant));
                return;
            }
            Expr::Var(id) | Expr::Element(id, _) => _ = print.reads.insert(Resource::Value(self.slot(*id, expr))),
            Expr::Head(inbox, _)
                if print.needs_message.contains(inbox) && !print.uses.contains(&(*inbox, Use::Take)) =>
            {
                print.uses.insert((*inbox, Use::Peek));
            }
            Expr::Head(inbox, _) | Expr::Length(inbox) => _ = print.uses.insert((*inbox, Use::Look)),
            _ => {}
        }
        deeper(|| expr.operands().for_each(|operand| self.read(operand, print)));
    }
}

impl Footprint {
    /// After a first put or take, what a step finds in the inbox depends on more than one message or one free place.
    fn transfer(&mut self, inbox: InboxId, kind: Use, is_sure: bool) {
        if [Use::Put, Use::Take].iter().any(|earlier| self.uses.contains(&(inbox, *earlier))) {
            self.uses.insert((inbox, Use::Look));
        }
        self.uses.insert((inbox, kind));
        self.sure.extend(is_sure.then_some((inbox, kind)));
    }
}
