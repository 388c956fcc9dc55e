//! `check` as a chain of passes, an engine and the judging of its findings.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};
use itertools::Itertools;

use super::manager::Manager;
use super::{Context, asm, back_ends, table};
use crate::check::{self, Limits};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::{Ir, Tag};
use crate::model::verdict::Report;
use crate::model::{Findings, Model};
use crate::passes::model::{inboxes, range_checks, the_model};
use crate::passes::shape::{self, Shaped};
use crate::tools::interrupt::{Guard, INTERRUPTED};
use crate::tools::{nusmv, spin};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Engine {
    /// Needs no outside program
    #[default]
    Embedded,
    /// Needs SPIN and gcc
    Spin,
    /// Needs NuSMV
    Nusmv,
}

/// Which engine searches, and for how long.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Search {
    /// The model checker to use
    #[arg(long, value_enum, default_value_t)]
    pub(crate) engine: Engine,
    /// Stop after this many states
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_states: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop before the search needs more memory than this [default: half of the machine's]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    max_memory: Option<u32>,
}

fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let number = text.parse::<f64>().map_err(|error| error.to_string())?;
    Duration::try_from_secs_f64(number).map_err(|error| error.to_string())
}

/// Checks the sources at `paths`, once for each set of options. With `keep_source`, also gives the IR as it was read.
pub(crate) fn check_paths(
    paths: &[PathBuf],
    search: &Search,
    keep_source: bool,
    context: &mut Context,
) -> Result<(Report, Option<Ir>)> {
    let deadline = search.deadline();
    let mut all = Report::default();
    let mut source = None;
    for (label, options) in asm::configurations(&context.settings.asm.clone()) {
        context.settings.asm = options;
        let ir = Manager::default().read(paths, context)?;
        source = source.or_else(|| keep_source.then(|| ir.clone()));
        all.add(&label, search.check(ir, deadline, context)?);
    }
    Ok((all, source))
}

/// The text that `--emit` gives for `model` with the built-in back end called `target`.
fn print(model: &Model, target: &str, shape: fn(&Model) -> Result<Shaped>) -> Result<String> {
    let mut ir = Ir::new();
    let unit = shape(model)?.write(&mut ir, target);
    ir.append(Ir::ROOT, unit);
    Ok(crate::emit::render(&back_ends::load(target)?, ir.into(), Vec::new())?
        .into_iter()
        .map(|file| file.text)
        .collect())
}

impl Search {
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.timeout.and_then(|timeout| Instant::now().checked_add(timeout))
    }

    pub(crate) fn check(&self, mut ir: Ir, deadline: Option<Instant>, context: &mut Context) -> Result<Report> {
        context.settings.asm.limit(self.max_states, deadline);
        let mut model = match ir.root().children().exactly_one().ok() {
            Some(design) if design.tag() == Tag::Tables => table::model_of(design, context)?,
            _ => Manager::default()
                .run_all(&["to-model"], &mut ir, context)
                .and_then(|()| Model::read(the_model(&ir)?))?,
        };
        drop(ir);
        range_checks::insert(&mut model);
        model.add_justice_probe();
        let _guard = Guard::new();
        let (name, findings) = match self.engine {
            Engine::Embedded => ("embedded", self.embedded(&model, deadline)?),
            Engine::Spin => (
                "spin",
                spin::check(&model, &print(&model, "promela", shape::promela::shape)?, self.memory(), deadline)?,
            ),
            Engine::Nusmv => {
                ("nusmv", nusmv::check(&model, &|model| print(model, "nusmv", shape::nusmv::shape), deadline)?)
            }
        };
        if self.max_states.is_some() && self.engine != Engine::Embedded {
            context
                .warnings
                .push(Diagnostic::warning(Place::NONE, "--max-states does not limit SPIN or NuSMV; --timeout does"));
        }
        let mut report = model.judge(name, findings)?;
        let earlier: Vec<Diagnostic> = std::mem::take(&mut context.warnings);
        report.warnings.splice(0..0, earlier);
        Ok(report)
    }

    fn memory(&self) -> usize {
        self.max_memory.map_or_else(|| crate::tools::memory::available() / 2, |megabytes| (megabytes as usize) << 20)
    }

    fn embedded(&self, model: &Model, deadline: Option<Instant>) -> Result<Findings> {
        let lowered = (!model.inboxes.is_empty()).then(|| {
            let mut lowered = model.clone();
            inboxes::lower(&mut lowered);
            lowered
        });
        let start = Instant::now();
        let bar = LazyLock::new(ProgressBar::new_spinner);
        let is_long = || start.elapsed() > Duration::from_millis(500) && std::io::stderr().is_terminal();
        let progress = |states: usize| {
            if is_long() {
                bar.set_message(format!(
                    "{} states in {} s; Ctrl-C stops and reports",
                    HumanCount(states as u64),
                    start.elapsed().as_secs()
                ));
                bar.tick();
            }
        };
        let states = self.max_states.map_or(usize::MAX, |most| most as usize);
        let limits = Limits { states, deadline, memory: self.memory(), interrupted: &INTERRUPTED, progress: &progress };
        let findings = check::check(lowered.as_ref().unwrap_or(model), &limits);
        if is_long() {
            bar.finish_and_clear();
        }
        findings
    }
}
