//! Finds the names of states and actions in a line of a cell, which may be prose.

use std::ops::Range;

use itertools::Itertools;

use super::doubts::Style;
use super::grid::Cell;
use super::label::{Label, names_of};
use super::signals::Signals;
use super::statement;
use super::words::{ARROWS, Mark, integer, is_footnote, is_one_of, is_stay, mark};
use crate::diagnostic::{Diagnostic, Errors, Result};
use crate::front::expr::narrow;
use crate::front::names::Names;

/// Japanese has no spaces: a name may stand next to one of these.
const PARTICLES: &str = "へにはをのでかとらばてり";
/// Words that join names, and name nothing themselves.
const FILLERS: &str = "or and then go to goto next または か へ に へ遷移 に遷移 遷移";

/// The action table's names and their list, if there is such a table.
pub(super) type Actions<'a> = Option<(&'a Names, &'a [String])>;

/// The names that the cells of one machine may use.
pub(super) struct Vocabulary<'a> {
    pub(super) states: Names,
    pub(super) state_labels: &'a [Label],
    pub(super) action_names: Actions<'a>,
    pub(super) style: Style,
    pub(super) signals: Option<&'a Signals>,
    /// Whether the machine has a `States` table.
    pub(super) is_nested: bool,
}

/// A known name, or else one word.
#[derive(Clone, Debug, Default)]
pub(super) struct Piece {
    pub(super) span: Range<usize>,
    pub(super) state: Option<usize>,
    pub(super) action: Option<usize>,
    /// Spelled just as its header spells it.
    pub(super) is_exact: bool,
    /// An arrow stands before it.
    pub(super) pointed: bool,
    pub(super) follows_slash: bool,
    /// `or`, a comma or a slash stands between it and a state.
    pub(super) is_alternative: bool,
    /// A whole phrase that looks like a statement.
    pub(super) is_statement: bool,
    /// A state with the mark of a footnote after it.
    pub(super) has_footnote: bool,
    /// A sign that ends a phrase stands before it.
    pub(super) begins_phrase: bool,
}

impl Piece {
    pub(super) fn is_pointed_state(&self) -> bool {
        self.pointed && self.state.is_some()
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || narrow(c) == '_' || matches!(c, '°' | '℀'..='⅏' | '㎀'..='㏿')
}

/// The length in bytes of the arrow that `text` begins with.
pub(super) fn arrow(text: &str) -> Option<usize> {
    let length = |arrow: &&str| {
        let count = arrow.chars().count();
        text.chars()
            .take(count)
            .map(narrow)
            .eq(arrow.chars())
            .then(|| text.chars().take(count).map(char::len_utf8).sum())
    };
    ARROWS.iter().find_map(length)
}

impl<'a> Vocabulary<'a> {
    pub(super) fn new(states: &'a [Label], action_names: Actions<'a>) -> Self {
        Self {
            states: names_of(states),
            state_labels: states,
            action_names,
            style: Style::default(),
            signals: None,
            is_nested: false,
        }
    }

    /// Whether a whole cell puts its event off.
    pub(super) fn is_deferral(&self, text: &str) -> bool {
        let word = text.trim_matches(['/', '(', ')', ' ']);
        is_one_of(word, "defer deferred 保留 遅延")
            && self.states.find(word).is_none()
            && self.action_names.is_none_or(|(names, _)| names.find(word).is_none())
    }

    /// Takes `& B` and `(local)` off the end of a line.
    pub(super) fn take_further(&self, rest: &mut Cell) -> (Vec<usize>, bool) {
        if !self.is_nested {
            return (Vec::new(), false);
        }
        let (text, further, is_local) = super::nesting::split_targets(&rest.text, &self.states);
        *rest = rest.with(&text);
        (further, is_local)
    }

