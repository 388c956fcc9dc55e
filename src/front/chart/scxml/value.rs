//! ECMAScript's operators on integers, booleans and strings (ECMA-262, clauses 7.1, 7.2 and 13), in the language of tables.

use itertools::Itertools;

use super::super::quoted;

/// A result, or why there is none.
pub(super) type Refusal<T> = Result<T, String>;

/// What an expression gives. Each spelling can stand as an operand.
#[derive(Clone)]
pub(super) enum Value {
    Constant(i64),
    Integer(String),
    /// A quotient, which may not be whole.
    Ratio(String, String),
    Boolean(String),
    Literal(String),
    Text(String),
    /// The parts of a string.
    Joined(Vec<String>),
    /// What `&&` or `||` gives of two types; only its truth is known.
    Either(String),
}

/// The remainder that is never negative.
fn modulo(x: &str, divisor: i64) -> String {
    format!("(({x} % {divisor} + {divisor}) % {divisor})")
}

fn floor(a: &str, b: &str) -> String {
    format!("({a} / {b} - choose({a} % {b} != 0 and ({a} < 0) != ({b} < 0), 1, 0))")
}

/// `x & mask`, for a mask of at most 31 bits.
fn masked(x: &str, mask: i64) -> String {
    let bit = |at: &i64| mask >> at & 1 == 1;
    let runs = (0..31)
        .filter(bit)
        .map(|at| (at, at + 1))
        .coalesce(|a, b| if a.1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
    let run = |(low, high): (i64, i64)| match low {
        0 => modulo(x, 1 << high),
        _ => format!("{} - {}", modulo(x, 1 << high), modulo(x, 1 << low)),
    };
    format!("({})", runs.map(run).pad_using(1, |_| "0".to_owned()).join(" + "))
}

impl Value {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Constant(_) | Self::Integer(_) | Self::Ratio(..) => "number",
            Self::Boolean(_) => "boolean",
            Self::Literal(_) | Self::Text(_) | Self::Joined(_) => "string",
            Self::Either(_) => "value of two types",
        }
    }

    pub(super) fn size(&self) -> usize {
        match self {
            Self::Constant(_) => 1,
            Self::Integer(it) | Self::Boolean(it) | Self::Literal(it) | Self::Text(it) | Self::Either(it) => it.len(),
            Self::Ratio(a, b) => a.len() + b.len(),
            Self::Joined(parts) => parts.iter().map(String::len).sum(),
        }
    }

    /// A value of the same type.
    pub(super) fn like(&self, spelling: String) -> Self {
        match self {
            Self::Constant(_) | Self::Integer(_) | Self::Ratio(..) => Self::Integer(spelling),
            Self::Boolean(_) => Self::Boolean(spelling),
            Self::Literal(_) | Self::Text(_) | Self::Joined(_) => Self::Text(spelling),
            Self::Either(_) => Self::Either(spelling),
        }
    }

    /// The values of a variable that starts so, as a `Variables` table says them.
    pub(super) fn values(&self) -> Refusal<&'static str> {
        self.spelling()?;
        Ok(match self {
            Self::Boolean(_) => "true, false",
            Self::Literal(_) | Self::Text(_) => "any text",
            _ => "any integer",
        })
    }

    fn spelling(&self) -> Refusal<String> {
        match self {
            Self::Constant(number) => Ok(if *number < 0 { format!("({number})") } else { number.to_string() }),
            Self::Integer(it) | Self::Boolean(it) | Self::Text(it) => Ok(it.clone()),
            Self::Literal(text) => {
                Ok(format!("text({})", quoted(text).ok_or("a string holds every kind of quotation mark")?))
            }
            Self::Ratio(..) => Err("`/` may give a fraction; round it, as in `Math.floor(a / b)`".to_owned()),
            Self::Joined(_) => Err("strings can be joined only where the result is assigned".to_owned()),
            Self::Either(_) => Err("`&&` or `||` gives values of two types here".to_owned()),
        }
    }

    /// As the whole value of an assignment.
    pub(super) fn stored(&self) -> Refusal<String> {
        match self {
            Self::Ratio(a, b) => Ok(format!("whole({a}, {b})")),
            Self::Joined(parts) => Ok(format!("join({})", parts.join(", "))),
            other => other.spelling().map(bare),
        }
    }

    pub(super) fn truth(&self) -> Refusal<String> {
        self.test().map(bare)
    }

    fn test(&self) -> Refusal<String> {
        Ok(match self {
            Self::Boolean(it) | Self::Either(it) => it.clone(),
            Self::Literal(text) => (!text.is_empty()).to_string(),
            Self::Text(it) => format!("({it} != text(\"\"))"),
            other => format!("({} != 0)", other.spelling()?),
        })
    }

    fn number(&self) -> Refusal<String> {
        match self {
            Self::Boolean(it) => Ok(format!("choose({it}, 1, 0)")),
            _ if self.kind() == "string" => Err("a string is used as a number".to_owned()),
            _ => self.spelling(),
        }
    }

    /// ToInt32, which also rounds towards zero.
    fn bits(&self) -> Refusal<String> {
        Ok(format!("int32({})", if let Self::Ratio(a, b) = self { format!("{a} / {b}") } else { self.number()? }))
    }

    pub(super) fn choose(self, then: Self, otherwise: Self) -> Refusal<Self> {
        if then.kind() != otherwise.kind() {
            return Err(format!("`?:` gives a {} or a {}", then.kind(), otherwise.kind()));
        }
        Ok(then.like(format!("choose({}, {}, {})", self.truth()?, then.spelling()?, otherwise.spelling()?)))
    }

    pub(super) fn unary(self, sign: &str) -> Refusal<Self> {
        Ok(match (sign, &self) {
            ("!", _) => Self::Boolean(format!("(not {})", self.test()?)),
            ("-", Self::Constant(number)) => Self::Constant(-number),
            ("-", Self::Ratio(a, b)) => Self::Ratio(format!("(-{a})"), b.clone()),
            ("-", _) => Self::Integer(format!("(-{})", self.number()?)),
            ("+", _) => Self::Integer(self.number()?),
            ("~", _) => Self::Integer(format!("(-1 - {})", self.bits()?)),
            _ => Self::Literal(self.spelling().map(|_| self.kind().to_owned())?),
        })
    }

    pub(super) fn binary(self, sign: &str, right: Self) -> Refusal<Self> {
        let has_text = self.kind() == "string" || right.kind() == "string";
        match sign {
            "&&" | "||" => {
                let truth = format!("({} {} {})", self.test()?, if sign == "&&" { "and" } else { "or" }, right.test()?);
                match (self.kind(), right.kind()) {
                    ("boolean", "boolean") => Ok(Self::Boolean(truth)),
                    ("number", "number") | ("string", "string") if sign == "&&" => self.clone().choose(right, self),
                    ("number", "number") | ("string", "string") => self.clone().choose(self, right),
                    _ => Ok(Self::Either(truth)),
                }
            }
            "==" | "===" | "!=" | "!==" => self.equality(sign, &right),
            "+" if has_text => self.join(right),
            "<" | "<=" | ">" | ">=" if has_text => Err(format!("`{sign}` on strings is not supported")),
            "<" | "<=" | ">" | ">=" => self.compare(sign, &right),
            "&" | "|" | "^" | "<<" | ">>" | ">>>" => self.bitwise(sign, right),
            _ => self.arithmetic(sign, &right),
        }
    }

    fn arithmetic(&self, sign: &str, right: &Self) -> Refusal<Self> {
        let folded = match (self, sign, right) {
            (&Self::Constant(a), "+", &Self::Constant(b)) => a.checked_add(b),
            (&Self::Constant(a), "-", &Self::Constant(b)) => a.checked_sub(b),
            (&Self::Constant(a), "*", &Self::Constant(b)) => a.checked_mul(b),
            (&Self::Constant(a), "/", &Self::Constant(b)) if a.checked_rem(b) == Some(0) => Some(a / b),
            _ => None,
        };
        Ok(match folded.filter(|number| number.unsigned_abs() < 1 << 53) {
            Some(number) => Self::Constant(number),
            None if sign == "/" => Self::Ratio(self.number()?, right.number()?),
            None => Self::Integer(format!("({} {sign} {})", self.number()?, right.number()?)),
        })
    }

    fn compare(&self, sign: &str, right: &Self) -> Refusal<Self> {
        let is_positive = |divisor: &str| divisor.parse::<i64>().is_ok_and(|divisor| divisor > 0);
        Ok(Self::Boolean(match (self, right) {
            (Self::Ratio(a, b), _) if is_positive(b) => format!("({a} {sign} {} * {b})", right.number()?),
            (_, Self::Ratio(a, b)) if is_positive(b) => format!("({} * {b} {sign} {a})", self.number()?),
            _ => format!("({} {sign} {})", self.number()?, right.number()?),
        }))
    }

    fn equality(&self, sign: &str, right: &Self) -> Refusal<Self> {
        let is_equal = sign.starts_with('=');
        let plain = if is_equal { "=" } else { "!=" };
        match (self, right) {
            (Self::Literal(a), Self::Literal(b)) => Ok(Self::Boolean(((a == b) == is_equal).to_string())),
            _ if self.kind() == right.kind() && self.kind() != "number" => {
                // A variable says of which values a literal is one.
                let (first, second) = if matches!(self, Self::Literal(_)) { (right, self) } else { (self, right) };
                Ok(Self::Boolean(format!("({} {plain} {})", first.spelling()?, second.spelling()?)))
            }
            _ if self.kind() != right.kind() && sign.len() == 3 => {
                self.spelling().and(right.spelling()).map(|_| Self::Boolean((!is_equal).to_string()))
            }
            _ => self.compare(plain, right),
        }
    }

    fn join(self, right: Self) -> Refusal<Self> {
        let known = |value: &Self| match value {
            Self::Literal(text) => Some(text.clone()),
            Self::Constant(number) => Some(number.to_string()),
            _ => None,
        };
        if let Some((a, b)) = known(&self).zip(known(&right)) {
            return Ok(Self::Literal(a + &b));
        }
        let parts =
            |value: Self| if let Self::Joined(parts) = value { Ok(parts) } else { value.spelling().map(|it| vec![it]) };
        Ok(Self::Joined([parts(self)?, parts(right)?].concat()))
    }

    fn bitwise(self, sign: &str, right: Self) -> Refusal<Self> {
        let is_shift = sign.starts_with(['<', '>']);
        let (x, constant) = match (&self, &right) {
            (_, &Self::Constant(constant)) => (self.bits()?, constant),
            (&Self::Constant(constant), _) if !is_shift => (right.bits()?, constant),
            _ => return Err(format!("`{sign}` is supported only with a constant")),
        };
        let power = 1_i64 << (constant & 31);
        if let &Self::Constant(left) = &self
            && sign == "<<"
        {
            return Ok(Self::Constant((left as i32).wrapping_shl(constant as u32).into()));
        }
        let mask = i64::from(constant as i32);
        let both = if mask < 0 { format!("({x} - {})", masked(&x, !mask)) } else { masked(&x, mask) };
        Ok(Self::Integer(match sign {
            "<<" => format!("int32({x} * {power})"),
            ">>" => floor(&x, &power.to_string()),
            ">>>" => format!("({} / {power})", modulo(&x, 1 << 32)),
            "&" => both,
            "|" => format!("({x} + ({mask}) - {both})"),
            _ => format!("({x} + ({mask}) - 2 * {both})"),
        }))
    }

    pub(super) fn math(name: &str, arguments: Vec<Self>) -> Refusal<Self> {
        Ok(Self::Integer(match (name, &arguments[..]) {
            ("min" | "max", _) => {
                format!("{name}({})", arguments.iter().map(Self::number).process_results(|mut it| it.join(", "))?)
            }
            ("pow", [x, Self::Constant(power @ 0..=8)]) => {
                format!(
                    "({})",
                    vec![x.number()?; *power as usize].into_iter().pad_using(1, |_| "1".to_owned()).join(" * ")
                )
            }
            ("abs", [x]) => format!("max({0}, -{0})", x.number()?),
            ("trunc", [Self::Ratio(a, b)]) => format!("({a} / {b})"),
            ("floor", [Self::Ratio(a, b)]) => floor(a, b),
            ("ceil", [Self::Ratio(a, b)]) => format!("(-{})", floor(&format!("(-{a})"), b)),
            ("round", [Self::Ratio(a, b)]) => floor(&format!("(2 * {a} + {b})"), &format!("(2 * {b})")),
            ("trunc" | "floor" | "ceil" | "round", [x]) => x.number()?,
            _ => return Err(format!("`Math.{name}` is not supported")),
        }))
    }
}

/// A spelling without the parentheses that make it an operand.
fn bare(spelling: String) -> String {
    spelling.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).map_or_else(|| spelling.clone(), str::to_owned)
}
