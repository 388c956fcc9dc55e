//! Nothing is lost or left behind when a run fails or is ended.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::{Folder, assert_contains, command, pipeline, run};

#[test]
fn a_failed_run_leaves_the_earlier_output() {
    let folder = Folder::new();
    let (output, broken) =
        (folder.write("out.txt", "earlier"), folder.write("broken.j2", "first {{ ir.nothing.more }}"));
    pipeline(&["run", "corpus/tables/cd-player.md", "--emit", &broken, "-o", &output]).refused();
    pipeline(&["check", "no-such-file.md", "--report", &output]).refused();
    assert_eq!(
        (std::fs::read_to_string(output).unwrap().as_str(), std::fs::read_dir(folder.path("")).unwrap().count()),
        ("earlier", 2)
    );
}

#[test]
fn a_report_does_not_replace_its_input() {
    let folder = Folder::new();
    let path = folder.write("a.md", std::fs::read("corpus/tables/cd-player.md").unwrap());
    assert_contains(&pipeline(&["check", &path, "--report", &path]).refused(), "this is an input");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for words in [
        ["run", "corpus/tables/bluray-24-requests.md"],
        ["check", "corpus/tables/philosophers.md"],
        ["completions", "bash"],
    ] {
        let mut child = command().args(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((String::from_utf8_lossy(&output.stderr).as_ref(), output.status.code() < Some(2)), ("", true));
    }
}

#[test]
fn the_main_job_needs_no_environment() {
    let folder = Folder::new();
    let path = folder.write("設計 1.md", std::fs::read("corpus/tables/cd-player.ja.md").unwrap());
    let found =
        run(command().env_clear().current_dir(folder.path("")).args(["check", &path, "--report", "報告 1.html"]));
    assert_contains(&found.exits(1), "モータ = 回転");
}

#[test]
fn ctrl_c_and_time_limits_end_outside_programs_and_remove_their_files() {
    for is_interrupted in [true, false] {
        let folder = Folder::new();
        let (pid, scratch) = (folder.path("pid"), folder.path("scratch"));
        let slow =
            folder.write("slow", format!("#!/bin/sh\nsleep 600 &\necho $! > {pid}.new; mv {pid}.new {pid}\nwait\n"));
        run(Command::new("sh").args(["-c", &format!("chmod +x {slow}; mkdir {scratch}")])).exits(0);
        let mut check = command();
        check.args([
            "check",
            "corpus/tables/cd-player.md",
            "--engine",
            "nusmv",
            "--timeout",
            if is_interrupted { "600" } else { "3" },
        ]);
        let mut child =
            check.env("PIPELINE_NUSMV", &slow).env("TMPDIR", &scratch).stdout(Stdio::null()).spawn().unwrap();
        let eventually = |test: &dyn Fn() -> bool| {
            let start = Instant::now();
            while !test() {
                assert!(start.elapsed() < Duration::from_secs(60));
                std::thread::sleep(Duration::from_millis(10));
            }
        };
        eventually(&|| std::fs::exists(&pid).unwrap());
        if is_interrupted {
            run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).exits(0);
        }
        assert_eq!(child.wait().unwrap().code(), Some(3));
        let status = format!("/proc/{}/stat", std::fs::read_to_string(&pid).unwrap().trim());
        eventually(&|| std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z ")));
        assert_eq!(std::fs::read_dir(&scratch).unwrap().count(), 0);
    }
}
