//! Guesses a first tag file from the code of a port.

mod pointers;

use indexmap::IndexMap;
use itertools::Itertools;

use self::pointers::Pointers;
use super::cpu::{Cpu, Reference};
use super::port::Port;
use super::program::{Instruction, Operand, Program};
use super::tags::{EntryKind, Tags};
use super::value::Label;

/// Each tag, with what is uncertain about it.
type Guesses = IndexMap<String, Option<String>>;

struct Guesser<'a> {
    program: &'a Program,
    tags: &'a Tags,
    cpu: &'a dyn Cpu,
    pointers: Pointers,
    guesses: Guesses,
}

fn guess(program: &Program, tags: &Tags, cpu: &dyn Cpu) -> Guesses {
    let mut guesser = Guesser { program, tags, cpu, pointers: pointers::find(program, cpu), guesses: Guesses::new() };
    let (running, next) = guesser.variables();
    let choice = next.as_ref().map_or_else(String::new, |next| format!(" : {next} ← any task"));
    let roots = guesser.entries(&choice);
    guesser.calls(&roots, running.filter(|_| next.is_none()));
    guesser.guesses
}

/// Lines to start from: the global labels as entries, and the C functions and variables that the code names.
pub(super) fn first_tags(program: &Program, tags: &Tags, cpu: &dyn Cpu) -> String {
    let lines = guess(program, tags, cpu).into_keys().filter(|line| line.starts_with("##")).join("\n");
    format!("start from these guesses, in the source or in a file given with --tags:\n{lines}")
}

impl Port {
    /// The same guesses as the lines of a tag file, each after its doubt.
    pub(crate) fn guessed_tags(&self) -> String {
        let line = |(tag, doubt): (String, Option<String>)| match doubt {
            Some(doubt) => format!("\n# DOUBT: {doubt}\n{tag}\n"),
            None => format!("{tag}\n"),
        };
        guess(&self.program, &self.tags, self.cpu.as_ref()).into_iter().map(line).collect()
    }
}

fn has(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.to_lowercase().contains(word))
}

