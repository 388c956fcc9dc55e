//! RV32 and RV64 in machine mode: registers, calling convention, status registers and traps.

mod csr;
mod instructions;
mod profile;

pub(super) use profile::FAMILY;

use self::profile::{Core, EXACT_FS, MISALIGNED_ACCESS};
use super::{Abi, Arrival, Cpu, Mask, Meaning, Reference, StatusRegister, numbered};
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::program::{Instruction, Operand, Program};
use crate::analysis::asm::tags::{Entry, EntryKind, Tags};
use crate::analysis::asm::value::{Base, Reg, Stack, Task, Token, Value, Word};

const ZERO: Reg = Reg(0);
const RA: Reg = Reg(1);
const SP: Reg = Reg(2);
const F0: u8 = 32;
const FCSR: Reg = Reg(64);
const MEPC: Reg = Reg(65);
const MCAUSE: Reg = Reg(66);
const MIE: Reg = Reg(67);
const MPIE: Reg = Reg(68);
const MPP: Reg = Reg(69);
const FS: Reg = Reg(70);
const PRIVILEGE: Reg = Reg(71);

const INTEGER_NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2",
    "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];
const FLOAT_NAMES: [&str; 32] = [
    "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7", "fs0", "fs1", "fa0", "fa1", "fa2", "fa3", "fa4", "fa5",
    "fa6", "fa7", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
];
const SYSTEM_NAMES: [&str; 8] =
    ["fcsr", "mepc", "mcause", "mstatus.MIE", "mstatus.MPIE", "mstatus.MPP", "mstatus.FS", "privilege"];

const MACHINE_MODE: Value = Value::number(3);
const FS_INITIAL: Value = Value::number(1);
const FS_DIRTY: Value = Value::number(3);
const FCSR_BITS: u64 = 0xFF;
const ROUNDING_MODE: u64 = 0xE0;
const ENVIRONMENT_CALL: u64 = 11;
const ECALL: [u8; 4] = [0x73, 0, 0, 0];
/// The software, timer and external interrupts.
const STANDARD_INTERRUPTS: [u64; 3] = [3, 7, 11];

pub(super) struct RiscV {
    abi: Abi,
    core: Core,
    has_misaligned_access: bool,
    has_exact_fs: bool,
}

impl RiscV {
    fn new(core: Core, assumed: &[&str]) -> Self {
        let float_bytes = core.float_bits as usize / 8;
        let count = if core.is_embedded { 16 } else { 32 };
        // The psABI keeps the stack pointer aligned throughout a function.
        let stack_alignment = if core.is_embedded { 4 } else { 16 };
        let temporary = |names: [&'static str; 32], first: u8, prefixes: [&'static str; 2]| {
            let is_temporary = move |name: &str| name != "tp" && prefixes.iter().any(|prefix| name.starts_with(prefix));
            (0..32).filter(move |index| is_temporary(names[*index as usize])).map(move |index| Reg(first + index))
        };
        let abi = Abi {
            word: Word { bits: core.bits, stack_alignment, function_bit: 0 },
            least_stack_alignment: stack_alignment,
            float_bytes,
            stack_pointer: SP,
            link: RA,
            arguments: (10..count.min(18)).map(Reg).collect(),
            general: (1..count).map(Reg).filter(|register| *register != SP).collect(),
            floating: if float_bytes == 0 { Vec::new() } else { (F0..=FCSR.0).map(Reg).collect() },
            status: vec![StatusRegister { register: FCSR, bits: FCSR_BITS, kept_by_calls: ROUNDING_MODE }],
            caller_saved: (temporary(INTEGER_NAMES, 0, ["t", "a"]).chain(temporary(FLOAT_NAMES, F0, ["ft", "fa"])))
                .chain([RA])
                .collect(),
            masks: vec![Mask { register: MIE, open: Value::number(1), raised: Value::ZERO, other_level: None }],
        };
        Self {
            abi,
            core,
            has_misaligned_access: assumed.contains(&MISALIGNED_ACCESS),
            has_exact_fs: assumed.contains(&EXACT_FS),
        }
    }
}

impl Cpu for RiscV {
    fn abi(&self) -> &Abi {
        &self.abi
    }

    fn register(&self, name: &str) -> Option<Reg> {
        integer_register(name).or_else(|| float_register(name)).or((name == "fcsr").then_some(FCSR))
    }

