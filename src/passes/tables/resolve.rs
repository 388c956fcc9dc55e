//! Says what a name in an expression stands for: a value, `self`, a condition, a variable, a constant or a state.

use itertools::Itertools;

use super::expr::{Scope, Typed};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::Names;
use crate::ir::view::{self, View};
use crate::model::{EnumId, Expr, Type, VarId};

impl Scope<'_, '_> {
    pub(super) fn value_of(self, id: EnumId, name: &str, place: Place) -> Result<Typed> {
        let values = &self.design.values[&id];
        let unknown = || {
            let what = if id.0 < self.design.machines.len() { "state" } else { "value" };
            let error = Diagnostic::error(place, format!("`{}` has no {what} `{name}`", self.design.model[id].name));
            error.hint(format!("it has {}", values.all().iter().take(20).join(", "))).suggest(name, values.all())
        };
        Ok((Expr::Enum(id, values.find(name).ok_or_else(unknown)?), Type::Enumeration(id)))
    }

    /// The variable, or the machine, that a name stands for.
    pub(super) fn variable(self, name: &str, place: Place) -> Result<VarId> {
        let found =
            [Names::exact, Names::find].into_iter().find_map(|it| self.design.variable_for(self.instance, name, it));
        found.ok_or_else(|| self.unknown(name, place, "variable", self.design.variables.all()))
    }

    pub(super) fn variable_named(self, expr: view::Expr<'_>) -> Result<VarId> {
        let view::Expr::VarRef(name) = expr else { return fail(expr.place(), "the name of a variable is needed here") };
        self.variable(name.name(), name.place())
    }

    fn unknown(self, name: &str, place: Place, what: &str, known: Vec<&str>) -> Errors {
        if self.design.faulty.find(name).is_some() {
            return Errors::default();
        }
        if let Some(owner) = self.design.machines.iter().find(|machine| machine.own.exact(name).is_some()) {
            let example = &self.design.instances[owner.instances.start].name;
            let error = Diagnostic::error(place, format!("each instance of `{}` has its own `{name}`", owner.name));
            return error.hint(format!("say whose, as in `{example}.{name}`")).into();
        }
        let hint = if name.contains(' ') {
            "say what it tests in a `Conditions` table, or make it a part of the event's name"
        } else {
            "a variable needs a row in the `Variables` table or, without one, a value in the property table's first state"
        };
        Diagnostic::error(place, format!("there is no {what} `{name}`")).hint(hint).suggest(name, known).into()
    }

    pub(super) fn name(self, name: &str, place: Place, hint: Option<Type>) -> Result<Typed> {
        let design = self.design;
        let values = if let Some(Type::Enumeration(id)) = hint { Some(id) } else { None };
        let wants_condition = hint == Some(Type::Boolean);
        for look in [Names::exact, Names::find] {
            let states = design.machines.iter().map(|machine| look(&machine.states.names, name));
            let mut states = states.enumerate().filter_map(|(number, state)| Some((number, state?))).peekable();
            let variable = design.variable_for(self.instance, name, look);
            let condition = look(&design.conditions.names, name).filter(|_| wants_condition || variable.is_none());
            if let Some(id) = values.filter(|id| look(&design.values[id], name).is_some()) {
                if variable.is_some_and(|variable| Type::from(design.model[variable].domain) == Type::Enumeration(id)) {
                    design.warn(place, format!("`{name}` is both a value and a variable; here it is the value"));
                }
                return self.value_of(id, name, place);
            } else if name == "self" && variable.is_none() {
                let Some(instance) = self.instance else {
                    return fail(place, "a check belongs to no machine, so it has no `self`");
                };
                return Ok((Expr::Int(design.instances[instance].index as i64), Type::Integer));
            }
            let (what, meaning) = if let Some(condition) = condition {
                ("condition", (self.condition(design.conditions.all[condition])?, Type::Boolean))
            } else if let Some(id) = variable {
                ("variable", self.scalar(id, place)?)
            } else if let Some(constant) = look(&design.constants.names, name) {
                ("constant", (Expr::Int(design.constants.all[constant].value()), Type::Integer))
            } else if values.is_none() && states.peek().is_some() {
                return Ok((self.in_state(name, place, &states.collect_vec())?, Type::Boolean));
            } else {
                continue;
            };
            if wants_condition && let Some((machine, _)) = states.next() {
                let machine = design.machines[machine].name;
                let text = format!("`{name}` is both a state and a {what}; here it is the {what}");
                design.warn(place, format!("{text} (the state is `{machine} = {name}`)"));
            }
            return Ok(meaning);
        }
        if let Some(id) = values.filter(|_| design.faulty.find(name).is_none()) {
            return self.value_of(id, name, place);
        }
        let states = design.machines.iter().map(|machine| &machine.states.names);
        let known = [&design.variables, &design.conditions.names, &design.constants.names].into_iter().chain(states);
        let what = if wants_condition { "condition, state or variable" } else { "variable" };
        Err(self.unknown(name, place, what, known.flat_map(Names::all).collect()))
    }

    /// The name of a machine with several instances is, in its own cells, that of the instance.
    pub(super) fn scalar(self, id: VarId, place: Place) -> Result<Typed> {
        let design = self.design;
        let variable = &design.model[id];
        let expr = match self.instance.filter(|&instance| design.machine_of(instance).variable == id) {
            _ if !variable.is_array => Expr::Var(id),
            Some(instance) => design.state_of(instance),
            None if variable.initial.len() == 1 => Expr::element(id, Expr::Int(0)),
            None => return fail(place, format!("there are several `{0}`; say which, as in `{0}[0]`", variable.name)),
        };
        Ok((expr, variable.domain.into()))
    }

    /// A state's name alone: this instance is in it or, elsewhere, some instance of its machine is.
    pub(super) fn in_state(self, name: &str, place: Place, found: &[(usize, usize)]) -> Result<Expr> {
        let design = self.design;
        let own = self.instance.and_then(|instance| {
            let (_, state) = found.iter().find(|(machine, _)| *machine == design.instances[instance].machine)?;
            Some(design.is_in(instance, *state))
        });
        match (own, found) {
            (Some(own), _) => Ok(own),
            (None, &[(machine, state)]) => {
                Ok(Expr::any(design.machines[machine].instances.clone().map(|instance| design.is_in(instance, state))))
            }
            _ => {
                let first = design.machines[found[0].0].name;
                let error = Diagnostic::error(place, format!("several machines have a state `{name}`"));
                Err(error.hint(format!("say which, as in `{first} = {name}`")).into())
            }
        }
    }
}
