//! `pipeline check`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::results::{self, Format};
use super::{Exit, designs, page, text_of};
use crate::check::cluster;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::driver::back_ends::{Target, Variables};
use crate::driver::check::{Check, Flags};
use crate::driver::manager::Manager;
use crate::driver::{Context, back_ends, output};
use crate::ir::{Ir, Node, Tag};
use crate::model::verdict::{Report, Verdict};
use crate::report::html::Subject;
use crate::tools::interrupt;
use crate::{job, report};

#[derive(clap::Args)]
#[group(id = "check")]
pub(super) struct Arguments {
    /// Files, folders, or - for standard input [default: the jobs of pipeline.toml]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    printing: Printing,
    /// Also write a page on which each run can be stepped through; for several designs, an index of such pages
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The back end that prints the file of --report; its templates see the results as `report`
    #[arg(long, value_name = "BACKEND", default_value = page::OF_A_CHECK, requires = "report")]
    report_with: String,
    /// Hold this recorded run of a device against the design, in the place of the design's own checks
    #[arg(long, value_name = "FILE", requires = "inputs", conflicts_with_all = ["engine", "cluster"])]
    log: Option<PathBuf>,
    /// Exit with 1 after a warning, and with 3 if a claim is unchecked
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    designs: designs::Flags,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    cluster: cluster::Flags,
}

/// What becomes of the results.
#[derive(clap::Args)]
pub(super) struct Printing {
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// Give the design and its results to xml, tree, a built-in back end, or the path of your own
    #[arg(long, value_name = "BACKEND")]
    emit: Option<String>,
    #[command(flatten)]
    variables: Variables,
    /// Write what --emit prints to this file, and print the results as well
    #[arg(short, long, value_name = "PATH", requires = "emit")]
    output: Option<PathBuf>,
}

