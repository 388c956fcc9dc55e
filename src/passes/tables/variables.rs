//! Declares a design's variables, from its variable table or from what its other tables mention.

use indexmap::IndexMap;
use itertools::Itertools;

use super::design::{Design, Rows};
use super::expr::Scope;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::{Names, fold};
use crate::ir::{Attr, Node, Tag};
use crate::model::{Domain, EnumId, LARGEST_ARRAY, VarId, Variable};

/// A variable, before its values have numbers.
#[derive(Default)]
struct Draft<'a> {
    place: Place,
    size: Option<i64>,
    range: Option<(i64, i64)>,
    values: Vec<(String, Place)>,
    initial: Vec<Node<'a>>,
    is_declared: bool,
}

pub(super) fn declare(design: &mut Design<'_>, errors: &mut Errors) {
    let rows = Rows::of(design.unit, Tag::Declaration, "variable", errors).nodes;
    let drafts = if rows.is_empty() { mentioned(design) } else { rows.into_iter().map(declared).collect() };
    for (name, draft) in drafts {
        if errors.take(add(design, name, draft)).is_none() {
            design.faulty.add(name, 0);
        }
    }
}

fn declared(node: Node<'_>) -> (&str, Draft<'_>) {
    let draft = Draft {
        place: node.place(),
        size: node.integer(Attr::Size),
        range: node.integer(Attr::Low).zip(node.integer(Attr::High)),
        values: node.all(Tag::Enumerator).map(|value| (value.text(Attr::Name).to_owned(), value.place())).collect(),
        initial: node.all(Tag::Initial).flat_map(Node::children).collect(),
        is_declared: true,
    };
    (node.text(Attr::Name), draft)
}

/// The spelling of a name or a literal.
fn spelling(node: Node<'_>) -> Option<String> {
    match node.tag() {
        Tag::VarRef | Tag::VarSet => node.attr(Attr::Name).map(str::to_owned),
        Tag::LiteralNumber | Tag::LiteralBoolean => node.attr(Attr::Value).map(str::to_owned),
        Tag::UnaryExpr if node.text(Attr::Op) == "-" => Some(format!("-{}", node.first()?.integer(Attr::Value)?)),
        Tag::Lvalue => spelling(node.first()?),
        _ => None,
    }
}

/// Each variable starts with its value in a property table, so the rows of those tables are all the variables.
fn mentioned<'a>(design: &Design<'a>) -> IndexMap<&'a str, Draft<'a>> {
    let mut drafts = IndexMap::<&str, Draft<'_>>::new();
    let mut names = Names::default();
    for property in design.unit.all(Tag::Property) {
        let name = property.text(Attr::Variable);
        let is_plain = property.subtree().any(|node| node.tag() == Tag::VarRef && node.text(Attr::Name) == name);
        if is_plain
            && [&names, &design.variables].iter().all(|known| known.exact(name).is_none())
            && design.conditions.names.exact(name).is_none()
        {
            names.add(name, drafts.len());
            drafts.insert(name, Draft { place: property.place(), ..Draft::default() });
        }
    }
    let mut copies = Vec::new();
    for node in design.unit.subtree() {
        let is_comparison =
            node.tag() == Tag::BinaryExpr && ["==", "!=", "<", "<=", ">", ">="].contains(&node.text(Attr::Op));
        let sides = node.children().filter(|_| is_comparison || node.tag() == Tag::AssignmentExpr).filter_map(spelling);
        let Some((left, right)) = sides.collect_tuple() else { continue };
        match (names.find(&left), names.exact(&right)) {
            (Some(to), Some(from)) => copies.extend((!is_comparison).then_some((to, from))),
            (Some(variable), None) => {
                drafts[variable].values.extend((right != "self").then_some((right, node.place())))
            }
            (None, Some(variable)) if design.variables.find(&left).is_none() => {
                drafts[variable].values.push((left, node.place()))
            }
            (None, _) => {}
        }
    }
    drafts
        .values_mut()
        .for_each(|draft| draft.values = draft.values.drain(..).unique_by(|(value, _)| fold(value)).collect());
    let copies = copies.into_iter().unique().collect_vec();
    let mut copy = |&(to, from): &(usize, usize)| {
        let all = drafts[to]
            .values
            .iter()
            .chain(&drafts[from].values)
            .unique_by(|(value, _)| fold(value))
            .cloned()
            .collect_vec();
        all.len() > std::mem::replace(&mut drafts[to].values, all).len()
    };
    while copies.iter().filter(|pair| copy(pair)).count() > 0 {}
    drafts
}

