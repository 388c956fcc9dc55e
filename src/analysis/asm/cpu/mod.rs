//! What the front end and the machine need to know of a CPU.
//!
//! A family of CPUs is one folder, with a [`Profile`] and a [`Cpu`], and one line of [`FAMILIES`]. Its exceptions, its
//! masks and whatever else belongs to a task on it are its own: the machine knows only tasks, tags and memory.

mod cortex_m;
mod riscv;

use std::any::Any;

use itertools::Itertools;

use super::machine::{Flow, Run};
use super::program::{Instruction, Program};
use super::tags::{Entry, EntryKind, Tags};
use super::value::{Reg, Stack, Task, Value, Word};
use crate::ir::{Node, view};

pub(crate) struct Family {
    /// What people call it.
    title: &'static str,
    /// What `##cpu` calls it, for each size of word.
    names: &'static [&'static str],
    /// Some of its cores, for a hint.
    examples: &'static [&'static str],
    /// Words that only its sources are likely to hold.
    pub(crate) telltales: &'static [&'static str],
    /// The core that the name of a folder or a file points to. That name is in lower case, with `_` for `-`.
    guess: fn(&str) -> Option<String>,
    /// The member with this name, in lower case.
    named: fn(&str) -> Option<Box<dyn Profile>>,
}

impl Family {
    /// What `##cpu` calls its plainest member.
    pub(crate) const fn plainest(&self) -> &'static str {
        self.names[0]
    }
}

/// The last is taken for a source with no telltale word.
pub(crate) const FAMILIES: &[Family] = &[riscv::FAMILY, cortex_m::FAMILY];

/// What people call each family.
pub(crate) fn titles() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.title)
}

/// What `##cpu` calls the families.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family.names).copied()
}

/// Some cores of each family.
pub(crate) fn examples() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family.examples).copied()
}

/// The core that `##cpu` names.
pub(crate) fn profile(name: &str) -> Option<Box<dyn Profile>> {
    FAMILIES.iter().find_map(|family| (family.named)(&name.to_ascii_lowercase()))
}

/// The core of an `assembly` element.
pub(crate) fn profile_in(unit: Node<'_>) -> Option<Box<dyn Profile>> {
    let tag: view::AsmCpu<'_> = unit.views().next()?;
    let mut profile = profile(tag.core().unwrap_or(tag.name()))?;
    if tag.embedded() {
        profile.set_embedded();
    }
    profile.set_float_bits(tag.float().unwrap_or(0) as u32).then_some(profile)
}

/// The names of the same core with each other FPU that it can have, or with none.
pub(crate) fn fpu_variants(name: &str) -> Vec<String> {
    let variant = |bits: u32| {
        let mut profile = profile(name).filter(|profile| (profile.float_bits() == 0) != (bits == 0))?;
        profile.set_float_bits(bits).then(|| profile.full_name())
    };
    [0, 32, 64].into_iter().filter_map(variant).dedup().collect()
}

/// The core that the name of a folder or a file points to, with an FPU if that is usual.
pub(crate) fn guess(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase().replace('-', "_");
    FAMILIES.iter().find_map(|family| (family.guess)(&name))
}

/// A cross compiler, and how it is asked for one core.
pub(crate) struct Compiler {
    pub(crate) program: &'static str,
    /// The environment variable that may hold its path.
    pub(crate) variable: &'static str,
    /// How to get it.
    pub(crate) install: &'static str,
    pub(crate) options: Vec<String>,
}

/// One core, as its compiler sees it.
pub(crate) trait Profile {
    /// The `name` of an `asm-cpu` element.
    fn family(&self) -> &'static str;

    /// Its `core`, unless the tag names only a family.
    fn core(&self) -> Option<String>;

    /// What `##cpu` calls it, with its FPU.
    fn full_name(&self) -> String;

    /// Its `embedded`.
    fn is_embedded(&self) -> bool {
        false
    }

    fn set_embedded(&mut self) {}

    /// The width of a floating-point register, or 0 without an FPU.
    fn float_bits(&self) -> u32;

    /// Gives it an FPU or takes that away, and tells whether it can be so.
    fn set_float_bits(&mut self, bits: u32) -> bool;

    /// Lets a macro that the user defines, and that a compiler would predefine, have its say.
    fn adjust(&mut self, name: &str, value: &str);

    /// The character that starts a comment anywhere in a line.
    fn comment(&self) -> char;

    /// What GCC predefines for it, as `NAME` or `NAME=VALUE` with spaces between.
    fn macros(&self) -> String;

    fn compiler(&self) -> Compiler;

    fn is_thumb(&self) -> bool {
        false
    }

    /// Whether `ldr r0, =value` takes a word of a literal pool. `None` is a value that only the linker knows.
    fn needs_pool(&self, _value: Option<i64>) -> bool {
        true
    }

