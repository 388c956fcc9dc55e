//! The register level: the real port, reports, options, and what must not pass for a proof.

use crate::common::{assert_contains, pipeline};
use crate::support::{CORTEX_M, RV32, Report, changed, check, check_text, freertos, read, refusal, without_formulas};

fn check_freertos(options: &[&str]) -> Report {
    check(&[&freertos().each_ref().map(String::as_str), options].concat())
}

#[test]
fn freertos_holds() {
    for options in [["--tasks", "2"], ["--tasks", "3"], ["-D", "__riscv_xlen=64"], ["-D", "__riscv_32e"]] {
        let report = check_freertos(&options);
        report.assert_holds();
        assert_eq!(report.results().iter().filter(|result| result["reason"].is_null()).count(), 5);
    }
}

#[test]
fn a_port_that_saves_no_fpu_fails_on_a_cpu_with_one() {
    check_freertos(&["-D__riscv_flen=64"]).assert_violates("context", "It was never saved");
}

#[test]
fn a_report_names_the_register_and_its_three_lines() {
    let summary = check(&["corpus/asm/faults/fcsr-over-ra.S"]).summary();
    assert_contains(&summary, "saved at corpus/asm/faults/fpu-frame.inc:15 (`sw x1, 4 * (1 - 1)(sp)`)");
    assert_contains(&summary, "overwritten at corpus/asm/faults/fcsr-over-ra.S:19 (`sw t0, 256(sp)`)");
    assert_contains(&summary, "loaded at corpus/asm/faults/fpu-frame.inc:15 (`lw x1, 4 * (1 - 1)(sp)`)");
}

#[test]
fn one_command_checks_several_sets_of_macros() {
    let report = check(&["corpus/asm/faults/misaligned-call.S", "--config", "MENDED", "--config", ""]);
    assert_eq!(report.named("[-DMENDED] the stack is aligned at each C call")["verdict"], "holds");
    assert_eq!(report.named("[no -D] the stack is aligned at each C call")["verdict"], "violated");
}

#[test]
fn slow_spin_and_nusmv_give_the_same_verdicts() {
    // The formulas are left to the logic level, where the three engines are compared on them.
    let sound = without_formulas(CORTEX_M);
    let faulty = changed(&sound, "ldmia   r0!, {r4-r11, lr}", "ldmia r0!, {r4-r11, lr}; mov r4, r5");
    for (text, verdict) in [(sound, "holds"), (faulty, "violated")] {
        let verdicts = |engine: &str| {
            let report = check_text(&text, &["--engine", engine]);
            assert_eq!(report.verdict(), verdict, "{engine}");
            let checks = report.results().iter().filter(|result| result["kind"] != "stuck");
            checks.map(|result| format!("{} {}", result["name"], result["verdict"])).collect::<Vec<_>>()
        };
        let embedded = verdicts("embedded");
        assert_eq!(verdicts("nusmv"), embedded);
        assert_eq!(verdicts("spin"), embedded);
    }
}

#[test]
fn a_wrong_first_frame_is_caught() {
    let cortex_m = read(CORTEX_M);
    for (old, new, message) in [
        ("str     r2, [r0, #36]", "str     r2, [r0, #40]", "not task0's argument"),
        ("mov     r3, #THUMB_STATE", "mov     r3, #0", "lacks the Thumb bit"),
        ("0xFFFFFFFD", "0xFFFFFFF1", "names the wrong mode"),
        ("ldr     r3, =ext_tsk", "ldr     r3, =dispatch", "starts with &dispatch as its return address, not ext_tsk"),
    ] {
        check_text(&changed(&cortex_m, old, new), &[]).assert_violates("context", message);
    }
}

#[test]
fn a_new_task_s_return_address_is_checked_only_if_the_tag_gives_it() {
    let mut text = changed(&read(RV32), "    la      ra, ext_tsk\n", "    li ra, 0\n");
    let assumption = "no task returns";
    check_text(&text, &[]).assert_violates("context", "starts with 0 as its return address");
    text = changed(&text, " returns ext_tsk", "");
    for (tag, is_assumed) in [("", true), ("##init activate_context(task) returns entry null\n", false)] {
        let report = check_text(&(text.clone() + tag), &[]);
        report.assert_holds();
        assert_eq!(report.0["assumptions"].to_string().contains(assumption), is_assumed);
    }
    assert_contains(&refusal(&(text + "##init activate_context(task) returns\n")), "[returns LABEL|entry|null...]");
}

#[test]
fn a_task_that_uses_the_fpu_must_find_it_on() {
    let text = read("corpus/asm/faults/fcsr-over-ra.S");
    let text = changed(&text, "    fscsr   t0\n", "    fscsr   t0; li t0, 0x6000; csrc mstatus, t0\n");
    let options = ["-DMENDED", "-I", "corpus/asm/faults"];
    check_text(&text, &options).assert_violates("context", "uses the FPU, and resumes with it off");
}

