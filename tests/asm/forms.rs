//! The forms of every instruction that has a meaning, for the comparison with QEMU.
//!
//! In a form, `{a|b}` is one of the words and `{low..high}` one of the numbers. Every word of the first choice is tried.
//! `[[` and `]]` stand for braces. The macros are those of `c/cases-riscv.inc` and `c/cases-thumb.inc`.

pub const RISC_V: &[&str] = &[
    "{add|sub|and|or|xor|sll|srl|sra|slt|sltu|sgt|sgtu|mul|mulh|mulhu|div|divu|rem|remu} a0, a1, a2",
    "{addi|andi|ori|xori|slti|sltiu|add|and} a0, a1, {-2048..2047}",
    "{slli|srli|srai|srl} a0, a1, {0..31}",
    "{mv|move|not|neg|seqz|snez|sltz|sgtz|zext.b} a0, a1",
    "{c.add|c.sub|c.and|c.or|c.xor|c.mv} a0, a1",
    "{c.addi|c.andi|c.li|c.slli|c.srli|c.srai} a0, {1..31}",
    "{lui} a0, {0..1048575}",
    "{lui} a0, %hi(0x12345FFF); addi a0, a0, %lo(0x12345FFF)",
    "{beq|bne|blt|bge|bgt|ble|bltu|bgeu|bgtu|bleu} a1, {a1|a2|a2}, 1f; li a0, 7; 1:",
    "{beqz|bnez|bltz|bgez|bgtz|blez} a1, 1f; li a0, 7; 1:",
    "{lb|lbu|lh|lhu|lw} a0, {0|4|8}(sp)",
    "{lb|lbu} a0, {0..11}(sp)",
    "{sb|sh|sw} a2, {0|4}(sp); lw a0, 0(sp); lw a1, 4(sp)",
    "{sb} a2, {0..7}(sp); lw a0, 0(sp); lw a1, 4(sp)",
    "{c.swsp} a2, 4(sp); c.lwsp a0, 4(sp)",
    "{fld} f3, 0(sp); fmv.d f4, f3; fsd f4, 8(sp); lw a0, 8(sp); lw a1, 12(sp)",
    "{flw} f3, 4(sp); fsw f3, 8(sp); lw a0, 8(sp); lw a1, 12(sp)",
    "{fld} f3, 0(sp); fsw f3, 8(sp); lw a0, 8(sp); lw a1, 12(sp)",
    "{andi} a1, a1, 0x1F; fscsr a1; frcsr a0",
    "{csrrw|csrrs|csrrc} a0, mcause, a2; csrr a1, mcause",
    "{csrrwi|csrrsi|csrrci} a0, mcause, {0..31}; csrr a1, mcause",
    "{csrw|csrs|csrc} mcause, a2; csrr a0, mcause",
    "{csrwi|csrsi|csrci} mcause, {0..31}; csrr a0, mcause",
    "li a2, 0x88; {csrc} mstatus, a2; andi a1, a1, {8|128}; csrs mstatus, a1; csrrci a0, mstatus, 8; and a0, a0, a1; csrc mstatus, a1",
    "{la} a2, 1f; csrw mepc, a2; li a2, 0x1800; csrs mstatus, a2; andi a1, a1, 0x80; li a2, 0x80; csrc mstatus, a2; csrs mstatus, a1; \
     mret; li a1, 0; .balign 4; 1: csrrci a0, mstatus, 8; csrc mstatus, a2; andi a0, a0, 0x88",
    "{jal|call} 1f; addi a0, a0, 1; j 2f; 1: xor a0, a0, a1; ret; 2:",
    "{la|lla} t1, 1f; jalr t2, 0(t1); li a1, 3; j 2f; 1: li a0, 5; jr t2; 2:",
    "{tail|j|c.j} 1f; li a0, 1; 1: {nop|c.nop}; {fence|fence rw, w}",
    "{jump} 1f, t1; li a0, 1; 1: fence.i",
    "la t1, 1f; {jalr t1|jalr ra, t1|jalr ra, t1, 0|c.jalr t1|jal ra, 1f}; li a1, 3; j 2f; 1: li a0, 5; {c.jr ra|jr 0(ra)}; 2:",
    "{c.beqz|c.bnez} a1, 1f; li a0, 7; 1:",
    "{c.lui} a0, {1..31}",
    "{c.addi4spn} a3, sp, 4; c.sw a2, 4(a3); c.lw a0, 4(a3); c.addi16sp sp, -16; lw a1, 24(sp); c.addi16sp sp, 16",
    "{c.fldsp f8, 0(sp)|mv a3, sp; c.fld f8, 0(a3)}; {c.fsdsp f8, 8(sp)|mv a3, sp; c.fsd f8, 8(a3)}; lw a0, 8(sp); lw a1, 12(sp)",
    "{andi} a1, a1, 0xFF; andi a2, a2, 0xFF; fssr a1; {fscsr|fssr} a0, a2; frsr a1",
    "{STORE} a2, variable, a3; LOAD a0, variable",
    "1: {auipc} a3, %pcrel_hi(variable); STORE a2, %pcrel_lo(1b)(a3); la a3, variable; LOAD a0, 0(a3)",
    // t3 points at the handler. A trap is taken whether interrupts are enabled or not.
    "la t3, 1f; csrsi mstatus, {0|8}; ecall; j 2f; \
     1: csrr a0, mcause; status a1; csrr a2, mepc; addi a2, a2, 4; csrw mepc, a2; mret; 2: csrci mstatus, 8",
    "la t3, 1f; csrsi mstatus, {0|8}; ecall; 3: j 2f; \
     1: csrr a2, mepc; addi a2, a2, 4; la a3, 3b; bne a2, a3, 2f; addi a0, a0, 1; csrw mepc, a2; mret; 2: status a1; csrci mstatus, 8",
    // A pending interrupt ends a sleep, and is taken only once it is enabled.
    "la t3, 1f; software 1; {wfi}; mv a2, a0; csrsi mstatus, 8; 3: lw t0, pending; bnez t0, 3b; j 2f; \
     1: csrr a0, mcause; status a1; software 0; mret; 2: csrci mstatus, 8; xor a1, a1, a2",
];

