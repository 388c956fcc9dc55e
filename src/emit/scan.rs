//! Cuts the `{{ }}` and `{% %}` tags of a template into tokens, for what is checked or rewritten before it runs.

use std::ops::Range;

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_][A-Za-z_0-9]*")]
    Word,
    #[regex(r#""([^"\\]|\\[^\x00])*"|'([^'\\]|\\[^\x00])*'"#)]
    Text,
    #[regex(r"==|!=|<=?|>=?")]
    Comparison,
    #[regex(r"[(\[{]")]
    Open,
    #[regex(r"[)\]}]")]
    Close,
    #[regex(r"[,:]")]
    Comma,
    #[token("=")]
    Assign,
    #[token(".")]
    Dot,
    Other,
}

pub(super) type Spanned = (Token, Range<usize>);

/// The tokens of each tag, without the keyword that begins a block. Comments and `raw` blocks have none.
pub(super) fn tags(template: &str) -> Vec<Vec<Spanned>> {
    let mut tags = Vec::new();
    let mut at = 0;
    let mut is_raw = false;
    while let Some(brace) = template[at..].find('{') {
        at += brace + 1;
        let rest = &template[at..];
        let keyword = rest.strip_prefix('%').map(|inside| inside.trim_start_matches(['-', '+']).trim_start());
        if is_raw {
            is_raw = !keyword.is_some_and(|keyword| keyword.starts_with("endraw"));
        } else if rest.starts_with('#') {
            at += rest.find("#}").unwrap_or(rest.len());
        } else if rest.starts_with(['{', '%']) {
            let start = at + 1 + usize::from(rest[1..].starts_with(['-', '+']));
            let mut tokens = tokens(template, start, if keyword.is_some() { "%}" } else { "}}" });
            at = tokens.last().map_or(start, |(_, span)| span.end);
            if keyword.is_some() && !tokens.is_empty() {
                is_raw = &template[tokens.remove(0).1] == "raw";
            }
            tags.push(tokens);
        }
    }
    tags
}

/// Whether a template gives `name` a value, as an argument or with `set`.
pub(super) fn assigns(template: &str, name: &str) -> bool {
    let is_it =
        |pair: &[Spanned]| matches!(pair, [(Token::Word, word), (Token::Assign, _)] if &template[word.clone()] == name);
    template.contains(name) && tags(template).iter().any(|tokens| tokens.windows(2).any(is_it))
}

fn tokens(template: &str, start: usize, end: &str) -> Vec<Spanned> {
    let mut tokens = Vec::new();
    let mut depth = 0;
    for (token, span) in Token::lexer(&template[start..]).spanned() {
        let rest = &template[start + span.start..];
        if depth == 0 && rest.strip_prefix(['-', '+']).unwrap_or(rest).starts_with(end) {
            break;
        }
        let token = token.unwrap_or(Token::Other);
        depth = (depth + i32::from(token == Token::Open) - i32::from(token == Token::Close)).max(0);
        tokens.push((token, start + span.start..start + span.end));
    }
    tokens
}
