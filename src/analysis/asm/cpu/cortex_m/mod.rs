//! Arm Cortex-M: registers, calling convention, special registers, and the hardware's part in exceptions.

mod arithmetic;
mod instructions;

use super::{Abi, Cpu, Meaning, numbered};
use crate::analysis::asm::machine::{Check, Flow, Remark, Run, Stop};
use crate::analysis::asm::program::{Instruction, Program};
use crate::analysis::asm::tags::{Entry, EntryKind, PENDSV};
use crate::analysis::asm::value::{Alu, Base, Reg, Stack, Token, Value, Word};

const SP: Reg = Reg(13);
const LR: Reg = Reg(14);
const PC: Reg = Reg(15);
const S0: u8 = 16;
const FPSCR: Reg = Reg(48);
const APSR: Reg = Reg(49);
const MSP: Reg = Reg(50);
const PSP: Reg = Reg(51);
const PRIMASK: Reg = Reg(52);
const FAULTMASK: Reg = Reg(53);
const BASEPRI: Reg = Reg(54);
const SPSEL: Reg = Reg(55);
const FPCA: Reg = Reg(56);
const IPSR: Reg = Reg(57);
/// One bit for each entry whose handler has begun and not returned.
const ACTIVE: Reg = Reg(58);
const SYSTEM_NAMES: [&str; 11] = [
    "fpscr",
    "xpsr",
    "msp",
    "psp",
    "primask",
    "faultmask",
    "basepri",
    "control.SPSEL",
    "control.FPCA",
    "ipsr",
    "active",
];

const WORD: Word = Word { bits: 32, stack_alignment: 8 };
const ONE: Value = Value::number(1);
/// The registers that the hardware stacks below the return address and xPSR.
const STACKED: [Reg; 6] = [Reg(0), Reg(1), Reg(2), Reg(3), Reg(12), LR];
const BASIC_FRAME: i64 = 32;
const EXTENDED_FRAME: i64 = 104;
const THUMB_BIT: u32 = 24;
const PADDED_BIT: u32 = 9;
const FLAGS: u64 = 0xF000_0000;
const EXC_RETURN: u64 = 0xFFFF_FFE1;
const ICSR: u64 = 0xE000_ED04;
const PENDSVSET: u32 = 28;
const PENDSVCLR: u32 = 27;
/// The priority of an interrupt whose tag gives none. Any BASEPRI but 0 masks it.
const KERNEL_PRIORITY: u64 = 128;

pub(super) struct CortexM {
    abi: Abi,
}

impl CortexM {
    pub(super) fn new(float_bits: u32, program: &Program) -> Self {
        let has_fpu =
            float_bits != 0 || program.instructions.iter().any(|instruction| instruction.mnemonic.starts_with('v'));
        let abi = Abi {
            word: WORD,
            float_bytes: if has_fpu { 4 } else { 0 },
            stack_pointer: SP,
            link: LR,
            arguments: (0..4).map(Reg).collect(),
            general: (0..13).map(Reg).chain([LR, APSR]).collect(),
            floating: if has_fpu { (S0..=FPSCR.0).map(Reg).collect() } else { Vec::new() },
            float_status: FPSCR,
            caller_saved: STACKED.into_iter().chain([APSR]).chain(stacked_floats()).collect(),
            masks: [PRIMASK, BASEPRI, FAULTMASK].map(|mask| (mask, Value::ZERO)).to_vec(),
            in_task: vec![(ACTIVE, Value::ZERO), (SPSEL, ONE)],
            vectored: true,
        };
        Self { abi }
    }
}

fn stacked_floats() -> impl Iterator<Item = Reg> {
    (S0..S0 + 16).map(Reg).chain([FPSCR])
}

fn core_register(name: &str) -> Option<Reg> {
    let name = name.to_ascii_lowercase();
    let alias =
        ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|alias| *alias == name).map(|index| index as u8 + 9);
    let by_role = || {
        numbered(&name, "a", 5)
            .filter(|n| *n > 0)
            .map(|n| n - 1)
            .or(numbered(&name, "v", 9).filter(|n| *n > 0).map(|n| n + 3))
    };
    alias.or_else(|| numbered(&name, "r", 16)).or_else(by_role).map(Reg)
}

fn priority(entry: &Entry) -> u64 {
    entry.priority.unwrap_or(match entry.kind {
        EntryKind::Pendsv => 255,
        EntryKind::Trap => 0,
        _ => KERNEL_PRIORITY,
    })
}

