//! The three engines agree with each other, and the emitted Java agrees with them.

use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, assert_contains, command, pipeline, run};
use crate::design::large_table;
use crate::random::design;

/// `PIPELINE_SEEDS=100..400` tries other designs.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let chosen = std::env::var("PIPELINE_SEEDS")
        .ok()
        .and_then(|text| text.split_once("..").map(|(a, b)| a.parse().unwrap()..b.parse().unwrap()));
    chosen.unwrap_or(0..count)
}

fn results(path: &str, engine: &str, is_fair: bool) -> Vec<Value> {
    let found = run(command()
        .args(["check", path, "--format", "json", "--engine", engine, "--timeout", "120"])
        .args((!is_fair).then_some("--no-fairness")));
    assert_ne!(found.code, 2, "{engine}: {}\n{}", found.stderr, std::fs::read_to_string(path).unwrap());
    found.json()["results"].as_array().unwrap().clone()
}

fn agree(engine: &str, is_concurrent: bool, count: u64) {
    let folder = Folder::new();
    let mut verdicts = std::collections::BTreeSet::new();
    for seed in seeds(count) {
        let text = design(seed, is_concurrent);
        let is_fair = seed % 5 != 4;
        let path = folder.write("design.md", &text);
        // NuSMV needs minutes for formulas on the few large ones.
        if pipeline(&["check", &path, "--max-states", "3000", "--format", "json"]).json()["stopped"].is_string() {
            continue;
        }
        let ours = results(&path, "embedded", is_fair);
        let theirs = results(&path, engine, is_fair);
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.iter().zip(&theirs).filter(|(_, theirs)| theirs["verdict"] != "unchecked") {
            let kind = ours["kind"].as_str().unwrap();
            let context = format!("seed {seed}, {}\n{text}", ours["name"]);
            assert_eq!(ours["verdict"], theirs["verdict"], "{context}");
            if !["ltl", "ctl", "stuck"].contains(&kind) || (kind == "stuck" && engine == "nusmv") {
                assert_eq!(
                    ours["trace"].as_array().unwrap().len(),
                    theirs["trace"].as_array().unwrap().len(),
                    "{context}"
                );
            }
            verdicts.insert(format!("{kind} {}", ours["verdict"].as_str().unwrap()));
        }
    }
    for seen in ["ltl holds", "ltl violated", "reach holds", "reach violated", "range violated"] {
        assert!(verdicts.contains(seen), "no design had {seen}, only {verdicts:?}");
    }
}

#[test]
fn slow_nusmv_agrees_on_one_machine() {
    agree("nusmv", false, 30);
}

#[test]
fn slow_nusmv_agrees_on_several_machines() {
    agree("nusmv", true, 20);
}

#[test]
fn slow_spin_agrees_on_one_machine() {
    agree("spin", false, 8);
}

#[test]
fn slow_spin_agrees_on_several_machines() {
    agree("spin", true, 8);
}

#[test]
fn java_replays_a_counterexample_and_fails_the_same_claim() {
    let folder = Folder::new();
    let mut replays = Vec::new();
    let player = std::fs::read_to_string("corpus/tables/cd-player.ja.md").unwrap();
    for (number, text) in seeds(12).map(|seed| design(6 * seed, seed % 2 == 1)).chain([player]).enumerate() {
        let path = folder.write(&format!("design{number}.md"), text);
        pipeline(&["run", &path, "--emit", "java", "-o", &folder.path("java")]).exits(0);
        let is_asserted = |result: &Value| {
            result["verdict"] == "violated"
                && !["ltl", "ctl", "reach", "stuck"].contains(&result["kind"].as_str().unwrap())
        };
        replays.extend(
            results(&path, "embedded", true).into_iter().filter(is_asserted).take(3).map(|result| (number, result)),
        );
    }
    let sources = std::fs::read_dir(folder.path("java")).unwrap().map(|entry| entry.unwrap().path());
    run(Command::new("javac")
        .args(["-encoding", "UTF-8", "-Xlint:all", "-Werror", "-d", &folder.path("classes")])
        .args(sources))
    .exits(0);
    assert!(replays.len() > 12);
    for (number, result) in replays {
        let words = result["trace"].as_array().unwrap().iter().map(|step| step["replay"].as_str().unwrap());
        let replay = run(Command::new("java")
            .env("LC_ALL", "C.UTF-8")
            .args(["-cp", &folder.path("classes"), &format!("Design{number}")])
            .args(words));
        assert_eq!(replay.code, 1, "design {number}: {}", replay.stderr);
        // One state can fail several properties, and Java stops at the first.
        let is_shared = result["kind"] == "property" || result["name"].as_str().unwrap().starts_with("each index");
        assert_contains(
            &replay.stderr,
            &if is_shared {
                "violated (".to_owned()
            } else {
                format!("({}): {}", result["kind"].as_str().unwrap(), result["name"].as_str().unwrap())
            },
        );
    }
}

