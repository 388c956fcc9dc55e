//! `attach-invariants`: what was observed becomes assertions beside the user's own methods and loops.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, ids};
use crate::analysis::java::points::Point;
use crate::analysis::java::shape::{self, claims, is_written};
use crate::diagnostic::{Place, Result, fail};
use crate::front::java::parse_jml;
use crate::invariant::infer::{Finding, Inferred, Standing};
use crate::ir::javaml::annotation;
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Assertion, Callable, Observation, View, Visibility};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};

/// Adds an `observation` to `ir` for each point of `source` that has a finding, and gives the standing of each claim.
pub(crate) fn record(
    ir: &mut Ir,
    source: &Ir,
    points: &[Point],
    findings: Vec<Option<Finding>>,
) -> Result<Vec<(NodeId, Standing)>> {
    let mut standings = Vec::new();
    let Some(program) = ir.root().child(Tag::JavaSourceProgram).map(Node::id) else { return Ok(standings) };
    ids(ir.node(program).all(Tag::Observations)).into_iter().for_each(|stale| ir.detach(stale));
    let list = ir.add_child(program, Tag::Observations, Place::NONE, &[]);
    for (point, finding) in points.iter().zip(findings).filter_map(|(point, finding)| Some((point, finding?))) {
        if point.claim == Claim::Signals && finding.samples == 0 {
            continue;
        }
        let place = source.node(point.subject).place();
        let kind = point.claim.kind();
        let samples = finding.samples.to_string();
        let observation = ir.add_child(list, Tag::Observation, place, &[(Attr::Kind, kind), (Attr::Samples, &samples)]);
        for Inferred { jml, exception, standing } in finding.claims {
            let Ok(expression) = parse_jml(ir, &jml, place) else {
                return fail(place, format!("the inferred claim `{jml}` is not JML"));
            };
            let assertion =
                ir.add(Tag::Assertion, place, &[(Attr::Kind, kind), (Attr::Status, "observed")], [expression]);
            if finding.samples > 0 {
                ir.set(assertion, Attr::Samples, &samples);
            }
            if let Some(class) = exception {
                ir.set(assertion, Attr::Keyword, &format!("{} ({class})", point.claim.keyword()));
            }
            ir.append(observation, assertion);
            standings.push((assertion, standing));
        }
    }
    Ok(standings)
}

