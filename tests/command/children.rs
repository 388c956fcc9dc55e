//! Outside programs end with the command, and their crashes are told as such.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::common::{Folder, assert_contains, command, run};
use crate::{PUMP, read, script, shell};

fn eventually(test: impl Fn() -> bool) {
    let start = Instant::now();
    while !test() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn no_child_nor_grandchild_outlives_the_command() {
    let uses: [&[&str]; 3] = [
        &["check", PUMP, "--engine", "spin"],
        &["run", PUMP, "--filter", "$PIPELINE_SPIN"],
        &["check", "tests/command/inputs/switch.S"],
    ];
    for arguments in uses {
        for signals in [&[libc::SIGKILL][..], &[libc::SIGINT, libc::SIGINT], &[libc::SIGTERM], &[libc::SIGHUP]] {
            let folder = Folder::new();
            let pid = folder.path("pid");
            let slow = script(&folder, "slow", &format!("sleep 600 &\necho $! > {pid}.new; mv {pid}.new {pid}\nwait"));
            let mut command = command();
            command
                .args(arguments)
                .env("PIPELINE_SPIN", &slow)
                .env("PIPELINE_CPP", &slow)
                .env("TMPDIR", folder.path(""));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            eventually(|| std::fs::exists(&pid).unwrap());
            for signal in signals {
                // SAFETY: `kill` takes no pointers, and the child has not been waited for.
                unsafe { libc::kill(child.id() as libc::pid_t, *signal) };
            }
            assert!(!child.wait().unwrap().success());
            let status = format!("/proc/{}/stat", read(&pid).trim());
            eventually(|| std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z ")));
            let left = std::fs::read_dir(folder.path("")).unwrap().count();
            assert!(left == 2 || signals == [libc::SIGKILL], "{arguments:?} {signals:?}");
        }
    }
}

#[test]
fn a_crash_is_not_blamed_on_the_model() {
    let folder = Folder::new();
    let broken = script(&folder, "broken", "echo 'errors: 0'; kill -SEGV $$");
    let uses = [
        ("PIPELINE_SPIN", PUMP, "spin"),
        ("PIPELINE_NUSMV", PUMP, "nusmv"),
        ("PIPELINE_CPP", "tests/command/inputs/switch.S", "embedded"),
    ];
    for (variable, input, engine) in uses {
        let said = run(command().env(variable, &broken).args(["check", input, "--engine", engine])).refused();
        assert_contains(&said, "crashed or was killed (signal: 11 (SIGSEGV)");
    }
}

#[test]
fn spin_gives_a_counterexample_deeper_than_the_stack_limit() {
    let line = "ulimit -s 8192; pipeline check $INPUTS/long-run.md --engine spin | tail -n 1";
    assert_contains(&shell(&Folder::new(), line).stdout, "violated: 1 violated");
}
