//! Three processes on loopback find what one does, and never say "holds" without each other.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{Folder, Run, assert_contains, command, pipeline};
use crate::design::philosophers;
use crate::engines::seeds;
use crate::reductions::{any_design, essence, report};

const PLAYER: &str = "corpus/tables/cd-player-mended.ja.md";

/// Free addresses, below those that the system gives to callers.
fn addresses(count: usize) -> Vec<String> {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 10) as u16 * 2_000;
    let all = std::iter::repeat_with(|| format!("127.0.0.1:{}", first + NEXT.fetch_add(1, Ordering::Relaxed) % 2_000));
    all.filter(|address| TcpListener::bind(address).is_ok()).take(count).collect()
}

fn start(path: &str, addresses: &[String], rank: usize, flags: &[&str]) -> Child {
    let mut command = command();
    command.args(["check", path, "--format", "json", "--cluster", &addresses.join(",")]).args(flags);
    match rank {
        1 => command.env("SLURM_PROCID", "1"),
        2 => command.env("SLURM_PROCID", "0").env("OMPI_COMM_WORLD_RANK", "2"),
        _ => command.args(["--rank", &rank.to_string()]),
    };
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Run { code: output.status.code().unwrap_or(-1), stdout, stderr }
}

fn together(paths: [&str; 3], flags: &[&str]) -> [Run; 3] {
    let addresses = addresses(3);
    [0, 1, 2].map(|rank| start(paths[rank], &addresses, rank, flags)).map(finish)
}

fn on_three(path: &str, flags: &[&str]) -> Value {
    let [first, second, third] = together([path; 3], flags);
    assert_eq!([second.exits(0), third.exits(0)], ["", ""]);
    first.json()
}

#[test]
fn slow_random_designs_have_the_same_results_on_three_processes() {
    let folder = Folder::new();
    let mut violated = std::collections::BTreeSet::new();
    for seed in seeds(80) {
        let text = any_design(if seed % 2 == 0 { seed * 5 / 2 } else { seed });
        let path = folder.write("design.md", &text);
        let mut alone = report(&path, &["--no-reduction", "--max-states=60000"]);
        if alone["stopped"].is_string() {
            continue;
        }
        let is_whole = seed % 3 > 0;
        let mut shared = on_three(&path, if is_whole { &["--no-reduction"] } else { &[] });
        assert!(!is_whole || shared["states"] == alone["states"], "seed {seed}\n{text}");
        let [ours, theirs] = [&mut shared, &mut alone].map(|report| report["results"].as_array_mut().unwrap());
        for (ours, theirs) in ours.iter().zip(theirs) {
            if ours["verdict"] == "unchecked" {
                assert!(ours["kind"] == "ltl" || ours["kind"] == "ctl", "{ours}");
                *theirs = ours.clone();
            } else if ours["verdict"] == "violated" {
                violated.insert(ours["kind"].as_str().unwrap().to_owned());
            }
        }
        alone["warnings"].as_array_mut().unwrap().retain(|warning| !warning.to_string().contains("holds only because"));
        assert_eq!(essence(&shared), essence(&alone), "seed {seed}\n{text}");
    }
    assert!(["range", "reach", "stuck"].iter().all(|kind| violated.contains(*kind)), "{violated:?}");
}

