//! Declares a design's variables, from its variable table or from what its other tables mention.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::design::Design;
use super::expr::Scope;
use super::rows::Rows;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::names::{Names, fold};
use crate::ir::operator::Typing;
use crate::ir::view::{self, BinaryOp, Expr, LvalueTarget, UnaryOp, View};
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
}

/// What the declarations of one design share.
struct Declared<'a> {
    /// Variables with the same values have the same type.
    types: FxHashMap<Vec<String>, EnumId>,
    /// By folded name: the single values that property tables give a variable in their machines' first states.
    starts: FxHashMap<String, Vec<Expr<'a>>>,
}

pub(super) fn declare(design: &mut Design<'_>, errors: &mut Errors) {
    let rows: Vec<view::Declaration<'_>> = Rows::of(design.unit, errors).all;
    let drafts = if rows.is_empty() { mentioned(design) } else { rows.into_iter().map(declared).collect() };
    let mut shared = Declared { types: FxHashMap::default(), starts: in_first_states(design) };
    for (name, draft) in drafts {
        if errors.take(add(design, &mut shared, name, draft)).is_none() {
            design.faulty.add(name, 0);
        }
    }
}

fn declared(row: view::Declaration<'_>) -> (&str, Draft<'_>) {
    let draft = Draft {
        place: row.place(),
        size: row.size(),
        range: row.low().zip(row.high()),
        values: row.enumerators().map(|value| (value.name().to_owned(), value.place())).collect(),
        initial: row.initial().into_iter().flat_map(view::Initial::values).collect(),
        is_declared: true,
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
    if design.variables.exact(name).is_some() {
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
        design.model.add_enumeration(name, place, values)
    })
}

fn in_first_states<'a>(design: &Design<'a>) -> FxHashMap<String, Vec<Expr<'a>>> {
    let mut starts: FxHashMap<String, Vec<Expr<'a>>> = FxHashMap::default();
    for property in design.unit.node().views::<view::Property<'a>>() {
        let machine = design.machine_rows.names.find(property.machine());
        if machine.is_some_and(|machine| design.machines[machine].states.name(0) == property.state())
            && let Expr::BinaryExpr(test) = property.assertion().expr()
            && test.op() == BinaryOp::Eq
        {
            starts.entry(fold(property.variable())).or_default().push(test.right());
        }
    }
    starts
}
