//! `prove`: asks z3 about each method, and the JVM about each input that z3 offers against a claim.

mod answers;
mod frame;
mod induction;
mod judge;
mod replay;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::judge::{Judge, Judged};
use crate::analysis::java::shape;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::driver::Context;
use crate::ir::javaml::annotation::{Math, has_arithmetic};
use crate::ir::javaml::claim::Claim;
use crate::ir::view::{self, AssertionStatus, Verdict};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::passes::java::edit;
use crate::passes::java::jml::{self, Arithmetic};
use crate::tools::java::z3::Z3;

/// The time that z3 gets for one method, unless the user gives another.
pub(crate) const SECONDS: u64 = 60;

pub(crate) struct Options<'a> {
    /// A class path, for the runs that confirm a refutation.
    pub(crate) libraries: &'a str,
    pub(crate) seconds: u64,
    pub(crate) math: Math,
    /// The precondition of each call is a claim.
    pub(crate) checks_calls: bool,
    /// The packages of the sources have more code: the tests of a project.
    pub(crate) has_tests: bool,
    /// The inferred claims to look for a failing input of.
    pub(crate) tried: FxHashSet<NodeId>,
}

/// Gives each claim its verdict, and gives the places of those that are refuted.
pub(crate) fn run(ir: &mut Ir, options: &Options<'_>, context: &mut Context) -> Result<Vec<Place>> {
    edit::restore_originals(ir);
    let z3 = Z3.locate()?;
    let mut expanded = ir.clone();
    let expansion = jml::expand(&mut expanded, Arithmetic::Default(options.math));
    let judge = Judge { ir: &expanded, expansion: &expansion, z3: &z3, options };
    let mut claims = judge.prove(&|_| true, &|_| true)?;
    let attempts = judge.refute(&claims)?;
    let broken = replay::confirm(&expanded, ir, &attempts, options.libraries, context)?;
    note_arithmetic(ir, &judge, &mut claims)?;
    let unread = expansion.unread.iter().map(|unread| Judged {
        claim: unread.node,
        place: unread.place,
        kind: unread.kind.clone(),
        text: unread.text.clone(),
        callee: None,
        routine: None,
        doubt: Some(unread.reason.clone()),
        remark: None,
    });
    claims.extend(unread);
    record(ir, &claims, &broken);
    Ok(claims.iter().filter(|judged| broken.contains_key(&judged.claim)).map(|judged| judged.place).collect())
}

/// As [`run`], with a warning for each refutation, since a pass has no report.
pub(crate) fn pass(ir: &mut Ir, options: &Options<'_>, context: &mut Context) -> Result<()> {
    let refuted = run(ir, options, context)?;
    context.warnings.extend(refuted.into_iter().map(|place| {
        Diagnostic::warning(place, "this claim is refuted: it fails on the JVM")
            .hint("`pipeline prove` shows the input")
    }));
    Ok(())
}

/// Tries the methods whose written clauses do arithmetic in the other mode too, and notes each verdict that differs.
fn note_arithmetic(source: &Ir, judge: &Judge<'_>, claims: &mut [Judged]) -> Result<()> {
    let computes = |clause: Node<'_>| clause.view().is_some_and(shape::is_written) && has_arithmetic(clause);
    let is_tried = |routine: Node<'_>| shape::preamble(routine).chain(routine.subtree()).any(computes);
    if !claims.iter().any(|judged| judged.routine.is_some_and(|routine| is_tried(judge.ir.node(routine)))) {
        return Ok(());
    }
    let mut other = source.clone();
    let expansion = jml::expand(&mut other, Arithmetic::OtherThan(judge.options.math));
    let key = |judged: &Judged| (judged.place, judged.kind.clone());
    let failed = claims.iter().filter(|judged| judged.doubt.is_some()).map(|judged| judged.place).collect_vec();
    let again =
        Judge { ir: &other, expansion: &expansion, ..*judge }.prove(&is_tried, &|place| !failed.contains(&place))?;
    let is_proved: FxHashMap<_, bool> = again
        .iter()
        .filter(|judged| judged.routine.is_some())
        .map(|judged| (key(judged), judged.doubt.is_none()))
        .collect();
    for judged in claims.iter_mut().filter(|judged| judge.ir.node(judged.claim).view().is_none_or(shape::is_written)) {
        let subject = judged.routine.map(|routine| judge.ir.node(routine));
        let mode = match subject.map(|subject| jml::math_at(subject, Arithmetic::OtherThan(judge.options.math))) {
            Some(Math::Java) => "Java's wrapping arithmetic (`spec_java_math`, or `--jml-math java`)",
            _ => "unbounded arithmetic (`spec_bigint_math`, or `--jml-math bigint`)",
        };
        let differs = is_proved.get(&key(judged)).filter(|&&is_proved| is_proved != judged.doubt.is_none());
        judged.remark = differs.map(|&is_proved| {
            format!(
                "the verdict depends on the arithmetic mode: it is {} with {mode}",
                if is_proved { "proved" } else { "not proved" }
            )
        });
    }
    Ok(())
}

