//! The embedded engine, SPIN and NuSMV agree on statecharts, and `simulate` takes the runs that they find.

use itertools::Itertools;
use serde_json::Value;

use crate::random_scxml::document;
use crate::random_tables::{Feature, design};
use crate::support::{Design, checks, seeds, table, verdicts};

fn agree(design: &Design, engines: &[&str], context: &str) {
    let report = design.report("embedded");
    let ours = verdicts(&report);
    for &engine in engines {
        let theirs = verdicts(&design.report(engine));
        assert!(ours.keys().eq(theirs.keys()), "{context} on {engine}");
        let differing = theirs
            .iter()
            .filter(|(name, verdict)| *verdict != &ours[*name] && (engine != "spin" || *verdict != "unchecked"));
        assert_eq!(differing.collect_vec(), [], "{context} on {engine}, against {ours:?}\n{}", design.text());
    }
    replays(design, &report, context);
}

fn replays(design: &Design, report: &Value, context: &str) {
    for result in report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "violated") {
        let trace = result["trace"].as_array().unwrap();
        let Some(last) = trace.last() else { continue };
        let words = trace.iter().map(|step| step["replay"].as_str().unwrap());
        let run = design.run("simulate", &["--format", "json"].into_iter().chain(words).collect_vec()).json();
        let steps = run["steps"].as_array().unwrap();
        let context = format!("{context}: {}\n{run}\n{}", result["name"], design.text());
        assert_eq!(steps.len(), trace.len() + 1, "{context}");
        // A run of events alone goes on until the machine has settled.
        if trace.iter().any(|step| step["replay"].as_str().unwrap().ends_with([')', ':'])) {
            assert_eq!(steps[trace.len()]["values"]["n"], last["values"]["n"], "{context}");
            assert_eq!(steps[trace.len()]["clock_ms"], last["clock_ms"], "{context}");
        }
    }
}

fn on_tables(feature: Feature) {
    seeds(2).for_each(|seed| {
        agree(&Design::tables(&design(seed, feature).0), &["spin", "nusmv"], &format!("{feature:?} {seed}"))
    });
}

#[test]
fn slow_nesting() {
    on_tables(Feature::Nesting);
}

#[test]
fn slow_time() {
    on_tables(Feature::Time);
}

#[test]
fn slow_messages() {
    on_tables(Feature::Messages);
}

#[test]
fn slow_scxml() {
    let claims = checks(&["reach n = 2", "never flag and s2", "s1 leads to flag", "can always get back to s1"]);
    let ranges = "## Variables\n|name|values|\n|-|-|\n|n|0..2|\n|h|0..0|\n|fuel|0..1|\n";
    for seed in seeds(2) {
        let comment = format!("<!-- pipeline tables\n{claims}{ranges}-->\n</scxml>");
        let text = document(seed, true).0.replace("</scxml>", &comment);
        agree(&Design::new("chart.scxml", &text), &["spin"], &format!("SCXML {seed}"));
        // NuSMV takes minutes over the long queue that events need which may raise each other.
        let without_raising = text.replace("<raise event=", "<log label=");
        agree(&Design::new("chart.scxml", &without_raising), &["nusmv"], &format!("SCXML {seed}, raising nothing"));
    }
}

/// `In` makes a design a statechart. With a second machine, checks see every moment, as they do in plain tables.
#[test]
fn plain_tables_mean_the_same_when_lowered_as_statecharts() {
    let extra = table("Machine extra", &["state \\ event|idle", "Extra|/"]);
    for seed in seeds(12) {
        let text = format!("{}\n{extra}", crate::plain::design(seed, seed % 2 == 0));
        let with = |test: &str| verdicts(&Design::tables(&format!("{text}{}", checks(&[test]))).report("embedded"));
        let (plain, chart) = (with("reach Extra"), with("reach In(Extra)"));
        // A statechart takes one more step to start, and claims `stuck` only where an action can wait.
        let counts_steps =
            |name: &str| text.lines().any(|row| row.starts_with(&format!("|{name}|")) && row.contains("X "));
        let is_comparable = |name: &&String| !counts_steps(name);
        let differing = plain.keys().filter(is_comparable).filter(|name| Some(&plain[*name]) != chart.get(*name));
        let differing = differing.filter(|name| chart.contains_key(*name) || plain[*name] == "violated");
        assert_eq!(differing.collect_vec(), Vec::<&String>::new(), "seed {seed}\n{text}");
    }
}

#[test]
fn slow_data_that_has_one_value() {
    let sender = table("Machine m", &["state \\ event|go", "A|send w.put(1) → B", "B|/"]);
    let taker = table("Machine w, inbox 2", &["state \\ event|put(v)", "C|[v = 1] → D", "D|/"]);
    agree(&Design::tables(&(sender + &taker + &checks(&["B leads to D"]))), &["nusmv"], "one value");
}
