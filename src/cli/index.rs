//! `--report` for several designs: one index, and beside it a folder with the page of each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::page;
use crate::diagnostic::{Place, Result, fail};
use crate::driver::Context;
use crate::driver::batch::{Design, Outcome, Verb};
use crate::ir::Ir;

/// Of a design's name, so many characters from its end are in the name of its page.
const LONGEST_NAME: usize = 50;

pub(super) struct Index {
    path: PathBuf,
    title: String,
    /// By design: its page, from the folder of the index.
    pages: Vec<String>,
}

/// What the index says of a design.
#[derive(Serialize)]
pub(super) struct Entry {
    name: String,
    verdict: &'static str,
    summary: String,
    faults: Vec<String>,
    /// A check that was cut off has written no page.
    has_page: bool,
}

impl Entry {
    pub(super) fn new(
        name: &str,
        verdict: &'static str,
        summary: &str,
        faults: Vec<String>,
        outcome: &Outcome,
    ) -> Self {
        Self { name: name.to_owned(), verdict, summary: summary.to_owned(), faults, has_page: outcome.code.is_some() }
    }
}

/// The file that a job's own flags give to `--report`.
fn own_page(design: &Design) -> Option<PathBuf> {
    let mut flags = design.flags.iter().filter_map(|flag| flag.to_str());
    let flag = flags.find(|flag| *flag == "--report" || flag.starts_with("--report="))?;
    std::path::absolute(design.folder.join(flag.strip_prefix("--report=").or_else(|| flags.next())?)).ok()
}

impl Index {
    /// Tells each design where to write its page. `back_end` prints those of checks.
    pub(super) fn new(path: &Path, title: &str, back_end: Option<&String>, designs: &mut [Design]) -> Result<Self> {
        super::designs::try_out(path, designs)?;
        let whole = std::path::absolute(path).or_else(|error| fail(Place::file(path), error.to_string()))?;
        let folder = format!("{}-pages", path.file_stem().unwrap_or_default().display());
        let mut pages = Vec::new();
        for (design, number) in designs.iter_mut().zip(1..) {
            if let Some(own) = own_page(design) {
                pages.push(own.display().to_string());
                continue;
            }
            let plain = design.name.chars().map(|c| if c.is_alphanumeric() { c } else { '-' });
            let name: String = plain.skip(design.name.chars().count().saturating_sub(LONGEST_NAME)).collect();
            let page = format!("{folder}/{number}-{}.html", name.trim_matches('-'));
            design.flags.extend([OsString::from("--report"), whole.with_file_name(&page).into()]);
            let back_end = back_end.filter(|name| design.verb == Verb::Check && *name != page::OF_A_CHECK);
            design.flags.extend(back_end.map(|name| format!("--report-with={name}").into()));
            pages.push(page);
        }
        Ok(Self { path: path.to_owned(), title: if title.is_empty() { "Project" } else { title }.to_owned(), pages })
    }

    pub(super) fn write(self, entries: Vec<Entry>, verdict: &str, context: &mut Context) -> Result<()> {
        let facts = json!({"title": self.title, "verdict": verdict, "designs": entries, "pages": self.pages});
        page::write(&self.path, page::INDEX, Ir::new(), facts, context)
    }
}
