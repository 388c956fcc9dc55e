//! Declares a design's variables, from its variable table or from what its other tables mention.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{add_variable, fresh};
use super::design::{Design, Machine};
use super::expr::Scope;
use super::open;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::{Names, fold};
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, DeclarationOpen, Expr, LvalueTarget, UnaryOp, View};
use crate::model::{Domain, EnumId, LARGEST_ARRAY, VarId, Variable};

/// A variable, before its values have numbers.
#[derive(Default)]
struct Draft<'a> {
    place: Place,
    size: Option<usize>,
    range: Option<(i64, i64)>,
    values: Vec<(String, Place)>,
    initial: Vec<Expr<'a>>,
    is_declared: bool,
    machine: Option<&'a str>,
    open: Option<DeclarationOpen>,
}

/// What the declarations of one design share.
struct Declared<'a> {
    /// Variables with the same values have the same type.
    types: FxHashMap<Vec<String>, EnumId>,
    /// By folded name: the single values that property tables give a variable in their machines' first states.
    starts: FxHashMap<String, Vec<Expr<'a>>>,
    /// The names of the types so far.
    names: FxHashSet<String>,
    /// The greatest magnitude of an integer with no range.
    widest: Option<i64>,
}

pub(super) fn declare(design: &mut Design<'_>, errors: &mut Errors) {
    let rows = rows(design.unit, errors);
    // Shared variables come first, so that they keep their names.
    let rows = rows.into_iter().sorted_by_key(|row| row.machine().is_some()).collect_vec();
    let drafts = if rows.is_empty() {
        mentioned(design).into_iter().collect()
    } else {
        rows.into_iter().map(declared).collect_vec()
    };
    let names = design.machines.iter().map(|machine| machine.name.to_owned()).collect();
    let mut shared = Declared { types: FxHashMap::default(), names, starts: in_first_states(design), widest: None };
    let texts = open::texts(design);
    if !texts.is_empty() {
        let place = design.unit.place();
        design.texts = Some(enumeration(
            design,
            &mut shared,
            "text",
            place,
            texts.into_iter().map(|text| (text, place)).collect(),
        ));
    }
    for (name, draft) in drafts {
        if errors.take(add(design, &mut shared, name, draft)).is_none() {
            design.faulty.add(name, 0);
        }
    }
}

/// The rows of the variable table. Two machines may each have their own variable of one name.
pub(super) fn rows<'a>(unit: view::Tables<'a>, errors: &mut Errors) -> Vec<view::Declaration<'a>> {
    let mut rows = IndexMap::new();
    for row in unit.node().views::<view::Declaration<'a>>() {
        let first: view::Declaration<'a> = *rows.entry((row.machine(), row.name())).or_insert(row);
        if first.node_id() != row.node_id() {
            let error = Diagnostic::error(row.place(), format!("a second variable is named `{}`", row.name()));
            errors.push(error.hint(format!("the first is at {}", first.place())));
        }
    }
    rows.into_values().collect()
}

fn declared(row: view::Declaration<'_>) -> (&str, Draft<'_>) {
    let draft = Draft {
        place: row.place(),
        size: row.size(),
        range: row.low().zip(row.high()),
        values: row.enumerators().map(|value| (value.name().to_owned(), value.place())).collect(),
        initial: row.initial().into_iter().flat_map(view::Initial::values).collect(),
        is_declared: true,
        machine: row.machine(),
        open: row.open(),
    };
    (row.name(), draft)
}

