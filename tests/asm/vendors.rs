//! The syntaxes of IAR and armasm, and C for their compilers.

use crate::board::Cpu;
use crate::common::{Folder, assert_contains, pipeline};
use crate::support::{PACK, changed, check, check_sample, refusal, sample};

const IAR: &str = "##cpu cortex-m4f\n SECTION .text:CODE:NOROOT(2)\n";
const ARMASM: &str = "##cpu cortex-m4f\n AREA |.text|, CODE\n";

/// Asserts that GNU as makes the same code of what was read as of a source in its own syntax.
#[track_caller]
fn assert_same_code(vendors: &str, gnu: &str) {
    let folder = Folder::new();
    let flat = pipeline(&["run", &folder.write("vendor.s", vendors), "--emit", "asm-flat"]).exits(0);
    let code =
        |name: &str, text: &str| Cpu::CortexM.assembled(&[&folder.write(name, format!(".syntax unified\n{text}\n"))]);
    assert_eq!(code("read.s", &flat), code("gnu.s", gnu));
}

#[test]
fn the_sample_ports_hold() {
    let survey = pipeline(&["check", "--each", "corpus/kernel/ports", "--kernel", PACK]).exits(0);
    assert_contains(&survey, "holds: 4 hold; 4 designs");
    let text = changed(&sample("rv32-iar"), "        operation x27, 27 * 4(sp)\n", "");
    check_sample("rv32-iar", &text, &[]).assert_violates("context", "x27");
}

#[test]
fn iar_means_what_its_twin_for_gnu_as_does() {
    let text = "N SET 1 + 2 << 2\nwait MACRO reg\n LOCAL again\nagain SUBS reg, \\1, #1 ; a /* comment\n BNE again\n ENDM\n\
        first\n MOV32 R0, 12345678h\n wait R1\n wait R2\n REPT 2\n ADD R3, R3, #N\n ENDR\n\
        IF N > 12\n NOP\n ELSE\n MOV R4, #101b\n ENDIF\n END\n NOP\n";
    let twin = "movw r0, #0x5678; movt r0, #0x1234; 1: subs r1, r1, #1; bne 1b; 1: subs r2, r2, #1; bne 1b\n\
        add r3, r3, #12; add r3, r3, #12; mov r4, #5";
    assert_same_code(&format!("{IAR}{text}").replace("\nIF", "\n IF"), twin);
}

#[test]
fn armasm_means_what_its_twin_for_gnu_as_does() {
    let text = "N EQU 1 + 2 :SHL: 2\ncount RN 5\n MACRO\n$at Wait $reg, $step=1\n$at SUBS $reg, $reg, #$step\n BNE $at\n MEND\n\
        first PROC\nhere Wait r1\nthere Wait count, 2\n10 ADD r3, r3, #N\n BEQ %B10\n \
        IF {FPU} != \"SoftVFP\" :LAND: :LNOT: :DEF:OTHER\n MOV r4, #&1F\n ELSE\n NOP\n ENDIF\n ENDP\n END\n";
    // The last instruction pads the area to a whole word.
    let twin = "1: subs r1, r1, #1; bne 1b; 1: subs r5, r5, #2; bne 1b; 1: add r3, r3, #9; beq 1b; mov r4, #31; nop";
    assert_same_code(&format!("{ARMASM}{text}"), twin);
}

#[test]
fn what_has_no_reader_is_refused_at_its_line() {
    let long = format!(" DCD {}1", "1,".repeat(5_000));
    let deep = format!(" MOV r0, #{}1{}", "(".repeat(200), ")".repeat(200));
    let cases = [
        (IAR, " RADIX 16", "`RADIX` is not supported"),
        (IAR, " ARM", "a Cortex-M has only Thumb"),
        (IAR, " MOV R0, #1 == 1 & 2", "brackets"),
        (IAR, &deep, "limit of 100"),
        (ARMASM, " WHILE 1", "`WHILE` is not supported"),
        (ARMASM, " ASSERT 1 = 2", "1 = 2"),
        (ARMASM, &long, "limit of 8000 bytes"),
    ];
    for (opening, line, cause) in cases {
        let message = refusal(&format!("{opening}{line}\n"));
        assert_contains(&message, cause);
        assert_contains(&message, "port.S:3");
    }
}

#[test]
fn a_file_saved_on_windows_reads_alike() {
    for port in ["cortex-m4-iar", "cortex-m0-armasm", "cortex-m3-gcc"] {
        let text = format!("\u{feff}{}", sample(port).replace('\n', "\r\n"));
        check_sample(port, &text, &[]).assert_holds();
    }
}

/// The sample port in C, as it would be for Arm Compiler 5.
fn for_arm_compiler(start: &str) -> String {
    let text = sample("cortex-m3-gcc");
    let (common, _) = text.split_once("void port_start").unwrap();
    let handlers = "__asm void SVC_Handler(void)\n{\n ldr r1, =running\n ldr r1, [r1]\n ldr r0, [r1, #4]\n ldmia r0!, {r4-r11}\n \
        msr psp, r0\n mvn lr, #2\n bx lr\n}\n__asm void PendSV_Handler(void)\n{\n extern running;\n mrs r0, psp\n \
        stmdb r0!, {r4-r11}\n ldr r1, =running\n ldr r1, [r1]\n str r0, [r1, #4]\n bl __cpp(choose_task)\n b SVC_Handler\n}\n";
    format!("{common}void port_start(void)\n{{\n __asm {{ {start} }}\n}}\n{handlers}")
}

#[test]
fn c_for_arm_compiler_5_is_checked_whole() {
    let with_mask =
        |change: &str| for_arm_compiler(&format!("mrs r1, primask; {change} r1, #1; msr primask, r1; svc 0"));
    check_sample("cortex-m3-gcc", &with_mask("bic"), &[]).assert_holds();
    check_sample("cortex-m3-gcc", &with_mask("orr"), &[])
        .assert_violates("interrupt", "`svc` runs while its exception is masked");
}

#[test]
fn where_c_needs_its_vendors_compiler_the_assembler_is_checked_alone() {
    let folder = Folder::new();
    let source = folder.write("timer.c", "__no_init volatile int count @ 0x40000000;\n");
    let port = "corpus/kernel/ports/cortex-m4-iar/switch.s";
    let report = check(&[port, &source, "--kernel", PACK]);
    report.assert_holds();
    assert_contains(&report.0["warnings"].to_string(), "the port's assembler is checked alone");
}

#[test]
fn c_that_asks_for_an_fpu_gets_one() {
    let folder = Folder::new();
    let source = folder.write("timer.c", "#ifndef __ARMVFP__\n#error no FPU\n#endif\n");
    let report =
        check(&["corpus/kernel/ports/cortex-m4-iar/switch.s", &source, "--kernel", PACK, "--cpu", "cortex-m4"]);
    report.assert_holds();
    assert_contains(&report.0["assumptions"].to_string(), "the core is cortex-m4f");
}
