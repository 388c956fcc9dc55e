//! Merges the steps of an event into a tree, so that what they begin with is tested and done once.
//!
//! The steps of a cell share the event's effect and then part by their guards, of which one always holds. So code that
//! walks the tree never has to take a change back.

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::deeper;
use crate::model::{Expr, ProcedureId, Step, Stmt};
use crate::passes::tables::Machine;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Test(Expr),
    /// An action or an event's effect begins.
    Title(ProcedureId),
    /// An assignment, a branch or a dispatcher statement.
    Do(Stmt),
    End,
}

/// Items in a row, and then the ways to go on, of which the first whose tests hold is taken.
pub(super) struct Path<'a> {
    pub(super) items: Vec<Item>,
    pub(super) next: Vec<Path<'a>>,
    /// The first step that goes this way.
    pub(super) step: &'a Step,
}

pub(super) fn build<'a>(machine: &Machine, steps: &[&'a Step]) -> Result<Vec<Path<'a>>> {
    // A step that cannot happen has no code.
    let is_possible =
        |step: &&&Step| !matches!(step.body.last(), Some(Stmt::Assert(claim)) if claim.kind == "impossible");
    let flat = |step: &&'a Step| (*step, [flatten(machine, &step.body), vec![Item::End]].concat());
    let lists: Vec<_> = steps.iter().filter(is_possible).map(flat).collect();
    merge(lists.iter().map(|(step, items)| (*step, items.as_slice())).collect())
}

/// The statements that have code, with actions written out.
pub(super) fn flatten(machine: &Machine, body: &[Stmt]) -> Vec<Item> {
    let items = |statement: &Stmt| match statement {
        Stmt::Await(condition, _) => condition.conjuncts().into_iter().cloned().map(Item::Test).collect(),
        Stmt::Assert(_) | Stmt::Warn(..) => Vec::new(),
        Stmt::Invoke(id) if !machine.dispatcher.primitives.contains_key(id) => {
            // The wait comes before the title, to stand beside the test of the step that is blocked there.
            let mut inner = flatten(machine, &machine.model[*id].body);
            inner.insert(inner.iter().take_while(|item| matches!(item, Item::Test(_))).count(), Item::Title(*id));
            inner
        }
        other => vec![Item::Do(other.clone())],
    };
    body.iter().flat_map(items).collect()
}

fn merge<'a>(lists: Vec<(&'a Step, &[Item])>) -> Result<Vec<Path<'a>>> {
    let mut groups: IndexMap<&Item, Vec<(&Step, &[Item])>> = IndexMap::new();
    lists
        .into_iter()
        .filter(|list| !list.1.is_empty())
        .for_each(|list| groups.entry(&list.1[0]).or_default().push(list));
    if let Some((_, group)) = groups.iter().rev().skip(1).find(|(item, _)| !matches!(item, Item::Test(_))) {
        return Err(free_choice(group[0].0.place).into());
    }
    let path = |group: Vec<(&'a Step, &[Item])>| {
        let (step, first) = group[0];
        let shared =
            (0..first.len()).take_while(|at| group.iter().all(|list| list.1.get(*at) == Some(&first[*at]))).count();
        let next = deeper(|| merge(group.iter().map(|(step, items)| (*step, &items[shared..])).collect()))?;
        Ok(Path { items: first[..shared].to_vec(), next, step })
    };
    groups.into_values().map(path).collect()
}

fn free_choice(place: Place) -> Diagnostic {
    Diagnostic::error(place, "this cell leaves a choice of next state, and code has to take one")
        .hint("give each line a guard, or `[else]`")
}
