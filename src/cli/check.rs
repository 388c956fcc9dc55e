//! `pipeline check`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Exit, Format, text_of};
use crate::check::cluster;
use crate::diagnostic::Result;
use crate::driver::check::{Check, Flags};
use crate::driver::manager::Manager;
use crate::driver::{Context, back_ends, output};
use crate::emit::BackEnd;
use crate::ir::{Ir, Tag};
use crate::model::verdict::{Report, Verdict};
use crate::tools::interrupt;
use crate::{job, report};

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
    /// The back end that prints the file of --report; its templates see the results as `report`
    #[arg(long, value_name = "BACKEND", default_value = "report", requires = "report")]
    report_with: String,
    /// Exit with 1 after a warning, and with 3 if a claim is unchecked
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    cluster: cluster::Flags,
}

pub(super) fn run(arguments: Arguments, matches: &clap::ArgMatches, context: &mut Context) -> Result<Exit> {
    let Arguments { inputs, format, report: page, report_with, strict, flags, cluster } = arguments;
    let Flags { mut search, chain, watch, settings } = flags;
    search.peers = cluster.peers()?;
    let reports = search.peers.as_ref().is_none_or(cluster::Peers::is_first);
    let page = page.filter(|_| reports);
    let stages = chain.stages(matches)?;
    let back_end = page.is_some().then(|| back_ends::load(&report_with)).transpose()?;
    context.settings = settings;
    // The page shows a design as the last stage that kept it one left it.
    let mut shown = None;
    let mut observe = |ir: &Ir| {
        let Some(page) = &page else { return Ok(()) };
        if shown.is_none() || is_design(ir) {
            shown = Some(ir.clone());
        }
        output::try_out(page)
    };
    let overrun = |report: Report| {
        let printed = if reports { print(&report, format) } else { Ok(()) };
        let status = printed.map_or(Exit::BadInput, |()| Exit::Incomplete);
        interrupt::exit_now(status as u8)
    };
    let mut check = Check { search: &search, manager: &mut Manager::new(watch), context, overrun: &overrun };
    let report = check.paths(&inputs, &stages, &mut observe)?;
    if !reports {
        // A launcher ends every process when one fails, so only rank 0 may fail for a claim.
        return report.stopped.map_or(Ok(Exit::Done), |why| {
            eprintln!("incomplete: {why}");
            Ok(Exit::Incomplete)
        });
    }

    // The results come first, so that they are not lost if the page cannot be made.
    let printed = print(&report, format);
    if let (Some(page), Some(back_end), Some(shown)) = (page, back_end, shown) {
        // A check that was stopped still gets its page.
        job::current().reprieved(|| write_page(&page, back_end, &inputs, &report, shown, context))?;
    }
    printed?;
    Ok(match report.verdict() {
        Verdict::Violated => Exit::Violated,
        _ if strict && !report.warnings.is_empty() => Exit::Violated,
        Verdict::Incomplete => Exit::Incomplete,
        _ if strict && report.count(Verdict::Unchecked) > 0 => Exit::Incomplete,
        Verdict::Holds | Verdict::Unchecked => Exit::Done,
    })
}

fn print(report: &Report, format: Format) -> Result<()> {
    output::to_stdout(|out| match format {
        Format::Text => out.write_all(report::text::report(report).as_bytes()),
        Format::Json => out.write_all(format!("{:#}\n", report::json::report(report)).as_bytes()),
    })
}

fn is_design(ir: &Ir) -> bool {
    ir.root().child(Tag::Tables).is_some()
}

/// A design is shown as its tables, and anything else as its source.
fn write_page(
    path: &Path,
    back_end: BackEnd,
    inputs: &[PathBuf],
    report: &Report,
    shown: Ir,
    context: &mut Context,
) -> Result<()> {
    let title = inputs.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).display()).join(", ");
    let is_design = is_design(&shown);
    let facts = report::html::facts(&title, report, &|source| if is_design { None } else { text_of(source, context) });
    let page = back_ends::emit_report(back_end, shown, facts, context)?;
    output::to_file(path, |out| out.write_all(page.as_bytes()))
}
