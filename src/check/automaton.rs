//! Translates the negation of an LTL formula to a Büchi automaton, by the tableau method.
//!
//! A state is the set of formulas that the rest of the run must meet. A run is accepted if it puts off no `U` for ever.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::limits::Stop;
use crate::ir::deeper;
use crate::model::{Expr, Op, Temporal, both_ways};

const MOST_BRANCHES: usize = 200_000;

/// A formula in negation normal form, over the numbers of others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Formula {
    Atom(usize),
    And(usize, usize),
    Or(usize, usize),
    Next(usize),
    /// With no left side, "eventually". The last is its mark.
    Until(Option<usize>, usize, u32),
    /// With no left side, "always".
    Release(Option<usize>, usize),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Branch {
    atoms: BTreeSet<usize>,
    next: BTreeSet<usize>,
    postponed: u64,
}

pub(super) struct Transition {
    /// The atoms that must hold in the current state.
    pub(super) atoms: Vec<usize>,
    /// `None` if nothing more is asked of the run.
    pub(super) target: Option<usize>,
    /// The marks of the `U`s that are put off.
    pub(super) postponed: u64,
}

#[derive(Default)]
pub(super) struct Automaton {
    pub(super) atoms: IndexSet<Expr>,
    /// By state; the first is initial.
    pub(super) transitions: Vec<Vec<Transition>>,
    /// The marks of all `U`s.
    pub(super) marks: u64,
    formulas: IndexSet<Formula>,
}

impl Automaton {
    /// The automaton that accepts the runs on which `formula` is false.
    pub(super) fn refuting(formula: &Expr) -> Result<Self, Stop> {
        let mut automaton = Self::default();
        let mut states = IndexSet::from([BTreeSet::from([automaton.add(formula, false)])]);
        let mut budget = MOST_BRANCHES;
        while let Some(state) = states.get_index(automaton.transitions.len()) {
            let branches = automaton.expand(state, &mut budget)?;
            let is_weaker = |a: &Branch, b: &Branch| {
                a != b && a.atoms.is_subset(&b.atoms) && a.next.is_subset(&b.next) && a.postponed & !b.postponed == 0
            };
            let needed = branches
                .iter()
                .filter(|branch| branches.len() > 500 || !branches.iter().any(|other| is_weaker(other, branch)));
            let transitions = needed.map(|Branch { atoms, next, postponed }| Transition {
                atoms: atoms.iter().copied().collect(),
                target: (!next.is_empty()).then(|| states.insert_full(next.clone()).0),
                postponed: *postponed,
            });
            automaton.transitions.push(transitions.collect());
        }
        Ok(automaton)
    }

    /// Adds `expr` or, unless `positive`, its negation.
    fn add(&mut self, expr: &Expr, positive: bool) -> usize {
        let mut add = |operand: &Expr, positive: bool| deeper(|| self.add(operand, positive));
        let formula = match expr {
            _ if !expr.is_temporal() => {
                Formula::Atom(self.atoms.insert_full(if positive { expr.clone() } else { expr.clone().negated() }).0)
            }
            Expr::Not(operand) => return add(operand, !positive),
            Expr::Binary(Op::Iff, left, right) => return add(&both_ways(left, right), positive),
            Expr::Binary(op @ (Op::And | Op::Or | Op::Implies), left, right) => {
                let left = add(left, positive != (*op == Op::Implies));
                let right = add(right, positive);
                if (*op == Op::And) == positive { Formula::And(left, right) } else { Formula::Or(left, right) }
            }
            Expr::Temporal(Temporal::Next, operand, _) => Formula::Next(add(operand, positive)),
            Expr::Temporal(op @ (Temporal::Always | Temporal::Eventually | Temporal::Until), first, second) => {
                let first = add(first, positive);
                let second = second.as_ref().map(|second| add(second, positive));
                let (left, right) = second.map_or((None, first), |second| (Some(first), second));
                if (*op == Temporal::Always) == positive {
                    Formula::Release(left, right)
                } else {
                    self.until(left, right)
                }
            }
            _ => unreachable!("a model's temporal operators stand only under logical ones"),
        };
        self.formulas.insert_full(formula).0
    }

    /// A model's formula has at most 64 temporal operators, so there are marks enough.
    fn until(&mut self, left: Option<usize>, right: usize) -> Formula {
        let known = self
            .formulas
            .iter()
            .copied()
            .find(|formula| matches!(*formula, Formula::Until(l, r, _) if (l, r) == (left, right)));
        known.unwrap_or_else(|| {
            self.marks = self.marks << 1 | 1;
            Formula::Until(left, right, self.marks.count_ones() - 1)
        })
    }

    /// The ways to meet all of `state`: what must hold now, and what from the next state on.
    fn expand(&self, state: &BTreeSet<usize>, budget: &mut usize) -> Result<IndexSet<Branch>, Stop> {
        let mut branches = IndexSet::new();
        let mut work = vec![(Branch::default(), Vec::from_iter(state.iter().copied()), BTreeSet::new())];
        while let Some((mut branch, mut todo, mut done)) = work.pop() {
            *budget =
                budget.checked_sub(1).ok_or(Stop::Size(MOST_BRANCHES, "transitions in the automaton of a formula"))?;
            while let Some(number) = todo.pop() {
                if !done.insert(number) {
                    continue;
                }
                let mut fork =
                    |branch: &Branch, now: &[usize]| work.push((branch.clone(), [&todo, now].concat(), done.clone()));
                match self.formulas[number] {
                    Formula::Atom(atom) => _ = branch.atoms.insert(atom),
                    Formula::And(left, right) => todo.extend([left, right]),
                    Formula::Or(left, right) => {
                        fork(&branch, &[right]);
                        todo.push(left);
                    }
                    Formula::Next(operand) => _ = branch.next.insert(operand),
                    Formula::Until(left, right, mark) => {
                        fork(&branch, &[right]);
                        todo.extend(left);
                        branch.next.insert(number);
                        branch.postponed |= 1 << mark;
                    }
                    Formula::Release(left, right) => {
                        left.into_iter().for_each(|left| fork(&branch, &[left, right]));
                        todo.push(right);
                        branch.next.insert(number);
                    }
                }
            }
            branches.insert(branch);
        }
        Ok(branches)
    }
}
