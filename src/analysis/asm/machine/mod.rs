//! The abstract machine: a port's code, its tasks and its surroundings, over the values of [`super::value`].
//!
//! A state gives a value to each [`Cell`]. A step is deterministic once its choices are fixed, and it records the
//! cells that it reads and what it does to others: a [`Row`]. The rows are what the model is made of.

mod bytes;
mod control;
mod environment;
mod memory;
mod names;
mod renaming;
mod run;
mod stacks;
mod tasks;

use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::run::{Run, Scratch};
use super::cpu::{Arrival, Cpu, Meaning};
use super::explore::Budget;
use super::port::Port;
use super::program::{Instruction, Program};
use super::tags::{Domain, Tags};
use super::value::{Reg, Stack, Task, Value};
use crate::diagnostic::{Diagnostic, Place, Result};
/// How much of the machine a model keeps. The logic level passes over faults of registers and memory.
pub(crate) use crate::ir::view::AssemblyLevel as Level;
use crate::ir::view::{Assembly, View};

pub(crate) type Set<T> = IndexSet<T, FxBuildHasher>;

/// One part of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cell {
    Line,
    /// The task that runs, or ran last.
    Current,
    Variable(usize),
    Member(Task, usize),
    /// How often what a scenario names has happened, or for a fair one whether it just did.
    Scenario(usize),
    Register(Reg),
    /// The word at this offset.
    Stack(Stack, i64),
    Status(Task),
    /// The [`Masking`](super::cpu::Masking) with which the task must resume, if that is to be checked.
    Mask(Task),
    /// What the task must find in a register, where that is not the register's token.
    Kept(Task, Reg),
    /// Whether the first stack lies below the second, once code has compared them.
    Order {
        first: Stack,
        second: Stack,
        is_signed: bool,
    },
    UsesFpu(Task),
    /// The task whose frame the `##init` routine is building, and the entry by which it exited.
    Creating,
    Exiting,
    /// The task that is being started from a frame that no `##init` routine built.
    Starting,
    /// The stack pointer of interrupted port code, by depth.
    Interrupted(Stack, usize),
}

/// Where a task is, when its code is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    /// It has not started, and its frame is taken to be right.
    Unchecked,
    /// It has not started, and the `##init` routine built its frame.
    New,
    Called,
    Interrupted,
}

impl Status {
    const ALL: [Self; 5] = [Self::Running, Self::Unchecked, Self::New, Self::Called, Self::Interrupted];

