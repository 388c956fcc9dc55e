//! The registry entries and flags for assembler.

mod build;
mod configs;
mod find;
pub(crate) mod kernel;
mod read;

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use itertools::Itertools;

pub(crate) use self::find::{Finder, claims};
use self::read::{Core, Reader};
use super::Context;
use super::input::Input;
use super::registry::{FrontEnd, Pass};
use crate::analysis::asm::explore::Budget;
use crate::analysis::asm::machine::Level;
use crate::analysis::asm::port::Port;
use crate::analysis::asm::{code, cpu};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::front::asm::Syntax;
use crate::ir::view::{self, View};
use crate::ir::{Ir, Node, Tag};
use crate::model::Model;
use crate::model::verdict::Report;
use crate::passes;
use crate::passes::asm::Tasks;

/// The flags that say how a port is built.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct BuildOptions {
    /// The core, such as cortex-m4f or rv32imac, whatever `##cpu` says [default for a kernel's port: a guess]
    #[arg(long, value_name = "CORE", value_parser = core)]
    cpu: Option<String>,
    /// Whose assembler the sources are for [default: a guess]
    #[arg(long)]
    syntax: Option<Syntax>,
    /// A folder to search for included files
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// A macro for the C preprocessor
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<String>,
}

/// The flags that `run` and `check` take for assembler.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct AsmOptions {
    /// The kernel whose pack has the tags: freertos, nuttx, rt-thread, threadx, ucos, or a folder [default: a guess]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    build: BuildOptions,
    /// A file of `##` tags, read after those in the source
    #[arg(long, value_name = "FILE")]
    tags: Vec<PathBuf>,
    /// How much of the machine the model keeps [default: register]
    #[arg(long, value_parser = level())]
    level: Option<Level>,
    /// How many tasks to model, whatever `##tasks` says
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=16))]
    tasks: Option<u8>,
    /// One set of macros, as in `--config "A=1 B"`; `check` makes a run for each set, and '' is the empty one
    #[arg(long = "config", value_name = "MACROS", allow_hyphen_values = true, value_parser = configuration)]
    configurations: Vec<Configuration>,
    /// Find the macros that the switch depends on, and check each combination of them that compiles
    #[arg(long, value_name = "HOW", conflicts_with = "configurations")]
    configs: Option<Configs>,
    /// Show every step of the run to a fault, and not only those that matter
    #[arg(long)]
    full_trace: bool,
    /// The limits of a `check`.
    #[arg(skip)]
    budget: Option<Budget>,
    /// Whether the port is read with no pack, to guess its tags.
    #[arg(skip)]
    is_bare: bool,
    /// The core of a build that `--configs auto` found.
    #[arg(skip)]
    chosen: Option<Core>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Configs {
    Auto,
}

impl AsmOptions {
    /// For reading a port with no pack and no tags.
    pub(crate) fn bare(build: BuildOptions) -> Self {
        Self { build, is_bare: true, ..Self::default() }
    }

    fn level_for(&self, ir: &Ir) -> Level {
        let recorded = ir.root().views().find_map(view::Assembly::level);
        self.level.or(recorded).unwrap_or(Level::Register)
    }

    /// Making a model of assembler is a search in itself, which must keep to the limits of the check.
    pub(super) fn limit(&mut self, states: Option<u64>, memory: usize) {
        self.budget = Some(Budget { states: states.map(|states| states as usize), memory: Some(memory) });
    }
}

/// The macros of one `--config`.
#[derive(Clone)]
struct Configuration(Vec<String>);

fn level() -> impl TypedValueParser<Value = Level> {
    let names = PossibleValuesParser::new(Level::ALL.iter().map(|level| level.spelling()));
    names.try_map(|name| Level::from_spelling(&name).ok_or("there is no such level"))
}

fn core(name: &str) -> std::result::Result<String, String> {
    let known = || format!("there is no such core; name one such as {}", cpu::examples().join(", "));
    cpu::profile(name).map(|_| name.to_ascii_lowercase()).ok_or_else(known)
}

fn define(text: &str) -> std::result::Result<String, String> {
    let is_named = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    is_named.then(|| text.to_owned()).ok_or_else(|| format!("`{text}` does not start with the name of a macro"))
}

fn configuration(text: &str) -> std::result::Result<Configuration, String> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    let defines = words.iter().map(|word| word.strip_prefix("-D").unwrap_or(word)).filter(|word| !word.is_empty());
    defines.map(define).try_collect().map(Configuration)
}

const EXTENSIONS: &[&str] = &["s", "sx", "asm"];

static SUMMARY: LazyLock<String> = LazyLock::new(|| {
    format!("GNU, IAR or armasm assembler and C for {}, with `##` tags", cpu::titles().sorted().join(" and "))
});

pub(super) static FRONT_ENDS: LazyLock<[FrontEnd; 1]> =
    LazyLock::new(|| [FrontEnd { name: "asm", summary: &SUMMARY, extensions: EXTENSIONS, read }]);

pub(super) const PASSES: &[Pass] = &[Pass {
    name: "generate-code",
    summary: "Replace a design with one machine by routines for a CPU's templates to print",
    options: &[],
    run: |ir, _, _| passes::asm::generate::generate_code(ir),
}];

