//! A typed view of the `assembly` dialect's code: instructions in the order of their `asm_line`, with names resolved.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::value::{Base, Label, Value, Word};
use crate::diagnostic::Place;
use crate::ir::{Attr, Node, Tag};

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
    waiting: Vec<Node<'a>>,
    /// The labels of the run of data that is being laid out, each with the distance from it.
    data: Vec<(&'a str, i64)>,
}

/// Where the labels of one unit are.
type Scope<'a> = FxHashMap<&'a str, usize>;

impl Program {
    pub(crate) fn read(units: &[Node<'_>]) -> Self {
        let mut program = Self::default();
        let mut words = Vec::new();
        let scopes: Vec<Scope<'_>> =
            units.iter().enumerate().map(|(index, unit)| program.lay_out(*unit, index, &mut words)).collect();
        // A tag that calls a name a C function overrides a weak definition of it.
        let tagged = units.iter().flat_map(|unit| unit.all(Tag::AsmCall));
        let functions: FxHashSet<&str> = tagged.map(|call| call.text(Attr::Name)).collect();
        let mut index = 0;
        for (unit, scope) in units.iter().zip(&scopes) {
            for node in unit.all(Tag::AsmInstruction) {
                let mut names = Names { program: &mut program, scope, functions: &functions, here: Some(index) };
                let operands = node.children().map(|operand| names.operand(operand)).collect();
                program.instructions[index].operands = operands;
                index += 1;
            }
        }
        for (unit, label, offset, size, node) in words {
            let symbol = program.symbol(label);
            let mut names = Names { program: &mut program, scope: &scopes[unit], functions: &functions, here: None };
            if let Operand::Term(term) = names.operand(node) {
                program.constants.insert((symbol, offset), (term, size));
            }
        }
        program
    }

    fn lay_out<'a>(
        &mut self,
        unit: Node<'a>,
        number: usize,
        words: &mut Vec<(usize, &'a str, i64, usize, Node<'a>)>,
    ) -> Scope<'a> {
        let mut sections: FxHashMap<&str, Section<'a>> = FxHashMap::default();
        let mut scope = Scope::default();
        let mut current = ".text";
        let mut unified = false;
        for node in unit.children() {
            let section = sections.entry(current).or_default();
            match node.tag() {
                Tag::AsmSection => current = node.text(Attr::Name),
                Tag::AsmCpu => self.embedded |= node.flag(Attr::Embedded),
                Tag::AsmDirective if node.text(Attr::Name) == ".syntax" => {
                    unified = node.text(Attr::Text).ends_with("unified")
                }
                Tag::AsmDirective if node.text(Attr::Name).contains("align") => section.data.clear(),
                Tag::AsmLabel => section.waiting.push(node),
                Tag::AsmData => {
                    section.last = None;
                    section.data.extend(section.waiting.drain(..).map(|label| (label.text(Attr::Name), 0)));
                    match node
                        .integer(Attr::Size)
                        .filter(|_| current.starts_with(".text") || current.contains("rodata"))
                    {
                        Some(size) => node.children().for_each(|word| {
                            // Only the nearest labels are followed, which keeps a long table's cost linear.
                            for (label, offset) in section.data.iter_mut().rev().take(4) {
                                words.push((number, *label, *offset, size as usize, word));
                                *offset += size;
                            }
                        }),
                        None => section.data.clear(),
                    }
                }
                Tag::AsmInstruction => {
                    let index = self.instructions.len();
                    if let Some(last) = section.last.replace(index) {
                        self.instructions[last].next = Some(index);
                    }
                    section.data.clear();
                    for label in section.waiting.drain(..) {
                        let name = label.text(Attr::Name);
                        let global = label.flag(Attr::Global);
                        scope.insert(name, index);
                        if self.labels.get(name).is_none_or(|other| global && !other.global) {
                            self.labels.insert(name.to_owned(), CodeLabel { index, place: label.place(), global });
                        }
                    }
                    self.instructions.push(Instruction {
                        mnemonic: node.text(Attr::Mnemonic).to_owned(),
                        operands: Vec::new(),
                        text: node.text(Attr::Text).to_owned(),
                        place: node.place(),
                        via: node.attr(Attr::Via).map(str::to_owned),
                        next: None,
                        unified,
                    });
                }
                _ => {}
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

    fn operand(&mut self, node: Node<'_>) -> Operand {
        let mut inner = |child: Option<Node<'_>>| Box::new(child.map_or(Operand::Opaque, |child| self.operand(child)));
        match node.tag() {
            Tag::AsmLiteral => Operand::Literal(inner(node.first())),
            Tag::AsmUpdated => Operand::Updated(inner(node.first())),
            Tag::AsmIndexed => Operand::Indexed { offset: inner(node.first()), base: inner(node.last()) },
            Tag::AsmShift => Operand::Shift { name: node.text(Attr::Name).to_owned(), amount: inner(node.first()) },
            Tag::AsmMemory => Operand::Memory {
                parts: node.children().map(|part| self.operand(part)).collect(),
                writeback: node.flag(Attr::Writeback),
            },
            Tag::AsmList => {
                let range = |range: Node<'_>| (range.text(Attr::First).to_owned(), range.text(Attr::Last).to_owned());
                Operand::List(node.children().map(range).collect())
            }
            Tag::AsmTerm => Operand::Term(Term {
                name: node.attr(Attr::Name).map(str::to_owned),
                label: node.attr(Attr::Name).map(|name| self.label(name)),
                offset: node.integer(Attr::Value).unwrap_or_default(),
                part: node.attr(Attr::Part).map(|part| match part {
                    "hi" | "pcrel_hi" | "upper16" => Part::High,
                    "pcrel_lo" => Part::PcLow,
                    _ => Part::Low,
                }),
            }),
            _ => Operand::Opaque,
        }
    }
}
