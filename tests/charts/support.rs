//! Runs designs that are given as text.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::common::{Folder, Run, pipeline};

/// A design in a file of its own.
pub struct Design {
    pub folder: Folder,
    pub path: String,
}

impl Design {
    pub fn new(name: &str, text: &str) -> Self {
        let folder = Folder::new();
        Self { path: folder.write(name, text), folder }
    }

    pub fn tables(text: &str) -> Self {
        Self::new("design.md", text)
    }

    pub fn run(&self, command: &str, arguments: &[&str]) -> Run {
        pipeline(&[&[command, &self.path], arguments].concat())
    }

    /// The steps of `simulate`, for words that are separated by spaces.
    #[track_caller]
    pub fn steps(&self, words: &str) -> Vec<Value> {
        let arguments = ["--format", "json"].into_iter().chain(words.split_whitespace()).collect_vec();
        self.run("simulate", &arguments).json()["steps"].as_array().unwrap().clone()
    }

    /// The innermost states at the start and after each word: `A, B&C`.
    #[track_caller]
    pub fn states(&self, words: &str) -> String {
        self.steps(words).iter().map(|step| texts(&step["active"]).join("&")).join(", ")
    }

    /// One variable at the start and after each word.
    #[track_caller]
    pub fn values(&self, name: &str, words: &str) -> String {
        self.steps(words).iter().map(|step| step["values"][name].as_str().unwrap().to_owned()).join(", ")
    }

    /// The actions that the last word ran.
    #[track_caller]
    pub fn actions(&self, words: &str) -> String {
        texts(&self.steps(words).last().unwrap()["actions"]).join(", ")
    }

    #[track_caller]
    pub fn report(&self, engine: &str) -> Value {
        self.run("check", &["--format", "json", "--engine", engine]).json()
    }

    /// The names of the claims with this verdict, on the embedded engine.
    #[track_caller]
    pub fn those(&self, verdict: &str) -> String {
        verdicts(&self.report("embedded")).into_iter().filter(|(_, it)| it == verdict).map(|(name, _)| name).join("; ")
    }

    /// The same design, written by a back end; and what was said of it.
    #[track_caller]
    pub fn through(&self, back_end: &str, extension: &str) -> (Self, String) {
        let run = self.run("run", &["--emit", back_end]);
        let said = run.stderr.clone();
        (Self::new(&format!("again.{extension}"), &run.exits(0)), said)
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }
}

pub fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

pub fn verdicts(report: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| (text(&result["name"]), text(&result["verdict"])))
        .collect()
}

/// A table from its title and its rows, whose cells `|` separates.
pub fn table(title: &str, rows: &[&str]) -> String {
    let rule = "-|".repeat(rows[0].split('|').count());
    format!("## {title}\n|{}|\n|{rule}\n{}\n", rows[0], rows[1..].iter().map(|row| format!("|{row}|\n")).join(""))
}

/// A table of checks, each named by its formula.
pub fn checks(formulas: &[&str]) -> String {
    format!("## Checks\n|name|formula|\n|-|-|\n{}\n", formulas.iter().map(|formula| format!("||{formula}|\n")).join(""))
}

/// The seeds of a random test. `PIPELINE_SEEDS=100..2000` tries others.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let asked = std::env::var("PIPELINE_SEEDS").ok();
    asked
        .as_deref()
        .and_then(|it| it.split_once(".."))
        .map_or(0..usual, |(a, b)| a.parse().unwrap()..b.parse().unwrap())
}
