//! `prove`: asks z3 about each method, and the JVM about each input that z3 offers against a claim.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::infer::compile;
use crate::analysis::java::flow::{Flow, flow_of};
use crate::analysis::java::program::{Action, Lowerer, Program, Purpose, Stmt};
use crate::analysis::java::shape::{self, is_written};
use crate::analysis::java::ty::Ty;
use crate::diagnostic::{Diagnostic, Place, Result, fail};
use crate::driver::Context;
use crate::invariant::proof::{self, Argument};
use crate::ir::javaml::claim::Claim;
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::passes::java::{checks, edit};
use crate::tools::java::jdk::Build;
use crate::tools::java::z3::{self, Z3};
use crate::tools::process;

/// The time that z3 gets for one method, unless the user gives another.
pub(crate) const SECONDS: u64 = 60;

/// A call that z3 expects to break a claim.
struct Attempt {
    claim: NodeId,
    /// The line for `PipelineReplay.java`, less its first two words.
    call: String,
    shown: String,
}

#[derive(Default)]
struct Outcome {
    proved: Vec<NodeId>,
    reasons: Vec<(NodeId, String)>,
    attempts: Vec<Attempt>,
}

fn is_users(claim: Node<'_>) -> bool {
    claim.tag() == Tag::Assert || is_written(claim)
}

/// Whether a node is a claim to be judged. A written `requires` or `assume` is taken as given.
fn is_judged(node: Node<'_>) -> bool {
    node.tag() == Tag::Assert
        || Claim::of(node).is_some_and(|claim| !is_written(node) || !matches!(claim, Claim::Requires | Claim::Assume))
}

pub(crate) fn run(ir: &mut Ir, libraries: &str, seconds: u64, context: &mut Context) -> Result<()> {
    edit::restore_originals(ir);
    let z3 = Z3.locate()?;
    let flow = flow_of(ir);
    let routine_of = |claim: Node<'_>| {
        if Claim::of(claim) == Some(Claim::Ensures) { shape::subject_of(claim) } else { shape::owner_of(claim) }
            .filter(|owner| {
                shape::is_routine(*owner) && !matches!(Claim::of(claim), Some(Claim::Requires | Claim::ClassInvariant))
            })
            .map(Node::id)
    };
    let mut claims = shape::files(ir)
        .flat_map(Node::subtree)
        .filter(|node| is_judged(*node))
        .map(|claim| (routine_of(claim), claim.id()))
        .into_group_map();
    let mut all = Outcome::default();
    for claim in claims.remove(&None).unwrap_or_default() {
        let reason = match Claim::of(ir.node(claim)) {
            Some(Claim::Requires) => "a precondition is up to the callers",
            Some(Claim::ClassInvariant) => "class invariants are not supported",
            _ => "only the bodies of methods and constructors are supported",
        };
        all.reasons.push((claim, reason.to_owned()));
    }
    let method = |(routine, claims): (Option<NodeId>, Vec<NodeId>)| {
        let deadline = Instant::now() + Duration::from_secs(seconds.min(1 << 30));
        judge(ir.node(routine.unwrap_or(Ir::ROOT)), &claims, &flow, &|scripts| z3::solve(&z3, scripts, deadline))
    };
    let outcomes: Vec<Outcome> =
        claims.into_iter().sorted().collect_vec().into_par_iter().with_max_len(1).map(method).collect::<Result<_>>()?;
    for outcome in outcomes {
        all.proved.extend(outcome.proved);
        all.reasons.extend(outcome.reasons);
        all.attempts.extend(outcome.attempts);
    }
    let broken = replay(ir, &all.attempts, libraries, context)?;
    let verdicts = all
        .proved
        .into_iter()
        .map(|claim| (claim, None))
        .chain(all.reasons.into_iter().map(|(claim, reason)| (claim, Some(reason))));
    for (claim, reason) in verdicts {
        [Attr::Reason, Attr::Input].into_iter().for_each(|stale| ir.unset(claim, stale));
        let (name, otherwise) =
            if is_users(ir.node(claim)) { (Attr::Verdict, "unknown") } else { (Attr::Status, "observed") };
        let (verdict, detail) = match (broken.get(&claim), &reason) {
            (Some(input), _) => ("refuted", Some((Attr::Input, input))),
            (_, Some(reason)) => (otherwise, Some((Attr::Reason, reason))),
            _ => ("proved", None),
        };
        ir.set(claim, name, verdict);
        detail.into_iter().for_each(|(name, text)| ir.set(claim, name, text));
    }
    Ok(())
}

