//! Reads a property table: what each variable must be in each state.

use itertools::Itertools;

use super::Named;
use super::build::Builder;
use super::grid::{Cell, Grid};
use super::label::{Label, names_of};
use super::ledger::Ledger;
use super::matrix::{Axis, Matrix};
use super::title::Title;
use super::words::{Caption, Mark, integer, is_one_of, mark, range};
use crate::diagnostic::{Diagnostic, Errors, Result, fail};
use crate::front::expr::narrow;
use crate::front::names::Names;
use crate::ir::view::BinaryOp;
use crate::ir::{Attr, NodeId, Tag};

const COMPARISONS: [char; 10] = ['<', '>', '=', '!', '≠', '≤', '≥', '≦', '≧', '¬'];

/// One cell that says something.
pub(super) struct Property {
    machine: String,
    state: String,
    pub(super) variable: Label,
    cell: Cell,
}

pub(super) fn read(
    title: &Title,
    grid: &Grid,
    machines: &[Named],
    variables: &Names,
    ledger: &mut Ledger,
) -> Result<Vec<Property>> {
    let states = Names::of(machines.iter().flat_map(|machine| &machine.table.states).map(|state| &state.name).unique());
    let mut matrix = Matrix::new(grid, &|name| states.find(name).or(variables.find(name)).is_some())?;
    ledger.warnings.append(&mut matrix.warnings);
    ledger.pass_rest(grid.cells(), &matrix.places().collect(), &|_| false);
    let all = || machines.iter().map(|machine| &machine.name);
    let named = title.name.as_ref().map(|name| (name, Names::of(all()).find(name)));
    let candidates = match named {
        Some((_, Some(number))) => &machines[number..=number],
        Some((name, None)) if machines.len() > 1 => {
            return Err(Diagnostic::error(title.place, format!("there is no machine `{name}`"))
                .suggest(name, all())
                .into());
        }
        _ => machines,
    };
    let state_of = |states: &Names, label: &Label| {
        states.find(&label.name).or_else(|| label.aliases.iter().find_map(|alias| states.find(alias)))
    };
    let fit = |&(machine, across): &(&Named, bool)| {
        let states = names_of(&machine.table.states);
        let axis: &Axis = if across { &matrix.top } else { &matrix.side };
        (
            axis.labels.iter().filter(|label| state_of(&states, label).is_some()).count(),
            axis.caption == Some(Caption::State),
            across,
        )
    };
    let best = candidates.iter().cartesian_product([true, false]).max_set_by_key(fit);
    let (machine, across) = match best.as_slice() {
        [] => return Ok(Vec::new()),
        [only] => *only,
        _ => {
            let error = Diagnostic::error(title.place, "it is not clear which machine these properties are of");
            return Err(error.hint(format!("give them a title such as `Properties of {}`", best[0].0.name)).into());
        }
    };
    let (states, variables) = if across { (&matrix.top, &matrix.side) } else { (&matrix.side, &matrix.top) };
    let names = names_of(&machine.table.states);
    let mut errors = Errors::default();
    let mut properties = Vec::new();
    for (lane, label) in states.labels.iter().enumerate() {
        let Some(number) = state_of(&names, label) else {
            errors.push(
                Diagnostic::error(label.place, format!("there is no state `{}`", label.name))
                    .suggest(&label.name, names.all()),
            );
            continue;
        };
        for (row, variable) in variables.labels.iter().enumerate() {
            let parts = if across { matrix.cell(row, lane) } else { matrix.cell(lane, row) };
            let cell = Cell::joined(parts);
            parts.iter().for_each(|part| _ = errors.take(part.check()));
            // A value may be a word that would be a mark in a state table.
            let sign = mark(&cell.text)
                .filter(|_| !cell.text.starts_with(char::is_alphabetic) || is_one_of(&cell.text, "n/a ー"));
            if !matches!(sign, Some(Mark::Blank | Mark::Ignored)) && !is_one_of(&cell.text, "* any 任意 不問") {
                let state = machine.table.states[number].name.clone();
                let machine = machine.name.clone();
                properties.push(((row, number), Property { machine, state, variable: variable.clone(), cell }));
            }
        }
    }
    errors.or(properties.into_iter().sorted_by_key(|(order, _)| *order).map(|(_, property)| property).collect())
}