    /// The words that `##assume` takes.
    fn assumable(&self) -> &'static [&'static str];

    /// The CPU that runs `program`. What neither a tag nor the code rules out is tried.
    fn describe(&self, program: &Program, assumed: &[&str]) -> Box<dyn Cpu>;
}

/// What one instruction does. Both levels of model run the same meanings.
pub(crate) type Meaning = Box<dyn Fn(&mut Run<'_>) -> Flow + Sync>;

fn meaning(run: impl Fn(&mut Run<'_>) -> Flow + Sync + 'static) -> Option<Meaning> {
    Some(Box::new(run))
}

/// A CPU's registers and calling convention.
pub(crate) struct Abi {
    pub(crate) word: Word,
    /// What the stack pointer is a multiple of at every instruction, and not only at a call.
    pub(crate) least_stack_alignment: u64,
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
    /// Those of both kinds that are made of fields.
    pub(crate) status: Vec<StatusRegister>,
    pub(crate) caller_saved: Vec<Reg>,
    /// The first is the one that C start-up code uses.
    pub(crate) masks: Vec<Mask>,
}

impl Abi {
    pub(crate) fn status_register(&self, register: Reg) -> Option<&StatusRegister> {
        self.status.iter().find(|status| status.register == register)
    }
}

pub(crate) struct StatusRegister {
    pub(crate) register: Reg,
    /// The bits that exist.
    pub(crate) bits: u64,
    /// Those that no ordinary call may change.
    pub(crate) kept_by_calls: u64,
}

/// A register that masks interrupts.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    pub(crate) register: Reg,
    /// The value at which it masks none.
    pub(crate) open: Value,
    /// What a kernel sets it to.
    pub(crate) raised: Value,
    /// Another level that a task may have, if the mask has levels.
    pub(crate) other_level: Option<Value>,
}

/// Which of [`Abi::masks`] are raised, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Masking(pub(crate) u64);

impl Masking {
    pub(crate) const OPEN: Self = Self(0);
    const OTHER_LEVEL: u64 = 1 << 8;

    pub(crate) const fn only(index: usize) -> Self {
        Self::OPEN.with(index)
    }

    const fn with(self, index: usize) -> Self {
        Self(self.0 | 1 << index)
    }

    fn at_other_level(self) -> Self {
        Self(self.0 | Self::OTHER_LEVEL)
    }

    pub(crate) fn raises(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    /// What the mask with this index holds.
    pub(crate) fn value(self, index: usize, mask: &Mask) -> Value {
        let level = mask.other_level.filter(|_| self.0 & Self::OTHER_LEVEL != 0).unwrap_or(mask.raised);
        if self.raises(index) { level } else { mask.open }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reference {
    Call,
    Jump,
    /// It loads the label's address, or from it.
    Address,
}

/// One way for an interrupt to come: through an entry of the port or to a C handler, perhaps with an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Arrival {
    pub(crate) entry: Option<usize>,
    pub(crate) event: Option<usize>,
}

impl Arrival {
    /// An interrupt through `entry` with no event, and one with each.
    fn with_each_event(entry: Option<usize>, tags: &Tags) -> impl Iterator<Item = Self> + use<> {
        [None].into_iter().chain((0..tags.events.len()).map(Some)).map(move |event| Self { entry, event })
    }
}

/// One CPU: its instructions, its exceptions, and its share of a task's state.
pub(crate) trait Cpu: Any + Sync {
    fn abi(&self) -> &Abi;

    /// The register that source or tags call `name`.
    fn register(&self, name: &str) -> Option<Reg>;

    /// Whether an assembler takes this name in a list of registers, whether or not the model has that register.
    fn may_be_listed(&self, name: &str) -> bool;

    fn register_name(&self, register: Reg) -> String;

    /// The register that a banked name means at the moment.
    fn bank(&self, _run: &mut Run<'_>, register: Reg) -> Reg {
        register
    }

    /// The meaning of an instruction, if it has one on any core of the family.
    fn decode(&self, instruction: &Instruction, program: &Program) -> Option<Meaning>;

    /// Whether a name that ends such an instruction is a system register, and no symbol.
    fn names_system_register(&self, mnemonic: &str) -> bool;

    /// What people call [`Word::function_bit`].
    fn function_bit_name(&self) -> &'static str {
        "the bit that marks a function"
    }

    /// What an instruction does with a label that it names.
    fn reference(&self, mnemonic: &str) -> Option<Reference>;

    /// Whether an instruction may save or restore something.
    fn moves_context(&self, instruction: &Instruction) -> bool {
        instruction.moves_data()
    }

    /// The name of this core, if it lacks the instruction.
    fn lacks(&self, instruction: &Instruction) -> Option<String>;

    /// The byte of code at an address, if it is known.
    fn code_byte(&self, run: &mut Run<'_>, address: Value) -> Option<Value>;

    /// What a load from a device at a constant address gives, if the CPU knows.
    fn load_from_device(&self, _run: &mut Run<'_>, _address: u64) -> Option<Value> {
        None
    }

    /// Does what a store to a device at a constant address does.
    fn store_to_device(&self, _run: &mut Run<'_>, _address: u64, _size: usize, _value: Value) -> Flow {
        Ok(())
    }

    /// What the report must say that the results rest on.
    fn assumptions(&self, tags: &Tags) -> Vec<String>;

    /// Takes in a word that one of its meanings gave to [`Run::discover`], which then gives it no more.
    fn learn(&mut self, _word: &str) {}

    /// Sets system registers as C start-up code leaves them.
    fn reset(&self, run: &mut Run<'_>);

    /// Whether this CPU has such a way in.
    fn takes(&self, kind: EntryKind) -> bool;

    /// For an exception that waits until it can be taken: the variable, of 0 or 1, by which tags see it wait.
    fn pending_flag(&self, _kind: EntryKind) -> Option<&'static str> {
        None
    }

    /// Every way for an interrupt to come.
    fn arrivals(&self, tags: &Tags) -> Vec<Arrival>;

    /// One of the ways in which the code that comes in by such an entry may be masked. Disabled if there is none.
    fn choose_masking(&self, _run: &mut Run<'_>, _kind: EntryKind) -> Flow<Masking> {
        Ok(Masking::only(0))
    }

    /// Whether a new task is to run privileged: each that the CPU can model, which the task must then find.
    fn choose_privilege(&self, _run: &mut Run<'_>, _task: Task) -> bool {
        true
    }

    /// Whether the handler that runs may have come at any instruction of a task, so that it gets no arguments.
    fn is_unasked(&self, run: &mut Run<'_>) -> bool;

    /// How many words of an MPU it can follow.
    fn most_regions(&self) -> u8 {
        0
    }

    /// Whether not even the most urgent interrupt can come.
    fn masks_all(&self, run: &mut Run<'_>) -> bool;

    /// Whether the CPU would now take an exception through `entry`, or with `None` to a kernel's C handler.
    fn admits(&self, run: &mut Run<'_>, entry: Option<&Entry>) -> bool;

    /// An interrupt is about to stop port code whose stack pointer is here. Disabled if that would nest too deep.
    fn nest(&self, _run: &mut Run<'_>, _stack: Stack, _offset: i64) -> Flow {
        Ok(())
    }

    /// What the hardware does on taking an exception that is to come back to `resume`.
    fn enter(&self, run: &mut Run<'_>, entry: &Entry, resume: Value) -> Flow;

    /// The interrupts that may arrive while the CPU is on its way to `entry`, and be taken in its stead.
    fn late_arrivals<'a>(&self, _run: &mut Run<'a>, _entry: &Entry) -> Vec<&'a Entry> {
        Vec::new()
    }

    /// Keeps an exception waiting that a late arrival has overtaken, and that has no [`Self::pending_flag`].
    fn defer(&self, _run: &mut Run<'_>, _entry: &Entry) {}

    /// Leaves the traces of a C handler that came and went.
    fn pass_through_handler(&self, run: &mut Run<'_>) -> Flow;

    /// Does to the FPU what a C function may.
    fn call_c(&self, run: &mut Run<'_>) -> Flow;

    /// Whether the code that runs may use the FPU.
    fn is_fpu_on(&self, run: &mut Run<'_>) -> bool;

    /// Marks the FPU as written by C code.
    fn touch_fpu(&self, run: &mut Run<'_>);

    /// A task's own code stops: notes what must come back beside its registers and its mask.
    fn suspend(&self, _run: &mut Run<'_>, _task: Task) {}

    /// Claims that this has come back.
    fn expect_resumed(&self, run: &mut Run<'_>, task: Task, uses_fpu: bool) -> Flow;

    /// Claims what a task needs that starts from the frame of the `##init` routine.
    fn expect_started(&self, run: &mut Run<'_>, task: Task) -> Flow;

    /// Sets system registers as a first frame that is taken to be right would.
    fn start_unchecked(&self, run: &mut Run<'_>);

    /// Sets system registers as they are while a task runs.
    fn run_task(&self, run: &mut Run<'_>) -> Flow;
}

/// The number after `prefix` in a register's name, if it is below `count`.
fn numbered(name: &str, prefix: &str, count: u8) -> Option<u8> {
    let digits = name.strip_prefix(prefix)?;
    digits.parse().ok().filter(|number: &u8| *number < count && number.to_string() == digits)
}

/// The texts whose conditions hold, with spaces between.
fn joined(groups: &[(bool, &str)]) -> String {
    groups.iter().filter(|(holds, _)| *holds).map(|(_, text)| *text).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_that_a_hint_gives_is_a_core() {
        assert!(names().chain(examples()).all(|name| profile(name).is_some()));
    }
}
