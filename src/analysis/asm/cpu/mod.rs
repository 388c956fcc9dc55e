//! What the machine needs to know of a CPU. A new CPU is one more implementation of [`Cpu`].

mod cortex_m;
mod riscv;

use super::machine::{Flow, Run};
use super::program::{Instruction, Program};
use super::tags::Entry;
use super::value::{Reg, Value, Word};

/// What one instruction does. Both levels of model run the same meanings.
pub(crate) type Meaning = Box<dyn Fn(&mut Run<'_>) -> Flow>;

fn meaning(run: impl Fn(&mut Run<'_>) -> Flow + 'static) -> Option<Meaning> {
    Some(Box::new(run))
}

/// A CPU's registers and calling convention.
pub(crate) struct Abi {
    pub(crate) word: Word,
    /// The size of a floating-point register in bytes, or 0 without an FPU.
    pub(crate) float_bytes: usize,
    pub(crate) stack_pointer: Reg,
    pub(crate) link: Reg,
    /// The first is also the result.
    pub(crate) arguments: Vec<Reg>,
    /// The registers of every task, but for the stack pointer.
    pub(crate) general: Vec<Reg>,
    /// The registers of a task that uses the FPU.
    pub(crate) floating: Vec<Reg>,
    /// The floating-point status register, which is a word wide.
    pub(crate) float_status: Reg,
    pub(crate) caller_saved: Vec<Reg>,
    /// The registers that mask interrupts, each with the value at which it does not.
    pub(crate) masks: Vec<(Reg, Value)>,
    /// What system registers must hold whenever a task runs.
    pub(crate) in_task: Vec<(Reg, Value)>,
    /// Whether an interrupt can reach a C handler without passing through the port's interrupt entries.
    pub(crate) vectored: bool,
}

/// The description of one CPU.
pub(crate) trait Cpu {
    fn abi(&self) -> &Abi;

    /// The register that source or tags call `name`.
    fn register(&self, name: &str) -> Option<Reg>;

    /// Whether an assembler takes this name in a list of registers, whether or not the model has that register.
    fn may_be_listed(&self, name: &str) -> bool;

    fn register_name(&self, register: Reg) -> String;

    /// The meaning of an instruction, if it has one.
    fn decode(&self, instruction: &Instruction, program: &Program) -> Option<Meaning>;

    /// Sets system registers as C start-up code leaves them.
    fn reset(&self, run: &mut Run<'_>);

    /// The register that a banked name means at the moment.
    fn bank(&self, _run: &mut Run<'_>, register: Reg) -> Reg {
        register
    }

    /// Whether the CPU would now take an exception through `entry`, or with `None` to a kernel's C handler.
    fn admits(&self, run: &mut Run<'_>, entry: Option<&Entry>) -> bool;

    /// What the hardware does on taking an exception that is to come back to `resume`.
    fn enter(&self, run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow;

    /// Whether not even the most urgent interrupt can come.
    fn masks_all(&self, run: &mut Run<'_>) -> bool;

    /// Leaves the traces of a C handler that came and went.
    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow;

    /// Does what a store to a device at a constant address does.
    fn store_to_device(&self, _run: &mut Run<'_>, _address: u64, _size: usize, _value: Value) -> Flow {
        Ok(())
    }

    /// Marks the FPU as not yet used, as a new task has it.
    fn reset_fpu(&self, run: &mut Run<'_>);

    /// Whether the code that runs may use the FPU.
    fn is_fpu_on(&self, run: &mut Run<'_>) -> bool;

    /// Marks the FPU as written by a task.
    fn touch_fpu(&self, run: &mut Run<'_>);

    /// Sets system registers as they are while a task runs.
    fn run_task(&self, run: &mut Run<'_>) -> Flow;
}

/// The CPU that a `##cpu` tag names. `float_bits` is 0 if neither tags nor macros ask for an FPU.
pub(crate) fn describe(name: &str, float_bits: u32, program: &Program) -> Option<Box<dyn Cpu>> {
    match name {
        "rv32" => Some(Box::new(riscv::RiscV::new(32, float_bits, program))),
        "rv64" => Some(Box::new(riscv::RiscV::new(64, float_bits, program))),
        "cortex-m" => Some(Box::new(cortex_m::CortexM::new(float_bits, program))),
        _ => None,
    }
}

/// The number after `prefix` in a register's name, if it is below `count`.
fn numbered(name: &str, prefix: &str, count: u8) -> Option<u8> {
    let digits = name.strip_prefix(prefix)?;
    digits.parse().ok().filter(|number: &u8| *number < count && number.to_string() == digits)
}