#[test]
fn spin_takes_a_table_of_koikes_largest_size() {
    let folder = Folder::new();
    let path = folder.write("large.md", large_table(80, 159) + "\n## Properties\n||S0|S79|\n|-|-|-|\n|n|0..3|0..2|\n");
    assert_contains(&pipeline(&["run", &path, "--emit", "promela"]).exits(0), "hidden int");
    let [ours, theirs] =
        ["embedded", "spin"].map(|engine| pipeline(&["check", &path, "--format", "json", "--engine", engine]).json());
    assert_eq!((&ours["verdict"], &ours["states"]), (&"violated".into(), &theirs["states"]));
    let length = |report: &Value| report["results"][1]["trace"].as_array().unwrap().len();
    assert_eq!((length(&ours), &theirs["results"][1]["verdict"]), (length(&theirs), &"violated".into()));
}

#[test]
fn spin_gets_past_its_default_depth_and_vector_size() {
    let text = "## Machine m\n|state \\ event|up|\n|-|-|\n|S|[n < 120000] Up<br>[else] /|\n\n## Actions\n|name|effect|\n|-|-|\n|Up|n ← n + 1; pad[n / 500] ← 70000|\n\n\
        ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..120000|0|\n|pad[300]|0..70000|0|\n\n## Checks\n|name|formula|\n|-|-|\n|ends|<> [] (n = 120000 and pad[0] > 0)|\n";
    let folder = Folder::new();
    let report = pipeline(&["check", &folder.write("deep.md", text), "--engine", "spin", "--format", "json"]).json();
    assert_eq!((&report["verdict"], &report["states"]), (&"holds".into(), &120_001.into()));
}

#[test]
fn a_missing_program_gets_advice() {
    for (engine, variable, advice) in
        [("spin", "PIPELINE_SPIN", "apt install spin"), ("nusmv", "PIPELINE_NUSMV", "install NuSMV")]
    {
        let refusal = run(command().env_remove(variable).env("PATH", "").args([
            "check",
            "corpus/tables/cd-player.md",
            "--engine",
            engine,
        ]))
        .refused();
        assert_contains(&refusal, advice);
    }
}

#[test]
fn a_limit_is_never_reported_as_holds() {
    for limit in [["--max-states", "1000"], ["--timeout", "0"], ["--max-memory", "1"]] {
        let found = run(command().args(["check", "corpus/tables/bluray-mended.md", "--format", "json"]).args(limit));
        assert_eq!((found.code, &found.json()["verdict"]), (3, &"incomplete".into()), "{limit:?}");
        assert!(
            found.json()["results"]
                .as_array()
                .unwrap()
                .iter()
                .all(|result| result["verdict"] != "holds" || result["expect"] == "fails")
        );
    }
    for engine in ["spin", "nusmv"] {
        pipeline(&["check", "corpus/tables/bluray-mended.md", "--engine", engine, "--timeout", "0.05"]).exits(3);
    }
}

#[test]
fn the_result_does_not_depend_on_the_number_of_threads() {
    let with = |threads: &str| {
        run(command().env("RAYON_NUM_THREADS", threads).args(["check", "corpus/tables/bluray.md", "--format", "json"]))
            .exits(1)
    };
    assert_eq!(with("1"), with("5"));
}
