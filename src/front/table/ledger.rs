//! Keeps account of what was not read, and why.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::grid::Cell;
use super::words::{ARROWS, is_caption};
use crate::diagnostic::{Diagnostic, Place};

/// So many places are named for one reason, and the rest are counted.
const MOST_NAMED: usize = 4;

/// Why something is passed over.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    HiddenSheet,
    NotChosen,
    OtherTable,
    Diagram,
    Legend,
    HiddenCell,
    Struck,
    Note,
    NoNumber,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::HiddenSheet => "hidden sheets",
            Self::NotChosen => "state tables that --sheet leaves out",
            Self::OtherTable => "tables that are no part of a design",
            Self::Diagram => "state diagrams (--sheet LINE reads one)",
            Self::Legend => "legends",
            Self::HiddenCell => "hidden cells",
            Self::Struck => "struck-out text",
            Self::Note => "titles and notes",
            Self::NoNumber => "constants that are no integers, or name something else too",
        }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) assumptions: Vec<(Place, String)>,
    passed: Vec<(Reason, Place)>,
}

impl Ledger {
    pub(super) fn pass(&mut self, reason: Reason, places: impl IntoIterator<Item = Place>) {
        self.passed.extend(places.into_iter().map(|place| (reason, place)));
    }

    /// Passes over those of a table's `cells` that its reader has not `used`. `is_state` knows its states.
    pub(super) fn pass_rest<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a Cell>,
        used: &FxHashSet<Place>,
        is_state: &dyn Fn(&str) -> bool,
    ) {
        for cell in cells.filter(|cell| !cell.is_empty() && !used.contains(&cell.place) && !is_caption(&cell.text)) {
            self.passed.push((Reason::Note, cell.place));
            if ARROWS.iter().any(|arrow| cell.text.rsplit_once(arrow).is_some_and(|(_, rest)| is_state(rest.trim()))) {
                let warning = Diagnostic::warning(
                    cell.place,
                    format!("`{}` stands outside the table, so it is passed over", cell.name()),
                );
                self.warnings.push(warning.hint("if it is a transition, give it a state and an event"));
            }
        }
    }

    /// All that was passed over, on one line.
    pub(super) fn summary(&self, has_one_file: bool) -> Option<String> {
        let name = |place: &Place| {
            if has_one_file && place.line + u32::from(place.source.sheet_name().is_some()) > 0 {
                place.within_file()
            } else {
                place.to_string()
            }
        };
        let by_reason = self
            .passed
            .iter()
            .unique_by(|(reason, place)| (*reason as u8, *place))
            .sorted_by_key(|(reason, _)| *reason)
            .chunk_by(|(reason, _)| *reason);
        let mut parts = Vec::new();
        for (reason, places) in &by_reason {
            let places = places.map(|(_, place)| place).collect_vec();
            let more = places
                .len()
                .checked_sub(MOST_NAMED + 1)
                .map_or(String::new(), |more| format!(" and {} more", more + 1));
            parts.push(format!(
                "{} ({}{more})",
                reason.words(),
                places.into_iter().take(MOST_NAMED).map(name).join(", ")
            ));
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}
