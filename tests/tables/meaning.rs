//! The rules of `docs/tables.md`, one at a time, each with a design that breaks it.

use serde_json::Value;

use crate::common::{Folder, assert_contains, pipeline};

/// A design from its tables, each a title and rows whose cells `|` separates.
fn check(tables: &[(&str, &[&str])], flags: &[&str]) -> Value {
    let table = |(title, rows): &(&str, &[&str])| {
        let body: String = rows[1..].iter().map(|row| format!("|{row}|\n")).collect();
        format!("## {title}\n|{}|\n|{}\n{body}\n", rows[0], "-|".repeat(rows[0].split('|').count()))
    };
    let folder = Folder::new();
    pipeline(
        &[&["check", &folder.write("a.md", tables.iter().map(table).collect::<String>()), "--format", "json"], flags]
            .concat(),
    )
    .json()
}

fn verdicts(report: &Value) -> String {
    let results = report["results"].as_array().unwrap().iter();
    results
        .map(|result| format!("{} {}", result["kind"], result["verdict"]).replace('"', ""))
        .collect::<Vec<_>>()
        .join(", ")
}

fn column(result: &Value, field: &str) -> String {
    result["trace"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step[field].to_string().replace('"', ""))
        .collect::<Vec<_>>()
        .join(" ")
}

const COUNTER: (&str, &[&str]) = ("Variables", &["name|values|initial", "n|-9..9|0"]);

#[test]
fn exit_actions_and_entry_run_in_order_and_the_first_entry_is_a_step() {
    let machine = ["state \\ event|entry|exit|again|stay", "A|In|Out|Top<br>Middle → A<br>Bottom|Top"];
    let actions = ["name|effect", "In|n ← n + 1", "Out|", "Top|", "Middle|", "Bottom|"];
    let report = check(
        &[("Machine m", &machine), ("Actions", &actions), COUNTER, ("Checks", &["name|formula", "c|reach n = 2"])],
        &[],
    );
    assert_eq!(column(&report["results"][2], "actions"), "[In] [Out,Top,Middle,Bottom,In]");
}

#[test]
fn assigning_the_machine_runs_neither_exit_nor_entry() {
    let machine = ["state \\ event|entry|exit|go", "A|/|Count|Jump", "B|Count|/|/"];
    let actions = ["name|effect", "Count|n ← 1", "Jump|m ← B"];
    let checks = ["name|formula", "a|reach B", "b|[] n = 0"];
    assert_eq!(
        verdicts(&check(&[("Machine m", &machine), ("Actions", &actions), COUNTER, ("Checks", &checks)], &[])),
        "reach holds, ltl holds"
    );
}

#[test]
fn guards_see_the_events_effect_and_else_outlives_an_unguarded_line() {
    let machine = ["state \\ event|go", "A|[n = 0] → B<br>[else] → C<br>Beep", "B|→ A", "C|/"];
    let checks = ["name|formula", "a|reach B", "b|reach C"];
    let report =
        check(&[("Machine m", &machine), ("Events", &["name|effect", "go|n ← 1"]), COUNTER, ("Checks", &checks)], &[]);
    assert_eq!(
        (verdicts(&report).as_str(), column(&report["results"][1], "actions").as_str()),
        ("reach violated, reach holds", "[Beep]")
    );
}

#[test]
fn each_kind_of_warning() {
    let machine =
        ["state \\ event|go|halt|wait", "A|[n < 1] → B<br>[n > -1] → A|[n = 5] → C|—", "B|/|/|/", "C|→ A|/|/"];
    let warnings = check(
        &[("Machine m", &machine), COUNTER, ("Checks", &["name|formula", "c|[] (n = 3 -> <> A)"])],
        &[],
    )["warnings"]
        .to_string();
    for warning in [
        "read as `/`: `wait` in `A` (4:",
        "the state `B` has no way out",
        "never reaches its state `C`",
        "never has the value -9..-1, 1..9",
        "the guards [n < 1] and [n > -1] hold together",
        "no guard holds for `halt` in `A`",
        "holds only because the left side",
    ] {
        assert_contains(&warnings, warning);
    }
}

