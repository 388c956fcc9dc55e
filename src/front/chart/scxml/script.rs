//! Parses the ECMAScript expressions of a document, and spells them in the language of tables.

use indexmap::IndexMap;
use logos::Logos;

use super::super::{Variable, word};
use super::value::{Refusal, Value};
use super::xml::Element;
use crate::diagnostic::{Diagnostic, Errors, Place, Result, fail};

const DEEPEST: usize = 200;
/// An operand may be spelled twice, so the spelling could double with each operator.
const LONGEST_SPELLING: usize = 20_000;
/// By ECMAScript's precedence, loosest first.
const BINARY: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "===", "!=="],
    &["<", "<=", ">", ">="],
    &["<<", ">>", ">>>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*")]
    Name,
    #[regex(r"[0-9][0-9A-Za-z_.]*")]
    Number,
    #[regex(r#""([^"\\]|\\.)*"|'([^'\\]|\\.)*'"#)]
    Text,
    #[regex(r"===?|!==?|<<|>>>?|<=|>=|&&|\|\||\+\+|--|\*\*|[-+*/%<>&|^~!?:(),.;=\[\]{}]")]
    Sign,
}

/// What the expressions of a document can name.
pub(super) struct Scope<'e> {
    /// The data model, if it is none whose expressions are understood.
    foreign: Option<&'e str>,
    /// Whether `_event` is sure to be an object here.
    pub(super) has_event: bool,
    pub(super) states: IndexMap<String, usize>,
    /// Each variable with its initial value; none, if its declaration is faulty.
    data: IndexMap<&'e str, Option<Value>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// Variables stand for their initial values.
    Initial,
    Running,
    /// The value is not needed.
    Logged,
}

struct Parser<'p> {
    scope: &'p Scope<'p>,
    tokens: Vec<(Token, &'p str)>,
    at: usize,
    depth: usize,
    purpose: Use,
}

impl<'e> Scope<'e> {
    pub(super) fn new(model: Option<&'e str>) -> Self {
        Self {
            foreign: model.filter(|&model| model != "ecmascript"),
            has_event: false,
            states: IndexMap::new(),
            data: IndexMap::new(),
        }
    }

    fn parse<T>(&self, text: &str, place: Place, purpose: Use, then: impl FnOnce(Value) -> Refusal<T>) -> Result<T> {
        let mut lexer = Token::lexer(text.trim().trim_end_matches(';'));
        let token = || {
            Some(
                lexer
                    .next()?
                    .map(|token| (token, lexer.slice()))
                    .map_err(|()| format!("`{}` is not supported", lexer.slice())),
            )
        };
        let parsed = std::iter::from_fn(token).collect::<Refusal<Vec<_>>>().and_then(|tokens| {
            let mut parser = Parser { scope: self, tokens, at: 0, depth: 0, purpose };
            let value = parser.conditional()?;
            parser
                .tokens
                .get(parser.at)
                .map_or_else(|| then(value), |(_, word)| Err(format!("`{word}` is not supported here")))
        });
        let excerpt: String = text.trim().chars().take(80).collect();
        // A faulty variable has had its error.
        parsed.or_else(|why| {
            if why.is_empty() { Err(Errors::default()) } else { fail(place, format!("in `{excerpt}`: {why}")) }
        })
    }

    pub(super) fn declare(&mut self, data: &'e Element) -> Result<Variable> {
        let place = data.place;
        if data.name != "data" {
            return data.unsupported();
        }
        let name = data.need("id")?;
        if self.data.insert(name, None).is_some() {
            return fail(place, format!("a second `<data>` is named `{name}`"));
        }
        data.only(&["id", "expr"])?;
        data.children.first().map_or(Ok(()), Element::unsupported)?;
        let Some(expr) = data.get("expr").or(Some(data.text.trim()).filter(|text| !text.is_empty())) else {
            let error = Diagnostic::error(place, format!("`{name}` starts undefined, which is not supported"));
            return Err(error.hint("give it an integer, a boolean or a string as its `expr`").into());
        };
        let (value, values, initial) =
            self.parse(expr, place, Use::Initial, |value| Ok((value.clone(), value.values()?, value.stored()?)))?;
        self.data.insert(name, Some(value));
        Ok(Variable { name: name.to_owned(), place, values, initial })
    }

