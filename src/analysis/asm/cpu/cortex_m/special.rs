//! The special registers of `mrs`, `msr` and `cps`.

use super::{
    APSR, BASEPRI, CONDITION_FLAGS, CONTINUATION, FAULTMASK, FPCA, GE_FLAGS, IPSR, KERNEL_PRIORITY, MSP, MSPLIM,
    PRIMASK, PSP, PSPLIM, SATURATION_FLAG, SPSEL, WORD, cpu, masks, number, protection,
};
use crate::analysis::asm::cpu::Cpu;
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::value::{Alu, Base, Reg, Stack, Value};

#[derive(Clone, Copy)]
pub(super) enum Special {
    StackPointer(Reg),
    Limit(Reg),
    Mask(Reg),
    BasePriority {
        only_raises: bool,
    },
    Control,
    /// A view of xPSR. Its execution state always reads as 0.
    Status {
        has_flags: bool,
        has_exception: bool,
        /// The flags that a write changes.
        written: u64,
    },
}

impl Special {
    pub(super) fn find(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Some(match name.as_str() {
            "msp" => Self::StackPointer(MSP),
            "psp" => Self::StackPointer(PSP),
            "msplim" => Self::Limit(MSPLIM),
            "psplim" => Self::Limit(PSPLIM),
            "primask" => Self::Mask(PRIMASK),
            "faultmask" => Self::Mask(FAULTMASK),
            "basepri" => Self::BasePriority { only_raises: false },
            "basepri_max" => Self::BasePriority { only_raises: true },
            "control" => Self::Control,
            _ => return Self::status(&name),
        })
    }

    fn status(name: &str) -> Option<Self> {
        let (view, fields) = name.split_once('_').unwrap_or((name, "nzcvq"));
        let (has_flags, has_exception) = match view {
            "apsr" | "eapsr" => (true, false),
            "xpsr" | "psr" | "iapsr" => (true, true),
            "ipsr" | "iepsr" => (false, true),
            "epsr" => (false, false),
            _ => return None,
        };
        let written = match fields {
            "nzcvq" => CONDITION_FLAGS | SATURATION_FLAG,
            "g" => GE_FLAGS,
            "nzcvqg" => CONDITION_FLAGS | SATURATION_FLAG | GE_FLAGS,
            _ => return None,
        };
        Some(Self::Status { has_flags, has_exception, written })
    }

    /// An assembler takes any of these names for any core, so a register that is not there is a fault of the run.
    fn need(self, run: &mut Run<'_>) -> Flow {
        let cpu = cpu(run);
        let (is_there, register) = match self {
            Self::Limit(register) => (cpu.core.has_stack_limits(), register),
            Self::Mask(FAULTMASK) => (cpu.core.architecture.is_mainline(), FAULTMASK),
            Self::BasePriority { .. } => (cpu.core.architecture.is_mainline(), BASEPRI),
            Self::Mask(register) => (true, register),
            Self::StackPointer(_) | Self::Control | Self::Status { .. } => return Ok(()),
        };
        if is_there {
            masks::touch(run, register);
            return Ok(());
        }
        Err(Run::stop(
            Check::Code,
            format!("{} has no register {}", cpu.core.name(), cpu.register_name(register)),
            None,
        ))
    }

    pub(super) fn read(self, run: &mut Run<'_>) -> Flow<Value> {
        self.need(run)?;
        Ok(match self {
            Self::StackPointer(_) | Self::Limit(_) | Self::Mask(_) | Self::BasePriority { .. }
                if protection::is_restricted(run) =>
            {
                Value::ZERO
            }
            Self::Limit(register) if let Some(name) = tagged_name(run, register) => run.read_named(&name),
            Self::StackPointer(register) | Self::Limit(register) | Self::Mask(register) => run.get(register),
            Self::BasePriority { .. } => run.get(BASEPRI),
            Self::Control => Value::number(
                u64::from(protection::is_unprivileged(run)) | number(run, SPSEL) << 1 | number(run, FPCA) << 2,
            ),
            Self::Status { has_flags, has_exception, .. } => {
                let flags = match if has_flags { run.get(APSR) } else { Value::ZERO } {
                    // Code that reads the whole register is after its exception number.
                    Value::Undefined if has_exception => Value::UNKNOWN,
                    flags => flags,
                };
                let flags = WORD.apply(Alu::And, flags, Value::number(cpu(run).bits_of(APSR) & !CONTINUATION));
                WORD.apply(Alu::Or, flags, if has_exception { run.get(IPSR) } else { Value::ZERO })
            }
        })
    }

    pub(super) fn write(self, run: &mut Run<'_>, value: Value) -> Flow {
        self.need(run)?;
        match self {
            _ if !matches!(self, Self::Status { .. }) && protection::is_restricted(run) => {}
            // Start-up code takes the main stack back from the vector table, which the model does not hold.
            Self::StackPointer(MSP) if value == Value::UNKNOWN && !run.has_run_a_task() => {
                run.set(MSP, Value::top(Stack::System(0)))
            }
            Self::Limit(register) if let Some(name) = tagged_name(run, register) => run.write_named(&name, value)?,
            Self::StackPointer(register) | Self::Limit(register) => run.set(register, value),
            Self::Status { has_flags: false, .. } => {}
            Self::Status { written, .. } => {
                let bits = cpu(run).bits_of(APSR);
                // As after any instruction that sets flags, the GE bits are followed only while they are a task's.
                let old = Some(run.get(APSR)).filter(|old| matches!(old, Value::Fields(_))).unwrap_or(Value::ZERO);
                let flags = WORD.insert(old, value, written & bits);
                run.set(APSR, WORD.apply(Alu::And, flags, Value::number(bits & !CONTINUATION)));
            }
            Self::Mask(_) | Self::BasePriority { .. } | Self::Control if value == Value::Fresh => {}
            Self::Mask(register) => {
                let bit = run.field(value, 0, 1)?;
                run.set(register, Value::number(bit));
            }
            Self::BasePriority { only_raises } => {
                let level = priority_in(run, value)?;
                let old = if only_raises { number(run, BASEPRI) } else { 0 };
                run.set(BASEPRI, Value::number(if old != 0 && (level == 0 || level > old) { old } else { level }));
            }
            Self::Control => write_control(run, value)?,
        }
        Ok(())
    }
}

/// The name of a register, if an `##extern` tag follows it as a variable.
fn tagged_name(run: &Run<'_>, register: Reg) -> Option<String> {
    Some(cpu(run).register_name(register)).filter(|name| run.tags().variable(name).is_some())
}

fn priority_in(run: &mut Run<'_>, value: Value) -> Flow<u64> {
    Ok(match value {
        Value::Bits { value, known } if known & 0xFF == 0xFF => value & 0xFF,
        // A level that a header or the linker gives is the kernel's.
        Value::At(Base::Label(_), _) => KERNEL_PRIORITY,
        _ => run.field(value, 7, 1)? * KERNEL_PRIORITY,
    })
}

fn write_control(run: &mut Run<'_>, value: Value) -> Flow {
    let is_unprivileged = run.field(value, 0, 1)? == 1;
    protection::set_unprivileged(run, is_unprivileged);
    let select = run.field(value, 1, 1)?;
    let float = run.field(value, 2, 1)?;
    if number(run, IPSR) == 0 {
        run.set(SPSEL, Value::number(select));
    }
    run.set(FPCA, Value::number(if run.abi().float_bytes == 0 { 0 } else { float }));
    Ok(())
}