    fn may_be_listed(&self, name: &str) -> bool {
        integer_register(name).is_some()
    }

    fn register_name(&self, Reg(number): Reg) -> String {
        match number {
            0..=4 => INTEGER_NAMES[number as usize].to_owned(),
            5..32 => format!("x{number} ({})", INTEGER_NAMES[number as usize]),
            32..64 => format!("f{} ({})", number - F0, FLOAT_NAMES[(number - F0) as usize]),
            _ => SYSTEM_NAMES[(number - FCSR.0) as usize].to_owned(),
        }
    }

    fn decode(&self, instruction: &Instruction, program: &Program) -> Option<Meaning> {
        instructions::decode(&self.abi, instruction, program)
    }

    fn names_system_register(&self, mnemonic: &str) -> bool {
        mnemonic.starts_with("csr")
    }

    fn reference(&self, mnemonic: &str) -> Option<Reference> {
        match mnemonic.trim_start_matches("c.") {
            "call" | "jal" => Some(Reference::Call),
            "tail" | "j" => Some(Reference::Jump),
            "la" | "lla" | "lui" | "auipc" => Some(Reference::Address),
            _ => None,
        }
    }

    fn moves_context(&self, instruction: &Instruction) -> bool {
        let data = instruction.operands.first().and_then(Operand::name).and_then(integer_register);
        instruction.moves_data() && data != Some(ZERO)
    }

    fn lacks(&self, instruction: &Instruction) -> Option<String> {
        let names = instruction.operands.iter().filter_map(|operand| match operand {
            Operand::Indexed { base, .. } => base.name(),
            operand => operand.name(),
        });
        let has_registers =
            !self.core.is_embedded || names.filter_map(integer_register).all(|register| register.0 < 16);
        (!has_registers || !self.core.takes(instruction)).then(|| self.core.name())
    }

    /// Only the bytes of the `ecall` that has just trapped are known.
    fn code_byte(&self, run: &mut Run<'_>, address: Value) -> Option<Value> {
        let Value::At(base, offset @ -4..0) = address else { return None };
        let is_ecall = match base {
            Base::Label(label) => run.program().before(label)?.mnemonic == "ecall",
            Base::Token(task, Token::Resume) => {
                run.is_current(task) && run.get(MCAUSE) == Value::number(ENVIRONMENT_CALL)
            }
            _ => false,
        };
        is_ecall.then(|| Value::number(ECALL[(offset + 4) as usize].into()))
    }

    fn assumptions(&self, tags: &Tags) -> Vec<String> {
        let mut all = Vec::new();
        if tags.entry(EntryKind::Interrupt).is_some() {
            all.push(format!("one stack holds at most {} interrupted pieces of port code", tags.nesting));
        }
        all.extend(self.has_misaligned_access.then(|| "the core carries out misaligned loads and stores".to_owned()));
        all.extend(self.has_exact_fs.then(|| "mstatus.FS reads back as it was written".to_owned()));
        all
    }

    fn reset(&self, run: &mut Run<'_>) {
        run.set(MIE, Value::ZERO);
        run.set(MPIE, Value::ZERO);
        run.set(MPP, Value::ZERO);
        self.start_unchecked(run);
    }

    fn takes(&self, kind: EntryKind) -> bool {
        kind != EntryKind::Pendsv
    }

    /// Every interrupt comes through the port's entries, if it has any, so an event takes effect as one arrives.
    fn arrivals(&self, tags: &Tags) -> Vec<Arrival> {
        let mut entries: Vec<Option<usize>> =
            tags.entries_of(EntryKind::Interrupt).map(|entry| Some(entry.index)).collect();
        entries.extend(entries.is_empty().then_some(None));
        entries.into_iter().flat_map(|entry| Arrival::with_each_event(entry, tags)).collect()
    }

    /// A handler that enables interrupts can be interrupted by its own again.
    fn nest(&self, run: &mut Run<'_>, stack: Stack, offset: i64) -> Flow {
        run.count_nesting(stack, offset)
    }

    fn call_c(&self, run: &mut Run<'_>) -> Flow {
        run.spoil_floats();
        Ok(())
    }

