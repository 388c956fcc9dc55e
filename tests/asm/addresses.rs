//! What is known of addresses is what GNU as settles, and the rest is left open.

use crate::common::assert_contains;
use crate::support::{Report, changed, check_text, fault};

const MENDED: &[&str] = &["-DMENDED"];

/// A function of one task, which is right unless it comes to `wrong`.
fn running(body: &str) -> Report {
    let head = "##cpu rv32\n##tasks 1\n##extern current : task? running\n##entry f call\n";
    check_text(&format!("{head}wrong: li s0, 0; ret\nf: {body}\n"), &[])
}

#[test]
fn a_label_of_data_has_the_low_bits_that_its_place_gives_it() {
    let with = |alignment: u32, test: &str| {
        running(&format!(
            "la t0, x; {test}; bne t0, t1, wrong; ret; .data; .balign {alignment}; y: .space 12; x: .word 0"
        ))
    };
    for test in ["andi t0, t0, 7; li t1, 4", "andi t0, t0, -8; la t1, y + 8"] {
        with(8, test).assert_holds();
        with(4, test).assert_violates("context", "(s0) is 0");
    }
}

#[test]
fn the_top_of_a_stack_can_be_rounded_down() {
    let rounded = |mask: &str| {
        let text = changed(&fault("stack-low-end.S"), ".space  1024", ".space 1036");
        let load = "la      sp, handler_stack_end";
        check_text(&changed(&text, load, &format!("{load}; andi sp, sp, {mask}")), MENDED)
    };
    rounded("-16").assert_holds();
    rounded("-8").assert_violates("alignment", "8 bytes above");
}

#[test]
fn an_address_some_bytes_from_a_label_may_be_any_instruction_s() {
    running("la t0, 1f + 4; la t1, 2f; beq t0, t1, wrong; 1: nop; 2: ret").assert_violates("context", "(s0) is 0");
    running("la t0, 1f; la t1, 2f; beq t0, t1, wrong; 1: nop; 2: ret").assert_holds();
    let counted = running("j 1f + 4; 1: nop; ret");
    assert_eq!(counted.verdict(), "incomplete");
    assert_contains(&counted.summary(), "the lengths of instructions are not known");
}

#[test]
fn code_does_not_run_on_into_another_subsection() {
    for (aside, back) in
        [(".pushsection .text, 1", ".popsection"), (".subsection 1", ".previous"), (".text 1", ".subsection 0")]
    {
        running(&format!("nop; {aside}; ret; {back}; j wrong")).assert_violates("context", "(s0) is 0");
        running(&format!("nop; {aside}; j wrong; {back}; ret")).assert_holds();
    }
}

#[test]
fn a_store_of_one_byte_does_not_make_a_pointer_null() {
    let cleared =
        |store: &str| running(&format!("la t0, current; lw t1, 0(t0); {store} zero, 0(t0); sw t1, 0(t0); ret"));
    cleared("sw").assert_holds();
    cleared("sb").assert_violates("range", "only part of the pointer current");
}
