//! The passes that rewrite Java, judged by javac and the JVM.

use crate::common::{Folder, assert_contains, pipeline};
use crate::jdk;
use crate::random::Generator;

const TORTURE: &str = "corpus/java/loops/LoopTorture.java";

/// The folder that holds `source` after a pass, and the warnings.
fn rewrite(source: &str, pass: &str, folder: &Folder) -> (String, String) {
    let run = pipeline(&["run", source, "--pass", pass, "--emit", "java", "-o", &folder.path(pass)]);
    let warnings = run.stderr.clone();
    run.exits(0);
    (folder.path(pass), warnings)
}

fn tortured(pass: &str) -> (String, String) {
    let folder = Folder::new();
    let (out, warnings) = rewrite(TORTURE, pass, &folder);
    let expected = std::fs::read_to_string("corpus/java/loops/LoopTorture.expected").unwrap();
    assert_eq!(jdk::compile_and_run(&out, "LoopTorture", &[]).exits(0), expected);
    (std::fs::read_to_string(format!("{out}/LoopTorture.java")).unwrap(), warnings)
}

#[test]
fn extracted_loops_behave_the_same() {
    let (text, warnings) = tortured("extract-loops");
    assert_eq!(
        (text.matches("final class $d_Loop").count(), warnings.matches("this loop stays where it is").count()),
        (65, 7)
    );
    assert_contains(&warnings, "it assigns a final field");
}

#[test]
fn labelled_loops_behave_the_same() {
    assert_eq!(tortured("label-loops").0.matches("_s = ").count(), 72 + 1, "one is the program's own");
}

#[test]
fn probed_loops_behave_the_same_and_all_are_sampled() {
    tortured("instrument");
    let folder = Folder::new();
    let report =
        pipeline(&["infer", TORTURE, "--main", "LoopTorture", "--format", "json", "-o", &folder.path("out")]).json();
    assert_eq!(
        crate::logic::points(&report, "loop-invariant").filter(|point| point["samples"].as_u64() > Some(0)).count(),
        72
    );
    let (checked, _) = rewrite(&folder.path("out"), "assertions-to-checks", &folder);
    assert_contains(&jdk::compile_and_run(&checked, "LoopTorture", &[]).exits(0), "62 cases, 0 failures");
}

#[test]
fn slow_random_programs_behave_the_same() {
    let folder = Folder::new();
    let source = folder.write("in/Random.java", Generator::new(1, true).class(60));
    let expected = jdk::compile_and_run(&source, "Random", &[]).exits(0);
    for pass in ["extract-loops", "instrument"] {
        let (out, warnings) = rewrite(&source, pass, &folder);
        assert_eq!(
            (jdk::compile_and_run(&out, "Random", &[]).exits(0), warnings),
            (expected.clone(), String::new()),
            "{pass}"
        );
    }
}

#[test]
fn slow_java_util_still_compiles() {
    let folder = Folder::new();
    let sources = jdk::unpack(&folder, "java.base/java/util/*");
    for pass in ["extract-loops", "instrument"] {
        let (out, _) = rewrite(&sources, pass, &folder);
        jdk::compile(&out, &folder.path("classes"), &["--patch-module", &format!("java.base={out}"), "-implicit:none"]);
    }
}

#[test]
fn a_parameter_does_not_hide_a_field_from_the_check_of_an_invariant() {
    let folder = Folder::new();
    let source = "class A { int size = 1;\n//@ invariant size > 0;\nvoid set(int size) { this.size = size - 1; }
        public static void main(String[] s) { new A().set(1); } }";
    let source = folder.write("A.java", source);
    pipeline(&["run", &source, "--pass", "assertions-to-checks", "--emit", "java", "-o", &folder.path("out")]).exits(0);
    assert_contains(&jdk::compile_and_run(&folder.path("out"), "A", &[]).stderr, "size > 0 is false");
}

#[test]
fn each_kind_of_claim_becomes_a_check_that_can_fail() {
    let source = r#"public class C {
        int n;
        //@ invariant n != 1;
        //@ requires x != 2;
        //@ ensures x == 3 ==> \result == \old(n) + x;
        //@ ensures x == 4 <==> (\exists int i, j; 0 <= i && i < j && j < a.length; a[i] == \old(a[j]) + 99);
        int m(int x, int[] a) {
            int was = x;
            //@ loop_invariant was != 5 || (\forall int k; 0 <= k && k < i; a[k] == 0);
            //@ decreases was == 6 ? 1 : 9 - i;
            for (int i = 0; i < 2; i++) a[i]++;
            //@ assert x != 7;
            n = x++;
            return 0;
        }
        public static void main(String[] s) {
            for (int x = 0; x < 9; x++)
                try { new C().m(x, new int[2]); } catch (AssertionError e) { System.out.println(x + " " + e.getMessage().split(":")[1]); }
        }
    }"#;
    let folder = Folder::new();
    let (out, _) = rewrite(&folder.write("C.java", source), "assertions-to-checks", &folder);
    assert_eq!(jdk::compile_and_run(&out, "C", &[]).exits(0), "1 3\n2 4\n3 5\n4 6\n5 9\n6 10\n7 12\n");
}
