//! Each core has the macros of its compiler, the instructions of its assembler, and its own registers and EXC_RETURN.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::board::Cpu;
use crate::common::{Folder, assert_contains, command, pipeline, run};
use crate::support::{changed, check_text, fault, refusal};

#[test]
fn macros_are_those_of_the_cross_compilers() {
    let soft = ["0", "0plus", "3", "4", "7", "23", "33", "55"].map(|model| (format!("cortex-m{model}"), "soft"));
    let hard = ["4", "7", "33", "55"].map(|model| (format!("cortex-m{model}f"), "hard"));
    let arm = soft.into_iter().chain(hard).map(|(core, abi)| {
        let flags = format!("-mthumb -mcpu={} -mfloat-abi={abi}", core.trim_end_matches('f'));
        (Cpu::CortexM, core, flags)
    });
    let risc_v = [
        ("rv32i", "ilp32"),
        ("rv32ec", "ilp32e"),
        ("rv32imac_zicsr", "ilp32"),
        ("rv32imaf", "ilp32f"),
        ("rv64gc_zba", "lp64d"),
    ];
    let risc_v = risc_v.map(|(core, abi)| (Cpu::Rv32, core.to_owned(), format!("-march={core} -mabi={abi}")));
    for (cpu, core, flags) in arm.chain(risc_v) {
        let printed =
            run(cpu.tool("gcc").args(flags.split(' ')).args(["-dM", "-E", "-x", "assembler-with-cpp", "/dev/null"]));
        let theirs: BTreeSet<String> =
            printed.exits(0).lines().map(|line| line["#define ".len()..].replacen(' ', "=", 1)).collect();

        // A preprocessor that only shows its arguments.
        let folder = Folder::new();
        let cpp = folder.write("cpp", "#!/bin/sh\necho \"$@\" >&2; exit 1\n");
        run(std::process::Command::new("chmod").args(["+x", &cpp])).exits(0);
        let said =
            run(command().env("PIPELINE_CPP", &cpp).args(["run", &folder.write("a.S", format!("##cpu {core}\n"))]))
                .refused();
        let defines =
            said.split_whitespace().filter_map(|word| word.strip_prefix("-D")).filter(|it| !it.starts_with("__GNUC"));
        let ours: BTreeSet<String> =
            defines.map(|it| if it.contains('=') { it.to_owned() } else { format!("{it}=1") }).collect();

        let is_of_the_core = |define: &&String| {
            ["__arm", "__thumb", "__riscv", "__softfp", "__vfp"]
                .iter()
                .any(|start| define.to_lowercase().starts_with(start))
        };
        assert_eq!(ours.difference(&theirs).join(" "), "", "{core}");
        assert_eq!(theirs.difference(&ours).filter(is_of_the_core).join(" "), "", "{core}");
    }
}

/// We refuse just the lines that GNU as refuses.
#[track_caller]
fn has_the_instructions_of_gnu_as(cpu: Cpu, core: &str, flag: &str, lines: &str) {
    let lines = lines.split(';').map(str::trim).collect_vec();
    let (head, branch, stop) = match cpu {
        Cpu::Rv32 => ("", "lw a0, 0(a1); beqz a0, 1f", "call stop"),
        _ => (".syntax unified", "ldr r0, [r1]; cmp r0, #0; beq 1f", "bl stop"),
    };
    let body = lines.iter().map(|line| format!("{branch}; {line}; {stop}; 1:")).join("\n");
    let folder = Folder::new();
    let source = folder
        .write("lines.S", format!("##cpu {core}\n##entry f call\n##call stop noreturn\n{head}; f:\n{body}\n{stop}\n"));
    let theirs = run(cpu.tool("gcc").args(flag.split(' ')).args(["-c", &source, "-o", &folder.path("o")])).stderr;
    let ours = pipeline(&["check", &source, "--level", "logic"]).refused();
    let refused_by = |said: &str, mark: &str| {
        let is_refused = |index: &usize| {
            said.split("error: ")
                .any(|error| error.contains(mark) && error.contains(&format!("lines.S:{}:", index + 5)))
        };
        (0..lines.len()).filter(is_refused).map(|index| lines[index]).collect_vec()
    };
    let theirs = refused_by(&theirs.lines().filter(|line| line.contains("Error")).join("\n"), "Error");
    assert!(theirs.len() > 2 && theirs.len() < lines.len());
    assert_eq!(refused_by(&ours, "is not an instruction of"), theirs, "{core}");
}

