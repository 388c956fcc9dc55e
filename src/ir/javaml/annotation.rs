//! The words of JML, and how to tell the JML in a `comment` from prose.

use super::claim::Claim;
use crate::ir::view::{Comment, CommentKind, QuantifiedExprOp};

const JAVA_MODIFIERS: [&str; 5] = ["public", "protected", "private", "static", "final"];

pub(crate) const JML_MODIFIERS: [&str; 26] = [
    "code",
    "code_bigint_math",
    "code_java_math",
    "code_safe_math",
    "function",
    "heap_free",
    "helper",
    "inline",
    "instance",
    "monitored",
    "no_state",
    "non_null",
    "non_null_by_default",
    "nullable",
    "nullable_by_default",
    "peer",
    "pure",
    "readonly",
    "rep",
    "spec_bigint_math",
    "spec_java_math",
    "spec_protected",
    "spec_public",
    "spec_pure",
    "spec_safe_math",
    "strictly_pure",
];

/// What commented-out Javadoc and formatters put after an `@`.
const NOT_JML: [&str; 12] =
    ["author", "deprecated", "formatter", "java", "jdk", "link", "param", "return", "see", "since", "throws", "todo"];

/// How a specification case says that its method ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behavior {
    Any,
    Normal,
    Exceptional,
}

/// What starts a clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Claim(Claim),
    Also,
    Open,
    Close,
    Behavior(Behavior),
    Old,
    Ghost,
    Model,
    Set,
    Assignable,
    Signals,
    SignalsOnly,
    Unreachable,
    /// A clause that has no meaning here, and that changes the meaning of no other.
    Unsupported,
}

impl Keyword {
    pub(crate) fn of(word: &str) -> Option<Self> {
        Some(match word {
            "also" => Self::Also,
            "{|" => Self::Open,
            "|}" => Self::Close,
            "behavior" | "behaviour" => Self::Behavior(Behavior::Any),
            "normal_behavior" | "normal_behaviour" => Self::Behavior(Behavior::Normal),
            "exceptional_behavior" | "exceptional_behaviour" => Self::Behavior(Behavior::Exceptional),
            "old" => Self::Old,
            "ghost" => Self::Ghost,
            "model" => Self::Model,
            "set" => Self::Set,
            "assignable" | "assigns" | "modifies" | "modifiable" | "writes" => Self::Assignable,
            "signals" | "exsures" => Self::Signals,
            "signals_only" => Self::SignalsOnly,
            "unreachable" => Self::Unreachable,
            "accessible" | "axiom" | "callable" | "captures" | "constraint" | "diverges" | "duration" | "initially"
            | "loop_assigns" | "loop_modifies" | "loop_writes" | "measured_by" | "reads" | "represents"
            | "working_space" => Self::Unsupported,
            _ => Self::Claim(Claim::from_keyword(word)?),
        })
    }

    /// Whether it is a whole clause, with no `;`.
    pub(crate) fn stands_alone(self) -> bool {
        matches!(self, Self::Also | Self::Open | Self::Close | Self::Behavior(_))
    }
}

pub(crate) fn is_modifier(word: &str) -> bool {
    JAVA_MODIFIERS.contains(&word) || JML_MODIFIERS.contains(&word)
}

pub(crate) fn is_quantifier(word: &str) -> bool {
    word.strip_prefix('\\').and_then(QuantifiedExprOp::from_spelling).is_some()
}

pub(crate) fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_part(character)).filter(|word| !word.is_empty())
}

/// Whether what follows the `//` or `/*` of a comment is JML, and not a Java annotation or a tag that was commented out.
pub(crate) fn is_jml(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('@') else { return false };
    let first = &rest[..rest.find(|character| !is_word_part(character)).unwrap_or(rest.len())];
    !first.starts_with(char::is_uppercase) && !NOT_JML.contains(&first)
}

/// Whether it starts as `//+KEY@` does, which is JML only for some tools.
fn is_conditional(text: &str) -> bool {
    let key = text.split_once('@').map(|(key, _)| key).filter(|key| key.starts_with(['+', '-']) && key.len() < 40);
    key.is_some_and(|key| key.chars().all(|character| is_word_part(character) || matches!(character, '+' | '-')))
}

/// The JML that a comment holds, without its `@` signs and its remarks.
pub(crate) fn jml_in(comment: Comment<'_>) -> Option<String> {
    let text = comment.text();
    if comment.kind() == CommentKind::Doc || !is_jml(text) && !is_conditional(text) {
        return None;
    }
    let code = |line: &str| {
        let line = line.trim().trim_matches('@');
        let is_outside_strings = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
        let remark = line.match_indices("//").map(|(at, _)| at).find(is_outside_strings);
        line[..remark.unwrap_or(line.len())].trim().to_owned()
    };
    let lines: Vec<String> = text.lines().map(code).filter(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commented_out_annotations_and_tags_are_not_jml() {
        assert_eq!(["@ pure", "@requires x;", "@ requirs x;"].map(is_jml), [true; 3]);
        assert_eq!(["@Override", "@formatter:off", " @ requires x;"].map(is_jml), [false; 3]);
    }
}
