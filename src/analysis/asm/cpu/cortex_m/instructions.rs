//! The meaning of each Thumb-2 instruction other than data processing, and the spelling of mnemonics.

use super::arithmetic::{self, Condition, Flexible};
use super::exceptions::{branch_exchange, need_thumb_bit, wait_for_event, wait_for_interrupt};
use super::special::Special;
use super::{
    APSR, FAULTMASK, FPSCR, LR, MONITOR, PC, PRIMASK, S0, SP, VPR, WORD, core_register, cpu, fpu, set_monitor,
};
use crate::analysis::asm::cpu::{Meaning, meaning, numbered};
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::program::{Instruction, Operand, Program};
use crate::analysis::asm::value::{Alu, Reg, Relation, Value};

const UNALIGNED: &str = "so the access faults";

pub(super) fn decode(instruction: &Instruction, program: &Program) -> Option<Meaning> {
    // What follows a dot only chooses an encoding.
    let mnemonic = instruction.mnemonic.split('.').next()?;
    let unconditional = |name: &str| {
        let operands = instruction.operands.as_slice();
        let data = || {
            let computes = arithmetic::decode(name, false, operands)
                .or_else(|| arithmetic::decode(name.strip_suffix('s')?, true, operands))?;
            if instruction.unified || matches!(name, "cmp" | "cmn" | "tst") {
                return Some(computes);
            }
            // In the old syntax the encoding decides whether flags are set.
            meaning(move |run| computes(run).map(|()| run.set(APSR, Value::UNKNOWN)))
        };
        control(name, operands)
            .or_else(|| single(name, operands))
            .or_else(|| multiple(name, operands))
            .or_else(|| exclusive(name, operands))
            .or_else(|| table_branch(name, instruction, program))
            .or_else(data)
    };
    unconditional(mnemonic).or_else(|| {
        let (name, condition) = mnemonic.split_at_checked(mnemonic.len().checked_sub(2)?)?;
        let condition = Condition::find(condition)?;
        let action = unconditional(name)?;
        if name == "b" {
            // A branch that is not taken has done its work.
            return meaning(move |run| if condition.holds(run)? { action(run) } else { Ok(()) });
        }
        meaning(move |run| if condition.holds(run)? { action(run) } else { run.skip() })
    })
}

/// A core register that can be read: the model has no number for `pc`.
pub(super) fn register(operand: &Operand) -> Option<Reg> {
    core_register(operand.name()?).filter(|register| *register != PC)
}

pub(super) fn immediate(operand: &Operand) -> Option<Value> {
    match operand {
        Operand::Term(term) if term.part.is_none() && operand.name().and_then(core_register).is_none() => {
            Some(term.value(WORD))
        }
        _ => None,
    }
}

pub(super) fn write(run: &mut Run<'_>, register: Reg, value: Value) -> Flow {
    if register == PC {
        return branch_exchange(run, value);
    }
    run.set(register, value);
    Ok(())
}

/// The single-precision registers that an `s` or `d` register is made of.
fn singles(name: &str) -> Option<Vec<Reg>> {
    let name = name.to_ascii_lowercase();
    let double = || numbered(&name, "d", 16).map(|index| vec![Reg(S0 + 2 * index), Reg(S0 + 2 * index + 1)]);
    numbered(&name, "s", 32).map(|index| vec![Reg(S0 + index)]).or_else(double)
}

fn load_constant(to: &Operand, value: &Operand) -> Option<Meaning> {
    let to = core_register(to.name()?)?;
    let value = immediate(value)?;
    meaning(move |run| write(run, to, value))
}

