//! `generate-code`: replaces a design with one machine by routines of simple operations, which templates print for a CPU.
//!
//! The code is made from the model's steps, so it has the meaning that was checked.

mod operations;
mod tree;

use indexmap::IndexMap;
use itertools::Itertools;

use self::operations::Writer;
use crate::analysis::asm::code::is_c_name;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::{self, CodeRoutineOrigin, CodeVariableRole, View};
use crate::ir::{Attr, Ir, NodeId, Tag};
use crate::model::{Domain, Role, Step, VarId};
use crate::passes::model::inboxes;
use crate::passes::tables::dispatcher::{Origin, Primitive};
use crate::passes::tables::{self, Machine};

pub(crate) fn generate_code(ir: &mut Ir) -> Result<()> {
    let units: Vec<view::Tables<'_>> = ir.root().views().collect();
    let unit = match units.as_slice() {
        [] if ir.root().child(Tag::Code).is_some() => return Ok(()),
        [] => return fail(Place::NONE, "assembler is generated from state tables, and the input has none"),
        [unit] => *unit,
        [_, second, ..] => return fail(second.place(), "this is a second design, and a run takes one"),
    };
    let one_only = |place: Place, what: &str| {
        let error = Diagnostic::error(place, format!("{what}, and assembler is generated for one machine"));
        Err(error.hint("machines that run side by side need a kernel between them").into())
    };
    for (index, machine) in unit.node().views::<view::Machine<'_>>().enumerate() {
        if index > 0 {
            return one_only(machine.place(), &format!("`{}` is a second machine", machine.name()));
        } else if let Some(count @ 2..) = machine.instances() {
            return one_only(machine.place(), &format!("`{}` has {count} instances", machine.name()));
        }
    }
    let old = unit.node_id();
    let mut machine = tables::lower_machine(unit)?;
    inboxes::lower(&mut machine.model);
    machine.model.assertions.clear();
    machine.model.check_width(32, "a register")?;

    let Machine { model, dispatcher, events } = &machine;
    let process = &model.processes[0];
    let code = ir.add(Tag::Code, model.place, &[(Attr::Name, &process.name)], []);
    if let Some(context) = dispatcher.context {
        ir.set(code, Attr::Tasks, &model.bounds(model[context].domain).1.to_string());
    }
    let mut steps: IndexMap<Option<&str>, Vec<&Step>> = IndexMap::new();
    process.steps.iter().for_each(|step| steps.entry(step.label.event.as_deref()).or_default().push(step));
    let mut writer = Writer::new(ir, &machine);
    let named = events.iter().map(|(name, origin, place)| (Some(name.as_str()), Some(*origin), *place));
    let mut routines = Vec::new();
    for (number, (event, origin, place)) in [(None, None, process.place)].into_iter().chain(named).enumerate() {
        let origin = match origin {
            None => CodeRoutineOrigin::First,
            Some(Origin::Task) => CodeRoutineOrigin::Task,
            Some(Origin::Interrupt) => CodeRoutineOrigin::Interrupt,
            Some(Origin::Startup) => CodeRoutineOrigin::Startup,
        };
        let paths = tree::build(&machine, steps.get(&event).map_or(&[], Vec::as_slice))?;
        let attrs = [
            (Attr::Name, event.unwrap_or("init")),
            (Attr::Origin, origin.spelling()),
            (Attr::Number, &number.to_string()),
        ];
        routines.push(writer.routine(place, &attrs, &paths)?);
    }
    let temporaries = writer.temporaries;
    for id in (0..model.variables.len()).map(VarId).filter(|id| !dispatcher.is_result(*id)) {
        variable(ir, code, &machine, id)?;
    }
    if temporaries > 0 {
        let size = temporaries.to_string();
        let initial = vec!["0"; temporaries].join(" ");
        let low = i32::MIN.to_string();
        let high = i32::MAX.to_string();
        ir.add_child(
            code,
            Tag::CodeVariable,
            model.place,
            &[
                (Attr::Name, operations::TEMPORARY),
                (Attr::Role, CodeVariableRole::Internal.spelling()),
                (Attr::Low, &low),
                (Attr::High, &high),
                (Attr::Size, &size),
                (Attr::Initial, &initial),
            ],
        );
    }
    functions(ir, code, &machine)?;
    routines.into_iter().for_each(|routine| ir.append(code, routine));
    ir.replace(old, code);
    Ok(())
}

fn variable(ir: &mut Ir, code: NodeId, machine: &Machine, id: VarId) -> Result<()> {
    let Machine { model, dispatcher, .. } = machine;
    let variable = &model[id];
    let is_task = dispatcher.context.is_some_and(|context| model[context].domain == variable.domain);
    if is_task && variable.initial.iter().any(|initial| *initial != 0) {
        return fail(
            variable.place,
            format!("`{}` must start as no task: in the code, tasks are addresses that only C knows", variable.name),
        );
    }
    let role = match variable.role {
        _ if dispatcher.context == Some(id) => CodeVariableRole::Context,
        _ if dispatcher.masked == Some(id) => CodeVariableRole::Masked,
        _ if dispatcher.awaited.iter().any(|awaited| awaited.0 == id) => CodeVariableRole::Ready,
        _ if is_task => CodeVariableRole::Task,
        Role::State => CodeVariableRole::State,
        Role::Data => CodeVariableRole::Data,
        Role::Internal => CodeVariableRole::Internal,
    };
    let (low, high) = model.bounds(variable.domain);
    let low = low.to_string();
    let high = high.to_string();
    let initial = variable.initial.iter().join(" ");
    let attrs = [
        (Attr::Name, &*variable.name),
        (Attr::Role, role.spelling()),
        (Attr::Low, &low),
        (Attr::High, &high),
        (Attr::Initial, &initial),
    ];
    let node = ir.add_child(code, Tag::CodeVariable, variable.place, &attrs);
    if variable.is_array {
        ir.set(node, Attr::Size, &variable.initial.len().to_string());
    }
    if let (Domain::Enumeration(values), false) = (variable.domain, is_task) {
        for (name, place) in &model[values].values {
            ir.add_child(node, Tag::Enumerator, *place, &[(Attr::Name, name)]);
        }
    }
    Ok(())
}

fn functions(ir: &mut Ir, code: NodeId, Machine { model, dispatcher, .. }: &Machine) -> Result<()> {
    let calls =
        dispatcher.primitives.iter().sorted_by_key(|(id, _)| **id).filter_map(|(id, primitive)| match primitive {
            Primitive::Call(name, result) => Some((name, *result, model[*id].place)),
            _ => None,
        });
    // A function has a result if any of its calls takes one.
    for (name, result, place) in calls.sorted_by_key(|call| call.1.is_none()).unique_by(|call| call.0) {
        if !is_c_name(name) {
            return fail(place, format!("`{name}` cannot be the name of a C function"));
        }
        let node = ir.add_child(code, Tag::CodeFunction, place, &[(Attr::Name, name)]);
        result.into_iter().for_each(|result| ir.set(node, Attr::Result, &model[result].name));
    }
    Ok(())
}
