//! Where data lies, as far as the assembler settles it.
//!
//! The length of an instruction is the linker's to choose, so distances are known only within a run of data.

use rustc_hash::FxHashMap;

use super::Term;

/// An address in data: a symbol, and a distance from it.
pub(crate) type Address = (u32, i64);

/// A run of data in which every distance is known.
#[derive(Default)]
struct Fragment {
    /// What the address of its first byte is a multiple of.
    alignment: i64,
    size: i64,
    /// Nothing of this file lies before it, so an `.align` in it moves the whole.
    starts_section: bool,
    /// In order, each with its offset.
    labels: Vec<Address>,
}

/// A byte of a fragment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Spot {
    fragment: usize,
    offset: i64,
}

/// A word of data that says how far an instruction lies past a label of data.
pub(super) struct Distance {
    pub(super) from: u32,
    pub(super) instruction: usize,
    /// In how many bytes it counts.
    pub(super) unit: i64,
    /// The bytes of the word itself.
    pub(super) size: usize,
}

#[derive(Default)]
pub(crate) struct Layout {
    fragments: Vec<Fragment>,
    spots: FxHashMap<u32, Spot>,
    /// The words of read-only data, each with its size.
    constants: FxHashMap<Spot, (Term, usize)>,
    distances: FxHashMap<Spot, Distance>,
}

/// The end of a section that is being laid out.
#[derive(Default)]
pub(super) struct Cursor {
    fragment: Option<usize>,
    has_content: bool,
}

impl Layout {
    pub(super) fn here(&mut self, cursor: &mut Cursor) -> Spot {
        let starts_section = !cursor.has_content;
        let fragment = *cursor.fragment.get_or_insert_with(|| {
            self.fragments.push(Fragment { alignment: 1, starts_section, ..Fragment::default() });
            self.fragments.len() - 1
        });
        Spot { fragment, offset: self.fragments[fragment].size }
    }

    /// Lays out so many bytes, or something of unknown length.
    pub(super) fn advance(&mut self, cursor: &mut Cursor, bytes: Option<i64>) {
        match bytes.filter(|bytes| (0..1 << 40).contains(bytes)) {
            Some(bytes) => {
                let fragment = self.here(cursor).fragment;
                self.fragments[fragment].size += bytes;
            }
            None => cursor.fragment = None,
        }
        cursor.has_content = true;
    }

    pub(super) fn align(&mut self, cursor: &mut Cursor, alignment: i64) {
        let current = self.here(cursor).fragment;
        if !self.fragments[current].starts_section && self.fragments[current].alignment < alignment {
            self.advance(cursor, None);
        }
        let fragment = self.here(cursor).fragment;
        let fragment = &mut self.fragments[fragment];
        fragment.alignment = fragment.alignment.max(alignment);
        fragment.size += (-fragment.size).rem_euclid(alignment);
    }

    pub(super) fn place(&mut self, symbol: u32, spot: Spot) {
        self.fragments[spot.fragment].labels.push((symbol, spot.offset));
        self.spots.insert(symbol, spot);
    }

    pub(super) fn put_constant(&mut self, spot: Spot, term: Term, size: usize) {
        self.constants.insert(spot, (term, size));
    }

    pub(super) fn put_distance(&mut self, spot: Spot, distance: Distance) {
        self.distances.insert(spot, distance);
    }

    /// The instructions that the words from `start` on name, as far as each is a distance from `start` in `unit`s.
    pub(super) fn table(&self, start: Spot, size: usize, unit: i64) -> impl Iterator<Item = usize> {
        (start.offset..).step_by(size).map_while(move |offset| {
            let word = self.distances.get(&Spot { offset, ..start })?;
            let is_entry = word.size == size && word.unit == unit && self.spots.get(&word.from) == Some(&start);
            is_entry.then_some(word.instruction)
        })
    }

    fn spot(&self, (symbol, offset): Address) -> Option<Spot> {
        self.spots.get(&symbol).map(|spot| Spot { offset: spot.offset.saturating_add(offset), ..*spot })
    }

    /// Whether the source itself lays this symbol out, as data.
    pub(crate) fn defines(&self, symbol: u32) -> bool {
        self.spots.contains_key(&symbol)
    }

    /// The one form of an address that several labels can reach.
    pub(crate) fn canonical(&self, address: Address) -> Address {
        self.spot(address).map_or(address, |spot| {
            let (first, start) = self.fragments[spot.fragment].labels[0];
            (first, spot.offset.saturating_sub(start))
        })
    }

    /// What an address is known to be a multiple of, once so many bytes are taken off it.
    pub(crate) fn alignment(&self, address: Address) -> Option<(i64, i64)> {
        self.spot(address).map(|spot| (self.fragments[spot.fragment].alignment, spot.offset))
    }

    pub(crate) fn constant(&self, address: Address) -> Option<&(Term, usize)> {
        self.constants.get(&self.spot(address)?)
    }

    pub(crate) fn constants(&self) -> impl Iterator<Item = &Term> {
        self.constants.values().map(|(term, _)| term)
    }

    /// How many bytes lie between a label and the one before it, and that label, if the source shows it.
    pub(crate) fn room_below(&self, symbol: u32) -> Option<(i64, Option<u32>)> {
        let spot = self.spots.get(&symbol)?;
        let fragment = &self.fragments[spot.fragment];
        match fragment.labels.iter().rfind(|(_, offset)| *offset < spot.offset) {
            Some((below, offset)) => Some((spot.offset - offset, Some(*below))),
            // A label in a section with nothing in it marks what the linker's script reserves.
            None => (fragment.starts_section && fragment.size > 0).then_some((spot.offset, None)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_known_until_something_of_unknown_length() {
        let mut layout = Layout::default();
        let cursor = &mut Cursor::default();
        for (symbol, bytes) in [(0, Some(5)), (1, None), (2, Some(4)), (3, Some(0))] {
            layout.align(cursor, 8);
            let spot = layout.here(cursor);
            layout.place(symbol, spot);
            layout.advance(cursor, bytes);
        }
        assert_eq!([1, 2, 3].map(|symbol| layout.canonical((symbol, 1))), [(0, 9), (2, 1), (2, 9)]);
        assert_eq!([0, 1, 2].map(|symbol| layout.room_below(symbol)), [Some((0, None)), Some((8, Some(0))), None]);
        assert_eq!(layout.alignment((3, 4)), Some((8, 12)));
    }
}
