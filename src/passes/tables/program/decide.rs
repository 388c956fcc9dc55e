//! Turns a list of guarded bodies, of which the first that holds is to run, into nested `switch` and `if`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::code::{Arm, Code};
use super::known::Known;
use crate::model::{Domain, Expr, Op, Role};

#[derive(Clone)]
pub(super) struct Alternative<'c> {
    pub(super) guard: Expr,
    pub(super) body: &'c [Code],
}

/// `otherwise` runs if no guard holds. It is short, since it may stand many times.
pub(super) fn decide(known: &mut Known<'_>, alternatives: &[Alternative<'_>], otherwise: &[Code]) -> Vec<Code> {
    let mut open = Vec::new();
    let mut otherwise = otherwise;
    for alternative in alternatives {
        match known.simplify(&alternative.guard) {
            Expr::Bool(false) => {}
            Expr::Bool(true) => {
                otherwise = alternative.body;
                break;
            }
            guard => open.push(Alternative { guard, body: alternative.body }),
        }
    }
    let Some(first) = open.first() else { return otherwise.to_vec() };
    if let Some(switch) = first.guard.conjuncts().into_iter().find_map(|test| switch(known, test, &open, otherwise)) {
        return vec![switch];
    }
    let shared = first.guard.conjuncts()[0];
    let count = open.iter().take_while(|other| other.guard.conjuncts().contains(&shared)).count();
    let excludes_the_rest =
        |known: &mut Known<'_>| open[count..].iter().all(|other| known.simplify(&other.guard) == Expr::FALSE);
    let is_shared = count > 1 && otherwise.len() <= 1 && known.assuming(shared, true, excludes_the_rest);
    let (condition, count) = if is_shared { (shared, count) } else { (&first.guard, 1) };
    let then = match is_shared {
        true => known.assuming(condition, true, |known| decide(known, &open[..count], otherwise)),
        false => first.body.to_vec(),
    };
    let rest = known.assuming(condition, false, |known| decide(known, &open[count..], otherwise));
    vec![Code::If(condition.clone(), then, rest)]
}

/// What `test` compares with constants, and those for which it holds.
fn labels(test: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    match test {
        Expr::Binary(Op::Eq, subject, label) if label.constant().is_some() => Some((subject, vec![label])),
        Expr::Binary(Op::Or, left, right) => {
            let (subject, mut all) = labels(left)?;
            all.extend(labels(right).filter(|(other, _)| *other == subject)?.1);
            Some((subject, all))
        }
        _ => None,
    }
}

/// A `switch` on what `test` compares, unless that would copy much code or choose only one thing.
fn switch(known: &mut Known<'_>, test: &Expr, open: &[Alternative<'_>], otherwise: &[Code]) -> Option<Code> {
    let (subject, _) = labels(test)?;
    let (Expr::Var(id) | Expr::Element(id, _)) = subject else { return None };
    let variable = &known.model()[*id];
    let is_named = matches!(variable.domain, Domain::Enumeration(_)) || variable.role == Role::Internal;
    if !is_named || subject.operands().any(|index| index.constant().is_none()) {
        return None;
    }
    let mut arms: BTreeMap<Option<i64>, (&Expr, Vec<usize>)> = BTreeMap::new();
    let mut general = Vec::new();
    for (at, alternative) in open.iter().enumerate() {
        let tests = alternative.guard.conjuncts().into_iter().filter_map(labels);
        match tests.into_iter().find(|(other, _)| *other == subject) {
            Some((_, labels)) => labels.into_iter().unique().for_each(|label| {
                arms.entry(label.constant()).or_insert((label, Vec::new())).1.push(at);
            }),
            None => general.push(at),
        }
    }
    if (arms.len() < 2 && variable.role != Role::State) || general.len() * arms.len() > 2 * open.len() {
        return None;
    }
    let those = |positions: &[usize]| positions.iter().merge(&general).map(|&at| open[at].clone()).collect_vec();
    let is = |label: &Expr| subject.clone().equals(label.clone());
    let is_listed = Expr::any(arms.values().filter(|_| !general.is_empty()).map(|(label, _)| is(label)));
    let rest = known.assuming(&is_listed, false, |known| decide(known, &those(&[]), otherwise));
    let arm = |(label, positions): &(&Expr, Vec<usize>)| Arm {
        labels: vec![(*label).clone()],
        body: known.assuming(&is(label), true, |known| decide(known, &those(positions), otherwise)),
    };
    Some(Code::Switch(subject.clone(), arms.values().map(arm).collect(), rest))
}
