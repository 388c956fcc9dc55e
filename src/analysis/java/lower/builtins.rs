//! Lowers the built-in values and calls of expanded JML, ghost code among them.

use itertools::Itertools;

use super::{Context, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Expr, Kind, Step, Stmt};
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::ir::Node;
use crate::ir::javaml::annotation::Builtin;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Assertion, Expr as Source, View};

impl<'a> Lowerer<'a, '_> {
    pub(super) fn builtin_value(&mut self, builtin: Builtin, node: Node<'a>) -> Lowered<Expr> {
        let looping = node.enclosing::<Assertion<'a>>().and_then(|claim| shape::subject_of(claim.node()));
        match (
            builtin,
            looping.and_then(|looping| {
                self.frame().results.get(&looping.id()).copied().filter(|_| shape::is_loop(looping))
            }),
        ) {
            (Builtin::Count, Some(index)) => Ok(self.read(index)),
            (Builtin::Exception, _) if self.context.claim == Some(Claim::Signals) => {
                Ok(Expr::new(Ty::Object, Kind::Variable(self.thrown()), Vec::new()))
            }
            _ => unsupported(node, format_args!("`{}` here", builtin.spelling())),
        }
    }

    pub(super) fn builtin_call(&mut self, builtin: Builtin, call: view::Send<'a>) -> Lowered<Expr> {
        let node = call.node();
        match (builtin, shape::arguments(node).exactly_one().ok()) {
            (Builtin::Math(math), Some(only)) => {
                self.within(Context { math, ..self.context }, |lowerer| lowerer.expression(only))
            }
            (Builtin::Ghost, Some(only)) => self.ghost_value(only),
            _ => unsupported(node, format_args!("`{}` here", builtin.spelling())),
        }
    }

    /// Ghost code does not run, so it ends no run and changes nothing else. Where it would throw, its value is any.
    fn ghost_value(&mut self, expr: Source<'a>) -> Lowered<Expr> {
        let node = expr.node();
        let first = self.program.variables.len();
        let context = Context { claim: Some(Claim::Assert), is_claimed: true, ..Context::default() };
        let (before, value) = self.within(context, |lowerer| lowerer.collect(|lowerer| lowerer.expression(expr)))?;
        if self.purpose == Purpose::Model {
            let is_harmless = !self.has_lasting_effects(&before, first);
            self.out.extend(before);
            return if is_harmless {
                Ok(value)
            } else {
                unsupported(node, "ghost code that changes the program's state")
            };
        }
        let is_simple = |statement: &Stmt| {
            matches!(
                statement.action,
                Action::Need(..)
                    | Action::New(..)
                    | Action::Store(..)
                    | Action::Assign(..)
                    | Action::Proof(Step::Fill(..))
            )
        };
        let result = self.temporary(value.ty.clone());
        let unknown = self.arbitrary(value.ty.clone(), node, "this ghost code")?;
        self.emit(Action::Assign(result, unknown));
        if before.iter().all(is_simple) && !self.has_lasting_effects(&before, first) {
            self.block(|lowerer, failed| {
                let leave_unless = |safe: Expr| {
                    Action::If(safe, Vec::new(), vec![Stmt { node: node.id(), action: Action::Break(failed) }])
                };
                for statement in before {
                    lowerer.emit(if let Action::Need(_, safe, _) = statement.action {
                        leave_unless(safe)
                    } else {
                        statement.action
                    });
                }
                lowerer.emit(Action::Assign(result, value.is_defined().choose(value, lowerer.read(result))));
                Ok(())
            })?;
        }
        Ok(self.read(result))
    }
}
