//! A typed view of the `assembly` dialect's code: instructions in the order of their `asm_line`, with names resolved.

pub(crate) mod layout;
mod read;

use indexmap::{IndexMap, IndexSet};

use self::layout::{Layout, Spot};
use super::value::{Base, Label, Value, Word};
use crate::diagnostic::Place;

/// Which half of an address an operand asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    High,
    Low,
    /// The low half of the address whose high half is at a label.
    PcLow,
}

/// A number, or a name plus a number. Registers are names too: only a CPU can tell them from symbols.
#[derive(Clone, Debug, Default)]
pub(crate) struct Term {
    name: Option<String>,
    pub(crate) label: Option<Label>,
    /// Whether the label is that of a function in the source.
    is_function: bool,
    pub(crate) offset: i64,
    pub(crate) part: Option<Part>,
}

impl Term {
    pub(crate) fn value(&self, word: Word) -> Value {
        let offset = self.offset | if self.is_function { word.function_bit } else { 0 };
        match (self.label, self.part) {
            (None, _) => word.number(offset),
            (Some(label), None) => Value::At(Base::Label(label), offset),
            (Some(label), Some(Part::High)) => Value::At(Base::Upper(label), offset),
            (Some(label), Some(Part::Low | Part::PcLow)) => Value::At(Base::Lower(label), offset),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Term(Term),
    /// `=value`
    Literal(Box<Operand>),
    /// `offset(base)`
    Indexed {
        offset: Box<Operand>,
        base: Box<Operand>,
    },
    /// `[base, offset]`, perhaps with `!`
    Memory {
        parts: Vec<Operand>,
        writeback: bool,
    },
    /// `base!`
    Updated(Box<Operand>),
    /// `{first-last, ...}`
    List(Vec<(String, String)>),
    /// `lsl #2`
    Shift {
        name: String,
        amount: Box<Operand>,
    },
    /// Something that only the linker can work out.
    Opaque,
}

impl Operand {
    pub(crate) fn zero() -> Self {
        Self::Term(Term::default())
    }

    /// The number, if the operand is nothing more.
    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Self::Term(Term { name: None, offset, part: None, .. }) => Some(*offset),
            _ => None,
        }
    }

    /// The name, if the operand is nothing more.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Term(Term { name, offset: 0, part: None, .. }) => name.as_deref(),
            _ => None,
        }
    }
}

pub(crate) struct Instruction {
    pub(crate) mnemonic: String,
    pub(crate) operands: Vec<Operand>,
    /// The statement, after macros.
    pub(crate) text: String,
    pub(crate) place: Place,
    /// Where the outermost macro that holds it was used.
    pub(crate) via: Option<String>,
    /// The instruction from which control falls to it.
    previous: Option<usize>,
    pub(crate) next: Next,
    /// The byte after its last.
    end: Spot,
    index: usize,
    /// Whether Arm's unified syntax is in force.
    pub(crate) unified: bool,
    /// Whether a C compiler chose it.
    pub(crate) is_compiled: bool,
}

impl Instruction {
    /// Whether an operand is an address in memory or a list of registers.
    pub(crate) fn moves_data(&self) -> bool {
        let is_address =
            |operand: &Operand| matches!(operand, Operand::Indexed { .. } | Operand::Memory { .. } | Operand::List(_));
        self.operands.iter().any(is_address)
    }
}

/// What follows an instruction in memory.
#[derive(Clone, Copy)]
pub(crate) enum Next {
    Instruction(usize),
    /// Data or a literal pool, with the place of its directive.
    Data(Place),
    /// The end of its section.
    End,
}

/// A label that stands before an instruction.
pub(crate) struct CodeLabel {
    pub(crate) index: usize,
    pub(crate) place: Place,
    pub(crate) global: bool,
    pub(crate) is_function: bool,
}

/// The code of all the assembler units of a document, linked by name.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// The labels that a tag can name.
    pub(crate) labels: IndexMap<String, CodeLabel>,
    /// The names of data, and of whatever other files define.
    pub(crate) symbols: IndexSet<String>,
    pub(crate) layout: Layout,
}

impl Program {
    pub(crate) fn symbol(&mut self, name: &str) -> u32 {
        self.symbols.get_index_of(name).unwrap_or_else(|| self.symbols.insert_full(name.to_owned()).0) as u32
    }

    /// Whether an instruction whose mnemonic starts so has this operand.
    pub(crate) fn uses(&self, mnemonic: &str, operand: &str) -> bool {
        let alike = self.instructions.iter().filter(|instruction| instruction.mnemonic.starts_with(mnemonic));
        let mut names = alike.flat_map(|instruction| &instruction.operands).filter_map(Operand::name);
        names.any(|name| name.eq_ignore_ascii_case(operand))
    }

    pub(crate) fn instruction_at(&self, term: &Term) -> Option<&Instruction> {
        let Label::Code(index) = term.label? else { return None };
        self.instructions.get(index as usize)
    }

    /// The targets of a table that directly follows an instruction, in words of `size` bytes that count `unit`s forward.
    pub(crate) fn table_after(&self, instruction: &Instruction, size: usize, unit: i64) -> Vec<usize> {
        self.layout.table(instruction.end, size, unit).take_while(|target| *target > instruction.index).collect()
    }

    /// The address just past an instruction.
    pub(crate) fn after(&self, index: usize) -> Value {
        match self.instructions[index].next {
            Next::Instruction(next) => Value::code(next),
            Next::Data(_) | Next::End => Value::At(Base::Label(Label::End(index as u32)), 0),
        }
    }

    /// The instruction that ends at an address.
    pub(crate) fn before(&self, label: Label) -> Option<&Instruction> {
        let index = match label {
            Label::Code(index) => self.instructions[index as usize].previous?,
            Label::End(index) => index as usize,
            Label::Symbol(_) => return None,
        };
        Some(&self.instructions[index])
    }

    /// A label of the source's own that stands before an instruction.
    pub(crate) fn label_at(&self, index: usize) -> Option<(&String, &CodeLabel)> {
        self.labels.iter().find(|(name, label)| label.index == index && !name.starts_with(".L"))
    }

    /// The name by which the source knows an address.
    pub(crate) fn name_of(&self, label: Label) -> String {
        match label {
            Label::Symbol(index) => self.symbols[index as usize].clone(),
            Label::End(index) => format!("the end of asm_line {}", index + 1),
            Label::Code(index) => self
                .label_at(index as usize)
                .map_or_else(|| format!("asm_line {}", index + 1), |(name, _)| name.clone()),
        }
    }
}
