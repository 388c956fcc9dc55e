//! Lowers `assignable` clauses to checks at each write.

use itertools::Itertools;

use super::{Context, Lowered, Lowerer, unsupported};
use crate::analysis::java::program::{Action, Check, Expr, Origin, Region, Stmt};
use crate::analysis::java::resolve::{Meaning, Type};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::javaml::annotation::Builtin;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Assertion, BinaryOp, Expr as Source, View};
use crate::ir::{Node, NodeId};

/// An `assignable` clause of the method in hand.
pub(super) struct FrameCondition {
    claim: NodeId,
    /// Whether its specification case applies.
    applies: Expr,
    /// All objects that the method makes are less than this one.
    older: Expr,
    allowed: Vec<Allowed>,
}

/// Some places that may be assigned.
struct Allowed {
    /// `None` for any field.
    region: Option<Region>,
    object: Expr,
    /// The first and the last index.
    indices: Option<[Expr; 2]>,
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn frame_condition(&mut self, assertion: Assertion<'a>, older: Expr) -> Lowered<FrameCondition> {
        let node = assertion.node();
        let is_list = |call: &view::Send<'a>| Builtin::of(call.message()) == Some(Builtin::Locations);
        let Some(list) = node.descendants().find(is_list) else { return unsupported(node, "this `assignable`") };
        let guard = list.node().previous().and_then(Node::view::<Source<'a>>);
        let context = Context { claim: Some(Claim::Assignable), is_claimed: true, ..Context::default() };
        let (before, mut condition) = self.within(context, |lowerer| {
            lowerer.collect(|lowerer| {
                let applies = guard.map_or(Ok(Expr::truth(true)), |guard| lowerer.value_as(guard, &Type::BOOLEAN))?;
                let allowed = shape::arguments(list.node()).map(|location| lowerer.allowed(location)).try_collect()?;
                Ok(FrameCondition { claim: node.id(), applies, older, allowed })
            })
        })?;
        if !before.is_empty() {
            return unsupported(node, "in an `assignable`, a call that has a loop or an effect");
        }
        let parts = condition
            .allowed
            .iter_mut()
            .flat_map(|allowed| std::iter::once(&mut allowed.object).chain(allowed.indices.iter_mut().flatten()));
        for part in parts.chain([&mut condition.applies]) {
            let variable = self.temporary(part.ty.clone());
            self.emit(Action::Assign(variable, std::mem::replace(part, self.read(variable))));
        }
        Ok(condition)
    }

    fn allowed(&mut self, location: Source<'a>) -> Lowered<Allowed> {
        let node = location.node();
        let parts = shape::arguments(node).collect_vec();
        let builtin = node.view().and_then(|call: view::Send<'a>| Builtin::of(call.message()));
        let (array, ends) = match (location, builtin, &parts[..]) {
            (_, Some(Builtin::Fields), &[object]) => {
                return Ok(Allowed { region: None, object: self.object(object)?, indices: None });
            }
            (_, Some(Builtin::Range), &[array]) => (array, None),
            (_, Some(Builtin::Range), &[array, first, last]) => (array, Some([first, last])),
            (Source::ArrayRef(element), ..) => (element.base().expr(), Some([element.offset().expr(); 2])),
            _ => {
                let Meaning::Field(field, holder) = self.resolver.meaning(node) else {
                    return unsupported(node, "this location");
                };
                let region =
                    super::variables::region_of(&field).map_or_else(|| unsupported(node, "this location"), Ok)?;
                return Ok(Allowed { region: Some(region), object: self.owner(node, &field, holder)?, indices: None });
            }
        };
        let object = self.expression(array)?;
        let Some(element) = object.ty.element() else { return unsupported(node, "this location") };
        let indices = match ends {
            Some([first, last]) => Some([self.value_as(first, &Type::INT)?, self.value_as(last, &Type::INT)?]),
            None => None,
        };
        Ok(Allowed { region: Some(Region::of_elements(element)), object: object.cast(&Ty::Object), indices })
    }

    pub(super) fn check_writes(&mut self, is_allowed: &dyn Fn(&FrameCondition) -> Expr) {
        let check = |own: &FrameCondition| {
            let condition = own.applies.clone().implies(is_allowed(own));
            Stmt {
                node: own.claim,
                action: Action::Check(Check {
                    claim: own.claim,
                    origin: Origin::Own,
                    before: Vec::new(),
                    defined: Expr::truth(true),
                    condition,
                }),
            }
        };
        let checks = self.frame_conditions.iter().filter(|_| !self.context.is_claimed).map(check).collect_vec();
        self.out.extend(checks);
    }

    /// Code that may write anywhere breaks each `assignable`.
    pub(super) fn forbid_writes(&mut self) {
        self.check_writes(&|_| Expr::truth(false));
    }

    /// Without an index, every element of an array is written.
    pub(super) fn check_write(&mut self, region: &Region, object: &Expr, index: Option<&Expr>) {
        let object = object.clone().cast(&Ty::Object);
        let covers = |allowed: &Allowed| {
            let is_inside = match (&allowed.indices, index) {
                (None, _) => Expr::truth(true),
                (Some([first, last]), Some(index)) => first
                    .clone()
                    .binary(BinaryOp::Le, index.clone())
                    .and(index.clone().binary(BinaryOp::Le, last.clone())),
                (Some([first, last]), None) => first
                    .clone()
                    .compare(BinaryOp::Le, 0)
                    .and(object.clone().length().compare(BinaryOp::Sub, 1).binary(BinaryOp::Le, last.clone())),
            };
            let is_region = allowed.region.as_ref().map_or(matches!(region, Region::Field(_)), |own| own == region);
            let is_object = object.clone().binary(BinaryOp::Eq, allowed.object.clone());
            Expr::truth(is_region).and(is_object).and(is_inside)
        };
        self.check_writes(&|own| {
            object.clone().binary(BinaryOp::Lt, own.older.clone()).or(Expr::any(own.allowed.iter().map(covers)))
        });
    }
}
