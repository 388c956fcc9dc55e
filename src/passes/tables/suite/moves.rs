//! The calls that are tried in each state, and their words.

use itertools::Itertools;

use super::super::program::code::Code;
use super::super::program::{Event, Program};
use super::machine::{Machine, Move};
use crate::ir::duration;
use crate::model::{Expr, VarId};

/// With more combinations of values for one event, only those near a limit or a constant of the design are tried.
const MOST_COMBINATIONS: usize = 64;

/// What the tests are run on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Program,
    /// The model that is checked. Its time goes from deadline to deadline, and it has no wrong calls to refuse.
    Model,
}

pub(super) struct Moves {
    subject: Subject,
    everywhere: Vec<Move>,
    /// Some values of an event are left out.
    pub(super) is_sampled: bool,
}

impl Moves {
    pub(super) fn new(program: &Program, subject: Subject) -> Self {
        let count = program.functions[program.deliver].parameters.len();
        let padded = |arguments: Vec<i64>| Move::Deliver(arguments.into_iter().pad_using(count, |_| 0).collect());
        let statements = program.functions.0.iter().flat_map(|function| Code::all_in(&function.body));
        let numbers = statements.flat_map(Code::reads).flat_map(Expr::parts);
        let numbers = numbers.filter_map(|part| if let Expr::Int(number) = part { Some(*number) } else { None });
        let near =
            numbers.unique().flat_map(|it| [it, it.saturating_sub(1), it.saturating_add(1)]).unique().collect_vec();
        let mut moves = Self { subject, everywhere: Vec::new(), is_sampled: false };
        let mut wrong = vec![padded(vec![program.events.len() as i64]), Move::Wait(-1), Move::Wait(0)];
        for (event, number) in program.events.iter().zip(0..) {
            let (right, out_of_range) = moves.values(program, event, &near);
            let call = |index: usize, values: &[i64]| {
                padded(
                    [number]
                        .into_iter()
                        .chain(program.has_index.then_some(index as i64))
                        .chain(values.iter().copied())
                        .collect(),
                )
            };
            for index in 0..event.instances.len() {
                moves.everywhere.extend(right.iter().map(|values| call(index, values)));
                wrong.extend(out_of_range.iter().map(|values| call(index, values)));
            }
            wrong.extend(event.has_index.then(|| call(event.instances.len(), &right[0])));
        }
        moves.everywhere.extend(wrong.into_iter().filter(|_| subject == Subject::Program));
        moves
    }

    /// Values for an event, and values of which one is just out of range.
    fn values(&mut self, program: &Program, event: &Event, near: &[i64]) -> (Vec<Vec<i64>>, Vec<Vec<i64>>) {
        let bounds = |id: &VarId| program.model.bounds(program.model[*id].domain);
        let ranges = event.parameters.iter().map(bounds).collect_vec();
        let count =
            ranges.iter().fold(1_u64, |count, &(low, high)| count.saturating_mul(high.abs_diff(low).saturating_add(1)));
        let lowest = ranges.iter().map(|&(low, _)| low).collect_vec();
        let with = |at: usize, value: i64| {
            let mut values = lowest.clone();
            values[at] = value;
            values
        };
        let given = program.functions[program.deliver].parameters.iter().skip(1 + usize::from(program.has_index));
        let mut out_of_range = Vec::new();
        for (at, (&(low, high), (least, most))) in ranges.iter().zip(given.map(bounds)).enumerate() {
            out_of_range.extend((low > least).then(|| with(at, low - 1)));
            out_of_range.extend((high < most).then(|| with(at, high + 1)));
        }
        if count <= MOST_COMBINATIONS as u64 {
            return (ranges.iter().map(|&(low, high)| low..=high).multi_cartesian_product().collect(), out_of_range);
        }
        self.is_sampled = true;
        let sample = |&(low, high): &(i64, i64)| {
            let all = [low, high, low.midpoint(high)].into_iter().chain(near.iter().copied());
            all.filter(|value| (low..=high).contains(value)).unique().take(MOST_COMBINATIONS).collect_vec()
        };
        let samples = ranges.iter().map(sample).collect_vec();
        let total = samples.iter().fold(1_usize, |count, sample| count.saturating_mul(sample.len()));
        if total <= MOST_COMBINATIONS * MOST_COMBINATIONS / 4 {
            return (samples.into_iter().multi_cartesian_product().collect(), out_of_range);
        }
        // Each value comes with several of the others.
        let mix = |turn: usize| {
            samples.iter().zip(1..).map(|(it, at)| it[(turn + turn / it.len() * at) % it.len()]).collect()
        };
        ((0..MOST_COMBINATIONS * 8).map(mix).unique().collect(), out_of_range)
    }

    /// The events, then waits to the next deadline, to just before and after it, and past all deadlines.
    pub(super) fn at(&self, machine: &Machine<'_>, state: &[i64]) -> impl Iterator<Item = Move> + use<'_> {
        let waits = match (deadlines(machine, state), self.subject) {
            (None, Subject::Program) if !machine.program.timers.is_empty() => vec![1],
            (None, _) => Vec::new(),
            (Some((next, _)), Subject::Model) => vec![next],
            (Some((next, last)), Subject::Program) => vec![next, next - 1, next + 1, last + 1],
        };
        self.everywhere.iter().cloned().chain(waits.into_iter().dedup().filter(|&time| time > 0).map(Move::Wait))
    }
}

/// The time to the first and to the last deadline, as far as one call can wait.
pub(super) fn deadlines(machine: &Machine<'_>, state: &[i64]) -> Option<(i64, i64)> {
    let left = machine.program.timers.iter().map(|&timer| machine.value(state, timer, 0));
    left.filter(|&left| left > 0).map(|left| left.min(i64::from(i32::MAX) - 1)).minmax().into_option()
}

/// What `simulate` calls a move.
pub(super) fn word(program: &Program, step: &Move) -> String {
    let arguments = match step {
        Move::Start => return "(start)".to_owned(),
        Move::Wait(..0) => return "(less than no time)".to_owned(),
        Move::Wait(0) => return "wait:0ms".to_owned(),
        Move::Wait(time) => return format!("wait:{}", duration::spell(time * program.unit).replace(' ', "")),
        Move::Deliver(arguments) => arguments,
    };
    let Some(event) = program.events.get(arguments[0] as usize) else { return "(no event)".to_owned() };
    let index = if program.has_index { arguments[1] as usize } else { 0 };
    let Some(instance) = event.instances.get(index) else { return format!("({} for no instance)", event.name) };
    let spell = |(&id, &value): (&VarId, &i64)| {
        let domain = program.model[id].domain;
        let (low, high) = program.model.bounds(domain);
        if (low..=high).contains(&value) { program.model.spell(domain, value) } else { value.to_string() }
    };
    let values = event.parameters.iter().zip(&arguments[1 + usize::from(program.has_index)..]).map(spell).join(",");
    let name = if event.parameters.is_empty() { event.name.clone() } else { format!("{}({values})", event.name) };
    if program.instances > 1 { format!("{instance}:{name}") } else { name }
}
