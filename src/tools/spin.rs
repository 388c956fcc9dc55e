//! The SPIN engine: builds and runs pan, and maps its trails back to steps.
//!
//! pan exits with 0 whatever it finds, and says `errors: 0` after a search that it cut short, so only its text is trusted.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use indexmap::IndexMap;

use super::process::{self, Program, Scratch};
use crate::diagnostic::{Diagnostic, Errors, Place, Result};
use crate::model::{Answer, Claims, Findings, Model, Replayer, Run};
use crate::passes::shape::promela::{Plan, plan};

const SPIN: Program = Program {
    name: "spin",
    variable: "PIPELINE_SPIN",
    install: "install it, as with `apt install spin` or `brew install spin`",
};
const GCC: Program =
    Program { name: "gcc", variable: "PIPELINE_GCC", install: "SPIN needs it: install it, as with `apt install gcc`" };
const SOURCE: &str = "model.pml";
/// With more states than this, optimising pan saves more time than it takes.
const WORTH_OPTIMISING: u64 = 200_000;
const MISSES_STUCK: &str = "SPIN finds a stuck machine only when all the others have stopped too";

/// Why SPIN gave no answer.
enum Halt {
    /// The search did not finish.
    Stopped(String),
    Failed(Errors),
}

impl From<Errors> for Halt {
    fn from(errors: Errors) -> Self {
        Self::Failed(errors)
    }
}

type Attempt<T> = std::result::Result<T, Halt>;

/// A verifier that can be built from the source.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Pan {
    Assertions,
    Cycles,
    /// Breadth first, for the shortest counterexample to a safety formula.
    Prefixes,
}

struct Session {
    spin: PathBuf,
    gcc: PathBuf,
    folder: Scratch,
    deadline: Option<Instant>,
    megabytes: usize,
    /// Whether the source that SPIN last wrote is for formulas.
    generated: Option<bool>,
    built: Vec<Pan>,
    vector: usize,
    depth: u64,
    states: u64,
}

/// Checks `model`, whose Promela is `source`.
pub(crate) fn check(model: &Model, source: &str, memory: usize, deadline: Option<Instant>) -> Result<Findings> {
    let spin = SPIN.locate()?;
    let gcc = GCC.locate()?;
    let folder = Scratch::new()?;
    folder.write(SOURCE, source)?;
    folder.write("main.c", include_str!("pan_main.c"))?;
    let megabytes = (memory >> 20).max(64);
    let mut session = Session {
        spin,
        gcc,
        folder,
        deadline,
        megabytes,
        generated: None,
        built: Vec::new(),
        vector: 1024,
        depth: 100_000,
        states: 0,
    };
    let plans: Vec<Plan> = Claims::of(model).iter().map(|claim| plan(model, claim)).collect();
    let unknown = |plan: &Plan| {
        if let Plan::Unchecked(why) = plan { Answer::Unchecked((*why).to_owned()) } else { Answer::Unknown(None) }
    };
    let mut answers: Vec<Answer> = plans.iter().map(unknown).collect();
    let stopped = match session.answer(model, &plans, &mut answers) {
        Ok(()) => None,
        Err(Halt::Stopped(why)) => Some(why),
        Err(Halt::Failed(errors)) => return Err(errors),
    };
    Ok(Findings { answers, states: session.states.into(), stopped, ..Findings::default() })
}

/// The number that stands before `words` on a line of pan's report.
fn figure(text: &str, words: &str) -> Option<u64> {
    let line = text.lines().find(|line| line.contains(words))?;
    line.split_whitespace().next()?.parse::<f64>().ok().map(|figure| figure as u64)
}

fn failure(program: &str, text: &str) -> Halt {
    let lines: Vec<&str> =
        text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("ltl ")).take(6).collect();
    let error = Diagnostic::error(Place::NONE, format!("{program} could not take this model: {}", lines.join("\n")));
    Halt::Failed(
        error
            .hint("`pipeline run --emit promela` shows what it was given; the embedded engine has none of its limits")
            .into(),
    )
}

fn refusal(program: &str, output: &process::Output) -> Halt {
    match output.status {
        Some(status) if output.text().trim().is_empty() => failure(program, &format!("it said nothing ({status})")),
        _ => failure(program, &output.text()),
    }
}

