//! The file of `--report`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use crate::diagnostic::{Errors, Result};
use crate::driver::{Context, back_ends, output, watch};
use crate::ir::Ir;
use crate::report;

pub(super) const OF_A_CHECK: &str = "report";
pub(super) const OF_CLAIMS: &str = "report-claims";
pub(super) const INDEX: &str = "report-index";

pub(super) fn title(inputs: &[PathBuf]) -> String {
    inputs.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).display()).join(", ")
}

/// Prints `ir` and the facts with a back end. Under `--watch` they get a `stamp`, by which an open page knows a new one.
pub(super) fn write(path: &Path, back_end: &str, ir: Ir, mut facts: Value, context: &mut Context) -> Result<()> {
    facts["stamp"] = watch::stamp().into();
    let page = back_ends::emit_report(back_ends::load(back_end)?, ir, facts, context)?;
    output::to_file(path, |out| out.write_all(page.as_bytes()))
}

/// Does `work`. If that fails, the page says why, so that an earlier one is not taken for the present.
///
/// Only a file that is named as a page is replaced: any other may be an input that was not reached.
pub(super) fn or_refusal<T>(path: Option<&Path>, inputs: &[PathBuf], work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().inspect_err(|errors| refuse(path, inputs, errors))
}

fn refuse(path: Option<&Path>, inputs: &[PathBuf], errors: &Errors) {
    let is_page = |path: &&Path| {
        path.extension().is_some_and(|it| ["html", "htm"].iter().any(|own| it.eq_ignore_ascii_case(own)))
    };
    let Some(path) = path.filter(is_page).filter(|path| inputs.iter().all(|input| input != path)) else { return };
    let facts = report::html::refusal(&title(inputs), errors.diagnostics());
    // The errors that are at hand matter more than one about the page.
    _ = crate::job::current().reprieved(|| write(path, OF_A_CHECK, Ir::new(), facts, &mut Context::default()));
}
