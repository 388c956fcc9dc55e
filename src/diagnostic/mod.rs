//! Places in sources, and the errors and warnings that point at them.

mod place;
mod render;

pub(crate) use place::LineIndex;
pub use place::{Place, Source};
pub(crate) use render::render;

use std::fmt;

/// Whether a diagnostic stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// An error or a warning: a place, a cause and perhaps a hint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) place: Place,
    pub(crate) message: String,
    pub(crate) hint: Option<String>,
}

impl Diagnostic {
    /// An error at `place`, which may be [`Place::NONE`].
    pub fn error(place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, place, message: message.into(), hint: None }
    }

    /// A warning at `place`, which may be [`Place::NONE`].
    pub fn warning(place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(place, message) }
    }

    /// Adds advice on how to mend the fault.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Hints at the one of `known` that `name` is most likely a slip for, if any is close.
    #[must_use]
    pub(crate) fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let name = name.to_lowercase();
        let reach = name.chars().count().div_ceil(3);
        let distance = |other: S| (strsim::osa_distance(&name, &other.as_ref().to_lowercase()), other);
        match known.into_iter().map(distance).min_by_key(|(distance, _)| *distance) {
            Some((distance, other)) if distance <= reach => self.hint(format!("did you mean `{}`?", other.as_ref())),
            _ => self,
        }
    }

    /// Where the fault is.
    pub fn place(&self) -> Place {
        self.place
    }

    /// The cause, without the place or the hint.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place != Place::NONE {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " ({hint})"))
    }
}

/// All the errors that one stage found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Errors(pub(crate) Vec<Diagnostic>);

impl Errors {
    /// The errors, in the order found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    pub(crate) fn push(&mut self, errors: impl Into<Errors>) {
        self.0.extend(errors.into().0);
    }

    /// Keeps the errors of `result`, so that work can go on and find more.
    pub(crate) fn take<T>(&mut self, result: std::result::Result<T, impl Into<Errors>>) -> Option<T> {
        result.map_err(|errors| self.push(errors)).ok()
    }

    /// `value`, unless there was an error.
    pub(crate) fn or<T>(self, value: T) -> Result<T> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl From<Diagnostic> for Errors {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

impl std::error::Error for Errors {}

/// More diagnostics would push the first, which often causes the rest, out of any scrollback.
pub(crate) const MOST_SHOWN: usize = 1000;

/// The result of anything that bad input can fail.
pub type Result<T> = std::result::Result<T, Errors>;

/// Fails with one error.
pub(crate) fn fail<T>(place: Place, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(place, message).into())
}
