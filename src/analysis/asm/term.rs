//! The conditions, effects and formulas of tags, with their names resolved and their types checked.

use super::cpu::Cpu;
use super::program::Program;
use super::tags::{Domain, Tags};
use super::value::Reg;
use crate::diagnostic::{Diagnostic, Result, fail};
use crate::ir::{Attr, Node, Tag, deeper};

/// How a term that names a task says that there is none.
pub(crate) const NULL: i64 = -1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Truth,
    Integer,
    Task,
}

impl Type {
    fn name(self) -> &'static str {
        match self {
            Self::Truth => "a condition",
            Self::Integer => "a number",
            Self::Task => "a task",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Constant(Type, i64),
    Variable(usize),
    Member(Box<Term>, usize),
    /// The task that runs, or ran last.
    Current,
    Masked,
    /// The `asm_line`.
    Line,
    Unary(String, Box<Term>),
    Binary(String, Box<Term>, Box<Term>),
    Temporal(String, Vec<Term>),
}

impl Term {
    pub(crate) fn binary(op: &str, left: Self, right: Self) -> Self {
        Self::Binary(op.to_owned(), Box::new(left), Box::new(right))
    }

    pub(crate) fn at(line: usize) -> Self {
        Self::binary("==", Self::Line, Self::Constant(Type::Integer, line as i64))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Variable(usize),
    Member(Term, usize),
    Register(Reg),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Assignment {
    pub(crate) target: Target,
    pub(crate) of: Type,
    /// Each is tried.
    pub(crate) choices: Vec<Term>,
}

/// A condition and what happens under it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rule {
    pub(crate) guard: Option<Term>,
    pub(crate) effect: Vec<Assignment>,
}

/// The names that tags can use.
pub(super) struct Scope<'a> {
    pub(super) tags: &'a Tags,
    pub(super) program: &'a Program,
    pub(super) cpu: &'a dyn Cpu,
}

impl Scope<'_> {
    /// The `guard` and the `effect` under a tag. Only an entry or a call has registers to assign.
    pub(super) fn rule(&self, tag: Node<'_>) -> Result<Rule> {
        let guard = tag.child(Tag::Guard).and_then(Node::first).map(|guard| self.condition(guard)).transpose()?;
        let statements = tag.all(Tag::Effect).flat_map(Node::children);
        let effect = statements
            .map(|statement| self.assignment(statement, tag.tag() != Tag::AsmEvent))
            .collect::<Result<_>>()?;
        Ok(Rule { guard, effect })
    }

    pub(super) fn condition(&self, node: Node<'_>) -> Result<Term> {
        if let Some(temporal) = node.subtree().find(|node| node.tag() == Tag::TemporalExpr) {
            return fail(temporal.place(), "only a `##check` can hold a temporal operator");
        }
        self.formula(node)
    }

    pub(super) fn formula(&self, node: Node<'_>) -> Result<Term> {
        self.typed(node, Type::Truth)
    }

    fn assignment(&self, node: Node<'_>, has_registers: bool) -> Result<Assignment> {
        let (Tag::AssignmentExpr, Some(left), Some(right)) =
            (node.tag(), node.first().and_then(Node::first), node.last())
        else {
            return fail(node.place(), "the effect of a tag can only assign, as in `x ← 1`");
        };
        let name = left.text(Attr::Name);
        let register = self.cpu.register(name).filter(|_| has_registers && self.tags.variable(name).is_none());
        let (target, domain) = match register {
            Some(register) => (Target::Register(register), Domain::Word),
            None => match self.term(left)?.0 {
                Term::Variable(index) => (Target::Variable(index), self.tags.variables[index].domain),
                Term::Member(task, index) => (Target::Member(*task, index), self.tags.members[index].domain),
                _ => return fail(left.place(), "only a tagged variable or member can be assigned"),
            },
        };
        let all =
            |of: Type, first: i64, last: i64| (of, (first..=last).map(|value| Term::Constant(of, value)).collect());
        let last_task = self.tags.tasks as i64 - 1;
        let (of, choices) = match (right.tag(), right.text(Attr::Set), domain) {
            (Tag::AnyOf, "task", Domain::Task { .. } | Domain::Word) => all(Type::Task, 0, last_task),
            (Tag::AnyOf, "value", Domain::Task { nullable }) => {
                all(Type::Task, if nullable { NULL } else { 0 }, last_task)
            }
            (Tag::AnyOf, "value", Domain::Range(low, high)) => all(Type::Integer, low, high),
            (Tag::AnyOf, set, _) => {
                let hint =
                    "write `any task` for a pointer to a task, or `any value` for all that the variable's tag allows";
                return Err(Diagnostic::error(right.place(), format!("`any {set}` does not fit here"))
                    .hint(hint)
                    .into());
            }
            (.., Domain::Task { .. }) => (Type::Task, vec![self.typed(right, Type::Task)?]),
            (.., Domain::Range(..)) => (Type::Integer, vec![self.typed(right, Type::Integer)?]),
            _ => self.term(right).map(|(term, of)| (of, vec![term]))?,
        };
        Ok(Assignment { target, of, choices })
    }

