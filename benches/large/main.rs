//! The symbolic search beside pan and NuSMV, and three processes beside one. An argument picks `pan`, `nusmv` or `cluster`.

#[path = "../../tests/tables/design.rs"]
mod design;
#[path = "../common/measure.rs"]
mod measure;
#[path = "../common/pan.rs"]
mod pan;

use std::net::TcpListener;
use std::path::Path;

use measure::{Measure, measure, median, states};

const PIPELINE: &str = env!("CARGO_BIN_EXE_pipeline");
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// NuSMV is stopped after this many times the time of the symbolic search, and a few seconds.
const PATIENCE: f64 = 12.0;

fn write(folder: &Path, design: &str) {
    std::fs::write(folder.join("design.md"), design).expect("the folder is writable");
}

fn check(folder: &Path, flags: &[&str]) -> Measure {
    let nusmv = format!("PIPELINE_NUSMV={ROOT}/tests/tools/nusmv");
    measure(folder, &[&["env", &nusmv, PIPELINE, "check"], flags].concat())
}

fn verdict(found: &Measure) -> &str {
    found.output.lines().next_back().and_then(|line| line.split(':').next()).unwrap_or_default()
}

fn cost(found: &Measure) -> String {
    format!("{:.3} s, {:.0} MB", found.seconds, found.megabytes)
}

fn beside_pan(folder: &Path) {
    write(folder, &design::blu_ray(3, false));
    let three = pan::pan(folder, &measure(folder, &[PIPELINE, "run", "design.md", "--emit", "promela"]).output);
    let ten = pan::pan(folder, include_str!("../../corpus/concurrent/philosophers.pml"));
    let designs = [
        ("100 philosophers", design::philosophers(100), "holds", "ten", &ten),
        ("100 philosophers who can deadlock", design::greedy_philosophers(100), "violated", "ten", &ten),
        ("Blu-ray, six applications", design::blu_ray(6, false), "holds", "three", &three),
        ("Blu-ray, four applications and five formulas", design::blu_ray(4, true), "holds", "three", &three),
    ];
    println!("| design | states | `pipeline check` | pan |\n|---|---|---|---|");
    for (name, design, expected, size, theirs) in designs {
        write(folder, &design);
        let ours = median(3, || check(folder, &["design.md"]));
        assert_eq!(verdict(&ours), expected, "{name}");
        let count: f64 = states(&ours.output, " states, embedded").parse().expect("the last line has the count");
        println!("| {name} | {count:.1e} | {} | {} for {size} |", cost(&ours), cost(theirs));
    }
}

fn beside_nusmv(folder: &Path) {
    println!("| design | `--search symbolic` | `--engine nusmv` | times as fast |\n|---|---|---|---|");
    let files =
        ["tables", "concurrent"].map(|part| std::fs::read_dir(format!("{ROOT}/corpus/{part}")).expect("the corpus"));
    let paths = files.into_iter().flatten().map(|entry| entry.expect("the corpus can be read").path());
    let mut paths: Vec<String> = paths.map(|path| path.display().to_string()).collect();
    paths.retain(|path| path.ends_with(".md") && !path.ends_with("README.md"));
    paths.sort();
    for path in &paths {
        let ours = median(3, || check(folder, &[path, "--search=symbolic"]));
        let timeout = format!("--timeout={}", PATIENCE * ours.seconds + 3.0);
        let theirs = check(folder, &[path, "--engine=nusmv", &timeout]);
        let is_stopped = theirs.output.contains("time limit");
        assert!(is_stopped || verdict(&ours) == verdict(&theirs), "{path}");
        let over = if is_stopped { "over " } else { "" };
        let name = path.trim_start_matches(ROOT);
        let times = theirs.seconds / ours.seconds;
        println!("| {name} | {:.3} s | {over}{:.2} s | {over}{times:.0} |", ours.seconds, theirs.seconds);
    }
}

fn three_processes(folder: &Path) {
    let window = include_str!("../../corpus/concurrent/window.md");
    let lamp = "## Machine lamp\n|state \\ event|press|\n|-|-|\n|Off|→ Dim|\n|Dim|→ On|\n|On|→ Off|\n";
    write(folder, &format!("{window}\n{lamp}"));
    let flags = ["design.md", "--no-reduction"];
    let alone = check(folder, &[&flags[..], &["--search=explicit"]].concat());
    let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").expect("a free port"));
    let addresses = listeners.map(|listener| listener.local_addr().expect("it is bound").to_string()).join(",");
    let ranks = std::thread::scope(|scope| {
        let start = |rank: &'static str| {
            let words = [&flags[..], &["--cluster", &addresses, "--rank", rank]].concat();
            scope.spawn(move || check(folder, &words))
        };
        ["0", "1", "2"].map(start).map(|thread| thread.join().expect("each process is measured"))
    });
    let count = states(&alone.output, " states, embedded");
    assert_eq!((verdict(&ranks[0]), &states(&ranks[0].output, " states, embedded")), ("holds", &count));
    let largest = ranks.iter().max_by(|a, b| a.megabytes.total_cmp(&b.megabytes)).expect("there are three");
    println!("| states | one process | the largest of three | share of memory |\n|---|---|---|---|");
    println!("| {count} | {} | {} | {:.2} |", cost(&alone), cost(largest), largest.megabytes / alone.megabytes);
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-'));
    let parts = [("pan", beside_pan as fn(&Path)), ("nusmv", beside_nusmv), ("cluster", three_processes)];
    for (_, part) in parts.iter().filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name)) {
        part(folder.path());
        println!();
    }
}
