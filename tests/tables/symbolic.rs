//! The symbolic search decides what the explicit one does, and takes over where the states are too many.

use std::collections::BTreeSet;

use num_bigint::BigUint;
use serde_json::{Value, json};

use crate::common::{Folder, assert_contains, entries, pipeline};
use crate::design::{blu_ray, greedy_philosophers, philosophers};
use crate::engines::seeds;
use crate::random;
use crate::reductions::{any_design, essence, report};

/// The symbolic report, if the design is small enough for both searches. They must agree.
fn compare(path: &str, flags: &[&str], context: &str) -> Option<Value> {
    let explicit = report(path, &[&["--search=explicit", "--no-reduction", "--max-states=60000"], flags].concat());
    if explicit["stopped"].is_string() {
        return None;
    }
    let symbolic = report(path, &[&["--search=symbolic"], flags].concat());
    assert_eq!(essence(&symbolic), essence(&explicit), "{context}");
    assert_eq!(json!([symbolic["states"], symbolic["search"]]), json!([explicit["states"], "symbolic"]), "{context}");
    Some(symbolic)
}

fn both_agree(count: u64) {
    let folder = Folder::new();
    let mut seen = BTreeSet::new();
    for seed in seeds(count) {
        let text = if seed % 3 == 0 { any_design(seed / 3) } else { random::design(seed, seed % 3 == 1) };
        let flags: &[&str] = if seed % 7 == 0 { &["--no-fairness"] } else { &[] };
        let found = compare(&folder.write("design.md", &text), flags, &format!("seed {seed}\n{text}"));
        for result in found.iter().flat_map(|found| found["results"].as_array().unwrap()) {
            let shape = if result["loop"].is_null() { "" } else { " by a loop" };
            seen.insert(format!("{} {}{shape}", result["kind"].as_str().unwrap(), result["verdict"].as_str().unwrap()));
        }
    }
    for kind in ["range", "stuck", "reach", "ltl", "ctl"] {
        assert!(["holds", "violated"].iter().all(|verdict| seen.contains(&format!("{kind} {verdict}"))), "{seen:?}");
    }
    assert!(seen.contains("ltl violated by a loop") && seen.contains("ctl violated by a loop"), "{seen:?}");
}

#[test]
fn slow_random_designs_have_the_same_results_on_both_searches() {
    both_agree(450);
}

#[test]
#[ignore = "takes several minutes"]
fn thousands_of_random_designs_have_the_same_results_on_both_searches() {
    both_agree(6000);
}

#[test]
fn slow_the_corpus_has_the_same_results_on_both_searches() {
    let paths = entries("corpus/tables");
    let compared = paths.iter().filter_map(|path| compare(path.to_str().unwrap(), &[], &format!("{path:?}")));
    assert!(compared.count() >= 12);
}

fn checked(text: &str, flags: &[&str]) -> Value {
    report(&Folder::new().write("design.md", text), flags)
}

#[test]
fn slow_a_hundred_philosophers_are_checked_without_a_flag() {
    let found = checked(&philosophers(100), &[]);
    assert_eq!(json!([found["verdict"], found["search"]]), json!(["holds", "symbolic"]));
    let exact: f64 = found["states_exact"].as_str().unwrap().parse().unwrap();
    assert!(exact > 1e60 && (found["states"].as_f64().unwrap() / exact - 1.0).abs() < 1e-12);
}

#[test]
fn slow_philosophers_who_can_deadlock_show_the_shortest_run() {
    let found = checked(&greedy_philosophers(40), &[]);
    let stuck = found["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "violated");
    let lengths: Vec<_> = stuck.map(|result| result["trace"].as_array().unwrap().len()).collect();
    assert_eq!((lengths, &found["search"]), (vec![80; 40], &json!("symbolic")));
}

#[test]
fn slow_the_blu_ray_player_has_its_count_and_its_formulas() {
    let found = checked(&blu_ray(3, true), &["--search=symbolic"]);
    assert_eq!(json!([found["verdict"], found["states"]]), json!(["holds", 9_906_220]));
}

#[test]
fn the_count_is_exact_past_any_word() {
    let text = "## Machine m × 70\n|state \\ event|go|\n|-|-|\n|A|→ B|\n|B|→ C|\n|C|→ A|\n";
    assert_eq!(checked(text, &["--search=symbolic"])["states_exact"], BigUint::from(3_u8).pow(70).to_string());
}

#[test]
fn a_wide_range_costs_only_the_values_that_occur() {
    let text = "## Machine m\n|state \\ event|go|back|\n|-|-|-|\n|S|[a < 900000000] a := b * 7 + 1|b := a|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|a|0..2000000000|0|\n|b|0..2000000000|0|\n";
    let found = compare(&Folder::new().write("design.md", text), &[], text).unwrap();
    assert_eq!(found["verdict"], "violated");
}

#[test]
fn slow_a_run_that_may_not_be_the_shortest_says_so_and_replays() {
    let found = checked(&greedy_philosophers(60), &["--search=symbolic", "--max-memory=70"]);
    let result = found["results"].as_array().unwrap().iter().find(|result| result["verdict"] == "violated").unwrap();
    assert!(result["trace"].as_array().unwrap().len() >= 120);
    assert_contains(result["reason"].as_str().unwrap(), "there may be a shorter run");
}

#[test]
fn an_incomplete_search_names_what_is_large_and_a_flag() {
    let text = "## Machine client × 3\n|state \\ event|a|b|tick|\n|-|-|-|-|\n|S|send server.x|send server.y|n := (n + 1) % 900|\n\n\
        ## Machine server, inbox 9\n|state \\ event|x|y|\n|-|-|-|\n|S|flag := 1|flag := 0|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|flag|0..1|0|\n|n|0..899|0|\n";
    let folder = Folder::new();
    let path = folder.write("design.md", text);
    let shown = pipeline(&["check", &path, "--max-states=200000", "--no-reduction"]).exits(3);
    assert_contains(&shown, "hint: the states are multiplied most by the inbox of `server` (at least ");
    assert_contains(&shown, "`n` (at least ");
    assert_contains(&shown, "hint: try a higher --max-states");
}

#[test]
fn slow_a_symbolic_search_that_meets_a_limit_decides_nothing() {
    let found = report("corpus/concurrent/window.md", &["--search=symbolic", "--max-memory=30"]);
    assert_contains(found["stopped"].as_str().unwrap(), "--max-memory");
    assert!(found["results"].as_array().unwrap().iter().all(|result| result["verdict"] == "incomplete"));
    assert_contains(&found["advice"].to_string(), "--search explicit");
}

#[test]
fn slow_the_symbolic_search_takes_over_when_memory_is_short() {
    let found = report("corpus/concurrent/lifts.md", &["--max-memory=2"]);
    assert_eq!(json!([found["verdict"], found["search"]]), json!(["holds", "symbolic"]));
}
