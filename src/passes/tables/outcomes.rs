//! Works out what a cell can do: one outcome for each choice of a next state and each set of other lines that hold.
//!
//! A step then has a fixed list of actions, which is what a trace and the emitted code need.

use itertools::Itertools;

use super::expr::Scope;
use super::facts::Facts;
use super::spell::spell;
use crate::diagnostic::{Errors, Result, fail};
use crate::ir::view::{self, Cell, CellLine, View};
use crate::model::{Expr, Model, Op, Stmt};

/// Ten lines that name no state, and whose guards are independent of each other, come to this.
const MOST_OUTCOMES: usize = 1024;
const MOST_LINES: usize = 500;
/// With more pairs of guards that might hold together, one warning does not name them.
const MOST_PAIRS: usize = 15;

pub(super) struct Outcome<'a> {
    pub(super) condition: Expr,
    /// The lines that run, top to bottom.
    pub(super) lines: Vec<CellLine<'a>>,
    pub(super) warnings: Vec<Stmt>,
}

/// Where each line stands in its cell, from 0. A cell's only line needs no number.
pub(super) fn positions(lines: &[CellLine<'_>]) -> Box<[u16]> {
    let position =
        |line: &CellLine<'_>| std::iter::successors(line.node().previous(), |it| it.previous()).count() as u16;
    let has_others = |line: &&CellLine<'_>| line.node().previous().or(line.node().next()).is_some();
    lines.iter().filter(has_others).map(position).collect()
}

/// The lines of one cell, with their guards resolved.
pub(super) struct Lines<'a> {
    cell: Cell<'a>,
    lines: Vec<CellLine<'a>>,
    written: Vec<Option<Expr>>,
    /// By line: when it holds, and when it does not.
    guards: Vec<[Expr; 2]>,
}

/// Told the facts of an outcome and the lines that run in it. `Err` ends the visit.
type Visit<'v> = dyn FnMut(&Facts, &[usize]) -> Result<()> + 'v;

/// Whether a cell has one outcome, whatever the state.
pub(super) fn is_plain(cell: Cell<'_>) -> bool {
    cell.lines().enumerate().all(|(index, line)| index == 0 && line.guard().is_none())
}

/// No cell with these lines has more outcomes.
pub(super) fn most(cell: Cell<'_>) -> usize {
    let lines = cell.lines().count();
    if is_plain(cell) { 1 } else { (1 << lines.min(10)) + lines }
}

/// The outcomes of a cell. One with no line ignores the event; one whose line is marked `impossible` must not occur.
pub(super) fn of<'a>(scope: Scope<'_, 'a>, cell: Cell<'a>) -> Result<Vec<Outcome<'a>>> {
    if is_plain(cell) {
        return Ok(vec![Outcome { condition: Expr::TRUE, lines: cell.lines().collect(), warnings: Vec::new() }]);
    }
    Lines::new(scope, cell)?.outcomes(&scope.design.model)
}

pub(super) fn is_idle(line: CellLine<'_>) -> bool {
    line.next().is_none() && line.action_refs().next().is_none() && !line.impossible()
}

/// Whether the guard is `maybe(...)`, which may be true or false at any time.
fn is_prose(line: CellLine<'_>) -> bool {
    line.guard().is_some_and(|guard| matches!(guard.expr(), view::Expr::Send(call) if call.message() == "maybe"))
}

impl<'a> Lines<'a> {
    pub(super) fn new(scope: Scope<'_, 'a>, cell: Cell<'a>) -> Result<Self> {
        let lines = cell.lines().collect_vec();
        if lines.len() > MOST_LINES {
            return fail(cell.place(), format!("this cell is past the limit of {MOST_LINES} lines"));
        }
        let written = lines
            .iter()
            .map(|line| line.guard().filter(|_| !is_prose(*line)).map(|guard| scope.test(guard.expr())).transpose());
        let has_prose = lines.iter().copied().any(is_prose);
        let (written, errors): (Vec<Option<Expr>>, Vec<Errors>) = written.partition_result();
        if !errors.is_empty() {
            return Err(Errors(errors.into_iter().flat_map(|errors| errors.0).collect()));
        }
        let otherwise = Expr::any(written.iter().flatten().unique().cloned()).negated();
        let guard = |(line, written): (&CellLine<'_>, &Option<Expr>)| {
            let holds = written.clone().unwrap_or(if line.otherwise() { otherwise.clone() } else { Expr::TRUE });
            let is_free = is_prose(*line) || (has_prose && line.otherwise());
            [holds.clone(), if is_free { Expr::TRUE } else { holds.negated() }]
        };
        let guards = lines.iter().zip(&written).map(guard).collect();
        Ok(Self { cell, lines, written, guards })
    }

