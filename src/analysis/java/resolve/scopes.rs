//! Which local variable, parameter or pattern variable is in scope for each simple name of a file (JLS 6.3).

use rustc_hash::FxHashMap;

use super::Resolver;
use crate::analysis::java::answer::Answer;
use crate::analysis::java::{completion, shape};
use crate::ir::view::{self, BinaryOp, Element, Expr, UnaryOp, Var, View};
use crate::ir::{Node, NodeId, Tag, deeper};

#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) variable: Var<'a>,
    /// A pattern variable's scope may turn on whether a loop's guard is a constant.
    pub(super) is_sure: bool,
}

/// For each name, the innermost local of that name. A field of a class in between may still hide it.
pub(super) type Bindings<'a> = FxHashMap<NodeId, Binding<'a>>;

/// The pattern variables that a condition introduces.
#[derive(Default)]
struct Matched<'a> {
    when_true: Vec<Var<'a>>,
    when_false: Vec<Var<'a>>,
}

struct Walk<'a, 'r> {
    resolver: &'r Resolver<'a>,
    bindings: Bindings<'a>,
    names: Vec<&'a str>,
    by_name: FxHashMap<&'a str, Vec<Binding<'a>>>,
}

pub(super) fn bind<'a>(file: Node<'a>, resolver: &Resolver<'a>) -> Bindings<'a> {
    let mut walk = Walk { resolver, bindings: Bindings::default(), names: Vec::new(), by_name: FxHashMap::default() };
    walk.node(file);
    walk.bindings
}

/// Whether a guard is the constant `true`, by its form alone.
fn is_endless(guard: Node<'_>) -> Answer {
    match shape::unparenthesized(guard).view::<view::LiteralBoolean<'_>>() {
        Some(truth) => truth.value().into(),
        None if guard
            .subtree()
            .any(|part| matches!(part.tag(), Tag::Send | Tag::InstanceofTest | Tag::LiteralNull)) =>
        {
            Answer::No
        }
        None => Answer::Maybe,
    }
}

