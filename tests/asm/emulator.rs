//! Each instruction means to us what it means to QEMU.
//!
//! A case sets registers to seeded random values and runs a few instructions. QEMU says what they leave. The same code
//! is then checked with a comparison against those results, and no comparison may fail or go both ways.
//!
//! Where the manuals leave a choice, QEMU takes one and we try all, so the checks here assume QEMU's:
//! - it keeps mstatus.FS exactly, and carries out misaligned accesses;
//! - it ignores bit 0 of a stacked return address, which Armv7-M calls unpredictable;
//! - its Cortex-M33 starts in the Secure state;
//! - no interrupt comes, whose handler could set off lazy stacking.
//!
//! Where it departs from the manuals, no case looks:
//! - a handler finds r0 to r3 and r12 as they were, and after eager stacking s0 to s15, which the manuals call unknown;
//! - its `wfi` ends in spite of FAULTMASK and BASEPRI.

use fastrand::Rng;
use itertools::Itertools;

use crate::board::Cpu;
use crate::common::Folder;
use crate::forms::*;
use crate::support::{check_text, read};

const ROUNDS: usize = 6;
const MODE: &str = "{0, 0|0, 4|2, 0|2, 4|4, 0|4, 4|6, 0|6, 4}";

/// One instance of a form. `first` is the word to take at its first choice.
fn instance(form: &str, mut first: Option<&str>, random: &mut Rng) -> String {
    let mut text = String::new();
    for (index, part) in form.split(['{', '}']).enumerate() {
        text += &match part.split_once("..") {
            _ if index % 2 == 0 => part.to_owned(),
            _ if let Some(word) = first.take() => word.to_owned(),
            Some((low, high)) => random.i64(low.parse::<i64>().unwrap()..=high.parse().unwrap()).to_string(),
            None => random.choice(part.split('|').collect_vec()).unwrap().to_owned(),
        };
    }
    text.replace("[[", "{").replace("]]", "}")
}

fn cases(cpu: Cpu, forms: &[&str], random: &mut Rng) -> Vec<String> {
    let mut all = Vec::new();
    let bits = if cpu == Cpu::Rv64 { 64 } else { 32 };
    for form in forms.iter().map(|form| form.replace("MODE", MODE)) {
        for (word, _) in form.split(['{', '}']).nth(1).unwrap().split('|').cartesian_product(0..ROUNDS) {
            let [a, b, c] = [(); 3].map(|()| {
                let edges =
                    [0, 1, u64::MAX, 1 << (bits - 1), random.u64(..40), random.u64(..), random.u64(..), random.u64(..)];
                random.choice(edges).unwrap() & u64::MAX >> (64 - bits)
            });
            let start = if cpu.is_arm() {
                let flags = random.u32(..16) << 28;
                let stores = if cpu == Cpu::CortexM0 { "" } else { "stm sp, {r0-r3}; strd r1, r2, [sp, #16]" };
                format!(
                    "{}; {}; {}; {}; msr apsr_nzcvq, r3; {stores}",
                    constant(cpu, "r0", a),
                    constant(cpu, "r1", b),
                    constant(cpu, "r2", c),
                    constant(cpu, "r3", flags.into())
                )
            } else {
                format!(
                    "li a0, {a}; li a1, {b}; li a2, {c}; sw a1, 0(sp); sw a0, 4(sp); sw a2, 8(sp); sw a1, 12(sp); csrw mcause, a1"
                )
            };
            all.push(format!("{start}\n{}", instance(&form, Some(word), random)));
        }
    }
    all
}

fn constant(cpu: Cpu, register: &str, value: u64) -> String {
    match cpu {
        Cpu::CortexM0 => {
            let byte = |shift: u64| format!("lsls {register}, #8; adds {register}, #{}", value >> shift & 0xFF);
            format!("movs {register}, #{}; {}", value >> 24, [16, 8, 0].map(byte).join("; "))
        }
        Cpu::CortexM | Cpu::CortexM33 => {
            format!("movw {register}, #{}; movt {register}, #{}", value & 0xFFFF, value >> 16)
        }
        _ => format!("li {register}, {value}"),
    }
}

