//! An exchange of two processes, and the guess of one from how their steps differ.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::check::layout::Slot;
use crate::check::numbers::Numbers;
use crate::ir::deeper;
use crate::model::{Domain, Expr, Model, Op, ProcedureId, Stmt, VarId};

/// A set of variables that exchange values, named by one of them. If one holds the names of processes, all do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Sort(usize);

/// By variable.
pub(super) struct Sorts(Vec<Sort>);

impl Sorts {
    pub(super) fn of(model: &Model) -> Self {
        let mut leaders = (0..model.variables.len()).collect_vec();
        let leader = |leaders: &mut Vec<usize>, mut variable: usize| {
            while leaders[variable] != variable {
                leaders[variable] = leaders[leaders[variable]];
                variable = leaders[variable];
            }
            variable
        };
        let assigned = model.statements().filter_map(|statement| match statement {
            Stmt::Assign(target, value, _) => Some((target, value)),
            _ => None,
        });
        let compared = model.exprs().flat_map(|(expr, _)| expr.parts()).filter_map(|part| match part {
            Expr::Binary(Op::Eq | Op::Ne, left, right) => Some((&**left, &**right)),
            _ => None,
        });
        for (left, right) in assigned.chain(compared).filter_map(|(left, right)| variable(left).zip(variable(right))) {
            let joined = leader(&mut leaders, left.0);
            leaders[joined] = leader(&mut leaders, right.0);
        }
        Self((0..leaders.len()).map(|variable| Sort(leader(&mut leaders, variable))).collect())
    }

    pub(super) fn of_variable(&self, variable: VarId) -> Sort {
        self.0[variable.0]
    }

    pub(super) fn of_place(&self, expr: &Expr) -> Option<Sort> {
        variable(expr).map(|variable| self.of_variable(variable))
    }

    pub(super) fn members(&self, sort: Sort) -> impl Iterator<Item = VarId> {
        self.0.iter().positions(move |other| *other == sort).map(VarId)
    }
}

fn variable(expr: &Expr) -> Option<VarId> {
    if let Expr::Var(id) | Expr::Element(id, _) = expr { Some(*id) } else { None }
}

/// Things that are exchanged two by two.
#[derive(Clone)]
pub(super) struct Pairs<T> {
    /// In the order in which they were found, each pair first one way and then the other.
    partners: IndexMap<T, T>,
}