impl Session {
    fn answer(&mut self, model: &Model, plans: &[Plan], answers: &mut [Answer]) -> Attempt<()> {
        let report = self.search(Pan::Assertions, &["-c0"])?;
        self.states = figure(&report, "nominal states").or(figure(&report, "states, stored")).unwrap_or_default();
        // By claim, the number and the depth of the first error that is its failure.
        let mut failures = IndexMap::<usize, (&str, &str)>::new();
        for (error, what) in report.lines().filter_map(|line| line.strip_prefix("pan:")?.split_once(": ")) {
            let claim = what
                .strip_prefix("assertion violated")
                .and_then(|text| text.trim_start_matches([' ', '(']).split_once("==")?.0.parse().ok());
            failures
                .entry(claim.ok_or_else(|| failure("pan", what))?)
                .or_insert((error, what.rsplit("at depth").next().unwrap_or_default()));
        }
        let claims = Claims::of(model).iter().collect::<Vec<_>>();
        let mut last = None::<(&str, Run)>;
        for (number, (error, depth)) in failures {
            // One state often fails several claims, and each trail costs another search.
            let shows_it = |run: &Run| {
                Replayer::new(model).replay(run).is_ok_and(|mut replay| replay.confirm(claims[number - 1]).is_ok())
            };
            let run = match last.take() {
                Some((earlier, run)) if earlier == depth && shows_it(&run) => run,
                _ => self
                    .search(Pan::Assertions, &[&format!("-c{error}")])
                    .and_then(|_| self.trail(Pan::Assertions, &[]))?,
            };
            answers[number - 1] = Answer::False(Some(run.clone()));
            last = Some((depth, run));
        }
        for (plan, answer) in
            plans.iter().zip(answers.iter_mut()).filter(|(_, answer)| **answer == Answer::Unknown(None))
        {
            match plan {
                _ if ran_out(&report) => return Err(self.out_of_memory()),
                Plan::Assertion | Plan::Stuck { is_exact: true } => *answer = Answer::True(None),
                Plan::Stuck { .. } => *answer = Answer::Unchecked(MISSES_STUCK.to_owned()),
                _ => {}
            }
        }
        for (index, plan) in plans.iter().enumerate() {
            let Plan::Formula { formula, proves } = plan else { continue };
            let name = ["-N", &format!("claim_{}", index + 1)];
            let mut run = self.counterexample(Pan::Cycles, &[&["-a"], &name[..]].concat())?;
            if run.is_some() && formula.is_safety() && (*proves || model.justice.is_empty()) {
                run = self.counterexample(Pan::Prefixes, &name)?.or(run);
            }
            answers[index] = if run.is_some() == *proves { Answer::True(run) } else { Answer::False(run) };
        }
        Ok(())
    }

    fn out_of_memory(&self) -> Halt {
        Halt::Stopped(format!("pan reached the limit of {} MB", self.megabytes))
    }

    fn counterexample(&mut self, pan: Pan, arguments: &[&str]) -> Attempt<Option<Run>> {
        match self.search(pan, arguments)? {
            report if report.contains("pan: wrote") => self.trail(pan, arguments).map(Some),
            report if ran_out(&report) => Err(self.out_of_memory()),
            report if report.contains("errors: 0") && !report.contains("Search not completed") => Ok(None),
            report => Err(failure("pan", &report)),
        }
    }

    fn run(&self, program: impl Into<PathBuf>, arguments: &[&str]) -> Attempt<process::Output> {
        let program: PathBuf = program.into();
        let name = if program.starts_with(self.folder.path()) {
            "SPIN's pan".to_owned()
        } else {
            format!("`{}`", program.display())
        };
        let mut command = Command::new(program);
        let output = process::run(
            command.args(arguments).current_dir(self.folder.path()).env("TMPDIR", self.folder.path()),
            &[],
            self.deadline,
        )?;
        match output.stopped {
            Some(stop) => Err(Halt::Stopped(stop.message("the search"))),
            None => Ok(output.unless_crashed(&name)?),
        }
    }

