//! Small tables with the traits of those in public repositories: each is read as its author meant it, or refused.

use crate::common::{Folder, Run, assert_contains, pipeline};

fn echo(name: &str, text: &str, flags: &[&str]) -> Run {
    pipeline(&[&["run", &Folder::new().write(name, text), "--emit", "table"], flags].concat())
}

/// The rows of the machines, as they were understood.
#[track_caller]
fn rows(name: &str, text: &str, flags: &[&str]) -> Vec<String> {
    let table = echo(name, text, flags).exits(0);
    let is_row = |line: &&str| line.starts_with("| ");
    table.lines().filter(is_row).map(|line| line.trim_matches(['|', ' ']).to_owned()).collect()
}

/// Rows whose cells `|` separates, as Markdown.
fn markdown(rows: &[&str]) -> String {
    let body: String = rows[1..].iter().map(|row| format!("|{row}|\n")).collect();
    format!("|{}|\n|{}\n{body}\n", rows[0], "-|".repeat(rows[0].split('|').count()))
}

#[test]
fn what_is_no_plain_label_never_passes_as_one() {
    for (cell, cause) in [
        ("Rinsng", "did you mean `Rinsing`?"),
        ("2025/1/3", "is a date"),
        ("3-Jan", "is a date"),
        ("※1", "only refers to a note"),
        ("同上", "points at another cell"),
        ("same as Filling", "points at another cell"),
        ("TBD", "undecided"),
        ("7", "there is no state `7`"),
        ("[*]", "ends the machine"),
        ("count := count + 1", "`count`"),
    ] {
        let text = format!("state \\ event,start,drain\nFilling,Rinsing,{cell}\nRinsing,/,Filling\n");
        let errors = pipeline(&["check", &Folder::new().write("a.csv", text)]).refused();
        assert_contains(&errors, cause);
        assert_contains(&errors, "a.csv:2:");
    }
}

#[test]
fn marks_in_words() {
    let text = "state \\ event,a,b,c,d\nOn,N/A,ignore,can't happen,Off\nOff,On,無視,不可,stay\n";
    assert_eq!(rows("a.csv", text, &[])[1..], ["On | / | / | × | → Off", "Off | → On | / | × | /"]);
}

#[test]
fn markup_in_a_csv_cell_stays_text() {
    let text = "state \\ event,go\nA,<a href=x>ring</a> → B\nB,~~chime~~ now → A\n";
    let table = rows("a.csv", text, &[]).join("\n");
    assert_contains(&table, "href=x");
    assert_contains(&table, "chime");
}

#[test]
fn numbers_and_captions_beside_both_headers() {
    let text = ",evt,0,1\nstate,,open,shut\n0,ajar,---,sealed\n1,sealed,ajar,---\n2,broken,ajar,---\n";
    let expected =
        ["state \\ event | open | shut", "ajar | / | → sealed", "sealed | → ajar | /", "broken | → ajar | /"];
    assert_eq!(rows("a.csv", text, &[]), expected);
}

#[test]
fn states_that_are_called_states_and_arrows_as_bullets() {
    let text = ",冷却状態,加熱状態\nイベント,S01,S02\n低温,\"→弁を閉じる\n→S02\",（―）\n高温,→ファンON,→S01\n";
    assert_eq!(
        rows("a.csv", text, &[])[1..],
        ["冷却状態 | 弁を閉じる → 加熱状態 | ファンON", "加熱状態 | / | → 冷却状態"]
    );
}

#[test]
fn a_corner_outranks_events_that_sound_like_the_columns_of_a_list() {
    let text = "state \\ event,start,stop,result\nOff,→ On,/,/\nOn,/,→ Off,→ On\n";
    assert_eq!(rows("a.csv", text, &[])[1..], ["Off | → On | / | /", "On | / | → Off | → On"]);
}

#[test]
fn cells_that_belie_the_corner_are_asked_about() {
    let text = "State / Event,Off,On\npress,On,Off\nreset,Off,Off\n";
    assert_contains(&echo("a.csv", text, &[]).refused(), "which header");
    let alone = "state \\ event,left,right\nRunning,left,right\n";
    assert_eq!(rows("a.csv", alone, &[])[1], "Running | left | right");
}

