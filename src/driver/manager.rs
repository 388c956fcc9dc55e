//! The pass manager: runs passes and filters, and between them verifies, dumps and times.

use std::path::PathBuf;
use std::time::Instant;

use super::registry::{Pass, PassOptions, find_pass};
use super::{Context, input, output};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::Ir;
use crate::tools::filter;

/// The names under which reading and filters are dumped and timed.
const READ: &str = "read";
const FILTER: &str = "filter";

/// One stage of a run.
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

/// What to show between stages.
#[derive(Default, clap::Args)]
pub(crate) struct Watch {
    /// Dump the IR after a pass, after `read`, after each `filter`, or after `all`
    #[arg(long, value_name = "PASS|all")]
    dump_after: Vec<String>,
    /// Write dumps to DIR/NN-PASS.xml, not to standard error
    #[arg(long, value_name = "DIR")]
    dump_dir: Option<PathBuf>,
    /// Print how long each stage takes
    #[arg(long)]
    time_passes: bool,
}

#[derive(Default)]
pub(crate) struct Manager {
    watch: Watch,
    /// The names of the stages that have run.
    done: Vec<&'static str>,
}

impl Manager {
    pub(crate) fn new(watch: Watch) -> Self {
        Self { watch, done: Vec::new() }
    }

    pub(crate) fn read(&mut self, paths: &[PathBuf], context: &mut Context) -> Result<Ir> {
        let ir = self.timed(READ, || input::read(paths, context))?;
        self.after(READ, &ir).map(|()| ir)
    }

    pub(crate) fn run(&mut self, stage: &Stage, ir: &mut Ir, context: &mut Context) -> Result<()> {
        self.timed(stage.name(), || match stage {
            Stage::Filter(command) => filter::run(command, ir).map(|filtered| *ir = filtered),
            Stage::Pass(pass, options) => {
                (pass.run)(ir, options, context)?;
                ir.verify().map_err(|mut errors| {
                    errors
                        .0
                        .iter_mut()
                        .for_each(|error| error.message = format!("after the pass `{}`: {}", pass.name, error.message));
                    errors
                })
            }
        })?;
        self.after(stage.name(), ir)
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

    fn after(&mut self, name: &'static str, ir: &Ir) -> Result<()> {
        self.done.push(name);
        if !self.watch.dump_after.iter().any(|wanted| wanted == name || wanted == "all") {
            return Ok(());
        }
        match &self.watch.dump_dir {
            Some(folder) => {
                output::to_file(&folder.join(format!("{:02}-{name}.xml", self.done.len() - 1)), |out| ir.write_xml(out))
            }
            None => ir
                .write_xml(&mut std::io::stderr())
                .or_else(|error| fail(Place::NONE, format!("cannot write a dump: {error}"))),
        }
    }
}
