//! `attach-invariants`: what was observed becomes assertions beside the user's own methods and loops.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, ids};
use crate::analysis::java::points::Point;
use crate::analysis::java::shape::{self, claims, is_written};
use crate::diagnostic::{Place, Result, fail};
use crate::front::java::parse_jml;
use crate::invariant::infer::Finding;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// Adds an `observation` to `ir` for each point of `source` that has a finding.
pub(crate) fn record(ir: &mut Ir, source: &Ir, points: &[Point], findings: Vec<Option<Finding>>) -> Result<()> {
    let Some(program) = ir.root().child(Tag::JavaSourceProgram).map(Node::id) else { return Ok(()) };
    ids(ir.node(program).all(Tag::Observations)).into_iter().for_each(|stale| ir.detach(stale));
    let list = ir.add_child(program, Tag::Observations, Place::NONE, &[]);
    for (point, finding) in points.iter().zip(findings).filter_map(|(point, finding)| Some((point, finding?))) {
        let place = source.node(point.subject).place();
        let kind = point.claim.kind();
        let samples = finding.samples.to_string();
        let observation = ir.add_child(list, Tag::Observation, place, &[(Attr::Kind, kind), (Attr::Samples, &samples)]);
        for jml in finding.jml {
            let Ok(expression) = parse_jml(ir, &jml, place) else {
                return fail(place, format!("the inferred claim `{jml}` is not JML"));
            };
            let assertion =
                ir.add(Tag::Assertion, place, &[(Attr::Kind, kind), (Attr::Status, "observed")], [expression]);
            if finding.samples > 0 {
                ir.set(assertion, Attr::Samples, &samples);
            }
            ir.append(observation, assertion);
        }
    }
    Ok(())
}

/// Each `observation`, with its kind and the class, method or loop that it is about.
pub(crate) fn observations(ir: &Ir) -> Result<Vec<(Node<'_>, Claim, Node<'_>)>> {
    let nodes = shape::files(ir)
        .flat_map(Node::subtree)
        .filter(|node| shape::is_class(*node) || shape::is_routine(*node) || shape::is_loop(*node));
    let subjects: FxHashMap<Place, Node<'_>> = nodes.map(|node| (node.place(), node)).collect();
    let Some(list) = ir.root().children().find_map(|program| program.child(Tag::Observations)) else {
        return fail(
            Place::NONE,
            "there is nothing to attach; run `infer-invariants` first, or give `daikon=FILE` or `trace=FILE`",
        );
    };
    list.children()
        .map(|observation| {
            match Claim::from_kind(observation.text(Attr::Kind)).zip(subjects.get(&observation.place())) {
                Some((claim, &subject)) => Ok((observation, claim, subject)),
                None => fail(
                    observation.place(),
                    "an observation is about this place, but no class, method or loop is here",
                ),
            }
        })
        .collect()
}

/// Replaces what a tool wrote at each point that has run, and gives the places of those old assertions.
pub(crate) fn run(ir: &mut Ir) -> Result<Vec<Place>> {
    edit::restore_originals(ir);
    let has_run = |observation: Node<'_>| observation.first().is_some() || observation.integer(Attr::Samples) > Some(0);
    let all = observations(ir)?.into_iter().filter(|(observation, ..)| has_run(*observation));
    let all = all.map(|(observation, claim, subject)| (observation.id(), claim, subject.id())).collect_vec();
    let mut replaced = Vec::new();
    for (observation, claim, subject) in all {
        let (written, stale): (Vec<Node<'_>>, Vec<Node<'_>>) =
            claims(ir.node(subject), claim).into_iter().partition(|old| is_written(*old));
        let said: FxHashSet<String> = written.into_iter().map(text_of).collect();
        let new = ids(ir.node(observation).children().filter(|assertion| !said.contains(&text_of(*assertion))));
        replaced.extend(stale.iter().map(|old| old.place()));
        ids(stale).into_iter().for_each(|old| ir.detach(old));
        new.into_iter().for_each(|assertion| place(ir, assertion, claim, subject));
    }
    ids(ir.root().children().filter_map(|program| program.child(Tag::Observations)))
        .into_iter()
        .for_each(|list| ir.detach(list));
    Ok(replaced)
}

fn place(ir: &mut Ir, assertion: NodeId, claim: Claim, subject: NodeId) {
    ir.set(assertion, Attr::Generated, "true");
    let node = ir.node(subject);
    match claim {
        Claim::ClassInvariant => {
            let anchor = claims(node, claim)
                .into_iter()
                .rfind(|old| old.flag(Attr::Generated))
                .or(node.all(Tag::Field).last())
                .map(Node::id);
            // JML lets a private field be named only by a private claim.
            if node.all(Tag::Field).any(|field| field.attr(Attr::Visibility) == Some("private")) {
                ir.set(assertion, Attr::Keyword, "private invariant");
            }
            anchor.into_iter().for_each(|anchor| ir.insert_after(anchor, assertion));
        }
        Claim::LoopPost => {
            let anchor = claims(node, claim).pop().map_or(subject, Node::id);
            edit::after(ir, anchor, &[assertion]);
        }
        _ => {
            if claim.is_statement() {
                edit::before(ir, subject, &[]);
            }
            let is_later = |other: &Node<'_>| {
                other.tag() == Tag::Label
                    || Claim::of(*other).is_some_and(|other| other > claim && other <= Claim::Decreases)
            };
            let anchor = shape::preamble(ir.node(subject)).filter(is_later).last().map_or(subject, Node::id);
            ir.insert_before(anchor, assertion);
        }
    }
}
