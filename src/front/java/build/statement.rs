//! Actions for statements.

use itertools::Itertools;

use super::{Builder, Span, end, start};
use crate::front::java::lexer::Position;
use crate::ir::view::Expr;
use crate::ir::{Attr, Node, NodeId, Tag};

/// A statement with its labels, after the token that introduces it.
type Arm = (usize, Vec<NodeId>);

impl Builder<'_> {
    /// Checks that an expression may stand as a statement.
    pub fn effect(&mut self, expression: NodeId) -> NodeId {
        let node = self.ir.node(expression);
        let is_constructor_call = matches!(node.tag(), Tag::ThisCall | Tag::SuperCall);
        if !is_constructor_call && !node.view().is_some_and(Expr::has_effect) {
            self.refuse(node.place(), "this is not a statement: expected an assignment, a call, `++`, `--` or `new`");
        }
        expression
    }

    pub fn labelled(&mut self, name: usize, mut statement: Vec<NodeId>) -> Vec<NodeId> {
        if statement.is_empty() {
            statement.push(self.add(Tag::Block, name + 1..name + 2, &[], []));
        }
        statement.insert(0, self.named(Tag::Label, name..name + 2, name, []));
        statement
    }

    pub fn jump(&mut self, tag: Tag, span: Span, label: Option<usize>) -> NodeId {
        let label = label.map(|label| (Attr::Targetname, self.word(label)));
        self.add(tag, span, label.as_slice(), [])
    }

    /// The one node for a statement that lies between the tokens `before` and `after`. Labels and leading comments
    /// need a block to stand in, so a lone statement may get one.
    pub fn body(&mut self, before: usize, after: usize, statement: Vec<NodeId>) -> Option<NodeId> {
        let first = self.place_of(*statement.first()?);
        let mut comments = self.take_comments(self.tokens[before].end, start(first));
        if let [only] = statement[..]
            && (comments.is_empty() || self.tag(only) == Tag::Block)
        {
            let comments = self.merge(comments, Vec::new(), Some(true));
            comments.into_iter().rev().for_each(|comment| self.ir.prepend(only, comment));
            return Some(only);
        }
        let last = self.tokens[after - 1].end;
        comments.extend(self.take_comments(start(first), last));
        let items = self.merge(comments, statement, Some(true));
        Some(self.ir.add(Tag::Block, self.between(start(first), last), &[(Attr::Implicit, "true")], items))
    }

    pub fn branch(&mut self, span: Span, test: NodeId, (open, then): Arm, otherwise: Option<Arm>) -> NodeId {
        let then_end = otherwise.as_ref().map_or(span.end, |&(keyword, _)| keyword);
        let then = self.body(open, then_end, then);
        let mut parts = vec![test, self.add(Tag::TrueCase, open + 1..then_end, &[], then)];
        if let Some((keyword, statement)) = otherwise {
            self.keep_with_arm(parts[1], keyword, &statement);
            let statement = self.body(keyword - 1, span.end, statement);
            parts.push(self.add(Tag::FalseCase, keyword + 1..span.end, &[], statement));
        }
        self.add(Tag::If, span, &[], parts)
    }

    /// Comments before an `else` are about the arm that it opens, unless they end the line of the arm before.
    fn keep_with_arm(&mut self, true_case: NodeId, keyword: usize, statement: &[NodeId]) {
        let from = self.tokens[keyword - 1].end;
        let to = self.tokens[keyword].start;
        let is_bare = |then: &Node<'_>| then.tag() != Tag::Block || then.flag(Attr::Implicit);
        let then = self.ir.node(true_case).first().filter(is_bare).map(Node::id);
        let trailing =
            then.map_or(Vec::new(), |_| self.take_comments(from, to.min(Position { line: from.line + 1, column: 0 })));
        if let (Some(then), false) = (then, trailing.is_empty()) {
            let block = self.in_block(then);
            self.merge(trailing, Vec::new(), None).into_iter().for_each(|comment| self.ir.append(block, comment));
        }
        let arm = statement.first().and_then(|&id| self.ir.node(id).child(Tag::TrueCase)?.first()).map(Node::id);
        let leading = arm.map_or(Vec::new(), |_| self.take_comments(from, to));
        if let (Some(arm), false) = (arm, leading.is_empty()) {
            let block = self.in_block(arm);
            self.merge(leading, Vec::new(), None).into_iter().rev().for_each(|comment| self.ir.prepend(block, comment));
        }
    }

    fn in_block(&mut self, statement: NodeId) -> NodeId {
        if self.tag(statement) == Tag::Block {
            return statement;
        }
        let block = self.ir.add(Tag::Block, self.place_of(statement), &[(Attr::Implicit, "true")], []);
        self.ir.replace(statement, block);
        self.ir.append(block, statement);
        block
    }

    pub fn repeat(&mut self, span: Span, header: Vec<NodeId>, close: usize, statement: Vec<NodeId>) -> NodeId {
        let body = self.body(close, span.end, statement);
        self.add(Tag::Loop, span.clone(), &[(Attr::Kind, self.word(span.start))], header.into_iter().chain(body))
    }

    pub fn attempt(
        &mut self,
        span: Span,
        resources: Option<NodeId>,
        body: NodeId,
        catches: Vec<NodeId>,
        last: Option<NodeId>,
    ) -> NodeId {
        if resources.is_none() && catches.is_empty() && last.is_none() {
            self.refuse(self.place(span.start..span.start + 1), "this `try` has no `catch`, `finally` or resource");
        }
        let last = last.map(|block| self.wrap(Tag::Finally, block));
        self.add(Tag::Try, span, &[], resources.into_iter().chain([body]).chain(catches).chain(last))
    }

    /// The children of a switch, from the flat list of its rules, or of its labels and statements.
    pub fn switch(&mut self, selector: NodeId, open: usize, close: usize, items: Vec<NodeId>) -> Vec<NodeId> {
        if items.first().is_none_or(|&first| self.tag(first) == Tag::SwitchRule) {
            return [selector].into_iter().chain(self.commented(open, close, items)).collect();
        }
        let is_label = |tag| matches!(tag, Tag::Case | Tag::DefaultCase);
        let first_label = start(self.place_of(items[0]));
        let leading = self.take_comments(self.tokens[open].end, first_label);
        let mut children = [selector].into_iter().chain(self.merge(leading, Vec::new(), None)).collect_vec();
        let mut group: Vec<NodeId> = Vec::new();
        for item in self.with_jml(open, close, items, true) {
            let last = group.iter().map(|&id| self.tag(id)).rfind(|&tag| tag != Tag::Comment);
            if is_label(self.tag(item)) && last.is_some_and(|last| !is_label(last)) {
                children.push(self.switch_block(std::mem::take(&mut group)));
            }
            if group.is_empty() && !is_label(self.tag(item)) { children.push(item) } else { group.push(item) }
        }
        children.push(self.switch_block(group));
        children
    }

    fn switch_block(&mut self, items: Vec<NodeId>) -> NodeId {
        let place = self.between(start(self.place_of(items[0])), end(self.place_of(items[items.len() - 1])));
        self.ir.add(Tag::SwitchBlock, place, &[], items)
    }
}
