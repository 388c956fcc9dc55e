//! Results as IR: a `results` unit for each design.

use itertools::Itertools;

use super::text;
use crate::diagnostic::{Diagnostic, MOST_SHOWN, Place, Severity};
use crate::ir::view::{RemarkKind, ResultsVerdict};
use crate::ir::{Attr, Ir, NodeId, Tag};
use crate::model::verdict::{ClaimResult, Report, Trace, Verdict};

/// Adds the results of the design at `design`.
pub(crate) fn write(ir: &mut Ir, design: Place, report: &Report) {
    let id = unit(ir, design, report.verdict().name(), &text::summary(report), &text::report(report));
    ir.set(id, Attr::Engine, report.engine);
    ir.set(id, Attr::States, &report.states.to_string());
    report.stopped.iter().for_each(|why| remark(ir, id, RemarkKind::Stopped, design, why));
    report.advice.iter().for_each(|advice| remark(ir, id, RemarkKind::Hint, design, advice));
    report.assumptions.iter().for_each(|note| remark(ir, id, RemarkKind::Assumption, note.place, &note.text));
    remarks(ir, id, &report.warnings);
    report.results.iter().for_each(|each| result(ir, id, each));
}

/// A document that says why the design at `design` was not checked.
pub(crate) fn refusal(design: Place, errors: &[Diagnostic]) -> Ir {
    let errors = errors.iter().unique().take(MOST_SHOWN).cloned().collect_vec();
    let mut ir = Ir::new();
    let id = unit(&mut ir, design, ResultsVerdict::Error.spelling(), "the input was refused", "");
    remarks(&mut ir, id, &errors);
    ir
}

/// A document that says that the check of the design at `design` ended with no results.
pub(crate) fn nothing(design: Place, why: &str) -> Ir {
    let mut ir = Ir::new();
    let id = unit(&mut ir, design, Verdict::Incomplete.name(), why, "");
    remark(&mut ir, id, RemarkKind::Stopped, design, why);
    ir
}

pub(super) fn unit(ir: &mut Ir, design: Place, verdict: &str, summary: &str, text: &str) -> NodeId {
    let attrs =
        [(Attr::Name, design.source.path()), (Attr::Verdict, verdict), (Attr::Summary, summary), (Attr::Text, text)];
    ir.add_child(Ir::ROOT, Tag::Results, design, &attrs)
}

pub(super) fn remarks(ir: &mut Ir, unit: NodeId, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        let kind = match diagnostic.severity {
            Severity::Error => RemarkKind::Error,
            Severity::Warning => RemarkKind::Warning,
        };
        let text = Diagnostic { place: Place::NONE, ..diagnostic.clone() }.to_string();
        remark(ir, unit, kind, diagnostic.place, &text);
    }
}

fn remark(ir: &mut Ir, unit: NodeId, kind: RemarkKind, place: Place, text: &str) {
    ir.add_child(unit, Tag::Remark, place, &[(Attr::Kind, kind.spelling()), (Attr::Text, text)]);
}

fn optional<const N: usize>(ir: &mut Ir, id: NodeId, attrs: [(Attr, Option<&str>); N]) {
    attrs
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .for_each(|(name, value)| ir.set(id, name, value));
}

fn result(ir: &mut Ir, unit: NodeId, result: &ClaimResult) {
    let attrs =
        [(Attr::Name, result.name.as_str()), (Attr::Kind, &result.kind), (Attr::Verdict, result.verdict.name())];
    let id = ir.add_child(unit, Tag::Result, result.place, &attrs);
    let shown = (result.verdict != Verdict::Holds).then(|| text::detail(result));
    optional(
        ir,
        id,
        [
            (Attr::Expect, result.expect_failure.then_some("fails")),
            (Attr::Message, result.message.as_deref()),
            (Attr::Reason, result.reason.as_deref()),
            (Attr::Text, shown.as_deref().map(str::trim_end)),
        ],
    );
    result.trace.iter().for_each(|each| trace(ir, id, each));
}

fn trace(ir: &mut Ir, result: NodeId, trace: &Trace) {
    let id = ir.add_child(result, Tag::Trace, ir.node(result).place(), &[]);
    trace.cycle.iter().for_each(|start| ir.set(id, Attr::Loop, &start.to_string()));
    let values = |ir: &mut Ir, holder: NodeId, values: &[String], before: &[String]| {
        let place = ir.node(holder).place();
        for (column, value) in values.iter().enumerate().filter(|(column, value)| before.get(*column) != Some(*value)) {
            ir.add_child(
                holder,
                Tag::TraceValue,
                place,
                &[(Attr::Name, &trace.columns[column].name), (Attr::Value, value)],
            );
        }
    };
    values(ir, id, &trace.initial, &[]);
    let mut before = &trace.initial;
    for step in &trace.steps {
        let own = ir.add_child(id, Tag::TraceStep, step.place, &[(Attr::Machine, &step.machine)]);
        optional(
            ir,
            own,
            [
                (Attr::State, step.state.as_deref()),
                (Attr::Event, step.event.as_deref()),
                (Attr::Next, step.next.as_deref()),
                (Attr::Text, step.text.as_deref()),
                (Attr::Replay, Some(&step.replay)),
                (Attr::Clock, step.clock.map(|clock| clock.to_string()).as_deref()),
            ],
        );
        step.actions
            .iter()
            .for_each(|(name, _)| _ = ir.add_child(own, Tag::ActionRef, step.place, &[(Attr::Name, name)]));
        values(ir, own, &step.values, before);
        before = &step.values;
    }
}
