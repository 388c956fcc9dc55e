//! Looks up the states, events, actions and other rows of a design by name.

use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::names::Names;
use crate::ir::view::{self, View};

/// Something of a design that has a name.
pub(crate) trait Row<'a>: View<'a> {
    /// What messages call it.
    const KIND: &'static str;

    fn title(self) -> &'a str;

    fn alias(self) -> Option<&'a str> {
        None
    }
}

macro_rules! rows {
    ($($view:ident is $kind:literal $(, or $alias:ident)?;)*) => {$(
        impl<'a> Row<'a> for view::$view<'a> {
            const KIND: &'static str = $kind;

            fn title(self) -> &'a str {
                self.name()
            }

            $(fn alias(self) -> Option<&'a str> {
                self.$alias()
            })?
        }
    )*};
}

rows! {
    Machine is "machine";
    State is "state", or id;
    Event is "event", or id;
    Action is "action";
    Condition is "condition";
    Constant is "constant";
    EventRule is "event";
}

/// The rows of one kind, by name.
pub(crate) struct Rows<T> {
    pub(super) all: Vec<T>,
    pub(super) names: Names,
}

impl<'a, T: Row<'a>> Rows<T> {
    pub(super) fn of(parent: impl View<'a>, errors: &mut Errors) -> Self {
        let mut all: Vec<T> = Vec::new();
        let mut names = Names::default();
        for row in parent.node().views::<T>() {
            match names.exact(row.title()) {
                Some(first) => {
                    let message = format!("a second {} is named `{}`", T::KIND, row.title());
                    errors.push(
                        Diagnostic::error(row.place(), message).hint(format!("the first is at {}", all[first].place())),
                    );
                }
                None => {
                    names.add(row.title(), all.len());
                    all.push(row);
                }
            }
        }
        for (number, row) in all.iter().enumerate() {
            row.alias().into_iter().for_each(|alias| _ = names.add(alias, number));
        }
        Self { all, names }
    }

    pub(super) fn name(&self, number: usize) -> &'a str {
        self.all[number].title()
    }

    pub(super) fn get(&self, name: &str) -> Option<T> {
        self.names.find(name).map(|number| self.all[number])
    }

    /// The number of the row that is named at `place`.
    pub(super) fn find(&self, name: &str, place: Place) -> Result<usize> {
        self.find_or(name, place, &|| format!("there is no {} `{name}`", T::KIND))
    }

    pub(super) fn find_or(&self, name: &str, place: Place, message: &dyn Fn() -> String) -> Result<usize> {
        let unknown = || Diagnostic::error(place, message()).suggest(name, self.names.all());
        Ok(self.names.find(name).ok_or_else(unknown)?)
    }
}
