//! Checks in plain words, and verdicts that say what they rest on.

use crate::common::{ENGINES, Folder, Run, assert_contains, pipeline};

/// A kettle that boils at most `MOST` times before it is descaled.
const KETTLE: &str = "\
## Machine kettle
|state \\ event|press|boil|descale|
|-|-|-|-|
|Cold|[n < MOST] → Heating|/|n := max(n - 9, 0)|
|Heating|/|n := min(n + 1, MOST) → Cold|/|

## Constants
|name|value|
|-|-|
|MOST|3|

## Variables
|name|values|initial|
|-|-|-|
|n|0..MOST|0|
";

fn check(design: &str, checks: &[&str], flags: &[&str]) -> Run {
    let rows: String = checks.iter().enumerate().map(|(number, row)| format!("|c{number}|{row}|\n")).collect();
    let table =
        if checks.is_empty() { String::new() } else { format!("\n## Checks\n|name|formula|expect|\n|-|-|-|\n{rows}") };
    pipeline(&[&["check", &Folder::new().write("a.md", format!("{design}{table}"))], flags].concat())
}

#[track_caller]
fn holds(design: &str, checks: &[&str], engine: &str) -> Vec<bool> {
    let report = check(design, checks, &["--format", "json", "--engine", engine]).json();
    let verdict = |number: usize| {
        let results = report["results"].as_array().unwrap();
        let result = results.iter().find(|result| result["name"] == format!("c{number}")).unwrap();
        assert!(result["verdict"] == "holds" || result["verdict"] == "violated", "{result}");
        result["verdict"] == "holds"
    };
    (0..checks.len()).map(verdict).collect()
}

#[test]
fn each_plain_check_holds_of_one_claim_and_catches_another() {
    let pairs = [
        ("never Heating and n = MOST", "never n = MOST"),
        ("決して Heating かつ n = 3 にならない", "決してHeatingにならない"),
        ("always n <= MOST", "always Cold"),
        ("常に n <= 3", "常にCold"),
        ("Heating leads to Cold", "Cold leads to Heating"),
        ("HeatingならばいつかCold", "ColdならばいつかHeating"),
        ("Heating before n = 1", "n = 1 before Heating"),
        ("n = 1 の前に Heating", "Heating の前に n = 1"),
        ("n = 1 until Cold", "Cold until n = 1"),
        ("Cold まで n = 1", "n = 1 まで Cold"),
        ("can always get back to Cold and n = 0", "can always get back to Heating and n = 3"),
        ("いつでもColdに戻れる", "いつでも Heating かつ n = 3 に戻れる"),
    ];
    let checks: Vec<&str> = pairs.iter().flat_map(|(good, bad)| [*good, *bad]).collect();
    for engine in ["embedded", "nusmv"] {
        assert_eq!(holds(KETTLE, &checks, engine), [true, false].repeat(pairs.len()), "{engine}");
    }
}

#[test]
fn a_statement_in_a_cell_runs() {
    assert_eq!(holds(KETTLE, &["reach n = 3", "never n = 3"], "embedded"), [true, false]);
    assert_contains(&check(&KETTLE.replace("min(n + 1, MOST)", "n + 2"), &[], &[]).exits(1), "violated (range)");
}

#[test]
fn an_optional_event_may_never_come() {
    let optional = format!("{KETTLE}\n## Events\n|name|optional|\n|-|-|\n|boil|yes|\n");
    for engine in ENGINES {
        assert_eq!(holds(KETTLE, &["Heating leads to Cold"], engine), [true], "{engine}");
        assert_eq!(holds(&optional, &["Heating leads to Cold"], engine), [false], "{engine}");
    }
    let report = check(KETTLE, &["Heating leads to Cold"], &[]).exits(0);
    assert!(report.lines().any(|line| line.starts_with("assumed:") && line.contains("`boil`")), "{report}");
}

#[test]
fn a_report_opens_with_what_was_read_and_says_when_nothing_was_claimed() {
    let report =
        check("|state \\ event|go|\n|-|-|\n|A|B|\n|B|A|\n\n|Revision|Date|\n|-|-|\n|1|May|\n", &[], &[]).exits(0);
    assert_contains(
        report.lines().next().unwrap(),
        "a.md: 2 states, 1 event, 2 transitions, starting in `A`; passed over: tables",
    );
    assert!(report.lines().last().unwrap().starts_with("nothing was claimed"), "{report}");
}

#[test]
fn violations_come_first_and_an_expected_failure_is_not_headed_holds() {
    let report = check(KETTLE, &["reach Heating", "never Heating|fails", "never n = 2"], &[]).exits(1);
    let headings: Vec<&str> = report.lines().filter(|line| line.contains("): c")).collect();
    assert_eq!(headings, ["violated (ltl): c2", "holds (reach): c0", "fails as expected (ltl): c1"]);
}

#[test]
fn a_formula_of_the_first_state_alone_gets_a_warning() {
    assert_contains(&check(KETTLE, &["Heating -> <> n = 9"], &[]).exits(0), "first state");
    assert!(!check(KETTLE, &["[] (Heating -> <> Cold)"], &[]).exits(0).contains("first state"));
}

#[test]
fn a_long_trace_is_folded_and_loses_the_variables_that_stand_still() {
    let design = KETTLE.replace("|MOST|3|", "|MOST|500|") + "|colour|red, blue|red|\n";
    let report = check(&design, &["never n = MOST"], &[]).exits(1);
    assert!(report.lines().count() < 30, "{report}");
    assert_contains(&report, "1000");
    assert!(!report.lines().any(|line| line.contains('|') && line.contains("colour")), "{report}");
}
