//! Verifies a model that is shaped for a back end, and so can only be printed. It checks that:
//!
//! - each name resolves, and no two things of one kind share a name;
//! - only the operators of models occur, each with its number of operands;
//! - each assertion has the number of its claim.

use super::Op;
use super::read::Names;
use crate::diagnostic::{Place, Result, fail};
use crate::ir::view::{self, AssignOp, Element, Expr, UnaryOp, View, expr_of_java, expr_of_model, expr_of_tables};

pub(crate) fn verify(unit: view::Model<'_>) -> Result<()> {
    // What a pass made up has no place of its own.
    check(unit).map_err(|mut errors| {
        errors.0.iter_mut().filter(|error| error.place == Place::NONE).for_each(|error| error.place = unit.place());
        errors
    })
}

fn check(unit: view::Model<'_>) -> Result<()> {
    let stored = unit.variables().map(|variable| (variable.name(), variable.place()));
    let defined = unit.definitions().map(|definition| (definition.name(), definition.place()));
    let tables = unit.step_tables().map(|table| (table.name(), table.place()));
    let variables = Names::of("variable", stored.chain(defined).chain(tables))?;
    let procedures = Names::of("procedure", unit.procedures().map(|each| (each.name(), each.place())))?;
    let processes = Names::of("process", unit.processes().map(|each| (each.name(), each.place())))?;
    let enumerations = Names::of("enumeration", unit.enumerations().map(|each| (each.name(), each.place())))?;
    let mut enumerators = Vec::new();
    for enumeration in unit.enumerations() {
        enumerators.push(Names::of("enumerator", enumeration.enumerators().map(|each| (each.name(), each.place())))?);
    }
    if let Some(failed) = unit.failed() {
        variables.find(failed, unit.place())?;
    }
    for node in unit.node().subtree() {
        let place = node.place();
        if node.view().is_some_and(|expr| !is_printable(expr)) {
            return fail(place, format!("a shaped model cannot have this `{}`", node.tag()));
        }
        match node.element() {
            Element::VarRef(variable) => _ = variables.find(variable.name(), place)?,
            Element::VarSet(variable) => _ = variables.find(variable.name(), place)?,
            Element::Invoke(invoke) => _ = procedures.find(invoke.name(), place)?,
            Element::Variable(variable) if let Some(name) = variable.enumeration() => {
                _ = enumerations.find(name, place)?
            }
            Element::EnumValue(value) => {
                _ = enumerators[enumerations.find(value.enumeration(), place)?].find(value.name(), place)?
            }
            Element::Assertion(assertion) if assertion.number().is_none() => {
                return fail(place, "an assertion of a shaped model needs its `number`");
            }
            Element::Assertion(assertion) if let Some(name) = assertion.process() => _ = processes.find(name, place)?,
            Element::Inbox(_) | Element::Enqueue(_) | Element::Dequeue(_) => {
                return fail(place, "a shaped model has arrays in the place of inboxes");
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_printable(expr: Expr<'_>) -> bool {
    match expr {
        Expr::VarRef(_) | Expr::LiteralBoolean(_) | Expr::ConditionalExpr(_) => true,
        Expr::LiteralNumber(literal) => literal.decimal().is_some(),
        Expr::ArrayRef(element) => matches!(element.base().expr(), Expr::VarRef(_)),
        Expr::UnaryExpr(unary) => unary.op() == UnaryOp::Not,
        Expr::BinaryExpr(binary) => Op::of(binary.op()).is_some(),
        Expr::AssignmentExpr(assignment) => assignment.op() == AssignOp::Set,
        Expr::TemporalExpr(temporal) => temporal.right().is_some() == temporal.op().has_two_operands(),
        expr_of_model!() => matches!(expr, Expr::EnumValue(_)),
        expr_of_java!() => matches!(expr, Expr::Paren(_)),
        Expr::FieldAccess(_) | Expr::Send(_) | expr_of_tables!() => false,
    }
}
