//! Lowers JML's quantifiers.

use super::{Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Expr, Kind};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{ranges, shape};
use crate::ir::javaml::annotation;
use crate::ir::view::{self, BinaryOp, Expr as Source, QuantifiedExprOp, Var, View};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn quantified(&mut self, quantifier: view::QuantifiedExpr<'a>) -> Lowered<Expr> {
        let node = quantifier.node();
        let mut variables = Vec::new();
        for formal in shape::parameters(node).map(Var::FormalArgument) {
            let variable = self.declare_local(formal)?;
            if !self.read(variable).ty.is_integral() {
                return unsupported(formal.node(), "a quantifier over what is not an integer");
            }
            self.program.variables[variable].is_temporary = true;
            variables.push(variable);
        }
        let (effects, value) = self.collect(|lowerer| lowerer.quantified_value(quantifier, &variables))?;
        if effects.is_empty() {
            Ok(value)
        } else {
            unsupported(node, "inside a quantifier, what is not a plain expression")
        }
    }

    fn quantified_value(&mut self, quantifier: view::QuantifiedExpr<'a>, variables: &[usize]) -> Lowered<Expr> {
        let node = quantifier.node();
        let op = quantifier.op();
        let is_integer =
            |end: &ranges::End<'a>| matches!(self.resolver.type_of(end.value), Type::Primitive(ty) if ty.is_integral());
        let ends = ranges::quantifier_ends(quantifier).filter(|ends| ends.iter().flatten().all(is_integer));
        let is_logical = matches!(op, QuantifiedExprOp::Forall | QuantifiedExprOp::Exists);
        let result = self.ty(&self.resolver.type_of(Source::QuantifiedExpr(quantifier)), node)?;
        if !is_logical && (ends.is_none() || !result.is_integral()) {
            return unsupported(
                node,
                format_args!("a `\\{op}` whose range does not give both ends, or that is not of integers,"),
            );
        }
        // A sum goes from end to end, so its terms do not depend on the tests that give the ends.
        let is_end = |test: &Source<'a>| {
            !is_logical && ends.iter().flatten().flatten().any(|end| end.test == Some(test.node_id()))
        };
        let tests = quantifier.range().into_iter().flat_map(ranges::conjuncts).filter(|test| !is_end(test));
        let range = Expr::all(tests.map(|test| self.value_as(test, &Type::BOOLEAN)).collect::<Lowered<Vec<_>>>()?);
        let big = |value: i64| Expr::constant(Ty::Big, value);
        let (least, most) = result.bounds().unwrap_or((i64::MIN, i64::MAX));
        let mut number = || {
            self.typed(quantifier.body())
                .and_then(|body| self.promote(body, &result, node))
                .map(|body| body.cast(&Ty::Big))
        };
        let mut body = match op {
            QuantifiedExprOp::Sum => range.choose(number()?, big(0)),
            QuantifiedExprOp::Product => range.choose(number()?, big(1)),
            QuantifiedExprOp::Max | QuantifiedExprOp::Min if result == Ty::Big => {
                return unsupported(node, "the greatest or least `\\bigint`");
            }
            QuantifiedExprOp::Max => {
                range.choose(super::values::fitted(number()?, &result), Expr::constant(result.clone(), least))
            }
            QuantifiedExprOp::Min => {
                range.choose(super::values::fitted(number()?, &result), Expr::constant(result.clone(), most))
            }
            QuantifiedExprOp::NumOf => {
                range.and(self.value_as(quantifier.body(), &Type::BOOLEAN)?).choose(big(1), big(0))
            }
            QuantifiedExprOp::Forall => range.implies(self.value_as(quantifier.body(), &Type::BOOLEAN)?),
            QuantifiedExprOp::Exists => range.and(self.value_as(quantifier.body(), &Type::BOOLEAN)?),
        };
        for (index, &variable) in variables.iter().enumerate().rev() {
            let mut operands = vec![body];
            let own = self.read(variable).ty.bounds();
            for (side, end) in ends.iter().flat_map(|ends| &ends[index]).enumerate() {
                let value = self.expression(end.value)?;
                let is_narrower = value.ty.widens_to(&self.read(variable).ty);
                let value = if end.offset == 0 {
                    value.cast(&Ty::Big)
                } else {
                    value.cast(&Ty::Big).compare(BinaryOp::Add, end.offset)
                };
                let (limit, beyond) =
                    if side == 0 { (own.map(|own| own.0), BinaryOp::Lt) } else { (own.map(|own| own.1), BinaryOp::Gt) };
                operands.push(match limit.filter(|_| !is_narrower) {
                    Some(limit) => value.clone().compare(beyond, limit).choose(big(limit), value),
                    None => value,
                });
            }
            let counted = if op == QuantifiedExprOp::NumOf { QuantifiedExprOp::Sum } else { op };
            body = Expr::new(operands[0].ty.clone(), Kind::Quantified(counted, variable), operands).at(node.place());
            // Only the innermost, as each search doubles what is said of the faults inside it.
            let has_search = body.parts().any(|part| matches!(part.kind, Kind::Search(_)));
            if op == QuantifiedExprOp::Exists && ends.is_some() && !has_search && self.purpose != Purpose::Model {
                let earlier = self.temporary(self.read(variable).ty);
                body = Expr::new(Ty::Boolean, Kind::Search(earlier), vec![body]);
            }
        }
        Ok(match self.context.math {
            annotation::Math::Java => body.cast(&result),
            annotation::Math::Safe => super::values::fitted(body, &result),
            annotation::Math::Bigint => body,
        })
    }
}
