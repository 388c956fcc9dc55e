//! Timers, and checks with limits of time.

use itertools::Itertools;

use crate::common::assert_contains;
use crate::random_tables::{Feature, design};
use crate::support::{Design, checks, seeds, table, verdicts};

fn lamp(formulas: &[&str]) -> Design {
    let machine =
        ["state \\ event|press|knock|after 200 ms", "Dark|→ Lit||", "Lit||Flash|→ Fading", "Fading|→ Fading||→ Dark"];
    Design::tables(&(table("Machine m", &machine) + &checks(formulas)))
}

#[test]
fn a_timer_starts_on_entry_and_an_internal_transition_leaves_it() {
    assert_eq!(
        lamp(&[]).states("press wait:199ms knock wait:1ms wait:150ms press wait:150ms wait:1s"),
        "Dark, Lit, Lit, Lit, Fading, Fading, Fading, Fading, Dark"
    );
}

#[test]
fn limits_are_exact() {
    let formulas = [
        "at most 200 ms in Lit",
        "at most 199 ms in Lit",
        "Lit leads to Fading within 0.2 s",
        "Lit leads to Dark within 1 s",
        "Lit leads to Fading",
    ];
    assert_eq!(lamp(&formulas).those("violated"), "Lit leads to Dark within 1 s; at most 199 ms in Lit");
    assert_eq!(lamp(&["Dark leads to Lit within 1 h"]).those("violated"), "Dark leads to Lit within 1 h");
}

#[test]
fn traces_show_the_clock() {
    let design = lamp(&["reach Dark from Fading"]);
    let text = design.run("check", &[]).exits(0);
    assert_contains(&text, "clock");
    assert_contains(&text, "400 ms");
    assert_eq!(design.report("embedded")["results"][0]["trace"].as_array().unwrap().last().unwrap()["clock_ms"], 400);
}

/// `Late` needs `go` to come strictly inside the long timer, at 30 ms or later.
fn race(short: &str, is_free: bool) -> Design {
    let go = if is_free { "start short SHORT → Both" } else { "/" };
    let rows = [
        "state \\ event|entry|go|long|short",
        &format!("Start|start long 50 ms{}|{go}|→ Alone|→ Early", if is_free { "" } else { ", start short SHORT" }),
        "Both||/|→ Late|→ Early",
        "Alone||/|/|/",
        "Late||/|/|/",
        "Early||/|/|/",
    ];
    let constants = table("Constants", &["name|value", &format!("SHORT|{short}")]);
    Design::tables(&(table("Machine m", &rows) + &constants + &checks(&["reach Alone", "reach Early", "reach Late"])))
}

#[test]
fn deadlines_come_in_their_order_and_events_come_between_them() {
    assert_eq!(race("20 ms", true).those("holds"), "reach Alone; reach Early; reach Late");
    assert_eq!(race("60 ms", true).those("holds"), "reach Alone; reach Late");
    assert_eq!(race("20 ms", false).those("holds"), "reach Early");
    assert_eq!(race("50 ms", false).those("holds"), "reach Alone; reach Early");
}

#[test]
fn an_event_can_come_at_any_instant_between_two_deadlines() {
    // Only an event at 10 to 20 ms lets both of its timers run out on their own sides of the third.
    let rows = [
        "state \\ event|entry|go|x|y|z",
        "A|start x 50 ms|start y 30 ms, start z 40 ms → B|→ No||",
        "B|||→ No|→ C|",
        "C|||→ D||→ No",
        "D|||||→ Yes",
        "Yes|||||",
        "No|||||",
    ];
    assert_eq!(Design::tables(&(table("Machine m", &rows) + &checks(&["reach Yes"]))).those("holds"), "reach Yes");
}

#[test]
fn timers_that_never_overlap_cost_nothing_for_their_lengths() {
    let rows = [
        "state \\ event|touch|after 10 ms|after 1 h",
        "Idle|→ Bouncing||→ Asleep",
        "Bouncing|→ Bouncing|→ Idle|",
        "Asleep|→ Bouncing||",
    ];
    let report = Design::tables(&(table("Machine m", &rows) + &checks(&["at most 1 h in Idle", "reach Asleep"])))
        .report("embedded");
    assert_eq!(report["verdict"], "holds");
    assert!(report["states"].as_u64().unwrap() < 20, "{report}");
}

/// An idle machine whose timer overlaps all others makes time go in single units, and must change no verdict on safety.
#[test]
fn jumping_to_deadlines_loses_no_run() {
    let ticker = table("Machine ticker", &["state \\ event|after 5 ms", "Only|→ Only"]);
    let idler = table("Machine ticker", &["state \\ event|never", "Only|/"]);
    for seed in seeds(10) {
        let text = design(seed, Feature::Time).0;
        // Without the named timer, no two overlap.
        let text = if seed % 2 == 0 {
            text
        } else {
            ["start t 20 ms", "start t 50 ms", "stop t"].iter().fold(text, |text, it| text.replace(it, "Beep"))
        };
        let judged = |other: &str| {
            let all = verdicts(&Design::tables(&(text.clone() + other)).report("embedded"));
            all.into_iter()
                .filter(|(name, _)| ["never", "reach", "at most", "within"].iter().any(|it| name.contains(it)))
                .collect_vec()
        };
        assert_eq!(judged(&ticker), judged(&idler), "seed {seed}\n{text}");
    }
}

#[test]
fn messages_that_go_round_for_ever_stop_the_clock() {
    let ping =
        table("Machine a", &["state \\ event|ball|after 1 s", "Idle|/|send b.ball → Play", "Play|send b.ball|/"]);
    let pong = table("Machine b", &["state \\ event|ball", "B|send a.ball"]);
    assert_eq!(
        Design::tables(&(ping + &pong + &checks(&["at most 1 s in Play"]))).those("violated"),
        "time can always pass"
    );
}

#[test]
fn a_witness_that_is_too_long_to_read_is_left_out() {
    let rows = ["state \\ event|after 10 ms|after 5 min", "Awake||→ Asleep", "Blinking|→ Blinking|", "Asleep||"];
    let states = table("States", &["state|parent", "Blinking|Awake"]);
    let report = Design::tables(&(table("Machine m", &rows) + &states + &checks(&["reach Asleep"]))).report("embedded");
    let reach = report["results"].as_array().unwrap().iter().find(|result| result["kind"] == "reach").unwrap();
    assert_eq!(reach["verdict"], "holds");
    assert!(reach["message"].as_str().unwrap().starts_with("its run is not shown"), "{reach}");
}