fn exception_number(entry: &Entry) -> u64 {
    match entry.kind {
        EntryKind::Pendsv => 14,
        EntryKind::Trap => 11,
        _ => 16 + entry.index as u64,
    }
}

fn number(run: &mut Run<'_>, register: Reg) -> u64 {
    run.get(register).constant().unwrap_or_default()
}

/// Whether an exception is more urgent than BASEPRI and the active handlers. `None` is an interrupt of the kernel's.
fn is_urgent(run: &mut Run<'_>, entry: Option<&Entry>) -> bool {
    let level = entry.map_or(KERNEL_PRIORITY, priority);
    let is_fixed = entry.is_some_and(|entry| entry.priority.is_some() || entry.kind == EntryKind::Trap);
    let base = number(run, BASEPRI);
    let active = number(run, ACTIVE);
    (base == 0 || is_fixed && level < base)
        && run.entries().iter().all(|other| active >> other.index & 1 == 0 || level < priority(other))
}

/// `wfi`, which ends when an interrupt comes that nothing but PRIMASK holds back.
fn wait_for_interrupt(run: &mut Run<'_>) -> Flow {
    let tagged = run.entries().iter().filter(|entry| entry.kind == EntryKind::Interrupt).map(Some);
    let can_wake = run.get(FAULTMASK) != ONE && [None].into_iter().chain(tagged).any(|entry| is_urgent(run, entry));
    if can_wake { run.sleep() } else { Err(Stop::Disabled) }
}

/// `wfe`. An interrupt that is held back ends it only if SEVONPEND is set, which is the C code's doing.
fn wait_for_event(run: &mut Run<'_>) -> Flow {
    if run.masked() || !is_urgent(run, None) {
        run.remark(Remark::MaskedWait);
    }
    run.sleep()
}

impl Cpu for CortexM {
    fn abi(&self) -> &Abi {
        &self.abi
    }

    fn register(&self, name: &str) -> Option<Reg> {
        core_register(name)
            .or_else(|| numbered(name, "s", 32).map(|index| Reg(S0 + index)))
            .or((name == "fpscr").then_some(FPSCR))
    }

    fn may_be_listed(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let is_extension = ["s", "d", "q"].iter().any(|bank| numbered(&name, bank, 32).is_some());
        is_extension || core_register(&name).is_some() || ["apsr", "vpr"].contains(&name.as_str())
    }

    fn register_name(&self, Reg(number): Reg) -> String {
        match number {
            0..13 => format!("r{number}"),
            13..16 => ["sp", "lr", "pc"][number as usize - 13].to_owned(),
            16..48 => format!("s{}", number - S0),
            _ => SYSTEM_NAMES[(number - FPSCR.0) as usize].to_owned(),
        }
    }

    fn decode(&self, instruction: &Instruction, _: &Program) -> Option<Meaning> {
        instructions::decode(instruction)
    }

    fn reset(&self, run: &mut Run<'_>) {
        for register in [FAULTMASK, BASEPRI, SPSEL, FPCA, IPSR, ACTIVE] {
            run.set(register, Value::ZERO);
        }
        run.set(PRIMASK, ONE);
        run.set(MSP, Value::top(Stack::System(0)));
    }

    fn bank(&self, run: &mut Run<'_>, register: Reg) -> Reg {
        match register {
            SP if run.get(SPSEL) == ONE => PSP,
            SP => MSP,
            _ => register,
        }
    }

    fn admits(&self, run: &mut Run<'_>, entry: Option<&Entry>) -> bool {
        !self.masks_all(run) && is_urgent(run, entry)
    }

