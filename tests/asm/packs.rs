//! A port's folder and a kernel's pack: C through the cross compiler, guesses, builds, and first tags.

use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;

use crate::common::{Folder, assert_contains, command, pipeline, run};
use crate::support::{FREERTOS, PACK, Report, changed, check, check_sample, read, sample};

fn freertos(within: &str) -> String {
    format!("{}/{within}", FREERTOS.trim_end_matches("/portable/GCC/RISC-V"))
}

fn assumed(report: &Report) -> String {
    report.0["assumptions"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).join("\n")
}

/// Checks a copy of one of FreeRTOS's ports, in which one file has another text.
fn check_copy(port: &str, file: &str, text: &str, options: &[&str]) -> Report {
    let folder = Folder::new();
    run(Command::new("cp").args(["-r", &freertos(&format!("portable/GCC/{port}")), &folder.path("")])).exits(0);
    folder.write(&format!("{port}/{file}"), text);
    check(&[&[folder.path(port).as_str(), "-I", &freertos("include")], options].concat())
}

/// A text for each list of registers on these lines, without the last register of that list's first range.
fn without_a_register(text: &str, is_tried: impl Fn(usize) -> bool) -> Vec<(usize, String)> {
    let lines = text.lines().collect_vec();
    let mutant = |index: usize| {
        let (front, rest) = lines[index].split_once('{')?;
        let (first, rest) = rest.split_once('-').filter(|(first, _)| first.len() <= 3)?;
        let (last, back) = rest.split_at(rest.find([',', '}'])?);
        let line = format!("{front}{{{first}-{}{}{back}", &last[..1], last[1..].parse::<u8>().ok()? - 1);
        Some((index + 1, [&lines[..index], &[line.as_str()], &lines[index + 1..]].concat().join("\n")))
    };
    (0..lines.len()).filter(|index| is_tried(*index)).filter_map(mutant).collect()
}

#[test]
fn freertos_ports_hold_with_nothing_but_their_folders() {
    for (port, core) in [("ARM_CM4F", "cortex-m4f"), ("ARM_CM0", "cortex-m0"), ("ARM_CM33_NTZ", "cortex-m33f")] {
        let report = check(&[&freertos(&format!("portable/GCC/{port}"))]);
        report.assert_holds();
        let assumed = assumed(&report);
        assert_contains(&assumed, "the kernel is FreeRTOS, as guessed");
        assert_contains(&assumed, &format!("the core is {core}, as guessed from `{port}`"));
        assert_contains(&assumed, "no -I gave a FreeRTOSConfig.h");
        assert!(!assumed.contains("task start is unchecked"));
    }
}

#[test]
fn slow_a_register_that_a_freertos_port_drops_is_missed() {
    for (port, file, count) in [("ARM_CM4F", "port.c", 5), ("ARM_CM0", "portasm.c", 4)] {
        let text = read(&freertos(&format!("portable/GCC/{port}/{file}")));
        // The handlers for a core with an MPU come first.
        let start = text.lines().positions(|line| line.contains("void PendSV_Handler")).last().unwrap_or(0);
        let mutants = without_a_register(&text, |index| index > start);
        assert_eq!(mutants.len(), count);
        mutants.par_iter().for_each(|(line, text)| {
            assert_eq!(check_copy(port, file, text, &[]).verdict(), "violated", "{port}/{file}:{line}");
        });
    }
}

#[test]
fn an_applications_configuration_is_used() {
    let folder = Folder::new();
    let own = "#define xPortPendSVHandler PendSV_Handler\n#define configASSERT(x) if (!(x)) for (;;)\n\
        #define configCHECK_HANDLER_INSTALLATION 1\n";
    folder.write("FreeRTOSConfig.h", own.to_owned() + &read("kernels/freertos/include/FreeRTOSConfig.h"));
    let (port, headers) = (freertos("portable/GCC/ARM_CM4F"), folder.path(""));
    let check = |define: &str| check(&[&port, "--kernel", "freertos", "--cpu", "cortex-m4", "-I", &headers, define]);
    let report = check("-DconfigMAX_SYSCALL_INTERRUPT_PRIORITY=80");
    report.assert_holds();
    assert!(!assumed(&report).contains("no -I gave"));
    check("-DconfigMAX_SYSCALL_INTERRUPT_PRIORITY=0").assert_violates("ctl", "runs with interrupts masked");
}

#[test]
fn a_fault_in_c_is_shown_at_its_line() {
    let text = read(&freertos("portable/GCC/ARM_CM4F/port.c"));
    let old = "*pxTopOfStack = ( StackType_t ) pvParameters;";
    let line = text.lines().position(|line| line.contains(old)).unwrap() + 1;
    let report = check_copy("ARM_CM4F", "port.c", &changed(&text, old, "*pxTopOfStack = 7;"), &[]);
    report.assert_violates("context", "r0 is 7, not task0's argument");
    report.assert_violates("context", &format!("ARM_CM4F/port.c:{line} (`"));
}

