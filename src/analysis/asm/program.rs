//! A typed view of the `assembly` dialect's code: instructions in the order of their `asm_line`, with names resolved.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Base, Label, Value, Word};
use crate::diagnostic::Place;
use crate::ir::view::{self, AsmOperand, AsmTag, AsmTermPart, AsmValue, AssemblyItem, View};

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
    pub(crate) offset: i64,
    pub(crate) part: Option<Part>,
}

impl Term {
    pub(crate) fn value(&self, word: Word) -> Value {
        match (self.label, self.part) {
            (None, _) => word.number(self.offset),
            (Some(label), None) => Value::At(Base::Label(label), self.offset),
            (Some(label), Some(Part::High)) => Value::At(Base::Upper(label), self.offset),
            (Some(label), Some(Part::Low | Part::PcLow)) => Value::At(Base::Lower(label), self.offset),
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
    /// The instruction that follows it in memory, if one does.
    pub(crate) next: Option<usize>,
    /// Whether Arm's unified syntax is in force.
    pub(crate) unified: bool,
}

/// A label that stands before an instruction.
pub(crate) struct CodeLabel {
    pub(crate) index: usize,
    pub(crate) place: Place,
    pub(crate) global: bool,
}

/// The code of all the assembler units of a document, linked by name.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    /// The labels that a tag can name.
    pub(crate) labels: IndexMap<String, CodeLabel>,
    /// The names of data, and of whatever other files define.
    pub(crate) symbols: IndexSet<String>,
    /// The words of read-only data, by symbol and offset, each with its size.
    pub(crate) constants: FxHashMap<(u32, i64), (Term, usize)>,
    /// Whether RISC-V's registers stop at x15.
    pub(crate) embedded: bool,
}

/// How far one section has been laid out.
#[derive(Default)]
struct Section<'a> {
    last: Option<usize>,
    waiting: Vec<view::AsmLabel<'a>>,
    /// The labels of the run of data that is being laid out, each with the distance from it.
    data: Vec<(&'a str, i64)>,
}

/// Where the labels of one unit are.
type Scope<'a> = FxHashMap<&'a str, usize>;

impl Program {
    pub(crate) fn read(units: &[view::Assembly<'_>]) -> Self {
        let mut program = Self::default();
        let mut words = Vec::new();
        let scopes: Vec<Scope<'_>> =
            units.iter().enumerate().map(|(index, unit)| program.lay_out(*unit, index, &mut words)).collect();
        // A tag that calls a name a C function overrides a weak definition of it.
        let tagged = units.iter().flat_map(|unit| unit.node().views());
        let functions: FxHashSet<&str> = tagged.map(view::AsmCall::name).collect();
        let mut index = 0;
        for (unit, scope) in units.iter().zip(&scopes) {
            for node in unit.node().views::<view::AsmInstruction<'_>>() {
                let mut names = Names { program: &mut program, scope, functions: &functions, here: Some(index) };
                let operands = node.operands().map(|operand| names.operand(operand)).collect();
                program.instructions[index].operands = operands;
                index += 1;
            }
        }
        for (unit, label, offset, size, node) in words {
            let symbol = program.symbol(label);
            let mut names = Names { program: &mut program, scope: &scopes[unit], functions: &functions, here: None };
            if let Operand::Term(term) = names.value(node) {
                program.constants.insert((symbol, offset), (term, size));
            }
        }
        program
    }

