//! Program points: the places that get claims, and the values that a probe can read at each.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::answer::Answer;
use super::flow::{Flow, flows};
use super::literal::integer as literal;
use super::shape::{self, changed_by, is_class, is_loop, is_routine, is_static};
use super::ty::Ty;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, BinaryOp, Var, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// A point sees at most this many variables, and as many values from the method's entry.
const MOST_VARIABLES: usize = 24;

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
}

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) claim: Claim,
    /// The class, method or loop.
    pub(crate) subject: NodeId,
    pub(crate) watched: Vec<Watched>,
    /// The integers that the code around names.
    pub(crate) constants: Vec<i64>,
    /// The comparisons in the code around: the text of a right side, and the operator.
    pub(crate) tests: Vec<(String, BinaryOp)>,
    /// A name that is free for a quantified variable.
    pub(crate) index: String,
}

/// The name under which a method's exit holds the value that it returns.
pub(crate) const RESULT: &str = "$result";

/// The loops of a file in source order, each with the number of its `$d_method`: the next whose names are free.
pub(crate) fn numbered_loops(file: Node<'_>) -> Vec<(usize, Node<'_>)> {
    let names = file.subtree().flat_map(|node| node.attr(Attr::Name).or(node.attr(Attr::Message)));
    let number = |name: &str| {
        ["$d_method", "$d_loop", "$d_Loop", "dummy"].iter().find_map(|stem| name.strip_prefix(stem)?.parse().ok())
    };
    let taken: FxHashSet<usize> = names.filter_map(number).collect();
    (0..).filter(|number| !taken.contains(number)).zip(file.subtree().filter(|node| is_loop(*node))).collect()
}

/// The points of a file, in source order.
pub(crate) fn points(file: Node<'_>, flow: &Flow) -> Vec<Point> {
    let mut points = Vec::new();
    let mut surroundings = FxHashMap::<NodeId, _>::default();
    for node in file.subtree() {
        let mut add = |claim: Claim, watched: Vec<Watched>, around: Node<'_>| {
            let surrounding = || (constants(around, flow), tests(around), free_index(around, flow));
            let (constants, tests, index) = surroundings.entry(around.id()).or_insert_with(surrounding).clone();
            points.push(Point { claim, subject: node.id(), watched, constants, tests, index });
        };
        if is_class(node) {
            let own = fields(node, flow).filter(|field| !is_static(field.node()));
            let watched = own.filter_map(|field| watch(field, flow, &[], false)).take(MOST_VARIABLES).collect_vec();
            if !watched.is_empty() {
                add(Claim::ClassInvariant, watched, node);
            }
        } else if is_routine(node) {
            let scene = Scene::new(node, flow);
            add(Claim::Requires, scene.entry(), node);
            add(Claim::Ensures, scene.exit(), node);
        } else if let Some(member) = shape::member_of(node).filter(|_| flow.loops.contains_key(&node.id())) {
            let scene = Scene::new(member, flow);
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

/// The fields of a class that are not constants.
fn fields<'a>(class: Node<'a>, flow: &Flow) -> impl Iterator<Item = Var<'a>> {
    class.views().map(Var::Field).filter(|field| !flow.may_be_constant(*field))
}

/// How to read a variable where locals named `hiding` are in scope.
fn watch(variable: Var<'_>, flow: &Flow, hiding: &[&str], steady: bool) -> Option<Watched> {
    let name = variable.name();
    let is_field = matches!(variable, Var::Field(_));
    let code = if is_field && !is_static(variable.node()) { format!("this.{name}") } else { name.to_owned() };
    let is_hidden = is_field && hiding.contains(&name);
    if name == "_" || is_hidden && code == name {
        return None;
    }
    let input = steady && !matches!(variable, Var::LocalVariable(_));
    let name = if is_hidden { code.clone() } else { name.to_owned() };
    Some(Watched { name, ty: flow.type_of(variable)?, code, old: false, steady, input })
}

/// What the points of one member share.
struct Scene<'a, 'f> {
    member: Node<'a>,
    flow: &'f Flow,
    parameters: Vec<Var<'a>>,
    /// The fields that the member names.
    fields: Vec<Var<'a>>,
    assigned: FxHashSet<NodeId>,
    /// It stores to an array, or lets other code do so.
    stores: bool,
}

