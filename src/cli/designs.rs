//! `check` for more than one design or more than one time: `--each`, a project, and `--watch`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory};
use itertools::Itertools;
use serde_json::{Value, json};

use super::check::Printing;
use super::index::{Entry, Index};
use super::results::{Format, print_text};
use super::{Command, Exit, page};
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::driver::asm::Finder;
use crate::driver::batch::{self, Design, Outcome, Verb};
use crate::driver::{Context, input, output, project, watch};
use crate::ir::view::{RemarkKind, Results, View};
use crate::ir::{Attr, Ir, Node};
use crate::tools::interrupt;
use crate::{job, report};

/// The arguments that are about the whole run, which the check of one design does not get.
const OF_THE_WHOLE: [&str; 9] = ["inputs", "each", "watch", "job", "project", "format", "emit", "variables", "output"];
/// The arguments that name one file or one address, which several checks cannot share.
const OF_ONE: [&str; 2] = ["dump_dir", "cluster"];

#[derive(clap::Args)]
#[group(id = "designs")]
pub(super) struct Flags {
    /// Check each input, or each entry of a lone folder, as a design of its own
    #[arg(long, requires = "inputs")]
    each: bool,
    /// Check again whenever a file that was read is saved
    #[arg(long)]
    watch: bool,
    /// Run only this job of the project
    #[arg(long, value_name = "NAME", conflicts_with = "inputs")]
    job: Vec<String>,
    /// The project's file [default: the nearest pipeline.toml]
    #[arg(long, value_name = "FILE", conflicts_with = "inputs")]
    project: Option<PathBuf>,
}

impl Flags {
    /// Whether the run is anything but one check of one design.
    pub(super) fn take_over(&self, inputs: &[PathBuf]) -> bool {
        self.each || self.watch || inputs.is_empty()
    }

    pub(super) fn run(
        &self,
        inputs: &[PathBuf],
        printing: &Printing,
        page: Option<&Path>,
        matches: &ArgMatches,
        context: &mut Context,
    ) -> Result<Exit> {
        if inputs.iter().any(|path| path.as_os_str() == "-") {
            return fail(Place::NONE, "--each and --watch need files, and cannot read standard input");
        }
        let project = inputs.is_empty().then(|| self.project.clone().map_or_else(project::find, Ok)).transpose()?;
        if self.watch {
            let flags = flags_given(matches, &["inputs", "watch"]);
            let again =
                Design { name: String::new(), verb: Verb::Check, folder: ".".into(), inputs: inputs.to_vec(), flags };
            watch::run(&again.words(&[]), &inputs.iter().cloned().chain(project).collect_vec())?;
            interrupt::exit_now(interrupt::INTERRUPTED_STATUS);
        }
        let mut designs = match project {
            Some(path) => project::designs(&path, &self.job, &vet)?,
            None => {
                let finder = Finder::new(&context.settings.asm)?;
                batch::each_of(inputs, Path::new("."), &finder)?.into_iter().unique().map(lone).collect()
            }
        };
        if let Some(id) = OF_ONE.iter().find(|id| designs.len() > 1 && is_given(matches, id)) {
            return fail(
                Place::NONE,
                format!("--{} is for one design, and there are {}", id.replace('_', "-"), designs.len()),
            );
        }
        let index = page.filter(|_| designs.len() > 1 || designs.iter().any(|design| design.verb != Verb::Check));
        let of_the_index = index.iter().flat_map(|_| ["report", "report_with"]);
        let shared = flags_given(matches, &OF_THE_WHOLE.into_iter().chain(of_the_index).collect_vec());
        let index = index
            .map(|path| Index::new(path, &page::title(inputs), matches.get_one("report_with"), &mut designs))
            .transpose()?;
        designs
            .iter_mut()
            .filter(|design| design.verb == Verb::Check)
            .for_each(|design| design.flags.extend(shared.clone()));
        check_all(&designs, printing, index, context)
    }
}

fn lone(path: PathBuf) -> Design {
    Design {
        name: path.display().to_string(),
        verb: Verb::Check,
        folder: ".".into(),
        inputs: vec![path],
        flags: Vec::new(),
    }
}

fn is_given(matches: &ArgMatches, id: &str) -> bool {
    matches.value_source(id) == Some(ValueSource::CommandLine)
}

