//! Moves every `await` to the start of its step, for targets that cannot take back a step that has begun.

use super::symbolic::Execution;
use crate::diagnostic::{Result, fail};
use crate::model::{Expr, Model, Op, Stmt};

/// Values that each use the one before twice would double with each statement.
const LARGEST_VALUE: usize = 20_000;

/// Each step then begins with its only `await`. Warnings, which only the embedded engine gives, are dropped, and so are
/// calls of procedures that do nothing, unless `keeps_calls`.
pub(super) fn hoist(model: &mut Model, keeps_calls: bool) -> Result<()> {
    let mut waiting: Vec<bool> = Vec::new();
    let waits = |statement: &Stmt, waiting: &[bool]| {
        Stmt::all_in(std::slice::from_ref(statement))
            .any(|part| matches!(part, Stmt::Await(..)) || matches!(part, Stmt::Invoke(id) if waiting[id.0]))
    };
    for procedure in &model.procedures {
        waiting.push(procedure.body.iter().any(|statement| waits(statement, &waiting)));
    }
    let mut guards = Vec::new();
    for (_, step) in model.steps() {
        let mut is_too_large = false;
        let mut name = |value: Expr| {
            is_too_large |= value.parts().nth(LARGEST_VALUE).is_some();
            if is_too_large { Expr::Int(0) } else { value }
        };
        let mut execution = Execution::new(model, false, &mut name);
        let end = step.body.iter().rposition(|statement| waits(statement, &waiting)).map_or(0, |last| last + 1);
        execution.run(&step.body[..end], &Expr::TRUE);
        guards.push(execution.enabled());
        if is_too_large {
            return fail(
                step.place,
                format!(
                    "the condition under which this step can run is past the limit of {LARGEST_VALUE} words and signs"
                ),
            );
        }
    }
    let is_void = |statement: &Stmt| matches!(statement, Stmt::Await(..) | Stmt::Warn(..));
    let void: Vec<bool> =
        model.procedures.iter().map(|procedure| !keeps_calls && procedure.body.iter().all(is_void)).collect();
    model.rewrite(&mut |statement, body| match statement {
        Stmt::Invoke(id) if void[id.0] => {}
        Stmt::If(_, then, otherwise, _) if then.is_empty() && otherwise.is_empty() => {}
        statement => body.extend((!is_void(&statement)).then_some(statement)),
    });
    for (step, guard) in model.processes.iter_mut().flat_map(|process| &mut process.steps).zip(guards) {
        step.body.insert(0, Stmt::Await(guard, step.place));
    }
    Ok(())
}

/// Whether evaluating `expr` could go past an array or divide by zero.
pub(super) fn may_fault(model: &Model, expr: &Expr) -> bool {
    expr.parts().any(|part| match part {
        Expr::Element(id, index) => {
            index.constant().is_none_or(|at| !(0..model[*id].initial.len() as i64).contains(&at))
        }
        Expr::Binary(Op::Div | Op::Rem, _, divisor) => divisor.constant().is_none_or(|value| value == 0),
        _ => false,
    })
}
