//! Numbers what a search reports on. Every form of one model shares them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::diagnostic::{Diagnostic, Place};
use crate::model::{Claims, Model, Stmt};

/// A search sets a *mark* for each step that it finds enabled and each warning that it raises. The steps' come first.
pub(super) struct Numbers<'a> {
    pub(super) claims: Claims<'a>,
    /// By step.
    pub(super) steps: Vec<StepFacts>,
    /// By process: the number of its first step.
    pub(super) first_steps: Vec<usize>,
    warnings: IndexSet<(Place, &'a str), FxBuildHasher>,
}

#[derive(Clone, Copy)]
pub(super) struct StepFacts {
    pub(super) process: u32,
    pub(super) idle: bool,
    pub(super) optional: bool,
}

impl<'a> Numbers<'a> {
    pub(super) fn of(model: &'a Model) -> Self {
        let steps = model.steps().map(|(process, step)| StepFacts {
            process: process.0 as u32,
            idle: step.idle,
            optional: step.optional,
        });
        let first_steps =
            model.processes.iter().scan(0, |next, process| Some(std::mem::replace(next, *next + process.steps.len())));
        let warnings = model.statements().filter_map(|statement| match statement {
            Stmt::Warn(_, text, place) => Some((*place, text.as_str())),
            _ => None,
        });
        Self {
            claims: Claims::of(model),
            steps: steps.collect(),
            first_steps: first_steps.collect(),
            warnings: warnings.collect(),
        }
    }

    pub(super) fn marks(&self) -> usize {
        self.steps.len() + self.warnings.len()
    }

    /// The mark of a warning of the model.
    pub(super) fn warning(&self, place: Place, text: &str) -> usize {
        let warnings: &IndexSet<(Place, &str), _> = &self.warnings;
        self.steps.len() + warnings.get_index_of(&(place, text)).expect("every warning of the model has a mark")
    }

    pub(super) fn raised(&self, marks: &[bool]) -> impl Iterator<Item = Diagnostic> {
        let raised = self.warnings.iter().zip(&marks[self.steps.len()..]).filter(|(_, is_raised)| **is_raised);
        raised.map(|((place, text), _)| Diagnostic::warning(*place, *text))
    }
}