impl Guesser<'_> {
    fn add(&mut self, tag: String, doubt: Option<&str>) {
        self.guesses.entry(tag).or_insert(doubt.map(str::to_owned));
    }

    /// Gives the variable that names the running task, and the one that names the next.
    fn variables(&mut self) -> (Option<String>, Option<String>) {
        let program = self.program;
        let name = |symbol: u32| program.symbols[symbol as usize].clone();
        let is_data = |instruction: &&Instruction| !self.transfers_control(instruction);
        let named = program.instructions.iter().filter(is_data).filter_map(|it| self.symbol(it)).unique().collect_vec();
        let by_name =
            |words: &[&str]| named.iter().find(|it| has(it, words) && !has(it, &["time", "prio", "stack"])).cloned();
        let seen_running = self.pointers.saved.map(|(symbol, ..)| name(symbol));
        let running = seen_running.clone().or_else(|| by_name(&["cur", "run"]));
        let seen_next = self.pointers.loaded.iter().map(|symbol| name(*symbol)).find(|it| Some(it) != running.as_ref());
        let next = seen_next.clone().or_else(|| by_name(&["next", "exec", "sched", "ready"]));
        const BY_NAME: &str = "only its name says what this variable holds";
        if let Some(running) = running.as_ref().filter(|it| self.tags.variable(it).is_none()) {
            self.add(format!("##extern {running} : task? running"), seen_running.is_none().then_some(BY_NAME));
        }
        if let Some(next) = next.as_ref().filter(|it| self.tags.variable(it).is_none()) {
            let doubt = if seen_next.is_some() { "write `task` if it is never null" } else { BY_NAME };
            self.add(format!("##extern {next} : task?"), Some(doubt));
        }
        if self.tags.members.is_empty() {
            let offset = self.pointers.saved.map(|(_, offset, _)| offset);
            let doubt = "no save of a stack pointer was found; give the offset of the member that holds it";
            self.add(format!("##member tcb.sp {}", offset.unwrap_or(0)), offset.is_none().then_some(doubt));
        }
        // Code may follow a pointer to a task in the stack pointer itself.
        for top in self.pointers.stack_tops.iter().map(|symbol| name(*symbol)).collect_vec() {
            if ![&running, &next].contains(&&Some(top.clone())) {
                self.add(format!("##extern {top} : stack"), None);
            }
        }
        for symbol in self.pointers.stack_ends.clone() {
            self.add(format!("##stack {}", name(symbol)), None);
        }
        let mut unsaved = ["gp", "tp"].into_iter().filter(|it| self.cpu.register(it).is_some() && !self.is_stored(it));
        let unsaved = unsaved.join(" ");
        if !unsaved.is_empty() {
            self.add(format!("##shared {unsaved}"), Some("the port does not save these; is that by design?"));
        }
        (running, next)
    }

    fn is_stored(&self, name: &str) -> bool {
        let first = |instruction: &Instruction| self.cpu.register(instruction.operands.first()?.name()?);
        self.program.instructions.iter().any(|it| it.moves_data() && first(it) == self.cpu.register(name))
    }

    fn is_called(&self, index: usize) -> bool {
        let calls = |it: &&Instruction| matches!(self.cpu.reference(&it.mnemonic), Some(Reference::Call));
        let target = Some(Label::Code(index as u32));
        let mut operands = self.program.instructions.iter().filter(calls).filter_map(|it| it.operands.last());
        operands.any(|operand| matches!(operand, Operand::Term(term) if term.label == target))
    }

    /// Gives the first instruction of each entry. `choice` is the effect by which the kernel chooses a task.
    fn entries(&mut self, choice: &str) -> Vec<usize> {
        let program = self.program;
        let any_global = program.labels.values().any(|label| label.global);
        let is_offered = |name: &str, global: bool| global == any_global && !name.starts_with(".L");
        let labels = program.labels.iter().filter(|(name, label)| is_offered(name, label.global));
        let labels = labels.unique_by(|(_, label)| label.index).collect_vec();
        let mut roots = Vec::new();
        for (name, label) in &labels {
            let end = labels.iter().map(|it| it.1.index).filter(|index| *index > label.index).min();
            let own = label.index..end.unwrap_or(program.instructions.len());
            let body = &program.instructions[own.clone()];
            let does = |words: &[&str]| body.iter().any(|it| !it.is_compiled && has(&it.text, words));
            let saves = self.pointers.saved.is_some_and(|(.., index)| own.contains(&index));
            let has_pendsv = self.cpu.takes(EntryKind::Pendsv);
            let (tag, doubt) = match () {
                () if has(name, &["stack", "stk"]) && has(name, &["init", "build", "new", "create"]) => {
                    (format!("##init {name}"), "give its parameters, if they are not (stack, entry, argument)")
                }
                () if has(name, &["handler", "hook"]) && self.is_called(label.index) => {
                    (format!("##call {name}"), "taken for a default that an application replaces")
                }
                () if has(name, &["fault"]) => (format!("# ##entry {name} trap"), "taken for a handler that ends all"),
                () if has_pendsv && (has(name, &["pendsv"]) || saves && does(&["psp"])) => {
                    (format!("##entry {name} pendsv{choice}"), "")
                }
                () if has(name, &["start", "first"]) || does(&["cpsie"]) && !does(&["bx", "pop"]) => {
                    (format!("##entry {name} start"), "taken for what starts the first task")
                }
                () if has_pendsv && has(name, &["svc"]) => {
                    (format!("##entry {name} trap when false"), "drop `when false` if tasks use `svc` too")
                }
                () if has(name, &["int_", "interrupt_handler", "irq", "isr", "systick"])
                    && !does(&["primask", "basepri"])
                    || has(name, &["systick"]) =>
                {
                    (format!("##entry {name} interrupt"), "only its name says so; give its `cause` or `priority`")
                }
                () if has(name, &["trap", "exception"]) => {
                    (format!("##entry {name} trap{choice}"), "if interrupts come here too, add an `interrupt` entry")
                }
                () if body.iter().all(|it| it.is_compiled || !it.moves_data())
                    && !does(&["svc", "ecall"])
                    && any_global =>
                {
                    (format!("# ##entry {name} call"), "this seems to take no part in a switch")
                }
                () if has(name, &["exit"]) => (format!("##entry {name} exit{choice}"), "only its name says so"),
                () => (format!("##entry {name} call{choice}"), "taken for a function that a masked task calls"),
            };
            roots.extend(tag.starts_with("##").then_some(label.index));
            self.add(tag, Some(doubt).filter(|doubt| !doubt.is_empty()));
        }
        roots
    }

    /// If no variable names the next task, the first function that is called after the save must set `running`.
    fn calls(&mut self, roots: &[usize], running: Option<String>) {
        let program = self.program;
        let called = |index: usize| {
            let instruction = &program.instructions[index];
            Some((index, self.symbol(instruction).filter(|_| self.transfers_control(instruction))?))
        };
        let calls = program.reachable(roots.iter().copied()).into_iter().filter_map(called).collect_vec();
        let save = self.pointers.saved.map_or(0, |(.., index)| index);
        let by_name = calls.iter().find(|(_, name)| has(name, &["switch", "sched", "dispatch"]));
        let scheduler = by_name.or_else(|| calls.iter().find(|(index, _)| *index > save)).map(|(_, name)| name);
        for (_, name) in &calls {
            match running.as_ref().filter(|_| Some(name) == scheduler) {
                Some(running) => {
                    self.add(format!("##call {name} : {running} ← any task"), Some("taken for the scheduler"));
                }
                None => self.add(format!("##call {name}"), Some("give it an effect if it changes a tagged variable")),
            }
        }
    }

    fn transfers_control(&self, instruction: &Instruction) -> bool {
        matches!(self.cpu.reference(&instruction.mnemonic), Some(Reference::Call | Reference::Jump))
    }

    /// The symbol that ends an instruction. Names of three letters or fewer are taken for registers.
    fn symbol(&self, instruction: &Instruction) -> Option<String> {
        let operand = match instruction.operands.last()? {
            Operand::Literal(inner) => inner,
            operand => operand,
        };
        let Operand::Term(term) = operand else { return None };
        let Label::Symbol(index) = self.program.through_pool(term).label? else { return None };
        let is_system = self.cpu.names_system_register(&instruction.mnemonic);
        let is_symbol = |name: &&String| name.len() > 3 && *name != "zero" && !name.starts_with(".L") && !is_system;
        Some(&self.program.symbols[index as usize]).filter(is_symbol).cloned()
    }
}
