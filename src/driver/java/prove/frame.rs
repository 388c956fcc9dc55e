//! Has a method tell the harness, on entry, what its `assignable` clause allows. The harness looks for other changes.

use itertools::Itertools;

use crate::analysis::java::shape;
use crate::diagnostic::Result;
use crate::ir::javaml::annotation::Builtin;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Expr, View};
use crate::ir::{Attr, Ir, Node, NodeId};
use crate::passes::java::edit::expression;

/// A location as `PipelineFrame.java` reads it. Its expressions are added to `holes`.
fn row(location: Expr<'_>, holes: &mut Vec<NodeId>) -> Option<String> {
    let mut hole = |part: Expr<'_>| {
        holes.push(part.node_id());
        format!("$${}", holes.len() - 1)
    };
    let parts = match location {
        Expr::VarRef(field) => return Some(format!("{{null, \"{}\"}}", field.name())),
        Expr::FieldAccess(access) => return Some(format!("{{null, \"{}\"}}", access.field())),
        Expr::ArrayRef(element) => vec![element.base().expr(), element.offset().expr(), element.offset().expr()],
        Expr::Send(call) if matches!(Builtin::of(call.message()), Some(Builtin::Fields | Builtin::Range)) => {
            shape::arguments(call.node()).collect()
        }
        _ => return None,
    };
    match parts[..] {
        [whole] => Some(format!("{{{}}}", hole(whole))),
        [array, first, last] => Some(format!("{{{}, (long) {}, (long) {}}}", hole(array), hole(first), hole(last))),
        _ => None,
    }
}

/// Turns the clause into a precondition that always holds, and leaves the locations under `property`, with `.frame`.
/// Only the outermost call does so, and one to which the clause does not apply leaves no list.
pub(super) fn announce(ir: &mut Ir, claim: NodeId, property: &str) -> Result<()> {
    let node = ir.node(claim);
    let place = node.place();
    let is_list = |call: &view::Send<'_>| Builtin::of(call.message()) == Some(Builtin::Locations);
    let Some((list, whole)) = node.descendants().find(is_list).zip(node.first().map(Node::id)) else { return Ok(()) };
    let mut holes = Vec::new();
    let rows: Option<Vec<String>> = shape::arguments(list.node()).map(|location| row(location, &mut holes)).collect();
    let Some(rows) = rows else { return Ok(()) };
    let list = list.node_id();
    let holes = holes.into_iter().map(|hole| ir.duplicate(hole)).collect_vec();
    let leave = |value: &str| {
        format!("(java.lang.System.getProperties().putIfAbsent(\"{property}.frame\", {value}) == null || true)")
    };
    let allowed = expression(ir, &leave(&format!("new java.lang.Object[][] {{{}}}", rows.join(", "))), &holes, place)?;
    ir.replace(list, allowed);
    let whole = if whole == list { allowed } else { whole };
    ir.detach(whole);
    let condition = expression(ir, &format!("$$0 && {}", leave("\"\"")), &[whole], place)?;
    ir.append(claim, condition);
    ir.set(claim, Attr::Kind, Claim::Requires.kind());
    Ok(())
}
