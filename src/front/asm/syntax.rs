//! The tokens, operands and constant expressions of one assembler statement.

use lalrpop_util::{ParseError, lalrpop_mod};
use logos::Logos;

use crate::ir::operator::Typing;
use crate::ir::view::{AsmTermPart, BinaryOp};

lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/asm.rs"
);

/// Trees are about as deep as their statements are long.
const MOST_TOKENS: usize = 2_000;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
pub(crate) enum Token<'t> {
    /// A symbol, a register, or a numeric label with its direction.
    #[regex(r"[\p{L}_.$][\p{L}\p{N}_.$]*(@plt)?", |lexer| lexer.slice().trim_end_matches("@plt"))]
    #[regex("[0-9]+[bf]")]
    Name(&'t str),
    #[regex("(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)[uU]?[lL]{0,2}", |lexer| number(lexer.slice()))]
    #[regex(r"'[ -\[\]-~]'?", |lexer| i64::from(lexer.slice().as_bytes()[1]))]
    Number(i64),
    #[regex("%(pcrel_)?(hi|lo)", |lexer| AsmTermPart::from_spelling(&lexer.slice()[1..]))]
    PercentPart(AsmTermPart),
    #[regex(":(upper|lower)16:", |lexer| AsmTermPart::from_spelling(lexer.slice().trim_matches(':')))]
    ColonPart(AsmTermPart),
    #[regex("[*/%]|<<|>>", |lexer| BinaryOp::from_spelling(lexer.slice()))]
    Product(BinaryOp),
    #[regex("[|&^]", |lexer| BinaryOp::from_spelling(lexer.slice()))]
    Bitwise(BinaryOp),
    #[regex("==|!=|<=?|>=?", |lexer| BinaryOp::from_spelling(lexer.slice()))]
    #[token("<>", |_| BinaryOp::Ne)]
    Compare(BinaryOp),
    #[token("&&")]
    And,
    #[token("||")]
    Or,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("#")]
    Hash,
    #[token("=")]
    Equals,
    #[token(",")]
    Comma,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    OpenSquare,
    #[token("]")]
    CloseSquare,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
}

fn number(text: &str) -> Option<i64> {
    let text = text.to_ascii_lowercase();
    let (radix, digits) = match text.trim_end_matches(['u', 'l']).as_bytes() {
        [b'0', b'x', digits @ ..] => (16, digits),
        [b'0', b'b', digits @ ..] => (2, digits),
        digits @ [b'0', ..] => (8, digits),
        digits => (10, digits),
    };
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok().map(|number| number as i64)
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Number(i64),
    Name(String),
    Group(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Part(AsmTermPart, Box<Expr>),
}

#[derive(Clone, Debug)]
pub(crate) enum Operand {
    Term(Expr),
    Literal(Expr),
    Indexed(Expr, Expr),
    Updated(Expr),
    Memory(Vec<Operand>, bool),
    List(Vec<(Expr, Expr)>),
    Shift(String, Expr),
}

/// A number, or a name plus a number.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    pub(super) name: Option<String>,
    pub(super) value: i64,
    pub(super) part: Option<AsmTermPart>,
}

impl Expr {
    pub(crate) fn name(name: &str) -> Self {
        Self::Name(name.to_owned())
    }

    /// Replaces each name for which `meaning` has something.
    pub(super) fn substitute(&mut self, meaning: &mut impl FnMut(&str) -> Option<Self>) {
        match self {
            Self::Number(_) => {}
            Self::Name(name) => meaning(name).into_iter().for_each(|other| *self = other),
            Self::Group(inner) | Self::Part(_, inner) => inner.substitute(meaning),
            Self::Binary(_, left, right) => [left, right].into_iter().for_each(|side| side.substitute(meaning)),
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Number(_) | Self::Name(_) => 1,
            Self::Group(inner) | Self::Part(_, inner) => 1 + inner.size(),
            Self::Binary(_, left, right) => 1 + left.size() + right.size(),
        }
    }

    pub(super) fn constant(&self) -> Option<i64> {
        self.linear().filter(|linear| linear.name.is_none() && linear.part.is_none()).map(|linear| linear.value)
    }

    /// The names and the divisor of `(last - first) / size`, in that order. A shift divides too.
    pub(super) fn distance(&self) -> Option<(String, String, i64)> {
        let name = |expr: &Self| expr.linear().filter(|linear| linear.value == 0 && linear.part.is_none())?.name;
        let divided = |whole: &Self, by: i64| {
            let (last, first, size) = whole.distance()?;
            Some((last, first, size.checked_mul(by)?))
        };
        match self {
            Self::Group(inner) => inner.distance(),
            Self::Binary(BinaryOp::Sub, last, first) => Some((name(last)?, name(first)?, 1)),
            Self::Binary(BinaryOp::Div, whole, by) => divided(whole, by.constant()?),
            Self::Binary(op, whole, by) if *op != BinaryOp::Shl && op.typing() == Typing::Shift => {
                divided(whole, 2_i64.checked_pow(by.constant()?.try_into().ok()?)?)
            }
            Self::Number(_) | Self::Name(_) | Self::Binary(..) | Self::Part(..) => None,
        }
    }

