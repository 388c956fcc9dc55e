//! `pipeline run`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::driver::manager::{Chain, Manager, Watch};
use crate::driver::{Context, Settings, back_ends, output};
use crate::emit;

#[derive(clap::Args)]
#[group(id = "run")]
pub(super) struct Arguments {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    chain: Chain,
    /// xml, a built-in back end, or the path of your own
    #[arg(long, value_name = "BACKEND", default_value = "xml")]
    emit: String,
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
    let back_end = (arguments.emit != "xml").then(|| back_ends::load(&arguments.emit)).transpose()?;
    let destination = arguments.output.filter(|path| path.as_os_str() != "-");
    let write = |print: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| match &destination {
        Some(path) => output::to_file(path, print),
        None => output::to_stdout(print),
    };

    context.settings = arguments.settings;
    let mut manager = Manager::new(arguments.watch);
    let mut ir = manager.read(&arguments.inputs, context)?;
    if let Some(path) = destination.as_ref().filter(|_| back_end.is_none()) {
        output::try_out(path)?;
    }
    stages.iter().try_for_each(|stage| manager.run(stage, &mut ir, context))?;
    let back_end = back_end.map(|back_end| back_ends::prepare(back_end, &mut ir, &mut manager, context)).transpose()?;
    manager.check_dumps()?;
    manager.timed("emit", || {
        let Some(back_end) = back_end else { return write(&|out| ir.write_xml(out)) };
        let files = emit::render(&back_end, Arc::new(ir), Vec::new())?;
        match &destination {
            Some(folder) if back_end.files.is_some() => output::to_folder(
                folder,
                &files.into_iter().filter_map(|file| Some((file.path?, file.text))).collect_vec(),
            ),
            _ => write(&|out| files.iter().try_for_each(|file| out.write_all(file.text.as_bytes()))),
        }
    })
}
