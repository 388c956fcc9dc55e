//! Finds the tables of a Markdown file, each with the heading or caption before it.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::Table;
use super::drawn::Drawn;
use super::grid::{Cell, Flaw, Grid};
use super::title::Title;
use crate::diagnostic::{Diagnostic, Errors, LineIndex, Place, Result, Source};
use crate::front::chart::{Drawing, Format};

pub(super) fn tables(source: Source, text: &str) -> Result<Vec<Table>> {
    let text = &text.replace("\r\n", "\n").replace('\r', "\n");
    let index = LineIndex::new(source, text);
    let mut errors = Errors::default();
    let cell = |range: Range<usize>| {
        let raw = &text[range.clone()];
        let start = range.start + (raw.len() - raw.trim_start().len()).min(raw.len().saturating_sub(1));
        let start = text.floor_char_boundary(start);
        let live = without_struck(raw);
        let cell = Cell::new(&plain(&live), index.place(start..start.max(range.start + raw.trim_end().len())))?;
        let is_struck = cell.is_empty() && live.len() < raw.len();
        Result::Ok(Cell { flaw: is_struck.then_some(Flaw::Struck), ..cell })
    };
    let mut tables = Vec::new();
    let mut heading = None;
    let mut rows = Vec::<Vec<Cell>>::new();
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let raw = text[range.clone()].trim();
        match event {
            Event::Start(Tag::Heading { .. }) => {
                let line = raw.lines().next().unwrap_or_default().trim_matches('#');
                heading = errors.take(Cell::new(&plain(line), index.place(range.start..range.start + raw.len())));
            }
            Event::Start(Tag::Paragraph) if raw.lines().any(|line| line.starts_with('|') && bars(line).count() > 1) => {
                let error = Diagnostic::error(
                    index.place(range),
                    "these lines look like a table, but Markdown does not take them as one",
                );
                errors.push(
                    error.hint("a table has no blank line in it, and its `|---|` line has as many cells as its header"),
                );
            }
            Event::Start(Tag::Paragraph) if !raw.contains('\n') && raw.len() < 200 && !raw.ends_with(['.', '。']) => {
                let is_titled = heading.as_ref().is_some_and(|old: &Cell| Title::parse(old).is_some());
                let is_used = tables.last().is_some_and(|last: &Table| last.heading == heading);
                let caption = errors.take(cell(range)).filter(|caption| Title::parse(caption).is_some());
                heading = caption.filter(|_| !is_titled || is_used).or(heading);
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => rows.push(Vec::new()),
            Event::Start(Tag::TableCell) => {
                rows.last_mut()
                    .into_iter()
                    .for_each(|row| row.push(errors.take(cell(range.clone())).unwrap_or_default()));
            }
            Event::End(TagEnd::TableRow) => {
                // Markdown drops the cells past the header's last without a word.
                let inner = raw.strip_prefix('|').unwrap_or(raw);
                let width = rows[0].len();
                let surplus = bars(inner).nth(width - 1).map(|at| &inner[at..]);
                if surplus.is_some_and(|surplus| surplus.contains(|c: char| c != '|' && !c.is_whitespace())) {
                    rows.last_mut().into_iter().flatten().for_each(|cell| cell.flaw = Some(Flaw::Overfull));
                } else if let Some(row) = rows.last_mut() {
                    let open = row.iter_mut().filter(|cell| cell.text.len() > 1 && cell.text.matches('`').count() == 1);
                    if let [first, _] = open.collect::<Vec<_>>().as_mut_slice() {
                        first.flaw = Some(Flaw::Cut);
                    }
                }
            }
            Event::End(TagEnd::Table) => {
                if let Some(grid) = errors.take(Grid::new(std::mem::take(&mut rows), Place::whole(source))) {
                    tables.push(Table::new(heading.clone(), grid));
                }
            }
            _ => {}
        }
    }
    errors.or(tables)
}

/// The blocks of Mermaid and PlantUML that are state diagrams, each with the heading before it.
pub(super) fn diagrams(source: Source, text: &str) -> Vec<Drawn> {
    if !text.contains("```") && !text.contains("~~~") {
        return Vec::new();
    }
    let index = LineIndex::new(source, text);
    let mut heading = None;
    let mut blocks = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        let raw = text[range.clone()].trim_end();
        match event {
            Event::Start(Tag::Heading { .. }) => {
                let line = raw.lines().next().unwrap_or_default().trim_matches('#');
                heading = Cell::new(&plain(line), index.place(range.start..range.start + raw.len())).ok();
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let format = match info.to_lowercase().split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())
                {
                    Some("mermaid") => Format::Mermaid,
                    Some("plantuml" | "puml" | "uml") => Format::PlantUml,
                    _ => continue,
                };
                let end = range.start + raw.trim_end_matches(['`', '~']).len();
                let start = raw.find('\n').map_or(end, |length| end.min(range.start + length));
                blocks.push((heading.clone(), format, start..end));
            }
            _ => {}
        }
    }
    let drawings = Drawing::all(source, text, blocks.iter().map(|(_, format, span)| (*format, span.clone())).collect());
    let drawn = |drawing: Drawing| {
        let block = blocks.partition_point(|(.., span)| span.start <= drawing.start()) - 1;
        Drawn::new(drawing, blocks[block].0.clone(), false)
    };
    drawings.into_iter().filter(Drawing::shows_states).map(drawn).collect()
}

