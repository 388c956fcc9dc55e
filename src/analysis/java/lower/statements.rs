//! Lowers statements (JLS 14).

use itertools::Itertools;

use super::{Lowered, Lowerer, MOST_STATEMENTS, Purpose, unsupported};
use crate::analysis::java::program::{Action, Check, Expr, Stmt};
use crate::analysis::java::resolve::Type;
use crate::analysis::java::shape;
use crate::analysis::java::ty::Ty;
use crate::diagnostic::Diagnostic;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, BinaryOp, BlockItem, CaseChoice, Stmt as Source, SwitchRuleBody, Var, View};
use crate::ir::{Node, Tag, deeper};

impl<'a> Lowerer<'a, '_> {
    /// Lowers the items of a block. The labels of a `switch` among them are passed over.
    pub(super) fn statements(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Lowered<()> {
        let outer = self.at;
        for item in nodes.into_iter().filter_map(BlockItem::cast) {
            let node = item.node();
            if self.size > MOST_STATEMENTS {
                let message =
                    format!("with its calls written out, the method is past the limit of {MOST_STATEMENTS} statements");
                return Err(Diagnostic::error(node.place(), message));
            }
            self.at = node;
            match item {
                BlockItem::Stmt(statement)
                    if shape::is_loop(node) || node.tag() == Tag::Switch || shape::labels(node).next().is_some() =>
                {
                    self.target(node, Tag::Break, |lowerer, _| lowerer.statement(statement))?
                }
                BlockItem::Stmt(statement) => deeper(|| self.statement(statement))?,
                BlockItem::LocalVariable(local) => self.local_variable(local)?,
                BlockItem::Assertion(assertion) => self.claim_in_place(assertion),
                BlockItem::TypeDecl(_) | BlockItem::Label(_) | BlockItem::Comment(_) => {}
            }
        }
        self.at = outer;
        Ok(())
    }

    /// Emits a block that the jumps of one kind to `target` leave.
    pub(super) fn target(
        &mut self,
        target: Node<'a>,
        jump: Tag,
        work: impl FnOnce(&mut Self, usize) -> Lowered<()>,
    ) -> Lowered<()> {
        self.block(|lowerer, label| {
            lowerer.frame().labels.insert((target.id(), jump), label);
            work(lowerer, label)
        })
    }

    pub(super) fn local_variable(&mut self, local: view::LocalVariable<'a>) -> Lowered<()> {
        let variable = self.declare_local(Var::LocalVariable(local))?;
        if let Some(value) = local.initializer() {
            let value = self.initial_value(value, &self.resolver.type_of_variable(Var::LocalVariable(local)))?;
            self.assign(variable, value);
        }
        if self.purpose != Purpose::Model && self.is_private_array(local) {
            self.passed.private_arrays.push(self.read(variable));
        }
        Ok(())
    }

    fn statement(&mut self, statement: Source<'a>) -> Lowered<()> {
        let node = statement.node();
        match statement {
            Source::Block(_) => self.statements(node.children()),
            Source::Expr(expr) => self.discard(expr),
            Source::Assert(assertion) => self.java_assert(assertion),
            Source::If(branch) => {
                let condition = self.condition(branch.test().expr())?;
                let (then, ()) = self.collect(|lowerer| lowerer.statements(branch.true_case().node().first()))?;
                let (otherwise, ()) =
                    self.collect(|lowerer| lowerer.statements(branch.false_case().and_then(|arm| arm.node().first())))?;
                self.emit(Action::If(condition, then, otherwise));
                Ok(())
            }
            Source::Loop(_) | Source::DoLoop(_) => self.looping(node),
            Source::Switch(switch) => self.switch(node, switch.selector()),
            Source::Return(jump) => self.jump(node, jump.expr()),
            Source::Yield(jump) => self.jump(node, Some(jump.expr())),
            Source::Break(_) | Source::Continue(_) => self.jump(node, None),
            Source::Throw(throw) => self.throw_statement(throw),
            Source::Try(attempt) => self.attempt(attempt),
            Source::Synchronized(guarded) => {
                self.beyond_models(node, "this `synchronized`")?;
                let monitor = self.value_as(guarded.monitor().expr(), &Type::Reference)?;
                self.need_object(&monitor, node);
                self.statements([guarded.block().node()])
            }
        }
    }

    fn jump(&mut self, jump: Node<'a>, value: Option<view::Expr<'a>>) -> Lowered<()> {
        let Some(target) = shape::jump_target(jump) else { return unsupported(jump, "a jump with no target") };
        self.leave(target, jump.tag(), value)
    }

    fn leave(&mut self, target: Node<'a>, kind: Tag, value: Option<view::Expr<'a>>) -> Lowered<()> {
        let ty = match (target.view::<view::Method<'a>>(), target.view()) {
            (Some(method), _) => self.resolver.written_type(method.ty()),
            (_, Some(switch)) => self.resolver.type_of(switch),
            (None, None) => Type::Void,
        };
        let mut value = Vec::from_iter(value.map(|value| self.value_as(value, &ty)).transpose()?);
        self.after(&mut value, |lowerer| lowerer.clean_up_to(target))?;
        for value in value {
            match self.frame().results.get(&target.id()) {
                Some(&result) => self.assign(result, value),
                None => return unsupported(self.at, "a value here"),
            }
        }
        match self.frame().labels.get(&(target.id(), kind)).copied() {
            Some(label) => self.emit(Action::Break(label)),
            // A summary of a constructor's block has nowhere to go, and needs nowhere.
            None if self.purpose == Purpose::Summary => {}
            None => return unsupported(self.at, "a jump with no target"),
        }
        Ok(())
    }

    pub(super) fn switch_value(&mut self, switch: view::SwitchExpr<'a>) -> Lowered<Expr> {
        let node = switch.node();
        let ty = self.ty(&self.resolver.type_of(view::Expr::SwitchExpr(switch)), node)?;
        let result = self.variable("switch", ty, node, true);
        self.frame().results.insert(node.id(), result);
        self.target(node, Tag::Yield, |lowerer, _| lowerer.switch(node, switch.selector()))?;
        Ok(self.read(result))
    }

    /// Whether the selector is a constant of a label.
    fn is_case(&mut self, (selector, ty): (Expr, Type), label: view::Expr<'a>) -> Lowered<Expr> {
        let node = label.node();
        if let Some(constant) = self
            .resolver
            .meaning(node)
            .likely_variable()
            .and_then(|constant| constant.node().view::<view::EnumConstant<'a>>())
            && matches!(selector.ty, Ty::Enum(_))
        {
            return Ok(selector.compare(BinaryOp::Eq, shape::ordinal(constant) as i64 + 1));
        }
        let value = self.typed(label)?;
        match selector.ty {
            Ty::Text if value.1 != Type::Null => self.text_equals(selector, value.0, node),
            _ if ty.is_reference() && value.1 != Type::Null => {
                let is_present = selector.is_present();
                Ok(is_present.and(self.operation(BinaryOp::Eq, (selector, ty), value, node)?))
            }
            _ => self.operation(BinaryOp::Eq, (selector, ty), value, node),
        }
    }

    /// Emits the tests of one label, which leave the block `arm` if they pass. Says whether the label has `default`.
    fn case(&mut self, case: view::Case<'a>, selector: &(Expr, Type), arm: usize) -> Lowered<bool> {
        let mut is_default = false;
        for choice in case.choices() {
            let test = match choice {
                CaseChoice::Expr(label) => self.is_case(selector.clone(), label)?,
                CaseChoice::Pattern(pattern) => self.matches(selector.clone(), pattern)?,
                CaseChoice::DefaultCase(_) => {
                    is_default = true;
                    continue;
                }
            };
            self.when(test, |lowerer| {
                let guard = case.case_guard().map_or(Ok(Expr::truth(true)), |guard| lowerer.condition(guard.expr()))?;
                let enter = Stmt { node: lowerer.at.id(), action: Action::Break(arm) };
                lowerer.out.push(if guard.value() == Some(1) {
                    enter
                } else {
                    Stmt { node: enter.node, action: Action::If(guard, vec![enter], Vec::new()) }
                });
                Ok(())
            })?;
        }
        Ok(is_default)
    }

    /// Each arm follows a block that holds the arms before it, so that leaving the block enters the arm.
    fn switch(&mut self, node: Node<'a>, selector: view::Expr<'a>) -> Lowered<()> {
        let is_statement = node.tag() == Tag::Switch;
        let (value, ty) = self.typed(selector)?;
        let selector = (self.keep(value), ty);
        let arms = node
            .children()
            .filter(|arm| matches!(arm.tag(), Tag::SwitchBlock | Tag::SwitchRule))
            .map(|arm| (arm, self.number()))
            .collect_vec();
        let takes_null =
            arms.iter().flat_map(|(arm, _)| arm.all(Tag::Case)).any(|case| case.child(Tag::LiteralNull).is_some());
        match &selector.1 {
            Type::Unsure => self.may_throw(node, "this `switch`")?,
            ty if ty.is_reference() && !takes_null => self.need_object(&selector.0, node),
            _ => {}
        }
        let (mut body, ()) = self.collect(|lowerer| {
            let mut otherwise = None;
            for &(arm, label) in &arms {
                for own in arm.views::<view::SwitchLabel<'a>>() {
                    let is_default = match own {
                        view::SwitchLabel::Case(case) => lowerer.case(case, &selector, label)?,
                        view::SwitchLabel::DefaultCase(_) => true,
                    };
                    otherwise = otherwise.or(is_default.then_some(label));
                }
            }
            match otherwise {
                Some(label) => lowerer.emit(Action::Break(label)),
                None if is_statement => lowerer.leave(node, Tag::Break, None)?,
                None => lowerer.throw_unknown(node, "a `switch` that matches nothing"),
            }
            Ok(())
        })?;
        for (arm, label) in arms {
            (body, ()) = self.collect(|lowerer| {
                lowerer.emit(Action::Block(label, body));
                match arm.view().map(view::SwitchRule::body) {
                    Some(SwitchRuleBody::Expr(value)) if !is_statement => lowerer.leave(node, Tag::Yield, Some(value)),
                    Some(statement) if is_statement => {
                        lowerer.statements([statement.node()]).and_then(|()| lowerer.leave(node, Tag::Break, None))
                    }
                    Some(statement) => lowerer.statements([statement.node()]),
                    None => lowerer.statements(arm.children()),
                }
            })?;
        }
        self.out.extend(body);
        Ok(())
    }

    fn leave_unless(&mut self, condition: Expr, looping: Node<'a>) -> Lowered<()> {
        self.guard(&condition);
        let (leave, ()) = self.collect(|lowerer| lowerer.leave(looping, Tag::Break, None))?;
        self.emit(Action::If(condition, Vec::new(), leave));
        Ok(())
    }

    /// The start of a round of an enhanced `for`: it ends the loop, or gives the variable its next value.
    fn next_element(
        &mut self,
        looping: Node<'a>,
        iterable: view::Expr<'a>,
        source: &Expr,
        index: usize,
    ) -> Lowered<()> {
        let node = iterable.node();
        let Some(variable) = looping.child(Tag::Init).and_then(|init| init.views::<Var<'a>>().next()) else {
            return unsupported(looping, "this loop");
        };
        let element = match self.resolver.type_of(iterable).element() {
            Some(ty) => {
                self.leave_unless(
                    self.read(index).binary(BinaryOp::Lt, source.clone().length().at(node.place())),
                    looping,
                )?;
                (self.element(source.clone(), self.read(index), node)?, ty.clone())
            }
            None => {
                if !self.is_tame(iterable) {
                    self.unknown(node, "the iterator of this loop")?;
                }
                self.may_throw(node, "the iterator of this loop")?;
                let has_next = self.arbitrary(Ty::Boolean, node, "this iterator")?;
                self.leave_unless(has_next, looping)?;
                (self.arbitrary(Ty::Object, node, "this iterator")?, Type::Unsure)
            }
        };
        let value = self.convert(element.0, &element.1, &self.resolver.type_of_variable(variable), node)?;
        let variable = self.declare_local(variable)?;
        self.assign(variable, value);
        Ok(())
    }

    fn looping(&mut self, node: Node<'a>) -> Lowered<()> {
        let mut each = None;
        if let Some(iterable) = node.views().next().map(view::Iterable::expr) {
            let source = self.expression(iterable).map(|source| self.keep(source))?;
            let index = self.variable("index", Ty::Int, node, true);
            self.assign(index, Expr::int(0));
            self.frame().results.insert(node.id(), index);
            each = Some((iterable, source, index));
        } else {
            self.statements(node.all(Tag::Init).flat_map(Node::children))?;
        }
        let mut invariants = self.loop_claims(node, Claim::LoopInvariant);
        let measures = self.loop_claims(node, Claim::Decreases);
        let test = |lowerer: &mut Self, tag: Tag| match shape::guard(node).filter(|_| node.tag() == tag) {
            Some(guard) => {
                lowerer.at = guard.node();
                lowerer.value_as(guard, &Type::BOOLEAN).and_then(|condition| lowerer.leave_unless(condition, node))
            }
            None => Ok(()),
        };
        let (body, ()) = self.collect(|lowerer| {
            each.iter()
                .try_for_each(|(iterable, source, index)| lowerer.next_element(node, *iterable, source, *index))?;
            test(lowerer, Tag::Loop)?;
            let smaller = measures.into_iter().map(|measure| lowerer.measure(measure)).collect_vec();
            lowerer.target(node, Tag::Continue, |lowerer, _| lowerer.statements(shape::loop_body(node)))?;
            each.iter().for_each(|(.., index)| lowerer.assign(*index, lowerer.read(*index).compare(BinaryOp::Add, 1)));
            lowerer.statements(node.all(Tag::Update).flat_map(Node::children))?;
            test(lowerer, Tag::DoLoop)?;
            lowerer.out.extend(smaller);
            Ok(())
        })?;
        self.at = node;
        invariants.extend(self.invariants_for_loop(&body));
        self.emit(Action::Loop(invariants, body));
        Ok(())
    }

    /// Checks that a measure is not negative, and gives the check for the end of the round: that it has gone down.
    fn measure(&mut self, measure: Check) -> Stmt {
        let value = measure.condition.clone();
        let last = self.variable("measure", value.ty.clone(), self.at.ir().node(measure.claim), true);
        let about = |condition: Expr| Stmt {
            node: measure.claim,
            action: Action::Check(Check { condition, ..measure.clone() }),
        };
        self.out.push(about(value.clone().compare(BinaryOp::Ge, 0)));
        self.emit(Action::Assign(last, value.clone()));
        about(value.binary(BinaryOp::Lt, self.read(last)))
    }
}
