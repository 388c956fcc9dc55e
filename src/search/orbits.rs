//! States that differ only in the names of some interchangeable members, such as the tasks of a port.
//!
//! A state gives a value to each cell, both by number. A cell or a value may be one member's, and then each other member
//! has its like.

use super::store::hash;

const MOST_MEMBERS: usize = 16;

/// A new name for each member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Renaming([u8; MOST_MEMBERS]);

impl Renaming {
    pub(crate) const NONE: Self = Self([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

    /// Those of which every renaming of so many members can be made: a swap, and a rotation.
    pub(crate) fn generators(members: usize) -> Vec<Self> {
        let rotation = |count: usize| {
            let mut names = Self::NONE.0;
            names[..count].rotate_left(1);
            Self(names)
        };
        [2].into_iter().chain((members > 2).then_some(members)).map(rotation).collect()
    }

    pub(crate) fn of(&self, member: usize) -> usize {
        self.0[member].into()
    }

    pub(crate) fn inverse(self) -> Self {
        let mut names = self.0;
        (0..).zip(self.0).for_each(|(old, new)| names[new as usize] = old);
        Self(names)
    }

    pub(crate) fn then(self, later: Self) -> Self {
        Self(self.0.map(|name| later.0[name as usize]))
    }
}

/// Which cells, or which values, are alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Families {
    /// By item: where its family starts in `items`, and whose it is.
    places: Vec<Option<(u32, u8)>>,
    items: Vec<u32>,
}

impl Families {
    /// Adds a family: the item of each member in turn.
    pub(crate) fn add(&mut self, family: impl IntoIterator<Item = u32>) {
        let start = self.items.len() as u32;
        for (member, item) in (0..).zip(family) {
            self.places.resize(self.places.len().max(item as usize + 1), None);
            self.places[item as usize] = Some((start, member));
            self.items.push(item);
        }
    }

    fn place(&self, item: u32) -> Option<(u32, u8)> {
        *self.places.get(item as usize)?
    }

    pub(crate) fn has(&self, item: u32) -> bool {
        self.place(item).is_some()
    }

    pub(crate) fn image(&self, item: u32, renaming: &Renaming) -> u32 {
        self.place(item).map_or(item, |(start, member)| self.items[start as usize + renaming.of(member.into())])
    }

    /// What stands for an item's whole family, and the member whose it is.
    fn split(&self, item: u32) -> (u64, Option<u8>) {
        self.place(item)
            .map_or((item.into(), None), |(start, member)| (self.items[start as usize].into(), Some(member)))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Orbits {
    pub(crate) members: usize,
    pub(crate) cells: Families,
    pub(crate) values: Families,
    /// Shared cells that point at the members whose cells steps change. Those members come first, in this order, so
    /// that a sorted state mostly stays so until one of these cells changes.
    pub(crate) pointers: Vec<u32>,
}

impl Orbits {
    /// The renaming that sorts the members by what a state holds of each.
    ///
    /// Members that differ only in how they point at each other may come in either order. That leaves a few states of
    /// one orbit apart, which costs time and not truth.
    pub(crate) fn sorting(&self, state: impl Iterator<Item = (u32, u32)>) -> Renaming {
        let mut marks = [0_u64; MOST_MEMBERS];
        let mut ranks = [usize::MAX; MOST_MEMBERS];
        for (cell, value) in state {
            let (cell, owner) = self.cells.split(cell);
            let (value, named) = self.values.split(value);
            if let (None, Some(member)) = (owner, named.map(usize::from))
                && let Some(rank) = self.pointers.iter().position(|pointer| u64::from(*pointer) == cell)
            {
                ranks[member] = ranks[member].min(rank);
            }
            let mut mark = |member: Option<u8>, role: u64| {
                if let Some(member) = member.map(usize::from) {
                    marks[member] = marks[member].wrapping_add(hash(&[cell << 32 | value, role]));
                }
            };
            if owner == named {
                mark(owner, 0);
            } else {
                mark(owner, 1 + u64::from(named.is_some()));
                mark(named, 3);
            }
        }
        let mut order = Renaming::NONE;
        order.0[..self.members].sort_by_key(|member| (ranks[*member as usize], marks[*member as usize]));
        order.inverse()
    }

    pub(crate) fn image(&self, (cell, value): (u32, u32), renaming: &Renaming) -> (u32, u32) {
        (self.cells.image(cell, renaming), self.values.image(value, renaming))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_renamings_of_a_state_are_sorted_to_one() {
        // Cell 0 is shared, and each of 4 members has two more. Values from 3 up are the members' own.
        let mut orbits = Orbits { members: 4, pointers: vec![0], ..Orbits::default() };
        orbits.cells.add(1..5);
        orbits.cells.add(5..9);
        orbits.values.add(3..7);
        let renamed = |state: &[u32], renaming: Renaming| {
            let mut image = state.to_vec();
            let pairs = (0..).zip(state).map(|(cell, value)| orbits.image((cell, *value), &renaming));
            pairs.for_each(|(cell, value)| image[cell as usize] = value);
            image
        };
        let sorted = |state: &[u32]| renamed(state, orbits.sorting((0..).zip(state.iter().copied())));
        let mut random = fastrand::Rng::with_seed(19);
        for _ in 0..2_000 {
            let mut state = vec![random.u32(..7)];
            state.extend((0..8).map(|cell| [0, 1, 2, 3 + cell % 4][random.usize(..4)]));
            let steps = (0..random.usize(..12)).map(|_| *random.choice(&Renaming::generators(4)).unwrap());
            let renaming = steps.fold(Renaming::NONE, Renaming::then);
            let other = renamed(&state, renaming);
            assert_eq!(sorted(&other), sorted(&state));
            assert_eq!(renamed(&other, renaming.inverse()), state);
        }
    }
}
