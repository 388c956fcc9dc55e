//! `pipeline infer`.

use std::path::PathBuf;

use encoding_rs::Encoding;
use itertools::Itertools;

use super::Exit;
use super::Format;
use crate::diagnostic::Result;
use crate::driver::java::{annotate, infer, prove};
use crate::driver::manager::Manager;
use crate::driver::{Context, input, output};
use crate::ir::Attr;
use crate::passes::java::attach;
use crate::report::infer::Report;

#[derive(clap::Args)]
#[group(id = "infer")]
pub(super) struct Arguments {
    /// Java files or folders, with the driver or the tests
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Prove what z3 can, and judge the program's own asserts and JML
    #[arg(long)]
    prove: bool,
    /// The time that z3 gets for each method
    #[arg(long, value_name = "SECONDS", default_value_t = prove::SECONDS, requires = "prove")]
    prove_timeout: u64,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the sources, with lines of JML put in, to this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The encoding of sources that have no byte order mark, such as shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = input::encoding_named)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    run: infer::Run,
}

pub(super) fn run(arguments: Arguments, context: &mut Context) -> Result<Exit> {
    context.settings.encoding = arguments.encoding;
    let mut ir = Manager::default().read(&arguments.sources, context)?;
    infer::observe(&mut ir, &arguments.run, context)?;
    let observed = attach::observations(&ir)?.into_iter();
    let points = observed
        .map(|(observation, claim, subject)| {
            (claim, subject.id(), observation.integer(Attr::Samples).unwrap_or(0) as u64)
        })
        .collect_vec();
    let replaced = attach::run(&mut ir)?;
    if arguments.prove {
        prove::run(&mut ir, &arguments.run.classpath, arguments.prove_timeout, context)?;
    }
    if let Some(folder) = &arguments.output {
        annotate::write(&ir, &replaced, folder, context)?;
    }
    let report = Report::new(&ir, &points, &context.warnings.iter().unique().cloned().collect_vec());
    output::to_stdout(|out| match arguments.format {
        Format::Text => out.write_all(report.text().map_err(std::io::Error::other)?.as_bytes()),
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&report)?),
    })?;
    Ok(if report.has_refuted() { Exit::Violated } else { Exit::Done })
}
