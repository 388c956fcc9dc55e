//! Java through the model checkers, judged by the JVM.

use std::collections::BTreeSet;
use std::process::Command;

use crate::common::{ENGINES, Folder, Run, assert_contains, pipeline, run};
use crate::jdk;
use crate::proofs::{prove, verdicts};
use crate::random::Generator;

fn check(source: &str, entry: &str, ranges: &[&str], engine: &str) -> Run {
    let ranges = ranges.iter().flat_map(|range| ["--range", range]);
    pipeline(
        &["check", source, "--entry", entry, "--engine", engine, "--format", "json"]
            .into_iter()
            .chain(ranges)
            .collect::<Vec<_>>(),
    )
}

fn violated_lines(run: &Run) -> BTreeSet<u64> {
    let report = run.json();
    let violated = report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "violated");
    let lines: BTreeSet<u64> =
        violated.map(|result| result["at"].as_str().unwrap().rsplit(':').nth(1).unwrap().parse().unwrap()).collect();
    assert_eq!(run.code, i32::from(!lines.is_empty()), "{}", run.stdout);
    lines
}

#[test]
fn the_corpus_has_its_verdicts_on_every_engine() {
    let arrays = ["a=0..2", "a.length=0..3", "key=0..2"];
    let cases: [(&str, &[&str], &[u64]); 5] = [
        ("Search.find", &arrays, &[]),
        ("Search.firstAbove", &arrays, &[23]),
        ("Gate.two", &[], &[]),
        ("Gate.audit", &[], &[30]),
        ("Gate.share", &[], &[35]),
    ];
    for (entry, ranges, lines) in cases {
        for engine in ENGINES {
            assert_eq!(
                Vec::from_iter(violated_lines(&check("corpus/java/models", entry, ranges, engine))),
                lines,
                "{entry} on {engine}"
            );
        }
    }
    assert_contains(&pipeline(&["check", "corpus/java/models", "--entry", "Gate.share"]).exits(1), "people = 4");
}

/// For each method of a random class, the lines at which the JVM throws for some input.
fn failures(source: &str, methods: usize) -> Vec<BTreeSet<u64>> {
    let mut lines = vec![BTreeSet::new(); methods];
    for (method, line) in
        jdk::compile_and_run(source, "Random", &[]).exits(0).lines().filter_map(|line| line.split_once(" line "))
    {
        lines[method.parse::<usize>().unwrap()].insert(line.parse().unwrap());
    }
    assert!(lines.iter().any(BTreeSet::is_empty) && !lines.iter().all(BTreeSet::is_empty));
    lines
}

fn seed() -> u64 {
    std::env::var("JAVA_SEED").map_or(1, |seed| seed.parse().unwrap())
}

#[test]
fn slow_the_engines_and_the_jvm_agree_on_random_methods() {
    for wide in [false, true] {
        let folder = Folder::new();
        let mut generator = Generator::new(seed(), false);
        generator.wide = wide;
        let source = folder.write("Random.java", generator.class(50));
        for (method, expected) in failures(&source, 50).into_iter().enumerate() {
            for engine in ENGINES.into_iter().take(if method < 5 && !wide { 3 } else { 1 }) {
                let run = check(&source, &format!("Random.m{method}"), &["x=-2..3", "y=0..2"], engine);
                assert_eq!(
                    violated_lines(&run),
                    expected,
                    "m{method} on {engine}\n{}",
                    std::fs::read_to_string(&source).unwrap()
                );
            }
        }
    }
}

