//! The result of `check`, for a terminal. A table's trace is laid out as in Koike's table 6.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::trace::{Row, is_code, rows};
use crate::model::verdict::{ClaimResult, Method, Report, Trace, Verdict, Wait};

/// Past this many claims of one kind with one verdict, and nothing to show of them, they are only counted.
const MOST_LISTED: usize = 12;
const MOST_WARNINGS: usize = 50;

pub(crate) fn report(report: &Report) -> String {
    let (detailed, plain): (Vec<_>, Vec<_>) = report.results.iter().partition(|result| is_detailed(result));
    let mut text: String =
        detailed.into_iter().sorted_by_key(|result| result.verdict != Verdict::Violated).map(detail).collect();

    let mut rows = Vec::new();
    let groups =
        plain.into_iter().map(|result| ((heading(result), &result.kind, &result.message, &result.reason), result));
    let groups = groups.fold(indexmap::IndexMap::<_, Vec<_>>::new(), |mut groups, (key, result)| {
        groups.entry(key).or_default().push(result);
        groups
    });
    for ((verdict, kind, _, reason), results) in &groups {
        let row = |what: &str| {
            vec![
                (*verdict).to_owned(),
                (*kind).clone(),
                reason.iter().fold(what.to_owned(), |what, reason| format!("{what} ({reason})")),
            ]
        };
        if results.len() > MOST_LISTED {
            rows.push(row(&format!("{} claims (--format json lists them)", results.len())));
        } else {
            rows.extend(results.iter().map(|result| row(&result.name)));
        }
    }
    text.extend(aligned(&rows, "  ").into_iter().map(|line| line + "\n"));
    let explanations =
        groups.keys().filter_map(|(verdict, _, message, _)| Some(format!("{verdict}: {}", message.as_ref()?)));
    let stopped = report.stopped.iter().map(|why| format!("incomplete: {why}"));
    let assumptions = report.assumptions.iter().map(|note| format!("assumed: {}", note.text));
    let warnings = report.warnings.iter().take(MOST_WARNINGS).map(|warning| format!("warning: {warning}"));
    let more = report
        .warnings
        .len()
        .checked_sub(MOST_WARNINGS + 1)
        .map(|more| format!("warning: and {} more (--format json lists them)", more + 1));
    let remarks: String = explanations
        .chain(stopped)
        .chain(report.advice.iter().map(|advice| format!("hint: {advice}")))
        .chain(assumptions)
        .chain(warnings)
        .chain(more)
        .unique()
        .map(|line| tame(&line) + "\n")
        .collect();

    let summary = format!("{}: {}\n", outcome(report), summary(report));
    let read = report.read.as_ref().map_or(String::new(), |read| tame(&format!("read {read}")));
    [&read, text.trim_end_matches('\n'), remarks.trim_end(), &summary]
        .into_iter()
        .filter(|part| !part.is_empty())
        .join("\n\n")
}

/// How many claims got each verdict, and from what search.
pub(super) fn summary(report: &Report) -> String {
    let headings = report
        .results
        .iter()
        .sorted_by_key(|result| (result.verdict != Verdict::Violated, result.verdict as u8, result.expect_failure))
        .map(heading);
    let count = |(count, heading): (usize, &str)| match heading {
        "holds" if count > 1 => format!("{count} hold"),
        "fails as expected" if count > 1 => format!("{count} fail as expected"),
        _ => format!("{count} {heading}"),
    };
    let counts = headings.dedup_with_count().map(count).join(", ");
    let counts = if counts.is_empty() { "no claim was checked" } else { &counts };
    let plural = if report.states_in_a_word() == 1 { "" } else { "s" };
    let reductions = report.reductions.iter().map(|reduction| reduction.name()).join(" and ");
    let reduced = if reductions.is_empty() { reductions } else { format!(" with {reductions} reduction") };
    let method = match report.method {
        Some(Method::Symbolic) => " with symbolic search",
        Some(Method::Cluster) => " on a cluster",
        Some(Method::Explicit) | None => "",
    };
    format!("{counts}; {} state{plural}, {} engine{method}{reduced}", report.states, report.engine)
}

