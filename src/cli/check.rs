//! `pipeline check`.

use std::path::PathBuf;

use super::{Exit, Format};
use crate::diagnostic::Result;
use crate::driver::check::{Search, check_paths};
use crate::driver::{Context, Settings, output};
use crate::model::verdict::Verdict;
use crate::report;

#[derive(clap::Args)]
#[group(id = "check")]
pub(super) struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,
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
    let (report, _) = check_paths(&arguments.inputs, &arguments.search, false, context)?;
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
