//! Runs a program with probes, or reads a trace of one, and records what was observed.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use crate::analysis::java::points::{Point, all_points};
use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::driver::input::Input;
use crate::driver::{Context, back_ends, output};
use crate::invariant::daikon;
use crate::invariant::dtrace::{self, DaikonTrace};
use crate::invariant::infer::{Finding, Trace, infer};
use crate::invariant::names::Names;
use crate::invariant::trace::ProbeTrace;
use crate::ir::Ir;
use crate::ir::javaml::claim::Claim;
use crate::passes::java::{attach, edit, extract_loops, instrument};
use crate::tools::java::jdk::{self, Build};
use crate::tools::process;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Engine {
    /// Needs only a JDK
    #[default]
    Embedded,
    /// The Daikon that DAIKONDIR names, on the extracted loops
    Daikon,
}

/// How to run the user's program.
#[derive(Default, clap::Args)]
pub(crate) struct Run {
    /// The class whose main method runs the code; for JUnit 4, org.junit.runner.JUnitCore
    #[arg(long, value_name = "CLASS")]
    pub(crate) main: Option<String>,
    /// The libraries that the sources need
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    pub(crate) classpath: String,
    /// What infers the invariants
    #[arg(long, value_enum, default_value_t)]
    pub(crate) engine: Engine,
    /// Stop the program after this long, and use what it has done
    #[arg(long, value_name = "SECONDS")]
    pub(crate) timeout: Option<u64>,
    /// Keep the trace, with its declarations, in Daikon's format
    #[arg(long, value_name = "FILE.dtrace")]
    pub(crate) keep_trace: Option<PathBuf>,
    /// Read a trace, Daikon's or that of `--pass instrument`, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["main", "engine"])]
    pub(crate) trace: Option<PathBuf>,
    /// Read what Daikon printed, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["main", "engine", "trace", "keep_trace"])]
    pub(crate) daikon_output: Option<PathBuf>,
    /// The arguments of the main method
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) arguments: Vec<String>,
}

/// Adds the `observations` of the user's own source, whatever passes have made of it.
pub(crate) fn observe(ir: &mut Ir, run: &Run, context: &mut Context) -> Result<()> {
    let mut source = ir.clone();
    edit::restore_originals(&mut source);
    if shape::files(&source).next().is_none() {
        return fail(Place::NONE, "invariants are inferred for Java, and the input has none");
    }
    let points = all_points(&source);
    let observer = Observer { source: &source, points: &points, names: Names::new(&source, &points), run };
    let findings = match (&run.daikon_output, &run.trace, &run.main) {
        (Some(path), ..) => daikon::import(
            &Input::new(path).text(None)?,
            Place::file(path).source,
            &observer.names,
            &mut context.warnings,
        )?,
        (_, Some(path), _) => observer.read(path, None, context)?,
        (.., Some(main)) if main.starts_with(['-', '@']) => {
            return fail(Place::NONE, format!("`{main}` is not the name of a class"));
        }
        (.., Some(main)) if run.engine == Engine::Daikon => observer.with_daikon(main, context)?,
        (.., Some(main)) => observer.with_probes(main, context)?,
        _ => {
            return fail(
                Place::NONE,
                "name the class that runs the code: `--main CLASS` for `infer`, or `main=CLASS` for the pass",
            );
        }
    };
    attach::record(ir, &source, &points, findings)
}

/// Compiles `rewritten`, which a pass made of `source`. A fault of the user's is shown in the user's own files.
pub(super) fn compile(rewritten: Ir, source: &Ir, libraries: &str, context: &mut Context) -> Result<Build> {
    let build = Build::new(libraries)?;
    let Some(said) = build.compile(&build.write(&back_ends::emit("java", rewritten, context)?)?, "UTF-8")? else {
        return Ok(build);
    };
    let own: Vec<PathBuf> = shape::files(source).map(|file| file.place().source.path().into()).collect();
    let is_on_disk =
        own.iter().all(|path| path.is_file() && path.extension().is_some_and(|extension| extension == "java"));
    let plain = if is_on_disk {
        build.compile(&own, context.settings.encoding.map_or("UTF-8", |encoding| encoding.name()))?
    } else {
        Some(said.clone())
    };
    Err(match plain {
        Some(said) => Diagnostic::error(Place::NONE, format!("javac refuses the sources:\n{}", said.trim_end()))
            .hint("name every source file, and give libraries with --classpath"),
        None => Diagnostic::error(
            Place::NONE,
            format!("javac takes the sources, but not with the code that was added to them:\n{}", said.trim_end()),
        ),
    }
    .into())
}

struct Observer<'a> {
    source: &'a Ir,
    points: &'a [Point],
    names: Names<'a>,
    run: &'a Run,
}

type Findings = Result<Vec<Option<Finding>>>;

fn ending(status: Option<ExitStatus>) -> Option<String> {
    status.map_or(Some("the program was stopped".to_owned()), |status| {
        (!status.success()).then(|| format!("the program ended with {status}"))
    })
}

