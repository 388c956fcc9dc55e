//! Lays out the sections of each unit as GNU as does, and links the units by name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Cursor, Distance, Spot};
use super::{CodeLabel, Instruction, Next, Operand, Part, Program, Term};
use crate::analysis::asm::cpu::Profile;
use crate::analysis::asm::value::Label;
use crate::diagnostic::Place;
use crate::ir::view::{self, AsmOperand, AsmTermPart, AsmValue, AssemblyItem, View};

/// How far one section has been laid out.
#[derive(Default)]
struct Section<'a> {
    cursor: Cursor,
    /// The instruction from which control falls to here.
    last: Option<usize>,
    /// The labels that nothing follows yet, so that they may be of code or of data.
    waiting: Vec<(view::AsmLabel<'a>, Spot)>,
    has_pending_literals: bool,
}

/// What the names of one unit stand for.
#[derive(Default)]
struct Scope<'a> {
    labels: FxHashMap<&'a str, Label>,
    functions: FxHashSet<&'a str>,
    /// The words of read-only data, each with its size.
    words: Vec<(Spot, usize, AsmValue<'a>)>,
}

impl Program {
    pub(crate) fn read(units: &[view::Assembly<'_>], profile: &dyn Profile) -> Self {
        let mut program = Self::default();
        let scopes: Vec<Scope<'_>> = units.iter().map(|unit| program.lay_out(*unit, profile)).collect();
        let tagged = units.iter().flat_map(|unit| unit.node().views()).map(view::AsmCall::name).collect();
        let mut index = 0;
        for (unit, scope) in units.iter().zip(&scopes) {
            let mut names = Names { program: &mut program, scope, tagged: &tagged, here: None };
            for (spot, size, word) in &scope.words {
                if let Operand::Term(term) = names.value(*word) {
                    names.program.layout.put_constant(*spot, term, *size);
                } else if let Some(distance) = names.distance(*word, *size) {
                    names.program.layout.put_distance(*spot, distance);
                }
            }
            for instruction in unit.node().views::<view::AsmInstruction<'_>>() {
                names.here = Some(index);
                let operands = instruction.operands().map(|operand| names.operand(operand)).collect();
                names.program.instructions[index].operands = operands;
                index += 1;
            }
        }
        program
    }

    fn lay_out<'a>(&mut self, unit: view::Assembly<'a>, profile: &dyn Profile) -> Scope<'a> {
        let mut sections: indexmap::IndexMap<&str, Section<'a>> = indexmap::IndexMap::new();
        let mut scope = Scope { functions: functions(unit), ..Scope::default() };
        let mut current = ".text";
        let mut is_read_only = true;
        // A section keeps the flags with which it was first opened.
        let mut read_only: FxHashMap<&str, bool> = FxHashMap::default();
        let mut unified = false;
        for item in unit.items() {
            let section = sections.entry(current).or_default();
            match item {
                AssemblyItem::AsmSection(change) => {
                    current = change.name();
                    let is_constant = current.starts_with(".text") || current.contains("rodata");
                    is_read_only = *read_only.entry(current).or_insert(is_constant || has_no_write_flag(change));
                }
                AssemblyItem::AsmLabel(label) => section.waiting.push((label, self.layout.here(&mut section.cursor))),
                AssemblyItem::AsmDirective(directive) if directive.name() == ".syntax" => {
                    unified = directive.text().ends_with("unified");
                }
                AssemblyItem::AsmDirective(directive) => self.directive(directive, section, &mut scope),
                AssemblyItem::AsmData(data) => self.data(data, is_read_only, section, &mut scope),
                AssemblyItem::AsmInstruction(instruction) => {
                    section.has_pending_literals |= literal_of(instruction).is_some_and(|it| profile.needs_pool(it));
                    self.instruction(instruction, unified, section, &mut scope);
                }
                AssemblyItem::AsmTag(_) => {}
            }
        }
        sections.values_mut().for_each(|section| self.settle_as_data(section, &mut scope));
        scope
    }

    fn directive<'a>(&mut self, directive: view::AsmDirective<'a>, section: &mut Section<'a>, scope: &mut Scope<'a>) {
        if matches!(directive.name(), ".ltorg" | ".pool") && std::mem::take(&mut section.has_pending_literals) {
            self.begin_data(directive.place(), section, scope);
            self.layout.advance(&mut section.cursor, None);
        } else if directive.name().contains("align") {
            // Code is padded with `nop`, unless the directive gives a filling of its own.
            if directive.filled() {
                self.begin_data(directive.place(), section, scope);
            }
            match directive.alignment().filter(|alignment| (1..1 << 30).contains(alignment)) {
                Some(alignment) => self.layout.align(&mut section.cursor, alignment),
                None => self.layout.advance(&mut section.cursor, None),
            }
        }
    }

    fn data<'a>(
        &mut self,
        data: view::AsmData<'a>,
        is_read_only: bool,
        section: &mut Section<'a>,
        scope: &mut Scope<'a>,
    ) {
        if data.bytes() == Some(0) {
            return;
        }
        self.begin_data(data.place(), section, scope);
        let Some(size) = data.size() else { return self.layout.advance(&mut section.cursor, data.bytes()) };
        for word in data.values() {
            scope.words.extend(is_read_only.then(|| (self.layout.here(&mut section.cursor), size as usize, word)));
            self.layout.advance(&mut section.cursor, Some(size));
        }
    }

    fn begin_data<'a>(&mut self, place: Place, section: &mut Section<'a>, scope: &mut Scope<'a>) {
        if let Some(last) = section.last.take() {
            self.instructions[last].next = Next::Data(place);
        }
        self.settle_as_data(section, scope);
    }

    fn settle_as_data<'a>(&mut self, section: &mut Section<'a>, scope: &mut Scope<'a>) {
        for (label, spot) in section.waiting.drain(..) {
            let mut symbol = self.symbol(label.name());
            if self.layout.defines(symbol) {
                // Another unit has data of its own by this name.
                symbol = self.symbol(&format!("{} of {}", label.name(), label.place().source.path()));
            }
            self.layout.place(symbol, spot);
            scope.labels.insert(label.name(), Label::Symbol(symbol));
        }
    }

    fn instruction<'a>(
        &mut self,
        instruction: view::AsmInstruction<'a>,
        unified: bool,
        section: &mut Section<'a>,
        scope: &mut Scope<'a>,
    ) {
        let index = self.instructions.len();
        let previous = section.last.replace(index);
        if let Some(previous) = previous {
            self.instructions[previous].next = Next::Instruction(index);
        }
        self.layout.advance(&mut section.cursor, None);
        for (label, _) in section.waiting.drain(..) {
            let name = label.name();
            let global = label.global();
            scope.labels.insert(name, Label::Code(index as u32));
            if self.labels.get(name).is_none_or(|other| global && !other.global) {
                let is_function = scope.functions.contains(name);
                self.labels.insert(name.to_owned(), CodeLabel { index, place: label.place(), global, is_function });
            }
        }
        self.instructions.push(Instruction {
            mnemonic: instruction.mnemonic().to_owned(),
            operands: Vec::new(),
            text: instruction.text().to_owned(),
            place: instruction.place(),
            via: instruction.via().map(str::to_owned),
            previous,
            next: Next::End,
            end: self.layout.here(&mut section.cursor),
            index,
            unified,
            is_compiled: instruction.compiled(),
        });
    }
}