/// The spelling of a name or a literal. A constant is spelled as its value.
fn spelling(design: &Design<'_>, expr: Expr<'_>) -> Option<String> {
    match expr {
        Expr::VarRef(name) if let Some(constant) = design.constants.get(name.name()) => {
            Some(constant.value().to_string())
        }
        Expr::VarRef(name) => Some(name.name().to_owned()),
        Expr::LiteralNumber(literal) => Some(literal.value().to_owned()),
        Expr::LiteralBoolean(literal) => Some(literal.value().to_string()),
        Expr::UnaryExpr(unary) if unary.op() == UnaryOp::Minus => {
            Some(format!("-{}", unary.operand().node().view::<view::LiteralNumber<'_>>()?.decimal()?))
        }
        _ => None,
    }
}

/// The two sides of a comparison or an assignment, if both are names or literals.
fn sides(design: &Design<'_>, expr: Expr<'_>) -> Option<(String, String)> {
    match expr {
        Expr::BinaryExpr(binary) if matches!(binary.op().typing(), Typing::Order | Typing::Equality) => {
            spelling(design, binary.left()).zip(spelling(design, binary.right()))
        }
        Expr::AssignmentExpr(assignment) if let LvalueTarget::VarSet(target) = assignment.lvalue().target() => {
            Some((target.name().to_owned(), spelling(design, assignment.value())?))
        }
        _ => None,
    }
}

/// Each variable starts with its value in a property table, so the rows of those tables are all the variables.
fn mentioned<'a>(design: &Design<'a>) -> IndexMap<&'a str, Draft<'a>> {
    let mut drafts = IndexMap::<&str, Draft<'_>>::new();
    let mut names = Names::default();
    for property in design.unit.node().views::<view::Property<'_>>() {
        let name = property.variable();
        let is_plain = property.node().descendants().any(|used: view::VarRef<'_>| used.name() == name);
        if is_plain
            && [&names, &design.variables].iter().all(|known| known.exact(name).is_none())
            && design.conditions.names.exact(name).is_none()
        {
            names.add(name, drafts.len());
            drafts.insert(name, Draft { place: property.place(), ..Draft::default() });
        }
    }
    let mut copies = Vec::new();
    for node in design.unit.node().descendants::<Expr<'_>>().take_while(|_| !names.is_empty()) {
        let is_comparison = matches!(node, Expr::BinaryExpr(_));
        let Some((left, right)) = sides(design, node) else { continue };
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

fn add<'a>(design: &mut Design<'a>, shared: &mut Declared<'a>, name: &str, mut draft: Draft<'a>) -> Result<()> {
    let place = draft.place;
    if design.machine_rows.names.exact(name).is_some() {
        return fail(place, format!("`{name}` is a machine, and so a variable already"));
    }
    if design.constants.names.exact(name).is_some() {
        return fail(place, format!("`{name}` is a constant, so a variable needs another name"));
    }
    let size = draft.size.unwrap_or(1);
    if !(1..=LARGEST_ARRAY as usize).contains(&size) {
        return fail(place, format!("the size of an array must be from 1 to the limit of {LARGEST_ARRAY}"));
    }
    if let Some((value, place)) = draft.values.iter().duplicates_by(|(value, _)| value).next() {
        return fail(*place, format!("`{name}` lists `{value}` twice"));
    }
    if draft.open == Some(DeclarationOpen::Integer) {
        let widest = *shared.widest.get_or_insert_with(|| open::widest(design));
        draft.range = Some((-widest, widest));
    }
    let numbers: Option<Vec<i64>> =
        draft.values.iter().map(|(value, _)| fold(value).replace('−', "-").parse().ok()).collect();
    let hull = draft.range.or(numbers.as_ref().and_then(|numbers| numbers.iter().copied().minmax().into_option()));
    let domain = match hull {
        _ if let Some(texts) = design.texts.filter(|_| draft.open == Some(DeclarationOpen::Text)) => {
            Domain::Enumeration(texts)
        }
        Some((low, high)) if low <= high && high.checked_sub(low).is_some() => Domain::Range(low, high),
        Some(_) => {
            return fail(place, format!("the range of `{name}` must run from low to high, and be narrower than 2^63"));
        }
        None if draft.values.is_empty() => return fail(place, format!("`{name}` has no values")),
        None if draft.values.iter().all(|(value, _)| ["true", "false"].contains(&fold(value).as_str())) => {
            Domain::Boolean
        }
        None => Domain::Enumeration(enumeration(design, shared, name, place, std::mem::take(&mut draft.values))),
    };
    let gapped = numbers
        .filter(|numbers| draft.range.is_none() && hull.is_some_and(|(low, high)| high - low >= numbers.len() as i64));

    let stated = shared.starts.get(&fold(name)).filter(|_| draft.initial.is_empty());
    let starts = stated.unwrap_or(&draft.initial);
    let (low, high) = design.model.bounds(domain);
    let value = |node: &Expr<'_>| {
        let value = Scope::new(design, None).typed(*node, domain.into())?.constant();
        let is_value =
            |value: &i64| (low..=high).contains(value) && gapped.as_ref().is_none_or(|listed| listed.contains(value));
        value
            .filter(is_value)
            .map_or_else(|| fail(node.place(), format!("`{name}` must start with one of its values")), Ok)
    };
    let mut initial: Vec<i64> = starts.iter().map(value).try_collect()?;
    if initial.iter().all_equal() && !initial.is_empty() && (draft.size.is_none() || initial.len() == 1) {
        initial = vec![initial[0]; size];
    } else if draft.size.is_none() || initial.is_empty() {
        let error = Diagnostic::error(place, format!("`{name}` has no single initial value"));
        return Err(error.hint("give it one in a `Variables` table, or in the property table's first state").into());
    } else if initial.len() != size {
        return fail(place, format!("`{name}` needs one initial value, or one for each of its {size} elements"));
    }
    let variable = Variable {
        is_array: draft.size.is_some(),
        initial,
        every_value: gapped.is_none() && draft.open.is_none(),
        ..Variable::new(name, place, domain, 0)
    };
    let ids = match draft.machine {
        Some(machine) => add_own(design, design.machine_rows.find(machine, place)?, &variable),
        None => {
            let id = design.model.add_variable(variable);
            design.variables.add(name, id.0);
            vec![id]
        }
    };
    design.listed.extend(
        gapped.filter(|_| draft.is_declared).into_iter().cartesian_product(&ids).map(|(listed, &id)| (id, listed)),
    );
    design.open.extend(ids.into_iter().filter(|_| draft.open == Some(DeclarationOpen::Integer)));
    Ok(())
}