fn add<'a>(design: &mut Design<'a>, name: &str, mut draft: Draft<'a>) -> Result<()> {
    let place = draft.place;
    if design.variables.exact(name).is_some() {
        return fail(place, format!("`{name}` is a machine, and so a variable already"));
    }
    let size = draft.size.unwrap_or(1);
    if !(1..=LARGEST_ARRAY).contains(&size) {
        return fail(place, format!("the size of an array must be from 1 to the limit of {LARGEST_ARRAY}"));
    }
    if let Some((value, place)) = draft.values.iter().duplicates_by(|(value, _)| value).next() {
        return fail(*place, format!("`{name}` lists `{value}` twice"));
    }
    let numbers: Option<Vec<i64>> =
        draft.values.iter().map(|(value, _)| fold(value).replace('−', "-").parse().ok()).collect();
    let hull = draft.range.or(numbers.as_ref().and_then(|numbers| numbers.iter().copied().minmax().into_option()));
    let domain = match hull {
        Some((low, high)) if low <= high && high.checked_sub(low).is_some() => Domain::Range(low, high),
        Some(_) => {
            return fail(place, format!("the range of `{name}` must run from low to high, and be narrower than 2^63"));
        }
        None if draft.values.is_empty() => return fail(place, format!("`{name}` has no values")),
        None if draft.values.iter().all(|(value, _)| ["true", "false"].contains(&fold(value).as_str())) => {
            Domain::Boolean
        }
        None => Domain::Enumeration(enumeration(design, name, place, std::mem::take(&mut draft.values))),
    };
    let gapped = numbers
        .filter(|numbers| draft.range.is_none() && hull.is_some_and(|(low, high)| high - low >= numbers.len() as i64));

    let starts = if draft.initial.is_empty() { in_first_states(design, name) } else { draft.initial };
    let (low, high) = design.model.bounds(domain);
    let value = |node: &Node<'_>| {
        let value = Scope::new(design, None).typed(*node, domain.into())?.constant();
        let is_value =
            |value: &i64| (low..=high).contains(value) && gapped.as_ref().is_none_or(|listed| listed.contains(value));
        value
            .filter(is_value)
            .map_or_else(|| fail(node.place(), format!("`{name}` must start with one of its values")), Ok)
    };
    let mut initial: Vec<i64> = starts.iter().map(value).try_collect()?;
    if initial.iter().all_equal() && !initial.is_empty() && (draft.size.is_none() || initial.len() == 1) {
        initial = vec![initial[0]; size as usize];
    } else if draft.size.is_none() || initial.is_empty() {
        let error = Diagnostic::error(place, format!("`{name}` has no single initial value"));
        return Err(error.hint("give it one in a `Variables` table, or in the property table's first state").into());
    } else if initial.len() as i64 != size {
        return fail(place, format!("`{name}` needs one initial value, or one for each of its {size} elements"));
    }
    let id = VarId(design.model.variables.len());
    design.model.add_variable(Variable {
        is_array: draft.size.is_some(),
        initial,
        every_value: gapped.is_none(),
        ..Variable::new(name, place, domain, 0)
    });
    design.variables.add(name, id.0);
    design.listed.extend(gapped.filter(|_| draft.is_declared).map(|listed| (id, listed)));
    Ok(())
}

/// Variables with the same values have the same type.
fn enumeration(design: &mut Design<'_>, name: &str, place: Place, values: Vec<(String, Place)>) -> EnumId {
    let names = || values.iter().map(|(value, _)| value);
    let mut data_types = design.model.enumerations.iter().enumerate().skip(design.machines.len());
    if let Some((id, _)) = data_types.find(|(_, other)| other.values.iter().map(|(value, _)| value).eq(names())) {
        return EnumId(id);
    }
    design.values.insert(EnumId(design.model.enumerations.len()), Names::of(names()));
    design.model.add_enumeration(name, place, values)
}

/// The single values that property tables give `name` in their machines' first states.
fn in_first_states<'a>(design: &Design<'a>, name: &str) -> Vec<Node<'a>> {
    let is_first = |property: &Node<'_>| {
        let machine = design.machine_rows.names.find(property.text(Attr::Machine));
        machine.is_some_and(|machine| design.machines[machine].states.name(0) == property.text(Attr::State))
    };
    let cells = design
        .unit
        .all(Tag::Property)
        .filter(|property| property.text(Attr::Variable) == name || fold(property.text(Attr::Variable)) == fold(name));
    let tests = cells.filter(is_first).filter_map(|property| property.first()?.first());
    tests.filter(|test| test.text(Attr::Op) == "==").filter_map(Node::last).collect()
}