pub const RV32_ONLY: &[&str] = &["{c.jal} 1f; addi a0, a0, 1; j 2f; 1: xor a0, a0, a1; ret; 2:"];

/// For a CPU whose floating-point registers have 32 bits.
pub const RV32_SINGLE: &[&str] = &[
    "{fmv.w.x|fmv.s.x} f1, a1; fmv.s f2, f1; {fmv.x.w|fmv.x.s} a0, f2",
    "{flw f8, 4(sp)|c.flwsp f8, 4(sp)|mv a3, sp; c.flw f8, 4(a3)}; fmv.x.w a1, f8",
    "fmv.w.x f8, a2; {fsw f8, 4(sp)|c.fswsp f8, 4(sp)|mv a3, sp; c.fsw f8, 4(a3)}; lw a0, 4(sp)",
];

pub const RV64_ONLY: &[&str] = &[
    "{addw|subw|sllw|srlw|sraw|mulw|divw|divuw|remw|remuw} a0, a1, a2",
    "{addiw} a0, a1, {-2048..2047}",
    "{slliw|srliw|sraiw} a0, a1, {0..31}",
    "{slli|srli|srai} a0, a1, {32..63}",
    "{negw|sext.w} a0, a1",
    "{ld|lwu} a0, {0|8}(sp)",
    "{sd} a2, 8(sp); lw a0, 12(sp); ld a1, 8(sp)",
    "{c.addw|c.subw} a0, a1",
    "{c.addiw} a0, {-32..31}",
    "{c.sdsp a2, 8(sp)|mv a3, sp; c.sd a2, 8(a3)}; c.ldsp a0, 8(sp); mv a3, sp; c.ld a1, 0(a3)",
    "{fmv.d.x} f1, a1; fmv.x.d a0, f1",
];