    fn value(self) -> Value {
        Value::number(self as u64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct CellId(pub(crate) u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ValueId(pub(crate) u32);

impl CellId {
    pub(crate) const LINE: Self = Self(0);

    /// What it holds in a state, which may be from before the cell was met.
    pub(crate) fn of(self, state: &[ValueId]) -> ValueId {
        state.get(self.0 as usize).copied().unwrap_or_default()
    }
}

impl ValueId {
    /// What every cell holds until it is written.
    pub(crate) const UNDEFINED: Self = Self(0);
}

/// The cells and values met so far, numbered.
pub(crate) struct Store {
    cells: Set<Cell>,
    /// The cells of each stack, by rising offset.
    stacks: FxHashMap<Stack, Vec<(i64, CellId)>>,
    values: Set<Value>,
    mixed: Set<[bytes::Byte; 8]>,
    /// Tags that are missing, and instructions without a meaning.
    pub(crate) errors: Set<Diagnostic>,
    /// What the run showed the report must say.
    pub(crate) remarks: Set<Remark>,
    /// What the port has shown of its contract, and the CPU does not know yet.
    pub(crate) discovery: Option<&'static str>,
}

/// A warning about the instruction at a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Remark {
    pub(crate) line: usize,
    pub(crate) text: &'static str,
}

const SLEEP_UNCHECKED: &str = "sleep is unchecked: add `##ready CONDITION` to say when a task is ready";

impl Default for Store {
    fn default() -> Self {
        let cells = Set::from_iter([Cell::Line]);
        let values = Set::from_iter([Value::Undefined]);
        Self {
            cells,
            stacks: FxHashMap::default(),
            values,
            mixed: Set::default(),
            errors: Set::default(),
            remarks: Set::default(),
            discovery: None,
        }
    }
}

impl Store {
    pub(crate) fn cell_id(&mut self, cell: Cell) -> CellId {
        let (index, is_new) = self.cells.insert_full(cell);
        let id = CellId(index as u32);
        if is_new && let Cell::Stack(stack, offset) = cell {
            let words = self.stacks.entry(stack).or_default();
            words.insert(words.partition_point(|(other, _)| *other < offset), (offset, id));
        }
        id
    }

    /// The words of a stack that have been met, by rising offset.
    fn words_of(&self, stack: Stack) -> &[(i64, CellId)] {
        self.stacks.get(&stack).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn value_id(&mut self, value: Value) -> ValueId {
        ValueId(self.values.insert_full(value).0 as u32)
    }

    pub(crate) fn find(&self, cell: Cell) -> Option<CellId> {
        self.cells.get_index_of(&cell).map(|index| CellId(index as u32))
    }

    pub(crate) fn find_value(&self, value: Value) -> Option<ValueId> {
        self.values.get_index_of(&value).map(|index| ValueId(index as u32))
    }

    pub(crate) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub(crate) fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Whether a task with this [`Cell::Status`] has started.
    pub(crate) fn has_started(&self, status: ValueId) -> bool {
        ![Status::Unchecked, Status::New].map(Status::value).contains(&self.value(status))
    }

    /// The words of a stack that have been met below an offset.
    fn words_below(&self, stack: Stack, below: i64) -> impl Iterator<Item = usize> {
        self.words_of(stack).iter().take_while(move |(offset, _)| *offset < below).map(|(_, cell)| cell.0 as usize)
    }

    /// Makes every copy of a task's data in a state undefined.
    fn forget(&self, task: Task, state: &mut [ValueId]) {
        state.iter_mut().filter(|value| self.belongs_to(**value, task)).for_each(|value| *value = ValueId::UNDEFINED);
    }

    pub(crate) fn sleeps_unchecked(&self) -> bool {
        self.remarks.iter().any(|remark| remark.text == SLEEP_UNCHECKED)
    }

    pub(crate) fn cell(&self, id: CellId) -> Cell {
        self.cells[id.0 as usize]
    }

    pub(crate) fn value(&self, id: ValueId) -> Value {
        self.values[id.0 as usize]
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = (CellId, Cell)> + '_ {
        self.cells.iter().enumerate().map(|(index, cell)| (CellId(index as u32), *cell))
    }
}

/// What a port is checked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Check {
    Resume,
    Undefined,
    Alignment,
    Interrupt,
    Sleep,
    Range,
    /// Only instructions of this core are run.
    Code,
    /// Loads and stores are aligned.
    Access,
    /// Stacks have room.
    Room,
    /// Not a fault of the port: the model cannot follow it.
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    pub(crate) check: Check,
    pub(crate) message: String,
    /// The value to blame, whose origin the report looks for.
    pub(crate) culprit: Option<Value>,
    /// How to tag the variable that the culprit came from, if that has no tag.
    pub(crate) wanted: Option<&'static str>,
}

/// Why a step does not reach its end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stop {
    Disabled,
    Fault(Box<Fault>),
}

pub(crate) type Flow<T = ()> = std::result::Result<T, Stop>;

/// What makes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Action {
    /// The instruction at `asm_line`; or the next thing that start-up code, a task or a halted system does.
    Proceed,
    /// The running task comes in by this entry.
    Enter(usize),
    /// The CPU takes the exception of this entry, which has been waiting.
    TakePending(usize),
    /// Changes nothing, and is enabled if any interrupt could come.
    Probe,
    Interrupt(Arrival),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    Write(CellId, ValueId),
    /// The stack below this offset becomes undefined.
    Wipe(Stack, i64),
    /// Whatever belongs to the task, anywhere, becomes undefined.
    Forget(Task),
    /// The cell must hold the value, for the task to go on as it should.
    Expect(Task, CellId, ValueId),
}

/// What an action does in all states that agree on some cells.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) line: usize,
    pub(crate) action: Action,
    pub(crate) choices: Vec<u16>,
    pub(crate) reads: Vec<(CellId, ValueId)>,
    pub(crate) effects: Vec<Effect>,
    /// The checks that the step makes, one bit each.
    pub(crate) checks: u16,
    /// Whether it runs the line's instruction, with any condition of that met.
    pub(crate) executes: bool,
    /// What the CPU does here that the source does not show.
    pub(crate) note: Option<&'static str>,
    pub(crate) stop: Option<Stop>,
    /// The untagged memory that the step loads from.
    pub(crate) untagged: Option<Value>,
}

