//! Reads a cell of a state table: lines of `[guard] actions → next`.

use itertools::Itertools;

use super::doubts;
use super::grid::Cell;
use super::phrase::{Piece, Vocabulary};
use super::words::{Mark, is_footnote, is_id, is_one_of};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::expr::narrow;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Guard {
    #[default]
    Always,
    Otherwise,
    When(Cell),
}

impl Guard {
    pub(super) fn new(cell: Cell) -> Self {
        match &*cell.text {
            "" => Self::Always,
            text if is_one_of(text, "else otherwise その他 それ以外 上記以外") => Self::Otherwise,
            _ => Self::When(cell),
        }
    }

    /// As a line has it.
    pub(super) fn text(&self) -> String {
        match self {
            Self::Always => String::new(),
            Self::Otherwise => "[else]".to_owned(),
            Self::When(cell) => format!("[{}]", cell.name()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    pub(super) place: Place,
    pub(super) guard: Guard,
    pub(super) actions: Vec<String>,
    pub(super) next: Option<usize>,
    /// The states in other regions that it enters too.
    pub(super) further: Vec<usize>,
    pub(super) is_local: bool,
    pub(super) impossible: bool,
}

/// The one action of a cell that puts its event off.
pub(super) const DEFER: &str = "defer";

#[derive(Clone)]
pub(super) enum Content {
    Mark(Mark),
    Lines(Vec<Line>),
}

impl Content {
    /// What another cell with the same text says.
    pub(super) fn at(mut self, place: Place) -> Self {
        for line in if let Self::Lines(lines) = &mut self { lines.as_mut_slice() } else { &mut [] } {
            line.place = place;
            if let Guard::When(guard) = &mut line.guard {
                guard.place = place;
            }
        }
        self
    }

    /// Lines that do nothing are a mark.
    pub(super) fn of(mut lines: Vec<Line>, all_blank: bool) -> Result<Self> {
        let is_plain = |line: &Line| line.guard == Guard::Always && line.actions.is_empty() && line.next.is_none();
        if lines.iter().all(is_plain) {
            let is_impossible = lines.iter().any(|line| line.impossible);
            return Ok(Self::Mark(if is_impossible {
                Mark::Impossible
            } else if all_blank {
                Mark::Blank
            } else {
                Mark::Ignored
            }));
        }
        if let Some(line) = lines.iter().find(|line| is_plain(line) && line.impossible) {
            return fail(line.place, "this cell says both that the event cannot happen and what to do when it does");
        }
        lines.retain(|line| !is_plain(line));
        // Lines under one guard run together, unless there is a choice of next states.
        let has_choice = lines.iter().filter(|line| line.next.is_some()).count() > 1;
        lines.dedup_by(|line, before| {
            let next = before.next.or(line.next);
            let joins = line.guard.text() == before.guard.text()
                && !(line.impossible || before.impossible || (has_choice && next.is_some()));
            if joins {
                before.actions.append(&mut line.actions);
                before.next = next;
                before.further.append(&mut line.further);
                before.is_local |= line.is_local;
            }
            joins
        });
        Ok(Self::Lines(lines))
    }
}

/// One guard and what follows it.
pub(super) struct Clause {
    pub(super) guard: Guard,
    pub(super) rest: Cell,
}

/// Cuts a part of a cell at its line breaks, and before each guard after the first of a line.
pub(super) fn clauses(cell: &Cell, vocabulary: &Vocabulary<'_>) -> Result<Vec<Clause>> {
    let mut clauses = Vec::new();
    let mut guard = None::<String>;
    let mut rest = String::new();
    let mut end = |guard: &mut Option<String>, rest: &mut String| {
        let guard = guard.take().map_or(Guard::Always, |text| Guard::new(cell.with(&text)));
        clauses.push(Clause { guard, rest: cell.with(&std::mem::take(rest)) });
    };
    let bracket = |c: char| match narrow(c) {
        '[' | '【' => 1,
        ']' | '】' => -1,
        _ => 0,
    };
    // In `sum: [first] [second]`, the brackets are part of the prose.
    let is_quoted = |before: &str| {
        before
            .split_once([':', '：'])
            .is_some_and(|(_, after)| after.trim().is_empty() || after.contains(['[', '［', '【']))
    };
    let mut chars = cell.text.chars();
    while let Some(c) = chars.next() {
        let word = rest.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let is_index = word.ends_with(|c: char| c.is_ascii()) && vocabulary.states.find(word).is_none();
        if c == '\n' {
            end(&mut guard, &mut rest);
        } else if bracket(c) == 1 && !is_index && !is_quoted(&rest) {
            let mut depth = 1;
            let inside = chars.by_ref().take_while(|&c| {
                depth += bracket(c);
                depth > 0
            });
            let text: String = inside.collect();
            if depth > 0 {
                return fail(cell.place, "a `[` in this cell is never closed");
            } else if (!rest.trim().is_empty() || cell.text.ends_with(']') && cell.text.len() == text.len() + 2)
                && is_footnote(&format!("[{text}]"))
            {
                rest += &format!("[{text}]");
                continue;
            } else if guard.is_some() && rest.trim().is_empty() {
                guard = guard.map(|first| format!("({first}) and ({text})"));
                continue;
            } else if guard.is_some() {
                end(&mut guard, &mut rest);
            }
            guard = Some(text);
            rest.push(' ');
        } else {
            rest.push(c);
        }
    }
    end(&mut guard, &mut rest);
    Ok(clauses)
}

/// Reads the parts of one cell.
pub(super) fn read(parts: &[Cell], vocabulary: &Vocabulary<'_>, warnings: &mut Vec<Diagnostic>) -> Result<Content> {
    let mut all: Vec<Clause> = Vec::new();
    for part in parts {
        part.check()?;
        if &*part.text == "[*]" {
            let error =
                Diagnostic::error(part.place, "`[*]` ends the machine, and no state of this table stands for that");
            return Err(error.hint("give the header a last state, such as `End`, and name it here").into());
        }
        if vocabulary.is_deferral(&part.text) && parts.len() == 1 {
            return Ok(Content::Lines(vec![Line {
                place: part.place,
                actions: vec![DEFER.to_owned()],
                ..Line::default()
            }]));
        }
        // A guard alone on its line heads the lines after it.
        let mut heading = Guard::Always;
        for mut clause in clauses(part, vocabulary)? {
            match clause.guard {
                Guard::Always => clause.guard = heading.clone(),
                _ if clause.rest.is_empty() => heading = clause.guard.clone(),
                _ => heading = Guard::Always,
            }
            all.push(clause);
        }
    }
    let extras = all.iter_mut().map(|clause| vocabulary.take_further(&mut clause.rest)).collect_vec();
    let marks = all.iter().map(|clause| vocabulary.mark(&clause.rest.text)).collect_vec();
    let pieces = |(clause, mark): (&Clause, &Option<Mark>)| {
        if mark.is_some() { Vec::new() } else { vocabulary.pieces(&clause.rest.text) }
    };
    let pieces = all.iter().zip(&marks).map(pieces).collect_vec();
    let count = |test: fn(&Piece) -> bool| pieces.iter().filter(|line| line.iter().any(test)).count();
    let pointed = count(|piece| piece.is_pointed_state());
    let sure = count(|piece| piece.state.is_some() && (piece.pointed || piece.action.is_none()));
    let has_bare = pieces.iter().any(|line| matches!(&line[..], [only] if only.state.is_some() && only.is_exact));
    let mut lines = Vec::new();
    let mut errors = Errors::default();
    for (clause, pieces, mark, (further, is_local)) in itertools::izip!(&all, &pieces, &marks, extras) {
        let line = Line {
            place: clause.rest.place,
            guard: clause.guard.clone(),
            further,
            is_local,
            impossible: *mark == Some(Mark::Impossible),
            ..Line::default()
        };
        let reading = Reading { clause, pieces, vocabulary, has_arrow: pointed > 0, has_next: sure > 0, has_bare };
        let is_readable = mark.is_some() || errors.take(reading.check(all.len() == 1)).is_some();
        let Some(targets) = is_readable.then(|| errors.take(reading.targets(warnings))).flatten() else { continue };
        let others = pieces.iter().enumerate().map(|(index, piece)| (!targets.contains(&index)).then_some(piece));
        let actions = errors.take(vocabulary.actions(&clause.rest, others)).unwrap_or_default();
        let states = targets.iter().filter_map(|&index| pieces[index].state).unique().collect_vec();
        errors.take(reading.judge(&actions, states.len(), warnings));
        if states.len() > 1 {
            let names = states.iter().map(|&state| format!("`{}`", vocabulary.state_labels[state].name)).join(" and ");
            let warning =
                Diagnostic::warning(line.place, format!("this cell names {names}, so it may go to any of them"));
            warnings.push(warning.hint("give each its own line, with a [guard]"));
        }
        let nexts = if states.is_empty() { vec![None] } else { states.into_iter().map(Some).collect() };
        lines.extend(nexts.into_iter().map(|next| Line { next, actions: actions.clone(), ..line.clone() }));
    }
    Content::of(
        errors.or(lines)?,
        parts.iter().all(|part| part.text.lines().all(|line| vocabulary.mark(line) == Some(Mark::Blank))),
    )
}

/// One line, and what the rest of its cell says.
struct Reading<'a> {
    clause: &'a Clause,
    pieces: &'a [Piece],
    vocabulary: &'a Vocabulary<'a>,
    /// Some line has an arrow before a state.
    has_arrow: bool,
    /// Some line names what can only be a state.
    has_next: bool,
    /// Some line is the name of a state, and no more.
    has_bare: bool,
}

impl Reading<'_> {
    /// Fails if the line holds nothing that could be an action or a state.
    fn check(&self, is_whole_cell: bool) -> Result<()> {
        let Cell { text, place, .. } = &self.clause.rest;
        if self.vocabulary.states.find(text).is_some() || self.pieces.iter().any(|piece| piece.action.is_some()) {
            return Ok(());
        }
        doubts::check_line(text, is_whole_cell, *place)?;
        let is_only_marks =
            || text.split(['/', '／', '→']).all(|part| self.vocabulary.mark(part.trim()).is_some()) && text.len() > 3;
        if self.pieces.is_empty() && is_whole_cell && !is_only_marks() && !matches!(&**text, "-/-" | "->-") {
            let error = Diagnostic::error(*place, format!("it is not clear what `{text}` means"));
            return Err(error
                .hint("write `actions → next`, `/` if the event is ignored, or `×` if it cannot happen")
                .into());
        }
        Ok(())
    }

    /// Looks at the `labels` of a line that names this many next states.
    fn judge(&self, labels: &[String], states: usize, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let Cell { text, place, .. } = &self.clause.rest;
        if self.pieces.iter().any(|piece| piece.has_footnote) {
            let warning = Diagnostic::warning(*place, format!("the footnote of `{text}` is not read"));
            warnings.push(warning.hint("if it limits the transition, write it as a [guard]"));
        }
        let is_guarded = self.clause.guard != Guard::Always;
        let plain = labels
            .iter()
            .filter(|label| !super::statement::is_statement(label) && !text.contains(&format!("{label}()")));
        for label in plain.filter(|_| self.vocabulary.action_names.is_none()) {
            if states == 0 && (!self.has_next || is_guarded) {
                doubts::check_label(label, self.vocabulary, *place, warnings)?;
            }
            if states <= 1 && self.has_next && doubts::is_conditional(label) {
                let warning =
                    Diagnostic::warning(*place, format!("`{label}` is read as an action, so its line always runs"));
                warnings.push(warning.hint("write a condition in brackets, as in `[ready] → Next`"));
            }
        }
        Ok(())
    }

    /// Which pieces name the next state.
    fn targets(&self, warnings: &mut Vec<Diagnostic>) -> Result<Vec<usize>> {
        let pieces = self.pieces;
        let place = self.clause.rest.place;
        let those = |test: &dyn Fn(&Piece) -> bool| {
            pieces.iter().positions(|piece| piece.state.is_some() && test(piece)).collect_vec()
        };
        if let Some(first) = pieces.iter().position(Piece::is_pointed_state) {
            // `→ A or B`
            return Ok(those(&|piece| {
                piece.pointed || (piece.is_alternative && piece.span.start > pieces[first].span.start)
            }));
        }
        let mut targets = those(&|piece| piece.action.is_none() && piece.is_exact);
        if targets.is_empty() {
            targets = those(&|piece| piece.action.is_none());
        }
        let is_prose = pieces.iter().any(|piece| piece.state.is_none() && piece.action.is_none());
        let is_by_chance = self.has_bare && targets.iter().all(|&index| !pieces[index].is_exact);
        if (self.has_arrow || is_by_chance) && is_prose && self.clause.guard == Guard::Always {
            targets.clear();
        }
        // In `Stop the motor`, `Stop` is a verb.
        let text = &self.clause.rest.text;
        let goes_on_in_prose = |next: &Piece| {
            !next.begins_phrase
                && next.state.or(next.action).is_none()
                && text[next.span.clone()].starts_with(|c: char| c.is_ascii_lowercase())
        };
        if self.vocabulary.style.has_arrows && targets == [0] && pieces.get(1).is_some_and(goes_on_in_prose) {
            let warning = Diagnostic::warning(place, format!("`{text}` has no arrow, so it is read as an action"));
            warnings.push(warning.hint("put `→` before a next state"));
            return Ok(Vec::new());
        }
        if targets.len() > 1 && targets.len() == pieces.len() && !self.vocabulary.style.has_slashes {
            return Ok(targets);
        }
        // `action / next`
        if let Some(&last) = targets.last().filter(|&&last| last + 1 == pieces.len() && pieces[last].follows_slash) {
            return Ok(vec![last]);
        }
        if let Some(piece) = pieces
            .last()
            .filter(|piece| piece.follows_slash && piece.state.is_some() && targets.is_empty() && !self.has_next)
        {
            return Ok(vec![pieces.iter().position(|other| other.span == piece.span).unwrap_or_default()]);
        }
        if let Some(index) = pieces.iter().position(|piece| piece.pointed && piece.action.is_none()) {
            self.judge_arrow(index, warnings)?;
        }
        match pieces.iter().find(|piece| piece.state.is_some() && piece.action.is_some()) {
            Some(piece) if targets.is_empty() && !self.has_next => {
                let name = &self.clause.rest.text[piece.span.clone()];
                let error = Diagnostic::error(place, format!("`{name}` is both a state and an action"));
                Err(error.hint(format!("write `→ {name}` for the state, or `{name}()` for the action")).into())
            }
            _ => Ok(targets),
        }
    }

    /// An arrow before something that is no state begins prose, or points at a slip of the pen.
    fn judge_arrow(&self, index: usize, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let Cell { text, place, .. } = &self.clause.rest;
        let word = &text[self.pieces[index].span.clone()];
        let rest = text[self.pieces[index].span.start..].trim();
        let unknown = |name: &str| {
            let names = self.vocabulary.state_labels.iter().map(|label| &label.name);
            Diagnostic::error(*place, format!("there is no state `{name}`")).suggest(name, names)
        };
        let is_phrase = rest.contains(' ') || rest.contains(['を', 'に', 'る', 'す', 'し', 'の']);
        let is_guarded = self.clause.guard != Guard::Always;
        if is_id(word) || self.vocabulary.action_names.is_some() {
            return Err(unknown(word).into());
        } else if self.has_next && !is_guarded {
            return Ok(());
        } else if unknown(rest).hint.is_some() {
            return Err(unknown(rest).into());
        } else if !is_phrase && !self.vocabulary.style.has_bullets {
            return Err(unknown(rest).hint("if it is an action, write it with no arrow before it").into());
        }
        warnings.push(Diagnostic::warning(
            *place,
            format!("`{rest}` follows an arrow but is no state, so it is read as an action"),
        ));
        Ok(())
    }
}
