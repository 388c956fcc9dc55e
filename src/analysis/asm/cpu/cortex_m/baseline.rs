//! Which instructions Armv6-M and the Armv8-M baseline have: those of 16 bits, and a few more.

use super::arithmetic::Condition;
use super::profile::Architecture;
use super::{LR, PC, SP, core_register};
use crate::analysis::asm::program::{Instruction, Operand};
use crate::analysis::asm::value::Reg;

/// An operand, as far as an encoding of 16 bits tells them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Low(Reg),
    High(Reg),
    Number(i64),
    Other,
}

use Kind::{High, Low, Number, Other};

fn kind(operand: &Operand) -> Kind {
    match (operand.name().and_then(core_register), operand.number()) {
        (Some(register @ Reg(..8)), _) => Low(register),
        (Some(register), _) => High(register),
        (None, Some(number)) => Number(number),
        (None, None) => Other,
    }
}

/// Whether `number` is a multiple of `unit` that a field of `bits` holds.
fn fits(number: i64, unit: i64, bits: u32) -> bool {
    number % unit == 0 && (0..1 << bits).contains(&(number / unit))
}

pub(super) fn has(architecture: Architecture, instruction: &Instruction) -> bool {
    let is_v8 = architecture.is_v8();
    let (name, width) = instruction.mnemonic.split_once('.').unwrap_or((&instruction.mnemonic, ""));
    let operands = instruction.operands.as_slice();
    let kinds: Vec<Kind> = operands.iter().map(kind).collect();
    match name {
        "bl" | "mrs" | "msr" | "dsb" | "dmb" | "isb" => true,
        "movw" | "movt" | "sdiv" | "udiv" | "cbz" | "cbnz" | "clrex" => is_v8,
        "ldrex" | "ldrexh" | "ldrexb" | "strex" | "strexh" | "strexb" => is_v8,
        // The assembler makes `movw` of it.
        "mov" if is_v8 && matches!(kinds[..], [_, Number(0..0x1_0000)]) => true,
        "b" => is_v8 || width != "w",
        _ if width == "w" => false,
        "bx" | "blx" | "svc" | "nop" | "sev" | "wfi" | "wfe" | "cpy" => true,
        "cpsid" | "cpsie" => true,
        "adr" => matches!(kinds[..], [Low(_), _]),
        "push" => lists_only_low(operands, Some(LR)),
        "pop" => lists_only_low(operands, Some(PC)),
        "ldm" | "ldmia" | "ldmfd" | "stm" | "stmia" | "stmea" => has_multiple(name, operands),
        "ldr" | "str" | "ldrh" | "strh" | "ldrb" | "strb" | "ldrsh" | "ldrsb" => has_single(name, operands),
        _ if name.strip_prefix('b').and_then(Condition::find).is_some() => true,
        _ => has_data_processing(name, &kinds, instruction.unified),
    }
}

fn lists_only_low(operands: &[Operand], or: Option<Reg>) -> bool {
    let Some(Operand::List(ranges)) = operands.last() else { return false };
    ranges.iter().all(|(first, last)| match [first, last].map(|name| core_register(name)) {
        [Some(_), Some(Reg(..8))] => true,
        ends => or.is_some() && ends == [or, or],
    })
}

/// The base is written back, unless it is loaded. An assembler makes `ldr` or `str` of a list of one.
fn has_multiple(name: &str, operands: &[Operand]) -> bool {
    let has_base = match operands {
        [Operand::Updated(base), _] => {
            matches!(kind(base), Low(_)) || (kind(base) == High(SP) && name.starts_with('l'))
        }
        [base, Operand::List(ranges)] if let Low(base) = kind(base) => {
            let holds_base =
                |(first, last): &(String, String)| (core_register(first)..=core_register(last)).contains(&Some(base));
            matches!(&ranges[..], [(first, last)] if first == last)
                || (name.starts_with('l') && ranges.iter().any(holds_base))
        }
        _ => false,
    };
    has_base && lists_only_low(operands, None)
}

fn has_single(name: &str, operands: &[Operand]) -> bool {
    let [data, address] = operands else { return false };
    let size = match name {
        "ldr" | "str" => 4,
        "ldrh" | "strh" => 2,
        _ => 1,
    };
    let is_signed = name.starts_with("ldrs");
    let has_address = match address {
        Operand::Memory { parts, writeback: false } => match parts.iter().map(kind).collect::<Vec<_>>()[..] {
            [Low(_), Low(_)] => true,
            [Low(_)] => !is_signed,
            [Low(_), Number(offset)] => !is_signed && fits(offset, size, 5),
            [High(SP)] => size == 4,
            [High(SP), Number(offset)] => size == 4 && fits(offset, 4, 8),
            _ => false,
        },
        Operand::Term(_) | Operand::Literal(_) => name == "ldr",
        _ => false,
    };
    matches!(kind(data), Low(_)) && has_address
}

fn has_data_processing(name: &str, kinds: &[Kind], is_unified: bool) -> bool {
    let keeps_flags = match (name, kinds) {
        ("mov" | "add" | "cmp", [Low(_) | High(_), Low(_) | High(_)]) => true,
        ("add", [to, first, second @ (Low(_) | High(_))]) => to == first || to == second,
        ("add" | "sub", [High(SP), Number(bytes)] | [High(SP), High(SP), Number(bytes)]) => fits(bytes.abs(), 4, 7),
        ("add", [Low(_), High(SP), Number(bytes)]) => fits(*bytes, 4, 8),
        ("cmp", [Low(_), Number(number)]) => fits(*number, 1, 8),
        ("cmn" | "tst" | "uxtb" | "uxth" | "sxtb" | "sxth" | "rev", [Low(_), Low(_)]) => true,
        _ => false,
    };
    // The rest always set the flags, which only the unified syntax spells.
    let Some(name) = name.strip_suffix('s').or((!is_unified).then_some(name)) else { return keeps_flags };
    keeps_flags
        || match (name, kinds) {
            ("mov", [Low(_), Number(number)]) => fits(*number, 1, 8),
            ("add" | "sub", [Low(_), Number(number)]) => fits(number.abs(), 1, 8),
            ("add" | "sub", [Low(to), Low(from), Number(number)]) => {
                fits(number.abs(), 1, if to == from { 8 } else { 3 })
            }
            ("add" | "sub", [Low(_), Low(_), Low(_)]) | ("rsb", [Low(_), Low(_), Number(0)] | [Low(_), Number(0)]) => {
                true
            }
            ("lsl" | "lsr" | "asr", [Low(_), Low(_), Number(_)] | [Low(_), Number(_)]) => true,
            ("and" | "orr" | "eor" | "adc" | "mul", [Low(to), Low(first), Low(second)]) => to == first || to == second,
            ("bic" | "sbc" | "lsl" | "lsr" | "asr" | "ror", [Low(to), Low(first), Low(_)]) => to == first,
            ("mov" | "mvn" | "neg" | "add" | "sub" | "and" | "orr" | "eor" | "adc" | "mul", [Low(_), Low(_)]) => true,
            ("bic" | "sbc" | "lsl" | "lsr" | "asr" | "ror", [Low(_), Low(_)]) => true,
            _ => false,
        }
}
