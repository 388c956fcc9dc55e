//! The text on an arrow or in a state: `event [guard] / actions`, with each part optional.

use itertools::Itertools;

use super::super::Action;
use super::syntax::after_word;
use crate::diagnostic::Place;
use crate::front::expr::narrow;

#[derive(Clone, Default)]
pub(super) struct Label {
    pub(super) events: Vec<String>,
    pub(super) guard: Option<String>,
    pub(super) actions: Vec<Action>,
    /// The states in `(and B & C)`, which it enters too.
    pub(super) further: Vec<String>,
    /// `(local)` ends it.
    pub(super) is_local: bool,
}

/// The lines of a text, without the markup that styles them.
pub(super) fn plain_lines(text: &str) -> Vec<String> {
    const TAGS: [&str; 9] = ["b", "i", "u", "em", "strong", "color", "size", "font", "back"];
    let breaks = ["\\n", "\\l", "\\r", "<br>", "<br/>", "<br />", "</br>"];
    let text = breaks.iter().fold(text.replace("**", ""), |text, sign| text.replace(sign, "\n"));
    let mut plain = String::new();
    let mut rest = text.as_str();
    while let Some(c) = rest.chars().next() {
        let enclosed = |close: char| rest[c.len_utf8()..].split_once(close).filter(|(inner, _)| inner.len() < 40);
        let code = |digits: &str, radix: u32| u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
        let named = |name: &str| {
            [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"')].into_iter().find(|it| it.0 == name).map(|it| it.1)
        };
        let (meaning, after) = match c {
            '<' if let Some((tag, after)) = enclosed('>')
                && let Some(hex) = tag.strip_prefix("U+") =>
            {
                (code(hex, 16), after)
            }
            '<' if let Some((tag, after)) = enclosed('>')
                && TAGS.contains(&tag.trim_start_matches('/').split([':', ' ']).next().unwrap_or(tag)) =>
            {
                (None, after)
            }
            '#' | '&'
                if let Some((name, after)) = enclosed(';')
                    && let Some(c) = code(name.trim_start_matches('#'), 10).or(named(name)) =>
            {
                (Some(c), after)
            }
            _ => (Some(c), &rest[c.len_utf8()..]),
        };
        plain.extend(meaning);
        rest = after;
    }
    plain.lines().map(|line| line.split_whitespace().join(" ")).filter(|line| !line.is_empty()).collect()
}

/// The positions of the characters that are outside all brackets, quotation marks and `if ... end`.
fn outside(text: &str) -> Vec<(usize, char)> {
    let mut depth = 0_usize;
    let mut is_quoted = false;
    let has_if = text.contains(" then ");
    let is_word = |at: usize, word: &str| {
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        has_if
            && !text[..at].ends_with(is_part)
            && text[at..].strip_prefix(word).is_some_and(|rest| !rest.starts_with(is_part))
    };
    let narrowed = text.char_indices().map(|(at, c)| (at, narrow(c)));
    let keeps = |&(at, c): &(usize, char)| {
        let was_outside = depth == 0 && !is_quoted;
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            _ if "([".contains(c) || is_word(at, "if") => depth += 1,
            _ if ")]".contains(c) || is_word(at, "end") => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside || (depth == 0 && !is_quoted && c == ']')
    };
    narrowed.filter(keeps).collect()
}

fn width(text: &str, at: usize) -> usize {
    text[at..].chars().next().map_or(0, char::len_utf8)
}

fn split<'t>(text: &'t str, signs: &str) -> Vec<&'t str> {
    let cuts = outside(text).into_iter().filter(|&(_, c)| signs.contains(c)).map(|(at, _)| at).collect_vec();
    let starts = [0].into_iter().chain(cuts.iter().map(|&at| at + width(text, at)));
    starts
        .zip(cuts.iter().copied().chain([text.len()]))
        .map(|(start, end)| text[start..end].trim())
        .filter(|it| !it.is_empty())
        .collect()
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'))
}

pub(super) fn actions(text: &str, place: Place) -> Vec<Action> {
    let action = |text: &str| match unquoted(text) {
        Some(label) => Action { text: label.to_owned(), place, is_statement: Some(false) },
        None => Action {
            text: text.trim_start_matches('/').trim().trim_end_matches("()").to_owned(),
            place,
            is_statement: None,
        },
    };
    split(text, ";,\n").into_iter().map(action).filter(|action| !action.text.is_empty()).collect()
}

impl Label {
    pub(super) fn new(text: &str, place: Place) -> Self {
        let local = text.trim_end().strip_suffix("(local)");
        let text = local.unwrap_or(text).trim().trim_end_matches(';');
        let further = text.strip_suffix(')').and_then(|text| text.rsplit_once("(and "));
        let further = further.filter(|(_, names)| names.split(" & ").all(|name| !name.contains([' ', ')'])));
        let (text, further) = further.unwrap_or((text, ""));
        let marks = outside(text);
        let slash = marks.iter().find(|&&(_, c)| c == '/').map(|&(at, _)| at);
        let (trigger, done) = slash.map_or((text, ""), |at| (&text[..at], &text[at + width(text, at)..]));
        let bracket = |sign: char| marks.iter().find(|&&(at, c)| c == sign && at < trigger.len()).map(|&(at, _)| at);
        let (event, guard) = match bracket('[').zip(bracket(']')).filter(|(open, close)| open < close) {
            Some((open, close)) => {
                let event = format!("{} {}", &trigger[..open], &trigger[close + width(text, close)..]);
                (event, Some(&trigger[open + width(text, open)..close]))
            }
            None => (trigger.to_owned(), None),
        };
        let event = event.split_whitespace().join(" ");
        let change = event
            .strip_prefix("when")
            .filter(|rest| rest.trim_start().starts_with('(') && rest.ends_with(')') && guard.is_none());
        let words = split(&event, ",|");
        let events = match unquoted(&event) {
            _ if change.is_some() => Vec::new(),
            Some(whole) => vec![whole],
            None if words.iter().all(|word| !word.contains(' ')) => words,
            None => vec![event.as_str()],
        };
        Self {
            events: events
                .into_iter()
                .map(|event| event.trim_end_matches("()").to_owned())
                .filter(|it| !it.is_empty())
                .collect(),
            guard: guard.or(change).map(|guard| guard.split_whitespace().join(" ")).filter(|guard| !guard.is_empty()),
            actions: actions(done, place),
            further: further.split(" & ").filter(|name| !name.is_empty()).map(str::to_owned).collect(),
            is_local: local.is_some(),
        }
    }

    /// The label of a branch of a choice, where words are a condition and no event.
    pub(super) fn of_branch(text: &str, place: Place) -> Self {
        let mut label = Self::new(text, place);
        let words = label.events.drain(..).filter(|event| event != super::super::ALWAYS).join(", ");
        let words = Some(after_word(&words, "if").unwrap_or(&words).to_owned()).filter(|words| !words.is_empty());
        label.guard = words.into_iter().chain(label.guard).reduce(|words, guard| format!("({words}) and ({guard})"));
        label
    }
}
