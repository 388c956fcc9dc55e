//! Program points: the places that get claims, and the values that a probe can read at each.

mod conditions;
mod parts;
mod scene;

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

pub(crate) use self::conditions::{Condition, Operand};
use self::scene::{Scene, reach};
use super::answer::Answer;
use super::flow::{Flow, flows_by};
use super::literal::integer as literal;
use super::resolve::Resolver;
use super::shape::{self, is_class, is_loop, is_routine};
use super::ty::Ty;
use super::writes;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, BinaryOp, Var, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// One value that is sampled at a point.
#[derive(Clone, Debug)]
pub(crate) struct Watched {
    /// How JML spells it at the point.
    pub(crate) name: String,
    pub(crate) ty: Ty,
    /// The Java that reads it at the point or, if it is `old`, on entry to the method.
    pub(crate) code: String,
    pub(crate) old: bool,
    /// The loop or method does not assign it.
    pub(crate) steady: bool,
    /// It is an input of the method.
    pub(crate) input: bool,
    /// The column of the object that it is a part of. Where that is null, it has no value.
    pub(crate) base: Option<usize>,
    /// The code has no use for it, so the only claim about it is that it stays as it was.
    pub(crate) quiet: bool,
    /// Java lets no call change it: it is a final field, or a parameter that is not assigned.
    pub(crate) fixed: bool,
}

impl Watched {
    fn new(name: String, ty: Ty, code: String) -> Self {
        Self { name, ty, code, old: false, steady: false, input: false, base: None, quiet: false, fixed: false }
    }

    /// Whether it is the size of a collection, which is negative where a probe may not ask for it.
    pub(crate) fn is_size(&self) -> bool {
        self.code.ends_with(".size()")
    }

    /// Whether it is the size of a collection or the length of a text.
    pub(crate) fn is_count(&self) -> bool {
        self.code.ends_with("()")
    }

    /// Whether it is an array whose elements are traced: integers, or the identities of objects.
    pub(crate) fn has_elements(&self) -> bool {
        self.ty.element().is_some_and(|element| element.is_integral() || element.is_reference())
    }
}

/// A method has three in a row: `requires`, `ensures` and `signals`. The columns of the first start those of the others.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) claim: Claim,
    /// The class, method or loop.
    pub(crate) subject: NodeId,
    /// The class whose invariant holds at this start or end of a call.
    pub(crate) object: Option<NodeId>,
    pub(crate) watched: Vec<Watched>,
    /// The integers that the code around names.
    pub(crate) constants: Vec<i64>,
    pub(crate) reals: Vec<f64>,
    /// The comparisons in the code around: the text of a right side, and the operator.
    pub(crate) tests: Vec<(String, BinaryOp)>,
    pub(crate) conditions: Vec<Condition>,
    /// How many tests the code around has that lead straight to a `throw`.
    pub(crate) refusals: usize,
    /// The code around gives out or assigns a `null` in so many words.
    pub(crate) makes_null: bool,
    /// The code around may compute a polynomial: it multiplies or repeats, and does not work on bits.
    pub(crate) is_algebraic: bool,
    /// The code around stores to an array, or lets other code do so.
    pub(crate) stores: bool,
    /// A name that is free for a quantified variable.
    pub(crate) index: String,
}

/// The name under which a method's exit holds the value that it returns.
pub(crate) const RESULT: &str = "$result";
/// What reads the object that a method may return.
pub(crate) const THIS: &str = "this";
/// The name under which a method holds what it throws.
pub(crate) const THROWN: &str = "$thrown";

/// The exceptions that any method is watched for, besides those that it names.
pub(crate) const USUAL_EXCEPTIONS: [&str; 7] = [
    "NullPointerException",
    "IllegalArgumentException",
    "IllegalStateException",
    "IndexOutOfBoundsException",
    "ArithmeticException",
    "NegativeArraySizeException",
    "UnsupportedOperationException",
];

