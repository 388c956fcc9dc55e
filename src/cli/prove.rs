//! `pipeline prove`.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use itertools::Itertools;

use super::{Exit, Format, page, results, text_of};
use crate::analysis::java::shape;
use crate::diagnostic::{Place, Result, Source, fail};
use crate::driver::java::prove;
use crate::driver::manager::Manager;
use crate::driver::{Context, input, output};
use crate::ir::Ir;
use crate::ir::javaml::annotation::Math;
use crate::ir::view::Verdict;
use crate::report::claims;
use crate::report::infer::Report;
use crate::report::results::refusal;

#[derive(clap::Args)]
#[group(id = "prove")]
pub(super) struct Arguments {
    /// Java files or folders
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: results::Format,
    /// Also write a page that shows each claim in its source
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// The arithmetic of JML that names none itself
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    jml_math: Math,
    /// The time that z3 gets for each method
    #[arg(long, visible_alias = "prove-timeout", value_name = "SECONDS", default_value_t = prove::SECONDS)]
    timeout: u64,
    /// The libraries that the sources need, to try a failing input
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    classpath: String,
    /// The encoding of sources that have no byte order mark, such as shift_jis [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = input::encoding_named)]
    encoding: Option<&'static Encoding>,
}

pub(super) fn run(arguments: &Arguments, context: &mut Context) -> Result<Exit> {
    page::or_refusal(arguments.report.as_deref(), &arguments.sources, || prove_all(arguments, context))
}

fn prove_all(arguments: &Arguments, context: &mut Context) -> Result<Exit> {
    let design = Place::file(&arguments.sources[0]);
    let ir = match judge(arguments, context) {
        Ok(ir) => ir,
        Err(errors) => return arguments.format.print_tree(refusal(design, errors.diagnostics())).and(Err(errors)),
    };
    let warnings = context.warnings.iter().unique().cloned().collect_vec();
    let report = Report::new(&ir, None, arguments.jml_math, &warnings);
    match arguments.format {
        results::Format::Text => print(&report, Format::Text)?,
        results::Format::Json => print(&report, Format::Json)?,
        format => {
            let mut results = Ir::new();
            report.write(&mut results, design, &warnings);
            format.print_tree(results)?;
        }
    }
    if let Some(path) = &arguments.report {
        write_page(path, &arguments.sources, &report, &texts(&ir, context), context)?;
    }
    Ok(match (report.count(Verdict::Refuted), report.count(Verdict::Unknown)) {
        (0, 0) => Exit::Done,
        (0, _) => Exit::Incomplete,
        _ => Exit::Violated,
    })
}

/// The sources, with a verdict on each claim.
fn judge(arguments: &Arguments, context: &mut Context) -> Result<Ir> {
    context.settings.encoding = arguments.encoding;
    let mut ir = Manager::default().read(&arguments.sources, context)?;
    if shape::files(&ir).next().is_none() {
        return fail(
            Place::NONE,
            "claims are proved of Java, and the input has none; `pipeline check` takes tables and assembler",
        );
    }
    arguments.report.as_deref().map_or(Ok(()), output::try_out)?;
    let options = prove::Options {
        libraries: &arguments.classpath,
        seconds: arguments.timeout,
        math: arguments.jml_math,
        checks_calls: true,
        has_tests: false,
        tried: Default::default(),
    };
    prove::run(&mut ir, &options, context)?;
    Ok(ir)
}

/// The text of each Java file, as it is now.
pub(super) fn texts(ir: &Ir, context: &Context) -> Vec<(Source, String)> {
    let sources = shape::files(ir).map(|file| file.place().source);
    sources.filter_map(|source| Some((source, text_of(source, context)?))).collect()
}

pub(super) fn write_page(
    path: &Path,
    inputs: &[PathBuf],
    report: &Report,
    texts: &[(Source, String)],
    context: &mut Context,
) -> Result<()> {
    page::write(path, page::OF_CLAIMS, Ir::new(), claims::facts(&page::title(inputs), report, texts), context)
}

pub(super) fn print(report: &Report, format: Format) -> Result<()> {
    output::to_stdout(|out| match format {
        Format::Text => out.write_all(report.text().map_err(std::io::Error::other)?.as_bytes()),
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(report)?),
    })
}
