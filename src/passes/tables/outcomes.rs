//! Works out what a cell can do: one outcome for each choice of a next state and each set of other lines that hold.
//!
//! A step then has a fixed list of actions, which is what a trace and the emitted code need.

use itertools::Itertools;

use super::expr::Scope;
use super::spell::spell;
use crate::diagnostic::{Errors, Result, fail};
use crate::ir::{Attr, Node, Tag};
use crate::model::{Expr, Model, Op, Stmt};

/// Ten lines that name no state, and whose guards are independent of each other, come to this.
const MOST_OUTCOMES: usize = 1024;
const MOST_LINES: usize = 500;
/// With more pairs of guards that might hold together, one warning does not name them.
const MOST_PAIRS: usize = 15;

pub(super) struct Outcome<'a> {
    pub(super) condition: Expr,
    /// The lines that run, top to bottom.
    pub(super) lines: Vec<Node<'a>>,
    pub(super) warnings: Vec<Stmt>,
}

/// What is known to be true. It only spares the outcomes that plainly cannot be.
#[derive(Clone, Default)]
struct Facts {
    assumed: Vec<Expr>,
    atoms: Vec<Expr>,
}

impl Facts {
    /// These facts and `condition`, unless they contradict it.
    fn and(&self, condition: &Expr) -> Option<Self> {
        let mut facts = self.clone();
        match self.decide(condition) {
            Some(truth) => return truth.then_some(facts),
            None => facts.assumed.push(condition.clone()),
        }
        let mut stack = vec![condition.clone()];
        while let Some(part) = stack.pop() {
            match &part {
                Expr::Binary(Op::And, ..) => stack.extend(part.operands().cloned()),
                Expr::Not(any) if matches!(**any, Expr::Binary(Op::Or, ..)) => {
                    stack.extend(any.operands().cloned().map(Expr::negated))
                }
                _ => {}
            }
            facts.atoms.push(part);
        }
        Some(facts)
    }

    fn decide(&self, condition: &Expr) -> Option<bool> {
        let opposite = condition.clone().negated();
        let known = self
            .atoms
            .iter()
            .find_map(|atom| (atom == condition).then_some(true).or((*atom == opposite).then_some(false)));
        known.or_else(|| match condition {
            Expr::Bool(truth) => Some(*truth),
            Expr::Not(operand) => self.decide(operand).map(|truth| !truth),
            Expr::Binary(op @ (Op::And | Op::Or), left, right) => {
                match (*op == Op::Or, self.decide(left), self.decide(right)) {
                    (settles, left, right) if left == Some(settles) || right == Some(settles) => Some(settles),
                    (_, left, right) => left.and(right),
                }
            }
            Expr::Binary(op, subject, bound) if !op.is_logical() => self.compare(*op, subject, bound.constant()?),
            _ => None,
        })
    }

    fn compare(&self, op: Op, subject: &Expr, bound: i64) -> Option<bool> {
        let mut low = i64::MIN;
        let mut high = i64::MAX;
        for atom in &self.atoms {
            if let Expr::Binary(op, left, right) = atom
                && let Some(value) = right.constant().filter(|_| **left == *subject)
            {
                match op {
                    Op::Eq => (low, high) = (value, value),
                    Op::Lt | Op::Le => high = high.min(value.saturating_sub((*op == Op::Lt).into())),
                    Op::Gt | Op::Ge => low = low.max(value.saturating_add((*op == Op::Gt).into())),
                    _ => {}
                }
            }
        }
        let truths = [low, high, bound.max(low).min(high)].map(|value| op.apply(value, bound));
        truths.into_iter().all_equal_value().ok()?.map(|truth| truth != 0)
    }
}

