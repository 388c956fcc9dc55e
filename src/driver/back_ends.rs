//! Loads a back end, built in or the user's, and runs the passes that it needs.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use minijinja::Value;

use super::input::{Input, files_under};
use super::manager::Manager;
use super::{Context, output};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::emit::{self, BackEnd, MANIFEST, OutputFile, TemplateFile, built_in, built_in_names};
use crate::ir::{Ir, Tag};
use crate::passes::{model, tables};

const LONGEST_CHAIN: usize = 16;
/// These names always mean the built-in back end. One that came later must not hide a user's own folder of templates.
const FIRST_NAMES: [&str; 12] = [
    "asm-base",
    "asm-cortex-m",
    "asm-flat",
    "asm-rv32",
    "dot",
    "java",
    "java-model",
    "listing",
    "nusmv",
    "promela",
    "report",
    "table",
];

/// The flag that gives templates their options.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Variables {
    /// Set a variable of the back end's templates
    #[arg(short = 'V', long = "variable", value_name = "NAME=VALUE")]
    variables: Vec<String>,
}

impl Variables {
    pub(crate) fn are_given(&self) -> bool {
        !self.variables.is_empty()
    }
}

/// What `--emit` names.
pub(crate) enum Target {
    Xml,
    Tree,
    Templates(Box<BackEnd>),
}

impl Target {
    pub(crate) fn named(name: &str, Variables { variables }: &Variables) -> Result<Self> {
        let mut target = match name {
            "xml" => Self::Xml,
            "tree" if !is_own(Path::new(name)) => Self::Tree,
            _ => Self::Templates(load(name)?.into()),
        };
        for setting in variables {
            let Self::Templates(back_end) = &mut target else {
                return fail(Place::NONE, format!("-V is for templates, and `{name}` has none"));
            };
            let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
            back_end.set(name, value)?;
        }
        Ok(target)
    }

    pub(crate) fn prints_only_results(&self) -> bool {
        matches!(self, Self::Templates(back_end) if back_end.dialect.as_deref() == Some(Tag::Results.name()))
    }

    /// Runs the passes that the target needs.
    pub(crate) fn prepare(self, ir: &mut Ir, manager: &mut Manager, context: &mut Context) -> Result<Self> {
        let Self::Templates(back_end) = self else { return Ok(self) };
        Ok(Self::Templates(prepare(*back_end, ir, manager, context)?.into()))
    }

    /// Prints a tree that is prepared, to a file, a folder or standard output.
    pub(crate) fn write(self, ir: Ir, destination: Option<&Path>, context: &mut Context) -> Result<()> {
        let write = |print: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| match destination {
            Some(path) => output::to_file(path, print),
            None => output::to_stdout(print),
        };
        let mut back_end = match self {
            Self::Xml => return write(&|out| ir.write_xml(out)),
            Self::Tree => return write(&|out| ir.write_outline(out)),
            Self::Templates(back_end) => back_end,
        };
        let extension = destination.map(|path| Input::new(path).extension());
        if let Some(format) = extension.filter(|extension| back_end.formats.iter().flatten().any(|it| it == extension))
        {
            back_end.variables.insert("format".to_owned(), format.into());
        }
        let files = render(&back_end, ir, Vec::new(), context)?;
        match destination {
            Some(folder) if back_end.has_files() => {
                let named = files.iter().filter_map(|file| Some((file.path.clone()?, file.bytes())));
                output::to_folder(folder, &named.collect::<Vec<_>>())
            }
            _ => write(&|out| files.iter().try_for_each(|file| out.write_all(&file.bytes()))),
        }
    }

    /// Prints a tree that is prepared.
    pub(crate) fn files(self, ir: Ir, context: &mut Context) -> Result<Vec<OutputFile>> {
        let mut text = Vec::new();
        let written = match self {
            Self::Xml => ir.write_xml(&mut text),
            Self::Tree => ir.write_outline(&mut text),
            Self::Templates(back_end) => return render(&back_end, ir, Vec::new(), context),
        };
        written.expect("writing to memory cannot fail");
        Ok(vec![OutputFile::new(String::from_utf8(text).expect("a tree is written as UTF-8"))])
    }
}

fn render(
    back_end: &BackEnd,
    ir: Ir,
    globals: Vec<(&'static str, Value)>,
    context: &mut Context,
) -> Result<Vec<OutputFile>> {
    let mut files = emit::render(back_end, Arc::new(ir), globals)?;
    files.iter_mut().for_each(|file| context.warnings.append(&mut file.warnings));
    Ok(files)
}

fn is_part(path: &Path) -> bool {
    matches!(Input::new(path).extension().as_str(), "j2" | "jinja") || path.ends_with(MANIFEST)
}

/// Whether `path` is a folder with a back end in it.
fn is_own(path: &Path) -> bool {
    path.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| is_part(&entry.path())))
}

/// A built-in back end, whatever folders the user has.
pub(crate) fn built_in_only(name: &str) -> Result<BackEnd> {
    let back_end = BackEnd::from_files(built_in(name).expect("the caller names a built-in back end"))?;
    match &back_end.extends {
        Some(base) => built_in_only(base).map(|base| back_end.over(base)),
        None => Ok(back_end),
    }
}

