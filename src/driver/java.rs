//! The registry entries and flags for Java.

pub(crate) mod annotate;
pub(crate) mod infer;
pub(crate) mod project;
pub(crate) mod prove;
mod read;

use super::Context;
use super::registry::{FrontEnd, Pass, PassOptions};
use crate::diagnostic::{Place, Result, fail};
use crate::ir::javaml::annotation::Math;
use crate::ir::{Ir, view};
use crate::passes::java::{attach, checks, extract_loops, instrument, label_loops, parenthesize, resolve, to_model};

/// The flags that `run` and `check` take for Java.
#[derive(Clone, Default, clap::Args)]
pub(crate) struct JavaOptions {
    /// The method to check
    #[arg(long, value_name = "Class.method")]
    entry: Option<String>,
    /// The values of a parameter, a field or an array's elements; NAME.length gives an array's length
    #[arg(long, value_name = "NAME=LOW..HIGH")]
    range: Vec<to_model::Range>,
    /// The arithmetic of JML that names none itself
    #[arg(long, value_enum, value_name = "MODE", default_value_t)]
    jml_math: Math,
    /// Keep each file's text in the IR, so that `--emit java` changes only what passes and filters did
    #[arg(long)]
    pub(crate) keep_layout: bool,
}

pub(super) const FRONT_ENDS: &[FrontEnd] =
    &[FrontEnd { name: "java", summary: "Java 25, with comments and JML", extensions: &["java"], read: read::read }];

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "resolve",
        summary: "Give Java's names their declarations, and its expressions their types",
        options: &[],
        run: |ir, _, _| resolve::run(ir),
    },
    Pass {
        name: "extract-loops",
        summary: "Turn each Java loop into a method with proxy variables, for Daikon",
        options: &[],
        run: |ir, _, context| extract_loops::run(ir, &mut context.warnings),
    },
    Pass {
        name: "label-loops",
        summary: "Mark the start and the end of each Java loop with its number",
        options: &[],
        run: |ir, _, _| label_loops::run(ir),
    },
    Pass {
        name: "instrument",
        summary: "Add probes to Java's methods and loops; the program then writes pipeline.trace",
        options: &[],
        run: |ir, _, _| instrument::run(ir),
    },
    Pass {
        name: "infer-invariants",
        summary: "Run Java, and record the invariants that held",
        options: &[
            ("main", "the class whose main method runs the code"),
            ("arg", "an argument of the main method; may be repeated"),
            CLASSPATH,
            ("engine", "embedded or daikon"),
            ("timeout", "seconds after which the program is stopped"),
            ("keep-trace", "a file for the trace, in Daikon's format"),
            TRACE,
        ],
        run: |ir, options, context| infer::pass(ir, &run_of(options)?, context),
    },
    Pass {
        name: "attach-invariants",
        summary: "Put inferred invariants beside the methods and loops of the original Java",
        options: &[("daikon", "a file of Daikon's text output to take them from"), TRACE],
        run: |ir, options, context| {
            if options.get("daikon").or(options.get("trace")).is_some() {
                infer::pass(ir, &run_of(options)?, context)?;
            }
            attach::run(ir).map(drop)
        },
    },
    Pass {
        name: "prove",
        summary: "Prove Java's invariants, JML and asserts with z3",
        options: &[
            CLASSPATH,
            ("timeout", "the seconds that z3 gets for each method"),
            ("calls", "true to check the precondition of each call"),
        ],
        run: |ir, options, context| {
            let options = prove::Options {
                libraries: options.get("classpath").unwrap_or(""),
                seconds: options.parsed("timeout")?.unwrap_or(prove::SECONDS),
                math: context.settings.java.jml_math,
                checks_calls: options.parsed("calls")?.unwrap_or(false),
                has_tests: false,
                tried: Default::default(),
            };
            prove::pass(ir, &options, context)
        },
    },
    Pass {
        name: "assertions-to-checks",
        summary: "Turn JML into Java that throws where a claim is false",
        options: &[],
        run: |ir, _, context| checks::run(ir, context.settings.java.jml_math, &mut context.warnings),
    },
    Pass {
        name: "parenthesize",
        summary: "Add to Java the parentheses and braces that its printed form needs",
        options: &[],
        run: |ir, _, _| {
            parenthesize::run(ir);
            Ok(())
        },
    },
];

const CLASSPATH: (&str, &str) = ("classpath", "the libraries that the sources need");
const TRACE: (&str, &str) = ("trace", "a trace to infer them from: Daikon's, or that of `instrument`");

fn run_of(options: &PassOptions) -> Result<infer::Run> {
    let engine = options.get("engine").map(|name| clap::ValueEnum::from_str(name, false)).transpose();
    Ok(infer::Run {
        main: options.parsed("main")?,
        classpath: options.get("classpath").unwrap_or_default().to_owned(),
        engine: engine
            .or_else(|_| fail(Place::NONE, "the option `engine` is `embedded` or `daikon`"))?
            .unwrap_or_default(),
        timeout: options.parsed("timeout")?,
        keep_trace: options.parsed("keep-trace")?,
        trace: options.all("trace").map(Into::into).collect(),
        daikon_output: options.parsed("daikon")?,
        arguments: options.all("arg").map(str::to_owned).collect(),
        ..infer::Run::default()
    })
}

/// Replaces the Java in `ir` by one `model`.
pub(super) fn to_model(ir: &mut Ir, context: &mut Context) -> Result<()> {
    let JavaOptions { entry, range, jml_math, .. } = &context.settings.java;
    to_model::run(ir, entry.as_deref(), range, *jml_math, &mut context.warnings)
}

pub(super) fn verify(program: view::JavaSourceProgram<'_>) -> Result<()> {
    crate::analysis::java::verify::verify(program)
}
