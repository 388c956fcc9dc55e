//! Reads a [`Model`] from the tree, and checks what the vocabulary cannot: names and types.

use indexmap::IndexSet;

use super::{
    Assertion, Domain, EnumId, Expr, Form, Inbox, InboxId, Label, Model, Note, NoteKind, Op, ProcedureId, Process,
    ProcessId, Role, Step, Stmt, Temporal, VarId, Variable,
};
use crate::diagnostic::{Diagnostic, Result, fail};
use crate::ir::{Attr, Node, Tag, deeper};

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
#[derive(Default)]
struct Names<'a>(IndexSet<&'a str>);

impl<'a> Names<'a> {
    fn of(parent: Node<'a>, tag: Tag) -> Result<Self> {
        let mut names = IndexSet::new();
        match parent.all(tag).find(|node| !names.insert(node.text(Attr::Name))) {
            Some(twice) => fail(twice.place(), format!("a second `{tag}` is named `{}`", twice.text(Attr::Name))),
            None => Ok(Self(names)),
        }
    }

    fn find(&self, node: Node<'_>, attr: Attr, what: &str) -> Result<usize> {
        let name = node.text(attr);
        let unknown =
            || Diagnostic::error(node.place(), format!("the model has no {what} `{name}`")).suggest(name, &self.0);
        Ok(self.0.get_index_of(name).ok_or_else(unknown)?)
    }
}

struct Reader<'a> {
    model: Model,
    enumerations: Names<'a>,
    enumerators: Vec<Names<'a>>,
    variables: Names<'a>,
    inboxes: Names<'a>,
    procedures: Names<'a>,
    processes: Names<'a>,
    /// The length of each procedure, written out.
    lengths: Vec<usize>,
}

impl Model {
    /// Reads the `model` element of a verified tree.
    pub(crate) fn read(node: Node<'_>) -> Result<Self> {
        if let Some(back_end) = node.attr(Attr::ShapedFor) {
            return fail(
                node.place(),
                format!("this model is shaped for `--emit {back_end}`; use a dump from before that pass"),
            );
        }
        let name = node.text(Attr::Name).to_owned();
        let unfair = node.attr(Attr::Fairness) == Some("none");
        let mut reader = Reader {
            model: Self { name, place: node.place(), unfair, ..Self::default() },
            enumerations: Names::of(node, Tag::Enumeration)?,
            enumerators: node
                .all(Tag::Enumeration)
                .map(|each| Names::of(each, Tag::Enumerator))
                .collect::<Result<_>>()?,
            variables: Names::of(node, Tag::Variable)?,
            inboxes: Names::of(node, Tag::Inbox)?,
            procedures: Names::of(node, Tag::Procedure)?,
            processes: Names::of(node, Tag::Process)?,
            lengths: Vec::new(),
        };
        node.children().try_for_each(|child| reader.member(child))?;
        Ok(reader.model)
    }
}

impl Note {
    pub(crate) fn read(node: Node<'_>) -> Self {
        let kind = NoteKind::from_name(node.text(Attr::Kind)).unwrap_or(NoteKind::Warning);
        Self { kind, text: node.text(Attr::Text).to_owned(), place: node.place() }
    }
}

fn owned(node: Node<'_>, attr: Attr) -> Option<String> {
    node.attr(attr).map(str::to_owned)
}

fn count(node: Node<'_>, attr: Attr) -> Result<usize> {
    match node.integer(attr).unwrap_or(1) {
        count @ 1..=LARGEST_ARRAY => Ok(count as usize),
        _ => fail(node.place(), format!("`{attr}` must be from 1 to the limit of {LARGEST_ARRAY}")),
    }
}