fn control(name: &str, operands: &[Operand]) -> Option<Meaning> {
    let float_status = |operand: &Operand| match operand.name()?.to_ascii_lowercase().as_str() {
        "fpscr" => Some(FPSCR),
        "vpr" => Some(VPR),
        _ => None,
    };
    let float_copy = |to: Reg, from: Reg| {
        meaning(move |run| {
            fpu::begin_instruction(run)?;
            if [to, from].contains(&VPR) && !cpu(run).core.has_vectors() {
                return Err(Run::stop(Check::Code, "this core has no register vpr", None));
            }
            let value = run.get(from);
            fpu::set(run, to, value);
            Ok(())
        })
    };
    match (name, operands) {
        // One core sees its own accesses in order, and each instruction of an IT block carries its condition.
        ("nop" | "sev", []) | ("dsb" | "dmb" | "isb", [] | [_]) => meaning(|_| Ok(())),
        (_, [_])
            if name
                .strip_prefix("it")
                .is_some_and(|arms| arms.len() < 4 && arms.chars().all(|arm| "te".contains(arm))) =>
        {
            meaning(|_| Ok(()))
        }
        ("b", [target]) => immediate(target).and_then(|target| meaning(move |run| run.jump(target))),
        ("bl" | "blx", [target]) => {
            let is_through_register = register(target).is_some();
            let target = Flexible::read(std::slice::from_ref(target))?;
            meaning(move |run| {
                let target = target.get(run);
                if is_through_register {
                    need_thumb_bit(run, target)?;
                }
                run.call(target, LR)
            })
        }
        ("bx", [target]) => {
            let target = register(target)?;
            meaning(move |run| {
                let target = run.get(target);
                branch_exchange(run, target)
            })
        }
        ("cbz" | "cbnz", [tested, target]) => {
            let tested = register(tested)?;
            let target = immediate(target)?;
            let taken = name == "cbz";
            meaning(move |run| {
                let value = run.get(tested);
                if run.test(Relation::Equal, value, Value::ZERO)? == taken { run.jump(target) } else { Ok(()) }
            })
        }
        ("clrex", []) => meaning(|run| {
            set_monitor(run, Value::ZERO);
            Ok(())
        }),
        ("svc", [_]) => meaning(|run| run.trap()),
        ("wfi", []) => meaning(wait_for_interrupt),
        ("wfe", []) => meaning(wait_for_event),
        ("cpsid" | "cpsie", [which]) => {
            let mask = |letter: char| {
                [('i', PRIMASK), ('f', FAULTMASK)].into_iter().find(|mask| mask.0 == letter.to_ascii_lowercase())
            };
            let masks: Vec<_> = which.name()?.chars().map(mask).collect::<Option<_>>()?;
            let value = Value::number((name == "cpsid").into());
            meaning(move |run| masks.iter().try_for_each(|(_, mask)| Special::Mask(*mask).write(run, value)))
        }
        ("mrs", [to, from]) => {
            let to = register(to)?;
            let from = Special::find(from.name()?)?;
            meaning(move |run| {
                let value = from.read(run)?;
                write(run, to, value)
            })
        }
        ("msr", [to, from]) => {
            let to = Special::find(to.name()?)?;
            let from = register(from)?;
            meaning(move |run| {
                let value = run.get(from);
                to.write(run, value)
            })
        }
        ("adr", [to, address]) => load_constant(to, address),
        ("ldr", [to, Operand::Literal(value)]) => load_constant(to, value),
        ("vmrs", [to, from]) => float_copy(register(to)?, float_status(from)?),
        ("vmsr", [to, from]) => float_copy(float_status(to)?, register(from)?),
        ("vmov", [to, from]) => {
            let one = |operand: &Operand| {
                register(operand).or_else(|| singles(operand.name()?).filter(|all| all.len() == 1)?.pop())
            };
            float_copy(one(to)?, one(from)?)
        }
        _ => None,
    }
}

