//! Limits of time and memory, and Ctrl-C, hold in every phase.

use crate::common::{Folder, assert_contains};
use crate::{read, script, shell};

#[test]
fn a_small_design_is_checked_under_a_cap_on_memory() {
    for cap in ["-v 1000000", "-v 400000", "-d 200000"] {
        assert_contains(
            &shell(&Folder::new(), &format!("ulimit {cap}; pipeline check $INPUTS/pump.md")).exits(0),
            "holds",
        );
    }
}

#[test]
fn a_search_that_meets_a_cap_on_memory_is_incomplete() {
    let report = shell(&Folder::new(), "ulimit -v 1000000; pipeline check $INPUTS/wide-state.md").exits(3);
    assert_contains(&report, "stopped at the memory limit");
}

#[test]
fn the_search_of_assembler_stops_and_still_reports_its_faults() {
    let folder = Folder::new();
    let wide = read("tests/command/inputs/counters.S").replace("99", "255").replace("100", "256");
    folder.write("right.S", &wide);
    folder.write(
        "wrong.S",
        wide.replace("    each lw\n", "    each lw\n    beqz a1, 1f\n1:\n")
            .replace("schedule void", "schedule")
            .replace(
                "    call    schedule\n",
                "    call    schedule\n    mv a1, a0\n    beqz a0, 2f\n    sw zero, 0(sp)\n2:\n",
            ),
    );
    let ways = [
        ("pipeline check {} --max-memory 5", "stopped at the memory limit of 5 MB"),
        ("pipeline check {} --timeout 1.5 --max-states 100000000", "stopped at the time limit"),
        ("timeout --preserve-status -s INT 1.5 pipeline check {} --max-states 100000000", "was interrupted"),
    ];
    for (line, cause) in ways {
        assert_contains(&shell(&folder, &line.replace("{}", "right.S")).exits(3), cause);
        assert_contains(&shell(&folder, &line.replace("{}", "wrong.S")).exits(1), "violated (context)");
    }
}

#[test]
fn a_limit_holds_before_the_search_begins() {
    let folder = Folder::new();
    script(&folder, "slow", "sleep 600");
    let lines = [
        "pipeline check $INPUTS/pump.md --filter ./slow --timeout 0.2",
        "PIPELINE_CPP=./slow pipeline check $INPUTS/switch.S --timeout 0.2",
        // Nothing is ever written to this pipe, and a read cannot ask whether it must stop.
        "mkfifo pipe.md; pipeline check pipe.md --timeout 0.2",
    ];
    for line in lines {
        let run = shell(&folder, &format!("{line} --format json"));
        assert_eq!(run.json()["stopped"], "the check stopped at the time limit (--timeout)");
        run.exits(3);
    }
    let endless = shell(&folder, "pipeline check /dev/zero --from table --max-memory 10");
    assert_contains(&endless.exits(3), "stopped at the memory limit of 10 MB");
}

#[test]
fn an_outside_program_is_held_to_the_limit_of_memory() {
    let folder = Folder::new();
    script(&folder, "greedy", "python3 -c 'import time; held = b\"x\" * (200 << 20); time.sleep(600)'");
    let line = "PIPELINE_NUSMV=./greedy pipeline check $INPUTS/pump.md --engine nusmv --max-memory 100";
    assert_contains(&shell(&folder, line).exits(3), "stopped at the memory limit of 100 MB");
}
