//! The hardware's part in exceptions: priorities, frames and EXC_RETURN.
//!
//! It follows the pseudocode of `PushStack`, `ExceptionTaken`, `ExceptionReturn` and `PopStack` in Arm's manuals.
//!
//! Tail-chaining skips a return's unstacking and the next entry's stacking. Here both are done, so that the task in
//! between is checked, and each entry then leaves what a chain would: see [`take`] and [`fpu::push`]. Only an `svc`
//! that a late arrival has overtaken is chained as such, since no task runs before it.

use super::{
    ACTIVE, APSR, BASEPRI, CONDITION_FLAGS, DEFERRED, FAULTMASK, FPCA, IPSR, KERNEL_PRIORITY, LR, ONE, PENDSV, SP,
    SPSEL, STACKED, WORD, cpu, fpu, number, set_monitor,
};
use crate::analysis::asm::cpu::Cpu;
use crate::analysis::asm::machine::{Check, Flow, Run, Stop};
use crate::analysis::asm::tags::{Entry, EntryKind};
use crate::analysis::asm::term::Target;
use crate::analysis::asm::value::{Alu, Base, Token, Value};

const BASIC_FRAME: i64 = 32;
const EXTENDED_FRAME: i64 = 104;
const STACKED_PC: i64 = 24;
const STACKED_XPSR: i64 = 28;
const THUMB_BIT: u32 = 24;
const PADDED_BIT: u32 = 9;
const EXCEPTION_NUMBER_BITS: u32 = 9;

/// The bits of EXC_RETURN that say where to return to.
const BASIC: u64 = 0x10;
const TO_THREAD: u64 = 0x08;
const ON_PSP: u64 = 0x04;
/// Its other bits: before Armv8-M or in the Secure state, and in the Non-secure state.
const SECURE_RETURN: u64 = 0xFFFF_FFE1;
const NON_SECURE_RETURN: u64 = 0xFFFF_FFA0;

const SVCALL: u64 = 11;
const SVC_OPCODE: u64 = 0xDF;
const ICSR: u64 = 0xE000_ED04;
const PENDSVSET: u32 = 28;
const PENDSVCLR: u32 = 27;

fn priority(entry: &Entry) -> u64 {
    entry.priority.unwrap_or(match entry.kind {
        EntryKind::Pendsv => 255,
        EntryKind::Trap => 0,
        EntryKind::Interrupt | EntryKind::Call | EntryKind::Start | EntryKind::Exit => KERNEL_PRIORITY,
    })
}

fn exception_number(entry: &Entry) -> u64 {
    match entry.kind {
        EntryKind::Pendsv => 14,
        EntryKind::Trap => SVCALL,
        EntryKind::Interrupt | EntryKind::Call | EntryKind::Start | EntryKind::Exit => 16 + entry.index as u64,
    }
}

fn active_entries<'a>(run: &mut Run<'a>) -> impl Iterator<Item = &'a Entry> + use<'a> {
    let active = number(run, ACTIVE);
    run.tags().entries.iter().filter(move |entry| active >> entry.index & 1 == 1)
}

/// Whether an exception is more urgent than BASEPRI and the active handlers. `None` is an interrupt of the kernel's.
pub(super) fn is_urgent(run: &mut Run<'_>, entry: Option<&Entry>) -> bool {
    let level = entry.map_or(KERNEL_PRIORITY, priority);
    let is_fixed = entry.is_some_and(|entry| entry.priority.is_some() || entry.kind == EntryKind::Trap);
    let base = number(run, BASEPRI);
    (base == 0 || is_fixed && level < base) && active_entries(run).all(|other| level < priority(other))
}

/// Whether a handler is active whose tag gives it the most urgent priority that can be set.
pub(super) fn is_at_the_top(run: &mut Run<'_>) -> bool {
    let is_top = |entry: &Entry| entry.priority == Some(0);
    run.tags().entries.iter().any(is_top) && active_entries(run).any(is_top)
}

