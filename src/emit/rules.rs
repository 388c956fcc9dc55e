//! Cuts template files into rules, and finds the rule for an element.
//!
//! `{% rule NAME... [mode=MODE] %}` to `{% endrule %}` is a rule; `*` names every element.
//! A file `NAME.j2` with no such blocks is the rule for the element `NAME`.

use std::ops::Range;

use minijinja::Environment;
use rustc_hash::FxHashMap;

use super::imports::{Imports, is_silent};
use super::straight::Straight;
use super::{TemplateFile, compare};
use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source};
use crate::ir::Tag;

/// Where each template came from, and which template is the rule for what.
#[derive(Default)]
pub(super) struct Rules {
    /// The rule for each tag and, last, for `*`. Nearly every lookup is for these, so they are not in the map.
    modeless: Vec<Option<Rule>>,
    modes: FxHashMap<String, Vec<Option<Rule>>>,
    origins: FxHashMap<String, Source>,
    /// Whether what a rule prints is escaped as markup.
    escapes: bool,
    /// Whether a rule sees its node's `typed` under that name.
    pub(super) has_typed: bool,
}

#[derive(Clone)]
pub(super) struct Rule {
    pub(super) template: String,
    pub(super) straight: Option<Straight>,
}

struct Block<'a> {
    range: Range<usize>,
    words: Vec<&'a str>,
    trims_before: bool,
    trims_after: bool,
}

/// The `{% ... %}` blocks that open or close a rule.
fn rule_blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    text.match_indices("{%").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let keyword = rest.trim_start_matches(['-', ' ']);
        let inside =
            &rest[..(keyword.starts_with("rule ") || keyword.starts_with("endrule")).then(|| rest.find("%}"))??];
        let words =
            inside.trim_matches('-').split([' ', ',', '\n', '\r', '"']).filter(|word| !word.is_empty()).collect();
        Some(Block {
            range: start..start + inside.len() + 4,
            words,
            trims_before: inside.starts_with('-'),
            trims_after: inside.ends_with('-'),
        })
    })
}

/// The modes of the rules in a file.
pub(super) fn modes_in(text: &str) -> impl Iterator<Item = &str> {
    rule_blocks(text).filter_map(|block| block.mode())
}

impl<'a> Block<'a> {
    fn mode(&self) -> Option<&'a str> {
        self.words.iter().find_map(|word| word.strip_prefix("mode="))
    }
}

impl Rules {
    pub(super) fn new(escapes: bool) -> Self {
        Self { escapes, ..Self::default() }
    }

    /// Adds the rules of `file`, and the text outside them as a template with the file's name.
    /// With `is_main`, any such text is the rule for the root.
    pub(super) fn add(
        &mut self,
        environment: &mut Environment<'static>,
        file: &TemplateFile,
        is_main: bool,
    ) -> Result<()> {
        let text = file.text.as_str();
        let source = Source::file(&file.path);
        let error = |block: &Block<'_>, message: String| {
            Diagnostic::error(LineIndex::new(source, text).place(block.range.clone()), message)
        };
        // Comments stand in for the lines that a template lacks, so that its errors have the file's line numbers.
        let padding = |skipped: &str| format!("{{#{}#}}", "\n".repeat(skipped.matches('\n').count()));
        let mut outside = String::new();
        let mut done = 0;
        let mut has_text = false;
        let mut imports = Imports::default();
        let mut blocks = rule_blocks(text);
        while let Some(open) = blocks.next() {
            let close = blocks.next().filter(|close| {
                open.words[0] == "rule" && close.words[0] == "endrule" && open.range.end <= close.range.start
            });
            let close = close.ok_or_else(|| error(&open, "each `rule` needs one `endrule`".to_owned()))?;
            let whole = &text[open.range.end..close.range.start];
            let body = if open.trims_after {
                whole.trim_start()
            } else {
                whole.strip_prefix("\r\n").or(whole.strip_prefix('\n')).unwrap_or(whole)
            };
            let skipped = &text[..close.range.start - body.len()];
            let body = if close.trims_before { body.trim_end() } else { body };
            let name = format!("{}#{}", file.path, open.range.start);
            // The padding must not swallow a first empty line, as `trim_blocks` would have it.
            let guard = if body.starts_with(['\n', '\r', ' ']) { "{{ '' }}" } else { "" };
            imports.read(&text[done..open.range.start]);
            let whole = format!("{}{}{guard}{body}", imports.for_rule(body), padding(skipped));
            self.compile(environment, &name, whole, source)?;
            let mode = open.mode().unwrap_or("");
            let rule = Rule { template: name, straight: Straight::parse(body).filter(|_| !self.escapes) };
            for word in open.words[1..].iter().filter(|word| !word.starts_with("mode=")) {
                let unknown = || {
                    error(&open, format!("the IR has no element `{word}`"))
                        .suggest(word, Tag::ALL.iter().map(|tag| tag.name()))
                };
                let slot =
                    if *word == "*" { Tag::ALL.len() } else { Tag::from_name(word).ok_or_else(unknown)? as usize };
                self.set(mode, slot, rule.clone());
            }
            has_text |= !is_silent(&text[done..open.range.start]);
            outside += &text[done..open.range.start];
            outside += &padding(&text[open.range.start..close.range.end]);
            done = close.range.end;
        }
        has_text |= !is_silent(&text[done..]);
        let own_tag = Tag::from_name(file.name.split('.').next().unwrap_or_default()).filter(|_| done == 0);
        self.compile(environment, &file.name, outside + &text[done..], source)?;
        if let Some(tag) = if is_main { (has_text || done == 0).then_some(Tag::Ir) } else { own_tag } {
            self.set("", tag as usize, Rule { template: file.name.clone(), straight: None });
        }
        Ok(())
    }

    pub(super) fn compile(
        &mut self,
        environment: &mut Environment<'static>,
        name: &str,
        text: String,
        source: Source,
    ) -> Result<()> {
        self.origins.insert(name.to_owned(), source);
        Ok(environment
            .add_template_owned(name.to_owned(), compare::rewrite(&text))
            .map_err(|error| self.explain(&error))?)
    }

    fn set(&mut self, mode: &str, slot: usize, rule: Rule) {
        let slots = if mode.is_empty() { &mut self.modeless } else { self.modes.entry(mode.to_owned()).or_default() };
        slots.resize(Tag::ALL.len() + 1, None);
        slots[slot] = Some(rule);
    }

    /// The rule for `tag` in `mode`; failing that, the one with no mode.
    pub(super) fn find(&self, tag: Tag, mode: &str) -> Option<&Rule> {
        let mut tables = self.modes.get(mode).into_iter().chain([&self.modeless]);
        tables.find_map(|slots| slots.get(tag as usize)?.as_ref().or(slots.last()?.as_ref()))
    }

    /// A template's error, at its line in the file that it came from.
    pub(super) fn explain(&self, error: &minijinja::Error) -> Diagnostic {
        let source = error.name().and_then(|name| self.origins.get(name)).copied().unwrap_or_default();
        let place = error.line().map_or(Place::whole(source), |line| Place {
            end_column: u32::MAX,
            ..Place::point(source, line as u32, 1)
        });
        let cause =
            error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()));
        Diagnostic::error(place, format!("in a template: {cause}"))
    }
}
