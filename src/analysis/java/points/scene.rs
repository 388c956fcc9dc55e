//! The values that a probe reads at the points of a class or of one of its members.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{RESULT, THIS, THROWN, USUAL_EXCEPTIONS, Watched, parts};
use crate::analysis::java::flow::Flow;
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::shape::{self, changed_by, is_routine, is_static};
use crate::analysis::java::ty::Ty;
use crate::analysis::java::writes::last_name;
use crate::ir::view::{self, Var, View};
use crate::ir::{Attr, Node, NodeId, Tag};

/// A point sees at most this many variables, and as many values from the method's entry.
const MOST_VARIABLES: usize = 24;
/// A sample has a bit for each column.
const MOST_COLUMNS: usize = 60;
const MOST_QUIET_FIELDS: usize = 8;
const MOST_OWN_EXCEPTIONS: usize = 4;
const MOST_REACHED: usize = 12;

/// A member, and then the code of its class that it seems to run on the same object.
pub(super) fn reach(member: Node<'_>) -> Vec<Node<'_>> {
    let mut reached = vec![member];
    let Some(class) = member.parent() else { return reached };
    let mut next = 0;
    while let Some(&code) = reached.get(next).filter(|_| reached.len() < MOST_REACHED) {
        next += 1;
        let is_own = |call: &Node<'_>| match call.view::<view::Send<'_>>() {
            Some(send) => send.target().is_none_or(|target| target.expr().node().tag() == Tag::This),
            None => call.tag() == Tag::ThisCall,
        };
        let calls: FxHashSet<(Option<&str>, usize)> = code
            .subtree()
            .filter(is_own)
            .map(|call| (call.attr(Attr::Message), shape::arguments(call).count()))
            .collect();
        for other in class.children().filter(|other| !calls.is_empty() && is_routine(*other)) {
            let name = other.view().map(view::Method::name);
            if calls.contains(&(name, shape::parameters(other).count()))
                && reached.iter().all(|own| own.id() != other.id())
            {
                reached.push(other);
            }
        }
    }
    reached
}

/// Adds a variable and its parts, while there are fewer than `room` columns.
fn add(all: &mut Vec<Watched>, whole: Watched, parts: Vec<Watched>, room: usize) {
    let base = Some(all.len());
    all.push(whole);
    all.extend(parts.into_iter().map(|part| Watched { base, ..part }));
    all.truncate(room);
}

/// What the invariant of a class is about.
pub(super) fn of_object<'a>(
    class: Node<'a>,
    flow: &Flow,
    resolver: &Resolver<'a>,
    unwatched: &FxHashSet<NodeId>,
) -> Vec<Watched> {
    let mut all = Vec::new();
    for field in fields(class, flow).filter(|field| !is_static(field.node()) && !unwatched.contains(&field.node_id())) {
        if let Some(watched) = watch(field, flow, &[], false) {
            let count = parts::count(&watched, field.written_type(), resolver);
            add(&mut all, watched, Vec::from_iter(count), MOST_VARIABLES);
        }
    }
    all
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
    Some(Watched { steady, input, ..Watched::new(name, flow.type_of(variable)?, code) })
}

/// Whether code stores to an array, or hands one on.
pub(super) fn stores(code: Node<'_>, flow: &Flow) -> bool {
    let is_array =
        |node: Node<'_>| flow.declaration(node).and_then(Ty::declared).is_some_and(|ty| ty.element().is_some());
    code.subtree().any(|node| {
        changed_by(node).is_some_and(|target| target.tag() == Tag::ArrayRef)
            || node.tag() == Tag::Arguments && node.children().any(is_array)
    })
}

/// What the points of one member share.
pub(super) struct Scene<'a, 'f> {
    member: Node<'a>,
    flow: &'f Flow,
    resolver: &'f Resolver<'a>,
    parameters: Vec<Var<'a>>,
    /// The fields of its class that it may read.
    fields: Vec<Var<'a>>,
    /// What the member itself names, and what it assigns.
    named: FxHashSet<NodeId>,
    assigned: FxHashSet<NodeId>,
    /// It stores to an array, or lets other code do so.
    stores: bool,
}

