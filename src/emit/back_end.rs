//! A back end as data: its manifest and its template files.

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, Source, fail};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/stylesheets");

/// The name of the manifest in a back end's folder.
pub(crate) const MANIFEST: &str = "backend.toml";

const LIBRARY: &str = "library.j2";
/// What every rule has, and would hide a variable.
const TAKEN: [&str; 7] = ["node", "ir", "tag", "attrs", "typed", "children", "apply"];

#[derive(Clone)]
pub(crate) struct TemplateFile {
    /// The name by which other templates include it.
    pub(crate) name: String,
    /// The path that errors show.
    pub(crate) path: String,
    pub(crate) text: String,
}

/// The contents of `backend.toml`, and the files beside it.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BackEnd {
    #[serde(default)]
    pub(crate) description: String,
    /// The back end that supplies whatever this one leaves out.
    pub(crate) extends: Option<String>,
    /// The element of the units that it prints.
    pub(crate) dialect: Option<String>,
    /// The back end to use in its place when the input has no unit in its dialect.
    pub(crate) otherwise: Option<String>,
    pub(crate) passes: Option<Vec<String>>,
    /// It reads `unlisted`, so the cells that a long list of transitions leaves out need not be filled in.
    pub(crate) sparse: Option<bool>,
    pub(crate) extension: Option<String>,
    /// An element, each of which is printed to a file of its own, named by its rule in mode `path`.
    pub(crate) files: Option<String>,
    /// Modes, each of which prints the whole document to a file of its own, named by the rule in mode `MODE-path`.
    pub(crate) parts: Option<Vec<String>>,
    /// The extensions of `-o` that set the variable `format`.
    pub(crate) formats: Option<Vec<String>>,
    /// It prints Java, and a file whose text was kept is to change only where its tree has.
    #[serde(rename = "keeps-layout")]
    pub(crate) keeps_layout: Option<bool>,
    /// What every template sees.
    #[serde(default)]
    pub(crate) variables: Map<String, Value>,
    /// Later files override earlier ones.
    #[serde(skip)]
    pub(crate) templates: Vec<TemplateFile>,
    /// Where this back end's own templates start, after those that it inherits.
    #[serde(skip)]
    pub(crate) inherited: usize,
}

impl BackEnd {
    /// A back end from the files of a folder.
    pub(crate) fn from_files(files: Vec<TemplateFile>) -> Result<Self> {
        let (manifests, templates): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.name == MANIFEST);
        let Some(manifest) = manifests.first() else { return Ok(Self { templates, ..Self::default() }) };
        let back_end: Self = toml::from_str(&manifest.text).map_err(|error| {
            let place =
                LineIndex::new(Source::file(&manifest.path), &manifest.text).place(error.span().unwrap_or_default());
            Diagnostic::error(place, error.message())
        })?;
        Ok(Self { templates, ..back_end })
    }

    /// Gives a variable the value that the user typed, which is read as the type of the manifest's value.
    pub(crate) fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let is_named = |file: &TemplateFile| {
            file.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == name)
        };
        if TAKEN.contains(&name) {
            return fail(Place::NONE, format!("-V cannot set `{name}`, which every rule has already"));
        } else if !self.variables.contains_key(name) && !self.templates.iter().any(is_named) {
            let error = Diagnostic::error(Place::NONE, format!("this back end has no variable `{name}`"));
            return Err(error.suggest(name, self.variables.keys()).into());
        }
        let (value, wanted) = match self.variables.get(name) {
            Some(Value::Bool(_)) => (text.parse::<bool>().ok().map(Value::from), "`true` or `false`"),
            Some(Value::Number(usual)) if usual.is_f64() => (text.parse::<f64>().ok().map(Value::from), "a number"),
            Some(Value::Number(_)) => (text.parse::<i64>().ok().map(Value::from), "an integer"),
            Some(Value::Array(_)) => (Some(text.split_terminator(',').collect()), "a list"),
            _ => (Some(text.into()), "text"),
        };
        let Some(value) = value else { return fail(Place::NONE, format!("`{name}` must be {wanted}, not `{text}`")) };
        self.variables.insert(name.to_owned(), value);
        Ok(())
    }

    /// Whether it writes a folder.
    pub(crate) fn has_files(&self) -> bool {
        self.files.is_some() || self.parts.is_some()
    }

    /// This back end laid over `base`.
    pub(crate) fn over(self, base: Self) -> Self {
        Self {
            extends: None,
            dialect: self.dialect.or(base.dialect),
            otherwise: self.otherwise.or(base.otherwise),
            passes: self.passes.or(base.passes),
            sparse: self.sparse.or(base.sparse),
            extension: self.extension.or(base.extension),
            files: self.files.or(base.files),
            parts: self.parts.or(base.parts),
            formats: self.formats.or(base.formats),
            keeps_layout: self.keeps_layout.or(base.keeps_layout),
            variables: base.variables.into_iter().chain(self.variables).collect(),
            inherited: base.templates.len(),
            templates: base.templates.into_iter().chain(self.templates).collect(),
            ..self
        }
    }
}

/// The files of a built-in back end, in order of name.
pub(crate) fn built_in(name: &str) -> Option<Vec<TemplateFile>> {
    let folder = BUILT_IN.dirs().find(|folder| folder.path().to_str() == Some(name))?;
    let mut files: Vec<TemplateFile> = folder
        .files()
        .filter_map(|file| {
            let name = file.path().file_name()?.to_str()?.to_owned();
            let text = file.contents_utf8()?.to_owned();
            Some(TemplateFile { name, path: format!("<built-in>/{}", file.path().display()), text })
        })
        .collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Some(files)
}

/// The macros and tables that any template may import.
pub(crate) fn library() -> TemplateFile {
    let text = BUILT_IN.get_file(LIBRARY).and_then(|file| file.contents_utf8()).expect("it is compiled in");
    TemplateFile { name: LIBRARY.to_owned(), path: format!("<built-in>/{LIBRARY}"), text: text.to_owned() }
}

pub(crate) fn built_in_names() -> Vec<&'static str> {
    itertools::sorted(BUILT_IN.dirs().filter_map(|folder| folder.path().to_str())).collect()
}