/// Code has a `reach` claim for each label, and the runs to them all would bury the rest.
fn is_detailed(result: &ClaimResult) -> bool {
    let is_wanted = |trace: &Trace| result.verdict != Verdict::Holds || result.expect_failure || !is_code(trace);
    result.verdict == Verdict::Violated || result.trace.as_ref().is_some_and(is_wanted)
}

/// The verdict in a word or three. A check that fails as it was expected to has not been shown to hold.
pub(super) fn heading(result: &ClaimResult) -> &'static str {
    match result.verdict {
        Verdict::Holds if result.expect_failure => "fails as expected",
        verdict => verdict.name(),
    }
}

/// The word with which the last line begins.
pub(super) fn outcome(report: &Report) -> &'static str {
    match report.verdict() {
        Verdict::Holds if report.results.is_empty() => "nothing was claimed",
        Verdict::Holds if report.count(Verdict::Holds) == 0 => "unchecked",
        Verdict::Holds if report.results.iter().all(|result| result.expect_failure) => "as expected",
        verdict => verdict.name(),
    }
}

pub(super) fn detail(result: &ClaimResult) -> String {
    let mut lines =
        vec![format!("{} ({}): {}", heading(result), result.kind, result.name), format!("  at {}", result.place)];
    lines.extend(
        result
            .message
            .iter()
            .filter(|_| heading(result) == result.verdict.name())
            .chain(&result.reason)
            .flat_map(|text| text.lines())
            .map(|line| format!("  {line}")),
    );
    if let Some(trace) = &result.trace {
        let rows = rows(trace, result.key_steps.as_deref());
        let cells = rows.iter().filter_map(|row| if let Row::Cells(cells) = row { Some(cells.clone()) } else { None });
        let mut lined = aligned(&cells.collect_vec(), " | ").into_iter();
        let line = |row: Row| if let Row::Remark(remark) = row { Some(remark) } else { lined.next() };
        let mut table = rows.into_iter().filter_map(line).collect_vec();
        let widest = table.iter().map(|line| line.width()).max().unwrap_or_default();
        table.insert(1, "-".repeat(widest.min(118)));
        table.extend(trace.cycle.map(|start| match start {
            _ if start == trace.steps.len() => "Nothing can move after this: the last state stays for ever.".to_owned(),
            _ => format!("Steps {} to {} repeat for ever.", start + 1, trace.steps.len()),
        }));
        let key_steps = result.key_steps.as_ref().filter(|key| key.len() < trace.steps.len());
        table.extend(
            key_steps.map(|key| format!("{} of {} steps; --full-trace shows the rest.", key.len(), trace.steps.len())),
        );
        table.extend((!trace.waits.is_empty()).then(|| "Then:".to_owned()));
        table.extend(trace.waits.iter().map(|Wait { machine, text, inbox, .. }| match inbox.as_deref() {
            None => format!("  {machine} {text}"),
            Some([]) => format!("  {machine} {text}; its inbox is empty"),
            Some(messages) => format!("  {machine} {text}; its inbox has `{}`", messages.join("`, `")),
        }));
        lines.push(String::new());
        lines.extend(table.into_iter().map(|line| format!("  {line}")));
    }
    lines.iter().map(|line| tame(line) + "\n").collect::<String>() + "\n"
}

/// The rows as lines, with each column as wide as a terminal shows its widest cell.
pub(crate) fn aligned(rows: &[Vec<String>], gap: &str) -> Vec<String> {
    let rows = rows.iter().map(|row| row.iter().map(|cell| tame(cell)).collect_vec()).collect_vec();
    let columns = rows.iter().map(Vec::len).max().unwrap_or_default();
    let widths = (0..columns)
        .map(|column| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or_default())
        .collect_vec();
    let line = |row: &Vec<String>| {
        let cells = row.iter().map(String::as_str).chain(std::iter::repeat("")).zip(&widths);
        cells.map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width()))).join(gap).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A name from a source must not move the cursor or colour the terminal.
pub(super) fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}