#[test]
fn a_register_of_an_interrupted_task_is_no_address() {
    let text = read(&freertos("portable/GCC/ARM_CM4F/port.c"));
    let report = check_copy("ARM_CM4F", "port.c", &changed(&text, "ldmia sp!, {r0, r3}", "ldmia sp!, {r3}"), &[]);
    report.assert_violates("undefined", "an interrupt may find anything in a task's register");
}

#[test]
fn a_new_tasks_argument_is_no_address() {
    let text = changed(&sample("cortex-m3-gcc"), "frame->r0 = (word)argument;", "*(word *)argument = 0;");
    check_sample("cortex-m3-gcc", &text, &[]).assert_violates("undefined", "a task's argument may be anything");
}

#[test]
fn slow_each_task_gets_its_own_privilege_and_regions() {
    let text = read(&freertos("portable/GCC/ARM_CM3_MPU/port.c"));
    let check = |text: &str| check_copy("ARM_CM3_MPU", "port.c", text, &[]);
    let without_last = |instruction: &str| {
        let (front, back) = text.rsplit_once(instruction).unwrap();
        format!("{front}nop{back}")
    };
    check(&text).assert_holds();
    check(&without_last("msr control, r3")).assert_violates("context", "control.nPRIV");
    let start = text.rfind("void xPortPendSVHandler").unwrap();
    check(&(text[..start].to_owned() + &text[start..].replacen("stmia r0, {r4-r11}", "nop", 1)))
        .assert_violates("context", "MPU word 0");
}

#[test]
fn a_survey_says_what_each_refused_port_lacks() {
    let ports = ["ARM_CM3", "ARM_CM33", "ATMega323"].map(|port| freertos(&format!("portable/GCC/{port}")));
    let survey =
        pipeline(&[&["check", "--each", "--kernel", "freertos"], &ports.each_ref().map(String::as_str)[..]].concat());
    let survey = survey.exits(2);
    assert_contains(&survey, "the security states of TrustZone");
    assert_contains(&survey, "nothing names a Cortex-M or RISC-V core");
    assert_contains(&survey, "2 refused, 1 holds; 3 designs");
}

#[test]
fn a_missing_compiler_is_an_error_that_names_its_package() {
    let (empty, port) = (Folder::new(), "corpus/kernel/ports/cortex-m3-gcc");
    let message = run(command().args(["check", port, "--kernel", PACK]).env("PATH", empty.path(""))).refused();
    assert_contains(&message, "gcc-arm-none-eabi");
}

#[test]
fn offsets_come_from_the_compiler() {
    let header = Folder::new();
    header.write("kernel.h", changed(&read("corpus/kernel/include/kernel.h"), "*name;", "*name, *owner;"));
    let check = |port: &str| check(&[&format!("corpus/kernel/ports/{port}"), "--kernel", PACK, "-I", &header.path("")]);
    check("cortex-m3-gcc").assert_holds();
    // This one has the old offset as a number.
    assert_ne!(check("cortex-m4-iar").verdict(), "holds");
}

#[test]
fn each_build_that_compiles_is_checked() {
    let text = sample("cortex-m4-iar") + "#ifdef NEVER\n#error no such build\n#endif\n#ifdef IDLE\n#endif\n";
    let report = check_sample("cortex-m4-iar", &text, &["--configs", "auto"]);
    let build =
        |result: &serde_json::Value| result["name"].as_str().unwrap().split(']').next().unwrap()[1..].to_owned();
    let builds = |verdict: &str| {
        report.results().iter().filter(|it| it["verdict"] == verdict).map(build).unique().sorted().collect_vec()
    };
    assert_eq!(builds("holds"), ["--cpu cortex-m4", "no -D"]);
    assert_eq!(builds("violated"), ["--cpu cortex-m4 -DTRACE=1", "-DTRACE=1"]);
}

#[test]
fn a_port_with_no_code_for_an_fpu_has_no_build_with_one() {
    let report = check_sample("rv32-iar", &sample("rv32-iar"), &["--configs", "auto"]);
    report.assert_holds();
    assert!(report.results().iter().all(|result| result["name"].as_str().unwrap().starts_with("[no -D]")));
}

