//! Rumur judges the Murphi back end, and the embedded engine the passes that any back end may name.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, entries, pipeline, run};
use crate::random;

fn checked(path: &str, flags: &[&str]) -> Value {
    pipeline(&[&["check", path, "--format", "json", "--no-reduction", "--search", "explicit"], flags].concat()).json()
}

/// Each claim as Murphi names it, with its verdict.
fn verdicts(report: &Value) -> BTreeSet<(String, String)> {
    let text = |result: &Value, key: &str| result[key].as_str().unwrap().to_owned();
    let results = report["results"].as_array().unwrap().iter();
    results
        .map(|result| (format!("{}: {}", text(result, "kind"), text(result, "name")), text(result, "verdict")))
        .collect()
}

/// The model, and what Rumur says of it.
fn rumur(folder: &Folder, design: &str, flags: &[&str]) -> (String, String) {
    let model = pipeline(&[&["run", design, "--emit", "murphi"], flags].concat()).exits(0);
    folder.write("a.m", &model);
    let script = "rumur -q --deadlock-detection off --max-errors 1000000 --threads 1 a.m -o a.c \
        && gcc -w -std=c11 -march=native a.c -o a -lpthread -latomic && { ./a | grep -a '\"\\|ssert\\|states,'; }";
    (model, run(Command::new("sh").args(["-c", script]).current_dir(folder.path(""))).exits(0))
}

/// What was compared: counts of states, failed assertions, missed covers and failed waits.
type Tally = [usize; 4];

fn compare(design: &str, tally: &mut Tally) {
    let folder = Folder::new();
    let report = checked(design, &[]);
    let ours = verdicts(&report);
    let (model, said) = rumur(&folder, design, &[]);
    let context = format!("{}\n{ours:#?}\n{said}", std::fs::read_to_string(design).unwrap());
    let stated = |keyword: &str| -> Vec<&(String, String)> {
        let has = |name: &str| {
            model.lines().any(|line| line.trim_start().starts_with(keyword) && line.contains(&format!("\"{name}\"")))
        };
        ours.iter().filter(|(name, _)| has(name)).collect()
    };
    let violated = |keyword: &str| stated(keyword).into_iter().filter(|(_, verdict)| verdict == "violated").count();
    for (name, verdict) in stated("assert") {
        assert_eq!(
            said.lines().any(|line| line.ends_with(&format!(": {name}"))),
            verdict == "violated",
            "{name}\n{context}"
        );
    }
    // Rumur names only the first invariant that fails in a state, and does not count that state.
    let failed: Vec<_> =
        stated("invariant").into_iter().filter(|(name, _)| said.contains(&format!("\"{name}\" failed"))).collect();
    assert!(failed.iter().all(|(_, verdict)| verdict == "violated"), "{context}");
    assert_eq!(failed.is_empty(), violated("invariant") == 0, "{context}");
    if failed.is_empty() {
        assert!(said.contains(&format!("\t{} states,", report["states"])), "{}\n{context}", report["states"]);
        tally[0] += 1;
    }
    tally[1] += violated("assert") + failed.len();
    if violated("assert") + failed.len() > 0 {
        return;
    }
    for (name, verdict) in stated("cover") {
        assert_eq!(said.contains(&format!("\"{name}\" hit")), verdict == "holds", "{name}\n{context}");
    }
    tally[2] += violated("cover");
    let waits = stated("liveness");
    let said = if violated("cover") > 0 && !waits.is_empty() {
        rumur(&folder, design, &["-V", "reach=false"]).1
    } else {
        said
    };
    for (name, verdict) in waits {
        assert_eq!(said.contains(&format!("\"{name}\" violated")), verdict == "violated", "{name}\n{context}");
    }
    tally[3] += violated("liveness");
}

fn agree_on(seeds: std::ops::Range<u64>) {
    let (folder, mut tally) = (Folder::new(), Tally::default());
    for seed in seeds {
        compare(&folder.write("a.md", random::design(seed, seed % 4 >= 2)), &mut tally);
    }
    for name in ["cd-player.md", "philosophers.md", "starved.md", "unreached-state.md", "retransmit-mended.md"] {
        compare(&format!("{}/corpus/tables/{name}", env!("CARGO_MANIFEST_DIR")), &mut tally);
    }
    println!("{tally:?}");
    assert!(tally.iter().all(|&count| count > 0), "{tally:?}");
}

#[test]
fn slow_rumur_gives_our_verdicts_and_counts_of_states() {
    agree_on(0..12);
}

#[test]
#[ignore = "it compiles a verifier for each design"]
fn rumur_agrees_on_many_more_designs() {
    agree_on(12..112);
}

#[test]
fn the_murphi_back_end_is_short() {
    let lines = |path| std::fs::read_to_string(path).unwrap().lines().count();
    assert!(entries("stylesheets/murphi").iter().map(lines).sum::<usize>() < 150);
}

#[test]
fn a_simplified_model_has_the_same_states_and_verdicts() {
    let folder = Folder::new();
    for seed in 0..24 {
        let design = folder.write("a.md", random::design(seed, seed % 4 == 3));
        let mut passes = ["hoist-guards", "flatten-arrays", "inline-procedures"];
        fastrand::Rng::with_seed(seed).shuffle(&mut passes);
        let flags: Vec<&str> = ["to-model"].iter().chain(&passes).flat_map(|pass| ["--pass", pass]).collect();
        let dump = pipeline(&[&["run", &design][..], &flags].concat()).exits(0);
        assert!(["<array-ref", "<invoke", "<inbox"].iter().all(|gone| !dump.contains(gone)), "{seed}");
        assert_eq!(dump.matches("<await").count(), dump.matches("<step ").count(), "{seed}");
        let simple = folder.write("a.xml", &dump);
        assert!(pipeline(&[&["run", &simple][..], &flags].concat()).exits(0) == dump, "{seed}");
        let [before, after] = [&design, &simple].map(|path| checked(path, &[]));
        assert_eq!(before["states"], after["states"], "{seed}");
        // `check` adds range checks of its own, which those that are there already make true.
        let (before, after) = (verdicts(&before), verdicts(&after));
        let is_spare = |(name, verdict): &(String, String)| name.starts_with("range: ") && verdict != "violated";
        assert!(before.is_subset(&after) && after.difference(&before).all(is_spare), "{seed}\n{before:#?}\n{after:#?}");
    }
}
