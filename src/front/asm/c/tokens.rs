//! Cuts preprocessed C into just the tokens that finding its assembler takes. Put together, they are the text again.

use crate::diagnostic::{Place, Source};
use crate::front::asm::lines::marker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    String,
    Space,
    /// The end of a line, or a whole line that is for the compiler alone.
    LineEnd,
    Other,
}

pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) place: Place,
}

impl Token<'_> {
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.kind, Kind::Space | Kind::LineEnd)
    }
}

pub(super) fn of(text: &str, mut source: Source) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut number = 0;
    for line in text.split_inclusive('\n') {
        number += 1;
        let place = Place::point(source, number, 1);
        if line.starts_with('#') {
            tokens.push(Token { kind: Kind::LineEnd, text: line, place });
            if let Some((next, path)) = marker(line) {
                crate::job::current().files.note_input(&path);
                source = Source::file(&path);
                number = next.saturating_sub(1);
            }
            continue;
        }
        let mut rest = line;
        while let Some((kind, length)) = first_token(rest) {
            let (text, after) = rest.split_at(length);
            tokens.push(Token { kind, text, place });
            rest = after;
        }
    }
    tokens
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let run = |is_part: fn(char) -> bool| text.find(|c| !is_part(c)).unwrap_or(text.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    Some(match text.chars().next()? {
        '\n' => (Kind::LineEnd, 1),
        ' ' | '\t' | '\r' => (Kind::Space, run(|c| " \t\r".contains(c))),
        '"' if let Some(length) = quoted(text, b'"') => (Kind::String, length),
        '\'' if let Some(length) = quoted(text, b'\'') => (Kind::Other, length),
        first if is_word(first) => (Kind::Word, run(is_word)),
        other => (Kind::Other, other.len_utf8()),
    })
}

/// The length of the literal that starts a line's rest, if it is closed.
fn quoted(text: &str, quote: u8) -> Option<usize> {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let is_end = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().skip(1).position(is_end).map(|length| length + 2)
}
