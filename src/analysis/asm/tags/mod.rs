//! What the `##` tags of a port say.

mod read;

use indexmap::IndexMap;

use super::cpu::Cpu;
use super::program::Program;
use super::program::layout::{Address, Layout};
use super::suggest;
use super::term::{NULL, Rule, Term};
use super::value::{Base, Reg, Stack, Task, Value};
use crate::diagnostic::{Diagnostic, Place, Result};
pub(crate) use crate::ir::view::AsmEntryKind as EntryKind;

/// The `##call` that stands for any function reached through an untagged pointer.
pub(crate) const INDIRECT: &str = "indirect";

/// What a tagged variable or member holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Range(i64, i64),
    Task {
        nullable: bool,
    },
    /// Whatever port code last stored there.
    Word,
    /// A value of the running task, to be saved like a register.
    Context,
    /// A constant.
    Fixed(Value),
    /// For a member: a constant that depends on the task.
    Of(Argument),
}

/// Something that the kernel knows of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Block,
    Stack,
    Entry,
    Parameter,
    Limit,
    /// The address of something at this offset in its control block.
    Within(i64),
    /// The address so many bytes below the top of its stack.
    Below(i64),
    /// 1 if it is to run privileged, and 0 if not.
    Privileged,
    /// The word with this index of those that the MPU must hold while it runs.
    Region(u8),
    Unknown,
}

impl Argument {
    /// The parameter that an `##init` tag spells so.
    pub(crate) fn named(word: &str) -> Option<Self> {
        Some(match word {
            "task" => Self::Block,
            "stack" => Self::Stack,
            "entry" => Self::Entry,
            "argument" => Self::Parameter,
            "limit" => Self::Limit,
            "privileged" => Self::Privileged,
            "_" => Self::Unknown,
            _ if let Some(bytes) = word.strip_prefix("stack-") => Self::Below(bytes.parse::<u16>().ok()?.into()),
            _ => Self::Within(word.strip_prefix("task+")?.parse::<u16>().ok()?.into()),
        })
    }
}

pub(crate) struct Variable {
    pub(crate) name: String,
    /// In its canonical form; for a member, only the offset counts.
    pub(crate) address: Address,
    pub(crate) domain: Domain,
    pub(crate) initial: Option<Value>,
    pub(crate) place: Place,
}

/// A symbol that a `##stack` tag names.
pub(crate) struct StackEnd {
    symbol: u32,
    stack: Stack,
    /// Where in the stack it points: 0 for the top.
    offset: i64,
}

/// A way into the port's code.
pub(crate) struct Entry {
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) target: usize,
    pub(crate) kind: EntryKind,
    /// Whether interrupts are masked on the way in: each is tried. Empty if the tag does not say.
    pub(crate) masks: Vec<bool>,
    /// Whether a call may come back with another mask.
    pub(crate) remasks: bool,
    pub(crate) cause: Option<u64>,
    pub(crate) priority: Option<u64>,
    pub(crate) rule: Rule,
    pub(crate) place: Place,
}

impl Entry {
    /// Whether its tag says `when false`, so that only the port's own code comes this way.
    pub(crate) fn is_closed(&self) -> bool {
        matches!(self.rule.guard, Some(Term::Constant(_, 0)))
    }

    /// Whether the two tags say the same, as when a source and a tag file both have it.
    fn repeats(&self, other: &Self) -> bool {
        let is_same_way = self.target == other.target && self.kind == other.kind && self.cause == other.cause;
        let is_masked_alike = self.masks == other.masks && self.priority == other.priority;
        is_same_way && is_masked_alike && self.rule == other.rule
    }
}

#[derive(Default)]
pub(crate) struct Function {
    /// One whose condition holds takes effect.
    pub(crate) rules: Vec<Rule>,
    pub(crate) void: bool,
    pub(crate) noreturn: bool,
}

pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) rule: Rule,
    pub(crate) place: Place,
}

/// The routine that builds a new task's frame.
pub(crate) struct Init {
    pub(crate) target: usize,
    pub(crate) arguments: Vec<Argument>,
    /// Whether a task may start with interrupts masked.
    pub(crate) masked: bool,
    /// The names of the addresses to which a task's entry may return. Empty if the tag does not say.
    pub(crate) returns: Vec<String>,
}

/// A limit on how often something happens, or a promise that it keeps happening.
pub(crate) struct Scenario {
    pub(crate) name: String,
    pub(crate) limit: Option<u64>,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FormulaKind {
    Reach,
    Ltl,
    Ctl,
}

/// A `##check`.
pub(crate) struct Formula {
    pub(crate) kind: FormulaKind,
    pub(crate) term: Term,
    pub(crate) expects_failure: bool,
    pub(crate) place: Place,
}

#[derive(Default)]
pub(crate) struct Tags {
    pub(crate) tasks: usize,
    /// How many interrupted pieces of port code one stack may hold.
    pub(crate) nesting: usize,
    pub(crate) variables: Vec<Variable>,
    pub(crate) members: Vec<Variable>,
    /// The variable that names the running task.
    pub(crate) running: Option<usize>,
    /// The names of the system stacks.
    pub(crate) stacks: Vec<String>,
    ends: Vec<StackEnd>,
    /// The offset of each stack's lowest byte, where the source lays that stack out.
    floors: IndexMap<Stack, i64>,
    pub(crate) shared: Vec<Reg>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) functions: IndexMap<u32, Function>,
    pub(crate) events: Vec<Event>,
    pub(crate) init: Option<Init>,
    pub(crate) ready: Option<Term>,
    pub(crate) scenarios: Vec<Scenario>,
    pub(crate) justice: Vec<(Term, Place)>,
    /// The labels that must be reachable, and the user's formulas, by name.
    pub(crate) labels: IndexMap<String, (usize, Place)>,
    pub(crate) checks: IndexMap<String, Formula>,
    pub(crate) notes: Vec<String>,
}

