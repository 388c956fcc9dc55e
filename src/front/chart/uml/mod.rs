//! The state diagrams of Mermaid and PlantUML. The two notations are nearly one, and neither says what a picture means.
//!
//! `syntax` reads the lines, `sketch` settles which state is inside which, `forks` turns bars into regions, and
//! `meaning` makes the arrows transitions.

mod forks;
mod label;
mod meaning;
mod sketch;
mod syntax;

use std::ops::Range;

use super::{Diagram, Drawing, Format};
use crate::diagnostic::{Diagnostic, Result};

pub(super) fn read(drawing: &Drawing, has_data: bool) -> Result<Diagram> {
    if !shows_states(drawing) {
        let hint = match drawing.format {
            Format::Mermaid => "one begins with `stateDiagram-v2`",
            Format::PlantUml | Format::Scxml => "one has `[*]`, or a line that begins with `state`",
        };
        return Err(Diagnostic::error(drawing.place(), "this is no state diagram").hint(hint).into());
    }
    let mut sketch = sketch::Sketch::new(syntax::lines(drawing)?, drawing)?;
    forks::resolve(&mut sketch)?;
    meaning::of(sketch, has_data)
}

pub(super) fn shows_states(drawing: &Drawing) -> bool {
    drawing.lines().any(|(_, line)| match drawing.format {
        Format::Mermaid => line.starts_with("stateDiagram"),
        Format::PlantUml | Format::Scxml => line.contains("[*]") || syntax::after_word(line, "state").is_some(),
    })
}

/// The parts of `span` from each `@startuml` to its `@enduml`; all of it, if it has none.
pub(super) fn diagrams(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let part = &text[span.clone()];
    let begins_line = |&at: &usize| {
        part[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n' || c == '\r')
    };
    let starts: Vec<usize> = part.match_indices("@startuml").map(|(at, _)| at).filter(begins_line).collect();
    let limits = starts.iter().skip(1).copied().chain([part.len()]);
    let diagram = |(&start, limit): (&usize, usize)| {
        span.start + start..span.start + part[start..limit].find("@enduml").map_or(limit, |length| start + length)
    };
    if starts.is_empty() { vec![span.clone()] } else { starts.iter().zip(limits).map(diagram).collect() }
}