/// Whether only interrupts are active, or a PendSV that an event may have asked for.
pub(super) fn is_unasked(run: &mut Run<'_>) -> bool {
    let tags = run.tags();
    let is_flag = |target: &Target| matches!(target, Target::Variable(index) if tags.variables[*index].name == PENDSV);
    let is_pended = tags.events.iter().flat_map(|event| &event.rule.effect).any(|effect| is_flag(&effect.target));
    let may_be_unasked =
        |entry: &Entry| entry.kind == EntryKind::Interrupt || entry.kind == EntryKind::Pendsv && is_pended;
    number(run, IPSR) != 0 && active_entries(run).all(may_be_unasked)
}

pub(super) fn is_in_svc(run: &mut Run<'_>) -> bool {
    number(run, IPSR) == SVCALL
}

/// The port's more urgent handlers. To overtake an interrupt is only to come before it, and a C handler that overtakes
/// does what it would before the first instruction, so neither needs a run of its own.
pub(super) fn late_arrivals<'a>(run: &mut Run<'a>, entry: &Entry) -> Vec<&'a Entry> {
    let urgent = run.tags().entries_of(EntryKind::Interrupt).filter(|other| priority(other) < priority(entry));
    let urgent: Vec<&Entry> = urgent.collect();
    let is_open = entry.kind != EntryKind::Interrupt && !urgent.is_empty() && cpu(run).admits(run, Some(entry));
    if is_open { urgent.into_iter().filter(|other| is_urgent(run, Some(other))).collect() } else { Vec::new() }
}

/// `wfi`, which ends when an interrupt comes that nothing but PRIMASK holds back.
pub(super) fn wait_for_interrupt(run: &mut Run<'_>) -> Flow {
    let tagged = run.tags().entries_of(EntryKind::Interrupt).map(Some);
    let can_wake = run.get(FAULTMASK) != ONE && [None].into_iter().chain(tagged).any(|entry| is_urgent(run, entry));
    if can_wake { run.sleep() } else { Err(Stop::Disabled) }
}

/// `wfe`. An interrupt that is held back ends it only if SEVONPEND is set, which is the C code's doing.
pub(super) fn wait_for_event(run: &mut Run<'_>) -> Flow {
    if run.masked() || !is_urgent(run, None) {
        run.warn("interrupts are masked at this `wfe`, so it ends only if SCR.SEVONPEND is set; that is assumed");
    }
    run.sleep()
}

pub(super) fn store_to_icsr(run: &mut Run<'_>, address: u64, size: usize, value: Value) -> Flow {
    // Both bits lie in the register's top byte.
    let Some(byte) = (ICSR + 3).checked_sub(address).filter(|byte| *byte < size as u64) else { return Ok(()) };
    let skipped = 24 - 8 * byte as u32;
    if run.field(value, PENDSVSET - skipped, 1)? == 1 {
        if run.tags().entry(EntryKind::Pendsv).is_none() {
            let message = "this store pends PendSV, whose handler no tag names";
            return Err(run.missing_tag(message, "##entry PendSV_Handler pendsv"));
        }
        run.write_named(PENDSV, ONE)?;
    } else if run.field(value, PENDSVCLR - skipped, 1)? == 1 {
        run.write_named(PENDSV, Value::ZERO)?;
    }
    Ok(())
}

/// A byte of the `svc` that lies just below a return address. That of a task has the number that `cause` gives.
pub(super) fn byte_of_svc(run: &mut Run<'_>, address: Value) -> Option<Value> {
    let Value::At(base, offset @ (-2 | -1)) = address else { return None };
    let immediate = match base {
        Base::Label(label) => {
            let svc = run.program().before(label).filter(|instruction| instruction.mnemonic.starts_with("svc"))?;
            svc.operands.first()?.number().map(|number| number as u64)
        }
        Base::Token(task, Token::Resume) if run.is_current(task) => {
            active_entries(run).find(|entry| entry.kind == EntryKind::Trap)?.cause
        }
        _ => return None,
    };
    if offset == -1 { Some(SVC_OPCODE) } else { immediate }.map(|byte| Value::number(byte & 0xFF))
}

