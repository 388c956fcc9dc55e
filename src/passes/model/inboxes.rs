//! `lower-inboxes`: each inbox becomes a length and one array for each field.

use rustc_hash::FxHashSet;

use crate::ir::deeper;
use crate::model::{Domain, Expr, Model, Op, Role, Stmt, VarId, Variable};

struct Queue {
    length: VarId,
    fields: Vec<VarId>,
}

/// Slots past the length hold the initial values, so that equal queues are equal states.
pub(crate) fn lower(model: &mut Model) {
    let inboxes = std::mem::take(&mut model.inboxes);
    if inboxes.is_empty() {
        return;
    }
    let mut taken: FxHashSet<String> = model.variables.iter().map(|variable| variable.name.clone()).collect();
    let mut queues = Vec::new();
    for inbox in &inboxes {
        let mut add = |mut variable: Variable| {
            variable.name = format!("{}.inbox.{}", inbox.name, variable.name);
            while !taken.insert(variable.name.clone()) {
                variable.name.push('\'');
            }
            model.add_variable(Variable { role: Role::Internal, every_value: false, ..variable })
        };
        let length = add(Variable::new("length", inbox.place, Domain::Range(0, inbox.capacity as i64), 0));
        let array = |field: &Variable| Variable {
            is_array: true,
            initial: vec![field.initial[0]; inbox.capacity],
            ..field.clone()
        };
        queues.push(Queue { length, fields: inbox.fields.iter().map(|field| add(array(field))).collect() });
    }
    model.rewrite_exprs(&|expr| read_queues(expr, &queues));
    model.rewrite(&mut |statement, body| match statement {
        Stmt::Enqueue(id, values, place) => {
            let Queue { length, fields } = &queues[id.0];
            let capacity = inboxes[id.0].capacity as i64;
            let length = Expr::Var(*length);
            body.push(Stmt::Await(length.clone().binary(Op::Lt, Expr::Int(capacity)), place));
            let end = if capacity == 1 { Expr::Int(0) } else { length.clone() };
            body.extend(
                fields
                    .iter()
                    .zip(values)
                    .map(|(field, value)| Stmt::Assign(Expr::element(*field, end.clone()), value, place)),
            );
            body.push(Stmt::Assign(length.clone(), length.binary(Op::Add, Expr::Int(1)), place));
        }
        Stmt::Dequeue(id) => {
            let Queue { length, fields } = &queues[id.0];
            let inbox = &inboxes[id.0];
            let length = Expr::Var(*length);
            let last = inbox.capacity as i64 - 1;
            body.push(Stmt::Await(length.clone().binary(Op::Gt, Expr::Int(0)), inbox.place));
            for (&array, field) in fields.iter().zip(&inbox.fields) {
                let slot = |index: i64| Expr::element(array, Expr::Int(index));
                body.extend((0..last).map(|index| Stmt::Assign(slot(index), slot(index + 1), inbox.place)));
                body.push(Stmt::Assign(slot(last), Expr::of(field.domain, field.initial[0]), inbox.place));
            }
            body.push(Stmt::Assign(length.clone(), length.binary(Op::Sub, Expr::Int(1)), inbox.place));
        }
        other => body.push(other),
    });
}

fn read_queues(expr: &Expr, queues: &[Queue]) -> Expr {
    match *expr {
        Expr::Length(id) => Expr::Var(queues[id.0].length),
        Expr::Head(id, field) => Expr::element(queues[id.0].fields[field], Expr::Int(0)),
        _ => deeper(|| expr.rebuild(|operand| read_queues(operand, queues))),
    }
}