/// The loops of a file in source order, each with the number of its `$d_method`: the next whose names are free.
pub(crate) fn numbered_loops(file: Node<'_>) -> Vec<(usize, Node<'_>)> {
    let names = file.subtree().flat_map(|node| node.attr(Attr::Name).or(node.attr(Attr::Message)));
    let number = |name: &str| {
        ["$d_method", "$d_loop", "$d_Loop", "dummy"].iter().find_map(|stem| name.strip_prefix(stem)?.parse().ok())
    };
    let taken: FxHashSet<usize> = names.filter_map(number).collect();
    (0..).filter(|number| !taken.contains(number)).zip(file.subtree().filter(|node| is_loop(*node))).collect()
}

/// The points of a file, in source order. No probe can follow all the writes to the `unwatched` fields.
fn points<'a>(file: Node<'a>, flow: &Flow, resolver: &Resolver<'a>, unwatched: &FxHashSet<NodeId>) -> Vec<Point> {
    let mut points = Vec::new();
    let mut surroundings = FxHashMap::<NodeId, _>::default();
    for node in file.subtree() {
        let mut add = |claim: Claim, watched: Vec<Watched>, around: Node<'a>| {
            let shared: &Point = surroundings.entry(around.id()).or_insert_with(|| surrounding(around, flow, resolver));
            let is_visible = claim == Claim::Ensures || claim == Claim::Requires && node.tag() == Tag::Method;
            let object = node.parent().map(Node::id).filter(|_| is_visible && shape::keeps_invariants(node));
            points.push(Point { claim, subject: node.id(), object, watched, ..shared.clone() });
        };
        if is_class(node) {
            let watched = scene::of_object(node, flow, resolver, unwatched);
            if !watched.is_empty() {
                add(Claim::ClassInvariant, watched, node);
            }
        } else if is_routine(node) {
            let scene = Scene::new(node, flow, resolver);
            for (claim, watched) in [Claim::Requires, Claim::Ensures, Claim::Signals].into_iter().zip(scene.of_call()) {
                add(claim, watched, node);
            }
        } else if let Some(member) = shape::member_of(node).filter(|_| flow.loops.contains_key(&node.id())) {
            let scene = Scene::new(member, flow, resolver);
            let stages = if flow.is_passed(node) == Answer::Yes { 3 } else { 2 };
            for (stage, claim) in
                [Claim::LoopPre, Claim::LoopInvariant, Claim::LoopPost].into_iter().enumerate().take(stages)
            {
                add(claim, scene.at_loop(node, stage), member);
            }
        }
    }
    points
}

/// What the points of a class or a member share.
fn surrounding<'a>(around: Node<'a>, flow: &Flow, resolver: &Resolver<'a>) -> Point {
    let code = if is_class(around) { vec![around] } else { reach(around) };
    let operators = || around.descendants().map(view::BinaryExpr::op);
    let has_bits = operators().any(|op| matches!(op, BinaryOp::BitXor | BinaryOp::BitOr | BinaryOp::Ushr));
    let is_recursive = || around.descendants().any(|call: view::Send<'a>| call.message() == shape::member_name(around));
    let repeats = code.iter().flat_map(|piece| piece.subtree()).any(is_loop) || is_recursive();
    Point {
        claim: Claim::Assert,
        subject: around.id(),
        object: None,
        watched: Vec::new(),
        constants: constants(around, flow),
        reals: reals(around),
        tests: tests(around),
        conditions: conditions::conditions(&code, resolver),
        refusals: code.iter().map(|piece| conditions::refusals(*piece)).sum(),
        makes_null: code.iter().flat_map(|piece| piece.subtree()).any(is_null_value),
        is_algebraic: !has_bits && (repeats || operators().contains(&BinaryOp::Mul)),
        stores: scene::stores(around, flow),
        index: free_index(around, flow),
    }
}

fn is_null_value(node: Node<'_>) -> bool {
    node.tag() == Tag::LiteralNull && node.parent().is_some_and(|user| user.tag() != Tag::BinaryExpr)
}

