//! The arena that holds a tree, and the cursor that reads it.

use std::fmt;
use std::iter::successors;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::extension::Extensions;
use super::{Attr, Tag, VERSION, deeper};
use crate::diagnostic::Place;

const NIL: u32 = u32::MAX;

/// Names a node of one [`Ir`]. It stays valid when the node is moved or detached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// The position of the node in the order of creation.
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
struct Slot {
    tag: Tag,
    place: Place,
    attrs: u32,
    parent: u32,
    first: u32,
    last: u32,
    previous: u32,
    next: u32,
}

#[derive(Clone)]
struct AttrSlot {
    name: Attr,
    next: u32,
    start: u32,
    length: u32,
}

/// One IR document. Elements have attributes and children, and no text.
#[derive(Clone)]
pub struct Ir {
    nodes: Vec<Slot>,
    attrs: Vec<AttrSlot>,
    values: String,
    extensions: FxHashMap<NodeId, Arc<Extensions>>,
}

impl Default for Ir {
    fn default() -> Self {
        Self::new()
    }
}

impl Ir {
    /// The `ir` element.
    pub const ROOT: NodeId = NodeId(0);

    /// A document with nothing under its root.
    pub fn new() -> Self {
        let mut ir =
            Self { nodes: Vec::new(), attrs: Vec::new(), values: String::new(), extensions: FxHashMap::default() };
        ir.add(Tag::Ir, Place::NONE, &[(Attr::Version, VERSION)], []);
        ir
    }