pub const THUMB: &[&str] = &[
    "{add|adds|sub|subs|rsb|rsbs|adc|adcs|sbc|sbcs|and|ands|orr|orrs|eor|eors|bic|bics|orn|orns} r0, r1, r2",
    "{add|adds|subs|rsbs|adcs|sbcs|ands|orrs|eors|bics|orns} r0, r1, r2, {lsl|lsr|asr|ror} #{1..31}",
    "{add|adds|sub|subs|rsbs|adcs|sbcs|ands|orr|orrs|eors|bics} r0, r1, #{0|1|200|0x3FC|0x00AB00AB|0xFF000000|0x80000000}",
    "{adds|subs|ands|orrs|eors|muls} r0, r1",
    "{addw|subw} r0, r1, #{0..4095}",
    "{mov|movs|mvn|mvns|cpy|neg|negs|cmp|cmn|tst|teq} r0, r1",
    "{mov|movs|mvn|mvns|cmp|cmn|tst|teq} r0, #{0|77|0x10000|0xF0000000}",
    "{lsl|lsls|lsr|lsrs|asr|asrs|ror|rors} r0, r1, {r2|#1|#13|#31}",
    "{mul|udiv|sdiv} r0, r1, r2",
    "{mla|mls} r0, r1, r2, r0",
    "{uxtb|uxth|sxtb|sxth|clz|rbit|rev} r0, r1",
    "{ubfx|sbfx|bfi} r0, r1, #{0..15}, #{1..16}",
    "{bfc} r0, #{0..15}, #{1..16}",
    "{movw|movt} r0, #{0..65535}",
    "b{eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le} 1f; mov r0, #7; 1:",
    "cmp r1, {r1|r2}; ite ge; movge r0, #1; addlt r0, r1; itt hi; movhi r1, #2; subshi r0, #1",
    "{cbz|cbnz} r1, 1f; mov r0, #7; 1:",
    "{ldr|ldrb|ldrsb|ldrh|ldrsh} r0, [sp, #{0|4|8}]",
    "{ldrb|ldrsb} r0, [sp, #{0..11}]",
    "{str|strb|strh} r2, [sp, #{0|4}]; ldrd r0, r1, [sp]",
    "mov r3, sp; {ldr|str} r0, {[r3, #4]!|[r3], #8|[r3]}; ldr r1, [r3]",
    "mov r3, #{1|2}; ldr r0, [sp, r3, lsl #2]",
    "{strd} r2, r0, [sp, #4]; ldr r0, [sp, #4]; ldr r1, [sp, #8]",
    "add r3, sp, #12; {ldm|ldmia|ldmfd|ldmdb|ldmea|stm|stmia|stmea|stmdb|stmfd} r3{!|}, [[r0, r2]]; ldr r1, [r3, #-4]",
    "{push} [[r0-r2]]; pop [[r1]]; pop [[r0, r2]]",
    "{vldm|vldmia} sp, [[s2-s5]]; vpush [[d1-d2]]; vpop [[s8-s11]]; vmov r0, s9; vmov r1, s11",
    "vmov s0, r1; vmov s1, r2; vmov s2, s0; add r3, sp, #12; {vstmdb|vstmia} r3!, [[s1-s2]]; ldr r0, [r3]; ldr r1, [r3, #-4]",
    "{vldr} d3, [sp, #4]; vstr s7, [sp]; ldr r0, [sp]",
    "and r1, #0xF0000000; {vmsr} fpscr, r1; vmrs r0, fpscr",
    "{cpsid|cpsie} {i|f}; mrs r0, primask; mrs r1, faultmask; cpsie if",
    "and r1, #0xE0; and r2, #0xE0; msr basepri, r1; msr {basepri|basepri_max} , r2; mrs r0, basepri; mov r2, #0; msr basepri, r2",
    "{msr} primask, r1; mrs r0, primask; cpsie i; dsb; isb; dmb; nop; sev; clrex",
    "{msr} faultmask, r1; mrs r0, faultmask; cpsie f",
    "{mrs} r3, msp; sub r3, #8; msr msp, r3; ldr r0, [sp, #12]; add sp, #8",
    "{ldr} r0, ={0..4294967295}; b 1f; .ltorg; 1:",
    "{ldr|ldrh} r0, 1f; b 2f; .balign 4; 1: .word {0..4294967295}; 2:",
    "{ldrd|strd} r0, [sp, #4]; ldr r1, [sp, #8]",
    "add r3, sp, #8; {vldmdb} r3!, [[s1-s2]]; vstm r3, [[s2]]; ldr r0, [sp]; vmov r1, s1",
    "address r3, add_one; {blx} r3",
    "{bl} 1f; add r0, #1; b 2f; 1: eor r0, r1; {bx lr|mov pc, lr|push [[lr]]; pop [[pc]]}; 2:",
];

