//! What `infer` gives: a report as text or JSON, and the user's source with lines of JML put in.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use serde::Serialize;

use super::claims::Row;
use super::results;
use crate::analysis::java::shape::{self, claims, is_written};
use crate::diagnostic::{Diagnostic, Place};
use crate::ir::javaml::annotation::{Math, must_name_its_math};
use crate::ir::javaml::claim::Claim;
use crate::ir::javaml::text::text_of;
use crate::ir::view::{self, Assertion, AssertionStatus, Element, View};
use crate::ir::{Attr, Ir, Node, NodeId, Tag};
use crate::passes::java::attach::{self, Heading};

const ARITHMETIC: &str = "JML here means Java's own arithmetic: int and long wrap on overflow.";
const UNBOUNDED: &str =
    "Integers in written JML here have no bounds; in inferred JML and in the code, int and long wrap on overflow.";

#[derive(Serialize)]
pub(crate) struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Tests>,
    #[serde(skip_serializing_if = "Option::is_none")]
    methods: Option<Methods>,
    /// `None` if nothing was inferred.
    #[serde(skip_serializing_if = "Option::is_none")]
    points: Option<Vec<PointReport>>,
    asserts: Vec<Verdict>,
    /// The verdicts on the JML that the user wrote.
    written: Vec<Verdict>,
    arithmetic: &'static str,
    warnings: Vec<String>,
}

/// How the tests of a project ended.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Tests {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) skipped: usize,
}

/// How many of the observed methods and constructors ran.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Methods {
    pub(crate) seen: usize,
    pub(crate) total: usize,
}

#[derive(Serialize)]
struct PointReport {
    file: &'static str,
    class: String,
    method: Option<String>,
    kind: &'static str,
    line: u32,
    samples: u64,
    assertions: Vec<Inferred>,
}

#[derive(Serialize)]
struct Inferred {
    jml: String,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The input that fails on the JVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
}

#[derive(Serialize)]
struct Verdict {
    #[serde(skip)]
    place: Place,
    file: &'static str,
    line: u32,
    kind: String,
    jml: String,
    verdict: &'static str,
    /// For a precondition at a call, the method that is called.
    #[serde(skip_serializing_if = "Option::is_none")]
    callee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The input that fails on the JVM.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
}

impl Verdict {
    fn of(node: Node<'_>) -> Option<Self> {
        let (verdict, kind, jml, callee, reason, input) = match node.element() {
            Element::Assert(own) => {
                (own.verdict()?, Claim::Assert.kind(), text_of(own.condition().node()), None, own.reason(), own.input())
            }
            Element::Assertion(own) => (own.verdict()?, own.kind(), text_of(node), None, own.reason(), own.input()),
            Element::Judgement(own) => {
                (own.verdict(), own.kind(), own.text().to_owned(), own.callee(), own.reason(), own.input())
            }
            _ => return None,
        };
        let [callee, reason, input] = [callee, reason, input].map(|text| text.map(str::to_owned));
        Some(Self {
            place: node.place(),
            file: node.place().source.path(),
            line: node.place().line,
            kind: kind.to_owned(),
            jml,
            verdict: verdict.spelling(),
            callee,
            reason,
            input,
        })
    }
}