fn warn_of_ending(reason: Option<String>, context: &mut Context) {
    context.warnings.extend(
        reason.map(|reason| {
            Diagnostic::warning(Place::NONE, format!("{reason}; the results are for what ran until then"))
        }),
    );
}

impl Observer<'_> {
    fn with_probes(&self, main: &str, context: &mut Context) -> Findings {
        let mut probed = self.source.clone();
        instrument::run(&mut probed)?;
        let build = compile(probed, self.source, &self.run.classpath, context)?;
        let path = build.scratch.path().join("trace");
        let mut java = build.java()?;
        java.arg(format!("-Dpipeline.trace={}", path.display())).arg(main).args(&self.run.arguments);
        let ending = ending(jdk::run_program(&mut java, self.run.timeout.map(Duration::from_secs))?);
        if !path.exists() {
            let error = Diagnostic::error(
                Place::NONE,
                format!(
                    "`{main}` ran none of the sources{}",
                    ending.map_or(String::new(), |ending| format!(": {ending}"))
                ),
            );
            let classes = shape::files(self.source)
                .flat_map(|file| file.children())
                .filter(|node| shape::is_class(*node))
                .map(shape::binary_name);
            return Err(error
                .hint("name a class that has a main method, with its package")
                .suggest(main, classes.filter(|class| class != main))
                .into());
        }
        self.read(&path, ending, context)
    }

    fn read(&self, path: &Path, ending: Option<String>, context: &mut Context) -> Findings {
        crate::job::current().files.note_input(path);
        let ours = ProbeTrace::open(path, self.points)?;
        let theirs = DaikonTrace { path, names: &self.names, is_cut: false.into() };
        let trace: &dyn Trace = ours.as_ref().map_or(&theirs, |ours| ours);
        let findings = infer(self.points, trace)?;
        if ours.is_none() && findings.iter().all(|finding| finding.samples == 0) {
            return fail(
                Place::file(path),
                "this has no sample of the sources; it must be a trace of them, plain or gzipped",
            );
        }
        if let Some(kept) = &self.run.keep_trace {
            output::to_file(kept, |out| dtrace::write(&self.names, trace, out))?;
        }
        let shortfall =
            ours.as_ref().and_then(|ours| ours.shortfall).or(theirs.is_cut.get().then_some("the trace is cut off"));
        warn_of_ending(
            ending.into_iter().chain(shortfall.map(str::to_owned)).reduce(|one, other| format!("{one} ({other})")),
            context,
        );
        for (point, finding) in self.points.iter().zip(&findings) {
            let node = self.source.node(point.subject);
            let head = Place { end_line: node.place().line, end_column: node.place().column + 1, ..node.place() };
            let member = shape::member_of(node).map_or("", shape::member_name);
            if point.claim == Claim::LoopInvariant && finding.samples == 0 {
                context.warnings.push(Diagnostic::warning(
                    head,
                    format!("the loop at line {} in `{member}` never ran, so it has no invariants", head.line),
                ));
            } else if finding.abridged > 0 && point.claim == Claim::LoopInvariant {
                let message = format!(
                    "claims about the elements of arrays here rest on {} of the {} samples",
                    finding.samples - finding.abridged,
                    finding.samples
                );
                context
                    .warnings
                    .push(Diagnostic::warning(head, message).hint("shorter arrays, or fewer runs, are traced in full"));
            }
        }
        Ok(findings.into_iter().map(Some).collect())
    }

    /// Miyamoto's own steps: loops become methods, Chicory traces them, and Daikon reads the trace.
    fn with_daikon(&self, main: &str, context: &mut Context) -> Findings {
        let jar = jdk::daikon_jar()?;
        let mut extracted = self.source.clone();
        extract_loops::run(&mut extracted, &mut context.warnings)?;
        let libraries = if self.run.classpath.is_empty() { jar } else { format!("{jar}:{}", self.run.classpath) };
        let build = compile(extracted, self.source, &libraries, context)?;
        let folder = build.scratch.path();
        let mut chicory = build.java()?;
        let mut daikon = build.java()?;
        chicory
            .args(["daikon.Chicory", "--dtrace-file=run.dtrace", &format!("--output-dir={}", folder.display()), main])
            .args(&self.run.arguments);
        warn_of_ending(ending(jdk::run_program(&mut chicory, self.run.timeout.map(Duration::from_secs))?), context);
        let trace = folder.join("run.dtrace");
        let printed = process::run(
            daikon.args(["daikon.Daikon", "--no_show_progress", "-o"]).arg(folder.join("run.inv")).arg(&trace),
            &[],
            None,
        )?;
        if !printed.succeeded() {
            return fail(Place::NONE, format!("Daikon failed:\n{}", printed.text().trim_end()));
        }
        if let Some(kept) = &self.run.keep_trace {
            output::to_file(kept, |out| std::io::copy(&mut std::fs::File::open(&trace)?, out).map(drop))?;
        }
        daikon::import(
            &String::from_utf8_lossy(&printed.stdout),
            Source::file("Daikon's output"),
            &self.names,
            &mut context.warnings,
        )
    }
}