/// The outcomes of a cell. One with no line ignores the event; one whose line is marked `impossible` must not occur.
pub(super) fn of<'a>(scope: Scope<'_, 'a>, cell: Node<'a>) -> Result<Vec<Outcome<'a>>> {
    let lines = cell.children().collect_vec();
    if lines.len() <= 1 && lines.iter().all(|line| line.child(Tag::Guard).is_none()) {
        return Ok(vec![Outcome { condition: Expr::TRUE, lines, warnings: Vec::new() }]);
    } else if lines.len() > MOST_LINES {
        return fail(cell.place(), format!("this cell is past the limit of {MOST_LINES} lines"));
    }
    let written = lines.iter().map(|line| line.child(Tag::Guard).map(|guard| scope.test(guard)).transpose());
    let (written, errors): (Vec<Option<Expr>>, Vec<Errors>) = written.partition_result();
    if !errors.is_empty() {
        return Err(Errors(errors.into_iter().flat_map(|errors| errors.0).collect()));
    }
    let otherwise = Expr::any(written.iter().flatten().unique().cloned()).negated();
    let guard = |(line, written): (&Node<'_>, &Option<Expr>)| {
        written.clone().unwrap_or(if line.flag(Attr::Otherwise) { otherwise.clone() } else { Expr::TRUE })
    };
    let guards = lines.iter().zip(&written).map(guard).collect_vec();
    let those = |test: &dyn Fn(Node<'_>) -> bool| lines.iter().positions(|&line| test(line)).collect_vec();
    let none_of = |facts: Option<Facts>, lines: &[usize]| {
        lines.iter().try_fold(facts?, |facts, &line| facts.and(&guards[line].clone().negated()))
    };
    let impossible = those(&|line| line.flag(Attr::Impossible));
    let moving = those(&|line| line.attr(Attr::Next).is_some());

    let mut found: Vec<(Facts, Vec<usize>)> = Vec::new();
    if let Some(possible) = none_of(Some(Facts::default()), &impossible) {
        found.extend(moving.iter().filter_map(|&line| Some((possible.and(&guards[line])?, vec![line]))));
        found.extend(none_of(Some(possible), &moving).map(|facts| (facts, Vec::new())));
    }
    for line in those(&|line| line.attr(Attr::Next).is_none() && line.child(Tag::ActionRef).is_some()) {
        let split = |(facts, lines): (Facts, Vec<usize>)| {
            let running =
                facts.and(&guards[line]).map(|facts| (facts, lines.iter().copied().chain([line]).sorted().collect()));
            [running, facts.and(&guards[line].clone().negated()).map(|facts| (facts, lines))]
        };
        found = found.into_iter().flat_map(split).flatten().collect();
        if found.len() > MOST_OUTCOMES {
            return fail(
                cell.place(),
                format!("the guards of this cell can combine in more ways than the limit of {MOST_OUTCOMES}"),
            );
        }
    }
    found.extend(impossible.iter().filter_map(|&line| Some((Facts::default().and(&guards[line])?, vec![line]))));

    let overlaps = overlaps(&scope.design.model, cell, &written);
    let no_guard = Expr::any(guards.iter().unique().cloned()).negated();
    let outcome = |(facts, running): (Facts, Vec<usize>)| {
        let what = format!(
            "no guard holds for `{}` in `{}`, so the event is ignored",
            cell.text(Attr::Event),
            cell.text(Attr::State)
        );
        let is_unguarded =
            running.is_empty() && !lines.is_empty() && !lines.iter().any(|line| line.flag(Attr::Otherwise));
        let warnings = overlaps.iter().cloned().chain(is_unguarded.then(|| (no_guard.clone(), what)));
        let warnings = warnings.filter(|(condition, _)| facts.decide(condition) != Some(false));
        let warnings = warnings.map(|(condition, text)| Stmt::Warn(condition, text, cell.place())).collect();
        Outcome {
            condition: Expr::all(facts.assumed),
            lines: running.into_iter().map(|line| lines[line]).collect(),
            warnings,
        }
    };
    Ok(found.into_iter().map(outcome).collect())
}

/// The conditions under which different guards hold together, each with its warning.
fn overlaps(model: &Model, cell: Node<'_>, written: &[Option<Expr>]) -> Vec<(Expr, String)> {
    let guards = written.iter().flatten().unique().collect_vec();
    let may_overlap = |(first, second): &(&&Expr, &&Expr)| {
        Facts::default().and(first).is_some_and(|facts| facts.decide(second) != Some(false))
    };
    let pairs =
        guards.iter().enumerate().flat_map(|(at, first)| guards[at + 1..].iter().map(move |second| (first, second)));
    let pairs = pairs.filter(may_overlap).take(MOST_PAIRS + 1).collect_vec();
    let place = format!("for `{}` in `{}`", cell.text(Attr::Event), cell.text(Attr::State));
    if pairs.len() > MOST_PAIRS {
        let count = guards
            .iter()
            .map(|&guard| guard.clone().choose(Expr::Int(1), Expr::Int(0)))
            .tree_reduce(|a, b| a.binary(Op::Add, b));
        return count
            .into_iter()
            .map(|count| (count.binary(Op::Gt, Expr::Int(1)), format!("different guards hold together {place}")))
            .collect();
    }
    pairs
        .into_iter()
        .map(|(&a, &b)| {
            (
                a.clone().and(b.clone()),
                format!("the guards [{}] and [{}] hold together {place}", spell(model, a), spell(model, b)),
            )
        })
        .collect()
}
