//! Which processes a footprint does not commute with.

use rustc_hash::FxHashMap;

use super::footprint::{Change, Footprint, Resource, Use};
use crate::check::layout::Slot;
use crate::model::{InboxId, Op};

/// A set of processes, a bit for each.
pub(super) type Processes = u128;

/// What is known of the inboxes where a step is enabled. Other processes' puts and takes leave it true.
#[derive(Default)]
pub(super) struct Known {
    pub(super) has_message: Vec<InboxId>,
    pub(super) has_room: Vec<InboxId>,
}

#[derive(Default)]
pub(super) struct Conflicts {
    /// By slot: the tests that anything makes of it.
    tests: FxHashMap<Slot, Vec<(Op, i64)>>,
    readers: FxHashMap<Resource, Processes>,
    writers: FxHashMap<Resource, Processes>,
    users: FxHashMap<(InboxId, Use), Processes>,
}

impl Conflicts {
    /// Every reader must be added before the first writer.
    pub(super) fn add_reader(&mut self, print: &Footprint, processes: Processes) {
        for &resource in &print.reads {
            if let (Resource::Test(slot, op, constant), false) = (resource, self.readers.contains_key(&resource)) {
                self.tests.entry(slot).or_default().push((op, constant));
            }
            *self.readers.entry(resource).or_default() |= processes;
        }
        print.uses.iter().for_each(|&used| *self.users.entry(used).or_default() |= processes);
    }

    pub(super) fn add_writer(&mut self, print: &Footprint, processes: Processes) {
        for resource in self.changed(print).collect::<Vec<_>>() {
            *self.writers.entry(resource).or_default() |= processes;
        }
    }

    /// About the work that [`Self::changed`] takes.
    pub(super) fn cost(&self, print: &Footprint) -> usize {
        print.writes.keys().filter_map(|slot| self.tests.get(slot)).map(Vec::len).sum()
    }

    /// All that may be different after the step.
    pub(super) fn changed(&self, print: &Footprint) -> impl Iterator<Item = Resource> {
        print.writes.iter().flat_map(|(&slot, &Change { from, to })| {
            let stays = move |op: Op, constant: i64| {
                from.zip(to).is_some_and(|(from, to)| op.apply(from, constant) == op.apply(to, constant))
            };
            let tests =
                self.tests.get(&slot).into_iter().flatten().filter(move |(op, constant)| !stays(*op, *constant));
            tests.map(move |&(op, constant)| Resource::Test(slot, op, constant)).chain([Resource::Value(slot)])
        })
    }

    /// Those that conflict with it over variables.
    pub(super) fn over_variables(&self, print: &Footprint) -> Processes {
        let those = |table: &FxHashMap<Resource, Processes>, resource| table.get(&resource).copied().unwrap_or(0);
        let reading = print.reads.iter().map(|&resource| those(&self.writers, resource));
        let writing =
            self.changed(print).map(|resource| those(&self.writers, resource) | those(&self.readers, resource));
        reading.chain(writing).fold(0, |all, some| all | some)
    }

    /// Those that conflict with these uses of inboxes. A put and a take commute if there is a message and room, and
    /// neither disables the other.
    pub(super) fn over_inboxes(&self, uses: impl IntoIterator<Item = (InboxId, Use)>, known: &Known) -> Processes {
        let mut all = 0;
        for (inbox, kind) in uses {
            let (always, unless_known, is_known): (&[Use], &[Use], bool) = match kind {
                Use::Put => (&[Use::Put, Use::Room, Use::Look], &[Use::Take], known.has_room.contains(&inbox)),
                Use::Room => (&[Use::Put], &[Use::Take], known.has_room.contains(&inbox)),
                Use::Take => (&[Use::Take, Use::Peek, Use::Look], &[Use::Put], known.has_message.contains(&inbox)),
                Use::Peek => (&[Use::Take], &[Use::Put], known.has_message.contains(&inbox)),
                Use::Look => (&[Use::Put, Use::Take], &[], false),
            };
            for other in always.iter().chain(unless_known.iter().filter(|_| !is_known)) {
                all |= self.users.get(&(inbox, *other)).copied().unwrap_or(0);
            }
        }
        all
    }
}
