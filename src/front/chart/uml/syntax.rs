//! Reads the lines of a Mermaid or PlantUML state diagram. What only changes the picture is dropped, and any line that is
//! not understood is refused.

use super::super::{Drawing, Format};
use crate::diagnostic::{Diagnostic, Errors, MOST_SHOWN, Place, Result, fail};

const LONGEST_LINE: usize = 10_000;
/// The first words of lines that say only how the picture looks.
const LOOKS: &str = "direction classdef class style click linkstyle acctitle accdescr title scale hide show skinparam \
    skin caption header footer legend note rnote hnote floating left right center top url mainframe sprite allowmixing \
    allow_mixing set statediagram statediagram-v2 @startuml @enduml !theme !pragma";

/// One end of an arrow.
#[derive(Clone, PartialEq)]
pub(super) enum End {
    /// `[*]`.
    Point,
    /// `[H]` or `[H*]`, of the state that is named or else of the one around it.
    History {
        of: Option<String>,
        is_deep: bool,
    },
    State(String),
}

pub(super) enum Line {
    Arrow {
        from: End,
        to: End,
        label: String,
    },
    State {
        name: String,
        caption: Option<String>,
        stereotype: Option<String>,
    },
    Description {
        name: String,
        text: String,
    },
    /// A line of a note on a state.
    Note {
        name: String,
        text: String,
    },
    /// What follows is inside the state last named.
    Open,
    Close,
    /// `--`, between regions.
    Divider,
}

