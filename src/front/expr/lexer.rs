//! Cuts an expression into tokens, and decides from their neighbours which words are operators.

use std::ops::Range;

use logos::Logos;

use super::narrow;
use crate::ir::duration;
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
    /// With the word before it, as in `after 200 ms`.
    Duration(i64),
    Raise,
    Start,
    Stop,
    As,
    If,
    Then,
    Else,
    End,
    Reach,
    From,
}

impl Token {
    fn ends_operand(self) -> bool {
        use Token::*;
        matches!(self, Name | Number(_) | Boolean(_) | Close | CloseIndex | Step(_) | Duration(_) | End)
    }

    fn starts_operand(self) -> bool {
        use Token::*;
        matches!(self, Name | Number(_) | Boolean(_) | Open | Not | Temporal(_) | Path(_) | Send | Reply)
            || matches!(self, Raise | Start | Stop | If)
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
    let raw = scan(text, phrases, mode, most)?;
    let mut open_ifs = 0;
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
            Token::Name
                if mode == Mode::Effect
                    && let Some(token) = statement_word(word, previous, &raw[index + 1..], open_ifs > 0) =>
            {
                open_ifs += i32::from(token == Token::If) - i32::from(token == Token::End);
                token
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
fn scan(text: &str, phrases: &[String], mode: Mode, most: usize) -> Result<Vec<Raw>, Range<usize>> {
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
        if let [.., verb, Raw { token: Token::Name, .. }] = &raw[..]
            && mode == Mode::Effect
            && ["start", "restart", "send"].iter().any(|word| verb.word.eq_ignore_ascii_case(word))
            && let Some((delay, length)) = delay_at(&narrowed[start..])
        {
            at = start + length;
            raw.push(Raw { token: Token::Duration(delay), span: origin[start]..origin[at], word: String::new() });
            continue;
        }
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

/// `200 ms`, `after 200 ms`, `for 200 ms` or `(200 ms)` at the start of `text`, and its length.
pub(crate) fn delay_at(text: &str) -> Option<(i64, usize)> {
    let opening = ["after ", "for ", "(", ""].into_iter().find(|opening| text.starts_with(opening))?;
    let inner = text[opening.len()..].trim_start();
    let (delay, length) = duration::leading(inner)?;
    let rest = &inner[length..];
    let rest = if opening == "(" { rest.trim_start().strip_prefix(')')? } else { rest };
    Some((delay, text.len() - rest.len()))
}

/// What `word` is here, if it is a word of the statements that statecharts have.
fn statement_word(word: &str, previous: Option<Token>, rest: &[Raw], is_in_if: bool) -> Option<Token> {
    let begins = previous.is_none_or(|token| token.ends_operand() || matches!(token, Token::Then | Token::Else));
    let next = |at: usize| rest.get(at).map(|raw| raw.token);
    let before_name = next(0) == Some(Token::Name);
    let is_assigned = matches!(next(0), Some(Token::Assign | Token::Equals | Token::Update(_) | Token::Step(_)));
    Some(match word.to_lowercase().as_str() {
        _ if !begins || is_assigned => return None,
        "if" if rest.iter().any(|raw| raw.word == "then") => Token::If,
        "then" if is_in_if => Token::Then,
        "else" if is_in_if => Token::Else,
        "end" if is_in_if => Token::End,
        "as" if before_name && matches!(previous, Some(Token::Duration(_))) => Token::As,
        "start" | "restart" if before_name && matches!(next(1), Some(Token::Duration(_))) => Token::Start,
        "raise" if before_name => Token::Raise,
        "stop" | "cancel" if before_name => Token::Stop,
        "send" if before_name => Token::Send,
        "reply" if before_name => Token::Reply,
        _ => return None,
    })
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
    use Token::{Any, As, Dot, Question, Raise, Reply, Send, Start, Stop};
    if matches!(previous, Some(Dot | Question | Reply | Send | Any | Raise | Start | Stop | As)) {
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