#[test]
fn a_table_that_only_describes_states_is_no_machine() {
    for table in [
        &[
            "State|Lamp|Horn|Description",
            "booting|blink|off|Starts",
            "ready|on|blink|Waits",
            "busy|on|off|Works",
            "hurt|off|on|Stops",
        ][..],
        &[
            "State|North|East|Until",
            "N1|Green|Red|short",
            "N2|Amber|Red|long",
            "E1|Red|Green|short",
            "E2|Red|Amber|long",
        ],
        &["state|does|drives", "SEEK|sweeps the dial|the motor", "HOLD|ends when the hold-time is over|the brake"],
    ] {
        assert_contains(&echo("a.md", &markdown(table), &[]).refused(), "state table");
    }
}

#[test]
fn brackets_after_a_colon_are_prose() {
    let text = "state \\ event,add\nA,\"sum: [left] [right]\n→ B\"\nB,→ A\n";
    let row = &rows("a.csv", text, &[])[1];
    assert!(row.starts_with("A | sum") && !row.contains("<br>"), "{row}");
}

#[test]
fn a_verb_in_a_bullet_is_no_state() {
    let text = "*Radio*,#>stop,#>play\npress,\"#>play\n- Start sound\",\"#>play\n- Stop sound\"\n";
    assert_eq!(rows("a.csv", text, &[])[2], "#>play | Stop sound → #>play");
}

#[test]
fn rows_for_several_states() {
    let matrix = "state \\ event,go,trip,reset\nA,B,,\nB,C,,\nC,/,,A\nA/B,,C,\n";
    assert_eq!(rows("a.csv", matrix, &[])[1..], ["A | → B | → C | /", "B | → C | → C | /", "C | / | / | → A"]);
    let list = "Current State,Trigger,Next State\nA,go,B\nB,go,C\nA / B,trip,C\nAny (except A),reset,A\n";
    assert_eq!(rows("a.csv", list, &[])[1..], ["A | → B | → C | /", "B | → C | → C | → A", "C | / | / | → A"]);
}

#[test]
fn a_list_with_a_start_a_column_of_permission_and_a_row_for_any_event() {
    let table = [
        "Current State|Event|Next State|Allowed",
        "—|make|NEW|YES",
        "NEW|end|DONE|YES",
        "NEW|make|—|NO",
        "DONE|*any*|—|NO",
    ];
    let expected = ["(start) | → NEW | / | /", "NEW | × | → DONE | /", "DONE | × | × | ×"];
    assert_eq!(rows("a.md", &markdown(&table), &[])[1..], expected);
}

#[test]
fn lists_with_no_column_of_events() {
    let targets = ["From|Allowed targets", "`draft`|`sent`, `void`", "`sent`|`void`", "`void`|_(terminal)_"];
    let expected =
        ["state \\ event | to sent | to void", "draft | → sent | → void", "sent | / | → void", "void | / | /"];
    assert_eq!(rows("a.md", &markdown(&targets), &[]), expected);
    let pairs = ["Condition|Transition", "paid|draft → sent", "lost|sent → draft"];
    assert_eq!(rows("a.md", &markdown(&pairs), &[])[1..], ["draft | → sent | /", "sent | / | → draft"]);
}

#[test]
fn a_slip_in_a_list_makes_no_new_state() {
    let list = "From,Event,To\nIdle,start,Running\nRunning,stop,Idle\nRunning,fail,Fault\n";
    for (right, wrong) in
        [("Running,stop", "Runing,stop"), ("Running,stop", "Running.,stop"), ("start,Running", "start,Runnig")]
    {
        assert_contains(&echo("a.csv", &list.replace(right, wrong), &[]).refused(), "did you mean `Running`?");
    }
}

