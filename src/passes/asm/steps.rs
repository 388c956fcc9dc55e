//! Writes the tables as the steps of a model's processes.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cells::Cells;
use super::claims::Claims;
use super::table::{Case, Group, Table};
use crate::analysis::asm::cpu::Arrival;
use crate::analysis::asm::machine::{Action, Cell, CellId, Effect, Machine, TASK_LINE, ValueId};
use crate::diagnostic::Place;
use crate::model::{Expr, Label, Model, ProcedureId, Process, Step, Stmt};

const IN_MACRO: &str = "  (in the macro used at ";

/// The instruction that the text of a step shows.
pub(super) fn without_macro(text: &str) -> &str {
    text.split_once(IN_MACRO).map_or(text, |(instruction, _)| instruction)
}

pub(super) fn write(machine: &Machine, table: &Table, cells: &Cells<'_>, claims: &Claims<'_>, model: &mut Model) {
    let mut writer = Writer { machine, table, cells, claims, model, procedures: FxHashMap::default() };
    let mut cpu = Vec::new();
    let mut interrupts = Vec::new();
    for group in &table.groups {
        let step = writer.step(group);
        if matches!(group.action, Action::Interrupt(_)) { interrupts.push(step) } else { cpu.push(step) }
    }
    model.processes.push(Process { name: "cpu".to_owned(), place: model.place, fair: true, steps: cpu });
    if !interrupts.is_empty() {
        model.processes.push(Process {
            name: "interrupts".to_owned(),
            place: model.place,
            fair: false,
            steps: interrupts,
        });
    }
}

struct Writer<'a> {
    machine: &'a Machine,
    table: &'a Table,
    cells: &'a Cells<'a>,
    claims: &'a Claims<'a>,
    model: &'a mut Model,
    procedures: FxHashMap<Effect, Option<ProcedureId>>,
}

