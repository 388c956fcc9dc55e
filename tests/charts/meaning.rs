//! What nested states, data and faulty inboxes mean in tables.

use crate::common::assert_contains;
use crate::support::{Design, checks, table};

fn player(history: &str) -> Design {
    let machine = [
        "state \\ event|entry|exit|power|next|fast",
        "Off|||→ Last||",
        "On|Light|Dark|→ Off||",
        "Radio|Tune|Mute||→ Disc|",
        "Disc|Spin|Halt||Click → Radio|",
        "Slow|||||→ Quick",
        "Quick||Brake|||",
    ];
    let last = format!("Last|On|{history}");
    let states = ["state|parent|kind", "Off||", "On||", "Radio|On|", "Disc|On|", "Slow|Disc|", "Quick|Disc|", &last];
    Design::tables(
        &(table("Machine m", &machine) + &table("States", &states) + &checks(&["reach Quick", "never On and Off"])),
    )
}

#[test]
fn children_inherit_and_history_restores() {
    let words = "power next fast power power";
    assert_eq!(player("history").states(words), "Off, Radio, Slow, Quick, Off, Slow");
    assert_eq!(player("deep history").states(words), "Off, Radio, Slow, Quick, Off, Quick");
    assert_eq!(player("history").actions("power next fast next"), "Brake, Halt, Click, Tune");
    assert_eq!(player("history").actions("power next fast power"), "Brake, Halt, Dark");
    assert_eq!(player("history").those("holds"), "never On and Off; reach Quick");
}

#[test]
fn a_list_in_japanese() {
    let rows = ["状態|イベント|遷移先", "停止|電源|運転", "運転|電源|停止", "弱|切替|強"];
    let design =
        Design::tables(&(table("状態遷移表", &rows) + &table("状態表", &["状態|親|種類", "強|運転|", "弱|運転|初期"])));
    assert_eq!(design.states("電源 切替 電源"), "停止, 弱, 強, 停止");
}

#[test]
fn regions_move_together_and_finish_together() {
    let machine =
        ["state \\ event|a|b|(done)", "Both|||→ Over", "L1|→ L2||", "R1|→ R2||", "R2||→ R3|", "Over|→ L2 & R2||"];
    let states = [
        "state|parent|kind",
        "Both||parallel",
        "L|Both|",
        "L1|L|",
        "L2|L|final",
        "R|Both|",
        "R1|R|",
        "R2|R|",
        "R3|R|final",
        "Over||",
    ];
    let design = Design::tables(
        &(table("Machine m", &machine) + &table("States", &states) + &checks(&["never L1 and R2", "never L2 and R2"])),
    );
    assert_eq!(design.states("a b a"), "L1&R1, L2&R2, Over, L2&R2");
    assert_eq!(design.those("violated"), "never L2 and R2");
}

fn counting(branches: &str, formulas: &[&str]) -> Design {
    let branch = format!("Which||{branches}");
    let machine = table("Machine m", &["state \\ event|go|(always)", "Idle|n := n + 1 → Which|", &branch, "Full||"]);
    let states = table("States", &["state|kind", "Idle|", "Which|choice", "Full|"]);
    Design::tables(&(machine + &states + &table("Variables", &["name|values|initial", "n|0..2|0"]) + &checks(formulas)))
}

#[test]
fn a_choice_is_judged_after_the_actions_before_it() {
    let design = counting("[n < 2] → Idle<br>[else] n := 0 → Full", &["never n = 2", "never Which", "reach Full"]);
    assert_eq!(design.states("go go"), "Idle, Idle, Full");
    // A value that a machine has only in passing is not seen, and a state that it passes is.
    assert_eq!(design.those("violated"), "never Which");
    assert_eq!(counting("[n < 2] → Idle", &["reach Idle"]).those("violated"), "Which has a way on");
}

#[test]
fn a_step_that_never_settles_is_a_violation() {
    let design = |back: &str| {
        let row = format!("C||{back}|");
        Design::tables(&table("Machine m", &["state \\ event|go|ping|(always)", "A|→ B||", "B|||raise ping → C", &row]))
    };
    assert_eq!(design("→ B").those("violated"), "m settles after each event");
    assert_eq!(design("→ A").those("violated"), "");
    assert_contains(&design("→ B").run("simulate", &["go"]).exits(1), "violated (unsettled)");
}

#[test]
fn deferred_events_come_back_in_order_with_their_data() {
    let machine = ["state \\ event|put(v: 0..3)|open", "Shut|defer|→ Open", "Open|n := n * 4 + v|/"];
    let design =
        Design::tables(&(table("Machine m", &machine) + &table("Variables", &["name|values|initial", "n|0..999|0"])));
    assert_eq!(design.values("n", "put(1) put(3) open put(2)"), "0, 0, 0, 7, 30");
    assert_contains(&design.run("simulate", &["put(1)"]).exits(0), "`put(1)` is deferred");
}

