//! Lowers an expression, and checks its types.

use itertools::Itertools;

use super::design::Design;
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::front::names::Names;
use crate::ir::deeper;
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, FieldAccessOwner, UnaryOp, View, expr_of_java, expr_of_model};
use crate::model::{EnumId, Expr, Op, Type};

/// Conditions that each use the next twice would grow without bound when written out.
const MOST_NODES: usize = 10_000_000;
const DEEPEST_CONDITIONS: usize = 64;

pub(super) type Typed = (Expr, Type);

/// Where an expression stands.
#[derive(Clone, Copy)]
pub(super) struct Scope<'d, 'a> {
    pub(super) design: &'d Design<'a>,
    /// The instance that `self` is; none in the checks table.
    pub(super) instance: Option<usize>,
    /// Whether it is in an action.
    pub(super) is_acting: bool,
    /// How many named conditions are being written out.
    depth: usize,
}

pub(super) fn foreign<T>(what: impl std::fmt::Display, place: Place) -> Result<T> {
    fail(place, format!("a table cannot have `{what}` here"))
}

impl<'d, 'a> Scope<'d, 'a> {
    pub(super) fn new(design: &'d Design<'a>, instance: Option<usize>) -> Self {
        Self { design, instance, is_acting: false, depth: 0 }
    }

    pub(super) fn acting(self) -> Self {
        Self { is_acting: true, ..self }
    }

    pub(super) fn test(self, expr: view::Expr<'_>) -> Result<Expr> {
        self.typed(expr, Type::Boolean)
    }

    fn number(self, expr: view::Expr<'_>) -> Result<Expr> {
        self.typed(expr, Type::Integer)
    }

    pub(super) fn typed(self, expr: view::Expr<'_>, wanted: Type) -> Result<Expr> {
        self.convert(self.expr(expr, Some(wanted))?, wanted, expr.place())
    }

