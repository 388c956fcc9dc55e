//! `pipeline check` beside pan at its best, on the designs of `corpus/concurrent`. An argument picks some by name.

#[path = "../common/measure.rs"]
mod measure;

use std::path::{Path, PathBuf};

use measure::{Measure, measure, median, states};

const PIPELINE: &str = env!("CARGO_BIN_EXE_pipeline");
const RUNS: usize = 3;

fn number_before(output: &str, words: &str) -> f64 {
    let word = states(output, words);
    word.trim_end_matches(',').parse().unwrap_or_else(|_| panic!("no number before `{words}` in\n{output}"))
}

/// pan's search alone, with its reduction on. A first run finds the sizes of stack and table that fit.
fn pan(folder: &Path, promela: &Path) -> Measure {
    std::fs::copy(promela, folder.join("model.pml")).expect("the design has its Promela");
    measure(folder, &["sh", "-c", "spin -a model.pml && gcc -w -O2 -DSAFETY -o pan pan.c"]);
    let trial = measure(folder, &["./pan", "-m20000000", "-w24", "-n"]).output;
    assert!(trial.contains("errors: 0") && !trial.contains("too small"), "{trial}");
    let stack = format!("-m{}", number_before(&trial, " errors: ") + 100.0);
    let table = format!("-w{}", number_before(&trial, " states, stored").log2().ceil());
    measure(folder, &["./pan", &stack, &table, "-n"])
}

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let folder = folder.path();
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let corpus = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/concurrent")).expect("the corpus");
    let mut models: Vec<PathBuf> = corpus.map(|entry| entry.expect("the corpus can be read").path()).collect();
    models.retain(|path| path.to_str().is_some_and(|path| path.ends_with(".pml") && path.contains(&wanted)));
    models.sort();

    println!(
        "| design | states | kept | `pipeline check` | pan | times as fast | share of memory | two threads to one |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    let mut product = 1.0;
    for promela in &models {
        let design = promela.with_extension("md");
        let design = design.to_str().expect("the path is text");
        let ours = |threads: usize, flags: &[&str], runs: usize| {
            let threads = format!("RAYON_NUM_THREADS={threads}");
            let found =
                median(runs, || measure(folder, &[&["env", &threads, PIPELINE, "check", design], flags].concat()));
            assert!(found.output.lines().next_back().is_some_and(|line| line.starts_with("holds")), "{}", found.output);
            found
        };
        let count = |found: &Measure| states(&found.output, " states, embedded");
        let whole = ours(2, &["--no-reduction"], 1);
        let both = ours(2, &[], RUNS);
        let single = ours(1, &[], RUNS);
        let theirs = pan(folder, promela);
        let times = theirs.seconds / both.seconds;
        product *= times;
        println!(
            "| {} | {} | {} | {:.2} s, {:.0} MB | {:.2} s, {:.0} MB | {times:.1} | {:.2} | {:.2} |",
            promela.file_stem().unwrap_or_default().display(),
            count(&whole),
            count(&both),
            both.seconds,
            both.megabytes,
            theirs.seconds,
            theirs.megabytes,
            both.megabytes / theirs.megabytes,
            single.seconds / both.seconds,
        );
    }
    println!("\ngeometric mean: {:.1} times as fast", product.powf(1.0 / models.len() as f64));
}
