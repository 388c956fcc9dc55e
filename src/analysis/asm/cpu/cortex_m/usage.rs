//! How a kernel uses a Cortex-M, where the architecture leaves that to it.
//!
//! Each way is tried, unless `##assume` or what the port itself does rules it out.

use super::masks::MaskUse;
use super::profile::Core;
use super::{FIRST_SPSEL, MSP, SECURE, protection};
use crate::analysis::asm::machine::Run;
use crate::analysis::asm::program::{Operand, Program};
use crate::analysis::asm::tags::{EntryKind, Tags};
use crate::analysis::asm::value::Value;

/// The security state of an Armv8-M core, which shows in EXC_RETURN.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Security {
    Secure,
    NonSecure,
    /// The port is for both.
    Both,
    /// Both are tried, until the port is seen to make an EXC_RETURN of its own.
    Open,
}

/// When the hardware stacks s0 to s15, as FPCCR's ASPEN and LSPEN say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stacking {
    Lazy,
    Eager,
    Never,
}

/// What the port's code does with the limit of a task's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LimitUse {
    None,
    /// It gives each task a limit from elsewhere.
    Sets,
    Saves,
}

/// Something that is said or seen of each stack pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stacks {
    psp: bool,
    msp: bool,
}

impl Stacks {
    const PSP: Self = Self { psp: true, msp: false };
    const MSP: Self = Self { psp: false, msp: true };
    const BOTH: Self = Self { psp: true, msp: true };
}

pub(super) struct Usage {
    pub(super) masks: MaskUse,
    assumed_stacks: Option<Stacks>,
    /// Those that the code names in `mrs` or `msr`.
    named_stacks: Stacks,
    /// Whether a port that names PSP also has a way to run a task on MSP.
    switches_msp: bool,
    security: Security,
    is_security_assumed: bool,
    pub(super) stacking: Stacking,
    /// No interrupt handler in C uses the FPU.
    pub(super) has_integer_handlers: bool,
    pub(super) process_limit: LimitUse,
    pub(super) main_limit: LimitUse,
    pub(super) ignores_odd_return: bool,
    /// Whether the local monitor can make a difference.
    pub(super) has_exclusives: bool,
    /// Whether the port has been seen to have tasks that are not privileged.
    pub(super) has_privileges: bool,
}

impl Usage {
    pub(super) const ASSUMABLE: &[&str] = &[
        "primask",
        "basepri",
        "faultmask",
        "start-under-basepri",
        "psp",
        "msp",
        "secure",
        "non-secure",
        "eager-stacking",
        "no-stacking",
        "integer-handlers",
        "odd-return-address",
    ];

    pub(super) fn of(core: Core, program: &Program, assumed: &[&str]) -> Self {
        let is = |word: &str| assumed.contains(&word);
        let moves = |register: &str| program.uses("mrs", register) || program.uses("msr", register);
        let limit = |register: &str| match (program.uses("mrs", register), program.uses("msr", register)) {
            (true, _) => LimitUse::Saves,
            (false, true) => LimitUse::Sets,
            (false, false) => LimitUse::None,
        };
        let is_security_assumed = is("secure") || is("non-secure");
        let states =
            if is_security_assumed { ["secure", "non-secure"].map(is) } else { security_of_constants(program) };
        Self {
            masks: MaskUse::of(core, program, assumed),
            assumed_stacks: (is("psp") || is("msp")).then(|| Stacks { psp: is("psp"), msp: is("msp") }),
            named_stacks: Stacks { psp: moves("psp"), msp: moves("msp") },
            switches_msp: ["msreq", "msrne"].iter().any(|mnemonic| program.uses(mnemonic, "msp")),
            security: match states {
                // Earlier cores have the EXC_RETURN values of the Secure state.
                _ if !core.architecture.is_v8() => Security::Secure,
                [true, false] => Security::Secure,
                [false, true] => Security::NonSecure,
                [true, true] => Security::Both,
                [false, false] => Security::Open,
            },
            is_security_assumed,
            stacking: match (is("no-stacking"), is("eager-stacking")) {
                (true, _) => Stacking::Never,
                (false, true) => Stacking::Eager,
                (false, false) => Stacking::Lazy,
            },
            has_integer_handlers: is("integer-handlers"),
            process_limit: limit("psplim"),
            main_limit: limit("msplim"),
            ignores_odd_return: is("odd-return-address") || core.architecture.is_v8(),
            has_privileges: false,
            has_exclusives: program.instructions.iter().any(|instruction| instruction.mnemonic.starts_with("strex")),
        }
    }

