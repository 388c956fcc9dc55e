//! `simulate` against Qt's SCXML interpreter.

use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::common::{Folder, root, run};
use crate::random_scxml::{DATA, document};
use crate::support::{Design, seeds, texts};

/// For each design and its words: what Qt has at the start and after each word.
pub fn on_qt(runs: &[(Design, String)]) -> Vec<Value> {
    let folder = Folder::new();
    let program = folder.path("qt");
    let flags = run(Command::new("pkg-config").args(["--cflags", "--libs", "Qt6Scxml"])).exits(0);
    let source = root().join("tests/charts/qt.cpp");
    run(Command::new("g++").args(["-std=c++17", "-fPIC", "-o", &program]).arg(source).args(flags.split_whitespace()))
        .exits(0);
    let input = folder.write("input", runs.iter().map(|(design, words)| format!("{} {words}\n", design.path)).join(""));
    let output = run(Command::new(program).args(DATA).stdin(std::fs::File::open(input).unwrap())).exits(0);
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The first step at which ours and Qt's differ.
fn difference(design: &Design, words: &str, theirs: &Value) -> Option<String> {
    let ours = design.steps(words);
    let theirs = theirs.as_array().unwrap();
    if ours.len() != theirs.len() {
        return Some(format!("{} steps against {}", ours.len(), theirs.len()));
    }
    // Qt has no state once the machine has ended, or keeps the final one.
    let differs = |(ours, theirs): &(&Value, &Value)| {
        let states = |step| texts(step).into_iter().sorted().collect_vec();
        let has_ended = texts(&theirs["active"]).is_empty()
            && design.text().contains(&format!("<final id='{}'", texts(&ours["active"])[0]));
        (!has_ended && states(&ours["active"]) != states(&theirs["active"]))
            || DATA.iter().any(|name| ours["values"][name] != theirs["values"][name])
    };
    ours.iter()
        .zip(theirs)
        .find_position(differs)
        .map(|(at, (ours, theirs))| format!("step {at}: {ours}\nQt: {theirs}"))
}

#[test]
fn slow_random_documents_run_as_on_qt() {
    let made = |seed| document(seed, false);
    let runs = seeds(24).map(made).map(|(text, words)| (Design::new("chart.scxml", &text), words)).collect_vec();
    let theirs = on_qt(&runs);
    assert_eq!(theirs.len(), runs.len());
    let found = itertools::izip!(seeds(24), &runs, &theirs).filter_map(|(seed, (design, words), theirs)| {
        Some(format!("seed {seed}, {words}\n{}\n{}", difference(design, words, theirs)?, design.text()))
    });
    let found = found.collect_vec();
    assert!(
        found.is_empty(),
        "{} differ; the shortest:\n{}",
        found.len(),
        found.iter().min_by_key(|text| text.len()).unwrap()
    );
}

#[test]
fn slow_the_comparison_sees_an_exit_that_is_left_out() {
    let (text, words) = document(1, false);
    let whole = (Design::new("chart.scxml", &text), words.clone());
    let without_exits = Design::new("chart.scxml", &text.replace("<onexit>", "<!--").replace("</onexit>", "-->"));
    assert!(difference(&without_exits, &words, &on_qt(&[whole])[0]).is_some());
}
