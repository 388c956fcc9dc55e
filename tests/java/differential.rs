//! Generated programs run on the JVM, and then get true and false claims about their results.

use crate::common::{Folder, command, run};
use crate::hierarchy::program;
use crate::jdk;
use crate::proofs::verdicts;

/// `JAVA_PROGRAMS` asks for more.
const PROGRAMS: u64 = 300;
const BATCH: u64 = 500;

/// What each program gives as the first thing that its class does.
fn results(seeds: std::ops::Range<u64>) -> Vec<i32> {
    let class = |seed: u64| {
        let own = program(seed);
        format!("class P{seed} {{ {} static int value() {{ {} return r; }} }}\n", own.members, own.body)
    };
    let calls: String = seeds.clone().map(|seed| format!("System.out.println(P{seed}.value());")).collect();
    let main = format!("public class Main {{ public static void main(String[] arguments) {{ {calls} }} }}\n");
    let folder = Folder::new();
    let source = folder.write("Main.java", main + &seeds.map(class).collect::<String>());
    jdk::compile_and_run(&source, "Main", &[]).exits(0).lines().map(|line| line.parse().unwrap()).collect()
}

/// How many of the true claims are proved. A false one must not be.
fn proved(seeds: std::ops::Range<u64>) -> usize {
    let class = |(seed, result): (u64, i32)| {
        let own = program(seed);
        let method = |name: &str, op: &str| format!("static void {name}() {{ {} assert r {op} {result}; }}", own.body);
        format!("class P{seed} {{ {} {}\n{} }}\n", own.members, method("right", "=="), method("wrong", "!="))
    };
    let text: String = seeds.clone().zip(results(seeds.clone())).map(class).collect();
    let folder = Folder::new();
    // With no JDK, no time goes on confirming the refutations.
    let report = run(command()
        .args(["prove", &folder.write("All.java", &text), "--format", "json"])
        .env("JAVA_HOME", "/missing"))
    .json();
    assert_eq!(verdicts(&report).count(), 2 * seeds.count());
    let lines = verdicts(&report)
        .filter(|claim| claim["verdict"] == "proved")
        .map(|claim| claim["line"].as_u64().unwrap() as usize);
    let is_true = |line: &usize| {
        assert!(line % 2 == 1, "a false claim is proved:\n{}", text.lines().skip(line - 2).take(2).collect::<String>())
    };
    lines.inspect(is_true).count()
}

#[test]
fn slow_no_false_claim_about_a_generated_program_is_proved_and_most_true_ones_are() {
    let count: u64 = std::env::var("JAVA_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    let proved: usize = (0..count).step_by(BATCH as usize).map(|first| proved(first..count.min(first + BATCH))).sum();
    println!("{proved} of {count} true claims are proved");
    assert!(proved as u64 * 5 >= count * 4, "only {proved} of {count} true claims are proved");
}
