//! The pass manager: runs passes and filters, and between them verifies, dumps and times.

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use clap::ArgMatches;
use itertools::Itertools;
use similar::{Algorithm, TextDiff};

use super::registry::{Pass, PassOptions, find_pass};
use super::{Context, input, output, verify};
use crate::diagnostic::{Errors, Place, Result, fail};
use crate::ir::Ir;
use crate::job;
use crate::tools::filter;

/// The names under which reading and filters are dumped and timed.
const READ: &str = "read";
const FILTER: &str = "filter";
/// With this variable set, the meaning of what our own front ends and passes make is verified too.
const VERIFY_EACH: &str = "PIPELINE_VERIFY_EACH";

/// One stage of a run.
#[derive(Clone)]
pub(crate) enum Stage {
    Pass(&'static Pass, PassOptions),
    Filter(String),
}

impl Stage {
    /// The pass that `NAME[:key=value,...]` names.
    pub(crate) fn pass(spec: &str) -> Result<Self> {
        find_pass(spec).map(|(pass, options)| Self::Pass(pass, options))
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Pass(pass, _) => pass.name,
            Self::Filter(_) => FILTER,
        }
    }
}

/// The passes and filters that the user asks for.
#[derive(clap::Args)]
pub(crate) struct Chain {
    /// Run a pass; passes and filters run in the order given
    #[arg(long, value_name = "NAME[:key=value,...]")]
    pass: Vec<String>,
    /// Run a shell command that reads and writes the XML
    #[arg(long, value_name = "COMMAND")]
    filter: Vec<String>,
}

impl Chain {
    /// The stages, in the order in which `matches` has their flags.
    pub(crate) fn stages(self, matches: &ArgMatches) -> Result<Vec<Stage>> {
        let positions = |flag: &str| matches.indices_of(flag).into_iter().flatten();
        let passes = positions("pass").zip(self.pass.iter().map(|spec| Stage::pass(spec)));
        let filters = positions("filter").zip(self.filter.into_iter().map(|command| Ok(Stage::Filter(command))));
        passes.merge_by(filters, |pass, filter| pass.0 < filter.0).map(|(_, stage)| stage).try_collect()
    }
}

/// What to show between stages.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct Watch {
    /// Dump the IR after a pass, after `read`, after each `filter`, or after `all`
    #[arg(long, value_name = "PASS|all")]
    dump_after: Vec<String>,
    /// Write dumps to DIR/NN-PASS.xml, not to standard error
    #[arg(long, value_name = "DIR")]
    dump_dir: Option<PathBuf>,
    /// The form of dumps
    #[arg(long, value_enum, value_name = "FORM", default_value_t)]
    dump_as: Form,
    /// Print how long each stage takes
    #[arg(long)]
    time_passes: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// The IR, from which a run can go on
    #[default]
    Xml,
    /// As `--emit tree`
    Tree,
    /// Only the lines of that tree which the stage changed
    Diff,
}

#[derive(Default)]
pub(crate) struct Manager {
    watch: Watch,
    /// The names of the stages that have run.
    done: Vec<&'static str>,
}

/// Verifies a tree that comes from outside: its shape, and then its meaning.
pub(crate) fn admit(ir: &Ir) -> Result<()> {
    ir.verify()?;
    verify::meaning(ir)
}

pub(super) fn verifies_each() -> bool {
    std::env::var_os(VERIFY_EACH).is_some_and(|value| !value.is_empty())
}

/// Says whose fault some errors are.
fn blame(mut errors: Errors, culprit: &str) -> Errors {
    for error in &mut errors.0 {
        error.message = format!("{culprit}: {}", error.message);
    }
    errors
}

impl Manager {
    pub(crate) fn new(watch: Watch) -> Self {
        Self { watch, done: Vec::new() }
    }

    pub(crate) fn read(&mut self, paths: &[PathBuf], context: &mut Context) -> Result<Ir> {
        let ir = self.timed(READ, || input::read(paths, context))?;
        self.after(READ, &ir, "").map(|()| ir)
    }

    pub(crate) fn run(&mut self, stage: &Stage, ir: &mut Ir, context: &mut Context) -> Result<()> {
        job::go_on()?;
        let needs_before = self.watch.dump_as == Form::Diff && self.dumps_after(stage.name());
        let before = if needs_before { outline(ir) } else { String::new() };
        self.timed(stage.name(), || match stage {
            Stage::Filter(command) => {
                let filtered = filter::run(command, ir)?.and_then(|filtered| {
                    *ir = filtered;
                    verify::meaning(ir)
                });
                filtered.map_err(|errors| blame(errors, &format!("the filter `{command}` wrote invalid IR")))
            }
            Stage::Pass(pass, options) => {
                ir.keeping_extensions(|ir| (pass.run)(ir, options, context))?;
                let verified = if verifies_each() { admit(ir) } else { ir.verify() };
                verified.map_err(|errors| blame(errors, &format!("after the pass `{}`", pass.name)))
            }
        })?;
        self.after(stage.name(), ir, &before)
    }

    /// Runs the passes that `specs` name.
    pub(crate) fn run_all(&mut self, specs: &[impl AsRef<str>], ir: &mut Ir, context: &mut Context) -> Result<()> {
        specs.iter().try_for_each(|spec| self.run(&Stage::pass(spec.as_ref())?, ir, context))
    }

    pub(crate) fn timed<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        if self.watch.time_passes {
            output::to_stderr(format!("{:>10.1} ms  {name}\n", start.elapsed().as_secs_f64() * 1e3));
        }
        result
    }

    /// Fails if a dump was asked for after a stage that did not run.
    pub(crate) fn check_dumps(&self) -> Result<()> {
        match self.watch.dump_after.iter().find(|name| *name != "all" && !self.done.contains(&name.as_str())) {
            Some(name) => {
                fail(Place::NONE, format!("--dump-after names `{name}`, but the stages were: {}", self.done.join(", ")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn dumps_after(&self, name: &str) -> bool {
        self.watch.dump_after.iter().any(|wanted| wanted == name || wanted == "all")
    }

    /// Whether a stage of this name may be run without writing its result to the tree. If so, it counts as done.
    pub(crate) fn may_bypass(&mut self, name: &'static str) -> bool {
        let may = !self.dumps_after(name);
        self.done.extend(may.then_some(name));
        may
    }

    /// `before` is the outline of the tree that the stage was given.
    fn after(&mut self, name: &'static str, ir: &Ir, before: &str) -> Result<()> {
        self.done.push(name);
        if !self.dumps_after(name) {
            return Ok(());
        }
        let write = |out: &mut dyn Write| match self.watch.dump_as {
            Form::Xml => ir.write_xml(out),
            Form::Tree => ir.write_outline(out),
            Form::Diff => {
                let after = outline(ir);
                let changes = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(before, after.as_str());
                write!(out, "--- before {name}\n+++ after {name}\n{}", changes.unified_diff().context_radius(2))
            }
        };
        let extension = match self.watch.dump_as {
            Form::Xml => "xml",
            Form::Tree => "txt",
            Form::Diff => "diff",
        };
        match &self.watch.dump_dir {
            Some(folder) => {
                output::to_file(&folder.join(format!("{:02}-{name}.{extension}", self.done.len() - 1)), write)
            }
            None => write(&mut std::io::stderr())
                .or_else(|error| fail(Place::NONE, format!("cannot write a dump: {error}"))),
        }
    }
}

fn outline(ir: &Ir) -> String {
    let mut text = Vec::new();
    ir.write_outline(&mut text).expect("writing to memory cannot fail");
    String::from_utf8(text).expect("an outline is UTF-8")
}
