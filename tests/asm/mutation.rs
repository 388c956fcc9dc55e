//! Drops or misplaces each save and each restore of a dispatcher. Every mutant is caught, unless it is listed as harmless.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use crate::common::{Folder, pipeline};
use crate::support::{CORTEX_M, FREERTOS_TAGS, RV32, check, freertos, without_formulas};

/// Limits on the states of a search. A mutant's states may have no end.
const SHORT: &str = "4500";
const ENOUGH: &str = "100000";

/// The mutants of a line, if it stores, loads, or moves a system register.
fn mutants(line: &str) -> Vec<(&'static str, String)> {
    let Some((mnemonic, operands)) = line.trim().split_once(' ') else { return Vec::new() };
    let dropped = ("drop", "nop".to_owned());
    match mnemonic {
        "sw" | "lw" if let Some((front, base)) = operands.rsplit_once('(') => {
            vec![dropped, ("move", format!("{mnemonic} {front}+4({base}"))]
        }
        "str" | "ldr" | "strne" if operands.ends_with(']') => {
            vec![dropped, ("move", line.replace(']', if operands.contains('#') { "+4]" } else { ", #4]" }))]
        }
        "stmdbne" | "ldmia" => {
            let without =
                |register: u8| (4..12).filter(|other| *other != register).map(|other| format!("r{other}")).join(", ");
            let fewer = (4..12).map(|register| ("drop one of", line.replace("r4-r11", &without(register))));
            fewer.chain([dropped, ("move", line.replace("r4-r11", "r5-r12"))]).collect()
        }
        "sw" | "lw" | "ldr" | "csrr" | "csrw" | "csrrw" | "mrsne" | "msr" | "push" | "pop" => vec![dropped],
        _ => Vec::new(),
    }
}

fn verdict(text: &str, tags: &str, states: &str) -> String {
    let folder = Folder::new();
    let source = folder.write("mutant.S", text);
    let tags = folder.write("port.tags", tags);
    check(&[&source, "--tags", &tags, "--max-states", states]).verdict().to_owned()
}

/// The label of an `##entry` tag for a call, a trap or an interrupt.
fn handler(tag: &str) -> Option<&str> {
    let ["##entry", label, "call" | "trap" | "interrupt", ..] = tag.split(' ').collect_vec()[..] else { return None };
    Some(label)
}

/// How many mutants a source has, and those that the five checks let pass, each as its verdict, label, change and line.
/// Lines are left alone from the first of a list in `spared` up to any other of that list.
fn survivors(source: &[&str], tagged: &str, spared: &[&[&str]]) -> (usize, Vec<String>) {
    let flat = pipeline(&[&["run", "--emit", "asm-flat"], source].concat()).exits(0);
    let tags = without_formulas(tagged).lines().filter(|line| line.starts_with("##")).join("\n");
    assert_eq!(verdict(&flat, &tags, ENOUGH), "holds");
    // A short search that lets tasks in by only the mutant's handler finds most faults, in a fraction of the time.
    let only = |label| tags.lines().filter(|tag| handler(tag).is_none_or(|other| other == label)).join("\n");
    let narrow: HashMap<_, _> = tags.lines().filter_map(handler).map(|label| (label, only(label))).collect();
    narrow.values().for_each(|tags| assert_ne!(verdict(&flat, tags, ENOUGH), "violated"));

    let lines = flat.lines().map(str::trim).collect_vec();
    let is_spared =
        |at: usize| spared.iter().any(|ends| lines[..=at].iter().rfind(|line| ends.contains(line)) == Some(&ends[0]));
    let tried = (0..lines.len()).filter(|at| !is_spared(*at));
    let all = tried.flat_map(|at| mutants(lines[at]).into_iter().map(move |mutant| (at, mutant))).collect_vec();
    let survives = |(at, (change, new)): &(usize, (&str, String))| {
        let labels = || lines[..*at].iter().rev().filter_map(|line| line.strip_suffix(':'));
        let text = [&lines[..*at], &[new.as_str()], &lines[at + 1..]].concat().join("\n");
        let searches = [(labels().find_map(|label| narrow.get(label)).unwrap_or(&tags), SHORT), (&tags, ENOUGH)];
        let verdicts = searches.iter().map(|(tags, states)| verdict(&text, tags, states));
        let last = verdicts.take_while_inclusive(|verdict| verdict != "violated").last().unwrap();
        let label = labels().find(|label| !label.starts_with('.')).unwrap();
        (last != "violated").then(|| format!("{last}: {label}: {change} {}", lines[*at]))
    };
    (all.len(), all.par_iter().filter_map(survives).collect())
}

#[test]
fn slow_freertos_port() {
    // Neither saves nor restores: setting the timer, and reading why a trap came.
    let spared: [&[&str]; 3] = [
        &["lw a0, pullMachineTimerCompareRegister", "call xTaskIncrementTick"],
        &["csrr a0, mcause", "csrr a1, mepc"],
        &["csrr t0, mcause", "j ."],
    ];
    let (count, survivors) = survivors(&freertos().each_ref().map(String::as_str), FREERTOS_TAGS, &spared);
    // The first task has nothing of its own yet in any register but its argument.
    let blank = (5..32)
        .filter(|number| *number != 10)
        .map(|number| format!("xPortStartFirstTask: CHANGE lw x{number}, {}(sp)", 4 * (number - 3)));
    // This chip has no registers of its own, so the loop that clears them never runs.
    let harmless = blank.chain(["chip_specific_stack_frame: CHANGE sw x0, 0(a0)".to_owned()]);
    let harmless = harmless.cartesian_product(["drop", "move"]);
    let harmless = harmless.map(|(mutant, change)| format!("holds: {}", mutant.replace("CHANGE", change)));
    // mstatus still gets MIE, and the next trap sets MPIE and MPP.
    let harmless = harmless.chain(["holds: xPortStartFirstTask: drop lw x5, 120(sp)".to_owned()]);
    assert_eq!(survivors.iter().sorted().join("\n"), harmless.sorted().join("\n"));
    assert_eq!(count, 710);
}

#[test]
fn slow_corpus_rv32() {
    // Neither saves nor restores: the request for a dispatch, and the idle loop's count.
    let spared: [&[&str]; 3] = [
        &["sw zero, reqflg, t1", "lw t0, schedtsk"],
        &["idle:", "start_r:"],
        &["ret_int:", "beqz t0, leave_interrupt"],
    ];
    let (count, survivors) = survivors(&[RV32], RV32, &spared);
    // An interrupt's own frame holds `ra` too.
    let harmless = ["ret_int: drop sw", "ret_int: move sw", "ret_int_r: drop lw", "ret_int_r: move lw"];
    assert_eq!(survivors, harmless.map(|mutant| format!("holds: {mutant} ra, 0(sp)")));
    assert_eq!(count, 215);
}

#[test]
fn slow_corpus_cortex_m() {
    // Neither saves nor restores: pending PendSV, and the request for a dispatch.
    let spared: [&[&str]; 3] = [
        &["ldr r0, =3758157060", "cpsie i", "pop {r4, pc}"],
        &["ret_int:", "request_dispatch:"],
        &["dispatcher:", "ldr r1, =schedtsk"],
    ];
    let (count, survivors) = survivors(&[CORTEX_M], CORTEX_M, &spared);
    assert_eq!((count, survivors.join("\n")), (53, String::new()));
}
