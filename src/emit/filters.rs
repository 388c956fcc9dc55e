//! The functions and filters that templates have besides minijinja's. Most keep users' text from becoming syntax.

use std::sync::PoisonError;

use indexmap::IndexMap;
use minijinja::value::{Kwargs, Rest, ValueOrKwargs};
use minijinja::{Environment, Error, ErrorKind, State, Value};

use super::names::{Letters, Names};
use super::node::NodeValue;

/// In characters, of which each may take four of the 4095 bytes.
const LONGEST_C_STRING: usize = 1000;

pub(super) fn install(environment: &mut Environment<'static>) {
    environment.add_function("identifier", identifier);
    environment.add_function("reserve", reserve);
    environment.add_filter("comment", comment);
    environment.add_filter("quoted", quoted);
    environment.add_filter("c_string", c_string);
    environment.add_filter("csv", csv);
    environment.add_filter("graphviz", graphviz);
    environment.add_filter("visible", visible);
    environment.add_filter("uri", uri);
    environment.add_filter("by", by);
    environment.add_filter("markdown", markdown);
    environment.add_filter("word", word);
    environment.add_filter("xml", xml);
    environment.add_filter("mermaid", |text: &str| escaped(text, "#;:%<&\\*", |code| format!("#{code};")));
    environment.add_filter("plantuml", |text: &str| escaped(text, "#<&\\*%", |code| format!("<U+{code:04X}>")));
    environment.add_filter("duration", duration);
    environment.add_filter("language", language);
    environment.add_test("ascii", |text: &str| text.is_ascii());
}