    /// The value, unless it takes a linker or divides by zero.
    pub(super) fn linear(&self) -> Option<Linear> {
        let plain = |expr: &Self| expr.linear().filter(|linear| linear.part.is_none());
        let (op, left, right) = match self {
            Self::Number(value) => return Some(Linear { value: *value, ..Linear::default() }),
            Self::Name(name) => return Some(Linear { name: Some(name.clone()), ..Linear::default() }),
            Self::Group(inner) => return inner.linear(),
            Self::Part(part, inner) => return Some(Linear { part: Some(*part), ..plain(inner)? }),
            Self::Binary(op, left, right) => (*op, plain(left)?, plain(right)?),
        };
        let name = match (op, left.name, right.name) {
            (BinaryOp::Add | BinaryOp::Sub, name, None) | (BinaryOp::Add, None, name) => name,
            (_, None, None) => None,
            _ => return None,
        };
        Some(Linear { name, value: apply(op, left.value, right.value)?, part: None })
    }
}

/// An operator as GNU as has it: numbers wrap at 64 bits, `>>` has no sign, and a comparison that holds is -1.
fn apply(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    match (op, op.typing()) {
        (BinaryOp::Add, _) => Some(left.wrapping_add(right)),
        (BinaryOp::Sub, _) => Some(left.wrapping_sub(right)),
        (BinaryOp::Mul, _) => Some(left.wrapping_mul(right)),
        (BinaryOp::Shl, _) => Some(left.unbounded_shl(right.try_into().ok()?)),
        (_, Typing::Shift) => Some((left as u64).unbounded_shr(right.try_into().ok()?) as i64),
        (_, Typing::Arithmetic | Typing::Bitwise) => op.apply(left, right),
        (_, Typing::Order | Typing::Equality) => op.apply(left, right).map(|truth| -truth),
        (_, Typing::Logic) => op.apply((left != 0).into(), (right != 0).into()),
    }
}

impl Operand {
    pub(super) fn substitute(&mut self, meaning: &mut impl FnMut(&str) -> Option<Expr>) {
        match self {
            Self::Term(expr) | Self::Literal(expr) | Self::Updated(expr) | Self::Shift(_, expr) => {
                expr.substitute(meaning)
            }
            Self::Indexed(offset, base) => [offset, base].into_iter().for_each(|expr| expr.substitute(meaning)),
            Self::Memory(parts, _) => parts.iter_mut().for_each(|part| part.substitute(meaning)),
            Self::List(ranges) => {
                ranges.iter_mut().flat_map(|(first, last)| [first, last]).for_each(|expr| expr.substitute(meaning))
            }
        }
    }
}

/// Parses operands, or says what is wrong with them.
pub(super) fn operands(text: &str) -> Result<Vec<Operand>, String> {
    let mut tokens = Vec::new();
    for (token, span) in Token::lexer(text).spanned() {
        tokens.push((
            span.start,
            token.map_err(|()| format!("cannot read `{}` in `{text}`", &text[span.clone()]))?,
            span.end,
        ));
        if tokens.len() > MOST_TOKENS {
            return Err(format!("this statement is past the limit of {MOST_TOKENS} words and signs"));
        }
    }
    grammar::OperandsParser::new().parse(tokens).map_err(|error| match error {
        ParseError::UnrecognizedToken { token: (start, _, end), .. } => {
            format!("unexpected `{}` in `{text}`", &text[start..end])
        }
        _ => format!("`{text}` is incomplete"),
    })
}

pub(super) fn expression(text: &str) -> Result<Expr, String> {
    match <[Operand; 1]>::try_from(operands(text)?) {
        Ok([Operand::Term(expr)]) => Ok(expr),
        _ => Err(format!("`{text}` is not one expression")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_and_compute_as_in_gnu_as() {
        let cases = [
            ("1 + 2 | 4", 7),
            ("2 + 1 << 2", 6),
            ("3 > 2", -1),
            ("1 <> 1", 0),
            ("!5", 0),
            ("!0", 1),
            ("4 && 2", 1),
            ("-8 >> 60", 15),
        ];
        for (text, value) in cases {
            assert_eq!(expression(text).unwrap().constant(), Some(value), "{text}");
        }
        assert_eq!(expression("1 / 0").unwrap().constant(), None);
    }
}