    fn lay_out<'a>(
        &mut self,
        unit: view::Assembly<'a>,
        number: usize,
        words: &mut Vec<(usize, &'a str, i64, usize, AsmValue<'a>)>,
    ) -> Scope<'a> {
        let mut sections: FxHashMap<&str, Section<'a>> = FxHashMap::default();
        let mut scope = Scope::default();
        let mut current = ".text";
        let mut unified = false;
        for item in unit.items() {
            let section = sections.entry(current).or_default();
            match item {
                AssemblyItem::AsmSection(node) => current = node.name(),
                AssemblyItem::AsmTag(AsmTag::AsmCpu(node)) => self.embedded |= node.embedded(),
                AssemblyItem::AsmDirective(node) if node.name() == ".syntax" => {
                    unified = node.text().ends_with("unified")
                }
                AssemblyItem::AsmDirective(node) if node.name().contains("align") => section.data.clear(),
                AssemblyItem::AsmLabel(node) => section.waiting.push(node),
                AssemblyItem::AsmData(node) => {
                    section.last = None;
                    section.data.extend(section.waiting.drain(..).map(|label| (label.name(), 0)));
                    match node.size().filter(|_| current.starts_with(".text") || current.contains("rodata")) {
                        Some(size) => node.values().for_each(|word| {
                            // Only the nearest labels are followed, which keeps a long table's cost linear.
                            for (label, offset) in section.data.iter_mut().rev().take(4) {
                                words.push((number, *label, *offset, size as usize, word));
                                *offset += size;
                            }
                        }),
                        None => section.data.clear(),
                    }
                }
                AssemblyItem::AsmInstruction(node) => {
                    let index = self.instructions.len();
                    if let Some(last) = section.last.replace(index) {
                        self.instructions[last].next = Some(index);
                    }
                    section.data.clear();
                    for label in section.waiting.drain(..) {
                        let name = label.name();
                        let global = label.global();
                        scope.insert(name, index);
                        if self.labels.get(name).is_none_or(|other| global && !other.global) {
                            self.labels.insert(name.to_owned(), CodeLabel { index, place: label.place(), global });
                        }
                    }
                    self.instructions.push(Instruction {
                        mnemonic: node.mnemonic().to_owned(),
                        operands: Vec::new(),
                        text: node.text().to_owned(),
                        place: node.place(),
                        via: node.via().map(str::to_owned),
                        next: None,
                        unified,
                    });
                }
                AssemblyItem::AsmTag(_) | AssemblyItem::AsmDirective(_) => {}
            }
        }
        scope
    }

    pub(crate) fn symbol(&mut self, name: &str) -> u32 {
        self.symbols.get_index_of(name).unwrap_or_else(|| self.symbols.insert_full(name.to_owned()).0) as u32
    }

    pub(crate) fn instruction_at(&self, term: &Term) -> Option<&Instruction> {
        let Label::Code(index) = term.label? else { return None };
        self.instructions.get(index as usize)
    }

    /// The name by which the source knows an address.
    pub(crate) fn name_of(&self, label: Label) -> String {
        match label {
            Label::Symbol(index) => self.symbols[index as usize].clone(),
            Label::Code(index) => {
                (self.labels.iter().find(|(name, label)| label.index == index as usize && !name.starts_with(".L")))
                    .map_or_else(|| format!("asm_line {}", index + 1), |(name, _)| name.clone())
            }
        }
    }
}

/// Resolves the names in operands.
struct Names<'a> {
    program: &'a mut Program,
    scope: &'a Scope<'a>,
    functions: &'a FxHashSet<&'a str>,
    here: Option<usize>,
}

impl Names<'_> {
    fn label(&mut self, name: &str) -> Label {
        let global = || self.program.labels.get(name).filter(|label| label.global).map(|label| label.index);
        let code = if name == "." { self.here } else { self.scope.get(name).copied().or_else(global) };
        match code {
            Some(index) if !self.functions.contains(name) => Label::Code(index as u32),
            _ => Label::Symbol(self.program.symbol(name)),
        }
    }

    fn operand(&mut self, operand: AsmOperand<'_>) -> Operand {
        match operand {
            AsmOperand::AsmTerm(term) => self.term(term),
            AsmOperand::AsmOpaque(_) => Operand::Opaque,
            AsmOperand::AsmLiteral(literal) => Operand::Literal(self.value(literal.value()).into()),
            AsmOperand::AsmUpdated(updated) => Operand::Updated(self.term(updated.base()).into()),
            AsmOperand::AsmIndexed(indexed) => {
                Operand::Indexed { offset: self.value(indexed.offset()).into(), base: self.term(indexed.base()).into() }
            }
            AsmOperand::AsmShift(shift) => {
                Operand::Shift { name: shift.name().to_owned(), amount: self.value(shift.amount()).into() }
            }
            AsmOperand::AsmMemory(memory) => Operand::Memory {
                parts: memory.operands().map(|part| self.operand(part)).collect(),
                writeback: memory.writeback(),
            },
            AsmOperand::AsmList(list) => {
                Operand::List(list.ranges().map(|range| (range.first().to_owned(), range.last().to_owned())).collect())
            }
        }
    }

    fn value(&mut self, value: AsmValue<'_>) -> Operand {
        match value {
            AsmValue::AsmTerm(term) => self.term(term),
            AsmValue::AsmOpaque(_) => Operand::Opaque,
        }
    }

    fn term(&mut self, term: view::AsmTerm<'_>) -> Operand {
        Operand::Term(Term {
            name: term.name().map(str::to_owned),
            label: term.name().map(|name| self.label(name)),
            offset: term.value().unwrap_or(0),
            part: term.part().map(|part| match part {
                AsmTermPart::Hi | AsmTermPart::PcrelHi | AsmTermPart::Upper16 => Part::High,
                AsmTermPart::Lo | AsmTermPart::Lower16 => Part::Low,
                AsmTermPart::PcrelLo => Part::PcLow,
            }),
        })
    }
}