pub(super) fn enter(run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow {
    let cpu = cpu(run);
    let is_extended = run.get(FPCA) == ONE;
    let on_psp = run.get(SPSEL) == ONE;
    let interrupted = number(run, IPSR);
    let sp = run.get(SP);
    let is_padded = run.misalignment(sp, 8) == 4;
    if is_padded {
        run.note("the hardware pads the frame by 4 bytes, and sets bit 9 of the stacked xPSR");
    }
    let frame = WORD.offset(sp, -(frame_size(is_extended) + if is_padded { 4 } else { 0 }));
    let own = match run.get(APSR) {
        flags @ (Value::Fields(_) | Value::Bits { .. }) => {
            WORD.apply(Alu::And, flags, Value::number(cpu.bits_of(APSR)))
        }
        _ => WORD.partial(0, !CONDITION_FLAGS),
    };
    let status =
        WORD.apply(Alu::Or, own, Value::number(interrupted | 1 << THUMB_BIT | u64::from(is_padded) << PADDED_BIT));
    let words = STACKED.map(|register| run.get(register)).into_iter().chain([resume, status]);
    for (offset, value) in (0..).step_by(4).zip(words) {
        run.store(WORD.offset(frame, offset), 4, value)?;
    }
    if is_extended {
        fpu::push(run, WORD.offset(frame, BASIC_FRAME), entry.kind != EntryKind::Trap)?;
    }
    run.set(SP, frame);
    let bits = [(!is_extended, BASIC), (interrupted == 0, TO_THREAD), (on_psp, ON_PSP)];
    let mode: u64 = bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum();
    let state = if cpu.usage.is_secure(run) { SECURE_RETURN } else { NON_SECURE_RETURN };
    take(run, entry, mode | state);
    Ok(())
}

/// Begins a handler, whose frame is there.
fn take(run: &mut Run<'_>, entry: &Entry, exc_return: u64) {
    // A handler that is tail-chained or overtaken finds anything in the stacked registers.
    STACKED.into_iter().chain([APSR]).for_each(|register| run.set(register, Value::Undefined));
    run.set(LR, Value::number(exc_return));
    set_monitor(run, Value::ZERO);
    let active = number(run, ACTIVE) | 1 << entry.index;
    run.set(ACTIVE, Value::number(active));
    run.set(IPSR, Value::number(exception_number(entry)));
    run.set(SPSEL, Value::ZERO);
    run.set(FPCA, Value::ZERO);
}

fn frame_size(is_extended: bool) -> i64 {
    if is_extended { EXTENDED_FRAME } else { BASIC_FRAME }
}

/// A write to `pc` by `bx` or a load, which in a handler may be an exception return.
pub(super) fn branch_exchange(run: &mut Run<'_>, target: Value) -> Flow {
    match target.constant().filter(|code| code >> 28 == 0xF) {
        Some(code) if number(run, IPSR) != 0 => exception_return(run, code),
        _ => need_thumb_bit(run, target).and_then(|()| run.jump(target)),
    }
}

/// Bit 0 of the target of `bx`, `blx` or a load of `pc` selects the instruction set, and there is only Thumb.
pub(super) fn need_thumb_bit(run: &mut Run<'_>, target: Value) -> Flow {
    match target {
        Value::At(base, offset) if base.is_code() && offset & 1 == 0 => {
            run.blame(Check::Resume, target, "the target of this jump lacks the Thumb bit, so the CPU faults there")
        }
        _ => Ok(()),
    }
}

fn is_valid_return(run: &mut Run<'_>, code: u64) -> bool {
    let cpu = cpu(run);
    let has_valid_state = match code & !(BASIC | TO_THREAD | ON_PSP) {
        SECURE_RETURN => cpu.usage.can_return_to(run, true),
        NON_SECURE_RETURN => cpu.usage.can_return_to(run, false),
        _ => false,
    };
    let has_valid_stack = code & TO_THREAD != 0 || code & ON_PSP == 0;
    has_valid_state && has_valid_stack && (code & BASIC != 0 || cpu.abi.float_bytes != 0)
}

fn deferred<'a>(run: &mut Run<'a>) -> Option<&'a Entry> {
    let tags = run.tags();
    let can_be_overtaken = tags.entries_of(EntryKind::Trap).any(|svc| priority(svc) > 0);
    let index = can_be_overtaken.then(|| run.get(DEFERRED))?.constant()?;
    Some(&tags.entries[index as usize])
}