/// Each `observation`, with its kind and the class, method or loop that it is about.
pub(crate) fn observations(ir: &Ir) -> Result<Vec<(Observation<'_>, Claim, Node<'_>)>> {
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
    list.views()
        .map(|observation: Observation<'_>| {
            match Claim::from_kind(observation.kind()).zip(subjects.get(&observation.place())) {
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
    let has_run = |observation: Observation<'_>| observation.assertions().next().is_some() || observation.samples() > 0;
    let all = observations(ir)?.into_iter().filter(|(observation, ..)| has_run(*observation));
    let all = all.map(|(observation, claim, subject)| (observation.node_id(), claim, subject.id())).collect_vec();
    let mut replaced = Vec::new();
    for (observation, claim, subject) in all {
        let (written, stale): (Vec<Assertion<'_>>, Vec<Assertion<'_>>) =
            claims(ir.node(subject), claim).into_iter().partition(|old| is_written(*old));
        let said: FxHashSet<String> = written.into_iter().map(|own| text_of(own.node())).collect();
        let new = ids(ir.node(observation).children().filter(|assertion| !said.contains(&text_of(*assertion))));
        let headings = shape::preamble(ir.node(subject))
            .filter(|old| claim == Claim::Requires && old.view().is_some_and(annotation::is_by_a_tool));
        // A method that has run and never thrown has no observation of its `signals`.
        let signals = claims(ir.node(subject), Claim::Signals).into_iter();
        let signals = signals.filter(|old| claim == Claim::Ensures && !is_written(*old));
        let stale = stale.into_iter().chain(signals).map(View::node).chain(headings).collect_vec();
        replaced.extend(stale.iter().map(|old| old.place()));
        ids(stale).into_iter().for_each(|old| ir.detach(old));
        new.into_iter().for_each(|assertion| place(ir, assertion, claim, subject));
    }
    ids(ir.root().children().filter_map(|program| program.child(Tag::Observations)))
        .into_iter()
        .for_each(|list| ir.detach(list));
    Ok(replaced)
}

/// From the narrowest to the widest. `None` is a package's.
fn reach(visibility: Option<Visibility>) -> u8 {
    match visibility {
        Some(Visibility::Private) => 0,
        None => 1,
        Some(Visibility::Protected) => 2,
        Some(Visibility::Public) => 3,
    }
}

/// That of the least visible field of `class` that a claim names. JML lets only a claim that is as private name it.
fn least_visibility(claim: Node<'_>, class: Node<'_>) -> Option<Visibility> {
    let parameters = shape::subject_of(claim)
        .filter(|_| shape::is_about_next(claim))
        .into_iter()
        .flat_map(shape::parameters)
        .map(|formal| formal.name())
        .collect_vec();
    let simple = claim.subtree().filter_map(shape::simple_name).filter(|name| !parameters.contains(name));
    let names = simple.chain(claim.descendants().map(view::FieldAccess::field)).collect_vec();
    let visibility = |field: view::Field<'_>| match field.visibility() {
        _ if annotation::has_modifier(field.node(), "spec_public") || class.tag() == Tag::Interface => {
            Some(Visibility::Public)
        }
        _ if annotation::has_modifier(field.node(), "spec_protected") => Some(Visibility::Protected),
        own => own,
    };
    let named = class.views::<view::Field<'_>>().filter(|field| names.contains(&field.name()));
    named.map(visibility).min_by_key(|own| reach(*own)).unwrap_or(Some(Visibility::Public))
}

/// How the inferred clauses of a method can be written.
pub(crate) enum Heading {
    /// Under these words, if any.
    Words(Option<String>),
    /// They would join the user's own clauses, so those that name a field that is less visible than the method cannot.
    Shared(Vec<NodeId>),
}

pub(crate) fn heading(method: Callable<'_>) -> Heading {
    let node = method.node();
    let in_interface = node.parent().is_some_and(|class| class.tag() == Tag::Interface);
    let own = reach(method.visibility().or(in_interface.then_some(Visibility::Public)));
    let inferred =
        shape::preamble(node).filter(|claim| shape::is_about_next(*claim) && !claim.view().is_some_and(is_written));
    let hidden = inferred
        .filter_map(|claim| Some((claim.id(), least_visibility(claim, node.parent()?))))
        .filter(|(_, least)| reach(*least) < own)
        .collect_vec();
    let is_users = |clause: Node<'_>| match clause.view::<view::Comment<'_>>() {
        Some(comment) => {
            !annotation::is_by_a_tool(comment)
                && annotation::jml_in(comment)
                    .is_some_and(|text| !annotation::words(&text).all(annotation::is_modifier))
        }
        None => shape::is_about_next(clause) && clause.view().is_some_and(is_written),
    };
    if shape::preamble(node).any(is_users) {
        return Heading::Shared(hidden.into_iter().map(|(claim, _)| claim).collect());
    }
    let overrides = node.views().any(|own: view::Annotation<'_>| own.name() == "Override");
    let least = hidden.into_iter().map(|(_, least)| least).min_by_key(|least| reach(*least));
    let words = overrides
        .then_some("also")
        .into_iter()
        .chain(least.flatten().map(Visibility::spelling))
        .chain(least.map(|_| "behavior"))
        .join(" ");
    Heading::Words(Some(words).filter(|words| !words.is_empty()))
}

fn place(ir: &mut Ir, assertion: NodeId, claim: Claim, subject: NodeId) {
    ir.set(assertion, Attr::Generated, "true");
    let node = ir.node(subject);
    match claim {
        Claim::ClassInvariant => {
            let anchor = claims(node, claim)
                .into_iter()
                .rfind(|old| old.generated())
                .map(View::node)
                .or(node.all(Tag::Field).last())
                .map(Node::id);
            let keyword = match least_visibility(ir.node(assertion), node) {
                Some(visibility) => format!("{visibility} {}", claim.keyword()),
                None => claim.keyword().to_owned(),
            };
            if keyword != claim.keyword() {
                ir.set(assertion, Attr::Keyword, &keyword);
            }
            anchor.into_iter().for_each(|anchor| ir.insert_after(anchor, assertion));
        }
        Claim::LoopPost => {
            let anchor = claims(node, claim).pop().map_or(subject, View::node_id);
            edit::after(ir, anchor, &[assertion]);
        }
        _ => {
            if claim.is_statement() {
                edit::before(ir, subject, &[]);
            }
            // OpenJML takes an invariant only directly before its loop, after any label.
            let is_label = |other: &Node<'_>| other.tag() == Tag::Label;
            let is_later = |other: &Node<'_>| {
                is_label(other) || Claim::of(*other).is_some_and(|other| other > claim && other <= Claim::Decreases)
            };
            let near =
                shape::preamble(ir.node(subject)).take_while(|other| claim == Claim::LoopPre || !is_label(other));
            let anchor = near.filter(is_later).last().map_or(subject, Node::id);
            ir.insert_before(anchor, assertion);
        }
    }
}
