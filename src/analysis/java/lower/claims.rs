//! Lowers JML's claims, as `passes::java::jml` has expanded them, and Java's `assert`.

use itertools::Itertools;

use super::{Context, Lowered, Lowerer, Purpose, unsupported};
use crate::analysis::java::program::{Action, Check, Expr, Fault, Kind, Origin, Step, Stmt};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Diagnostic;
use crate::ir::javaml::annotation;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Assertion, Expr as Source, QuantifiedExprOp, Var, View, Visibility};
use crate::ir::{Node, Tag};

impl<'a> Lowerer<'a, '_> {
    /// Whether the code in hand is that of the method in hand, and not of one that it calls.
    fn is_own(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.is_entry) && !self.context.is_claimed && !self.judges_invariants
    }

    fn skip(&mut self, claim: Node<'a>, error: Diagnostic) {
        if self.is_own() || self.purpose == Purpose::Model {
            self.program.skipped.push((claim.id(), error));
        }
    }

    /// The value of a claim, and the statements that it needs first.
    fn evaluate(&mut self, claim: Node<'a>, expr: Source<'a>) -> Lowered<(Vec<Stmt>, Expr)> {
        let kind = Claim::of(claim);
        let context = Context { claim: kind, is_claimed: true, ..Context::default() };
        let outer = std::mem::replace(&mut self.at, claim);
        let lowered = self.within(context, |lowerer| {
            lowerer.collect(|lowerer| match (kind, lowerer.resolver.type_of(expr)) {
                (Some(Claim::Decreases), Type::Primitive(ty)) if ty.is_integral() => lowerer.expression(expr),
                (Some(Claim::Decreases), _) => unsupported(claim, "a measure that is not an integer"),
                (_, ty) if ty.is_sure() && lowerer.resolver.unboxed(&ty) != Some(Ty::Boolean) => {
                    unsupported(claim, "a claim that is not a boolean")
                }
                _ => lowerer.value_as(expr, &Type::BOOLEAN),
            })
        });
        self.at = outer;
        lowered
    }

    /// A claim that needs no statements.
    pub(super) fn plain(&mut self, assertion: Assertion<'a>) -> Lowered<Expr> {
        let (before, condition) = self.evaluate(assertion.node(), assertion.expr())?;
        let cause = Stmt::all_in(&before).find_map(|statement| match &statement.action {
            Action::Proof(Step::Forget(_, cause)) => *cause,
            Action::Proof(Step::Disturb(disturbance)) => disturbance.cause,
            _ => None,
        });
        match cause.and_then(|cause| self.program.causes[cause].split_once(": ")) {
            _ if before.is_empty() => Ok(condition),
            Some((_, cause)) => Err(Diagnostic::error(assertion.place(), cause)),
            None => unsupported(assertion.node(), "in this kind of claim, a call that has a loop or an effect"),
        }
    }

    /// Whether statements change what outlives them. The variables from `first` on are their own.
    pub(super) fn has_lasting_effects(&self, body: &[Stmt], first: usize) -> bool {
        let is_outer = |variable: usize| {
            variable < first && Some(variable) != self.thrown || self.program.fields.values().contains(&variable)
        };
        let is_old = |object: &Expr| {
            object.variable().is_none_or(|variable| !Stmt::all_in(body).any(|made| matches!(made.action, Action::New(own, _) | Action::Proof(Step::Allocate(own)) if own == variable)))
        };
        Stmt::all_in(body).any(|statement| match &statement.action {
            Action::Store(object, ..) | Action::Proof(Step::Write(_, object, _) | Step::Fill(object, ..)) => {
                is_old(object)
            }
            Action::Proof(Step::Disturb(_)) => true,
            _ => statement.assigned().is_some_and(is_outer),
        })
    }

    fn check_of(&self, claim: Node<'a>, before: Vec<Stmt>, condition: Expr) -> Check {
        let is_specified = |kind| shape::claims(self.entry, kind).into_iter().any(shape::is_written);
        let is_jml = match claim.tag() {
            Tag::Assert => [Claim::Requires, Claim::Ensures].into_iter().any(is_specified),
            _ => claim.view().is_none_or(shape::is_written),
        };
        // JML takes every reference to be non-null unless it says otherwise, so a clause need not guard against one.
        let excused = |claim: Expr| match self.program.has_no_nulls.filter(|_| is_jml) {
            Some(has_no_nulls) => self.read(has_no_nulls).implies(claim),
            None => claim,
        };
        let safe = |(fault, safe, _): (Fault, Expr, _)| if fault == Fault::Null { excused(safe) } else { safe };
        let defined = Expr::all(condition.faults().into_iter().map(safe));
        Check {
            claim: claim.id(),
            origin: if self.is_own() { Origin::Own } else { Origin::Callee },
            before,
            defined,
            condition,
        }
    }

    fn check(&mut self, assertion: Assertion<'a>) {
        let node = assertion.node();
        let first = self.program.variables.len();
        match self.evaluate(node, assertion.expr()) {
            Ok((before, _)) if self.purpose == Purpose::Model && self.has_lasting_effects(&before, first) => {
                self.skip(
                    node,
                    Diagnostic::error(node.place(), "a claim that changes the program's state is not supported"),
                );
            }
            Ok((before, condition)) => {
                self.out.push(Stmt { node: node.id(), action: Action::Check(self.check_of(node, before, condition)) })
            }
            Err(error) => self.skip(node, error),
        }
    }

    pub(super) fn check_all(&mut self, claim: Claim) {
        shape::claims(self.frame().code, claim).into_iter().for_each(|assertion| self.check(assertion));
    }

    fn assume(&mut self, assertion: Assertion<'a>) {
        let node = assertion.node();
        let first = self.program.variables.len();
        match self.evaluate(node, assertion.expr()) {
            Ok((before, _)) if self.has_lasting_effects(&before, first) => {
                let error = self.plain(assertion).err();
                error.into_iter().for_each(|error| self.skip(node, error));
            }
            Ok((before, condition)) => {
                self.out.extend(before);
                self.out.push(Stmt { node: node.id(), action: Action::Assume(condition.is_defined().and(condition)) });
            }
            Err(error) => self.skip(node, error),
        }
    }

    pub(super) fn claim_in_place(&mut self, assertion: Assertion<'a>) {
        let node = assertion.node();
        let counts = self.is_own() && self.purpose != Purpose::Summary || self.purpose == Purpose::Model;
        match Claim::of(node) {
            _ if !counts => {}
            Some(Claim::Assume) if shape::is_written(assertion) => self.assume(assertion),
            Some(Claim::LoopInvariant | Claim::Decreases) if shape::subject_of(node).is_some_and(shape::is_loop) => {}
            Some(Claim::Assert | Claim::LoopPre | Claim::LoopPost) => self.check(assertion),
            _ => self.skip(node, Diagnostic::error(node.place(), "this kind of claim cannot stand here")),
        }
    }

    /// Assertions may be on or off, so what one changes may have been changed or not.
    pub(super) fn java_assert(&mut self, assertion: view::Assert<'a>) -> Lowered<()> {
        let node = assertion.node();
        let first = self.program.variables.len();
        let (before, condition) = match self.evaluate(node, assertion.condition()) {
            Err(error) if self.purpose == Purpose::Model => {
                self.skip(node, error);
                return Ok(());
            }
            lowered => lowered?,
        };
        let has_effects = self.has_lasting_effects(&before, first);
        if has_effects {
            self.beyond_models(node, "a claim that changes the program's state")?;
        }
        if self.is_own() || self.purpose == Purpose::Model {
            self.emit(Action::Check(self.check_of(node, before, condition)));
        }
        if self.purpose != Purpose::Model
            && (has_effects || self.context.handler.is_some() || self.purpose == Purpose::Summary)
        {
            self.summary.is_unsteady |= has_effects;
            let is_enabled = self.any_value(Ty::Boolean, None);
            let checks_calls = std::mem::take(&mut self.checks_calls);
            let lowered = self.when(is_enabled, |lowerer| {
                let holds = lowerer.condition(assertion.condition())?;
                lowerer.when(holds.negated(), |lowerer| {
                    lowerer.discard_all(assertion.message())?;
                    assertion
                        .message()
                        .into_iter()
                        .try_for_each(|message| lowerer.stringify(&lowerer.resolver.type_of(message), node))?;
                    let error = lowerer
                        .context
                        .handler
                        .map(|_| lowerer.allocate(Some(lowerer.resolver.library("AssertionError"))));
                    lowerer.throw(error.unwrap_or(Expr::null()));
                    Ok(())
                })
            });
            self.checks_calls = checks_calls;
            lowered?;
        }
        Ok(())
    }

    /// Of a method that is called, a proof needs only the invariants.
    pub(super) fn loop_claims(&mut self, looping: Node<'a>, claim: Claim) -> Vec<Check> {
        let counts = match self.purpose {
            Purpose::Summary => false,
            Purpose::Proof => self.is_own() || claim == Claim::LoopInvariant,
            Purpose::Refutation => self.is_own(),
            Purpose::Model => true,
        };
        let mut checks = Vec::new();
        for assertion in shape::claims(looping, claim).into_iter().filter(|_| counts) {
            match self.plain(assertion) {
                Ok(condition) => checks.push(self.check_of(assertion.node(), Vec::new(), condition)),
                Err(error) => self.skip(assertion.node(), error),
            }
        }
        checks
    }

    /// The start of the method in hand. All that it makes is less than `older`.
    pub(super) fn take_preconditions(&mut self, older: Option<Expr>) -> Lowered<()> {
        if shape::is_class(self.entry) {
            return Ok(());
        }
        // An input counts against an inferred claim only if it meets the inferred preconditions too.
        let is_taken = |&requires: &Assertion<'a>| shape::is_written(requires) || self.takes_inferred;
        let taken = shape::claims(self.entry, Claim::Requires).into_iter().filter(is_taken).collect_vec();
        taken.into_iter().for_each(|requires| self.assume(requires));
        let frames = shape::claims(self.entry, Claim::Assignable);
        for assertion in if self.judges_invariants { Vec::new() } else { frames } {
            match older.clone().map_or_else(
                || unsupported(assertion.node(), "in a model, this clause"),
                |older| self.frame_condition(assertion, older),
            ) {
                Ok(condition) => self.frame_conditions.push(condition),
                Err(error) => self.skip(assertion.node(), error),
            }
        }
        self.check_writes(&|_| Expr::truth(true));
        if self.purpose != Purpose::Model {
            let has_no_nulls = self.no_reference_is_null()?;
            let variable = self.temporary(Ty::Boolean);
            self.emit(Action::Assign(variable, has_no_nulls));
            self.program.has_no_nulls = Some(variable);
        }
        Ok(())
    }

    /// JML's default for the parameters and for the fields of the method's own class.
    fn no_reference_is_null(&mut self) -> Lowered<Expr> {
        let resolver = self.resolver;
        let this = self.frame().this.clone().filter(|_| self.entry.tag() == Tag::Method);
        let mut values = Vec::new();
        for formal in shape::parameters(self.entry).filter(|formal| !annotation::is_nullable(formal.node())) {
            values.push(self.local(Var::FormalArgument(formal), self.entry)?);
        }
        for field in resolver.class_around(self.entry).into_iter().flat_map(|class| resolver.declared_fields(class)) {
            let object = if field.is_static { Some(Expr::null()) } else { this.clone() };
            let is_meant = matches!(field.declaration, Some(own @ (Var::Field(_) | Var::FormalArgument(_))) if !annotation::is_nullable(own.node()))
                && field.ty.is_reference();
            if let Some((object, region)) = object.zip(super::variables::region_of(field)).filter(|_| is_meant) {
                let ty = self.ty(&field.ty, self.entry)?;
                values.push(self.read_region(region, ty, vec![object]));
            }
        }
        let mut parts = Vec::new();
        for value in values.into_iter().filter(|value| value.ty.is_reference()) {
            parts.push(value.is_present());
            if value.ty.element().is_some_and(Ty::is_reference) {
                let index = self.temporary(Ty::Int);
                let is_inside = self.read(index).is_between(Expr::int(0), value.clone().length());
                let body = is_inside.implies(self.element(value, self.read(index), self.entry)?.is_present());
                parts.push(Expr::new(Ty::Boolean, Kind::Quantified(QuantifiedExprOp::Forall, index), vec![body]));
            }
        }
        Ok(Expr::all(parts))
    }

    /// Emits the body of the method in hand, and the checks of how it ends.
    pub(super) fn with_own_claims(&mut self, body: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        // To follow each exception to the end of the method is much work, and `signals (E) true` needs none.
        let is_empty = |own: &Assertion<'a>| {
            !shape::is_written(*own)
                && matches!(own.expr(), Source::BinaryExpr(claim) if claim.op() == view::BinaryOp::Implies && text_of(shape::unparenthesized(claim.right().node())) == "true")
        };
        let signals = shape::claims(self.entry, Claim::Signals);
        if self.purpose != Purpose::Model && signals.iter().all(is_empty) {
            signals
                .into_iter()
                .for_each(|own| self.emit(Action::Check(self.check_of(own.node(), Vec::new(), Expr::truth(true)))));
            body(self)?;
        } else if self.purpose == Purpose::Model {
            signals.into_iter().for_each(|claim| {
                self.skip(claim.node(), Diagnostic::error(claim.place(), "in a model, this clause is not supported"))
            });
            body(self)?;
        } else {
            self.catching(false, body, |lowerer, thrown| {
                lowerer.check_all(Claim::Signals);
                lowerer.throw(thrown);
                Ok(())
            })?;
        }
        self.check_all(Claim::Ensures);
        let is_private = self.entry.view().and_then(view::Callable::visibility) == Some(Visibility::Private);
        if self.purpose == Purpose::Model && !shape::is_static(self.entry) && !is_private {
            self.entry
                .parent()
                .into_iter()
                .flat_map(|class| shape::claims(class, Claim::ClassInvariant))
                .for_each(|invariant| self.check(invariant));
        }
        Ok(())
    }

    /// At the start of a method that is called: checks its precondition, and gives it if all of it is understood.
    pub(super) fn precondition_of_call(&mut self, call: Node<'a>) -> Option<Expr> {
        if self.purpose == Purpose::Model {
            self.check_all(Claim::Requires);
            return None;
        }
        let written = shape::claims(self.frame().code, Claim::Requires)
            .into_iter()
            .filter(|&requires| shape::is_written(requires))
            .collect_vec();
        let is_in_entry = shape::member_of(call).map(Node::id) == Some(self.entry.id())
            && self.frames.iter().rev().nth(1).is_some_and(|caller| caller.is_entry);
        let is_in_jml = call.enclosing::<Assertion<'a>>().is_some();
        let is_checked = self.checks_calls && is_in_entry && !is_in_jml && !written.is_empty();
        if self.context.old.is_some() || self.is_open_contract() {
            return None;
        }
        self.open_contracts.push(self.frames.last().map_or(call, |frame| frame.code).id());
        let parts: Lowered<Vec<Expr>> = written.into_iter().map(|requires| self.plain(requires)).collect();
        self.open_contracts.pop();
        match parts.map(Expr::all) {
            Ok(condition) => {
                let is_met = condition.is_defined().and(condition.clone());
                if is_checked {
                    self.emit(Action::Check(Check {
                        origin: Origin::Own,
                        ..self.check_of(call, Vec::new(), condition)
                    }));
                }
                let variable = self.temporary(Ty::Boolean);
                self.emit(Action::Assign(variable, is_met));
                Some(self.read(variable))
            }
            Err(error) => {
                self.program.skipped.extend(is_checked.then_some((call.id(), error)));
                None
            }
        }
    }

    /// Whether the frame's method is named, perhaps through others, by its own contract, which is being lowered.
    fn is_open_contract(&self) -> bool {
        self.frames.last().is_some_and(|frame| self.open_contracts.contains(&frame.code.id()))
    }

    /// Takes the claims of one kind of the frame's method as true, if its precondition was and they are proved.
    pub(super) fn rely_on(&mut self, claim: Claim, is_met: &Expr, takes_inferred: bool) {
        let code = self.frame().code;
        self.open_contracts.push(code.id());
        let is_simple = |own: Assertion<'a>| own.node().descendants::<view::QuantifiedExpr<'a>>().next().is_none();
        let takes_inferred = takes_inferred && self.purpose == Purpose::Proof;
        let is_taken = |&own: &Assertion<'a>| shape::is_written(own) || takes_inferred && is_simple(own);
        for assertion in shape::claims(code, claim).into_iter().filter(is_taken) {
            if let Ok(condition) = self.plain(assertion) {
                let shown =
                    condition.faults().into_iter().filter(|(fault, ..)| *fault != Fault::Null).map(|(_, safe, _)| safe);
                self.step(Step::Rely(assertion.node_id(), is_met.clone().implies(Expr::all(shown).and(condition))));
            }
        }
        self.open_contracts.pop();
    }
}
