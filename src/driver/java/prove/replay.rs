//! Runs the calls that z3 offers on the JVM, with the claim in question turned into a check.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{SECONDS, frame, is_given};
use crate::analysis::java::program::Program;
use crate::analysis::java::resolve::Resolver;
use crate::analysis::java::ty::Ty;
use crate::analysis::java::{real, shape};
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::Context;
use crate::driver::java::infer::compile::compile;
use crate::invariant::proof::Argument;
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, Callable, Var, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::passes::java::checks;
use crate::tools::java::jdk::Build;
use crate::tools::process;

/// A call that z3 expects to break a claim.
pub(super) struct Attempt {
    claim: NodeId,
    routine: NodeId,
    /// The line for `PipelineReplay.java`, less its first two words.
    call: String,
    shown: String,
}

/// An argument as the harness reads it.
fn word(argument: &Argument) -> String {
    match argument {
        Argument::Scalar(value) => value.to_string(),
        Argument::Alias(first) => format!("={first}"),
        Argument::List(elements) => format!("[ {}]", elements.iter().map(|element| word(element) + " ").join("")),
    }
}

/// An argument as Java spells it.
fn spelled(argument: &Argument, ty: &Ty, program: &Program, names: &[&str]) -> String {
    match (argument, ty) {
        (Argument::Alias(first), _) => names[*first].to_owned(),
        (Argument::List(units), Ty::Text) => {
            let unit = |unit: &Argument| match *unit {
                Argument::Scalar(unit @ 0x20..0x7f) => char::from(unit as u8).escape_default().to_string(),
                Argument::Scalar(unit @ 0..0x20) => format!("\\{unit:03o}"),
                _ => format!("\\u{:04x}", word(unit).parse::<u16>().unwrap_or(0)),
            };
            format!("\"{}\"", units.iter().map(unit).join(""))
        }
        (Argument::List(elements), _) => format!(
            "{{{}}}",
            elements.iter().map(|element| spelled(element, ty.element().unwrap_or(ty), program, names)).join(", ")
        ),
        (Argument::Scalar(value), Ty::Boolean) => (*value != 0).to_string(),
        (Argument::Scalar(rank), Ty::Float | Ty::Double) => real::spelled(*rank, ty),
        (Argument::Scalar(0), _) if ty.is_reference() => "null".to_owned(),
        (Argument::Scalar(value), Ty::Enum(index)) => program.enums[*index].constants[*value as usize - 1].clone(),
        (Argument::Scalar(_), _) if ty.is_reference() => "a new object".to_owned(),
        (Argument::Scalar(value), _) => value.to_string(),
    }
}

impl Attempt {
    pub(super) fn new(routine: Callable<'_>, program: &Program, claim: NodeId, arguments: &[Argument]) -> Self {
        let node = routine.node();
        let names = shape::parameters(node).map(view::FormalArgument::name).collect_vec();
        let method = if node.tag() == Tag::Method { routine.name() } else { "<init>" };
        let mut call = vec![shape::binary_name(node.parent().unwrap_or(node)), method.to_owned()];
        let mut shown = Vec::new();
        for ((formal, argument), variable) in
            shape::parameters(node).zip(arguments).zip(program.parameters.iter().flatten())
        {
            let declared = Ty::declared(Var::FormalArgument(formal)).unwrap_or(Ty::Object).to_string();
            call.extend([
                declared.rsplit_once('.').map_or(&*declared, |(_, simple)| simple).to_owned(),
                word(argument),
            ]);
            shown.push(format!(
                "{} = {}",
                formal.name(),
                spelled(argument, &program.variables[*variable].ty, program, &names)
            ));
        }
        let shown = if shown.is_empty() { "a call with no arguments".to_owned() } else { shown.join(", ") };
        Self { claim, routine: node.id(), call: call.join("\t"), shown }
    }

    /// The system property that turns its check on.
    fn property(&self) -> String {
        format!("pipeline.claim{}", self.claim.index())
    }

    /// Whether a claim is one that its input must meet.
    fn presumes(&self, claim: Node<'_>) -> bool {
        let routine = claim.ir().node(self.routine);
        let is_inferred = |own: Node<'_>| own.view().is_some_and(|own| !shape::is_written(own));
        let are_inferred = is_inferred(claim) && is_inferred(claim.ir().node(self.claim));
        (is_given(claim) || are_inferred && Claim::of(claim) == Some(Claim::Requires))
            && (shape::is_within(claim, routine)
                || shape::is_about_next(claim) && shape::subject_of(claim).map(Node::id) == Some(self.routine))
    }
}

/// Makes a call go to a copy of its method, whose preconditions are checks at the place of the call.
fn check_call<'a>(checked: &mut Ir, resolver: &Resolver<'a>, call: Node<'a>, property: &str) -> Result<()> {
    let call = call.view::<view::Send<'_>>().map(|call| (call, resolver.call(call.node())));
    let Some((call, Some(resolved))) = call else { return Ok(()) };
    let is_only_target = |targets: Vec<(std::rc::Rc<_>, _)>| {
        targets.iter().all(|(target, _)| std::rc::Rc::ptr_eq(target, &resolved.method))
    };
    let Some(callee) = resolved
        .method
        .written()
        .filter(|_| resolved.method.is_static || resolver.targets(&resolved).is_some_and(is_only_target))
    else {
        return Ok(());
    };
    let name = format!("{}$call{}", callee.name(), call.node_id().index());
    let copy = checked.import(callee.node());
    let is_dropped = |node: &Node<'_>| {
        node.tag() == Tag::Assertion || node.tag() == Tag::Annotation && node.parent().map(Node::id) == Some(copy)
    };
    checked
        .node(copy)
        .subtree()
        .filter(is_dropped)
        .map(Node::id)
        .collect_vec()
        .into_iter()
        .for_each(|node| checked.detach(node));
    checked.set(copy, Attr::Name, &name);
    checked.set(call.node_id(), Attr::Message, &name);
    checked.insert_after(callee.node_id(), copy);
    for requires in shape::claims(callee.node(), Claim::Requires).into_iter().filter(|&own| shape::is_written(own)) {
        let own = checked.import(requires.node());
        checked.set_place(own, call.place());
        checked.insert_before(copy, own);
        checks::make_optional(checked, own, &[property.to_owned()])?;
    }
    Ok(())
}

