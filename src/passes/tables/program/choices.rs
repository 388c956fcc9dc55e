//! Names each choice that a design leaves open, and that its code takes.

use itertools::Itertools;

use super::super::chart::cover::{Line, Meeting};
use super::super::design::Design;
use super::super::dispatcher::Primitive;
use super::known::Known;
use crate::diagnostic::Diagnostic;
use crate::ir::view::View;
use crate::model::{Expr, Model, Op};

/// Two guards over more values than this are taken to overlap, unless their form shows that they cannot.
const MOST_VALUES: i128 = 4096;

pub(super) fn warnings(design: &Design<'_>) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    for machine in &design.machines {
        let table = machine.table;
        let cells = design.instances[machine.instances.start].triggers.iter().flat_map(|trigger| &trigger.cells);
        all.extend(cells.filter_map(|cell| in_cell(&design.model, cell, table.ordered())));
        if table.loses() || table.repeats() || table.reorders() {
            let message = format!("in the code, the inbox of `{}` neither loses, repeats nor reorders", machine.name);
            all.push(Diagnostic::warning(table.place(), message));
        }
    }
    for (procedure, primitive) in design.dispatcher.primitives.iter().sorted_by_key(|(procedure, _)| **procedure) {
        if let Primitive::Call(function, Some(result)) = primitive {
            let variable = &design.model[*result];
            let first = design.model.spell(variable.domain, design.model.bounds(variable.domain).0);
            let message = format!("`{function}` may give any value, and the code takes `{first}`");
            let hint = "a dispatcher that calls C functions is made by `--emit asm-cortex-m` or `--emit asm-rv32`";
            all.push(Diagnostic::warning(design.model[*procedure].place, message).hint(hint));
        }
    }
    all.into_iter().unique().collect()
}

fn in_cell(model: &Model, cell: &Meeting, is_ordered: bool) -> Option<Diagnostic> {
    let spell = |line: &Line| line.guard.as_ref().map_or("a line with no guard".to_owned(), |it| format!("[{it}]"));
    let place = format!("for `{}` in `{}`", cell.event, cell.state);
    if let Some(line) = cell.lines.iter().find(|line| line.holds.is_none()) {
        let message = format!("{place}, {} may be true or false, and the code takes it as true", spell(line));
        return Some(Diagnostic::warning(line.place, message).hint("test a variable that an event sets"));
    }
    let mut pairs = cell.lines.iter().filter(|line| line.moves && !is_ordered).array_combinations();
    let both = |first: &Line, second: &Line| Expr::all([&first.holds, &second.holds].into_iter().flatten().cloned());
    let [first, second] = pairs.find(|[first, second]| can_hold(model, &both(first, second)))?;
    let message =
        format!("{place}, {} and {} can both hold, and the code takes the first", spell(first), spell(second));
    Some(Diagnostic::warning(second.place, message))
}

fn can_hold(model: &Model, condition: &Expr) -> bool {
    let condition = Known::new(model).simplify(condition);
    let is_slot = |part: &&Expr| {
        matches!(part, Expr::Var(_) | Expr::Element(..)) && part.operands().all(|index| index.constant().is_some())
    };
    let slots = condition.parts().filter(is_slot).unique().collect_vec();
    let ranges = slots.iter().map(|slot| Known::new(model).interval(slot)).collect_vec();
    if ranges.iter().fold(1_i128, |count, range| count.saturating_mul(range.high - range.low + 1)) > MOST_VALUES {
        return true;
    }
    ranges.iter().map(|range| range.low..=range.high).multi_cartesian_product().any(|values| {
        let mut known = Known::new(model);
        for (&slot, value) in slots.iter().zip(values) {
            known.learn(&Expr::Binary(Op::Eq, slot.clone().into(), Expr::Int(value as i64).into()), true);
        }
        known.simplify(&condition) != Expr::FALSE
    })
}
