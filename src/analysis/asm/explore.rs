//! A breadth-first search of the machine's states, which learns the rows that a model is made of.

use indexmap::IndexMap;

use super::machine::{Action, CellId, Machine, Row, Run, Scratch, Set, Stop, Store, TASK_LINE, ValueId};
use crate::diagnostic::{Errors, Result};
use crate::job;

/// The search stops at this many states, unless it is given another number.
const MOST_STATES: usize = 4_000_000;
/// Faulty code can have states without end, so the search goes only this far beyond twice the way to the first fault.
const AFTER_A_FAULT: usize = 300_000;
/// Each row becomes a case of the model, so they cost far more than states.
const MOST_ROWS: usize = 300_000;
/// States share runs of this many cells. Cells are numbered as they are met, so a run is mostly one task's.
const RUN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StateId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RowId(pub(crate) u32);

/// When a search gives up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    pub(crate) states: Option<usize>,
    /// In bytes.
    pub(crate) memory: Option<usize>,
}

impl Budget {
    fn is_spent(self, space: &Space, done: usize) -> Option<String> {
        let most = self.states.unwrap_or(MOST_STATES);
        if space.store.discovery.is_some() {
            Some("the search of the code must start again".to_owned())
        } else if space.states.len() > most {
            Some(format!("the search of the code stopped at the limit of {most} states (--max-states)"))
        } else if self.states.is_none()
            && space.failures.first().is_some_and(|(_, first)| done > 2 * first.0 as usize + AFTER_A_FAULT)
        {
            Some(
                "the search of the code stopped some way past its first fault (--max-states takes it further)"
                    .to_owned(),
            )
        } else if space.rows.len() > MOST_ROWS {
            Some(format!("the search of the code stopped at the limit of {MOST_ROWS} different steps"))
        } else {
            let full = self.memory.filter(|most| space.bytes() > *most).map(job::Stop::Memory);
            job::must_stop().or(full).map(|stop| stop.message("the search of the code"))
        }
    }
}

/// One way in which a step fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Failure {
    /// The row ends in a fault.
    Fault(RowId),
    /// This cell is the first that does not hold what a task needs, and the flag tells that the model lost track of it.
    Unmet(RowId, CellId, bool),
}

impl Failure {
    pub(crate) fn row(self) -> RowId {
        let (Self::Fault(row) | Self::Unmet(row, ..)) = self;
        row
    }
}

/// A step between two states, as a search shows it to its observer.
pub(crate) struct Edge<'a> {
    pub(crate) before: &'a [ValueId],
    pub(crate) after: &'a [ValueId],
    pub(crate) id: RowId,
    pub(crate) row: &'a Row,
}

/// All that a search found.
pub(crate) struct Space {
    pub(crate) store: Store,
    pub(crate) rows: Vec<Row>,
    /// Whether each row was ever seen to change a state.
    pub(crate) changes: Vec<bool>,
    /// Each failure, with the nearest state that shows it.
    pub(crate) failures: IndexMap<Failure, StateId>,
    /// Why the search did not finish.
    pub(crate) stopped: Option<String>,
    runs: Set<[ValueId; RUN]>,
    states: Set<Box<[u32]>>,
    parents: Vec<(StateId, RowId)>,
    keys: Set<Vec<u32>>,
}

/// Which interrupts a search tries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interrupts {
    Everywhere,
    /// Only while a task's own code runs.
    OutsidePort,
}

