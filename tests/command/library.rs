//! The library, as a tool that embeds it sees it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pipeline::results::Verdict;
use pipeline::{Engine, Options, Pipeline};

use crate::common::{assert_contains, pipeline};
use crate::{PUMP, first_library, read};

#[test]
fn a_program_written_against_the_first_release_still_works_and_the_process_is_left_alone() {
    first_library::run().unwrap();
    Pipeline::read(&["corpus/java/summation"]).unwrap().emit("java").unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: with no new action, `sigaction` only writes to `old`, for which zeros are a valid value.
        let handler = unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old);
            old.sa_sigaction
        };
        assert!([libc::SIG_DFL, libc::SIG_IGN].contains(&handler));
    }
}

#[test]
fn typed_results_say_what_the_command_prints() {
    let design = "corpus/tables/cd-player.md";
    let report = pipeline::check(&[design], &Options::default()).unwrap();
    assert_eq!(report.json() + "\n", pipeline(&["check", design, "--format", "json"]).exits(1));
    assert_eq!(report.to_string(), pipeline(&["check", design]).exits(1));
    assert_eq!(report.verdict(), Verdict::Violated);
    let claim = report.claims().find(|claim| claim.name == "motor = off in Empty").unwrap();
    assert_eq!(claim.verdict, Verdict::Violated);
    assert_eq!(claim.place.source.path(), design);
    let trace = claim.trace.unwrap();
    let events: Vec<&str> = trace.steps.iter().filter_map(|step| step.event.as_deref()).collect();
    assert_eq!(events, ["insert", "eject"]);
    let motor = trace.variables.iter().position(|name| name == "motor").unwrap();
    assert_eq!(trace.steps[1].values[motor], "on");
}

#[test]
fn sources_and_tag_files_come_from_memory() {
    let port = read("tests/command/inputs/switch.S").replace("n * 2 < 3", "n < LIMIT").replace("##shared gp tp\n", "");
    let options = Options::from_flags(["--tags", "port.tags", "--config", "LIMIT=4", "--config", "LIMIT=2"]).unwrap();
    let options = options.file("port.S", port).file("port.tags", "##shared gp tp\n");
    let report = pipeline::check(&["port.S"], &options).unwrap();
    let violated: Vec<String> =
        report.claims().filter(|claim| claim.verdict != Verdict::Holds).map(|claim| claim.name).collect();
    assert_eq!(violated, ["[-DLIMIT=2] small"]);

    let workbook = std::fs::read("corpus/tables/cd-player.ja.xlsx").unwrap();
    let design = Pipeline::read_with(&["a.xlsx"], &Options::default().file("a.xlsx", workbook)).unwrap();
    let dump = design.emit("xml").unwrap();
    let again = Pipeline::read_with(&["a.xml"], &Options::default().file("a.xml", dump)).unwrap();
    assert_eq!(again.report().unwrap().verdict(), Verdict::Violated);
}

#[test]
fn options_limit_and_stop_a_check() {
    let stopped = |options: Options| {
        let report = pipeline::check(&["tests/command/inputs/counters.S"], &options).unwrap();
        assert_eq!(report.verdict(), Verdict::Incomplete);
        report.to_string()
    };
    assert_contains(&stopped(Options::default().max_states(100)), "limit of 100 states");
    assert_contains(&stopped(Options::default().max_memory(1)), "memory limit of 1 MB");
    assert_contains(&stopped(Options::default().timeout(std::time::Duration::ZERO)), "time limit");
    assert_contains(&stopped(Options::default().stop_on(Arc::new(AtomicBool::new(true)))), "interrupted");
    assert_contains(&pipeline::check(&[PUMP], &Options::default().engine(Engine::Spin)).unwrap().json(), "\"spin\"");
    assert_contains(&Options::from_flags(["--levle", "logic"]).err().unwrap().to_string(), "--levle");
}
