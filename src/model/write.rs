//! Writes a [`Model`] into the tree.

use super::{Assertion, Domain, Expr, Form, Model, Role, Step, Stmt, Variable};
use crate::diagnostic::Place;
use crate::ir::view::{AssertionExpect, AssertionFailure, AssertionForm, AssignOp, Fairness, UnaryOp, VariableType};
use crate::ir::{Attr, Ir, NodeId, Tag, deeper};

impl Model {
    /// Makes the `model` element, with no parent yet.
    pub(crate) fn write(&self, ir: &mut Ir) -> NodeId {
        let root = ir.add(Tag::Model, self.place, &[(Attr::Name, &self.name)], []);
        if self.unfair {
            ir.set(root, Attr::Fairness, Fairness::None.spelling());
        }
        self.read.iter().for_each(|read| ir.set(root, Attr::Read, read));
        for note in &self.notes {
            ir.add_child(root, Tag::Note, note.place, &[(Attr::Kind, note.kind.spelling()), (Attr::Text, &note.text)]);
        }
        for enumeration in &self.enumerations {
            let id = ir.add_child(root, Tag::Enumeration, enumeration.place, &[(Attr::Name, &enumeration.name)]);
            for (name, place) in &enumeration.values {
                ir.add_child(id, Tag::Enumerator, *place, &[(Attr::Name, name)]);
            }
        }
        let mut writer = Writer { model: self, ir };
        self.variables.iter().for_each(|variable| writer.variable(root, variable));
        for inbox in &self.inboxes {
            let attrs = [(Attr::Name, inbox.name.as_str()), (Attr::Capacity, &inbox.capacity.to_string())];
            let id = writer.ir.add_child(root, Tag::Inbox, inbox.place, &attrs);
            inbox.fields.iter().for_each(|field| writer.variable(id, field));
        }
        for procedure in &self.procedures {
            let id = writer.ir.add_child(root, Tag::Procedure, procedure.place, &[(Attr::Name, &procedure.name)]);
            writer.optional(id, [(Attr::Action, procedure.action.as_deref())]);
            writer.statements(id, &procedure.body);
        }
        for process in &self.processes {
            let id = writer.ir.add_child(root, Tag::Process, process.place, &[(Attr::Name, &process.name)]);
            writer.optional(id, [(Attr::Fair, (!process.fair).then_some("false"))]);
            process.steps.iter().for_each(|step| writer.step(id, step));
        }
        for (condition, place) in &self.justice {
            writer.holder(root, Tag::Justice, *place, &[], [condition]);
        }
        self.assertions.iter().for_each(|assertion| writer.assertion(root, assertion));
        root
    }

    /// Makes the tree of `expr`, with no parent yet.
    pub(crate) fn write_expr(&self, ir: &mut Ir, expr: &Expr, place: Place) -> NodeId {
        let operands: Vec<NodeId> =
            deeper(|| expr.operands().map(|operand| self.write_expr(ir, operand, place)).collect());
        let mut add =
            |tag: Tag, attrs: &[(Attr, &str)], children: &[NodeId]| ir.add(tag, place, attrs, children.iter().copied());
        match *expr {
            Expr::Bool(value) => add(Tag::LiteralBoolean, &[(Attr::Value, if value { "true" } else { "false" })], &[]),
            Expr::Int(value) => add(Tag::LiteralNumber, &[(Attr::Value, itoa::Buffer::new().format(value))], &[]),
            Expr::Enum(id, value) => add(
                Tag::EnumValue,
                &[(Attr::Enumeration, &self[id].name), (Attr::Name, &self[id].values[value].0)],
                &[],
            ),
            Expr::Var(id) => add(Tag::VarRef, &[(Attr::Name, &self[id].name)], &[]),
            Expr::Element(id, _) => {
                let array = add(Tag::VarRef, &[(Attr::Name, &self[id].name)], &[]);
                let parts = [add(Tag::Base, &[], &[array]), add(Tag::Offset, &[], &operands)];
                add(Tag::ArrayRef, &[], &parts)
            }
            Expr::Head(id, field) => {
                add(Tag::InboxHead, &[(Attr::Inbox, &self[id].name), (Attr::Field, &self[id].fields[field].name)], &[])
            }
            Expr::Length(id) => add(Tag::InboxLength, &[(Attr::Inbox, &self[id].name)], &[]),
            Expr::Not(_) => add(Tag::UnaryExpr, &[(Attr::Op, UnaryOp::Not.spelling())], &operands),
            Expr::Binary(op, ..) => add(Tag::BinaryExpr, &[(Attr::Op, op.general().spelling())], &operands),
            Expr::Choice(..) => add(Tag::ConditionalExpr, &[], &operands),
            Expr::Temporal(op, ..) => add(Tag::TemporalExpr, &[(Attr::Op, op.spelling())], &operands),
        }
    }
}

