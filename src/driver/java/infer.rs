//! Runs a program with probes, or reads a trace of one, and records what was observed.

pub(super) mod compile;
mod suite;
mod trials;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use itertools::Itertools;

use super::project::Project;
use crate::analysis::java::points::{Point, all_points};
use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Place, Result, Source, fail};
use crate::driver::input::Input;
use crate::driver::{Context, output};
use crate::invariant::daikon;
use crate::invariant::dtrace::{self, DaikonTrace};
use crate::invariant::infer::{Finding, Inference, Standing, Trace};
use crate::invariant::names::Names;
use crate::invariant::trace::ProbeTrace;
use crate::ir::javaml::claim::Claim;
use crate::ir::{Ir, Node, NodeId, view};
use crate::job::Stop;
use crate::passes::java::{attach, edit, extract_loops, instrument};
use crate::report::infer::{Methods, Tests};
use crate::tools::java::jdk::{self, Build, Ending};
use crate::tools::process;

const FRESH_INPUTS: u16 = 200;
/// How many more places a warning names.
const MOST_NAMED: usize = 8;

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
    /// The class whose main method runs the code; a project's tests need none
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
    /// Read a trace, Daikon's or that of `--pass instrument`; several are merged, also with the run of --main
    #[arg(long, value_name = "FILE", conflicts_with = "engine")]
    pub(crate) trace: Vec<PathBuf>,
    /// Observe only these packages, classes or methods, as in `org.x.*` or `Stack.push`
    #[arg(long, value_name = "PATTERN")]
    pub(crate) include: Vec<glob::Pattern>,
    /// Do not observe these
    #[arg(long, value_name = "PATTERN")]
    pub(crate) exclude: Vec<glob::Pattern>,
    /// Call each pure static method with this many made-up inputs too [default: 200 for a project, else 0]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16))]
    pub(crate) fresh_inputs: Option<u16>,
    /// Read what Daikon printed, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["main", "engine", "trace", "keep_trace"])]
    pub(crate) daikon_output: Option<PathBuf>,
    /// The arguments of the main method
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub(crate) arguments: Vec<String>,
}

/// What a run showed besides its claims.
#[derive(Default)]
pub(crate) struct Observed {
    pub(crate) tests: Option<Tests>,
    pub(crate) methods: Option<Methods>,
    /// The class path that the sources were compiled with.
    pub(crate) libraries: String,
    /// Each new `assertion`, in order.
    pub(crate) standings: Vec<(NodeId, Standing)>,
}

impl Observed {
    pub(crate) fn firm_claims(&self) -> impl Iterator<Item = NodeId> {
        self.standings.iter().filter(|(_, standing)| *standing == Standing::Firm).map(|(claim, _)| *claim)
    }
}

impl Run {
    /// Whether nothing says what to run or to read, so that a project's tests may be meant.
    pub(crate) fn is_open(&self) -> bool {
        self.main.is_none() && self.trace.is_empty() && self.daikon_output.is_none()
    }

    /// A pattern may match any run of the words in a member's full name.
    fn observes(&self, subject: Node<'_>) -> bool {
        if self.include.is_empty() && is_driving_loop(subject) {
            return false;
        } else if self.include.is_empty() && self.exclude.is_empty() {
            return true;
        }
        let class = if shape::is_class(subject) { subject } else { shape::class_of(subject).unwrap_or(subject) };
        let member = shape::member_of(subject).filter(|_| !shape::is_class(subject)).map(shape::member_name);
        let class = shape::binary_name(class);
        let words = class.split(['.', '$']).chain(member).collect_vec();
        let names =
            (0..=words.len()).array_combinations().map(|[first, end]| words[first..end].join(".")).collect_vec();
        let is_in = |patterns: &[glob::Pattern]| patterns.iter().any(|own| names.iter().any(|name| own.matches(name)));
        (self.include.is_empty() || is_in(&self.include)) && !is_in(&self.exclude)
    }
}

