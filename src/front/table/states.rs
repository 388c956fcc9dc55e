//! Works out which states the cells of a list stand for: one, several that share a row, or any.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::Cell;
use super::label::{Label, id_and_name, parenthesis};
use super::words::{ARROWS, is_footnote, is_one_of, is_stay, mark};
use crate::diagnostic::{Diagnostic, Errors, Result};
use crate::front::names::{Names, fold};

/// The names of the states that stand for "not yet" and "no longer".
const START: &str = "(start)";
const END: &str = "(end)";

/// Labels in the order in which they are first met.
#[derive(Default)]
pub(super) struct Met {
    pub(super) labels: Vec<Label>,
    pub(super) names: Names,
}

impl Met {
    pub(super) fn number(&mut self, label: Label, is_exact: bool) -> usize {
        let known = if is_exact { self.names.exact(&label.name) } else { self.names.find(&label.name) };
        let number = known.unwrap_or(self.labels.len());
        match self.labels.get_mut(number) {
            Some(old) => {
                old.waits |= label.waits;
                old.is_initial |= label.is_initial;
            }
            None => {
                self.names.add(&label.name, number);
                self.labels.push(label);
            }
        }
        number
    }
}

/// The states that a row is for.
pub(super) enum Origin {
    /// With the remark that narrows the row, as in `Active (retries left)`.
    States(Vec<usize>, Option<String>),
    /// Each state that has no row of its own for the event, but for these.
    Any(Vec<String>),
}

/// If the text says "any state", those that it leaves out.
pub(super) fn any_but(text: &str) -> Option<Vec<&str>> {
    const ANY: &str = "* any anystate anystates all allstates every everystate anyother others other otherstates 任意 任意の状態 全状態 すべて 全て すべての状態 全ての状態 どの状態でも 共通";
    let bare = |text: &str| is_one_of(text.trim_matches(|c: char| "()（）<>[] ".contains(c)), ANY);
    if bare(text) || parenthesis(text).is_some_and(|(name, remark)| bare(name) && bare(remark)) {
        return Some(Vec::new());
    }
    let lower = text.to_ascii_lowercase();
    let english = ["except", "but not", "but", "other than"].iter().find_map(|word| {
        let at = lower.find(word).filter(|&at| bare(text[..at].trim_end_matches([',', '(', ' '])))?;
        Some(text[at + word.len()..].trim_end_matches(')'))
    });
    english.or_else(|| Some(text.split_once("以外")?.0).filter(|rest| !rest.is_empty())).map(parts)
}