/// Loads the back end that `name` names: a built-in one, a folder or a template file.
pub(crate) fn load(name: &str) -> Result<BackEnd> {
    load_from(name, Path::new(""), 0)
}

fn load_from(name: &str, folder: &Path, chain: usize) -> Result<BackEnd> {
    let path = folder.join(name);
    if chain > LONGEST_CHAIN {
        return fail(Place::file(&path), format!("back ends extend each other past the limit of {LONGEST_CHAIN}"));
    }
    let back_end = match built_in(name).filter(|_| FIRST_NAMES.contains(&name) || !is_own(&path)) {
        Some(files) => BackEnd::from_files(files)?,
        None if path.is_dir() => {
            let parts = files_under(&path)?.into_iter().filter(|input| is_part(&input.path));
            let files = parts.map(|input| template(&input, &path));
            BackEnd::from_files(files.collect::<Result<_>>()?)?
        }
        None if path.is_file() => {
            let file = template(&Input::new(&path), path.parent().unwrap_or(folder))?;
            let extension =
                file.name.split('.').skip(1).filter(|part| !matches!(*part, "j2" | "jinja")).last().map(str::to_owned);
            BackEnd { extension, templates: vec![file], ..BackEnd::default() }
        }
        None => {
            let error = Diagnostic::error(Place::NONE, format!("`{name}` is neither a built-in back end nor a path"));
            return Err(error.hint("`pipeline list` shows the built-in ones").suggest(name, built_in_names()).into());
        }
    };
    match &back_end.extends {
        Some(base) => load_from(base, &path, chain + 1).map(|base| back_end.over(base)),
        None => Ok(back_end),
    }
}

fn template(input: &Input, folder: &Path) -> Result<TemplateFile> {
    let name = input.path.strip_prefix(folder).unwrap_or(&input.path).to_string_lossy().into_owned();
    Ok(TemplateFile { name, path: input.path.to_string_lossy().into_owned(), text: input.text(None)? })
}

/// Lowers `ir` as `back_end` needs, and gives the back end that suits what it then holds.
fn prepare(back_end: BackEnd, ir: &mut Ir, manager: &mut Manager, context: &mut Context) -> Result<BackEnd> {
    let has_dialect = |back_end: &BackEnd, ir: &Ir| {
        back_end
            .dialect
            .as_deref()
            .is_none_or(|name| ir.root().children().any(|unit| Some(unit.tag()) == dialect(name)))
    };
    let back_end = match &back_end.otherwise {
        // The user's own rules come along, so that one who extends `java` can change the Java of a design too.
        Some(other) if !has_dialect(&back_end, ir) => {
            let own =
                back_end.templates[back_end.inherited..].iter().filter(|_| back_end.inherited > 0).cloned().collect();
            BackEnd { templates: own, variables: back_end.variables.clone(), ..BackEnd::default() }.over(load(other)?)
        }
        _ => back_end,
    };
    if back_end.passes.is_none() && back_end.dialect.as_deref() == Some("model") {
        manager.run_all(&["to-model"], ir, context)?;
    }
    manager.run_all(back_end.passes.as_deref().unwrap_or_default(), ir, context)?;
    let has_ranges = back_end.passes.iter().flatten().any(|pass| pass == "insert-range-checks");
    if !has_ranges {
        ir.keeping_extensions(|ir| model::change_each(ir, model::range_checks::insert))?;
    }
    if back_end.sparse != Some(true) {
        ir.keeping_extensions(tables::unlisted::fill)?;
    }
    context.warnings.extend(emit::unknown_modes(&back_end));
    if !has_dialect(&back_end, ir) {
        let wanted = back_end.dialect.unwrap_or_default();
        let message = format!("this back end prints the `{wanted}` dialect, and the input has nothing in it");
        let hint = (wanted == Tag::Results.name()).then(|| "`check --emit` gives a back end the results".to_owned());
        return Err(Diagnostic { hint, ..Diagnostic::error(Place::NONE, message) }.into());
    }
    Ok(back_end)
}

fn dialect(name: &str) -> Option<Tag> {
    if name == "java" { Some(Tag::JavaSourceProgram) } else { Tag::from_name(name) }
}

/// Prints `ir` with a back end whose templates also see the `report` of its check.
pub(crate) fn emit_report(
    back_end: BackEnd,
    mut ir: Ir,
    report: serde_json::Value,
    context: &mut Context,
) -> Result<String> {
    let back_end = prepare(back_end, &mut ir, &mut Manager::default(), context)?;
    let files = render(&back_end, ir, vec![("report", minijinja::value::Serde(report).into())], context)?;
    Ok(files.into_iter().map(|file| file.text).collect())
}

/// Lowers and prints `ir` with the back end that `name` names.
pub(crate) fn emit(name: &str, mut ir: Ir, context: &mut Context) -> Result<Vec<OutputFile>> {
    let back_end = prepare(load(name)?, &mut ir, &mut Manager::default(), context)?;
    // The caller needs text that a compiler can read, with no byte order mark.
    render(&BackEnd { keeps_layout: None, ..back_end }, ir, Vec::new(), context)
}