fn judge(routine: Node<'_>, claims: &[NodeId], flow: &Flow, solver: &proof::Solver<'_>) -> Result<Outcome> {
    let ir = routine.ir();
    let why = |error: &Diagnostic| format!("line {}: {}", error.place().line, error.message());
    let none = |reason: String| {
        Ok(Outcome { reasons: claims.iter().map(|&claim| (claim, reason.clone())).collect(), ..Outcome::default() })
    };
    let mut lowerer = match Lowerer::new(routine, flow, Purpose::Proof) {
        Ok(lowerer) => lowerer,
        Err(error) => return none(why(&error)),
    };
    let program = lowerer.program();
    let fallen = match proof::prove(program, &|claim| is_users(ir.node(claim)), solver)? {
        Ok(fallen) => fallen,
        Err(reason) => return none(reason.to_owned()),
    };
    let checks = Stmt::all_in(&program.body).flat_map(|statement| match &statement.action {
        Action::Check(check) => std::slice::from_ref(check),
        Action::Loop(invariants, _) => invariants,
        _ => &[],
    });
    let lowered: FxHashSet<NodeId> = checks.filter(|check| check.is_own).map(|check| check.claim).collect();
    let mut outcome = Outcome::default();
    for &claim in claims {
        let skipped = program.skipped.iter().find(|(other, _)| *other == claim).map(|(_, error)| why(error));
        match skipped.or(fallen.get(&claim).map(|reason| (*reason).to_owned())) {
            None if lowered.contains(&claim) => outcome.proved.push(claim),
            reason => outcome.reasons.push((claim, reason.unwrap_or("a claim here is not supported".to_owned()))),
        }
    }
    // An input is no refutation unless it is known to meet every precondition.
    let has_all_givens = program.skipped.iter().all(|(claim, _)| is_judged(ir.node(*claim)));
    let doubted =
        claims.iter().copied().filter(|claim| fallen.contains_key(claim) && is_users(ir.node(*claim))).collect_vec();
    if has_all_givens && !doubted.is_empty() && lowerer.add_setup(routine, &|_| false).is_ok() {
        let program = lowerer.finish();
        outcome.attempts.extend(
            proof::refute(&program, &doubted, solver)?
                .into_iter()
                .map(|(claim, arguments)| attempt(routine, &program, claim, &arguments)),
        );
    }
    Ok(outcome)
}

fn attempt(routine: Node<'_>, program: &Program, claim: NodeId, arguments: &[Argument]) -> Attempt {
    let formals = shape::parameters(routine).collect_vec();
    let name = if routine.tag() == Tag::Method { routine.text(Attr::Name) } else { "<init>" };
    let mut call = vec![shape::binary_name(routine.parent().unwrap_or(routine)), name.to_owned()];
    let mut shown = Vec::new();
    for ((formal, argument), variable) in formals.iter().zip(arguments).zip(&program.parameters) {
        let declared = Ty::declared(*formal).unwrap_or(Ty::Int);
        let ty = variable.map_or(&declared, |variable| &program.variables[variable].ty);
        let spell = |ty: &Ty, value: i64| match ty {
            Ty::Boolean => (value != 0).to_string(),
            Ty::Class(name)
                if let Some(constant) =
                    program.enums.get(name).and_then(|all| all.get((value as usize).wrapping_sub(1))) =>
            {
                constant.clone()
            }
            Ty::Class(_) | Ty::Array(_) => "null".to_owned(),
            _ => value.to_string(),
        };
        let (word, value) = match argument {
            Argument::Scalar(value) => (value.to_string(), spell(ty, *value)),
            Argument::Alias(first) => (format!("={first}"), formals[*first].text(Attr::Name).to_owned()),
            Argument::Array(elements) => (
                format!("[ {}", elements.iter().join(" ")),
                format!("{{{}}}", elements.iter().map(|&value| spell(ty.element().unwrap_or(ty), value)).join(", ")),
            ),
        };
        call.extend([declared.to_string().rsplit('.').next().unwrap_or_default().to_owned(), word]);
        shown.push(format!("{} = {value}", formal.text(Attr::Name)));
    }
    Attempt {
        claim,
        call: call.join("\t"),
        shown: if shown.is_empty() { "a call with no arguments".to_owned() } else { shown.join(", ") },
    }
}

/// The claims that their attempts do break on the JVM, each with its input.
fn replay(ir: &Ir, attempts: &[Attempt], libraries: &str, context: &mut Context) -> Result<FxHashMap<NodeId, String>> {
    if attempts.is_empty() {
        return Ok(FxHashMap::default());
    }
    let property = |claim: NodeId| format!("pipeline.claim{}", claim.index());
    let mut checked = ir.clone();
    for claim in shape::files(ir)
        .flat_map(Node::subtree)
        .filter(|node| node.tag() == Tag::Assertion || node.tag() == Tag::Assert)
    {
        let own = attempts.iter().any(|attempt| attempt.claim == claim.id());
        let is_given = !is_judged(claim)
            && attempts.iter().any(|attempt| {
                let routine = shape::member_of(ir.node(attempt.claim)).and_then(|member| {
                    if member.tag() == Tag::Assertion { shape::subject_of(member) } else { Some(member) }
                });
                routine.is_some_and(|routine| {
                    shape::is_within(claim, routine) || shape::subject_of(claim).map(Node::id) == Some(routine.id())
                })
            });
        if own {
            checks::make_optional(&mut checked, claim.id(), &property(claim.id()))?;
        } else if !is_given && claim.tag() == Tag::Assertion {
            checked.detach(claim.id());
        }
    }
    checks::run(&mut checked, &mut Vec::new())?;
    let build = compile(checked, ir, libraries, context)?;
    let harness = Build::new(libraries)?;
    if let Some(said) = harness
        .compile(&[harness.scratch.write("PipelineReplay.java", include_str!("PipelineReplay.java"))?], "UTF-8")?
    {
        return fail(Place::NONE, format!("javac refuses the code that replays inputs:\n{said}"));
    }
    let line = |attempt: &Attempt| {
        format!(
            "{}\t{}\t{}\n",
            property(attempt.claim),
            checks::failure_prefix(ir.node(attempt.claim).place()),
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
    let is_broken =
        |attempt: &&Attempt| printed.lines().any(|line| line.strip_prefix("broken ") == Some(&property(attempt.claim)));
    Ok(attempts.iter().filter(is_broken).map(|attempt| (attempt.claim, attempt.shown.clone())).collect())
}
