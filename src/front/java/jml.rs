//! Cuts JML into its clauses. A claim becomes an `assertion` node, and any other clause a comment of its own.

use itertools::Itertools;

use super::lexer::{Comment, Position, Text, Token};
use super::token::Kind;
use super::{Language, parse};
use crate::diagnostic::{Place, Source};
use crate::ir::javaml::annotation::{self, Keyword};
use crate::ir::javaml::claim::{Claim, Marker};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// Whether a comment, with its delimiters, is addressed to JML tools.
pub(super) fn is_annotation(comment: &str) -> bool {
    comment.get(2..).is_some_and(annotation::is_jml)
}

/// The nodes for one block comment or one run of line comments, or `None` if the comments can stay as they are.
pub(super) fn read(
    ir: &mut Ir,
    source: Source,
    comment: &str,
    origin: Position,
    statements: bool,
) -> Option<Vec<NodeId>> {
    let blanked = blank_delimiters(comment);
    let mut reader = Reader { ir, source, statements, nodes: Vec::new() };
    let mut cursor = origin;
    for piece in pieces(&blanked) {
        reader.piece(piece, &mut cursor);
    }
    let Reader { ir, nodes, .. } = reader;
    let is_one_comment = comment.starts_with("/*") || !comment.contains(['\n', '\r']);
    match nodes[..] {
        [] => None,
        [only] if is_one_comment && ir.node(only).tag() == Tag::Comment => None,
        _ => Some(nodes),
    }
}

/// The comment with spaces for its delimiters and for the `@` that open its lines, so that columns stay true.
fn blank_delimiters(comment: &str) -> String {
    let is_block = comment.starts_with("/*");
    let body =
        if is_block { comment.trim_end_matches('/').trim_end_matches('*').trim_end_matches('@') } else { comment };
    let mut blanked = String::with_capacity(body.len());
    for (index, line) in body.split_inclusive(['\n', '\r']).enumerate() {
        let text = line.trim_start_matches([' ', '\t']);
        let text = if index == 0 || !is_block { text.get(2..).unwrap_or(text) } else { text }.trim_start_matches('@');
        blanked.extend(std::iter::repeat_n(' ', line.len() - text.len()));
        blanked.push_str(text);
    }
    blanked
}

/// The clauses of an annotation, each with a remark that follows it on its line.
pub(crate) fn pieces(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.trim().is_empty() {
        let mut end = clause_length(text);
        let after = &text[end..];
        if after.trim_start_matches([' ', '\t']).starts_with("//") {
            end += line_length(after);
        }
        pieces.push(&text[..end]);
        text = &text[end..];
    }
    pieces
}

fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The length of the word, literal, remark or sign that `text` starts with.
fn lexeme_length(text: &str) -> usize {
    let mut characters = text.char_indices();
    let Some((_, first)) = characters.next() else { return 0 };
    match first {
        '/' if text.starts_with("//") => line_length(text),
        '{' | '|' if text.starts_with("{|") || text.starts_with("|}") => 2,
        '"' | '\'' => {
            let mut is_escaped = false;
            let closes = |&(_, next): &(usize, char)| {
                let was_escaped = is_escaped;
                is_escaped = !was_escaped && next == '\\';
                !was_escaped && next == first || next == '\n'
            };
            characters.find(closes).map_or(text.len(), |(at, _)| at + 1)
        }
        _ if first == '\\' || annotation::is_word_part(first) => {
            characters.find(|(_, next)| !annotation::is_word_part(*next)).map_or(text.len(), |(at, _)| at)
        }
        _ => first.len_utf8(),
    }
}

/// `text` from its first lexeme that is no space and no remark.
fn significant(mut text: &str) -> &str {
    text = text.trim_start();
    while text.starts_with("//") {
        text = text[line_length(text)..].trim_start();
    }
    text
}

/// Whether `text` is empty or starts a clause. A short keyword such as `old` may also be a variable.
fn starts_clause(text: &str) -> bool {
    let (word, rest) = text.split_at(lexeme_length(text));
    let next = significant(rest);
    let continues =
        next.starts_with(['.', '[', '=', '<', '>', '&', '*', '/', '%', '?', ',', ')']) || next.starts_with("!=");
    let could_be_a_name = word.len() < 6 && (next.starts_with(['+', '-', ';']) || next.starts_with("||"));
    let is_keyword = Keyword::of(word).is_some() || annotation::is_modifier(word);
    text.is_empty() || is_keyword && !continues && !could_be_a_name
}

