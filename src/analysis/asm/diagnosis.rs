//! Explains a failure in the source's terms, by following values along a shortest run to it.

use std::fmt::Write;

use itertools::Itertools;

use super::explore::{Failure, RowId, Space, StateId};
use super::machine::{Action, Cell, CellId, Effect, Fault, Machine, Row, Stop, TASK_LINE, ValueId};
use super::value::{Base, Label, Task, Value};
use crate::diagnostic::{Diagnostic, Result};

/// Of the registers that are wrong at once, this many are explained and the rest only named.
const EXPLAINED: usize = 3;

/// A run: each step's row, and the states around them, of which there is one more.
struct History<'a> {
    machine: &'a Machine,
    space: &'a Space,
    rows: Vec<&'a Row>,
    states: Vec<Vec<ValueId>>,
}

/// What a failure means. It is an error if it comes of a tag that is missing.
pub(crate) fn explain(machine: &Machine, space: &Space, failure: Failure, state: StateId) -> Result<String> {
    let row = failure.row();
    let history = History::to(machine, space, state, row);
    match (failure, &space.row(row).stop) {
        (Failure::Fault(_), Some(Stop::Fault(fault))) => history.fault(fault),
        _ => Ok(history.unmet()),
    }
}

impl<'a> History<'a> {
    fn to(machine: &'a Machine, space: &'a Space, state: StateId, row: RowId) -> Self {
        let (mut states, rows): (Vec<_>, Vec<_>) =
            space.path(state, row).into_iter().map(|(state, row)| (space.unpack(state), space.row(row))).unzip();
        // The last step counts only up to where it looks at the task's registers.
        let mut last = space.unpack(state);
        for effect in &space.row(row).effects {
            match effect {
                Effect::Write(cell, value) => last[cell.0 as usize] = *value,
                Effect::Expect(..) => break,
                _ => {}
            }
        }
        states.push(last);
        Self { machine, space, rows, states }
    }

    fn value(&self, state: usize, cell: CellId) -> Value {
        self.space.store.value(self.states[state][cell.0 as usize])
    }

    fn name(&self, cell: CellId) -> String {
        self.machine.cell_name(self.space.store.cell(cell))
    }

    fn is_memory(&self, cell: CellId) -> bool {
        matches!(self.space.store.cell(cell), Cell::Stack(..) | Cell::Member(..) | Cell::Variable(_))
    }

    /// Where a step is, as in "saved ...".
    fn place(&self, step: usize) -> String {
        let row = self.rows[step];
        let line = self.machine.program.instructions.get(row.line.wrapping_sub(1)).map(|instruction| {
            format!("{}:{} (`{}`)", instruction.place.source.path(), instruction.place.line, instruction.text)
        });
        match (row.action, line) {
            (Action::Proceed, Some(line)) => format!("at {line}"),
            (_, Some(line)) => format!("by an interrupt before {line}"),
            _ if row.line == TASK_LINE => {
                format!("as {} stopped", self.machine.value_name(&self.space.store, self.current(step)))
            }
            _ => "by the start-up code".to_owned(),
        }
    }

    fn current(&self, step: usize) -> Value {
        let cell = self.space.store.find(Cell::Current);
        cell.map_or(Value::Undefined, |cell| self.value(step, cell))
    }

