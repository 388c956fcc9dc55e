//! The reductions and compiled code change how many states are kept, and how fast, and nothing else.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::common::{Folder, assert_contains, command, pipeline, run};
use crate::engines::seeds;
use crate::{loose, random};

pub fn report(path: &str, flags: &[&str]) -> Value {
    let found = run(command().args(["check", path, "--format", "json"]).args(flags));
    assert_ne!(found.code, 2, "{flags:?}: {}\n{}", found.stderr, std::fs::read_to_string(path).unwrap());
    found.json()
}

/// What must not change: each verdict, the length of each shortest run, and the warnings.
pub fn essence(report: &Value) -> Value {
    let result = |result: &Value| {
        let is_shortest = result["kind"] != "ctl" && result["loop"].is_null();
        json!([result["name"], result["verdict"], is_shortest.then(|| result["trace"].as_array().unwrap().len())])
    };
    json!([report["results"].as_array().unwrap().iter().map(result).collect::<Vec<_>>(), report["warnings"]])
}

pub fn any_design(seed: u64) -> String {
    if seed.is_multiple_of(5) { random::design(seed / 5, !seed.is_multiple_of(3)) } else { loose::design(seed) }
}

fn all_ways_agree(count: u64) {
    let folder = Folder::new();
    let mut seen = BTreeMap::<String, u64>::new();
    for seed in seeds(count) {
        let text = any_design(seed);
        let path = folder.write("design.md", &text);
        let plain = report(&path, &["--no-reduction", "--compile=never", "--max-states=60000"]);
        if plain["stopped"].is_string() {
            continue;
        }
        let compiled =
            ["--no-reduction", "--no-reduction=symmetry", "--no-reduction=partial-order", "--max-states=999999"];
        let ways: [&[&str]; 5] = [
            &[],
            &["--no-reduction=dead-values"],
            &["--no-reduction=symmetry"],
            &["--no-reduction=partial-order"],
            &["--compile=always", compiled[seed as usize % 4]],
        ];
        for flags in ways {
            let other = report(&path, flags);
            assert_eq!(essence(&other), essence(&plain), "seed {seed}, {flags:?}\n{text}");
            if other["reductions"] == json!([]) {
                assert_eq!(other["states"], plain["states"], "seed {seed}, {flags:?}\n{text}");
            } else if other["states"].as_u64() < plain["states"].as_u64() {
                let names = other["reductions"].as_array().unwrap();
                names.iter().for_each(|name| *seen.entry(name.to_string()).or_default() += 1);
            }
        }
    }
    println!("{seen:?}");
    assert!(seen.len() == 3 && seen.values().all(|reduced| *reduced > count / 40), "{seen:?}");
}

#[test]
fn slow_random_designs_have_the_same_results_with_each_reduction_and_compiled() {
    all_ways_agree(300);
}

#[test]
#[ignore = "takes several minutes"]
fn thousands_of_random_designs_have_the_same_results_with_each_reduction_and_compiled() {
    all_ways_agree(2400);
}

const RING: &str = "|state \\ event|go|\n|-|-|\n|A|→ B|\n|B|→ C|\n|C|→ D|\n|D|→ A|\n";

fn states(text: &str, flags: &[&str]) -> u64 {
    let folder = Folder::new();
    report(&folder.write("design.md", text), flags)["states"].as_u64().unwrap()
}

#[test]
fn machines_that_do_not_touch_add_their_states() {
    let design =
        |count: usize| (0..count).map(|machine| format!("## Machine m{machine}\n{RING}\n")).collect::<String>();
    assert_eq!(states(&design(6), &["--no-reduction"]), 4_u64.pow(6));
    assert!(states(&design(40), &["--no-reduction=symmetry"]) < 40 * 8);
}

#[test]
fn like_instances_are_counted_without_their_order() {
    // The ways to put 30 instances in 4 states.
    assert_eq!(states(&format!("## Machine m × 30\n{RING}"), &["--no-reduction=partial-order"]), 33 * 32 * 31 / 6);
}

#[test]
fn a_check_that_names_an_instance_keeps_it_apart() {
    let text = format!("## Machine m × 3\n{RING}\n## Checks\n|name|formula|\n|-|-|\n|last|never m[2] = C|\n");
    let folder = Folder::new();
    let found = report(&folder.write("design.md", text), &["--no-reduction=partial-order"]);
    let movers: Vec<_> = found["results"][0]["trace"].as_array().unwrap().iter().map(|step| &step["machine"]).collect();
    assert_eq!(json!([found["states"], movers]), json!([4 * 10, ["m[2]", "m[2]"]]));
}

#[test]
fn a_machine_that_runs_for_ever_hides_no_fault_of_another() {
    let text = format!(
        "## Machine spinner\n{RING}\n## Machine other\n|state \\ event|up|\n|-|-|\n|S|n := n + 1|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n"
    );
    let folder = Folder::new();
    let found = report(&folder.write("design.md", text), &[]);
    assert_eq!((&found["verdict"], &found["reductions"]), (&json!("violated"), &json!(["partial-order"])));
    assert_eq!(found["results"][0]["trace"].as_array().unwrap().len(), 8);
}

#[test]
fn slow_a_run_that_may_not_be_the_shortest_says_so() {
    let rings: String = (0..30).map(|machine| format!("## Machine m{machine}\n{RING}\n")).collect();
    let text = rings + "## Machine last\n|state \\ event|stop|\n|-|-|\n|On|→ Off|\n|Off (wait)|/|\n";
    let folder = Folder::new();
    let path = folder.write("design.md", text);
    let shown = pipeline(&["check", &path, "--no-reduction=symmetry", "--max-states=5000"]).exits(1);
    assert_contains(&shown, "there may be a shorter run");
}

#[test]
fn slow_a_long_search_is_the_same_on_any_number_of_threads() {
    let with = |threads: &str| {
        let flags = ["check", "corpus/tables/bluray.md", "--format", "json", "--no-reduction", "--search=explicit"];
        run(command().env("RAYON_NUM_THREADS", threads).args(flags)).exits(1)
    };
    assert_eq!(with("1"), with("7"));
}

#[test]
fn a_value_that_is_not_read_again_is_forgotten() {
    let design = |last: &str| {
        format!(
            "## Machine m\n|state|event|guard|action|next|\n|-|-|-|-|-|\n|Count|up|n < 9|n := n + 1|Count|\n\
            |Count|stop|||A|\n|A|go|||B|\n|B|go|||C|\n|C|again||{last}|Count|\n\n## Machine other\n{RING}\n\
            ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..9|0|\n"
        )
    };
    let saved = |text: &str| states(text, &["--no-reduction=dead-values"]) - states(text, &[]);
    assert!(saved(&design("n := 0")) > 0);
    assert_eq!(saved(&design("n := n / 2")), 0);
}
