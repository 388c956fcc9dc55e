//! The attributes and children that each element may have, as tables made from `grammar/ir/*.vocab`.

use super::{Attr, Tag};

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// The values that an attribute may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Values {
    Text,
    Integer,
    Count,
    /// Separated by spaces.
    Integers,
    OneOf(&'static [&'static str]),
}

impl Values {
    pub(super) fn allow(self, value: &str) -> bool {
        let is_integer = |text: &str| text.parse::<i64>().is_ok();
        match self {
            Self::Text => true,
            Self::Integer => is_integer(value),
            Self::Count => value.parse::<usize>().is_ok_and(|count| i32::try_from(count).is_ok()),
            Self::Integers => value.split_whitespace().all(is_integer),
            Self::OneOf(values) => values.contains(&value),
        }
    }
}

pub(crate) struct Attribute {
    pub(crate) name: Attr,
    pub(super) doc: &'static str,
    pub(super) required: bool,
    pub(crate) values: Values,
}

/// One item of an element's sequence of children.
pub(super) struct Child {
    /// The elements and groups, as the vocabulary names them.
    pub(super) members: &'static [&'static str],
    /// The elements that those stand for, sorted.
    pub(super) tags: &'static [Tag],
    pub(super) optional: bool,
    pub(super) repeated: bool,
}

impl Child {
    pub(super) fn takes(&self, tag: Tag) -> bool {
        self.tags.binary_search(&tag).is_ok()
    }
}

pub(crate) struct Element {
    /// The stem of the file that defines the element.
    pub(super) file: &'static str,
    pub(super) doc: &'static str,
    pub(super) children: &'static [Child],
    pub(crate) attributes: &'static [Attribute],
}

impl Element {
    pub(crate) fn of(tag: Tag) -> &'static Self {
        &ELEMENTS[tag as usize]
    }

    /// What the attribute may hold, if the element has it.
    pub(crate) fn values_of(&self, name: Attr) -> Option<Values> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| attribute.values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_attribute_takes_the_name_of_a_place() {
        assert_eq!(["at", "source", "sheet"].map(Attr::from_name), [None; 3]);
    }

    #[test]
    fn a_count_is_neither_negative_nor_huge() {
        assert_eq!(
            ["0", "2147483647", "-1", "2147483648", ""].map(|text| Values::Count.allow(text)),
            [true, true, false, false, false]
        );
    }
}
