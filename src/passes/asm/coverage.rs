//! Which of a port's instructions the search reached. Nothing has been checked of the others.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::analysis::asm::explore::Space;
use crate::analysis::asm::machine::Machine;
use crate::analysis::asm::program::Instruction;
use crate::diagnostic::Place;

const MOST_NAMED: usize = 40;

pub(super) struct Coverage<'a> {
    machine: &'a Machine,
    /// The runs of instructions that no step ran, by index. A global label starts a new run.
    gaps: Vec<Range<usize>>,
}

impl<'a> Coverage<'a> {
    pub(super) fn of(machine: &'a Machine, space: &Space) -> Self {
        let program = &machine.program;
        let mut is_reached = vec![false; program.instructions.len()];
        space.rows.iter().filter(|row| row.executes).for_each(|row| is_reached[row.line - 1] = true);
        let mut is_global = vec![false; program.instructions.len()];
        program.labels.values().filter(|label| label.global).for_each(|label| is_global[label.index] = true);
        let mut gaps: Vec<Range<usize>> = Vec::new();
        for index in is_reached.iter().positions(|is_reached| !is_reached) {
            match gaps.last_mut() {
                Some(gap) if gap.end == index && !is_global[index] => gap.end += 1,
                _ => gaps.push(index..index + 1),
            }
        }
        Self { machine, gaps }
    }

    /// How many instructions were reached, and where the others are.
    pub(super) fn summary(&self) -> String {
        let total = self.machine.program.instructions.len();
        if self.gaps.is_empty() {
            return format!("the tags name every way into the port; all {total} of its instructions were reached");
        }
        let reached = total - self.gaps.iter().map(Range::len).sum::<usize>();
        let more = self.gaps.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more places", more + 1));
        let others = self.gaps.iter().take(MOST_NAMED).map(|gap| self.describe(gap)).chain(more).join(", ");
        format!(
            "the tags name every way into the port; {reached} of its {total} instructions were reached, and not: {others}"
        )
    }

    /// A place on each line of which no instruction was reached, wherever a macro repeats it.
    pub(super) fn unreached(&self) -> Vec<Place> {
        let instructions = &self.machine.program.instructions;
        let mut is_reached = vec![true; instructions.len()];
        self.gaps.iter().for_each(|gap| is_reached[gap.clone()].fill(false));
        let line = |place: &Place| (place.source, place.line);
        let places = || instructions.iter().map(|instruction| instruction.place);
        let reached: FxHashSet<_> = places().zip(is_reached).filter(|it| it.1).map(|it| line(&it.0)).collect();
        places().filter(|place| !reached.contains(&line(place))).unique_by(line).collect()
    }

    fn describe(&self, gap: &Range<usize>) -> String {
        let program = &self.machine.program;
        let first = &program.instructions[gap.start];
        let line = first.via.clone().unwrap_or_else(|| format!("{}:{}", first.place.source.path(), first.place.line));
        let line = line.rsplit_once('/').map_or(line.as_str(), |(_, in_folder)| in_folder);
        match (gap.len(), program.label_at(gap.start)) {
            (1, _) => format!("`{}` at {line}", first.text),
            (count, Some((label, _))) => format!("{count} instructions from `{label}` at {line}"),
            (count, None) => format!("{count} instructions from {line}"),
        }
    }

    /// A warning for each gap that saves or restores, but for a weak definition that a `##call` tag replaces.
    pub(super) fn warnings(&self) -> impl Iterator<Item = (Place, String)> {
        let Machine { program, tags, .. } = self.machine;
        let is_replaced = |gap: &Range<usize>| {
            let symbol = program.label_at(gap.start).and_then(|(name, _)| program.symbols.get_index_of(name));
            symbol.is_some_and(|symbol| tags.functions.contains_key(&(symbol as u32)))
        };
        // What a compiler saves is no task's context.
        let moves_context = |it: &Instruction| !it.is_compiled && self.machine.moves_context(it);
        let moves_data = move |gap: &&Range<usize>| program.instructions[(*gap).clone()].iter().any(moves_context);
        self.gaps.iter().filter(moves_data).take(MOST_NAMED).filter(move |gap| !is_replaced(gap)).map(|gap| {
            let text = format!(
                "no run reaches {}, so what is saved or restored there is unchecked; is an `##entry` tag missing?",
                self.describe(gap)
            );
            (program.instructions[gap.start].place, text)
        })
    }
}
