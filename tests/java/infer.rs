//! `pipeline infer`, without proofs.

use serde_json::Value;

use crate::common::{Folder, Run, assert_contains, pipeline};
use crate::jdk;
use crate::logic::{claims, lacking, points};

fn infer(source: &str, main: &str, more: &[&str]) -> Run {
    pipeline(&[&["infer", source, "--main", main, "--format", "json"], more].concat())
}

fn of(report: &Value, kind: &str, method: &str) -> Vec<String> {
    points(report, kind).filter(|point| point["method"] == method).flat_map(|point| claims(point, None)).collect()
}

#[track_caller]
fn assert_has(report: &Value, kind: &str, method: &str, jml: &str) {
    assert!(of(report, kind, method).iter().any(|own| own == jml), "no {jml} in {:?}", of(report, kind, method));
}

#[test]
fn summation_gets_its_closed_form_and_only_new_lines() {
    let folder = Folder::new();
    let original = std::fs::read_to_string("corpus/java/summation/Sum.java").unwrap();
    let saved = format!("\u{feff}{}", original.replace('\n', "\r\n").replace("    ", "\t"));
    folder.write("in/Sum.java", &saved);
    folder.write("in/Driver.java", std::fs::read("corpus/java/summation/Driver.java").unwrap());
    let report = infer(&folder.path("in"), "Driver", &["-o", &folder.path("once")]).json();
    assert_has(&report, "requires", "summation", "i >= 0");
    assert_has(&report, "ensures", "summation", r"2 * sum == \old(i) * \old(i) + 2 * \old(sum) + \old(i)");
    assert_has(
        &report,
        "loop-invariant",
        "summation",
        r"2 * sum == \old(i) * \old(i) + 2 * \old(sum) + \old(i) - i * i - i",
    );

    let once = std::fs::read_to_string(folder.path("once/Sum.java")).unwrap();
    assert_contains(&once, "\t\t//@ loop_invariant i >= 0; // observed\r\n");
    assert_eq!(
        once.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//@")).collect::<String>(),
        saved
    );
    infer(&folder.path("once"), "Driver", &["-o", &folder.path("twice")]).exits(0);
    assert_eq!(jdk::files(folder.path("once"), "java"), jdk::files(folder.path("twice"), "java"));
}

fn known_invariants_are_found_and_hold_on_fresh_inputs(corpus: &str, programs: usize) {
    let folder = Folder::new();
    let report = infer(corpus, "Driver", &["-o", &folder.path("out")]).json();
    assert_eq!(points(&report, "ensures").filter(|point| point["method"] == "run").count(), programs);
    assert_eq!(lacking(&report, None), [""; 0]);
    assert!(points(&report, "loop-invariant").all(|point| claims(point, None).len() <= 12));
    pipeline(&[
        "run",
        &folder.path("out"),
        "--pass",
        "assertions-to-checks",
        "--emit",
        "java",
        "-o",
        &folder.path("checked"),
    ])
    .exits(0);
    folder.write("checked/Fresh.java", r#"class Fresh { public static void main(String[] s) { for (int i = 2; i < 22; i++) Driver.main(new String[] {"" + i}); } }"#);
    jdk::compile_and_run(&folder.path("checked"), "Fresh", &[]).exits(0);
}

#[test]
fn slow_the_nla_equalities_are_found() {
    known_invariants_are_found_and_hold_on_fresh_inputs("corpus/java/nla", 27);
}

#[test]
fn the_array_invariants_are_found() {
    known_invariants_are_found_and_hold_on_fresh_inputs("corpus/java/arrays", 10);
}

const ENDINGS: &str = "package p;
public class Ends {
    static int count(int n) {
        int even = 0, rare = 0;
        for (int i = 0; i < n; i++) {
            even += 2;
            rare = n == 700 && i == 333 ? -1 : 0;
        }
        while (n < 0) n++;
        return even;
    }
    public static void main(String[] how) throws Exception {
        for (int n = 0; n < 800; n++) count(n);
        System.out.println(\"done\");
        switch (how[0]) {
            case \"exit\" -> System.exit(0);
            case \"halt\" -> Runtime.getRuntime().halt(0);
            case \"hang\" -> Thread.sleep(600_000);
            default -> throw new IllegalStateException();
        }
    }
}";

#[test]
fn slow_any_ending_gives_results_and_one_sample_in_300000_counts() {
    let folder = Folder::new();
    let source = folder.write("Ends.java", ENDINGS);
    for (how, warning) in
        [("exit", "System.exit"), ("halt", "halted"), ("throw", "exit status: 1"), ("hang", "was stopped")]
    {
        let run = infer(&source, "p.Ends", &["--timeout", if how == "hang" { "8" } else { "100" }, "--", how]);
        assert_contains(&run.stderr, warning);
        assert_eq!(points(&run.json(), "loop-invariant").next().unwrap()["samples"], 320_400);
        assert_has(&run.json(), "loop-invariant", "count", "even == 2 * i");
        assert!(!claims(points(&run.json(), "loop-invariant").next().unwrap(), None).contains(&"rare == 0".to_owned()));
    }
}

#[test]
fn junit_runs_the_code_and_a_loop_that_never_ran_is_named() {
    let folder = Folder::new();
    folder.write("src/Code.java", "class Code {\n static int twice(int n) {\n int s = 0;\n while (n-- > 0) s += 2;\n return s;\n }\n static void idle() {\n for (;;) {}\n }\n}");
    folder.write("src/CodeTest.java", "public class CodeTest { @org.junit.Test public void t() { for (int n = 0; n < 20; n++) org.junit.Assert.assertEquals(2 * n, Code.twice(n)); } }");
    let run = infer(
        &folder.path("src"),
        "org.junit.runner.JUnitCore",
        &["--classpath", "/usr/share/java/junit4.jar", "--", "CodeTest"],
    );
    assert_has(&run.json(), "ensures", "twice", r"\result == 2 * \old(n)");
    assert_contains(&run.stderr, "the loop at line 8 in `idle` never ran");
    assert!(!run.stderr.contains("System.exit"));
}

#[test]
fn a_kept_trace_gives_the_same_claims_even_if_cut() {
    let folder = Folder::new();
    let source = "corpus/java/summation";
    let first = infer(source, "Driver", &["--keep-trace", &folder.path("run.dtrace")]).json();
    let read = |path: &str| pipeline(&["infer", source, "--trace", path, "--format", "json"]);
    assert_eq!(first["points"], read(&folder.path("run.dtrace")).json()["points"]);
    let text = std::fs::read_to_string(folder.path("run.dtrace")).unwrap();
    assert_contains(
        &text,
        "ppt Sum.summation(int):::EXIT1\nppt-type subexit\nparent parent Sum:::OBJECT 1\nvariable i\n",
    );
    let cut = read(&folder.write("cut.dtrace", &text[..text.rfind("\nthis.sum").unwrap() + 4]));
    assert_contains(&cut.stderr, "the trace is cut off");
    assert_has(&cut.json(), "loop-invariant", "summation", "i >= 0");
}

#[test]
fn faults_are_named_in_the_users_terms() {
    let folder = Folder::new();
    let source = folder.write("A.java", "class A {\n\n\n void m() { missing(); } }");
    assert_contains(&infer(&source, "A", &[]).refused(), "A.java:4: error: cannot find symbol");
    assert_contains(&infer("corpus/java/summation", "Drive", &[]).refused(), "did you mean `Driver`?");
    assert_contains(&pipeline(&["run", &source, "--pass", "attach-invariants"]).refused(), "nothing to attach");
}
