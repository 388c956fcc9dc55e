//! `pipeline prove`: contracts, JML's forms and its arithmetic, and what `infer` writes for other tools.

use std::io::Write;

use crate::common::{Folder, assert_contains, entries, pipeline};
use crate::proofs::verdicts;

/// Each line that has claims ends in a remark: their verdict, or `not proved`.
pub fn assert_verdicts(members: &str, options: &[&str], exit: i32) {
    let folder = Folder::new();
    let source = format!("class A {{ {members} }}");
    let path = folder.write("A.java", &source);
    let run = pipeline(&[&["prove", &path, "--timeout", "200", "--format", "json"], options].concat());
    let report = run.json();
    for (index, line) in source.lines().enumerate() {
        let found: Vec<_> = verdicts(&report).filter(|claim| claim["line"] == index + 1).collect();
        let expected = line.rsplit_once("// is ").map(|(_, remark)| remark);
        assert_eq!(found.is_empty(), expected.is_none(), "{line}: {found:?}");
        let is_right = |verdict: &str| match expected {
            Some("not proved") => verdict != "proved",
            expected => expected == Some(verdict),
        };
        assert!(found.iter().all(|claim| is_right(claim["verdict"].as_str().unwrap())), "{line}: {found:?}");
    }
    run.exits(exit);
}

#[test]
fn slow_claims_that_rest_on_a_wrong_reading_of_a_name_are_not_proved() {
    for (folder, is_true) in [("tests/java/resolution/false", false), ("tests/java/resolution/true", true)] {
        for path in entries(folder) {
            let report = pipeline(&["prove", path.to_str().unwrap(), "--format", "json"]).json();
            let own = verdicts(&report).filter(|claim| claim["callee"].is_null());
            let are_proved: Vec<bool> = own.map(|claim| claim["verdict"] == "proved").collect();
            assert_eq!(are_proved, [is_true], "{path:?}");
        }
    }
}

#[test]
fn simple_invariants_are_guessed() {
    pipeline(&["prove", "corpus/java/proofs/Search.java"]).exits(0);
}

#[test]
fn a_call_must_meet_the_precondition_and_gets_the_postcondition() {
    let members = r"
        //@ requires 0 <= n && n <= 1000;
        //@ ensures \result == 2 * n; // is proved
        static int twice(int n) {
            return n == 0 ? 0 : twice(n - 1) + 2; // is proved
        }
        static void good() {
            int six = twice(3); // is proved
            assert six == 6; // is proved
        }
        static void bad(int n) {
            if (n < 5) twice(n); // is refuted
        }";
    assert_verdicts(members, &[], 1);
}

#[test]
fn a_contract_that_is_not_proved_is_not_used() {
    let members = r"
        //@ ensures \result > 0; // is refuted
        static int down(int n) { return n > 0 ? down(n - 1) : 0; }
        static void user(int n) {
            assert down(n) > 0; // is not proved
        }";
    assert_verdicts(members, &[], 1);
}

#[test]
fn code_that_is_not_understood_stops_no_proof() {
    let members = r#"
        static int shared;
        //@ requires grid != null && grid.length > 0 && grid[0] != null && grid[0].length > 0;
        //@ requires text != null && text.length() > 1 && text.charAt(1) == 'a';
        static void m(int[][] grid, String text, Object[] rest, double scale) {
            int n = 1;
            grid[0][0] = text.charAt(1);
            assert grid[0][0] == 97; // is proved
            shared = 1;
            new StringBuilder().append(rest[0]).append(scale * 2);
            assert n == 1; // is proved
            assert shared == 1; // is unknown
        }"#;
    assert_verdicts(members, &[], 3);
}

