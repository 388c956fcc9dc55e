//! Actions for files, types and declarations.

use itertools::Itertools;

use super::{Builder, Span, end, start};
use crate::diagnostic::Place;
use crate::front::java::lexer::Position;
use crate::front::java::token::Kind;
use crate::ir::view::Type;
use crate::ir::{Attr, NodeId, Tag};

/// Each modifier and its attribute, in the customary order.
const KEYWORDS: [(Kind, Attr, &str); 14] = [
    (Kind::Public, Attr::Visibility, "public"),
    (Kind::Protected, Attr::Visibility, "protected"),
    (Kind::Private, Attr::Visibility, "private"),
    (Kind::Abstract, Attr::Abstract, "true"),
    (Kind::Default, Attr::Default, "true"),
    (Kind::Static, Attr::Static, "true"),
    (Kind::Final, Attr::Final, "true"),
    (Kind::Sealed, Attr::Sealed, "true"),
    (Kind::NonSealed, Attr::NonSealed, "true"),
    (Kind::Transient, Attr::Transient, "true"),
    (Kind::Volatile, Attr::Volatile, "true"),
    (Kind::Synchronized, Attr::Synchronized, "true"),
    (Kind::Native, Attr::Native, "true"),
    (Kind::Strictfp, Attr::Strictfp, "true"),
];

#[derive(Default)]
pub(crate) struct Modifiers {
    /// A bit for each of `KEYWORDS`.
    keywords: u16,
    annotations: Vec<NodeId>,
}

impl Modifiers {
    pub fn with(mut self, annotation: NodeId) -> Self {
        self.annotations.push(annotation);
        self
    }

    fn attributes(&self) -> impl Iterator<Item = (Attr, &'static str)> + use<> {
        let keywords = self.keywords;
        let present = KEYWORDS.iter().enumerate().filter(move |(bit, _)| keywords >> bit & 1 == 1);
        present.map(|(_, &(_, name, value))| (name, value))
    }
}

/// `[]`, `[size]` or `...`.
pub(crate) struct Dimension {
    pub annotations: Vec<NodeId>,
    pub token: usize,
    pub size: Option<NodeId>,
}

/// One variable of a declaration. `name` and `end` are token indices.
pub(crate) struct Declarator {
    pub name: usize,
    pub dimensions: Vec<Dimension>,
    pub value: Option<NodeId>,
    pub end: usize,
}

