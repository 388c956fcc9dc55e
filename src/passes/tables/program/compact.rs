//! Replaces the `switch` of each event of a large table by a row of constants, and one `switch` over the kinds of cell.
//!
//! Two cells are of one kind if they differ only in their next states.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Program;
use super::code::{Arm, Code, Function, FunctionId};
use super::tidy::drop_uncalled;
use crate::diagnostic::Place;
use crate::model::{Domain, Expr, Op, Role, VarId, Variable};

/// Up to here, code with a branch for each cell is small enough for a microcontroller, and is easier to read.
const MOST_ARMS: usize = 1000;

/// What holds the state on which the function only switches.
fn state_of(program: &Program, function: &Function) -> Option<(Expr, usize)> {
    let [Code::Switch(subject @ (Expr::Var(id) | Expr::Element(id, _)), arms, _)] = &function.body[..] else {
        return None;
    };
    (program.model[*id].role == Role::State).then(|| (subject.clone(), arms.len()))
}

pub(super) fn compact(program: &mut Program) {
    let mut handlers: IndexMap<Expr, Vec<(FunctionId, usize)>> = IndexMap::new();
    for (at, function) in program.functions.0.iter().enumerate() {
        if let Some((state, arms)) = state_of(program, function) {
            handlers.entry(state).or_default().push((FunctionId(at), arms));
        }
    }
    for (state, handlers) in handlers {
        if handlers.iter().map(|(_, arms)| arms).sum::<usize>() > MOST_ARMS {
            tabulate(program, &state, &handlers.iter().map(|(id, _)| *id).collect_vec());
        }
    }
    drop_uncalled(program);
}

/// The body without its marks, and with a hole for each next state; and those states.
fn kind_of(state: &Expr, body: &[Code]) -> (Vec<Code>, Vec<i64>) {
    let mut kind = body.to_vec();
    let mut nexts = Vec::new();
    Code::rewrite(&mut kind, &mut |code, body| match code {
        Code::Mark(_) => {}
        Code::Assign(target, Expr::Enum(_, next)) if target == *state => {
            body.push(Code::Assign(target, Expr::Int(nexts.len() as i64)));
            nexts.push(next as i64);
        }
        code => body.push(code),
    });
    (kind, nexts)
}

fn tabulate(program: &mut Program, state: &Expr, handlers: &[FunctionId]) {
    let (Expr::Var(id) | Expr::Element(id, _)) = *state else { return };
    let Variable { name, domain, .. } = program.model[id].clone();
    let width = program.model.bounds(domain).1 as usize + 1;
    let size = handlers.len() * width;
    let mut kinds: IndexSet<Vec<Code>, FxBuildHasher> = IndexSet::from_iter([Vec::new()]);
    let mut cells = vec![0; size];
    let mut columns: Vec<Vec<i64>> = Vec::new();
    for (row, &handler) in handlers.iter().enumerate() {
        let [Code::Switch(_, arms, otherwise)] = &program.functions[handler].body[..] else { continue };
        let mut bodies = vec![otherwise; width];
        for arm in arms {
            arm.labels.iter().filter_map(Expr::constant).for_each(|label| bodies[label as usize] = &arm.body);
        }
        for (cell, body) in (row * width..).zip(bodies) {
            let (kind, nexts) = kind_of(state, body);
            cells[cell] = kinds.insert_full(kind).0 as i64;
            columns.resize(columns.len().max(nexts.len()), Vec::new());
            for (column, next) in columns.iter_mut().zip(nexts) {
                column.resize(size, 0);
                column[cell] = next;
            }
        }
    }
    let mut table = |title: String, domain: Domain, initial: Vec<i64>| {
        let variable = Variable { is_array: true, initial, ..Variable::internal(title, Place::NONE, domain, 0) };
        let table = program.model.add_variable(variable);
        program.tables.push(table);
        table
    };
    let cells = table(format!("{name} kinds"), Domain::Range(0, kinds.len() as i64 - 1), cells);
    let columns: Vec<VarId> =
        columns.into_iter().zip(1..).map(|(column, at)| table(format!("{name} next {at}"), domain, column)).collect();
    let cell =
        program.model.add_variable(Variable::internal("cell", Place::NONE, Domain::Range(0, size as i64 - 1), 0));
    let arm = |(mut body, kind): (Vec<Code>, i64)| {
        Code::rewrite(&mut body, &mut |code, body| match code {
            Code::Assign(target, Expr::Int(hole)) if target == *state => {
                body.push(Code::Assign(target, Expr::element(columns[hole as usize], Expr::Var(cell))));
            }
            code => body.push(code),
        });
        Arm { labels: vec![Expr::Int(kind)], body }
    };
    let arms = kinds.into_iter().zip(0..).skip(1).map(arm).collect();
    let body = vec![Code::Switch(Expr::element(cells, Expr::Var(cell)), arms, Vec::new())];
    let rows = handlers.iter().map(|&it| program.functions[it].name.trim_start_matches("on ")).join(", ");
    let comment = format!("Takes a cell of {name}. Its tables have a row of {width} states for each of: {rows}");
    // What the cells call comes before the last of their functions, and what calls them comes after it.
    let Some(&last) = handlers.last() else { return };
    program.functions.0[last.0] =
        Function { parameters: vec![cell], ..Function::new(format!("cell of {name}"), comment, body) };
    let rows: IndexMap<FunctionId, usize> = handlers.iter().copied().zip(0..).collect();
    for function in &mut program.functions.0 {
        Code::rewrite(&mut function.body, &mut |code, body| match code.callee().and_then(|it| rows.get(&it)) {
            Some(row) => {
                body.push(Code::Call(last, vec![state.clone().binary(Op::Add, Expr::Int((row * width) as i64))]))
            }
            None => body.push(code),
        });
    }
}