/// Puts each verdict on its `assertion` or `assert`, or else in the program's `judgements`.
fn record(ir: &mut Ir, claims: &[Judged], broken: &FxHashMap<NodeId, String>) {
    let Some(program) = ir.root().child(Tag::JavaSourceProgram).map(Node::id) else { return };
    ir.node(program).child(Tag::Judgements).map(Node::id).into_iter().for_each(|stale| ir.detach(stale));
    let is_claim = |node: &Node<'_>| matches!(node.tag(), Tag::Assertion | Tag::Assert);
    let own: FxHashMap<NodeId, bool> = shape::files(ir)
        .flat_map(Node::subtree)
        .filter(is_claim)
        .map(|node| (node.id(), node.view().is_none_or(shape::is_written)))
        .collect();
    own.keys()
        .cartesian_product([Attr::Verdict, Attr::Reason, Attr::Input])
        .for_each(|(&claim, stale)| ir.unset(claim, stale));
    let mut others = Vec::new();
    for judged in claims {
        let input = broken.get(&judged.claim);
        let verdict = match (input, &judged.doubt) {
            (Some(_), _) => Verdict::Refuted,
            (None, Some(_)) => Verdict::Unknown,
            (None, None) => Verdict::Proved,
        };
        let node = if own.contains_key(&judged.claim) {
            judged.claim
        } else {
            others.push(ir.add(
                Tag::Judgement,
                judged.place,
                &[(Attr::Kind, &judged.kind), (Attr::Text, &jml::with_written_names(&judged.text))],
                [],
            ));
            others[others.len() - 1]
        };
        match own.get(&node) {
            Some(false) => {
                let status = match verdict {
                    Verdict::Proved => AssertionStatus::Proved,
                    Verdict::Refuted => AssertionStatus::Refuted,
                    Verdict::Unknown => AssertionStatus::Observed,
                };
                ir.set(node, Attr::Status, status.spelling());
            }
            Some(true) | None => ir.set(node, Attr::Verdict, verdict.spelling()),
        }
        let reason = judged.doubt.iter().filter(|_| input.is_none()).chain(&judged.remark).join("; ");
        let details = [
            (Attr::Reason, Some(&reason).filter(|reason| !reason.is_empty())),
            (Attr::Input, input),
            (Attr::Callee, judged.callee.as_ref()),
        ];
        details
            .into_iter()
            .filter_map(|(name, text)| Some((name, text?)))
            .for_each(|(name, text)| ir.set(node, name, &jml::with_written_names(text)));
    }
    if !others.is_empty() {
        let list = ir.add(Tag::Judgements, Place::NONE, &[], others);
        ir.append(program, list);
    }
}

/// Whether a claim is a written `requires` or `assume`, which is taken as given.
fn is_given(node: Node<'_>) -> bool {
    matches!(Claim::of(node), Some(Claim::Requires | Claim::Assume))
        && node.view::<view::Assertion<'_>>().is_some_and(shape::is_written)
}
