//! What the `report-claims` stylesheet is told of `infer` and `prove`.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::infer::Report;
use crate::diagnostic::Source;

/// The worst first.
const STATUSES: [&str; 4] = ["refuted", "unknown", "observed", "proved"];

/// A claim, inferred or written.
#[derive(Serialize)]
pub(super) struct Row<'a> {
    #[serde(skip)]
    pub(super) file: &'a str,
    pub(super) line: u32,
    pub(super) kind: &'a str,
    pub(super) jml: &'a str,
    pub(super) status: &'a str,
    pub(super) reason: Option<&'a str>,
    pub(super) input: Option<&'a str>,
    pub(super) callee: Option<&'a str>,
    /// Of an inferred claim.
    pub(super) samples: Option<u64>,
}

/// Lists those of `sources` that have claims.
pub(crate) fn facts(title: &str, report: &Report, sources: &[(Source, String)]) -> Value {
    let rows = report.rows();
    let counts = rows.iter().counts_by(|row| row.status);
    let statuses = STATUSES.into_iter().chain(counts.keys().copied().sorted()).unique();
    let counts = statuses.filter_map(|status| Some((status, counts.get(status)?))).collect_vec();
    let by_file = rows.iter().into_group_map_by(|row| row.file);
    let file = |(source, text): &(Source, String)| {
        let claims = by_file.get(source.path())?;
        let by_line = claims.iter().into_group_map_by(|row| row.line.max(1));
        let lines = text.lines().zip(1..).map(|(text, line)| json!([text, by_line.get(&line)]));
        Some(json!({"path": source.path(), "count": claims.len(), "lines": lines.collect_vec()}))
    };
    json!({
        "title": title,
        "counts": counts,
        "remarks": report.remarks(),
        "sources": sources.iter().filter_map(file).collect_vec(),
    })
}