    fn enter(&self, run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow {
        let extended = run.get(FPCA) == ONE;
        let on_psp = run.get(SPSEL) == ONE;
        let handler = number(run, IPSR);
        let sp = run.get(SP);
        let padded = run.on_stack(sp).is_some_and(|(_, offset)| offset & 4 != 0);
        let frame =
            WORD.offset(sp, -(if extended { EXTENDED_FRAME } else { BASIC_FRAME }) - if padded { 4 } else { 0 });
        let status = match run.get(APSR) {
            token @ Value::At(Base::Token(..), _) if !padded && handler == 0 => token,
            flags => {
                let rest = handler | 1 << THUMB_BIT | u64::from(padded) << PADDED_BIT;
                (28..32).fold(Value::number(rest), |status, bit| status.with_bit(bit, flags.bit(bit)))
            }
        };
        let mut words: Vec<Value> = STACKED.iter().map(|register| run.get(*register)).collect();
        words.extend([resume, status]);
        if extended {
            words.extend(stacked_floats().map(|register| run.get(register)));
        }
        for (index, value) in words.into_iter().enumerate() {
            run.store(WORD.offset(frame, 4 * index as i64), 4, value)?;
        }
        run.set(SP, frame);
        // A handler that is tail-chained or arrives late finds anything in the stacked registers.
        STACKED.into_iter().chain([APSR]).for_each(|register| run.set(register, Value::Undefined));
        let mode = u64::from(!extended) << 4 | u64::from(handler == 0) << 3 | u64::from(on_psp) << 2;
        run.set(LR, Value::number(EXC_RETURN | mode));
        let active = number(run, ACTIVE) | 1 << entry.index;
        run.set(ACTIVE, Value::number(active));
        run.set(IPSR, Value::number(exception_number(entry)));
        run.set(SPSEL, Value::ZERO);
        run.set(FPCA, Value::ZERO);
        Ok(())
    }

    fn masks_all(&self, run: &mut Run<'_>) -> bool {
        run.get(PRIMASK) == ONE || run.get(FAULTMASK) == ONE
    }

    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow {
        run.push_handler_frame(SP)?;
        run.push_handler_frame(MSP)
    }

    fn store_to_device(&self, run: &mut Run<'_>, address: u64, size: usize, value: Value) -> Flow {
        let Some(skipped) =
            (ICSR + 3).checked_sub(address).filter(|byte| *byte < size as u64).map(|byte| 24 - 8 * byte as u32)
        else {
            return Ok(());
        };
        if run.field(value, PENDSVSET - skipped, 1)? == 1 {
            if !run.entries().iter().any(|entry| entry.kind == EntryKind::Pendsv) {
                return Err(run.missing_tag(
                    "this store pends PendSV, whose handler no tag names",
                    "##entry PendSV_Handler pendsv",
                ));
            }
            run.write_named(PENDSV, ONE)?;
        } else if run.field(value, PENDSVCLR - skipped, 1)? == 1 {
            run.write_named(PENDSV, Value::ZERO)?;
        }
        Ok(())
    }

    fn reset_fpu(&self, run: &mut Run<'_>) {
        run.set(FPCA, Value::ZERO);
    }

    fn is_fpu_on(&self, _: &mut Run<'_>) -> bool {
        true
    }

    fn touch_fpu(&self, run: &mut Run<'_>) {
        run.set(FPCA, ONE);
    }

    fn run_task(&self, run: &mut Run<'_>) -> Flow {
        let main = match run.get(MSP) {
            Value::At(Base::Stack(stack @ Stack::System(_)), offset) => {
                if offset != 0 && run.has_run_a_task() {
                    run.fault(
                        Check::Resume,
                        format!("the main stack pointer has moved by {offset} bytes since a task last ran"),
                    )?;
                }
                stack
            }
            _ => {
                run.fault(Check::Interrupt, "a task runs while the main stack pointer is not in a stack for handlers")?;
                Stack::System(0)
            }
        };
        run.set(MSP, Value::top(main));
        run.set(SPSEL, ONE);
        run.set(IPSR, Value::ZERO);
        run.set(ACTIVE, Value::ZERO);
        Ok(())
    }
}

/// A write to `pc` by `bx` or a load, which in a handler may be an exception return.
fn branch_exchange(run: &mut Run<'_>, target: Value) -> Flow {
    let handler = number(run, IPSR);
    let Some(code) = target.constant().filter(|code| handler != 0 && code >> 28 == 0xF) else {
        return run.jump(target);
    };
    let extended = code & 0x10 == 0;
    let to_thread = code & 8 != 0;
    let on_psp = code & 4 != 0;
    if code & !0x1C != EXC_RETURN || on_psp && !to_thread || extended && run.abi().float_bytes == 0 {
        return Err(run.dead_end(Check::Resume, format!("{code:#x} is not an EXC_RETURN value that this CPU takes")));
    }
    let own = run
        .entries()
        .iter()
        .filter(|entry| exception_number(entry) == handler)
        .fold(0, |bits, entry| bits | 1 << entry.index);
    let active = number(run, ACTIVE) & !own;
    if to_thread != (active == 0) {
        return Err(run.dead_end(Check::Resume, format!("EXC_RETURN {code:#x} names the wrong mode to return to")));
    }
    run.set(ACTIVE, Value::number(active));
    run.set(SPSEL, Value::number(on_psp.into()));
    run.set(FPCA, Value::number(extended.into()));
    run.set(FAULTMASK, Value::ZERO);

    let frame = run.get(SP);
    let floats = stacked_floats().filter(|_| extended);
    let mut resume = Value::Undefined;
    for (index, register) in STACKED.into_iter().chain([PC, APSR]).chain(floats).enumerate() {
        let value = run.load(WORD.offset(frame, 4 * index as i64), 4)?;
        if register == PC { resume = value } else { run.set(register, value) }
    }
    // What a task was interrupted with is compared as a whole when it resumes.
    let mut padding = 0;
    let mut interrupted = 0;
    if let Value::At(Base::Label(_) | Base::Token(_, Token::Entry), _) = resume {
        let status = run.get(APSR);
        if run.field(status, THUMB_BIT, 1)? == 0 {
            run.fault(Check::Resume, "the stacked xPSR lacks the Thumb bit")?;
        }
        padding = 4 * run.field(status, PADDED_BIT, 1)? as i64;
        interrupted = if to_thread { 0 } else { run.field(status, 0, 9)? };
        run.set(APSR, WORD.apply(Alu::And, status, Value::number(FLAGS)));
    }
    run.set(IPSR, Value::number(interrupted));
    run.set(SP, WORD.offset(frame, padding + if extended { EXTENDED_FRAME } else { BASIC_FRAME }));
    run.return_from_exception(resume)
}

/// A register of `mrs` and `msr`.
#[derive(Clone, Copy)]
enum Special {
    Plain(Reg),
    Mask(Reg),
    BasePriority {
        only_raises: bool,
    },
    Control,
    Exception,
    /// A stack limit of Armv8-M, which the model follows only if an `##extern` tag has its name.
    Limit(&'static str),
}

impl Special {
    fn find(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "msp" => Self::Plain(MSP),
            "psp" => Self::Plain(PSP),
            "apsr" | "apsr_nzcvq" => Self::Plain(APSR),
            "primask" => Self::Mask(PRIMASK),
            "faultmask" => Self::Mask(FAULTMASK),
            "basepri" => Self::BasePriority { only_raises: false },
            "basepri_max" => Self::BasePriority { only_raises: true },
            "control" => Self::Control,
            "ipsr" => Self::Exception,
            "psplim" => Self::Limit("psplim"),
            "msplim" => Self::Limit("msplim"),
            _ => return None,
        })
    }

