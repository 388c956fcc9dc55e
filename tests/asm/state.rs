//! All that may be a task's own comes back, whatever the architecture leaves open. `corpus/asm/faults` has more.

use crate::common::{assert_contains, pipeline};
use crate::support::{CORTEX_M, changed, check, check_text, fault, read};

const MENDED: &[&str] = &["-DMENDED"];

#[test]
fn an_assumption_settles_a_choice_and_is_reported() {
    let cases = [
        ("misaligned-fsd.S", "misaligned-access", "carries out misaligned"),
        ("fs-read-back.S", "exact-fs", "reads back as it was written"),
        ("lazy-untouched.S", "eager-stacking", "stacks s0 to s15 at once"),
    ];
    for (name, word, said) in cases {
        let report = check_text(&format!("{}##assume {word}\n", fault(name)), &[]);
        report.assert_holds();
        assert_contains(&report.0["assumptions"].to_string(), said);
    }
    let both = fault("basepri-as-mask.S") + "##assume primask basepri\n";
    check_text(&both, MENDED).assert_violates("context", "primask is 1, not 0");
}

#[test]
fn an_explanation_says_what_the_cpu_did_unseen() {
    for (name, said) in [
        ("fs-read-back.S", "FS becomes Dirty"),
        ("lazy-untouched.S", "lazy stacking"),
        ("hand-unstack.S", "pads the frame"),
    ] {
        assert_contains(&check_text(&fault(name), &[]).summary(), said);
    }
}

#[test]
fn a_port_that_lets_tasks_run_on_either_stack_is_tried_on_both() {
    let text = changed(&fault("own-exc-return.S"), "    it      eq\n    msreq   msp, r0\n", "");
    assert_eq!(check_text(&text, MENDED).verdict(), "violated");
    check_text(&(text + "##assume psp\n"), MENDED).assert_holds();
}

#[test]
fn the_rounding_mode_alone_must_survive_a_call() {
    let text = fault("fcsr-yield.S");
    check_text(&text.replace("frcsr", "frrm").replace("fscsr", "fsrm"), MENDED).assert_holds();
    check_text(&text.replace("frcsr", "frflags").replace("fscsr", "fsflags"), MENDED)
        .assert_violates("context", "fcsr is");
}

#[test]
fn a_task_that_uses_the_fpu_must_resume_with_its_context() {
    let text = changed(
        &fault("fpscr-yield.S"),
        "#endif\n    bx      lr",
        "#endif\n    mrs r0, control; bic r0, #4; msr control, r0; bx lr",
    );
    check_text(&text, MENDED).assert_violates("context", "control.FPCA is 0");
}

#[test]
fn a_stack_limit_may_come_from_the_control_block() {
    let from = |block: &str, tag: &str| {
        let text = changed(
            &fault("psplim-lost.S"),
            "    mrs     r3, psplim\n",
            "    ldr r5, =current; ldr r5, [r5]; mov r2, r5\n",
        );
        let text = changed(
            &text,
            "    swap_r0\n",
            &format!("    mov r5, r2; swap_r0; ldr r2, [{block}, #4]; msr psplim, r2\n"),
        );
        check_text(
            &(changed(&text, "ldr r5, =current; ldr r5, [r5]; mov r2, r5", "ldr r2, =current; ldr r2, [r2]") + tag),
            &[],
        )
    };
    from("r1", "##member tcb.limit 4 : limit\n").assert_holds();
    from("r5", "##member tcb.limit 4 : limit\n").assert_violates("context", "psplim is");
    assert_contains(&from("r1", "").0["warnings"].to_string(), "stack limit comes from untagged data");
}

#[test]
fn the_thumb_bit_is_where_the_linker_puts_it() {
    let text = fault("even-entry.S");
    let plain = changed(&text, "    function first_run", "first_run:");
    check_text(&plain, MENDED).assert_violates("context", "lacks the Thumb bit");
    check_text(&changed(&plain, "=first_run", "=first_run + 1"), MENDED).assert_holds();
    check_text(&(plain + ".type first_run, %function\n"), MENDED).assert_holds();

    let odd = changed(&read(CORTEX_M), "    bic     r1, r1, #1\n", "");
    check_text(&odd, &[]).assert_violates("context", "has bit 0 set");
    check_text(&(odd + "##assume odd-return-address\n"), &[]).assert_holds();
}

