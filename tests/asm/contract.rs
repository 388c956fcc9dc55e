//! Each mask, stack and security state is tried, unless a tag or the port itself rules it out, and the report says which.

use crate::common::assert_contains;
use crate::support::{Report, changed, check_text, fault};

const MENDED: &[&str] = &["-DMENDED"];
const SWITCH: &str = "push {r2-r10, r11, r12, lr}; mov r0, sp; swap_r0; mov sp, r0; pop {r2-r10, r11, r12, lr}";

/// A voluntary switch, which keeps r2 and r3 for the code before and after it.
fn yielding(before: &str, after: &str, tags: &str) -> Report {
    let head = format!("##cpu cortex-m3\n{}##entry yield call masked\n{tags}\n", fault("cm.inc"));
    check_text(&format!("{head}function yield\n{before}; {SWITCH}; {after}; bx lr\n"), &[])
}

#[track_caller]
fn assert_holds_assuming(report: &Report, assumption: &str) {
    report.assert_holds();
    assert_contains(&report.0["assumptions"].to_string(), assumption);
}

#[test]
fn each_mask_that_the_port_handles_for_its_callers_is_tried() {
    yielding("mov r0, #0; msr basepri, r0; cpsid i", "cpsie i; cpsid i", "").assert_violates("context", "primask is 1");
    yielding("mrs r2, primask; cpsid i", "msr primask, r2; mov r0, #0; msr basepri, r0", "")
        .assert_violates("context", "basepri is 0, not 128");
    yielding("mrs r2, primask; mrs r3, faultmask", "msr primask, r2", "").assert_violates("context", "faultmask is");
    let both = yielding("mrs r2, primask; mrs r3, basepri", "msr primask, r2; msr basepri, r3", "");
    assert_holds_assuming(&both, "has set PRIMASK or BASEPRI: the port does not handle FAULTMASK");
}

#[test]
fn a_task_may_have_raised_two_masks_at_once() {
    let save = "mrs r2, primask; mrs r3, basepri; cbz r2, 1f; mov r3, #0; 1:";
    yielding(save, "msr primask, r2; msr basepri, r3", "").assert_violates("context", "basepri is 0, not 128");
}

#[test]
fn a_port_that_reads_basepri_must_give_each_task_its_own_level() {
    yielding("mrs r3, basepri", "msr basepri_max, r3", "").assert_violates("context", "basepri is 127, not 128");
    yielding("mrs r3, basepri", "msr basepri, r3", "").assert_holds();
    yielding("mrs r3, basepri", "mov r3, #0x50; msr basepri, r3", "").assert_holds();
}

#[test]
fn a_port_that_handles_no_mask_is_tried_with_each() {
    assert_holds_assuming(&yielding("", "", ""), "the same one of PRIMASK or BASEPRI or FAULTMASK; each was tried");
    // Only BASEPRI lets an urgent interrupt in, whose frame lands on what lies below the stack pointer.
    let below = "str r4, [sp, #-4]; ldr r4, [sp, #-4]";
    yielding(below, "", "").assert_violates("interrupt", "r4 is undefined");
    assert_holds_assuming(&yielding(below, "", "##assume primask"), "has set PRIMASK");
}

#[test]
fn a_mask_that_only_start_up_code_clears_is_not_the_tasks() {
    let launch = "##entry launch start\nfunction launch\ncpsie i; ldr r0, =current; ldr r0, [r0]; ldr r0, [r0]\n\
        mov sp, r0; pop {r3-r11, lr}; msr basepri, r3; bx lr\n";
    let report = check_text(&(fault("basepri-as-mask.S") + launch), MENDED);
    assert_holds_assuming(&report, "has set BASEPRI: the port does not handle PRIMASK or FAULTMASK");
}

#[test]
fn a_switch_that_names_no_stack_is_tried_on_both() {
    assert_holds_assuming(&yielding("", "", ""), "the same one of PSP or MSP; each was tried");
    let loses_spsel = "mov r0, sp; mov r1, #0; msr control, r1; mov sp, r0";
    assert_eq!(yielding("", loses_spsel, "").verdict(), "violated");
    assert_holds_assuming(&yielding("", loses_spsel, "##assume msp"), "tasks run on MSP");
}

#[test]
fn a_port_that_can_start_a_task_on_msp_is_tried_there() {
    let with = |save: &str, restore: &str| {
        let head = format!("##cpu cortex-m3\n{}##entry PendSV_Handler pendsv\n", fault("cm.inc"));
        let body = format!("cpsid i; {save}; swap_r0; ldmia r0!, {{r3-r11, lr}}; {restore}; cpsie i; bx lr");
        check_text(&format!("{head}function PendSV_Handler\n{body}\n"), &[])
    };
    let from_psp = "mrs r0, psp; stmdb r0!, {r3-r11, lr}";
    let from_either = format!("tst lr, #4; bne 1f; push {{r3-r11, lr}}; mov r0, sp; b 2f; 1: {from_psp}; 2:");
    let to_either = "tst lr, #4; bne 3f; mov sp, r0; b 4f; 3: msr psp, r0; 4:";
    assert_holds_assuming(&with(from_psp, "msr psp, r0"), "tasks run on PSP: the port starts none on MSP");
    assert_holds_assuming(&with(&from_either, to_either), "PSP or MSP; each was tried");
    let loses_r11 = changed(&from_either, "push {r3-r11, lr}", "push {r3-r10, r12, lr}");
    with(&loses_r11, to_either).assert_violates("context", "r11 is undefined");
}

#[test]
fn each_security_state_is_tried_unless_the_port_returns_to_one() {
    let with = |last: &str| {
        check_text(&changed(&fault("armv8m.S"), "    msr     psp, r0\n", &format!("msr psp, r0; {last}\n")), MENDED)
    };
    assert_holds_assuming(&with("nop"), "one security state; each was tried");
    with("mov r0, lr; lsls r0, #25; bpl 1f; movs r4, #0; 1:").assert_violates("context", "r4 is 0");
    with("mov r0, lr; lsls r0, #25; bmi 1f; movs r4, #0; 1:").assert_violates("context", "r4 is 0");
    assert_holds_assuming(&with("movs r0, #2; mvns r0, r0; mov lr, r0"), "in the Secure state, as the port's own");
}
