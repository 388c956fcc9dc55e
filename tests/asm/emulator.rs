//! Each instruction means to us what it means to QEMU.
//!
//! A case sets registers to seeded random values and runs a few instructions. QEMU says what they leave. The same code
//! is then checked with a comparison against those results, and no comparison may fail or go both ways.

use fastrand::Rng;
use itertools::Itertools;

use crate::board::Cpu;
use crate::common::Folder;
use crate::support::check_text;

const ROUNDS: usize = 6;

/// In a form, `{a|b}` is one of the words and `{low..high}` one of the numbers. Every word of the first choice is tried.
const RISC_V: &[&str] = &[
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
    "{tail|j} 1f; li a0, 1; 1: nop; fence",
];

const RV64_ONLY: &[&str] = &[
    "{addw|subw|sllw|srlw|sraw|mulw|divw|divuw|remw|remuw} a0, a1, a2",
    "{addiw} a0, a1, {-2048..2047}",
    "{slliw|srliw|sraiw} a0, a1, {0..31}",
    "{slli|srli|srai} a0, a1, {32..63}",
    "{negw|sext.w} a0, a1",
    "{ld|lwu} a0, {0|8}(sp)",
    "{sd} a2, 8(sp); lw a0, 12(sp); ld a1, 8(sp)",
    "{fmv.d.x} f1, a1; fmv.x.d a0, f1",
];

const THUMB: &[&str] = &[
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
    "{msr} primask, r1; mrs r0, primask; cpsie i; dsb; isb; dmb; nop",
    "{bl} 1f; add r0, #1; b 2f; 1: eor r0, r1; {bx lr|mov pc, lr|push [[lr]]; pop [[pc]]}; 2:",
];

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

fn cases(cpu: Cpu, random: &mut Rng) -> Vec<String> {
    let forms = match cpu {
        Cpu::Rv32 => RISC_V.to_vec(),
        Cpu::Rv64 => [RISC_V, RV64_ONLY].concat(),
        Cpu::CortexM => THUMB.to_vec(),
    };
    let (mut all, bits) = (Vec::new(), if cpu == Cpu::Rv64 { 64 } else { 32 });
    for form in forms {
        for (word, _) in form.split(['{', '}']).nth(1).unwrap().split('|').cartesian_product(0..ROUNDS) {
            let [a, b, c] = [(); 3].map(|()| {
                let edges =
                    [0, 1, u64::MAX, 1 << (bits - 1), random.u64(..40), random.u64(..), random.u64(..), random.u64(..)];
                random.choice(edges).unwrap() & u64::MAX >> (64 - bits)
            });
            let start = if cpu == Cpu::CortexM {
                let flags = random.u32(..16) << 28;
                format!(
                    "{}; {}; {}; {}; msr apsr_nzcvq, r3; stm sp, {{r0-r3}}; strd r1, r2, [sp, #16]",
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
            all.push(format!("{start}\n{}", instance(form, Some(word), random)));
        }
    }
    all
}

fn constant(cpu: Cpu, register: &str, value: u64) -> String {
    match cpu {
        Cpu::CortexM => format!("movw {register}, #{}; movt {register}, #{}", value & 0xFFFF, value >> 16),
        _ => format!("li {register}, {value}"),
    }
}

fn agrees_with_qemu(cpu: Cpu) {
    let cases = cases(cpu, &mut Rng::with_seed(cpu as u64));
    let (head, record, tail, watched): (_, _, _, &[&str]) = match cpu {
        Cpu::CortexM => (
            ".syntax unified\n.thumb\n.thumb_func\ncases: push {r4, lr}; mov r4, r0; sub sp, #24",
            "mrs r2, apsr; stmia r4!, {r0-r2}",
            "mov r0, r4; add sp, #24; pop {r4, pc}",
            &["r0", "r1", "r2"],
        ),
        Cpu::Rv32 => (
            "cases: mv t6, ra; mv t5, a0; addi sp, sp, -16",
            "sw a0, 0(t5); sw a1, 4(t5); addi t5, t5, 8",
            "mv a0, t5; addi sp, sp, 16; jr t6",
            &["a0", "a1"],
        ),
        Cpu::Rv64 => (
            "cases: mv t6, ra; mv t5, a0; addi sp, sp, -16",
            "sd a0, 0(t5); sd a1, 8(t5); addi t5, t5, 16",
            "mv a0, t5; addi sp, sp, 16; jr t6",
            &["a0", "a1"],
        ),
    };
    let folder = Folder::new();
    let body = cases.iter().map(|case| format!("{case}\n{record}")).join("\n");
    let source = folder.write("cases.S", format!(".globl cases\n{head}\n{body}\n{tail}\n"));
    let output = cpu.emulate(&[&source, "tests/asm/c/results.c"]);
    let results = output.split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap()).collect_vec();
    assert_eq!(results.len(), cases.len() * watched.len());

    let verdict = |results: &[u64]| {
        let compared = cases.iter().zip(results.chunks(watched.len())).map(|(case, results)| {
            let mut tests = watched.iter().zip(results).map(|(register, value)| match cpu {
                Cpu::CortexM => format!("{}; cmp {register}, r3; bne differs", constant(cpu, "r3", *value)),
                _ => format!("li t0, {value}; bne {register}, t0, differs"),
            });
            format!("{case}\n{}{}", if cpu == Cpu::CortexM { "mrs r2, apsr; " } else { "" }, tests.join("; "))
        });
        let text = format!(
            "##cpu {}\n##tasks 1\n##entry cases start\n##entry differs call\n##call stop noreturn\n##label agrees\n\
             ##check same : [] not at(differs)\n{head}\n{}\nagrees: {call} stop\ndiffers: {call} stop\n",
            cpu.name(),
            compared.format("\n"),
            call = if cpu == Cpu::CortexM { "bl" } else { "call" },
        );
        let report = check_text(&text, &["--level", "logic"]);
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
    agrees_with_qemu(Cpu::Rv32);
}

#[test]
fn rv64() {
    agrees_with_qemu(Cpu::Rv64);
}

#[test]
fn cortex_m() {
    agrees_with_qemu(Cpu::CortexM);
}