/// Gives each instance of the machine a variable like this one.
fn add_own(design: &mut Design<'_>, machine: usize, like: &Variable) -> Vec<VarId> {
    let instances = design.machines[machine].instances.clone();
    let own = |instance: usize| {
        let variable = Variable { name: design.own_name(instance, &like.name), ..like.clone() };
        let id = add_variable(&mut design.model, variable);
        design.machines[machine].own.add(&like.name, design.instances[instance].own.len());
        design.instances[instance].own.push(id);
        id
    };
    instances.map(own).collect()
}

fn enumeration(
    design: &mut Design<'_>,
    shared: &mut Declared<'_>,
    name: &str,
    place: Place,
    values: Vec<(String, Place)>,
) -> EnumId {
    let names = values.iter().map(|(value, _)| value.clone()).collect();
    *shared.types.entry(names).or_insert_with_key(|names| {
        design.values.insert(EnumId(design.model.enumerations.len()), Names::of(names));
        let name = fresh(name, |name| shared.names.contains(name));
        shared.names.insert(name.clone());
        design.model.add_enumeration(name, place, values)
    })
}

fn starts_in(machine: &Machine<'_>, state: &str) -> bool {
    machine.states.names.exact(state).is_some_and(|state| machine.tree.first_states().contains(&state))
}

fn in_first_states<'a>(design: &Design<'a>) -> FxHashMap<String, Vec<Expr<'a>>> {
    let mut starts: FxHashMap<String, Vec<Expr<'a>>> = FxHashMap::default();
    for property in design.unit.node().views::<view::Property<'a>>() {
        let machine = design.machine_rows.names.find(property.machine());
        if machine.is_some_and(|machine| starts_in(&design.machines[machine], property.state()))
            && let Expr::BinaryExpr(test) = property.assertion().expr()
            && test.op() == BinaryOp::Eq
        {
            starts.entry(fold(property.variable())).or_default().push(test.right());
        }
    }
    starts
}
