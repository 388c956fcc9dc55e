//! Warns of formulas that hold only because what they speak of never happens.

use crate::diagnostic::Diagnostic;
use crate::model::{Answer, Assertion, Claims, Expr, Form, Op, Temporal};

/// `holds` decides another formula in the same model.
pub(super) fn warnings(
    claims: &Claims<'_>,
    answers: &[Answer],
    holds: &mut dyn FnMut(&Assertion) -> bool,
) -> Vec<Diagnostic> {
    let is_true_formula =
        |claim: &Assertion, answer: &Answer| matches!((claim.form, answer), (Form::Ltl | Form::Ctl, Answer::True(_)));
    let vacuous =
        claims.iter().zip(answers).filter(|(claim, answer)| is_true_formula(claim, answer) && is_vacuous(claim, holds));
    let warning = |(claim, _): (&Assertion, _)| {
        Diagnostic::warning(
            claim.place,
            format!("`{}` holds only because the left side of its `->` never does", claim.name),
        )
    };
    vacuous.map(warning).collect()
}

/// Whether the formula is `a -> b` under "always", and perhaps "and", and `a` holds nowhere.
fn is_vacuous(claim: &Assertion, holds: &mut dyn FnMut(&Assertion) -> bool) -> bool {
    let mut stack = vec![(&claim.expr, None)];
    while let Some((part, always)) = stack.pop() {
        match part {
            Expr::Binary(Op::And, ..) => stack.extend(part.operands().map(|operand| (operand, always))),
            Expr::Temporal(op @ (Temporal::Always | Temporal::AllAlways), operand, _) => {
                stack.push((operand, Some(*op)))
            }
            Expr::Binary(Op::Implies, left, _) if let Some(always) = always => {
                let expr = Expr::Not(left.clone()).temporal(always);
                if holds(&Assertion { expr, ..claim.clone() }) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}
