//! The C of each design, before two compilers, the sanitizers, gcov and `simulate`.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::build::{Call, corpus, random};
use crate::support::{Design, seeds, texts};

const SANITIZED: [&str; 3] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "--coverage"];

fn agrees_with_simulate(design: &Design, run: &[Call]) -> usize {
    let calls =
        run.iter().take_while(|call| call.result != "busy").filter(|call| call.result != "refused").collect_vec();
    if calls.is_empty() {
        return 0;
    }
    let words =
        ["--format", "json", "--"].into_iter().chain(calls[1..].iter().map(|call| call.word.as_str())).collect_vec();
    let walk = design.run("simulate", &words).json();
    let context = || format!("{}\n{}\n{}", words.join(" "), walk["stopped"], design.shown());
    let steps = walk["steps"].as_array().unwrap();
    assert_eq!(steps.len(), calls.len(), "{}", context());
    for (number, (call, step)) in calls.iter().zip(steps).enumerate() {
        let has_stopped = number + 1 == calls.len() && !walk["stopped"].is_null();
        // To the model, a `×` for an event from outside says that it does not come.
        let is_cross = call.result == "fault" && step["notes"].to_string().contains("cannot come from outside now");
        assert_eq!(call.result == "fault", has_stopped || is_cross, "step {number} of {}", context());
        if call.result == "fault" {
            break;
        }
        // An effect that is written in a cell is no function, and `simulate` lists only the first actions of a long wait.
        let named = |action: &&str| run.iter().any(|call| call.actions.iter().any(|it| it == action));
        let actions = texts(&step["actions"]);
        if actions.len() < 1000 {
            assert_eq!(call.actions, actions.into_iter().filter(named).collect_vec(), "step {number} of {}", context());
        }
        let mut compared = 0;
        for (name, value) in &call.values {
            compared += usize::from(
                step["values"][name]
                    .as_str()
                    .inspect(|it| assert_eq!(it, value, "{name} at step {number} of {}", context()))
                    .is_some(),
            );
        }
        assert!(compared > 0 || step["values"].as_object().unwrap().is_empty(), "{}", context());
        for state in texts(&step["active"]) {
            assert!(call.values.iter().any(|(_, value)| value == state), "{state} at step {number} of {}", context());
        }
    }
    calls.len()
}

/// The branches of `it.c` that have been taken since the last call, each with its line.
fn take_branches(design: &Design) -> BTreeSet<(String, String)> {
    let listing = design.succeeds(&["gcov", "-b", "-c", "-t", "it.c"]);
    std::fs::remove_file(design.folder.path("it.gcda")).unwrap();
    let mut line = "";
    let mut taken = BTreeSet::new();
    for row in listing.lines() {
        match row.split_whitespace().collect_vec()[..] {
            ["branch", number, "taken", count, ..] if count != "0" => {
                _ = taken.insert((line.to_owned(), number.to_owned()))
            }
            ["branch" | "call" | "function", ..] => {}
            _ => line = row.split_once(':').unwrap().1,
        }
    }
    taken
}

/// Gives how many calls were held against `simulate`.
fn examine(design: &Design) -> usize {
    let warnings = design.emit("c") + &design.emit("c-tests");
    design.compile("clang", &["-fsyntax-only", "it.c", "it_tests.c"]);
    design.compile("gcc", &["-DIT_CHECKS=0", "-O1", "-ffreestanding", "-c", "it.c"]);
    design.compile("gcc", &[&SANITIZED[..], &["-c", "it.c"]].concat());
    design.compile("gcc", &[&SANITIZED[..2], &["it_tests.c", "it.o", "-lgcov"]].concat());
    design.succeeds(&["./a.out"]);
    let tested = take_branches(design);
    // A design that never comes to rest takes all its turns in each call.
    let is_restless = warnings.contains("does not always come to rest");
    let runs = design.wander(&[SANITIZED[0], "it.o", "-lgcov"], if is_restless { 3 } else { 100 }, 40);
    let missed = take_branches(design).difference(&tested).cloned().collect_vec();
    assert!(missed.is_empty() || is_restless, "the tests miss {missed:?}\n{}", design.shown());
    let longest = runs.iter().sorted_by_key(|run| std::cmp::Reverse(run.len()));
    longest.step_by(33).map(|run| agrees_with_simulate(design, run)).sum()
}

/// Goes on after a failure, so that one run shows them all.
fn examine_all(designs: Vec<Design>) -> usize {
    let counts = designs.iter().map(|design| std::panic::catch_unwind(|| examine(design)).ok()).collect_vec();
    counts.into_iter().sum::<Option<usize>>().expect("each design passes")
}

#[test]
fn slow_the_c_of_each_corpus_design_is_clean_covered_and_agrees_with_simulate() {
    assert!(examine_all(corpus()) > 2000);
}

#[test]
fn slow_so_is_that_of_random_designs() {
    assert!(examine_all(seeds(20).map(|seed| Design::tables(&random(seed))).collect()) > 20 * seeds(20).count());
}