impl Writer<'_> {
    fn step(&mut self, group: &Group) -> Step {
        let (place, label) = self.label(group);
        // Cases that do the same share an arm.
        let mut arms: IndexMap<Vec<Stmt>, Vec<Expr>> = IndexMap::new();
        for case in &group.cases {
            let guard = Expr::all(case.guard.iter().map(|(cell, value)| self.cells.holds(*cell, *value)));
            arms.entry(self.body(case, place)).or_default().push(guard);
        }
        let mut arms: Vec<(Vec<Stmt>, Expr)> =
            arms.into_iter().map(|(body, guards)| (body, Expr::any(guards))).collect();
        let applies = if group.is_total { Expr::TRUE } else { Expr::any(arms.iter().map(|arm| arm.1.clone())) };
        let mut body = vec![Stmt::Await(self.cells.at(group.line).and(applies), place)];
        body.extend(self.claims.before(group, place));

        // What every arm ends with, such as the next line, is said once.
        let mut ending = Vec::new();
        while let Some(last) =
            arms[0].0.last().cloned().filter(|last| arms.iter().all(|arm| arm.0.last() == Some(last)))
        {
            arms.iter_mut().for_each(|arm| _ = arm.0.pop());
            ending.push(last);
        }
        body.extend(select(arms, place));
        body.extend(ending.into_iter().rev());
        Step { place, label, body, ..Step::default() }
    }

    fn body(&mut self, case: &Case, place: Place) -> Vec<Stmt> {
        // A write that a later one replaces, with nothing looking in between, is left out.
        let mut replaced = FxHashSet::default();
        let mut is_live = |effect: &&Effect| match effect {
            Effect::Write(cell, _) => replaced.insert(*cell),
            Effect::Expect(..) => {
                replaced.clear();
                true
            }
            _ => true,
        };
        let mut effects: Vec<&Effect> = case.effects.iter().rev().filter(&mut is_live).collect();
        effects.reverse();
        let mut body = Vec::new();
        for run in effects.chunk_by(|a, b| matches!((a, b), (Effect::Expect(..), Effect::Expect(..)))) {
            match *run[0] {
                Effect::Write(cell, value) => body.extend(self.assign(cell, value, place)),
                Effect::Expect(..) => body.extend(self.claims.expectations(case.row, run, place)),
                effect => body.extend(self.procedure(effect).map(Stmt::Invoke)),
            }
        }
        body.extend(self.claims.fault(case.row, place));
        body
    }

    fn assign(&self, cell: CellId, value: ValueId, place: Place) -> Option<Stmt> {
        self.cells.pair(cell, value).map(|(variable, constant)| Stmt::Assign(variable, constant, place))
    }

    /// The procedure for a wipe or a forgetting, unless it has nothing to do.
    fn procedure(&mut self, effect: Effect) -> Option<ProcedureId> {
        if let Some(known) = self.procedures.get(&effect) {
            return *known;
        }
        let place = self.model.place;
        let store = &self.table.space.store;
        let clear = |cell: CellId| self.assign(cell, ValueId::UNDEFINED, place);
        let (name, body): (String, Vec<Stmt>) = match effect {
            Effect::Wipe(stack, below) => {
                let cells = self
                    .cells
                    .all()
                    .filter(|cell| matches!(cell.1, Cell::Stack(other, offset) if other == stack && offset < below));
                let extent = if below == i64::MAX { String::new() } else { format!(" below {below}") };
                (
                    format!("free {}{extent}", self.machine.stack_name(stack)),
                    cells.filter_map(|cell| clear(cell.0)).collect(),
                )
            }
            Effect::Forget(task) => {
                let forget = |(cell, _)| {
                    let is_stale = self
                        .cells
                        .holds_any(cell, |value, _| store.belongs_to(value, task))
                        .filter(|test| *test != Expr::FALSE)?;
                    Some(Stmt::If(is_stale, vec![clear(cell)?], Vec::new(), place))
                };
                (format!("forget task{}", task.0), self.cells.all().filter_map(forget).collect())
            }
            _ => return None,
        };
        let id = (!body.is_empty()).then(|| self.model.add_procedure(name, place, body));
        self.procedures.insert(effect, id);
        id
    }

    fn label(&self, group: &Group) -> (Place, Label) {
        let machine = self.machine;
        let tags = &self.machine.tags;
        let here = machine.place_of(group.line);
        let instruction = machine.program.instructions.get(group.line.wrapping_sub(1));
        let before = instruction.map(|instruction| format!(", before `{}`", instruction.text)).unwrap_or_default();
        let (tag, event, text) = match (group.action, instruction) {
            (Action::Enter(entry), _) => {
                let entry = &tags.entries[entry];
                (
                    Some(entry.place),
                    Some(entry.name.clone()),
                    format!("the task enters {} ({})", entry.name, entry.kind.spelling()),
                )
            }
            (Action::TakePending(entry), _) => {
                let entry = &tags.entries[entry];
                (None, Some(entry.kind.to_string()), format!("the pending exception goes to {}{before}", entry.name))
            }
            (Action::Interrupt(Arrival { entry, event }), _) => {
                let entry = entry.map(|entry| &tags.entries[entry]);
                let event = event.map(|event| &tags.events[event]);
                let name = event
                    .map(|event| &event.name)
                    .or(entry.map(|entry| &entry.name))
                    .map_or("interrupt", String::as_str);
                let what = event.map(|event| format!(" ({})", event.name)).unwrap_or_default();
                let handler = entry.map_or("a C handler", |entry| &entry.name);
                (
                    event.map(|event| event.place).or(entry.map(|entry| entry.place)),
                    Some(name.to_owned()),
                    format!("an interrupt{what} comes to {handler}{before}"),
                )
            }
            (_, Some(instruction)) => {
                let via = instruction.via.as_ref().map(|via| format!("{IN_MACRO}{via})")).unwrap_or_default();
                (None, None, format!("{}{via}", instruction.text))
            }
            _ if group.line == TASK_LINE => (None, None, "the task goes on running".to_owned()),
            _ if group.line == machine.boot_line() => (None, None, "the kernel's start-up code runs".to_owned()),
            _ => (None, None, "the system has halted".to_owned()),
        };
        (tag.filter(|_| instruction.is_none()).unwrap_or(here), Label { event, text: Some(text), ..Label::default() })
    }
}

/// Runs the arm whose condition holds, of which there is one. Halving keeps a long table shallow.
fn select(mut arms: Vec<(Vec<Stmt>, Expr)>, place: Place) -> Vec<Stmt> {
    if arms.len() < 2 {
        return arms.pop().map(|arm| arm.0).unwrap_or_default();
    }
    let rest = arms.split_off(if arms.len() > 16 { arms.len() / 2 } else { 1 });
    let condition = Expr::any(arms.iter().map(|arm| arm.1.clone()));
    vec![Stmt::If(condition, select(arms, place), select(rest, place), place)]
}