/// Where the first clause ends: at its `;`, its `}`, the end of a heading, or where the next one plainly starts.
fn clause_length(text: &str) -> usize {
    let mut end = 0;
    let mut depth = 0;
    let mut has_keyword = false;
    let mut is_model = false;
    let mut has_bare_quantifier = false;
    let mut has_own_modifier = false;
    loop {
        let rest = significant(&text[end..]);
        let start = text.len() - rest.len();
        let word = &rest[..lexeme_length(rest)];
        let keyword = Keyword::of(word);
        let starts_line = text[end..start].contains(['\n', '\r']);
        let interrupts = match keyword {
            _ if depth > 0 => false,
            Some(Keyword::Open | Keyword::Close) => has_keyword || has_own_modifier,
            Some(_) if has_keyword => starts_line && word.len() > 5 && starts_clause(rest) && !is_model,
            Some(Keyword::Ghost | Keyword::Model | Keyword::Claim(Claim::ClassInvariant)) | None => false,
            Some(_) => has_own_modifier,
        };
        if word.is_empty() {
            return text.len();
        } else if interrupts {
            return end;
        }
        end = start + word.len();
        match word {
            _ if !has_keyword && keyword.is_some_and(Keyword::stands_alone) => return end,
            "(" | "{" | "[" => depth += 1,
            "}" if depth == 1 && is_model => return end,
            ")" | "}" | "]" => depth -= 1,
            ";" if depth <= 0 && (!has_bare_quantifier || starts_clause(significant(&text[end..]))) => return end,
            _ => has_bare_quantifier |= depth == 0 && annotation::is_quantifier(word),
        }
        is_model |= !has_keyword && keyword == Some(Keyword::Model);
        has_own_modifier |= annotation::JML_MODIFIERS.contains(&word);
        has_keyword |= !annotation::is_modifier(word);
    }
}

/// Puts parentheses around each quantifier that has none. Its body goes as far as it can.
pub(super) fn enclose_quantifiers(tokens: Vec<Token>) -> Vec<Token> {
    let mut enclosed: Vec<Token> = Vec::with_capacity(tokens.len());
    // For each open bracket, how many bare quantifiers it holds.
    let mut bare = vec![0];
    let close = |enclosed: &mut Vec<Token>, count: Option<usize>| {
        let last = enclosed.last().map(|last| Token { kind: Kind::RParen, from: last.to, start: last.end, ..*last });
        enclosed.extend(last.into_iter().cycle().take(count.unwrap_or(0)));
    };
    for token in tokens {
        match token.kind {
            Kind::LParen | Kind::LBracket => bare.push(0),
            Kind::RParen | Kind::RBracket => close(&mut enclosed, bare.pop()),
            Kind::Quantifier if !opens_group(&enclosed) => {
                bare.last_mut().into_iter().for_each(|count| *count += 1);
                enclosed.push(Token { kind: Kind::LParen, to: token.from, end: token.start, ..token });
            }
            _ => {}
        }
        enclosed.push(token);
    }
    close(&mut enclosed, bare.pop());
    enclosed
}

/// Whether the last token is a `(` that groups, and does not start the arguments of a call.
fn opens_group(tokens: &[Token]) -> bool {
    match tokens {
        [.., before, last] => {
            last.kind == Kind::LParen && !matches!(before.kind, Kind::Ident | Kind::JmlWord | Kind::Old)
        }
        [only] => only.kind == Kind::LParen,
        [] => false,
    }
}

struct Reader<'a> {
    ir: &'a mut Ir,
    source: Source,
    statements: bool,
    nodes: Vec<NodeId>,
}

