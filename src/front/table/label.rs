//! Reads the labels of a header that may have rows of groups, ids and names.

use itertools::Itertools;

use super::grid::Cell;
use super::words::{is_id, is_one_of};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::expr::narrow;
use crate::front::names::Names;

/// A state, an event or a variable, as a header gives it.
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) name: String,
    /// Ids and numbers that a cell may use for it.
    pub(super) aliases: Vec<String>,
    pub(super) place: Place,
    /// Marked `(wait)`.
    pub(super) waits: bool,
    /// Marked `(initial)`.
    pub(super) is_initial: bool,
}

impl Label {
    pub(super) fn new(cell: &Cell) -> Self {
        let mut label =
            Self { name: cell.name(), aliases: Vec::new(), place: cell.place, waits: false, is_initial: false };
        // Books on automata write `→q0`.
        label.is_initial = label.name.starts_with(['→', '-']) && unmarked(&label.name).is_some();
        while let Some((name, remark)) = parenthesis(&label.name) {
            match remark {
                _ if is_one_of(remark, "wait 待ち 待機") => label.waits = true,
                _ if is_one_of(remark, "initial initialstate 初期 初期状態") => label.is_initial = true,
                _ => break,
            }
            label.name = name.to_owned();
        }
        label
    }

    /// Whether it heads the actions that run on entering a state, or those on leaving it.
    pub(super) fn is_entry_or_exit(&self) -> (bool, bool) {
        let name = self.name.trim_matches(|c: char| "()（）<>/ ".contains(c));
        (
            is_one_of(name, "entry onentry entryaction startact エントリ 入場時 入場動作"),
            is_one_of(name, "exit onexit exitaction endact 退場時 退場動作"),
        )
    }
}

/// `name (remark)`, as its two parts.
pub(super) fn parenthesis(text: &str) -> Option<(&str, &str)> {
    let (name, remark) = text.strip_suffix([')', '）'])?.rsplit_once(['(', '（'])?;
    (!name.trim().is_empty()).then_some((name.trim_end(), remark.trim()))
}

/// `S01: Idle`, `S01 Idle` or `Idle (S01)`, as its id and its name.
pub(super) fn id_and_name(cell: &Cell) -> Option<(Cell, Cell)> {
    let text = &*cell.text;
    let leading = || {
        let (at, gap) = text.char_indices().find(|&(_, c)| ":.) \n".contains(narrow(c)))?;
        let id = &text[..at];
        let name = text[at..].trim_start_matches(|c: char| ":.) \n".contains(narrow(c)));
        // `2 coins` is a name.
        (narrow(gap) != ' ' || !id.starts_with(char::is_numeric)).then_some((id, name))
    };
    let forms = [
        leading(),
        parenthesis(text).map(|(name, id)| (id, name)),
        text.rsplit_once('\n').map(|(name, id)| (id, name)),
    ];
    let (id, name) = forms.into_iter().flatten().find(|(id, name)| is_id(id) && !name.is_empty())?;
    Some((cell.with(id), cell.with(name)))
}