/// The program with a check for each attempt's claim and for what it presumes, and the attempts that can use it.
fn with_checks<'t>(expanded: &Ir, attempts: &'t [Attempt]) -> Result<(Ir, Vec<&'t Attempt>)> {
    let mut checked = expanded.clone();
    let resolver = Resolver::new(expanded);
    let assertions =
        shape::files(expanded).flat_map(Node::subtree).filter(|node| node.tag() == Tag::Assertion).collect_vec();
    let is_needed =
        |claim: Node<'_>| attempts.iter().any(|attempt| attempt.claim == claim.id() || attempt.presumes(claim));
    assertions.iter().filter(|&&claim| !is_needed(claim)).for_each(|claim| checked.detach(claim.id()));
    // An inferred precondition binds only the attempts on the inferred claims of its own method.
    let is_inferred = |claim: &&Node<'_>| Claim::of(**claim) == Some(Claim::Requires) && !is_given(**claim);
    for &requires in assertions.iter().filter(is_inferred) {
        let properties =
            attempts.iter().filter(|attempt| attempt.presumes(requires)).map(Attempt::property).collect_vec();
        if !properties.is_empty() {
            checks::make_optional(&mut checked, requires.id(), &properties)?;
            checked.set(requires.id(), Attr::Status, view::AssertionStatus::Written.spelling());
        }
    }
    for attempt in attempts {
        match expanded.node(attempt.claim) {
            claim if matches!(claim.tag(), Tag::Assertion | Tag::Assert) => {
                if Claim::of(claim) == Some(Claim::Assignable) {
                    frame::announce(&mut checked, attempt.claim, &attempt.property())?;
                }
                checks::make_optional(&mut checked, attempt.claim, &[attempt.property()])?
            }
            call => check_call(&mut checked, &resolver, call, &attempt.property())?,
        }
    }
    let mut unchecked = Vec::new();
    checks::on_expanded(&mut checked, &mut unchecked)?;
    let is_inexact = |place: Place| assertions.iter().all(|claim| claim.place() != place);
    let is_faithful = |attempt: &&Attempt| {
        let source = expanded.node(attempt.routine).place().source;
        let bears_on = |place: Place| {
            place.source == source && is_inexact(place)
                || assertions.iter().any(|&claim| claim.place() == place && attempt.presumes(claim))
        };
        !unchecked.iter().map(Diagnostic::place).any(bears_on)
    };
    Ok((checked, attempts.iter().filter(is_faithful).collect()))
}

fn run(
    expanded: &Ir,
    source: &Ir,
    attempts: &[Attempt],
    libraries: &str,
    context: &mut Context,
) -> Result<FxHashMap<NodeId, String>> {
    let (checked, attempts) = with_checks(expanded, attempts)?;
    let build = compile(checked, source, libraries, context)?;
    let harness = Build::new(libraries)?;
    let sources = [
        harness.scratch.write("PipelineReplay.java", include_str!("PipelineReplay.java"))?,
        harness.scratch.write("PipelineFrame.java", include_str!("PipelineFrame.java"))?,
    ];
    if let Some(said) = harness.compile(&sources, "UTF-8")? {
        return fail(Place::NONE, format!("javac refuses the code that replays inputs:\n{said}"));
    }
    let line = |attempt: &&Attempt| {
        format!(
            "{}\t{}\t{}\n",
            attempt.property(),
            checks::failure_prefix(expanded.node(attempt.claim).place()),
            attempt.call
        )
    };
    let input: String = attempts.iter().map(line).collect();
    let deadline = Instant::now() + Duration::from_secs(SECONDS);
    let printed = process::run(
        harness.java()?.arg("PipelineReplay").arg(build.scratch.path().join("classes")),
        input.as_bytes(),
        Some(deadline),
    )?
    .text();
    let broken: Vec<&str> = printed.lines().filter_map(|line| line.strip_prefix("broken ")).collect();
    Ok(attempts
        .iter()
        .filter(|attempt| broken.contains(&&*attempt.property()))
        .map(|attempt| (attempt.claim, attempt.shown.clone()))
        .collect())
}

/// The claims that their attempts do break on the JVM, each with its input. If the sources cannot be run, the proofs
/// still stand, and nothing is refuted.
pub(super) fn confirm(
    expanded: &Ir,
    source: &Ir,
    attempts: &[Attempt],
    libraries: &str,
    context: &mut Context,
) -> Result<FxHashMap<NodeId, String>> {
    if attempts.is_empty() {
        return Ok(FxHashMap::default());
    }
    let broken = run(expanded, source, attempts, libraries, context).unwrap_or_else(|errors| {
        let warning = |error: &Diagnostic| {
            Diagnostic::warning(
                error.place(),
                format!("z3 has inputs that may break claims, but they could not be tried: {}", error.message()),
            )
        };
        context.warnings.extend(errors.diagnostics().iter().map(warning));
        FxHashMap::default()
    });
    crate::job::go_on().map(|()| broken)
}
