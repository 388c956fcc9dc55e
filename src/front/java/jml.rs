//! Reads the JML clauses that this tool knows as `assertion` nodes, and keeps the others as comments.

use super::lexer::{Comment, Position, Text, Token};
use super::token::Kind;
use crate::diagnostic::{Place, Source};
use crate::ir::javaml::claim::{Claim, Marker};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// Whether a comment, with its delimiters, is addressed to JML tools.
pub(super) fn is_annotation(comment: &str) -> bool {
    comment.as_bytes().get(2) == Some(&b'@')
}

/// Whether the clauses of a comment simply add up. Those of separate specification cases do not, and those of a model
/// method are not about the method that follows, so all of them must stay comments.
pub(super) fn is_one_case(comment: &str) -> bool {
    let splits = ["also", "exceptional_behavior", "exceptional_behaviour", "implies_that", "for_example"];
    let has =
        |words: &[&str]| comment.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| words.contains(&word));
    !(has(&splits) || comment.contains("{|") || has(&["model"]) && comment.contains('('))
}

/// The nodes for one block comment or one run of line comments, or `None` if no clause in it is known.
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
    nodes.iter().any(|&id| ir.node(id).tag() == Tag::Assertion).then_some(nodes)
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

/// Cuts after each `;` outside parentheses, taking along a comment on the same line, and after a behaviour keyword.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut at = 0;
    let line_end = |from: usize| text[from..].find(['\n', '\r']).map_or(text.len(), |length| from + length);
    let bytes = text.as_bytes();
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth -= 1,
            b'/' if bytes.get(at) == Some(&b'/') => at = line_end(at),
            b'"' | b'\'' => {
                while bytes.get(at).is_some_and(|&next| next != byte) {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
            }
            _ => {}
        }
        let ends_header = byte == b'r'
            && bytes.get(at).is_some_and(u8::is_ascii_whitespace)
            && matches!(text[start..at].split_whitespace().next_back(), Some("normal_behavior" | "normal_behaviour"));
        if depth == 0 && (byte == b';' || ends_header) {
            if text[at..].trim_start_matches([' ', '\t']).starts_with("//") {
                at = line_end(at);
            }
            pieces.push(&text[start..at]);
            start = at;
        }
    }
    pieces.extend(Some(&text[start..]).filter(|rest| !rest.trim().is_empty()));
    pieces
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
        let place = super::place(self.source, start, *cursor);
        let text = Text::new(piece);
        if text.lex(origin).ok().and_then(|(tokens, remarks)| self.clause(&text, &tokens, &remarks, place)).is_none() {
            for (line, words) in (place.line..).zip(piece.trim().lines()) {
                let attrs = [(Attr::Kind, "line"), (Attr::Text, &*format!("@ {}", words.trim()))];
                self.nodes.push(self.ir.add(Tag::Comment, Place { line, end_line: line, ..place }, &attrs, []));
            }
        }
    }

    fn clause(&mut self, text: &Text, tokens: &[Token], remarks: &[Comment], place: Place) -> Option<()> {
        let is_modifier =
            |token: &&Token| matches!(token.kind, Kind::Public | Kind::Protected | Kind::Private | Kind::Static);
        let (modifiers, rest) = tokens.split_at(tokens.iter().take_while(is_modifier).count());
        let [keyword, expression @ .., Token { kind: Kind::Semicolon, .. }] = rest else { return None };
        let claim = Claim::from_keyword(text.word(keyword)).filter(|claim| claim.is_statement() == self.statements)?;
        let expression = super::parse(self.ir, self.source, text, expression.to_vec(), &[], true).ok()?;
        let marker = remarks.last().and_then(|last| Marker::read(text.spelling(&last.token, 2, 0), claim));
        let remarks = &remarks[..remarks.len() - usize::from(marker.is_some())];
        let (claim, status) = marker.map_or((claim, "written"), |marker| (marker.claim, marker.status));
        let id =
            self.ir.add(Tag::Assertion, place, &[(Attr::Kind, claim.kind()), (Attr::Status, status)], [expression]);
        let spelling = tokens[..=modifiers.len()].iter().map(|token| text.word(token)).collect::<Vec<_>>().join(" ");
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