impl Row {
    pub(crate) fn makes(&self, check: Check) -> bool {
        self.checks >> check as u16 & 1 == 1
    }
}

/// A port, ready to run.
pub(crate) struct Machine {
    pub(crate) program: Program,
    pub(crate) tags: Tags,
    pub(crate) level: Level,
    pub(crate) budget: Budget,
    cpu: Box<dyn Cpu>,
    meanings: Vec<Option<Meaning>>,
    /// For each instruction that the core does not have, the core's name.
    lacking: Vec<Option<String>>,
    taken_addresses: OnceLock<Vec<usize>>,
}

/// The `asm_line` while a task's own code runs. Instructions count from 1.
pub(crate) const TASK_LINE: usize = 0;

impl Machine {
    /// Links the `assembly` elements of a document, of which there must be one or more.
    pub(crate) fn new(units: &[Assembly<'_>], level: Level, budget: Budget) -> Result<Self> {
        let Port { program, tags, cpu } = Port::link(units)?;
        tags.suffice(&program, cpu.as_ref(), units[0].place())?;
        let meanings = program.instructions.iter().map(|instruction| cpu.decode(instruction, &program)).collect();
        let lacking = program.instructions.iter().map(|instruction| cpu.lacks(instruction)).collect();
        Ok(Self { program, tags, level, budget, cpu, meanings, lacking, taken_addresses: OnceLock::new() })
    }

    /// Takes in the [`Store::discovery`] of a search.
    pub(crate) fn learn(&mut self, word: &str) {
        self.cpu.learn(word);
    }

    /// The `asm_line` while the kernel's C code starts the system.
    pub(crate) fn boot_line(&self) -> usize {
        self.program.instructions.len() + 1
    }

    /// The `asm_line` after a call of a `noreturn` function.
    pub(crate) fn halt_line(&self) -> usize {
        self.boot_line() + 1
    }

    /// The cells that mask interrupts, each with the value at which it does not.
    pub(crate) fn masks(&self) -> impl Iterator<Item = (Cell, Value)> + '_ {
        self.cpu.abi().masks.iter().map(|mask| (Cell::Register(mask.register), mask.open))
    }

    /// The place of a line's instruction. Lines that have none stand at the first entry's tag.
    pub(crate) fn place_of(&self, line: usize) -> Place {
        self.program
            .instructions
            .get(line.wrapping_sub(1))
            .map_or(self.tags.entries[0].place, |instruction| instruction.place)
    }

    pub(crate) fn stack_alignment(&self) -> i64 {
        self.cpu.abi().word.stack_alignment as i64
    }

    pub(crate) fn has_fpu(&self) -> bool {
        self.cpu.abi().float_bytes != 0
    }

    /// What the CPU's description takes for granted.
    pub(crate) fn cpu_assumptions(&self) -> Vec<String> {
        self.cpu.assumptions(&self.tags)
    }

    /// Whether an instruction may save or restore something.
    pub(crate) fn moves_context(&self, instruction: &Instruction) -> bool {
        self.cpu.moves_context(instruction)
    }

    /// Whether a variable is the CPU's own, and not the kernel's.
    pub(crate) fn is_pending_flag(&self, name: &str) -> bool {
        self.tags.entries.iter().any(|entry| self.cpu.pending_flag(entry.kind) == Some(name))
    }

    pub(crate) fn signed(&self, value: Value) -> Option<i64> {
        value.constant().map(|bits| self.cpu.abi().word.signed(bits))
    }

    /// The values that a tag allows a cell.
    pub(crate) fn domain(&self, cell: Cell) -> Option<Domain> {
        match cell {
            Cell::Line => Some(Domain::Range(0, self.halt_line() as i64)),
            Cell::Current => Some(Domain::Task { nullable: true }),
            Cell::Variable(index) => Some(self.tags.variables[index].domain),
            Cell::Member(_, index) => Some(self.tags.members[index].domain),
            Cell::Scenario(index) => Some(Domain::Range(0, self.tags.scenarios[index].limit.unwrap_or(1) as i64)),
            _ => None,
        }
    }
}
