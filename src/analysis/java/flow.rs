//! What each name refers to, and which variables are definitely assigned at each loop (JLS 6.3 and 16).

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::literal::integer as literal;
use super::shape::{self, changed_by, initializer, is_class, jump_target, unparenthesized};
use super::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::{Attr, Ir, Node, NodeId, Tag, deeper};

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
}

/// The answer to a question that may turn on a constant of another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Answer {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl Flow {
    pub(crate) fn of<'a>(files: impl IntoIterator<Item = Node<'a>>) -> Self {
        let mut walk = Walk::default();
        files.into_iter().for_each(|file| walk.node(file));
        walk.flow
    }

    /// The variable or field that a name, or `this.name`, refers to.
    pub(crate) fn declaration<'a>(&self, name: Node<'a>) -> Option<Node<'a>> {
        self.declarations.get(&name.id()).map(|&id| name.ir().node(id))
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

    /// The type of a variable. That of a `var` is known if its initializer is simple.
    pub(crate) fn type_of(&self, variable: Node<'_>) -> Option<Ty> {
        Ty::declared(variable).or_else(|| self.type_of_value(initializer(variable)?, 16))
    }

    fn type_of_value(&self, value: Node<'_>, depth: u32) -> Option<Ty> {
        let of = |node: Option<Node<'_>>| self.type_of_value(node?, depth.checked_sub(1)?);
        let is_plain = |ty: &Node<'_>| ty.first().is_none();
        match value.tag() {
            Tag::LiteralNumber | Tag::LiteralChar => Some(literal(value)?.1),
            Tag::LiteralBoolean => Some(Ty::Boolean),
            Tag::LiteralString => Some(Ty::named("String")),
            Tag::Paren => of(value.first()),
            Tag::CastExpr => Ty::of(value.first().filter(is_plain)?),
            Tag::NewArray => Some(Ty::of(value.first().filter(is_plain)?)?.nested(value.integer(Attr::Dimensions)?)),
            Tag::VarRef => {
                let variable = self.declaration(value)?;
                variable.child(Tag::Type).filter(is_plain)?;
                Ty::declared(variable).or_else(|| of(initializer(variable)))
            }
            Tag::ArrayRef => of(value.first()?.first())?.element().cloned(),
            Tag::FieldAccess if value.text(Attr::Field) == "length" => of(value.first())?.element().map(|_| Ty::Int),
            Tag::UnaryExpr | Tag::BinaryExpr if matches!(value.text(Attr::Op), "+" | "-" | "*" | "/" | "%") => {
                let [left, right] = [value.first(), value.last()].map(|side| of(side).filter(Ty::is_integral));
                Some(left?.promoted(&right?))
            }
            _ => None,
        }
    }

    /// Whether an expression may be a constant expression. A name of another file may be one if it has no lower case.
    pub(crate) fn may_be_constant(&self, expression: Node<'_>) -> bool {
        let mut stack = vec![expression];
        let mut seen = FxHashSet::default();
        while let Some(node) = stack.pop() {
            match node.tag() {
                Tag::LiteralNumber | Tag::LiteralBoolean | Tag::LiteralChar | Tag::LiteralString | Tag::Type => {}
                Tag::Paren | Tag::BinaryExpr | Tag::UnaryExpr | Tag::ConditionalExpr | Tag::CastExpr => {
                    stack.extend(node.children());
                }
                Tag::VarRef if let Some(variable) = self.declaration(node) => match constant_initializer(variable) {
                    Some(value) => stack.extend(seen.insert(value.id()).then_some(value)),
                    None => return false,
                },
                Tag::VarRef | Tag::FieldAccess
                    if !node.attr(Attr::Field).unwrap_or(node.text(Attr::Name)).contains(char::is_lowercase) => {}
                _ => return false,
            }
        }
        true
    }

    /// Whether a guard is the constant `true`, as a missing one is.
    fn is_endless(&self, guard: Option<Node<'_>>) -> Answer {
        match guard.map(|guard| (guard, self.truth(guard))) {
            None => Answer::Yes,
            Some((_, Some(truth))) => truth.into(),
            Some((guard, None)) if self.may_be_constant(guard) => Answer::Maybe,
            Some(_) => Answer::No,
        }
    }

    fn truth(&self, expression: Node<'_>) -> Option<bool> {
        let mut node = unparenthesized(expression);
        if node.tag() == Tag::VarRef {
            let variable = self.declaration(node).filter(|variable| Ty::declared(*variable) == Some(Ty::Boolean))?;
            node = constant_initializer(variable)?;
        }
        (node.tag() == Tag::LiteralBoolean).then(|| node.flag(Attr::Value))
    }

    /// Whether a statement can complete normally (JLS 14.22).
    pub(crate) fn completes(&self, statement: Node<'_>) -> Answer {
        let of = |node: Option<Node<'_>>| node.map_or(Answer::Yes, |node| deeper(|| self.completes(node)));
        fn last(list: Node<'_>) -> Option<Node<'_>> {
            list.children().filter(|item| !matches!(item.tag(), Tag::Comment | Tag::Assertion)).last()
        }
        let reached = |tag: Tag| {
            let passes = |jump: Node<'_>| {
                let around =
                    std::iter::once(jump).chain(jump.ancestors()).take_while(|node| node.id() != statement.id());
                let left = around
                    .filter(|node| node.tag() != Tag::Finally)
                    .filter_map(|node| node.parent()?.child(Tag::Finally));
                left.map(|last| of(last.first())).min().unwrap_or(Answer::Yes)
            };
            shape::jumps_to(statement, tag).map(passes).max().unwrap_or(Answer::No)
        };
        let ends = || [Answer::Yes, Answer::Maybe, Answer::No][self.is_endless(shape::guard(statement)) as usize];
        let own = match statement.tag() {
            Tag::Return | Tag::Throw | Tag::Break | Tag::Continue | Tag::Yield => Answer::No,
            Tag::Block | Tag::SwitchBlock => of(last(statement)),
            Tag::TrueCase | Tag::FalseCase | Tag::Synchronized | Tag::Catch | Tag::SwitchRule => of(statement.last()),
            Tag::If => of(statement.child(Tag::TrueCase)).max(of(statement.child(Tag::FalseCase))),
            Tag::Loop if statement.child(Tag::Iterable).is_none() => ends(),
            Tag::DoLoop => ends().min(of(shape::loop_body(statement)).max(reached(Tag::Continue))),
            Tag::Try => {
                let arms = statement.children().filter(|part| matches!(part.tag(), Tag::Block | Tag::Catch));
                let last = of(statement.child(Tag::Finally).and_then(Node::first));
                arms.map(|arm| of(Some(arm))).max().unwrap_or(Answer::Yes).min(last)
            }
            Tag::Switch if is_exhaustive(statement) => {
                let arms = statement.all(Tag::SwitchRule).chain(statement.all(Tag::SwitchBlock).last());
                arms.map(|arm| of(Some(arm))).max().unwrap_or(Answer::Yes)
            }
            _ => Answer::Yes,
        };
        let can_be_left = matches!(statement.tag(), Tag::Loop | Tag::DoLoop | Tag::Switch)
            || shape::labels(statement).next().is_some();
        if own < Answer::Yes && can_be_left { own.max(reached(Tag::Break)) } else { own }
    }

    /// As [`Self::completes`], taking a statement that follows as the compiler's word that it does.
    pub(crate) fn is_passed(&self, statement: Node<'_>) -> Answer {
        let is_listed = statement.parent().is_some_and(|list| matches!(list.tag(), Tag::Block | Tag::SwitchBlock));
        if is_listed && shape::subject_of(statement).is_some() { Answer::Yes } else { self.completes(statement) }
    }
}