#[test]
fn a_cross_is_an_assumption_only_for_an_event_with_no_condition() {
    let machine: (&str, &[&str]) = ("Machine m", &["state \\ event|go", "A|×"]);
    assert_contains(&check(&[machine], &[])["assumptions"].to_string(), "1 `×` cell is never met");
    let with = |condition: &str| {
        verdicts(&check(
            &[machine, COUNTER, ("Events", &["name|condition|effect", &format!("go|{condition}|n ← 1")])],
            &[],
        ))
    };
    assert_eq!([with("n = 0"), with("n = 1")], ["impossible violated", "impossible holds"]);
}

#[test]
fn division_truncates_and_nothing_wraps() {
    let run = |effect: &str, formula: &str| {
        let action = format!("Do|{effect}");
        let claim = format!("c|{formula}");
        let tables = [
            ("Machine m", &["state \\ event|go", "A|Do → B", "B|/"][..]),
            ("Actions", &["name|effect", &action]),
            COUNTER,
            ("Checks", &["name|formula", &claim]),
        ];
        verdicts(&check(&tables, &[]))
    };
    assert_eq!(run("n ← -7; n ← n / 2 * 2 + n % 2", "reach n = -7"), "reach holds");
    assert_eq!(run("n ← 10", "reach B"), "range violated, reach incomplete");
}

#[test]
fn a_message_waits_at_the_head_and_a_reply_goes_to_its_sender() {
    let client =
        ("Machine client × 2", &["state \\ event|ask|answer", "Idle|Ask → Waiting|×", "Waiting (wait)|×|→ Idle"][..]);
    let server = ("Machine server, inbox 2", &["state \\ event|request|poke", "Ready|Answer|/"][..]);
    let actions = ("Actions", &["name|effect", "Ask|send server.request", "Answer|reply answer"][..]);
    let sound = "range holds, impossible holds, stuck holds, stuck holds, stuck holds";
    assert_eq!(verdicts(&check(&[client, server, actions], &[])), sound);
    let held = check(&[client, server, actions, COUNTER, ("Events", &["name|condition", "request|n = 1"])], &[]);
    assert_eq!(verdicts(&held), "range holds, impossible holds, stuck violated, stuck violated, stuck holds");
    let unasked =
        check(&[client, ("Machine server", &["state \\ event|request|poke", "Ready|Answer|Answer"]), actions], &[]);
    assert_eq!(
        (&unasked["results"][0]["verdict"], column(&unasked["results"][0], "event").as_str()),
        (&"violated".into(), "poke poke")
    );
}

#[test]
fn fairness_makes_a_machine_move_and_ignoring_is_no_move() {
    let tables = [
        ("Machine a", &["state \\ event|go|noise", "Low|→ High|/", "High|/|/"][..]),
        ("Machine b", &["state \\ event|tick", "S|→ S"]),
        ("Checks", &["name|formula", "c|<> High"]),
    ];
    assert_eq!(verdicts(&check(&tables, &[])), "ltl holds");
    let unfair = check(&tables, &["--no-fairness"]);
    assert_eq!((verdicts(&unfair).as_str(), &unfair["results"][0]["loop"]), ("ltl violated", &0.into()));
}

#[test]
fn a_lone_machine_that_waits_inside_a_cell_is_stuck_there() {
    let tables = [
        ("Machine m", &["state \\ event|go", "A|Set, Take, Take → B", "B|→ A"][..]),
        ("Actions", &["name|effect", "Set|n ← 1", "Take|P(n)"]),
        COUNTER,
    ];
    let stuck = &check(&tables, &[])["results"][0];
    assert_eq!((&stuck["kind"], column(stuck, "actions").as_str()), (&"stuck".into(), "[Set,Take]"));
}

#[test]
fn a_property_cell_holds_a_value_a_list_or_a_comparison() {
    let with = |cell: &str| {
        let row = format!("n|0|{cell}");
        let tables = [
            ("Machine m", &["state \\ event|go", "A|Set → B", "B|/"][..]),
            ("Actions", &["name|effect", "Set|n ← 3"]),
            ("Properties", &["|A|B", &row]),
            COUNTER,
        ];
        check(&tables, &[])["verdict"] == "holds"
    };
    assert!(
        ["3", "1, 3", "> 0", "≧ 3", "> 0, < 4", "2..4", "≠ 2", "< 0 or > 2", "—", "", "0 < n < 4", "＝３"]
            .into_iter()
            .all(with)
    );
    assert!(!["2", "1, 2", "> 3", "> 0 and < 3", "4..5", "not 3"].into_iter().any(with));
}