fn read(inputs: &[Input], context: &mut Context) -> Result<Ir> {
    let options = &context.settings.asm;
    let defines = match options.configurations.as_slice() {
        _ if options.configs.is_some() => return fail(Place::NONE, "only `check` takes --configs"),
        [] => options.build.defines.clone(),
        [only] => [options.build.defines.clone(), only.0.clone()].concat(),
        _ => return fail(Place::NONE, "only `check` takes more than one --config"),
    };
    let reading = Reader::new(inputs, options, context.settings.encoding)?.read(&defines)?;
    context.warnings.extend(reading.warnings);
    Ok(reading.ir)
}

/// Replaces the assembler in `ir` by one `model`.
pub(super) fn to_model(ir: &mut Ir, context: &mut Context) -> Result<()> {
    let options = &context.settings.asm;
    passes::asm::to_model(ir, options.level_for(ir), options.budget)
}

/// Whether a document holds assembler, and nothing else.
pub(super) fn is_all_of(ir: &Ir) -> bool {
    ir.root().children().map(Node::tag).dedup().eq([Tag::Assembly])
}

/// The model of a document that holds only assembler, for a check that needs no dump of it.
pub(super) fn model_of(ir: &Ir, context: &Context, tasks: Tasks) -> Result<Model> {
    let options = &context.settings.asm;
    passes::asm::lower(&ir.root().views().collect_vec(), options.level_for(ir), options.budget, tasks)
}

/// Takes assembler to its logic-level model, for the `abstract` pass, which then removes the data that no claim needs.
pub(super) fn to_logic_level(ir: &mut Ir, _: &mut Context) -> Result<()> {
    passes::asm::to_logic_level(ir)
}

/// Marks the steps to show: those that matter in each run to a fault of assembler, or all if they are asked for.
pub(super) fn shorten_traces(report: &mut Report, options: &AsmOptions) {
    for result in &mut report.results {
        let all = || result.trace.as_ref().map(|trace| (0..trace.steps.len()).collect());
        result.key_steps = if options.full_trace { all() } else { passes::asm::key_steps(result) };
    }
}

/// The runs that one `check` makes, each with the label that its results get. A lone run has an empty label.
pub(super) fn configurations(paths: &[PathBuf], context: &Context) -> Result<Vec<(String, AsmOptions)>> {
    let options = &context.settings.asm;
    let label = |flags: Vec<String>| if flags.is_empty() { "no -D".to_owned() } else { flags.join(" ") };
    let flags = |set: &Configuration| set.0.iter().map(|define| format!("-D{define}")).collect_vec();
    let with = |set: Configuration| AsmOptions { configurations: vec![set], configs: None, ..options.clone() };
    if options.configs.is_some() {
        let inputs = paths.iter().map(Input::new).collect_vec();
        let choices =
            configs::find(&Reader::new(&inputs, options, context.settings.encoding)?, &options.build.defines)?;
        let run = |choice: &configs::Choice| {
            let set = Configuration(choice.defines.iter().cloned().collect());
            let core = choice.core.name.iter().filter(|_| choice.core != choices[0].core);
            let label = label(core.map(|core| format!("--cpu {core}")).chain(flags(&set)).collect());
            (label, AsmOptions { chosen: Some(choice.core.clone()), ..with(set) })
        };
        Ok(choices.iter().map(run).collect())
    } else if options.configurations.len() < 2 {
        Ok(vec![(String::new(), options.clone())])
    } else {
        Ok(options.configurations.iter().map(|set| (label(flags(set)), with(set.clone()))).collect())
    }
}

/// The report for a build that `--configs auto` found and the model refuses, which must not cost the others theirs.
pub(super) fn refused_build(label: &str, options: &AsmOptions, errors: &Errors) -> Option<Report> {
    let stopped = format!("the build [{label}] could not be checked");
    let warning = Diagnostic::warning(Place::NONE, format!("{stopped}: {}", build::cause(errors)));
    options.chosen.is_some().then(|| Report { stopped: Some(stopped), warnings: vec![warning], ..Report::default() })
}

/// A first tag file for the port at `paths`.
pub(crate) fn guess_tags(paths: &[PathBuf], context: &mut Context) -> Result<String> {
    let options = &context.settings.asm;
    let inputs = paths.iter().map(Input::new).collect_vec();
    let reading = Reader::new(&inputs, options, context.settings.encoding)?.read(&options.build.defines)?;
    let tags = Port::link(&reading.ir.root().views().collect_vec())?.guessed_tags();
    let doubt = reading.core.clue.as_ref().map(|clue| format!("# DOUBT: guessed from {}\n", clue.replace('\n', " ")));
    let core = reading.core.name.map(|name| format!("{}##cpu {name}\n\n", doubt.unwrap_or_default()));
    context.warnings.extend(reading.warnings);
    Ok(format!(
        "# Guessed tags. Settle each DOUBT, then give this file to `pipeline check` with --tags.\n{}{tags}",
        core.unwrap_or_default()
    ))
}

/// The units of a document name each other's labels and variables, so the first stands for all.
pub(super) fn verify(unit: view::Assembly<'_>) -> Result<()> {
    let siblings = std::iter::successors(Some(unit.node()), |node| node.next());
    let is_first =
        std::iter::successors(unit.node().previous(), |node| node.previous()).all(|node| node.tag() != Tag::Assembly);
    if is_first { Port::link(&siblings.filter_map(Node::view).collect_vec()).map(drop) } else { Ok(()) }
}

pub(super) fn verify_code(unit: view::Code<'_>) -> Result<()> {
    code::verify(unit)
}