fn agrees_with_qemu(cpu: Cpu, forms: &[&str]) {
    let core = if forms == RISC_V_EXTENSIONS { "rv32imafdc" } else { cpu.name() };
    let assumed =
        if cpu.is_arm() { "secure odd-return-address integer-handlers" } else { "exact-fs misaligned-access" };
    let cases = cases(cpu, forms, &mut Rng::with_seed(cpu as u64));
    let (head, watched): (_, &[&str]) = match cpu {
        Cpu::CortexM0 => (read("tests/asm/c/cases-baseline.inc"), &["r0", "r1", "r2"]),
        Cpu::CortexM | Cpu::CortexM33 => (read("tests/asm/c/cases-thumb.inc"), &["r0", "r1", "r2"]),
        _ => (read("tests/asm/c/cases-riscv.inc"), &["a0", "a1"]),
    };
    let folder = Folder::new();
    let source = folder.write("cases.S", format!("{head}\n{}\nrecord\nleave\n", cases.join("\nrecord\n")));
    let output = cpu.emulate(&[&source, "tests/asm/c/results.c"]);
    let results = output.split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap()).collect_vec();
    assert_eq!(results.len(), cases.len() * watched.len());

    let verdict = |results: &[u64]| {
        let compared = cases.iter().zip(results.chunks(watched.len())).map(|(case, results)| {
            let mut tests = watched.iter().zip(results).map(|(register, value)| match cpu {
                _ if cpu.is_arm() => {
                    format!("{}; cmp {register}, r3; beq 9f; bl differs; 9:", constant(cpu, "r3", *value))
                }
                _ => format!("li t0, {value}; bne {register}, t0, differs"),
            });
            format!("{case}\n{}{}", if cpu.is_arm() { "mrs r2, apsr; " } else { "" }, tests.join("; "))
        });
        let text = format!(
            "##cpu {core}\n##assume {assumed}\n##tasks 1\n##entry cases start\n##entry differs call\n##call stop noreturn\n##label agrees\n\
             ##check same : [] not at(differs)\n{head}\n{}\nagrees: {call} stop\ndiffers: {call} stop\n",
            compared.format("\n"),
            call = if cpu.is_arm() { "bl" } else { "call" },
        );
        let report = check_text(&text, &["--level", "logic", "--timeout", "60"]);
        let steps = report.named("same")["trace"].as_array().unwrap().iter().rev().take(24).rev();
        let run = steps.map(|step| step["text"].to_string()).join("\n");
        (report.verdict().to_owned(), report.summary() + &run)
    };
    let (found, run) = verdict(&results);
    assert_eq!(found, "holds", "{run}");
    let mut wrong = results;
    wrong[0] ^= 1;
    assert_eq!(verdict(&wrong).0, "violated");
}

#[test]
fn rv32() {
    agrees_with_qemu(Cpu::Rv32, &[RISC_V, RV32_ONLY].concat());
}

#[test]
fn rv32_with_single_precision() {
    agrees_with_qemu(Cpu::Rv32, RV32_SINGLE);
}

#[test]
fn rv64() {
    agrees_with_qemu(Cpu::Rv64, &[RISC_V, RV64_ONLY].concat());
}

#[test]
fn cortex_m() {
    agrees_with_qemu(Cpu::CortexM, THUMB);
}

#[test]
fn cortex_m_exceptions() {
    agrees_with_qemu(Cpu::CortexM, THUMB_EXCEPTIONS);
}

#[test]
fn cortex_m_lazy_stacking() {
    agrees_with_qemu(Cpu::CortexM, THUMB_FPU);
}

#[test]
fn cortex_m0_exceptions() {
    agrees_with_qemu(Cpu::CortexM0, BASELINE_EXCEPTIONS);
}

#[test]
fn cortex_m33_exceptions() {
    agrees_with_qemu(Cpu::CortexM33, &[THUMB_EXCEPTIONS, THUMB_FPU, V8_ONLY].concat());
}

#[test]
fn rv32_with_its_extensions() {
    agrees_with_qemu(Cpu::Rv32, RISC_V_EXTENSIONS);
}