    /// Has SPIN write pan's source, for the assertions or for the formulas.
    fn generate(&mut self, has_formulas: bool) -> Attempt<()> {
        let preprocessor =
            format!("-P{} -std=gnu99 -E -x c", shlex::try_quote(&self.gcc.to_string_lossy()).unwrap_or_default());
        let output =
            self.run(&self.spin, &[&preprocessor, if has_formulas { "-DLTL" } else { "-ULTL" }, "-a", SOURCE])?;
        if !output.succeeded() || output.text().contains("Error:") {
            return Err(refusal("SPIN", &output));
        }
        // pan refuses a breadth-first search with hidden variables. Ours are constant tables, which no search can harm.
        let header = std::fs::read_to_string(self.folder.path().join("pan.h")).unwrap_or_default();
        let lines: Vec<&str> = header
            .lines()
            .filter(|line| !line.contains("define HAS_HIDDEN") && !line.contains("declared hidden"))
            .collect();
        self.folder.write("pan.h", lines.join("\n") + "\n")?;
        self.generated = Some(has_formulas);
        Ok(())
    }

    fn build(&mut self, pan: Pan) -> Attempt<()> {
        if self.generated != Some(pan != Pan::Assertions) {
            self.generate(pan != Pan::Assertions)?;
        }
        let kind: &[&str] = match pan {
            Pan::Assertions => &["-DBFS", "-DSAFETY", "-DNOCLAIM"],
            Pan::Cycles => &["-DNOFAIR"],
            Pan::Prefixes => &["-DBFS", "-DSAFETY"],
        };
        let vector = format!("-DVECTORSZ={}", self.vector);
        let memory = format!("-DMEMLIM={}", self.megabytes);
        let name = format!("{pan:?}");
        let level = if self.states > WORTH_OPTIMISING && pan == Pan::Cycles { "-O1" } else { "-O0" };
        let options = ["-w", level, "-DNOREDUCE", &vector, &memory, "-o", &name];
        let sources = ["-Dmain=pan_main", "pan.c", "main.c", "-pthread"];
        let output = self.run(&self.gcc, &[&options[..], &sources, kind].concat())?;
        self.built.push(pan);
        if output.succeeded() { Ok(()) } else { Err(refusal("gcc", &output)) }
    }

    /// Runs pan, again with a larger state vector or depth for as long as it asks for one.
    fn search(&mut self, pan: Pan, arguments: &[&str]) -> Attempt<String> {
        loop {
            if !self.built.contains(&pan) {
                self.build(pan)?;
            }
            // A breadth-first search keeps no stack, so its depth costs nothing.
            let depth = format!(
                "-m{}",
                if pan == Pan::Cycles { self.depth.max(16 * self.states).min(1 << 30) } else { 1 << 30 }
            );
            let table = format!(
                "-w{}",
                (self.megabytes.ilog2() + 14).min(if self.states == 0 { 22 } else { self.states.ilog2() + 5 }).max(16)
            );
            let report = self
                .run(self.folder.path().join(format!("{pan:?}")), &[&["-n", &depth, &table], arguments].concat())?
                .text();
            if report.contains("VECTORSZ") && self.vector < 1 << 24 {
                self.vector *= 8;
                self.built.clear();
            } else if report.contains("max search depth too small") && !report.contains("pan: wrote") {
                if self.depth >= 1 << 30 {
                    return Err(Halt::Stopped("pan reached its greatest depth".to_owned()));
                }
                self.depth = 8 * self.depth.max(16 * self.states);
            } else if report.contains("errors: ") || ran_out(&report) {
                return Ok(report);
            } else {
                return Err(failure("pan", &report));
            }
        }
    }

    /// The run in the last trail that pan wrote. pan replays it, since SPIN would translate every formula again.
    fn trail(&self, pan: Pan, arguments: &[&str]) -> Attempt<Run> {
        let mut run = Run::default();
        for line in self
            .run(self.folder.path().join(format!("{pan:?}")), &[&["-S"], arguments].concat())?
            .text()
            .lines()
            .map(str::trim)
        {
            run.steps.extend(line.strip_prefix("step ").and_then(|number| number.parse::<usize>().ok()));
            run.cycle = line.contains("START OF CYCLE").then_some(run.steps.len()).or(run.cycle);
        }
        Ok(run)
    }
}

fn ran_out(report: &str) -> bool {
    report.contains("out of memory") || report.contains("MEMLIM bound")
}
