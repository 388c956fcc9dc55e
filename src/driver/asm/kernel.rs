//! Kernel packs: what a kernel asks of all its ports, as data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::Deserialize;

use crate::diagnostic::{Diagnostic, LineIndex, Place, Result, fail};
use crate::driver::input::{Input, files_under};
use crate::job;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kernels");
/// The headers that stand in for a C library's and a vendor's, beside the packs.
const COMMON: &str = "common";
const MANIFEST: &str = "kernel.toml";
pub(super) const TAGS: &str = "kernel.tags";
pub(super) const FACTS: &str = "facts.c";
pub(super) const PRELUDE: &str = "prelude.h";
/// The folder of headers that stand in for those which an application has to write.
pub(super) const DEFAULTS: &str = "include";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Manifest {
    pub(super) title: String,
    /// Words of which the sources of each port hold one.
    telltales: Vec<String>,
    /// For each source, the patterns of its name, of which the first to match counts. A port has the first source.
    sources: Vec<Vec<String>>,
    /// Folders of headers, from the port's.
    #[serde(default)]
    pub(super) folders: Vec<PathBuf>,
    /// The same, for those that a build chooses among.
    #[serde(default)]
    pub(super) fallback_folders: Vec<PathBuf>,
    /// Headers of the kernel, each from some folder above the port's.
    #[serde(default)]
    pub(super) headers: Vec<PathBuf>,
    /// The folders that a build gives other names.
    #[serde(default)]
    pub(super) links: BTreeMap<String, PathBuf>,
    #[serde(default)]
    pub(super) defaults: Vec<DefaultMacro>,
    /// The macros that `--configs auto` leaves alone.
    #[serde(default)]
    pub(super) unvaried: Vec<String>,
}

/// A macro that is defined for a port which mentions it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DefaultMacro {
    pub(super) define: String,
    /// A macro that the core or the user must have defined.
    pub(super) when: Option<String>,
    /// The user's macros that settle the same thing.
    #[serde(default)]
    pub(super) unless: Vec<String>,
}

/// Some texts by their paths, and the folder that messages give them.
pub(super) struct Files {
    pub(super) folder: PathBuf,
    pub(super) texts: BTreeMap<PathBuf, String>,
}

impl Files {
    fn built_in(name: &str) -> Self {
        let mut texts = BTreeMap::new();
        let mut folders = BUILT_IN.get_dir(name).into_iter().collect_vec();
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let path = file.path().strip_prefix(name).unwrap_or(file.path());
                texts.insert(path.to_owned(), String::from_utf8_lossy(file.contents()).into_owned());
            }
        }
        Self { folder: format!("<{name}>").into(), texts }
    }

    pub(super) fn common() -> Self {
        Self::built_in(COMMON)
    }

    /// A file's path and text. Messages can then quote it.
    pub(super) fn get(&self, name: impl AsRef<Path>) -> Option<(PathBuf, &str)> {
        let text = self.texts.get(name.as_ref())?;
        let path = self.folder.join(name);
        if !path.exists() {
            job::current().files.put_in_memory(path.clone(), text.as_bytes().into());
        }
        Some((path, text))
    }
}

pub(crate) struct Kernel {
    /// What `--kernel` calls it.
    pub(super) name: String,
    pub(super) manifest: Manifest,
    pub(super) files: Files,
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.dirs().filter_map(|folder| folder.path().to_str()).filter(|name| *name != COMMON)
}

/// The files of a built-in pack, each with its path in the pack.
pub(crate) fn files_of(name: &str) -> Option<BTreeMap<PathBuf, String>> {
    names().any(|known| known == name).then(|| Files::built_in(name).texts)
}

impl Kernel {
    /// A built-in pack, or the one in a folder.
    pub(super) fn named(name: &str) -> Result<Self> {
        let folder = Path::new(name);
        if names().any(|known| known == name) {
            return Self::new(name, Files::built_in(name));
        } else if !folder.is_dir() {
            let hint = format!("name one of {}, or the folder of a pack of your own", names().join(", "));
            return Err(Diagnostic::error(Place::NONE, format!("there is no kernel `{name}`")).hint(hint).into());
        }
        let load = |input: &Input| {
            let within = input.path.strip_prefix(folder).unwrap_or(&input.path).to_owned();
            input.text(None).map(|text| (within, text))
        };
        let texts = files_under(folder)?.iter().map(load).try_collect()?;
        Self::new(name, Files { folder: folder.to_owned(), texts })
    }

    /// The one that is named, or else all that are built in.
    pub(super) fn candidates(name: Option<&str>) -> Result<Vec<Self>> {
        name.map_or_else(|| names().map(Self::named).collect(), |name| Ok(vec![Self::named(name)?]))
    }

    fn new(name: &str, files: Files) -> Result<Self> {
        let (Some(text), Some(_)) = (files.texts.get(Path::new(MANIFEST)), files.texts.get(Path::new(TAGS))) else {
            return fail(Place::file(&files.folder), format!("a kernel pack needs `{MANIFEST}` and `{TAGS}`"));
        };
        let whole = Place::file(&files.folder.join(MANIFEST));
        let manifest: Manifest = toml::from_str(text).or_else(|error| {
            fail(LineIndex::new(whole.source, text).place(error.span().unwrap_or_default()), error.message())
        })?;
        if manifest.sources.is_empty() {
            return fail(whole, "`sources` must name one source or more");
        } else if let Some(bad) = manifest.sources.iter().flatten().find(|it| glob::Pattern::new(it).is_err()) {
            return fail(whole, format!("`{bad}` is not a pattern for the name of a file"));
        } else if let Some(bad) = manifest.links.keys().find(|name| !name.chars().all(char::is_alphanumeric)) {
            return fail(whole, format!("the name of a link has only letters and digits, unlike `{bad}`"));
        }
        Ok(Self { name: name.to_owned(), manifest, files })
    }

    /// The sources of the port in a folder. There are none if it lacks the first.
    pub(super) fn sources_in(&self, folder: &Path) -> Vec<PathBuf> {
        let find = |patterns: &Vec<String>| patterns.iter().find_map(|pattern| first_match(folder, pattern));
        let mut all = self.manifest.sources.iter().map(find);
        all.next().flatten().map_or_else(Vec::new, |first| [first].into_iter().chain(all.flatten()).unique().collect())
    }

    /// What the first source of a port is called.
    pub(super) fn mark(&self) -> String {
        self.manifest.sources[0].join(" or ")
    }

    pub(super) fn is_told_by(&self, sources: &[PathBuf]) -> bool {
        let tells = |text: &str| self.manifest.telltales.iter().any(|word| text.contains(word));
        sources.iter().any(|path| Input::new(path).bytes().is_ok_and(|bytes| tells(&String::from_utf8_lossy(&bytes))))
    }
}

/// Only the last part of a pattern may have wildcards, and its case does not matter.
fn first_match(folder: &Path, pattern: &str) -> Option<PathBuf> {
    let (folder, name) = pattern.rsplit_once('/').map_or((folder.to_owned(), pattern), |it| (folder.join(it.0), it.1));
    let name = glob::Pattern::new(&name.to_lowercase()).ok()?;
    let files = folder.read_dir().ok()?.flatten();
    let matching = files.filter(|file| name.matches(&file.file_name().to_string_lossy().to_lowercase()));
    matching.map(|file| file.path()).filter(|path| path.is_file()).min()
}
