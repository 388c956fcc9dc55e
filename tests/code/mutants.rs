//! Changes a design in one place, and runs the original's tests on the C of the changed one.

use fastrand::Rng;
use itertools::Itertools;

use crate::build::random;
use crate::support::{Design, seeds};

/// Each word may become any other of its group.
const GROUPS: [&[&str]; 12] = [
    &["→ S0", "→ S1", "→ S2"],
    &["→ A", "→ B", "→ D"],
    &["A0", "A1", "A2", "A3", "A4", "A5", "A6"],
    &[" = ", " != "],
    &[" < ", " <= ", " > ", " >= "],
    &[" and ", " or "],
    &[" + ", " - "],
    &[" 0", " 1", " 2"],
    &["20 ms", "21 ms", "19 ms"],
    &["50 ms", "49 ms", "51 ms"],
    &["← red", "← green", "← blue"],
    &["Beep", "n := 0", "raise r", "stop t"],
];

fn mutate(text: &str, rng: &mut Rng) -> String {
    let body = &text[..text.find("## Checks").unwrap()];
    let sites = GROUPS.iter().flat_map(|group| {
        group.iter().flat_map(move |word| body.match_indices(word).map(move |(at, _)| (at, word, group)))
    });
    let (at, word, group) = rng.choice(sites.collect_vec()).unwrap();
    let other = rng.choice(group.iter().filter(|other| *other != word).collect_vec()).unwrap();
    format!("{}{other}{}", &text[..at], &text[at + word.len()..])
}

/// Whether most of its lines are reached. In the others, few changes alter anything.
fn is_lively(design: &Design) -> bool {
    let ran = design.run("run", &["--emit", "tests"]);
    assert_eq!(ran.code, 0, "{}{}", ran.stderr, design.text());
    let Some((before, _)) = ran.stdout.split_once(" lines") else { return false };
    let counts = before.rsplit(' ').take(3).filter_map(|it| it.parse().ok());
    let (all, reached): (usize, usize) = counts.collect_tuple().unwrap();
    3 * reached >= 2 * all && !ran.stderr.contains("does not always come to rest")
}

/// A change alters behaviour if the tests say so, or if the same random calls give something else.
#[test]
fn slow_the_tests_catch_the_changes_that_alter_behaviour() {
    let mut caught = 0;
    let mut missed = Vec::new();
    let mut harmless = 0;
    for seed in seeds(40) {
        let text = random(seed);
        let design = Design::tables(&text);
        if !is_lively(&design) {
            continue;
        }
        design.emit("c");
        design.emit("c-tests");
        design.wander(&["it.c"], 1, 1);
        let behaviour = || design.command(&["./wander", "300", "40"]).stdout;
        let original = behaviour();
        let mut rng = Rng::with_seed(seed);
        for mutant in (0..12).map(|_| mutate(&text, &mut rng)).unique() {
            let path = design.folder.write("changed.md", &mutant);
            let emit = ["run", &path, "--emit", "c", "-V", "prefix=it", "-o", &design.folder.path("")];
            // An action that is new does not link, and neither case says anything of the tests.
            if crate::common::pipeline(&emit).code != 0
                || design.command(&["gcc", "-w", "it.c", "it_tests.c"]).code != 0
            {
                continue;
            }
            if design.command(&["./a.out"]).code == 1 {
                caught += 1;
                continue;
            }
            design.succeeds(&["gcc", "-w", "it.c", "wander.c", "-o", "wander"]);
            let changed = text.lines().zip(mutant.lines()).find(|(old, new)| old != new);
            if behaviour() == original { harmless += 1 } else { missed.push(format!("seed {seed}: {changed:#?}")) }
        }
    }
    println!("harmless {harmless}, caught {caught}, missed {}\n{}", missed.len(), missed.join("\n"));
    assert!(caught >= 30 && caught >= 99 * missed.len());
}
