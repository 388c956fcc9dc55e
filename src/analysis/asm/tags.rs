//! A typed view of the `##` tags of a port. Of two tags that declare one thing, the later counts.

use indexmap::IndexMap;

use super::cpu::Cpu;
use super::program::Program;
use super::suggest;
use super::term::{NULL, Rule, Scope, Term, Type};
use super::value::{Base, Label, Reg, Stack, Task, Value};
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};
use crate::ir::{Attr, Node, Tag};

/// The variable that says whether PendSV is pending. A `pendsv` entry declares it.
pub(crate) const PENDSV: &str = "pendsv";
/// The `##call` that stands for any function reached through an untagged pointer.
pub(crate) const INDIRECT: &str = "indirect";
const MOST_TASKS: i64 = 16;
const MOST_TAGS_OF_A_KIND: usize = 60;
const WIDEST_RANGE: i64 = 255;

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
    Unknown,
}

pub(crate) struct Variable {
    pub(crate) name: String,
    /// The symbol and the offset from it; for a member, only the offset.
    pub(crate) address: (u32, i64),
    pub(crate) domain: Domain,
    pub(crate) initial: Option<Value>,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryKind {
    Call,
    Trap,
    Interrupt,
    PendSv,
    Start,
    Exit,
}

impl EntryKind {
    const NAMES: [(&str, Self); 6] = [
        ("call", Self::Call),
        ("trap", Self::Trap),
        ("interrupt", Self::Interrupt),
        ("pendsv", Self::PendSv),
        ("start", Self::Start),
        ("exit", Self::Exit),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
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

/// A `##check`.
pub(crate) struct Formula {
    /// `reach`, `ltl` or `ctl`.
    pub(crate) form: String,
    pub(crate) term: Term,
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
    /// The names of the system stacks, and the symbols that are the tops of some.
    pub(crate) stacks: Vec<String>,
    pub(crate) tops: IndexMap<u32, Stack>,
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
    pub(crate) fn read(units: &[Node<'_>], program: &mut Program, cpu: &dyn Cpu) -> Result<Self> {
        let all = |tag: Tag| units.iter().flat_map(move |unit| unit.all(tag));
        let count = |tag: Tag, least: i64, most: i64| match all(tag).last() {
            None => Ok(2),
            Some(node) => match node.integer(Attr::Count) {
                Some(count) if (least..=most).contains(&count) => Ok(count as usize),
                _ => fail(node.place(), format!("the number must be from {least} to the limit of {most}")),
            },
        };
        for tag in [Tag::AsmEntry, Tag::AsmExtern, Tag::AsmMember, Tag::AsmEvent, Tag::AsmScenario, Tag::AsmStack] {
            if let Some(node) = all(tag).nth(MOST_TAGS_OF_A_KIND) {
                return fail(node.place(), format!("the limit is {MOST_TAGS_OF_A_KIND} tags of this kind"));
            }
        }
        let tasks = count(Tag::AsmTasks, 1, MOST_TASKS)?;
        let nesting = count(Tag::AsmNesting, 1, 8)?;
        let mut tags = Self { tasks, nesting, stacks: vec!["main stack".to_owned()], ..Self::default() };
        let mut errors = Errors::default();
        let nodes = || units.iter().flat_map(|unit| unit.children());
        let is_mentioned = |tag: &Node<'_>| {
            let name = tag.attr(Attr::Symbol).unwrap_or(tag.text(Attr::Name));
            let statements = [Tag::AsmInstruction, Tag::AsmDirective, Tag::AsmData].into_iter().flat_map(all);
            let mut words =
                statements.flat_map(|node| node.text(Attr::Text).split(|c: char| !c.is_alphanumeric() && c != '_'));
            words.any(|word| word == name)
        };
        for node in
            nodes().filter(|node| node.tag() != Tag::AsmExtern || !node.flag(Attr::Optional) || is_mentioned(node))
        {
            errors.take(tags.declare(node, program, cpu));
        }
        if let Some(entry) = all(Tag::AsmEntry).find(|entry| entry.text(Attr::Kind) == "pendsv") {
            let name = PENDSV.to_owned();
            let address = (program.symbol(PENDSV), 0);
            Self::put(
                &mut tags.variables,
                Variable { name, address, domain: Domain::Range(0, 1), initial: None, place: entry.place() },
            );
        }
        errors.clone().or(())?;
        for node in nodes() {
            errors.take(tags.behave(node, program, cpu));
        }
        errors.or(())?;
        tags.complete(units[0].place(), program)?;
        Ok(tags)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    pub(crate) fn all_tasks(&self) -> impl Iterator<Item = Task> + use<> {
        (0..self.tasks as u8).map(Task)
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
        self.entries.iter().find(|entry| entry.kind == kind)
    }

    /// The member that holds a suspended task's stack pointer.
    pub(crate) fn saved_sp(&self) -> Option<usize> {
        self.members.iter().position(|member| member.name == "sp")
    }

    fn put(list: &mut Vec<Variable>, variable: Variable) -> usize {
        let index = list.iter().position(|other| other.name == variable.name).unwrap_or(list.len());
        list.splice(index..list.len().min(index + 1), [variable]);
        index
    }

    fn new_stack(&mut self, name: &str) -> Stack {
        let known = self.stacks.iter().position(|other| other == name);
        Stack::System(known.unwrap_or_else(|| {
            self.stacks.push(name.to_owned());
            self.stacks.len() - 1
        }) as u8)
    }

    /// Reads a tag that other tags may refer to.
    fn declare(&mut self, node: Node<'_>, program: &mut Program, cpu: &dyn Cpu) -> Result<()> {
        let name = node.text(Attr::Name);
        match node.tag() {
            Tag::AsmExtern => {
                let variable = self.read_variable(node, program, cpu)?;
                let is_task = matches!(variable.domain, Domain::Task { .. });
                let index = Self::put(&mut self.variables, variable);
                if node.flag(Attr::Running) && !is_task {
                    return fail(node.place(), "only a `task` or `task?` variable can be `running`");
                }
                self.running =
                    if node.flag(Attr::Running) { Some(index) } else { self.running.filter(|other| *other != index) };
            }
            Tag::AsmMember => {
                let member = self.read_variable(node, program, cpu)?;
                Self::put(&mut self.members, member);
            }
            Tag::AsmStack => {
                let stack = self.new_stack(name);
                self.tops.insert(program.symbol(name), stack);
            }
            Tag::AsmShared => match cpu.register(name) {
                Some(register) => self.shared.push(register),
                None => return fail(node.place(), format!("this CPU has no register `{name}`")),
            },
            Tag::AsmCall => _ = program.symbol(name),
            _ => {}
        }
        Ok(())
    }

    fn read_variable(&mut self, node: Node<'_>, program: &mut Program, cpu: &dyn Cpu) -> Result<Variable> {
        let name = node.text(Attr::Name);
        let place = node.place();
        let is_member = node.tag() == Tag::AsmMember;
        let number = |attr: Attr| node.integer(attr).unwrap_or_default();
        let domain = match (node.text(Attr::Holds), is_member) {
            ("range", _)
                if number(Attr::High)
                    .checked_sub(number(Attr::Low))
                    .is_some_and(|width| (0..=WIDEST_RANGE).contains(&width)) =>
            {
                Domain::Range(number(Attr::Low), number(Attr::High))
            }
            ("range", _) => {
                return fail(place, format!("a range must have from 1 to the limit of {} values", WIDEST_RANGE + 1));
            }
            ("task", _) => Domain::Task { nullable: false },
            ("task-or-null", _) => Domain::Task { nullable: true },
            ("word", _) => Domain::Word,
            ("context", false) => Domain::Context,
            ("stack", false) => Domain::Fixed(Value::top(self.new_stack(name))),
            ("address", _) => {
                Domain::Fixed(Value::At(Base::Label(Label::Symbol(program.symbol(node.text(Attr::Target)))), 0))
            }
            ("stack", true) => Domain::Of(Argument::Stack),
            ("entry", true) => Domain::Of(Argument::Entry),
            ("argument", true) => Domain::Of(Argument::Parameter),
            (other, _) => {
                return fail(
                    place,
                    format!("a {} cannot be tagged `{other}`", if is_member { "member" } else { "variable" }),
                );
            }
        };
        let initial = node.attr(Attr::Initial).map(|text| {
            let task = if text == "0" { Some(NULL) } else { self.task_named(text) };
            match (domain, text.parse::<i64>()) {
                (Domain::Range(low, high), Ok(value)) if (low..=high).contains(&value) => {
                    Ok(cpu.abi().word.number(value))
                }
                (Domain::Task { nullable }, _) if let Some(task) = task.filter(|task| nullable || *task != NULL) => {
                    Ok(pointer(task))
                }
                (Domain::Word | Domain::Context, Ok(value)) => Ok(cpu.abi().word.number(value)),
                (Domain::Word, _) if let Some(symbol) = text.strip_prefix('&') => {
                    Ok(Value::At(Base::Label(Label::Symbol(program.symbol(symbol.trim()))), 0))
                }
                (Domain::Word, _) => find_label(program, text, place).map(Value::code),
                _ => fail(place, format!("`{name}` cannot start as `{text}`")),
            }
        });
        let initial = initial.transpose()?;
        let symbol = if is_member { 0 } else { program.symbol(node.attr(Attr::Symbol).unwrap_or(name)) };
        Ok(Variable { name: name.to_owned(), address: (symbol, number(Attr::Offset)), domain, initial, place })
    }

    /// Reads a tag that says what the port's surroundings do, or what to check.
    fn behave(&mut self, node: Node<'_>, program: &Program, cpu: &dyn Cpu) -> Result<()> {
        let name = node.text(Attr::Name);
        let place = node.place();
        let scope = Scope { tags: self, program, cpu };
        let condition = || {
            node.first().map_or_else(|| fail(place, "a condition is missing"), |condition| scope.condition(condition))
        };
        match node.tag() {
            Tag::AsmEntry | Tag::AsmReach if node.flag(Attr::Optional) && !program.labels.contains_key(name) => {}
            Tag::AsmEntry => {
                let kind = EntryKind::NAMES
                    .iter()
                    .find(|kind| kind.0 == node.text(Attr::Kind))
                    .map_or(EntryKind::Call, |kind| kind.1);
                let masks: Vec<bool> = [(Attr::Unmasked, false), (Attr::Masked, true)]
                    .iter()
                    .filter(|mask| node.flag(mask.0))
                    .map(|mask| mask.1)
                    .collect();
                if kind == EntryKind::PendSv && !cpu.abi().vectored {
                    return fail(place, "only Cortex-M has PendSV");
                }
                let number = |attr| node.integer(attr).map(|number| number as u64);
                let target = find_label(program, name, place)?;
                let rule = scope.rule(node)?;
                let cause = number(Attr::Cause);
                let priority = number(Attr::Priority);
                let entry = Entry {
                    index: self.entries.len(),
                    name: name.to_owned(),
                    target,
                    kind,
                    masks,
                    remasks: node.flag(Attr::Remasks),
                    cause,
                    priority,
                    rule,
                    place,
                };
                let is_repeated = |other: &Entry| {
                    (other.target, other.kind, &other.masks, other.cause, other.priority, &other.rule)
                        == (target, kind, &entry.masks, cause, priority, &entry.rule)
                };
                if !self.entries.iter().any(is_repeated) {
                    self.entries.push(entry);
                }
            }
            Tag::AsmCall => {
                let rule = scope.rule(node)?;
                let function =
                    self.functions.entry(program.symbols.get_index_of(name).unwrap_or_default() as u32).or_default();
                function.void |= node.flag(Attr::Void);
                function.noreturn |= node.flag(Attr::Noreturn);
                if !function.rules.contains(&rule) {
                    function.rules.push(rule);
                }
            }
            Tag::AsmEvent => {
                let rule = scope.rule(node)?;
                if !self.events.iter().any(|event| event.name == name && event.rule == rule) {
                    self.events.push(Event { name: name.to_owned(), rule, place });
                }
            }
            Tag::AsmInit => {
                let arguments = node.text(Attr::Parameters).split_whitespace().map(|word| match word {
                    "task" => Argument::Block,
                    "stack" => Argument::Stack,
                    "entry" => Argument::Entry,
                    "argument" => Argument::Parameter,
                    _ => Argument::Unknown,
                });
                self.init = Some(Init {
                    target: find_label(program, name, place)?,
                    arguments: arguments.collect(),
                    masked: node.flag(Attr::Masked),
                    returns: node.text(Attr::Returns).split_whitespace().map(str::to_owned).collect(),
                });
            }
            Tag::AsmReady => self.ready = Some(condition()?),
            Tag::Justice => {
                let condition = condition()?;
                self.justice.push((condition, place));
            }
            Tag::AsmScenario => {
                let limit = node.integer(Attr::Count).map(|count| count as u64);
                if limit.is_some_and(|limit| limit > WIDEST_RANGE as u64) {
                    return fail(place, format!("a scenario can count to the limit of {WIDEST_RANGE}"));
                }
                self.scenarios.retain(|other| other.name != name || other.limit.is_some() != limit.is_some());
                self.scenarios.push(Scenario { name: name.to_owned(), limit, place });
            }
            Tag::AsmReach => _ = self.labels.insert(name.to_owned(), (find_label(program, name, place)?, place)),
            Tag::Assertion if let Some(formula) = node.first() => {
                let term = scope.formula(formula)?;
                let formula = Formula { form: node.text(Attr::Form).to_owned(), term: term.clone(), place };
                if self.checks.insert(name.to_owned(), formula).is_some_and(|other| other.term != term) {
                    return fail(place, format!("another check is also named `{name}`"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Fills in defaults, and asks for the tags that no port can do without.
    fn complete(&mut self, place: Place, program: &Program) -> Result<()> {
        let missing = |message: &str, hint: String| Err(Diagnostic::error(place, message).hint(hint).into());
        if self.entries.iter().all(|entry| entry.kind == EntryKind::Start) {
            return missing("no `##entry` tag says how tasks get into this code", suggest::first_tags(program, self));
        }
        if self.init.as_ref().is_some_and(|init| !init.arguments.contains(&Argument::Block))
            && self.saved_sp().is_none()
        {
            return missing(
                "no tag says where the result of the `##init` routine is kept",
                "add `##member tcb.sp 0`, with its offset".to_owned(),
            );
        }
        for scenario in &self.scenarios {
            let names = || {
                self.events
                    .iter()
                    .map(|event| event.name.as_str())
                    .chain(self.entries.iter().flat_map(|entry| [&entry.name, entry.kind.name()]))
            };
            if !names().any(|name| name == scenario.name) {
                let error =
                    Diagnostic::error(scenario.place, format!("`{}` is neither an event nor an entry", scenario.name));
                return Err(error.suggest(&scenario.name, names()).into());
            }
        }
        if self.ready.is_none() {
            let mut chosen = (0..self.variables.len()).filter(|index| {
                Some(*index) != self.running && self.variables[*index].domain == Domain::Task { nullable: true }
            });
            if let (Some(only), None) = (chosen.next(), chosen.next()) {
                self.ready = Some(Term::binary("!=", Term::Variable(only), Term::Constant(Type::Task, NULL)));
            }
        }
        Ok(())
    }
}

/// The address of a task's control block, or null.
pub(crate) fn pointer(task: i64) -> Value {
    if task == NULL { Value::ZERO } else { Value::At(Base::Block(Task(task as u8)), 0) }
}
