//! The FPU's context: when one begins, and how the hardware stacks it, at once or lazily.
//!
//! It follows the pseudocode of `ExecuteFPCheck` and `PreserveFPState` in Arm's manuals.

use super::profile::Core;
use super::{ASPEN, FPCA, FPCAR, FPSCR, LSPACT, LSPEN, ONE, S0, VPR, WORD, cpu};
use crate::analysis::asm::cpu::StatusRegister;
use crate::analysis::asm::machine::{Flow, Run};
use crate::analysis::asm::value::{Alu, Reg, Value};

const FPCCR: u64 = 0xE000_EF34;
const FPCAR_ADDRESS: u64 = 0xE000_EF38;
/// The fields of FPCCR that are followed, each with its bit.
const CONTROL_BITS: [(Reg, u32); 3] = [(LSPACT, 0), (LSPEN, 30), (ASPEN, 31)];

/// By the AAPCS a call may change the condition and exception flags, and not AHP, DN, FZ or the rounding mode.
pub(super) fn status_register(core: Core) -> StatusRegister {
    let (flags, modes) = if core.has_vectors() { (0xF800_009F, 0x07CF_0000) } else { (0xF000_009F, 0x07C0_0000) };
    StatusRegister { register: FPSCR, bits: flags | modes, kept_by_calls: modes }
}

/// The registers of an extended frame, in order.
fn stacked(run: &Run<'_>) -> impl Iterator<Item = (i64, Reg)> + use<> {
    let registers = (S0..S0 + 16).map(Reg).chain([FPSCR]).chain(cpu(run).core.has_vectors().then_some(VPR));
    (0..).step_by(4).zip(registers)
}

fn store(run: &mut Run<'_>, area: Value) -> Flow {
    stacked(run).try_for_each(|(offset, register)| {
        let value = run.get(register);
        run.store(WORD.offset(area, offset), 4, value)
    })
}

fn destroy(run: &mut Run<'_>) {
    stacked(run).for_each(|(_, register)| run.set(register, Value::Undefined));
}

/// Fills the floating-point part of a frame, or only reserves it.
pub(super) fn push(run: &mut Run<'_>, area: Value, may_be_chained: bool) -> Flow {
    // A tail-chained handler finds the frame filled, if the one before it used the FPU or returned to a saved frame.
    let is_lazy = run.get(LSPEN) == ONE;
    let is_chained = is_lazy && may_be_chained && run.choose(2) == 1;
    if is_chained {
        run.note("the handler is tail-chained to another, so s0 to s15 are in the frame and no longer in the FPU");
    }
    if !is_lazy || is_chained {
        return store(run, area).map(|()| destroy(run));
    }
    run.set(LSPACT, ONE);
    run.set(FPCAR, area);
    stacked(run).try_for_each(|(offset, _)| run.store(WORD.offset(area, offset), 4, Value::Undefined))
}

/// While a reservation stands, the registers are taken to be still in place, whichever frame this is.
pub(super) fn pop(run: &mut Run<'_>, area: Value) -> Flow {
    if is_reserved(run) {
        if run.get(FPCAR) != area {
            run.note("the hardware unstacks no floating-point register, since lazy stacking has not yet saved another frame's");
        }
        release(run);
        return Ok(());
    }
    stacked(run).try_for_each(|(offset, register)| {
        let value = run.load(WORD.offset(area, offset), 4)?;
        set(run, register, value);
        Ok(())
    })
}

pub(super) fn set(run: &mut Run<'_>, register: Reg, value: Value) {
    run.set(register, WORD.apply(Alu::And, value, Value::number(cpu(run).bits_of(register))));
}

fn is_reserved(run: &mut Run<'_>) -> bool {
    run.abi().float_bytes != 0 && run.get(LSPACT) == ONE
}

fn release(run: &mut Run<'_>) {
    run.set(LSPACT, Value::ZERO);
    run.set(FPCAR, Value::Undefined);
}

/// Fills the room that an exception reserved, if there is any.
pub(super) fn preserve(run: &mut Run<'_>) -> Flow {
    if !is_reserved(run) {
        return Ok(());
    }
    let area = run.get(FPCAR);
    release(run);
    store(run, area)
}

/// Whether the next floating-point instruction begins a context.
fn lacks_context(run: &mut Run<'_>) -> bool {
    run.get(ASPEN) == ONE && run.get(FPCA) != ONE
}

/// What comes before any floating-point instruction. A new context has the modes of FPDSCR, taken as after reset.
pub(super) fn begin_instruction(run: &mut Run<'_>) -> Flow {
    preserve(run)?;
    if lacks_context(run) {
        let tail_predication_off = if cpu(run).core.has_vectors() { 4 << 16 } else { 0 };
        run.set(FPSCR, Value::number(tail_predication_off));
        run.set(FPCA, ONE);
    }
    Ok(())
}

/// C code may use the FPU or not. That matters only while a reservation stands; otherwise using it is the worse.
pub(super) fn call_c(run: &mut Run<'_>) -> Flow {
    if run.abi().float_bytes == 0 || (is_reserved(run) && run.choose(2) == 0) {
        return Ok(());
    }
    preserve(run)?;
    if lacks_context(run) {
        destroy(run)
    } else {
        run.spoil_floats()
    }
    Ok(())
}

/// The hardware keeps a context from a C handler, and nothing that is outside one.
pub(super) fn pass_through_handler(run: &mut Run<'_>) -> Flow {
    if run.abi().float_bytes != 0 && lacks_context(run) { call_c(run) } else { Ok(()) }
}

pub(super) fn load_control(run: &mut Run<'_>, address: u64) -> Option<Value> {
    match address {
        _ if run.abi().float_bytes == 0 => None,
        FPCCR => Some(
            CONTROL_BITS.iter().fold(Value::UNKNOWN, |word, (field, bit)| word.with_bit(*bit, run.get(*field).bit(0))),
        ),
        FPCAR_ADDRESS => Some(run.get(FPCAR)),
        _ => None,
    }
}

pub(super) fn store_control(run: &mut Run<'_>, address: u64, size: usize, value: Value) -> Flow {
    if run.abi().float_bytes == 0 {
        return Ok(());
    }
    if address == FPCAR_ADDRESS {
        run.set(FPCAR, value);
    }
    for (field, bit) in CONTROL_BITS {
        let byte = (FPCCR + u64::from(bit / 8)).checked_sub(address).filter(|byte| *byte < size as u64);
        if let Some(byte) = byte {
            let set = run.field(value, 8 * byte as u32 + bit % 8, 1)?;
            run.set(field, Value::number(set));
        }
    }
    Ok(())
}
