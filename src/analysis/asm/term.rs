//! The conditions, effects and formulas of tags, with their names resolved and their types checked.

use itertools::Itertools;

use super::cpu::Cpu;
use super::program::Program;
use super::tags::{Domain, Tags, find_label};
use super::value::Reg;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::deeper;
use crate::ir::operator::Typing;
use crate::ir::view::{
    self, ArgumentsItem, AssignOp, BinaryOp, EffectStmt, Expr, FieldAccessOwner, LvalueTarget, TemporalOp, UnaryOp,
    View, expr_of_java, expr_of_model, expr_of_tables,
};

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
    Not(Box<Term>),
    /// The operator is one that models have.
    Binary(BinaryOp, Box<Term>, Box<Term>),
    Temporal(TemporalOp, Box<Term>, Option<Box<Term>>),
}

impl Term {
    pub(crate) fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        Self::Binary(op, Box::new(left), Box::new(right))
    }

    fn at(line: usize) -> Self {
        Self::binary(BinaryOp::Eq, Self::Line, Self::Constant(Type::Integer, line as i64))
    }

    /// Whether `task` stands in it by name.
    pub(super) fn names(&self, task: i64) -> bool {
        deeper(|| match self {
            Self::Constant(of, value) => *of == Type::Task && *value == task,
            Self::Member(operand, _) | Self::Not(operand) => operand.names(task),
            Self::Binary(_, left, right) => left.names(task) || right.names(task),
            Self::Temporal(_, left, right) => [left].into_iter().chain(right).any(|side| side.names(task)),
            Self::Variable(_) | Self::Current | Self::Masked | Self::Line => false,
        })
    }

    /// Whether this is not 0, or not null.
    pub(super) fn truth(self, of: Type) -> Self {
        Self::binary(BinaryOp::Ne, self, Self::Constant(of, if of == Type::Task { NULL } else { 0 }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Variable(usize),
    Member(Term, usize),
    Register(Reg),
}

impl Target {
    fn owner(&self) -> Option<&Term> {
        match self {
            Self::Member(task, _) => Some(task),
            Self::Variable(_) | Self::Register(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Assignment {
    pub(crate) target: Target,
    pub(crate) source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// Each is tried.
    Terms(Type, Vec<Term>),
    /// Whatever a register, or a variable or member without a range, holds.
    Copy(Target),
}

/// A condition and what happens under it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rule {
    pub(crate) guard: Option<Term>,
    pub(crate) effect: Vec<Assignment>,
}

impl Rule {
    /// Its terms, but for the choices of an `any`.
    pub(super) fn terms(&self) -> impl Iterator<Item = &Term> {
        let parts = self.effect.iter().flat_map(|Assignment { target, source }| match source {
            Source::Copy(from) => [target.owner(), from.owner()],
            Source::Terms(_, choices) => [target.owner(), choices.iter().exactly_one().ok()],
        });
        self.guard.iter().chain(parts.flatten())
    }

    /// The registers that its effect sets.
    pub(crate) fn assigned_registers(&self) -> impl Iterator<Item = Reg> + '_ {
        self.effect.iter().filter_map(|assignment| match assignment.target {
            Target::Register(register) => Some(register),
            Target::Variable(_) | Target::Member(..) => None,
        })
    }
}

/// Whether an effect can assign to registers. That of a C handler cannot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Registers {
    Assignable,
    Hidden,
}

/// The names that tags can use.
pub(super) struct Scope<'a> {
    pub(super) tags: &'a Tags,
    pub(super) program: &'a Program,
    pub(super) cpu: &'a dyn Cpu,
}

fn no_such_operator<T>(place: Place, op: impl std::fmt::Display) -> Result<T> {
    fail(place, format!("tags have no operator `{op}`"))
}

impl Scope<'_> {
    pub(super) fn rule(
        &self,
        guard: Option<view::Guard<'_>>,
        effect: Option<view::Effect<'_>>,
        registers: Registers,
    ) -> Result<Rule> {
        let guard = guard.map(|guard| self.condition(guard.expr())).transpose()?;
        let assignment = |statement: EffectStmt<'_>| match statement.node().view() {
            Some(assignment) => self.assignment(assignment, registers),
            None => fail(statement.place(), "the effect of a tag can only assign, as in `x ← 1`"),
        };
        let effect = effect.into_iter().flat_map(view::Effect::statements).map(assignment).try_collect()?;
        Ok(Rule { guard, effect })
    }

    pub(super) fn condition(&self, expr: Expr<'_>) -> Result<Term> {
        Self::refuse_temporal(expr)?;
        self.formula(expr)
    }

    fn refuse_temporal(expr: Expr<'_>) -> Result<()> {
        match expr.node().descendants::<view::TemporalExpr<'_>>().next() {
            Some(temporal) => fail(temporal.place(), "only a `##check` can hold a temporal operator"),
            None => Ok(()),
        }
    }

    pub(super) fn formula(&self, expr: Expr<'_>) -> Result<Term> {
        self.typed(expr, Type::Truth)
    }

    fn assignment(&self, assignment: view::AssignmentExpr<'_>, registers: Registers) -> Result<Assignment> {
        if assignment.op() != AssignOp::Set {
            return no_such_operator(assignment.place(), assignment.op());
        }
        assignment
            .node()
            .descendants()
            .try_for_each(|part: view::TemporalExpr<'_>| Self::refuse_temporal(Expr::TemporalExpr(part)))?;
        let (target, domain) = self.target(assignment.lvalue().target(), registers)?;
        let value = assignment.value();
        let is_opaque = |(_, domain): &(Target, Domain)| matches!(domain, Domain::Word | Domain::Context);
        if let Some((from, _)) = self.location(value, registers)?.filter(is_opaque) {
            return Ok(Assignment { target, source: Source::Copy(from) });
        }
        let (of, choices) = match (value.node().view(), domain) {
            (Some(any), _) => self.choices(any, domain)?,
            (None, Domain::Task { .. }) => (Type::Task, vec![self.typed(value, Type::Task)?]),
            (None, Domain::Range(..)) => (Type::Integer, vec![self.typed(value, Type::Integer)?]),
            (None, Domain::Word | Domain::Context | Domain::Fixed(_) | Domain::Of(_)) => {
                self.term(value).map(|(term, of)| (of, vec![term]))?
            }
        };
        Ok(Assignment { target, source: Source::Terms(of, choices) })
    }

    fn target(&self, target: LvalueTarget<'_>, registers: Registers) -> Result<(Target, Domain)> {
        let found = match target {
            LvalueTarget::VarSet(variable) => self.location_named(variable.name(), variable.place(), registers)?,
            LvalueTarget::Expr(expr) => self.location(expr, registers)?,
            LvalueTarget::FieldSet(_) => None,
        };
        match found {
            Some(found @ (_, Domain::Range(..) | Domain::Task { .. } | Domain::Word | Domain::Context)) => Ok(found),
            Some((_, Domain::Fixed(_) | Domain::Of(_))) => fail(target.place(), "its tag makes this a constant"),
            None => fail(target.place(), "only a tagged variable or member can be assigned"),
        }
    }

    /// The register, variable or member that an expression is, if it is one.
    fn location(&self, expr: Expr<'_>, registers: Registers) -> Result<Option<(Target, Domain)>> {
        if let Expr::VarRef(variable) = expr {
            return self.location_named(variable.name(), variable.place(), registers);
        }
        let Expr::FieldAccess(access) = expr else { return Ok(None) };
        let (task, index) = self.member(access)?;
        Ok(Some((Target::Member(task, index), self.tags.members[index].domain)))
    }

    fn location_named(&self, name: &str, place: Place, registers: Registers) -> Result<Option<(Target, Domain)>> {
        match (self.tags.variable(name), self.cpu.register(name).filter(|_| registers == Registers::Assignable)) {
            (Some(index), _) => Ok(Some((Target::Variable(index), self.tags.variables[index].domain))),
            (None, Some(register)) => Ok(Some((Target::Register(register), Domain::Word))),
            (None, None) => self.name(name, place).map(|_| None),
        }
    }

    /// The values of `any task` or `any value`.
    fn choices(&self, any: view::AnyOf<'_>, domain: Domain) -> Result<(Type, Vec<Term>)> {
        let last_task = self.tags.tasks as i64 - 1;
        let (of, values) = match (any.set(), domain) {
            ("task", Domain::Task { .. } | Domain::Word) => (Type::Task, 0..=last_task),
            ("value", Domain::Task { nullable }) => (Type::Task, if nullable { NULL } else { 0 }..=last_task),
            ("value", Domain::Range(low, high)) => (Type::Integer, low..=high),
            (set, _) => {
                let error = Diagnostic::error(any.place(), format!("`any {set}` does not fit here"));
                let hint =
                    "write `any task` for a pointer to a task, or `any value` for all that the variable's tag allows";
                return Err(error.hint(hint).into());
            }
        };
        Ok((of, values.map(|value| Term::Constant(of, value)).collect()))
    }

    fn typed(&self, expr: Expr<'_>, wanted: Type) -> Result<Term> {
        match (self.term(expr)?, wanted) {
            ((term, found), _) if found == wanted => Ok(term),
            ((Term::Constant(Type::Integer, 0), _), Type::Task) => Ok(Term::Constant(Type::Task, NULL)),
            ((Term::Constant(Type::Truth, truth), _), Type::Integer) => Ok(Term::Constant(Type::Integer, truth)),
            ((term, found @ (Type::Integer | Type::Task)), Type::Truth) => Ok(term.truth(found)),
            ((_, found), _) => {
                fail(expr.place(), format!("this is {}, where {} is needed", found.name(), wanted.name()))
            }
        }
    }

    fn term(&self, expr: Expr<'_>) -> Result<(Term, Type)> {
        let constant = |of: Type, value: i64| Ok((Term::Constant(of, value), of));
        deeper(|| match expr {
            Expr::LiteralNumber(number) => match number.decimal() {
                Some(value) => constant(Type::Integer, value),
                None => fail(number.place(), format!("`{}` is not a whole number of 64 bits", number.value())),
            },
            Expr::LiteralBoolean(truth) => constant(Type::Truth, truth.value().into()),
            Expr::VarRef(variable) => self.name(variable.name(), variable.place()),
            Expr::FieldAccess(access) => {
                let (task, index) = self.member(access)?;
                Ok((
                    Term::Member(Box::new(task), index),
                    Self::type_of(self.tags.members[index].domain, access.place())?,
                ))
            }
            Expr::Send(call) => Ok((Term::at(self.line(call)?), Type::Truth)),
            Expr::UnaryExpr(unary) => self.unary(unary),
            Expr::BinaryExpr(binary) => self.binary(binary),
            Expr::TemporalExpr(temporal) => Ok((self.temporal(temporal)?, Type::Truth)),
            Expr::ConditionalExpr(_) | Expr::ArrayRef(_) | Expr::AssignmentExpr(_) => Self::foreign(expr.place()),
            expr_of_java!() | expr_of_tables!() | expr_of_model!() => Self::foreign(expr.place()),
        })
    }

    fn foreign<T>(place: Place) -> Result<T> {
        fail(place, "a tag cannot hold this kind of expression")
    }

    /// A task, and the index of its member.
    fn member(&self, access: view::FieldAccess<'_>) -> Result<(Term, usize)> {
        let name = access.field();
        let Some(index) = self.tags.members.iter().position(|member| member.name == name) else {
            let error = Diagnostic::error(access.place(), format!("no tag declares the member `{name}`"));
            return Err(error.hint(format!("add `##member tcb.{name} OFFSET : LOW..HIGH`")).into());
        };
        let task = match access.owner() {
            FieldAccessOwner::Expr(owner) => self.typed(owner, Type::Task)?,
            FieldAccessOwner::Type(owner) => return Self::foreign(owner.place()),
        };
        Ok((task, index))
    }

    fn unary(&self, unary: view::UnaryExpr<'_>) -> Result<(Term, Type)> {
        let number = || self.typed(unary.operand(), Type::Integer);
        Ok(match unary.op() {
            UnaryOp::Not => (Term::Not(Box::new(self.formula(unary.operand())?)), Type::Truth),
            UnaryOp::Plus => (number()?, Type::Integer),
            UnaryOp::Minus => match number()? {
                Term::Constant(of, value) if value != i64::MIN => (Term::Constant(of, -value), of),
                operand => (Term::binary(BinaryOp::Sub, Term::Constant(Type::Integer, 0), operand), Type::Integer),
            },
            op @ (UnaryOp::Complement | UnaryOp::Increment | UnaryOp::Decrement) => {
                return no_such_operator(unary.place(), op);
            }
        })
    }

    fn binary(&self, binary: view::BinaryExpr<'_>) -> Result<(Term, Type)> {
        let op = binary.op();
        if crate::model::Op::of(op).is_none() {
            return no_such_operator(binary.place(), op);
        }
        let (operands, result) = match op.typing() {
            Typing::Logic => (Type::Truth, Type::Truth),
            Typing::Order => (Type::Integer, Type::Truth),
            Typing::Arithmetic => (Type::Integer, Type::Integer),
            Typing::Equality => return Ok((self.equality(binary)?, Type::Truth)),
            Typing::Shift | Typing::Bitwise => return no_such_operator(binary.place(), op),
        };
        Ok((Term::binary(op, self.typed(binary.left(), operands)?, self.typed(binary.right(), operands)?), result))
    }

    fn equality(&self, binary: view::BinaryExpr<'_>) -> Result<Term> {
        // The side that is no literal decides the type, so that `runtsk = 0` means what it does in C.
        let mut sides = [binary.left(), binary.right()];
        if matches!(sides[0], Expr::LiteralNumber(_)) {
            sides.reverse();
        }
        let (first, of) = self.term(sides[0])?;
        Ok(Term::binary(binary.op(), first, self.typed(sides[1], of)?))
    }

    fn temporal(&self, temporal: view::TemporalExpr<'_>) -> Result<Term> {
        let op = temporal.op();
        if op.has_two_operands() != temporal.right().is_some() {
            let count = if op.has_two_operands() { "two operands" } else { "one operand" };
            return fail(temporal.place(), format!("`{op}` takes {count}"));
        }
        let left = self.formula(temporal.left())?;
        let right = temporal.right().map(|right| self.formula(right)).transpose()?;
        Ok(Term::Temporal(op, Box::new(left), right.map(Box::new)))
    }

    fn type_of(domain: Domain, place: Place) -> Result<Type> {
        match domain {
            Domain::Range(..) => Ok(Type::Integer),
            Domain::Task { .. } => Ok(Type::Task),
            Domain::Word | Domain::Context | Domain::Fixed(_) | Domain::Of(_) => fail(
                place,
                "only what is tagged with a range, `task` or `task?` can stand in a condition or in arithmetic",
            ),
        }
    }

    fn name(&self, name: &str, place: Place) -> Result<(Term, Type)> {
        if let Some(index) = self.tags.variable(name) {
            return Ok((Term::Variable(index), Self::type_of(self.tags.variables[index].domain, place)?));
        }
        if let Some(task) = self.tags.task_named(name) {
            return Ok((Term::Constant(Type::Task, task), Type::Task));
        }
        match name {
            "self" => Ok((Term::Current, Type::Task)),
            "masked" => Ok((Term::Masked, Type::Truth)),
            "asm_line" => Ok((Term::Line, Type::Integer)),
            _ => {
                let declared = self.tags.variables.iter().map(|variable| variable.name.as_str());
                Err(Diagnostic::error(place, format!("no tag declares `{name}`"))
                    .hint(format!("add `##extern {name} : 0..1`, with its range or `task?`"))
                    .suggest(name, declared.chain(["null", "self", "masked"]))
                    .into())
            }
        }
    }

    /// The `asm_line` that `at(LABEL)` or `at(task)` asks for.
    fn line(&self, call: view::Send<'_>) -> Result<usize> {
        if call.message() != "at" || call.target().is_some() {
            return Self::foreign(call.place());
        }
        let Ok(ArgumentsItem::Expr(Expr::VarRef(label))) = call.arguments().items().exactly_one() else {
            return fail(call.place(), "`at` takes one label, or `task`");
        };
        match label.name() {
            "task" if !self.program.labels.contains_key("task") => Ok(0),
            name => Ok(find_label(self.program, name, label.place())? + 1),
        }
    }
}
