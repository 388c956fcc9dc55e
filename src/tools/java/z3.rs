//! Runs z3 on a batch of scripts.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::diagnostic::{Place, Result, fail};
use crate::tools::process::{self, Program};

pub(crate) const Z3: Program =
    Program { name: "z3", variable: "PIPELINE_Z3", install: "install Debian's `z3` package" };
/// In milliseconds. Some of z3's steps do not count their work.
const LONGEST_QUERY: u128 = 15_000;
/// Printed after each script.
const END: &str = "end of script";

/// The lines that each script printed. A script that did not end by the deadline has none.
pub(crate) fn solve(z3: &Path, scripts: &[String], deadline: Instant) -> Result<Vec<Vec<String>>> {
    let mut answers = vec![Vec::new(); scripts.len()];
    let Some(left) = deadline.checked_duration_since(Instant::now()).filter(|_| !scripts.is_empty()) else {
        return Ok(answers);
    };
    // One hard query must not take all the time of the others.
    let most = (left.as_millis() / 4).clamp(100, LONGEST_QUERY);
    let input: String = scripts
        .iter()
        .map(|script| format!("(set-option :timeout {most}){script}\n(echo \"{END}\")(reset)\n"))
        .collect();
    let output =
        process::run(Command::new(z3).args(["-smt2", "-in", "-memory:2000"]), input.as_bytes(), Some(deadline))?;
    if crate::job::must_stop().is_some() {
        return fail(Place::NONE, "the proof was interrupted");
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let is_cut_short = text.matches(END).count() < scripts.len();
    let is_out_of_memory = output.text().contains("out of memory");
    if let Some(status) =
        output.status.filter(|status| (is_cut_short || status.signal().is_some()) && !is_out_of_memory)
    {
        let printed = output.text();
        let last = printed.lines().rfind(|line| !line.trim().is_empty() && *line != END);
        let said = last.map_or("it printed nothing".to_owned(), |line| format!("its last line was `{line}`"));
        let fault =
            if status.success() { "did not answer as z3 does".to_owned() } else { format!("died with {status}") };
        return fail(Place::NONE, format!("`{}` {fault}, and left questions open; {said}", z3.display()));
    }
    for (answer, printed) in
        answers.iter_mut().zip(text.split_inclusive(END).filter_map(|printed| printed.strip_suffix(END)))
    {
        *answer = printed.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect();
    }
    Ok(answers)
}
