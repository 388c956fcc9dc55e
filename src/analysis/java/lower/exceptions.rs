//! Lowers `throw` and `try`. Where something catches it, an exception is a variable and a jump; elsewhere it ends the run.

use itertools::Itertools;

use super::{Context, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::program::{Action, Disturbance, Expr, Fault, Step, Stmt};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Place;
use crate::ir::Node;
use crate::ir::view::{self, ResourcesItem, Var, View};

/// What must run when a jump leaves a `try`.
#[derive(Clone, Copy)]
pub(super) struct Cleanup<'a> {
    attempt: view::Try<'a>,
    /// The `finally`, or `None` to close the resources.
    block: Option<view::Block<'a>>,
    /// The handler around it.
    handler: Option<usize>,
}

impl<'a> Lowerer<'a, '_> {
    /// The exception that is on its way to a handler.
    pub(super) fn thrown(&mut self) -> usize {
        let variable = self.thrown.unwrap_or_else(|| self.temporary(Ty::Object));
        *self.thrown.insert(variable)
    }

    pub(super) fn throw(&mut self, exception: Expr) {
        if let Some(handler) = self.context.handler {
            let thrown = self.thrown();
            self.emit(Action::Assign(thrown, exception));
            self.emit(Action::Break(handler));
        } else {
            self.emit(Action::Throw);
        }
    }

    pub(super) fn throw_unknown(&mut self, node: Node<'_>, what: &str) {
        let mut exception = Expr::null();
        if self.context.handler.is_some() {
            let cause = self.cause(node, format_args!("{what} may throw"));
            exception = self.any_value(Ty::Object, Some(cause));
            self.emit(Action::Assume(exception.is_present()));
        }
        self.throw(exception);
    }

    /// Throws unless `condition` is true.
    pub(super) fn need(&mut self, fault: Fault, condition: Expr, place: Place) {
        if condition.value() == Some(1) {
            return;
        } else if self.context.handler.is_none() {
            return self.emit(Action::Need(fault, condition, place));
        }
        let outer = std::mem::take(&mut self.out);
        match fault.exception() {
            Some(class) => {
                let exception = self.allocate(Some(self.resolver.library(class)));
                self.throw(exception);
            }
            None => self.throw_unknown(self.at, "this call"),
        }
        let throw = std::mem::replace(&mut self.out, outer);
        self.emit(Action::If(condition, Vec::new(), throw));
    }

    /// Where nothing catches it and no claim is being evaluated, an exception that may be thrown changes no verdict.
    pub(super) fn may_throw(&mut self, node: Node<'_>, what: &str) -> Lowered<()> {
        if self.purpose == Purpose::Model || self.context.handler.is_none() && !self.context.is_claimed {
            return Ok(());
        }
        let cause = self.cause(node, format_args!("{what} may throw"));
        let throws = self.any_value(Ty::Boolean, Some(cause));
        self.when(throws, |lowerer| {
            lowerer.throw_unknown(node, what);
            Ok(())
        })
    }

    pub(super) fn throw_statement(&mut self, throw: view::Throw<'a>) -> Lowered<()> {
        let node = throw.node();
        if self.purpose == Purpose::Model {
            let view::Expr::New(new) = throw.expr() else { return unsupported(node, "this `throw`") };
            self.discard_all(shape::arguments(new.node()))?;
            self.emit(Action::Throw);
            return Ok(());
        }
        let exception = self.value_as(throw.expr(), &Type::Reference).map(|exception| self.keep(exception))?;
        self.need_object(&exception, node);
        self.throw(exception);
        Ok(())
    }

    /// Emits `body`, and then `handle` for the runs on which it throws. With `takes_errors`, those include an `Error`
    /// such as a stack overflow, which may come at any point of the body.
    pub(super) fn catching(
        &mut self,
        takes_errors: bool,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
        handle: impl FnOnce(&mut Self, Expr) -> Lowered<()>,
    ) -> Lowered<()> {
        self.block(|lowerer, done| {
            lowerer.block(|lowerer, handler| {
                lowerer.within(Context { handler: Some(handler), ..lowerer.context }, |lowerer| {
                    let first = lowerer.program.variables.len();
                    let (statements, ()) = lowerer.collect(body)?;
                    if takes_errors {
                        lowerer.may_break_off(&statements, first)?;
                    }
                    lowerer.out.extend(statements);
                    lowerer.emit(Action::Break(done));
                    Ok(())
                })
            })?;
            let thrown = lowerer.thrown();
            let exception = lowerer.keep(lowerer.read(thrown));
            handle(lowerer, exception)
        })
    }

    /// The runs on which an `Error` ends `body` somewhere. The variables from `first` on are its own.
    fn may_break_off(&mut self, body: &[Stmt], first: usize) -> Lowered<()> {
        let cause = self.cause(self.at, "an `Error` may end this `try` at any point");
        let breaks_off = self.any_value(Ty::Boolean, Some(cause));
        self.when(breaks_off, |lowerer| {
            for variable in Stmt::all_in(body).filter_map(Stmt::assigned).filter(|&variable| variable < first).unique()
            {
                lowerer.step(Step::Forget(variable, Some(cause)));
            }
            if Stmt::all_in(body).any(Stmt::changes_heap) {
                lowerer.step(Step::Disturb(Disturbance { cause: Some(cause), ..Disturbance::default() }));
            }
            let error = lowerer.any_value(Ty::Object, Some(cause));
            let exception = Type::Class(lowerer.resolver.library("Exception"));
            let is_exception = lowerer.is_instance((error.clone(), Type::Reference), &exception, lowerer.at)?;
            lowerer.emit(Action::Assume(error.is_present().and(is_exception.negated())));
            lowerer.throw(error);
            Ok(())
        })
    }

    pub(super) fn attempt(&mut self, attempt: view::Try<'a>) -> Lowered<()> {
        self.beyond_models(attempt.node(), "this `try`")?;
        match attempt.finally() {
            Some(last) => self.cleaning_up(attempt, Some(last.block()), |lowerer| lowerer.with_catches(attempt)),
            None => self.with_catches(attempt),
        }
    }

    fn with_catches(&mut self, attempt: view::Try<'a>) -> Lowered<()> {
        let resolver = self.resolver;
        let caught = |clause: view::Catch<'a>| {
            clause.formal_argument().node().descendants().map(|ty| resolver.written_type(ty)).collect_vec()
        };
        let exception = Type::Class(resolver.library("Exception"));
        let takes_errors =
            attempt.catches().flat_map(caught).any(|ty| resolver.is_subtype(&ty, &exception) != Answer::Yes);
        if attempt.catches().next().is_none() {
            return self.with_resources(attempt);
        }
        let handle = |lowerer: &mut Self, thrown: Expr| {
            lowerer.block(|lowerer, handled| {
                for clause in attempt.catches() {
                    let tests: Vec<Expr> = caught(clause)
                        .iter()
                        .map(|ty| lowerer.is_instance((thrown.clone(), Type::Reference), ty, clause.node()))
                        .try_collect()?;
                    lowerer.when(Expr::any(tests), |lowerer| {
                        let variable = lowerer.declare_local(Var::FormalArgument(clause.formal_argument()))?;
                        lowerer.assign(variable, thrown.clone());
                        lowerer.statements([clause.block().node()])?;
                        lowerer.emit(Action::Break(handled));
                        Ok(())
                    })?;
                }
                lowerer.throw(thrown);
                Ok(())
            })
        };
        self.catching(takes_errors, |lowerer| lowerer.with_resources(attempt), handle)
    }

    fn with_resources(&mut self, attempt: view::Try<'a>) -> Lowered<()> {
        let Some(resources) = attempt.resources() else { return self.statements([attempt.block().node()]) };
        self.cleaning_up(attempt, None, |lowerer| {
            for resource in resources.items() {
                match resource {
                    ResourcesItem::LocalVariable(local) => lowerer.local_variable(local)?,
                    ResourcesItem::Expr(expr) => lowerer.discard(expr)?,
                }
            }
            lowerer.statements([attempt.block().node()])
        })
    }

    fn cleaning_up(
        &mut self,
        attempt: view::Try<'a>,
        block: Option<view::Block<'a>>,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let cleanup = Cleanup { attempt, block, handler: self.context.handler };
        let guarded = |lowerer: &mut Self| {
            lowerer.frame().cleanups.push(cleanup);
            let lowered = body(lowerer);
            lowerer.frame().cleanups.pop();
            lowered
        };
        // No invariant could outlast an `Error` that may come at any point.
        let takes_errors = !self.judges_invariants;
        self.catching(takes_errors, guarded, |lowerer, thrown| {
            lowerer.clean_up(cleanup).map(|()| lowerer.throw(thrown))
        })?;
        self.clean_up(cleanup)
    }

    fn clean_up(&mut self, cleanup: Cleanup<'a>) -> Lowered<()> {
        self.within(Context { handler: cleanup.handler, ..self.context }, |lowerer| match cleanup.block {
            Some(block) => lowerer.statements([block.node()]),
            None => lowerer.unknown(cleanup.attempt.node(), "the closing of these resources"),
        })
    }

    /// Runs what a jump to `target` passes on its way out.
    pub(super) fn clean_up_to(&mut self, target: Node<'a>) -> Lowered<()> {
        let all = self.frame().cleanups.clone();
        let mut lowered = Ok(());
        while let Some(cleanup) =
            self.frame().cleanups.pop_if(|cleanup| shape::is_within(cleanup.attempt.node(), target))
        {
            lowered = lowered.and_then(|()| self.clean_up(cleanup));
        }
        self.frame().cleanups = all;
        lowered
    }
}