    fn typed(&self, node: Node<'_>, wanted: Type) -> Result<Term> {
        match (self.term(node)?, wanted) {
            ((term, found), _) if found == wanted => Ok(term),
            ((Term::Constant(Type::Integer, 0), _), Type::Task) => Ok(Term::Constant(Type::Task, NULL)),
            ((Term::Constant(Type::Truth, truth), _), Type::Integer) => Ok(Term::Constant(Type::Integer, truth)),
            ((term, Type::Integer), Type::Truth) => Ok(Term::binary("!=", term, Term::Constant(Type::Integer, 0))),
            ((term, Type::Task), Type::Truth) => Ok(Term::binary("!=", term, Term::Constant(Type::Task, NULL))),
            ((_, found), _) => {
                fail(node.place(), format!("this is {}, where {} is needed", found.name(), wanted.name()))
            }
        }
    }

    fn term(&self, node: Node<'_>) -> Result<(Term, Type)> {
        deeper(|| self.shallow(node))
    }

    fn shallow(&self, node: Node<'_>) -> Result<(Term, Type)> {
        let op = node.text(Attr::Op);
        let children: Vec<Node<'_>> = node.children().collect();
        Ok(match (node.tag(), children.as_slice()) {
            (Tag::LiteralNumber, _) if let Some(value) = node.integer(Attr::Value) => {
                (Term::Constant(Type::Integer, value), Type::Integer)
            }
            (Tag::LiteralBoolean, _) => (Term::Constant(Type::Truth, node.flag(Attr::Value).into()), Type::Truth),
            (Tag::VarRef | Tag::VarSet, _) => self.name(node)?,
            (Tag::FieldAccess, [task]) => {
                let name = node.text(Attr::Field);
                let Some(index) = self.tags.members.iter().position(|member| member.name == name) else {
                    let error = Diagnostic::error(node.place(), format!("no tag declares the member `{name}`"));
                    return Err(error.hint(format!("add `##member tcb.{name} OFFSET : LOW..HIGH`")).into());
                };
                let task = self.typed(*task, Type::Task)?;
                (Term::Member(Box::new(task), index), Self::type_of(node, self.tags.members[index].domain)?)
            }
            (Tag::Send, _) if node.text(Attr::Message) == "at" => (Term::at(self.line(node)?), Type::Truth),
            (Tag::UnaryExpr, [operand]) => {
                let of = if op == "!" { Type::Truth } else { Type::Integer };
                match self.typed(*operand, of)? {
                    Term::Constant(_, value) if op == "-" => (Term::Constant(of, value.wrapping_neg()), of),
                    operand => (Term::Unary(op.to_owned(), Box::new(operand)), of),
                }
            }
            (Tag::BinaryExpr, [left, right]) => {
                let (operands, result) = match op {
                    "&&" | "||" | "==>" | "<==>" => (Type::Truth, Type::Truth),
                    "<" | "<=" | ">" | ">=" => (Type::Integer, Type::Truth),
                    "==" | "!=" => return self.equality(op, *left, *right),
                    _ => (Type::Integer, Type::Integer),
                };
                (Term::binary(op, self.typed(*left, operands)?, self.typed(*right, operands)?), result)
            }
            (Tag::TemporalExpr, operands) => {
                let operands = operands.iter().map(|operand| self.formula(*operand)).collect::<Result<_>>()?;
                (Term::Temporal(op.to_owned(), operands), Type::Truth)
            }
            _ => return fail(node.place(), "a tag cannot hold this kind of expression"),
        })
    }

    fn equality(&self, op: &str, left: Node<'_>, right: Node<'_>) -> Result<(Term, Type)> {
        // The side that is no literal decides the type, so that `runtsk = 0` means what it does in C.
        let (first, second) = if left.tag() == Tag::LiteralNumber { (right, left) } else { (left, right) };
        let (first, of) = self.term(first)?;
        Ok((Term::binary(op, first, self.typed(second, of)?), Type::Truth))
    }

    fn type_of(node: Node<'_>, domain: Domain) -> Result<Type> {
        match domain {
            Domain::Range(..) => Ok(Type::Integer),
            Domain::Task { .. } => Ok(Type::Task),
            _ => fail(
                node.place(),
                "only what is tagged with a range, `task` or `task?` can stand in a condition or an effect",
            ),
        }
    }

    fn name(&self, node: Node<'_>) -> Result<(Term, Type)> {
        let name = node.text(Attr::Name);
        Ok(match name {
            _ if let Some(index) = self.tags.variable(name) => {
                (Term::Variable(index), Self::type_of(node, self.tags.variables[index].domain)?)
            }
            _ if let Some(task) = self.tags.task_named(name) => (Term::Constant(Type::Task, task), Type::Task),
            "self" => (Term::Current, Type::Task),
            "masked" => (Term::Masked, Type::Truth),
            "asm_line" => (Term::Line, Type::Integer),
            _ => {
                let error = Diagnostic::error(node.place(), format!("no tag declares `{name}`"));
                let known =
                    self.tags.variables.iter().map(|variable| variable.name.as_str()).chain(["null", "self", "masked"]);
                return Err(error
                    .hint(format!("add `##extern {name} : 0..1`, with its range or `task?`"))
                    .suggest(name, known)
                    .into());
            }
        })
    }

    fn line(&self, call: Node<'_>) -> Result<usize> {
        let argument = call
            .child(Tag::Arguments)
            .and_then(Node::first)
            .filter(|only| only.next().is_none() && only.tag() == Tag::VarRef);
        let Some(argument) = argument else { return fail(call.place(), "`at` takes one label, or `task`") };
        match argument.text(Attr::Name) {
            "task" if !self.program.labels.contains_key("task") => Ok(0),
            name => Ok(super::tags::find_label(self.program, name, argument.place())? + 1),
        }
    }
}
