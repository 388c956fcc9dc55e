//! Finds the conditions without which a step does nothing at all.

use crate::model::{Expr, Model, Op, Stmt};

/// A longer procedure is called, not copied into each step.
pub(super) const LONGEST_INLINED: usize = 12;

/// A step, as conditions that may be tested in any order, and what is left to run if they all hold.
pub(super) struct Guarded<'a> {
    pub(super) guard: Vec<&'a Expr>,
    pub(super) rest: Vec<&'a [Stmt]>,
}

impl<'a> Guarded<'a> {
    /// `None` if the conditions contradict each other.
    pub(super) fn of(model: &'a Model, body: &'a [Stmt]) -> Option<Self> {
        let mut guard = Vec::new();
        let mut rest = vec![body];
        while let Some(part) = rest.pop() {
            match part {
                [] => {}
                [Stmt::Await(condition, _), tail @ ..] => {
                    guard.extend(condition.conjuncts());
                    rest.push(tail);
                }
                [Stmt::Invoke(id), tail @ ..] if model[*id].body.len() <= LONGEST_INLINED => {
                    rest.extend([tail, &model[*id].body])
                }
                _ => {
                    guard.extend(behind_assertions(part));
                    rest.push(part);
                    break;
                }
            }
        }
        rest.retain(|part| !part.is_empty());
        rest.reverse();
        is_possible(&mut guard).then_some(Self { guard, rest })
    }
}

/// A range check stands before the wait whose indices it checks, but says `a && b -> ...` of a wait for `a && b && ...`.
/// Gives the conditions, such as `a`, without which all those checks pass and the wait fails.
fn behind_assertions(body: &[Stmt]) -> Vec<&Expr> {
    let count = body.iter().take_while(|statement| matches!(statement, Stmt::Assert(_))).count();
    let Some(Stmt::Await(awaited, _)) = body.get(count) else { return Vec::new() };
    let mut conditions = awaited.conjuncts();
    for statement in &body[..count] {
        let premises = match statement {
            Stmt::Assert(check) if let Expr::Binary(Op::Implies, premise, _) = &check.expr => premise.conjuncts(),
            _ => Vec::new(),
        };
        let shared = conditions.iter().zip(premises).take_while(|(condition, premise)| *condition == premise).count();
        conditions.truncate(shared);
    }
    conditions
}

/// Whether no variable is asked for two values. Drops a test that is repeated.
fn is_possible(guard: &mut Vec<&Expr>) -> bool {
    /// Later tests are compared with this many, which are those of the control state.
    const REMEMBERED: usize = 4;
    let mut asked = [None; REMEMBERED];
    let mut is_possible = true;
    guard.retain(|condition| {
        is_possible &= **condition != Expr::FALSE;
        let Some((subject, value)) = condition.as_test() else { return true };
        for earlier in &mut asked {
            match *earlier {
                Some((other, wanted)) if other == subject => {
                    is_possible &= wanted == value;
                    return false;
                }
                Some(_) => {}
                None => {
                    *earlier = Some((subject, value));
                    break;
                }
            }
        }
        true
    });
    is_possible
}

/// How many parts the expressions of the procedures have, and those of the steps that can be enabled.
pub(super) fn size(model: &Model) -> usize {
    let steps = model.steps().map(|(_, step)| &step.body).filter(|body| Guarded::of(model, body).is_some());
    let bodies = model.procedures.iter().map(|procedure| &procedure.body).chain(steps);
    bodies.flat_map(|body| Stmt::all_in(body)).flat_map(|statement| statement.exprs().0).flat_map(Expr::parts).count()
}
