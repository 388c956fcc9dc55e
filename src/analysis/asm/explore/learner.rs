//! The machine as a [`System`]: it makes the successors of a state, and learns rows and failures on the way.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::attempts::{Attempt, Attempts, Site};
use super::states::{Packed, Parts, WORDS};
use super::symmetry::Symmetry;
use super::{Edge, Failure, Interrupts, RowId, StateId};
use crate::analysis::asm::machine::{
    Action, CellId, Effect, Machine, Row, Run, Scratch, Set, Stop, Store, TASK_LINE, ValueId,
};
use crate::search::System;

pub(super) type Observer<'a> = &'a mut (dyn FnMut(Edge<'_>) + Send);

/// What is tried in each state.
pub(super) struct Actions<'a> {
    pub(super) machine: &'a Machine,
    /// Each has the CPU's own actions, and then, if interrupts are tried there, the probe and the interrupts.
    in_task: Vec<Action>,
    in_port: Vec<Action>,
}

impl<'a> Actions<'a> {
    pub(super) fn new(machine: &'a Machine, interrupts: Interrupts) -> Self {
        let all = |in_task: bool| {
            let mut actions = machine.own_actions(in_task);
            if in_task || interrupts == Interrupts::Everywhere {
                actions.push(Action::Probe);
                actions.extend(machine.interrupts());
            }
            actions
        };
        Self { machine, in_task: all(true), in_port: all(false) }
    }

    fn at(&self, line: usize) -> &[Action] {
        if line == TASK_LINE { &self.in_task } else { &self.in_port }
    }
}

impl<'a> System for Actions<'a> {
    type Notes = Learner<'a>;

    fn expand(&self, number: usize, state: &[u64], next: &mut Vec<u64>, learner: &mut Learner<'a>) {
        learner.expand(self, StateId(number as u32), state);
        next.extend(learner.successors.iter().flat_map(|(_, successor)| successor));
    }
}

#[derive(Default)]
pub(super) struct Learner<'a> {
    pub(super) store: Store,
    pub(super) parts: Parts,
    pub(super) rows: Vec<Row>,
    pub(super) attempts: Attempts,
    pub(super) felt: FxHashSet<(usize, Action)>,
    pub(super) failures: IndexMap<Failure, StateId>,
    pub(super) symmetry: Option<Symmetry>,
    pub(super) observer: Option<Observer<'a>>,
    /// Those of the state that was last expanded, each with the row that leads to it.
    pub(super) successors: Vec<(RowId, Packed)>,
    /// The state at hand: its number, its packed form and its cells.
    pub(super) number: StateId,
    pub(super) state: Packed,
    pub(super) before: Vec<ValueId>,
    scratch: Scratch,
    keys: Set<Vec<u32>>,
    key: Vec<u32>,
}

impl<'a> Learner<'a> {
    pub(super) fn new(store: Store, observer: Option<Observer<'a>>) -> Self {
        Self { store, observer, ..Self::default() }
    }

    pub(super) fn power_on(&mut self, machine: &Machine) -> Packed {
        Run::new(machine, &mut self.store, &mut self.scratch, &[], 0).power_on();
        self.parts.pack(&mut self.scratch.after, &[0; WORDS], &[])
    }

    /// Makes this the state at hand.
    pub(super) fn load(&mut self, state: &[u64]) {
        self.state.copy_from_slice(state);
        self.parts.unpack(state, self.store.cell_count(), &mut self.before);
        self.successors.clear();
    }

    pub(super) fn expand(&mut self, actions: &Actions<'_>, number: StateId, state: &[u64]) {
        self.number = number;
        self.load(state);
        let line =
            self.store.value(self.before[CellId::LINE.0 as usize]).constant().expect("a line is a number") as usize;
        let is_witness = self.symmetry.as_mut().is_some_and(|symmetry| symmetry.meet(&self.store, line, &self.before));
        for (number, action) in actions.at(line).iter().enumerate() {
            let index = self.attempt(actions, Site { line, number });
            let attempt = &mut self.attempts.all[index];
            if is_witness {
                attempt.witness.get_or_insert(self.state);
            }
            if *action == Action::Probe && !attempt.is_enabled {
                break;
            }
        }
    }

