//! Writes the `api` element: all that the user of a program, or a test of it, needs to know.

use itertools::Itertools;

use super::code::{Code, Outcome};
use super::schedule::MOST_TURNS;
use super::{Program, storage};
use crate::diagnostic::Place;
use crate::ir::{Attr, Ir, NodeId, Tag};
use crate::model::{Domain, Model, VarId};

pub(crate) fn write(program: &Program, ir: &mut Ir) -> NodeId {
    let model = &program.model;
    let attrs = [
        (Attr::Name, model.name.as_str()),
        (Attr::Events, &model[program.event_type].name),
        (Attr::Instances, &program.instances.to_string()),
        (Attr::Unit, &program.unit.to_string()),
        (Attr::Timers, &program.timers.len().to_string()),
    ];
    let api = ir.add(Tag::Api, model.place, &attrs, []);
    let statements = || program.functions.0.iter().flat_map(|function| Code::all_in(&function.body));
    if statements().contains(&Code::Return(Outcome::Busy)) {
        ir.set(api, Attr::Turns, &MOST_TURNS.to_string());
    }
    for enumeration in model.enumerations.iter().filter(|enumeration| !enumeration.values.is_empty()) {
        let id = ir.add_child(api, Tag::Enumeration, enumeration.place, &[(Attr::Name, &enumeration.name)]);
        for (name, place) in &enumeration.values {
            ir.add_child(id, Tag::Enumerator, *place, &[(Attr::Name, name)]);
        }
    }
    for &id in &program.fields {
        let field = declare(model, id, Tag::ApiField, api, ir);
        if program.shown.contains(&id) {
            ir.set(field, Attr::Shown, "true");
        }
    }
    for &id in &program.functions[program.deliver].parameters {
        declare(model, id, Tag::ApiParameter, api, ir);
    }
    for (event, (name, place)) in program.events.iter().zip(&model[program.event_type].values) {
        let id = ir.add_child(api, Tag::ApiEvent, *place, &[(Attr::Name, name)]);
        event.parameters.iter().for_each(|&parameter| _ = declare(model, parameter, Tag::ApiParameter, id, ir));
        event.instances.iter().for_each(|name| _ = ir.add_child(id, Tag::ApiTaker, Place::NONE, &[(Attr::Name, name)]));
    }
    for action in &program.actions {
        let id = ir.add_child(api, Tag::ApiAction, action.place, &[(Attr::Name, &action.name)]);
        action.effect.iter().for_each(|text| ir.set(id, Attr::Text, text));
        if action.has_index {
            ir.set(id, Attr::Indexed, "true");
        }
    }
    let faults = statements().filter_map(|code| if let Code::Require(_, fault) = code { Some(*fault) } else { None });
    for fault in faults.unique().sorted().map(|fault| &program.faults[fault]) {
        ir.add_child(api, Tag::ApiFault, fault.place, &[(Attr::Name, &fault.name)]);
    }
    api
}

/// Adds an element with the name and the type of a variable.
pub(super) fn declare(model: &Model, id: VarId, tag: Tag, parent: NodeId, ir: &mut Ir) -> NodeId {
    let variable = &model[id];
    let attrs = [(Attr::Name, variable.name.as_str()), (Attr::Storage, storage::of(model, variable.domain).spelling())];
    let place = if variable.place == model.place { Place::NONE } else { variable.place };
    let node = ir.add_child(parent, tag, place, &attrs);
    match variable.domain {
        Domain::Boolean => {}
        Domain::Enumeration(of) => ir.set(node, Attr::Enumeration, &model[of].name),
        Domain::Range(low, high) => {
            ir.set(node, Attr::Low, &low.to_string());
            ir.set(node, Attr::High, &high.to_string());
        }
    }
    if variable.is_array {
        ir.set(node, Attr::Size, &variable.initial.len().to_string());
    }
    node
}
