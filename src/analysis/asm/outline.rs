//! Which instructions a label may lead to, read off the code with no run.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::port::Port;
use super::program::{Next, Operand, Program, Term};
use super::tags::EntryKind;
use super::value::Label;

fn term_of(operand: &Operand) -> Option<&Term> {
    match operand {
        Operand::Term(term) => Some(term),
        Operand::Literal(inner) => term_of(inner),
        _ => None,
    }
}

impl Program {
    /// What a term names, or the word of a literal pool that it names.
    pub(super) fn through_pool<'a>(&'a self, term: &'a Term) -> &'a Term {
        let Some(Label::Symbol(symbol)) = term.label else { return term };
        self.layout.constant((symbol, term.offset)).map_or(term, |(word, _)| word)
    }

    /// The instructions that follow the roots, or whose addresses those name, and so on.
    pub(super) fn reachable(&self, roots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        let mut waiting: Vec<usize> = roots.into_iter().collect();
        while let Some(index) = waiting.pop() {
            if !found.insert(index) {
                continue;
            }
            let instruction = &self.instructions[index];
            if let Next::Instruction(next) = instruction.next {
                waiting.push(next);
            }
            for term in instruction.operands.iter().filter_map(term_of) {
                if let Some(Label::Code(target)) = self.through_pool(term).label {
                    waiting.push(target as usize);
                }
            }
        }
        found
    }
}

impl Port {
    /// A number that differs between two builds of a port if their switches do.
    ///
    /// The switch is the code of the entries and of the `##init` routine, but for compiled code that only starts up.
    pub(crate) fn fingerprint(&self) -> u64 {
        let Self { program, tags, cpu } = self;
        let (starts, others): (Vec<_>, Vec<_>) = tags.entries.iter().partition(|entry| entry.kind == EntryKind::Start);
        let init = tags.init.iter().map(|init| init.target);
        let mut switch = program.reachable(others.iter().map(|entry| entry.target).chain(init));
        let start = program.reachable(starts.iter().map(|entry| entry.target));
        switch.extend(start.into_iter().filter(|index| !program.instructions[*index].is_compiled));
        let mut hasher = DefaultHasher::new();
        (cpu.abi().word.bits, tags.members.len()).hash(&mut hasher);
        for instruction in switch.into_iter().map(|index| &program.instructions[index]) {
            // A compiler numbers its labels through the whole file.
            instruction.text.split(".L").next().hash(&mut hasher);
            let terms = instruction.operands.iter().filter_map(term_of).map(|term| program.through_pool(term));
            terms.filter(|term| term.label.is_none()).for_each(|term| term.offset.hash(&mut hasher));
        }
        hasher.finish()
    }
}