fn exception_return(run: &mut Run<'_>, code: u64) -> Flow {
    if !is_valid_return(run, code) {
        return Err(run.dead_end(Check::Resume, format!("{code:#x} is not an EXC_RETURN value that this CPU takes")));
    }
    let is_extended = code & BASIC == 0;
    let to_thread = code & TO_THREAD != 0;
    let handler = number(run, IPSR);
    let others = active_entries(run).filter(|entry| exception_number(entry) != handler);
    let active: u64 = others.map(|entry| 1 << entry.index).sum();
    if to_thread != (active == 0) {
        return Err(run.dead_end(Check::Resume, format!("EXC_RETURN {code:#x} names the wrong mode to return to")));
    }
    run.set(ACTIVE, Value::number(active));
    run.set(FAULTMASK, Value::ZERO);
    if let Some(svc) = deferred(run) {
        if cpu(run).admits(run, Some(svc)) {
            run.set(DEFERRED, Value::Undefined);
            take(run, svc, code);
            return run.jump(Value::code(svc.target));
        } else if to_thread {
            return Err(run.undecided("an `svc` that a late arrival has overtaken stays pending while a task runs"));
        }
    }
    run.set(SPSEL, Value::number((code & ON_PSP != 0).into()));
    run.set(FPCA, Value::number(is_extended.into()));
    set_monitor(run, Value::ZERO);

    let frame = run.get(SP);
    for (offset, register) in (0..).step_by(4).zip(STACKED) {
        let value = run.load(WORD.offset(frame, offset), 4)?;
        run.set(register, value);
    }
    if is_extended {
        fpu::pop(run, WORD.offset(frame, BASIC_FRAME))?;
    }
    let status = run.load(WORD.offset(frame, STACKED_XPSR), 4)?;
    let resume = run.load(WORD.offset(frame, STACKED_PC), 4)?;
    // If the return address is none, that is the fault to report, and the jump does.
    let is_frame = matches!(resume, Value::At(base, _) if base.is_code() || matches!(base, Base::Label(_)));
    let (padding, interrupted) = if is_frame { read_status(run, status, resume, to_thread)? } else { (0, 0) };
    run.set(APSR, WORD.apply(Alu::And, status, Value::number(cpu(run).bits_of(APSR))));
    run.set(IPSR, Value::number(interrupted));
    run.set(SP, WORD.offset(frame, padding + frame_size(is_extended)));
    run.return_from_exception(resume)
}

/// Checks a frame's xPSR and return address, and gives the frame's padding and the exception that it interrupted.
fn read_status(run: &mut Run<'_>, status: Value, resume: Value, to_thread: bool) -> Flow<(i64, u64)> {
    if run.field(status, THUMB_BIT, 1)? == 0 {
        run.blame(Check::Resume, status, "the stacked xPSR lacks the Thumb bit")?;
    }
    if to_thread && (0..EXCEPTION_NUMBER_BITS).any(|bit| status.bit(bit) == Some(true)) {
        run.blame(Check::Resume, status, "the stacked xPSR has an exception number, on a return to thread mode")?;
    }
    let is_odd = matches!(resume, Value::At(base, offset) if base.is_code() && offset & 1 == 1);
    if is_odd && !cpu(run).usage.ignores_odd_return {
        let message = "the stacked return address has bit 0 set, which this architecture calls unpredictable \
            (`##assume odd-return-address` says that the core ignores it)";
        run.flaw(Check::Resume, resume, message)?;
    }
    let padding = 4 * run.field(status, PADDED_BIT, 1)? as i64;
    Ok((padding, if to_thread { 0 } else { run.field(status, 0, EXCEPTION_NUMBER_BITS)? }))
}