    pub(super) fn condition(&self, text: &str, place: Place) -> Result<String> {
        self.parse(text, place, Use::Running, |value| value.truth())
    }

    pub(super) fn check_harmless(&self, text: &str, place: Place) -> Result<()> {
        self.parse(text, place, Use::Logged, |_| Ok(()))
    }

    pub(super) fn constant_text(&self, text: &str, place: Place) -> Result<String> {
        self.parse(text, place, Use::Running, |value| match value {
            Value::Literal(text) => Ok(text),
            _ => Err("only a constant string is supported here".to_owned()),
        })
    }

    pub(super) fn assignment(&self, name: &str, text: &str, place: Place) -> Result<String> {
        let Some(old) = self.data.get(name) else {
            let error = Diagnostic::error(place, format!("`{name}` is no variable of the `<datamodel>`"));
            return Err(error.suggest(name, self.data.keys()).into());
        };
        let value = self.parse(text, place, Use::Running, |value| match old {
            Some(old) if old.kind() != value.kind() => {
                Err(format!("`{name}` is a {}, and cannot become a {}", old.kind(), value.kind()))
            }
            Some(_) => value.stored(),
            None => Err(String::new()),
        })?;
        Ok(format!("{} := {value}", word(name, place)?))
    }
}

impl<'p> Parser<'p> {
    fn next(&mut self) -> Refusal<(Token, &'p str)> {
        self.at += 1;
        self.tokens.get(self.at - 1).copied().ok_or_else(|| "the expression is incomplete".to_owned())
    }