struct Reader {
    is_mermaid: bool,
    lines: Vec<(Place, Line)>,
    /// What ends the block that is being passed over, and where it began.
    skipping: Option<(&'static str, Place)>,
    /// The state on which that block is a note.
    noted: Option<String>,
    /// The names of notes, to which links may lead.
    notes: Vec<String>,
}

pub(super) fn lines(drawing: &Drawing) -> Result<Vec<(Place, Line)>> {
    let mut reader = Reader {
        is_mermaid: drawing.format == Format::Mermaid,
        lines: Vec::new(),
        skipping: None,
        noted: None,
        notes: Vec::new(),
    };
    let mut errors = Errors::default();
    for (at, line) in drawing.lines().filter(|(_, line)| !line.is_empty()) {
        let place = drawing.index.place(at..at + line.len());
        if line.len() > LONGEST_LINE {
            return fail(place, format!("this line is past the limit of {LONGEST_LINE} bytes"));
        }
        errors.take(reader.line(line, place));
        if errors.diagnostics().len() > MOST_SHOWN {
            break;
        }
    }
    if let Some((end, place)) = reader.skipping {
        errors.push(Diagnostic::error(place, format!("no `{end}` ends this")));
    }
    errors.or(reader.lines)
}

/// What follows `word` and a space, in any letter case.
pub(super) fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (first, rest) = text.split_once(char::is_whitespace)?;
    first.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

/// The position of the first `sign` that is outside quotation marks and square brackets.
fn find_bare(text: &str, sign: impl Fn(&str) -> bool) -> Option<usize> {
    let mut is_quoted = false;
    let mut depth = 0_usize;
    text.char_indices().map(|(at, _)| at).find(|&at| {
        let is_it = !is_quoted && depth == 0 && sign(&text[at..]);
        match text.as_bytes()[at] {
            b'"' => is_quoted = !is_quoted,
            b'[' if !is_quoted => depth += 1,
            b']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_it
    })
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

/// The text without each part from `open` to `close`.
fn without(text: &str, open: &str, close: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = find_bare(&text, |rest| rest.starts_with(open))
        && let Some(length) = text[start + open.len()..].find(close)
    {
        text.replace_range(start..start + open.len() + length + close.len(), " ");
    }
    text
}

impl Reader {
    fn line(&mut self, text: &str, place: Place) -> Result<()> {
        if let Some((end, _)) = self.skipping {
            let squeezed = text.to_lowercase().replace([' ', '\t'], "");
            let has_ended =
                if end.starts_with("end") { squeezed == end.replace(' ', "") } else { squeezed.contains(end) };
            self.skipping = self.skipping.filter(|_| !has_ended);
            self.noted = self.noted.take().filter(|_| !has_ended);
            self.lines.extend(self.noted.clone().map(|name| (place, Line::Note { name, text: text.to_owned() })));
            return Ok(());
        }
        let text =
            if self.is_mermaid { self.without_mermaid_extras(text, place) } else { self.without_comments(text, place) };
        self.statement(text.trim(), place)
    }

    fn without_mermaid_extras(&mut self, text: &str, place: Place) -> String {
        if text.starts_with("%%{") && !text.contains("}%%") {
            self.skipping = Some(("}%%", place));
        }
        let mut text = text.split("%%").next().filter(|_| !text.starts_with('#')).unwrap_or_default().to_owned();
        while let Some(start) = text.find(":::") {
            let rest = text[start + 3..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').len();
            text.replace_range(start..text.len() - rest, "");
        }
        text
    }

    fn without_comments(&mut self, text: &str, place: Place) -> String {
        let text = if text.starts_with('\'') { String::new() } else { without(text, "/'", "'/") };
        let Some(start) = text.find("/'").filter(|&start| text[..start].trim().is_empty()) else { return text };
        self.skipping = Some(("'/", place));
        text[..start].to_owned()
    }

    fn statement(&mut self, text: &str, place: Place) -> Result<()> {
        let colon = find_bare(text, |rest| rest.starts_with(':'));
        let (head, tail) = colon.map_or((text, ""), |at| (text[..at].trim_end(), text[at + 1..].trim()));
        let head = head.trim_end_matches(';');
        let arrow = self.arrow(head).filter(|(from, ..)| {
            self.is_mermaid || !unquoted(from).contains(' ') || from.starts_with('"') || from.contains("<<")
        });
        let is_note_link = self.notes.iter().any(|note| head.split_whitespace().any(|word| word == note));
        let line = match head {
            "" if tail.is_empty() => return Ok(()),
            "---" if self.is_mermaid && self.lines.is_empty() => {
                self.skipping = Some(("---", place));
                return Ok(());
            }
            "{" => Line::Open,
            "}" | "end state" | "endstate" => Line::Close,
            _ if head.len() > 1 && (head.bytes().all(|it| it == b'-') || head.bytes().all(|it| it == b'|')) => {
                Line::Divider
            }
            _ if let Some(rest) = after_word(text, "state").filter(|rest| !rest.starts_with(['-', ':'])) => {
                return self.declaration(rest, place);
            }
            _ if is_note_link || head.contains("[hidden") => return Ok(()),
            _ if arrow.is_none_or(|(from, ..)| from.contains(' ')) && self.is_look(head, colon.is_some(), place) => {
                let owner =
                    after_word(head, "note").and_then(|rest| rest.split_once(" of ")?.1.split_whitespace().next());
                let Some(name) = owner.map(|name| unquoted(name).to_owned()) else { return Ok(()) };
                self.noted = self.skipping.map(|_| name.clone());
                Line::Note { name, text: tail.to_owned() }
            }
            _ if let Some((from, to)) = arrow => {
                Line::Arrow { from: self.end(from, place)?, to: self.end(to, place)?, label: tail.to_owned() }
            }
            _ if head.starts_with('!') => {
                return fail(place, "PlantUML's preprocessor is not run, and this line could change the diagram");
            }
            _ if colon.is_some()
                && let Ok(End::State(name)) = self.end(head, place) =>
            {
                Line::Description { name, text: tail.to_owned() }
            }
            _ if self.is_mermaid
                && !head.contains(' ')
                && let Ok(End::State(name)) = self.end(head, place) =>
            {
                Line::State { name, caption: None, stereotype: None }
            }
            _ => return fail(place, "this is no state, arrow or note of a state diagram"),
        };
        self.lines.push((place, line));
        Ok(())
    }

    /// Whether the line says only how the picture looks. It may begin a block that does.
    fn is_look(&mut self, head: &str, has_colon: bool, place: Place) -> bool {
        let lower = head.to_lowercase();
        let words: Vec<&str> = lower.split_whitespace().collect();
        let first = words.first().copied().unwrap_or_default();
        // `Title : text` describes a state of that name.
        let is_state = words.len() == 1
            && (has_colon || self.is_mermaid)
            && !first.starts_with("acc")
            && !first.starts_with("statediagram");
        let is_known =
            LOOKS.split_whitespace().any(|word| first == word) || first.starts_with("@start") || first == "<style>";
        if !is_known || is_state || (first == "class" && !self.is_mermaid) {
            return false;
        }
        let is_note = words.iter().take(2).any(|word| word.ends_with("note"));
        self.notes.extend(
            head.rsplit_once(" as ")
                .filter(|_| is_note)
                .and_then(|(_, name)| name.split_whitespace().next())
                .map(str::to_owned),
        );
        let end = match words[..] {
            _ if first == "<style>" && !lower.contains("</style>") => Some("</style>"),
            _ if lower.ends_with('{') => Some("}"),
            _ if is_note && !has_colon && !head.contains('"') => Some("end note"),
            ["legend", ref sides @ ..] if sides.iter().all(|it| "top bottom left right center".contains(it)) => {
                Some("end legend")
            }
            ["title"] => Some("end title"),
            [.., "header"] if words.len() < 3 && first != "hide" => Some("end header"),
            [.., "footer"] if words.len() < 3 && first != "hide" => Some("end footer"),
            _ => None,
        };
        self.skipping = end.map(|end| (end, place));
        true
    }

    /// The two ends of the arrow in `head`, the first being where it starts.
    fn arrow<'t>(&self, head: &'t str) -> Option<(&'t str, &'t str)> {
        if self.is_mermaid {
            let at = find_bare(head, |rest| rest.starts_with("-->"))?;
            return Some((head[..at].trim(), head[at + 3..].trim()));
        }
        let start = find_bare(head, |rest| {
            shaft(rest.strip_prefix('<').unwrap_or(rest))
                .is_some_and(|after| rest.starts_with('<') != after.starts_with('>'))
        })?;
        let before = head[..start].trim();
        match head[start..].strip_prefix('<') {
            Some(rest) => Some((shaft(rest)?.trim(), before)),
            None => {
                let after = &shaft(&head[start..])?[1..];
                Some((before.strip_suffix(" x").unwrap_or(before), after.strip_prefix("o ").unwrap_or(after).trim()))
            }
        }
    }

    fn end(&self, text: &str, place: Place) -> Result<End> {
        let text = without(text, "<<", ">>");
        let text = find_bare(&text, |rest| rest.starts_with(" #")).map_or(&*text, |at| &text[..at]).trim();
        let history = [("[H]", false), ("[H*]", true), ("[h]", false)]
            .into_iter()
            .find_map(|(sign, is_deep)| Some((text.strip_suffix(sign)?, is_deep)));
        let is_odd = |c: char| "[]{}<>=|\"".contains(c) || (c == ' ' && !self.is_mermaid);
        match history {
            _ if text == "[*]" => Ok(End::Point),
            Some((of, is_deep)) => {
                Ok(End::History { of: Some(unquoted(of.trim()).to_owned()).filter(|of| !of.is_empty()), is_deep })
            }
            None if unquoted(text).trim().is_empty() || (unquoted(text) == text && text.contains(is_odd)) => {
                fail(place, format!("`{text}` is not the name of a state"))
            }
            None => Ok(End::State(unquoted(text).to_owned())),
        }
    }

    /// What follows `state`.
    fn declaration(&mut self, text: &str, place: Place) -> Result<()> {
        let is_end = |rest: &str| rest.starts_with(['{', ':']) || rest == " begin";
        let styled = self.without_colours(text);
        let (head, rest) = styled.split_at(find_bare(&styled, is_end).unwrap_or(styled.len()));
        let marks = [("<<", ">>")].into_iter().chain(self.is_mermaid.then_some(("[[", "]]")));
        let stereotype = marks
            .filter_map(|(open, close)| head[find_bare(head, |it| it.starts_with(open))? + 2..].split(close).next())
            .next();
        let bare = without(&without(head, "<<", ">>"), "[[", "]]");
        let bare = bare.trim().trim_end_matches(';');
        let (name, caption) = match find_bare(bare, |rest| rest.starts_with(" as "))
            .map(|at| (bare[..at].trim(), bare[at + 4..].trim()))
        {
            Some((name, caption)) if caption.starts_with('"') => (name, Some(caption)),
            Some((caption, name)) => (name, Some(caption)),
            None => (bare, None),
        };
        let End::State(name) = self.end(name, place)? else {
            return fail(place, format!("`{name}` is not the name of a state"));
        };
        let caption = caption.map(|caption| unquoted(caption).to_owned());
        self.lines.push((
            place,
            Line::State { name: name.clone(), caption, stereotype: stereotype.map(|it| it.trim().to_lowercase()) },
        ));
        if let Some(text) = rest.strip_prefix(':') {
            self.lines.push((place, Line::Description { name, text: text.trim().to_owned() }));
        } else if !rest.is_empty() {
            self.lines.push((place, Line::Open));
            let inner = rest.strip_prefix('{').unwrap_or_default().trim();
            let closed = inner.strip_suffix('}');
            self.statement(closed.unwrap_or(inner).trim(), place)?;
            self.lines.extend(closed.map(|_| (place, Line::Close)));
        }
        Ok(())
    }

    /// A declaration without its `#red;line:blue` or `##[dotted]red`.
    fn without_colours(&self, text: &str) -> String {
        let mut text = text.to_owned();
        while let Some(start) =
            find_bare(&text, |rest| rest.starts_with([':', '#', '{'])).filter(|&at| text[at..].starts_with('#'))
        {
            let end = text[start..].find([' ', '\t', '{']).map_or(text.len(), |length| start + length);
            text.replace_range(start..end, "");
        }
        text
    }
}

/// What follows the shaft of a PlantUML arrow, such as `--`, `-up-` or `-[#red]-`.
fn shaft(text: &str) -> Option<&str> {
    let style = |text: &'_ str| {
        text.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or(0, |(inner, _)| inner.len() + 2)
    };
    let rest = text.strip_prefix('-')?.trim_start_matches('-');
    let styled = &rest[style(rest)..];
    let letters = styled.len() - styled.trim_start_matches(|c: char| c.is_ascii_alphabetic()).len();
    let word = styled[..letters].to_lowercase();
    let is_direction = ["left", "right", "up", "down"].iter().any(|it| it.starts_with(&word));
    let turned = &styled[letters..];
    let turned = &turned[style(turned)..];
    // In `A <-[*]` the brackets are an end, and in `A <-- r` the letter is.
    Some(if is_direction && turned.starts_with(['-', '>']) { turned.trim_start_matches('-') } else { rest })
}