#[test]
fn an_automaton_and_a_matrix_of_numbers() {
    let automaton = "State,0,1,Output\n*q1,q1,q0,1\n->q0,q1,q0,0\n";
    assert_eq!(rows("a.csv", automaton, &[])[..2], ["state \\ event | 0 | 1", "->q0 | → *q1 | → ->q0"]);
    let numbers = "From/To,Draft,Sent,Paid\nDraft,0,1,0\nSent,0,0,1\nPaid,0,0,0\n";
    assert_eq!(rows("a.csv", numbers, &[])[1..], ["Draft | → Sent | /", "Sent | / | → Paid", "Paid | / | /"]);
}

#[test]
fn a_list_of_two_machines_is_not_read_as_one() {
    let list = "Machine,State,Event,Next\ndoor,Open,shut,Closed\nvalve,Closed,vent,Open\n";
    assert_contains(&echo("a.csv", list, &[]).refused(), "several machines");
}

#[test]
fn a_change_of_a_variable_in_words_is_no_label() {
    let design = |label: &str| {
        let machine = markdown(&["state \\ event|go", &format!("A|{label} → B"), "B|→ A"]);
        format!("## Machine m\n{machine}## Variables\n{}", markdown(&["name|values|initial", "count|0..3|0"]))
    };
    for label in ["increment count", "set count to 3", "countを1増やす"] {
        assert_contains(&echo("a.md", &design(label), &[]).refused(), "write `count := ...`");
    }
    assert_contains(&echo("a.md", &design("show count"), &[]).exits(0), "show count → B");
}

#[test]
fn a_row_that_a_bar_has_cut_is_refused() {
    let table = ["From|Condition|To|Notes", "A|go|B|", "B|`(up && ok)||down`"];
    assert_contains(&echo("a.md", &markdown(&table), &[]).refused(), "cuts the code");
}

#[test]
fn halves_legends_and_a_second_table_below() {
    let whole = rows("a.csv", "state \\ event,a,b,c,d\nOff,On,/,/,On\nOn,/,Off,Off,/\n", &[]);
    let halves = markdown(&["state \\ event|a|b", "Off|On|/", "On|/|Off"])
        + &markdown(&["state \\ event|c|d", "Off|/|On", "On|Off|/"]);
    assert_eq!(rows("a.md", &halves, &[]), whole);
    let legend = markdown(&["Id|State", "S0|Off", "S1|On"])
        + &markdown(&["state \\ event|a|b|c|d", "Off|S1|/|/|S1", "On|/|S0|S0|/"]);
    assert_eq!(rows("a.md", &legend, &[]), whole);
    let below = ",a,b,c,d\nOff,On,/,/,On\nOn,/,Off,Off,/\n\nWhich are safe\n,safe,colour\nOff,○,grey\nOn,×,red\n";
    assert_eq!(rows("a.csv", below, &[]), whole);
}

#[test]
fn transitions_that_are_headed_as_forbidden_are_no_machine() {
    let allowed = markdown(&["From|Event|To", "A|go|B", "B|go|A"]);
    let text = format!("# Rules\n{allowed}# Invalid transitions\n{}", markdown(&["From|Event|To", "A|skip|C"]));
    assert_eq!(rows("a.md", &text, &[]), rows("a.md", &allowed, &[]));
}

#[test]
fn sheet_and_initial_settle_what_the_file_leaves_open() {
    let table = |heading: &str, state: &str| {
        format!("# {heading}\n\n")
            + &markdown(&["From|Event|To", &format!("Off|go|{state}"), &format!("{state}|halt|Off")])
    };
    let text = table("Pump", "Pumping") + &table("Fan", "Blowing");
    assert_contains(&echo("a.md", &text, &[]).refused(), "--sheet 'Fan'");
    assert_eq!(rows("a.md", &text, &["--sheet", "Fan"])[1], "Off | → Blowing | /");
    assert_eq!(rows("a.md", &text, &["--sheet", "Fan", "--initial", "Blowing"])[1], "Blowing | / | → Off");
    assert_contains(&echo("a.md", &text, &["--sheet", "Fun"]).refused(), "`Fun`");
    assert_contains(
        &echo("a.md", &text, &["--sheet", "Fan", "--initial", "Blowng"]).refused(),
        "did you mean `Blowing`?",
    );
}
