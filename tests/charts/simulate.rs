//! The command `simulate`.

use std::process::Command;

use itertools::Itertools;
use serde_json::json;

use crate::common::{Folder, assert_contains, pipeline, run};
use crate::support::{Design, table};

fn door() -> Design {
    Design::tables(&table(
        "Machine m",
        &["state \\ event|pull|push|after 2 s", "Shut|Creak → Open|/|/", "Open|×|→ Shut|→ Shut"],
    ))
}

#[test]
fn json_has_an_entry_for_the_start_and_for_each_word() {
    let steps = door().steps("pull wait:1.5s");
    let brief =
        steps.iter().map(|step| json!([step["event"], step["active"], step["values"], step["clock_ms"]])).collect_vec();
    assert_eq!(
        json!(brief),
        json!([[null, ["Shut"], {}, 0], ["pull", ["Open"], {}, 0], ["wait:1.5s", ["Open"], {}, 1500]])
    );
}

#[test]
fn an_event_that_is_not_taken_is_ignored_with_a_note() {
    let text = door().run("simulate", &["push", "pul", "pull", "pull"]).exits(0);
    assert_contains(&text, "`push` is ignored: no active state takes it");
    assert_contains(&text, "did you mean `pull`?");
    assert_contains(&text, "`pull` is ignored: it cannot come from outside now");
    assert_contains(&door().run("simulate", &["wait:5"]).refused(), "no length of time");
}

#[test]
fn it_takes_the_replay_words_of_each_counterexample_in_the_corpus() {
    for name in ["cd-player.md", "philosophers.md", "faults.md", "watchdog.md", "retransmit.md", "microwave.scxml"] {
        let path = format!("corpus/tables/{name}");
        let report = pipeline(&["check", &path, "--format", "json"]).json();
        let result =
            report["results"].as_array().unwrap().iter().find(|result| result["verdict"] == "violated").unwrap();
        let trace = result["trace"].as_array().unwrap();
        let words = trace.iter().map(|step| step["replay"].as_str().unwrap());
        let run = pipeline(&["simulate", &path, "--format", "json"].into_iter().chain(words).collect_vec()).json();
        for (ours, theirs) in run["steps"].as_array().unwrap()[1..].iter().zip_eq(trace) {
            let mut values = ours["values"].as_object().unwrap().iter();
            assert!(values.all(|(name, value)| theirs["values"][name] == *value), "{name}: {ours} against {theirs}");
        }
    }
}

#[test]
fn on_a_terminal_it_asks() {
    let design = door();
    let folder = Folder::new();
    let typed = std::fs::File::open(folder.write("typed", "1\nwait:soon\nwait:2s\n\n")).unwrap();
    let command = format!("{} simulate {}", env!("CARGO_BIN_EXE_pipeline"), design.path);
    let shown = run(Command::new("script").args(["-qec", &command, "/dev/null"]).stdin(typed)).exits(0);
    for part in ["1) pull", "pull: Open", "1) push", "2) wait:2s", "[2 s] wait:2s: Shut"] {
        assert_contains(&shown, part);
    }
}
