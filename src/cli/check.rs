//! `pipeline check`.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Exit, Format, text_of};
use crate::diagnostic::Result;
use crate::driver::check::{Search, check_paths};
use crate::driver::{Context, Settings, back_ends, output};
use crate::ir::{Ir, Tag};
use crate::model::verdict::{Report, Verdict};
use crate::{emit, report};

#[derive(clap::Args)]
#[group(id = "check")]
pub(super) struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write a page on which each run can be stepped through
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Exit with 1 after a warning, and with 3 if a claim is unchecked
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    settings: Settings,
}

pub(super) fn run(arguments: Arguments, context: &mut Context) -> Result<Exit> {
    context.settings = arguments.settings;
    let (report, source) = check_paths(&arguments.inputs, &arguments.search, arguments.report.is_some(), context)?;
    if let Some((path, source)) = arguments.report.zip(source) {
        output::spare_inputs(&path, &arguments.inputs)?;
        let page = page(&arguments.inputs, &report, source, context)?;
        output::to_file(&path, |out| out.write_all(page.as_bytes()))?;
    }
    output::to_stdout(|out| match arguments.format {
        Format::Text => out.write_all(report::text::report(&report).as_bytes()),
        Format::Json => out.write_all(format!("{:#}\n", report::json::report(&report)).as_bytes()),
    })?;
    Ok(match report.verdict() {
        Verdict::Violated => Exit::Violated,
        _ if arguments.strict && !report.warnings.is_empty() => Exit::Violated,
        Verdict::Incomplete => Exit::Incomplete,
        _ if arguments.strict && report.count(Verdict::Unchecked) > 0 => Exit::Incomplete,
        _ => Exit::Done,
    })
}

/// A design is shown as its tables, and anything else as its source.
fn page(inputs: &[PathBuf], report: &Report, source: Ir, context: &Context) -> Result<String> {
    let title = inputs.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).display()).join(", ");
    let is_design = source.root().child(Tag::Tables).is_some();
    let facts = report::html::facts(&title, report, &|source| if is_design { None } else { text_of(source, context) });
    let files = emit::render(
        &back_ends::load("report")?,
        source.into(),
        vec![("report", minijinja::value::Serde(facts).into())],
    )?;
    Ok(files.into_iter().map(|file| file.text).collect())
}
