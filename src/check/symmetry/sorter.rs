//! Turns a state into the one that stands for it, by sorting like processes by what they hold.

use itertools::Itertools;

use super::swap::Sort;
use super::{Class, Symmetry};
use crate::check::layout::{Field, Layout, Slot};
use crate::model::Model;

pub(in crate::check) struct Sorter {
    classes: Vec<Packed>,
    processes: usize,
}

/// A class, with fields for its slots.
struct Packed {
    processes: Vec<usize>,
    /// For each kind of slot that the members have: that of each member.
    columns: Vec<Column>,
    /// The other fields that may name a member.
    pointers: Vec<(Field, Names)>,
}

struct Column {
    fields: Vec<Field>,
    names: Option<Names>,
    /// An odd number above every digit that it adds to a key.
    base: u64,
}

/// By member: the value that names it.
struct Names(Vec<i64>);

impl Names {
    fn member(&self, value: i64) -> Option<usize> {
        self.0.iter().position(|name| *name == value)
    }

    fn renamed(&self, value: i64, places: &[usize]) -> i64 {
        self.member(value).map_or(value, |member| self.0[places[member]])
    }
}

/// The buffers of a [`Sorter`].
#[derive(Default)]
pub(in crate::check) struct Sorting {
    keys: Vec<(u64, usize)>,
    /// By member: the member whose place it takes.
    places: Vec<usize>,
    before: Vec<u64>,
    /// By process: the process whose place it took in the last state.
    pub(in crate::check) moves: Vec<usize>,
}

impl Sorter {
    pub(in crate::check) fn new(symmetry: &Symmetry, model: &Model, layout: &Layout) -> Self {
        let pack = |class: &Class| {
            let first = &class.swaps[0];
            let names = |sort: Sort| {
                let others = class.swaps.iter().map(|swap| swap.names[&sort].1);
                first.names.get(&sort).map(|(own, _)| Names([*own].into_iter().chain(others).collect()))
            };
            let column = |(slot, _): (Slot, Slot)| {
                let slots = [slot].into_iter().chain(class.swaps.iter().map(|swap| swap.slots.partner(slot)));
                let (low, high) = model.bounds(model[slot.variable].domain);
                Column {
                    fields: slots.map(|slot| layout.at(slot)).collect(),
                    names: names(symmetry.sorts.of_variable(slot.variable)),
                    base: high.abs_diff(low).wrapping_add(3) | 1,
                }
            };
            let is_shared = |slot: &Slot| class.swaps.iter().all(|swap| swap.slots.partner(*slot) == *slot);
            let pointers = first.names.keys().flat_map(|&sort| {
                let slots = symmetry.sorts.members(sort).flat_map(|variable| Slot::all_of(model, variable));
                slots.filter(is_shared).filter_map(move |slot| Some((layout.at(slot), names(sort)?)))
            });
            Packed {
                processes: class.processes.clone(),
                columns: first.slots.iter().map(column).collect(),
                pointers: pointers.collect_vec(),
            }
        };
        Self { classes: symmetry.classes.iter().map(pack).collect(), processes: model.processes.len() }
    }

    pub(in crate::check) fn sort(&self, state: &mut [u64], sorting: &mut Sorting) {
        if sorting.moves.len() != self.processes {
            sorting.moves = (0..self.processes).collect();
        }
        for class in &self.classes {
            class.weigh(state, &mut sorting.keys);
            if sorting.keys.is_sorted() {
                class.processes.iter().for_each(|&process| sorting.moves[process] = process);
            } else {
                class.arrange(state, sorting);
            }
        }
    }
}

impl Packed {
    /// Gives each member a key that does not depend on its place. Where two unlike members have the same key, more
    /// states are kept than need be, and nothing is lost.
    fn weigh(&self, state: &[u64], keys: &mut Vec<(u64, usize)>) {
        keys.clear();
        keys.extend((0..self.processes.len()).map(|member| (0, member)));
        for Column { fields, names, base } in &self.columns {
            for ((key, member), field) in keys.iter_mut().zip(fields) {
                let value = field.get(state);
                let digit = match names.as_ref().and_then(|names| names.member(value)) {
                    Some(named) => u64::from(named == *member),
                    None => (value as u64).wrapping_add(2),
                };
                *key = key.wrapping_mul(*base).wrapping_add(digit);
            }
        }
        for (field, names) in &self.pointers {
            let named = names.member(field.get(state));
            keys.iter_mut()
                .for_each(|(key, member)| *key = key.wrapping_mul(3).wrapping_add((named == Some(*member)).into()));
        }
    }

    fn arrange(&self, state: &mut [u64], sorting: &mut Sorting) {
        let Sorting { keys, places, before, moves } = sorting;
        keys.sort_unstable();
        places.resize(keys.len(), 0);
        for (place, &(_, member)) in keys.iter().enumerate() {
            places[member] = place;
            moves[self.processes[member]] = self.processes[place];
        }
        before.clear();
        before.extend_from_slice(state);
        for Column { fields, names, .. } in &self.columns {
            for (field, &place) in fields.iter().zip(&*places) {
                let value = field.get(before);
                fields[place].set(state, names.as_ref().map_or(value, |names| names.renamed(value, places)));
            }
        }
        for (field, names) in &self.pointers {
            field.set(state, names.renamed(field.get(before), places));
        }
    }
}
