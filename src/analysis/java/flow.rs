//! What the passes that rewrite a file keep of the resolver's answers, and which variables are definitely assigned at
//! each loop (JLS 16).

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::answer::Answer;
use super::completion::{self, is_exhaustive};
use super::resolve::{Constant, Meaning, Resolver, Type};
use super::shape::{self, changed_by, is_class, jump_target, unparenthesized};
use super::ty::Ty;
use crate::ir::javaml::annotation::Builtin;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, BinaryOp, Expr, UnaryOp, Var, View};
use crate::ir::{Ir, Node, NodeId, Tag, deeper};

/// The variables that may have no value yet. It is empty where no run can be.
type Unassigned = BTreeSet<NodeId>;

/// The local variables and parameters around one loop, in the order of their declarations.
#[derive(Default)]
pub(crate) struct LoopScope {
    /// All that are in scope at the head.
    pub(crate) visible: Vec<NodeId>,
    /// Those that can be read before the loop, at its head, and after it.
    pub(crate) readable: [Vec<NodeId>; 3],
}

#[derive(Default)]
pub(crate) struct Flow {
    declarations: FxHashMap<NodeId, NodeId>,
    /// The variables that an assignment, `++` or `--` changes.
    pub(crate) assigned: FxHashSet<NodeId>,
    /// The variables that must stay effectively final.
    pub(crate) captured: FxHashSet<NodeId>,
    pub(crate) loops: FxHashMap<NodeId, LoopScope>,
    /// The variables that are or may be constants, and in JML the names that surely are.
    pub(crate) constants: FxHashSet<NodeId>,
    /// In JML, the type of each expression that is a primitive, and which ones are strings.
    pub(crate) primitives: FxHashMap<NodeId, Ty>,
    pub(crate) texts: FxHashSet<NodeId>,
    /// Whether each loop's guard is the constant `true`.
    guards: FxHashMap<NodeId, Answer>,
    /// The type of each `var` that can be written down anywhere in its file.
    inferred: FxHashMap<NodeId, Ty>,
}

/// The flow of each file.
pub(crate) fn flows(ir: &Ir) -> Vec<(NodeId, Flow)> {
    flows_by(ir, &Resolver::new(ir))
}

pub(crate) fn flows_by<'a>(ir: &'a Ir, resolver: &Resolver<'a>) -> Vec<(NodeId, Flow)> {
    let flow_of = |file: Node<'_>| {
        let mut walk = Walk {
            resolver,
            flow: Flow::default(),
            scope: Vec::new(),
            outside: 0,
            unassigned: Unassigned::new(),
            jumps: FxHashMap::default(),
        };
        walk.node(ir.node(file.id()));
        (file.id(), walk.flow)
    };
    shape::files(ir).map(flow_of).collect()
}

impl Flow {
    /// The variable or field that a name, or `this.name`, refers to.
    pub(crate) fn declaration<'a>(&self, name: Node<'a>) -> Option<Var<'a>> {
        name.ir().node(*self.declarations.get(&name.id())?).view()
    }

    /// Says what a name that a pass made refers to.
    pub(crate) fn bind(&mut self, name: NodeId, declaration: NodeId) {
        self.declarations.insert(name, declaration);
    }

    /// The variables and fields that are named under `node`.
    pub(crate) fn named_in(&self, node: Node<'_>) -> FxHashSet<NodeId> {
        let mut named = FxHashSet::default();
        let mut stack = vec![node];
        while let Some(node) = stack.pop() {
            named.extend(self.declarations.get(&node.id()));
            stack.extend(node.children().filter(|child| child.tag() != Tag::Assertion));
        }
        named
    }

    /// The variables and fields that are assigned under `node`.
    pub(crate) fn assigned_in(&self, node: Node<'_>) -> FxHashSet<NodeId> {
        node.subtree().filter_map(changed_by).filter_map(|name| self.declarations.get(&name.id()).copied()).collect()
    }

    /// The type of a variable, as it can be written.
    pub(crate) fn type_of(&self, variable: Var<'_>) -> Option<Ty> {
        Ty::declared(variable).or_else(|| self.inferred.get(&variable.node_id()).cloned())
    }

    pub(crate) fn may_be_constant(&self, variable: Var<'_>) -> bool {
        self.constants.contains(&variable.node_id())
    }

    /// Whether a statement can complete normally.
    pub(crate) fn completes(&self, statement: Node<'_>) -> Answer {
        completion::completes(statement, &|guard| self.guards.get(&guard.id()).copied().unwrap_or(Answer::No))
    }

    /// As [`Self::completes`], taking a statement that follows as the compiler's word that it does.
    pub(crate) fn is_passed(&self, statement: Node<'_>) -> Answer {
        let is_listed = statement.parent().is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock));
        if is_listed && shape::subject_of(statement).is_some() { Answer::Yes } else { self.completes(statement) }
    }
}