/// `MODE` is each stack, with and without floating-point context and padding. r5 and r6 point at the handlers of
/// `svc` and PendSV, and r9 and r10 bring values out of them.
pub const THUMB_EXCEPTIONS: &[&str] = &[
    // What a handler destroys comes back.
    "thread MODE; adr r5, 1f; mov r12, r2; mov lr, r1; svc #{0..255}; b 2f; \
     1: movs r0, #0; mov r1, r0; mov r2, r0; mov r3, r0; mov r12, r0; bx lr; \
     2: eor r0, r0, r12, ror #3; add r0, r0, r3, ror #7; eor r1, r1, lr, ror #5; add r1, r2; sub r3, sp, r7; add r1, r3; done",
    // The words of the frame.
    "thread MODE; adr r5, 1f; mvn r12, r2; mvn lr, r1; svc #0; b 2f; \
     1: frame; ldr r10, [r3, #28]; mov r9, #0; .irp at, 0, 4, 8, 12, 16, 20; ldr r0, [r3, #\\at]; eor r9, r0, r9, ror #5; .endr; bx lr; \
     2: mov r0, r9; mov r1, r10; done",
    // EXC_RETURN, IPSR, CONTROL and the size of the frame.
    "thread MODE; adr r5, 1f; svc #0; b 2f; \
     1: mov r9, lr; mrs r10, ipsr; mrs r0, control; orr r10, r10, r0, lsl #16; frame; sub r0, r7, r3; orr r10, r10, r0, lsl #8; bx lr; \
     2: mov r0, r9; mrs r1, control; orr r1, r10, r1, lsl #20; mrs r3, ipsr; add r1, r3; done",
    // The stacked return address, and a frame that the handler changes.
    "thread MODE; adr r5, 1f; mov r9, r2; svc #0; 3: mov r1, #3; b 2f; \
     1: frame; ldr r0, [r3, #24]; adr r1, 3b; cmp r0, r1; it eq; streq r9, [r3]; adr r0, 2f; str r0, [r3, #24]; \
     ldr r0, [r3, #28]; eor r0, #0xA0000000; str r0, [r3, #28]; bx lr; 2: done",
    // The frame holds s0 to s15 and FPSCR, and not s16.
    "thread MODE; adr r5, 1f; vmov s0, r0; vmov s15, r1; vmov s16, r2; and r2, #0xF0000000; vmsr fpscr, r2; svc #0; b 2f; \
     1: mov r0, #5; vmov s0, r0; vmov s15, r0; vmov s16, r0; mov r0, #0; vmsr fpscr, r0; frame; \
     ldr r9, [r3, #32]; ldr r0, [r3, #92]; eor r9, r0, r9, ror #5; ldr r0, [r3, #96]; eor r9, r0, r9, ror #5; bx lr; \
     2: vmov r0, s0; vmov r1, s15; eor r0, r1, r0, ror #5; vmov r1, s16; add r0, r1; vmrs r1, fpscr; add r1, r9; done",
    // A return to a frame made by hand on the other stack, which is how a first task starts. The room that
    // lazy stacking reserved is given up, or the next interrupt that used the FPU would write there.
    "thread {0|4}, {0|4}; adr r5, 1f; mov r9, r1; mov r10, r2; svc #0; \
     1: address r3, 0xE000EF34; ldr r0, [r3]; bic r0, #1; str r0, [r3]; \
     mrs r3, psp; sub r3, #32; msr psp, r3; stm r3, [[r9, r10]]; adr r0, 2f; and r1, r10, #0xF0000000; orr r1, #1 << 24; \
     strd r0, r1, [r3, #24]; mvn lr, #2; bx lr; 2: mrs r3, control; add r0, r3; address r7, process_top; sub r3, sp, r7; add r1, r3; done",
    // The ways to return. Each clears FAULTMASK and leaves PRIMASK.
    "thread 0, 0; adr r5, 1f; svc #0; b 2f; 1: cpsid if; \
     {bx lr|push [[r0, lr]]; pop [[r0, pc]]|str lr, [sp, #-8]!; ldr pc, [sp], #8}; 2: mrs r0, faultmask; mrs r1, primask; done",
    // PendSV comes at once.
    "thread MODE; adr r6, 1f; icsr 28; b 2f; 1: mov r9, lr; mrs r10, ipsr; bx lr; 2: mov r0, r9; add r1, r10; done",
    // It waits while it is masked, and can be taken back.
    "thread 2, 0; adr r6, 1f; mov r9, #0; mov r10, #0x40; {cpsid i|cpsid f|msr basepri, r10}; icsr 28; mov r0, r9; {icsr 27|nop}; \
     mov r10, #0; msr basepri, r10; cpsie if; isb; b 2f; 1: add r9, #1; bx lr; 2: mov r1, r9; done",
    // It waits for the end of `svc`.
    "thread MODE; adr r5, 1f; adr r6, 3f; mov r9, #1; svc #0; b 2f; 1: icsr 28; lsl r9, #4; bx lr; \
     3: add r9, #1; mov r10, lr; bx lr; 2: mov r0, r9; mov r1, r10; done",
    // `svc` comes within it.
    "thread MODE; adr r5, 1f; adr r6, 3f; icsr 28; b 2f; 1: mov r9, lr; ldr r10, [sp, #28]; bx lr; \
     3: mov r7, sp; sub sp, #{0|4}; mov r0, #0; cmp r0, #0; svc #0; mov sp, r7; mrs r0, ipsr; add r10, r10, r0, lsl #12; bx lr; \
     2: mov r0, r9; mov r1, r10; done",
    // A pending exception ends a sleep, and PRIMASK then keeps it from being taken.
    "thread 2, 0; adr r6, 1f; mov r9, r2; cpsid i; icsr 28; {wfi|sev; wfe}; add r0, r9; cpsie i; isb; b 2f; \
     1: add r9, #1; bx lr; 2: add r1, r9; done",
    // The return from an exception is an event.
    "thread 2, 0; adr r5, 1f; svc #0; {wfe}; b 2f; 1: bx lr; 2: done",
];