impl Report {
    /// `points` gives the kind, the subject and the number of samples of each point.
    pub(crate) fn new(ir: &Ir, points: Option<&[(Claim, NodeId, u64)]>, math: Math, warnings: &[Diagnostic]) -> Self {
        let point = |&(claim, subject, samples): &(Claim, NodeId, u64)| {
            let node = ir.node(subject);
            let is_class = claim == Claim::ClassInvariant;
            let new = claims(node, claim).into_iter().filter(|assertion| assertion.generated());
            PointReport {
                file: node.place().source.path(),
                class: shape::class_name(if is_class { node } else { shape::class_of(node).unwrap_or(node) }, "."),
                method: shape::member_of(node)
                    .filter(|_| !is_class)
                    .map(|member| shape::member_name(member).to_owned()),
                kind: claim.kind(),
                line: node.place().line,
                samples,
                assertions: new
                    .map(|new| Inferred {
                        jml: match new.keyword().and_then(Claim::exception_in) {
                            Some(class) => format!("({class}) {}", text_of(new.node())),
                            None => text_of(new.node()),
                        },
                        input: new.input().map(str::to_owned),
                        status: new.status().spelling(),
                        reason: new.reason().map(str::to_owned),
                    })
                    .collect(),
            }
        };
        let nodes = || ir.root().all(Tag::JavaSourceProgram).flat_map(Node::subtree);
        let files = shape::files(ir).map(|file| file.place().source.path()).collect_vec();
        let written = nodes().filter(|node| node.tag() != Tag::Assert).filter_map(Verdict::of);
        Self {
            tests: None,
            methods: None,
            points: points.map(|points| points.iter().map(point).collect()),
            asserts: nodes().filter(|node| node.tag() == Tag::Assert).filter_map(Verdict::of).collect(),
            written: written
                .sorted_by_cached_key(|claim| (files.iter().position(|file| *file == claim.file), claim.line))
                .collect(),
            arithmetic: if math == Math::Java { ARITHMETIC } else { UNBOUNDED },
            warnings: warnings.iter().map(Diagnostic::to_string).collect(),
        }
    }

    pub(crate) fn of_run(self, tests: Option<Tests>, methods: Option<Methods>) -> Self {
        Self { tests, methods, ..self }
    }

    /// The report as a `results` unit.
    pub(crate) fn write(&self, ir: &mut Ir, design: Place, warnings: &[Diagnostic]) {
        let counts = view::Verdict::ALL.iter().map(|&verdict| (self.count(verdict), verdict));
        let summary = counts.map(|(count, verdict)| format!("{count} {}", verdict.spelling())).join(", ");
        let worst = [view::Verdict::Refuted, view::Verdict::Unknown].into_iter().find(|&worst| self.count(worst) > 0);
        let as_in_check = |verdict: Option<view::Verdict>| match verdict {
            Some(view::Verdict::Refuted) => "violated",
            Some(view::Verdict::Unknown) => "incomplete",
            Some(view::Verdict::Proved) | None => "holds",
        };
        let unit = results::unit(ir, design, as_in_check(worst), &summary, &self.text().unwrap_or_default());
        results::remarks(ir, unit, warnings);
        for claim in self.asserts.iter().chain(&self.written) {
            let verdict = as_in_check(view::Verdict::from_spelling(claim.verdict));
            let attrs = [(Attr::Name, claim.jml.as_str()), (Attr::Kind, &claim.kind), (Attr::Verdict, verdict)];
            let id = ir.add_child(unit, Tag::Result, claim.place, &attrs);
            claim.input.iter().for_each(|input| ir.set(id, Attr::Message, &format!("it fails for {input}")));
            claim.reason.iter().for_each(|reason| ir.set(id, Attr::Reason, reason));
        }
    }

