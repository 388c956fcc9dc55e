//! `shape-promela`: a model as SPIN needs it, so that SPIN's answers are the model's.
//!
//! A step cannot wait once it has begun. A failed assertion sets `failed`, which stops that run. Weak fairness is a
//! counter that goes round the processes, since SPIN's own would count an ignored event as a move.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::shaped::{Part, Piece, Shaped};
use super::{guards, step_tables, without_inboxes};
use crate::diagnostic::{Place, Result, fail};
use crate::model::{Assertion, Claims, Domain, Expr, Form, Model, Op, Step, Stmt, Temporal, VarId};

/// SPIN has 255, and one watches for deadlock.
const MOST_PROCESSES: usize = 254;
/// SPIN reads about 2,048 characters of a formula. In a larger one, each condition is a bit that the steps keep true.
const LARGEST_PLAIN_FORMULA: usize = 40;

/// The time that SPIN takes to translate a formula about triples with each.
const MOST_OPERATORS: usize = 6;

/// How SPIN can check a claim.
pub(crate) enum Plan {
    Assertion,
    /// By deadlock, which is the only way to be stuck if `is_exact`.
    Stuck {
        is_exact: bool,
    },
    /// By an LTL formula, whose counterexample refutes the claim or, with `proves`, is its witness.
    Formula {
        formula: Expr,
        proves: bool,
    },
    Unchecked(&'static str),
}

pub(crate) fn plan(model: &Model, claim: &Assertion) -> Plan {
    let never = |condition: Expr| condition.negated().temporal(Temporal::Always);
    match (claim.form, claim.goal(!model.justice.is_empty())) {
        (Form::Always, _) => Plan::Assertion,
        (Form::Stuck(_), _) => {
            let has_no_effect =
                |step: &Step| step.body.iter().all(|statement| matches!(statement, Stmt::Await(..) | Stmt::Warn(..)));
            Plan::Stuck {
                is_exact: model.processes.len() == 1
                    && model.steps().all(|(_, step)| !step.idle || has_no_effect(step)),
            }
        }
        (Form::Reach, _) => Plan::Formula { formula: claim.never_reached(), proves: true },
        (Form::Ctl, Some(goal)) => Plan::Formula { formula: never(goal.condition), proves: goal.proves },
        (Form::Ctl, None) => Plan::Unchecked("SPIN has no CTL"),
        (Form::Ltl, _) if claim.expr.temporal_operators().iter().any(|(op, _)| *op == Temporal::Next) => {
            Plan::Unchecked("SPIN refuses the operator X")
        }
        (Form::Ltl, _) if claim.expr.temporal_weight() > MOST_OPERATORS => {
            Plan::Unchecked("SPIN takes too long to translate a formula with so many temporal operators")
        }
        (Form::Ltl, _) => Plan::Formula { formula: claim.expr.clone(), proves: false },
    }
}

fn assign(id: VarId, value: Expr) -> Stmt {
    Stmt::Assign(Expr::Var(id), value, Place::NONE)
}

fn when(condition: Expr, statement: Stmt) -> Stmt {
    if condition == Expr::TRUE { statement } else { Stmt::If(condition, vec![statement], Vec::new(), Place::NONE) }
}

pub(crate) fn shape(original: &Model) -> Result<Shaped> {
    original.check_width(32, "SPIN")?;
    if original.processes.len() > MOST_PROCESSES {
        return fail(original.place, format!("this model is past SPIN's limit of {MOST_PROCESSES} processes"));
    }
    let lowered = without_inboxes(original);
    let claims = Claims::of(&lowered);
    let mut model = lowered.clone();
    guards::hoist(&mut model, false)?;
    let mut shaped = Shaped::new(model, &claims);
    let can_fail = claims.iter().any(|claim| claim.form == Form::Always);

    let failed = shaped.variable("failed", Domain::Range(0, 2), 0);
    let is_sound = if can_fail { Expr::Var(failed).equals(Expr::Int(0)) } else { Expr::TRUE };
    shaped.failed = Some(failed);
    stop_at_failure(&mut shaped, &lowered, &is_sound);

    let invariants = lowered.invariants();
    let is_cut_at_start = invariants.iter().any(|(_, condition)| lowered.at_start(condition) == 0);
    if is_cut_at_start {
        // No step may be taken, and the claims are looked at after a step: one that does nothing.
        let step = Step { body: vec![Stmt::Await(is_sound.clone(), Place::NONE)], ..Step::default() };
        shaped.pieces.iter_mut().for_each(Vec::clear);
        shaped
            .pieces
            .iter_mut()
            .take(1)
            .for_each(|pieces| pieces.push(Piece { step: step.clone(), part: Part::Choice, for_formulas: false }));
    }
    for (assertion, expr) in invariants {
        shaped.claims.push((claims.number(assertion) + 1, Assertion { expr, ..assertion.clone() }));
    }

    let mut formulas = Vec::new();
    for (index, claim) in claims.iter().enumerate() {
        match plan(&lowered, claim) {
            Plan::Assertion => {}
            Plan::Stuck { .. } => shaped
                .claims
                .push((index + 1, Assertion { expr: is_sound.clone().and(claim.expr.clone()), ..claim.clone() })),
            Plan::Unchecked(why) => shaped.claims.push((
                index + 1,
                Assertion { form: Form::Ctl, expr: Expr::TRUE, reason: Some(why.to_owned()), ..claim.clone() },
            )),
            Plan::Formula { formula, proves } => formulas.push((index + 1, claim, formula, proves)),
        }
    }
    let needs_runs = |formula: &Expr, claim: &Assertion| {
        claim.form == Form::Ltl && (!formula.is_safety() || !lowered.justice.is_empty())
    };
    let has_liveness = formulas.iter().any(|(_, claim, formula, _)| needs_runs(formula, claim));
    let is_all_fair = !lowered.unfair && lowered.processes.iter().all(|process| process.fair);
    let may_rest = !is_all_fair || lowered.steps().any(|(_, step)| step.optional);
    drop_self_loops(&mut shaped, has_liveness && may_rest);
    let mut observer = Observer { statements: vec![Vec::new(); shaped.pieces.len()], idle: None };
    let round = has_liveness.then(|| observer.count_turns(&mut shaped, &is_sound)).flatten();
    for (number, claim, formula, proves) in formulas {
        let is_cut = if is_cut_at_start { Expr::TRUE } else { is_sound.clone().negated() };
        let mut expr = observer.keep_atoms(&mut shaped, &formula.with_unknown(&is_cut, true));
        if let Some(round) = round.clone().filter(|_| needs_runs(&formula, claim)) {
            expr = Expr::Binary(
                Op::Implies,
                round.temporal(Temporal::Eventually).temporal(Temporal::Always).into(),
                expr.into(),
            );
        }
        shaped.claims.push((
            number,
            Assertion {
                form: Form::Ltl,
                expr,
                reason: proves.then(|| "a counterexample is the run asked for".to_owned()),
                ..claim.clone()
            },
        ));
    }
    observer.attach(&mut shaped);
    Ok(shaped)
}

/// After a failed assertion the rest of the step still runs, so what could fault must be skipped.
fn stop_at_failure(shaped: &mut Shaped, model: &Model, is_sound: &Expr) {
    let mut skip = |statement: Stmt, body: &mut Vec<Stmt>| {
        let is_risky = !matches!(statement, Stmt::Assert(_) | Stmt::Await(..))
            && statement.exprs().0.any(|expr| guards::may_fault(model, expr));
        body.push(match statement {
            Stmt::Await(guard, place) => Stmt::Await(is_sound.clone().and(guard), place),
            statement if is_risky => when(is_sound.clone(), statement),
            statement => statement,
        });
    };
    let steps = shaped.pieces.iter_mut().flatten().map(|piece| &mut piece.step.body);
    steps
        .chain(shaped.model.procedures.iter_mut().map(|procedure| &mut procedure.body))
        .for_each(|body| Stmt::rewrite(body, &mut skip));
}

/// An ignored event would hide a deadlock from SPIN, and matters to a formula only if nothing makes the others move.
fn drop_self_loops(shaped: &mut Shaped, formulas_need_them: bool) {
    let mut guards = FxHashSet::default();
    for pieces in &mut shaped.pieces {
        pieces.iter_mut().for_each(|piece| piece.for_formulas = piece.step.idle && piece.step.body.len() == 1);
        pieces.retain(|piece| !piece.for_formulas || (formulas_need_them && guards.insert(piece.guard().clone())));
    }
}

/// What must run after each step when formulas are checked.
struct Observer {
    /// By process.
    statements: Vec<Vec<Stmt>>,
    /// Set by a step that is no move.
    idle: Option<VarId>,
}

impl Observer {
    /// Gives the condition that holds infinitely often on just the runs that count, if not all do.
    fn count_turns(&mut self, shaped: &mut Shaped, is_sound: &Expr) -> Option<Expr> {
        let has_idle = shaped.pieces.iter().flatten().any(|piece| piece.step.idle);
        let has_rivals = shaped.pieces.len() > 1 || has_idle;
        let fair = shaped
            .model
            .processes
            .iter()
            .positions(|process| process.fair && has_rivals && !shaped.model.unfair)
            .collect_vec();
        let justice =
            shaped.model.justice.iter().map(|(condition, _)| is_sound.clone().implies(condition.clone())).collect_vec();
        let last = Some((fair.len() + justice.len()) as i64).filter(|&stages| stages > 0)?;
        let turn = shaped.variable("turn", Domain::Range(0, last), 0);
        self.idle = has_idle.then(|| shaped.variable("idle", Domain::Boolean, 0));
        let moved = self.idle.map_or(Expr::TRUE, |idle| Expr::Var(idle).negated());
        let can_move = |&process: &usize| {
            let guards = shaped.pieces[process]
                .iter()
                .filter(|piece| !piece.step.idle && !piece.step.optional)
                .map(|piece| piece.guard().clone())
                .unique();
            let any = Expr::any(guards);
            shaped.define(&format!("{}.can move", shaped.model.processes[process].name), any)
        };
        let can_move = fair.iter().map(can_move).collect_vec();
        for (mover, statements) in self.statements.iter_mut().enumerate() {
            let served = fair.iter().zip(&can_move).map(|(&process, can_move)| {
                if process == mover { moved.clone() } else { Expr::FALSE }.or(can_move.clone().negated())
            });
            let is_at = |stage: i64| Expr::Var(turn).equals(Expr::Int(stage));
            statements.push(when(is_at(last), assign(turn, Expr::Int(0))));
            statements.extend(
                (0..)
                    .zip(served.chain(justice.iter().cloned()))
                    .map(|(stage, is_met)| when(is_at(stage).and(is_met), assign(turn, Expr::Int(stage + 1)))),
            );
        }
        // If no step can be taken at all, the first state repeats, and counts unless it is unjust.
        let is_just = justice.iter().all(|condition| shaped.model.at_start(condition) != 0);
        shaped.model.variables[turn.0].initial = vec![if is_just { last } else { 0 }];
        Some(Expr::Var(turn).equals(Expr::Int(last)))
    }