/// `tbb` and `tbh`, with the table of halfword distances that follows them.
fn table_branch(name: &str, instruction: &Instruction, program: &Program) -> Option<Meaning> {
    let [Operand::Memory { parts, writeback: false }] = &instruction.operands[..] else { return None };
    let (base, index, size) = match (name, &parts[..]) {
        ("tbb", [base, index]) => (base, index, 1),
        ("tbh", [base, index, Operand::Shift { name, amount }]) if name == "lsl" && amount.number() == Some(1) => {
            (base, index, 2)
        }
        _ => return None,
    };
    let index = register(index)?;
    let targets = program.table_after(instruction, size, 2);
    (core_register(base.name()?)? == PC && !targets.is_empty()).then_some(())?;
    meaning(move |run| {
        let index = run.get(index);
        if run.test(Relation::LessUnsigned, index, Value::number(targets.len() as u64))? {
            for (number, target) in (0..).zip(&targets) {
                if run.test(Relation::Equal, index, Value::number(number))? {
                    return run.jump(Value::code(*target));
                }
            }
        }
        Err(run.undecided("the index of this branch may lie past the entries of its table"))
    })
}

/// How a load or a store finds its address.
enum Address {
    Label(Value),
    Based { base: Reg, offset: Flexible, indexing: Indexing },
}

#[derive(Clone, Copy, PartialEq)]
enum Indexing {
    Offset,
    Before,
    After,
}

impl Address {
    fn read(operands: &[Operand]) -> Option<Self> {
        let zero = [Operand::zero()];
        let (parts, offset, indexing) = match operands {
            [Operand::Memory { parts, writeback }] => {
                let offset = parts.get(1..).filter(|offset| !offset.is_empty()).unwrap_or(&zero);
                (parts, offset, if *writeback { Indexing::Before } else { Indexing::Offset })
            }
            [Operand::Memory { parts, writeback: false }, offset @ ..] if parts.len() == 1 => {
                (parts, offset, Indexing::After)
            }
            [label] => return immediate(label).map(Self::Label),
            _ => return None,
        };
        Some(Self::Based { base: register(parts.first()?)?, offset: Flexible::read(offset)?, indexing })
    }

    /// The address, after any change to the base register.
    fn take(&self, run: &mut Run<'_>) -> Value {
        match self {
            Self::Label(address) => *address,
            Self::Based { base, offset, indexing } => {
                let start = run.get(*base);
                let moved = WORD.apply(Alu::Add, start, offset.get(run));
                if *indexing != Indexing::Offset {
                    run.set(*base, moved);
                }
                if *indexing == Indexing::After { start } else { moved }
            }
        }
    }
}

fn single(name: &str, operands: &[Operand]) -> Option<Meaning> {
    let (name, float) = name.strip_prefix('v').map_or((name, false), |name| (name, true));
    let (loads, suffix) = name
        .strip_prefix("ldr")
        .map(|suffix| (true, suffix))
        .or(name.strip_prefix("str").map(|suffix| (false, suffix)))?;
    let [first, rest @ ..] = operands else { return None };
    let (registers, size, address) = match (suffix, rest) {
        ("", _) if float => (singles(first.name()?)?, 4, rest),
        _ if float => return None,
        ("", _) if loads => (vec![core_register(first.name()?)?], 4, rest),
        ("", _) => (vec![register(first)?], 4, rest),
        ("b" | "sb", _) => (vec![register(first)?], 1, rest),
        ("h" | "sh", _) => (vec![register(first)?], 2, rest),
        ("d", [second, address @ ..]) if let Some(second) = register(second) => {
            (vec![register(first)?, second], 4, address)
        }
        ("d", _) => (vec![register(first)?, Reg(register(first).filter(|first| first.0 < 12)?.0 + 1)], 4, rest),
        _ => return None,
    };
    let address = Address::read(address)?;
    let signed = suffix.starts_with('s');
    meaning(move |run| {
        let stored = prepare(run, &registers, loads, float)?;
        let address = address.take(run);
        // Only the mainline has unaligned access, and only for one core register.
        if float || registers.len() > 1 || !cpu(run).core.architecture.is_mainline() {
            run.need_alignment(address, size, UNALIGNED)?;
        }
        transfer(run, &registers, stored, address, size, signed)
    })
}

