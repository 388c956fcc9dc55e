//! Resolves the names of an expression, and checks its types.

use itertools::Itertools;

use super::design::Design;
use crate::diagnostic::{Diagnostic, Errors, Result, fail};
use crate::front::names::Names;
use crate::ir::{Attr, Node, Tag, deeper};
use crate::model::{EnumId, Expr, Op, Temporal, Type, VarId};

/// Conditions that each use the next twice would grow without bound when written out.
const MOST_NODES: usize = 10_000_000;
const DEEPEST_CONDITIONS: usize = 64;

type Typed = (Expr, Type);

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Scope<'d, 'a> {
    pub(super) design: &'d Design<'a>,
    /// The instance that `self` is; none in the checks table.
    pub(super) instance: Option<usize>,
    /// How many named conditions are being written out.
    depth: usize,
}

fn operand(node: Node<'_>, index: usize) -> Node<'_> {
    let child = node.children().nth(index).unwrap_or(node);
    if matches!(child.tag(), Tag::Base | Tag::Offset | Tag::Lvalue) { child.first().unwrap_or(child) } else { child }
}

impl<'d, 'a> Scope<'d, 'a> {
    pub(super) fn new(design: &'d Design<'a>, instance: Option<usize>) -> Self {
        Self { design, instance, depth: 0 }
    }

    /// The condition that is the only child of `holder`.
    pub(super) fn test(self, holder: Node<'_>) -> Result<Expr> {
        self.typed(operand(holder, 0), Type::Boolean)
    }

    pub(super) fn typed(self, node: Node<'_>, wanted: Type) -> Result<Expr> {
        let (expr, found) = self.expr(node, Some(wanted))?;
        match (found, wanted, &expr) {
            _ if found == wanted => Ok(expr),
            (Type::Integer, Type::Boolean, _) => Ok(expr.binary(Op::Ne, Expr::Int(0))),
            (Type::Boolean, Type::Integer, _) if !expr.is_temporal() => Ok(expr.choose(Expr::Int(1), Expr::Int(0))),
            _ => fail(
                node.place(),
                format!("this gives {} where {} is needed", self.describe(found), self.describe(wanted)),
            ),
        }
    }

    fn describe(self, of: Type) -> String {
        match of {
            Type::Boolean => "a condition".to_owned(),
            Type::Integer => "a number".to_owned(),
            Type::Enumeration(id) => format!("a value of `{}`", self.design.model[id].name),
        }
    }

    /// `hint` is the type of what the expression is compared with or assigned to.
    pub(super) fn expr(self, node: Node<'_>, hint: Option<Type>) -> Result<Typed> {
        if self.design.spent.replace(self.design.spent.get() + 1) > MOST_NODES {
            return fail(
                self.design.unit.place(),
                format!("written out, the expressions are past the limit of {MOST_NODES} words and signs"),
            );
        }
        deeper(|| self.expr_here(node, hint))
    }

    fn expr_here(self, node: Node<'_>, hint: Option<Type>) -> Result<Typed> {
        let op = node.text(Attr::Op);
        let design = self.design;
        let condition = |index: usize| self.typed(operand(node, index), Type::Boolean);
        let number = |index: usize| self.typed(operand(node, index), Type::Integer);
        Ok(match (node.tag(), hint) {
            (Tag::LiteralNumber | Tag::LiteralBoolean, Some(Type::Enumeration(id))) => {
                self.value_of(id, node, Attr::Value)?
            }
            (Tag::LiteralNumber, _) if let Some(value) = node.integer(Attr::Value) => (Expr::Int(value), Type::Integer),
            (Tag::LiteralBoolean, _) => (Expr::Bool(node.flag(Attr::Value)), Type::Boolean),
            (Tag::VarRef | Tag::VarSet, _) => self.name(node, hint)?,
            (Tag::ArrayRef, _) => {
                let id = self.variable(operand(node, 0))?;
                match &design.model[id] {
                    array if array.is_array => (Expr::element(id, number(1)?), array.domain.into()),
                    other => return fail(node.place(), format!("`{}` is not an array", other.name)),
                }
            }
            (Tag::FieldAccess, _) => {
                let machine = &design.machines[design.machine_named(operand(node, 0))?];
                let state = self.value_of(machine.state_type, node, Attr::Field)?;
                match hint {
                    Some(Type::Enumeration(_)) => state,
                    _ => (self.expr(operand(node, 0), None)?.0.equals(state.0), Type::Boolean),
                }
            }
            (Tag::InboxTest, _) => (self.inbox_test(node)?, Type::Boolean),
            (Tag::UnaryExpr, _) if op == "!" => (condition(0)?.negated(), Type::Boolean),
            (Tag::UnaryExpr, _) if op == "-" => (Expr::Int(0).binary(Op::Sub, number(0)?), Type::Integer),
            (Tag::BinaryExpr, _) if let Some(op) = Op::from_name(op) => match op {
                Op::Eq => (self.equality(node)?, Type::Boolean),
                Op::Ne => (self.equality(node)?.negated(), Type::Boolean),
                _ if op.is_logical() => {
                    let (left, right) = both(condition(0), condition(1))?;
                    // A check keeps its shape: `reach` and the warning about `->` go by it.
                    (
                        if self.instance.is_some() {
                            left.binary(op, right)
                        } else {
                            Expr::Binary(op, left.into(), right.into())
                        },
                        Type::Boolean,
                    )
                }
                _ => {
                    let (left, right) = both(number(0), number(1))?;
                    (left.binary(op, right), if op.is_arithmetic() { Type::Integer } else { Type::Boolean })
                }
            },
            (Tag::TemporalExpr, _) if let Some(op) = Temporal::from_name(op).filter(|_| self.instance.is_none()) => {
                let second = (node.children().count() > 1).then(|| condition(1)).transpose()?;
                (Expr::Temporal(op, condition(0)?.into(), second.map(Into::into)), Type::Boolean)
            }
            (Tag::Send, _) => {
                return fail(
                    node.place(),
                    format!("`{}(...)` is a call, and tables have no functions", node.text(Attr::Message)),
                );
            }
            (other, _) => return fail(node.place(), format!("a table cannot have `{other}` here")),
        })
    }

    fn value_of(self, id: EnumId, node: Node<'_>, attr: Attr) -> Result<Typed> {
        let name = node.text(attr);
        let values = &self.design.values[&id];
        let unknown = || {
            let what = if id.0 < self.design.machines.len() { "state" } else { "value" };
            let error =
                Diagnostic::error(node.place(), format!("`{}` has no {what} `{name}`", self.design.model[id].name));
            error.hint(format!("it has {}", values.all().iter().take(20).join(", "))).suggest(name, values.all())
        };
        Ok((Expr::Enum(id, values.find(name).ok_or_else(unknown)?), Type::Enumeration(id)))
    }

    /// The variable, or the machine, that a name stands for.
    pub(super) fn variable(self, node: Node<'_>) -> Result<VarId> {
        let name = node.text(Attr::Name);
        self.design
            .variables
            .find(name)
            .map(VarId)
            .ok_or_else(|| self.unknown(node, "variable", self.design.variables.all()))
    }

    fn unknown(self, node: Node<'_>, what: &str, known: Vec<&str>) -> Errors {
        let name = node.text(Attr::Name);
        if self.design.faulty.find(name).is_some() {
            return Errors::default();
        }
        let error = Diagnostic::error(node.place(), format!("there is no {what} `{name}`"));
        error.hint("a variable needs a row in the `Variables` table or, without one, a value in the property table's first state").suggest(name, known).into()
    }

    fn name(self, node: Node<'_>, hint: Option<Type>) -> Result<Typed> {
        let name = node.text(Attr::Name);
        let design = self.design;
        let values = if let Some(Type::Enumeration(id)) = hint { Some(id) } else { None };
        let is_self = name == "self" && design.variables.exact(name).is_none();
        for look in [Names::exact, Names::find] {
            let states = || {
                design
                    .machines
                    .iter()
                    .enumerate()
                    .filter_map(|(number, machine)| Some((number, look(&machine.states.names, name)?)))
            };
            let condition = look(&design.conditions.names, name).filter(|_| node.tag() == Tag::VarRef);
            if let Some(id) = values.filter(|id| look(&design.values[id], name).is_some()) {
                return self.value_of(id, node, Attr::Name);
            } else if is_self {
                let index =
                    self.instance.map(|instance| (Expr::Int(design.instances[instance].index as i64), Type::Integer));
                return index
                    .map_or_else(|| fail(node.place(), "a check belongs to no machine, so it has no `self`"), Ok);
            } else if let Some(condition) =
                condition.filter(|_| hint == Some(Type::Boolean) || look(&design.variables, name).is_none())
            {
                return self.condition(design.conditions.nodes[condition]).map(|test| (test, Type::Boolean));
            } else if let Some(id) = look(&design.variables, name) {
                return self.scalar(node, VarId(id));
            } else if values.is_none() && states().next().is_some() {
                return self.in_state(node, &states().collect_vec()).map(|test| (test, Type::Boolean));
            }
        }
        if let Some(id) = values.filter(|_| design.faulty.find(name).is_none()) {
            return self.value_of(id, node, Attr::Name);
        }
        let states = design.machines.iter().flat_map(|machine| machine.states.names.all());
        let known = design.variables.all().into_iter().chain(design.conditions.names.all()).chain(states);
        Err(self.unknown(
            node,
            if hint == Some(Type::Boolean) { "condition, state or variable" } else { "variable" },
            known.collect(),
        ))
    }

    pub(super) fn condition(self, row: Node<'_>) -> Result<Expr> {
        if self.depth == DEEPEST_CONDITIONS {
            let message = format!(
                "the condition `{}` uses itself, or others past the limit of {DEEPEST_CONDITIONS} deep",
                row.text(Attr::Name)
            );
            // Every operand that is still to be looked at would lead here again.
            self.design.spent.set(self.design.spent.get() + MOST_NODES / 1000);
            return fail(row.place(), message);
        }
        Self { depth: self.depth + 1, ..self }.test(row)
    }

    /// The name of a machine with several instances is, in its own cells, that of the instance.
    fn scalar(self, node: Node<'_>, id: VarId) -> Result<Typed> {
        let design = self.design;
        let variable = &self.design.model[id];
        let own = self.instance.filter(|&instance| design.machines[design.instances[instance].machine].variable == id);
        let expr = match own {
            _ if !variable.is_array => Expr::Var(id),
            Some(instance) => design.state_of(instance),
            None if variable.initial.len() == 1 => Expr::element(id, Expr::Int(0)),
            None => {
                return fail(
                    node.place(),
                    format!("there are several `{0}`; say which, as in `{0}[0]`", variable.name),
                );
            }
        };
        Ok((expr, variable.domain.into()))
    }

    /// A state's name alone: this instance is in it or, elsewhere, some instance of its machine is.
    fn in_state(self, node: Node<'_>, found: &[(usize, usize)]) -> Result<Expr> {
        let design = self.design;
        let own = self.instance.and_then(|instance| {
            Some((instance, found.iter().find(|(machine, _)| *machine == design.instances[instance].machine)?.1))
        });
        match (own, found) {
            (Some((instance, state)), _) => Ok(design.is_in(instance, state)),
            (None, &[(machine, state)]) => {
                Ok(Expr::any(design.machines[machine].instances.clone().map(|instance| design.is_in(instance, state))))
            }
            _ => {
                let name = node.text(Attr::Name);
                let first = design.machines[found[0].0].name;
                Err(Diagnostic::error(node.place(), format!("several machines have a state `{name}`"))
                    .hint(format!("say which, as in `{first} = {name}`"))
                    .into())
            }
        }
    }

    fn equality(self, node: Node<'_>) -> Result<Expr> {
        let mut subject = operand(node, 0);
        let mut other = operand(node, 1);
        let is_variable = |side: Node<'_>| {
            side.tag() == Tag::ArrayRef
                || side.attr(Attr::Name).is_some_and(|name| self.design.variables.find(name).is_some())
        };
        if !is_variable(subject) && is_variable(other) {
            std::mem::swap(&mut subject, &mut other);
        }
        let (left, wanted) = self.expr(subject, None)?;
        if let (Type::Enumeration(own), true) = (wanted, is_variable(other))
            && let (right, Type::Enumeration(theirs)) = self.expr(other, Some(wanted))?
            && own != theirs
        {
            let same = |(a, b): (Expr, Expr)| left.clone().equals(a).and(right.clone().equals(b));
            return Ok(Expr::any(self.shared_values(node, own, theirs)?.into_iter().map(same)));
        }
        Ok(match (wanted, self.typed(other, wanted)?) {
            (Type::Boolean, right) if left.is_temporal() || right.is_temporal() => {
                Expr::Binary(Op::Iff, left.into(), right.into())
            }
            (_, right) => left.equals(right),
        })
    }

    /// The values of two enumerations that have the same names.
    pub(super) fn shared_values(self, node: Node<'_>, first: EnumId, second: EnumId) -> Result<Vec<(Expr, Expr)>> {
        let model = &self.design.model;
        let pair = |(own, (name, _)): (usize, &(String, _))| {
            Some((Expr::Enum(first, own), Expr::Enum(second, self.design.values[&second].find(name)?)))
        };
        let pairs = model[first].values.iter().enumerate().filter_map(pair).collect_vec();
        if pairs.is_empty() {
            return fail(
                node.place(),
                format!("`{}` and `{}` have no value in common", model[first].name, model[second].name),
            );
        }
        Ok(pairs)
    }

    /// The instances that `m` or `m[i]` may be, each with the condition under which it is, and the index.
    pub(super) fn instances(self, node: Node<'_>) -> Result<Vec<(usize, Expr)>> {
        let machine = &self.design.machines[self.design.machine_named(node)?];
        let Expr::Element(_, index) = self.expr(node, None)?.0 else {
            return Ok(vec![(machine.instances.start, Expr::TRUE)]);
        };
        let candidates = machine
            .instances
            .clone()
            .enumerate()
            .map(|(at, instance)| (instance, (*index).clone().equals(Expr::Int(at as i64))));
        Ok(candidates.filter(|(_, condition)| *condition != Expr::FALSE).collect())
    }

    fn inbox_test(self, node: Node<'_>) -> Result<Expr> {
        let design = self.design;
        let target = operand(node, 0);
        let machine = &design.machines[design.machine_named(target)?];
        let event = machine.events.find(node, Attr::Event, &format!("`{}` has no event", machine.name))?;
        let heads = |(instance, is_it): (usize, Expr)| match design.message(instance, event) {
            Some((inbox, message)) => Ok(is_it.and(Expr::Head(inbox, 0).equals(message))),
            None => fail(
                node.place(),
                format!(
                    "nothing sends `{}` to `{}`, so it is never in its inbox",
                    machine.events.name(event),
                    machine.name
                ),
            ),
        };
        match self.instances(target)? {
            none if none.is_empty() => fail(node.place(), format!("`{}` has no such instance", machine.name)),
            some => Ok(Expr::any(some.into_iter().map(heads).collect::<Result<Vec<_>>>()?)),
        }
    }
}

/// Both values, or the errors of both.
fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (first, second) => Err(Errors(
            first.err().into_iter().chain(second.err()).flat_map(|errors| errors.0).unique().take(20).collect(),
        )),
    }
}
