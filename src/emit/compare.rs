//! Makes templates compare an attribute that holds a number as that number.
//!
//! Attributes are text, and minijinja puts all text after all numbers, so `attrs.high > 255` would be true of `3`.
//! It has no hook for its operators, so each comparison is rewritten as a call before the template is compiled.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;
use minijinja::value::Rest;
use minijinja::{Environment, Error, ErrorKind, Value};

use super::scan::{self, Spanned, Token};

const FUNCTION: &str = "_compare";
/// Words that bind more loosely than a comparison.
const LOOSER: [&str; 7] = ["and", "or", "not", "if", "else", "in", "recursive"];
/// Each sign, and the other names of its test.
const TESTS: [(&str, &[&str]); 6] = [
    ("==", &["eq", "equalto"]),
    ("!=", &["ne"]),
    ("<", &["lt", "lessthan"]),
    ("<=", &["le"]),
    (">", &["gt", "greaterthan"]),
    (">=", &["ge"]),
];

pub(super) fn install(environment: &mut Environment<'static>) {
    environment.add_function(FUNCTION, |chain: Rest<Value>| {
        let mut links = chain.windows(3).step_by(2).map(|link| holds(&link[0], link[1].as_str(), &link[2]));
        links.find(|link| !matches!(link, Ok(true))).unwrap_or(Ok(true))
    });
    for (sign, names) in TESTS {
        let test = move |left: &Value, right: &Value| match left.is_undefined() || right.is_undefined() {
            // As `selectattr` has it, an attribute that is absent equals nothing.
            true => Ok(agrees(left.cmp(right), Some(sign))),
            false => holds(left, Some(sign), right),
        };
        names.iter().chain([&sign]).for_each(|name| environment.add_test(*name, test));
    }
}

/// The integer that a text spells in the usual way. `007` is not one, so different texts stay unequal.
fn number(value: &Value) -> Option<Value> {
    match value.as_str() {
        Some(text) => text.parse::<i64>().ok().filter(|number| number.to_string() == text).map(Value::from),
        None => value.is_number().then(|| value.clone()),
    }
}

fn holds(left: &Value, sign: Option<&str>, right: &Value) -> Result<bool, Error> {
    let is_mixed = |text: &Value, other: &Value| text.as_str().is_some() && other.is_number();
    match (number(left), number(right)) {
        (Some(left), Some(right)) => Ok(agrees(left.cmp(&right), sign)),
        _ if left.is_undefined() || right.is_undefined() => Err(ErrorKind::UndefinedError.into()),
        _ if let Some(sign @ ("==" | "!=")) = sign => Ok((left == right) == (sign == "==")),
        _ if is_mixed(left, right) || is_mixed(right, left) => Err(Error::new(
            ErrorKind::InvalidOperation,
            format!("cannot order {left:?} and {right:?}: one is no number"),
        )),
        _ => Ok(agrees(left.cmp(right), sign)),
    }
}

fn agrees(order: Ordering, sign: Option<&str>) -> bool {
    match order {
        Ordering::Less => matches!(sign, Some("<" | "<=" | "!=")),
        Ordering::Equal => matches!(sign, Some("==" | "<=" | ">=")),
        Ordering::Greater => matches!(sign, Some(">" | ">=" | "!=")),
    }
}

/// The template with `a < b` as `_compare(a, "<", b)`. Lines keep their numbers.
pub(super) fn rewrite(template: &str) -> String {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for tokens in scan::tags(template) {
        for chain in chains(template, &tokens).into_iter().filter(|chain| may_meet_number(template, chain)) {
            let (Some((_, first)), Some((_, last))) = (chain.first(), chain.last()) else { continue };
            edits.push((first.start..first.start, format!(" {FUNCTION}(")));
            let signs = chain.iter().filter(|(token, _)| *token == Token::Comparison);
            edits.extend(signs.map(|(_, span)| (span.clone(), format!(", \"{}\", ", &template[span.clone()]))));
            edits.push((last.end..last.end, ")".to_owned()));
        }
    }
    let mut text = String::new();
    let mut done = 0;
    for (span, new) in edits.into_iter().sorted_by_key(|(span, _)| (span.start, span.end)) {
        text.extend([&template[done..span.start], &new]);
        done = span.end;
    }
    text + &template[done..]
}

/// The runs of tokens that nothing looser than a comparison breaks, each without what its brackets hold.
fn chains<'t>(template: &str, tokens: &'t [Spanned]) -> Vec<Vec<&'t Spanned>> {
    let spelling = |index: Option<usize>| index.map_or("", |index| &template[tokens[index].1.clone()]);
    let mut done = Vec::new();
    let mut outer = Vec::new();
    let mut chain = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = [spelling(index.checked_sub(2)), spelling(index.checked_sub(1))];
        let is_name = matches!(before, [_, "." | "is"] | ["is", "not"]);
        match token.0 {
            Token::Open => {
                chain.push(token);
                outer.push(std::mem::take(&mut chain));
            }
            Token::Close => {
                done.push(std::mem::replace(&mut chain, outer.pop().unwrap_or_default()));
                chain.push(token);
            }
            Token::Comma | Token::Assign => done.push(std::mem::take(&mut chain)),
            Token::Word if !is_name && LOOSER.contains(&spelling(Some(index))) => done.push(std::mem::take(&mut chain)),
            Token::Word | Token::Text | Token::Comparison | Token::Dot | Token::Other => chain.push(token),
        }
    }
    done.push(chain);
    done
}

/// The usual `attrs.op == "+"` needs no call.
fn may_meet_number(template: &str, chain: &[&Spanned]) -> bool {
    let is_word = |operand: &[&Spanned]| matches!(operand, [(Token::Text, span)] if !template[span.clone()].contains(|c: char| c.is_ascii_digit()));
    let operands = chain.split(|(token, _)| *token == Token::Comparison).collect_vec();
    operands.len() > 1
        && operands.iter().all(|operand| !operand.is_empty())
        && !matches!(operands[..], [a, b] if is_word(a) || is_word(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(template: &str) -> Result<String, Error> {
        let mut environment = Environment::new();
        install(&mut environment);
        environment.render_str(&rewrite(template), minijinja::context! { n => "3", m => "10", word => "abc" })
    }

    #[test]
    fn text_that_spells_a_number_compares_as_one() {
        for (test, truth) in [
            ("n > 255", false),
            ("n < m", true),
            ("n == 3 and n == '3'", true),
            ("2 < n < 3", false),
            ("(n > 255) == (m > 255)", true),
            ("[n, m] | select('gt', 5) | list | length == 1", true),
            ("{'a': {'b': n<=2}}.a.b", false),
            ("word is not none == true", true),
            ("'03' == n or word == 3", false),
        ] {
            assert_eq!(
                printed(&format!("{{%- if {test} -%}} y{{% else %}}n{{% endif %}}")).unwrap() == "y",
                truth,
                "{test}"
            );
        }
        assert!(printed("{{ word > 255 }}").is_err());
    }

    #[test]
    fn only_expressions_are_rewritten() {
        let others = "a > b {# {{ a > b }} #}{% raw %}{{ a > b }}{% endraw %}{{ 'a > b' }}{{ a == 'b' }}";
        assert_eq!(rewrite(others), others);
    }
}