    pub(super) fn rows(&self) -> Vec<Row<'_>> {
        let inferred = self.points.iter().flatten().flat_map(|point| {
            point.assertions.iter().map(|claim| Row {
                file: point.file,
                line: point.line,
                kind: point.kind,
                jml: &claim.jml,
                status: claim.status,
                reason: claim.reason.as_deref(),
                input: claim.input.as_deref(),
                callee: None,
                samples: Some(point.samples),
            })
        });
        let written = self.asserts.iter().chain(&self.written).map(|claim| Row {
            file: claim.file,
            line: claim.line,
            kind: &claim.kind,
            jml: &claim.jml,
            status: claim.verdict,
            reason: claim.reason.as_deref(),
            input: claim.input.as_deref(),
            callee: claim.callee.as_deref(),
            samples: None,
        });
        written.chain(inferred).collect()
    }

    /// How much of a project has been run.
    fn extent(&self) -> impl Iterator<Item = String> {
        let tests = self.tests.as_ref().map(|Tests { passed, failed, skipped }| {
            format!("Tests: {passed} passed, {failed} failed, {skipped} skipped.")
        });
        tests
            .into_iter()
            .chain(self.methods.as_ref().map(|Methods { seen, total }| format!("Methods: {seen} of {total} seen.")))
    }

    pub(super) fn remarks(&self) -> Vec<String> {
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        self.extent().chain([self.arithmetic.to_owned()]).chain(warnings).collect()
    }

    pub(crate) fn count(&self, verdict: view::Verdict) -> usize {
        self.asserts.iter().chain(&self.written).filter(|claim| claim.verdict == verdict.spelling()).count()
    }

    pub(crate) fn text(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        let why = |reason: &Option<String>| reason.as_ref().map_or(String::new(), |reason| format!("  ({reason})"));
        self.extent().try_for_each(|line| writeln!(text, "{line}"))?;
        for PointReport { file, class, method, kind, line, samples, assertions } in
            self.points.iter().flatten().filter(|point| !point.assertions.is_empty())
        {
            let samples = if *samples > 0 { format!(", {samples} samples") } else { String::new() };
            writeln!(text, "{file}:{line}: {kind} of {}{samples}", [class].into_iter().chain(method).join("."))?;
            assertions.iter().try_for_each(|Inferred { jml, status, reason, input }| {
                let failure = input.as_ref().map(|input| format!("it fails on the JVM for {input}"));
                writeln!(text, "    {status:<9} {jml}{}", why(&failure.or(reason.clone())))
            })?;
        }
        for Verdict { file, line, kind, jml, verdict, callee, reason, input, .. } in
            self.asserts.iter().chain(&self.written)
        {
            let call = callee.as_ref().map_or(String::new(), |callee| format!(", at the call of `{callee}`"));
            writeln!(text, "{file}:{line}: {verdict}: {kind} {jml}{call}{}", why(reason))?;
            input.iter().try_for_each(|input| writeln!(text, "    it fails on the JVM for {input}"))?;
        }
        if self.points.is_none() || !self.asserts.is_empty() || !self.written.is_empty() {
            let counts =
                view::Verdict::ALL.iter().map(|&verdict| format!("{} {verdict}", self.count(verdict))).join(", ");
            writeln!(text, "Your claims: {counts}.")?;
        }
        if let Some(points) = &self.points {
            let statuses = points.iter().flat_map(|point| &point.assertions).map(|claim| claim.status).collect_vec();
            let count =
                |wanted: AssertionStatus| statuses.iter().filter(|status| **status == wanted.spelling()).count();
            let [observed, proved] = [AssertionStatus::Observed, AssertionStatus::Proved].map(count);
            writeln!(
                text,
                "{observed} observed, {proved} proved. An observed claim held on these runs, and may fail on others."
            )?;
        }
        writeln!(text, "{}", self.arithmetic)?;
        Ok(text)
    }
}

/// Changes to the lines of one file, by line number from 1.
#[derive(Default)]
pub(crate) struct LineEdits {
    /// What goes before a line, each with its indentation and without a line end.
    pub(crate) inserted: BTreeMap<u32, Vec<String>>,
    /// The lines of JML from an earlier run that the new ones replace.
    pub(crate) removed: Vec<u32>,
}

/// The lines of a text in any encoding that leaves ASCII as it is, each with its line end.
pub(crate) fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'\n' || byte == b'\r' && bytes.get(at + 1) != Some(&b'\n') || at + 1 == bytes.len() {
            lines.push(&bytes[start..=at]);
            start = at + 1;
        }
    }
    lines
}

