//! `extract-loops`: Miyamoto's figure 2. Each loop becomes a method that works on proxy fields.
//!
//! The method and its proxies live in a local class, with one object for each run of the loop. So recursion and threads
//! share no proxy, and type variables, local types and constants keep their meaning.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, expression, ids, statements};
use crate::analysis::java::answer::Answer;
use crate::analysis::java::flow::{Flow, flows};
use crate::analysis::java::points::numbered_loops;
use crate::analysis::java::shape::{self, changed_by, is_within, jump_target};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::view::{self, BinaryOp, Expr, UnaryOp, Var, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// In a class of ours, a bare call of one of these would find our object.
const OF_OBJECT: [&str; 9] =
    ["clone", "equals", "finalize", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait"];
/// A `catch` of one of these compiles whatever its `try` throws.
const ALWAYS_CATCHABLE: [&str; 4] = ["Exception", "Throwable", "RuntimeException", "Error"];

struct Proxy {
    variable: NodeId,
    /// The variable's name, and the proxy's.
    own: String,
    name: String,
    /// Its type, when the declaration says `var`.
    inferred: Option<Ty>,
    has_value: bool,
    /// The loop uses the proxy. Otherwise the variable is effectively final, and the proxy only shows it to Daikon.
    is_used: bool,
    is_assigned: bool,
}

/// What is settled about a loop before any is rewritten.
struct Plan {
    number: usize,
    looping: NodeId,
    proxies: Vec<Proxy>,
    completes: bool,
    /// The exceptions that the method declares. `None` where handlers or a lambda make that list the wrong one.
    throws: Option<Vec<NodeId>>,
    /// The types that handlers around the loop catch, and that must still seem to be thrown.
    caught: Vec<NodeId>,
    result: Option<NodeId>,
    /// `None` if it has no name.
    class: Option<String>,
    is_static: bool,
}

pub(crate) fn run(ir: &mut Ir, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    edit::keep_originals(ir, "extract-loops")?;
    for (file, mut flow) in flows(ir) {
        let names = ir
            .node(file)
            .subtree()
            .filter_map(|node| node.attr(Attr::Name))
            .filter(|name| name.starts_with("$d_"))
            .collect();
        let mut plans = Vec::new();
        for (number, looping) in numbered_loops(ir.node(file)) {
            match plan(number, looping, &flow, &names) {
                Ok(plan) => plans.push(plan),
                Err(reason) => warnings
                    .push(Diagnostic::warning(looping.place(), format!("this loop stays where it is: {reason}"))),
            }
        }
        plans.iter().rev().try_for_each(|plan| extract(ir, plan, &mut flow))?;
    }
    Ok(())
}

/// The nodes of a loop that belong to the same object as it does.
fn own_nodes(looping: Node<'_>) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();
    let mut stack = vec![looping];
    while let Some(node) = stack.pop() {
        nodes.push(node);
        stack.extend(
            std::iter::successors(node.last(), |child| child.previous()).filter(|child| !shape::is_class(*child)),
        );
    }
    nodes
}

fn leaves(jump: Node<'_>, looping: Node<'_>) -> bool {
    jump_target(jump).is_some_and(|target| !is_within(target, looping))
}

fn needs_this(node: Node<'_>) -> bool {
    matches!(node.tag(), Tag::This | Tag::Super)
        || node
            .view()
            .is_some_and(|call: view::Send<'_>| call.target().is_none() && OF_OBJECT.contains(&call.message()))
}

fn plan(number: usize, looping: Node<'_>, flow: &Flow, names: &FxHashSet<&str>) -> std::result::Result<Plan, String> {
    let refuse = |unsafe_: bool, reason: &str| if unsafe_ { Err(reason.to_owned()) } else { Ok(()) };
    let homeless = || "it is not in a class".to_owned();
    let (member, owner) = shape::member_of(looping).zip(shape::owner_of(looping)).ok_or_else(homeless)?;
    let (class, scope) = member.parent().zip(flow.loops.get(&looping.id())).ok_or_else(homeless)?;
    let nodes = own_nodes(looping);
    let is_named = class.tag() != Tag::AnonymousClass && !class.view().is_some_and(view::Class::implicit);
    let completes = flow.completes(looping);
    let jumps = nodes.iter().filter(|node| leaves(**node, looping)).collect_vec();
    let returns_value = jumps.iter().any(|jump| jump.tag() == Tag::Return && jump.first().is_some());
    let binds = |guard: Expr<'_>| {
        let binds_when_false = match shape::unparenthesized(guard.node()).view() {
            Some(Expr::UnaryExpr(unary)) => unary.op() == UnaryOp::Not,
            other => matches!(other, Some(Expr::BinaryExpr(binary)) if binary.op() == BinaryOp::Or),
        };
        binds_when_false && guard.node().subtree().any(|node| node.tag() == Tag::TypePattern)
    };
    let mut targets = nodes.iter().filter_map(|node| flow.declaration(changed_by(*node)?));
    refuse(looping.subtree().any(shape::is_class), "it declares a class, which would get another enclosing object")?;
    refuse(shape::is_before_object(looping), "it runs before its object exists")?;
    refuse(jumps.iter().any(|jump| jump.tag() == Tag::Yield), "it yields a value whose type is not written down")?;
    refuse(returns_value && owner.tag() == Tag::Lambda, "it returns from a lambda, whose type is not written down")?;
    refuse(!is_named && nodes.iter().any(|node| needs_this(*node)), "it uses the `this` of a class with no name")?;
    refuse(shape::guard(looping).is_some_and(binds), "its guard binds a variable for the code after it")?;
    refuse(targets.any(|target| matches!(target, Var::Field(field) if field.is_final())), "it assigns a final field")?;
    refuse(completes == Answer::Maybe && flow.is_passed(looping) != Answer::Yes, "its guard may be a constant")?;

    let named = flow.named_in(looping);
    let assigned = flow.assigned_in(looping);
    let mut proxies = Vec::new();
    for variable in scope.visible.iter().filter_map(|&id| looping.ir().node(id).view::<Var<'_>>()) {
        let id = variable.node_id();
        let name = variable.name();
        // The first part of a `for` header stays outside, so what it assigns is copied in like the rest.
        let has_value = scope.readable[1].contains(&id);
        let is_assigned = assigned.contains(&id);
        let is_fixed = variable.says_final() || flow.captured.contains(&id) || !flow.assigned.contains(&id);
        let ty = flow.type_of(variable);
        // A loop inside this one copies each variable that has a value, whether or not it names it.
        let is_used = !is_fixed && (named.contains(&id) || has_value && ty.is_some());
        refuse(is_assigned && is_fixed, &format!("it assigns `{name}`, which must stay final"))?;
        refuse(is_used && ty.is_none(), &format!("the type of `{name}` is not written down"))?;
        refuse(
            is_used && matches!(variable, Var::TypePattern(_)),
            &format!("the pattern variable `{name}` is assigned"),
        )?;
        let is_constant = flow.may_be_constant(variable);
        if is_used || has_value && ty.is_some() && !is_constant && name != "_" {
            let mut name = format!("$d_{}_{name}", shape::member_name(member).trim_matches(['<', '>']));
            while names.contains(name.as_str()) {
                name.push('$');
            }
            let inferred = ty.filter(|_| Ty::declared(variable).is_none());
            proxies.push(Proxy {
                variable: id,
                own: variable.name().to_owned(),
                name,
                inferred,
                has_value,
                is_used,
                is_assigned,
            });
        }
    }

    let tries = looping
        .ancestors()
        .take_while(|outer| outer.id() != owner.id())
        .filter(|outer| outer.tag() == Tag::Try)
        .collect_vec();
    let mut caught = Vec::new();
    let is_guarding = |attempt: &&Node<'_>| attempt.child(Tag::Block).is_some_and(|body| is_within(looping, body));
    for handler in tries.iter().filter(is_guarding).flat_map(|attempt| attempt.all(Tag::Catch)) {
        let is_own = |thrown: Node<'_>| flow.declaration(thrown).map(View::node_id) == handler.first().map(Node::id);
        let rethrows = handler.subtree().any(|node| node.tag() == Tag::Throw && node.first().is_some_and(is_own));
        let types = handler.first().into_iter().flat_map(Node::descendants::<view::Type<'_>>);
        for ty in types.filter(|ty| !ALWAYS_CATCHABLE.contains(&ty.name().trim_start_matches("java.lang."))) {
            let is_declared = owner.views().any(|throws: view::Throws<'_>| throws.exception() == ty.name());
            refuse(rethrows && !is_declared, "a handler around it rethrows exactly what its body throws")?;
            caught.push(ty.node_id());
        }
    }
    Ok(Plan {
        number,
        looping: looping.id(),
        proxies,
        completes: completes != Answer::No,
        throws: (tries.is_empty() && shape::is_routine(owner)).then(|| ids(owner.all(Tag::Throws))),
        caught,
        result: owner.child(Tag::Type).filter(|_| returns_value).map(Node::id),
        class: class.view().filter(|_| is_named).map(|class: view::TypeDecl<'_>| class.name().to_owned()),
        is_static: shape::is_static(member),
    })
}

/// Makes the names in the loop mean from inside our class what they meant outside it.
fn redirect(ir: &mut Ir, plan: &Plan, flow: &Flow) -> Result<()> {
    let names: FxHashMap<NodeId, &str> =
        plan.proxies.iter().filter(|proxy| proxy.is_used).map(|proxy| (proxy.variable, &*proxy.name)).collect();
    for id in ids(own_nodes(ir.node(plan.looping))) {
        let node = ir.node(id);
        let place = ir.node(id).place();
        if let Some(name) = flow.declaration(node).and_then(|variable| names.get(&variable.node_id())) {
            ir.set(id, Attr::Name, name);
        } else if let Some(class) = plan.class.as_ref().filter(|_| needs_this(node) && node.tag() == Tag::Send) {
            let owner = expression(ir, &format!("{class}{}", if plan.is_static { "" } else { ".this" }), &[], place)?;
            let target = ir.add(Tag::Target, place, &[], [owner]);
            ir.prepend(id, target);
        } else if let Some(class) = plan.class.as_ref().filter(|_| needs_this(node)) {
            let qualified = expression(ir, &format!("{class}.{}", node.tag()), &[], place)?;
            ir.replace(id, qualified);
        }
    }
    Ok(())
}

/// Turns each jump out of the loop into the return of a number, and gives the statement that each number stands for.
fn number_jumps(ir: &mut Ir, plan: &Plan) -> Result<IndexSet<String>> {
    let looping = ir.node(plan.looping);
    let mut exits = IndexSet::new();
    for jump in ids(own_nodes(looping).into_iter().filter(|node| leaves(*node, looping))) {
        let node = ir.node(jump);
        let value = ids(ir.node(jump).first());
        let operand = if value.is_empty() {
            shape::jump_label(node).map_or(String::new(), str::to_owned)
        } else {
            format!("$d_loop{}.$d_result", plan.number)
        };
        let code = exits.insert_full(format!("{} {operand};", node.tag())).0 + 1;
        let text =
            if value.is_empty() { format!("return {code};") } else { format!("{{ $d_result = $$0; return {code}; }}") };
        let new = statements(ir, &text, &value, node.place())?[0];
        ir.replace(jump, new);
    }
    Ok(exits)
}

fn extract(ir: &mut Ir, plan: &Plan, flow: &mut Flow) -> Result<()> {
    let &Plan { number, looping, .. } = plan;
    let place = ir.node(looping).place();
    let object = format!("$d_loop{number}");
    edit::hoist_init(ir, looping);
    redirect(ir, plan, flow)?;
    let exits = number_jumps(ir, plan)?;

    let mut types = Vec::new();
    let mut hole = |ty: Option<NodeId>| {
        types.extend(ty);
        format!("$${}", types.len().saturating_sub(1))
    };
    let mut fields = String::new();
    let mut copy_in = String::new();
    let mut copy_out = String::new();
    for Proxy { variable, own, name, inferred, has_value, is_assigned, .. } in &plan.proxies {
        let node = ir.node(*variable);
        let mut written = node.child(Tag::Type).map(Node::id);
        if let Some(ty) = written.filter(|_| node.view().is_some_and(Var::is_varargs)) {
            let dimensions = ir.node(ty).view().map_or(0, view::Type::rank) + 1;
            let copy = ir.duplicate(ty);
            ir.set(copy, Attr::Dimensions, &dimensions.to_string());
            written = Some(copy);
        }
        fields += &format!("{} {name};", inferred.as_ref().map_or_else(|| hole(written), Ty::to_string));
        copy_in.extend(has_value.then(|| format!("{object}.{name} = {own};")));
        copy_out.extend(is_assigned.then(|| format!("{own} = {object}.{name};")));
    }
    fields.extend(plan.result.map(|ty| format!("{} $d_result;", hole(Some(ty)))));
    let (kind, exit) = if exits.is_empty() { ("void", String::new()) } else { ("int", format!("$d_exit{number}")) };
    let call =
        format!("{}{object}.$d_method{number}();", if exits.is_empty() { String::new() } else { format!("{exit} = ") });
    let mut throws = "";
    let mut rethrow = "";
    let mut run = format!("{call} {copy_out}");
    if plan.throws.is_none() {
        throws = "throws Throwable";
        rethrow = "@SuppressWarnings(\"unchecked\") <$X extends Throwable> $X $d_rethrow(Throwable t) throws $X { throw ($X) t; }";
        run = plan.caught.iter().map(|&ty| format!("if (false) throw ({}) null;", hole(Some(ty)))).join("");
        run += &format!(
            "try {{ {call} }} catch (Throwable $d_thrown) {{ throw {object}.<RuntimeException>$d_rethrow($d_thrown); }}"
        );
        run.extend((!copy_out.is_empty()).then(|| format!("finally {{ {copy_out} }}")));
    }
    let resume = exits.iter().zip(1..).map(|(jump, code)| {
        if code == exits.len() && !plan.completes { jump.clone() } else { format!("if ({exit} == {code}) {jump}") }
    });
    let resume = if exits.is_empty() && !plan.completes {
        "throw new java.lang.AssertionError();".to_owned()
    } else {
        resume.collect()
    };
    let text = format!(
        "{{ final class $d_Loop{number} {{ {fields} {kind} $d_method{number}() {throws} {{ dummy{number}(); {} }} void dummy{number}() {{}} {rethrow} }} \
         $d_Loop{number} {object} = new $d_Loop{number}(); {copy_in} {} {run} {resume} }}",
        if !exits.is_empty() && plan.completes { "return 0;" } else { "" },
        if exits.is_empty() { String::new() } else { format!("int {exit};") },
    );
    let site = statements(ir, &text, &types, place)?[0];

    // An enclosing loop is rewritten next, and must know what the copies name.
    let variables: FxHashMap<&str, NodeId> = plan.proxies.iter().map(|proxy| (&*proxy.own, proxy.variable)).collect();
    for name in own_nodes(ir.node(site)) {
        shape::simple_name(name)
            .and_then(|name| variables.get(name))
            .into_iter()
            .for_each(|&variable| flow.bind(name.id(), variable));
    }
    let dummy = ir.node(site).subtree().find(|node| node.tag() == Tag::Send).map_or(site, Node::id);
    let body = ir.node(dummy).parent().map_or(site, Node::id);
    for &declared in plan.throws.iter().flatten() {
        let copy = ir.duplicate(declared);
        ir.insert_before(body, copy);
    }

    let labels = ids(shape::labels(ir.node(looping)));
    ir.replace(looping, site);
    ir.replace(dummy, looping);
    labels.into_iter().for_each(|label| ir.prepend(body, label));
    edit::at_head(ir, looping, dummy);
    Ok(())
}