    /// SPIN's formulas take only simple conditions, and few of them.
    fn keep_atoms(&mut self, shaped: &mut Shaped, formula: &Expr) -> Expr {
        let is_small = formula.parts().nth(LARGEST_PLAIN_FORMULA).is_none();
        let mut kept: Vec<(Expr, Expr)> = Vec::new();
        formula.map_atoms(true, &mut |atom, _| {
            let is_simple = |part: &Expr| match part {
                Expr::Binary(op, left, _) => {
                    !op.is_arithmetic() && (op.is_logical() || left.operands().all(|index| index.constant().is_some()))
                }
                Expr::Int(value) => *value >= 0,
                part => !matches!(part, Expr::Choice(..)),
            };
            if is_small && atom.parts().all(is_simple) && !guards::may_fault(&shaped.model, atom) {
                return atom.clone();
            } else if let Some((_, bit)) = kept.iter().find(|(other, _)| other == atom) {
                return bit.clone();
            }
            let initial = shaped.model.at_start(atom);
            let bit = shaped.variable(&format!("condition.{}", shaped.model.variables.len()), Domain::Boolean, initial);
            self.statements.iter_mut().for_each(|statements| statements.push(assign(bit, atom.clone())));
            kept.push((atom.clone(), Expr::Var(bit)));
            Expr::Var(bit)
        })
    }

    fn attach(self, shaped: &mut Shaped) {
        for (process, statements) in self.statements.into_iter().enumerate() {
            let mut idle_steps = shaped.pieces[process].iter_mut().filter(|piece| piece.step.idle).peekable();
            let idle = self.idle.filter(|_| idle_steps.peek().is_some());
            idle_steps.for_each(|piece| piece.step.body.extend(idle.map(|idle| assign(idle, Expr::TRUE))));
            step_tables::fold(shaped, process);
            let pieces = &mut shaped.pieces[process];
            pieces.extend((!statements.is_empty()).then(|| Piece::epilogue(statements, true)));
            pieces.extend(idle.map(|idle| Piece::epilogue(vec![assign(idle, Expr::FALSE)], false)));
        }
    }
}
