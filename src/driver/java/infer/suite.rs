//! Compiles and runs the JUnit tests of a project.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use indicatif::ProgressBar;
use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::java::project::Project;
use crate::report::infer::Tests;
use crate::tools::java::builders::add_launcher;
use crate::tools::java::jdk::{self, Build, Ending};

pub(super) const MAIN: &str = "pipelinetests.Suite";
const TICK: Duration = Duration::from_millis(250);
/// How many failed tests are named, and how many lines are shown of a run that had none.
const MOST_SHOWN: usize = 10;

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The resources, and the libraries that are `given` or else that the build tool names. The tests run in another folder.
pub(super) fn classpath(project: &Project, given: &str) -> Result<String> {
    let builder = project.builder.filter(|_| given.is_empty());
    let mut libraries = match builder {
        Some(builder) => builder.libraries(&project.root)?,
        None if given.is_empty() => {
            let error =
                Diagnostic::error(Place::file(&project.root), "no `pom.xml` or `build.gradle` says where JUnit is");
            return Err(error.hint("name the libraries with --classpath").into());
        }
        None => std::env::split_paths(given).collect(),
    };
    add_launcher(&mut libraries, builder, &project.root)?;
    Ok(project.resources.iter().chain(&libraries).map(|path| absolute(path).display().to_string()).unique().join(":"))
}

/// The tests, and the classes that run them.
pub(super) fn sources(project: &Project, build: &Build, has_probes: bool) -> Result<Vec<PathBuf>> {
    let runners = [
        (project.has_junit_4, "JUnit4", include_str!("JUnit4.java")),
        (project.has_junit_5, "JUnit5", include_str!("JUnit5.java")),
    ];
    let runners = runners.into_iter().filter(|(is_needed, ..)| *is_needed).collect_vec();
    let suite = include_str!("Suite.java")
        .replace("$$run", &runners.iter().map(|(_, name, _)| format!("{name}.run(classes);")).join(" "))
        .replace("$$start", if has_probes { "pipelineprobe.Probe.nextTest();" } else { "" });
    let own = runners.iter().map(|(_, name, text)| (*name, *text)).chain([("Suite", &*suite)]);
    let own = own.map(|(name, text)| build.scratch.write(format!("runner/{name}.java"), text));
    own.chain(project.test_files.iter().cloned().map(Ok)).collect()
}

/// Runs `java`, whose last argument is [`MAIN`]. What the tests print is not shown.
pub(super) fn run(
    project: &Project,
    build: &Build,
    java: &mut Command,
    limit: Option<Duration>,
    progress: &ProgressBar,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Ending, Tests)> {
    let classes = build.scratch.write("tests", project.test_classes.join("\n"))?;
    let outcomes = build.scratch.write("outcomes", "")?;
    let log = build.scratch.write("log", "")?;
    let errors = File::create(&log).map_or(Stdio::null(), Stdio::from);
    java.arg(classes)
        .arg(&outcomes)
        .current_dir(&project.root)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(errors);
    let read = |path: &Path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let ending = std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        let outcomes = &outcomes;
        scope.spawn(move || {
            while !progress.is_hidden() && ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                progress.set_message(format!("running the tests: {} done", read(outcomes).lines().count()));
            }
        });
        jdk::run_to_end(java, limit)
    })?;
    let outcomes = read(&outcomes);
    let named = |outcome: &'static str| outcomes.lines().filter_map(move |line| line.strip_prefix(outcome));
    let [passed, failed, skipped] = ["passed\t", "failed\t", "skipped\t"].map(|outcome| named(outcome).count());
    if passed + failed == 0 && ending.is_ok() {
        return fail(
            Place::file(&project.root),
            format!("no test ran\n{}", read(&log).lines().take(MOST_SHOWN).join("\n")).trim_end(),
        );
    } else if failed > 0 {
        let names = named("failed\t").unique().take(MOST_SHOWN).join(", ");
        let warning = Diagnostic::warning(Place::NONE, format!("{failed} of the tests failed, such as {names}"));
        warnings.push(warning.hint("what a failed test made the code do counts as evidence too"));
    }
    if ending.is_ok_and(|status| !status.success()) {
        let log = read(&log);
        let cause = log.lines().rfind(|line| line.starts_with("Exception in thread")).unwrap_or("the JVM ended early");
        warnings.push(Diagnostic::warning(Place::NONE, format!("not all the tests ran: {cause}")));
    }
    Ok((ending, Tests { passed, failed, skipped }))
}