    fn read(self, run: &mut Run<'_>) -> Value {
        match self {
            Self::Plain(register) | Self::Mask(register) => run.get(register),
            Self::BasePriority { .. } => run.get(BASEPRI),
            Self::Control => Value::number(number(run, SPSEL) << 1 | number(run, FPCA) << 2),
            Self::Exception => run.get(IPSR),
            Self::Limit(name) => run.read_named(name),
        }
    }

    fn write(self, run: &mut Run<'_>, value: Value) -> Flow {
        match self {
            // Start-up code takes the main stack back from the vector table, which the model does not hold.
            Self::Plain(MSP) if value == Value::UNKNOWN && !run.has_run_a_task() => {
                run.set(MSP, Value::top(Stack::System(0)))
            }
            Self::Plain(APSR) if matches!(value, Value::Bits { .. }) => {
                run.set(APSR, WORD.apply(Alu::And, value, Value::number(0xF800_0000)))
            }
            Self::Plain(register) => run.set(register, value),
            Self::Limit(name) => run.write_named(name, value)?,
            Self::Exception => {}
            _ if value == Value::Fresh => {}
            Self::Mask(register) => {
                let bit = run.field(value, 0, 1)?;
                run.set(register, Value::number(bit));
            }
            Self::BasePriority { only_raises } => {
                let level = match value {
                    Value::Bits { value, known } if known & 0xFF == 0xFF => value & 0xFF,
                    // A level that a header or the linker gives is the kernel's.
                    Value::At(Base::Label(_), _) => KERNEL_PRIORITY,
                    _ => run.field(value, 7, 1).map(|_| [0, KERNEL_PRIORITY][run.choose(2)])?,
                };
                let old = if only_raises { number(run, BASEPRI) } else { 0 };
                run.set(BASEPRI, Value::number(if old != 0 && (level == 0 || level > old) { old } else { level }));
            }
            Self::Control => {
                if run.field(value, 0, 1)? == 1 {
                    return Err(run.undecided("unprivileged thread mode is not modelled"));
                }
                let select = run.field(value, 1, 1)?;
                let float = run.field(value, 2, 1)?;
                if number(run, IPSR) == 0 {
                    run.set(SPSEL, Value::number(select));
                }
                run.set(FPCA, Value::number(if run.abi().float_bytes == 0 { 0 } else { float }));
            }
        }
        Ok(())
    }
}
