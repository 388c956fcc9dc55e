//! `pipeline infer`.

use std::path::PathBuf;

use encoding_rs::Encoding;
use itertools::Itertools;

use super::{Exit, Format, page};
use crate::diagnostic::Result;
use crate::driver::java::project::Project;
use crate::driver::java::{annotate, infer, prove};
use crate::driver::manager::Manager;
use crate::driver::{Context, input, output};
use crate::ir::javaml::annotation::Math;
use crate::ir::view::Verdict;
use crate::passes::java::attach;
use crate::report::infer::Report;

#[derive(clap::Args)]
#[group(id = "infer")]
pub(super) struct Arguments {
    /// The folder of a Maven or Gradle project; or Java files and folders, with the class that runs them
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// Prove what z3 can, and judge the program's own asserts and JML
    #[arg(long)]
    prove: bool,
    /// The time that z3 gets for each method
    #[arg(long, value_name = "SECONDS", default_value_t = prove::SECONDS, requires = "prove")]
    prove_timeout: u64,
    /// The arithmetic of written JML that names none itself
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    jml_math: Math,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write a page that shows each claim in its source
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the sources, with lines of JML put in, to this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Put the JML into the sources themselves; with -o, let the output replace an input
    #[arg(long)]
    in_place: bool,
    /// The encoding of sources that have no byte order mark, such as shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = input::encoding_named)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    run: infer::Run,
}

pub(super) fn run(arguments: Arguments, context: &mut Context) -> Result<Exit> {
    page::or_refusal(arguments.report.as_deref(), &arguments.sources, || infer_all(&arguments, context))
}

fn infer_all(arguments: &Arguments, context: &mut Context) -> Result<Exit> {
    context.settings.encoding = arguments.encoding;
    if arguments.in_place {
        crate::job::current().files.allow_replacing_inputs();
    }
    let project = match &arguments.sources[..] {
        [folder] if arguments.run.is_open() => Project::find(folder)?,
        _ => None,
    };
    let sources = project.as_ref().map_or(&arguments.sources, |project| &project.sources);
    let mut ir = Manager::default().read(sources, context)?;
    arguments.report.as_deref().map_or(Ok(()), output::try_out)?;
    // The lines of claims are those from before --in-place.
    let page = arguments.report.as_ref().map(|path| (path, super::prove::texts(&ir, context)));
    let observed = infer::observe(&mut ir, &arguments.run, project.as_ref(), context)?;
    let points = attach::observations(&ir)?
        .into_iter()
        .map(|(observation, claim, subject)| (claim, subject.id(), observation.samples().max(0) as u64))
        .collect_vec();
    let replaced = attach::run(&mut ir)?;
    if arguments.prove {
        let options = prove::Options {
            libraries: &observed.libraries,
            seconds: arguments.prove_timeout,
            math: arguments.jml_math,
            checks_calls: false,
            has_tests: project.is_some(),
            tried: observed.firm_claims().collect(),
        };
        prove::run(&mut ir, &options, context)?;
    }
    infer::drop_weak_claims(&mut ir, &observed.standings);
    if arguments.output.is_some() || arguments.in_place {
        annotate::write(&ir, &replaced, arguments.output.as_deref(), context)?;
    }
    infer::gather(&mut context.warnings);
    let report = Report::new(&ir, Some(&points), arguments.jml_math, &context.warnings);
    let report = report.of_run(observed.tests, observed.methods);
    super::prove::print(&report, arguments.format)?;
    if let Some((path, texts)) = page {
        super::prove::write_page(path, &arguments.sources, &report, &texts, context)?;
    }
    Ok(if report.count(Verdict::Refuted) > 0 { Exit::Violated } else { Exit::Done })
}
