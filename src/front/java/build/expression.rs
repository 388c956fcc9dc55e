//! Actions for expressions.

use super::{Builder, Dimension, Span};
use crate::front::java::token::Kind;
use crate::ir::view::BinaryOp;
use crate::ir::{Attr, NodeId, Tag};

impl Builder<'_> {
    pub fn literal(&mut self, index: usize) -> NodeId {
        let token = &self.tokens[index];
        let span = index..index + 1;
        let word = self.word(index);
        match token.kind {
            Kind::Integer | Kind::Floating => {
                let kind = match token.kind {
                    Kind::Integer if word.ends_with(['l', 'L']) => "long",
                    Kind::Integer => "integer",
                    _ if word.ends_with(['f', 'F']) => "float",
                    _ => "double",
                };
                self.add(Tag::LiteralNumber, span, &[(Attr::Kind, kind), (Attr::Value, word)], [])
            }
            Kind::String => self.add(Tag::LiteralString, span, &[(Attr::Value, self.text.spelling(token, 1, 1))], []),
            Kind::Char => self.add(Tag::LiteralChar, span, &[(Attr::Value, self.text.spelling(token, 1, 1))], []),
            Kind::TextBlock => {
                let value = self.text.spelling(token, 3, 3).replace("\r\n", "\n").replace('\r', "\n");
                self.add(Tag::LiteralString, span, &[(Attr::Value, &value), (Attr::TextBlock, "true")], [])
            }
            Kind::Boolean => self.add(Tag::LiteralBoolean, span, &[(Attr::Value, word)], []),
            Kind::This => self.add(Tag::This, span, &[], []),
            Kind::Super => self.add(Tag::Super, span, &[], []),
            Kind::Result => self.add(Tag::ResultRef, span, &[], []),
            _ => self.add(Tag::LiteralNull, span, &[], []),
        }
    }

    pub fn operator(&self, token: usize) -> BinaryOp {
        BinaryOp::from_spelling(self.word(token)).expect("the grammar takes only the tokens of operators here")
    }

    pub fn binary(&mut self, left: NodeId, op: BinaryOp, right: NodeId) -> NodeId {
        self.join(Tag::BinaryExpr, &[(Attr::Op, op.spelling())], [left, right])
    }

    /// Nests a flat run of left-associative operators by precedence.
    pub fn nest(&mut self, first: NodeId, rest: Vec<(BinaryOp, NodeId)>) -> NodeId {
        let mut waiting: Vec<(NodeId, BinaryOp)> = Vec::new();
        let mut right = first;
        for (op, operand) in rest {
            while let Some((left, tighter)) = waiting.pop_if(|(_, before)| before.precedence() >= op.precedence()) {
                right = self.binary(left, tighter, right);
            }
            waiting.push((right, op));
            right = operand;
        }
        waiting.into_iter().rfold(right, |right, (left, op)| self.binary(left, op, right))
    }

    pub fn assign(&mut self, variable: NodeId, op: usize, value: NodeId) -> NodeId {
        match self.tag(variable) {
            Tag::VarRef => self.ir.set_tag(variable, Tag::VarSet),
            Tag::FieldAccess => self.ir.set_tag(variable, Tag::FieldSet),
            Tag::ArrayRef | Tag::Paren => {}
            _ => self.refuse(self.place_of(variable), "only a variable, a field or an array element can be assigned"),
        }
        let lvalue = self.wrap(Tag::Lvalue, variable);
        self.join(Tag::AssignmentExpr, &[(Attr::Op, self.word(op))], [lvalue, value])
    }

    pub fn send(
        &mut self,
        span: Span,
        target: Option<NodeId>,
        types: Option<NodeId>,
        name: usize,
        arguments: NodeId,
    ) -> NodeId {
        let target = target.map(|target| self.wrap(Tag::Target, target));
        self.add(
            Tag::Send,
            span,
            &[(Attr::Message, self.word(name))],
            target.into_iter().chain(types).chain([arguments]),
        )
    }

    pub fn constructor_call(
        &mut self,
        span: Span,
        keyword: usize,
        target: Option<NodeId>,
        types: Option<NodeId>,
        arguments: NodeId,
    ) -> NodeId {
        let tag = if self.tokens[keyword].kind == Kind::This { Tag::ThisCall } else { Tag::SuperCall };
        let target = target.map(|target| self.wrap(Tag::Target, target));
        let call = self.add(tag, span, &[], target.into_iter().chain(types).chain([arguments]));
        self.constructor_calls.push(call);
        call
    }

    /// `C.class`, `C.this` or `C.super`, where `C` may have been read as an expression.
    pub fn type_member(&mut self, first: usize, mut owner: NodeId, keyword: usize) -> NodeId {
        if self.tag(owner) != Tag::Type {
            let mut names = Vec::new();
            for part in self.ir.node(owner).subtree() {
                names.push(match part.tag() {
                    Tag::FieldAccess => part.attr(Attr::Field),
                    Tag::VarRef => part.attr(Attr::Name),
                    _ => None,
                });
            }
            let name = names.into_iter().rev().collect::<Option<Vec<_>>>().map(|names| names.join("."));
            let place = self.place_of(owner);
            match name {
                Some(name) => owner = self.ir.add(Tag::Type, place, &[(Attr::Name, &name)], []),
                None => {
                    self.refuse(place, format!("only the name of a type can stand before `.{}`", self.word(keyword)))
                }
            }
        }
        self.add(Tag::FieldAccess, first..keyword + 1, &[(Attr::Field, self.word(keyword))], [owner])
    }

    pub fn method_ref(&mut self, first: usize, owner: NodeId, (types, name): (Option<NodeId>, usize)) -> NodeId {
        self.named(Tag::MethodRef, first..name + 1, name, [owner].into_iter().chain(types))
    }

    pub fn qualify_new(&mut self, first: usize, outer: NodeId, new: NodeId) -> NodeId {
        let target = self.wrap(Tag::Target, outer);
        self.ir.prepend(new, target);
        self.extend_back(new, first)
    }

    pub fn new_array(&mut self, span: Span, ty: NodeId, dimensions: Vec<Dimension>, values: Option<NodeId>) -> NodeId {
        let array = self.add(Tag::NewArray, span, &[(Attr::Dimensions, &dimensions.len().to_string())], [ty]);
        let mut open = Vec::new();
        for dimension in dimensions {
            let Some(size) = dimension.size else {
                open.push(dimension);
                continue;
            };
            if !open.is_empty() {
                self.refuse(self.place_of(size), "a dimension with a size cannot follow one without");
            }
            let sized = self.wrap(Tag::DimExpr, size);
            self.prefix(sized, dimension.annotations);
            self.ir.append(array, sized);
        }
        self.annotate_dimensions(array, open);
        values.into_iter().for_each(|values| self.ir.append(array, values));
        array
    }

    pub fn array_initializer(&mut self, open: usize, close: usize, values: Vec<NodeId>) -> NodeId {
        let length = values.len().to_string();
        let initializer = self.enclose(Tag::ArrayInitializer, open, close, values);
        self.ir.set(initializer, Attr::Length, &length);
        initializer
    }

    /// `header` runs from the quantifier to its last variable.
    pub fn quantified(
        &mut self,
        header: Span,
        ty: NodeId,
        names: Vec<usize>,
        range: Option<NodeId>,
        body: NodeId,
    ) -> NodeId {
        let formals = self.add(Tag::FormalArguments, header.clone(), &[], []);
        for name in names {
            let ty = self.ir.duplicate(ty);
            let formal = self.named(Tag::FormalArgument, name..name + 1, name, [ty]);
            self.ir.append(formals, formal);
        }
        let op = &self.word(header.start)[1..];
        self.add(Tag::QuantifiedExpr, header, &[(Attr::Op, op)], [formals].into_iter().chain(range).chain([body]))
    }
}
