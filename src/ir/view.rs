//! Typed views of a verified tree, generated from `grammar/ir/*.vocab`; `grammar/ir/README.md` says how.
//!
//! A view is a [`Node`] whose element is known, so it costs nothing. What the vocabulary requires is not an `Option`:
//! [`Ir::verify`](super::Ir::verify) has refused any tree that lacks it.

#![allow(dead_code, unused_macros, unused_imports, reason = "every element gets every view, used or not")]
#![allow(clippy::enum_variant_names, clippy::wrong_self_convention, reason = "the vocabulary gives the names")]
#![allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes, reason = "all views have one form")]

use std::fmt;
use std::iter::successors;
use std::str::FromStr;

use super::{Attr, Node, NodeId, Tag};
use crate::diagnostic::Place;

/// A node that is known to be one element, or one of a choice.
pub(crate) trait View<'a>: Copy + 'a {
    /// Whether such an element has this view.
    fn takes(tag: Tag) -> bool;

    fn cast(node: Node<'a>) -> Option<Self>;

    fn node(self) -> Node<'a>;

    fn place(self) -> Place {
        self.node().place()
    }

    fn node_id(self) -> NodeId {
        self.node().id()
    }
}

impl<'a> Node<'a> {
    pub(crate) fn view<T: View<'a>>(self) -> Option<T> {
        T::cast(self)
    }

    /// The node as whichever element it is.
    pub(crate) fn element(self) -> Element<'a> {
        required(self.view(), self)
    }

    /// The children that have this view.
    pub(crate) fn views<T: View<'a>>(self) -> impl Iterator<Item = T> + Clone + 'a {
        self.children().filter_map(T::cast)
    }

    /// This node and those under it that have this view, in document order.
    pub(crate) fn descendants<T: View<'a>>(self) -> impl Iterator<Item = T> + 'a {
        self.subtree().filter_map(T::cast)
    }

    /// The nearest ancestor that has this view.
    pub(crate) fn enclosing<T: View<'a>>(self) -> Option<T> {
        self.ancestors().find_map(T::cast)
    }
}

impl LiteralNumber<'_> {
    /// The value of a plain decimal integer, the only number that dialects other than Java have.
    pub(crate) fn decimal(self) -> Option<i64> {
        self.value().parse().ok()
    }
}

fn required<T>(found: Option<T>, node: Node<'_>) -> T {
    found.unwrap_or_else(|| unverified(node))
}

#[cold]
fn unverified(node: Node<'_>) -> ! {
    panic!("{node:?} breaks the vocabulary, and was read before it was verified")
}

fn parsed<T: FromStr>(node: Node<'_>, attr: Attr) -> Option<T> {
    node.attr(attr)?.parse().ok()
}

fn integers(node: Node<'_>, attr: Attr) -> Option<impl Iterator<Item = i64>> {
    Some(node.attr(attr)?.split_whitespace().map(move |word| required(word.parse().ok(), node)))
}

/// The children that are left, for an element whose children are told apart by their order.
struct Siblings<'a>(Option<Node<'a>>);

impl<'a> Siblings<'a> {
    fn skip_one<T: View<'a>>(self) -> Self {
        Self(self.0.and_then(|node| if T::takes(node.tag()) { node.next() } else { Some(node) }))
    }

    fn skip_all<T: View<'a>>(self) -> Self {
        Self(successors(self.0, |node| node.next()).find(|node| !T::takes(node.tag())))
    }

    fn run<T: View<'a>>(self) -> impl Iterator<Item = T> + Clone + 'a {
        successors(self.0, |node| node.next()).map_while(T::cast)
    }
}

macro_rules! element {
    ($name:ident = $tag:ident) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name<'a>(Node<'a>);

        impl<'a> View<'a> for $name<'a> {
            fn takes(tag: Tag) -> bool {
                tag == Tag::$tag
            }

            fn cast(node: Node<'a>) -> Option<Self> {
                if node.tag() == Tag::$tag { Some(Self(node)) } else { None }
            }

            fn node(self) -> Node<'a> {
                self.0
            }
        }
    };
}

macro_rules! choice {
    ($name:ident: $($variant:ident = $($tag:ident)|+,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum $name<'a> {
            $($variant($variant<'a>),)*
        }

        impl<'a> View<'a> for $name<'a> {
            fn takes(tag: Tag) -> bool {
                matches!(tag, $($(Tag::$tag)|+)|*)
            }

            #[allow(unreachable_patterns, reason = "one choice has every element")]
            fn cast(node: Node<'a>) -> Option<Self> {
                match node.tag() {
                    $($(Tag::$tag)|+ => Some(Self::$variant($variant::cast(node)?)),)*
                    _ => None,
                }
            }

            fn node(self) -> Node<'a> {
                match self {
                    $(Self::$variant(view) => view.node(),)*
                }
            }
        }
    };
}

macro_rules! values {
    ($name:ident: $($variant:ident = $spelling:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum $name {
            $($variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) const fn spelling(self) -> &'static str {
                match self {
                    $(Self::$variant => $spelling,)*
                }
            }

            pub(crate) fn from_spelling(text: &str) -> Option<Self> {
                match text {
                    $($spelling => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.spelling())
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/views.rs"));

#[cfg(test)]
mod tests {
    use super::super::Ir;
    use super::*;

    #[test]
    fn children_of_one_kind_are_told_apart_by_their_order() {
        let mut ir = Ir::new();
        let claim = ir.add(Tag::Assertion, Place::NONE, &[], []);
        let effect = ir.add(Tag::Effect, Place::NONE, &[], []);
        let id = ir.add(Tag::Action, Place::NONE, &[], [effect, claim]);
        let action: Action<'_> = ir.node(id).view().unwrap();
        assert!(action.precondition().is_none());
        assert_eq!(action.postcondition().map(View::node_id), Some(claim));
    }

    #[test]
    fn attributes_have_their_types() {
        let mut ir = Ir::new();
        let id = ir.add(Tag::Machine, Place::NONE, &[(Attr::Instances, "10"), (Attr::States, "down")], []);
        let machine: Machine<'_> = ir.node(id).view().unwrap();
        assert_eq!((machine.instances(), machine.inbox()), (Some(10), None));
        assert_eq!(machine.states(), Some(MachineStates::Down));
        assert!(ir.node(id).view::<Expr<'_>>().is_none());
    }
}
