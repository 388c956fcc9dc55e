//! Makes the C of a design, builds it and runs it.

use std::process::Command;

use crate::common::{Run, entries, run};
use crate::random_tables::{self, Feature};
use crate::support::Design;

pub const STRICT: [&str; 6] = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"];

pub fn corpus() -> Vec<Design> {
    let paths = entries("corpus/tables").into_iter().chain(entries("corpus/concurrent"));
    let designs = paths.filter(|path| !path.ends_with("README.md") && path.extension().unwrap() != "pml");
    designs.map(|path| Design { path: path.to_str().unwrap().to_owned(), ..Design::tables("") }).collect()
}

/// Code refuses an event whose own effect changes the state, as in `|e0||m0 ← S1; n ← 0|`.
fn without_jump(line: &str) -> String {
    match line.split_once(" ← S").filter(|_| line.starts_with("|e")) {
        Some((before, after)) => format!("{}|{}\n", before.rsplit_once('|').unwrap().0, &after[3..]),
        None => format!("{line}\n"),
    }
}

/// Each kind of random design in turn.
pub fn random(seed: u64) -> String {
    match seed % 5 {
        kind @ (0 | 1) => crate::plain::design(seed / 5, kind == 1).lines().map(without_jump).collect(),
        kind => {
            random_tables::design(seed / 5, [Feature::Nesting, Feature::Time, Feature::Messages][kind as usize - 2]).0
        }
    }
}

/// A call that `wander` has made.
pub struct Call {
    pub word: String,
    pub actions: Vec<String>,
    pub result: String,
    pub values: Vec<(String, String)>,
}

impl Design {
    /// Writes `it.h`, `it.c`, `it_tests.c` or `wander.c` into the folder, and gives the warnings.
    #[track_caller]
    pub fn emit(&self, back_end: &str) -> String {
        let ran = self.run("run", &["--emit", back_end, "-V", "prefix=it", "-o", &self.folder.path("")]);
        assert_eq!(ran.code, 0, "{}\n{}", ran.stderr, self.shown());
        ran.stderr
    }

    pub fn shown(&self) -> String {
        if self.path.contains("corpus") { self.path.clone() } else { self.text() }
    }

    pub fn command(&self, words: &[&str]) -> Run {
        run(Command::new(words[0]).args(&words[1..]).current_dir(self.folder.path("")))
    }

    #[track_caller]
    pub fn succeeds(&self, words: &[&str]) -> String {
        let ran = self.command(words);
        assert_eq!(
            ran.code,
            0,
            "{words:?}\n{}\n{}\n{}",
            ran.stderr,
            ran.stdout.lines().last().unwrap_or(""),
            self.shown()
        );
        ran.stdout
    }

    #[track_caller]
    pub fn compile(&self, compiler: &str, arguments: &[&str]) {
        self.succeeds(&[&[compiler], &STRICT[..], arguments].concat());
    }

    /// Builds `wander` with these files and flags, and gives the runs that it makes.
    #[track_caller]
    pub fn wander(&self, with: &[&str], runs: usize, length: usize) -> Vec<Vec<Call>> {
        self.emit("tests/code/wander");
        self.succeeds(&[&["gcc", "wander.c", "-o", "wander"], with].concat());
        let mut all: Vec<Vec<Call>> = Vec::new();
        for line in self.succeeds(&["./wander", &runs.to_string(), &length.to_string()]).lines() {
            let [values, result, done] = line.rsplitn(3, '|').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let mut done = done.split('\t').map(str::to_owned);
            let values = values.split('\t').filter_map(|it| it.split_once('='));
            let values = values.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
            let call = Call { word: done.next().unwrap(), actions: done.collect(), result: result.to_owned(), values };
            all.extend((call.word == "(start)").then(Vec::new));
            all.last_mut().unwrap().push(call);
        }
        all
    }
}
