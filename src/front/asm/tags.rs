//! Reads one `##` line. Its head is a few words; conditions, effects and formulas are those of `front::expr`.

use std::ops::Range;

use itertools::Itertools;

use super::lines::Statement;
use super::syntax;
use crate::analysis::asm::tags::Argument;
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::front::expr::Text;
use crate::ir::view::{AsmContentHolds as Holds, AsmEntryKind};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// Each tag, with how it is written.
pub(super) const TAGS: [(&str, &str); 18] = [
    ("cpu", "CORE"),
    ("fpu", "none|single|double"),
    ("assume", "WORD..."),
    ("note", "TEXT"),
    ("tasks", "NUMBER"),
    ("nesting", "NUMBER"),
    (
        "entry",
        "LABEL call|trap|interrupt|pendsv|start|exit [masked] [unmasked] [remasks] [optional] [cause N] [priority N] [when CONDITION] [: EFFECT]",
    ),
    ("label", "LABEL... [optional]"),
    (
        "extern",
        "NAME [at SYMBOL+OFFSET] : LOW..HIGH|task|task?|context|stack|word|&SYMBOL [running] [= INITIAL] [optional]",
    ),
    ("member", "tcb.NAME OFFSET [: LOW..HIGH|task|task?|stack|limit|entry|argument|word[N]|region[N]] [= INITIAL]"),
    ("stack", "[BOTTOM..]TOP..."),
    ("shared", "REGISTER..."),
    ("call", "FUNCTION... [void] [noreturn] [when CONDITION] [: EFFECT]"),
    ("event", "NAME [when CONDITION] [: EFFECT]"),
    (
        "init",
        "LABEL [(task[+OFFSET]|stack[-BYTES]|limit|entry|argument|privileged|_, ...)] [masked] [returns LABEL|entry|null...]",
    ),
    ("ready", "CONDITION"),
    ("scenario", "at most N of NAME | fair NAME | infinitely often CONDITION"),
    ("check", "[NAME :] FORMULA"),
];

/// The word after `##`, and the rest of the line.
pub(super) fn keyword(line: &str) -> (&str, &str) {
    let line = line.trim_start_matches('#').trim();
    line.split_once(char::is_whitespace).map_or((line, ""), |(keyword, rest)| (keyword, rest.trim()))
}

type Attrs = Vec<(Attr, String)>;

struct Reader<'a> {
    ir: &'a mut Ir,
    line: &'a Statement,
    keyword: &'a str,
}

/// The elements for a tag line. `##cpu` and `##fpu` have none: they are settled before the preprocessor runs.
pub(super) fn read(ir: &mut Ir, line: &Statement) -> Result<Vec<NodeId>> {
    let (keyword, rest) = keyword(&line.text);
    Reader { ir, line, keyword }.read(rest)
}

/// Splits at the first colon that is not part of `:=`.
fn split_colon(text: &str) -> (&str, Option<&str>) {
    let colon = text.match_indices(':').map(|(at, _)| at).find(|at| !text[at + 1..].starts_with('='));
    colon.map_or((text.trim(), None), |at| (text[..at].trim(), Some(text[at + 1..].trim())))
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty()).collect()
}

/// Takes the words that are flags out of a list.
fn take_flags(words: &mut Vec<&str>, flags: &[Attr]) -> Attrs {
    let found = flags
        .iter()
        .filter(|flag| words[1.min(words.len())..].contains(&flag.name()))
        .map(|flag| (*flag, "true".to_owned()))
        .collect_vec();
    words.retain(|word| found.iter().all(|flag| flag.0.name() != *word));
    found
}

