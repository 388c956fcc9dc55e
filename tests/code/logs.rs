//! `check --log`.

use itertools::Itertools;

use crate::build::random;
use crate::common::{Run, assert_contains};
use crate::support::{Design, seeds, table};

fn hold(design: &Design, log: impl AsRef<[u8]>) -> Run {
    design.run("check", &["--log", &design.folder.write("run.log", log)])
}

fn door() -> Design {
    let rows = [
        "state \\ event|open door|shut|after 100 ms|kick",
        "Shut|Creak, n := n + 1, Swing → Wide Open|/|/|[true] → Shut<br>[true] → Ajar",
        "Wide Open|×|→ Shut|→ Ajar|/",
        "Ajar|/|→ Shut|/|/",
    ];
    Design::tables(&(table("Machine door", &rows) + &table("Variables", &["name|values|initial", "n|0..9|0"])))
}

#[test]
fn a_log_is_read_as_people_write_it() {
    let logs = [
        "open door\nshut\n",
        "open door Wide Open\nshut Shut",
        "\u{feff}event,state\r\nopen door,Wide Open\r\n\"shut\",\"Shut\"\r\n,\r\n",
        "# boot\nOPEN DOOR -> wide open  # one\n\nshut → Shut, n = 1\n",
        "[0.010] open door: Wide Open\n[0.109]\tshut\tstate=Shut\n",
        "12:00:00.5 door.open door\nwait:100ms\n-> Ajar\n12:00:09 shut door=Shut",
        "10ms open door\n112 ms after 100 ms => Ajar",
        "open door\rAjar\r",
        "kick\nshut\nkick\nopen door Ajar",
    ];
    logs.iter().for_each(|log| assert_eq!(hold(&door(), log).code, 0, "{log}\n{}", hold(&door(), log).stdout));
}

#[test]
fn the_first_line_that_differs_is_shown() {
    let cases = [
        ("open door Shut\nshut Ajar", 1, "the design is then in `Wide Open`"),
        ("open door\n\nshut Ajar", 3, "the design is then in `Shut`"),
        ("open door n=2", 1, "`Wide Open`, `n` = 1"),
        ("0ms open door\n99ms open door", 2, "open door cannot happen in Wide Open"),
        ("0ms open door\n99ms -> Ajar", 2, "`Wide Open`"),
        ("0ms open door\n101ms kick Wide Open", 2, "`Ajar`"),
        ("0ms open door\n90ms after 100 ms", 2, "cannot take this"),
        ("0ms open door\n150ms shut\n200ms open door\n300ms after 100 ms", 2, "an event that is not in the log"),
        ("kick Ajar\nopen door Wide Open", 2, "`Ajar`"),
    ];
    for (log, line, why) in cases {
        let said = hold(&door(), log).exits(1);
        assert_contains(&said, &format!("run.log:{line}:1"));
        assert_contains(&said, why);
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    let cases = [
        ("shut\nshutt", "no event `shutt`"),
        ("shut Shot", "no state `Shot`"),
        ("shut n = x", "`x` is no value of `n`"),
        ("120 shut", "this time has no unit"),
        ("9ms shut\n8ms shut", "earlier than"),
        ("# nothing\n", "has no event"),
    ];
    cases.iter().for_each(|(log, cause)| assert_contains(&hold(&door(), log).refused(), cause));
}

#[test]
fn a_message_cannot_come_unless_it_was_sent() {
    let client = table("Machine a", &["state \\ event|go", "Idle|send b.ping → Sent", "Sent|/"]);
    let design = Design::tables(&(client + &table("Machine b", &["state \\ event|ping|look", "Off|→ On|/", "On|/|/"])));
    ["go Sent\nping On", "go\nlook On", "go\nlook Off"].iter().for_each(|log| _ = hold(&design, log).exits(0));
    ["ping", "look On", "go\nping\nping"].iter().for_each(|log| _ = hold(&design, log).exits(1));
}

/// What the C does is a run of the design, and the same with a value that no run has is not.
#[test]
fn slow_the_log_of_the_generated_c_agrees() {
    let mut held = 0;
    for seed in seeds(15) {
        let design = Design::tables(&random(seed));
        design.emit("c");
        let runs = design.wander(&["it.c"], 4, 30);
        let run = runs.iter().max_by_key(|run| run.len()).unwrap();
        let calls = run[1..].iter().filter(|call| call.result == "ok");
        let n = |call: &crate::build::Call| call.values.iter().find(|(name, _)| name == "n").unwrap().1.clone();
        let log = calls.flat_map(|call| [call.word.clone(), format!("n = {}", n(call))]).collect_vec();
        if !log.is_empty() {
            let text = format!("wait:0ms\n{}", log.join("\n"));
            let ran = hold(&design, &text);
            assert_eq!(ran.code, 0, "{text}\n{}{}\n{}", ran.stdout, ran.stderr, design.text());
            assert_contains(&hold(&design, text + "\nn = 7").exits(1), &format!("run.log:{}:1", log.len() + 2));
            held += log.len();
        }
    }
    assert!(held > 200);
}
