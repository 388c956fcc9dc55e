//! The text of `.macro`, `.irp` and their kin: parameters, arguments and substitution.

use super::lines::Statement;

pub(super) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || "_.$".contains(c)
}

/// The name that starts a text, and the rest.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(|c| !is_name_character(c)).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// The label that starts a statement, and the rest.
pub(super) fn first_label(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = first_word(text);
    Some((word, rest.strip_prefix(':')?.trim_start())).filter(|_| !word.is_empty())
}

/// The directive or mnemonic of a statement in lower case, and its operands.
pub(super) fn operation(mut text: &str) -> (String, &str) {
    while let Some((_, rest)) = first_label(text) {
        text = rest;
    }
    let (word, rest) = first_word(text);
    (word.to_lowercase(), rest)
}

pub(super) fn unquote(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

/// Arguments are separated by commas, or by spaces that stand between two operands outside any brackets.
pub(super) fn arguments(text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut in_string = false;
    let mut last = ',';
    for (at, c) in text.char_indices() {
        let follows_space = text[..at].ends_with(char::is_whitespace);
        let starts_operand = is_name_character(c) || "\"#%\\".contains(c);
        if !in_string
            && depth == 0
            && (c == ',' || follows_space && starts_operand && (is_name_character(last) || ")\"".contains(last)))
        {
            all.push(text[start..at].trim());
            start = at + usize::from(c == ',');
        }
        match c {
            '"' => in_string = !in_string,
            '(' | '[' if !in_string => depth += 1,
            ')' | ']' if !in_string => depth -= 1,
            _ => {}
        }
        last = if c.is_whitespace() { last } else { c };
    }
    all.extend((!text.trim().is_empty()).then(|| text[start..].trim()));
    all
}

struct Parameter {
    name: String,
    default: String,
    required: bool,
    takes_rest: bool,
}

pub(super) struct Macro {
    parameters: Vec<Parameter>,
    pub(super) body: Vec<Statement>,
}

impl Macro {
    pub(super) fn new(parameters: &str, body: &[Statement]) -> Self {
        let parameter = |text: &str| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, qualifier) = first_word(head);
            let default = unquote(default.trim()).to_owned();
            Parameter {
                name: name.to_owned(),
                default,
                required: qualifier.contains("req"),
                takes_rest: qualifier.contains("vararg"),
            }
        };
        Self {
            parameters: arguments(parameters.trim_start_matches(',')).into_iter().map(parameter).collect(),
            body: body.to_vec(),
        }
    }

    /// Each parameter with its value, or what is wrong with the arguments.
    pub(super) fn bind(&self, text: &str) -> Result<Vec<(String, String)>, String> {
        let mut values: Vec<(String, String)> =
            self.parameters.iter().map(|parameter| (parameter.name.clone(), parameter.default.clone())).collect();
        let all = arguments(text);
        for (position, argument) in all.iter().enumerate() {
            let (word, rest) = first_word(argument);
            let keyword = self
                .parameters
                .iter()
                .position(|parameter| parameter.name == word)
                .zip(rest.strip_prefix('=').filter(|value| !value.starts_with('=')));
            match (keyword, self.parameters.get(position)) {
                (Some((index, value)), _) => values[index].1 = unquote(value.trim()).to_owned(),
                (None, Some(parameter)) if parameter.takes_rest => {
                    values[position].1 = text[argument.as_ptr().addr() - text.as_ptr().addr()..].to_owned();
                    break;
                }
                (None, Some(_)) if argument.is_empty() => {}
                (None, Some(_)) => values[position].1 = unquote(argument).to_owned(),
                (None, None) => {
                    return Err(format!("this macro takes {} arguments, not {}", self.parameters.len(), all.len()));
                }
            }
        }
        match self.parameters.iter().zip(&values).find(|(parameter, value)| parameter.required && value.1.is_empty()) {
            Some((parameter, _)) => Err(format!("this macro needs a value for `{}`", parameter.name)),
            None => Ok(values),
        }
    }
}

/// Replaces `\name` by its value, `\@` by `serial` and `\()` by nothing.
pub(super) fn substitute(text: &str, values: &[(String, String)], serial: usize) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result += before;
        let name = first_word(after).0;
        rest = if let Some((_, value)) = values.iter().find(|value| value.0 == name) {
            result += value;
            &after[name.len()..]
        } else if let Some(after) = after.strip_prefix('@') {
            result += &serial.to_string();
            after
        } else if let Some(after) = after.strip_prefix("()") {
            after
        } else {
            result.push('\\');
            after
        };
    }
    result + rest
}