    /// Takes an action with every choice in the state at hand, and gives the index of that attempt.
    pub(super) fn attempt(&mut self, actions: &Actions<'_>, site: Site) -> usize {
        let known = self.attempts.find(site, |cell| cell.of(&self.before));
        let Some(index) = known.filter(|index| self.attempts.all[*index].is_whole) else {
            let attempt = self.run(actions, site);
            return known.unwrap_or_else(|| self.attempts.add(attempt, |cell| cell.of(&self.before)));
        };
        for position in 0..self.attempts.all[index].rows.len() {
            let id = self.attempts.all[index].rows[position];
            let row = &self.rows[id.0 as usize];
            if row.stop.is_none() && row.action != Action::Probe {
                self.scratch.repeat(row, &self.store, &self.before);
            }
            self.conclude(id, None);
        }
        index
    }

    fn run(&mut self, actions: &Actions<'_>, site: Site) -> Attempt {
        let action = actions.at(site.line)[site.number];
        let mut attempt =
            Attempt { site, cells: Vec::new(), rows: Vec::new(), is_enabled: false, is_whole: true, witness: None };
        loop {
            let mut run = Run::new(actions.machine, &mut self.store, &mut self.scratch, &self.before, site.line);
            let stop = run.act(action).err();
            attempt.is_enabled |= stop != Some(Stop::Disabled);
            let is_ended = stop.is_none();
            let id = self.row(site, action, stop);
            if !self.scratch.forgives {
                let effects = &self.rows[id.0 as usize].effects;
                attempt.is_whole &= !effects.iter().any(|effect| matches!(effect, Effect::Expect(..)));
                attempt.cells.extend(self.scratch.reads.iter().map(|read| read.0));
                attempt.rows.push(id);
            }
            self.conclude(id, self.scratch.unmet);
            // A task whose data is spoilt runs all the same, so the search goes on, to the faults behind this one.
            self.scratch.forgives = self.scratch.unmet.is_some() && !self.scratch.is_fatal && is_ended;
            if !self.scratch.forgives && !self.scratch.next_choice() {
                return attempt;
            }
        }
    }

    /// The row of the step that the machine has just made.
    fn row(&mut self, site: Site, action: Action, stop: Option<Stop>) -> RowId {
        self.key.clear();
        self.key.extend([site.line as u32, site.number as u32, self.scratch.reads.len() as u32]);
        self.key.extend(self.scratch.reads.iter().flat_map(|(cell, value)| [cell.0, value.0]));
        self.key.extend(self.scratch.choices().map(u32::from));
        RowId(self.keys.get_index_of(&self.key).unwrap_or_else(|| {
            self.rows.push(self.scratch.row(site.line, action, stop));
            self.keys.insert_full(self.key.clone()).0
        }) as u32)
    }

    /// Notes the failure or the successor that a row gives.
    fn conclude(&mut self, id: RowId, unmet: Option<(CellId, bool)>) {
        let row = &self.rows[id.0 as usize];
        if row.action == Action::Probe {
            return;
        }
        let after = &mut self.scratch.after;
        if let Some(observe) = &mut self.observer {
            observe(Edge { before: &self.before, after: row.stop.is_none().then_some(after), id, row });
        }
        match (unmet, &row.stop) {
            (_, Some(Stop::Disabled)) => {}
            (Some((cell, is_lost)), _) => {
                _ = self.failures.entry(Failure::Unmet(id, cell, is_lost)).or_insert(self.number)
            }
            (None, Some(Stop::Fault(_))) => _ = self.failures.entry(Failure::Fault(id)).or_insert(self.number),
            (None, None) => {
                let mut successor = self.parts.pack(after, &self.state, &self.before);
                if successor != self.state && matches!(row.action, Action::Interrupt(_)) {
                    self.felt.insert((row.line, row.action));
                }
                if self.symmetry.as_mut().is_some_and(|symmetry| symmetry.sort(&mut self.store, &self.before, after)) {
                    successor = self.parts.pack(after, &self.state, &self.before);
                }
                self.successors.push((id, successor));
            }
        }
    }
}