pub(super) fn find_label(program: &Program, name: &str, place: Place) -> Result<usize> {
    let missing = || {
        Diagnostic::error(place, format!("no instruction has the label `{name}`"))
            .suggest(name, program.labels.keys())
            .into()
    };
    program.labels.get(name).map(|label| label.index).ok_or_else(missing)
}

impl Tags {
    pub(crate) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    pub(crate) fn all_tasks(&self) -> impl Iterator<Item = Task> + use<> {
        (0..self.tasks as u8).map(Task)
    }

    /// The tasks that no condition, effect or formula tells from the others.
    pub(crate) fn unnamed_tasks(&self) -> Vec<Task> {
        let rules = (self.entries.iter().map(|entry| &entry.rule))
            .chain(self.events.iter().map(|event| &event.rule))
            .chain(self.functions.values().flat_map(|function| &function.rules));
        let formulas = self.checks.values().map(|check| &check.term).chain(self.justice.iter().map(|(term, _)| term));
        let terms: Vec<&Term> = rules.flat_map(Rule::terms).chain(formulas).chain(&self.ready).collect();
        self.all_tasks().filter(|task| !terms.iter().any(|term| term.names(task.0.into()))).collect()
    }

    /// `null`, `task0`, `task1` and so on.
    pub(super) fn task_named(&self, name: &str) -> Option<i64> {
        if name.eq_ignore_ascii_case("null") {
            Some(NULL)
        } else {
            (0..self.tasks as i64).find(|task| name == format!("task{task}"))
        }
    }

    pub(crate) fn entry(&self, kind: EntryKind) -> Option<&Entry> {
        self.entries_of(kind).next()
    }

    pub(crate) fn entries_of(&self, kind: EntryKind) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.kind == kind)
    }

    /// Whether a symbol is that of a tagged variable.
    pub(crate) fn is_variable(&self, layout: &Layout, symbol: u32) -> bool {
        let (base, offset) = layout.canonical((symbol, 0));
        let is_at = |(other, at): Address| other == base && (at == offset || !layout.defines(symbol));
        self.variables.iter().any(|variable| is_at(variable.address))
    }

    /// Whether a `##stack` tag names this symbol.
    pub(crate) fn is_stack_end(&self, symbol: u32) -> bool {
        self.ends.iter().any(|end| end.symbol == symbol)
    }

    /// The stack that an address lies in or at the top of, and its offset there.
    pub(crate) fn stack_at(&self, layout: &Layout, (symbol, offset): Address) -> Option<(Stack, i64)> {
        if let Some(end) = self.ends.iter().find(|end| end.symbol == symbol) {
            return Some((end.stack, offset.saturating_add(end.offset)));
        }
        let (base, at) = layout.canonical((symbol, offset));
        self.ends.iter().find_map(|end| {
            let (other, top) = layout.canonical((end.symbol, -end.offset));
            let offset = at.saturating_sub(top);
            (other == base && (self.floor_of(end.stack)?..=0).contains(&offset)).then_some((end.stack, offset))
        })
    }

    pub(crate) fn floor_of(&self, stack: Stack) -> Option<i64> {
        self.floors.get(&stack).copied()
    }

    /// The member that holds a suspended task's stack pointer.
    pub(crate) fn saved_sp(&self) -> Option<usize> {
        self.members.iter().position(|member| member.name == "sp")
    }

    /// How many words of a control block are for the MPU.
    pub(crate) fn regions(&self) -> u8 {
        self.members.iter().filter(|member| matches!(member.domain, Domain::Of(Argument::Region(_)))).count() as u8
    }

    /// Asks for the tags without which no port can be checked.
    pub(crate) fn suffice(&self, program: &Program, cpu: &dyn Cpu, place: Place) -> Result<()> {
        let missing = |message: &str, hint: String| Err(Diagnostic::error(place, message).hint(hint).into());
        if self.entries.iter().all(|entry| entry.kind == EntryKind::Start) {
            return missing(
                "no `##entry` tag says how tasks get into this code",
                suggest::first_tags(program, self, cpu),
            );
        }
        let returns_the_frame = self.init.as_ref().is_some_and(|init| !init.arguments.contains(&Argument::Block));
        if returns_the_frame && self.saved_sp().is_none() {
            let hint = "add `##member tcb.sp 0`, with its offset".to_owned();
            return missing("no tag says where the result of the `##init` routine is kept", hint);
        }
        Ok(())
    }
}

/// The address of a task's control block, or null.
pub(crate) fn pointer(task: i64) -> Value {
    if task == NULL { Value::ZERO } else { Value::At(Base::Block(Task(task as u8)), 0) }
}