    pub(super) fn outcomes(&self, model: &Model) -> Result<Vec<Outcome<'a>>> {
        let cell = self.cell;
        let overlaps = overlaps(model, cell, &self.written);
        let no_guard = Expr::any(self.guards.iter().map(|[holds, _]| holds).unique().cloned()).negated();
        let ignored =
            (no_guard, format!("no guard holds for `{}` in `{}`, so the event is ignored", cell.event(), cell.state()));
        let has_otherwise = self.lines.iter().any(|line| line.otherwise());
        let always_acts = self.has_prose() && self.lines.iter().any(|&line| line.otherwise() && !is_idle(line));
        let mut outcomes = Vec::new();
        self.each(&mut |facts, running| {
            let warnings = overlaps.iter().chain((running.is_empty() && !has_otherwise).then_some(&ignored));
            let possible = warnings.filter(|(condition, _)| facts.decide(condition) != Some(false));
            outcomes.extend((!running.is_empty() || !always_acts).then(|| {
                Outcome {
                    condition: Expr::all(facts.assumed.iter().cloned()),
                    lines: running.iter().sorted().map(|&line| self.lines[line]).collect(),
                    warnings: possible
                        .map(|(condition, text)| Stmt::Warn(condition.clone(), text.clone(), cell.place()))
                        .collect(),
                }
            }));
            Ok(())
        })?;
        Ok(outcomes)
    }

    /// The outcomes where only the first line that holds is taken.
    pub(super) fn in_order(&self) -> Vec<Outcome<'a>> {
        let mut outcomes = Vec::new();
        let mut none_yet = Expr::TRUE;
        for (&line, [holds, fails]) in self.lines.iter().zip(&self.guards) {
            outcomes.push(Outcome {
                condition: none_yet.clone().and(holds.clone()),
                lines: vec![line],
                warnings: Vec::new(),
            });
            none_yet = none_yet.and(fails.clone());
        }
        let has_otherwise = self.lines.iter().any(|line| line.otherwise());
        outcomes.extend((!has_otherwise).then(|| Outcome {
            condition: none_yet,
            lines: Vec::new(),
            warnings: Vec::new(),
        }));
        outcomes
    }

    /// Each line, with the condition that it holds; none for a `maybe`.
    pub(super) fn conditions(&self) -> impl Iterator<Item = (CellLine<'a>, Option<&Expr>)> {
        self.lines.iter().zip(&self.guards).map(|(&line, [holds, _])| (line, (!is_prose(line)).then_some(holds)))
    }

    pub(super) fn has_prose(&self) -> bool {
        self.lines.iter().copied().any(is_prose)
    }

    pub(super) fn some_idle_line_holds(&self) -> Expr {
        let idle = self.lines.iter().zip(&self.guards).filter(|(line, _)| is_idle(**line));
        Expr::any(idle.map(|(_, [holds, _])| holds.clone()))
    }

    /// Whether two of the lines that pass `test` may hold together, as far as their guards show.
    pub(super) fn may_overlap(&self, test: impl Fn(CellLine<'a>) -> bool) -> bool {
        let chosen = self.lines.iter().zip(&self.guards).filter(|(line, _)| test(**line)).collect_vec();
        chosen.into_iter().array_combinations().any(|[(one, [first, _]), (other, [second, _])]| {
            let is_else = |a: &CellLine<'_>, b: &CellLine<'_>| a.otherwise() && b.guard().is_some();
            !is_else(one, other)
                && !is_else(other, one)
                && Facts::default().assuming(first, |facts| facts.decide(second) != Some(false)) == Some(true)
        })
    }

    /// Whether several outcomes may hold at once.
    pub(super) fn is_open(&self) -> bool {
        self.may_overlap(|line| line.next().is_some()) || self.lines.iter().filter(|line| line.impossible()).count() > 1
    }

    /// Visits each outcome.
    pub(super) fn each(&self, visit: &mut Visit<'_>) -> Result<()> {
        let those = |test: fn(&CellLine<'a>) -> bool| self.lines.iter().positions(test).collect_vec();
        let impossible = those(|line| line.impossible());
        let moving = those(|line| line.next().is_some());
        let staying = those(|line| line.next().is_none() && line.action_refs().next().is_some());
        let mut count = 0;
        let mut limited = |facts: &Facts, running: &[usize]| {
            count += 1;
            if count > MOST_OUTCOMES {
                let message =
                    format!("the guards of this cell can combine in more ways than the limit of {MOST_OUTCOMES}");
                return fail(self.cell.place(), message);
            }
            visit(facts, running)
        };
        let mut facts = Facts::default();
        let none_holds =
            |facts: &mut Facts, lines: &[usize]| lines.iter().all(|&line| facts.assume(&self.guards[line][1]));
        if none_holds(&mut facts, &impossible) {
            for &line in &moving {
                let split = |facts: &mut Facts| self.split(facts, &staying, &mut vec![line], &mut limited);
                facts.assuming(&self.guards[line][0], split).transpose()?;
            }
            if none_holds(&mut facts, &moving) {
                self.split(&mut facts, &staying, &mut Vec::new(), &mut limited)?;
            }
        }
        for line in impossible {
            Facts::default().assuming(&self.guards[line][0], |facts| visit(facts, &[line])).transpose()?;
        }
        Ok(())
    }

    /// Visits each choice of which of `staying` hold.
    fn split(
        &self,
        facts: &mut Facts,
        staying: &[usize],
        running: &mut Vec<usize>,
        visit: &mut Visit<'_>,
    ) -> Result<()> {
        let Some((&line, rest)) = staying.split_first() else { return visit(facts, running) };
        let [holds, fails] = &self.guards[line];
        running.push(line);
        facts.assuming(holds, |facts| self.split(facts, rest, running, visit)).transpose()?;
        running.pop();
        facts.assuming(fails, |facts| self.split(facts, rest, running, visit)).transpose()?;
        Ok(())
    }
}

/// The conditions under which different guards hold together, each with its warning.
fn overlaps(model: &Model, cell: Cell<'_>, written: &[Option<Expr>]) -> Vec<(Expr, String)> {
    let guards = written.iter().flatten().unique().collect_vec();
    let may_overlap = |(first, second): &(&&Expr, &&Expr)| {
        Facts::default().assuming(first, |facts| facts.decide(second) != Some(false)) == Some(true)
    };
    let pairs =
        guards.iter().enumerate().flat_map(|(at, first)| guards[at + 1..].iter().map(move |second| (first, second)));
    let pairs = pairs.filter(may_overlap).take(MOST_PAIRS + 1).collect_vec();
    let place = format!("for `{}` in `{}`", cell.event(), cell.state());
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