#[test]
fn slow_the_prover_and_the_jvm_agree_on_random_methods() {
    let folder = Folder::new();
    let mut generator = Generator::new(seed(), false);
    generator.wide = true;
    let text = generator
        .class(12)
        .replace("static int m", "/*@ requires -2 <= x && x <= 3 && 0 <= y && y <= 2 && total == 0; @*/ static int m");
    let source = folder.write("Random.java", &text);
    // The driver is left out of the run, so that only the asserts are judged.
    folder.write("Idle.java", "class Idle { public static void main(String[] s) {} }");
    let failing = failures(&source, 12).into_iter().flatten().collect::<BTreeSet<u64>>();
    let report = prove(&folder.path(""), "Idle", &[]).json();
    let with = |verdict: &str| {
        verdicts(&report)
            .filter(|claim| claim["verdict"] == verdict)
            .map(|claim| claim["line"].as_u64().unwrap())
            .collect::<BTreeSet<u64>>()
    };
    assert!(
        with("proved").is_disjoint(&failing) && !with("proved").is_empty() && !with("refuted").is_empty(),
        "{report:#}\n{text}"
    );
}

#[test]
fn spin_checks_the_inferred_invariants_of_summation_and_catches_a_planted_one() {
    let folder = Folder::new();
    let entry = ["--entry", "Sum.summation", "--range", "i=0..12"];
    let tail = ["--pass", "to-model", "--pass", "abstract", "--emit", "promela", "-o", &folder.path("sum.pml")];
    let spin = || {
        let script = "spin -a sum.pml && cc -O0 -w -o pan pan.c && ./pan -E";
        run(Command::new("sh").args(["-c", script]).current_dir(folder.path(""))).exits(0)
    };
    let head = [
        "run",
        "corpus/java/summation",
        "--pass",
        "extract-loops",
        "--pass",
        "infer-invariants:main=Driver",
        "--pass",
        "attach-invariants",
    ];
    pipeline(
        &[&head[..], &entry, &tail, &["--dump-after", "attach-invariants", "--dump-dir", &folder.path("")]].concat(),
    )
    .exits(0);
    assert_contains(&std::fs::read_to_string(folder.path("sum.pml")).unwrap(), "2 * v_sum == ");
    assert_contains(&spin(), "errors: 0");

    let dump = std::fs::read_to_string(folder.path("03-attach-invariants.xml")).unwrap();
    let (before, after) = dump.split_at(dump.rfind("kind=\"loop-invariant\"").unwrap());
    let planted = folder.write("planted.xml", format!("{before}{}", after.replacen("value=\"2\"", "value=\"3\"", 1)));
    pipeline(&[&["run", &planted][..], &entry, &tail].concat()).exits(0);
    assert_contains(&spin(), "assertion violated");
}

#[test]
fn what_cannot_be_checked_is_refused_at_its_line() {
    let folder = Folder::new();
    let source = folder.write("A.java", "class A {\nint r(int n) { return n == 0 ? 0 : r(n - 1); }\nint d(int n) { return (int) (n * 0.5); }\nvoid ok(int n) { assert n + 1 > n; }\n//@ requires n > 3;\nvoid none(int n) {}\n}");
    for (entry, range, message) in [
        ("A.r", "n=0..3", "A.java:2:36"),
        ("A.d", "n=0..3", "floating point"),
        ("A.ok", "m=0..3", "`n` has no range"),
        ("A.none", "n=0..3", "meets the preconditions"),
        ("A.oc", "n=0..3", "did you mean `A.ok`"),
    ] {
        assert_contains(&check(&source, entry, &[range], "embedded").refused(), message);
    }
    check(&source, "A.ok", &["n=-1000..1000"], "embedded").exits(0);
    check(&source, "A.ok", &["n=2147483000..2147483647"], "embedded").exits(1);
}

#[test]
fn nested_operands_are_not_copied_without_end() {
    let folder = Folder::new();
    let nest = |open: &str| format!("{}x{}", open.repeat(40), ")".repeat(40));
    let source = folder.write(
        "A.java",
        format!("class A {{ void m(int x) {{ assert {} >= 0 && ({}) == x; }} }}", nest("Math.abs("), nest("x ^ (")),
    );
    check(&source, "A.m", &["x=-3..3"], "embedded").exits(0);
}