/// The initializer of a final variable.
pub(crate) fn constant_initializer(variable: Node<'_>) -> Option<Node<'_>> {
    initializer(variable)
        .filter(|_| variable.flag(Attr::Final) || variable.parent().is_some_and(|class| class.tag() == Tag::Interface))
}

fn is_exhaustive(switch: Node<'_>) -> bool {
    let labels = switch.children().skip(1).flat_map(Node::children);
    let mut parts = labels
        .flat_map(|label| std::iter::once(label).chain(label.children().filter(move |_| label.tag() == Tag::Case)));
    parts.any(|part| matches!(part.tag(), Tag::DefaultCase | Tag::TypePattern | Tag::RecordPattern))
}

#[derive(Default)]
struct Walk<'a> {
    flow: Flow,
    /// The variables and fields in scope, the innermost last.
    scope: Vec<Node<'a>>,
    /// The parts of that list that classes have declared.
    members: Vec<std::ops::Range<usize>>,
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// How many of those lie outside the innermost lambda or class.
    outside: usize,
    unassigned: Unassigned,
    /// What the jumps of one kind bring to a statement.
    jumps: FxHashMap<(NodeId, Tag), Unassigned>,
}

impl<'a> Walk<'a> {
    fn declare(&mut self, variable: Node<'a>) {
        self.by_name.entry(variable.text(Attr::Name)).or_default().push(self.scope.len());
        self.scope.push(variable);
    }

