//! The control and status registers.

use super::{FCSR, FCSR_BITS, FS, FS_DIRTY, MCAUSE, MEPC, MIE, MPIE, MPP, RiscV, need_fpu};
use crate::analysis::asm::machine::{Flow, Run};
use crate::analysis::asm::value::{Alu, Reg, Value};

/// The fields of `mstatus` that are modelled, each with its lowest bit and its width.
const STATUS_FIELDS: [(Reg, u32, u32); 4] = [(MIE, 3, 1), (MPIE, 7, 1), (MPP, 11, 2), (FS, 13, 2)];

/// A control and status register.
#[derive(Clone, Copy)]
pub(super) enum Csr {
    Status,
    Plain(Reg),
    /// These bits of `fcsr`.
    Float(u64),
    /// A register that the model follows only if an `##extern` tag has its name.
    Untracked(&'static str),
}

impl Csr {
    pub(super) const FCSR: Self = Self::Float(FCSR_BITS);
    pub(super) const ROUNDING_MODE: Self = Self::Float(super::ROUNDING_MODE);
    pub(super) const FLAGS: Self = Self::Float(FCSR_BITS & !super::ROUNDING_MODE);

    const KNOWN: [(&str, i64); 23] = [
        ("fflags", 0x001),
        ("frm", 0x002),
        ("fcsr", 0x003),
        ("mstatus", 0x300),
        ("misa", 0x301),
        ("medeleg", 0x302),
        ("mideleg", 0x303),
        ("mie", 0x304),
        ("mtvec", 0x305),
        ("mcounteren", 0x306),
        ("mscratch", 0x340),
        ("mepc", 0x341),
        ("mcause", 0x342),
        ("mtval", 0x343),
        ("mbadaddr", 0x343),
        ("mip", 0x344),
        ("mcycle", 0xB00),
        ("minstret", 0xB02),
        ("mcycleh", 0xB80),
        ("cycle", 0xC00),
        ("time", 0xC01),
        ("instret", 0xC02),
        ("mhartid", 0xF14),
    ];

    pub(super) fn find(name: Option<&str>, number: i64) -> Option<Self> {
        let (name, _) = Self::KNOWN.into_iter().find(|known| name.map_or(known.1 == number, |name| name == known.0))?;
        Some(match name {
            "mstatus" => Self::Status,
            "mepc" => Self::Plain(MEPC),
            "mcause" => Self::Plain(MCAUSE),
            "fcsr" => Self::FCSR,
            "frm" => Self::ROUNDING_MODE,
            "fflags" => Self::FLAGS,
            _ => Self::Untracked(name),
        })
    }

    pub(super) fn read(self, run: &mut Run<'_>) -> Flow<Value> {
        let word = run.word();
        Ok(match self {
            Self::Status => {
                let summary = 1 << (word.bits - 1);
                let mut status = word.partial(if run.get(FS) == FS_DIRTY { summary } else { 0 }, summary);
                for (field, low, width) in STATUS_FIELDS {
                    let value = run.get(field);
                    status = (0..width).fold(status, |status, bit| status.with_bit(low + bit, value.bit(bit)));
                }
                status
            }
            Self::Plain(register) => run.get(register),
            Self::Float(bits) => {
                need_fpu(run, false)?;
                let field = word.apply(Alu::And, run.get(FCSR), Value::number(bits));
                word.apply(Alu::ShiftRight, field, Value::number(bits.trailing_zeros().into()))
            }
            Self::Untracked(name) => run.read_named(name),
        })
    }

    pub(super) fn write(self, run: &mut Run<'_>, value: Value) -> Flow {
        match self {
            // The first frame of a task that no `##init` routine built is taken to be right.
            Self::Status if value == Value::Fresh => {}
            Self::Status => {
                for (field, low, width) in STATUS_FIELDS {
                    if field != FS || run.abi().float_bytes != 0 {
                        let bits = Value::number(run.field(value, low, width)?);
                        let held = if field == FS { held_in_fs(run, bits) } else { bits };
                        run.set(field, held);
                    }
                }
            }
            Self::Plain(register) => run.set(register, value),
            Self::Float(bits) => {
                need_fpu(run, true)?;
                let word = run.word();
                let field = word.apply(Alu::ShiftLeft, value, Value::number(bits.trailing_zeros().into()));
                let whole = if bits == FCSR_BITS { field } else { word.insert(run.get(FCSR), field, bits) };
                run.set(FCSR, word.apply(Alu::And, whole, Value::number(FCSR_BITS)));
            }
            Self::Untracked(name) => run.write_named(name, value)?,
        }
        Ok(())
    }
}

/// The privileged specification lets a core track FS imprecisely, so that a write of Initial or Clean gives Dirty.
fn held_in_fs(run: &mut Run<'_>, written: Value) -> Value {
    let is_between = ![Value::ZERO, FS_DIRTY].contains(&written);
    let may_differ = is_between && !run.cpu::<RiscV>().has_exact_fs && run.get(FS) != written;
    if !may_differ || run.choose(2) == 0 {
        return written;
    }
    run.note("mstatus.FS becomes Dirty whatever is written, as a core may have it (`##assume exact-fs` says that yours does not)");
    FS_DIRTY
}