/// The offsets of the bars that end cells.
fn bars(line: &str) -> impl Iterator<Item = usize> {
    line.match_indices('|').map(|(at, _)| at).filter(|&at| !line[..at].ends_with('\\'))
}

/// The source of a cell without what is struck out or commented out.
fn without_struck(raw: &str) -> Cow<'_, str> {
    const PAIRS: [(&str, &str); 5] =
        [("~~", "~~"), ("<s>", "</s>"), ("<del>", "</del>"), ("<strike>", "</strike>"), ("<!--", "-->")];
    let mut text = Cow::from(raw);
    for (open, close) in PAIRS.into_iter().filter(|_| raw.contains(['~', '<'])) {
        while let Some(start) = text.find(open)
            && let Some(length) = text[start + open.len()..].find(close)
        {
            text.to_mut().replace_range(start..start + open.len() + length + close.len(), "");
        }
    }
    text
}

/// `[Idle](#idle)` at the start of `text`, as its length and its words. `[a](b)` may be a guard, and `[](p)` a formula.
fn link(text: &str) -> Option<(usize, &str)> {
    let (words, rest) = text.strip_prefix('[')?.split_once("](").filter(|(words, _)| !words.contains(['[', ']']))?;
    let (target, _) = rest.split_once(')')?;
    let is_address = target.starts_with(['#', '.']) || target.contains("://") || target.contains(".md");
    (is_address && !target.contains(' ')).then_some((words.len() + target.len() + 4, words))
}

/// The text of a cell's source. Rendering it would not do: `[](p)` is a link, and `a*b*c` has emphasis.
fn plain(raw: &str) -> String {
    const SPELLINGS: &[(&str, &str)] = &[
        ("<code>", ""),
        ("</code>", ""),
        ("<strong>", ""),
        ("</strong>", ""),
        ("</sup>", ""),
        ("<sup>", "※"),
        ("<br>", "\n"),
        ("<br/>", "\n"),
        ("<br />", "\n"),
        ("</br>", "\n"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
        ("&nbsp;", " "),
        ("&#124;", "|"),
        ("&rarr;", "→"),
        ("&larr;", "←"),
        ("&times;", "×"),
    ];
    if !raw.contains(['<', '&', '*', '`', '\\', '(', '_']) {
        return raw.to_owned();
    }
    let emphasised =
        |sign: char| raw.trim().strip_prefix(sign)?.strip_suffix(sign).filter(|inner| !inner.contains(sign));
    let raw = emphasised('*')
        .or(emphasised('_'))
        .filter(|inner| inner.starts_with(|c: char| c.is_alphanumeric() || c == '('))
        .unwrap_or(raw);
    let paired = [("**", "**"), ("`", "`"), ("<b>", "</b>"), ("<i>", "</i>")]
        .map(|(open, close)| {
            let is_paired = raw.split_once(open).is_some_and(|(_, rest)| rest.contains(close));
            [(open, is_paired), (close, is_paired)]
        })
        .concat();
    let mut text = String::new();
    let mut rest = raw;
    while let Some(c) = rest.chars().next() {
        let starts = |sign: &str| rest.get(..sign.len()).is_some_and(|start| start.eq_ignore_ascii_case(sign));
        let dropped = paired.iter().filter(|(_, is_paired)| *is_paired).map(|(sign, _)| (*sign, ""));
        let (length, meaning) = match SPELLINGS.iter().copied().chain(dropped).find(|(sign, _)| starts(sign)) {
            Some((sign, meaning)) => (sign.len(), meaning),
            None if let Some((length, words)) = link(rest) => (length, words.trim_matches(['`', '*'])),
            None if c == '\\' && rest[1..].starts_with(|c: char| c.is_ascii_punctuation()) => (2, &rest[1..2]),
            None => (c.len_utf8(), &rest[..c.len_utf8()]),
        };
        text.push_str(meaning);
        rest = &rest[length..];
    }
    text
}