#[test]
fn slow_the_blu_ray_deadlock_is_found_across_processes() {
    let found = on_three("corpus/tables/bluray.md", &[]);
    let stuck = found["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "violated");
    assert_eq!(stuck.map(|result| result["trace"].as_array().unwrap().len()).min(), Some(29));
    assert_eq!(json!([found["search"], found["states"]]), json!(["cluster", 448_284]));
}

#[test]
fn a_process_with_another_model_is_refused_and_one_with_another_path_is_not() {
    let folder = Folder::new();
    let copy = folder.write("cd-player-mended.ja.md", std::fs::read(PLAYER).unwrap());
    assert_eq!(together([PLAYER, &copy, PLAYER], &[]).map(|run| run.code), [0; 3]);
    for run in together([PLAYER, PLAYER, "corpus/tables/cd-player.ja.md"], &[]) {
        assert_contains(&run.refused(), "checks another model");
    }
}

fn call(address: &str) -> TcpStream {
    let start = Instant::now();
    loop {
        match TcpStream::connect(address) {
            Ok(socket) => return socket,
            Err(error) => assert!(start.elapsed() < Duration::from_secs(60), "{error}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_stranger_is_passed_over_and_another_version_is_refused() {
    let addresses = addresses(2);
    let first = start(PLAYER, &addresses, 0, &[]);
    call(&addresses[0]).write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    assert!(TcpStream::connect(addresses[0].replace("127.0.0.1", "127.0.0.2")).is_err());
    let mut peer = call(&addresses[0]);
    peer.write_all(b"{\"pipeline\":\"0.0.1/1\",\"rank\":1,\"processes\":2,\"model\":7}\n").unwrap();
    assert_contains(&finish(first).refused(), "runs version \"0.0.1/1\" of pipeline");
}

#[test]
fn a_process_that_never_comes_is_named() {
    let addresses = addresses(3);
    for run in [0, 1].map(|rank| start(PLAYER, &addresses, rank, &["--cluster-wait=2"])).map(finish) {
        assert_contains(&run.refused(), "did not come");
    }
}

/// Sends a signal to one process of a search that would never end, once it has stored some states.
fn signalled(victim: usize, signal: libc::c_int, flags: &[&str]) -> Vec<Run> {
    let folder = Folder::new();
    let path = folder.write("design.md", philosophers(20));
    let addresses = addresses(3);
    let mut children: Vec<_> = (0..3).map(|rank| start(&path, &addresses, rank, flags)).collect();
    let mut victim = children.remove(victim);
    let pages = || {
        let sizes = std::fs::read_to_string(format!("/proc/{}/statm", victim.id())).unwrap();
        sizes.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    while (1..20_000).contains(&pages()) {
        std::thread::sleep(Duration::from_millis(20));
    }
    // SAFETY: the process is a child that has not been waited for.
    unsafe { libc::kill(victim.id() as libc::pid_t, signal) };
    let runs = children.into_iter().map(finish).collect();
    victim.kill().unwrap();
    victim.wait().unwrap();
    runs
}

#[test]
fn slow_when_a_process_is_killed_midway_the_others_are_incomplete() {
    let [first, third] = signalled(1, libc::SIGKILL, &[]).try_into().ok().unwrap();
    assert_eq!([first.code, third.code], [3, 3]);
    assert_contains(&third.stderr, "the search lost rank");
    assert!(first.json()["results"].as_array().unwrap().iter().all(|result| result["verdict"] == "incomplete"));
}

#[test]
fn slow_a_process_that_falls_silent_is_given_up() {
    for run in signalled(0, libc::SIGSTOP, &["--cluster-wait=5"]) {
        assert_eq!(run.exits(3), "");
    }
}

#[test]
fn a_limit_stops_every_process() {
    let folder = Folder::new();
    let path = folder.write("design.md", philosophers(12));
    let runs = together([&path; 3], &["--max-states=5000"]);
    assert_contains(&runs[0].stdout, "the limit of 5000 states");
    assert_eq!(runs.map(|run| run.code), [3; 3]);
}

#[test]
fn flags_that_name_no_cluster_are_refused() {
    for (flags, cause) in [
        (&["--cluster=127.0.0.1,127.0.0.1:2", "--rank=0"][..], "a host and a port"),
        (&["--cluster=127.0.0.1:1,127.0.0.1:1", "--rank=0"], "twice"),
        (&["--cluster=127.0.0.1:1,127.0.0.1:2", "--rank=2"], "ranks 0 to 1"),
        (&["--cluster=127.0.0.1:1,127.0.0.1:2"], "needs --rank"),
        (&["--cluster=127.0.0.1:1", "--rank=0", "--engine=spin"], "cannot be used with"),
    ] {
        assert_contains(&pipeline(&[&["check", PLAYER], flags].concat()).refused(), cause);
    }
}