    /// A cursor on the root.
    pub fn root(&self) -> Node<'_> {
        self.node(Self::ROOT)
    }

    /// A cursor on `id`.
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { ir: self, id }
    }

    /// Makes a node that has no parent yet, and moves `children` under it.
    pub fn add(
        &mut self,
        tag: Tag,
        place: Place,
        attrs: &[(Attr, &str)],
        children: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push(Slot { tag, place, attrs: NIL, parent: NIL, first: NIL, last: NIL, previous: NIL, next: NIL });
        attrs.iter().for_each(|(name, value)| self.set(id, *name, value));
        children.into_iter().for_each(|child| self.append(id, child));
        id
    }

    /// Makes a node as the last child of `parent`.
    pub fn add_child(&mut self, parent: NodeId, tag: Tag, place: Place, attrs: &[(Attr, &str)]) -> NodeId {
        let id = self.add(tag, place, attrs, []);
        self.append(parent, id);
        id
    }

    /// Sets an attribute. A new one goes after the others.
    pub fn set(&mut self, id: NodeId, name: Attr, value: &str) {
        let start = self.values.len() as u32;
        let length = value.len() as u32;
        self.values.push_str(value);
        let mut last = NIL;
        let mut at = self.nodes[id.index()].attrs;
        while let Some(attr) = self.attrs.get_mut(at as usize) {
            if attr.name == name {
                (attr.start, attr.length) = (start, length);
                return;
            }
            (last, at) = (at, attr.next);
        }
        *self.attr_link(id, last) = self.attrs.len() as u32;
        self.attrs.push(AttrSlot { name, next: NIL, start, length });
    }

    /// Removes an attribute, if the node has it.
    pub fn unset(&mut self, id: NodeId, name: Attr) {
        let mut last = NIL;
        let mut at = self.nodes[id.index()].attrs;
        while let Some(attr) = self.attrs.get(at as usize) {
            if attr.name == name {
                *self.attr_link(id, last) = attr.next;
                return;
            }
            (last, at) = (at, attr.next);
        }
    }

    fn attr_link(&mut self, id: NodeId, after: u32) -> &mut u32 {
        self.attrs.get_mut(after as usize).map_or(&mut self.nodes[id.index()].attrs, |attr| &mut attr.next)
    }

    pub(super) fn extensions_mut(&mut self, id: NodeId) -> &mut Extensions {
        Arc::make_mut(self.extensions.entry(id).or_default())
    }

    pub(super) fn has_extensions(&self) -> bool {
        !self.extensions.is_empty()
    }

    /// Changes which element a node is.
    pub fn set_tag(&mut self, id: NodeId, tag: Tag) {
        self.nodes[id.index()].tag = tag;
    }

    /// Changes where a node came from.
    pub fn set_place(&mut self, id: NodeId, place: Place) {
        self.nodes[id.index()].place = place;
    }

    /// Takes a node, with all that is under it, away from its parent.
    pub fn detach(&mut self, id: NodeId) {
        let Slot { parent, previous, next, .. } = self.nodes[id.index()];
        if parent != NIL {
            self.join(parent, previous, next);
            let slot = &mut self.nodes[id.index()];
            (slot.parent, slot.previous, slot.next) = (NIL, NIL, NIL);
        }
    }

    fn join(&mut self, parent: u32, left: u32, right: u32) {
        match left {
            NIL => self.nodes[parent as usize].first = right,
            _ => self.nodes[left as usize].next = right,
        }
        match right {
            NIL => self.nodes[parent as usize].last = left,
            _ => self.nodes[right as usize].previous = left,
        }
    }

    fn link(&mut self, id: NodeId, parent: u32, previous: u32, next: u32) {
        self.nodes[id.index()].parent = parent;
        self.join(parent, previous, id.0);
        self.join(parent, id.0, next);
    }

    /// Moves `child` to the end of `parent`'s children.
    pub fn append(&mut self, parent: NodeId, child: NodeId) {
        self.detach(child);
        self.link(child, parent.0, self.nodes[parent.index()].last, NIL);
    }

    /// Moves `child` to the start of `parent`'s children.
    pub fn prepend(&mut self, parent: NodeId, child: NodeId) {
        self.detach(child);
        self.link(child, parent.0, NIL, self.nodes[parent.index()].first);
    }

    /// Moves `id` to just before `sibling`, which must have a parent.
    pub fn insert_before(&mut self, sibling: NodeId, id: NodeId) {
        self.detach(id);
        let Slot { parent, previous, .. } = self.nodes[sibling.index()];
        self.link(id, parent, previous, sibling.0);
    }

    /// Moves `id` to just after `sibling`, which must have a parent.
    pub fn insert_after(&mut self, sibling: NodeId, id: NodeId) {
        self.detach(id);
        let Slot { parent, next, .. } = self.nodes[sibling.index()];
        self.link(id, parent, sibling.0, next);
    }

    /// Moves `new` to where `old` is, and detaches `old`, which must have a parent.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        self.insert_before(old, new);
        self.detach(old);
    }

    /// A copy, with no parent, of `id` and all that is under it.
    pub fn duplicate(&mut self, id: NodeId) -> NodeId {
        let mut scratch = Self::new();
        let copy = scratch.import(self.node(id));
        self.import(scratch.node(copy))
    }

    /// A copy, with no parent, of a subtree of another document.
    pub fn import(&mut self, node: Node<'_>) -> NodeId {
        let id = self.add(node.tag(), node.place(), &[], []);
        node.attrs().for_each(|(name, value)| self.set(id, name, value));
        self.extensions.extend(node.extensions().map(|extensions| (id, extensions.clone())));
        for child in node.children() {
            let child = deeper(|| self.import(child));
            self.append(id, child);
        }
        id
    }

    /// Moves the children of `other`'s root to the end of `parent`'s children, by copying its arena whole.
    pub(crate) fn graft(&mut self, parent: NodeId, other: Ir) {
        let nodes = self.nodes.len() as u32 - 1;
        let attrs = self.attrs.len() as u32;
        let values = self.values.len() as u32;
        let shift = |link: u32, by: u32| if link == NIL { NIL } else { link + by };
        let units: Vec<NodeId> = other.root().children().map(|unit| NodeId(unit.id.0 + nodes)).collect();
        self.values.push_str(&other.values);
        for (id, extensions) in other.extensions {
            match id {
                Self::ROOT => self.extensions_mut(parent).absorb(&extensions),
                _ => _ = self.extensions.insert(NodeId(id.0 + nodes), extensions),
            }
        }
        let moved = |attr: AttrSlot| AttrSlot { next: shift(attr.next, attrs), start: attr.start + values, ..attr };
        self.attrs.extend(other.attrs.into_iter().map(moved));
        self.nodes.extend(other.nodes.into_iter().skip(1).map(|slot| Slot {
            attrs: shift(slot.attrs, attrs),
            parent: if slot.parent == 0 { NIL } else { shift(slot.parent, nodes) },
            first: shift(slot.first, nodes),
            last: shift(slot.last, nodes),
            previous: shift(slot.previous, nodes),
            next: shift(slot.next, nodes),
            ..slot
        }));
        units.into_iter().for_each(|unit| self.append(parent, unit));
    }
}

