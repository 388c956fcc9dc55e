//! `pipeline run`.

use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Result};
use crate::driver::back_ends::{Target, Variables};
use crate::driver::manager::{Chain, Manager, Watch};
use crate::driver::{Context, Settings, output};
use crate::ir::{Attr, Tag};

#[derive(clap::Args)]
#[group(id = "run")]
pub(super) struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    chain: Chain,
    /// xml, tree, a built-in back end, or the path of your own
    #[arg(long, value_name = "BACKEND", default_value = "xml")]
    emit: String,
    #[command(flatten)]
    variables: Variables,
    /// Write to this file or, for java, this folder
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    settings: Settings,
}

pub(super) fn run(arguments: Arguments, matches: &clap::ArgMatches, context: &mut Context) -> Result<()> {
    let stages = arguments.chain.stages(matches)?;
    let target = Target::named(&arguments.emit, &arguments.variables)?;
    let destination = arguments.output.filter(|path| path.as_os_str() != "-");
    context.settings = arguments.settings;
    let mut manager = Manager::new(arguments.watch);
    let mut ir = manager.read(&arguments.inputs, context)?;
    if let Some(path) = destination.as_ref().filter(|_| !matches!(target, Target::Templates(_))) {
        output::try_out(path)?;
    }
    let files = ir.root().children().flat_map(|unit| unit.all(Tag::JavaClassFile));
    if let Some(file) =
        files.filter(|_| context.settings.java.keep_layout).find(|file| file.attr(Attr::Layout).is_none())
    {
        let error = Diagnostic::error(file.place(), "the dump of this file has no layout to keep");
        return Err(error.hint("make the dump with --keep-layout").into());
    }
    stages.iter().try_for_each(|stage| manager.run(stage, &mut ir, context))?;
    let target = target.prepare(&mut ir, &mut manager, context)?;
    manager.check_dumps()?;
    manager.timed("emit", || target.write(ir, destination.as_deref(), context))
}
