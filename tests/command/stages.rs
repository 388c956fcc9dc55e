//! `check` takes the passes, filters and dumps that `run` does.

use crate::common::{Folder, assert_contains, pipeline};
use crate::{PUMP, shell};

#[test]
fn check_runs_passes_and_filters_in_order_and_dumps_each() {
    let folder = Folder::new();
    let line = "pipeline check $INPUTS/pump.md --filter cat --pass abstract --filter cat --dump-after all --dump-dir d \
        --time-passes >/dev/null && ls d";
    let run = shell(&folder, line);
    let timed: Vec<&str> = run.stderr.lines().filter_map(|line| line.split(" ms  ").nth(1)).collect();
    assert_eq!(timed, ["read", "filter", "abstract", "filter", "to-model", "check"]);
    assert_eq!(run.exits(0), "00-read.xml\n01-filter.xml\n02-abstract.xml\n03-filter.xml\n04-to-model.xml\n");
}

#[test]
fn what_a_filter_leaves_is_what_is_checked() {
    pipeline(&["check", PUMP]).exits(0);
    let changed = pipeline(&["check", PUMP, "--filter", "sed 's/next=\"Running\"/next=\"Idle\"/'"]);
    assert_contains(&changed.exits(1), "violated (property)");
    assert_contains(&pipeline(&["check", PUMP, "--filter", "echo '<ir/>'"]).refused(), "wrote invalid IR");
}

#[test]
fn check_dumps_the_model_of_a_design_and_refuses_a_stage_that_did_not_run() {
    assert_contains(&pipeline(&["check", PUMP, "--dump-after", "to-model"]).stderr, "<model");
    assert_contains(&pipeline(&["check", PUMP, "--dump-after", "abstract"]).refused(), "read, to-model");
}
