//! The grammar's actions: they turn tokens into JavaML nodes, and check what the grammar leaves open.

mod declaration;
mod expression;
mod remark;
mod statement;

use std::ops::Range;

pub(crate) use declaration::{Declarator, Dimension, Modifiers};

use super::lexer::{Comment, Position, SyntaxError, Text, Token};
use crate::diagnostic::{Place, Source};
use crate::ir::{Attr, Ir, NodeId, Tag};

/// A range of token indices.
type Span = Range<usize>;

pub(crate) struct Builder<'s> {
    ir: &'s mut Ir,
    source: Source,
    text: &'s Text<'s>,
    tokens: &'s [Token],
    /// The comments that the parser has not reached.
    ahead: &'s [Comment],
    /// The comments that it has passed and no list has taken, in order.
    loose: Vec<Comment>,
    /// The `...` that ends the last type, until a parameter takes it.
    ellipsis: Option<Dimension>,
    /// Calls of `this` or `super` that no constructor has taken.
    constructor_calls: Vec<NodeId>,
    fault: Option<SyntaxError>,
}

impl<'s> Builder<'s> {
    pub fn new(
        ir: &'s mut Ir,
        source: Source,
        text: &'s Text<'s>,
        tokens: &'s [Token],
        comments: &'s [Comment],
    ) -> Self {
        let loose = Vec::new();
        let constructor_calls = Vec::new();
        Builder { ir, source, text, tokens, ahead: comments, loose, ellipsis: None, constructor_calls, fault: None }
    }

    /// The first fault that an action found.
    pub fn finish(mut self) -> Result<(), SyntaxError> {
        self.refuse_ellipsis();
        if let Some(&call) = self.constructor_calls.first() {
            self.refuse(
                self.place_of(call),
                "a call of `this` or `super` must be a statement of a constructor, once and in no inner block",
            );
        }
        self.fault.map_or(Ok(()), Err)
    }

    fn refuse(&mut self, place: Place, message: impl Into<String>) {
        self.fault.get_or_insert(SyntaxError { start: start(place), end: end(place), message: message.into() });
    }

    pub fn word(&self, token: usize) -> &'s str {
        self.text.word(&self.tokens[token])
    }

    fn between(&self, start: Position, end: Position) -> Place {
        super::place(self.source, start, end)
    }

    fn place(&self, span: Span) -> Place {
        self.between(self.tokens[span.start].start, self.tokens[span.end - 1].end)
    }

    fn place_of(&self, id: NodeId) -> Place {
        self.ir.node(id).place()
    }

    fn tag(&self, id: NodeId) -> Tag {
        self.ir.node(id).tag()
    }

    pub fn add(
        &mut self,
        tag: Tag,
        span: Span,
        attrs: &[(Attr, &str)],
        children: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        self.ir.add(tag, self.place(span), attrs, children)
    }

    /// A node named by the token `name`.
    pub fn named(&mut self, tag: Tag, span: Span, name: usize, children: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.add(tag, span, &[(Attr::Name, self.word(name))], children)
    }

    /// A node that covers just what its children do.
    pub fn join<const N: usize>(&mut self, tag: Tag, attrs: &[(Attr, &str)], children: [NodeId; N]) -> NodeId {
        let place = self.between(start(self.place_of(children[0])), end(self.place_of(children[N - 1])));
        self.ir.add(tag, place, attrs, children)
    }

    pub fn wrap(&mut self, tag: Tag, child: NodeId) -> NodeId {
        self.join(tag, &[], [child])
    }

    /// A list between the brackets `open` and `close`, with the comments that stand in it.
    pub fn enclose(&mut self, tag: Tag, open: usize, close: usize, items: Vec<NodeId>) -> NodeId {
        let items = self.commented(open, close, items);
        self.add(tag, open..close + 1, &[], items)
    }

    pub fn flag(&mut self, id: NodeId, name: Attr, on: bool) -> NodeId {
        if on {
            self.ir.set(id, name, "true");
        }
        id
    }

    /// Puts `first` before the node's other children, but after its annotations.
    pub fn prefix(&mut self, id: NodeId, first: impl IntoIterator<Item = NodeId>) -> NodeId {
        let rest = self.ir.node(id).children().find(|child| child.tag() != Tag::Annotation).map(|child| child.id());
        for child in first {
            match rest {
                Some(rest) => self.ir.insert_before(rest, child),
                None => self.ir.append(id, child),
            }
        }
        id
    }

    pub fn stretch(&mut self, id: NodeId, span: Span) -> NodeId {
        self.ir.set_place(id, self.place(span));
        id
    }

    /// Makes the node end just before the token `after`.
    pub fn extend(&mut self, id: NodeId, after: usize) -> NodeId {
        self.ir.set_place(id, self.between(start(self.place_of(id)), self.tokens[after - 1].end));
        id
    }

    /// Makes the node start at the token `first`.
    fn extend_back(&mut self, id: NodeId, first: usize) -> NodeId {
        self.ir.set_place(id, self.between(self.tokens[first].start, end(self.place_of(id))));
        id
    }
}

fn start(place: Place) -> Position {
    Position { line: place.line, column: place.column }
}

fn end(place: Place) -> Position {
    Position { line: place.end_line, column: place.end_column }
}