impl Printing {
    pub(super) fn destination(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Whether standard output is the back end's.
    pub(super) fn only_emits(&self) -> bool {
        self.emit.is_some() && self.destination().is_none()
    }

    pub(super) fn target(&self) -> Result<Option<Target>> {
        let misuse = |message: &str, hint: &str| Err(Diagnostic::error(Place::NONE, message).hint(hint).into());
        match &self.emit {
            Some(_) if self.only_emits() && self.format != Format::Text => {
                misuse("--emit and --format would both print to standard output", "give --emit a file with -o")
            }
            Some(name) => Target::named(name, &self.variables).map(Some),
            None if self.variables.are_given() => misuse("-V is for a back end", "name one with --emit"),
            None => Ok(None),
        }
    }

    pub(super) fn emit(&self, target: Target, mut ir: Ir, context: &mut Context) -> Result<()> {
        target.prepare(&mut ir, &mut Manager::default(), context)?.write(ir, self.destination(), context)
    }
}

pub(super) fn run(arguments: Arguments, matches: &clap::ArgMatches, context: &mut Context) -> Result<Exit> {
    let page = arguments.report.clone();
    let inputs = arguments.inputs.clone();
    page::or_refusal(page.as_deref(), &inputs, || check(arguments, matches, context))
}

fn check(arguments: Arguments, matches: &clap::ArgMatches, context: &mut Context) -> Result<Exit> {
    let Arguments { inputs, printing, report: page, report_with, log, strict, designs, flags, cluster } = arguments;
    if designs.take_over(&inputs) {
        context.settings.asm = flags.settings.asm;
        return designs.run(&inputs, &printing, page.as_deref(), matches, context);
    }
    let Flags { mut search, chain, watch, settings } = flags;
    search.peers = cluster.peers()?;
    let reports = search.peers.as_ref().is_none_or(cluster::Peers::is_first);
    let page = page.filter(|_| reports);
    let stages = chain.stages(matches)?;
    page.iter().try_for_each(|_| back_ends::load(&report_with).map(drop))?;
    let target = printing.target()?.filter(|_| reports);
    let design = Place::file(&inputs[0]);
    context.settings = settings;
    // A source is shown as the last stage before its model left it.
    let mut shown = None;
    let mut observe = |ir: &Ir| {
        if (page.is_some() || target.is_some())
            && (shown.is_none() || is_design(ir) || ir.root().child(Tag::Model).is_none())
        {
            shown = Some(ir.clone());
        }
        let is_one_file = !matches!(&target, Some(Target::Templates(back_end)) if back_end.has_files());
        let files = page.as_deref().into_iter().chain(printing.destination().filter(|_| is_one_file));
        files.into_iter().try_for_each(output::try_out)
    };
    let overrun = |report: Report| {
        let printed = if reports { print(&report, design, &printing) } else { Ok(()) };
        if printing.only_emits() {
            output::to_stderr(report::text::report(&report));
        }
        page.iter().for_each(|page| {
            _ = job::current()
                .reprieved(|| write_page(page, &report_with, &inputs, &report, Ir::new(), &mut Context::default()))
        });
        let status = printed.map_or(Exit::BadInput, |()| Exit::Incomplete);
        interrupt::exit_now(status as u8)
    };
    let mut check = Check { search: &search, manager: &mut Manager::new(watch), context, overrun: &overrun };
    let checked = match &log {
        Some(log) => check.log(&inputs, log, &stages, &mut observe),
        None => check.paths(&inputs, &stages, &mut observe),
    };
    let report = match checked {
        Ok(report) => report,
        Err(errors) if reports => {
            let refusal = report::results::refusal(design, errors.diagnostics());
            if let Some(target) = target.filter(Target::prints_only_results) {
                printing.emit(target, refusal.clone(), context)?;
            }
            return printing.format.print_tree(refusal).and(Err(errors));
        }
        Err(errors) => return Err(errors),
    };
    if !reports {
        // A launcher ends every process when one fails, so only rank 0 may fail for a claim.
        return report.stopped.map_or(Ok(Exit::Done), |why| {
            eprintln!("incomplete: {why}");
            Ok(Exit::Incomplete)
        });
    }

    // The results come first, so that they are not lost if the page cannot be made.
    let printed = print(&report, design, &printing);
    // A check that was stopped still gets its files.
    job::current().reprieved(|| {
        if let Some(target) = target {
            let ir = with_results(shown.clone().unwrap_or_default(), design, &report);
            printing.emit(target, ir, context)?;
        }
        page.map_or(Ok(()), |page| {
            write_page(&page, &report_with, &inputs, &report, shown.unwrap_or_default(), context)
        })
    })?;
    printed?;
    Ok(match report.verdict() {
        Verdict::Violated => Exit::Violated,
        _ if strict && !report.warnings.is_empty() => Exit::Violated,
        Verdict::Incomplete => Exit::Incomplete,
        _ if strict && report.count(Verdict::Unchecked) > 0 => Exit::Incomplete,
        Verdict::Holds | Verdict::Unchecked => Exit::Done,
    })
}

fn print(report: &Report, design: Place, printing: &Printing) -> Result<()> {
    match printing.format {
        _ if printing.only_emits() => Ok(()),
        Format::Text => results::print_text(&report::text::report(report)),
        Format::Json => results::print_text(&format!("{:#}\n", report::json::report(report))),
        format => format.print_tree(with_results(Ir::new(), design, report)),
    }
}

/// The results of an earlier check, which a dump may hold, give way.
fn with_results(mut ir: Ir, design: Place, report: &Report) -> Ir {
    ir.root().all(Tag::Results).map(Node::id).collect_vec().into_iter().for_each(|old| ir.detach(old));
    report::results::write(&mut ir, design, report);
    ir
}

fn is_design(ir: &Ir) -> bool {
    ir.root().child(Tag::Tables).is_some()
}

fn write_page(
    path: &Path,
    back_end: &str,
    inputs: &[PathBuf],
    report: &Report,
    shown: Ir,
    context: &mut Context,
) -> Result<()> {
    let subject = match shown.root().child(Tag::JavaSourceProgram) {
        _ if is_design(&shown) => Subject::Design,
        Some(_) => Subject::Java,
        None => Subject::Other,
    };
    let facts = report::html::facts(&page::title(inputs), report, subject, &|source| text_of(source, context));
    page::write(path, back_end, shown, facts, context)
}
