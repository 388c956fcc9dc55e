//! The verifier of the tables dialect. It checks that:
//!
//! - no two machines, states, events, actions, conditions, constants or variables share a name;
//! - the states form a tree, in which each is entered by default at states inside it;
//! - each pair of a state and an event has one cell, whose kind agrees with its lines;
//! - a line is not both guarded and `otherwise`, nor both `impossible` and active;
//! - each state, event, machine and action that is named exists;
//! - a variable has a range or a list of values, and a claim only the attributes that its place gives a meaning;
//! - only the operators and elements of tables occur;
//! - the names in expressions resolve, and their types agree.
//!
//! The last is left to `to-model` for a design with no variables: it is a sketch, whose guards may be prose.

use rustc_hash::FxHashSet;

use super::design::{Design, Machine};
use super::expr::foreign;
use crate::diagnostic::{Errors, Result, fail};
use crate::ir::view::{self, AssertionForm, AssignOp, CellKind, EventTrigger, Expr, TablesMember, UnaryOp, View};
use crate::ir::view::{expr_of_java, expr_of_model, expr_of_tables};
use crate::model::Op;

const MOST_FAULTS: usize = 20;

pub(crate) fn verify(unit: view::Tables<'_>) -> Result<()> {
    let mut errors = Errors::default();
    let design = Design::new(unit, &mut errors)?;
    super::variables::rows(unit, &mut errors);
    let machines = design.machines.iter().map(|machine| cells(&design, machine));
    let members = unit.members().map(|each| member(&design, each));
    let exprs = unit.node().descendants().map(operator);
    machines.chain(members).chain(exprs).filter_map(Result::err).take(MOST_FAULTS).for_each(|fault| errors.push(fault));
    errors.or(())?;
    let has_variables =
        unit.members().any(|row| matches!(row, TablesMember::Declaration(_) | TablesMember::Property(_)));
    if has_variables { super::lower(unit, false).map(drop) } else { Ok(()) }
}

fn cells(design: &Design<'_>, machine: &Machine<'_>) -> Result<()> {
    let Machine { table, states, events, .. } = machine;
    let mut seen = FxHashSet::default();
    for cell in table.cells() {
        let place = cell.place();
        if !seen.insert((states.find(cell.state(), place)?, events.find(cell.event(), place)?)) {
            return fail(place, format!("this is a second cell for `{}` in `{}`", cell.event(), cell.state()));
        }
        if (cell.kind() == CellKind::Lines) != cell.lines().next().is_some() {
            return fail(place, "a cell has lines if its `kind` is `lines`, and only then");
        }
        cell.lines().try_for_each(|each| line(machine, each))?;
    }
    let mut pairs = itertools::iproduct!(0..states.all.len(), 0..events.all.len());
    if table.unlisted().is_none()
        && let Some((state, event)) = pairs.find(|pair| !seen.contains(pair))
    {
        let message = format!("there is no cell for `{}` in `{}`", events.name(event), states.name(state));
        return fail(states.all[state].place(), message);
    }
    let is_odd = |event: &&view::Event<'_>| {
        event.delay().is_some() != (event.trigger() == Some(EventTrigger::After))
            || (event.of().is_some() && event.trigger() != Some(EventTrigger::Done))
            || (event.trigger().is_some() && event.parameters().next().is_some())
    };
    if let Some(event) = events.all.iter().find(is_odd) {
        return fail(event.place(), "`after` has a `delay`, only `done` has an `of`, and only a signal has parameters");
    }
    let mut actions = table.node().descendants::<view::ActionRef<'_>>().filter(|_| design.has_action_table);
    actions.try_for_each(|action| design.actions.find(action.name(), action.place()).map(drop))
}

fn line(machine: &Machine<'_>, line: view::CellLine<'_>) -> Result<()> {
    let place = line.place();
    for next in line.next().into_iter().chain(line.further().map(view::NextState::name)) {
        machine.states.find(next, place)?;
    }
    if line.next().is_none() && (line.local() || line.further().next().is_some()) {
        fail(place, "only a line with a `next` can be `local`, or have further next states")
    } else if line.otherwise() && line.guard().is_some() {
        fail(place, "a line has a guard or is `otherwise`, and not both")
    } else if line.impossible() && (line.next().is_some() || line.action_refs().next().is_some()) {
        fail(place, "a line that is `impossible` has no actions and no next state")
    } else {
        Ok(())
    }
}

fn member(design: &Design<'_>, member: TablesMember<'_>) -> Result<()> {
    let place = member.place();
    match member {
        TablesMember::Property(cell) => {
            design.machines[design.machine_rows.find(cell.machine(), place)?].states.find(cell.state(), place)?;
            always_holds(cell.assertion())
        }
        TablesMember::Action(action) => action.node().views().try_for_each(always_holds),
        TablesMember::Declaration(row) => match (row.low(), row.high(), row.enumerators().next()) {
            (Some(_), Some(_), None) | (None, None, Some(_)) if row.open().is_none() => Ok(()),
            (None, None, None) if row.open().is_some() => Ok(()),
            _ => fail(place, format!("`{}` needs a `low` and a `high`, or else its enumerators", row.name())),
        },
        TablesMember::Machine(_) | TablesMember::Condition(_) | TablesMember::EventRule(_) => Ok(()),
        TablesMember::Constant(_) | TablesMember::Assertion(_) | TablesMember::Note(_) => Ok(()),
    }
}

fn always_holds(claim: view::Assertion<'_>) -> Result<()> {
    if claim.form().is_some_and(|form| form != AssertionForm::Always)
        || claim.within().is_some()
        || claim.expect() == Some(view::AssertionExpect::Fails)
    {
        return fail(claim.place(), "only a check can have a `form`, or be expected to fail");
    }
    Ok(())
}

fn operator(expr: Expr<'_>) -> Result<()> {
    let place = expr.place();
    match expr {
        Expr::UnaryExpr(unary) if !matches!(unary.op(), UnaryOp::Not | UnaryOp::Minus) => foreign(unary.op(), place),
        Expr::BinaryExpr(binary) if Op::of(binary.op()).is_none() => foreign(binary.op(), place),
        Expr::AssignmentExpr(assignment) if assignment.op() != AssignOp::Set => foreign(assignment.op(), place),
        Expr::TemporalExpr(temporal) if temporal.right().is_some() != temporal.op().has_two_operands() => {
            fail(place, format!("`{}` has the wrong number of operands", temporal.op()))
        }
        Expr::LiteralNumber(literal) if literal.decimal().is_none() => foreign(literal.value(), place),
        Expr::UnaryExpr(_) | Expr::BinaryExpr(_) | Expr::AssignmentExpr(_) | Expr::TemporalExpr(_) => Ok(()),
        Expr::VarRef(_) | Expr::LiteralNumber(_) | Expr::LiteralBoolean(_) | expr_of_tables!() => Ok(()),
        Expr::ArrayRef(_) | Expr::FieldAccess(_) | Expr::Send(_) => Ok(()),
        Expr::ConditionalExpr(_) | expr_of_java!() | expr_of_model!() => foreign(expr.node().tag(), place),
    }
}