#[test]
fn cases_ghosts_sums_and_frames_are_read() {
    let members = r"
        int a, b;
        //@ requires x >= 0;
        //@ ensures \result == 1; // is proved
        //@ also
        //@ requires x < 0;
        //@ ensures \result == -1; // is proved
        static int sign(int x) { return x < 0 ? -1 : 1; }
        //@ requires v != null;
        //@ ensures \result == (\num_of int k; 0 <= k < v.length; v[k] == 0); // is proved
        static int zeros(int[] v) {
            int n = 0;
            //@ maintaining 0 <= i <= v.length && 0 <= n <= i; // is proved
            //@ maintaining n == (\num_of int k; 0 <= k < i; v[k] == 0); // is proved
            //@ decreases v.length - i; // is proved
            for (int i = 0; i < v.length; i++) if (v[i] == 0) n++;
            return n;
        }
        //@ assignable a; // is proved
        void first() { a = 1; }
        //@ assignable a; // is refuted
        void both() { a = b = 1; }
        void ghost(int x) {
            //@ ghost int before = x;
            x++;
            //@ set before = before + 1;
            //@ assert before == x; // is proved
        }";
    assert_verdicts(members, &[], 1);
}

#[test]
fn a_written_equation_is_also_tried_without_its_wrapping() {
    let members = r"
        //@ requires n > 0;
        static void halve(int n) {
            int rest = n, power = 1;
            //@ maintaining rest >= 1 && rest * power == n; // is proved
            //@ maintaining 1 <= power && power <= n; // is proved
            while (rest % 3 == 0) { rest /= 3; power *= 3; }
        }";
    assert_verdicts(members, &[], 0);
}

#[test]
fn a_write_outside_an_assignable_is_refuted_if_a_run_shows_it() {
    let members = r"
        int a, b;
        static int total;
        //@ assignable a; // is refuted
        void set(int v) { b = v; }
        //@ assignable \nothing; // is refuted
        static void count() { total++; }
        //@ requires 0 <= i && i < v.length && i + 1 < v.length && i < 99;
        //@ assignable v[i]; // is refuted
        static void swap(int[] v, int i) { int t = v[i]; v[i] = v[i + 1]; v[i + 1] = t; }
        //@ requires v.length > 2;
        //@ assignable v[0 .. 1], this.*; // is refuted
        void fill(int[] v) { a = v[0] = v[1] = 3; v[2]++; }
        //@ assignable a; // is unknown
        void same() { b = b; }
        //@ assignable this.a, total, v[*]; // is unknown
        void library(int[] v) { a++; total++; java.util.Arrays.fill(v, 4); java.util.Objects.hashCode(this); }
        //@ requires n > 0;
        //@ assignable a; // is unknown
        //@ also requires n <= 0;
        //@ assignable b; // is unknown
        void cases(int n) { if (n > 0) a++; else b++; java.util.Objects.hashCode(this); }";
    assert_verdicts(members, &[], 1);
    let grouped = "
        int a;
        int b; //@ in a; // is unknown
        //@ assignable a; // is unknown
        void set() { b = 1; }";
    assert_verdicts(grouped, &[], 3);
}

#[test]
fn the_arithmetic_is_chosen_by_the_option_or_an_annotation() {
    let next = |modifier: &str, verdict: &str| {
        format!(
            "\n//@ ensures \\result == x + 1; // is {verdict}\n{modifier} static int next(int x) {{ return x + 1; }}"
        )
    };
    assert_verdicts(&next("", "proved"), &[], 0);
    assert_verdicts(&next("", "refuted"), &["--jml-math", "bigint"], 1);
    assert_verdicts(&next("/*@ spec_bigint_math @*/", "refuted"), &[], 1);
    assert_verdicts(&next("/*@ spec_java_math @*/", "proved"), &["--jml-math", "bigint"], 0);
    let folder = Folder::new();
    let source = folder.write("A.java", format!("class A {{ {} }}", next("", "")));
    assert_contains(&pipeline(&["prove", &source]).exits(0), "depends on the arithmetic mode");
}

const TALLY: &str = "public class Tally {
    private int count;
    public void add(int amount) {
        int i = 0;
        int twice = 0;
        scan:
        while (i < amount) { i++; twice += 2; if (i == 50) break scan; }
        count += amount;
    }
    public static void main(String[] args) {
        Tally tally = new Tally();
        for (int n = 0; n < 60; n++) tally.add(n * n % 17);
    }
}";

