//! Prints diagnostics for a terminal, with the source line under each.

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::{Files, SimpleFile};
use codespan_reporting::term::{self, termcolor::Buffer};
use rustc_hash::FxHashMap;

use super::{Diagnostic, Place, Severity, Source};

/// A longer line would bury the message.
const LONGEST_LINE_SHOWN: usize = 1000;

/// Renders `diagnostics`, quoting the sources for which `text_of` has a text.
pub(crate) fn render(diagnostics: &[Diagnostic], colour: bool, text_of: impl Fn(Source) -> Option<String>) -> Vec<u8> {
    let mut out = if colour { Buffer::ansi() } else { Buffer::no_color() };
    let mut files = FxHashMap::default();
    for diagnostic in diagnostics {
        let place = diagnostic.place;
        let source = diagnostic.place.source;
        let text = || source.sheet_name().is_none().then(|| text_of(source)).flatten().unwrap_or_default();
        let file = files.entry(source).or_insert_with(|| SimpleFile::new(source.path(), text()));
        let report = match diagnostic.severity {
            Severity::Error => Report::error(),
            Severity::Warning => Report::warning(),
        };
        let report = match first_line_of(place, file) {
            Some(range) => report.with_message(&diagnostic.message).with_label(Label::primary((), range)),
            None if place == Place::NONE => report.with_message(&diagnostic.message),
            None => report.with_message(format!("{place}: {}", diagnostic.message)),
        };
        let report = report.with_notes_iter(diagnostic.hint.iter().map(|hint| format!("hint: {hint}")));
        // Writing to a buffer cannot fail, and the range lies in the file.
        let _ = term::emit_to_write_style(&mut out, &term::Config::default(), file, &report);
    }
    out.into_inner()
}

fn first_line_of(place: Place, file: &SimpleFile<&str, String>) -> Option<std::ops::Range<usize>> {
    let range = file.line_range((), (place.line as usize).checked_sub(1)?).ok()?;
    let line = file.source()[range.clone()].trim_end_matches(['\r', '\n']);
    if file.source().is_empty() || line.len() > LONGEST_LINE_SHOWN || line.contains('\r') {
        return None;
    }
    let offsets = || line.char_indices().map(|(offset, _)| offset).chain([line.len()]);
    let offset = |column: u32| offsets().nth(column.saturating_sub(1) as usize);
    let start = offset(place.column)?;
    let end = offset(place.end_column).filter(|_| place.end_line == place.line).unwrap_or(line.len());
    Some(range.start + start..range.start + end.max(start))
}
