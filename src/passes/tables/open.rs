//! Variables with no declared values, as SCXML's are. They get values that are likely to do, and a run that needs more is
//! `incomplete`.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::chart::Purpose;
use super::design::{Design, target_name};
use super::expr::Typed;
use crate::diagnostic::Place;
use crate::ir::deeper;
use crate::ir::view::{self, View};
use crate::model::{Assertion, EnumId, Expr, Form, Model, Op, Stmt, Type, VarId};

const LEAST_MAGNITUDE: i64 = 255;
/// How many texts are tried beside those that are written.
const MOST_JOINED: usize = 64;

/// The greatest magnitude of an open integer.
pub(super) fn widest(design: &Design<'_>) -> i64 {
    let numbers = design.unit.node().descendants().filter_map(view::LiteralNumber::decimal);
    let usual = numbers.map(|number| number.saturating_abs().min(1 << 60) * 2).fold(LEAST_MAGNITUDE, i64::max);
    match design.purpose {
        Purpose::Walk { widest, .. } | Purpose::Code { widest } => widest.max(usual),
        Purpose::Check => usual,
    }
}

/// `assignment`, which gives `value` to an open integer, if that is in the range assumed.
pub(super) fn within_range(model: &Model, variable: VarId, value: Expr, assignment: Stmt) -> Stmt {
    let (low, high) = model.bounds(model[variable].domain);
    let interval = model.interval(&value, &mut |_, interval| interval);
    if interval.low >= low.into() && interval.high <= high.into() {
        return assignment;
    }
    let name = &model[variable].name;
    let place = assignment.exprs().1;
    let claim = Assertion {
        undecided: true,
        message: Some(format!("`{name}` leaves the range that was assumed; give it one in a `Variables` table")),
        ..Assertion::new("range", format!("{name} stays in {low}..{high}"), place, Form::Always, Expr::FALSE)
    };
    let fits = value.clone().binary(Op::Ge, Expr::Int(low)).and(value.binary(Op::Le, Expr::Int(high)));
    Stmt::If(fits, vec![assignment], vec![claim.into()], place)
}

/// The text that `text(...)` stands for.
pub(super) fn text_of(call: view::Send<'_>) -> Option<&str> {
    let name = call.arguments().node().views().next().map_or("", view::VarRef::name);
    (call.message() == "text").then_some(name)
}

/// The texts that the design writes, and the first of those that it can make of them.
pub(super) fn texts(design: &Design<'_>) -> Vec<String> {
    let unit = design.unit.node();
    let mut all: IndexSet<String> = unit.descendants().filter_map(text_of).map(str::to_owned).collect();
    if let Purpose::Walk { texts, .. } = &design.purpose {
        return all.into_iter().chain(texts.iter().cloned()).unique().collect();
    }
    let most = all.len() + MOST_JOINED;
    let starts = unit.views::<view::Declaration<'_>>().filter(|row| row.open() == Some(view::DeclarationOpen::Text));
    let starts = starts.filter_map(|row| Some((row.name(), row.initial()?.values().next()?))).collect_vec();
    let mut values: IndexMap<&str, IndexSet<String>> =
        starts.iter().map(|&(name, _)| (name, IndexSet::new())).collect();
    let assignments =
        unit.descendants().filter_map(|it: view::AssignmentExpr<'_>| Some((target_name(it)?, it.value())));
    let flows = starts.into_iter().chain(assignments.filter(|(name, _)| values.contains_key(name))).collect_vec();
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for &(name, value) in &flows {
            for text in possible(value, &values) {
                if all.len() < most || all.contains(&text) {
                    all.insert(text.clone());
                    has_grown |= values[name].insert(text);
                }
            }
        }
    }
    all.into_iter().collect()
}

/// Some of the texts that an expression may spell.
fn possible(expr: view::Expr<'_>, values: &IndexMap<&str, IndexSet<String>>) -> Vec<String> {
    let parts = |call: view::Send<'_>| {
        call.arguments().node().views().map(|part| deeper(|| possible(part, values))).collect_vec()
    };
    match expr {
        view::Expr::VarRef(name) if let Some(texts) = values.get(name.name()) => texts.iter().cloned().collect(),
        view::Expr::LiteralNumber(number) => vec![number.value().to_owned()],
        view::Expr::Send(call) if let Some(text) = text_of(call) => vec![text.to_owned()],
        view::Expr::Send(call) if call.message() == "choose" => parts(call).into_iter().skip(1).concat(),
        view::Expr::Send(call) if call.message() == "join" => parts(call)
            .into_iter()
            .multi_cartesian_product()
            .take(4 * MOST_JOINED)
            .map(|parts| parts.concat())
            .collect(),
        _ => (0..10).map(|digit| digit.to_string()).collect(),
    }
}

/// The parts of a `join`, at its place.
pub(crate) struct Join {
    pub(crate) place: Place,
    pub(crate) parts: Vec<Typed>,
}

/// The condition that the parts, one after another, spell `text`.
fn spells(model: &Model, parts: &[Typed], text: &str) -> Expr {
    let Some(((first, of), rest)) = parts.split_first() else { return Expr::Bool(text.is_empty()) };
    let value = |start: &str| match *of {
        Type::Enumeration(id) => {
            model[id].values.iter().position(|(name, _)| name == start).map(|at| Expr::Enum(id, at))
        }
        Type::Integer => start.parse().ok().filter(|number: &i64| number.to_string() == start).map(Expr::Int),
        Type::Boolean => start.parse().ok().map(Expr::Bool),
    };
    let ends =
        text.char_indices().map(|(at, _)| at).chain([text.len()]).filter(|&at| !rest.is_empty() || at == text.len());
    let begins = ends.filter_map(|at| Some((at, first.clone().equals(value(&text[..at])?))));
    let whole = |(at, begins): (usize, Expr)| {
        Some(spells(model, rest, &text[at..])).filter(|it| *it != Expr::FALSE).map(|it| begins.and(it))
    };
    Expr::any(begins.filter(|(_, begins)| *begins != Expr::FALSE).filter_map(whole))
}

/// The condition that the parts spell a value of `texts`, and that value.
pub(super) fn joined(model: &Model, parts: &[Typed], texts: EnumId) -> (Expr, Expr) {
    let cases = model[texts]
        .values
        .iter()
        .enumerate()
        .map(|(at, (text, _))| (spells(model, parts, text), Expr::Enum(texts, at)));
    let cases = cases.filter(|(condition, _)| *condition != Expr::FALSE).collect_vec();
    let is_known = Expr::any(cases.iter().map(|(condition, _)| condition.clone()));
    (is_known, cases.into_iter().fold(Expr::Enum(texts, 0), |rest, (condition, value)| condition.choose(value, rest)))
}
