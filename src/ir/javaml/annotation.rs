//! The words of JML, and how to tell the JML in a `comment` from prose.

use super::claim::Claim;
use crate::ir::operator::Typing;
use crate::ir::view::{
    Annotation, Assertion, AssertionStatus, Comment, CommentKind, Expr, QuantifiedExprOp, UnaryOp, View,
};
use crate::ir::{Node, Tag};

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

/// The ways to say that an `assignable` has no location.
pub(crate) const NOTHING: [&str; 2] = ["\\nothing", "\\strictly_nothing"];

/// What the arithmetic of a clause means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Math {
    /// int and long wrap, as in the code
    #[default]
    Java,
    /// integers have no bounds, as OpenJML has it
    Bigint,
    /// An overflow makes the clause undefined.
    #[value(skip)]
    Safe,
}

impl Math {
    pub(crate) fn other(self) -> Self {
        if self == Self::Java { Self::Bigint } else { Self::Java }
    }
}

/// The words after a backslash that have a meaning and no element of their own. Only expanded JML has the last five.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Math(Math),
    /// How many rounds an enhanced `for` has run.
    Count,
    /// The exception that a `signals` is about.
    Exception,
    /// The value that ghost code assigns.
    Ghost,
    /// The locations of an `assignable`, and among them some elements of an array and all fields of an object.
    Locations,
    Range,
    Fields,
}

const BUILTINS: [(Builtin, &str); 10] = [
    (Builtin::Math(Math::Java), "\\java_math"),
    (Builtin::Math(Math::Bigint), "\\bigint_math"),
    (Builtin::Math(Math::Safe), "\\safe_math"),
    (Builtin::Count, "\\count"),
    (Builtin::Count, "\\index"),
    (Builtin::Exception, "\\exception"),
    (Builtin::Ghost, "\\ghost"),
    (Builtin::Locations, "\\locations"),
    (Builtin::Range, "\\range"),
    (Builtin::Fields, "\\fields"),
];

impl Builtin {
    pub(crate) fn of(word: &str) -> Option<Self> {
        BUILTINS.iter().find(|entry| entry.1 == word).map(|entry| entry.0)
    }

    pub(crate) fn spelling(self) -> &'static str {
        BUILTINS.iter().find(|entry| entry.0 == self).expect("each word is listed").1
    }

    /// Whether it has the type of its one argument.
    pub(crate) fn is_transparent(self) -> bool {
        matches!(self, Self::Math(_) | Self::Ghost)
    }
}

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

/// Whether a comment is a heading that a tool wrote above its clauses.
pub(crate) fn is_by_a_tool(comment: Comment<'_>) -> bool {
    is_jml(comment.text()) && comment.text().ends_with(" // observed") && !comment.text().contains(';')
}

/// Whether a declaration has a modifier of JML, in a comment before it or as the annotation that OpenJML has for it.
pub(crate) fn has_modifier(declaration: Node<'_>, modifier: &str) -> bool {
    let earlier = std::iter::successors(declaration.previous(), |node| node.previous());
    let mut comments = earlier
        .take_while(|node| matches!(node.tag(), Tag::Comment | Tag::Assertion))
        .filter_map(Node::view)
        .filter_map(jml_in);
    let is_named = |annotation: Annotation<'_>| {
        annotation.name().rsplit('.').next().is_some_and(|name| name.eq_ignore_ascii_case(&modifier.replace('_', "")))
    };
    declaration.views().any(is_named)
        || comments.any(|text| words(&text).all(is_modifier) && words(&text).any(|word| word == modifier))
}

/// The arithmetic that a class or a method asks for in its specifications.
pub(crate) fn stated_math(declaration: Node<'_>) -> Option<Math> {
    let modes = [("spec_java_math", Math::Java), ("spec_bigint_math", Math::Bigint), ("spec_safe_math", Math::Safe)];
    let may_state = matches!(
        declaration.tag(),
        Tag::Class | Tag::Interface | Tag::Enum | Tag::Record | Tag::Method | Tag::Constructor
    );
    modes.into_iter().find(|(modifier, _)| may_state && has_modifier(declaration, modifier)).map(|(_, math)| math)
}

pub(crate) fn is_nullable(variable: Node<'_>) -> bool {
    has_modifier(variable, "nullable") || variable.ancestors().any(|outer| has_modifier(outer, "nullable_by_default"))
}

/// Whether an expression has arithmetic that could overflow.
pub(crate) fn has_arithmetic(root: Node<'_>) -> bool {
    root.descendants().any(|part| match part {
        Expr::BinaryExpr(binary) => {
            binary.op().typing() == Typing::Arithmetic && binary.op() != crate::ir::view::BinaryOp::Rem
        }
        Expr::UnaryExpr(unary) => unary.op() == UnaryOp::Minus && !matches!(unary.operand(), Expr::LiteralNumber(_)),
        Expr::QuantifiedExpr(quantifier) => {
            matches!(quantifier.op(), QuantifiedExprOp::Sum | QuantifiedExprOp::Product)
        }
        _ => false,
    })
}

/// Whether a claim that a tool made must be written in `\java_math`, since OpenJML would read it without bounds.
pub(crate) fn must_name_its_math(assertion: Assertion<'_>) -> bool {
    let is_named =
        matches!(assertion.expr(), Expr::Send(call) if matches!(Builtin::of(call.message()), Some(Builtin::Math(_))));
    assertion.status() != AssertionStatus::Written && !is_named && has_arithmetic(assertion.node())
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