    /// A state or an action may be called `X`.
    pub(super) fn mark(&self, text: &str) -> Option<Mark> {
        let is_named = |text: &str| {
            self.states.exact(text).is_some() || self.action_names.is_some_and(|(names, _)| names.exact(text).is_some())
        };
        let noted = || {
            let (sign, note) = text.split_at(text.chars().next()?.len_utf8());
            let is_letter = matches!(note.as_bytes(), [b'a'..=b'z']) && !sign.is_ascii() && !is_named(note);
            mark(sign).filter(|_| is_letter || is_footnote(note))
        };
        let stays = || (is_stay(text) && self.states.find(text).is_none()).then_some(Mark::Ignored);
        let is_zero = text == "0" && self.style.is_bare;
        let is_word_of_state = text.len() > 1 && self.states.find(text).is_some();
        mark(text)
            .or_else(noted)
            .or_else(stays)
            .or(is_zero.then_some(Mark::Blank))
            .filter(|_| !is_named(text) && !is_word_of_state)
    }

    /// A whole phrase that looks like a statement, unless it only begins with a name.
    fn statement_at(&self, text: &str, name: Option<&Piece>) -> Option<Piece> {
        let follows_name = |name: &Piece| {
            let rest = text[name.span.end..].trim_start();
            rest.starts_with(|c: char| "←:=<>+[(".contains(narrow(c)))
                || rest.starts_with("--")
                || rest.starts_with("-=")
        };
        let length = name
            .is_none_or(follows_name)
            .then(|| statement::length(text, &|rest| self.states.find(rest).is_some()))??;
        let is_longer = name.is_none_or(|name| name.span.end < length);
        is_longer.then(|| Piece { span: 0..length, is_statement: true, begins_phrase: true, ..Piece::default() })
    }

    /// `3p`: the state with that number, and the letter of a footnote.
    fn noted_number(&self, word: &str) -> Option<usize> {
        let number = word.strip_suffix(|c: char| c.is_ascii_lowercase())?;
        self.states.exact(number).filter(|_| integer(number).is_some())
    }

    /// The longest name that `text` begins with.
    fn name_at(&self, text: &str) -> Option<Piece> {
        let actions = self.action_names.map(|(names, _)| names);
        let reach = 2 * self.states.longest().max(actions.map_or(0, Names::longest)) + 2;
        let ends_name = |&(end, next): &(usize, char)| {
            let last = text[..end].chars().next_back().unwrap_or(' ');
            !last.is_whitespace()
                && (!is_word(next)
                    || !is_word(last)
                    || "¹²³⁴⁵⁶⁷⁸⁹".contains(next)
                    || PARTICLES.contains(next)
                    || text[end..].starts_with("状態"))
        };
        let ends = text
            .char_indices()
            .chain([(text.len(), ' ')])
            .take(reach)
            .filter(ends_name)
            .map(|(end, _)| end)
            .collect_vec();
        let longest = |is_exact: bool| {
            let look = if is_exact { Names::exact } else { Names::find };
            let piece = |&end: &usize| {
                let state = look(&self.states, &text[..end]);
                let action = actions.and_then(|names| look(names, &text[..end]));
                Piece { span: 0..end, state, action, is_exact, ..Piece::default() }
            };
            ends.iter().rev().map(piece).find(|piece| piece.state.or(piece.action).is_some())
        };
        let exact = longest(true);
        if exact.as_ref().is_some_and(|exact| exact.span.end == text.len()) {
            return exact;
        }
        // `Lock Mode` is two names if `Lock` is one, though it folds to `LockMode`.
        let has_spaces = |piece: &Piece| {
            let action = piece.action.zip(self.action_names).map(|(action, (_, names))| &names[action]);
            piece.state.map(|state| &self.state_labels[state].name).or(action).is_some_and(|name| name.contains(' '))
        };
        let loose = longest(false)
            .filter(|loose| exact.as_ref().is_none_or(|exact| loose.span.end > exact.span.end && has_spaces(loose)));
        loose.or(exact)
    }

