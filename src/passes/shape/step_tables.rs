//! Folds the many like steps of a large state table into constant arrays, which gcc compiles in seconds, not minutes.
//!
//! Steps whose guards differ only in the value of one variable become one step, which looks up a row by that variable.
//! Steps whose statements differ only in constants and procedures share an epilogue, which reads them from the row.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::shaped::{Part, Piece, Shaped};
use crate::diagnostic::Place;
use crate::model::{Domain, Expr, Interval, Label, Op, ProcedureId, Step, Stmt, VarId};

/// A process with fewer steps is printed step by step, for its readers.
const FEWEST_STEPS: usize = 600;
const FEWEST_ALIKE: usize = 4;
/// SPIN's parser runs out of stack in a list of some 5,000 constants.
const LONGEST_TABLE: usize = 4000;

/// A step, as a row.
struct Row {
    key: i64,
    number: i64,
    /// Its statements with their constants and procedures blanked, and those constants and procedures.
    shape: Vec<Stmt>,
    constants: Vec<i64>,
    piece: Piece,
}

/// Steps whose guards are `rest` and a test of `subject`, which has `size` values, each for another value.
struct Group {
    subject: Expr,
    size: usize,
    rest: Expr,
    rows: Vec<Row>,
}

/// The variable that a conjunct compares with a constant, and the constant.
fn tested(conjunct: &Expr) -> Option<(&Expr, i64)> {
    let (subject, value) = conjunct.as_test()?;
    let is_slot =
        matches!(subject, Expr::Var(_)) || matches!(subject, Expr::Element(_, index) if index.constant().is_some());
    (is_slot && value >= 0).then_some((subject, value))
}

fn blank(body: &[Stmt]) -> (Vec<Stmt>, Vec<i64>) {
    let mut constants = Vec::new();
    let blanked = |statement: &Stmt| match statement {
        Stmt::Invoke(id) => {
            constants.push(id.0 as i64);
            Stmt::Invoke(ProcedureId(0))
        }
        Stmt::Assign(target, value, _) if let Some(value) = value.constant() => {
            constants.push(value);
            Stmt::Assign(target.clone(), Expr::Int(0), Place::NONE)
        }
        Stmt::Assign(target, value, _) => Stmt::Assign(target.clone(), value.clone(), Place::NONE),
        other => other.clone(),
    };
    (body.iter().map(blanked).collect(), constants)
}

pub(super) fn fold(shaped: &mut Shaped, process: usize) {
    if shaped.pieces[process].len() < FEWEST_STEPS {
        return;
    }
    let pieces = std::mem::take(&mut shaped.pieces[process]);
    let tests = pieces.iter().flat_map(|piece| piece.guard().conjuncts()).filter_map(tested).unique();
    let spread: FxHashMap<Expr, usize> = tests.map(|(subject, _)| subject.clone()).counts().into_iter().collect();
    let mut groups = IndexMap::<(Expr, Expr, usize), Vec<Row>>::new();
    let mut met = FxHashMap::<(Expr, Expr, i64), usize>::default();
    let mut kept = Vec::new();
    for piece in pieces {
        let conjuncts = piece.guard().conjuncts();
        let best = conjuncts
            .iter()
            .enumerate()
            .filter_map(|(at, conjunct)| Some((at, tested(conjunct)?)))
            .max_by_key(|(_, (subject, _))| spread[subject]);
        let (Some((at, (subject, key))), &Part::Step(number), false) = (best, &piece.part, piece.for_formulas) else {
            kept.push(piece);
            continue;
        };
        let subject = subject.clone();
        let rest =
            Expr::all(conjuncts.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, it)| (*it).clone()));
        let earlier = met.entry((subject.clone(), rest.clone(), key)).or_default();
        let (shape, constants) = blank(&piece.step.body[1..]);
        groups.entry((subject, rest, std::mem::replace(earlier, *earlier + 1))).or_default().push(Row {
            key,
            number,
            shape,
            constants,
            piece,
        });
    }
    let alike = groups.values().flatten().map(|row| row.shape.clone()).counts();
    let mut bank = Vec::<Group>::new();
    let mut epilogues = Vec::new();
    for ((subject, rest, _), rows) in groups {
        let Interval { low, high } = shaped.model.interval(&subject, &mut |_, interval| interval);
        let (mut rows, odd): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| alike[&row.shape] >= FEWEST_ALIKE);
        let is_worth_it = rows.len() >= FEWEST_ALIKE && low >= 0 && high < LONGEST_TABLE as i128;
        kept.extend(odd.into_iter().chain(rows.extract_if(.., |_| !is_worth_it)).map(|row| row.piece));
        if bank.iter().map(|group| group.rows.len()).sum::<usize>() + rows.len() > LONGEST_TABLE {
            epilogues.extend(fold_bank(shaped, std::mem::take(&mut bank), &mut kept));
        }
        bank.extend(is_worth_it.then_some(Group { subject, size: high as usize + 1, rest, rows }));
    }
    epilogues.extend(fold_bank(shaped, bank, &mut kept));
    shaped.pieces[process] = kept.into_iter().chain(epilogues).collect();
}