/// Lazy stacking, and where a floating-point context begins.
pub const THUMB_FPU: &[&str] = &[
    // Room is only reserved, until the handler's first floating-point instruction.
    "thread {4|6}, {0|4}; adr r5, 1f; vmov s0, r1; mov r9, r2; svc #0; b 2f; \
     1: frame; str r9, [r3, #32]; address r2, 0xE000EF34; ldr r0, [r2]; and r10, r0, #1; ldr r0, [r2, #4]; sub r0, r3; add r10, r10, r0, lsl #8; \
     ldr r9, [r3, #32]; vmrs r0, fpscr; ldr r0, [r3, #32]; eor r9, r0, r9, ror #5; ldr r0, [r2]; and r0, #1; add r10, r10, r0, lsl #4; bx lr; \
     2: mov r0, r9; mov r1, r10; done",
    // A return unstacks the registers only if they were stacked.
    "thread {4|6}, {0|4}; adr r5, 1f; vmov s0, r1; mov r9, r2; svc #0; b 2f; \
     1: {nop|vmrs r0, fpscr}; frame; str r9, [r3, #32]; bx lr; 2: vmov r0, s0; address r3, 0xE000EF34; ldr r1, [r3]; and r1, #1; done",
    // Without LSPEN they are stacked at once.
    "thread {4|6}, {0|4}; adr r5, 1f; vmov s1, r1; fpccr bic, 30; svc #0; b 2f; \
     1: frame; ldr r9, [r3, #36]; address r2, 0xE000EF34; ldr r10, [r2]; bx lr; 2: fpccr orr, 30; mov r0, r9; and r1, r10, #1; done",
    // A handler begins a context of its own, with the default rounding mode.
    "thread {4|6}, 0; adr r5, 1f; and r1, #0x00C00000; vmsr fpscr, r1; svc #0; b 2f; \
     1: vmrs r9, fpscr; mrs r10, control; bx lr; 2: vmrs r0, fpscr; and r1, r10, #4; add r1, r9; done",
    // Without ASPEN no instruction begins one.
    "thread {0|2}, 0; fpccr {bic|orr}, 31; vmov s0, r1; mrs r0, control; and r0, #7; fpccr orr, 31; done",
    // BASEPRI is in no frame, and lets `svc` through.
    "thread MODE; adr r5, 1f; mov r3, #0x80; msr basepri, r3; svc #0; b 2f; \
     1: mrs r9, basepri; mov r0, #0x40; msr basepri, r0; bx lr; 2: mov r0, r9; mrs r1, basepri; mov r3, #0; msr basepri, r3; done",
    // The bytes of `svc`, and xPSR as a whole.
    "thread MODE; adr r5, 1f; svc #{0..255}; b 2f; 1: frame; ldr r3, [r3, #24]; ldrh r9, [r3, #-2]; ldrb r10, [r3, #-2]; \
     mrs r0, xpsr; ubfx r0, r0, #0, #9; add r10, r10, r0, lsl #8; bx lr; 2: mov r0, r9; mov r1, r10; done",
    // An odd return address, which QEMU takes though Armv7-M calls it unpredictable.
    "thread MODE; adr r5, 1f; svc #0; b 2f; 1: frame; ldr r0, [r3, #24]; orr r0, #1; str r0, [r3, #24]; bx lr; 2: done",
];

