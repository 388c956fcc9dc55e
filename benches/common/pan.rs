//! Times pan at its best.

use std::path::Path;

use crate::measure::{Measure, measure, states};

fn number_before(output: &str, words: &str) -> f64 {
    let word = states(output, words);
    word.trim_end_matches(',').parse().unwrap_or_else(|_| panic!("no number before `{words}` in\n{output}"))
}

/// pan's search alone, with its reduction on. A first run finds the sizes of stack and table that fit.
pub fn pan(folder: &Path, promela: &str) -> Measure {
    std::fs::write(folder.join("model.pml"), promela).expect("the folder is writable");
    measure(folder, &["sh", "-c", "spin -a model.pml && gcc -w -O2 -DSAFETY -o pan pan.c"]);
    let trial = measure(folder, &["./pan", "-m20000000", "-w24", "-n"]).output;
    assert!(trial.contains("errors: 0") && !trial.contains("too small"), "{trial}");
    let stack = format!("-m{}", number_before(&trial, " errors: ") + 100.0);
    let table = format!("-w{}", number_before(&trial, " states, stored").log2().ceil());
    measure(folder, &["./pan", &stack, &table, "-n"])
}