impl<'a, 'f> Scene<'a, 'f> {
    pub(super) fn new(member: Node<'a>, flow: &'f Flow, resolver: &'f Resolver<'a>) -> Self {
        // A constructor of an enum may not read its static fields.
        let is_legal = |field: &Var<'_>| {
            if member.tag() == Tag::Method {
                is_static(field.node()) || !is_static(member)
            } else {
                !is_static(field.node())
            }
        };
        let own = member.parent().filter(|_| is_routine(member)).into_iter().flat_map(|class| fields(class, flow));
        Self {
            member,
            flow,
            resolver,
            parameters: shape::parameters(member).map(Var::FormalArgument).collect(),
            fields: own.filter(is_legal).collect(),
            named: flow.named_in(member),
            assigned: flow.assigned_in(member),
            stores: stores(member, flow),
        }
    }

    fn names(variables: &[Var<'a>]) -> Vec<&'a str> {
        variables.iter().map(|variable| variable.name()).collect()
    }

    /// The inputs that may have changed when a loop runs, as they were on entry.
    fn olds(&self) -> impl Iterator<Item = Watched> {
        let hiding = Self::names(&self.parameters);
        let old = move |input: Var<'a>| {
            let now = watch(input, self.flow, &hiding, true)?;
            let is_stored = now.ty.element().is_some_and(Ty::is_integral) && self.stores;
            let is_set = !now.ty.is_reference() && self.assigned.contains(&input.node_id());
            (is_stored || is_set).then(|| as_on_entry(now))
        };
        let is_input = |field: &&Var<'a>| self.member.tag() == Tag::Method && self.named.contains(&field.node_id());
        self.parameters.iter().chain(self.fields.iter().filter(is_input)).copied().filter_map(old).take(MOST_VARIABLES)
    }

    /// The columns of a call's entry, of its return and of its throw.
    pub(super) fn of_call(&self) -> [Vec<Watched>; 3] {
        let reached = reach(self.member);
        let named: FxHashSet<NodeId> = reached.iter().flat_map(|code| self.flow.named_in(*code)).collect();
        let assigned: FxHashSet<NodeId> = reached.iter().flat_map(|code| self.flow.assigned_in(*code)).collect();
        let words: FxHashSet<&str> = reached.iter().flat_map(|code| code.subtree()).filter_map(last_name).collect();
        let is_method = self.member.tag() == Tag::Method;
        let hiding = Self::names(&self.parameters);

        // A constant table bears on no call, and what is final stays as it was without saying.
        let is_used = |field: &Var<'a>| {
            named.contains(&field.node_id())
                && !(is_static(field.node()) && field.says_final() && !self.is_returned(*field))
                || !is_method && field.initializer().is_some()
        };
        let (used, others): (Vec<Var<'a>>, Vec<Var<'a>>) = self.fields.iter().copied().partition(is_used);
        let others = others.into_iter().filter(|field| is_method && !is_static(field.node()) && !field.says_final());
        let used = used.into_iter().filter(|_| self.member.child(Tag::FormalArguments).is_some());
        let variables = self.parameters.iter().copied().chain(used).map(|variable| (variable, false));

        let mut entry = Vec::new();
        let mut held = Vec::new();
        let mut later = Vec::new();
        for (variable, quiet) in variables.chain(others.take(MOST_QUIET_FIELDS).map(|field| (field, true))) {
            let Some(whole) = watch(variable, self.flow, &hiding, true) else { continue };
            let whole = Watched { quiet, ..whole };
            let is_parameter = matches!(variable, Var::FormalArgument(_));
            let is_steady = !assigned.contains(&variable.node_id()) && (is_method || is_parameter);
            let mut parts =
                Vec::from_iter(parts::count(&whole, variable.written_type(), self.resolver).filter(|_| !quiet));
            if is_parameter {
                parts.extend(parts::fields(&whole, variable.written_type(), self.member, self.resolver, &|name| {
                    words.contains(name)
                }));
            }
            let is_text = parts::is_text(variable.written_type(), self.resolver);
            let is_fixed = is_steady && (is_parameter || variable.says_final());
            let whole = Watched { fixed: is_fixed, ..whole };
            let is_same = is_fixed && whole.ty.element().is_none() && (parts.is_empty() || is_text);
            if is_method || is_parameter {
                if entry.len() + parts.len() >= MOST_VARIABLES {
                    continue;
                }
                let shown = |own: Watched| if is_same { own } else { as_on_entry(own) };
                add(&mut entry, whole.clone(), parts.clone(), MOST_VARIABLES);
                add(&mut held, shown(whole.clone()), parts.iter().cloned().map(shown).collect(), MOST_VARIABLES);
            }
            // In a postcondition, JML reads a parameter as it was on entry.
            if !is_same && (is_steady || !is_parameter) {
                let changing = |own: Watched, steady: bool| Watched { steady, input: steady, ..own };
                let parts = parts.into_iter().map(|part| changing(part, is_text && is_steady)).collect_vec();
                later.push((changing(whole, is_steady), parts));
            }
        }
        let mut exit = held.clone();
        later.into_iter().for_each(|(whole, parts)| add(&mut exit, whole, parts, 2 * MOST_VARIABLES));
        if shape::jumps_to(self.member, Tag::Return).filter_map(Node::first).any(|value| value.tag() == Tag::This) {
            let this = Watched::new(THIS.into(), Ty::Class("Object".into()), THIS.into());
            exit.push(Watched { steady: true, input: true, fixed: true, ..this });
        }
        if let Some(ty) = Ty::result(self.member) {
            let result = Watched::new("\\result".into(), ty, RESULT.into());
            let written = self.member.view().map(view::Method::ty);
            let count = parts::count(&result, written, self.resolver);
            let parts = count
                .into_iter()
                .chain(parts::fields(&result, written, self.member, self.resolver, &|_| true))
                .collect();
            add(&mut exit, result, parts, MOST_COLUMNS);
        }
        held.extend(self.exceptions(&reached));
        [entry, exit, held]
    }

    fn is_returned(&self, field: Var<'a>) -> bool {
        let returned = shape::jumps_to(self.member, Tag::Return).filter_map(Node::first);
        returned.filter_map(|value| self.flow.declaration(value)).any(|own| own.node_id() == field.node_id())
    }

    /// For the usual exceptions and then those that the code names, whether what is thrown is one. Each has the
    /// name of its class.
    fn exceptions(&self, reached: &[Node<'a>]) -> Vec<Watched> {
        let throws = reached.iter().flat_map(|code| code.descendants::<view::Throw<'a>>());
        let made = throws.filter_map(|throw| throw.expr().node().view::<view::New<'a>>()).map(|new| new.ty().name());
        let declared = self.member.all(Tag::Throws).filter_map(|own| own.attr(Attr::Exception));
        // A type variable cannot be tested for, and a local class may be out of scope.
        let outermost = self.member.ancestors().filter(|outer| shape::is_class(*outer)).last().unwrap_or(self.member);
        let is_unnameable = |name: &str| {
            let is_local = |node: Node<'a>| {
                shape::is_class(node)
                    && !node.parent().is_some_and(|outer| shape::is_class(outer) || outer.tag() == Tag::JavaClassFile)
            };
            outermost
                .subtree()
                .any(|node| node.attr(Attr::Name) == Some(name) && (node.tag() == Tag::TypeParameter || is_local(node)))
        };
        let is_wide = |name: &str| USUAL_EXCEPTIONS.contains(&name) || ["Throwable", "Exception"].contains(&name);
        let own = made
            .chain(declared)
            .unique()
            .filter(|name| !is_wide(name) && !is_unnameable(name))
            .take(MOST_OWN_EXCEPTIONS);
        let test = |class: &str| Watched::new(class.to_owned(), Ty::Boolean, format!("{THROWN} instanceof {class}"));
        USUAL_EXCEPTIONS.into_iter().map(test).chain(own.map(test)).collect()
    }

    pub(super) fn at_loop(&self, looping: Node<'a>, stage: usize) -> Vec<Watched> {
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
            .chain(self.fields.iter().copied().filter(|field| self.named.contains(&field.node_id())).filter(is_set))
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
            Some((
                Watched { input: watched.input && !self.assigned.contains(&variable.node_id()), ..watched },
                variable,
            ))
        });
        // Where a local hides a field, `\old` of its name would be misread.
        let is_clear = |old: &Watched| {
            !old.code.starts_with("this.") && self.parameters.iter().any(|own| own.name() == old.code)
                || !hiding.contains(&&old.name[5..old.name.len() - 1])
        };
        let mut all = self.olds().filter(|old| is_own && !is_early && is_clear(old)).collect_vec();
        for (watched, variable) in now {
            let is_named = named.contains(&variable.node_id());
            let count = parts::count(&watched, variable.written_type(), self.resolver).filter(|_| is_named);
            add(&mut all, watched, Vec::from_iter(count), MOST_COLUMNS);
        }
        all
    }
}

fn as_on_entry(now: Watched) -> Watched {
    Watched { name: format!("\\old({})", now.name), old: true, ..now }
}