    fn takes(&mut self, signs: &[&str]) -> Option<&'p str> {
        let (_, sign) = self.tokens.get(self.at).filter(|(_, sign)| signs.contains(sign))?;
        self.at += 1;
        Some(sign)
    }

    fn expect(&mut self, sign: &str) -> Refusal<()> {
        let (_, found) = self.next()?;
        if found == sign { Ok(()) } else { Err(format!("`{found}` is not supported here")) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Refusal<Value>) -> Refusal<Value> {
        self.depth += 1;
        let value =
            if self.depth > DEEPEST { Err(format!("this is nested past the limit of {DEEPEST}")) } else { parse(self) };
        self.depth -= 1;
        value.and_then(within_limit)
    }

    fn conditional(&mut self) -> Refusal<Value> {
        let test = self.binary(0)?;
        if self.takes(&["?"]).is_none() {
            return Ok(test);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        test.choose(then, self.nested(Self::conditional)?)
    }

    fn binary(&mut self, level: usize) -> Refusal<Value> {
        let Some(signs) = BINARY.get(level) else { return self.nested(Self::unary) };
        let mut left = self.binary(level + 1)?;
        while let Some(sign) = self.takes(signs) {
            left = within_limit(left.binary(sign, self.binary(level + 1)?)?)?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Refusal<Value> {
        if let Some(sign) = self.takes(&["!", "-", "+", "~", "typeof"]) {
            return self.nested(Self::unary)?.unary(sign);
        }
        match self.next()? {
            (Token::Name, "In") => self.in_state(),
            (Token::Text, text) => Ok(Value::Literal(unescaped(&text[1..text.len() - 1])?)),
            (_, "(") => self.conditional().and_then(|inner| self.expect(")").map(|()| inner)),
            (_, word) if let Some(model) = self.scope.foreign.filter(|_| self.purpose != Use::Logged) => {
                Err(format!("`{word}` needs the data model `ecmascript`, and this document has `{model}`"))
            }
            (Token::Number, digits) => {
                number(digits).map(Value::Constant).ok_or_else(|| format!("`{digits}` is no integer"))
            }
            (Token::Name, truth @ ("true" | "false")) => Ok(Value::Boolean(truth.to_owned())),
            (Token::Name, "Math") => self.function(),
            (Token::Name, name) => self.variable(name),
            (Token::Sign, sign) => Err(format!("`{sign}` is not supported here")),
        }
    }

    fn variable(&mut self, name: &str) -> Refusal<Value> {
        match self.scope.data.get(name) {
            Some(Some(initial)) if self.purpose == Use::Initial => Ok(initial.clone()),
            Some(Some(initial)) => Ok(initial.like(word(name, Place::NONE).map_err(|_| String::new())?)),
            Some(None) if self.purpose != Use::Initial => Err(String::new()),
            _ if self.purpose == Use::Logged && matches!(name, "_name" | "_sessionid") => {
                Ok(Value::Literal(String::new()))
            }
            _ if self.purpose == Use::Logged && name == "_event" && self.scope.has_event => {
                self.takes(&["."]).map(|_| self.next()).transpose()?;
                Ok(Value::Literal(String::new()))
            }
            _ if name.starts_with('_') => Err(format!("the system variable `{name}` is not supported")),
            _ => Err(format!("`{name}` is no variable of the `<datamodel>` that has a value here")),
        }
    }

    fn in_state(&mut self) -> Refusal<Value> {
        self.expect("(")?;
        let name = match self.tokens.get(self.at) {
            // The null data model needs no quotation marks.
            Some(&(Token::Name, name)) if self.scope.foreign.is_some() => {
                self.next().map(|_| Value::Literal(name.to_owned()))?
            }
            _ => self.conditional()?,
        };
        self.expect(")")?;
        match name {
            Value::Literal(_) if self.purpose == Use::Initial => Ok(Value::Boolean("false".to_owned())),
            Value::Literal(name) if self.scope.states.contains_key(&name) => {
                Ok(Value::Boolean(format!("In({})", word(&name, Place::NONE).map_err(|errors| errors.to_string())?)))
            }
            Value::Literal(name) => Err(format!("there is no state `{name}`")),
            _ => Err("`In` takes the name of a state, as a constant string".to_owned()),
        }
    }

    fn function(&mut self) -> Refusal<Value> {
        self.expect(".")?;
        let (_, name) = self.next()?;
        self.expect("(")?;
        let mut arguments = vec![self.conditional()?];
        while self.takes(&[","]).is_some() {
            arguments.push(self.conditional()?);
        }
        self.expect(")")?;
        Value::math(name, arguments)
    }
}

fn within_limit(value: Value) -> Refusal<Value> {
    if value.size() > LONGEST_SPELLING {
        Err(format!("written out, this is past the limit of {LONGEST_SPELLING} characters"))
    } else {
        Ok(value)
    }
}

/// An integer that ECMAScript holds exactly. A leading zero would make it octal.
fn number(digits: &str) -> Option<i64> {
    let radix = [("0x", 16), ("0X", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find_map(|(it, radix)| Some((digits.strip_prefix(it)?, radix)));
    let whole =
        digits.split_once('.').filter(|(_, rest)| rest.bytes().all(|it| it == b'0')).map_or(digits, |(whole, _)| whole);
    let (digits, radix) = radix.or((whole == "0" || !whole.starts_with('0')).then_some((whole, 10)))?;
    i64::from_str_radix(digits, radix).ok().filter(|&number| number < 1 << 53)
}

fn unescaped(text: &str) -> Refusal<String> {
    let mut chars = text.chars();
    let mut plain = String::new();
    while let Some(c) = chars.next() {
        plain.push(match if c == '\\' { chars.next() } else { None } {
            Some(same @ ('\\' | '\'' | '"' | '/')) => same,
            Some('n') => '\n',
            Some('t') => '\t',
            Some(other) => return Err(format!("the escape `\\{other}` is not supported")),
            None => c,
        });
    }
    Ok(plain)
}