    /// As in C, a number is a condition and a condition a number.
    pub(super) fn convert(self, (expr, found): Typed, wanted: Type, place: Place) -> Result<Expr> {
        match (found, wanted) {
            _ if found == wanted => Ok(expr),
            (Type::Integer, Type::Boolean) => Ok(expr.binary(Op::Ne, Expr::Int(0))),
            (Type::Boolean, Type::Integer) if !expr.is_temporal() => Ok(expr.choose(Expr::Int(1), Expr::Int(0))),
            _ => fail(place, format!("this gives {} where {} is needed", self.describe(found), self.describe(wanted))),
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
    pub(super) fn expr(self, expr: view::Expr<'_>, hint: Option<Type>) -> Result<Typed> {
        self.spend(1)?;
        deeper(|| self.expr_here(expr, hint))
    }

    pub(super) fn spend(self, nodes: usize) -> Result<()> {
        let spent = &self.design.spent;
        if spent.replace(spent.get() + nodes) > MOST_NODES {
            let message = format!("written out, the expressions are past the limit of {MOST_NODES} words and signs");
            return fail(self.design.unit.place(), message);
        }
        Ok(())
    }

    fn expr_here(self, expr: view::Expr<'_>, hint: Option<Type>) -> Result<Typed> {
        let place = expr.place();
        let values = if let Some(Type::Enumeration(id)) = hint { Some(id) } else { None };
        match expr {
            view::Expr::LiteralNumber(literal) => match (values, literal.decimal()) {
                (Some(id), _) => self.value_of(id, literal.value(), place),
                (None, Some(number)) => Ok((Expr::Int(number), Type::Integer)),
                (None, None) => foreign(literal.value(), place),
            },
            view::Expr::LiteralBoolean(literal) => match values {
                Some(id) => self.value_of(id, &literal.value().to_string(), place),
                None => Ok((Expr::Bool(literal.value()), Type::Boolean)),
            },
            view::Expr::VarRef(name) => self.name(name.name(), place, hint),
            view::Expr::ArrayRef(element) => self.element(element),
            view::Expr::FieldAccess(member) => self.member(member, values.is_some()),
            view::Expr::InboxTest(test) => Ok((self.inbox_test(test)?, Type::Boolean)),
            view::Expr::UnaryExpr(unary) => match unary.op() {
                UnaryOp::Not => Ok((self.test(unary.operand())?.negated(), Type::Boolean)),
                UnaryOp::Minus => Ok((Expr::Int(0).binary(Op::Sub, self.number(unary.operand())?), Type::Integer)),
                op @ (UnaryOp::Plus | UnaryOp::Complement | UnaryOp::Increment | UnaryOp::Decrement) => {
                    foreign(op, place)
                }
            },
            view::Expr::BinaryExpr(binary) => self.binary(binary),
            view::Expr::TemporalExpr(temporal) if self.instance.is_none() => {
                let left = self.test(temporal.left())?;
                let right = temporal.right().map(|right| self.test(right)).transpose()?;
                Ok((Expr::Temporal(temporal.op(), left.into(), right.map(Into::into)), Type::Boolean))
            }
            view::Expr::Send(call) => self.call(call, hint),
            view::Expr::TemporalExpr(_)
            | view::Expr::ConditionalExpr(_)
            | view::Expr::AssignmentExpr(_)
            | view::Expr::AnyOf(_)
            | expr_of_java!()
            | expr_of_model!() => foreign(expr.node().tag(), place),
        }
    }

    fn element(self, element: view::ArrayRef<'_>) -> Result<Typed> {
        let id = self.variable_named(element.base().expr())?;
        let array = &self.design.model[id];
        if !array.is_array {
            return fail(element.place(), format!("`{}` is not an array", array.name));
        }
        Ok((Expr::element(id, self.number(element.offset().expr())?), array.domain.into()))
    }

    /// `m.Idle`: the state itself where a value is wanted, and otherwise that the machine is in it. Or `m.count`.
    fn member(self, member: view::FieldAccess<'_>, wants_value: bool) -> Result<Typed> {
        let FieldAccessOwner::Expr(owner) = member.owner() else { return foreign("type", member.place()) };
        let machine = &self.design.machines[self.design.machine_named(owner)?];
        if machine.states.names.exact(member.field()).is_none()
            && let Some(at) = machine.own.find(member.field())
        {
            let first = &self.design.model[self.design.instances[machine.instances.start].own[at]];
            if first.is_array {
                return fail(member.place(), format!("only its own cells can use the array `{}`", member.field()));
            }
            return Ok((
                self.of_instance(owner, |it| Expr::Var(self.design.instances[it].own[at]))?,
                first.domain.into(),
            ));
        }
        if machine.tree.is_nested() && !wants_value {
            let state = machine.states.find(member.field(), member.place())?;
            return Ok((self.of_instance(owner, |instance| self.design.is_in(instance, state))?, Type::Boolean));
        }
        let state = self.value_of(machine.state_type, member.field(), member.place())?;
        if wants_value {
            return Ok(state);
        }
        match self.expr(owner, None)? {
            (variable, found) if found == state.1 => Ok((variable.equals(state.0), Type::Boolean)),
            _ => fail(owner.place(), format!("`{}` names something else here, and not the machine", machine.name)),
        }
    }

    /// `value` of the instance that `m` or `m[i]` is.
    fn of_instance(self, named: view::Expr<'_>, value: impl Fn(usize) -> Expr) -> Result<Expr> {
        let mut cases = self.instances(named)?.into_iter().rev();
        let Some((last, is_last)) = cases.next() else { return fail(named.place(), "there is no such instance") };
        let chosen = cases.fold(value(last), |rest, (instance, is_it)| is_it.choose(value(instance), rest));
        // Reading the machine's own variable has an index out of range reported.
        let (state, _) = self.expr(named, None)?;
        Ok(if is_last == Expr::TRUE { chosen } else { state.clone().equals(state).choose(chosen.clone(), chosen) })
    }

    fn binary(self, binary: view::BinaryExpr<'_>) -> Result<Typed> {
        let Some(op) = Op::of(binary.op()) else { return foreign(binary.op(), binary.place()) };
        Ok(match binary.op().typing() {
            Typing::Equality if op == Op::Eq => (self.equality(binary)?, Type::Boolean),
            Typing::Equality => (self.equality(binary)?.negated(), Type::Boolean),
            Typing::Logic => {
                let (left, right) = both(self.joined(binary.left(), binary), self.joined(binary.right(), binary))?;
                // A check keeps its shape: `reach` and the warning about `->` go by it.
                let is_check = self.instance.is_none();
                (
                    if is_check { Expr::Binary(op, left.into(), right.into()) } else { left.binary(op, right) },
                    Type::Boolean,
                )
            }
            Typing::Arithmetic | Typing::Order | Typing::Shift | Typing::Bitwise => {
                let (left, right) = both(self.number(binary.left()), self.number(binary.right()))?;
                (left.binary(op, right), if op.is_arithmetic() { Type::Integer } else { Type::Boolean })
            }
        })
    }

    /// An operand of a logical operator. In `n = 0 or 1`, the `1` is meant as a value of `n`, and would be `true`.
    fn joined(self, operand: view::Expr<'_>, whole: view::BinaryExpr<'_>) -> Result<Expr> {
        let place = operand.place();
        let (expr, found) = self.expr(operand, Some(Type::Boolean))?;
        let before = Some(whole.left()).filter(|left| left.node_id() != operand.node_id());
        let follows_value = found == Type::Integer && before.is_some_and(ends_in_equality);
        let advice = "repeat the comparison, as in `n = 0 or n = 1`";
        match expr {
            Expr::Int(number) if follows_value => {
                return fail(place, format!("the number {number} stands alone, where a condition is needed; {advice}"));
            }
            Expr::Int(number) => {
                self.design
                    .warn(place, format!("the number {number} stands alone, so it is {}; {advice}", number != 0));
            }
            _ if follows_value && whole.op() == BinaryOp::Or => {
                let name = super::spell::spell(&self.design.model, &expr);
                self.design.warn(place, format!("`{name}` alone is read as `{name} != 0`; if it is a value, {advice}"));
            }
            _ => {}
        }
        self.convert((expr, found), Type::Boolean, place)
    }

    pub(super) fn condition(self, row: view::Condition<'_>) -> Result<Expr> {
        if self.depth == DEEPEST_CONDITIONS {
            // Every operand that is still to be looked at would lead here again.
            self.spend(MOST_NODES / 1000)?;
            let name = row.name();
            let message =
                format!("the condition `{name}` uses itself, or others past the limit of {DEEPEST_CONDITIONS} deep");
            return fail(row.place(), message);
        }
        Self { depth: self.depth + 1, ..self }.test(row.expr())
    }

    fn equality(self, binary: view::BinaryExpr<'_>) -> Result<Expr> {
        let is_variable = |side: view::Expr<'_>| {
            let is_known = |name: &str| self.design.variable_for(self.instance, name, Names::find).is_some();
            matches!(side, view::Expr::ArrayRef(_)) || matches!(side, view::Expr::VarRef(name) if is_known(name.name()))
        };
        let mut subject = binary.left();
        let mut other = binary.right();
        if !is_variable(subject) && is_variable(other) {
            std::mem::swap(&mut subject, &mut other);
        }
        if let Some(machine) = self.design.machine_named_exactly(subject).filter(|machine| machine.tree.is_nested())
            && let Some(state) =
                other.node().view().and_then(|it: view::VarRef<'_>| machine.states.names.find(it.name()))
        {
            return self.of_instance(subject, |instance| self.design.is_in(instance, state));
        }
        let (left, wanted) = self.expr(subject, None)?;
        let right = match (wanted, self.expr(other, Some(wanted))?) {
            (Type::Enumeration(own), (right, Type::Enumeration(theirs))) if own != theirs && is_variable(other) => {
                let same = |(a, b): (Expr, Expr)| left.clone().equals(a).and(right.clone().equals(b));
                return Ok(Expr::any(self.shared_values(binary.place(), own, theirs)?.into_iter().map(same)));
            }
            (_, right) => self.convert(right, wanted, other.place())?,
        };
        let has_formula = wanted == Type::Boolean && (left.is_temporal() || right.is_temporal());
        Ok(if has_formula { Expr::Binary(Op::Iff, left.into(), right.into()) } else { left.equals(right) })
    }

    /// The values of two enumerations that have the same names.
    pub(super) fn shared_values(self, place: Place, first: EnumId, second: EnumId) -> Result<Vec<(Expr, Expr)>> {
        let model = &self.design.model;
        let pair = |(own, (name, _)): (usize, &(String, _))| {
            Some((Expr::Enum(first, own), Expr::Enum(second, self.design.values[&second].find(name)?)))
        };
        let pairs = model[first].values.iter().enumerate().filter_map(pair).collect_vec();
        if pairs.is_empty() {
            return fail(
                place,
                format!("`{}` and `{}` have no value in common", model[first].name, model[second].name),
            );
        }
        Ok(pairs)
    }

    /// The instances that `m` or `m[i]` may be, each with the condition under which it is.
    pub(super) fn instances(self, named: view::Expr<'_>) -> Result<Vec<(usize, Expr)>> {
        let machine = &self.design.machines[self.design.machine_named(named)?];
        let Expr::Element(_, index) = self.expr(named, None)?.0 else {
            return Ok(vec![(machine.instances.start, Expr::TRUE)]);
        };
        let candidates = machine.instances.clone().zip((0..).map(|at| (*index).clone().equals(Expr::Int(at))));
        Ok(candidates.filter(|(_, condition)| *condition != Expr::FALSE).collect())
    }

    fn inbox_test(self, test: view::InboxTest<'_>) -> Result<Expr> {
        let design = self.design;
        let place = test.place();
        let machine = &design.machines[design.machine_named(test.machine())?];
        let event = machine.event(test.event(), place)?;
        let heads = |(instance, is_it): (usize, Expr)| {
            let Some((inbox, message)) = design.message(instance, event) else {
                let name = machine.events.name(event);
                return fail(
                    place,
                    format!("nothing sends `{name}` to `{}`, so it is never in its inbox", machine.name),
                );
            };
            Ok(is_it.and(Expr::Head(inbox, 0).equals(message)))
        };
        match self.instances(test.machine())? {
            none if none.is_empty() => fail(place, format!("`{}` has no such instance", machine.name)),
            some => Ok(Expr::any(some.into_iter().map(heads).collect::<Result<Vec<_>>>()?)),
        }
    }
}

/// Whether the last thing that the expression says is that two values are equal, or are not.
fn ends_in_equality(mut expr: view::Expr<'_>) -> bool {
    loop {
        expr = match expr {
            view::Expr::BinaryExpr(binary) if binary.op().typing() == Typing::Logic => binary.right(),
            view::Expr::BinaryExpr(binary) => return binary.op().typing() == Typing::Equality,
            view::Expr::UnaryExpr(unary) => unary.operand(),
            view::Expr::TemporalExpr(temporal) => temporal.right().unwrap_or(temporal.left()),
            _ => return false,
        };
    }
}

/// Both values, or the errors of both.
fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    match (first, second) {
        (Ok(first), Ok(second)) => Ok((first, second)),
        (first, second) => {
            let all = first.err().into_iter().chain(second.err()).flat_map(|errors| errors.0);
            Err(Errors(all.unique().take(20).collect()))
        }
    }
}
