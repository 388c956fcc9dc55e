//! The toolsmith's commands: `list`, `template` and `schema`.

use std::path::PathBuf;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::{back_ends, output, registry};
use crate::{emit, ir};

pub(super) fn list() -> Result<()> {
    let row = |name: &str, text: &str| format!("  {name:<22} {text}\n");
    let mut text = "Front ends (--from)\n".to_owned();
    for front_end in registry::front_ends() {
        text += &row(front_end.name, &format!("{} (.{})", front_end.summary, front_end.extensions.join(" .")));
    }
    text += "\nPasses (--pass)\n";
    for pass in registry::passes() {
        text += &row(pass.name, pass.summary);
        text.extend(pass.options.iter().map(|(key, meaning)| row(&format!("  {key}="), meaning)));
    }
    text += "\nBack ends (--emit)\n";
    text += &row("xml", "The IR itself");
    for name in emit::built_in_names() {
        text += &row(name, &back_ends::load(name)?.description);
    }
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}

#[derive(clap::Args)]
pub(super) struct Template {
    /// A built-in back end
    name: String,
    /// The folder to copy it to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub(super) fn template(Template { name, output }: &Template) -> Result<()> {
    let known = emit::built_in_names();
    let unknown = || {
        Diagnostic::error(Place::NONE, format!("there is no built-in back end `{name}`"))
            .hint(format!("there are {}", known.join(", ")))
    };
    let files = emit::built_in(name)
        .ok_or_else(unknown)?
        .into_iter()
        .map(|file| (PathBuf::from(file.name), file.text))
        .collect_vec();
    let is_changed =
        |(name, text): &&(PathBuf, String)| std::fs::read(output.join(name)).is_ok_and(|old| old != text.as_bytes());
    if let Some((name, _)) = files.iter().find(is_changed) {
        return fail(Place::file(&output.join(name)), "this file exists already; remove it, or choose another folder");
    }
    output::to_folder(output, &files)
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaFormat {
    Dtd,
    Markdown,
}

#[derive(clap::Args)]
pub(super) struct Schema {
    /// A DTD for xmllint, or a reference page
    #[arg(long, value_enum, default_value = "dtd")]
    format: SchemaFormat,
}

pub(super) fn schema(arguments: &Schema) -> Result<()> {
    let text = match arguments.format {
        SchemaFormat::Dtd => ir::schema(),
        SchemaFormat::Markdown => ir::reference(),
    };
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}
