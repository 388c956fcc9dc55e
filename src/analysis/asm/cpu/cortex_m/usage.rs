//! How a kernel uses a Cortex-M, where the architecture leaves that to it: from `##assume`, or else from its code.

use super::profile::Core;
use crate::analysis::asm::program::{Instruction, Operand, Program};

/// The security state of an Armv8-M core, which shows in EXC_RETURN.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Security {
    Secure,
    NonSecure,
    /// Nothing tells. Exceptions give the Non-secure form, and a return may have either.
    Either,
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

pub(super) struct Usage {
    /// With what a task may be masked.
    pub(super) masks_by_primask: bool,
    pub(super) masks_by_basepri: bool,
    /// Start-up code is masked by PRIMASK, unless the port has no way to clear that.
    pub(super) starts_under_basepri: bool,
    /// On what tasks run whose first frames are taken to be right.
    pub(super) runs_on_psp: bool,
    pub(super) runs_on_msp: bool,
    pub(super) security: Security,
    pub(super) stacking: Stacking,
    /// No interrupt handler in C uses the FPU.
    pub(super) has_integer_handlers: bool,
    pub(super) process_limit: LimitUse,
    pub(super) main_limit: LimitUse,
    pub(super) ignores_odd_return: bool,
}

impl Usage {
    pub(super) const ASSUMABLE: &[&str] = &[
        "primask",
        "basepri",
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
        let uses = |mnemonic: &str, operand: &str| program.instructions.iter().any(|it| names(it, mnemonic, operand));
        let moves = |register: &str| uses("mrs", register) || uses("msr", register);
        // Where the tags name neither of two, the code's habit decides.
        let pair =
            |words: [&str; 2], guesses: [bool; 2]| if words.into_iter().any(is) { words.map(is) } else { guesses };

        let names_basepri = core.architecture.is_mainline() && (moves("basepri") || moves("basepri_max"));
        let sets_primask = moves("primask") || uses("cpsid", "i") || uses("cpsid", "if");
        let clears_primask = uses("msr", "primask") || uses("cpsie", "i") || uses("cpsie", "if");
        // Code saves a mask only because tasks may have raised it.
        let habits = match names_basepri {
            true if uses("mrs", "basepri") => [sets_primask, true],
            true if !sets_primask && !clears_primask => [false, true],
            true | false => [true, false],
        };
        let [masks_by_primask, masks_by_basepri] = pair(["primask", "basepri"], habits);
        let picks_msp = uses("msreq", "msp") || uses("msrne", "msp");
        let [runs_on_psp, runs_on_msp] = pair(["psp", "msp"], [moves("psp"), !moves("psp") || picks_msp]);
        let limit = |register: &str| match (uses("mrs", register), uses("msr", register)) {
            (true, _) => LimitUse::Saves,
            (false, true) => LimitUse::Sets,
            (false, false) => LimitUse::None,
        };
        Self {
            masks_by_primask,
            masks_by_basepri,
            starts_under_basepri: names_basepri && !clears_primask,
            runs_on_psp,
            runs_on_msp,
            security: match pair(["secure", "non-secure"], security_of_constants(program)) {
                [true, false] => Security::Secure,
                [false, true] => Security::NonSecure,
                [true, true] | [false, false] => Security::Either,
            },
            stacking: match (is("no-stacking"), is("eager-stacking")) {
                (true, _) => Stacking::Never,
                (false, true) => Stacking::Eager,
                (false, false) => Stacking::Lazy,
            },
            has_integer_handlers: is("integer-handlers"),
            process_limit: limit("psplim"),
            main_limit: limit("msplim"),
            ignores_odd_return: is("odd-return-address") || core.architecture.is_v8(),
        }
    }
}

/// Whether an instruction's mnemonic starts so, and it has this operand.
fn names(instruction: &Instruction, mnemonic: &str, operand: &str) -> bool {
    instruction.mnemonic.starts_with(mnemonic)
        && instruction.operands.iter().filter_map(Operand::name).any(|name| name.eq_ignore_ascii_case(operand))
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