impl<'a> Walk<'a, '_> {
    fn declare(&mut self, variables: impl IntoIterator<Item = Var<'a>>, is_in_scope: Answer) {
        for variable in variables.into_iter().filter(|_| is_in_scope != Answer::No) {
            self.names.push(variable.name());
            self.by_name
                .entry(variable.name())
                .or_default()
                .push(Binding { variable, is_sure: is_in_scope == Answer::Yes });
        }
    }

    fn with<T>(&mut self, variables: &[Var<'a>], work: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.names.len();
        self.declare(variables.iter().copied(), Answer::Yes);
        let value = work(self);
        for name in self.names.drain(length..) {
            self.by_name.entry(name).or_default().pop();
        }
        value
    }

    fn all(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) {
        nodes.into_iter().for_each(|node| deeper(|| self.node(node)));
    }

    fn under(&mut self, variables: &[Var<'a>], nodes: impl IntoIterator<Item = Node<'a>>) {
        self.with(variables, |walk| walk.all(nodes));
    }

    fn condition(&mut self, condition: Expr<'a>) -> Matched<'a> {
        let mut side =
            |variables: &[Var<'a>], side: Expr<'a>| self.with(variables, |walk| deeper(|| walk.condition(side)));
        match condition {
            Expr::Paren(paren) => side(&[], paren.expr()),
            Expr::UnaryExpr(unary) if unary.op() == UnaryOp::Not => {
                let inner = side(&[], unary.operand());
                Matched { when_true: inner.when_false, when_false: inner.when_true }
            }
            Expr::BinaryExpr(binary) if binary.op() == BinaryOp::And => {
                let mut when_true = side(&[], binary.left()).when_true;
                when_true.extend(side(&when_true, binary.right()).when_true);
                Matched { when_true, ..Matched::default() }
            }
            Expr::BinaryExpr(binary) if binary.op() == BinaryOp::Or => {
                let mut when_false = side(&[], binary.left()).when_false;
                when_false.extend(side(&when_false, binary.right()).when_false);
                Matched { when_false, ..Matched::default() }
            }
            Expr::BinaryExpr(binary) if binary.op() == BinaryOp::Implies => {
                let when_true = side(&[], binary.left()).when_true;
                side(&when_true, binary.right());
                Matched::default()
            }
            Expr::InstanceofTest(test) => {
                side(&[], test.operand());
                Matched { when_true: test.against().node().descendants().collect(), ..Matched::default() }
            }
            Expr::ConditionalExpr(choice) => {
                let matched = side(&[], choice.condition());
                side(&matched.when_true, choice.then());
                side(&matched.when_false, choice.otherwise());
                Matched::default()
            }
            Expr::VarRef(name) => {
                self.bind(name.node(), name.name());
                Matched::default()
            }
            other => {
                self.under(&[], other.node().children());
                Matched::default()
            }
        }
    }

    fn bind(&mut self, node: Node<'a>, name: &str) {
        let mut visible = self.by_name.get(name).into_iter().flatten().rev();
        if let Some(&binding) = visible.find(|binding| !self.resolver.is_hidden_ghost(binding.variable.node(), node)) {
            self.bindings.insert(node.id(), binding);
        }
    }

    fn node(&mut self, node: Node<'a>) {
        if let Some(expr) = node.view() {
            self.condition(expr);
            return;
        }
        match node.element() {
            Element::VarSet(name) => self.bind(node, name.name()),
            Element::Method(_) | Element::Constructor(_) => self.with(&[], |walk| {
                walk.declare(shape::parameters(node).map(Var::FormalArgument), Answer::Yes);
                walk.claims_about(node);
                walk.all(node.children().filter(|part| part.tag() != Tag::FormalArguments));
            }),
            // These are walked with what they are about.
            Element::Assertion(_) if shape::is_about_next(node) => {}
            // A record's components are fields, but for its compact constructor.
            Element::FormalArguments(_) if node.parent().is_some_and(shape::is_class) => {}
            Element::FormalArgument(_) | Element::LocalVariable(_) | Element::TypePattern(_) => {
                self.declare(node.view(), Answer::Yes);
                self.all(node.children());
            }
            Element::Prologue(prologue) => self.all(prologue.block().node().children()),
            Element::Block(_) | Element::Catch(_) | Element::Switch(_) | Element::SwitchRule(_) => {
                self.under(&[], node.children())
            }
            Element::SwitchBlock(_) => self.switch_block(node),
            Element::CaseGuard(guard) => {
                let matched = self.condition(guard.expr());
                self.declare(matched.when_true, Answer::Yes);
            }
            Element::Try(attempt) => {
                self.under(&[], attempt.resources().map(View::node).into_iter().chain([attempt.block().node()]));
                self.all(attempt.catches().map(View::node).chain(attempt.finally().map(View::node)));
            }
            Element::If(branch) => self.branch(branch),
            Element::Loop(_) | Element::DoLoop(_) => self.looping(node),
            _ => self.all(node.children()),
        }
    }

    fn claims_about(&mut self, subject: Node<'a>) {
        self.all(shape::preamble(subject).filter(|claim| shape::is_about_next(*claim)).flat_map(Node::children));
    }

    /// The variables of its labels end with it, and those that its statements declare go on to the end of the switch.
    fn switch_block(&mut self, block: Node<'a>) {
        self.under(&[], block.children());
        self.declare(block.views(), Answer::Yes);
    }

    fn branch(&mut self, branch: view::If<'a>) {
        let matched = self.condition(branch.test().expr());
        let then = branch.true_case().node();
        let otherwise = branch.false_case().map(View::node);
        self.under(&matched.when_true, [then]);
        self.under(&matched.when_false, otherwise);
        if !matched.when_true.is_empty() || !matched.when_false.is_empty() {
            let completes =
                |arm: Option<Node<'a>>| arm.map_or(Answer::Yes, |arm| completion::completes(arm, &is_endless));
            let after_then = completes(Some(then));
            let after_otherwise = completes(otherwise);
            self.declare_after(branch.node(), matched.when_true, after_then.min(!after_otherwise));
            self.declare_after(branch.node(), matched.when_false, after_otherwise.min(!after_then));
        }
    }

    /// Releases of javac differ on what a `break` does to these scopes (JLS 6.3.2).
    fn declare_after(&mut self, statement: Node<'a>, variables: Vec<Var<'a>>, is_in_scope: Answer) {
        if !variables.is_empty() {
            let has_break = statement.subtree().any(|node| node.tag() == Tag::Break);
            let may_be_left = has_break && (shape::is_loop(statement) || shape::labels(statement).next().is_some());
            self.declare(variables, if may_be_left { is_in_scope.min(Answer::Maybe) } else { is_in_scope });
        }
    }

    fn looping(&mut self, node: Node<'a>) {
        let when_false = self.with(&[], |walk| {
            walk.all(node.child(Tag::Iterable));
            let is_each = node.child(Tag::Iterable).is_some();
            walk.all(node.all(Tag::Init).filter(|_| !is_each));
            walk.claims_about(node);
            walk.all(node.all(Tag::Init).filter(|_| is_each));
            let matched = shape::guard(node).map_or_else(Matched::default, |guard| walk.condition(guard));
            let in_body = if node.tag() == Tag::Loop { &matched.when_true[..] } else { &[] };
            walk.under(in_body, node.all(Tag::Update));
            walk.under(in_body, shape::loop_body(node));
            matched.when_false
        });
        self.declare_after(node, when_false, Answer::Yes);
    }
}