#[test]
fn a_packs_default_follows_the_core_and_yields_to_the_user() {
    let pack = Folder::new();
    for name in ["kernel.tags", "facts.c"] {
        pack.write(name, read(&format!("{PACK}/{name}")));
    }
    let default = "[[defaults]]\ndefine = \"TRACE=1\"\nwhen = \"__ARM_FP\"\nunless = [\"QUIET\"]\n";
    pack.write("kernel.toml", read(&format!("{PACK}/kernel.toml")) + default);
    let check = |options: &[&str]| {
        check(&[&["corpus/kernel/ports/cortex-m4-iar", "--kernel", &pack.path("")], options].concat())
    };
    let report = check(&[]);
    report.assert_violates("alignment", "trace_switch");
    assert_contains(&assumed(&report), "-DTRACE=1, by default");
    check(&["--cpu", "cortex-m4"]).assert_holds();
    check(&["-DQUIET"]).assert_holds();
}

#[test]
fn guessed_tags_check_a_port_and_catch_its_fault() {
    let folder = Folder::new();
    let port = "corpus/kernel/ports/cortex-m4-iar";
    let guessed = pipeline(&["tags", port]).exits(0);
    assert_contains(&guessed, "##extern running : task? running\n##member tcb.sp 4\n");
    assert_contains(&guessed, "# DOUBT: taken for the scheduler\n##call choose_task : running ← any task");
    let tags = folder.write("port.tags", guessed);
    check(&[port, "--tags", &tags]).assert_holds();
    let source =
        folder.write("switch.s", changed(&sample("cortex-m4-iar"), "VLDMIAEQ R0!, {S16-S31}", "ADDEQ R0, #64"));
    check(&[&source, "--tags", &tags]).assert_violates("context", "s16");
    assert_contains(&pipeline(&["tags", port, "-o", &tags]).refused(), "exists already");
}

#[test]
fn a_copy_of_a_built_in_pack_works_and_a_broken_one_is_refused() {
    let folder = Folder::new();
    let (pack, port) = (folder.path("pack"), freertos("portable/GCC/ARM_CM3"));
    pipeline(&["template", "freertos", "-o", &pack]).exits(0);
    check(&[&port, "--kernel", &pack]).assert_holds();
    folder.write("pack/kernel.toml", "title = \"Mine\"\nsurces = []\n");
    assert_contains(&pipeline(&["check", &port, "--kernel", &pack]).refused(), "kernel.toml:2");
    assert_contains(
        &pipeline(&["check", &port, "--kernel", "other"]).refused(),
        "freertos, nuttx, rt-thread, threadx, ucos",
    );
}

#[test]
fn a_dump_of_a_port_in_c_checks_alike() {
    let folder = Folder::new();
    let port = freertos("portable/GCC/ARM_CM3");
    let dump = folder.write("port.xml", pipeline(&["run", &port]).exits(0));
    let (direct, dumped) = (check(&[&port]), check(&[&dump]));
    dumped.assert_holds();
    assert_eq!(assumed(&direct), assumed(&dumped));
}

#[test]
fn a_section_that_is_opened_again_keeps_its_flags() {
    let reopened = "__attribute__((naked, section(\"own\")))";
    let text = sample("cortex-m3-gcc").replace("__attribute__((naked))", reopened);
    let text = changed(&text, "void port_start", "__attribute__((section(\"own\"))) void port_start");
    let text = changed(
        &text,
        "__attribute__((naked, section(\"own\"))) void SVC",
        &format!("void between(void) {{}}\n{reopened} void SVC"),
    );
    let text = text
        .replace("=running", "pointer")
        .replace("\"b SVC_Handler\\n\"", "\"b SVC_Handler\\n.align 2\\npointer: .word running\\n\"");
    check_sample("cortex-m3-gcc", &text, &[]).assert_holds();
}

#[test]
fn a_register_that_a_sample_port_drops_is_missed() {
    for (port, count) in [("cortex-m4-iar", 4), ("cortex-m0-armasm", 4), ("cortex-m3-gcc", 2)] {
        let mutants = without_a_register(&sample(port), |_| true);
        assert_eq!(mutants.len(), count);
        for (line, text) in mutants {
            assert_eq!(check_sample(port, &text, &[]).verdict(), "violated", "{port}:{line}");
        }
    }
}

#[test]
fn each_other_pack_passes_a_small_port_and_catches_a_dropped_register() {
    let sources = [
        ("threadx", "tx_thread_schedule.S"),
        ("ucos", "os_cpu_a.S"),
        ("rt-thread", "context_gcc.S"),
        ("nuttx", "arm_exception.S"),
    ];
    for (kernel, file) in sources {
        let text = read(&format!("tests/asm/inputs/kernels/{kernel}/{file}"));
        let check = |text: &str| {
            let folder = Folder::new();
            folder.write(&format!("cortex-m3/{file}"), text);
            check(&[&folder.path("cortex-m3")])
        };
        let report = check(&text);
        report.assert_holds();
        assert_contains(&assumed(&report), &format!("`--kernel {kernel}`"));
        check(&text.replace("r4-r11", "r4-r10").replace("r3-r11", "r2-r10")).assert_violates("context", "r11");
    }
}
