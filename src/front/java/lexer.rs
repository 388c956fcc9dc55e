//! Splits Java text into tokens and comments, each with its line and column.

use std::borrow::Cow;
use std::ops::Range;

use logos::Logos;

use super::token::Kind;

/// A line and a column, both counted from 1, the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub const FIRST: Position = Position { line: 1, column: 1 };
    pub const LAST: Position = Position { line: u32::MAX, column: 0 };

    /// Where `text` ends if it starts here.
    pub fn after(self, text: &str) -> Position {
        Cursor { bytes: text.as_bytes(), offset: 0, position: self }.advance(text.len())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    /// Byte offsets into the text with its Unicode escapes translated.
    pub from: u32,
    pub to: u32,
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Comment {
    pub token: Token,
    /// The line on which the previous token or comment ends, or 0.
    pub previous_line: u32,
}

/// A fault in the text, before it is tied to a file.
#[derive(Debug)]
pub(crate) struct SyntaxError {
    pub start: Position,
    pub end: Position,
    pub message: String,
}

impl SyntaxError {
    pub fn at(token: &Token, message: impl Into<String>) -> Self {
        SyntaxError { start: token.start, end: token.end, message: message.into() }
    }
}

/// Java text both as it was written and with `\uXXXX` translated, which the language does before lexing.
pub(crate) struct Text<'s> {
    written: &'s str,
    translated: Cow<'s, str>,
    /// The end of each escape: its offset in `translated`, then in `written`.
    escapes: Vec<(u32, u32)>,
}

impl<'s> Text<'s> {
    pub fn new(written: &'s str) -> Self {
        let mut translated = String::new();
        let mut escapes = Vec::new();
        let mut copied = 0;
        for (at, _) in written.match_indices("\\u") {
            if at < copied {
                continue;
            }
            let backslashes = written[copied..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
            let Some((unit, mut end)) = code_unit(written, at).filter(|_| backslashes % 2 == 0) else {
                continue;
            };
            let mut character = char::from_u32(unit.into());
            if character.is_none()
                && let Some((low, after)) = code_unit(written, end)
                && let Some(Ok(pair)) = char::decode_utf16([unit, low]).next()
            {
                character = Some(pair);
                end = after;
            }
            translated.push_str(&written[copied..at]);
            translated.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
            escapes.push((translated.len() as u32, end as u32));
            copied = end;
        }
        let translated = if escapes.is_empty() { written.into() } else { (translated + &written[copied..]).into() };
        Text { written, translated, escapes }
    }

    pub fn has_escapes(&self) -> bool {
        !self.escapes.is_empty()
    }

    /// What the token means: escapes are translated.
    pub fn word(&self, token: &Token) -> &str {
        &self.translated[token.from as usize..token.to as usize]
    }

    /// The token as the author spelled it, less `open` and `close` delimiters.
    pub fn spelling(&self, token: &Token, open: u32, close: u32) -> &'s str {
        self.written(token.from + open..token.to - close)
    }

    pub fn written(&self, range: Range<u32>) -> &'s str {
        &self.written[self.written_offset(range.start)..self.written_offset(range.end)]
    }

    /// The blanks that open the line on which `token` starts.
    pub fn indentation(&self, token: &Token) -> &'s str {
        let before = self.written(0..token.from);
        let line = &before[before.rfind(['\n', '\r']).map_or(0, |at| at + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    pub fn written_offset(&self, offset: u32) -> usize {
        match self.escapes.partition_point(|&(end, _)| end <= offset).checked_sub(1) {
            Some(last) => (self.escapes[last].1 + (offset - self.escapes[last].0)) as usize,
            None => offset as usize,
        }
    }

    /// The tokens and the comments, for a text whose first character stands at `origin`.
    pub fn lex(&self, origin: Position) -> Result<(Vec<Token>, Vec<Comment>), SyntaxError> {
        // Old editors ended a file with Ctrl-Z, and the language still allows it.
        let text = self.translated.strip_suffix('\x1A').unwrap_or(&self.translated);
        let mut cursor = Cursor { bytes: self.written.as_bytes(), offset: 0, position: origin };
        let mut tokens = Vec::with_capacity(text.len() / 12);
        let mut comments = Vec::new();
        let mut previous_line = 0;
        for (kind, span) in Kind::lexer(text).spanned() {
            let from = span.start as u32;
            let to = span.end as u32;
            let start = cursor.advance(self.written_offset(from));
            let Ok(kind) = kind else {
                let end = Position { column: start.column + 1, ..start };
                return Err(SyntaxError { start, end, message: explain(&text[span.start..]) });
            };
            let token = Token { kind, from, to, start, end: cursor.advance(self.written_offset(to)) };
            match kind {
                Kind::LineComment | Kind::BlockComment => comments.push(Comment { token, previous_line }),
                _ => tokens.push(token),
            }
            previous_line = token.end.line;
        }
        Ok((tokens, comments))
    }
}

/// The UTF-16 unit of the escape at `at`, and where the escape ends.
fn code_unit(text: &str, at: usize) -> Option<(u16, usize)> {
    let rest = text[at..].strip_prefix("\\u")?.trim_start_matches('u');
    let digits = rest.get(..4).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    Some((u16::from_str_radix(digits, 16).ok()?, text.len() - rest.len() + 4))
}

/// Why no token starts here.
fn explain(rest: &str) -> String {
    match rest.chars().next().unwrap_or_default() {
        '"' if rest.starts_with("\"\"\"") => {
            "this text block is never closed, or its opening `\"\"\"` does not end the line".into()
        }
        '"' => "this string is not closed on its line, or holds an unknown escape".into(),
        '\'' => "a character literal holds exactly one character or escape".into(),
        '/' => "this comment is never closed".into(),
        other => format!("unexpected character `{}` (U+{:04X})", other.escape_debug(), other as u32),
    }
}

struct Cursor<'s> {
    bytes: &'s [u8],
    offset: usize,
    position: Position,
}

impl Cursor<'_> {
    fn advance(&mut self, to: usize) -> Position {
        let Position { mut line, mut column } = self.position;
        for (at, &byte) in (self.offset..).zip(&self.bytes[self.offset..to]) {
            if byte == b'\n' || byte == b'\r' && self.bytes.get(at + 1) != Some(&b'\n') {
                line += 1;
                column = 1;
            } else {
                // A continuation byte is part of the character before it.
                column += u32::from(byte & 0xC0 != 0x80);
            }
        }
        self.offset = to;
        self.position = Position { line, column };
        self.position
    }
}