#[test]
fn a_core_has_only_the_instructions_that_gnu_as_takes_for_it() {
    let thumb = "movs r0, #255; movs r0, #256; mov r0, #1; mov r8, r1; movs r0, r1; add r0, r9; add r0, r0, r1; add r0, r1, r2; \
        adds r0, r1, r2; adds r0, r1, #7; adds r0, r1, #8; subs r0, #255; subs r8, #1; sub r0, #4; sub sp, #508; sub sp, #512; add r0, sp, #8; \
        ands r0, r1; ands r0, #1; ands r0, r1, r2; bics r0, r0, r1; bic r0, r0, #1; orrs r0, r1; orn r0, r1, r2; mvns r0, r1; mvn r0, #2; \
        lsls r0, r1, #3; lsls r0, r1, r2; lsl r0, r1, #3; rors r0, r1; negs r0, r1; rsbs r0, r1, #0; muls r0, r1; cmp r0, r9; cmp r0, #300; \
        tst r0, r1; tst r0, #4; teq r0, r1; uxtb r0, r1; rev r0, r1; clz r0, r1; ubfx r0, r1, #0, #9; udiv r0, r1, r2; movw r0, #1; movt r0, #1; \
        ldr r0, [r1, #124]; ldr r0, [r1, #128]; ldr r0, [r1, #-4]; ldr r8, [r1]; ldr r0, [sp, #1020]; ldrb r0, [r1, #31]; ldrb r0, [sp]; \
        ldrsh r0, [r1, r2]; ldrsh r0, [r1]; str r0, [r1], #4; str r0, [r1, #4]!; ldrd r0, r1, [r2]; push {r4-r7, lr}; push {r4-r11}; pop {r4, lr}; \
        stmia r0!, {r4-r7}; stmia r0, {r4-r7}; stmdb r0!, {r4-r7}; ldmia r0!, {r4-r11}; ldm r0, {r0, r1}; ldm r0, {r1, r2}; cbz r0, 1f; \
        mrs r0, psp; dsb; clrex; ldrexb r0, [r1]; b.w 1f; add.w r0, r0, r1; vpush {s16}";
    for core in ["cortex-m0", "cortex-m23"] {
        has_the_instructions_of_gnu_as(Cpu::CortexM, core, &format!("-mcpu={core} -mthumb"), thumb);
    }
    let risc_v = "add a0, a1, a2; add a6, a1, a2; lw a0, 0(s2); mul a0, a1, a2; rem a0, a1, a2; c.li a0, 1; flw f0, 0(sp); fld f0, 0(sp); \
        frcsr a0; amoswap.w a0, a1, (sp); fence";
    for (core, abi) in [("rv32i", "ilp32"), ("rv32ec", "ilp32e"), ("rv32imf", "ilp32")] {
        has_the_instructions_of_gnu_as(Cpu::Rv32, core, &format!("-march={core} -mabi={abi}"), risc_v);
    }
}

#[test]
fn a_core_has_only_its_own_registers() {
    let on = |core: &str, line: &str| {
        check_text(&format!("##cpu {core}\n##tasks 1\n##entry f call\n.syntax unified\nf: {line}; bx lr\n"), &[])
    };
    on("cortex-m0", "mrs r0, basepri").assert_violates("code", "cortex-m0 has no register basepri");
    on("cortex-m23", "cpsid f").assert_violates("code", "cortex-m23 has no register faultmask");
    on("cortex-m4", "mrs r0, psplim").assert_violates("code", "cortex-m4 has no register psplim");
    on("cortex-m33f", "vmrs r0, vpr").assert_violates("code", "no register vpr");
    on("cortex-m55f", "vmrs r0, vpr").assert_holds();
    on("cortex-m0", "mov r0, sp; subs r0, #7; ldr r0, [r0]").assert_violates("alignment", "so the access faults");
    on("cortex-m3", "mov r0, sp; subs r0, #7; ldr r0, [r0]").assert_holds();
    on("cortex-m3", "mov r0, sp; subs r0, #15; ldrd r0, r1, [r0]").assert_violates("alignment", "so the access faults");
    assert_contains(&refusal("##cpu cortex-m3\n##fpu single\n"), "this core has no FPU");
    assert_contains(&refusal("##cpu rv32\n##assume basepri\n"), "it takes misaligned-access, exact-fs");
}

#[test]
fn each_armv8_core_keeps_its_tasks_registers() {
    for core in ["23", "33", "55"] {
        let text = fault("armv8m.S").replace("##cpu cortex-m23", &format!("##cpu cortex-m{core}"));
        check_text(&text, &[]).assert_violates("context", "r9 is");
        check_text(&text, &["-DMENDED"]).assert_holds();
    }
}

#[test]
fn exc_return_must_fit_the_core_and_its_security_state() {
    let cases = [
        ("cortex-m33", "0xFFFFFFFD", "", "holds"),
        ("cortex-m33", "0xFFFFFFFD", "##assume non-secure\n", "violated"),
        ("cortex-m33", "0xFFFFFFBC", "##assume secure\n", "violated"),
        ("cortex-m33", "0xFFFFFFFC", "", "violated"),
        ("cortex-m4", "0xFFFFFFBC", "", "violated"),
    ];
    for (core, value, tag, verdict) in cases {
        let text = changed(&fault("armv8m-exc-return.S"), "0xFFFFFFB8", value).replace("cortex-m33", core) + tag;
        assert_eq!(check_text(&text, &[]).verdict(), verdict, "{core} {value} {tag}");
    }
}