fn nth(node: Node<'_>, index: usize) -> Result<Node<'_>> {
    node.children().nth(index).map_or_else(|| fail(node.place(), format!("`{}` lacks an operand", node.tag())), Ok)
}

impl Reader<'_> {
    fn member(&mut self, node: Node<'_>) -> Result<()> {
        let name = node.text(Attr::Name).to_owned();
        let place = node.place();
        match node.tag() {
            Tag::Note => self.model.notes.push(Note::read(node)),
            Tag::Assembly => {}
            Tag::Enumeration => {
                self.model.add_enumeration(
                    name,
                    place,
                    node.children().map(|value| (value.text(Attr::Name).to_owned(), value.place())).collect(),
                );
            }
            Tag::Variable => self.model.variables.push(self.variable(node)?),
            Tag::Inbox => {
                Names::of(node, Tag::Variable)?;
                let fields: Vec<Variable> = node.children().map(|field| self.variable(field)).collect::<Result<_>>()?;
                if fields.iter().any(|field| field.is_array) {
                    return fail(place, "a field of a message cannot be an array");
                }
                self.model.inboxes.push(Inbox { name, place, capacity: count(node, Attr::Capacity)?, fields });
            }
            Tag::Procedure => {
                self.lengths.push(self.length(node)?);
                self.model.add_procedure(name, place, self.statements(node)?);
            }
            Tag::Process => {
                let steps = node.children().map(|step| self.step(step)).collect::<Result<_>>()?;
                self.model.processes.push(Process { name, place, fair: node.attr(Attr::Fair) != Some("false"), steps });
            }
            Tag::Justice => self.model.justice.push((self.operand(node, 0, Type::Boolean)?, place)),
            Tag::Assertion => self.model.assertions.push(self.assertion(node)?),
            other => return fail(place, format!("`{other}` belongs only in a model shaped for a back end")),
        }
        Ok(())
    }

    fn variable(&self, node: Node<'_>) -> Result<Variable> {
        let name = node.text(Attr::Name);
        let place = node.place();
        let domain = match (node.text(Attr::Type), node.integer(Attr::Low), node.integer(Attr::High)) {
            ("boolean", ..) => Domain::Boolean,
            ("integer", Some(low), Some(high)) if low <= high && high.checked_sub(low).is_some() => {
                Domain::Range(low, high)
            }
            ("integer", ..) => {
                return fail(place, format!("`{name}` needs a `low` and a `high`, in order and less than 2^63 apart"));
            }
            _ => Domain::Enumeration(EnumId(self.enumerations.find(node, Attr::Enumeration, "enumeration")?)),
        };
        let (low, high) = self.model.bounds(domain);
        let value = |value: Node<'_>| {
            let literal = matches!(value.tag(), Tag::LiteralNumber | Tag::LiteralBoolean | Tag::EnumValue);
            let constant = if literal { self.typed(value, domain.into())?.constant() } else { None };
            constant
                .filter(|value| (low..=high).contains(value))
                .map_or_else(|| fail(place, format!("`{name}` must start as a constant in its range")), Ok)
        };
        let mut initial: Vec<i64> = nth(node, 0)?.children().map(value).collect::<Result<_>>()?;
        let size = count(node, Attr::Size)?;
        if initial.len() != 1 && initial.len() != size {
            return fail(place, format!("`{name}` needs one initial value, or one for each element"));
        }
        initial.resize(size, initial[0]);
        let role = Role::from_name(node.text(Attr::Role)).unwrap_or(Role::Data);
        let is_array = node.attr(Attr::Size).is_some();
        let every_value = node.flag(Attr::EveryValue);
        Ok(Variable { name: name.to_owned(), place, domain, is_array, initial, role, every_value })
    }

    fn step(&self, node: Node<'_>) -> Result<Step> {
        self.length(node)?;
        let actions = node.all(Tag::ActionRef).map(|action| action.text(Attr::Name).to_owned()).collect();
        let [state, event, next, text] =
            [Attr::State, Attr::Event, Attr::Next, Attr::Text].map(|attr| owned(node, attr));
        Ok(Step {
            place: node.place(),
            label: Label { state, event, actions, next, text },
            idle: node.attr(Attr::Moves) == Some("false"),
            continues: node.flag(Attr::Continues),
            expected: node.flag(Attr::Expected),
            body: self.statements(node)?,
        })
    }

    /// Procedures that invoke each other twice over would make a step exponentially long.
    fn length(&self, node: Node<'_>) -> Result<usize> {
        let invoked = |invoke: Node<'_>| {
            self.procedures.0.get_index_of(invoke.text(Attr::Name)).and_then(|index| self.lengths.get(index).copied())
        };
        let own = node.children().count();
        let length = own + node.subtree().filter(|part| part.tag() == Tag::Invoke).filter_map(invoked).sum::<usize>();
        if length > LONGEST_STEP {
            fail(node.place(), format!("this is past the limit of {LONGEST_STEP} statements in a step"))
        } else {
            Ok(length)
        }
    }

    fn statements(&self, parent: Node<'_>) -> Result<Vec<Stmt>> {
        parent.children().filter(|node| node.tag() != Tag::ActionRef).map(|node| self.statement(node)).collect()
    }

    fn statement(&self, node: Node<'_>) -> Result<Stmt> {
        let place = node.place();
        let condition = || self.operand(node, 0, Type::Boolean);
        Ok(match node.tag() {
            Tag::Await => Stmt::Await(condition()?, place),
            Tag::Warn => Stmt::Warn(condition()?, node.text(Attr::Text).to_owned(), place),
            Tag::AssignmentExpr if node.text(Attr::Op) == "=" => match self.expr(nth(nth(node, 0)?, 0)?, None)? {
                (target @ (Expr::Var(_) | Expr::Element(..)), wanted) => {
                    Stmt::Assign(target, self.operand(node, 1, wanted)?, place)
                }
                _ => return fail(place, "only a variable or an element can be assigned"),
            },
            Tag::Assertion if matches!(node.attr(Attr::Form), None | Some("always")) => self.assertion(node)?.into(),
            Tag::Branch => {
                let arm = |index: usize| {
                    node.children().nth(index).map_or(Ok(Vec::new()), |arm| deeper(|| self.statements(arm)))
                };
                Stmt::If(condition()?, arm(1)?, arm(2)?, place)
            }
            Tag::Invoke => match self.procedures.find(node, Attr::Name, "procedure")? {
                index if index < self.model.procedures.len() => Stmt::Invoke(ProcedureId(index)),
                _ => return fail(place, "a procedure may invoke only earlier ones"),
            },
            Tag::Dequeue => Stmt::Dequeue(self.inbox(node)?),
            Tag::Enqueue => {
                let inbox = self.inbox(node)?;
                let fields = &self.model[inbox].fields;
                if node.children().count() != fields.len() {
                    return fail(place, format!("a message of this inbox has {} fields", fields.len()));
                }
                let values = node.children().zip(fields).map(|(value, field)| self.typed(value, field.domain.into()));
                Stmt::Enqueue(inbox, values.collect::<Result<_>>()?, place)
            }
            other => return fail(place, format!("this `{other}` cannot be a statement of a step")),
        })
    }

    fn assertion(&self, node: Node<'_>) -> Result<Assertion> {
        let form = match node.attr(Attr::Form) {
            Some("reach") => Form::Reach,
            Some("ltl") => Form::Ltl,
            Some("ctl") => Form::Ctl,
            Some("stuck") => Form::Stuck(ProcessId(self.processes.find(node, Attr::Process, "process")?)),
            _ => Form::Always,
        };
        let (expr, found) = self.expr(nth(node, 0)?, Some(form))?;
        self.expect(node, found, Type::Boolean)?;
        let name = owned(node, Attr::Name).unwrap_or_else(|| node.place().to_string());
        let assertion = Assertion {
            status: node.text(Attr::Status).to_owned(),
            expect_failure: node.attr(Attr::Expect) == Some("fails"),
            undecided: node.attr(Attr::Failure) == Some("incomplete"),
            message: owned(node, Attr::Message),
            reason: owned(node, Attr::Reason),
            generated: node.flag(Attr::Generated),
            ..Assertion::new(node.text(Attr::Kind), name, node.place(), form, expr)
        };
        assertion.check_form().map(|()| assertion)
    }

    fn inbox(&self, node: Node<'_>) -> Result<InboxId> {
        self.inboxes.find(node, Attr::Inbox, "inbox").map(InboxId)
    }

    fn operand(&self, parent: Node<'_>, index: usize, wanted: Type) -> Result<Expr> {
        self.typed(nth(parent, index)?, wanted)
    }

    fn typed(&self, node: Node<'_>, wanted: Type) -> Result<Expr> {
        let (expr, found) = self.expr(node, None)?;
        self.expect(node, found, wanted).map(|()| expr)
    }

    fn expect(&self, node: Node<'_>, found: Type, wanted: Type) -> Result<()> {
        let describe = |of: Type| match of {
            Type::Boolean => "a boolean".to_owned(),
            Type::Integer => "an integer".to_owned(),
            Type::Enumeration(id) => format!("a value of `{}`", self.model[id].name),
        };
        if found == wanted {
            Ok(())
        } else {
            fail(node.place(), format!("the model has {} where it needs {}", describe(found), describe(wanted)))
        }
    }

    /// `form` is that of the assertion whose temporal operators may stand here.
    fn expr(&self, node: Node<'_>, form: Option<Form>) -> Result<(Expr, Type)> {
        deeper(|| self.expr_here(node, form))
    }

    fn expr_here(&self, node: Node<'_>, form: Option<Form>) -> Result<(Expr, Type)> {
        let op = node.text(Attr::Op);
        let foreign = || {
            fail(
                node.place(),
                format!("a model cannot have `{}` here", if op.is_empty() { node.tag().name() } else { op }),
            )
        };
        let formula = |index: usize| {
            let (expr, found) = self.expr(nth(node, index)?, form)?;
            self.expect(node, found, Type::Boolean).map(|()| expr)
        };
        let variable =
            |name: Node<'_>, is_array: bool| match VarId(self.variables.find(name, Attr::Name, "variable")?) {
                id if self.model[id].is_array == is_array => Ok((id, self.model[id].domain.into())),
                id => fail(
                    node.place(),
                    format!("`{}` is {}an array", self.model[id].name, if is_array { "not " } else { "" }),
                ),
            };
        Ok(match node.tag() {
            Tag::LiteralBoolean => (Expr::Bool(node.flag(Attr::Value)), Type::Boolean),
            Tag::LiteralNumber if let Some(value) = node.integer(Attr::Value) => (Expr::Int(value), Type::Integer),
            Tag::EnumValue => {
                let id = EnumId(self.enumerations.find(node, Attr::Enumeration, "enumeration")?);
                (Expr::Enum(id, self.enumerators[id.0].find(node, Attr::Name, "enumerator")?), Type::Enumeration(id))
            }
            Tag::VarRef | Tag::VarSet => variable(node, false).map(|(id, found)| (Expr::Var(id), found))?,
            Tag::ArrayRef => {
                let (id, found) = variable(nth(nth(node, 0)?, 0)?, true)?;
                (Expr::element(id, self.operand(nth(node, 1)?, 0, Type::Integer)?), found)
            }
            Tag::InboxLength => (Expr::Length(self.inbox(node)?), Type::Integer),
            Tag::InboxHead => {
                let inbox = self.inbox(node)?;
                let fields = &self.model[inbox].fields;
                let field =
                    Names(fields.iter().map(|field| field.name.as_str()).collect()).find(node, Attr::Field, "field")?;
                (Expr::Head(inbox, field), fields[field].domain.into())
            }
            Tag::UnaryExpr if op == "!" => (Expr::Not(formula(0)?.into()), Type::Boolean),
            Tag::UnaryExpr if op == "-" => {
                (Expr::Int(0).binary(Op::Sub, self.operand(node, 0, Type::Integer)?), Type::Integer)
            }
            Tag::BinaryExpr if let Some(op) = Op::from_name(op) => {
                let (left, right) = match op {
                    _ if op.is_logical() => (formula(0)?, formula(1)?),
                    Op::Eq | Op::Ne => {
                        self.expr(nth(node, 0)?, None).and_then(|(left, of)| Ok((left, self.operand(node, 1, of)?)))?
                    }
                    _ => (self.operand(node, 0, Type::Integer)?, self.operand(node, 1, Type::Integer)?),
                };
                (
                    Expr::Binary(op, left.into(), right.into()),
                    if op.is_arithmetic() { Type::Integer } else { Type::Boolean },
                )
            }
            Tag::ConditionalExpr => {
                let (then, of) = self.expr(nth(node, 1)?, None)?;
                (
                    Expr::Choice(
                        self.operand(node, 0, Type::Boolean)?.into(),
                        then.into(),
                        self.operand(node, 2, of)?.into(),
                    ),
                    of,
                )
            }
            Tag::TemporalExpr if let Some(temporal) = Temporal::from_name(op) => {
                if !matches!((form, op.len()), (Some(Form::Ltl | Form::Reach), 1) | (Some(Form::Ctl), 2))
                    || (node.children().count() == 2) != op.ends_with('U')
                {
                    return foreign();
                }
                let second = op.ends_with('U').then(|| formula(1)).transpose()?;
                (Expr::Temporal(temporal, formula(0)?.into(), second.map(Into::into)), Type::Boolean)
            }
            _ => return foreign(),
        })
    }
}