/// Whether a loop of a `main` method only feeds inputs to the other code. Its counters say nothing of the program.
fn is_driving_loop(subject: Node<'_>) -> bool {
    let is_main = |member: Node<'_>| shape::member_name(member) == "main" && shape::is_static(member);
    if !shape::is_loop(subject) || !shape::member_of(subject).is_some_and(is_main) {
        return false;
    }
    let locals = subject.descendants().map(view::LocalVariable::name).collect_vec();
    let is_local = |target: Node<'_>| shape::simple_name(target).is_some_and(|name| locals.contains(&name));
    let messages = subject.descendants().map(view::Send::message).collect_vec();
    let mut methods = shape::files(subject.ir()).flat_map(Node::descendants).map(view::Method::name);
    subject.subtree().filter_map(shape::changed_by).all(is_local) && methods.any(|name| messages.contains(&name))
}

/// As [`observe`], with only the claims that need no proof.
pub(crate) fn pass(ir: &mut Ir, run: &Run, context: &mut Context) -> Result<()> {
    observe(ir, run, None, context).map(|observed| drop_weak_claims(ir, &observed.standings))
}

/// Removes the claims that are worth keeping only if they are proved, and are not.
pub(crate) fn drop_weak_claims(ir: &mut Ir, standings: &[(NodeId, Standing)]) {
    let mut last = None;
    for &(claim, standing) in standings {
        let is_proved = |claim: NodeId| ir.node(claim).view().is_some_and(shape::is_proved);
        let dropped = match standing {
            Standing::Firm => None,
            Standing::Reserve => last.is_some_and(is_proved).then_some(claim),
            Standing::Fallback if is_proved(claim) => last.filter(|&last| !is_proved(last)).or(Some(claim)),
            Standing::Tentative | Standing::Fallback => Some(claim).filter(|&claim| !is_proved(claim)),
        };
        dropped.filter(|&claim| ir.node(claim).parent().is_some()).into_iter().for_each(|claim| ir.detach(claim));
        last = Some(claim);
    }
}

/// Adds the `observations` of the user's own source, whatever passes have made of it.
pub(crate) fn observe(ir: &mut Ir, run: &Run, project: Option<&Project>, context: &mut Context) -> Result<Observed> {
    let mut source = ir.clone();
    edit::restore_originals(&mut source);
    if shape::files(&source).next().is_none() {
        return fail(Place::NONE, "invariants are inferred for Java, and the input has none");
    }
    let points = all_points(&source);
    let chosen = points.iter().map(|point| run.observes(source.node(point.subject))).collect_vec();
    if !chosen.contains(&true) && !points.is_empty() {
        return fail(Place::NONE, "--include and --exclude leave no class or method to observe");
    }
    // A program that is given by `--main` has the terminal to itself.
    let progress = if project.is_some() { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
    let progress = progress.with_finish(ProgressFinish::AndClear).with_message("finding the libraries");
    progress.enable_steady_tick(Duration::from_millis(200));
    let libraries = project.map_or(Ok(run.classpath.clone()), |project| suite::classpath(project, &run.classpath))?;
    let observed = Observed { libraries, ..Observed::default() };
    let names = Names::new(&source, &points);
    let mut observer = Observer { source: &source, points: &points, chosen, names, run, project, progress, observed };
    let main = run.main.as_deref().or(project.map(|_| suite::MAIN));
    let mut findings = match (&run.daikon_output, main) {
        (Some(path), _) => {
            let text = Input::new(path).text(None)?;
            daikon::import(&text, Place::file(path).source, &observer.names, &mut context.warnings)?
        }
        (_, Some(main)) if main.starts_with(['-', '@']) => {
            return fail(Place::NONE, format!("`{main}` is not the name of a class"));
        }
        (_, Some(main)) if run.engine == Engine::Daikon => observer.with_daikon(main, context)?,
        (_, Some(main)) => observer.with_probes(main, context)?,
        _ if !run.trace.is_empty() => observer.read(&run.trace, None, None, context)?,
        _ => {
            let message = "name the class that runs the code: `--main CLASS` for `infer`, or `main=CLASS` for the pass";
            let error = Diagnostic::error(Place::NONE, message);
            return Err(error
                .hint("to run a project's tests, give `infer` the folder that has its `pom.xml` or `build.gradle`")
                .into());
        }
    };
    findings
        .iter_mut()
        .zip(&observer.chosen)
        .filter(|(_, is_chosen)| !**is_chosen)
        .for_each(|(finding, _)| *finding = None);
    Ok(Observed { standings: attach::record(ir, &source, &points, findings)?, ..observer.observed })
}

struct Observer<'a> {
    source: &'a Ir,
    points: &'a [Point],
    chosen: Vec<bool>,
    names: Names<'a>,
    run: &'a Run,
    project: Option<&'a Project>,
    progress: ProgressBar,
    observed: Observed,
}

