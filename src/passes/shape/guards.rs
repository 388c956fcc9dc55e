//! Moves every `await` to the start of its step, for targets that cannot take back a step that has begun.

use super::symbolic::Execution;
use crate::diagnostic::{Result, fail};
use crate::model::{Expr, Model, Op, Stmt};

/// Values that each use the one before twice would double with each statement.
const LARGEST_VALUE: usize = 20_000;

/// Each step then begins with its only `await`. Warnings, which only the embedded engine gives, are dropped, and so are
/// calls of procedures that do nothing, unless `keeps_calls`. The numbered marks of lines stay.
pub(crate) fn hoist(model: &mut Model, keeps_calls: bool) -> Result<()> {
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
    let prune = |body: &mut Vec<Stmt>, void: &[bool]| {
        Stmt::rewrite(body, &mut |statement, kept| match statement {
            Stmt::Warn(Expr::Int(_), ..) => kept.push(statement),
            Stmt::Await(..) | Stmt::Warn(..) => {}
            Stmt::Invoke(id) if void[id.0] => {}
            Stmt::If(_, then, otherwise, _) if then.is_empty() && otherwise.is_empty() => {}
            statement => kept.push(statement),
        })
    };
    // A procedure calls only earlier ones, and may be left empty by their going.
    let mut void = Vec::new();
    for procedure in &mut model.procedures {
        prune(&mut procedure.body, &void);
        void.push(!keeps_calls && procedure.body.is_empty());
    }
    for (step, guard) in model.processes.iter_mut().flat_map(|process| &mut process.steps).zip(guards) {
        prune(&mut step.body, &void);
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
