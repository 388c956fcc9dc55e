//! The named constants of a design, which ranges and sizes may use as well as expressions.

use super::grid::Cell;
use super::ledger::{Ledger, Reason};
use super::title::Kind;
use super::words::integer;
use super::{Lists, Named, properties};
use crate::front::expr::narrow;
use crate::front::names::Names;

#[derive(Default)]
pub(super) struct Constants {
    names: Names,
    values: Vec<i64>,
}

impl Constants {
    /// A document may list other constants, such as times or the codes of its states; those are passed over.
    pub(super) fn read<'a>(
        rows: impl Iterator<Item = &'a [Cell]>,
        machines: &[Named],
        lists: &Lists,
        ledger: &mut Ledger,
    ) -> Self {
        let mut rows = rows.peekable();
        let mut constants = Self::default();
        if rows.peek().is_none() {
            return constants;
        }
        let states = machines.iter().flat_map(|machine| &machine.table.states).map(|state| state.name.clone());
        let values = lists.of(Kind::Variables).flat_map(|row| properties::items(&row[1].text));
        let taken = Names::of(states.chain(values).chain(lists.names(Kind::Variables)));
        for row in rows {
            match constants.value(&row[1].text).filter(|_| taken.exact(&row[0].name()).is_none()) {
                Some(value) => {
                    constants.names.add(&row[0].name(), constants.values.len());
                    constants.values.push(value);
                }
                None => ledger.pass(Reason::NoNumber, [row[0].place]),
            }
        }
        constants
    }

    pub(super) fn named(&self, name: &str) -> Option<i64> {
        self.names.find(name.trim()).map(|number| self.values[number])
    }

    /// The value of a number, a constant, or a sum or difference of those.
    pub(super) fn value(&self, text: &str) -> Option<i64> {
        let sum = || {
            let (at, sign) = text.char_indices().rfind(|(_, c)| "+-".contains(narrow(*c)))?;
            let left = if text[..at].trim().is_empty() { 0 } else { self.value(&text[..at])? };
            let right = self.value(&text[at + sign.len_utf8()..])?;
            if narrow(sign) == '+' { left.checked_add(right) } else { left.checked_sub(right) }
        };
        integer(text)
            .or_else(|| self.named(text))
            .or_else(|| (!self.values.is_empty() && text.len() < 200).then(sum)?)
    }

    /// `0..MAX`, as its two ends.
    pub(super) fn range(&self, text: &str) -> Option<(i64, i64)> {
        super::words::range(text).or_else(|| {
            let (low, high) = ["..", "～", "〜", "~", " to "].iter().find_map(|sign| text.split_once(sign))?;
            self.value(low).zip(self.value(high))
        })
    }
}
