//! Arm Cortex-M: registers, calling convention, and what belongs to a task.

mod arithmetic;
mod baseline;
mod exceptions;
mod fpu;
mod instructions;
mod profile;
mod special;
mod usage;

pub(super) use profile::FAMILY;

use self::arithmetic::Condition;
use self::profile::Core;
use self::usage::{LimitUse, Security, Stacking, Usage};
use super::{Abi, Arrival, Cpu, Mask, Meaning, Reference, StatusRegister, numbered};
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

/// The places of two masks in [`Abi::masks`].
const BY_PRIMASK: usize = 0;
const BY_BASEPRI: usize = 1;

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
        let mask = |register, raised| Mask { register, open: Value::ZERO, raised: Value::number(raised) };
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
            masks: vec![mask(PRIMASK, 1), mask(BASEPRI, KERNEL_PRIORITY), mask(FAULTMASK, 1)],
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

    fn decode(&self, instruction: &Instruction, _: &Program) -> Option<Meaning> {
        instructions::decode(instruction)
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
        exceptions::store_to_icsr(run, address, size, value)?;
        fpu::store_control(run, address, size, value)
    }

    fn assumptions(&self, tags: &Tags) -> Vec<String> {
        let usage = &self.usage;
        let either =
            |names: [(bool, &str); 2]| names.iter().filter(|it| it.0).map(|it| it.1).collect::<Vec<_>>().join(" or ");
        let mut all = vec!["tasks are privileged".to_owned()];
        if tags
            .entries
            .iter()
            .any(|entry| matches!(entry.kind, EntryKind::Call | EntryKind::Exit) && entry.masks != [false])
        {
            let masks = either([(usage.masks_by_primask, "PRIMASK"), (usage.masks_by_basepri, "BASEPRI")]);
            all.push(format!("a task that calls the port masked has set {masks} (`##assume primask` or `basepri`)"));
        }
        if tags.init.is_none() || tags.entry(EntryKind::Start).is_none() {
            let stacks = either([(usage.runs_on_psp, "PSP"), (self.tries_msp(tags), "MSP")]);
            all.push(format!("tasks run on {stacks} (`##assume psp` or `msp`)"));
        }
        if self.core.architecture.is_v8() {
            let state = if usage.security == Security::Secure { "Secure" } else { "Non-secure" };
            all.push(format!("all code runs in the {state} state (`##assume secure` or `non-secure`)"));
        }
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

    fn reset(&self, run: &mut Run<'_>) {
        for register in [FAULTMASK, BASEPRI, SPSEL, FPCA, IPSR, ACTIVE, LSPACT, MSPLIM, PSPLIM] {
            run.set(register, Value::ZERO);
        }
        run.set(ASPEN, Value::number((self.usage.stacking != Stacking::Never).into()));
        run.set(LSPEN, Value::number((self.usage.stacking == Stacking::Lazy).into()));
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

    fn masks_at(&self, kind: EntryKind) -> Vec<usize> {
        let usage = &self.usage;
        let has_basepri = self.core.architecture.is_mainline();
        let [by_primask, by_basepri] = match kind {
            EntryKind::Call | EntryKind::Exit => [usage.masks_by_primask || !has_basepri, usage.masks_by_basepri],
            EntryKind::Start => [!usage.starts_under_basepri, usage.starts_under_basepri],
            // `svc` under PRIMASK is a hard fault, so a core that has another mask is taken to use that.
            EntryKind::Trap => [!has_basepri, true],
            EntryKind::Interrupt => [false, true],
            EntryKind::Pendsv => [false, false],
        };
        by_primask.then_some(BY_PRIMASK).into_iter().chain((by_basepri && has_basepri).then_some(BY_BASEPRI)).collect()
    }

    fn masks_all(&self, run: &mut Run<'_>) -> bool {
        run.get(PRIMASK) == ONE || run.get(FAULTMASK) == ONE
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

    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow {
        run.push_handler_frame(SP)?;
        run.push_handler_frame(MSP)?;
        if self.usage.has_integer_handlers { Ok(()) } else { fpu::pass_through_handler(run) }
    }

    fn call_c(&self, run: &mut Run<'_>) -> Flow {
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
        if let Some((register, _)) = self.stack_limit(run) {
            run.set(register, Value::token(task, Token::Limit));
        }
    }

    fn expect_resumed(&self, run: &mut Run<'_>, task: Task, uses_fpu: bool) -> Flow {
        run.expect_register(task, ACTIVE, Value::ZERO);
        run.expect_kept(task, SPSEL);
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
        Ok(())
    }

    fn start_unchecked(&self, run: &mut Run<'_>) {
        if run.get(FIRST_SPSEL) == Value::Undefined {
            let may_be_msp = self.tries_msp(run.tags());
            let on_psp = self.usage.runs_on_psp && (!may_be_msp || run.choose(2) == 0);
            run.set(FIRST_SPSEL, Value::number(on_psp.into()));
        }
        run.copy(SPSEL, FIRST_SPSEL);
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
        run.set(IPSR, Value::ZERO);
        run.set(ACTIVE, Value::ZERO);
        if run.get(SPSEL) == ONE { settle_main_stack(run) } else { Ok(()) }
    }
}

impl CortexM {
    /// Frames that the `##init` routine builds name one stack, and a first task that no code starts has that too.
    fn tries_msp(&self, tags: &Tags) -> bool {
        self.usage.runs_on_msp && !(self.usage.runs_on_psp && tags.init.is_some())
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
