//! Reads the code from top to bottom, to see through which variables stack pointers are saved and loaded.

use rustc_hash::FxHashMap;

use crate::analysis::asm::cpu::Cpu;
use crate::analysis::asm::program::{Instruction, Operand, Part, Program};
use crate::analysis::asm::value::{Label, Reg};

/// What a register seems to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    StackPointer,
    AddressOf(u32),
    ValueOf(u32),
    /// The word at this offset from where a variable points.
    Member(u32, i64),
}

/// Variables, by their symbols.
#[derive(Default)]
pub(super) struct Pointers {
    /// One through which a stack pointer is saved, with the member's offset and the instruction.
    pub(super) saved: Option<(u32, i64, usize)>,
    /// Those through which one is loaded.
    pub(super) loaded: Vec<u32>,
    /// Those that are loaded into a stack pointer, and those whose address is.
    pub(super) stack_tops: Vec<u32>,
    pub(super) stack_ends: Vec<u32>,
}

struct Scan<'a> {
    program: &'a Program,
    cpu: &'a dyn Cpu,
    registers: FxHashMap<Reg, Content>,
    found: Pointers,
}

pub(super) fn find(program: &Program, cpu: &dyn Cpu) -> Pointers {
    let mut scan = Scan { program, cpu, registers: FxHashMap::default(), found: Pointers::default() };
    program.instructions.iter().enumerate().for_each(|(index, instruction)| scan.step(index, instruction));
    scan.found
}

fn is_stack_pointer(operand: &Operand) -> bool {
    operand.name().is_some_and(|name| ["sp", "psp", "msp", "x2"].contains(&name.to_ascii_lowercase().as_str()))
}

impl Scan<'_> {
    fn register(&self, operand: &Operand) -> Option<Reg> {
        self.cpu.register(operand.name()?)
    }

    fn content(&self, operand: &Operand) -> Option<Content> {
        match operand {
            _ if is_stack_pointer(operand) => Some(Content::StackPointer),
            _ if let Some(register) = self.register(operand) => self.registers.get(&register).copied(),
            Operand::Literal(inner) => self.content(inner),
            Operand::Term(term) if let Some(Label::Symbol(symbol)) = term.label => Some(Content::AddressOf(symbol)),
            _ => None,
        }
    }

    /// What the base of an address holds, and the offset from it.
    fn address(&self, operand: &Operand) -> Option<(Content, i64)> {
        match operand {
            Operand::Indexed { offset, .. } if matches!(&**offset, Operand::Term(it) if it.part == Some(Part::Low)) => {
                Some((self.content(offset)?, 0))
            }
            Operand::Indexed { offset, base } => Some((self.content(base)?, offset.number()?)),
            Operand::Memory { parts, .. } => {
                Some((self.content(parts.first()?)?, parts.get(1).map_or(Some(0), Operand::number)?))
            }
            _ => Some((self.content(operand)?, 0)),
        }
    }

    fn loaded(&self, from: &Operand) -> Option<Content> {
        match from {
            Operand::Literal(_) => return self.content(from),
            Operand::Term(term)
                if let word = self.program.through_pool(term)
                    && word.label != term.label =>
            {
                return self.content(&Operand::Term(word.clone()));
            }
            _ => {}
        }
        match self.address(from)? {
            (Content::AddressOf(symbol), 0) => Some(Content::ValueOf(symbol)),
            (Content::ValueOf(symbol), offset) => Some(Content::Member(symbol, offset)),
            _ => None,
        }
    }

    fn step(&mut self, index: usize, instruction: &Instruction) {
        let [first, second, ..] = &instruction.operands[..] else { return };
        let name = instruction.mnemonic.trim_start_matches("c.").split('.').next().unwrap_or_default();
        let content = match name {
            "str" | "sw" | "sd" => {
                if let (Some(Content::StackPointer), Some((Content::ValueOf(symbol), offset))) =
                    (self.content(first), self.address(second))
                {
                    self.found.saved.get_or_insert((symbol, offset, index));
                }
                return;
            }
            "ldr" | "lw" | "ld" => self.loaded(second),
            "add" | "adds" | "sub" | "subs" if second.number().is_some() => self.content(first),
            "mov" | "movs" | "mv" | "move" | "mrs" | "msr" | "la" | "lla" | "lui" | "adr" | "movw" | "movt" | "add"
            | "adds" | "addi" | "sub" | "subs" => self.content(second),
            "cmp" | "tst" | "cbz" | "cbnz" => return,
            _ if name.starts_with('b') && name != "bic" => return,
            _ => None,
        };
        match (is_stack_pointer(first), content, self.register(first)) {
            (true, Some(Content::Member(symbol, _)), _) => self.found.loaded.push(symbol),
            (true, Some(Content::ValueOf(symbol)), _) => self.found.stack_tops.push(symbol),
            (true, Some(Content::AddressOf(symbol)), _) => self.found.stack_ends.push(symbol),
            (false, Some(content), Some(register)) => _ = self.registers.insert(register, content),
            (false, None, Some(register)) => _ = self.registers.remove(&register),
            _ => {}
        }
    }
}
