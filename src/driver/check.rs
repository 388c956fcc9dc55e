//! `check` as a chain of passes, an engine and the judging of its findings.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar};
use itertools::Itertools;

use super::manager::{Chain, Manager, Stage, Watch};
use super::{Context, Settings, asm, back_ends, table};
use crate::check::{self, Limits, Tuning, cluster};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::ir::{Ir, Tag};
use crate::job::{self, Allowance, Patience, Stop, memory};
use crate::model::verdict::{Reduction, Report};
use crate::model::{Findings, Model};
use crate::passes::asm::Tasks;
use crate::passes::model::{inboxes, range_checks, the_model};
use crate::passes::shape::{self, Shaped};
use crate::tools::interrupt::Guard;
use crate::tools::{nusmv, spin};

const TO_MODEL: &str = "to-model";
/// How long the runs to the faults that a stopped search of assembler met may take to be found again.
const REPRIEVE: Duration = Duration::from_secs(2);

/// The model checker that searches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Engine {
    /// Needs no outside program
    #[default]
    Embedded,
    /// Needs SPIN and gcc
    Spin,
    /// Needs NuSMV
    Nusmv,
}

impl Engine {
    fn name(self) -> &'static str {
        match self {
            Self::Embedded => "embedded",
            Self::Spin => "spin",
            Self::Nusmv => "nusmv",
        }
    }
}

/// Which engine searches, and for how long.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Search {
    /// The model checker to use
    #[arg(long, value_enum, default_value_t)]
    pub(crate) engine: Engine,
    /// Stop after this many states
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(super) max_states: Option<u64>,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,
    /// Stop before the search needs more memory than this [default: half of the machine's]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) max_memory: Option<u32>,
    #[command(flatten)]
    tuning: Tuning,
    /// Only the command can join a cluster, whose threads last as long as the process.
    #[arg(skip)]
    pub(crate) peers: Option<cluster::Peers>,
}

fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let number = text.parse::<f64>().map_err(|error| error.to_string())?;
    Duration::try_from_secs_f64(number).map_err(|error| error.to_string())
}

/// The flags that the command and the library both take.
#[derive(clap::Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    pub(crate) search: Search,
    #[command(flatten)]
    pub(crate) chain: Chain,
    #[command(flatten)]
    pub(crate) watch: Watch,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

/// One check, from its sources to its report.
pub(crate) struct Check<'a> {
    pub(crate) search: &'a Search,
    pub(crate) manager: &'a mut Manager,
    pub(crate) context: &'a mut Context,
    /// Given the report of nothing, on another thread, if some phase goes on long after it must stop.
    pub(crate) overrun: &'a (dyn Fn(Report) + Sync),
}

