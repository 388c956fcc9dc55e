//! The kinds of `assertion` that Java has, and how JML spells each.

use crate::ir::Node;
use crate::ir::view::{Assertion, AssertionStatus};

/// What a Java `assertion` says, in the order in which those about one method or loop are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Claim {
    ClassInvariant,
    Requires,
    Ensures,
    /// Before expansion only a tool's clause is one, and its keyword has the class: `signals (E)`.
    Signals,
    /// Only expanded JML has this.
    Assignable,
    LoopPre,
    LoopInvariant,
    Decreases,
    LoopPost,
    Assert,
    Assume,
}

/// Each claim, its `kind`, and its keywords with the usual one first.
const CLAIMS: [(Claim, &str, &[&str]); 11] = [
    (Claim::ClassInvariant, "class-invariant", &["invariant"]),
    (Claim::Requires, "requires", &["requires", "pre", "requires_redundantly"]),
    (Claim::Ensures, "ensures", &["ensures", "post", "ensures_redundantly"]),
    (Claim::Signals, "signals", &["signals"]),
    (Claim::Assignable, "assignable", &["assignable"]),
    (Claim::LoopPre, "loop-pre", &["assert"]),
    (Claim::LoopInvariant, "loop-invariant", &["loop_invariant", "maintaining", "maintains"]),
    (Claim::Decreases, "decreases", &["decreases", "decreasing", "loop_decreases"]),
    (Claim::LoopPost, "loop-post", &["assert"]),
    (Claim::Assert, "assert", &["assert"]),
    (Claim::Assume, "assume", &["assume"]),
];

impl Claim {
    /// The claim of an `assertion` node of a kind that Java has.
    pub fn of(node: Node<'_>) -> Option<Self> {
        Self::from_kind(node.view::<Assertion<'_>>()?.kind())
    }

    pub fn from_kind(kind: &str) -> Option<Self> {
        CLAIMS.iter().find(|entry| entry.1 == kind).map(|entry| entry.0)
    }

    /// A bare `assert` is not about a loop, so the search runs from the end.
    pub fn from_keyword(keyword: &str) -> Option<Self> {
        CLAIMS
            .iter()
            .rfind(|entry| entry.2.contains(&keyword))
            .map(|entry| entry.0)
            .filter(|claim| !matches!(claim, Self::Signals | Self::Assignable))
    }

    pub fn kind(self) -> &'static str {
        CLAIMS[self as usize].1
    }

    pub fn keyword(self) -> &'static str {
        CLAIMS[self as usize].2[0]
    }

    /// Whether `words` are one of its keywords, after any modifiers.
    pub fn is_spelled(self, words: &str) -> bool {
        if self == Self::Signals && Self::exception_in(words).is_some() {
            return true;
        }
        let mut words = words.rsplit(' ');
        words.next().is_some_and(|last| CLAIMS[self as usize].2.contains(&last))
            && words.all(super::annotation::is_modifier)
    }

    /// The class in the keyword of a `signals`.
    pub fn exception_in(keyword: &str) -> Option<&str> {
        let is_name = |word: &str| !word.is_empty() && word.chars().all(super::annotation::is_word_part);
        keyword.strip_prefix("signals (")?.strip_suffix(')').filter(|class| class.split('.').all(is_name))
    }

    /// Whether it stands among statements, not members.
    pub fn is_statement(self) -> bool {
        self > Claim::Assignable
    }
}

/// The remark that ends a JML line that a tool wrote, such as `// observed` or `// proved after the loop`. It keeps a
/// guess from being read back as the author's word.
pub(crate) struct Marker {
    pub claim: Claim,
    pub status: AssertionStatus,
}

impl Marker {
    pub fn written(claim: Claim) -> Self {
        Self { claim, status: AssertionStatus::Written }
    }

    /// The marker in `remark`, after a clause whose keyword means `claim`.
    pub fn read(remark: &str, claim: Claim) -> Option<Self> {
        let remark = remark.trim();
        let statuses = [AssertionStatus::Observed, AssertionStatus::Proved, AssertionStatus::Refuted];
        let status = statuses.into_iter().find(|status| remark.starts_with(status.spelling()))?;
        let claim = match (claim, &remark[status.spelling().len()..]) {
            (_, "") => claim,
            (Claim::Assert, " before the loop") => Claim::LoopPre,
            (Claim::Assert, " after the loop") => Claim::LoopPost,
            _ => return None,
        };
        Some(Marker { claim, status })
    }
}