    pub(super) fn pieces(&self, text: &str) -> Vec<Piece> {
        let mut pieces = Vec::<Piece>::new();
        let mut before = Piece::default();
        let mut at = 0;
        // Prose is searched for a statement once a phrase, and most cells have no sign of one.
        let may_state = text.contains(|c: char| "←=<>+(.≠≤≥≦≧".contains(narrow(c)))
            || text.contains("--")
            || text.contains("eply ");
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            let name = (!c.is_whitespace()).then(|| self.name_at(rest)).flatten();
            let opens = before.begins_phrase || pieces.last().is_none_or(|last| last.state.or(last.action).is_some());
            let is_markup = |at: usize| text[..at].ends_with(['"', '「', '<']);
            let may_begin = may_state && opens && (is_word(c) || rest.starts_with("++")) && !is_markup(at);
            let signal = self
                .signals
                .filter(|_| opens && c.is_ascii_alphabetic() && !is_markup(at))
                .and_then(|it| it.length(rest));
            let signal = signal.filter(|&length| name.as_ref().is_none_or(|name| name.span.end < length));
            let signal = signal.map(|length| Piece {
                span: 0..length,
                is_statement: true,
                begins_phrase: true,
                ..Piece::default()
            });
            if let Some(found) = signal.or_else(|| may_begin.then(|| self.statement_at(rest, name.as_ref())).flatten())
            {
                pieces.push(Piece { span: at..at + found.span.end, ..found });
                at += found.span.end;
                before = Piece { begins_phrase: true, ..Piece::default() };
                continue;
            } else if let (None, Some(length)) = (&name, arrow(rest)) {
                before.pointed = true;
                before.begins_phrase = true;
                at += length;
                continue;
            } else if name.is_none() && !is_word(c) {
                let ends_entity = c == ';'
                    && text[..at].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '#').ends_with('&');
                before.follows_slash |= narrow(c) == '/' && !is_markup(at);
                before.begins_phrase |= ",;/、。・".contains(narrow(c)) && !is_markup(at) && !ends_entity;
                before.is_alternative |= ",/|、".contains(narrow(c));
                // `→ -` stays.
                before.pointed &= c.is_whitespace() || mark(&c.to_string()) != Some(Mark::Blank);
                at += c.len_utf8();
                continue;
            }
            let word = || {
                let breaks = |&((_, last), (end, next)): &((usize, char), (usize, char))| {
                    !is_word(next) || (PARTICLES.contains(last) && self.name_at(&rest[end..]).is_some())
                };
                Piece {
                    span: 0..rest.char_indices().tuple_windows().find(breaks).map_or(rest.len(), |(_, (end, _))| end),
                    ..Piece::default()
                }
            };
            let found = name.unwrap_or_else(word);
            let (spelling, after) = rest.split_at(found.span.end);
            let follows_state = pieces.last().is_some_and(|last| last.state.is_some());
            let mut piece = Piece {
                span: at..at + spelling.len(),
                state: found.state,
                action: found.action,
                is_exact: found.is_exact,
                ..before.clone()
            };
            piece.is_alternative &= follows_state;
            piece.pointed |= piece.state.is_some() && arrow(spelling).is_some();
            at = piece.span.end;
            // In `wait 3 s`, 3 is not the state with that number; nor is `Stop` in `Stop()`.
            let is_apart = piece.pointed
                || piece.is_alternative
                || (after.trim().is_empty() && (piece.follows_slash || pieces.is_empty()));
            if found.state.or(found.action).is_none() && is_apart {
                piece.state = self.noted_number(spelling);
                piece.has_footnote = piece.state.is_some();
            }
            let has_note = piece.state.is_some() && !after.is_empty() && is_footnote(after);
            if has_note {
                piece.has_footnote = true;
                at = text.len();
            }
            let is_apart = is_apart || (has_note && (piece.follows_slash || pieces.is_empty()));
            let is_number = piece
                .state
                .is_some_and(|state| integer(spelling).is_some() && self.state_labels[state].name != spelling);
            if (is_number && !is_apart) || after.starts_with("()") {
                piece.state = None;
            }
            let may_join = piece.state.is_none() && found.state.or(found.action).is_none() && follows_state;
            let is_or = may_join && is_one_of(spelling, "or または か");
            if is_or
                || (may_join
                    && is_one_of(
                        spelling,
                        "へ に へ遷移 に遷移 へ遷移する に遷移する へ戻る に戻る へ移行 に移行 のまま 状態 状態へ 状態へ遷移",
                    ))
            {
                before.is_alternative = is_or;
                continue;
            }
            pieces.push(piece);
            before = Piece::default();
        }
        self.point_with_words(text, pieces)
    }

    /// `goto Idle` and `next: Idle` are `→ Idle`.
    fn point_with_words(&self, text: &str, pieces: Vec<Piece>) -> Vec<Piece> {
        let join = |word: Piece, state: Piece| {
            let points =
                word.state.or(word.action).is_none() && is_one_of(&text[word.span.clone()], "goto next 遷移先 次状態");
            if points && state.state.is_some() { Ok(Piece { pointed: true, ..state }) } else { Err((word, state)) }
        };
        pieces.into_iter().coalesce(join).collect()
    }

    /// The actions that the pieces of `cell` name. `None` stands for a piece that is the next state.
    pub(super) fn actions<'p>(
        &self,
        cell: &Cell,
        pieces: impl Iterator<Item = Option<&'p Piece>>,
    ) -> Result<Vec<String>> {
        let text = &*cell.text;
        let Some((known, names)) = self.action_names else { return Ok(labels(text, pieces)) };
        let mut actions = Vec::new();
        let mut errors = Errors::default();
        let mut unknown = Vec::new();
        for piece in pieces.flatten() {
            match piece.action.or_else(|| known.find(&text[piece.span.clone()])) {
                Some(action) => actions.push(names[action].clone()),
                None if piece.is_statement => actions.push(text[piece.span.clone()].to_owned()),
                None if is_one_of(&text[piece.span.clone()], FILLERS) => {}
                None => unknown.push(piece.span.clone()),
            }
        }
        let joined = |a: Range<usize>, b: Range<usize>| {
            if text[a.end..b.start].chars().all(|c| " -.".contains(c)) { Ok(a.start..b.end) } else { Err((a, b)) }
        };
        for name in unknown.into_iter().coalesce(joined).map(|span| &text[span]) {
            let states = self.state_labels.iter().map(|label| &label.name);
            errors.push(
                Diagnostic::error(cell.place, format!("there is no action or state `{name}`"))
                    .suggest(name, names.iter().chain(states)),
            );
        }
        errors.or(actions)
    }

    /// The actions of a cell that cannot name a next state.
    pub(super) fn only_actions(&self, cell: &Cell) -> Result<Vec<String>> {
        let stateless = Vocabulary { signals: self.signals, ..Vocabulary::new(&[], self.action_names) };
        let lines = cell.text.lines().filter(|line| stateless.mark(line).is_none());
        lines
            .map(|line| stateless.actions(&cell.with(line), stateless.pieces(line).iter().map(Some)))
            .flatten_ok()
            .collect()
    }
}

