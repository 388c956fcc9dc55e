//! The variables that get the values of messages. One that is not declared has the values that are sent to it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::chart::add_variable;
use super::design::Design;
use super::expr::Scope;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::view::{self, EffectStmt, View};
use crate::model::{Domain, Type, VarId, Variable};

/// A value that is passed on is known a round after the one that it is made from.
const ROUNDS: usize = 8;

/// A parameter that is not declared: its machine and its name.
type Key<'a> = (usize, &'a str);
/// Where it first stands, and each value that is sent to it, with the instance that sends it.
type Sent<'a> = (Place, Vec<(usize, view::Expr<'a>)>);

/// The values of a `send` or a `reply`.
pub(super) fn values_of(statement: EffectStmt<'_>) -> Vec<view::Expr<'_>> {
    match statement {
        EffectStmt::Post(post) => post.values().collect(),
        EffectStmt::Reply(reply) => reply.values().collect(),
        _ => Vec::new(),
    }
}

pub(super) fn declare(design: &mut Design<'_>, errors: &mut Errors) {
    let open = undeclared(design);
    for _ in 0..ROUNDS {
        open.iter().for_each(|(&key, (place, sent))| widen(design, key, *place, sent));
    }
    for instance in 0..design.instances.len() {
        let events = &design.machine_of(instance).events.all;
        let of_event = |event: &view::Event<'_>| {
            event.parameters().filter_map(|parameter| errors.take(variable(design, instance, parameter))).collect()
        };
        design.instances[instance].parameters = events.iter().map(of_event).collect();
    }
}

fn variable(design: &Design<'_>, instance: usize, parameter: view::Parameter<'_>) -> Result<VarId> {
    let name = parameter.name();
    match design.variable_for(Some(instance), name, crate::front::names::Names::exact) {
        Some(id) if design.model[id].is_array || design.machine_rows.names.exact(name).is_some() => {
            fail(parameter.place(), format!("`{name}` cannot hold one value of a message"))
        }
        Some(id) => Ok(id),
        None => {
            let error = Diagnostic::error(parameter.place(), format!("it is not clear which values `{name}` can have"));
            Err(error.hint("give it a row in the `Variables` table").into())
        }
    }
}

fn undeclared<'a>(design: &Design<'a>) -> IndexMap<Key<'a>, Sent<'a>> {
    let mut open = IndexMap::<Key<'a>, Sent<'a>>::new();
    for (number, machine) in design.machines.iter().enumerate() {
        let is_declared = |name: &str| machine.own.exact(name).or(design.variables.exact(name)).is_some();
        let parameters = machine.events.all.iter().flat_map(|event| event.parameters());
        for parameter in parameters.filter(|parameter| !is_declared(parameter.name())) {
            open.entry((number, parameter.name())).or_insert((parameter.place(), Vec::new()));
        }
    }
    for sender in design.machines.iter().filter(|_| !open.is_empty()).collect_vec() {
        for statement in design.statements_of(sender) {
            for (number, event) in design.receivers(statement).unwrap_or_default() {
                for (parameter, value) in
                    design.machines[number].events.all[event].parameters().zip(values_of(statement))
                {
                    let sent = open.get_mut(&(number, parameter.name())).map(|(_, sent)| sent);
                    sent.into_iter().for_each(|sent| sent.extend(sender.instances.clone().map(|from| (from, value))));
                }
            }
        }
    }
    open
}

/// Gives the parameter all the values that are so far known to be sent to it.
fn widen(design: &mut Design<'_>, (number, name): Key<'_>, place: Place, sent: &[(usize, view::Expr<'_>)]) {
    let domain_of = |&(instance, value): &(usize, view::Expr<'_>)| {
        Some(match Scope::new(design, Some(instance)).expr(value, None).ok()? {
            (_, Type::Boolean) => Domain::Boolean,
            (_, Type::Enumeration(id)) => Domain::Enumeration(id),
            (value, Type::Integer) => {
                let interval = design.model.interval(&value, &mut |_, interval| interval);
                let low = i64::try_from(interval.low).ok()?;
                Domain::Range(low, i64::try_from(interval.high).ok().filter(|high| high.checked_sub(low).is_some())?)
            }
        })
    };
    let join = |first: Domain, second: Domain| match (first, second) {
        (Domain::Range(a, b), Domain::Range(c, d)) if b.max(d).checked_sub(a.min(c)).is_some() => {
            Domain::Range(a.min(c), b.max(d))
        }
        _ => first,
    };
    // A value that stands alone may be one of a declared variable.
    let by_names = || {
        let names: Vec<&str> =
            sent.iter().map(|(_, value)| value.node().view().map(view::VarRef::name)).collect::<Option<_>>()?;
        let types = design.values.iter().filter(|(id, _)| id.0 >= design.machines.len() && !names.is_empty());
        let fitting = types.filter(|(_, values)| names.iter().all(|name| values.exact(name).is_some()));
        fitting.map(|(&id, _)| id).min().map(Domain::Enumeration)
    };
    let Some(domain) = sent.iter().filter_map(domain_of).reduce(join).or_else(by_names) else { return };
    let (low, high) = design.model.bounds(domain);
    let position = design.machines[number].own.exact(name);
    for instance in design.machines[number].instances.clone() {
        let variable = Variable::new(design.own_name(instance, name), place, domain, 0.clamp(low, high));
        if let Some(position) = position {
            let old = &mut design.model.variables[design.instances[instance].own[position].0];
            *old = Variable { name: old.name.clone(), ..variable };
        } else {
            let id = add_variable(&mut design.model, variable);
            design.machines[number].own.add(name, design.instances[instance].own.len());
            design.instances[instance].own.push(id);
            design.instances[instance].passing.push(id);
        }
    }
}
