//! Tables → another format → tables keep the behaviour, or say what the format cannot hold.

use itertools::Itertools;
use serde_json::Value;

use crate::common::{assert_contains, entries, pipeline};
use crate::random_scxml::document;
use crate::random_tables::{Feature, design};
use crate::support::{Design, seeds, table, verdicts};

const FORMATS: [(&str, &str); 3] = [("scxml", "scxml"), ("mermaid", "mmd"), ("plantuml", "puml")];

fn behaviour(design: &Design, words: &str) -> Vec<(Value, Value)> {
    design.steps(words).into_iter().map(|step| (step["active"].clone(), step["values"].clone())).collect()
}

/// The verdicts of the checks that a user wrote.
fn judged(design: &Design) -> Vec<(String, String)> {
    let mut report = design.report("embedded");
    let is_written =
        |result: &Value| ["ltl", "ctl", "reach", "deadline", "property"].contains(&result["kind"].as_str().unwrap());
    report["results"].as_array_mut().unwrap().retain(is_written);
    verdicts(&report).into_iter().collect()
}

#[test]
fn slow_random_tables_come_back() {
    for (seed, feature) in seeds(2).cartesian_product([Feature::Nesting, Feature::Time, Feature::Messages]) {
        let (text, words) = design(seed, feature);
        let original = Design::tables(&text);
        let expected = (behaviour(&original, &words), judged(&original));
        for (back_end, extension) in FORMATS.into_iter().skip(if feature == Feature::Messages { 2 } else { 0 }) {
            let (drawn, said) = original.through(back_end, extension);
            let (again, _) = drawn.through("table", "md");
            let context = format!("{feature:?} {seed} through {back_end}\n{text}\n{}\n{}", drawn.text(), again.text());
            for design in [&drawn, &again] {
                assert_eq!(behaviour(design, &words), expected.0, "{context}");
                assert!(said.contains("a choice of next states") || judged(design) == expected.1, "{context}");
            }
        }
    }
}

#[test]
fn slow_random_documents_come_back() {
    for seed in seeds(1) {
        let (text, words) = document(seed, false);
        let original = Design::new("chart.scxml", &text);
        let expected = behaviour(&original, &words);
        for (back_end, extension) in FORMATS.into_iter().chain([("table", "md")]) {
            let (again, _) = original.through(back_end, extension);
            assert_eq!(behaviour(&again, &words), expected, "seed {seed} through {back_end}\n{}", again.text());
        }
    }
}

#[test]
fn slow_each_design_of_the_corpus_comes_back_or_says_why_not() {
    let is_small = |path: &std::path::PathBuf| !path.to_string_lossy().contains("bluray");
    for (path, (back_end, extension)) in
        entries("corpus/tables").into_iter().filter(is_small).cartesian_product(FORMATS)
    {
        let path = path.to_str().unwrap();
        let run = pipeline(&["run", path, "--emit", back_end]);
        if run.code == 2 || !run.stderr.is_empty() {
            assert_contains(&run.stderr, "cannot hold");
            continue;
        }
        let (again, _) = Design::new(&format!("design.{extension}"), &run.stdout).through("table", "md");
        let original = pipeline(&["check", path, "--format", "json"]).json();
        assert_eq!(again.report("embedded")["verdict"], original["verdict"], "{path} through {back_end}");
    }
}

#[test]
fn awkward_names_stay_text() {
    let rows = ["state \\ event|go; now|a: b <i>", "Wait & see|say %% #1; → end|/", "end|/|\"n = 1\" → Wait & see"];
    let original = Design::tables(&table("Machine m", &rows));
    let states = |design: &Design, words: [&str; 2]| {
        let run = design.run("simulate", &[&["--format", "json"], &words[..]].concat()).json();
        run["steps"].as_array().unwrap().iter().map(|step| step["active"][0].as_str().unwrap().to_owned()).join(", ")
    };
    for (back_end, extension) in &FORMATS[1..] {
        assert_eq!(
            states(&original.through(back_end, extension).0, ["go; now", "a: b <i>"]),
            "Wait & see, end, Wait & see"
        );
    }
    let (again, said) = original.through("scxml", "scxml");
    assert_contains(&said, "`Wait & see` is `Wait_see`");
    assert_eq!(states(&again, ["go_now", "a_b_i"]), "Wait_see, end, Wait_see");
}

#[test]
fn what_a_format_cannot_hold_is_named_at_its_place() {
    let deferring = Design::tables(&table("Machine m", &["state \\ event|a|b", "A|defer|→ B", "B|→ A|/"]));
    let said = deferring.run("run", &["--emit", "scxml"]).refused();
    assert_contains(&said, "SCXML cannot hold deferred events");
    assert_contains(&said, "design.md:4:4");
    assert_contains(
        &pipeline(&["run", "corpus/tables/bluray.md", "--emit", "mermaid"]).refused(),
        "cannot hold a second machine",
    );
    let choosing = Design::tables(&table("Machine m", &["state \\ event|a", "A|→ A<br>→ B", "B|×"]));
    let (_, said) = choosing.through("scxml", "scxml");
    assert_contains(&said, "cannot hold a choice of next states");
    assert_contains(&said, "cannot hold `×`");
}

#[test]
fn plantuml_gets_no_divider_that_an_arrow_crosses() {
    let states = table("States", &["state|parent|kind", "P||parallel", "L|P|", "R|P|", "A|R|", "B|R|"]);
    for (target, is_divided) in [("A", true), ("Out", false), ("R", false)] {
        let rows = ["state \\ event|go", "P|", "L|", "R|", "A|→ B", &format!("B|→ {target}"), "Out|"];
        let original = Design::tables(&(table("Machine m", &rows) + &states));
        let (drawn, _) = original.through("plantuml", "puml");
        assert_eq!(drawn.text().lines().any(|line| line.trim() == "--"), is_divided, "{}", drawn.text());
        assert_eq!(drawn.states("go go go"), original.states("go go go"), "{}", drawn.text());
    }
}
