//! Cuts an expression into tokens, and decides from their neighbours which words are operators.

use std::ops::Range;

use logos::Logos;

use super::narrow;
use crate::ir::view::{BinaryOp, TemporalOp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Condition,
    Effect,
    Formula,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r]+")]
pub(super) enum Token {
    /// Any run of letters, digits and signs that are not operators, or any text in quotes.
    #[regex(r#"[^\x00-\x23\x25-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\x7F←→⇒↔⇔≠≤≦≥≧×÷∧∨¬□◇、「」“”]+"#)]
    #[regex(r#""[^"]*"|'[^']*'|「[^」]*」|“[^”]*”"#)]
    Name,
    #[regex(r"!=|≠", |_| BinaryOp::Ne)]
    #[token("<", |_| BinaryOp::Lt)]
    #[regex(r"<=|≤|≦", |_| BinaryOp::Le)]
    #[token(">", |_| BinaryOp::Gt)]
    #[regex(r">=|≥|≧", |_| BinaryOp::Ge)]
    #[token("==", |_| BinaryOp::Eq)]
    Compare(BinaryOp),
    #[regex(r"\*|×", |_| BinaryOp::Mul)]
    #[regex(r"/|÷", |_| BinaryOp::Div)]
    #[token("%", |_| BinaryOp::Rem)]
    Times(BinaryOp),
    #[regex(r"\[\]|□", |_| TemporalOp::Always)]
    #[regex(r"<>|◇", |_| TemporalOp::Eventually)]
    Temporal(TemporalOp),
    #[token("+=", |_| BinaryOp::Add)]
    #[token("-=", |_| BinaryOp::Sub)]
    Update(BinaryOp),
    #[token("++", |_| BinaryOp::Add)]
    #[token("--", |_| BinaryOp::Sub)]
    Step(BinaryOp),
    #[regex(r"[;\n]")]
    Separator,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("=")]
    Equals,
    #[regex(r"←|:=|<-")]
    Assign,
    #[regex(r"&&?|∧")]
    And,
    #[regex(r"\|\|?|∨")]
    Or,
    #[regex(r"!|¬")]
    Not,
    #[regex(r"->|=>|==>|→|⇒")]
    Implies,
    #[regex(r"<->|<=>|<==>|↔|⇔")]
    Iff,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenIndex,
    #[token("]")]
    CloseIndex,
    #[token(".")]
    Dot,
    #[token("?")]
    Question,
    #[regex(r",|、")]
    Comma,
    // The rest are words, which only their neighbours make what they are.
    Number(i64),
    Boolean(bool),
    Path(TemporalOp),
    Until,
    Send,
    Reply,
    Any,
    Reach,
    From,
}

impl Token {
    fn ends_operand(self) -> bool {
        matches!(self, Self::Name | Self::Number(_) | Self::Boolean(_) | Self::Close | Self::CloseIndex | Self::Step(_))
    }

    fn starts_operand(self) -> bool {
        use Token::*;
        matches!(self, Name | Number(_) | Boolean(_) | Open | Not | Temporal(_) | Path(_) | Send | Reply)
    }
}

/// A token, and the word that it is spelled as, in narrow letters, if it might be an operator.
struct Raw {
    span: Range<usize>,
    token: Token,
    word: String,
}

/// The tokens of `text`, up to a few more than `most`, or the range that cannot be read.
pub(super) fn tokens(
    text: &str,
    phrases: &[String],
    mode: Mode,
    most: usize,
) -> Result<Vec<(usize, Token, usize)>, Range<usize>> {
    let raw = scan(text, phrases, most)?;
    let mut out: Vec<(usize, Token, usize)> = Vec::new();
    // For each open bracket, the token before it.
    let mut brackets: Vec<Option<Token>> = Vec::new();
    for (index, Raw { span, token, word }) in raw.iter().enumerate() {
        let previous = out.last().map(|&(_, token, _)| token);
        let after_operand = previous.is_some_and(Token::ends_operand);
        let is_call = matches!(previous, Some(Token::Name))
            && (mode == Mode::Effect || out.last().is_some_and(|last| last.2 == span.start));
        let token = match *token {
            Token::Separator => continue,
            Token::Comma if !matches!(brackets.last(), Some(Some(Token::Name))) => continue,
            Token::Temporal(TemporalOp::Eventually) if after_operand => Token::Compare(BinaryOp::Ne),
            Token::Temporal(_) if mode != Mode::Formula => return Err(span.clone()),
            Token::Assign if mode != Mode::Effect && span.len() == 2 && text[span.clone()].starts_with('<') => {
                out.push((span.start, Token::Compare(BinaryOp::Lt), span.end));
                Token::Minus
            }
            Token::Name if !word.is_empty() => match meaning(word, previous, &raw[index + 1..], mode).unwrap_or(*token)
            {
                Token::Until if matches!(brackets.last(), Some(Some(Token::Path(_)))) => Token::Separator,
                token => token,
            },
            token => token,
        };
        let on_new_line = index > 0 && raw[index - 1].token == Token::Separator;
        let applies = token == Token::Open && is_call && !on_new_line;
        if after_operand && token.starts_operand() && !applies {
            out.push((span.start, Token::Separator, span.end));
        }
        match token {
            Token::Open | Token::OpenIndex => brackets.push(out.last().map(|&(_, token, _)| token)),
            Token::Close | Token::CloseIndex => drop(brackets.pop()),
            _ => {}
        }
        out.push((span.start, token, span.end));
    }
    if raw.len() > most {
        out.resize(most + 1, (0, Token::Separator, 0));
    }
    Ok(out)
}

