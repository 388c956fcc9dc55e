//! A trace as the rows of a table, laid out as in Koike's table 6. A long one is folded.

use std::ops::Range;

use itertools::Itertools;

use crate::model::verdict::{Trace, TraceStep};

/// With more variables than this, a trace lists the changes and not a column for each.
const MOST_COLUMNS: usize = 8;
/// A longer trace has its repeats folded, and loses the variables that neither change nor matter.
const MOST_PLAIN_STEPS: usize = 20;
/// The most steps in a round that is folded, and the fewest rounds.
const LONGEST_ROUND: usize = 32;
const FEWEST_ROUNDS: usize = 4;
/// If a trace is still longer, its middle is left out.
const MOST_STEPS: usize = 400;

pub(super) fn is_code(trace: &Trace) -> bool {
    trace.steps.iter().any(|step| step.text.is_some()) || !trace.columns.iter().any(|column| column.is_state)
}

#[derive(Debug, PartialEq)]
enum Part {
    Step(usize),
    /// Steps that do again what so many steps before them did.
    Repeat(Range<usize>, usize),
    Gap(Range<usize>),
}

/// Keeps the first and the last round of each run of like rounds.
fn fold<T: PartialEq>(keys: &[T], range: Range<usize>, parts: &mut Vec<Part>) {
    let mut at = range.start;
    while at < range.end {
        let rounds = |length: usize| {
            1 + (at + length..range.end).take_while(|&step| keys[step] == keys[step - length]).count() / length
        };
        match (1..=LONGEST_ROUND).map(|length| (length, rounds(length))).find(|(_, rounds)| *rounds >= FEWEST_ROUNDS) {
            Some((length, rounds)) => {
                let last = at + (rounds - 1) * length;
                parts.extend((at..at + length).map(Part::Step));
                parts.push(Part::Repeat(at + length..last, length));
                parts.extend((last..last + length).map(Part::Step));
                at = last + length;
            }
            None => {
                parts.push(Part::Step(at));
                at += 1;
            }
        }
    }
}

fn parts(trace: &Trace) -> Vec<Part> {
    let count = trace.steps.len();
    if count <= MOST_PLAIN_STEPS {
        return (0..count).map(Part::Step).collect();
    }
    let keys =
        trace.steps.iter().map(|step| (step.place, &step.machine, &step.state, &step.event, &step.next)).collect_vec();
    let cycle = trace.cycle.unwrap_or(count);
    let mut parts = Vec::new();
    fold(&keys, 0..cycle, &mut parts);
    fold(&keys, cycle..count, &mut parts);
    if parts.len() > MOST_STEPS {
        let start = |part: &Part| match part {
            Part::Step(step) => *step,
            Part::Repeat(steps, _) | Part::Gap(steps) => steps.start,
        };
        let middle = MOST_STEPS / 2..parts.len() - MOST_STEPS / 2;
        let gap = Part::Gap(start(&parts[middle.start])..start(&parts[middle.end]));
        parts.splice(middle, [gap]);
    }
    parts
}

/// Prints the variables of each row against those of the row before.
struct Values<'a> {
    trace: &'a Trace,
    columns: Vec<usize>,
    /// Each variable has a column of the table, and not a place in a list of changes.
    has_columns: bool,
    last: Option<&'a [String]>,
}

impl<'a> Values<'a> {
    fn new(trace: &'a Trace, is_code: bool) -> Self {
        let mut columns = trace.columns.iter().positions(|column| !column.is_state).collect_vec();
        if !is_code && (columns.len() > MOST_COLUMNS || trace.steps.len() > MOST_PLAIN_STEPS) {
            let moments = || {
                trace.steps.iter().flat_map(|step| step.actions.iter().map(|(_, values)| values).chain([&step.values]))
            };
            let changes = |column: usize| moments().any(|values| values[column] != trace.initial[column]);
            columns.retain(|&column| trace.relevant.binary_search(&column).is_ok() || changes(column));
        }
        Self { trace, has_columns: !is_code && columns.len() <= MOST_COLUMNS, columns, last: None }
    }

    fn header(&self) -> Vec<String> {
        let names = self.columns.iter().map(|&column| self.trace.columns[column].name.clone());
        if self.has_columns { names.collect() } else { vec!["changes".to_owned()] }
    }

    fn cells(&mut self, values: &'a [String]) -> Vec<String> {
        let before = self.last.replace(values);
        let has_changed = |&column: &usize| before.is_none_or(|before| before[column] != values[column]);
        if self.has_columns {
            let cell = |column: &usize| if has_changed(column) { values[*column].clone() } else { "↑".to_owned() };
            return self.columns.iter().map(cell).collect();
        }
        let mut changes = self.columns.iter().copied().filter(has_changed).collect_vec();
        if before.is_none() && changes.len() > 2 * MOST_COLUMNS {
            return vec![String::new()];
        }
        // A call destroys many registers at once; those that got a value matter more.
        let more = if before.is_some() && changes.len() > MOST_COLUMNS { changes.len() - MOST_COLUMNS / 2 } else { 0 };
        changes.sort_by_key(|&column| more > 0 && ["undefined", "unknown"].contains(&values[column].as_str()));
        let change = |&column: &usize| format!("{} = {}", self.trace.columns[column].name, values[column]);
        let shown = changes[..changes.len() - more].iter().map(change);
        vec![shown.chain((more > 0).then(|| format!("and {more} more"))).join(", ")]
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Code,
    OneMachine,
    Machines,
}

/// A line of the table, or a remark across it.
pub(super) enum Row {
    Cells(Vec<String>),
    Remark(String),
}

struct Table<'a> {
    form: Form,
    values: Values<'a>,
    rows: Vec<Row>,
}