#[test]
fn the_report_warns_of_a_task_that_starts_with_the_fpu_off() {
    let text =
        changed(&read(RV32), "    la      ra, ext_tsk\n", "    la ra, ext_tsk; li t2, 0x6000; csrc mstatus, t2\n");
    let warns = |options: &[&str]| check_text(&text, options).0["warnings"].to_string().contains("with the FPU off");
    assert!(warns(&["-D__riscv_flen=64"]));
    assert!(!warns(&[]));
}

#[test]
fn an_interrupt_just_before_mret_is_caught() {
    let text = changed(&read(RV32), "    mret\n", "    csrsi mstatus, 8\n    mret\n");
    check_text(&text, &[]).assert_violates("interrupt", "mepc was destroyed");
}

#[test]
fn the_report_says_how_a_variable_without_an_initial_value_starts() {
    assert_contains(
        &check(&[RV32, "--level", "logic"]).0["assumptions"].to_string(),
        "runtsk starts as null, schedtsk starts as task0",
    );
}

#[test]
fn a_stack_kept_in_mscratch_is_followed() {
    let text = read("corpus/asm/faults/call-frame.inc")
        + "##extern current : task running\n##extern mscratch : word = &top\n##stack top\n##entry yield call masked\n\
           ##call schedule void : current ← any task\n\
           yield: addi sp, sp, -64; each_preserved sw; lw t0, current; sw sp, 0(t0)\n\
           csrrw sp, mscratch, sp; call schedule; csrw mscratch, sp\n\
           lw t0, current; lw sp, 0(t0); each_preserved lw; addi sp, sp, 64; ret\n";
    check_text(&text, &[]).assert_holds();
    assert_eq!(check_text(&changed(&text, "; csrw mscratch, sp", ""), &[]).verdict(), "violated");
}

#[test]
fn without_an_init_tag_the_report_says_that_task_start_is_unchecked() {
    let said = |path: &str| check(&[path, "-DMENDED"]).0["assumptions"].to_string().contains("task start is unchecked");
    assert!(said("corpus/asm/faults/misaligned-call.S"));
    assert!(!said(RV32));
}

#[test]
fn arithmetic_on_a_task_s_data_is_incomplete() {
    let text =
        changed(&read(RV32), "    lw      s1, 8(sp)\n", "    lw      s1, 8(sp)\n    not s1, s1\n    not s1, s1\n");
    let report = check_text(&text, &[]);
    assert_eq!(report.verdict(), "incomplete");
    assert_contains(&report.summary(), "(`not s1, s1`)");
}

#[test]
fn code_that_never_switches_is_no_proof() {
    let report = check_text("##cpu rv32\n##entry yield call\nyield: ret\n", &[]);
    assert_eq!(report.verdict(), "incomplete");
    assert_contains(&report.summary(), "no switch to this task was checked");
}

#[test]
fn a_search_that_is_stopped_proves_nothing_but_keeps_its_faults() {
    for level in ["logic", "register"] {
        let report = check(&[RV32, "--level", level, "--max-states", "100"]);
        assert!(report.results().iter().all(|result| result["verdict"] == "incomplete"), "{}", report.0);
    }
    assert_eq!(check(&[RV32, "--tasks", "9", "--timeout", "0.3"]).verdict(), "incomplete");
    let faulty = changed(&read(RV32), "    lw      s1, 8(sp)\n", "");
    check_text(&faulty, &["--tasks", "5", "--max-states", "30000"]).assert_violates("context", "x9 (s1)");
}

#[test]
fn an_instruction_without_a_meaning_is_an_error_only_if_it_can_be_reached() {
    let head = "##cpu rv32\n##tasks 1\n##entry f call\n";
    assert_contains(&refusal(&format!("{head}f: amoadd.w a0, a1, (a2)\n ret\n")), "port.S:4:1");
    check_text(&format!("{head}f: ret\n amoadd.w a0, a1, (a2)\n"), &[]).assert_holds();
}

#[test]
fn a_missing_tag_is_shown_as_the_line_to_add() {
    let text = read("corpus/asm/faults/live-across-call.S");
    for (line, hint) in [
        ("##cpu cortex-m\n", "##cpu cortex-m"),
        ("##extern current : task running\n", "##extern current :"),
        ("##member tcb.sp 0\n", "##member tcb.sp 0"),
        ("##entry PendSV_Handler pendsv\n", "##entry PendSV_Handler pendsv"),
        ("##call schedule void : current ← any task\n", "##call schedule"),
    ] {
        assert_contains(&refusal(&changed(&text, line, "")), hint);
    }
}

#[test]
fn a_port_with_only_a_cpu_gets_a_first_tag_file() {
    let [source, _, _, _, header] = freertos();
    let tags = crate::common::Folder::new();
    let hint =
        pipeline(&["check", &source, "-I", &header, "--tags", &tags.write("cpu.tags", "##cpu rv32\n")]).refused();
    for line in ["##init pxPortInitialiseStack", "##entry xPortStartFirstTask start", "##call vTaskSwitchContext"] {
        assert_contains(&hint, line);
    }
}
