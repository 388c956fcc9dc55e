//! Guesses a first tag file from the code of a port.

use indexmap::IndexSet;
use itertools::Itertools;

use super::cpu::{Cpu, Reference};
use super::program::{Instruction, Operand, Program};
use super::tags::{EntryKind, Tags};
use super::value::Label;

/// Lines to start from: the global labels as entries, and the C functions and variables that the code names.
pub(super) fn first_tags(program: &Program, tags: &Tags, cpu: &dyn Cpu) -> String {
    let mut lines = IndexSet::new();
    let any_global = program.labels.values().any(|label| label.global);
    for (name, _) in program.labels.iter().filter(|(name, label)| label.global == any_global && !name.starts_with(".L"))
    {
        let has = |words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
        let kinds = [
            ("pendsv", has(&["pendsv"]) && cpu.takes(EntryKind::Pendsv)),
            ("start", has(&["start", "first"])),
            ("exit", has(&["exit"])),
            ("interrupt", has(&["int_", "interrupt_handler", "irq", "isr", "systick"])),
            ("trap", has(&["trap", "svc", "exception"])),
        ];
        lines.insert(match kinds.iter().find(|kind| kind.1) {
            _ if has(&["stack"]) => format!("##init {name}"),
            kind => format!("##entry {name} {}", kind.map_or("call", |kind| kind.0)),
        });
    }
    for instruction in &program.instructions {
        let Some(name) = symbol(instruction, program, cpu).filter(|name| tags.variable(name).is_none()) else {
            continue;
        };
        let has = |words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
        lines.insert(if matches!(cpu.reference(&instruction.mnemonic), Some(Reference::Call | Reference::Jump)) {
            format!("##call {name}")
        } else if has(&["stack"]) {
            format!("##extern {name} : stack")
        } else if has(&["cur", "run"]) {
            format!("##extern {name} : task? running")
        } else if has(&["next", "exec", "sched", "ready"]) && !has(&["time"]) {
            format!("##extern {name} : task?")
        } else {
            continue;
        });
    }
    if tags.members.is_empty() {
        lines.insert("##member tcb.sp 0".to_owned());
    }
    format!("start from these guesses, in the source or in a file given with --tags:\n{}", lines.iter().join("\n"))
}

/// The symbol that ends an instruction. Names of three letters or fewer are taken for registers.
fn symbol<'a>(instruction: &Instruction, program: &'a Program, cpu: &dyn Cpu) -> Option<&'a str> {
    let operand = match instruction.operands.last()? {
        Operand::Literal(inner) => inner,
        operand => operand,
    };
    let Operand::Term(term) = operand else { return None };
    let Label::Symbol(index) = term.label? else { return None };
    let is_system = cpu.names_system_register(&instruction.mnemonic);
    Some(program.symbols[index as usize].as_str()).filter(|name| name.len() > 3 && *name != "zero" && !is_system)
}