/// A cursor on one node of an [`Ir`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    ir: &'a Ir,
    id: NodeId,
}

impl<'a> Node<'a> {
    fn slot(self) -> &'a Slot {
        &self.ir.nodes[self.id.index()]
    }

    fn follow(self, link: u32) -> Option<Self> {
        (link != NIL).then_some(Self { ir: self.ir, id: NodeId(link) })
    }

    /// The document that holds the node.
    pub(crate) fn ir(self) -> &'a Ir {
        self.ir
    }

    /// The name by which [`Ir`] changes this node.
    pub fn id(self) -> NodeId {
        self.id
    }

    /// Which element this is.
    pub fn tag(self) -> Tag {
        self.slot().tag
    }

    /// Where the node came from.
    pub fn place(self) -> Place {
        self.slot().place
    }

    /// The attributes, in the order in which they were first set.
    pub fn attrs(self) -> impl Iterator<Item = (Attr, &'a str)> + 'a {
        let Ir { attrs, values, .. } = self.ir;
        successors(attrs.get(self.slot().attrs as usize), |attr| attrs.get(attr.next as usize))
            .map(|attr| (attr.name, &values[attr.start as usize..][..attr.length as usize]))
    }

    /// Its attributes and elements whose names begin with `x-`.
    pub(crate) fn extensions(self) -> Option<&'a Arc<Extensions>> {
        self.ir.extensions.get(&self.id)
    }

    /// The value of an attribute.
    pub fn attr(self, name: Attr) -> Option<&'a str> {
        self.attrs().find_map(|(other, value)| (other == name).then_some(value))
    }

    /// The value of an attribute, or the empty text.
    pub fn text(self, name: Attr) -> &'a str {
        self.attr(name).unwrap_or_default()
    }

    /// The value of an integer attribute.
    pub fn integer(self, name: Attr) -> Option<i64> {
        self.attr(name)?.parse().ok()
    }

    /// Whether an attribute is `true`.
    pub fn flag(self, name: Attr) -> bool {
        self.attr(name) == Some("true")
    }

    /// The node that holds this one.
    pub fn parent(self) -> Option<Self> {
        self.follow(self.slot().parent)
    }

    /// The first child.
    pub fn first(self) -> Option<Self> {
        self.follow(self.slot().first)
    }

    /// The last child.
    pub fn last(self) -> Option<Self> {
        self.follow(self.slot().last)
    }

    /// The sibling after this one.
    pub fn next(self) -> Option<Self> {
        self.follow(self.slot().next)
    }

    /// The sibling before this one.
    pub fn previous(self) -> Option<Self> {
        self.follow(self.slot().previous)
    }

    /// The children, in order.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + 'a {
        successors(self.first(), |node| node.next())
    }

    /// The children that are `tag` elements.
    pub fn all(self, tag: Tag) -> impl Iterator<Item = Self> + Clone + 'a {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// The first child that is a `tag` element.
    pub fn child(self, tag: Tag) -> Option<Self> {
        self.all(tag).next()
    }

    /// The parent, its parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + 'a {
        successors(self.parent(), |node| node.parent())
    }

    /// This node and all that is under it, in document order.
    pub fn subtree(self) -> impl Iterator<Item = Self> + 'a {
        successors(Some(self), move |&node| {
            let upward = || successors(Some(node), |node| node.parent()).take_while(|node| node.id != self.id);
            node.first().or_else(|| upward().find_map(Self::next))
        })
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}> at {}", self.tag(), self.place())
    }
}
