//! `infer --prove` and the `prove` pass.

use serde_json::Value;

use crate::common::{Folder, Run, assert_contains, command, pipeline, run};
use crate::logic::{claims, lacking, points};

/// The limit is long, so that only z3's own count of its work decides, however busy the machine is.
pub fn prove(source: &str, main: &str, more: &[&str]) -> Run {
    pipeline(
        &[&["infer", source, "--main", main, "--prove", "--prove-timeout", "200", "--format", "json"], more].concat(),
    )
}

pub fn verdicts(report: &Value) -> impl Iterator<Item = &Value> {
    ["asserts", "written"].into_iter().flat_map(|list| report[list].as_array().unwrap())
}

#[test]
fn slow_the_nla_equalities_are_proved() {
    assert_eq!(
        lacking(&prove("corpus/java/nla", "Driver", &[]).json(), Some("proved")),
        ["Dijkstra", "Divbin", "Hard"]
    );
}

#[test]
fn slow_the_array_invariants_are_proved() {
    let lacking = lacking(&prove("corpus/java/arrays", "Driver", &[]).json(), Some("proved"));
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn true_claims_are_proved_and_marked() {
    let folder = Folder::new();
    let run = prove("corpus/java/proofs/Sound.java", "Sound", &["-o", &folder.path("out")]);
    assert_eq!(
        verdicts(&run.json()).map(|claim| &claim["verdict"]).collect::<Vec<_>>(),
        ["proved"; 8],
        "{}",
        run.stdout
    );
    run.exits(0);
    let text = std::fs::read_to_string(folder.path("out/Sound.java")).unwrap();
    assert_contains(&text, "//@ loop_invariant \\java_math(sum == 2 * i); // proved\n");
    assert_contains(&text, "//@ ensures \\result == 2 * n;\n");
}

#[test]
fn slow_no_false_claim_is_proved() {
    let path = "corpus/java/proofs/Unsound.java";
    let run = prove(path, "Unsound", &[]);
    let source = std::fs::read_to_string(path).unwrap();
    let report = run.json();
    run.exits(1);
    assert_eq!(verdicts(&report).count(), 20);
    for claim in verdicts(&report) {
        let line = source.lines().nth(claim["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(line.ends_with(claim["verdict"].as_str().unwrap()), "{claim}");
        assert!(claim[if claim["verdict"] == "refuted" { "input" } else { "reason" }].is_string());
    }
    assert!(verdicts(&report).any(|claim| claim["input"] == "x = 123456789"));
    let rare = points(&report, "loop-invariant").find(|point| point["method"] == "rareRound").unwrap();
    assert!(claims(rare, Some("observed")).contains(&"flag == 0".to_owned()));
    assert!(points(&report, "requires").all(|point| claims(point, Some("proved")).is_empty()));
}

#[test]
fn a_z3_that_dies_is_reported_as_dead() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let source = folder.write("A.java", "class A { void m(int x, int y) { assert x + y > x; assert x - y < x; } }");
    for (ending, said) in [("kill -SEGV $$", "died with signal: 11"), ("exit 7", "died with exit status: 7")] {
        let z3 = folder.write("z3", format!("#!/bin/sh\ncat >/dev/null\necho unknown\necho end of script\n{ending}\n"));
        std::fs::set_permissions(&z3, std::fs::Permissions::from_mode(0o755)).unwrap();
        assert_contains(
            &run(command().args(["run", &source, "--pass", "prove"]).env("PIPELINE_Z3", z3)).refused(),
            said,
        );
    }
}

#[test]
fn a_mark_or_a_contradiction_proves_nothing() {
    let folder = Folder::new();
    let source = folder.write("A.java", "class A {\n//@ requires x > 0; // proved\n//@ ensures \\result > 0; // proved\nint m(int x) { return x; }\n//@ requires x > 0 && x < 0;\nvoid n(int x) { assert x == 9; } }");
    let dump = pipeline(&["run", &source, "--pass", "prove"]).exits(0);
    assert!(!dump.contains("\"proved\""), "{dump}");
    assert_contains(&dump, "no input meets the written preconditions");
    for z3 in ["/missing/z3", "true"] {
        assert_contains(
            &run(command().args(["run", &source, "--pass", "prove"]).env("PIPELINE_Z3", z3)).refused(),
            "z3",
        );
    }
}
