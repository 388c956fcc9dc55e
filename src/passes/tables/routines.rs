//! The procedures that actions and the effects of events become.

use rustc_hash::{FxHashMap, FxHashSet};

use super::design::Design;
use super::effect::{self, Effect, Row};
use super::expr::Scope;
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::ir::NodeId;
use crate::ir::view::{self, TablesMember, View};
use crate::model::{Expr, Note, NoteKind, ProcedureId, Stmt};

/// An action or an event's effect, as one instance runs it.
#[derive(Clone)]
pub(super) struct Routine {
    pub(super) procedure: ProcedureId,
    pub(super) ready: Expr,
    pub(super) replies: bool,
}

#[derive(Default)]
pub(super) struct Routines<'a> {
    /// By instance, whether it is an event's, and name.
    known: FxHashMap<(usize, bool, &'a str), Routine>,
    /// Instances share a procedure unless it depends on which of them runs it.
    procedures: FxHashMap<(&'a str, Effect), ProcedureId>,
    names: FxHashSet<String>,
    used: FxHashSet<NodeId>,
    /// The `×` cells that are assumptions, each with how many pairs of a state and an event it stands for.
    pub(super) assumed: FxHashMap<Assumed, usize>,
}

/// What tells one `×` from another.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Assumed {
    Node(NodeId),
    /// With its state.
    Place(Place, usize),
}

impl<'a> Design<'a> {
    /// Adds a procedure under the first free one of `name`, `name 2` and so on.
    pub(super) fn add_procedure(&mut self, name: &str, place: Place, body: Vec<Stmt>) -> ProcedureId {
        let mut candidates = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} {number}")));
        let unique = candidates.find(|name| self.routines.names.insert(name.clone())).expect("numbers never run out");
        self.model.add_procedure(unique, place, body)
    }

    pub(super) fn routine(
        &mut self,
        instance: usize,
        name: &'a str,
        row: Option<Row<'a>>,
        place: Place,
    ) -> Result<Routine> {
        let is_event = matches!(row, Some(Row::Event(_)));
        if let Some(routine) = self.routines.known.get(&(instance, is_event, name)) {
            return Ok(routine.clone());
        }
        self.routines.used.extend(row.map(|row| row.node().id()));
        let scope = Scope::new(self, Some(instance));
        let effect = row.map_or(Ok(Effect::NOTHING), |row| effect::lower(scope, instance, row))?;
        let key = (name, effect.clone());
        let procedure = self.routines.procedures.get(&key).copied().unwrap_or_else(|| {
            let plain = if is_event { format!("on {name}") } else { name.to_owned() };
            let owned = format!("{plain} of {}", self.instances[instance].name);
            let is_free = |name: &&String| !self.routines.names.contains(*name);
            let title = [&plain, &owned].into_iter().find(is_free).unwrap_or(&plain);
            let id = self.add_procedure(title, row.map_or(place, |row| row.node().place()), effect.body);
            self.model.procedures[id.0].action = (self.is_chart && !is_event).then(|| name.to_owned());
            self.routines.procedures.insert(key, id);
            id
        });
        let routine = Routine { procedure, ready: effect.ready, replies: effect.replies };
        self.routines.known.insert((instance, is_event, name), routine.clone());
        Ok(routine)
    }

    /// With no row in an action table, an action is a label.
    pub(super) fn action(&mut self, instance: usize, name: &'a str, place: Place) -> Result<Routine> {
        match self.actions.get(name) {
            None if self.has_action_table => fail(place, format!("there is no action `{name}`")),
            row => self.routine(instance, name, row.map(Row::Action), place),
        }
    }

    /// Rows that nothing uses can still be wrong. One is right if some machine could use it.
    pub(super) fn check_unused_rows(&self, errors: &mut Errors) {
        // The name of a machine may mean the instance that uses the row.
        let names_machine = |row: view::Condition<'_>| {
            row.node().descendants().any(|name: view::VarRef<'_>| self.machine_rows.get(name.name()).is_some())
        };
        for row in self.unit.members().filter(|row| !self.routines.used.contains(&row.node_id())) {
            let attempt = |instance: usize| {
                let scope = Scope::new(self, Some(instance));
                match row {
                    TablesMember::Action(action) => effect::lower(scope, instance, Row::Action(action)).map(drop),
                    TablesMember::EventRule(rule) => effect::lower(scope, instance, Row::Event(rule)).map(drop),
                    TablesMember::Condition(row) if !names_machine(row) => scope.condition(row).map(drop),
                    TablesMember::Condition(_) | TablesMember::Machine(_) | TablesMember::Property(_) => Ok(()),
                    TablesMember::Declaration(_) | TablesMember::Constant(_) => Ok(()),
                    TablesMember::Assertion(_) | TablesMember::Note(_) => Ok(()),
                }
            };
            if let Err(faults) = attempt(0)
                && self.machines[1..].iter().all(|machine| attempt(machine.instances.start).is_err())
            {
                errors.push(faults);
            }
        }
    }

    pub(super) fn note_assumed_cells(&mut self) {
        if let count @ 1.. = self.routines.assumed.values().sum::<usize>() {
            let cells = if count == 1 { "cell is" } else { "cells are" };
            let text = format!("{count} `×` {cells} never met, since no condition says when the event can occur");
            self.model.notes.push(Note { kind: NoteKind::Assumption, text, place: self.unit.place() });
        }
    }
}