pub const V8_ONLY: &[&str] = &[
    "{and} r1, #0xF8; msr psplim, r1; mrs r0, psplim; mov r3, #0; msr psplim, r3",
    // A limit is in no frame either.
    "thread {0|2}, 0; adr r5, 1f; and r9, r1, #0xF8; svc #0; b 2f; 1: msr psplim, r9; bx lr; \
     2: mrs r0, psplim; mov r3, #0; msr psplim, r3; done",
];

/// The exceptions of Armv6-M, with the macros of `c/cases-baseline.inc`.
pub const BASELINE_EXCEPTIONS: &[&str] = &[
    // What a handler destroys comes back.
    "thread {0|2}, {0|4}; adr r5, 1f; mov r12, r2; svc #0; handler 1; movs r0, #0; mov r1, r0; mov r12, r0; bx lr; \
     2: mrs r3, apsr; eors r1, r3; add r0, r12; mov r3, sp; subs r3, r7; add r1, r3; done",
    // The words of the frame.
    "thread {0|2}, {0|4}; adr r5, 1f; mov r12, r2; svc #0; handler 1; frame; ldr r0, [r3, #28]; mov r10, r0; \
     ldr r0, [r3]; ldr r1, [r3, #16]; add r0, r1; mov r9, r0; bx lr; 2: mov r0, r9; mov r1, r10; done",
    // EXC_RETURN, IPSR, CONTROL and the size of the frame.
    "thread {0|2}, {0|4}; adr r5, 1f; svc #0; handler 1; mov r9, lr; frame; subs r0, r7, r3; lsls r0, #8; mrs r1, ipsr; add r0, r1; \
     mrs r1, control; lsls r1, #16; add r0, r1; mov r10, r0; bx lr; 2: mov r0, r9; mrs r1, control; lsls r1, #20; add r1, r10; done",
    // The number of `svc`.
    "thread {0|2}, 0; adr r5, 1f; svc #{0..255}; handler 1; frame; ldr r3, [r3, #24]; subs r3, #2; ldrh r3, [r3]; mov r9, r3; bx lr; \
     2: mov r0, r9; done",
    // A return leaves PRIMASK.
    "thread {0|2}, 0; adr r5, 1f; svc #0; handler 1; cpsid i; {bx lr|push [[r0, lr]]; pop [[r0, pc]]}; 2: mrs r0, primask; done",
    // PendSV waits while it is masked, and can be taken back.
    "thread {0|2}, {0|4}; adr r6, 1f; movs r3, #0; mov r9, r3; cpsid i; icsr 28; mov r0, r9; {icsr 27|nop}; cpsie i; isb; \
     handler 1; mov r9, lr; bx lr; 2: mov r1, r9; done",
    // It waits for the end of `svc`.
    "thread {0|2}, {0|4}; adr r5, 1f; adr r6, 3f; svc #0; handler 1; icsr 28; mrs r9, ipsr; bx lr; \
     handler 3; mrs r0, ipsr; lsls r0, #8; add r9, r0; mov r10, lr; bx lr; 2: mov r0, r9; mov r1, r10; done",
];

pub const RISC_V_EXTENSIONS: &[&str] = &[
    "{fsrm|csrw frm,|fsflags|csrw fflags,} a1; fscsr a2; {fsrm|fsflags} a0, a1; frcsr a1",
    "fscsr a2; {frrm a0|frflags a0|csrr a0, frm|csrrci a0, fflags, 5|fsrmi a0, 2}; frcsr a1",
    // A write of a floating-point register makes FS Dirty, and a store does not.
    "li a3, 0x6000; csrc mstatus, a3; li a2, {0x2000|0x4000}; csrs mstatus, a2; fsd f1, 8(sp); csrr a0, mstatus; and a0, a0, a3; \
     {fld f1, 0(sp)|fscsr zero}; csrr a1, mstatus; and a1, a1, a3",
    "{amoswap|amoadd|amoand|amoor|amoxor}.w a0, a2, (sp); lw a1, 0(sp)",
    "{lw|lh} a0, {1|3}(sp)",
    "la t3, 1f; {ecall}; j 2f; 1: csrr a2, mepc; lhu a0, 0(a2); addi a2, a2, 4; csrw mepc, a2; mret; 2:",
];
