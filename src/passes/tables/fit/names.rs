//! Gives states, events and variables names that SCXML and ECMAScript allow.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::diagnostic::Diagnostic;
use crate::ir::view::{self, CellKind, Element, Tables, View};
use crate::ir::{Attr, Ir, NodeId};

/// ECMAScript's reserved words, and the names that an SCXML processor gives a meaning.
const RESERVED: &str = "await break case catch class const continue debugger default delete do else enum export extends \
    false finally for function if implements import in instanceof interface let new null package private protected \
    public return static super switch this throw true try typeof var void while with yield arguments eval undefined NaN \
    Infinity In Math";

type Renaming<'a> = IndexMap<&'a str, String>;

/// A new name for each of `names` that is not sound, and is none of `taken`.
fn renaming<'a>(
    names: impl Iterator<Item = &'a str>,
    taken: &mut FxHashSet<String>,
    is_sound: impl Fn(&str) -> bool,
) -> Renaming<'a> {
    let rename = |name: &'a str| {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("_");
        let mut new = if words.starts_with(char::is_alphabetic) { words } else { format!("n_{words}") };
        while !is_sound(&new) || !taken.insert(new.clone()) {
            new.push('_');
        }
        (name, new)
    };
    names.filter(|name| !is_sound(name)).unique().map(rename).collect()
}

fn is_word(name: &str, signs: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || c == '_' || signs.contains(c)) && !name.is_empty()
}

/// Whether each state that takes an event also takes those that SCXML would match with it.
fn is_closed(machine: view::Machine<'_>) -> bool {
    let taken: FxHashSet<_> =
        machine.cells().filter(|it| it.kind() == CellKind::Lines).map(|it| (it.state(), it.event())).collect();
    let matches =
        |short: &str, long: &str| short == "*" || long.strip_prefix(short).is_some_and(|rest| rest.starts_with('.'));
    let events = machine.events().filter(|event| event.trigger().is_none() || event.of().is_some()).collect_vec();
    let has_all = |&(state, short): &(&str, &str)| {
        events.iter().all(|long| !matches(short, long.name()) || taken.contains(&(state, long.name())))
    };
    machine.ordered() && taken.iter().all(has_all)
}

pub(super) fn settle(ir: &mut Ir, unit: NodeId) -> Option<Diagnostic> {
    let unit: Tables<'_> = ir.node(unit).view()?;
    let machine: view::Machine<'_> = unit.node().views().next()?;
    let mut taken = unit.node().subtree().filter_map(|node| node.attr(Attr::Name)).map(str::to_owned).collect();
    let is_variable = |name: &str| {
        is_word(name, "$") && name.starts_with(char::is_alphabetic) && !RESERVED.split_whitespace().contains(&name)
    };
    let properties = unit.node().views().map(view::Property::variable).filter(|name| !name.contains('['));
    let variables =
        unit.node().views().map(view::Declaration::name).chain(properties.filter(|&name| name != machine.name()));
    let mut things = renaming(variables, &mut taken, is_variable);
    let is_id = |name: &str| is_word(name, "-.") && name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    things.extend(renaming(machine.all_states().map(view::State::name), &mut taken, is_id));
    let keeps_dots = is_closed(machine);
    // `done` would match the end of every state.
    let has_ends =
        machine.all_states().any(|state| state.parent().is_some() && state.kind() == Some(view::StateKind::Final));
    let is_event = |name: &str| {
        if keeps_dots { is_word(name, "-.:*") } else { is_word(name, "-") && !(has_ends && name == "done") }
    };
    let events =
        renaming(machine.events().filter(|it| it.trigger().is_none()).map(view::Event::name), &mut taken, is_event);

    let mut changes = Vec::new();
    for node in unit.node().subtree() {
        let (of_things, of_events): (&[Attr], &[Attr]) = match node.element() {
            Element::State(_) => (&[Attr::Name, Attr::Parent], &[]),
            Element::NextState(_) | Element::VarRef(_) | Element::VarSet(_) => (&[Attr::Name], &[]),
            Element::Declaration(_) | Element::Enumerator(_) | Element::Condition(_) => (&[Attr::Name], &[]),
            Element::Cell(_) => (&[Attr::State], &[Attr::Event]),
            Element::CellLine(_) => (&[Attr::Next], &[]),
            Element::Property(_) => (&[Attr::State, Attr::Variable], &[]),
            Element::FieldAccess(_) => (&[Attr::Field], &[]),
            Element::Event(_) => (&[Attr::Of], &[Attr::Name]),
            Element::EventRule(_) => (&[], &[Attr::Name]),
            Element::Raise(_) | Element::StartTimer(_) => (&[], &[Attr::Event]),
            _ => continue,
        };
        let attrs = of_things.iter().map(|attr| (attr, &things)).chain(of_events.iter().map(|attr| (attr, &events)));
        changes
            .extend(attrs.filter_map(|(&attr, names)| Some((node.id(), attr, names.get(node.attr(attr)?)?.clone()))));
    }
    let listed = things.iter().chain(&events).take(10).map(|(old, new)| format!("`{old}` is `{new}`")).join(", ");
    let warning = (!changes.is_empty())
        .then(|| Diagnostic::warning(machine.place(), format!("SCXML cannot hold some names: {listed}")));
    changes.into_iter().for_each(|(node, attr, name)| ir.set(node, attr, &name));
    warning
}