/// Whether a directive such as `.section .vectors, "ax"` gives flags, and not `w`.
fn has_no_write_flag(section: view::AsmSection<'_>) -> bool {
    let flags = section.text().split(',').nth(1).map(str::trim).filter(|flags| flags.starts_with('"'));
    flags.is_some_and(|flags| !flags.contains('w'))
}

/// The labels that `.thumb_func` or `.type` make functions. GNU as lets `.thumb_func` pass over local labels.
fn functions(unit: view::Assembly<'_>) -> FxHashSet<&str> {
    let mut functions = FxHashSet::default();
    let mut is_announced = false;
    for item in unit.items() {
        if let AssemblyItem::AsmDirective(directive) = item {
            let words: Vec<&str> = directive.text().split([' ', ',']).filter(|word| !word.is_empty()).collect();
            is_announced |= directive.name() == ".thumb_func";
            if let (".type", [_, name, kind]) = (directive.name(), words.as_slice()) {
                functions.extend((kind.contains("function") || *kind == "STT_FUNC").then_some(*name));
            }
        } else if let AssemblyItem::AsmLabel(label) = item
            && !label.name().starts_with(".L")
            && std::mem::take(&mut is_announced)
        {
            functions.insert(label.name());
        }
    }
    functions
}

/// The operand of `ldr r0, =value`: its number, if it is one.
fn literal_of(instruction: view::AsmInstruction<'_>) -> Option<Option<i64>> {
    let literal = instruction.node().views::<view::AsmLiteral<'_>>().next()?;
    Some(match literal.value() {
        AsmValue::AsmTerm(term) => term.value().filter(|_| term.name().is_none()),
        AsmValue::AsmOpaque(_) => None,
    })
}

/// Resolves the names in operands.
struct Names<'a> {
    program: &'a mut Program,
    scope: &'a Scope<'a>,
    /// The names that `##call` tags make C functions, which overrides a weak definition.
    tagged: &'a FxHashSet<&'a str>,
    here: Option<usize>,
}

impl Names<'_> {
    /// What a name stands for, and whether that is a function of the port.
    fn label(&mut self, name: &str) -> (Label, bool) {
        let own = || self.scope.labels.get(name).map(|label| (*label, self.scope.functions.contains(name)));
        let global = || {
            let label = self.program.labels.get(name).filter(|label| label.global)?;
            Some((Label::Code(label.index as u32), label.is_function))
        };
        let here = self.here.filter(|_| name == ".").map(|here| (Label::Code(here as u32), false));
        match here.or_else(own).or_else(global).filter(|_| !self.tagged.contains(name)) {
            Some((label, is_function)) => (label, is_function && matches!(label, Label::Code(_))),
            None => (Label::Symbol(self.program.symbol(name)), false),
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

    /// An assembler takes a distance only between labels of its own unit.
    fn distance(&self, word: AsmValue<'_>, size: usize) -> Option<Distance> {
        let AsmValue::AsmOpaque(word) = word else { return None };
        match [word.first()?, word.last()?].map(|name| self.scope.labels.get(name).copied()) {
            [Some(Label::Symbol(from)), Some(Label::Code(to))] => {
                Some(Distance { from, instruction: to as usize, unit: word.size()?, size })
            }
            _ => None,
        }
    }

    fn term(&mut self, term: view::AsmTerm<'_>) -> Operand {
        let found = term.name().map(|name| self.label(name));
        Operand::Term(Term {
            name: term.name().map(str::to_owned),
            label: found.map(|(label, _)| label),
            is_function: found.is_some_and(|(_, is_function)| is_function),
            offset: term.value().unwrap_or(0),
            part: term.part().map(|part| match part {
                AsmTermPart::Hi | AsmTermPart::PcrelHi | AsmTermPart::Upper16 => Part::High,
                AsmTermPart::Lo | AsmTermPart::Lower16 => Part::Low,
                AsmTermPart::PcrelLo => Part::PcLow,
            }),
        })
    }
}
