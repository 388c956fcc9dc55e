//! `pipeline check` beside pan at its best, on the designs of `corpus/concurrent`. An argument picks some by name.

#[path = "../common/measure.rs"]
mod measure;
#[path = "../common/pan.rs"]
mod pan;

use std::path::PathBuf;

use measure::{Measure, measure, median, states};

const PIPELINE: &str = env!("CARGO_BIN_EXE_pipeline");
const RUNS: usize = 3;

fn main() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let folder = folder.path();
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let corpus = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/concurrent")).expect("the corpus");
    let mut models: Vec<PathBuf> = corpus.map(|entry| entry.expect("the corpus can be read").path()).collect();
    models.retain(|path| path.to_str().is_some_and(|path| path.ends_with(".pml") && path.contains(&wanted)));
    models.sort();

    println!(
        "| design | states | kept | `--search explicit` | pan | times as fast | share of memory | two threads to one | no flag |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let mut explicit_product = 1.0;
    let mut usual_product = 1.0;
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
        let usual = ours(2, &[], RUNS);
        let both = ours(2, &["--search=explicit"], RUNS);
        let single = ours(1, &["--search=explicit"], RUNS);
        let theirs = pan::pan(folder, &std::fs::read_to_string(promela).expect("the Promela is text"));
        let times = theirs.seconds / both.seconds;
        explicit_product *= times;
        usual_product *= theirs.seconds / usual.seconds;
        println!(
            "| {} | {} | {} | {:.2} s, {:.0} MB | {:.2} s, {:.0} MB | {times:.1} | {:.2} | {:.2} | {:.2} s, {:.0} MB |",
            promela.file_stem().unwrap_or_default().display(),
            count(&whole),
            count(&both),
            both.seconds,
            both.megabytes,
            theirs.seconds,
            theirs.megabytes,
            both.megabytes / theirs.megabytes,
            single.seconds / both.seconds,
            usual.seconds,
            usual.megabytes,
        );
    }
    let mean = |product: f64| product.powf(1.0 / models.len() as f64);
    println!(
        "\ngeometric means: {:.1} times as fast, and {:.1} with no flag",
        mean(explicit_product),
        mean(usual_product)
    );
}
