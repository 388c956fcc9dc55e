//! Statecharts as other tools draw them: SCXML, Mermaid and PlantUML.
//!
//! Each becomes a [`Diagram`], whose guards and statements are in the language of tables. The table reader then makes
//! it a machine of the same design as the tables beside it.

mod scxml;
mod uml;

use std::ops::Range;
use std::rc::Rc;

use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source, fail};
use crate::ir::view::StateKind;

/// The events that are no signals, as tables write them.
pub(crate) const ALWAYS: &str = "(always)";
pub(crate) const DONE: &str = "(done)";
/// The comment after which a diagram has the tables that go with it.
const TABLES_MARK: &str = "pipeline tables";
const LARGEST_TEXT: usize = 16 << 20;
const MOST_STATES: usize = 20_000;
const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Scxml,
    Mermaid,
    PlantUml,
}

/// A diagram that has been found, and not yet read.
#[derive(Clone)]
pub(crate) struct Drawing {
    format: Format,
    /// The whole file, and the part that is this diagram.
    text: Rc<str>,
    span: Range<usize>,
    index: Rc<LineIndex>,
}

#[derive(Default)]
pub(crate) struct Diagram {
    pub(crate) name: Option<String>,
    /// Whether only the first transition that holds is taken.
    pub(crate) is_ordered: bool,
    /// Siblings are in their order.
    pub(crate) states: Vec<State>,
    pub(crate) start: Option<Way>,
    pub(crate) transitions: Vec<Transition>,
    /// Events beside those of the transitions.
    pub(crate) events: Vec<(String, Place)>,
    pub(crate) variables: Vec<Variable>,
    /// The texts that only explain a state.
    pub(crate) passed: Vec<Place>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) assumptions: Vec<(Place, String)>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) name: String,
    /// What the picture shows in place of the name.
    pub(crate) caption: Option<String>,
    pub(crate) place: Place,
    pub(crate) parent: Option<usize>,
    pub(crate) kind: Option<StateKind>,
    pub(crate) waits: bool,
    pub(crate) entry: Vec<Action>,
    pub(crate) exit: Vec<Action>,
    pub(crate) by_default: Option<Way>,
}

/// The way to the first states of a machine, of a state or of a history.
#[derive(Clone)]
pub(crate) struct Way {
    pub(crate) place: Place,
    pub(crate) targets: Vec<usize>,
    pub(crate) actions: Vec<Action>,
}

#[derive(Clone)]
pub(crate) struct Action {
    pub(crate) text: String,
    pub(crate) place: Place,
    /// Whether it is a statement, or a label that does nothing. Without this, it is read as a cell's would be.
    pub(crate) is_statement: Option<bool>,
}

#[derive(Clone, Default)]
pub(crate) struct Transition {
    pub(crate) place: Place,
    pub(crate) source: usize,
    pub(crate) event: String,
    /// A condition, or `else`.
    pub(crate) guard: Option<String>,
    pub(crate) actions: Vec<Action>,
    pub(crate) targets: Vec<usize>,
    pub(crate) is_local: bool,
    pub(crate) is_impossible: bool,
    pub(crate) is_deferred: bool,
}

/// A row of a `Variables` table.
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) values: &'static str,
    pub(crate) initial: String,
}

impl Drawing {
    /// The state diagrams in the `spans` of a file. A whole file of PlantUML may have several.
    pub(crate) fn all(source: Source, text: &str, spans: Vec<(Format, Range<usize>)>) -> Vec<Self> {
        let whole: Rc<str> = if spans.is_empty() { "" } else { text }.into();
        let index = Rc::new(LineIndex::new(source, &whole));
        let parts = |(format, span): (Format, Range<usize>)| {
            let parts = if format == Format::PlantUml { uml::diagrams(text, span) } else { vec![span] };
            parts.into_iter().map(move |span| (format, span))
        };
        let drawing = |(format, span)| Self { format, text: whole.clone(), span, index: index.clone() };
        spans.into_iter().flat_map(parts).map(drawing).collect()
    }

