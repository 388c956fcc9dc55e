//! Prints comments and literals as they were spelled, escaping only what would let their text become code.

use crate::ir::Node;
use crate::ir::view::{Comment, CommentKind, Element};

/// The character that `text` starts with once Unicode escapes are translated, and its length. `None` for the
/// character is a `\u` that is no escape, which javac refuses even in a comment.
fn first_character(text: &str, may_escape: bool) -> (Option<char>, usize) {
    let Some(rest) = text.strip_prefix("\\u").filter(|_| may_escape).map(|rest| rest.trim_start_matches('u')) else {
        let first = text.chars().next();
        return (first, first.map_or(0, char::len_utf8));
    };
    match rest.get(..4).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        Some(digits) => {
            let code = u32::from_str_radix(digits, 16).ok().and_then(char::from_u32);
            (code.or(Some(char::REPLACEMENT_CHARACTER)), text.len() - rest.len() + 4)
        }
        None => (None, 1),
    }
}

/// Each character of `text` as javac reads it, with its spelling.
pub(super) fn characters(mut text: &str) -> impl Iterator<Item = (Option<char>, &str)> {
    let mut may_escape = true;
    std::iter::from_fn(move || {
        let (character, length) = first_character(text, may_escape);
        let spelling = Some(&text[..length]).filter(|spelling| !spelling.is_empty())?;
        text = &text[length..];
        may_escape = !(may_escape && spelling == "\\" && character.is_some());
        Some((character, spelling))
    })
}

pub(super) fn comment(comment: Comment<'_>) -> String {
    let text = comment.text();
    let (open, close) = match comment.kind() {
        CommentKind::Line => ("//", ""),
        CommentKind::Doc if !text.starts_with('/') => ("/**", "*/"),
        CommentKind::Doc | CommentKind::Block => ("/*", "*/"),
    };
    let is_line = close.is_empty();
    if !text.contains("\\u") && if is_line { !text.contains(['\n', '\r']) } else { !text.contains("*/") } {
        return [open, text, close].concat();
    }
    let mut printed = open.to_owned();
    let mut previous = None;
    for (character, spelling) in characters(text) {
        match character {
            None => printed.push_str("\\\\"),
            Some('\n' | '\r') if is_line => printed.push_str("\n//"),
            Some('/') if !is_line && previous == Some('*') => printed.push_str(" /"),
            _ => printed.push_str(spelling),
        }
        previous = character;
    }
    printed + close
}

/// `None` unless the node is a string or a character.
pub(super) fn literal(node: Node<'_>) -> Option<String> {
    Some(match node.element() {
        Element::LiteralChar(character) => quoted(character.value(), '\'', "'"),
        Element::LiteralString(string) if string.text_block() => quoted(string.value(), '"', "\"\"\""),
        Element::LiteralString(string) => quoted(string.value(), '"', "\""),
        _ => return None,
    })
}

fn quoted(value: &str, quote: char, delimiter: &str) -> String {
    let is_block = delimiter.len() > 1;
    let mut printed = String::with_capacity(value.len() + 2) + delimiter;
    if is_block && !value.trim_start_matches([' ', '\t', '\x0C']).starts_with('\n') {
        printed.push('\n');
    }
    let mut is_escaped = false;
    let mut quotes = 0;
    let mut characters = characters(value).peekable();
    while let Some((character, spelling)) = characters.next() {
        let is_last = characters.peek().is_none();
        quotes = if character == Some(quote) && !is_escaped { quotes + 1 } else { 0 };
        match character {
            None => printed.push_str("\\\\"),
            Some('\n' | '\r') if !is_block => {
                printed.extend([if is_escaped { "" } else { "\\" }, if character == Some('\n') { "n" } else { "r" }])
            }
            Some('\\') if is_last && !is_escaped => printed.push_str("\\\\"),
            _ if quotes > 0 && (!is_block || quotes == 3 || is_last) => {
                printed.extend(['\\', quote]);
                quotes = 0;
            }
            _ => printed.push_str(spelling),
        }
        is_escaped = !is_escaped && character == Some('\\');
    }
    printed + delimiter
}

/// Java text with a Unicode escape for each character outside ASCII.
pub(super) fn ascii(text: &str) -> String {
    let spell = |unit: u16| if unit < 0x80 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    text.encode_utf16().map(spell).collect()
}
