//! The functions that expressions may call.

use itertools::Itertools;

use super::expr::{Scope, Typed, foreign};
use super::open;
use crate::diagnostic::{Diagnostic, Result, fail};
use crate::ir::view::{self, ArgumentsItem, View};
use crate::model::{Expr, Op, Type};

pub(super) fn arguments(call: view::Send<'_>) -> Result<Vec<view::Expr<'_>>> {
    let argument = |item| match item {
        ArgumentsItem::Expr(argument) => Ok(argument),
        ArgumentsItem::Comment(comment) => foreign("comment", comment.place()),
    };
    call.arguments().items().map(argument).collect()
}

impl Scope<'_, '_> {
    pub(super) fn call(self, call: view::Send<'_>, hint: Option<Type>) -> Result<Typed> {
        let name = call.message();
        let place = call.place();
        let arguments = arguments(call)?;
        let lower = name.to_lowercase();
        match (if call.target().is_some() { "" } else { name }, &arguments[..]) {
            (_, _) if call.target().is_none() && matches!(lower.as_str(), "min" | "max") => {
                Ok((self.extreme(call, if lower == "min" { Op::Le } else { Op::Ge }, &arguments)?, Type::Integer))
            }
            ("In", &[view::Expr::VarRef(state)]) => Ok((self.is_inside(state)?, Type::Boolean)),
            ("choose", &[condition, then, otherwise]) => {
                let (then, found) = self.expr(then, hint)?;
                Ok((self.test(condition)?.choose(then, self.typed(otherwise, found)?), found))
            }
            ("text", [] | [view::Expr::VarRef(_)]) => {
                let text = open::text_of(call).unwrap_or_default();
                let own = if let Some(Type::Enumeration(id)) = hint { Some(id) } else { self.design.texts };
                let value = own.and_then(|id| Some((id, self.design.values[&id].exact(text)?)));
                let Some((id, value)) = value else {
                    return fail(place, format!("`{text}` is not among the values here"));
                };
                Ok((Expr::Enum(id, value), Type::Enumeration(id)))
            }
            ("int32", &[number]) => Ok((self.wrapped(self.typed(number, Type::Integer)?), Type::Integer)),
            ("join" | "whole", _) => fail(place, format!("`{name}(...)` can only be the whole value of an assignment")),
            ("maybe", _) => fail(place, "`maybe(...)` can only be the whole guard of a line"),
            _ => {
                let error = Diagnostic::error(place, format!("`{name}(...)` is a call, and no function is used so"));
                Err(error.hint("there are `min(a, b)`, `max(a, b)`, `choose(if, then, else)` and `In(State)`").into())
            }
        }
    }

    fn extreme(self, call: view::Send<'_>, keeps_left: Op, arguments: &[view::Expr<'_>]) -> Result<Expr> {
        let arguments: Vec<Expr> = arguments.iter().map(|&it| self.typed(it, Type::Integer)).try_collect()?;
        let [first, rest @ ..] = arguments.as_slice() else {
            return fail(call.place(), format!("`{}` needs numbers", call.message()));
        };
        rest.iter().try_fold(first.clone(), |left, right| {
            // Each operand is written twice.
            self.spend(16 * (left.parts().count() + right.parts().count()))?;
            Ok(left.clone().binary(keeps_left, right.clone()).choose(left, right.clone()))
        })
    }

    /// The number as a signed integer of 32 bits.
    fn wrapped(self, number: Expr) -> Expr {
        let interval = self.design.model.interval(&number, &mut |_, interval| interval);
        if interval.low >= i32::MIN.into() && interval.high <= i32::MAX.into() {
            return number;
        }
        let rest = number.binary(Op::Rem, Expr::Int(1 << 32)).binary(Op::Add, Expr::Int(3 << 31));
        rest.binary(Op::Rem, Expr::Int(1 << 32)).binary(Op::Sub, Expr::Int(1 << 31))
    }

    /// `In(S)`. In an action it follows each exit and entry.
    fn is_inside(self, state: view::VarRef<'_>) -> Result<Expr> {
        let design = self.design;
        let own = self.instance.and_then(|it| Some((it, design.machine_of(it).states.names.find(state.name())?)));
        let flag =
            own.filter(|_| self.is_acting).and_then(|(it, state)| design.instances[it].parts.watched.get(&state));
        if let Some(&flag) = flag {
            return Ok(Expr::Var(flag));
        }
        let found = design.machines.iter().map(|machine| machine.states.names.find(state.name())).enumerate();
        match found.filter_map(|(number, state)| Some((number, state?))).collect_vec() {
            none if none.is_empty() => design.machines[0].states.find(state.name(), state.place()).map(|_| Expr::FALSE),
            found => self.in_state(state.name(), state.place(), &found),
        }
    }
}