/// The values of a list such as `a, b or c`.
pub(super) fn items(text: &str) -> Vec<String> {
    let text = text.trim().trim_start_matches(['{', '｛']).trim_end_matches(['}', '｝']);
    let text = [" or ", " OR ", "または"].iter().fold(text.to_owned(), |text, word| text.replace(word, ","));
    let items = text.split(|c: char| ",、;|\n".contains(narrow(c))).map(|item| item.split_whitespace().join(" "));
    items.filter(|item| !item.is_empty()).collect()
}

/// Whether the text is a name and no expression, whatever spaces and hyphens it has.
pub(super) fn is_name(text: &str) -> bool {
    let signs = |c: char| COMPARISONS.contains(&narrow(c)) || "[]+*%\"「".contains(narrow(c));
    !text.contains(signs) && !text.contains(" - ") && !text.contains(" / ") && integer(text).is_none()
}

impl Property {
    /// The values that it names.
    pub(super) fn values(&self) -> Vec<String> {
        items(&self.cell.text)
            .into_iter()
            .filter(|item| is_name(item) && range(item).is_none() && !item.starts_with("not "))
            .collect()
    }

    pub(super) fn build(&self, builder: &mut Builder) -> Result<NodeId> {
        let cell = &self.cell;
        let variable = Cell::at(self.variable.place).with(&self.variable.name);
        let is_comparison = |item: &str| item.starts_with(|c: char| COMPARISONS.contains(&narrow(c)));
        let has_or = [" or ", " OR ", "または", "|"].iter().any(|word| cell.text.contains(word));
        let items = items(&cell.text);
        let mut tests = Vec::new();
        for item in &items {
            let parts = match builder.constants.range(item) {
                Some((low, high)) => vec![format!(">= {low}"), format!("<= {high}")],
                None if is_comparison(item) => {
                    item.replace("&&", " and ").split(" and ").map(|part| part.trim().to_owned()).collect()
                }
                None => vec![item.strip_prefix("not ").map_or(item.clone(), |value| format!("!= {value}"))],
            };
            let mut all = Vec::new();
            for part in parts {
                let value = part.trim_start_matches(|c: char| COMPARISONS.contains(&narrow(c)));
                let sign: String = part[..part.len() - value.len()].chars().map(narrow).collect();
                let op = match sign.as_str() {
                    "" | "=" | "==" => BinaryOp::Eq,
                    "!=" | "≠" | "<>" | "!" | "¬" => BinaryOp::Ne,
                    "<" => BinaryOp::Lt,
                    ">" => BinaryOp::Gt,
                    "<=" | "≤" | "≦" => BinaryOp::Le,
                    ">=" | "≥" | "≧" => BinaryOp::Ge,
                    _ => return fail(cell.place, format!("`{sign}` is not a comparison")),
                };
                // A cell may also hold a whole condition, such as `0 < n < 3`.
                if sign.is_empty() && value.contains(|c: char| COMPARISONS.contains(&narrow(c))) {
                    all.push(builder.condition(&cell.with(value))?);
                    continue;
                }
                let operands = [builder.value(&variable)?, builder.value(&cell.with(value))?];
                all.push(builder.ir.add(Tag::BinaryExpr, cell.place, &[(Attr::Op, op.spelling())], operands));
            }
            tests.extend(builder.join(BinaryOp::And, all, cell.place));
        }
        let op = if !has_or && items.iter().all(|item| is_comparison(item) || item.starts_with("not ")) {
            BinaryOp::And
        } else {
            BinaryOp::Or
        };
        let Some(test) = builder.join(op, tests, cell.place) else {
            return fail(cell.place, "this cell holds no value");
        };
        let assertion = builder.assertion("property", cell, test);
        let attrs = [
            (Attr::Machine, &*self.machine),
            (Attr::State, &self.state),
            (Attr::Variable, &self.variable.name),
            (Attr::Text, &cell.text),
        ];
        Ok(builder.ir.add(Tag::Property, cell.place, &attrs, [assertion]))
    }
}