    fn writes(&self, step: usize) -> impl Iterator<Item = (CellId, ValueId)> + '_ {
        let effects = self.rows[step]
            .effects
            .iter()
            .take_while(move |effect| step + 1 < self.rows.len() || !matches!(effect, Effect::Expect(..)));
        effects.filter_map(|effect| if let Effect::Write(cell, value) = effect { Some((*cell, *value)) } else { None })
    }

    fn touches(&self, step: usize, cell: CellId) -> bool {
        self.value(step, cell) != self.value(step + 1, cell) || self.writes(step).any(|write| write.0 == cell)
    }

    /// The last step before `end` that gave a cell its value.
    fn writer(&self, cell: CellId, end: usize) -> Option<usize> {
        (0..end).rev().find(|step| self.touches(*step, cell))
    }

    fn unmet(&self) -> String {
        let last = self.rows.len();
        let wrong = self.rows[last - 1].effects.iter().filter_map(|effect| match *effect {
            Effect::Expect(task, cell, value) if self.states[last][cell.0 as usize] != value => {
                Some((task, cell, self.space.store.value(value)))
            }
            _ => None,
        });
        let wrong = wrong.collect_vec();
        let mut text =
            wrong.iter().take(EXPLAINED).map(|(task, cell, expected)| self.wrong(*task, *cell, *expected)).join("\n");
        if wrong.len() > EXPLAINED {
            _ = write!(text, "\nAlso wrong: {}.", wrong[EXPLAINED..].iter().map(|wrong| self.name(wrong.1)).join(", "));
        }
        text
    }

    fn wrong(&self, task: Task, cell: CellId, expected: Value) -> String {
        let store = &self.space.store;
        let last = self.rows.len();
        let name = self.name(cell);
        let content = |value| self.machine.content_name(store, store.cell(cell), value);
        let found = self.value(last, cell);
        let mut text = format!("When task{} goes on, {name} is {}, not {}.", task.0, content(found), content(expected));
        if let Value::At(Base::Token(..), _) = expected {
            // Any copy from before the task last ran has been forgotten.
            let start = (0..last - 1)
                .rev()
                .find(|step| self.rows[*step].effects.contains(&Effect::Forget(task)))
                .map_or(0, |step| step + 1);
            let slots = |step: usize| {
                let holds = |(slot, value): &(CellId, ValueId)| {
                    let has = |value| store.parts(value).any(|part| part == expected);
                    *slot != cell && self.is_memory(*slot) && has(store.value(*value)) && !has(self.value(step, *slot))
                };
                self.writes(step).filter(holds).map(|write| write.0).collect_vec()
            };
            match (start..last).map(|step| (step, slots(step))).find(|saved| !saved.1.is_empty()) {
                None => text += " It was never saved.",
                Some((saved, slots)) => {
                    _ = write!(text, " It was saved {} in {}", self.place(saved), self.name(slots[0]));
                    let changes =
                        |step: &usize| slots.iter().any(|slot| self.value(*step, *slot) != self.value(step + 1, *slot));
                    text += &(saved + 1..last)
                        .find(changes)
                        .map_or(".".to_owned(), |step| format!(", and overwritten {}.", self.place(step)));
                }
            }
        }
        if let Some(step) = self.writer(cell, last) {
            let is_source = |read: &&(CellId, ValueId)| {
                self.is_memory(read.0)
                    && store.parts(store.value(read.1)).any(|part| store.parts(found).any(|other| other == part))
            };
            match self.rows[step].reads.iter().find(is_source) {
                _ if self.rows[step].line == TASK_LINE
                    || self.rows[step].effects.iter().any(|effect| matches!(effect, Effect::Forget(_)))
                        && step + 1 < last =>
                {
                    text += " Nothing restored it.";
                }
                Some((slot, _)) => _ = write!(text, " It was loaded {} from {}.", self.place(step), self.name(*slot)),
                None => _ = write!(text, " It was last written {}.", self.place(step)),
            }
        }
        if matches!(found, Value::Mangled | Value::UNKNOWN) {
            text += &self.origin(cell, last).0;
        }
        text
    }

    /// Follows a value back through the steps that copied it: a sentence, and the untagged memory that it came from.
    fn origin(&self, mut cell: CellId, mut end: usize) -> (String, Option<Value>) {
        let store = &self.space.store;
        let value = self.value(end, cell);
        loop {
            let Some(step) = self.writer(cell, end) else {
                return (format!(" Nothing was ever stored in {}.", self.name(cell)), None);
            };
            let row = self.rows[step];
            if let Some(address) = row.untagged.filter(|_| value == Value::UNKNOWN) {
                let text = format!(
                    " The value was loaded {} from {}, which no tag names.",
                    self.place(step),
                    self.machine.value_name(store, address)
                );
                return (text, Some(address));
            }
            let is_copy = row.action == Action::Proceed
                && self.writes(step).count() < 20
                && self.writes(step).any(|write| write.0 == cell);
            match self.holder(row, value).filter(|_| is_copy) {
                Some(source) => (cell, end) = (source, step),
                None if value != Value::Undefined => {
                    return (format!(" The value was made {}.", self.place(step)), None);
                }
                None if row.effects.iter().any(|effect| matches!(effect, Effect::Forget(_))) => {
                    return (format!(" Nothing was stored in {} since a task last ran.", self.name(cell)), None);
                }
                None => return (format!(" {} was destroyed {}.", self.name(cell), self.place(step)), None),
            }
        }
    }

    /// The register or word of memory from which a step read a value.
    fn holder(&self, row: &Row, value: Value) -> Option<CellId> {
        let store = &self.space.store;
        let is_data = |cell: CellId| self.is_memory(cell) || matches!(store.cell(cell), Cell::Register(_));
        row.reads.iter().rev().find(|read| is_data(read.0) && store.value(read.1) == value).map(|read| read.0)
    }

    fn fault(&self, fault: &Fault) -> Result<String> {
        let last = self.rows.len() - 1;
        let store = &self.space.store;
        let Some(cell) = fault.culprit.and_then(|culprit| self.holder(self.rows[last], culprit)) else {
            return Ok(format!("{}.", fault.message));
        };
        let (origin, untagged) = self.origin(cell, last);
        if let (Some(wanted), Some(Value::At(Base::Label(Label::Symbol(symbol)), offset))) = (fault.wanted, untagged) {
            let name = &self.machine.program.symbols[symbol as usize];
            let name = if offset == 0 { name.clone() } else { format!("NAME at {name}+{offset}") };
            let place = self.machine.place_of(self.rows[last].line);
            return Err(Diagnostic::error(place, &fault.message)
                .hint(format!("add the tag `##extern {name} : {wanted}`"))
                .into());
        }
        let found = self.machine.value_name(store, self.value(last, cell));
        Ok(format!("{}: {} is {found}.{origin}", fault.message, self.name(cell)))
    }
}
