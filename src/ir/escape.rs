//! How values and places are spelled in XML attributes.
//!
//! XML cannot hold most control characters, even as references. Each is written `␛` + hex + `;`, as is `␛` itself.

use std::borrow::Cow;

use crate::diagnostic::{Place, Source};

const MARK: char = '␛';

fn needs_mark(c: char) -> bool {
    matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{85}' | '\u{2028}' | '\u{FFFE}' | '\u{FFFF}' | MARK)
}

/// Replaces the characters that XML cannot carry.
pub(super) fn protect(value: &str) -> Cow<'_, str> {
    if !value.contains(needs_mark) {
        return value.into();
    }
    let spell = |c: char| if needs_mark(c) { format!("{MARK}{:X};", u32::from(c)) } else { c.to_string() };
    value.chars().map(spell).collect()
}

/// Undoes [`protect`].
pub(super) fn restore(value: &str) -> Cow<'_, str> {
    let Some((head, rest)) = value.split_once(MARK) else { return value.into() };
    let mut text = head.to_owned();
    for part in rest.split(MARK) {
        let decoded = part
            .split_once(';')
            .and_then(|(hex, tail)| Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?)?, tail)));
        let (c, tail) = decoded.unwrap_or((MARK, part));
        text.push(c);
        text.push_str(tail);
    }
    text.into()
}

/// Gives `attribute` the `source`, `sheet` and `at` that say how `place` differs from its parent's.
pub(super) fn write_place(place: Place, parent: Place, mut attribute: impl FnMut(&'static str, &str)) {
    if place == Place::NONE {
        return attribute("at", "none");
    }
    if place.source != parent.source {
        attribute("source", place.source.path());
        place.source.sheet_name().into_iter().for_each(|sheet| attribute("sheet", sheet));
    }
    if place != parent {
        let mut at = String::with_capacity(16);
        let mut put = |number: u32, separator: &str| {
            at.push_str(separator);
            at.push_str(itoa::Buffer::new().format(number));
        };
        put(place.line, "");
        put(place.column, ":");
        if place.end_line == place.line {
            put(place.end_column, "-");
        } else {
            put(place.end_line, "-");
            put(place.end_column, ":");
        }
        attribute("at", &at);
    }
}

/// Reads `line`, `line:column`, `line:column-column` or `line:column-line:column`.
pub(super) fn read_at(at: &str, source: Source) -> Option<Place> {
    if at == "none" {
        return Some(Place::NONE);
    }
    let (start, end) = at.split_once('-').map_or((at, None), |(start, end)| (start, Some(end)));
    let (line, column) = start.split_once(':').unwrap_or((start, "1"));
    let place = Place::point(source, line.parse().ok()?, column.parse().ok()?);
    let Some(end) = end else { return Some(place) };
    let (end_line, end_column) = end.split_once(':').unwrap_or((line, end));
    Some(Place { end_line: end_line.parse().ok()?, end_column: end_column.parse().ok()?, ..place })
}
