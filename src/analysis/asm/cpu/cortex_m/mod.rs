//! Arm Cortex-M: registers, calling convention, and what belongs to a task.

mod arithmetic;
mod baseline;
mod exceptions;
mod fpu;
mod instructions;
mod masks;
mod profile;
mod protection;
mod special;
mod usage;

pub(super) use profile::FAMILY;

use self::arithmetic::Condition;
use self::profile::Core;
use self::usage::{LimitUse, Stacking, Usage};
use super::{Abi, Arrival, Cpu, Masking, Meaning, Reference, StatusRegister, numbered};
use crate::analysis::asm::machine::{Check, Flow, Run};
use crate::analysis::asm::program::{Instruction, Program};
use crate::analysis::asm::tags::{Entry, EntryKind, Tags};
use crate::analysis::asm::value::{Base, Reg, Stack, Task, Token, Value, Word};

const SP: Reg = Reg(13);
const LR: Reg = Reg(14);
const PC: Reg = Reg(15);
const S0: u8 = 16;

macro_rules! system_registers {
    ($($(#[$doc:meta])* $name:ident = $number:literal $text:literal,)*) => {
        $($(#[$doc])* const $name: Reg = Reg($number);)*
        const SYSTEM_NAMES: &[&str] = &[$($text,)*];
    };
}

system_registers! {
    FPSCR = 48 "fpscr",
    VPR = 49 "vpr",
    /// The fields of xPSR that are a task's own: its flags, and how far it is through an IT block or a `ldm`.
    APSR = 50 "xpsr",
    MSP = 51 "msp",
    PSP = 52 "psp",
    MSPLIM = 53 "msplim",
    PSPLIM = 54 "psplim",
    PRIMASK = 55 "primask",
    FAULTMASK = 56 "faultmask",
    BASEPRI = 57 "basepri",
    SPSEL = 58 "control.SPSEL",
    FPCA = 59 "control.FPCA",
    IPSR = 60 "ipsr",
    ASPEN = 61 "fpccr.ASPEN",
    LSPEN = 62 "fpccr.LSPEN",
    LSPACT = 63 "fpccr.LSPACT",
    FPCAR = 64 "fpcar",
    /// One bit for each entry whose handler has begun and not returned.
    ACTIVE = 65 "active handlers",
    /// The SPSEL that every first frame gives which is taken to be right, once that has been chosen.
    FIRST_SPSEL = 66 "SPSEL of new tasks",
    /// The index of the mask that the kernel uses, if the port does not tell, once that has been chosen.
    KERNEL_MASK = 67 "mask of the kernel",
    /// Whether all runs in the Secure state, if the port does not tell, once that has been chosen.
    SECURE = 68 "secure state",
    /// The index of the entry of an `svc` that a late arrival has overtaken.
    DEFERRED = 69 "pending svc",
    /// 0 while the local monitor is known to be open, so that `strex` must fail.
    MONITOR = 70 "exclusive monitor",
    NPRIV = 71 "control.nPRIV",
}

const WORD: Word = Word { bits: 32, stack_alignment: 8, function_bit: 1 };
const ONE: Value = Value::number(1);
/// The registers that the hardware stacks below the return address and xPSR.
const STACKED: [Reg; 6] = [Reg(0), Reg(1), Reg(2), Reg(3), Reg(12), LR];
/// The priority of an interrupt whose tag gives none, and the BASEPRI of a masked task. Any BASEPRI but 0 masks it.
const KERNEL_PRIORITY: u64 = 128;
/// The variable that says whether PendSV is pending.
const PENDSV: &str = "pendsv";

/// The fields of xPSR.
const CONDITION_FLAGS: u64 = 0xF000_0000;
const SATURATION_FLAG: u64 = 0x0800_0000;
const GE_FLAGS: u64 = 0x000F_0000;
const CONTINUATION: u64 = 0x0600_FC00;

pub(super) struct CortexM {
    abi: Abi,
    core: Core,
    usage: Usage,
}

impl CortexM {
    fn new(core: Core, usage: Usage) -> Self {
        let has_fpu = core.float_bits != 0;
        let only_if = |holds: bool, bits: u64| if holds { bits } else { 0 };
        let flags = CONDITION_FLAGS
            | only_if(core.architecture.is_mainline(), SATURATION_FLAG | CONTINUATION)
            | only_if(core.architecture.has_dsp(), GE_FLAGS);
        let last_float = if core.has_vectors() { VPR } else { FPSCR };
        let abi = Abi {
            word: WORD,
            least_stack_alignment: 4,
            float_bytes: if has_fpu { 4 } else { 0 },
            stack_pointer: SP,
            link: LR,
            arguments: (0..4).map(Reg).collect(),
            general: (0..13).map(Reg).chain([LR, APSR]).collect(),
            floating: if has_fpu { (S0..=last_float.0).map(Reg).collect() } else { Vec::new() },
            status: vec![StatusRegister { register: APSR, bits: flags, kept_by_calls: 0 }, fpu::status_register(core)],
            caller_saved: STACKED.into_iter().chain([APSR, VPR]).chain((S0..S0 + 16).map(Reg)).collect(),
            masks: masks::all(),
        };
        Self { abi, core, usage }
    }

    fn bits_of(&self, register: Reg) -> u64 {
        self.abi.status_register(register).map_or(WORD.mask(), |status| status.bits)
    }

    /// The register that bounds the stack in use, if the port has to do with it and no `##extern` tag has its name.
    fn stack_limit(&self, run: &mut Run<'_>) -> Option<(Reg, LimitUse)> {
        let on_psp = run.get(SPSEL) == ONE;
        let (register, how) = if on_psp { (PSPLIM, self.usage.process_limit) } else { (MSPLIM, self.usage.main_limit) };
        (how != LimitUse::None && run.tags().variable(&self.register_name(register)).is_none())
            .then_some((register, how))
    }

    /// Claims that a task has its own stack limit. `may_be_new` lets the port work one out.
    fn expect_limit(&self, run: &mut Run<'_>, task: Task, may_be_new: bool) {
        let Some((register, how)) = self.stack_limit(run) else { return };
        let found = run.get(register);
        let is_made_for_it = match found {
            Value::At(Base::Stack(stack), _) => stack == Stack::Task(task),
            _ => matches!(found, Value::Bits { .. } | Value::At(Base::Label(_), _)),
        };
        if found == Value::UNKNOWN {
            run.warn("a task's stack limit comes from untagged data, and is unchecked: tag that `: limit`");
        } else if !(is_made_for_it && (may_be_new || how == LimitUse::Sets)) {
            run.expect_register(task, register, Value::token(task, Token::Limit));
        }
    }
}

/// The CPU that a step runs on.
fn cpu<'a>(run: &Run<'a>) -> &'a CortexM {
    run.cpu()
}

fn core_register(name: &str) -> Option<Reg> {
    let name = name.to_ascii_lowercase();
    let alias =
        ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|alias| *alias == name).map(|index| index as u8 + 9);
    let argument = || numbered(&name, "a", 5)?.checked_sub(1);
    let variable = || numbered(&name, "v", 9).filter(|number| *number > 0).map(|number| number + 3);
    alias.or_else(|| numbered(&name, "r", 16)).or_else(argument).or_else(variable).map(Reg)
}

/// A system register that only ever holds a known number.
fn number(run: &mut Run<'_>, register: Reg) -> u64 {
    run.get(register).constant().expect("this register is set at reset, and only ever to a number")
}

impl Cpu for CortexM {
    fn abi(&self) -> &Abi {
        &self.abi
    }

    fn register(&self, name: &str) -> Option<Reg> {
        let float = || numbered(name, "s", 32).map(|index| Reg(S0 + index));
        let status = || [FPSCR, VPR].into_iter().find(|register| self.register_name(*register) == name);
        core_register(name).or_else(float).or_else(status)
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
            protection::FIRST_REGION.. => format!("MPU word {}", number - protection::FIRST_REGION),
            _ => SYSTEM_NAMES[(number - FPSCR.0) as usize].to_owned(),
        }
    }

    fn bank(&self, run: &mut Run<'_>, register: Reg) -> Reg {
        match register {
            SP if run.get(SPSEL) == ONE => PSP,
            SP => MSP,
            _ => register,
        }
    }

    fn decode(&self, instruction: &Instruction, program: &Program) -> Option<Meaning> {
        instructions::decode(instruction, program)
    }

    fn names_system_register(&self, mnemonic: &str) -> bool {
        mnemonic.starts_with("mrs")
    }

    fn function_bit_name(&self) -> &'static str {
        "the Thumb bit"
    }

    fn reference(&self, mnemonic: &str) -> Option<Reference> {
        let name = mnemonic.split_once('.').map_or(mnemonic, |(name, _)| name);
        let is = |plain: &str| {
            name.strip_prefix(plain).is_some_and(|rest| rest.is_empty() || Condition::find(rest).is_some())
        };
        let kinds = [
            ("bl", Reference::Call),
            ("b", Reference::Jump),
            ("adr", Reference::Address),
            ("ldr", Reference::Address),
            ("movw", Reference::Address),
        ];
        kinds.into_iter().find(|(plain, _)| is(plain)).map(|(_, reference)| reference)
    }

    fn lacks(&self, instruction: &Instruction) -> Option<String> {
        let architecture = self.core.architecture;
        let is_float = instruction.mnemonic.starts_with('v');
        let has = if architecture.is_mainline() {
            !is_float || self.core.can_have_fpu()
        } else {
            baseline::has(architecture, instruction)
        };
        (!has).then(|| self.core.name())
    }

    fn code_byte(&self, run: &mut Run<'_>, address: Value) -> Option<Value> {
        exceptions::byte_of_svc(run, address)
    }

    fn load_from_device(&self, run: &mut Run<'_>, address: u64) -> Option<Value> {
        fpu::load_control(run, address)
    }

    fn store_to_device(&self, run: &mut Run<'_>, address: u64, size: usize, value: Value) -> Flow {
        protection::store(run, address, value)?;
        exceptions::store_to_icsr(run, address, size, value)?;
        fpu::store_control(run, address, size, value)
    }

    fn assumptions(&self, tags: &Tags) -> Vec<String> {
        let usage = &self.usage;
        let mut all = protection::assumptions(usage, tags);
        all.extend(usage.assumptions(self.core, tags));
        if self.abi.float_bytes != 0 {
            let how = match usage.stacking {
                Stacking::Lazy => "lazily, as after reset (`##assume eager-stacking` or `no-stacking`)",
                Stacking::Eager => "at once",
                Stacking::Never => "never, and C handlers leave the FPU alone",
            };
            all.push(format!("unless the port writes FPCCR, the hardware stacks s0 to s15 {how}"));
            all.extend(self.usage.has_integer_handlers.then(|| "no interrupt handler in C uses the FPU".to_owned()));
        }
        all
    }

    fn learn(&mut self, word: &str) {
        self.usage.learn(word);
    }

    fn reset(&self, run: &mut Run<'_>) {
        for register in [FAULTMASK, BASEPRI, SPSEL, FPCA, IPSR, ACTIVE, LSPACT, MSPLIM, PSPLIM] {
            run.set(register, Value::ZERO);
        }
        run.set(ASPEN, Value::number((self.usage.stacking != Stacking::Never).into()));
        run.set(LSPEN, Value::number((self.usage.stacking == Stacking::Lazy).into()));
        protection::set_unprivileged(run, false);
        run.set(PRIMASK, ONE);
        run.set(MSP, Value::top(Stack::System(0)));
    }

    fn takes(&self, _: EntryKind) -> bool {
        true
    }

    fn pending_flag(&self, kind: EntryKind) -> Option<&'static str> {
        (kind == EntryKind::Pendsv).then_some(PENDSV)
    }

    /// Each interrupt has a vector of its own, so an event's C handler is reached without the port.
    fn arrivals(&self, tags: &Tags) -> Vec<Arrival> {
        let entries =
            tags.entries_of(EntryKind::Interrupt).map(|entry| Arrival { entry: Some(entry.index), event: None });
        entries.chain(Arrival::with_each_event(None, tags)).collect()
    }

    fn choose_masking(&self, run: &mut Run<'_>, kind: EntryKind) -> Flow<Masking> {
        self.usage.masks.choose(run, kind)
    }

    fn choose_privilege(&self, run: &mut Run<'_>, task: Task) -> bool {
        protection::choose(run, task)
    }

    fn is_unasked(&self, run: &mut Run<'_>) -> bool {
        exceptions::is_unasked(run)
    }

    fn most_regions(&self) -> u8 {
        protection::MOST_REGIONS
    }

    fn masks_all(&self, run: &mut Run<'_>) -> bool {
        run.get(PRIMASK) == ONE || run.get(FAULTMASK) == ONE || exceptions::is_at_the_top(run)
    }

    fn admits(&self, run: &mut Run<'_>, entry: Option<&Entry>) -> bool {
        !self.masks_all(run) && exceptions::is_urgent(run, entry)
    }

    fn enter(&self, run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow {
        if entry.kind == EntryKind::Trap && !self.admits(run, Some(entry)) {
            return Err(
                run.dead_end(Check::Interrupt, "`svc` runs while its exception is masked, which is a hard fault")
            );
        }
        exceptions::enter(run, entry, resume)
    }

    fn late_arrivals<'a>(&self, run: &mut Run<'a>, entry: &Entry) -> Vec<&'a Entry> {
        exceptions::late_arrivals(run, entry)
    }

    fn defer(&self, run: &mut Run<'_>, entry: &Entry) {
        run.set(DEFERRED, Value::number(entry.index as u64));
    }

    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow {
        set_monitor(run, Value::ZERO);
        run.push_handler_frame(SP)?;
        run.push_handler_frame(MSP)?;
        if self.usage.has_integer_handlers { Ok(()) } else { fpu::pass_through_handler(run) }
    }

    fn call_c(&self, run: &mut Run<'_>) -> Flow {
        set_monitor(run, Value::Undefined);
        fpu::call_c(run)
    }

    fn is_fpu_on(&self, _: &mut Run<'_>) -> bool {
        true
    }

    fn touch_fpu(&self, run: &mut Run<'_>) {
        if run.get(ASPEN) == ONE {
            run.set(FPCA, ONE);
        }
    }

    fn suspend(&self, run: &mut Run<'_>, task: Task) {
        run.keep(task, SPSEL);
        protection::suspend(run, task);
        if let Some((register, _)) = self.stack_limit(run) {
            run.set(register, Value::token(task, Token::Limit));
        }
    }

    fn expect_resumed(&self, run: &mut Run<'_>, task: Task, uses_fpu: bool) -> Flow {
        run.expect_register(task, ACTIVE, Value::ZERO);
        run.expect_kept(task, SPSEL);
        protection::expect(run, task);
        self.expect_limit(run, task, false);
        // Without FPCA its next floating-point instruction resets FPSCR, and the next exception stacks none of the FPU.
        if uses_fpu && run.get(ASPEN) == ONE {
            run.expect_register(task, FPCA, ONE);
        }
        Ok(())
    }

    fn expect_started(&self, run: &mut Run<'_>, task: Task) -> Flow {
        run.expect_register(task, ACTIVE, Value::ZERO);
        self.expect_limit(run, task, true);
        protection::expect(run, task);
        Ok(())
    }

    fn start_unchecked(&self, run: &mut Run<'_>) {
        let on_psp = self.usage.starts_on_psp(run);
        run.set(SPSEL, Value::number(on_psp.into()));
        run.set(FPCA, Value::ZERO);
        // A branch on a first frame goes both ways, and only one of them is the frame's.
        if run.get(MSP) == Value::Fresh {
            run.set(MSP, Value::top(Stack::System(0)));
        }
    }

    fn run_task(&self, run: &mut Run<'_>) -> Flow {
        // The task may run a floating-point instruction at once.
        fpu::preserve(run)?;
        if let Some((register, _)) = self.stack_limit(run) {
            run.set(register, Value::Undefined);
        }
        set_monitor(run, Value::Undefined);
        run.set(IPSR, Value::ZERO);
        run.set(ACTIVE, Value::ZERO);
        if run.get(SPSEL) == ONE { settle_main_stack(run) } else { Ok(()) }
    }
}

fn set_monitor(run: &mut Run<'_>, value: Value) {
    if cpu(run).usage.has_exclusives {
        run.set(MONITOR, value);
    }
}

/// While a task runs on the process stack, the main stack is the handlers', and empty.
fn settle_main_stack(run: &mut Run<'_>) -> Flow {
    let pointer = run.get(MSP);
    let main = match run.on_stack(pointer) {
        Some((stack @ Stack::System(_), offset)) => {
            if offset != 0 && run.has_run_a_task() {
                run.fault(
                    Check::Resume,
                    format!("the main stack pointer has moved by {offset} bytes since a task last ran"),
                )?;
            }
            run.need_room(pointer, "a task runs, and handlers would run")?;
            stack
        }
        Some((Stack::Task(_), _)) | None => {
            run.fault(Check::Interrupt, "a task runs while the main stack pointer is not in a stack for handlers")?;
            Stack::System(0)
        }
    };
    run.set(MSP, Value::top(main));
    Ok(())
}
