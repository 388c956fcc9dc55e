//! `to-program`: a design as sequential code, with functions that start it, give it an event and let time pass.
//!
//! The steps of the design's model become the arms of decisions, and a scheduler takes them in the order of `simulate`.

mod api;
mod build;
mod choices;
pub(super) mod code;
mod compact;
mod decide;
mod known;
mod schedule;
mod storage;
mod tidy;
mod write;

use itertools::Itertools;

pub(super) use self::api::write as write_api;
use self::code::{FunctionId, Functions};
use super::chart::Purpose;
use super::chart::cover::Meetings;
use super::design::Design;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::ir::view::{self, Tables, View};
use crate::ir::{Ir, NodeId};
use crate::model::{EnumId, Model, VarId};

/// The ranges that are tried for an integer that has none, until all arithmetic fits in 32 bits.
const WIDTHS: [u32; 3] = [30, 15, 8];

pub(super) struct Program {
    /// Its variables and enumerations. It has no steps.
    pub(super) model: Model,
    /// The variables that last from one call to the next.
    pub(super) fields: Vec<VarId>,
    /// The fields that a user sees.
    pub(super) shown: Vec<VarId>,
    /// Arrays that never change.
    pub(super) tables: Vec<VarId>,
    pub(super) functions: Functions,
    pub(super) start: FunctionId,
    /// Takes the event, then the index of an instance if any event has one, then the values.
    pub(super) deliver: FunctionId,
    pub(super) elapse: FunctionId,
    pub(super) has_index: bool,
    pub(super) events: Vec<Event>,
    pub(super) event_type: EnumId,
    pub(super) actions: Vec<Action>,
    pub(super) faults: Vec<Fault>,
    pub(super) triggers: Vec<Trigger>,
    /// What is left of each timer, in units; -1 while it is stopped.
    pub(super) timers: Vec<VarId>,
    /// In microseconds.
    pub(super) unit: i64,
    pub(super) instances: usize,
}

/// What can come from outside.
pub(super) struct Event {
    pub(super) name: String,
    /// The names of the instances that it can be given to.
    pub(super) instances: Vec<String>,
    pub(super) has_index: bool,
    /// The variables that get its values, in the first instance.
    pub(super) parameters: Vec<VarId>,
}

/// A function that the user writes.
pub(super) struct Action {
    pub(super) name: String,
    pub(super) effect: Option<String>,
    pub(super) place: Place,
    pub(super) has_index: bool,
}

pub(super) struct Fault {
    pub(super) name: String,
    pub(super) place: Place,
}

pub(super) struct Trigger {
    /// The machine's name, if the design has several.
    pub(super) machine: Option<String>,
    pub(super) meetings: Meetings,
}

/// Replaces the design in `ir` by its program, and gives a warning for each choice that the program makes.
pub(crate) fn lower(ir: &mut Ir) -> Result<Vec<Diagnostic>> {
    if ir.root().views::<view::Program<'_>>().next().is_some() {
        return Ok(Vec::new());
    }
    let unit = the_design(ir)?;
    let old: NodeId = unit.node_id();
    let (mut program, warnings) = of(unit)?;
    tidy::drop_trigger_marks(&mut program);
    compact::compact(&mut program);
    let new = write::write(&program, ir);
    ir.replace(old, new);
    Ok(warnings)
}

pub(super) fn the_design(ir: &Ir) -> Result<Tables<'_>> {
    let all = ir.root().views::<Tables<'_>>().collect_vec();
    match all[..] {
        [unit] => Ok(unit),
        [] => fail(Place::NONE, "code and tests are made from a state table or a statechart, and the input has none"),
        [_, second, ..] => fail(second.place(), "code and tests are made from one design at a time"),
    }
}

pub(super) fn of(unit: Tables<'_>) -> Result<(Program, Vec<Diagnostic>)> {
    let mut design = widest(unit)?;
    super::dispatcher::surround(&mut design)?;
    let warnings = choices::warnings(&design);
    let mut program = build::build(design)?;
    tidy::tidy(&mut program);
    Ok((program, warnings))
}

fn widest(unit: Tables<'_>) -> Result<Design<'_>> {
    let with = |bits: u32| super::resolve(unit, Purpose::Code { widest: (1 << bits) - 1 }).map(|(design, _)| design);
    for bits in WIDTHS {
        let design = with(bits)?;
        if design.open.is_empty() || bits == WIDTHS[2] || design.model.check_width(33, "C").is_ok() {
            return design.model.check_width(64, "C").map(|()| design);
        }
    }
    unreachable!("the last width is always taken")
}