/// One label for each lane. `lines` are the rows of the header, outermost first, each with a cell for each lane.
pub(super) fn labels(lines: &[Vec<&Cell>]) -> Result<Vec<Label>> {
    let is_special = |cell: &Cell| Label::new(cell).is_entry_or_exit() != (false, false);
    let is_distinct = |line: &[Cell]| line.iter().filter(|cell| !cell.is_empty()).map(Cell::name).all_unique();
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    let mut wholes = Vec::new();
    for line in lines {
        let split =
            |cell: &&Cell| id_and_name(cell).or_else(|| is_special(cell).then(|| (cell.with(""), (*cell).clone())));
        let line_cells = line.iter().map(|&cell| cell.clone()).collect_vec();
        match line.iter().map(split).collect::<Option<(Vec<Cell>, Vec<Cell>)>>() {
            Some((ids, names)) if is_distinct(&ids) && is_distinct(&names) => {
                rows.extend([ids, names]);
                wholes.push(line_cells);
            }
            _ => rows.push(line_cells),
        }
    }
    // The row of names is the one with most different words in it; of equals, the inner one, unless it is prose.
    let worth = |row: &&Vec<Cell>| {
        let names = row.iter().filter(|cell| !cell.is_empty() && !is_id(&cell.text)).map(Cell::name).unique().count();
        let labels = row.iter().filter(|cell| !cell.is_empty()).map(Cell::name).unique().count();
        let is_prose =
            row.iter().any(|cell| cell.text.split_whitespace().count() > 4 || cell.text.ends_with(['.', '。']));
        let is_numbers = row.iter().all(|cell| cell.text.chars().all(char::is_numeric));
        (2 * labels > row.len() && !is_prose, 2 * names > row.len(), labels, !is_numbers)
    };
    let Some(names) = rows.iter().max_by_key(worth) else { return Ok(Vec::new()) };
    let others = rows.iter().chain(&wholes).filter(|row| !std::ptr::eq(*row, names));
    let (aliases, groups): (Vec<_>, Vec<_>) = others.partition(|row| {
        is_distinct(row) && row.iter().zip(names).all(|(cell, name)| !cell.is_empty() || is_special(name))
    });
    let own = |lane: usize| {
        std::iter::once(names).chain(rows.iter().rev()).map(|row| &row[lane]).find(|cell| !cell.is_empty())
    };
    let mut labels = (0..names.len()).map(|lane| Label::new(own(lane).unwrap_or(&names[lane]))).collect_vec();
    let uses = labels.iter().map(|label| label.name.clone()).counts();
    for (lane, label) in labels.iter_mut().enumerate() {
        let marked = aliases.iter().map(|row| Label::new(&row[lane])).collect_vec();
        label.waits |= marked.iter().any(|alias| alias.waits);
        label.aliases.extend(marked.into_iter().map(|alias| alias.name).filter(|alias| !alias.is_empty()));
        let group = groups.iter().rev().find_map(|row| row[..=lane].iter().rfind(|cell| !cell.is_empty()));
        if let Some(group) = group.filter(|_| uses[&label.name] > 1) {
            label.name = format!("{} {}", group.name(), label.name);
        }
    }
    let mut errors = Errors::default();
    for twice in labels.iter().duplicates_by(|label| &label.name) {
        errors.push(Diagnostic::error(twice.place, format!("`{}` is in this header twice", twice.name)));
    }
    errors.or(labels)
}

/// The name without its remark in parentheses, or without the `#>` that some tools put before a state.
pub(super) fn short_name(name: &str) -> Option<&str> {
    let before = name.split(['(', '（']).next().filter(|_| name.ends_with([')', '）']));
    before.map(str::trim_end).filter(|short| !short.is_empty()).or(name.strip_prefix("#>")).or_else(|| unmarked(name))
}

/// The id in `→q0` or `*q1`, which mark the first state of an automaton and one that accepts.
fn unmarked(name: &str) -> Option<&str> {
    let id = name.trim_start_matches("->").trim_start_matches(['→', '*', ' ']);
    (id.len() < name.len() && is_id(id) && id.starts_with(char::is_alphabetic)).then_some(id)
}

/// The names of the labels and, where they do not clash with those, their aliases.
pub(super) fn names_of(labels: &[Label]) -> Names {
    let mut names = Names::of(labels.iter().map(|label| &label.name));
    let uses = labels.iter().filter_map(|label| short_name(&label.name)).counts();
    for (number, label) in labels.iter().enumerate() {
        let short = short_name(&label.name);
        let is_own = |name: &&str| uses[name] == 1;
        label
            .aliases
            .iter()
            .map(String::as_str)
            .chain(short.filter(is_own))
            .for_each(|alias| _ = names.add(alias, number));
    }
    names
}