fn link(inbox: &str) -> Design {
    let sender =
        table("Machine tx", &["state \\ event|go", "A|send rx.put(1), send rx.put(2), send rx.put(3) → B", "B|/"]);
    let receiver =
        table(&format!("Machine rx, {inbox}"), &["state \\ event|put(v)", "R|[got < 100] got := got * 10 + v"]);
    let formulas = checks(&["reach got = 123", "reach got = 13", "reach got = 112", "reach got = 213"]);
    Design::tables(&(sender + &receiver + &table("Variables", &["name|values|initial", "got|0..999|0"]) + &formulas))
}

#[test]
fn an_inbox_has_only_the_faults_that_it_is_given() {
    let reached = |inbox: &str| {
        link(inbox)
            .those("holds")
            .split("; ")
            .filter_map(|it| it.strip_prefix("reach got = "))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(reached("inbox 2"), "123");
    assert_eq!(reached("inbox 2, lossy"), "123 13");
    assert_eq!(reached("repeats"), "112 123");
    assert_eq!(reached("inbox 2, may reorder"), "123 13 213");
    assert_eq!(reached("drops when full"), "123 13");
    assert_eq!(link("inbox 2, fails when full").those("violated"), "the inbox of rx never overflows");
    assert_contains(&link("inbox 3, fails when full").those("holds"), "the inbox of rx never overflows");
}

#[test]
fn each_instance_has_its_own_variables() {
    let machine = table("Machine m × 2", &["state \\ event|go", "A|[n < 2] n := n + 1"]);
    let formulas = checks(&["reach m[0].n = 2 and m[1].n = 0", "never m[0].n + m[1].n = 4"]);
    let design =
        Design::tables(&(machine.clone() + &table("Variables of m", &["name|values|initial", "n|0..2|0"]) + &formulas));
    assert_eq!(design.those("violated"), "never m[0].n + m[1].n = 4");
    assert_eq!(design.values("m[1].n", "m[0]:go m[1]:go"), "0, 0, 1");
    let unclear = Design::tables(
        &(machine + &table("Variables", &["name|values|initial|per", "n|0..2|0|m"]) + &checks(&["never n = 2"])),
    );
    assert_contains(&unclear.run("check", &[]).refused(), "say whose, as in `m[0].n`");
}

#[test]
fn other_machines_still_run_between_the_actions_of_a_statechart() {
    let machine = table("Machine m × 2", &["state \\ event|after 1 s", "A|seen := n, n := seen + 1 → B", "B|"]);
    let variables = table("Variables", &["name|values|initial|per", "n|0..2|0|", "seen|0..1|0|m"]);
    let design = Design::tables(&(machine + &variables + &checks(&["never m[0] = B and m[1] = B and n = 1"])));
    assert_contains(&design.those("violated"), "and n = 1");
}

#[test]
fn words_of_statecharts_stay_labels_where_the_design_has_no_use_for_them() {
    let machine = table(
        "Machine m",
        &["state \\ event|auto|after 3 tries", "A|raise alarm, stop motor → B|/", "B|/|start pump 5 s → A"],
    );
    let design =
        Design::tables(&(machine + &table("States", &["state|type|description", "B|initial|waits", "A|final|rests"])));
    assert_eq!(design.states("auto"), "A, B");
    assert_eq!(design.actions("auto"), "raise alarm, stop motor");
    assert_contains(&design.run("check", &[]).exits(0), "`start pump 5 s` is only a label");
}

#[test]
fn faults_of_a_states_table_have_their_places() {
    let machine = table("Machine m", &["state \\ event|go", "Idle|→ Running", "Running|→ Idle"]);
    for (rows, message) in [
        (&["Idle|Running|", "Running|Idle|"][..], "has no state without a parent"),
        (&["Idle||", "Running||paralel"], "`paralel` is no kind of state"),
        (&["Idle||", "Runing|Idle|"], "did you mean `Running`?"),
        (&["Idle||final", "Running|Idle|"], "`Idle` is a final state, so `Running` cannot be inside it"),
        (&["Idle||", "Running||", "Past||history"], "needs a parent"),
        (&["Idle||", "Running||choice"], "nothing leads out of the choice `Running`"),
    ] {
        let said = Design::tables(&(machine.clone() + &table("States", &[&["state|parent|kind"], rows].concat())))
            .run("check", &[])
            .refused();
        assert_contains(&said, message);
        assert_contains(&said, "design.md:");
    }
}
