//! Tells a statement in a cell from a plain label.

use super::phrase::arrow;
use crate::front::expr::narrow;

/// The length of the phrase that `text` begins with, if that looks like a statement or a comparison.
/// `is_state` says whether all that follows a slash is the next state.
pub(super) fn length(text: &str, is_state: &dyn Fn(&str) -> bool) -> Option<usize> {
    let mut depth = 0;
    let mut ends = text.char_indices().filter(|&(at, c)| {
        depth += i32::from("([".contains(narrow(c))) - i32::from(")]".contains(narrow(c)));
        let ends_at_slash = narrow(c) == '/' && (!has_sign(&text[..at]) || is_state(text[at + c.len_utf8()..].trim()));
        let is_arrow = arrow(&text[at..]).is_some() && !text[..at].ends_with('<');
        depth <= 0 && (",;、。".contains(narrow(c)) || ends_at_slash || is_arrow)
    });
    let phrase = text[..ends.next().map_or(text.len(), |(at, _)| at)].trim_end();
    (is_statement(phrase) || is_reply(phrase)).then_some(phrase.len())
}

/// Whether taking the phrase for a label would leave undone something that it plainly says.
pub(super) fn is_statement(phrase: &str) -> bool {
    let narrowed: String = phrase.chars().map(narrow).collect();
    let is_semaphore = ["P(", "V("].iter().any(|start| narrowed.starts_with(start));
    let is_message = after("send", &narrowed)
        .and_then(|rest| rest.split_once('.'))
        .is_some_and(|(to, event)| !to.contains(' ') && !event.is_empty() && !event.starts_with([' ', '.']));
    !narrowed.starts_with(['"', '「']) && (is_semaphore || is_message || has_sign(&narrowed))
}

/// `reply e`, which is a label where nothing could have been sent.
pub(super) fn is_reply(phrase: &str) -> bool {
    after("reply", phrase).is_some_and(|event| !event.split('(').next().unwrap_or(event).contains(' '))
}

/// What follows the first word, if that is `word`.
pub(super) fn after<'a>(word: &str, phrase: &'a str) -> Option<&'a str> {
    phrase.split_once(' ').filter(|(first, _)| first.eq_ignore_ascii_case(word)).map(|(_, rest)| rest.trim())
}

/// The text without markup such as `<img src=x>`.
fn without_tags(text: &str) -> String {
    let mut parts = text.split('<');
    let first = parts.next().unwrap_or(text);
    let outside = |part: &str| match part.split_once('>') {
        Some((tag, rest))
            if tag.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/') && !tag.ends_with(['-', '=']) =>
        {
            rest.to_owned()
        }
        _ => format!("<{part}"),
    };
    std::iter::once(first.to_owned()).chain(parts.map(outside)).collect()
}

/// Whether an assignment or a comparison stands outside all parentheses.
fn has_sign(text: &str) -> bool {
    let mut outside = Vec::new();
    let mut depth = 0;
    for c in without_tags(text.trim()).chars().map(narrow) {
        depth += i32::from(c == '(');
        outside.extend((depth == 0 || c == '(').then_some(c));
        depth -= i32::from(c == ')' && depth > 0);
    }
    let is_step = |pair: &[char]| outside.len() > 2 && matches!(pair, ['+', '+'] | ['-', '-']);
    let steps = outside.last_chunk::<2>().is_some_and(|end| is_step(end))
        || (outside.starts_with(&['+', '+']) && outside.len() > 2);
    steps
        || (outside.windows(3).any(|window| match *window {
            [_, '←' | '=' | '≠' | '≤' | '≥' | '≦' | '≧', _] | [_, '<', '-'] | [' ', '<' | '>', ' '] => true,
            [before, '<' | '>', after] => before.is_alphanumeric() && after.is_ascii_digit(),
            _ => false,
        }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_ends_where_the_next_phrase_begins() {
        for (text, statement) in [
            ("n ← n + 1 → Up", Some("n ← n + 1")),
            ("n<-n/2, Beep", Some("n<-n/2")),
            ("n := min(n, 3) / Up", Some("n := min(n, 3)")),
            ("ｎ＝０", Some("ｎ＝０")),
            ("count++; Beep", Some("count++")),
            ("send m[0].e -> Up", Some("send m[0].e")),
            ("t > 5 → Up", Some("t > 5")),
            ("Beep / n = 1", None),
            ("send the form. Then wait", None),
            ("start(timer = 3)", None),
            ("<b>Beep</b>", None),
            ("\"n = 1\"", None),
        ] {
            assert_eq!(length(text, &|rest| rest == "Up").map(|end| &text[..end]), statement, "{text}");
        }
    }
}
