//! A breadth-first search of the machine's states, which learns the rows that a model is made of.

mod attempts;
mod learner;
mod states;
mod symmetry;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::learner::{Actions, Learner, Observer};
use self::states::{Parts, WORDS};
pub(crate) use self::symmetry::Symmetry;
use super::machine::{Action, CellId, Machine, Row, Store, ValueId};
use crate::diagnostic::{Errors, Result};
use crate::job;
use crate::search::{self, Search};

/// The search stops at this many states, unless it is given another number.
const MOST_STATES: usize = 4_000_000;
/// Faulty code can have states without end, so the search goes only this far beyond twice the way to the first fault.
const AFTER_A_FAULT: usize = 300_000;
/// Each row becomes a case of the model, so they cost far more than states.
const MOST_ROWS: usize = 300_000;
/// The limits are looked at after at most this many states.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    fn is_spent(self, search: &mut Search<Learner<'_>>) -> Option<String> {
        let most = self.states.unwrap_or(MOST_STATES);
        if search.store.len() > most {
            return Some(format!("the search of the code stopped at the limit of {most} states (--max-states)"));
        }
        let done = search.expanded;
        let bytes = search.bytes();
        let learner = learner(search);
        let first_fault = learner.failures.first().map(|(_, state)| state.0 as usize);
        if self.states.is_none() && first_fault.is_some_and(|first| done > 2 * first + AFTER_A_FAULT) {
            let why = "the search of the code stopped some way past its first fault (--max-states takes it further)";
            return Some(why.to_owned());
        }
        self.is_spent_on(learner, bytes)
    }

    /// The limits on what is learnt, beside states that take so many bytes.
    fn is_spent_on(self, learner: &Learner<'_>, bytes: usize) -> Option<String> {
        /// With what the model that is made of a row will take.
        const PER_ROW: usize = 1024;
        if learner.rows.len() > MOST_ROWS {
            return Some(format!("the search of the code stopped at the limit of {MOST_ROWS} different steps"));
        }
        let bytes = bytes + learner.parts.bytes() + learner.attempts.bytes() + learner.rows.len() * PER_ROW;
        let full = self.memory.filter(|most| bytes > *most).map(job::Stop::Memory);
        job::must_stop().or(full).map(|stop| stop.message("the search of the code"))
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
    /// `None` if the row does not reach its end.
    pub(crate) after: Option<&'a [ValueId]>,
    pub(crate) id: RowId,
    pub(crate) row: &'a Row,
}

/// All that a search found.
pub(crate) struct Space {
    pub(crate) store: Store,
    pub(crate) rows: Vec<Row>,
    /// The interrupts that were ever seen to change a state, each with its line.
    pub(crate) felt: FxHashSet<(usize, Action)>,
    /// Each failure, with the nearest state that shows it.
    pub(crate) failures: IndexMap<Failure, StateId>,
    /// Why the search did not finish.
    pub(crate) stopped: Option<String>,
    /// If the search made use of it. The rows are then those of every renaming of the states, and none fails.
    pub(crate) symmetry: Option<Symmetry>,
    parts: Parts,
    states: search::Store,
    /// For each state on the way to a failure: the state and the row by which it was first reached.
    parents: FxHashMap<StateId, (StateId, RowId)>,
}

/// Which interrupts a search tries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interrupts {
    Everywhere,
    /// Only while a task's own code runs.
    OutsidePort,
}

/// A search has one thread, since cells, values and rows are numbered as they are met.
fn learner<'a, 'b>(search: &'a mut Search<Learner<'b>>) -> &'a mut Learner<'b> {
    search.notes().next().expect("a search has a thread")
}

impl Learner<'_> {
    fn is_faultless(&self) -> bool {
        self.failures.is_empty() && self.store.errors.is_empty()
    }
}

/// A search that is under way.
struct Exploration<'a> {
    actions: Actions<'a>,
    search: Search<Learner<'a>>,
    stopped: Option<String>,
}

impl<'a> Exploration<'a> {
    fn new(machine: &'a Machine, interrupts: Interrupts, mut first: Learner<'a>) -> Self {
        let mut search = Search::new(WORDS * u64::BITS as usize, &first.power_on(machine), 1, usize::MAX);
        *learner(&mut search) = first;
        Self { actions: Actions::new(machine, interrupts), search, stopped: None }
    }