impl Check<'_> {
    /// Checks the sources at `paths`, once for each set of options. `observe` sees the IR as read and after each stage.
    pub(crate) fn paths(
        &mut self,
        paths: &[PathBuf],
        stages: &[Stage],
        observe: &mut dyn FnMut(&Ir) -> Result<()>,
    ) -> Result<Report> {
        self.limited(|check, allowance| {
            let mut all = Report::default();
            for (label, options) in asm::configurations(paths, check.context)? {
                check.context.settings.asm = options;
                let found = check.prepare(paths, stages, observe).and_then(|ir| check.decide(ir, allowance));
                let options = &check.context.settings.asm;
                let engine = check.search.engine.name();
                let refused = |errors| {
                    asm::refused_build(&label, options, &errors).map(|report| Report { engine, ..report }).ok_or(errors)
                };
                let found = check.unless_stopped(found).or_else(refused)?;
                all.add(&label, found);
            }
            Ok(all)
        })
    }

    /// Holds the log at `log` against the design at `paths`.
    pub(crate) fn log(
        &mut self,
        paths: &[PathBuf],
        log: &Path,
        stages: &[Stage],
        observe: &mut dyn FnMut(&Ir) -> Result<()>,
    ) -> Result<Report> {
        self.limited(|check, _| {
            let found = check.prepare(paths, stages, observe).and_then(|ir| table::hold_log(&ir, log, check.context));
            check.unless_stopped(found)
        })
    }

    /// Checks a tree that is read already.
    pub(crate) fn tree(&mut self, ir: Ir) -> Result<Report> {
        self.limited(|check, allowance| {
            let found = check.decide(ir, allowance);
            check.unless_stopped(found)
        })
    }

    fn limited(&mut self, work: impl FnOnce(&mut Self, Allowance) -> Result<Report>) -> Result<Report> {
        let search = self.search;
        let overrun = self.overrun;
        let wanted = search.max_memory.map_or_else(memory::default_limit, |megabytes| (megabytes as usize) << 20);
        let allowance = Allowance {
            deadline: search.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            memory: wanted.min(memory::ceiling()),
        };
        self.context.settings.asm.limit(search.max_states, allowance.memory);
        let _guard = Guard::new();
        job::current().within(allowance, &|stop| overrun(search.nothing(stop)), || work(self, allowance))
    }

    /// A phase that must stop fails, and that is no fault of the input.
    fn unless_stopped(&self, found: Result<Report>) -> Result<Report> {
        match (found, job::must_stop()) {
            (Err(errors), Some(stop)) if errors.0.iter().all(|error| error.place.line == 0) => {
                Ok(self.search.nothing(stop))
            }
            (found, _) => found,
        }
    }

    fn prepare(
        &mut self,
        paths: &[PathBuf],
        stages: &[Stage],
        observe: &mut dyn FnMut(&Ir) -> Result<()>,
    ) -> Result<Ir> {
        job::go_on()?;
        let mut ir = self.manager.read(paths, self.context)?;
        observe(&ir)?;
        for stage in stages {
            self.manager.run(stage, &mut ir, self.context)?;
            observe(&ir)?;
        }
        Ok(ir)
    }

    fn model_of(&mut self, mut ir: Ir) -> Result<Model> {
        match ir.root().children().exactly_one().ok().and_then(|unit| unit.view()) {
            Some(design) if self.manager.may_bypass(TO_MODEL) => {
                self.manager.timed(TO_MODEL, || table::model_of(design, self.context))
            }
            None if asm::is_all_of(&ir) && self.manager.may_bypass(TO_MODEL) => {
                let tasks = if self.search.renames_tasks() { Tasks::Alike } else { Tasks::Distinct };
                self.manager.timed(TO_MODEL, || asm::model_of(&ir, self.context, tasks))
            }
            _ => {
                self.manager.run_all(&[TO_MODEL], &mut ir, self.context)?;
                job::current().reprieved(|| Model::read(the_model(&ir)?))
            }
        }
    }

    fn decide(&mut self, ir: Ir, allowance: Allowance) -> Result<Report> {
        let job = job::current();
        let is_assembler = ir.root().child(Tag::Assembly).is_some();
        if is_assembler {
            job.set_patience(Patience::Long);
        }
        let mut model = self.model_of(ir)?;
        self.manager.check_dumps()?;
        range_checks::insert(&mut model);
        model.add_justice_probe();
        job.set_patience(Patience::Long);
        let mut report = self.manager.timed("check", || match job.must_stop() {
            // Making the model was the search. What it met before it stopped is in the model, and little else.
            Some(_) if is_assembler => job.reprieved(|| {
                let allowance = Allowance { deadline: Some(Instant::now() + REPRIEVE), ..allowance };
                let findings = self.search.embedded(&model, allowance, &AtomicBool::new(false))?;
                model.judge(Engine::Embedded.name(), findings)
            }),
            _ => model.judge(self.search.engine.name(), self.search.run(&model, allowance)?),
        })?;
        if self.search.max_states.is_some() && self.search.engine != Engine::Embedded {
            let warning = Diagnostic::warning(Place::NONE, "--max-states does not limit SPIN or NuSMV; --timeout does");
            self.context.warnings.push(warning);
        }
        if self.search.max_states.is_some() && self.search.tuning.is_symbolic() {
            let warning = "--max-states does not limit a symbolic search; --timeout and --max-memory do";
            self.context.warnings.push(Diagnostic::warning(Place::NONE, warning));
        }
        asm::shorten_traces(&mut report, &self.context.settings.asm);
        report.warnings.splice(0..0, std::mem::take(&mut self.context.warnings));
        Ok(report)
    }
}

/// The text that `--emit` gives for `model` with the built-in back end called `target`.
fn print(model: &Model, target: &str, shape: fn(&Model) -> Result<Shaped>) -> Result<String> {
    let mut ir = Ir::new();
    let unit = shape(model)?.write(&mut ir, target);
    ir.append(Ir::ROOT, unit);
    let files = crate::emit::render(&back_ends::load(target)?, ir.into(), Vec::new())?;
    Ok(files.into_iter().map(|file| file.text).collect())
}

impl Search {
    /// Only the explicit search in one process can keep one state for all renamings of a port's tasks.
    fn renames_tasks(&self) -> bool {
        let is_explicit = self.engine == Engine::Embedded && !self.tuning.is_symbolic() && self.peers.is_none();
        is_explicit && self.tuning.allows(Reduction::Symmetry)
    }

    /// The report of a check that was stopped before it had decided anything.
    fn nothing(&self, stop: Stop) -> Report {
        Report { engine: self.engine.name(), stopped: Some(stop.message("the check")), ..Report::default() }
    }

    fn run(&self, model: &Model, allowance: Allowance) -> Result<Findings> {
        let Allowance { deadline, memory } = allowance;
        match self.engine {
            Engine::Embedded => self.embedded(model, allowance, &job::current().interrupted),
            Engine::Spin => spin::check(model, &print(model, "promela", shape::promela::shape)?, memory, deadline),
            Engine::Nusmv => nusmv::check(model, &|model| print(model, "nusmv", shape::nusmv::shape), deadline),
        }
    }

    fn embedded(&self, model: &Model, allowance: Allowance, interrupted: &AtomicBool) -> Result<Findings> {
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
        let Allowance { deadline, memory } = allowance;
        let limits = Limits { states, deadline, memory, interrupted, progress: &progress };
        let findings =
            check::check(model, lowered.as_ref().unwrap_or(model), &self.tuning, self.peers.as_ref(), &limits);
        if is_long() {
            bar.finish_and_clear();
        }
        findings
    }
}
