//! Runs the steps of each test on the program, and writes them into the tree with what they lead to.

use itertools::Itertools;

use super::super::program::code::Outcome;
use super::super::walk::Spelled;
use super::gaps;
use super::goals::Goals;
use super::machine::{Machine, Move, Runner};
use super::moves::word;
use crate::diagnostic::Place;
use crate::ir::view::TestStepCall;
use crate::ir::{Attr, Ir, NodeId, Tag};

/// A step names no more of the cells that it meets.
const MOST_CELLS: usize = 8;

pub(super) struct Value {
    /// With its index, for an element.
    pub(super) name: String,
    pub(super) text: String,
    number: i64,
}

pub(super) fn values<'v>(machine: &'v Machine<'_>, state: &'v [i64]) -> impl Iterator<Item = Value> + 'v {
    let model = &machine.program.model;
    machine.program.shown.iter().flat_map(move |&id| {
        let variable = &model[id];
        (0..variable.initial.len()).map(move |at| {
            let name = if variable.is_array { format!("{}[{at}]", variable.name) } else { variable.name.clone() };
            let number = machine.value(state, id, at);
            Value { name, text: model.spell(variable.domain, number), number }
        })
    })
}

/// Adds the steps to `run`, up to the first fault. With `spelled`, they are for the model, whose faults count.
pub(super) fn steps(
    machine: &Machine<'_>,
    goals: &Goals,
    steps: &[Move],
    spelled: Option<&[Spelled]>,
    run: NodeId,
    ir: &mut Ir,
) {
    let program = machine.program;
    let mut runner = Runner::new(machine);
    let mut state = Box::default();
    for (at, step) in steps.iter().enumerate() {
        let effect = runner.call(&state, step, None);
        let spelled = spelled.map(|all| all.get(at));
        let (outcome, fault) = match spelled {
            Some(Some(spelled)) => (spelled.outcome, spelled.fault.as_deref()),
            Some(None) => return,
            None => (effect.outcome, effect.fault.map(|fault| program.faults[fault].name.as_str())),
        };
        if effect.outcome == Outcome::Busy || (outcome == Outcome::Ok && effect.outcome != outcome) {
            return;
        }
        let met = runner.touched.iter().filter_map(|(goal, _)| goals.cells.get(goal)).unique().take(MOST_CELLS);
        let met = met
            .map(|&(trigger, at)| (&program.triggers[trigger], &program.triggers[trigger].meetings.cells[at]))
            .collect_vec();
        let (call, event, arguments) = match step {
            Move::Start => (TestStepCall::Start, None, &[][..]),
            Move::Deliver(all) => {
                (TestStepCall::Deliver, program.model[program.event_type].values.get(all[0] as usize), &all[1..])
            }
            Move::Wait(time) => (TestStepCall::Elapse, None, std::slice::from_ref(time)),
        };
        let attrs =
            [(Attr::Word, &*word(program, step)), (Attr::Call, call.spelling()), (Attr::Outcome, outcome.spelling())];
        let node = ir.add_child(run, Tag::TestStep, met.first().map_or(Place::NONE, |(_, cell)| cell.place), &attrs);
        let cells = met.iter().map(|(trigger, cell)| match cell.place.within_file() {
            place if place.is_empty() => gaps::name(trigger.machine.as_deref(), cell),
            place => format!("{} ({place})", gaps::name(trigger.machine.as_deref(), cell)),
        });
        let optional = [
            (Attr::Event, event.map_or("", |(name, _)| name)),
            (Attr::Arguments, &arguments.iter().join(" ")),
            (Attr::Fault, fault.unwrap_or_default()),
            (Attr::Cells, &cells.format("; ").to_string()),
        ];
        optional.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(name, text)| ir.set(node, name, text));
        for word in spelled.flatten().into_iter().flat_map(|spelled| &spelled.words) {
            ir.add_child(node, Tag::TestWord, Place::NONE, &[(Attr::Text, word)]);
        }
        for &(action, index) in effect.actions.iter().filter(|_| outcome == effect.outcome) {
            let action = &program.actions[action];
            let performed = ir.add_child(node, Tag::Performed, Place::NONE, &[(Attr::Name, &action.name)]);
            if action.has_index {
                ir.set(performed, Attr::Index, &index.to_string());
            }
        }
        if outcome == Outcome::Fault || outcome != effect.outcome {
            return;
        }
        state = effect.state;
        for Value { name, text, number } in values(machine, &state) {
            let attrs = [(Attr::Name, &*name), (Attr::Value, &text), (Attr::Number, &number.to_string())];
            ir.add_child(node, Tag::TestValue, Place::NONE, &attrs);
        }
    }
}