type Findings = Result<Vec<Option<Finding>>>;

fn in_words(ending: Ending) -> Option<String> {
    match ending {
        Ok(status) => (!status.success()).then(|| format!("the program ended with {status}")),
        Err(_) => Some("the program was stopped".to_owned()),
    }
}

fn warn_of_ending(reason: Option<String>, context: &mut Context) {
    let warning =
        |reason| Diagnostic::warning(Place::NONE, format!("{reason}; the results are for what ran until then"));
    context.warnings.extend(reason.map(warning));
}

/// The first of some like warnings, which says where the others are.
fn as_one(warnings: Vec<Diagnostic>) -> Option<Diagnostic> {
    let mut warnings = warnings.into_iter();
    let mut first = warnings.next()?;
    let count = warnings.len();
    let place = |other: Diagnostic| {
        let file = Path::new(other.place().source.path()).file_name().unwrap_or_default();
        format!("{}:{}", file.display(), other.place().line)
    };
    if count > 0 {
        let places =
            warnings.take(MOST_NAMED).map(place).chain((count > MOST_NAMED).then(|| "...".to_owned())).join(", ");
        first.message += &format!("; the like holds of {count} more ({places})");
    }
    Some(first)
}

/// Makes one warning of those that say the same of different places.
pub(crate) fn gather(warnings: &mut Vec<Diagnostic>) {
    let mut groups = indexmap::IndexMap::<String, Vec<Diagnostic>>::new();
    for warning in std::mem::take(warnings).into_iter().unique() {
        groups.entry(warning.message.clone()).or_default().push(warning);
    }
    warnings.extend(groups.into_values().filter_map(as_one));
}

