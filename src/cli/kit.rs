//! The toolsmith's commands: `list`, `template` and `schema`.

use std::path::PathBuf;

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::asm::kernel;
use crate::driver::{back_ends, output, registry};
use crate::{emit, ir, report};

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
    text += &row("tree", "The IR as compact text, with expressions inline");
    for name in emit::built_in_names() {
        let back_end = back_ends::built_in_only(name)?;
        text += &row(name, &back_end.description);
        text.extend(
            back_end.variables.iter().map(|(name, value)| row(&format!("  -V {name}="), &format!("default: {value}"))),
        );
    }
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}

#[derive(clap::Args)]
pub(super) struct Template {
    /// A built-in back end, `library`, or a kernel that has a pack
    name: String,
    /// The folder to copy it to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub(super) fn template(Template { name, output }: &Template) -> Result<()> {
    let known = emit::built_in_names();
    let unknown = || {
        Diagnostic::error(Place::NONE, format!("there is no built-in back end `{name}`")).hint(format!(
            "there are {}, and the kernels {}",
            known.join(", "),
            kernel::names().join(", ")
        ))
    };
    let back_end = emit::built_in(name).or_else(|| (name == "library").then(|| vec![emit::library()]));
    let files = match back_end {
        Some(files) => files.into_iter().map(|file| (PathBuf::from(file.name), file.text)).collect_vec(),
        None => kernel::files_of(name).ok_or_else(unknown)?.into_iter().collect(),
    };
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
    Json,
}

#[derive(clap::Args)]
pub(super) struct Schema {
    /// The IR as a DTD for xmllint or as a reference page, or a JSON Schema of all that `--format json` prints
    #[arg(long, value_enum, default_value = "dtd")]
    format: SchemaFormat,
}

pub(super) fn schema(arguments: &Schema) -> Result<()> {
    let text = match arguments.format {
        SchemaFormat::Dtd => ir::schema(),
        SchemaFormat::Markdown => ir::reference(),
        SchemaFormat::Json => report::json::SCHEMA.to_owned(),
    };
    output::to_stdout(|out| out.write_all(text.as_bytes()))
}
