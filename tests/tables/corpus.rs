//! Each file of the corpus states its verdict: `Expected: VERDICT (KIND, ...) by EVENT, ...`.

use std::collections::BTreeSet;
use std::path::Path;

use calamine::Reader;
use serde_json::Value;

use crate::common::{assert_contains, entries, pipeline};

fn expectation(path: &Path) -> String {
    let text = match calamine::open_workbook_auto(path) {
        Ok(mut book) => {
            book.worksheet_range_at(0).unwrap().unwrap().used_cells().map(|(.., cell)| format!("{cell}\n")).collect()
        }
        Err(_) => std::fs::read_to_string(path).unwrap(),
    };
    text.lines()
        .find_map(|line| line.trim_start_matches("%% ").strip_prefix("Expected: "))
        .unwrap_or_else(|| panic!("{path:?} states no verdict"))
        .to_owned()
}

fn check_all(engine: &str) {
    for path in entries("corpus/tables") {
        let expected = expectation(&path);
        let (expected, remark) = expected.split_once("; ").unwrap_or((&expected, ""));
        if remark.contains("too large") && remark.to_lowercase().contains(engine) {
            continue;
        }
        let found = pipeline(&["check", path.to_str().unwrap(), "--engine", engine, "--format", "json"]);
        let report = found.json();
        let context = format!("{path:?} on {engine}");
        let those = |verdict: &str| {
            report["results"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|result| result["verdict"] == verdict)
                .collect::<Vec<_>>()
        };
        let kinds = |results: Vec<&Value>| {
            results.iter().map(|result| result["kind"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>()
        };
        if engine == "spin" && remark == "SPIN cannot tell" {
            assert!(
                kinds(those("unchecked")).contains("stuck") && !kinds(those("holds")).contains("stuck"),
                "{context}"
            );
            continue;
        }
        let (expected, events) = expected.split_once(" by ").unwrap_or((expected, ""));
        let (verdict, faults) = expected.trim_end_matches(')').split_once(" (").unwrap_or((expected, ""));
        assert_eq!(
            (report["verdict"].as_str().unwrap(), found.code),
            (verdict, i32::from(verdict == "violated")),
            "{context}"
        );
        assert_eq!(
            kinds(those("violated")),
            faults.split(", ").filter(|kind| !kind.is_empty()).map(str::to_owned).collect(),
            "{context}"
        );
        if let Some(first) = those("violated").first().filter(|_| !events.is_empty()) {
            let taken: Vec<&str> =
                first["trace"].as_array().unwrap().iter().map(|step| step["event"].as_str().unwrap()).collect();
            assert_eq!(taken.join(", "), events, "{context}");
        }
    }
}

#[test]
fn slow_every_file_has_its_verdict_on_the_embedded_engine() {
    check_all("embedded");
}

#[test]
fn slow_each_concurrent_design_holds_and_has_a_million_states_or_more() {
    let designs: Vec<_> =
        entries("corpus/concurrent").into_iter().filter(|path| path.extension().unwrap() == "pml").collect();
    assert!(designs.len() >= 8);
    for design in designs.iter().map(|path| path.with_extension("md")) {
        let report = pipeline(&["check", design.to_str().unwrap(), "--format", "json", "--no-reduction"]).json();
        assert_eq!(report["verdict"], "holds", "{design:?}");
        assert!((1_000_000..30_000_000).contains(&report["states"].as_u64().unwrap()), "{design:?}");
    }
}

#[test]
fn slow_every_file_has_its_verdict_on_spin() {
    check_all("spin");
}

#[test]
fn slow_every_file_has_its_verdict_on_nusmv() {
    check_all("nusmv");
}

#[test]
fn the_players_counterexample_reads_like_koikes_table_6() {
    let text = pipeline(&["check", "corpus/tables/cd-player.ja.md"]).exits(1);
    assert_contains(
        &text,
        "  step | state  | event      | action   | CD   | モータ | cell
  -------------------------------------------------------------
       | CDなし |            |          | なし | 停止   |
  1    |        | CD挿入     |          | ↑    | ↑      | 11:10
       |        |            | CD受入   | あり | ↑      |
       |        |            | 再生開始 | ↑    | 回転   |
       | 再生中 |            |          | ↑    | ↑      |
  2    |        | イジェクト |          | ↑    | ↑      | 15:15
",
    );
    let report = pipeline(&["check", "corpus/tables/cd-player.ja.xlsx", "--format", "json"]).json();
    let last = &report["results"].as_array().unwrap().iter().find(|result| result["verdict"] == "violated").unwrap()["trace"]
        [1];
    assert_eq!(
        (&last["values"]["モータ"], &last["at"]),
        (&"回転".into(), &"corpus/tables/cd-player.ja.xlsx:状態遷移表!D7".into())
    );
}

#[test]
fn the_blu_ray_deadlock_takes_29_steps() {
    let report = pipeline(&["check", "corpus/tables/bluray.md", "--format", "json"]).json();
    let stuck = report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "violated");
    assert_eq!(stuck.map(|result| result["trace"].as_array().unwrap().len()).min(), Some(29));
}