impl Observer<'_> {
    fn fresh_inputs(&self) -> usize {
        self.run.fresh_inputs.or(self.project.map(|_| FRESH_INPUTS)).unwrap_or(0).into()
    }

    fn tests(&self) -> &[PathBuf] {
        self.project.map_or(&[], |project| &project.test_files)
    }

    /// A file that javac refuses with its probes, as it does a method past 64 KiB, goes without them.
    fn compile_with_probes(&mut self, context: &mut Context) -> Result<Build> {
        self.progress.set_message("compiling");
        let build = Build::new(&self.observed.libraries)?;
        let mut more = self.project.map_or(Ok(Vec::new()), |project| suite::sources(project, &build, true))?;
        more.extend((self.fresh_inputs() > 0).then(|| trials::source(&build)).transpose()?);
        loop {
            let mut probed = self.source.clone();
            instrument::at_points(&mut probed, self.points, &self.chosen)?;
            let Some(said) = compile::attempt(probed, &build, &more, context)? else { return Ok(build) };
            compile::users_fault(self.source, &build, self.tests(), &said, context)?.map_or(Ok(()), Err)?;
            let before = self.chosen.clone();
            for file in shape::files(self.source).map(|file| file.place().source) {
                let name = format!("/{}:", Path::new(file.path()).file_name().unwrap_or_default().display());
                let mut errors = said.lines().filter_map(|line| line.split_once(" error: "));
                let Some((_, error)) = errors.find(|(place, _)| place.contains(&name)) else { continue };
                let own = self.points.iter().positions(|point| self.source.node(point.subject).place().source == file);
                own.for_each(|point| self.chosen[point] = false);
                let message = format!("this file is not observed, since javac refuses it with probes: {error}");
                context.warnings.push(Diagnostic::warning(Place::whole(file), message));
            }
            if self.chosen == before || !self.chosen.contains(&true) {
                return Err(compile::our_fault(&said));
            }
        }
    }

    /// Runs the program or the tests. `java` lacks only the main class and its arguments.
    fn execute(&mut self, java: &mut Command, main: &str, build: &Build, context: &mut Context) -> Result<Ending> {
        let limit = self.run.timeout.map(Duration::from_secs);
        let Some(project) = self.project else {
            return jdk::run_program(java.arg(main).args(&self.run.arguments), limit);
        };
        let (ending, tests) = suite::run(project, build, java.arg(main), limit, &self.progress, &mut context.warnings)?;
        self.observed.tests = Some(tests);
        Ok(ending)
    }

    fn with_probes(&mut self, main: &str, context: &mut Context) -> Findings {
        let build = self.compile_with_probes(context)?;
        let path = build.scratch.path().join("trace");
        let mut java = build.java()?;
        java.arg(format!("-Dpipeline.trace={}", path.display()));
        if let Some(project) = self.project {
            // Maven and Gradle run tests with their `assert`s on.
            java.args(["-ea", "-Dpipeline.thrifty=true"]).args(&project.jvm_options);
        }
        let ending = in_words(self.execute(&mut java, main, &build, context)?);
        if !path.exists() {
            let why = ending.map_or(String::new(), |ending| format!(": {ending}"));
            let error = Diagnostic::error(Place::NONE, format!("`{main}` ran none of the sources{why}"));
            let classes = shape::files(self.source).flat_map(Node::children).filter(|node| shape::is_class(*node));
            let others = classes.map(shape::binary_name).filter(|class| class != main);
            return Err(error
                .hint("name a class that has a main method, with its package")
                .suggest(main, others)
                .into());
        }
        self.read(&[&[path], &self.run.trace[..]].concat(), ending, Some(&build), context)
    }

    fn read(
        &mut self,
        paths: &[PathBuf],
        ending: Option<String>,
        build: Option<&Build>,
        context: &mut Context,
    ) -> Findings {
        let open = |path: &PathBuf| ProbeTrace::open(path, self.points);
        paths.iter().for_each(|path| crate::job::current().files.note_input(path));
        let ours: Vec<Option<ProbeTrace<'_>>> = paths.iter().map(open).try_collect()?;
        let theirs = paths.iter().zip(&ours).filter(|(_, ours)| ours.is_none());
        let theirs = theirs.map(|(path, _)| DaikonTrace::new(path, &self.names)).collect_vec();
        let mut traces = ours.iter().flatten().map(|own| own as &dyn Trace).collect_vec();
        traces.extend(theirs.iter().map(|own| own as &dyn Trace));
        let calls =
            self.points.iter().enumerate().filter(|(point, own)| own.claim == Claim::Ensures && self.chosen[*point]);
        let calls = calls.map(|(point, _)| (point, traces.coverage(point).is_reached)).collect_vec();
        if let Some(kept) = &self.run.keep_trace {
            output::to_file(kept, |out| dtrace::write(&self.names, &traces, out))?;
        }
        self.progress.set_message("trying fresh inputs");
        let trial = |build: &Build| trials::run(self.source, self.points, &traces, build, self.fresh_inputs());
        let fresh = build.filter(|_| self.fresh_inputs() > 0).map_or(Ok(Vec::new()), trial)?;
        let fresh: Vec<Option<ProbeTrace<'_>>> = fresh.iter().map(open).try_collect()?;
        traces.extend(fresh.iter().flatten().map(|own| own as &dyn Trace));
        self.progress.set_message("inferring");
        let findings = Inference::new(self.points, &traces, &|point| self.chosen[point])?.findings();
        if let Some(empty) = theirs.iter().find(|trace| trace.is_empty.get()) {
            let message = "this has no sample of the sources; it must be a trace of them, plain or gzipped";
            return fail(Place::file(empty.path), message);
        }
        let is_cut = theirs.iter().any(|trace| trace.is_cut.get());
        let shortfall =
            ours.iter().flatten().find_map(|own| own.shortfall).or(is_cut.then_some("the trace is cut off"));
        let reasons = ending.into_iter().chain(shortfall.map(str::to_owned));
        warn_of_ending(reasons.reduce(|one, other| format!("{one} ({other})")), context);
        let is_seen =
            |&&(point, is_reached): &&(usize, bool)| is_reached || !theirs.is_empty() && findings[point].samples > 0;
        self.observed.methods = Some(Methods { seen: calls.iter().filter(is_seen).count(), total: calls.len() });
        self.warn_of_loops(&findings, context);
        Ok(findings.into_iter().map(Some).collect())
    }

    fn warn_of_loops(&self, findings: &[Finding], context: &mut Context) {
        let mut idle = Vec::new();
        let mut abridged = Vec::new();
        for ((point, finding), _) in
            self.points.iter().zip(findings).zip(&self.chosen).filter(|(_, is_chosen)| **is_chosen)
        {
            let node = self.source.node(point.subject);
            let head = Place { end_line: node.place().line, end_column: node.place().column + 1, ..node.place() };
            let member = shape::member_of(node).map_or("", shape::member_name);
            if point.claim == Claim::LoopInvariant && finding.samples == 0 {
                let message =
                    format!("the loop at line {} in `{member}` never ran, so it has no invariants", head.line);
                idle.push(Diagnostic::warning(head, message));
            } else if finding.abridged > 0 && point.claim == Claim::LoopInvariant && self.project.is_none() {
                let whole = finding.samples.saturating_sub(finding.abridged);
                let message = format!(
                    "claims about the elements of arrays here rest on {whole} of the {} samples",
                    finding.samples
                );
                abridged
                    .push(Diagnostic::warning(head, message).hint("shorter arrays, or fewer runs, are traced in full"));
            }
        }
        context.warnings.extend([idle, abridged].into_iter().filter_map(as_one));
    }

    /// Miyamoto's own steps: loops become methods, Chicory traces them, and Daikon reads the trace.
    fn with_daikon(&mut self, main: &str, context: &mut Context) -> Findings {
        let jar = jdk::daikon_jar()?;
        let mut extracted = self.source.clone();
        extract_loops::run(&mut extracted, &mut context.warnings)?;
        // Daikon's jar has a JUnit of its own, which must not hide the project's.
        let build =
            Build::new(&[&*self.observed.libraries, &jar].into_iter().filter(|part| !part.is_empty()).join(":"))?;
        let more = self.project.map_or(Ok(Vec::new()), |project| suite::sources(project, &build, false))?;
        if let Some(said) = compile::attempt(extracted, &build, &more, context)? {
            let fault = compile::users_fault(self.source, &build, self.tests(), &said, context)?;
            return Err(fault.unwrap_or_else(|| compile::our_fault(&said)));
        }
        let folder = build.scratch.path();
        let subjects = self.points.iter().zip(&self.chosen).filter(|(_, is_chosen)| **is_chosen);
        let tops = subjects.filter_map(|(point, _)| {
            self.source.node(point.subject).ancestors().filter(|outer| shape::is_class(*outer)).last()
        });
        let classes = tops.map(shape::binary_name).unique().map(|name| format!("\\Q{name}\\E")).join("|");
        let mut chicory = build.java()?;
        chicory.args(["daikon.Chicory", "--dtrace-file=run.dtrace", &format!("--output-dir={}", folder.display())]);
        chicory.arg(format!("--ppt-select-pattern=^({classes})([.$:]|$)"));
        if let Some(project) = self.project {
            // Chicory starts another JVM, and hands on no option.
            let options = project.jvm_options.iter().map(|option| format!("\"{option}\""));
            chicory.env("JDK_JAVA_OPTIONS", std::iter::once("-ea".to_owned()).chain(options).join(" "));
        }
        let ending = self.execute(&mut chicory, main, &build, context)?;
        if ending == Err(Stop::Interrupted) {
            return fail(Place::NONE, "Chicory was interrupted");
        }
        warn_of_ending(in_words(ending), context);
        self.progress.set_message("waiting for Daikon");
        let trace = folder.join("run.dtrace");
        let mut daikon = build.java()?;
        daikon.args(["daikon.Daikon", "--no_show_progress", "-o"]).arg(folder.join("run.inv")).arg(&trace);
        let printed = process::run(&mut daikon, &[], None)?;
        crate::job::go_on()?;
        if !printed.succeeded() {
            return fail(Place::NONE, format!("Daikon failed:\n{}", printed.text().trim_end()));
        }
        if let Some(kept) = &self.run.keep_trace {
            output::to_file(kept, |out| std::io::copy(&mut std::fs::File::open(&trace)?, out).map(drop))?;
        }
        let text = String::from_utf8_lossy(&printed.stdout);
        daikon::import(&text, Source::file("Daikon's output"), &self.names, &mut context.warnings)
    }
}
