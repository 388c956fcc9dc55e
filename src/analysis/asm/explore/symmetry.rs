//! Searches one state for all that differ only in the names of their tasks, and then learns the rows of the others.
//!
//! Start-up code creates tasks in order, so only states in which a task has run are renamed. That the machine treats
//! tasks alike from then on is not taken on trust: each attempt is made again on its renamed state, and must do the same.

use itertools::Itertools;

use super::learner::{Actions, Learner};
use super::{Budget, RowId};
use crate::analysis::asm::machine::{Cell, CellId, Effect, Machine, Store, TASK_LINE, ValueId};
use crate::analysis::asm::tags::Domain;
use crate::analysis::asm::value::{Stack, Task, Value};
use crate::search::orbits::{Orbits, Renaming};

pub(crate) struct Symmetry {
    /// The tasks that no tag names, in the order of their numbers as members.
    tasks: Vec<Task>,
    /// Its first pointer is the current task. A state is sorted when a pointer changes.
    pub(crate) orbits: Orbits,
    /// How many of the store's cells and values have been given their families.
    known_cells: u32,
    known_values: u32,
    null: ValueId,
    statuses: Vec<CellId>,
    /// Whether a state was met in which every task has started. Otherwise it would take their names to say which ran.
    has_started_all: bool,
    /// Whether a cell or a value is of two tasks, and so has no family.
    is_broken: bool,
    image: Vec<ValueId>,
}

impl Symmetry {
    /// `None` unless two tasks or more are named by no tag.
    pub(super) fn of(machine: &Machine, store: &mut Store) -> Option<Self> {
        let tags = &machine.tags;
        let tasks = tags.unnamed_tasks();
        let variables = (0..tags.variables.len()).map(Cell::Variable);
        let pointers = variables.filter(|cell| matches!(machine.domain(*cell), Some(Domain::Task { .. })));
        let pointers = [Cell::Current].into_iter().chain(pointers).map(|cell| store.cell_id(cell).0).collect();
        (tasks.len() > 1).then(|| Self {
            orbits: Orbits { members: tasks.len(), pointers, ..Orbits::default() },
            tasks,
            known_cells: 0,
            known_values: 0,
            null: store.value_id(Value::ZERO),
            statuses: tags.all_tasks().map(|task| store.cell_id(Cell::Status(task))).collect(),
            has_started_all: false,
            is_broken: false,
            image: Vec::new(),
        })
    }

    pub(super) fn is_broken(&self) -> bool {
        self.is_broken
    }

    fn has_run_a_task(&self, state: &[ValueId]) -> bool {
        CellId(self.orbits.pointers[0]).of(state) != self.null
    }

    /// Notes a state that is being expanded, and tells whether its renamings count as reached.
    pub(super) fn meet(&mut self, store: &Store, line: usize, state: &[ValueId]) -> bool {
        if line == TASK_LINE && !self.has_started_all {
            self.has_started_all = self.statuses.iter().all(|status| store.has_started(status.of(state)));
        }
        self.has_run_a_task(state)
    }

    /// Renames the tasks of a successor, if it is time for that, and tells whether it did.
    pub(super) fn sort(&mut self, store: &mut Store, before: &[ValueId], after: &mut Vec<ValueId>) -> bool {
        let is_same = |pointer: &u32| CellId(*pointer).of(before) == CellId(*pointer).of(after);
        if self.orbits.pointers.iter().all(is_same) || !self.has_run_a_task(after) {
            return false;
        }
        self.catch_up(store);
        let renaming = self.orbits.sorting(defined(after));
        if renaming != Renaming::NONE {
            self.rename(store, after, &renaming);
        }
        renaming != Renaming::NONE
    }

    fn rename(&mut self, store: &Store, state: &mut Vec<ValueId>, renaming: &Renaming) {
        self.image.clear();
        self.image.resize(store.cell_count(), ValueId::UNDEFINED);
        for (cell, value) in defined(state).map(|pair| self.orbits.image(pair, renaming)) {
            self.image[cell as usize] = ValueId(value);
        }
        std::mem::swap(state, &mut self.image);
    }

    pub(crate) fn cell(&self, cell: CellId, renaming: &Renaming) -> CellId {
        CellId(self.orbits.cells.image(cell.0, renaming))
    }

    pub(crate) fn value(&self, value: ValueId, renaming: &Renaming) -> ValueId {
        ValueId(self.orbits.values.image(value.0, renaming))
    }

    /// Gives its family to each cell and value that the store has met since the last time.
    fn catch_up(&mut self, store: &mut Store) {
        let cells = (self.known_cells..store.cell_count() as u32).map(|id| store.cell(CellId(id)));
        let cells = cells.filter(|cell| self.has_one_owner(|rename| _ = cell.renamed(rename))).collect_vec();
        // A task's cells get numbers side by side, so that states share them.
        for (task, cell) in self.tasks.iter().cartesian_product(&cells) {
            store.cell_id(cell.renamed(&mut self.giving_to(*task)));
        }
        for cell in cells {
            let family = self.tasks.iter().map(|task| store.cell_id(cell.renamed(&mut self.giving_to(*task))).0);
            let family = family.collect_vec();
            if !self.orbits.cells.has(family[0]) {
                self.orbits.cells.add(family);
            }
        }
        self.known_cells = store.cell_count() as u32;

        while (self.known_values as usize) < store.value_count() {
            let id = ValueId(self.known_values);
            self.known_values += 1;
            if !self.orbits.values.has(id.0) && self.has_one_owner(|rename| _ = store.renamed(id, rename)) {
                let family =
                    self.tasks.iter().map(|task| store.renamed(id, &mut self.giving_to(*task)).0).collect_vec();
                self.orbits.values.add(family);
            }
        }
    }