/// The names in `A/B`, `A, B` or `A or B`.
pub(super) fn parts(text: &str) -> Vec<&str> {
    let signs = text.split(['/', '／', ',', '，', '、', '・', '|', '\n']);
    let words = signs
        .flat_map(|part| part.split(" or "))
        .flat_map(|part| part.split(" and "))
        .flat_map(|part| part.split("または"));
    words.map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// Whether the text is a remark that no state follows, such as `(terminal state)`.
pub(super) fn is_dead_end(text: &str) -> bool {
    let Some(remark) = text.strip_prefix(['(', '（']).and_then(|text| text.strip_suffix([')', '）'])) else {
        return false;
    };
    is_one_of(remark.split(' ').next().unwrap_or(remark), "none terminal 終端 終端状態")
}

/// The text without an arrow before it.
fn unpointed(text: &str) -> &str {
    ARROWS.iter().find_map(|arrow| text.strip_prefix(arrow)).unwrap_or(text).trim()
}

/// The other things that a name may be written as: `S1: Idle` as `S1` or `Idle`, and `Idle (0)` as `Idle`.
fn shorter(cell: &Cell) -> Vec<String> {
    let halves = id_and_name(cell).into_iter().flat_map(|(id, name)| [id.name(), name.name()]);
    halves.chain(parenthesis(&cell.name()).map(|(name, _)| name.to_owned())).map(|name| fold(&name)).unique().collect()
}

fn key(cell: &Cell) -> String {
    fold(&Label::new(&cell.with(unpointed(&cell.text))).name)
}

pub(super) struct States {
    pub(super) met: Met,
    sources: FxHashSet<String>,
    targets: FxHashSet<String>,
    /// By a short form: the state that has it, unless several do.
    shortened: FxHashMap<String, Option<usize>>,
    /// The states that have rows, by their names with one letter left out or none.
    nearly: FxHashMap<String, usize>,
    pub(super) warnings: Vec<Diagnostic>,
}

fn with_one_left_out(name: &str) -> impl Iterator<Item = String> {
    let letters = name.char_indices().take(64).map(|(at, c)| [&name[..at], &name[at + c.len_utf8()..]].concat());
    letters.chain([name.to_owned()])
}

/// Whether a name that differs by one letter is likelier a slip than another state. `TaskA` and `TaskB` are two.
fn can_slip(name: &str) -> bool {
    let is_lettered = name.ends_with(|c: char| c.is_ascii_uppercase())
        && name.chars().rev().nth(1).is_some_and(|c| !c.is_ascii_uppercase());
    name.is_ascii() && name.len() > 4 && !is_lettered && !name.contains(|c: char| c.is_ascii_digit())
}

impl States {
    pub(super) fn new<'a>(sources: impl Iterator<Item = &'a Cell>, targets: impl Iterator<Item = &'a Cell>) -> Self {
        Self {
            met: Met::default(),
            sources: sources.map(key).collect(),
            targets: targets.map(key).collect(),
            shortened: FxHashMap::default(),
            nearly: FxHashMap::default(),
            warnings: Vec::new(),
        }
    }

    fn is_known(&self, name: &str) -> bool {
        self.sources.contains(&fold(name)) || self.targets.contains(&fold(name))
    }

    pub(super) fn is_target(&self, cell: &Cell) -> bool {
        self.targets.contains(&key(cell))
    }

    fn add_source(&mut self, cell: &Cell) -> usize {
        let count = self.met.labels.len();
        let number = self.met.number(Label::new(cell), false);
        if number == count {
            for short in shorter(cell) {
                self.shortened.entry(short).and_modify(|only| *only = None).or_insert(Some(number));
            }
            // Numbered states are each a letter from the next.
            let name = key(cell);
            if name.chars().count() > 3 && !name.contains(|c: char| c.is_ascii_digit()) {
                self.nearly.extend(with_one_left_out(&name).map(|near| (near, number)));
            }
        }
        number
    }

    /// Each source must be given here before any target is.
    pub(super) fn origin(&mut self, cell: &Cell) -> Result<Origin> {
        let text = &*cell.text;
        let is_state = self.is_target(cell) && !matches!(text, "*" | "[*]") && mark(text).is_none();
        let unclear =
            |what: String| Diagnostic::error(cell.place, what).hint("write the states, as in `A, B`, or `any` for all");
        if !is_state && (matches!(text, "[*]" | "●" | "∅") || mark(text).is_some()) {
            return Ok(Origin::States(
                vec![self.met.number(Label { is_initial: true, ..Label::new(&cell.with(START)) }, true)],
                None,
            ));
        } else if let Some(others) = any_but(text).filter(|_| !is_state) {
            return Ok(Origin::Any(others.into_iter().map(str::to_owned).collect()));
        }
        let names = parts(text);
        let first_word = text.trim_start_matches(['(', '（']).split([' ', '(']).next().unwrap_or(text);
        let narrowed = parenthesis(text)
            .filter(|(name, _)| self.sources.contains(&fold(name)) && Label::new(cell).name == cell.name());
        match names.iter().filter(|name| self.is_known(name)).count() {
            _ if is_state => {}
            known if known > 1 && known == names.len() => {
                return Ok(Origin::States(names.iter().map(|name| self.add_source(&cell.with(name))).collect(), None));
            }
            1.. if names.len() > 1 => {
                return Err(
                    unclear(format!("`{}` names several states, and not all of them are known", cell.name())).into()
                );
            }
            _ if is_one_of(first_word, "any all every") || text.starts_with("任意の") => {
                return Err(unclear(format!("it is not clear which states `{}` stands for", cell.name())).into());
            }
            _ if let Some((name, remark)) = narrowed => {
                return Ok(Origin::States(vec![self.add_source(&cell.with(name))], Some(remark.to_owned())));
            }
            _ => {}
        }
        Ok(Origin::States(vec![self.add_source(cell)], None))
    }

    /// Refuses the states with a row that nothing leads to, and that are one slip from a state that something does.
    pub(super) fn check_sources(&self, errors: &mut Errors) {
        let is_reached = |label: &&Label| self.targets.contains(&fold(&label.name));
        let (reached, others): (Vec<&Label>, Vec<&Label>) = self.met.labels.iter().partition(is_reached);
        let mut nearly = FxHashMap::default();
        for label in reached.into_iter().filter(|label| !others.is_empty() && can_slip(&label.name)) {
            nearly.extend(with_one_left_out(&fold(&label.name)).map(|near| (near, &label.name)));
        }
        let first = self.met.labels.first().map(|label| &label.name);
        for label in others.into_iter().filter(|label| can_slip(&label.name) && Some(&label.name) != first) {
            let name = fold(&label.name);
            let is_slip = |state: &&&String| strsim::osa_distance(&fold(state), &name) == 1;
            if let Some(state) = with_one_left_out(&name).filter_map(|near| nearly.get(&near)).find(is_slip) {
                let error = Diagnostic::error(label.place, format!("no row leads to the state `{}`", label.name));
                errors.push(error.hint(format!("did you mean `{state}`?")));
            }
        }
    }

    /// The state with a row that a name is some form of.
    fn find(&self, cell: &Cell) -> Option<usize> {
        let by_short = |short: &String| self.shortened.get(short).copied().flatten();
        let whole = self.met.names.find(&Label::new(cell).name).or_else(|| by_short(&key(cell)));
        whole.or_else(|| shorter(cell).iter().find_map(|short| self.met.names.find(short).or_else(|| by_short(short))))
    }

    /// The states that a row may go to; none if it stays.
    pub(super) fn targets(&mut self, written: &Cell) -> Result<Vec<usize>> {
        let cell = &written.with(unpointed(&written.text));
        let text = &*cell.text;
        let error = |message: String| Diagnostic::error(cell.place, message);
        if self.met.names.exact(text).is_none()
            && (mark(text).is_some() || is_dead_end(text) || (is_stay(text) && self.find(cell).is_none()))
        {
            return Ok(Vec::new());
        }
        if super::doubts::is_same_as(text) {
            super::doubts::check_line(text, true, cell.place)?;
        }
        let names = parts(text);
        let note =
            text.char_indices().skip(1).map(|(at, _)| text.split_at(at)).take(80).find(|(_, note)| is_footnote(note));
        if self.met.names.find(&Label::new(cell).name).is_some() || text == "[*]" {
            return Ok(vec![self.met.number(Label::new(&cell.with(if text == "[*]" { END } else { text })), false)]);
        } else if let Some((name, _)) = note.filter(|(name, _)| self.is_known(name)) {
            self.warnings.push(Diagnostic::warning(cell.place, format!("the footnote of `{text}` is not read")));
            return self.targets(&cell.with(name));
        } else if names.len() > 1
            && names.iter().all(|name| self.is_known(name) || self.find(&cell.with(name)).is_some())
        {
            self.warnings.push(Diagnostic::warning(
                cell.place,
                format!("`{}` names several states, so the row may go to any of them", cell.name()),
            ));
            return names.iter().map(|name| self.targets(&cell.with(name))).flatten_ok().collect();
        }
        let named = |word: &str| self.met.names.exact(word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_'));
        let mentioned =
            text.split(|c: char| c.is_whitespace() || "/,()".contains(c)).filter_map(named).unique().collect_vec();
        let has_prose = text.split_whitespace().any(|word| {
            is_one_of(
                word.trim_matches(['(', ')']),
                "if else or then when otherwise stay stays remain remains back depending → >",
            )
        });
        match (self.find(cell), mentioned.as_slice()) {
            (Some(state), mentioned) if mentioned.iter().all(|other| *other == state) => return Ok(vec![state]),
            (_, &[state]) if is_stay(text.split_whitespace().next().unwrap_or(text)) || text.ends_with("のまま") => {
                return Ok(vec![state]);
            }
            (found, [_, ..]) if has_prose || names.len() > 1 || found.is_some() => {
                let error = error(format!("it is not clear which state `{}` goes to", cell.name()));
                return Err(error.hint("give each next state a row of its own, with its guard").into());
            }
            _ => {}
        }
        super::doubts::check_line(text, true, cell.place)?;
        let is_relative = is_one_of(
            text.trim_matches(['(', ')', '（', '）']),
            "previous previousstate prev history any * 元の状態 直前の状態 前の状態",
        );
        if is_relative {
            return Err(error(format!("`{text}` names no one state"))
                .hint("give each next state a row of its own")
                .into());
        }
        let name = key(cell);
        let near = with_one_left_out(&name)
            .filter_map(|near| self.nearly.get(&near))
            .map(|&state| &self.met.labels[state].name);
        let is_slip = |state: &&String| state.is_ascii() && strsim::osa_distance(&fold(state), &name) == 1;
        if let Some(state) = near.into_iter().find(is_slip).filter(|_| can_slip(text)) {
            let error = error(format!("there is no row for the state `{}`", cell.name()));
            return Err(error
                .hint(format!("did you mean `{state}`? If it is a state with no way out, give it a row with no event"))
                .into());
        }
        Ok(vec![self.met.number(Label::new(cell), false)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_state_with_its_exceptions() {
        for text in ["*", "Any", "(any state)", "ALL", "任意の状態", "* (any)"] {
            assert_eq!(any_but(text), Some(Vec::new()), "{text}");
        }
        assert_eq!(any_but("Any (except Off, Fault)"), Some(vec!["Off", "Fault"]));
        assert_eq!(any_but("停止以外"), Some(vec!["停止"]));
        assert_eq!(["Anywhere", "Button down"].map(any_but), [None, None]);
    }
}