    /// Takes in what a run has shown of the port.
    pub(super) fn learn(&mut self, word: &str) {
        match word {
            protection::UNPRIVILEGED => self.has_privileges = true,
            "msp" => self.switches_msp = true,
            "secure" => self.security = Security::Secure,
            "non-secure" => self.security = Security::NonSecure,
            mask => self.masks.learn(mask),
        }
    }

    /// On what a task may run that no code of the port starts from a frame of the `##init` routine, and why on no other.
    fn stacks(&self, tags: &Tags) -> (Stacks, &'static str) {
        let switches_in_a_handler = [EntryKind::Pendsv, EntryKind::Trap, EntryKind::Interrupt]
            .into_iter()
            .any(|kind| tags.entry(kind).is_some());
        match self.named_stacks {
            _ if let Some(assumed) = self.assumed_stacks => (assumed, ""),
            // The frames of the `##init` routine name one stack.
            Stacks { psp: true, .. } if self.switches_msp && tags.init.is_none() => (Stacks::BOTH, ""),
            Stacks { psp: true, .. } => (Stacks::PSP, ": the port starts none on MSP (`##assume psp msp` tries both)"),
            Stacks { msp, .. } if msp || switches_in_a_handler => {
                (Stacks::MSP, ": the port never reads or writes PSP (`##assume psp msp` tries both)")
            }
            Stacks { .. } => (Stacks::BOTH, ""),
        }
    }

    /// Whether a task whose first frame is taken to be right runs on PSP. All tasks of a run do alike.
    pub(super) fn starts_on_psp(&self, run: &mut Run<'_>) -> bool {
        let (stacks, _) = self.stacks(run.tags());
        if stacks == Stacks::BOTH {
            return run.choose_once(FIRST_SPSEL, 2) == 1;
        }
        let may_learn = stacks.psp && self.assumed_stacks.is_none() && run.tags().init.is_none();
        if may_learn && run.get(MSP) == Value::Fresh {
            run.discover("msp");
        }
        stacks.psp
    }

    pub(super) fn is_secure(&self, run: &mut Run<'_>) -> bool {
        match self.security {
            Security::Secure => true,
            Security::NonSecure => false,
            Security::Both | Security::Open => run.choose_once(SECURE, 2) == 1,
        }
    }

    /// Whether an exception can return to this state. If the port makes such an EXC_RETURN itself, it is for that state.
    pub(super) fn can_return_to(&self, run: &mut Run<'_>, is_secure: bool) -> bool {
        let is_same = self.is_secure(run) == is_secure;
        if !is_same && self.security == Security::Open {
            run.discover(if is_secure { "secure" } else { "non-secure" });
        }
        is_same
    }

    pub(super) fn assumptions(&self, core: Core, tags: &Tags) -> Vec<String> {
        let mut all = self.masks.assumptions(tags);
        if tags.init.is_none() || tags.entry(EntryKind::Start).is_none() {
            all.push(match self.stacks(tags) {
                (Stacks::BOTH, _) => "all tasks run on the same one of PSP or MSP; each was tried".to_owned(),
                (stacks, why) => format!("tasks run on {}{why}", if stacks.psp { "PSP" } else { "MSP" }),
            });
        }
        if core.architecture.is_v8() {
            let why = if self.is_security_assumed { "" } else { ", as the port's own EXC_RETURN values say" };
            all.push(match self.security {
                Security::Secure => format!("all code runs in the Secure state{why}"),
                Security::NonSecure => format!("all code runs in the Non-secure state{why}"),
                Security::Both | Security::Open => "all code runs in one security state; each was tried".to_owned(),
            });
            if self.process_limit == LimitUse::None && self.main_limit == LimitUse::None {
                all.push("no task has a stack limit of its own: the port never reads or writes one".to_owned());
            }
        }
        all
    }
}

/// Whether the code holds an EXC_RETURN of the Secure state, and one of the Non-secure state.
fn security_of_constants(program: &Program) -> [bool; 2] {
    let loaded = program.instructions.iter().filter_map(|instruction| {
        let bits = match instruction.operands.last()? {
            Operand::Literal(literal) => return literal.number().map(|bits| bits as u32),
            operand => operand.number()? as u32,
        };
        match instruction.mnemonic.get(..3)? {
            "mov" | "cmp" => Some(bits),
            "mvn" => Some(!bits),
            _ => None,
        }
    });
    let words = program.layout.constants().filter(|term| term.label.is_none()).map(|term| term.offset as u32);
    // Every port returns to a thread.
    let forms: Vec<u32> = loaded.chain(words).map(|bits| bits & !0x14).collect();
    [0xFFFF_FFE9, 0xFFFF_FFA8].map(|form| forms.contains(&form))
}
