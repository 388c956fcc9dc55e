//! The flags that change how the embedded engine searches, and none of its verdicts.

use crate::model::verdict::Reduction;

#[derive(Clone, Default, clap::Args)]
pub(crate) struct Tuning {
    /// Visit every state, or do without one reduction
    #[arg(long, value_enum, value_name = "KIND", num_args = 0..=1, require_equals = true)]
    no_reduction: Option<Option<Reduction>>,
    /// When to turn the model into machine code
    #[arg(long, value_enum, value_name = "WHEN", default_value_t, hide_short_help = true)]
    pub(super) compile: Compile,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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
    pub(crate) fn allows(&self, reduction: Reduction) -> bool {
        self.no_reduction.is_none_or(|only| only.is_some_and(|only| only != reduction))
    }
}
