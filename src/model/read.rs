//! Reads a [`Model`] from the tree. This is the verifier of the model dialect; it checks that:
//!
//! - no two enumerations, enumerators, variables, inboxes, fields, procedures or processes share a name;
//! - each name resolves, and a procedure invokes only earlier ones;
//! - each variable has a domain, and starts in it;
//! - types agree, an array has an index and nothing else has, and a message has each field;
//! - only a model's operators and elements occur, and temporal operators only in the formulas that have them;
//! - arrays, inboxes, steps and formulas are within their limits.

mod expr;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{
    Assertion, Domain, Elapse, EnumId, Expr, Form, Inbox, InboxId, Label, Model, Note, ProcedureId, Process, ProcessId,
    Role, Step, Stmt, Variable,
};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::{
    self, AssertionExpect, AssertionFailure, AssertionForm, AssignOp, Fairness, LvalueTarget, ModelStmt, VariableType,
    View,
};
use crate::ir::{Node, deeper};

/// The most elements of one array or messages of one inbox.
pub(crate) const LARGEST_ARRAY: i64 = 10_000;
/// The most statements that one step may run, with its procedures written out.
const LONGEST_STEP: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Boolean,
    Integer,
    Enumeration(EnumId),
}

impl From<Domain> for Type {
    fn from(domain: Domain) -> Self {
        match domain {
            Domain::Boolean => Self::Boolean,
            Domain::Range(..) => Self::Integer,
            Domain::Enumeration(id) => Self::Enumeration(id),
        }
    }
}

/// The names of one kind of thing, in order.
pub(super) struct Names<'a> {
    what: &'static str,
    names: IndexSet<&'a str, FxBuildHasher>,
}

impl<'a> Names<'a> {
    pub(super) fn of(what: &'static str, all: impl Iterator<Item = (&'a str, Place)>) -> Result<Self> {
        let mut names = IndexSet::default();
        for (name, place) in all {
            if !names.insert(name) {
                return fail(place, format!("a second {what} is named `{name}`"));
            }
        }
        Ok(Self { what, names })
    }

    pub(super) fn find(&self, name: &str, place: Place) -> Result<usize> {
        let unknown =
            || Diagnostic::error(place, format!("the model has no {} `{name}`", self.what)).suggest(name, &self.names);
        Ok(self.names.get_index_of(name).ok_or_else(unknown)?)
    }
}

macro_rules! names {
    ($what:literal, $views:expr) => {
        Names::of($what, $views.map(|view| (view.name(), view.place())))
    };
}

struct Reader<'a> {
    model: Model,
    enumerations: Names<'a>,
    enumerators: Vec<Names<'a>>,
    variables: Names<'a>,
    inboxes: Names<'a>,
    fields: Vec<Names<'a>>,
    procedures: Names<'a>,
    processes: Names<'a>,
    /// The length of each procedure, written out.
    lengths: Vec<usize>,
}

impl Model {
    pub(crate) fn read(unit: view::Model<'_>) -> Result<Self> {
        if let Some(back_end) = unit.shaped_for() {
            let message = format!("this model is shaped for `--emit {back_end}`; use a dump from before that pass");
            return fail(unit.place(), message);
        }
        refuse_shaped_parts(unit)?;
        let unfair = unit.fairness() == Some(Fairness::None);
        let notes = unit.notes().map(Note::read).collect();
        let mut reader = Reader {
            model: Self {
                name: unit.name().to_owned(),
                place: unit.place(),
                read: unit.read().map(str::to_owned),
                unfair,
                notes,
                ..Self::default()
            },
            enumerations: names!("enumeration", unit.enumerations())?,
            enumerators: unit.enumerations().map(|of| names!("enumerator", of.enumerators())).collect::<Result<_>>()?,
            variables: names!("variable", unit.variables())?,
            inboxes: names!("inbox", unit.inboxes())?,
            fields: unit.inboxes().map(|inbox| names!("field", inbox.fields())).collect::<Result<_>>()?,
            procedures: names!("procedure", unit.procedures())?,
            processes: names!("process", unit.processes())?,
            lengths: Vec::new(),
        };
        reader.declarations(unit)?;
        reader.behaviour(unit)?;
        Ok(reader.model)
    }
}

fn refuse_shaped_parts(unit: view::Model<'_>) -> Result<()> {
    let inputs = unit.variables().filter(|variable| variable.input()).map(View::node);
    let mut parts = (unit.definitions().map(View::node))
        .chain(unit.step_tables().map(View::node))
        .chain(unit.constraints().map(View::node))
        .chain(unit.processes().flat_map(view::Process::epilogues).map(View::node))
        .chain(inputs);
    match parts.next() {
        Some(part) => {
            fail(part.place(), format!("this `{}` belongs only in a model shaped for a back end", part.tag()))
        }
        None => Ok(()),
    }
}

impl Note {
    pub(crate) fn read(note: view::Note<'_>) -> Self {
        Self { kind: note.kind(), text: note.text().to_owned(), place: note.place() }
    }
}