impl Reader<'_> {
    fn malformed(&self) -> Errors {
        let place = self.line.place;
        let keyword = self.keyword;
        match TAGS.iter().find(|tag| tag.0 == keyword) {
            Some((_, form)) => Diagnostic::error(place, format!("cannot read this `##{keyword}` tag"))
                .hint(format!("write `##{keyword} {form}`")),
            None => Diagnostic::error(place, format!("there is no tag `##{keyword}`"))
                .hint("a comment needs a space after `##`")
                .suggest(keyword, TAGS.map(|tag| tag.0)),
        }
        .into()
    }

    fn number(&self, text: &str) -> Result<String> {
        syntax::expression(text)
            .ok()
            .and_then(|expr| expr.constant())
            .map(|number| number.to_string())
            .ok_or_else(|| self.malformed())
    }

    fn add(&mut self, tag: Tag, attrs: &[(Attr, String)], children: Vec<NodeId>) -> NodeId {
        let attrs = attrs.iter().map(|(name, value)| (*name, value.as_str())).collect_vec();
        self.ir.add(tag, self.line.place, &attrs, children)
    }

    /// Parses part of the line with the shared expression language.
    fn parse<T>(&mut self, text: &str, how: impl FnOnce(Text<'_>, &mut Ir) -> Result<T>) -> Result<T> {
        let Statement { written, place: whole, .. } = self.line;
        // The preprocessor may have changed the line, and then only the whole line is a safe place.
        let start = written.rfind(text);
        let place = |range: Range<usize>| {
            let column = |at: usize| Some(written.get(..start? + at)?.chars().count() as u32 + 1);
            column(range.start).zip(column(range.end)).map_or(*whole, |(column, end_column)| Place {
                column,
                end_column,
                ..*whole
            })
        };
        how(Text { text, place: &place, phrases: &[] }, self.ir)
    }

    fn condition(&mut self, text: &str) -> Result<NodeId> {
        self.parse(text, |text, ir| text.condition(ir))
    }

    /// `HEAD [when CONDITION] [: EFFECT]`: the words of the head, and the rest as elements.
    fn rule<'t>(&mut self, text: &'t str) -> Result<(Vec<&'t str>, Vec<NodeId>)> {
        let (head, effect) = split_colon(text);
        let is_word =
            |at: &usize| head[..*at].ends_with(char::is_whitespace) && head[at + 4..].starts_with([' ', '\t', '(']);
        let when = head.match_indices("when").map(|(at, _)| at).find(is_word);
        let mut children = Vec::new();
        if let Some(guard) = when.map(|at| head[at + 4..].trim()) {
            let condition = self.condition(guard)?;
            children.push(self.add(Tag::Guard, &[(Attr::Text, guard.to_owned())], vec![condition]));
        }
        if let Some(effect) = effect.filter(|effect| !effect.is_empty()) {
            let statements = self.parse(effect, |text, ir| text.effect(ir))?;
            children.push(self.add(Tag::Effect, &[], statements));
        }
        Ok((words(&head[..when.unwrap_or(head.len())]), children))
    }

    /// One element for each name, each with its own copy of `children`.
    fn each(&mut self, tag: Tag, names: &[&str], attrs: &Attrs, children: &[NodeId]) -> Result<Vec<NodeId>> {
        if names.is_empty() {
            return Err(self.malformed());
        }
        let one = |name: &&str| {
            let children = children.iter().map(|child| self.ir.duplicate(*child)).collect();
            self.add(tag, &[vec![(Attr::Name, (*name).to_owned())], attrs.clone()].concat(), children)
        };
        Ok(names.iter().map(one).collect())
    }

    fn read(&mut self, text: &str) -> Result<Vec<NodeId>> {
        let mut all = words(text);
        let node = match (self.keyword, all.as_slice()) {
            ("cpu" | "fpu", _) => return Ok(Vec::new()),
            ("note", [_, ..]) => self.add(Tag::AsmNote, &[(Attr::Text, text.split_whitespace().join(" "))], Vec::new()),
            ("tasks", _) => self.add(Tag::AsmTasks, &[(Attr::Count, self.number(text)?)], Vec::new()),
            ("nesting", _) => self.add(Tag::AsmNesting, &[(Attr::Count, self.number(text)?)], Vec::new()),
            ("entry", _) => return self.entry(text),
            ("label", _) => {
                let flags = take_flags(&mut all, &[Attr::Optional]);
                return self.each(Tag::AsmReach, &all, &flags, &[]);
            }
            ("assume", names) => return self.each(Tag::AsmAssume, names, &Vec::new(), &[]),
            ("stack", names @ [_, ..]) => return Ok(names.iter().map(|name| self.stack(name)).collect()),
            ("shared", names) => return self.each(Tag::AsmShared, names, &Vec::new(), &[]),
            ("extern" | "member", [_, _, ..]) | ("extern", [_]) => return self.variable(text),
            ("call", _) => {
                let (mut names, children) = self.rule(text)?;
                let flags = take_flags(&mut names, &[Attr::Void, Attr::Noreturn]);
                return self.each(Tag::AsmCall, &names, &flags, &children);
            }
            ("event", _) => match self.rule(text)? {
                (names, children) if names.len() == 1 => {
                    return self.each(Tag::AsmEvent, &names, &Vec::new(), &children);
                }
                _ => return Err(self.malformed()),
            },
            ("init", _) => return self.init(text),
            ("ready", [_, ..]) => {
                let condition = self.condition(text)?;
                self.add(Tag::AsmReady, &[], vec![condition])
            }
            ("scenario", ["at", "most", count, "of", name] | ["at", "most", count, name]) => self.add(
                Tag::AsmScenario,
                &[(Attr::Name, (*name).to_owned()), (Attr::Count, self.number(count)?)],
                Vec::new(),
            ),
            ("scenario", ["fair", names @ ..]) => return self.each(Tag::AsmScenario, names, &Vec::new(), &[]),
            ("scenario", ["infinitely", "often", _, ..]) => {
                let condition = self.condition(text.split_once("often").unwrap_or_default().1.trim())?;
                self.add(Tag::Justice, &[], vec![condition])
            }
            ("check", [_, ..]) => {
                let (name, formula) = split_colon(text);
                let assertion = self.parse(formula.unwrap_or(name), |text, ir| text.formula(ir))?;
                self.ir.set(assertion, Attr::Name, name);
                assertion
            }
            _ => return Err(self.malformed()),
        };
        Ok(vec![node])
    }

    fn stack(&mut self, ends: &str) -> NodeId {
        let attrs = match ends.split_once("..") {
            Some((bottom, top)) => vec![(Attr::Name, top.to_owned()), (Attr::Bottom, bottom.to_owned())],
            None => vec![(Attr::Name, ends.to_owned())],
        };
        self.add(Tag::AsmStack, &attrs, Vec::new())
    }

    fn entry(&mut self, text: &str) -> Result<Vec<NodeId>> {
        let (mut all, children) = self.rule(text)?;
        let mut attrs = take_flags(&mut all, &[Attr::Masked, Attr::Unmasked, Attr::Remasks, Attr::Optional]);
        let [name, kind, options @ ..] = all.as_slice() else { return Err(self.malformed()) };
        let kind = AsmEntryKind::from_spelling(kind).ok_or_else(|| self.malformed())?;
        attrs.insert(0, (Attr::Kind, kind.to_string()));
        for option in options.chunks(2) {
            attrs.push(match option {
                ["cause", number] => (Attr::Cause, self.number(number)?),
                ["priority", number] => (Attr::Priority, self.number(number)?),
                _ => return Err(self.malformed()),
            });
        }
        self.each(Tag::AsmEntry, &[name], &attrs, &children)
    }

    fn init(&mut self, text: &str) -> Result<Vec<NodeId>> {
        let spaced = text.replace(['(', ')'], " ");
        let mut all = words(&spaced);
        let mut attrs = take_flags(&mut all, &[Attr::Masked]);
        if let Some(at) = all.iter().rposition(|word| *word == "returns").filter(|at| (1..all.len() - 1).contains(at)) {
            attrs.push((Attr::Returns, all.drain(at..).skip(1).collect::<Vec<_>>().join(" ")));
        }
        let parameters = match all.as_slice() {
            [_] => "stack entry argument".to_owned(),
            [_, rest @ ..] if rest.iter().all(|word| Argument::named(word).is_some()) => rest.join(" "),
            _ => return Err(self.malformed()),
        };
        attrs.insert(0, (Attr::Parameters, parameters));
        self.each(Tag::AsmInit, &all[..1], &attrs, &[])
    }

    fn variable(&mut self, text: &str) -> Result<Vec<NodeId>> {
        let optional = text.strip_suffix(" optional").filter(|_| self.keyword == "extern");
        let text = optional.unwrap_or(text);
        let (text, initial) = text.split_once('=').map_or((text, None), |(text, initial)| (text, Some(initial.trim())));
        let (head, kind) = split_colon(text);
        let (name, address) =
            head.split_once(char::is_whitespace).map_or((head, ""), |(name, address)| (name, address.trim()));
        let (kind, running) = kind
            .unwrap_or("word")
            .strip_suffix("running")
            .map_or((kind.unwrap_or("word"), false), |kind| (kind.trim(), true));
        let array = kind.strip_suffix(']').and_then(|kind| kind.split_once('[')).filter(|_| self.keyword == "member");
        let kind = array.map_or(kind, |(element, _)| element.trim());
        let holds = |what: Holds| (Attr::Holds, what.to_string());
        let mut attrs = match kind {
            "task?" => vec![holds(Holds::TaskOrNull)],
            "task" => vec![holds(Holds::Task)],
            "word" => vec![holds(Holds::Word)],
            "context" => vec![holds(Holds::Context)],
            "stack" => vec![holds(Holds::Stack)],
            "limit" => vec![holds(Holds::Limit)],
            "region" => vec![holds(Holds::Region)],
            "entry" => vec![holds(Holds::Entry)],
            "argument" => vec![holds(Holds::Argument)],
            _ if let Some(target) = kind.strip_prefix('&') => {
                vec![holds(Holds::Address), (Attr::Target, target.trim().to_owned())]
            }
            _ if let Some((low, high)) = kind.split_once("..") => {
                vec![holds(Holds::Range), (Attr::Low, self.number(low)?), (Attr::High, self.number(high)?)]
            }
            _ => return Err(self.malformed()),
        };
        attrs.extend(
            initial.map(|initial| (Attr::Initial, self.number(initial).unwrap_or_else(|_| initial.to_owned()))),
        );
        if self.keyword == "member" {
            let name = name.split_once('.').filter(|_| !running).ok_or_else(|| self.malformed())?.1;
            attrs.push((Attr::Offset, self.number(address)?));
            attrs.extend(array.map(|(_, count)| self.number(count)).transpose()?.map(|count| (Attr::Count, count)));
            return self.each(Tag::AsmMember, &[name], &attrs, &[]);
        }
        if !address.is_empty() {
            let linear = address.strip_prefix("at").and_then(|address| syntax::expression(address).ok()?.linear());
            let Some(syntax::Linear { name: Some(symbol), value, .. }) = linear else { return Err(self.malformed()) };
            attrs.extend([(Attr::Symbol, symbol), (Attr::Offset, value.to_string())]);
        }
        // With no type it would be followed like a `word`, which is wrong for anything that C code changes.
        if split_colon(text).1.is_none() {
            return Err(self.malformed());
        }
        attrs.extend(running.then(|| (Attr::Running, "true".to_owned())));
        attrs.extend(optional.map(|_| (Attr::Optional, "true".to_owned())));
        self.each(Tag::AsmExtern, &[name], &attrs, &[])
    }
}