impl<'a> Table<'a> {
    fn heads(&self) -> &'static [&'static str] {
        match self.form {
            Form::Code => &["step", "at", "source"],
            Form::OneMachine => &["step", "state", "event", "action"],
            Form::Machines => &["step", "machine", "state", "event", "action", "next"],
        }
    }

    fn add(&mut self, front: &[&str], values: &'a [String], step: Option<&TraceStep>) {
        let front = front.iter().copied().pad_using(self.heads().len(), |_| "").map(str::to_owned);
        let cells = front.chain(self.values.cells(values)).chain(step.map(|step| step.place.within_file()));
        self.rows.push(Row::Cells(cells.collect()));
    }

    fn step(&mut self, index: usize, step: &'a TraceStep) {
        let number = (index + 1).to_string();
        let text = |text: &'a Option<String>| text.as_deref().unwrap_or("");
        let is_waiting = step.event.is_none() && step.actions.is_empty() && step.state == step.next;
        let event = if step.continues {
            ""
        } else if is_waiting {
            "(nothing comes)"
        } else {
            text(&step.event)
        };
        match self.form {
            Form::Code => {
                let file = step.place.source.path().rsplit('/').next().unwrap_or("");
                let source = step.text.as_deref().unwrap_or(text(&step.event)).split_whitespace().join(" ");
                self.add(&[&number, &format!("{file}:{}", step.place.line), &source], &step.values, None);
            }
            Form::OneMachine if step.is_wait => self.add(&[&number, "", event], &step.values, Some(step)),
            Form::OneMachine => {
                self.add(&[&number, "", event], &step.before_actions, Some(step));
                step.actions.iter().for_each(|(name, values)| self.add(&["", "", "", name], values, None));
                self.add(&["", text(&step.next)], &step.values, None);
            }
            Form::Machines => {
                let next = if step.next == step.state { "" } else { text(&step.next) };
                let actions = step.actions.iter().map(|(name, _)| name).join(", ");
                self.add(&[&number, &step.machine, text(&step.state), event, &actions, next], &step.values, Some(step));
            }
        }
    }

    fn leave_out(&mut self, steps: Range<usize>, why: &str) {
        self.rows.push(Row::Remark(format!("...  steps {} to {} {why}", steps.start + 1, steps.end)));
        // What follows is shown whole, since the row above is no longer the moment before it.
        self.values.last = (!self.values.has_columns).then(|| self.values.trace.steps[steps.end - 1].values.as_slice());
    }
}

/// The header, the initial state, and the steps: all of them, or only `key_steps`.
pub(super) fn rows(trace: &Trace, key_steps: Option<&[usize]>) -> Vec<Row> {
    let machines = trace.columns.iter().positions(|column| column.is_state).collect_vec();
    let movers = trace.steps.iter().filter(|step| !step.is_wait);
    let is_alone = machines.len() <= 1 && movers.map(|step| &step.machine).all_equal();
    let form = if is_code(trace) {
        Form::Code
    } else if is_alone {
        Form::OneMachine
    } else {
        Form::Machines
    };
    let mut table = Table { form, values: Values::new(trace, form == Form::Code), rows: Vec::new() };
    let heads = table.heads().iter().map(|head| (*head).to_owned()).chain(table.values.header());
    table.rows.push(Row::Cells(heads.chain((form != Form::Code).then(|| "cell".to_owned())).collect()));
    let start = machines.first().filter(|_| form == Form::OneMachine).map_or("", |&column| &trace.initial[column]);
    table.add(&["", start], &trace.initial, None);
    if let Some(key_steps) = key_steps {
        for &index in key_steps {
            let before = index.checked_sub(1).map_or(&trace.initial, |before| &trace.steps[before].values);
            table.values.last = Some(before);
            table.step(index, &trace.steps[index]);
        }
        return table.rows;
    }
    for part in parts(trace) {
        match part {
            Part::Step(index) => table.step(index, &trace.steps[index]),
            Part::Repeat(steps, length) => {
                let round = if length == 1 { "step".to_owned() } else { format!("{length} steps") };
                table.leave_out(steps.clone(), &format!("repeat the {round} above {} times", steps.len() / length));
            }
            Part::Gap(steps) => table.leave_out(steps, "are left out (--format json has them)"),
        }
    }
    table.rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_the_first_and_the_last_round() {
        let keys: Vec<char> = "xababababay".chars().collect();
        let mut parts = Vec::new();
        fold(&keys, 0..keys.len(), &mut parts);
        let steps = |range: Range<usize>| range.map(Part::Step);
        assert_eq!(parts, steps(0..3).chain([Part::Repeat(3..7, 2)]).chain(steps(7..11)).collect_vec());
    }
}
