//! Explains a failure in the source's terms, by following values along a shortest run to it.

use std::fmt::Write;

use itertools::Itertools;

use super::explore::{Failure, RowId, Space, StateId};
use super::machine::{Action, Cell, CellId, Effect, Fault, Machine, Row, Stop, TASK_LINE, ValueId};
use super::value::{Base, Label, Task, Value};
use crate::diagnostic::{Diagnostic, Place, Result};

/// Of the causes that spoil registers at once, this many are explained. The other registers are only named.
const EXPLAINED: usize = 3;

/// A run: each step's row, and the states around them, of which there is one more.
struct History<'a> {
    machine: &'a Machine,
    space: &'a Space,
    rows: Vec<&'a Row>,
    states: Vec<Vec<ValueId>>,
}

/// What a failure means.
pub(crate) struct Explanation {
    pub(crate) text: String,
    pub(crate) cause: Cause,
}

/// The slip in the source that a failure comes of. Failures with one cause are one fault, also where a macro
/// repeats it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// The instruction here made or destroyed a value.
    At(Place),
    /// The code from here on saves too little.
    Unsaved(Place),
    /// The code that ends here restores too little.
    Unrestored(Place),
    /// The instruction here lets interrupts in too soon.
    Unmasked(Place),
    /// This cell, which holds no task's data, is left wrong.
    Left(CellId),
}

/// Explains a failure, which may be one that only an interrupt in port code brings. Beside it stands the last place
/// where the CPU did something unseen, which may be the true cause. It is an error if it comes of a tag that is missing.
pub(crate) fn explain(
    machine: &Machine,
    space: &Space,
    failure: Failure,
    state: StateId,
    needs_interrupt: bool,
) -> Result<(Explanation, Option<Cause>)> {
    let row = failure.row();
    let history = History::to(machine, space, state, row);
    let mut explanation = match (failure, &space.row(row).stop) {
        (Failure::Fault(_), Some(Stop::Fault(fault))) => history.fault(fault)?,
        _ => history.unmet(),
    };
    if let Some(line) = history.last_unmasking().filter(|_| needs_interrupt) {
        explanation.cause = Cause::Unmasked(machine.place_of(line));
    }
    let noted = history.rows.iter().enumerate().filter_map(|(step, row)| Some((step, row.note?))).next_back();
    if let Some((step, note)) = noted {
        _ = write!(explanation.text, "\nOn this run, {}, {note}.", history.place(step));
    }
    Ok((explanation, noted.map(|(step, _)| Cause::At(history.source(step)))))
}

fn citation(place: Place, instruction: &str) -> String {
    format!("{}:{} (`{instruction}`)", place.source.path(), place.line)
}

/// Whether an explanation names the instruction at a place.
pub(crate) fn cites(explanation: &str, place: Place, instruction: &str) -> bool {
    explanation.contains(&citation(place, instruction))
}