impl Reader<'_> {
    fn piece(&mut self, piece: &str, cursor: &mut Position) {
        let origin = *cursor;
        let start = origin.after(&piece[..piece.len() - piece.trim_start().len()]);
        *cursor = origin.after(piece);
        let place = super::place(self.source, start, origin.after(piece.trim_end()));
        let text = Text::new(piece);
        if text.lex(origin).ok().and_then(|(tokens, remarks)| self.clause(&text, &tokens, &remarks, place)).is_none() {
            let lines = piece.trim().lines().map(|line| format!("@ {}", line.trim())).join("\n");
            self.nodes.push(self.ir.add(Tag::Comment, place, &[(Attr::Kind, "line"), (Attr::Text, &lines)], []));
        }
    }

    /// For `signals (E) p`: the words up to the `)`, and the tokens of `p`.
    fn signals<'t>(text: &Text, keyword: &Token, rest: &'t [Token]) -> Option<(String, &'t [Token])> {
        let end = rest.iter().position(|token| token.kind == Kind::RParen)? + 1;
        let has_variable = rest[..end].iter().tuple_windows().any(|(one, next)| one.kind == next.kind);
        let words = format!("{} {}", text.word(keyword), rest[..end].iter().map(|token| text.word(token)).join(""));
        (Claim::exception_in(&words).is_some() && !has_variable).then(|| (words, &rest[end..]))
    }

    fn clause(&mut self, text: &Text, tokens: &[Token], remarks: &[Comment], place: Place) -> Option<()> {
        let is_modifier =
            |token: &&Token| matches!(token.kind, Kind::Public | Kind::Protected | Kind::Private | Kind::Static);
        let (modifiers, rest) = tokens.split_at(tokens.iter().take_while(is_modifier).count());
        // As OpenJML does, this lets the last `;` be forgotten.
        let ([keyword, expression @ .., Token { kind: Kind::Semicolon, .. }] | [keyword, expression @ ..]) = rest
        else {
            return None;
        };
        let signals = Self::signals(text, keyword, expression).filter(|_| modifiers.is_empty());
        let claim = signals.as_ref().map(|_| Claim::Signals).or(Claim::from_keyword(text.word(keyword)));
        let claim = claim.filter(|claim| claim.is_statement() == self.statements)?;
        let marker = remarks.last().and_then(|last| Marker::read(text.spelling(&last.token, 2, 0), claim));
        // The user's own `signals` belongs to a specification case, and is read with that.
        if signals.is_some() && marker.is_none() {
            return None;
        }
        let expression = signals.as_ref().map_or(expression, |(_, rest)| rest);
        let expression = parse(self.ir, self.source, text, expression.to_vec(), &[], Language::JmlExpression).ok()?;
        let remarks = &remarks[..remarks.len() - usize::from(marker.is_some())];
        let Marker { claim, status } = marker.unwrap_or(Marker::written(claim));
        let attrs = [(Attr::Kind, claim.kind()), (Attr::Status, status.spelling())];
        let id = self.ir.add(Tag::Assertion, place, &attrs, [expression]);
        let spelling = tokens[..=modifiers.len()].iter().map(|token| text.word(token)).join(" ");
        let spelling = signals.map_or(spelling, |(keyword, _)| keyword);
        if spelling != claim.keyword() {
            self.ir.set(id, Attr::Keyword, &spelling);
        }
        for Comment { token, .. } in remarks {
            let close = if token.kind == Kind::BlockComment { 2 } else { 0 };
            for line in text.spelling(token, 2, close).lines() {
                let attrs = [(Attr::Kind, "line"), (Attr::Text, line.trim_end())];
                self.nodes.push(self.ir.add(Tag::Comment, place, &attrs, []));
            }
        }
        self.nodes.push(id);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        pieces(text).into_iter().map(str::trim).join(" ¦ ")
    }

    #[test]
    fn headings_and_brackets_are_clauses_of_their_own() {
        assert_eq!(
            cut("public normal_behavior requires a; {| ensures b; also ensures c |} pure"),
            "public normal_behavior ¦ requires a; ¦ {| ¦ ensures b; ¦ also ¦ ensures c ¦ |} ¦ pure"
        );
    }

    #[test]
    fn a_bare_quantifier_keeps_its_semicolons() {
        assert_eq!(
            cut(r"ensures \forall int i; i < n; old[i] > 0; ensures \exists int j; p(j);"),
            r"ensures \forall int i; i < n; old[i] > 0; ¦ ensures \exists int j; p(j);"
        );
    }

    #[test]
    fn a_model_method_and_a_clause_without_its_semicolon_end() {
        assert_eq!(
            cut("model int f() { return ';'; } requires a\nensures b;"),
            "model int f() { return ';'; } ¦ requires a ¦ ensures b;"
        );
    }
}
