//! The assembler front end: assembler in three syntaxes, compiled C and `##` tags, to the `assembly` dialect.

mod build;
pub(crate) mod c;
mod expand;
mod lines;
mod macros;
pub(crate) mod syntax;
mod tags;
mod target;
mod vendor;

use std::path::PathBuf;

use expand::{Expander, Item};
use lines::{Cutter, Statement};
pub(crate) use target::macros_of;
use target::{Target, likely_family};
pub(crate) use vendor::Syntax;

use crate::analysis::asm::cpu::Profile;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, Source};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// Text that an assembler would be given, with line markers.
pub(crate) struct Passage {
    pub(crate) text: String,
    pub(crate) syntax: Syntax,
}

/// What the front end needs from outside.
pub(crate) trait Host {
    /// What the C preprocessor or the compiler makes of the source. `macros` are all that GCC would have.
    fn preprocess(&self, profile: &dyn Profile, macros: &[String]) -> Result<Vec<Passage>>;

    /// The text of a file, if it can be read.
    fn read(&self, path: &str) -> Option<String>;

    /// The folders given with `-I`.
    fn folders(&self) -> &[PathBuf];
}

/// One source, and what the command line says of it.
pub(crate) struct Unit<'a> {
    pub(crate) source: Source,
    pub(crate) text: &'a str,
    pub(crate) tag_files: &'a [(Source, String)],
    /// Whether the tag files' elements go into this unit. Of several units, only the last holds them.
    pub(crate) holds_tag_files: bool,
    /// The other sources, any of which may hold the `##cpu` tag.
    pub(crate) others: &'a [(Source, String)],
    pub(crate) defines: &'a [String],
    /// `##cpu` and `##fpu` tags that stand for flags or guesses, and count over all others.
    pub(crate) core: &'a str,
}

/// Whether a text has a line that starts as a tag does.
pub(crate) fn has_tags(text: &str) -> bool {
    text.lines().any(lines::is_tag)
}

impl Unit<'_> {
    /// Reads the source to an `assembly` element under the root.
    pub(crate) fn read(&self, ir: &mut Ir, host: &dyn Host, warnings: &mut Vec<Diagnostic>) -> Result<NodeId> {
        let tags_in = |source: Source, text: &str| {
            Cutter::new(host, '#').cut(text, source).into_iter().filter(Statement::is_tag).collect::<Vec<_>>()
        };
        let outer = self.tag_lines(host)?;
        let others: Vec<Statement> = self.others.iter().flat_map(|(source, text)| tags_in(*source, text)).collect();
        let core = tags_in(Source::file("--cpu"), self.core);
        let target_with = |inner: &[Statement]| {
            let missing = || {
                let hint = format!(
                    "add `##cpu {0}` to the source or to a file given with --tags, or give `--cpu {0}`",
                    likely_family(self.text)
                );
                Diagnostic::error(Place::whole(self.source), "no tag says which CPU this is for").hint(hint).into()
            };
            Target::of(others.iter().chain(inner).chain(&outer).chain(&core), self.defines)?.ok_or_else(missing)
        };
        let expand = |target: &Target| -> Result<Expander<'_>> {
            let mut expander = Expander::new(host, target.profile.as_ref());
            expander.expand(&host.preprocess(target.profile.as_ref(), &target.macros)?, self.source)?;
            Ok(expander)
        };
        // The preprocessor needs the CPU, and `#if` may then leave other `##cpu` or `##fpu` tags than the raw text has.
        let guess = target_with(&tags_in(self.source, self.text)).or_else(|missing: Errors| {
            // The tag may be in an included file, which the likeliest CPU's macros will do to find.
            let likely = Target::likely(self.text, self.defines)?;
            let passages = host.preprocess(likely.profile.as_ref(), &likely.macros).map_err(|_| missing)?;
            let text: String = passages.into_iter().map(|passage| passage.text).collect();
            target_with(&tags_in(self.source, &text))
        })?;
        let expander = expand(&guess)?;
        let inner: Vec<Statement> =
            expander.items.iter().filter(|item| matches!(item.0, Item::Tag)).map(|item| item.1.clone()).collect();
        let target = target_with(&inner)?;
        let expander = if target.macros == guess.macros { expander } else { expand(&target)? };

        let unit =
            ir.add_child(Ir::ROOT, Tag::Assembly, Place::whole(self.source), &[(Attr::Name, self.source.path())]);
        target.write(ir, unit);
        let mut errors = Errors::default();
        let outer = outer.iter().filter(|_| self.holds_tag_files).map(|line| (&Item::Tag, line));
        for (item, statement) in expander.items.iter().map(|(item, statement)| (item, statement)).chain(outer) {
            let nodes = match build::item(ir, item, statement, |name| expander.globals.contains(name)) {
                Some(node) => vec![node],
                None => errors.take(tags::read(ir, statement)).unwrap_or_default(),
            };
            nodes.into_iter().for_each(|node| ir.append(unit, node));
        }
        for line in &expander.cutter.near_tags {
            let keyword = tags::keyword(&line.text).0;
            if keyword == "check" || line.is_tag() && tags::TAGS.iter().any(|tag| tag.0 == keyword) {
                let warning = Diagnostic::warning(line.place, "this line is a comment, not a tag");
                warnings.push(warning.hint(format!("a tag starts with `##{keyword}` in the first column")));
            }
        }
        errors.or(unit)
    }

    /// The lines of the tag files, which hold nothing else but comments.
    fn tag_lines(&self, host: &dyn Host) -> Result<Vec<Statement>> {
        let mut all = Vec::new();
        for (source, text) in self.tag_files {
            let mut cutter = Cutter::new(host, '#');
            let lines = cutter.cut(text, *source);
            let is_meant_as_tag = |line: &&Statement| tags::TAGS.iter().any(|tag| tag.0 == tags::keyword(&line.text).0);
            if let Some(line) =
                lines.iter().find(|line| !line.is_tag()).or(cutter.near_tags.iter().find(is_meant_as_tag))
            {
                let hint = "a tag starts with `##` and its word in the first column, and a comment with `# ` or `//`";
                return Err(Diagnostic::error(line.place, "this line of a tag file is not a tag").hint(hint).into());
            }
            all.extend(lines);
        }
        Ok(all)
    }
}
