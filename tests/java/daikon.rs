//! Daikon's recorded traces and outputs. Daikon itself is in no package registry.

use std::process::Command;

use serde_json::Value;

use crate::common::{Folder, assert_contains, command, pipeline, run};
use crate::jdk;
use crate::logic::{claims, implies, points};

fn recorded(name: &str) -> String {
    format!("corpus/java/daikon/{name}")
}

fn read(source: &str, flag: &str, file: &str) -> Value {
    pipeline(&["infer", source, flag, &recorded(file), "--format", "json"]).json()
}

/// Daikon's claims at loop heads that some input in the recorded range breaks, apart from its many chance `!=`.
const FALSE: [(&str, &str); 10] = [
    ("Egcd", "x == 100 || x == 156 || x == 197"),
    ("Egcd", "y == 1 || y == 111 || y == 196"),
    ("Egcd", "x > p"),
    ("Egcd", "x > s"),
    ("Egcd", "y >= s"),
    ("Sqrt", "n > a"),
    ("Sqrt", "n > t"),
    ("BinSearch", r"(\forall int k; hi < k && k < a.length; a[k - 1] < a[k])"),
    ("T", "d >= 0.0"),
    ("T", "ok == true"),
];

#[test]
fn our_invariants_imply_the_true_ones_of_daikon() {
    let mut compared = 0;
    let runs = [
        ("Twelve", "twelve-head"),
        ("Twelve", "fill-mixed"),
        ("Twelve", "types"),
        ("Cohencu", "cohencu-chicory"),
        ("Partition", "partition-chicory"),
    ];
    for (source, name) in runs.map(|(source, name)| (recorded(&format!("{source}.java")), name)) {
        let ours = read(&source, "--trace", &format!("{name}.dtrace"));
        let theirs = read(&source, "--daikon-output", &format!("{name}.default.txt"));
        for point in points(&theirs, "loop-invariant") {
            let mut premises =
                claims(points(&ours, "loop-invariant").find(|own| own["line"] == point["line"]).unwrap(), None);
            premises.retain(|jml| jml != "ok");
            let is_true = |jml: &String| {
                (!jml.contains("!=") || jml.contains("null"))
                    && !FALSE.contains(&(point["class"].as_str().unwrap(), jml))
            };
            for jml in claims(point, None).into_iter().filter(is_true) {
                assert!(
                    NEEDS_MORE.contains(&&*jml) || implies(&premises, &jml, "Int"),
                    "{name} {}: {jml} from {premises:?}",
                    point["class"]
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 90, "{compared}");
}

/// True, and left to the reader: the first by induction over sortedness, the second as `n * n * n % n`.
const NEEDS_MORE: [&str; 2] = [r"(\forall int k; 0 <= k && k < i; a[k] <= a[i - 1])", "$d_x % $d_n == 0"];

const COHENCU: &str = "public class Cohencu {
    void run(int a) {
        int n = 0, x = 0, y = 1, z = 6;
        while (n <= a) { n++; x += y; y += z; z += 6; }
    }
}";

#[test]
fn proxies_and_dummies_map_back_to_the_original_loop() {
    let folder = Folder::new();
    let attach = format!("attach-invariants:daikon={}", recorded("cohencu-chicory.default.txt"));
    let text = pipeline(&[
        "run",
        &folder.write("Cohencu.java", COHENCU),
        "--pass",
        "extract-loops",
        "--pass",
        &attach,
        "--emit",
        "java",
    ])
    .exits(0);
    for line in [
        "assert z == 6; // observed before",
        "loop_invariant \\java_math(6 * n - z + 6 == 0);",
        "loop_invariant n <= x;",
        "assert \\java_math(a - n + 1 == 0); // observed after",
    ] {
        assert_contains(&text, line);
    }
    assert!(!text.contains("$d_"));
    assert_contains(
        &pipeline(&["run", "corpus/java/summation", "--pass", &attach]).refused(),
        "names no program point",
    );
}

#[test]
fn implications_are_imported_and_a_list_is_no_array() {
    let folder = Folder::new();
    let source =
        folder.write("A.java", "class A { java.util.List<String> all; boolean has() { return all.size() > 0; } }");
    let printed = "=====\nA:::OBJECT\nthis.all != null\nthis.all[] elements != null\n\
                   =====\nA.has():::EXIT\n(return == true)  <==>  (size(this.all[]) >= 1)\n";
    let report =
        pipeline(&["infer", &source, "--daikon-output", &folder.write("printed", printed), "--format", "json"]).json();
    let of = |kind| claims(points(&report, kind).next().unwrap(), None);
    assert_eq!(of("class-invariant"), ["all != null"]);
    assert_eq!(of("ensures"), [r"\result == true <==> all.size() >= 1"]);
}

/// The jar here is a stand-in: it checks what it is given, and prints a recorded output.
#[test]
fn the_daikon_engine_runs_chicory_and_daikon_on_the_extracted_loops() {
    let folder = Folder::new();
    let output = std::fs::canonicalize(recorded("cohencu-chicory.default.txt")).unwrap();
    folder.write("fake/Chicory.java", r#"package daikon; public class Chicory { public static void main(String[] a) throws Exception {
        if (!a[2].contains("Cohencu")) throw new Error(a[2]); Class.forName(a[3] + "$1$d_Loop0").getDeclaredMethod("dummy0"); new java.io.File(a[1].split("=")[1], a[0].split("=")[1]).createNewFile(); } }"#);
    folder.write("fake/Daikon.java", format!(r#"package daikon; import java.nio.file.*; public class Daikon {{ public static void main(String[] a) throws Exception {{
        Files.size(Path.of(a[a.length - 1])); System.out.print(Files.readString(Path.of({output:?}))); }} }}"#));
    jdk::compile(&folder.path("fake"), &folder.path("classes"), &[]);
    run(Command::new("jar").args(["cf", &folder.path("daikon.jar"), "-C", &folder.path("classes"), "."])).exits(0);
    let arguments = ["infer", &folder.write("Cohencu.java", COHENCU), "--main", "Cohencu", "--engine", "daikon"];
    assert_contains(&run(command().args(arguments).env("DAIKONDIR", folder.path(""))).exits(0), "6 * n - z + 6 == 0");
    assert_contains(&run(command().args(arguments).env_remove("DAIKONDIR")).refused(), "DAIKONDIR");
}

#[test]
fn mangled_files_are_refused_or_read_but_never_crash() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(7);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(15, |rounds| rounds.parse().unwrap());
    let files = [
        ("Twelve", "--trace", "fill-mixed.dtrace"),
        ("Twelve", "--trace", "types.dtrace"),
        ("Partition", "--daikon-output", "partition-chicory.default.txt"),
        ("Twelve", "--daikon-output", "twelve-head.default.txt"),
    ];
    for (source, flag, file) in files.into_iter().cycle().take(4 * rounds) {
        let mut text = std::fs::read_to_string(recorded(file)).unwrap();
        for _ in 0..random.usize(1..12) {
            let at = text.floor_char_boundary(random.usize(..text.len()));
            let words = [
                "",
                "\n",
                "[",
                "]",
                "(",
                ")",
                "..",
                "-",
                "9223372036854775807",
                "2147483647",
                "orig(",
                "size(",
                " in ",
                "é",
                "**2",
                "null",
                ":::",
            ];
            text.replace_range(at..text.floor_char_boundary(at + random.usize(..3)), random.choice(words).unwrap());
        }
        let run = pipeline(&["infer", &recorded(&format!("{source}.java")), flag, &folder.write("mangled", &text)]);
        assert!(matches!(run.code, 0 | 2), "{}", run.stderr);
    }
}