impl<'a, 'f> Scene<'a, 'f> {
    fn new(member: Node<'a>, flow: &'f Flow) -> Self {
        let named = flow.named_in(member);
        // A constructor of an enum may not read its static fields.
        let is_legal = |field: &Var<'_>| {
            if member.tag() == Tag::Method {
                is_static(field.node()) || !is_static(member)
            } else {
                !is_static(field.node())
            }
        };
        let own = member.parent().filter(|_| is_routine(member)).into_iter().flat_map(|class| fields(class, flow));
        let fields = own.filter(|field| named.contains(&field.node_id())).filter(is_legal).collect();
        let is_array =
            |node: Node<'_>| flow.declaration(node).and_then(Ty::declared).is_some_and(|ty| ty.element().is_some());
        let stores = member.subtree().any(|node| {
            changed_by(node).is_some_and(|target| target.tag() == Tag::ArrayRef)
                || node.tag() == Tag::Arguments && node.children().any(is_array)
        });
        Self {
            member,
            flow,
            parameters: shape::parameters(member).map(Var::FormalArgument).collect(),
            fields,
            assigned: flow.assigned_in(member),
            stores,
        }
    }

    fn names(variables: &[Var<'a>]) -> Vec<&'a str> {
        variables.iter().map(|variable| variable.name()).collect()
    }

    fn inputs(&self) -> impl Iterator<Item = Var<'a>> {
        self.parameters.iter().chain(self.fields.iter().filter(|_| self.member.tag() == Tag::Method)).copied()
    }

    fn entry(&self) -> Vec<Watched> {
        let hiding = Self::names(&self.parameters);
        self.inputs().filter_map(|input| watch(input, self.flow, &hiding, true)).take(MOST_VARIABLES).collect()
    }

    /// The inputs that may have changed, as they were on entry.
    fn olds(&self) -> impl Iterator<Item = Watched> {
        let hiding = Self::names(&self.parameters);
        let old = move |input: Var<'a>| {
            let now = watch(input, self.flow, &hiding, true)?;
            let is_stored = now.ty.element().is_some_and(Ty::is_integral) && self.stores;
            let is_set = !now.ty.is_reference() && self.assigned.contains(&input.node_id());
            (is_stored || is_set).then(|| Watched { name: format!("\\old({})", now.name), old: true, ..now })
        };
        self.inputs().filter_map(old).take(MOST_VARIABLES)
    }

    fn exit(&self) -> Vec<Watched> {
        let hiding = Self::names(&self.parameters);
        // In a postcondition, JML reads a parameter as it was on entry.
        let kept = self.parameters.iter().filter(|parameter| !self.assigned.contains(&parameter.node_id()));
        let fields = self.fields.iter().filter(|_| self.member.child(Tag::FormalArguments).is_some());
        let now = kept
            .chain(fields)
            .filter_map(|&variable| watch(variable, self.flow, &hiding, !self.assigned.contains(&variable.node_id())));
        let result = Ty::result(self.member).map(|ty| Watched {
            name: "\\result".into(),
            ty,
            code: RESULT.into(),
            old: false,
            steady: false,
            input: false,
        });
        self.olds().chain(now.take(MOST_VARIABLES)).chain(result).collect()
    }

    fn at_loop(&self, looping: Node<'a>, stage: usize) -> Vec<Watched> {
        let scope = &self.flow.loops[&looping.id()];
        let node = |id: &NodeId| looping.ir().node(*id).view::<Var<'a>>();
        let named = self.flow.named_in(looping);
        let assigned = self.flow.assigned_in(looping);
        let hiding = Self::names(&scope.visible.iter().filter_map(node).collect_vec());
        let is_own = shape::owner_of(looping).is_some_and(is_routine);
        // A variable from outside a lambda can be read if the loop reads it.
        let captured = scope
            .visible
            .iter()
            .filter(|id| named.contains(id) && self.flow.captured.contains(id) && !self.flow.assigned.contains(id));
        let captured = captured.filter_map(node).filter(|variable| {
            !is_own && !matches!(variable, Var::TypePattern(_)) && !shape::is_within(variable.node(), looping)
        });
        let locals =
            captured.chain(scope.readable[stage].iter().filter_map(node)).unique_by(|variable| variable.node_id());
        let is_early = shape::is_before_object(looping);
        let is_set = |field: &Var<'_>| !is_early && (self.member.tag() == Tag::Method || !field.says_final());
        let all = locals
            .filter(|variable| !self.flow.may_be_constant(*variable))
            .chain(self.fields.iter().copied().filter(is_set))
            .collect_vec();
        let chosen: FxHashSet<NodeId> = all
            .iter()
            .rev()
            .map(|variable| variable.node_id())
            .sorted_by_key(|id| !named.contains(id))
            .take(MOST_VARIABLES)
            .collect();
        let now = all.into_iter().filter(|variable| chosen.contains(&variable.node_id())).filter_map(|variable| {
            let watched = watch(variable, self.flow, &hiding, !assigned.contains(&variable.node_id()))?;
            Some(Watched { input: watched.input && !self.assigned.contains(&variable.node_id()), ..watched })
        });
        // Where a local hides a field, `\old` of its name would be misread.
        let is_clear = |old: &Watched| {
            !old.code.starts_with("this.") && self.parameters.iter().any(|own| own.name() == old.code)
                || !hiding.contains(&&old.name[5..old.name.len() - 1])
        };
        self.olds().filter(|old| is_own && !is_early && is_clear(old)).chain(now).collect()
    }
}

/// The points of a whole document. A trace names each by its position here.
pub(crate) fn all_points(ir: &Ir) -> Vec<Point> {
    flows(ir).iter().flat_map(|(file, flow)| points(ir.node(*file), flow)).collect()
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
