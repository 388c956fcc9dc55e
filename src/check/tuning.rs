//! The flags that change how the embedded engine searches, and none of its verdicts.

use crate::model::verdict::Reduction;

#[derive(Clone, Default, Hash, clap::Args)]
pub(crate) struct Tuning {
    /// How the embedded engine holds the states
    #[arg(long, value_enum, value_name = "HOW", default_value_t)]
    pub(super) search: Strategy,
    /// Visit every state, or do without one reduction
    #[arg(long, value_enum, value_name = "KIND", num_args = 0..=1, require_equals = true)]
    pub(super) no_reduction: Option<Option<Reduction>>,
    /// When to turn the model into machine code
    #[arg(long, value_enum, value_name = "WHEN", default_value_t, hide_short_help = true)]
    pub(super) compile: Compile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(super) enum Strategy {
    /// One by one, and as sets when that promises more
    #[default]
    Auto,
    /// One by one
    Explicit,
    /// As sets, in decision diagrams
    Symbolic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(super) enum Compile {
    /// Once the search has run long enough to pay for it
    #[default]
    Auto,
    /// Before the search
    Always,
    /// For a system that allows no such code
    Never,
}

impl Tuning {
    pub(crate) fn is_symbolic(&self) -> bool {
        self.search == Strategy::Symbolic
    }

    pub(crate) fn allows(&self, reduction: Reduction) -> bool {
        self.no_reduction.is_none_or(|only| only.is_some_and(|only| only != reduction))
    }
}