fn within_limit(count: usize, what: &str, place: Place) -> Result<usize> {
    if (1..=LARGEST_ARRAY as usize).contains(&count) {
        Ok(count)
    } else {
        fail(place, format!("`{what}` must be from 1 to the limit of {LARGEST_ARRAY}"))
    }
}

impl Reader<'_> {
    fn declarations(&mut self, unit: view::Model<'_>) -> Result<()> {
        for enumeration in unit.enumerations() {
            let values = enumeration.enumerators().map(|value| (value.name().to_owned(), value.place())).collect();
            self.model.add_enumeration(enumeration.name(), enumeration.place(), values);
        }
        for variable in unit.variables() {
            self.model.variables.push(self.variable(variable)?);
        }
        for inbox in unit.inboxes() {
            let place = inbox.place();
            let fields: Vec<Variable> = inbox.fields().map(|field| self.variable(field)).collect::<Result<_>>()?;
            if fields.iter().any(|field| field.is_array) {
                return fail(place, "a field of a message cannot be an array");
            }
            let capacity = within_limit(inbox.capacity(), "capacity", place)?;
            self.model.inboxes.push(Inbox { name: inbox.name().to_owned(), place, capacity, fields });
        }
        Ok(())
    }

    fn behaviour(&mut self, unit: view::Model<'_>) -> Result<()> {
        for procedure in unit.procedures() {
            self.lengths.push(self.length(procedure.node())?);
            let id = self.model.add_procedure(procedure.name(), procedure.place(), self.statements(procedure.body())?);
            self.model.procedures[id.0].action = procedure.action().map(str::to_owned);
        }
        for process in unit.processes() {
            let steps = process.steps().map(|step| self.step(step)).collect::<Result<_>>()?;
            let fair = process.fair() != Some(false);
            self.model.processes.push(Process { name: process.name().to_owned(), place: process.place(), fair, steps });
        }
        for justice in unit.justices() {
            self.model.justice.push((self.condition(justice.expr())?, justice.place()));
        }
        for assertion in unit.assertions() {
            self.model.assertions.push(self.assertion(assertion)?);
        }
        Ok(())
    }

    fn domain(&self, variable: view::Variable<'_>) -> Result<Domain> {
        let place = variable.place();
        let lacks = |what: &str| fail(place, format!("`{}` needs {what}", variable.name()));
        match (variable.ty(), variable.low().zip(variable.high()), variable.enumeration()) {
            (VariableType::Boolean, ..) => Ok(Domain::Boolean),
            (VariableType::Integer, Some((low, high)), _) if low <= high && high.checked_sub(low).is_some() => {
                Ok(Domain::Range(low, high))
            }
            (VariableType::Integer, ..) => lacks("a `low` and a `high`, in order and less than 2^63 apart"),
            (VariableType::Enumeration, _, Some(name)) => {
                Ok(Domain::Enumeration(EnumId(self.enumerations.find(name, place)?)))
            }
            (VariableType::Enumeration, _, None) => lacks("an `enumeration`"),
        }
    }

    fn variable(&self, variable: view::Variable<'_>) -> Result<Variable> {
        let name = variable.name();
        let place = variable.place();
        let domain = self.domain(variable)?;
        let (low, high) = self.model.bounds(domain);
        let start = |value: view::Expr<'_>| {
            let is_literal = matches!(
                value,
                view::Expr::LiteralNumber(_) | view::Expr::LiteralBoolean(_) | view::Expr::EnumValue(_)
            );
            let constant = if is_literal { self.typed(value, domain.into())?.constant() } else { None };
            match constant {
                Some(value) if (low..=high).contains(&value) => Ok(value),
                _ => fail(place, format!("`{name}` must start as a constant in its range")),
            }
        };
        let mut initial: Vec<i64> = variable.initial().values().map(start).collect::<Result<_>>()?;
        let size = within_limit(variable.size().unwrap_or(1), "size", place)?;
        if initial.len() != 1 && initial.len() != size {
            return fail(place, format!("`{name}` needs one initial value, or one for each element"));
        }
        initial.resize(size, initial[0]);
        Ok(Variable {
            name: name.to_owned(),
            place,
            domain,
            is_array: variable.size().is_some(),
            initial,
            role: variable.role().unwrap_or(Role::Data),
            every_value: variable.every_value(),
        })
    }

    fn step(&self, step: view::Step<'_>) -> Result<Step> {
        self.length(step.node())?;
        step.elapses_times().map(|name| self.variables.find(name, step.place())).transpose()?;
        let elapse = |microseconds: i64| Elapse { microseconds, times: step.elapses_times().map(str::to_owned) };
        let label = Label {
            state: step.state().map(str::to_owned),
            event: step.event().map(str::to_owned),
            actions: step.action_refs().map(|action| action.name().to_owned()).collect(),
            next: step.next().map(str::to_owned),
            text: step.text().map(str::to_owned),
            lines: step.lines().into_iter().flatten().filter_map(|line| line.try_into().ok()).collect(),
            elapses: step.elapses().map(elapse).map(Box::new),
        };
        Ok(Step {
            place: step.place(),
            label,
            idle: step.moves() == Some(false),
            optional: step.optional(),
            continues: step.continues(),
            expected: step.expected(),
            body: self.statements(step.body())?,
        })
    }

    /// Procedures that invoke each other twice over would make a step exponentially long.
    fn length(&self, holder: Node<'_>) -> Result<usize> {
        let invoked = |invoke: view::Invoke<'_>| self.lengths.get(self.procedures.names.get_index_of(invoke.name())?);
        let length = holder.children().count() + holder.descendants().filter_map(invoked).sum::<usize>();
        if length > LONGEST_STEP {
            return fail(holder.place(), format!("this is past the limit of {LONGEST_STEP} statements in a step"));
        }
        Ok(length)
    }

    fn statements<'v>(&self, body: impl Iterator<Item = ModelStmt<'v>>) -> Result<Vec<Stmt>> {
        body.map(|statement| self.statement(statement)).collect()
    }

    fn statement(&self, statement: ModelStmt<'_>) -> Result<Stmt> {
        let place = statement.place();
        Ok(match statement {
            ModelStmt::Await(wait) => Stmt::Await(self.condition(wait.expr())?, place),
            ModelStmt::Warn(warn) => Stmt::Warn(self.condition(warn.expr())?, warn.text().to_owned(), place),
            ModelStmt::AssignmentExpr(assignment) => self.assignment(assignment)?,
            ModelStmt::Assertion(assertion) => match self.assertion(assertion)? {
                assertion if assertion.form == Form::Always => assertion.into(),
                _ => return fail(place, "only an `always` assertion can be a statement of a step"),
            },
            ModelStmt::Branch(branch) => {
                let arm = |arm: view::Sequence<'_>| deeper(|| self.statements(arm.body()));
                let otherwise = branch.otherwise().map_or(Ok(Vec::new()), arm);
                Stmt::If(self.condition(branch.condition())?, arm(branch.then())?, otherwise?, place)
            }
            ModelStmt::Invoke(invoke) => match self.procedures.find(invoke.name(), place)? {
                index if index < self.model.procedures.len() => Stmt::Invoke(ProcedureId(index)),
                _ => return fail(place, "a procedure may invoke only earlier ones"),
            },
            ModelStmt::Dequeue(dequeue) => Stmt::Dequeue(self.inbox(dequeue.inbox(), place)?),
            ModelStmt::Enqueue(enqueue) => {
                let inbox = self.inbox(enqueue.inbox(), place)?;
                let fields = &self.model[inbox].fields;
                if enqueue.values().count() != fields.len() {
                    return fail(place, format!("a message of this inbox has {} fields", fields.len()));
                }
                let values = enqueue.values().zip(fields).map(|(value, field)| self.typed(value, field.domain.into()));
                Stmt::Enqueue(inbox, values.collect::<Result<_>>()?, place)
            }
        })
    }

    fn assignment(&self, assignment: view::AssignmentExpr<'_>) -> Result<Stmt> {
        let place = assignment.place();
        if assignment.op() != AssignOp::Set {
            return fail(place, format!("a model assigns only with `=`, and not with `{}`", assignment.op()));
        }
        let target = match assignment.lvalue().target() {
            LvalueTarget::VarSet(variable) => Some(self.scalar(variable.name(), place)?),
            LvalueTarget::Expr(target) => Some(self.expr(target, Form::Always)?),
            LvalueTarget::FieldSet(_) => None,
        };
        let Some((target @ (Expr::Var(_) | Expr::Element(..)), wanted)) = target else {
            return fail(place, "only a variable or an element can be assigned");
        };
        Ok(Stmt::Assign(target, self.typed(assignment.value(), wanted)?, place))
    }

    fn assertion(&self, assertion: view::Assertion<'_>) -> Result<Assertion> {
        let place = assertion.place();
        let form = match (assertion.form(), assertion.process()) {
            (None | Some(AssertionForm::Always), _) => Form::Always,
            (Some(AssertionForm::Reach), _) => Form::Reach,
            (Some(AssertionForm::Ltl), _) => Form::Ltl,
            (Some(AssertionForm::Ctl), _) => Form::Ctl,
            (Some(AssertionForm::Stuck), Some(process)) => Form::Stuck(ProcessId(self.processes.find(process, place)?)),
            (Some(AssertionForm::Stuck), None) => return fail(place, "a `stuck` assertion needs its `process`"),
        };
        let name = assertion.name().map_or_else(|| place.to_string(), str::to_owned);
        let read = Assertion {
            status: assertion.status(),
            expect_failure: assertion.expect() == Some(AssertionExpect::Fails),
            undecided: assertion.failure() == Some(AssertionFailure::Incomplete),
            message: assertion.message().map(str::to_owned),
            reason: assertion.reason().map(str::to_owned),
            generated: assertion.generated(),
            ..Assertion::new(assertion.kind(), name, place, form, self.formula(assertion.expr(), form)?)
        };
        read.check_form().map(|()| read)
    }

    fn inbox(&self, name: &str, place: Place) -> Result<InboxId> {
        self.inboxes.find(name, place).map(InboxId)
    }
}