struct Walk<'a, 'r> {
    resolver: &'r Resolver<'a>,
    flow: Flow,
    /// The local variables and parameters in scope, the innermost last.
    scope: Vec<Var<'a>>,
    /// How many of those lie outside the innermost lambda or class.
    outside: usize,
    unassigned: Unassigned,
    /// What the jumps of one kind bring to a statement.
    jumps: FxHashMap<(NodeId, Tag), Unassigned>,
}

impl<'a> Walk<'a, '_> {
    fn note(&mut self, variable: Var<'a>) {
        if self.resolver.constant_variable(variable) != Constant::No {
            self.flow.constants.insert(variable.node_id());
        }
        if Ty::declared(variable).is_none() {
            let ty = self.writable(&self.resolver.type_of_variable(variable), variable.node());
            self.flow.inferred.extend(ty.map(|ty| (variable.node_id(), ty)));
        }
    }

    /// A type that has no type arguments, and a name that means it wherever a variable declared `at` is in scope.
    fn writable(&self, ty: &Type, at: Node<'a>) -> Option<Ty> {
        match ty {
            Type::Primitive(primitive) => Some(primitive.clone()),
            Type::Array(element) => Some(self.writable(element, at)?.nested(1)),
            Type::Class(class) => {
                let Some(node) = self.resolver[*class].node else {
                    return (*ty == self.resolver.string()).then(|| Ty::Class("java.lang.String".to_owned()));
                };
                let mut around =
                    std::iter::once(node).chain(node.ancestors().take_while(|outer| outer.tag() != Tag::JavaClassFile));
                let is_plain = around
                    .all(|outer| view::TypeDecl::takes(outer.tag()) && outer.child(Tag::TypeParameters).is_none());
                let top = |node: Node<'a>| {
                    std::iter::once(node).chain(node.ancestors()).filter(|outer| is_class(*outer)).last().map(Node::id)
                };
                let is_named = !at.ancestors().any(|outer| outer.view().is_some_and(view::Class::implicit));
                (is_plain && is_named && top(node) == top(at)).then(|| Ty::Class(shape::class_name(node, ".")))
            }
            Type::Void | Type::Null | Type::Reference | Type::Unsure => None,
        }
    }

    fn declare(&mut self, variable: Var<'a>) {
        self.note(variable);
        self.scope.push(variable);
    }

    fn name(&mut self, node: Node<'a>) {
        let meaning = self.resolver.meaning(node);
        let Some(variable) = meaning.likely_variable().map(View::node) else { return };
        self.flow.bind(node.id(), variable.id());
        let is_local =
            !matches!(meaning, Meaning::Field(..)) && !matches!(variable.tag(), Tag::Field | Tag::EnumConstant);
        let is_resource = node.parent().is_some_and(|parent| parent.tag() == Tag::Resources);
        let is_outside =
            self.outside > 0 && self.scope[..self.outside].iter().any(|outer| outer.node_id() == variable.id());
        self.flow.captured.extend((is_local && is_outside || is_resource).then_some(variable.id()));
    }

    fn note_types(&mut self, jml: Node<'a>) {
        for expr in jml.descendants::<Expr<'a>>() {
            match self.resolver.type_of(expr) {
                Type::Primitive(ty) => _ = self.flow.primitives.insert(expr.node_id(), ty),
                ty => self.flow.texts.extend((ty == self.resolver.string()).then_some(expr.node_id())),
            }
            self.flow.constants.extend((self.resolver.constant(expr) > Constant::Maybe).then_some(expr.node_id()));
        }
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self)) {
        let length = self.scope.len();
        work(self);
        for variable in self.scope.drain(length..) {
            self.unassigned.remove(&variable.node_id());
        }
    }

    /// Walks code that runs at another time.
    fn apart(&mut self, work: impl FnOnce(&mut Self)) {
        let unassigned = std::mem::take(&mut self.unassigned);
        let outside = std::mem::replace(&mut self.outside, self.scope.len());
        self.scoped(work);
        self.unassigned = unassigned;
        self.outside = outside;
    }

    fn all(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        nodes.into_iter().for_each(|node| deeper(|| self.node(node)));
    }

    fn arrive(&mut self, target: Node<'a>, tag: Tag) {
        self.unassigned.extend(self.jumps.remove(&(target.id(), tag)).unwrap_or_default());
    }

    /// Goes on where `condition` is true, and gives the state where it is false.
    fn branch(&mut self, condition: Option<Node<'a>>) -> Unassigned {
        let Some(node) = condition.map(unparenthesized) else { return Unassigned::new() };
        let mut side = |node| deeper(|| self.branch(node));
        match node.view() {
            Some(Expr::UnaryExpr(unary)) if unary.op() == UnaryOp::Not => {
                let otherwise = side(node.first());
                std::mem::replace(&mut self.unassigned, otherwise)
            }
            Some(Expr::BinaryExpr(binary)) if binary.op() == BinaryOp::And => &side(node.first()) | &side(node.last()),
            Some(Expr::BinaryExpr(binary)) if binary.op() == BinaryOp::Or => {
                let otherwise = side(node.first());
                let early = std::mem::replace(&mut self.unassigned, otherwise);
                let otherwise = deeper(|| self.branch(node.last()));
                self.unassigned.extend(early);
                otherwise
            }
            _ => {
                self.all([node]);
                match node.view().map(|expr| self.resolver.constant(expr)) {
                    Some(Constant::Value(0)) => std::mem::take(&mut self.unassigned),
                    Some(Constant::Value(_)) => Unassigned::new(),
                    _ => self.unassigned.clone(),
                }
            }
        }
    }

    fn either(&mut self, condition: Option<Node<'a>>, then: Option<Node<'a>>, otherwise: Option<Node<'a>>) {
        let failed = self.branch(condition);
        self.all(then);
        let first = std::mem::replace(&mut self.unassigned, failed);
        self.all(otherwise);
        self.unassigned.extend(first);
    }

    fn node(&mut self, node: Node<'a>) {
        match node.tag() {
            _ if is_class(node) => self.apart(|walk| {
                node.views().for_each(|field| walk.note(field));
                let is_code =
                    |member: &Node<'_>| member.tag() != Tag::FormalArguments && !shape::is_about_next(*member);
                node.children().filter(is_code).for_each(|member| walk.apart(|walk| walk.all([member])));
            }),
            Tag::Method | Tag::Constructor => {
                shape::parameters(node).for_each(|parameter| self.declare(Var::FormalArgument(parameter)));
                self.all(shape::preamble(node).filter(|claim| shape::is_about_next(*claim)));
                self.all(node.children().filter(|part| part.tag() != Tag::FormalArguments));
            }
            Tag::Prologue => self.all(node.children().flat_map(Node::children)),
            Tag::Lambda => self.apart(|walk| walk.all(node.children())),
            Tag::Assertion if matches!(Claim::of(node), Some(Claim::LoopInvariant | Claim::Decreases)) => {}
            Tag::Send
                if node.view().is_some_and(|call: view::Send<'_>| call.message() == Builtin::Ghost.spelling()) =>
            {
                self.note_types(node);
                self.all(node.children());
            }
            Tag::Assertion | Tag::Assert => {
                self.note_types(node);
                let before = self.unassigned.clone();
                self.all(node.children());
                self.unassigned = before;
            }
            Tag::Block | Tag::Catch | Tag::QuantifiedExpr => self.scoped(|walk| walk.all(node.children())),
            Tag::FormalArgument | Tag::TypePattern => {
                node.view().into_iter().for_each(|variable| self.declare(variable))
            }
            Tag::LocalVariable if let Some(variable) = node.view::<Var<'a>>() => {
                self.declare(variable);
                self.unassigned.insert(node.id());
                if let Some(value) = variable.initializer() {
                    self.all([value.node()]);
                    self.unassigned.remove(&node.id());
                }
            }
            Tag::VarRef | Tag::VarSet => self.name(node),
            Tag::FieldAccess | Tag::FieldSet if node.child(Tag::This).is_some() => self.name(node),
            Tag::BinaryExpr if matches!(node.view().map(view::BinaryExpr::op), Some(BinaryOp::And | BinaryOp::Or)) => {
                self.either(Some(node), None, None)
            }
            Tag::If => {
                self.either(shape::guard(node).map(View::node), node.child(Tag::TrueCase), node.child(Tag::FalseCase))
            }
            Tag::ConditionalExpr => self.either(node.first(), node.first().and_then(Node::next), node.last()),
            Tag::Loop | Tag::DoLoop => self.looping(node),
            Tag::Switch | Tag::SwitchExpr => self.switch(node),
            Tag::Try => self.attempt(node),
            Tag::Break | Tag::Continue | Tag::Yield | Tag::Return | Tag::Throw => {
                self.all(node.children());
                let state = std::mem::take(&mut self.unassigned);
                if let Some(target) = jump_target(node).filter(|_| node.tag() != Tag::Return) {
                    self.jumps.entry((target.id(), node.tag())).or_default().extend(state);
                }
            }
            _ => self.all(node.children()),
        }
        if let Some(variable) = changed_by(node).and_then(|name| self.flow.declaration(name)) {
            self.flow.assigned.insert(variable.node_id());
            self.unassigned.remove(&variable.node_id());
        }
        if !self.jumps.is_empty() {
            self.arrive(node, Tag::Break);
        }
    }

    fn readable(&self) -> Vec<NodeId> {
        let own = self.scope[self.outside..].iter().filter(|variable| !matches!(variable, Var::TypePattern(_)));
        own.map(|variable| variable.node_id()).filter(|id| !self.unassigned.contains(id)).collect()
    }

    fn is_unsure_variable(&self, part: Node<'a>) -> bool {
        let is_last = part.parent().is_none_or(|outer| outer.tag() != Tag::FieldAccess);
        let name = shape::simple_name(part).or(part.view().map(view::FieldAccess::field)).filter(|_| is_last);
        let meaning = self.resolver.meaning(part);
        let is_variable = |name: &str| {
            meaning
                .likely_variable()
                .map_or(name.contains(char::is_lowercase), |own| self.resolver.constant_variable(own) == Constant::No)
        };
        matches!(meaning, Meaning::Unsure(_) | Meaning::Package(_)) && name.is_some_and(is_variable)
    }

    fn looping(&mut self, node: Node<'a>) {
        if let Some(guard) = shape::guard(node) {
            let is_true = match self.resolver.constant(guard) {
                Constant::Value(value) => (value != 0).into(),
                Constant::No => Answer::No,
                // A name of another file is taken for a constant only if it is spelled as one.
                Constant::Maybe if guard.node().subtree().any(|part| self.is_unsure_variable(part)) => Answer::No,
                Constant::Maybe | Constant::Unevaluated => Answer::Maybe,
            };
            self.flow.guards.insert(guard.node_id(), is_true);
        }
        let before = self.readable();
        let mut head = Vec::new();
        let mut visible = Vec::new();
        // A pattern in the guard may bind a variable for what follows, so only a `for` opens a scope.
        let mut walk = |walk: &mut Self| {
            let iterable = node.child(Tag::Iterable);
            walk.all(iterable.map_or_else(|| node.all(Tag::Init).collect(), |iterable| vec![iterable]));
            head = walk.readable();
            visible = walk.scope.iter().map(|variable| variable.node_id()).collect();
            for claim in
                [Claim::LoopInvariant, Claim::Decreases].into_iter().flat_map(|claim| shape::claims(node, claim))
            {
                walk.note_types(claim.node());
                walk.all([claim.expr().node()]);
            }
            let mut done = match node.tag() {
                _ if iterable.is_some() => {
                    node.all(Tag::Init).flat_map(Node::views).for_each(|variable| walk.declare(variable));
                    walk.unassigned.clone()
                }
                Tag::Loop => walk.branch(shape::guard(node).map(View::node)),
                _ => Unassigned::new(),
            };
            walk.all(shape::loop_body(node));
            walk.arrive(node, Tag::Continue);
            walk.all(node.all(Tag::Update));
            if node.tag() == Tag::DoLoop {
                done = walk.branch(shape::guard(node).map(View::node));
            }
            walk.unassigned = done;
            walk.arrive(node, Tag::Break);
        };
        if node.child(Tag::Init).is_some() {
            self.scoped(walk)
        } else {
            walk(self)
        }
        let readable = [before, head, self.readable()];
        self.flow.loops.insert(node.id(), LoopScope { visible, readable });
    }

    fn switch(&mut self, node: Node<'a>) {
        self.all(node.first());
        let selected = self.unassigned.clone();
        let known = self.scope.len();
        let mut after =
            if node.tag() == Tag::Switch && !is_exhaustive(node) { selected.clone() } else { Unassigned::new() };
        self.scoped(|walk| {
            for arm in node.children().skip(1).filter(|arm| arm.tag() != Tag::Comment) {
                walk.unassigned.extend(
                    selected.iter().copied().chain(walk.scope[known..].iter().map(|variable| variable.node_id())),
                );
                walk.all([arm]);
                if arm.tag() == Tag::SwitchRule {
                    after.append(&mut walk.unassigned);
                }
            }
        });
        self.unassigned.append(&mut after);
        self.arrive(node, Tag::Yield);
    }

    fn attempt(&mut self, node: Node<'a>) {
        let before = self.unassigned.clone();
        self.scoped(|walk| walk.all(node.child(Tag::Resources).into_iter().chain(node.child(Tag::Block))));
        let mut after = std::mem::take(&mut self.unassigned);
        for handler in node.all(Tag::Catch) {
            self.unassigned = before.clone();
            self.all([handler]);
            after.append(&mut self.unassigned);
        }
        self.unassigned = before;
        self.all(node.child(Tag::Finally));
        self.unassigned = &after & &self.unassigned;
    }
}