/// Adds a step for each group to `steps`, and gives the epilogue that runs the row that one of them picked.
fn fold_bank(shaped: &mut Shaped, groups: Vec<Group>, steps: &mut Vec<Piece>) -> Option<Piece> {
    let count = Some(groups.iter().map(|group| group.rows.len() as i64).sum()).filter(|&count| count > 0)?;
    let row = shaped.variable(&format!("row.{}", shaped.tables.len()), Domain::Range(0, count), 0);
    let mut all = Vec::new();
    for Group { subject, size, rest, rows } in groups {
        let mut by_key = vec![0; size];
        for (at, member) in rows.iter().enumerate() {
            by_key.get_mut(member.key as usize).into_iter().for_each(|slot| *slot = (all.len() + at + 1) as i64);
        }
        let found = Expr::element(table(shaped, "rows", by_key), subject);
        let body = vec![
            Stmt::Await(found.clone().binary(Op::Ne, Expr::Int(0)).and(rest), Place::NONE),
            Stmt::Assign(Expr::Var(row), found, Place::NONE),
        ];
        let event = rows.iter().map(|row| &row.piece.step.label.event).all_equal_value().ok().cloned().flatten();
        let label = Label { event, text: Some(format!("{} steps, by a table", rows.len())), ..Label::default() };
        steps.push(Piece { step: Step { body, label, ..Step::default() }, part: Part::Choice, for_formulas: false });
        all.extend(rows);
    }
    Some(Piece::epilogue(run_row(shaped, row, &all), false))
}

fn table(shaped: &mut Shaped, name: &str, values: Vec<i64>) -> VarId {
    let id = shaped.variable(&format!("{name}.{}", shaped.tables.len() + 1), Domain::Range(i64::MIN, i64::MAX), 0);
    let table = &mut shaped.model.variables[id.0];
    (table.is_array, table.initial) = (true, values);
    shaped.tables.push(id);
    id
}

/// The statements that run the row whose number, from 1, is in `row`.
fn run_row(shaped: &mut Shaped, row: VarId, rows: &[Row]) -> Vec<Stmt> {
    let mut column = |name: &str, value: &dyn Fn(&Row) -> i64| {
        Expr::element(table(shaped, name, std::iter::once(0).chain(rows.iter().map(value)).collect()), Expr::Var(row))
    };
    let shapes: IndexMap<&[Stmt], Vec<&Row>> = rows.iter().fold(IndexMap::new(), |mut shapes, row| {
        shapes.entry(row.shape.as_slice()).or_default().push(row);
        shapes
    });
    let shape = column("shape", &|row| shapes.get_index_of(row.shape.as_slice()).map_or(0, |at| at as i64 + 1));
    let widest = rows.iter().map(|row| row.constants.len()).max().unwrap_or_default();
    let columns =
        (0..widest).map(|at| column("column", &|row| row.constants.get(at).copied().unwrap_or_default())).collect_vec();
    let when = |condition: Expr, body: Vec<Stmt>| Stmt::If(condition, body, Vec::new(), Place::NONE);
    // A shaped model has no warnings, so one can stand for "print this step's number".
    let number = Stmt::Warn(column("number", &|row| row.number), String::new(), Place::NONE);
    let mut body = vec![when(Expr::Var(row).binary(Op::Ne, Expr::Int(0)), vec![number])];
    for (at, (statements, members)) in shapes.iter().enumerate() {
        let mut next = columns.iter().enumerate();
        let filled = |statement: &Stmt| match statement {
            Stmt::Invoke(_) if let Some((at, column)) = next.next() => {
                let procedures = members.iter().map(|row| row.constants[at]).sorted_unstable().dedup();
                procedures
                    .map(|id| when(column.clone().equals(Expr::Int(id)), vec![Stmt::Invoke(ProcedureId(id as usize))]))
                    .collect()
            }
            Stmt::Assign(target, Expr::Int(0), place) if let Some((_, column)) = next.next() => {
                vec![Stmt::Assign(target.clone(), column.clone(), *place)]
            }
            other => vec![other.clone()],
        };
        let statements = statements.iter().flat_map(filled).collect_vec();
        // One `d_step` holds only so many statements.
        body.extend(
            statements.chunks(20).map(|chunk| when(shape.clone().equals(Expr::Int(at as i64 + 1)), chunk.to_vec())),
        );
    }
    body.push(Stmt::Assign(Expr::Var(row), Expr::Int(0), Place::NONE));
    body
}