    pub(crate) fn place(&self) -> Place {
        let first = self.lines().find(|(_, line)| !line.is_empty());
        self.index.place(first.map_or(self.span.start..self.span.start, |(at, line)| at..at + line.len()))
    }

    /// Its offset in its file.
    pub(crate) fn start(&self) -> usize {
        self.span.start
    }

    /// Whether it is a state diagram at all.
    pub(crate) fn shows_states(&self) -> bool {
        self.format == Format::Scxml || uml::shows_states(self)
    }

    /// Each line, trimmed, with its offset in the file.
    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = self.text[self.span.clone()].split(['\n', '\r']).map(str::trim);
        lines.map(|line| (line.as_ptr().addr() - self.text.as_ptr().addr(), line))
    }

    /// The offset of the comment `pipeline tables`.
    fn mark(&self) -> Option<usize> {
        self.lines().find(|(_, line)| is_mark(line)).map(|(at, _)| at)
    }

    /// Whether a back end wrote it. Its captions are then the names, and nothing in it is prose.
    pub(crate) fn is_exact(&self) -> bool {
        self.mark().is_some() && self.tables().is_some_and(|tables| tables.trim_start().starts_with("## Machine"))
    }

    /// The Markdown in the comments from `pipeline tables` onwards, on the lines where it stands in the file.
    pub(crate) fn tables(&self) -> Option<String> {
        let sign = match self.format {
            Format::Scxml => "",
            Format::Mermaid => "%%",
            Format::PlantUml => "'",
        };
        let mark = self.mark()?;
        let first_line = self.index.place(mark..mark).line as usize;
        let text = self.text[mark..self.span.end].replace("\r\n", "\n");
        let mut is_open = true;
        let lines = text.split(['\n', '\r']).skip(1).map(str::trim).map(|line| {
            let end = line.find("-->").filter(|_| self.format == Format::Scxml);
            let kept = line[..end.unwrap_or(line.len())].strip_prefix(sign).filter(|_| is_open && !is_mark(line));
            is_open = (is_open || is_mark(line)) && end.is_none();
            format!("{}{}\n", " ".repeat(sign.len()), kept.unwrap_or_default())
        });
        Some("\n".repeat(first_line) + &lines.collect::<String>())
    }

    /// With `has_data`, the design declares variables or conditions, and no guard is prose.
    pub(crate) fn read(&self, has_data: bool) -> Result<Diagram> {
        if self.span.len() > LARGEST_TEXT {
            return fail(self.place(), format!("this diagram is past the limit of {} MiB", LARGEST_TEXT >> 20));
        }
        match self.format {
            Format::Scxml => scxml::read(&self.text, &self.index),
            Format::Mermaid | Format::PlantUml => uml::read(self, has_data),
        }
    }
}

fn is_mark(line: &str) -> bool {
    line != TABLES_MARK && line.trim_start_matches(['<', '!', '-', '%', '\'', ' ']) == TABLES_MARK
}

fn check_states(count: usize, place: Place) -> Result<()> {
    if count >= MOST_STATES {
        fail(place, format!("this diagram is past the limit of {MOST_STATES} states"))
    } else {
        Ok(())
    }
}

/// Any text as one name in an expression.
fn quoted(name: &str) -> Option<String> {
    let mut marks = [('"', '"'), ('\'', '\''), ('「', '」'), ('“', '”')].into_iter();
    let is_in_name = |mark: char| name.chars().any(|c| super::expr::narrow(c) == mark);
    marks.find(|&(_, close)| !is_in_name(close)).map(|(open, close)| format!("{open}{name}{close}"))
}

/// As [`quoted`], but a plain word stays as it is.
fn word(name: &str, place: Place) -> Result<String> {
    const KEYWORDS: &str = "and or not true false send reply any raise start restart stop cancel if then else end as";
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain && !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name)) {
        return Ok(name.to_owned());
    }
    quoted(name).map_or_else(|| fail(place, format!("`{name}` holds every kind of quotation mark")), Ok)
}
