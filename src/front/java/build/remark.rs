//! Gives each comment a place in the tree: the innermost list that is open where it stands.

use itertools::Itertools;

use super::{Builder, end};
use crate::front::java::jml;
use crate::front::java::lexer::{Comment, Position};
use crate::front::java::token::Kind;
use crate::ir::{Attr, NodeId, Tag};

impl Builder<'_> {
    /// Removes the comments that start in `from..to` and are still free.
    pub(super) fn take_comments(&mut self, from: Position, to: Position) -> Vec<Comment> {
        while let Some((&next, rest)) = self.ahead.split_first().filter(|(next, _)| next.token.start < to) {
            self.loose.push(next);
            self.ahead = rest;
        }
        if self.loose.last().is_none_or(|last| last.token.start < from) {
            return Vec::new();
        }
        let [from, to] = [from, to].map(|limit| self.loose.partition_point(|comment| comment.token.start < limit));
        self.loose.drain(from..to).collect()
    }

    /// `items` and the comments between the tokens `open` and `close`.
    pub fn commented(&mut self, open: usize, close: usize, items: Vec<NodeId>) -> Vec<NodeId> {
        let comments = self.take_comments(self.tokens[open].end, self.tokens[close].start);
        self.merge(comments, items, None)
    }

    /// The same for statements or members, among which JML becomes assertions.
    pub fn with_jml(&mut self, open: usize, close: usize, items: Vec<NodeId>, statements: bool) -> Vec<NodeId> {
        let comments = self.take_comments(self.tokens[open].end, self.tokens[close].start);
        self.merge(comments, items, Some(statements))
    }

    /// Puts each comment before the first item that ends after it. `statements` says which JML may stand here, if any.
    pub(super) fn merge(
        &mut self,
        comments: Vec<Comment>,
        items: Vec<NodeId>,
        statements: Option<bool>,
    ) -> Vec<NodeId> {
        if comments.is_empty() {
            return items;
        }
        let mut merged = Vec::with_capacity(comments.len() + items.len());
        let mut rest = &comments[..];
        for item in items {
            let place = self.place_of(item);
            let (before, after) = rest.split_at(rest.partition_point(|comment| comment.token.start < end(place)));
            self.remarks(before, super::start(place), statements, &mut merged);
            merged.push(item);
            rest = after;
        }
        self.remarks(rest, Position::LAST, statements, &mut merged);
        merged
    }

    /// Adds the nodes for comments that come before, or were moved out of, the item that starts at `next`.
    fn remarks(&mut self, comments: &[Comment], next: Position, statements: Option<bool>, out: &mut Vec<NodeId>) {
        let text = self.text;
        let is_jml = |comment: &Comment| jml::is_annotation(text.word(&comment.token));
        // A clause may go on over several `//@` lines.
        let continues = |one: &Comment, other: &Comment| {
            [one, other].iter().all(|comment| comment.token.kind == Kind::LineComment && is_jml(comment))
                && text.written(one.token.to..other.token.from).trim().is_empty()
        };
        for run in comments.chunk_by(continues) {
            let first = run[0].token;
            let last = run[run.len() - 1].token;
            let clauses = statements.filter(|_| is_jml(&run[0])).and_then(|statements| {
                jml::read(self.ir, self.source, text.written(first.from..last.to), first.start, statements)
            });
            match clauses {
                Some(clauses) => out.extend(clauses),
                None => out.extend(run.iter().map(|comment| self.comment(comment, next))),
            }
        }
    }

    fn comment(&mut self, &Comment { token, previous_line }: &Comment, next: Position) -> NodeId {
        let word = self.text.word(&token);
        let (kind, body) = match token.kind {
            Kind::LineComment => ("line", self.text.spelling(&token, 2, 0).trim_end_matches([' ', '\t'])),
            _ if word.starts_with("/**") && word.len() > 4 => ("doc", self.text.spelling(&token, 3, 2)),
            _ => ("block", self.text.spelling(&token, 2, 2)),
        };
        let unindented =
            (token.end.line > token.start.line).then(|| unindent(body, self.text.indentation(&token).len()));
        let attrs = [(Attr::Kind, kind), (Attr::Text, unindented.as_deref().unwrap_or(body))];
        let id = self.ir.add(Tag::Comment, self.between(token.start, token.end), &attrs, []);
        let leads = token.end.line == next.line || token.start > next;
        self.flag(id, Attr::Trailing, previous_line == token.start.line && !leads)
    }
}

/// Ends each line with a bare line feed, and takes up to `width` blanks from the start of all but the first.
fn unindent(body: &str, width: usize) -> String {
    let mut text = String::with_capacity(body.len());
    let lines = body.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    for (position, mut line) in lines.with_position() {
        if !position.is_first() {
            text.truncate(text.trim_end_matches([' ', '\t']).len());
            text.push('\n');
            line = &line[line.bytes().take(width).take_while(|byte| matches!(byte, b' ' | b'\t')).count()..];
        }
        text.push_str(line);
    }
    text
}
