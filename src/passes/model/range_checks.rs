//! `insert-range-checks`: an assertion goes before each assignment, index and division that could be out of range.
//!
//! After this pass, an engine needs no rule of its own for those faults, so no two engines can differ on them.

use crate::diagnostic::Place;
use crate::ir::deeper;
use crate::model::{Assertion, Domain, Expr, Form, Interval, Model, Op, Stmt, Variable};

pub(crate) fn insert(model: &mut Model) {
    insert_in_steps(model, false);
    insert_for_claims(model);
}

/// Asserts each index and divisor in a way that outlasts the statement that it is in.
pub(super) fn pin_faults(model: &mut Model) {
    insert_in_steps(model, true);
}

fn insert_in_steps(model: &mut Model, pins: bool) {
    model.assertions.retain(|assertion| !assertion.generated);
    let is_old = |statement: &Stmt| matches!(statement, Stmt::Assert(old) if old.generated);
    if model.statements().any(is_old) {
        model.rewrite(&mut |statement, body| body.extend((!is_old(&statement)).then_some(statement)));
    }
    let mut procedures = std::mem::take(&mut model.procedures);
    let mut processes = std::mem::take(&mut model.processes);
    for procedure in &mut procedures {
        Checker { model, pins, within: Some(&procedure.name), known: Vec::new() }.body(&mut procedure.body);
    }
    for step in processes.iter_mut().flat_map(|process| &mut process.steps) {
        Checker { model, pins, within: None, known: Vec::new() }.body(&mut step.body);
    }
    (model.procedures, model.processes) = (procedures, processes);
}

fn insert_for_claims(model: &mut Model) {
    let claims = model.assertions.iter().map(|assertion| (&assertion.expr, assertion.place, assertion.name.as_str()));
    let checks = claims.chain(model.justice.iter().map(|(expr, place)| (expr, *place, "a scenario"))).filter_map(
        |(expr, place, name)| {
            let checker = Checker { model, pins: false, within: Some(name), known: Vec::new() };
            let mut needs = Vec::new();
            expr.map_atoms(true, &mut |atom, _| {
                checker.needs(atom, &Expr::TRUE, &mut needs);
                atom.clone()
            });
            let condition = Expr::all(needs.into_iter().map(|(condition, _)| condition));
            (condition != Expr::TRUE).then(|| checker.assertion(condition, "each index and divisor is in range", place))
        },
    );
    model.assertions = checks.chain(model.assertions.iter().cloned()).collect();
}

#[derive(Clone)]
struct Checker<'a> {
    model: &'a Model,
    pins: bool,
    /// What the claims are named after; their place, if nothing.
    within: Option<&'a str>,
    /// What the conditions passed so far say about values that have not changed since.
    known: Vec<(Expr, Interval)>,
}