/// Where a value came from.
struct Origin {
    sentence: String,
    /// The step that made or destroyed it, or that loaded it from where nothing was stored.
    step: usize,
    /// The untagged memory that it was loaded from.
    untagged: Option<Value>,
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
        let instruction = self.machine.program.instructions.get(row.line.wrapping_sub(1));
        let line = instruction.map(|instruction| citation(instruction.place, &instruction.text));
        match (row.action, line) {
            (Action::Proceed, Some(line)) => format!("at {line}"),
            (_, Some(line)) => format!("by an interrupt before {line}"),
            _ if row.line == TASK_LINE => {
                format!("as {} stopped", self.machine.value_name(&self.space.store, self.current(step)))
            }
            _ => "by the start-up code".to_owned(),
        }
    }

    fn source(&self, step: usize) -> Place {
        self.machine.place_of(self.rows[step].line)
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
        // At the end a status register loses the fields that do not count, which is none of the code's doing.
        let only_trims =
            |step: usize| step + 1 == self.rows.len() && self.rows[step].reads.iter().any(|read| read.0 == cell);
        (0..end).rev().find(|step| self.touches(*step, cell) && !only_trims(*step))
    }

    fn forgets(&self, step: usize) -> bool {
        self.rows[step].effects.iter().any(|effect| matches!(effect, Effect::Forget(_)))
    }

    /// The line that last changed a mask, before the last interrupt in port code.
    fn last_unmasking(&self) -> Option<usize> {
        let interrupt = self.rows.iter().rposition(|row| row.action != Action::Proceed && row.line != TASK_LINE)?;
        let masks = self.machine.masks().filter_map(|(cell, _)| self.space.store.find(cell)).collect_vec();
        let changes = |step: &usize| masks.iter().any(|mask| self.value(*step, *mask) != self.value(step + 1, *mask));
        Some((0..interrupt).rev().find(changes).map_or(TASK_LINE, |step| self.rows[step].line))
    }

    fn unmet(&self) -> Explanation {
        let last = self.rows.len();
        let wrong = self.rows[last - 1].effects.iter().filter_map(|effect| match *effect {
            Effect::Expect(task, cell, value) if self.states[last][cell.0 as usize] != value => {
                Some((task, cell, self.space.store.value(value)))
            }
            _ => None,
        });
        // One sentence stands for all the cells that one slip spoils. A wrong stack pointer is such a slip.
        let mut explained: Vec<Explanation> = Vec::new();
        let mut others = Vec::new();
        for (task, cell, expected) in wrong {
            let explanation = self.wrong(task, cell, expected);
            let is_new = explained.iter().all(|other| other.cause != explanation.cause);
            if is_new && explained.len() < EXPLAINED {
                explained.push(explanation)
            } else {
                others.push(self.name(cell))
            }
        }
        let also = (!others.is_empty()).then(|| format!("Also wrong: {}.", others.join(", ")));
        let text = explained.iter().map(|explanation| &explanation.text).chain(&also).join("\n");
        Explanation { text, cause: explained.first().map_or(Cause::At(self.source(last - 1)), |first| first.cause) }
    }

    fn wrong(&self, task: Task, cell: CellId, expected: Value) -> Explanation {
        let store = &self.space.store;
        let last = self.rows.len();
        let content = |value| self.machine.content_name(store, store.cell(cell), value);
        let found = self.value(last, cell);
        let mut text = format!(
            "When task{} goes on, {} is {}, not {}.",
            task.0,
            self.name(cell),
            content(found),
            content(expected)
        );
        let is_data = matches!(expected.base(), Some(Base::Token(..)));
        let lost = is_data.then(|| self.saving(task, cell, expected, &mut text)).flatten();
        let loaded = self.restoring(cell, &mut text);
        let is_computed = matches!(found, Value::Mangled | Value::UNKNOWN)
            || found.base() == expected.base() && found.base().is_some();
        let made = (is_computed && is_data).then(|| self.origin(cell, last)).map(|origin| {
            text += &origin.sentence;
            Cause::At(self.source(origin.step))
        });
        let otherwise = if is_data { Cause::Unrestored(self.source(last - 1)) } else { Cause::Left(cell) };
        Explanation { text, cause: lost.or(made).or(loaded.filter(|_| is_data)).unwrap_or(otherwise) }
    }

    /// Says where a task's data was saved, and gives the cause if it was not or did not last.
    fn saving(&self, task: Task, cell: CellId, expected: Value, text: &mut String) -> Option<Cause> {
        let store = &self.space.store;
        let last = self.rows.len();
        // Any copy from before the task last ran has been forgotten.
        let ran = (0..last - 1).rev().find(|step| self.rows[*step].effects.contains(&Effect::Forget(task)));
        let start = ran.map_or(0, |step| step + 1);
        let has = |value| store.parts(value).any(|part| part.base() == expected.base());
        let slots = |step: usize| {
            let gets_it = |(slot, value): &(CellId, ValueId)| {
                *slot != cell && self.is_memory(*slot) && has(store.value(*value)) && !has(self.value(step, *slot))
            };
            self.writes(step).filter(gets_it).map(|write| write.0).collect_vec()
        };
        let Some((saved, slots)) = (start..last).map(|step| (step, slots(step))).find(|(_, slots)| !slots.is_empty())
        else {
            *text += " It was never saved.";
            let entered = self.rows[start..].iter().find(|row| row.line != TASK_LINE);
            return Some(Cause::Unsaved(self.machine.place_of(entered.map_or(TASK_LINE, |row| row.line))));
        };
        _ = write!(text, " It was saved {} in {}", self.place(saved), self.name(slots[0]));
        let changes = |step: &usize| slots.iter().any(|slot| self.value(*step, *slot) != self.value(step + 1, *slot));
        // If part of it has come back, it lasted for as long as it had to.
        let has_come_back = self.value(last, cell).base() == expected.base();
        let overwritten = (saved + 1..last).find(changes).filter(|_| !has_come_back);
        *text += &overwritten.map_or(".".to_owned(), |step| format!(", and overwritten {}.", self.place(step)));
        overwritten.map(|step| Cause::At(self.source(step)))
    }

    /// Says what last wrote a cell, and gives that as the cause if it was a load.
    fn restoring(&self, cell: CellId, text: &mut String) -> Option<Cause> {
        let store = &self.space.store;
        let last = self.rows.len();
        let step = self.writer(cell, last)?;
        if self.rows[step].line == TASK_LINE || (self.forgets(step) && step + 1 < last) {
            *text += " Nothing restored it.";
            return None;
        }
        let found = self.value(last, cell);
        let is_source = |(slot, value): &&(CellId, ValueId)| {
            self.is_memory(*slot)
                && store.parts(store.value(*value)).any(|part| store.parts(found).any(|other| is_akin(part, other)))
        };
        let source = self.rows[step].reads.iter().find(is_source);
        _ = match source {
            Some((slot, _)) => write!(text, " It was loaded {} from {}.", self.place(step), self.name(*slot)),
            None => write!(text, " It was last written {}.", self.place(step)),
        };
        let stored = source.and_then(|(slot, _)| self.writer(*slot, step));
        if let Some(stored) = stored.filter(|stored| self.builds_first_frame(*stored)) {
            _ = write!(text, " The first frame got that {}.", self.place(stored));
        }
        source.map(|_| Cause::At(self.source(step)))
    }

    fn builds_first_frame(&self, step: usize) -> bool {
        self.space.store.find(Cell::Creating).is_some_and(|cell| self.value(step, cell) != Value::Undefined)
    }

    /// Follows a value back through the steps that copied it.
    fn origin(&self, mut cell: CellId, mut end: usize) -> Origin {
        let value = self.value(end, cell);
        loop {
            let copied = end.min(self.rows.len() - 1);
            let origin = |step: usize, sentence: String| Origin { sentence, step, untagged: None };
            let Some(step) = self.writer(cell, end) else {
                return origin(copied, format!(" Nothing was ever stored in {}.", self.name(cell)));
            };
            let row = self.rows[step];
            if let Some(address) = row.untagged.filter(|_| value == Value::UNKNOWN) {
                let name = self.machine.value_name(&self.space.store, address);
                let sentence = format!(" The value was loaded {} from {name}, which no tag names.", self.place(step));
                return Origin { sentence, step, untagged: Some(address) };
            }
            let is_copy = row.action == Action::Proceed
                && self.writes(step).count() < 20
                && self.writes(step).any(|write| write.0 == cell);
            match self.holder(row, |other| other == value).filter(|_| is_copy) {
                Some(source) => cell = source,
                None if value != Value::Undefined => {
                    return origin(step, format!(" The value was made {}.", self.place(step)));
                }
                None if self.forgets(step) => {
                    return origin(
                        copied,
                        format!(" Nothing was stored in {} since a task last ran.", self.name(cell)),
                    );
                }
                None => return origin(step, format!(" {} was destroyed {}.", self.name(cell), self.place(step))),
            }
            end = step;
        }
    }

    /// The register or word of memory from which a step read such a value.
    fn holder(&self, row: &Row, is_wanted: impl Fn(Value) -> bool) -> Option<CellId> {
        let store = &self.space.store;
        let is_data = |cell: CellId| self.is_memory(cell) || matches!(store.cell(cell), Cell::Register(_));
        row.reads.iter().rev().find(|read| is_data(read.0) && is_wanted(store.value(read.1))).map(|read| read.0)
    }

    fn fault(&self, fault: &Fault) -> Result<Explanation> {
        let last = self.rows.len() - 1;
        let row = self.rows[last];
        // An address or a target is a register's value with an offset.
        let holder = |culprit: Value| {
            let has_its_base = |value: Value| value.base().is_some() && value.base() == culprit.base();
            self.holder(row, |value| value == culprit).or_else(|| self.holder(row, has_its_base))
        };
        let Some(cell) = fault.culprit.and_then(holder) else {
            return Ok(Explanation { text: format!("{}.", fault.message), cause: Cause::At(self.source(last)) });
        };
        let origin = self.origin(cell, last);
        if let (Some(wanted), Some(Value::At(Base::Label(Label::Symbol(symbol)), offset))) =
            (fault.wanted, origin.untagged)
        {
            let name = &self.machine.program.symbols[symbol as usize];
            let name = if offset == 0 { name.clone() } else { format!("NAME at {name}+{offset}") };
            let error = Diagnostic::error(self.machine.place_of(row.line), &fault.message);
            return Err(error.hint(format!("add the tag `##extern {name} : {wanted}`")).into());
        }
        let found = self.machine.value_name(&self.space.store, self.value(last, cell));
        let text = format!("{}: {} is {found}.{}", fault.message, self.name(cell), origin.sentence);
        Ok(Explanation { text, cause: Cause::At(self.source(origin.step)) })
    }
}

/// Whether two values are the same, or fields of the same token.
fn is_akin(one: Value, other: Value) -> bool {
    one == other || (matches!(one.base(), Some(Base::Token(..))) && one.base() == other.base())
}