/// With no action table, each phrase is a label. Words that look like names, side by side, are one label each.
fn labels<'p>(text: &str, pieces: impl Iterator<Item = Option<&'p Piece>>) -> Vec<String> {
    let depth = |text: &str| text.matches(['(', '（']).count().saturating_sub(text.matches([')', '）']).count());
    let mut phrases: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for piece in pieces {
        match (piece, phrases.last_mut()) {
            (Some(piece), Some(last))
                if is_open
                    && (!piece.begins_phrase || depth(&text[last.start..piece.span.start]) > 0)
                    && !piece.is_statement =>
            {
                last.end = piece.span.end
            }
            (Some(piece), _) => phrases.push(piece.span.clone()),
            (None, _) => {}
        }
        is_open = piece.is_some_and(|piece| !piece.is_statement);
    }
    let whole = |span: Range<usize>| {
        let is_kept = |c: char| "()（）]+%\"'」*_>;".contains(c);
        let end = text.len() - text[span.end..].trim_start_matches(is_kept).len();
        let before = &text[..span.start];
        let start =
            before.strip_suffix("</").unwrap_or(before).trim_end_matches(|c: char| "\"'「*_<&".contains(c)).len();
        let phrase = &text[start..end];
        let phrase = if phrase.contains('&') { phrase } else { phrase.trim_end_matches(';') };
        if phrase.contains(['(', '（']) {
            phrase.trim_end_matches("()")
        } else {
            phrase.trim_end_matches([')', '）'])
        }
    };
    let is_name = |word: &str| word.chars().all(is_word) && word.chars().skip(1).any(|c| !c.is_lowercase());
    let split = |phrase: &str| match phrase
        .split_whitespace()
        .all(|word| is_name(word) && word.chars().any(|c| !c.is_uppercase()))
    {
        true => phrase.split_whitespace().map(str::to_owned).collect(),
        false => vec![phrase.split_whitespace().join(" ")],
    };
    phrases.into_iter().map(whole).flat_map(split).collect()
}
