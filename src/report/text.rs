//! The result of `check`, for a terminal. A table's trace is laid out as in Koike's table 6.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::model::verdict::{ClaimResult, Report, Trace, TraceStep, Verdict};

/// With more variables than this, a trace lists the changes and not a column for each.
const MOST_COLUMNS: usize = 8;
/// Past this many claims of one kind with one verdict, and nothing to show of them, they are only counted.
const MOST_LISTED: usize = 12;
/// The middle of a longer trace is left out.
const MOST_STEPS: usize = 400;
const MOST_WARNINGS: usize = 50;

pub(crate) fn report(report: &Report) -> String {
    let (detailed, plain): (Vec<_>, Vec<_>) = report.results.iter().partition(|result| is_detailed(result));
    let mut text: String =
        detailed.into_iter().sorted_by_key(|result| result.verdict == Verdict::Violated).map(detail).collect();

    let mut rows = Vec::new();
    let groups =
        plain.into_iter().map(|result| ((result.verdict, &result.kind, &result.message, &result.reason), result));
    let groups = groups.fold(indexmap::IndexMap::<_, Vec<_>>::new(), |mut groups, (key, result)| {
        groups.entry(key).or_default().push(result);
        groups
    });
    for ((verdict, kind, _, reason), results) in &groups {
        let row = |what: &str| {
            vec![
                verdict.name().to_owned(),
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
        groups.keys().filter_map(|(verdict, _, message, _)| Some(format!("{}: {}", verdict.name(), message.as_ref()?)));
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
        .chain(assumptions)
        .chain(warnings)
        .chain(more)
        .unique()
        .map(|line| tame(&line) + "\n")
        .collect();

    let summary = format!("{}: {}\n", report.verdict().name(), summary(report));
    [text.trim_end_matches('\n'), remarks.trim_end(), &summary].into_iter().filter(|part| !part.is_empty()).join("\n\n")
}

/// How many claims got each verdict, and from what search.
pub(super) fn summary(report: &Report) -> String {
    let counts = [Verdict::Violated, Verdict::Holds, Verdict::Incomplete, Verdict::Unchecked]
        .map(|verdict| (report.count(verdict), verdict));
    let count = |&(count, verdict): &(usize, Verdict)| {
        format!("{count} {}", if verdict == Verdict::Holds && count > 1 { "hold" } else { verdict.name() })
    };
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(count).join(", ");
    let counts = if counts.is_empty() { "nothing is claimed" } else { &counts };
    let plural = if report.states == 1 { "" } else { "s" };
    format!("{counts}; {} state{plural}, {} engine", report.states, report.engine)
}

/// Code has a `reach` claim for each label, and the runs to them all would bury the rest.
fn is_detailed(result: &ClaimResult) -> bool {
    let is_wanted = |trace: &Trace| result.verdict != Verdict::Holds || result.expect_failure || !is_code(trace);
    result.verdict == Verdict::Violated || result.trace.as_ref().is_some_and(is_wanted)
}

fn is_code(trace: &Trace) -> bool {
    trace.steps.iter().any(|step| step.text.is_some()) || !trace.columns.iter().any(|column| column.is_state)
}

fn detail(result: &ClaimResult) -> String {
    let mut lines =
        vec![format!("{} ({}): {}", result.verdict.name(), result.kind, result.name), format!("  at {}", result.place)];
    lines.extend(
        result.message.iter().chain(&result.reason).flat_map(|text| text.lines()).map(|line| format!("  {line}")),
    );
    if let Some(trace) = &result.trace {
        let mut table = aligned(&rows(trace), " | ");
        let widest = table.iter().map(|line| line.width()).max().unwrap_or_default();
        table.insert(1, "-".repeat(widest.min(118)));
        table.extend(trace.cycle.map(|start| match start {
            _ if start == trace.steps.len() => "Nothing can move after this: the last state stays for ever.".to_owned(),
            _ => format!("Steps {} to {} repeat for ever.", start + 1, trace.steps.len()),
        }));
        lines.push(String::new());
        lines.extend(table.into_iter().map(|line| format!("  {line}")));
    }
    lines.iter().map(|line| tame(line) + "\n").collect::<String>() + "\n"
}

/// The header, the initial state, and the steps.
fn rows(trace: &Trace) -> Vec<Vec<String>> {
    let is_code = is_code(trace);
    let machines = trace.columns.iter().positions(|column| column.is_state).collect_vec();
    let is_alone = machines.len() <= 1 && trace.steps.iter().map(|step| &step.machine).all_equal();
    let data = trace.columns.iter().positions(|column| !column.is_state).collect_vec();
    let has_columns = !is_code && data.len() <= MOST_COLUMNS;
    let mut last: Option<&[String]> = None;
    let mut cells = |values| {
        let values: &[String] = values;
        let before = last.replace(values);
        let changed = |&column: &usize| before.is_none_or(|before| before[column] != values[column]);
        if has_columns {
            return data
                .iter()
                .map(|column| if changed(column) { values[*column].clone() } else { "↑".to_owned() })
                .collect_vec();
        }
        let mut changes = data.iter().copied().filter(changed).collect_vec();
        if before.is_none() && changes.len() > 2 * MOST_COLUMNS {
            return vec![String::new()];
        }
        // A call destroys many registers at once; those that got a value matter more.
        let more = if before.is_some() && changes.len() > MOST_COLUMNS { changes.len() - MOST_COLUMNS / 2 } else { 0 };
        changes.sort_by_key(|&column| more > 0 && ["undefined", "unknown"].contains(&values[column].as_str()));
        let shown = changes[..changes.len() - more]
            .iter()
            .map(|&column| format!("{} = {}", trace.columns[column].name, values[column]));
        vec![shown.chain((more > 0).then(|| format!("and {more} more"))).join(", ")]
    };
    let own = |text: Option<&String>| text.cloned().unwrap_or_default();
    let (heads, start) = match (is_code, is_alone) {
        (true, _) => (vec!["step", "at", "source"], String::new()),
        (_, true) => {
            (vec!["step", "state", "event", "action"], own(machines.first().map(|&column| &trace.initial[column])))
        }
        (_, false) => (vec!["step", "machine", "state", "event", "action", "next"], String::new()),
    };
    let names = if has_columns {
        data.iter().map(|&column| trace.columns[column].name.clone()).collect()
    } else {
        vec!["changes".to_owned()]
    };
    let mut rows = vec![
        heads
            .iter()
            .map(|head| (*head).to_owned())
            .chain(names)
            .chain((!is_code).then(|| "cell".to_owned()))
            .collect_vec(),
    ];
    let mut add = |mut front: Vec<String>, values: Vec<String>, place: Option<&TraceStep>| {
        front.resize(heads.len(), String::new());
        rows.push(front.into_iter().chain(values).chain(place.map(|step| step.place.within_file())).collect());
    };
    add(vec![String::new(), start], cells(&trace.initial), None);
    for (index, step) in trace.steps.iter().enumerate() {
        let number = (index + 1).to_string();
        let blank = String::new;
        if (MOST_STEPS / 2..trace.steps.len().saturating_sub(MOST_STEPS / 2)).contains(&index) {
            if index == MOST_STEPS / 2 {
                add(vec!["...".to_owned()], Vec::new(), None);
            }
        } else if is_code {
            let file = step.place.source.path().rsplit('/').next().unwrap_or_default();
            let source = step.text.iter().chain(&step.event).next().map(|text| text.split_whitespace().join(" "));
            add(vec![number, format!("{file}:{}", step.place.line), own(source.as_ref())], cells(&step.values), None);
        } else if is_alone {
            add(
                vec![number, blank(), own(step.event.as_ref().filter(|_| !step.continues))],
                cells(&step.before_actions),
                Some(step),
            );
            step.actions
                .iter()
                .for_each(|(name, values)| add(vec![blank(), blank(), blank(), name.clone()], cells(values), None));
            add(vec![blank(), own(step.next.as_ref())], cells(&step.values), None);
        } else {
            let event = step.event.as_ref().filter(|_| !step.continues);
            let next = step.next.as_ref().filter(|_| step.next != step.state);
            let actions = step.actions.iter().map(|(name, _)| name).join(", ");
            add(
                vec![number, step.machine.clone(), own(step.state.as_ref()), own(event), actions, own(next)],
                cells(&step.values),
                Some(step),
            );
        }
    }
    rows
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
fn tame(text: &str) -> String {
    text.replace(char::is_control, " ")
}
