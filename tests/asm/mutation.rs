//! Drops or misplaces each save and each restore of a dispatcher. Every mutant is caught, unless it is listed as harmless.

use itertools::Itertools;
use rayon::prelude::*;

use crate::common::{Folder, pipeline};
use crate::support::{CORTEX_M, FREERTOS_TAGS, RV32, check, freertos, read};

/// The mutants of a line, if it is a store to or a load from a frame or a control block.
fn mutants(line: &str) -> Vec<(&'static str, String)> {
    let Some((mnemonic, operands)) = line.trim().split_once(' ') else { return Vec::new() };
    let dropped = ("drop", "nop".to_owned());
    match mnemonic {
        "sw" | "lw" if let Some((front, base)) = operands.rsplit_once('(') => {
            vec![dropped, ("move", format!("{mnemonic} {front}+4({base}"))]
        }
        "str" | "ldr" | "strne" if operands.contains(", #") => vec![dropped, ("move", line.replace(']', "+4]"))],
        "stmdbne" | "ldmia" => {
            let without =
                |register: u8| (4..12).filter(|other| *other != register).map(|other| format!("r{other}")).join(", ");
            let fewer = (4..12).map(|register| ("drop one of", line.replace("r4-r11", &without(register))));
            fewer.chain([dropped, ("move", line.replace("r4-r11", "r5-r12"))]).collect()
        }
        "csrr" | "csrw" | "mrsne" | "msr" | "push" | "pop" => vec![dropped],
        _ => Vec::new(),
    }
}

/// How many mutants a source has, and those that no check is violated by, each as its verdict, label, change and line.
/// The lines from the label `skipped[0]` to the label `skipped[1]` are left as they are.
fn survivors(source: &[&str], tags: &str, skipped: &[[&str; 2]]) -> (usize, Vec<String>) {
    let flat = pipeline(&[&["run", "--emit", "asm-flat"], source].concat()).exits(0);
    let lines = flat.lines().collect_vec();
    let verdict = |text: String| {
        let folder = Folder::new();
        let (source, tags) = (folder.write("mutant.S", text), folder.write("port.tags", tags));
        // Most faults are near, and a mutant's states may have no end.
        let within = |states: &str| check(&[&source, "--tags", &tags, "--max-states", states]).verdict().to_owned();
        Some(within("4000")).filter(|verdict| verdict != "incomplete").unwrap_or_else(|| within("100000"))
    };
    assert_eq!(verdict(flat.clone()), "holds");
    let position = |label: &str| lines.iter().position(|line| line.strip_suffix(':') == Some(label)).unwrap();
    let is_tried = |at: &usize| skipped.iter().all(|[first, end]| !(position(first)..position(end)).contains(at));
    let all = (0..lines.len())
        .filter(is_tried)
        .flat_map(|at| mutants(lines[at]).into_iter().map(move |mutant| (at, mutant)))
        .collect_vec();
    let survives = |(at, (change, new)): &(usize, (&str, String))| {
        let label = lines[..*at].iter().rfind(|line| line.ends_with(':') && !line.starts_with('.')).unwrap();
        let verdict = verdict([&lines[..*at], &[new.as_str()], &lines[at + 1..]].concat().join("\n"));
        (verdict != "violated").then(|| format!("{verdict}: {label} {change} {}", lines[*at].trim()))
    };
    (all.len(), all.par_iter().filter_map(survives).collect())
}

/// The tags of a dispatcher, without its formulas and labels: the five checks must do alone.
fn tags_of(path: &str) -> String {
    let is_kept = |line: &&str| {
        line.starts_with("##") && ["##check", "##scenario", "##label"].iter().all(|tag| !line.starts_with(tag))
    };
    read(path).lines().filter(is_kept).join("\n")
}

#[test]
fn freertos_port() {
    // The handlers for vectored mode are further uses of the macros that the trap handler uses.
    let vectored = ["freertos_risc_v_exception_handler", "freertos_risc_v_trap_handler"];
    let tags = tags_of(FREERTOS_TAGS)
        .lines()
        .filter(|tag| !(tag.starts_with("##entry") && tag.ends_with("optional")))
        .join("\n");
    let skipped = [
        ["pxPortInitialiseStack", "xPortStartFirstTask"],
        ["freertos_risc_v_application_exception_handler", vectored[0]],
        vectored,
    ];
    let (count, survivors) = survivors(&freertos().each_ref().map(String::as_str), &tags, &skipped);
    // The first task has nothing of its own yet in any register but its argument, and the timer is no part of a context.
    let is_harmless = |mutant: &&String| {
        let is_blank = (5..32).filter(|number| *number != 10).any(|number| mutant.contains(&format!("lw x{number}, ")));
        mutant.starts_with("holds: xPortStartFirstTask:") && is_blank || mutant.starts_with("holds: test_if_mtimer:")
    };
    assert_eq!(survivors.iter().filter(|mutant| !is_harmless(mutant)).join("\n"), "");
    assert_eq!((count, survivors.len()), (215, 67));
}

#[test]
fn corpus_rv32() {
    let (count, survivors) = survivors(&[RV32], &tags_of(RV32), &[]);
    // An interrupt's own frame holds `ra` too.
    let harmless = ["ret_int: drop sw", "ret_int: move sw", "ret_int_r: drop lw", "ret_int_r: move lw"];
    assert_eq!(survivors, harmless.map(|mutant| format!("holds: {mutant} ra, 0(sp)")));
    assert_eq!(count, 206);
}

#[test]
fn corpus_cortex_m() {
    let (count, survivors) = survivors(&[CORTEX_M], &tags_of(CORTEX_M), &[["activate_context", "dispatch"]]);
    assert_eq!((count, survivors.join("\n")), (28, String::new()));
}
