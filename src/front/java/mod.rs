//! The Java front end: all of Java 25, with comments and JML, as extended JavaML.

mod build;
pub(crate) mod jml;
mod lexer;
mod retag;
mod token;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/java.rs"
);

use std::ops::Range;

use itertools::Itertools;
use lalrpop_util::ParseError;
use logos::Logos;

use self::build::Builder;
use self::lexer::{Comment, Position, SyntaxError, Text, Token};
use self::token::Kind;
use crate::diagnostic::{Diagnostic, Place, Result, Source};
use crate::ir::{Attr, Ir, NodeId};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    Java,
    /// Java whose expressions may be JML's, as in a ghost declaration.
    JmlCode,
    JmlExpression,
}

/// The kind of token that `text` is, if it is just one.
fn lone_token(text: &str) -> Option<Kind> {
    let (kind, span) = Kind::lexer(text).spanned().next()?;
    kind.ok().filter(|_| span == (0..text.len()))
}

pub(crate) fn is_identifier(text: &str) -> bool {
    lone_token(text) == Some(Kind::Ident)
}

pub(crate) fn is_number(text: &str) -> bool {
    matches!(lone_token(text), Some(Kind::Integer | Kind::Floating))
}

/// Whether `text` is a primitive type or `void`.
pub(crate) fn is_primitive(text: &str) -> bool {
    lone_token(text) == Some(Kind::Primitive)
}

/// The tokens and comments of a file in order: where each is written, and its text with Unicode escapes translated.
pub(crate) fn words(written: &str) -> Option<Vec<(Range<usize>, String)>> {
    let text = Text::new(written);
    let (tokens, comments) = text.lex(Position::FIRST).ok()?;
    let all = tokens.into_iter().merge_by(comments.iter().map(|comment| comment.token), |a, b| a.from < b.from);
    let word =
        |token: Token| (text.written_offset(token.from)..text.written_offset(token.to), text.word(&token).into());
    Some(all.map(word).collect())
}

/// A document whose root holds the one `java-class-file` for `written`, to be grafted under a program.
pub(crate) fn parse_file(written: &str, source: Source) -> Result<Ir> {
    parse_unit(written, source, Language::Java)
}

/// As [`parse_file`], for code that JML declares.
pub(crate) fn parse_jml_code(written: &str) -> Result<Ir> {
    parse_unit(written, Source::default(), Language::JmlCode)
}

fn parse_unit(written: &str, source: Source, language: Language) -> Result<Ir> {
    let mut ir = Ir::new();
    let text = Text::new(written);
    let parsed = text
        .lex(Position::FIRST)
        .and_then(|(tokens, comments)| parse(&mut ir, source, &text, tokens, &comments, language));
    let file = parsed.map_err(|error| Diagnostic::error(place(source, error.start, error.end), error.message))?;
    let has_wide_name = || ir.node(file).subtree().flat_map(|node| node.attrs()).any(|(_, value)| !value.is_ascii());
    if text.has_escapes() && written.is_ascii() && has_wide_name() {
        ir.set(file, Attr::Ascii, "true");
    }
    ir.set(file, Attr::Name, source.path());
    ir.append(Ir::ROOT, file);
    Ok(ir)
}

/// One JML expression, all of whose nodes are placed at `place`, or why `written` is not one.
pub(crate) fn parse_jml(ir: &mut Ir, written: &str, place: Place) -> std::result::Result<NodeId, String> {
    let text = Text::new(written);
    let parsed = text
        .lex(Position::FIRST)
        .and_then(|(tokens, _)| parse(ir, place.source, &text, tokens, &[], Language::JmlExpression));
    let expression = parsed.map_err(|error| error.message.replace("the file ends", "the clause ends"))?;
    let nodes = ir.node(expression).subtree().map(|node| node.id()).collect_vec();
    nodes.into_iter().for_each(|id| ir.set_place(id, place));
    Ok(expression)
}

fn place(source: Source, start: Position, end: Position) -> Place {
    Place { source, line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}

fn parse(
    ir: &mut Ir,
    source: Source,
    text: &Text,
    tokens: Vec<Token>,
    comments: &[Comment],
    language: Language,
) -> std::result::Result<NodeId, SyntaxError> {
    if language == Language::JmlExpression && tokens.is_empty() {
        return Err(SyntaxError {
            start: Position::FIRST,
            end: Position::FIRST,
            message: "expected an expression".into(),
        });
    }
    let tokens = retag::retag(text, tokens, language)?;
    let mut builder = Builder::new(ir, source, text, &tokens, comments);
    let stream = tokens.iter().enumerate().map(|(index, token)| (index, (token.kind, index), index + 1));
    let (at, expected) = match grammar::UnitParser::new().parse(&mut builder, stream) {
        Ok(id) => return builder.finish().map(|()| id),
        Err(ParseError::UnrecognizedToken { token: (at, ..), expected }) => (at, expected),
        Err(ParseError::UnrecognizedEof { expected, .. }) => (tokens.len(), expected),
        Err(ParseError::ExtraToken { token: (at, ..) } | ParseError::InvalidToken { location: at }) => (at, Vec::new()),
    };
    let expected = describe(&expected);
    Err(match tokens[at..].iter().find(|token| token.from < token.to) {
        Some(found) => {
            let word = text.word(found).lines().next().unwrap_or_default();
            let error = SyntaxError::at(found, format!("expected {expected}, but found `{word}`"));
            // What was forgotten at the end of a line is best shown there.
            match tokens[..at].last().filter(|last| last.end.line < found.start.line && expected.contains("`;`")) {
                Some(last) if last.kind != Kind::Semicolon => {
                    SyntaxError::at(last, format!("expected {expected} after this, but found `{word}`"))
                }
                _ => error,
            }
        }
        None => {
            SyntaxError::at(&tokens[tokens.len() - 1], format!("expected {expected} after this, but the file ends"))
        }
    })
}

/// The parser's list of terminals, in a programmer's words.
fn describe(terminals: &[String]) -> String {
    let terminals = terminals.iter().map(|terminal| terminal.trim_matches('"')).collect_vec();
    let has = |terminal: &str| terminals.contains(&terminal);
    let (summary, closers): (&[&str], &[&str]) = match () {
        () if has("if") => (&["a statement"], &["}"]),
        () if has("integer") => (&["an expression"], &[")", "}"]),
        () if has("import") => (&["a declaration"], &[]),
        () if has("enum") && has("}") => (&["a member"], &["}"]),
        () if has("||") => (&["an operator"], &[";", ",", ")", "]", "}", ":"]),
        () if has("primitive type") => (&["a type"], &["class", ")", ">"]),
        () => (&[], &terminals),
    };
    let spell = |terminal: &str| match terminal.split('#').next().unwrap_or_default().trim() {
        "" => None,
        "identifier" => Some("a name".to_owned()),
        "directive" => Some("a module directive".to_owned()),
        text => Some(format!("`{text}`")),
    };
    let words = closers.iter().filter(|closer| has(closer)).filter_map(|closer| spell(closer));
    match words.chain(summary.iter().map(|&words| words.to_owned())).unique().collect_vec().as_slice() {
        [] => "nothing more".to_owned(),
        [one] => one.clone(),
        [most @ .., last] => format!("{} or {last}", most.join(", ")),
    }
}
