//! RV32 and RV64 in machine mode: registers, calling convention, status registers and traps.

mod instructions;

use super::{Abi, Cpu, Meaning, numbered};
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::program::{Instruction, Program};
use crate::analysis::asm::tags::{Entry, EntryKind};
use crate::analysis::asm::value::{Reg, Value, Word};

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

/// The fields of `mstatus` that are modelled, each with its lowest bit and its width.
const STATUS_FIELDS: [(Reg, u32, u32); 4] = [(MIE, 3, 1), (MPIE, 7, 1), (MPP, 11, 2), (FS, 13, 2)];
const MACHINE_MODE: Value = Value::number(3);
const FS_INITIAL: Value = Value::number(1);
const FS_DIRTY: Value = Value::number(3);
const ENVIRONMENT_CALL: u64 = 11;
/// The software, timer and external interrupts.
const STANDARD_INTERRUPTS: [u64; 3] = [3, 7, 11];

pub(super) struct RiscV {
    abi: Abi,
}

impl RiscV {
    pub(super) fn new(bits: u32, float_bits: u32, program: &Program) -> Self {
        let widths = program.instructions.iter().map(|instruction| {
            match instruction.mnemonic.trim_start_matches("c.").trim_end_matches("sp") {
                "fld" | "fsd" => 64,
                "flw" | "fsw" => 32,
                _ => 0,
            }
        });
        let float_bytes = widths.fold(float_bits, u32::max) as usize / 8;
        let count = if program.embedded { 16 } else { 32 };
        let temporary = |names: [&'static str; 32], first: u8, prefixes: [&'static str; 2]| {
            let is_temporary = move |name: &str| name != "tp" && prefixes.iter().any(|prefix| name.starts_with(prefix));
            (0..32).filter(move |index| is_temporary(names[*index as usize])).map(move |index| Reg(first + index))
        };
        let abi = Abi {
            word: Word { bits, stack_alignment: if program.embedded { 4 } else { 16 } },
            float_bytes,
            stack_pointer: SP,
            link: RA,
            arguments: (10..count.min(18)).map(Reg).collect(),
            general: (1..count).map(Reg).filter(|register| *register != SP).collect(),
            floating: if float_bytes == 0 { Vec::new() } else { (F0..=FCSR.0).map(Reg).collect() },
            float_status: FCSR,
            caller_saved: (temporary(INTEGER_NAMES, 0, ["t", "a"]).chain(temporary(FLOAT_NAMES, F0, ["ft", "fa"])))
                .chain([RA])
                .collect(),
            masks: vec![(MIE, Value::number(1))],
            in_task: vec![(PRIVILEGE, MACHINE_MODE)],
            vectored: false,
        };
        Self { abi }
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

    fn reset(&self, run: &mut Run<'_>) {
        run.set(MIE, Value::ZERO);
        run.set(MPIE, Value::ZERO);
        run.set(MPP, Value::ZERO);
        run.set(PRIVILEGE, MACHINE_MODE);
        self.reset_fpu(run);
    }

    fn reset_fpu(&self, run: &mut Run<'_>) {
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

/// A control and status register.
#[derive(Clone, Copy)]
enum Csr {
    Status,
    Plain(Reg),
    FloatStatus,
    /// A field of `fcsr`, which cannot be told apart within its token.
    FloatField,
    /// A register that the model follows only if an `##extern` tag has its name.
    Untracked(&'static str),
}

impl Csr {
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

    fn find(name: Option<&str>, number: i64) -> Option<Self> {
        let (name, _) = Self::KNOWN.into_iter().find(|known| name.map_or(known.1 == number, |name| name == known.0))?;
        Some(match name {
            "mstatus" => Self::Status,
            "mepc" => Self::Plain(MEPC),
            "mcause" => Self::Plain(MCAUSE),
            "fcsr" => Self::FloatStatus,
            "frm" | "fflags" => Self::FloatField,
            _ => Self::Untracked(name),
        })
    }

    fn read(self, run: &mut Run<'_>) -> Flow<Value> {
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
            Self::FloatStatus => need_fpu(run, false).map(|()| run.get(FCSR))?,
            Self::FloatField => need_fpu(run, false).map(|()| Value::Mangled)?,
            Self::Untracked(name) => run.read_named(name),
        })
    }

    fn write(self, run: &mut Run<'_>, value: Value) -> Flow {
        match self {
            // The first frame of a task that no `##init` routine built is taken to be right.
            Self::Status if value == Value::Fresh => {}
            Self::Status => {
                for (field, low, width) in STATUS_FIELDS {
                    if field != FS || run.abi().float_bytes != 0 {
                        let bits = run.field(value, low, width)?;
                        run.set(field, Value::number(bits));
                    }
                }
            }
            Self::Plain(register) => run.set(register, value),
            Self::FloatStatus => need_fpu(run, true).map(|()| run.set(FCSR, value))?,
            Self::FloatField => need_fpu(run, true).map(|()| run.set(FCSR, Value::Mangled))?,
            Self::Untracked(name) => run.write_named(name, value)?,
        }
        Ok(())
    }
}