impl<T> Default for Pairs<T> {
    fn default() -> Self {
        Self { partners: IndexMap::new() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Pairs<T> {
    /// Fails if either has another partner.
    pub(super) fn add(&mut self, first: T, second: T) -> Option<()> {
        let mut fits = |own: T, other: T| *self.partners.entry(own).or_insert(other) == other;
        (first == second || (fits(first, second) && fits(second, first))).then_some(())
    }

    pub(super) fn partner(&self, of: T) -> T {
        self.partners.get(&of).copied().unwrap_or(of)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (T, T)> + Clone {
        self.partners.iter().step_by(2).map(|(first, second)| (*first, *second))
    }
}

#[derive(Clone, Default)]
pub(super) struct Swap {
    pub(super) processes: Pairs<usize>,
    pub(super) slots: Pairs<Slot>,
    /// By sort: the two values that name the processes.
    pub(super) names: IndexMap<Sort, (i64, i64)>,
    pub(super) claims: Pairs<usize>,
    /// Those of warnings.
    pub(super) marks: Pairs<usize>,
}

impl Swap {
    /// What `first` has where `second` has something else. Whether that is a symmetry is yet to be seen.
    pub(super) fn guess(
        model: &Model,
        numbers: &Numbers<'_>,
        sorts: &Sorts,
        first: usize,
        second: usize,
    ) -> Option<Self> {
        let mut guess = Guess { model, numbers, sorts, swap: Self::default(), seen: FxHashSet::default() };
        guess.swap.processes.add(first, second)?;
        let [first, second] = [first, second].map(|process| &model.processes[process].steps);
        same(first.len(), second.len())?;
        first.iter().zip(second).try_for_each(|(first, second)| guess.bodies(&first.body, &second.body))?;
        Some(guess.swap)
    }

    /// What `value` becomes in a variable of this sort.
    pub(super) fn renamed(&self, sort: Sort, value: i64) -> i64 {
        match self.names.get(&sort) {
            Some(&(first, second)) if value == first => second,
            Some(&(first, second)) if value == second => first,
            _ => value,
        }
    }
}

pub(super) fn same<T: PartialEq>(first: T, second: T) -> Option<()> {
    (first == second).then_some(())
}

struct Guess<'a> {
    model: &'a Model,
    numbers: &'a Numbers<'a>,
    sorts: &'a Sorts,
    swap: Swap,
    seen: FxHashSet<(ProcedureId, ProcedureId)>,
}

impl Guess<'_> {
    fn bodies(&mut self, first: &[Stmt], second: &[Stmt]) -> Option<()> {
        same(first.len(), second.len())?;
        first.iter().zip(second).try_for_each(|pair| deeper(|| self.statements(pair)))
    }

    fn statements(&mut self, pair: (&Stmt, &Stmt)) -> Option<()> {
        let numbers = self.numbers;
        match pair {
            (Stmt::Await(first, _), Stmt::Await(second, _)) => self.exprs(first, second, None),
            (Stmt::Assign(target, first, _), Stmt::Assign(other, second, _)) => {
                self.exprs(target, other, None)?;
                self.exprs(first, second, variable(target))
            }
            (Stmt::Assert(first), Stmt::Assert(second)) => {
                self.swap.claims.add(numbers.claims.number(first), numbers.claims.number(second))?;
                self.exprs(&first.expr, &second.expr, None)
            }
            (Stmt::If(first, then, otherwise, _), Stmt::If(second, other_then, other_otherwise, _)) => {
                self.exprs(first, second, None)?;
                self.bodies(then, other_then)?;
                self.bodies(otherwise, other_otherwise)
            }
            (&Stmt::Invoke(first), &Stmt::Invoke(second)) if first != second && self.seen.insert((first, second)) => {
                self.bodies(&self.model[first].body, &self.model[second].body)
            }
            (Stmt::Invoke(_), Stmt::Invoke(_)) => Some(()),
            (Stmt::Warn(first, text, place), Stmt::Warn(second, other_text, other_place)) => {
                self.swap.marks.add(numbers.warning(*place, text), numbers.warning(*other_place, other_text))?;
                self.exprs(first, second, None)
            }
            _ => None,
        }
    }

    /// `beside` is the variable that the value is given to or compared with.
    fn exprs(&mut self, first: &Expr, second: &Expr, beside: Option<VarId>) -> Option<()> {
        let model = self.model;
        if let (Some(first), Some(second)) = (Slot::of(model, first), Slot::of(model, second)) {
            return self.swap.slots.add(first, second);
        }
        deeper(|| match (first, second) {
            _ if first == second => Some(()),
            _ if let Some(values) = first.constant().zip(second.constant()) => {
                let sort = self.sorts.of_variable(beside.filter(|id| model[*id].domain != Domain::Boolean)?);
                let (one, other) = *self.swap.names.entry(sort).or_insert(values);
                (values == (one, other) || values == (other, one)).then_some(())
            }
            (&Expr::Element(array, ref index), &Expr::Element(other, ref other_index)) => {
                let slots = Slot::all_of(model, array).zip(Slot::all_of(model, other));
                slots.into_iter().try_for_each(|(first, second)| self.swap.slots.add(first, second))?;
                self.exprs(index, other_index, None)
            }
            (Expr::Binary(Op::Eq | Op::Ne, left, right), Expr::Binary(_, other_left, other_right)) => {
                self.exprs(left, other_left, variable(right))?;
                self.exprs(right, other_right, variable(left))
            }
            _ => {
                same(std::mem::discriminant(first), std::mem::discriminant(second))?;
                let beside = beside.filter(|_| matches!(first, Expr::Choice(..)));
                first
                    .operands()
                    .zip(second.operands())
                    .try_for_each(|(first, second)| self.exprs(first, second, beside))
            }
        })
    }
}