/// `strex` must fail after an exception or `clrex`. Otherwise it may do either, whatever address was loaded from.
fn exclusive(name: &str, operands: &[Operand]) -> Option<Meaning> {
    let (name, suffix) = name.split_at_checked("ldrex".len())?;
    let (_, size) = [("", 4), ("h", 2), ("b", 1)].into_iter().find(|(known, _)| *known == suffix)?;
    let (status, data, address) = match (name, operands) {
        ("ldrex", [data, address @ Operand::Memory { writeback: false, .. }]) => (None, data, address),
        ("strex", [status, data, address @ Operand::Memory { writeback: false, .. }]) => {
            (Some(register(status)?), data, address)
        }
        _ => return None,
    };
    let data = [register(data)?];
    let address = Address::read(std::slice::from_ref(address))?;
    meaning(move |run| {
        let stored = prepare(run, &data, status.is_none(), false)?;
        let address = address.take(run);
        run.need_alignment(address, size, UNALIGNED)?;
        let fails = status.is_some() && (run.get(MONITOR) == Value::ZERO || run.choose(2) == 1);
        set_monitor(run, if status.is_some() { Value::ZERO } else { Value::Undefined });
        if !fails {
            transfer(run, &data, stored, address, size, false)?;
        }
        status.map_or(Ok(()), |status| write(run, status, Value::number(fails.into())))
    })
}

fn multiple(name: &str, operands: &[Operand]) -> Option<Meaning> {
    let (name, float) = name.strip_prefix('v').map_or((name, false), |name| (name, true));
    let (loads, descends) = match name {
        "pop" | "ldm" | "ldmia" | "ldmfd" => (true, false),
        "ldmdb" | "ldmea" => (true, true),
        "stm" | "stmia" | "stmea" => (false, false),
        "push" | "stmdb" | "stmfd" => (false, true),
        _ => return None,
    };
    let (base, writeback, ranges) = match operands {
        [Operand::List(ranges)] if name.starts_with('p') => (SP, true, ranges),
        [Operand::Updated(base), Operand::List(ranges)] => (register(base)?, true, ranges),
        [base, Operand::List(ranges)] => (register(base)?, false, ranges),
        _ => return None,
    };
    let mut registers = Vec::new();
    for (first, last) in ranges {
        let (first, last) = if float {
            (singles(first)?[0], singles(last)?.pop()?)
        } else {
            (core_register(first)?, core_register(last)?)
        };
        registers.extend((first.0..=last.0).map(Reg));
    }
    // The lowest register goes with the lowest address, however the list is written.
    registers.sort();
    registers.dedup();
    (loads || !registers.contains(&PC)).then_some(())?;
    let length = 4 * registers.len() as i64;
    meaning(move |run| {
        let stored = prepare(run, &registers, loads, float)?;
        let start = run.get(base);
        run.need_alignment(start, 4, UNALIGNED)?;
        let end = WORD.offset(start, if descends { -length } else { length });
        if writeback {
            run.set(base, end);
        }
        transfer(run, &registers, stored, if descends { end } else { start }, 4, false)
    })
}

/// The values to store, read before the base register changes; `None` for a load.
fn prepare(run: &mut Run<'_>, registers: &[Reg], loads: bool, float: bool) -> Flow<Option<Vec<Value>>> {
    if float {
        fpu::begin_instruction(run)?;
    }
    Ok((!loads).then(|| registers.iter().map(|register| run.get(*register)).collect()))
}

fn transfer(
    run: &mut Run<'_>,
    registers: &[Reg],
    stored: Option<Vec<Value>>,
    start: Value,
    size: usize,
    signed: bool,
) -> Flow {
    for (index, register) in registers.iter().enumerate() {
        let address = WORD.offset(start, 4 * index as i64);
        if let Some(values) = &stored {
            run.store(address, size, values[index])?;
        } else {
            let value = run.load(address, size)?;
            let value = if size == 4 { value } else { run.widen(value, size, signed) };
            write(run, *register, value)?;
        }
    }
    Ok(())
}