    fn is_local(&self, index: usize) -> bool {
        !self.members.iter().any(|members| members.contains(&index))
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self)) {
        let length = self.scope.len();
        work(self);
        for variable in self.scope.drain(length..) {
            self.by_name.entry(variable.text(Attr::Name)).or_default().pop();
            self.unassigned.remove(&variable.id());
        }
    }

    /// Walks code that runs at another time.
    fn apart(&mut self, work: impl FnOnce(&mut Self)) {
        let saved = (std::mem::take(&mut self.unassigned), std::mem::replace(&mut self.outside, self.scope.len()));
        self.scoped(work);
        (self.unassigned, self.outside) = saved;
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
        match (node.tag(), node.text(Attr::Op)) {
            (Tag::UnaryExpr, "!") => {
                let otherwise = side(node.first());
                std::mem::replace(&mut self.unassigned, otherwise)
            }
            (Tag::BinaryExpr, "&&") => &side(node.first()) | &side(node.last()),
            (Tag::BinaryExpr, "||") => {
                let otherwise = side(node.first());
                let early = std::mem::replace(&mut self.unassigned, otherwise);
                let otherwise = deeper(|| self.branch(node.last()));
                self.unassigned.extend(early);
                otherwise
            }
            _ => {
                self.all([node]);
                match self.flow.truth(node) {
                    Some(true) => Unassigned::new(),
                    Some(false) => std::mem::take(&mut self.unassigned),
                    None => self.unassigned.clone(),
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
                let fields = node.children().filter(|member| matches!(member.tag(), Tag::Field | Tag::EnumConstant));
                fields.chain(shape::parameters(node)).for_each(|field| walk.declare(field));
                walk.members.push(walk.outside..walk.scope.len());
                let is_code = |member: &Node<'_>| {
                    member.tag() != Tag::FormalArguments
                        && !matches!(Claim::of(*member), Some(Claim::Requires | Claim::Ensures))
                };
                node.children().filter(is_code).for_each(|member| walk.apart(|walk| walk.all([member])));
                walk.members.pop();
            }),
            Tag::Method | Tag::Constructor => {
                shape::parameters(node).for_each(|parameter| self.declare(parameter));
                self.all([Claim::Requires, Claim::Ensures].into_iter().flat_map(|claim| shape::claims(node, claim)));
                self.all(node.children().filter(|part| part.tag() != Tag::FormalArguments));
            }
            Tag::Lambda => self.apart(|walk| walk.all(node.children())),
            Tag::Assertion if matches!(Claim::of(node), Some(Claim::LoopInvariant | Claim::Decreases)) => {}
            Tag::Assertion | Tag::Assert => {
                let before = self.unassigned.clone();
                self.all(node.children());
                self.unassigned = before;
            }
            Tag::Block | Tag::Catch | Tag::QuantifiedExpr => self.scoped(|walk| walk.all(node.children())),
            Tag::FormalArgument | Tag::TypePattern => self.declare(node),
            Tag::LocalVariable => {
                self.declare(node);
                self.unassigned.insert(node.id());
                if let Some(value) = initializer(node) {
                    self.all([value]);
                    self.unassigned.remove(&node.id());
                }
            }
            Tag::VarRef | Tag::VarSet => {
                if let Some(&index) = self.by_name.get(node.text(Attr::Name)).and_then(|indices| indices.last()) {
                    self.flow.bind(node.id(), self.scope[index].id());
                    let must_be_final = node.ancestors().take(1).any(|parent| matches!(parent.tag(), Tag::Resources));
                    self.flow.captured.extend(
                        (index < self.outside && self.is_local(index) || must_be_final).then(|| self.scope[index].id()),
                    );
                }
            }
            Tag::FieldAccess | Tag::FieldSet if node.child(Tag::This).is_some() => {
                let mut fields = shape::class_of(node).into_iter().flat_map(|class| class.all(Tag::Field));
                if let Some(field) = fields.find(|field| field.text(Attr::Name) == node.text(Attr::Field)) {
                    self.flow.bind(node.id(), field.id());
                }
            }
            Tag::BinaryExpr if matches!(node.text(Attr::Op), "&&" | "||") => self.either(Some(node), None, None),
            Tag::If => self.either(shape::guard(node), node.child(Tag::TrueCase), node.child(Tag::FalseCase)),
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
            self.flow.assigned.insert(variable.id());
            self.unassigned.remove(&variable.id());
        }
        if !self.jumps.is_empty() {
            self.arrive(node, Tag::Break);
        }
    }

    fn readable(&self) -> Vec<NodeId> {
        let own = self.scope[self.outside..].iter().filter(|variable| variable.tag() != Tag::TypePattern);
        own.map(|variable| variable.id()).filter(|id| !self.unassigned.contains(id)).collect()
    }

    fn looping(&mut self, node: Node<'a>) {
        let before = self.readable();
        let mut head = Vec::new();
        let mut visible = Vec::new();
        // A pattern in the guard may bind a variable for what follows, so only a `for` opens a scope.
        let mut walk = |walk: &mut Self| {
            let iterable = node.child(Tag::Iterable);
            walk.all(iterable.map_or_else(|| node.all(Tag::Init).collect(), |iterable| vec![iterable]));
            head = walk.readable();
            visible = (0..walk.scope.len())
                .filter(|&index| walk.is_local(index))
                .map(|index| walk.scope[index].id())
                .collect();
            let claims =
                [Claim::LoopInvariant, Claim::Decreases].into_iter().flat_map(|claim| shape::claims(node, claim));
            walk.all(claims.filter_map(Node::first));
            let mut done = match node.tag() {
                _ if iterable.is_some() => {
                    node.all(Tag::Init).flat_map(Node::children).for_each(|variable| walk.declare(variable));
                    walk.unassigned.clone()
                }
                Tag::Loop => walk.branch(shape::guard(node)),
                _ => Unassigned::new(),
            };
            walk.all(shape::loop_body(node));
            walk.arrive(node, Tag::Continue);
            walk.all(node.all(Tag::Update));
            if node.tag() == Tag::DoLoop {
                done = walk.branch(shape::guard(node));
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
                walk.unassigned
                    .extend(selected.iter().copied().chain(walk.scope[known..].iter().map(|variable| variable.id())));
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

/// The flow of all the Java in a document.
pub(crate) fn flow_of(ir: &Ir) -> Flow {
    Flow::of(shape::files(ir))
}