    fn expect_resumed(&self, run: &mut Run<'_>, task: Task, uses_fpu: bool) -> Flow {
        self.expect_started(run, task)?;
        if uses_fpu && !self.is_fpu_on(run) {
            run.fault(Check::Resume, format!("task{} uses the FPU, and resumes with it off", task.0))?;
        }
        Ok(())
    }

    fn expect_started(&self, run: &mut Run<'_>, task: Task) -> Flow {
        run.expect_register(task, PRIVILEGE, MACHINE_MODE);
        Ok(())
    }

    fn start_unchecked(&self, run: &mut Run<'_>) {
        run.set(PRIVILEGE, MACHINE_MODE);
        run.set(FS, if self.abi.float_bytes == 0 { Value::ZERO } else { FS_INITIAL });
    }

    fn admits(&self, run: &mut Run<'_>, _: Option<&Entry>) -> bool {
        !run.masked()
    }

    fn enter(&self, run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow {
        let word = self.abi.word;
        let (cause, address) = if entry.kind == EntryKind::Trap {
            (entry.cause.unwrap_or(ENVIRONMENT_CALL), word.offset(resume, -4))
        } else {
            let number = entry.cause.unwrap_or_else(|| STANDARD_INTERRUPTS[run.choose(STANDARD_INTERRUPTS.len())]);
            (1 << (word.bits - 1) | number, resume)
        };
        run.set(MCAUSE, Value::number(cause));
        run.set(MEPC, address);
        run.copy(MPIE, MIE);
        run.copy(MPP, PRIVILEGE);
        run.set(MIE, Value::ZERO);
        run.set(PRIVILEGE, MACHINE_MODE);
        Ok(())
    }

    fn is_unasked(&self, run: &mut Run<'_>) -> bool {
        run.get(MCAUSE).bit(self.abi.word.bits - 1) == Some(true)
    }

    fn masks_all(&self, run: &mut Run<'_>) -> bool {
        run.masked()
    }

    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow {
        run.push_handler_frame(SP)?;
        after_trap(run);
        Ok(())
    }

    fn is_fpu_on(&self, run: &mut Run<'_>) -> bool {
        run.get(FS) != Value::ZERO
    }

    fn touch_fpu(&self, run: &mut Run<'_>) {
        run.set(FS, FS_DIRTY);
    }

    fn run_task(&self, run: &mut Run<'_>) -> Flow {
        after_trap(run);
        run.set(PRIVILEGE, MACHINE_MODE);
        Ok(())
    }
}

/// What any trap that has come and gone leaves in the trap registers.
fn after_trap(run: &mut Run<'_>) {
    run.set(MEPC, Value::Undefined);
    run.set(MCAUSE, Value::Undefined);
    run.set(MPIE, Value::number(1));
    run.set(MPP, Value::ZERO);
}

fn integer_register(name: &str) -> Option<Reg> {
    let name = if name == "fp" { "s0" } else { name };
    INTEGER_NAMES
        .iter()
        .position(|known| *known == name)
        .map(|index| index as u8)
        .or_else(|| numbered(name, "x", 32))
        .map(Reg)
}

fn float_register(name: &str) -> Option<Reg> {
    let index = FLOAT_NAMES.iter().position(|known| *known == name).map(|index| index as u8);
    index.or_else(|| numbered(name, "f", 32)).map(|index| Reg(F0 + index))
}

fn read(run: &mut Run<'_>, register: Reg) -> Value {
    if register == ZERO { Value::ZERO } else { run.get(register) }
}

fn write(run: &mut Run<'_>, register: Reg, value: Value) -> Flow {
    if register != ZERO {
        run.set(register, value);
    }
    Ok(())
}

fn need_fpu(run: &mut Run<'_>, writes: bool) -> Flow {
    if run.get(FS) == Value::ZERO {
        run.fault(Check::Undefined, "a floating-point instruction runs while mstatus.FS is off")?;
    } else if writes {
        run.set(FS, FS_DIRTY);
    }
    Ok(())
}

fn trap_return(run: &mut Run<'_>) -> Flow {
    run.copy(MIE, MPIE);
    run.copy(PRIVILEGE, MPP);
    run.set(MPIE, Value::number(1));
    run.set(MPP, Value::ZERO);
    let target = run.get(MEPC);
    // Code that was interrupted on its way to an `mret` of its own has lost its address.
    run.set(MEPC, Value::Undefined);
    run.return_from_exception(target)
}
