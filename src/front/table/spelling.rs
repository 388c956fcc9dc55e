//! Gives each name in an expression the spelling of its header, where only one thing can be meant.

use itertools::Itertools;

use crate::front::names::Names;
use crate::ir::{Attr, Ir, NodeId, Tag};

pub(super) fn settle(ir: &mut Ir, unit: NodeId) {
    let things = [Tag::Machine, Tag::State, Tag::Declaration, Tag::Enumerator, Tag::Condition];
    respell(
        ir,
        unit,
        &things,
        &[(Tag::VarRef, Attr::Name), (Tag::VarSet, Attr::Name), (Tag::Property, Attr::Variable)],
    );
    respell(
        ir,
        unit,
        &[Tag::Event],
        &[
            (Tag::EventRule, Attr::Name),
            (Tag::Post, Attr::Event),
            (Tag::Reply, Attr::Event),
            (Tag::InboxTest, Attr::Event),
        ],
    );
}

fn respell(ir: &mut Ir, unit: NodeId, things: &[Tag], uses: &[(Tag, Attr)]) {
    let unit = ir.node(unit);
    // Without a variable table, a name that looks like a state's may be a value.
    if things.contains(&Tag::Declaration) && unit.child(Tag::Declaration).is_none() {
        return;
    }
    let known = unit
        .subtree()
        .filter(|node| things.contains(&node.tag()))
        .map(|node| node.text(Attr::Name))
        .unique()
        .collect_vec();
    let names = Names::of(&known);
    let changed = |node: crate::ir::Node<'_>| {
        let attr = uses.iter().find(|(tag, _)| *tag == node.tag())?.1;
        let name = known[names.find(node.text(attr))?];
        (name != node.text(attr)).then(|| (node.id(), attr, name.to_owned()))
    };
    unit.subtree().filter_map(changed).collect_vec().into_iter().for_each(|(id, attr, name)| ir.set(id, attr, &name));
}