struct Writer<'a> {
    model: &'a Model,
    ir: &'a mut Ir,
}

impl Writer<'_> {
    fn optional<const N: usize>(&mut self, id: NodeId, attrs: [(Attr, Option<&str>); N]) {
        for (name, value) in attrs {
            value.into_iter().for_each(|value| self.ir.set(id, name, value));
        }
    }

    /// Adds an element whose children are expressions.
    fn holder<'e>(
        &mut self,
        parent: NodeId,
        tag: Tag,
        place: Place,
        attrs: &[(Attr, &str)],
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> NodeId {
        let id = self.ir.add_child(parent, tag, place, attrs);
        for expr in exprs {
            let child = self.model.write_expr(self.ir, expr, place);
            self.ir.append(id, child);
        }
        id
    }

    fn variable(&mut self, parent: NodeId, variable: &Variable) {
        let id = self.ir.add_child(parent, Tag::Variable, variable.place, &[(Attr::Name, &variable.name)]);
        match variable.domain {
            Domain::Boolean => self.ir.set(id, Attr::Type, VariableType::Boolean.spelling()),
            Domain::Range(low, high) => {
                self.optional(
                    id,
                    [
                        (Attr::Type, Some(VariableType::Integer.spelling())),
                        (Attr::Low, Some(&low.to_string())),
                        (Attr::High, Some(&high.to_string())),
                    ],
                );
            }
            Domain::Enumeration(of) => self.optional(
                id,
                [
                    (Attr::Type, Some(VariableType::Enumeration.spelling())),
                    (Attr::Enumeration, Some(&self.model[of].name)),
                ],
            ),
        }
        self.optional(
            id,
            [
                (Attr::Size, variable.is_array.then_some(&variable.initial.len().to_string())),
                (Attr::Role, (variable.role != Role::Data).then_some(variable.role.spelling())),
                (Attr::EveryValue, variable.every_value.then_some("true")),
            ],
        );
        let count = if variable.initial.iter().all(|value| *value == variable.initial[0]) { 1 } else { usize::MAX };
        let values: Vec<Expr> =
            variable.initial.iter().take(count).map(|&value| Expr::of(variable.domain, value)).collect();
        self.holder(id, Tag::Initial, variable.place, &[], &values);
    }

    fn step(&mut self, parent: NodeId, step: &Step) {
        let id = self.ir.add_child(parent, Tag::Step, step.place, &[]);
        self.optional(
            id,
            [
                (Attr::State, step.label.state.as_deref()),
                (Attr::Event, step.label.event.as_deref()),
                (Attr::Next, step.label.next.as_deref()),
                (Attr::Text, step.label.text.as_deref()),
                (Attr::Moves, step.idle.then_some("false")),
                (Attr::Optional, step.optional.then_some("true")),
                (Attr::Continues, step.continues.then_some("true")),
                (Attr::Expected, step.expected.then_some("true")),
            ],
        );
        if !step.label.lines.is_empty() {
            self.ir.set(id, Attr::Lines, &itertools::join(&step.label.lines, " "));
        }
        if let Some(elapses) = &step.label.elapses {
            self.ir.set(id, Attr::Elapses, &elapses.microseconds.to_string());
            self.optional(id, [(Attr::ElapsesTimes, elapses.times.as_deref())]);
        }
        for action in &step.label.actions {
            self.ir.add_child(id, Tag::ActionRef, step.place, &[(Attr::Name, action)]);
        }
        self.statements(id, &step.body);
    }

    fn statements(&mut self, parent: NodeId, body: &[Stmt]) {
        let model = self.model;
        let here = self.ir.node(parent).place();
        for statement in body {
            match statement {
                Stmt::Await(condition, place) => _ = self.holder(parent, Tag::Await, *place, &[], [condition]),
                Stmt::Assign(target, value, place) => {
                    let id = self.holder(
                        parent,
                        Tag::AssignmentExpr,
                        *place,
                        &[(Attr::Op, AssignOp::Set.spelling())],
                        [value],
                    );
                    let target_id = model.write_expr(self.ir, target, *place);
                    if matches!(target, Expr::Var(_)) {
                        self.ir.set_tag(target_id, Tag::VarSet);
                    }
                    let lvalue = self.ir.add(Tag::Lvalue, *place, &[], [target_id]);
                    self.ir.prepend(id, lvalue);
                }
                Stmt::Assert(assertion) => self.assertion(parent, assertion),
                Stmt::If(condition, then, otherwise, place) => {
                    let id = self.holder(parent, Tag::Branch, *place, &[], [condition]);
                    for arm in [then].into_iter().chain((!otherwise.is_empty()).then_some(otherwise)) {
                        let sequence = self.ir.add_child(id, Tag::Sequence, *place, &[]);
                        deeper(|| self.statements(sequence, arm));
                    }
                }
                Stmt::Invoke(id) => _ = self.ir.add_child(parent, Tag::Invoke, here, &[(Attr::Name, &model[*id].name)]),
                Stmt::Enqueue(id, fields, place) => {
                    _ = self.holder(parent, Tag::Enqueue, *place, &[(Attr::Inbox, &model[*id].name)], fields)
                }
                Stmt::Dequeue(id) => {
                    _ = self.ir.add_child(parent, Tag::Dequeue, here, &[(Attr::Inbox, &model[*id].name)])
                }
                Stmt::Warn(condition, text, place) => {
                    _ = self.holder(parent, Tag::Warn, *place, &[(Attr::Text, text)], [condition])
                }
            }
        }
    }

    fn assertion(&mut self, parent: NodeId, assertion: &Assertion) {
        let attrs = [
            (Attr::Kind, assertion.kind.as_str()),
            (Attr::Status, assertion.status.spelling()),
            (Attr::Name, &assertion.name),
        ];
        let id = self.holder(parent, Tag::Assertion, assertion.place, &attrs, [&assertion.expr]);
        let (form, process) = match assertion.form {
            Form::Always => (None, None),
            Form::Reach => (Some(AssertionForm::Reach), None),
            Form::Ltl => (Some(AssertionForm::Ltl), None),
            Form::Ctl => (Some(AssertionForm::Ctl), None),
            Form::Stuck(process) => (Some(AssertionForm::Stuck), Some(self.model[process].name.as_str())),
        };
        self.optional(
            id,
            [
                (Attr::Form, form.map(AssertionForm::spelling)),
                (Attr::Process, process),
                (Attr::Expect, assertion.expect_failure.then_some(AssertionExpect::Fails.spelling())),
                (Attr::Failure, assertion.undecided.then_some(AssertionFailure::Incomplete.spelling())),
                (Attr::Message, assertion.message.as_deref()),
                (Attr::Reason, assertion.reason.as_deref()),
                (Attr::Generated, assertion.generated.then_some("true")),
            ],
        );
    }
}