impl Space {
    pub(crate) fn explore(
        machine: &Machine,
        interrupts: Interrupts,
        store: Store,
        mut observe: impl FnMut(Edge<'_>),
    ) -> Result<Self> {
        let mut space = Self {
            store,
            rows: Vec::new(),
            changes: Vec::new(),
            failures: IndexMap::new(),
            stopped: None,
            runs: Set::default(),
            states: Set::default(),
            parents: Vec::new(),
            keys: Set::default(),
        };
        let mut search =
            Search { machine, scratch: Scratch::default(), key: Vec::new(), packed: Vec::new(), before: Vec::new() };
        space.runs.insert([ValueId::UNDEFINED; RUN]);
        Run::new(machine, &mut space.store, &mut search.scratch, &[], 0).power_on();
        search.add(&mut space, None, (StateId(0), RowId(0)));

        let in_task = machine.own_actions(true);
        let in_port = machine.own_actions(false);
        let all_interrupts = machine.interrupts();
        let mut next = 0;
        while next < space.states.len() && space.stopped.is_none() {
            let state = StateId(next as u32);
            space.unpack_into(state, &mut search.before);
            let line = space.line_of(&search.before);
            let mut attempt = |space: &mut Self, number: usize, action| {
                search.attempt(space, state, line, number, action, &mut observe)
            };
            let own = if line == TASK_LINE { &in_task } else { &in_port };
            own.iter().enumerate().for_each(|(number, action)| _ = attempt(&mut space, number, *action));
            if (line == TASK_LINE || interrupts == Interrupts::Everywhere)
                && attempt(&mut space, own.len(), Action::Probe)
            {
                all_interrupts
                    .iter()
                    .enumerate()
                    .for_each(|(number, action)| _ = attempt(&mut space, own.len() + 1 + number, *action));
            }
            space.stopped = machine.budget.is_spent(&space, next);
            next += 1;
        }
        // A run that the port's contract rules out may have met errors that no other does.
        let errors = space.store.errors.iter().filter(|_| space.store.discovery.is_none());
        Errors(errors.cloned().collect()).or(space)
    }

    /// About how much memory the search holds, and the model that is made of it will.
    fn bytes(&self) -> usize {
        const PER_STATE: usize = 96;
        const PER_ROW: usize = 1024;
        let per_run = size_of::<[ValueId; RUN]>() + 24;
        self.states.len() * PER_STATE + self.runs.len() * per_run + self.rows.len() * PER_ROW
    }

    pub(crate) fn initial(&self) -> Vec<ValueId> {
        self.unpack(StateId(0))
    }

    fn line_of(&self, state: &[ValueId]) -> usize {
        self.store.value(state[CellId::LINE.0 as usize]).constant().expect("a line is a number") as usize
    }

    fn unpack_into(&self, state: StateId, cells: &mut Vec<ValueId>) {
        cells.clear();
        self.states[state.0 as usize].iter().for_each(|run| cells.extend_from_slice(&self.runs[*run as usize]));
    }

    /// The value of every cell in a state.
    pub(crate) fn unpack(&self, state: StateId) -> Vec<ValueId> {
        let mut cells = Vec::new();
        self.unpack_into(state, &mut cells);
        cells.resize(self.store.cells().count(), ValueId::UNDEFINED);
        cells
    }

    /// A shortest run that ends with `row` in `state`: each state, and the row that is run in it.
    pub(crate) fn path(&self, state: StateId, row: RowId) -> Vec<(StateId, RowId)> {
        let earlier = |(state, _): &(StateId, RowId)| (state.0 != 0).then(|| self.parents[state.0 as usize]);
        let mut path: Vec<_> = std::iter::successors(Some((state, row)), earlier).collect();
        path.reverse();
        path
    }

    pub(crate) fn row(&self, id: RowId) -> &Row {
        &self.rows[id.0 as usize]
    }
}

/// The buffers of a search.
struct Search<'a> {
    machine: &'a Machine,
    scratch: Scratch,
    key: Vec<u32>,
    packed: Vec<u32>,
    before: Vec<ValueId>,
}

impl Search<'_> {
    /// Runs an action with every choice, and tells whether it is enabled.
    fn attempt(
        &mut self,
        space: &mut Space,
        state: StateId,
        line: usize,
        number: usize,
        action: Action,
        observe: &mut impl FnMut(Edge<'_>),
    ) -> bool {
        let mut is_enabled = false;
        loop {
            let stop =
                Run::new(self.machine, &mut space.store, &mut self.scratch, &self.before, line).act(action).err();
            self.key.clear();
            self.key.extend([line as u32, number as u32, self.scratch.reads.len() as u32]);
            self.key.extend(self.scratch.reads.iter().flat_map(|(cell, value)| [cell.0, value.0]));
            self.key.extend(self.scratch.choices().map(u32::from));
            let index = space.keys.get_index_of(&self.key).unwrap_or_else(|| {
                space.rows.push(self.scratch.row(line, action, stop.clone()));
                space.changes.push(false);
                space.keys.insert_full(self.key.clone()).0
            });
            let id = RowId(index as u32);
            is_enabled |= stop != Some(Stop::Disabled);
            let failure = match (self.scratch.unmet, &stop) {
                (_, Some(Stop::Disabled)) => None,
                (Some((cell, is_lost)), _) => Some(Failure::Unmet(id, cell, is_lost)),
                (None, stop) => stop.as_ref().map(|_| Failure::Fault(id)),
            };
            if let Some(failure) = failure {
                space.failures.entry(failure).or_insert(state);
            } else if stop.is_none() && action != Action::Probe {
                space.changes[index] |= self.add(space, Some(state), (state, id)) != state;
            }
            if action != Action::Probe {
                observe(Edge { before: &self.before, after: &self.scratch.after, id, row: &space.rows[index] });
            }
            // A task whose data is spoilt runs all the same, so the search goes on, to the faults behind this one.
            self.scratch.forgives = self.scratch.unmet.is_some() && !self.scratch.is_fatal && stop.is_none();
            if !self.scratch.forgives && !self.scratch.next_choice() {
                return is_enabled;
            }
        }
    }

    /// Adds the state after the step, if it is new.
    fn add(&mut self, space: &mut Space, from: Option<StateId>, parent: (StateId, RowId)) -> StateId {
        let after = &mut self.scratch.after;
        after.resize(after.len().next_multiple_of(RUN), ValueId::UNDEFINED);
        self.packed.clear();
        for (index, run) in after.as_chunks::<RUN>().0.iter().enumerate() {
            let old = from.and_then(|from| space.states[from.0 as usize].get(index));
            let same = old.filter(|_| self.before[index * RUN..][..RUN] == *run).copied();
            self.packed.push(same.unwrap_or_else(|| space.runs.insert_full(*run).0 as u32));
        }
        while self.packed.len() > 1 && self.packed.last() == Some(&0) {
            self.packed.pop();
        }
        StateId(space.states.get_index_of(self.packed.as_slice()).unwrap_or_else(|| {
            space.parents.push(parent);
            space.states.insert_full(self.packed.as_slice().into()).0
        }) as u32)
    }
}