/// The edits that put the new assertions of `file`, whose source is `text`, on lines of their own.
pub(crate) fn line_edits(file: Node<'_>, text: &str, replaced: &[Place], warnings: &mut Vec<Diagnostic>) -> LineEdits {
    let lines = lines(text.as_bytes()).into_iter().map(String::from_utf8_lossy).collect_vec();
    let line = |number: u32| lines.get((number as usize).wrapping_sub(1)).map_or("", |line| line);
    let indent =
        |number: u32| line(number).chars().take_while(|c| matches!(c, ' ' | '\t' | '\x0c')).collect::<String>();
    let starts_line = |place: Place| indent(place.line).len() + 1 == place.column as usize;
    let ends_line = |place: Place| {
        let rest: String = line(place.end_line).chars().skip((place.end_column as usize).saturating_sub(1)).collect();
        rest.trim().is_empty() || rest.trim_start().starts_with("//")
    };
    let mut edits = LineEdits::default();
    let is_alone = |place: &&Place| {
        place.source == file.place().source
            && line(place.line).trim_start().starts_with("//@")
            && line(place.line).matches("; //").count() <= 1
            && place.line == place.end_line
    };
    edits.removed = replaced.iter().filter(is_alone).map(|place| place.line).collect();
    let is_new = |node: &Node<'_>| node.view().is_some_and(|own: Assertion<'_>| own.generated() && !is_written(own));
    let mut headings = rustc_hash::FxHashMap::default();
    let mut open_case = None;
    let is_standing = |own: &Assertion<'_>| own.status() != AssertionStatus::Refuted;
    for own in file.subtree().filter(is_new).filter_map(Assertion::cast).filter(is_standing) {
        let assertion = own.node();
        let Some(claim) = Claim::of(assertion) else { continue };
        let method = shape::subject_of(assertion)
            .filter(|_| shape::is_about_next(assertion))
            .and_then(Node::view::<view::Callable<'_>>);
        let heading = match method
            .map(|method| headings.entry(method.node_id()).or_insert_with(|| attach::heading(method)))
        {
            Some(Heading::Shared(hidden)) if hidden.contains(&assertion.id()) => {
                let message = "JML that names a field less visible than this method cannot join your own clauses, so it is in the report but not in the source";
                warnings.push(Diagnostic::warning(assertion.place(), message).hint("mark the field `spec_public`"));
                continue;
            }
            // The calls that throw are a case of their own, which the inferred preconditions do not bind.
            Some(Heading::Words(_)) if claim == Claim::Signals && open_case == method.map(View::node_id) => {
                open_case = None;
                let Some(Heading::Words(words)) = method.map(attach::heading) else { continue };
                Some(format!("also {}", words.unwrap_or_default().trim_start_matches("also").trim()).trim().to_owned())
            }
            Some(Heading::Words(words)) => {
                open_case = method.map(View::node_id).filter(|_| claim == Claim::Requires).or(open_case);
                words.take()
            }
            Some(Heading::Shared(_)) | None => None,
        };
        let is_code = |node: &Node<'_>| !is_new(node) && node.tag() != Tag::Comment;
        let site = if matches!(claim, Claim::LoopPost | Claim::ClassInvariant) {
            let before = std::iter::successors(assertion.previous(), |node| node.previous())
                .find(|node| is_code(node) && node.tag() != Tag::Assertion);
            // After a loop that is the bare body of another statement, a line would be about that statement.
            let is_braced = assertion.parent().is_some_and(|list| !list.flag(Attr::Implicit));
            let first = before.and_then(|last| {
                std::iter::successors(Some(last), |node| node.previous()).find(|node| !node.flag(Attr::Continued))
            });
            before
                .zip(first)
                .filter(|(last, _)| is_braced && ends_line(last.place()))
                .map(|(last, first)| (last.place().end_line + 1, first.place().line))
        } else {
            let next = std::iter::successors(assertion.next(), |node| node.next()).find(|node| {
                is_code(node)
                    && (node.tag() != Tag::Assertion
                        || line(node.place().line).trim_start().starts_with("//@")
                            && node.place().column as usize <= indent(node.place().line).len() + 5)
            });
            let site = next
                .filter(|next| next.tag() == Tag::Assertion || starts_line(next.place()))
                .map(|next| (next.place().line, next.place().line));
            if site.is_none() {
                warnings.push(Diagnostic::warning(
                    assertion.place(),
                    "this does not start its line, so its JML is in the report but not in the source",
                ));
            }
            site
        };
        let Some((before, like)) = site else { continue };
        let suffix = [(Claim::LoopPre, " before the loop"), (Claim::LoopPost, " after the loop")]
            .iter()
            .find(|entry| entry.0 == claim)
            .map_or("", |entry| entry.1);
        let keyword = own.keyword().unwrap_or(claim.keyword());
        let jml =
            if must_name_its_math(own) { format!("\\java_math({})", text_of(assertion)) } else { text_of(assertion) };
        let new = edits.inserted.entry(before).or_default();
        new.extend(heading.map(|words| format!("{}//@ {words} // observed", indent(like))));
        new.push(format!("{}//@ {keyword} {jml}; // {}{suffix}", indent(like), own.status()));
    }
    edits
}