/// The flags of `check` that the user typed, in their order, but for those with the given ids.
fn flags_given(matches: &ArgMatches, except: &[&str]) -> Vec<OsString> {
    let command = Command::command();
    let arguments = command.find_subcommand("check").into_iter().flat_map(clap::Command::get_arguments);
    let mut words = Vec::new();
    for argument in arguments {
        let id = argument.get_id().as_str();
        if except.contains(&id) || !is_given(matches, id) {
            continue;
        }
        let short = argument.get_short().map(|short| format!("-{short}"));
        let flag = argument.get_long().map(|long| format!("--{long}")).or(short).unwrap_or_default();
        let values = matches.get_raw(id).into_iter().flatten();
        for (index, value) in matches.indices_of(id).into_iter().flatten().zip(values) {
            let mut word = OsString::from(&flag);
            if argument.get_action().takes_values() {
                word.extend(["=".as_ref(), value]);
            }
            words.push((index, word));
        }
    }
    words.into_iter().sorted().map(|(_, word)| word).collect()
}

fn vet(words: &[OsString]) -> Option<String> {
    let error = Command::command().no_binary_name(true).try_get_matches_from(words).err()?.to_string();
    error.lines().next().map(|cause| cause.trim_start_matches("error: ").to_owned())
}

/// Fails if `path` cannot be written, or is an input of some design, which only its own process will read.
pub(super) fn try_out(path: &Path, designs: &[Design]) -> Result<()> {
    for path in designs.iter().flat_map(|design| design.inputs.iter().map(|path| design.folder.join(path))) {
        let files = input::classify(&path, None).map(|(_, files)| files).unwrap_or_default();
        files.iter().for_each(|file| job::current().files.note_input(&file.path));
        job::current().files.note_input(path);
    }
    output::try_out(path)
}

fn check_all(designs: &[Design], printing: &Printing, index: Option<Index>, context: &mut Context) -> Result<Exit> {
    let target = printing.target()?;
    let is_json = printing.format == Format::Json;
    if is_json && target.is_some() {
        return fail(Place::NONE, "for several designs, --emit cannot go with --format json");
    }
    if let Some(path) = printing.destination() {
        try_out(path, designs)?;
    }
    let outcomes = batch::run(designs, if is_json { "json" } else { "xml" })?;
    outcomes.iter().for_each(|outcome| output::to_stderr(&outcome.stderr));
    job::current().reprieved(|| {
        let pairs = designs.iter().zip(&outcomes);
        if is_json {
            let exit = print_json(pairs.clone())?;
            let entries = pairs.map(|(design, outcome)| entry_of_json(design, outcome));
            return index.map_or(Ok(()), |index| index.write(entries.collect(), word(exit), context)).map(|()| exit);
        }
        let (trees, exits): (Vec<Ir>, Vec<Exit>) = pairs.map(|(design, outcome)| results_of(design, outcome)).unzip();
        let all = input::merge(trees.into_iter());
        match printing.format {
            _ if printing.only_emits() => {}
            Format::Text => print_text(&summary(&all, &exits))?,
            format => format.print_tree(all.clone())?,
        }
        if let Some(index) = index {
            let entries =
                all.root().views().zip(&exits).zip(&outcomes).map(|((it, &exit), outcome)| entry_of(it, exit, outcome));
            index.write(entries.collect(), word(worst(&exits)), context)?;
        }
        target.map_or(Ok(()), |target| printing.emit(target, all, context))?;
        Ok(worst(&exits))
    })
}

/// A process that ended in any other way has decided nothing.
fn exit_of(outcome: &Outcome) -> Exit {
    let known = [Exit::Done, Exit::Violated, Exit::BadInput];
    known.into_iter().find(|&exit| outcome.code == Some(exit as i32)).unwrap_or(Exit::Incomplete)
}

/// The same, for one that printed no results.
fn exit_without_results(outcome: &Outcome) -> Exit {
    Some(exit_of(outcome)).filter(|exit| *exit == Exit::BadInput).unwrap_or(Exit::Incomplete)
}

fn worst(exits: &[Exit]) -> Exit {
    [Exit::BadInput, Exit::Violated, Exit::Incomplete]
        .into_iter()
        .find(|exit| exits.contains(exit))
        .unwrap_or(Exit::Done)
}

fn word(exit: Exit) -> &'static str {
    match exit {
        Exit::Done => "holds",
        Exit::Violated => "violated",
        Exit::BadInput => "error",
        Exit::Incomplete => "incomplete",
    }
}

/// A document with the one `results` of a design.
fn results_of(design: &Design, outcome: &Outcome) -> (Ir, Exit) {
    let place = Place::file(&design.inputs[0]);
    let is_whole = |ir: &Ir| ir.root().views::<Results<'_>>().count() == 1;
    let read = Ir::from_xml(&outcome.stdout, Source::file("<results>")).ok().filter(is_whole);
    let exit = if read.is_some() { exit_of(outcome) } else { exit_without_results(outcome) };
    let is_unexplained =
        |ir: &Ir| exit == Exit::BadInput && ir.root().first().is_none_or(|unit| unit.text(Attr::Verdict) != word(exit));
    let mut ir = read.filter(|ir| !is_unexplained(ir)).unwrap_or_else(|| match exit {
        Exit::BadInput => report::results::refusal(place, &[Diagnostic::error(place, outcome.stderr.trim())]),
        _ => report::results::nothing(place, "the check was stopped before it had results"),
    });
    if let Some(unit) = ir.root().first().map(Node::id) {
        ir.set(unit, Attr::Name, &design.name);
    }
    (ir, exit)
}

