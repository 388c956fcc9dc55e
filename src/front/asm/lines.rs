//! Cuts the preprocessor's output into statements and tag lines, each with its place in the original files.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Host;
use super::vendor::Translator;
use crate::diagnostic::{Diagnostic, Errors, Place, Source};

/// What ends a line marker if a C compiler chose the next line.
pub(super) const COMPILED: &str = " compiled";

/// A statement without its comments, or a whole tag line.
#[derive(Clone)]
pub(super) struct Statement {
    pub(super) text: String,
    pub(super) place: Place,
    /// The line that holds it, as written.
    pub(super) written: Rc<str>,
    /// Where the outermost macro that holds it was used.
    pub(super) via: Option<Place>,
    pub(super) is_compiled: bool,
}

impl Statement {
    pub(super) fn is_tag(&self) -> bool {
        is_tag(&self.text)
    }
}

/// Whether a line starts as a tag does. `## text` and `#####` are comments.
pub(super) fn is_tag(line: &str) -> bool {
    line.strip_prefix("##").is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

/// A tag line may end in a comment of any kind that assembler has.
fn without_comment(line: &str) -> &str {
    let start = line.len() - line.trim_start().len();
    let end = ["//", "/*", " # ", "\t# ", " @", "\t@"].iter().filter_map(|mark| line[start..].find(mark)).min();
    end.map_or(line, |end| &line[..start + end])
}

pub(super) struct Cutter<'a> {
    host: &'a dyn Host,
    comment: char,
    files: FxHashMap<Source, Vec<Rc<str>>>,
    /// The comments that look like tags, but do not start in the first column or have a space after `##`.
    pub(super) near_tags: Vec<Statement>,
    /// For a syntax other than GNU's.
    pub(super) translator: Option<Translator>,
    /// The lines that it could not read.
    pub(super) errors: Errors,
}

impl<'a> Cutter<'a> {
    pub(super) fn new(host: &'a dyn Host, comment: char) -> Self {
        Self {
            host,
            comment,
            files: FxHashMap::default(),
            near_tags: Vec::new(),
            translator: None,
            errors: Errors::default(),
        }
    }

    /// Cuts a text, in which `# 12 "file"` says where the next line comes from.
    pub(super) fn cut(&mut self, text: &str, mut source: Source) -> Vec<Statement> {
        let mut statements = Vec::new();
        let mut number = 0;
        let mut in_comment = false;
        let mut is_compiled = false;
        for line in text.lines() {
            number += 1;
            if let Some((next, path)) = marker(line) {
                // A header that holds only macros has no statement, and is an input all the same.
                crate::job::current().files.note_input(&path);
                source = Source::file(&path);
                number = next.saturating_sub(1);
                is_compiled = line.ends_with(COMPILED);
                continue;
            }
            let statement = |cutter: &mut Self, text: &str| {
                let written = cutter.written(source, number).unwrap_or_else(|| line.into());
                let indent = written.chars().take_while(|c| c.is_whitespace()).count() as u32;
                let end_column = written.trim_end().chars().count() as u32 + 1;
                let place =
                    Place { source, line: number, column: (indent + 1).min(end_column), end_line: number, end_column };
                Statement { text: text.trim().to_owned(), place, written, via: None, is_compiled }
            };
            if !in_comment && line.trim_start().starts_with("##") {
                let found = statement(self, without_comment(line));
                if is_tag(line) { statements.push(found) } else { self.near_tags.push(found) }
            } else if let Some(translator) = &mut self.translator {
                match translator.line(line) {
                    Ok(parts) => statements.extend(parts.iter().map(|part| statement(self, part))),
                    Err(message) => {
                        let place = statement(self, line).place;
                        self.errors.push(Diagnostic::error(place, message));
                    }
                }
            } else {
                let parts = self.split(line, &mut in_comment);
                statements
                    .extend(parts.iter().filter(|part| !part.trim().is_empty()).map(|part| statement(self, part)));
            }
        }
        statements
    }

    fn written(&mut self, source: Source, number: u32) -> Option<Rc<str>> {
        let read = || self.host.read(source.path()).unwrap_or_default().lines().map(Rc::from).collect();
        self.files.entry(source).or_insert_with(read).get((number as usize).checked_sub(1)?).cloned()
    }

    /// The statements of a line.
    fn split(&self, line: &str, in_comment: &mut bool) -> Vec<String> {
        let mut parts = Vec::new();
        let mut part = String::new();
        let mut in_string = false;
        let mut characters = line.chars().peekable();
        while let Some(c) = characters.next() {
            match (c, characters.peek()) {
                ('*', Some('/')) if *in_comment => (*in_comment, _) = (false, characters.next()),
                _ if *in_comment => {}
                ('\\', _) => part.extend([c].into_iter().chain(characters.next())),
                ('"', _) => {
                    in_string = !in_string;
                    part.push(c);
                }
                _ if in_string => part.push(c),
                ('\'', _) => part.extend([c].into_iter().chain(characters.next()).chain(characters.next_if_eq(&'\''))),
                ('/', Some('*')) => {
                    (*in_comment, _) = (true, characters.next());
                    part.push(' ');
                }
                ('/', Some('/')) => break,
                _ if c == self.comment || c == '#' && part.trim().is_empty() => break,
                (';', _) => parts.push(std::mem::take(&mut part)),
                _ => part.push(c),
            }
        }
        parts.push(part);
        parts
    }
}

pub(super) fn marker(line: &str) -> Option<(u32, String)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest[..rest.rfind('"')?].replace("\\\"", "\"").replace("\\\\", "\\")))
}