    /// Expands some more states, and tells whether there were any to expand.
    fn advance(&mut self) -> bool {
        if self.search.is_done() || self.stopped.is_some() {
            return false;
        }
        self.search.advance(&self.actions, self.search.expanded + BATCH);
        let discovery = learner(&mut self.search).store.discovery;
        let restart = discovery.map(|_| "the search of the code must start again".to_owned());
        self.stopped = restart.or_else(|| self.actions.machine.budget.is_spent(&mut self.search));
        true
    }

    fn finish(mut self, symmetry: Option<Symmetry>) -> Result<Space> {
        let mut learner = std::mem::take(learner(&mut self.search));
        learner.observer = None;
        let mut parents = FxHashMap::default();
        for mut state in learner.failures.values().copied().collect::<Vec<_>>() {
            while state != StateId(0) && !parents.contains_key(&state) {
                let arrival = self.arrival(&mut learner, state);
                parents.insert(state, arrival);
                state = arrival.0;
            }
        }
        let Learner { store, parts, rows, felt, failures, .. } = learner;
        // A run that the port's contract rules out may have met errors that no other does.
        let errors = Errors(store.errors.iter().filter(|_| store.discovery.is_none()).cloned().collect());
        let states = self.search.store;
        errors.or(Space { store, rows, felt, failures, stopped: self.stopped, symmetry, parts, states, parents })
    }

    fn arrival(&self, learner: &mut Learner<'_>, state: StateId) -> (StateId, RowId) {
        let states = &self.search.store;
        let wanted = states.get(state.0 as usize);
        let arrival = self.search.parents(state.0 as usize).find_map(|parent| {
            learner.expand(&self.actions, StateId(parent as u32), &states.get(parent));
            let (row, _) = learner.successors.iter().find(|(_, successor)| successor[..] == wanted)?;
            Some((StateId(parent as u32), *row))
        });
        arrival.expect("a state is a successor of its parent")
    }
}

impl Space {
    /// Searches every state. `observer` sees each step once or more.
    pub(crate) fn explore<'a>(
        machine: &'a Machine,
        interrupts: Interrupts,
        store: Store,
        observer: Option<Observer<'a>>,
    ) -> Result<Self> {
        let mut exploration = Exploration::new(machine, interrupts, Learner::new(store, observer));
        while exploration.advance() {}
        exploration.finish(None)
    }

    /// Searches one state for all that differ only in the names of their tasks.
    ///
    /// It gives up if the tasks are not alike, and at the first fault, whose explanation needs their names.
    pub(crate) fn explore_orbits(machine: &Machine) -> Option<Self> {
        let mut exploration = Exploration::new(machine, Interrupts::Everywhere, Learner::default());
        let first = learner(&mut exploration.search);
        first.symmetry = Some(Symmetry::of(machine, &mut first.store)?);
        while exploration.advance() {
            let learner = learner(&mut exploration.search);
            if !learner.is_faultless() || learner.symmetry.as_ref()?.is_broken() {
                return None;
            }
        }
        let symmetry = match exploration.stopped {
            Some(_) => None,
            None => Some(learner(&mut exploration.search).spread(&exploration.actions, machine.budget)?),
        };
        exploration.finish(symmetry).ok()
    }

    pub(crate) fn initial(&self) -> Vec<ValueId> {
        self.unpack(StateId(0))
    }

    /// The value of every cell in a state.
    pub(crate) fn unpack(&self, state: StateId) -> Vec<ValueId> {
        let mut cells = Vec::new();
        self.parts.unpack(&self.states.get(state.0 as usize), self.store.cell_count(), &mut cells);
        cells.truncate(self.store.cell_count());
        cells
    }

    /// A shortest run to the state of a failure, which ends with `row`: each state, and the row that is run in it.
    pub(crate) fn path(&self, state: StateId, row: RowId) -> Vec<(StateId, RowId)> {
        let earlier = |(state, _): &(StateId, RowId)| self.parents.get(state).copied();
        let mut path: Vec<_> = std::iter::successors(Some((state, row)), earlier).collect();
        path.reverse();
        path
    }

    pub(crate) fn row(&self, id: RowId) -> &Row {
        &self.rows[id.0 as usize]
    }
}