#[test]
fn the_number_of_a_task_s_svc_is_its_cause() {
    let with = |cause: &str| {
        check_text(
            &changed(&fault("svc-immediate.S"), "SVC_Handler trap", &format!("SVC_Handler trap cause {cause}")),
            MENDED,
        )
    };
    with("1").assert_holds();
    assert_contains(&with("2").summary(), "no switch to this task was checked");
}

#[test]
fn data_in_the_path_of_code_is_a_fault_and_padding_is_not() {
    let with =
        |line: &str| check_text(&changed(&fault("ltorg-in-path.S"), "    .ltorg\n", &format!("    {line}\n")), &[]);
    for line in [".pool", ".word 0", ".space 2", ".byte 1, 2", ".ascii \"ab\"", ".balign 8, 0xFF"] {
        with(line).assert_violates("code", "runs on into the data at");
    }
    // The second pool is empty: GNU as makes a `mov` of that load.
    for line in [".balign 8", ".space 0", "b 2f; .ltorg; 2: ldr r2, =0x1200; .ltorg"] {
        with(line).assert_holds();
    }
}

#[test]
fn a_stack_has_the_room_and_the_alignment_that_the_source_gives_it() {
    let text = fault("stack-low-end.S");
    check_text(&changed(&text, "la      sp, handler_stack_end", "la sp, handler_stack"), MENDED)
        .assert_violates("stack", "0 bytes of stack left");
    check_text(&changed(&text, "la      sp, handler_stack_end", "la sp, handler_stack + 1024"), MENDED).assert_holds();
    check_text(&changed(&text, ".space  1024", ".space 1028"), MENDED).assert_violates("alignment", "4 bytes above");

    let elsewhere = fault("stack-range.S").split("    .bss").next().unwrap().to_owned();
    assert_eq!(check_text(&elsewhere, MENDED).verdict(), "violated");
    check_text(&changed(&elsewhere, "##stack ", "##stack handler_stack.."), MENDED).assert_holds();
}

#[test]
fn one_fault_is_one_result_and_the_search_goes_on_past_it() {
    let violated =
        |text: &str| check_text(text, &[]).summary().lines().filter(|line| line.starts_with("violated")).count();
    for name in ["one-fault.S", "misaligned-fsd.S", "lazy-untouched.S", "fs-read-back.S", "fpscr-yield.S"] {
        assert_eq!(violated(&fault(name)), 1, "{name}");
    }
    assert_eq!(violated(&fault("two-faults.S")), 2);
    // No task starts rightly, and the fault in the switch lies behind that.
    let text = changed(&read(CORTEX_M), "str     r2, [r0, #36]", "str r2, [r0, #40]");
    let report = check_text(&changed(&text, "    msr     psp, r0\n", "    msr psp, r0; mov r4, r5\n"), &[]);
    report.assert_violates("context", "not task0's argument");
    report.assert_violates("context", "r4 is");
}

#[test]
fn a_trace_is_the_steps_that_matter_unless_all_are_asked_for() {
    let path = "corpus/asm/faults/fcsr-over-ra.S";
    let steps = |text: &str| {
        text.lines().filter(|line| line.contains(" | ") && line.trim_start().starts_with(char::is_numeric)).count()
    };
    let brief = pipeline(&["check", path]).exits(1);
    assert!(steps(&brief) < 10, "{brief}");
    for line in ["| sw x1,", "| sw t0, 256(sp)", "| lw x1,", "| mret", "--full-trace shows the rest"] {
        assert_contains(&brief, line);
    }
    let whole = check(&[path]).results().iter().map(|result| result["trace"].as_array().unwrap().len()).sum::<usize>();
    assert_eq!(steps(&pipeline(&["check", path, "--full-trace"]).exits(1)), whole);
}

#[test]
fn the_report_counts_the_instructions_reached_and_names_the_others() {
    let source = ["check", "tests/asm/inputs/unreached-restore.S", "-I", "corpus/asm/faults", "--strict"];
    let partial = pipeline(&source).exits(1);
    assert_contains(&partial, "47 of its 113 instructions were reached, and not: 34 instructions from `trap_entry`");
    assert_contains(&partial, "no run reaches 32 instructions from `restore_interrupted`");
    assert_contains(&pipeline(&[&source[..], MENDED].concat()).exits(0), "all 115 of its instructions were reached");
    // An instruction whose condition is never met has not been checked either.
    let without_fpu = fault("fpu-always-restored.S").replace("cortex-m4f", "cortex-m4") + "##assume no-stacking\n";
    assert_contains(&check_text(&without_fpu, MENDED).0["assumptions"].to_string(), "`vstmdbeq r0!, {s16-s31}` at");
}