impl Builder<'_> {
    pub fn file(&mut self, items: Vec<NodeId>) -> NodeId {
        let rank = |tag| [Tag::PackageDecl, Tag::Import].iter().position(|&early| early == tag).unwrap_or(2);
        for (&before, &after) in items.iter().tuple_windows() {
            if rank(self.tag(before)).max(1) > rank(self.tag(after)) {
                self.refuse(self.place_of(after), "a file has its one `package`, then its imports, then its types");
            }
        }
        let is_compact = items.iter().any(|&item| matches!(self.tag(item), Tag::Method | Tag::Field));
        let items = if is_compact { self.with_implicit_class(items) } else { items };
        let comments = self.take_comments(Position::FIRST, Position::LAST);
        let items = self.merge(comments, items, None);
        self.ir.add(Tag::JavaClassFile, Place::whole(self.source), &[], items)
    }

    /// The items of a compact source file, with its members in the class that Java gives them (JLS 8.1.8).
    fn with_implicit_class(&mut self, mut items: Vec<NodeId>) -> Vec<NodeId> {
        let header = items.iter().take_while(|&&item| matches!(self.tag(item), Tag::PackageDecl | Tag::Import)).count();
        let members = items.split_off(header);
        let is_main =
            |&member: &NodeId| self.tag(member) == Tag::Method && self.ir.node(member).attr(Attr::Name) == Some("main");
        let has_package =
            items.iter().chain(&members).any(|&item| matches!(self.tag(item), Tag::PackageDecl | Tag::ModuleDecl));
        if (has_package || !members.iter().any(is_main))
            && let Some(&stray) = members.iter().find(|&&member| matches!(self.tag(member), Tag::Method | Tag::Field))
        {
            let message = "this is outside every class, which needs a file with a `main` and no package; is there a `}` too many?";
            self.refuse(self.place_of(stray), message);
        }
        let place = self.between(start(self.place_of(members[0])), end(self.place_of(members[members.len() - 1])));
        let after_header = items.last().map_or(Position::FIRST, |&last| end(self.place_of(last)));
        let comments = self.take_comments(after_header, Position::LAST);
        let members = self.merge(comments, members, Some(false));
        let stem = std::path::Path::new(self.source.path()).file_stem().and_then(|stem| stem.to_str());
        let name = stem.filter(|stem| crate::front::java::is_identifier(stem)).unwrap_or("Main");
        items.push(self.ir.add(
            Tag::Class,
            place,
            &[(Attr::Name, name), (Attr::Implicit, "true"), (Attr::Final, "true")],
            members,
        ));
        items
    }

    pub fn import(&mut self, span: Span, is_static: bool, name: String, on_demand: bool) -> NodeId {
        let name = if on_demand { name + ".*" } else { name };
        let import = self.add(Tag::Import, span, &[(Attr::Module, &name)], []);
        self.flag(import, Attr::Static, is_static)
    }

    /// A package or module, which takes annotations but no other modifier.
    pub fn annotated(
        &mut self,
        tag: Tag,
        span: Span,
        modifiers: Modifiers,
        name: &str,
        items: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let id = self.add(tag, span.clone(), &[(Attr::Name, name)], items);
        self.modify(id, span.start, &modifiers)
    }

    pub fn directive(&mut self, span: Span, modifiers: &[usize], name: &str, targets: Option<Vec<String>>) -> NodeId {
        let id = self.add(
            Tag::ModuleDirective,
            span.clone(),
            &[(Attr::Kind, self.word(span.start)), (Attr::Name, name)],
            [],
        );
        for (kind, attr) in [(Kind::Static, Attr::Static), (Kind::Transitive, Attr::Transitive)] {
            self.flag(id, attr, modifiers.iter().any(|&token| self.tokens[token].kind == kind));
        }
        if let Some(targets) = targets {
            self.ir.set(id, Attr::Targets, &targets.join(" "));
        }
        id
    }

    pub fn keyword(&mut self, mut modifiers: Modifiers, token: usize) -> Modifiers {
        if let Some(bit) = KEYWORDS.iter().position(|&(kind, ..)| kind == self.tokens[token].kind) {
            if modifiers.attributes().any(|(name, _)| name == KEYWORDS[bit].1) {
                self.refuse(
                    self.place(token..token + 1),
                    format!("`{}` repeats or contradicts an earlier modifier", self.word(token)),
                );
            }
            modifiers.keywords |= 1 << bit;
        }
        modifiers
    }

    /// Gives a declaration the modifiers that start at the token `first`.
    pub fn modify(&mut self, id: NodeId, first: usize, modifiers: &Modifiers) -> NodeId {
        let is_local = matches!(self.tag(id), Tag::LocalVariable | Tag::FormalArgument | Tag::TypePattern);
        let takes_none = matches!(self.tag(id), Tag::PackageDecl | Tag::ModuleDecl);
        for (name, value) in modifiers.attributes() {
            if takes_none || is_local && name != Attr::Final {
                let word = if name == Attr::Visibility { value } else { name.name() };
                self.refuse(
                    self.place(first..first + 1),
                    format!("`{word}` is not allowed here; is a `}}` missing before it?"),
                );
            }
            self.ir.set(id, name, value);
        }
        modifiers.annotations.iter().rev().for_each(|&annotation| self.ir.prepend(id, annotation));
        self.extend_back(id, first)
    }

    pub fn initializer(&mut self, span: Span, modifiers: Modifiers, body: NodeId) -> NodeId {
        if !modifiers.annotations.is_empty() || modifiers.attributes().any(|(name, _)| name != Attr::Static) {
            self.refuse(self.place(span.start..span.start + 1), "an initializer takes no modifier but `static`");
        }
        let tag = if modifiers.keywords == 0 { Tag::InstanceInitializer } else { Tag::StaticInitializer };
        self.add(tag, span, &[], [body])
    }

    /// As in JavaML, the call of another constructor stands before the body.
    pub fn constructor(&mut self, span: Span, mut parts: Vec<NodeId>, body: NodeId) -> NodeId {
        let items = self.ir.node(body).children().map(|item| item.id()).collect_vec();
        if let Some(at) = items.iter().position(|item| self.constructor_calls.contains(item)) {
            self.constructor_calls.retain(|&other| other != items[at]);
            let before = items[..at].iter().copied();
            if before.clone().all(|item| self.tag(item) == Tag::Comment) {
                parts.extend(before);
            } else {
                let place = self.between(start(self.place_of(items[0])), end(self.place_of(items[at - 1])));
                let block = self.ir.add(Tag::Block, place, &[(Attr::Implicit, "true")], before);
                parts.push(self.wrap(Tag::Prologue, block));
            }
            parts.push(items[at]);
        }
        parts.push(body);
        self.named(Tag::Constructor, span.clone(), span.start, parts)
    }

    pub fn formal(
        &mut self,
        span: Span,
        modifiers: Modifiers,
        ty: NodeId,
        name: &str,
        dimensions: Vec<Dimension>,
    ) -> NodeId {
        let ellipsis = self.ellipsis.take_if(|ellipsis| span.contains(&ellipsis.token));
        let ty = self.declared_type(ty, dimensions);
        let formal = self.add(Tag::FormalArgument, span.clone(), &[(Attr::Name, name)], [ty]);
        if let Some(ellipsis) = ellipsis {
            self.flag(formal, Attr::Varargs, true);
            self.annotate_dimensions(formal, vec![ellipsis]);
        }
        self.modify(formal, span.start, &modifiers)
    }

    pub fn variables(
        &mut self,
        tag: Tag,
        span: Span,
        mut modifiers: Modifiers,
        mut ty: NodeId,
        declarators: Vec<Declarator>,
    ) -> Vec<NodeId> {
        let mut variables = Vec::with_capacity(declarators.len());
        for (index, Declarator { name, dimensions, value, end }) in declarators.into_iter().enumerate() {
            let is_last = self.tokens[end].kind != Kind::Comma;
            let next = (!is_last).then(|| {
                let annotations =
                    modifiers.annotations.iter().map(|&annotation| self.ir.duplicate(annotation)).collect();
                (Modifiers { annotations, ..modifiers }, self.ir.duplicate(ty))
            });
            let brackets = dimensions.len();
            let own_type = self.declared_type(ty, dimensions);
            let own_span = name..if is_last { span.end } else { end };
            let variable = self.named(tag, own_span, name, [own_type].into_iter().chain(value));
            self.flag(variable, Attr::Continued, index > 0);
            if brackets > 0 {
                self.ir.set(variable, Attr::Brackets, &brackets.to_string());
            }
            variables.push(self.modify(variable, if index == 0 { span.start } else { name }, &modifiers));
            if let Some(next) = next {
                (modifiers, ty) = next;
            }
        }
        variables
    }

    fn type_name(&self, ty: NodeId) -> &str {
        self.ir.node(ty).view().map(Type::name).expect("the grammar gives a type here")
    }

    pub fn primitive(&mut self, token: usize) -> NodeId {
        self.add(Tag::Type, token..token + 1, &[(Attr::Name, self.word(token)), (Attr::Primitive, "true")], [])
    }

    /// `qualifier.name`, as one dotted name unless something stands between the parts.
    pub fn qualified_type(
        &mut self,
        qualifier: NodeId,
        annotations: Vec<NodeId>,
        span: Span,
        arguments: Option<NodeId>,
    ) -> NodeId {
        let outer = self.ir.node(qualifier);
        if annotations.is_empty() && outer.child(Tag::TypeArguments).is_none() {
            let name = format!("{}.{}", self.type_name(qualifier), self.word(span.start));
            self.ir.set(qualifier, Attr::Name, &name);
            arguments.into_iter().for_each(|arguments| self.ir.append(qualifier, arguments));
            return self.extend(qualifier, span.end);
        }
        let qualifier = self.wrap(Tag::Qualifier, qualifier);
        let children = [qualifier].into_iter().chain(annotations).chain(arguments);
        let ty = self.ir.add(Tag::Type, self.place_of(qualifier), &[(Attr::Name, self.word(span.start))], children);
        self.extend(ty, span.end)
    }

    /// Leading annotations belong to the first name of a qualified type.
    pub fn annotate_type(&mut self, annotations: Vec<NodeId>, ty: NodeId) -> NodeId {
        let mut first = self.ir.node(ty);
        while let Some(outer) = first.child(Tag::Qualifier).and_then(|qualifier| qualifier.first()) {
            first = outer;
        }
        let first = first.id();
        annotations.into_iter().rev().for_each(|annotation| self.ir.prepend(first, annotation));
        ty
    }

    pub fn array_type(&mut self, ty: NodeId, mut dimensions: Vec<Dimension>) -> NodeId {
        let after = dimensions[dimensions.len() - 1].token + 1;
        let tokens = self.tokens;
        if let Some(at) = dimensions.iter().position(|dimension| tokens[dimension.token].kind == Kind::Ellipsis) {
            self.refuse_ellipsis();
            self.ellipsis = Some(dimensions.remove(at));
            if at < dimensions.len() {
                self.refuse_ellipsis();
            }
        }
        self.declared_type(ty, dimensions);
        self.extend(ty, after)
    }

    pub(super) fn refuse_ellipsis(&mut self) {
        if let Some(Dimension { token, .. }) = self.ellipsis.take() {
            self.refuse(self.place(token..token + 1), "`...` can only end the type of a parameter");
        }
    }

    /// Adds the dimensions that follow a declared name, which are the outer ones.
    pub fn declared_type(&mut self, ty: NodeId, mut dimensions: Vec<Dimension>) -> NodeId {
        let Some(token) = dimensions.first().map(|dimension| dimension.token) else { return ty };
        let count = self.ir.node(ty).integer(Attr::Dimensions).unwrap_or(0) as usize;
        let inner = self.ir.node(ty).all(Tag::Dimension).map(|dimension| dimension.id()).collect_vec();
        for index in 0..count {
            let annotations = inner.get(index).into_iter().flat_map(|&id| self.ir.node(id).children());
            dimensions.push(Dimension { annotations: annotations.map(|node| node.id()).collect(), token, size: None });
        }
        inner.into_iter().for_each(|id| self.ir.detach(id));
        self.ir.set(ty, Attr::Dimensions, &dimensions.len().to_string());
        self.annotate_dimensions(ty, dimensions);
        ty
    }

    pub(super) fn annotate_dimensions(&mut self, parent: NodeId, dimensions: Vec<Dimension>) {
        if dimensions.iter().any(|dimension| !dimension.annotations.is_empty()) {
            for Dimension { annotations, token, .. } in dimensions {
                let dimension = self.add(Tag::Dimension, token..token + 1, &[], annotations);
                self.ir.append(parent, dimension);
            }
        }
    }

    /// Turns types into the elements that JavaML has for a clause of a header.
    pub fn supertypes(&mut self, tag: Tag, types: Vec<NodeId>) -> Vec<NodeId> {
        let attr = match tag {
            Tag::Implement | Tag::Extend => Attr::Interface,
            Tag::Throws => Attr::Exception,
            _ => Attr::Name,
        };
        for &ty in &types {
            let name = self.type_name(ty).to_owned();
            self.ir.unset(ty, Attr::Name);
            self.ir.set(ty, attr, &name);
            self.ir.set_tag(ty, tag);
        }
        types
    }

    /// `first` alone, or a union or intersection of it and `more`.
    pub fn combine(&mut self, tag: Tag, first: NodeId, more: Vec<NodeId>) -> NodeId {
        let Some(&last) = more.last() else { return first };
        let combined = self.join(tag, &[], [first, last]);
        more.into_iter().for_each(|ty| self.ir.append(combined, ty));
        combined
    }
}