#[test]
fn inferred_jml_stands_where_jml_wants_it_and_a_trace_may_be_gzipped() {
    let folder = Folder::new();
    let source = folder.write("Tally.java", TALLY);
    let trace = folder.path("run.dtrace");
    pipeline(&["infer", &source, "--main", "Tally", "--keep-trace", &trace, "-o", &folder.path("out")]).exits(0);
    let written = std::fs::read_to_string(folder.path("out/Tally.java")).unwrap();
    assert_contains(&written, "//@ private behavior");
    assert_contains(written.split_once("scan:").unwrap().1, "loop_invariant \\java_math(twice == 2 * i)");
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(&std::fs::read(&trace).unwrap()).unwrap();
    let zipped = folder.write("run.dtrace.gz", zipped.finish().unwrap());
    let points =
        |path: &str| pipeline(&["infer", &source, "--trace", path, "--format", "json"]).json()["points"].take();
    assert_eq!(points(&zipped), points(&trace));
}

#[test]
fn slow_reals_are_compared_as_in_java() {
    let members = r"
        static final double ONE = 1;
        //@ ensures \result >= 0 && \result <= 1; // is proved
        static double clamp(double x) { return x > 1 ? 1 : x >= 0 ? x : 0; }
        //@ ensures \result >= 0 && \result <= 1; // is refuted
        static double letsNanThrough(double x) { return x > 1 ? 1 : x < 0 ? 0 : x; }
        //@ ensures \result == x + 0.5; // is refuted
        static double shifted(double x) { return x + 0.5; }
        static void constants() {
            assert 0.0 == -0.0 && -1.5 < -1 && 0.5f == 0.5 && 0.1f != 0.1 && 16777217 == 16777216f; // is proved
            assert ONE < 0.5; // is not proved
            assert Double.MAX_VALUE < 0.5 || Float.MIN_VALUE > 0.5; // is not proved
            assert (int) 1.5 != 1; // is not proved
        }
        static void signs(float x) {
            if (x < 0) assert -x > 0; // is proved
            assert x != 2.5; // is refuted
        }
        static void copied(double[] a) {
            double[] b = a.clone();
            if (a.length > 0) assert b[0] == a[0]; // is refuted
        }";
    assert_verdicts(members, &[], 1);
}

#[test]
fn slow_a_search_stops_at_its_first_witness() {
    let members = r"
        //@ requires a.length > 0 && a[0] == 7;
        //@ ensures (\exists int i; 0 <= i && i <= a.length; a[i] == 7); // is proved
        static void early(int[] a) {}
        //@ requires a.length > 0 && a[0] == 7;
        //@ ensures (\exists int i; -1 <= i && i < a.length; a[i] == 7); // is not proved
        static void late(int[] a) {}
        //@ requires a.length == 1 && a[0] == 7;
        //@ ensures !(\exists int i; 0 <= i && i <= a.length; a[i] != a[i]); // is not proved
        static void never(int[] a) {}";
    assert_verdicts(members, &[], 3);
}

#[test]
fn slow_what_one_variable_gains_another_may_lose() {
    let members = r"
        //@ requires tank >= 0;
        //@ ensures \result <= \old(tank); // is proved
        static int drain(int tank) {
            int sold = 0;
            while (tank > 7) { sold += tank / 4; tank /= 2; }
            return sold;
        }
        //@ requires 0 <= tank && tank < 1000;
        //@ ensures \result <= \old(tank); // is refuted
        static int cheat(int tank) {
            int sold = 0;
            while (tank > 7) { sold += tank - 1; tank /= 2; }
            return sold;
        }";
    assert_verdicts(members, &[], 1);
}

#[test]
fn a_reason_names_a_model_method_as_it_is_written() {
    let source = r"class A {
        //@ model static pure int depth(int n) { return n <= 0 ? 0 : depth(n - 1) + 1; }
        //@ ensures depth(n) >= 0;
        static void m(int n) {} }";
    let said = pipeline(&["prove", &Folder::new().write("A.java", source)]).exits(3);
    assert_contains(&said, "`depth` is recursive");
}
