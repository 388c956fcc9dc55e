//! Carries extensions across a pass that builds new nodes. What a node had goes to those made of it, which are known by
//! their places; failing that, to an `x-orphan` of its unit. So no pass needs to know of extensions, and none loses one.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::escape::write_place;
use super::extension::{Extensions, Foreign};
use super::xml_write::push_attribute;
use super::{Attr, Ir, Node, NodeId, Tag};
use crate::diagnostic::{Place, Source};

/// Elements, and what lowering makes of them.
const LOWERED: [(&[Tag], Tag); 7] = [
    (&[Tag::Machine], Tag::Process),
    (&[Tag::State], Tag::Enumerator),
    (&[Tag::Cell, Tag::CellLine, Tag::AsmInstruction], Tag::Step),
    (&[Tag::Action], Tag::Procedure),
    (&[Tag::Declaration, Tag::Field, Tag::LocalVariable, Tag::FormalArgument], Tag::Variable),
    (&[Tag::Property, Tag::Assertion, Tag::Assert], Tag::Assertion),
    (&[Tag::Step], Tag::Step),
];

/// What is likely to stay the same when a node is built again.
type Likeness = (Tag, Place, String);

fn likeness(node: Node<'_>) -> Likeness {
    (node.tag(), node.place(), node.text(Attr::Name).to_owned())
}

/// A node with extensions, as it was before the pass.
struct Owner {
    extensions: Arc<Extensions>,
    likeness: Likeness,
    /// Which of how many like nodes it was.
    rank: (usize, usize),
    /// 0 for the root, and 1 for a unit.
    depth: usize,
    /// The position and the place of its unit.
    unit: (usize, Place),
}

/// The nodes of a tree, by what an owner knows of them.
struct Index {
    alike: FxHashMap<Likeness, Vec<NodeId>>,
    by_line: FxHashMap<(Tag, Source, u32), Vec<NodeId>>,
}

impl Index {
    fn of(ir: &Ir) -> Self {
        let mut index = Self { alike: FxHashMap::default(), by_line: FxHashMap::default() };
        for node in ir.root().subtree() {
            index.alike.entry(likeness(node)).or_default().push(node.id());
            if LOWERED.iter().any(|(_, made)| *made == node.tag()) {
                let Place { source, line, .. } = node.place();
                index.by_line.entry((node.tag(), source, line)).or_default().push(node.id());
            }
        }
        index
    }
}

impl Ir {
    /// Runs `pass`, and then finds a node for each extension that it dropped.
    pub(crate) fn keeping_extensions<T>(&mut self, pass: impl FnOnce(&mut Self) -> T) -> T {
        let owners = self.owners();
        let result = pass(self);
        if owners.is_empty() {
            return result;
        }
        let kept: FxHashSet<_> = self.root().subtree().filter_map(Node::extensions).map(Arc::as_ptr).collect();
        let lost = owners.iter().filter(|owner| !kept.contains(&Arc::as_ptr(&owner.extensions))).collect_vec();
        if !lost.is_empty() {
            let index = Index::of(self);
            // A line's attribute goes to its steps before the cell's of the same name can.
            lost.into_iter()
                .sorted_by_key(|owner| usize::MAX - owner.depth)
                .for_each(|owner| self.hand_on(owner, &index));
        }
        result
    }

    fn owners(&self) -> Vec<Owner> {
        if !self.has_extensions() {
            return Vec::new();
        }
        let index = Index::of(self);
        let ranks: FxHashMap<NodeId, (usize, usize)> = (index.alike.values())
            .flat_map(|ids| ids.iter().enumerate().map(|(rank, &id)| (id, (rank, ids.len()))))
            .collect();
        let owner = |node: Node<'_>, unit: (usize, Place)| {
            Some(Owner {
                extensions: node.extensions()?.clone(),
                likeness: likeness(node),
                rank: ranks[&node.id()],
                depth: node.ancestors().count(),
                unit,
            })
        };
        let units = self.root().children().enumerate();
        let in_units = units.flat_map(|(at, unit)| unit.subtree().map(move |node| (node, (at, unit.place()))));
        in_units.chain([(self.root(), (0, Place::NONE))]).filter_map(|(node, unit)| owner(node, unit)).collect()
    }

    fn hand_on(&mut self, owner: &Owner, index: &Index) {
        let mut heirs = self.heirs(owner, index);
        heirs.retain(|&id| self.node(id).extensions().is_none_or(|own| !own.clash(&owner.extensions)));
        for &heir in &heirs {
            self.extensions_mut(heir).absorb(&owner.extensions);
        }
        if heirs.is_empty() {
            let unit = self.unit_of(owner);
            self.extensions_mut(unit).elements.push(orphan(owner));
        }
    }

    fn unit_of(&self, owner: &Owner) -> NodeId {
        let (position, place) = owner.unit;
        let units = self.root().children();
        let placed = units.clone().find(|unit| unit.place() == place);
        placed.or_else(|| units.take(position + 1).last()).map_or(Self::ROOT, Node::id)
    }

    fn heirs(&self, owner: &Owner, index: &Index) -> Vec<NodeId> {
        let (tag, place, _) = owner.likeness;
        let (rank, count) = owner.rank;
        match (owner.depth, index.alike.get(&owner.likeness)) {
            (0, _) => return vec![Self::ROOT],
            (1, _) => return vec![self.unit_of(owner)],
            (_, Some(alike)) if alike.len() == count => return vec![alike[rank]],
            _ => {}
        }
        // Nodes that share a place cannot be told apart by it.
        let lowered = LOWERED.iter().find(|(tags, _)| tags.contains(&tag) && count == 1 && place.line > 0);
        let Some(&(_, made)) = lowered else { return Vec::new() };
        let is_inside = |&id: &NodeId| {
            let inner = self.node(id).place();
            ((place.line, place.column)..(place.end_line, place.end_column)).contains(&(inner.line, inner.column))
        };
        let lines = place.line..=place.end_line.min(place.line.saturating_add(LONGEST_NODE));
        let near = lines.filter_map(|line| index.by_line.get(&(made, place.source, line)));
        near.flatten().copied().filter(is_inside).collect()
    }
}

/// In lines. A dump may give a node any extent.
const LONGEST_NODE: u32 = 1000;

fn orphan(owner: &Owner) -> Foreign {
    let (tag, place, name) = &owner.likeness;
    let mut xml = "<x-orphan".to_owned();
    push_attribute(&mut xml, "of", tag.name());
    if !name.is_empty() {
        push_attribute(&mut xml, "name", name);
    }
    write_place(*place, Place::NONE, |name, value| push_attribute(&mut xml, name, value));
    owner.extensions.attrs.iter().for_each(|(name, value)| push_attribute(&mut xml, name, value));
    let elements = owner.extensions.elements.iter().map(Foreign::xml).join("");
    Foreign::last(if elements.is_empty() { xml + "/>" } else { format!("{xml}>{elements}</x-orphan>") })
}