    /// Whether something that `rename` renames is of a task that can be renamed.
    fn has_one_owner(&mut self, rename: impl FnOnce(&mut dyn FnMut(Task) -> Task)) -> bool {
        let mut owners = Vec::new();
        rename(&mut |task| {
            owners.extend(self.tasks.contains(&task).then_some(task));
            task
        });
        self.is_broken |= !owners.iter().all_equal();
        !owners.is_empty() && !self.is_broken
    }

    fn giving_to(&self, owner: Task) -> impl FnMut(Task) -> Task {
        move |task| if self.tasks.contains(&task) { owner } else { task }
    }

    fn effect(&self, effect: Effect, renaming: &Renaming) -> Effect {
        let task = |task: Task| {
            let member = self.tasks.iter().position(|other| *other == task);
            member.map_or(task, |member| self.tasks[renaming.of(member)])
        };
        match effect {
            Effect::Write(cell, value) => Effect::Write(self.cell(cell, renaming), self.value(value, renaming)),
            Effect::Wipe(Stack::Task(owner), below) => Effect::Wipe(Stack::Task(task(owner)), below),
            Effect::Wipe(Stack::System(_), _) => effect,
            Effect::Forget(owner) => Effect::Forget(task(owner)),
            Effect::Expect(owner, cell, value) => {
                Effect::Expect(task(owner), self.cell(cell, renaming), self.value(value, renaming))
            }
        }
    }
}

/// The cells of a state that hold anything, with their values. How many others there are changes as cells are met.
fn defined(state: &[ValueId]) -> impl Iterator<Item = (u32, u32)> {
    (0..).zip(state).filter(|(_, value)| **value != ValueId::UNDEFINED).map(|(cell, value)| (cell, value.0))
}

impl Learner<'_> {
    /// Learns the rows of every renaming of the states that were searched. `None` if they are not all alike.
    pub(super) fn spread(&mut self, actions: &Actions<'_>, budget: Budget) -> Option<Symmetry> {
        let mut symmetry = self.symmetry.take().filter(|symmetry| symmetry.has_started_all)?;
        let generators = Renaming::generators(symmetry.tasks.len());
        let mut waiting = self.attempts.all.iter().positions(|attempt| attempt.witness.is_some()).collect_vec();
        let mut done = 0;
        while let Some(&index) = waiting.get(done) {
            for renaming in &generators {
                let (image, is_new) = self.image_of(&mut symmetry, actions, index, renaming)?;
                waiting.extend(is_new.then_some(image));
                self.does_alike(&symmetry, index, image, renaming).then_some(())?;
            }
            done += 1;
            if done % super::BATCH == 0 && budget.is_spent_on(self, 0).is_some() {
                return None;
            }
        }
        (!symmetry.is_broken && self.is_faultless()).then_some(symmetry)
    }

    /// The attempt in the renamed witness of another, and whether it had no witness before.
    fn image_of(
        &mut self,
        symmetry: &mut Symmetry,
        actions: &Actions<'_>,
        index: usize,
        renaming: &Renaming,
    ) -> Option<(usize, bool)> {
        symmetry.catch_up(&mut self.store);
        let site = self.attempts.all[index].site;
        let witness = self.attempts.all[index].witness?;
        let back = renaming.inverse();
        let value = |cell| symmetry.value(self.parts.value(&witness, symmetry.cell(cell, &back)), renaming);
        let known = self.attempts.find(site, value);
        if let Some(image) = known.filter(|image| self.attempts.all[*image].witness.is_some()) {
            return Some((image, false));
        }
        self.load(&witness);
        let mut renamed = self.before.clone();
        symmetry.rename(&self.store, &mut renamed, renaming);
        let renamed = self.parts.pack(&mut renamed, &witness, &self.before);
        self.load(&renamed);
        let image = self.attempt(actions, site);
        self.attempts.all[image].witness = Some(renamed);
        symmetry.catch_up(&mut self.store);
        Some((image, true))
    }

    /// Whether `image` looks at no more than the renamed cells of an attempt, and has its renamed effects.
    fn does_alike(&self, symmetry: &Symmetry, index: usize, image: usize, renaming: &Renaming) -> bool {
        let attempt = &self.attempts.all[index];
        let image = &self.attempts.all[image];
        let back = renaming.inverse();
        let is_image = |(id, other): (&RowId, &RowId)| {
            let row = &self.rows[id.0 as usize];
            let other = &self.rows[other.0 as usize];
            let effects = row.effects.iter().map(|effect| symmetry.effect(*effect, renaming));
            row.stop == other.stop && effects.eq(other.effects.iter().copied())
        };
        // A choice among tasks comes in another order.
        let has_the_same_rows = || {
            attempt.rows.iter().all(|row| image.rows.iter().any(|other| is_image((row, other))))
                && image.rows.iter().all(|other| attempt.rows.iter().any(|row| is_image((row, other))))
        };
        let is_in_order = attempt.rows.len() == image.rows.len() && attempt.rows.iter().zip(&image.rows).all(is_image);
        (is_in_order || has_the_same_rows())
            && image.cells.iter().all(|cell| attempt.cells.contains(&symmetry.cell(*cell, &back)))
    }
}
