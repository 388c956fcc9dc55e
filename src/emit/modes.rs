//! Finds the modes that a back end applies and has no rule for. The rule with no mode would stand in without a word.

use rustc_hash::FxHashSet;

use super::BackEnd;
use super::rules::modes_in;
use super::scan::{self, Token};
use crate::diagnostic::{Diagnostic, LineIndex, Source};

pub(crate) fn unknown_modes(back_end: &BackEnd) -> Vec<Diagnostic> {
    let known: Vec<&str> = back_end.templates.iter().flat_map(|file| modes_in(&file.text)).collect();
    let mut seen: FxHashSet<&str> = known.iter().copied().chain([""]).collect();
    let mut warnings = Vec::new();
    for file in back_end.templates.iter().filter(|file| file.text.contains("mode")) {
        let text = file.text.as_str();
        for tokens in scan::tags(text) {
            let is_applying = tokens.iter().any(|(_, span)| &text[span.clone()] == "apply");
            for window in tokens.windows(3).filter(|_| is_applying) {
                let [(Token::Word, name), (Token::Assign, _), (Token::Text, value)] = window else { continue };
                let mode = &text[value.start + 1..value.end - 1];
                let is_whole = !text[value.end..].trim_start().starts_with(['~', '+']);
                if &text[name.clone()] == "mode" && is_whole && seen.insert(mode) {
                    let place = LineIndex::new(Source::file(&file.path), text).place(value.clone());
                    warnings.push(
                        Diagnostic::warning(place, format!("no rule has the mode `{mode}`")).suggest(mode, &known),
                    );
                }
            }
        }
    }
    warnings
}