fn with_names<T>(state: &State<'_, '_>, work: impl FnOnce(&mut Names) -> T) -> Result<T, Error> {
    let node = state.lookup("node").and_then(|node| node.downcast_object::<NodeValue>());
    let node = node
        .ok_or_else(|| Error::new(ErrorKind::InvalidOperation, "`node` must stay a node where identifiers are made"))?;
    Ok(work(&mut node.page.names.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// `identifier(prefix, name...)`: the same arguments always give the same identifier, and no others do.
/// `scope` is a further key that is left out of the spelling.
fn identifier(state: &State<'_, '_>, prefix: &str, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (names, options): (&[Value], Kwargs) = minijinja::value::from_args(&arguments)?;
    let letters = match options.get::<Option<Value>>("unicode")? {
        Some(value) if value.as_str() == Some("c99") => Letters::C99,
        Some(value) if value.is_true() => Letters::Java,
        _ => Letters::Ascii,
    };
    let scope = options.get::<Option<String>>("scope")?;
    options.assert_all_used()?;
    if names.iter().any(Value::is_undefined) {
        return Err(ErrorKind::UndefinedError.into());
    }
    let mut key: Vec<String> = names.iter().map(ToString::to_string).collect();
    let spelling = key.join("_");
    key.push(scope.unwrap_or_default());
    with_names(state, |names| names.identifier(prefix, key, &spelling, letters))
}

/// `reserve("if else ...")`: words that `identifier` must not give.
fn reserve(state: &State<'_, '_>, words: &str) -> Result<&'static str, Error> {
    with_names(state, |names| words.split_whitespace().for_each(|word| names.reserve(word))).map(|()| "")
}

/// `nodes | by("name")`: a map from each value of that attribute to the list of the nodes that have it.
fn by(nodes: &Value, attribute: &str) -> Result<Value, Error> {
    let mut groups = IndexMap::<String, Vec<Value>>::new();
    for node in nodes.try_iter()? {
        groups.entry(node.get_attr("attrs")?.get_attr(attribute)?.to_string()).or_default().push(node);
    }
    Ok(Value::from_pairs(groups))
}

/// Text without the characters that XML cannot hold, or that would steer a terminal.
fn visible(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{FFFE}' | '\u{FFFF}'), " ")
}

/// A path as a reference of RFC 3986.
fn uri(path: &str) -> String {
    let spell = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    path.trim_start_matches("./").bytes().map(spell).fold(scheme.to_owned(), |all, next| all + &next)
}

/// The tag of the language whose glyphs suit the text. Han characters are taken for Japanese, as in the titles of tables.
fn language(text: &str) -> &'static str {
    let of = |c: char| match c {
        '\u{3040}'..='\u{30FF}' | '\u{4E00}'..='\u{9FFF}' | '\u{FF66}'..='\u{FF9F}' => Some("ja"),
        '\u{AC00}'..='\u{D7AF}' => Some("ko"),
        _ => None,
    };
    text.chars().find_map(of).unwrap_or("en")
}

/// Text that stays inside a comment of C, Java, Promela, NuSMV or an assembler.
fn comment(text: &str) -> String {
    let one_line = text.chars().map(|c| if c.is_control() || steers_direction(c) { ' ' } else { c });
    // A backslash could join the next line, or start a Unicode escape in Java; so could the trigraph for one.
    let tame: String = one_line.map(|c| if c == '\\' { '＼' } else { c }).collect();
    tame.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /").replace("/--", "/ --")
}

/// Whether `c` could make the code after a comment read in another order than it is compiled.
fn steers_direction(c: char) -> bool {
    matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// A field of CSV (RFC 4180) that no spreadsheet takes for a formula.
fn csv(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<i64>().is_err();
    let text = format!("{}{}", if is_formula { "'" } else { "" }, visible(text));
    if text.contains([',', ';', '"', '\n']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// A label of DOT, in which Graphviz would read `&amp;` as `&`.
fn graphviz(text: &str) -> String {
    quoted(&text.replace('&', "&amp;").replace(|c: char| c.is_control() && c != '\n', " "))
}

/// Text inside the double quotation marks of an attribute.
fn xml(text: &str) -> String {
    let spaced = text.replace(char::is_control, " ");
    [("&", "&amp;"), ("<", "&lt;"), ("\"", "&quot;")]
        .into_iter()
        .fold(spaced, |text, (sign, name)| text.replace(sign, name))
}

/// Text on one line of a diagram. Of the `signs`, those with a space after them start no markup, and stay.
fn escaped(text: &str, signs: &str, spell: fn(u32) -> String) -> String {
    let is_safe = |at: usize, c: char| !";:".contains(c) && text[at + c.len_utf8()..].starts_with([' ', '=']);
    let spelling = |(at, c): (usize, char)| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if signs.contains(c) && !is_safe(at, c) => spell(c.into()),
        _ => c.to_string(),
    };
    text.char_indices().map(spelling).collect()
}

/// Microseconds as `200 ms` or, with `css=true`, as SCXML writes a delay.
fn duration(microseconds: &Value, options: Kwargs) -> Result<String, Error> {
    let microseconds: i64 = microseconds
        .to_string()
        .parse()
        .map_err(|_| Error::new(ErrorKind::InvalidOperation, "a duration is an integer"))?;
    Ok(match options.get::<Option<bool>>("css")? {
        Some(true) if microseconds % 1_000_000 == 0 => format!("{}s", microseconds / 1_000_000),
        Some(true) => format!("{}ms", microseconds as f64 / 1000.0),
        _ => crate::ir::duration::spell(microseconds),
    })
}

/// A string literal of C or Java.
fn quoted(text: &str) -> String {
    let spell = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        c if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        c => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// A string literal of C99 with no trigraph, and cut to a length that every compiler takes (5.2.4.1).
fn c_string(text: &str) -> String {
    let short: String = text.chars().filter(|&c| !steers_direction(c)).take(LONGEST_C_STRING).collect();
    quoted(&short).replace('?', "\\?")
}

/// Text that stays inside one cell of a Markdown table.
fn markdown(text: &str) -> String {
    let escaped =
        ["\\", "|", "`", "&"].into_iter().fold(text.to_owned(), |text, sign| text.replace(sign, &format!("\\{sign}")));
    let is_tag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
    let spell = |(at, c): (usize, char)| match c {
        '\n' => "<br>".to_owned(),
        '<' if is_tag(&escaped[at + 1..]) => "\\<".to_owned(),
        c => c.to_string(),
    };
    escaped.char_indices().map(spell).collect::<String>().replace("**", "\\*\\*")
}

/// A name that is one word in the expressions of tables and tags.
fn word(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_') && !name.chars().all(char::is_numeric);
    let is_keyword = [
        "and", "or", "not", "true", "false", "from", "reach", "send", "reply", "any", "never", "always", "until",
        "before", "raise", "if", "then", "else", "end",
    ]
    .contains(&name.to_lowercase().as_str());
    match name {
        _ if is_plain && !is_keyword => name.to_owned(),
        _ if name.contains('"') => format!("「{name}」"),
        _ => format!("\"{name}\""),
    }
}
