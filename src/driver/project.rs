//! `pipeline.toml`: the jobs of a project.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use super::asm::{AsmOptions, Finder};
use super::batch::{Design, Verb, each_of};
use super::input::{Input, is_hidden};
use super::manager::Stage;
use crate::diagnostic::{Diagnostic, Errors, LineIndex, Place, Result, fail};
use crate::job;

const NAME: &str = "pipeline.toml";
/// The flags that are about the whole run, and not about one job.
const NOT_FOR_A_JOB: [&str; 6] = ["--format", "--each", "--watch", "--job", "--project", "--cluster"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(default)]
    jobs: BTreeMap<String, Spanned<Job>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Job {
    #[serde(default)]
    command: Verb,
    inputs: Vec<Spanned<String>>,
    #[serde(default)]
    each: bool,
    #[serde(default)]
    flags: Vec<Spanned<String>>,
    #[serde(default)]
    chain: Vec<Spanned<Link>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Link {
    Pass(String),
    Filter(String),
}

/// The nearest project file, in this folder or one above it.
pub(crate) fn find() -> Result<PathBuf> {
    let depth = std::env::current_dir().map_or(1, |folder| folder.components().count());
    let mut paths = (0..depth).map(|up| std::iter::repeat_n("..", up).chain([NAME]).collect::<PathBuf>());
    paths.find(|path| path.is_file()).ok_or_else(|| {
        let error = Diagnostic::error(Place::NONE, format!("there is no INPUT, and no {NAME} here or above"));
        error.hint("name a design, as in `pipeline check design.xlsx`").into()
    })
}

struct Reader<'a> {
    folder: &'a Path,
    lines: LineIndex,
    /// Says what is wrong with the words of a command line.
    vet: &'a dyn Fn(&[OsString]) -> Option<String>,
}

/// The designs of the jobs called `wanted`, or of all, in the order of the file.
pub(crate) fn designs(
    path: &Path,
    wanted: &[String],
    vet: &dyn Fn(&[OsString]) -> Option<String>,
) -> Result<Vec<Design>> {
    let input = Input::new(path);
    let text = input.text(None)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let reader = Reader { folder, lines: LineIndex::new(input.source(), &text), vet };
    let Manifest { jobs } =
        toml::from_str(&text).or_else(|error| reader.fail(error.span().unwrap_or_default(), error.message()))?;
    if let Some(unknown) = wanted.iter().find(|name| !jobs.contains_key(*name)) {
        let error = Diagnostic::error(Place::file(path), format!("there is no job `{unknown}`"));
        return Err(error.hint(format!("there are {}", jobs.keys().join(", "))).into());
    } else if jobs.is_empty() {
        return fail(Place::file(path), "this project has no job; each is a table such as `[jobs.player]`");
    }
    let chosen = jobs.iter().filter(|(name, _)| wanted.is_empty() || wanted.contains(name));
    let mut errors = Errors::default();
    let in_order = chosen.sorted_by_key(|(_, job)| job.span().start);
    let designs = in_order.filter_map(|(name, job)| errors.take(reader.job(name, job))).flatten().collect_vec();
    errors.or(designs)
}

impl Reader<'_> {
    fn fail<T>(&self, span: Range<usize>, message: impl Into<String>) -> Result<T> {
        fail(self.lines.place(span), message)
    }

    fn job(&self, name: &str, job: &Spanned<Job>) -> Result<Vec<Design>> {
        let Job { command, inputs, each, flags, chain } = job.get_ref();
        let is_misplaced = |flag: &&Spanned<String>| {
            flag.get_ref().split('=').next().is_some_and(|flag| NOT_FOR_A_JOB.contains(&flag))
        };
        if let Some(flag) = flags.iter().find(is_misplaced) {
            return self
                .fail(flag.span(), format!("`{}` belongs on the command line, and not in a job", flag.get_ref()));
        } else if inputs.is_empty() {
            return self.fail(job.span(), format!("the job `{name}` has no inputs"));
        }
        let links = chain.iter().map(|link| match link.get_ref() {
            Link::Pass(spec) => match Stage::pass(spec) {
                Ok(_) => Ok(format!("--pass={spec}")),
                Err(errors) => self.fail(link.span(), errors.to_string().trim_end()),
            },
            Link::Filter(command) => Ok(format!("--filter={command}")),
        });
        let words = flags.iter().map(|flag| Ok(flag.get_ref().clone())).chain(links);
        let flags: Vec<OsString> = words.map_ok(OsString::from).try_collect()?;
        let paths: Vec<PathBuf> = inputs.iter().map(|pattern| self.expand(pattern)).flatten_ok().try_collect()?;
        let design = |name: String, inputs: Vec<PathBuf>| Design {
            name,
            verb: *command,
            folder: self.folder.to_owned(),
            inputs,
            flags: flags.clone(),
        };
        let whole = design(name.to_owned(), paths.clone());
        if let Some(fault) = (self.vet)(&whole.words(&[])) {
            return self.fail(job.span(), format!("in the flags of `{name}`: {fault}"));
        } else if !each {
            return Ok(vec![whole]);
        }
        let apart = each_of(&paths, self.folder, &Finder::new(&AsmOptions::default())?)?.into_iter();
        Ok(apart.map(|path| design(format!("{name}: {}", path.display()), vec![path])).collect())
    }

    /// The paths, from the project's folder, that a name or a pattern stands for.
    fn expand(&self, pattern: &Spanned<String>) -> Result<Vec<PathBuf>> {
        let text = pattern.get_ref();
        if !text.contains(['*', '?', '[']) || self.folder.join(text).exists() {
            return Ok(vec![text.into()]);
        }
        let folder = std::fs::canonicalize(self.folder).unwrap_or_else(|_| self.folder.to_owned());
        let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(text);
        let found = glob::glob(&whole.to_string_lossy()).or_else(|error| self.fail(pattern.span(), error.msg))?;
        let found: Vec<PathBuf> = found.try_collect().or_else(|error| self.fail(pattern.span(), error.to_string()))?;
        // A new file in one of these folders may match too.
        let fixed = Path::new(text).iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '[']));
        let files = &job::current().files;
        files.note_path(&folder.join(fixed.collect::<PathBuf>()));
        found.iter().filter_map(|path| path.parent()).for_each(|parent| files.note_path(parent));
        let shown = found.iter().filter(|path| !is_hidden(path));
        let paths = shown.map(|path| path.strip_prefix(&folder).unwrap_or(path).to_owned()).collect_vec();
        if paths.is_empty() { self.fail(pattern.span(), "no file matches this pattern") } else { Ok(paths) }
    }
}
