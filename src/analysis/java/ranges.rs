//! The ends that the range of a JML quantifier gives its variables.

use itertools::Itertools;

use super::shape;
use crate::ir::NodeId;
use crate::ir::view::{BinaryOp, Expr, QuantifiedExpr, QuantifiedExprOp, VarRef, View};

/// One end of a range of integers.
#[derive(Clone, Copy)]
pub(crate) struct End<'a> {
    pub(crate) value: Expr<'a>,
    /// What to add to the value to reach the nearest integer inside.
    pub(crate) offset: i64,
    /// The test that says just this, and no more.
    pub(crate) test: Option<NodeId>,
}

fn bare(expr: Expr<'_>) -> Expr<'_> {
    shape::unparenthesized(expr.node()).view().unwrap_or(expr)
}

/// The operands of the `&&` at the top of an expression.
pub(crate) fn conjuncts(expression: Expr<'_>) -> Vec<Expr<'_>> {
    let mut found = Vec::new();
    let mut stack = vec![expression];
    while let Some(part) = stack.pop().map(bare) {
        match part {
            Expr::BinaryExpr(both) if both.op() == BinaryOp::And => stack.extend([both.right(), both.left()]),
            other => found.push(other),
        }
    }
    found
}

/// The lower and the upper ends that `tests` give the variable `name`.
fn ends<'a>(name: &str, tests: &[Expr<'a>]) -> [Vec<End<'a>>; 2] {
    let mut ends = [Vec::new(), Vec::new()];
    let is_own = |side: Expr<'_>| matches!(side, Expr::VarRef(own) if own.name() == name);
    for &test in tests {
        let Expr::BinaryExpr(comparison) = test else { continue };
        let [left, right] = [comparison.left(), comparison.right()].map(bare);
        let orders = match comparison.op() {
            BinaryOp::Lt => vec![(left, right, 1)],
            BinaryOp::Le => vec![(left, right, 0)],
            BinaryOp::Gt => vec![(right, left, 1)],
            BinaryOp::Ge => vec![(right, left, 0)],
            BinaryOp::Eq => vec![(left, right, 0), (right, left, 0)],
            _ => Vec::new(),
        };
        let test = (orders.len() == 1).then_some(test.node_id());
        for (small, large, gap) in orders {
            ends[0].extend(is_own(large).then_some(End { value: small, offset: gap, test }));
            ends[1].extend(is_own(small).then_some(End { value: large, offset: -gap, test }));
        }
    }
    ends
}

/// For each variable of a quantifier, ends outside which its body does not matter. They name only earlier variables.
pub(crate) fn quantifier_ends(quantifier: QuantifiedExpr<'_>) -> Option<Vec<[End<'_>; 2]>> {
    let names = shape::parameters(quantifier.node()).map(|formal| formal.name()).collect_vec();
    let range = match (quantifier.range(), quantifier.op(), bare(quantifier.body())) {
        (Some(range), ..) => range,
        (None, QuantifiedExprOp::Forall, Expr::BinaryExpr(body)) if body.op() == BinaryOp::Implies => body.left(),
        (None, QuantifiedExprOp::Exists | QuantifiedExprOp::NumOf, body) => body,
        (None, ..) => return None,
    };
    let tests = conjuncts(range);
    let end = |index: usize, side: usize| {
        let is_later = |name: &VarRef<'_>| names[index..].contains(&name.name());
        // In `0 <= i && i < j && j < n`, the end of `j` is one of `i` too.
        let mut name = names[index];
        for _ in &names {
            let found = &ends(name, &tests)[side];
            if let Some(end) = found.iter().find(|end| !end.value.node().descendants().any(|part| is_later(&part))) {
                return Some(End { test: end.test.filter(|_| name == names[index]), ..*end });
            }
            name = found.iter().filter_map(|end| end.value.node().view()).find(is_later)?.name();
        }
        None
    };
    (0..names.len()).map(|index| Some([end(index, 0)?, end(index, 1)?])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::java::parsed;
    use crate::ir::javaml::text::text_of;

    fn spelled(quantifier: &str) -> Option<String> {
        let ir = parsed(&[&format!("class A {{ /*@ invariant {quantifier}; @*/ }}")]);
        let ends = quantifier_ends(ir.root().descendants().next().unwrap())?;
        Some(ends.iter().flatten().map(|end| format!("{}{:+}", text_of(end.value.node()), end.offset)).join(" "))
    }

    #[test]
    fn a_later_variable_lends_its_end() {
        assert_eq!(spelled(r"(\forall int i, j; 0 <= i && i < j && n > j; p)").unwrap(), "0+0 n-1 i+1 n-1");
        assert_eq!(spelled(r"(\forall int i; 0 < i && i <= n ==> p)").unwrap(), "0+1 n+0");
        assert_eq!(spelled(r"(\forall int i; 0 < i && i <= n)"), None);
    }
}