/// A name for a quantified variable that hides nothing in the method around.
fn free_index(around: Node<'_>, flow: &Flow) -> String {
    let outermost = around.ancestors().filter(|outer| is_routine(*outer)).last().unwrap_or(around);
    let is_bound =
        |node: &Node<'_>| node.tag() == Tag::FormalArgument && node.enclosing::<view::QuantifiedExpr<'_>>().is_some();
    let is_local_use =
        |node: &Node<'_>| flow.declaration(*node).is_some_and(|variable| !matches!(variable, Var::Field(_)));
    let named = outermost.subtree().filter(|node| !is_bound(node) && !is_local_use(node));
    let taken: FxHashSet<&str> = named.filter_map(|node| node.attr(Attr::Name).or(node.attr(Attr::Field))).collect();
    let mut names = ["k", "j", "m"].map(str::to_owned).into_iter().chain((1..).map(|number| format!("k{number}")));
    names.find(|name| !taken.contains(name.as_str())).expect("the names do not run out")
}

/// The least of the integers that the code under `around` names.
fn constants(around: Node<'_>, flow: &Flow) -> Vec<i64> {
    let named = flow.named_in(around).into_iter().filter_map(|id| around.ir().node(id).view::<Var<'_>>());
    let named = named
        .filter(|variable| variable.says_final() || flow.may_be_constant(*variable))
        .filter_map(Var::initializer)
        .map(View::node);
    let is_code = |node: &Node<'_>| !node.ancestors().any(|outer| outer.tag() == Tag::Assertion);
    let written = around.subtree().filter(|node| literal(*node).is_some()).filter(is_code);
    named
        .flat_map(Node::subtree)
        .chain(written)
        .filter_map(literal)
        .map(|(value, _)| value)
        .sorted()
        .dedup()
        .take(64)
        .collect()
}

/// The numbers that the code under `around` spells, as floating-point values.
fn reals(around: Node<'_>) -> Vec<f64> {
    let spelled = around.descendants().map(view::LiteralNumber::value);
    spelled
        .filter_map(|text| text.trim_end_matches(['d', 'D']).parse().ok())
        .filter(|real: &f64| real.is_finite())
        .take(16)
        .collect()
}

/// Each comparison with a name or a number under `around`, turned so that this is its right side.
fn tests(around: Node<'_>) -> Vec<(String, BinaryOp)> {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    const MIRRORED: [[BinaryOp; 2]; 6] = [[Lt, Gt], [Gt, Lt], [Le, Ge], [Ge, Le], [Eq, Eq], [Ne, Ne]];
    let mirrored = |test: view::BinaryExpr<'_>| MIRRORED.into_iter().find(|ops| ops[0] == test.op());
    let comparisons = around.descendants().filter_map(|test| Some((view::BinaryExpr::node(test), mirrored(test)?)));
    let in_code = comparisons.filter(|(node, _)| !node.ancestors().any(|outer| outer.tag() == Tag::Assertion));
    let sides = in_code.flat_map(|(node, ops)| [node.last(), node.first()].into_iter().flatten().zip(ops));
    sides.filter(|(side, _)| side.first().is_none()).map(|(side, op)| (text_of(side), op)).unique().take(64).collect()
}

/// The points of a whole document. A trace names each by its position here.
pub(crate) fn all_points(ir: &Ir) -> Vec<Point> {
    let resolver = Resolver::new(ir);
    let outside = writes::from_outside(ir, &resolver);
    let unwatched = outside.iter().filter(|write| write.statement.is_none()).map(|write| write.field).collect();
    flows_by(ir, &resolver)
        .iter()
        .flat_map(|(file, flow)| points(ir.node(*file), flow, &resolver, &unwatched))
        .collect()
}

/// Tells whether a trace was written by probes at these points.
pub(crate) fn fingerprint(points: &[Point]) -> u64 {
    let mut hasher = FxHasher::default();
    for point in points {
        point.claim.kind().hash(&mut hasher);
        point.watched.iter().for_each(|watched| (&watched.name, watched.ty.to_string()).hash(&mut hasher));
    }
    hasher.finish() | 1
}