/// Lexes a copy of `text` in narrow letters. Spans point into `text`, so names keep their own spelling.
fn scan(text: &str, phrases: &[String], most: usize) -> Result<Vec<Raw>, Range<usize>> {
    let mut narrowed = String::new();
    let mut origin = Vec::new();
    for (offset, c) in text.char_indices() {
        narrowed.push(narrow(c));
        origin.resize(narrowed.len(), offset);
    }
    origin.push(text.len());
    let mut raw = Vec::new();
    let mut at = 0;
    while raw.len() <= most {
        let mut lexer = Token::lexer(&narrowed[at..]);
        let Some(token) = lexer.next() else { break };
        let start = at + lexer.span().start;
        let end = at + lexer.span().end;
        let rest = &text[origin[start]..];
        let is_whole = |phrase: &&String| {
            rest.strip_prefix(phrase.as_str())
                .is_some_and(|after| !after.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        if let Some(phrase) = phrases.iter().find(is_whole) {
            let span = origin[start]..origin[start] + phrase.len();
            at = origin.partition_point(|&offset| offset < span.end);
            raw.push(Raw { token: Token::Name, span, word: String::new() });
            continue;
        }
        let mut span = origin[start]..origin[end];
        let (token, word) = match (
            token.map_err(|()| span.start..span.start + rest.chars().next().map_or(0, char::len_utf8))?,
            lexer.slice(),
        ) {
            (Token::Name, word) if word.starts_with(['"', '\'', '「', '“']) => {
                let width = |c: Option<char>| c.map_or(0, char::len_utf8);
                span =
                    span.start + width(rest.chars().next())..span.end - width(text[span.clone()].chars().next_back());
                (Token::Name, "")
            }
            (Token::Name, word) if is_number(word) => (Token::Number(number(word).ok_or(span.clone())?), ""),
            (Token::Name, word) => (Token::Name, word),
            (sign, _) => (sign, ""),
        };
        raw.push(Raw { span, token, word: word.to_owned() });
        at = end;
    }
    Ok(raw)
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
        || word.strip_prefix("0x").is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn number(word: &str) -> Option<i64> {
    word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i64::from_str_radix(hex, 16)).ok()
}

/// What `word` is here, if it is more than a name.
fn meaning(word: &str, previous: Option<Token>, rest: &[Raw], mode: Mode) -> Option<Token> {
    if matches!(previous, Some(Token::Dot | Token::Question | Token::Reply | Token::Send | Token::Any)) {
        return None;
    }
    let after_operand = previous.is_some_and(Token::ends_operand);
    let as_value = matches!(previous, Some(Token::Equals | Token::Compare(_)));
    let is_connective = |next: &Raw| matches!(next.word.to_lowercase().as_str(), "and" | "or" | "u" | "from");
    let before_operand = rest.first().is_some_and(|next| next.token.starts_operand() && !is_connective(next));
    let before_name = matches!(rest.first(), Some(Raw { token: Token::Name, .. }));
    let may_be_operator = mode == Mode::Formula && !after_operand && !as_value;
    Some(match (word, word.to_lowercase().as_str()) {
        (_, "and" | "かつ") if after_operand => Token::And,
        (_, "or" | "または") if after_operand => Token::Or,
        (_, "not") if before_operand && !as_value => Token::Not,
        (_, "true") => Token::Boolean(true),
        (_, "false") => Token::Boolean(false),
        (_, "send") if mode == Mode::Effect && before_name && previous.is_none_or(Token::ends_operand) => Token::Send,
        (_, "reply") if mode == Mode::Effect && before_name && previous.is_none_or(Token::ends_operand) => Token::Reply,
        (_, "any") if mode == Mode::Effect && before_name && !after_operand => Token::Any,
        (_, "reach") if mode == Mode::Formula && previous.is_none() && before_operand => Token::Reach,
        (_, "from") if mode == Mode::Formula && after_operand => Token::From,
        ("U", _) if mode == Mode::Formula && after_operand => Token::Until,
        ("A", _) if may_be_operator && encloses_until(rest) => Token::Path(TemporalOp::AllUntil),
        ("E", _) if may_be_operator && encloses_until(rest) => Token::Path(TemporalOp::SomeUntil),
        _ if may_be_operator && before_operand => {
            Token::Temporal(TemporalOp::from_spelling(word).filter(|op| !op.has_two_operands())?)
        }
        _ => return None,
    })
}

fn encloses_until(rest: &[Raw]) -> bool {
    let mut depth = 0;
    for raw in rest {
        depth += i32::from(matches!(raw.token, Token::Open | Token::OpenIndex));
        depth -= i32::from(matches!(raw.token, Token::Close | Token::CloseIndex));
        if depth <= 0 || (depth == 1 && raw.word == "U") {
            return depth == 1;
        }
    }
    false
}
