//! Late arrival and tail-chaining on Cortex-M, and the exclusive monitor that each exception clears.

use crate::common::assert_contains;
use crate::support::{Report, changed, check_text, fault, refusal};

const MENDED: &[&str] = &["-DMENDED"];

#[test]
fn an_overtaken_svc_is_served_on_the_frame_that_the_late_handler_leaves() {
    let text = fault("svc-overtaken.S");
    assert_contains(&check_text(&text, &[]).summary(), "arrives late");
    // As urgent as the `svc`, the interrupt cannot overtake it.
    check_text(&changed(&text, "interrupt priority 0x80", "interrupt priority 0xC0"), &[]).assert_holds();
}

#[test]
fn an_interrupt_may_come_between_the_request_for_pendsv_and_its_handler() {
    let with = |priority: &str| {
        let tags = format!(
            "##extern asked : 0..1\n##entry PendSV_Handler pendsv : asked ← 1\n##entry irq interrupt {priority}\n\
             ##check first : <> at(task)\n##label overtakes\n"
        );
        let irq =
            "function irq\ntst lr, #8; beq 1f; ldr r0, =asked; ldr r0, [r0]; cbz r0, 1f; overtakes: nop; 1: bx lr\n";
        let switch = "function PendSV_Handler\nldr r0, =asked; movs r1, #0; str r1, [r0]\n\
            mrs r0, psp; stmdb r0!, {r3-r11, lr}; swap_r0; ldmia r0!, {r3-r11, lr}; msr psp, r0; bx lr\n";
        check_text(&format!("##cpu cortex-m3\n{}{tags}{irq}{switch}", fault("cm.inc")), &[])
    };
    with("").assert_holds();
    assert_eq!(with("priority 255").named("overtakes is reachable")["verdict"], "violated");
}

#[test]
fn a_tail_chained_handler_finds_the_low_floats_only_in_the_frame() {
    let text = fault("chained-floats.S");
    assert_contains(&check_text(&text, &[]).summary(), "tail-chained");
    check_text(&text, MENDED).assert_holds();
}

/// A task takes a lock that an interrupt handler takes too, and gives it back.
fn locking(take: &str) -> Report {
    let tags = "##cpu cortex-m3\n##tasks 1\n##extern lock : 0..1\n##extern theirs : 0..1\n##entry f call unmasked\n\
        ##event take when lock = 0 : lock ← 1; theirs ← 1\n##event give when theirs = 1 : lock ← 0; theirs ← 0\n\
        ##label mine\n##check alone : [] (at(mine) -> theirs = 0)\n";
    let body = format!("ldr r0, =lock; movs r2, #1; 1: {take}; mine: movs r2, #0; str r2, [r0]; bx lr");
    check_text(&format!("{tags}.syntax unified\nf: {body}\n"), &[])
}

#[test]
fn an_exclusive_store_fails_after_an_exception() {
    let right = "ldrex r1, [r0]; cmp r1, #0; bne 1b; strex r1, r2, [r0]; cmp r1, #0; bne 1b";
    locking(right).assert_holds();
    locking(&right.replace("rex", "rexb")).assert_holds();
    for wrong in
        [changed(right, "strex r1, r2", "str r2"), changed(right, "[r0]; cmp r1, #0; bne 1b; strex", "[r0]; strex")]
    {
        assert_eq!(locking(&wrong).named("alone")["verdict"], "violated");
    }
    let cleared = locking(&changed(right, "strex", "clrex; strex"));
    assert_eq!(cleared.named("mine is reachable")["verdict"], "violated");
}

#[test]
fn a_table_branch_goes_to_the_entry_of_its_index() {
    let switch = |most: u8, branch: &str| {
        format!(
            "##cpu cortex-m3\n##tasks 1\n##entry f call\n##extern n : 0..{most}\n##event pick : n ← any value\n\
            .syntax unified\nf: ldr r0, =n; ldr r0, [r0]; {branch}\n2: movs r4, #0\n3: bx lr\n"
        )
    };
    let bytes = "tbb [pc, r0]; 1: .byte (3f - 1b) / 2; .byte (2f - 1b) / 2";
    for branch in [bytes, "tbh [pc, r0, lsl #1]; 1: .hword (3f - 1b) >> 1, (2f - 1b) >> 1"] {
        check_text(&switch(0, branch), &[]).assert_holds();
        check_text(&switch(1, branch), &[]).assert_violates("context", "r4");
    }
    let past = check_text(&switch(2, &changed(bytes, "2f", "3f")), &[]);
    assert_eq!(past.verdict(), "incomplete");
    assert_contains(&past.summary(), "may lie past the entries of its table");
    for (right, wrong) in [("1:", ".balign 4; 1:"), ("(3f - 1b) / 2", "3f - 1b"), ("1: .byte", "1: .hword")] {
        let text = switch(0, &changed(bytes, right, wrong));
        assert_contains(&refusal(&text), "`tbb [pc, r0]` can be reached, and the model has no meaning for it");
    }
}
