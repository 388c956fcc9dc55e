//! Loads a back end, built in or the user's, and runs the passes that it needs.

use std::path::Path;
use std::sync::Arc;

use super::Context;
use super::input::{Input, files_under};
use super::manager::Manager;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::emit::{self, BackEnd, MANIFEST, OutputFile, TemplateFile, built_in, built_in_names};
use crate::ir::{Ir, Tag};
use crate::passes::{model, tables};

const LONGEST_CHAIN: usize = 16;

/// Loads the back end that `name` names: a built-in one, a folder or a template file.
pub(crate) fn load(name: &str) -> Result<BackEnd> {
    load_from(name, Path::new(""), 0)
}

fn load_from(name: &str, folder: &Path, chain: usize) -> Result<BackEnd> {
    let path = folder.join(name);
    if chain > LONGEST_CHAIN {
        return fail(Place::file(&path), format!("back ends extend each other past the limit of {LONGEST_CHAIN}"));
    }
    let back_end = match built_in(name) {
        Some(files) => BackEnd::from_files(files)?,
        None if path.is_dir() => {
            let is_part =
                |input: &Input| matches!(input.extension().as_str(), "j2" | "jinja") || input.path.ends_with(MANIFEST);
            let files = files_under(&path)?.into_iter().filter(is_part).map(|input| template(&input, &path));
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
pub(crate) fn prepare(back_end: BackEnd, ir: &mut Ir, manager: &mut Manager, context: &mut Context) -> Result<BackEnd> {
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
            BackEnd { templates: own, ..BackEnd::default() }.over(load(other)?)
        }
        _ => back_end,
    };
    if back_end.passes.is_none() && back_end.dialect.as_deref() == Some("model") {
        manager.run_all(&["to-model"], ir, context)?;
    }
    manager.run_all(back_end.passes.as_deref().unwrap_or_default(), ir, context)?;
    let has_ranges = back_end.passes.iter().flatten().any(|pass| pass == "insert-range-checks");
    if !has_ranges {
        model::change_each(ir, model::range_checks::insert)?;
    }
    if back_end.sparse != Some(true) {
        tables::unlisted::fill(ir)?;
    }
    context.warnings.extend(emit::unknown_modes(&back_end));
    if !has_dialect(&back_end, ir) {
        let wanted = back_end.dialect.unwrap_or_default();
        return fail(
            Place::NONE,
            format!("this back end prints the `{wanted}` dialect, and the input has nothing in it"),
        );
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
    let files = emit::render(&back_end, Arc::new(ir), vec![("report", minijinja::value::Serde(report).into())])?;
    Ok(files.into_iter().map(|file| file.text).collect())
}

/// Lowers and prints `ir` with the back end that `name` names.
pub(crate) fn emit(name: &str, mut ir: Ir, context: &mut Context) -> Result<Vec<OutputFile>> {
    let back_end = prepare(load(name)?, &mut ir, &mut Manager::default(), context)?;
    emit::render(&back_end, Arc::new(ir), Vec::new())
}