fn verdict_of(results: Results<'_>, exit: Exit) -> &'static str {
    let is_decided = results.node().children().any(|result| result.text(Attr::Verdict) == word(Exit::Done));
    if exit == Exit::Done && !is_decided { "unchecked" } else { word(exit) }
}

fn entry_of(results: Results<'_>, exit: Exit, outcome: &Outcome) -> Entry {
    let violated = results.node().children().filter(|result| result.text(Attr::Verdict) == word(Exit::Violated));
    let errors = results.remarks().filter(|remark| remark.kind() == RemarkKind::Error).map(|remark| remark.text());
    let faults = violated.map(|result| result.text(Attr::Name)).chain(errors).map(str::to_owned).collect();
    Entry::new(results.name(), verdict_of(results, exit), results.summary(), faults, outcome)
}

/// What a design's process printed with `--format json`, and how it ended.
fn json_of(outcome: &Outcome) -> (Option<Value>, Exit) {
    let report = serde_json::from_str::<Value>(&outcome.stdout).ok();
    let exit = if report.is_some() { exit_of(outcome) } else { exit_without_results(outcome) };
    (report, exit)
}

fn entry_of_json(design: &Design, outcome: &Outcome) -> Entry {
    let (report, exit) = json_of(outcome);
    let results = report.iter().filter_map(|report| report["results"].as_array()).flatten().collect_vec();
    let those = |exit: Exit| results.iter().filter(move |result| result["verdict"] == word(exit));
    let is_unchecked = exit == Exit::Done && design.verb == Verb::Check && those(exit).next().is_none();
    let faults = those(Exit::Violated).filter_map(|result| result["name"].as_str()).map(str::to_owned).collect();
    Entry::new(&design.name, if is_unchecked { "unchecked" } else { word(exit) }, "", faults, outcome)
}

/// All that each design has to say unless that is only that it holds, then a line for each, and one for all.
fn summary(all: &Ir, exits: &[Exit]) -> String {
    let mut text = String::new();
    let mut rows = Vec::new();
    for (results, &exit) in all.root().views::<Results<'_>>().zip(exits) {
        let has_warnings = results.remarks().any(|remark| remark.kind() == RemarkKind::Warning);
        if (exit != Exit::Done || has_warnings) && !results.text().is_empty() {
            text += &format!("== {} ==\n{}\n", results.name().replace(char::is_control, " "), results.text());
        }
        let verdict = verdict_of(results, exit);
        let cause = results.remarks().find(|remark| remark.kind() == RemarkKind::Error);
        let cause = cause.and_then(|remark| remark.text().lines().next()).filter(|_| exit == Exit::BadInput);
        rows.push([verdict, results.name(), cause.unwrap_or(results.summary())].map(str::to_owned).to_vec());
    }
    text.extend(report::text::aligned(&rows, "  ").into_iter().map(|line| line + "\n"));
    let count = |verdict: &str| rows.iter().filter(|row| row[0] == verdict).count();
    let counts = ["error", "violated", "incomplete", "unchecked", "holds"].map(|verdict| (count(verdict), verdict));
    let counted = |(count, verdict): &(usize, &str)| match *verdict {
        "holds" if *count > 1 => format!("{count} hold"),
        "error" => format!("{count} refused"),
        verdict => format!("{count} {verdict}"),
    };
    let listed = counts.iter().filter(|(count, _)| *count > 0).map(counted).join(", ");
    let verdict = if count("unchecked") == rows.len() { "unchecked" } else { word(worst(exits)) };
    format!("{text}\n{verdict}: {listed}; {} design{}\n", rows.len(), if rows.len() == 1 { "" } else { "s" })
}

fn print_json<'a>(pairs: impl Iterator<Item = (&'a Design, &'a Outcome)>) -> Result<Exit> {
    let entry = |(design, outcome): (&Design, &Outcome)| {
        let (report, exit) = json_of(outcome);
        let error = (exit == Exit::BadInput).then_some(outcome.stderr.trim_end());
        (json!({"name": design.name, "verdict": word(exit), "error": error, "report": report}), exit)
    };
    let (designs, exits): (Vec<Value>, Vec<Exit>) = pairs.map(entry).unzip();
    print_text(&format!("{:#}\n", json!({"verdict": word(worst(&exits)), "designs": designs})))?;
    Ok(worst(&exits))
}
