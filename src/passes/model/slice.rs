//! `abstract`: removes the data that no claim depends on.
//!
//! A variable stays if a claim, a scenario or an `await` reads it, or if it flows into one that stays. So the runs,
//! seen through the variables that are left, are the same, and so is every verdict that is left.

use crate::ir::deeper;
use crate::model::{Expr, Model, Note, NoteKind, Role, Stmt, VarId};

/// Removes variables, with their assignments and the range checks on those. A note names them.
pub(crate) fn remove_unused_data(model: &mut Model) {
    super::range_checks::pin_faults(model);
    let mut flow = Flow {
        needs: vec![Vec::new(); model.variables.len() + model.procedures.len()],
        kept: Vec::new(),
        variables: model.variables.len(),
    };
    flow.kept.extend((0..model.variables.len()).filter(|&index| model.variables[index].role == Role::State));
    let claims = model.assertions.iter().filter(|assertion| !assertion.generated).map(|assertion| &assertion.expr);
    flow.kept.extend(claims.chain(model.justice.iter().map(|(expr, _)| expr)).flat_map(reads));
    for (index, procedure) in model.procedures.iter().enumerate() {
        flow.body(&procedure.body, Some(flow.variables + index));
    }
    model.steps().for_each(|(_, step)| flow.body(&step.body, None));
    let mut live = vec![false; flow.needs.len()];
    while let Some(node) = flow.kept.pop() {
        if !std::mem::replace(&mut live[node], true) {
            flow.kept.extend(&flow.needs[node]);
        }
    }

    let is_live = |expr: &Expr| reads(expr).all(|variable| live[variable]);
    model.assertions.retain(|assertion| is_live(&assertion.expr));
    model.rewrite(&mut |statement, body| {
        let is_empty = matches!(&statement, Stmt::If(_, then, otherwise, _) if then.is_empty() && otherwise.is_empty());
        // Only a statement that nothing needs can read a variable that goes.
        if !is_empty && statement.exprs().0.all(is_live) {
            body.push(statement);
        }
    });
    let renumbered: Vec<VarId> =
        live.iter().scan(0, |next, &live| Some(VarId(std::mem::replace(next, *next + usize::from(live))))).collect();
    model.rewrite_exprs(&|expr| renumber(expr, &renumbered));
    let (kept, removed): (Vec<_>, Vec<_>) =
        std::mem::take(&mut model.variables).into_iter().zip(live).partition(|(_, live)| *live);
    model.variables = kept.into_iter().map(|(variable, _)| variable).collect();
    let names: Vec<String> = removed
        .into_iter()
        .filter(|(variable, _)| variable.role != Role::Internal)
        .map(|(variable, _)| variable.name)
        .collect();
    if !names.is_empty() {
        let text =
            format!("`abstract` removed {}, which no claim depends on; their ranges are not checked", names.join(", "));
        model.notes.push(Note { kind: NoteKind::Assumption, text, place: model.place });
    }
}

/// A graph whose nodes are the variables, the procedures and the branches; each lists those that it depends on.
struct Flow {
    needs: Vec<Vec<usize>>,
    kept: Vec<usize>,
    variables: usize,
}

impl Flow {
    /// `control` is the procedure or branch that decides whether `body` runs.
    fn body(&mut self, body: &[Stmt], control: Option<usize>) {
        for statement in body {
            let needs: Vec<usize> = statement.exprs().0.flat_map(reads).chain(control).collect();
            match statement {
                Stmt::Assign(Expr::Var(id) | Expr::Element(id, _), ..) => self.needs[id.0].extend(needs),
                Stmt::Invoke(id) => self.needs[self.variables + id.0].extend(needs),
                Stmt::If(_, then, otherwise, _) => {
                    self.needs.push(needs);
                    let branch = self.needs.len() - 1;
                    deeper(|| [then, otherwise].into_iter().for_each(|arm| self.body(arm, Some(branch))));
                }
                Stmt::Warn(..) => {}
                Stmt::Assert(assertion) if assertion.generated => {}
                _ => self.kept.extend(needs),
            }
        }
    }
}

fn reads(expr: &Expr) -> impl Iterator<Item = usize> {
    expr.parts().filter_map(|part| if let Expr::Var(id) | Expr::Element(id, _) = part { Some(id.0) } else { None })
}

fn renumber(expr: &Expr, new: &[VarId]) -> Expr {
    match deeper(|| expr.rebuild(|operand| renumber(operand, new))) {
        Expr::Var(id) => Expr::Var(new[id.0]),
        Expr::Element(id, index) => Expr::Element(new[id.0], index),
        other => other,
    }
}