impl Checker<'_> {
    fn body(&mut self, body: &mut Vec<Stmt>) {
        for mut statement in std::mem::replace(body, Vec::with_capacity(body.len())) {
            let (exprs, place) = statement.exprs();
            let mut needs = Vec::new();
            // A warning must not stop the search. Its condition is safe to evaluate, as all are: only its value would be moot.
            exprs
                .filter(|_| !matches!(statement, Stmt::Warn(..)))
                .for_each(|expr| self.needs(expr, &Expr::TRUE, &mut needs));
            match &statement {
                _ if self.pins => {}
                Stmt::Assign(Expr::Var(id) | Expr::Element(id, _), value, _) => {
                    needs.extend(self.fits(&self.model[*id], value))
                }
                Stmt::Enqueue(inbox, values, _) => needs.extend(
                    self.model[*inbox].fields.iter().zip(values).filter_map(|(field, value)| self.fits(field, value)),
                ),
                _ => {}
            }
            let asserted = || {
                body.iter()
                    .rev()
                    .map_while(|earlier| if let Stmt::Assert(earlier) = earlier { Some(&earlier.expr) } else { None })
            };
            needs.retain(|(condition, _)| !asserted().any(|earlier| earlier == condition));
            body.extend(needs.into_iter().map(|(condition, what)| self.assertion(condition, &what, place).into()));
            match &mut statement {
                Stmt::Await(condition, _) => self.learn(condition),
                Stmt::If(condition, then, otherwise, _) => {
                    for (arm, condition) in [(then, condition.clone()), (otherwise, condition.clone().negated())] {
                        let mut inside = self.clone();
                        inside.learn(&condition);
                        deeper(|| inside.body(arm));
                    }
                    self.known.clear();
                }
                Stmt::Assign(Expr::Var(id) | Expr::Element(id, _), ..) => {
                    self.known.retain(|(about, _)| {
                        !about
                            .parts()
                            .any(|part| matches!(part, Expr::Var(other) | Expr::Element(other, _) if other == id))
                    });
                }
                Stmt::Assert(_) | Stmt::Warn(..) => {}
                _ => self.known.clear(),
            }
            body.push(statement);
        }
    }

    fn assertion(&self, condition: Expr, what: &str, place: Place) -> Assertion {
        let name = self
            .within
            .map_or_else(|| format!("{what} at {}", place.within_file()), |within| format!("{what} in {within}"));
        Assertion { generated: !self.pins, ..Assertion::new("range", name, place, Form::Always, condition) }
    }

    fn learn(&mut self, condition: &Expr) {
        for conjunct in condition.conjuncts() {
            if let Expr::Binary(op, left, right) = conjunct
                && let (Expr::Var(_) | Expr::Element(..) | Expr::Binary(..) | Expr::Choice(..), Expr::Int(bound)) =
                    (&**left, &**right)
            {
                let Interval { low, high } = self.interval(left);
                let bound = i128::from(*bound);
                let (low, high) = match op {
                    Op::Lt => (low, high.min(bound - 1)),
                    Op::Le => (low, high.min(bound)),
                    Op::Gt => (low.max(bound + 1), high),
                    Op::Ge => (low.max(bound), high),
                    Op::Eq => (bound, bound),
                    _ => continue,
                };
                self.known.extend((low <= high).then(|| ((**left).clone(), Interval { low, high })));
            }
        }
    }

    fn interval(&self, expr: &Expr) -> Interval {
        self.model.interval(expr, &mut |part, declared| {
            self.known.iter().rfind(|(about, _)| about == part).map_or(declared, |(_, known)| *known)
        })
    }

    /// The condition that `value` lies in `low..=high`, without the sides that are sure to hold.
    fn between(&self, value: &Expr, low: i64, high: i64) -> Expr {
        let interval = self.interval(value);
        let sides = [(interval.low < low.into(), Op::Ge, low), (interval.high > high.into(), Op::Le, high)];
        Expr::all(
            sides
                .into_iter()
                .filter(|(may_fail, ..)| *may_fail)
                .map(|(_, op, bound)| value.clone().binary(op, Expr::Int(bound))),
        )
    }

    fn fits(&self, variable: &Variable, value: &Expr) -> Option<(Expr, String)> {
        let Domain::Range(low, high) = variable.domain else { return None };
        let condition = self.between(value, low, high);
        (condition != Expr::TRUE).then(|| (condition, format!("{} stays in {low}..{high}", variable.name)))
    }

    /// Adds what must hold for `expr` to have a value when it is evaluated, which it is if `reached`.
    /// Each condition has a value itself if those before it hold.
    fn needs(&self, expr: &Expr, reached: &Expr, needs: &mut Vec<(Expr, String)>) {
        if expr.is_plain() {
            return;
        }
        let mut when =
            |operand: &Expr, condition: Expr| deeper(|| self.needs(operand, &reached.clone().and(condition), needs));
        match expr {
            Expr::Binary(op @ (Op::And | Op::Implies | Op::Or), left, right) => {
                when(left, Expr::TRUE);
                when(right, if *op == Op::Or { (**left).clone().negated() } else { (**left).clone() });
            }
            Expr::Choice(condition, then, otherwise) => {
                when(condition, Expr::TRUE);
                when(then, (**condition).clone());
                when(otherwise, (**condition).clone().negated());
            }
            _ => expr.operands().for_each(|operand| when(operand, Expr::TRUE)),
        }
        let (condition, what) = match expr {
            Expr::Element(id, index) => {
                let array = &self.model[*id];
                (
                    self.between(index, 0, array.initial.len() as i64 - 1),
                    format!("the index of {} is in range", array.name),
                )
            }
            Expr::Binary(Op::Div | Op::Rem, _, divisor)
                if matches!(self.interval(divisor), Interval { low: ..=0, high: 0.. }) =>
            {
                ((**divisor).clone().binary(Op::Ne, Expr::Int(0)), "the divisor is not zero".to_owned())
            }
            _ => return,
        };
        if condition != Expr::TRUE {
            needs.push((reached.clone().implies(condition), what));
        }
    }
}
